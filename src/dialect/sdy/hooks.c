// A custom form has just the `<...>` of an opaque `#sdy.mesh<...>` or `#sdy.sharding<...>`.
#include "dialect/sdy/ops.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"

static const char mesh_name[] = "sdy.mesh", sharding_name[] = "sdy.sharding";

static cairn_status *check_opaque(const cn_op *op, cn_attr attr, const char *name) {
  size_t size = strlen(name);
  bool fits = attr->kind == CN_ATTR_OPAQUE && !attr->type && strncmp(attr->data.data, name, size) == 0 &&
              attr->data.data[size] == '<';
  return fits ? NULL : cn_op_error(op, "needs a #%s<...>", name);
}

static void print_body(cn_printer *printer, cn_attr attr, const char *name) {
  cn_printf(printer, " %s", attr->data.data + strlen(name));
}

cairn_status *cn_sdy_verify_mesh(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return check_opaque(op, cn_sdy_mesh_mesh(op), mesh_name);
}

void cn_sdy_parse_mesh(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, "$sym_name `=`");
  cn_parsed_set_attr(op, "mesh", cn_parse_opaque_body(parser, mesh_name));
  cn_parse_attr_dict(parser, op);
}

void cn_sdy_print_mesh(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, "$sym_name `=`");
  print_body(printer, cn_sdy_mesh_mesh(op), mesh_name);
  cn_print_omit(printer, "mesh");
  cn_print_attr_dict(printer, op);
}

cairn_status *cn_sdy_verify_annotation(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return check_opaque(op, cn_op_attr(op, "sharding"), sharding_name);
}

void cn_sdy_parse_annotation(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, "$input");
  cn_parsed_set_attr(op, "sharding", cn_parse_opaque_body(parser, sharding_name));
  cn_parse_format(parser, op, "attr-dict `:` type($result)");
}

void cn_sdy_print_annotation(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, "$input");
  print_body(printer, cn_op_attr(op, "sharding"), sharding_name);
  cn_print_omit(printer, "sharding");
  cn_print_format(printer, op, "attr-dict `:` type($result)");
}
