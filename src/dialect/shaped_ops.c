// The verifiers of shaped_ops.def, which serve tensors and memrefs alike.
#include "dialect/checks.h"
#include "dialect/memref/build.h"
#include "dialect/tensor/build.h"

cairn_status *cn_verify_read(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return cn_check_indices(op, cn_operand(op, 0)->type, cn_operand_group(op, 1));
}

cairn_status *cn_verify_write(cn_arena *arena, const cn_op *op) {
  (void)arena;
  CN_TRY(cn_check_element(op, cn_operand(op, 1)->type, cn_operand(op, 0)->type));
  return cn_check_indices(op, cn_operand(op, 1)->type, cn_operand_group(op, 2));
}

// Whether `group` is an array of the next dimensions, from `first`, of a shape of this rank.
static bool is_next_group(cn_attr group, size_t first, size_t rank) {
  size_t count = group->children.count;
  if (group->kind != CN_ATTR_ARRAY || !count || first + count > rank) return false;
  for (size_t i = 0; i < count; i++) {
    cn_attr dimension = group->children.items[i];
    if (dimension->kind != CN_ATTR_INTEGER || dimension->integer != (int64_t)(first + i)) return false;
  }
  return true;
}

// Whether stepping through `group` of the fine dimensions in order is stepping by `stride`, as far as is
// known.
static bool is_evenly_spaced(cn_attr group, cn_i64s sizes, cn_i64s strides, int64_t stride) {
  for (size_t i = group->children.count; i-- > 0 && stride != CN_DYNAMIC;) {
    int64_t dimension = group->children.items[i]->integer, size = sizes.items[dimension];
    if (size != 1 && !cn_may_be_equal(strides.items[dimension], stride)) return false;
    if (size == CN_DYNAMIC || __builtin_mul_overflow(stride, size, &stride)) break;
  }
  return true;
}

static cairn_status *check_layouts(cn_arena *arena, const cn_op *op, cn_type fine, cn_type coarse) {
  if (fine->kind != CN_TYPE_MEMREF || (!fine->layout && !coarse->layout)) return NULL;
  if (!cn_memref_is_strided(fine) || !cn_memref_is_strided(coarse))
    return cn_op_error(op, "needs strided layouts");
  cn_i64s fine_strides = cn_memref_strides(arena, fine), coarse_strides = cn_memref_strides(arena, coarse);
  bool fits = cn_may_be_equal(cn_memref_offset(fine), cn_memref_offset(coarse));
  for (size_t i = 0; fits && i < coarse_strides.count; i++)
    fits =
        is_evenly_spaced(op->attrs[0]->children.items[i], fine->shape, fine_strides, coarse_strides.items[i]);
  if (fits) return NULL;
  return cn_op_error(op, "%s and %s do not place elements alike", cn_type_text(fine), cn_type_text(coarse));
}

static cairn_status *check_reassociation(cn_arena *arena, const cn_op *op, cn_type fine, cn_type coarse) {
  cn_attrs groups = op->attrs[0]->children;
  size_t rank = fine->shape.count, first = 0;
  bool fits = groups.count || cn_merged_size(fine->shape) == 1;
  if (groups.count != coarse->shape.count)
    return cn_op_error(op, "needs one group for each dimension of %s", cn_type_text(coarse));
  for (size_t i = 0; i < groups.count; i++) {
    size_t count = groups.items[i]->children.count;
    if (!is_next_group(groups.items[i], first, rank) || (i + 1 == groups.count && first + count != rank))
      return cn_op_error(op, "groups must list the dimensions of %s in order", cn_type_text(fine));
    fits = fits && cn_merged_size((cn_i64s){fine->shape.items + first, count}) == coarse->shape.items[i];
    first += count;
  }
  if (fits && fine->element == coarse->element) return check_layouts(arena, op, fine, coarse);
  return cn_op_error(op, "groups do not turn %s into %s", cn_type_text(fine), cn_type_text(coarse));
}

cairn_status *cn_verify_collapse_shape(cn_arena *arena, const cn_op *op) {
  return check_reassociation(arena, op, cn_operand(op, 0)->type, cn_result(op, 0)->type);
}

cairn_status *cn_verify_expand_shape(cn_arena *arena, const cn_op *op) {
  cn_type result = cn_result(op, 0)->type;
  cn_i64s sizes = cn_tensor_expand_shape_static_output_shape(op);
  CN_TRY(cn_check_dynamic(op, "sizes", sizes, cn_tensor_expand_shape_output_shape(op)));
  if (!cn_shapes_compatible(result, &(struct cn_type_storage){.shape = sizes}))
    return cn_op_error(op, "output_shape does not fit %s", cn_type_text(result));
  return check_reassociation(arena, op, result, cn_operand(op, 0)->type);
}

cairn_status *cn_verify_dim(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type type = cn_operand(op, 0)->type;
  return type->unranked || type->shape.count ? NULL : cn_op_error(op, "needs a source that has dimensions");
}

cairn_status *cn_verify_reshape(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type source = cn_operand(op, 0)->type, shape = cn_operand(op, 1)->type, result = cn_result(op, 0)->type;
  CN_TRY(cn_check_element(op, source, result->element));
  if (shape->shape.count != 1) return cn_op_error(op, "needs a shape operand of one dimension");
  if (!result->unranked && shape->shape.items[0] != (int64_t)result->shape.count)
    return cn_op_error(op, "needs one size for each dimension of %s", cn_type_text(result));
  if (source->kind == CN_TYPE_TENSOR && cn_type_is_static(source) && cn_type_is_static(result) &&
      cn_element_count(source) != cn_element_count(result))
    return cn_op_error(op, "may not change the number of elements");
  return NULL;
}
