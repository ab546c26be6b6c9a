// Looks up fields, and converts between an op's attributes and the properties that files store.
#include "ir/fields.h"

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
  while (!(*dialect)->ops[0] || (*dialect)->ops[0]->id / CN_OPS_PER_DIALECT != id / CN_OPS_PER_DIALECT) dialect++;
  return (*dialect)->ops[id - (*dialect)->ops[0]->id];
}

void cn_drop_default_attrs(const cn_op_def *def, cn_attr *attrs) {
  for (size_t i = 0; i < def->attrs.count; i++) {
    cn_attr attr = attrs[i];
    bool is_flags = attr && attr->kind == CN_ATTR_DIALECT && attr->def->style == CN_STYLE_FLAGS;
    if (is_flags && !attr->integer && def->attrs.items[i].arity == CN_OPTIONAL) attrs[i] = NULL;
  }
}

cn_attr cn_op_attr_or_default(const cn_op *op, size_t field) {
  if (op->attrs[field]) return op->attrs[field];
  cn_context *context = cn_op_context(op);
  const cn_attr_def *def = cn_field_attr_def(context, op->def->dialect, &op->def->attrs.items[field]);
  return def && def->style == CN_STYLE_FLAGS ? cn_enum_attr(context, def, 0) : NULL;
}

cn_attr cn_group_sizes_attr(const cn_op *op) {
  if (!cn_op_def_writes_groups(op->def)) return NULL;
  cn_context *context = cn_op_context(op);
  cairn_text sizes = {(const char *)op->group_sizes, op->def->operands.count * sizeof(uint32_t)};
  return cn_attr_get(context, &(struct cn_attr_storage){.kind = CN_ATTR_DENSE_ARRAY, .type = context->i32, .data = sizes});
}

cn_attr cn_op_properties(cn_arena *arena, const cn_op *op) {
  if (op->id == CN_UNREGISTERED_OP) return cn_dictionary_get(op->discardable, CN_UNREGISTERED_PROPERTIES);
  cn_context *context = cn_op_context(op);
  CN_LIST(cn_attr) entries = {0};
  for (size_t i = 0; i <= op->def->attrs.count; i++) {
    bool is_field = i < op->def->attrs.count;
    cn_attr value = is_field ? cn_op_attr_or_default(op, i) : cn_group_sizes_attr(op);
    if (!value) continue;
    CN_PUSH(arena, &entries, cn_string_attr(context, cn_text(is_field ? op->def->attrs.items[i].name : CN_GROUP_SIZES_NAME)));
    CN_PUSH(arena, &entries, value);
  }
  return entries.count ? cn_dictionary_attr(context, CN_SPAN(cn_attrs, entries)) : NULL;
}

cn_attr cn_op_discardable_attrs(const cn_op *op) {
  if (!cn_dictionary_get(op->discardable, CN_UNREGISTERED_PROPERTIES)) return op->discardable;
  return cn_dictionary_with(cn_op_context(op), op->discardable, CN_UNREGISTERED_PROPERTIES, NULL);
}
