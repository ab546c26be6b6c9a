// scf.forall: its builders, syntax and rules.
#include "dialect/scf/forall.h"
#include "dialect/checks.h"
#include "dialect/loop_syntax.h"
#include "dialect/tensor/ops.h"
#include "ir/text/parser.h"

// The attributes, and the first operand groups, in order.
enum { LOWERS, UPPERS, STEPS, BOUND_LISTS };

static cn_mixed_indices bound_list(cn_arena *arena, const cn_op *loop, size_t list) {
  return cn_mixed_join(arena, cn_attr_i64s(loop->attrs[list]), cn_operand_group(loop, list));
}

cn_forall_bounds cn_forall_bounds_of(cn_arena *arena, const cn_op *loop) {
  return (cn_forall_bounds){bound_list(arena, loop, LOWERS), bound_list(arena, loop, UPPERS),
                            bound_list(arena, loop, STEPS)};
}

bool cn_forall_is_normal(cn_forall_bounds bounds) {
  return cn_mixed_all_are(bounds.lowers, 0) && cn_mixed_all_are(bounds.steps, 1);
}

void cn_forall_set_bounds(cn_arena *arena, cn_op *loop, cn_forall_bounds bounds) {
  const cn_mixed_indices lists[] = {bounds.lowers, bounds.uppers, bounds.steps};
  cn_values operands = cn_scf_forall_outputs(loop);
  for (size_t list = BOUND_LISTS; list--;) {
    cn_values values = cn_mixed_operands(arena, lists[list]);
    loop->attrs[list] = cn_i64_array_attr(cn_op_context(loop), cn_mixed_integers(arena, lists[list]));
    loop->group_sizes[list] = (uint32_t)values.count;
    operands = cn_values_join(arena, values, operands);
  }
  cn_op_set_operands(loop, operands);
}

static cn_op *build_without_body(cn_builder *builder, cn_forall_bounds bounds, cn_values outputs) {
  cn_arena *arena = builder->context->arena;
  cn_op *loop = cn_scf_forall_build(builder, cn_types_of(arena, outputs), CN_NO_VALUES, CN_NO_VALUES,
                                    CN_NO_VALUES, outputs, CN_NO_I64S, CN_NO_I64S, CN_NO_I64S);
  cn_forall_set_bounds(arena, loop, bounds);
  return loop;
}

static cn_types body_types(cn_arena *arena, cn_context *context, size_t rank, cn_types outputs) {
  cn_type *types = CN_NEW(arena, cn_type, rank + outputs.count);
  for (size_t i = 0; i < rank + outputs.count; i++)
    types[i] = i < rank ? context->index : outputs.items[i - rank];
  return (cn_types){types, rank + outputs.count};
}

static void end_body(cn_builder body) {
  cn_block_create(&cn_scf_forall_in_parallel_build(&body)->regions[0], CN_NO_TYPES);
}

cn_op *cn_build_forall(cn_builder *builder, cn_forall_bounds bounds, cn_values outputs) {
  cn_arena *arena = builder->context->arena;
  cn_op *loop = build_without_body(builder, bounds, outputs);
  cn_types types = body_types(arena, builder->context, bounds.steps.count, cn_types_of(arena, outputs));
  end_body(cn_builder_at_end(builder, cn_block_create(&loop->regions[0], types)));
  return loop;
}

cn_op *cn_forall_with_outputs(cn_builder *builder, cn_op *loop, cn_values outputs) {
  cn_op *copy = build_without_body(builder, cn_forall_bounds_of(builder->context->arena, loop), outputs);
  cn_scf_forall_set_mapping(copy, cn_scf_forall_mapping(loop));
  cn_region_take(&copy->regions[0], &loop->regions[0]);
  return copy;
}

// ---- Syntax

static const char *const value_fields[] = {"dynamic_lower_bound", "dynamic_upper_bound", "dynamic_step"};

static void set_list(cn_parser *parser, cn_parsed_op *op, size_t list, cn_i64s integers) {
  cn_parsed_set_attr(op, cn_scf_forall_op_def.attrs.items[list].name,
                     cn_i64_array_attr(cn_parser_context(parser), integers));
}

static void parse_list(cn_parser *parser, cn_parsed_op *op, const char *lead, size_t list) {
  cn_expect(parser, lead);
  set_list(parser, op, list, cn_attr_i64s(cn_parse_mixed_list(parser, op, value_fields[list])));
}

void cn_scf_parse_forall(cn_parser *parser, cn_parsed_op *op) {
  cn_arena *arena = cn_parser_arena(parser);
  cn_context *context = cn_parser_context(parser);
  cn_value_name_list names = {0};
  cn_expect(parser, "(");
  while (cn_list_continues(parser, names.count, ")")) CN_PUSH(arena, &names, cn_parse_value_name(parser));
  size_t rank = names.count;
  if (cn_next_is(parser, "in")) {
    set_list(parser, op, LOWERS, cn_i64s_repeat(arena, 0, rank));
    parse_list(parser, op, "in", UPPERS);
    set_list(parser, op, STEPS, cn_i64s_repeat(arena, 1, rank));
  } else {
    parse_list(parser, op, "=", LOWERS);
    parse_list(parser, op, "to", UPPERS);
    parse_list(parser, op, "step", STEPS);
  }
  cn_value_names shared = {0}, outputs = {0};
  if (cn_accept(parser, "shared_outs")) cn_parse_assignments(parser, &shared, &outputs);
  cn_types results = cn_parse_arrow_results(parser, op);
  if (results.count != outputs.count) cn_parse_fail(parser, "mismatch between out operands and types");
  cn_parsed_add_operands(op, "outputs", outputs);
  cn_parsed_add_types(op, "outputs", results);
  for (size_t i = 0; i < shared.count; i++) CN_PUSH(arena, &names, shared.items[i]);
  cn_region *region =
      cn_parse_region(parser, op, CN_SPAN(cn_value_names, names), body_types(arena, context, rank, results));
  cn_block *body = region->last ? region->last : cn_block_create(region, CN_NO_TYPES);
  if (!body->last || !cn_op_has_trait(body->last, CN_TERMINATOR))
    end_body((cn_builder){.context = context, .block = body, .location = cn_parsed_location(op)});
  cn_parse_attr_dict(parser, op);
}

static void print_list(cn_printer *printer, const char *lead, cn_mixed_indices list) {
  cn_printf(printer, " %s", lead);
  cn_print_mixed_list(printer, list);
}

void cn_scf_print_forall(cn_printer *printer, const cn_op *op) {
  cn_forall_bounds bounds = cn_forall_bounds_of(cn_printer_arena(printer), op);
  cn_print(printer, " (");
  cn_print_values(printer, cn_forall_counters(op));
  cn_print(printer, ")");
  if (cn_forall_is_normal(bounds)) {
    print_list(printer, "in", bounds.uppers);
  } else {
    print_list(printer, "=", bounds.lowers);
    print_list(printer, "to", bounds.uppers);
    print_list(printer, "step", bounds.steps);
  }
  if (op->results.count) {
    cn_print(printer, " shared_outs");
    cn_print_assignments(printer, cn_forall_shared(op), cn_scf_forall_outputs(op));
    cn_print_bracketed_results(printer, op);
  }
  cn_print(printer, " ");
  cn_print_region(printer, &op->regions[0],
                  CN_HIDE_ARGUMENTS | (op->results.count ? 0 : CN_HIDE_EMPTY_TERMINATOR));
  cn_print_omit(printer, "staticLowerBound staticUpperBound staticStep");
  cn_print_attr_dict(printer, op);
}

// ---- Rules

cairn_status *cn_scf_verify_forall(cn_arena *arena, const cn_op *op) {
  size_t rank = cn_scf_forall_static_step(op).count;
  for (size_t list = 0; list < BOUND_LISTS; list++) {
    cn_i64s integers = cn_attr_i64s(op->attrs[list]);
    if (integers.count != rank)
      return cn_op_error(op, "needs a lower bound, an upper bound and a step for each loop");
    CN_TRY(cn_check_dynamic(op, "bounds", integers, cn_operand_group(op, list)));
  }
  cn_attr mapping = cn_scf_forall_mapping(op);
  if (mapping && mapping->children.count && mapping->children.count != rank)
    return cn_op_error(op, "mapping attribute size must match op rank");
  cn_types results = cn_types_of(arena, op->results);
  CN_TRY(cn_check_types(op, "output", cn_scf_forall_outputs(op), "result", results));
  return cn_check_body(op, 0, body_types(arena, cn_op_context(op), rank, results),
                       &cn_scf_forall_in_parallel_op_def);
}

cairn_status *cn_scf_verify_in_parallel(cn_arena *arena, const cn_op *op) {
  (void)arena;
  CN_TRY(cn_check_parent(op, &cn_scf_forall_op_def));
  if (!cn_op_body(op, 0)) return cn_op_error(op, "needs a block");
  CN_EACH_OP(insertion, cn_op_body(op, 0)) {
    if (insertion->id != CN_TENSOR_PARALLEL_INSERT_SLICE)
      return cn_op_error(op, "expected only tensor.parallel_insert_slice ops");
    if (cn_tensor_parallel_insert_slice_dest(insertion)->block != op->block)
      return cn_op_error(insertion, "may only insert into an output block argument");
  }
  return NULL;
}
