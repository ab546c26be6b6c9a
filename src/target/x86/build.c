// Makes machine instructions from rows of the opcode table, and folds loads into them.
#include "target/x86/x86.h"

enum { INITIAL = 1 << CN_INITIAL, FIRST = 1 << CN_FIRST, SECOND = 1 << CN_SECOND };

cn_instruction cn_x86_make(cn_x86_opcode opcode, cn_shape shape, cn_virtual first, cn_virtual second) {
  const cn_x86_row *row = &cn_x86_rows[opcode];
  bool is_scalar = row->encodings == CN_X86_IN_LEGACY || (shape.lanes == 1 && row->traits & CN_X86_SCALAR);
  return (cn_instruction){.opcode = (uint8_t)opcode,
                          .size = (uint8_t)(is_scalar ? cn_lane_bytes(shape) : cn_vector_bytes(shape)),
                          .lane_bytes = (uint8_t)cn_lane_bytes(shape),
                          .operands = {[CN_FIRST] = first, [CN_SECOND] = second}};
}

void cn_x86_set_address(cn_instruction *instruction, cn_address address) {
  instruction->operands[CN_BASE] = address.base;
  instruction->operands[CN_INDEX] = address.index;
  instruction->scale = address.scale;
  instruction->displacement = address.displacement;
  instruction->in_memory = SECOND;
}

const cn_instruction *cn_x86_movable_load(const cn_selector *selector, cn_virtual value) {
  const cn_virtual_info *info = cn_info(selector->function, value);
  if (info->definition < selector->barrier || info->is_shared) return NULL;
  const cn_instruction *load = &selector->function->instructions.items[info->definition];
  bool is_plain =
      load->in_memory && cn_x86_rows[load->opcode].traits & CN_X86_LOADS && !load->operands[CN_MASK];
  return is_plain && load->result == value ? load : NULL;
}

static void fold_load(const cn_selector *selector, cn_instruction *instruction, unsigned role) {
  unsigned bit = 1U << role;
  const cn_instruction *load = cn_x86_movable_load(selector, instruction->operands[role]);
  if (!load) return;
  if (load->memory_bytes < instruction->memory_bytes) {
    if (load->opcode != CN_X86_VSPLAT || load->lane_bytes != instruction->lane_bytes ||
        !cn_has_avx512(selector) || !(cn_x86_rows[instruction->opcode].traits & CN_X86_SPLATS))
      return;
    instruction->variant |= CN_X86_SPLAT_MEMORY;
  }
  cn_x86_set_address(instruction, (cn_address){load->operands[CN_BASE], load->operands[CN_INDEX], load->scale,
                                               load->displacement});
  instruction->operands[role] = 0;
  instruction->in_memory = (uint8_t)bit;
  instruction->tied &= (uint8_t)~bit;
}

static void add_constraints(cn_instruction *instruction, const cn_x86_row *row) {
  unsigned swappable = row->traits & CN_X86_COMMUTES ? FIRST | SECOND : 0;
  if (row->traits & CN_X86_FOLDS) instruction->foldable = (uint8_t)(SECOND | swappable);
  if (row->form == CN_X86_FORM_FMA)
    instruction->tied = instruction->foldable = INITIAL | FIRST | SECOND;
  else if (row->form == CN_X86_FORM_UPDATE)
    instruction->tied = (uint8_t)(FIRST | swappable);
  else if (instruction->operands[CN_INITIAL])
    instruction->tied = INITIAL;
  else if (row->form == CN_X86_FORM_EXTENDED && row->encodings == CN_X86_IN_LEGACY && instruction->result &&
           instruction->operands[CN_SECOND])
    instruction->tied = SECOND;
  if (row->traits & CN_X86_CONDITIONAL) instruction->flags |= CN_READS_CONDITION;
  instruction->memory_bytes = (uint8_t)cn_x86_memory_bytes(row, instruction->size, instruction->lane_bytes);
}

cn_virtual cn_x86_append(cn_selector *selector, cn_instruction *instruction, cn_shape result) {
  const cn_x86_row *row = &cn_x86_rows[instruction->opcode];
  if (result.lanes) instruction->result = cn_new_value(selector, result);
  add_constraints(instruction, row);
  for (unsigned role = CN_SECOND + 1; !instruction->in_memory && role--;)
    if (instruction->foldable >> role & 1 && instruction->tied != 1U << role)
      fold_load(selector, instruction, role);
  return cn_append(selector, instruction);
}

cn_virtual cn_x86_apply_with(cn_selector *selector, cn_x86_opcode opcode, cn_shape shape, cn_virtual first,
                             cn_virtual second, int64_t immediate) {
  cn_instruction instruction = cn_x86_make(opcode, shape, first, second);
  instruction.immediate = (int32_t)immediate;
  return cn_x86_append(selector, &instruction, shape);
}

cn_virtual cn_x86_apply(cn_selector *selector, cn_x86_opcode opcode, cn_shape shape, cn_virtual first,
                        cn_virtual second) {
  return cn_x86_apply_with(selector, opcode, shape, first, second, 0);
}
