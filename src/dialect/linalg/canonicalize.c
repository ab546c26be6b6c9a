// Canonical forms of structured ops: shapes as static as the operands allow, and no op that changes nothing.
#include "dialect/arith/build.h"
#include "dialect/linalg/build.h"
#include "dialect/memref/ops.h"
#include "dialect/tensor/build.h"
#include "ir/rewrite.h"
#include "ir/verify.h"

// Whether `from` says all that `to` does about sizes, strides and offset.
static bool knows_as_much(cn_type from, cn_type to) {
  if (from->unranked || to->unranked) return !from->unranked;
  if (from->kind == CN_TYPE_TENSOR && from->layout != to->layout) return false;
  for (size_t i = 0; i < from->shape.count; i++)
    if (from->shape.items[i] == CN_DYNAMIC && to->shape.items[i] != CN_DYNAMIC) return false;
  return true;
}

// The op takes `value`, and its users still see the result type that they did.
static void retype_operand(cn_rewriter *rewriter, cn_op *op, size_t position, cn_value *value) {
  cn_update_operand(rewriter, op, position, value);
  size_t first_output = op->operands.count - op->results.count;
  if (position < first_output) return;
  cn_value *result = cn_result(op, position - first_output);
  if (result->type == value->type) return;
  cn_value *cast = cn_tensor_cast_build(cn_build_before(rewriter, op->next), result->type, result);
  cn_replace_value(rewriter, result, cast);
  result->type = value->type;
  cn_update_operand(rewriter, cast->op, 0, result);
}

// op(cast(x)) => cast(op(x)), if the cast only forgets.
static bool absorb_casts(cn_rewriter *rewriter, cn_op *op) {
  // For MLIR, one operand of these may not be more static than another.
  bool needs_equal_shapes = op->id >= CN_LINALG_MAP && op->id <= CN_LINALG_BROADCAST;
  bool is_changed = false;
  for (size_t i = 0; i < op->operands.count; i++) {
    const cn_op *cast = cn_operand(op, i)->op;
    if (!cast || (cast->id != CN_TENSOR_CAST && cast->id != CN_MEMREF_CAST)) continue;
    cn_value *source = cn_operand(cast, 0);
    if (cast->id == CN_MEMREF_CAST ? source->type->unranked || needs_equal_shapes
                                   : !knows_as_much(source->type, cn_result(cast, 0)->type))
      continue;
    retype_operand(rewriter, op, i, source);
    is_changed = true;
  }
  return is_changed;
}

static void cast_operand(cn_rewriter *rewriter, cn_op *op, size_t position, cn_type type) {
  retype_operand(rewriter, op, position,
                 cn_tensor_cast_build(cn_build_before(rewriter, op), type, cn_operand(op, position)));
}

// cast(op(outs x)) => op(outs cast(x)), if the cast adds sizes and runs whenever the op does.
static bool adopt_result_cast(cn_rewriter *rewriter, cn_op *op) {
  for (size_t i = 0; i < op->results.count; i++)
    CN_EACH_USE(use, cn_result(op, i)) {
      if (use->user->id != CN_TENSOR_CAST || use->user->block != op->block) continue;
      cn_type type = cn_result(use->user, 0)->type;
      if (type == cn_result(op, i)->type || !knows_as_much(type, cn_result(op, i)->type)) continue;
      cast_operand(rewriter, op, op->operands.count - op->results.count + i, type);
      return true;
    }
  return false;
}

static bool has_only_bare_subscripts(const cn_op *op, const cn_structured *structured) {
  for (size_t i = 0; i < op->operands.count; i++)
    for (size_t j = 0; j < structured->maps[i]->children.count; j++)
      if (structured->maps[i]->children.items[j]->kind != CN_AFFINE_DIMENSION) return false;
  return true;
}

// A size that one operand knows holds for each dimension that the same loop indexes.
static bool spread_static_sizes(cn_rewriter *rewriter, cn_op *op) {
  cn_structured structured = cn_structured_read(cn_scratch(rewriter), op);
  if (!op->results.count || !has_only_bare_subscripts(op, &structured)) return false;
  bool is_changed = false;
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_type type = cn_operand(op, i)->type;
    if (type->kind != CN_TYPE_TENSOR || cn_type_is_static(type)) continue;
    int64_t *sizes = cn_arena_copy(cn_scratch(rewriter), type->shape.items, type->shape.count, sizeof *sizes);
    for (size_t j = 0; j < type->shape.count; j++)
      if (sizes[j] == CN_DYNAMIC)
        sizes[j] = structured.extents.items[structured.maps[i]->children.items[j]->integer];
    cn_type refined = cn_type_with_shape(type, (cn_i64s){sizes, type->shape.count});
    if (refined != type) cast_operand(rewriter, op, i, refined);
    is_changed |= refined != type;
  }
  return is_changed;
}

static bool erase_if_no_points(cn_rewriter *rewriter, cn_op *op) {
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_type type = cn_operand(op, i)->type;
    if (type->kind != CN_TYPE_MEMREF || !cn_i64s_contains(type->shape, 0)) continue;
    cn_erase_op(rewriter, op);
    return true;
  }
  return false;
}

// An op that only hands on elements where they are => the operands that they come from.
static bool erase_identity(cn_rewriter *rewriter, cn_op *op) {
  const cn_block *body = cn_op_body(op, 0);
  bool may_be_identity = op->id == CN_LINALG_GENERIC || op->id == CN_LINALG_BROADCAST ||
                         (op->id == CN_LINALG_TRANSPOSE && op->results.count) ||
                         (op->id == CN_LINALG_COPY && cn_operand(op, 0) == cn_operand(op, 1));
  if (!may_be_identity || body->first != body->last) return false;
  cn_structured structured = cn_structured_read(cn_scratch(rewriter), op);
  for (size_t i = 0; i < op->operands.count; i++)
    if (structured.maps[i] != structured.maps[0] ||
        !cn_shapes_compatible(cn_operand(op, i)->type, cn_operand(op, 0)->type))
      return false;
  if (structured.sequential || !has_only_bare_subscripts(op, &structured) ||
      structured.maps[0]->children.count != structured.extents.count)
    return false;
  cn_value **sources = CN_NEW(cn_scratch(rewriter), cn_value *, structured.outputs.count);
  for (size_t i = 0; i < structured.outputs.count; i++) {
    const cn_value *yielded = cn_operand(body->last, i);
    sources[i] = yielded->block == body ? cn_operand(op, yielded->index) : NULL;
    if (!sources[i] || (op->results.count ? sources[i]->type->kind != CN_TYPE_TENSOR
                                          : sources[i] != structured.outputs.items[i]))
      return false;
  }
  for (size_t i = 0; i < op->results.count; i++)
    sources[i] = cn_build_tensor_cast(cn_build_before(rewriter, op), cn_result(op, i)->type, sources[i]);
  cn_replace_op_with(rewriter, op, (cn_values){sources, op->results.count});
  return true;
}

static cn_value *build_movement(cn_builder *builder, cn_op_id id, cn_value *input, cn_value *output,
                                cn_i64s list) {
  cn_op *op = cn_build_named(builder, id, CN_VALUES(input), CN_VALUES(output), NULL);
  op->attrs[0] = cn_i64_array_attr(builder->context, list);
  return cn_result(op, 0);
}

// The dimensions of a broadcast's output that come from its input.
static cn_i64s kept_dimensions(cn_arena *arena, const cn_op *broadcast) {
  CN_LIST(int64_t) kept = {0};
  for (int64_t i = 0; i < (int64_t)cn_operand(broadcast, 1)->type->shape.count; i++)
    if (!cn_i64s_contains(cn_linalg_broadcast_dimensions(broadcast), i)) CN_PUSH(arena, &kept, i);
  return CN_SPAN(cn_i64s, kept);
}

// transpose(broadcast(x)) => broadcast(transpose(x)), which moves fewer elements.
static cn_value *transpose_first(cn_arena *arena, cn_builder *builder, const cn_op *op,
                                 const cn_op *broadcast) {
  cn_i64s order = cn_linalg_transpose_permutation(op), kept = kept_dimensions(arena, broadcast);
  cn_i64s old_added = cn_linalg_broadcast_dimensions(broadcast);
  CN_LIST(int64_t) inner_order = {0}, added = {0};
  for (size_t i = 0; i < order.count; i++)
    if (cn_i64s_contains(kept, order.items[i]))
      CN_PUSH(arena, &inner_order, cn_i64s_find(kept, order.items[i]));
  for (size_t i = 0; i < old_added.count; i++)
    CN_PUSH(arena, &added, cn_i64s_find(order, old_added.items[i]));
  cn_value *source = cn_operand(broadcast, 0);
  cn_mixed_indices sizes =
      cn_mixed_gather(arena, cn_build_sizes(builder, source), CN_SPAN(cn_i64s, inner_order));
  source = build_movement(builder, CN_LINALG_TRANSPOSE, source,
                          cn_build_empty_of_sizes(builder, sizes, source->type->element),
                          CN_SPAN(cn_i64s, inner_order));
  return build_movement(builder, CN_LINALG_BROADCAST, source, cn_operand(op, 1), CN_SPAN(cn_i64s, added));
}

static cn_value *merge_broadcasts(cn_arena *arena, cn_builder *builder, const cn_op *op, const cn_op *inner) {
  cn_i64s kept = cn_i64s_gather(arena, kept_dimensions(arena, op), kept_dimensions(arena, inner));
  CN_LIST(int64_t) added = {0};
  for (int64_t i = 0; i < (int64_t)cn_operand(op, 1)->type->shape.count; i++)
    if (!cn_i64s_contains(kept, i)) CN_PUSH(arena, &added, i);
  return build_movement(builder, CN_LINALG_BROADCAST, cn_operand(inner, 0), cn_operand(op, 1),
                        CN_SPAN(cn_i64s, added));
}

// Each rule shortens the chain of ops that only move data, or moves a transpose up it.
static bool merge_movements(cn_rewriter *rewriter, cn_op *op) {
  const cn_op *inner = op->results.count && op->operands.count == 2 ? cn_operand(op, 0)->op : NULL;
  if (!inner) return false;
  cn_arena *arena = cn_scratch(rewriter);
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_value *merged = NULL, *output = cn_operand(op, 1);
  bool transposes = op->id == CN_LINALG_TRANSPOSE;
  if (inner->id == CN_LINALG_FILL && (transposes || op->id == CN_LINALG_COPY) &&
      cn_operand(inner, 0)->type == output->type->element)
    merged = cn_build_fill(builder, cn_operand(inner, 0), output);
  else if (transposes && inner->id == CN_LINALG_TRANSPOSE)
    merged = build_movement(
        builder, op->id, cn_operand(inner, 0), output,
        cn_i64s_gather(arena, cn_linalg_transpose_permutation(inner), cn_linalg_transpose_permutation(op)));
  else if (transposes && inner->id == CN_LINALG_BROADCAST && cn_has_one_use(cn_operand(op, 0)))
    merged = transpose_first(arena, builder, op, inner);
  else if (op->id == CN_LINALG_BROADCAST && inner->id == CN_LINALG_BROADCAST)
    merged = merge_broadcasts(arena, builder, op, inner);
  if (merged) cn_replace_op(rewriter, op, merged);
  return merged;
}

// copy(x, outs fill(y)) => copy(x, outs y)
static bool skip_overwritten_fill(cn_rewriter *rewriter, cn_op *op) {
  const cn_op *fill = op->id == CN_LINALG_COPY ? cn_defined_by(cn_operand(op, 1), CN_LINALG_FILL) : NULL;
  if (fill) cn_update_operand(rewriter, op, 1, cn_operand(fill, 1));
  return fill;
}

static bool refine(cn_rewriter *rewriter, cn_op *op) {
  return absorb_casts(rewriter, op) || erase_if_no_points(rewriter, op) || adopt_result_cast(rewriter, op) ||
         spread_static_sizes(rewriter, op);
}

bool cn_linalg_canonicalize(cn_rewriter *rewriter, cn_op *op) {
  return erase_identity(rewriter, op) || merge_movements(rewriter, op) ||
         skip_overwritten_fill(rewriter, op) || refine(rewriter, op);
}

static bool are_all_filled_with(cn_values tensors, const cn_value *scalar) {
  for (size_t i = 0; i < tensors.count; i++)
    if (!cn_defined_by(tensors.items[i], CN_LINALG_FILL) || cn_operand(tensors.items[i]->op, 0) != scalar)
      return false;
  return true;
}

// What a fill must be given to stand for `user`, a reshape, a pad or a concatenation of fills. Otherwise
// null.
static cn_value *output_for_user(cn_rewriter *rewriter, const cn_op *fill, cn_op *user) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_builder *builder = cn_build_before(rewriter, user);
  cn_value *scalar = cn_operand(fill, 0);
  bool joins = user->id == CN_TENSOR_CONCAT && are_all_filled_with(user->operands, scalar);
  if (joins || cn_is_reshape(user)) {
    cn_mapping outputs = {.arena = arena};
    for (size_t i = 0; i < (joins ? user->operands.count : 1); i++)
      cn_map_value(&outputs, cn_operand(user, i), cn_operand(cn_operand(user, i)->op, 1));
    return cn_result(cn_clone(builder, user, &outputs), 0);
  }
  if (user->id != CN_TENSOR_PAD || cn_pad_scalar(user) != scalar ||
      !cn_type_is_static(cn_result(user, 0)->type))
    return NULL;
  return cn_build_empty(builder, cn_result(user, 0)->type);
}

// reshape(fill(x)) => fill(reshape(x)), and the like. The fill moves down, so this settles.
bool cn_linalg_canonicalize_fill(cn_rewriter *rewriter, cn_op *op) {
  if (refine(rewriter, op)) return true;
  if (!op->results.count) return false;
  CN_EACH_USE(use, cn_result(op, 0)) {
    cn_op *user = use->user;
    cn_value *output = output_for_user(rewriter, op, user);
    if (!output) continue;
    cn_replace_op(rewriter, user, cn_build_fill(cn_build_before(rewriter, user), cn_operand(op, 0), output));
    cn_revisit(rewriter, op);
    return true;
  }
  return false;
}

cn_value *cn_linalg_fold_index(cn_builder *builder, cn_op *op) {
  const cn_op *owner = cn_op_parent(op);
  if (!owner || !cn_is_structured(owner)) return NULL;
  cn_arena *arena = &builder->context->scratch;
  cn_arena_mark mark = cn_arena_here(arena);
  bool is_single = cn_structured_read(arena, owner).extents.items[cn_linalg_index_dim(op)] == 1;
  cn_arena_rewind(arena, mark);
  return is_single ? cn_build_index(builder, 0) : NULL;
}
