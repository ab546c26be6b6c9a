// Structural hashing and comparison of ops.
#include "analysis/equivalence.h"
#include "ir/builder.h"

static bool is_own_name(const cn_op *root, const cn_op *op, size_t attr) {
  return op == root && cn_op_has_trait(op, CN_SYMBOL) && !strcmp(op->def->attrs.items[attr].name, "sym_name");
}

static bool may_swap_operands(const cn_op *op) {
  return cn_op_has_trait(op, CN_COMMUTATIVE) && op->operands.count == 2;
}

// A value from outside `root` is known by its address; one from inside, only by what kind of thing it is.
static uint64_t hash_value(const cn_op *root, const cn_op *user, const cn_value *value) {
  if (user == root || !cn_value_is_inside(value, root)) return cn_hash_pointer(0, value);
  return cn_hash_mix(value->op ? value->op->id : 0, value->index);
}

static uint64_t hash_types(uint64_t hash, cn_values values) {
  for (size_t i = 0; i < values.count; i++) hash = cn_hash_pointer(hash, values.items[i]->type);
  return hash;
}

static uint64_t hash_op(uint64_t hash, const cn_op *root, const cn_op *op) {
  hash = hash_types(cn_hash_pointer(cn_hash_pointer(hash, op->def), op->discardable), op->results);
  for (size_t i = 0; i < op->def->attrs.count; i++) {
    if (!is_own_name(root, op, i)) hash = cn_hash_pointer(hash, op->attrs[i]);
  }
  if (may_swap_operands(op)) {
    hash =
        cn_hash_mix(hash, hash_value(root, op, cn_operand(op, 0)) + hash_value(root, op, cn_operand(op, 1)));
  } else {
    for (size_t i = 0; i < op->operands.count; i++)
      hash = cn_hash_mix(hash, hash_value(root, op, cn_operand(op, i)));
  }
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) {
      hash = hash_types(hash, block->arguments);
      CN_EACH_OP(inner, block) hash = hash_op(hash, root, inner);
    }
  }
  return hash;
}

uint64_t cn_op_hash(const cn_op *op) { return hash_op(0, op, op); }

typedef struct comparison {
  const cn_op *root;
  cn_mapping partners; // From values and blocks on the root's side to those on the other.
} comparison;

static bool same_types(cn_values a, cn_values b) {
  if (a.count != b.count) return false;
  for (size_t i = 0; i < a.count; i++) {
    if (a.items[i]->type != b.items[i]->type) return false;
  }
  return true;
}

static bool same_operands(const comparison *compared, const cn_op *a, const cn_op *b) {
  if (a->operands.count != b->operands.count) return false;
  if (may_swap_operands(a) && cn_mapped(&compared->partners, cn_operand(a, 0)) == cn_operand(b, 1))
    return cn_mapped(&compared->partners, cn_operand(a, 1)) == cn_operand(b, 0);
  for (size_t i = 0; i < a->operands.count; i++) {
    if (cn_mapped(&compared->partners, cn_operand(a, i)) != cn_operand(b, i)) return false;
  }
  return !a->group_sizes ||
         !memcmp(a->group_sizes, b->group_sizes, a->def->operands.count * sizeof(uint32_t));
}

static bool same_op(comparison *compared, const cn_op *a, const cn_op *b);

static bool same_contents(comparison *compared, const cn_block *a, const cn_block *b) {
  const cn_op *left = a->first, *right = b->first;
  for (; left && right; left = left->next, right = right->next) {
    if (!same_op(compared, left, right)) return false;
    cn_map_values(&compared->partners, left->results, right->results);
  }
  return !left && !right;
}

static bool same_region(comparison *compared, const cn_region *a, const cn_region *b) {
  cn_mapping *partners = &compared->partners;
  const cn_block *left = a->first, *right = b->first;
  for (; left && right; left = left->next, right = right->next) {
    if (!same_types(left->arguments, right->arguments)) return false;
    cn_map_values(partners, left->arguments, right->arguments);
    cn_map_put(partners->arena, &partners->map, left, right);
  }
  if (left || right) return false;
  for (left = a->first, right = b->first; left && right; left = left->next, right = right->next) {
    if (!same_contents(compared, left, right)) return false;
  }
  return true;
}

static bool same_op(comparison *compared, const cn_op *a, const cn_op *b) {
  if (a->def != b->def || a->discardable != b->discardable || a->region_count != b->region_count ||
      a->successor_count != b->successor_count || !same_types(a->results, b->results) ||
      !same_operands(compared, a, b))
    return false;
  for (size_t i = 0; i < a->def->attrs.count; i++) {
    if (a->attrs[i] != b->attrs[i] && !is_own_name(compared->root, a, i)) return false;
  }
  for (size_t i = 0; i < a->successor_count; i++) {
    const cn_block *partner = cn_map_get(&compared->partners.map, a->successors[i]);
    if ((partner ? partner : a->successors[i]) != b->successors[i]) return false;
  }
  for (size_t i = 0; i < a->region_count; i++) {
    if (!same_region(compared, &a->regions[i], &b->regions[i])) return false;
  }
  return true;
}

bool cn_ops_equivalent(cn_arena *arena, const cn_op *a, const cn_op *b) {
  cn_arena_mark mark = cn_arena_here(arena);
  comparison compared = {.root = a, .partners = {.arena = arena}};
  bool is_same = same_op(&compared, a, b);
  cn_arena_rewind(arena, mark);
  return is_same;
}

static bool computed_alike(comparison *compared, cn_value *a, cn_value *b, int depth) {
  enum { LONGEST_CHAIN = 100 };
  if (cn_mapped(&compared->partners, a) == b) return true;
  const cn_op *left = a->op, *right = b->op;
  if (!left || !right || a->index != b->index || left->operands.count != right->operands.count ||
      depth == LONGEST_CHAIN || !cn_op_has_trait(left, CN_PURE))
    return false;
  for (size_t i = 0; i < left->operands.count; i++)
    if (!computed_alike(compared, cn_operand(left, i), cn_operand(right, i), depth + 1)) return false;
  if (!same_op(compared, left, right)) return false;
  cn_map_values(&compared->partners, left->results, right->results);
  return true;
}

bool cn_computed_alike(cn_mapping *partners, cn_value *a, cn_value *b) {
  comparison compared = {.partners = *partners};
  bool is_alike = computed_alike(&compared, a, b, 0);
  *partners = compared.partners;
  return is_alike;
}

typedef struct capture_search {
  cn_arena *arena;
  const cn_op *root;
  cn_map found;
  cn_value_list *captures;
} capture_search;

static void search_regions(capture_search *search, const cn_op *parent);

static void search_op(capture_search *search, const cn_op *op) {
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_value *value = cn_operand(op, i);
    if (cn_value_block(value) == op->block || cn_value_is_inside(value, search->root)) continue;
    if (cn_map_get(&search->found, value)) continue;
    cn_map_put(search->arena, &search->found, value, value);
    CN_PUSH(search->arena, search->captures, value);
  }
  search_regions(search, op);
}

static void search_regions(capture_search *search, const cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++) {
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) search_op(search, op);
    }
  }
}

void cn_collect_captures(cn_arena *arena, const cn_op *op, cn_value_list *captures) {
  capture_search search = {.arena = arena, .root = op, .captures = captures};
  search_regions(&search, op);
}
