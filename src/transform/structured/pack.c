// Giving a structured op tiled operands: each chosen loop gains an inner one, which indexes the tiles.
#include "dialect/linalg/pack.h"
#include "dialect/arith/build.h"
#include "dialect/tensor/build.h"
#include "dialect/vector/build.h"
#include "support/limits.h"
#include "transform/structured/operands.h"
#include "transform/structured/tile.h"

typedef struct packer {
  cn_arena *arena;
  cn_builder builder;
  cn_i64s sizes;
  size_t loop_count; // With the inner ones.
} packer;

// Also gives the operand's new map.
static cn_packing plan_operand(const packer *self, cn_i64s loops, cn_attr *out_map) {
  CN_LIST(int64_t) tiled = {0}, inner_loops = {0};
  cn_mixed_list tiles = {0};
  for (size_t loop = 0, inner = self->sizes.count; loop < self->sizes.count; loop++) {
    if (!self->sizes.items[loop]) continue;
    int64_t dimension = cn_i64s_find(loops, (int64_t)loop), inner_loop = (int64_t)inner++;
    if (dimension < 0) continue;
    CN_PUSH(self->arena, &tiled, dimension);
    CN_PUSH(self->arena, &tiles, cn_mixed_constant(self->sizes.items[loop]));
    CN_PUSH(self->arena, &inner_loops, inner_loop);
  }
  *out_map = cn_projection_map(self->builder.context, self->loop_count,
                               cn_i64s_join(self->arena, loops, CN_SPAN(cn_i64s, inner_loops)));
  return (cn_packing){.tiled = CN_SPAN(cn_i64s, tiled), .tiles = CN_SPAN(cn_mixed_indices, tiles)};
}

static cn_value *build_packed(packer *self, cn_value *plain, cn_packing packing) {
  cn_builder *builder = &self->builder;
  if (!packing.tiled.count) return plain;
  cn_value *empty =
      cn_build_empty_of_sizes(builder, cn_build_packed_sizes(builder, packing, plain), plain->type->element);
  if (!cn_tiles_are_full(packing, plain->type->shape))
    packing.padding = cn_build_zero(builder, plain->type->element);
  return cn_build_packing(builder, CN_LINALG_PACK, plain, empty, packing);
}

cairn_status *cn_pack_operands(cn_arena *arena, cn_op *op, cn_i64s sizes, cn_op **out_packed) {
  cn_structured plain = cn_structured_read(arena, op), packed = plain;
  packer self = {arena, cn_builder_before(op), sizes, sizes.count};
  if (!op->results.count || !op->region_count || sizes.count != plain.extents.count ||
      2 * sizes.count > CN_MAX_LOOPS)
    return cn_op_error(op, "can be packed only on tensors, with one size for each of its %zu loops",
                       plain.extents.count);
  for (size_t i = 0; i < sizes.count; i++) {
    if (sizes.items[i] < 0) return cn_op_error(op, "cannot be packed by a negative size");
    if (sizes.items[i]) packed.sequential |= (plain.sequential >> i & 1) << self.loop_count++;
  }
  CN_EACH_OP(inner, cn_op_body(op, 0))
    if (inner->id == CN_LINALG_INDEX || inner->region_count)
      return cn_op_unsupported(op, "may depend on its indices, so it cannot be packed");
  size_t count = op->operands.count;
  cn_packing *packings = CN_NEW(arena, cn_packing, count);
  cn_attr *maps = CN_NEW(arena, cn_attr, count);
  for (size_t i = 0; i < count; i++) {
    cn_i64s loops;
    if (!cn_read_projection(arena, plain.maps[i], &loops))
      return cn_op_unsupported(op, "cannot be packed: the subscripts of operand #%zu are not loops", i);
    packings[i] = plan_operand(&self, loops, &maps[i]);
  }
  cn_value **values = CN_NEW(arena, cn_value *, count),
           **results = CN_NEW(arena, cn_value *, op->results.count);
  for (size_t i = 0; i < count; i++) values[i] = build_packed(&self, cn_operand(op, i), packings[i]);
  packed = (cn_structured){.extents = cn_i64s_repeat(arena, CN_DYNAMIC, self.loop_count),
                           .sequential = packed.sequential,
                           .inputs = {values, plain.inputs.count},
                           .outputs = {values + plain.inputs.count, plain.outputs.count},
                           .maps = maps};
  cn_structured_body generic = cn_structured_build(&self.builder, &packed);
  cn_linalg_yield_build(&generic.builder,
                        cn_clone_body(&generic.builder, cn_op_body(op, 0), generic.builder.block->arguments,
                                      &(cn_mapping){.arena = arena}));
  for (size_t i = 0; i < op->results.count; i++) {
    cn_packing packing = packings[plain.inputs.count + i];
    results[i] = cn_result(generic.op, i);
    if (packing.tiled.count)
      results[i] =
          cn_build_packing(&self.builder, CN_LINALG_UNPACK, results[i], plain.outputs.items[i], packing);
  }
  cn_op_replace(op, (cn_values){results, op->results.count});
  *out_packed = generic.op;
  return NULL;
}
