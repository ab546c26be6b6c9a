// FLAGS: --pass-pipeline="builtin.module(func.func(convert-affine-for-to-gpu))"
// FLAGS: --pass-pipeline="builtin.module(func.func(convert-affine-for-to-gpu{gpu-block-dims=2 gpu-thread-dims=1}))"
// FLAGS: --pass-pipeline="builtin.module(func.func(convert-affine-for-to-gpu{gpu-block-dims=0 gpu-thread-dims=3}))"

func.func @paint(%m: memref<?x?x?xf32>, %v: f32, %n: index) {
  affine.for %i = 3 to 30 step 3 {
    affine.for %j = max affine_map<()[s0] -> (s0, 1)>()[%n] to 8 {
      affine.for %k = 0 to min affine_map<()[s0] -> (s0 * 2, 100)>()[%n] step 7 {
        memref.store %v, %m[%i, %j, %k] : memref<?x?x?xf32>
      }
    }
  }
  return
}
