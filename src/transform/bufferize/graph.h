// The tensors under one op, their uses, and which uses are in place.
//
// Ops are numbered in the order of the text. A read needs its buffer intact over an interval of those
// numbers: from the definition of what it reads to itself, or to the end of a loop that repeats it. Only
// writes in that interval are looked at, which keeps the time near linear.
#ifndef CN_BUFFERIZE_GRAPH_H
#define CN_BUFFERIZE_GRAPH_H
#include "ir/dominance.h"
#include "support/intervals.h"
#include "transform/bufferize/behaviour.h"

typedef struct cn_site cn_site;
typedef struct cn_tensor cn_tensor;

typedef struct cn_block_scope {
  cn_block *block;
  cn_site *owner;
  uint32_t start, end;
  bool repeats;                 // In a loop, or perhaps in a cycle of blocks.
  const cn_site *parallel_loop; // The closest one around it, or null.
} cn_block_scope;

typedef struct cn_access {
  cn_interval as_read, as_write;
  cn_site *site;
  cn_tensor *tensor;
  uint32_t position;
  cn_tensor_use use;
  bool needs_contents; // It reads, or gives a view that is read.
  bool is_in_place;
  bool skips_copy; // Out of place, it needs new memory but not the old elements.
} cn_access;
typedef CN_LIST(cn_access *) cn_access_list;

// An op that has tensors or regions.
struct cn_site {
  cn_op *op;
  const cn_behaviour *behaviour;
  cn_block_scope *scope; // Null for the root.
  uint32_t start, end;
  cn_access *accesses; // One for each operand that is a tensor.
  uint32_t access_count;
  bool has_tensors; // Among its operands, its results, its blocks' arguments or its signature.
  bool is_marked;   // Free for the step that is running.
};
typedef CN_LIST(cn_site *) cn_site_list;

// Tensors that may share memory.
typedef struct cn_alias_set {
  cn_intervals reads, writes; // Only the writes that are in place.
  bool is_read, is_read_only;
  bool has_race; // A write in a parallel loop to what is defined outside it.
} cn_alias_set;

typedef CN_LIST(cn_tensor *) cn_tensor_list;
struct cn_tensor {
  cn_value *value;
  cn_site *site; // Null for a block argument.
  cn_block_scope *scope;
  cn_access_list sources; // The operands of which it is an alias.
  cn_tensor *outer;       // For an argument of a loop, what it starts as.
  cn_tensor_list origins; // Where its elements were last written, or left unspecified.
  cn_attr memory_space;
  bool is_read;
  bool may_be_strided; // Known once all is decided.
  cn_tensor *alias,
      *equal;            // Towards the leader of its alias set, and of the tensors that are the same memref.
  cn_tensor *next_alias; // Around the ring of its alias set.
  cn_alias_set set;      // Of a leader.
  uint32_t visit;        // Private to searches.
};

typedef struct cn_tensor_graph {
  cn_bufferizer *state;
  cn_arena *arena;
  cn_tensor_list tensors; // By cn_value's number.
  cn_site_list sites;     // Each after those inside it, so the root is last.
  cn_dominance dominance; // Of the regions that have several blocks.
  uint32_t clock, visit;
} cn_tensor_graph;

static inline cn_tensor *cn_tensor_of(const cn_tensor_graph *graph, const cn_value *value) {
  return graph->tensors.items[value->number];
}
static inline bool cn_site_contains(const cn_site *outer, const cn_site *inner) {
  return outer->start <= inner->start && inner->start <= outer->end;
}
static inline bool cn_scope_contains(const cn_block_scope *scope, uint32_t time) {
  return scope->start <= time && time <= scope->end;
}
static inline uint32_t cn_tensor_birth(const cn_tensor *tensor) {
  return tensor->site ? tensor->site->start : tensor->scope->start;
}

// graph.c. `root` must use no tensor from outside.
cn_tensor_graph cn_tensor_graph_build(cn_bufferizer *state, cn_op *root);
bool cn_is_unspecified(const cn_tensor *tensor);

// order.c
cn_site_list cn_decision_order(const cn_tensor_graph *graph);

// conflicts.c
// Whether `write`, in place, could change what `read` sees, were their tensors in one buffer.
bool cn_accesses_conflict(cn_tensor_graph *graph, const cn_access *read, const cn_access *write);

// Whether each element of `alias` lies where that element of the operand does.
bool cn_keeps_places(const cn_access *source, const cn_tensor *alias);

// decide.c
cairn_status *cn_decide_in_place(cn_tensor_graph *graph, bool copies_before_writes);
cn_tensor *cn_alias_leader(cn_tensor *tensor);
bool cn_are_same_memref(cn_tensor *a, cn_tensor *b);

// carried.c
typedef enum cn_carried_layout { CN_KEEPS_MEMREF, CN_STAYS_ROW_MAJOR, CN_ANY_LAYOUT } cn_carried_layout;
// Finds the tensors that are the same memref, and checks or copies what loops yield.
cairn_status *cn_settle_loops(cn_tensor_graph *graph);

// copies.c
cairn_status *cn_insert_copies(cn_tensor_graph *graph);
void cn_annotate_decisions(const cn_tensor_graph *graph);
#endif
