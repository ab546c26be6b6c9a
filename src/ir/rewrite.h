// Local rewriting: applies patterns to a region until none of them matches.
//
// Patterns are indexed by root op, and an op is revisited when its operands change. A pattern
// either returns false with the IR untouched, or edits it through the rewriter and returns true.
// Each edit must move toward a simpler form, because two patterns that undo each other never
// settle. The driver erases unused pure ops. A rewriter belongs to one thread.
#ifndef CN_REWRITE_H
#define CN_REWRITE_H
#include "ir/builder.h"

typedef struct cn_pattern {
  const char *name;
  cn_op_id root;
  cn_canonicalize_hook *apply;
} cn_pattern;

typedef struct cn_rewrite_options {
  const cn_pattern *patterns;
  size_t pattern_count;
  bool fold;         // Also apply each op's fold hook, and merge and lift constants.
  bool canonicalize; // Also apply each op's canonicalize hook.
} cn_rewrite_options;

// Rewrites everything inside `root`. Returns whether anything changed.
bool cn_rewrite(cn_op *root, const cn_rewrite_options *options);

// Memory that lasts until the pattern returns.
cn_arena *cn_scratch(cn_rewriter *rewriter);
// New ops inherit op's location and are visited in turn.
cn_builder *cn_build_before(cn_rewriter *rewriter, cn_op *op);
// Redirects all uses of op's one result to value, which must have the same type, then erases op.
void cn_replace_op(cn_rewriter *rewriter, cn_op *op, cn_value *value);
void cn_replace_op_with(cn_rewriter *rewriter, cn_op *op, cn_values values);
void cn_replace_value(cn_rewriter *rewriter, cn_value *old_value, cn_value *new_value);
void cn_erase_op(cn_rewriter *rewriter, cn_op *op);
void cn_update_operand(cn_rewriter *rewriter, cn_op *op, size_t position, cn_value *value);
// Call this before giving `op` other operands by hand, so that producers which lose a use are seen.
void cn_revisit_operands(cn_rewriter *rewriter, const cn_op *op);
// Tells the driver that `op` was changed in place or moved.
void cn_revisit(cn_rewriter *rewriter, cn_op *op);
#endif
