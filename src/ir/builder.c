#include "ir/builder.h"
#include <assert.h>

cn_builder cn_builder_before(cn_op *op) {
  return (cn_builder){
      .context = cn_op_context(op), .block = op->block, .before = op, .location = op->location};
}

cn_builder cn_builder_after(cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  builder.before = op->next;
  return builder;
}

cn_builder cn_builder_at_end(const cn_builder *outer, cn_block *block) {
  cn_builder builder = *outer;
  builder.block = block;
  builder.before = NULL;
  return builder;
}

static cn_op *insert(cn_builder *builder, cn_op *op) {
  if (builder->block) cn_op_insert(op, builder->block, builder->before);
  if (builder->listener) builder->listener->inserted(builder->listener, op);
  return op;
}

static cn_op *create(const cn_builder *builder, cn_op_state *state) {
  if (!state->location)
    state->location = builder->location ? builder->location : builder->context->unknown_location;
  return cn_op_create(state);
}

cn_op *cn_build(cn_builder *builder, cn_op_state state) { return insert(builder, create(builder, &state)); }

cn_op *cn_build_inferred(cn_builder *builder, cn_op_state state) {
  bool has_same_type = state.def->traits & CN_SAME_TYPE;
  cn_type type = has_same_type ? state.operands.items[0]->type : NULL;
  state.result_types = (cn_types){&type, 1};
  cn_op *op = create(builder, &state);
  if (!has_same_type) {
    cn_arena *scratch = &builder->context->scratch;
    cn_arena_mark mark = cn_arena_here(scratch);
    cairn_status *status = state.def->infer(scratch, op, &cn_result(op, 0)->type);
    assert(!status && "a pass built an op whose operands do not fit it");
    cairn_status_free(status);
    cn_arena_rewind(scratch, mark);
  }
  return insert(builder, op);
}

void cn_join_groups(cn_builder *builder, cn_op_state *state, const cn_values *groups, uint32_t *group_sizes) {
  size_t group_count = state->def->operands.count, count = 0;
  for (size_t i = 0; i < group_count; i++) count += group_sizes[i] = (uint32_t)groups[i].count;
  if (cn_op_def_has_groups(state->def)) state->group_sizes = group_sizes;
  if (group_count == 1) {
    state->operands = groups[0];
    return;
  }
  cn_value **operands = CN_NEW(builder->context->arena, cn_value *, count);
  state->operands = (cn_values){operands, count};
  for (size_t i = 0; i < group_count; i++)
    for (size_t j = 0; j < groups[i].count; j++) *operands++ = groups[i].items[j];
}

cn_value *cn_folded(cn_builder *builder, cn_value *value) {
  cn_op *op = value->op;
  cn_value *folded = op->def->fold ? op->def->fold(builder, op) : NULL;
  if (!folded || folded == value) return value;
  cn_op_erase(op);
  return folded;
}

void cn_map_value(cn_mapping *mapping, const cn_value *old_value, cn_value *new_value) {
  cn_map_put(mapping->arena, &mapping->map, old_value, new_value);
}

void cn_map_values(cn_mapping *mapping, cn_values old_values, cn_values new_values) {
  assert(old_values.count == new_values.count);
  for (size_t i = 0; i < old_values.count; i++)
    cn_map_value(mapping, old_values.items[i], new_values.items[i]);
}

cn_value *cn_mapped(const cn_mapping *mapping, cn_value *value) {
  cn_value *mapped = cn_map_get(&mapping->map, value);
  return mapped ? mapped : value;
}

cn_values cn_mapped_values(const cn_mapping *mapping, cn_values values) {
  cn_value **items = CN_NEW(mapping->arena, cn_value *, values.count);
  for (size_t i = 0; i < values.count; i++) items[i] = cn_mapped(mapping, values.items[i]);
  return (cn_values){items, values.count};
}

static cn_op *clone_detached(const cn_op *op, cn_mapping *mapping) {
  cn_op_state state = cn_op_state_of(mapping->arena, op);
  state.operands = cn_mapped_values(mapping, op->operands);
  cn_op *copy = cn_op_create(&state);
  for (size_t i = 0; i < op->successor_count; i++) {
    cn_block *successor = cn_map_get(&mapping->map, op->successors[i]);
    if (successor) copy->successors[i] = successor;
  }
  for (size_t i = 0; i < op->region_count; i++) cn_clone_region(&copy->regions[i], &op->regions[i], mapping);
  cn_map_values(mapping, op->results, copy->results);
  return copy;
}

cn_op *cn_clone(cn_builder *builder, const cn_op *op, cn_mapping *mapping) {
  return insert(builder, clone_detached(op, mapping));
}

// A block may use values of one that dominates it but stands later, and so was cloned later.
static void remap_operands(const cn_block *source, cn_block *copy, const cn_mapping *mapping) {
  cn_op *twin = copy->first;
  for (const cn_op *op = source->first; op; op = op->next, twin = twin->next) {
    for (size_t i = 0; i < op->operands.count; i++)
      cn_op_set_operand(twin, i, cn_mapped(mapping, cn_operand(op, i)));
    for (size_t i = 0; i < op->region_count; i++)
      CN_EACH_BLOCK(block, &op->regions[i]) remap_operands(block, cn_map_get(&mapping->map, block), mapping);
  }
}

void cn_clone_region(cn_region *destination, const cn_region *source, cn_mapping *mapping) {
  CN_EACH_BLOCK(block, source) {
    cn_block *copy = cn_block_create(destination, cn_types_of(mapping->arena, block->arguments));
    cn_map_put(mapping->arena, &mapping->map, block, copy);
    cn_map_values(mapping, block->arguments, copy->arguments);
  }
  CN_EACH_BLOCK(block, source) {
    cn_block *copy = cn_map_get(&mapping->map, block);
    CN_EACH_OP(op, block) cn_op_insert(clone_detached(op, mapping), copy, NULL);
  }
  if (source->first != source->last)
    CN_EACH_BLOCK(block, source) remap_operands(block, cn_map_get(&mapping->map, block), mapping);
}

cn_values cn_clone_body(cn_builder *builder, const cn_block *block, cn_values arguments,
                        cn_mapping *mapping) {
  cn_map_values(mapping, block->arguments, arguments);
  for (const cn_op *op = block->first; op != block->last; op = op->next) cn_clone(builder, op, mapping);
  return cn_mapped_values(mapping, block->last->operands);
}
