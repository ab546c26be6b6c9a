// Sorting by integer keys. Short lines go through a sorting network side by side, one in each vector lane.
// Long lines take a radix sort, in linear time.
#include "convert/stablehlo_to_linalg/sort.h"

enum {
  MAX_NETWORK_LENGTH = 256,
  // Lines that lie together while a network sorts them, so that they stay in the first-level cache.
  NETWORK_LANES = 16,
  // The length from which fewer passes repay more buckets.
  LONG_LINE = 1 << 14,
  SHORT_DIGIT_BITS = 8,
  LONG_DIGIT_BITS = 11,
};

cn_sort_key cn_scalar_sort_key(cn_builder *builder, cn_value *number, bool is_unsigned, bool is_descending) {
  cn_type type = cn_register_integer(number->type);
  cn_sort_key key = {.bits = number->type->width};
  if (number->type->kind == CN_TYPE_FLOAT) {
    key.value = cn_total_order_key(builder, number);
    is_unsigned = cn_float_layout_of(number->type->format)->is_scale;
  } else {
    key.value = cn_scalar_convert(builder, number, is_unsigned, type, false);
  }
  if (!is_unsigned)
    key.value = cn_arith_addi_build(builder, key.value, cn_build_bits(builder, type, 1ULL << (key.bits - 1)));
  if (is_descending)
    key.value =
        cn_arith_xori_build(builder, key.value, cn_build_bits(builder, type, UINT64_MAX >> (64 - key.bits)));
  return key;
}

static cn_value *as_index(cn_builder *builder, cn_value *integer) {
  return cn_arith_index_cast_build(builder, builder->context->index, integer);
}

cn_value *cn_permuted(cn_lowering *lowering, cn_value *tensor, cn_value *positions, size_t dimension) {
  cn_i64s shape = cn_shape(positions);
  cn_structured_body body =
      cn_generic_begin(lowering, cn_type_with_shape(tensor->type, shape), CN_VALUES(positions),
                       CN_ATTRS(cn_identity_map(lowering->context, shape.count)));
  cn_value **indices = cn_loop_indices(lowering, &body, shape);
  indices[dimension] = as_index(&body.builder, body.inputs.items[0]);
  return cn_generic_end(&body, cn_read(&body.builder, tensor, indices));
}

// The pairs of places that Batcher's merge exchange compares, in order, as a constant [pairs, 2].
static cn_value *network_pairs(cn_lowering *lowering, int32_t length) {
  CN_LIST(int32_t) places = {0};
  int32_t top = 1;
  while (2 * top < length) top *= 2;
  for (int32_t bit = top; bit > 0; bit /= 2) {
    for (int32_t span = 2 * top; span > bit; span /= 2) {
      bool is_first_round = span == 2 * top;
      int32_t distance = is_first_round ? bit : span - bit;
      for (int32_t i = 0; i + distance < length; i++) {
        if (((i & bit) == 0) != is_first_round) continue;
        CN_PUSH(lowering->arena, &places, i);
        CN_PUSH(lowering->arena, &places, i + distance);
      }
    }
  }
  cn_type type = cn_tensor_type(CN_I64S((int64_t)places.count / 2, 2), lowering->context->i32);
  cairn_text data = {(const char *)places.items, places.count * sizeof(int32_t)};
  return cn_arith_constant_build(&lowering->builder, cn_dense_attr(type, data));
}

// Sorts along the last dimension but one. Equal keys are ordered by position, which makes the network stable.
static cn_value *network_sort(cn_lowering *lowering, cn_value *keys) {
  cn_i64s shape = cn_shape(keys);
  size_t dimension = shape.count - 2;
  cn_value *pairs = network_pairs(lowering, (int32_t)shape.items[dimension]);
  cn_value *positions = cn_counting(lowering, cn_tensor_type(shape, lowering->context->i32), dimension);
  cn_lines lines = cn_lines_begin(lowering, shape, dimension, CN_VALUES(keys, positions));
  cn_for loop = cn_loop_begin_counted(&lines.body.builder, cn_shape(pairs).items[0], lines.body.outputs);
  cn_builder *builder = &loop.body;
  cn_value **tensors = cn_copy_values(lowering, loop.carried);
  cn_value *places[2];
  cn_value *items[2][2]; // For each of the two places, the key and the position.
  for (size_t side = 0; side < 2; side++) {
    cn_value *entry[] = {loop.counter, cn_build_index(builder, (int64_t)side)};
    lines.indices[dimension] = places[side] = as_index(builder, cn_read(builder, pairs, entry));
    for (size_t i = 0; i < 2; i++) items[side][i] = cn_read(builder, tensors[i], lines.indices);
  }
  cn_value *is_tie = cn_arith_cmpi_build(builder, items[0][0], items[1][0], CN_ARITH_CMPI_PREDICATE_EQ);
  cn_value *is_later = cn_arith_cmpi_build(builder, items[0][1], items[1][1], CN_ARITH_CMPI_PREDICATE_SGT);
  cn_value *is_larger = cn_arith_cmpi_build(builder, items[0][0], items[1][0], CN_ARITH_CMPI_PREDICATE_UGT);
  cn_value *swaps = cn_arith_ori_build(builder, is_larger, cn_emit_both(builder, is_tie, is_later));
  for (size_t side = 0; side < 2; side++) {
    lines.indices[dimension] = places[side];
    for (size_t i = 0; i < 2; i++)
      tensors[i] = cn_write(builder, cn_emit_choice(builder, swaps, items[1 - side][i], items[side][i]),
                            tensors[i], lines.indices);
  }
  return cn_structured_end(&lines.body, cn_loop_end(&loop, (cn_values){tensors, 2})).items[1];
}

// One pass of a radix sort over one line of matrices [lines, length].
typedef struct radix_pass {
  cn_value *keys, *positions; // Null positions are still in order.
  cn_value *line;
  int64_t first_bit, bucket_count;
} radix_pass;

// Adds one to the count of `key`'s bucket, and returns the count from before.
static cn_value *count_key(const radix_pass *pass, cn_builder *builder, cn_value *key, cn_value **counts) {
  cn_value *digit = cn_arith_shrui_build(builder, key, cn_build_integer(builder, key->type, pass->first_bit));
  digit = cn_arith_andi_build(builder, digit, cn_build_integer(builder, key->type, pass->bucket_count - 1));
  cn_value *bucket[] = {pass->line, as_index(builder, digit)};
  cn_value *count = cn_read(builder, *counts, bucket);
  *counts = cn_write(builder, cn_arith_addi_build(builder, count, cn_build_integer(builder, count->type, 1)),
                     *counts, bucket);
  return count;
}

// Turns `counts`, which are zero, into the place where each bucket starts.
static cn_value *bucket_starts(const radix_pass *pass, cn_builder *outer, cn_value *counts) {
  cn_for tally = cn_loop_begin_counted(outer, cn_shape(pass->keys).items[1], CN_VALUES(counts));
  counts = tally.carried.items[0];
  count_key(pass, &tally.body, cn_read(&tally.body, pass->keys, (cn_value *[]){pass->line, tally.counter}),
            &counts);
  counts = cn_loop_end(&tally, CN_VALUES(counts)).items[0];

  cn_value *zero = cn_build_integer(outer, counts->type->element, 0);
  cn_for sum = cn_loop_begin_counted(outer, pass->bucket_count, CN_VALUES(counts, zero));
  cn_value *bucket[] = {pass->line, sum.counter};
  cn_value *total =
      cn_arith_addi_build(&sum.body, sum.carried.items[1], cn_read(&sum.body, sum.carried.items[0], bucket));
  counts = cn_write(&sum.body, sum.carried.items[1], sum.carried.items[0], bucket);
  return cn_loop_end(&sum, CN_VALUES(counts, total)).items[0];
}

// Moves the positions, and the keys if a later pass needs them, into the order of this pass's digit.
static void distribute(cn_lowering *lowering, radix_pass *pass, bool is_last) {
  enum { COUNTS, POSITIONS, KEYS };
  cn_type i32 = lowering->context->i32;
  cn_i64s shape = cn_shape(pass->keys);
  cn_value *outputs[3] = {
      cn_zeros(lowering, cn_tensor_type(CN_I64S(shape.items[0], pass->bucket_count), i32))};
  outputs[POSITIONS] = cn_empty(lowering, cn_tensor_type(shape, i32));
  if (!is_last) outputs[KEYS] = cn_empty(lowering, pass->keys->type);
  cn_values span = {outputs, is_last ? 2 : 3};
  cn_lines lines = cn_lines_begin(lowering, shape, 1, span);
  pass->line = lines.indices[0];
  cn_value **state = cn_copy_values(lowering, lines.body.outputs);
  state[COUNTS] = bucket_starts(pass, &lines.body.builder, state[COUNTS]);

  cn_for loop = cn_loop_begin_counted(&lines.body.builder, shape.items[1], (cn_values){state, span.count});
  cn_builder *builder = &loop.body;
  state = cn_copy_values(lowering, loop.carried);
  cn_value *from[] = {pass->line, loop.counter};
  cn_value *key = cn_read(builder, pass->keys, from);
  cn_value *position = pass->positions ? cn_read(builder, pass->positions, from)
                                       : cn_arith_index_cast_build(builder, i32, loop.counter);
  cn_value *to[] = {pass->line, as_index(builder, count_key(pass, builder, key, &state[COUNTS]))};
  state[POSITIONS] = cn_write(builder, position, state[POSITIONS], to);
  if (!is_last) state[KEYS] = cn_write(builder, key, state[KEYS], to);
  cn_values results = cn_structured_end(&lines.body, cn_loop_end(&loop, (cn_values){state, span.count}));
  pass->positions = results.items[POSITIONS];
  if (!is_last) pass->keys = results.items[KEYS];
}

// Sorts along the last dimension, from the lowest digit up.
static cn_value *radix_sort(cn_lowering *lowering, cn_value *keys, int64_t bits) {
  cn_i64s shape = cn_shape(keys);
  int64_t length = shape.items[shape.count - 1];
  int64_t digit_bits = length < LONG_LINE ? SHORT_DIGIT_BITS : LONG_DIGIT_BITS;
  radix_pass pass = {.keys = cn_reshaped(lowering, keys, CN_I64S(cn_i64s_product(shape) / length, length))};
  for (; pass.first_bit < bits; pass.first_bit += digit_bits) {
    pass.bucket_count = 1LL << cn_min(digit_bits, bits - pass.first_bit);
    distribute(lowering, &pass, pass.first_bit + digit_bits >= bits);
  }
  return cn_reshaped(lowering, pass.positions, shape);
}

// Splits `size` lines into groups that fill whole vectors, if it can.
static int64_t lanes_for(int64_t size) { return size % NETWORK_LANES == 0 ? NETWORK_LANES : size; }

cn_value *cn_sorted_positions(cn_lowering *lowering, cn_sort_key keys, size_t dimension) {
  cn_i64s shape = cn_shape(keys.value);
  int64_t length = shape.items[dimension];
  if (cn_sorts_in_parallel(lowering, length))
    return cn_parallel_sort_keys(lowering, keys.value, dimension, length).items[1];
  int64_t outer = cn_i64s_product((cn_i64s){shape.items, dimension});
  int64_t inner = cn_i64s_product(shape) / outer / length;
  bool uses_network = length <= MAX_NETWORK_LENGTH;
  // In each view, exchanging the two middle dimensions gives the layout that the sort wants.
  int64_t lanes = uses_network ? lanes_for(inner > 1 ? inner : outer) : 1;
  cn_i64s view = uses_network && inner == 1 ? CN_I64S(outer / lanes, lanes, length)
                                            : CN_I64S(outer, length, inner / lanes, lanes);
  if (!uses_network) view.count = 3;
  cn_i64s exchange = {(const int64_t[]){0, 2, 1, 3}, view.count};
  cn_value *lines = cn_transposed(lowering, cn_reshaped(lowering, keys.value, view), exchange);
  cn_value *positions = uses_network ? network_sort(lowering, lines) : radix_sort(lowering, lines, keys.bits);
  return cn_reshaped(lowering, cn_transposed(lowering, positions, exchange), shape);
}
