// What the bytecode reader's files share. As in the text parser, the first error unwinds to the entry point.
#ifndef CN_BYTECODE_READER_H
#define CN_BYTECODE_READER_H
#include "ir/bytecode/encoding.h"
#include "ir/fields.h"

#define CN_STAND_IN "cairn.unread"

typedef struct cn_reader cn_reader;

// A stretch of the file that is being read from the front.
typedef struct cn_stream {
  cn_reader *reader;
  const char *cursor, *end;
} cn_stream;

// An attribute or a type. It is decoded when it is first used.
typedef struct cn_entry {
  cairn_text bytes, dialect;
  bool is_binary; // Otherwise it is text.
  int depth;
  const void *value;
} cn_entry;

typedef struct cn_op_name {
  cairn_text dialect, name;
  bool was_registered;
  // These are filled in when the first op of the name is read.
  const cn_op_def *def;
  bool is_vhlo;
  cn_attrs vhlo_properties; // Their names, in the order of the file.
} cn_op_name;

typedef struct cn_blob {
  cairn_text name, bytes;
  uint64_t alignment;
} cn_blob;

struct cn_reader {
  cn_context *context;
  cn_arena *scratch;
  cn_source source;
  jmp_buf failure;
  cairn_status *status;
  int depth, deepest;

  uint64_t version;
  cairn_text producer;
  bool has_vhlo;
  CN_LIST(cairn_text) strings, dialects, properties;
  CN_LIST(cn_op_name) op_names;
  CN_LIST(cn_entry) entries; // Attributes, then types.
  size_t attr_count;
  CN_LIST(cn_blob) blobs;
};

// ---- read_stream.c

_Noreturn void cn_read_fail(cn_reader *reader, const char *format, ...) CN_PRINTF(2, 3);
// Fails with the cause of `status`, unless that is null.
void cn_read_check(cn_reader *reader, cairn_status *status);
// For bytes that break the format, as opposed to a program that Cairn does not know.
_Noreturn void cn_read_damaged(const cn_stream *stream, const char *what);
// For an attribute or a type, as `what` says, whose code is not known.
_Noreturn void cn_read_unknown(cn_reader *reader, const char *what, cairn_text dialect, uint64_t code);
// Brackets whatever nests, to keep recursion within CN_MAX_NESTING.
void cn_read_enter(cn_reader *reader, int levels);

static inline cn_stream cn_stream_of(cn_reader *reader, cairn_text bytes) {
  return (cn_stream){reader, bytes.data, bytes.size ? bytes.data + bytes.size : bytes.data};
}
void cn_read_end(const cn_stream *stream);
cairn_text cn_read_bytes(cn_stream *stream, uint64_t size);
uint8_t cn_read_byte(cn_stream *stream);
uint64_t cn_read_unsigned(cn_stream *stream);
int64_t cn_read_signed(cn_stream *stream);
// A number whose lowest bit is a flag.
uint64_t cn_read_flagged(cn_stream *stream, bool *out_flag);
// The length of a list whose items take at least a byte each, and so a safe size to allocate.
size_t cn_read_count(cn_stream *stream);
size_t cn_checked_index(const cn_stream *stream, uint64_t index, size_t count);
cn_i64s cn_read_integers(cn_stream *stream);
// An index into the table of strings, and text that ends in a zero byte.
cairn_text cn_read_string(cn_stream *stream);
cairn_text cn_read_terminated(cn_stream *stream);
// Skips to the next multiple of `alignment` in the file.
void cn_read_padding(cn_stream *stream, uint64_t alignment);
cairn_text cn_read_section(cn_stream *stream, cn_section *out_section);

// ---- read_tables.c

// Reads the header and every table, and returns the section that holds the ops.
cn_stream cn_read_tables(cn_reader *reader);
// The value of entry `position`, which `decode` makes from its bytes the first time.
const void *cn_entry_value(cn_reader *reader, size_t position,
                           const void *(*decode)(cn_stream *stream, const cn_entry *entry));

// ---- read_attr.c and read_type.c

// These read a reference to an entry.
cn_attr cn_read_attr(cn_stream *stream);
cn_attr cn_read_optional_attr(cn_stream *stream);
cn_attr cn_read_attr_of_kind(cn_stream *stream, cn_attr_kind kind);
cn_attr cn_read_location(cn_stream *stream);
cn_type cn_read_type(cn_stream *stream);
cn_type cn_type_at(cn_stream *stream, uint64_t index);
cn_types cn_read_types(cn_stream *stream);
// What follows the code of a builtin attribute.
cn_attr cn_decode_builtin_attr(cn_stream *stream, uint64_t code);

// ---- read_dialect.c

// Decodes an attribute of stablehlo, chlo, vhlo or sdy, or else gives a stand-in, which dictionaries leave
// out.
cn_attr cn_decode_dialect_attr(cn_stream *stream, cairn_text dialect);
static inline bool cn_is_stand_in(cn_attr attr) {
  return attr->kind == CN_ATTR_OPAQUE && cn_text_is(attr->data, CN_STAND_IN);
}
// Makes the attribute or type parameters `dialect.name` from one value for each field, checking each.
cn_attr cn_read_make(cn_reader *reader, const cn_attr_def *def, cn_attr *fields);
const cn_attr_def *cn_read_find_def(cn_reader *reader, const char *dialect, const char *name);

// ---- read_shardy.c

// Null for an attribute that says nothing about where tensors lie.
cn_attr cn_decode_shardy_attr(cn_stream *stream);

// ---- vhlo.c

// Fills in the definition and the properties of an op of VHLO's.
void cn_vhlo_resolve(cn_reader *reader, cn_op_name *name);
// Turns the names and values of a VHLO op's attributes into those of `def`.
cn_attrs cn_vhlo_upgrade(cn_reader *reader, const cn_op_def *def, cn_attrs written);

// read_affine.c
cn_attr cn_decode_affine_map(cn_stream *stream);
cn_attr cn_decode_integer_set(cn_stream *stream);
cn_attr cn_decode_strided_layout(cn_stream *stream);
#endif
