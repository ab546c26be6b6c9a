// RUN: cairn run %s | FileCheck %s
// Members that hold nothing cost no time, however many there are, and do not move those after them.
// CHECK: i32=7
!nothing = !llvm.array<4000 x array<4000 x array<4000 x struct<()>>>>
!all = !llvm.struct<(!nothing, array<3 x struct<(i32, i32)>>)>
llvm.func @main() -> i32 {
  %seven = llvm.mlir.constant(7 : i32) : i32
  %zeros = llvm.mlir.zero : !all
  %all = llvm.insertvalue %seven, %zeros[1, 2, 1] : !all
  %last = llvm.extractvalue %all[1, 2] : !all
  %r = llvm.extractvalue %last[1] : !llvm.struct<(i32, i32)>
  llvm.return %r : i32
}
