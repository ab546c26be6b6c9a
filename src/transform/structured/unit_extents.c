// Dropping the loops of extent one from a generic, and the dimensions of its operands that only they index.
#include "dialect/affine/compose.h"
#include "dialect/arith/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/memref/build.h"
#include "dialect/tensor/build.h"
#include "dialect/transform/pattern_sets.h"
#include "transform/structured/tile.h"

typedef struct dropper {
  cn_arena *arena;
  cn_builder *builder;
  bool reshapes; // Otherwise it slices.
} dropper;

// Each dimension that goes joins the kept one before it, or else the first.
static cn_attr groups_of(const dropper *self, size_t rank, cn_i64s kept) {
  cn_context *context = self->builder->context;
  cn_attr *dimensions = CN_NEW(self->arena, cn_attr, rank),
          *groups = CN_NEW(self->arena, cn_attr, kept.count);
  for (size_t i = 0; i < rank; i++) dimensions[i] = cn_integer_attr(context->i64, (int64_t)i);
  for (size_t i = 0; i < kept.count; i++) {
    size_t start = i ? (size_t)kept.items[i] : 0, end = i + 1 < kept.count ? (size_t)kept.items[i + 1] : rank;
    groups[i] = cn_array_attr(context, (cn_attrs){dimensions + start, end - start});
  }
  return cn_array_attr(context, (cn_attrs){groups, kept.count});
}

static cn_value *build_reduced(const dropper *self, cn_value *operand, cn_i64s kept) {
  cn_type type = operand->type;
  if (kept.count == type->shape.count) return operand;
  if (self->reshapes && !type->layout) {
    cn_type reduced = cn_type_with_shape(type, cn_i64s_gather(self->arena, type->shape, kept));
    return (type->kind == CN_TYPE_TENSOR ? cn_tensor_collapse_shape_build : cn_memref_collapse_shape_build)(
        self->builder, reduced, operand, groups_of(self, type->shape.count, kept));
  }
  cn_slice whole = cn_slice_of_sizes(self->arena, cn_build_sizes(self->builder, operand));
  return (type->kind == CN_TYPE_TENSOR ? cn_build_reduced_extract_slice
                                       : cn_build_reduced_subview)(self->builder, operand, whole, kept);
}

static cn_value *build_restored(const dropper *self, cn_value *result, cn_value *destination, cn_i64s kept) {
  cn_type type = destination->type;
  if (kept.count == type->shape.count) return result;
  cn_mixed_indices sizes = cn_build_sizes(self->builder, destination);
  if (!self->reshapes)
    return cn_build_insert_slice(self->builder, result, destination, cn_slice_of_sizes(self->arena, sizes));
  return cn_tensor_expand_shape_build(self->builder, type, result, cn_mixed_operands(self->arena, sizes),
                                      groups_of(self, type->shape.count, kept), type->shape);
}

static void renumber_indices(cn_rewriter *rewriter, const cn_op *generic, const cn_attr *loops) {
  cn_op_list ops = {0};
  cn_collect_ops(cn_scratch(rewriter), generic, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i], *owner = op;
    if (op->id != CN_LINALG_INDEX) continue;
    while (!cn_is_structured(owner)) owner = cn_op_parent(owner);
    if (owner != generic) continue;
    cn_attr loop = loops[cn_linalg_index_dim(op)];
    cn_builder *builder = cn_build_before(rewriter, op);
    cn_replace_op(rewriter, op,
                  loop->kind == CN_AFFINE_CONSTANT ? cn_build_index(builder, 0)
                                                   : cn_linalg_index_build(builder, loop->integer));
  }
}

static bool drop_unit_extents(cn_rewriter *rewriter, cn_op *op, bool reshapes) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_context *context = cn_op_context(op);
  cn_structured old = cn_structured_read(arena, op);
  cn_attr zero = cn_affine_constant(context, 0), *loops = CN_NEW(arena, cn_attr, old.extents.count + 1);
  CN_LIST(cn_attr) iterators = {0};
  for (size_t i = 0; i < old.extents.count; i++) {
    loops[i] = old.extents.items[i] == 1 ? zero : cn_affine_dimension(context, iterators.count);
    if (loops[i] != zero) CN_PUSH(arena, &iterators, cn_linalg_generic_iterator_types(op)->children.items[i]);
  }
  size_t count = op->operands.count;
  cn_attr *maps = CN_NEW(arena, cn_attr, count);
  cn_i64s *kept = CN_NEW(arena, cn_i64s, count);
  bool changes = iterators.count < old.extents.count;
  for (size_t i = 0; i < count; i++) {
    cn_attrs subscripts = cn_affine_replace_inputs(arena, old.maps[i], loops);
    CN_LIST(cn_attr) remaining = {0};
    CN_LIST(int64_t) dimensions = {0};
    for (size_t j = 0; j < subscripts.count; j++) {
      if (subscripts.items[j] == zero && cn_operand(op, i)->type->shape.items[j] == 1) continue;
      CN_PUSH(arena, &remaining, subscripts.items[j]);
      CN_PUSH(arena, &dimensions, (int64_t)j);
    }
    changes |= remaining.count < subscripts.count;
    maps[i] = cn_affine_map(context, iterators.count, 0, CN_SPAN(cn_attrs, remaining));
    kept[i] = CN_SPAN(cn_i64s, dimensions);
  }
  if (!changes) return false;
  renumber_indices(rewriter, op, loops);
  dropper self = {arena, cn_build_before(rewriter, op), reshapes};
  cn_value **values = CN_NEW(arena, cn_value *, count);
  for (size_t i = 0; i < count; i++)
    values[i] =
        old.maps[i]->children.count ? build_reduced(&self, cn_operand(op, i), kept[i]) : cn_operand(op, i);
  cn_op *reduced =
      cn_build_on_operands(arena, self.builder, op, (cn_values){values, count}, (cn_mixed_indices){0});
  cn_linalg_generic_set_indexing_maps(reduced, cn_array_attr(context, (cn_attrs){maps, count}));
  cn_linalg_generic_set_iterator_types(reduced, cn_array_attr(context, CN_SPAN(cn_attrs, iterators)));
  reduced->discardable = NULL;
  CN_EACH_OP(inner, cn_op_body(reduced, 0)) cn_revisit(rewriter, inner);
  for (size_t i = 0; i < op->results.count; i++)
    values[i] =
        build_restored(&self, cn_result(reduced, i), old.outputs.items[i], kept[old.inputs.count + i]);
  cn_replace_op_with(rewriter, op, (cn_values){values, op->results.count});
  return true;
}

static bool drop_by_reshapes(cn_rewriter *rewriter, cn_op *op) {
  return drop_unit_extents(rewriter, op, true);
}
static bool drop_by_slices(cn_rewriter *rewriter, cn_op *op) {
  return drop_unit_extents(rewriter, op, false);
}

cn_patterns cn_unit_extents_by_reshapes_patterns(const cn_op *options) {
  (void)options;
  static const cn_pattern patterns[] = {{"drop-unit-extents", CN_LINALG_GENERIC, drop_by_reshapes}};
  return CN_PATTERNS(patterns);
}

cn_patterns cn_unit_extents_by_slices_patterns(const cn_op *options) {
  (void)options;
  static const cn_pattern patterns[] = {{"drop-unit-extents", CN_LINALG_GENERIC, drop_by_slices}};
  return CN_PATTERNS(patterns);
}
