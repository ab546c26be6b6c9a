// RUN: cairn-opt %s --convert-gpu-to-spirv --split-input-file --verify-diagnostics

gpu.module @any_size {
  gpu.func @kernel() kernel { // expected-error {{needs a known_block_size}}
    gpu.return
  }
}

// -----
gpu.module @two_dimensions {
  gpu.func @kernel(%m: memref<2x2xf32>, %i: index) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    %x = memref.load %m[%i, %i] : memref<2x2xf32> // expected-error {{needs a flat memref}}
    gpu.return
  }
}

// -----
gpu.module @narrow {
  gpu.func @kernel(%x: f16) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    %y = arith.addf %x, %x : f16 // expected-error {{run legalize-types first}}
    gpu.return
  }
}

// -----
gpu.module @chosen_buffer {
  gpu.func @kernel(%flag: i1) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    %a = memref.alloca() : memref<2xf32>
    %b = memref.alloca() : memref<2xf32>
    %c = arith.select %flag, %a, %b : memref<2xf32> // expected-error {{cannot choose among}}
    gpu.return
  }
}

// -----
gpu.module @function {
  gpu.func @kernel(%x: f32) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    %y = math.exp %x : f32 // expected-error {{is not supported in a Vulkan kernel}}
    gpu.return
  }
}
