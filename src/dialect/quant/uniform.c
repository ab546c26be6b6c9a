// !quant.uniform: decoding, encoding and syntax.
#include "dialect/quant/uniform.h"
#include "dialect/quant/ops.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include <math.h>

enum { MAX_STORAGE_WIDTH = 32 };

bool cn_is_quantized(cn_type type) {
  return cn_is_dialect_type(cn_element_type(type), &cn_quant_uniform_def);
}

bool cn_is_quantized_per_axis(cn_type type) {
  return cn_is_quantized(type) && cn_quantization_of(type).dimension != CN_PER_TENSOR;
}

static cn_quantization decode(cn_attr parameters) {
  cn_attr dimension = parameters->children.items[parameters->children.count - 1];
  return (cn_quantization){.storage = cn_quant_uniform_get_storage_type(parameters),
                           .expressed = cn_quant_uniform_get_expressed_type(parameters),
                           .scales = (const double *)cn_quant_uniform_get_scales(parameters)->data.data,
                           .zero_points = cn_quant_uniform_get_zero_points(parameters),
                           .storage_min = cn_quant_uniform_get_storage_min(parameters),
                           .storage_max = cn_quant_uniform_get_storage_max(parameters),
                           .dimension = dimension ? dimension->integer : CN_PER_TENSOR};
}

cn_quantization cn_quantization_of(cn_type type) { return decode(cn_element_type(type)->parameters); }

cn_type cn_expressed_element(cn_type type) {
  return cn_is_quantized(type) ? cn_quantization_of(type).expressed : cn_element_type(type);
}

static cn_type quantized_type(const cn_quantization *quantization) {
  cn_context *context = quantization->storage->context;
  cairn_text scales = {(const char *)quantization->scales, quantization->zero_points.count * sizeof(double)};
  cn_attrs fields = CN_ATTRS(cn_type_attr(quantization->storage), cn_type_attr(quantization->expressed),
                             cn_attr_get(context, &(struct cn_attr_storage){.kind = CN_ATTR_DENSE_ARRAY,
                                                                            .type = context->f64,
                                                                            .data = scales}),
                             cn_i64_array_attr(context, quantization->zero_points),
                             cn_integer_attr(context->i64, quantization->storage_min),
                             cn_integer_attr(context->i64, quantization->storage_max),
                             quantization->dimension == CN_PER_TENSOR
                                 ? NULL
                                 : cn_integer_attr(context->i64, quantization->dimension));
  return cn_dialect_type(cn_dialect_attr(context, &cn_quant_uniform_def, fields));
}

static int64_t least_of(cn_type storage) {
  return storage->signedness == CN_UNSIGNED ? 0 : -(INT64_C(1) << (storage->width - 1));
}

static int64_t greatest_of(cn_type storage) { return least_of(storage) + (INT64_C(1) << storage->width) - 1; }

// `i8`, `u8` or `ui8`, then optionally `<min:max>`.
static void parse_storage(cn_parser *parser, cn_quantization *quantization) {
  cn_context *context = cn_parser_context(parser);
  const char *position = cn_parser_position(parser);
  for (uint32_t width = 1; width <= MAX_STORAGE_WIDTH && *position == 'u' && !quantization->storage; width++)
    if (cn_accept(parser, cn_text_format(cn_parser_arena(parser), "u%u", width).data))
      quantization->storage = cn_integer_type(context, width, CN_UNSIGNED);
  cn_type storage = quantization->storage ? quantization->storage : cn_parse_type(parser);
  if (storage->kind != CN_TYPE_INTEGER || storage->width < 1 || storage->width > MAX_STORAGE_WIDTH)
    cn_parse_fail_at(parser, position, "a quantized type is stored in an integer of 1 to 32 bits");
  quantization->storage = storage;
  quantization->storage_min = least_of(storage);
  quantization->storage_max = greatest_of(storage);
  if (!cn_accept(parser, "<")) return;
  int64_t least = cn_parse_integer(parser);
  cn_expect(parser, ":");
  int64_t greatest = cn_parse_integer(parser);
  cn_expect(parser, ">");
  if (least < quantization->storage_min || greatest > quantization->storage_max || least >= greatest)
    cn_parse_fail_at(parser, position, "the storage range must be a rising range of %s",
                     cn_type_text(storage));
  quantization->storage_min = least;
  quantization->storage_max = greatest;
}

static double parse_scale(cn_parser *parser, cn_type expressed) {
  const char *position = cn_parser_position(parser);
  if (expressed->width > 64) cn_parse_fail_at(parser, position, "a scale has at most 64 bits");
  double scale = cn_parse_double(parser);
  double rounded = cn_float_decode(expressed->format, cn_float_encode(expressed->format, scale));
  if (!(rounded > 0 && isfinite(rounded) && scale >= cn_float_decode(expressed->format, 1)))
    cn_parse_fail_at(parser, position, "a scale must be a positive, finite %s", cn_type_text(expressed));
  return scale;
}

cn_attr cn_quant_parse_uniform(cn_parser *parser, const cn_attr_def *def) {
  (void)def;
  cn_arena *arena = cn_parser_arena(parser);
  cn_quantization quantization = {.dimension = CN_PER_TENSOR};
  cn_expect(parser, "<");
  parse_storage(parser, &quantization);
  cn_expect(parser, ":");
  quantization.expressed = cn_parse_type(parser);
  if (quantization.expressed->kind != CN_TYPE_FLOAT)
    cn_parse_fail(parser, "the expressed type must be a float");
  bool is_per_axis = cn_accept(parser, ":");
  if (is_per_axis) {
    quantization.dimension = cn_parse_integer(parser);
    if (quantization.dimension < 0) cn_parse_fail(parser, "the quantized dimension cannot be negative");
  }
  cn_expect(parser, ",");

  CN_LIST(double) scales = {0};
  CN_LIST(int64_t) zero_points = {0};
  if (is_per_axis) cn_expect(parser, "{");
  do {
    CN_PUSH(arena, &scales, parse_scale(parser, quantization.expressed));
    CN_PUSH(arena, &zero_points, cn_accept(parser, ":") ? cn_parse_integer(parser) : 0);
  } while (is_per_axis && cn_accept(parser, ","));
  if (is_per_axis) cn_expect(parser, "}");
  cn_expect(parser, ">");
  quantization.scales = scales.items;
  quantization.zero_points = CN_SPAN(cn_i64s, zero_points);
  return quantized_type(&quantization)->parameters;
}

void cn_quant_print_uniform(cn_printer *printer, cn_attr attr) {
  cn_quantization quantization = decode(attr);
  cn_type storage = quantization.storage;
  bool is_per_axis = quantization.dimension != CN_PER_TENSOR;
  cn_printf(printer, "<%s%u", storage->signedness == CN_UNSIGNED ? "u" : "i", storage->width);
  if (quantization.storage_min != least_of(storage) || quantization.storage_max != greatest_of(storage))
    cn_printf(printer, "<%lld:%lld>", (long long)quantization.storage_min,
              (long long)quantization.storage_max);
  cn_print(printer, ":");
  cn_print_type(printer, quantization.expressed);
  if (is_per_axis) cn_printf(printer, ":%lld", (long long)quantization.dimension);
  cn_print(printer, is_per_axis ? ", {" : ", ");
  for (size_t i = 0; i < quantization.zero_points.count; i++) {
    if (i) cn_print(printer, ",");
    cn_print_double(printer, quantization.scales[i]);
    if (quantization.zero_points.items[i])
      cn_printf(printer, ":%lld", (long long)quantization.zero_points.items[i]);
  }
  cn_print(printer, is_per_axis ? "}>" : ">");
}
