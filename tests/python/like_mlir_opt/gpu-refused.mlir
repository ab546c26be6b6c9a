// FLAGS: --mlir-print-op-generic

func.func @f(%n: index, %x: f32, %i: i32, %m: memref<4xf32>, %other: memref<5xf32>) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    func.return
  }
  return
}

// -----

func.func @f() {
  gpu.terminator
}

// -----

gpu.module @m {
  gpu.func @k() kernel {
    func.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: f32) -> f32 kernel {
    gpu.return %x : f32
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: f32) {
    gpu.return %x : f32
  }
}

// -----

gpu.func @k() {
  gpu.return
}

// -----

gpu.module @m {
  gpu.func @k() workgroup(%w: memref<4xf32, #gpu.address_space<private>>) {
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k() private(%w: f32) {
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k() kernel attributes {known_block_size = array<i32: 2, 1>} {
    gpu.return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%v: f32) kernel {
      gpu.return
    }
  }
  func.func @f(%n: index, %x: f32, %i: i32) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%i : i32)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%v: f32) kernel {
      gpu.return
    }
  }
  func.func @f(%n: index, %x: f32, %i: i32) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%x : f32, %x : f32)
    return
  }
}

// -----

module {
  gpu.module @m {
    gpu.func @k(%v: f32) kernel {
      gpu.return
    }
  }
  func.func @f(%n: index, %x: f32, %i: i32) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%x : f32)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%v: f32) kernel {
      gpu.return
    }
  }
  func.func @f(%n: index, %x: f32, %i: i32) {
    gpu.launch_func @m::@other blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%x : f32)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%v: f32) kernel {
      gpu.return
    }
  }
  func.func @f(%n: index, %x: f32, %i: i32) {
    gpu.launch_func @other::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%x : f32)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%v: f32) {
      gpu.return
    }
  }
  func.func @f(%n: index, %x: f32, %i: i32) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%x : f32)
    return
  }
}

// -----

// Accepted: a kernel that is only declared.
module attributes {gpu.container_module} {
  gpu.module @m {
    func.func private @k(f32) attributes {gpu.kernel}
  }
  func.func @f(%n: index, %x: f32, %i: i32) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%x : f32)
    return
  }
}

// -----

func.func @f(%n: index, %x: f32, %i: i32, %m: memref<4xf32>, %other: memref<5xf32>) {
  %r = gpu.subgroup_reduce xor %x : (f32) -> f32
  return
}

// -----

func.func @f(%n: index, %x: f32, %i: i32, %m: memref<4xf32>, %other: memref<5xf32>) {
  %r = gpu.subgroup_reduce add %x cluster(size = 3) : (f32) -> f32
  return
}

// -----

func.func @f(%n: index, %x: f32, %i: i32, %m: memref<4xf32>, %other: memref<5xf32>) {
  %r = gpu.all_reduce %x {} : (f32) -> f32
  return
}

// -----

func.func @f(%n: index, %x: f32, %i: i32, %m: memref<4xf32>, %other: memref<5xf32>) {
  gpu.memcpy %m, %other : memref<4xf32>, memref<5xf32>
  return
}

// -----

func.func @f(%n: index, %x: f32, %i: i32, %m: memref<4xf32>, %other: memref<5xf32>) {
  %r = gpu.alloc () : memref<?xf32>
  return
}

// -----

func.func @f(%n: index, %x: f32, %i: i32, %m: memref<4xf32>, %other: memref<5xf32>) {
  gpu.memset %m, %i : memref<4xf32>, i32
  return
}
