#include "transform/vectorize/regular.h"
#include "analysis/equivalence.h"
#include "dialect/linalg/ops.h"

static bool may_lie_in(cn_arena *arena, cn_value *value, const cn_value *base) {
  cn_nest_operand place;
  cn_i64s strides;
  return value->type->kind == CN_TYPE_MEMREF &&
         (!cn_resolve_view(arena, value, &place, &strides) || place.base == base);
}

// A view of dynamic size is a tile, which has one dimension for each loop.
static bool writes_all_filled(const cn_nest *nest, const cn_nest_operand *output) {
  cn_type filled = cn_operand(output->fill, 1)->type;
  uint64_t moving = cn_nest_moving_loops(nest, output->strides);
  if (!cn_type_is_static(filled)) return filled->shape.count == (size_t)__builtin_popcountll(moving);
  return cn_nest_points(nest, moving) == (double)cn_element_count(filled);
}

// Whether anything else reaches the output's buffer, from the fill to the end of the nest.
static bool is_shared(cn_arena *arena, const cn_nest *nest, const cn_nest_operand *output) {
  for (const cn_op *op = output->fill->next; op != nest->op; op = op->next)
    if (op->id == CN_LINALG_FILL && may_lie_in(arena, cn_operand(op, 1), output->base)) return true;
  for (size_t i = 0; i < nest->operand_count; i++)
    if (&nest->operands[i] != output && nest->operands[i].base == output->base) return true;
  cn_value_list captures = {0};
  cn_collect_captures(arena, nest->op, &captures);
  for (size_t i = 0; i < captures.count; i++)
    if (may_lie_in(arena, captures.items[i], output->base)) return true;
  return false;
}

bool cn_read_regular_nest(cn_arena *arena, cn_op *op, cn_nest *out_nest) {
  if (!cn_nest_read(arena, op, out_nest)) return false;
  for (size_t i = out_nest->input_count; i < out_nest->operand_count; i++) {
    cn_nest_operand *output = &out_nest->operands[i];
    for (size_t loop = 0; loop < out_nest->loop_count; loop++)
      if (out_nest->loops[loop].is_sequential != !output->strides[loop]) return false;
    if (output->fill && (!writes_all_filled(out_nest, output) || is_shared(arena, out_nest, output)))
      output->fill = NULL;
  }
  return true;
}
