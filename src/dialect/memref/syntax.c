// The irregular syntax of memref.
#include "dialect/memref/syntax.h"
#include "dialect/memref/build.h"
#include "ir/affine.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"

#define GLOBAL_HEAD "($sym_visibility^)? (`constant` $constant^)? $sym_name `:` $type"

void cn_memref_parse_global(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, GLOBAL_HEAD);
  cn_type type = cn_parsed_attr(op, "type")->type;
  if (type->kind != CN_TYPE_MEMREF || !cn_type_is_static(type))
    cn_parse_fail(parser, "a global must be a memref of static shape");
  if (cn_accept(parser, "="))
    cn_parsed_set_attr(op, "initial_value",
                       cn_accept(parser, "uninitialized")
                           ? cn_unit_attr(type->context)
                           : cn_parse_attr_of_type(parser, cn_tensor_type(type->shape, type->element)));
  cn_parse_attr_dict(parser, op);
}

void cn_memref_print_global(cn_printer *printer, const cn_op *op) {
  cn_attr value = cn_memref_global_initial_value(op);
  cn_print_format(printer, op, GLOBAL_HEAD);
  if (value) cn_print(printer, value->kind == CN_ATTR_UNIT ? " = uninitialized" : " = ");
  if (value && value->kind != CN_ATTR_UNIT) cn_print_attr_without_type(printer, value);
  cn_print_omit(printer, "initial_value");
  cn_print_attr_dict(printer, op);
}

#define PREFETCH_PLACE "$memref `[` $indices `]`"
#define PREFETCH_LOCALITY "`,` `locality` `<` `` $localityHint `>` `,`"
#define PREFETCH_TYPE "attr-dict `:` type($memref)"

static cn_attr parse_choice(cn_parser *parser, const char *if_true, const char *if_false) {
  bool is_true = cn_accept(parser, if_true);
  if (!is_true && !cn_accept(parser, if_false))
    cn_parse_fail(parser, "expected '%s' or '%s'", if_true, if_false);
  return cn_bool_attr(cn_parser_context(parser), is_true);
}

void cn_parse_prefetch_hints(cn_parser *parser, cn_parsed_op *op) {
  cn_expect(parser, ",");
  cn_parsed_set_attr(op, "isWrite", parse_choice(parser, "write", "read"));
  cn_parse_format(parser, op, PREFETCH_LOCALITY);
  cn_parsed_set_attr(op, "isDataCache", parse_choice(parser, "data", "instr"));
  cn_parse_format(parser, op, PREFETCH_TYPE);
}

void cn_print_prefetch_hints(cn_printer *printer, const cn_op *op) {
  cn_print(printer, cn_op_attr(op, "isWrite")->integer ? ", write" : ", read");
  cn_print_format(printer, op, PREFETCH_LOCALITY);
  cn_print(printer, cn_op_attr(op, "isDataCache")->integer ? " data" : " instr");
  cn_print_omit(printer, "isWrite isDataCache");
  cn_print_format(printer, op, PREFETCH_TYPE);
}

void cn_memref_parse_prefetch(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, PREFETCH_PLACE);
  cn_parse_prefetch_hints(parser, op);
}

void cn_memref_print_prefetch(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, PREFETCH_PLACE);
  cn_print_prefetch_hints(printer, op);
}

#define TRANSPOSE_TYPES "attr-dict `:` type($in) `to` type($result)"

// `(i, j) -> (j, i)`
void cn_memref_parse_transpose(cn_parser *parser, cn_parsed_op *op) {
  cn_context *context = cn_parser_context(parser);
  cn_arena *arena = cn_parser_arena(parser);
  cn_map dimensions = {0};
  CN_LIST(cn_attr) results = {0};
  size_t rank = 0;
  cn_parse_format(parser, op, "$in `(`");
  for (; cn_list_continues(parser, rank, ")"); rank++)
    cn_map_put(arena, &dimensions, cn_string_attr(context, cn_parse_word(parser)),
               cn_affine_leaf(context, CN_AFFINE_DIMENSION, (int64_t)rank));
  cn_parse_format(parser, op, "`->` `(`");
  while (cn_list_continues(parser, results.count, ")")) {
    cn_attr dimension = cn_map_get(&dimensions, cn_string_attr(context, cn_parse_word(parser)));
    if (!dimension) cn_parse_fail(parser, "expected the name of a dimension");
    CN_PUSH(arena, &results, dimension);
  }
  cn_parsed_set_attr(op, "permutation", cn_affine_map(context, rank, 0, CN_SPAN(cn_attrs, results)));
  cn_parse_format(parser, op, TRANSPOSE_TYPES);
}

void cn_memref_print_transpose(cn_printer *printer, const cn_op *op) {
  cn_i64s order = cn_memref_transpose_order(cn_printer_arena(printer), op);
  cn_print_format(printer, op, "$in ` ` `(`");
  for (size_t i = 0; i < order.count; i++) cn_printf(printer, "%sd%zu", i ? ", " : "", i);
  cn_print(printer, ") -> (");
  for (size_t i = 0; i < order.count; i++)
    cn_printf(printer, "%sd%lld", i ? ", " : "", (long long)order.items[i]);
  cn_print(printer, ")");
  cn_print_omit(printer, "permutation");
  cn_print_format(printer, op, TRANSPOSE_TYPES);
}

void cn_memref_parse_alloca_scope(cn_parser *parser, cn_parsed_op *op) {
  cn_parsed_set_result_types(op, cn_accept(parser, "->") ? cn_parse_result_types(parser) : CN_NO_TYPES);
  cn_parsed_ensure_terminator(op, cn_parse_region(parser, op, (cn_value_names){0}, CN_NO_TYPES),
                              CN_MEMREF_ALLOCA_SCOPE_RETURN);
  cn_parse_attr_dict(parser, op);
}

void cn_memref_print_alloca_scope(cn_printer *printer, const cn_op *op) {
  cn_print(printer, op->results.count ? "  -> (" : " ");
  cn_print_value_types(printer, op->results);
  cn_print(printer, op->results.count ? ") " : " ");
  cn_print_region(printer, &op->regions[0], CN_HIDE_EMPTY_TERMINATOR);
  cn_print_attr_dict(printer, op);
}
