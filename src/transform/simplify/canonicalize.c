// The pass that applies every op's own folds and canonicalization patterns.
#include "ir/pass.h"
#include "ir/rewrite.h"

static cairn_status *canonicalize(const cn_pass_run *run, cn_op *root) {
  cn_rewrite_options options = {.fold = true, .canonicalize = true};
  cn_rewrite(root, &options);
  if (cn_pass_flag(run, "test-convergence") && cn_rewrite(root, &options))
    return cn_op_error(root, "still changes when it is canonicalized a second time");
  return NULL;
}

const cn_pass cn_canonicalize_pass = {
    .name = "canonicalize",
    .doc = "Folds and simplifies ops, erases unused ones, and merges and lifts constants.",
    .options = "test-convergence",
    .run = canonicalize};
