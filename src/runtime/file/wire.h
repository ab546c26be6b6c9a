// Saving C structs in the wire format of Protocol Buffers. One table for each struct drives both directions.
//
// A member that is zero or empty is left out. A reader skips an unknown field if its number is even, and
// gives up if it is odd: so a writer decides, by the number, whether older readers may do without a new
// field.
#ifndef CN_WIRE_H
#define CN_WIRE_H
#include "support/text.h"

typedef enum cn_wire_kind {
  CN_WIRE_UNSIGNED, // Of any size: an integer, a bool or an enum.
  CN_WIRE_SIGNED,   // An int64_t.
  CN_WIRE_WORD,     // Any 8 bytes: a double or a checksum.
  CN_WIRE_TEXT,     // A cairn_text. What is read points into the input.
  CN_WIRE_RECORD,   // A struct.
  CN_WIRE_BYTES,    // A pointer to length(record) bytes. What is read is an aligned copy.
} cn_wire_kind;

typedef enum cn_wire_arity {
  CN_WIRE_ONE,
  CN_WIRE_COUNTED, // A pointer to items, whose count is a size_t at `count_offset`.
  CN_WIRE_IMPLIED, // A pointer to length(record) items, or null.
} cn_wire_arity;

typedef struct cn_wire_field {
  unsigned number;
  cn_wire_kind kind;
  cn_wire_arity arity;
  size_t offset, item_size, count_offset;
  const struct cn_wire_record *record;
  // Sees only the members that come earlier in the table, and is_sound has not judged those yet.
  size_t (*length)(const void *record);
} cn_wire_field;

typedef struct cn_wire_record {
  const char *name;
  const cn_wire_field *fields;          // Ends with number 0.
  bool (*is_sound)(const void *record); // Optional. Judges what was read.
} cn_wire_record;

void cn_wire_write(cn_buffer *buffer, const cn_wire_record *layout, const void *record);
// `out_record` starts as all zeros. An unknown odd field is CAIRN_UNSUPPORTED.
cairn_status *cn_wire_read(cn_arena *arena, cairn_text input, const cn_wire_record *layout, void *out_record);

// For writing the messages of other programs. Zeros and empty text are written too.
void cn_wire_write_integer(cn_buffer *buffer, uint64_t number, int64_t value);
void cn_wire_write_bytes(cn_buffer *buffer, uint64_t number, cairn_text bytes);
// The start of such a field, whose bytes the caller adds.
void cn_wire_write_length(cn_buffer *buffer, uint64_t number, size_t length);

// For picking from the messages of other programs. Both remove what they read from the front of `input`.
typedef struct cn_wire_item {
  uint64_t number, encoding;
  uint64_t bits;
  cairn_text bytes;
} cn_wire_item;

// Skips to the next field of this number.
bool cn_wire_take_field(cairn_text *input, uint64_t number, cn_wire_item *out_item);
bool cn_wire_take_varint(cairn_text *input, uint64_t *out_value);

// The first field of this number. One that is missing is all zeros.
static inline cn_wire_item cn_wire_find_field(cairn_text message, uint64_t number) {
  cn_wire_item item;
  return cn_wire_take_field(&message, number, &item) ? item : (cn_wire_item){0};
}
#endif
