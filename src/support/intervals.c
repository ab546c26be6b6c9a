// A treap ordered by the low ends, in which each node knows the highest end below it.
#include "support/intervals.h"
#include "support/map.h"

static cn_interval *refresh(cn_interval *node) {
  node->highest = node->high;
  if (node->left && node->left->highest > node->highest) node->highest = node->left->highest;
  if (node->right && node->right->highest > node->highest) node->highest = node->right->highest;
  return node;
}

// Priorities break ties, so that equal intervals do not form a list.
static bool goes_before(const cn_interval *a, const cn_interval *b) {
  return a->low != b->low ? a->low < b->low : (uint16_t)a->priority < (uint16_t)b->priority;
}

static cn_interval *insert(cn_interval *tree, cn_interval *node) {
  if (!tree) return refresh(node);
  bool is_left = goes_before(node, tree);
  cn_interval **link = is_left ? &tree->left : &tree->right, *child = *link = insert(*link, node);
  if (child->priority <= tree->priority) return refresh(tree);
  cn_interval **inner = is_left ? &child->right : &child->left;
  *link = *inner;
  *inner = refresh(tree);
  return refresh(child);
}

void cn_intervals_add(cn_intervals *set, cn_interval *interval) {
  interval->left = interval->right = NULL;
  interval->priority = (uint32_t)cn_hash_mix(cn_hash_mix(1, interval->low), set->count++);
  set->root = insert(set->root, interval);
}

static void add_all(cn_intervals *set, cn_interval *tree) {
  if (!tree) return;
  add_all(set, tree->left);
  add_all(set, tree->right);
  cn_intervals_add(set, tree);
}

void cn_intervals_take(cn_intervals *set, cn_intervals *source) {
  cn_interval *smaller = source->root;
  if (source->count > set->count) {
    smaller = set->root;
    *set = *source;
  }
  *source = (cn_intervals){0};
  add_all(set, smaller);
}

typedef struct query {
  const cn_interval *larger;
  bool is_larger_first;
  cn_overlap_test *test;
  void *data;
} query;

static bool search(const query *self, const cn_interval *tree, const cn_interval *probe) {
  if (!tree || tree->highest < probe->low) return false;
  if (search(self, tree->left, probe)) return true;
  if (tree->low > probe->high) return false;
  if (tree->high >= probe->low &&
      (self->is_larger_first ? self->test(self->data, tree, probe) : self->test(self->data, probe, tree)))
    return true;
  return search(self, tree->right, probe);
}

static bool search_each(const query *self, const cn_interval *probes) {
  return probes && (search(self, self->larger, probes) || search_each(self, probes->left) ||
                    search_each(self, probes->right));
}

bool cn_any_overlap(cn_intervals first, cn_intervals second, cn_overlap_test *test, void *data) {
  bool is_larger_first = first.count > second.count;
  query self = {is_larger_first ? first.root : second.root, is_larger_first, test, data};
  return search_each(&self, is_larger_first ? second.root : first.root);
}
