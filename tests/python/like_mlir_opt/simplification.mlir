// FLAGS: --canonicalize
// FLAGS: --cse
// FLAGS: --inline
// FLAGS: --loop-invariant-code-motion
func.func @sums(%x: i32, %y: i32) -> (i32, i32, i32, i32, i32, i32, i32) {
  %two = arith.constant 2 : i32
  %seven = arith.constant 7 : i32
  %minus = arith.constant -1 : i32
  %less = arith.subi %x, %two : i32
  %from = arith.subi %two, %x : i32
  %more = arith.addi %two, %x : i32
  %a = arith.addi %less, %seven : i32
  %b = arith.addi %from, %seven : i32
  %c = arith.subi %seven, %more : i32
  %d = arith.subi %less, %seven : i32
  %e = arith.subi %seven, %from : i32
  %negated = arith.muli %y, %minus : i32
  %f = arith.addi %x, %negated : i32
  %g = arith.subi %more, %seven : i32
  return %a, %b, %c, %d, %e, %f, %g : i32, i32, i32, i32, i32, i32, i32
}

func.func @conditions(%x: i32, %y: i32, %p: i1, %n: i8) -> (i1, i32, i32, i1, i32, index, i64, i16, i32) {
  %true = arith.constant true
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %less = arith.cmpi slt, %one, %y : i32
  %a = arith.xori %less, %true : i1
  %not = arith.xori %p, %true : i1
  %b = arith.select %not, %x, %y : i32
  %c = arith.select %p, %one, %zero : i32
  %wide = arith.extui %p : i1 to i32
  %d = arith.cmpi ne, %wide, %zero : i32
  %same = arith.cmpi eq, %x, %y : i32
  %e = arith.select %same, %x, %y : i32
  %signed = arith.extsi %n : i8 to i32
  %f = arith.index_cast %signed : i32 to index
  %g = arith.extsi %wide : i32 to i64
  %h = arith.trunci %signed : i32 to i16
  %i = scf.if %p -> i32 {
    scf.yield %x : i32
  } else {
    scf.yield %y : i32
  }
  return %a, %b, %c, %d, %e, %f, %g, %h, %i : i1, i32, i32, i1, i32, index, i64, i16, i32
}

func.func @elements() -> (tensor<3xi8>, vector<2xindex>, vector<2xi1>, tensor<2xf32>) {
  %a = arith.constant dense<[1, -128, 3]> : tensor<3xi8>
  %b = arith.subi %a, %a : tensor<3xi8>
  %c = arith.muli %a, %a : tensor<3xi8>
  %v = arith.constant dense<[-3, 5]> : vector<2xi16>
  %w = arith.index_cast %v : vector<2xi16> to vector<2xindex>
  %z = arith.constant dense<0> : vector<2xi16>
  %m = arith.cmpi slt, %v, %z : vector<2xi16>
  %f = arith.constant dense<[1.5, -2.0]> : tensor<2xf32>
  %g = arith.mulf %f, %f : tensor<2xf32>
  return %c, %w, %m, %g : tensor<3xi8>, vector<2xindex>, vector<2xi1>, tensor<2xf32>
}

func.func @blocks(%x: i32, %y: i32, %p: i1) -> i32 {
  %true = arith.constant true
  %square = arith.muli %x, %x : i32
  cf.cond_br %true, ^live(%square, %y : i32, i32), ^dead
^dead:
  cf.br ^live(%y, %y : i32, i32)
^live(%a: i32, %unused: i32):
  %again = arith.muli %x, %x : i32
  cf.cond_br %p, ^join(%a : i32), ^join(%again : i32)
^join(%b: i32):
  %twice = arith.addi %b, %b : i32
  cf.br ^loop(%twice, %y : i32, i32)
^loop(%c: i32, %idle: i32):
  %d = arith.addi %c, %y : i32
  cf.switch %d : i32, [default: ^skip, 3: ^loop(%d, %idle : i32, i32), 4: ^skip]
^skip:
  cf.br ^end
^end:
  return %d : i32
}

func.func private @magnitude(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %negative = arith.cmpi slt, %x, %zero : i32
  cf.cond_br %negative, ^flip, ^keep
^flip:
  %y = arith.subi %zero, %x : i32
  return %y : i32
^keep:
  return %x : i32
}

func.func private @kept(%x: i32) -> i32 attributes {no_inline} {
  return %x : i32
}

func.func @calls(%x: i32) -> i32 {
  %a = call @magnitude(%x) : (i32) -> i32
  %b = call @kept(%a) : (i32) -> i32
  return %b : i32
}

func.func @loops(%m: memref<?xi32>, %n: index, %x: i32, %y: i32) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %three = arith.constant 3 : i32
  scf.for %i = %c0 to %n step %c2 {
    affine.for %j = 0 to 4 {
      %product = arith.muli %x, %y : i32
      %safe = arith.divsi %product, %three : i32
      %unsafe = arith.divsi %safe, %y : i32
      %first = memref.load %m[%c0] : memref<?xi32>
      %second = memref.load %m[%c0] : memref<?xi32>
      %sum = arith.addi %unsafe, %first : i32
      %place = arith.addi %i, %n : index
      memref.store %sum, %m[%place] : memref<?xi32>
      %third = memref.load %m[%c0] : memref<?xi32>
      %last = arith.addi %second, %third : i32
      affine.store %last, %m[%j floordiv 4 + %j mod 8] : memref<?xi32>
    }
  }
  return
}

func.func @indices(%i: index) -> (index, index, i1, index, index) {
  %a = index.constant 6
  %b = index.constant 4294967296
  %c = index.add %a, %i
  %d = index.add %c, %a
  %e = index.divu %b, %a
  %f = index.cmp sle(%i, %i)
  %g:2 = affine.delinearize_index %i into (1, 8) : index, index
  %h = affine.linearize_index disjoint [%g#0, %g#1] by (1, 8) : index
  %j = affine.apply affine_map<(d0) -> (d0 * 4 + 2)>(%h)
  %k = affine.min affine_map<(d0)[s0] -> (d0 floordiv 4, s0, 9)>(%j)[%a]
  return %d, %e, %f, %h, %k : index, index, i1, index, index
}
