// Bundles: see launch.h.
#include "convert/linalg_to_gpu/launch.h"
#include "dialect/arith/build.h"
#include "dialect/scf/build.h"

enum { DEEPEST_OFFSET = 4 };

cn_bundle *cn_bundle_make(cn_launch *launch, cn_bundle *outer, size_t loop, int64_t width) {
  const cn_nest *nest = &launch->stage->nest;
  cn_bundle *bundle = CN_NEW(launch->arena, cn_bundle, 1);
  *bundle = (cn_bundle){.launch = launch,
                        .outer = outer,
                        .counters = CN_NEW(launch->arena, cn_value *, nest->loop_count),
                        .shifts = CN_NEW(launch->arena, int64_t, nest->loop_count),
                        .loop = loop,
                        .width = width,
                        .is_real = outer ? outer->is_real : NULL,
                        .held = CN_NEW(launch->arena, cn_held, nest->operand_count)};
  for (size_t i = 0; outer && i < nest->loop_count; i++) {
    bundle->counters[i] = outer->counters[i];
    bundle->shifts[i] = outer->shifts[i];
  }
  return bundle;
}

// A shift stays apart from the counter where it can, to end up as the constant offset of an access.
void cn_bundle_move(cn_bundle *bundle, uint64_t loops, cn_value *position, int64_t shift, bool may_overhang) {
  cn_launch *launch = bundle->launch;
  const cn_stage *stage = launch->stage;
  if (may_overhang || (position && loops & (loops - 1))) {
    position = cn_shifted(launch, position, shift);
    shift = 0;
  }
  if (may_overhang) {
    int64_t points = cn_stage_points(stage, loops);
    bundle->is_real = cn_both(launch, bundle->is_real, cn_is_below(launch, position, points));
    position =
        cn_at_most(launch, position, points - (cn_loop_is_in(loops, bundle->loop) ? bundle->width : 1));
  }
  while (loops) {
    size_t loop = cn_innermost(loops);
    int64_t extent = stage->nest.loops[loop].extent;
    loops &= ~cn_loop_bit(loop);
    bundle->counters[loop] = loops ? cn_remainder(launch, position, extent) : position;
    bundle->shifts[loop] = loops ? shift % extent : shift;
    if (loops) position = cn_quotient(launch, position, extent);
    shift /= extent;
  }
}

int64_t cn_fitting_width(const cn_stage *stage, size_t loop, int64_t most) {
  return cn_gcd(stage->nest.loops[loop].extent, cn_min(most, CN_WIDEST_BUNDLE));
}

static bool is_multiple(const cn_value *index, int64_t width, int depth) {
  int64_t constant;
  if (cn_constant_integer(index, &constant)) return constant % width == 0;
  const cn_op *op = index->op;
  if (!op || !depth || (op->id != CN_ARITH_ADDI && op->id != CN_ARITH_MULI)) return false;
  int multiples =
      is_multiple(cn_operand(op, 0), width, depth - 1) + is_multiple(cn_operand(op, 1), width, depth - 1);
  return multiples > (op->id == CN_ARITH_ADDI);
}

bool cn_is_wide(const cn_stage *stage, const cn_nest_operand *operand, size_t loop, int64_t width) {
  if (width == 1 || !operand->base || operand->strides[loop] != 1 || operand->offset % width) return false;
  cn_type element = operand->base->type->element;
  if (element->width < 8 || element->width != 8 * cn_element_bytes(element) ||
      width * cn_element_bytes(element) > CN_WIDEST_ACCESS)
    return false;
  for (size_t other = 0; other < stage->nest.loop_count; other++)
    if (other != loop && operand->strides[other] % width) return false;
  return !operand->dynamic_offset || is_multiple(operand->dynamic_offset, width, DEEPEST_OFFSET);
}

static cn_value *address_of(const cn_bundle *bundle, const cn_nest_operand *operand, int64_t lane) {
  cn_launch *launch = bundle->launch;
  cn_value *sum = operand->dynamic_offset;
  if (sum) sum = cn_arith_index_cast_build(&launch->builder, launch->stage->function->word, sum);
  int64_t constant = operand->offset + lane * operand->strides[bundle->loop];
  for (size_t loop = 0; loop < launch->stage->nest.loop_count; loop++) {
    sum = cn_scaled(launch, bundle->counters[loop], operand->strides[loop], sum);
    constant += bundle->shifts[loop] * operand->strides[loop];
  }
  return cn_shifted(launch, sum, constant);
}

static void load(const cn_bundle *bundle, const cn_nest_operand *operand, cn_held *held) {
  cn_launch *launch = bundle->launch;
  int64_t step = cn_is_wide(launch->stage, operand, bundle->loop, bundle->width) ? bundle->width : 1;
  for (int64_t lane = 0; lane < bundle->width; lane += step) {
    if (lane && !operand->strides[bundle->loop])
      held->lanes[lane] = held->lanes[0];
    else if (operand->base)
      cn_load_elements(launch, operand->base, address_of(bundle, operand, lane), step, held->lanes + lane);
    else
      held->lanes[lane] = address_of(bundle, operand, lane);
  }
  held->was_loaded = true;
}

cn_value *cn_bundle_read(cn_bundle *bundle, size_t operand, int64_t lane) {
  const cn_stage *stage = bundle->launch->stage;
  const cn_nest_operand *place = &stage->nest.operands[operand];
  if (bundle->outer && !(cn_nest_moving_loops(&stage->nest, place->strides) & cn_row_loops(stage)))
    return cn_bundle_read(bundle->outer, operand, lane % bundle->outer->width);
  cn_held *held = &bundle->held[bundle->launch->slots[operand]];
  if (!held->lanes[lane]) load(bundle, place, held);
  return held->lanes[lane];
}

cn_value *cn_bundle_start(cn_bundle *bundle, size_t output, int64_t lane) {
  const cn_nest_operand *operand = &bundle->launch->stage->nest.operands[output];
  if (operand->fill) return cn_operand(operand->fill, 0);
  return operand->argument->uses ? cn_bundle_read(bundle, output, lane)
                                 : cn_build_zero(&bundle->launch->builder, operand->argument->type);
}

void cn_bundle_write(cn_bundle *bundle, size_t output, int64_t lane, cn_value *element) {
  cn_held *held = &bundle->held[bundle->launch->slots[output]];
  held->lanes[lane] = element;
  held->is_unsaved = true;
}

cn_values cn_bundle_evaluate(cn_bundle *bundle, const cn_stage_step *step, int64_t lane, cn_values outputs) {
  cn_launch *launch = bundle->launch;
  const cn_nest_operand *operands = launch->stage->nest.operands;
  cn_mapping mapping = {.arena = launch->arena};
  for (size_t i = 0; i < step->inputs.count; i++)
    cn_map_value(&mapping, operands[step->inputs.items[i]].argument,
                 cn_bundle_read(bundle, step->inputs.items[i], lane));
  for (size_t i = 0; i < outputs.count; i++)
    cn_map_value(&mapping, operands[step->first_output + i].argument, outputs.items[i]);
  for (size_t i = 0; i < step->ops.count; i++) cn_clone(&launch->builder, step->ops.items[i], &mapping);
  return cn_mapped_values(&mapping, step->results);
}

void cn_bundle_run(cn_bundle *bundle, const cn_stage_step *step) {
  cn_value **outputs = CN_NEW(bundle->launch->arena, cn_value *, step->results.count);
  for (int64_t lane = 0; lane < bundle->width; lane++) {
    for (size_t i = 0; i < step->results.count; i++)
      outputs[i] = cn_bundle_start(bundle, step->first_output + i, lane);
    cn_values results = cn_bundle_evaluate(bundle, step, lane, (cn_values){outputs, step->results.count});
    for (size_t i = 0; i < results.count; i++)
      cn_bundle_write(bundle, step->first_output + i, lane, results.items[i]);
  }
}

void cn_bundle_save(cn_bundle *bundle) {
  cn_launch *launch = bundle->launch;
  const cn_nest *nest = &launch->stage->nest;
  cn_builder outside = launch->builder;
  if (bundle->is_real) launch->builder = cn_when(&outside, bundle->is_real);
  for (size_t slot = 0; slot < nest->operand_count; slot++) {
    const cn_nest_operand *operand = &nest->operands[slot];
    cn_held *held = &bundle->held[slot];
    int64_t step = cn_is_wide(launch->stage, operand, bundle->loop, bundle->width) ? bundle->width : 1;
    for (int64_t lane = 0; held->is_unsaved && lane < bundle->width; lane += step)
      cn_store_elements(launch, operand->base, address_of(bundle, operand, lane), step, held->lanes + lane);
    held->is_unsaved = false;
  }
  launch->builder = outside;
}
