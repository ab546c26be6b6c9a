// Attributes, with the short forms that dialects and formats use.
#include "ir/location.h"
#include "ir/text/printer_state.h"

typedef enum type_policy { WITH_TYPE, WITHOUT_TYPE, WITHOUT_DEFAULT_TYPE } type_policy;

static void print_attr(cn_printer *printer, cn_attr attr, type_policy policy);

// ---- Attributes of dialects

void cn_print_enum(cn_printer *printer, const cn_attr_def *def, int64_t value) {
  if (def->style != CN_STYLE_FLAGS) {
    cn_print_key(printer, cn_text(def->cases.items[value]));
  } else if (!value || (cn_flags_have_fast(def) && value == cn_all_flags(def))) {
    cn_print(printer, value ? "fast" : "none");
  } else {
    const char *separator = cn_flags_have_fast(def) && strcmp(def->dialect->name, "arith") == 0 ? "," : ", ";
    for (size_t bit = 0; bit < def->cases.count; bit++)
      if (value >> bit & 1)
        cn_printf(printer, "%s%s", def->cases.items[bit], value >> (bit + 1) ? separator : "");
  }
}

static void print_bool_list(cn_printer *printer, cn_attr array) {
  cn_print_character(printer, '[');
  for (size_t i = 0; i < array->data.size; i++) {
    cn_print_comma(printer, i);
    cn_print_scalar(printer, array->type, &array->data.data[i]);
  }
  cn_print_character(printer, ']');
}

void cn_print_field(cn_printer *printer, const cn_field *field, const cn_attr_def *def, cn_attr attr) {
  uint32_t class = field->constraint;
  if (def && cn_enum_is_integer(def))
    cn_print_enum(printer, def, attr->integer);
  else if (def)
    cn_print_attr_body(printer, attr);
  else if (class == CN_I64_ARRAY)
    cn_print_integer_list(printer, cn_attr_i64s(attr));
  else if (class == CN_BOOL_ARRAY)
    print_bool_list(printer, attr);
  else if (class == CN_STRING_ATTR && cn_field_is_symbol_name(field))
    cn_print_symbol_name(printer, attr);
  else if (class == CN_I32_ATTR || class == CN_I64_ATTR || class == CN_INDEX_ATTR || class == CN_STRING_ATTR)
    print_attr(printer, attr, WITHOUT_TYPE);
  else
    print_attr(printer, attr, WITH_TYPE);
}

void cn_print_attr_fields(cn_printer *printer, cn_attr attr) {
  const cn_attr_def *def = attr->def;
  if (!def->fields.count) return;
  cn_print_character(printer, '<');
  for (size_t i = 0, printed = 0; i < attr->children.count; i++) {
    const cn_field *field = &def->fields.items[i];
    cn_attr value = attr->children.items[i];
    if (!value || (field->arity != CN_SINGLE && field->constraint == CN_I64_ARRAY && !value->data.size))
      continue;
    cn_print_comma(printer, printed++);
    cn_print(printer, field->name);
    cn_print(printer, " = ");
    if (value->kind == CN_ATTR_FLOAT)
      print_attr(printer, value, WITHOUT_DEFAULT_TYPE);
    else
      cn_print_field(printer, field, cn_field_attr_def(attr->context, def->dialect, field), value);
  }
  cn_print_character(printer, '>');
}

void cn_print_attr_body(cn_printer *printer, cn_attr attr) {
  const cn_attr_def *def = attr->def;
  if (def->print) {
    def->print(printer, attr);
  } else if (def->style == CN_STYLE_FIELDS) {
    cn_print_attr_fields(printer, attr);
  } else {
    if (cn_enum_has_brackets(def)) cn_print_character(printer, '<');
    cn_print_enum(printer, def, attr->integer);
    if (cn_enum_has_brackets(def)) cn_print_character(printer, '>');
  }
}

void cn_print_dialect_symbol(cn_printer *printer, char sigil, cn_attr attr) {
  cn_print_character(printer, sigil);
  if (attr->kind == CN_ATTR_OPAQUE) {
    cn_print_text(printer, attr->data);
    return;
  }
  bool is_spaced = attr->def->style == CN_STYLE_SPACED_ENUM;
  cn_printf(printer, is_spaced ? "%s<%s " : "%s.%s", attr->def->dialect->name,
            attr->def->spelling ? attr->def->spelling : attr->def->name);
  cn_print_attr_body(printer, attr);
  if (is_spaced) cn_print_character(printer, '>');
}

// ---- Builtin attributes

// Returns whether the type goes without saying.
static bool print_number(cn_printer *printer, cn_attr number, type_policy policy) {
  cn_context *context = number->context;
  const char *bytes = number->data.size ? number->data.data : (const char *)&number->integer;
  bool is_plain = cn_print_scalar(printer, number->type, bytes);
  bool is_default = is_plain && (number->type == context->i64 || number->type == context->f64);
  return number->type == context->i1 || (is_default && policy == WITHOUT_DEFAULT_TYPE);
}

static void print_array(cn_printer *printer, cn_attrs items) {
  cn_print_character(printer, '[');
  for (size_t i = 0; i < items.count; i++) {
    cn_print_comma(printer, i);
    print_attr(printer, items.items[i], WITHOUT_DEFAULT_TYPE);
  }
  cn_print_character(printer, ']');
}

static void print_dictionary(cn_printer *printer, cn_attrs entries) {
  cn_print_character(printer, '{');
  for (size_t i = 0; i < entries.count; i += 2) {
    cn_print_comma(printer, i);
    cn_print_key(printer, entries.items[i]->data);
    if (entries.items[i + 1]->kind == CN_ATTR_UNIT) continue;
    cn_print(printer, " = ");
    print_attr(printer, entries.items[i + 1], WITH_TYPE);
  }
  cn_print_character(printer, '}');
}

static void print_symbol(cn_printer *printer, cn_attrs names) {
  for (size_t i = 0; i < names.count; i++) {
    if (i) cn_print(printer, "::");
    cn_print_symbol_name(printer, names.items[i]);
  }
}

static void print_strided(cn_printer *printer, cn_attr layout) {
  cn_i64s strides = cn_attr_i64s(layout);
  cn_print(printer, "strided<[");
  for (size_t i = 0; i < strides.count; i++) {
    cn_print_comma(printer, i);
    cn_print_extent(printer, strides.items[i]);
  }
  cn_print(printer, layout->integer ? "], offset: " : "]");
  if (layout->integer) cn_print_extent(printer, layout->integer);
  cn_print_character(printer, '>');
}

static void print_or_alias(cn_printer *printer, cn_attr attr) {
  if (printer->uses_aliases)
    cn_print_alias(printer, cn_location_origin(attr));
  else
    (cn_is_location(attr) ? cn_print_location : cn_print_affine)(printer, attr);
}

static void print_attr(cn_printer *printer, cn_attr attr, type_policy policy) {
  switch (attr->kind) {
  case CN_ATTR_UNIT: cn_print(printer, "unit"); break;
  case CN_ATTR_INTEGER:
  case CN_ATTR_FLOAT:
    if (print_number(printer, attr, policy)) return;
    break;
  case CN_ATTR_STRING: cn_print_string(printer, attr->data); break;
  case CN_ATTR_TYPE: cn_print_type(printer, attr->type); return;
  case CN_ATTR_ARRAY: print_array(printer, attr->children); break;
  case CN_ATTR_DICTIONARY: print_dictionary(printer, attr->children); break;
  case CN_ATTR_SYMBOL: print_symbol(printer, attr->children); break;
  case CN_ATTR_DENSE_ARRAY: cn_print_dense_array(printer, attr); return;
  case CN_ATTR_DENSE:
    if (!printer->aliases.is_surveying) cn_print_dense(printer, attr);
    break;
  case CN_ATTR_RESOURCE: cn_print_resource(printer, attr); break;
  case CN_ATTR_STRIDED: print_strided(printer, attr); break;
  case CN_ATTR_DIALECT: cn_print_dialect_symbol(printer, '#', attr); return;
  case CN_ATTR_OPAQUE: cn_print_dialect_symbol(printer, '#', attr); break;
  case CN_ATTR_AFFINE_MAP:
  case CN_ATTR_AFFINE_SET: print_or_alias(printer, attr); break;
  default: (cn_is_location(attr) ? print_or_alias : cn_print_affine)(printer, attr);
  }
  if (!attr->type || policy == WITHOUT_TYPE) return;
  cn_print(printer, " : ");
  cn_print_type(printer, attr->type);
}

void cn_print_attr(cn_printer *printer, cn_attr attr) { print_attr(printer, attr, WITH_TYPE); }
void cn_print_attr_without_type(cn_printer *printer, cn_attr attr) {
  print_attr(printer, attr, WITHOUT_TYPE);
}

void cn_write_attr(cn_buffer *buffer, cn_attr attr) {
  cn_print_attr(&(cn_printer){.out = buffer, .arena = buffer->arena}, attr);
}

const char *cn_attr_text(cn_attr attr) {
  cn_buffer buffer = {.arena = attr->context->arena};
  cn_write_attr(&buffer, attr);
  return cn_buffer_text(&buffer).data;
}
