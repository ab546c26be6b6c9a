// One op on one chunk. For most that is a copy with other operands and types.
#include "dialect/arith/build.h"
#include "dialect/linalg/build.h"
#include "dialect/stablehlo/build.h"
#include "dialect/stablehlo/dimensions.h"
#include "transform/dynamic/dynamic.h"

cn_value *cn_build_reshape_to(cn_chunker *chunker, cn_builder *builder, cn_value *tensor, cn_type type,
                              cn_mixed_indices sizes) {
  if (!cn_is_dynamic(type) && !cn_is_dynamic(tensor->type))
    return cn_build_reshape(builder, tensor, type->shape);
  cn_type list = cn_tensor_type(CN_I64S((int64_t)sizes.count), builder->context->index);
  cn_value *shape = cn_tensor_from_elements_build(builder, list, cn_build_mixed_values(builder, sizes));
  cn_value *reshaped = cn_tensor_reshape_build(builder, type, tensor, shape);
  cn_set_sizes(chunker, reshaped, sizes.items);
  return reshaped;
}

static void shift_indices(const cn_op *parent, int loop, cn_value *first) {
  for (size_t i = 0; i < parent->region_count; i++)
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) {
        if (!cn_is_structured(op)) shift_indices(op, loop, first);
        if (op->id != CN_LINALG_INDEX || cn_linalg_index_dim(op) != loop) continue;
        cn_builder builder = cn_builder_after(op);
        cn_value *shifted = cn_arith_addi_build(&builder, first, first);
        cn_replace_uses(cn_result(op, 0), shifted);
        cn_op_set_operand(shifted->op, 0, cn_result(op, 0));
      }
    }
}

static cn_value *count_from(cn_chunker *chunker, cn_builder *builder, cn_type type, cn_mixed_indices sizes,
                            int64_t axis, cn_value *first) {
  cn_context *context = builder->context;
  cn_type counters = cn_type_with_element(type, type->element->width == 64 ? context->i64 : context->i32);
  cn_value *start =
      cn_tensor_from_elements_build(builder, cn_tensor_type(CN_NO_I64S, counters->element),
                                    CN_VALUES(cn_arith_index_cast_build(builder, counters->element, first)));
  cn_value *steps = cn_stablehlo_iota_build(builder, counters, axis);
  cn_value *starts = cn_stablehlo_broadcast_in_dim_build(builder, counters, start, CN_NO_I64S);
  cn_value *sum = cn_stablehlo_add_build(builder, steps, starts);
  cn_value *made[] = {steps, starts, sum};
  for (size_t i = 0; i < CN_COUNT(made); i++) cn_set_sizes(chunker, made[i], sizes.items);
  return cn_stablehlo_convert_build(builder, type, sum);
}

static cn_value *slice_piece(cn_chunker *chunker, cn_builder *builder, const cn_member *member,
                             cn_values operands, cn_type type, int64_t count) {
  const cn_op *op = member->op;
  size_t whole = op->id == CN_TENSOR_INSERT_SLICE;
  cn_slice slice = cn_slice_of(chunker->arena, op);
  cn_mixed_index *sizes = cn_arena_copy(chunker->arena, slice.sizes.items, slice.sizes.count, sizeof *sizes);
  sizes[cn_axis_of(cn_operand(op, whole), member->rule.operands[whole], member->factor)] =
      cn_mixed_constant(count);
  slice.sizes.items = sizes;
  return cn_result(cn_build_slice_op(builder, op->def, type, cn_values_slice(operands, 0, whole + 1), slice),
                   0);
}

static void fit_gather(cn_arena *arena, const cn_member *member, cn_op *piece, int64_t count) {
  int64_t axis = cn_axis_of(cn_operand(piece, 0), member->rule.operands[0], member->factor);
  if (axis < 0 || !member->rule.operands[0][axis].may_be_longer) return;
  cn_i64s old = cn_stablehlo_gather_slice_sizes(piece);
  int64_t *sizes = cn_arena_copy(arena, old.items, old.count, sizeof *sizes);
  sizes[axis] = count;
  cn_stablehlo_gather_set_slice_sizes(piece,
                                      cn_i64_array_attr(cn_op_context(piece), (cn_i64s){sizes, old.count}));
}

// Null for an op that a copy serves.
static cn_value *special_piece(cn_chunker *chunker, cn_builder *builder, const cn_member *member,
                               cn_values operands, cn_type type, cn_mixed_indices sizes, cn_value *first,
                               int64_t count) {
  const cn_op *op = member->op;
  if (cn_is_any_reshape(op)) return cn_build_reshape_to(chunker, builder, operands.items[0], type, sizes);
  switch (op->id) {
  case CN_TENSOR_EMPTY:
    return cn_tensor_empty_build(builder, type,
                                 cn_build_mixed_values(builder, cn_open_sizes(chunker->arena, type, sizes)));
  case CN_TENSOR_CAST: return cn_build_tensor_cast(builder, type, operands.items[0]);
  case CN_TENSOR_EXTRACT_SLICE:
  case CN_TENSOR_INSERT_SLICE: return slice_piece(chunker, builder, member, operands, type, count);
  case CN_STABLEHLO_IOTA:
    return cn_stablehlo_iota_iota_dimension(op) == member->factor
               ? count_from(chunker, builder, type, sizes, member->factor, first)
               : NULL;
  default: return NULL;
  }
}

cn_mixed_indices cn_open_sizes(cn_arena *arena, cn_type type, cn_mixed_indices sizes) {
  cn_mixed_list open = {0};
  for (size_t i = 0; i < sizes.count; i++)
    if (type->shape.items[i] == CN_DYNAMIC) CN_PUSH(arena, &open, sizes.items[i]);
  return CN_SPAN(cn_mixed_indices, open);
}

cn_type cn_part_type_of(cn_chunker *chunker, cn_value *whole, int64_t axis, int64_t size,
                        cn_mixed_indices *out_sizes) {
  cn_mixed_indices all = cn_sizes_of(chunker, whole);
  int64_t *shape = cn_arena_copy(chunker->arena, whole->type->shape.items, all.count, sizeof *shape);
  cn_mixed_index *sizes = cn_arena_copy(chunker->arena, all.items, all.count, sizeof *sizes);
  if (axis >= 0) {
    shape[axis] = size;
    sizes[axis] = cn_mixed_constant(size);
  }
  *out_sizes = (cn_mixed_indices){sizes, all.count};
  return cn_type_with_shape(whole->type, (cn_i64s){shape, all.count});
}

// Of the ops whose chunks are joined, all but a reduction add them.
static bool is_plain_sum(const cn_op *op) {
  if (op->id != CN_STABLEHLO_REDUCE) return true;
  const cn_op *applied = cn_hlo_applied_op(op);
  return applied && (applied->id == CN_STABLEHLO_ADD || applied->id == CN_STABLEHLO_MULTIPLY);
}

// Sums of narrow floats go on in f32, as they do within a chunk.
static cn_type sum_type(const cn_op *op, size_t result) {
  cn_type type = cn_result(op, result)->type;
  bool is_narrow = type->element->kind == CN_TYPE_FLOAT && type->element->width < 32;
  return is_narrow && is_plain_sum(op) ? cn_type_with_element(type, type->context->f32) : type;
}

// For a copy of a plain reduction, whose result may have become wider.
static void fit_reducer(const cn_op *reduce) {
  const cn_block *body = cn_op_body(reduce, 0);
  cn_type scalar = cn_tensor_type(CN_NO_I64S, cn_result(reduce, 0)->type->element);
  cn_argument(body, 0)->type = cn_argument(body, 1)->type = cn_result(body->first, 0)->type = scalar;
}

cn_values cn_build_piece(cn_chunker *chunker, cn_builder *builder, const cn_member *member,
                         cn_values operands, cn_value *first, int64_t count) {
  const cn_op *op = member->op;
  cn_value **parts = CN_NEW(chunker->arena, cn_value *, op->results.count);
  cn_op *copy = NULL;
  for (size_t i = 0; i < op->results.count; i++) {
    int64_t axis = cn_axis_of(cn_result(op, i), member->rule.results[i], member->factor);
    cn_mixed_indices sizes;
    cn_type type = cn_part_type_of(chunker, cn_result(op, i), axis,
                                   axis < 0 ? 0 : count * member->rule.results[i][axis].scale, &sizes);
    parts[i] = special_piece(chunker, builder, member, operands, type, sizes, first, count);
    if (!parts[i]) {
      if (!copy) copy = cn_clone(builder, op, &(cn_mapping){.arena = chunker->arena});
      parts[i] = cn_result(copy, i);
      parts[i]->type = axis < 0 && !member->rule.carried_count ? sum_type(op, i) : type;
    }
    cn_set_sizes(chunker, parts[i], sizes.items);
  }
  if (copy) cn_op_set_operands(copy, operands);
  if (op->id == CN_LINALG_GENERIC) shift_indices(copy, member->factor, first);
  if (op->id == CN_STABLEHLO_REDUCE && is_plain_sum(op)) fit_reducer(copy);
  if (op->id == CN_STABLEHLO_GATHER) fit_gather(chunker->arena, member, copy, count);
  return (cn_values){parts, op->results.count};
}

cn_values cn_build_empty_sum(cn_chunker *chunker, cn_builder *builder, const cn_op *op) {
  cn_value **sums = CN_NEW(chunker->arena, cn_value *, op->results.count);
  for (size_t i = 0; i < op->results.count; i++) {
    cn_type type = sum_type(op, i);
    sums[i] = op->id != CN_STABLEHLO_REDUCE
                  ? cn_hlo_splat(builder, type, 0)
                  : cn_hlo_broadcast(
                        builder,
                        cn_hlo_convert(builder, cn_stablehlo_reduce_init_values(op).items[i], type->element),
                        type->shape, CN_NO_I64S);
  }
  return (cn_values){sums, op->results.count};
}

// A reduction's own body joins the two, once they are stacked.
cn_values cn_build_joint_sum(cn_chunker *chunker, cn_builder *builder, const cn_op *op, cn_values earlier,
                             cn_values later) {
  cn_arena *arena = chunker->arena;
  if (op->id != CN_STABLEHLO_REDUCE)
    return cn_stablehlo_add_build(builder, earlier.items[0], later.items[0])->op->results;
  cn_i64s row = cn_i64s_join(arena, CN_I64S(1), earlier.items[0]->type->shape);
  cn_value **operands = CN_NEW(arena, cn_value *, op->operands.count);
  for (size_t i = 0; i < earlier.count; i++) {
    cn_value *top = cn_hlo_reshape(builder, earlier.items[i], row);
    operands[i] = cn_stablehlo_concatenate_build(
        builder, CN_VALUES(top, cn_hlo_reshape(builder, later.items[i], row)), 0);
    operands[earlier.count + i] =
        cn_hlo_convert(builder, cn_operand(op, earlier.count + i), top->type->element);
  }
  cn_op *joint = cn_clone(builder, op, &(cn_mapping){.arena = arena});
  cn_op_set_operands(joint, (cn_values){operands, op->operands.count});
  cn_stablehlo_reduce_set_dimensions(joint, cn_i64_array_attr(builder->context, CN_I64S(0)));
  for (size_t i = 0; i < earlier.count; i++) cn_result(joint, i)->type = earlier.items[i]->type;
  if (is_plain_sum(op)) fit_reducer(joint);
  return joint->results;
}
