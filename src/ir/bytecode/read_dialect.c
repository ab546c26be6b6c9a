// The binary attributes of stablehlo, chlo and vhlo. A VHLO attribute is decoded straight to the builtin or
// StableHLO attribute that it stands for.
#include "ir/bytecode/reader.h"
#include "ir/verify.h"

// `layout` has a letter for each field of the definition `name`, or is "e" for an enumeration:
//   i a signed number    I a list of them    b a byte that is a boolean    d a double    s a string
//   a an attribute       A a list of them    o an optional attribute       t a type
//   f a flag, then an attribute if it is set; F the same with a byte as the flag
// With no name, `builtin` is the code of the builtin attribute that has the same encoding.
typedef struct encoding {
  const char *name, *layout;
  int builtin;
} encoding;

enum { BOOLEAN = -1, API_VERSION = -2 }; // Two of VHLO's that no builtin attribute matches.
#define BUILTIN(code)                                                                                        \
  { NULL, "", code }

static const encoding vhlo_encodings[] = {
    [1] = BUILTIN(CN_CODE_ARRAY),
    [2] = BUILTIN(BOOLEAN),
    [3] = {"comparison_direction", "e"},
    [4] = {"comparison_type", "e"},
    [5] = BUILTIN(API_VERSION),
    [6] = BUILTIN(CN_CODE_DICTIONARY),
    [7] = {"fft_type", "e"},
    [8] = BUILTIN(CN_CODE_FLOAT),
    [9] = BUILTIN(CN_CODE_INTEGER),
    [10] = {"output_operand_alias", "IiI"},
    [11] = {"precision", "e"},
    [12] = {"rng_algorithm", "e"},
    [13] = {"rng_distribution", "e"},
    [14] = BUILTIN(CN_CODE_STRING),
    [15] = BUILTIN(CN_CODE_DENSE),
    [16] = {"transpose", "e"},
    [17] = BUILTIN(CN_CODE_TYPE),
    [18] = {"bounds", "I"},
    [19] = {"result_accuracy_mode", "e"},
    [20] = {"result_accuracy", "ddia"},
    [21] = {"sub_axis_info", "ii"},
    [22] = {"axis_ref", "af"},
    [23] = {"replica_group_mesh_axes", "aa"},
    [24] = {"mesh_axis", "ai"},
    [25] = {"mesh", "ao"},
};

static const encoding stablehlo_encodings[] = {
    [1] = {"channel_handle", "ii"},
    [2] = {"comparison_direction", "e"},
    [3] = {"comparison_type", "e"},
    [4] = {"conv", "iiIiiIiiI"},
    [5] = {"dot", "IIII"},
    [6] = {"fft_type", "e"},
    [7] = {"gather", "IIIIIi"},
    [8] = {"precision", "e"},
    [9] = {"rng_algorithm", "e"},
    [10] = {"rng_distribution", "e"},
    [11] = {"scatter", "IIIIIi"},
    [12] = {"transpose", "e"},
    [13] = {"bounds", "I"},
    [14] = {"output_operand_alias", "IiI"},
    [15] = {"dot_algorithm", "tttiiib"},
    [16] = {"result_accuracy_mode", "e"},
    [17] = {"result_accuracy", "ddia"},
    [18] = {"replica_group_mesh_axes", "aA"},
    [19] = {"sub_axis_info", "ii"},
    [20] = {"axis_ref", "sF"},
    [21] = {"mesh_axis", "si"},
    [22] = {"mesh", "aF"},
};

static const encoding chlo_encodings[] = {{"comparison_direction", "e"}, {"comparison_type", "e"}};

static const struct encoded_dialect {
  const char *name, *decoded_name;
  const encoding *encodings;
  size_t count;
} dialects[] = {
    {"vhlo", "stablehlo", vhlo_encodings, CN_COUNT(vhlo_encodings)},
    {"stablehlo", "stablehlo", stablehlo_encodings, CN_COUNT(stablehlo_encodings)},
    {"chlo", "chlo", chlo_encodings, CN_COUNT(chlo_encodings)},
};

const cn_attr_def *cn_read_find_def(cn_reader *reader, const char *dialect, const char *name) {
  const cn_dialect *owner = cn_find_dialect(reader->context, cn_text(dialect));
  if (!owner) cn_read_fail(reader, "this file needs the dialect '%s'", dialect);
  return cn_find_attr_def(owner, cn_text(name));
}

cn_attr cn_read_make(cn_reader *reader, const cn_attr_def *def, cn_attr *fields) {
  for (size_t i = 0; i < def->fields.count; i++) {
    const cn_field *field = &def->fields.items[i];
    const char *wanted = fields[i] ? cn_wanted_instead(def->dialect, field, fields[i]) : NULL;
    if (wanted || (!fields[i] && field->arity == CN_SINGLE))
      cn_read_fail(reader, "the field '%s' of %s.%s must be %s", field->name, def->dialect->name, def->name,
                   wanted ? wanted : "given");
  }
  return cn_attr_from_fields(reader->context, def, fields);
}

static cn_attr read_field(cn_stream *stream, char letter) {
  cn_context *context = stream->reader->context;
  switch (letter) {
  case 'i': return cn_integer_attr(context->i64, cn_read_signed(stream));
  case 'I': return cn_i64_array_attr(context, cn_read_integers(stream));
  case 'b': return cn_bool_attr(context, cn_read_byte(stream));
  case 'd': return cn_bits_attr(context->f64, (uint64_t)cn_read_signed(stream));
  case 's': return cn_decode_builtin_attr(stream, CN_CODE_STRING);
  case 'A': return cn_decode_builtin_attr(stream, CN_CODE_ARRAY);
  case 't': return cn_decode_builtin_attr(stream, CN_CODE_TYPE);
  case 'o': return cn_read_optional_attr(stream);
  case 'f': return cn_read_unsigned(stream) ? cn_read_attr(stream) : NULL;
  case 'F': return cn_read_byte(stream) ? cn_read_attr(stream) : NULL;
  default: return cn_read_attr(stream);
  }
}

static cn_attr decode(cn_stream *stream, const char *dialect, const encoding *form) {
  cn_reader *reader = stream->reader;
  if (form->builtin == BOOLEAN) return cn_bool_attr(reader->context, cn_read_unsigned(stream));
  if (form->builtin == API_VERSION)
    return cn_integer_attr(reader->context->i32, (int64_t)cn_read_unsigned(stream));
  if (!form->name) return cn_decode_builtin_attr(stream, (uint64_t)form->builtin);
  const cn_attr_def *def = cn_read_find_def(reader, dialect, form->name);
  if (*form->layout == 'e')
    return cn_enum_attr(reader->context, def,
                        (int64_t)cn_checked_index(stream, cn_read_unsigned(stream), def->cases.count));
  cn_attr *fields = CN_NEW(reader->scratch, cn_attr, def->fields.count);
  for (size_t i = 0; i < def->fields.count; i++) fields[i] = read_field(stream, form->layout[i]);
  // VHLO has no symbols, and names a mesh by a string.
  if (strcmp(def->fields.items[0].name, "mesh") == 0 && fields[0]->kind == CN_ATTR_STRING)
    fields[0] = cn_symbol_attr(fields[0]);
  return cn_read_make(reader, def, fields);
}

cn_attr cn_decode_dialect_attr(cn_stream *stream, cairn_text dialect) {
  for (const struct encoded_dialect *known = dialects; known < dialects + CN_COUNT(dialects); known++) {
    if (!cn_text_is(dialect, known->name)) continue;
    uint64_t code = cn_read_unsigned(stream);
    if (code >= known->count || !known->encodings[code].layout)
      cn_read_unknown(stream->reader, "attribute", dialect, code);
    return decode(stream, known->decoded_name, &known->encodings[code]);
  }
  cn_attr sharding = cn_text_is(dialect, "sdy") ? cn_decode_shardy_attr(stream) : NULL;
  if (sharding) return sharding;
  stream->cursor = stream->end;
  return cn_attr_get(stream->reader->context,
                     &(struct cn_attr_storage){.kind = CN_ATTR_OPAQUE, .data = cn_text(CN_STAND_IN)});
}
