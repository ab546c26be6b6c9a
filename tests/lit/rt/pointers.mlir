// RUN: cairn compile %s -o %t.cairn
// RUN: cairn run %t.cairn --features=core --input i32=-2 --input i64=4886718345 --input i1=true | FileCheck %s
// RUN: cairn run %s -O0 --input i32=-2 --input i64=4886718345 --input i1=true | FileCheck %s

// A narrow address gains zeros, and a wide one loses its top half.
// CHECK: i32=-2
// CHECK-NEXT: i64=4294967294
// CHECK-NEXT: i32=591751049
// CHECK-NEXT: i64=4886718345
// CHECK-NEXT: i64=7

func.func private @host_address(%pointer: !executor.ptr<host>) -> i64 attributes {no_inline} {
  %address = executor.ptrtoint %pointer : (!executor.ptr<host>) -> i64
  return %address : i64
}

func.func private @device_address(%pointer: !executor.ptr<device>) -> i64 attributes {no_inline} {
  %address = executor.ptrtoint %pointer : (!executor.ptr<device>) -> i64
  return %address : i64
}

func.func @main(%narrow: i32, %wide: i64, %flag: i1) -> (i32, i64, i32, i64, i64) {
  %host = executor.inttoptr %narrow : (i32) -> !executor.ptr<host>
  %device = executor.inttoptr %wide : (i64) -> !executor.ptr<device>
  %0 = executor.ptrtoint %host : (!executor.ptr<host>) -> i32
  %1 = call @host_address(%host) : (!executor.ptr<host>) -> i64
  %2 = executor.ptrtoint %device : (!executor.ptr<device>) -> i32
  %3 = call @device_address(%device) : (!executor.ptr<device>) -> i64
  %chosen = scf.if %flag -> !executor.ptr<unified> {
    %seven = executor.constant 7 : i64
    %first = executor.inttoptr %seven : (i64) -> !executor.ptr<unified>
    scf.yield %first : !executor.ptr<unified>
  } else {
    %second = executor.inttoptr %wide : (i64) -> !executor.ptr<unified>
    scf.yield %second : !executor.ptr<unified>
  }
  %4 = executor.ptrtoint %chosen : (!executor.ptr<unified>) -> i64
  return %0, %1, %2, %3, %4 : i32, i64, i32, i64, i64
}
