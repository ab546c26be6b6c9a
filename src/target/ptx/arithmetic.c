// The ops of arith and math, one lane at a time. Every float instruction names its rounding, which also
// forbids the assembler to fuse it with another, and none flushes subnormals.
#include "dialect/arith/build.h"
#include "dialect/arith/signedness.h"
#include "dialect/math/ops.h"
#include "target/ptx/writer.h"
#include "target/reciprocal.h"

// ---- Conversions

const char *cn_ptx_resize(cn_ptx_writer *writer, const char *integer, uint32_t from, uint32_t to,
                          bool is_signed) {
  uint32_t held = cn_ptx_held(from);
  const char *bits = cn_ptx_type('b', held);
  char kind = is_signed ? 's' : 'u';
  if (from == to) return integer;
  if (from == 1)
    return CN_PTX_NEW(writer, to, "selp.# =, #, 0, #", cn_ptx_type('b', cn_ptx_held(to)),
                      is_signed ? "-1" : "1", integer);
  if (to == 1)
    return CN_PTX_NEW(writer, 1, "setp.ne.# =, #, 0", bits,
                      CN_PTX_NEW(writer, held, "and.# =, #, 1", bits, integer));
  if (from < to && from != held && from != 8) {
    const char *unused = cn_ptx_integer(writer, held - from);
    integer = CN_PTX_NEW(writer, held, "shl.# =, #, #", bits, integer, unused);
    integer = CN_PTX_NEW(writer, held, "shr.# =, #, #", cn_ptx_type(kind, held), integer, unused);
  }
  if (from > to || from != 8) from = held;
  if (from == cn_ptx_held(to)) return integer;
  return CN_PTX_NEW(writer, to, "cvt.#.# =, #", cn_ptx_type(kind, cn_ptx_held(to)), cn_ptx_type(kind, from),
                    integer);
}

static bool is_computed(cn_type type) { return type->width == 32 || type->width == 64; }

static const char *convert(cn_ptx_writer *writer, const cn_op *op, const char *operand) {
  cn_type from = cn_element_type(cn_operand(op, 0)->type), to = cn_element_type(cn_result(op, 0)->type);
  if (!(is_computed(from) || cn_type_is_float(from, CN_F16)) ||
      !(is_computed(to) || cn_type_is_float(to, CN_F16)))
    return NULL;
  char integers = op->id == CN_ARITH_SITOFP || op->id == CN_ARITH_FPTOSI ? 's' : 'u';
  const char *rounding = op->id == CN_ARITH_EXTF ? "" : to->kind == CN_TYPE_FLOAT ? ".rn" : ".rzi";
  return CN_PTX_NEW(writer, to->width, "cvt#.#.# =, #", rounding,
                    cn_ptx_type(to->kind == CN_TYPE_FLOAT ? 'f' : integers, to->width),
                    cn_ptx_type(from->kind == CN_TYPE_FLOAT ? 'f' : integers, from->width), operand);
}

// ---- Comparisons and choices

static const char *compare(cn_ptx_writer *writer, const cn_op *op, const char *left, const char *right) {
  static const char *const of_integers[] = {"eq", "ne", "lt", "le", "gt", "ge", "lt", "le", "gt", "ge"};
  static const char *const of_floats[] = {NULL,  "eq",  "gt",  "ge",  "lt",  "le",  "ne",  "num",
                                          "equ", "gtu", "geu", "ltu", "leu", "neu", "nan", NULL};
  cn_type type = cn_element_type(cn_operand(op, 0)->type);
  int64_t predicate = op->attrs[0]->integer;
  if (type->width == 1 && predicate <= CN_ARITH_CMPI_PREDICATE_NE) {
    const char *differ = CN_PTX_NEW(writer, 1, "xor.pred =, #, #", left, right);
    return predicate == CN_ARITH_CMPI_PREDICATE_NE ? differ : CN_PTX_NEW(writer, 1, "not.pred =, #", differ);
  }
  if (!is_computed(type)) return NULL;
  bool is_float = op->id == CN_ARITH_CMPF;
  const char *test = (is_float ? of_floats : of_integers)[predicate];
  if (!test) return CN_PTX_NEW(writer, 1, "setp.ne.b32 =, #, 0", cn_ptx_integer(writer, predicate));
  const char *kind = is_float ? "f" : cn_is_signed_predicate(predicate) ? "s" : "u";
  return CN_PTX_NEW(writer, 1, "setp.#.# =, #, #", test, cn_ptx_type(*kind, type->width), left, right);
}

static const char *choose(cn_ptx_writer *writer, uint32_t width, const char *condition, const char *first,
                          const char *second) {
  if (width > 1)
    return CN_PTX_NEW(writer, width, "selp.# =, #, #, #", cn_ptx_type('b', cn_ptx_held(width)), first, second,
                      condition);
  const char *differ = CN_PTX_NEW(writer, 1, "xor.pred =, #, #", first, second);
  const char *flips = CN_PTX_NEW(writer, 1, "and.pred =, #, #", differ, condition);
  return CN_PTX_NEW(writer, 1, "xor.pred =, #, #", second, flips);
}

// Plain min and max order the zeros, but pass over a NaN.
static const char *extreme(cn_ptx_writer *writer, const char *name, uint32_t width, const char *left,
                           const char *right) {
  enum { FIRST_CHIP_WITH_NAN_MODE = 80 };
  if (width == 32 && writer->chip >= FIRST_CHIP_WITH_NAN_MODE)
    return CN_PTX_NEW(writer, width, "#.NaN.f32 =, #, #", name, left, right);
  const char *type = cn_ptx_type('f', width);
  const char *number = CN_PTX_NEW(writer, width, "#.# =, #, #", name, type, left, right);
  const char *has_nan = CN_PTX_NEW(writer, 1, "setp.nan.# =, #, #", type, left, right);
  return choose(writer, width, has_nan, width == 32 ? "0f7FC00000" : "0d7FF8000000000000", number);
}

// ---- Ops on one type

typedef struct instruction {
  const char *name;
  char kind; // Of its type.
} instruction;

static instruction instruction_for(cn_op_id id) {
  switch (id) {
  case CN_ARITH_ADDI: return (instruction){"add", 's'};
  case CN_ARITH_SUBI: return (instruction){"sub", 's'};
  case CN_ARITH_MULI: return (instruction){"mul.lo", 's'};
  case CN_ARITH_MULSI_EXTENDED: return (instruction){"mul.hi", 's'};
  case CN_ARITH_MULUI_EXTENDED: return (instruction){"mul.hi", 'u'};
  case CN_ARITH_DIVSI: return (instruction){"div", 's'};
  case CN_ARITH_DIVUI: return (instruction){"div", 'u'};
  case CN_ARITH_REMSI: return (instruction){"rem", 's'};
  case CN_ARITH_REMUI: return (instruction){"rem", 'u'};
  case CN_ARITH_MAXSI: return (instruction){"max", 's'};
  case CN_ARITH_MAXUI: return (instruction){"max", 'u'};
  case CN_ARITH_MINSI: return (instruction){"min", 's'};
  case CN_ARITH_MINUI: return (instruction){"min", 'u'};
  case CN_ARITH_ANDI: return (instruction){"and", 'b'};
  case CN_ARITH_ORI: return (instruction){"or", 'b'};
  case CN_ARITH_XORI: return (instruction){"xor", 'b'};
  case CN_ARITH_SHLI: return (instruction){"shl", 'b'};
  case CN_ARITH_SHRSI: return (instruction){"shr", 's'};
  case CN_ARITH_SHRUI: return (instruction){"shr", 'u'};
  case CN_MATH_ABSI: return (instruction){"abs", 's'};
  case CN_MATH_CTLZ: return (instruction){"clz", 'b'};
  case CN_MATH_CTPOP: return (instruction){"popc", 'b'};
  case CN_ARITH_ADDF: return (instruction){"add.rn", 'f'};
  case CN_ARITH_SUBF: return (instruction){"sub.rn", 'f'};
  case CN_ARITH_MULF: return (instruction){"mul.rn", 'f'};
  case CN_ARITH_DIVF: return (instruction){"div.rn", 'f'};
  case CN_ARITH_NEGF: return (instruction){"neg", 'f'};
  case CN_ARITH_MAXIMUMF:
  case CN_ARITH_MAXNUMF: return (instruction){"max", 'f'};
  case CN_ARITH_MINIMUMF:
  case CN_ARITH_MINNUMF: return (instruction){"min", 'f'};
  case CN_MATH_FMA: return (instruction){"fma.rn", 'f'};
  case CN_MATH_SQRT: return (instruction){"sqrt.rn", 'f'};
  case CN_MATH_ABSF: return (instruction){"abs", 'f'};
  case CN_MATH_COPYSIGN: return (instruction){"copysign", 'f'};
  case CN_MATH_FLOOR: return (instruction){"cvt.rmi", 'f'};
  case CN_MATH_CEIL: return (instruction){"cvt.rpi", 'f'};
  case CN_MATH_TRUNC: return (instruction){"cvt.rzi", 'f'};
  case CN_MATH_ROUNDEVEN: return (instruction){"cvt.rni", 'f'};
  default: return (instruction){0};
  }
}

const char *cn_ptx_compute(cn_ptx_writer *writer, cn_op_id id, cn_type type, const char *const operands[3]) {
  instruction how = instruction_for(id);
  uint32_t width = type->width;
  bool is_logic = id == CN_ARITH_ANDI || id == CN_ARITH_ORI || id == CN_ARITH_XORI;
  if (!how.name || !(is_computed(type) || is_logic)) return NULL;
  const char *suffix = cn_ptx_type(how.kind, cn_ptx_held(width)), *left = operands[0], *right = operands[1];
  switch (id) {
  case CN_ARITH_SHLI:
  case CN_ARITH_SHRSI:
  case CN_ARITH_SHRUI: right = cn_ptx_resize(writer, right, width, 32, false); break;
  case CN_MATH_CTLZ:
  case CN_MATH_CTPOP:
    return cn_ptx_resize(writer, CN_PTX_NEW(writer, 32, "#.# =, #", how.name, suffix, left), 32, width,
                         false);
  case CN_ARITH_MAXIMUMF:
  case CN_ARITH_MINIMUMF: return extreme(writer, how.name, width, left, right);
  case CN_MATH_COPYSIGN: return CN_PTX_NEW(writer, width, "#.# =, #, #", how.name, suffix, right, left);
  case CN_MATH_FLOOR:
  case CN_MATH_CEIL:
  case CN_MATH_TRUNC:
  case CN_MATH_ROUNDEVEN: return CN_PTX_NEW(writer, width, "#.#.# =, #", how.name, suffix, suffix, left);
  default: break;
  }
  const char *pattern = operands[2] ? "#.# =, #, #, #" : right ? "#.# =, #, #" : "#.# =, #";
  return CN_PTX_NEW(writer, width, pattern, how.name, suffix, left, right, operands[2]);
}

// The assembler would divide at run time, even by a power of two.
static const char *divide(cn_ptx_writer *writer, const cn_op *op, cn_type type,
                          const char *const operands[3]) {
  cn_attr divisor = cn_splat_scalar(cn_operand(op, 1));
  if (!divisor || !divisor->integer || !is_computed(type))
    return cn_ptx_compute(writer, op->id, type, operands);
  cn_division plan = cn_plan_division(op->id, (int)type->width, divisor->integer);
  const char *known[2 + CN_MOST_DIVISION_STEPS] = {NULL, operands[0]}, **results = known - CN_STEP_CONSTANT;
  for (int i = 0; i < plan.count; i++) {
    cn_division_step step = plan.steps[i];
    results[CN_STEP_CONSTANT] =
        cn_ptx_integer(writer, type->width == 32 ? (int32_t)step.constant : (int64_t)step.constant);
    results[i + 1] = cn_ptx_compute(writer, step.id, type,
                                    (const char *const[3]){results[step.left], results[step.right]});
  }
  return results[plan.count];
}

// ---- Whole ops

static const char *compute_lane(cn_ptx_writer *writer, const cn_op *op, size_t result, int64_t lane) {
  const char *operands[3] = {0};
  for (size_t i = 0; i < op->operands.count; i++) operands[i] = cn_ptx_lane(writer, cn_operand(op, i), lane);
  cn_type type = cn_element_type(cn_result(op, 0)->type);
  uint32_t from = cn_ptx_width(cn_operand(op, 0));
  switch (op->id) {
  case CN_ARITH_EXTSI:
  case CN_ARITH_INDEX_CAST: return cn_ptx_resize(writer, operands[0], from, type->width, true);
  case CN_ARITH_EXTUI:
  case CN_ARITH_TRUNCI:
  case CN_ARITH_INDEX_CASTUI: return cn_ptx_resize(writer, operands[0], from, type->width, false);
  case CN_ARITH_EXTF:
  case CN_ARITH_TRUNCF:
  case CN_ARITH_SITOFP:
  case CN_ARITH_UITOFP:
  case CN_ARITH_FPTOSI:
  case CN_ARITH_FPTOUI: return convert(writer, op, operands[0]);
  case CN_ARITH_BITCAST: return cn_ptx_in_register(writer, from, operands[0]);
  case CN_ARITH_CMPI:
  case CN_ARITH_CMPF: return compare(writer, op, operands[0], operands[1]);
  case CN_ARITH_SELECT: return choose(writer, type->width, operands[0], operands[1], operands[2]);
  case CN_ARITH_DIVSI:
  case CN_ARITH_DIVUI:
  case CN_ARITH_REMSI:
  case CN_ARITH_REMUI: return divide(writer, op, type, operands);
  case CN_ARITH_ADDUI_EXTENDED:
    if (!result) return cn_ptx_compute(writer, CN_ARITH_ADDI, type, operands);
    return CN_PTX_NEW(writer, 1, "setp.lt.# =, #, #", cn_ptx_type('u', from),
                      cn_ptx_lane(writer, cn_result(op, 0), lane), operands[0]);
  case CN_ARITH_MULSI_EXTENDED:
  case CN_ARITH_MULUI_EXTENDED:
    return cn_ptx_compute(writer, result ? op->id : CN_ARITH_MULI, type, operands);
  default: return cn_ptx_compute(writer, op->id, type, operands);
  }
}

static void choose_memref(cn_ptx_writer *writer, const cn_op *op) {
  cn_ptx_space space = cn_ptx_value_of(writer, cn_operand(op, 1))->space;
  if (space != cn_ptx_value_of(writer, cn_operand(op, 2))->space) space = CN_PTX_GENERIC;
  const char *first = cn_ptx_address_in(writer, cn_operand(op, 1), space);
  const char *second = cn_ptx_address_in(writer, cn_operand(op, 2), space);
  const char *chosen =
      choose(writer, cn_ptx_address_bits(space), cn_ptx_operand(writer, op, 0), first, second);
  cn_ptx_bind(writer, cn_result(op, 0), chosen)->space = space;
}

bool cn_ptx_write_arithmetic(cn_ptx_writer *writer, const cn_op *op) {
  if ((op->def->dialect != &cn_arith_dialect && op->def->dialect != &cn_math_dialect) || !op->operands.count)
    return false;
  if (cn_result(op, 0)->type->kind == CN_TYPE_MEMREF) {
    if (op->id == CN_ARITH_SELECT) choose_memref(writer, op);
    return op->id == CN_ARITH_SELECT;
  }
  for (size_t i = 0; i < op->results.count; i++) {
    const char **lanes = cn_ptx_define(writer, cn_result(op, i))->lanes;
    for (int64_t lane = 0; lane < cn_ptx_lane_count(cn_result(op, i)); lane++) {
      lanes[lane] = compute_lane(writer, op, i, lane);
      if (!lanes[lane]) return false;
    }
  }
  return true;
}
