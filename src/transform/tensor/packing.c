// Optional rewrites of linalg.pack and linalg.unpack: absorbing their neighbours, and becoming reshapes.
#include "dialect/arith/build.h"
#include "dialect/casts.h"
#include "dialect/linalg/build.h"
#include "dialect/linalg/pack.h"
#include "dialect/memref/build.h"
#include "dialect/tensor/build.h"
#include "dialect/transform/pattern_sets.h"
#include "ir/pass.h"

static cn_i64s inverse_of(cn_arena *arena, cn_i64s order) {
  int64_t *inverse = CN_NEW(arena, int64_t, order.count);
  for (size_t i = 0; i < order.count; i++) inverse[order.items[i]] = (int64_t)i;
  return (cn_i64s){inverse, order.count};
}

static bool read_permutation(cn_arena *arena, cn_attr map, cn_i64s *out_order) {
  int64_t *order = CN_NEW(arena, int64_t, map->children.count);
  for (size_t i = 0; i < map->children.count; i++)
    order[i] = map->children.items[i]->kind == CN_AFFINE_DIMENSION ? map->children.items[i]->integer : -1;
  *out_order = (cn_i64s){order, map->children.count};
  return out_order->count == cn_affine_map_dimension_count(map) && cn_is_permutation(*out_order);
}

// For a linalg.transpose, or a generic that does the same: result dimension i is input dimension order[i].
static bool read_transpose(cn_arena *arena, const cn_op *op, cn_i64s *out_order) {
  if (!op || (op->id != CN_LINALG_TRANSPOSE && op->id != CN_LINALG_GENERIC) || op->operands.count != 2 ||
      op->results.count != 1)
    return false;
  cn_structured structured = cn_structured_read(arena, op);
  const cn_block *body = cn_op_body(op, 0);
  cn_i64s input = {0}, output = {0};
  if (structured.sequential || body->first != body->last ||
      cn_operand(body->last, 0) != cn_argument(body, 0) ||
      !read_permutation(arena, structured.maps[0], &input) ||
      !read_permutation(arena, structured.maps[1], &output))
    return false;
  *out_order = cn_i64s_gather(arena, inverse_of(arena, input), output);
  return true;
}

// Follows a plain tensor whose dimension i becomes dimension places[i].
static cn_packing with_plain_moved(cn_arena *arena, cn_packing packing, cn_i64s places) {
  packing.outer_order = cn_i64s_gather(arena, places, cn_outer_order(arena, packing, places.count));
  packing.tiled = cn_i64s_gather(arena, places, packing.tiled);
  return packing;
}

// Makes packed dimension i what order[i] was. False if that would mix outer dimensions and tiles.
static bool reorder_packed(cn_arena *arena, cn_packing *packing, cn_i64s order) {
  size_t rank = order.count - packing->tiles.count;
  int64_t *inner = CN_NEW(arena, int64_t, packing->tiles.count);
  for (size_t i = rank; i < order.count; i++) {
    if (order.items[i] < (int64_t)rank) return false;
    inner[i - rank] = order.items[i] - (int64_t)rank;
  }
  packing->outer_order =
      cn_i64s_gather(arena, cn_outer_order(arena, *packing, rank), (cn_i64s){order.items, rank});
  packing->tiled = cn_i64s_gather(arena, packing->tiled, (cn_i64s){inner, packing->tiles.count});
  packing->tiles = cn_mixed_gather(arena, packing->tiles, (cn_i64s){inner, packing->tiles.count});
  return true;
}

static bool replace_by_pack(cn_rewriter *rewriter, cn_op *op, cn_value *source, cn_packing packing) {
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_value *dest = cn_build_empty_of_sizes(builder, cn_build_packed_sizes(builder, packing, source),
                                           source->type->element);
  return cn_replace_through_cast(rewriter, op,
                                 cn_build_packing(builder, CN_LINALG_PACK, source, dest, packing));
}

static bool replace_by_unpack(cn_rewriter *rewriter, cn_op *op, cn_value *source, cn_value *dest,
                              cn_packing packing) {
  return cn_replace_through_cast(
      rewriter, op, cn_build_packing(cn_build_before(rewriter, op), CN_LINALG_UNPACK, source, dest, packing));
}

static bool absorb_later_transpose(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_i64s order = {0};
  if (!op->operands.count || !cn_is_packing(cn_operand(op, 0)->op) || !read_transpose(arena, op, &order))
    return false;
  const cn_op *inner = cn_operand(op, 0)->op;
  cn_packing packing = cn_packing_of(arena, inner);
  if (inner->id == CN_LINALG_PACK)
    return reorder_packed(arena, &packing, order) &&
           replace_by_pack(rewriter, op, cn_operand(inner, 0), packing);
  return replace_by_unpack(rewriter, op, cn_operand(inner, 0), cn_operand(op, 1),
                           with_plain_moved(arena, packing, inverse_of(arena, order)));
}

static bool absorb_earlier_transpose(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  const cn_op *transpose = cn_operand(op, 0)->op;
  cn_i64s order = {0};
  if (!read_transpose(arena, transpose, &order)) return false;
  cn_packing packing = cn_packing_of(arena, op);
  cn_value *source = cn_operand(transpose, 0);
  if (op->id == CN_LINALG_PACK)
    return replace_by_pack(rewriter, op, source, with_plain_moved(arena, packing, order));
  if (!reorder_packed(arena, &packing, inverse_of(arena, order))) return false;
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_value *dest =
      cn_build_empty_of_sizes(builder, cn_build_sizes(builder, cn_operand(op, 1)), source->type->element);
  return replace_by_unpack(rewriter, op, source, dest, packing);
}

// pack(pad(x)) => pack(x), where the pad does no more than fill tiles.
static bool absorb_pad(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  const cn_op *pad = cn_defined_by(cn_operand(op, 0), CN_TENSOR_PAD);
  cn_value *scalar = pad ? cn_pad_scalar(pad) : NULL;
  cn_packing packing = cn_packing_of(arena, op);
  if (!scalar || cn_value_is_inside(scalar, pad) || cn_tensor_pad_nofold(pad) ||
      !cn_mixed_all_are(cn_pad_low(arena, pad), 0) || (packing.padding && packing.padding != scalar))
    return false;
  cn_i64s plain = cn_operand(pad, 0)->type->shape, wanted = cn_packed_shape(arena, packing, plain);
  cn_i64s order = cn_outer_order(arena, packing, plain.count), packed = cn_result(op, 0)->type->shape;
  for (size_t i = 0; i < plain.count; i++)
    if (!cn_mixed_is(cn_pad_high(arena, pad).items[order.items[i]], 0) &&
        (wanted.items[i] == CN_DYNAMIC || wanted.items[i] != packed.items[i]))
      return false;
  packing.padding = scalar;
  return cn_replace_through_cast(rewriter, op,
                                 cn_build_packing(cn_build_before(rewriter, op), op->id, cn_operand(pad, 0),
                                                  cn_operand(op, 1), packing));
}

static bool absorb_trimming(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  const cn_op *unpack = cn_defined_by(cn_operand(op, 0), CN_LINALG_UNPACK);
  if (!unpack || !cn_is_trimming_of(arena, op, unpack)) return false;
  cn_value *dest = cn_build_empty_of_sizes(cn_build_before(rewriter, op), cn_slice_of(arena, op).sizes,
                                           cn_result(op, 0)->type->element);
  return replace_by_unpack(rewriter, op, cn_operand(unpack, 0), dest, cn_packing_of(arena, unpack));
}

cn_patterns cn_fold_into_packing_patterns(const cn_op *options) {
  (void)options;
  static const cn_pattern patterns[] = {
      {"absorb-trimming", CN_TENSOR_EXTRACT_SLICE, absorb_trimming},
      {"absorb-pad", CN_LINALG_PACK, absorb_pad},
      {"absorb-earlier-transpose", CN_LINALG_PACK, absorb_earlier_transpose},
      {"absorb-earlier-transpose", CN_LINALG_UNPACK, absorb_earlier_transpose},
      {"absorb-later-transpose", CN_LINALG_TRANSPOSE, absorb_later_transpose},
      {"absorb-later-transpose", CN_LINALG_GENERIC, absorb_later_transpose}};
  return CN_PATTERNS(patterns);
}

static size_t count_longer_than_one(cn_i64s shape) {
  size_t count = 0;
  for (size_t i = 0; i < shape.count; i++) count += shape.items[i] != 1;
  return count;
}

// Whether the elements have one order on both sides.
static bool moves_nothing(cn_arena *arena, const cn_op *op) {
  cn_packing packing = cn_packing_of(arena, op);
  cn_i64s plain = cn_plain_side(op)->type->shape, packed = cn_packed_side(op)->type->shape;
  if (packing.padding || (op->id == CN_LINALG_UNPACK && !cn_tiles_are_full(packing, plain))) return false;
  bool tiles_last_alone =
      cn_i64s_equal(packing.tiled, CN_I64S((int64_t)plain.count - 1)) &&
      cn_i64s_is_sequence(packing.outer_order) &&
      (op->id == CN_LINALG_PACK || !cn_i64s_contains(cn_i64s_join(arena, plain, packed), CN_DYNAMIC));
  bool is_one_tile =
      cn_i64s_is_sequence(packing.tiled) && !count_longer_than_one((cn_i64s){packed.items, plain.count});
  return tiles_last_alone || is_one_tile ||
         (count_longer_than_one(plain) <= 1 &&
          count_longer_than_one(cn_mixed_integers(arena, packing.tiles)) <= 1);
}

static bool replace_by_reshape(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_value *source = cn_operand(op, 0);
  cn_i64s plain = cn_plain_side(op)->type->shape, packed = cn_packed_side(op)->type->shape, groups = {0};
  if (packed.count == plain.count || !moves_nothing(arena, op) ||
      !cn_infer_groups(arena, packed, plain, &groups))
    return false;
  cn_builder *builder = cn_build_before(rewriter, op);
  if (op->id == CN_LINALG_UNPACK)
    return cn_replace_through_cast(rewriter, op, cn_build_collapse(builder, source, groups));
  cn_mixed_index *sizes = CN_NEW(arena, cn_mixed_index, packed.count);
  for (size_t i = 0, first = 0; i < groups.count; first += (size_t)groups.items[i++]) {
    int64_t divisor = 1, open = -1;
    for (size_t j = first; j < first + (size_t)groups.items[i]; j++) {
      if (packed.items[j] == CN_DYNAMIC && open >= 0) return false;
      if (packed.items[j] == CN_DYNAMIC)
        open = (int64_t)j;
      else
        divisor = cn_static_product(divisor, sizes[j].constant = packed.items[j]);
    }
    if (open >= 0)
      sizes[open].value =
          cn_folded(builder, cn_arith_divsi_build(builder, cn_build_size(builder, source, i).value,
                                                  cn_build_index(builder, divisor)));
  }
  cn_replace_op(rewriter, op,
                cn_build_expand(builder, cn_result(op, 0)->type, source, groups,
                                (cn_mixed_indices){sizes, packed.count}));
  return true;
}

static cairn_status *simplify(const cn_pass_run *run, cn_op *root) {
  static const cn_pattern reshaping[] = {{"pack-by-reshape", CN_LINALG_PACK, replace_by_reshape},
                                         {"unpack-by-reshape", CN_LINALG_UNPACK, replace_by_reshape}};
  cn_patterns folding = cn_fold_into_packing_patterns(NULL);
  if (cn_pass_flag(run, "test-fold-into-pack-and-unpack"))
    cn_rewrite(root, &(cn_rewrite_options){folding.items, folding.count, .fold = true});
  if (cn_pass_flag(run, "test-simplify-pack-unpack-patterns"))
    cn_rewrite(root, &(cn_rewrite_options){reshaping, CN_COUNT(reshaping), .fold = true});
  return NULL;
}

const cn_pass cn_test_linalg_transform_patterns_pass = {
    .name = "test-linalg-transform-patterns",
    .doc = "Has packs and unpacks absorb their neighbours, or become reshapes where they move no element.",
    .options = "test-fold-into-pack-and-unpack test-simplify-pack-unpack-patterns",
    .run = simplify};
