#include "dialect/spirv/types.h"
#include "dialect/spirv/syntax.h"

static cn_attr number_attr(cn_context *context, int64_t number) {
  return cn_integer_attr(context->i64, number);
}

cn_type cn_spirv_pointer_type(cn_type pointee, int64_t storage_class) {
  cn_context *context = pointee->context;
  cn_attr class = cn_enum_attr(context, &cn_spirv_storage_class_def, storage_class);
  return cn_dialect_type(cn_dialect_attr(context, &cn_spirv_ptr_def, CN_ATTRS(cn_type_attr(pointee), class)));
}

cn_type cn_spirv_array_type(int64_t size, cn_type element, int64_t stride) {
  cn_context *context = element->context;
  return cn_dialect_type(cn_dialect_attr(
      context, &cn_spirv_array_def,
      CN_ATTRS(cn_type_attr(element), number_attr(context, stride), number_attr(context, size))));
}

cn_type cn_spirv_struct_type(cn_context *context, cn_types members, cn_i64s offsets, bool is_block) {
  return cn_dialect_type(cn_dialect_attr(context, &cn_spirv_struct_def,
                                         CN_ATTRS(cn_type_attr(cn_tuple_type(context, members)),
                                                  cn_i64_array_attr(context, offsets),
                                                  is_block ? cn_unit_attr(context) : NULL)));
}

static cn_types members_of(cn_attr structure) { return cn_spirv_struct_get_members(structure)->inputs; }

int64_t cn_spirv_part_count(cn_type composite) {
  if (composite->kind == CN_TYPE_VECTOR) return composite->shape.count == 1 ? composite->shape.items[0] : 0;
  if (cn_is_dialect_type(composite, &cn_spirv_array_def))
    return cn_spirv_array_get_size(composite->parameters);
  return cn_is_dialect_type(composite, &cn_spirv_struct_def)
             ? (int64_t)members_of(composite->parameters).count
             : 0;
}

cn_type cn_spirv_part_type(cn_type composite, int64_t position) {
  if (cn_is_dialect_type(composite, &cn_spirv_rtarray_def))
    return cn_spirv_rtarray_get_element(composite->parameters);
  if (position < 0 || position >= cn_spirv_part_count(composite)) return NULL;
  if (composite->kind == CN_TYPE_VECTOR) return composite->element;
  return cn_is_dialect_type(composite, &cn_spirv_array_def)
             ? cn_spirv_array_get_element(composite->parameters)
             : members_of(composite->parameters).items[position];
}

bool cn_spirv_has_type(cn_type type) {
  switch (type->kind) {
  case CN_TYPE_INTEGER: return cn_i64s_contains(CN_I64S(1, 8, 16, 32, 64), type->width);
  case CN_TYPE_FLOAT: return cn_i64s_contains(CN_I64S(CN_F16, CN_BF16, CN_F32, CN_F64), type->format);
  case CN_TYPE_VECTOR:
    return cn_i64s_contains(CN_I64S(2, 3, 4, 8, 16), cn_spirv_part_count(type)) &&
           type->element->kind != CN_TYPE_DIALECT && cn_spirv_has_type(type->element);
  case CN_TYPE_DIALECT: return type->parameters->def && type->parameters->def->dialect == &cn_spirv_dialect;
  default: return false;
  }
}

// ---- Syntax

static cn_type parse_part(cn_parser *parser) {
  const char *position = cn_parser_position(parser);
  cn_type type = cn_parse_type(parser);
  if (!cn_spirv_has_type(type))
    cn_parse_fail_at(parser, position, "cannot use %s to compose SPIR-V types", cn_type_text(type));
  return type;
}

static int64_t parse_word(cn_parser *parser, const char *name, int64_t least) {
  const char *position = cn_parser_position(parser);
  int64_t number = cn_parse_integer(parser);
  if (number < least || number > UINT32_MAX)
    cn_parse_fail_at(parser, position, "expected %s from %d to 2^32 - 1", name, (int)least);
  return number;
}

// `, stride=N>` or `>`
static int64_t parse_array_end(cn_parser *parser) {
  int64_t stride = 0;
  if (cn_accept(parser, ",")) {
    cn_expect(parser, "stride");
    cn_expect(parser, "=");
    stride = parse_word(parser, "an array stride", 1);
  }
  cn_expect(parser, ">");
  return stride;
}

static void print_array_end(cn_printer *printer, cn_type element, int64_t stride) {
  cn_print_type(printer, element);
  if (stride) cn_printf(printer, ", stride=%lld", (long long)stride);
  cn_print(printer, ">");
}

cn_attr cn_spirv_parse_array_type(cn_parser *parser, const cn_attr_def *def) {
  (void)def;
  cn_expect(parser, "<");
  const char *position = cn_parser_position(parser);
  cn_i64s sizes = cn_parse_dimensions(parser);
  if (sizes.count != 1 || sizes.items[0] < 1 || sizes.items[0] > UINT32_MAX)
    cn_parse_fail_at(parser, position, "expected one array length, from 1 to 2^32 - 1");
  int64_t size = sizes.items[0];
  cn_type element = parse_part(parser);
  return cn_spirv_array_type(size, element, parse_array_end(parser))->parameters;
}

void cn_spirv_print_array_type(cn_printer *printer, cn_attr attr) {
  cn_printf(printer, "<%lld x ", (long long)cn_spirv_array_get_size(attr));
  print_array_end(printer, cn_spirv_array_get_element(attr), cn_spirv_array_get_stride(attr));
}

cn_attr cn_spirv_parse_rtarray_type(cn_parser *parser, const cn_attr_def *def) {
  cn_context *context = cn_parser_context(parser);
  cn_expect(parser, "<");
  cn_attr element = cn_type_attr(parse_part(parser));
  return cn_dialect_attr(context, def, CN_ATTRS(element, number_attr(context, parse_array_end(parser))));
}

void cn_spirv_print_rtarray_type(cn_printer *printer, cn_attr attr) {
  cn_print(printer, "<");
  print_array_end(printer, cn_spirv_rtarray_get_element(attr), cn_spirv_rtarray_get_stride(attr));
}

cn_attr cn_spirv_parse_ptr_type(cn_parser *parser, const cn_attr_def *def) {
  (void)def;
  cn_expect(parser, "<");
  cn_type pointee = parse_part(parser);
  cn_expect(parser, ",");
  int64_t class = cn_spirv_parse_cases(parser, &cn_spirv_storage_class_def)->integer;
  cn_expect(parser, ">");
  return cn_spirv_pointer_type(pointee, class)->parameters;
}

void cn_spirv_print_ptr_type(cn_printer *printer, cn_attr attr) {
  cn_print(printer, "<");
  cn_print_type(printer, cn_spirv_ptr_get_pointee(attr));
  cn_printf(printer, ", %s>", cn_spirv_storage_class_def.cases.items[cn_spirv_ptr_get_storage_class(attr)]);
}

cn_attr cn_spirv_parse_struct_type(cn_parser *parser, const cn_attr_def *def) {
  (void)def;
  cn_arena *arena = cn_parser_arena(parser);
  cn_parsed_types members = {0};
  CN_LIST(int64_t) offsets = {0};
  cn_expect(parser, "<");
  cn_expect(parser, "(");
  while (cn_list_continues(parser, members.count, ")")) {
    CN_PUSH(arena, &members, parse_part(parser));
    if (!cn_accept(parser, "[")) continue;
    CN_PUSH(arena, &offsets, parse_word(parser, "an offset", 0));
    cn_expect(parser, "]");
  }
  if (offsets.count && offsets.count != members.count)
    cn_parse_fail(parser, "an offset must be given for all members or for none");
  bool is_block = cn_accept(parser, ",");
  if (is_block) cn_expect(parser, "Block");
  cn_expect(parser, ">");
  cn_type type = cn_spirv_struct_type(cn_parser_context(parser), CN_SPAN(cn_types, members),
                                      CN_SPAN(cn_i64s, offsets), is_block);
  return type->parameters;
}

void cn_spirv_print_struct_type(cn_printer *printer, cn_attr attr) {
  cn_i64s offsets = cn_spirv_struct_get_offsets(attr);
  cn_print(printer, "<(");
  for (size_t i = 0; i < members_of(attr).count; i++) {
    cn_print_comma(printer, i);
    cn_print_type(printer, members_of(attr).items[i]);
    if (offsets.count) cn_printf(printer, " [%lld]", (long long)offsets.items[i]);
  }
  cn_print(printer, cn_spirv_struct_get_block(attr) ? "), Block>" : ")>");
}
