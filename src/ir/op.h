// The graph of ops, values, blocks and regions.
//
// Read the fields freely, but change links only through these functions, which keep the use lists right.
// A value's type may be assigned directly. Erased IR stays readable until its context goes.
#ifndef CN_OP_H
#define CN_OP_H
#include "ir/op_def.h"

typedef struct cn_block cn_block;
typedef struct cn_region cn_region;

typedef struct cn_use {
  cn_op *user;
  struct cn_use *next, **link;
} cn_use;

struct cn_value {
  cn_type type;
  cn_use *uses;
  cn_op *op;        // Null for a block argument.
  cn_block *block;  // Null for a result.
  uint32_t index;   // Among the results or the arguments.
  uint32_t number;  // Free for the pass that is running, which must set it before reading it.
  cn_attr location; // Of an argument that was read from a file; otherwise null.
};

typedef struct cn_values {
  cn_value *const *items;
  size_t count;
} cn_values;
#define CN_VALUES(...)                                                                                       \
  ((cn_values){(cn_value *const[]){__VA_ARGS__}, CN_COUNT(((cn_value *const[]){__VA_ARGS__}))})
#define CN_NO_VALUES ((cn_values){NULL, 0})
typedef CN_LIST(cn_value *) cn_value_list;
typedef CN_LIST(cn_op *) cn_op_list;

struct cn_op {
  cn_op_id id;
  uint32_t order; // Private to cn_op_is_before.
  const cn_op_def *def;
  cn_block *block; // Null while detached, and once erased.
  cn_op *previous, *next;
  cn_attr location;
  cn_values operands, results;
  cn_use *uses;          // One for each operand.
  uint32_t *group_sizes; // One for each operand field, if more than one field is optional or variadic.
  cn_attr *attrs;        // One for each of def->attrs; null where absent.
  cn_attr discardable;   // A dictionary of all other attributes, or null.
  cn_region *regions;
  cn_block **successors;
  uint32_t region_count, successor_count;
};

struct cn_block {
  cn_region *region;
  cn_block *previous, *next;
  cn_op *first, *last;
  cn_values arguments;
  uint32_t argument_capacity;
  bool is_ordered; // Private to cn_op_is_before.
};

struct cn_region {
  cn_op *op;
  cn_block *first, *last;
};

// The loop body may erase or move the current op, block or use, but not the next.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CN_EACH_LINKED(type, item, start, link)                                                              \
  for (type *item = (start), *item##_after; item && (item##_after = item->link, true); item = item##_after)
// NOLINTEND(bugprone-macro-parentheses)
#define CN_EACH_OP(op, block) CN_EACH_LINKED(cn_op, op, (block)->first, next)
#define CN_EACH_OP_REVERSED(op, block) CN_EACH_LINKED(cn_op, op, (block)->last, previous)
#define CN_EACH_BLOCK(block, region) CN_EACH_LINKED(cn_block, block, (region)->first, next)
#define CN_EACH_USE(use, value) CN_EACH_LINKED(cn_use, use, (value)->uses, next)

// Everything that makes an op. Spans are copied, and members that do not apply stay zero.
typedef struct cn_op_state {
  const cn_op_def *def;
  cn_attr location;
  cn_values operands;
  const uint32_t *group_sizes;
  cn_types result_types;
  const cn_attr *attrs;
  cn_attr discardable;
  size_t region_count;
  cn_block *const *successors;
  size_t successor_count;
} cn_op_state;

// The new op is detached. An operand may be null until cn_op_set_operand fills it.
cn_op *cn_op_create(const cn_op_state *state);
// The state from which cn_op_create would make a copy of `op` with empty regions.
cn_op_state cn_op_state_of(cn_arena *arena, const cn_op *op);
// Moves `op`, attached or not, into `block` ahead of `before`, or to the end if that is null.
void cn_op_insert(cn_op *op, cn_block *block, cn_op *before);
void cn_op_detach(cn_op *op);
// Detaches `op` and drops every use made by it or inside it. Its results must have no use that outlives it.
void cn_op_erase(cn_op *op);
void cn_op_set_operand(cn_op *op, size_t position, cn_value *value);
// Replaces all operands. The caller keeps group_sizes right.
void cn_op_set_operands(cn_op *op, cn_values operands);
void cn_replace_uses(cn_value *old_value, cn_value *new_value);

// Hears of each op that is about to give way to other values, so that a script's handles can follow it.
typedef struct cn_op_tracker {
  void (*replaced)(struct cn_op_tracker *self, cn_op *op, cn_values values);
} cn_op_tracker;
void cn_track_replacement(cn_op *op, cn_values values);
// Tells the context's tracker, redirects the uses of the results, and erases the op.
void cn_op_replace(cn_op *op, cn_values values);

static inline cn_context *cn_op_context(const cn_op *op) { return op->location->context; }
static inline cn_value *cn_operand(const cn_op *op, size_t position) { return op->operands.items[position]; }
static inline cn_value *cn_result(const cn_op *op, size_t position) { return op->results.items[position]; }
static inline cn_value *cn_argument(const cn_block *block, size_t position) {
  return block->arguments.items[position];
}
// The first block of a region; null if it has none.
static inline cn_block *cn_op_body(const cn_op *op, size_t region) { return op->regions[region].first; }
static inline cn_op *cn_op_parent(const cn_op *op) {
  return op->block && op->block->region ? op->block->region->op : NULL;
}
static inline bool cn_op_has_trait(const cn_op *op, uint32_t traits) { return op->def->traits & traits; }
static inline size_t cn_use_position(const cn_use *use) { return (size_t)(use - use->user->uses); }
static inline bool cn_has_one_use(const cn_value *value) { return value->uses && !value->uses->next; }
static inline cn_block *cn_value_block(const cn_value *value) {
  return value->op ? value->op->block : value->block;
}
static inline cn_attr cn_argument_location(const cn_value *argument) {
  return argument->location ? argument->location : argument->block->region->op->location;
}
// The op that defines `value`, if it has this id.
static inline cn_op *cn_defined_by(const cn_value *value, cn_op_id id) {
  return value->op && value->op->id == id ? value->op : NULL;
}
// The attribute of the constant op, of any dialect, that defines `value`, or null.
static inline cn_attr cn_constant_attr(const cn_value *value) {
  return value->op && cn_op_has_trait(value->op, CN_CONSTANT) ? value->op->attrs[0] : NULL;
}
// True if `value` is a scalar integer constant.
bool cn_constant_integer(const cn_value *value, int64_t *out_integer);

static inline cn_values cn_values_slice(cn_values values, size_t first, size_t count) {
  return (cn_values){count ? values.items + first : NULL, count};
}
cn_values cn_values_join(cn_arena *arena, cn_values front, cn_values back);
cn_types cn_types_of(cn_arena *arena, cn_values values);
static inline bool cn_values_include(cn_values values, cn_type_kind kind) {
  for (size_t i = 0; i < values.count; i++)
    if (values.items[i]->type->kind == kind) return true;
  return false;
}
static inline void cn_retype_values(cn_values values, cn_type_change *change) {
  for (size_t i = 0; i < values.count; i++) values.items[i]->type = change(values.items[i]->type);
}

// The values of field `field` of the definition.
cn_values cn_operand_group(const cn_op *op, size_t field);
cn_values cn_result_group(const cn_op *op, size_t field);
// Whether ops of this kind carry group_sizes.
bool cn_op_def_has_groups(const cn_op_def *def);

// By name, inherent or discardable. Null is absent.
cn_attr cn_op_attr(const cn_op *op, const char *name);
void cn_op_set_attr(cn_op *op, const char *name, cn_attr value);

// For two ops of one block. Constant time, amortized.
bool cn_op_is_before(const cn_op *a, const cn_op *b);
// `op` itself or the op around it that lies in `block`, or null.
cn_op *cn_op_ancestor_in(const cn_op *op, const cn_block *block);
// Whether `value` is defined inside a region of `op`, at any depth.
bool cn_value_is_inside(const cn_value *value, const cn_op *op);
// Whether `op` is `outer` or lies inside it.
bool cn_op_is_within(const cn_op *op, const cn_op *outer);
bool cn_op_is_unused(const cn_op *op);
// Whether `op` itself, leaving aside the ops in its regions, may read or write memory or have another effect.
bool cn_op_touches_memory(const cn_op *op);
// Whether `op` and all inside it may be erased once its results are unused.
bool cn_op_is_removable(const cn_op *op);
// Erase, at any depth, the removable ops whose results are unused.
void cn_erase_dead_ops(cn_block *block);
void cn_erase_dead_ops_inside(cn_op *parent);
// Appends the ops inside `root`, at any depth, each after the ops inside it.
void cn_collect_ops(cn_arena *arena, const cn_op *root, cn_op_list *ops);

// Appends a new block to `region`.
cn_block *cn_block_create(cn_region *region, cn_types argument_types);
cn_value *cn_block_add_argument(cn_block *block, cn_type type);
// The argument must be unused.
void cn_block_erase_argument(cn_block *block, size_t position);
// Moves `block`, attached or not, into `region` ahead of `before`, or to the end if that is null.
void cn_block_insert(cn_block *block, cn_region *region, cn_block *before);
void cn_block_erase(cn_block *block);
// Moves all blocks of `source` to the end of `destination`.
void cn_region_take(cn_region *destination, cn_region *source);

// Invalid input: "'dialect.op' op ..." at the op's location.
cairn_status *cn_op_error(const cn_op *op, const char *format, ...) CN_PRINTF(2, 3);
// The same for valid input that Cairn cannot compile.
cairn_status *cn_op_unsupported(const cn_op *op, const char *format, ...) CN_PRINTF(2, 3);
#endif
