// Reordering the loops of a generic.
#include "dialect/affine/compose.h"
#include "dialect/linalg/ops.h"
#include "dialect/linalg/structured.h"
#include "transform/structured/operands.h"

static void renumber_indices(const cn_block *block, cn_i64s order) {
  CN_EACH_OP(op, block) {
    for (size_t i = 0; i < op->region_count && !cn_is_structured(op); i++)
      CN_EACH_BLOCK(inner, &op->regions[i]) renumber_indices(inner, order);
    if (op->id == CN_LINALG_INDEX)
      cn_linalg_index_set_dim(
          op, cn_integer_attr(cn_op_context(op)->i64, cn_i64s_find(order, cn_linalg_index_dim(op))));
  }
}

void cn_interchange(cn_arena *arena, cn_op *generic, cn_i64s order) {
  cn_context *context = cn_op_context(generic);
  cn_attrs old_maps = cn_linalg_generic_indexing_maps(generic)->children;
  cn_attr *renamed = CN_NEW(arena, cn_attr, order.count), *iterators = CN_NEW(arena, cn_attr, order.count);
  for (size_t i = 0; i < order.count; i++) {
    renamed[order.items[i]] = cn_affine_dimension(context, i);
    iterators[i] = cn_linalg_generic_iterator_types(generic)->children.items[order.items[i]];
  }
  cn_attr *maps = CN_NEW(arena, cn_attr, old_maps.count);
  for (size_t i = 0; i < old_maps.count; i++)
    maps[i] =
        cn_affine_map(context, order.count, 0, cn_affine_replace_inputs(arena, old_maps.items[i], renamed));
  cn_linalg_generic_set_indexing_maps(generic, cn_array_attr(context, (cn_attrs){maps, old_maps.count}));
  cn_linalg_generic_set_iterator_types(generic, cn_array_attr(context, (cn_attrs){iterators, order.count}));
  renumber_indices(cn_op_body(generic, 0), order);
}
