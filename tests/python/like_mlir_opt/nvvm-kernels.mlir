// FLAGS: --allow-unregistered-dialect --convert-gpu-to-nvvm
// FLAGS: --allow-unregistered-dialect --convert-gpu-to-nvvm=index-bitwidth=32
gpu.module @places {
  gpu.func @not_a_kernel() -> (index, index, index, index) {
    %thread = gpu.thread_id z
    %size = gpu.block_dim y upper_bound 64
    %block = gpu.block_id x
    %blocks = gpu.grid_dim z
    gpu.return %thread, %size, %block, %blocks : index, index, index, index
  }
  gpu.func @kernel() kernel attributes {known_block_size = array<i32: 8, 2, 1>, known_grid_size = array<i32: 4, 3, 1>} {
    %size = gpu.block_dim x
    %blocks = gpu.grid_dim y
    %place = gpu.global_id y
    %lane = gpu.lane_id
    "test.use"(%size, %blocks, %place, %lane) : (index, index, index, index) -> ()
    gpu.return
  }
}
// -----
gpu.module @memory {
  gpu.func @kernel(%m: memref<?x4xf32, #gpu.address_space<global>>, %i: index)
      workgroup(%tile: memref<4x8xf32, #gpu.address_space<workgroup>>)
      private(%own: memref<2xf32, #gpu.address_space<private>>) kernel {
    %x = memref.load %m[%i, %i] : memref<?x4xf32, #gpu.address_space<global>>
    memref.store %x, %tile[%i, %i] : memref<4x8xf32, #gpu.address_space<workgroup>>
    gpu.barrier
    memref.store %x, %own[%i] : memref<2xf32, #gpu.address_space<private>>
    gpu.return
  }
}
// -----
gpu.module @shuffles {
  gpu.func @words(%x: f32, %offset: i32, %width: i32) -> (f32, i1) {
    %a, %unused = gpu.shuffle xor %x, %offset, %width : f32
    %b, %valid = gpu.shuffle idx %a, %offset, %width : f32
    gpu.return %b, %valid : f32, i1
  }
  gpu.func @halves(%x: f64, %offset: i32, %width: i32) -> (f64, i1) {
    %a, %valid = gpu.shuffle down %x, %offset, %width : f64
    gpu.return %a, %valid : f64, i1
  }
}
// -----
gpu.module @functions {
  func.func private @helper(%x: f32) -> f32 {
    return %x : f32
  }
  gpu.func @math(%h: f16, %x: f32, %d: f64, %n: i32) {
    %a = math.tanh %h : f16
    %b = math.erf %x : f32
    %c = math.isnan %d : f64
    %e = math.absi %n : i32
    %f = math.fpowi %d, %n : f64, i32
    %g = arith.remf %x, %b : f32
    %i = arith.maxnumf %x, %b : f32
    %j = arith.maximumf %x, %b : f32
    %k = func.call @helper(%j) : (f32) -> f32
    "test.use"(%a, %b, %c, %e, %f, %g, %i, %k) : (f16, f32, i1, i32, f64, f32, f32, f32) -> ()
    gpu.return
  }
}
// -----
gpu.module @messages {
  gpu.func @kernel(%n: i32, %x: f32) kernel {
    gpu.printf "%d and %f\n", %n, %x : i32, f32
    gpu.printf "nothing"
    gpu.return
  }
}
