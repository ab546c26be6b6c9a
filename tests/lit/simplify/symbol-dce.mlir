// RUN: cairn-opt %s --symbol-dce | FileCheck %s --implicit-check-not=@dead

// CHECK: func.func @main
// CHECK: func.func private @called
// CHECK: memref.global "private" @table
// CHECK: func.func private @in_attribute
func.func @main() attributes {app.hooks = [{first = @in_attribute}]} {
  call @called() : () -> ()
  return
}
func.func private @called() {
  %table = memref.get_global @table : memref<2xi32>
  return
}
memref.global "private" @table : memref<2xi32> = dense<[1, 2]>
func.func private @in_attribute()

// A cycle does not keep itself alive.
func.func private @dead_one() {
  call @dead_two() : () -> ()
  return
}
func.func private @dead_two() {
  call @dead_one() : () -> ()
  return
}
