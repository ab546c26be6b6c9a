// Types, and the expressions that all ops are made of.
#include "convert/host_to_emitc/converter.h"
#include "dialect/arith/ops.h"
#include "dialect/rt/types.h"
#include "ir/text/printer.h"
#include <inttypes.h>
#include <math.h>

enum { MOST_LANES = 64 };

// Scalar code may be built for a machine whose size_t is narrower than `index`.
cn_c_form cn_c_index_form(const cn_c_converter *self) {
  return (cn_c_form){self->target->vector_bytes ? 'z' : 'u', 64, 1};
}

cn_c_form cn_c_stored_form(const cn_c_converter *self, cn_type type) {
  if (type->kind == CN_TYPE_INDEX) return cn_c_index_form(self);
  if (type->kind == CN_TYPE_VECTOR) {
    cn_c_form element = cn_c_stored_form(self, type->element);
    int64_t lanes = type->shape.count == 1 ? type->shape.items[0] : 0;
    if (lanes < 2 || lanes > MOST_LANES || lanes & (lanes - 1) || !element.kind) return (cn_c_form){0};
    return (cn_c_form){element.kind == 'f' ? 'f' : 'u', element.bits, (uint8_t)lanes};
  }
  bool is_wide = type->width == 32 || type->width == 64;
  if (!type->width || (type->width > 16 && !is_wide)) return (cn_c_form){0};
  return (cn_c_form){is_wide && type->kind == CN_TYPE_FLOAT ? 'f' : 'u',
                     (uint8_t)(8 * cn_element_bytes(type)), 1};
}

cn_c_form cn_c_form_of(const cn_c_converter *self, cn_type type) {
  cn_c_form form = cn_c_stored_form(self, type);
  if (!form.kind) return form;
  return cn_element_type(type)->width == 1 ? cn_c_mask_of(form)
                                           : cn_c_with_bits(form, (int)cn_max(form.bits, 32));
}

cn_c_form cn_c_form_in(const cn_c_converter *self, const cn_value *value) {
  const cn_c_form *form = cn_map_get(&self->forms, value->type);
  return form ? *form : (cn_c_form){.lanes = 1};
}

const char *cn_c_form_name(const cn_c_converter *self, cn_c_form form) {
  if (form.kind == 'b') return "bool";
  if (form.kind == 'z') return "size_t";
  return form.lanes == 1 ? CN_C_TEXT(self, "%c%d", form.kind, form.bits)
                         : CN_C_TEXT(self, "%c%dx%d", form.kind, form.bits, form.lanes);
}

static cn_type scalar_type(cn_context *context, cn_c_form form) {
  switch (form.kind) {
  case 'z': return cn_dialect_type(cn_dialect_attr(context, &cn_emitc_size_t_def, CN_NO_ATTRS));
  case 'f': return form.bits == 64 ? context->f64 : context->f32;
  default: return cn_integer_type(context, form.bits, form.kind == 'u' ? CN_UNSIGNED : CN_SIGNLESS);
  }
}

// The standard name, since GCC would tell a vector of the prelude's types from the results of operations on
// it.
static const char *lane_name(const cn_c_converter *self, cn_c_form form) {
  if (form.kind == 'f') return form.bits == 64 ? "double" : "float";
  return CN_C_TEXT(self, "%sint%d_t", form.kind == 'u' ? "u" : "", form.bits);
}

cn_type cn_c_type(cn_c_converter *self, cn_c_form form) {
  const char *name = form.lanes > 1 ? cn_c_form_name(self, form) : NULL;
  cn_type type = name ? cn_emitc_opaque_type(self->context, name) : scalar_type(self->context, form);
  if (cn_map_get(&self->forms, type)) return type;
  cn_map_put(self->arena, &self->forms, type, cn_arena_copy(self->arena, &form, 1, sizeof form));
  if (name)
    cn_c_add_to_prelude(self, CN_C_TEXT(self, "typedef %s %s __attribute__((vector_size(%d)));",
                                        lane_name(self, form), name, form.lanes * form.bits / 8));
  return type;
}

cn_type cn_c_converted_type(cn_c_converter *self, cn_type type) {
  if (cn_is_execution_context(type))
    return cn_emitc_wrap(&cn_emitc_ptr_def, cn_emitc_opaque_type(self->context, "cn_call"));
  if (type == cn_rt_status_type(self->context)) type = self->context->i1;
  bool is_memref = type->kind == CN_TYPE_MEMREF;
  cn_c_form form = is_memref ? cn_c_stored_form(self, type->element) : cn_c_form_of(self, type);
  if (is_memref && type->element->kind == CN_TYPE_COMPLEX)
    form = cn_c_stored_form(self, type->element->element);
  if (!form.kind || type->unranked || (form.lanes > 1 && !self->target->vector_bytes)) return NULL;
  return is_memref ? cn_emitc_wrap(&cn_emitc_ptr_def, cn_c_type(self, form)) : cn_c_type(self, form);
}

cairn_status *cn_c_check_types(cn_c_converter *self, const cn_op *op, cn_types types) {
  for (size_t i = 0; i < types.count; i++)
    if (!cn_c_converted_type(self, types.items[i]))
      return cn_op_unsupported(op, "has a value of type %s, which is not supported in C for this target",
                               cn_type_text(types.items[i]));
  return NULL;
}

// Each use of a scalar constant or of a variable gets an op of its own, so that C shows them in place.
cn_value *cn_c_value(cn_c_converter *self, cn_value *value) {
  cn_attr constant = cn_defined_by(value, CN_ARITH_CONSTANT) ? cn_constant_attr(value) : NULL;
  if (constant && !cn_type_is_shaped(value->type))
    return cn_c_constant(self, cn_c_form_of(self, value->type),
                         (uint64_t)constant->integer & cn_low_bits(value->type->width));
  cn_value *converted = cn_mapped(&self->values, value);
  return cn_is_dialect_type(converted->type, &cn_emitc_lvalue_def)
             ? cn_emitc_load_build(&self->builder, converted)
             : converted;
}

cn_values cn_c_values(cn_c_converter *self, cn_values values) {
  cn_value **converted = CN_NEW(self->arena, cn_value *, values.count);
  for (size_t i = 0; i < values.count; i++) {
    converted[i] = cn_c_value(self, values.items[i]);
    cn_type type = values.items[i]->type;
    if (type->kind == CN_TYPE_VECTOR)
      converted[i] = cn_c_convert(self, converted[i], cn_c_form_of(self, type));
  }
  return (cn_values){converted, values.count};
}

static cn_value *literal(cn_c_converter *self, cn_type type, const char *text) {
  return cn_emitc_literal_build(&self->builder, type, cn_string_attr(self->context, cn_text(text)));
}

cn_value *cn_c_text(cn_c_converter *self, const char *text) {
  return literal(self, cn_emitc_opaque_type(self->context, "cn_text"), text);
}

cn_value *cn_c_constant(cn_c_converter *self, cn_c_form form, uint64_t bits) {
  cn_type type = cn_c_type(self, form);
  if (form.lanes > 1)
    return cn_c_apply(self, cn_c_helper(self, "splat", form), type,
                      CN_VALUES(cn_c_constant(self, cn_c_with_lanes(form, 1), bits)));
  cn_attr value = cn_bits_attr(form.kind == 'z' ? self->context->index : type, bits);
  if (form.kind != 'f' || isfinite(cn_attr_double(value)))
    return cn_emitc_constant_build(&self->builder, type, value);
  return cn_c_reinterpret(self, cn_c_constant(self, cn_c_with_kind(form, 'u'), bits), form);
}

cn_value *cn_c_constant_lanes(cn_c_converter *self, cn_c_form form, const uint64_t *lanes) {
  cn_c_form integers = cn_c_with_kind(form, form.kind == 'i' ? 'i' : 'u');
  cn_buffer text = {.arena = self->arena};
  cn_buffer_format(&text, "((%s){", cn_c_form_name(self, integers));
  for (int i = 0; i < form.lanes; i++)
    cn_buffer_format(&text, form.kind == 'i' ? "%s%" PRId64 : "%s%" PRIu64 "u", i ? ", " : "", lanes[i]);
  cn_buffer_append(&text, cn_text("})"));
  return cn_c_reinterpret(self, literal(self, cn_c_type(self, integers), cn_buffer_text(&text).data), form);
}

cn_value *cn_c_index(cn_c_converter *self, int64_t value) {
  return cn_c_constant(self, cn_c_index_form(self), (uint64_t)value);
}

cn_value *cn_c_variable(cn_c_converter *self, cn_type type) {
  cn_attr none = cn_dialect_attr(self->context, &cn_emitc_opaque_value_def,
                                 CN_ATTRS(cn_string_attr(self->context, cn_text(""))));
  if (!cn_is_dialect_type(type, &cn_emitc_array_def)) type = cn_emitc_wrap(&cn_emitc_lvalue_def, type);
  return cn_emitc_variable_build(&self->builder, type, none);
}

cn_value *cn_c_subscript(cn_c_converter *self, cn_value *base, cn_value *index, cn_type element) {
  return cn_emitc_subscript_build(&self->builder, cn_emitc_wrap(&cn_emitc_lvalue_def, element), base, index);
}

cn_value *cn_c_cast(cn_c_converter *self, cn_value *value, cn_type type) {
  return value->type == type ? value : cn_emitc_cast_build(&self->builder, type, value);
}

// GCC converts vectors of integers well only to twice or half their width.
cn_value *cn_c_convert(cn_c_converter *self, cn_value *value, cn_c_form form) {
  cn_c_form from = cn_c_form_in(self, value);
  if (form.lanes == 1 || (from.bits == form.bits && (from.kind == 'f') == (form.kind == 'f')))
    return cn_c_cast(self, value, cn_c_type(self, form));
  if (from.bits > 2 * form.bits || form.bits > 2 * from.bits)
    value = cn_c_convert(self, value,
                         cn_c_with_bits(from, from.bits > form.bits ? 2 * form.bits : form.bits / 2));
  return cn_c_apply(self, "__builtin_convertvector", cn_c_type(self, form),
                    CN_VALUES(value, cn_c_text(self, cn_c_form_name(self, form))));
}

cn_value *cn_c_reinterpret(cn_c_converter *self, cn_value *value, cn_c_form form) {
  cn_c_form from = cn_c_form_in(self, value);
  cn_type type = cn_c_type(self, form);
  if (form.lanes > 1 || (from.kind == 'f') == (form.kind == 'f')) return cn_c_cast(self, value, type);
  return cn_c_apply(self,
                    cn_c_helper(self, form.kind == 'f' ? "from_bits" : "bits_of", cn_c_with_kind(form, 'f')),
                    type, CN_VALUES(value));
}

cn_value *cn_c_binary(cn_c_converter *self, const cn_op_def *def, cn_value *left, cn_value *right) {
  cn_op_state state = {def, .operands = CN_VALUES(left, right), .result_types = CN_TYPES(left->type)};
  return cn_result(cn_build(&self->builder, state), 0);
}

cn_value *cn_c_binary_with(cn_c_converter *self, const cn_op_def *def, cn_value *left, uint64_t right) {
  return cn_c_binary(self, def, left,
                     cn_c_constant(self, cn_c_with_lanes(cn_c_form_in(self, left), 1), right));
}

cn_value *cn_c_compare(cn_c_converter *self, int predicate, cn_value *left, cn_value *right) {
  return cn_emitc_cmp_build(&self->builder, cn_c_type(self, cn_c_mask_of(cn_c_form_in(self, left))), left,
                            right, predicate);
}

cn_value *cn_c_not(cn_c_converter *self, cn_value *condition) {
  if (condition->type == self->context->i1) return cn_emitc_logical_not_build(&self->builder, condition);
  return cn_emitc_bitwise_not_build(&self->builder, condition->type, condition);
}

cn_value *cn_c_select(cn_c_converter *self, cn_value *condition, cn_value *if_true, cn_value *if_false) {
  cn_c_form form = cn_c_form_in(self, if_true);
  if (form.lanes > 1) if_false = cn_c_convert(self, if_false, form);
  if (condition->type == self->context->i1)
    return cn_emitc_conditional_build(&self->builder, if_true->type, condition, if_true, if_false);
  return cn_c_apply(self, cn_c_helper(self, "select", form), if_true->type,
                    CN_VALUES(cn_c_convert(self, condition, cn_c_mask_of(form)), if_true, if_false));
}

cn_value *cn_c_call(cn_c_converter *self, const char *callee, cn_type result, cn_values arguments) {
  cn_op *call = cn_emitc_call_opaque_build(&self->builder, (cn_types){&result, result != NULL}, arguments,
                                           cn_string_attr(self->context, cn_text(callee)));
  return result ? cn_result(call, 0) : NULL;
}

cn_value *cn_c_apply(cn_c_converter *self, const char *callee, cn_type result, cn_values arguments) {
  cn_value *value = cn_c_call(self, callee, result, arguments);
  cn_op_set_attr(value->op, "pure", cn_unit_attr(self->context));
  return value;
}

void cn_c_statement(cn_c_converter *self, const char *text) {
  cn_emitc_verbatim_build(&self->builder, cn_string_attr(self->context, cn_text(text)));
}

cn_builder cn_c_enter(cn_c_converter *self, cn_region *region, cn_types arguments) {
  cn_builder outer = self->builder;
  self->builder = cn_builder_at_end(&outer, cn_block_create(region, arguments));
  return outer;
}

void cn_c_leave(cn_c_converter *self, cn_builder outer) {
  cn_emitc_yield_build(&self->builder);
  self->builder = outer;
}
