// One tile of a structured op.
#include "transform/structured/tile.h"
#include "dialect/affine/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/memref/build.h"
#include "dialect/tensor/build.h"

bool cn_is_linalg(const cn_op *op) {
  return op->id == CN_LINALG_FILL || (cn_is_structured(op) && op->def->dialect == &cn_linalg_dialect);
}

static uint64_t loops_in(cn_attr expression) {
  if (expression->kind == CN_AFFINE_DIMENSION) return 1ULL << expression->integer;
  uint64_t loops = 0;
  for (size_t i = 0; i < expression->children.count; i++) loops |= loops_in(expression->children.items[i]);
  return loops;
}

// The row of a subscript that is linear and never decreases, so that a tile reads a box; otherwise null.
static const int64_t *rising_row(cn_arena *arena, cn_attr map, size_t position) {
  cn_linear_map linear;
  cn_attr alone = cn_affine_map(map->context, cn_affine_map_dimension_count(map), 0,
                                CN_ATTRS(map->children.items[position]));
  if (!cn_linear_map_read(arena, alone, &linear)) return NULL;
  for (size_t i = 0; i < linear.dimension_count; i++)
    if (linear.rows[i] < 0) return NULL;
  return linear.rows;
}

cairn_status *cn_check_tileable(cn_arena *arena, const cn_op *op, uint64_t loops) {
  const cn_attr *maps = cn_structured_read(arena, op).maps;
  for (size_t i = 0; i < op->operands.count; i++)
    for (size_t j = 0; j < maps[i]->children.count; j++)
      if (loops & loops_in(maps[i]->children.items[j]) && !rising_row(arena, maps[i], j))
        return cn_op_unsupported(
            op, "cannot be tiled along a loop that operand #%zu reads backwards, or divides", i);
  return NULL;
}

static cn_mixed_index apply_to_one(cn_builder *builder, cn_attr expression, cn_mixed_index operand) {
  bool takes_dimension = cn_affine_has_dimension(expression);
  return cn_build_affine_apply(
      builder, cn_affine_map(builder->context, takes_dimension, !takes_dimension, CN_ATTRS(expression)),
      &operand);
}

cn_mixed_indices cn_build_domain(cn_arena *arena, cn_builder *builder, const cn_op *op, cn_values operands) {
  cn_structured structured = cn_structured_read(arena, op);
  cn_mixed_index *extents = CN_NEW(arena, cn_mixed_index, structured.extents.count);
  uint64_t found = 0;
  for (size_t i = 0; i < operands.count; i++) {
    cn_attrs subscripts = structured.maps[i]->children;
    for (size_t j = 0; j < subscripts.count; j++) {
      cn_mixed_index size = cn_build_size(builder, operands.items[i], j);
      int64_t loop = subscripts.items[j]->integer;
      if (subscripts.items[j]->kind != CN_AFFINE_DIMENSION || found >> loop & 1) continue;
      found |= 1ULL << loop;
      extents[loop] = size.value ? size : cn_mixed_constant(structured.extents.items[loop]);
    }
  }
  for (size_t i = 0; i < structured.extents.count; i++)
    extents[i] = apply_to_one(builder, cn_affine_dimension(builder->context, 0), extents[i]);
  return (cn_mixed_indices){extents, structured.extents.count};
}

// Subscripts are applied to a tile's last point, not to its size, which strides would multiply.
static const cn_mixed_index *build_last_point(cn_arena *arena, cn_builder *builder, cn_mixed_indices sizes) {
  cn_attr less_one = cn_affine_with_constant(CN_AFFINE_ADD, cn_affine_dimension(builder->context, 0), -1);
  cn_mixed_index *last = CN_NEW(arena, cn_mixed_index, sizes.count);
  for (size_t i = 0; i < sizes.count; i++) last[i] = apply_to_one(builder, less_one, sizes.items[i]);
  return last;
}

static cn_slice build_reach(cn_arena *arena, cn_builder *builder, cn_value *operand, cn_attr map,
                            cn_tile tile, const cn_mixed_index *last) {
  cn_context *context = builder->context;
  size_t rank = map->children.count, loop_count = tile.sizes.count;
  cn_mixed_index *offsets = CN_NEW(arena, cn_mixed_index, rank), *sizes = CN_NEW(arena, cn_mixed_index, rank);
  for (size_t i = 0; i < rank; i++) {
    cn_attr subscript = map->children.items[i];
    const int64_t *row = rising_row(arena, map, i);
    if (!row || !loops_in(subscript)) {
      sizes[i] = cn_build_size(builder, operand, i);
      continue;
    }
    // The tile's own map adds the constant again.
    cn_attr start = cn_affine_with_constant(CN_AFFINE_ADD, subscript, -row[loop_count]);
    offsets[i] = cn_build_affine_apply(builder, cn_affine_map(context, loop_count, 0, CN_ATTRS(start)),
                                       tile.offsets.items);
    cn_mixed_index end =
        cn_build_affine_apply(builder, cn_affine_map(context, loop_count, 0, CN_ATTRS(subscript)), last);
    sizes[i] =
        apply_to_one(builder, cn_affine_with_constant(CN_AFFINE_ADD, cn_affine_symbol(context, 0), 1), end);
  }
  return (cn_slice){{offsets, rank}, {sizes, rank}, cn_mixed_repeat(arena, 1, rank)};
}

cn_values cn_build_tile_operands(cn_arena *arena, cn_builder *builder, const cn_op *op, cn_values operands,
                                 cn_tile tile) {
  cn_structured structured = cn_structured_read(arena, op);
  const cn_mixed_index *last = build_last_point(arena, builder, tile.sizes);
  cn_slice *slices = CN_NEW(arena, cn_slice, operands.count);
  bool *is_cut = CN_NEW(arena, bool, operands.count);
  for (size_t i = 0; i < operands.count; i++) {
    // A tensor that is written always gets its slice, which pairs with the insertion of the result.
    is_cut[i] = loops_in(structured.maps[i]) || (i >= structured.inputs.count && op->results.count);
    if (is_cut[i]) slices[i] = build_reach(arena, builder, operands.items[i], structured.maps[i], tile, last);
  }
  cn_value **parts = CN_NEW(arena, cn_value *, operands.count);
  for (size_t i = 0; i < operands.count; i++) {
    cn_value *whole = operands.items[i];
    parts[i] = is_cut[i] ? (whole->type->kind == CN_TYPE_TENSOR ? cn_build_extract_slice
                                                                : cn_build_subview)(builder, whole, slices[i])
                         : whole;
  }
  return (cn_values){parts, operands.count};
}

void cn_offset_indices(const cn_block *block, cn_mixed_indices offsets) {
  CN_EACH_OP(op, block) {
    for (size_t i = 0; i < op->region_count && !cn_is_structured(op); i++)
      CN_EACH_BLOCK(inner, &op->regions[i]) cn_offset_indices(inner, offsets);
    if (op->id != CN_LINALG_INDEX) continue;
    cn_builder builder = cn_builder_after(op);
    cn_context *context = builder.context;
    cn_value *index = cn_result(op, 0);
    cn_attr sum = cn_affine_add(cn_affine_dimension(context, 0), cn_affine_dimension(context, 1));
    cn_value *moved =
        cn_build_affine_apply(&builder, cn_affine_map(context, 2, 0, CN_ATTRS(sum)),
                              (cn_mixed_index[]){{index}, offsets.items[cn_linalg_index_dim(op)]})
            .value;
    CN_EACH_USE(use, index)
      if (moved != index && use->user != moved->op) cn_op_set_operand(use->user, cn_use_position(use), moved);
  }
}

cn_op *cn_build_on_operands(cn_arena *arena, cn_builder *builder, const cn_op *op, cn_values operands,
                            cn_mixed_indices offsets) {
  cn_op_state state = cn_op_state_of(arena, op);
  state.operands = operands;
  state.result_types =
      cn_types_of(arena, cn_values_slice(operands, operands.count - op->results.count, op->results.count));
  cn_op *copy = cn_build(builder, state);
  if (!op->region_count) return copy;
  cn_clone_region(&copy->regions[0], &op->regions[0], &(cn_mapping){.arena = arena});
  if (offsets.count) cn_offset_indices(cn_op_body(copy, 0), offsets);
  return copy;
}

cn_op *cn_build_tile(cn_arena *arena, cn_builder *builder, const cn_op *op, cn_values operands,
                     cn_tile tile) {
  return cn_build_on_operands(arena, builder, op, cn_build_tile_operands(arena, builder, op, operands, tile),
                              tile.offsets);
}

cn_slice cn_build_result_slice(cn_arena *arena, cn_builder *builder, const cn_op *op, size_t result,
                               cn_tile tile) {
  cn_structured structured = cn_structured_read(arena, op);
  return build_reach(arena, builder, structured.outputs.items[result],
                     structured.maps[structured.inputs.count + result], tile,
                     build_last_point(arena, builder, tile.sizes));
}

bool cn_can_tile_output(cn_arena *arena, const cn_op *op, size_t output, cn_slice slice) {
  if (!cn_is_linalg(op) || !cn_mixed_all_are(slice.strides, 1)) return false;
  cn_structured structured = cn_structured_read(arena, op);
  cn_attrs subscripts = structured.maps[structured.inputs.count + output]->children;
  uint64_t seen = 0, moved = 0;
  for (size_t i = 0; i < subscripts.count; i++) {
    uint64_t loop = loops_in(subscripts.items[i]);
    if (subscripts.items[i]->kind != CN_AFFINE_DIMENSION || seen & loop) return false;
    seen |= loop;
    if (!cn_mixed_is(slice.offsets.items[i], 0)) moved |= loop;
  }
  cairn_status *status = cn_check_tileable(arena, op, moved);
  cairn_status_free(status);
  return !status;
}

cn_op *cn_build_output_tile(cn_arena *arena, cn_builder *builder, const cn_op *op, cn_values operands,
                            size_t output, cn_slice slice) {
  cn_structured structured = cn_structured_read(arena, op);
  cn_attrs subscripts = structured.maps[structured.inputs.count + output]->children;
  size_t count = structured.extents.count;
  cn_mixed_index *offsets = CN_NEW(arena, cn_mixed_index, count),
                 *sizes = cn_arena_copy(arena, cn_build_domain(arena, builder, op, operands).items, count,
                                        sizeof *sizes);
  for (size_t i = 0; i < subscripts.count; i++) {
    offsets[subscripts.items[i]->integer] = slice.offsets.items[i];
    sizes[subscripts.items[i]->integer] = slice.sizes.items[i];
  }
  return cn_build_tile(arena, builder, op, operands, (cn_tile){{offsets, count}, {sizes, count}});
}

cn_values cn_with_outputs(cn_arena *arena, const cn_op *op, cn_values outputs) {
  return cn_values_join(arena, cn_values_slice(op->operands, 0, op->operands.count - outputs.count), outputs);
}

// Of a sum of bounded operands with positive factors.
static int64_t expression_bound(cn_arena *arena, cn_applied_map applied, cn_attr expression) {
  if (expression->kind == CN_AFFINE_CONSTANT) return expression->integer;
  if (!expression->children.count)
    return cn_size_bound(arena, (cn_mixed_index){cn_applied_operand(applied, expression)});
  cn_attr right = expression->children.items[1];
  bool rises = expression->kind == CN_AFFINE_ADD || (expression->kind != CN_AFFINE_MODULO &&
                                                     right->kind == CN_AFFINE_CONSTANT && right->integer > 0);
  int64_t a = rises ? expression_bound(arena, applied, expression->children.items[0]) : CN_DYNAMIC, bound;
  int64_t b = a == CN_DYNAMIC ? a : expression_bound(arena, applied, right);
  return b != CN_DYNAMIC && cn_affine_evaluate(expression->kind, a, b, &bound) ? bound : CN_DYNAMIC;
}

int64_t cn_size_bound(cn_arena *arena, cn_mixed_index size) {
  int64_t bound = CN_DYNAMIC;
  if (cn_mixed_known(size, &bound)) return bound;
  const cn_op *op = size.value->op;
  if (!op || (op->id != CN_AFFINE_MIN && op->id != CN_AFFINE_APPLY)) return CN_DYNAMIC;
  cn_applied_map applied = cn_applied_map_of(op);
  bound = CN_DYNAMIC;
  for (size_t i = 0; i < applied.map->children.count; i++) {
    int64_t own = expression_bound(arena, applied, applied.map->children.items[i]);
    if (own != CN_DYNAMIC && (bound == CN_DYNAMIC || own < bound)) bound = own;
  }
  return bound;
}
