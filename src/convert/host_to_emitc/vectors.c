// Converts the vector ops that do not touch memory.
#include "convert/host_to_emitc/converter.h"
#include "dialect/arith/ops.h"
#include "dialect/vector/combiners.h"

static cn_value *broadcast(cn_c_converter *self, cn_c_form form, cn_value *scalar) {
  if (scalar->type == self->context->i1)
    scalar = cn_c_select(self, scalar, cn_c_constant(self, cn_c_with_lanes(form, 1), UINT64_MAX),
                         cn_c_constant(self, cn_c_with_lanes(form, 1), 0));
  return cn_c_apply(self, cn_c_helper(self, "splat", form), cn_c_type(self, form), CN_VALUES(scalar));
}

static cn_value *lane_numbers(cn_c_converter *self, cn_c_form form) {
  return cn_c_constant_lanes(self, form, (const uint64_t *)cn_i64s_sequence(self->arena, form.lanes).items);
}

static cn_value *constant_mask(cn_c_converter *self, cn_c_form form, int64_t bound) {
  uint64_t *lanes = CN_NEW(self->arena, uint64_t, form.lanes);
  for (int i = 0; i < form.lanes; i++) lanes[i] = i < bound ? UINT64_MAX : 0;
  return cn_c_constant_lanes(self, form, lanes);
}

static cn_value *create_mask(cn_c_converter *self, cn_c_form form, cn_value *bound) {
  bound = cn_c_compute(self, CN_ARITH_MINSI, 64, CN_VALUES(bound, cn_c_index(self, form.lanes)));
  bound = cn_c_compute(self, CN_ARITH_MAXSI, 64, CN_VALUES(bound, cn_c_index(self, 0)));
  bound = broadcast(self, form, cn_c_convert(self, bound, cn_c_with_lanes(form, 1)));
  return cn_c_compare(self, CN_EMITC_PREDICATE_GT, bound, lane_numbers(self, form));
}

static cn_value *lane_of(cn_c_converter *self, cn_value *vector, cn_value *position) {
  cn_type element = cn_c_type(self, cn_c_with_lanes(cn_c_form_in(self, vector), 1));
  return cn_emitc_load_build(&self->builder, cn_c_subscript(self, vector, position, element));
}

static cn_value *extract(cn_c_converter *self, const cn_op *op) {
  cn_value *vector = cn_c_operand(self, op, 0);
  cn_i64s position = cn_vector_extract_static_position(op);
  if (!position.count) return vector;
  uint64_t last = cn_c_form_in(self, vector).lanes - 1U;
  cn_value *lane = op->operands.count > 1
                       ? cn_c_binary_with(self, &cn_emitc_bitwise_and_op_def, cn_c_operand(self, op, 1), last)
                       : cn_c_index(self, position.items[0] & (int64_t)last);
  return cn_c_convert(self, lane_of(self, vector, lane), cn_c_form_of(self, cn_result(op, 0)->type));
}

// Compilers have a shuffle only for vectors of one size. A negative pick is any lane.
static cn_value *shuffle(cn_c_converter *self, cn_value *first, cn_value *second, cn_i64s picks) {
  cn_c_form form = cn_c_form_in(self, first), result = cn_c_with_lanes(form, (int)picks.count);
  if (first->type == second->type && picks.count == form.lanes) {
    cn_buffer text = {.arena = self->arena};
    for (size_t i = 0; i < picks.count; i++)
      cn_buffer_format(&text, "%s%d", i ? ", " : "", (int)(picks.items[i] < 0 ? (int64_t)i : picks.items[i]));
    cn_c_type(self, cn_c_mask_of(form));
    cn_value *mask = cn_c_text(self, cn_c_form_name(self, cn_c_mask_of(form)));
    return cn_c_apply(self, "CN_SHUFFLE", first->type,
                      CN_VALUES(mask, first, second, cn_c_text(self, cn_buffer_text(&text).data)));
  }
  cn_value **arguments = CN_NEW(self->arena, cn_value *, picks.count + 1);
  arguments[0] = cn_c_text(self, cn_c_form_name(self, result));
  for (size_t i = 0; i < picks.count; i++) {
    int64_t pick = cn_max(picks.items[i], 0);
    arguments[i + 1] = lane_of(self, pick < form.lanes ? first : second,
                               cn_c_index(self, pick < form.lanes ? pick : pick - form.lanes));
  }
  return cn_c_apply(self, "CN_VECTOR", cn_c_type(self, result), (cn_values){arguments, picks.count + 1});
}

// Combines the upper half with the lower until one lane is left, in the order that machine code does.
static cn_value *reduce(cn_c_converter *self, const cn_op *op) {
  cn_type element = cn_result(op, 0)->type;
  cn_op_id id = cn_vector_combiner(cn_vector_reduction_kind(op), element->kind == CN_TYPE_FLOAT);
  if (!id || (element->kind == CN_TYPE_FLOAT && element->width < 32)) return NULL;
  cn_value *vector = cn_c_operand(self, op, 0);
  size_t lanes = cn_c_form_in(self, vector).lanes;
  int64_t *picks = CN_NEW(self->arena, int64_t, lanes);
  for (size_t half = lanes / 2; half; half /= 2) {
    for (size_t i = 0; i < lanes; i++) picks[i] = (int64_t)(i ^ half);
    vector = cn_c_compute(self, id, (int)element->width,
                          CN_VALUES(vector, shuffle(self, vector, vector, (cn_i64s){picks, lanes})));
  }
  cn_value *result =
      cn_c_convert(self, lane_of(self, vector, cn_c_index(self, 0)), cn_c_form_of(self, element));
  return op->operands.count > 1
             ? cn_c_compute(self, id, (int)element->width, CN_VALUES(cn_c_operand(self, op, 1), result))
             : result;
}

static cn_value *convert(cn_c_converter *self, const cn_op *op) {
  cn_c_form form = cn_c_form_of(self, cn_result(op, 0)->type);
  switch (op->id) {
  case CN_VECTOR_BROADCAST:
    return cn_type_is_shaped(cn_operand(op, 0)->type) ? cn_c_operand(self, op, 0)
                                                      : broadcast(self, form, cn_c_operand(self, op, 0));
  case CN_VECTOR_STEP: return lane_numbers(self, form);
  case CN_VECTOR_EXTRACT: return extract(self, op);
  case CN_VECTOR_CREATE_MASK: return create_mask(self, form, cn_c_operand(self, op, 0));
  case CN_VECTOR_CONSTANT_MASK:
    return constant_mask(self, form, cn_vector_constant_mask_mask_dim_sizes(op).items[0]);
  case CN_VECTOR_SHUFFLE: {
    cn_values operands = cn_c_values(self, op->operands);
    return shuffle(self, operands.items[0], operands.items[1], cn_vector_shuffle_mask(op));
  }
  default: return reduce(self, op);
  }
}

cairn_status *cn_c_convert_vector_op(cn_c_converter *self, cn_op *op) {
  cn_value *result = convert(self, op);
  if (!result) return cn_c_unsupported(op);
  cn_c_bind(self, op, 0, result);
  return NULL;
}
