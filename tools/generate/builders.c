// Writes each op's builder. Parameters end in an underscore, since a field may be named like a C keyword.
#include "generate.h"

static bool has_one_result(const cn_op_def *op) {
  return op->results.count == 1 && !count_flexible(op->results);
}

static bool returns_value(const cn_op_def *op) { return has_one_result(op) && !op->regions.count; }

static bool infers_result(const cn_op_def *op) {
  return has_one_result(op) && (op->infer || (op->traits & CN_SAME_TYPE && op->operands.count));
}

static void write_parameter(FILE *out, const char *type, const cn_field *field) {
  fprintf(out, ", %s %s_", type, lower_case(field->name).text);
}

void write_builder_signature(FILE *out, const char *dialect, const record *item) {
  const cn_op_def *op = &item->op;
  fprintf(out, "%s *cn_%s_%s_build(cn_builder *builder", returns_value(op) ? "cn_value" : "cn_op", dialect,
          item->name);
  if (op->results.count && !infers_result(op))
    fputs(has_one_result(op) ? ", cn_type result_type" : ", cn_types result_types", out);
  for (size_t i = 0; i < op->operands.count; i++)
    write_parameter(out, op->operands.items[i].arity == CN_VARIADIC ? "cn_values" : "cn_value *",
                    &op->operands.items[i]);
  for (size_t i = 0; i < op->attrs.count; i++)
    if (op->attrs.items[i].arity == CN_SINGLE)
      write_parameter(out, conversion_of(&op->attrs.items[i]).c_type, &op->attrs.items[i]);
  for (size_t i = 0; i < op->successors.count; i++)
    write_parameter(out, "cn_block *", &op->successors.items[i]);
  if (count_flexible(op->regions)) fputs(", size_t variadic_region_count", out);
  fputs(")", out);
}

static void write_operand_group(FILE *out, const cn_field *field) {
  identifier name = lower_case(field->name);
  if (field->arity == CN_VARIADIC)
    fprintf(out, "%s_, ", name.text);
  else
    fprintf(out, "{&%s_, %s%s}, ", name.text, field->arity == CN_SINGLE ? "1" : name.text,
            field->arity == CN_SINGLE ? "" : "_ != NULL");
}

static void write_operands(FILE *out, const cn_op_def *op) {
  size_t count = op->operands.count;
  if (!count_flexible(op->operands)) {
    fputs("  state.operands = CN_VALUES(", out);
    for (size_t i = 0; i < count; i++)
      fprintf(out, "%s%s_", i ? ", " : "", lower_case(op->operands.items[i].name).text);
    fputs(");\n", out);
    return;
  }
  fputs("  cn_values groups[] = {", out);
  for (size_t i = 0; i < count; i++) write_operand_group(out, &op->operands.items[i]);
  fprintf(out, "};\n  uint32_t group_sizes[%zu];\n  cn_join_groups(builder, &state, groups, group_sizes);\n",
          count);
}

static void write_attrs(FILE *out, const char *dialect, const cn_op_def *op) {
  fputs("  cn_context *context = builder->context;\n  (void)context;\n  state.attrs = (const cn_attr[]){",
        out);
  for (size_t i = 0; i < op->attrs.count; i++) {
    const cn_field *field = &op->attrs.items[i];
    char parameter[sizeof(identifier) + 1];
    snprintf(parameter, sizeof parameter, "%s_", lower_case(field->name).text);
    write_template(out, field->arity == CN_SINGLE ? conversion_of(field).encode : "NULL", parameter, dialect,
                   field);
    fputs(", ", out);
  }
  fputs("};\n", out);
}

static void write_successors(FILE *out, const cn_op_def *op) {
  fputs("  state.successors = (cn_block *const[]){", out);
  for (size_t i = 0; i < op->successors.count; i++)
    fprintf(out, "%s_, ", lower_case(op->successors.items[i].name).text);
  fprintf(out, "};\n  state.successor_count = %zu;\n", op->successors.count);
}

void write_builder(FILE *out, const char *dialect, const record *item) {
  const cn_op_def *op = &item->op;
  size_t flexible_regions = count_flexible(op->regions);
  write_builder_signature(out, dialect, item);
  fprintf(out, " {\n  cn_op_state state = {.def = &cn_%s_%s_op_def, .region_count = %zu%s};\n", dialect,
          item->name, op->regions.count - flexible_regions,
          flexible_regions ? " + variadic_region_count" : "");
  if (op->results.count && !infers_result(op))
    fprintf(out, "  state.result_types = %s;\n",
            has_one_result(op) ? "CN_TYPES(result_type)" : "result_types");
  if (op->operands.count) write_operands(out, op);
  if (op->attrs.count) write_attrs(out, dialect, op);
  if (op->successors.count) write_successors(out, op);
  fprintf(out, "  return %s(builder, state)%s;\n}\n\n", infers_result(op) ? "cn_build_inferred" : "cn_build",
          returns_value(op) ? "->results.items[0]" : "");
}
