// Turning small structured ops and short loops into straight-line code.
#include "analysis/access.h"
#include "analysis/body.h"
#include "analysis/equivalence.h"
#include "dialect/arith/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/math/build.h"
#include "dialect/scf/build.h"
#include "dialect/tensor/build.h"
#include "support/limits.h"
#include "transform/detensorize/detensorize.h"

// The most ops that one structured op may become. Calling a kernel costs about as much as a hundred scalar
// ops, and compiling it as much as several hundred; outside loops only the compiling counts.
enum { MAX_WORK_IN_LOOP = 512, MAX_WORK_OUTSIDE_LOOPS = 48 };
// Up to this width, a kernel's vectors gain too little to repay a trip through memory.
enum { MAX_NARROW_WIDTH = 9 };
// Longer loops repay their own overhead.
enum { MAX_UNROLLED_TRIPS = 8, MAX_UNROLLED_LOOP_WORK = 2048 };

static bool compares_indices(const cn_op *op) {
  return op && op->id == CN_ARITH_CMPI && cn_operand(op, 0)->type->kind == CN_TYPE_INDEX;
}

// What is left of one copy of a body. Tests on indices fold away, as do the branches that they rule out.
static int64_t unrolled_cost(const cn_block *body) {
  int64_t cost = 0;
  for (const cn_op *op = body ? body->first : NULL; op; op = op->next) {
    if (op->id == CN_SCF_IF && compares_indices(cn_scf_if_condition(op)->op))
      cost += cn_max(unrolled_cost(cn_op_body(op, 0)), unrolled_cost(cn_op_body(op, 1)));
    else if (!compares_indices(op))
      cost += cn_op_cost(op);
  }
  return cost;
}

static bool spend(int64_t *budget, int64_t work) {
  if (work > *budget) return false;
  *budget -= work;
  return true;
}

typedef struct unrolling {
  cn_arena *arena;
  cn_builder builder;
  cn_structured structured;
  const cn_position *positions;
  cn_block *body;
  cn_value *(*inputs)[CN_MAX_SCALARS]; // The first elements of each input, null until read.
  // For each output of a generic its elements, null until written. For a sweep's, just the tensor.
  cn_value *(*outputs)[CN_MAX_SCALARS];
  cn_mapping mapping;
} unrolling;

static int64_t position_at(cn_position function, const int64_t *point) {
  int64_t position = function.offset;
  for (size_t loop = 0; loop < function.extents.count; loop++)
    position += function.strides[loop] * point[loop];
  return position;
}

static cn_value *read_input(unrolling *self, size_t input, const int64_t *point) {
  cn_value *value = self->structured.inputs.items[input];
  int64_t position = position_at(self->positions[input], point);
  if (position >= CN_MAX_SCALARS) return cn_element_at(self->arena, &self->builder, value, position);
  cn_value **read = &self->inputs[input][position];
  if (!*read) *read = cn_element_at(self->arena, &self->builder, value, position);
  return *read;
}

static int64_t output_position(const unrolling *self, size_t output, const int64_t *point) {
  if (self->structured.is_sweep) return 0;
  return position_at(self->positions[self->structured.inputs.count + output], point);
}

static cn_value *read_output(unrolling *self, size_t output, int64_t position) {
  cn_value *tensor = self->structured.outputs.items[output];
  if (self->outputs[output][position]) return self->outputs[output][position];
  return self->structured.is_sweep ? tensor : cn_element_at(self->arena, &self->builder, tensor, position);
}

static cn_value *argument_at(unrolling *self, size_t argument, const int64_t *point) {
  size_t input_count = self->structured.inputs.count;
  size_t operand_count = input_count + self->structured.outputs.count;
  if (argument < input_count) return read_input(self, argument, point);
  if (argument >= operand_count) return cn_build_index(&self->builder, point[argument - operand_count]);
  return read_output(self, argument - input_count, output_position(self, argument - input_count, point));
}

// Folds as it goes, so that only the branches that are taken are copied.
static void copy_ops(unrolling *self, const cn_block *block) {
  for (const cn_op *op = block->first; op != block->last; op = op->next) {
    int64_t condition;
    if (op->id == CN_SCF_IF &&
        cn_constant_integer(cn_mapped(&self->mapping, cn_scf_if_condition(op)), &condition)) {
      const cn_block *taken = cn_op_body(op, condition ? 0 : 1);
      if (!taken) continue;
      copy_ops(self, taken);
      cn_map_values(&self->mapping, op->results, cn_mapped_values(&self->mapping, taken->last->operands));
      continue;
    }
    cn_op *copy = cn_clone(&self->builder, op, &self->mapping);
    if (op->results.count == 1 && !op->region_count && cn_result(op, 0)->type->kind != CN_TYPE_TENSOR)
      cn_map_value(&self->mapping, cn_result(op, 0), cn_folded(&self->builder, cn_result(copy, 0)));
  }
}

static void run_point(unrolling *self, const int64_t *point) {
  for (size_t i = 0; i < self->body->arguments.count; i++) {
    cn_value *argument = cn_argument(self->body, i);
    if (argument->uses) cn_map_value(&self->mapping, argument, argument_at(self, i, point));
  }
  copy_ops(self, self->body);
  for (size_t i = 0; i < self->structured.outputs.count; i++)
    self->outputs[i][output_position(self, i, point)] =
        cn_mapped(&self->mapping, cn_operand(self->body->last, i));
}

// Gives the body one more argument for each loop, in place of its linalg.index ops.
static void pass_indices_as_arguments(unrolling *self, cn_op *op) {
  size_t first = self->body->arguments.count;
  for (size_t i = 0; i < self->structured.extents.count; i++)
    cn_block_add_argument(self->body, self->builder.context->index);
  cn_op_list ops = {0};
  cn_collect_ops(self->arena, op, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    if (ops.items[i]->id != CN_LINALG_INDEX) continue;
    const cn_op *owner = cn_op_parent(ops.items[i]);
    while (!cn_is_structured(owner)) owner = cn_op_parent(owner);
    if (owner == op)
      cn_op_replace(ops.items[i],
                    CN_VALUES(cn_argument(self->body, first + (size_t)cn_linalg_index_dim(ops.items[i]))));
  }
}

static cn_value *finish_output(unrolling *self, size_t output) {
  if (self->structured.is_sweep) return self->outputs[output][0];
  cn_type type = self->structured.outputs.items[output]->type;
  int64_t count = cn_element_count(type);
  for (int64_t i = 0; i < count; i++) self->outputs[output][i] = read_output(self, output, i);
  return cn_tensor_from_elements_build(&self->builder, type,
                                       (cn_values){self->outputs[output], (size_t)count});
}

// Narrower floats are rounded at each step, which contraction would skip.
static cn_op *contractible_product(const cn_op *sum, size_t side) {
  const cn_value *term = cn_operand(sum, side);
  cn_op *product = cn_defined_by(term, CN_ARITH_MULF);
  return product && product->block == sum->block && cn_has_one_use(term) && term->type->width >= 32 ? product
                                                                                                    : NULL;
}

static void contract_sum(cn_op *sum) {
  for (size_t side = 2; side-- > 0;) {
    cn_op *product = contractible_product(sum, side);
    if (!product) continue;
    cn_builder builder = cn_builder_before(sum);
    cn_replace_uses(cn_result(sum, 0),
                    cn_build_contraction(&builder, sum, side, product, cn_operand(sum, 1 - side)));
    cn_op_erase(sum);
    cn_op_erase(product);
    return;
  }
}

static void unroll_points(unrolling *self, cn_op *op) {
  cn_i64s extents = self->structured.extents;
  pass_indices_as_arguments(self, op);
  // Fusion would have done this, but will not see these ops.
  CN_EACH_OP(inner, self->body) {
    if (inner->id == CN_ARITH_ADDF || inner->id == CN_ARITH_SUBF) contract_sum(inner);
  }
  int64_t point[CN_MAX_LOOPS] = {0};
  for (int64_t left = cn_i64s_product(extents); left > 0; left--) {
    run_point(self, point);
    for (size_t loop = extents.count; loop-- > 0 && ++point[loop] == extents.items[loop];) point[loop] = 0;
  }
  for (size_t i = 0; i < op->results.count; i++) cn_replace_uses(cn_result(op, i), finish_output(self, i));
  cn_op_erase(op);
}

static bool has_small_results(const cn_op *op) {
  for (size_t i = 0; i < op->results.count; i++)
    if (!cn_is_small_tensor(cn_result(op, i)->type)) return false;
  return true;
}

// The lanes that a kernel could fill. Elementwise arithmetic runs along all its loops at once.
static int64_t vector_width(const cn_linear_op *linear, int64_t cost) {
  if (cost && !linear->structured.sequential) return linear->points;
  int64_t longest = 1;
  for (size_t i = 0; i < linear->structured.extents.count; i++)
    longest = cn_max(longest, linear->structured.extents.items[i]);
  return longest;
}

// Whether the op reads many values that are already scalars, which a kernel would need stored first.
static bool reads_scalars(cn_arena *arena, const cn_op *op) {
  cn_value_list captures = {0};
  cn_collect_captures(arena, op, &captures);
  cn_values read = cn_values_join(arena, op->operands, CN_SPAN(cn_values, captures));
  size_t tensors = 0;
  for (size_t i = 0; i < read.count; i++) {
    if (!cn_defined_by(cn_reshape_source(read.items[i]), CN_TENSOR_FROM_ELEMENTS)) continue;
    tensors++;
    if (!cn_is_uniform_tensor(read.items[i])) return true;
  }
  return tensors > MAX_NARROW_WIDTH;
}

static bool pays_to_unroll(cn_arena *arena, int64_t *budget, const cn_linear_op *linear, bool is_in_loop) {
  // One point adds no code.
  if (linear->points == 1) return true;
  int64_t limit = is_in_loop ? MAX_WORK_IN_LOOP : MAX_WORK_OUTSIDE_LOOPS;
  if (linear->points > (has_small_results(linear->op) ? limit : CN_MAX_SCALARS)) return false;
  int64_t cost = unrolled_cost(cn_op_body(linear->op, 0));
  int64_t work = linear->points * cn_max(cost, 1);
  if (work > limit) return false;
  if (vector_width(linear, cost) > MAX_NARROW_WIDTH && !reads_scalars(arena, linear->op)) return false;
  return spend(budget, work);
}

bool cn_unroll_structured(cn_arena *arena, int64_t *budget, cn_op *op, bool is_in_loop) {
  // A sweep may write a few elements of a large tensor, which then stays in memory.
  if (op->id == CN_LINALG_GENERIC && !has_small_results(op)) return false;
  cn_linear_op linear;
  if (!cn_linear_op_read(arena, op, &linear) || !pays_to_unroll(arena, budget, &linear, is_in_loop))
    return false;
  unrolling state = {.arena = arena,
                     .builder = cn_builder_before(op),
                     .structured = linear.structured,
                     .positions = linear.positions,
                     .body = cn_op_body(op, 0),
                     .mapping = {.arena = arena}};
  state.inputs = cn_arena_allocate(arena, state.structured.inputs.count, sizeof *state.inputs);
  state.outputs = cn_arena_allocate(arena, op->results.count, sizeof *state.outputs);
  unroll_points(&state, op);
  return true;
}

// Copies of a body gain only if they then become scalars or fuse with each other.
static bool gains_from_unrolling(cn_arena *arena, const cn_op *loop) {
  CN_EACH_OP(op, cn_op_body(loop, 0)) {
    if (op->id == CN_SCF_WHILE || !cn_op_has_trait(op, CN_PURE | CN_RECURSIVE_EFFECTS)) return false;
    if (op->id == CN_SCF_FOR && !gains_from_unrolling(arena, op)) return false;
    if (!cn_is_structured(op)) continue;
    cn_structured structured = cn_structured_read(arena, op);
    if (cn_i64s_contains(structured.extents, CN_DYNAMIC)) return false;
    bool is_elementwise = !structured.is_sweep && !structured.sequential;
    if (!is_elementwise && cn_i64s_product(structured.extents) > CN_MAX_SCALARS) return false;
  }
  return true;
}

static bool carries_tensor(const cn_op *loop) {
  for (size_t i = 0; i < loop->results.count; i++)
    if (cn_result(loop, i)->type->kind == CN_TYPE_TENSOR) return true;
  return false;
}

bool cn_unroll_for(cn_arena *arena, int64_t *budget, cn_op *loop) {
  int64_t trips = cn_constant_trip_count(loop);
  if (trips < 0 || trips > MAX_UNROLLED_TRIPS) return false;
  if (trips > 1) {
    int64_t work = trips * cn_body_cost(cn_op_body(loop, 0));
    if (!carries_tensor(loop) || work > MAX_UNROLLED_LOOP_WORK || !gains_from_unrolling(arena, loop) ||
        !spend(budget, work))
      return false;
  }
  cn_builder builder = cn_builder_before(loop);
  cn_mapping mapping = {.arena = arena};
  cn_value *lower = cn_scf_for_lower_bound(loop);
  int64_t step = cn_constant_attr(cn_scf_for_step(loop))->integer;
  cn_values carried = cn_scf_for_init_args(loop);
  for (int64_t trip = 0; trip < trips; trip++) {
    cn_value *counter =
        cn_build_integer(&builder, lower->type, cn_constant_attr(lower)->integer + trip * step);
    cn_values arguments = cn_values_join(arena, CN_VALUES(counter), carried);
    carried = cn_clone_body(&builder, cn_op_body(loop, 0), arguments, &mapping);
  }
  cn_op_replace(loop, carried);
  return true;
}

bool cn_inline_constant_if(cn_op *branch) {
  int64_t condition;
  if (!cn_constant_integer(cn_scf_if_condition(branch), &condition)) return false;
  cn_block *taken = cn_op_body(branch, condition ? 0 : 1);
  if (taken) {
    while (taken->first != taken->last) cn_op_insert(taken->first, branch->block, branch);
  }
  cn_op_replace(branch, taken ? taken->last->operands : CN_NO_VALUES);
  return true;
}
