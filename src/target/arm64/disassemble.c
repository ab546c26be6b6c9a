// Prints an instruction by its row's syntax.
#include "target/arm64/encode.h"
#include <inttypes.h>

static void print_general(cn_buffer *text, bool is_wide, int number, bool may_be_stack) {
  if (number < 31)
    cn_buffer_format(text, "%c%d", is_wide ? 'x' : 'w', number);
  else if (may_be_stack)
    cn_buffer_append(text, cn_text(is_wide ? "sp" : "wsp"));
  else
    cn_buffer_append(text, cn_text(is_wide ? "xzr" : "wzr"));
}

static char size_letter(int size) { return "bhsdq"[__builtin_ctz((unsigned)size)]; }

static void print_vector(cn_buffer *text, int number, int bytes, int lane_bytes) {
  cn_buffer_format(text, "v%d.%d%c", number, bytes / lane_bytes, size_letter(lane_bytes));
}

static void print_register(cn_buffer *text, const cn_arm64_fields *fields, char kind, char field) {
  int number = field == 'd' ? fields->d : field == 'n' ? fields->n : field == 'm' ? fields->m : fields->a;
  int size = fields->size;
  switch (kind) {
  case 'R':
  case 'S': print_general(text, size == 8, number, kind == 'S'); break;
  case 'X':
  case 'P': print_general(text, true, number, kind == 'P'); break;
  case 'F': cn_buffer_format(text, "%c%d", size_letter(size), number); break;
  case 'E': cn_buffer_format(text, "v%d.%c", number, size_letter(size)); break;
  case 'V': print_vector(text, number, 16, size); break;
  case 'B': print_vector(text, number, 16, 1); break;
  case 'H': print_vector(text, number, 8, size / 2); break;
  case 'G': print_vector(text, number, 16, size / 2); break;
  default: cn_buffer_format(text, "%d", number);
  }
}

// Distances are shown as the offsets that they reach.
static void print_immediate(cn_buffer *text, cn_arm64_immediate meaning, int64_t value, int64_t offset) {
  static const char conditions[][3] = {"eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc",
                                       "hi", "ls", "ge", "lt", "gt", "le", "al", "nv"};
  if (meaning == CN_ARM64_IS_CONDITION || meaning == CN_ARM64_IS_BRANCH_CONDITION)
    cn_buffer_append(text, cn_text(conditions[value]));
  else if (meaning == CN_ARM64_IS_NEAR || meaning == CN_ARM64_IS_FAR)
    cn_buffer_format(text, "0x%" PRIx64, offset + value);
  else if (meaning == CN_ARM64_IS_PAGE)
    cn_buffer_format(text, "0x%" PRIx64, cn_round_down(offset, CN_ARM64_PAGE_BYTES) + value);
  else
    cn_buffer_format(text, "%" PRId64, value);
}

static void print_instruction(cn_buffer *text, const cn_arm64_fields *fields, size_t offset) {
  const cn_arm64_row *row = &cn_arm64_rows[fields->opcode];
  for (const char *at = row->syntax; *at; at++) {
    if (*at != '%') {
      *cn_buffer_extend(text, 1) = *at;
    } else if (*++at == '1' || *at == '2') {
      print_immediate(text, row->immediates[*at - '1'], fields->immediates[*at - '1'], (int64_t)offset);
    } else if (*at == 's') {
      if (fields->size < 4) *cn_buffer_extend(text, 1) = size_letter(fields->size);
    } else if (*at == 'l') {
      cn_buffer_format(text, "%d", __builtin_ctz(fields->size));
    } else {
      print_register(text, fields, at[0], at[1]);
      at++;
    }
  }
}

size_t cn_arm64_disassemble(cairn_text code, size_t offset, cn_buffer *text) {
  uint32_t word;
  memcpy(&word, code.data + offset, sizeof word);
  cn_arm64_fields fields;
  if (cn_arm64_decode(word, &fields))
    print_instruction(text, &fields, offset);
  else
    cn_buffer_format(text, ".inst 0x%08x", word);
  return sizeof word;
}
