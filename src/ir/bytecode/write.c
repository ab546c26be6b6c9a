// Writes bytecode, taking the simplest of the forms that the format allows: all attributes go in an op's
// dictionary, and whatever holds no bulk data is stored as its text.
#include "ir/bytecode/bytecode.h"
#include "ir/bytecode/encoding.h"
#include "ir/fields.h"
#include "ir/location.h"
#include "ir/raw_data.h"
#include "ir/text/printer.h"
#include <assert.h>

// Things that are numbered in the order in which they are first needed.
typedef struct table {
  cn_map numbers;
  CN_LIST(const void *) items;
} table;

typedef struct writer {
  cn_context *context;
  cn_arena *arena;
  table strings, dialects, op_names, attrs, types, resource_names, properties;
  CN_LIST(cn_attr) resources; // One for each name.
  size_t largest_alignment;   // Of their blobs.
  cn_map positions;           // Of values and blocks.
} writer;

// ---- Numbers and tables

static void put_byte(cn_buffer *out, unsigned byte) { *cn_buffer_extend(out, 1) = (char)byte; }

static void put_unsigned(cn_buffer *out, uint64_t number) {
  size_t size = 1;
  while (size <= 8 && number >> 7 * size) size++;
  if (size > 8)
    put_byte(out, 0);
  else
    number = (number << 1 | 1) << (size - 1);
  cn_buffer_append(out, (cairn_text){(const char *)&number, size > 8 ? 8 : size});
}

static void put_flagged(cn_buffer *out, uint64_t number, bool flag) { put_unsigned(out, number << 1 | flag); }

static void put_padding(cn_buffer *out, size_t alignment) {
  while (out->size % alignment) put_byte(out, CN_PADDING_BYTE);
}

static void put_section(cn_buffer *out, cn_section section, const cn_buffer *contents, size_t alignment) {
  bool is_aligned = alignment > 1;
  put_byte(out, section | (is_aligned ? CN_SECTION_IS_ALIGNED : 0));
  put_unsigned(out, contents->size);
  if (is_aligned) {
    put_unsigned(out, alignment);
    put_padding(out, alignment);
  }
  cn_buffer_append(out, (cairn_text){contents->data, contents->size});
}

static void set_number(writer *self, cn_map *map, const void *key, size_t number) {
  cn_map_put(self->arena, map, key, cn_arena_copy(self->arena, &number, 1, sizeof number));
}

static size_t number_of(writer *self, table *things, const void *thing) {
  const size_t *number = cn_map_get(&things->numbers, thing);
  if (number) return *number;
  set_number(self, &things->numbers, thing, things->items.count);
  CN_PUSH(self->arena, &things->items, thing);
  return things->items.count - 1;
}

static size_t string_number(writer *self, cairn_text text) {
  return number_of(self, &self->strings, cn_string_attr(self->context, text));
}

static void put_attr(writer *self, cn_buffer *out, cn_attr attr) {
  put_unsigned(out, number_of(self, &self->attrs, cn_location_origin(attr)));
}

static void put_type(writer *self, cn_buffer *out, cn_type type) {
  put_unsigned(out, number_of(self, &self->types, type));
}

// ---- Ops

static void put_position(writer *self, cn_buffer *out, const void *value_or_block) {
  put_unsigned(out, *(const size_t *)cn_map_get(&self->positions, value_or_block));
}

static size_t number_values(writer *self, cn_values values, size_t next) {
  for (size_t i = 0; i < values.count; i++) set_number(self, &self->positions, values.items[i], next++);
  return next;
}

static void put_op(writer *self, cn_buffer *out, const cn_op *op, size_t value_count);

static void put_block(writer *self, cn_buffer *out, const cn_block *block, size_t value_count) {
  size_t op_count = 0;
  CN_EACH_OP(op, block) op_count++;
  put_flagged(out, op_count, block->arguments.count);
  if (block->arguments.count) {
    put_unsigned(out, block->arguments.count);
    for (size_t i = 0; i < block->arguments.count; i++) {
      put_flagged(out, number_of(self, &self->types, cn_argument(block, i)->type), true);
      put_attr(self, out, cn_argument_location(cn_argument(block, i)));
    }
    put_byte(out, 0); // No order of uses.
  }
  CN_EACH_OP(op, block) put_op(self, out, op, value_count);
}

// `outer_count` values are numbered in the regions around this one.
static void put_region(writer *self, cn_buffer *out, const cn_region *region, size_t outer_count) {
  size_t block_count = 0, value_count = outer_count;
  CN_EACH_BLOCK(block, region) {
    set_number(self, &self->positions, block, block_count++);
    value_count = number_values(self, block->arguments, value_count);
    CN_EACH_OP(op, block) value_count = number_values(self, op->results, value_count);
  }
  put_unsigned(out, block_count);
  if (block_count) put_unsigned(out, value_count - outer_count);
  CN_EACH_BLOCK(block, region) put_block(self, out, block, value_count);
}

static void put_regions(writer *self, cn_buffer *out, const cn_op *op, size_t value_count) {
  if (cn_op_has_trait(op, CN_IMPLIED_BODY)) {
    put_flagged(out, 1, false);
    put_region(self, out, cn_make_implied_body(self->arena, op), value_count);
    return;
  }
  bool is_isolated = cn_op_has_trait(op, CN_ISOLATED);
  put_flagged(out, op->region_count, is_isolated);
  cn_buffer nested = {.arena = self->arena};
  for (size_t i = 0; i < op->region_count; i++)
    put_region(self, is_isolated ? &nested : out, &op->regions[i], is_isolated ? 0 : value_count);
  if (is_isolated) put_section(out, CN_SECTION_OPS, &nested, 1);
}

static cn_attr merged(writer *self, cn_attr first, cn_attr second) {
  if (!first || !second) return first ? first : second;
  CN_LIST(cn_attr) entries = {0};
  for (size_t i = 0; i < first->children.count; i++) CN_PUSH(self->arena, &entries, first->children.items[i]);
  for (size_t i = 0; i < second->children.count; i++)
    CN_PUSH(self->arena, &entries, second->children.items[i]);
  return cn_dictionary_attr(self->context, CN_SPAN(cn_attrs, entries));
}

static bool has_native_field(const cn_op_def *def) {
  for (size_t i = 0; i < def->attrs.count; i++)
    if (def->attrs.items[i].is_native) return true;
  return false;
}

static void put_field_values(writer *self, cn_buffer *out, const cn_op *op) {
  cn_fields fields = op->def->attrs;
  for (const cn_field *field = cn_next_stored_field(fields, NULL, ""); field;
       field = cn_next_stored_field(fields, NULL, field->name)) {
    assert(field->arity == CN_SINGLE);
    put_attr(self, out, op->attrs[field - fields.items]);
  }
  for (size_t i = 0; i < fields.count; i++) {
    if (fields.items[i].is_native && fields.items[i].constraint == CN_UNIT_ATTR)
      put_byte(out, op->attrs[i] != NULL);
    else if (fields.items[i].is_native)
      put_unsigned(out, op->attrs[i] ? (uint64_t)op->attrs[i]->integer : 0);
  }
  if (!cn_op_def_writes_groups(op->def)) return;
  put_flagged(out, op->def->operands.count, false);
  for (size_t i = 0; i < op->def->operands.count; i++) put_unsigned(out, op->group_sizes[i]);
}

// The bytes as a string, or null. A native field has no place in a dictionary, so it forces this form.
static cn_attr encode_properties(writer *self, const cn_op *op, cn_attr properties) {
  cn_buffer bytes = {.arena = self->arena};
  if (op->id == CN_UNREGISTERED_OP && properties) put_attr(self, &bytes, properties);
  if (has_native_field(op->def)) put_field_values(self, &bytes, op);
  return bytes.size ? cn_string_attr(self->context, cn_buffer_text(&bytes)) : NULL;
}

static void put_op(writer *self, cn_buffer *out, const cn_op *op, size_t value_count) {
  cn_attr inherent = cn_op_properties(self->arena, op), attrs = cn_op_discardable_attrs(op);
  cn_attr properties = encode_properties(self, op, inherent);
  if (!properties) attrs = merged(self, inherent, attrs);
  bool has_regions = op->region_count || cn_op_has_trait(op, CN_IMPLIED_BODY);
  put_unsigned(out, number_of(self, &self->op_names, op->def));
  put_byte(out, (attrs ? CN_HAS_ATTRS : 0) | (properties ? CN_HAS_PROPERTIES : 0) |
                    (op->results.count ? CN_HAS_RESULTS : 0) | (op->operands.count ? CN_HAS_OPERANDS : 0) |
                    (op->successor_count ? CN_HAS_SUCCESSORS : 0) | (has_regions ? CN_HAS_REGIONS : 0));
  put_attr(self, out, op->location);
  if (attrs) put_attr(self, out, attrs);
  if (properties) put_unsigned(out, number_of(self, &self->properties, properties));
  if (op->results.count) put_unsigned(out, op->results.count);
  for (size_t i = 0; i < op->results.count; i++) put_type(self, out, cn_result(op, i)->type);
  if (op->operands.count) put_unsigned(out, op->operands.count);
  for (size_t i = 0; i < op->operands.count; i++) put_position(self, out, cn_operand(op, i));
  if (op->successor_count) put_unsigned(out, op->successor_count);
  for (size_t i = 0; i < op->successor_count; i++) put_position(self, out, op->successors[i]);
  if (has_regions) put_regions(self, out, op, value_count);
}

// ---- Attributes and types

static void put_children(writer *self, cn_buffer *out, cn_attr attr) {
  for (size_t i = 0; i < attr->children.count; i++) put_attr(self, out, attr->children.items[i]);
}

static void put_resource(writer *self, cn_buffer *out, cn_attr resource) {
  put_unsigned(out, CN_CODE_RESOURCE);
  put_type(self, out, resource->type);
  size_t number = number_of(self, &self->resource_names, resource->children.items[0]);
  if (number == self->resources.count) CN_PUSH(self->arena, &self->resources, resource);
  put_unsigned(out, number);
}

// Writes nothing, and returns false, for an attribute that is better stored as text.
static bool put_binary_attr(writer *self, cn_buffer *out, cn_attr attr) {
  switch (attr->kind) {
  case CN_ATTR_ARRAY:
  case CN_ATTR_DICTIONARY:
    put_unsigned(out, attr->kind == CN_ATTR_ARRAY ? CN_CODE_ARRAY : CN_CODE_DICTIONARY);
    put_unsigned(out, attr->children.count / (attr->kind == CN_ATTR_ARRAY ? 1 : 2));
    put_children(self, out, attr);
    return true;
  case CN_LOCATION_NAME:
  case CN_LOCATION_CALL_SITE:
    put_unsigned(out, attr->kind == CN_LOCATION_NAME ? CN_CODE_NAME_LOCATION : CN_CODE_CALL_SITE);
    put_children(self, out, attr);
    return true;
  case CN_LOCATION_FILE:
    if (attr->data.size) return false;
    put_unsigned(out, CN_CODE_FILE_POSITION);
    put_children(self, out, attr);
    put_unsigned(out, cn_location_range(attr).line);
    put_unsigned(out, cn_location_range(attr).column);
    return true;
  case CN_ATTR_DENSE: {
    cairn_text raw = cn_dense_to_raw(self->arena, attr);
    put_unsigned(out, CN_CODE_DENSE);
    put_type(self, out, attr->type);
    put_unsigned(out, raw.size);
    cn_buffer_append(out, raw);
    return true;
  }
  case CN_ATTR_RESOURCE: put_resource(self, out, attr); return true;
  default: return false;
  }
}

// The tables grow as their entries mention others. All entries count as the builtin dialect's.
static void put_entries(writer *self, cn_buffer *sizes, cn_buffer *contents) {
  cn_buffer attr_sizes = {.arena = self->arena};
  for (size_t i = 0; i < self->attrs.items.count; i++) {
    size_t start = contents->size;
    bool is_binary = put_binary_attr(self, contents, self->attrs.items.items[i]);
    if (!is_binary) {
      cn_write_attr(contents, self->attrs.items.items[i]);
      put_byte(contents, 0);
    }
    put_flagged(&attr_sizes, contents->size - start, is_binary);
  }
  put_unsigned(sizes, self->attrs.items.count);
  put_unsigned(sizes, self->types.items.count);
  put_unsigned(sizes, 0);
  put_unsigned(sizes, self->attrs.items.count);
  cn_buffer_append(sizes, cn_buffer_text(&attr_sizes));
  if (!self->types.items.count) return;
  put_unsigned(sizes, 0);
  put_unsigned(sizes, self->types.items.count);
  for (size_t i = 0; i < self->types.items.count; i++) {
    size_t start = contents->size;
    cn_write_type(contents, self->types.items.items[i]);
    put_byte(contents, 0);
    put_flagged(sizes, contents->size - start, false);
  }
}

// ---- The other tables

static void put_properties(writer *self, cn_buffer *out) {
  put_unsigned(out, self->properties.items.count);
  for (size_t i = 0; i < self->properties.items.count; i++) {
    cn_attr bytes = self->properties.items.items[i];
    put_unsigned(out, bytes->data.size);
    cn_buffer_append(out, bytes->data);
  }
}

static void put_resources(writer *self, cn_buffer *sizes, cn_buffer *contents) {
  put_unsigned(sizes, 0); // Groups that belong to no dialect.
  if (!self->resources.count) return;
  put_unsigned(sizes, 0);
  put_unsigned(sizes, self->resources.count);
  for (size_t i = 0; i < self->resources.count; i++) {
    cn_attr resource = self->resources.items[i], dense = cn_resource_contents(resource);
    size_t start = contents->size;
    if (dense) {
      cairn_text blob = cn_dense_to_blob(self->arena, dense);
      size_t alignment = (size_t)resource->integer;
      if (alignment > self->largest_alignment) self->largest_alignment = alignment;
      put_unsigned(contents, alignment);
      put_unsigned(contents, blob.size);
      put_padding(contents, alignment);
      cn_buffer_append(contents, blob);
    }
    put_unsigned(sizes, string_number(self, resource->children.items[0]->data));
    put_unsigned(sizes, contents->size - start);
    put_byte(sizes, CN_BLOB_RESOURCE);
  }
}

// Each name is a group of its own, which keeps them in the order of their numbers.
static void put_op_names(writer *self, cn_buffer *out) {
  cn_buffer groups = {.arena = self->arena};
  number_of(self, &self->dialects, cn_string_attr(self->context, cn_text("builtin")));
  for (size_t i = 0; i < self->op_names.items.count; i++) {
    const cn_op_def *def = self->op_names.items.items[i];
    cairn_text dialect = {def->name, strcspn(def->name, ".")};
    const char *name = def->name + dialect.size + (def->name[dialect.size] == '.');
    put_unsigned(&groups, number_of(self, &self->dialects, cn_string_attr(self->context, dialect)));
    put_unsigned(&groups, 1);
    put_flagged(&groups, string_number(self, cn_text(name)), def->id != CN_UNREGISTERED_OP);
  }
  put_unsigned(out, self->dialects.items.count);
  for (size_t i = 0; i < self->dialects.items.count; i++)
    put_flagged(out, number_of(self, &self->strings, self->dialects.items.items[i]), false);
  put_unsigned(out, self->op_names.items.count);
  cn_buffer_append(out, cn_buffer_text(&groups));
}

static void put_strings(const writer *self, cn_buffer *out) {
  size_t count = self->strings.items.count;
  put_unsigned(out, count);
  for (size_t i = count; i--;) put_unsigned(out, ((cn_attr)self->strings.items.items[i])->data.size + 1);
  for (size_t i = 0; i < count; i++) {
    cn_buffer_append(out, ((cn_attr)self->strings.items.items[i])->data);
    put_byte(out, 0);
  }
}

void cn_write_bytecode(cn_buffer *buffer, const cn_op *module) {
  writer self = {.context = cn_op_context(module), .arena = buffer->arena};
  cn_buffer sections[CN_SECTION_COUNT];
  for (size_t i = 0; i < CN_SECTION_COUNT; i++) sections[i] = (cn_buffer){.arena = self.arena};
  // Each step may add to the tables of those after it.
  put_flagged(&sections[CN_SECTION_OPS], 1, false);
  put_op(&self, &sections[CN_SECTION_OPS], module, 0);
  put_properties(&self, &sections[CN_SECTION_PROPERTIES]);
  put_entries(&self, &sections[CN_SECTION_ENTRY_SIZES], &sections[CN_SECTION_ENTRIES]);
  put_resources(&self, &sections[CN_SECTION_RESOURCE_SIZES], &sections[CN_SECTION_RESOURCES]);
  put_op_names(&self, &sections[CN_SECTION_DIALECTS]);
  put_strings(&self, &sections[CN_SECTION_STRINGS]);

  cn_buffer_append(buffer, cn_text(CN_BYTECODE_MAGIC));
  put_unsigned(buffer, CN_NEWEST_VERSION);
  cn_buffer_append(buffer, cn_text("Cairn"));
  put_byte(buffer, 0);
  for (cn_section section = 0; section < CN_SECTION_COUNT; section++)
    if (section != CN_SECTION_DIALECT_VERSION)
      put_section(buffer, section, &sections[section],
                  section == CN_SECTION_RESOURCES ? self.largest_alignment : 1);
}
