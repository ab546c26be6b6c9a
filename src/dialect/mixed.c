#include "dialect/mixed.h"
#include "dialect/arith/build.h"
#include "dialect/memref/build.h"
#include "dialect/tensor/ops.h"

cn_mixed_index cn_mixed_of(cn_value *value) {
  int64_t constant = 0;
  bool is_constant = cn_constant_integer(value, &constant) && constant != CN_DYNAMIC;
  return is_constant ? cn_mixed_constant(constant) : (cn_mixed_index){value};
}

bool cn_mixed_known(cn_mixed_index index, int64_t *out_constant) {
  *out_constant = index.constant;
  return !index.value || cn_constant_integer(index.value, out_constant);
}

bool cn_mixed_is(cn_mixed_index index, int64_t constant) {
  int64_t known = 0;
  return cn_mixed_known(index, &known) && known == constant;
}

bool cn_mixed_equal(cn_mixed_index a, cn_mixed_index b) {
  int64_t known = 0;
  return cn_mixed_known(a, &known) ? cn_mixed_is(b, known) : a.value == b.value;
}

bool cn_mixed_all_are(cn_mixed_indices indices, int64_t constant) {
  for (size_t i = 0; i < indices.count; i++)
    if (!cn_mixed_is(indices.items[i], constant)) return false;
  return true;
}

bool cn_mixed_all_equal(cn_mixed_indices a, cn_mixed_indices b) {
  if (a.count != b.count) return false;
  for (size_t i = 0; i < a.count; i++)
    if (!cn_mixed_equal(a.items[i], b.items[i])) return false;
  return true;
}

cn_value *cn_build_mixed(cn_builder *builder, cn_mixed_index index) {
  return index.value ? index.value : cn_build_index(builder, index.constant);
}

cn_values cn_build_mixed_values(cn_builder *builder, cn_mixed_indices indices) {
  cn_value **values = CN_NEW(builder->context->arena, cn_value *, indices.count);
  for (size_t i = 0; i < indices.count; i++) values[i] = cn_build_mixed(builder, indices.items[i]);
  return (cn_values){values, indices.count};
}

cn_mixed_indices cn_mixed_join(cn_arena *arena, cn_i64s integers, cn_values values) {
  cn_mixed_index *items = CN_NEW(arena, cn_mixed_index, integers.count);
  for (size_t i = 0, used = 0; i < integers.count; i++) {
    if (integers.items[i] == CN_DYNAMIC)
      items[i].value = values.items[used++];
    else
      items[i].constant = integers.items[i];
  }
  return (cn_mixed_indices){items, integers.count};
}

cn_i64s cn_mixed_integers(cn_arena *arena, cn_mixed_indices indices) {
  int64_t *integers = CN_NEW(arena, int64_t, indices.count);
  for (size_t i = 0; i < indices.count; i++)
    integers[i] = indices.items[i].value ? CN_DYNAMIC : indices.items[i].constant;
  return (cn_i64s){integers, indices.count};
}

cn_values cn_mixed_operands(cn_arena *arena, cn_mixed_indices indices) {
  cn_value_list values = {0};
  for (size_t i = 0; i < indices.count; i++)
    if (indices.items[i].value) CN_PUSH(arena, &values, indices.items[i].value);
  return CN_SPAN(cn_values, values);
}

cn_mixed_indices cn_mixed_repeat(cn_arena *arena, int64_t constant, size_t count) {
  return cn_mixed_join(arena, cn_i64s_repeat(arena, constant, count), CN_NO_VALUES);
}

cn_mixed_indices cn_mixed_gather(cn_arena *arena, cn_mixed_indices indices, cn_i64s positions) {
  cn_mixed_index *items = CN_NEW(arena, cn_mixed_index, positions.count);
  for (size_t i = 0; i < positions.count; i++) items[i] = indices.items[positions.items[i]];
  return (cn_mixed_indices){items, positions.count};
}

bool cn_mixed_fold(cn_arena *arena, cn_mixed_indices *indices, int64_t least) {
  cn_mixed_index *items = NULL;
  for (size_t i = 0; i < indices->count; i++) {
    if (!indices->items[i].value) continue;
    cn_mixed_index folded = cn_mixed_of(indices->items[i].value);
    if (folded.value || folded.constant < least) continue;
    if (!items) items = cn_arena_copy(arena, indices->items, indices->count, sizeof *items);
    items[i] = folded;
  }
  if (items) indices->items = items;
  return items != NULL;
}

cn_mixed_index cn_build_size(cn_builder *builder, cn_value *shaped, size_t dimension) {
  int64_t size = shaped->type->shape.items[dimension];
  if (size != CN_DYNAMIC) return cn_mixed_constant(size);
  cn_value *index = cn_build_index(builder, (int64_t)dimension);
  bool is_tensor = shaped->type->kind == CN_TYPE_TENSOR;
  cn_value *dim = (is_tensor ? cn_tensor_dim_build : cn_memref_dim_build)(builder, shaped, index);
  return (cn_mixed_index){cn_folded(builder, dim)};
}

cn_mixed_indices cn_build_sizes(cn_builder *builder, cn_value *shaped) {
  size_t rank = shaped->type->shape.count;
  cn_mixed_index *sizes = CN_NEW(builder->context->arena, cn_mixed_index, rank);
  for (size_t i = 0; i < rank; i++) sizes[i] = cn_build_size(builder, shaped, i);
  return (cn_mixed_indices){sizes, rank};
}

// A slice op's attributes, and its last operand groups, are its offsets, sizes and strides.
enum { OFFSETS, SIZES, STRIDES, SLICE_LISTS };

static cn_mixed_indices slice_list(cn_arena *arena, const cn_op *op, size_t list) {
  size_t group = op->def->operands.count - SLICE_LISTS + list;
  return cn_mixed_join(arena, cn_attr_i64s(op->attrs[list]), cn_operand_group(op, group));
}

cn_slice cn_slice_of(cn_arena *arena, const cn_op *op) {
  return (cn_slice){slice_list(arena, op, OFFSETS), slice_list(arena, op, SIZES),
                    slice_list(arena, op, STRIDES)};
}

cn_slice cn_slice_of_sizes(cn_arena *arena, cn_mixed_indices sizes) {
  return (cn_slice){cn_mixed_repeat(arena, 0, sizes.count), sizes, cn_mixed_repeat(arena, 1, sizes.count)};
}

bool cn_slices_equal(cn_slice a, cn_slice b) {
  return cn_mixed_all_equal(a.offsets, b.offsets) && cn_mixed_all_equal(a.sizes, b.sizes) &&
         cn_mixed_all_equal(a.strides, b.strides);
}

bool cn_slice_may_fit(int64_t offset, int64_t size, int64_t stride, int64_t extent) {
  if (extent == CN_DYNAMIC || offset == CN_DYNAMIC) return true;
  if (offset >= extent) return offset == extent && !size;
  if (size == CN_DYNAMIC || stride == CN_DYNAMIC) return true;
  int64_t last = cn_static_sum(offset, cn_static_product(size - 1, stride));
  return last != CN_DYNAMIC && last < extent;
}

bool cn_slice_fits(cn_arena *arena, cn_slice slice, cn_i64s shape) {
  cn_i64s offsets = cn_mixed_integers(arena, slice.offsets), sizes = cn_mixed_integers(arena, slice.sizes);
  cn_i64s strides = cn_mixed_integers(arena, slice.strides);
  for (size_t i = 0; i < shape.count; i++)
    if (!cn_slice_may_fit(offsets.items[i], sizes.items[i], strides.items[i], shape.items[i])) return false;
  return true;
}

cn_op *cn_build_slice_op(cn_builder *builder, const cn_op_def *def, cn_type type, cn_values operands,
                         cn_slice slice) {
  cn_arena *arena = builder->context->arena;
  cn_mixed_indices lists[] = {slice.offsets, slice.sizes, slice.strides};
  cn_values groups[2 + SLICE_LISTS];
  uint32_t group_sizes[CN_COUNT(groups)];
  cn_attr attrs[SLICE_LISTS];
  for (size_t i = 0; i < operands.count; i++) groups[i] = cn_values_slice(operands, i, 1);
  for (size_t i = 0; i < SLICE_LISTS; i++) {
    groups[operands.count + i] = cn_mixed_operands(arena, lists[i]);
    attrs[i] = cn_i64_array_attr(builder->context, cn_mixed_integers(arena, lists[i]));
  }
  cn_op_state state = {.def = def, .result_types = {&type, type != NULL}, .attrs = attrs};
  cn_join_groups(builder, &state, groups, group_sizes);
  return cn_build(builder, state);
}

bool cn_match_reduced_shape(cn_arena *arena, cn_i64s sizes, cn_i64s part, cn_i64s *out_kept) {
  int64_t *kept = CN_NEW(arena, int64_t, part.count);
  size_t count = 0;
  *out_kept = (cn_i64s){kept, part.count};
  for (size_t i = 0; i < sizes.count; i++) {
    if (count < part.count && sizes.items[i] == part.items[count])
      kept[count++] = (int64_t)i;
    else if (sizes.items[i] != 1)
      return false;
  }
  return count == part.count;
}

// A tensor's slice keeps the last of several unit dimensions, as MLIR's does.
static cn_i64s kept_by_tensor(cn_arena *arena, cn_i64s sizes, cn_i64s part) {
  int64_t *kept = CN_NEW(arena, int64_t, part.count);
  for (size_t i = sizes.count, left = part.count; left && i--;)
    if (sizes.items[i] != 1 || part.items[left - 1] == 1) kept[--left] = (int64_t)i;
  return (cn_i64s){kept, part.count};
}

cn_i64s cn_slice_kept_dimensions(cn_arena *arena, const cn_op *op) {
  cn_i64s sizes = cn_attr_i64s(op->attrs[SIZES]), kept = {0};
  if (op->id == CN_MEMREF_SUBVIEW) {
    cn_type whole = cn_subview_type(cn_operand(op, 0)->type, cn_slice_of(arena, op));
    cn_match_reduced_memref(arena, whole, cn_result(op, 0)->type, &kept);
    return kept;
  }
  bool is_insertion = op->def->operands.count > 1 + SLICE_LISTS;
  return kept_by_tensor(arena, sizes, (is_insertion ? cn_operand(op, 0) : cn_result(op, 0))->type->shape);
}

// A size as far back as it can be traced without building: a constant, a value, or a dimension of a tensor.
typedef struct traced_size {
  cn_mixed_index index;
  const cn_value *tensor; // If not null, `index` is the dimension.
} traced_size;

static traced_size trace_dimension(cn_arena *arena, const cn_value *tensor, size_t dimension);

static traced_size trace_size(cn_arena *arena, cn_mixed_index size) {
  const cn_op *dim = size.value ? cn_defined_by(size.value, CN_TENSOR_DIM) : NULL;
  int64_t dimension = 0;
  if (!dim || !cn_constant_integer(cn_operand(dim, 1), &dimension) ||
      (uint64_t)dimension >= cn_operand(dim, 0)->type->shape.count)
    return (traced_size){size};
  return trace_dimension(arena, cn_operand(dim, 0), (size_t)dimension);
}

static traced_size trace_dimension(cn_arena *arena, const cn_value *tensor, size_t dimension) {
  cn_i64s shape = tensor->type->shape;
  if (shape.items[dimension] != CN_DYNAMIC) return (traced_size){cn_mixed_constant(shape.items[dimension])};
  if (cn_defined_by(tensor, CN_TENSOR_EMPTY))
    return trace_size(arena, cn_mixed_join(arena, shape, tensor->op->operands).items[dimension]);
  if (cn_defined_by(tensor, CN_TENSOR_EXTRACT_SLICE))
    return trace_size(arena, cn_slice_of(arena, tensor->op)
                                 .sizes.items[cn_slice_kept_dimensions(arena, tensor->op).items[dimension]]);
  return (traced_size){cn_mixed_constant((int64_t)dimension), tensor};
}

bool cn_slice_is_whole(cn_arena *arena, const cn_op *op) {
  const cn_value *whole = cn_operand(op, op->id != CN_TENSOR_EXTRACT_SLICE);
  cn_slice slice = cn_slice_of(arena, op);
  for (size_t i = 0; i < slice.sizes.count; i++) {
    traced_size taken = trace_size(arena, slice.sizes.items[i]), all = trace_dimension(arena, whole, i);
    if (taken.tensor != all.tensor || !cn_mixed_equal(taken.index, all.index)) return false;
    if (!cn_mixed_is(slice.strides.items[i], 1) && !cn_mixed_is(slice.sizes.items[i], 1)) return false;
  }
  return true;
}
