#include "dialect/affine/build.h"

cn_value *cn_build_applied(cn_builder *builder, cn_op_id id, cn_applied_map applied) {
  if (id == CN_AFFINE_MIN) return cn_affine_min_build(builder, applied.operands, applied.map);
  if (id == CN_AFFINE_MAX) return cn_affine_max_build(builder, applied.operands, applied.map);
  return cn_affine_apply_build(builder, applied.operands, applied.map);
}

static cn_applied_map bind(cn_arena *arena, cn_attr map, const cn_mixed_index *operands) {
  size_t count = cn_affine_input_count(map), dimensions = 0, symbols = 0;
  cn_attr *replacements = CN_NEW(arena, cn_attr, count + 1);
  cn_value_list values = {0};
  for (size_t i = 0; i < count; i++) {
    if (!operands[i].value) {
      replacements[i] = cn_affine_constant(map->context, operands[i].constant);
      continue;
    }
    CN_PUSH(arena, &values, operands[i].value);
    replacements[i] = i < cn_affine_map_dimension_count(map) ? cn_affine_dimension(map->context, dimensions++)
                                                             : cn_affine_symbol(map->context, symbols++);
  }
  return (cn_applied_map){
      cn_affine_with_results(map, dimensions, symbols, cn_affine_replace_inputs(arena, map, replacements)),
      CN_SPAN(cn_values, values)};
}

cn_attr cn_affine_fold_results(cn_arena *arena, cn_applied_map applied) {
  cn_attr map = applied.map, *replacements = CN_NEW(arena, cn_attr, applied.operands.count + 1);
  int64_t constant;
  for (size_t i = 0; i < applied.operands.count; i++)
    if (cn_constant_integer(applied.operands.items[i], &constant))
      replacements[i] = cn_affine_constant(map->context, constant);
  cn_attr *results = (cn_attr *)cn_affine_replace_inputs(arena, map, replacements).items;
  for (size_t i = 0; i < map->children.count; i++)
    if (results[i]->kind != CN_AFFINE_CONSTANT) results[i] = map->children.items[i];
  return cn_applied_with_results(applied, (cn_attrs){results, map->children.count}).map;
}

bool cn_affine_fold(cn_arena *arena, cn_op_id id, cn_applied_map applied, cn_mixed_index *out_index) {
  cn_attr first = applied.map->children.items[0];
  bool is_operand =
      first->kind == CN_AFFINE_SYMBOL || (first->kind == CN_AFFINE_DIMENSION && id == CN_AFFINE_APPLY);
  if (applied.map->children.count == 1 && is_operand) {
    *out_index = (cn_mixed_index){.value = cn_applied_operand(applied, first)};
    return true;
  }
  cn_arena_mark mark = cn_arena_here(arena);
  cn_attrs results = cn_affine_fold_results(arena, applied)->children;
  cn_arena_rewind(arena, mark);
  int64_t best = results.items[0]->integer;
  for (size_t i = 0; i < results.count; i++) {
    if (results.items[i]->kind != CN_AFFINE_CONSTANT) return false;
    best = (id == CN_AFFINE_MIN ? cn_min : cn_max)(best, results.items[i]->integer);
  }
  *out_index = (cn_mixed_index){.constant = best};
  return true;
}

// Each result of a minimum or a maximum is composed alone, which decides the order of the operands.
static cn_applied_map compose(cn_arena *arena, cn_op_id id, cn_attr map, const cn_mixed_index *operands) {
  cn_applied_map bound = bind(arena, map, operands);
  if (id == CN_AFFINE_APPLY) return cn_affine_compose(arena, bound);
  cn_applied_map all = {cn_affine_map(map->context, 0, 0, CN_NO_ATTRS)};
  for (size_t i = 0; i < map->children.count; i++) {
    cn_applied_map result = cn_affine_result(bound, i);
    if (cn_affine_has_applied_operand(bound)) result = cn_affine_compose(arena, result);
    all = cn_affine_concatenate(arena, all, cn_affine_canonical(arena, result));
  }
  return cn_affine_canonical(arena, all);
}

static cn_mixed_index build_folded(cn_builder *builder, cn_op_id id, cn_attr map,
                                   const cn_mixed_index *operands) {
  cn_arena *arena = &builder->context->scratch;
  cn_applied_map composed = compose(arena, id, map, operands);
  cn_mixed_index index;
  if (cn_affine_fold(arena, id, composed, &index)) return index;
  return (cn_mixed_index){.value = cn_build_applied(builder, id, composed)};
}

cn_mixed_index cn_build_affine_apply(cn_builder *builder, cn_attr map, const cn_mixed_index *operands) {
  return build_folded(builder, CN_AFFINE_APPLY, map, operands);
}

cn_mixed_index cn_build_affine_min(cn_builder *builder, cn_attr map, const cn_mixed_index *operands) {
  return build_folded(builder, CN_AFFINE_MIN, map, operands);
}

cn_mixed_index cn_build_affine_max(cn_builder *builder, cn_attr map, const cn_mixed_index *operands) {
  return build_folded(builder, CN_AFFINE_MAX, map, operands);
}
