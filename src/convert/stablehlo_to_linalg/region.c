// The regions of reductions, sorts, scatters and maps. They are written on tensors of one element, and are
// emitted on scalars, once for each place that needs them.
#include "convert/stablehlo_to_linalg/scalar.h"
#include "dialect/scf/ops.h"

// Whether `op`, on tensors of one element, just hands on its first operand.
static bool is_identity(const cn_op *op) {
  switch (op->id) {
  case CN_STABLEHLO_BROADCAST_IN_DIM:
  case CN_STABLEHLO_RESHAPE:
  case CN_STABLEHLO_REVERSE:
  case CN_STABLEHLO_SLICE:
  case CN_STABLEHLO_TRANSPOSE:
  case CN_TENSOR_EXTRACT:
  case CN_TENSOR_FROM_ELEMENTS: return true;
  default: return false;
  }
}

static bool are_single(cn_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (!cn_type_is_static(values.items[i]->type) || cn_element_count(values.items[i]->type) != 1)
      return false;
  return true;
}

cairn_status *cn_check_scalar_regions(cn_lowering *lowering, const cn_op *op) {
  cn_op_list inner = {0};
  cn_collect_ops(lowering->arena, op, &inner);
  for (size_t i = 0; i < inner.count; i++) {
    const cn_op *step = inner.items[i];
    bool is_known = cn_has_scalar_form(step) || is_identity(step) || step->id == CN_STABLEHLO_CONSTANT ||
                    step->id == CN_STABLEHLO_RETURN || step->def->dialect == &cn_scf_dialect ||
                    step->def->dialect == &cn_arith_dialect;
    if (!is_known || !are_single(step->operands) || !are_single(step->results))
      return cn_op_unsupported(step, "is not supported inside %s, whose region must compute on scalars",
                               op->def->name);
  }
  return NULL;
}

typedef struct inliner {
  cn_lowering *lowering;
  cn_mapping scalars;
} inliner;

// A tensor that has no scalar yet is a constant, or comes from outside the region.
static cn_values scalars_for(inliner *inlining, cn_builder *builder, cn_values values) {
  cn_value **scalars = CN_NEW(inlining->lowering->arena, cn_value *, values.count);
  for (size_t i = 0; i < values.count; i++) {
    scalars[i] = cn_mapped(&inlining->scalars, values.items[i]);
    if (scalars[i]->type->kind == CN_TYPE_TENSOR)
      scalars[i] = cn_only_element(inlining->lowering, builder, scalars[i]);
  }
  return (cn_values){scalars, values.count};
}

static cn_types element_types(cn_arena *arena, cn_values values) {
  cn_type *types = CN_NEW(arena, cn_type, values.count);
  for (size_t i = 0; i < values.count; i++) types[i] = cn_element_type(values.items[i]->type);
  return (cn_types){types, values.count};
}

static void inline_op(inliner *inlining, cn_builder *builder, const cn_op *op);

// For control flow and its scalar arithmetic, which stay the same ops.
static cn_values copy_on_scalars(inliner *inlining, cn_builder *builder, const cn_op *op,
                                 cn_values operands) {
  cn_arena *arena = inlining->lowering->arena;
  cn_op_state state = cn_op_state_of(arena, op);
  state.operands = operands;
  state.result_types = element_types(arena, op->results);
  cn_op *copy = cn_build(builder, state);
  for (size_t i = 0; i < op->region_count; i++) {
    const cn_block *block = cn_op_body(op, i);
    if (!block) continue;
    cn_builder inner = cn_builder_at_end(
        builder, cn_block_create(&copy->regions[i], element_types(arena, block->arguments)));
    cn_map_values(&inlining->scalars, block->arguments, inner.block->arguments);
    CN_EACH_OP(step, block) inline_op(inlining, &inner, step);
  }
  return copy->results;
}

static void inline_op(inliner *inlining, cn_builder *builder, const cn_op *op) {
  if (cn_op_has_trait(op, CN_CONSTANT) && cn_result(op, 0)->type->kind == CN_TYPE_TENSOR) return;
  cn_values operands = scalars_for(inlining, builder, op->operands);
  if (is_identity(op))
    cn_map_value(&inlining->scalars, cn_result(op, 0), operands.items[0]);
  else if (cn_has_scalar_form(op))
    cn_map_value(&inlining->scalars, cn_result(op, 0),
                 cn_lower_scalar(inlining->lowering, builder, op, operands));
  else
    cn_map_values(&inlining->scalars, op->results, copy_on_scalars(inlining, builder, op, operands));
}

cn_values cn_inline_scalar_operands(cn_lowering *lowering, cn_builder *builder, const cn_op *op,
                                    cn_values arguments) {
  inliner inlining = {.lowering = lowering, .scalars = {.arena = lowering->arena}};
  cn_map_values(&inlining.scalars, op->block->arguments, arguments);
  for (const cn_op *step = op->block->first; step != op; step = step->next)
    inline_op(&inlining, builder, step);
  return scalars_for(&inlining, builder, op->operands);
}
