// The legacy, VEX and EVEX encodings.
#include "target/x86/encode.h"
#include <assert.h>
#include <string.h>

#define DIGIT(digit) (digit)
enum {
  FOLDS = CN_X86_FOLDS,
  SPLATS = CN_X86_FOLDS | CN_X86_SPLATS,
  COMMUTES = CN_X86_COMMUTES,
  SCALAR = CN_X86_SCALAR,
  LOADS = CN_X86_LOADS,
  IMM8 = CN_X86_IMM8,
  IMM32 = CN_X86_IMM32,
  SHORT_IMM = CN_X86_SHORT_IMM,
  CONDITIONAL = CN_X86_CONDITIONAL,
  BYTE_REGISTER = CN_X86_BYTE_REGISTER,
  VECTOR_INDEX = CN_X86_VECTOR_INDEX,
  MASK_IN_VVVV = CN_X86_MASK_IN_VVVV,
  MEMORY_ONLY = CN_X86_MEMORY_ONLY,
  REGISTER_ONLY = CN_X86_REGISTER_ONLY,
  XMM_ONLY = CN_X86_XMM_ONLY,
  NO_XMM = CN_X86_NO_XMM,
  NO_YMM = CN_X86_NO_YMM,
};
enum {
  FULL = CN_X86_MEMORY_FULL,
  HALF = CN_X86_MEMORY_HALF,
  QUARTER = CN_X86_MEMORY_QUARTER,
  LANE = CN_X86_MEMORY_LANE,
  TO_WIDE = CN_X86_MEMORY_TO_WIDE,
};

const cn_x86_row cn_x86_rows[CN_X86_OPCODE_COUNT] = {
#define CN_X86(name, mnemonic, wide_mnemonic, encodings, prefix, map, opcode, wide_opcode, w, form, memory,  \
               traits)                                                                                       \
  [CN_X86_##name] = {CN_X86_IN_##encodings, CN_X86_PREFIX_##prefix, CN_X86_MAP_##map, {opcode, wide_opcode}, \
                     CN_X86_W_##w,          CN_X86_FORM_##form,     memory,           traits},
#include "target/x86/opcodes.def"
#undef CN_X86
};

int cn_x86_memory_bytes(const cn_x86_row *row, int size, int lane_bytes) {
  switch (row->memory) {
  case FULL: return size;
  case HALF: return size / 2;
  case QUARTER: return size / 4;
  case LANE: return lane_bytes;
  case TO_WIDE: return lane_bytes == 4 && size >= 16 ? size / 2 : size;
  default: return row->memory;
  }
}

// What all three encodings say ahead of the opcode. `x` and `b` extend the index and the base, or rm.
typedef struct prefix_bits {
  unsigned prefix, map, w, r, x, b;
} prefix_bits;

static uint8_t *write_legacy_prefix(uint8_t *out, prefix_bits bits, bool needs_rex) {
  static const uint8_t prefixes[] = {0, 0x66, 0xF3, 0xF2};
  unsigned rex = bits.w << 3 | bits.r << 2 | bits.x << 1 | bits.b;
  if (bits.prefix) *out++ = prefixes[bits.prefix];
  if (rex || needs_rex) *out++ = (uint8_t)(0x40 | rex);
  if (bits.map) *out++ = 0x0F;
  return out;
}

static uint8_t *write_vex_prefix(uint8_t *out, prefix_bits bits, const cn_x86_fields *fields) {
  unsigned last = (~fields->vvvv & 15U) << 3 | (fields->size == 32U) << 2 | bits.prefix;
  if (bits.map == CN_X86_MAP_0F && !(bits.w | bits.x | bits.b)) {
    *out++ = 0xC5;
    *out++ = (uint8_t)(!bits.r << 7 | last);
    return out;
  }
  *out++ = 0xC4;
  *out++ = (uint8_t)(!bits.r << 7 | !bits.x << 6 | !bits.b << 5 | bits.map);
  *out++ = (uint8_t)(bits.w << 7 | last);
  return out;
}

static uint8_t *write_evex_prefix(uint8_t *out, prefix_bits bits, const cn_x86_fields *fields,
                                  bool has_vector_index) {
  unsigned x = fields->is_memory ? bits.x : fields->rm >> 4U;
  unsigned high_v = (has_vector_index ? fields->memory.index : fields->vvvv) >> 4U;
  bool zeroes = fields->variant & CN_X86_ZEROING, splats = fields->variant & CN_X86_SPLAT_MEMORY;
  *out++ = 0x62;
  *out++ = (uint8_t)(!bits.r << 7 | !x << 6 | !bits.b << 5 | (fields->reg < 16) << 4 | bits.map);
  *out++ = (uint8_t)(bits.w << 7 | (~fields->vvvv & 15U) << 3 | 4 | bits.prefix);
  *out++ = (uint8_t)(zeroes << 7 | fields->size / 32 << 5 | splats << 4 | !high_v << 3 | fields->mask);
  return out;
}

static uint8_t *write_32_bits(uint8_t *out, int32_t value) {
  memcpy(out, &value, sizeof value);
  return out + sizeof value;
}

// A one-byte displacement counts in units of `unit` bytes, a power of two.
static uint8_t *write_memory(uint8_t *out, unsigned reg, cn_x86_memory memory, int unit) {
  enum { HAS_SIB = 4, NO_INDEX = 4, NEEDS_DISPLACEMENT = 5 };
  if (memory.base == CN_X86_RIP) {
    *out++ = (uint8_t)(reg << 3 | NEEDS_DISPLACEMENT);
    return write_32_bits(out, memory.displacement);
  }
  unsigned base = memory.base & 7U;
  int32_t units = memory.displacement >> __builtin_ctz((unsigned)unit);
  bool is_short = units == (int8_t)units && !(memory.displacement & (unit - 1));
  unsigned mode = !memory.displacement && base != NEEDS_DISPLACEMENT ? 0 : 2 - is_short;
  if (memory.index != CN_NO_REGISTER) {
    *out++ = (uint8_t)(mode << 6 | reg << 3 | HAS_SIB);
    *out++ = (uint8_t)((unsigned)__builtin_ctz(memory.scale) << 6 | (memory.index & 7U) << 3 | base);
  } else {
    *out++ = (uint8_t)(mode << 6 | reg << 3 | base);
    if (base == HAS_SIB) *out++ = (uint8_t)(NO_INDEX << 3 | base);
  }
  if (mode == 1) *out++ = (uint8_t)units;
  return mode == 2 ? write_32_bits(out, memory.displacement) : out;
}

static bool needs_evex(const cn_x86_row *row, const cn_x86_fields *fields) {
  unsigned numbers = fields->reg | fields->vvvv | (fields->is_memory ? 0 : fields->rm);
  if (row->traits & VECTOR_INDEX) numbers |= fields->memory.index;
  bool exceeds_vex = numbers >= 16 || fields->size == 64 || fields->mask || fields->variant;
  assert(!exceeds_vex || row->encodings >= CN_X86_IN_EVEX);
  return exceeds_vex || row->encodings == CN_X86_IN_EVEX ||
         (row->encodings == CN_X86_IN_WIDE_EVEX && fields->lane_bytes == 8);
}

static prefix_bits prefix_bits_of(const cn_x86_row *row, const cn_x86_fields *fields, bool is_evex) {
  unsigned is_wide = fields->lane_bytes == 8;
  prefix_bits bits = {row->prefix, row->map, .r = fields->reg >> 3U & 1, .b = fields->rm >> 3U & 1};
  if (row->prefix == CN_X86_PREFIX_FLOAT) bits.prefix = (fields->size < 16 ? CN_X86_PREFIX_F3 : 0) + is_wide;
  bits.w = row->w == CN_X86_W_ONE ||
           (is_wide && (row->w == CN_X86_W_LANE || (row->w == CN_X86_W_EVEX && is_evex)));
  if (fields->is_memory) {
    bits.b = fields->memory.base != CN_X86_RIP && fields->memory.base & 8;
    bits.x = fields->memory.index != CN_NO_REGISTER && fields->memory.index & 8;
  }
  return bits;
}

size_t cn_x86_encode(const cn_x86_fields *fields, uint8_t *out) {
  const cn_x86_row *row = &cn_x86_rows[fields->opcode];
  const uint8_t *start = out;
  bool is_evex = needs_evex(row, fields);
  prefix_bits bits = prefix_bits_of(row, fields, is_evex);
  if (row->encodings == CN_X86_IN_LEGACY)
    out = write_legacy_prefix(out, bits, row->traits & BYTE_REGISTER);
  else
    out = is_evex ? write_evex_prefix(out, bits, fields, row->traits & VECTOR_INDEX)
                  : write_vex_prefix(out, bits, fields);

  bool is_short = row->traits & SHORT_IMM && fields->immediate == (int8_t)fields->immediate;
  unsigned opcode = row->opcodes[fields->lane_bytes == 8] | is_short << 1U;
  if (row->traits & CONDITIONAL) opcode += (unsigned)fields->immediate;
  if (row->form == CN_X86_FORM_FMA) opcode += (unsigned)fields->immediate + (fields->size < 16);
  *out++ = (uint8_t)opcode;

  unsigned reg = (row->form == CN_X86_FORM_EXTENDED ? row->traits : fields->reg) & CN_X86_DIGIT_BITS;
  if (!fields->is_memory)
    *out++ = (uint8_t)(0xC0 | reg << 3 | (fields->rm & 7U));
  else if (fields->variant & CN_X86_SPLAT_MEMORY)
    out = write_memory(out, reg, fields->memory, fields->lane_bytes);
  else
    out = write_memory(out, reg, fields->memory,
                       is_evex ? cn_x86_memory_bytes(row, fields->size, fields->lane_bytes) : 1);

  if (row->traits & IMM8 || is_short)
    *out++ = (uint8_t)fields->immediate;
  else if (row->traits & IMM32)
    out = write_32_bits(out, fields->immediate);
  return (size_t)(out - start);
}
