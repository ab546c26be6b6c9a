// A last axis of a few elements, such as x, y and z, makes every vector a shuffle. Tensors that only generics
// touch get that axis second to last instead.
//
// An op whose operands all run along the axis in step is one flat loop as it is. It ties them together: all
// of them turn, or none.
#include "dialect/linalg/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/tensor/build.h"
#include "dialect/tensor/ops.h"
#include "transform/fuse/plan.h"

enum { LONGEST_SHORT_AXIS = 7, SHORTEST_LONG_AXIS = 16, LEAST_ELEMENTS = 2048, MOST_TERMS = 16 };

static bool has_short_axis(cn_type type) {
  cn_i64s shape = type->shape;
  return type->kind == CN_TYPE_TENSOR && shape.count >= 2 && cn_type_is_static(type) &&
         shape.items[shape.count - 1] > 1 && shape.items[shape.count - 1] <= LONGEST_SHORT_AXIS &&
         shape.items[shape.count - 2] >= SHORTEST_LONG_AXIS && cn_element_count(type) >= LEAST_ELEMENTS;
}

static cn_value *output_of(const cn_value *result) {
  return cn_operand(result->op, result->op->operands.count - result->op->results.count + result->index);
}

// A long product is left to choose its own vectors.
static bool can_turn(const cn_linear_op *producer, const cn_value *result) {
  const cn_op *start = output_of(result)->op;
  if (!has_short_axis(result->type) || !start ||
      (start->id != CN_TENSOR_EMPTY && start->id != CN_LINALG_FILL) ||
      producer->points / cn_element_count(result->type) > MOST_TERMS)
    return false;
  CN_EACH_USE(use, result) {
    const cn_op *user = use->user;
    if (user->id != CN_LINALG_GENERIC || cn_use_position(use) >= user->operands.count - user->results.count)
      return false;
  }
  return true;
}

static bool is_flat(const cn_linear_op *linear) {
  cn_position written = cn_output_position(linear, 0);
  if (linear->structured.sequential || !has_short_axis(cn_result(linear->op, 0)->type)) return false;
  for (size_t input = 0; input < linear->structured.inputs.count; input++) {
    cn_position read = linear->positions[input];
    if (cn_position_count(read) > 1 &&
        memcmp(read.strides, written.strides, read.extents.count * sizeof *read.strides) != 0)
      return false;
  }
  return true;
}

typedef struct turner {
  cn_arena *arena;
  cn_map turns, flat_ops; // Both map a key to itself, or to null once it is struck off.
  cn_value_list stuck;    // Struck off, but their neighbours have yet to hear.
} turner;

static cn_value *input_or_result(const cn_op *op, size_t operand) {
  size_t input_count = op->operands.count - op->results.count;
  return operand < input_count ? cn_operand(op, operand) : cn_result(op, operand - input_count);
}

static void hold_operands(turner *self, cn_op *op) {
  if (!cn_map_get(&self->flat_ops, op)) return;
  cn_map_put(self->arena, &self->flat_ops, op, NULL);
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_value *value = input_or_result(op, i);
    if (!cn_map_get(&self->turns, value)) continue;
    cn_map_put(self->arena, &self->turns, value, NULL);
    CN_PUSH(self->arena, &self->stuck, value);
  }
}

static bool is_held(const turner *self, const cn_op *op) {
  for (size_t i = 0; i < op->operands.count; i++) {
    const cn_value *value = input_or_result(op, i);
    if (cn_type_is_shaped(value->type) && cn_element_count(value->type) >= LEAST_ELEMENTS &&
        !cn_map_get(&self->turns, value))
      return true;
  }
  return false;
}

static void turn(cn_arena *arena, cn_value *result) {
  size_t rank = result->type->shape.count;
  cn_i64s order =
      cn_i64s_join(arena, cn_i64s_sequence(arena, rank - 2), CN_I64S((int64_t)rank - 1, (int64_t)rank - 2));
  cn_permute_result(arena, result, order);
}

void cn_turn_short_axes(cn_arena *arena, const cn_op *root) {
  turner self = {.arena = arena};
  cn_op_list ops = {0};
  cn_value_list candidates = {0};
  cn_collect_structured(arena, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    cn_linear_op linear;
    if (op->id != CN_LINALG_GENERIC || !op->results.count || !has_short_axis(cn_result(op, 0)->type) ||
        !cn_linear_op_read(arena, op, &linear))
      continue;
    if (is_flat(&linear)) cn_map_put(arena, &self.flat_ops, op, op);
    for (size_t j = 0; j < op->results.count; j++) {
      if (!can_turn(&linear, cn_result(op, j))) continue;
      cn_map_put(arena, &self.turns, cn_result(op, j), cn_result(op, j));
      CN_PUSH(arena, &candidates, cn_result(op, j));
    }
  }
  for (size_t i = 0; i < ops.count; i++)
    if (cn_map_get(&self.flat_ops, ops.items[i]) && is_held(&self, ops.items[i]))
      hold_operands(&self, ops.items[i]);
  while (self.stuck.count) {
    cn_value *value = self.stuck.items[--self.stuck.count];
    hold_operands(&self, value->op);
    CN_EACH_USE(use, value) hold_operands(&self, use->user);
  }
  for (size_t i = 0; i < candidates.count; i++)
    if (cn_map_get(&self.turns, candidates.items[i])) turn(arena, candidates.items[i]);
}
