// The folds and rewrites of memref, but for those that it shares with tensor.
#include "dialect/scf/canonicalize.h"
#include "dialect/arith/build.h"
#include "dialect/bufferization/ops.h"
#include "dialect/casts.h"
#include "dialect/memref/build.h"
#include "dialect/tensor/ops.h"

// A buffer that is only written and freed is not needed.
static bool erase_unread_buffer(cn_rewriter *rewriter, cn_op *op) {
  cn_value *memref = cn_result(op, 0);
  CN_EACH_USE(use, memref) {
    if (use->user->id != CN_MEMREF_DEALLOC && (use->user->id != CN_MEMREF_STORE || !cn_use_position(use)))
      return false;
  }
  while (memref->uses) cn_erase_op(rewriter, memref->uses->user);
  cn_erase_op(rewriter, op);
  return true;
}

bool cn_memref_canonicalize_allocation(cn_rewriter *rewriter, cn_op *op) {
  return cn_absorb_constant_sizes(rewriter, op, 0) || erase_unread_buffer(rewriter, op);
}

bool cn_memref_canonicalize_load(cn_rewriter *rewriter, cn_op *op) {
  const cn_op *border = cn_defined_by(cn_operand(op, 0), CN_BUFFERIZATION_TO_BUFFER);
  if (!border || !cn_bufferization_to_buffer_read_only(border)) return cn_bypass_casts(rewriter, op);
  cn_replace_op(rewriter, op,
                cn_tensor_extract_build(cn_build_before(rewriter, op), cn_operand(border, 0),
                                        cn_memref_load_indices(op)));
  return true;
}

bool cn_memref_canonicalize_store(cn_rewriter *rewriter, cn_op *op) {
  return cn_operand(op, 0)->type->kind != CN_TYPE_MEMREF && cn_bypass_casts(rewriter, op);
}

bool cn_memref_canonicalize_copy(cn_rewriter *rewriter, cn_op *op) {
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_value *memref = cn_operand(op, i);
    if (memref == cn_operand(op, 1 - i) || cn_i64s_contains(memref->type->shape, 0)) {
      cn_erase_op(rewriter, op);
      return true;
    }
    if (cn_uncast(memref) == memref) continue;
    cn_update_operand(rewriter, op, i, cn_uncast(memref));
    return true;
  }
  return false;
}

bool cn_memref_canonicalize_view(cn_rewriter *rewriter, cn_op *op) {
  const cn_op *cast = cn_defined_by(cn_operand(op, 0), CN_MEMREF_CAST);
  if (cast && cn_defined_by(cn_operand(cast, 0), CN_MEMREF_ALLOC) && !cn_operand(cast, 0)->type->layout)
    return cn_bypass_casts(rewriter, op);
  return cn_absorb_constant_sizes(rewriter, op, 2);
}

cn_value *cn_memref_fold_transpose(cn_builder *builder, cn_op *op) {
  bool is_identity = cn_i64s_is_sequence(cn_memref_transpose_order(builder->context->arena, op));
  return is_identity && cn_operand(op, 0)->type == cn_result(op, 0)->type ? cn_operand(op, 0) : NULL;
}

cn_value *cn_memref_fold_reinterpret_cast(cn_builder *builder, cn_op *op) {
  cn_type type = cn_result(op, 0)->type;
  bool is_known = cn_operand(op, 0)->type == type && cn_type_is_static(type) && !cn_memref_offset(type) &&
                  !cn_i64s_contains(cn_memref_strides(builder->context->arena, type), CN_DYNAMIC);
  return is_known ? cn_operand(op, 0) : NULL;
}

bool cn_memref_canonicalize_reinterpret_cast(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  const cn_op *inner = cn_operand(op, 0)->op;
  cn_op_id id = inner ? inner->id : CN_UNREGISTERED_OP;
  if (id == CN_MEMREF_EXTRACT_STRIDED_METADATA &&
      cn_slices_equal(cn_slice_of(arena, op), cn_metadata_layout(arena, inner)))
    return cn_replace_through_cast(rewriter, op, cn_operand(inner, 0));
  if (id == CN_MEMREF_EXTRACT_STRIDED_METADATA || id == CN_MEMREF_REINTERPRET_CAST || id == CN_MEMREF_CAST ||
      (id == CN_MEMREF_SUBVIEW && cn_mixed_all_are(cn_slice_of(arena, inner).offsets, 0))) {
    cn_update_operand(rewriter, op, 0, cn_operand(inner, 0));
    return true;
  }
  cn_slice slice = cn_slice_of(arena, op);
  if (cn_mixed_fold(arena, &slice.offsets, 0) + cn_mixed_fold(arena, &slice.sizes, 0) +
          cn_mixed_fold(arena, &slice.strides, INT64_MIN) ==
      0)
    return false;
  cn_type result = cn_result(op, 0)->type;
  cn_attr layout = cn_strided_attr(result->context, cn_mixed_integers(arena, slice.offsets).items[0],
                                   cn_mixed_integers(arena, slice.strides));
  cn_type type = cn_memref_with_layout(result, cn_mixed_integers(arena, slice.sizes), layout);
  cn_op *refined =
      cn_build_slice_op(cn_build_before(rewriter, op), op->def, type, cn_operand_group(op, 0), slice);
  return cn_replace_through_cast(rewriter, op, cn_result(refined, 0));
}

bool cn_memref_canonicalize_metadata(cn_rewriter *rewriter, cn_op *op) {
  cn_mixed_indices fields = cn_metadata_fields(cn_scratch(rewriter), op);
  bool has_changed = false;
  for (size_t i = 0; i < fields.count; i++) {
    if (fields.items[i].value || !cn_result(op, 1 + i)->uses) continue;
    cn_replace_value(rewriter, cn_result(op, 1 + i),
                     cn_build_index(cn_build_before(rewriter, op), fields.items[i].constant));
    has_changed = true;
  }
  const cn_op *cast = cn_defined_by(cn_operand(op, 0), CN_MEMREF_CAST);
  return has_changed ||
         (cast && cn_memref_is_strided(cn_operand(cast, 0)->type) && cn_bypass_casts(rewriter, op));
}

// A scope in which nothing lives on the stack is not needed.
bool cn_memref_canonicalize_alloca_scope(cn_rewriter *rewriter, cn_op *op) {
  cn_op_list inside = {0};
  cn_collect_ops(cn_scratch(rewriter), op, &inside);
  for (size_t i = 0; i < inside.count; i++)
    if (inside.items[i]->id == CN_MEMREF_ALLOCA || inside.items[i]->id == CN_UNREGISTERED_OP) return false;
  cn_scf_replace_with_block(rewriter, op, cn_op_body(op, 0), CN_NO_VALUES);
  return true;
}
