// The edges of an entry point. Callers exchange dense, row-major arrays, whatever layout a type names. The
// runtime knows the sizes of the arguments, and is told those of a result in exchange for its memory.
#include "dialect/arith/build.h"
#include "dialect/func/build.h"
#include "dialect/rt/ops.h"
#include "runtime/services.h"
#include "transform/descriptors/descriptors.h"

static cairn_status *check_is_row_major(cn_arena *arena, const cn_op *function, cn_type type) {
  cn_type plain = cn_memref_type(type->shape, type->element);
  if (cn_memref_is_strided(type) && cn_memref_can_cast(arena, plain, type)) return NULL;
  return cn_op_unsupported(function, "is an entry point, so it can only be given ranked, row-major memrefs");
}

static void expand_argument(cn_expander *self, cn_builder *builder, cn_value *argument) {
  cn_type type = argument->type;
  cn_value_list sizes = {0};
  for (size_t axis = 0; axis < type->shape.count; axis++) {
    if (type->shape.items[axis] != CN_DYNAMIC) continue;
    cn_values place =
        CN_VALUES(cn_build_index(builder, argument->index), cn_build_index(builder, (int64_t)axis));
    CN_PUSH(self->arena, &sizes, cn_ask_service(&self->services, builder, CN_ARGUMENT_SIZE, place));
  }
  cn_mixed_indices all = cn_mixed_join(self->arena, type->shape, CN_SPAN(cn_values, sizes));
  cn_value *view = cn_build_with_layout(self->arena, builder, type,
                                        cn_row_major_layout(self->arena, builder, argument, all));
  cn_replace_uses(argument, view);
  cn_op_set_operand(view->op, 0, argument);
  argument->type = cn_unbounded_type(type->element);
}

static cn_value *build_result(cn_expander *self, cn_builder *builder, size_t position, cn_type written,
                              cn_type type, cn_mixed_indices sizes) {
  cn_type base_type = cn_unbounded_type(type->element);
  cn_value *base = NULL;
  if (cn_type_is_static(written)) {
    base = cn_rt_output_build(builder, base_type, (int64_t)position);
  } else {
    // A complex number's two parts are a last dimension, which the caller does not see.
    cn_values operands =
        cn_values_join(self->arena, CN_VALUES(cn_build_index(builder, (int64_t)position)),
                       cn_build_mixed_values(builder, (cn_mixed_indices){sizes.items, written->shape.count}));
    base = cn_rt_memory_at_build(builder, base_type,
                                 cn_ask_service(&self->services, builder, CN_RESULT_MEMORY, operands));
  }
  return cn_build_with_layout(self->arena, builder, cn_memref_type(type->shape, type->element),
                              cn_row_major_layout(self->arena, builder, base, sizes));
}

// A buffer that is allocated once, for the result, is computed in the caller's memory. Anything else is
// copied.
static void deliver(cn_expander *self, cn_op *terminator, size_t position, cn_type written) {
  cn_value *value = cn_operand(terminator, position), *source = value;
  while (cn_defined_by(source, CN_MEMREF_CAST)) source = cn_operand(source->op, 0);
  cn_op *allocation = cn_defined_by(source, CN_MEMREF_ALLOC);
  const cn_block *entry = cn_op_body(cn_op_parent(terminator), 0);
  bool is_direct = allocation && allocation->block == entry && !entry->next && !source->type->layout;
  cn_builder builder = cn_builder_before(is_direct ? allocation : terminator);
  cn_mixed_indices sizes =
      is_direct ? cn_mixed_join(self->arena, source->type->shape, cn_memref_alloc_dynamic_sizes(allocation))
                : cn_build_sizes(&builder, value);
  cn_value *result =
      build_result(self, &builder, position, written, (is_direct ? source : value)->type, sizes);
  if (!is_direct) cn_memref_copy_build(&builder, value, result);
  // An output that is its own memory needs no copy.
  cn_op_set_operand(
      terminator, position,
      cn_rt_output_build(&builder, cn_memref_type(CN_I64S(0), value->type->element), (int64_t)position));
  if (!is_direct) return;
  cn_replace_uses(source, result);
  cn_op_erase(allocation);
}

cairn_status *cn_expand_entry_point(cn_expander *expander, cn_op *function) {
  cn_block *entry = cn_op_body(function, 0);
  cn_builder builder = cn_builder_before(entry->first);
  for (size_t i = 0; i < entry->arguments.count; i++) {
    cn_type type = cn_argument(entry, i)->type;
    if (type->kind != CN_TYPE_MEMREF || cn_is_address(type)) continue;
    CN_TRY(check_is_row_major(expander->arena, function, type));
    expand_argument(expander, &builder, cn_argument(entry, i));
  }
  cn_attr signature = cn_op_attr(function, "rt.signature");
  cn_types results = cn_function_results(function);
  bool is_signed =
      signature && signature->kind == CN_ATTR_TYPE && signature->type->results.count == results.count;
  cn_types written = is_signed ? signature->type->results : results;
  cn_types returned = results;
  CN_EACH_BLOCK(block, &function->regions[0]) {
    if (block->last->id != CN_FUNC_RETURN) continue;
    for (size_t i = 0; i < results.count; i++) {
      cn_type type = results.items[i];
      if (type->kind != CN_TYPE_MEMREF || (cn_is_address(type) && cn_type_is_static(written.items[i])))
        continue;
      if (type->unranked || written.items[i]->shape.count > type->shape.count)
        return cn_op_unsupported(function, "is an entry point, so its results need ranks");
      deliver(expander, block->last, i, written.items[i]);
    }
    returned = cn_types_of(expander->arena, block->last->operands);
  }
  cn_function_update_type(function, returned);
  return NULL;
}
