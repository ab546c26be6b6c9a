#include "analysis/body.h"
#include "dialect/arith/ops.h"
#include "dialect/linalg/ops.h"
#include "dialect/math/ops.h"
#include "dialect/memref/ops.h"
#include "dialect/rt/ops.h"
#include "dialect/scf/ops.h"
#include "dialect/tensor/ops.h"
#include "dialect/vector/build.h"
#include <math.h>

enum { ACCESS_COST = 2, DIVISION_COST = 6, FUNCTION_COST = 20, LIBRARY_COST = 200, GUESSED_TRIPS = 16 };
// Keeps the costs of deep nests of long loops from overflowing.
#define LARGEST_COST ((int64_t)1 << 30)

static int64_t trip_count(const cn_op *loop) {
  int64_t lower, upper, step;
  if (loop->id != CN_SCF_FOR || !cn_constant_integer(cn_scf_for_upper_bound(loop), &upper) ||
      !cn_constant_integer(cn_scf_for_step(loop), &step) || step <= 0)
    return GUESSED_TRIPS;
  if (!cn_constant_integer(cn_scf_for_lower_bound(loop), &lower) || lower < 0) lower = 0;
  return upper > lower ? cn_min(cn_divide_up(upper - lower, step), LARGEST_COST) : 0;
}

static int64_t regions_cost(const cn_op *op) {
  int64_t cost = ACCESS_COST;
  for (size_t region = 0; region < op->region_count; region++)
    if (cn_op_body(op, region)) cost += cn_body_cost(cn_op_body(op, region));
  return op->id == CN_SCF_FOR || op->id == CN_SCF_WHILE ? cost * trip_count(op) : cost;
}

int64_t cn_kind_cost(const cn_op_def *def) {
  switch (def->id) {
  case CN_ARITH_CONSTANT:
  case CN_ARITH_BITCAST:
  case CN_ARITH_EXTF:
  case CN_ARITH_EXTSI:
  case CN_ARITH_EXTUI:
  case CN_ARITH_INDEX_CAST:
  case CN_LINALG_INDEX:
  case CN_MEMREF_PREFETCH: return 0;
  case CN_TENSOR_EXTRACT:
  case CN_TENSOR_INSERT:
  case CN_MEMREF_LOAD:
  case CN_MEMREF_STORE: return ACCESS_COST;
  case CN_ARITH_DIVF:
  case CN_MATH_SQRT: return DIVISION_COST;
  case CN_MATH_FMA:
  case CN_MATH_ABSF:
  case CN_MATH_ABSI:
  case CN_MATH_COPYSIGN:
  case CN_MATH_FLOOR:
  case CN_MATH_CEIL:
  case CN_MATH_TRUNC:
  case CN_MATH_ROUNDEVEN: return 1;
  case CN_ARITH_DIVSI:
  case CN_ARITH_DIVUI:
  case CN_ARITH_REMSI:
  case CN_ARITH_REMUI: return FUNCTION_COST;
  case CN_ARITH_REMF:
  case CN_RT_LIBRARY_CALL: return LIBRARY_COST;
  default: return def->dialect == &cn_math_dialect ? FUNCTION_COST : !(def->traits & CN_TERMINATOR);
  }
}

int64_t cn_op_cost(const cn_op *op) {
  if (op->region_count) return regions_cost(op);
  bool is_linear = op->id == CN_ARITH_ADDI || op->id == CN_ARITH_SUBI || op->id == CN_ARITH_MULI ||
                   op->id == CN_ARITH_SHRUI;
  return is_linear && cn_result(op, 0)->type->kind == CN_TYPE_INDEX ? 0 : cn_kind_cost(op->def);
}

int64_t cn_op_repeats(const cn_op *op) {
  int64_t repeats = 1;
  for (op = cn_op_parent(op); op && op->def->dialect == &cn_scf_dialect; op = cn_op_parent(op))
    if (op->id == CN_SCF_FOR || op->id == CN_SCF_WHILE)
      repeats = cn_min(repeats * trip_count(op), LARGEST_COST);
  return repeats;
}

static bool converts(const cn_op *op) {
  switch (op->id) {
  case CN_ARITH_BITCAST:
  case CN_ARITH_EXTF:
  case CN_ARITH_EXTSI:
  case CN_ARITH_EXTUI:
  case CN_ARITH_SITOFP:
  case CN_ARITH_UITOFP: return true;
  case CN_ARITH_SHLI: return cn_constant_attr(cn_operand(op, 1)) != NULL; // Widens a bf16.
  default: return false;
  }
}

cn_value *cn_converted_input(cn_value *argument) {
  cn_value *value = argument;
  while (cn_has_one_use(value) && value->uses->user->block == argument->block && converts(value->uses->user))
    value = cn_result(value->uses->user, 0);
  return value;
}

int64_t cn_body_cost(const cn_block *body) {
  int64_t cost = 0;
  for (const cn_op *op = body->first; op; op = op->next) cost = cn_min(cost + cn_op_cost(op), LARGEST_COST);
  return cost;
}

// Negative if the op is no combiner.
static int64_t vector_kind_of(const cn_op *op) {
  switch (op->id) {
  case CN_MATH_FMA:
  case CN_ARITH_ADDF:
  case CN_ARITH_ADDI: return CN_VECTOR_KIND_ADD;
  case CN_ARITH_MULF:
  case CN_ARITH_MULI: return CN_VECTOR_KIND_MUL;
  case CN_ARITH_MAXIMUMF: return CN_VECTOR_KIND_MAXIMUMF;
  case CN_ARITH_MINIMUMF: return CN_VECTOR_KIND_MINIMUMF;
  case CN_ARITH_MAXNUMF: return CN_VECTOR_KIND_MAXNUMF;
  case CN_ARITH_MINNUMF: return CN_VECTOR_KIND_MINNUMF;
  case CN_ARITH_ANDI: return CN_VECTOR_KIND_AND;
  case CN_ARITH_ORI: return CN_VECTOR_KIND_OR;
  case CN_ARITH_XORI: return CN_VECTOR_KIND_XOR;
  case CN_ARITH_MAXSI: return CN_VECTOR_KIND_MAXSI;
  case CN_ARITH_MINSI: return CN_VECTOR_KIND_MINSI;
  case CN_ARITH_MAXUI: return CN_VECTOR_KIND_MAXUI;
  case CN_ARITH_MINUI: return CN_VECTOR_KIND_MINUI;
  default: return -1;
  }
}

static cn_combiner describe_combiner(const cn_op *op, cn_type type) {
  int64_t kind = vector_kind_of(op);
  if (kind < 0) return (cn_combiner){0};
  return (cn_combiner){op->id == CN_MATH_FMA ? &cn_arith_addf_op_def : op->def, kind,
                       cn_neutral_element(kind, type)};
}

bool cn_find_combiner(const cn_block *body, size_t output, cn_combiner *out_combiner) {
  cn_values yielded = body->last->operands;
  const cn_value *carried = cn_argument(body, body->arguments.count - yielded.count + output);
  const cn_value *combined = yielded.items[output];
  if (!cn_has_one_use(carried) || !cn_has_one_use(combined) || carried->uses->user != combined->op)
    return false;
  if (combined->op->id == CN_MATH_FMA && cn_use_position(carried->uses) != 2) return false;
  // The narrowest floats have no infinity or -0 to start from.
  cn_type type = combined->type;
  if (!type->width || (type->kind == CN_TYPE_FLOAT && type->width < 16)) return false;
  *out_combiner = describe_combiner(combined->op, type);
  return out_combiner->def != NULL;
}

bool cn_has_combiners(const cn_block *body) {
  cn_combiner combiner;
  for (size_t output = 0; output < body->last->operands.count; output++)
    if (!cn_find_combiner(body, output, &combiner)) return false;
  return body->last->operands.count > 0;
}
