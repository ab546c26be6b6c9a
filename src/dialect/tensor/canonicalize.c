// The rewrites of the ops that make tensors or touch single elements.
#include "dialect/arith/build.h"
#include "dialect/casts.h"
#include "dialect/memref/ops.h"
#include "dialect/tensor/build.h"

bool cn_canonicalize_sizes(cn_rewriter *rewriter, cn_op *op) {
  return cn_absorb_constant_sizes(rewriter, op, 0);
}

bool cn_tensor_canonicalize_extract(cn_rewriter *rewriter, cn_op *op) {
  if (cn_bypass_casts(rewriter, op)) return true;
  const cn_op *maker = cn_operand(op, 0)->op;
  cn_values indices = cn_tensor_extract_indices(op);
  if (!maker) return false;
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_value *element = NULL;
  if (maker->id == CN_TENSOR_GENERATE && cn_op_is_removable(maker))
    element =
        cn_clone_body(builder, cn_op_body(maker, 0), indices, &(cn_mapping){.arena = cn_scratch(rewriter)})
            .items[0];
  else if (maker->id == CN_ARITH_INDEX_CAST)
    element = cn_arith_index_cast_build(builder, cn_result(op, 0)->type,
                                        cn_tensor_extract_build(builder, cn_operand(maker, 0), indices));
  if (element) cn_replace_op(rewriter, op, element);
  return element != NULL;
}

bool cn_tensor_canonicalize_insert(cn_rewriter *rewriter, cn_op *op) {
  cn_value *dest = cn_uncast(cn_tensor_insert_dest(op));
  if (dest == cn_tensor_insert_dest(op)) return false;
  return cn_replace_through_cast(rewriter, op,
                                 cn_tensor_insert_build(cn_build_before(rewriter, op),
                                                        cn_tensor_insert_scalar(op), dest,
                                                        cn_tensor_insert_indices(op)));
}

bool cn_tensor_canonicalize_reshape(cn_rewriter *rewriter, cn_op *op) {
  const cn_op *inner = cn_defined_by(cn_operand(op, 0), CN_TENSOR_RESHAPE);
  if (inner) cn_update_operand(rewriter, op, 0, cn_operand(inner, 0));
  return inner != NULL;
}

// Each input, and then the result, gets the sizes that any input has.
bool cn_tensor_canonicalize_concat(cn_rewriter *rewriter, cn_op *op) {
  if (op->operands.count == 1) return cn_replace_through_cast(rewriter, op, cn_operand(op, 0));
  cn_arena *arena = cn_scratch(rewriter);
  size_t axis = (size_t)cn_tensor_concat_dim(op);
  cn_type result = cn_result(op, 0)->type;
  cn_type inferred = cn_type_with_shape(result, cn_concatenated_shape(arena, op->operands, axis));
  int64_t *shape = cn_arena_copy(arena, inferred->shape.items, inferred->shape.count, sizeof *shape);
  bool has_changed = false;
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_value *input = cn_operand(op, i);
    shape[axis] = input->type->shape.items[axis];
    cn_type type = cn_type_with_shape(input->type, (cn_i64s){shape, inferred->shape.count});
    if (type == input->type) continue;
    cn_update_operand(rewriter, op, i, cn_tensor_cast_build(cn_build_before(rewriter, op), type, input));
    has_changed = true;
  }
  if (has_changed || cn_says_as_much(result, inferred)) return has_changed;
  return cn_replace_through_cast(rewriter, op,
                                 cn_rebuild_with(cn_build_before(rewriter, op), op, inferred, op->operands));
}
