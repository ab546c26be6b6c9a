// Reductions, searches and pooling.
#include "convert/to_tensorrt/rules.h"
#include "dialect/chlo/ops.h"
#include <math.h>

enum {
  SUM = CN_TENSORRT_REDUCE_OPERATION_K_SUM,
  PRODUCT = CN_TENSORRT_REDUCE_OPERATION_K_PROD,
  GREATEST = CN_TENSORRT_REDUCE_OPERATION_K_MAX,
  LEAST = CN_TENSORRT_REDUCE_OPERATION_K_MIN
};
_Static_assert(LEAST == (int)CN_TENSORRT_ELEMENT_WISE_OPERATION_K_MIN,
               "element_wise starts with the same cases");

int64_t cn_trt_combiner(const cn_op *op) {
  const cn_op *applied = cn_hlo_applied_op(op);
  if (!applied) return -1;
  bool is_logic = cn_holds_flags(cn_operand(op, 0));
  switch (applied->id) {
  case CN_STABLEHLO_ADD: return is_logic ? GREATEST : SUM;
  case CN_STABLEHLO_MULTIPLY: return is_logic ? LEAST : PRODUCT;
  case CN_STABLEHLO_MAXIMUM: return GREATEST;
  case CN_STABLEHLO_MINIMUM: return LEAST;
  case CN_STABLEHLO_OR: return is_logic ? GREATEST : -1;
  case CN_STABLEHLO_AND: return is_logic ? LEAST : -1;
  default: return -1;
  }
}

static bool is_identity(const cn_value *initial, int64_t combiner) {
  cn_attr constant = cn_constant_attr(initial);
  if (!constant || constant->kind != CN_ATTR_DENSE) return false;
  cn_attr scalar = cn_dense_element(constant, 0);
  if (cn_holds_floats(initial))
    return cn_attr_double(scalar) ==
           (double[]){[SUM] = 0, [PRODUCT] = 1, [GREATEST] = -INFINITY, [LEAST] = INFINITY}[combiner];
  if (cn_holds_flags(initial)) return scalar->integer == (combiner == LEAST);
  int64_t most = (int64_t)cn_low_bits(scalar->type->width - 1);
  return scalar->integer ==
         (int64_t[]){[SUM] = 0, [PRODUCT] = 1, [GREATEST] = ~most, [LEAST] = most}[combiner];
}

// Booleans are reduced as integers.
static cn_value *as_numbers(const cn_network *network, cn_value *x) {
  return cn_holds_flags(x) ? cn_trt_cast(network, x, network->builder->context->i32) : x;
}

static cn_value *reduce(const cn_network *network, cn_value *x, cn_i64s axes, int64_t combiner) {
  if (!axes.count) return x;
  return cn_trt_cast(network,
                     cn_tensorrt_reduce_build(network->builder, as_numbers(network, x), axes, combiner),
                     x->type->element);
}

// ---- argmax and argmin, as JAX writes them

static bool is_comparison(const cn_value *flag, int64_t direction, const cn_value *x, const cn_value *y) {
  const cn_op *op = cn_defined_by(flag, CN_STABLEHLO_COMPARE);
  return op && cn_stablehlo_compare_comparison_direction(op) == direction && cn_operand(op, 0) == x &&
         cn_operand(op, 1) == y;
}

static const cn_value *chooser(const cn_value *chosen, const cn_value *x, const cn_value *y) {
  const cn_op *op = cn_defined_by(chosen, CN_STABLEHLO_SELECT);
  return op && cn_operand(op, 1) == x && cn_operand(op, 2) == y ? cn_operand(op, 0) : NULL;
}

// Whether the body keeps (x, i) rather than (y, j) if x wins in this direction, or x == y and i < j.
static bool keeps_first_winner(const cn_block *body, int64_t direction) {
  const cn_value *x = cn_argument(body, 0), *i = cn_argument(body, 1), *y = cn_argument(body, 2),
                 *j = cn_argument(body, 3);
  const cn_value *wins = chooser(cn_operand(body->last, 0), x, y),
                 *stays = chooser(cn_operand(body->last, 1), i, j);
  const cn_op *either = wins && stays ? cn_defined_by(stays, CN_STABLEHLO_OR) : NULL;
  const cn_op *tie =
      either && cn_operand(either, 0) == wins ? cn_defined_by(cn_operand(either, 1), CN_STABLEHLO_AND) : NULL;
  if (!tie || !is_comparison(cn_operand(tie, 0), CN_STABLEHLO_COMPARISON_DIRECTION_EQ, x, y) ||
      !is_comparison(cn_operand(tie, 1), CN_STABLEHLO_COMPARISON_DIRECTION_LT, i, j))
    return false;
  const cn_op *or_nan = cn_defined_by(wins, CN_STABLEHLO_OR);
  if (or_nan && is_comparison(cn_operand(or_nan, 1), CN_STABLEHLO_COMPARISON_DIRECTION_NE, x, x))
    wins = cn_operand(or_nan, 0);
  return is_comparison(wins, direction, x, y);
}

// Whether `places` is what an iota along `axis` has become.
static bool counts_along(cn_value *places, int64_t axis) {
  int64_t count = cn_shape_of(places).items[axis];
  if (cn_holds_floats(places) || cn_holds_flags(places)) return false;
  places = cn_beneath(cn_beneath(places, CN_TENSORRT_BROADCAST), CN_TENSORRT_CAST);
  if (cn_shape_of(places).items[axis] != count || cn_element_count(places->type) != count) return false;
  return cn_defined_by(cn_beneath(places, CN_TENSORRT_RESHAPE), CN_TENSORRT_LINSPACE);
}

static bool search(const cn_network *network, const cn_op *op, int64_t combiner, cn_value **out_results) {
  cn_i64s axes = cn_stablehlo_reduce_dimensions(op);
  int64_t direction =
      combiner == GREATEST ? CN_STABLEHLO_COMPARISON_DIRECTION_GT : CN_STABLEHLO_COMPARISON_DIRECTION_LT;
  if (op->results.count != 2 || axes.count != 1 || !counts_along(cn_operand(op, 1), axes.items[0]) ||
      !is_identity(cn_operand(op, 2), combiner) || !is_identity(cn_operand(op, 3), SUM) ||
      !keeps_first_winner(cn_op_body(op, 0), direction))
    return false;
  cn_value *x = cn_operand(op, 0), *numbers = as_numbers(network, x);
  cn_value *places = (combiner == GREATEST ? cn_tensorrt_argmax_build : cn_tensorrt_argmin_build)(
      network->builder, numbers, axes.items[0]);
  out_results[0] = cn_trt_cast(network, reduce(network, x, axes, combiner), cn_result_type(op, 0)->element);
  out_results[1] = cn_trt_cast(network, places, cn_result_type(op, 1)->element);
  return true;
}

const char *cn_trt_convert_reduce(const cn_network *network, cn_op *op, cn_value **out_results) {
  if (search(network, op, GREATEST, out_results) || search(network, op, LEAST, out_results)) return NULL;
  int64_t combiner = cn_trt_combiner(op);
  if (combiner < 0) return "must be a sum, a product, an extreme, its place, or any or all of booleans";
  cn_value *total = reduce(network, cn_operand(op, 0), cn_stablehlo_reduce_dimensions(op), combiner),
           *initial = cn_operand(op, 1);
  *out_results = is_identity(initial, combiner) ? total : cn_trt_binary(network, combiner, total, initial);
  return NULL;
}

const char *cn_trt_convert_top_k(const cn_network *network, cn_op *op, cn_value **out_results) {
  cn_type values = cn_result_type(op, 0), places = cn_type_with_element(values, cn_op_context(op)->i64);
  if (cn_chlo_top_k_k(op) > CN_TENSORRT_MAX_TOP)
    return "takes more elements than TensorRT can, which is 3839";
  if (cn_holds_flags(cn_operand(op, 0))) return "ranks booleans, which TensorRT cannot";
  cn_op *top = cn_tensorrt_top_k_build(network->builder, CN_TYPES(values, places), cn_operand(op, 0),
                                       cn_chlo_top_k_k(op));
  out_results[0] = cn_result(top, 0);
  out_results[1] = cn_trt_cast(network, cn_result(top, 1), cn_result_type(op, 1)->element);
  return NULL;
}

// ---- Windows

// Running sums are written as a window of the whole axis, which is padded to start or to end at each element.
static cn_value *running_sums(const cn_network *network, cn_value *x, const cn_window *window, int64_t axis) {
  int64_t size = cn_shape_of(x).items[axis], low = window->low.items[axis], high = window->high.items[axis];
  if (window->sizes.items[axis] != size || window->strides.items[axis] != 1 || cn_min(low, high) != 0 ||
      cn_max(low, high) != size - 1)
    return NULL;
  return cn_tensorrt_cumulative_sum_build(network->builder, x, axis, !low);
}

// One item for each of `axes`, after as many of `filler` as make two in all.
static cn_i64s of_places(const cn_network *network, cn_i64s list, cn_i64s axes, int64_t filler) {
  cn_i64s fillers = cn_i64s_repeat(network->arena, filler, axes.count < 2 ? 2 - axes.count : 0);
  return cn_i64s_join(network->arena, fillers, cn_i64s_gather(network->arena, list, axes));
}

static cn_value *pool(const cn_network *network, const cn_op *op, cn_window window, cn_i64s axes,
                      int64_t combiner) {
  cn_arena *arena = network->arena;
  cn_value *x = cn_operand(op, 0);
  bool is_neutral = is_identity(cn_operand(op, 1), combiner);
  for (size_t i = 0; i < axes.count; i++) {
    int64_t axis = axes.items[i], low = window.low.items[axis], high = window.high.items[axis];
    int64_t holes = window.base_dilations.items[axis] - 1;
    if (!holes && is_neutral && cn_min(low, high) >= 0 && cn_max(low, high) < window.sizes.items[axis])
      continue;
    x = cn_trt_pad(network, x, cn_operand(op, 1), axis, low, high, holes);
    window.low = cn_trt_with(network, window.low, axis, 0);
    window.high = cn_trt_with(network, window.high, axis, 0);
  }
  cn_i64s shape = cn_shape_of(x), others = cn_other_dimensions(arena, shape.count, axes, CN_NO_I64S);
  cn_i64s order = cn_i64s_join(arena, others, axes), leading = cn_i64s_gather(arena, shape, others);
  if (leading.count != 2) leading = cn_i64s_join(arena, CN_I64S(1), CN_I64S(cn_i64s_product(leading)));
  x = cn_trt_reshape(network, cn_trt_transpose(network, x, order),
                     cn_i64s_join(arena, leading, of_places(network, shape, axes, 1)));
  x = cn_tensorrt_pooling_build(
      network->builder, x, of_places(network, window.strides, axes, 1),
      of_places(network, window.low, axes, 0), of_places(network, window.high, axes, 0),
      of_places(network, window.sizes, axes, 1),
      combiner == SUM ? CN_TENSORRT_POOLING_TYPE_K_AVERAGE : CN_TENSORRT_POOLING_TYPE_K_MAX);
  if (combiner == SUM)
    x = CN_TRT_BINARY(network, PROD, x, cn_trt_number(network, x, (double)cn_i64s_product(window.sizes)));
  x = cn_trt_reshape(network, x, cn_i64s_gather(arena, cn_result_type(op, 0)->shape, order));
  x = cn_trt_transpose(network, x, cn_trt_inverse(network, order));
  return is_neutral ? x : cn_trt_binary(network, combiner, x, cn_operand(op, 1));
}

const char *cn_trt_convert_reduce_window(const cn_network *network, cn_op *op, cn_value **out_results) {
  int64_t combiner = cn_trt_combiner(op);
  if ((combiner != SUM && combiner != GREATEST) || !cn_holds_floats(cn_operand(op, 0)))
    return "must be a sum or a maximum of floats";
  cn_window window = cn_window_of(network->arena, op);
  if (!cn_trt_can_slide(cn_operand_type(op, 0)->shape, &window))
    return "has a window that TensorRT cannot count";
  CN_LIST(int64_t) axes = {0};
  for (size_t i = 0; i < window.sizes.count; i++) {
    if (window.window_dilations.items[i] > 1 && window.sizes.items[i] > 1)
      return "has a dilated window, which TensorRT lacks";
    if (window.sizes.items[i] > 1 || window.strides.items[i] > 1 || window.base_dilations.items[i] > 1 ||
        window.low.items[i] || window.high.items[i])
      CN_PUSH(network->arena, &axes, (int64_t)i);
  }
  if (axes.count > 3) return "slides along more than three dimensions";
  bool may_run = combiner == SUM && is_identity(cn_operand(op, 1), SUM) && axes.count == 1 &&
                 cn_i64s_product(window.base_dilations) == 1;
  *out_results = may_run ? running_sums(network, cn_operand(op, 0), &window, axes.items[0]) : NULL;
  if (!*out_results) *out_results = pool(network, op, window, CN_SPAN(cn_i64s, axes), combiner);
  return NULL;
}
