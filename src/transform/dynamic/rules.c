// Along which factors each op can be cut, and which dimensions of its operands and results go with each.
#include "dialect/chlo/ops.h"
#include "dialect/linalg/build.h"
#include "dialect/stablehlo/dimensions.h"
#include "dialect/stablehlo/ops.h"
#include "transform/dynamic/dynamic.h"

static cn_axis exact(int factor) { return (cn_axis){factor, 1}; }
static size_t rank_of(const cn_value *value) {
  return value->type->kind == CN_TYPE_TENSOR ? value->type->shape.count : 0;
}

int64_t cn_axis_of(const cn_value *value, const cn_axis *axes, int factor) {
  for (size_t i = 0; i < rank_of(value); i++)
    if (axes[i].factor == factor) return (int64_t)i;
  return -1;
}

static cn_axis **whole_axes(cn_arena *arena, cn_values values) {
  cn_axis **axes = CN_NEW(arena, cn_axis *, values.count);
  for (size_t i = 0; i < values.count; i++) {
    axes[i] = CN_NEW(arena, cn_axis, values.items[i]->type->shape.count);
    for (size_t j = 0; j < values.items[i]->type->shape.count; j++) axes[i][j] = exact(-1);
  }
  return axes;
}

// One factor for this dimension of the results, and of each operand of their rank.
static void share_axis(cn_rule *rule, const cn_op *op, size_t axis) {
  int factor = rule->factor_count++;
  for (size_t i = 0; i < op->operands.count; i++)
    if (rank_of(cn_operand(op, i)) == rank_of(cn_result(op, 0))) rule->operands[i][axis] = exact(factor);
  for (size_t i = 0; i < op->results.count; i++) rule->results[i][axis] = exact(factor);
}

static void share_axes(cn_rule *rule, const cn_op *op, size_t count, cn_i64s skipped) {
  for (size_t i = 0; i < count; i++)
    if (!cn_i64s_contains(skipped, (int64_t)i)) share_axis(rule, op, i);
}

static void join(cn_rule *rule, cn_axis *first, cn_axis *second, cn_axis *third) {
  *first = exact(rule->factor_count++);
  if (second) *second = *first;
  if (third) *third = *first;
}

static void broadcast_rule(cn_rule *rule, const cn_op *op) {
  cn_i64s places = op->operands.count ? cn_stablehlo_broadcast_in_dim_broadcast_dimensions(op) : CN_NO_I64S;
  for (size_t i = 0; i < rank_of(cn_result(op, 0)); i++) {
    int64_t source = cn_i64s_find(places, (int64_t)i);
    bool is_copied = source >= 0 && cn_operand(op, 0)->type->shape.items[source] != 1;
    join(rule, &rule->results[0][i], is_copied ? &rule->operands[0][source] : NULL, NULL);
  }
}

static void product_rule(cn_arena *arena, cn_rule *rule, const cn_op *op) {
  cn_dot_dimensions dot = cn_dot_dimensions_of(arena, op);
  cn_axis *left = rule->operands[0], *right = rule->operands[1], *next = rule->results[0];
  for (size_t i = 0; i < dot.lhs_batch.count; i++)
    join(rule, next++, &left[dot.lhs_batch.items[i]], &right[dot.rhs_batch.items[i]]);
  for (size_t side = 0; side < 2; side++) {
    cn_i64s own =
        cn_other_dimensions(arena, rank_of(cn_operand(op, side)), side ? dot.rhs_batch : dot.lhs_batch,
                            side ? dot.rhs_contracting : dot.lhs_contracting);
    for (size_t i = 0; i < own.count; i++) join(rule, next++, &rule->operands[side][own.items[i]], NULL);
  }
  for (size_t i = 0; i < dot.lhs_contracting.count; i++)
    join(rule, &left[dot.lhs_contracting.items[i]], &right[dot.rhs_contracting.items[i]], NULL);
}

static void reduce_rule(cn_rule *rule, const cn_op *op) {
  for (size_t axis = 0, kept = 0; axis < rank_of(cn_operand(op, 0)); axis++) {
    bool is_kept = !cn_i64s_contains(cn_stablehlo_reduce_dimensions(op), (int64_t)axis);
    for (size_t i = 0; i < op->results.count; i++) {
      rule->operands[i][axis] = exact(rule->factor_count);
      if (is_kept) rule->results[i][kept] = exact(rule->factor_count);
    }
    kept += is_kept;
    rule->factor_count++;
  }
}

// False if windows along this dimension reach into padding, or lie between dilated elements.
static bool slide(const cn_window *window, size_t i, cn_axis *axis, int factor) {
  if (window->low.items[i] || window->high.items[i] || window->base_dilations.items[i] != 1 ||
      window->sizes.items[i] < 1)
    return false;
  int64_t stride = window->strides.items[i],
          reach = (window->sizes.items[i] - 1) * window->window_dilations.items[i] + 1;
  *axis = (cn_axis){factor, stride, reach - stride};
  return true;
}

static void convolution_rule(cn_arena *arena, cn_rule *rule, const cn_op *op) {
  cn_conv_dimensions numbers = cn_conv_dimensions_of(op);
  cn_window window = cn_window_of(arena, op);
  cn_axis *input = rule->operands[0], *kernel = rule->operands[1], *result = rule->results[0];
  if (cn_stablehlo_convolution_batch_group_count(op) != 1) return;
  join(rule, &result[numbers.output_batch], &input[numbers.input_batch], NULL);
  for (size_t i = 0; i < window.sizes.count; i++)
    if (slide(&window, i, &input[numbers.input_spatial.items[i]], rule->factor_count))
      result[numbers.output_spatial.items[i]] = exact(rule->factor_count++);
  if (cn_stablehlo_convolution_feature_group_count(op) != 1) return;
  join(rule, &result[numbers.output_feature], &kernel[numbers.kernel_output_feature], NULL);
  join(rule, &input[numbers.input_feature], &kernel[numbers.kernel_input_feature], NULL);
}

static void pooling_rule(cn_arena *arena, cn_rule *rule, const cn_op *op) {
  cn_window window = cn_window_of(arena, op);
  for (size_t i = 0; i < window.sizes.count; i++) {
    cn_axis axis;
    if (!slide(&window, i, &axis, rule->factor_count)) continue;
    if (op->id == CN_STABLEHLO_SELECT_AND_SCATTER && (axis.scale != 1 || axis.halo)) continue;
    share_axis(rule, op, i);
    for (size_t j = 0; j < op->results.count; j++) rule->operands[j][i] = axis;
  }
}

// `slices` are the results of a gather, or the updates of a scatter, whose results then go with `operands`.
static void indexing_rule(cn_arena *arena, cn_rule *rule, const cn_op *op) {
  cn_slice_dimensions numbers = cn_slice_dimensions_of(op);
  bool is_scatter = op->id == CN_STABLEHLO_SCATTER;
  size_t count = op->results.count;
  cn_axis *operand = rule->operands[0], *starts = rule->operands[count],
          *slices = is_scatter ? rule->operands[count + 1] : rule->results[0];
  const cn_value *sliced = is_scatter ? cn_operand(op, count + 1) : cn_result(op, 0);
  cn_i64s spanned =
      cn_other_dimensions(arena, rank_of(cn_operand(op, 0)), numbers.collapsed, numbers.operand_batch);
  for (int64_t i = 0, batch = 0; i < (int64_t)rank_of(sliced); i++) {
    int64_t in_window = cn_i64s_find(numbers.window, i), axis = in_window < 0 ? -1 : spanned.items[in_window];
    if (in_window < 0) {
      batch += batch == numbers.index_vector;
      int64_t paired = cn_i64s_find(numbers.indices_batch, batch);
      join(rule, &slices[i], &starts[batch++],
           paired < 0 ? NULL : &operand[numbers.operand_batch.items[paired]]);
    } else if (!cn_i64s_contains(numbers.index_map, axis) &&
               (!is_scatter || sliced->type->shape.items[i] == CN_DYNAMIC)) {
      join(rule, &slices[i], &operand[axis], NULL);
      operand[axis].may_be_longer = !is_scatter;
    }
  }
  for (size_t i = 0; is_scatter && i < count; i++) {
    rule->operands[i] = rule->results[i] = operand;
    rule->operands[count + 1 + i] = slices;
  }
  rule->carried_count = is_scatter ? count : 0;
}

// Sets the axis if the subscript moves with one dynamic loop alone. Otherwise returns the dynamic loops in
// it.
static uint64_t read_subscript(const cn_structured *structured, const int64_t *row, uint64_t dynamic,
                               cn_axis *axis) {
  size_t count = structured->extents.count;
  uint64_t moving = 0;
  int64_t reach = row[count] + 1;
  bool is_forward = row[count] >= 0;
  for (size_t loop = 0; loop < count; loop++) {
    is_forward &= row[loop] >= 0;
    if (row[loop] && dynamic >> loop & 1) moving |= 1ULL << loop;
    if (!(dynamic >> loop & 1))
      reach = cn_wrapping_multiply_add(row[loop], structured->extents.items[loop] - 1, reach);
  }
  if (!moving || !is_forward || moving & (moving - 1)) return moving;
  int loop = __builtin_ctzll(moving);
  *axis = (cn_axis){loop, row[loop], reach - row[loop]};
  return 0;
}

static uint64_t dynamic_loops(const cn_op *op, const cn_structured *structured) {
  uint64_t loops = 0;
  for (size_t i = 0; i < op->operands.count; i++)
    for (size_t j = 0; j < rank_of(cn_operand(op, i)); j++) {
      cn_attr subscript = structured->maps[i]->children.items[j];
      if (subscript->kind == CN_AFFINE_DIMENSION && cn_operand(op, i)->type->shape.items[j] == CN_DYNAMIC)
        loops |= 1ULL << subscript->integer;
    }
  return loops;
}

// The factors are the loops. One cannot be cut if it indexes an operand twice, or some outputs but not all.
static bool structured_rule(cn_arena *arena, cn_rule *rule, const cn_op *op) {
  cn_structured structured = cn_structured_read(arena, op);
  uint64_t dynamic = dynamic_loops(op, &structured), whole = 0, in_some = 0, in_all = UINT64_MAX;
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_linear_map map;
    uint64_t seen = 0;
    if (!cn_linear_map_read(arena, structured.maps[i], &map)) return false;
    for (size_t j = 0; j < map.result_count; j++) {
      cn_axis *axis = &rule->operands[i][j];
      whole |= read_subscript(&structured, cn_linear_row(map, j), dynamic, axis);
      if (axis->factor < 0) continue;
      bool is_shifted_output = i >= structured.inputs.count && (axis->scale != 1 || axis->halo);
      whole |= (is_shifted_output ? UINT64_MAX : seen) & 1ULL << axis->factor;
      seen |= 1ULL << axis->factor;
    }
    if (i < structured.inputs.count) continue;
    in_some |= seen;
    in_all &= seen;
    rule->results[i - structured.inputs.count] = rule->operands[i];
  }
  whole |= in_some & ~in_all;
  for (size_t i = 0; i < op->operands.count; i++)
    for (size_t j = 0; j < rank_of(cn_operand(op, i)); j++)
      if (rule->operands[i][j].factor >= 0 && whole >> rule->operands[i][j].factor & 1)
        rule->operands[i][j] = exact(-1);
  rule->factor_count = (int)structured.extents.count;
  rule->first_carried = structured.inputs.count;
  rule->carried_count = structured.outputs.count;
  return true;
}

static void slice_rule(cn_chunker *chunker, cn_rule *rule, const cn_op *op) {
  cn_slice slice = cn_slice_of(chunker->arena, op);
  cn_i64s kept = cn_slice_kept_dimensions(chunker->arena, op);
  for (size_t i = 0; i < kept.count; i++) {
    int64_t axis = kept.items[i];
    if (!cn_mixed_is(slice.offsets.items[axis], 0) || !cn_mixed_is(slice.strides.items[axis], 1)) continue;
    if (op->id == CN_TENSOR_EXTRACT_SLICE) {
      join(rule, &rule->results[0][i], &rule->operands[0][axis], NULL);
      rule->operands[0][axis].may_be_longer = true;
    } else if (cn_same_size(chunker, slice.sizes.items[axis],
                            cn_sizes_of(chunker, cn_operand(op, 1)).items[axis])) {
      join(rule, &rule->results[0][axis], &rule->operands[1][axis], &rule->operands[0][i]);
    }
  }
}

static void pad_rule(cn_arena *arena, cn_rule *rule, const cn_op *op) {
  for (size_t i = 0; i < rank_of(cn_result(op, 0)); i++) {
    bool is_untouched = op->id == CN_TENSOR_PAD
                            ? cn_pad_scalar(op) && cn_mixed_is(cn_pad_low(arena, op).items[i], 0) &&
                                  cn_mixed_is(cn_pad_high(arena, op).items[i], 0)
                            : !cn_stablehlo_pad_edge_padding_low(op).items[i] &&
                                  !cn_stablehlo_pad_edge_padding_high(op).items[i] &&
                                  !cn_stablehlo_pad_interior_padding(op).items[i];
    if (is_untouched) share_axis(rule, op, i);
  }
}

// Multiplies the static sizes from `*axis` up to the next dynamic one, where it leaves `*axis`.
static int64_t static_run(cn_i64s shape, size_t *axis) {
  size_t first = *axis;
  while (*axis < shape.count && shape.items[*axis] != CN_DYNAMIC) ++*axis;
  return cn_i64s_product((cn_i64s){shape.items + first, *axis - first});
}

// Dynamic dimensions pair up while all before them agrees. The last pair may trade a static factor.
static void reshape_rule(cn_chunker *chunker, cn_rule *rule, const cn_op *op) {
  cn_value *source = cn_operand(op, 0), *result = cn_result(op, 0);
  cn_i64s from = source->type->shape, to = result->type->shape;
  size_t i = 0, j = 0;
  for (int64_t before = static_run(from, &i), after = static_run(to, &j);
       before == after && i < from.count && j < to.count;) {
    cn_axis *in = &rule->operands[0][i], *out = &rule->results[0][j];
    bool is_same = cn_same_size(chunker, cn_sizes_of(chunker, source).items[i++],
                                cn_sizes_of(chunker, result).items[j++]);
    before = static_run(from, &i);
    after = static_run(to, &j);
    bool is_last = i == from.count && j == to.count && before && after;
    if (!is_same && !is_last) return;
    join(rule, in, out, NULL);
    if (!is_last) continue;
    in->scale = after / cn_gcd(before, after);
    out->scale = before / cn_gcd(before, after);
  }
}

bool cn_find_rule(cn_chunker *chunker, cn_op *op, cn_rule *out_rule) {
  cn_arena *arena = chunker->arena;
  if (!op->results.count || cn_result(op, 0)->type->kind != CN_TYPE_TENSOR) return false;
  for (size_t i = 0; i < op->operands.count + op->results.count; i++)
    if ((i < op->operands.count ? cn_operand(op, i) : cn_result(op, i - op->operands.count))->type->unranked)
      return false;
  cn_rule *rule = out_rule;
  *rule = (cn_rule){.operands = whole_axes(arena, op->operands), .results = whole_axes(arena, op->results)};
  size_t rank = rank_of(cn_result(op, 0));
  switch (op->id) {
  case CN_LINALG_FILL:
  case CN_LINALG_GENERIC: return structured_rule(arena, rule, op);
  case CN_TENSOR_EXTRACT_SLICE:
  case CN_TENSOR_INSERT_SLICE: slice_rule(chunker, rule, op); break;
  case CN_TENSOR_COLLAPSE_SHAPE:
  case CN_TENSOR_EXPAND_SHAPE:
  case CN_TENSOR_RESHAPE: reshape_rule(chunker, rule, op); break;
  case CN_TENSOR_PAD:
  case CN_STABLEHLO_PAD: pad_rule(arena, rule, op); break;
  case CN_TENSOR_CONCAT: share_axes(rule, op, rank, CN_I64S(cn_tensor_concat_dim(op))); break;
  case CN_STABLEHLO_REVERSE: share_axes(rule, op, rank, cn_stablehlo_reverse_dimensions(op)); break;
  case CN_STABLEHLO_SORT: share_axes(rule, op, rank, CN_I64S(cn_sort_dimension(op))); break;
  case CN_CHLO_TOP_K: share_axes(rule, op, rank - 1, CN_NO_I64S); break;
  case CN_STABLEHLO_FFT:
    share_axes(rule, op, rank - cn_stablehlo_fft_fft_length(op).count, CN_NO_I64S);
    break;
  case CN_STABLEHLO_CHOLESKY:
  case CN_STABLEHLO_TRIANGULAR_SOLVE: share_axes(rule, op, rank - 2, CN_NO_I64S); break;
  case CN_STABLEHLO_IOTA:
  case CN_STABLEHLO_BROADCAST_IN_DIM: broadcast_rule(rule, op); break;
  case CN_STABLEHLO_TRANSPOSE:
    for (size_t i = 0; i < rank; i++)
      join(rule, &rule->results[0][i], &rule->operands[0][cn_stablehlo_transpose_permutation(op).items[i]],
           NULL);
    break;
  case CN_STABLEHLO_BITCAST_CONVERT:
    for (size_t i = 0; i < rank && i < rank_of(cn_operand(op, 0)); i++)
      join(rule, &rule->results[0][i], &rule->operands[0][i], NULL);
    break;
  case CN_STABLEHLO_DOT:
  case CN_STABLEHLO_DOT_GENERAL: product_rule(arena, rule, op); break;
  case CN_STABLEHLO_REDUCE: reduce_rule(rule, op); break;
  case CN_STABLEHLO_CONVOLUTION: convolution_rule(arena, rule, op); break;
  case CN_STABLEHLO_REDUCE_WINDOW:
  case CN_STABLEHLO_SELECT_AND_SCATTER: pooling_rule(arena, rule, op); break;
  case CN_STABLEHLO_GATHER:
  case CN_STABLEHLO_SCATTER: indexing_rule(arena, rule, op); break;
  case CN_TENSOR_EMPTY:
  case CN_TENSOR_CAST:
  case CN_STABLEHLO_MAP: share_axes(rule, op, rank, CN_NO_I64S); break;
  default:
    if (!cn_op_has_trait(op, CN_ELEMENTWISE)) return false;
    share_axes(rule, op, rank, CN_NO_I64S);
  }
  return true;
}
