// Writes a dialect's table.c, which includes the records again as the definitions that the compiler uses.
#include "generate.h"

static const char record_macros[] =
    "#define CN_DIALECT(name_, ...) \\\n"
    "  const cn_dialect cn_##name_##_dialect = {.name = #name_, .ops = ops, .attrs = attrs, __VA_ARGS__};\n"
    "#define CN_OP(dialect_, name_, ...) \\\n"
    "  const cn_op_def cn_##dialect_##_##name_##_op_def = {IDENTITY_##name_, .dialect = "
    "&cn_##dialect_##_dialect, "
    "__VA_ARGS__};\n"
    "#define CN_ATTR(dialect_, name_, ...) \\\n"
    "  const cn_attr_def cn_##dialect_##_##name_##_def = {.name = #name_, .dialect = "
    "&cn_##dialect_##_dialect, "
    "__VA_ARGS__};\n"
    "#define CN_TYPE(dialect_, name_, ...) CN_ATTR(dialect_, name_, .is_type = true, __VA_ARGS__)\n";

static void write_list(FILE *out, const record *dialect, record_kind kind) {
  bool is_op = kind == RECORD_OP;
  fprintf(out, "static const %s[] = {\n", is_op ? "cn_op_def *const ops" : "cn_attr_def *const attrs");
  for (const record *item = dialect; item->kind != RECORD_END; item++)
    if (item->kind == kind)
      fprintf(out, "    &cn_%s_%s%s_def,\n", dialect->name, item->name, is_op ? "_op" : "");
  fputs("    NULL};\n\n", out);
}

void write_table(FILE *out, const record *dialect) {
  const char *name = dialect->name;
  fprintf(out, "// Generated from dialect/%s/ops.def.\n#include \"dialect/%s/ops.h\"\n\n", name, name);
  write_list(out, dialect, RECORD_OP);
  write_list(out, dialect, RECORD_ATTR);
  for (const record *item = dialect; item->kind != RECORD_END; item++)
    if (item->kind == RECORD_OP)
      fprintf(out, "#define IDENTITY_%s .name = \"%s.%s\", .id = CN_%s_%s\n", item->name, name,
              item->op.spelling ? item->op.spelling : item->name, upper_case(name).text,
              upper_case(item->name).text);
  fprintf(out, "%s#include \"dialect/%s/ops.def\"\n\n", record_macros, name);
  for (const record *item = dialect; item->kind != RECORD_END; item++)
    if (item->kind == RECORD_OP) write_builder(out, name, item);
}
