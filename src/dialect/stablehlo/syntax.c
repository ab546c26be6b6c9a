// The irregular syntax of StableHLO's ops that have no region.
#include "dialect/stablehlo/types.h"
#include "ir/text/parser.h"

#define SIGNATURE "attr-dict `:` functional-type(operands, results)"

// A quantized constant has a type of its own, so it is written much as a generic op is.
void cn_stablehlo_parse_constant(cn_parser *parser, cn_parsed_op *op) {
  if (!cn_accept(parser, "(")) {
    cn_parse_format(parser, op, "attr-dict $value");
    return;
  }
  cn_expect(parser, ")");
  bool has_properties = cn_accept(parser, "<");
  cn_parse_attr_dict(parser, op);
  if (has_properties) cn_expect(parser, ">");
  cn_parse_format(parser, op, SIGNATURE);
}

void cn_stablehlo_print_constant(cn_printer *printer, const cn_op *op) {
  if (op->attrs[0]->type == cn_result_type(op, 0)) {
    cn_print_format(printer, op, "attr-dict $value");
    return;
  }
  cn_print(printer, "()");
  cn_print_format(printer, op, SIGNATURE);
}

// complex, select, tuple and after_all may give just their result's type, after the predicate's for a select.
// These are the operand types that `result` then implies, or none if it cannot be such a result.
static cn_types implied_types(cn_arena *arena, cn_op_id id, size_t count, cn_type predicate, cn_type result) {
  if (id == CN_STABLEHLO_TUPLE) return result->kind == CN_TYPE_TUPLE ? result->inputs : CN_NO_TYPES;
  cn_type *types = CN_NEW(arena, cn_type, count);
  for (size_t i = 0; i < count; i++) types[i] = id == CN_STABLEHLO_COMPLEX ? cn_part_type(result) : result;
  if (predicate) types[0] = predicate;
  return (cn_types){types, count};
}

void cn_stablehlo_parse_short_types(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, "operands attr-dict `:`");
  if (cn_next_is(parser, "(")) {
    cn_parse_format(parser, op, "functional-type(operands, results)");
    return;
  }
  const cn_op_def *def = cn_parsed_def(op);
  cn_type predicate = def->id == CN_STABLEHLO_SELECT ? cn_parse_type(parser) : NULL;
  if (predicate) cn_expect(parser, ",");
  cn_type result = cn_parse_type(parser);
  size_t count = 0;
  for (size_t i = 0; i < def->operands.count; i++)
    count += cn_parsed_operands(op, def->operands.items[i].name).count;
  cn_parsed_set_operand_types(op, implied_types(cn_parser_arena(parser), def->id, count, predicate, result));
  cn_parsed_set_result_types(op, CN_TYPES(result));
}

void cn_stablehlo_print_short_types(cn_printer *printer, const cn_op *op) {
  cn_type predicate = op->id == CN_STABLEHLO_SELECT ? cn_operand_type(op, 0) : NULL;
  cn_types implied =
      implied_types(cn_printer_arena(printer), op->id, op->operands.count, predicate, cn_result_type(op, 0));
  for (size_t i = 0; i < implied.count; i++) {
    if (implied.items[i] == cn_operand_type(op, i)) continue;
    cn_print_format(printer, op, "operands " SIGNATURE);
    return;
  }
  cn_print_format(printer, op,
                  predicate ? "operands attr-dict `:` type($pred) `,` type(results)"
                            : "operands attr-dict `:` type(results)");
}

void cn_stablehlo_parse_optimization_barrier(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_attr_dict(parser, op);
  if (cn_accept(parser, "("))
    cn_expect(parser, ")");
  else
    cn_parse_format(parser, op, "$operand `:` type($operand) same-type($result, $operand)");
}

void cn_stablehlo_print_optimization_barrier(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op,
                  op->operands.count ? "attr-dict $operand `:` type($operand)" : "attr-dict `(` `)`");
}

// Reads up to nine digits after `letter`, or gives -1.
static int64_t take_bit_count(cairn_text *text, char letter) {
  if (text->size < 2 || text->data[0] != letter) return -1;
  int64_t count = 0;
  size_t end = 1;
  for (; end < text->size && end < 10 && text->data[end] >= '0' && text->data[end] <= '9'; end++)
    count = 10 * count + (text->data[end] - '0');
  *text = (cairn_text){text->data + end, text->size - end};
  return end > 1 ? count : -1;
}

#define PRECISION_TYPES "attr-dict `:` custom<SameOperandsAndResultType>(type($operand), type($output))"

void cn_stablehlo_parse_reduce_precision(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, "$operand `,` `format` `=`");
  const char *position = cn_parser_position(parser);
  cairn_text format = cn_parse_word(parser);
  int64_t exponent = take_bit_count(&format, 'e'), mantissa = take_bit_count(&format, 'm');
  if (exponent < 0 || mantissa < 0 || format.size)
    cn_parse_fail_at(parser, position, "expected a format like e5m10");
  cn_parsed_set_attr(op, "exponent_bits", cn_integer_attr(cn_parser_context(parser)->i32, exponent));
  cn_parsed_set_attr(op, "mantissa_bits", cn_integer_attr(cn_parser_context(parser)->i32, mantissa));
  cn_parse_format(parser, op, PRECISION_TYPES);
}

void cn_stablehlo_print_reduce_precision(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, "$operand");
  cn_printf(printer, ", format = e%" PRId64 "m%" PRId64, cn_stablehlo_reduce_precision_exponent_bits(op),
            cn_stablehlo_reduce_precision_mantissa_bits(op));
  cn_print_omit(printer, "exponent_bits mantissa_bits");
  cn_print_format(printer, op, PRECISION_TYPES);
}

// `[start:limit, start:limit:stride]`
void cn_stablehlo_parse_slice(cn_parser *parser, cn_parsed_op *op) {
  cn_arena *arena = cn_parser_arena(parser);
  CN_LIST(int64_t) starts = {0}, limits = {0}, strides = {0};
  cn_parse_format(parser, op, "$operand `[`");
  for (size_t i = 0; cn_list_continues(parser, i, "]"); i++) {
    CN_PUSH(arena, &starts, cn_parse_integer(parser));
    cn_expect(parser, ":");
    CN_PUSH(arena, &limits, cn_parse_integer(parser));
    CN_PUSH(arena, &strides, cn_accept(parser, ":") ? cn_parse_integer(parser) : 1);
  }
  cn_context *context = cn_parser_context(parser);
  cn_parsed_set_attr(op, "start_indices", cn_i64_array_attr(context, CN_SPAN(cn_i64s, starts)));
  cn_parsed_set_attr(op, "limit_indices", cn_i64_array_attr(context, CN_SPAN(cn_i64s, limits)));
  cn_parsed_set_attr(op, "strides", cn_i64_array_attr(context, CN_SPAN(cn_i64s, strides)));
  cn_parse_format(parser, op, SIGNATURE);
}

void cn_stablehlo_print_slice(cn_printer *printer, const cn_op *op) {
  cn_i64s starts = cn_stablehlo_slice_start_indices(op), limits = cn_stablehlo_slice_limit_indices(op);
  cn_i64s strides = cn_stablehlo_slice_strides(op);
  cn_print_format(printer, op, "$operand");
  cn_print(printer, " [");
  for (size_t i = 0; i < starts.count; i++) {
    cn_print_comma(printer, i);
    cn_printf(printer, "%" PRId64 ":%" PRId64, starts.items[i], limits.items[i]);
    if (strides.items[i] != 1) cn_printf(printer, ":%" PRId64, strides.items[i]);
  }
  cn_print(printer, "]");
  cn_print_omit(printer, "start_indices limit_indices strides");
  cn_print_format(printer, op, SIGNATURE);
}

void cn_stablehlo_parse_custom_call(cn_parser *parser, cn_parsed_op *op) {
  cn_parsed_set_attr(op, "call_target_name", cn_parse_symbol_name(parser));
  cn_parse_format(parser, op, "`(` $inputs `)` " SIGNATURE);
}

void cn_stablehlo_print_custom_call(cn_printer *printer, const cn_op *op) {
  cn_print(printer, " ");
  cn_print_symbol_name(printer, cn_stablehlo_custom_call_call_target_name(op));
  cn_print_omit(printer, "call_target_name");
  cn_print_format(printer, op, "`` `(` $inputs `)` " SIGNATURE);
}

// `= [1] x [0]`
static void parse_paired_dimensions(cn_parser *parser, cn_i64s *out_lhs, cn_i64s *out_rhs) {
  cn_expect(parser, "=");
  *out_lhs = cn_parse_integer_list(parser);
  cn_expect(parser, "x");
  *out_rhs = cn_parse_integer_list(parser);
}

static cn_attr parse_dot_dimensions(cn_parser *parser) {
  cn_dot_dimensions dimensions = {0};
  cn_expect(parser, ",");
  if (cn_accept(parser, "batching_dims")) {
    parse_paired_dimensions(parser, &dimensions.lhs_batch, &dimensions.rhs_batch);
    cn_expect(parser, ",");
  }
  cn_expect(parser, "contracting_dims");
  parse_paired_dimensions(parser, &dimensions.lhs_contracting, &dimensions.rhs_contracting);
  return cn_dot_dimensions_attr(cn_parser_context(parser), &dimensions);
}

static cn_attr parse_precisions(cn_parser *parser) {
  CN_LIST(cn_attr) precisions = {0};
  cn_expect(parser, "=");
  cn_expect(parser, "[");
  for (size_t i = 0; cn_list_continues(parser, i, "]"); i++)
    CN_PUSH(cn_parser_arena(parser), &precisions, cn_parse_enum(parser, &cn_stablehlo_precision_def));
  return cn_array_attr(cn_parser_context(parser), CN_SPAN(cn_attrs, precisions));
}

void cn_stablehlo_parse_dot(cn_parser *parser, cn_parsed_op *op) {
  bool is_general = cn_parsed_def(op)->id == CN_STABLEHLO_DOT_GENERAL;
  cn_parse_format(parser, op, "$lhs `,` $rhs");
  if (is_general) cn_parsed_set_attr(op, "dot_dimension_numbers", parse_dot_dimensions(parser));
  while (cn_accept(parser, ",")) {
    if (cn_accept(parser, "precision"))
      cn_parsed_set_attr(op, "precision_config", parse_precisions(parser));
    else if (is_general)
      cn_parse_format(parser, op, "`algorithm` `=` $algorithm");
    else
      cn_expect(parser, "precision");
  }
  cn_parse_format(parser, op, SIGNATURE);
}

static void print_paired_dimensions(cn_printer *printer, const char *name, cn_i64s lhs, cn_i64s rhs) {
  cn_printf(printer, ", %s = ", name);
  cn_print_integer_list(printer, lhs);
  cn_print(printer, " x ");
  cn_print_integer_list(printer, rhs);
}

void cn_stablehlo_print_dot(cn_printer *printer, const cn_op *op) {
  bool is_general = op->id == CN_STABLEHLO_DOT_GENERAL;
  cn_dot_dimensions dimensions = cn_dot_dimensions_of(cn_printer_arena(printer), op);
  cn_print_format(printer, op, "$lhs `,` $rhs");
  if (dimensions.lhs_batch.count)
    print_paired_dimensions(printer, "batching_dims", dimensions.lhs_batch, dimensions.rhs_batch);
  if (is_general)
    print_paired_dimensions(printer, "contracting_dims", dimensions.lhs_contracting,
                            dimensions.rhs_contracting);
  cn_attr precisions = cn_op_attr(op, "precision_config");
  if (precisions) {
    cn_print(printer, ", precision = [");
    for (size_t i = 0; i < precisions->children.count; i++) {
      cn_print_comma(printer, i);
      cn_print_enum(printer, &cn_stablehlo_precision_def, precisions->children.items[i]->integer);
    }
    cn_print(printer, "]");
  }
  if (is_general) cn_print_format(printer, op, "(`,` `algorithm` `=` $algorithm^)?");
  cn_print_omit(printer, "dot_dimension_numbers precision_config");
  cn_print_format(printer, op, SIGNATURE);
}
