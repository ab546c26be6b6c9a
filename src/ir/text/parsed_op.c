// Collects the parts of an op as its text gives them, infers the types that it leaves out, and makes the op.
#include "ir/text/parser_state.h"
#include "ir/text/printer.h"
#include "ir/verify.h"
#include <assert.h>

void cn_parsed_op_init(cn_parsed_op *op, cn_parser *parser, const cn_op_def *def, const char *position) {
  static const cn_field anything = {"values", CN_ANY_TYPE, CN_VARIADIC};
  bool is_known = def->id != CN_UNREGISTERED_OP;
  *op = (cn_parsed_op){.parser = parser,
                       .def = def,
                       .position = position,
                       .location = cn_location_at(parser, position),
                       .operand_fields = is_known ? def->operands : (cn_fields){&anything, 1},
                       .result_fields = is_known ? def->results : (cn_fields){&anything, 1}};
  op->operands = CN_NEW(parser->scratch, cn_parsed_field, op->operand_fields.count + op->result_fields.count);
  op->results = op->operands + op->operand_fields.count;
  op->attrs = CN_NEW(parser->scratch, cn_attr, def->attrs.count);
}

const cn_op_def *cn_parsed_def(const cn_parsed_op *op) { return op->def; }
cn_attr cn_parsed_location(const cn_parsed_op *op) { return op->location; }

void cn_parsed_fail(const cn_parsed_op *op, const char *format, ...) {
  cn_buffer reason = {.arena = op->parser->scratch};
  va_list arguments;
  va_start(arguments, format);
  cn_buffer_format_list(&reason, format, arguments);
  va_end(arguments);
  cn_parse_fail_at(op->parser, op->position, "'%s' op %s", op->def->name, cn_buffer_text(&reason).data);
}

// ---- Operands and types

static cn_parsed_field *field_named(const cn_parsed_op *op, const char *name) {
  int operand = cn_field_position(op->operand_fields, cn_text(name));
  if (operand >= 0) return &op->operands[operand];
  int result = cn_field_position(op->result_fields, cn_text(name));
  assert(result >= 0 && "a parse hook names a field that its op lacks");
  return &op->results[result];
}

static const void *join(cn_arena *arena, const void *front, size_t front_bytes, const void *back,
                        size_t back_bytes) {
  char *joined = CN_NEW(arena, char, front_bytes + back_bytes);
  if (front_bytes) memcpy(joined, front, front_bytes);
  if (back_bytes) memcpy(joined + front_bytes, back, back_bytes);
  return joined;
}

void cn_parsed_add_operands(cn_parsed_op *op, const char *field, cn_value_names names) {
  cn_value_names *all = &field_named(op, field)->names;
  all->items = join(op->parser->scratch, all->items, all->count * sizeof(cn_value_name), names.items,
                    names.count * sizeof(cn_value_name));
  all->count += names.count;
}

void cn_parsed_add_types(cn_parsed_op *op, const char *field, cn_types types) {
  cn_parsed_field *target = field_named(op, field);
  cn_types *all = &target->types;
  all->items =
      (const cn_type *)join(op->parser->scratch, (const void *)all->items, all->count * sizeof(cn_type),
                            (const void *)types.items, types.count * sizeof(cn_type));
  all->count += types.count;
  target->has_types = true;
}

void cn_parsed_add_operand(cn_parsed_op *op, const char *field, cn_value_name name, cn_type type) {
  cn_parsed_add_operands(op, field, (cn_value_names){&name, 1});
  if (type) cn_parsed_add_types(op, field, (cn_types){&type, 1});
}

cn_value_names cn_parsed_operands(const cn_parsed_op *op, const char *field) {
  return field_named(op, field)->names;
}
cn_types cn_parsed_field_types(const cn_parsed_op *op, const char *field) {
  return field_named(op, field)->types;
}

static const uint32_t *equal_group_sizes(const cn_parsed_op *op, cn_fields fields, size_t total,
                                         const char *what) {
  const uint32_t *sizes = cn_equal_group_sizes(op->parser->scratch, fields, total);
  if (!sizes)
    cn_parse_check(op->parser, cn_check_field_count(&(cn_op){.def = op->def, .location = op->location}, what,
                                                    fields, total));
  return sizes;
}

void cn_parsed_set_operands(cn_parsed_op *op, cn_value_names names) {
  const uint32_t *sizes = cn_op_def_writes_groups(op->def)
                              ? cn_written_group_sizes(op->operand_fields, op->group_sizes, names.count)
                              : equal_group_sizes(op, op->operand_fields, names.count, "operand");
  if (!sizes)
    cn_parsed_fail(op,
                   "needs 'operandSegmentSizes', an array<i32> of %zu sizes that add up to its %zu operands",
                   op->operand_fields.count, names.count);
  for (size_t i = 0, first = 0; i < op->operand_fields.count; first += sizes[i++])
    op->operands[i].names = (cn_value_names){sizes[i] ? names.items + first : NULL, sizes[i]};
}

// Gives `field` the first `count` of `types`, and removes them.
static void take_types(cn_parsed_field *field, cn_types *types, size_t count) {
  field->types = (cn_types){types->items, count};
  field->has_types = true;
  if (count) types->items += count;
}

size_t cn_parsed_operand_count(const cn_parsed_op *op) {
  size_t count = 0;
  for (size_t i = 0; i < op->operand_fields.count; i++) count += op->operands[i].names.count;
  return count;
}

static cn_types kept(const cn_parsed_op *op, cn_types types) {
  return (cn_types){(const cn_type *)cn_arena_copy(op->parser->scratch, (const void *)types.items,
                                                   types.count, sizeof(cn_type)),
                    types.count};
}

void cn_parsed_set_operand_types(cn_parsed_op *op, cn_types types) {
  if (types.count != cn_parsed_operand_count(op))
    cn_parsed_fail(op, "has %zu operands, but %zu types for them", cn_parsed_operand_count(op), types.count);
  types = kept(op, types);
  for (size_t i = 0; i < op->operand_fields.count; i++)
    take_types(&op->operands[i], &types, op->operands[i].names.count);
}

void cn_parsed_set_result_types(cn_parsed_op *op, cn_types types) {
  const uint32_t *sizes = equal_group_sizes(op, op->result_fields, types.count, "result");
  types = kept(op, types);
  for (size_t i = 0; i < op->result_fields.count; i++) take_types(&op->results[i], &types, sizes[i]);
}

// ---- Attributes and regions

static void set_named_attr(cn_parsed_op *op, cairn_text name, cn_attr value) {
  cn_attr *slot = cn_attr_slot(op->def, name, op->attrs, &op->group_sizes);
  if (slot) {
    *slot = value;
  } else if (value) {
    CN_PUSH(op->parser->scratch, &op->discardable, cn_string_attr(op->parser->context, name));
    CN_PUSH(op->parser->scratch, &op->discardable, value);
  }
}

static cn_attr *find_discardable(const cn_parsed_op *op, size_t count, cairn_text name) {
  for (size_t i = 0; i < count; i += 2)
    if (cn_text_equal(op->discardable.items[i]->data, name)) return &op->discardable.items[i + 1];
  return NULL;
}

void cn_parsed_set_attr(cn_parsed_op *op, const char *name, cn_attr value) {
  cn_attr *slot = find_discardable(op, op->discardable.count, cn_text(name));
  if (!slot) {
    set_named_attr(op, cn_text(name), value);
    return;
  }
  *slot = value;
  if (value) return;
  op->discardable.count -= 2;
  memmove((void *)(slot - 1), (void *)(op->discardable.items + op->discardable.count), 2 * sizeof(cn_attr));
}

cn_attr cn_parsed_attr(const cn_parsed_op *op, const char *name) {
  int field = cn_field_position(op->def->attrs, cn_text(name));
  if (field >= 0) return op->attrs[field];
  const cn_attr *slot = find_discardable(op, op->discardable.count, cn_text(name));
  return slot ? *slot : NULL;
}

void cn_parsed_set_attrs(cn_parsed_op *op, cn_attrs entries) {
  size_t earlier = op->discardable.count;
  for (size_t i = 0; i < entries.count; i += 2) {
    cairn_text name = entries.items[i]->data;
    int field = cn_field_position(op->def->attrs, name);
    if (field >= 0 ? op->attrs[field] != NULL : find_discardable(op, earlier, name) != NULL)
      cn_parsed_fail(op, "is given the attribute '%s' twice", name.data);
    set_named_attr(op, name, entries.items[i + 1]);
  }
}

void cn_parse_attr_dict(cn_parser *parser, cn_parsed_op *op) {
  if (cn_peek(parser) == '{' && !cn_next_is(parser, "{-#")) cn_parsed_set_attrs(op, cn_parse_entries(parser));
}

cn_region *cn_parsed_add_region(cn_parsed_op *op) {
  cn_region *region = CN_NEW(op->parser->scratch, cn_region, 1);
  region->op = op->parser->holder;
  CN_PUSH(op->parser->scratch, &op->regions, region);
  return region;
}

void cn_parsed_ensure_terminator(cn_parsed_op *op, cn_region *region, cn_op_id terminator) {
  cn_block *block = region->last ? region->last : cn_block_create(region, CN_NO_TYPES);
  if (block->last && cn_op_has_trait(block->last, CN_TERMINATOR)) return;
  const cn_op_def *def = cn_op_def_of(op->parser->context, terminator);
  cn_op_insert(cn_op_create(&(cn_op_state){.def = def, .location = op->location}), block, NULL);
}

// ---- Types that the text leaves out

// Gives the field `count` types: `source`'s, or its only one repeated.
static cn_type *fill_types(cn_parsed_op *op, cn_parsed_field *field, cn_types source, size_t count) {
  if (source.count != 1 && source.count != count)
    cn_parsed_fail(op, "has %zu values, but %zu types for them", count, source.count);
  cn_type *types = CN_NEW(op->parser->scratch, cn_type, count);
  for (size_t i = 0; i < count; i++) types[i] = source.items[source.count == 1 ? 0 : i];
  field->types = (cn_types){types, count};
  field->has_types = true;
  return types;
}

static cn_parsed_field *field_of(const cn_parsed_op *op, const cn_format_element *variable) {
  return (variable->kind == CN_FORMAT_OPERAND ? op->operands : op->results) + variable->field;
}

static void apply_tie(cn_parsed_op *op, const cn_format_element *tie) {
  const cn_format_element *to = tie->children, *from = to->next;
  cn_parsed_field *target = field_of(op, to);
  cn_types source = CN_NO_TYPES;
  if (from->kind != CN_FORMAT_ATTRIBUTE)
    source = field_of(op, from)->types;
  else if (op->attrs[from->field] && op->attrs[from->field]->type)
    source = (cn_types){&op->attrs[from->field]->type, 1};
  if (target->has_types || !source.count) return;
  size_t count = to->kind == CN_FORMAT_OPERAND ? target->names.count : source.count;
  cn_type *types = fill_types(op, target, source, count);
  for (size_t i = 0; i < count && tie->kind == CN_FORMAT_ELEMENT_TYPE; i++)
    if (types[i]->element) types[i] = types[i]->element;
}

// The type that the traits give to every operand and result, or null.
static cn_type common_type(const cn_parsed_op *op) {
  if (op->def->traits & CN_CONSTANT) return op->attrs[0] ? op->attrs[0]->type : NULL;
  if (!(op->def->traits & CN_SAME_TYPE)) return NULL;
  for (size_t i = 0; i < op->operand_fields.count + op->result_fields.count; i++)
    if (op->operands[i].types.count) return op->operands[i].types.items[0];
  return NULL;
}

static cn_type only_type(const cn_context *context, uint32_t constraint) {
  if (constraint == (CN_SCALAR | CN_OF_INDEX)) return context->index;
  return constraint == (CN_SCALAR | CN_OF_BOOL) ? context->i1 : NULL;
}

static void fill_implied_types(cn_parsed_op *op) {
  for (size_t i = 0; i < op->ties.count; i++) apply_tie(op, op->ties.items[i]);
  cn_type common = common_type(op);
  size_t operand_fields = op->operand_fields.count;
  for (size_t i = 0; i < operand_fields + op->result_fields.count; i++) {
    cn_parsed_field *field = &op->operands[i];
    if (field->has_types) continue;
    bool is_operand = i < operand_fields;
    const cn_field *def =
        is_operand ? &op->operand_fields.items[i] : &op->result_fields.items[i - operand_fields];
    cn_type type = common ? common : only_type(op->parser->context, def->constraint);
    if (type && (is_operand || def->arity == CN_SINGLE))
      fill_types(op, field, (cn_types){&type, 1}, is_operand ? field->names.count : 1);
  }
}

// ---- Making the op

static void resolve_operands(cn_parsed_op *op, cn_op_state *state) {
  cn_arena *scratch = op->parser->scratch;
  cn_value **values = CN_NEW(scratch, cn_value *, cn_parsed_operand_count(op));
  uint32_t *sizes =
      cn_op_def_has_groups(op->def) ? CN_NEW(scratch, uint32_t, op->operand_fields.count) : NULL;
  size_t count = 0;
  for (size_t i = 0; i < op->operand_fields.count; i++) {
    const cn_parsed_field *field = &op->operands[i];
    if (field->has_types && field->types.count != field->names.count)
      cn_parsed_fail(op, "has %zu values in '%s', but %zu types for them", field->names.count,
                     op->operand_fields.items[i].name, field->types.count);
    if (sizes) sizes[i] = (uint32_t)field->names.count;
    for (size_t j = 0; j < field->names.count; j++)
      values[count++] = cn_resolve_value(op->parser, field->names.items[j],
                                         field->has_types ? field->types.items[j] : NULL);
  }
  state->operands = (cn_values){values, count};
  state->group_sizes = sizes;
}

// Returns whether some are still unknown. Those are `none` until the `infer` hook has run.
static bool gather_result_types(cn_parsed_op *op, cn_op_state *state) {
  cn_parsed_types types = {0};
  bool is_incomplete = false;
  for (size_t i = 0; i < op->result_fields.count; i++) {
    const cn_parsed_field *field = &op->results[i];
    const cn_field *def = &op->result_fields.items[i];
    for (size_t j = 0; j < field->types.count; j++)
      CN_PUSH(op->parser->scratch, &types, field->types.items[j]);
    if (field->has_types || def->arity != CN_SINGLE) continue;
    if (!op->def->infer) cn_parsed_fail(op, "has no type for its result '%s'", def->name);
    is_incomplete = true;
    CN_PUSH(op->parser->scratch, &types,
            cn_type_get(op->parser->context, &(struct cn_type_storage){.kind = CN_TYPE_NONE}));
  }
  state->result_types = CN_SPAN(cn_types, types);
  return is_incomplete;
}

static void infer_result_types(cn_parser *parser, cn_op *op) {
  cn_type *types = CN_NEW(parser->scratch, cn_type, op->results.count);
  cn_parse_check(parser, cn_verify_inputs(op));
  cn_parse_check(parser, op->def->infer(parser->scratch, op, types));
  for (size_t i = 0; i < op->results.count; i++)
    if (cn_result(op, i)->type->kind == CN_TYPE_NONE) cn_result(op, i)->type = types[i];
}

cn_op *cn_parsed_op_finish(cn_parsed_op *op) {
  cn_parser *parser = op->parser;
  fill_implied_types(op);
  cn_drop_default_attrs(op->def, op->attrs);
  cn_op_state state = {.def = op->def,
                       .location = op->location,
                       .attrs = op->attrs,
                       .region_count = op->regions.count,
                       .successors = op->successors.items,
                       .successor_count = op->successors.count};
  if (op->discardable.count)
    state.discardable = cn_dictionary_attr(parser->context, CN_SPAN(cn_attrs, op->discardable));
  resolve_operands(op, &state);
  bool needs_inference = gather_result_types(op, &state);
  cn_op *made = cn_op_create(&state);
  for (size_t i = 0; i < op->regions.count; i++) cn_region_take(&made->regions[i], op->regions.items[i]);
  cn_parse_check(parser, cn_drop_implied_body(made));
  if (needs_inference) infer_result_types(parser, made);
  return made;
}
