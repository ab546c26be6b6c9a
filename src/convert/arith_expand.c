#include "convert/arith_expand.h"
#include "dialect/arith/build.h"
#include "ir/fields.h"
#include "ir/pass.h"

static cn_value *build_unsigned_ceiling(cn_builder *builder, cn_value *a, cn_value *b) {
  cn_value *zero = cn_build_integer(builder, a->type, 0),
           *is_zero = cn_arith_cmpi_build(builder, a, zero, CN_ARITH_CMPI_PREDICATE_EQ);
  cn_value *one = cn_build_integer(builder, a->type, 1);
  cn_value *quotient = cn_arith_divui_build(builder, cn_arith_subi_build(builder, a, one), b);
  return cn_arith_select_build(builder, is_zero, zero, cn_arith_addi_build(builder, quotient, one));
}

// The truncated quotient is one off if it is inexact and the true one lies on the side to which it rounds.
static cn_value *build_signed(cn_builder *builder, cn_value *a, cn_value *b, bool rounds_up) {
  cn_value *zero = rounds_up ? cn_build_integer(builder, a->type, 0) : NULL,
           *step = rounds_up ? cn_build_integer(builder, a->type, 1) : NULL;
  cn_value *quotient = cn_arith_divsi_build(builder, a, b);
  cn_value *is_inexact =
      cn_arith_cmpi_build(builder, a, cn_arith_muli_build(builder, quotient, b), CN_ARITH_CMPI_PREDICATE_NE);
  if (!zero) zero = cn_build_integer(builder, a->type, 0);
  cn_value *a_negative = cn_arith_cmpi_build(builder, a, zero, CN_ARITH_CMPI_PREDICATE_SLT);
  cn_value *b_negative = cn_arith_cmpi_build(builder, b, zero, CN_ARITH_CMPI_PREDICATE_SLT);
  cn_value *is_that_side = cn_arith_cmpi_build(
      builder, a_negative, b_negative, rounds_up ? CN_ARITH_CMPI_PREDICATE_EQ : CN_ARITH_CMPI_PREDICATE_NE);
  cn_value *is_off = cn_arith_andi_build(builder, is_inexact, is_that_side);
  if (!step) step = cn_build_integer(builder, a->type, -1);
  return cn_arith_select_build(builder, is_off, cn_arith_addi_build(builder, quotient, step), quotient);
}

cn_value *cn_build_rounded_quotient(cn_builder *builder, const cn_op *op) {
  if (op->id != CN_ARITH_CEILDIVSI && op->id != CN_ARITH_CEILDIVUI && op->id != CN_ARITH_FLOORDIVSI)
    return NULL;
  cn_value *a = cn_operand(op, 0), *b = cn_operand(op, 1);
  if (!cn_type_is_static(a->type)) return NULL;
  return op->id == CN_ARITH_CEILDIVUI ? build_unsigned_ceiling(builder, a, b)
                                      : build_signed(builder, a, b, op->id == CN_ARITH_CEILDIVSI);
}

bool cn_expand_rounded_quotient(cn_converter *converter, cn_op *op, cn_values operands) {
  (void)operands;
  cn_value *quotient = cn_build_rounded_quotient(&converter->builder, op);
  return quotient && cn_convert_to_value(converter, op, quotient);
}

static bool expand_extreme(cn_converter *converter, cn_op *op, cn_values operands) {
  int64_t predicate = op->id == CN_ARITH_MAXSI   ? CN_ARITH_CMPI_PREDICATE_SGT
                      : op->id == CN_ARITH_MAXUI ? CN_ARITH_CMPI_PREDICATE_UGT
                      : op->id == CN_ARITH_MINSI ? CN_ARITH_CMPI_PREDICATE_SLT
                                                 : CN_ARITH_CMPI_PREDICATE_ULT;
  cn_builder *builder = &converter->builder;
  cn_value *a = operands.items[0], *b = operands.items[1];
  return cn_convert_to_value(
      converter, op, cn_arith_select_build(builder, cn_arith_cmpi_build(builder, a, b, predicate), a, b));
}

static bool expand_float_extreme(cn_converter *converter, cn_op *op, cn_values operands) {
  bool is_greater = op->id == CN_ARITH_MAXIMUMF || op->id == CN_ARITH_MAXNUMF;
  cn_builder *builder = &converter->builder;
  cn_value *a = operands.items[0], *b = operands.items[1];
  cn_value *picks_first = cn_arith_cmpf_build(
      builder, a, b, is_greater ? CN_ARITH_CMPF_PREDICATE_UGT : CN_ARITH_CMPF_PREDICATE_ULT);
  cn_value *picked = cn_arith_select_build(builder, picks_first, a, b);
  cn_value *tested = op->id == CN_ARITH_MAXIMUMF || op->id == CN_ARITH_MINIMUMF ? b : a;
  return cn_convert_to_value(
      converter, op,
      cn_arith_select_build(
          builder, cn_arith_cmpf_build(builder, tested, tested, CN_ARITH_CMPF_PREDICATE_UNO), b, picked));
}

static cairn_status *expand(const cn_pass_run *run, cn_op *root) {
  static const cn_conversion_pattern patterns[] = {{CN_ARITH_CEILDIVSI, cn_expand_rounded_quotient},
                                                   {CN_ARITH_CEILDIVUI, cn_expand_rounded_quotient},
                                                   {CN_ARITH_FLOORDIVSI, cn_expand_rounded_quotient},
                                                   {CN_ARITH_MAXSI, expand_extreme},
                                                   {CN_ARITH_MAXUI, expand_extreme},
                                                   {CN_ARITH_MINSI, expand_extreme},
                                                   {CN_ARITH_MINUI, expand_extreme},
                                                   {CN_ARITH_MAXIMUMF, expand_float_extreme},
                                                   {CN_ARITH_MINIMUMF, expand_float_extreme},
                                                   {CN_ARITH_MAXNUMF, expand_float_extreme},
                                                   {CN_ARITH_MINNUMF, expand_float_extreme}};
  cn_legality_rule rules[CN_COUNT(patterns) + 3] = {[CN_COUNT(patterns)] = {"arith", CN_LEGAL},
                                                    {"vector", CN_LEGAL}};
  for (size_t i = 0; i < CN_COUNT(patterns); i++)
    rules[i] = (cn_legality_rule){cn_op_def_of(run->context, patterns[i].root)->name, CN_ILLEGAL};
  return cn_run_conversion(run->scratch, root, &(cn_conversion){rules, patterns, CN_COUNT(patterns)});
}

const cn_pass cn_arith_expand_pass = {.name = "arith-expand",
                                      .doc =
                                          "Spells out rounded quotients, minima and maxima with comparisons.",
                                      .run = expand};
