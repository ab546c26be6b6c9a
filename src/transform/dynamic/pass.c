// The two steps of plan-chunk-dynamic; dynamic.h says how it works.
#include "ir/pass.h"
#include "dialect/chlo/ops.h"
#include "dialect/stablehlo/ops.h"
#include "transform/dynamic/dynamic.h"

// Linalg and tensor ops can stay dynamic, as plain loops. StableHLO's have no such form.
static cairn_status *check_nothing_left(cn_arena *arena, const cn_op *function) {
  cn_op_list ops = {0};
  cn_collect_ops(arena, function, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    const cn_op *op = ops.items[i];
    bool is_control = op->id == CN_STABLEHLO_WHILE || op->id == CN_STABLEHLO_IF ||
                      op->id == CN_STABLEHLO_CASE || op->id == CN_STABLEHLO_RETURN;
    if ((op->def->dialect == &cn_stablehlo_dialect || op->def->dialect == &cn_chlo_dialect) && !is_control &&
        cn_touches_dynamic(op))
      return cn_op_unsupported(
          op, "works along a dynamic dimension, so compiling it needs inputs that give the sizes");
  }
  return NULL;
}

static cairn_status *chunk_dynamic(const cn_pass_run *run, cn_op *root) {
  cn_chunker chunker = {run->scratch, {cn_symbol_table_make(run->scratch, root)}};
  CN_EACH_OP(function, cn_op_body(root, 0)) {
    if (!function->region_count) continue;
    CN_EACH_BLOCK(block, &function->regions[0]) CN_TRY(cn_find_sizes(&chunker, block));
    CN_EACH_BLOCK(block, &function->regions[0]) cn_chunk_block(&chunker, block, 1);
    cn_erase_dead_ops_inside(function);
    CN_TRY(check_nothing_left(run->scratch, function));
  }
  return NULL;
}

const cn_pass cn_plan_chunk_dynamic_pass = {
    .name = "plan-chunk-dynamic",
    .doc =
        "Turns ops with dynamic shapes into loops over chunks with static ones, and checks sizes as it runs.",
    .needs_module = true,
    .run = chunk_dynamic};
