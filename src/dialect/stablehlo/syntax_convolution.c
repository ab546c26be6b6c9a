// The syntax of stablehlo.convolution, and of the layouts that it names: [b, 0, f]x[0, i, o]->[b, 0, f].
#include "dialect/stablehlo/types.h"
#include "ir/text/parser.h"
#include "support/limits.h"

#define SIGNATURE "attr-dict `:` functional-type(operands, results)"

// One tensor's layout: the places of two dimensions that are named by letters, and of the numbered ones.
typedef struct layout {
  const char *letters[2];
  int64_t *named[2];
  cn_i64s *spatial;
  const char *follows;
} layout;
enum { LAYOUT_COUNT = 3, NOWHERE = -1 };

static layout layout_of(cn_conv_dimensions *all, size_t tensor) {
  layout layouts[LAYOUT_COUNT] = {
      {{"b", "f"}, {&all->input_batch, &all->input_feature}, &all->input_spatial, NULL},
      {{"i", "o"}, {&all->kernel_input_feature, &all->kernel_output_feature}, &all->kernel_spatial, "x"},
      {{"b", "f"}, {&all->output_batch, &all->output_feature}, &all->output_spatial, "->"}};
  return layouts[tensor];
}

static void parse_layout(cn_parser *parser, layout tensor) {
  int64_t *spatial = CN_NEW(cn_parser_arena(parser), int64_t, CN_MAX_RANK);
  for (size_t i = 0; i < CN_MAX_RANK; i++) spatial[i] = NOWHERE;
  *tensor.named[0] = *tensor.named[1] = NOWHERE;
  size_t spatial_count = 0;
  if (tensor.follows) cn_expect(parser, tensor.follows);
  cn_expect(parser, "[");
  for (size_t place = 0; cn_list_continues(parser, place, "]"); place++) {
    const char *position = cn_parser_position(parser);
    int64_t number = 0, *slot = NULL;
    if (cn_accept(parser, "?")) continue;
    if (cn_accept(parser, tensor.letters[0]))
      slot = tensor.named[0];
    else if (cn_accept(parser, tensor.letters[1]))
      slot = tensor.named[1];
    else if (cn_accept_integer(parser, &number) && number >= 0 && number < CN_MAX_RANK)
      slot = &spatial[number];
    if (!slot || *slot != NOWHERE)
      cn_parse_fail_at(parser, position,
                       "expected %s, %s or the number of a spatial dimension, each just once",
                       tensor.letters[0], tensor.letters[1]);
    *slot = (int64_t)place;
    spatial_count += slot == &spatial[number];
  }
  *tensor.spatial = (cn_i64s){spatial, spatial_count};
  if (*tensor.named[0] == NOWHERE || *tensor.named[1] == NOWHERE ||
      cn_i64s_contains(*tensor.spatial, NOWHERE))
    cn_parse_fail(parser, "a layout must name %s, %s and spatial dimensions from 0 up", tensor.letters[0],
                  tensor.letters[1]);
}

static cn_attr parse_layouts(cn_parser *parser) {
  cn_conv_dimensions dimensions = {0};
  for (size_t i = 0; i < LAYOUT_COUNT; i++) parse_layout(parser, layout_of(&dimensions, i));
  return cn_conv_dimensions_attr(cn_parser_context(parser), &dimensions);
}

static bool is_complete(layout tensor) {
  for (int64_t place = 0; place < (int64_t)tensor.spatial->count + 2; place++)
    if (place != *tensor.named[0] && place != *tensor.named[1] && !cn_i64s_contains(*tensor.spatial, place))
      return false;
  return true;
}

static void print_layouts(cn_printer *printer, cn_conv_dimensions dimensions) {
  for (size_t i = 0; i < LAYOUT_COUNT; i++) {
    layout tensor = layout_of(&dimensions, i);
    cn_printf(printer, "%s[", tensor.follows ? tensor.follows : "");
    for (int64_t place = 0; place < (int64_t)tensor.spatial->count + 2; place++) {
      cn_print_comma(printer, (size_t)place);
      int64_t number = cn_i64s_find(*tensor.spatial, place);
      if (number >= 0)
        cn_print_integer(printer, number);
      else
        cn_print(printer, tensor.letters[place == *tensor.named[1]]);
    }
    cn_print(printer, "]");
  }
}

// `raw name = value, ...` can say what the short form cannot.
static cn_attr parse_raw_layouts(cn_parser *parser, const cn_attr_def *def) {
  cn_context *context = cn_parser_context(parser);
  cn_attr *fields = CN_NEW(cn_parser_arena(parser), cn_attr, def->fields.count);
  while (!cn_next_is(parser, ">")) {
    size_t i = 0;
    while (i < def->fields.count && (fields[i] || !cn_accept(parser, def->fields.items[i].name))) i++;
    if (i == def->fields.count)
      cn_parse_fail(parser, "expected a field of #stablehlo.conv that is not yet given");
    cn_expect(parser, "=");
    fields[i] = def->fields.items[i].constraint == CN_I64_ARRAY
                    ? cn_i64_array_attr(context, cn_parse_integer_list(parser))
                    : cn_integer_attr(context->i64, cn_parse_integer(parser));
    if (!cn_accept(parser, ",")) break;
  }
  cn_conv_dimensions dimensions =
      cn_conv_dimensions_decode(cn_dialect_attr(context, def, (cn_attrs){fields, def->fields.count}));
  return cn_conv_dimensions_attr(context, &dimensions);
}

cn_attr cn_stablehlo_parse_conv(cn_parser *parser, const cn_attr_def *def) {
  cn_expect(parser, "<");
  cn_attr attr = cn_accept(parser, "raw") ? parse_raw_layouts(parser, def) : parse_layouts(parser);
  cn_expect(parser, ">");
  return attr;
}

static void print_raw_layouts(cn_printer *printer, cn_attr attr) {
  for (size_t i = 0; i < attr->children.count; i++) {
    const cn_field *field = &attr->def->fields.items[i];
    cn_printf(printer, "%s %s = ", i ? "," : "raw", field->name);
    if (field->constraint == CN_I64_ARRAY)
      cn_print_integer_list(printer, cn_attr_i64s(attr->children.items[i]));
    else
      cn_print_integer(printer, attr->children.items[i]->integer);
  }
}

void cn_stablehlo_print_conv(cn_printer *printer, cn_attr attr) {
  cn_conv_dimensions dimensions = cn_conv_dimensions_decode(attr);
  bool is_short = true;
  for (size_t i = 0; i < LAYOUT_COUNT; i++) is_short &= is_complete(layout_of(&dimensions, i));
  cn_print(printer, "<");
  if (is_short)
    print_layouts(printer, dimensions);
  else
    print_raw_layouts(printer, attr);
  cn_print(printer, ">");
}

// What the window calls the op's attributes, in the order in which they are printed.
static const struct {
  const char *key, *attr;
} window_entries[] = {{"stride", "window_strides"},
                      {"pad", "padding"},
                      {"lhs_dilate", "lhs_dilation"},
                      {"rhs_dilate", "rhs_dilation"},
                      {"reverse", "window_reversal"}};
enum { PAD_ENTRY = 1, REVERSE_ENTRY = 4 };

static cn_attr parse_padding(cn_parser *parser) {
  cn_buffer table = {.arena = cn_parser_arena(parser)};
  size_t rows = 0;
  cn_expect(parser, "[");
  for (; cn_list_continues(parser, rows, "]"); rows++) {
    cn_i64s row = cn_parse_integer_list(parser);
    if (row.count != 2) cn_parse_fail(parser, "each padding must be [low, high]");
    cn_buffer_append(&table, (cairn_text){(const char *)row.items, 2 * sizeof *row.items});
  }
  return cn_dense_attr(cn_tensor_type(CN_I64S((int64_t)rows, 2), cn_parser_context(parser)->i64),
                       cn_buffer_text(&table));
}

static cn_attr parse_reversal(cn_parser *parser) {
  cn_context *context = cn_parser_context(parser);
  cn_buffer flags = {.arena = cn_parser_arena(parser)};
  cn_expect(parser, "[");
  while (cn_list_continues(parser, flags.size, "]")) {
    bool flag = cn_accept(parser, "true") || (!cn_accept(parser, "false") && cn_parse_integer(parser));
    *cn_buffer_extend(&flags, 1) = (char)flag;
  }
  return cn_attr_get(context, &(struct cn_attr_storage){.kind = CN_ATTR_DENSE_ARRAY,
                                                        .type = context->i1,
                                                        .data = cn_buffer_text(&flags)});
}

static void parse_window_entry(cn_parser *parser, cn_parsed_op *op) {
  for (size_t i = 0; i < CN_COUNT(window_entries); i++) {
    if (!cn_next_is(parser, window_entries[i].key) || cn_parsed_attr(op, window_entries[i].attr)) continue;
    cn_parse_word(parser);
    cn_expect(parser, "=");
    cn_attr value = NULL;
    if (i == PAD_ENTRY)
      value = parse_padding(parser);
    else if (i == REVERSE_ENTRY)
      value = parse_reversal(parser);
    else
      value = cn_i64_array_attr(cn_parser_context(parser), cn_parse_integer_list(parser));
    cn_parsed_set_attr(op, window_entries[i].attr, value);
    return;
  }
  cn_parse_fail(parser, "expected stride, pad, lhs_dilate, rhs_dilate or reverse, each at most once");
}

void cn_stablehlo_parse_convolution(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, "`(` $lhs `,` $rhs `)` `dim_numbers` `=`");
  cn_parsed_set_attr(op, "dimension_numbers", parse_layouts(parser));
  cn_parse_format(parser, op, "`,` `window` `=` `{`");
  for (size_t i = 0; cn_list_continues(parser, i, "}"); i++) parse_window_entry(parser, op);
  cn_parse_format(parser, op, SIGNATURE);
}

static void print_window_entry(cn_printer *printer, size_t entry, cn_attr value) {
  size_t count = entry == PAD_ENTRY ? (size_t)value->type->shape.items[0]
                                    : value->data.size / (size_t)cn_element_bytes(value->type);
  cn_printf(printer, "%s = [", window_entries[entry].key);
  for (int64_t i = 0; i < (int64_t)count; i++) {
    cn_print_comma(printer, (size_t)i);
    if (entry == PAD_ENTRY)
      cn_print_integer_list(printer,
                            CN_I64S(cn_dense_integer(value, 2 * i), cn_dense_integer(value, 2 * i + 1)));
    else
      cn_print_attr_without_type(printer, cn_dense_element(value, i));
  }
  cn_print(printer, "]");
}

void cn_stablehlo_print_convolution(cn_printer *printer, const cn_op *op) {
  cn_print(printer, "(");
  cn_print_values(printer, op->operands);
  cn_print(printer, ") dim_numbers = ");
  print_layouts(printer, cn_conv_dimensions_of(op));
  cn_print(printer, ", window = {");
  for (size_t i = 0, printed = 0; i < CN_COUNT(window_entries); i++) {
    cn_attr value = cn_op_attr(op, window_entries[i].attr);
    if (!value) continue;
    cn_print_comma(printer, printed++);
    print_window_entry(printer, i, value);
    cn_print_omit(printer, window_entries[i].attr);
  }
  cn_print(printer, "}");
  cn_print_omit(printer, "dimension_numbers");
  cn_print_format(printer, op, SIGNATURE);
}
