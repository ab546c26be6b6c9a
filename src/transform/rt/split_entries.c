// An entry point has a calling convention of its own, so one that is also called gets a private twin for
// that.
#include "dialect/func/ops.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"

static cairn_status *split_entries(const cn_pass_run *run, cn_op *root) {
  cn_symbol_table symbols = cn_symbol_table_make(run->scratch, root);
  cn_map twins = {0};
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *call = ops.items[i];
    cn_op *callee = call->id == CN_FUNC_CALL ? cn_symbol_find(&symbols, cn_func_call_callee(call)) : NULL;
    if (!callee || !cn_symbol_is_public(callee)) continue;
    if (!cn_map_get(&twins, callee)) {
      cn_op *twin =
          cn_clone(&(cn_builder){.context = run->context}, callee, &(cn_mapping){.arena = run->scratch});
      cn_func_func_set_sym_visibility(twin, cn_string_attr(run->context, cn_text("private")));
      cn_map_put(run->scratch, &twins, callee, cn_symbol_add(&symbols, twin));
      cn_collect_ops(run->scratch, twin, &ops);
    }
    cn_func_call_set_callee(call, cn_map_get(&twins, callee));
  }
  return NULL;
}

const cn_pass cn_rt_split_entrypoints_pass = {
    .name = "rt-split-entrypoints",
    .doc = "Makes calls of public functions call private copies of them.",
    .needs_module = true,
    .run = split_entries};
