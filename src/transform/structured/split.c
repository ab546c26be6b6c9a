// Cutting a structured op in two.
#include "dialect/affine/build.h"
#include "dialect/tensor/build.h"
#include "transform/structured/tile.h"

// Updates `outputs`, and returns the new op.
static cn_op *build_part(cn_arena *arena, cn_builder *builder, const cn_op *op, cn_tile tile,
                         cn_value **outputs) {
  size_t count = op->results.count;
  cn_op *part =
      cn_build_tile(arena, builder, op, cn_with_outputs(arena, op, (cn_values){outputs, count}), tile);
  for (size_t i = 0; i < count; i++) {
    const cn_op *slice = cn_operand(part, part->operands.count - count + i)->op;
    outputs[i] = cn_build_insert_slice(builder, cn_result(part, i), outputs[i], cn_slice_of(arena, slice));
  }
  return part;
}

cairn_status *cn_split_op(cn_arena *arena, cn_op *op, size_t loop, int64_t size, cn_op **out_parts) {
  cn_structured structured = cn_structured_read(arena, op);
  size_t count = structured.extents.count;
  if (loop >= count) return cn_op_error(op, "has no loop %zu to be split", loop);
  int64_t extent = structured.extents.items[loop];
  if (size <= 0 || (extent != CN_DYNAMIC && size >= extent))
    return cn_op_error(op, "would have an empty part if it were split after %lld", (long long)size);
  CN_TRY(cn_check_tileable(arena, op, 1ULL << loop));
  cn_builder builder = cn_builder_before(op);
  cn_context *context = builder.context;
  cn_mixed_index *offsets = CN_NEW(arena, cn_mixed_index, count);
  cn_mixed_index *sizes = cn_arena_copy(arena, cn_build_domain(arena, &builder, op, op->operands).items,
                                        count, sizeof *sizes),
                 whole = sizes[loop];
  cn_value **outputs = CN_NEW(arena, cn_value *, op->results.count);
  for (size_t i = 0; i < op->results.count; i++) outputs[i] = structured.outputs.items[i];
  cn_tile tile = {{offsets, count}, {sizes, count}};
  sizes[loop] = cn_build_affine_min(&builder, cn_identity_map(context, 2),
                                    (cn_mixed_index[]){cn_mixed_constant(size), whole});
  cn_attr difference = cn_affine_subtract(cn_affine_dimension(context, 0), cn_affine_dimension(context, 1));
  cn_mixed_index rest = cn_build_affine_apply(&builder, cn_affine_map(context, 2, 0, CN_ATTRS(difference)),
                                              (cn_mixed_index[]){whole, sizes[loop]});
  out_parts[0] = build_part(arena, &builder, op, tile, outputs);
  offsets[loop] = sizes[loop];
  sizes[loop] = rest;
  out_parts[1] = build_part(arena, &builder, op, tile, outputs);
  cn_op_replace(op, (cn_values){outputs, op->results.count});
  return NULL;
}
