// The rules and the irregular syntax of rt.
#include "dialect/checks.h"
#include "dialect/rt/types.h"
#include "ir/text/parser.h"

cairn_status *cn_rt_verify_memory(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type type = cn_result(op, 0)->type;
  if (type->shape.count == 1 && type->element == type->context->i8 && !type->layout) return NULL;
  return cn_op_error(op, "must give a plain memref of i8 with one dimension");
}

static cairn_status *check_position(const cn_op *op, int64_t position) {
  return position < 0 ? cn_op_error(op, "index may not be negative") : NULL;
}

cairn_status *cn_rt_verify_output(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return check_position(op, cn_rt_output_index(op));
}

cairn_status *cn_rt_verify_parallel(const cn_symbol_table *symbols, const cn_op *op) {
  // The count stands where the body takes its task, and has the same type.
  return cn_check_call(symbols, op, cn_rt_parallel_body(op));
}

cairn_status *cn_rt_verify_library_call(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return op->operands.count ? NULL : cn_op_error(op, "needs an operand");
}

cairn_status *cn_rt_verify_multiply_pairs(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return cn_element_type(cn_result(op, 0)->type)->width == 32 ? NULL : cn_op_error(op, "works only on i32");
}

static cairn_status *check_handle(const cn_op *op, const cn_value *value, cn_type type) {
  if (value->type == type) return NULL;
  return cn_op_error(op, "has %s where it needs %s", cn_type_text(value->type), cn_type_text(type));
}

cairn_status *cn_rt_verify_context(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return check_handle(op, cn_operand(op, 0), cn_rt_context_type(cn_op_context(op)));
}

cairn_status *cn_rt_verify_set_output(cn_arena *arena, const cn_op *op) {
  CN_TRY(cn_rt_verify_context(arena, op));
  return check_position(op, cn_rt_set_output_index(op));
}

cairn_status *cn_rt_verify_custom_call(cn_arena *arena, const cn_op *op) {
  CN_TRY(cn_rt_verify_context(arena, op));
  return check_handle(op, cn_rt_custom_call_status(op), cn_rt_status_type(cn_op_context(op)));
}

cairn_status *cn_rt_verify_is_ok(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return check_handle(op, cn_rt_is_ok_status(op), cn_rt_status_type(cn_op_context(op)));
}

#define CUSTOM_CALL_FORMAT                                                                                   \
  "(`direct` $direct^)? $ctx `[` $callee `]` `(` $operands `)` attr-dict `:` functional-type($operands, "    \
  "$results)"

void cn_rt_parse_custom_call(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, CUSTOM_CALL_FORMAT);
  cn_parsed_add_types(op, "status", CN_TYPES(cn_rt_status_type(cn_parser_context(parser))));
}

void cn_rt_print_custom_call(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, CUSTOM_CALL_FORMAT);
}
