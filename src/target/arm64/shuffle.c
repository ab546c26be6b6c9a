// Selects what moves data between lanes.
#include "target/arm64/arm64.h"

enum { MOST_LANES = 4 };

static bool is_in_vector(const cn_selector *selector, cn_virtual scalar) {
  return cn_info(selector->function, scalar)->bank == CN_VECTOR_BANK;
}

// If `vector` only repeats a lane of another, names that lane instead.
static void look_through_repeat(const cn_selector *selector, cn_shape shape, cn_virtual *vector, int *lane) {
  const cn_instruction *repeat = cn_made_by(selector, *vector, CN_ARM64_VDUP_LANE);
  if (!repeat || repeat->size != cn_lane_bytes(shape)) return;
  *vector = repeat->operands[CN_FIRST];
  *lane = repeat->immediate;
}

static cn_virtual repeat_lane(cn_selector *selector, cn_shape shape, cn_virtual vector, int lane) {
  look_through_repeat(selector, shape, &vector, &lane);
  return cn_arm64_apply_with(selector, CN_ARM64_VDUP_LANE, cn_with_lanes(shape, 2), vector, 0, lane);
}

cn_virtual cn_arm64_broadcast(cn_selector *selector, cn_shape shape, cn_virtual scalar) {
  if (is_in_vector(selector, scalar)) return repeat_lane(selector, shape, scalar, 0);
  return cn_arm64_apply(selector, CN_ARM64_VDUP, shape, scalar, 0);
}

cn_virtual cn_arm64_extract(cn_selector *selector, cn_shape shape, cn_virtual vector, int lane) {
  look_through_repeat(selector, shape, &vector, &lane);
  if (shape.kind == CN_FLOAT_LANES) return lane ? repeat_lane(selector, shape, vector, lane) : vector;
  int64_t bits;
  if (cn_is_constant(selector, cn_with_lanes(shape, 2), vector, &bits))
    return cn_literal(selector, cn_with_lanes(shape, 1), (uint64_t)bits);
  return cn_arm64_apply_with(selector, CN_ARM64_VUMOV, cn_with_lanes(shape, 1), vector, 0, lane);
}

cn_virtual cn_arm64_first_lane(cn_selector *selector, cn_shape shape, cn_virtual vector) {
  return cn_arm64_extract(selector, shape, vector, 0);
}

static cn_virtual insert_from(cn_selector *selector, cn_shape shape, cn_virtual vector, int lane,
                              cn_virtual source, int source_lane) {
  cn_arm64_opcode opcode = is_in_vector(selector, source) ? CN_ARM64_VINS_LANE : CN_ARM64_VINS;
  cn_instruction instruction = cn_arm64_make(opcode, cn_lane_bytes(shape), source, 0);
  instruction.operands[CN_INITIAL] = vector;
  instruction.tied = 1 << CN_INITIAL;
  instruction.immediate = lane;
  instruction.displacement = source_lane;
  return cn_arm64_append(selector, instruction, shape);
}

cn_virtual cn_arm64_insert(cn_selector *selector, cn_shape shape, cn_virtual vector, int lane,
                           cn_virtual scalar) {
  return insert_from(selector, shape, vector, lane, scalar, 0);
}

// What one instruction makes of its operands' lanes, which are numbered through both.
typedef struct pattern {
  uint8_t opcode, lane_bytes, size, first_byte;
  int8_t picks[MOST_LANES];
} pattern;

static const pattern patterns[] = {
    {CN_NOTHING, 4, 4, 0, {0, 1, 2, 3}},     {CN_ARM64_VZIP1, 4, 4, 0, {0, 4, 1, 5}},
    {CN_ARM64_VZIP2, 4, 4, 0, {2, 6, 3, 7}}, {CN_ARM64_VUZP1, 4, 4, 0, {0, 2, 4, 6}},
    {CN_ARM64_VUZP2, 4, 4, 0, {1, 3, 5, 7}}, {CN_ARM64_VTRN1, 4, 4, 0, {0, 4, 2, 6}},
    {CN_ARM64_VTRN2, 4, 4, 0, {1, 5, 3, 7}}, {CN_ARM64_VZIP1, 4, 8, 0, {0, 1, 4, 5}},
    {CN_ARM64_VZIP2, 4, 8, 0, {2, 3, 6, 7}}, {CN_ARM64_VEXT, 4, 4, 4, {1, 2, 3, 4}},
    {CN_ARM64_VEXT, 4, 4, 8, {2, 3, 4, 5}},  {CN_ARM64_VEXT, 4, 4, 12, {3, 4, 5, 6}},
    {CN_NOTHING, 8, 8, 0, {0, 1}},           {CN_ARM64_VZIP1, 8, 8, 0, {0, 2}},
    {CN_ARM64_VZIP2, 8, 8, 0, {1, 3}},       {CN_ARM64_VEXT, 8, 8, 8, {1, 2}},
};

typedef struct lane_source {
  cn_virtual vector; // Zero if anything will do.
  int lane;
} lane_source;

// A pattern on some operands, and the lanes that it gets wrong, one bit each.
typedef struct attempt {
  const pattern *pattern;
  cn_virtual operands[2];
  unsigned wrong;
} attempt;

static attempt try_pattern(const pattern *tried, cn_virtual first, cn_virtual second,
                           const lane_source *wanted) {
  attempt result = {tried, {first, second}};
  int lanes = CN_NEON_BYTES / tried->lane_bytes;
  for (int i = 0; i < lanes; i++) {
    bool is_right = wanted[i].vector == result.operands[tried->picks[i] / lanes] &&
                    wanted[i].lane == tried->picks[i] % lanes;
    result.wrong |= (unsigned)(wanted[i].vector && !is_right) << i;
  }
  return result;
}

static int instruction_count(attempt made) {
  return (made.pattern->opcode != CN_NOTHING) + __builtin_popcount(made.wrong);
}

static attempt best_attempt(cn_shape shape, const cn_virtual *vectors, const lane_source *wanted) {
  attempt best = {0};
  for (const pattern *tried = patterns; tried != patterns + CN_COUNT(patterns); tried++) {
    for (int order = 0; order < 4 && tried->lane_bytes == cn_lane_bytes(shape); order++) {
      attempt made = try_pattern(tried, vectors[order / 2], vectors[order % 2], wanted);
      if (!best.pattern || instruction_count(made) < instruction_count(best)) best = made;
    }
  }
  return best;
}

// The nearest pattern is corrected one lane at a time.
cn_virtual cn_arm64_shuffle(cn_selector *selector, cn_shape shape, cn_virtual first, cn_virtual second,
                            const int *picks) {
  cn_virtual vectors[] = {first, second};
  lane_source wanted[MOST_LANES] = {0};
  bool is_repeat = picks[0] >= 0;
  for (int i = 0; i < shape.lanes; i++) {
    if (picks[i] >= 0) wanted[i] = (lane_source){vectors[picks[i] / CN_MAX_LANES], picks[i] % CN_MAX_LANES};
    is_repeat &= picks[i] == picks[0];
  }
  if (is_repeat) return repeat_lane(selector, shape, wanted[0].vector, wanted[0].lane);
  attempt best = best_attempt(shape, vectors, wanted);
  cn_virtual result = best.operands[0];
  if (best.pattern->opcode != CN_NOTHING) {
    cn_instruction instruction =
        cn_arm64_make(best.pattern->opcode, best.pattern->size, best.operands[0], best.operands[1]);
    instruction.immediate = best.pattern->first_byte;
    result = cn_arm64_append(selector, instruction, shape);
  }
  CN_EACH_BIT(lane, best.wrong)
    result = insert_from(selector, shape, result, (int)lane, wanted[lane].vector, wanted[lane].lane);
  return result;
}
