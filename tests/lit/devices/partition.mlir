// RUN: cairn-opt %s --split-input-file --verify-diagnostics --sdy-partition | FileCheck %s \
// RUN:   --implicit-check-not=stablehlo.all_

module attributes {mhlo.num_partitions = 4 : i32, sdy.takes_shards} {
  sdy.mesh @mesh = <["data"=2, "model"=2]>

  // The weights stay split, and one sum across the model's axis is all that is exchanged.
  // CHECK-LABEL: func.func @two_layers(
  // CHECK-SAME: tensor<4x6xf32> {{.+}} tensor<6x5xf32> {{.+}} tensor<5x6xf32> {{.+}} -> tensor<4x6xf32>
  // CHECK-SAME: "{devices=[2,1,2]0,1,2,3 last_tile_dim_replicate}"]
  // CHECK: stablehlo.constant dense<0.000000e+00> : tensor<4x5xf32>
  // CHECK: "stablehlo.all_reduce"
  // CHECK-SAME{LITERAL}: dense<[[0, 1], [2, 3]]>
  func.func @two_layers(%x: tensor<8x6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {}]>},
                        %up: tensor<6x10xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}]>},
                        %down: tensor<10x6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"model"}, {}]>})
      -> tensor<8x6xf32> {
    %zero = stablehlo.constant dense<0.0> : tensor<8x10xf32>
    %hidden = stablehlo.dot %x, %up : (tensor<8x6xf32>, tensor<6x10xf32>) -> tensor<8x10xf32>
    %active = stablehlo.maximum %hidden, %zero : tensor<8x10xf32>
    %r = stablehlo.dot %active, %down : (tensor<8x10xf32>, tensor<10x6xf32>) -> tensor<8x6xf32>
    return %r : tensor<8x6xf32>
  }

  // CHECK-LABEL: func.func @split_gradient(
  // CHECK: "stablehlo.reduce_scatter"
  // CHECK-SAME{LITERAL}: dense<[[0, 2], [1, 3]]>
  // CHECK: stablehlo.transpose {{.+}} -> tensor<3x6xf32>
  func.func @split_gradient(%x: tensor<8x6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {}]>})
      -> (tensor<6x6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {}]>}) {
    %sum = stablehlo.dot_general %x, %x, contracting_dims = [0] x [0]
        : (tensor<8x6xf32>, tensor<8x6xf32>) -> tensor<6x6xf32>
    %r = stablehlo.transpose %sum, dims = [1, 0] : (tensor<6x6xf32>) -> tensor<6x6xf32>
    return %r : tensor<6x6xf32>
  }

  // CHECK-LABEL: func.func @split_embedding(
  // CHECK: "stablehlo.gather"(%arg0, {{.+}} : (tensor<50x6xf32>, tensor<4x1xi64>) -> tensor<4x6xf32>
  // CHECK: "stablehlo.all_reduce"
  func.func @split_embedding(%table: tensor<100x6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"model"}, {}]>},
                             %rows: tensor<8x1xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {}]>})
      -> tensor<8x6xf32> {
    %r = "stablehlo.gather"(%table, %rows) <{slice_sizes = array<i64: 1, 6>, dimension_numbers = #stablehlo.gather<
        offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}>
        : (tensor<100x6xf32>, tensor<8x1xi32>) -> tensor<8x6xf32>
    return %r : tensor<8x6xf32>
  }

  // Only the dimension that the op works along is gathered.
  // CHECK-LABEL: func.func @gathers_what_it_must(
  // CHECK: "stablehlo.all_gather"{{.+}} : (tensor<2x3xf32>) -> tensor<2x6xf32>
  // CHECK-NEXT: stablehlo.reverse
  func.func @gathers_what_it_must(%x: tensor<4x6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {"model"}]>})
      -> tensor<4x6xf32> {
    %r = stablehlo.reverse %x, dims = [1] : tensor<4x6xf32>
    return %r : tensor<4x6xf32>
  }
}

// -----

// CHECK-LABEL: func.func @groups_of_mesh_axes(
// CHECK: "stablehlo.all_gather"
// CHECK-SAME{LITERAL}: dense<[[3, 1], [0, 2]]>
module attributes {mhlo.num_replicas = 4 : i32} {
  sdy.mesh @mesh = <["x"=2, "y"=2], device_ids=[3, 0, 1, 2]>
  func.func @groups_of_mesh_axes(%x: tensor<1xf32>) -> tensor<2xf32> {
    %r = "stablehlo.all_gather"(%x) {all_gather_dim = 0 : i64, replica_groups = #stablehlo.replica_group_mesh_axes<
        mesh = @mesh, axes = [#stablehlo.axis_ref<name = "x">]>} : (tensor<1xf32>) -> tensor<2xf32>
    return %r : tensor<2xf32>
  }
}

// -----

module attributes {mhlo.num_partitions = 2 : i32, sdy.takes_shards} {
  sdy.mesh @mesh = <["x"=2]>
  // expected-error @+1 {{uses the axis "x" twice}}
  func.func @main(%x: tensor<4x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {"x"}]>}) {
    return
  }
}

// -----

module attributes {mhlo.num_partitions = 2 : i32} {
  func.func @main(%x: tensor<4xf32>) {
    // expected-error @+1 {{has a tensor<4xf32> in its region, which is not a device's part of a tensor<4xf32>}}
    sdy.manual_computation(%x) in_shardings=[<mesh<["x"=2]>, [{"x"}]>] out_shardings=[] manual_axes={"x"}
        (%part: tensor<4xf32>) {
      sdy.return
    } : (tensor<4xf32>) -> ()
    return
  }
}
