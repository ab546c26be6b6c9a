// FLAGS: --convert-arith-to-llvm
// FLAGS: --convert-arith-to-llvm=index-bitwidth=32
// FLAGS: --arith-expand
// FLAGS: --convert-func-to-llvm --convert-arith-to-llvm --convert-math-to-llvm --convert-index-to-llvm --convert-ub-to-llvm --convert-complex-to-llvm
func.func @f(%x: f32, %n: index, %c: i1, %i: i32, %v: vector<4xf32>, %w: vector<2x4xi32>, %z: complex<f32>, %e: f8E4M3FN) {
  %k = arith.constant 4 : index
  %kv = arith.constant dense<4> : vector<2xindex>
  %k2 = arith.constant dense<4> : vector<2x4xi32>
  %k3 = arith.constant 1.0 : f8E4M3FN
  %k4 = arith.constant dense<1> : vector<i32>
  %k5 = arith.constant true
  %0 = arith.addi %i, %i overflow<nsw,nuw> : i32
  %1 = arith.addf %x, %x fastmath<nnan,contract> : f32
  %2 = arith.cmpf olt, %x, %x fastmath<fast> : f32
  %3 = arith.cmpi slt, %n, %k : index
  %4 = arith.divsi %i, %0 exact : i32
  %5 = arith.maxsi %i, %0 : i32
  %6 = arith.maximumf %x, %1 fastmath<nnan> : f32
  %7 = arith.select %c, %x, %1 : f32
  %8:2 = arith.addui_extended %i, %0 : i32, i1
  %9:2 = arith.mulsi_extended %i, %0 : i32
  %10 = arith.ceildivsi %i, %0 : i32
  %11 = arith.floordivsi %i, %0 : i32
  %12 = arith.ceildivui %i, %0 : i32
  %13 = arith.addi %w, %k2 : vector<2x4xi32>
  %14 = arith.trunci %i overflow<nsw> : i32 to i8
  %15 = arith.extf %x : f32 to f64
  %16 = arith.negf %v {a.b} : vector<4xf32>
  %17 = math.rsqrt %v : vector<4xf32>
  %18 = math.expm1 %x : f32
  %19 = math.log1p %x : f32
  %20 = math.ctlz %i : i32
  %21 = math.absi %i : i32
  %22 = math.fpowi %x, %i : f32, i32
  %23 = math.isnan %x : f32
  %24 = math.isfinite %x : f32
  %25 = math.fma %x, %x, %x : f32
  %27 = math.tanh %x : f32
  %28 = math.atan2 %x, %x : f32
  %29 = math.erf %x : f32
  %30 = index.ceildivs %n, %n
  %31 = index.ceildivu %n, %n
  %32 = index.floordivs %n, %n
  %33 = index.sizeof
  %34 = index.constant 3
  %35 = index.castu %i : i32 to index
  %36 = ub.poison : index
  %37 = complex.mul %z, %z : complex<f32>
  %38 = complex.abs %z : complex<f32>
  %39 = complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>
  %40 = complex.div %z, %z : complex<f32>
  %41 = complex.add %z, %z : complex<f32>
  return
}
func.func @folds(%x: i32, %y: i8) -> (i32, i1, i64, i32, i32) {
  %c = arith.constant 3 : i32
  %z = arith.constant 0 : i32
  %a = arith.addi %c, %x : i32
  %b = arith.cmpi slt, %c, %x : i32
  %e = arith.extsi %y : i8 to i32
  %f = arith.extsi %e : i32 to i64
  %g = arith.addi %x, %z : i32
  %h = arith.addi %c, %c : i32
  return %a, %b, %f, %g, %h : i32, i1, i64, i32, i32
}
func.func @casts(%a: i16, %n: index, %v: vector<3xi64>) -> (index, i32, i64, vector<3xindex>, index, index) {
  %w = arith.index_cast %a : i16 to index
  %t = arith.index_cast %n : index to i32
  %s = arith.index_cast %n : index to i64
  %l = arith.index_cast %v : vector<3xi64> to vector<3xindex>
  %u = arith.index_castui %a : i16 to index
  %c = arith.constant 4 : index
  %q = arith.ceildivsi %u, %c : index
  %f = arith.floordivsi %q, %c : index
  return %w, %t, %s, %l, %u, %f : index, i32, i64, vector<3xindex>, index, index
}
