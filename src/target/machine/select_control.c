// Turns structured control flow and branches into labels and jumps.
#include "dialect/cf/ops.h"
#include "dialect/func/ops.h"
#include "dialect/scf/ops.h"
#include "ir/dominance.h"
#include "target/machine/select.h"

// A label whose parameters are `values`.
static uint32_t label_for(cn_selector *selector, cn_values values) {
  uint32_t label = cn_new_label(selector);
  for (size_t i = 0; i < values.count; i++)
    values.items[i]->number = cn_add_parameter(selector, label, cn_shape_of(values.items[i]->type));
  return label;
}

// The arguments of a jump: `first`, unless it is zero, and then `values`.
static cn_virtual *arguments_of(cn_selector *selector, cn_virtual first, cn_values values) {
  cn_virtual *arguments = CN_NEW(selector->function->arena, cn_virtual, values.count + 1);
  arguments[0] = first;
  for (size_t i = 0; i < values.count; i++) {
    cn_shape shape = cn_shape_of(values.items[i]->type);
    cn_virtual value = values.items[i]->number;
    arguments[i + (first != 0)] = cn_is_mask(shape) ? cn_mask_for(selector, shape, value) : value;
  }
  return arguments;
}

static cn_values operands_from(const cn_op *op, size_t first) {
  return cn_values_slice(op->operands, first, op->operands.count - first);
}

static void jump_to_next(cn_selector *selector, uint32_t label, cn_virtual *arguments) {
  cn_jump(selector, label, arguments);
  cn_place_label(selector, label);
}

// Selects a block that ends in scf.yield, and passes what it yields to `label`.
static cairn_status *select_yielding(cn_selector *selector, const cn_block *block, uint32_t label) {
  CN_TRY(cn_select_block(selector, block));
  cn_jump(selector, label, arguments_of(selector, 0, block->last->operands));
  return NULL;
}

static bool runs_at_least_once(const cn_op *op) {
  int64_t lower, upper;
  return cn_constant_integer(cn_operand(op, 0), &lower) && cn_constant_integer(cn_operand(op, 1), &upper) &&
         lower < upper;
}

// The loop is tested at its bottom, after one test that may skip it.
static cairn_status *select_for(cn_selector *selector, cn_op *op) {
  if (cn_scf_for_unsigned_cmp(op)) return cn_op_unsupported(op, "cannot compare its bounds as unsigned");
  cn_block *body = cn_op_body(op, 0);
  cn_shape counter = cn_operand_shape(op, 0);
  cn_virtual lower = cn_virtual_operand(op, 0), upper = cn_virtual_operand(op, 1);
  uint32_t exit = label_for(selector, op->results);
  if (!runs_at_least_once(op))
    cn_branch(selector, cn_compare(selector, CN_ARITH_CMPI_PREDICATE_SLT, counter, lower, upper), false, exit,
              arguments_of(selector, 0, operands_from(op, 3)));
  cn_loop_scope scope;
  cn_enter_loop(selector, &scope);
  uint32_t header = label_for(selector, body->arguments);
  jump_to_next(selector, header, arguments_of(selector, lower, operands_from(op, 3)));
  cairn_status *status = cn_select_block(selector, body);
  if (!status) {
    cn_virtual next =
        cn_compute(selector, CN_ARITH_ADDI, counter, cn_argument(body, 0)->number, cn_virtual_operand(op, 2));
    cn_virtual *carried = arguments_of(selector, next, body->last->operands);
    cn_branch(selector, cn_compare(selector, CN_ARITH_CMPI_PREDICATE_SLT, counter, next, upper), true, header,
              carried);
    jump_to_next(selector, exit,
                 cn_arena_copy(selector->function->arena, carried + 1, op->results.count, sizeof next));
  }
  cn_leave_loop(selector);
  return status;
}

static cairn_status *select_while_regions(cn_selector *selector, const cn_op *op, uint32_t exit) {
  cn_block *before = cn_op_body(op, 0), *after = cn_op_body(op, 1);
  uint32_t header = label_for(selector, before->arguments);
  jump_to_next(selector, header, arguments_of(selector, 0, op->operands));
  CN_TRY(cn_select_block(selector, before));
  cn_values passed = operands_from(before->last, 1);
  cn_branch(selector, cn_virtual_operand(before->last, 0), false, exit, arguments_of(selector, 0, passed));
  for (size_t i = 0; i < passed.count; i++) cn_argument(after, i)->number = passed.items[i]->number;
  return select_yielding(selector, after, header);
}

static cairn_status *select_while(cn_selector *selector, cn_op *op) {
  uint32_t exit = label_for(selector, op->results);
  cn_loop_scope scope;
  cn_enter_loop(selector, &scope);
  cairn_status *status = select_while_regions(selector, op, exit);
  cn_leave_loop(selector);
  cn_place_label(selector, exit);
  return status;
}

// Runs `block` and goes to `join` if the condition holds, and otherwise goes on.
static cairn_status *select_case(cn_selector *selector, cn_virtual condition, const cn_block *block,
                                 uint32_t join) {
  uint32_t otherwise = cn_new_label(selector);
  cn_branch(selector, condition, false, otherwise, NULL);
  CN_TRY(select_yielding(selector, block, join));
  cn_place_label(selector, otherwise);
  return NULL;
}

static bool has_returned(const cn_selector *selector) {
  return selector->function->instructions.items[selector->function->instructions.count - 1].opcode ==
         CN_RETURN;
}

static cairn_status *select_if(cn_selector *selector, cn_op *op) {
  uint32_t join = label_for(selector, op->results);
  const cn_block *last = cn_op_body(op, 1);
  if (last && (op->results.count || last->first != last->last)) {
    CN_TRY(select_case(selector, cn_virtual_operand(op, 0), cn_op_body(op, 0), join));
    CN_TRY(select_yielding(selector, last, join));
  } else {
    cn_branch(selector, cn_virtual_operand(op, 0), false, join, NULL);
    CN_TRY(cn_select_block(selector, cn_op_body(op, 0)));
    // A path that has left the function should have no say in what the registers hold afterwards.
    if (!has_returned(selector)) cn_jump(selector, join, NULL);
  }
  cn_place_label(selector, join);
  return NULL;
}

static cairn_status *select_switch(cn_selector *selector, cn_op *op) {
  uint32_t join = label_for(selector, op->results);
  cn_i64s cases = cn_scf_index_switch_cases(op);
  for (size_t i = 0; i < cases.count; i++) {
    cn_virtual matches = cn_compare(selector, CN_ARITH_CMPI_PREDICATE_EQ, CN_WORD, cn_virtual_operand(op, 0),
                                    cn_literal(selector, CN_WORD, (uint64_t)cases.items[i]));
    CN_TRY(select_case(selector, matches, cn_op_body(op, i + 1), join));
  }
  CN_TRY(select_yielding(selector, cn_op_body(op, 0), join));
  cn_place_label(selector, join);
  return NULL;
}

cairn_status *cn_select_control(cn_selector *selector, cn_op *op) {
  switch (op->id) {
  case CN_SCF_FOR: return select_for(selector, op);
  case CN_SCF_WHILE: return select_while(selector, op);
  case CN_SCF_IF: return select_if(selector, op);
  default: return select_switch(selector, op);
  }
}

static uint32_t label_of(const cn_selector *selector, const cn_block *block) {
  return *(const uint32_t *)cn_map_get(&selector->block_labels, block);
}

static cairn_status *select_terminator(cn_selector *selector, const cn_op *op) {
  switch (op->id) {
  case CN_FUNC_RETURN: cn_select_return(selector, op); return NULL;
  case CN_CF_BR:
    cn_jump(selector, label_of(selector, op->successors[0]), arguments_of(selector, 0, op->operands));
    return NULL;
  case CN_CF_COND_BR:
    cn_branch(selector, cn_virtual_operand(op, 0), false, label_of(selector, op->successors[1]),
              arguments_of(selector, 0, cn_cf_cond_br_false_dest_operands(op)));
    cn_jump(selector, label_of(selector, op->successors[0]),
            arguments_of(selector, 0, cn_cf_cond_br_true_dest_operands(op)));
    return NULL;
  default: return cn_op_unsupported(op, "is not supported in machine code");
  }
}

cairn_status *cn_select_body(cn_selector *selector, const cn_region *body) {
  cn_arena *arena = selector->function->arena;
  cn_block_list order = cn_reverse_postorder(arena, body);
  selector->block_labels = (cn_map){0};
  for (size_t i = 1; i < order.count; i++) {
    const cn_block *block = order.items[i];
    CN_TRY(cn_check_shapes(selector, block->first, block->arguments));
    uint32_t label = label_for(selector, block->arguments);
    cn_map_put(arena, &selector->block_labels, block, cn_arena_copy(arena, &label, 1, sizeof label));
  }
  for (size_t i = 0; i < order.count; i++) {
    const cn_block *block = order.items[i];
    if (block != body->first) cn_place_label(selector, label_of(selector, block));
    CN_TRY(cn_select_block(selector, block));
    CN_TRY(select_terminator(selector, block->last));
  }
  return NULL;
}
