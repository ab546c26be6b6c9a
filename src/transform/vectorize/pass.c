// linalg-vectorize: structured ops on memrefs become loops over vectors.
#include "ir/pass.h"
#include "dialect/linalg/build.h"
#include "dialect/linalg/ops.h"
#include "transform/vectorize/vectorizer.h"

static void vectorize(const cn_pass_run *run, cn_op *op) {
  cn_nest nest;
  cn_variance variance;
  if (!cn_nest_read(run->scratch, op, &nest) || !cn_nest_is_regular(&nest)) return;
  cn_nest_simplify(&nest, 0);
  if (!cn_variance_of(run->scratch, &nest, &variance)) return;
  cn_register_tile tile = cn_choose_register_tile(&variance, run->target, false);
  cn_vectorize_nest(&variance, &tile);
}

// From last to first, so that a reduction takes in the fill ahead of it before that is vectorized alone.
static cairn_status *run_vectorize(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_structured(run->scratch, root, &ops);
  for (size_t i = ops.count; i-- > 0;) {
    cn_op *op = ops.items[i];
    if (!op->block || op->results.count) continue;
    cn_arena_mark mark = cn_arena_here(run->scratch);
    vectorize(run, op->id == CN_LINALG_FILL ? cn_generalize_fill(op) : op);
    cn_arena_rewind(run->scratch, mark);
  }
  cn_erase_dead_ops_inside(root);
  return NULL;
}

const cn_pass cn_linalg_vectorize_pass = {
    .name = "linalg-vectorize",
    .doc = "Turns structured ops on memrefs into unrolled loops over vectors of the target's width.",
    .run = run_vectorize};
