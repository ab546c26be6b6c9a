// plan-optimize-memory-spaces: puts on the host what the host reads and writes element by element, and then
// removes transfers, or moves them out of loops.
#include "dialect/bufferization/ops.h"
#include "dialect/func/build.h"
#include "dialect/linalg/structured.h"
#include "ir/pass.h"
#include "ir/rewrite.h"
#include "ir/symbol_table.h"
#include "transform/loops/hoist.h"
#include "transform/plan/transfers.h"

static bool is_on_device(const cn_value *tensor) { return cn_space_of(tensor->type) == CN_DEVICE_SPACE; }

static void meet_demands(cn_op *op) {
  size_t position = op->id == CN_TENSOR_INSERT || op->id == CN_TENSOR_RESHAPE;
  if ((position || op->id == CN_TENSOR_EXTRACT) && is_on_device(cn_operand(op, position)))
    cn_transfer_operand(op, position, CN_HOST_SPACE);
  if ((op->id == CN_TENSOR_INSERT || op->id == CN_TENSOR_FROM_ELEMENTS) && is_on_device(cn_result(op, 0)))
    cn_move_to_space(cn_result(op, 0), CN_HOST_SPACE);
}

// Appends the ops that the host runs, each after those inside it. A structured op's body runs where the op
// does.
static void collect_host_ops(cn_arena *arena, const cn_op *parent, cn_op_list *ops) {
  for (size_t i = 0; i < parent->region_count; i++)
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) {
        if (!cn_is_structured(op) && !cn_op_has_trait(op, CN_ISOLATED)) collect_host_ops(arena, op, ops);
        CN_PUSH(arena, ops, op);
      }
    }
}

static cn_op_list host_ops_of(cn_arena *arena, const cn_op *function) {
  cn_op_list ops = {0};
  collect_host_ops(arena, function, &ops);
  return ops;
}

// transfer(x) => x, where x lies there already; transfer(transfer(x)) => transfer(x).
static bool shorten_transfer(cn_rewriter *rewriter, cn_op *op) {
  cn_value *source = cn_operand(op, 0);
  if (source->type == cn_result(op, 0)->type)
    cn_replace_op(rewriter, op, source);
  else if (cn_defined_by(source, CN_PLAN_TRANSFER))
    cn_update_operand(rewriter, op, 0, cn_operand(source->op, 0));
  else
    return false;
  return true;
}

// transfer(constant or empty) => the same in that space; transfer(view(x)) => view(transfer(x)).
// Each step moves the transfer toward the tensor's origin, where it may meet its inverse or its twin.
static bool raise_transfer(cn_rewriter *rewriter, cn_op *op) {
  cn_op *source = cn_operand(op, 0)->op;
  bool is_view = cn_is_whole_view(source);
  if (!is_view && (!source || (!cn_op_has_trait(source, CN_CONSTANT) && source->id != CN_TENSOR_EMPTY)))
    return false;
  cn_space space = cn_space_of(cn_result(op, 0)->type);
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_mapping mapping = {.arena = cn_scratch(rewriter)};
  if (is_view)
    cn_map_value(&mapping, cn_operand(source, 0), cn_build_transfer(builder, cn_operand(source, 0), space));
  cn_value *moved = cn_result(cn_clone(builder, source, &mapping), 0);
  cn_set_space(moved, space);
  cn_replace_op(rewriter, op, moved);
  return true;
}

// alloc_tensor copy(transfer(x)) => transfer(x), which is new memory in that space already.
static bool drop_copy_of_transfer(cn_rewriter *rewriter, cn_op *op) {
  cn_value *source = cn_bufferization_alloc_tensor_copy(op);
  if (!source || !cn_defined_by(source, CN_PLAN_TRANSFER)) return false;
  cn_replace_op(rewriter, op, source);
  return true;
}

static const cn_pattern patterns[] = {
    {.name = "shorten-transfer", .root = CN_PLAN_TRANSFER, .apply = shorten_transfer},
    {.name = "raise-transfer", .root = CN_PLAN_TRANSFER, .apply = raise_transfer},
    {.name = "drop-copy-of-transfer", .root = CN_BUFFERIZATION_ALLOC_TENSOR, .apply = drop_copy_of_transfer},
};

static void simplify_transfers(cn_op *function) {
  cn_rewrite(function, &(cn_rewrite_options){.patterns = patterns, .pattern_count = CN_COUNT(patterns)});
}

static void hoist_transfer(cn_op *transfer) {
  const cn_value *source = cn_operand(transfer, 0);
  cn_op *loop = NULL;
  for (cn_op *outer = cn_op_parent(transfer); !cn_value_is_inside(source, outer); outer = cn_op_parent(outer))
    if (cn_is_loop(outer)) loop = outer;
  if (loop) cn_op_insert(transfer, loop->block, loop);
}

static void merge_with_earlier(cn_op *transfer) {
  CN_EACH_USE(use, cn_operand(transfer, 0)) {
    cn_op *twin = use->user;
    if (twin == transfer || twin->id != CN_PLAN_TRANSFER ||
        cn_result(twin, 0)->type != cn_result(transfer, 0)->type)
      continue;
    const cn_op *later = cn_op_ancestor_in(transfer, twin->block);
    if (!later || !cn_op_is_before(twin, later)) continue;
    cn_op_replace(transfer, twin->results);
    return;
  }
}

// The runtime moves an entry point's tensors only if its caller has them on the other side, so one that the
// host alone needs, or makes, is best left there. A donor and its heir must stay together.
static void move_edges_to_host(cn_arena *arena, cn_op *function) {
  const cn_block *entry = cn_op_body(function, 0);
  if (entry->next || entry->last->id != CN_FUNC_RETURN) return;
  bool *is_heir = CN_NEW(arena, bool, entry->last->operands.count);
  for (size_t i = 0; i < entry->arguments.count; i++) {
    int64_t heir = cn_function_heir(function, i);
    unsigned spaces = 0;
    CN_EACH_USE(use, cn_argument(entry, i)) spaces |= cn_needed_spaces(use);
    if (heir >= 0)
      is_heir[heir] = true;
    else if (is_on_device(cn_argument(entry, i)) && spaces == 1U << CN_HOST_SPACE)
      cn_move_to_space(cn_argument(entry, i), CN_HOST_SPACE);
  }
  for (size_t i = 0; i < entry->last->operands.count; i++)
    if (!is_heir[i] && cn_origin_space(cn_operand(entry->last, i)) == CN_HOST_SPACE)
      cn_transfer_operand(entry->last, i, CN_HOST_SPACE);
  cn_function_update_type(function, cn_types_of(arena, entry->last->operands));
}

static void optimize_function(const cn_pass_run *run, cn_op *function) {
  cn_op_list ops = host_ops_of(run->scratch, function);
  for (size_t i = 0; i < ops.count; i++) meet_demands(ops.items[i]);
  for (size_t i = 0; i < ops.count; i++) cn_choose_carried_spaces(run->scratch, ops.items[i]);
  if (cn_pass_flag(run, "move-entry-tensors") && cn_symbol_is_public(function))
    move_edges_to_host(run->scratch, function);
  simplify_transfers(function);
  ops = host_ops_of(run->scratch, function);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->id == CN_PLAN_TRANSFER) hoist_transfer(ops.items[i]);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->id == CN_PLAN_TRANSFER) merge_with_earlier(ops.items[i]);
}

static cairn_status *optimize_memory_spaces(const cn_pass_run *run, cn_op *root) {
  if (root->id == CN_FUNC_FUNC && cn_op_body(root, 0) && cn_backend_of(root) <= CN_HOST_BACKEND)
    optimize_function(run, root);
  if (cn_op_has_trait(root, CN_SYMBOL_TABLE))
    CN_EACH_OP(op, cn_op_body(root, 0)) CN_TRY(optimize_memory_spaces(run, op));
  return NULL;
}

const cn_pass cn_plan_optimize_memory_spaces_pass = {
    .name = "plan-optimize-memory-spaces",
    .doc = "Meets ops' demands for tensors on the host, removes needless transfers and moves others out of "
           "loops. With move-entry-tensors, public functions take and give on the host what only it uses.",
    .options = "move-entry-tensors",
    .run = optimize_memory_spaces};
