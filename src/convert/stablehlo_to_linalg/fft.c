// Fourier transforms of any length, as Stockham passes of mixed radix, or Bluestein's convolution where the
// length has a large prime factor.
//
// A signal is a pair of real tensors [outer, length, inner], transformed along the middle. All of `inner`
// shares each root of unity, so a pass is plain vector arithmetic along it. An inverse transform is a forward
// one with the two parts exchanged before and after. Every stage is a sweep that captures its source, which
// keeps fusion from turning those whole-vector reads into gathers.
#include "convert/stablehlo_to_linalg/butterfly.h"
#include "convert/stablehlo_to_linalg/scalar.h"
#include "dialect/complex/ops.h"

enum { OUTER, LENGTH, INNER, SIGNAL_RANK };
// Below this inner size, moving the outer dimension inside repays two transposes.
enum { SHORT_INNER = 16 };

typedef struct signal {
  cn_pair parts;
  // Whether both parts are one tensor, with real parts in its even rows and imaginary parts in its odd rows.
  bool is_packed;
  // If not null, each row is multiplied by its own factor, or that one's conjugate, as it is read. Any
  // factors past the last row are zero, and lengthen the signal.
  cn_pair factors;
  bool has_conjugate_factors;
} signal;

static int64_t size_of(signal x, size_t dimension) {
  if (x.factors.real && dimension == LENGTH) return cn_shape(x.factors.real).items[0];
  return cn_shape(x.parts.real).items[dimension] / (x.is_packed && dimension == LENGTH ? 2 : 1);
}

static signal exchanged(signal x) {
  return (signal){{x.parts.imaginary, x.parts.real}, false, x.factors, !x.has_conjugate_factors};
}

static cn_pair reshape_pair(cn_lowering *lowering, cn_pair pair, cn_i64s shape) {
  cn_value *real = cn_reshaped(lowering, pair.real, shape);
  return (cn_pair){real, cn_reshaped(lowering, pair.imaginary, shape)};
}

// A constant vector of complex numbers, to be filled in and then built.
typedef struct table {
  cn_type type;
  void *parts[2];
} table;

static table make_table(cn_lowering *lowering, signal x, int64_t count) {
  table numbers = {cn_type_with_shape(x.parts.real->type, CN_I64S(count))};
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

// A sweep that makes one signal from another. Its body runs for each of some rows, all along outer and inner.
typedef struct stage {
  cn_structured_body body;
  cn_builder *builder;
  cn_value **loops;
  signal source, result;
} stage;

static void begin_stage(cn_lowering *lowering, stage *step, signal source, int64_t row_count, int64_t length,
                        bool is_packed) {
  int64_t outer = size_of(source, OUTER);
  int64_t inner = size_of(source, INNER);
  cn_type type =
      cn_type_with_shape(source.parts.real->type, CN_I64S(outer, is_packed ? 2 * length : length, inner));
  cn_values outputs = cn_empties(lowering, is_packed ? CN_TYPES(type) : CN_TYPES(type, type));
  cn_i64s extents = CN_I64S(outer, row_count, inner);
  step->body = cn_sweep_begin(lowering, extents, CN_NO_VALUES, CN_NO_ATTRS, outputs);
  step->builder = &step->body.builder;
  step->loops = cn_loop_indices(lowering, &step->body, extents);
  step->source = source;
  step->result = (signal){{step->body.outputs.items[0], step->body.outputs.items[!is_packed]}, is_packed};
}

static signal end_stage(stage *step) {
  bool is_packed = step->result.is_packed;
  cn_values parts = {(cn_value *[]){step->result.parts.real, step->result.parts.imaginary},
                     is_packed ? 1 : 2};
  parts = cn_structured_end(&step->body, parts);
  return (signal){{parts.items[0], parts.items[!is_packed]}, is_packed};
}

static cn_value *row_of_part(const stage *step, signal x, cn_value *row, int64_t part) {
  return x.is_packed ? cn_index_offset(step->builder, cn_index_scale(step->builder, row, 2), part) : row;
}

static cn_pair read_stored_point(const stage *step, cn_value *row) {
  cn_value *place[] = {step->loops[OUTER], row_of_part(step, step->source, row, 0), step->loops[INNER]};
  cn_value *real = cn_read(step->builder, step->source.parts.real, place);
  place[LENGTH] = row_of_part(step, step->source, row, 1);
  return (cn_pair){real, cn_read(step->builder, step->source.parts.imaginary, place)};
}

static cn_pair conjugate(cn_builder *builder, cn_pair point) {
  return (cn_pair){point.real, cn_arith_negf_build(builder, point.imaginary)};
}

static cn_pair read_entry(const stage *step, cn_pair numbers, cn_value *position) {
  cn_value *real = cn_read(step->builder, numbers.real, &position);
  return (cn_pair){real, cn_read(step->builder, numbers.imaginary, &position)};
}

static cn_pair read_point(const stage *step, cn_value *row) {
  signal x = step->source;
  if (!x.factors.real) return read_stored_point(step, row);
  cn_pair factor = read_entry(step, x.factors, row);
  int64_t stored_rows = cn_shape(x.parts.real).items[LENGTH];
  if (size_of(x, LENGTH) > stored_rows)
    row = cn_arith_minsi_build(step->builder, row, cn_build_index(step->builder, stored_rows - 1));
  if (x.has_conjugate_factors) factor = conjugate(step->builder, factor);
  return cn_pair_multiply(step->builder, read_stored_point(step, row), factor);
}

static void write_point(stage *step, cn_value *row, cn_pair point) {
  cn_pair *parts = &step->result.parts;
  cn_value *place[] = {step->loops[OUTER], row_of_part(step, step->result, row, 0), step->loops[INNER]};
  parts->real = cn_write(step->builder, point.real, parts->real, place);
  place[LENGTH] = row_of_part(step, step->result, row, 1);
  cn_value **imaginary = step->result.is_packed ? &parts->real : &parts->imaginary;
  *imaginary = cn_write(step->builder, point.imaginary, *imaginary, place);
}

// `point` times the entry of `factors` that lies `offset` past the stage's row.
static cn_pair twiddle(const stage *step, cn_pair point, cn_pair factors, int64_t offset) {
  cn_value *entry = cn_index_offset(step->builder, step->loops[LENGTH], offset);
  return cn_pair_multiply(step->builder, point, read_entry(step, factors, entry));
}

// Leaves `radix` interleaved signals, each shorter by that factor, whose transforms make up this one's:
// result[p][k] = root^(p k) * butterfly(x[p], x[p + rest], ...)[k].
static signal stockham_pass(cn_lowering *lowering, signal x, int64_t radix) {
  int64_t length = size_of(x, LENGTH);
  int64_t rest = length / radix;
  table roots = make_table(lowering, x, length - rest);
  for (int64_t k = 1; k < radix; k++)
    for (int64_t p = 0; p < rest; p++) set_entry(roots, (k - 1) * rest + p, cn_root_of_unity(p * k, length));
  cn_pair twiddles = build_table(lowering, roots);

  stage step;
  begin_stage(lowering, &step, x, rest, length, false);
  cn_value *row = step.loops[LENGTH];
  cn_pair points[CN_MAX_RADIX] = {0};
  for (int64_t j = 0; j < radix; j++)
    points[j] = read_point(&step, cn_index_offset(step.builder, row, j * rest));
  cn_emit_butterfly(step.builder, points, radix);
  row = cn_index_scale(step.builder, row, radix);
  for (int64_t k = 0; k < radix; k++) {
    if (rest > 1 && k > 0) points[k] = twiddle(&step, points[k], twiddles, (k - 1) * rest);
    write_point(&step, cn_index_offset(step.builder, row, k), points[k]);
  }
  cn_i64s shape = CN_I64S(size_of(x, OUTER), rest, radix * size_of(x, INNER));
  return (signal){reshape_pair(lowering, end_stage(&step).parts, shape)};
}

// Zero if `length` has no small factor.
static int64_t next_radix(int64_t length) {
  // Two passes of four are cheaper than one of eight and one of two.
  if (length % 16 == 0 && length % 32 != 0) return 4;
  static const int64_t radices[] = {8, 9, 4, 10, 6, 2, 3, 5, 7, 11, CN_MAX_RADIX};
  for (size_t i = 0; i < CN_COUNT(radices); i++)
    if (length % radices[i] == 0) return radices[i];
  return 0;
}

static bool is_smooth(int64_t length) {
  for (int64_t radix = next_radix(length); radix; radix = next_radix(length)) length /= radix;
  return length == 1;
}

// The signal's first rows, times `scale`.
static signal copy_rows(cn_lowering *lowering, signal x, int64_t length, double scale) {
  stage step;
  begin_stage(lowering, &step, x, length, length, false);
  write_point(&step, step.loops[LENGTH],
              cn_pair_scale(step.builder, read_point(&step, step.loops[LENGTH]), scale));
  return end_stage(&step);
}

// Cuts the signal, or extends it with zeros.
static signal resize(cn_lowering *lowering, signal x, int64_t length) {
  cn_padding paddings[SIGNAL_RANK] = {[LENGTH] = {.high = length - size_of(x, LENGTH)}};
  cn_value *zero = cn_build_float(&lowering->builder, x.parts.real->type->element, 0);
  cn_value *real = cn_padded(lowering, x.parts.real, zero, paddings);
  return (signal){{real, cn_padded(lowering, x.parts.imaginary, zero, paddings)}};
}

static signal forward(cn_lowering *lowering, signal x);
static signal backward(cn_lowering *lowering, signal x) { return exchanged(forward(lowering, exchanged(x))); }

// The next length whose factors are 2, 3 and 5. Few are 2: rows a high power of two apart share cache sets.
static int64_t quick_length(int64_t least) {
  int64_t best = INT64_MAX;
  for (int64_t twos = 1; twos <= 16; twos *= 2)
    for (int64_t fives = twos; fives < 5 * least; fives *= 5) {
      int64_t length = fives;
      while (length < least) length *= 3;
      best = cn_min(best, length);
    }
  return best;
}

// j k = (j^2 + k^2 - (k - j)^2) / 2 makes the transform a convolution with a chirp, done at a quick length.
static signal bluestein(cn_lowering *lowering, signal x) {
  int64_t length = size_of(x, LENGTH);
  int64_t padded = quick_length(2 * length - 1);
  table chirp_table = make_table(lowering, x, padded);
  table filter_table = make_table(lowering, x, padded);
  for (int64_t k = 0; k < length; k++) {
    cn_phasor root = cn_root_of_unity(k * k, 2 * length);
    set_entry(chirp_table, k, root);
    root.imaginary = -root.imaginary;
    set_entry(filter_table, k, root);
    set_entry(filter_table, (padded - k) % padded, root);
  }
  cn_pair chirp = build_table(lowering, chirp_table);
  signal filter = {reshape_pair(lowering, build_table(lowering, filter_table), CN_I64S(1, padded, 1))};
  cn_pair response = reshape_pair(lowering, forward(lowering, filter).parts, CN_I64S(padded));
  if (x.is_packed) x = copy_rows(lowering, x, length, 1);
  x = forward(lowering, (signal){x.parts, .factors = chirp});
  x = backward(lowering, (signal){x.parts, .factors = response});
  return copy_rows(lowering, (signal){x.parts, .factors = chirp}, length, 1 / (double)padded);
}

static signal forward(cn_lowering *lowering, signal x) {
  if (size_of(x, LENGTH) == 1) return x;
  if (!is_smooth(size_of(x, LENGTH))) return bluestein(lowering, x);
  cn_i64s shape = CN_I64S(size_of(x, OUTER), size_of(x, LENGTH), size_of(x, INNER));
  while (size_of(x, LENGTH) > 1) x = stockham_pass(lowering, x, next_radix(size_of(x, LENGTH)));
  return (signal){reshape_pair(lowering, x.parts, shape)};
}

// A real signal of length 2 h is transformed as a packed one of length h. This goes between that transform
// and the h + 1 points of the real signal's, in either direction. Points k and h - k depend on each other
// alone.
static signal untangle(cn_lowering *lowering, signal x, int64_t half, bool is_forward) {
  int64_t pair_count = half / 2 + 1;
  table roots = make_table(lowering, x, pair_count);
  for (int64_t k = 0; k < pair_count; k++) {
    cn_phasor root = cn_root_of_unity(k, 2 * half);
    set_entry(roots, k, (cn_phasor){root.imaginary, is_forward ? -root.real : root.real});
  }
  cn_pair twiddles = build_table(lowering, roots);

  stage step;
  begin_stage(lowering, &step, x, pair_count, is_forward ? half + 1 : half, false);
  cn_builder *builder = step.builder;
  cn_value *row = step.loops[LENGTH];
  cn_value *is_inner = cn_emit_test(builder, row, CN_ARITH_CMPI_PREDICATE_NE, 0);
  cn_value *mirror = cn_index_mirror(builder, row, half);
  cn_value *wrapped = cn_emit_choice(builder, is_inner, mirror, row);
  cn_pair low = read_point(&step, row);
  cn_pair high = conjugate(builder, read_point(&step, is_forward ? wrapped : mirror));
  if (!is_forward) {
    // The first and last points of a real signal's transform are real, whatever the input says.
    cn_value *zero = cn_build_float(builder, low.real->type, 0);
    low.imaginary = cn_emit_choice(builder, is_inner, low.imaginary, zero);
    high.imaginary = cn_emit_choice(builder, is_inner, high.imaginary, zero);
  }
  double scale = is_forward ? 0.5 : 1;
  cn_pair sum = cn_pair_add(builder, low, high);
  cn_pair turned = twiddle(&step, cn_pair_subtract(builder, low, high), twiddles, 0);
  high = conjugate(builder, cn_pair_scale(builder, cn_pair_subtract(builder, sum, turned), scale));
  write_point(&step, is_forward ? mirror : wrapped, high);
  write_point(&step, row, cn_pair_scale(builder, cn_pair_add(builder, sum, turned), scale));
  return end_stage(&step);
}

static signal forward_real(cn_lowering *lowering, signal x) {
  int64_t half = size_of(x, LENGTH) / 2;
  if (size_of(x, LENGTH) % 2) return resize(lowering, forward(lowering, x), half + 1);
  return untangle(lowering, forward(lowering, (signal){{x.parts.real, x.parts.real}, true}), half, true);
}

// Adds the upper half of a real signal's transform, which mirrors the lower half, to make an odd length.
static signal extend_symmetric(cn_lowering *lowering, signal x, int64_t length) {
  stage step;
  begin_stage(lowering, &step, x, size_of(x, LENGTH), length, false);
  cn_value *row = step.loops[LENGTH];
  cn_pair point = read_point(&step, row);
  cn_value *mirror = cn_index_remainder(step.builder, cn_index_mirror(step.builder, row, length), length);
  write_point(&step, mirror, conjugate(step.builder, point));
  write_point(&step, row, point);
  return end_stage(&step);
}

// Only the real part of the result has a meaning.
static signal backward_real(cn_lowering *lowering, signal x, int64_t length) {
  if (length % 2) return backward(lowering, extend_symmetric(lowering, x, length));
  x = backward(lowering, untangle(lowering, x, length / 2, false));
  stage step;
  begin_stage(lowering, &step, x, length / 2, length / 2, true);
  write_point(&step, step.loops[LENGTH], read_point(&step, step.loops[LENGTH]));
  return end_stage(&step);
}

static cn_pair transpose_pair(cn_lowering *lowering, cn_pair pair, int64_t blocks, int64_t rows,
                              cn_i64s result_shape) {
  pair =
      reshape_pair(lowering, pair, CN_I64S(blocks, rows, cn_element_count(pair.real->type) / blocks / rows));
  pair.real = cn_transposed(lowering, pair.real, CN_I64S(0, 2, 1));
  pair.imaginary = cn_transposed(lowering, pair.imaginary, CN_I64S(0, 2, 1));
  return reshape_pair(lowering, pair, result_shape);
}

// How many of `count` signals are moved inside together. Each such block stays with one thread from pass to
// pass.
static int64_t block_of_signals(int64_t count) {
  if (count % SHORT_INNER == 0) return SHORT_INNER;
  for (int64_t size = 4 * (int64_t)SHORT_INNER; size > SHORT_INNER; size--)
    if (count % size == 0 && size % SHORT_INNER > SHORT_INNER / 2) return size;
  return count;
}

// Transforms tensors of any rank along one dimension, which then has this length. Nothing is normalised.
static cn_pair transform_dimension(cn_lowering *lowering, cn_pair tensors, size_t dimension, int64_t kind,
                                   int64_t length) {
  cn_i64s shape = cn_shape(tensors.real);
  int64_t outer = cn_i64s_product((cn_i64s){shape.items, dimension});
  int64_t inner = cn_i64s_product(shape) / outer / shape.items[dimension];
  bool is_turned = inner < SHORT_INNER && outer > 1;
  int64_t block = block_of_signals(outer), blocks = outer / block;
  signal x = {is_turned ? transpose_pair(lowering, tensors, blocks, block,
                                         CN_I64S(blocks, shape.items[dimension], inner * block))
                        : reshape_pair(lowering, tensors, CN_I64S(outer, shape.items[dimension], inner))};
  switch (kind) {
  case CN_STABLEHLO_FFT_TYPE_FFT: x = forward(lowering, x); break;
  case CN_STABLEHLO_FFT_TYPE_IFFT: x = backward(lowering, x); break;
  case CN_STABLEHLO_FFT_TYPE_RFFT: x = forward_real(lowering, x); break;
  default: x = backward_real(lowering, x, length);
  }
  int64_t *sizes = cn_copy_i64s(lowering, shape);
  sizes[dimension] = length;
  shape.items = sizes;
  return is_turned ? transpose_pair(lowering, x.parts, blocks, length * inner, shape)
                   : reshape_pair(lowering, x.parts, shape);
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
