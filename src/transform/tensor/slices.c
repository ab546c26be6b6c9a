// Optional rewrites of slices and concatenations, which scripts and passes ask for by name.
#include "dialect/casts.h"
#include "dialect/reify.h"
#include "dialect/tensor/build.h"
#include "dialect/transform/pattern_sets.h"
#include "ir/pass.h"

static bool decompose_concat(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_builder *builder = cn_build_before(rewriter, op);
  size_t axis = (size_t)cn_tensor_concat_dim(op), rank = cn_result(op, 0)->type->shape.count;
  cn_slice *slices = CN_NEW(arena, cn_slice, op->operands.count);
  cn_mixed_index *sizes = NULL;
  for (size_t i = 0; i < op->operands.count; i++) {
    slices[i] = cn_slice_of_sizes(arena, cn_build_sizes(builder, cn_operand(op, i)));
    if (!i) {
      sizes = cn_arena_copy(arena, slices[0].sizes.items, rank, sizeof *sizes);
      continue;
    }
    cn_mixed_index *offsets = CN_NEW(arena, cn_mixed_index, rank),
                   terms[] = {sizes[axis], slices[i].sizes.items[axis]};
    offsets[axis] = sizes[axis];
    slices[i].offsets.items = offsets;
    sizes[axis] = cn_build_mixed_sum(builder, (cn_mixed_indices){terms, CN_COUNT(terms)});
  }
  cn_value *whole =
      cn_build_empty_of_sizes(builder, (cn_mixed_indices){sizes, rank}, cn_result(op, 0)->type->element);
  for (size_t i = 0; i < op->operands.count; i++)
    whole = cn_build_insert_slice(builder, cn_operand(op, i), whole, slices[i]);
  return cn_replace_through_cast(rewriter, op, whole);
}

cn_patterns cn_decompose_concat_patterns(const cn_op *options) {
  (void)options;
  static const cn_pattern patterns[] = {{"decompose-concat", CN_TENSOR_CONCAT, decompose_concat}};
  return CN_PATTERNS(patterns);
}

// Whether the unit dimensions that an insertion adds are all among those that an extraction has dropped.
static bool fits_between(cn_i64s kept, size_t rank, cn_i64s kept_again, size_t new_rank) {
  size_t next = 0;
  for (size_t i = 0; i < rank && next < new_rank; i++) {
    bool is_kept = cn_i64s_contains(kept, (int64_t)i),
         is_wanted = cn_i64s_contains(kept_again, (int64_t)next);
    if (is_kept && !is_wanted) return false;
    next += is_kept == is_wanted;
  }
  return next == new_rank;
}

// insert_slice(extract_slice(x)) => extract_slice(x), where the insertion only puts back unit dimensions.
static bool keep_unit_dimensions(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  const cn_op *extraction = cn_defined_by(cn_operand(op, 0), CN_TENSOR_EXTRACT_SLICE);
  cn_type type = cn_result(op, 0)->type;
  if (!extraction || !cn_has_one_use(cn_operand(op, 0)) || !cn_slice_is_whole(arena, op)) return false;
  cn_slice slice = cn_slice_of(arena, extraction);
  cn_i64s shape = cn_tensor_insert_slice_static_sizes(op);
  if (!fits_between(cn_slice_kept_dimensions(arena, extraction), slice.sizes.count,
                    cn_slice_kept_dimensions(arena, op), shape.count))
    return false;
  cn_op *wider = cn_build_slice_op(cn_build_before(rewriter, op), extraction->def,
                                   cn_type_with_shape(type, shape), cn_operand_group(extraction, 0), slice);
  return cn_replace_through_cast(rewriter, op, cn_result(wider, 0));
}

// extract_slice(insert_slice(x)) => extract_slice(x), where that drops just the unit dimensions that were
// added.
static bool skip_unit_dimensions(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  const cn_op *insertion = cn_defined_by(cn_operand(op, 0), CN_TENSOR_INSERT_SLICE);
  if (!insertion || !cn_has_one_use(cn_operand(op, 0)) || !cn_slice_is_whole(arena, insertion)) return false;
  cn_slice slice = cn_slice_of(arena, op);
  cn_i64s kept = cn_slice_kept_dimensions(arena, op);
  if (kept.count == slice.sizes.count || !cn_i64s_equal(kept, cn_slice_kept_dimensions(arena, insertion)))
    return false;
  slice = (cn_slice){cn_mixed_gather(arena, slice.offsets, kept), cn_mixed_gather(arena, slice.sizes, kept),
                     cn_mixed_gather(arena, slice.strides, kept)};
  return cn_replace_through_cast(
      rewriter, op, cn_build_extract_slice(cn_build_before(rewriter, op), cn_operand(insertion, 0), slice));
}

cn_patterns cn_drop_rank_expansion_patterns(const cn_op *options) {
  (void)options;
  static const cn_pattern patterns[] = {
      {"keep-unit-dimensions", CN_TENSOR_INSERT_SLICE, keep_unit_dimensions},
      {"skip-unit-dimensions", CN_TENSOR_EXTRACT_SLICE, skip_unit_dimensions}};
  return CN_PATTERNS(patterns);
}

// extract_slice(extract_slice(x)) => extract_slice(x)
static bool merge_extractions(cn_rewriter *rewriter, cn_op *op) {
  const cn_op *outer = cn_defined_by(cn_operand(op, 0), CN_TENSOR_EXTRACT_SLICE);
  if (!outer) return false;
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_slice slice = cn_build_nested_slice(builder, outer, cn_slice_of(cn_scratch(rewriter), op));
  cn_replace_op_with(
      rewriter, op,
      cn_build_slice_op(builder, op->def, cn_result(op, 0)->type, cn_operand_group(outer, 0), slice)
          ->results);
  return true;
}

// insert_slice(insert_slice(x, _), y) => insert_slice(x, y), where the first insertion leaves nothing of its
// own destination.
static bool merge_insertions(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  const cn_op *inner = cn_defined_by(cn_operand(op, 0), CN_TENSOR_INSERT_SLICE);
  if (!inner) return false;
  cn_slice slice = cn_slice_of(arena, op), part = cn_slice_of(arena, inner);
  if (!cn_mixed_all_are(slice.strides, 1) || !cn_mixed_all_are(part.strides, 1) ||
      !cn_mixed_all_equal(part.sizes,
                          cn_mixed_gather(arena, slice.sizes, cn_slice_kept_dimensions(arena, op))))
    return false;
  slice =
      cn_build_nested_slice(cn_build_before(rewriter, op->results.count ? op : cn_op_parent(op)), op, part);
  cn_op *merged = cn_build_slice_op(cn_build_before(rewriter, op), op->def,
                                    op->results.count ? cn_result(op, 0)->type : NULL,
                                    CN_VALUES(cn_operand(inner, 0), cn_operand(op, 1)), slice);
  cn_replace_op_with(rewriter, op, merged->results);
  return true;
}

static const cn_pattern merging_patterns[] = {
    {"merge-insertions", CN_TENSOR_INSERT_SLICE, merge_insertions},
    {"merge-insertions", CN_TENSOR_PARALLEL_INSERT_SLICE, merge_insertions},
    {"merge-extractions", CN_TENSOR_EXTRACT_SLICE, merge_extractions}};

cn_patterns cn_merge_slices_patterns(const cn_op *options) {
  (void)options;
  return CN_PATTERNS(merging_patterns);
}

cn_patterns cn_fold_subsets_patterns(const cn_op *options) {
  (void)options;
  return (cn_patterns){merging_patterns, 2};
}

// Whether a reshape does no more than drop, or add, unit dimensions.
static bool changes_only_units(cn_arena *arena, cn_type fine, cn_type coarse) {
  cn_i64s kept = {0};
  return fine->shape.count > coarse->shape.count &&
         cn_match_reduced_shape(arena, fine->shape, coarse->shape, &kept);
}

// A reshape of a slice that only changes which unit dimensions are dropped is a slice itself.
static bool fold_reshape_into_extraction(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_value *source = cn_operand(op, 0);
  cn_type type = cn_result(op, 0)->type;
  if (!cn_defined_by(source, CN_TENSOR_EXTRACT_SLICE)) return false;
  if (op->id == CN_TENSOR_EXPAND_SHAPE
          ? !cn_i64s_equal(type->shape, cn_tensor_extract_slice_static_sizes(source->op))
          : !cn_has_one_use(source) || !changes_only_units(arena, source->type, type))
    return false;
  cn_replace_op(rewriter, op,
                cn_rebuild_with(cn_build_before(rewriter, op), source->op, type, source->op->operands));
  return true;
}

static bool fold_reshape_into_insertion(cn_rewriter *rewriter, cn_op *op) {
  const cn_op *reshape = cn_operand(op, 0)->op;
  if (!cn_is_reshape(reshape)) return false;
  cn_value *source = cn_operand(reshape, 0);
  if (reshape->id == CN_TENSOR_COLLAPSE_SHAPE
          ? !cn_i64s_equal(source->type->shape, cn_tensor_insert_slice_static_sizes(op))
          : !changes_only_units(cn_scratch(rewriter), cn_operand(op, 0)->type, source->type))
    return false;
  cn_update_operand(rewriter, op, 0, source);
  return true;
}

cn_patterns cn_fold_reshapes_into_slices_patterns(const cn_op *options) {
  (void)options;
  static const cn_pattern patterns[] = {
      {"fold-reshape-into-extraction", CN_TENSOR_EXPAND_SHAPE, fold_reshape_into_extraction},
      {"fold-reshape-into-extraction", CN_TENSOR_COLLAPSE_SHAPE, fold_reshape_into_extraction},
      {"fold-reshape-into-insertion", CN_TENSOR_INSERT_SLICE, fold_reshape_into_insertion},
      {"fold-reshape-into-insertion", CN_TENSOR_PARALLEL_INSERT_SLICE, fold_reshape_into_insertion}};
  return CN_PATTERNS(patterns);
}

static cairn_status *fold_subsets(const cn_pass_run *run, cn_op *root) {
  CN_LIST(cn_pattern) all = {0};
  cn_patterns sets[] = {cn_fold_subsets_patterns(NULL), cn_slices_into_transfers_patterns(NULL)};
  for (size_t i = 0; i < CN_COUNT(sets); i++)
    for (size_t j = 0; j < sets[i].count; j++) CN_PUSH(run->scratch, &all, sets[i].items[j]);
  cn_rewrite(root, &(cn_rewrite_options){all.items, all.count, .fold = true});
  return NULL;
}

const cn_pass cn_fold_tensor_subset_ops_pass = {
    .name = "fold-tensor-subset-ops",
    .doc = "Merges an insertion of an insertion, and has vector transfers go past slices.",
    .run = fold_subsets};
