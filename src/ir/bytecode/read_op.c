// Ops, blocks and regions. Values are numbered within the nearest region that the file marks as isolated:
// first a region's own, in order, then those of whichever region inside it is being read.
#include "ir/bytecode/bytecode.h"
#include "ir/bytecode/reader.h"
#include "ir/location.h"
#include "ir/module.h"

typedef CN_LIST(cn_attr) attr_list;

typedef struct region_reader {
  cn_reader *reader;
  cn_value_list *values; // A value that is used but not yet defined has neither op nor block.
  size_t next_value, end_value;
  cn_block **blocks;
  size_t block_count;
  cn_op_list *removable;
} region_reader;

// ---- Values

static bool is_defined(const cn_value *value) { return value->op || value->block; }

static cn_value *read_operand(region_reader *self, cn_stream *stream) {
  cn_value **slot =
      &self->values->items[cn_checked_index(stream, cn_read_unsigned(stream), self->values->count)];
  if (!*slot) *slot = CN_NEW(self->reader->scratch, cn_value, 1);
  return *slot;
}

static void define_values(region_reader *self, const cn_stream *stream, cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    cn_value **slot = &self->values->items[cn_checked_index(stream, self->next_value++, self->end_value)];
    if (*slot) cn_replace_uses(*slot, values.items[i]);
    *slot = values.items[i];
  }
}

// The order of a value's uses means nothing to Cairn.
static void skip_use_orders(cn_stream *stream, size_t value_count) {
  for (size_t count = value_count > 1 ? cn_read_count(stream) : 1; count; count--) {
    if (value_count > 1) cn_read_unsigned(stream);
    for (uint64_t indices = cn_read_unsigned(stream) >> 1; indices; indices--) cn_read_unsigned(stream);
  }
}

// ---- Attributes

static void push_entry(cn_reader *reader, attr_list *entries, const char *name, cn_attr value) {
  if (!value) return;
  CN_PUSH(reader->scratch, entries, cn_string_attr(reader->context, cn_text(name)));
  CN_PUSH(reader->scratch, entries, value);
}

static void push_dictionary(cn_reader *reader, attr_list *entries, cn_attr dictionary) {
  for (size_t i = 0; i < dictionary->children.count; i++)
    CN_PUSH(reader->scratch, entries, dictionary->children.items[i]);
}

// Either every size in order, or just those that are not zero, each packed with its position.
static cn_attr read_group_sizes(cn_stream *stream, size_t group_count) {
  uint32_t *sizes = CN_NEW(stream->reader->scratch, uint32_t, group_count);
  bool is_sparse;
  size_t count = cn_checked_index(stream, cn_read_flagged(stream, &is_sparse), group_count + 1);
  size_t position_bits = is_sparse && count ? cn_checked_index(stream, cn_read_unsigned(stream), 9) : 0;
  for (size_t i = 0; i < count; i++) {
    uint64_t packed = cn_read_unsigned(stream), position = is_sparse ? packed % (1U << position_bits) : i;
    sizes[cn_checked_index(stream, position, group_count)] = (uint32_t)(packed >> position_bits);
  }
  return cn_group_sizes_attr(stream->reader->context, sizes, group_count);
}

// Files say nothing of which attributes their writer knew. StableHLO gained these last, so a list of values
// that is too short lacks them.
static bool is_unknown_to_writer(cn_stream values, const cn_op_def *def, const cn_field *field) {
  if (strcmp(field->name, "result_tilings") != 0 && strcmp(field->name, "has_dynamic_root") != 0)
    return false;
  size_t count = 0;
  for (; values.cursor != values.end; count++) cn_read_unsigned(&values);
  return count < def->attrs.count;
}

// A registered op stores the values of its attributes alone, in the order of their names.
static void read_field_values(cn_stream *stream, const cn_op_def *def, attr_list *entries) {
  static const cn_field group_sizes = {CN_GROUP_SIZES_NAME};
  cn_reader *reader = stream->reader;
  const cn_stream all = *stream;
  bool has_groups = cn_op_def_writes_groups(def),
       is_compact = reader->version >= CN_VERSION_COMPACT_GROUP_SIZES;
  const cn_field *extra = has_groups && !is_compact ? &group_sizes : NULL;
  for (const cn_field *field = cn_next_stored_field(def->attrs, extra, ""); field;
       field = cn_next_stored_field(def->attrs, extra, field->name)) {
    if (is_unknown_to_writer(all, def, field)) continue;
    push_entry(reader, entries, field->name,
               (field->arity == CN_SINGLE ? cn_read_attr : cn_read_optional_attr)(stream));
  }
  for (size_t i = 0; i < def->attrs.count; i++) {
    const cn_field *field = &def->attrs.items[i];
    if (!field->is_native) continue;
    if (field->constraint != CN_UNIT_ATTR)
      push_entry(reader, entries, field->name,
                 cn_integer_attr(reader->context->i32, (int64_t)cn_read_unsigned(stream)));
    else if (cn_read_byte(stream))
      push_entry(reader, entries, field->name, cn_unit_attr(reader->context));
  }
  if (has_groups && is_compact)
    push_entry(reader, entries, CN_GROUP_SIZES_NAME, read_group_sizes(stream, def->operands.count));
}

static void read_properties(cn_stream *stream, const cn_op_name *name, attr_list *entries) {
  cn_reader *reader = stream->reader;
  size_t index = cn_checked_index(stream, cn_read_unsigned(stream), reader->properties.count);
  cn_stream values = cn_stream_of(reader, reader->properties.items[index]);
  if (!name->was_registered) {
    cn_attr properties = cn_read_attr(&values);
    if (name->def->id == CN_UNREGISTERED_OP || properties->kind != CN_ATTR_DICTIONARY)
      push_entry(reader, entries, CN_UNREGISTERED_PROPERTIES, properties);
    else
      push_dictionary(reader, entries, properties);
  } else if (name->is_vhlo) {
    for (size_t i = 0; i < name->vhlo_properties.count; i++) {
      CN_PUSH(reader->scratch, entries, name->vhlo_properties.items[i]);
      CN_PUSH(reader->scratch, entries, cn_read_attr(&values));
    }
  } else if (name->def->id != CN_UNREGISTERED_OP) {
    read_field_values(&values, name->def, entries);
    // Later releases add optional attributes, which do no harm while they are absent.
    for (cn_stream rest = values; rest.cursor != rest.end && !cn_read_unsigned(&rest);) values = rest;
  }
  if (values.cursor != values.end)
    cn_read_fail(reader, "'%s' has properties that Cairn does not know; the file was written by %.*s",
                 name->def->name, CN_SHOW(reader->producer));
}

// The names and values of all of an op's attributes, alternating.
static cn_attrs read_entries(cn_stream *stream, const cn_op_name *name, uint8_t parts) {
  attr_list entries = {0};
  if (parts & CN_HAS_ATTRS)
    push_dictionary(stream->reader, &entries, cn_read_attr_of_kind(stream, CN_ATTR_DICTIONARY));
  if (parts & CN_HAS_PROPERTIES) read_properties(stream, name, &entries);
  cn_attrs written = CN_SPAN(cn_attrs, entries);
  return name->is_vhlo ? cn_vhlo_upgrade(stream->reader, name->def, written) : written;
}

// Sorts the entries into the state's attributes, group sizes and discardable attributes.
static void set_attrs(cn_reader *reader, cn_op_state *state, cn_attrs entries) {
  const cn_op_def *def = state->def;
  cn_attr *attrs = CN_NEW(reader->scratch, cn_attr, def->attrs.count), group_sizes = NULL;
  attr_list others = {0};
  for (size_t i = 0; i < entries.count; i += 2) {
    cn_attr *slot = cn_attr_slot(def, entries.items[i]->data, attrs, &group_sizes);
    if (slot) {
      *slot = entries.items[i + 1];
      continue;
    }
    CN_PUSH(reader->scratch, &others, entries.items[i]);
    CN_PUSH(reader->scratch, &others, entries.items[i + 1]);
  }
  cn_drop_default_attrs(def, attrs);
  state->attrs = attrs;
  if (others.count) state->discardable = cn_dictionary_attr(reader->context, CN_SPAN(cn_attrs, others));
  if (!cn_op_def_has_groups(def)) return;
  state->group_sizes = cn_op_def_writes_groups(def)
                           ? cn_written_group_sizes(def->operands, group_sizes, state->operands.count)
                           : cn_equal_group_sizes(reader->scratch, def->operands, state->operands.count);
  if (!state->group_sizes) cn_read_fail(reader, "the operands of a '%s' do not fit their groups", def->name);
}

// ---- Ops

// VHLO puts casts around the ops of other dialects.
static bool is_removable(const cn_reader *reader, const cn_op *op) {
  return reader->has_vhlo && strcmp(op->def->name, "builtin.unrealized_conversion_cast") == 0;
}

static cn_op_name *read_op_name(cn_stream *stream) {
  cn_reader *reader = stream->reader;
  cn_op_name *name =
      &reader->op_names.items[cn_checked_index(stream, cn_read_unsigned(stream), reader->op_names.count)];
  if (name->def) return name;
  name->is_vhlo = cn_text_is(name->dialect, "vhlo");
  if (name->is_vhlo) {
    reader->has_vhlo = true;
    cn_vhlo_resolve(reader, name);
    return name;
  }
  cairn_text full_name = cn_text_format(reader->scratch, "%.*s%s%.*s", CN_SHOW(name->dialect),
                                        name->name.size ? "." : "", CN_SHOW(name->name));
  name->def = cn_find_op_def(reader->context, full_name);
  if (name->def) return name;
  bool is_allowed = reader->context->allow_unregistered && !cn_find_dialect(reader->context, name->dialect);
  if (!is_allowed) cn_read_fail(reader, "unknown op '%s'", full_name.data);
  name->def = cn_unregistered_op_def(reader->context, full_name);
  return name;
}

// An op that the file gives no place is at least known to be in that file.
static cn_attr read_op_location(cn_stream *stream) {
  cn_attr location = cn_read_location(stream);
  if (cn_location_place(location).file.size) return location;
  cn_attr file = cn_string_attr(location->context, stream->reader->source.name);
  return cn_location_with_origin(cn_file_location(file, 0, 0), location);
}

static void read_operands_and_successors(region_reader *self, cn_stream *stream, uint8_t parts,
                                         cn_op_state *state) {
  size_t count = parts & CN_HAS_OPERANDS ? cn_read_count(stream) : 0;
  cn_value **operands = CN_NEW(self->reader->scratch, cn_value *, count);
  for (size_t i = 0; i < count; i++) operands[i] = read_operand(self, stream);
  state->operands = (cn_values){operands, count};
  state->successor_count = parts & CN_HAS_SUCCESSORS ? cn_read_count(stream) : 0;
  cn_block **successors = CN_NEW(self->reader->scratch, cn_block *, state->successor_count);
  for (size_t i = 0; i < state->successor_count; i++)
    successors[i] = self->blocks[cn_checked_index(stream, cn_read_unsigned(stream), self->block_count)];
  state->successors = successors;
}

static void read_region(const region_reader *outer, cn_stream *stream, cn_region *region,
                        cn_value_list *values);

static void read_regions(const region_reader *self, cn_stream *stream, cn_op *op, bool is_isolated) {
  cn_stream nested;
  cn_section section;
  if (is_isolated && self->reader->version >= CN_VERSION_NESTED_SECTIONS) {
    nested = cn_stream_of(self->reader, cn_read_section(stream, &section));
    stream = &nested;
  }
  cn_value_list own_values = {0};
  for (size_t i = 0; i < op->region_count; i++)
    read_region(self, stream, &op->regions[i], is_isolated ? &own_values : self->values);
}

static void read_op(region_reader *self, cn_stream *stream, cn_block *block) {
  cn_reader *reader = self->reader;
  const cn_op_name *name = read_op_name(stream);
  uint8_t parts = cn_read_byte(stream);
  cn_op_state state = {.def = name->def, .location = read_op_location(stream)};
  // VHLO has one op for both kinds of return.
  if (name->is_vhlo && cn_text_is(name->name, "return_v1") && cn_op_has_trait(block->region->op, CN_SYMBOL))
    state.def = cn_find_op_def(reader->context, cn_text("func.return"));

  cn_attrs entries = read_entries(stream, name, parts);
  if (parts & CN_HAS_RESULTS) state.result_types = cn_read_types(stream);
  read_operands_and_successors(self, stream, parts, &state);
  if (parts & CN_HAS_USE_ORDERS) skip_use_orders(stream, state.result_types.count);
  bool is_isolated = false;
  if (parts & CN_HAS_REGIONS)
    state.region_count = cn_checked_index(stream, cn_read_flagged(stream, &is_isolated),
                                          (size_t)(stream->end - stream->cursor) + 1);
  set_attrs(reader, &state, entries);

  cn_op *op = cn_op_create(&state);
  cn_op_insert(op, block, NULL);
  define_values(self, stream, op->results);
  if (op->region_count) read_regions(self, stream, op, is_isolated);
  cn_read_check(reader, cn_drop_implied_body(op));
  if (is_removable(reader, op)) CN_PUSH(reader->scratch, self->removable, op);
}

static void read_arguments(region_reader *self, cn_stream *stream, cn_block *block) {
  uint64_t version = self->reader->version;
  for (size_t count = cn_read_count(stream); count; count--) {
    bool has_location = true;
    uint64_t type = version >= CN_VERSION_OPTIONAL_LOCATIONS ? cn_read_flagged(stream, &has_location)
                                                             : cn_read_unsigned(stream);
    cn_value *argument = cn_block_add_argument(block, cn_type_at(stream, type));
    argument->location = has_location ? cn_read_location(stream) : self->reader->context->unknown_location;
  }
  define_values(self, stream, block->arguments);
  if (version >= CN_VERSION_USE_ORDERS && cn_read_byte(stream))
    skip_use_orders(stream, block->arguments.count);
}

static void read_block(region_reader *self, cn_stream *stream, cn_block *block) {
  bool has_arguments;
  uint64_t op_count = cn_read_flagged(stream, &has_arguments);
  if (has_arguments) read_arguments(self, stream, block);
  for (; op_count; op_count--) read_op(self, stream, block);
}

static void read_region(const region_reader *outer, cn_stream *stream, cn_region *region,
                        cn_value_list *values) {
  cn_reader *reader = outer->reader;
  size_t first_value = values->count;
  region_reader self = {.reader = reader,
                        .values = values,
                        .next_value = first_value,
                        .block_count = cn_read_count(stream),
                        .removable = outer->removable};
  if (!self.block_count) return;
  cn_read_enter(reader, 1);
  for (size_t count = cn_read_count(stream); count; count--) CN_PUSH(reader->scratch, values, NULL);
  self.end_value = values->count;
  self.blocks = CN_NEW(reader->scratch, cn_block *, self.block_count);
  for (size_t i = 0; i < self.block_count; i++) self.blocks[i] = cn_block_create(region, CN_NO_TYPES);
  CN_EACH_BLOCK(block, region) read_block(&self, stream, block);
  for (size_t i = self.next_value; i < self.end_value; i++)
    if (values->items[i] && !is_defined(values->items[i]))
      cn_read_damaged(stream, "a value is never defined");
  values->count = first_value;
  reader->depth--;
}

// ---- The file

static bool is_identity(const cn_op *op) {
  if (op->operands.count != op->results.count || op->region_count) return false;
  for (size_t i = 0; i < op->results.count; i++)
    if (cn_operand(op, i)->type != cn_result(op, i)->type || cn_operand(op, i)->op == op) return false;
  return true;
}

static void remove_identities(cn_op_list ops) {
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (!is_identity(op)) continue;
    for (size_t j = 0; j < op->results.count; j++) cn_replace_uses(cn_result(op, j), cn_operand(op, j));
    cn_op_erase(op);
  }
}

// A function of its own, so that nothing that changes is local to the caller of setjmp.
__attribute__((noinline)) static void read_file(cn_reader *reader, cn_op **out_module) {
  if (setjmp(reader->failure)) return;
  cn_stream ops = cn_read_tables(reader);
  cn_op *module =
      cn_module_create(cn_file_location(cn_string_attr(reader->context, reader->source.name), 0, 0));
  cn_op_list removable = {0};
  region_reader top = {.reader = reader, .values = &(cn_value_list){0}, .removable = &removable};
  read_block(&top, &ops, cn_op_body(module, 0));
  cn_read_end(&ops);
  remove_identities(removable);
  *out_module = cn_module_unwrap(module);
}

cairn_status *cn_read_bytecode(cn_context *context, cn_source source, cn_op **out_module) {
  *out_module = NULL;
  cn_reader reader = {.context = context, .scratch = &context->scratch, .source = source};
  cn_arena_mark mark = cn_arena_here(reader.scratch);
  read_file(&reader, out_module);
  cn_arena_rewind(reader.scratch, mark);
  return reader.status;
}
