// Looks up fields, and converts between an op's attributes and the properties that files store.
#include "ir/fields.h"
#include "ir/text/parser.h"

int cn_field_position(cn_fields fields, cairn_text name) {
  for (size_t i = 0; i < fields.count; i++)
    if (cn_text_is(name, fields.items[i].name)) return (int)i;
  return -1;
}

const cn_attr_def *cn_field_attr_def(const cn_context *context, const cn_dialect *dialect,
                                     const cn_field *field) {
  if (!field->detail) return NULL;
  const char *dot = strchr(field->detail, '.');
  if (dot) dialect = cn_find_dialect(context, (cairn_text){field->detail, (size_t)(dot - field->detail)});
  return cn_find_attr_def(dialect, cn_text(dot ? dot + 1 : field->detail));
}

const cn_op_def *cn_op_def_of(const cn_context *context, cn_op_id id) {
  const cn_dialect *const *dialect = context->dialects;
  while (!(*dialect)->ops[0] || (*dialect)->ops[0]->id / CN_OPS_PER_DIALECT != id / CN_OPS_PER_DIALECT)
    dialect++;
  return (*dialect)->ops[id - (*dialect)->ops[0]->id];
}

static bool has_one_value(const cn_attr_def *def) {
  return def->style == CN_STYLE_FIELDS && !def->fields.count && !def->parse;
}

static cn_attr fallback_of(cn_context *context, const cn_field *field) {
  cn_attr attr = NULL;
  cairn_status_free(cn_parse_attr_text(context, cn_text(field->fallback), &attr));
  return attr;
}

void cn_drop_default_attrs(const cn_op_def *def, cn_attr *attrs) {
  for (size_t i = 0; i < def->attrs.count; i++) {
    cn_attr attr = attrs[i];
    const cn_field *field = &def->attrs.items[i];
    if (attr && field->fallback && attr == fallback_of(attr->context, field)) attrs[i] = NULL;
    if (!attr || attr->kind != CN_ATTR_DIALECT || field->arity != CN_OPTIONAL || !field->detail) continue;
    if (attr->def->style == CN_STYLE_FLAGS ? !attr->integer : has_one_value(attr->def)) attrs[i] = NULL;
  }
}

static cn_attr attr_or_default(const cn_op *op, size_t field) {
  if (op->attrs[field]) return op->attrs[field];
  cn_context *context = cn_op_context(op);
  if (op->def->attrs.items[field].fallback) return fallback_of(context, &op->def->attrs.items[field]);
  const cn_attr_def *def = cn_field_attr_def(context, op->def->dialect, &op->def->attrs.items[field]);
  if (def && has_one_value(def)) return cn_dialect_attr(context, def, CN_NO_ATTRS);
  return def && def->style == CN_STYLE_FLAGS ? cn_enum_attr(context, def, 0) : NULL;
}

cn_attr *cn_attr_slot(const cn_op_def *def, cairn_text name, cn_attr *attrs, cn_attr *group_sizes) {
  int field = cn_field_position(def->attrs, name);
  if (field >= 0) return &attrs[field];
  bool names_sizes = cn_text_is(name, CN_GROUP_SIZES_NAME) || cn_text_is(name, "operand_segment_sizes");
  return names_sizes && cn_op_def_has_groups(def) ? group_sizes : NULL;
}

cn_attr cn_attr_from_fields(cn_context *context, const cn_attr_def *def, cn_attr *fields) {
  for (size_t i = 0; i < def->fields.count; i++) {
    const cn_field *field = &def->fields.items[i];
    if (!fields[i] || field->arity == CN_SINGLE || def->is_type) continue;
    cn_attr_kind kind = fields[i]->kind;
    bool is_numeric = kind == CN_ATTR_INTEGER || kind == CN_ATTR_FLOAT || kind == CN_ATTR_DENSE_ARRAY;
    if (is_numeric && !fields[i]->integer && !fields[i]->data.size) fields[i] = NULL;
  }
  return cn_dialect_attr(context, def, (cn_attrs){fields, def->fields.count});
}

cn_attr cn_group_sizes_attr(cn_context *context, const uint32_t *sizes, size_t count) {
  cairn_text data = {(const char *)sizes, count * sizeof *sizes};
  return cn_attr_get(
      context, &(struct cn_attr_storage){.kind = CN_ATTR_DENSE_ARRAY, .type = context->i32, .data = data});
}

const uint32_t *cn_equal_group_sizes(cn_arena *arena, cn_fields fields, size_t total) {
  size_t fixed = 0;
  for (size_t i = 0; i < fields.count; i++) fixed += fields.items[i].arity == CN_SINGLE;
  size_t flexible = fields.count - fixed;
  if (total < fixed || (flexible ? (total - fixed) % flexible : total - fixed)) return NULL;
  uint32_t *sizes = CN_NEW(arena, uint32_t, fields.count + 1),
           size = flexible ? (uint32_t)((total - fixed) / flexible) : 0;
  for (size_t i = 0; i < fields.count; i++) sizes[i] = fields.items[i].arity == CN_SINGLE ? 1 : size;
  return sizes;
}

const uint32_t *cn_written_group_sizes(cn_fields fields, cn_attr written, size_t total) {
  if (!written || written->kind != CN_ATTR_DENSE_ARRAY || written->type != written->context->i32 ||
      written->data.size != fields.count * sizeof(uint32_t))
    return NULL;
  const uint32_t *sizes = (const uint32_t *)written->data.data;
  for (size_t i = 0; i < fields.count; i++) total -= sizes[i];
  return total ? NULL : sizes;
}

cn_attr cn_op_properties(cn_arena *arena, const cn_op *op) {
  if (op->id == CN_UNREGISTERED_OP) return cn_dictionary_get(op->discardable, CN_UNREGISTERED_PROPERTIES);
  cn_context *context = cn_op_context(op);
  CN_LIST(cn_attr) entries = {0};
  for (size_t i = 0; i <= op->def->attrs.count; i++) {
    bool is_field = i < op->def->attrs.count;
    if (!is_field && !cn_op_def_writes_groups(op->def)) break;
    cn_attr value = is_field ? attr_or_default(op, i)
                             : cn_group_sizes_attr(context, op->group_sizes, op->def->operands.count);
    if (!value) continue;
    CN_PUSH(arena, &entries,
            cn_string_attr(context, cn_text(is_field ? op->def->attrs.items[i].name : CN_GROUP_SIZES_NAME)));
    CN_PUSH(arena, &entries, value);
  }
  return entries.count ? cn_dictionary_attr(context, CN_SPAN(cn_attrs, entries)) : NULL;
}

cn_attr cn_op_discardable_attrs(const cn_op *op) {
  if (!cn_dictionary_get(op->discardable, CN_UNREGISTERED_PROPERTIES)) return op->discardable;
  return cn_dictionary_with(cn_op_context(op), op->discardable, CN_UNREGISTERED_PROPERTIES, NULL);
}

static const cn_op_def *yield_def(const cn_dialect *dialect) {
  const cn_op_def *const *def = dialect->ops;
  while (strcmp((*def)->name + strlen(dialect->name), ".yield") != 0) def++;
  return *def;
}

cn_region *cn_make_implied_body(cn_arena *arena, const cn_op *op) {
  cn_region *region = CN_NEW(arena, cn_region, 1);
  region->op = (cn_op *)op;
  cn_block *block = cn_block_create(region, CN_NO_TYPES);
  for (size_t i = 0; i < op->operands.count; i++)
    cn_block_add_argument(block, cn_element_type(cn_operand(op, i)->type));
  cn_op_state yield = {.def = yield_def(op->def->dialect),
                       .location = op->location,
                       .operands = cn_values_slice(block->arguments, 0, block->arguments.count > 0)};
  cn_op_insert(cn_op_create(&yield), block, NULL);
  return region;
}

cairn_status *cn_drop_implied_body(cn_op *op) {
  if (!cn_op_has_trait(op, CN_IMPLIED_BODY) || op->region_count != 1) return NULL;
  cn_block *block = cn_op_body(op, 0);
  const cn_op *first = block && !block->next ? block->first : NULL;
  if (!first || first->next || first->def != yield_def(op->def->dialect) || first->operands.count != 1 ||
      !block->arguments.count || cn_operand(first, 0) != cn_argument(block, 0))
    return cn_op_error(op, "needs a body that only yields its first argument");
  cn_block_erase(block);
  op->region_count = 0;
  return NULL;
}

const cn_field *cn_next_stored_field(cn_fields fields, const cn_field *extra, const char *previous) {
  const cn_field *next = extra && strcmp(extra->name, previous) > 0 ? extra : NULL;
  for (size_t i = 0; i < fields.count; i++) {
    const cn_field *field = &fields.items[i];
    if (!field->is_native && strcmp(field->name, previous) > 0 &&
        (!next || strcmp(field->name, next->name) < 0))
      next = field;
  }
  return next;
}
