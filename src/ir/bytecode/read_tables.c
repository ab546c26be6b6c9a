// The file's header and its tables of strings, op names, entries, properties and blobs.
#include "ir/bytecode/bytecode.h"
#include "ir/bytecode/reader.h"

bool cn_is_bytecode(cairn_text bytes) {
  size_t size = strlen(CN_BYTECODE_MAGIC);
  return bytes.size >= size && memcmp(bytes.data, CN_BYTECODE_MAGIC, size) == 0;
}

static void read_header(cn_reader *reader, cn_stream *file) {
  cn_read_bytes(file, strlen(CN_BYTECODE_MAGIC));
  reader->version = cn_read_unsigned(file);
  reader->producer = cn_read_terminated(file);
  if (reader->version > CN_NEWEST_VERSION)
    cn_read_fail(reader, "this is bytecode of version %llu, but Cairn reads only up to version %d",
                 (unsigned long long)reader->version, CN_NEWEST_VERSION);
}

// The sizes come last to first, and count each string's zero byte.
static void read_strings(cn_reader *reader, cn_stream section) {
  size_t count = cn_read_count(&section);
  cairn_text *strings = CN_NEW(reader->scratch, cairn_text, count);
  for (size_t i = count; i--;) strings[i].size = cn_read_unsigned(&section);
  for (size_t i = 0; i < count; i++) {
    if (!strings[i].size) cn_read_damaged(&section, "a string has no end");
    strings[i].data = cn_read_bytes(&section, strings[i].size--).data;
  }
  cn_read_end(&section);
  reader->strings.items = strings;
  reader->strings.count = count;
}

// A string's index, which from `version` on carries a flag.
static cairn_text read_flagged_string(cn_stream *stream, uint64_t version, bool *out_flag) {
  const cn_reader *reader = stream->reader;
  if (reader->version < version) return cn_read_string(stream);
  return reader->strings
      .items[cn_checked_index(stream, cn_read_flagged(stream, out_flag), reader->strings.count)];
}

static cairn_text read_dialect(cn_stream *stream) {
  const cn_reader *reader = stream->reader;
  return reader->dialects.items[cn_checked_index(stream, cn_read_unsigned(stream), reader->dialects.count)];
}

static void read_op_names(cn_reader *reader, cn_stream section) {
  for (size_t count = cn_read_count(&section); count; count--) {
    bool has_version = false;
    CN_PUSH(reader->scratch, &reader->dialects,
            read_flagged_string(&section, CN_VERSION_DIALECT_VERSIONS, &has_version));
    cn_section skipped;
    if (has_version) cn_read_section(&section, &skipped);
  }
  if (reader->version >= CN_VERSION_OPTIONAL_LOCATIONS) cn_read_unsigned(&section); // The number of names.
  while (section.cursor != section.end) {
    cn_op_name name = {.dialect = read_dialect(&section)};
    for (size_t count = cn_read_count(&section); count; count--) {
      name.name = read_flagged_string(&section, CN_VERSION_PROPERTIES, &name.was_registered);
      CN_PUSH(reader->scratch, &reader->op_names, name);
    }
  }
}

static void read_entries(cn_reader *reader, cn_stream sizes, cn_stream contents) {
  reader->attr_count = cn_read_count(&sizes);
  size_t total = reader->attr_count + cn_read_count(&sizes);
  while (reader->entries.count < total) {
    cn_entry entry = {.dialect = read_dialect(&sizes)};
    for (size_t count = cn_read_count(&sizes); count; count--) {
      entry.bytes = cn_read_bytes(&contents, cn_read_flagged(&sizes, &entry.is_binary));
      CN_PUSH(reader->scratch, &reader->entries, entry);
    }
  }
  cn_read_end(&sizes);
}

static void read_properties(cn_reader *reader, cn_stream section) {
  if (section.cursor == section.end) return;
  for (size_t count = cn_read_count(&section); count; count--)
    CN_PUSH(reader->scratch, &reader->properties, cn_read_bytes(&section, cn_read_unsigned(&section)));
}

// Attributes refer to the resources of dialects by their order. Those of other tools are skipped.
static void read_resource_group(cn_reader *reader, cn_stream *sizes, cn_stream *contents,
                                bool is_for_dialect) {
  cn_read_unsigned(sizes); // Its owner.
  for (size_t count = cn_read_count(sizes); count; count--) {
    cn_blob blob = {.name = cn_read_string(sizes)};
    cn_stream resource = cn_stream_of(reader, cn_read_bytes(contents, cn_read_unsigned(sizes)));
    if (cn_read_byte(sizes) == CN_BLOB_RESOURCE && resource.cursor != resource.end) {
      blob.alignment = cn_read_unsigned(&resource);
      uint64_t size = cn_read_unsigned(&resource);
      cn_read_padding(&resource, blob.alignment);
      blob.bytes = cn_read_bytes(&resource, size);
    }
    if (is_for_dialect) CN_PUSH(reader->scratch, &reader->blobs, blob);
  }
}

static void read_resources(cn_reader *reader, cn_stream sizes, cn_stream contents) {
  if (sizes.cursor == sizes.end) return;
  for (size_t count = cn_read_count(&sizes); count; count--)
    read_resource_group(reader, &sizes, &contents, false);
  while (sizes.cursor != sizes.end) read_resource_group(reader, &sizes, &contents, true);
}

cn_stream cn_read_tables(cn_reader *reader) {
  cn_stream file = cn_stream_of(reader, reader->source.text), sections[CN_SECTION_COUNT];
  for (size_t i = 0; i < CN_SECTION_COUNT; i++) sections[i] = (cn_stream){.reader = reader};
  read_header(reader, &file);
  while (file.cursor != file.end) {
    cn_section section;
    cairn_text bytes = cn_read_section(&file, &section);
    if (sections[section].cursor) cn_read_damaged(&file, "a section is repeated");
    sections[section] = cn_stream_of(reader, bytes);
  }
  if (reader->version >= CN_VERSION_PROPERTIES && !sections[CN_SECTION_PROPERTIES].cursor)
    cn_read_damaged(&file, "the data ends too soon");
  read_strings(reader, sections[CN_SECTION_STRINGS]);
  read_op_names(reader, sections[CN_SECTION_DIALECTS]);
  read_entries(reader, sections[CN_SECTION_ENTRY_SIZES], sections[CN_SECTION_ENTRIES]);
  read_properties(reader, sections[CN_SECTION_PROPERTIES]);
  read_resources(reader, sections[CN_SECTION_RESOURCE_SIZES], sections[CN_SECTION_RESOURCES]);
  return sections[CN_SECTION_OPS];
}

const void *cn_entry_value(cn_reader *reader, size_t position,
                           const void *(*decode)(cn_stream *stream, const cn_entry *entry)) {
  cn_entry *entry = &reader->entries.items[position];
  if (!entry->value) {
    // An entry that contains itself runs into the limit on nesting.
    int outer_deepest = reader->deepest;
    reader->deepest = reader->depth;
    cn_read_enter(reader, 1);
    cn_stream stream = cn_stream_of(reader, entry->bytes);
    entry->value = decode(&stream, entry);
    cn_read_end(&stream);
    entry->depth = reader->deepest - --reader->depth;
    reader->deepest = outer_deepest;
  }
  cn_read_enter(reader, entry->depth);
  reader->depth -= entry->depth;
  return entry->value;
}
