// The irregular syntax of vector.
#include "dialect/vector/build.h"
#include "ir/affine.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"

#define READ_HEAD "$base `[` $indices `]` `,` $padding (`,` $mask^)? element-type($padding, $base) "
#define READ_TAIL "attr-dict `:` type($base) `,` type($vector)"
#define WRITE_HEAD "$value_to_store `,` $base `[` $indices `]` (`,` $mask^)? "
#define WRITE_TAIL "attr-dict `:` type($value_to_store) `,` type($base)"

// A vector runs along the last dimensions unless it says otherwise. Null if there are too few.
static cn_attr default_map(cn_arena *arena, cn_type base, cn_type vector) {
  size_t rank = base->shape.count, count = vector->shape.count;
  if (!rank && cn_i64s_equal(vector->shape, CN_I64S(1)))
    return cn_projection_map(base->context, 0, CN_I64S(-1));
  if (count > rank) return NULL;
  return cn_projection_map(
      base->context, rank,
      (cn_i64s){count ? cn_i64s_sequence(arena, rank).items + rank - count : NULL, count});
}

void cn_vector_parse_transfer(cn_parser *parser, cn_parsed_op *op) {
  cn_arena *arena = cn_parser_arena(parser);
  cn_context *context = cn_parser_context(parser);
  bool is_read = cn_parsed_def(op)->id == CN_VECTOR_TRANSFER_READ;
  cn_parse_format(parser, op, is_read ? READ_HEAD READ_TAIL : WRITE_HEAD WRITE_TAIL);
  cn_type base = cn_parsed_field_types(op, "base").items[0];
  cn_type vector = cn_parsed_field_types(op, is_read ? "vector" : "value_to_store").items[0];
  if (!is_read && base->kind == CN_TYPE_TENSOR) cn_parsed_add_types(op, "result", CN_TYPES(base));
  if (!cn_parsed_attr(op, "permutation_map"))
    cn_parsed_set_attr(op, "permutation_map", default_map(arena, base, vector));
  cn_attr *flags = CN_NEW(arena, cn_attr, vector->shape.count);
  for (size_t i = 0; i < vector->shape.count; i++) flags[i] = cn_bool_attr(context, false);
  if (!cn_parsed_attr(op, "in_bounds"))
    cn_parsed_set_attr(op, "in_bounds", cn_array_attr(context, (cn_attrs){flags, vector->shape.count}));
}

void cn_vector_print_transfer(cn_printer *printer, const cn_op *op) {
  cn_arena *arena = cn_printer_arena(printer);
  cn_transfer transfer = cn_transfer_of(arena, op);
  if (!transfer.in_bounds) cn_print_omit(printer, "in_bounds");
  bool repeats = cn_i64s_contains(transfer.axes, -1);
  if (!repeats && op->attrs[0] == default_map(arena, transfer.base->type, transfer.vector->type))
    cn_print_omit(printer, "permutation_map");
  cn_print_format(printer, op, transfer.padding ? READ_HEAD READ_TAIL : WRITE_HEAD WRITE_TAIL);
}

#define CONTRACT_TAIL                                                                                        \
  "$lhs `,` $rhs `,` $acc attr-dict `:` type($lhs) `,` type($rhs) `into` type($result) same-type($acc, "     \
  "$result)"

// The text spells iterator types as strings.
static cn_attr read_iterators(cn_parser *parser, cn_attr written) {
  cn_context *context = cn_parser_context(parser);
  if (written->kind != CN_ATTR_ARRAY) return written;
  cn_attr *iterators = CN_NEW(cn_parser_arena(parser), cn_attr, written->children.count);
  for (size_t i = 0; i < written->children.count; i++) {
    iterators[i] = written->children.items[i];
    for (size_t kind = 0; kind < cn_vector_iterator_type_def.cases.count; kind++)
      if (cn_text_is(iterators[i]->data, cn_vector_iterator_type_def.cases.items[kind]))
        iterators[i] = cn_enum_attr(context, &cn_vector_iterator_type_def, (int64_t)kind);
  }
  return cn_array_attr(context, (cn_attrs){iterators, written->children.count});
}

void cn_vector_parse_contract(cn_parser *parser, cn_parsed_op *op) {
  cn_attr traits = cn_parse_attr(parser);
  if (traits->kind != CN_ATTR_DICTIONARY)
    cn_parse_fail(parser, "expected a dictionary of indexing maps and iterator types");
  for (size_t i = 0; i < traits->children.count; i += 2) {
    cairn_text name = traits->children.items[i]->data;
    cn_attr value = traits->children.items[i + 1];
    cn_parsed_set_attr(op, name.data,
                       cn_text_is(name, "iterator_types") ? read_iterators(parser, value) : value);
  }
  cn_parse_format(parser, op, CONTRACT_TAIL);
  if (!cn_parsed_attr(op, "kind"))
    cn_parsed_set_attr(op, "kind",
                       cn_enum_attr(cn_parser_context(parser), &cn_vector_kind_def, CN_VECTOR_KIND_ADD));
}

void cn_vector_print_contract(cn_printer *printer, const cn_op *op) {
  cn_attrs iterators = cn_vector_contract_iterator_types(op)->children;
  cn_print(printer, " {indexing_maps = ");
  cn_print_attr(printer, cn_vector_contract_indexing_maps(op));
  cn_print(printer, ", iterator_types = [");
  for (size_t i = 0; i < iterators.count; i++)
    cn_printf(printer, "%s\"%s\"", i ? ", " : "",
              cn_vector_iterator_type_def.cases.items[iterators.items[i]->integer]);
  cn_printf(printer, "], kind = #vector.kind<%s>}",
            cn_vector_kind_def.cases.items[cn_vector_contract_kind(op)]);
  cn_print_omit(printer, "indexing_maps iterator_types kind");
  cn_print_format(printer, op, CONTRACT_TAIL);
}

#define MASK_HEAD "$mask (`,` $passthru^)?"
#define MASK_TAIL "attr-dict `:` type($mask) (`->` custom<ResultTypes>(type($results))^)?"

void cn_vector_parse_mask(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, MASK_HEAD);
  cn_region *region = cn_parse_region(parser, op, (cn_value_names){0}, CN_NO_TYPES);
  cn_block *body = region->first ? region->first : cn_block_create(region, CN_NO_TYPES);
  cn_builder builder = {
      .context = cn_parser_context(parser), .block = body, .location = cn_parsed_location(op)};
  if (!body->last || body->last->id != CN_VECTOR_YIELD)
    cn_vector_yield_build(&builder, body->last ? body->last->results : CN_NO_VALUES);
  cn_parse_format(parser, op, MASK_TAIL);
}

void cn_vector_print_mask(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, MASK_HEAD);
  cn_print(printer, " { ");
  cn_print_op_inline(printer, cn_op_body(op, 0)->first);
  cn_print(printer, " }");
  cn_print_format(printer, op, MASK_TAIL);
}
