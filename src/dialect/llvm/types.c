// Inside one of these types, another may leave out its `!llvm.`.
#include "dialect/llvm/types.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "support/limits.h"

static cn_type make_type(cn_context *context, const cn_attr_def *def, cn_attrs fields) {
  return cn_dialect_type(cn_dialect_attr(context, def, fields));
}

cn_type cn_llvm_pointer_type(cn_context *context, int64_t address_space) {
  return make_type(context, &cn_llvm_ptr_def, CN_ATTRS(cn_integer_attr(context->i64, address_space)));
}

cn_type cn_llvm_array_type(int64_t size, cn_type element) {
  cn_context *context = element->context;
  return make_type(context, &cn_llvm_array_def,
                   CN_ATTRS(cn_integer_attr(context->i64, size), cn_type_attr(element)));
}

cn_type cn_llvm_struct_type(cn_context *context, cn_types members) {
  return make_type(context, &cn_llvm_struct_def,
                   CN_ATTRS(cn_type_attr(cn_tuple_type(context, members)), NULL, NULL));
}

cn_type cn_llvm_function_type(cn_context *context, cn_types inputs, cn_types results, bool is_variadic) {
  return make_type(context, &cn_llvm_func_def,
                   CN_ATTRS(cn_type_attr(cn_function_type(context, inputs, results)),
                            is_variadic ? cn_unit_attr(context) : NULL));
}

cn_type cn_llvm_member_type(cn_type aggregate, int64_t position) {
  if (position < 0) return NULL;
  if (cn_is_dialect_type(aggregate, &cn_llvm_array_def))
    return position < cn_llvm_array_get_size(aggregate->parameters)
               ? cn_llvm_array_get_element(aggregate->parameters)
               : NULL;
  bool is_member = cn_is_dialect_type(aggregate, &cn_llvm_struct_def) &&
                   (size_t)position < cn_llvm_members(aggregate).count;
  return is_member ? cn_llvm_members(aggregate).items[position] : NULL;
}

static bool is_own(cn_type type) {
  return type->kind == CN_TYPE_DIALECT && type->parameters->def &&
         type->parameters->def->dialect == &cn_llvm_dialect;
}

static bool has_no_values(cn_type type) {
  return cn_is_dialect_type(type, &cn_llvm_void_def) || cn_is_dialect_type(type, &cn_llvm_func_def);
}

bool cn_llvm_has_type(cn_type type) {
  switch (type->kind) {
  case CN_TYPE_INTEGER: return type->signedness == CN_SIGNLESS;
  case CN_TYPE_FLOAT: return type->width >= 16 && type->width % 16 == 0;
  case CN_TYPE_VECTOR: return type->shape.count == 1 && cn_llvm_has_type(type->element);
  default: return is_own(type) && !has_no_values(type);
  }
}

// ---- Syntax

static cn_type parse_inner(cn_parser *parser) {
  for (const cn_attr_def *const *def = cn_llvm_dialect.attrs; *def; def++)
    if ((*def)->is_type && cn_accept(parser, (*def)->name))
      return cn_dialect_type(cn_parse_attr_body(parser, *def));
  return cn_parse_type(parser);
}

static cn_type parse_member(cn_parser *parser, const char *role) {
  const char *position = cn_parser_position(parser);
  cn_type type = parse_inner(parser);
  if (has_no_values(type))
    cn_parse_fail_at(parser, position, "invalid %s type: %s", role, cn_type_text(type));
  return type;
}

static void print_inner(cn_printer *printer, cn_type type) {
  if (!is_own(type)) {
    cn_print_type(printer, type);
    return;
  }
  cn_print(printer, type->parameters->def->name);
  cn_print_attr_body(printer, type->parameters);
}

static void print_members(cn_printer *printer, cn_types types) {
  for (size_t i = 0; i < types.count; i++) {
    cn_print_comma(printer, i);
    print_inner(printer, types.items[i]);
  }
}

static int64_t parse_count(cn_parser *parser) {
  const char *position = cn_parser_position(parser);
  int64_t count = cn_parse_integer(parser);
  if (count < 0) cn_parse_fail_at(parser, position, "expected a number that is not negative");
  return count;
}

cn_attr cn_llvm_parse_ptr_type(cn_parser *parser, const cn_attr_def *def) {
  (void)def;
  int64_t space = 0;
  if (cn_accept(parser, "<")) {
    space = parse_count(parser);
    cn_expect(parser, ">");
  }
  return cn_llvm_pointer_type(cn_parser_context(parser), space)->parameters;
}

void cn_llvm_print_ptr_type(cn_printer *printer, cn_attr attr) {
  int64_t space = cn_llvm_ptr_get_address_space(attr);
  if (space) cn_printf(printer, "<%lld>", (long long)space);
}

cn_attr cn_llvm_parse_array_type(cn_parser *parser, const cn_attr_def *def) {
  (void)def;
  cn_expect(parser, "<");
  int64_t size = parse_count(parser);
  cn_expect(parser, "x");
  cn_type element = parse_member(parser, "array element");
  cn_expect(parser, ">");
  return cn_llvm_array_type(size, element)->parameters;
}

void cn_llvm_print_array_type(cn_printer *printer, cn_attr attr) {
  cn_print(printer, "<");
  cn_print_integer(printer, cn_llvm_array_get_size(attr));
  cn_print(printer, " x ");
  print_inner(printer, cn_llvm_array_get_element(attr));
  cn_print(printer, ">");
}

// An array's element counts once, as it is printed and laid out once.
static bool members_fit(cn_types members, size_t *budget) {
  if (members.count > *budget) return false;
  *budget -= members.count;
  for (size_t i = 0; i < members.count; i++) {
    cn_type member = members.items[i];
    while (cn_is_dialect_type(member, &cn_llvm_array_def))
      member = cn_llvm_array_get_element(member->parameters);
    if (cn_is_dialect_type(member, &cn_llvm_struct_def) && !members_fit(cn_llvm_members(member), budget))
      return false;
  }
  return true;
}

cn_attr cn_llvm_parse_struct_type(cn_parser *parser, const cn_attr_def *def) {
  const char *position = cn_parser_position(parser);
  cn_context *context = cn_parser_context(parser);
  cn_expect(parser, "<");
  cn_attr name = cn_next_is(parser, "\"") ? cn_parse_string(parser) : NULL;
  if (name) cn_expect(parser, ",");
  cn_attr packed = cn_accept(parser, "packed") ? cn_unit_attr(context) : NULL;
  cn_parsed_types members = {0};
  cn_expect(parser, "(");
  while (cn_list_continues(parser, members.count, ")"))
    CN_PUSH(cn_parser_arena(parser), &members, parse_member(parser, "LLVM structure element"));
  cn_expect(parser, ">");
  size_t budget = CN_MAX_TUPLE_MEMBERS;
  if (!members_fit(CN_SPAN(cn_types, members), &budget))
    cn_parse_fail_at(parser, position, "a structure may have at most %d members in all",
                     CN_MAX_TUPLE_MEMBERS);
  return cn_dialect_attr(
      context, def, CN_ATTRS(cn_type_attr(cn_tuple_type(context, CN_SPAN(cn_types, members))), packed, name));
}

void cn_llvm_print_struct_type(cn_printer *printer, cn_attr attr) {
  cn_print(printer, "<");
  if (cn_llvm_struct_get_name(attr)) {
    cn_print_string(printer, cn_llvm_struct_get_name(attr)->data);
    cn_print(printer, ", ");
  }
  cn_print(printer, cn_llvm_struct_get_packed(attr) ? "packed (" : "(");
  print_members(printer, cn_llvm_struct_get_members(attr)->inputs);
  cn_print(printer, ")>");
}

cn_attr cn_llvm_parse_func_type(cn_parser *parser, const cn_attr_def *def) {
  (void)def;
  cn_expect(parser, "<");
  bool is_void = cn_accept(parser, "void") || cn_accept(parser, "!llvm.void"), is_variadic = false;
  cn_type result = is_void ? NULL : parse_member(parser, "function result");
  cn_parsed_types inputs = {0};
  cn_expect(parser, "(");
  while (!is_variadic && cn_list_continues(parser, inputs.count, ")")) {
    is_variadic = cn_accept(parser, "...");
    if (!is_variadic) CN_PUSH(cn_parser_arena(parser), &inputs, parse_member(parser, "function argument"));
  }
  if (is_variadic) cn_expect(parser, ")");
  cn_expect(parser, ">");
  return cn_llvm_function_type(cn_parser_context(parser), CN_SPAN(cn_types, inputs),
                               (cn_types){&result, !is_void}, is_variadic)
      ->parameters;
}

void cn_llvm_print_func_type(cn_printer *printer, cn_attr attr) {
  cn_type signature = cn_llvm_func_get_signature(attr);
  cn_print(printer, signature->results.count ? "<" : "<void");
  print_members(printer, signature->results);
  cn_print(printer, " (");
  print_members(printer, signature->inputs);
  if (cn_llvm_func_get_variadic(attr)) cn_print(printer, signature->inputs.count ? ", ..." : "...");
  cn_print(printer, ")>");
}

cn_attr cn_llvm_parse_range(cn_parser *parser, const cn_attr_def *def) {
  cn_context *context = cn_parser_context(parser);
  cn_expect(parser, "<");
  cn_attr fields[3] = {cn_type_attr(cn_parse_type(parser))};
  for (size_t i = 1; i < CN_COUNT(fields); i++) {
    cn_expect(parser, ",");
    fields[i] = cn_integer_attr(context->i64, cn_parse_integer(parser));
  }
  cn_expect(parser, ">");
  return cn_dialect_attr(context, def, (cn_attrs){fields, CN_COUNT(fields)});
}

void cn_llvm_print_range(cn_printer *printer, cn_attr range) {
  cn_printf(printer, "<%s, %lld, %lld>", cn_type_text(cn_llvm_constant_range_get_type(range)),
            (long long)cn_llvm_constant_range_get_lower(range),
            (long long)cn_llvm_constant_range_get_upper(range));
}
