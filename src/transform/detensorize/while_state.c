// mtrt-scf-detensorize: the part of linalg-detensorize that concerns the state of while loops, by itself.
#include "dialect/scf/ops.h"
#include "ir/pass.h"
#include "transform/detensorize/detensorize.h"

static cairn_status *run(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->id == CN_SCF_WHILE) cn_scalarize_extracted_state(run->scratch, ops.items[i]);
  cn_erase_dead_ops_inside(root);
  return NULL;
}

const cn_pass cn_mtrt_scf_detensorize_pass = {
    .name = "mtrt-scf-detensorize",
    .doc = "Has each region of an scf.while take a scalar for a one-element tensor that it extracts from.",
    .run = run};
