// Puts sizes, registers and immediates into an instruction's word, and takes them out.
#include "target/arm64/encode.h"
#include <assert.h>

const cn_arm64_row cn_arm64_rows[CN_ARM64_OPCODE_COUNT] = {
#define CN_ARM64(name, syntax, bits, sizing, sizes, first, second)                                           \
  [CN_ARM64_##                                                                                               \
      name] = {syntax, bits, CN_ARM64_SIZING_##sizing, sizes, {CN_ARM64_IS_##first, CN_ARM64_IS_##second}},
#include "target/arm64/opcodes.def"
#undef CN_ARM64
};

static uint32_t size_bits(cn_arm64_sizing sizing, uint32_t size) {
  uint32_t is_wide = size == 8, logarithm = (uint32_t)__builtin_ctz(size);
  switch (sizing) {
  case CN_ARM64_SIZING_SF: return is_wide << 31;
  case CN_ARM64_SIZING_SF_N: return is_wide << 31 | is_wide << 22;
  case CN_ARM64_SIZING_SZ: return is_wide << 22;
  case CN_ARM64_SIZING_SIZE: return logarithm << 22;
  case CN_ARM64_SIZING_HALF_SIZE: return (logarithm - 1) << 22;
  case CN_ARM64_SIZING_IMMH: return size << 19;
  case CN_ARM64_SIZING_HALF_IMMH: return size << 18;
  case CN_ARM64_SIZING_IMM5: return size << 16;
  case CN_ARM64_SIZING_IMM5_Q: return size << 16 | is_wide << 30;
  case CN_ARM64_SIZING_ACCESS: return (logarithm & 3) << 30 | (logarithm >> 2) << 23;
  default: return 0;
  }
}

// The word holds (value - least) / step, in two's complement if `is_signed`. The bits that `width` leaves
// over go to `upper_position`.
typedef struct layout {
  int position, width, step;
  bool is_signed;
  int upper_position, upper_width, least;
} layout;

static layout layout_of(cn_arm64_immediate immediate, int size) {
  int logarithm = __builtin_ctz((unsigned)size);
  switch (immediate) {
  case CN_ARM64_IS_IMM12: return (layout){10, 12, 1};
  case CN_ARM64_IS_IMM16: return (layout){5, 16, 1};
  case CN_ARM64_IS_PIECE: return (layout){21, logarithm - 1, 16};
  case CN_ARM64_IS_IMMR: return (layout){16, logarithm + 3, 1};
  case CN_ARM64_IS_IMMS: return (layout){10, logarithm + 3, 1};
  case CN_ARM64_IS_SCALE: return (layout){10, 2, 1};
  case CN_ARM64_IS_CONDITION: return (layout){12, 4, 1};
  case CN_ARM64_IS_BRANCH_CONDITION: return (layout){0, 4, 1};
  case CN_ARM64_IS_NEAR: return (layout){5, 19, CN_ARM64_WORD_BYTES, true};
  case CN_ARM64_IS_FAR: return (layout){0, 26, CN_ARM64_WORD_BYTES, true};
  case CN_ARM64_IS_PAGE: return (layout){29, 2, CN_ARM64_PAGE_BYTES, true, 5, 19};
  case CN_ARM64_IS_OFFSET: return (layout){10, 12, size};
  case CN_ARM64_IS_BYTES: return (layout){12, 9, 1, true};
  case CN_ARM64_IS_HINT: return (layout){0, 3, 1};
  case CN_ARM64_IS_LEFT_SHIFT: return (layout){16, logarithm + 3, 1};
  case CN_ARM64_IS_RIGHT_SHIFT: return (layout){16, logarithm + 3, -1, .least = 8 * size};
  case CN_ARM64_IS_LANE: return (layout){17 + logarithm, 4 - logarithm, 1};
  case CN_ARM64_IS_SOURCE_LANE: return (layout){11 + logarithm, 4 - logarithm, 1};
  case CN_ARM64_IS_FACTOR_LANE: return (layout){21, 3 - logarithm, 1, false, 11, 1};
  case CN_ARM64_IS_FIRST_BYTE: return (layout){11, 4, 1};
  default: return (layout){.step = 1};
  }
}

static uint32_t spread(layout field, uint64_t bits) {
  return (uint32_t)((bits & cn_low_bits(field.width)) << field.position |
                    (bits >> field.width & cn_low_bits(field.upper_width)) << field.upper_position);
}

static uint32_t insert(layout field, int64_t value) {
  return spread(field, (uint64_t)((value - field.least) / field.step));
}

static int64_t extract(layout field, uint32_t word) {
  int width = field.width + field.upper_width;
  int64_t bits = (int64_t)((word >> field.position & cn_low_bits(field.width)) |
                           (word >> field.upper_position & cn_low_bits(field.upper_width)) << field.width);
  if (field.is_signed && bits >> (width - 1)) bits -= (int64_t)1 << width;
  return field.least + bits * field.step;
}

bool cn_arm64_fits(cn_arm64_opcode opcode, int size, int64_t value) {
  layout field = layout_of(cn_arm64_rows[opcode].immediates[0], size);
  return extract(field, insert(field, value)) == value;
}

uint32_t cn_arm64_complete(uint32_t word, cn_arm64_opcode opcode, int size, int32_t value) {
  assert(cn_arm64_fits(opcode, size, value));
  return word | insert(layout_of(cn_arm64_rows[opcode].immediates[0], size), value);
}

uint32_t cn_arm64_encode(cn_arm64_fields fields) {
  const cn_arm64_row *row = &cn_arm64_rows[fields.opcode];
  assert(row->sizes & fields.size);
  uint32_t word = row->bits | size_bits(row->sizing, fields.size) | (fields.d & 31U) | (fields.n & 31U) << 5 |
                  (fields.a & 31U) << 10 | (fields.m & 31U) << 16;
  if (row->immediates[1]) word |= insert(layout_of(row->immediates[1], fields.size), fields.immediates[1]);
  return row->immediates[0] ? cn_arm64_complete(word, fields.opcode, fields.size, fields.immediates[0])
                            : word;
}

// Register `field` of the word, or zero if the syntax does not name it.
static uint8_t register_in(const char *syntax, char field, uint32_t word, int position) {
  for (const char *at = syntax; (at = strchr(at, '%')); at++)
    if (at[1] >= 'A' && at[1] <= 'Z' && at[2] == field) return word >> position & 31;
  return 0;
}

// A row fits if the fields that it finds in the word make that word again.
bool cn_arm64_decode(uint32_t word, cn_arm64_fields *out_fields) {
  for (int opcode = CN_FIRST_TARGET_OPCODE; opcode < CN_ARM64_OPCODE_COUNT; opcode++) {
    const cn_arm64_row *row = &cn_arm64_rows[opcode];
    if (row->bits & ~word) continue;
    CN_EACH_BIT(logarithm, row->sizes) {
      int size = 1 << logarithm;
      int64_t first = extract(layout_of(row->immediates[0], size), word);
      *out_fields =
          (cn_arm64_fields){(uint8_t)opcode,
                            (uint8_t)size,
                            register_in(row->syntax, 'd', word, 0),
                            register_in(row->syntax, 'n', word, 5),
                            register_in(row->syntax, 'm', word, 16),
                            register_in(row->syntax, 'a', word, 10),
                            {(int32_t)first, (int32_t)extract(layout_of(row->immediates[1], size), word)}};
      if (cn_arm64_encode(*out_fields) == word) return true;
    }
  }
  return false;
}
