// RUN: cairn-opt %s --split-input-file --verify-diagnostics

func.func @too_few_indices(%i: index, %u: tensor<2x4xf32>) {
  // expected-error @+1 {{needs one index for each dimension}}
  %0 = tensor.extract %u[%i] : tensor<2x4xf32>
  return
}

// -----
func.func @missing_size() {
  // expected-error @+1 {{needs 1 operands for its dynamic sizes, but has 0}}
  %0 = tensor.empty() : tensor<?xf32>
  return
}

// -----
func.func @too_few_elements(%x: f32) {
  // expected-error @+1 {{cannot make tensor<2xf32> from 1 elements}}
  %0 = tensor.from_elements %x : tensor<2xf32>
  return
}

// -----
func.func @groups_out_of_order(%u: tensor<2x4xf32>) {
  // expected-error @+1 {{must list the dimensions}}
  %0 = tensor.collapse_shape %u [[1, 0]] : tensor<2x4xf32> into tensor<8xf32>
  return
}

// -----
func.func @reshape_that_loses_elements(%t: tensor<8xf32>) {
  // expected-error @+1 {{groups do not turn}}
  %0 = tensor.expand_shape %t [[0, 1]] output_shape [2, 3] : tensor<8xf32> into tensor<2x3xf32>
  return
}

// -----
func.func @collapse_to_a_scalar(%t: tensor<8xf32>) {
  // expected-error @+1 {{groups do not turn}}
  %0 = tensor.collapse_shape %t [] : tensor<8xf32> into tensor<f32>
  return
}

// -----
func.func @odd_alignment() {
  // expected-error @+1 {{alignment must be a power of two}}
  %0 = memref.alloc() {alignment = 48} : memref<8xf32>
  return
}

// -----
func.func @view_of_floats(%i: index, %m: memref<8xf32>) {
  // expected-error @+1 {{needs a plain memref of i8}}
  %0 = memref.view %m[%i][] : memref<8xf32> to memref<2xf32>
  return
}

// -----
func.func @offset_missing_from_type(%i: index, %m: memref<8xf32>) {
  // expected-error @+1 {{do not fit memref<2xf32>}}
  %0 = memref.reinterpret_cast %m to offset: [%i], sizes: [2], strides: [1] : memref<8xf32> to memref<2xf32>
  return
}

// -----
func.func @cast_that_changes_a_stride(%s: memref<8xf32, strided<[2]>>) {
  // expected-error @+1 {{cannot see}}
  %0 = memref.cast %s : memref<8xf32, strided<[2]>> to memref<8xf32>
  return
}

// -----
memref.global "private" @table : memref<2xi32>
func.func @global_of_another_type() {
  // expected-error @+1 {{doesn't match global type}}
  %0 = memref.get_global @table : memref<3xi32>
  return
}

// -----
func.func @broadcast_of_another_size(%v: vector<4xf32>) {
  // expected-error @+1 {{cannot broadcast vector<4xf32> to vector<2x3xf32>}}
  %0 = vector.broadcast %v : vector<4xf32> to vector<2x3xf32>
  return
}

// -----
func.func @lane_out_of_range(%v: vector<4xf32>) {
  // expected-error @+1 {{position #0 is out of range}}
  %0 = vector.extract %v[4] : f32 from vector<4xf32>
  return
}

// -----
func.func @shuffle_out_of_range(%v: vector<4xf32>) {
  // expected-error @+1 {{mask entry #1 names no lane}}
  %0 = vector.shuffle %v, %v [7, 8] : vector<4xf32>, vector<4xf32>
  return
}

// -----
func.func @strided_load(%i: index, %s: memref<8xf32, strided<[2]>>) {
  // expected-error @+1 {{last stride is one}}
  %0 = vector.load %s[%i] : memref<8xf32, strided<[2]>>, vector<4xf32>
  return
}

// -----
func.func @short_mask(%i: index, %m: memref<8xf32>, %v: vector<4xf32>, %w: vector<2xi1>) {
  // expected-error @+1 {{operand #2 must have the shape of vector<4xf32>}}
  vector.maskedstore %m[%i], %w, %v : memref<8xf32>, vector<2xi1>, vector<4xf32>
  return
}

// -----
func.func @long_mask() {
  // expected-error @+1 {{bound #0 is out of range}}
  %0 = vector.constant_mask [5] : vector<4xi1>
  return
}

// -----
func.func @bitwise_reduction_of_floats(%v: vector<4xf32>) {
  // expected-error @+1 {{cannot reduce vector<4xf32> by 'xor'}}
  %0 = vector.reduction <xor>, %v : vector<4xf32> into f32
  return
}

// -----
func.func @collapse_over_a_gap(%m: memref<2x4xf32, strided<[8, 1]>>) {
  // expected-error @+1 {{do not place elements alike}}
  %0 = memref.collapse_shape %m [[0, 1]] : memref<2x4xf32, strided<[8, 1]>> into memref<8xf32>
  return
}

// -----
func.func @collapse_with_even_gaps(%m: memref<2x1x4xf32, strided<[8, 5, 2], offset: 3>>) {
  %0 = memref.collapse_shape %m [[0, 1, 2]]
      : memref<2x1x4xf32, strided<[8, 5, 2], offset: 3>> into memref<8xf32, strided<[2], offset: 3>>
  return
}
