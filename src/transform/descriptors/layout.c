// Arithmetic on layouts, and their form in memory.
#include "dialect/arith/build.h"
#include "dialect/rt/ops.h"
#include "transform/descriptors/descriptors.h"

cn_value *cn_build_unbounded(cn_builder *builder, cn_value *base) {
  cn_type type = cn_unbounded_type(base->type->element);
  cn_mixed_index size = cn_mixed_constant(type->shape.items[0]);
  return base->type == type
             ? base
             : cn_build_reinterpret_cast(builder, base, cn_mixed_constant(0), &size, CN_I64S(1));
}

cn_mixed_index cn_multiply_mixed(cn_builder *builder, cn_mixed_index a, cn_mixed_index b) {
  return cn_mixed_of(cn_folded(
      builder, cn_arith_muli_build(builder, cn_build_mixed(builder, a), cn_build_mixed(builder, b))));
}

cn_mixed_index cn_add_mixed(cn_builder *builder, cn_mixed_index a, cn_mixed_index b) {
  return cn_mixed_of(cn_folded(
      builder, cn_arith_addi_build(builder, cn_build_mixed(builder, a), cn_build_mixed(builder, b))));
}

cn_layout cn_row_major_layout(cn_arena *arena, cn_builder *builder, cn_value *base, cn_mixed_indices sizes) {
  cn_mixed_index *strides = CN_NEW(arena, cn_mixed_index, sizes.count);
  for (size_t i = sizes.count; i--;)
    strides[i] = i + 1 == sizes.count ? cn_mixed_constant(1)
                                      : cn_multiply_mixed(builder, strides[i + 1], sizes.items[i + 1]);
  return (cn_layout){base, cn_mixed_constant(0), sizes, {strides, sizes.count}};
}

static cn_mixed_indices as_claimed(cn_arena *arena, cn_i64s claimed, const cn_mixed_index *given) {
  cn_mixed_index *indices = CN_NEW(arena, cn_mixed_index, claimed.count);
  for (size_t i = 0; i < claimed.count; i++)
    indices[i] = claimed.items[i] == CN_DYNAMIC ? given[i] : cn_mixed_constant(claimed.items[i]);
  return (cn_mixed_indices){indices, claimed.count};
}

cn_value *cn_build_with_layout(cn_arena *arena, cn_builder *builder, cn_type type, cn_layout layout) {
  cn_slice slice = {as_claimed(arena, CN_I64S(cn_memref_offset(type)), &layout.offset),
                    as_claimed(arena, type->shape, layout.sizes.items),
                    as_claimed(arena, cn_memref_strides(arena, type), layout.strides.items)};
  return cn_result(
      cn_build_slice_op(builder, &cn_memref_reinterpret_cast_op_def, type, CN_VALUES(layout.base), slice), 0);
}

static cn_mixed_indices as_mixed(cn_arena *arena, cn_values values) {
  return cn_mixed_join(arena, cn_i64s_repeat(arena, CN_DYNAMIC, values.count), values);
}

static cn_layout layout_from_words(cn_arena *arena, cn_value *base, cn_values words) {
  size_t rank = words.count / 2;
  return (cn_layout){base,
                     {words.items[0]},
                     as_mixed(arena, cn_values_slice(words, 1, rank)),
                     as_mixed(arena, cn_values_slice(words, 1 + rank, rank))};
}

cn_layout cn_build_layout_query(cn_arena *arena, cn_builder *builder, cn_value *memref) {
  cn_values parts = cn_build_metadata(builder, memref)->results;
  return layout_from_words(arena, parts.items[0], cn_values_slice(parts, 1, parts.count - 1));
}

cn_values cn_descriptor_words(cn_arena *arena, cn_builder *builder, cn_layout layout) {
  cn_value *address = cn_memref_extract_aligned_pointer_as_index_build(builder, layout.base);
  cn_values words = cn_values_join(arena, CN_VALUES(address, address, cn_build_mixed(builder, layout.offset)),
                                   cn_build_mixed_values(builder, layout.sizes));
  return cn_values_join(arena, words, cn_build_mixed_values(builder, layout.strides));
}

cn_value *cn_store_words(cn_builder *builder, cn_values words) {
  cn_type type = cn_memref_type(CN_I64S((int64_t)words.count), builder->context->index);
  cn_value *memory = cn_memref_alloc_build(builder, type, CN_NO_VALUES, CN_NO_VALUES);
  for (size_t i = 0; i < words.count; i++)
    cn_memref_store_build(builder, words.items[i], memory, CN_VALUES(cn_build_index(builder, (int64_t)i)));
  return memory;
}

cn_value *cn_load_word(cn_builder *builder, cn_value *words, size_t position) {
  return cn_memref_load_build(builder, words, CN_VALUES(cn_build_index(builder, (int64_t)position)));
}

cn_layout cn_load_layout(cn_arena *arena, cn_builder *builder, cn_value *descriptor, cn_type type) {
  size_t count = 1 + 2 * type->shape.count;
  cn_value **words = CN_NEW(arena, cn_value *, count);
  for (size_t i = 0; i < count; i++) words[i] = cn_load_word(builder, descriptor, 2 + i);
  cn_value *base =
      cn_rt_memory_at_build(builder, cn_unbounded_type(type->element), cn_load_word(builder, descriptor, 1));
  return layout_from_words(arena, base, (cn_values){words, count});
}
