#include "analysis/nest.h"
#include "analysis/equivalence.h"
#include "dialect/arith/ops.h"
#include "dialect/linalg/ops.h"
#include "dialect/memref/build.h"
#include "dialect/memref/ops.h"
#include "dialect/tensor/build.h"
#include "support/limits.h"

bool cn_resolve_view(cn_arena *arena, cn_value *memref, cn_nest_operand *out_operand, cn_i64s *out_strides) {
  cn_type type = memref->type;
  if (type->kind != CN_TYPE_MEMREF || type->unranked ||
      (type->layout && type->layout->kind != CN_ATTR_STRIDED))
    return false;
  *out_strides = cn_memref_strides(arena, type);
  const cn_op *view = cn_defined_by(memref, CN_MEMREF_REINTERPRET_CAST);
  cn_values offsets = view ? cn_memref_reinterpret_cast_offsets(view) : CN_NO_VALUES;
  out_operand->base = cn_reshape_source(view ? cn_operand(view, 0) : memref);
  out_operand->dynamic_offset = offsets.count ? offsets.items[0] : NULL;
  out_operand->offset = view && !offsets.count ? cn_memref_reinterpret_cast_static_offsets(view).items[0] : 0;
  cn_type base = out_operand->base->type;
  return !base->layout && cn_type_is_static(base) && !cn_i64s_contains(*out_strides, CN_DYNAMIC);
}

// Reads a size that tiling made: one of two constants.
static bool read_tile_size(const cn_value *memref, size_t dimension, cn_nest_loop *loop) {
  const cn_op *view = cn_defined_by(memref, CN_MEMREF_REINTERPRET_CAST);
  if (!view) return false;
  size_t earlier = 0;
  for (size_t i = 0; i < dimension; i++)
    earlier += cn_memref_reinterpret_cast_static_sizes(view).items[i] == CN_DYNAMIC;
  cn_values sizes = cn_memref_reinterpret_cast_sizes(view);
  const cn_op *choice = earlier < sizes.count ? cn_defined_by(sizes.items[earlier], CN_ARITH_SELECT) : NULL;
  if (!choice) return false;
  loop->is_last = cn_operand(choice, 0);
  return cn_constant_integer(cn_operand(choice, 1), &loop->last_extent) &&
         cn_constant_integer(cn_operand(choice, 2), &loop->extent) && loop->last_extent < loop->extent;
}

static bool read_dynamic_loops(cn_nest *nest, const cn_value *memref, cn_linear_map map) {
  for (size_t dimension = 0; dimension < map.result_count; dimension++) {
    int64_t loop = cn_linear_pure_dimension(map, dimension);
    if (loop >= 0 && nest->loops[loop].extent == CN_DYNAMIC &&
        !read_tile_size(memref, dimension, &nest->loops[loop]))
      return false;
  }
  return true;
}

static cn_op *fill_ahead(const cn_op *op, const cn_value *output) {
  for (cn_op *earlier = op->previous; earlier; earlier = earlier->previous) {
    if (earlier->id == CN_LINALG_FILL && cn_operand(earlier, 1) == output) return earlier;
    if (earlier->id != CN_LINALG_FILL && !cn_op_has_trait(earlier, CN_PURE) &&
        earlier->id != CN_MEMREF_ALLOC && earlier->id != CN_MEMREF_ALLOCA)
      break;
  }
  return NULL;
}

static bool read_operand(cn_arena *arena, cn_nest *nest, const cn_structured *structured, size_t position) {
  cn_value *memref = cn_operand(nest->op, position);
  cn_nest_operand operand = {.argument = cn_argument(nest->body, position)};
  bool is_input = position < structured->inputs.count;
  cn_linear_map map;
  cn_i64s strides;
  if (!cn_linear_map_read(arena, structured->maps[position], &map) || !read_dynamic_loops(nest, memref, map))
    return false;
  if (is_input && !operand.argument->uses) return true;
  if (!cn_resolve_view(arena, memref, &operand, &strides)) return false;
  cn_position place = cn_position_of(arena, map, strides, cn_i64s_repeat(arena, INT64_MAX, nest->loop_count));
  operand.strides = place.strides;
  operand.offset += place.offset;
  if (!is_input && operand.argument->uses) operand.fill = fill_ahead(nest->op, memref);
  nest->operands[nest->operand_count++] = operand;
  nest->input_count += is_input;
  return true;
}

static void mark_indexed_loops(cn_nest *nest, const cn_block *block) {
  CN_EACH_OP(op, block) {
    int64_t loop = op->id == CN_LINALG_INDEX ? cn_nest_find_loop(nest, cn_linalg_index_dim(op)) : -1;
    if (loop >= 0) nest->loops[loop].is_indexed = true;
    for (size_t region = 0; region < op->region_count && !cn_is_structured(op); region++)
      CN_EACH_BLOCK(inner, &op->regions[region]) mark_indexed_loops(nest, inner);
  }
}

void cn_nest_find_indexed_loops(cn_nest *nest) {
  for (size_t loop = 0; loop < nest->loop_count; loop++) nest->loops[loop].is_indexed = false;
  mark_indexed_loops(nest, nest->body);
}

static bool is_regular(const cn_nest *nest, const cn_nest_operand *output) {
  for (size_t loop = 0; loop < nest->loop_count; loop++)
    if (nest->loops[loop].is_sequential != !output->strides[loop]) return false;
  return true;
}

bool cn_nest_is_regular(const cn_nest *nest) {
  for (size_t i = nest->input_count; i < nest->operand_count; i++)
    if (!is_regular(nest, &nest->operands[i])) return false;
  return true;
}

static bool may_lie_in(cn_arena *arena, cn_value *value, const cn_value *base) {
  cn_nest_operand place;
  cn_i64s strides;
  return value->type->kind == CN_TYPE_MEMREF &&
         (!cn_resolve_view(arena, value, &place, &strides) || place.base == base);
}

// A view of dynamic size is a tile, which has one dimension for each loop.
static bool writes_all_filled(const cn_nest *nest, const cn_nest_operand *output) {
  cn_type filled = cn_operand(output->fill, 1)->type;
  uint64_t moving = cn_nest_moving_loops(nest, output->strides);
  if (!cn_type_is_static(filled)) return filled->shape.count == (size_t)__builtin_popcountll(moving);
  return cn_nest_points(nest, moving) == (double)cn_element_count(filled);
}

// Whether anything else reaches the output's buffer, from the fill to the end of the nest.
static bool is_shared(cn_arena *arena, const cn_nest *nest, const cn_nest_operand *output) {
  for (const cn_op *op = output->fill->next; op != nest->op; op = op->next)
    if (op->id == CN_LINALG_FILL && may_lie_in(arena, cn_operand(op, 1), output->base)) return true;
  for (size_t i = 0; i < nest->operand_count; i++)
    if (&nest->operands[i] != output && nest->operands[i].base == output->base) return true;
  cn_value_list captures = {0};
  cn_collect_captures(arena, nest->op, &captures);
  for (size_t i = 0; i < captures.count; i++)
    if (may_lie_in(arena, captures.items[i], output->base)) return true;
  return false;
}

static void drop_fills_that_must_stay(cn_arena *arena, cn_nest *nest) {
  for (size_t i = nest->input_count; i < nest->operand_count; i++) {
    cn_nest_operand *output = &nest->operands[i];
    if (output->fill &&
        (!is_regular(nest, output) || !writes_all_filled(nest, output) || is_shared(arena, nest, output)))
      output->fill = NULL;
  }
}

bool cn_nest_read(cn_arena *arena, cn_op *op, cn_nest *out_nest) {
  if (!cn_is_structured(op) || op->results.count) return false;
  cn_structured structured = cn_structured_read(arena, op);
  cn_nest nest = {.op = op,
                  .body = cn_op_body(op, 0),
                  .is_sweep = structured.is_sweep,
                  .loop_count = structured.extents.count};
  if (nest.loop_count > CN_MAX_LOOPS) return false;
  nest.loops = CN_NEW(arena, cn_nest_loop, nest.loop_count);
  nest.operands = CN_NEW(arena, cn_nest_operand, op->operands.count);
  for (size_t loop = 0; loop < nest.loop_count; loop++)
    nest.loops[loop] = (cn_nest_loop){.extent = structured.extents.items[loop],
                                      .last_extent = structured.extents.items[loop],
                                      .is_sequential = cn_loop_is_in(structured.sequential, loop),
                                      .dimension = (int64_t)loop};
  for (size_t position = 0; position < op->operands.count; position++)
    if (!read_operand(arena, &nest, &structured, position)) return false;
  cn_nest_find_indexed_loops(&nest);
  for (size_t loop = nest.loop_count; loop-- > 0;) {
    if (nest.loops[loop].last_extent <= 0) return false;
    if (nest.loops[loop].extent == 1) cn_nest_remove_loop(&nest, loop);
  }
  drop_fills_that_must_stay(arena, &nest);
  *out_nest = nest;
  return true;
}

cn_nest cn_nest_copy(cn_arena *arena, const cn_nest *nest) {
  cn_nest copy = *nest;
  copy.loops = cn_arena_copy(arena, nest->loops, nest->loop_count, sizeof *nest->loops);
  copy.operands = cn_arena_copy(arena, nest->operands, nest->operand_count, sizeof *nest->operands);
  for (size_t i = 0; i < nest->operand_count; i++)
    copy.operands[i].strides =
        cn_arena_copy(arena, nest->operands[i].strides, nest->loop_count, sizeof(int64_t));
  return copy;
}

int64_t cn_nest_find_loop(const cn_nest *nest, int64_t dimension) {
  for (size_t loop = 0; loop < nest->loop_count; loop++)
    if (nest->loops[loop].dimension == dimension) return (int64_t)loop;
  return -1;
}

bool cn_nest_has_reduction(const cn_nest *nest) {
  for (size_t loop = 0; loop < nest->loop_count; loop++)
    if (nest->loops[loop].is_sequential) return !nest->is_sweep;
  return false;
}

double cn_nest_points(const cn_nest *nest, uint64_t loops) {
  double points = 1;
  for (size_t loop = 0; loop < nest->loop_count; loop++)
    if (cn_loop_is_in(loops, loop)) points *= (double)nest->loops[loop].extent;
  return points;
}

uint64_t cn_nest_moving_loops(const cn_nest *nest, const int64_t *strides) {
  uint64_t loops = 0;
  for (size_t loop = 0; loop < nest->loop_count; loop++)
    if (strides[loop]) loops |= cn_loop_bit(loop);
  return loops;
}

cn_position cn_nest_position(cn_arena *arena, const cn_nest *nest, const cn_nest_operand *operand) {
  int64_t *extents = CN_NEW(arena, int64_t, nest->loop_count);
  for (size_t loop = 0; loop < nest->loop_count; loop++) extents[loop] = nest->loops[loop].extent;
  return (cn_position){{extents, nest->loop_count}, operand->strides, operand->offset};
}

bool cn_nest_can_merge(const cn_nest *nest, size_t outer, size_t inner) {
  const cn_nest_loop *slow = &nest->loops[outer], *fast = &nest->loops[inner];
  if (outer == inner || slow->is_indexed || fast->is_indexed || fast->is_last) return false;
  // Sequential loops keep their order.
  if (slow->is_sequential != fast->is_sequential || (slow->is_sequential && inner != outer + 1)) return false;
  for (size_t i = 0; i < nest->operand_count; i++)
    if (nest->operands[i].strides[outer] != nest->operands[i].strides[inner] * fast->extent) return false;
  return true;
}

void cn_nest_merge(cn_nest *nest, size_t outer, size_t inner) {
  const cn_nest_loop *slow = &nest->loops[outer];
  cn_nest_loop *fast = &nest->loops[inner];
  fast->last_extent *= slow->last_extent;
  fast->extent *= slow->extent;
  fast->is_last = slow->is_last;
  cn_nest_remove_loop(nest, outer);
}

static bool merge_one_pair(cn_nest *nest, uint64_t kept) {
  for (size_t inner = nest->loop_count; inner-- > 0;) {
    for (size_t outer = 0; outer < nest->loop_count; outer++) {
      uint64_t pair = cn_loop_bit((size_t)nest->loops[outer].dimension) |
                      cn_loop_bit((size_t)nest->loops[inner].dimension);
      if (pair & kept || !cn_nest_can_merge(nest, outer, inner)) continue;
      cn_nest_merge(nest, outer, inner);
      return true;
    }
  }
  return false;
}

void cn_nest_simplify(cn_nest *nest, uint64_t kept) {
  while (merge_one_pair(nest, kept)) continue;
}

void cn_nest_remove_loop(cn_nest *nest, size_t loop) {
  size_t later = --nest->loop_count - loop;
  memmove(&nest->loops[loop], &nest->loops[loop + 1], later * sizeof *nest->loops);
  for (size_t i = 0; i < nest->operand_count; i++)
    memmove(&nest->operands[i].strides[loop], &nest->operands[i].strides[loop + 1], later * sizeof(int64_t));
}
