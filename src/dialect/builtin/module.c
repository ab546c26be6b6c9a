// The syntax and rules of builtin.module.
#include "dialect/builtin/ops.h"
#include "dialect/checks.h"
#include "ir/text/parser.h"

#define MODULE_HEAD "($sym_name^)? attr-dict-with-keyword"

void cn_builtin_parse_module(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, MODULE_HEAD);
  cn_region *body = cn_parse_region(parser, op, (cn_value_names){0}, CN_NO_TYPES);
  if (!body->first) cn_block_create(body, CN_NO_TYPES);
}

void cn_builtin_print_module(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, MODULE_HEAD);
  cn_print(printer, " ");
  cn_print_region(printer, cn_builtin_module_body_region(op), CN_HIDE_ARGUMENTS);
}

cairn_status *cn_builtin_verify_module(cn_arena *arena, const cn_op *op) {
  (void)arena;
  const cn_block *body = cn_op_body(op, 0);
  if (!body || body->arguments.count) return cn_op_error(op, "needs one block, without arguments");
  return cn_check_dialect_prefixes(op, op->discardable);
}
