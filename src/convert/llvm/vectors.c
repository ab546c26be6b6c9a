// From vector's ops on one dimension to llvm.
#include "convert/llvm/lowering.h"
#include "dialect/arith/build.h"
#include "dialect/vector/ops.h"
#include "ir/fields.h"

// The converted type of a vector of at most one dimension; else null.
static cn_type row_type(cn_converter *converter, const cn_value *value) {
  return value->type->shape.count <= 1 ? cn_converted_type(converter, value->type) : NULL;
}

static cn_value *shuffle(cn_converter *converter, cn_value *first, cn_value *second, cn_i64s lanes) {
  uint32_t *narrow = CN_NEW(converter->arena, uint32_t, lanes.count);
  for (size_t i = 0; i < lanes.count; i++) narrow[i] = (uint32_t)lanes.items[i];
  return cn_llvm_shufflevector_build(&converter->builder, first, second,
                                     cn_group_sizes_attr(first->type->context, narrow, lanes.count));
}

static cn_value *splat(cn_converter *converter, cn_type type, cn_value *scalar) {
  cn_builder *builder = &converter->builder;
  cn_value *poison = cn_llvm_poison_build(builder, type);
  cn_value *first = cn_llvm_insertelement_build(builder, poison, scalar,
                                                cn_llvm_build_integer(builder, builder->context->i32, 0));
  return shuffle(converter, first, poison,
                 cn_i64s_repeat(converter->arena, 0, (size_t)cn_element_count(type)));
}

static cn_value *lane_numbers(cn_converter *converter, cn_type type) {
  return cn_llvm_constant_build(
      &converter->builder, type,
      cn_dense_integers(type, cn_i64s_sequence(converter->arena, (size_t)cn_element_count(type))));
}

static bool lower_broadcast(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_type type = row_type(converter, cn_result(op, 0));
  if (!type) return false;
  cn_value *source = operands.items[0];
  if (source->type->kind != CN_TYPE_VECTOR)
    return cn_convert_to_value(converter, op, splat(converter, type, source));
  if (source->type != type)
    source = shuffle(converter, source, source,
                     cn_i64s_repeat(converter->arena, 0, (size_t)cn_element_count(type)));
  return cn_convert_to_value(converter, op, source);
}

static bool lower_step(cn_converter *converter, cn_op *op, cn_values operands) {
  (void)operands;
  return cn_convert_to_value(converter, op, lane_numbers(converter, cn_llvm_result_type(converter, op)));
}

static bool lower_extract(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_i64s position = cn_vector_extract_static_position(op);
  if (!row_type(converter, cn_operand(op, 0)) || cn_type_is_shaped(cn_result(op, 0)->type)) return false;
  cn_builder *builder = &converter->builder;
  cn_value *lane = operands.count > 1 ? operands.items[1]
                                      : cn_llvm_build_integer(builder, builder->context->i64,
                                                              position.count ? position.items[0] : 0);
  return cn_convert_to_value(converter, op, cn_llvm_extractelement_build(builder, operands.items[0], lane));
}

static bool lower_shuffle(cn_converter *converter, cn_op *op, cn_values operands) {
  if (!row_type(converter, cn_operand(op, 0)) || operands.items[0]->type != operands.items[1]->type)
    return false;
  return cn_convert_to_value(
      converter, op, shuffle(converter, operands.items[0], operands.items[1], cn_vector_shuffle_mask(op)));
}

static bool lower_mask(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_type type = row_type(converter, cn_result(op, 0)), index = cn_llvm_state(converter)->index;
  if (!type) return false;
  cn_value *count = operands.count
                        ? operands.items[0]
                        : cn_llvm_index(converter, cn_vector_constant_mask_mask_dim_sizes(op).items[0]);
  cn_value *lanes = lane_numbers(converter, cn_type_with_element(type, index));
  return cn_convert_to_value(converter, op,
                             cn_llvm_icmp_build(&converter->builder, splat(converter, lanes->type, count),
                                                lanes, CN_ARITH_CMPI_PREDICATE_SGT));
}

// ---- Memory

static cn_values group_of(const cn_op *op, cn_values operands, size_t field) {
  cn_op converted = *op;
  converted.operands = operands;
  return cn_operand_group(&converted, field);
}

// `base` is the number of the memref's field, which the indices follow.
static cn_value *first_address(cn_converter *converter, const cn_op *op, cn_values operands, size_t base) {
  return cn_llvm_element_address(converter, cn_operand(op, base), operands.items[base],
                                 group_of(op, operands, base + 1), false);
}

static int64_t alignment_of(const cn_op *op, cn_type vector) {
  cn_attr given = cn_op_attr(op, "alignment");
  return given ? given->integer : cn_element_bytes(vector->element);
}

// LLVM packs a vector of i1 into bits, but the back end keeps a byte for each.
static cn_type stored_type(cn_converter *converter, cn_type vector) {
  bool widens = cn_llvm_state(converter)->is_host && vector->element->width == 1;
  return widens ? cn_type_with_element(vector, vector->context->i8) : vector;
}

static cn_value *resized(cn_converter *converter, cn_op_id cast, cn_type type, cn_value *value) {
  return value->type == type ? value : cn_build_cast(&converter->builder, cast, type, value);
}

static bool lower_whole_access(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_builder *builder = &converter->builder;
  bool is_store = op->id == CN_VECTOR_STORE;
  cn_type type = row_type(converter, is_store ? cn_operand(op, 0) : cn_result(op, 0));
  if (!type) return false;
  cn_value *address = first_address(converter, op, operands, is_store);
  cn_type stored = stored_type(converter, type);
  cn_op *access =
      is_store
          ? cn_llvm_store_build(builder, resized(converter, CN_LLVM_ZEXT, stored, operands.items[0]), address)
          : cn_llvm_load_build(builder, stored, address)->op;
  cn_op_set_attr(access, "alignment", cn_integer_attr(builder->context->i64, alignment_of(op, type)));
  return cn_convert_to(converter, op,
                       is_store ? CN_NO_VALUES
                                : CN_VALUES(resized(converter, CN_LLVM_TRUNC, type, cn_result(access, 0))));
}

// Each of the four ends in a mask and a vector. A gather or a scatter has the lanes' offsets before those.
static bool lower_masked_access(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_builder *builder = &converter->builder;
  cn_value *vector = operands.items[operands.count - 1], *mask = operands.items[operands.count - 2];
  if (vector->type->kind != CN_TYPE_VECTOR) return false;
  cn_type type = vector->type;
  vector = resized(converter, CN_LLVM_ZEXT, stored_type(converter, type), vector);
  cn_value *address = first_address(converter, op, operands, 0);
  if (op->id == CN_VECTOR_GATHER || op->id == CN_VECTOR_SCATTER)
    address = cn_llvm_advance(converter, address, vector->type->element, operands.items[operands.count - 3]);
  int64_t alignment = alignment_of(op, vector->type);
  if (op->results.count) {
    vector = (op->id == CN_VECTOR_GATHER ? cn_llvm_intr_masked_gather_build : cn_llvm_intr_masked_load_build)(
        builder, vector->type, address, mask, vector, alignment);
    return cn_convert_to_value(converter, op, resized(converter, CN_LLVM_TRUNC, type, vector));
  }
  (op->id == CN_VECTOR_SCATTER ? cn_llvm_intr_masked_scatter_build
                               : cn_llvm_intr_masked_store_build)(builder, vector, address, mask, alignment);
  return cn_convert_to(converter, op, CN_NO_VALUES);
}

// ---- Reductions

static bool lower_reduction(cn_converter *converter, cn_op *op, cn_values operands) {
  // For each kind, the op that reduces the lanes and the one that adds an accumulator.
  static const cn_op_id ids[][2] = {
      [CN_VECTOR_KIND_ADD] = {CN_LLVM_INTR_REDUCE_ADD, CN_LLVM_ADD},
      [CN_VECTOR_KIND_MUL] = {CN_LLVM_INTR_REDUCE_MUL, CN_LLVM_MUL},
      [CN_VECTOR_KIND_AND] = {CN_LLVM_INTR_REDUCE_AND, CN_LLVM_AND},
      [CN_VECTOR_KIND_OR] = {CN_LLVM_INTR_REDUCE_OR, CN_LLVM_OR},
      [CN_VECTOR_KIND_XOR] = {CN_LLVM_INTR_REDUCE_XOR, CN_LLVM_XOR},
      [CN_VECTOR_KIND_MINUI] = {CN_LLVM_INTR_REDUCE_UMIN, CN_LLVM_INTR_UMIN},
      [CN_VECTOR_KIND_MINSI] = {CN_LLVM_INTR_REDUCE_SMIN, CN_LLVM_INTR_SMIN},
      [CN_VECTOR_KIND_MAXUI] = {CN_LLVM_INTR_REDUCE_UMAX, CN_LLVM_INTR_UMAX},
      [CN_VECTOR_KIND_MAXSI] = {CN_LLVM_INTR_REDUCE_SMAX, CN_LLVM_INTR_SMAX},
      [CN_VECTOR_KIND_MINNUMF] = {CN_LLVM_INTR_REDUCE_FMIN, CN_LLVM_INTR_MINNUM},
      [CN_VECTOR_KIND_MAXNUMF] = {CN_LLVM_INTR_REDUCE_FMAX, CN_LLVM_INTR_MAXNUM},
      [CN_VECTOR_KIND_MINIMUMF] = {CN_LLVM_INTR_REDUCE_FMINIMUM, CN_LLVM_INTR_MINIMUM},
      [CN_VECTOR_KIND_MAXIMUMF] = {CN_LLVM_INTR_REDUCE_FMAXIMUM, CN_LLVM_INTR_MAXIMUM}};
  cn_builder *builder = &converter->builder;
  cn_value *vector = operands.items[0], *start = operands.count > 1 ? operands.items[1] : NULL;
  cn_type element = vector->type->element;
  int64_t kind = cn_vector_reduction_kind(op);
  if (element->kind == CN_TYPE_FLOAT && (kind == CN_VECTOR_KIND_ADD || kind == CN_VECTOR_KIND_MUL)) {
    if (!start)
      start = cn_llvm_constant_build(builder, element,
                                     cn_float_attr(element, kind == CN_VECTOR_KIND_ADD ? -0.0 : 1));
    return cn_convert_to_value(converter, op,
                               (kind == CN_VECTOR_KIND_ADD
                                    ? cn_llvm_intr_reduce_fadd_build
                                    : cn_llvm_intr_reduce_fmul_build)(builder, start, vector));
  }
  cn_value *result = cn_build_op(builder, ids[kind][0], CN_VALUES(vector));
  return cn_convert_to_value(converter, op,
                             start ? cn_build_op(builder, ids[kind][1], CN_VALUES(start, result)) : result);
}

static const cn_conversion_pattern patterns[] = {
    {CN_VECTOR_BROADCAST, lower_broadcast},      {CN_VECTOR_STEP, lower_step},
    {CN_VECTOR_EXTRACT, lower_extract},          {CN_VECTOR_SHUFFLE, lower_shuffle},
    {CN_VECTOR_CREATE_MASK, lower_mask},         {CN_VECTOR_CONSTANT_MASK, lower_mask},
    {CN_VECTOR_LOAD, lower_whole_access},        {CN_VECTOR_STORE, lower_whole_access},
    {CN_VECTOR_MASKEDLOAD, lower_masked_access}, {CN_VECTOR_MASKEDSTORE, lower_masked_access},
    {CN_VECTOR_GATHER, lower_masked_access},     {CN_VECTOR_SCATTER, lower_masked_access},
    {CN_VECTOR_REDUCTION, lower_reduction}};
const cn_conversion_patterns cn_vector_to_llvm = {patterns, CN_COUNT(patterns)};
