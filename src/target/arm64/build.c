// Makes machine instructions from rows of the opcode table.
#include "target/arm64/arm64.h"

cn_instruction cn_arm64_make(cn_arm64_opcode opcode, int size, cn_virtual first, cn_virtual second) {
  bool is_conditional = cn_arm64_rows[opcode].immediates[0] == CN_ARM64_IS_CONDITION;
  return (cn_instruction){.opcode = (uint8_t)opcode,
                          .flags = is_conditional ? CN_READS_CONDITION : 0,
                          .size = (uint8_t)size,
                          .operands = {[CN_FIRST] = first, [CN_SECOND] = second}};
}

cn_virtual cn_arm64_append(cn_selector *selector, cn_instruction instruction, cn_shape result) {
  instruction.result = cn_new_value(selector, result);
  return cn_append(selector, &instruction);
}

cn_virtual cn_arm64_apply_with(cn_selector *selector, cn_arm64_opcode opcode, cn_shape shape,
                               cn_virtual first, cn_virtual second, int64_t immediate) {
  if (!(cn_arm64_rows[opcode].sizes & cn_lane_bytes(shape))) return 0;
  cn_instruction instruction = cn_arm64_make(opcode, cn_lane_bytes(shape), first, second);
  instruction.immediate = (int32_t)immediate;
  return cn_arm64_append(selector, instruction, shape);
}

cn_virtual cn_arm64_apply(cn_selector *selector, cn_arm64_opcode opcode, cn_shape shape, cn_virtual first,
                          cn_virtual second) {
  return cn_arm64_apply_with(selector, opcode, shape, first, second, 0);
}

cn_virtual cn_arm64_resize(cn_selector *selector, cn_arm64_opcode opcode, int size, cn_virtual value) {
  bool narrows = opcode == CN_ARM64_VXTN || opcode == CN_ARM64_VFCVTN;
  return cn_arm64_append(selector, cn_arm64_make(opcode, size, value, 0),
                         cn_integers(size == 8 && !narrows ? 64 : 32, 2));
}

cn_virtual cn_arm64_operand_of(const cn_selector *selector, cn_virtual value, cn_arm64_opcode opcode,
                               int size) {
  const cn_instruction *instruction = cn_made_by(selector, value, opcode);
  return instruction && instruction->size == size ? instruction->operands[CN_FIRST] : 0;
}

cn_virtual cn_arm64_apply_rule(cn_selector *selector, const cn_operation *operation,
                               const cn_arm64_rule *rules, size_t count) {
  for (const cn_arm64_rule *rule = rules; rule != rules + count; rule++) {
    if (rule->id == operation->id)
      return cn_arm64_apply(selector, operation->shape.lanes == 1 ? rule->scalar : rule->vector,
                            operation->shape, operation->operands[0], operation->operands[1]);
  }
  return 0;
}
