// linalg.pack and linalg.unpack as indexed reads, which fuse like any others.
#include "convert/normalize/normalize.h"
#include "dialect/linalg/pack.h"
#include "dialect/tensor/build.h"

static cn_value *read_plain(cn_lowering *lowering, cn_builder *builder, const cn_op *op, cn_values packed) {
  cn_packing packing = cn_packing_of(lowering->arena, op);
  cn_value *source = cn_operand(op, 0), *is_inside = NULL;
  size_t rank = source->type->shape.count;
  cn_i64s order = cn_outer_order(lowering->arena, packing, rank);
  cn_value **indices = CN_NEW(lowering->arena, cn_value *, rank);
  for (size_t i = 0; i < rank; i++) indices[order.items[i]] = packed.items[i];
  for (size_t i = 0; i < packing.tiles.count; i++) {
    size_t axis = (size_t)packing.tiled.items[i];
    cn_value *start =
        cn_arith_muli_build(builder, indices[axis], cn_build_mixed(builder, packing.tiles.items[i]));
    indices[axis] = cn_index_sum(builder, start, packed.items[rank + i]);
    if (!packing.padding) continue;
    cn_value *size = cn_build_mixed(&lowering->builder, cn_build_size(&lowering->builder, source, axis));
    is_inside = cn_emit_both(builder, is_inside,
                             cn_arith_cmpi_build(builder, indices[axis], size, CN_ARITH_CMPI_PREDICATE_SLT));
  }
  cn_if branch = cn_branch_begin(builder, is_inside, CN_TYPES(source->type->element));
  cn_value *element = cn_tensor_extract_build(&branch.then_body, source, (cn_values){indices, rank});
  return is_inside ? cn_branch_end(&branch, CN_VALUES(element), CN_VALUES(packing.padding)).items[0]
                   : element;
}

static cn_value *read_packed(cn_lowering *lowering, cn_builder *builder, const cn_op *op, cn_values plain) {
  cn_packing packing = cn_packing_of(lowering->arena, op);
  cn_i64s order = cn_outer_order(lowering->arena, packing, plain.count);
  cn_value **indices = CN_NEW(lowering->arena, cn_value *, plain.count + packing.tiles.count);
  for (size_t i = 0; i < plain.count; i++) indices[i] = plain.items[order.items[i]];
  for (size_t i = 0; i < packing.tiles.count; i++) {
    cn_value **outer = &indices[cn_i64s_find(order, packing.tiled.items[i])],
             *tile = cn_build_mixed(builder, packing.tiles.items[i]);
    indices[plain.count + i] = cn_arith_remui_build(builder, *outer, tile);
    *outer = cn_arith_divui_build(builder, *outer, tile);
  }
  return cn_tensor_extract_build(builder, cn_operand(op, 0),
                                 (cn_values){indices, plain.count + packing.tiles.count});
}

cn_op *cn_packing_as_generate(cn_lowering *lowering, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_type type = cn_result(op, 0)->type;
  cn_op *generate = cn_tensor_generate_build(
      &builder, type, cn_mixed_operands(lowering->arena, cn_build_sizes(&builder, cn_operand(op, 1))));
  cn_builder body = cn_builder_at_end(&builder, cn_block_create(&generate->regions[0], CN_NO_TYPES));
  for (size_t i = 0; i < type->shape.count; i++) cn_block_add_argument(body.block, type->context->index);
  lowering->builder = cn_builder_before(generate);
  cn_tensor_yield_build(&body, (op->id == CN_LINALG_PACK ? read_plain : read_packed)(lowering, &body, op,
                                                                                     body.block->arguments));
  cn_op_replace(op, generate->results);
  return generate;
}
