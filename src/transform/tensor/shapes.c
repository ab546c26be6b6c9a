// Rewrites that need only the shapes of tensors: sizes of results, and ops on empty tensors.
#include "dialect/arith/build.h"
#include "dialect/bufferization/ops.h"
#include "dialect/casts.h"
#include "dialect/linalg/pack.h"
#include "dialect/memref/ops.h"
#include "dialect/reify.h"
#include "dialect/scf/forall.h"
#include "dialect/tensor/build.h"
#include "dialect/transform/pattern_sets.h"
#include "ir/pass.h"

static bool resolve_dim(cn_rewriter *rewriter, cn_op *op) {
  cn_value *source = cn_operand(op, 0);
  const cn_op *loop = source->block ? source->block->region->op : NULL;
  if (loop && loop->id == CN_SCF_FORALL) {
    cn_update_operand(rewriter, op, 0,
                      cn_scf_forall_outputs(loop).items[source->index - cn_forall_counters(loop).count]);
    return true;
  }
  int64_t dimension = 0;
  if (!cn_can_reify_shape(source) || !cn_constant_integer(cn_operand(op, 1), &dimension) ||
      (uint64_t)dimension >= source->type->shape.count)
    return false;
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_replace_op(rewriter, op, cn_build_mixed(builder, cn_reify_shape(builder, source).items[dimension]));
  return true;
}

// Casts must not hide the ops that tell.
static bool look_through_cast(cn_rewriter *rewriter, cn_op *op) {
  cn_value *source = cn_uncast(cn_operand(op, 0));
  if (source == cn_operand(op, 0)) return false;
  cn_update_operand(rewriter, op, 0, source);
  return true;
}

cn_patterns cn_resolve_dims_patterns(const cn_op *options) {
  (void)options;
  static const cn_pattern patterns[] = {{"resolve-dim", CN_TENSOR_DIM, resolve_dim},
                                        {"look-through-cast", CN_TENSOR_DIM, look_through_cast},
                                        {"look-through-cast", CN_MEMREF_DIM, look_through_cast}};
  return CN_PATTERNS(patterns);
}

static cairn_status *resolve_dims(const cn_pass_run *run, cn_op *root) {
  (void)run;
  cn_patterns patterns = cn_resolve_dims_patterns(NULL);
  cn_rewrite(root, &(cn_rewrite_options){patterns.items, patterns.count, .fold = true});
  return NULL;
}

const cn_pass cn_resolve_shaped_type_result_dims_pass = {
    .name = "resolve-shaped-type-result-dims",
    .doc = "Computes the sizes of results from the operands of their ops.",
    .options = "error-on-pattern-iteration-limit",
    .run = resolve_dims};

const cn_pass cn_resolve_ranked_shaped_type_result_dims_pass = {
    .name = "resolve-ranked-shaped-type-result-dims",
    .doc = "The same as resolve-shaped-type-result-dims.",
    .options = "error-on-pattern-iteration-limit",
    .run = resolve_dims};

// What only moves the elements of empty tensors is empty.
static bool fold_empty(cn_rewriter *rewriter, cn_op *op) {
  for (size_t i = 0; i < (op->id == CN_TENSOR_CONCAT ? op->operands.count : 1); i++)
    if (!cn_defined_by(cn_operand(op, i), CN_TENSOR_EMPTY)) return false;
  if (op->id == CN_LINALG_PACK && cn_linalg_pack_padding_value(op)) return false;
  if (cn_is_packing(op)) return cn_replace_through_cast(rewriter, op, cn_operand(op, 1));
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_values sizes = cn_mixed_operands(cn_scratch(rewriter), cn_reify_shape(builder, cn_result(op, 0)));
  cn_replace_op(rewriter, op, cn_tensor_empty_build(builder, cn_result(op, 0)->type, sizes));
  return true;
}

static bool fold_empty_used_once(cn_rewriter *rewriter, cn_op *op) {
  return cn_has_one_use(cn_operand(op, 0)) && fold_empty(rewriter, op);
}

#define EMPTY_PATTERNS(apply)                                                                                \
  {                                                                                                          \
    {"fold-empty", CN_TENSOR_EXTRACT_SLICE, apply}, {"fold-empty", CN_TENSOR_EXPAND_SHAPE, apply},           \
        {"fold-empty", CN_TENSOR_COLLAPSE_SHAPE, apply}, {                                                   \
      "fold-empty", CN_TENSOR_CONCAT, fold_empty                                                             \
    }                                                                                                        \
  }

cn_patterns cn_fold_empty_patterns(const cn_op *options) {
  static const cn_pattern always[] = EMPTY_PATTERNS(fold_empty),
                          once[] = EMPTY_PATTERNS(fold_empty_used_once);
  cn_attr single_use = options ? cn_op_attr(options, "fold_single_use_only") : NULL;
  return single_use && single_use->integer ? CN_PATTERNS(once) : CN_PATTERNS(always);
}

cn_patterns cn_fold_empty_packing_patterns(const cn_op *options) {
  (void)options;
  static const cn_pattern patterns[] = {{"fold-empty", CN_LINALG_PACK, fold_empty},
                                        {"fold-empty", CN_LINALG_UNPACK, fold_empty}};
  return CN_PATTERNS(patterns);
}

static bool generate_constant(cn_rewriter *rewriter, cn_op *op) {
  cn_attr element = cn_constant_attr(cn_operand(cn_op_body(op, 0)->last, 0));
  cn_type type = cn_result(op, 0)->type;
  if (!element || !type->element->width || type->element->width > 64 || !cn_type_is_static(type))
    return false;
  cn_replace_op(rewriter, op, cn_build_splat(cn_build_before(rewriter, op), type, element));
  return true;
}

cn_patterns cn_rewrite_as_constant_patterns(const cn_op *options) {
  (void)options;
  static const cn_pattern patterns[] = {{"generate-constant", CN_TENSOR_GENERATE, generate_constant}};
  return CN_PATTERNS(patterns);
}

static bool allocate_empty(cn_rewriter *rewriter, cn_op *op) {
  cn_replace_op(rewriter, op,
                cn_bufferization_alloc_tensor_build(cn_build_before(rewriter, op), cn_result(op, 0)->type,
                                                    op->operands, NULL, NULL));
  return true;
}

static cairn_status *allocate_empties(const cn_pass_run *run, cn_op *root) {
  (void)run;
  cn_rewrite(root, &(cn_rewrite_options){&(cn_pattern){"allocate-empty", CN_TENSOR_EMPTY, allocate_empty}, 1,
                                         .fold = true});
  return NULL;
}

const cn_pass cn_empty_tensor_to_alloc_tensor_pass = {
    .name = "empty-tensor-to-alloc-tensor",
    .doc = "Turns tensor.empty into bufferization.alloc_tensor.",
    .run = allocate_empties};
