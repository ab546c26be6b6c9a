// stablehlo-split-batches: a loop over a batch becomes an scf.forall of loops over its parts.
#include "dialect/arith/build.h"
#include "dialect/scf/build.h"
#include "dialect/scf/forall.h"
#include "dialect/stablehlo/build.h"
#include "dialect/tensor/build.h"
#include "ir/pass.h"
#include "transform/batches/batches.h"
#include "transform/sdy/factors.h"
#include "transform/stablehlo/stacked_outputs.h"

typedef struct splitter {
  cn_arena *arena;
  const cn_loop_axes *axes;
  cn_division division;
  cn_op *forall;
  cn_map parts; // By a value from outside: its part along each dimension, once that has been taken.
} splitter;

static cn_type part_type(const splitter *self, cn_type whole, int64_t dimension) {
  int64_t *shape = cn_arena_copy(self->arena, whole->shape.items, whole->shape.count, sizeof *shape);
  shape[dimension] /= self->division.parts;
  return cn_type_with_shape(whole, (cn_i64s){shape, whole->shape.count});
}

static cn_value *build_start(const splitter *self, cn_builder *builder, int64_t size) {
  return cn_arith_muli_build(builder, cn_forall_counters(self->forall).items[0],
                             cn_build_index(builder, size));
}

// StableHLO's start indices in a tensor like `type`: `index` along one dimension, and zero along the others.
static cn_values build_starts(const splitter *self, cn_builder *builder, cn_type type, int64_t dimension,
                              cn_value *index) {
  cn_type integer = builder->context->i64, scalar = cn_tensor_type(CN_NO_I64S, integer);
  cn_value **starts = CN_NEW(self->arena, cn_value *, type->shape.count),
           *zero = cn_hlo_splat(builder, scalar, 0);
  for (size_t i = 0; i < type->shape.count; i++) starts[i] = zero;
  starts[dimension] = cn_tensor_from_elements_build(
      builder, scalar, CN_VALUES(cn_arith_index_cast_build(builder, integer, index)));
  return (cn_values){starts, type->shape.count};
}

// Whether `op` makes a part of its result if it is just given that type.
static bool fits_any_size(const splitter *self, const cn_op *op, int64_t dimension) {
  if (op->id == CN_TENSOR_EMPTY) return true;
  cn_factors factors = cn_factors_of(self->arena, op);
  return factors.result_rank && factors.sizes[dimension] > 1;
}

static cn_value *build_part(const splitter *self, cn_value *whole, int64_t dimension) {
  cn_builder builder = cn_builder_before(self->axes->loop);
  cn_type type = part_type(self, whole->type, dimension);
  if (whole->op && !whole->op->operands.count && fits_any_size(self, whole->op, dimension)) {
    cn_op *small = cn_clone(&builder, whole->op, &(cn_mapping){.arena = self->arena});
    cn_result(small, 0)->type = type;
    cn_fit_attrs_to_types(self->arena, small);
    return cn_result(small, 0);
  }
  cn_value *start = build_start(self, &builder, type->shape.items[dimension]);
  return cn_stablehlo_dynamic_slice_build(&builder, whole,
                                          build_starts(self, &builder, type, dimension, start), type->shape);
}

static cn_value *part_of(splitter *self, cn_value *whole, int64_t dimension) {
  cn_value **parts = cn_map_get(&self->parts, whole);
  if (!parts) {
    parts = CN_NEW(self->arena, cn_value *, whole->type->shape.count);
    cn_map_put(self->arena, &self->parts, whole, parts);
  }
  if (!parts[dimension]) parts[dimension] = build_part(self, whole, dimension);
  return parts[dimension];
}

static void cut_values(const splitter *self, cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    int64_t dimension = cn_batch_dimension(self->axes, self->division.batch, values.items[i]);
    if (dimension >= 0) values.items[i]->type = part_type(self, values.items[i]->type, dimension);
  }
}

static void cut_op(splitter *self, cn_op *op) {
  for (size_t i = 0; i < op->operands.count; i++) {
    if (cn_value_is_inside(cn_operand(op, i), self->forall)) continue;
    int64_t dimension = cn_operand_batch_dimension(self->axes, self->division.batch, op, i);
    if (dimension >= 0) cn_op_set_operand(op, i, part_of(self, cn_operand(op, i), dimension));
  }
  cut_values(self, op->results);
  for (size_t i = 0; i < op->region_count; i++)
    CN_EACH_BLOCK(block, &op->regions[i]) cut_values(self, block->arguments);
  cn_fit_attrs_to_types(self->arena, op);
}

// An iota or a constant that differs from part to part is made whole, ahead of the loop.
static bool try_hoisting(splitter *self, cn_op *op) {
  if (op->operands.count || op->results.count != 1) return false;
  int64_t dimension = cn_batch_dimension(self->axes, self->division.batch, cn_result(op, 0));
  if (dimension < 0 || fits_any_size(self, op, dimension)) return false;
  cn_builder builder = cn_builder_before(self->forall);
  cn_op *whole = cn_clone(&builder, op, &(cn_mapping){.arena = self->arena});
  cn_op_replace(op, CN_VALUES(part_of(self, cn_result(whole, 0), dimension)));
  return true;
}

static void cut_batch(splitter *self) {
  for (size_t i = 0; i < self->axes->ops.count; i++)
    if (!try_hoisting(self, self->axes->ops.items[i])) cut_op(self, self->axes->ops.items[i]);
}

static void shorten_stack(const splitter *self, size_t position, cn_stack stack) {
  cn_op *loop = self->axes->loop;
  cn_value *state = cn_for_carried(loop).items[position];
  cn_type type = part_type(self, state->type, stack.dimension);
  cn_builder before = cn_builder_before(loop), inside = cn_builder_before(stack.update);
  cn_op_set_operand(loop, loop->operands.count - loop->results.count + position,
                    cn_build_empty(&before, type));
  state->type = cn_result(loop, position)->type = cn_result(stack.update, 0)->type = type;
  cn_values starts = build_starts(self, &inside, type, stack.dimension, cn_for_counter(loop));
  for (size_t i = 0; i < starts.count; i++) cn_op_set_operand(stack.update, 2 + i, starts.items[i]);
}

static void cut_turns(const splitter *self, const cn_stack *stacks) {
  cn_op *loop = self->axes->loop;
  int64_t turns = cn_constant_trip_count(loop) / self->division.parts;
  cn_builder before = cn_builder_before(loop), inside = cn_builder_before(cn_op_body(loop, 0)->first);
  cn_value *start = build_start(self, &before, turns), *turn = cn_arith_addi_build(&inside, start, start);
  cn_replace_uses(cn_for_counter(loop), turn);
  cn_op_set_operand(turn->op, 1, cn_for_counter(loop));
  cn_op_set_operand(loop, 1, cn_build_index(&before, turns));
  for (size_t i = 0; i < loop->results.count; i++) shorten_stack(self, i, stacks[i]);
}

typedef struct outcome {
  cn_value *value;   // A result of the loop that is used.
  int64_t dimension; // -1 if every part computes the same. They are stacked then, and the first counts.
} outcome;

static cn_type gathered_type(const splitter *self, outcome result) {
  cn_type type = result.value->type;
  if (result.dimension >= 0) return type;
  return cn_type_with_shape(type, cn_i64s_join(self->arena, CN_I64S(self->division.parts), type->shape));
}

static void redirect_uses(const splitter *self, outcome result, cn_value *gathered) {
  cn_builder after = cn_builder_after(self->forall);
  if (result.dimension < 0)
    gathered =
        cn_hlo_reshape(&after, cn_hlo_prefix(&after, self->arena, gathered, 0, 1), result.value->type->shape);
  cn_replace_uses(result.value, gathered);
}

static void deliver(const splitter *self, outcome result, cn_value *shared) {
  cn_builder builder = cn_builder_before(cn_op_body(self->forall, 0)->last);
  int64_t dimension = cn_max(result.dimension, 0);
  cn_value *part = cn_hlo_reshape(&builder, result.value, part_type(self, shared->type, dimension)->shape);
  cn_slice slice =
      cn_slice_of_sizes(self->arena, cn_mixed_join(self->arena, part->type->shape, CN_NO_VALUES));
  cn_mixed_index *offsets = CN_NEW(self->arena, cn_mixed_index, slice.sizes.count);
  offsets[dimension].value = build_start(self, &builder, part->type->shape.items[dimension]);
  slice.offsets.items = offsets;
  builder = cn_builder_at_end(&builder, cn_forall_insertions(self->forall));
  cn_build_parallel_insert_slice(&builder, part, shared, slice);
}

static void split(const cn_loop_axes *axes, cn_division division, const cn_stack *stacks) {
  splitter self = {axes->arena, axes, division};
  cn_op *loop = axes->loop;
  cn_builder builder = cn_builder_before(loop);
  CN_LIST(outcome) outcomes = {0};
  cn_value_list destinations = {0};
  for (size_t i = 0; i < loop->results.count; i++) {
    outcome result = {cn_result(loop, i), stacks
                                              ? stacks[i].dimension
                                              : cn_batch_dimension(axes, division.batch, cn_result(loop, i))};
    if (!result.value->uses) continue;
    CN_PUSH(self.arena, &outcomes, result);
    CN_PUSH(self.arena, &destinations, cn_build_empty(&builder, gathered_type(&self, result)));
  }
  cn_forall_bounds bounds = {cn_mixed_repeat(self.arena, 0, 1),
                             cn_mixed_repeat(self.arena, division.parts, 1),
                             cn_mixed_repeat(self.arena, 1, 1)};
  self.forall = cn_build_forall(&builder, bounds, CN_SPAN(cn_values, destinations));
  for (size_t i = 0; i < outcomes.count; i++)
    redirect_uses(&self, outcomes.items[i], cn_result(self.forall, i));

  cn_op_insert(loop, cn_op_body(self.forall, 0), cn_op_body(self.forall, 0)->last);
  if (stacks)
    cut_turns(&self, stacks);
  else
    cut_batch(&self);
  for (size_t i = 0; i < outcomes.count; i++)
    deliver(&self, outcomes.items[i], cn_forall_shared(self.forall).items[i]);
}

static bool gives_only_tensors(const cn_op *loop) {
  for (size_t i = 0; i < loop->results.count; i++)
    if (cn_result(loop, i)->type->kind != CN_TYPE_TENSOR) return false;
  return loop->results.count;
}

// Null unless the loop's whole state is stacks, so that no turn needs another.
static const cn_stack *find_stacks(cn_arena *arena, const cn_op *loop) {
  if (loop->id != CN_SCF_FOR || cn_for_counter(loop)->type->kind != CN_TYPE_INDEX) return NULL;
  cn_stack *stacks = CN_NEW(arena, cn_stack, loop->results.count);
  for (size_t i = 0; i < loop->results.count; i++)
    if (!cn_find_stack(loop, i, &stacks[i]) || stacks[i].is_reversed) return NULL;
  return stacks;
}

static bool try_splitting(const cn_pass_run *run, cn_op *loop) {
  cn_loop_axes axes;
  if (!gives_only_tensors(loop) || !cn_find_loop_axes(run->scratch, loop, &axes)) return false;
  const cn_stack *stacks = find_stacks(run->scratch, loop);
  cn_division division = cn_choose_division(&axes, stacks, run->target);
  if (division.parts) split(&axes, division, stacks);
  return division.parts;
}

// Each level of loops looks at all that is inside it again, so only the outer ones are tried.
enum { DEEPEST_LOOP = 3 };

static void split_inside(const cn_pass_run *run, const cn_op *parent, int depth) {
  for (size_t i = 0; i < parent->region_count; i++)
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) {
        bool is_loop = op->id == CN_SCF_FOR || op->id == CN_SCF_WHILE;
        if (op->id == CN_SCF_FORALL || op->id == CN_SCF_PARALLEL || (is_loop && depth == DEEPEST_LOOP))
          continue;
        if (!is_loop || !try_splitting(run, op)) split_inside(run, op, depth + is_loop);
      }
    }
}

static cairn_status *split_batches(const cn_pass_run *run, cn_op *root) {
  split_inside(run, root, 0);
  return NULL;
}

const cn_pass cn_stablehlo_split_batches_pass = {
    .name = "stablehlo-split-batches",
    .doc = "Runs a whole loop on each part of a batch, where nothing in the loop mixes the parts.",
    .run = split_batches};
