// Spells named ops out as linalg.generic.
#include "dialect/linalg/build.h"
#include "ir/pass.h"
#include "ir/rewrite.h"

static bool generalize(cn_rewriter *rewriter, cn_op *op) {
  cn_replace_op_with(rewriter, op, cn_build_generalized(cn_build_before(rewriter, op), op)->results);
  return true;
}

static cairn_status *generalize_named_ops(const cn_pass_run *run, cn_op *root) {
  CN_LIST(cn_pattern) patterns = {0};
  CN_PUSH(run->scratch, &patterns, ((cn_pattern){"generalize", CN_LINALG_FILL, generalize}));
  for (cn_op_id id = CN_LINALG_MAP; id < CN_LINALG_INDEX; id++)
    CN_PUSH(run->scratch, &patterns, ((cn_pattern){"generalize", id, generalize}));
  cn_rewrite(root, &(cn_rewrite_options){patterns.items, patterns.count, .fold = true});
  return NULL;
}

const cn_pass cn_linalg_generalize_named_ops_pass = {.name = "linalg-generalize-named-ops",
                                                     .doc = "Turns named linalg ops into linalg.generic.",
                                                     .run = generalize_named_ops};
