// The steps of rt-expand-memrefs, and the parts into which a memref splits.
#include "ir/pass.h"
#include "dialect/builtin/ops.h"
#include "dialect/func/ops.h"
#include "transform/descriptors/descriptors.h"

static size_t count_open(cn_i64s integers) {
  size_t count = 0;
  for (size_t i = 0; i < integers.count; i++) count += integers.items[i] == CN_DYNAMIC;
  return count;
}

// The base, the sizes, the offset and the strides. Row-major strides follow from the sizes.
static bool find_parts(cn_arena *arena, cn_type type, cn_types *out_parts) {
  if (type->kind != CN_TYPE_MEMREF || cn_is_address(type) || (!type->unranked && !cn_memref_is_strided(type)))
    return false;
  cn_type index = type->context->index;
  size_t count = type->unranked ? 2
                                : 1 + count_open(type->shape) + (cn_memref_offset(type) == CN_DYNAMIC) +
                                      count_open(cn_attr_i64s(type->layout));
  cn_type *parts = CN_NEW(arena, cn_type, count);
  for (size_t i = 0; i < count; i++) parts[i] = index;
  parts[type->unranked] = cn_unbounded_type(type->unranked ? index : type->element);
  *out_parts = (cn_types){parts, count};
  return true;
}

static cn_mixed_indices take_open(cn_arena *arena, cn_i64s claimed, cn_values *parts) {
  size_t count = count_open(claimed);
  cn_mixed_indices indices = cn_mixed_join(arena, claimed, cn_values_slice(*parts, 0, count));
  *parts = cn_values_slice(*parts, count, parts->count - count);
  return indices;
}

static cn_value *join(cn_arena *arena, cn_builder *builder, cn_type type, cn_values parts) {
  if (type->unranked)
    return cn_result(cn_builtin_unrealized_conversion_cast_build(builder, CN_TYPES(type), parts), 0);
  cn_values rest = cn_values_slice(parts, 1, parts.count - 1);
  cn_layout layout =
      cn_row_major_layout(arena, builder, parts.items[0], take_open(arena, type->shape, &rest));
  layout.offset = take_open(arena, CN_I64S(cn_memref_offset(type)), &rest).items[0];
  if (type->layout) layout.strides = take_open(arena, cn_attr_i64s(type->layout), &rest);
  return cn_build_with_layout(arena, builder, type, layout);
}

static bool is_foreign(const cn_op *function) {
  return !cn_op_body(function, 0) && !cn_op_attr(function, "rt.custom_call") &&
         !cn_op_attr(function, "rt.direct_custom_call");
}

static cairn_status *expand_edge(cn_expander *self, cn_op *op) {
  if (op->id == CN_FUNC_FUNC && cn_symbol_is_public(op)) return cn_expand_entry_point(self, op);
  const cn_op *callee =
      op->id == CN_FUNC_CALL ? cn_symbol_find(&self->services.symbols, cn_func_call_callee(op)) : NULL;
  if (!callee || cn_op_body(callee, 0)) return NULL;
  if (is_foreign(callee)) return cn_expand_foreign_call(self, op, callee);
  cn_values values = cn_values_join(self->arena, op->operands, op->results);
  for (size_t i = 0; i < values.count; i++)
    if (values.items[i]->type->kind == CN_TYPE_MEMREF && !cn_is_address(values.items[i]->type))
      return cn_op_unsupported(op, "is a custom call, so it needs static, row-major shapes");
  return NULL;
}

static cairn_status *expand_memrefs(const cn_pass_run *run, cn_op *root) {
  cn_expander self = {
      run->scratch, {run->scratch, find_parts, join}, {cn_symbol_table_make(run->scratch, root)}};
  cn_op_list ops = {0};
  cn_collect_ops(self.arena, root, &ops);
  for (size_t i = 0; i < ops.count; i++) CN_TRY(expand_edge(&self, ops.items[i]));
  cn_expand_types(&self.types, root);
  CN_TRY(cn_resolve_views(&self, root));
  cn_erase_dead_ops_inside(root);
  return NULL;
}

const cn_pass cn_rt_expand_memrefs_pass = {.name = "rt-expand-memrefs",
                                           .doc = "Splits dynamic and strided memrefs into addresses and "
                                                  "indices, for entry points, calls, loops and C functions.",
                                           .needs_module = true,
                                           .run = expand_memrefs};
