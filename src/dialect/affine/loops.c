#include "dialect/affine/loops.h"
#include "dialect/arith/ops.h"
#include "dialect/memref/ops.h"
#include "ir/affine_sum.h"

cn_applied_map cn_affine_bounds(const cn_op *loop, bool is_upper) {
  if (loop->id == CN_AFFINE_FOR)
    return (cn_applied_map){loop->attrs[is_upper], cn_operand_group(loop, is_upper)};
  cn_attr lower = cn_affine_parallel_lower_bounds_map(loop);
  cn_attr map = is_upper ? cn_affine_parallel_upper_bounds_map(loop) : lower;
  size_t first = is_upper ? cn_affine_input_count(lower) : 0;
  return (cn_applied_map){map, cn_values_slice(loop->operands, first, cn_affine_input_count(map))};
}

cn_applied_map cn_affine_bounds_of_counter(const cn_op *loop, cn_applied_map all, size_t counter,
                                           bool is_upper) {
  if (loop->id == CN_AFFINE_FOR) return all;
  cn_attr groups =
      is_upper ? cn_affine_parallel_upper_bounds_groups(loop) : cn_affine_parallel_lower_bounds_groups(loop);
  const cn_attr *first = all.map->children.items;
  for (size_t i = 0; i < counter; i++) first += cn_dense_integer(groups, (int64_t)i);
  return cn_applied_with_results(all, (cn_attrs){first, (size_t)cn_dense_integer(groups, (int64_t)counter)});
}

int64_t cn_affine_step(const cn_op *loop, size_t counter) {
  return loop->id == CN_AFFINE_FOR ? cn_affine_for_step(loop)
                                   : cn_affine_parallel_steps(loop)->children.items[counter]->integer;
}

void cn_affine_set_bounds(cn_op *loop, cn_applied_map lower, cn_applied_map upper) {
  cn_arena *arena = cn_op_context(loop)->arena;
  cn_values operands = cn_values_join(arena, lower.operands, upper.operands);
  if (loop->id == CN_AFFINE_FOR) {
    operands = cn_values_join(arena, operands, cn_affine_for_inits(loop));
    loop->group_sizes[0] = (uint32_t)lower.operands.count;
    loop->group_sizes[1] = (uint32_t)upper.operands.count;
    cn_affine_for_set_lower_bound_map(loop, lower.map);
    cn_affine_for_set_upper_bound_map(loop, upper.map);
  } else {
    cn_affine_parallel_set_lower_bounds_map(loop, lower.map);
    cn_affine_parallel_set_upper_bounds_map(loop, upper.map);
  }
  cn_op_set_operands(loop, operands);
}

cn_applied_map cn_affine_constant_bound(cn_context *context, int64_t value) {
  return (cn_applied_map){cn_affine_map(context, 0, 0, CN_ATTRS(cn_affine_constant(context, value)))};
}

bool cn_affine_is_constant(cn_attr map, int64_t *out_value) {
  if (map->children.count != 1 || map->children.items[0]->kind != CN_AFFINE_CONSTANT) return false;
  *out_value = map->children.items[0]->integer;
  return true;
}

bool cn_affine_trip_count(cn_arena *arena, const cn_op *loop, int64_t *out_count) {
  cn_applied_map lower = cn_affine_bounds(loop, false);
  if (lower.map->children.count != 1) return false;
  cn_applied_map both =
      cn_affine_compose(arena, cn_affine_concatenate(arena, lower, cn_affine_bounds(loop, true)));
  cn_attrs bounds = both.map->children;
  *out_count = INT64_MAX;
  for (size_t i = 1; i < bounds.count; i++) {
    cn_attrs difference = CN_ATTRS(cn_affine_subtract(bounds.items[i], bounds.items[0]));
    int64_t span;
    if (!cn_affine_is_constant(cn_affine_simplify(arena, cn_applied_with_results(both, difference).map),
                               &span))
      return false;
    *out_count = cn_min(*out_count, cn_divide_up(cn_max(span, 0), cn_affine_for_step(loop)));
  }
  return true;
}

cn_op *cn_build_affine_for(cn_builder *builder, cn_applied_map lower, cn_applied_map upper, int64_t step) {
  cn_op *loop = cn_affine_for_build(builder, CN_NO_TYPES, lower.operands, upper.operands, CN_NO_VALUES,
                                    lower.map, upper.map, step);
  cn_builder body = cn_builder_at_end(
      builder, cn_block_create(cn_affine_for_region(loop), CN_TYPES(builder->context->index)));
  cn_affine_yield_build(&body, CN_NO_VALUES);
  return loop;
}

const cn_affine_reduction *cn_affine_reduction_of(int64_t kind) {
  // The gap is `assign`, which only atomic updates use.
  static const cn_affine_reduction reductions[CN_AFFINE_REDUCTION_COUNT] = {
      {"addf", CN_ARITH_ADDF},         {"addi", CN_ARITH_ADDI},
      {"andi", CN_ARITH_ANDI},         {0},
      {"maximumf", CN_ARITH_MAXIMUMF}, {"maxnumf", CN_ARITH_MAXNUMF},
      {"maxs", CN_ARITH_MAXSI},        {"maxu", CN_ARITH_MAXUI},
      {"minimumf", CN_ARITH_MINIMUMF}, {"minnumf", CN_ARITH_MINNUMF},
      {"mins", CN_ARITH_MINSI},        {"minu", CN_ARITH_MINUI},
      {"mulf", CN_ARITH_MULF},         {"muli", CN_ARITH_MULI},
      {"ori", CN_ARITH_ORI},           {"xori", CN_ARITH_XORI}};
  return (uint64_t)kind < CN_COUNT(reductions) && reductions[kind].name ? &reductions[kind] : NULL;
}

void cn_affine_set_access(cn_op *access, cn_value *memref, cn_applied_map subscripts) {
  cn_values place = CN_VALUES(cn_operand(access, 0), memref);
  if (!cn_is_affine_store(access)) place = cn_values_slice(place, 1, 1);
  cn_op_set_operands(access, cn_values_join(cn_op_context(access)->arena, place, subscripts.operands));
  access->attrs[0] = subscripts.map;
}

cn_value *cn_affine_uncast_memref(const cn_op *access) {
  cn_value *memref = cn_affine_memref(access);
  while (cn_defined_by(memref, CN_MEMREF_CAST) && !cn_operand(memref->op, 0)->type->unranked)
    memref = cn_operand(memref->op, 0);
  return memref;
}
