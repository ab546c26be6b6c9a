// A binary in the making. Its sections grow side by side, and are joined in the end.
#ifndef CN_SPIRV_WRITER_H
#define CN_SPIRV_WRITER_H
#include "dialect/spirv/encoding.h"
#include "ir/symbol_table.h"

typedef enum cn_spirv_section {
  CN_SPIRV_CAPABILITIES,
  CN_SPIRV_PREAMBLE,
  CN_SPIRV_ENTRY_POINTS,
  CN_SPIRV_MODES,
  CN_SPIRV_DECORATIONS,
  CN_SPIRV_DECLARATIONS,
  CN_SPIRV_FUNCTIONS,
  CN_SPIRV_SECTION_COUNT
} cn_spirv_section;

// The instructions that are no op of the dialect.
enum {
  CN_OP_EXTENDED_IMPORT = 11,
  CN_OP_EXTENDED = 12,
  CN_OP_MEMORY_MODEL = 14,
  CN_OP_CAPABILITY = 17,
  CN_OP_TYPE_VOID = 19,
  CN_OP_TYPE_BOOL = 20,
  CN_OP_TYPE_INTEGER = 21,
  CN_OP_TYPE_FLOAT = 22,
  CN_OP_TYPE_VECTOR = 23,
  CN_OP_TYPE_ARRAY = 28,
  CN_OP_TYPE_STRUCT = 30,
  CN_OP_TYPE_POINTER = 32,
  CN_OP_TYPE_FUNCTION = 33,
  CN_OP_CONSTANT_TRUE = 41,
  CN_OP_CONSTANT_FALSE = 42,
  CN_OP_CONSTANT_NUMBER = 43,
  CN_OP_CONSTANT_COMPOSITE = 44,
  CN_OP_SPECIALIZED_TRUE = 48,
  CN_OP_SPECIALIZED_FALSE = 49,
  CN_OP_PARAMETER = 55,
  CN_OP_FUNCTION_END = 56,
  CN_OP_DECORATE = 71,
  CN_OP_DECORATE_MEMBER = 72,
  CN_OP_PHI = 245,
  CN_OP_LABEL = 248,
};

enum {
  CN_DECORATION_SPEC_ID = 1,
  CN_DECORATION_BLOCK = 2,
  CN_DECORATION_ARRAY_STRIDE = 6,
  CN_DECORATION_BUILT_IN = 11,
  CN_DECORATION_OFFSET = 35,
  CN_DECORATION_NO_CONTRACTION = 42,
};

typedef enum cn_spirv_capability {
  CN_CAPABILITY_SHADER = 1,
  CN_CAPABILITY_FLOAT64 = 10,
  CN_CAPABILITY_INT64 = 11,
  CN_CAPABILITY_INT16 = 22,
  CN_CAPABILITY_INT8 = 39,
  CN_CAPABILITY_SUBGROUPS = 61,
  CN_CAPABILITY_SHUFFLE = 65,
  CN_CAPABILITY_SHUFFLE_RELATIVE = 66,
  CN_CAPABILITY_16_BIT_STORAGE = 4433,
  CN_CAPABILITY_8_BIT_STORAGE = 4448,
  CN_CAPABILITY_DENORM_PRESERVE = 4464,
  CN_CAPABILITY_SIGNED_ZERO_INF_NAN_PRESERVE = 4466,
  CN_CAPABILITY_ROUNDING_MODE_RTE = 4467,
  CN_CAPABILITY_ADDRESSES = 5347,
} cn_spirv_capability;

typedef CN_LIST(uint32_t) cn_words;

typedef struct cn_spirv_writer {
  cn_arena *arena;
  cn_words sections[CN_SPIRV_SECTION_COUNT];
  cn_words words; // The operands of the instruction being put together in a function.
  uint32_t next_id, glsl, label;
  cn_map ids; // Of types, constants, symbols' names and blocks. A value has its id as its number.
} cn_spirv_writer;

void cn_spirv_write(cn_spirv_writer *self, cn_spirv_section section, uint32_t opcode, const uint32_t *words,
                    size_t count);
#define CN_SPIRV_WRITE(self, section, opcode, ...)                                                           \
  cn_spirv_write(self, section, opcode, (const uint32_t[]){__VA_ARGS__},                                     \
                 CN_COUNT(((const uint32_t[]){__VA_ARGS__})))
void cn_spirv_require(cn_spirv_writer *self, cn_spirv_capability capability);

// Each gives out an id when it first sees its argument. The last two then also declare the thing.
uint32_t cn_spirv_id(cn_spirv_writer *self, const void *key);
uint32_t cn_spirv_type_id(cn_spirv_writer *self, cn_type type);
uint32_t cn_spirv_constant_id(cn_spirv_writer *self, cn_attr value);
// Of the one result, or of void.
uint32_t cn_spirv_result_type_id(cn_spirv_writer *self, cn_type function);

void cn_spirv_write_function(cn_spirv_writer *self, const cn_op *function);
#endif
