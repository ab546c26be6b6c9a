// Reading one structured op on memrefs as a stage.
#include "convert/linalg_to_gpu/stage.h"
#include "convert/linalg_to_loops.h"
#include "dialect/linalg/ops.h"
#include "dialect/memref/build.h"
#include "support/limits.h"
#include "transform/tile/kernel.h"

cn_value *cn_flat_view(cn_gpu_function *function, cn_value *base) {
  cn_value *view = base->type->shape.count == 1 ? base : cn_map_get(&function->flat_views, base);
  if (view) return view;
  cn_builder builder = base->op ? cn_builder_after(base->op) : cn_builder_before(base->block->first);
  cn_mixed_index size = {.constant = cn_element_count(base->type)};
  view = cn_build_reinterpret_cast(&builder, base, (cn_mixed_index){0}, &size, CN_I64S(1));
  cn_map_put(function->arena, &function->flat_views, base, view);
  return view;
}

cn_value *cn_underlying_buffer(cn_value *memref) {
  while (memref->op && memref->op->operands.count && cn_operand(memref->op, 0)->type->kind == CN_TYPE_MEMREF)
    memref = cn_operand(memref->op, 0);
  return memref;
}

static void capture_scalar_inputs(const cn_op *op, cn_values inputs) {
  for (size_t i = 0; i < inputs.count; i++)
    if (inputs.items[i]->type->kind != CN_TYPE_MEMREF)
      cn_replace_uses(cn_argument(cn_op_body(op, 0), i), inputs.items[i]);
}

// What is no nest still runs, as plain loops in the body of a sweep of one point.
static cn_op *wrap_in_sweep(cn_arena *arena, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_structured_body sweep = cn_structured_build(&builder, &(cn_structured){.is_sweep = true});
  cn_op_insert(op, sweep.builder.block, cn_linalg_yield_build(&sweep.builder, CN_NO_VALUES));
  cn_convert_inner_ops_to_loops(arena, sweep.op);
  return sweep.op;
}

static const cn_combiner *find_combiners(cn_arena *arena, const cn_nest *nest) {
  if (!cn_nest_has_reduction(nest) || !cn_has_combiners(nest->body)) return NULL;
  cn_values results = nest->body->last->operands;
  cn_combiner *combiners = CN_NEW(arena, cn_combiner, results.count);
  for (size_t i = 0; i < results.count; i++) cn_find_combiner(nest->body, i, &combiners[i]);
  return combiners;
}

static void note_outputs(cn_stage *stage) {
  const cn_nest *nest = &stage->nest;
  stage->is_solitary |= !cn_nest_is_regular(nest);
  for (size_t i = nest->input_count; i < nest->operand_count; i++)
    CN_PUSH(stage->function->arena, &stage->written, cn_underlying_buffer(nest->operands[i].base));
}

static void add_operand(cn_stage *stage, cn_nest_operand operand) {
  cn_nest *nest = &stage->nest;
  int64_t *strides = CN_NEW(stage->function->arena, int64_t, CN_MAX_LOOPS);
  if (operand.strides) memcpy(strides, operand.strides, nest->loop_count * sizeof *strides);
  operand.strides = strides;
  if (operand.base) operand.base = cn_flat_view(stage->function, operand.base);
  nest->operands[nest->operand_count++] = operand;
}

// The inputs, then the counters that the body asks for, then the outputs.
static void add_operands(cn_stage *stage, const cn_nest *source, cn_values counters) {
  cn_nest *nest = &stage->nest;
  nest->operands = CN_NEW(stage->function->arena, cn_nest_operand, source->operand_count + counters.count);
  for (size_t i = 0; i < source->input_count; i++) add_operand(stage, source->operands[i]);
  for (size_t dimension = 0; dimension < counters.count; dimension++) {
    if (!counters.items[dimension] || !counters.items[dimension]->uses) continue;
    add_operand(stage, (cn_nest_operand){.argument = counters.items[dimension]});
    int64_t loop = cn_nest_find_loop(source, (int64_t)dimension);
    if (loop >= 0) nest->operands[nest->operand_count - 1].strides[loop] = 1;
  }
  nest->input_count = nest->operand_count;
  for (size_t i = source->input_count; i < source->operand_count; i++)
    add_operand(stage, source->operands[i]);
}

static void survey_body(cn_stage *stage, const cn_op *op) {
  cn_op_list ops = {0};
  cn_collect_ops(stage->function->arena, op, &ops);
  stage->steps.items[0].op_count = (int64_t)ops.count;
  for (size_t i = 0; i < ops.count; i++) {
    const cn_op *inner = ops.items[i];
    bool writes = cn_op_touches_memory(inner) && !cn_op_has_trait(inner, CN_READS_ONLY);
    stage->is_solitary |= writes;
    for (size_t j = 0; j < inner->operands.count; j++) {
      if (cn_operand(inner, j)->type->kind != CN_TYPE_MEMREF) continue;
      CN_PUSH(stage->function->arena, &stage->gathered, cn_underlying_buffer(cn_operand(inner, j)));
      if (writes)
        CN_PUSH(stage->function->arena, &stage->written, cn_underlying_buffer(cn_operand(inner, j)));
    }
  }
}

static void add_step(cn_stage *stage, cn_op *op, const cn_combiner *combiners) {
  cn_arena *arena = stage->function->arena;
  const cn_block *body = cn_op_body(op, 0);
  cn_stage_step step = {.op = op,
                        .results = body->last->operands,
                        .first_output = stage->nest.input_count,
                        .combiners = combiners};
  step.is_inner = step.reduces = cn_row_loops(stage) != 0;
  for (cn_op *inner = body->first; inner->next; inner = inner->next) CN_PUSH(arena, &step.ops, inner);
  for (size_t i = 0; i < stage->nest.input_count; i++) CN_PUSH(arena, &step.inputs, i);
  CN_PUSH(arena, &stage->steps, step);
}

bool cn_stage_read(cn_gpu_function *function, cn_op *op, cn_stage *out_stage) {
  cn_arena *arena = function->arena;
  cn_structured structured = cn_structured_read(arena, op);
  if (cn_i64s_contains(structured.extents, 0)) return false;
  capture_scalar_inputs(op, structured.inputs);
  cn_convert_inner_ops_to_loops(arena, op);
  cn_nest source;
  if (cn_i64s_contains(structured.extents, CN_DYNAMIC) || !cn_nest_read(arena, op, &source))
    return cn_stage_read(function, wrap_in_sweep(arena, op), out_stage);
  const cn_combiner *combiners = find_combiners(arena, &source);
  cn_lift_plain_loads(arena, &source);
  cn_stage *stage = out_stage;
  *stage =
      (cn_stage){.function = function, .nest.loop_count = source.loop_count, .is_solitary = source.is_sweep};
  stage->nest.loops = CN_NEW(arena, cn_nest_loop, CN_MAX_LOOPS);
  for (size_t loop = 0; loop < source.loop_count; loop++)
    stage->nest.loops[loop] = (cn_nest_loop){.extent = source.loops[loop].extent,
                                             .is_sequential = source.loops[loop].is_sequential};
  add_operands(stage, &source, (cn_values){cn_compute_in_words(function, op), structured.extents.count});
  note_outputs(stage);
  add_step(stage, op, combiners);
  survey_body(stage, op);
  stage->is_product = cn_is_tiled_product(stage);
  return true;
}
