// The rules of linalg, and of linalg_ext.sweep, which has the same fields as linalg.generic.
#include "dialect/checks.h"
#include "dialect/linalg/build.h"
#include "dialect/linalg_ext/ops.h"
#include "support/limits.h"
#include <inttypes.h>

static cairn_status *check_destinations(cn_arena *arena, const cn_op *op) {
  bool has_tensor = false, has_memref = false;
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_type type = cn_operand(op, i)->type;
    if (type->unranked) return cn_op_error(op, "operand #%zu must have a rank", i);
    has_tensor = has_tensor || type->kind == CN_TYPE_TENSOR;
    has_memref = has_memref || type->kind == CN_TYPE_MEMREF;
  }
  if (has_tensor && has_memref) return cn_op_error(op, "mixes tensors and memrefs");
  cn_types outputs = has_tensor ? cn_types_of(arena, cn_operand_group(op, 1)) : CN_NO_TYPES;
  return cn_check_types(op, "result", op->results, "tensor output", outputs);
}

cairn_status *cn_linalg_verify_fill(cn_arena *arena, const cn_op *op) {
  if (cn_linalg_fill_inputs(op).count != 1 || cn_linalg_fill_outputs(op).count != 1)
    return cn_op_error(op, "needs one input and one output");
  if (cn_operand(op, 1)->type->shape.count > CN_MAX_LOOPS)
    return cn_op_unsupported(op, "has more than %d loops", CN_MAX_LOOPS);
  CN_TRY(cn_check_element(op, cn_operand(op, 1)->type, cn_operand(op, 0)->type));
  return check_destinations(arena, op);
}

static cairn_status *check_iterators(const cn_op *op, cn_attrs iterators) {
  if (iterators.count > CN_MAX_LOOPS) return cn_op_unsupported(op, "has more than %d loops", CN_MAX_LOOPS);
  for (size_t i = 0; i < iterators.count; i++)
    if (iterators.items[i]->def != &cn_linalg_iterator_type_def)
      return cn_op_error(op, "iterator types must be \"parallel\" or \"reduction\"");
  return NULL;
}

static cairn_status *check_maps(const cn_op *op, cn_attrs maps, size_t loop_count) {
  size_t wanted = op->id == CN_LINALG_EXT_SWEEP ? cn_operand_group(op, 0).count : op->operands.count;
  if (maps.count != wanted)
    return cn_op_error(op, "needs %zu indexing maps, but has %zu", wanted, maps.count);
  uint64_t sized_loops = 0;
  for (size_t i = 0; i < maps.count; i++) {
    cn_attr map = maps.items[i];
    cn_type type = cn_operand(op, i)->type;
    size_t rank = cn_structured_element(type) == type ? 0 : type->shape.count;
    if (map->kind != CN_ATTR_AFFINE_MAP || cn_affine_map_dimension_count(map) != loop_count ||
        cn_affine_map_symbol_count(map) || map->children.count != rank)
      return cn_op_error(op, "indexing map #%zu must take %zu loops, and no symbols, to %zu subscripts", i,
                         loop_count, rank);
    for (size_t j = 0; j < rank; j++)
      if (map->children.items[j]->kind == CN_AFFINE_DIMENSION)
        sized_loops |= 1ULL << map->children.items[j]->integer;
  }
  for (size_t loop = 0; loop < loop_count; loop++)
    if (!(sized_loops >> loop & 1))
      return cn_op_error(op, "has no operand dimension that gives loop d%zu its extent", loop);
  return NULL;
}

// Whether a subscript stays below `size` over loops that are not empty. Dynamic extents count as one.
static bool stays_in_range(const int64_t *row, cn_i64s extents, int64_t size) {
  int64_t least = row[extents.count], most = least;
  for (size_t loop = 0; loop < extents.count; loop++) {
    int64_t reach = 0, *bound = row[loop] < 0 ? &least : &most;
    if (extents.items[loop] == CN_DYNAMIC) continue;
    if (__builtin_mul_overflow(row[loop], extents.items[loop] - 1, &reach) ||
        __builtin_add_overflow(*bound, reach, bound))
      return false;
  }
  return least >= 0 && (size == CN_DYNAMIC || most < size);
}

// As in MLIR, an op is let off if the first dimension that any of its loops indexes is dynamic.
static cairn_status *check_extents_agree(const cn_op *op, cn_attrs maps) {
  int64_t extents[CN_MAX_LOOPS];
  uint64_t seen = 0;
  for (int is_checking = 0; is_checking < 2; is_checking++)
    for (size_t i = 0; i < maps.count; i++)
      for (size_t j = 0; j < maps.items[i]->children.count; j++) {
        cn_attr subscript = maps.items[i]->children.items[j];
        if (subscript->kind != CN_AFFINE_DIMENSION) continue;
        int64_t size = cn_operand(op, i)->type->shape.items[j], loop = subscript->integer;
        if (!(seen >> loop & 1)) extents[loop] = size;
        seen |= 1ULL << loop;
        if (extents[loop] == CN_DYNAMIC) return NULL;
        if (is_checking && size > 0 && size != extents[loop])
          return cn_op_error(op,
                             "inferred input/output operand #%zu has shape's dimension #%zu to be %" PRId64
                             ", but found %" PRId64,
                             i, j, extents[loop], size);
      }
  return NULL;
}

static cairn_status *check_ranges(cn_arena *arena, const cn_op *op, cn_attrs maps) {
  CN_TRY(check_extents_agree(op, maps));
  cn_structured structured = cn_structured_read(arena, op);
  cn_i64s extents = structured.extents;
  if (cn_i64s_contains(extents, 0)) return NULL;
  for (size_t i = 0; i < maps.count; i++) {
    cn_linear_map map;
    if (!cn_linear_map_read(arena, structured.maps[i], &map)) continue;
    for (size_t j = 0; j < map.result_count; j++)
      if (!stays_in_range(cn_linear_row(map, j), extents, cn_operand(op, i)->type->shape.items[j]))
        return cn_op_error(op, "indexing map #%zu leaves dimension %zu of %s", i, j,
                           cn_type_text(cn_operand(op, i)->type));
  }
  return NULL;
}

static cairn_status *check_indices(const cn_op *parent, size_t loop_count) {
  for (size_t i = 0; i < parent->region_count; i++)
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) {
        if (op->id == CN_LINALG_INDEX && (uint64_t)cn_linalg_index_dim(op) >= loop_count)
          return cn_op_error(op, "must name one of the %zu loops around it", loop_count);
        if (!cn_is_structured(op)) CN_TRY(check_indices(op, loop_count));
      }
    }
  return NULL;
}

static cairn_status *check_nest(cn_arena *arena, const cn_op *op, cn_attrs maps, size_t loop_count) {
  size_t input_count = cn_operand_group(op, 0).count, output_count = op->operands.count - input_count;
  CN_TRY(check_maps(op, maps, loop_count));
  CN_TRY(check_ranges(arena, op, maps));
  CN_TRY(check_indices(op, loop_count));

  cn_type *arguments = CN_NEW(arena, cn_type, op->operands.count);
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_type type = cn_operand(op, i)->type;
    arguments[i] = i < maps.count ? cn_structured_element(type) : type;
  }
  CN_TRY(cn_check_body(op, 0, (cn_types){arguments, op->operands.count}, &cn_linalg_yield_op_def));
  const cn_op *yield = cn_op_body(op, 0)->last;
  return cn_check_types(yield, "operand", yield->operands, "output",
                        (cn_types){arguments + input_count, output_count});
}

cairn_status *cn_linalg_verify_structured(cn_arena *arena, const cn_op *op) {
  cn_attrs iterators = cn_linalg_generic_iterator_types(op)->children;
  CN_TRY(check_destinations(arena, op));
  if (op->id != CN_LINALG_GENERIC && cn_linalg_generic_outputs(op).count != op->results.count)
    return cn_op_error(op, "on memrefs has no outputs");
  CN_TRY(check_iterators(op, iterators));
  return check_nest(arena, op, cn_linalg_generic_indexing_maps(op)->children, iterators.count);
}

cairn_status *cn_linalg_verify_named(cn_arena *arena, const cn_op *op) {
  CN_TRY(check_destinations(arena, op));
  CN_TRY(cn_check_named(arena, op));
  cn_loops loops = cn_named_loops(arena, op);
  return check_nest(arena, op, loops.maps, loops.count);
}

cairn_status *cn_linalg_verify_softmax(cn_arena *arena, const cn_op *op) {
  if (op->operands.count != 2) return cn_op_error(op, "needs one input and one output");
  CN_TRY(check_destinations(arena, op));
  cn_type input = cn_operand(op, 0)->type, output = cn_operand(op, 1)->type;
  if (input->kind != output->kind || !cn_shapes_compatible(input, output))
    return cn_op_error(op, "needs an input and an output of one shape");
  if ((uint64_t)cn_linalg_softmax_dimension(op) < input->shape.count) return NULL;
  return cn_op_error(op, "must name one of the input's %zu dimensions", input->shape.count);
}

cairn_status *cn_linalg_verify_yield(cn_arena *arena, const cn_op *op) {
  (void)arena;
  const cn_op *parent = cn_op_parent(op);
  return parent && cn_is_structured(parent) ? NULL
                                            : cn_op_error(op, "must stand directly in a structured op");
}

cairn_status *cn_linalg_verify_index(cn_arena *arena, const cn_op *op) {
  (void)arena;
  const cn_op *owner = cn_op_parent(op);
  while (owner && !cn_is_structured(owner)) owner = cn_op_parent(owner);
  return owner ? NULL : cn_op_error(op, "must stand inside a structured op");
}
