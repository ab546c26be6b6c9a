// The classes of characters in MLIR's text. Unlike <ctype.h>, these do not depend on the locale.
#ifndef CN_CHARACTERS_H
#define CN_CHARACTERS_H
#include <stdbool.h>

static inline bool cn_is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool cn_is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
static inline bool cn_is_hex_digit(char c) {
  return cn_is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
}
static inline unsigned cn_hex_value(char c) { return (unsigned)((c & 15) + (c > '9' ? 9 : 0)); }
static inline bool cn_is_space(char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; }
static inline bool cn_starts_word(char c) { return cn_is_letter(c) || c == '_'; }
static inline bool cn_continues_word(char c) {
  return cn_is_letter(c) || cn_is_digit(c) || c == '_' || c == '.' || c == '$';
}
#endif
