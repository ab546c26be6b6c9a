// Moving work that is the same at every turn out of scf.for and scf.while.
//
// Not all that is invariant should move. A broadcast or a conversion costs nothing once it has fused into its
// consumer, and a tensor that the loop writes to would have to be copied at each turn. Such ops move only for
// the sake of a costly op that reads them.
#include "dialect/arith/ops.h"
#include "dialect/linalg/ops.h"
#include "dialect/math/ops.h"
#include "dialect/scf/build.h"
#include "dialect/tensor/build.h"
#include "transform/detensorize/detensorize.h"

typedef struct hoister {
  cn_arena *arena;
  cn_op *loop;
  cn_block *block;
  bool is_sure_to_run;
  cn_map invariant, wanted; // Sets of ops of the block.
} hoister;

// The op and all inside it.
static cn_op_list nest_of(cn_arena *arena, cn_op *op) {
  cn_op_list ops = {0};
  if (op->region_count) cn_collect_ops(arena, op, &ops);
  CN_PUSH(arena, &ops, op);
  return ops;
}

// Whether the op is harmless even where the program would not have run it.
static bool cannot_fault(const cn_op *op) {
  switch (op->id) {
  case CN_TENSOR_EXTRACT:
    return cn_constant_position(cn_operand(op, 0)->type, cn_tensor_extract_indices(op)) >= 0;
  case CN_TENSOR_INSERT:
  case CN_ARITH_DIVSI:
  case CN_ARITH_DIVUI:
  case CN_ARITH_CEILDIVSI:
  case CN_ARITH_CEILDIVUI:
  case CN_ARITH_FLOORDIVSI:
  case CN_ARITH_REMSI:
  case CN_ARITH_REMUI: return false;
  default: return cn_op_has_trait(op, CN_PURE) || op->id == CN_LINALG_GENERIC || op->id == CN_LINALG_FILL;
  }
}

static bool is_invariant_value(const hoister *self, const cn_value *value, const cn_op *user) {
  if (value->type->kind == CN_TYPE_MEMREF) return false;
  if (cn_value_block(value) == self->block) return value->op && cn_map_get(&self->invariant, value->op);
  return cn_value_is_inside(value, user) || !cn_value_is_inside(value, self->loop);
}

static bool is_invariant(const hoister *self, cn_op *op) {
  if (!op->results.count) return false;
  for (size_t i = 0; i < op->operands.count; i++)
    if (!is_invariant_value(self, cn_operand(op, i), op)) return false;
  cn_op_list nest = nest_of(self->arena, op);
  for (size_t i = 0; i < nest.count; i++) {
    const cn_op *inner = nest.items[i];
    if (!cn_op_has_trait(inner, CN_PURE | CN_RECURSIVE_EFFECTS)) return false;
    if (!self->is_sure_to_run && !cannot_fault(inner)) return false;
    for (size_t j = 0; j < inner->operands.count; j++)
      if (!is_invariant_value(self, cn_operand(inner, j), op)) return false;
  }
  return true;
}

// Whether a generic calls a math function no more often than it has elements to read.
static bool maps_costly_function(const cn_op *op) {
  bool has_function = false;
  CN_EACH_OP(inner, cn_op_body(op, 0)) has_function |= inner->def->dialect == &cn_math_dialect;
  cn_values inputs = cn_linalg_generic_inputs(op);
  for (size_t i = 0; has_function && i < inputs.count; i++)
    if (cn_i64s_equal(inputs.items[i]->type->shape, cn_result(op, 0)->type->shape)) return true;
  return false;
}

static bool is_costly(cn_arena *arena, const cn_op *op) {
  if (op->id == CN_LINALG_GENERIC)
    return cn_structured_read(arena, op).sequential || maps_costly_function(op);
  if (op->id == CN_TENSOR_FROM_ELEMENTS || op->region_count) return true;
  return cn_result(op, 0)->type->kind != CN_TYPE_TENSOR && !cn_op_has_trait(op, CN_CONSTANT);
}

static bool is_only_read(const cn_use *use) {
  const cn_op *user = use->user;
  if (cn_is_structured(user)) return cn_use_position(use) < cn_linalg_generic_inputs(user).count;
  return user->id == CN_TENSOR_EXTRACT;
}

static bool may_be_written(cn_arena *arena, const cn_op *op) {
  cn_value_list views = {0};
  for (size_t i = 0; i < op->results.count; i++)
    if (cn_result(op, i)->type->kind == CN_TYPE_TENSOR) CN_PUSH(arena, &views, cn_result(op, i));
  for (size_t i = 0; i < views.count; i++) {
    CN_EACH_USE(use, views.items[i]) {
      if (cn_is_reshape(use->user))
        CN_PUSH(arena, &views, cn_result(use->user, 0));
      else if (!is_only_read(use))
        return true;
    }
  }
  return false;
}

static bool has_wanted_user(const hoister *self, const cn_op *op) {
  for (size_t i = 0; i < op->results.count; i++) {
    CN_EACH_USE(use, cn_result(op, i)) {
      if (cn_map_get(&self->wanted, cn_op_ancestor_in(use->user, self->block))) return true;
    }
  }
  return false;
}

static void hoist_from(cn_arena *arena, cn_op *loop, cn_block *block, bool is_sure_to_run) {
  hoister self = {.arena = arena, .loop = loop, .block = block, .is_sure_to_run = is_sure_to_run};
  cn_op_list invariants = {0};
  CN_EACH_OP(op, block) {
    // An op with effects may be the assertion that guards those after it.
    if (!cn_op_is_removable(op)) self.is_sure_to_run = false;
    if (!is_invariant(&self, op)) continue;
    cn_map_put(arena, &self.invariant, op, op);
    CN_PUSH(arena, &invariants, op);
  }
  for (size_t i = invariants.count; i-- > 0;) {
    cn_op *op = invariants.items[i];
    if (has_wanted_user(&self, op) || (is_costly(arena, op) && !may_be_written(arena, op)))
      cn_map_put(arena, &self.wanted, op, op);
  }
  for (size_t i = 0; i < invariants.count; i++)
    if (cn_map_get(&self.wanted, invariants.items[i])) cn_op_insert(invariants.items[i], loop->block, loop);
}

void cn_hoist_invariants(cn_arena *arena, cn_op *loop) {
  bool is_while = loop->id == CN_SCF_WHILE;
  hoist_from(arena, loop, cn_op_body(loop, 0), is_while || cn_constant_trip_count(loop) > 0);
  if (is_while) hoist_from(arena, loop, cn_op_body(loop, 1), false);
}
