#include "convert/host_to_emitc/c_text.h"
#include "ir/text/characters.h"
#include "runtime/element.h"

enum { LONGEST_NAME = 48 };

static bool is_alphanumeric(char character) {
  return cn_is_digit(character) || ((character | ' ') >= 'a' && (character | ' ') <= 'z');
}

bool cn_is_c_identifier(cairn_text name) {
  for (size_t i = 0; i < name.size; i++)
    if (!is_alphanumeric(name.data[i]) && name.data[i] != '_') return false;
  return name.size && !cn_is_digit(name.data[0]);
}

cairn_text cn_c_name_from(cn_arena *arena, cairn_text name) {
  cn_buffer result = {.arena = arena};
  for (size_t i = 0; i < name.size && result.size < LONGEST_NAME; i++) {
    if (!is_alphanumeric(name.data[i])) continue;
    if (result.size && !is_alphanumeric(name.data[i - 1])) *cn_buffer_extend(&result, 1) = '_';
    *cn_buffer_extend(&result, 1) = name.data[i];
  }
  return cn_buffer_text(&result);
}

// An escape is as short as the next character allows.
void cn_write_c_characters(cn_buffer *buffer, cairn_text text) {
  char *start = cn_buffer_extend(buffer, 4 * text.size), *end = start;
  for (size_t i = 0; i < text.size; i++) {
    unsigned char byte = (unsigned char)text.data[i];
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?') {
      *end++ = (char)byte;
      continue;
    }
    bool is_full = i + 1 < text.size && cn_is_digit(text.data[i + 1]);
    *end++ = '\\';
    for (int shift = 6; shift >= 0; shift -= 3)
      if (is_full || byte >> shift || !shift) *end++ = (char)('0' + (byte >> shift & 7));
  }
  buffer->size -= 4 * text.size - (size_t)(end - start);
}

const char *cn_c_string(cn_arena *arena, cairn_text text) {
  cn_buffer result = {.arena = arena};
  cn_buffer_append(&result, cn_text("\""));
  cn_write_c_characters(&result, text);
  cn_buffer_append(&result, cn_text("\""));
  return cn_buffer_text(&result).data;
}

// A complex number is two reals, and a narrow float its bits.
static const char *element_name(cn_arena *arena, cairn_element element) {
  const cn_element_info *info = cn_element_info_of(element);
  if (info->class == CN_CLASS_BOOLEAN) return "bool";
  if (info->class >= CN_CLASS_FLOAT && info->width >= 32) return info->width == 64 ? "double" : "float";
  return cn_text_format(arena, "%sint%zu_t", info->class == CN_CLASS_SIGNED ? "" : "u",
                        8 * cairn_element_bytes(element))
      .data;
}

void cn_write_c_parameters(cn_buffer *buffer, cn_image_signature signature, bool has_memrefs) {
  cairn_signature types = signature.types;
  for (size_t i = 0; i < types.argument_count + types.result_count; i++) {
    bool is_result = i >= types.argument_count, is_value = !is_result && signature.is_scalar[i];
    size_t position = is_result ? i - types.argument_count : i;
    cairn_type type = (is_result ? types.results : types.arguments)[position];
    cn_buffer_format(buffer, ",\n    %s%s %s%s%zu", is_result || is_value || has_memrefs ? "" : "const ",
                     element_name(buffer->arena, type.element), is_value ? "" : "*",
                     is_result ? "result" : "argument", position);
    cn_buffer_format(buffer, " /* %s */", cn_type_label(type).text);
  }
}
