// Fourier transforms of any length, as Stockham passes of mixed radix, or Bluestein's convolution where the
// length has a large prime factor.
//
// A signal is a pair of real tensors [outer, length, inner], transformed along the middle. All of `inner`
// shares each root of unity, so a pass is plain vector arithmetic along it. An inverse transform is a forward
// one with the two parts exchanged before and after.
#include "convert/stablehlo_to_linalg/butterfly.h"
#include "convert/stablehlo_to_linalg/scalar.h"
#include "dialect/complex/ops.h"

enum { OUTER, LENGTH, INNER, SIGNAL_RANK };
// Below this inner size, moving the outer dimension inside repays two transposes.
enum { SHORT_INNER = 16 };

static int64_t size_of(cn_pair signal, size_t dimension) { return cn_shape(signal.real).items[dimension]; }
static cn_pair exchanged(cn_pair pair) { return (cn_pair){pair.imaginary, pair.real}; }
static cn_pair pair_at(cn_values values, size_t position) {
  return (cn_pair){values.items[2 * position], values.items[2 * position + 1]};
}

static cn_type with_length(cn_pair signal, int64_t length) {
  return cn_type_with_shape(signal.real->type,
                            CN_I64S(size_of(signal, OUTER), length, size_of(signal, INNER)));
}

static cn_pair reshape_pair(cn_lowering *lowering, cn_pair pair, cn_i64s shape) {
  cn_value *real = cn_reshaped(lowering, pair.real, shape);
  return (cn_pair){real, cn_reshaped(lowering, pair.imaginary, shape)};
}

static cn_pair read_pair(cn_builder *builder, cn_pair tensors, cn_value *const *indices) {
  cn_value *real = cn_read(builder, tensors.real, indices);
  return (cn_pair){real, cn_read(builder, tensors.imaginary, indices)};
}

static cn_pair end_pair(cn_structured_body *body, cn_pair yielded) {
  return pair_at(cn_structured_end(body, CN_VALUES(yielded.real, yielded.imaginary)), 0);
}

// A constant vector of complex numbers, to be filled in and then built.
typedef struct table {
  cn_type type;
  void *parts[2];
} table;

static table make_table(cn_lowering *lowering, cn_pair signal, int64_t count) {
  table numbers = {cn_type_with_shape(signal.real->type, CN_I64S(count))};
  for (size_t i = 0; i < 2; i++)
    numbers.parts[i] = cn_arena_allocate(lowering->arena, 1, (size_t)cn_type_bytes(numbers.type));
  return numbers;
}

static void set_entry(table numbers, int64_t position, cn_phasor number) {
  double parts[] = {number.real, number.imaginary};
  for (size_t i = 0; i < 2; i++) {
    if (numbers.type->element->width == 64)
      ((double *)numbers.parts[i])[position] = parts[i];
    else
      ((float *)numbers.parts[i])[position] = (float)parts[i];
  }
}

static cn_pair build_table(cn_lowering *lowering, table numbers) {
  cn_value *parts[2];
  for (size_t i = 0; i < 2; i++) {
    cairn_text data = {numbers.parts[i], (size_t)cn_type_bytes(numbers.type)};
    parts[i] = cn_arith_constant_build(&lowering->builder, cn_dense_attr(numbers.type, data));
  }
  return (cn_pair){parts[0], parts[1]};
}

typedef struct pair_inputs {
  cn_value *values[4 * CN_MAX_RADIX];
  cn_attr maps[4 * CN_MAX_RADIX];
  size_t count;
} pair_inputs;

// `rows` is a linear map of three loops.
static void add_input(cn_lowering *lowering, pair_inputs *inputs, cn_pair pair, int64_t *rows) {
  cn_attr map =
      cn_linear_map_attr(lowering->context, (cn_linear_map){SIGNAL_RANK, cn_shape(pair.real).count, rows});
  inputs->maps[inputs->count] = inputs->maps[inputs->count + 1] = map;
  inputs->values[inputs->count++] = pair.real;
  inputs->values[inputs->count++] = pair.imaginary;
}

// Row j of the result is row j * step + first of the signal.
static void add_rows(cn_lowering *lowering, pair_inputs *inputs, cn_pair signal, int64_t step,
                     int64_t first) {
  add_input(lowering, inputs, signal, (int64_t[]){1, 0, 0, 0, 0, step, 0, first, 0, 0, 1, 0});
}

static void add_entries(cn_lowering *lowering, pair_inputs *inputs, cn_pair numbers, int64_t first) {
  add_input(lowering, inputs, numbers, (int64_t[]){0, 1, 0, first});
}

static cn_structured_body begin_pair(cn_lowering *lowering, cn_type type, const pair_inputs *inputs) {
  return cn_reduction_begin(lowering, type->shape, (cn_values){inputs->values, inputs->count},
                            (cn_attrs){inputs->maps, inputs->count},
                            cn_empties(lowering, CN_TYPES(type, type)));
}

// Leaves `radix` interleaved signals, each shorter by that factor, whose transforms make up this one's:
// result[p][k] = root^(p k) * butterfly(signal[p], signal[p + rest], ...)[k].
static cn_pair stockham_pass(cn_lowering *lowering, cn_pair signal, int64_t radix) {
  int64_t outer = size_of(signal, OUTER);
  int64_t rest = size_of(signal, LENGTH) / radix;
  int64_t inner = size_of(signal, INNER);
  pair_inputs inputs = {0};
  for (int64_t j = 0; j < radix; j++) add_rows(lowering, &inputs, signal, 1, j * rest);
  if (rest > 1) {
    table roots = make_table(lowering, signal, (radix - 1) * rest);
    for (int64_t k = 1; k < radix; k++)
      for (int64_t p = 0; p < rest; p++)
        set_entry(roots, (k - 1) * rest + p, cn_root_of_unity(p * k, radix * rest));
    cn_pair twiddles = build_table(lowering, roots);
    for (int64_t k = 1; k < radix; k++) add_entries(lowering, &inputs, twiddles, (k - 1) * rest);
  }
  cn_i64s extents = CN_I64S(outer, rest, inner);
  cn_type type = cn_type_with_shape(signal.real->type, CN_I64S(outer, rest, radix, inner));
  cn_structured_body body =
      cn_sweep_begin(lowering, extents, (cn_values){inputs.values, inputs.count},
                     (cn_attrs){inputs.maps, inputs.count}, cn_empties(lowering, CN_TYPES(type, type)));
  cn_builder *builder = &body.builder;
  cn_value **loops = cn_loop_indices(lowering, &body, extents);
  cn_pair points[CN_MAX_RADIX] = {0};
  for (int64_t j = 0; j < radix; j++) points[j] = pair_at(body.inputs, (size_t)j);
  cn_emit_butterfly(builder, points, radix);
  cn_pair result = pair_at(body.outputs, 0);
  for (int64_t k = 0; k < radix; k++) {
    if (rest > 1 && k > 0)
      points[k] = cn_pair_multiply(builder, points[k], pair_at(body.inputs, (size_t)(radix + k - 1)));
    cn_value *place[] = {loops[OUTER], loops[LENGTH], cn_build_index(builder, k), loops[INNER]};
    result.real = cn_write(builder, points[k].real, result.real, place);
    result.imaginary = cn_write(builder, points[k].imaginary, result.imaginary, place);
  }
  return reshape_pair(lowering, end_pair(&body, result), CN_I64S(outer, rest, radix * inner));
}

// Zero if `length` has no small factor.
static int64_t next_radix(int64_t length) {
  // Two passes of four are cheaper than one of eight and one of two.
  if (length % 16 == 0 && length % 32 != 0) return 4;
  static const int64_t radices[] = {8, 4, 6, 2, 3, 5, 7, 11, CN_MAX_RADIX};
  for (size_t i = 0; i < CN_COUNT(radices); i++)
    if (length % radices[i] == 0) return radices[i];
  return 0;
}

static bool is_smooth(int64_t length) {
  for (int64_t radix = next_radix(length); radix; radix = next_radix(length)) length /= radix;
  return length == 1;
}

// The signal's first rows, each times its own one of `factors` and times `scale`.
static cn_pair modulate(cn_lowering *lowering, cn_pair signal, cn_pair factors, double scale) {
  pair_inputs inputs = {0};
  add_rows(lowering, &inputs, signal, 1, 0);
  add_entries(lowering, &inputs, factors, 0);
  cn_structured_body body = begin_pair(lowering, with_length(signal, size_of(factors, 0)), &inputs);
  cn_pair product = cn_pair_multiply(&body.builder, pair_at(body.inputs, 0), pair_at(body.inputs, 1));
  return end_pair(&body, cn_pair_scale(&body.builder, product, scale));
}

// Cuts the signal, or extends it with zeros.
static cn_pair resize(cn_lowering *lowering, cn_pair signal, int64_t length) {
  cn_padding paddings[SIGNAL_RANK] = {[LENGTH] = {.high = length - size_of(signal, LENGTH)}};
  cn_value *zero = cn_build_float(&lowering->builder, signal.real->type->element, 0);
  cn_value *real = cn_padded(lowering, signal.real, zero, paddings);
  return (cn_pair){real, cn_padded(lowering, signal.imaginary, zero, paddings)};
}

static cn_pair forward(cn_lowering *lowering, cn_pair signal);
static cn_pair backward(cn_lowering *lowering, cn_pair signal) {
  return exchanged(forward(lowering, exchanged(signal)));
}

// j k = (j^2 + k^2 - (k - j)^2) / 2 makes the transform a convolution with a chirp, done at a power of two.
static cn_pair bluestein(cn_lowering *lowering, cn_pair signal) {
  int64_t length = size_of(signal, LENGTH);
  int64_t padded = 1;
  while (padded < 2 * length - 1) padded *= 2;
  table chirp_table = make_table(lowering, signal, length);
  table filter_table = make_table(lowering, signal, padded);
  for (int64_t k = 0; k < length; k++) {
    cn_phasor root = cn_root_of_unity(k * k, 2 * length);
    set_entry(chirp_table, k, root);
    root.imaginary = -root.imaginary;
    set_entry(filter_table, k, root);
    set_entry(filter_table, (padded - k) % padded, root);
  }
  cn_pair chirp = build_table(lowering, chirp_table);
  cn_pair filter =
      forward(lowering, reshape_pair(lowering, build_table(lowering, filter_table), CN_I64S(1, padded, 1)));
  signal = forward(lowering, resize(lowering, modulate(lowering, signal, chirp, 1), padded));
  signal = backward(lowering, modulate(lowering, signal, reshape_pair(lowering, filter, CN_I64S(padded)), 1));
  return modulate(lowering, signal, chirp, 1 / (double)padded);
}

static cn_pair forward(cn_lowering *lowering, cn_pair signal) {
  if (!is_smooth(size_of(signal, LENGTH))) return bluestein(lowering, signal);
  cn_i64s shape = cn_shape(signal.real);
  while (size_of(signal, LENGTH) > 1)
    signal = stockham_pass(lowering, signal, next_radix(size_of(signal, LENGTH)));
  return reshape_pair(lowering, signal, shape);
}

// A real signal of length 2 h is transformed as a complex one of length h, with the odd points as imaginary
// parts. This goes between that transform and the h + 1 points of the real signal's, in either direction.
static cn_pair untangle(cn_lowering *lowering, cn_pair signal, int64_t half, bool is_forward) {
  int64_t length = is_forward ? half + 1 : half;
  table roots = make_table(lowering, signal, length);
  for (int64_t k = 0; k < length; k++) {
    cn_phasor root = cn_root_of_unity(k, 2 * half);
    set_entry(roots, k, (cn_phasor){root.imaginary, is_forward ? -root.real : root.real});
  }
  pair_inputs inputs = {0};
  add_entries(lowering, &inputs, build_table(lowering, roots), 0);
  cn_type type = with_length(signal, length);
  cn_structured_body body = begin_pair(lowering, type, &inputs);
  cn_builder *builder = &body.builder;
  cn_value **indices = cn_loop_indices(lowering, &body, type->shape);
  cn_value *rows[] = {indices[LENGTH], cn_index_mirror(builder, indices[LENGTH], half)};
  cn_pair points[2];
  for (size_t i = 0; i < 2; i++) {
    cn_value *is_inner =
        cn_emit_test(builder, cn_index_remainder(builder, rows[i], half), CN_ARITH_CMPI_PREDICATE_NE, 0);
    indices[LENGTH] = is_forward ? cn_index_remainder(builder, rows[i], half) : rows[i];
    points[i] = read_pair(builder, signal, indices);
    // The first and last points of a real signal's transform are real, whatever the input says.
    if (!is_forward)
      points[i].imaginary =
          cn_emit_choice(builder, is_inner, points[i].imaginary, cn_build_float(builder, type->element, 0));
  }
  points[1].imaginary = cn_arith_negf_build(builder, points[1].imaginary);
  cn_pair turned =
      cn_pair_multiply(builder, cn_pair_subtract(builder, points[0], points[1]), pair_at(body.inputs, 0));
  cn_pair sum = cn_pair_add(builder, cn_pair_add(builder, points[0], points[1]), turned);
  return end_pair(&body, cn_pair_scale(builder, sum, is_forward ? 0.5 : 1));
}

static cn_pair forward_real(cn_lowering *lowering, cn_pair signal) {
  int64_t half = size_of(signal, LENGTH) / 2;
  if (size_of(signal, LENGTH) % 2) return resize(lowering, forward(lowering, signal), half + 1);
  pair_inputs inputs = {0};
  add_rows(lowering, &inputs, signal, 2, 0);
  add_rows(lowering, &inputs, signal, 2, 1);
  cn_i64s shape = with_length(signal, half)->shape;
  cn_value *even = cn_copied(lowering, signal.real, inputs.maps[0], shape);
  cn_value *odd = cn_copied(lowering, signal.real, inputs.maps[2], shape);
  return untangle(lowering, forward(lowering, (cn_pair){even, odd}), half, true);
}

// Adds the upper half of a real signal's transform, which mirrors the lower half, to an odd length.
static cn_pair extend_symmetric(cn_lowering *lowering, cn_pair signal, int64_t length) {
  cn_type type = with_length(signal, length);
  cn_structured_body body = begin_pair(lowering, type, &(pair_inputs){0});
  cn_builder *builder = &body.builder;
  cn_value **indices = cn_loop_indices(lowering, &body, type->shape);
  cn_value *is_lower = cn_emit_test(builder, indices[LENGTH], CN_ARITH_CMPI_PREDICATE_SLE, length / 2);
  indices[LENGTH] =
      cn_emit_choice(builder, is_lower, indices[LENGTH], cn_index_mirror(builder, indices[LENGTH], length));
  cn_pair point = read_pair(builder, signal, indices);
  point.imaginary =
      cn_emit_choice(builder, is_lower, point.imaginary, cn_arith_negf_build(builder, point.imaginary));
  return end_pair(&body, point);
}

// The real parts as the even rows, and the imaginary parts as the odd rows.
static cn_value *interleave(cn_lowering *lowering, cn_pair signal) {
  cn_i64s extents = cn_shape(signal.real);
  cn_value *result = cn_empty(lowering, with_length(signal, 2 * size_of(signal, LENGTH)));
  cn_structured_body body = cn_sweep_begin(
      lowering, extents, CN_VALUES(signal.real, signal.imaginary),
      cn_repeat_map(lowering, cn_identity_map(lowering->context, SIGNAL_RANK), 2), CN_VALUES(result));
  cn_value **indices = cn_loop_indices(lowering, &body, extents);
  indices[LENGTH] = cn_index_scale(&body.builder, indices[LENGTH], 2);
  result = cn_write(&body.builder, body.inputs.items[0], body.outputs.items[0], indices);
  indices[LENGTH] = cn_index_offset(&body.builder, indices[LENGTH], 1);
  return cn_generic_end(&body, cn_write(&body.builder, body.inputs.items[1], result, indices));
}

// Only the real part of the result has a meaning.
static cn_pair backward_real(cn_lowering *lowering, cn_pair signal, int64_t length) {
  if (length % 2) return backward(lowering, extend_symmetric(lowering, signal, length));
  cn_value *real = interleave(lowering, backward(lowering, untangle(lowering, signal, length / 2, false)));
  return (cn_pair){real, real};
}

static cn_pair transpose_pair(cn_lowering *lowering, cn_pair pair, int64_t rows, cn_i64s result_shape) {
  pair = reshape_pair(lowering, pair, CN_I64S(rows, cn_element_count(pair.real->type) / rows));
  pair.real = cn_transposed(lowering, pair.real, CN_I64S(1, 0));
  pair.imaginary = cn_transposed(lowering, pair.imaginary, CN_I64S(1, 0));
  return reshape_pair(lowering, pair, result_shape);
}

// Transforms tensors of any rank along one dimension, which then has this length. Nothing is normalised.
static cn_pair transform_dimension(cn_lowering *lowering, cn_pair tensors, size_t dimension, int64_t kind,
                                   int64_t length) {
  cn_i64s shape = cn_shape(tensors.real);
  int64_t outer = cn_i64s_product((cn_i64s){shape.items, dimension});
  int64_t inner = cn_i64s_product(shape) / outer / shape.items[dimension];
  bool is_turned = inner < SHORT_INNER && outer > 1;
  cn_pair signal =
      is_turned ? transpose_pair(lowering, tensors, outer, CN_I64S(1, shape.items[dimension], inner * outer))
                : reshape_pair(lowering, tensors, CN_I64S(outer, shape.items[dimension], inner));
  switch (kind) {
  case CN_STABLEHLO_FFT_TYPE_FFT: signal = forward(lowering, signal); break;
  case CN_STABLEHLO_FFT_TYPE_IFFT: signal = backward(lowering, signal); break;
  case CN_STABLEHLO_FFT_TYPE_RFFT: signal = forward_real(lowering, signal); break;
  default: signal = backward_real(lowering, signal, length);
  }
  int64_t *sizes = cn_copy_i64s(lowering, shape);
  sizes[dimension] = length;
  shape.items = sizes;
  return is_turned ? transpose_pair(lowering, signal, length * inner, shape)
                   : reshape_pair(lowering, signal, shape);
}

static cn_pair split_parts(cn_lowering *lowering, cn_value *tensor) {
  cn_i64s shape = cn_shape(tensor);
  cn_type element = tensor->type->element;
  if (element->kind != CN_TYPE_COMPLEX) return (cn_pair){tensor, cn_zeros(lowering, tensor->type)};
  cn_attr identity = cn_identity_map(lowering->context, shape.count);
  cn_value *parts[2];
  for (size_t i = 0; i < 2; i++) {
    cn_structured_body body = cn_generic_begin(lowering, cn_tensor_type(shape, element->element),
                                               CN_VALUES(tensor), CN_ATTRS(identity));
    cn_value *number = body.inputs.items[0];
    parts[i] = cn_generic_end(&body, i ? cn_scalar_imaginary(&body.builder, number)
                                       : cn_scalar_real(&body.builder, number));
  }
  return (cn_pair){parts[0], parts[1]};
}

static cn_value *join_parts(cn_lowering *lowering, cn_pair tensors, cn_type type, double scale) {
  bool is_complex = type->element->kind == CN_TYPE_COMPLEX;
  cn_values inputs = {(cn_value *[]){tensors.real, tensors.imaginary}, is_complex ? 2 : 1};
  cn_attr identity = cn_identity_map(lowering->context, type->shape.count);
  cn_structured_body body =
      cn_generic_begin(lowering, type, inputs, cn_repeat_map(lowering, identity, inputs.count));
  cn_pair number = cn_pair_scale(&body.builder,
                                 (cn_pair){body.inputs.items[0], body.inputs.items[inputs.count - 1]}, scale);
  if (!is_complex) return cn_generic_end(&body, number.real);
  return cn_generic_end(&body, cn_complex_create_build(&body.builder, number.real, number.imaginary));
}

cairn_status *cn_check_fft(cn_lowering *lowering, const cn_op *op) {
  (void)lowering;
  cn_i64s lengths = cn_stablehlo_fft_fft_length(op);
  for (size_t i = 0; i < lengths.count; i++)
    if (lengths.items[i] > CN_MAX_FFT_LENGTH)
      return cn_op_unsupported(op, "is not supported at length %lld; the limit is %d",
                               (long long)lengths.items[i], CN_MAX_FFT_LENGTH);
  return NULL;
}

cn_value *cn_lower_fft(cn_lowering *lowering, const cn_op *op) {
  cn_type type = cn_result(op, 0)->type;
  if (cn_is_empty(cn_operand(op, 0))) return cn_zeros(lowering, type);
  int64_t kind = cn_stablehlo_fft_fft_type(op);
  bool is_forward = kind == CN_STABLEHLO_FFT_TYPE_FFT || kind == CN_STABLEHLO_FFT_TYPE_RFFT;
  size_t last = type->shape.count - 1;
  size_t first = type->shape.count - cn_stablehlo_fft_fft_length(op).count;
  // Only the last dimension can be real: it comes first on the way forward, and last on the way back.
  cn_pair tensors = split_parts(lowering, cn_operand(op, 0));
  if (is_forward) tensors = transform_dimension(lowering, tensors, last, kind, type->shape.items[last]);
  int64_t complex_kind = is_forward ? CN_STABLEHLO_FFT_TYPE_FFT : CN_STABLEHLO_FFT_TYPE_IFFT;
  for (size_t i = first; i < last; i++)
    tensors = transform_dimension(lowering, tensors, i, complex_kind, type->shape.items[i]);
  if (is_forward) return join_parts(lowering, tensors, type, 1);
  tensors = transform_dimension(lowering, tensors, last, kind, type->shape.items[last]);
  cn_i64s lengths = {type->shape.items + first, type->shape.count - first};
  return join_parts(lowering, tensors, type, 1 / (double)cn_i64s_product(lengths));
}
