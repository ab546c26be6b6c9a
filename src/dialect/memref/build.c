#include "dialect/memref/build.h"
#include "dialect/arith/build.h"
#include "dialect/builtin/ops.h"
#include "ir/affine.h"
#include "ir/verify.h"

cn_i64s cn_memref_strides(cn_arena *arena, cn_type memref) {
  if (memref->layout) return cn_attr_i64s(memref->layout);
  int64_t *strides = CN_NEW(arena, int64_t, memref->shape.count), stride = 1;
  for (size_t i = memref->shape.count; i-- > 0;) {
    strides[i] = stride;
    int64_t size = memref->shape.items[i];
    if (stride == CN_DYNAMIC || size == CN_DYNAMIC || __builtin_mul_overflow(stride, size, &stride))
      stride = CN_DYNAMIC;
  }
  return (cn_i64s){strides, memref->shape.count};
}

// Returns the static form of `index`, and lists its value if that is CN_DYNAMIC.
static int64_t split_index(cn_arena *arena, cn_mixed_index index, cn_value_list *values) {
  if (!index.value || cn_constant_integer(index.value, &index.constant)) return index.constant;
  CN_PUSH(arena, values, index.value);
  return CN_DYNAMIC;
}

cn_value *cn_build_reinterpret_cast(cn_builder *builder, cn_value *source, cn_mixed_index offset,
                                    const cn_mixed_index *sizes, cn_i64s strides) {
  cn_context *context = builder->context;
  cn_value_list offset_values = {0}, size_values = {0};
  int64_t static_offset = split_index(context->arena, offset, &offset_values);
  int64_t *shape = CN_NEW(context->arena, int64_t, strides.count);
  for (size_t i = 0; i < strides.count; i++) shape[i] = split_index(context->arena, sizes[i], &size_values);
  struct cn_type_storage type = {.kind = CN_TYPE_MEMREF,
                                 .element = source->type->element,
                                 .shape = {shape, strides.count},
                                 .memory_space = source->type->memory_space};
  if (static_offset || !cn_i64s_equal(strides, cn_memref_strides(context->arena, &type)))
    type.layout = cn_strided_attr(context, static_offset, strides);
  return cn_memref_reinterpret_cast_build(builder, cn_type_get(context, &type), source,
                                          CN_SPAN(cn_values, offset_values), CN_SPAN(cn_values, size_values),
                                          CN_NO_VALUES, CN_I64S(static_offset), type.shape, strides);
}

cn_value *cn_build_view(cn_builder *builder, cn_type type, cn_value *bytes, int64_t byte_offset) {
  return cn_memref_view_build(builder, type, bytes, cn_build_index(builder, byte_offset), CN_NO_VALUES);
}

int64_t cn_static_product(int64_t a, int64_t b) {
  if (!a || !b) return 0;
  return a == CN_DYNAMIC || b == CN_DYNAMIC || __builtin_mul_overflow(a, b, &a) ? CN_DYNAMIC : a;
}

int64_t cn_static_sum(int64_t a, int64_t b) {
  return a == CN_DYNAMIC || b == CN_DYNAMIC || __builtin_add_overflow(a, b, &a) ? CN_DYNAMIC : a;
}

cn_type cn_memref_with_layout(cn_type memref, cn_i64s shape, cn_attr layout) {
  struct cn_type_storage type = {.kind = CN_TYPE_MEMREF,
                                 .element = memref->element,
                                 .shape = shape,
                                 .layout = layout,
                                 .memory_space = memref->memory_space};
  return cn_type_get(memref->context, &type);
}

cn_type cn_subview_type(cn_type source, cn_slice slice) {
  cn_arena *arena = source->context->arena;
  cn_i64s outer = cn_memref_strides(arena, source);
  cn_i64s offsets = cn_mixed_integers(arena, slice.offsets), steps = cn_mixed_integers(arena, slice.strides);
  int64_t offset = cn_memref_offset(source), *strides = CN_NEW(arena, int64_t, outer.count);
  for (size_t i = 0; i < outer.count; i++) {
    offset = cn_static_sum(offset, cn_static_product(offsets.items[i], outer.items[i]));
    strides[i] = cn_static_product(steps.items[i], outer.items[i]);
  }
  return cn_memref_with_layout(source, cn_mixed_integers(arena, slice.sizes),
                               cn_strided_attr(source->context, offset, (cn_i64s){strides, outer.count}));
}

cn_type cn_memref_type_of_dimensions(cn_type memref, cn_i64s dimensions) {
  cn_arena *arena = memref->context->arena;
  cn_i64s strides = cn_i64s_gather(arena, cn_memref_strides(arena, memref), dimensions);
  return cn_memref_with_layout(memref, cn_i64s_gather(arena, memref->shape, dimensions),
                               cn_strided_attr(memref->context, cn_memref_offset(memref), strides));
}

// Among unit dimensions the strides tell which were dropped. Of equal ones, the last are kept.
bool cn_match_reduced_memref(cn_arena *arena, cn_type whole, cn_type part, cn_i64s *out_kept) {
  cn_i64s strides = cn_memref_strides(arena, whole), part_strides = cn_memref_strides(arena, part);
  size_t left = part->shape.count;
  int64_t *kept = CN_NEW(arena, int64_t, left);
  *out_kept = (cn_i64s){kept, left};
  for (size_t i = whole->shape.count; i--;) {
    if (left && whole->shape.items[i] == part->shape.items[left - 1] &&
        strides.items[i] == part_strides.items[left - 1])
      kept[--left] = (int64_t)i;
    else if (whole->shape.items[i] != 1)
      return false;
  }
  return !left;
}

bool cn_memref_can_cast(cn_arena *arena, cn_type from, cn_type to) {
  if (from->element != to->element || from->memory_space != to->memory_space) return false;
  if (from->unranked || to->unranked) return from->unranked != to->unranked;
  if (!cn_shapes_compatible(from, to)) return false;
  if (!cn_memref_is_strided(from) || !cn_memref_is_strided(to)) return from->layout == to->layout;
  cn_i64s left = cn_memref_strides(arena, from), right = cn_memref_strides(arena, to);
  for (size_t i = 0; i < left.count; i++)
    if (!cn_may_be_equal(left.items[i], right.items[i]) && from->shape.items[i] != 1) return false;
  return cn_may_be_equal(cn_memref_offset(from), cn_memref_offset(to));
}

cn_value *cn_build_alloc(cn_builder *builder, cn_mixed_indices sizes, cn_type element) {
  cn_arena *arena = builder->context->arena;
  return cn_memref_alloc_build(builder, cn_memref_type(cn_mixed_integers(arena, sizes), element),
                               cn_mixed_operands(arena, sizes), CN_NO_VALUES);
}

cn_value *cn_build_memref_cast(cn_builder *builder, cn_type type, cn_value *memref) {
  return memref->type == type ? memref : cn_memref_cast_build(builder, type, memref);
}

cn_value *cn_build_subview(cn_builder *builder, cn_value *source, cn_slice slice) {
  cn_i64s all = cn_i64s_sequence(builder->context->arena, slice.sizes.count);
  return cn_build_reduced_subview(builder, source, slice, all);
}

cn_value *cn_build_reduced_subview(cn_builder *builder, cn_value *source, cn_slice slice, cn_i64s kept) {
  cn_type type = cn_memref_type_of_dimensions(cn_subview_type(source->type, slice), kept);
  return cn_result(cn_build_slice_op(builder, &cn_memref_subview_op_def, type, CN_VALUES(source), slice), 0);
}

cn_i64s cn_memref_transpose_order(cn_arena *arena, const cn_op *op) {
  return cn_result_dimensions(arena, cn_memref_transpose_permutation(op));
}

// The stride of a group of dimensions is that of its last one that is longer than 1.
static bool collapse_group(cn_i64s sizes, cn_i64s strides, bool must_be_sure, int64_t *out_stride) {
  size_t last = sizes.count - 1;
  while (last && sizes.items[last] == 1) last--;
  int64_t stride = *out_stride = last && sizes.items[last] == CN_DYNAMIC ? CN_DYNAMIC : strides.items[last];
  for (size_t i = sizes.count - 1; i; i--) {
    stride = cn_static_product(stride, sizes.items[i]);
    if (must_be_sure && (stride == CN_DYNAMIC || strides.items[i - 1] == CN_DYNAMIC)) return false;
    if (sizes.items[i - 1] != 1 && i <= last && !cn_may_be_equal(stride, strides.items[i - 1])) return false;
  }
  return true;
}

cn_type cn_collapsed_memref_type(cn_arena *arena, cn_type source, cn_attr groups, bool must_be_sure) {
  if (!cn_memref_is_strided(source)) return NULL;
  size_t rank = groups->children.count;
  int64_t *shape = CN_NEW(arena, int64_t, rank), *strides = CN_NEW(arena, int64_t, rank);
  for (size_t i = 0, first = 0; i < rank; first += groups->children.items[i++]->children.count) {
    cn_i64s sizes = {source->shape.items + first, groups->children.items[i]->children.count};
    shape[i] = cn_merged_size(sizes);
    if (source->layout &&
        !collapse_group(sizes, (cn_i64s){cn_attr_i64s(source->layout).items + first, sizes.count},
                        must_be_sure, &strides[i]))
      return NULL;
  }
  cn_attr layout = source->layout
                       ? cn_strided_attr(source->context, cn_memref_offset(source), (cn_i64s){strides, rank})
                       : NULL;
  return cn_memref_with_layout(source, (cn_i64s){shape, rank}, layout);
}

cn_type cn_expanded_memref_type(cn_arena *arena, cn_type source, cn_attr groups, cn_i64s shape) {
  if (!source->layout) return cn_memref_with_layout(source, shape, NULL);
  int64_t *strides = CN_NEW(arena, int64_t, shape.count);
  for (size_t i = 0; i < shape.count; i++) strides[i] = 1;
  for (size_t i = groups->children.count, next = shape.count; i--;) {
    int64_t stride = cn_attr_i64s(source->layout).items[i];
    for (size_t j = groups->children.items[i]->children.count; j--;) {
      strides[--next] = stride;
      stride = cn_static_product(stride, shape.items[next]);
    }
  }
  return cn_memref_with_layout(
      source, shape,
      cn_strided_attr(source->context, cn_memref_offset(source), (cn_i64s){strides, shape.count}));
}

bool cn_memref_cast_surely_holds(cn_arena *arena, cn_type from, cn_type to) {
  if (!cn_memref_can_cast(arena, from, to)) return false;
  if (!cn_memref_is_strided(from) || !cn_memref_is_strided(to) || (!from->layout && !to->layout)) return true;
  cn_i64s given = cn_memref_strides(arena, from), claimed = cn_memref_strides(arena, to);
  for (size_t i = 0; i < given.count; i++)
    if (given.items[i] == CN_DYNAMIC && (claimed.items[i] != CN_DYNAMIC || !to->layout)) return false;
  return cn_memref_offset(from) != CN_DYNAMIC || cn_memref_offset(to) == CN_DYNAMIC;
}

cn_value *cn_build_copied(cn_builder *builder, cn_type type, cn_value *source) {
  cn_value_list sizes = {0};
  for (size_t i = 0; i < type->shape.count; i++)
    if (type->shape.items[i] == CN_DYNAMIC)
      CN_PUSH(builder->context->arena, &sizes,
              cn_memref_dim_build(builder, source, cn_build_index(builder, (int64_t)i)));
  cn_value *copy = cn_memref_alloc_build(builder, type, CN_SPAN(cn_values, sizes), CN_NO_VALUES);
  if (!cn_i64s_contains(type->shape, 0)) cn_memref_copy_build(builder, source, copy);
  return copy;
}

cn_op *cn_build_metadata(cn_builder *builder, cn_value *memref) {
  size_t count = 2 + 2 * memref->type->shape.count;
  cn_type *types = CN_NEW(builder->context->arena, cn_type, count);
  for (size_t i = 0; i < count; i++)
    types[i] = i ? builder->context->index : cn_memref_with_layout(memref->type, CN_NO_I64S, NULL);
  return cn_build(builder, (cn_op_state){.def = &cn_memref_extract_strided_metadata_op_def,
                                         .operands = CN_VALUES(memref),
                                         .result_types = {types, count}});
}

cn_mixed_indices cn_metadata_fields(cn_arena *arena, const cn_op *metadata) {
  cn_type type = cn_operand(metadata, 0)->type;
  cn_i64s known = cn_i64s_join(arena, cn_i64s_join(arena, CN_I64S(cn_memref_offset(type)), type->shape),
                               cn_memref_strides(arena, type));
  cn_mixed_index *fields = CN_NEW(arena, cn_mixed_index, known.count);
  for (size_t i = 0; i < known.count; i++)
    fields[i] =
        (cn_mixed_index){known.items[i] == CN_DYNAMIC ? cn_result(metadata, 1 + i) : NULL, known.items[i]};
  return (cn_mixed_indices){fields, known.count};
}

cn_type cn_unbounded_type(cn_type element) { return cn_memref_type(CN_I64S(1LL << 40), element); }

bool cn_memref_is_dense(cn_arena *arena, cn_type type) {
  if (!cn_type_is_static(type) || !cn_memref_is_strided(type) || type->memory_space) return false;
  cn_i64s strides = cn_memref_strides(arena, type), wanted = cn_row_major_strides(arena, type->shape);
  for (size_t i = 0; i < strides.count; i++)
    if (type->shape.items[i] > 1 && strides.items[i] != wanted.items[i]) return false;
  return true;
}

cn_value *cn_build_dense_view(cn_builder *builder, cn_type type, cn_value *memref, cn_value *position) {
  cn_op *bytes = cn_builtin_unrealized_conversion_cast_build(
      builder, CN_TYPES(cn_unbounded_type(builder->context->i8)), CN_VALUES(memref));
  cn_value *shift = cn_folded(
      builder, cn_arith_muli_build(builder, position, cn_build_index(builder, cn_element_bytes(type))));
  return cn_memref_view_build(builder, type, cn_result(bytes, 0), shift, CN_NO_VALUES);
}

cn_value *cn_build_without_layout(cn_builder *builder, cn_value *memref) {
  if (!memref->type->layout) return memref;
  cn_values parts = cn_build_metadata(builder, memref)->results;
  return cn_build_dense_view(builder, cn_memref_type(memref->type->shape, memref->type->element),
                             parts.items[0], parts.items[1]);
}

cn_slice cn_metadata_layout(cn_arena *arena, const cn_op *metadata) {
  cn_mixed_indices fields = cn_metadata_fields(arena, metadata);
  size_t rank = fields.count / 2;
  return (cn_slice){{fields.items, 1}, {fields.items + 1, rank}, {fields.items + 1 + rank, rank}};
}
