// Describes the two x86-64 machines.
#include "target/x86/x86.h"
#include <Zydis/Zydis.h>

static size_t disassemble(cairn_text code, size_t offset, cn_buffer *text) {
  ZydisDecoder decoder;
  ZydisFormatter formatter;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
  ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED);
  ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);

  ZydisDecodedInstruction instruction;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
  if (ZYAN_FAILED(
          ZydisDecoderDecodeFull(&decoder, code.data + offset, code.size - offset, &instruction, operands))) {
    cn_buffer_append(text, cn_text("(bad)"));
    return 1;
  }
  char line[128];
  ZydisFormatterFormatInstruction(&formatter, &instruction, operands, instruction.operand_count_visible, line,
                                  sizeof line, offset, NULL);
  cn_buffer_append(text, cn_text(line));
  return instruction.length;
}

#define REGISTERS(first, count) ((((cn_register_set)1 << (count)) - 1) << (first))

// k0 cannot mask an instruction, so it is not used.
#define MACHINE(bytes, vector_count, mask_count)                                                             \
  {                                                                                                          \
    .registers = {.allocatable = {REGISTERS(CN_RAX, 16) & ~REGISTERS(CN_RSP, 1),                             \
                                  REGISTERS(CN_XMM0, vector_count), REGISTERS(CN_K0 + 1, mask_count)},       \
                  .preserved = REGISTERS(CN_RBX, 1) | REGISTERS(CN_RBP, 1) | REGISTERS(12, 4),               \
                  .stack_pointer = CN_RSP,                                                                   \
                  .arguments = {{CN_RDI, CN_RSI, CN_RDX, CN_RCX},                                            \
                                {CN_XMM0, CN_XMM0 + 1, CN_XMM0 + 2, CN_XMM0 + 3}},                           \
                  .results = {CN_RAX, CN_XMM0},                                                              \
                  .call_target = CN_RAX},                                                                    \
    .vector_bytes = (bytes), .compute = cn_x86_compute, .compare = cn_x86_compare, .select = cn_x86_select,  \
    .test = cn_x86_test, .load = cn_x86_load, .store = cn_x86_store, .masked_access = cn_x86_masked_access,  \
    .address_of = cn_x86_address_of, .prefetch = cn_x86_prefetch, .broadcast = cn_x86_broadcast,             \
    .first_lane = cn_x86_first_lane, .shuffle = cn_x86_shuffle, .mask_bits = cn_x86_mask_bits,               \
    .encoder = &cn_x86_encoder, .max_code_bytes = 1 << 30, .disassemble = disassemble                        \
  }

const cn_machine *cn_x86_machine(cn_instruction_set instruction_set) {
  static const cn_machine avx2 = MACHINE(32, 16, 0), avx512 = MACHINE(64, 32, 7);
  return instruction_set == CN_X86_AVX512 ? &avx512 : &avx2;
}
