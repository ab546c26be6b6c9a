// Maps and sets together with their operands: which values may be operands, and the canonical form.
// Whatever these functions allocate lasts until the pass ends, or until its caller rewinds `arena`.
#ifndef CN_AFFINE_COMPOSE_H
#define CN_AFFINE_COMPOSE_H
#include "dialect/affine/ops.h"
#include "ir/affine.h"

// A map or a set, and a value for each of its dimensions and then for each of its symbols.
typedef struct cn_applied_map {
  cn_attr map;
  cn_values operands;
} cn_applied_map;

static inline size_t cn_affine_input_count(cn_attr map) {
  return cn_affine_map_dimension_count(map) + cn_affine_map_symbol_count(map);
}
// Of affine.apply, affine.min or affine.max.
static inline cn_applied_map cn_applied_map_of(const cn_op *op) {
  return (cn_applied_map){op->attrs[0], op->operands};
}
// The operand for which a dimension or a symbol stands.
static inline cn_value *cn_applied_operand(cn_applied_map applied, cn_attr leaf) {
  size_t first = leaf->kind == CN_AFFINE_SYMBOL ? cn_affine_map_dimension_count(applied.map) : 0;
  return applied.operands.items[first + (size_t)leaf->integer];
}
static inline cn_values cn_applied_dimensions(cn_applied_map applied) {
  return cn_values_slice(applied.operands, 0, cn_affine_map_dimension_count(applied.map));
}
static inline cn_values cn_applied_symbols(cn_applied_map applied) {
  return cn_values_slice(applied.operands, cn_affine_map_dimension_count(applied.map),
                         cn_affine_map_symbol_count(applied.map));
}
bool cn_applied_map_equal(cn_applied_map a, cn_applied_map b);

// An index that is fixed while its function's loops run: defined outside them, or computed from such values.
bool cn_is_affine_symbol(const cn_value *value);
// A symbol, the counter of an affine loop, or an affine function of those.
bool cn_is_affine_dimension(const cn_value *value);

// The affine.for or affine.parallel of which `value` is a counter, or null.
cn_op *cn_affine_loop_of(const cn_value *value);

// Makes symbols of the operands that can be, drops unused and repeated ones, and inlines constants.
cn_applied_map cn_affine_canonical(cn_arena *arena, cn_applied_map applied);
// Also inlines each affine.apply that defines an operand, and simplifies the expressions.
cn_applied_map cn_affine_compose(cn_arena *arena, cn_applied_map applied);
// The results of both maps, over the dimensions of both and then the symbols of both.
cn_applied_map cn_affine_concatenate(cn_arena *arena, cn_applied_map front, cn_applied_map back);
// The expressions of `map`, with a replacement, or null, for each dimension and then for each symbol.
cn_attrs cn_affine_replace_inputs(cn_arena *arena, cn_attr map, const cn_attr *replacements);
bool cn_affine_has_applied_operand(cn_applied_map applied);
cn_applied_map cn_applied_with_results(cn_applied_map applied, cn_attrs results);
cn_applied_map cn_affine_drop_repeats(cn_arena *arena, cn_applied_map applied);
// Only result `position`, over all the operands.
cn_applied_map cn_affine_result(cn_applied_map applied, size_t position);
#endif
