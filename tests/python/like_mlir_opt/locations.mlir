// FLAGS: --allow-unregistered-dialect --mlir-print-debuginfo
// FLAGS: --allow-unregistered-dialect --mlir-print-debuginfo --mlir-print-op-generic
// FLAGS: --allow-unregistered-dialect --mlir-print-debuginfo --mlir-print-local-scope
// FLAGS: --allow-unregistered-dialect
#inner = loc("inner"("a.py":3:4))
func.func @kinds(%x: i32 loc(callsite(#inner at "b.py":1:2)), %y: i32) -> i32 attributes {app.at = loc("attr"("c.py":1:1 to 2:5))} {
  %a = arith.addi %x, %y : i32 loc(fused<"why">[#inner, "d.py":9:9, unknown])
  %b = arith.addi %a, %y : i32 loc(unknown)
  %c = "app.op"(%b) ({
  ^bb0(%z: memref<4xf32, affine_map<(d0) -> (d0 + 2)>> loc("z")):
    "app.inner"() {m = affine_map<(d0) -> (d0 * 3)>} : () -> () loc(callsite("f" at callsite("g" at "h")))
  }) {m = affine_map<(d0) -> (d0 + 1)>, places = [loc(unknown), loc(fused["p", "q"])]} : (i32) -> i32 loc(fused<affine_map<(d0) -> (d0 + 7)>>["e.py":1:1 to :8])
  return %c : i32 loc(#later)
}
#later = loc("later.py":7:1)
