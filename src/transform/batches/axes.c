// Joins the dimensions that each op in a loop must have cut alike, by the rules that partition for devices.
#include "analysis/equivalence.h"
#include "dialect/scf/build.h"
#include "dialect/stablehlo/ops.h"
#include "transform/batches/batches.h"
#include "transform/sdy/factors.h"

cn_axis *cn_axis_root(cn_axis *axis) {
  for (; axis->parent; axis = axis->parent)
    if (axis->parent->parent) axis->parent = axis->parent->parent;
  return axis;
}

static void restrict_parts(cn_axis *axis, int64_t divisor) {
  axis = cn_axis_root(axis);
  axis->divisor = cn_gcd(axis->divisor, divisor);
}

static void join(cn_axis *a, cn_axis *b) {
  a = cn_axis_root(a);
  b = cn_axis_root(b);
  if (a == b) return;
  restrict_parts(a, b->divisor);
  b->parent = a;
}

// Each use of a value from outside can be given a slice of its own, so it has its own axes.
static const void *key_of_operand(const cn_loop_axes *self, const cn_op *op, size_t position) {
  const cn_value *value = cn_operand(op, position);
  return cn_value_is_inside(value, self->loop) ? (const void *)value : &op->uses[position];
}

static cn_axis *make_axes(cn_loop_axes *self, const void *key, cn_type type) {
  cn_axis *axes = cn_map_get(&self->axes, key);
  if (axes || !type->shape.count) return axes;
  axes = CN_NEW(self->arena, cn_axis, type->shape.count);
  for (size_t i = 0; i < type->shape.count; i++) axes[i].divisor = type->shape.items[i];
  cn_map_put(self->arena, &self->axes, key, axes);
  return axes;
}

static cn_axis *value_axes(cn_loop_axes *self, const cn_value *value) {
  return make_axes(self, value, value->type);
}

static cn_axis *operand_axes(cn_loop_axes *self, const cn_op *op, size_t position) {
  return make_axes(self, key_of_operand(self, op, position), cn_operand(op, position)->type);
}

static void keep_whole(cn_axis *axes, cn_type type) {
  for (size_t i = 0; i < type->shape.count; i++) restrict_parts(&axes[i], 1);
}

// The last operands of `op` become `values`.
static void pass_on(cn_loop_axes *self, const cn_op *op, cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    cn_axis *from = operand_axes(self, op, op->operands.count - values.count + i);
    cn_axis *to = value_axes(self, values.items[i]);
    for (size_t j = 0; j < values.items[i]->type->shape.count; j++) join(&from[j], &to[j]);
  }
}

static bool try_control_flow(cn_loop_axes *self, const cn_op *op) {
  const cn_op *parent = cn_op_parent(op);
  switch (op->id) {
  case CN_SCF_FOR:
    pass_on(self, op, cn_for_carried(op));
    pass_on(self, op, op->results);
    return true;
  case CN_SCF_WHILE: pass_on(self, op, cn_op_body(op, 0)->arguments); return true;
  case CN_SCF_CONDITION:
    pass_on(self, op, cn_op_body(parent, 1)->arguments);
    pass_on(self, op, parent->results);
    return true;
  case CN_SCF_YIELD:
    pass_on(self, op, parent->id == CN_SCF_WHILE ? cn_op_body(parent, 0)->arguments : parent->results);
    return true;
  default: return op->id == CN_SCF_IF || op->id == CN_SCF_INDEX_SWITCH;
  }
}

static void join_by_factors(cn_loop_axes *self, const cn_op *op) {
  cn_factors factors = cn_factors_of(self->arena, op);
  cn_axis *shared = CN_NEW(self->arena, cn_axis, factors.result_rank);
  for (size_t i = 0; i < factors.result_rank; i++)
    shared[i].divisor = (int64_t)i == factors.indexed ? 1 : factors.sizes[i];
  for (size_t i = 0; i < op->results.count; i++) {
    cn_axis *axes = value_axes(self, cn_result(op, i));
    if (!factors.result_rank) keep_whole(axes, cn_result(op, i)->type);
    for (size_t j = 0; j < factors.result_rank; j++) join(&axes[j], &shared[j]);
  }
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_axis *axes = operand_axes(self, op, i);
    for (size_t j = 0; j < cn_operand(op, i)->type->shape.count; j++) {
      if (factors.result_rank && (uint64_t)factors.of_operands[i][j] < factors.result_rank)
        join(&axes[j], &shared[factors.of_operands[i][j]]);
      else
        restrict_parts(&axes[j], 1);
    }
  }
}

static bool are_static(cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    cn_type type = values.items[i]->type;
    if (cn_type_is_shaped(type) && (type->kind != CN_TYPE_TENSOR || !cn_type_is_static(type))) return false;
  }
  return true;
}

static bool captures_only_scalars(cn_arena *arena, const cn_op *op) {
  cn_value_list captures = {0};
  cn_collect_captures(arena, op, &captures);
  for (size_t i = 0; i < captures.count; i++)
    if (captures.items[i]->type->shape.count) return false;
  return true;
}

// An op without operands can be cut anywhere, if need be by making it ahead of the loop.
static bool visit(cn_loop_axes *self, cn_op *op, const cn_op *test) {
  if (!are_static(op->operands) || !are_static(op->results)) return false;
  CN_PUSH(self->arena, &self->ops, op);
  if (!try_control_flow(self, op)) {
    if (op->operands.count && op != test) join_by_factors(self, op);
    return cn_op_has_trait(op, CN_PURE) || (op->region_count && cn_op_is_removable(op))
               ? captures_only_scalars(self->arena, op)
               : false;
  }
  test = cn_test_of_masked_loop(self->arena, op);
  for (size_t i = 0; i < op->region_count; i++)
    CN_EACH_BLOCK(block, &op->regions[i]) {
      CN_EACH_OP(inner, block)
        if (!visit(self, inner, test)) return false;
    }
  return true;
}

// Cutting a tensor along two dimensions at once would leave only its diagonal blocks.
static void forbid_repeats(cn_axis *axes, cn_type type) {
  for (size_t i = 0; axes && i < type->shape.count; i++)
    for (size_t j = 0; j < i; j++)
      if (cn_axis_root(&axes[i]) == cn_axis_root(&axes[j])) restrict_parts(&axes[i], 1);
}

bool cn_find_loop_axes(cn_arena *arena, cn_op *loop, cn_loop_axes *out_axes) {
  *out_axes = (cn_loop_axes){arena, loop};
  if (!visit(out_axes, loop, NULL)) return false;
  for (size_t i = 0; i < out_axes->ops.count; i++) {
    const cn_op *op = out_axes->ops.items[i];
    for (size_t j = 0; j < op->results.count; j++)
      forbid_repeats(cn_axes_of(out_axes, cn_result(op, j)), cn_result(op, j)->type);
    for (size_t j = 0; j < op->operands.count; j++)
      forbid_repeats(operand_axes(out_axes, op, j), cn_operand(op, j)->type);
  }
  return true;
}

cn_axis *cn_axes_of(const cn_loop_axes *axes, const cn_value *value) {
  return cn_map_get(&axes->axes, value);
}

static int64_t find_batch(cn_axis *axes, cn_type type, const cn_axis *batch) {
  for (size_t i = 0; axes && i < type->shape.count; i++)
    if (cn_axis_root(&axes[i]) == batch) return (int64_t)i;
  return -1;
}

int64_t cn_batch_dimension(const cn_loop_axes *axes, const cn_axis *batch, const cn_value *value) {
  return find_batch(cn_axes_of(axes, value), value->type, batch);
}

int64_t cn_operand_batch_dimension(const cn_loop_axes *axes, const cn_axis *batch, const cn_op *op,
                                   size_t position) {
  return find_batch(cn_map_get(&axes->axes, key_of_operand(axes, op, position)),
                    cn_operand(op, position)->type, batch);
}
