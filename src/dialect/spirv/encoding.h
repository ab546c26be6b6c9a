// The numbers that SPIR-V's specification gives to instructions and to the cases of enumerations.
#ifndef CN_SPIRV_ENCODING_H
#define CN_SPIRV_ENCODING_H
#include "dialect/spirv/ops.h"

// Added to the number of an instruction of the set GLSL.std.450.
enum { CN_SPIRV_GLSL = 1 << 16 };

// Zero for an op that is no instruction.
uint32_t cn_spirv_opcode(const cn_op *op);
// Of an enumeration or a mask.
uint32_t cn_spirv_number(cn_attr attr);
// Null if the enumeration has no such case.
cn_attr cn_spirv_case_named(cn_context *context, const cn_attr_def *def, cairn_text name);
#endif
