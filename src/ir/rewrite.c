// The worklist driver behind rewrite.h. Ops are visited in program order, and whatever an edit touches is
// visited next, so most programs settle in one sweep.
#include "ir/rewrite.h"
#include <assert.h>

struct cn_rewriter {
  cn_listener listener; // First, so that the listener's address is the rewriter's.
  const cn_rewrite_options *options;
  cn_op *root;
  cn_arena *arena;
  cn_builder builder;
  cn_op_list stack;
  cn_op_list deferred; // Becomes the stack once that is empty.
  cn_map waiting;      // The ops that are on either list.
  cn_set constants;    // Those that have been lifted.
  size_t edits;
  // Chains of patterns for each op id, as positions plus one.
  uint32_t *first_pattern, *next_pattern;
  size_t id_count;
};

static void push_onto(cn_rewriter *rewriter, cn_op_list *list, cn_op *op) {
  if (cn_map_get(&rewriter->waiting, op)) return;
  cn_map_put(rewriter->arena, &rewriter->waiting, op, op);
  CN_PUSH(rewriter->arena, list, op);
}

static void push(cn_rewriter *rewriter, cn_op *op) { push_onto(rewriter, &rewriter->stack, op); }

// A loop whose results die one after another would be rebuilt for each of them, so such an op waits its turn.
static void push_or_defer(cn_rewriter *rewriter, cn_op *op) {
  push_onto(rewriter, op->results.count > 1 ? &rewriter->deferred : &rewriter->stack, op);
}

// Pushes in reverse, so that the ops come off in program order.
static void push_contents(cn_rewriter *rewriter, const cn_op *parent) {
  for (size_t i = parent->region_count; i--;) {
    for (cn_block *block = parent->regions[i].last; block; block = block->previous) {
      CN_EACH_OP_REVERSED(op, block) {
        push_contents(rewriter, op);
        push(rewriter, op);
      }
    }
  }
}

void cn_revisit(cn_rewriter *rewriter, cn_op *op) {
  rewriter->edits++;
  push(rewriter, op);
}

static void revisit_inserted(cn_listener *listener, cn_op *op) {
  cn_rewriter *rewriter = (cn_rewriter *)listener;
  push_contents(rewriter, op);
  cn_revisit(rewriter, op);
}

// A producer that loses a use may be dead now, and its last user may match a pattern that wants a single use.
static void revisit_after_lost_use(cn_rewriter *rewriter, const cn_value *value) {
  if (!value) return;
  if (value->op) push_or_defer(rewriter, value->op);
  if (value->uses && value->uses->next && !value->uses->next->next) {
    CN_EACH_USE(use, value) push_or_defer(rewriter, use->user);
  }
}

void cn_revisit_operands(cn_rewriter *rewriter, const cn_op *op) {
  for (size_t i = 0; i < op->operands.count; i++) revisit_after_lost_use(rewriter, cn_operand(op, i));
}

static void revisit_producers(cn_rewriter *rewriter, const cn_op *op) {
  cn_revisit_operands(rewriter, op);
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) {
      CN_EACH_OP(inner, block) revisit_producers(rewriter, inner);
    }
  }
}

cn_arena *cn_scratch(cn_rewriter *rewriter) { return rewriter->arena; }

cn_builder *cn_build_before(cn_rewriter *rewriter, cn_op *op) {
  rewriter->builder = cn_builder_before(op);
  rewriter->builder.listener = &rewriter->listener;
  return &rewriter->builder;
}

void cn_erase_op(cn_rewriter *rewriter, cn_op *op) {
  rewriter->edits++;
  revisit_producers(rewriter, op);
  cn_op_erase(op);
}

void cn_replace_value(cn_rewriter *rewriter, cn_value *old_value, cn_value *new_value) {
  if (old_value == new_value) return;
  CN_EACH_USE(use, old_value) cn_revisit(rewriter, use->user);
  if (old_value->op) cn_revisit(rewriter, old_value->op);
  cn_replace_uses(old_value, new_value);
}

void cn_replace_op_with(cn_rewriter *rewriter, cn_op *op, cn_values values) {
  assert(values.count == op->results.count);
  cn_track_replacement(op, values);
  for (size_t i = 0; i < values.count; i++) cn_replace_value(rewriter, cn_result(op, i), values.items[i]);
  cn_erase_op(rewriter, op);
}

void cn_replace_op(cn_rewriter *rewriter, cn_op *op, cn_value *value) {
  cn_replace_op_with(rewriter, op, CN_VALUES(value));
}

void cn_update_operand(cn_rewriter *rewriter, cn_op *op, size_t position, cn_value *value) {
  revisit_after_lost_use(rewriter, cn_operand(op, position));
  cn_op_set_operand(op, position, value);
  cn_revisit(rewriter, op);
}

// False for ops that were erased, alone or with an op around them.
static bool is_under_root(const cn_rewriter *rewriter, const cn_op *op) {
  do op = cn_op_parent(op);
  while (op && op != rewriter->root);
  return op != NULL;
}

// The entry of the nearest region that values may not, or might not, enter from outside.
static cn_block *home_of_constant(const cn_rewriter *rewriter, const cn_op *op) {
  for (;;) {
    const cn_op *parent = cn_op_parent(op);
    if (parent == rewriter->root || parent->id == CN_UNREGISTERED_OP || cn_op_has_trait(parent, CN_ISOLATED))
      return op->block->region->first;
    op = parent;
  }
}

typedef struct constant_key {
  const cn_op *op;
  const cn_block *home;
} constant_key;

static uint64_t hash_constant(constant_key key) {
  return cn_hash_pointer(cn_hash_pointer(key.op->id, key.home), key.op->attrs[0]);
}

static bool is_same_constant(const void *item, const void *probe) {
  const cn_op *known = item;
  const constant_key *key = probe;
  return known->block == key->home && known->id == key->op->id && known->attrs[0] == key->op->attrs[0] &&
         cn_result(known, 0)->type == cn_result(key->op, 0)->type;
}

static cn_op *find_constant(const cn_rewriter *rewriter, constant_key key) {
  return cn_set_find(&rewriter->constants, hash_constant(key), is_same_constant, &key);
}

static bool is_lifted(const cn_rewriter *rewriter, const cn_op *op) {
  return cn_op_has_trait(op, CN_CONSTANT) && find_constant(rewriter, (constant_key){op, op->block}) == op;
}

static void merge_and_lift_constant(cn_rewriter *rewriter, cn_op *op) {
  cn_block *home = home_of_constant(rewriter, op);
  constant_key key = {op, home};
  cn_op *known = find_constant(rewriter, key);
  if (known == op) return;
  if (known) {
    cn_replace_op(rewriter, op, cn_result(known, 0));
    return;
  }
  if (op->block != home || (op->previous && !is_lifted(rewriter, op->previous))) {
    cn_op_insert(op, home, home->first);
    rewriter->edits++;
  }
  cn_set_add(rewriter->arena, &rewriter->constants, hash_constant(key), op);
}

static bool try_fold(cn_rewriter *rewriter, cn_op *op) {
  if (!op->def->fold || op->results.count != 1) return false;
  cn_value *value = op->def->fold(cn_build_before(rewriter, op), op);
  if (!value || value == cn_result(op, 0)) return false;
  cn_replace_op(rewriter, op, value);
  return true;
}

static bool try_pattern(cn_rewriter *rewriter, cn_canonicalize_hook *apply, cn_op *op) {
  cn_arena_mark mark = cn_arena_here(rewriter->arena);
  size_t edits = rewriter->edits;
  if (apply(rewriter, op)) {
    if (op->block) push(rewriter, op);
    rewriter->edits++;
    return true;
  }
  // The driver's tables share the arena, and grow only with an edit.
  if (rewriter->edits == edits) cn_arena_rewind(rewriter->arena, mark);
  return false;
}

static void visit(cn_rewriter *rewriter, cn_op *op) {
  const cn_rewrite_options *options = rewriter->options;
  if (!cn_op_has_trait(op, CN_TERMINATOR) && cn_op_is_unused(op) && cn_op_is_removable(op)) {
    cn_erase_op(rewriter, op);
    return;
  }
  if (options->fold && cn_op_has_trait(op, CN_CONSTANT)) {
    merge_and_lift_constant(rewriter, op);
    if (!op->block) return;
  } else if (options->fold && try_fold(rewriter, op)) {
    return;
  }
  if (options->canonicalize && op->def->canonicalize && try_pattern(rewriter, op->def->canonicalize, op))
    return;
  if (op->id >= rewriter->id_count) return;
  for (uint32_t link = rewriter->first_pattern[op->id]; link; link = rewriter->next_pattern[link - 1]) {
    if (try_pattern(rewriter, options->patterns[link - 1].apply, op)) return;
  }
}

static void index_patterns(cn_rewriter *rewriter) {
  const cn_rewrite_options *options = rewriter->options;
  for (size_t i = 0; i < options->pattern_count; i++) {
    if (options->patterns[i].root >= rewriter->id_count) rewriter->id_count = options->patterns[i].root + 1;
  }
  rewriter->first_pattern = CN_NEW(rewriter->arena, uint32_t, rewriter->id_count);
  rewriter->next_pattern = CN_NEW(rewriter->arena, uint32_t, options->pattern_count);
  for (size_t i = options->pattern_count; i--;) {
    uint32_t *first = &rewriter->first_pattern[options->patterns[i].root];
    rewriter->next_pattern[i] = *first;
    *first = (uint32_t)i + 1;
  }
}

bool cn_rewrite(cn_op *root, const cn_rewrite_options *options) {
  cn_arena *arena = &cn_op_context(root)->scratch;
  cn_arena_mark mark = cn_arena_here(arena);
  cn_rewriter rewriter = {.listener = {revisit_inserted}, .options = options, .root = root, .arena = arena};
  index_patterns(&rewriter);
  push_contents(&rewriter, root);
  while (rewriter.stack.count || rewriter.deferred.count) {
    if (!rewriter.stack.count) {
      rewriter.stack = rewriter.deferred;
      rewriter.deferred = (cn_op_list){0};
    }
    cn_op *op = rewriter.stack.items[--rewriter.stack.count];
    cn_map_put(arena, &rewriter.waiting, op, NULL);
    if (is_under_root(&rewriter, op)) visit(&rewriter, op);
  }
  cn_arena_rewind(arena, mark);
  return rewriter.edits != 0;
}
