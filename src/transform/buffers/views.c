// Passes that take views apart: into offsets, sizes and strides, or into the indices of their accesses.
#include "dialect/affine/build.h"
#include "dialect/casts.h"
#include "dialect/memref/build.h"
#include "dialect/reify.h"
#include "dialect/tensor/build.h"
#include "dialect/transform/pattern_sets.h"

#include "ir/pass.h"

static cn_mixed_index build_product(cn_builder *builder, cn_mixed_index a, cn_mixed_index b) {
  return cn_build_mixed_product(builder, (cn_mixed_indices){(cn_mixed_index[]){a, b}, 2});
}

static cn_slice layout_of_subview(cn_builder *builder, const cn_op *op, cn_slice source) {
  cn_context *context = builder->context;
  cn_slice slice = cn_slice_of(context->arena, op);
  size_t rank = slice.sizes.count;
  cn_mixed_index *strides = CN_NEW(context->arena, cn_mixed_index, rank),
                 *terms = CN_NEW(context->arena, cn_mixed_index, 1 + 2 * rank);
  cn_attr sum = cn_affine_symbol(context, 0);
  terms[0] = source.offsets.items[0];
  for (size_t i = 0; i < rank; i++) {
    strides[i] = build_product(builder, slice.strides.items[i], source.strides.items[i]);
    terms[1 + 2 * i] = slice.offsets.items[i];
    terms[2 + 2 * i] = source.strides.items[i];
    sum = cn_affine_add(
        sum, cn_affine_multiply(cn_affine_symbol(context, 1 + 2 * i), cn_affine_symbol(context, 2 + 2 * i)));
  }
  terms[0] = cn_build_affine_apply(builder, cn_affine_map(context, 0, 1 + 2 * rank, CN_ATTRS(sum)), terms);
  cn_i64s kept = cn_slice_kept_dimensions(context->arena, op);
  return (cn_slice){{terms, 1},
                    cn_mixed_gather(context->arena, slice.sizes, kept),
                    cn_mixed_gather(context->arena, (cn_mixed_indices){strides, rank}, kept)};
}

static cn_slice layout_of_expansion(cn_builder *builder, const cn_op *op, cn_slice source) {
  cn_arena *arena = builder->context->arena;
  cn_mixed_indices sizes = cn_expanded_sizes(arena, op);
  cn_mixed_index *own_sizes = cn_arena_copy(arena, sizes.items, sizes.count, sizeof *own_sizes);
  sizes.items = own_sizes;
  cn_i64s groups = cn_group_sizes(arena, op);
  cn_mixed_index *strides = CN_NEW(arena, cn_mixed_index, sizes.count);
  for (size_t i = 0; i < sizes.count; i++) strides[i].constant = 1;
  for (size_t i = 0, end = 0; i < groups.count; i++) {
    size_t first = end;
    end += (size_t)groups.items[i];
    if (end == first + 1) own_sizes[first] = source.sizes.items[i];
    strides[end - 1] = source.strides.items[i];
    for (size_t j = end - 1; j > first; j--)
      strides[j - 1] = build_product(builder, strides[j], sizes.items[j]);
  }
  return (cn_slice){source.offsets, sizes, {strides, sizes.count}};
}

static cn_slice layout_of_collapse(cn_builder *builder, const cn_op *op, cn_slice source) {
  cn_arena *arena = builder->context->arena;
  cn_i64s groups = cn_group_sizes(arena, op);
  cn_mixed_index *sizes = CN_NEW(arena, cn_mixed_index, groups.count),
                 *strides = CN_NEW(arena, cn_mixed_index, groups.count);
  for (size_t i = 0, first = 0; i < groups.count; first += (size_t)groups.items[i++]) {
    size_t last = first + (size_t)groups.items[i] - 1;
    sizes[i] = cn_build_mixed_product(
        builder, (cn_mixed_indices){source.sizes.items + first, (size_t)groups.items[i]});
    while (last > first && cn_mixed_is(source.sizes.items[last], 1)) last--;
    strides[i] = source.strides.items[last];
  }
  return (cn_slice){source.offsets, {sizes, groups.count}, {strides, groups.count}};
}

// A memref.reinterpret_cast must have what its type says as constants.
static cn_mixed_indices agreeing_with(cn_arena *arena, cn_mixed_indices computed, cn_i64s typed) {
  cn_mixed_index *items = cn_arena_copy(arena, computed.items, computed.count, sizeof *items);
  for (size_t i = 0; i < typed.count; i++)
    if (typed.items[i] != CN_DYNAMIC) items[i] = cn_mixed_constant(typed.items[i]);
  return (cn_mixed_indices){items, computed.count};
}

static bool expand_view(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_builder *builder = cn_build_before(rewriter, op);
  const cn_op *metadata = cn_build_metadata(builder, cn_operand(op, 0));
  cn_type type = cn_result(op, 0)->type;
  cn_slice layout = (op->id == CN_MEMREF_SUBVIEW ? layout_of_subview
                     : op->id == CN_MEMREF_EXPAND_SHAPE
                         ? layout_of_expansion
                         : layout_of_collapse)(builder, op, cn_metadata_layout(arena, metadata));
  layout = (cn_slice){agreeing_with(arena, layout.offsets, CN_I64S(cn_memref_offset(type))),
                      agreeing_with(arena, layout.sizes, type->shape),
                      agreeing_with(arena, layout.strides, cn_memref_strides(arena, type))};
  cn_replace_op_with(rewriter, op,
                     cn_build_slice_op(builder, &cn_memref_reinterpret_cast_op_def, type,
                                       cn_result_group(metadata, 0), layout)
                         ->results);
  return true;
}

static cn_slice row_major_layout(cn_builder *builder, cn_mixed_indices sizes) {
  cn_mixed_index *strides = CN_NEW(builder->context->arena, cn_mixed_index, sizes.count);
  for (size_t i = sizes.count; i--;)
    strides[i] = i + 1 == sizes.count ? cn_mixed_constant(1)
                                      : build_product(builder, strides[i + 1], sizes.items[i + 1]);
  return (cn_slice){cn_mixed_repeat(builder->context->arena, 0, 1), sizes, {strides, sizes.count}};
}

// The op that makes a buffer or a view tells its layout.
static bool resolve_metadata(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_value *source = cn_operand(op, 0), *base = NULL;
  const cn_op *maker = source->op;
  cn_op_id id = maker ? maker->id : CN_UNREGISTERED_OP;
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_slice layout = {0};
  if (id == CN_MEMREF_REINTERPRET_CAST && cn_memref_is_strided(cn_operand(maker, 0)->type)) {
    base = cn_operand(maker, 0);
    if (!cn_defined_by(base, CN_MEMREF_EXTRACT_STRIDED_METADATA))
      base = cn_result(cn_build_metadata(builder, base), 0);
    layout = cn_slice_of(arena, maker);
  } else if ((id == CN_MEMREF_ALLOC || id == CN_MEMREF_ALLOCA || id == CN_MEMREF_GET_GLOBAL) &&
             !source->type->layout) {
    layout = row_major_layout(builder, cn_mixed_join(arena, source->type->shape, maker->operands));
    base = source->type->shape.count
               ? cn_build_reinterpret_cast(builder, source, cn_mixed_constant(0), NULL, CN_NO_I64S)
               : source;
  } else {
    return cn_memref_canonicalize_metadata(rewriter, op);
  }
  cn_values fields = cn_values_join(arena, CN_VALUES(base), cn_build_mixed_values(builder, layout.offsets));
  fields = cn_values_join(arena, fields, cn_build_mixed_values(builder, layout.sizes));
  cn_replace_op_with(rewriter, op,
                     cn_values_join(arena, fields, cn_build_mixed_values(builder, layout.strides)));
  return true;
}

static bool merge_reinterpretations(cn_rewriter *rewriter, cn_op *op) {
  const cn_op *inner = cn_defined_by(cn_operand(op, 0), CN_MEMREF_REINTERPRET_CAST);
  if (inner) cn_update_operand(rewriter, op, 0, cn_operand(inner, 0));
  return inner != NULL;
}

cn_patterns cn_expand_metadata_patterns(const cn_op *options) {
  (void)options;
  static const cn_pattern patterns[] = {
      {"expand-view", CN_MEMREF_SUBVIEW, expand_view},
      {"expand-view", CN_MEMREF_EXPAND_SHAPE, expand_view},
      {"expand-view", CN_MEMREF_COLLAPSE_SHAPE, expand_view},
      {"merge-reinterpretations", CN_MEMREF_REINTERPRET_CAST, merge_reinterpretations},
      {"resolve-metadata", CN_MEMREF_EXTRACT_STRIDED_METADATA, resolve_metadata}};
  return CN_PATTERNS(patterns);
}

static bool merge_subviews(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  const cn_op *outer = cn_defined_by(cn_operand(op, 0), CN_MEMREF_SUBVIEW);
  cn_slice inner = cn_slice_of(arena, op);
  if (!outer || !cn_mixed_all_are(inner.strides, 1) ||
      !cn_mixed_all_are(cn_slice_of(arena, outer).strides, 1))
    return false;
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_i64s kept =
      cn_i64s_gather(arena, cn_slice_kept_dimensions(arena, outer), cn_slice_kept_dimensions(arena, op));
  return cn_replace_through_cast(rewriter, op,
                                 cn_build_reduced_subview(builder, cn_operand(outer, 0),
                                                          cn_build_nested_slice(builder, outer, inner),
                                                          kept));
}

// An element of a subview is one of its source.
static bool access_source(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  size_t position = op->id == CN_MEMREF_STORE;
  const cn_op *subview = cn_defined_by(cn_operand(op, position), CN_MEMREF_SUBVIEW);
  if (!subview) return false;
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_values indices = cn_operand_group(op, position + 1);
  cn_slice element = cn_slice_of_sizes(arena, cn_mixed_repeat(arena, 1, indices.count));
  element.offsets = cn_mixed_join(arena, cn_i64s_repeat(arena, CN_DYNAMIC, indices.count), indices);
  cn_values leading =
      cn_values_join(arena, cn_values_slice(op->operands, 0, position), cn_operand_group(subview, 0));
  cn_op_state form = cn_op_state_of(arena, op);
  form.operands = cn_values_join(
      arena, leading,
      cn_build_mixed_values(builder, cn_build_nested_slice(builder, subview, element).offsets));
  cn_replace_op_with(rewriter, op, cn_build(builder, form)->results);
  return true;
}

cn_patterns cn_fold_aliases_patterns(const cn_op *options) {
  (void)options;
  static const cn_pattern patterns[] = {{"merge-subviews", CN_MEMREF_SUBVIEW, merge_subviews},
                                        {"access-source", CN_MEMREF_LOAD, access_source},
                                        {"access-source", CN_MEMREF_STORE, access_source}};
  return CN_PATTERNS(patterns);
}

static cairn_status *apply(cn_op *root, cn_patterns patterns) {
  cn_rewrite(root, &(cn_rewrite_options){patterns.items, patterns.count, .fold = true});
  return NULL;
}

static cairn_status *expand_metadata(const cn_pass_run *run, cn_op *root) {
  (void)run;
  return apply(root, cn_expand_metadata_patterns(NULL));
}

static cairn_status *fold_aliases(const cn_pass_run *run, cn_op *root) {
  (void)run;
  return apply(root, cn_fold_aliases_patterns(NULL));
}

const cn_pass cn_expand_strided_metadata_pass = {
    .name = "expand-strided-metadata",
    .doc = "Turns subviews and reshapes into index arithmetic and memref.reinterpret_cast.",
    .run = expand_metadata};

const cn_pass cn_fold_memref_alias_ops_pass = {
    .name = "fold-memref-alias-ops",
    .doc = "Has memref.load, memref.store and subviews go past a subview to its source.",
    .run = fold_aliases};
