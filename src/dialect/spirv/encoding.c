#include "dialect/spirv/encoding.h"

#define CN_DIALECT(...)
#define CN_TYPE(...)
#define CN_ATTR(...)
#define SPIRV_GLSL(number) (CN_SPIRV_GLSL + (number))
#define SPIRV_OP(name, opcode, ...) opcode,
static const uint32_t opcodes[] = {
#include "dialect/spirv/ops.def"
};

uint32_t cn_spirv_opcode(const cn_op *op) { return opcodes[op->id - CN_SPIRV_FIRST_OP]; }

#define CASE_NUMBER(name, number) number,
#define NUMBERS(name, text) {&cn_spirv_##name##_def, (const uint16_t[]){SPIRV_##name(CASE_NUMBER)}},
static const struct {
  const cn_attr_def *def;
  const uint16_t *numbers;
} enumerations[] = {SPIRV_ENUMERATIONS(NUMBERS)};

uint32_t cn_spirv_number(cn_attr attr) {
  for (size_t i = 0; i < CN_COUNT(enumerations); i++)
    if (enumerations[i].def == attr->def) return enumerations[i].numbers[attr->integer];
  return (uint32_t)attr->integer;
}

cn_attr cn_spirv_case_named(cn_context *context, const cn_attr_def *def, cairn_text name) {
  for (size_t i = 0; i < def->cases.count; i++)
    if (def->cases.items[i] && cn_text_is(name, def->cases.items[i]))
      return cn_enum_attr(context, def, def->style == CN_STYLE_FLAGS ? 1 << i : (int64_t)i);
  return NULL;
}
