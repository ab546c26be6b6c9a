// The folds and rewrites of collapse_shape and expand_shape, for tensors and memrefs.
#include "dialect/arith/build.h"
#include "dialect/casts.h"
#include "dialect/memref/build.h"
#include "dialect/tensor/build.h"

static bool is_expansion(const cn_op *op) {
  return op->id == CN_TENSOR_EXPAND_SHAPE || op->id == CN_MEMREF_EXPAND_SHAPE;
}

static size_t count_dynamic(cn_i64s shape, size_t first, size_t count) {
  size_t dynamic = 0;
  for (size_t i = first; i < first + count; i++) dynamic += shape.items[i] == CN_DYNAMIC;
  return dynamic;
}

// Whether `op` surely restores the sizes that its inverse, `inner`, was given in the same type.
static bool restores_sizes(const cn_op *op, const cn_op *inner) {
  cn_i64s shape = cn_result(op, 0)->type->shape;
  if (count_dynamic(shape, 0, shape.count) < 2) return true;
  if (op->attrs[0] != inner->attrs[0]) return false;
  cn_i64s groups = cn_group_sizes(cn_op_context(op)->arena, op);
  for (size_t i = 0, first = 0; is_expansion(op) && i < groups.count; first += (size_t)groups.items[i++])
    if (count_dynamic(shape, first, (size_t)groups.items[i]) > 1) return false;
  return true;
}

cn_value *cn_fold_reshape(cn_builder *builder, cn_op *op) {
  cn_value *result = cn_result(op, 0), *operand = cn_operand(op, 0), *source = cn_reshape_source(result);
  if (operand->type == result->type) return operand;
  const cn_op *inner = operand->op;
  if (cn_is_reshape(inner) && is_expansion(inner) != is_expansion(op) &&
      cn_operand(inner, 0)->type == result->type && restores_sizes(op, inner))
    return cn_operand(inner, 0);
  if (source == result) return NULL;
  if (source->type == result->type) return source;
  cn_attr elements = cn_defined_by(source, CN_ARITH_CONSTANT) ? cn_constant_attr(source) : NULL;
  if (!elements || elements->kind != CN_ATTR_DENSE || !cn_type_is_static(result->type)) return NULL;
  return cn_arith_constant_build(builder, cn_dense_with_type(elements, result->type));
}

typedef CN_LIST(int64_t) size_list;

// Whether whole groups of `fine` make up each group of `coarse`, and how many for each.
static bool nest_groups(cn_arena *arena, cn_i64s fine, cn_i64s coarse, size_list *out_groups) {
  for (size_t i = 0, next = 0; i < coarse.count; i++) {
    int64_t total = 0, count = 0;
    for (; total < coarse.items[i] && next < fine.count; count++) total += fine.items[next++];
    if (total != coarse.items[i]) return false;
    CN_PUSH(arena, out_groups, count);
  }
  return true;
}

// The groups that collapse `fine` to `coarse` directly, where both collapse to one shape by the groups given.
static bool divide_groups(cn_arena *arena, cn_i64s fine, cn_i64s fine_groups, cn_i64s coarse,
                          cn_i64s coarse_groups, size_list *out_groups) {
  if (!fine_groups.count) {
    fine_groups = cn_i64s_repeat(arena, (int64_t)fine.count, 1);
    coarse_groups = cn_i64s_repeat(arena, (int64_t)coarse.count, 1);
  }
  for (size_t i = 0; i < fine_groups.count; i++) {
    cn_i64s from = {fine.items, (size_t)fine_groups.items[i]},
            to = {coarse.items, (size_t)coarse_groups.items[i]}, groups = {0};
    if (from.count < to.count || !cn_infer_groups(arena, from, to, &groups)) return false;
    for (size_t j = 0; j < groups.count; j++) CN_PUSH(arena, out_groups, groups.items[j]);
    fine.items += from.count;
    coarse.items += to.count;
  }
  return true;
}

static cn_i64s merge_groups(cn_arena *arena, cn_i64s fine, cn_i64s coarse) {
  int64_t *groups = CN_NEW(arena, int64_t, coarse.count);
  for (size_t i = 0, next = 0; i < coarse.count; i++)
    for (int64_t j = 0; j < coarse.items[i]; j++) groups[i] += fine.items[next++];
  return (cn_i64s){groups, coarse.count};
}

// The sizes of a collapse_shape of an expand_shape.
static cn_mixed_indices build_collapsed_sizes(cn_builder *builder, const cn_op *op, const cn_op *expansion) {
  cn_arena *arena = builder->context->arena;
  cn_mixed_indices fine = cn_expanded_sizes(arena, expansion);
  cn_i64s groups = cn_group_sizes(arena, op), shape = cn_result(op, 0)->type->shape;
  cn_mixed_index *sizes = CN_NEW(arena, cn_mixed_index, groups.count);
  for (size_t i = 0, first = 0; i < groups.count; first += (size_t)groups.items[i++]) {
    cn_value *product = NULL;
    int64_t factor = 1;
    for (size_t j = first; shape.items[i] == CN_DYNAMIC && j < first + (size_t)groups.items[i]; j++) {
      cn_mixed_index size = fine.items[j];
      if (size.value) product = product ? cn_arith_muli_build(builder, product, size.value) : size.value;
      if (!size.value) factor = cn_wrapping_multiply_add(factor, size.constant, 0);
    }
    if (product && factor != 1)
      product = cn_arith_muli_build(builder, product, cn_build_index(builder, factor));
    sizes[i] = (cn_mixed_index){product, shape.items[i] == CN_DYNAMIC ? factor : shape.items[i]};
  }
  return (cn_mixed_indices){sizes, groups.count};
}

// reshape(reshape(x)) => reshape(x), where one op can do it.
static bool merge_reshapes(cn_rewriter *rewriter, cn_op *op, const cn_op *inner) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_value *source = cn_operand(inner, 0);
  cn_type from = source->type, to = cn_result(op, 0)->type;
  if (from->kind == CN_TYPE_MEMREF && (from->layout || to->layout || cn_operand(op, 0)->type->layout))
    return false;
  cn_i64s first = cn_group_sizes(arena, inner), second = cn_group_sizes(arena, op), groups = {0};
  bool shrinks = from->shape.count > to->shape.count;
  size_list found = {0};
  if (is_expansion(inner) == is_expansion(op)) {
    groups = is_expansion(op) ? merge_groups(arena, second, first) : merge_groups(arena, first, second);
  } else if (from == to || (is_expansion(op) && from->shape.count == to->shape.count)) {
    return false;
  } else {
    cn_i64s fine = shrinks ? first : second, coarse = shrinks ? second : first;
    if (is_expansion(inner) ? !nest_groups(arena, fine, coarse, &found)
                            : !divide_groups(arena, (shrinks ? from : to)->shape, fine,
                                             (shrinks ? to : from)->shape, coarse, &found))
      return false;
    groups = CN_SPAN(cn_i64s, found);
  }
  cn_builder *builder = cn_build_before(rewriter, op);
  if (from->shape.count == to->shape.count) return cn_replace_through_cast(rewriter, op, source);
  if (shrinks) return cn_replace_through_cast(rewriter, op, cn_build_collapse(builder, source, groups));
  cn_mixed_indices sizes =
      is_expansion(op) ? cn_expanded_sizes(arena, op) : build_collapsed_sizes(builder, op, inner);
  cn_replace_op(rewriter, op, cn_build_expand(builder, to, source, groups, sizes));
  return true;
}

// An expand_shape of a cast takes the sizes that are constants into its types.
static bool refine_expansion(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_value *operand = cn_operand(op, 0), *source = cn_uncast(operand);
  cn_mixed_indices sizes = cn_expanded_sizes(arena, op);
  cn_i64s groups = cn_group_sizes(arena, op);
  cn_mixed_index *refined = cn_arena_copy(arena, sizes.items, sizes.count, sizeof *refined);
  int64_t *shape = cn_arena_copy(arena, cn_result(op, 0)->type->shape.items, sizes.count, sizeof *shape);
  bool has_changed = false;
  for (size_t i = 0, next = 0; i < groups.count; i++) {
    for (int64_t j = 0, size = 0; j < groups.items[i]; j++, next++) {
      if (source->type->shape.items[i] == CN_DYNAMIC || shape[next] != CN_DYNAMIC ||
          !cn_mixed_known(refined[next], &size) || size < 0)
        continue;
      refined[next] = cn_mixed_constant(shape[next] = size);
      has_changed = true;
    }
  }
  cn_type type = cn_type_with_shape(cn_result(op, 0)->type, (cn_i64s){shape, sizes.count});
  cn_type input = cn_type_with_shape(operand->type, cn_collapsed_shape(arena, type->shape, groups));
  if (!has_changed || !cn_says_as_much(source->type, input)) return false;
  cn_builder *builder = cn_build_before(rewriter, op);
  return cn_replace_through_cast(rewriter, op,
                                 cn_build_expand(builder, type, cn_build_shaped_cast(builder, input, operand),
                                                 groups, (cn_mixed_indices){refined, sizes.count}));
}

bool cn_canonicalize_reshape(cn_rewriter *rewriter, cn_op *op) {
  cn_value *operand = cn_operand(op, 0), *source = cn_uncast(operand);
  cn_type type = cn_result(op, 0)->type;
  cn_op *inner = operand->op;
  if (cn_is_reshape(inner)) return merge_reshapes(rewriter, op, inner);
  if (cn_defined_by(operand, CN_TENSOR_FROM_ELEMENTS) || cn_defined_by(operand, CN_TENSOR_SPLAT)) {
    if (!cn_type_is_static(type) || !cn_type_is_static(operand->type)) return false;
    cn_replace_op(rewriter, op, cn_rebuild_with(cn_build_before(rewriter, op), inner, type, inner->operands));
    return true;
  }
  if (source == operand) return false;
  if (is_expansion(op))
    return (op->id == CN_TENSOR_EXPAND_SHAPE || !type->layout) && refine_expansion(rewriter, op);
  if (op->id == CN_MEMREF_COLLAPSE_SHAPE &&
      !cn_collapsed_memref_type(cn_scratch(rewriter), source->type, op->attrs[0], false))
    return false;
  return cn_replace_through_cast(
      rewriter, op,
      cn_build_collapse(cn_build_before(rewriter, op), source, cn_group_sizes(cn_scratch(rewriter), op)));
}
