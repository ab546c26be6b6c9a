// FLAGS: --gpu-kernel-outlining

func.func private @f(%x: f32) -> f32 { return %x : f32 }
func.func @paint(%m: memref<?xi32>, %v: i32, %n: index, %x: f32) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c4, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
    memref.store %v, %m[%c4] : memref<?xi32>
    func.call @f(%x) : (f32) -> f32
    gpu.terminator
  }
  %t = gpu.launch async blocks(%bx, %by, %bz) in (%gx = %n, %gy = %c4, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) dynamic_shared_memory_size %v workgroup(%w: memref<4xf32, 3>) {
    gpu.terminator
  }
  gpu.launch clusters(%a, %b, %c) in (%d = %c1, %e = %c1, %f = %c1) blocks(%bx, %by, %bz) in (%gx = %n, %gy = %c4, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) module(@mm) function(@ff) {
    gpu.terminator
  }
  return
}

// -----

// A body of several blocks, with memory of both kinds, inside a loop of the host.
func.func @branches(%m: memref<8xf32>, %n: index, %flag: i1) {
  scf.for %i = %n to %n step %n {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %i, %sy = %n, %sz = %n)
        workgroup(%shared: memref<8xf32, #gpu.address_space<workgroup>>) private(%own: memref<8xf32, #gpu.address_space<private>>) {
      %x = memref.load %shared[%ty] : memref<8xf32, #gpu.address_space<workgroup>>
      memref.store %x, %own[%gz] : memref<8xf32, #gpu.address_space<private>>
      cf.cond_br %flag, ^store, ^done
    ^store:
      memref.store %x, %m[%i] : memref<8xf32>
      gpu.terminator
    ^done:
      gpu.terminator
    }
  }
  return
}
