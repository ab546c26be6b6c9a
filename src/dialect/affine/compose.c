#include "dialect/affine/compose.h"
#include "dialect/memref/ops.h"
#include "dialect/tensor/ops.h"
#include "ir/affine_sum.h"

// Producers that are examined for one value. A longer computation is not taken for a symbol.
enum { SEARCH_BUDGET = 512 };

bool cn_applied_map_equal(cn_applied_map a, cn_applied_map b) {
  if (a.map != b.map) return false;
  for (size_t i = 0; i < a.operands.count; i++)
    if (a.operands.items[i] != b.operands.items[i]) return false;
  return true;
}

static const cn_op *owner_of(const cn_value *value) {
  const cn_block *block = cn_value_block(value);
  return block && block->region ? block->region->op : NULL;
}

static bool is_top_level(const cn_value *value) {
  const cn_op *owner = owner_of(value);
  return owner && cn_op_has_trait(owner, CN_ISOLATED);
}

static bool is_symbol(const cn_value *value, int *budget);

static bool are_symbols(cn_values values, int *budget) {
  for (size_t i = 0; i < values.count; i++)
    if (!is_symbol(values.items[i], budget)) return false;
  return true;
}

static bool has_fixed_sizes(const cn_value *shaped, int *budget) {
  if (is_top_level(shaped)) return true;
  const cn_op *op = shaped->op;
  if (!op || --*budget < 0) return false;
  if (op->id == CN_MEMREF_CAST) return has_fixed_sizes(cn_operand(op, 0), budget);
  if (op->id == CN_MEMREF_ALLOC) return are_symbols(cn_memref_alloc_dynamic_sizes(op), budget);
  return op->id == CN_MEMREF_VIEW && are_symbols(cn_memref_view_sizes(op), budget);
}

static bool is_symbol(const cn_value *value, int *budget) {
  if (value->type->kind != CN_TYPE_INDEX) return false;
  if (is_top_level(value)) return true;
  const cn_op *op = value->op;
  if (!op || --*budget < 0) return false;
  if (op->id == CN_MEMREF_DIM || op->id == CN_TENSOR_DIM) return has_fixed_sizes(cn_operand(op, 0), budget);
  return cn_op_has_trait(op, CN_PURE) && are_symbols(op->operands, budget);
}

bool cn_is_affine_symbol(const cn_value *value) { return is_symbol(value, &(int){SEARCH_BUDGET}); }

cn_op *cn_affine_loop_of(const cn_value *value) {
  cn_op *owner = value->op || !value->block->region ? NULL : value->block->region->op;
  return owner && (owner->id == CN_AFFINE_PARALLEL || (owner->id == CN_AFFINE_FOR && !value->index)) ? owner
                                                                                                     : NULL;
}

static bool is_dimension(const cn_value *value, int *budget) {
  if (value->type->kind != CN_TYPE_INDEX || --*budget < 0) return false;
  const cn_op *op = value->op;
  if (cn_affine_loop_of(value)) return true;
  bool is_affine = op && (op->id == CN_AFFINE_APPLY || op->id == CN_AFFINE_DELINEARIZE_INDEX ||
                          op->id == CN_AFFINE_LINEARIZE_INDEX);
  if (!is_affine || is_top_level(value)) return cn_is_affine_symbol(value);
  for (size_t i = 0; i < op->operands.count; i++)
    if (!is_dimension(cn_operand(op, i), budget)) return false;
  return true;
}

bool cn_is_affine_dimension(const cn_value *value) { return is_dimension(value, &(int){SEARCH_BUDGET}); }

// ---- Renumbering

// The operands of a map in the making.
typedef struct operand_lists {
  cn_arena *arena;
  cn_context *context;
  cn_value_list dimensions, symbols;
} operand_lists;

static cn_attr add_operand(operand_lists *lists, cn_value *value, bool is_dimension_operand) {
  cn_value_list *list = is_dimension_operand ? &lists->dimensions : &lists->symbols;
  CN_PUSH(lists->arena, list, value);
  return cn_affine_leaf(lists->context, is_dimension_operand ? CN_AFFINE_DIMENSION : CN_AFFINE_SYMBOL,
                        (int64_t)list->count - 1);
}

static cn_attr find_or_add_operand(operand_lists *lists, cn_value *value, bool is_dimension_operand) {
  const cn_value_list *list = is_dimension_operand ? &lists->dimensions : &lists->symbols;
  for (size_t i = 0; i < list->count; i++)
    if (list->items[i] == value)
      return is_dimension_operand ? cn_affine_dimension(lists->context, i)
                                  : cn_affine_symbol(lists->context, i);
  return add_operand(lists, value, is_dimension_operand);
}

cn_attrs cn_affine_replace_inputs(cn_arena *arena, cn_attr map, const cn_attr *replacements) {
  size_t dimension_count = cn_affine_map_dimension_count(map);
  cn_attrs dimensions = {replacements, dimension_count};
  cn_attrs symbols = {replacements + dimension_count, cn_affine_map_symbol_count(map)};
  cn_attr *results = CN_NEW(arena, cn_attr, map->children.count);
  for (size_t i = 0; i < map->children.count; i++)
    results[i] = cn_affine_substitute(map->children.items[i], dimensions, symbols);
  return (cn_attrs){results, map->children.count};
}

static cn_applied_map finish(const operand_lists *lists, cn_attr old, cn_attrs results) {
  return (cn_applied_map){cn_affine_with_results(old, lists->dimensions.count, lists->symbols.count, results),
                          cn_values_join(lists->arena, CN_SPAN(cn_values, lists->dimensions),
                                         CN_SPAN(cn_values, lists->symbols))};
}

static cn_attr *new_replacements(cn_arena *arena, cn_applied_map applied) {
  return CN_NEW(arena, cn_attr, applied.operands.count + 1);
}

// The expressions of `applied` over operands that are appended to the lists.
static cn_attrs append(operand_lists *lists, cn_applied_map applied) {
  cn_attr *replacements = new_replacements(lists->arena, applied);
  for (size_t i = 0; i < applied.operands.count; i++)
    replacements[i] =
        add_operand(lists, applied.operands.items[i], i < cn_affine_map_dimension_count(applied.map));
  return cn_affine_replace_inputs(lists->arena, applied.map, replacements);
}

// Operands that change sides go after those that stay.
static cn_applied_map sort_operands(cn_arena *arena, cn_applied_map applied) {
  operand_lists lists = {arena, applied.map->context};
  cn_attr *replacements = new_replacements(arena, applied);
  size_t dimension_count = cn_affine_map_dimension_count(applied.map), staying = 0;
  for (size_t i = 0; i < applied.operands.count; i++) {
    cn_value *value = applied.operands.items[i];
    bool moves = i < dimension_count ? cn_is_affine_symbol(value)
                                     : !cn_is_affine_symbol(value) && cn_is_affine_dimension(value);
    if (moves) continue;
    replacements[i] = add_operand(&lists, value, i < dimension_count);
    staying++;
  }
  if (staying == applied.operands.count) return applied;
  for (size_t i = 0; i < applied.operands.count; i++)
    if (!replacements[i])
      replacements[i] = add_operand(&lists, applied.operands.items[i], i >= dimension_count);
  return finish(&lists, applied.map, cn_affine_replace_inputs(arena, applied.map, replacements));
}

cn_applied_map cn_affine_canonical(cn_arena *arena, cn_applied_map applied) {
  if (!applied.operands.count) return applied;
  applied = sort_operands(arena, applied);
  cn_context *context = applied.map->context;
  operand_lists lists = {arena, context};
  cn_attr *replacements = new_replacements(arena, applied);
  size_t dimension_count = cn_affine_map_dimension_count(applied.map);
  for (size_t i = 0; i < applied.operands.count; i++) {
    cn_value *value = applied.operands.items[i];
    cn_attr leaf = i < dimension_count ? cn_affine_dimension(context, i)
                                       : cn_affine_symbol(context, i - dimension_count);
    int64_t constant;
    if (!cn_affine_uses(applied.map, leaf)) continue;
    replacements[i] = cn_constant_integer(value, &constant)
                          ? cn_affine_constant(context, constant)
                          : find_or_add_operand(&lists, value, i < dimension_count);
  }
  return finish(&lists, applied.map, cn_affine_replace_inputs(arena, applied.map, replacements));
}

// ---- Composition

// Expressions are walked as trees, so one that is used twice at each level must not grow without end.
enum { MAX_EXPRESSION_SIZE = 256 };

static bool fits(cn_attr expression, int *budget) {
  if (--*budget < 0) return false;
  return !expression->children.count ||
         (fits(expression->children.items[0], budget) && fits(expression->children.items[1], budget));
}

static bool is_small(cn_attr map) {
  for (size_t i = 0; i < map->children.count; i++)
    if (!fits(map->children.items[i], &(int){MAX_EXPRESSION_SIZE})) return false;
  return true;
}

static cn_applied_map inline_operand(cn_arena *arena, cn_applied_map applied, size_t position) {
  operand_lists lists = {arena, applied.map->context};
  cn_attr *replacements = new_replacements(arena, applied);
  size_t dimension_count = cn_affine_map_dimension_count(applied.map);
  for (size_t i = 0; i < applied.operands.count; i++)
    if (i != position) replacements[i] = add_operand(&lists, applied.operands.items[i], i < dimension_count);
  cn_applied_map inner = cn_affine_canonical(arena, cn_applied_map_of(applied.operands.items[position]->op));
  replacements[position] = append(&lists, inner).items[0];
  return finish(&lists, applied.map, cn_affine_replace_inputs(arena, applied.map, replacements));
}

// A product of two dimensions, or a quotient by one, cannot be written.
static bool is_well_formed(cn_attr expression) {
  if (!expression->children.count) return true;
  const cn_attr *operands = expression->children.items;
  if (expression->kind != CN_AFFINE_ADD && cn_affine_has_dimension(operands[1])) return false;
  return is_well_formed(operands[0]) && is_well_formed(operands[1]);
}

static bool is_usable(cn_attr map) {
  if (!is_small(map)) return false;
  for (size_t i = 0; i < map->children.count; i++)
    if (!is_well_formed(map->children.items[i])) return false;
  return true;
}

cn_applied_map cn_affine_compose(cn_arena *arena, cn_applied_map applied) {
  for (size_t i = 0, steps = 0; i < applied.operands.count && steps < MAX_EXPRESSION_SIZE; i++) {
    if (!cn_defined_by(applied.operands.items[i], CN_AFFINE_APPLY)) continue;
    steps++;
    cn_applied_map composed = inline_operand(arena, applied, i);
    if (!is_usable(composed.map)) continue;
    applied = composed;
    i = SIZE_MAX;
  }
  applied = cn_affine_canonical(arena, applied);
  applied.map = cn_affine_simplify(arena, applied.map);
  return applied;
}

cn_applied_map cn_affine_concatenate(cn_arena *arena, cn_applied_map front, cn_applied_map back) {
  operand_lists lists = {arena, front.map->context};
  cn_attrs first = append(&lists, front), second = append(&lists, back);
  cn_attr *results = CN_NEW(arena, cn_attr, first.count + second.count);
  for (size_t i = 0; i < first.count; i++) results[i] = first.items[i];
  for (size_t i = 0; i < second.count; i++) results[first.count + i] = second.items[i];
  return finish(&lists, front.map, (cn_attrs){results, first.count + second.count});
}

cn_applied_map cn_affine_result(cn_applied_map applied, size_t position) {
  return cn_applied_with_results(applied, CN_ATTRS(applied.map->children.items[position]));
}

cn_applied_map cn_applied_with_results(cn_applied_map applied, cn_attrs results) {
  applied.map = cn_affine_with_results(applied.map, cn_affine_map_dimension_count(applied.map),
                                       cn_affine_map_symbol_count(applied.map), results);
  return applied;
}

cn_applied_map cn_affine_drop_repeats(cn_arena *arena, cn_applied_map applied) {
  CN_LIST(cn_attr) kept = {0};
  cn_map seen = {0};
  for (size_t i = 0; i < applied.map->children.count; i++) {
    cn_attr result = applied.map->children.items[i];
    if (!cn_map_get(&seen, result)) CN_PUSH(arena, &kept, result);
    cn_map_put(arena, &seen, result, result);
  }
  return cn_applied_with_results(applied, CN_SPAN(cn_attrs, kept));
}

bool cn_affine_has_applied_operand(cn_applied_map applied) {
  for (size_t i = 0; i < applied.operands.count; i++)
    if (cn_defined_by(applied.operands.items[i], CN_AFFINE_APPLY)) return true;
  return false;
}
