// The rules of the ops on vectors of any rank.
#include "dialect/checks.h"
#include "dialect/vector/build.h"
#include "ir/affine.h"
#include "support/limits.h"

static cairn_status *check_mask_shape(const cn_op *op, const cn_value *mask, cn_i64s shape) {
  if (!mask || cn_i64s_equal(mask->type->shape, shape.count ? shape : CN_I64S(1))) return NULL;
  return cn_op_error(op, "expects a mask of type %s",
                     cn_type_text(cn_vector_type_of(shape, mask->type->element)));
}

static cn_i64s transfer_mask_shape(cn_arena *arena, const cn_transfer *transfer) {
  return cn_i64s_gather(arena, transfer->vector->type->shape, cn_axes_in_order(arena, transfer->axes));
}

cairn_status *cn_vector_verify_transfer(cn_arena *arena, const cn_op *op) {
  cn_attr map = cn_vector_transfer_read_permutation_map(op);
  cn_transfer transfer = cn_transfer_of(arena, op);
  cn_type base = transfer.base->type, vector = transfer.vector->type;
  CN_TRY(cn_check_indices(op, base, transfer.indices));
  CN_TRY(cn_check_element(op, base, vector->element));
  if (!cn_read_projection(arena, map, &transfer.axes) ||
      cn_affine_map_dimension_count(map) != base->shape.count || transfer.axes.count != vector->shape.count)
    return cn_op_error(
        op, "requires a projected permutation_map from the dimensions of its base to those of its vector");
  if (cn_vector_transfer_read_in_bounds(op)->children.count != vector->shape.count)
    return cn_op_error(op, "expects an item of in_bounds for each dimension of its vector");
  CN_TRY(check_mask_shape(op, transfer.mask, transfer_mask_shape(arena, &transfer)));
  if (transfer.padding) return cn_check_element(op, base, transfer.padding->type);
  if (cn_i64s_contains(transfer.axes, -1) && base->shape.count)
    return cn_op_error(op, "should not have broadcast dimensions");
  return cn_check_types(op, "result", op->results, "base", (cn_types){&base, base->kind == CN_TYPE_TENSOR});
}

static cairn_status *check_kind(const cn_op *op, int64_t kind, cn_type type) {
  if (cn_kind_suits(kind, cn_element_type(type))) return NULL;
  return cn_op_error(op, "cannot reduce %s by '%s'", cn_type_text(type),
                     cn_vector_kind_def.cases.items[kind]);
}

static cairn_status *measure_contraction(cn_arena *arena, const cn_op *op, cn_i64s *out_extents) {
  cn_attrs maps = cn_vector_contract_indexing_maps(op)->children,
           iterators = cn_vector_contract_iterator_types(op)->children;
  if (maps.count != 3 || iterators.count > CN_MAX_LOOPS)
    return cn_op_error(op, "expected an indexing map for each vector operand");
  int64_t *extents = CN_NEW(arena, int64_t, iterators.count);
  *out_extents = (cn_i64s){extents, iterators.count};
  cn_i64s loops;
  for (size_t i = 0; i < maps.count; i++) {
    cn_i64s shape = cn_operand(op, i)->type->shape;
    if (!cn_read_projection(arena, maps.items[i], &loops) || cn_i64s_contains(loops, -1) ||
        loops.count != shape.count || cn_affine_map_dimension_count(maps.items[i]) != iterators.count)
      return cn_op_error(op, "expected indexing map %zu to be a projected permutation of its loops", i);
    for (size_t j = 0; j < loops.count; j++) {
      int64_t *extent = &extents[loops.items[j]];
      if (*extent ? *extent != shape.items[j] : i == 2)
        return cn_op_error(op, "has operands that disagree on the size of loop %lld",
                           (long long)loops.items[j]);
      *extent = shape.items[j];
    }
  }
  for (size_t i = 0; i < iterators.count; i++)
    if (!extents[i] || iterators.items[i]->def != &cn_vector_iterator_type_def ||
        cn_i64s_contains(loops, (int64_t)i) !=
            (iterators.items[i]->integer == CN_VECTOR_ITERATOR_TYPE_PARALLEL))
      return cn_op_error(
          op, "expected loop %zu to index an operand, and to be parallel just if it indexes the result", i);
  return NULL;
}

cairn_status *cn_vector_verify_contract(cn_arena *arena, const cn_op *op) {
  cn_type lhs = cn_operand(op, 0)->type, acc = cn_operand(op, 2)->type;
  CN_TRY(cn_check_types(op, "result", op->results, "accumulator", CN_TYPES(acc)));
  CN_TRY(cn_check_element(op, lhs, cn_operand(op, 1)->type->element));
  cn_type sum = cn_element_type(acc);
  if (sum != lhs->element && (sum->kind != lhs->element->kind || sum->width <= lhs->element->width))
    return cn_op_error(op, "cannot accumulate %s in %s", cn_type_text(lhs), cn_type_text(acc));
  CN_TRY(check_kind(op, cn_vector_contract_kind(op), acc));
  return measure_contraction(arena, op, &(cn_i64s){0});
}

cairn_status *cn_vector_infer_outerproduct(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_type lhs = cn_operand(op, 0)->type, rhs = cn_operand(op, 1)->type;
  if (lhs->shape.count != 1 || rhs->shape.count != (rhs->kind == CN_TYPE_VECTOR))
    return cn_op_error(op, "expected vectors of one dimension");
  out_types[0] = cn_type_with_shape(lhs, cn_i64s_join(arena, lhs->shape, rhs->shape));
  return NULL;
}

cairn_status *cn_vector_verify_outerproduct(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_value *acc = cn_vector_outerproduct_acc(op);
  if (acc) CN_TRY(cn_check_types(op, "result", op->results, "accumulator", CN_TYPES(acc->type)));
  return check_kind(op, cn_vector_outerproduct_kind(op), cn_result(op, 0)->type);
}

cairn_status *cn_vector_infer_multi_reduction(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_type source = cn_operand(op, 0)->type;
  cn_i64s reduced = cn_vector_multi_reduction_reduction_dims(op);
  CN_LIST(int64_t) kept = {0};
  for (size_t i = 0; i < source->shape.count; i++)
    if (!cn_i64s_contains(reduced, (int64_t)i)) CN_PUSH(arena, &kept, source->shape.items[i]);
  if (kept.count + reduced.count != source->shape.count || source->shape.count > CN_MAX_LOOPS)
    return cn_op_error(op, "must name distinct dimensions of its source");
  out_types[0] = kept.count ? cn_type_with_shape(source, CN_SPAN(cn_i64s, kept)) : source->element;
  return NULL;
}

cairn_status *cn_vector_verify_multi_reduction(cn_arena *arena, const cn_op *op) {
  (void)arena;
  CN_TRY(cn_check_types(op, "result", op->results, "accumulator", CN_TYPES(cn_operand(op, 1)->type)));
  return check_kind(op, cn_vector_multi_reduction_kind(op), cn_operand(op, 0)->type);
}

cairn_status *cn_vector_infer_transpose(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_type source = cn_operand(op, 0)->type;
  cn_i64s order = cn_vector_transpose_permutation(op);
  if (order.count != source->shape.count || !cn_is_permutation(order))
    return cn_op_error(op, "must name each dimension of its operand once");
  out_types[0] = cn_type_with_shape(source, cn_i64s_gather(arena, source->shape, order));
  return NULL;
}

cairn_status *cn_vector_verify_shape_cast(cn_arena *arena, const cn_op *op) {
  (void)arena;
  if (cn_element_count(cn_operand(op, 0)->type) == cn_element_count(cn_result(op, 0)->type)) return NULL;
  return cn_op_error(op, "has different number of elements at source and result");
}

cairn_status *cn_vector_infer_insert(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  out_types[0] = cn_operand(op, 1)->type;
  return NULL;
}

cairn_status *cn_vector_verify_insert(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type whole = cn_operand(op, 1)->type, part = cn_operand(op, 0)->type;
  cn_i64s position = cn_vector_insert_static_position(op);
  if (position.count + part->shape.count != whole->shape.count ||
      (part->shape.count &&
       !cn_i64s_equal(part->shape, (cn_i64s){whole->shape.items + position.count, part->shape.count})))
    return cn_op_error(op, "expected position rank + source rank to match dest vector rank");
  for (size_t i = 0; i < position.count; i++)
    if (position.items[i] != CN_DYNAMIC && (uint64_t)position.items[i] >= (uint64_t)whole->shape.items[i])
      return cn_op_error(op, "position #%zu is out of range", i);
  CN_TRY(cn_check_element(op, whole, cn_element_type(part)));
  return cn_check_dynamic(op, "positions", position, cn_vector_insert_dynamic_position(op));
}

// Item `position` of an array of integers; `otherwise` past its end, and -1 for anything else.
static int64_t item_of(cn_attr array, size_t position, int64_t otherwise) {
  if (position >= array->children.count) return otherwise;
  return array->children.items[position]->kind == CN_ATTR_INTEGER ? array->children.items[position]->integer
                                                                  : -1;
}

cairn_status *cn_vector_verify_strided_slice(cn_arena *arena, const cn_op *op) {
  (void)arena;
  bool inserts = op->id == CN_VECTOR_INSERT_STRIDED_SLICE;
  cn_i64s whole = cn_operand(op, inserts)->type->shape,
          part = (inserts ? cn_operand(op, 0) : cn_result(op, 0))->type->shape;
  cn_attr offsets = cn_op_attr(op, "offsets"), strides = cn_op_attr(op, "strides");
  bool fits = inserts ? part.count <= whole.count && offsets->children.count == whole.count
                      : part.count == whole.count && offsets->children.count <= whole.count;
  for (size_t i = 0; fits && i < whole.count; i++) {
    int64_t size = i + part.count < whole.count ? 1 : part.items[i + part.count - whole.count],
            offset = item_of(offsets, i, 0);
    fits = offset >= 0 && offset <= whole.items[i] - size && item_of(strides, i, 1) == 1 &&
           (inserts || item_of(cn_vector_extract_strided_slice_sizes(op), i, whole.items[i]) == size);
  }
  return fits ? NULL
              : cn_op_error(
                    op,
                    "expected a box with unit strides that lies inside the vector and has the part's shape");
}

cairn_status *cn_vector_verify_from_elements(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return (int64_t)op->operands.count == cn_element_count(cn_result(op, 0)->type)
             ? NULL
             : cn_op_error(op, "needs one operand for each element");
}

cairn_status *cn_vector_verify_mask(cn_arena *arena, const cn_op *op) {
  CN_TRY(cn_check_body(op, 0, CN_NO_TYPES, &cn_vector_yield_op_def));
  const cn_op *inner = cn_op_body(op, 0)->first, *end = cn_op_body(op, 0)->last;
  CN_TRY(cn_check_types(op, "yielded value", end->operands, "result", cn_types_of(arena, op->results)));
  if (inner == end) return cn_op_unsupported(op, "must hold an op to mask");
  if (inner->next != end || end->operands.count != inner->results.count ||
      (end->operands.count && cn_operand(end, 0)->op != inner))
    return cn_op_error(op, "expects only one operation to mask, whose results it yields");
  if (cn_vector_mask_passthru(op)) return cn_op_unsupported(op, "cannot have a passthru value");
  cn_i64s shape = inner->operands.count ? cn_operand(inner, 0)->type->shape : CN_NO_I64S;
  if (cn_is_transfer(inner)) {
    cn_transfer transfer = cn_transfer_of(arena, inner);
    if (transfer.mask) return cn_op_error(op, "masks an op that has a mask of its own");
    shape = transfer_mask_shape(arena, &transfer);
  } else if (inner->id == CN_VECTOR_CONTRACT) {
    CN_TRY(measure_contraction(arena, inner, &shape));
  } else if (inner->id == CN_VECTOR_OUTERPRODUCT) {
    shape = cn_result(inner, 0)->type->shape;
  } else if (inner->id != CN_VECTOR_MULTI_REDUCTION && inner->id != CN_VECTOR_REDUCTION) {
    return cn_op_error(op, "expects a transfer, a reduction or a product within the 'vector.mask' region");
  }
  return check_mask_shape(op, cn_operand(op, 0), shape);
}
