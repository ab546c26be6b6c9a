// Encodes one AArch64 instruction from a row of opcodes.def, and reads one back.
#ifndef CN_ARM64_ENCODE_H
#define CN_ARM64_ENCODE_H
#include "support/text.h"
#include "target/machine/code.h"

typedef enum cn_arm64_opcode {
  CN_ARM64_BEFORE_FIRST = CN_FIRST_TARGET_OPCODE - 1,
#define CN_ARM64(name, ...) CN_ARM64_##name,
#include "target/arm64/opcodes.def"
#undef CN_ARM64
  CN_ARM64_OPCODE_COUNT
} cn_arm64_opcode;

// Added to the opcode of an access.
typedef enum cn_arm64_addressing { CN_ARM64_SCALED, CN_ARM64_UNSCALED, CN_ARM64_INDEXED } cn_arm64_addressing;

// The bits that hold the size, by their names in Arm's manual. The HALF ones hold half of it.
typedef enum cn_arm64_sizing {
  CN_ARM64_SIZING_NONE,
  CN_ARM64_SIZING_SF,
  CN_ARM64_SIZING_SF_N,
  CN_ARM64_SIZING_SZ,
  CN_ARM64_SIZING_SIZE,
  CN_ARM64_SIZING_HALF_SIZE,
  CN_ARM64_SIZING_IMMH,
  CN_ARM64_SIZING_HALF_IMMH,
  CN_ARM64_SIZING_IMM5,
  CN_ARM64_SIZING_IMM5_Q,
  CN_ARM64_SIZING_ACCESS,
} cn_arm64_sizing;

// What an immediate means. Its value is the one that an assembler takes, with distances in bytes.
typedef enum cn_arm64_immediate {
  CN_ARM64_IS_NONE,
  CN_ARM64_IS_IMM12,
  CN_ARM64_IS_IMM16,
  CN_ARM64_IS_PIECE, // Where the sixteen bits go.
  CN_ARM64_IS_IMMR,
  CN_ARM64_IS_IMMS,
  CN_ARM64_IS_SCALE,
  CN_ARM64_IS_CONDITION,
  CN_ARM64_IS_BRANCH_CONDITION,
  CN_ARM64_IS_NEAR,
  CN_ARM64_IS_FAR,
  CN_ARM64_IS_PAGE,
  CN_ARM64_IS_OFFSET, // A multiple of the size.
  CN_ARM64_IS_BYTES,
  CN_ARM64_IS_HINT,
  CN_ARM64_IS_LEFT_SHIFT,
  CN_ARM64_IS_RIGHT_SHIFT, // Not zero.
  CN_ARM64_IS_LANE,
  CN_ARM64_IS_SOURCE_LANE,
  CN_ARM64_IS_FACTOR_LANE,
  CN_ARM64_IS_FIRST_BYTE,
} cn_arm64_immediate;

typedef struct cn_arm64_row {
  const char *syntax;
  uint32_t bits;
  uint8_t sizing, sizes, immediates[2];
} cn_arm64_row;
extern const cn_arm64_row cn_arm64_rows[CN_ARM64_OPCODE_COUNT];

enum { CN_ARM64_WORD_BYTES = 4, CN_ARM64_PAGE_BYTES = 4096 };

// Only the low five bits of a register count. Those that the row does not have must be zero.
typedef struct cn_arm64_fields {
  uint8_t opcode, size;
  uint8_t d, n, m, a;
  int32_t immediates[2];
} cn_arm64_fields;

uint32_t cn_arm64_encode(cn_arm64_fields fields);
// Returns false if no row fits.
bool cn_arm64_decode(uint32_t word, cn_arm64_fields *out_fields);
// Whether `value` can be the opcode's first immediate.
bool cn_arm64_fits(cn_arm64_opcode opcode, int size, int64_t value);
// `word`, whose first immediate is zero, with that set to `value`.
uint32_t cn_arm64_complete(uint32_t word, cn_arm64_opcode opcode, int size, int32_t value);

// disassemble.c
size_t cn_arm64_disassemble(cairn_text code, size_t offset, cn_buffer *text);
#endif
