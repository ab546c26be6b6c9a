// References to types, and the binary types of builtin, vhlo, stablehlo and quant.
#include "ir/bytecode/reader.h"
#include "ir/text/parser.h"
#include "ir/type_rules.h"
#include "support/limits.h"

typedef struct cn_type_storage prototype;

// A type with no parameters is given by its text. Otherwise `layout` has a letter for each parameter:
//   S the shape    * nothing, but the type is unranked    e the element    l the layout    m the memory space
//   I the inputs or members    R the results    w an integer's width and signedness
// A dialect's type has one letter: q quantized, Q quantized along an axis, f a future.
typedef struct encoding {
  const char *text;
  cn_type_kind kind;
  const char *layout;
} encoding;

static const encoding builtin_encodings[] = {
    [0] = {NULL, CN_TYPE_INTEGER, "w"},
    [1] = {"index"},
    [2] = {NULL, CN_TYPE_FUNCTION, "IR"},
    [3] = {"bf16"},
    [4] = {"f16"},
    [5] = {"f32"},
    [6] = {"f64"},
    [7] = {"f80"},
    [8] = {"f128"},
    [9] = {NULL, CN_TYPE_COMPLEX, "e"},
    [10] = {NULL, CN_TYPE_MEMREF, "Sel"},
    [11] = {NULL, CN_TYPE_MEMREF, "mSel"},
    [12] = {"none"},
    [13] = {NULL, CN_TYPE_TENSOR, "Se"},
    [14] = {NULL, CN_TYPE_TENSOR, "lSe"},
    [15] = {NULL, CN_TYPE_TUPLE, "I"},
    [16] = {NULL, CN_TYPE_MEMREF, "*e"},
    [17] = {NULL, CN_TYPE_MEMREF, "*me"},
    [18] = {NULL, CN_TYPE_TENSOR, "*e"},
    [19] = {NULL, CN_TYPE_VECTOR, "Se"},
    [21] = {"tf32"},
    [22] = {"f8E5M2"},
    [23] = {"f8E4M3"},
    [24] = {"f8E4M3FN"},
    [25] = {"f8E5M2FNUZ"},
    [26] = {"f8E4M3FNUZ"},
    [27] = {"f8E4M3B11FNUZ"},
    [28] = {"f8E3M4"},
    [29] = {"f4E2M1FN"},
    [30] = {"f6E2M3FN"},
    [31] = {"f6E3M2FN"},
    [32] = {"f8E8M0FNU"},
};

static const encoding vhlo_encodings[] = {
    [0] = {"i1"},
    [1] = {NULL, CN_TYPE_COMPLEX, "e"},
    [2] = {"bf16"},
    [3] = {"f16"},
    [4] = {"f32"},
    [5] = {"f64"},
    [6] = {"f8E4M3FN"},
    [7] = {"f8E5M2"},
    [8] = {NULL, CN_TYPE_FUNCTION, "IR"},
    [9] = {"index"},
    [10] = {"i4"},
    [11] = {"i8"},
    [12] = {"i16"},
    [13] = {"i32"},
    [14] = {"i64"},
    [15] = {"ui4"},
    [16] = {"ui8"},
    [17] = {"ui16"},
    [18] = {"ui32"},
    [19] = {"ui64"},
    [20] = {NULL, CN_TYPE_TENSOR, "Se"},
    [21] = {NULL, CN_TYPE_TENSOR, "lSe"},
    [22] = {"!stablehlo.token"},
    [23] = {NULL, CN_TYPE_TUPLE, "I"},
    [24] = {NULL, CN_TYPE_DIALECT, "q"},
    [25] = {NULL, CN_TYPE_TENSOR, "*e"},
    [26] = {"!shape.witness"},
    [27] = {"f8E4M3FNUZ"},
    [28] = {"f8E5M2FNUZ"},
    [29] = {"f8E4M3B11FNUZ"},
    [30] = {NULL, CN_TYPE_DIALECT, "Q"},
    [31] = {"i2"},
    [32] = {"ui2"},
    [33] = {"none"},
    [34] = {"tf32"},
    [35] = {"f8E4M3"},
    [36] = {"f8E3M4"},
    [37] = {"f4E2M1FN"},
    [38] = {"f6E2M3FN"},
    [39] = {"f6E3M2FN"},
    [40] = {"f8E8M0FNU"},
    [41] = {NULL, CN_TYPE_MEMREF, "Se"},
    [42] = {NULL, CN_TYPE_DIALECT, "f"},
};

static const encoding stablehlo_encodings[] = {{"!stablehlo.token"}, {NULL, CN_TYPE_DIALECT, "f"}};
static const encoding quant_encodings[] = {
    [4] = {NULL, CN_TYPE_DIALECT, "q"}, [5] = {NULL, CN_TYPE_DIALECT, "Q"}};

static const struct encoded_dialect {
  const char *name;
  const encoding *encodings;
  size_t count;
} dialects[] = {
    {"builtin", builtin_encodings, CN_COUNT(builtin_encodings)},
    {"vhlo", vhlo_encodings, CN_COUNT(vhlo_encodings)},
    {"stablehlo", stablehlo_encodings, CN_COUNT(stablehlo_encodings)},
    {"quant", quant_encodings, CN_COUNT(quant_encodings)},
};

static cn_type type_from_text(cn_reader *reader, cairn_text text) {
  cn_type type = NULL;
  cn_read_check(reader, cn_parse_type_text(reader->context, text, &type));
  return type;
}

static cn_i64s read_one_integer(cn_stream *stream) {
  int64_t *integer = CN_NEW(stream->reader->scratch, int64_t, 1);
  *integer = cn_read_signed(stream);
  return (cn_i64s){integer, 1};
}

// Scales are stored as the bits of doubles, and so are read as integers.
static cn_type decode_quantized(cn_stream *stream, bool is_per_axis) {
  enum { STORAGE, EXPRESSED, SCALES, ZERO_POINTS, MINIMUM, MAXIMUM, DIMENSION, FIELD_COUNT };
  cn_context *context = stream->reader->context;
  cn_attr fields[FIELD_COUNT] = {0};
  bool is_signed = cn_read_unsigned(stream) & 1;
  cn_type storage = cn_read_type(stream), expressed = cn_read_type(stream);
  cn_i64s scales = CN_NO_I64S, zero_points = CN_NO_I64S;
  if (is_per_axis) {
    fields[DIMENSION] = cn_integer_attr(context->i64, (uint32_t)cn_read_unsigned(stream));
  } else {
    scales = read_one_integer(stream);
    zero_points = read_one_integer(stream);
  }
  fields[MINIMUM] = cn_integer_attr(context->i64, cn_read_signed(stream));
  fields[MAXIMUM] = cn_integer_attr(context->i64, cn_read_signed(stream));
  if (is_per_axis) {
    scales = cn_read_integers(stream);
    zero_points = cn_read_integers(stream);
  }
  if (storage->kind != CN_TYPE_INTEGER || !storage->width || storage->width > 32 ||
      expressed->kind != CN_TYPE_FLOAT || !scales.count || scales.count != zero_points.count)
    cn_read_damaged(stream, "a quantized type is malformed");
  fields[STORAGE] =
      cn_type_attr(cn_integer_type(context, storage->width, is_signed ? CN_SIGNLESS : CN_UNSIGNED));
  fields[EXPRESSED] = cn_type_attr(expressed);
  struct cn_attr_storage doubles = *cn_i64_array_attr(context, scales);
  doubles.type = context->f64;
  fields[SCALES] = cn_attr_get(context, &doubles);
  fields[ZERO_POINTS] = cn_i64_array_attr(context, zero_points);
  return cn_dialect_type(
      cn_read_make(stream->reader, cn_read_find_def(stream->reader, "quant", "uniform"), fields));
}

static cn_type decode_future(cn_stream *stream) {
  cn_reader *reader = stream->reader;
  cn_attr types = cn_type_attr(cn_tuple_type(reader->context, cn_read_types(stream)));
  return cn_dialect_type(cn_read_make(reader, cn_read_find_def(reader, "stablehlo", "future"), &types));
}

static void read_parameter(cn_stream *stream, char letter, prototype *type) {
  switch (letter) {
  case 'S': type->shape = cn_read_integers(stream); break;
  case '*': type->unranked = true; break;
  case 'e': type->element = cn_read_type(stream); break;
  case 'l': type->layout = cn_read_attr(stream); break;
  case 'm': type->memory_space = cn_read_attr(stream); break;
  case 'I': type->inputs = cn_read_types(stream); break;
  case 'R': type->results = cn_read_types(stream); break;
  default: {
    uint64_t packed = cn_read_unsigned(stream);
    type->width = (uint32_t)cn_checked_index(stream, packed >> 2, CN_MAX_INTEGER_BITS + 1);
    type->signedness = (cn_signedness)cn_checked_index(stream, packed & 3, CN_UNSIGNED + 1);
  }
  }
}

static cn_type decode(cn_stream *stream, const encoding *form) {
  cn_reader *reader = stream->reader;
  if (form->text) return type_from_text(reader, cn_text(form->text));
  if (form->kind == CN_TYPE_DIALECT)
    return *form->layout == 'f' ? decode_future(stream) : decode_quantized(stream, *form->layout == 'Q');
  prototype type = {.kind = form->kind};
  for (const char *letter = form->layout; *letter; letter++) read_parameter(stream, *letter, &type);
  const char *flaw = cn_settle_type(reader->context, &type);
  if (flaw) cn_read_fail(reader, "%s", flaw);
  return cn_type_get(reader->context, &type);
}

static const void *decode_type(cn_stream *stream, const cn_entry *entry) {
  if (!entry->is_binary) return type_from_text(stream->reader, cn_read_terminated(stream));
  uint64_t code = cn_read_unsigned(stream);
  for (const struct encoded_dialect *known = dialects; known < dialects + CN_COUNT(dialects); known++) {
    if (!cn_text_is(entry->dialect, known->name) || code >= known->count) continue;
    const encoding *form = &known->encodings[code];
    if (form->text || form->layout) return decode(stream, form);
  }
  cn_read_unknown(stream->reader, "type", entry->dialect, code);
}

cn_type cn_type_at(cn_stream *stream, uint64_t index) {
  cn_reader *reader = stream->reader;
  size_t position = cn_checked_index(stream, index, reader->entries.count - reader->attr_count);
  return cn_entry_value(reader, reader->attr_count + position, decode_type);
}

cn_type cn_read_type(cn_stream *stream) { return cn_type_at(stream, cn_read_unsigned(stream)); }

cn_types cn_read_types(cn_stream *stream) {
  size_t count = cn_read_count(stream);
  cn_type *types = CN_NEW(stream->reader->scratch, cn_type, count);
  for (size_t i = 0; i < count; i++) types[i] = cn_read_type(stream);
  return (cn_types){types, count};
}
