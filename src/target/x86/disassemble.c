// Prints an instruction with Zydis, which is linked only on x86-64 hosts.
#include "target/x86/x86.h"
#if defined __x86_64__ && defined CN_WITHOUT_ZYDIS

size_t cn_x86_disassemble(cairn_text code, size_t offset, cn_buffer *text) {
  cn_buffer_format(text, ".byte %#x", (unsigned char)code.data[offset]);
  return 1;
}
#elif defined __x86_64__
#include <Zydis/Zydis.h>

size_t cn_x86_disassemble(cairn_text code, size_t offset, cn_buffer *text) {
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
#endif
