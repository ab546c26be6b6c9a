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

static cn_structured with_size_lenders(cn_builder *builder, cn_structured structured) {
  int64_t found[CN_MAX_LOOPS];
  find_extents(found, structured.extents.count, &structured);
  for (size_t loop = 0; loop < structured.extents.count; loop++) {
    int64_t wanted = structured.extents.items[loop];
    if (wanted != CN_DYNAMIC && wanted != found[loop]) lend_size(builder, &structured, loop);
  }
  return structured;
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
