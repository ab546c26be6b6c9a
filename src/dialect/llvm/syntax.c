// The irregular syntax of llvm's ops.
#include "dialect/func/syntax.h"
#include "dialect/arith/ops.h"
#include "dialect/llvm/build.h"
#include "ir/text/format.h"

static void set_flags(cn_parser *parser, cn_parsed_op *op, const char *name, int64_t flags) {
  if (flags) cn_parsed_set_attr(op, name, cn_integer_attr(cn_parser_context(parser)->i32, flags));
}

static const char *wrapping_tail(cn_op_id id) {
  return id == CN_LLVM_TRUNC ? "attr-dict `:` type($arg) `to` type($res)" : "attr-dict `:` type($res)";
}

void cn_llvm_parse_wrapping(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, "operands");
  if (cn_accept(parser, "overflow")) {
    cn_expect(parser, "<");
    set_flags(parser, op, "overflowFlags", cn_parse_enum(parser, &cn_arith_overflow_def)->integer);
    cn_expect(parser, ">");
  }
  cn_parse_format(parser, op, wrapping_tail(cn_parsed_def(op)->id));
}

void cn_llvm_print_wrapping(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, "operands");
  if (op->attrs[0]) {
    cn_print(printer, " overflow<");
    cn_print_enum(printer, &cn_arith_overflow_def,
                  op->attrs[0]->integer & cn_all_flags(&cn_arith_overflow_def));
    cn_print(printer, ">");
  }
  cn_print_omit(printer, "overflowFlags");
  cn_print_format(printer, op, wrapping_tail(op->id));
}

#define COMPARISON_TAIL "$lhs `,` $rhs attr-dict `:` type($lhs) same-type($rhs, $lhs)"

void cn_llvm_parse_comparison(cn_parser *parser, cn_parsed_op *op) {
  const char *position = cn_parser_position(parser), *name;
  cairn_text text = cn_parse_string(parser)->data;
  int64_t predicate = 0;
  while ((name = cn_llvm_predicate_name(cn_parsed_def(op)->id, predicate)) && !cn_text_is(text, name))
    predicate++;
  if (!name)
    cn_parse_fail_at(parser, position, "'%.*s' is an incorrect value of the 'predicate' attribute",
                     CN_SHOW(text));
  cn_parsed_set_attr(op, "predicate", cn_integer_attr(cn_parser_context(parser)->i64, predicate));
  cn_parse_format(parser, op, COMPARISON_TAIL);
}

void cn_llvm_print_comparison(cn_printer *printer, const cn_op *op) {
  cn_printf(printer, " \"%s\"", cn_llvm_predicate_name(op->id, op->attrs[0]->integer));
  cn_print_omit(printer, "predicate");
  cn_print_format(printer, op, COMPARISON_TAIL);
}

// `[1, %a]` as an array<i32>. Values are allowed only if there is a field for them.
static cn_attr parse_indices(cn_parser *parser, cn_parsed_op *op, const char *field) {
  CN_LIST(uint32_t) raw = {0};
  cn_expect(parser, "[");
  while (cn_list_continues(parser, raw.count, "]")) {
    bool is_value = field && cn_next_is(parser, "%");
    if (is_value) cn_parsed_add_operand(op, field, cn_parse_value_name(parser), NULL);
    int64_t index = is_value ? CN_LLVM_DYNAMIC_INDEX : cn_parse_integer(parser);
    if (index != (int32_t)index) cn_parse_fail(parser, "a constant index must fit in 32 bits");
    CN_PUSH(cn_parser_arena(parser), &raw, (uint32_t)index);
  }
  return cn_group_sizes_attr(cn_parser_context(parser), raw.items, raw.count);
}

static void print_indices(cn_printer *printer, cn_attr raw, cn_values values) {
  cn_print(printer, "[");
  for (size_t i = 0, used = 0; i < raw->data.size / sizeof(int32_t); i++) {
    int64_t index = cn_dense_integer(raw, (int64_t)i);
    cn_print_comma(printer, i);
    if (index == CN_LLVM_DYNAMIC_INDEX)
      cn_print_value(printer, values.items[used++]);
    else
      cn_print_integer(printer, index);
  }
  cn_print(printer, "]");
}

#define SHUFFLE_TAIL "attr-dict `:` type($v1) ` ` same-type($v2, $v1)"

void cn_llvm_parse_shuffle(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, "operands");
  cn_parsed_set_attr(op, "mask", parse_indices(parser, op, NULL));
  cn_parse_format(parser, op, SHUFFLE_TAIL);
}

void cn_llvm_print_shuffle(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, "operands ` `");
  print_indices(printer, cn_llvm_shufflevector_mask(op), CN_NO_VALUES);
  cn_print_omit(printer, "mask");
  cn_print_format(printer, op, SHUFFLE_TAIL);
}

#define ADDRESS_TAIL "attr-dict `:` functional-type(operands, results) `,` $elem_type"

void cn_llvm_parse_getelementptr(cn_parser *parser, cn_parsed_op *op) {
  int64_t flags = 0;
  do {
    if (cn_accept(parser, "inbounds")) flags |= CN_LLVM_INBOUNDS;
    if (cn_accept(parser, "nusw")) flags |= CN_LLVM_NUSW;
    if (cn_accept(parser, "nuw")) flags |= CN_LLVM_NUW;
  } while (cn_accept(parser, "|"));
  set_flags(parser, op, "noWrapFlags", flags);
  cn_parse_format(parser, op, "$base");
  cn_parsed_set_attr(op, "rawConstantIndices", parse_indices(parser, op, "dynamic_indices"));
  cn_parse_format(parser, op, ADDRESS_TAIL);
}

void cn_llvm_print_getelementptr(cn_printer *printer, const cn_op *op) {
  int64_t flags = cn_llvm_getelementptr_no_wrap_flags(op);
  if (flags & CN_LLVM_INBOUNDS)
    cn_print(printer, (flags & CN_LLVM_INBOUNDS) == CN_LLVM_NUSW ? " nusw" : " inbounds");
  if (flags & CN_LLVM_NUW) cn_print(printer, flags & CN_LLVM_INBOUNDS ? "|nuw" : " nuw");
  cn_print_format(printer, op, "$base");
  print_indices(printer, cn_llvm_getelementptr_raw_constant_indices(op),
                cn_llvm_getelementptr_dynamic_indices(op));
  cn_print_omit(printer, "rawConstantIndices noWrapFlags");
  cn_print_format(printer, op, ADDRESS_TAIL);
}

// ---- Symbols and calls

static cn_attr accept_case(cn_parser *parser, const cn_attr_def *def) {
  for (size_t i = 0; i < def->cases.count; i++)
    if (cn_accept(parser, def->cases.items[i]))
      return cn_enum_attr(cn_parser_context(parser), def, (int64_t)i);
  return NULL;
}

static void print_case(cn_printer *printer, cn_attr attr) {
  if (attr) cn_printf(printer, " %s", attr->def->cases.items[attr->integer]);
}

// Attributes that hold 0, which is not written, 1 or 2.
static const char *const keywords[][3] = {{"visibility_", "hidden", "protected"},
                                          {"unnamed_addr", "local_unnamed_addr", "unnamed_addr"}};

static void parse_keywords(cn_parser *parser, cn_parsed_op *op) {
  for (size_t i = 0; i < CN_COUNT(keywords); i++)
    for (int64_t value = 1; value < 3; value++)
      if (cn_accept(parser, keywords[i][value]))
        cn_parsed_set_attr(op, keywords[i][0], cn_integer_attr(cn_parser_context(parser)->i64, value));
}

static void print_keywords(cn_printer *printer, const cn_op *op) {
  for (size_t i = 0; i < CN_COUNT(keywords); i++) {
    cn_attr attr = cn_op_attr(op, keywords[i][0]);
    if (!attr || attr->integer < 1 || attr->integer > 2) continue;
    cn_printf(printer, " %s", keywords[i][attr->integer]);
    cn_print_omit(printer, keywords[i][0]);
  }
}

#define GLOBAL_HEAD "(`thread_local` $thread_local_^)? (`constant` $constant^)? $sym_name `(`"

void cn_llvm_parse_global(cn_parser *parser, cn_parsed_op *op) {
  cn_context *context = cn_parser_context(parser);
  cn_attr linkage = accept_case(parser, &cn_llvm_linkage_def);
  cn_parsed_set_attr(op, "linkage",
                     linkage ? linkage
                             : cn_enum_attr(context, &cn_llvm_linkage_def, CN_LLVM_LINKAGE_EXTERNAL));
  parse_keywords(parser, op);
  cn_parse_format(parser, op, GLOBAL_HEAD);
  cn_attr value = cn_next_is(parser, ")") ? NULL : cn_parse_attr(parser);
  cn_parsed_set_attr(op, "value", value);
  cn_parse_format(parser, op, "`)` attr-dict");
  if (!cn_parsed_attr(op, "addr_space"))
    cn_parsed_set_attr(op, "addr_space", cn_integer_attr(context->i32, 0));
  if (value && value->kind == CN_ATTR_STRING && !cn_next_is(parser, ":"))
    cn_parsed_set_attr(op, "global_type",
                       cn_type_attr(cn_llvm_array_type((int64_t)value->data.size, context->i8)));
  else
    cn_parse_format(parser, op, "`:` $global_type");
  if (cn_next_is(parser, "{") && !cn_next_is(parser, "{-#")) cn_parse_format(parser, op, "$initializer");
}

void cn_llvm_print_global(cn_printer *printer, const cn_op *op) {
  cn_attr value = cn_llvm_global_value(op);
  print_case(printer, cn_llvm_global_linkage_attr(op));
  print_keywords(printer, op);
  cn_print_format(printer, op, GLOBAL_HEAD);
  if (value) cn_print_attr(printer, value);
  cn_print_omit(printer, "linkage value global_type");
  cn_print_format(printer, op, "`)` attr-dict");
  if (!value || value->kind != CN_ATTR_STRING)
    cn_print_format(printer, op, "`:` $global_type ($initializer^)?");
}

void cn_llvm_parse_func(cn_parser *parser, cn_parsed_op *op) {
  cn_parsed_set_attr(op, "linkage", accept_case(parser, &cn_llvm_linkage_def));
  parse_keywords(parser, op);
  cn_parsed_set_attr(op, "CConv", accept_case(parser, &cn_llvm_cconv_def));
  bool is_variadic = false;
  cn_type type = cn_parse_function(parser, op, &is_variadic);
  if (type->results.count > 1) cn_parse_fail(parser, "expected zero or one function result");
  cn_parsed_set_attr(
      op, "function_type",
      cn_type_attr(cn_llvm_function_type(type->context, type->inputs, type->results, is_variadic)));
}

void cn_llvm_print_func(cn_printer *printer, const cn_op *op) {
  cn_type type = cn_llvm_func_function_type(op);
  print_case(printer, cn_llvm_func_linkage_attr(op));
  print_keywords(printer, op);
  print_case(printer, cn_op_attr(op, "CConv"));
  cn_print_omit(printer, "linkage CConv");
  cn_print_function(printer, op, cn_llvm_signature(type), cn_llvm_func_get_variadic(type->parameters));
}

#define CALL_TAIL "(`vararg` `(` $var_callee_type^ `)`)? attr-dict `:`"

void cn_llvm_parse_call(cn_parser *parser, cn_parsed_op *op) {
  cn_parsed_set_attr(op, "CConv", accept_case(parser, &cn_llvm_cconv_def));
  cn_parsed_set_attr(op, "TailCallKind", accept_case(parser, &cn_llvm_tailcallkind_def));
  cn_parsed_set_attr(op, "op_bundle_sizes", cn_group_sizes_attr(cn_parser_context(parser), NULL, 0));
  bool is_direct = cn_next_is(parser, "@");
  if (is_direct)
    cn_parse_format(parser, op, "$callee");
  else
    cn_parsed_add_operand(op, "callee_operands", cn_parse_value_name(parser), NULL);
  cn_expect(parser, "(");
  cn_parsed_add_operands(op, "callee_operands", cn_parse_value_names(parser));
  cn_parse_format(parser, op, "`)` " CALL_TAIL);
  if (!is_direct) {
    cn_parsed_add_types(op, "callee_operands", CN_TYPES(cn_parse_type(parser)));
    cn_expect(parser, ",");
  }
  cn_type type = cn_parse_function_type(parser);
  cn_parsed_add_types(op, "callee_operands", type->inputs);
  cn_parsed_add_types(op, "result", type->results);
}

void cn_llvm_print_call(cn_printer *printer, const cn_op *op) {
  cn_arena *arena = cn_printer_arena(printer);
  size_t is_indirect = !cn_llvm_call_callee(op);
  cn_values arguments = cn_values_slice(op->operands, is_indirect, op->operands.count - is_indirect);
  print_case(printer, cn_op_attr(op, "CConv"));
  print_case(printer, cn_llvm_call_tail_call_kind_attr(op));
  cn_print(printer, " ");
  if (is_indirect)
    cn_print_value(printer, cn_operand(op, 0));
  else
    cn_print_attr(printer, cn_llvm_call_callee(op));
  cn_print(printer, "(");
  cn_print_values(printer, arguments);
  cn_print_omit(printer, "CConv TailCallKind callee op_bundle_sizes");
  cn_print_format(printer, op, "`)` " CALL_TAIL " ` `");
  if (is_indirect) {
    cn_print_type(printer, cn_operand(op, 0)->type);
    cn_print(printer, ", ");
  }
  cn_print_function_type(printer, cn_types_of(arena, arguments), cn_types_of(arena, op->results));
}
