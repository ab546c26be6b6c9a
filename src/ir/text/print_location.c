// Locations.
#include "ir/location.h"
#include "ir/text/printer_state.h"

static void print_file_range(cn_printer *printer, cn_attr location) {
  cn_file_range range = cn_location_range(location);
  cn_print_string(printer, location->children.items[0]->data);
  cn_printf(printer, ":%u:%u", range.line, range.column);
  if (range.last_line != range.line)
    cn_printf(printer, " to %u:%u", range.last_line, range.last_column);
  else if (range.last_column != range.column)
    cn_printf(printer, " to :%u", range.last_column);
}

static void print_part(cn_printer *printer, cn_attr location);

static void print_fused(cn_printer *printer, cn_attrs children) {
  cn_print(printer, "fused");
  if (children.items[0]) {
    cn_print_character(printer, '<');
    cn_print_attr(printer, children.items[0]);
    cn_print_character(printer, '>');
  }
  cn_print_character(printer, '[');
  for (size_t i = 1; i < children.count; i++) {
    cn_print_comma(printer, i - 1);
    print_part(printer, children.items[i]);
  }
  cn_print_character(printer, ']');
}

static void print_parts(cn_printer *printer, cn_attr location) {
  const cn_attr *children = location->children.items;
  switch (location->kind) {
  case CN_LOCATION_FILE: print_file_range(printer, location); break;
  case CN_LOCATION_FUSED: print_fused(printer, location->children); break;
  case CN_LOCATION_NAME:
    cn_print_string(printer, children[0]->data);
    if (children[1]->kind == CN_LOCATION_UNKNOWN) break;
    cn_print_character(printer, '(');
    print_part(printer, children[1]);
    cn_print_character(printer, ')');
    break;
  case CN_LOCATION_CALL_SITE:
    cn_print(printer, "callsite(");
    print_part(printer, children[0]);
    cn_print(printer, " at ");
    print_part(printer, children[1]);
    cn_print_character(printer, ')');
    break;
  default: cn_print(printer, "unknown");
  }
}

static void print_part(cn_printer *printer, cn_attr location) {
  (printer->uses_aliases ? cn_print_alias : print_parts)(printer, cn_location_origin(location));
}

void cn_print_location(cn_printer *printer, cn_attr location) {
  cn_print(printer, "loc(");
  print_parts(printer, cn_location_origin(location));
  cn_print_character(printer, ')');
}

void cn_print_argument_location(cn_printer *printer, cn_attr location) {
  (printer->aliases.is_surveying ? print_part : cn_print_location)(printer, location);
}

void cn_print_op_location(cn_printer *printer, cn_attr location) {
  printer->aliases.is_in_op_location = true;
  cn_print(printer, "loc(");
  print_part(printer, location);
  cn_print_character(printer, ')');
  printer->aliases.is_in_op_location = false;
}
