// FLAGS:
// FLAGS: --mlir-print-op-generic
// FLAGS: --lower-affine
// FLAGS: --lower-affine --convert-scf-to-cf
func.func @every_op(%m: memref<?x8xf32>, %n: index, %x: f32, %c: i32) -> f32 {
  %r = affine.for %i = 0 to %n step 2 iter_args(%s = %x) -> f32 {
    %v = affine.load %m[%i + symbol(%n), 3] : memref<?x8xf32>
    affine.for %j = affine_map<(d0)->(d0)>(%i) to min affine_map<(d0)[s0]->(d0+4, s0)>(%i)[%n] {
      affine.store %v, %m[%j floordiv 2, %i mod 3 + %j ceildiv symbol(%n)] {a.b} : memref<?x8xf32>
      affine.prefetch %m[%i, %j], read, locality<3>, data : memref<?x8xf32>
      %w = affine.vector_load %m[%i, %j] : memref<?x8xf32>, vector<4xf32>
      affine.vector_store %w, %m[%i, %j] : memref<?x8xf32>, vector<4xf32>
    } {x.y}
    affine.if affine_set<(d0)[s0]:(d0 - s0 >= 0, d0 mod 2 == 0)>(%i)[%n] { affine.store %v, %m[0,0] : memref<?x8xf32> } {q.r}
    affine.yield %v : f32
  }
  %p:2 = affine.parallel (%i, %j) = (0, max(%n, 2)) to (symbol(%n), min(8, %n+1)) step (1, 2) reduce ("addf", "maximumf") -> (f32, f32) {
    %d:3 = affine.delinearize_index %i into (4, %n, 3) : index, index, index
    %e:2 = affine.delinearize_index %i into (%n) : index, index
    %l = affine.linearize_index disjoint [%d#0, %d#1, %e#1] by (%n, 4) : index
    %v = affine.load %m[%l, %e#0] : memref<?x8xf32>
    affine.yield %v, %x : f32, f32
  }
  affine.parallel (%i) = (0) to (4) { }
  %q = scf.execute_region -> f32 no_inline { scf.yield %x : f32 }
  scf.for unsigned %i = %n to %n step %n { }
  cf.switch %c : i32, [ default: ^a(%x : f32), 4: ^a(%r : f32), -5: ^b ]
^a(%z: f32):
  %t = arith.constant true
  cf.cond_br %t weights([1, 2]), ^b, ^b
^b:
  %k = func.constant @every_op : (memref<?x8xf32>, index, f32, i32) -> f32
  %u = func.call_indirect %k(%m, %n, %x, %c) : (memref<?x8xf32>, index, f32, i32) -> f32
  %po = ub.poison : f32
  %i0 = index.constant 3
  %b0 = index.bool.constant true
  %i1 = index.cmp slt(%i0, %n)
  %i2 = index.casts %i0 : index to i32
  %i3 = index.sizeof
  %i4 = index.add %i3, %n
  return %r : f32
}

func.func @bounds(%m: memref<?xi32>, %n: index, %v: i32) {
  %c4 = arith.constant 4 : index
  affine.for %i = max affine_map<()[s0] -> (2, s0 - 9)>()[%n] to min affine_map<()[s0] -> (50, s0)>()[%n] step 3 {
    %a = affine.apply affine_map<(d0) -> (d0 * 2 + 1)>(%i)
    affine.for %j = affine_map<(d0) -> (d0)>(%a) to min affine_map<(d0)[s0] -> (d0 + s0, 7, 7)>(%a)[%c4] {
      %b = affine.min affine_map<(d0)[s0] -> (d0 + s0, s0 * 2, d0 ceildiv 3)>(%j)[%c4]
      %c = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%c4]
      %d = affine.apply affine_map<(d0) -> (d0)>(%j)
      memref.store %v, %m[%b] : memref<?xi32>
      affine.store %v, %m[%a + %c - %d] : memref<?xi32>
    }
  }
  affine.for %i = 0 to %c4 {
    affine.for %j = 0 to min affine_map<(d0) -> (d0 + 10, 8)>(%i) {
      affine.store %v, %m[%j] : memref<?xi32>
    }
  }
  return
}

func.func @branches(%i: index, %j: index, %a: f32, %b: f32) -> f32 {
  %c2 = arith.constant 2 : index
  %r = affine.if affine_set<(d0, d1) : (d0 - d1 == 0, 6 - d0 >= 0)>(%i, %j) -> f32 {
    %k = affine.apply affine_map<(d0) -> (d0 + 3)>(%i)
    %s = affine.if affine_set<(d0)[s0] : (d0 * 2 - s0 >= 0)>(%k)[%c2] -> f32 {
      affine.yield %a : f32
    } else {
      affine.yield %b : f32
    }
    affine.yield %s : f32
  } else {
    affine.yield %b : f32
  }
  return %r : f32
}

func.func @inner_conditions(%m: memref<8x8xf32>, %x: f32, %n: index) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      affine.if affine_set<(d0, d1)[s0] : (d1 - d0 >= 0, s0 - d1 - 1 >= 0)>(%j, %i)[%n] {
        affine.store %x, %m[%i, %j] : memref<8x8xf32>
      } else {
        affine.if affine_set<(d0, d1) : (d1 floordiv 2 - 1 == 0)>(%i, %j) {
          affine.store %x, %m[7 - %j, %i] : memref<8x8xf32>
        }
      }
      affine.if affine_set<() : ()>() {
        affine.store %x, %m[0, 0] : memref<8x8xf32>
      }
    }
  }
  return
}

func.func @structured(%n: index, %x: f32, %k: i32) -> f32 {
  %r = scf.while (%a = %x) : (f32) -> f32 {
    %more = arith.cmpf olt, %a, %x : f32
    scf.condition(%more) %a : f32
  } do {
  ^bb0(%b: f32):
    %s = scf.index_switch %n -> f32
    case 2 { scf.yield %b : f32 }
    case 5 {
      %t = scf.for %i = %k to %k step %k iter_args(%u = %b) -> f32 : i32 {
        %w = arith.addf %u, %u : f32
        scf.yield %w : f32
      }
      scf.yield %t : f32
    }
    default { scf.yield %x : f32 }
    scf.yield %s : f32
  }
  %q = scf.while (%a = %r) : (f32) -> f32 {
    %d = arith.addf %a, %a : f32
    %more = arith.cmpf olt, %d, %x : f32
    scf.condition(%more) %d : f32
  } do {
  ^bb0(%b: f32):
    scf.yield %b : f32
  }
  return %q : f32
}
