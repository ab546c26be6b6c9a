// The spelling of instructions, registers and numbers. Nothing here calls printf, which would take most of
// the writer's time.
#include "target/ptx/writer.h"
#include <assert.h>

static const struct {
  const char *stem, *type;
} register_sizes[CN_PTX_REGISTER_SIZES] = {{"%p", "pred"}, {"%h", "b16"}, {"%r", "b32"}, {"%d", "b64"}};

const char *cn_ptx_instruction(cn_ptx_writer *writer, const char *result, const char *const *parts) {
  enum { LONGEST_LINE = 256 }; // No user's text is ever an operand.
  char line[LONGEST_LINE] = "  ", *end = line + 2;
  for (const char *pattern = *parts++; *pattern; pattern++) {
    if (*pattern == '#' || *pattern == '=')
      end = stpcpy(end, *pattern == '#' ? *parts++ : result);
    else
      *end++ = *pattern;
  }
  assert(!*parts);
  end = stpcpy(end, ";\n");
  cn_buffer_append(&writer->code, (cairn_text){line, (size_t)(end - line)});
  return result;
}

static const char *numbered(cn_arena *arena, const char *stem, uint64_t number) {
  size_t size = strlen(stem) + 1;
  for (uint64_t rest = number; rest >= 10; rest /= 10) size++;
  char *text = CN_NEW(arena, char, size + 1);
  for (const char *first_digit = stpcpy(text, stem); text + size != first_digit; number /= 10)
    text[--size] = (char)('0' + number % 10);
  return text;
}

const char *cn_ptx_integer(cn_ptx_writer *writer, int64_t integer) {
  return integer < 0 ? numbered(writer->arena, "-", -(uint64_t)integer)
                     : numbered(writer->arena, "", (uint64_t)integer);
}

const char *cn_ptx_name(cn_ptx_writer *writer, const char *stem) {
  return numbered(writer->arena, stem, (uint64_t)writer->name_count++);
}

void cn_ptx_place_label(cn_ptx_writer *writer, const char *label) {
  cn_buffer_append(&writer->code, cn_text(label));
  cn_buffer_append(&writer->code, cn_text(":\n"));
}

const char *cn_ptx_register(cn_ptx_writer *writer, uint32_t bits) {
  int size = (bits > 1) + (bits > 16) + (bits > 32);
  return numbered(writer->arena, register_sizes[size].stem, (uint64_t)writer->register_counts[size]++);
}

const char *cn_ptx_in_register(cn_ptx_writer *writer, uint32_t bits, const char *operand) {
  if (*operand == '%') return operand;
  return CN_PTX_NEW(writer, bits, "mov.# =, #", cn_ptx_type('b', cn_ptx_held(bits)), operand);
}

void cn_ptx_declare_registers(const cn_ptx_writer *writer, cn_buffer *text) {
  for (int i = 0; i < CN_PTX_REGISTER_SIZES; i++)
    if (writer->register_counts[i])
      cn_buffer_format(text, "  .reg .%s %s<%lld>;\n", register_sizes[i].type, register_sizes[i].stem,
                       (long long)writer->register_counts[i]);
}

const char *cn_ptx_type(char kind, uint32_t bits) {
  static const char kinds[] = "bsuf";
  static const char *const types[][4] = {{"b8", "b16", "b32", "b64"},
                                         {"s8", "s16", "s32", "s64"},
                                         {"u8", "u16", "u32", "u64"},
                                         {"f8", "f16", "f32", "f64"}};
  return bits == 1 ? "pred" : types[strchr(kinds, kind) - kinds][__builtin_ctz(bits / 8)];
}
