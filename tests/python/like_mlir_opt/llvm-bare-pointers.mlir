// FLAGS: --convert-func-to-llvm=use-bare-ptr-memref-call-conv
func.func private @callee(memref<2x3xf32>, index) -> memref<4xf32>
func.func @caller(%m: memref<2x3xf32> {llvm.noalias}, %n: index) -> memref<4xf32> {
  %r = call @callee(%m, %n) : (memref<2x3xf32>, index) -> memref<4xf32>
  return %r : memref<4xf32>
}
