// What the simplifications of loops and of branches share.
#ifndef CN_SCF_CANONICALIZE_H
#define CN_SCF_CANONICALIZE_H
#include "dialect/scf/build.h"
#include "ir/rewrite.h"

// Replaces `op` by the ops of `block`, one of its own, and by what the block yields.
void cn_scf_replace_with_block(cn_rewriter *rewriter, cn_op *op, cn_block *block, cn_values arguments);
// Redirects the uses of `old_value`, and returns whether it had any.
bool cn_scf_forward(cn_rewriter *rewriter, cn_value *old_value, cn_value *new_value);

// In these, the first `fixed` values stay, and `keep` has one flag for each of the rest.
cn_values cn_scf_kept_values(cn_arena *arena, cn_values values, size_t fixed, const bool *keep);
void cn_scf_shrink_terminator(cn_rewriter *rewriter, cn_block *block, size_t fixed, const bool *keep);
// Moves the regions of `op` to a copy with these operands and just the kept results. The others must be
// unused.
void cn_scf_shrink_op(cn_rewriter *rewriter, cn_op *op, cn_values operands, const bool *keep);
#endif
