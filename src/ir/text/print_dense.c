// Dense tensors, dense arrays and resources.
#include "ir/raw_data.h"
#include "ir/text/printer_state.h"

// Past this many elements a constant is written in hexadecimal, as mlir-opt writes it.
enum { MOST_DECIMAL_ELEMENTS = 100 };

static void print_hex(cn_printer *printer, cairn_text bytes) {
  static const char digits[] = "0123456789ABCDEF";
  char *text = cn_buffer_extend(printer->out, 2 * bytes.size);
  for (size_t i = 0; i < bytes.size; i++) {
    text[2 * i] = digits[(unsigned char)bytes.data[i] >> 4];
    text[2 * i + 1] = digits[bytes.data[i] & 15];
  }
}

static void print_element(cn_printer *printer, cn_type type, const char *bytes) {
  if (type->kind != CN_TYPE_COMPLEX) {
    cn_print_scalar(printer, type, bytes);
    return;
  }
  cn_print_character(printer, '(');
  cn_print_scalar(printer, type->element, bytes);
  cn_print_character(printer, ',');
  cn_print_scalar(printer, type->element, bytes + cn_element_bytes(type->element));
  cn_print_character(printer, ')');
}

// How many rows, of all ranks, start at this element.
static size_t rows_starting_at(cn_i64s shape, int64_t position) {
  size_t count = 0;
  for (; count < shape.count && position % shape.items[shape.count - 1 - count] == 0; count++)
    position /= shape.items[shape.count - 1 - count];
  return count;
}

static void print_rows(cn_printer *printer, cn_attr dense) {
  cn_type type = dense->type;
  int64_t element_bytes = cn_element_bytes(type->element), count = cn_element_count(type);
  for (int64_t i = 0; i < count; i++) {
    cn_print_comma(printer, (size_t)i);
    for (size_t rows = rows_starting_at(type->shape, i); rows; rows--) cn_print_character(printer, '[');
    print_element(printer, type->element, dense->data.data + i * element_bytes);
    for (size_t rows = rows_starting_at(type->shape, i + 1); rows; rows--) cn_print_character(printer, ']');
  }
}

static bool is_elided(const cn_printer *printer, cn_attr constant) {
  return printer->options.elide_constants && !cn_attr_is_splat(constant) &&
         cn_element_count(constant->type) > printer->options.constant_limit;
}

void cn_print_dense(cn_printer *printer, cn_attr dense) {
  if (is_elided(printer, dense)) {
    cn_print(printer, "dense_resource<" CN_ELIDED_RESOURCE ">");
    return;
  }
  cn_print(printer, "dense<");
  if (cn_attr_is_splat(dense)) {
    print_element(printer, dense->type->element, dense->data.data);
  } else if (cn_element_count(dense->type) > MOST_DECIMAL_ELEMENTS) {
    cn_print(printer, "\"0x");
    print_hex(printer, cn_dense_to_raw(printer->arena, dense));
    cn_print_character(printer, '"');
  } else {
    print_rows(printer, dense);
  }
  cn_print_character(printer, '>');
}

void cn_print_dense_array(cn_printer *printer, cn_attr array) {
  cn_print(printer, "array<");
  cn_print_type(printer, array->type);
  for (size_t offset = 0; offset < array->data.size; offset += (size_t)cn_element_bytes(array->type)) {
    cn_print(printer, offset ? ", " : ": ");
    cn_print_scalar(printer, array->type, array->data.data + offset);
  }
  cn_print_character(printer, '>');
}

void cn_print_resource(cn_printer *printer, cn_attr resource) {
  cn_attr name = resource->children.items[0];
  bool has_data = cn_resource_contents(resource) && !is_elided(printer, resource);
  cn_print(printer, "dense_resource<");
  cn_print_key(printer, has_data ? name->data : cn_text(CN_ELIDED_RESOURCE));
  cn_print_character(printer, '>');
  if (!has_data || cn_map_get(&printer->resource_names, name)) return;
  cn_map_put(printer->arena, &printer->resource_names, name, name);
  CN_PUSH(printer->arena, &printer->resources, resource);
}

void cn_print_file_metadata(cn_printer *printer) {
  if (!printer->resources.count) return;
  cn_print(printer, "\n{-#\n  dialect_resources: {\n    builtin: {");
  for (size_t i = 0; i < printer->resources.count; i++) {
    cn_attr resource = printer->resources.items[i];
    uint32_t alignment = (uint32_t)resource->integer;
    cn_print(printer, i ? ",\n      " : "\n      ");
    cn_print_key(printer, resource->children.items[0]->data);
    cn_print(printer, ": \"0x");
    print_hex(printer, (cairn_text){(const char *)&alignment, sizeof alignment});
    print_hex(printer, cn_dense_to_blob(printer->arena, cn_resource_contents(resource)));
    cn_print_character(printer, '"');
  }
  cn_print(printer, "\n    }\n  }\n#-}\n");
}
