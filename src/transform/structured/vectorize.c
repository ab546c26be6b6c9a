// Every operand is read in the shape of the loops, the body runs once on those vectors, and each output's
// combining op becomes a vector.multi_reduction. Loops that are shorter than their vectors are masked.
#include "transform/structured/vectorize.h"
#include "analysis/body.h"
#include "dialect/affine/compose.h"
#include "dialect/arith/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/ub/ops.h"
#include "dialect/vector/build.h"
#include "transform/structured/tile.h"

typedef struct vectorizer {
  cn_arena *arena;
  cn_op *op;
  cn_structured structured;
  cn_builder builder;
  cn_i64s shape;
  uint64_t masked;        // Loops.
  cn_i64s *loops;         // For each operand, the loop behind each dimension, or -1.
  cn_combiner *combiners; // For each output; zero where it lacks no loop.
  cn_values extents;
  cn_map masks; // By indexing map.
  cn_mapping vectors;
} vectorizer;

// ---- Checks

static bool is_sum_of_products(cn_attr expression) {
  if (expression->kind > CN_AFFINE_MULTIPLY) return false;
  return !expression->children.count || (is_sum_of_products(expression->children.items[0]) &&
                                         is_sum_of_products(expression->children.items[1]));
}

static bool has_vector_form(const cn_op *op) {
  if (op->id == CN_AFFINE_APPLY) return is_sum_of_products(cn_applied_map_of(op).map->children.items[0]);
  for (size_t i = 0; i < op->operands.count; i++)
    if (!cn_operand(op, i)->type->width) return false;
  return op->id == CN_LINALG_YIELD || op->id == CN_LINALG_INDEX || op->id == CN_ARITH_CONSTANT ||
         (cn_op_has_trait(op, CN_ELEMENTWISE) && cn_result(op, 0)->type->width);
}

static cairn_status *choose_shape(vectorizer *self, cn_vector_sizes wanted) {
  cn_i64s extents = self->structured.extents;
  self->shape = wanted.sizes.count ? wanted.sizes : extents;
  if (self->shape.count != extents.count)
    return cn_op_error(self->op, "needs one vector size for each of its %zu loops", extents.count);
  for (size_t i = 0; i < extents.count; i++) {
    if (self->shape.items[i] <= 0 || self->shape.items[i] < extents.items[i])
      return cn_op_error(self->op,
                         "needs a vector size for loop %zu that is positive, and no less than its extent", i);
    if (self->shape.items[i] != extents.items[i] && !(extents.items[i] == CN_DYNAMIC && wanted.need_no_mask))
      self->masked |= 1ULL << i;
  }
  return NULL;
}

static cairn_status *read_op(vectorizer *self) {
  const cn_op *op = self->op;
  size_t input_count = self->structured.inputs.count;
  for (size_t i = 0; i < op->operands.count; i++) {
    if (!cn_read_projection(self->arena, self->structured.maps[i], &self->loops[i]) ||
        (i >= input_count && cn_i64s_contains(self->loops[i], -1)) ||
        !cn_structured_element(cn_operand(op, i)->type)->width)
      return cn_op_unsupported(
          op, "has operand #%zu, whose elements are no numbers or whose subscripts are not loops", i);
    if (i < input_count || self->loops[i].count == self->shape.count) continue;
    cn_combiner *combiner = &self->combiners[i - input_count];
    if (!cn_find_combiner(cn_op_body(op, 0), i - input_count, combiner) ||
        cn_operand(cn_op_body(op, 0)->last, i - input_count)->op->def != combiner->def)
      return cn_op_unsupported(op, "does not reduce into output #%zu with one known operation",
                               i - input_count);
  }
  for (const cn_op *inner = op->region_count ? cn_op_body(op, 0)->first : NULL; inner; inner = inner->next)
    if (!has_vector_form(inner))
      return cn_op_unsupported(op, "holds a '%s', which has no vector form", inner->def->name);
  return NULL;
}

// ---- Operands

// Returns the result of `op`, or of the mask that is put around it if one of the loops `loops` needs that.
static cn_op *with_mask(vectorizer *self, cn_op *op, cn_i64s loops) {
  CN_LIST(int64_t) shape = {0};
  cn_value_list bounds = {0};
  bool is_needed = false;
  for (size_t i = 0; i < loops.count; i++) {
    if (loops.items[i] < 0) continue;
    is_needed |= self->masked >> loops.items[i] & 1;
    CN_PUSH(self->arena, &shape, self->shape.items[loops.items[i]]);
    if (self->masked) CN_PUSH(self->arena, &bounds, self->extents.items[loops.items[i]]);
  }
  if (!is_needed) return op;
  cn_builder builder = cn_builder_before(op);
  cn_attr key = cn_i64_array_attr(builder.context, loops);
  if (!cn_map_get(&self->masks, key))
    cn_map_put(self->arena, &self->masks, key,
               cn_vector_create_mask_build(&builder,
                                           cn_vector_type_of(CN_SPAN(cn_i64s, shape), builder.context->i1),
                                           CN_SPAN(cn_values, bounds)));
  return cn_mask_op(op, cn_map_get(&self->masks, key));
}

// An input's vector has every loop, and an output's just its own, in order. `out_shape` gets their sizes.
static cn_transfer transfer_of_operand(vectorizer *self, size_t operand, cn_i64s *out_shape) {
  cn_i64s loops = self->loops[operand];
  CN_LIST(int64_t) axes = {0}, shape = {0};
  bool is_masked = false;
  for (size_t loop = 0; loop < self->shape.count; loop++) {
    int64_t axis = cn_i64s_find(loops, (int64_t)loop);
    is_masked |= axis >= 0 && self->masked >> loop & 1;
    if (axis < 0 && operand >= self->structured.inputs.count) continue;
    CN_PUSH(self->arena, &axes, axis);
    CN_PUSH(self->arena, &shape, self->shape.items[loop]);
  }
  *out_shape = CN_SPAN(cn_i64s, shape);
  return (cn_transfer){cn_operand(self->op, operand),
                       cn_build_mixed_values(&self->builder, cn_mixed_repeat(self->arena, 0, loops.count)),
                       CN_SPAN(cn_i64s, axes), is_masked ? UINT64_MAX : 0};
}

static cn_value *build_read(vectorizer *self, size_t operand) {
  cn_value *whole = cn_operand(self->op, operand);
  if (!cn_type_is_shaped(whole->type)) return whole;
  cn_i64s shape;
  cn_transfer read = transfer_of_operand(self, operand, &shape);
  read.padding = cn_ub_poison_build(&self->builder, whole->type->element);
  cn_value *vector = cn_result(
      with_mask(self, cn_build_transfer_read(&self->builder, shape, &read)->op, self->loops[operand]), 0);
  return shape.count ? vector : cn_vector_extract_build(&self->builder, vector, CN_NO_VALUES, CN_NO_I64S);
}

static cn_op *build_write(vectorizer *self, size_t operand, cn_value *value) {
  cn_i64s shape;
  cn_transfer write = transfer_of_operand(self, operand, &shape);
  write.vector = cn_build_broadcast(&self->builder, value, shape);
  return with_mask(self, cn_build_transfer_write(&self->builder, &write), self->loops[operand]);
}

// ---- The body

static cn_value *build_index(vectorizer *self, size_t loop) {
  cn_builder *builder = &self->builder;
  size_t last = self->shape.count - 1;
  cn_value *steps =
      cn_vector_step_build(builder, cn_vector_type(self->shape.items[loop], builder->context->index));
  if (loop == last) return steps;
  int64_t *order = (int64_t *)cn_i64s_sequence(self->arena, self->shape.count).items;
  order[loop] = (int64_t)last;
  order[last] = (int64_t)loop;
  cn_i64s swap = {order, self->shape.count};
  return cn_build_transpose(
      builder, cn_build_broadcast(builder, steps, cn_i64s_gather(self->arena, self->shape, swap)), swap);
}

// Brings the values to the shape of the vector among them that has the most dimensions, and returns its type
// or null.
static cn_type broadcast_together(vectorizer *self, cn_value **values, size_t count) {
  cn_type widest = NULL;
  for (size_t i = 0; i < count; i++)
    if (values[i]->type->kind == CN_TYPE_VECTOR &&
        (!widest || values[i]->type->shape.count > widest->shape.count))
      widest = values[i]->type;
  for (size_t i = 0; widest && i < count; i++)
    values[i] = cn_build_broadcast(&self->builder, values[i], widest->shape);
  return widest;
}

static cn_value *build_expression(vectorizer *self, cn_applied_map applied, cn_attr expression) {
  if (expression->kind == CN_AFFINE_CONSTANT) return cn_build_index(&self->builder, expression->integer);
  if (!expression->children.count) return cn_mapped(&self->vectors, cn_applied_operand(applied, expression));
  cn_value *sides[2] = {build_expression(self, applied, expression->children.items[0])};
  sides[1] = build_expression(self, applied, expression->children.items[1]);
  broadcast_together(self, sides, 2);
  return cn_build_op(&self->builder, expression->kind == CN_AFFINE_ADD ? CN_ARITH_ADDI : CN_ARITH_MULI,
                     (cn_values){sides, 2});
}

static void build_elementwise(vectorizer *self, const cn_op *op) {
  cn_op_state state = cn_op_state_of(self->arena, op);
  state.operands = cn_mapped_values(&self->vectors, op->operands);
  cn_type widest = broadcast_together(self, (cn_value **)state.operands.items, op->operands.count);
  cn_type *types = CN_NEW(self->arena, cn_type, op->results.count);
  for (size_t i = 0; i < op->results.count; i++)
    types[i] = widest ? cn_type_with_element(widest, cn_result(op, i)->type) : cn_result(op, i)->type;
  state.result_types.items = types;
  cn_map_values(&self->vectors, op->results, cn_build(&self->builder, state)->results);
}

// Null unless `op` combines an output that lacks some loop.
static cn_value *build_reduction(vectorizer *self, const cn_op *op) {
  size_t input_count = self->structured.inputs.count;
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_value *carried = cn_operand(op, i);
    if (carried->block != op->block || carried->index < input_count ||
        !self->combiners[carried->index - input_count].def)
      continue;
    CN_LIST(int64_t) reduced = {0};
    for (size_t loop = 0; loop < self->shape.count; loop++)
      if (!cn_i64s_contains(self->loops[carried->index], (int64_t)loop))
        CN_PUSH(self->arena, &reduced, (int64_t)loop);
    cn_value *terms =
        cn_build_broadcast(&self->builder, cn_mapped(&self->vectors, cn_operand(op, 1 - i)), self->shape);
    cn_value *sum = cn_vector_multi_reduction_build(&self->builder, terms, cn_mapped(&self->vectors, carried),
                                                    self->combiners[carried->index - input_count].vector_kind,
                                                    CN_SPAN(cn_i64s, reduced));
    return cn_result(with_mask(self, sum->op, cn_i64s_sequence(self->arena, self->shape.count)), 0);
  }
  return NULL;
}

// Returns what is yielded.
static cn_values build_body(vectorizer *self, cn_values arguments) {
  if (!self->op->region_count) return arguments;
  const cn_block *body = cn_op_body(self->op, 0);
  cn_map_values(&self->vectors, body->arguments, arguments);
  for (const cn_op *op = body->first; op != body->last; op = op->next) {
    cn_value *made =
        op->id == CN_LINALG_INDEX ? build_index(self, (size_t)cn_linalg_index_dim(op))
        : op->id == CN_AFFINE_APPLY
            ? build_expression(self, cn_applied_map_of(op), cn_applied_map_of(op).map->children.items[0])
            : build_reduction(self, op);
    if (made)
      cn_map_value(&self->vectors, cn_result(op, 0), made);
    else
      build_elementwise(self, op);
  }
  return cn_mapped_values(&self->vectors, body->last->operands);
}

cairn_status *cn_vectorize_op(cn_arena *arena, cn_op *op, cn_vector_sizes sizes) {
  size_t count = op->operands.count;
  vectorizer self = {arena,
                     op,
                     cn_structured_read(arena, op),
                     cn_builder_before(op),
                     .loops = CN_NEW(arena, cn_i64s, count),
                     .combiners = CN_NEW(arena, cn_combiner, count),
                     .vectors = {.arena = arena}};
  CN_TRY(choose_shape(&self, sizes));
  CN_TRY(read_op(&self));
  if (self.masked)
    self.extents =
        cn_build_mixed_values(&self.builder, cn_build_domain(arena, &self.builder, op, op->operands));
  cn_value **values = CN_NEW(arena, cn_value *, count),
           **results = CN_NEW(arena, cn_value *, op->results.count);
  for (size_t i = 0; i < count; i++) values[i] = build_read(&self, i);
  cn_values yielded = build_body(&self, (cn_values){values, count});
  for (size_t i = 0; i < self.structured.outputs.count; i++) {
    const cn_op *write = build_write(&self, self.structured.inputs.count + i, yielded.items[i]);
    if (op->results.count) results[i] = cn_result(write, 0);
  }
  cn_op_replace(op, (cn_values){results, op->results.count});
  return NULL;
}
