// RUN: cairn-opt %s --plan-bufferize-pipeline | FileCheck %s
// RUN: cairn-opt %s --plan-bufferize-pipeline=force-entrypoints-return-allocs=true | FileCheck %s --check-prefix=ALLOC

// CHECK-LABEL: func.func @staged
// CHECK-SAME: %[[OUT:[^:]+]]: memref<3xi32, #plan.memory_space<device>>{{[^)]*}}) {
// CHECK: %[[STAGE:.+]] = memref.alloc() {{.*}} : memref<3xi32, #plan.memory_space<host_pinned>>
// CHECK-COUNT-3: memref.store {{.*}}, %[[STAGE]]
// CHECK-NEXT: memref.copy %[[STAGE]], %[[OUT]]
// CHECK-NEXT: memref.dealloc %[[STAGE]]
// CHECK-NEXT: return
// ALLOC-LABEL: func.func @staged
// ALLOC: %[[OUT:.+]] = memref.alloc() {{.*}} : memref<3xi32, #plan.memory_space<device>>
// ALLOC-NEXT: memref.copy %[[STAGE:[^,]+]], %[[OUT]]
// ALLOC-NEXT: memref.dealloc %[[STAGE]]
// ALLOC-NEXT: return %[[OUT]]
func.func @staged(%a: i32, %b: i32) -> tensor<3xi32> {
  %t = tensor.from_elements %a, %b, %a : tensor<3xi32>
  return %t : tensor<3xi32>
}

// CHECK-LABEL: func.func @reshaped
// CHECK: %[[SHAPE:.+]] = memref.get_global {{.*}} : memref<2xindex, #plan.memory_space<host>>
// CHECK-NEXT: %[[VIEW:.+]] = memref.reshape %arg0(%[[SHAPE]])
// CHECK-NEXT: memref.copy %[[VIEW]], %arg1
// CHECK-NEXT: return
func.func @reshaped(%x: tensor<?xf32>) -> tensor<?x?xf32> {
  %s = arith.constant dense<[2, 3]> : tensor<2xindex>
  %r = tensor.reshape %x(%s) : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// CHECK-LABEL: func.func @host_loop
// CHECK: %[[STATE:.+]] = memref.alloc() {{.*}} : memref<8xf32, #plan.memory_space<host>>
// CHECK-NEXT: memref.copy %arg0, %[[STATE]]
// CHECK-NEXT: scf.for
// CHECK-NEXT: memref.load %[[STATE]]
// CHECK-NEXT: memref.store {{.*}}, %[[STATE]]
// CHECK-NEXT: }
// CHECK-NEXT: memref.copy %[[STATE]], %arg4
// CHECK-NEXT: memref.dealloc %[[STATE]]
func.func @host_loop(%x: tensor<8xf32>, %first: index, %end: index, %step: index) -> tensor<8xf32> {
  %r = scf.for %i = %first to %end step %step iter_args(%t = %x) -> tensor<8xf32> {
    %e = tensor.extract %t[%first] : tensor<8xf32>
    %u = tensor.insert %e into %t[%i] : tensor<8xf32>
    scf.yield %u : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}

// The private function's result becomes an argument too.
// CHECK-LABEL: func.func private @filled
// CHECK-SAME: (%{{.*}}: f32, %[[OUT:[^:]+]]: memref<8xf32, #plan.memory_space<device>>{{[^)]*}}) {
// CHECK-NEXT: linalg.fill {{.*}} outs(%[[OUT]] :
func.func private @filled(%v: f32) -> tensor<8xf32> {
  %e = tensor.empty() : tensor<8xf32>
  %r = linalg.fill ins(%v : f32) outs(%e : tensor<8xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}
