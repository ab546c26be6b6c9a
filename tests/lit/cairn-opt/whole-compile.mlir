// RUN: cairn-opt %s --cairn-pipeline --mlir-print-ir-after-all 2>&1 | FileCheck %s --check-prefix=FAST
// RUN: cairn-opt %s --cairn-pipeline=O0 --mlir-print-ir-after-all 2>&1 \
// RUN:   | FileCheck %s --check-prefix=PLAIN --implicit-check-not=vectorize --implicit-check-not='vector<'
// RUN: cairn-opt %s --mlir-elide-elementsattrs-if-larger=3 | FileCheck %s --check-prefix=ELIDED

// FAST:  IR Dump After convert-stablehlo-to-linalg
// FAST:  IR Dump After linalg-vectorize
// PLAIN: IR Dump After convert-stablehlo-to-linalg
// PLAIN: IR Dump After rt-convert-to-entrypoint
// ELIDED: dense_resource<__elided__> : tensor<4xf32>
// ELIDED: dense<2.000000e+00> : tensor<4xf32>
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %ramp = stablehlo.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %two = stablehlo.constant dense<2.0> : tensor<4xf32>
  %sum = stablehlo.add %x, %ramp : tensor<4xf32>
  %twice = stablehlo.multiply %sum, %two : tensor<4xf32>
  return %twice : tensor<4xf32>
}
