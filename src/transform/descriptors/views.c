// Works out the layout of each view from that of its source.
#include "dialect/arith/build.h"
#include "dialect/bufferization/ops.h"
#include "dialect/builtin/ops.h"
#include "ir/text/printer.h"
#include "transform/descriptors/descriptors.h"

static cn_mixed_indices constants(cn_arena *arena, cn_i64s integers) {
  return cn_mixed_join(arena, integers, CN_NO_VALUES);
}

// `memref` has a rank, and the op that defines it has been resolved.
static cn_layout layout_of(cn_arena *arena, cn_value *memref) {
  const cn_op *cast = cn_defined_by(memref, CN_MEMREF_REINTERPRET_CAST);
  if (!cast)
    return (cn_layout){memref, cn_mixed_constant(0), constants(arena, memref->type->shape),
                       constants(arena, cn_memref_strides(arena, memref->type))};
  cn_slice slice = cn_slice_of(arena, cast);
  return (cn_layout){cn_operand(cast, 0), slice.offsets.items[0], slice.sizes, slice.strides};
}

// Of a memref without a rank, which a cast joins from these two.
static cn_value *rank_of(const cn_value *memref) { return cn_operand(memref->op, 0); }
static cn_value *descriptor_of(const cn_value *memref) { return cn_operand(memref->op, 1); }

static cn_value *base_of(cn_arena *arena, cn_builder *builder, cn_value *memref) {
  if (!memref->type->unranked) return layout_of(arena, memref).base;
  return cn_load_layout(arena, builder, descriptor_of(memref),
                        cn_memref_type(CN_NO_I64S, memref->type->element))
      .base;
}

static cn_layout subview_layout(cn_arena *arena, cn_builder *builder, const cn_op *op, cn_layout whole) {
  cn_slice slice = cn_slice_of(arena, op);
  cn_mixed_index *strides = CN_NEW(arena, cn_mixed_index, slice.strides.count);
  for (size_t i = 0; i < slice.strides.count; i++) {
    whole.offset = cn_add_mixed(
        builder, cn_multiply_mixed(builder, slice.offsets.items[i], whole.strides.items[i]), whole.offset);
    strides[i] = cn_multiply_mixed(builder, slice.strides.items[i], whole.strides.items[i]);
  }
  cn_i64s kept = cn_slice_kept_dimensions(arena, op);
  return (cn_layout){whole.base, whole.offset, cn_mixed_gather(arena, slice.sizes, kept),
                     cn_mixed_gather(arena, (cn_mixed_indices){strides, slice.strides.count}, kept)};
}

// A group's stride is that of its last dimension whose size is not one.
static cn_layout collapsed_layout(cn_arena *arena, cn_builder *builder, const cn_op *op, cn_layout source) {
  cn_attrs groups = cn_memref_collapse_shape_reassociation(op)->children;
  cn_mixed_index *sizes = CN_NEW(arena, cn_mixed_index, groups.count),
                 *strides = CN_NEW(arena, cn_mixed_index, groups.count);
  for (size_t i = 0, axis = 0; i < groups.count; i++) {
    sizes[i] = cn_mixed_constant(1);
    for (size_t j = 0; j < groups.items[i]->children.count; j++, axis++) {
      sizes[i] = cn_multiply_mixed(builder, sizes[i], source.sizes.items[axis]);
      if (!j || !cn_mixed_is(source.sizes.items[axis], 1)) strides[i] = source.strides.items[axis];
    }
  }
  return (cn_layout){source.base, source.offset, {sizes, groups.count}, {strides, groups.count}};
}

static cn_layout expanded_layout(cn_arena *arena, cn_builder *builder, const cn_op *op, cn_layout source) {
  cn_attrs groups = cn_memref_expand_shape_reassociation(op)->children;
  cn_mixed_indices sizes = cn_mixed_join(arena, cn_memref_expand_shape_static_output_shape(op),
                                         cn_memref_expand_shape_output_shape(op));
  cn_mixed_index *strides = (cn_mixed_index *)cn_mixed_repeat(arena, 1, sizes.count).items;
  for (size_t i = groups.count, axis = sizes.count; i--;) {
    cn_mixed_index stride = source.strides.items[i];
    for (size_t j = 0; j < groups.items[i]->children.count; j++) {
      strides[--axis] = stride;
      stride = cn_multiply_mixed(builder, stride, sizes.items[axis]);
    }
  }
  return (cn_layout){source.base, source.offset, sizes, {strides, sizes.count}};
}

static cn_layout reshaped_layout(cn_arena *arena, cn_builder *builder, const cn_op *op, cn_value *base) {
  size_t rank = cn_result(op, 0)->type->shape.count;
  cn_mixed_index *sizes = CN_NEW(arena, cn_mixed_index, rank);
  for (size_t i = 0; i < rank; i++) {
    cn_value *size = cn_load_word(builder, cn_operand(op, 1), i);
    sizes[i].value = size->type == builder->context->index
                         ? size
                         : cn_arith_index_cast_build(builder, builder->context->index, size);
  }
  return cn_row_major_layout(arena, builder, base, (cn_mixed_indices){sizes, rank});
}

static cn_layout view_layout(cn_arena *arena, cn_builder *builder, const cn_op *op) {
  cn_value *source = cn_operand(op, 0);
  cn_type type = cn_result(op, 0)->type;
  switch (op->id) {
  case CN_MEMREF_REINTERPRET_CAST: {
    cn_layout layout = layout_of(arena, cn_result(op, 0));
    layout.base = base_of(arena, builder, source);
    return layout;
  }
  case CN_MEMREF_RESHAPE: return reshaped_layout(arena, builder, op, base_of(arena, builder, source));
  case CN_MEMREF_SUBVIEW: return subview_layout(arena, builder, op, layout_of(arena, source));
  case CN_MEMREF_COLLAPSE_SHAPE: return collapsed_layout(arena, builder, op, layout_of(arena, source));
  case CN_MEMREF_EXPAND_SHAPE: return expanded_layout(arena, builder, op, layout_of(arena, source));
  case CN_MEMREF_VIEW: {
    cn_value *base = cn_memref_view_build(builder, cn_unbounded_type(type->element),
                                          cn_build_unbounded(builder, base_of(arena, builder, source)),
                                          cn_operand(op, 1), CN_NO_VALUES);
    return cn_row_major_layout(arena, builder, base,
                               cn_mixed_join(arena, type->shape, cn_memref_view_sizes(op)));
  }
  case CN_MEMREF_TRANSPOSE: {
    cn_layout layout = layout_of(arena, source);
    cn_i64s order = cn_memref_transpose_order(arena, op);
    return (cn_layout){layout.base, layout.offset, cn_mixed_gather(arena, layout.sizes, order),
                       cn_mixed_gather(arena, layout.strides, order)};
  }
  default:
    return source->type->unranked ? cn_load_layout(arena, builder, descriptor_of(source), type)
                                  : layout_of(arena, source);
  }
}

// Heap memory is a flat buffer whose base is all that the rest of the program sees.
static cn_value *allocate(cn_arena *arena, cn_builder *builder, const cn_op_def *def, cn_type type,
                          cn_mixed_indices sizes) {
  uint32_t group_sizes[] = {(uint32_t)cn_mixed_operands(arena, sizes).count, 0};
  cn_type plain = cn_memref_type(cn_mixed_integers(arena, sizes), type->element);
  cn_value *memory = cn_result(cn_build(builder, (cn_op_state){.def = def,
                                                               .operands = cn_mixed_operands(arena, sizes),
                                                               .group_sizes = group_sizes,
                                                               .result_types = CN_TYPES(plain)}),
                               0);
  if (!cn_is_address(plain)) memory = cn_build_unbounded(builder, memory);
  return cn_build_with_layout(arena, builder, type, cn_row_major_layout(arena, builder, memory, sizes));
}

static cn_value *duplicate(cn_arena *arena, cn_builder *builder, const cn_op *op) {
  cn_value *source = cn_operand(op, 0);
  cn_value *copy = allocate(arena, builder, &cn_memref_alloc_op_def, cn_result(op, 0)->type,
                            layout_of(arena, source).sizes);
  cn_memref_copy_build(builder, source, copy);
  return copy;
}

static cn_value *reallocate(cn_arena *arena, cn_builder *builder, const cn_op *op) {
  cn_type type = cn_result(op, 0)->type, any = cn_memref_type(CN_I64S(CN_DYNAMIC), type->element);
  cn_mixed_indices sizes =
      cn_mixed_join(arena, type->shape, cn_values_slice(op->operands, 1, op->operands.count - 1));
  cn_value *result = allocate(arena, builder, &cn_memref_alloc_op_def, type, sizes);
  cn_layout from = layout_of(arena, cn_operand(op, 0)), to = layout_of(arena, result);
  cn_mixed_index kept = {cn_arith_minsi_build(builder, cn_build_mixed(builder, sizes.items[0]),
                                              cn_build_mixed(builder, from.sizes.items[0]))};
  from.sizes = to.sizes = (cn_mixed_indices){&kept, 1};
  cn_value *source = cn_build_with_layout(arena, builder, any, from);
  cn_memref_copy_build(builder, source, cn_build_with_layout(arena, builder, any, to));
  cn_memref_dealloc_build(builder, from.base);
  return result;
}

static cn_value *find_size(cn_arena *arena, cn_builder *builder, cn_value *memref, cn_value *axis) {
  if (memref->type->unranked)
    return cn_memref_load_build(builder, descriptor_of(memref),
                                CN_VALUES(cn_arith_addi_build(builder, axis, cn_build_index(builder, 3))));
  cn_values sizes = cn_build_mixed_values(builder, layout_of(arena, memref).sizes);
  cn_value *size = cn_build_index(builder, 0);
  for (size_t i = 0; i < sizes.count; i++) {
    cn_value *is_asked =
        cn_arith_cmpi_build(builder, axis, cn_build_index(builder, (int64_t)i), CN_ARITH_CMPI_PREDICATE_EQ);
    size = cn_folded(builder,
                     cn_arith_select_build(builder, cn_folded(builder, is_asked), sizes.items[i], size));
  }
  return size;
}

static cn_value *forget_rank(cn_expander *self, cn_builder *builder, cn_type type, cn_value *memref) {
  if (memref->type->unranked) return memref;
  cn_value *descriptor =
      cn_store_words(builder, cn_descriptor_words(self->arena, builder, layout_of(self->arena, memref)));
  cn_value *rank = cn_build_index(builder, (int64_t)memref->type->shape.count);
  return self->types.join(self->arena, builder, type,
                          CN_VALUES(rank, cn_build_unbounded(builder, descriptor)));
}

static bool has_only_addresses(const cn_op *op) {
  return cn_is_address(cn_operand(op, 0)->type) && cn_is_address(cn_result(op, 0)->type);
}

// The value that stands for the one result of `op`, or null if the op stays.
static cn_value *replacement(cn_expander *self, cn_builder *builder, const cn_op *op) {
  cn_arena *arena = self->arena;
  cn_type type = cn_result(op, 0)->type;
  switch (op->id) {
  case CN_MEMREF_ALLOC:
  case CN_MEMREF_ALLOCA:
    return cn_is_address(type) ? NULL
                               : allocate(arena, builder, op->def, type,
                                          cn_mixed_join(arena, type->shape, cn_operand_group(op, 0)));
  case CN_MEMREF_REALLOC: return reallocate(arena, builder, op);
  case CN_BUFFERIZATION_CLONE: return duplicate(arena, builder, op);
  case CN_MEMREF_ASSUME_ALIGNMENT: return cn_operand(op, 0);
  case CN_MEMREF_DIM: return find_size(arena, builder, cn_operand(op, 0), cn_operand(op, 1));
  case CN_MEMREF_RANK:
    return cn_operand(op, 0)->type->unranked
               ? rank_of(cn_operand(op, 0))
               : cn_build_index(builder, (int64_t)cn_operand(op, 0)->type->shape.count);
  case CN_MEMREF_CAST:
    if (type->unranked) return forget_rank(self, builder, type, cn_operand(op, 0));
    break;
  case CN_MEMREF_REINTERPRET_CAST:
    if (cn_operand(op, 0)->type == cn_unbounded_type(type->element) ||
        type == cn_unbounded_type(type->element))
      return NULL;
    break;
  case CN_MEMREF_COLLAPSE_SHAPE:
  case CN_MEMREF_EXPAND_SHAPE:
  case CN_MEMREF_VIEW:
    if (has_only_addresses(op)) return NULL;
    break;
  case CN_MEMREF_RESHAPE:
  case CN_MEMREF_SUBVIEW:
  case CN_MEMREF_TRANSPOSE: break;
  default: return NULL;
  }
  return cn_build_with_layout(arena, builder, type, view_layout(arena, builder, op));
}

static void answer_query(cn_arena *arena, cn_builder *builder, cn_op *op) {
  cn_layout layout = layout_of(arena, cn_operand(op, 0));
  cn_value *base = cn_build_with_layout(arena, builder, cn_result(op, 0)->type, (cn_layout){layout.base});
  cn_values parts = cn_values_join(arena, CN_VALUES(base, cn_build_mixed(builder, layout.offset)),
                                   cn_build_mixed_values(builder, layout.sizes));
  cn_op_replace(op, cn_values_join(arena, parts, cn_build_mixed_values(builder, layout.strides)));
}

static void push_open(cn_arena *arena, cn_builder *builder, cn_value_list *parts, cn_i64s claimed,
                      const cn_mixed_index *given) {
  for (size_t i = 0; i < claimed.count; i++)
    if (claimed.items[i] == CN_DYNAMIC) CN_PUSH(arena, parts, cn_build_mixed(builder, given[i]));
}

static void answer_split(cn_arena *arena, cn_op *split) {
  cn_value *memref = cn_operand(split, 0);
  if (memref->type->unranked) {
    cn_op_replace(split, memref->op->operands);
    return;
  }
  cn_builder builder = cn_builder_before(split);
  cn_layout layout = layout_of(arena, memref);
  cn_value_list parts = {0};
  CN_PUSH(arena, &parts, cn_build_unbounded(&builder, layout.base));
  push_open(arena, &builder, &parts, memref->type->shape, layout.sizes.items);
  push_open(arena, &builder, &parts, CN_I64S(cn_memref_offset(memref->type)), &layout.offset);
  push_open(arena, &builder, &parts, cn_attr_i64s(memref->type->layout), layout.strides.items);
  cn_op_replace(split, CN_SPAN(cn_values, parts));
}

// Whether layout_of, or rank_of, can describe the value.
static bool is_resolved(const cn_value *value) {
  if (value->type->kind != CN_TYPE_MEMREF || cn_is_address(value->type)) return true;
  if (!value->type->unranked) return cn_defined_by(value, CN_MEMREF_REINTERPRET_CAST);
  return cn_defined_by(value, CN_BUILTIN_UNREALIZED_CONVERSION_CAST) && value->op->operands.count == 2 &&
         rank_of(value)->type->kind == CN_TYPE_INDEX;
}

static cairn_status *check_op(cn_arena *arena, const cn_op *op) {
  for (size_t i = 0; i < op->operands.count; i++)
    if (!is_resolved(cn_operand(op, i)))
      return cn_op_unsupported(op, "takes a %s whose sizes and strides cannot be found",
                               cn_type_text(cn_operand(op, i)->type));
  cn_type type = op->results.count ? cn_result(op, 0)->type : NULL;
  if (!type || type->kind != CN_TYPE_MEMREF) return NULL;
  bool is_allocated =
      op->id == CN_MEMREF_ALLOC || op->id == CN_MEMREF_ALLOCA || op->id == CN_BUFFERIZATION_CLONE;
  if (type->unranked ? is_allocated || op->id == CN_MEMREF_RESHAPE
                     : !cn_memref_is_strided(type) ||
                           (is_allocated &&
                            !cn_memref_can_cast(arena, cn_memref_type(type->shape, type->element), type)))
    return cn_op_unsupported(op, "cannot give a %s", cn_type_text(type));
  return NULL;
}

static cairn_status *resolve(cn_expander *self, cn_op *op) {
  CN_TRY(check_op(self->arena, op));
  cn_builder builder = cn_builder_before(op);
  cn_value *value = op->results.count == 1 ? replacement(self, &builder, op) : NULL;
  if (value)
    cn_op_replace(op, CN_VALUES(value));
  else if (op->id == CN_MEMREF_EXTRACT_STRIDED_METADATA)
    answer_query(self->arena, &builder, op);
  else if (op->id == CN_MEMREF_COPY && !cn_operand(op, 0)->type->unranked &&
           !cn_operand(op, 1)->type->unranked)
    cn_expand_copy(op, layout_of(self->arena, cn_operand(op, 0)), layout_of(self->arena, cn_operand(op, 1)));
  else if (op->id == CN_MEMREF_DEALLOC || op->id == CN_MEMREF_EXTRACT_ALIGNED_POINTER_AS_INDEX)
    cn_op_set_operand(op, 0, base_of(self->arena, &builder, cn_operand(op, 0)));
  return NULL;
}

static bool is_waiting(const cn_map *pending, const cn_op *op) {
  for (size_t i = 0; i < op->operands.count; i++)
    if (cn_operand(op, i)->type->kind == CN_TYPE_MEMREF && cn_operand(op, i)->op &&
        cn_map_get(pending, cn_operand(op, i)->op))
      return true;
  return false;
}

// Blocks need not be in the order of their dominance, so an op may have to wait for a later round.
cairn_status *cn_resolve_views(cn_expander *expander, cn_op *root) {
  cn_op_list ops = {0};
  cn_map pending = {0};
  cn_collect_ops(expander->arena, root, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->results.count && cn_result(ops.items[i], 0)->type->kind == CN_TYPE_MEMREF &&
        !ops.items[i]->region_count)
      cn_map_put(expander->arena, &pending, ops.items[i], ops.items[i]);
  for (size_t before = SIZE_MAX; ops.count && ops.count < before;) {
    before = ops.count;
    ops.count = 0;
    for (size_t i = 0; i < before; i++) {
      cn_op *op = ops.items[i];
      if (is_waiting(&pending, op)) {
        ops.items[ops.count++] = op;
        continue;
      }
      CN_TRY(resolve(expander, op));
      if (cn_map_get(&pending, op)) cn_map_put(expander->arena, &pending, op, NULL);
    }
  }
  if (ops.count) return cn_op_unsupported(ops.items[0], "takes a memref that is a view of itself");
  for (size_t i = 0; i < expander->types.splits.count; i++)
    answer_split(expander->arena, expander->types.splits.items[i]);
  return NULL;
}
