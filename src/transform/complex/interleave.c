// Between the two parts of a complex value and their interleaving in memory.
#include "transform/complex/interleave.h"
#include "dialect/arith/build.h"
#include "dialect/linalg/build.h"
#include "dialect/tensor/build.h"

cn_type cn_interleaved_type(cn_arena *arena, cn_type type) {
  size_t rank = type->shape.count;
  int64_t *shape = CN_NEW(arena, int64_t, rank + 1);
  for (size_t i = 0; i < rank; i++) shape[i] = type->shape.items[i];
  shape[rank] = 2;
  return cn_tensor_type((cn_i64s){shape, rank + 1}, cn_element_type(type)->element);
}

cn_value *cn_interleave(cn_arena *arena, cn_builder *builder, cn_type type, cn_pair parts) {
  cn_type whole = cn_interleaved_type(arena, type);
  cn_values inputs = CN_VALUES(parts.real, parts.imaginary);
  if (type->kind == CN_TYPE_COMPLEX) return cn_tensor_from_elements_build(builder, whole, inputs);
  cn_value *empty = cn_build_empty(builder, whole);
  if (cn_defined_by(parts.real, CN_TENSOR_EMPTY) && cn_defined_by(parts.imaginary, CN_TENSOR_EMPTY))
    return empty;
  size_t rank = type->shape.count;
  cn_attr leading = cn_projection_map(builder->context, rank + 1, cn_i64s_sequence(arena, rank));
  cn_attr maps[] = {leading, leading, cn_identity_map(builder->context, rank + 1)};
  cn_structured structured = {
      .extents = whole->shape, .inputs = inputs, .outputs = CN_VALUES(empty), .maps = maps};
  cn_structured_body body = cn_structured_build(builder, &structured);
  cn_value *part = cn_linalg_index_build(&body.builder, (int64_t)rank);
  cn_value *is_real =
      cn_arith_cmpi_build(&body.builder, part, cn_build_index(&body.builder, 0), CN_ARITH_CMPI_PREDICATE_EQ);
  cn_value *chosen =
      cn_arith_select_build(&body.builder, is_real, body.inputs.items[0], body.inputs.items[1]);
  cn_linalg_yield_build(&body.builder, CN_VALUES(chosen));
  return cn_result(body.op, 0);
}

static cn_value *take_part(cn_arena *arena, cn_builder *builder, cn_type type, cn_value *interleaved,
                           int64_t part) {
  if (type->kind == CN_TYPE_COMPLEX)
    return cn_tensor_extract_build(builder, interleaved, CN_VALUES(cn_build_index(builder, part)));
  size_t rank = type->shape.count;
  cn_linear_map source = cn_linear_map_make(arena, rank, rank + 1);
  for (size_t i = 0; i < rank; i++) cn_linear_row(source, i)[i] = 1;
  cn_linear_row(source, rank)[rank] = part;
  cn_attr maps[] = {cn_linear_map_attr(builder->context, source), cn_identity_map(builder->context, rank)};
  cn_structured structured = {.extents = type->shape,
                              .inputs = CN_VALUES(interleaved),
                              .outputs = CN_VALUES(cn_build_empty(builder, cn_part_type(type))),
                              .maps = maps};
  cn_structured_body body = cn_structured_build(builder, &structured);
  cn_linalg_yield_build(&body.builder, body.inputs);
  return cn_result(body.op, 0);
}

cn_pair cn_deinterleave(cn_arena *arena, cn_builder *builder, cn_type type, cn_value *interleaved) {
  cn_value *real = take_part(arena, builder, type, interleaved, 0);
  return (cn_pair){real, take_part(arena, builder, type, interleaved, 1)};
}

static cn_value *constant_part(cn_arena *arena, cn_builder *builder, cn_attr dense, size_t part) {
  cn_type type = cn_part_type(dense->type);
  size_t bytes = (size_t)cn_element_bytes(type->element);
  size_t size = dense->data.size / 2;
  cn_arena_mark mark = cn_arena_here(arena);
  char *data = cn_arena_allocate(arena, size, 1);
  for (size_t at = 0; at < size; at += bytes)
    memcpy(data + at, dense->data.data + 2 * at + part * bytes, bytes);
  cn_attr attr = cn_dense_attr(type, (cairn_text){data, size});
  cn_arena_rewind(arena, mark);
  return cn_arith_constant_build(builder, attr);
}

cn_pair cn_split_constant(cn_arena *arena, cn_builder *builder, cn_attr constant) {
  cn_attr dense = cn_dense_contents(constant);
  cn_value *real = constant_part(arena, builder, dense, 0);
  return (cn_pair){real, constant_part(arena, builder, dense, 1)};
}
