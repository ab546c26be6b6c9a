// The rules and the irregular syntax of bufferization.
#include "dialect/bufferization/ops.h"
#include "dialect/checks.h"
#include "ir/text/parser.h"

cairn_status *cn_bufferization_verify_alloc_tensor(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_value *copy = cn_bufferization_alloc_tensor_copy(op);
  cn_values sizes = cn_bufferization_alloc_tensor_dynamic_sizes(op);
  if (!copy) return cn_check_dynamic(op, "sizes", cn_result(op, 0)->type->shape, sizes);
  if (sizes.count) return cn_op_error(op, "takes no sizes when it copies a tensor");
  return cn_check_types(op, "result", op->results, "copied tensor", CN_TYPES(copy->type));
}

cairn_status *cn_bufferization_verify_materialize(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type dest = cn_operand(op, 1)->type;
  bool is_writable = cn_bufferization_materialize_in_destination_writable(op);
  CN_TRY(cn_check_element(op, dest, cn_operand(op, 0)->type->element));
  if (!cn_shapes_compatible(dest, cn_operand(op, 0)->type))
    return cn_op_error(op, "needs a source and a destination of one shape");
  if (dest->kind == CN_TYPE_MEMREF)
    return is_writable && !op->results.count
               ? NULL
               : cn_op_error(op, "into a memref needs `writable` and has no result");
  if (is_writable || cn_bufferization_materialize_in_destination_restrict(op))
    return cn_op_error(op, "takes `restrict` and `writable` only for a memref");
  return cn_check_types(op, "result", op->results, "destination", CN_TYPES(dest));
}

cairn_status *cn_bufferization_verify_same_shape(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type from = cn_operand(op, 0)->type, to = cn_result(op, 0)->type;
  if (from->unranked == to->unranked && cn_i64s_equal(from->shape, to->shape)) return NULL;
  return cn_op_error(op, "needs one shape, but has %s and %s", cn_type_text(from), cn_type_text(to));
}

cairn_status *cn_bufferization_verify_dealloc(cn_arena *arena, const cn_op *op) {
  (void)arena;
  if (cn_bufferization_dealloc_memrefs(op).count != cn_bufferization_dealloc_conditions(op).count)
    return cn_op_error(op, "needs one condition for each memref to free");
  if (cn_bufferization_dealloc_retained(op).count != op->results.count)
    return cn_op_error(op, "needs one result for each retained memref");
  return NULL;
}

#define DEALLOC_FORMAT                                                                                       \
  "(` ` `(` $memrefs^ `:` type($memrefs) `)` `if` ` ` `(` $conditions `)`)? "                                \
  "(`retain` ` ` `(` $retained^ `:` type($retained) `)`)? attr-dict"

void cn_bufferization_parse_dealloc(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, DEALLOC_FORMAT);
  size_t count = cn_parsed_operands(op, "retained").count;
  cn_type *types = CN_NEW(cn_parser_arena(parser), cn_type, count);
  for (size_t i = 0; i < count; i++) types[i] = cn_parser_context(parser)->i1;
  cn_parsed_set_result_types(op, (cn_types){types, count});
}

void cn_bufferization_print_dealloc(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, DEALLOC_FORMAT);
}
