// Selects constants, elementwise ops, and the vector ops that do not touch memory.
#include "dialect/rt/ops.h"
#include "dialect/vector/combiners.h"
#include "target/machine/select.h"

static cairn_status *not_supported(const cn_op *op) {
  return cn_op_unsupported(op, "is not supported in machine code");
}

static cairn_status *needs_wider_floats(const cn_op *op) {
  return cn_op_unsupported(op, "is not supported in machine code on floats narrower than f32");
}

static cairn_status *select_constant(cn_selector *selector, cn_op *op, cn_shape shape) {
  cn_attr value = op->attrs[0];
  if (value->kind == CN_ATTR_INTEGER || value->kind == CN_ATTR_FLOAT) {
    cn_result(op, 0)->number = cn_literal(selector, shape, (uint64_t)value->integer);
    return NULL;
  }
  if (value->kind != CN_ATTR_DENSE || shape.lanes == 1) return not_supported(op);
  uint64_t lanes[CN_MAX_LANES] = {0};
  size_t size = (size_t)cn_stored_bytes(shape), count = cn_attr_is_splat(value) ? 1 : shape.lanes;
  for (size_t i = 0; i < count; i++) memcpy(&lanes[i], value->data.data + i * size, size);
  cn_result(op, 0)->number =
      count == 1 ? cn_literal(selector, shape, lanes[0]) : cn_literal_lanes(selector, shape, lanes);
  return NULL;
}

static bool is_half_conversion(const cn_op *op, cn_shape to, cn_shape from) {
  const cn_value *half = op->id == CN_ARITH_EXTF ? cn_operand(op, 0) : cn_result(op, 0);
  return to.bits + from.bits == 16 + 32 && cn_type_is_float(cn_element_type(half->type), CN_F16);
}

// `id` is the op's, or that of a conversion which does the same.
static cairn_status *select_conversion(cn_selector *selector, cn_op *op, cn_op_id id, cn_shape to) {
  cn_shape from = cn_operand_shape(op, 0);
  if (cn_result(op, 0)->type->kind == CN_TYPE_MEMREF) return not_supported(op);
  if ((to.kind == CN_STORED_FLOAT_LANES || from.kind == CN_STORED_FLOAT_LANES) && id != CN_ARITH_BITCAST &&
      !is_half_conversion(op, to, from))
    return needs_wider_floats(op);
  cn_bind(selector, cn_result(op, 0), cn_convert(selector, id, to, from, cn_virtual_operand(op, 0)));
  return NULL;
}

static cn_virtual select_selection(cn_selector *selector, const cn_op *op, cn_shape shape) {
  cn_virtual condition = cn_virtual_operand(op, 0);
  if (shape.lanes > cn_operand_shape(op, 0).lanes)
    condition = cn_broadcast(selector, cn_integers(1, shape.lanes), condition);
  return cn_select(selector, shape, condition, cn_virtual_operand(op, 1), cn_virtual_operand(op, 2));
}

static void select_extended(cn_selector *selector, cn_op *op, cn_shape shape) {
  cn_virtual left = cn_virtual_operand(op, 0), right = cn_virtual_operand(op, 1);
  bool is_sum = op->id == CN_ARITH_ADDUI_EXTENDED;
  cn_virtual low = cn_compute(selector, is_sum ? CN_ARITH_ADDI : CN_ARITH_MULI, shape, left, right);
  cn_result(op, 0)->number = low;
  cn_result(op, 1)->number = is_sum ? cn_compare(selector, CN_ARITH_CMPI_PREDICATE_ULT, shape, low, left)
                                    : cn_compute(selector, op->id, shape, left, right);
}

static cairn_status *select_operation(cn_selector *selector, cn_op *op, cn_shape shape) {
  cn_operation operation = {op->id, shape, shape};
  if (shape.kind == CN_STORED_FLOAT_LANES) return needs_wider_floats(op);
  if (op->operands.count > CN_COUNT(operation.operands)) return not_supported(op);
  for (size_t i = 0; i < op->operands.count; i++) operation.operands[i] = cn_virtual_operand(op, i);
  if (op->id == CN_RT_LIBRARY_CALL)
    operation.function = cn_library_function(selector, cn_rt_library_call_callee_attr(op)->data);
  cn_bind(selector, cn_result(op, 0), cn_perform(selector, &operation));
  return NULL;
}

cairn_status *cn_select_elementwise(cn_selector *selector, cn_op *op) {
  if (!op->results.count) return not_supported(op);
  cn_shape shape = cn_shape_of(cn_result(op, 0)->type);
  switch (op->id) {
  case CN_ARITH_CONSTANT: return select_constant(selector, op, shape);
  case CN_ARITH_SELECT: cn_result(op, 0)->number = select_selection(selector, op, shape); return NULL;
  case CN_ARITH_CMPI:
  case CN_ARITH_CMPF:
    shape = cn_operand_shape(op, 0);
    if (shape.kind == CN_STORED_FLOAT_LANES) return needs_wider_floats(op);
    cn_result(op, 0)->number = cn_compare(selector, (int)op->attrs[0]->integer, shape,
                                          cn_virtual_operand(op, 0), cn_virtual_operand(op, 1));
    return NULL;
  case CN_ARITH_ADDUI_EXTENDED:
  case CN_ARITH_MULSI_EXTENDED:
  case CN_ARITH_MULUI_EXTENDED: select_extended(selector, op, shape); return NULL;
  case CN_ARITH_INDEX_CAST: return select_conversion(selector, op, CN_ARITH_EXTSI, shape);
  case CN_ARITH_INDEX_CASTUI:
  case CN_ARITH_TRUNCI: return select_conversion(selector, op, CN_ARITH_EXTUI, shape);
  case CN_ARITH_EXTSI:
  case CN_ARITH_EXTUI:
  case CN_ARITH_EXTF:
  case CN_ARITH_TRUNCF:
  case CN_ARITH_SITOFP:
  case CN_ARITH_UITOFP:
  case CN_ARITH_FPTOSI:
  case CN_ARITH_FPTOUI:
  case CN_ARITH_BITCAST: return select_conversion(selector, op, op->id, shape);
  case CN_ARITH_ADDI:
  case CN_ARITH_SUBI:
  case CN_ARITH_MULI:
  case CN_ARITH_SHLI:
  case CN_ARITH_SHRSI:
  case CN_ARITH_SHRUI:
  case CN_ARITH_DIVSI:
  case CN_ARITH_DIVUI:
  case CN_ARITH_CEILDIVSI:
  case CN_ARITH_CEILDIVUI:
  case CN_ARITH_FLOORDIVSI:
  case CN_ARITH_REMSI:
  case CN_ARITH_REMUI:
  case CN_ARITH_ANDI:
  case CN_ARITH_ORI:
  case CN_ARITH_XORI:
  case CN_ARITH_MAXSI:
  case CN_ARITH_MAXUI:
  case CN_ARITH_MINSI:
  case CN_ARITH_MINUI:
  case CN_ARITH_ADDF:
  case CN_ARITH_SUBF:
  case CN_ARITH_MULF:
  case CN_ARITH_DIVF:
  case CN_ARITH_REMF:
  case CN_ARITH_NEGF:
  case CN_ARITH_MAXIMUMF:
  case CN_ARITH_MINIMUMF:
  case CN_ARITH_MAXNUMF:
  case CN_ARITH_MINNUMF:
  case CN_MATH_FMA:
  case CN_MATH_SQRT:
  case CN_MATH_ABSF:
  case CN_MATH_ABSI:
  case CN_MATH_COPYSIGN:
  case CN_MATH_FLOOR:
  case CN_MATH_CEIL:
  case CN_MATH_TRUNC:
  case CN_MATH_ROUNDEVEN:
  case CN_MATH_CTLZ:
  case CN_MATH_CTPOP:
  case CN_RT_MULTIPLY_PAIRS:
  case CN_RT_LIBRARY_CALL: return select_operation(selector, op, shape);
  default: return not_supported(op);
  }
}

static cn_virtual lane_numbers(cn_selector *selector, cn_shape shape) {
  uint64_t lanes[CN_MAX_LANES];
  for (unsigned i = 0; i < CN_MAX_LANES; i++) lanes[i] = i;
  return cn_literal_lanes(selector, shape, lanes);
}

static cn_virtual constant_mask(cn_selector *selector, cn_shape shape, int64_t bound) {
  uint64_t lanes[CN_MAX_LANES];
  for (int i = 0; i < CN_MAX_LANES; i++) lanes[i] = i < bound;
  return cn_literal_lanes(selector, shape, lanes);
}

static cn_virtual create_mask(cn_selector *selector, cn_shape shape, cn_virtual bound) {
  int64_t constant;
  if (cn_is_constant(selector, CN_WORD, bound, &constant)) return constant_mask(selector, shape, constant);
  bound = cn_compute_with(selector, CN_ARITH_MINSI, CN_WORD, bound, shape.lanes);
  bound = cn_compute_with(selector, CN_ARITH_MAXSI, CN_WORD, bound, 0);
  cn_shape held = cn_held(shape);
  cn_virtual bounds = cn_broadcast(selector, held, bound);
  return cn_compare(selector, CN_ARITH_CMPI_PREDICATE_SGT, held, bounds, lane_numbers(selector, held));
}

static cn_virtual shuffle(cn_selector *selector, const cn_op *op, cn_shape shape) {
  cn_i64s mask = cn_vector_shuffle_mask(op);
  int first_lanes = cn_operand_shape(op, 0).lanes, picks[CN_MAX_LANES];
  for (size_t i = 0; i < mask.count; i++)
    picks[i] = (int)mask.items[i] + (mask.items[i] < first_lanes ? 0 : CN_MAX_LANES - first_lanes);
  cn_virtual first = cn_to_held(selector, cn_operand_shape(op, 0), cn_virtual_operand(op, 0));
  cn_virtual second = cn_to_held(selector, cn_operand_shape(op, 1), cn_virtual_operand(op, 1));
  return cn_from_held(selector, shape,
                      selector->machine->shuffle(selector, cn_held(shape), first, second, picks));
}

static cn_virtual extract(cn_selector *selector, const cn_op *op) {
  cn_i64s position = cn_vector_extract_static_position(op);
  if (!position.count) return cn_virtual_operand(op, 0);
  cn_virtual lane = op->operands.count > 1 ? cn_virtual_operand(op, 1)
                                           : cn_literal(selector, CN_WORD, (uint64_t)position.items[0]);
  return cn_extract(selector, cn_operand_shape(op, 0), cn_virtual_operand(op, 0), lane);
}

static cairn_status *select_reduction(cn_selector *selector, cn_op *op, cn_shape shape) {
  if (shape.kind == CN_STORED_FLOAT_LANES) return needs_wider_floats(op);
  cn_op_id id = cn_vector_combiner(cn_vector_reduction_kind(op), shape.kind == CN_FLOAT_LANES);
  if (!id) return cn_op_error(op, "has a kind that does not suit its element type");
  cn_virtual result = cn_reduce(selector, id, cn_operand_shape(op, 0), cn_virtual_operand(op, 0));
  if (op->operands.count > 1) result = cn_compute(selector, id, shape, cn_virtual_operand(op, 1), result);
  cn_result(op, 0)->number = result;
  return NULL;
}

cairn_status *cn_select_vector_op(cn_selector *selector, cn_op *op) {
  cn_shape shape = cn_shape_of(cn_result(op, 0)->type);
  cn_virtual result;
  switch (op->id) {
  case CN_VECTOR_BROADCAST:
    result = cn_virtual_operand(op, 0);
    if (cn_operand_shape(op, 0).lanes == 1) result = cn_broadcast(selector, shape, result);
    break;
  case CN_VECTOR_STEP: result = lane_numbers(selector, shape); break;
  case CN_VECTOR_EXTRACT: result = extract(selector, op); break;
  case CN_VECTOR_CREATE_MASK: result = create_mask(selector, shape, cn_virtual_operand(op, 0)); break;
  case CN_VECTOR_CONSTANT_MASK:
    result = constant_mask(selector, shape, cn_vector_constant_mask_mask_dim_sizes(op).items[0]);
    break;
  case CN_VECTOR_SHUFFLE: result = shuffle(selector, op, shape); break;
  default: return select_reduction(selector, op, shape);
  }
  cn_bind(selector, cn_result(op, 0), result);
  return NULL;
}
