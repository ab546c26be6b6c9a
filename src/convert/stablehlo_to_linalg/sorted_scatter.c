// A scatter whose updates may collide, for GPUs. The updates are sorted by destination, and the thread of the
// first one for each destination applies them all, so no atomic operation is needed and the order is fixed.
//
// Many updates may have one destination. If they can be combined with each other first, the sorted list is
// cut into chunks, and one thread for each chunk combines those at its start that continue the chunk before.
#include "convert/stablehlo_to_linalg/lowering.h"

enum { SHORTEST_CHUNK = 32, MOST_CHUNKS = 2048 };

typedef struct walker {
  cn_lowering *lowering;
  const cn_sorted_scatter *scatter;
  int64_t count, chunk;
  cn_values partial;  // [chunks, window...], if there are chunks.
  cn_value **indices; // The thread's: its item, then its place in the window.
  cn_value *key;      // Its item's.
} walker;

// The outcomes of these do not depend on how updates are grouped, but for rounding.
static bool is_associative(const cn_op *op) {
  const cn_block *region = cn_op_body(op, 0);
  if (op->results.count != 1 || cn_operand(op, 2)->type->element != cn_result(op, 0)->type->element)
    return false;
  return cn_operand(region->last, 0) == cn_argument(region, 1) || cn_plain_reducer(region);
}

static cn_value *key_at(const walker *self, cn_builder *builder, cn_value *item) {
  return cn_read(builder, self->scatter->keys,
                 (cn_value *[]){cn_index_at_most(builder, item, self->count - 1)});
}

// Updates are [items, window...], and so are the partial results, by chunk.
static cn_values read_window(const walker *self, cn_builder *builder, cn_values tensors, cn_value *item) {
  cn_value *own = self->indices[0], **elements = CN_NEW(self->lowering->arena, cn_value *, tensors.count);
  self->indices[0] = item;
  for (size_t i = 0; i < tensors.count; i++) elements[i] = cn_read(builder, tensors.items[i], self->indices);
  self->indices[0] = own;
  return (cn_values){elements, tensors.count};
}

static cn_values updates_at(const walker *self, cn_builder *builder, cn_value *item) {
  cn_value *position = cn_arith_index_cast_build(builder, builder->context->index,
                                                 cn_read(builder, self->scatter->positions, &item));
  return read_window(self, builder, self->scatter->updates, position);
}

// Combines `totals` with the updates from `first` on, or with whole chunks, as long as they have the thread's
// key.
static cn_values walk(const walker *self, cn_builder *outer, cn_values totals, cn_value *first, cn_value *end,
                      bool by_chunks) {
  cn_arena *arena = self->lowering->arena;
  cn_values state = cn_values_join(arena, totals, CN_VALUES(first));
  cn_while loop = cn_while_begin(outer, cn_types_of(arena, state), state);
  cn_builder *builder = &loop.before;
  cn_value *item = cn_argument(builder->block, totals.count);
  cn_value *is_same =
      cn_arith_cmpi_build(builder, key_at(self, builder, item), self->key, CN_ARITH_CMPI_PREDICATE_EQ);
  cn_value *is_inside = cn_arith_cmpi_build(builder, item, end, CN_ARITH_CMPI_PREDICATE_SLT);
  cn_scf_condition_build(builder, cn_emit_both(builder, is_inside, is_same), builder->block->arguments);

  builder = &loop.after;
  item = cn_argument(builder->block, totals.count);
  cn_values updates =
      by_chunks ? read_window(self, builder, self->partial, cn_index_divide(builder, item, self->chunk))
                : updates_at(self, builder, item);
  totals = cn_scatter_combine(self->lowering, builder, self->scatter->op,
                              cn_values_slice(builder->block->arguments, 0, totals.count), updates);
  cn_scf_yield_build(
      builder,
      cn_values_join(arena, totals, CN_VALUES(cn_index_offset(builder, item, by_chunks ? self->chunk : 1))));
  return cn_values_slice(loop.op->results, 0, totals.count);
}

static cn_value *end_of_chunk(const walker *self, cn_builder *builder, cn_value *item) {
  cn_value *next = cn_index_offset(builder, cn_index_divide(builder, item, self->chunk), 1);
  return cn_index_at_most(builder, cn_index_scale(builder, next, self->chunk), self->count);
}

static cn_value *combine_chunk_starts(walker *self) {
  cn_lowering *lowering = self->lowering;
  cn_type type = self->scatter->updates.items[0]->type;
  int64_t *shape = cn_copy_i64s(lowering, type->shape);
  shape[0] = cn_divide_up(self->count, self->chunk);
  type = cn_type_with_shape(type, (cn_i64s){shape, type->shape.count});
  cn_structured_body body = cn_generic_begin(lowering, type, CN_NO_VALUES, CN_NO_ATTRS);
  cn_builder *builder = &body.builder;
  self->indices = cn_loop_indices(lowering, &body, type->shape);
  cn_value *first = cn_index_scale(builder, self->indices[0], self->chunk);
  self->key = key_at(self, builder, first);
  cn_values totals = updates_at(self, builder, first);
  cn_value *end = end_of_chunk(self, builder, first);
  return cn_generic_end(&body,
                        walk(self, builder, totals, cn_index_offset(builder, first, 1), end, false).items[0]);
}

static cn_value *is_first_of_key(const walker *self, cn_builder *builder) {
  cn_value *item = self->indices[0];
  cn_value *previous =
      cn_arith_maxsi_build(builder, cn_index_offset(builder, item, -1), cn_build_index(builder, 0));
  cn_value *is_new =
      cn_arith_cmpi_build(builder, key_at(self, builder, previous), self->key, CN_ARITH_CMPI_PREDICATE_NE);
  is_new = cn_arith_ori_build(builder, is_new, cn_emit_test(builder, item, CN_ARITH_CMPI_PREDICATE_EQ, 0));
  return cn_emit_both(builder, is_new, cn_emit_test(builder, self->key, CN_ARITH_CMPI_PREDICATE_SGE, 0));
}

static cn_values apply_updates(const walker *self, cn_builder *builder, cn_values targets) {
  cn_value *place = cn_arith_index_cast_build(builder, builder->context->index, self->key);
  cn_i64s strides = self->scatter->window_strides;
  for (size_t i = 0; i < strides.count; i++)
    place = cn_index_sum(builder, place, cn_index_scale(builder, self->indices[i + 1], strides.items[i]));
  cn_value **elements = CN_NEW(self->lowering->arena, cn_value *, targets.count);
  for (size_t i = 0; i < targets.count; i++) elements[i] = cn_read(builder, targets.items[i], &place);
  cn_value *end = end_of_chunk(self, builder, self->indices[0]);
  cn_values totals = walk(self, builder, (cn_values){elements, targets.count}, self->indices[0], end, false);
  if (self->partial.count)
    totals = walk(self, builder, totals, end, cn_build_index(builder, self->count), true);
  for (size_t i = 0; i < targets.count; i++)
    elements[i] = cn_write(builder, totals.items[i], targets.items[i], &place);
  return (cn_values){elements, targets.count};
}

cn_values cn_scatter_sorted(cn_lowering *lowering, const cn_sorted_scatter *scatter) {
  int64_t count = cn_element_count(scatter->keys->type);

  walker self = {lowering, scatter, .count = count, .chunk = count};
  if (is_associative(scatter->op)) {
    self.chunk = cn_max(SHORTEST_CHUNK, cn_divide_up(count, MOST_CHUNKS));
    self.partial = cn_keep(lowering, CN_VALUES(combine_chunk_starts(&self)));
  }
  cn_i64s extents = cn_shape(scatter->updates.items[0]);
  cn_structured_body body = cn_sweep_begin(lowering, extents, CN_NO_VALUES, CN_NO_ATTRS, scatter->targets);
  self.indices = cn_loop_indices(lowering, &body, extents);
  self.key = key_at(&self, &body.builder, self.indices[0]);
  cn_if branch = cn_branch_begin(&body.builder, is_first_of_key(&self, &body.builder),
                                 cn_types_of(lowering->arena, body.outputs));
  return cn_structured_end(
      &body, cn_branch_end(&branch, apply_updates(&self, &branch.then_body, body.outputs), body.outputs));
}
