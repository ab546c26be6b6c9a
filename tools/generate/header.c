// Writes a dialect's ops.h.
#include "generate.h"

static void write_hook(FILE *out, const char *type, const char *function) {
  if (function) fprintf(out, "%s %s;\n", type, function);
}

static void write_decoder(FILE *out, const char *prefix, const char *parameter, const char *slot,
                          const cn_field *field) {
  attr_conversion conversion = conversion_of(field);
  fprintf(out, "static inline %s %s_%s(%s) { return ", conversion.c_type, prefix,
          lower_case(field->name).text, parameter);
  write_template(out, conversion.decode, slot, NULL, field);
  fputs("; }\n", out);
}

static void write_attr(FILE *out, const char *dialect, const record *item) {
  const cn_attr_def *attr = &item->attr;
  char prefix[256], slot[64];
  fprintf(out, "\nextern const cn_attr_def cn_%s_%s_def;\n", dialect, item->name);
  for (size_t i = 0, written = 0; i < attr->cases.count; i++)
    if (attr->cases.items[i])
      fprintf(out, "%s  CN_%s_%s_%s = %s%zu,\n%s", written++ ? "" : "enum {\n", upper_case(dialect).text,
              upper_case(item->name).text, upper_case(attr->cases.items[i]).text,
              attr->style == CN_STYLE_FLAGS ? "1 << " : "", i, i + 1 < attr->cases.count ? "" : "};\n");
  snprintf(prefix, sizeof prefix, "cn_%s_%s_get", dialect, item->name);
  for (size_t i = 0; i < attr->fields.count; i++) {
    snprintf(slot, sizeof slot, "attr->children.items[%zu]", i);
    write_decoder(out, prefix, "cn_attr attr", slot, &attr->fields.items[i]);
  }
  write_hook(out, "cn_parse_attr_hook", attr->parse);
  write_hook(out, "cn_print_attr_hook", attr->print);
  write_hook(out, "cn_encoding_hook", attr->check_encoding);
}

// `kind` is "operand" or "result". Fields ahead of the first flexible one are at fixed places.
static void write_value_accessors(FILE *out, const char *prefix, const char *kind, cn_fields fields) {
  for (size_t i = 0; i < fields.count; i++) {
    cn_arity arity = fields.items[i].arity;
    fprintf(out, "static inline %s %s_%s(const cn_op *op) { ",
            arity == CN_VARIADIC ? "cn_values" : "cn_value *", prefix, lower_case(fields.items[i].name).text);
    if (!count_flexible((cn_fields){fields.items, i + 1}))
      fprintf(out, "return cn_%s(op, %zu); }\n", kind, i);
    else if (arity == CN_VARIADIC)
      fprintf(out, "return cn_%s_group(op, %zu); }\n", kind, i);
    else
      fprintf(out, "cn_values group = cn_%s_group(op, %zu); return group.count ? group.items[0] : NULL; }\n",
              kind, i);
  }
}

static void write_attr_accessors(FILE *out, const char *prefix, cn_fields fields) {
  for (size_t i = 0; i < fields.count; i++) {
    identifier name = lower_case(fields.items[i].name);
    char slot[64];
    snprintf(slot, sizeof slot, "op->attrs[%zu]", i);
    write_decoder(out, prefix, "const cn_op *op", slot, &fields.items[i]);
    fprintf(out, "static inline cn_attr %s_%s_attr(const cn_op *op) { return %s; }\n", prefix, name.text,
            slot);
    fprintf(out, "static inline void %s_set_%s(cn_op *op, cn_attr attr) { %s = attr; }\n", prefix, name.text,
            slot);
  }
}

static void write_op(FILE *out, const char *dialect, const record *item) {
  const cn_op_def *op = &item->op;
  char prefix[256];
  snprintf(prefix, sizeof prefix, "cn_%s_%s", dialect, item->name);
  fprintf(out, "\nextern const cn_op_def %s_op_def;\n", prefix);
  write_builder_signature(out, dialect, item);
  fputs(";\n", out);
  write_value_accessors(out, prefix, "operand", op->operands);
  write_value_accessors(out, prefix, "result", op->results);
  write_attr_accessors(out, prefix, op->attrs);
  for (size_t i = 0; i < op->regions.count; i++)
    fprintf(out, "static inline cn_region *%s_%s(const cn_op *op) { return &op->regions[%zu]; }\n", prefix,
            lower_case(op->regions.items[i].name).text, i);
  for (size_t i = 0; i < op->successors.count; i++)
    fprintf(out, "static inline cn_block *%s_%s(const cn_op *op) { return op->successors[%zu]; }\n", prefix,
            lower_case(op->successors.items[i].name).text, i);
  write_hook(out, "cn_infer_hook", op->infer);
  write_hook(out, "cn_verify_hook", op->verify);
  write_hook(out, "cn_verify_symbols_hook", op->verify_symbols);
  write_hook(out, "cn_fold_hook", op->fold);
  write_hook(out, "cn_canonicalize_hook", op->canonicalize);
  write_hook(out, "cn_parse_hook", op->parse);
  write_hook(out, "cn_print_hook", op->print);
}

void write_header(FILE *out, const record *dialect, size_t number) {
  identifier upper = upper_case(dialect->name);
  fprintf(out, "// Generated from dialect/%s/ops.def.\n#ifndef CN_%s_OPS_H\n#define CN_%s_OPS_H\n",
          dialect->name, upper.text, upper.text);
  fprintf(out, "#include \"ir/builder.h\"\n\nextern const cn_dialect cn_%s_dialect;\n\nenum {\n",
          dialect->name);
  size_t id = number * CN_OPS_PER_DIALECT;
  fprintf(out, "  CN_%s_FIRST_OP = %zu,\n", upper.text, id);
  for (const record *item = dialect; item->kind != RECORD_END; item++)
    if (item->kind == RECORD_OP)
      fprintf(out, "  CN_%s_%s = %zu,\n", upper.text, upper_case(item->name).text, id++);
  fprintf(out, "  CN_%s_END_OP = %zu,\n};\n", upper.text, id);
  write_hook(out, "cn_verify_hook", dialect->dialect.verify);
  for (const record *item = dialect; item->kind != RECORD_END; item++) {
    if (item->kind == RECORD_ATTR) write_attr(out, dialect->name, item);
    if (item->kind == RECORD_OP) write_op(out, dialect->name, item);
  }
  fputs("#endif\n", out);
}
