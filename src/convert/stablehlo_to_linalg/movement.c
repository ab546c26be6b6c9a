// Ops that make or move elements at places known when compiling.
//
// Where the source's position is a linear function of the result's, with no negative coefficient, it is an
// indexing map. The other ops compute it in the body and read with tensor.extract.
#include "convert/stablehlo_to_linalg/scalar.h"

cn_value *cn_lower_constant(cn_lowering *lowering, const cn_op *op) {
  return cn_constant(lowering, op->attrs[0], cn_result(op, 0)->type);
}

cn_value *cn_counting(cn_lowering *lowering, cn_type type, size_t dimension) {
  cn_structured_body body = cn_generic_begin(lowering, type, CN_NO_VALUES, CN_NO_ATTRS);
  cn_value *index = cn_loop_indices(lowering, &body, type->shape)[dimension];
  bool is_long = type->shape.items[dimension] > INT32_MAX || type->element == lowering->context->i64;
  cn_type counter = is_long ? lowering->context->i64 : lowering->context->i32;
  cn_value *count = cn_arith_index_cast_build(&body.builder, counter, index);
  return cn_generic_end(&body, cn_scalar_cast(&body.builder, count, type->element));
}

cn_value *cn_lower_iota(cn_lowering *lowering, const cn_op *op) {
  return cn_counting(lowering, cn_result(op, 0)->type, (size_t)cn_stablehlo_iota_iota_dimension(op));
}

cn_value *cn_lower_reshape(cn_lowering *lowering, const cn_op *op) {
  return cn_reshaped(lowering, cn_operand(op, 0), cn_shape(cn_result(op, 0)));
}

cn_value *cn_copied(cn_lowering *lowering, cn_value *source, cn_attr map, cn_i64s shape) {
  cn_type type = cn_type_with_shape(source->type, shape);
  if (type == source->type && map == cn_identity_map(lowering->context, shape.count)) return source;
  cn_structured_body body = cn_generic_begin(lowering, type, CN_VALUES(source), CN_ATTRS(map));
  return cn_generic_end(&body, body.inputs.items[0]);
}

cn_value *cn_lower_broadcast_in_dim(cn_lowering *lowering, const cn_op *op) {
  cn_value *source = cn_operand(op, 0);
  cn_i64s shape = cn_shape(cn_result(op, 0));
  size_t rank = cn_shape(source).count;
  int64_t *loops = cn_copy_i64s(lowering, cn_stablehlo_broadcast_in_dim_broadcast_dimensions(op));
  for (size_t i = 0; i < rank; i++)
    if (cn_shape(source).items[i] != shape.items[loops[i]]) loops[i] = -1;
  return cn_copied(lowering, source,
                   cn_projection_map(lowering->context, shape.count, (cn_i64s){loops, rank}), shape);
}

cn_value *cn_transposed(cn_lowering *lowering, cn_value *source, cn_i64s permutation) {
  size_t rank = permutation.count;
  cn_i64s shape = cn_i64s_gather(lowering->arena, cn_shape(source), permutation);
  if (!cn_permutation_moves_data(cn_shape(source), permutation)) return cn_reshaped(lowering, source, shape);
  int64_t *loops = CN_NEW(lowering->arena, int64_t, rank);
  for (size_t i = 0; i < rank; i++) loops[permutation.items[i]] = (int64_t)i;
  return cn_copied(lowering, source, cn_projection_map(lowering->context, rank, (cn_i64s){loops, rank}),
                   shape);
}

cn_value *cn_lower_transpose(cn_lowering *lowering, const cn_op *op) {
  return cn_transposed(lowering, cn_operand(op, 0), cn_stablehlo_transpose_permutation(op));
}

cn_value *cn_lower_slice(cn_lowering *lowering, const cn_op *op) {
  cn_i64s shape = cn_shape(cn_result(op, 0));
  cn_i64s source_shape = cn_shape(cn_operand(op, 0));
  cn_linear_map map = cn_linear_map_make(lowering->arena, shape.count, shape.count);
  for (size_t i = 0; i < shape.count; i++) {
    int64_t *row = cn_linear_row(map, i);
    if (shape.items[i] > 1)
      row[i] = cn_stablehlo_slice_strides(op).items[i];
    else
      row[i] = source_shape.items[i] == 1;
    row[shape.count] = cn_stablehlo_slice_start_indices(op).items[i];
  }
  return cn_copied(lowering, cn_operand(op, 0), cn_linear_map_attr(lowering->context, map), shape);
}

cn_value *cn_reversed(cn_lowering *lowering, cn_value *source, cn_i64s dimensions) {
  cn_i64s shape = cn_shape(source);
  if (cn_i64s_product(cn_i64s_gather(lowering->arena, shape, dimensions)) == 1) return source;
  cn_structured_body body = cn_generic_begin(lowering, source->type, CN_NO_VALUES, CN_NO_ATTRS);
  cn_value **indices = cn_loop_indices(lowering, &body, shape);
  for (size_t i = 0; i < dimensions.count; i++) {
    int64_t dimension = dimensions.items[i];
    indices[dimension] = cn_index_mirror(&body.builder, indices[dimension], shape.items[dimension] - 1);
  }
  return cn_generic_end(&body, cn_read(&body.builder, source, indices));
}

cn_value *cn_lower_reverse(cn_lowering *lowering, const cn_op *op) {
  return cn_reversed(lowering, cn_operand(op, 0), cn_stablehlo_reverse_dimensions(op));
}

// The part of a padded dimension that runs from the source's first element to its last.
static cn_range source_range(int64_t size, cn_padding padding) {
  return (cn_range){padding.low, padding.low + size + cn_max(size - 1, 0) * padding.interior};
}

static cn_value *read_padded(cn_lowering *lowering, cn_value *source, cn_value *scalar,
                             const cn_padding *paddings, cn_i64s shape) {
  cn_structured_body body =
      cn_generic_begin(lowering, cn_type_with_shape(source->type, shape), CN_NO_VALUES, CN_NO_ATTRS);
  cn_builder *builder = &body.builder;
  cn_value **indices = cn_loop_indices(lowering, &body, shape);
  cn_value *inside = NULL;
  for (size_t i = 0; i < shape.count; i++) {
    cn_range wanted = source_range(cn_shape(source).items[i], paddings[i]);
    cn_value *within = cn_emit_within(builder, indices[i], (cn_range){0, shape.items[i]}, wanted);
    inside = cn_emit_both(builder, inside, within);
    indices[i] = cn_index_offset(builder, indices[i], -paddings[i].low);
    if (paddings[i].interior == 0 || cn_shape(source).items[i] == 1) continue;
    cn_value *gap = cn_index_remainder(builder, indices[i], paddings[i].interior + 1);
    inside = cn_emit_both(builder, inside, cn_emit_test(builder, gap, CN_ARITH_CMPI_PREDICATE_EQ, 0));
    indices[i] = cn_index_divide(builder, indices[i], paddings[i].interior + 1);
  }
  cn_if branch = cn_branch_begin(builder, inside, CN_TYPES(scalar->type));
  cn_value *element = cn_read(&branch.then_body, source, indices);
  return cn_generic_end(&body, cn_branch_end(&branch, CN_VALUES(element), CN_VALUES(scalar)).items[0]);
}

cn_value *cn_padded(cn_lowering *lowering, cn_value *source, cn_value *scalar, const cn_padding *paddings) {
  size_t rank = cn_shape(source).count;
  int64_t *sizes = CN_NEW(lowering->arena, int64_t, rank);
  bool is_changed = false;
  bool is_all_padding = false;
  for (size_t i = 0; i < rank; i++) {
    int64_t size = cn_shape(source).items[i];
    cn_range range = source_range(size, paddings[i]);
    sizes[i] = range.end + paddings[i].high;
    is_changed |= range.first != 0 || range.end != size || sizes[i] != size;
    is_all_padding |= cn_max(range.first, 0) >= cn_min(range.end, sizes[i]);
  }
  if (!is_changed) return source;
  cn_i64s shape = {sizes, rank};
  return is_all_padding ? cn_filled(lowering, shape, scalar)
                        : read_padded(lowering, source, scalar, paddings, shape);
}

// Part of a tensor. A non-zero `jump` adds a second box, that far along `dimension`.
typedef struct box {
  int64_t *corner, *shape;
  size_t dimension;
  int64_t jump;
} box;

// `source` is a scalar, or a tensor of the box's shape.
static cn_value *write_box(cn_lowering *lowering, cn_value *target, box place, cn_value *source) {
  size_t rank = cn_shape(target).count, sides = place.jump != 0,
         input_count = cn_type_is_shaped(source->type);
  cn_linear_map map = cn_linear_map_make(lowering->arena, sides + rank, rank);
  int64_t *extents = CN_NEW(lowering->arena, int64_t, rank + 1);
  extents[0] = 2;
  cn_linear_row(map, place.dimension)[0] = place.jump;
  for (size_t i = 0; i < rank; i++) {
    extents[sides + i] = place.shape[i];
    cn_linear_row(map, i)[sides + i] = 1;
    cn_linear_row(map, i)[sides + rank] = place.corner[i];
  }
  cn_attr maps[] = {cn_identity_map(lowering->context, rank), cn_linear_map_attr(lowering->context, map)};
  cn_structured writing = {.extents = {extents, sides + rank},
                           .inputs = {&source, input_count},
                           .outputs = CN_VALUES(target),
                           .maps = maps + 1 - input_count};
  cn_structured_body body = cn_structured_build(&lowering->builder, &writing);
  return cn_generic_end(&body, input_count ? body.inputs.items[0] : source);
}

// Each dimension's borders span what has been written before them.
static cn_value *write_borders(cn_lowering *lowering, cn_value *target, box written, cn_value *scalar,
                               const cn_padding *paddings) {
  for (size_t i = cn_shape(target).count; i-- > 0;) {
    cn_padding padding = paddings[i];
    int64_t high_corner = padding.low + written.shape[i];
    written.dimension = i;
    written.jump = padding.low == padding.high ? high_corner : 0;
    written.corner[i] = 0;
    written.shape[i] = padding.low;
    if (padding.low) target = write_box(lowering, target, written, scalar);
    written.corner[i] = high_corner;
    written.shape[i] = padding.high;
    if (padding.high && !written.jump) target = write_box(lowering, target, written, scalar);
    written.corner[i] = 0;
    written.shape[i] = cn_shape(target).items[i];
  }
  return target;
}

cn_value *cn_padded_in_memory(cn_lowering *lowering, cn_value *source, cn_value *scalar,
                              const cn_padding *paddings) {
  enum { LARGE_COUNT = 1 << 14 };
  size_t rank = cn_shape(source).count;
  box interior = {CN_NEW(lowering->arena, int64_t, rank), cn_copy_i64s(lowering, cn_shape(source))};
  int64_t *sizes = CN_NEW(lowering->arena, int64_t, rank);
  // On a GPU each border would be a launch.
  bool is_plain = !lowering->is_for_gpu && cn_element_count(source->type) >= LARGE_COUNT &&
                  cn_defined_by(cn_reshape_source(source), CN_LINALG_GENERIC);
  for (size_t i = 0; i < rank; i++) {
    is_plain &= paddings[i].low >= 0 && paddings[i].high >= 0 && !paddings[i].interior;
    interior.corner[i] = paddings[i].low;
    sizes[i] = paddings[i].low + interior.shape[i] + paddings[i].high;
  }
  cn_i64s shape = {sizes, rank};
  // Borders along the last dimension would be single elements, which cost a cache line each.
  if (!is_plain || cn_i64s_equal(shape, cn_shape(source)) || sizes[rank - 1] != interior.shape[rank - 1])
    return cn_padded(lowering, source, scalar, paddings);
  cn_value *target =
      write_box(lowering, cn_empty(lowering, cn_type_with_shape(source->type, shape)), interior, source);
  return write_borders(lowering, target, interior, scalar, paddings);
}

// Follows each element of a row with `count` copies of `scalar`. A new last loop needs no division of
// indices.
static cn_value *spread_rows(cn_lowering *lowering, cn_value *source, cn_value *scalar, int64_t count) {
  cn_i64s shape = cn_shape(source), grouped = cn_i64s_join(lowering->arena, shape, CN_I64S(count + 1));
  cn_attr map =
      cn_projection_map(lowering->context, grouped.count, cn_i64s_sequence(lowering->arena, shape.count));
  cn_structured_body body =
      cn_generic_begin(lowering, cn_type_with_shape(source->type, grouped), CN_VALUES(source), CN_ATTRS(map));
  cn_value *place = cn_linalg_index_build(&body.builder, (int64_t)shape.count);
  cn_value *is_first = cn_emit_test(&body.builder, place, CN_ARITH_CMPI_PREDICATE_EQ, 0);
  cn_value *groups =
      cn_generic_end(&body, cn_arith_select_build(&body.builder, is_first, body.inputs.items[0], scalar));
  int64_t *sizes = cn_copy_i64s(lowering, shape);
  sizes[shape.count - 1] *= count + 1;
  return cn_build_reshape(&lowering->builder, groups, (cn_i64s){sizes, shape.count});
}

cn_value *cn_lower_pad(cn_lowering *lowering, const cn_op *op) {
  size_t rank = cn_shape(cn_operand(op, 0)).count;
  cn_padding *paddings = CN_NEW(lowering->arena, cn_padding, rank);
  for (size_t i = 0; i < rank; i++)
    paddings[i] = (cn_padding){.low = cn_stablehlo_pad_edge_padding_low(op).items[i],
                               .high = cn_stablehlo_pad_edge_padding_high(op).items[i],
                               .interior = cn_stablehlo_pad_interior_padding(op).items[i]};
  cn_value *scalar = cn_only_element(lowering, &lowering->builder, cn_operand(op, 1));
  enum { LONG_ROW = 16, WIDEST_GAP = 6 };
  cn_value *source = cn_operand(op, 0);
  int64_t gap = rank && cn_shape(source).items[rank - 1] >= LONG_ROW ? paddings[rank - 1].interior : 0;
  if (gap && gap <= WIDEST_GAP && rank < CN_MAX_RANK) {
    source = spread_rows(lowering, source, scalar, gap);
    paddings[rank - 1] = (cn_padding){.low = paddings[rank - 1].low, .high = paddings[rank - 1].high - gap};
  }
  return cn_padded(lowering, source, scalar, paddings);
}

typedef struct concatenation {
  cn_lowering *lowering;
  size_t dimension;
  cn_values indices;
  cn_value_list pieces;
  CN_LIST(int64_t) starts; // Of each piece in the result.
} concatenation;

static cn_value *read_piece(const concatenation *joined, cn_builder *builder, size_t position) {
  cn_value *piece = joined->pieces.items[position];
  cn_value *splat = cn_splat_element(builder, piece);
  if (splat) return splat;
  cn_value **indices = cn_copy_values(joined->lowering, joined->indices);
  cn_value **along = &indices[joined->dimension];
  *along = cn_shape(piece).items[joined->dimension] == 1
               ? cn_build_index(builder, 0)
               : cn_index_offset(builder, *along, -joined->starts.items[position]);
  return cn_read(builder, piece, indices);
}

// Finds the piece by bisection, which keeps the nesting shallow however many there are.
static cn_value *read_pieces(const concatenation *joined, cn_builder *builder, size_t first, size_t end) {
  if (end - first == 1) return read_piece(joined, builder, first);
  size_t middle = (first + end) / 2;
  cn_value *is_early = cn_emit_test(builder, joined->indices.items[joined->dimension],
                                    CN_ARITH_CMPI_PREDICATE_SLT, joined->starts.items[middle]);
  cn_if branch = cn_branch_begin(builder, is_early, CN_TYPES(joined->pieces.items[0]->type->element));
  cn_value *early = read_pieces(joined, &branch.then_body, first, middle);
  cn_value *late = read_pieces(joined, &branch.else_body, middle, end);
  return cn_branch_end(&branch, CN_VALUES(early), CN_VALUES(late)).items[0];
}

cn_value *cn_concatenated(cn_lowering *lowering, cn_values pieces, size_t dimension, cn_type type) {
  concatenation joined = {.lowering = lowering, .dimension = dimension};
  int64_t start = 0;
  for (size_t i = 0; i < pieces.count; i++) {
    if (cn_is_empty(pieces.items[i])) continue;
    CN_PUSH(lowering->arena, &joined.pieces, pieces.items[i]);
    CN_PUSH(lowering->arena, &joined.starts, start);
    start += cn_shape(pieces.items[i]).items[joined.dimension];
  }
  if (joined.pieces.count == 1) return joined.pieces.items[0];
  cn_structured_body body = cn_generic_begin(lowering, type, CN_NO_VALUES, CN_NO_ATTRS);
  joined.indices = (cn_values){cn_loop_indices(lowering, &body, type->shape), type->shape.count};
  return cn_generic_end(&body, read_pieces(&joined, &body.builder, 0, joined.pieces.count));
}

cn_value *cn_lower_concatenate(cn_lowering *lowering, const cn_op *op) {
  return cn_concatenated(lowering, op->operands, (size_t)cn_stablehlo_concatenate_dimension(op),
                         cn_result(op, 0)->type);
}
