// Encodes one x86-64 instruction from a row of opcodes.def.
#ifndef CN_X86_ENCODE_H
#define CN_X86_ENCODE_H
#include "target/machine/code.h"

typedef enum cn_x86_opcode {
  CN_X86_BEFORE_FIRST = CN_FIRST_TARGET_OPCODE - 1,
#define CN_X86(name, ...) CN_X86_##name,
#include "target/x86/opcodes.def"
#undef CN_X86
  CN_X86_OPCODE_COUNT
} cn_x86_opcode;

typedef enum cn_x86_encodings {
  CN_X86_IN_LEGACY,
  CN_X86_IN_VEX,
  CN_X86_IN_EVEX,
  CN_X86_IN_BOTH,      // VEX where it suffices, since it is shorter.
  CN_X86_IN_WIDE_EVEX, // The same, but 64-bit lanes need EVEX.
} cn_x86_encodings;

// The first four are numbered as VEX numbers them. FLOAT picks among them for ps, pd, ss and sd.
enum { CN_X86_PREFIX_NONE, CN_X86_PREFIX_66, CN_X86_PREFIX_F3, CN_X86_PREFIX_F2, CN_X86_PREFIX_FLOAT };
enum { CN_X86_MAP_PLAIN, CN_X86_MAP_0F, CN_X86_MAP_0F38, CN_X86_MAP_0F3A };
// The W bit is fixed, or is set for 64-bit lanes: always, or only under EVEX.
enum { CN_X86_W_ZERO, CN_X86_W_ONE, CN_X86_W_LANE, CN_X86_W_EVEX };

// Where the roles of an instruction go. `rm` is the field that may name memory.
typedef enum cn_x86_form {
  CN_X86_FORM_RESULT,   // reg = f(rm: second). A scalar takes its upper lanes from vvvv: first.
  CN_X86_FORM_BINARY,   // reg = f(vvvv: first, rm: second)
  CN_X86_FORM_UPDATE,   // reg: first = f(reg, rm: second)
  CN_X86_FORM_EXTENDED, // A digit fills reg. The result of f(rm: second) replaces rm, or under VEX is vvvv.
  CN_X86_FORM_COMPARE,  // f(reg: first, rm: second)
  CN_X86_FORM_STORE,    // rm = f(reg: first)
  CN_X86_FORM_FMA,      // first * second + initial, in any arrangement
} cn_x86_form;

// The size of a memory operand: so many bytes, or by one of these rules.
enum {
  CN_X86_MEMORY_FULL = 64,
  CN_X86_MEMORY_HALF,
  CN_X86_MEMORY_QUARTER,
  CN_X86_MEMORY_LANE,
  CN_X86_MEMORY_TO_WIDE, // As many lanes as the instruction has 64-bit ones.
};

enum {
  CN_X86_DIGIT_BITS = 7,
  CN_X86_FOLDS = 1 << 3,  // Its second operand may be read from memory.
  CN_X86_SPLATS = 1 << 4, // The same, and under EVEX from one lane that is repeated.
  CN_X86_COMMUTES = 1 << 5,
  CN_X86_SCALAR = 1 << 6, // Has a form for one lane.
  CN_X86_LOADS = 1 << 7,  // From memory, its low bytes are what it read.
  CN_X86_IMM8 = 1 << 8,
  CN_X86_IMM32 = 1 << 9,
  CN_X86_SHORT_IMM = 1 << 10,   // Bit 1 of the opcode makes the immediate a signed byte.
  CN_X86_CONDITIONAL = 1 << 11, // The immediate is a condition, and is added to the opcode.
  CN_X86_BYTE_REGISTER = 1 << 12,
  CN_X86_VECTOR_INDEX = 1 << 13,
  CN_X86_MASK_IN_VVVV = 1 << 14, // Under VEX.
  // Forms that do not exist.
  CN_X86_MEMORY_ONLY = 1 << 15,
  CN_X86_REGISTER_ONLY = 1 << 16,
  CN_X86_XMM_ONLY = 1 << 17,
  CN_X86_NO_XMM = 1 << 18,
  CN_X86_NO_YMM = 1 << 19,
};

typedef struct cn_x86_row {
  uint8_t encodings, prefix, map, opcodes[2], w, form, memory;
  uint32_t traits;
} cn_x86_row;
extern const cn_x86_row cn_x86_rows[CN_X86_OPCODE_COUNT];

enum { CN_X86_ZEROING = 1, CN_X86_SPLAT_MEMORY = 2 }; // Variants.
// The immediate of a multiply-add, which is added to its opcode.
enum { CN_X86_NEGATE_ADDEND = 2, CN_X86_NEGATE_PRODUCT = 4 };
enum { CN_X86_MAX_LENGTH = 15, CN_X86_RIP = 0xFE };

typedef struct cn_x86_memory {
  uint8_t base, index, scale; // The index may be CN_NO_REGISTER.
  int32_t displacement;
} cn_x86_memory;

// Registers are numbered as the hardware does, from zero in each bank.
typedef struct cn_x86_fields {
  uint8_t opcode;
  uint8_t size; // 16, 32 or 64 bytes, or lane_bytes for a scalar.
  uint8_t lane_bytes, variant;
  uint8_t reg, vvvv, rm, mask;
  bool is_memory; // Then `memory` replaces `rm`.
  cn_x86_memory memory;
  int32_t immediate;
} cn_x86_fields;

int cn_x86_memory_bytes(const cn_x86_row *row, int size, int lane_bytes);
// Writes at most CN_X86_MAX_LENGTH bytes, and returns how many.
size_t cn_x86_encode(const cn_x86_fields *fields, uint8_t *out);
#endif
