// legalize-types: moves arithmetic on narrow integers to i32 or i64, and arithmetic on narrow floats to f32.
//
// Each op is rebuilt between a widening of its operands and a narrowing of its results, so the narrow types
// remain only where values are stored, selected or passed on. A result's wide form is remembered, which lets
// a chain of ops skip the round trips that change nothing.
#include "dialect/arith/signedness.h"
#include "ir/pass.h"
#include "transform/math/formula.h"
#include "transform/types/narrow_floats.h"

// What the upper bits of a widened integer must hold. A widened float is always exact.
typedef enum extension { ANY_UPPER_BITS, ZERO_EXTENDED, SIGN_EXTENDED, EXTENSION_COUNT } extension;

typedef struct legalizer {
  cn_arena *arena;
  cn_builder builder;
  cn_map wide_forms[EXTENSION_COUNT];
  bool is_for_gpu; // There arithmetic may give any NaN: NVIDIA's has all its bits set.
} legalizer;

static bool is_narrow_float(cn_type type) {
  cn_type element = cn_element_type(type);
  return element->kind == CN_TYPE_FLOAT && element->width < 32;
}

static bool is_narrow_integer(cn_type type) {
  cn_type element = cn_element_type(type);
  return element->kind == CN_TYPE_INTEGER && element->width < 64 && element->width != 32;
}

static cn_type wide_type(cn_type type) {
  cn_context *context = type->context;
  if (is_narrow_float(type)) return cn_type_with_element(type, context->f32);
  if (!is_narrow_integer(type)) return type;
  return cn_type_with_element(type, cn_element_type(type)->width < 32 ? context->i32 : context->i64);
}

static cn_value *widen_constant(cn_builder *builder, cn_type type, cn_attr constant, extension how) {
  cn_type element = cn_element_type(type);
  if (element->kind == CN_TYPE_FLOAT) return cn_build_float(builder, type, cn_attr_double(constant));
  uint32_t width = constant->type->width;
  uint64_t mask = (1ULL << width) - 1;
  uint64_t bits = (uint64_t)constant->integer & mask;
  if (how == SIGN_EXTENDED && bits >> (width - 1)) bits |= ~mask;
  return cn_build_integer(builder, type, (int64_t)bits);
}

static cn_value *widen(legalizer *self, cn_value *value, extension how) {
  cn_builder *builder = &self->builder;
  cn_type type = wide_type(value->type);
  if (type == value->type) return value;
  if (is_narrow_float(value->type)) how = ANY_UPPER_BITS;
  // A form in this block was built earlier, and so dominates.
  cn_value *wide = cn_map_get(&self->wide_forms[how], value);
  if (wide && cn_value_block(wide) == builder->block) return wide;
  cn_attr constant = cn_splat_scalar(value);
  if (constant)
    wide = widen_constant(builder, type, constant, how);
  else if (is_narrow_float(value->type))
    wide = cn_widen_float(builder, value);
  else if (how == SIGN_EXTENDED)
    wide = cn_arith_extsi_build(builder, type, value);
  else
    wide = cn_arith_extui_build(builder, type, value);
  cn_map_put(self->arena, &self->wide_forms[how], value, wide);
  return wide;
}

static cn_value *narrow_float(legalizer *self, cn_type type, cn_value *wide, cn_rounding_input input) {
  cn_attr constant = cn_splat_scalar(wide);
  if (constant) return cn_build_float(&self->builder, type, cn_attr_double(constant));
  if (cn_element_type(wide->type)->width > 32) wide = cn_double_to_odd_single(&self->builder, wide);
  if (self->is_for_gpu && input == CN_ROUND_ARITHMETIC) input = CN_ROUND_ANY;
  cn_rounded rounded = cn_round_float(&self->builder, type, wide, input);
  if (rounded.wide) cn_map_put(self->arena, &self->wide_forms[ANY_UPPER_BITS], rounded.narrow, rounded.wide);
  return rounded.narrow;
}

static cn_value *narrow_integer(legalizer *self, cn_type type, cn_value *wide) {
  cn_value *narrow = cn_arith_trunci_build(&self->builder, type, wide);
  cn_map_put(self->arena, &self->wide_forms[ANY_UPPER_BITS], narrow, wide);
  return narrow;
}

static extension extension_for(const cn_op *op, size_t position) {
  switch (op->id) {
  case CN_ARITH_ADDI:
  case CN_ARITH_SUBI:
  case CN_ARITH_MULI:
  case CN_ARITH_ANDI:
  case CN_ARITH_ORI:
  case CN_ARITH_XORI: return ANY_UPPER_BITS;
  case CN_ARITH_SHLI: return position ? ZERO_EXTENDED : ANY_UPPER_BITS;
  case CN_ARITH_SHRSI: return position ? ZERO_EXTENDED : SIGN_EXTENDED;
  case CN_ARITH_CMPI:
    return cn_is_signed_predicate(cn_arith_cmpi_predicate(op)) ? SIGN_EXTENDED : ZERO_EXTENDED;
  default: return cn_reads_signed(op->id) ? SIGN_EXTENDED : ZERO_EXTENDED;
  }
}

static cn_value *wide_operand(legalizer *self, const cn_op *op, size_t position) {
  return widen(self, cn_operand(op, position), extension_for(op, position));
}

static cn_rounding_input rounding_input_for(const cn_op *op) {
  switch (op->id) {
  case CN_ARITH_NEGF:
  case CN_ARITH_MAXIMUMF:
  case CN_ARITH_MINIMUMF:
  case CN_ARITH_MAXNUMF:
  case CN_ARITH_MINNUMF:
  case CN_MATH_ABSF:
  case CN_MATH_COPYSIGN:
  case CN_MATH_FLOOR:
  case CN_MATH_CEIL:
  case CN_MATH_TRUNC:
  case CN_MATH_ROUNDEVEN: return CN_ROUND_EXACT;
  case CN_ARITH_ADDF:
  case CN_ARITH_SUBF:
  case CN_ARITH_MULF:
  case CN_ARITH_DIVF:
  case CN_MATH_SQRT: return CN_ROUND_ARITHMETIC;
  default: return CN_ROUND_ANY;
  }
}

// The same op on wide types, for an op of one result. Overflow flags would no longer hold, and are dropped.
static cn_value *rebuild_wide(legalizer *self, const cn_op *op) {
  cn_value **operands = CN_NEW(self->arena, cn_value *, op->operands.count);
  for (size_t i = 0; i < op->operands.count; i++) operands[i] = wide_operand(self, op, i);
  bool is_comparison = op->id == CN_ARITH_CMPI || op->id == CN_ARITH_CMPF;
  cn_type type = is_comparison ? cn_result(op, 0)->type : wide_type(cn_result(op, 0)->type);
  cn_op_state state = {.def = op->def,
                       .operands = {operands, op->operands.count},
                       .result_types = CN_TYPES(type),
                       .attrs =
                           is_comparison || !is_narrow_integer(cn_result(op, 0)->type) ? op->attrs : NULL};
  return cn_result(cn_build(&self->builder, state), 0);
}

static cn_value *legalize_arithmetic(legalizer *self, const cn_op *op) {
  cn_type type = cn_result(op, 0)->type;
  cn_value *wide = rebuild_wide(self, op);
  if (wide->type == type) return wide;
  if (is_narrow_float(type)) return narrow_float(self, type, wide, rounding_input_for(op));
  if (op->id == CN_MATH_CTLZ) {
    cn_formula f = {.builder = &self->builder, .integer = wide->type};
    wide = offset(&f, wide, (int64_t)cn_element_type(type)->width - cn_element_type(wide->type)->width);
  }
  return narrow_integer(self, type, wide);
}

static cn_value *legalize_float_cast(legalizer *self, const cn_op *op) {
  cn_type type = cn_result(op, 0)->type;
  cn_value *wide = wide_operand(self, op, 0);
  if (is_narrow_float(type)) return narrow_float(self, type, wide, CN_ROUND_ANY);
  return wide->type == type ? wide : cn_arith_extf_build(&self->builder, type, wide);
}

// An integer that f32 must round is far beyond the range of a format with a short exponent.
static cn_value *legalize_integer_to_float(legalizer *self, const cn_op *op) {
  cn_type type = cn_result(op, 0)->type;
  if (!is_narrow_float(type)) return rebuild_wide(self, op);
  bool could_round_twice = cn_element_type(cn_operand(op, 0)->type)->width > 24 &&
                           cn_float_layout_of(cn_element_type(type)->format)->exponent_bits > 5;
  cn_value *wide = could_round_twice ? cn_integer_to_odd_single(&self->builder, wide_operand(self, op, 0),
                                                                op->id == CN_ARITH_SITOFP)
                                     : rebuild_wide(self, op);
  return narrow_float(self, type, wide, CN_ROUND_ARITHMETIC);
}

// Both results are slices of one sum or product, if the wide type can hold that.
static cn_value *legalize_extended(legalizer *self, const cn_op *op) {
  cn_builder *builder = &self->builder;
  cn_type type = cn_result(op, 0)->type;
  int width = (int)cn_element_type(type)->width;
  bool is_sum = op->id == CN_ARITH_ADDUI_EXTENDED;
  if (!is_sum && width > 16) return NULL;
  cn_value *left = wide_operand(self, op, 0);
  cn_value *right = wide_operand(self, op, 1);
  cn_value *whole =
      is_sum ? cn_arith_addi_build(builder, left, right) : cn_arith_muli_build(builder, left, right);
  cn_formula f = {.builder = builder, .integer = whole->type};
  cn_replace_uses(cn_result(op, 1),
                  narrow_integer(self, cn_result(op, 1)->type, shift_right(&f, whole, width)));
  return narrow_integer(self, type, whole);
}

// On i1 these ops are logic, which back ends do on masks and a reduction's lanes can combine with.
static cn_value *legalize_on_booleans(legalizer *self, cn_op *op) {
  cn_value *left = cn_operand(op, 0);
  switch (op->id) {
  case CN_ARITH_ANDI:
  case CN_ARITH_ORI:
  case CN_ARITH_XORI: return NULL;
  case CN_ARITH_ADDI:
  case CN_ARITH_SUBI: return cn_arith_xori_build(&self->builder, left, cn_operand(op, 1));
  case CN_ARITH_MULI:
  case CN_ARITH_MINUI:
  case CN_ARITH_MAXSI: return cn_arith_andi_build(&self->builder, left, cn_operand(op, 1));
  case CN_ARITH_MAXUI:
  case CN_ARITH_MINSI: return cn_arith_ori_build(&self->builder, left, cn_operand(op, 1));
  default: return legalize_arithmetic(self, op);
  }
}

static bool has_narrow_type(const cn_op *op) {
  cn_type operand = cn_operand(op, 0)->type;
  cn_type result = cn_result(op, 0)->type;
  if (is_narrow_float(operand) || is_narrow_integer(operand)) return true;
  if (op->id == CN_ARITH_CMPI || op->id == CN_ARITH_CMPF) return false;
  return op->results.count == 1 && (is_narrow_float(result) || is_narrow_integer(result));
}

// Returns the value of the op's first result, or null to leave the op as it is.
static cn_value *legalize(legalizer *self, cn_op *op) {
  switch (op->id) {
  case CN_ARITH_SELECT:
  case CN_ARITH_BITCAST:
  case CN_ARITH_EXTSI:
  case CN_ARITH_EXTUI:
  case CN_ARITH_TRUNCI: return NULL;
  case CN_ARITH_EXTF:
  case CN_ARITH_TRUNCF: return legalize_float_cast(self, op);
  case CN_ARITH_SITOFP:
  case CN_ARITH_UITOFP: return legalize_integer_to_float(self, op);
  case CN_ARITH_ADDUI_EXTENDED:
  case CN_ARITH_MULSI_EXTENDED:
  case CN_ARITH_MULUI_EXTENDED: return legalize_extended(self, op);
  default: break;
  }
  bool is_on_booleans = cn_element_type(cn_operand(op, 0)->type) == self->builder.context->i1;
  return is_on_booleans ? legalize_on_booleans(self, op) : legalize_arithmetic(self, op);
}

// Leaves out the math functions, which expand-math widens.
static bool is_legalized_here(const cn_op *op) {
  if (!cn_is_scalar_arithmetic(op) || op->results.count > 2 || !has_narrow_type(op)) return false;
  return op->id / CN_OPS_PER_DIALECT == CN_ARITH_ADDI / CN_OPS_PER_DIALECT || op->id == CN_MATH_FMA ||
         op->id == CN_MATH_ABSI || op->id == CN_MATH_CTLZ || op->id == CN_MATH_CTPOP ||
         rounding_input_for(op) != CN_ROUND_ANY;
}

static cairn_status *run_legalize_types(const cn_pass_run *run, cn_op *root) {
  legalizer self = {.arena = run->scratch, .is_for_gpu = run->target->device != CN_DEVICE_CPU};
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  bool has_changed = false;
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (!is_legalized_here(op)) continue;
    self.builder = cn_builder_before(op);
    cn_value *result = legalize(&self, op);
    if (!result) continue;
    cn_replace_uses(cn_result(op, 0), result);
    cn_op_erase(op);
    has_changed = true;
  }
  if (has_changed) cn_erase_dead_ops_inside(root);
  return NULL;
}

const cn_pass cn_legalize_types_pass = {
    .name = "legalize-types",
    .doc =
        "Computes on narrow integers in i32 and on narrow floats in f32, wrapping or rounding after each op.",
    .run = run_legalize_types};
