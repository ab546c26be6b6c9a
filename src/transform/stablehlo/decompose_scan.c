// chlo.scan as a counted loop. Its state is the count, and then the scan's results so far.
#include "dialect/chlo/ops.h"
#include "transform/stablehlo/decompose.h"

static int64_t scan_length(const cn_op *op) {
  if (cn_chlo_scan_scan_dim_size_attr(op)) return cn_chlo_scan_scan_dim_size(op);
  return cn_operand_type(op, 0)->shape.items[cn_chlo_scan_dimension(op)];
}

// One step's share of a tensor.
typedef struct step_box {
  cn_values starts;
  cn_i64s sizes;
} step_box;

static step_box box_at(const cn_decomposer *decomposer, const cn_op *op, cn_type tensor, cn_value *position) {
  size_t rank = tensor->shape.count, dimension = (size_t)cn_chlo_scan_dimension(op);
  cn_value **starts = CN_NEW(decomposer->arena, cn_value *, rank);
  int64_t *sizes = cn_arena_copy(decomposer->arena, tensor->shape.items, rank, sizeof *sizes);
  for (size_t i = 0; i < rank; i++)
    starts[i] = i == dimension ? position : cn_hlo_like(decomposer->builder, position, 0);
  sizes[dimension] = 1;
  return (step_box){{starts, rank}, {sizes, rank}};
}

static void build_step(const cn_decomposer *decomposer, const cn_op *op, cn_values state) {
  cn_builder *builder = decomposer->builder;
  const cn_block *body = cn_op_body(op, 0);
  cn_values inputs = cn_chlo_scan_inputs(op);
  size_t output_count = op->results.count - cn_chlo_scan_inits(op).count;
  cn_value *count = state.items[0], *position = count;
  if (cn_chlo_scan_is_reverse(op))
    position = cn_stablehlo_subtract_build(builder,
                                           cn_hlo_like(builder, count, (double)(scan_length(op) - 1)), count);

  cn_value_list arguments = {0}, next = {0};
  for (size_t i = 0; i < inputs.count; i++) {
    step_box box = box_at(decomposer, op, inputs.items[i]->type, position);
    cn_value *slice = cn_stablehlo_dynamic_slice_build(builder, inputs.items[i], box.starts, box.sizes);
    CN_PUSH(decomposer->arena, &arguments, cn_hlo_reshape(builder, slice, cn_argument(body, i)->type->shape));
  }
  for (size_t i = 1 + output_count; i < state.count; i++)
    CN_PUSH(decomposer->arena, &arguments, state.items[i]);
  cn_values results =
      cn_clone_body(builder, body, CN_SPAN(cn_values, arguments), &(cn_mapping){.arena = decomposer->arena});

  CN_PUSH(decomposer->arena, &next, cn_stablehlo_add_build(builder, count, cn_hlo_like(builder, count, 1)));
  for (size_t i = 0; i < output_count; i++) {
    step_box box = box_at(decomposer, op, cn_result_type(op, i), position);
    cn_value *slice = cn_hlo_reshape(builder, results.items[i], box.sizes);
    CN_PUSH(decomposer->arena, &next,
            cn_stablehlo_dynamic_update_slice_build(builder, state.items[1 + i], slice, box.starts));
  }
  for (size_t i = output_count; i < results.count; i++) CN_PUSH(decomposer->arena, &next, results.items[i]);
  cn_stablehlo_return_build(builder, CN_SPAN(cn_values, next));
}

cn_values cn_decompose_scan(const cn_decomposer *decomposer, const cn_op *op) {
  cn_builder *builder = decomposer->builder;
  if (!cn_are_plain(cn_op_body(op, 0)->arguments) || !cn_are_plain(cn_returned_values(op, 0)))
    return CN_NO_VALUES;
  cn_value_list empty = {0};
  CN_PUSH(decomposer->arena, &empty,
          cn_hlo_splat(builder, cn_tensor_type(CN_NO_I64S, builder->context->i64), 0));
  for (size_t i = 0; i < op->results.count - cn_chlo_scan_inits(op).count; i++)
    CN_PUSH(decomposer->arena, &empty, cn_hlo_splat(builder, cn_result_type(op, i), 0));
  cn_values state = cn_values_join(decomposer->arena, CN_SPAN(cn_values, empty), cn_chlo_scan_inits(op));
  if (!scan_length(op)) return cn_values_slice(state, 1, op->results.count);

  cn_types types = cn_types_of(decomposer->arena, state);
  cn_op *loop = cn_stablehlo_while_build(builder, types, state);
  cn_builder test = cn_builder_at_end(builder, cn_block_create(&loop->regions[0], types));
  cn_value *count = cn_argument(test.block, 0), *length = cn_hlo_like(&test, count, (double)scan_length(op));
  cn_stablehlo_return_build(&test, CN_VALUES(cn_stablehlo_compare_build(
                                       &test, count, length, CN_STABLEHLO_COMPARISON_DIRECTION_LT)));
  cn_builder step = cn_builder_at_end(builder, cn_block_create(&loop->regions[1], types));
  build_step(&(cn_decomposer){&step, decomposer->arena}, op, step.block->arguments);
  return cn_values_slice(loop->results, 1, op->results.count);
}
