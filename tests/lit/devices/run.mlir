// RUN: split-file %s %t
// RUN: cairn run %t/manual.mlir --input 4xi32=1,2,3,4 | FileCheck %s --check-prefix=MANUAL
// RUN: cairn-opt %t/manual.mlir --emit-bytecode -o %t/manual.mlirbc
// RUN: cairn compile %t/manual.mlirbc -o %t/manual.cairn
// RUN: cairn run %t/manual.cairn --input 4xi32=1,2,3,4 | FileCheck %s --check-prefix=MANUAL
// RUN: cairn run %t/manual.mlir --input 4xi32=1,2,3,4 --profile 2>&1 | FileCheck %s --check-prefix=PROFILE
// RUN: cairn check %t/parallel.mlir
// RUN: not cairn run %t/alone.mlir 2>&1 | FileCheck %s --check-prefix=ALONE
// RUN: not cairn run %t/host.mlir 2>&1 | FileCheck %s --check-prefix=HOST

//--- manual.mlir
// The mesh puts the devices in reverse, and the command takes and gives whole tensors.
// MANUAL: 4xi32=3,4,2,3
// PROFILE: cairn.all_gather
module attributes {mhlo.num_partitions = 2 : i32} {
  sdy.mesh @mesh = <["x"=2], device_ids=[1, 0]>
  func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> {
    %r = sdy.manual_computation(%x) in_shardings=[<@mesh, [{"x"}]>] out_shardings=[<@mesh, [{"x"}]>]
        manual_axes={"x"} (%part: tensor<2xi32>) {
      %other = "stablehlo.collective_permute"(%part) {source_target_pairs = dense<[[0, 1], [1, 0]]> : tensor<2x2xi64>,
          channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>} : (tensor<2xi32>) -> tensor<2xi32>
      %id = stablehlo.partition_id : tensor<ui32>
      %signed = stablehlo.convert %id : (tensor<ui32>) -> tensor<i32>
      %ids = stablehlo.broadcast_in_dim %signed, dims = [] : (tensor<i32>) -> tensor<2xi32>
      %ones = stablehlo.constant dense<1> : tensor<2xi32>
      %place = stablehlo.subtract %ones, %ids : tensor<2xi32>
      %sum = stablehlo.add %other, %place : tensor<2xi32>
      sdy.return %sum : tensor<2xi32>
    } : (tensor<4xi32>) -> tensor<4xi32>
    return %r : tensor<4xi32>
  }
}

//--- parallel.mlir
// A reducer that does not commute shows the order of the group, and the short group ignores its padding.
func.func @digits(%digit: tensor<i32>) -> tensor<i32> {
  %r = "stablehlo.all_reduce"(%digit) ({
  ^bb0(%number: tensor<i32>, %next: tensor<i32>):
    %ten = stablehlo.constant dense<10> : tensor<i32>
    %shifted = stablehlo.multiply %number, %ten : tensor<i32>
    %sum = stablehlo.add %shifted, %next : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) {replica_groups = dense<[[2, 0], [1, -1]]> : tensor<2x2xi64>} : (tensor<i32>) -> tensor<i32>
  return %r : tensor<i32>
}

func.func @fed() -> tensor<i32> {
  %token = stablehlo.create_token : !stablehlo.token
  %digit:2 = "stablehlo.infeed"(%token) : (!stablehlo.token) -> (tensor<i32>, !stablehlo.token)
  %r = call @digits(%digit#0) : (tensor<i32>) -> tensor<i32>
  return %r : tensor<i32>
}

func.func @seven() -> tensor<i32> {
  %r = stablehlo.constant dense<7> : tensor<i32>
  return %r : tensor<i32>
}

func.func @main() {
  %one = stablehlo.constant dense<1> : tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %r:3 = "interpreter.run_parallel"(%one, %two) {programs = [[@digits], [@digits], [@fed]], infeed = [@seven]}
      : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>)
  check.expect_eq_const %r#0, dense<71> : tensor<i32>
  check.expect_eq_const %r#1, dense<2> : tensor<i32>
  check.expect_eq_const %r#2, dense<71> : tensor<i32>
  return
}

//--- alone.mlir
// ALONE: names replica 1, but mhlo.num_replicas and mhlo.num_partitions give the module 1
func.func @main() -> tensor<f32> {
  %x = stablehlo.constant dense<1.0> : tensor<f32>
  %r = "stablehlo.collective_permute"(%x) {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>}
      : (tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}

//--- host.mlir
// HOST: 'stablehlo.infeed'
func.func @main() -> tensor<f32> {
  %token = stablehlo.create_token : !stablehlo.token
  %r:2 = "stablehlo.infeed"(%token) : (!stablehlo.token) -> (tensor<f32>, !stablehlo.token)
  return %r#0 : tensor<f32>
}
