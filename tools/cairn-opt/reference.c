#include "reference.h"
#include "dialect/all.h"
#include "ir/verify.h"
#include "pipeline/registry.h"

static const char introduction[] =
    "# Ops and passes\n\n"
    "`cairn-opt --show-ops` writes this page from the definitions in `src/dialect/*/ops.def`. Fields stand "
    "in\n"
    "their order in the generic form; `?` marks one that is optional, and `...` one that may repeat.\n\n";

static void write_fields(cn_buffer *text, const char *title, cn_fields fields, bool has_types) {
  static const char *const marks[] = {[CN_SINGLE] = "", [CN_OPTIONAL] = "?", [CN_VARIADIC] = "..."};
  if (!fields.count) return;
  cn_buffer_format(text, "- %s: ", title);
  for (size_t i = 0; i < fields.count; i++) {
    const cn_field *field = &fields.items[i];
    cn_buffer_format(text, "%s`%s%s`", i ? ", " : "", field->name, marks[field->arity]);
    // Neighbours with one constraint share its description.
    bool is_last_alike = i + 1 == fields.count || field[1].constraint != field->constraint;
    if (!has_types || !is_last_alike) continue;
    cn_buffer_format(text, field->constraint ? " (" : " (any type");
    cn_describe_constraint(text, field->constraint);
    cn_buffer_format(text, ")");
  }
  cn_buffer_format(text, "\n");
}

static void write_op(cn_buffer *text, const cn_op_def *op) {
  cn_buffer_format(text, "\n### `%s`\n\n", op->name);
  if (op->doc) cn_buffer_format(text, "%s\n\n", op->doc);
  write_fields(text, "Operands", op->operands, true);
  write_fields(text, "Attributes", op->attrs, false);
  write_fields(text, "Results", op->results, true);
  write_fields(text, "Regions", op->regions, false);
  write_fields(text, "Successors", op->successors, false);
  if (op->example) cn_buffer_format(text, "\n```mlir\n%s\n```\n", op->example);
}

static void write_attr(cn_buffer *text, const cn_attr_def *attr) {
  cn_buffer_format(text, "- `%c%s.%s`: %s", attr->is_type ? '!' : '#', attr->dialect->name, attr->name,
                   attr->doc ? attr->doc : "");
  for (size_t i = 0, written = 0; i < attr->cases.count; i++)
    if (attr->cases.items[i])
      cn_buffer_format(text, "%s `%s`", written++ ? "," : " Cases:", attr->cases.items[i]);
  cn_buffer_format(text, "\n");
  if (attr->fields.count) cn_buffer_format(text, "  ");
  write_fields(text, "Fields", attr->fields, false);
}

static void write_passes(cn_buffer *text) {
  cn_buffer_format(text, "\n## Passes\n\n| Flag | Options | What it does |\n|---|---|---|\n");
  for (const cn_pass *const *pass = cn_all_passes; *pass; pass++)
    cn_buffer_format(text, "| `--%s` | %s | %s |\n", (*pass)->name, (*pass)->options ? (*pass)->options : "",
                     (*pass)->doc);
}

static void write_overview(cn_buffer *text) {
  cn_buffer_format(text, "| Dialect | Ops |\n|---|---|\n");
  for (const cn_dialect *const *dialect = cn_all_dialects; *dialect; dialect++) {
    cn_buffer_format(text, "| [%s](#%s) |", (*dialect)->name, (*dialect)->name);
    for (const cn_op_def *const *op = (*dialect)->ops; *op; op++)
      cn_buffer_format(text, " `%s`", (*op)->name + strlen((*dialect)->name) + 1);
    cn_buffer_format(text, " |\n");
  }
}

void reference_write(cn_buffer *text) {
  cn_buffer_format(text, "%s", introduction);
  write_overview(text);
  write_passes(text);
  for (const cn_dialect *const *dialect = cn_all_dialects; *dialect; dialect++) {
    cn_buffer_format(text, "\n## %s\n\n%s\n%s", (*dialect)->name, (*dialect)->doc,
                     *(*dialect)->attrs ? "\n" : "");
    for (const cn_attr_def *const *attr = (*dialect)->attrs; *attr; attr++) write_attr(text, *attr);
    for (const cn_op_def *const *op = (*dialect)->ops; *op; op++) write_op(text, *op);
  }
}
