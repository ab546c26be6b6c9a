// The irregular syntax of spirv's ops and enumerations.
#include "dialect/spirv/syntax.h"
#include "dialect/func/syntax.h"
#include "dialect/spirv/encoding.h"
#include "dialect/spirv/types.h"

// ---- Enumerations

static int64_t case_named(cn_parser *parser, const char *position, const cn_attr_def *def, cairn_text name) {
  if (def->style == CN_STYLE_FLAGS && cn_text_is(name, "None")) return 0;
  cn_attr attr = cn_spirv_case_named(cn_parser_context(parser), def, name);
  if (attr) return attr->integer;
  char *kind = cn_arena_copy(cn_parser_arena(parser), def->name, strlen(def->name) + 1, 1);
  for (char *gap; (gap = strchr(kind, '_'));) *gap = ' ';
  cn_parse_fail_at(parser, position, "unknown %s: %.*s", kind, CN_SHOW(name));
}

cn_attr cn_spirv_parse_cases(cn_parser *parser, const cn_attr_def *def) {
  int64_t value = 0;
  do {
    const char *position = cn_parser_position(parser);
    value |= case_named(parser, position, def, cn_parse_word(parser));
  } while (def->style == CN_STYLE_FLAGS && cn_accept(parser, "|"));
  return cn_enum_attr(cn_parser_context(parser), def, value);
}

// The same between quotes.
static cn_attr parse_quoted(cn_parser *parser, const cn_attr_def *def) {
  const char *position = cn_parser_position(parser);
  cairn_text rest = cn_parse_string(parser)->data;
  int64_t value = 0;
  for (const char *bar; def->style == CN_STYLE_FLAGS && (bar = memchr(rest.data, '|', rest.size));) {
    size_t size = (size_t)(bar - rest.data);
    value |= case_named(parser, position, def, (cairn_text){rest.data, size});
    rest = (cairn_text){bar + 1, rest.size - size - 1};
  }
  return cn_enum_attr(cn_parser_context(parser), def, value | case_named(parser, position, def, rest));
}

static void print_cases(cn_printer *printer, const char *before, cn_attr attr, const char *after) {
  cn_names cases = attr->def->cases;
  cn_print(printer, before);
  if (attr->def->style != CN_STYLE_FLAGS)
    cn_print(printer, cases.items[attr->integer]);
  else if (!attr->integer)
    cn_print(printer, "None");
  else
    for (size_t bit = 0; bit < cases.count; bit++)
      if (attr->integer >> bit & 1)
        cn_printf(printer, "%s%s", cases.items[bit], attr->integer >> (bit + 1) ? "|" : "");
  cn_print(printer, after);
}

static void print_quoted(cn_printer *printer, cn_attr attr) { print_cases(printer, " \"", attr, "\""); }

cn_attr cn_spirv_parse_mask(cn_parser *parser, const cn_attr_def *def) {
  cn_expect(parser, "<");
  cn_attr mask = cn_spirv_parse_cases(parser, def);
  cn_expect(parser, ">");
  return mask;
}

void cn_spirv_print_mask(cn_printer *printer, cn_attr attr) { print_cases(printer, "<", attr, ">"); }

// ---- Modules and their symbols

#define MODULE_TAIL "(`requires` $vce_triple^)? attr-dict-with-keyword"

void cn_spirv_parse_module(cn_parser *parser, cn_parsed_op *op) {
  if (cn_next_is(parser, "@")) cn_parsed_set_attr(op, "sym_name", cn_parse_symbol_name(parser));
  cn_parsed_set_attr(op, "addressing_model", cn_spirv_parse_cases(parser, &cn_spirv_addressing_model_def));
  cn_parsed_set_attr(op, "memory_model", cn_spirv_parse_cases(parser, &cn_spirv_memory_model_def));
  cn_parse_format(parser, op, MODULE_TAIL);
  cn_region *body = cn_parse_region(parser, op, (cn_value_names){0}, CN_NO_TYPES);
  if (!body->first) cn_block_create(body, CN_NO_TYPES);
}

void cn_spirv_print_module(cn_printer *printer, const cn_op *op) {
  if (cn_spirv_module_sym_name(op)) cn_print_format(printer, op, "$sym_name");
  print_cases(printer, " ", cn_spirv_module_addressing_model_attr(op), "");
  print_cases(printer, " ", cn_spirv_module_memory_model_attr(op), "");
  cn_print_omit(printer, "addressing_model memory_model");
  cn_print_format(printer, op, MODULE_TAIL " $body");
}

void cn_spirv_parse_func(cn_parser *parser, cn_parsed_op *op) {
  cn_value_names arguments;
  cn_type signature = cn_parse_signature(parser, op, &arguments, NULL);
  cn_parsed_set_attr(op, "function_type", cn_type_attr(signature));
  cn_parsed_set_attr(op, "function_control", parse_quoted(parser, &cn_spirv_function_control_def));
  cn_parse_format(parser, op, "attr-dict-with-keyword");
  if (cn_next_is(parser, "{"))
    cn_parse_region(parser, op, arguments, arguments.count ? signature->inputs : CN_NO_TYPES);
}

void cn_spirv_print_func(cn_printer *printer, const cn_op *op) {
  cn_print_signature(printer, op, cn_spirv_func_function_type(op), false);
  print_quoted(printer, cn_spirv_func_function_control_attr(op));
  cn_print_omit(printer, "function_control");
  cn_print_attr_dict_with_keyword(printer, op);
  if (!cn_op_body(op, 0)) return;
  cn_print(printer, " ");
  cn_print_region(printer, &op->regions[0], CN_HIDE_ARGUMENTS);
}

// `, a, b`: symbols, or else integers of this type.
static cn_attr parse_trailing_list(cn_parser *parser, cn_type integer) {
  CN_LIST(cn_attr) items = {0};
  while (cn_accept(parser, ","))
    CN_PUSH(cn_parser_arena(parser), &items,
            integer ? cn_parse_attr_of_type(parser, integer) : cn_symbol_attr(cn_parse_symbol_name(parser)));
  return cn_array_attr(cn_parser_context(parser), CN_SPAN(cn_attrs, items));
}

static void print_trailing_list(cn_printer *printer, cn_attr list) {
  for (size_t i = 0; i < list->children.count; i++) {
    cn_print(printer, ", ");
    cn_print_attr_without_type(printer, list->children.items[i]);
  }
}

void cn_spirv_parse_entry_point(cn_parser *parser, cn_parsed_op *op) {
  cn_parsed_set_attr(op, "execution_model", parse_quoted(parser, &cn_spirv_execution_model_def));
  cn_parse_format(parser, op, "$fn");
  cn_parsed_set_attr(op, "interface", parse_trailing_list(parser, NULL));
}

void cn_spirv_print_entry_point(cn_printer *printer, const cn_op *op) {
  print_quoted(printer, cn_spirv_EntryPoint_execution_model_attr(op));
  cn_print_format(printer, op, "$fn");
  print_trailing_list(printer, cn_spirv_EntryPoint_interface(op));
}

void cn_spirv_parse_execution_mode(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, "$fn");
  cn_parsed_set_attr(op, "execution_mode", parse_quoted(parser, &cn_spirv_execution_mode_def));
  cn_parsed_set_attr(op, "values", parse_trailing_list(parser, cn_parser_context(parser)->i32));
}

void cn_spirv_print_execution_mode(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, "$fn");
  print_quoted(printer, cn_spirv_ExecutionMode_execution_mode_attr(op));
  print_trailing_list(printer, cn_spirv_ExecutionMode_values(op));
}

#define GLOBAL_HEAD "$sym_name (`initializer` `(` $initializer^ `)`)?"
#define BINDING "`(` $descriptor_set `,` $binding `)`"
#define GLOBAL_TAIL "(`built_in` `(` $built_in^ `)`)? attr-dict `:` $type"

void cn_spirv_parse_global(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, GLOBAL_HEAD);
  if (cn_accept(parser, "bind")) cn_parse_format(parser, op, BINDING);
  cn_parse_format(parser, op, GLOBAL_TAIL);
}

void cn_spirv_print_global(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, GLOBAL_HEAD);
  if (cn_spirv_GlobalVariable_descriptor_set_attr(op) && cn_spirv_GlobalVariable_binding_attr(op))
    cn_print_format(printer, op, "`bind` " BINDING);
  cn_print_format(printer, op, GLOBAL_TAIL);
}

void cn_spirv_parse_spec_constant(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, "$sym_name");
  if (cn_accept(parser, "spec_id")) {
    cn_expect(parser, "(");
    cn_parsed_set_attr(op, "spec_id", cn_parse_attr_of_type(parser, cn_parser_context(parser)->i64));
    cn_expect(parser, ")");
  }
  cn_parse_format(parser, op, "`=` $default_value");
}

void cn_spirv_print_spec_constant(cn_printer *printer, const cn_op *op) {
  cn_attr number = cn_op_attr(op, "spec_id");
  cn_print_format(printer, op, "$sym_name");
  if (number) cn_printf(printer, " spec_id(%lld)", (long long)number->integer);
  cn_print_format(printer, op, "`=` $default_value");
}

// ---- Inside functions

#define CONSTRUCT_TAIL "(`->` type($results)^)? $body"

void cn_spirv_parse_construct(cn_parser *parser, cn_parsed_op *op) {
  bool is_loop = cn_parsed_def(op)->id == CN_SPIRV_LOOP;
  const cn_attr_def *def = is_loop ? &cn_spirv_loop_control_def : &cn_spirv_selection_control_def;
  cn_attr control = cn_enum_attr(cn_parser_context(parser), def, 0);
  if (cn_accept(parser, "control")) {
    cn_expect(parser, "(");
    control = cn_spirv_parse_cases(parser, def);
    cn_expect(parser, ")");
  }
  cn_parsed_set_attr(op, def->name, control);
  cn_parse_format(parser, op, CONSTRUCT_TAIL);
}

void cn_spirv_print_construct(cn_printer *printer, const cn_op *op) {
  if (op->attrs[0]->integer) print_cases(printer, " control(", op->attrs[0], ")");
  cn_print_format(printer, op, CONSTRUCT_TAIL);
}

// A tensor or a list stands for an array, whose type follows it.
void cn_spirv_parse_constant(cn_parser *parser, cn_parsed_op *op) {
  cn_attr value = cn_parse_attr(parser);
  cn_type type = value->type;
  if (!type || (type->kind == CN_TYPE_TENSOR && cn_next_is(parser, ":"))) {
    cn_expect(parser, ":");
    type = cn_parse_type(parser);
  }
  cn_parsed_set_attr(op, "value", value);
  cn_parsed_set_result_types(op, CN_TYPES(type));
}

void cn_spirv_print_constant(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, "$value");
  if (cn_spirv_Constant_value(op)->type != cn_result(op, 0)->type)
    cn_print_format(printer, op, "`:` type($constant)");
}

#define VARIABLE "(`init` `(` $initializer^ `)`)? attr-dict `:`"

void cn_spirv_parse_variable(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, VARIABLE);
  const char *position = cn_parser_position(parser);
  cn_type type = cn_parse_type(parser);
  if (!cn_is_dialect_type(type, &cn_spirv_ptr_def))
    cn_parse_fail_at(parser, position, "expected a !spirv.ptr type");
  if (cn_parsed_operands(op, "initializer").count)
    cn_parsed_add_types(op, "initializer", CN_TYPES(cn_spirv_pointee(type)));
  cn_parsed_set_attr(op, "storage_class",
                     cn_enum_attr(type->context, &cn_spirv_storage_class_def, cn_spirv_storage_class(type)));
  cn_parsed_set_result_types(op, CN_TYPES(type));
}

void cn_spirv_print_variable(cn_printer *printer, const cn_op *op) {
  cn_print_omit(printer, "storage_class");
  cn_print_format(printer, op, VARIABLE " type($pointer)");
}

// `"Class" %pointer, %value ["Aligned", 4] : T`, of which a load has no value.
void cn_spirv_parse_access(cn_parser *parser, cn_parsed_op *op) {
  int64_t class = parse_quoted(parser, &cn_spirv_storage_class_def)->integer;
  cn_parse_format(parser, op, cn_parsed_def(op)->id == CN_SPIRV_STORE ? "$ptr `,` $value" : "$ptr");
  if (cn_accept(parser, "[")) {
    cn_parsed_set_attr(op, "memory_access", parse_quoted(parser, &cn_spirv_memory_access_def));
    if (cn_accept(parser, ",")) cn_parse_format(parser, op, "$alignment");
    cn_expect(parser, "]");
  }
  cn_parse_format(parser, op, "attr-dict `:`");
  cn_type type = cn_parse_type(parser);
  cn_parsed_add_types(op, "value", CN_TYPES(type));
  cn_parsed_add_types(op, "ptr", CN_TYPES(cn_spirv_pointer_type(type, class)));
}

void cn_spirv_print_access(cn_printer *printer, const cn_op *op) {
  cn_attr access = cn_spirv_Load_memory_access_attr(op);
  cn_printf(printer, " \"%s\" ",
            cn_spirv_storage_class_def.cases.items[cn_spirv_storage_class(cn_operand(op, 0)->type)]);
  cn_print_values(printer, op->operands);
  if (access) {
    print_cases(printer, " [\"", access, "\"");
    if (cn_spirv_Load_alignment_attr(op))
      cn_printf(printer, ", %lld", (long long)cn_spirv_Load_alignment(op));
    cn_print(printer, "]");
  }
  cn_print_omit(printer, "memory_access alignment");
  cn_print_format(printer, op, "attr-dict `:` type($value)");
}
