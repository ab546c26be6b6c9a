// FLAGS: --convert-arith-to-spirv
func.func @floats(%x: f32, %y: f32, %v: vector<4xf32>) -> (f32, vector<4xf32>, i1, i32) {
  %half = arith.constant 0.5 : f32
  %lanes = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : vector<4xf32>
  %0 = arith.mulf %x, %half : f32
  %1 = arith.addf %0, %y : f32
  %2 = arith.subf %1, %x : f32
  %3 = arith.divf %2, %y : f32
  %4 = arith.negf %3 : f32
  %5 = arith.mulf %v, %lanes : vector<4xf32>
  %6 = arith.cmpf ult, %4, %x : f32
  %7 = arith.select %6, %4, %y : f32
  %8 = arith.fptosi %7 : f32 to i32
  return %7, %5, %6, %8 : f32, vector<4xf32>, i1, i32
}
// -----
func.func @integers(%m: i32, %n: i32, %flag: i1) -> (f32, i1, i32) {
  %three = arith.constant 3 : i32
  %0 = arith.muli %m, %three : i32
  %1 = arith.divui %0, %n : i32
  %2 = arith.shrsi %1, %n : i32
  %3 = arith.xori %2, %m : i32
  %4 = arith.maxsi %3, %n : i32
  %5 = arith.cmpi ule, %4, %m : i32
  %6 = arith.andi %5, %flag : i1
  %7 = arith.bitcast %4 : i32 to f32
  %8 = arith.extui %6 : i1 to i32
  %low, %high = arith.mulsi_extended %8, %m : i32
  return %7, %6, %high : f32, i1, i32
}
