// Generics whose inputs are all shaped, whose outputs start empty or from a fill of their own, and whose
// bodies cannot fail.
#include "analysis/access.h"
#include "analysis/body.h"
#include "convert/normalize/normalize.h"
#include "dialect/cf/ops.h"

// A shorter sum is not worth a second pass over its result.
enum { SHORTEST_RESTARTED_SUM = 16 };

static cn_values without(cn_arena *arena, cn_values values, size_t position) {
  return cn_values_join(arena, cn_values_slice(values, 0, position),
                        cn_values_slice(values, position + 1, values.count - position - 1));
}

// The body must not use the operand's argument.
static void remove_operand(cn_arena *arena, cn_op *op, size_t position) {
  cn_block_erase_argument(cn_op_body(op, 0), position);
  cn_attrs maps = cn_linalg_generic_indexing_maps(op)->children;
  cn_attr *kept = CN_NEW(arena, cn_attr, maps.count);
  for (size_t i = 0; i + 1 < maps.count; i++) kept[i] = maps.items[i + (i >= position)];
  cn_linalg_generic_set_indexing_maps(op, cn_array_attr(cn_op_context(op), (cn_attrs){kept, maps.count - 1}));
  cn_op_set_operands(op, without(arena, op->operands, position));
  op->group_sizes[position >= op->group_sizes[0]]--;
}

static void capture_scalar_inputs(cn_lowering *lowering, cn_op *op) {
  for (size_t i = op->group_sizes[0]; i--;) {
    cn_value *input = cn_operand(op, i);
    if (cn_structured_element(input->type) != input->type) continue;
    cn_replace_uses(cn_argument(cn_op_body(op, 0), i), input);
    remove_operand(lowering->arena, op, i);
  }
}

// Exporters compute an argmax with each maximum. Returns the op without that output, unless others depend on
// it.
static cn_op *drop_output(cn_arena *arena, cn_op *op, size_t output) {
  cn_structured narrower = cn_structured_read(arena, op);
  size_t position = narrower.inputs.count + output;
  if (cn_i64s_contains(narrower.extents, CN_DYNAMIC)) return op;
  cn_attr *maps = CN_NEW(arena, cn_attr, op->operands.count);
  for (size_t i = 0; i + 1 < op->operands.count; i++) maps[i] = narrower.maps[i + (i >= position)];
  narrower.maps = maps;
  narrower.outputs = without(arena, narrower.outputs, output);
  cn_builder builder = cn_builder_before(op);
  cn_structured_body body = cn_structured_build(&builder, &narrower);
  cn_value *dropped = cn_argument(cn_op_body(op, 0), position);
  cn_value *stand_in = cn_block_add_argument(body.builder.block, dropped->type);
  cn_values arguments = cn_values_join(arena, body.inputs, cn_values_slice(body.outputs, 0, output));
  arguments = cn_values_join(arena, cn_values_join(arena, arguments, CN_VALUES(stand_in)),
                             cn_values_slice(body.outputs, output, body.outputs.count - output));
  cn_values yielded =
      cn_clone_body(&body.builder, cn_op_body(op, 0), arguments, &(cn_mapping){.arena = arena});
  cn_structured_end(&body, without(arena, yielded, output));
  cn_erase_dead_ops(body.builder.block);
  if (stand_in->uses) {
    cn_op_erase(body.op);
    return op;
  }
  cn_block_erase_argument(body.builder.block, stand_in->index);
  for (size_t i = 0; i < body.op->results.count; i++)
    cn_replace_uses(cn_result(op, i + (i >= output)), cn_result(body.op, i));
  cn_op_erase(op);
  return body.op;
}

// What an assert in a body depends on.
typedef struct condition {
  cn_op *generic;
  cn_map values;
  uint64_t loops;
} condition;

// False if `value` cannot be computed apart from the rest of the body.
static bool trace(cn_arena *arena, condition *self, cn_value *value, size_t depth) {
  const cn_block *body = cn_op_body(self->generic, 0);
  if (cn_value_block(value) != body || cn_map_get(&self->values, value)) return true;
  cn_map_put(arena, &self->values, value, value);
  const cn_op *op = value->op;
  if (!op) return value->index < self->generic->group_sizes[0];
  if (op->id == CN_LINALG_INDEX) self->loops |= cn_loop_bit((size_t)cn_linalg_index_dim(op));
  bool is_apart =
      cn_op_has_trait(op, CN_PURE) && !op->region_count && op->results.count == 1 && depth < CN_MAX_NESTING;
  for (size_t i = 0; is_apart && i < op->operands.count; i++)
    is_apart = trace(arena, self, cn_operand(op, i), depth + 1);
  return is_apart;
}

// Tests the condition ahead of the op, over just the loops that it depends on. Exporters check each index of
// a gather in this way, and a body that can fail would neither fuse nor vectorize.
static bool hoist_assert(cn_lowering *lowering, const cn_linear_op *linear, cn_op *check) {
  condition traced = {linear->op};
  if (!trace(lowering->arena, &traced, cn_operand(check, 0), 0)) return false;
  const cn_block *body = cn_op_body(linear->op, 0);
  cn_value_list inputs = {0}, arguments = {0};
  CN_LIST(cn_attr) maps = {0};
  int64_t *extents = cn_copy_i64s(lowering, linear->structured.extents);
  size_t loop_count = linear->structured.extents.count;
  for (size_t i = 0; i < linear->structured.inputs.count; i++) {
    if (!cn_map_get(&traced.values, cn_argument(body, i))) continue;
    CN_PUSH(lowering->arena, &inputs, cn_operand(linear->op, i));
    CN_PUSH(lowering->arena, &arguments, cn_argument(body, i));
    CN_PUSH(lowering->arena, &maps, linear->structured.maps[i]);
    for (size_t loop = 0; loop < loop_count; loop++)
      if (linear->positions[i].strides[loop]) traced.loops |= cn_loop_bit(loop);
  }
  for (size_t loop = 0; loop < loop_count; loop++)
    if (!cn_loop_is_in(traced.loops, loop)) extents[loop] = 1;
  cn_builder *builder = &lowering->builder;
  cn_structured_body all = cn_reduction_begin(
      lowering, (cn_i64s){extents, loop_count}, CN_SPAN(cn_values, inputs), CN_SPAN(cn_attrs, maps),
      CN_VALUES(cn_filled(lowering, CN_NO_I64S, cn_build_bool(builder, true))));
  cn_mapping mapping = {.arena = lowering->arena};
  cn_map_values(&mapping, CN_SPAN(cn_values, arguments), all.inputs);
  CN_EACH_OP(op, body)
    if (op->results.count && cn_map_get(&traced.values, cn_result(op, 0)))
      cn_clone(&all.builder, op, &mapping);
  cn_value *holds = cn_generic_end(&all, cn_arith_andi_build(&all.builder, all.outputs.items[0],
                                                             cn_mapped(&mapping, cn_operand(check, 0))));
  cn_op_set_operand(check, 0, cn_read(builder, holds, NULL));
  cn_op_insert(check, linear->op->block, linear->op);
  return true;
}

// An elementwise op that reads its old output gets that as one more input.
static void read_outputs_as_inputs(cn_lowering *lowering, const cn_linear_op *linear) {
  cn_structured wider = linear->structured;
  cn_attr *maps = CN_NEW(lowering->arena, cn_attr, linear->map_count + wider.outputs.count);
  for (size_t i = 0; i < linear->map_count + wider.outputs.count; i++)
    maps[i] = wider.maps[i < linear->map_count ? i : i - wider.outputs.count];
  wider.maps = maps;
  wider.inputs = linear->op->operands;
  wider.outputs = cn_empties(lowering, cn_types_of(lowering->arena, linear->op->results));
  cn_structured_body body = cn_structured_build(&lowering->builder, &wider);
  cn_values results =
      cn_structured_end(&body, cn_clone_body(&body.builder, cn_op_body(linear->op, 0), body.inputs,
                                             &(cn_mapping){.arena = lowering->arena}));
  for (size_t i = 0; i < results.count; i++) cn_replace_uses(cn_result(linear->op, i), results.items[i]);
  cn_op_erase(linear->op);
}

// reduce(outs x) => x + reduce(outs 0), whose addition fuses with what follows, and with a broadcast bias.
static void restart_from_identity(cn_lowering *lowering, cn_op *op, size_t position, cn_combiner combiner) {
  cn_value *start = cn_operand(op, position), *total = cn_result(op, position - op->group_sizes[0]);
  cn_op_set_operand(
      op, position,
      cn_filled(lowering, cn_shape(start), cn_arith_constant_build(&lowering->builder, combiner.identity)));
  cn_builder after = cn_builder_after(op);
  cn_structured_body body =
      cn_elementwise_begin(&after, CN_VALUES(start, total), CN_VALUES(cn_build_empty(&after, start->type)));
  cn_replace_uses(total, cn_generic_end(&body, cn_build_op(&body.builder, combiner.def->id, body.inputs)));
  cn_op_set_operand(body.op, 1, total);
}

static void normalize_accumulator(cn_lowering *lowering, const cn_linear_op *linear, size_t output) {
  size_t position = linear->structured.inputs.count + output;
  cn_value *start = cn_operand(linear->op, position);
  const cn_op *fill = cn_defined_by(cn_reshape_source(start), CN_LINALG_FILL);
  cn_value *scalar = fill ? cn_operand(fill, 0) : cn_splat_element(&lowering->builder, start);
  cn_combiner combiner;
  if (scalar)
    cn_op_set_operand(linear->op, position, cn_filled(lowering, cn_shape(start), scalar));
  else if (linear->points / SHORTEST_RESTARTED_SUM >= cn_element_count(start->type) &&
           cn_find_combiner(cn_op_body(linear->op, 0), output, &combiner))
    restart_from_identity(lowering, linear->op, position, combiner);
}

// An output that is wholly overwritten only lends its sizes, so whatever computed it need not be kept for
// that.
static void detach_dynamic_outputs(cn_lowering *lowering, cn_op *op) {
  cn_structured structured = cn_structured_read(lowering->arena, op);
  cn_attr identity = cn_identity_map(lowering->context, structured.extents.count);
  for (size_t i = op->operands.count - op->results.count; i < op->operands.count; i++) {
    cn_value *output = cn_operand(op, i);
    if (structured.maps[i] != identity || cn_argument(cn_op_body(op, 0), i)->uses ||
        cn_defined_by(output, CN_TENSOR_EMPTY))
      continue;
    cn_value *empty = cn_build_empty_of_sizes(&lowering->builder, cn_build_sizes(&lowering->builder, output),
                                              output->type->element);
    cn_op_set_operand(op, i, cn_build_tensor_cast(&lowering->builder, output->type, empty));
  }
}

void cn_normalize_generic(cn_lowering *lowering, cn_op *op) {
  capture_scalar_inputs(lowering, op);
  for (size_t i = op->results.count; i-- && op->results.count > 1;)
    if (!cn_result(op, i)->uses) op = drop_output(lowering->arena, op, i);
  cn_linear_op linear;
  lowering->builder = cn_builder_before(op);
  if (!cn_linear_op_read(lowering->arena, op, &linear)) {
    detach_dynamic_outputs(lowering, op);
    return;
  }
  cn_block *body = cn_op_body(op, 0);
  CN_EACH_OP(inner, body)
    if (inner->id == CN_CF_ASSERT && !hoist_assert(lowering, &linear, inner)) break;
  if (!cn_writes_densely(&linear)) return;
  bool reads_output = false;
  for (size_t i = 0; i < op->results.count; i++) {
    size_t position = linear.structured.inputs.count + i;
    reads_output |= cn_argument(body, position)->uses != NULL;
    if (!cn_argument(body, position)->uses)
      cn_op_set_operand(op, position, cn_empty(lowering, cn_result(op, i)->type));
    else if (linear.structured.sequential)
      normalize_accumulator(lowering, &linear, i);
  }
  if (reads_output && !linear.structured.sequential) read_outputs_as_inputs(lowering, &linear);
}
