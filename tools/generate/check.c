// Catches at build time the mistakes in a record that the C compiler cannot see.
#include "generate.h"
#include <ctype.h>
#include <string.h>

static bool has_field(cn_fields fields, const char *name, size_t size) {
  for (size_t i = 0; i < fields.count; i++)
    if (strlen(fields.items[i].name) == size && strncmp(fields.items[i].name, name, size) == 0) return true;
  return false;
}

static bool check_format(const record *dialect, const record *item) {
  const cn_op_def *op = &item->op;
  for (const char *name = op->format; name && (name = strchr(name, '$'));) {
    size_t size = 0;
    for (name++; isalnum((unsigned char)name[size]) || name[size] == '_';) size++;
    if (has_field(op->operands, name, size) || has_field(op->attrs, name, size) ||
        has_field(op->results, name, size) || has_field(op->regions, name, size) ||
        has_field(op->successors, name, size))
      continue;
    fprintf(stderr, "%s.%s: the format names $%.*s, which is no field\n", dialect->name, item->name,
            (int)size, name);
    return false;
  }
  return true;
}

static bool has_attr(const record *dialect, const char *name) {
  for (const record *item = dialect; name && item->kind != RECORD_END; item++)
    if (item->kind == RECORD_ATTR && strcmp(item->name, name) == 0) return true;
  return false;
}

static bool check_details(const record *dialect, const record *item, cn_fields fields) {
  for (size_t i = 0; i < fields.count; i++) {
    const cn_field *field = &fields.items[i];
    bool needs_detail = field->constraint == CN_ENUM_ATTR || field->constraint == CN_DIALECT_ATTR;
    bool is_foreign = field->detail && strchr(field->detail, '.');
    if (!needs_detail || is_foreign || has_attr(dialect, field->detail)) continue;
    fprintf(stderr, "%s.%s: the detail of %s names no attribute of this dialect\n", dialect->name, item->name,
            field->name);
    return false;
  }
  return true;
}

bool check_dialect(const record *dialect) {
  bool is_right = true;
  size_t op_count = 0;
  for (const record *item = dialect; item->kind != RECORD_END; item++) {
    op_count += item->kind == RECORD_OP;
    is_right = check_format(dialect, item) && check_details(dialect, item, item->op.attrs) &&
               check_details(dialect, item, item->attr.fields) && is_right;
  }
  if (op_count <= CN_OPS_PER_DIALECT) return is_right;
  fprintf(stderr, "%s: more ops than CN_OPS_PER_DIALECT\n", dialect->name);
  return false;
}
