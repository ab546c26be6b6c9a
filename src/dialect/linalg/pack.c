// The builders and the verifier of linalg.pack and linalg.unpack.
#include "dialect/linalg/pack.h"
#include "dialect/affine/build.h"
#include "dialect/checks.h"

cn_packing cn_packing_of(cn_arena *arena, const cn_op *op) {
  cn_values tiles = cn_operand_group(op, op->def->operands.count - 1);
  return (cn_packing){cn_linalg_pack_outer_dims_perm(op), cn_linalg_pack_inner_dims_pos(op),
                      cn_mixed_join(arena, cn_linalg_pack_static_inner_tiles(op), tiles),
                      op->id == CN_LINALG_PACK ? cn_linalg_pack_padding_value(op) : NULL};
}

cn_value *cn_build_packing(cn_builder *builder, cn_op_id id, cn_value *source, cn_value *dest,
                           cn_packing packing) {
  cn_arena *arena = builder->context->arena;
  cn_values operands = cn_mixed_operands(arena, packing.tiles);
  cn_i64s tiles = cn_mixed_integers(arena, packing.tiles);
  cn_value *result =
      id == CN_LINALG_PACK
          ? cn_linalg_pack_build(builder, source, dest, packing.padding, operands, packing.tiled, tiles)
          : cn_linalg_unpack_build(builder, source, dest, operands, packing.tiled, tiles);
  if (packing.outer_order.count)
    cn_linalg_pack_set_outer_dims_perm(result->op, cn_i64_array_attr(builder->context, packing.outer_order));
  return result;
}

cn_i64s cn_outer_order(cn_arena *arena, cn_packing packing, size_t rank) {
  return packing.outer_order.count ? packing.outer_order : cn_i64s_sequence(arena, rank);
}

cn_i64s cn_packed_shape(cn_arena *arena, cn_packing packing, cn_i64s plain) {
  cn_i64s tiles = cn_mixed_integers(arena, packing.tiles);
  int64_t *outer = cn_arena_copy(arena, plain.items, plain.count, sizeof *outer);
  for (size_t i = 0; i < tiles.count; i++) {
    int64_t *size = &outer[packing.tiled.items[i]];
    *size = *size == CN_DYNAMIC || tiles.items[i] == CN_DYNAMIC ? CN_DYNAMIC
                                                                : cn_divide_up(*size, tiles.items[i]);
  }
  return cn_i64s_join(
      arena,
      cn_i64s_gather(arena, (cn_i64s){outer, plain.count}, cn_outer_order(arena, packing, plain.count)),
      tiles);
}

cn_mixed_indices cn_build_packed_sizes(cn_builder *builder, cn_packing packing, cn_value *plain) {
  cn_context *context = builder->context;
  size_t rank = plain->type->shape.count;
  cn_mixed_index *outer =
      cn_arena_copy(context->arena, cn_build_sizes(builder, plain).items, rank, sizeof *outer);
  cn_attr quotient =
      cn_affine_binary(CN_AFFINE_CEIL_DIVIDE, cn_affine_symbol(context, 0), cn_affine_symbol(context, 1));
  for (size_t i = 0; i < packing.tiles.count; i++) {
    cn_mixed_index *size = &outer[packing.tiled.items[i]];
    *size = cn_build_affine_apply(builder, cn_affine_map(context, 0, 2, CN_ATTRS(quotient)),
                                  (cn_mixed_index[]){*size, packing.tiles.items[i]});
  }
  cn_i64s order = cn_outer_order(context->arena, packing, rank);
  cn_mixed_index *sizes = CN_NEW(context->arena, cn_mixed_index, rank + packing.tiles.count);
  for (size_t i = 0; i < rank + packing.tiles.count; i++)
    sizes[i] = i < rank ? outer[order.items[i]] : packing.tiles.items[i - rank];
  return (cn_mixed_indices){sizes, rank + packing.tiles.count};
}

bool cn_tiles_are_full(cn_packing packing, cn_i64s plain) {
  for (size_t i = 0; i < packing.tiles.count; i++) {
    int64_t size = plain.items[packing.tiled.items[i]];
    if (packing.tiles.items[i].value || size == CN_DYNAMIC || size % packing.tiles.items[i].constant)
      return false;
  }
  return true;
}

static cairn_status *check_attributes(cn_arena *arena, const cn_op *op, cn_packing packing, size_t rank) {
  if (packing.outer_order.count &&
      (packing.outer_order.count != rank || !cn_is_permutation(packing.outer_order)))
    return cn_op_error(op, "outer_dims_perm must be empty, or name each of the %zu dimensions once", rank);
  if (packing.tiles.count != packing.tiled.count)
    return cn_op_error(op, "needs one tile for each of inner_dims_pos");
  bool *is_tiled = CN_NEW(arena, bool, rank);
  for (size_t i = 0; i < packing.tiled.count; i++) {
    int64_t tile = 0;
    if ((uint64_t)packing.tiled.items[i] >= rank || is_tiled[packing.tiled.items[i]])
      return cn_op_error(op, "inner_dims_pos must name different dimensions below %zu", rank);
    is_tiled[packing.tiled.items[i]] = true;
    if (cn_mixed_known(packing.tiles.items[i], &tile) && tile <= 0)
      return cn_op_error(op, "needs tiles that are positive");
  }
  return NULL;
}

// Whether some tile is sure to be partial.
static bool needs_padding(cn_arena *arena, cn_packing packing, cn_i64s plain, cn_i64s packed) {
  cn_i64s order = cn_outer_order(arena, packing, plain.count);
  for (size_t i = 0; i < packing.tiles.count; i++) {
    int64_t size = plain.items[packing.tiled.items[i]], divisor = 0;
    if (!cn_mixed_known(packing.tiles.items[i], &divisor))
      divisor = packed.items[cn_i64s_find(order, packing.tiled.items[i])];
    if (size != CN_DYNAMIC && divisor > 0 && size % divisor) return true;
  }
  return false;
}

bool cn_packing_fits(cn_arena *arena, cn_op_id id, cn_packing packing, cn_i64s plain, cn_i64s packed) {
  cn_i64s wanted = cn_packed_shape(arena, packing, plain);
  bool fits = wanted.count == packed.count && cn_may_all_be_equal(wanted, packed);
  for (size_t i = plain.count; fits && i < wanted.count; i++) fits = wanted.items[i] == packed.items[i];
  return fits && (id != CN_LINALG_PACK || packing.padding || !needs_padding(arena, packing, plain, packed));
}

cairn_status *cn_linalg_verify_packing(cn_arena *arena, const cn_op *op) {
  cn_type plain = cn_plain_side(op)->type, packed = cn_packed_side(op)->type;
  CN_TRY(cn_check_dynamic(op, "tiles", cn_linalg_pack_static_inner_tiles(op),
                          cn_operand_group(op, op->def->operands.count - 1)));
  cn_packing packing = cn_packing_of(arena, op);
  CN_TRY(check_attributes(arena, op, packing, plain->shape.count));
  CN_TRY(cn_check_element(op, plain, packed->element));
  if (packing.padding) CN_TRY(cn_check_element(op, plain, packing.padding->type));
  if (cn_packing_fits(arena, op->id, packing, plain->shape, packed->shape)) return NULL;
  if (cn_packing_fits(arena, CN_LINALG_UNPACK, packing, plain->shape, packed->shape))
    return cn_op_error(op, "has an invalid tile factor: without a padding_value, all tiles must be full");
  return cn_op_error(op, "expected %s for the packed tensor, but has %s",
                     cn_type_text(cn_type_with_shape(packed, cn_packed_shape(arena, packing, plain->shape))),
                     cn_type_text(packed));
}
