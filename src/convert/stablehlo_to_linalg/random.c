// Random numbers from the counter-based generators of Salmon et al., "Parallel random numbers: as easy as
// 1, 2, 3". Keys, counters and the order of the output are XLA's, so a seed gives the same bits in both.
#include "convert/stablehlo_to_linalg/scalar.h"
#include "dialect/math/ops.h"
#include "runtime/custom_call.h"
#include <math.h>

static cn_value *add_constant(cn_builder *builder, cn_value *value, int64_t constant) {
  return cn_arith_addi_build(builder, value, cn_build_integer(builder, value->type, constant));
}

static cn_value *shift_down(cn_builder *builder, cn_value *value, int64_t distance) {
  return cn_arith_shrui_build(builder, value, cn_build_integer(builder, value->type, distance));
}

static cn_value *shift_up(cn_builder *builder, cn_value *value, int64_t distance) {
  return cn_arith_shli_build(builder, value, cn_build_integer(builder, value->type, distance));
}

static cn_value *widen(cn_builder *builder, cn_value *word) {
  return cn_scalar_convert(builder, word, true, builder->context->i64, true);
}

// The low word comes first.
static void split_words(cn_builder *builder, cn_value *wide, cn_value **out_words) {
  out_words[0] = cn_arith_trunci_build(builder, builder->context->i32, wide);
  out_words[1] = cn_arith_trunci_build(builder, builder->context->i32, shift_down(builder, wide, 32));
}

static cn_value *join_words(cn_builder *builder, cn_value *const *words) {
  cn_value *low = widen(builder, words[0]);
  return cn_arith_ori_build(builder, low, shift_up(builder, widen(builder, words[1]), 32));
}

// Threefry-2x32 with 20 rounds, on two words in place.
static void threefry(cn_builder *builder, cn_value *key, cn_value **words) {
  static const int rotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  cn_value *keys[3];
  split_words(builder, key, keys);
  cn_value *parity = cn_build_integer(builder, keys[0]->type, 0x1BD11BDA);
  keys[2] = cn_arith_xori_build(builder, cn_arith_xori_build(builder, keys[0], keys[1]), parity);
  for (int round = 0;; round++) {
    if (round % 4 == 0) {
      int injection = round / 4;
      words[0] = cn_arith_addi_build(builder, words[0], keys[injection % 3]);
      words[1] =
          cn_arith_addi_build(builder, words[1], add_constant(builder, keys[(injection + 1) % 3], injection));
    }
    if (round == 20) return;
    words[0] = cn_arith_addi_build(builder, words[0], words[1]);
    cn_value *upper = shift_up(builder, words[1], rotations[round % 8]);
    cn_value *rotated =
        cn_arith_ori_build(builder, upper, shift_down(builder, words[1], 32 - rotations[round % 8]));
    words[1] = cn_arith_xori_build(builder, words[0], rotated);
  }
}

// Philox-4x32 with 10 rounds, on four words in place.
static void philox(cn_builder *builder, cn_value *key, cn_value **words) {
  static const int64_t multipliers[] = {0xD2511F53, 0xCD9E8D57};
  static const int64_t key_steps[] = {0x9E3779B9, 0xBB67AE85};
  cn_value *keys[2];
  split_words(builder, key, keys);
  for (int round = 0; round < 10; round++) {
    cn_value *products[2][2];
    for (size_t i = 0; i < 2; i++) {
      cn_value *multiplier = cn_build_integer(builder, key->type, multipliers[i]);
      split_words(builder, cn_arith_muli_build(builder, widen(builder, words[2 * i]), multiplier),
                  products[i]);
    }
    for (size_t i = 0; i < 2; i++) {
      cn_value *mixed = cn_arith_xori_build(builder, products[1 - i][1], words[2 * i + 1]);
      words[2 * i] = cn_arith_xori_build(builder, mixed, keys[i]);
      words[2 * i + 1] = products[1 - i][0];
      keys[i] = add_constant(builder, keys[i], key_steps[i]);
    }
  }
}

// Three 64-bit scalars. Threefry has no use for the counter's high half.
typedef struct generator {
  bool is_philox;
  cn_value *key, *low, *high;
} generator;

static generator advanced(cn_builder *builder, generator state, cn_value *steps) {
  state.low = cn_arith_addi_build(builder, state.low, steps);
  cn_value *carry = cn_arith_cmpi_build(builder, state.low, steps, CN_ARITH_CMPI_PREDICATE_ULT);
  state.high = cn_arith_addi_build(builder, state.high, widen(builder, carry));
  return state;
}

// The words of the block that lies `position` steps past the state: four from Philox, two from Threefry.
static void generate_block(cn_builder *builder, generator state, cn_value *position, cn_value **out_words) {
  state = advanced(builder, state, cn_arith_index_cast_build(builder, builder->context->i64, position));
  split_words(builder, state.low, out_words);
  split_words(builder, state.high, out_words + 2);
  (state.is_philox ? philox : threefry)(builder, state.key, out_words);
}

// The dimension along which Threefry's two words are neighbours: the first even one, or else the longest.
static size_t paired_dimension(cn_i64s shape) {
  size_t longest = 0;
  for (size_t i = 0; i < shape.count; i++) {
    if (shape.items[i] % 2 == 0) return i;
    if (shape.items[i] > shape.items[longest]) longest = i;
  }
  return longest;
}

// Sees the result as [outer, length, inner], with the numbers of one block next to each other along the
// middle.
static cn_value *fill_with_bits(cn_lowering *lowering, generator state, cn_type type,
                                int64_t *out_block_count) {
  bool is_wide = type->element->width == 64;
  int64_t per_block = (state.is_philox ? 4 : 2) / (is_wide ? 2 : 1);
  int64_t outer = 1;
  int64_t length = cn_element_count(type);
  if (!state.is_philox && !is_wide && type->shape.count) {
    size_t dimension = paired_dimension(type->shape);
    outer = cn_i64s_product((cn_i64s){type->shape.items, dimension});
    length = type->shape.items[dimension];
  }
  int64_t inner = cn_element_count(type) / outer / length;
  int64_t rows = cn_divide_up(length, per_block);
  cn_i64s blocks = CN_I64S(outer, rows, inner);
  *out_block_count = cn_i64s_product(blocks);

  cn_value *bits = cn_empty(lowering, cn_type_with_shape(type, CN_I64S(outer, rows * per_block, inner)));
  cn_structured_body body = cn_sweep_begin(lowering, blocks, CN_NO_VALUES, CN_NO_ATTRS, CN_VALUES(bits));
  cn_builder *builder = &body.builder;
  cn_value **indices = cn_loop_indices(lowering, &body, blocks);
  cn_value *words[4];
  generate_block(builder, state, cn_index_linearize(builder, indices, blocks), words);
  cn_type exact = cn_integer_type(lowering->context, type->element->width, CN_SIGNLESS);
  cn_value *first_row = cn_index_scale(builder, indices[1], per_block);
  bits = body.outputs.items[0];
  for (int64_t i = 0; i < per_block; i++) {
    cn_value *number =
        is_wide ? join_words(builder, words + 2 * i) : cn_scalar_cast(builder, words[i], exact);
    if (exact != type->element) number = cn_arith_bitcast_build(builder, type->element, number);
    indices[1] = cn_index_offset(builder, first_row, i);
    bits = cn_write(builder, number, bits, indices);
  }
  bits = cn_copied(lowering, cn_generic_end(&body, bits), cn_identity_map(lowering->context, 3),
                   CN_I64S(outer, length, inner));
  return cn_reshaped(lowering, bits, type->shape);
}

cairn_status *cn_check_rng_bit_generator(cn_lowering *lowering, const cn_op *op) {
  cn_type state = cn_operand(op, 0)->type;
  bool is_threefry = cn_stablehlo_rng_bit_generator_rng_algorithm(op) == CN_STABLEHLO_RNG_ALGORITHM_THREE_FRY;
  if (state->element == lowering->context->i64 &&
      (cn_i64s_equal(state->shape, CN_I64S(2)) || (!is_threefry && cn_i64s_equal(state->shape, CN_I64S(3)))))
    return NULL;
  return cn_op_unsupported(op,
                           "is not supported unless its state is two 64-bit integers, or for Philox three");
}

// The default algorithm is Philox. With a state of two numbers, its key is also its counter's high half.
cn_values cn_lower_rng_bit_generator(cn_lowering *lowering, const cn_op *op) {
  cn_builder *builder = &lowering->builder;
  cn_value *initial = cn_operand(op, 0);
  if (cn_is_empty(cn_result(op, 1)))
    return cn_keep(lowering, CN_VALUES(initial, cn_empty(lowering, cn_result(op, 1)->type)));
  int64_t count = cn_shape(initial).items[0];
  cn_value *numbers[3];
  for (int64_t i = 0; i < 3; i++)
    numbers[i] = cn_read(builder, initial, (cn_value *[]){cn_build_index(builder, i % count)});
  generator state = {cn_stablehlo_rng_bit_generator_rng_algorithm(op) != CN_STABLEHLO_RNG_ALGORITHM_THREE_FRY,
                     numbers[0], numbers[1], numbers[2]};
  int64_t block_count = 0;
  cn_value *bits = fill_with_bits(lowering, state, cn_result(op, 1)->type, &block_count);
  state = advanced(builder, state, cn_build_integer(builder, lowering->context->i64, block_count));
  cn_values next = {(cn_value *[]){state.key, state.low, state.high}, (size_t)count};
  return cn_keep(lowering, CN_VALUES(cn_tensor_from_elements_build(builder, initial->type, next), bits));
}

// From zero up to one, with as many bits as `type` holds exactly.
static cn_value *unit_interval(cn_builder *builder, cn_value *const *words, cn_type type) {
  int precision = cn_float_layout_of(type->format)->mantissa_bits + 1;
  cn_value *bits = precision < 32 ? words[0] : join_words(builder, words);
  cn_value *whole = cn_scalar_cast(builder, shift_down(builder, bits, bits->type->width - precision),
                                   cn_working_type(type));
  return cn_arith_mulf_build(builder, whole, cn_build_float(builder, whole->type, ldexp(1, -precision)));
}

// Box and Muller's transform.
static cn_value *standard_normal(cn_builder *builder, cn_value *const *words, cn_type type) {
  cn_value *one = cn_build_float(builder, type, 1);
  cn_value *logarithm =
      cn_math_log_build(builder, cn_arith_subf_build(builder, one, unit_interval(builder, words, type)));
  cn_value *radius =
      cn_math_sqrt_build(builder, cn_arith_mulf_build(builder, logarithm, cn_build_float(builder, type, -2)));
  cn_value *turn = cn_build_float(builder, type, 2 * M_PI);
  cn_value *angle = cn_arith_mulf_build(builder, unit_interval(builder, words + 2, type), turn);
  return cn_arith_mulf_build(builder, radius, cn_math_cos_build(builder, angle));
}

static cn_value *random_float(cn_builder *builder, cn_value *const *words, cn_value *a, cn_value *b,
                              bool is_normal) {
  cn_type working = cn_working_type(a->type);
  cn_value *offset = cn_scalar_cast(builder, a, working);
  cn_value *scale = cn_scalar_cast(builder, b, working);
  if (!is_normal) scale = cn_arith_subf_build(builder, scale, offset);
  cn_value *sample =
      is_normal ? standard_normal(builder, words, working) : unit_interval(builder, words, a->type);
  sample = cn_scalar_cast(
      builder, cn_arith_addf_build(builder, offset, cn_arith_mulf_build(builder, scale, sample)), a->type);
  if (is_normal) return sample;
  // Rounding can reach the upper bound, which is excluded.
  return cn_emit_choice(builder, cn_arith_cmpf_build(builder, sample, b, CN_ARITH_CMPF_PREDICATE_OLT), sample,
                        a);
}

static cn_value *random_integer(cn_builder *builder, cn_value *const *words, cn_value *a, cn_value *b) {
  cn_value *range = widen(builder, cn_arith_subi_build(builder, b, a));
  range = cn_arith_maxui_build(builder, range, cn_build_integer(builder, range->type, 1));
  cn_value *offset = cn_arith_remui_build(builder, join_words(builder, words), range);
  return cn_arith_addi_build(builder, a, cn_scalar_cast(builder, offset, a->type));
}

// Each rng op has a key of its own, and the runtime counts how often it has run, so no two draws repeat.
cn_value *cn_lower_rng(cn_lowering *lowering, const cn_op *op) {
  cn_context *context = lowering->context;
  cn_builder *outer = &lowering->builder;
  cn_type count_type = cn_tensor_type(CN_NO_I64S, context->i64);
  cn_op *call = cn_call_runtime(lowering, cn_text(CN_COUNT_RUNS),
                                cn_function_type(context, CN_NO_TYPES, CN_TYPES(count_type)), CN_NO_VALUES,
                                CN_TYPES(count_type));
  generator state = {.is_philox = true, .key = cn_build_integer(outer, context->i64, lowering->rng_count++)};
  state.low = cn_build_integer(outer, context->i64, 0);
  state.high = cn_only_element(lowering, outer, cn_result(call, 0));
  cn_value *a = cn_only_element(lowering, outer, cn_operand(op, 0));
  cn_value *b = cn_only_element(lowering, outer, cn_operand(op, 1));

  cn_type type = cn_result(op, 0)->type;
  cn_structured_body body = cn_generic_begin(lowering, type, CN_NO_VALUES, CN_NO_ATTRS);
  cn_builder *builder = &body.builder;
  cn_value *words[4];
  generate_block(builder, state,
                 cn_index_linearize(builder, cn_loop_indices(lowering, &body, type->shape), type->shape),
                 words);
  if (type->element->kind != CN_TYPE_FLOAT)
    return cn_generic_end(&body, random_integer(builder, words, a, b));
  bool is_normal = cn_stablehlo_rng_rng_distribution(op) == CN_STABLEHLO_RNG_DISTRIBUTION_NORMAL;
  return cn_generic_end(&body, random_float(builder, words, a, b, is_normal));
}
