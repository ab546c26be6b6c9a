// RUN: cairn-opt %s --convert-stablehlo-to-tensorrt | FileCheck %s --check-prefixes=CHECK,MATRICES
// RUN: cairn-opt %s --convert-stablehlo-to-tensorrt=prefer-einsum=false | FileCheck %s --check-prefixes=CHECK,MATRICES
// RUN: cairn-opt %s --convert-stablehlo-to-tensorrt=prefer-einsum=False | FileCheck %s --check-prefixes=CHECK,MATRICES
// RUN: cairn-opt %s --convert-stablehlo-to-tensorrt=prefer-einsum=true | FileCheck %s --check-prefixes=CHECK,EINSUM

// CHECK-LABEL: @transposed_left
// MATRICES-NEXT: tensorrt.matrix_multiply {op0 = #tensorrt.matrix_operation<kTRANSPOSE>, op1 = #tensorrt.matrix_operation<kNONE>} ins(%arg0, %arg1 :
// EINSUM-NEXT: tensorrt.einsum {equation = "abc,abd->acd"} ins(%arg0, %arg1 :
// CHECK-NEXT: return
func.func @transposed_left(%a: tensor<?x3x5xf32>, %b: tensor<?x3x7xf32>) -> tensor<?x5x7xf32> {
  %r = stablehlo.dot_general %a, %b, batching_dims = [0] x [0], contracting_dims = [1] x [1] : (tensor<?x3x5xf32>, tensor<?x3x7xf32>) -> tensor<?x5x7xf32>
  return %r : tensor<?x5x7xf32>
}

// CHECK-LABEL: @wider_result
// CHECK-COUNT-2: tensorrt.cast {{.*}}f16> to tensor<{{.*}}f32>
// MATRICES-NEXT: op0 = #tensorrt.matrix_operation<kVECTOR>, op1 = #tensorrt.matrix_operation<kTRANSPOSE>
// EINSUM-NEXT: "a,ba->b"
func.func @wider_result(%a: tensor<3xf16>, %b: tensor<7x3xf16>) -> tensor<7xf32> {
  %r = stablehlo.dot_general %a, %b, contracting_dims = [0] x [1] : (tensor<3xf16>, tensor<7x3xf16>) -> tensor<7xf32>
  return %r : tensor<7xf32>
}

// Several contracted dimensions, several free ones, and batches that do not lead.
// CHECK-LABEL: @no_matrices
// CHECK-NEXT: tensorrt.einsum {equation = "cba,dba->cd"}
// CHECK-NEXT: tensorrt.einsum {equation = "bca,dea->bcde"}
// CHECK-NEXT: tensorrt.einsum {equation = "cab,dab->acd"}
// CHECK-NEXT: return
func.func @no_matrices(%a: tensor<2x3x5xf32>, %b: tensor<7x3x5xf32>) -> (tensor<2x7xf32>, tensor<2x3x7x3xf32>, tensor<3x2x7xf32>) {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [2, 1] x [2, 1] : (tensor<2x3x5xf32>, tensor<7x3x5xf32>) -> tensor<2x7xf32>
  %1 = stablehlo.dot_general %a, %b, contracting_dims = [2] x [2] : (tensor<2x3x5xf32>, tensor<7x3x5xf32>) -> tensor<2x3x7x3xf32>
  %2 = stablehlo.dot_general %a, %b, batching_dims = [1] x [1], contracting_dims = [2] x [2] : (tensor<2x3x5xf32>, tensor<7x3x5xf32>) -> tensor<3x2x7xf32>
  return %0, %1, %2 : tensor<2x7xf32>, tensor<2x3x7x3xf32>, tensor<3x2x7xf32>
}
