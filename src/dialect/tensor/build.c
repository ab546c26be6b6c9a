#include "dialect/tensor/build.h"
#include "dialect/memref/ops.h"

cn_value *cn_build_empty(cn_builder *builder, cn_type type) {
  return cn_tensor_empty_build(builder, type, CN_NO_VALUES);
}

bool cn_is_reshape(const cn_op *op) {
  return op && (op->id == CN_TENSOR_COLLAPSE_SHAPE || op->id == CN_TENSOR_EXPAND_SHAPE ||
                op->id == CN_MEMREF_COLLAPSE_SHAPE || op->id == CN_MEMREF_EXPAND_SHAPE);
}

cn_value *cn_reshape_source(cn_value *value) {
  while (cn_is_reshape(value->op)) {
    cn_value *source = cn_operand(value->op, 0);
    if (source->type->layout || !cn_type_is_static(source->type)) break;
    value = source;
  }
  return value;
}

// Where the run of `fine` dimensions ends that starts at `first` and makes up coarse dimension `group`. The
// last run takes all that is left.
static size_t group_end(cn_i64s fine, cn_i64s coarse, size_t group, size_t first) {
  if (group + 1 == coarse.count) return fine.count;
  size_t end = first + 1;
  while (end < fine.count &&
         cn_i64s_product((cn_i64s){fine.items + first, end - first}) < coarse.items[group])
    end++;
  return end;
}

// The shapes have equally many elements.
static bool can_collapse(cn_i64s fine, cn_i64s coarse) {
  if (fine.count <= coarse.count) return false;
  for (size_t group = 0, first = 0; group < coarse.count; group++) {
    if (first == fine.count) return false;
    size_t end = group_end(fine, coarse, group, first);
    if (cn_i64s_product((cn_i64s){fine.items + first, end - first}) != coarse.items[group]) return false;
    first = end;
  }
  return true;
}

bool cn_reshape_is_direct(cn_i64s from, cn_i64s to) {
  return cn_i64s_equal(from, to) || can_collapse(from, to) || can_collapse(to, from);
}

static cn_attr reassociation(cn_context *context, cn_i64s fine, cn_i64s coarse) {
  cn_attr *dimensions = CN_NEW(context->arena, cn_attr, fine.count + coarse.count);
  cn_attr *groups = dimensions + fine.count;
  for (size_t i = 0; i < fine.count; i++) dimensions[i] = cn_integer_attr(context->i64, (int64_t)i);
  for (size_t group = 0, first = 0; group < coarse.count; group++) {
    size_t end = group_end(fine, coarse, group, first);
    groups[group] = cn_array_attr(context, (cn_attrs){dimensions + first, end - first});
    first = end;
  }
  return cn_array_attr(context, (cn_attrs){groups, coarse.count});
}

static cn_value *build_direct_reshape(cn_builder *builder, cn_value *value, cn_i64s shape) {
  cn_i64s from = value->type->shape;
  if (cn_i64s_equal(from, shape)) return value;
  cn_type type = cn_type_with_shape(value->type, shape);
  bool is_tensor = type->kind == CN_TYPE_TENSOR;
  if (shape.count < from.count)
    return (is_tensor ? cn_tensor_collapse_shape_build : cn_memref_collapse_shape_build)(
        builder, type, value, reassociation(builder->context, from, shape));
  return (is_tensor ? cn_tensor_expand_shape_build : cn_memref_expand_shape_build)(
      builder, type, value, CN_NO_VALUES, reassociation(builder->context, shape, from), shape);
}

cn_value *cn_build_reshape(cn_builder *builder, cn_value *value, cn_i64s shape) {
  if (cn_i64s_equal(value->type->shape, shape)) return value;
  value = cn_reshape_source(value);
  if (!cn_reshape_is_direct(value->type->shape, shape))
    value = build_direct_reshape(builder, value, CN_I64S(cn_element_count(value->type)));
  return build_direct_reshape(builder, value, shape);
}
