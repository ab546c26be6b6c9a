// The loops that compute a group: one for each size of chunk, from the largest down to one position.
#include "dialect/arith/build.h"
#include "dialect/scf/build.h"
#include "dialect/stablehlo/build.h"
#include "transform/dynamic/dynamic.h"

enum {
  // The largest tensor of a chunk has about this many elements: enough for threads, and few enough for
  // caches.
  CHUNK_ELEMENTS = 1 << 18,
  ASSUMED_SIZE = 128, // Of the other dynamic dimensions.
  MOST_SIZES = 4,
  SMALLEST_STEP = 3, // Between sizes, in bits.
};

typedef struct chunk {
  cn_chunker *chunker;
  cn_builder builder;
  cn_value *first;
  int64_t count;
} chunk;

static double elements_for_position(const cn_value *value, const cn_axis *axes, const cn_member *member,
                                    bool *has_others) {
  if (cn_axis_of(value, axes, member->factor) < 0) return 0;
  double count = (double)member->multiple;
  for (size_t i = 0; i < value->type->shape.count; i++) {
    int64_t size = value->type->shape.items[i];
    *has_others |= axes[i].factor != member->factor && size == CN_DYNAMIC;
    count *= (double)(axes[i].factor == member->factor ? axes[i].scale
                      : size == CN_DYNAMIC             ? ASSUMED_SIZE
                                                       : size);
  }
  return count;
}

// Powers of two, evenly spread. Each is compiled apart, and again for each size of the loops around it.
static cn_i64s choose_sizes(cn_arena *arena, cn_group group, int64_t copies) {
  static const int64_t most_bits[MOST_SIZES] = {0, 4, 6,
                                                15}; // Fewer sizes must leave fewer single positions.
  double most = 1;
  bool has_others = false;
  for (size_t i = 0; i < group.count; i++) {
    const cn_member *member = group.items[i];
    for (size_t j = 0; j <= member->op->operands.count; j++) {
      double count =
          j ? elements_for_position(cn_operand(member->op, j - 1), member->rule.operands[j - 1], member,
                                    &has_others)
            : elements_for_position(cn_result(member->op, 0), member->rule.results[0], member, &has_others);
      if (count > most) most = count;
    }
  }
  int64_t top = 63 - __builtin_clzll((uint64_t)(CHUNK_ELEMENTS / most) | 1);
  int64_t allowed =
      cn_max(MOST_SIZES - has_others - (copies > 1) - (copies > MOST_SIZES), copies > 16 ? 1 : 2);
  int64_t steps = cn_min(allowed - 1, (top + 1) / SMALLEST_STEP);
  top = cn_min(top, most_bits[steps]);
  int64_t *sizes = CN_NEW(arena, int64_t, (size_t)steps + 1);
  for (int64_t i = 0; i <= steps; i++) sizes[i] = i < steps ? (int64_t)1 << (top * (steps - i) / steps) : 1;
  return (cn_i64s){sizes, (size_t)steps + 1};
}

static cn_value *scaled(chunk *self, int64_t factor) {
  return cn_build_mixed(&self->builder,
                        cn_combine_sizes(&self->builder, CN_ARITH_MULI, (cn_mixed_index){self->first},
                                         cn_mixed_constant(factor)));
}

// The part of `whole` for `multiple` positions of an axis for each of the chunk's.
static cn_slice slice_for(chunk *self, cn_value *whole, int64_t dimension, cn_axis axis, int64_t multiple,
                          cn_type *out_type) {
  cn_arena *arena = self->chunker->arena;
  cn_mixed_indices sizes;
  *out_type = cn_part_type_of(self->chunker, whole, dimension,
                              self->count * multiple * axis.scale + axis.halo, &sizes);
  cn_mixed_index *offsets = CN_NEW(arena, cn_mixed_index, sizes.count),
                 *open = cn_arena_copy(arena, sizes.items, sizes.count, sizeof *open);
  offsets[dimension].value = scaled(self, multiple * axis.scale);
  for (size_t i = 0; i < sizes.count; i++)
    if ((*out_type)->shape.items[i] == CN_DYNAMIC) open[i].value = cn_build_mixed(&self->builder, open[i]);
  return (cn_slice){{offsets, sizes.count}, {open, sizes.count}, cn_mixed_repeat(arena, 1, sizes.count)};
}

static cn_value *part_of_operand(chunk *self, const cn_member *member, size_t position) {
  cn_value *whole = cn_operand(member->op, position);
  if (member->sources[position]) return member->sources[position]->parts.items[whole->index];
  int64_t dimension = cn_axis_of(whole, member->rule.operands[position], member->factor);
  if (dimension < 0) return whole;
  cn_type type;
  cn_slice slice =
      slice_for(self, whole, dimension, member->rule.operands[position][dimension], member->multiple, &type);
  // Members that read the same part share it.
  CN_EACH_USE(use, whole) {
    const cn_op *user = use->user;
    if (user->block != self->builder.block) break;
    if (user->id == CN_TENSOR_EXTRACT_SLICE && cn_result(user, 0)->type == type &&
        cn_slices_equal(cn_slice_of(self->chunker->arena, user), slice))
      return cn_result(user, 0);
  }
  cn_value *part = cn_result(
      cn_build_slice_op(&self->builder, &cn_tensor_extract_slice_op_def, type, CN_VALUES(whole), slice), 0);
  cn_set_sizes(self->chunker, part, slice.sizes.items);
  return part;
}

static int64_t result_axis(const cn_member *root, size_t result) {
  return cn_axis_of(cn_result(root->op, result), root->rule.results[result], root->factor);
}

// Returns the results so far, given those before this chunk.
static cn_values build_chunk(chunk *self, cn_group group, cn_values earlier) {
  cn_arena *arena = self->chunker->arena;
  const cn_member *root = group.items[0];
  bool is_sum = result_axis(root, 0) < 0;
  for (size_t i = group.count; i--;) {
    cn_member *member = group.items[i];
    self->builder.location = member->op->location;
    cn_value **operands = CN_NEW(arena, cn_value *, member->op->operands.count);
    for (size_t j = 0; j < member->op->operands.count; j++) operands[j] = part_of_operand(self, member, j);
    if (!i && is_sum)
      memcpy(operands + root->rule.first_carried, earlier.items,
             root->rule.carried_count * sizeof(cn_value *));
    member->parts = cn_build_piece(self->chunker, &self->builder, member,
                                   (cn_values){operands, member->op->operands.count},
                                   scaled(self, member->multiple), self->count * member->multiple);
  }
  if (is_sum)
    return root->rule.carried_count
               ? root->parts
               : cn_build_joint_sum(self->chunker, &self->builder, root->op, earlier, root->parts);
  cn_value **results = CN_NEW(arena, cn_value *, earlier.count);
  for (size_t i = 0; i < earlier.count; i++) {
    cn_type type;
    cn_slice slice =
        slice_for(self, cn_result(root->op, i), result_axis(root, i), (cn_axis){.scale = 1}, 1, &type);
    results[i] = cn_build_insert_slice(&self->builder, root->parts.items[i], earlier.items[i], slice);
  }
  return (cn_values){results, earlier.count};
}

static cn_values first_results(cn_chunker *chunker, cn_builder *builder, const cn_member *root) {
  const cn_op *op = root->op;
  if (result_axis(root, 0) < 0)
    return root->rule.carried_count
               ? cn_values_slice(op->operands, root->rule.first_carried, root->rule.carried_count)
               : cn_build_empty_sum(chunker, builder, op);
  cn_value **empties = CN_NEW(chunker->arena, cn_value *, op->results.count);
  for (size_t i = 0; i < op->results.count; i++) {
    cn_type type = cn_result(op, i)->type;
    cn_mixed_indices sizes = cn_open_sizes(chunker->arena, type, cn_sizes_of(chunker, cn_result(op, i)));
    empties[i] = cn_tensor_empty_build(builder, type, cn_build_mixed_values(builder, sizes));
  }
  return (cn_values){empties, op->results.count};
}

static void build_loops(cn_chunker *chunker, cn_group group, int64_t copies) {
  const cn_member *root = group.items[0];
  cn_builder builder = cn_builder_before(root->op);
  cn_mixed_index extent = cn_factor_extent(chunker, root->op, &root->rule, root->factor),
                 start = cn_mixed_constant(0);
  cn_values results = first_results(chunker, &builder, root);
  cn_i64s sizes = choose_sizes(chunker->arena, group, copies);
  for (size_t i = 0; i < sizes.count; i++) {
    cn_mixed_index end =
        cn_combine_sizes(&builder, CN_ARITH_ANDI, extent, cn_mixed_constant(-sizes.items[i]));
    cn_values bounds = cn_build_mixed_values(
        &builder, (cn_mixed_indices){(cn_mixed_index[]){start, end, cn_mixed_constant(sizes.items[i])}, 3});
    if (cn_mixed_equal(start, end)) continue;
    cn_for loop = cn_for_begin(&builder, bounds.items[0], bounds.items[1], bounds.items[2], results);
    for (size_t j = 0; j < results.count; j++) {
      cn_set_sizes(chunker, loop.carried.items[j], cn_sizes_of(chunker, cn_result(root->op, j)).items);
      cn_set_sizes(chunker, cn_result(loop.op, j), cn_sizes_of(chunker, cn_result(root->op, j)).items);
    }
    chunk each = {chunker, loop.body, loop.counter, sizes.items[i]};
    cn_scf_yield_build(&each.builder, build_chunk(&each, group, loop.carried));
    cn_chunk_block(chunker, loop.body.block, copies * (int64_t)sizes.count);
    results = loop.op->results;
    start = end;
  }
  for (size_t i = 0; i < results.count; i++) {
    cn_value *result = cn_result(root->op, i);
    cn_replace_uses(result, cn_hlo_convert(&builder, results.items[i], result->type->element));
  }
}

// The sizes of a root's results must be known ahead of it.
static bool knows_results(const cn_chunker *chunker, const cn_op *op) {
  for (size_t i = 0; i < op->results.count; i++) {
    const cn_mixed_index *sizes = cn_map_get(&chunker->sizes, cn_result(op, i));
    if (!sizes && cn_is_dynamic(cn_result(op, i)->type)) return false;
    for (size_t j = 0; sizes && j < cn_result(op, i)->type->shape.count; j++) {
      const cn_op *source = sizes[j].value ? sizes[j].value->op : NULL;
      if (source && source->id == CN_TENSOR_DIM && cn_operand(source, 0)->op == op) return false;
    }
  }
  return true;
}

void cn_chunk_block(cn_chunker *chunker, cn_block *block, int64_t copies) {
  for (cn_op *op = block->last, *previous; op; op = previous) {
    previous = op->previous;
    bool is_dead = cn_op_is_unused(op) && cn_op_is_removable(op) && op->results.count &&
                   cn_result(op, 0)->type->kind == CN_TYPE_TENSOR;
    cn_group group = is_dead || !knows_results(chunker, op) ? (cn_group){0} : cn_find_group(chunker, op);
    if (group.count) build_loops(chunker, group, copies);
    if (is_dead || group.count) {
      cn_op_erase(op);
      continue;
    }
    for (size_t i = 0; i < op->region_count; i++)
      CN_EACH_BLOCK(inner, &op->regions[i]) cn_chunk_block(chunker, inner, copies);
  }
}
