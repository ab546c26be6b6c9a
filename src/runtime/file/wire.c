// Cairn's targets are all little-endian, which lets one memcpy serve integers of any size.
#include "runtime/file/wire.h"
#include "support/integers.h"
#include "support/limits.h"

typedef enum encoding { VARINT = 0, FIXED64 = 1, DELIMITED = 2, FIXED32 = 5 } encoding;
enum { ENCODING_BITS = 3, LONGEST_VARINT = 10 };

static encoding encoding_of(cn_wire_kind kind) {
  if (kind == CN_WIRE_UNSIGNED || kind == CN_WIRE_SIGNED) return VARINT;
  return kind == CN_WIRE_WORD ? FIXED64 : DELIMITED;
}

static size_t encode_varint(uint64_t value, char out_bytes[LONGEST_VARINT]) {
  size_t size = 0;
  for (; value >= 0x80; value >>= 7) out_bytes[size++] = (char)(value | 0x80);
  out_bytes[size] = (char)value;
  return size + 1;
}

static void write_varint(cn_buffer *buffer, uint64_t value) {
  char bytes[LONGEST_VARINT];
  cn_buffer_append(buffer, (cairn_text){bytes, encode_varint(value, bytes)});
}

void cn_wire_write_integer(cn_buffer *buffer, uint64_t number, int64_t value) {
  write_varint(buffer, number << ENCODING_BITS | VARINT);
  write_varint(buffer, (uint64_t)value);
}

void cn_wire_write_length(cn_buffer *buffer, uint64_t number, size_t length) {
  write_varint(buffer, number << ENCODING_BITS | DELIMITED);
  write_varint(buffer, length);
}

void cn_wire_write_bytes(cn_buffer *buffer, uint64_t number, cairn_text bytes) {
  cn_wire_write_length(buffer, number, bytes.size);
  cn_buffer_append(buffer, bytes);
}

// Returns the length.
static size_t insert_length(cn_buffer *buffer, size_t start) {
  char bytes[LONGEST_VARINT];
  size_t length = buffer->size - start, size = encode_varint(length, bytes);
  cn_buffer_extend(buffer, size);
  memmove(buffer->data + start + size, buffer->data + start, length);
  memcpy(buffer->data + start, bytes, size);
  return length;
}

// Returns whether the item is other than zero or empty.
static bool write_item(cn_buffer *buffer, const cn_wire_field *field, const void *record, const void *item) {
  write_varint(buffer, field->number << ENCODING_BITS | encoding_of(field->kind));
  size_t start = buffer->size;
  uint64_t bits = 0;
  if (encoding_of(field->kind) != DELIMITED) memcpy(&bits, item, field->item_size);
  switch (field->kind) {
  case CN_WIRE_UNSIGNED: write_varint(buffer, bits); return bits;
  case CN_WIRE_SIGNED: write_varint(buffer, bits << 1 ^ -(bits >> 63)); return bits;
  case CN_WIRE_WORD: cn_buffer_append(buffer, (cairn_text){item, sizeof bits}); return bits;
  case CN_WIRE_TEXT: cn_buffer_append(buffer, *(const cairn_text *)item); break;
  case CN_WIRE_RECORD: cn_wire_write(buffer, field->record, item); break;
  case CN_WIRE_BYTES:
    if (*(char *const *)item)
      cn_buffer_append(buffer, (cairn_text){*(char *const *)item, field->length(record)});
    break;
  }
  return insert_length(buffer, start);
}

void cn_wire_write(cn_buffer *buffer, const cn_wire_record *layout, const void *record) {
  for (const cn_wire_field *field = layout->fields; field->number; field++) {
    const char *member = (const char *)record + field->offset;
    if (field->arity == CN_WIRE_ONE) {
      size_t start = buffer->size;
      if (!write_item(buffer, field, record, member)) buffer->size = start;
      continue;
    }
    const char *items = *(const char *const *)member;
    size_t count = field->arity == CN_WIRE_IMPLIED
                       ? field->length(record)
                       : *(const size_t *)((const char *)record + field->count_offset);
    for (size_t i = 0; items && i < count; i++)
      write_item(buffer, field, record, items + i * field->item_size);
  }
}

static bool take_bytes(cairn_text *input, uint64_t size, cairn_text *out_bytes) {
  if (size > input->size) return false;
  *out_bytes = (cairn_text){input->data, size};
  *input = (cairn_text){input->data + size, input->size - size};
  return true;
}

bool cn_wire_take_varint(cairn_text *input, uint64_t *out_value) {
  *out_value = 0;
  cairn_text byte;
  for (int shift = 0; shift < 64 && take_bytes(input, 1, &byte); shift += 7) {
    *out_value |= (uint64_t)(*byte.data & 0x7F) << shift;
    if (!(*byte.data & 0x80)) return true;
  }
  return false;
}

static bool take_item(cairn_text *input, cn_wire_item *out_item) {
  uint64_t key;
  if (!cn_wire_take_varint(input, &key)) return false;
  *out_item = (cn_wire_item){key >> ENCODING_BITS, key & cn_low_bits(ENCODING_BITS)};
  switch ((encoding)out_item->encoding) {
  case VARINT: return cn_wire_take_varint(input, &out_item->bits);
  case FIXED64: return take_bytes(input, sizeof(uint64_t), &out_item->bytes);
  case FIXED32: return take_bytes(input, sizeof(uint32_t), &out_item->bytes);
  case DELIMITED:
    return cn_wire_take_varint(input, &out_item->bits) && take_bytes(input, out_item->bits, &out_item->bytes);
  }
  return false;
}

bool cn_wire_take_field(cairn_text *input, uint64_t number, cn_wire_item *out_item) {
  for (cn_wire_item item; take_item(input, &item);) {
    if (item.number != number) continue;
    *out_item = item;
    return true;
  }
  return false;
}

// One record that is being read.
typedef struct reader {
  cn_arena *arena;
  cairn_text input;
  const cn_wire_record *layout;
  char *record;
  int depth;
} reader;

static cairn_status *read_record(const reader *self);

static cairn_status *malformed(const reader *self) {
  return cn_error(CAIRN_INVALID_ARGUMENT, "a record of the kind %s is malformed", self->layout->name);
}

static cairn_status *read_item(const reader *self, const cn_wire_field *field, cn_wire_item item,
                               void *out_item) {
  switch (field->kind) {
  case CN_WIRE_UNSIGNED:
    // The only members of one byte are bools.
    if (item.bits > (field->item_size == 1 ? 1 : cn_low_bits(8 * (int64_t)field->item_size)))
      return malformed(self);
    memcpy(out_item, &item.bits, field->item_size);
    break;
  case CN_WIRE_SIGNED: *(uint64_t *)out_item = item.bits >> 1 ^ -(item.bits & 1); break;
  case CN_WIRE_WORD: memcpy(out_item, item.bytes.data, item.bytes.size); break;
  case CN_WIRE_TEXT: *(cairn_text *)out_item = item.bytes; break;
  case CN_WIRE_RECORD:
    return read_record(&(reader){self->arena, item.bytes, field->record, out_item, self->depth + 1});
  case CN_WIRE_BYTES:
    if (item.bytes.size != field->length(self->record)) return malformed(self);
    *(void **)out_item = cn_arena_copy(self->arena, item.bytes.data, item.bytes.size, 1);
    break;
  }
  return NULL;
}

static cairn_status *read_field(const reader *self, const cn_wire_field *field) {
  size_t count = 0;
  cn_wire_item item;
  for (cairn_text rest = self->input; take_item(&rest, &item);) count += item.number == field->number;
  if (!count) return NULL;

  char *next = self->record + field->offset;
  if (field->arity == CN_WIRE_COUNTED)
    *(size_t *)(self->record + field->count_offset) = count;
  else if (count != (field->arity == CN_WIRE_ONE ? 1 : field->length(self->record)))
    return malformed(self);
  if (field->arity != CN_WIRE_ONE) {
    char **list = (char **)next;
    next = *list = cn_arena_allocate(self->arena, count, field->item_size);
  }
  for (cairn_text rest = self->input; take_item(&rest, &item);) {
    if (item.number != field->number) continue;
    CN_TRY(read_item(self, field, item, next));
    next += field->item_size;
  }
  return NULL;
}

static cairn_status *check_items(const reader *self) {
  cn_wire_item item;
  for (cairn_text rest = self->input; rest.size;) {
    if (!take_item(&rest, &item)) return malformed(self);
    const cn_wire_field *field = self->layout->fields;
    while (field->number && field->number != item.number) field++;
    if (field->number && item.encoding != encoding_of(field->kind)) return malformed(self);
    if (!field->number && item.number % 2)
      return cn_error(CAIRN_UNSUPPORTED, "this release does not know field %llu of %s records",
                      (unsigned long long)item.number, self->layout->name);
  }
  return NULL;
}

static cairn_status *read_record(const reader *self) {
  // Attributes nest as deeply as a program's may, below a few records of other kinds.
  if (self->depth > 2 * CN_MAX_NESTING) return malformed(self);
  CN_TRY(check_items(self));
  for (const cn_wire_field *field = self->layout->fields; field->number; field++)
    CN_TRY(read_field(self, field));
  return !self->layout->is_sound || self->layout->is_sound(self->record) ? NULL : malformed(self);
}

cairn_status *cn_wire_read(cn_arena *arena, cairn_text input, const cn_wire_record *layout,
                           void *out_record) {
  return read_record(&(reader){arena, input, layout, out_record, 0});
}
