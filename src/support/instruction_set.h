// The instruction sets that Cairn makes code for, and which of them this machine runs.
#ifndef CN_INSTRUCTION_SET_H
#define CN_INSTRUCTION_SET_H
#include "support/status.h"
#include <stdbool.h>

// Of two that one machine runs, the later is the better.
typedef enum cn_instruction_set {
  CN_X86_AVX2,   // With FMA, F16C, BMI1, BMI2, LZCNT and POPCNT.
  CN_X86_AVX512, // Adds AVX-512 F, DQ, CD, BW and VL.
  CN_ARM64_NEON, // Armv8.0, which every AArch64 CPU runs.
} cn_instruction_set;
enum { CN_INSTRUCTION_SET_COUNT = CN_ARM64_NEON + 1 };

// As --target and saved executables spell it, such as "x86-64-v3".
const char *cn_instruction_set_name(cn_instruction_set set);
// A null `name` asks for the best that this machine runs, or else for the least of its architecture.
cairn_status *cn_instruction_set_find(const char *name, cn_instruction_set *out_set);
// Whether the set is of this machine's architecture.
bool cn_instruction_set_is_native(cn_instruction_set set);
// Something that the set needs and this machine's CPU lacks, or null.
const char *cn_instruction_set_lack(cn_instruction_set set);
// Fails if there is such a thing.
cairn_status *cn_instruction_set_check(cn_instruction_set set);
#endif
