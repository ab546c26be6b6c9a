// One-shot bufferization: turns tensors into memrefs, in three steps.
//
// 1. Decide (graph.h). Each operand that is a tensor starts out of place. In turn, each is put in place,
// which
//    makes it share a buffer with the results that come from it, unless some read would then see a write that
//    it should not, or a buffer that is not writable would be written.
// 2. Copy. Each operand that is left out of place gets a bufferization.alloc_tensor.
// 3. Rewrite (rewriter.h). Every op now works in place, and becomes its form on memrefs.
//
// Nothing is freed.
#ifndef CN_BUFFERIZE_H
#define CN_BUFFERIZE_H
#include "ir/op.h"

typedef enum cn_layout_rule { CN_INFERRED_LAYOUT, CN_IDENTITY_LAYOUT, CN_DYNAMIC_LAYOUT } cn_layout_rule;
// In which order operands are decided. Those that come first are the likeliest to stay in place.
typedef enum cn_heuristic { CN_BOTTOM_UP, CN_TOP_DOWN, CN_FROM_TERMINATORS, CN_FUZZER } cn_heuristic;

// All zeros are MLIR's defaults, but for the alignment.
typedef struct cn_bufferize_options {
  bool crosses_functions;    // Converts signatures, calls and returns too.
  bool loops_may_reallocate; // A loop may yield another buffer than it was given.
  bool allows_unknown_ops;
  bool copies_before_writes; // Decides nothing.
  bool ignores_parallelism;
  bool only_annotates;
  bool encoding_is_memory_space;
  cn_layout_rule function_layout, unknown_layout;
  cn_heuristic heuristic;
  uint32_t seed;
  int64_t alignment;               // Of allocations and globals, or zero.
  cairn_text dialects;             // Separated by commas. If there are any, ops of others count as unknown.
  cairn_text unanalyzed_functions; // Separated by commas. These copy before writes.

  // Gives each buffer one owner at a time. What a loop is given, and what is yielded or returned, is then
  // handed over: nothing else uses that buffer again. No op reads the buffer that it writes through another
  // operand.
  bool keeps_single_owners;
  // Optional. By default an argument is writable unless `bufferization.writable` says otherwise.
  bool (*is_argument_writable)(const cn_op *function, size_t position);
  // Optional. Gets, as key and value, each allocation, and each result and block argument that became a
  // memref.
  cn_map *out_made;
} cn_bufferize_options;

// `root` is a module if the options cross functions. Tables go in `arena`.
cairn_status *cn_bufferize(cn_arena *arena, cn_op *root, const cn_bufferize_options *options);

static inline bool cn_is_tensor(const cn_value *value) { return value->type->kind == CN_TYPE_TENSOR; }
#endif
