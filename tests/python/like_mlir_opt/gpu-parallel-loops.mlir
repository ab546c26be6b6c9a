// FLAGS: --gpu-map-parallel-loops
// FLAGS: --gpu-map-parallel-loops --convert-parallel-loops-to-gpu

func.func @f(%m: memref<?x?xf32>, %n: index, %k: index, %v: f32) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  scf.parallel (%i, %j) = (%c0, %k) to (%n, %n) step (%c8, %c2) {
    scf.parallel (%a) = (%c0) to (%c8) step (%c2) {
      %x = arith.addi %i, %a : index
      scf.parallel (%b) = (%c0) to (%k) step (%c2) {
        memref.store %v, %m[%x, %b] : memref<?x?xf32>
      }
    }
  }
  return
}

func.func @four_loops(%m: memref<?x?x?x?xf32>, %a: index, %b: index, %v: f32) {
  scf.parallel (%i, %j, %k, %l) = (%a, %a, %a, %a) to (%b, %b, %b, %b) step (%a, %b, %a, %b) {
    memref.store %v, %m[%i, %j, %k, %l] : memref<?x?x?x?xf32>
  }
  return
}
