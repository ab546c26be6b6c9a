// The syntax of affine's ops.
#include "dialect/memref/syntax.h"
#include "dialect/affine/digits.h"
#include "dialect/affine/loops.h"
#include "dialect/loop_syntax.h"

// `(%d0, %d1)[%s0]`, which must fit the map or set.
static void parse_map_operands(cn_parser *parser, cn_parsed_op *op, const char *field, cn_attr map) {
  const char *position = cn_parser_position(parser);
  cn_expect(parser, "(");
  cn_value_names dimensions = cn_parse_value_names(parser), symbols = {0};
  cn_expect(parser, ")");
  if (cn_accept(parser, "[")) {
    symbols = cn_parse_value_names(parser);
    cn_expect(parser, "]");
  }
  if (dimensions.count != cn_affine_map_dimension_count(map) ||
      symbols.count != cn_affine_map_symbol_count(map))
    cn_parse_fail_at(parser, position, "expected operands for %zu dimensions and %zu symbols",
                     cn_affine_map_dimension_count(map), cn_affine_map_symbol_count(map));
  cn_parsed_add_operands(op, field, dimensions);
  cn_parsed_add_operands(op, field, symbols);
}

static void print_applied(cn_printer *printer, cn_applied_map applied) {
  size_t dimension_count = cn_affine_map_dimension_count(applied.map);
  cn_print_attr(printer, applied.map);
  cn_print(printer, "(");
  cn_print_values(printer, cn_values_slice(applied.operands, 0, dimension_count));
  cn_print(printer, ")");
  if (applied.operands.count == dimension_count) return;
  cn_print(printer, "[");
  cn_print_values(
      printer, cn_values_slice(applied.operands, dimension_count, applied.operands.count - dimension_count));
  cn_print(printer, "]");
}

static cn_attr parse_applied(cn_parser *parser, cn_parsed_op *op, const char *field, cn_attr_kind kind) {
  const char *position = cn_parser_position(parser);
  cn_attr map = cn_parse_attr(parser);
  if (map->kind != kind)
    cn_parse_fail_at(parser, position, "expected an affine %s", kind == CN_ATTR_AFFINE_MAP ? "map" : "set");
  parse_map_operands(parser, op, field, map);
  return map;
}

void cn_affine_parse_map_op(cn_parser *parser, cn_parsed_op *op) {
  cn_parsed_set_attr(op, "map", parse_applied(parser, op, "operands", CN_ATTR_AFFINE_MAP));
  cn_parse_attr_dict(parser, op);
}

void cn_affine_print_map_op(cn_printer *printer, const cn_op *op) {
  cn_print(printer, " ");
  print_applied(printer, cn_applied_map_of(op));
  cn_print_omit(printer, "map");
  cn_print_attr_dict(printer, op);
}

// ---- Digits

// `(4, %n)`
static void parse_basis(cn_parser *parser, cn_parsed_op *op) {
  cn_parsed_set_attr(op, "static_basis", cn_parse_mixed_list(parser, op, "dynamic_basis"));
}

static void print_basis(cn_printer *printer, const cn_op *op) {
  cn_print_mixed_list(printer, cn_affine_basis(cn_printer_arena(printer), op));
  cn_print_omit(printer, "static_basis");
}

#define DELINEARIZE_HEAD "$linear_index `into`"
#define LINEARIZE_HEAD "(`disjoint` $disjoint^)? ` ` `[` $multi_index `]` `by`"
#define DIGITS_TAIL "attr-dict `:` type(results)"

void cn_affine_parse_delinearize(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, DELINEARIZE_HEAD);
  parse_basis(parser, op);
  cn_parse_format(parser, op, DIGITS_TAIL);
}

void cn_affine_print_delinearize(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, DELINEARIZE_HEAD);
  print_basis(printer, op);
  cn_print_format(printer, op, DIGITS_TAIL);
}

void cn_affine_parse_linearize(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, LINEARIZE_HEAD);
  parse_basis(parser, op);
  cn_parse_format(parser, op, DIGITS_TAIL);
}

void cn_affine_print_linearize(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, LINEARIZE_HEAD);
  print_basis(printer, op);
  cn_print_format(printer, op, DIGITS_TAIL);
}

// ---- Maps that are written with their operands in place

typedef CN_LIST(cn_attr) expression_list;

// Reads up to `close`, and returns how many expressions it appended.
static size_t parse_expressions(cn_parser *parser, cn_affine_names *names, expression_list *results,
                                const char *close) {
  size_t count = 0;
  for (; cn_list_continues(parser, count, close); count++)
    CN_PUSH(cn_parser_arena(parser), results, cn_parse_affine_of_values(parser, names));
  return count;
}

static cn_attr finish_map(cn_parser *parser, cn_parsed_op *op, const char *field, cn_affine_names names,
                          expression_list results) {
  cn_parsed_add_operands(op, field, CN_SPAN(cn_value_names, names.dimensions));
  cn_parsed_add_operands(op, field, CN_SPAN(cn_value_names, names.symbols));
  return cn_affine_map(cn_parser_context(parser), names.dimensions.count, names.symbols.count,
                       CN_SPAN(cn_attrs, results));
}

static void print_expressions(cn_printer *printer, cn_applied_map applied) {
  for (size_t i = 0; i < applied.map->children.count; i++) {
    cn_print_comma(printer, i);
    cn_print_affine_of_values(printer, applied.map->children.items[i], cn_applied_dimensions(applied),
                              cn_applied_symbols(applied));
  }
}

// ---- Accesses

static const char *access_head(cn_op_id id) {
  return id == CN_AFFINE_STORE || id == CN_AFFINE_VECTOR_STORE ? "$value `,` $memref `[`" : "$memref `[`";
}

static const char *access_tail(cn_op_id id) {
  switch (id) {
  case CN_AFFINE_STORE: return "attr-dict `:` type($memref) element-type($value, $memref)";
  case CN_AFFINE_VECTOR_LOAD: return "attr-dict `:` type($memref) `,` type($result)";
  case CN_AFFINE_VECTOR_STORE: return "attr-dict `:` type($memref) `,` type($value)";
  default: return "attr-dict `:` type($memref)";
  }
}

void cn_affine_parse_access(cn_parser *parser, cn_parsed_op *op) {
  cn_op_id id = cn_parsed_def(op)->id;
  cn_affine_names names = {0};
  expression_list results = {0};
  cn_parse_format(parser, op, access_head(id));
  parse_expressions(parser, &names, &results, "]");
  cn_parsed_set_attr(op, "map", finish_map(parser, op, "indices", names, results));
  if (id == CN_AFFINE_PREFETCH)
    cn_parse_prefetch_hints(parser, op);
  else
    cn_parse_format(parser, op, access_tail(id));
}

void cn_affine_print_access(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, access_head(op->id));
  print_expressions(printer, cn_affine_subscripts(op));
  cn_print(printer, "]");
  cn_print_omit(printer, "map");
  if (op->id == CN_AFFINE_PREFETCH)
    cn_print_prefetch_hints(printer, op);
  else
    cn_print_format(printer, op, access_tail(op->id));
}

// ---- affine.for and affine.if

static cn_attr parse_bound(cn_parser *parser, cn_parsed_op *op, const char *field, const char *keyword) {
  cn_context *context = cn_parser_context(parser);
  const char *position = cn_parser_position(parser);
  bool has_keyword = cn_accept(parser, keyword);
  int64_t constant;
  if (cn_accept_integer(parser, &constant)) return cn_affine_constant_bound(context, constant).map;
  if (cn_next_is(parser, "%")) {
    cn_parsed_add_operand(op, field, cn_parse_value_name(parser), NULL);
    return cn_affine_map(context, 0, 1, CN_ATTRS(cn_affine_symbol(context, 0)));
  }
  cn_attr map = parse_applied(parser, op, field, CN_ATTR_AFFINE_MAP);
  if (map->children.count > 1 && !has_keyword)
    cn_parse_fail_at(parser, position, "a loop bound with multiple results requires '%s' prefix", keyword);
  return map;
}

static void print_bound(cn_printer *printer, cn_applied_map bound, const char *keyword) {
  cn_attr first = bound.map->children.items[0];
  bool is_single = bound.map->children.count == 1;
  if (is_single && first->kind == CN_AFFINE_CONSTANT && !bound.operands.count) {
    cn_print_integer(printer, first->integer);
  } else if (is_single && first->kind == CN_AFFINE_SYMBOL && bound.operands.count == 1) {
    cn_print_value(printer, bound.operands.items[0]);
  } else {
    if (!is_single) cn_print(printer, keyword);
    print_applied(printer, bound);
  }
}

void cn_affine_parse_for(cn_parser *parser, cn_parsed_op *op) {
  cn_parsed_argument counter = {cn_parse_value_name(parser), cn_parser_context(parser)->index};
  cn_expect(parser, "=");
  cn_parsed_set_attr(op, "lowerBoundMap", parse_bound(parser, op, "lower_operands", "max"));
  cn_expect(parser, "to");
  cn_parsed_set_attr(op, "upperBoundMap", parse_bound(parser, op, "upper_operands", "min"));
  cn_parsed_set_attr(op, "step",
                     cn_integer_attr(counter.type, cn_accept(parser, "step") ? cn_parse_integer(parser) : 1));
  cn_parse_loop_body(parser, op, counter, cn_parse_carried(parser, op, "inits"), CN_AFFINE_YIELD);
  cn_parse_attr_dict(parser, op);
}

static void print_body(cn_printer *printer, const cn_op *op) {
  cn_print(printer, " ");
  cn_print_region(printer, &op->regions[0], CN_HIDE_ARGUMENTS | CN_HIDE_EMPTY_TERMINATOR);
  cn_print_attr_dict(printer, op);
}

void cn_affine_print_for(cn_printer *printer, const cn_op *op) {
  cn_print(printer, " ");
  cn_print_value(printer, cn_affine_counter(op));
  cn_print(printer, " = ");
  print_bound(printer, cn_affine_bounds(op, false), "max ");
  cn_print(printer, " to ");
  print_bound(printer, cn_affine_bounds(op, true), "min ");
  if (cn_affine_for_step(op) != 1) cn_print_format(printer, op, "`step` $step");
  cn_print_carried(printer, op, cn_affine_for_inits(op));
  cn_print_omit(printer, "lowerBoundMap upperBoundMap step");
  print_body(printer, op);
}

void cn_affine_parse_if(cn_parser *parser, cn_parsed_op *op) {
  cn_parsed_set_attr(op, "condition", parse_applied(parser, op, "operands", CN_ATTR_AFFINE_SET));
  cn_parse_branches(parser, op, CN_AFFINE_YIELD);
}

void cn_affine_print_if(cn_printer *printer, const cn_op *op) {
  cn_print(printer, " ");
  print_applied(printer, cn_applied_map_of(op));
  cn_print_format(printer, op, "(`->` custom<ResultTypes>(type($results))^)?");
  cn_print_omit(printer, "condition");
  cn_print_branches(printer, op);
}

// ---- affine.parallel

// `(0, max(%a, 2))`
static void parse_bound_groups(cn_parser *parser, cn_parsed_op *op, bool is_upper) {
  cn_affine_names names = {0};
  expression_list results = {0};
  CN_LIST(int32_t) sizes = {0};
  cn_expect(parser, "(");
  while (cn_list_continues(parser, sizes.count, ")")) {
    size_t size = 1;
    if (cn_accept(parser, is_upper ? "min" : "max")) {
      cn_expect(parser, "(");
      size = parse_expressions(parser, &names, &results, ")");
    } else {
      CN_PUSH(cn_parser_arena(parser), &results, cn_parse_affine_of_values(parser, &names));
    }
    CN_PUSH(cn_parser_arena(parser), &sizes, (int32_t)size);
  }
  cn_type type = cn_tensor_type(CN_I64S((int64_t)sizes.count), cn_parser_context(parser)->i32);
  cn_parsed_set_attr(
      op, is_upper ? "upperBoundsGroups" : "lowerBoundsGroups",
      cn_dense_attr(type, (cairn_text){(const char *)sizes.items, sizes.count * sizeof(int32_t)}));
  cn_parsed_set_attr(op, is_upper ? "upperBoundsMap" : "lowerBoundsMap",
                     finish_map(parser, op, "operands", names, results));
}

static void print_bound_groups(cn_printer *printer, const cn_op *op, bool is_upper) {
  for (size_t i = 0; i < cn_affine_counter_count(op); i++) {
    cn_applied_map bounds = cn_affine_counter_bounds(op, i, is_upper);
    cn_print_comma(printer, i);
    if (bounds.map->children.count > 1) cn_print(printer, is_upper ? "min(" : "max(");
    print_expressions(printer, bounds);
    if (bounds.map->children.count > 1) cn_print(printer, ")");
  }
}

static int64_t parse_reduction(cn_parser *parser) {
  const char *position = cn_parser_position(parser);
  cairn_text name = cn_parse_string(parser)->data;
  for (int64_t kind = 0; kind < CN_AFFINE_REDUCTION_COUNT; kind++)
    if (cn_affine_reduction_of(kind) && cn_text_is(name, cn_affine_reduction_of(kind)->name)) return kind;
  cn_parse_fail_at(parser, position, "invalid reduction value: \"%.*s\"", CN_SHOW(name));
}

// `keyword (A, B)` as an array of integers, or else `default_count` ones.
static cn_attr parse_numbers(cn_parser *parser, const char *keyword, int64_t (*parse)(cn_parser *parser),
                             size_t default_count) {
  cn_context *context = cn_parser_context(parser);
  expression_list numbers = {0};
  bool is_given = cn_accept(parser, keyword);
  if (is_given) cn_expect(parser, "(");
  while (is_given ? cn_list_continues(parser, numbers.count, ")") : numbers.count < default_count)
    CN_PUSH(cn_parser_arena(parser), &numbers, cn_integer_attr(context->i64, is_given ? parse(parser) : 1));
  return cn_array_attr(context, CN_SPAN(cn_attrs, numbers));
}

void cn_affine_parse_parallel(cn_parser *parser, cn_parsed_op *op) {
  cn_expect(parser, "(");
  cn_value_names counters = cn_parse_value_names(parser);
  cn_parse_format(parser, op, "`)` `=`");
  parse_bound_groups(parser, op, false);
  cn_expect(parser, "to");
  parse_bound_groups(parser, op, true);
  cn_parsed_set_attr(op, "steps", parse_numbers(parser, "step", cn_parse_integer, counters.count));
  cn_parsed_set_attr(op, "reductions", parse_numbers(parser, "reduce", parse_reduction, 0));
  cn_parse_arrow_results(parser, op);
  cn_parse_parallel_body(parser, op, counters, CN_AFFINE_YIELD);
  cn_parse_attr_dict(parser, op);
}

void cn_affine_print_parallel(cn_printer *printer, const cn_op *op) {
  cn_print(printer, " (");
  cn_print_values(printer, cn_op_body(op, 0)->arguments);
  cn_print(printer, ") = (");
  print_bound_groups(printer, op, false);
  cn_print(printer, ") to (");
  print_bound_groups(printer, op, true);
  bool has_steps = false;
  for (size_t i = 0; i < cn_affine_counter_count(op); i++) has_steps |= cn_affine_step(op, i) != 1;
  for (size_t i = 0; has_steps && i < cn_affine_counter_count(op); i++)
    cn_printf(printer, "%s%lld", i ? ", " : ") step (", (long long)cn_affine_step(op, i));
  for (size_t i = 0; i < op->results.count; i++)
    cn_printf(printer, "%s\"%s\"", i ? ", " : ") reduce (",
              cn_affine_reduction_of(cn_affine_parallel_reductions(op)->children.items[i]->integer)->name);
  cn_print(printer, ")");
  cn_print_bracketed_results(printer, op);
  cn_print_omit(printer,
                "reductions lowerBoundsMap lowerBoundsGroups upperBoundsMap upperBoundsGroups steps");
  print_body(printer, op);
}
