// Types.
#include "ir/text/printer_state.h"

// MLIR leaves out the type of a memory space that is an i64.
static void print_parameter(cn_printer *printer, cn_attr attr, bool is_memory_space) {
  if (!attr) return;
  cn_print(printer, ", ");
  bool is_bare = is_memory_space && attr->kind == CN_ATTR_INTEGER && attr->type == attr->context->i64;
  (is_bare ? cn_print_attr_without_type : cn_print_attr)(printer, attr);
}

static void print_container(cn_printer *printer, const char *opening, cn_type type) {
  cn_print(printer, opening);
  if (type->unranked) cn_print(printer, "*x");
  for (size_t i = 0; i < type->shape.count; i++) {
    cn_print_extent(printer, type->shape.items[i]);
    cn_print_character(printer, 'x');
  }
  if (type->element) cn_print_type(printer, type->element);
  cn_print_type_list(printer, type->inputs);
  print_parameter(printer, type->layout, false);
  print_parameter(printer, type->memory_space, true);
  cn_print_character(printer, '>');
}

void cn_print_type(cn_printer *printer, cn_type type) {
  static const char *const integer_prefixes[] = {
      [CN_SIGNLESS] = "i", [CN_SIGNED] = "si", [CN_UNSIGNED] = "ui"};
  switch (type->kind) {
  case CN_TYPE_INTEGER:
    cn_print(printer, integer_prefixes[type->signedness]);
    cn_print_unsigned(printer, type->width);
    break;
  case CN_TYPE_INDEX: cn_print(printer, "index"); break;
  case CN_TYPE_FLOAT: cn_print(printer, cn_float_layout_of(type->format)->name); break;
  case CN_TYPE_COMPLEX: print_container(printer, "complex<", type); break;
  case CN_TYPE_VECTOR: print_container(printer, "vector<", type); break;
  case CN_TYPE_TENSOR: print_container(printer, "tensor<", type); break;
  case CN_TYPE_MEMREF: print_container(printer, "memref<", type); break;
  case CN_TYPE_TUPLE: print_container(printer, "tuple<", type); break;
  case CN_TYPE_FUNCTION: cn_print_function_type(printer, type->inputs, type->results); break;
  case CN_TYPE_NONE: cn_print(printer, "none"); break;
  case CN_TYPE_DIALECT: cn_print_dialect_symbol(printer, '!', type->parameters); break;
  }
}

void cn_print_type_list(cn_printer *printer, cn_types types) {
  for (size_t i = 0; i < types.count; i++) {
    cn_print_comma(printer, i);
    cn_print_type(printer, types.items[i]);
  }
}

static void print_parenthesized(cn_printer *printer, cn_types types) {
  cn_print_character(printer, '(');
  cn_print_type_list(printer, types);
  cn_print_character(printer, ')');
}

void cn_print_result_types(cn_printer *printer, cn_types types) {
  bool is_bare = types.count == 1 && types.items[0]->kind != CN_TYPE_FUNCTION;
  (is_bare ? cn_print_type_list : print_parenthesized)(printer, types);
}

void cn_print_function_type(cn_printer *printer, cn_types inputs, cn_types results) {
  print_parenthesized(printer, inputs);
  cn_print(printer, " -> ");
  cn_print_result_types(printer, results);
}

void cn_write_type(cn_buffer *buffer, cn_type type) {
  cn_print_type(&(cn_printer){.out = buffer, .arena = buffer->arena}, type);
}

const char *cn_type_text(cn_type type) {
  cn_buffer buffer = {.arena = type->context->arena};
  cn_write_type(&buffer, type);
  return cn_buffer_text(&buffer).data;
}
