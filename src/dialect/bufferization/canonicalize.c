// The folds and rewrites of bufferization.
#include "dialect/arith/build.h"
#include "dialect/bufferization/ops.h"
#include "dialect/casts.h"
#include "dialect/memref/build.h"
#include "dialect/tensor/ops.h"

// Only where nothing can have written to the buffer in between.
cn_value *cn_bufferization_fold_to_tensor(cn_builder *builder, cn_op *op) {
  (void)builder;
  const cn_op *inner = cn_defined_by(cn_operand(op, 0), CN_BUFFERIZATION_TO_BUFFER);
  return inner && inner->next == op && cn_operand(inner, 0)->type == cn_result(op, 0)->type
             ? cn_operand(inner, 0)
             : NULL;
}

cn_value *cn_bufferization_fold_to_buffer(cn_builder *builder, cn_op *op) {
  (void)builder;
  const cn_op *inner = cn_defined_by(cn_operand(op, 0), CN_BUFFERIZATION_TO_TENSOR);
  return inner && cn_operand(inner, 0)->type == cn_result(op, 0)->type ? cn_operand(inner, 0) : NULL;
}

bool cn_bufferization_canonicalize_to_buffer(cn_rewriter *rewriter, cn_op *op) {
  const cn_op *inner = cn_operand(op, 0)->op;
  cn_type type = cn_result(op, 0)->type;
  if (!inner || (inner->id != CN_BUFFERIZATION_TO_TENSOR && inner->id != CN_TENSOR_CAST)) return false;
  cn_value *source = cn_operand(inner, 0);
  cn_builder *builder = cn_build_before(rewriter, op);
  if (inner->id == CN_TENSOR_CAST) {
    if (source->type->unranked || type->unranked) return false;
    cn_type same_layout = cn_memref_with_layout(type, source->type->shape, type->layout);
    return cn_replace_through_cast(rewriter, op,
                                   cn_rebuild_with(builder, op, same_layout, CN_VALUES(source)));
  }
  if (cn_memref_cast_surely_holds(cn_scratch(rewriter), source->type, type))
    return cn_replace_through_cast(rewriter, op, source);
  if (type->unranked || type->layout) return false;
  cn_replace_op(rewriter, op, cn_build_copied(builder, type, source));
  return true;
}

static bool frees_memory(const cn_op *op) {
  if (op->id == CN_MEMREF_DEALLOC || op->id == CN_BUFFERIZATION_DEALLOC) return true;
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) {
      CN_EACH_OP(inner, block) {
        if (frees_memory(inner)) return true;
      }
    }
  }
  return false;
}

// False if there are several.
static bool find_dealloc(const cn_value *memref, cn_op **out_dealloc) {
  CN_EACH_USE(use, memref) {
    if (use->user->id != CN_MEMREF_DEALLOC) continue;
    if (*out_dealloc) return false;
    *out_dealloc = use->user;
  }
  return true;
}

// A clone is not needed if it, or its source, is the next buffer to be freed.
bool cn_bufferization_canonicalize_clone(cn_rewriter *rewriter, cn_op *op) {
  if (cn_bypass_casts(rewriter, op)) return true;
  cn_value *source = cn_operand(op, 0), *clone = cn_result(op, 0);
  cn_op *of_clone = NULL, *of_source = NULL, *next = op->next;
  if ((source->type != clone->type && !cn_memref_can_cast(cn_scratch(rewriter), source->type, clone->type)) ||
      !find_dealloc(clone, &of_clone) || !find_dealloc(source, &of_source) ||
      (of_clone && of_source && of_clone->block == of_source->block))
    return false;
  if (!(of_clone && of_clone->block == op->block) && !(of_source && of_source->block == op->block))
    return false;
  while (next && !frees_memory(next)) next = next->next;
  if (!next || (next != of_clone && next != of_source)) return false;
  cn_erase_op(rewriter, next);
  return cn_replace_through_cast(rewriter, op, source);
}

static cn_value *allocation_behind(cn_value *memref) {
  const cn_op *metadata = cn_defined_by(memref, CN_MEMREF_EXTRACT_STRIDED_METADATA);
  return metadata && cn_defined_by(cn_operand(metadata, 0), CN_MEMREF_ALLOC) ? cn_operand(metadata, 0)
                                                                             : memref;
}

// Leaves out what is never freed or never used, and lists each buffer once.
static bool simplify_freed(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_values old_memrefs = cn_bufferization_dealloc_memrefs(op),
            old_conditions = cn_bufferization_dealloc_conditions(op);
  cn_value_list memrefs = {0}, conditions = {0};
  cn_value **slots = CN_NEW(arena, cn_value *, old_memrefs.count);
  cn_map listed = {0};
  bool has_changed = false;
  conditions.items = slots;
  for (size_t i = 0; i < old_memrefs.count; i++) {
    cn_value *memref = allocation_behind(old_memrefs.items[i]), *condition = old_conditions.items[i];
    cn_value **earlier = cn_map_get(&listed, memref);
    bool is_unused =
        cn_defined_by(memref, CN_MEMREF_ALLOC) && memref == old_memrefs.items[i] && cn_has_one_use(memref);
    has_changed |= memref != old_memrefs.items[i];
    if (is_unused || cn_mixed_is((cn_mixed_index){condition}, 0)) continue;
    if (earlier) {
      if (*earlier != condition)
        *earlier = cn_arith_ori_build(cn_build_before(rewriter, op), *earlier, condition);
      continue;
    }
    CN_PUSH(arena, &memrefs, memref);
    slots[conditions.count] = condition;
    cn_map_put(arena, &listed, memref, &slots[conditions.count++]);
  }
  if (!has_changed && memrefs.count == old_memrefs.count) return false;
  cn_op *simpler = cn_bufferization_dealloc_build(
      cn_build_before(rewriter, op), cn_types_of(arena, op->results), CN_SPAN(cn_values, memrefs),
      CN_SPAN(cn_values, conditions), cn_bufferization_dealloc_retained(op));
  cn_replace_op_with(rewriter, op, simpler->results);
  return true;
}

static bool retain_each_once(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_values old = cn_bufferization_dealloc_retained(op);
  cn_value_list retained = {0}, results = {0};
  cn_map flags = {0};
  for (size_t i = 0; i < old.count; i++) {
    if (!cn_map_get(&flags, old.items[i])) CN_PUSH(arena, &retained, old.items[i]);
    cn_map_put(arena, &flags, old.items[i], old.items[i]);
  }
  if (retained.count == old.count) return false;
  cn_op *simpler = cn_bufferization_dealloc_build(
      cn_build_before(rewriter, op), cn_types_of(arena, cn_values_slice(op->results, 0, retained.count)),
      cn_bufferization_dealloc_memrefs(op), cn_bufferization_dealloc_conditions(op),
      CN_SPAN(cn_values, retained));
  for (size_t i = 0; i < retained.count; i++)
    cn_map_put(arena, &flags, retained.items[i], cn_result(simpler, i));
  for (size_t i = 0; i < old.count; i++) CN_PUSH(arena, &results, cn_map_get(&flags, old.items[i]));
  cn_replace_op_with(rewriter, op, CN_SPAN(cn_values, results));
  return true;
}

bool cn_bufferization_canonicalize_dealloc(cn_rewriter *rewriter, cn_op *op) {
  if (cn_bufferization_dealloc_memrefs(op).count)
    return cn_bypass_casts(rewriter, op) || simplify_freed(rewriter, op) || retain_each_once(rewriter, op);
  for (size_t i = 0; i < op->results.count; i++)
    cn_replace_value(rewriter, cn_result(op, i), cn_build_bool(cn_build_before(rewriter, op), false));
  cn_erase_op(rewriter, op);
  return true;
}
