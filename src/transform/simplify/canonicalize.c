// The pass that applies every op's own folds and canonicalization patterns.
#include "ir/pass.h"
#include "ir/rewrite.h"
#include "transform/simplify/blocks.h"

bool cn_canonicalize(cn_arena *arena, cn_op *root, int64_t rounds, bool simplifies_blocks) {
  if (simplifies_blocks) cn_simplify_blocks(arena, root);
  for (; rounds; rounds--) {
    cn_rewrite(root, &(cn_rewrite_options){.fold = true, .canonicalize = true});
    if (!simplifies_blocks || !cn_simplify_blocks(arena, root)) return true;
  }
  return false;
}

static cairn_status *canonicalize(const cn_pass_run *run, cn_op *root) {
  int64_t rounds = CN_CANONICALIZE_ROUNDS, simplification = 1;
  CN_TRY(cn_pass_integer(run, "max-iterations", &rounds));
  CN_TRY(cn_pass_choice(run, "region-simplify", "disabled normal aggressive", &simplification));
  bool has_settled = cn_canonicalize(run->scratch, root, rounds, simplification);
  if (cn_pass_flag(run, "test-convergence") &&
      (!has_settled || cn_rewrite(root, &(cn_rewrite_options){.fold = true, .canonicalize = true})))
    return cn_op_error(root, "still changes when it is canonicalized a second time");
  return NULL;
}

const cn_pass cn_canonicalize_pass = {
    .name = "canonicalize",
    .doc = "Folds and simplifies ops and blocks, erases unused ones, and merges and lifts constants.",
    .options = "test-convergence max-iterations region-simplify top-down",
    .run = canonicalize};
