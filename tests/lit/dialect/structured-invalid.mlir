// RUN: cairn-opt %s --split-input-file --verify-diagnostics

func.func @read_past_the_end(%t: tensor<8xf32>, %r: tensor<4xf32>) {
  // expected-error @+1 {{indexing map #0 leaves dimension 0 of tensor<8xf32>}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (2 * i + 2)>, affine_map<(i) -> (i)>],
                       iterator_types = ["parallel"]}
      ins(%t : tensor<8xf32>) outs(%r : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %b : f32
  } -> tensor<4xf32>
  return
}

// -----
func.func @read_before_the_start(%t: tensor<8xf32>, %r: tensor<4xf32>) {
  // expected-error @+1 {{indexing map #0 leaves dimension 0}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (2 - i)>, affine_map<(i) -> (i)>],
                       iterator_types = ["parallel"]}
      ins(%t : tensor<8xf32>) outs(%r : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %b : f32
  } -> tensor<4xf32>
  return
}

// -----
func.func @loop_without_extent(%t: tensor<8xf32>, %r: tensor<4xf32>) {
  // expected-error @+1 {{gives loop d1 its extent}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i + j)>, affine_map<(i, j) -> (i)>],
                       iterator_types = ["parallel", "reduction"]}
      ins(%t : tensor<8xf32>) outs(%r : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %b : f32
  } -> tensor<4xf32>
  return
}

// -----
func.func @map_of_another_rank(%t: tensor<8xf32>, %r: tensor<4xf32>) {
  // expected-error @+1 {{indexing map #0 must take 1 loops, and no symbols, to 1 subscripts}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> (i)>],
                       iterator_types = ["parallel"]}
      ins(%t : tensor<8xf32>) outs(%r : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %b : f32
  } -> tensor<4xf32>
  return
}

// -----
func.func @unknown_iterator(%t: tensor<8xf32>, %r: tensor<4xf32>) {
  // expected-error @+1 {{iterator types must be}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (2 * i)>, affine_map<(i) -> (i)>],
                       iterator_types = ["window"]}
      ins(%t : tensor<8xf32>) outs(%r : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %b : f32
  } -> tensor<4xf32>
  return
}

// -----
func.func @body_argument(%t: tensor<8xf32>, %r: tensor<4xf32>) {
  // expected-error @+1 {{block argument #0 has type f64}}
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (2 * i)>, affine_map<(i) -> (i)>],
                       iterator_types = ["parallel"]}
      ins(%t : tensor<8xf32>) outs(%r : tensor<4xf32>) {
  ^bb0(%a: f64, %b: f32):
    linalg.yield %b : f32
  } -> tensor<4xf32>
  return
}

// -----
func.func @yield_of_another_type(%n: i32, %t: tensor<8xf32>, %r: tensor<4xf32>) {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (2 * i)>, affine_map<(i) -> (i)>],
                       iterator_types = ["parallel"]}
      ins(%t : tensor<8xf32>) outs(%r : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    // expected-error @+1 {{operand #0 has type i32, which doesn't match output type f32}}
    linalg.yield %n : i32
  } -> tensor<4xf32>
  return
}

// -----
func.func @index_of_no_loop(%t: tensor<8xf32>, %r: tensor<4xf32>) {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (2 * i)>, affine_map<(i) -> (i)>],
                       iterator_types = ["parallel"]}
      ins(%t : tensor<8xf32>) outs(%r : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    // expected-error @+1 {{must name one of the 1 loops}}
    %j = linalg.index 1 : index
    linalg.yield %b : f32
  } -> tensor<4xf32>
  return
}

// -----
func.func @index_outside() {
  // expected-error @+1 {{must stand inside a structured op}}
  %0 = linalg.index 0 : index
  return
}

// -----
func.func @fill_without_result(%x: f32, %t: tensor<8xf32>) {
  // expected-error @+1 {{has 0 results for 1 tensor output}}
  linalg.fill ins(%x : f32) outs(%t : tensor<8xf32>)
  return
}

// -----
func.func @sweep_with_a_buffer_as_output(%m: memref<8xf32>) {
  // expected-error @+1 {{on memrefs has no outputs}}
  linalg_ext.sweep {indexing_maps = [], iterator_types = []} outs(%m : memref<8xf32>) {
  ^bb0(%a: memref<8xf32>):
    linalg.yield %a : memref<8xf32>
  }
  return
}

// -----
func.func private @kernel() -> tensor<8xf32>
func.func @kernel_without_destination(%t: tensor<8xf32>) {
  // expected-error @+1 {{has 1 operand for 0 function arguments}}
  %0 = plan.dispatch @kernel outs(%t : tensor<8xf32>)
  return
}

// -----
func.func private @body(f32)
func.func @body_without_task(%x: f32, %i: index) {
  // expected-error @+1 {{has 2 operands for 1 function argument}}
  rt.parallel @body(%i; %x : f32)
  return
}
