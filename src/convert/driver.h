// Dialect conversion: rewrites ops until each is legal, and undoes any attempt that leads nowhere.
//
// An op that is not legal is first put in its normal form and folded. Failing that, its patterns are tried in
// order: the one with the shortest chain of further rewrites first, then by benefit. A pattern succeeds only
// if every op that it builds can be made legal in turn. Otherwise, or if it declines, all its edits are
// undone, so it must make them through the functions here and the converter's builder.
//
// Replacements take effect when the conversion ends. Until then a replaced op stays where it is, and patterns
// are given the new values of their operands. Where a new value has another type than its user needs, a
// builtin.unrealized_conversion_cast joins the two.
#ifndef CN_CONVERT_DRIVER_H
#define CN_CONVERT_DRIVER_H
#include "ir/builder.h"

// An undecided op is converted if it can be, and otherwise stays.
typedef enum cn_legality { CN_UNDECIDED, CN_LEGAL, CN_ILLEGAL } cn_legality;

// `name` is that of an op or of a dialect, registered or not. The first rule that fits counts.
typedef struct cn_legality_rule {
  const char *name;
  cn_legality legality;
} cn_legality_rule;

typedef struct cn_conversion_pattern cn_conversion_pattern;

// What a pattern is given. The builder stands before the op.
typedef struct cn_converter {
  cn_builder builder;
  cn_arena *arena; // Lasts as long as the conversion.
  void *state;
  const cn_conversion_pattern *pattern;
} cn_converter;

struct cn_conversion_pattern {
  cn_op_id root;
  bool (*apply)(cn_converter *converter, cn_op *op, cn_values operands);
  cn_op_id makes[2]; // Ops that it may build, for the length of its chain. Legal ones need no mention.
  int benefit;
};

typedef struct cn_conversion {
  const cn_legality_rule *rules; // Ends in one with no name, which is for all other ops.
  const cn_conversion_pattern *patterns;
  size_t pattern_count;
  void *state;
  // Optional. Gives null for a type that cannot be converted; patterns do not see ops with such operands.
  cn_type (*convert_type)(void *state, cn_type type);
  // Makes one value of the converted type from the arguments into which one of `type` was split.
  cn_value *(*pack)(void *state, cn_builder *builder, cn_type type, cn_values parts);
  // Takes the ops of a block last to first, so that splitting it at each of them takes linear time.
  bool is_backward;
  // Optional. Judges each op that the rules leave undecided.
  cn_legality (*decide)(const cn_op *op);
} cn_conversion;

// Converts everything inside `root`. Fails, with the IR as it was, if an illegal op cannot be converted.
cairn_status *cn_run_conversion(cn_arena *arena, cn_op *root, const cn_conversion *conversion);
// Removes each of these casts that is unused, or that undoes the casts before it.
void cn_reconcile_casts(cn_arena *arena, cn_op_list casts);

// ---- For patterns. Those that return bool return true, so that a pattern can end with them.

cn_type cn_converted_type(cn_converter *converter, cn_type type);
// What stands for `value` now, in its converted type. Null if it has none.
cn_value *cn_converted_value(cn_converter *converter, cn_value *value);
bool cn_convert_to(cn_converter *converter, cn_op *op, cn_values values);
bool cn_convert_to_value(cn_converter *converter, cn_op *op, cn_value *value);
void cn_convert_value(cn_converter *converter, cn_value *old_value, cn_values new_values);
// Gives the block new arguments and returns the old ones, each of which must be converted unless it is
// unused.
cn_values cn_convert_arguments(cn_converter *converter, cn_block *block, cn_types types);

// `before` may be null, for the end of the region.
cn_block *cn_convert_add_block(cn_converter *converter, cn_region *region, cn_block *before, cn_types types);
// Moves `first` and the ops after it to a new block, which follows theirs.
cn_block *cn_convert_split_block(cn_converter *converter, cn_op *first, cn_types types);
void cn_convert_move_blocks(cn_converter *converter, cn_region *source, cn_region *destination,
                            cn_block *before);
// Moves all ops of `block` but its terminator to the builder's place, with `arguments` for the block's own.
// Returns the terminator's operands.
cn_values cn_convert_inline_block(cn_converter *converter, cn_builder *builder, cn_block *block,
                                  cn_values arguments);
#endif
