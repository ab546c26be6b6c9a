// The walk over a function's ops, and what its parts share.
#ifndef CN_SELECT_H
#define CN_SELECT_H
#include "dialect/rt/types.h"
#include "target/machine/selector.h"

// Fills selector->function from a func.func. A task's first argument is a cn_function's `task`.
cairn_status *cn_select_function(cn_selector *selector, cn_op *function, bool is_task);

// select.c
// Memrefs and the runtime's handles are words. A type that the back end does not take has no lanes.
cn_shape cn_shape_of(cn_type type);
cairn_status *cn_check_shapes(const cn_selector *selector, const cn_op *op, cn_values values);
// Selects all ops of the block but its terminator.
cairn_status *cn_select_block(cn_selector *selector, const cn_block *block);

// Every value of the IR keeps its virtual register in `number`.
static inline cn_virtual cn_virtual_operand(const cn_op *op, size_t position) {
  return cn_operand(op, position)->number;
}
static inline cn_shape cn_operand_shape(const cn_op *op, size_t position) {
  return cn_shape_of(cn_operand(op, position)->type);
}
static inline void cn_bind(cn_selector *selector, cn_value *value, cn_virtual number) {
  value->number = number;
  if (!cn_has_one_use(value)) cn_info(selector->function, number)->is_shared = true;
}

// The select_*.c files. Each is handed only its own ops.
cairn_status *cn_select_elementwise(cn_selector *selector, cn_op *op);
cairn_status *cn_select_vector_op(cn_selector *selector, cn_op *op);
cairn_status *cn_select_access(cn_selector *selector, cn_op *op);
cairn_status *cn_select_view(cn_selector *selector, cn_op *op);
cairn_status *cn_select_control(cn_selector *selector, cn_op *op);
cairn_status *cn_select_runtime_op(cn_selector *selector, cn_op *op);
cairn_status *cn_select_body(cn_selector *selector, const cn_region *body);
void cn_select_return(cn_selector *selector, const cn_op *op);
cn_virtual cn_library_function(cn_selector *selector, cairn_text name);
// Loads word `position` of the table that lies `field` bytes into the execution context.
cn_virtual cn_table_entry_at(cn_selector *selector, size_t field, size_t position);

// Addresses that are hoisted inside a scope are computed where it was entered.
void cn_enter_loop(cn_selector *selector, cn_loop_scope *scope);
void cn_leave_loop(cn_selector *selector);
#endif
