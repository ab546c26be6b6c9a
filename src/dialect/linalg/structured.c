#include "dialect/linalg/structured.h"
#include "dialect/linalg/named.h"
#include "dialect/linalg_ext/ops.h"
#include "dialect/memref/ops.h"
#include "dialect/tensor/build.h"
#include "support/limits.h"
#include <assert.h>

bool cn_is_structured(const cn_op *op) {
  return op->id == CN_LINALG_GENERIC || op->id == CN_LINALG_EXT_SWEEP || cn_is_named(op);
}

// Lowers each loop's extent to the least static size among the dimensions that it indexes alone.
static void limit_extents(int64_t *extents, cn_values operands, const cn_attr *maps) {
  for (size_t i = 0; i < operands.count; i++) {
    const int64_t *sizes = operands.items[i]->type->shape.items;
    cn_attrs subscripts = maps[i]->children;
    for (size_t j = 0; j < subscripts.count; j++) {
      if (subscripts.items[j]->kind != CN_AFFINE_DIMENSION || sizes[j] == CN_DYNAMIC) continue;
      int64_t *extent = &extents[subscripts.items[j]->integer];
      if (*extent == CN_DYNAMIC || sizes[j] < *extent) *extent = sizes[j];
    }
  }
}

static void find_extents(int64_t *extents, size_t loop_count, const cn_structured *structured) {
  for (size_t i = 0; i < loop_count; i++) extents[i] = CN_DYNAMIC;
  limit_extents(extents, structured->inputs, structured->maps);
  if (!structured->is_sweep)
    limit_extents(extents, structured->outputs, structured->maps + structured->inputs.count);
}

// A sweep has the fields of a generic.
static cn_loops read_loops(const cn_op *op) {
  cn_attrs iterators = cn_linalg_generic_iterator_types(op)->children;
  cn_loops loops = {.count = iterators.count, .maps = cn_linalg_generic_indexing_maps(op)->children};
  for (size_t i = 0; i < iterators.count; i++)
    if (iterators.items[i]->integer != CN_LINALG_ITERATOR_TYPE_PARALLEL) loops.sequential |= 1ULL << i;
  return loops;
}

static cn_attr with_subscript(cn_arena *arena, cn_attr map, size_t position, cn_attr subscript) {
  cn_attr *subscripts = cn_arena_copy(arena, map->children.items, map->children.count, sizeof(cn_attr));
  subscripts[position] = subscript;
  return cn_affine_map(map->context, cn_affine_map_dimension_count(map), 0,
                       (cn_attrs){subscripts, map->children.count});
}

static bool never_wraps(cn_attr subscript, cn_i64s extents) {
  if (subscript->kind != CN_AFFINE_MODULO) return false;
  cn_attr loop = subscript->children.items[0], modulus = subscript->children.items[1];
  return loop->kind == CN_AFFINE_DIMENSION && modulus->kind == CN_AFFINE_CONSTANT &&
         extents.items[loop->integer] != CN_DYNAMIC && extents.items[loop->integer] <= modulus->integer;
}

static const cn_attr *without_idle_remainders(cn_arena *arena, cn_attrs maps, cn_i64s extents) {
  cn_attr *plain = NULL;
  for (size_t i = 0; i < maps.count; i++)
    for (size_t j = 0; j < maps.items[i]->children.count; j++) {
      cn_attr subscript = maps.items[i]->children.items[j];
      if (!never_wraps(subscript, extents)) continue;
      if (!plain) plain = cn_arena_copy(arena, maps.items, maps.count, sizeof(cn_attr));
      plain[i] = with_subscript(arena, plain[i], j, subscript->children.items[0]);
    }
  return plain ? plain : maps.items;
}

cn_structured cn_structured_read(cn_arena *arena, const cn_op *op) {
  cn_loops loops = cn_is_named(op) || op->id == CN_LINALG_FILL ? cn_named_loops(arena, op) : read_loops(op);
  int64_t *extents = CN_NEW(arena, int64_t, loops.count);
  cn_structured structured = {.is_sweep = op->id == CN_LINALG_EXT_SWEEP,
                              .extents = {extents, loops.count},
                              .sequential = loops.sequential,
                              .inputs = cn_operand_group(op, 0),
                              .outputs = cn_operand_group(op, 1),
                              .maps = loops.maps.items};
  find_extents(extents, loops.count, &structured);
  structured.maps = without_idle_remainders(arena, loops.maps, structured.extents);
  return structured;
}

static cn_attr iterator_types(cn_context *context, const cn_structured *structured) {
  cn_attr kinds[2] = {NULL, NULL}, iterators[CN_MAX_LOOPS];
  for (size_t i = 0; i < structured->extents.count; i++) {
    int kind = structured->sequential >> i & 1 ? CN_LINALG_ITERATOR_TYPE_REDUCTION
                                               : CN_LINALG_ITERATOR_TYPE_PARALLEL;
    if (!kinds[kind]) kinds[kind] = cn_enum_attr(context, &cn_linalg_iterator_type_def, kind);
    iterators[i] = kinds[kind];
  }
  return cn_array_attr(context, (cn_attrs){iterators, structured->extents.count});
}

static cn_value *build_size_lender(cn_builder *builder, const cn_structured *structured, int64_t size) {
  cn_type bit = builder->context->i1;
  if (structured->outputs.count && structured->outputs.items[0]->type->kind == CN_TYPE_TENSOR)
    return cn_build_empty(builder, cn_tensor_type(CN_I64S(size), bit));
  return cn_memref_alloca_build(builder, cn_memref_type(CN_I64S(size), bit), CN_NO_VALUES, CN_NO_VALUES);
}

static size_t count_maps(const cn_structured *structured) {
  return structured->inputs.count + (structured->is_sweep ? 0 : structured->outputs.count);
}

static void lend_size(cn_builder *builder, cn_structured *structured, size_t loop) {
  cn_context *context = builder->context;
  size_t place = structured->inputs.count, map_count = count_maps(structured);
  cn_attr *maps = CN_NEW(context->arena, cn_attr, map_count + 1);
  for (size_t i = 0; i < map_count; i++) maps[i + (i >= place)] = structured->maps[i];
  maps[place] = cn_projection_map(context, structured->extents.count, CN_I64S((int64_t)loop));
  cn_value *lender = build_size_lender(builder, structured, structured->extents.items[loop]);
  structured->inputs = cn_values_join(context->arena, structured->inputs, CN_VALUES(lender));
  structured->maps = maps;
}

static void mark_prefixes(cn_context *context, cn_structured *structured) {
  cn_attr *marked = NULL;
  for (size_t i = 0; i < count_maps(structured); i++) {
    size_t input_count = structured->inputs.count;
    cn_value *operand =
        i < input_count ? structured->inputs.items[i] : structured->outputs.items[i - input_count];
    cn_attrs subscripts = structured->maps[i]->children;
    for (size_t j = 0; j < subscripts.count; j++) {
      if (subscripts.items[j]->kind != CN_AFFINE_DIMENSION) continue;
      int64_t extent = structured->extents.items[subscripts.items[j]->integer],
              size = operand->type->shape.items[j];
      if (extent == CN_DYNAMIC || size <= extent) continue;
      if (!marked)
        structured->maps = marked =
            cn_arena_copy(context->arena, structured->maps, count_maps(structured), sizeof(cn_attr));
      cn_attr modulus = cn_affine_leaf(context, CN_AFFINE_CONSTANT, size);
      marked[i] = with_subscript(context->arena, marked[i], j,
                                 cn_affine_binary(CN_AFFINE_MODULO, subscripts.items[j], modulus));
    }
  }
}

static cn_structured with_size_lenders(cn_builder *builder, cn_structured structured) {
  mark_prefixes(builder->context, &structured);
  int64_t found[CN_MAX_LOOPS];
  find_extents(found, structured.extents.count, &structured);
  for (size_t loop = 0; loop < structured.extents.count; loop++) {
    int64_t wanted = structured.extents.items[loop];
    if (wanted != CN_DYNAMIC && wanted != found[loop]) lend_size(builder, &structured, loop);
  }
  return structured;
}

cn_mixed_indices cn_build_extents(cn_builder *builder, const cn_structured *structured) {
  cn_mixed_index *extents = CN_NEW(builder->context->arena, cn_mixed_index, structured->extents.count);
  cn_values operands = cn_values_join(builder->context->arena, structured->inputs, structured->outputs);
  for (size_t loop = 0; loop < structured->extents.count; loop++) {
    cn_attr wanted = cn_affine_leaf(builder->context, CN_AFFINE_DIMENSION, (int64_t)loop);
    bool is_found = false;
    for (size_t i = 0; i < count_maps(structured) && !is_found; i++)
      for (size_t j = 0; j < structured->maps[i]->children.count && !is_found; j++) {
        if (structured->maps[i]->children.items[j] != wanted) continue;
        int64_t size = operands.items[i]->type->shape.items[j], extent = structured->extents.items[loop];
        extents[loop] =
            size == CN_DYNAMIC ? cn_build_size(builder, operands.items[i], j) : cn_mixed_constant(extent);
        is_found = true;
      }
  }
  return (cn_mixed_indices){extents, structured->extents.count};
}

cn_structured_body cn_structured_build(cn_builder *builder, const cn_structured *structured) {
  assert(structured->extents.count <= CN_MAX_LOOPS);
  cn_context *context = builder->context;
  cn_structured whole = with_size_lenders(builder, *structured);
  size_t input_count = whole.inputs.count, output_count = whole.outputs.count, result_count = 0;
  cn_type *argument_types = CN_NEW(context->arena, cn_type, input_count + 2 * output_count);
  cn_type *result_types = argument_types + input_count + output_count;
  for (size_t i = 0; i < input_count; i++)
    argument_types[i] = cn_structured_element(whole.inputs.items[i]->type);
  for (size_t i = 0; i < output_count; i++) {
    cn_type type = whole.outputs.items[i]->type;
    argument_types[input_count + i] = whole.is_sweep ? type : type->element;
    if (type->kind == CN_TYPE_TENSOR) result_types[result_count++] = type;
  }
  cn_op *op = (whole.is_sweep ? cn_linalg_ext_sweep_build : cn_linalg_generic_build)(
      builder, (cn_types){result_types, result_count}, whole.inputs, whole.outputs,
      cn_array_attr(context, (cn_attrs){whole.maps, count_maps(&whole)}), iterator_types(context, &whole));
  cn_block *body = cn_block_create(&op->regions[0], (cn_types){argument_types, input_count + output_count});
  return (cn_structured_body){op, cn_builder_at_end(builder, body),
                              cn_values_slice(body->arguments, 0, structured->inputs.count),
                              cn_values_slice(body->arguments, input_count, output_count)};
}
