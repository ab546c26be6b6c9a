// The folds and rewrites of linalg.pack and linalg.unpack.
#include "dialect/arith/build.h"
#include "dialect/casts.h"
#include "dialect/linalg/build.h"
#include "dialect/linalg/pack.h"
#include "dialect/tensor/build.h"

// Whether the result of a pack holds nothing but the elements of its source, which are all `scalar`.
static bool pads_only_with(cn_arena *arena, const cn_op *op, const cn_value *scalar, cn_attr constant) {
  cn_packing packing = cn_packing_of(arena, op);
  return !packing.padding || packing.padding == scalar ||
         (constant && cn_constant_attr(packing.padding) == constant) ||
         cn_tiles_are_full(packing, cn_plain_side(op)->type->shape);
}

cn_value *cn_linalg_fold_packing(cn_builder *builder, cn_op *op) {
  cn_value *source = cn_operand(op, 0);
  if (!cn_constant_attr(source) ||
      !pads_only_with(builder->context->arena, op, NULL, cn_splat_scalar(source)))
    return NULL;
  return cn_fold_splat_source(builder, source, cn_result(op, 0)->type);
}

static bool replace_packing(cn_rewriter *rewriter, cn_op *op, cn_value *source, cn_value *dest,
                            cn_packing packing) {
  cn_value *result = cn_build_packing(cn_build_before(rewriter, op), op->id, source, dest, packing);
  result->op->discardable = op->discardable;
  return cn_replace_through_cast(rewriter, op, result);
}

// pack(unpack(x)) => x and unpack(pack(x)) => x
static bool cancel_inverse(cn_rewriter *rewriter, cn_op *op, cn_packing packing) {
  cn_arena *arena = cn_scratch(rewriter);
  const cn_op *inner = cn_operand(op, 0)->op;
  if (!cn_is_packing(inner) || inner->id == op->id || cn_operand(inner, 0)->type != cn_result(op, 0)->type)
    return false;
  cn_packing other = cn_packing_of(arena, inner);
  size_t rank = cn_plain_side(op)->type->shape.count;
  if (packing.padding || other.padding || !cn_i64s_equal(packing.tiled, other.tiled) ||
      !cn_i64s_equal(cn_outer_order(arena, packing, rank), cn_outer_order(arena, other, rank)) ||
      !cn_mixed_all_equal(packing.tiles, other.tiles))
    return false;
  cn_replace_op(rewriter, op, cn_operand(inner, 0));
  return true;
}

// A dimension that is not tiled has one size on both sides.
static bool share_static_sizes(cn_rewriter *rewriter, cn_op *op, cn_packing packing) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_value *sides[] = {cn_plain_side(op), cn_packed_side(op)};
  cn_i64s order = cn_outer_order(arena, packing, sides[0]->type->shape.count);
  int64_t *shapes[2];
  for (size_t i = 0; i < 2; i++)
    shapes[i] =
        cn_arena_copy(arena, sides[i]->type->shape.items, sides[i]->type->shape.count, sizeof(int64_t));
  bool has_changed = false;
  for (size_t i = 0; i < order.count; i++) {
    int64_t *plain = &shapes[0][order.items[i]], *packed = &shapes[1][i];
    if (*plain == *packed || cn_i64s_contains(packing.tiled, order.items[i])) continue;
    *plain = *packed = cn_max(*plain, *packed);
    has_changed = true;
  }
  if (!has_changed) return false;
  cn_value *operands[2];
  for (size_t i = 0; i < 2; i++) {
    size_t side = op->id == CN_LINALG_PACK ? i : 1 - i;
    cn_type type =
        cn_type_with_shape(sides[side]->type, (cn_i64s){shapes[side], sides[side]->type->shape.count});
    operands[i] = cn_build_tensor_cast(cn_build_before(rewriter, op), type, sides[side]);
  }
  return replace_packing(rewriter, op, operands[0], operands[1], packing);
}

// The packed side may then tell the tiles' sizes.
static bool absorb_casts(cn_rewriter *rewriter, cn_op *op, cn_packing packing) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_value *source = cn_uncast(cn_operand(op, 0)), *dest = cn_uncast(cn_operand(op, 1));
  if (source == cn_operand(op, 0) && dest == cn_operand(op, 1)) return false;
  cn_i64s plain = cn_uncast(cn_plain_side(op))->type->shape,
          packed = cn_uncast(cn_packed_side(op))->type->shape;
  cn_mixed_index *tiles = cn_arena_copy(arena, packing.tiles.items, packing.tiles.count, sizeof *tiles);
  packing.tiles.items = tiles;
  for (size_t i = 0; i < packing.tiles.count; i++)
    if (packed.items[plain.count + i] != CN_DYNAMIC)
      tiles[i] = cn_mixed_constant(packed.items[plain.count + i]);
  return cn_packing_fits(arena, op->id, packing, plain, packed) &&
         replace_packing(rewriter, op, source, dest, packing);
}

bool cn_linalg_canonicalize_pack(cn_rewriter *rewriter, cn_op *op) {
  cn_packing packing = cn_packing_of(cn_scratch(rewriter), op);
  cn_value *source = cn_operand(op, 0), *dest = cn_operand(op, 1);
  if (cancel_inverse(rewriter, op, packing)) return true;
  if (packing.padding && cn_tiles_are_full(packing, source->type->shape)) {
    packing.padding = NULL;
    return replace_packing(rewriter, op, source, dest, packing);
  }
  cn_value *scalar = cn_defined_by(source, CN_LINALG_FILL) ? cn_operand(source->op, 0) : NULL;
  if (scalar && cn_has_one_use(dest) &&
      pads_only_with(cn_scratch(rewriter), op, scalar, cn_constant_attr(scalar)))
    return cn_replace_through_cast(rewriter, op, cn_build_fill(cn_build_before(rewriter, op), scalar, dest));
  return share_static_sizes(rewriter, op, packing) || absorb_casts(rewriter, op, packing);
}

// An unpack whose one user cuts off what remains of partial tiles can cut that off itself.
static bool absorb_trimming(cn_rewriter *rewriter, cn_op *op, cn_packing packing) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_op *user = cn_has_one_use(cn_result(op, 0)) ? cn_result(op, 0)->uses->user : NULL;
  if (!user || !cn_is_trimming_of(arena, user, op)) return false;
  cn_builder *builder = cn_build_before(rewriter, user);
  cn_value *dest = cn_build_extract_slice(builder, cn_operand(op, 1), cn_slice_of(arena, user));
  cn_replace_op(rewriter, user, cn_build_packing(builder, op->id, cn_operand(op, 0), dest, packing));
  return true;
}

bool cn_is_trimming_of(cn_arena *arena, const cn_op *slice_op, const cn_op *unpack) {
  cn_i64s whole = cn_result(unpack, 0)->type->shape;
  if (slice_op->id != CN_TENSOR_EXTRACT_SLICE || cn_result(slice_op, 0)->type->shape.count != whole.count)
    return false;
  cn_slice slice = cn_slice_of(arena, slice_op);
  cn_packing packing = cn_packing_of(arena, unpack);
  cn_i64s kept = cn_packed_shape(arena, packing, cn_result(slice_op, 0)->type->shape);
  return cn_mixed_all_are(slice.offsets, 0) && cn_mixed_all_are(slice.strides, 1) &&
         !cn_i64s_contains(kept, CN_DYNAMIC) && cn_i64s_equal(kept, cn_packed_side(unpack)->type->shape);
}

bool cn_linalg_canonicalize_unpack(cn_rewriter *rewriter, cn_op *op) {
  cn_packing packing = cn_packing_of(cn_scratch(rewriter), op);
  if (cancel_inverse(rewriter, op, packing)) return true;
  // The destination gives only a shape.
  cn_value *earlier = cn_destination_of(cn_operand(op, 1));
  if (earlier) cn_update_operand(rewriter, op, 1, earlier);
  return earlier || absorb_trimming(rewriter, op, packing) || share_static_sizes(rewriter, op, packing) ||
         absorb_casts(rewriter, op, packing);
}
