// StableHLO's ops that take shapes, or that move data along dynamic dimensions, as ops that have rules.
//
// A broadcast, an iota or a gather that this makes has dynamic sizes which only the chunker knows. It is
// valid once it has been cut into chunks.
#include "dialect/arith/build.h"
#include "dialect/linalg/build.h"
#include "dialect/stablehlo/build.h"
#include "dialect/stablehlo/dimensions.h"
#include "transform/dynamic/dynamic.h"

typedef struct rewrite {
  cn_chunker *chunker;
  cn_arena *arena;
  cn_builder builder;
  cn_op *op;
} rewrite;

static cn_mixed_indices values_in(rewrite *self, size_t operand) {
  return cn_shape_values(self->chunker, self->op, cn_operand(self->op, operand));
}
static cn_mixed_indices constants(rewrite *self, cn_i64s integers) {
  return cn_mixed_join(self->arena, integers, CN_NO_VALUES);
}
static cn_mixed_index combine(rewrite *self, cn_op_id id, cn_mixed_index a, cn_mixed_index b) {
  return cn_combine_sizes(&self->builder, id, a, b);
}

static cn_value *with_sizes(rewrite *self, cn_value *value, cn_mixed_indices sizes) {
  cn_set_sizes(self->chunker, value, sizes.items);
  return value;
}

// Another kind of op, with the attributes that both kinds have.
static cn_op *build_as(rewrite *self, const cn_op_def *def, cn_values operands) {
  cn_attr *attrs = CN_NEW(self->arena, cn_attr, def->attrs.count);
  for (size_t i = 0; i < def->attrs.count; i++) attrs[i] = cn_op_attr(self->op, def->attrs.items[i].name);
  cn_op *made =
      cn_build(&self->builder, (cn_op_state){.def = def,
                                             .operands = operands,
                                             .attrs = attrs,
                                             .region_count = self->op->region_count,
                                             .result_types = cn_types_of(self->arena, self->op->results)});
  for (size_t i = 0; i < made->region_count; i++) cn_region_take(&made->regions[i], &self->op->regions[i]);
  return made;
}

static cn_value *dimension_size(rewrite *self) {
  cn_mixed_index size = cn_sizes_of(self->chunker, cn_operand(self->op, 0))
                            .items[cn_stablehlo_get_dimension_size_dimension(self->op)];
  cn_type type = cn_result(self->op, 0)->type;
  cn_require(self->chunker, self->op, size, CN_ARITH_CMPI_PREDICATE_SLE, cn_mixed_constant(INT32_MAX));
  cn_value *narrow =
      cn_arith_index_cast_build(&self->builder, type->element, cn_build_mixed(&self->builder, size));
  cn_value *tensor = cn_tensor_from_elements_build(&self->builder, type, CN_VALUES(narrow));
  cn_mixed_index *known = cn_arena_copy(self->arena, &size, 1, sizeof size);
  cn_map_put(self->arena, &self->chunker->scalars, tensor,
             cn_arena_copy(self->arena, &known, 1, sizeof(cn_mixed_index *)));
  return tensor;
}

static cn_value *slice(rewrite *self, cn_slice part) {
  cn_value *sliced = cn_build_extract_slice(&self->builder, cn_operand(self->op, 0), part);
  return cn_build_tensor_cast(&self->builder, cn_result(self->op, 0)->type, sliced);
}

static cn_mixed_index start_from_zero(rewrite *self, size_t operand, size_t position) {
  cn_mixed_index start =
      cn_start_value(self->chunker, self->op, cn_operand(self->op, operand), (int64_t)position);
  return combine(self, CN_ARITH_MAXSI, start, cn_mixed_constant(0));
}

static cn_value *slice_between(rewrite *self, cn_mixed_indices starts, cn_mixed_indices limits,
                               cn_mixed_indices strides) {
  cn_mixed_index *sizes = CN_NEW(self->arena, cn_mixed_index, starts.count);
  for (size_t i = 0; i < starts.count; i++) {
    cn_require(self->chunker, self->op, cn_mixed_constant(1), CN_ARITH_CMPI_PREDICATE_SLE, strides.items[i]);
    sizes[i] = combine(self, CN_ARITH_SUBI, limits.items[i], starts.items[i]);
    if (!cn_mixed_is(strides.items[i], 1))
      sizes[i] = combine(self, CN_ARITH_CEILDIVSI, sizes[i], strides.items[i]);
    int64_t size = cn_result(self->op, 0)->type->shape.items[i];
    if (size != CN_DYNAMIC) sizes[i] = cn_mixed_constant(size);
  }
  // jax.lax.dynamic_slice is exported in this form, with starts that are still to be clamped.
  cn_mixed_index *offsets = CN_NEW(self->arena, cn_mixed_index, starts.count);
  cn_mixed_indices whole = cn_sizes_of(self->chunker, cn_operand(self->op, 0));
  for (size_t i = 0; i < starts.count; i++) {
    offsets[i] = starts.items[i];
    if (!offsets[i].value || !cn_mixed_is(strides.items[i], 1)) continue;
    offsets[i] = start_from_zero(self, 1, i);
    offsets[i] = cn_same_size(self->chunker, whole.items[i], sizes[i])
                     ? cn_mixed_constant(0)
                     : combine(self, CN_ARITH_MINSI, offsets[i],
                               combine(self, CN_ARITH_SUBI, whole.items[i], sizes[i]));
  }
  return slice(self, (cn_slice){{offsets, starts.count}, {sizes, starts.count}, strides});
}

// A window of these sizes at the starts in the op's last operands, moved if need be to lie inside the first.
static cn_slice clamped_window(rewrite *self, cn_mixed_indices sizes) {
  cn_mixed_indices whole = cn_sizes_of(self->chunker, cn_operand(self->op, 0));
  cn_mixed_index *offsets = CN_NEW(self->arena, cn_mixed_index, sizes.count);
  for (size_t i = 0; i < sizes.count; i++) {
    cn_mixed_index start = start_from_zero(self, self->op->operands.count - sizes.count + i, 0);
    if (!cn_same_size(self->chunker, whole.items[i], sizes.items[i]) && !cn_mixed_is(start, 0))
      offsets[i] =
          combine(self, CN_ARITH_MINSI, start, combine(self, CN_ARITH_SUBI, whole.items[i], sizes.items[i]));
  }
  return (cn_slice){{offsets, sizes.count}, sizes, cn_mixed_repeat(self->arena, 1, sizes.count)};
}

static cn_value *update_slice(rewrite *self) {
  cn_value *update = cn_operand(self->op, 1);
  cn_slice window = clamped_window(self, cn_sizes_of(self->chunker, update));
  cn_value *updated = cn_build_insert_slice(&self->builder, update, cn_operand(self->op, 0), window);
  return cn_build_tensor_cast(&self->builder, cn_result(self->op, 0)->type, updated);
}

static cn_value *pad(rewrite *self, cn_value *source, cn_value *filler, cn_mixed_indices low,
                     cn_mixed_indices high) {
  if (cn_mixed_all_are(low, 0) && cn_mixed_all_are(high, 0)) return source;
  return cn_build_pad(&self->builder, NULL, source, low, high,
                      cn_tensor_extract_build(&self->builder, filler, CN_NO_VALUES));
}

// Padding goes on first, with any gaps, and then negative padding comes off.
static cn_value *pad_anyhow(rewrite *self, cn_mixed_indices low, cn_mixed_indices high,
                            cn_mixed_indices interior) {
  cn_value *source = cn_operand(self->op, 0);
  cn_mixed_indices sizes = cn_sizes_of(self->chunker, source);
  cn_mixed_index *lists = CN_NEW(self->arena, cn_mixed_index, 5 * sizes.count), zero = cn_mixed_constant(0);
  cn_mixed_index *offsets = lists, *strides = offsets + sizes.count, *wide = strides + sizes.count,
                 *cuts = wide + sizes.count, *kept = cuts + sizes.count;
  for (size_t i = 0; i < sizes.count; i++) {
    cn_require(self->chunker, self->op, zero, CN_ARITH_CMPI_PREDICATE_SLE, interior.items[i]);
    cn_mixed_index gaps = combine(self, CN_ARITH_MAXSI,
                                  combine(self, CN_ARITH_SUBI, sizes.items[i], cn_mixed_constant(1)), zero);
    cn_mixed_index span =
        combine(self, CN_ARITH_ADDI, sizes.items[i], combine(self, CN_ARITH_MULI, gaps, interior.items[i]));
    offsets[i] = combine(self, CN_ARITH_MAXSI, low.items[i], zero);
    strides[i] = combine(self, CN_ARITH_ADDI, interior.items[i], cn_mixed_constant(1));
    wide[i] = combine(self, CN_ARITH_ADDI, combine(self, CN_ARITH_ADDI, span, offsets[i]),
                      combine(self, CN_ARITH_MAXSI, high.items[i], zero));
    cuts[i] = combine(self, CN_ARITH_SUBI, offsets[i], low.items[i]);
    kept[i] = combine(self, CN_ARITH_ADDI, combine(self, CN_ARITH_ADDI, span, low.items[i]), high.items[i]);
  }
  cn_mixed_indices wide_sizes = {wide, sizes.count};
  cn_type type = cn_tensor_type(cn_mixed_integers(self->arena, wide_sizes), source->type->element);
  cn_value *padded = with_sizes(
      self, cn_stablehlo_broadcast_in_dim_build(&self->builder, type, cn_operand(self->op, 1), CN_NO_I64S),
      wide_sizes);
  padded = cn_build_insert_slice(&self->builder, source, padded,
                                 (cn_slice){{offsets, sizes.count}, sizes, {strides, sizes.count}});
  padded = cn_build_extract_slice(
      &self->builder, padded,
      (cn_slice){{cuts, sizes.count}, {kept, sizes.count}, cn_mixed_repeat(self->arena, 1, sizes.count)});
  return cn_build_tensor_cast(&self->builder, cn_result(self->op, 0)->type, padded);
}

static cn_value *static_pad(rewrite *self) {
  const cn_op *op = self->op;
  cn_i64s low = cn_stablehlo_pad_edge_padding_low(op), high = cn_stablehlo_pad_edge_padding_high(op),
          interior = cn_stablehlo_pad_interior_padding(op);
  for (size_t i = 0; i < low.count; i++)
    if ((low.items[i] || high.items[i] || interior.items[i]) &&
        cn_operand(op, 0)->type->shape.items[i] == CN_DYNAMIC)
      return pad_anyhow(self, constants(self, low), constants(self, high), constants(self, interior));
  return NULL;
}

// Pads each dimension whose size or padding is dynamic ahead of the op, which is left with the rest of the
// padding.
static cn_attr pad_windows(rewrite *self, cn_value **inputs, cn_values fillers, cn_i64s axes,
                           cn_mixed_indices padding) {
  size_t rank = inputs[0]->type->shape.count;
  cn_mixed_index *amounts = CN_NEW(self->arena, cn_mixed_index, 2 * rank);
  int64_t *rest = CN_NEW(self->arena, int64_t, 2 * axes.count);
  for (size_t i = 0; i < 2 * axes.count; i++) {
    int64_t axis = axes.items[i / 2];
    if (inputs[0]->type->shape.items[axis] == CN_DYNAMIC || !cn_mixed_known(padding.items[i], &rest[i]))
      amounts[i % 2 * rank + (size_t)axis] = padding.items[i];
  }
  for (size_t i = 0; i < fillers.count; i++)
    inputs[i] = pad(self, inputs[i], fillers.items[i], (cn_mixed_indices){amounts, rank},
                    (cn_mixed_indices){amounts + rank, rank});
  cn_type type = cn_tensor_type(CN_I64S((int64_t)axes.count, 2), self->builder.context->i64);
  return cn_dense_attr(type, (cairn_text){(const char *)rest, 2 * axes.count * sizeof *rest});
}

static cn_op *windows_without_padding(rewrite *self) {
  cn_op *op = self->op;
  bool is_pool = op->id == CN_STABLEHLO_REDUCE_WINDOW;
  cn_window window = cn_window_of(self->arena, op);
  cn_i64s axes =
      is_pool ? cn_i64s_sequence(self->arena, window.sizes.count) : cn_conv_dimensions_of(op).input_spatial;
  cn_mixed_index *padding = CN_NEW(self->arena, cn_mixed_index, 2 * axes.count);
  for (size_t i = 0; i < 2 * axes.count; i++) {
    padding[i] = op->id == CN_STABLEHLO_DYNAMIC_CONV
                     ? values_in(self, 2).items[i]
                     : cn_mixed_constant((i % 2 ? window.high : window.low).items[i / 2]);
    bool is_dynamic =
        padding[i].value || cn_operand(op, 0)->type->shape.items[axes.items[i / 2]] == CN_DYNAMIC;
    if (is_dynamic && (window.base_dilations.items[i / 2] != 1 || window.sizes.items[i / 2] == CN_DYNAMIC))
      return op;
  }
  size_t count = is_pool ? op->operands.count : 2;
  cn_value **operands = cn_arena_copy(self->arena, op->operands.items, count, sizeof(cn_value *));
  cn_value *zero =
      is_pool ? NULL
              : cn_hlo_splat(&self->builder, cn_tensor_type(CN_NO_I64S, operands[0]->type->element), 0);
  cn_values fillers = is_pool ? cn_stablehlo_reduce_window_init_values(op) : (cn_values){&zero, 1};
  cn_attr rest = pad_windows(self, operands, fillers, axes, (cn_mixed_indices){padding, 2 * axes.count});
  cn_op *made =
      build_as(self, is_pool ? op->def : &cn_stablehlo_convolution_op_def, (cn_values){operands, count});
  cn_op_set_attr(made, "padding", rest);
  return made;
}

// A generic with the op's result, whose body the caller fills, and the loops' indices.
static cn_structured_body begin_reads(rewrite *self, cn_mixed_indices sizes, cn_value ***out_indices) {
  cn_type type = cn_result(self->op, 0)->type;
  cn_value *empty = cn_build_tensor_cast(&self->builder, type,
                                         cn_build_empty_of_sizes(&self->builder, sizes, type->element));
  cn_structured_body body = cn_elementwise_begin(&self->builder, CN_NO_VALUES, CN_VALUES(empty));
  *out_indices = CN_NEW(self->arena, cn_value *, sizes.count);
  for (size_t i = 0; i < sizes.count; i++)
    (*out_indices)[i] = cn_linalg_index_build(&body.builder, (int64_t)i);
  return body;
}

static cn_value *end_reads(rewrite *self, cn_structured_body *body, cn_value *const *indices) {
  cn_value *source = cn_operand(self->op, 0);
  cn_linalg_yield_build(&body->builder,
                        CN_VALUES(cn_tensor_extract_build(&body->builder, source,
                                                          (cn_values){indices, source->type->shape.count})));
  return cn_result(body->op, 0);
}

static cn_value *reverse(rewrite *self) {
  cn_i64s axes = cn_stablehlo_reverse_dimensions(self->op);
  cn_mixed_indices sizes = cn_sizes_of(self->chunker, cn_operand(self->op, 0));
  if (!cn_i64s_contains(cn_i64s_gather(self->arena, cn_operand(self->op, 0)->type->shape, axes), CN_DYNAMIC))
    return NULL;
  cn_value **indices;
  cn_structured_body body = begin_reads(self, sizes, &indices);
  for (size_t i = 0; i < axes.count; i++) {
    cn_mixed_index last =
        cn_combine_sizes(&body.builder, CN_ARITH_SUBI, sizes.items[axes.items[i]], cn_mixed_constant(1));
    indices[axes.items[i]] =
        cn_arith_subi_build(&body.builder, cn_build_mixed(&body.builder, last), indices[axes.items[i]]);
  }
  return end_reads(self, &body, indices);
}

// A gather from places along a dynamic dimension, any of which each chunk may need.
static cn_value *gather_by_reads(rewrite *self, const cn_slice_dimensions *numbers, cn_mixed_indices window,
                                 cn_mixed_indices sizes) {
  cn_value *starts = cn_operand(self->op, 1), **loops;
  cn_mixed_indices whole = cn_sizes_of(self->chunker, cn_operand(self->op, 0));
  for (size_t i = 0; i < whole.count; i++)
    cn_require(self->chunker, self->op, window.items[i], CN_ARITH_CMPI_PREDICATE_SLE, whole.items[i]);
  for (size_t i = 0; i < numbers->operand_batch.count; i++)
    cn_require(self->chunker, self->op, whole.items[numbers->operand_batch.items[i]],
               CN_ARITH_CMPI_PREDICATE_EQ,
               cn_sizes_of(self->chunker, starts).items[numbers->indices_batch.items[i]]);
  cn_structured_body body = begin_reads(self, sizes, &loops);
  cn_builder *builder = &body.builder;
  size_t rank = starts->type->shape.count;
  cn_value **place = CN_NEW(self->arena, cn_value *, rank + 1),
           **indices = CN_NEW(self->arena, cn_value *, whole.count);
  cn_i64s batch = cn_other_dimensions(self->arena, sizes.count, numbers->window, CN_NO_I64S);
  for (size_t i = 0; i < batch.count; i++)
    place[i + ((int64_t)i >= numbers->index_vector)] = loops[batch.items[i]];
  cn_i64s spanned = cn_other_dimensions(self->arena, whole.count, numbers->collapsed, numbers->operand_batch);
  for (size_t i = 0; i < whole.count; i++) {
    int64_t in_window = cn_i64s_find(spanned, (int64_t)i),
            in_batch = cn_i64s_find(numbers->operand_batch, (int64_t)i);
    int64_t component = cn_i64s_find(numbers->index_map, (int64_t)i);
    indices[i] = in_window >= 0  ? loops[numbers->window.items[in_window]]
                 : in_batch >= 0 ? place[numbers->indices_batch.items[in_batch]]
                                 : cn_build_index(builder, 0);
    if (component < 0) continue;
    place[numbers->index_vector] = cn_build_index(builder, component);
    cn_value *start = cn_tensor_extract_build(builder, starts, (cn_values){place, rank});
    cn_mixed_index clamped =
        cn_combine_sizes(builder, CN_ARITH_MAXSI,
                         (cn_mixed_index){cn_arith_index_cast_build(builder, builder->context->index, start)},
                         cn_mixed_constant(0));
    clamped = cn_combine_sizes(builder, CN_ARITH_MINSI, clamped,
                               cn_combine_sizes(builder, CN_ARITH_SUBI, whole.items[i], window.items[i]));
    indices[i] = cn_arith_addi_build(builder, indices[i], cn_build_mixed(builder, clamped));
  }
  return end_reads(self, &body, indices);
}

static cn_value *gather(rewrite *self) {
  cn_op *op = self->op;
  cn_slice_dimensions numbers = cn_slice_dimensions_of(op);
  cn_mixed_indices window = op->id == CN_STABLEHLO_GATHER
                                ? constants(self, cn_stablehlo_gather_slice_sizes(op))
                                : values_in(self, 2);
  cn_mixed_indices starts = cn_sizes_of(self->chunker, cn_operand(op, 1));
  cn_i64s spanned = cn_other_dimensions(self->arena, window.count, numbers.collapsed, numbers.operand_batch),
          shape = cn_operand(op, 0)->type->shape;
  size_t rank = cn_result(op, 0)->type->shape.count;
  cn_mixed_index *sizes = CN_NEW(self->arena, cn_mixed_index, rank);
  for (size_t i = 0, batch = 0; i < rank; i++) {
    int64_t in_window = cn_i64s_find(numbers.window, (int64_t)i);
    batch += in_window < 0 && (int64_t)batch == numbers.index_vector;
    sizes[i] = in_window < 0 ? starts.items[batch++] : window.items[spanned.items[in_window]];
  }
  bool needs_reads = false;
  for (size_t i = 0; i < window.count; i++)
    if (cn_i64s_contains(numbers.index_map, (int64_t)i) || cn_i64s_contains(numbers.collapsed, (int64_t)i))
      needs_reads |= shape.items[i] == CN_DYNAMIC || window.items[i].value;
  if (needs_reads && cn_operand(op, 1)->type->element->signedness != CN_SIGNLESS) return NULL;
  if (needs_reads) return gather_by_reads(self, &numbers, window, (cn_mixed_indices){sizes, rank});
  cn_op *made = build_as(self, &cn_stablehlo_gather_op_def, cn_values_slice(op->operands, 0, 2));
  cn_stablehlo_gather_set_slice_sizes(
      made, cn_i64_array_attr(self->builder.context, cn_mixed_integers(self->arena, window)));
  return with_sizes(self, cn_result(made, 0), (cn_mixed_indices){sizes, rank});
}

// Null if the op stays.
static cn_value *replacement(rewrite *self) {
  cn_op *op = self->op;
  cn_type type = cn_result(op, 0)->type;
  switch (op->id) {
  case CN_STABLEHLO_GET_DIMENSION_SIZE: return dimension_size(self);
  case CN_STABLEHLO_DYNAMIC_BROADCAST_IN_DIM: {
    cn_mixed_indices sizes = values_in(self, 1);
    return with_sizes(
        self,
        cn_result(build_as(self, &cn_stablehlo_broadcast_in_dim_op_def, CN_VALUES(cn_operand(op, 0))), 0),
        sizes);
  }
  case CN_STABLEHLO_DYNAMIC_IOTA: {
    cn_mixed_indices sizes = values_in(self, 0);
    return with_sizes(self, cn_result(build_as(self, &cn_stablehlo_iota_op_def, CN_NO_VALUES), 0), sizes);
  }
  case CN_STABLEHLO_DYNAMIC_RESHAPE:
    return cn_build_reshape_to(self->chunker, &self->builder, cn_operand(op, 0), type, values_in(self, 1));
  case CN_STABLEHLO_RESHAPE:
    return cn_is_dynamic(type) ? NULL
                               : cn_build_reshape_to(self->chunker, &self->builder, cn_operand(op, 0), type,
                                                     constants(self, type->shape));
  case CN_STABLEHLO_CONCATENATE:
    return cn_tensor_concat_build(&self->builder, type, op->operands, cn_stablehlo_concatenate_dimension(op));
  case CN_STABLEHLO_SLICE:
    return slice_between(self, constants(self, cn_stablehlo_slice_start_indices(op)),
                         constants(self, cn_stablehlo_slice_limit_indices(op)),
                         constants(self, cn_stablehlo_slice_strides(op)));
  case CN_STABLEHLO_REAL_DYNAMIC_SLICE:
    return slice_between(self, values_in(self, 1), values_in(self, 2), values_in(self, 3));
  case CN_STABLEHLO_DYNAMIC_SLICE:
    return slice(self, clamped_window(self, constants(self, cn_stablehlo_dynamic_slice_slice_sizes(op))));
  case CN_STABLEHLO_DYNAMIC_UPDATE_SLICE: return update_slice(self);
  case CN_STABLEHLO_PAD: return static_pad(self);
  case CN_STABLEHLO_DYNAMIC_PAD:
    return pad_anyhow(self, values_in(self, 2), values_in(self, 3), values_in(self, 4));
  case CN_STABLEHLO_REVERSE: return reverse(self);
  case CN_STABLEHLO_GATHER:
  case CN_STABLEHLO_DYNAMIC_GATHER: return gather(self);
  default: return NULL;
  }
}

static bool is_shape_assertion(const cn_op *op) {
  return op->id == CN_STABLEHLO_CUSTOM_CALL &&
         cn_text_is(cn_stablehlo_custom_call_call_target_name(op)->data, "shape_assertion");
}

// stablehlo-refine-shapes has checked its form.
static void check_at_run_time(rewrite *self) {
  cn_value_list values = {0};
  for (size_t i = 1; i < self->op->operands.count; i++) {
    cn_type type = cn_operand(self->op, i)->type;
    bool is_size = type->kind == CN_TYPE_TENSOR && !type->unranked && !type->shape.count &&
                   type->element->kind == CN_TYPE_INTEGER;
    CN_PUSH(self->arena, &values,
            cn_build_mixed(&self->builder, is_size ? values_in(self, i).items[0] : cn_mixed_constant(0)));
  }
  cn_fail_unless(self->chunker, &self->builder,
                 cn_tensor_extract_build(&self->builder, cn_operand(self->op, 0), CN_NO_VALUES),
                 cn_op_attr(self->op, "error_message")->data, CN_SPAN(cn_values, values));
}

static cairn_status *check_ranks(const cn_op *op) {
  for (size_t i = 0; i < op->operands.count + op->results.count; i++) {
    cn_type type = (i < op->operands.count ? cn_operand(op, i) : cn_result(op, i - op->operands.count))->type;
    if (type->unranked || type->layout)
      return cn_op_unsupported(op, "needs ranks, and no bounds, to be compiled for any size");
  }
  return NULL;
}

cairn_status *cn_drop_shape_operands(cn_chunker *chunker, cn_op *op, bool *out_is_replaced) {
  rewrite self = {chunker, chunker->arena, cn_builder_before(op), op};
  *out_is_replaced = is_shape_assertion(op);
  if (*out_is_replaced) {
    check_at_run_time(&self);
    cn_op_erase(op);
    return NULL;
  }
  if (op->def->dialect != &cn_stablehlo_dialect || !op->results.count || !cn_touches_dynamic(op)) return NULL;
  CN_TRY(check_ranks(op));
  bool has_windows = op->id == CN_STABLEHLO_CONVOLUTION || op->id == CN_STABLEHLO_DYNAMIC_CONV ||
                     op->id == CN_STABLEHLO_REDUCE_WINDOW;
  cn_value *value = has_windows ? NULL : replacement(&self);
  cn_values results = has_windows ? windows_without_padding(&self)->results
                      : value     ? (cn_values){&value, 1}
                                  : op->results;
  *out_is_replaced = results.items[0] != cn_result(op, 0);
  if (!*out_is_replaced) return NULL;
  for (size_t i = 0; i < results.count; i++) cn_replace_uses(cn_result(op, i), results.items[i]);
  cn_op_erase(op);
  return NULL;
}
