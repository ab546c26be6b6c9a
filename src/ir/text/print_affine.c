// Affine maps and sets. A sum with a negative multiple is written as a difference.
#include "ir/affine.h"
#include "ir/text/printer_state.h"

// `leaves` is null, or holds the values of the dimensions and those of the symbols.
static void print_expression(cn_printer *printer, const cn_values *leaves, cn_attr expression);

static void print_operand(cn_printer *printer, const cn_values *leaves, cn_attr operand,
                          bool needs_parentheses) {
  if (needs_parentheses) cn_print_character(printer, '(');
  print_expression(printer, leaves, operand);
  if (needs_parentheses) cn_print_character(printer, ')');
}

static void print_factor(cn_printer *printer, const cn_values *leaves, cn_attr factor) {
  print_operand(printer, leaves, factor, factor->children.count != 0);
}

// The constant on the right of a product; zero for any other expression.
static int64_t multiplier_of(cn_attr expression) {
  if (expression->kind != CN_AFFINE_MULTIPLY) return 0;
  cn_attr right = expression->children.items[1];
  return right->kind == CN_AFFINE_CONSTANT ? right->integer : 0;
}

static void print_addend(cn_printer *printer, const cn_values *leaves, cn_attr addend) {
  int64_t multiplier = multiplier_of(addend);
  bool is_negative_constant = addend->kind == CN_AFFINE_CONSTANT && addend->integer < 0;
  cn_print(printer, multiplier < 0 || is_negative_constant ? " - " : " + ");
  if (is_negative_constant) {
    cn_print_unsigned(printer, -(uint64_t)addend->integer);
  } else if (multiplier == -1) {
    print_operand(printer, leaves, addend->children.items[0],
                  addend->children.items[0]->kind == CN_AFFINE_ADD);
  } else if (multiplier < 0) {
    print_factor(printer, leaves, addend->children.items[0]);
    cn_print(printer, " * ");
    cn_print_unsigned(printer, -(uint64_t)multiplier);
  } else {
    print_expression(printer, leaves, addend);
  }
}

static void print_expression(cn_printer *printer, const cn_values *leaves, cn_attr expression) {
  const cn_attr *operands = expression->children.items;
  cn_attr_kind kind = expression->kind;
  if (leaves && (kind == CN_AFFINE_DIMENSION || kind == CN_AFFINE_SYMBOL)) {
    if (kind == CN_AFFINE_SYMBOL) cn_print(printer, "symbol(");
    cn_print_value(printer, leaves[kind == CN_AFFINE_SYMBOL].items[expression->integer]);
    if (kind == CN_AFFINE_SYMBOL) cn_print_character(printer, ')');
  } else if (!expression->children.count) {
    if (kind != CN_AFFINE_CONSTANT) cn_print_character(printer, kind == CN_AFFINE_DIMENSION ? 'd' : 's');
    cn_print_integer(printer, expression->integer);
  } else if (kind == CN_AFFINE_ADD) {
    print_expression(printer, leaves, operands[0]);
    print_addend(printer, leaves, operands[1]);
  } else if (multiplier_of(expression) == -1) {
    cn_print_character(printer, '-');
    print_factor(printer, leaves, operands[0]);
  } else {
    print_factor(printer, leaves, operands[0]);
    cn_print(printer, kind == CN_AFFINE_MULTIPLY       ? " * "
                      : kind == CN_AFFINE_MODULO       ? " mod "
                      : kind == CN_AFFINE_FLOOR_DIVIDE ? " floordiv "
                                                       : " ceildiv ");
    print_factor(printer, leaves, operands[1]);
  }
}

void cn_print_affine_of_values(cn_printer *printer, cn_attr expression, cn_values dimensions,
                               cn_values symbols) {
  print_expression(printer, (const cn_values[]){dimensions, symbols}, expression);
}

static void print_declarations(cn_printer *printer, const char *brackets, char letter, size_t count) {
  cn_print_character(printer, brackets[0]);
  for (size_t i = 0; i < count; i++) {
    cn_print_comma(printer, i);
    cn_print_character(printer, letter);
    cn_print_unsigned(printer, i);
  }
  cn_print_character(printer, brackets[1]);
}

void cn_print_bare_affine_map(cn_printer *printer, cn_attr attr) {
  bool is_map = attr->kind == CN_ATTR_AFFINE_MAP;
  print_declarations(printer, "()", 'd', cn_affine_map_dimension_count(attr));
  if (cn_affine_map_symbol_count(attr))
    print_declarations(printer, "[]", 's', cn_affine_map_symbol_count(attr));
  cn_print(printer, is_map ? " -> (" : " : (");
  for (size_t i = 0; i < attr->children.count; i++) {
    cn_print_comma(printer, i);
    print_expression(printer, NULL, attr->children.items[i]);
    if (!is_map) cn_print(printer, attr->data.data[i] ? " == 0" : " >= 0");
  }
  cn_print(printer, ")");
}

void cn_print_affine(cn_printer *printer, cn_attr attr) {
  if (attr->kind != CN_ATTR_AFFINE_MAP && attr->kind != CN_ATTR_AFFINE_SET) {
    print_expression(printer, NULL, attr);
    return;
  }
  cn_print(printer, attr->kind == CN_ATTR_AFFINE_MAP ? "affine_map<" : "affine_set<");
  cn_print_bare_affine_map(printer, attr);
  cn_print(printer, ">");
}
