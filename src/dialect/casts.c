#include "dialect/casts.h"
#include "dialect/arith/ops.h"
#include "dialect/bufferization/ops.h"
#include "dialect/linalg/build.h"
#include "dialect/memref/build.h"
#include "dialect/tensor/build.h"
#include "ir/verify.h"

static bool knows_as_much(cn_i64s known, cn_i64s other) {
  for (size_t i = 0; i < known.count; i++)
    if (other.items[i] != CN_DYNAMIC && known.items[i] != other.items[i]) return false;
  return true;
}

bool cn_says_as_much(cn_type type, cn_type other) {
  if (type->unranked || other->unranked || type->shape.count != other->shape.count ||
      !knows_as_much(type->shape, other->shape))
    return false;
  if (type->layout == other->layout) return true;
  if (type->kind == CN_TYPE_TENSOR || !cn_memref_is_strided(type) || !cn_memref_is_strided(other))
    return false;
  cn_arena *arena = type->context->arena;
  return knows_as_much(CN_I64S(cn_memref_offset(type)), CN_I64S(cn_memref_offset(other))) &&
         knows_as_much(cn_memref_strides(arena, type), cn_memref_strides(arena, other));
}

static cn_value *cast_operand(const cn_value *value) {
  bool is_cast = cn_defined_by(value, CN_TENSOR_CAST) || cn_defined_by(value, CN_MEMREF_CAST);
  return is_cast ? cn_operand(value->op, 0) : NULL;
}

cn_value *cn_uncast(cn_value *value) {
  cn_value *source = cast_operand(value);
  return source && cn_says_as_much(source->type, value->type) ? source : value;
}

cn_value *cn_build_shaped_cast(cn_builder *builder, cn_type type, cn_value *value) {
  return (type->kind == CN_TYPE_TENSOR ? cn_build_tensor_cast : cn_build_memref_cast)(builder, type, value);
}

bool cn_replace_through_cast(cn_rewriter *rewriter, cn_op *op, cn_value *value) {
  cn_replace_op(rewriter, op,
                cn_build_shaped_cast(cn_build_before(rewriter, op), cn_result(op, 0)->type, value));
  return true;
}

// Has the op use, for each operand that is a cast of something ranked, that itself.
bool cn_bypass_casts(cn_rewriter *rewriter, cn_op *op) {
  bool has_changed = false;
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_value *source = cast_operand(cn_operand(op, i));
    if (!source || source->type->unranked) continue;
    cn_update_operand(rewriter, op, i, source);
    has_changed = true;
  }
  return has_changed;
}

static cn_value *rebuild(cn_builder *builder, cn_op *op, cn_op_state form) {
  cn_op *copy = cn_build(builder, form);
  for (size_t i = 0; i < op->region_count; i++) cn_region_take(&copy->regions[i], &op->regions[i]);
  return cn_result(copy, 0);
}

cn_value *cn_rebuild_with(cn_builder *builder, cn_op *op, cn_type type, cn_values operands) {
  cn_op_state form = cn_op_state_of(builder->context->arena, op);
  form.operands = operands;
  form.result_types = (cn_types){&type, 1};
  return rebuild(builder, op, form);
}

bool cn_absorb_constant_sizes(cn_rewriter *rewriter, cn_op *op, size_t group) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_type type = cn_result(op, 0)->type;
  if (!cn_operand_group(op, group).count) return false;
  cn_mixed_indices sizes = cn_mixed_join(arena, type->shape, cn_operand_group(op, group));
  if (!cn_mixed_fold(arena, &sizes, 0)) return false;
  size_t group_count = op->def->operands.count;
  cn_values *groups = CN_NEW(arena, cn_values, group_count);
  for (size_t i = 0; i < group_count; i++)
    groups[i] = i == group ? cn_mixed_operands(arena, sizes) : cn_operand_group(op, i);
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_op_state form = cn_op_state_of(arena, op);
  cn_join_groups(builder, &form, groups, CN_NEW(arena, uint32_t, group_count));
  type = cn_type_with_shape(type, cn_mixed_integers(arena, sizes));
  form.result_types = (cn_types){&type, 1};
  return cn_replace_through_cast(rewriter, op, rebuild(builder, op, form));
}

cn_value *cn_destination_of(const cn_value *result) {
  const cn_op *op = result->op;
  if (!op) return NULL;
  switch (op->id) {
  case CN_TENSOR_INSERT:
  case CN_TENSOR_INSERT_SLICE:
  case CN_LINALG_PACK:
  case CN_LINALG_UNPACK:
  case CN_BUFFERIZATION_MATERIALIZE_IN_DESTINATION: return cn_operand(op, 1);
  default:
    if (op->id != CN_LINALG_FILL && !cn_is_structured(op)) return NULL;
    cn_values outputs = cn_operand_group(op, 1);
    return outputs.count == op->results.count ? outputs.items[result->index] : NULL;
  }
}

cn_value *cn_dynamic_size(cn_i64s shape, cn_values sizes, size_t dimension) {
  size_t position = 0;
  for (size_t i = 0; i < dimension; i++) position += shape.items[i] == CN_DYNAMIC;
  return sizes.items[position];
}

cn_value *cn_fold_splat_source(cn_builder *builder, const cn_value *source, cn_type type) {
  cn_attr elements = cn_constant_attr(source);
  if (!elements || !cn_attr_is_splat(elements) || !cn_type_is_static(type)) return NULL;
  return cn_arith_constant_build(
      builder, cn_dense_attr(type, cn_element_count(type) ? elements->data : (cairn_text){0}));
}
