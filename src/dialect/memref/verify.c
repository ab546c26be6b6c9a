// The rules of memref.
#include "dialect/checks.h"
#include "dialect/memref/build.h"
#include "dialect/tensor/ops.h"
#include "ir/affine.h"

static size_t count_layout_symbols(cn_attr layout) {
  if (!layout) return 0;
  if (layout->kind == CN_ATTR_AFFINE_MAP) return cn_affine_map_symbol_count(layout);
  cn_i64s strides = cn_attr_i64s(layout);
  size_t count = layout->integer == CN_DYNAMIC;
  for (size_t i = 0; i < strides.count; i++) count += strides.items[i] == CN_DYNAMIC;
  return count;
}

cairn_status *cn_memref_verify_allocation(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type type = cn_result(op, 0)->type;
  CN_TRY(cn_check_dynamic(op, "sizes", type->shape, cn_memref_alloc_dynamic_sizes(op)));
  if (cn_memref_alloc_symbol_operands(op).count != count_layout_symbols(type->layout))
    return cn_op_error(op, "needs one operand for each symbol of its layout");
  return cn_check_alignment(op, cn_memref_alloc_alignment_attr(op));
}

static cairn_status *check_memory_space(const cn_op *op) {
  if (cn_operand(op, 0)->type->memory_space == cn_result(op, 0)->type->memory_space) return NULL;
  return cn_op_error(op, "may not change the memory space");
}

cairn_status *cn_memref_verify_view(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type source = cn_memref_view_source(op)->type, result = cn_result(op, 0)->type;
  if (source->shape.count != 1 || source->element != source->context->i8 || source->layout)
    return cn_op_error(op, "needs a plain memref of i8 with one dimension, but has %s", cn_type_text(source));
  if (result->layout) return cn_op_error(op, "must give a memref without a layout");
  CN_TRY(check_memory_space(op));
  return cn_check_dynamic(op, "sizes", result->shape, cn_memref_view_sizes(op));
}

// Whether everything that a type says in `claimed` is in `given`.
static bool is_implied(cn_i64s claimed, cn_i64s given) {
  if (claimed.count != given.count) return false;
  for (size_t i = 0; i < claimed.count; i++)
    if (claimed.items[i] != CN_DYNAMIC && claimed.items[i] != given.items[i]) return false;
  return true;
}

cairn_status *cn_memref_verify_reinterpret_cast(cn_arena *arena, const cn_op *op) {
  cn_type result = cn_result(op, 0)->type;
  cn_i64s offsets = cn_memref_reinterpret_cast_static_offsets(op);
  cn_i64s sizes = cn_memref_reinterpret_cast_static_sizes(op);
  cn_i64s strides = cn_memref_reinterpret_cast_static_strides(op);
  CN_TRY(cn_check_slice_lists(op));
  CN_TRY(cn_check_element(op, cn_memref_reinterpret_cast_source(op)->type, result->element));
  if (!cn_memref_is_strided(result) || !is_implied(CN_I64S(cn_memref_offset(result)), offsets) ||
      !is_implied(result->shape, sizes) || !is_implied(cn_memref_strides(arena, result), strides))
    return cn_op_error(op, "offset, sizes and strides do not fit %s", cn_type_text(result));
  return check_memory_space(op);
}

cairn_status *cn_memref_verify_cast(cn_arena *arena, const cn_op *op) {
  cn_type source = cn_operand(op, 0)->type, result = cn_result(op, 0)->type;
  CN_TRY(check_memory_space(op));
  if (cn_memref_can_cast(arena, source, result)) return NULL;
  return cn_op_error(op, "cannot see %s as %s", cn_type_text(source), cn_type_text(result));
}

cairn_status *cn_memref_verify_global(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type type = cn_memref_global_type(op);
  if (type->kind != CN_TYPE_MEMREF || !cn_type_is_static(type))
    return cn_op_error(op, "must be a memref of static shape");
  cn_attr value = cn_memref_global_initial_value(op);
  bool has_elements = value && (value->kind == CN_ATTR_DENSE || value->kind == CN_ATTR_RESOURCE);
  if (has_elements ? value->type != cn_tensor_type(type->shape, type->element)
                   : value && value->kind != CN_ATTR_UNIT)
    return cn_op_error(op, "initial value must be a tensor with the shape and elements of %s",
                       cn_type_text(type));
  return cn_check_alignment(op, cn_memref_global_alignment_attr(op));
}

cairn_status *cn_memref_verify_get_global(const cn_symbol_table *symbols, const cn_op *op) {
  cn_attr name = cn_memref_get_global_name(op);
  const cn_op *global = cn_symbol_find(symbols, name);
  if (!global || global->id != CN_MEMREF_GLOBAL)
    return cn_op_error(op, "names %s, which is no global of this module", cn_attr_text(name));
  return cn_check_types(op, "result", op->results, "global", CN_TYPES(cn_memref_global_type(global)));
}

cairn_status *cn_memref_verify_prefetch(cn_arena *arena, const cn_op *op) {
  if ((uint64_t)cn_memref_prefetch_locality_hint(op) > 3)
    return cn_op_error(op, "locality must be from 0 to 3");
  return cn_verify_read(arena, op);
}

cairn_status *cn_memref_verify_subview(cn_arena *arena, const cn_op *op) {
  cn_type source = cn_operand(op, 0)->type, result = cn_result(op, 0)->type;
  CN_TRY(cn_check_slice(op, source));
  CN_TRY(check_memory_space(op));
  CN_TRY(cn_check_element(op, source, result->element));
  if (!cn_memref_is_strided(source) || !cn_memref_is_strided(result))
    return cn_op_error(op, "needs strided layouts");
  cn_type whole = cn_subview_type(source, cn_slice_of(arena, op));
  cn_i64s kept = {0};
  if (cn_memref_offset(whole) == cn_memref_offset(result) &&
      cn_match_reduced_memref(arena, whole, result, &kept))
    return NULL;
  return cn_op_error(op, "must give %s, or that without some dimensions of size 1", cn_type_text(whole));
}

cairn_status *cn_memref_verify_reshape(cn_arena *arena, const cn_op *op) {
  if (cn_operand(op, 0)->type->layout || cn_result(op, 0)->type->layout)
    return cn_op_error(op, "needs a source and a result without a layout");
  return cn_verify_reshape(arena, op);
}

cairn_status *cn_memref_verify_memory_space_cast(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type source = cn_operand(op, 0)->type, result = cn_result(op, 0)->type;
  if (source->unranked == result->unranked && source->layout == result->layout &&
      cn_i64s_equal(source->shape, result->shape))
    return NULL;
  return cn_op_error(op, "may change nothing but the memory space");
}

cairn_status *cn_memref_verify_transpose(cn_arena *arena, const cn_op *op) {
  cn_type source = cn_operand(op, 0)->type, result = cn_result(op, 0)->type;
  cn_attr map = cn_memref_transpose_permutation(op);
  cn_i64s order = cn_memref_transpose_order(arena, op), kept = {0};
  if (order.count != source->shape.count || cn_affine_map_dimension_count(map) != order.count ||
      !cn_is_permutation(order))
    return cn_op_error(op, "needs a permutation of the dimensions of %s", cn_type_text(source));
  if (!cn_memref_is_strided(source) || !cn_memref_is_strided(result))
    return cn_op_error(op, "needs strided layouts");
  cn_type wanted = cn_memref_type_of_dimensions(source, order);
  if (result->shape.count != order.count || cn_memref_offset(wanted) != cn_memref_offset(result) ||
      !cn_match_reduced_memref(arena, wanted, result, &kept))
    return cn_op_error(op, "must give %s", cn_type_text(wanted));
  return check_memory_space(op);
}

cairn_status *cn_memref_verify_realloc(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type source = cn_operand(op, 0)->type, result = cn_result(op, 0)->type;
  if (source->layout || result->layout || source->shape.count != 1 || result->shape.count != 1)
    return cn_op_error(op, "needs memrefs of one dimension without a layout");
  CN_TRY(check_memory_space(op));
  CN_TRY(cn_check_element(op, source, result->element));
  return cn_check_dynamic(op, "sizes", result->shape, cn_operand_group(op, 1));
}

cairn_status *cn_memref_verify_assume_alignment(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return cn_check_alignment(op, cn_memref_assume_alignment_alignment_attr(op));
}

cairn_status *cn_memref_verify_extract_strided_metadata(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type source = cn_operand(op, 0)->type, base = cn_memref_with_layout(source, CN_NO_I64S, NULL);
  if (!cn_memref_is_strided(source)) return cn_op_error(op, "needs a strided layout");
  if (op->results.count == 2 + 2 * source->shape.count && cn_result(op, 0)->type == base) return NULL;
  return cn_op_error(op, "must give %s, an offset, and a size and a stride for each dimension",
                     cn_type_text(base));
}

cairn_status *cn_memref_verify_alloca_scope(cn_arena *arena, const cn_op *op) {
  CN_TRY(cn_check_body(op, 0, CN_NO_TYPES, &cn_memref_alloca_scope_return_op_def));
  return cn_check_types(op, "returned value", cn_op_body(op, 0)->last->operands, "result",
                        cn_types_of(arena, op->results));
}

cairn_status *cn_memref_verify_alloca_scope_return(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return cn_check_parent(op, &cn_memref_alloca_scope_op_def);
}
