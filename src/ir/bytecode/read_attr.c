// References to attributes, and the builtin dialect's encodings.
#include "ir/bytecode/reader.h"
#include "ir/location.h"
#include "ir/raw_data.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"

typedef CN_LIST(cn_attr) attr_list;
typedef struct cn_attr_storage prototype;

static const void *decode_attr(cn_stream *stream, const cn_entry *entry) {
  if (entry->is_binary && cn_text_is(entry->dialect, "builtin"))
    return cn_decode_builtin_attr(stream, cn_read_unsigned(stream));
  if (entry->is_binary) return cn_decode_dialect_attr(stream, entry->dialect);
  cn_attr attr = NULL;
  cn_read_check(stream->reader,
                cn_parse_attr_text(stream->reader->context, cn_read_terminated(stream), &attr));
  return attr;
}

static cn_attr attr_at(cn_stream *stream, uint64_t index) {
  return cn_entry_value(stream->reader, cn_checked_index(stream, index, stream->reader->attr_count),
                        decode_attr);
}

cn_attr cn_read_attr(cn_stream *stream) { return attr_at(stream, cn_read_unsigned(stream)); }

cn_attr cn_read_optional_attr(cn_stream *stream) {
  bool is_present;
  uint64_t index = cn_read_flagged(stream, &is_present);
  return is_present ? attr_at(stream, index) : NULL;
}

cn_attr cn_read_attr_of_kind(cn_stream *stream, cn_attr_kind kind) {
  cn_attr attr = cn_read_attr(stream);
  if (attr->kind != kind) cn_read_damaged(stream, "an attribute is of the wrong kind");
  return attr;
}

cn_attr cn_read_location(cn_stream *stream) {
  cn_attr attr = cn_read_attr(stream);
  if (!cn_is_location(attr)) cn_read_damaged(stream, "an attribute is not a location");
  return attr;
}

// Appends a counted list to `list`.
static cn_attrs read_list(cn_stream *stream, attr_list *list, cn_attr (*read_item)(cn_stream *stream)) {
  for (size_t count = cn_read_count(stream); count; count--)
    CN_PUSH(stream->reader->scratch, list, read_item(stream));
  return CN_SPAN(cn_attrs, *list);
}

static cn_attr read_name(cn_stream *stream) { return cn_read_attr_of_kind(stream, CN_ATTR_STRING); }
static cn_attr read_nested_name(cn_stream *stream) {
  return cn_symbol_leaf(cn_read_attr_of_kind(stream, CN_ATTR_SYMBOL));
}

static cn_attr decode_dictionary(cn_stream *stream) {
  attr_list entries = {0};
  for (size_t count = cn_read_count(stream); count; count--) {
    cn_attr name = read_name(stream), value = cn_read_attr(stream);
    if (!name->data.size) cn_read_damaged(stream, "an attribute has no name");
    if (cn_is_stand_in(value)) continue;
    CN_PUSH(stream->reader->scratch, &entries, name);
    CN_PUSH(stream->reader->scratch, &entries, value);
  }
  return cn_dictionary_attr(stream->reader->context, CN_SPAN(cn_attrs, entries));
}

static cn_attr decode_symbol(cn_stream *stream) {
  attr_list names = {0};
  CN_PUSH(stream->reader->scratch, &names, read_name(stream));
  prototype symbol = {.kind = CN_ATTR_SYMBOL, .children = read_list(stream, &names, read_nested_name)};
  return cn_attr_get(stream->reader->context, &symbol);
}

// A byte, a signed number, or a list of words, as the width requires.
static cn_attr decode_number(cn_stream *stream, bool is_float) {
  cn_type type = cn_read_type(stream);
  if (is_float ? type->kind != CN_TYPE_FLOAT : type->kind != CN_TYPE_INTEGER && type->kind != CN_TYPE_INDEX)
    cn_read_damaged(stream, "a number has the wrong kind of type");
  if (type->width <= 8) return cn_bits_attr(type, cn_read_byte(stream));
  if (type->width <= 64) return cn_bits_attr(type, (uint64_t)cn_read_signed(stream));
  cn_i64s words = cn_read_integers(stream);
  size_t size = (size_t)cn_element_bytes(type);
  if (words.count > size / sizeof(int64_t)) cn_read_damaged(stream, "an integer is too wide for its type");
  char *bytes = CN_NEW(stream->reader->scratch, char, size);
  if (words.count) memcpy(bytes, words.items, words.count * sizeof(int64_t));
  return cn_scalar_from_bytes(type, bytes);
}

// A range leaves out whichever of its four numbers repeat others or are zero.
static cn_attr decode_file_location(cn_stream *stream, bool is_range) {
  cn_attr file = read_name(stream);
  uint32_t numbers[4] = {0};
  size_t count = is_range ? cn_checked_index(stream, cn_read_unsigned(stream), CN_COUNT(numbers) + 1) : 2;
  for (size_t i = 0; i < count; i++) numbers[i] = (uint32_t)cn_read_unsigned(stream);
  if (count <= 2) return cn_file_location(file, numbers[0], numbers[1]);
  return cn_file_range_location(
      file, (cn_file_range){numbers[0], numbers[1], numbers[count == 4 ? 2 : 0], numbers[count - 1]});
}

static cn_attr decode_location_pair(cn_stream *stream, cn_attr_kind kind) {
  cn_attr first = kind == CN_LOCATION_NAME ? read_name(stream) : cn_read_location(stream);
  cn_attr children[] = {first, cn_read_location(stream)};
  return cn_compound_location(stream->reader->context, kind, (cn_attrs){children, 2});
}

static cn_attr decode_fused(cn_stream *stream, bool has_metadata) {
  attr_list children = {0};
  CN_PUSH(stream->reader->scratch, &children, NULL);
  read_list(stream, &children, cn_read_location);
  if (has_metadata) children.items[0] = cn_read_attr(stream);
  return cn_compound_location(stream->reader->context, CN_LOCATION_FUSED, CN_SPAN(cn_attrs, children));
}

static cn_type read_dense_type(cn_stream *stream) {
  cn_type type = cn_read_type(stream);
  if (!cn_type_holds_dense_data(type))
    cn_read_fail(stream->reader, "a constant needs a static shape and numbers as elements, unlike %s",
                 cn_type_text(type));
  return type;
}

static cn_attr dense_from(const cn_stream *stream, cn_type type, cairn_text bytes) {
  cn_attr dense = cn_dense_from_raw(type, bytes, type->context->keeps_sources);
  if (!dense) cn_read_damaged(stream, "a constant's data does not fit its type");
  return dense;
}

static cn_attr decode_dense(cn_stream *stream) {
  cn_type type = read_dense_type(stream);
  return dense_from(stream, type, cn_read_bytes(stream, cn_read_unsigned(stream)));
}

static cn_attr decode_resource(cn_stream *stream) {
  cn_reader *reader = stream->reader;
  cn_type type = read_dense_type(stream);
  cn_blob blob = reader->blobs.items[cn_checked_index(stream, cn_read_unsigned(stream), reader->blobs.count)];
  if (blob.bytes.data)
    return cn_resource_attr(type, blob.name, dense_from(stream, type, blob.bytes), blob.alignment);
  if (!cn_text_is(blob.name, CN_ELIDED_RESOURCE))
    cn_read_fail(reader, "the file has no data for the resource '%.*s'", CN_SHOW(blob.name));
  return cn_resource_attr(type, blob.name, NULL, 0);
}

static cn_attr decode_dense_array(cn_stream *stream) {
  cn_type type = cn_read_type(stream);
  int64_t count = (int64_t)cn_read_count(stream);
  if (!cn_type_holds_array_data(type)) cn_read_damaged(stream, "an array has the wrong kind of type");
  cairn_text bytes = cn_read_bytes(stream, cn_read_unsigned(stream));
  return cn_dense_array_from(dense_from(stream, cn_tensor_type((cn_i64s){&count, 1}, type), bytes));
}

static cn_attr decode_string(cn_stream *stream, bool has_type) {
  prototype string = {.kind = CN_ATTR_STRING, .data = cn_read_string(stream)};
  if (has_type) string.type = cn_read_type(stream);
  return cn_attr_get(stream->reader->context, &string);
}

cn_attr cn_decode_builtin_attr(cn_stream *stream, uint64_t code) {
  cn_context *context = stream->reader->context;
  switch (code) {
  case CN_CODE_ARRAY: return cn_array_attr(context, read_list(stream, &(attr_list){0}, cn_read_attr));
  case CN_CODE_DICTIONARY: return decode_dictionary(stream);
  case CN_CODE_STRING:
  case CN_CODE_TYPED_STRING: return decode_string(stream, code == CN_CODE_TYPED_STRING);
  case CN_CODE_FLAT_SYMBOL: return cn_symbol_attr(read_name(stream));
  case CN_CODE_SYMBOL: return decode_symbol(stream);
  case CN_CODE_TYPE: return cn_type_attr(cn_read_type(stream));
  case CN_CODE_UNIT: return cn_unit_attr(context);
  case CN_CODE_INTEGER:
  case CN_CODE_FLOAT: return decode_number(stream, code == CN_CODE_FLOAT);
  case CN_CODE_CALL_SITE: return decode_location_pair(stream, CN_LOCATION_CALL_SITE);
  case CN_CODE_NAME_LOCATION: return decode_location_pair(stream, CN_LOCATION_NAME);
  case CN_CODE_FILE_POSITION:
  case CN_CODE_FILE_RANGE: return decode_file_location(stream, code == CN_CODE_FILE_RANGE);
  case CN_CODE_FUSED:
  case CN_CODE_FUSED_WITH_METADATA: return decode_fused(stream, code == CN_CODE_FUSED_WITH_METADATA);
  case CN_CODE_UNKNOWN_LOCATION: return context->unknown_location;
  case CN_CODE_RESOURCE: return decode_resource(stream);
  case CN_CODE_DENSE_ARRAY: return decode_dense_array(stream);
  case CN_CODE_DENSE: return decode_dense(stream);
  case CN_CODE_AFFINE_MAP: return cn_decode_affine_map(stream);
  case CN_CODE_INTEGER_SET: return cn_decode_integer_set(stream);
  case CN_CODE_STRIDED_LAYOUT: return cn_decode_strided_layout(stream);
  default: cn_read_unknown(stream->reader, "attribute", cn_text("builtin"), code);
  }
}
