// The instructions that only compute. Where a card differs from a CPU, this follows the card: shifts and
// conversions clamp, and an f32 result that is NaN has one fixed pattern.
#include "ptx.h"
#include "support/float_format.h"
#include "support/integers.h"
#include <fenv.h>
#include <string.h>
#include <tgmath.h>

enum { NAN_32 = 0x7FFFFFFF, NAN_16 = 0x7FFF };

static float to_f32(uint64_t bits) {
  float number;
  memcpy(&number, &(uint32_t){bits}, sizeof number);
  return number;
}

static double to_f64(uint64_t bits) {
  double number;
  memcpy(&number, &bits, sizeof number);
  return number;
}

static uint64_t from_f32(float number) {
  uint32_t bits;
  memcpy(&bits, &number, sizeof bits);
  return isnan(number) ? NAN_32 : bits;
}

static uint64_t from_f64(double number) {
  uint64_t bits;
  memcpy(&bits, &number, sizeof bits);
  return bits;
}

static bool is_float(ptx_type type) { return type.kind == 'f' || type.kind == 'h'; }
static cn_float_format narrow_format(ptx_type type) { return type.kind == 'h' ? CN_BF16 : CN_F16; }

static double to_number(uint64_t bits, ptx_type type) {
  if (type.bits == 16) return cn_float_decode(narrow_format(type), (uint16_t)bits);
  return type.bits == 32 ? to_f32(bits) : to_f64(bits);
}

typedef struct lanes {
  uint32_t mask;
  uint64_t *result;
  const uint64_t *a, *b, *c;
} lanes;

// Gives each lane of `on` the `expression` of a, b and c, which `decode` makes of the sources' bits.
#define COMPUTE(decode, expression)                                                                          \
  EACH_LANE(lane, on.mask) {                                                                                 \
    __attribute__((unused)) __typeof__(decode(0)) a = decode(on.a[lane]), b = decode(on.b[lane]),            \
                                                  c = decode(on.c[lane]);                                    \
    on.result[lane] = (expression);                                                                          \
  }                                                                                                          \
  return true
#define RAW(bits) ((uint64_t)(bits))
#define EXTENDED(bits) ptx_extend(bits, type)
#define NUMBER(bits) to_number(bits, type)

static __int128 whole(uint64_t extended, ptx_type type) {
  return type.kind == 's' ? (__int128)(int64_t)extended : (__int128)extended;
}

static uint64_t high_product(uint64_t a, uint64_t b, ptx_type type) {
  return (unsigned __int128)whole(a, type) * (unsigned __int128)whole(b, type) >> type.bits;
}

static uint64_t bit_field(uint64_t source, int64_t start, int64_t length, ptx_type type) {
  if (!length) return 0;
  return ptx_extend(whole(source, type) >> cn_min(start, type.bits),
                    (ptx_type){type.kind, cn_min(length, 64)});
}

// Dividing by zero gives a value that the ISA does not state.
static bool compute_integer(const ptx_instruction *instruction, lanes on) {
  ptx_type type = instruction->type;
  switch (instruction->opcode) {
  case OP_add: COMPUTE(RAW, a + b);
  case OP_sub: COMPUTE(RAW, a - b);
  case OP_mul:
  case OP_mad: // A missing operand is zero. A wide sum takes all of its last.
    if (HAS(instruction, hi)) {
      COMPUTE(EXTENDED, high_product(a, b, type) + c);
    }
    COMPUTE(RAW, EXTENDED(a) * EXTENDED(b) + c);
  case OP_div: COMPUTE(EXTENDED, b ? whole(a, type) / whole(b, type) : 0x5EED);
  case OP_rem: COMPUTE(EXTENDED, b ? whole(a, type) % whole(b, type) : 0x5EED);
  case OP_min: COMPUTE(EXTENDED, whole(a, type) < whole(b, type) ? a : b);
  case OP_max: COMPUTE(EXTENDED, whole(a, type) < whole(b, type) ? b : a);
  case OP_abs: COMPUTE(EXTENDED, (int64_t)a < 0 ? -a : a);
  case OP_neg: COMPUTE(RAW, -a);
  case OP_and: COMPUTE(RAW, a & b);
  case OP_or: COMPUTE(RAW, a | b);
  case OP_xor: COMPUTE(RAW, a ^ b);
  case OP_not: COMPUTE(RAW, ~a);
  case OP_shl: COMPUTE(RAW, (uint32_t)b < type.bits ? a << (uint32_t)b : 0);
  case OP_shr: COMPUTE(RAW, whole(EXTENDED(a), type) >> cn_min((uint32_t)b, type.bits));
  case OP_bfe: COMPUTE(EXTENDED, bit_field(a, (uint8_t)b, (uint8_t)c, type));
  case OP_clz: COMPUTE(EXTENDED, a ? __builtin_clzll(a) - (64 - type.bits) : type.bits);
  case OP_popc: COMPUTE(EXTENDED, __builtin_popcountll(a));
  default: return false;
  }
}

// A NaN loses to a number unless it is to spread, and -0 is less than +0.
static double extreme(const ptx_instruction *instruction, double a, double b) {
  if (isnan(a) || isnan(b)) return HAS(instruction, NaN) ? NAN : isnan(a) ? b : a;
  bool is_less = a < b || (a == b && signbit(a));
  return is_less == (instruction->opcode == OP_min) ? a : b;
}

// copysign takes its sign from the first source, and keeps the other bits of the second.
#define DEFINE_COMPUTE_FLOAT(name, decode, encode, sign_bit)                                                 \
  static bool name(const ptx_instruction *instruction, lanes on) {                                           \
    switch (instruction->opcode) {                                                                           \
    case OP_add: COMPUTE(decode, encode(a + b));                                                             \
    case OP_sub: COMPUTE(decode, encode(a - b));                                                             \
    case OP_mul: COMPUTE(decode, encode(a *b));                                                              \
    case OP_div: COMPUTE(decode, encode(a / b));                                                             \
    case OP_fma: COMPUTE(decode, encode(fma(a, b, c)));                                                      \
    case OP_rcp: COMPUTE(decode, encode(1 / a));                                                             \
    case OP_sqrt: COMPUTE(decode, encode(sqrt(a)));                                                          \
    case OP_abs: COMPUTE(decode, encode(fabs(a)));                                                           \
    case OP_neg: COMPUTE(decode, encode(-a));                                                                \
    case OP_min:                                                                                             \
    case OP_max: COMPUTE(decode, encode(extreme(instruction, a, b)));                                        \
    case OP_copysign: COMPUTE(RAW, (a & (sign_bit)) | (b & ~(sign_bit)));                                    \
    default: return false;                                                                                   \
    }                                                                                                        \
  }
DEFINE_COMPUTE_FLOAT(compute_f32, to_f32, from_f32, 1ULL << 31)
DEFINE_COMPUTE_FLOAT(compute_f64, to_f64, from_f64, 1ULL << 63)

enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };
#define ORDER(a, b) ((a) < (b) ? LESS : (a) == (b) ? EQUAL : (a) > (b) ? GREATER : UNORDERED)

static bool compare(const ptx_instruction *instruction, lanes on) {
  static const uint8_t accepted_by[] = {
      [MODIFIER_eq] = EQUAL,
      [MODIFIER_ne] = LESS | GREATER,
      [MODIFIER_lt] = LESS,
      [MODIFIER_le] = LESS | EQUAL,
      [MODIFIER_gt] = GREATER,
      [MODIFIER_ge] = GREATER | EQUAL,
      [MODIFIER_lo] = LESS,
      [MODIFIER_ls] = LESS | EQUAL,
      [MODIFIER_hi] = GREATER,
      [MODIFIER_hs] = GREATER | EQUAL,
      [MODIFIER_equ] = UNORDERED | EQUAL,
      [MODIFIER_neu] = UNORDERED | LESS | GREATER,
      [MODIFIER_ltu] = UNORDERED | LESS,
      [MODIFIER_leu] = UNORDERED | LESS | EQUAL,
      [MODIFIER_gtu] = UNORDERED | GREATER,
      [MODIFIER_geu] = UNORDERED | GREATER | EQUAL,
      [MODIFIER_num] = LESS | EQUAL | GREATER,
      [MODIFIER_nan] = UNORDERED,
  };
  ptx_type type = instruction->type;
  int accepted = accepted_by[__builtin_ctzll(instruction->modifiers)];
  if (is_float(type)) {
    COMPUTE(NUMBER, (ORDER(a, b) & accepted) != 0);
  }
  COMPUTE(EXTENDED, (ORDER(whole(a, type), whole(b, type)) & accepted) != 0);
}

// NaN becomes zero only if neither type has 64 bits.
static uint64_t saturate(long double number, ptx_type source, ptx_type type) {
  if (isnan(number)) return source.bits == 64 || type.bits == 64 ? 1ULL << (type.bits - 1) : 0;
  long double largest = cn_low_bits(type.bits - (type.kind == 's')),
              least = type.kind == 's' ? -largest - 1 : 0;
  return (__int128)fmin(fmax(number, least), largest);
}

// A long double holds every source exactly, so there is one rounding.
static uint64_t convert(const ptx_instruction *instruction, uint64_t bits) {
  ptx_type type = instruction->type, source = instruction->source_type;
  long double number =
      is_float(source) ? to_number(bits, source) : (long double)whole(ptx_extend(bits, source), source);
  if (HAS(instruction, rni) || HAS(instruction, rzi) || HAS(instruction, rmi) || HAS(instruction, rpi))
    number = nearbyint(number);
  if (!is_float(type)) return EXTENDED(saturate(number, source, type));
  if (type.bits == 16) return isnan(number) ? NAN_16 : cn_float_encode(narrow_format(type), (double)number);
  return type.bits == 32 ? from_f32((float)number) : from_f64((double)number);
}

static bool compute(const ptx_instruction *instruction, lanes on) {
  ptx_type type = instruction->type, source = instruction->source_type;
  uint64_t window = HAS(instruction, shared) ? SHARED_WINDOW : HAS(instruction, local) ? LOCAL_WINDOW : 0;
  switch (instruction->opcode) {
  case OP_mov: COMPUTE(RAW, a);
  case OP_selp: COMPUTE(RAW, c & 1 ? a : b);
  case OP_setp: return compare(instruction, on);
  case OP_cvta: COMPUTE(RAW, HAS(instruction, to) ? a - window : a + window);
  case OP_cvt:
    if (is_float(type) || is_float(source)) {
      COMPUTE(RAW, convert(instruction, a));
    }
    COMPUTE(RAW, EXTENDED(ptx_extend(a, source)));
  default:
    if (!is_float(type)) return compute_integer(instruction, on);
    return type.bits == 32 ? compute_f32(instruction, on) : type.bits == 64 && compute_f64(instruction, on);
  }
}

// mov packs a vector into a register, or unpacks it, with the first element in the low bits.
static void move_vector(const ptx_instruction *instruction, ptx_row *rows, uint32_t mask) {
  size_t count = instruction->row_count - 1, bits = instruction->type.bits / count;
  EACH_LANE(lane, mask) {
    uint64_t packed = instruction->has_vector_result ? rows[instruction->rows[count]][lane] : 0;
    for (size_t i = 0; i < count; i++)
      if (!instruction->has_vector_result)
        packed |= (rows[instruction->rows[1 + i]][lane] & cn_low_bits(bits)) << i * bits;
      else if (instruction->rows[i] != ROW_NONE)
        rows[instruction->rows[i]][lane] = packed >> i * bits;
    if (!instruction->has_vector_result) rows[instruction->rows[0]][lane] = packed;
  }
}

bool ptx_compute(const ptx_instruction *instruction, ptx_row *rows, uint32_t mask) {
  const uint32_t *operands = instruction->rows;
  if (instruction->opcode == OP_mov && instruction->row_count > 2)
    return move_vector(instruction, rows, mask), true;
  int rounding = HAS(instruction, rz) || HAS(instruction, rzi)   ? FE_TOWARDZERO
                 : HAS(instruction, rm) || HAS(instruction, rmi) ? FE_DOWNWARD
                 : HAS(instruction, rp) || HAS(instruction, rpi) ? FE_UPWARD
                                                                 : FE_TONEAREST;
  if (rounding != FE_TONEAREST) fesetround(rounding);
  bool is_known = compute(
      instruction, (lanes){mask, rows[operands[0]], rows[operands[1]], rows[operands[2]], rows[operands[3]]});
  if (rounding != FE_TONEAREST) fesetround(FE_TONEAREST);
  return is_known;
}
