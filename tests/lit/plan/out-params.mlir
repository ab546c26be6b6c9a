// RUN: cairn-opt %s --plan-buffer-results-to-out-params=ignore-public-functions > %t
// RUN: FileCheck %s < %t
// RUN: cairn-opt %s --plan-buffer-results-to-out-params | FileCheck %s --check-prefix=PUBLIC
// The program gives the same before and after.
// RUN: cairn run %s --input i64=3 --input f32=1.5 | FileCheck %s --check-prefix=VALUES
// RUN: cairn run %t --input i64=3 --input f32=1.5 | FileCheck %s --check-prefix=VALUES
// VALUES: 4xf32=1.5,1.5,1.5,1.5
// VALUES-NEXT: f32=3

// The allocation moves up through two calls, with the sum that gives its size.
// CHECK-LABEL: func.func @main
// CHECK-SAME: (%[[N:[^:]+]]: index, %[[X:[^:]+]]: f32) -> (memref<?xf32>, f32)
// CHECK: %[[SIZE:.+]] = arith.addi %[[N]],
// CHECK-NEXT: %[[OUT:.+]] = memref.alloc(%[[SIZE]])
// CHECK-NEXT: call @forwards(%[[N]], %[[X]], %[[OUT]]) : (index, f32, memref<?xf32>) -> ()
// CHECK: call @aliasing() : () -> (memref<4xf32>, memref<2x2xf32>)
// CHECK: return %[[OUT]]
// PUBLIC: func.func @main(%{{[^:]+}}: index, %{{[^:]+}}: f32, %{{[^:]+}}: memref<?xf32>) -> f32
func.func @main(%n: index, %x: f32) -> (memref<?xf32>, f32) {
  %filled = call @forwards(%n, %x) : (index, f32) -> memref<?xf32>
  %flat, %square = call @aliasing() : () -> (memref<4xf32>, memref<2x2xf32>)
  %zero = arith.constant 0 : index
  %twice = arith.addf %x, %x : f32
  memref.store %twice, %flat[%zero] : memref<4xf32>
  %seen = memref.load %square[%zero, %zero] : memref<2x2xf32>
  return %filled, %seen : memref<?xf32>, f32
}

// CHECK-LABEL: func.func private @forwards
// CHECK-NEXT: call @fills(
// CHECK-NEXT: return{{$}}
func.func private @forwards(%n: index, %x: f32) -> memref<?xf32> {
  %r:2 = call @fills(%n, %x) : (index, f32) -> (memref<?xf32>, index)
  return %r#0 : memref<?xf32>
}

// CHECK-LABEL: func.func private @fills
// CHECK-SAME: %[[OUT:[^: ]+]]: memref<?xf32> {app.name = "data"}) -> (index {app.name = "size"})
// CHECK-NOT: memref.alloc
// CHECK: linalg.fill {{.*}} outs(%[[OUT]] :
func.func private @fills(%n: index, %x: f32) -> (memref<?xf32> {app.name = "data"}, index {app.name = "size"}) {
  %one = arith.constant 1 : index
  %size = arith.addi %n, %one : index
  %buffer = memref.alloc(%size) : memref<?xf32>
  linalg.fill ins(%x : f32) outs(%buffer : memref<?xf32>)
  return %buffer, %size : memref<?xf32>, index
}

// CHECK-LABEL: func.func private @aliasing() -> (memref<4xf32>, memref<2x2xf32>)
func.func private @aliasing() -> (memref<4xf32>, memref<2x2xf32>) {
  %flat = memref.alloc() : memref<4xf32>
  %square = memref.expand_shape %flat [[0, 1]] output_shape [2, 2] : memref<4xf32> into memref<2x2xf32>
  return %flat, %square : memref<4xf32>, memref<2x2xf32>
}

// A size that is read from memory is not known before the call.
// CHECK-LABEL: func.func private @loaded_size(%{{[^:]+}}: memref<index>) -> memref<?xf32>
func.func private @loaded_size(%cell: memref<index>) -> memref<?xf32> {
  %size = memref.load %cell[] : memref<index>
  %buffer = memref.alloc(%size) : memref<?xf32>
  return %buffer : memref<?xf32>
}

// The store goes through a view that the caller would not pass.
// CHECK-LABEL: func.func private @other_view(%{{[^:]+}}: index, %{{[^:]+}}: f32) -> memref<?xf32, strided<[1]>>
func.func private @other_view(%n: index, %x: f32) -> memref<?xf32, strided<[1]>> {
  %whole = memref.alloc() : memref<8xf32>
  memref.store %x, %whole[%n] : memref<8xf32>
  %part = memref.subview %whole[0] [%n] [1] : memref<8xf32> to memref<?xf32, strided<[1]>>
  return %part : memref<?xf32, strided<[1]>>
}

// CHECK-LABEL: func.func private @cast
// CHECK-SAME: %[[OUT:[^: ]+]]: memref<?xf32>) {
// CHECK-NEXT: %[[STATIC:.+]] = memref.cast %[[OUT]] : memref<?xf32> to memref<8xf32>
// CHECK-NEXT: linalg.fill {{.*}} outs(%[[STATIC]] :
func.func private @cast(%x: f32) -> memref<?xf32> {
  %buffer = memref.alloc() : memref<8xf32>
  linalg.fill ins(%x : f32) outs(%buffer : memref<8xf32>)
  %r = memref.cast %buffer : memref<8xf32> to memref<?xf32>
  return %r : memref<?xf32>
}

// CHECK-LABEL: func.func private @chooses
// CHECK-SAME: %[[A:[^: ]+]]: memref<2xf32>, %[[B:[^: ]+]]: memref<2xf32>, %[[OUT:[^: ]+]]: memref<2xf32>) {
// CHECK: memref.copy %[[A]], %[[OUT]]
// CHECK: memref.copy %[[B]], %[[OUT]]
func.func private @chooses(%flag: i1, %a: memref<2xf32>, %b: memref<2xf32>) -> memref<2xf32> {
  cf.cond_br %flag, ^first, ^second
^first:
  return %a : memref<2xf32>
^second:
  return %b : memref<2xf32>
}

// CHECK-LABEL: func.func private @identity(%{{[^:]+}}: memref<?xf32>) {
// CHECK-LABEL: func.func private @external() -> memref<2xf32>
func.func private @identity(%x: memref<?xf32>) -> memref<?xf32> {
  return %x : memref<?xf32>
}
func.func private @external() -> memref<2xf32>
