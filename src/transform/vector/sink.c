// Moves broadcasts and transposes after the elementwise ops that use them, which then work on less.
#include "dialect/arith/build.h"
#include "dialect/transform/pattern_sets.h"
#include "dialect/vector/build.h"

static cn_type shaped_like(cn_type model, cn_type element) {
  return cn_type_with_element(model, cn_element_type(element));
}

static bool is_same_movement(const cn_op *a, const cn_op *b) {
  return b && a->id == b->id &&
         shaped_like(cn_operand(a, 0)->type, cn_operand(b, 0)->type) == cn_operand(b, 0)->type &&
         (a->id == CN_VECTOR_BROADCAST || a->attrs[0] == b->attrs[0]);
}

// f(move(a), move(b)) => move(f(a, b)), where a splat counts as moved.
static bool sink_below(cn_rewriter *rewriter, const cn_op *movement, cn_op *user) {
  if (!cn_op_has_trait(user, CN_ELEMENTWISE) || user->id == CN_VECTOR_FMA || user->results.count != 1)
    return false;
  for (size_t i = 0; i < user->operands.count; i++) {
    const cn_value *operand = cn_operand(user, i);
    if (operand->type->kind != CN_TYPE_VECTOR ||
        (!cn_splat_scalar(operand) && !is_same_movement(movement, operand->op)))
      return false;
  }
  cn_builder *builder = cn_build_before(rewriter, user);
  cn_type source = cn_operand(movement, 0)->type, result = cn_result(user, 0)->type;
  cn_value **operands = CN_NEW(cn_scratch(rewriter), cn_value *, user->operands.count);
  for (size_t i = 0; i < user->operands.count; i++) {
    cn_value *operand = cn_operand(user, i);
    cn_attr splat = cn_splat_scalar(operand);
    operands[i] = splat ? cn_build_splat(builder, shaped_like(source, operand->type), splat)
                        : cn_operand(operand->op, 0);
  }
  cn_op_state state = cn_op_state_of(cn_scratch(rewriter), user);
  state.operands.items = operands;
  state.result_types = CN_TYPES(shaped_like(source, result));
  cn_value *computed = cn_result(cn_build(builder, state), 0);
  cn_replace_op(rewriter, user,
                movement->id == CN_VECTOR_BROADCAST
                    ? cn_build_broadcast(builder, computed, result->shape)
                    : cn_build_transpose(builder, computed, cn_vector_transpose_permutation(movement)));
  return true;
}

static bool sink(cn_rewriter *rewriter, cn_op *movement) {
  CN_EACH_USE(use, cn_result(movement, 0))
    if (sink_below(rewriter, movement, use->user)) return true;
  return false;
}

cn_patterns cn_sink_vector_ops_patterns(const cn_op *options) {
  (void)options;
  static const cn_pattern patterns[] = {{"sink-broadcast", CN_VECTOR_BROADCAST, sink},
                                        {"sink-transpose", CN_VECTOR_TRANSPOSE, sink}};
  return CN_PATTERNS(patterns);
}
