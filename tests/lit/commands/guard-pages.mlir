// The last element and the first may be read, and one step beyond either faults.
// RUN: env CAIRN_GUARD_PAGES=after cairn run %s --input 3xi8=4,5,6 --input i64=2 | FileCheck %s --check-prefix=LAST
// RUN: env CAIRN_GUARD_PAGES=before cairn run %s --input 3xi8=4,5,6 --input i64=0 | FileCheck %s --check-prefix=FIRST
// RUN: env CAIRN_GUARD_PAGES=after ASAN_OPTIONS=handle_segv=0 not --crash cairn run %s --input 3xi8=0 --input i64=3
// RUN: env CAIRN_GUARD_PAGES=before ASAN_OPTIONS=handle_segv=0 not --crash cairn run %s --input 3xi8=0 --input i64=-1
// LAST: i8=6
// FIRST: i8=4
func.func @main(%x: tensor<3xi8>, %i: index) -> i8 {
  %element = tensor.extract %x[%i] : tensor<3xi8>
  return %element : i8
}
