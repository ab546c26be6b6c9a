// Types of StableHLO's control flow, tuples and calls.
#include "dialect/checks.h"
#include "dialect/stablehlo/types.h"
#include "ir/symbol_table.h"
#include <ctype.h>

enum { TYPED_FFI_API_VERSION = 4 };

cairn_status *cn_stablehlo_infer_identity(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  CN_TRY(cn_check_count(op, "results", op->results.count, op->operands.count));
  for (size_t i = 0; i < op->results.count; i++) out_types[i] = cn_operand_type(op, i);
  return NULL;
}

cairn_status *cn_stablehlo_infer_branches(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  if (!op->region_count) return cn_op_error(op, "has no branches");
  if (op->id == CN_STABLEHLO_CASE && cn_operand_type(op, 0)->element != cn_op_context(op)->i32)
    return cn_op_error(op, "the index must be an i32");
  cn_values first = cn_returned_values(op, 0);
  CN_TRY(cn_check_count(op, "results", op->results.count, first.count));
  for (size_t i = 0; i < first.count; i++) out_types[i] = first.items[i]->type;
  for (size_t branch = 0; branch < op->region_count; branch++) {
    cn_values returned = cn_returned_values(op, branch);
    CN_TRY(cn_check_count(op, "a branch's arguments", cn_op_body(op, branch)->arguments.count, 0));
    CN_TRY(cn_check_all_compatible(op, "a branch's results", returned, first));
    // A size is known only if all the branches agree on it.
    for (size_t i = 0; i < first.count; i++) {
      cn_type type = returned.items[i]->type;
      if (type == out_types[i] || type->kind != CN_TYPE_TENSOR) continue;
      int64_t *sizes = cn_arena_copy(arena, type->shape.items, type->shape.count, sizeof *sizes);
      for (size_t j = 0; j < type->shape.count; j++)
        if (sizes[j] != out_types[i]->shape.items[j]) sizes[j] = CN_DYNAMIC;
      out_types[i] = cn_tensor_type((cn_i64s){sizes, type->shape.count}, type->element);
    }
  }
  return NULL;
}

cairn_status *cn_stablehlo_infer_while(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  CN_TRY(
      cn_check_all_compatible(op, "the condition's arguments", cn_op_body(op, 0)->arguments, op->operands));
  CN_TRY(cn_check_all_compatible(op, "the body's arguments", cn_op_body(op, 1)->arguments, op->operands));
  CN_TRY(cn_check_all_compatible(op, "the body's results", cn_returned_values(op, 1), op->operands));
  cn_values condition = cn_returned_values(op, 0);
  CN_TRY(cn_check_count(op, "the condition's results", condition.count, 1));
  CN_TRY(cn_check_compatible(op, "the condition's result", condition.items[0]->type,
                             cn_tensor_type(CN_NO_I64S, cn_op_context(op)->i1)));
  return cn_stablehlo_infer_identity(arena, op, out_types);
}

cairn_status *cn_stablehlo_infer_tuple(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  *out_types = cn_tuple_type(cn_op_context(op), cn_types_of(arena, op->operands));
  return NULL;
}

cairn_status *cn_stablehlo_infer_get_tuple_element(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  cn_types members = cn_operand_type(op, 0)->inputs;
  int64_t index = cn_stablehlo_get_tuple_element_index(op);
  if (index < 0 || index >= (int64_t)members.count)
    return cn_op_error(op, "a tuple of %zu has no member %" PRId64, members.count, index);
  *out_types = members.items[index];
  return NULL;
}

// Words joined by dots, of which the first starts as an identifier does.
static bool is_namespaced(cairn_text name) {
  size_t dots = 0;
  for (size_t i = 0; i < name.size; i++) {
    unsigned char letter = (unsigned char)name.data[i];
    bool is_inner_dot = letter == '.' && i && i + 1 < name.size && name.data[i - 1] != '.';
    dots += is_inner_dot;
    if (!is_inner_dot && !isalpha(letter) && !(i && (isdigit(letter) || letter == '_' || letter == '$')))
      return false;
  }
  return dots > 0;
}

cairn_status *cn_stablehlo_verify_composite(const cn_symbol_table *symbols, const cn_op *op) {
  if (!is_namespaced(cn_stablehlo_composite_name(op)->data))
    return cn_op_error(op, "the name must have a namespace, as \"my.op\" does");
  return cn_check_call(symbols, op, cn_stablehlo_composite_decomposition(op));
}

static cairn_status *check_layouts(cn_arena *arena, const cn_op *op, const char *name, cn_attr layouts,
                                   cn_types types) {
  CN_TRY(cn_check_count(op, name, layouts->children.count, types.count));
  for (size_t i = 0; i < types.count; i++) {
    cn_attr layout = layouts->children.items[i];
    size_t rank = types.items[i]->shape.count;
    if (types.items[i]->kind == CN_TYPE_TUPLE) return cn_op_error(op, "a tuple cannot have a layout");
    if (types.items[i]->unranked) continue;
    bool is_order = layout->kind == CN_ATTR_DENSE && layout->type->element->kind == CN_TYPE_INDEX &&
                    cn_i64s_equal(layout->type->shape, CN_I64S((int64_t)rank));
    int64_t *order = CN_NEW(arena, int64_t, rank);
    for (size_t j = 0; is_order && j < rank; j++) order[j] = cn_dense_integer(layout, (int64_t)j);
    if (!is_order || !cn_is_permutation((cn_i64s){order, rank}))
      return cn_op_error(op, "%s does not order the dimensions of %s", cn_attr_text(layout),
                         cn_type_text(types.items[i]));
  }
  return NULL;
}

// The member of nested tuples that `path` leads to, or null.
static cn_type member_at(cn_type type, cn_i64s path) {
  for (size_t i = 0; i < path.count; i++) {
    if (type->kind != CN_TYPE_TUPLE || path.items[i] < 0 || path.items[i] >= (int64_t)type->inputs.count)
      return NULL;
    type = type->inputs.items[path.items[i]];
  }
  return type;
}

static size_t count_buffers(cn_type type) {
  size_t count = type->kind == CN_TYPE_MEMREF;
  for (size_t i = 0; type->kind == CN_TYPE_TUPLE && i < type->inputs.count; i++)
    count += count_buffers(type->inputs.items[i]);
  return count;
}

// `outputs` is the one result's type, or a tuple of them all. Each buffer among them is exactly one operand.
static cairn_status *check_aliases(cn_arena *arena, const cn_op *op, cn_type outputs) {
  cn_context *context = cn_op_context(op);
  cn_attr aliases = cn_stablehlo_custom_call_output_operand_aliases(op);
  cn_type operands = cn_tuple_type(context, cn_types_of(arena, op->operands));
  cn_map used = {0};
  size_t buffer_count = 0;
  for (size_t i = 0; aliases && i < aliases->children.count; i++) {
    cn_attr alias = aliases->children.items[i];
    if (alias->def != &cn_stablehlo_output_operand_alias_def)
      return cn_op_error(op, "output_operand_aliases must list #stablehlo.output_operand_alias");
    cn_i64s output_path = cn_stablehlo_output_operand_alias_get_output_tuple_indices(alias);
    cn_i64s operand_path =
        cn_i64s_join(arena, CN_I64S(cn_stablehlo_output_operand_alias_get_operand_index(alias)),
                     cn_stablehlo_output_operand_alias_get_operand_tuple_indices(alias));
    cn_type output = member_at(outputs, output_path);
    cn_type operand = member_at(operands, operand_path);
    if (!output || !operand)
      return cn_op_error(op, "alias %zu names an operand or a result that does not exist", i);
    if (output != operand)
      return cn_op_error(op, "%s cannot share memory with %s", cn_type_text(output), cn_type_text(operand));
    if (output->kind != CN_TYPE_MEMREF) continue;
    cn_attr ends[] = {cn_i64_array_attr(context, operand_path),
                      cn_array_attr(context, CN_ATTRS(cn_i64_array_attr(context, output_path)))};
    for (size_t end = 0; end < CN_COUNT(ends); end++) {
      if (cn_map_get(&used, ends[end])) return cn_op_error(op, "a buffer appears in two aliases");
      cn_map_put(arena, &used, ends[end], alias);
    }
    buffer_count++;
  }
  return buffer_count == count_buffers(outputs) ? NULL
                                                : cn_op_error(op, "each buffer result must alias an operand");
}

// The three targets that turn tensors into buffers and back. CreateBuffer has no operand.
static cairn_status *check_buffer_target(const cn_op *op, size_t operand_count, cn_type_kind result_kind) {
  CN_TRY(cn_check_count(op, "operands", op->operands.count, operand_count));
  CN_TRY(cn_check_count(op, "results", op->results.count, 1));
  cn_type result = cn_result_type(op, 0);
  if (result->kind != result_kind)
    return cn_op_error(op, "must give a %s", result_kind == CN_TYPE_MEMREF ? "memref" : "tensor");
  if (!operand_count) return NULL;
  return cn_check_compatible(op, "operand", cn_operand_type(op, 0),
                             result_kind == CN_TYPE_MEMREF ? cn_tensor_type(result->shape, result->element)
                                                           : cn_memref_type(result->shape, result->element));
}

static cairn_status *check_backend_config(const cn_op *op) {
  int64_t version = cn_stablehlo_custom_call_api_version(op);
  if (version < 0 || version > TYPED_FFI_API_VERSION) return cn_op_error(op, "api_version must be 0 to 4");
  cn_attr config = cn_stablehlo_custom_call_backend_config(op);
  bool is_typed = version == TYPED_FFI_API_VERSION;
  if (!config || config->kind == (is_typed ? CN_ATTR_DICTIONARY : CN_ATTR_STRING)) return NULL;
  return cn_op_error(op, "for this api_version, backend_config must be a %s",
                     is_typed ? "dictionary" : "string");
}

cairn_status *cn_stablehlo_verify_custom_call(cn_arena *arena, const cn_op *op) {
  CN_TRY(check_backend_config(op));
  cn_types results = cn_types_of(arena, op->results);
  cn_type outputs = results.count == 1 ? results.items[0] : cn_tuple_type(cn_op_context(op), results);
  cn_attr operand_layouts = cn_stablehlo_custom_call_operand_layouts(op);
  cn_attr result_layouts = cn_stablehlo_custom_call_result_layouts(op);
  if (!operand_layouts != !result_layouts) return cn_op_error(op, "needs both kinds of layout, or neither");
  if (operand_layouts) {
    CN_TRY(check_layouts(arena, op, "operand layouts", operand_layouts, cn_types_of(arena, op->operands)));
    CN_TRY(check_layouts(arena, op, "result layouts", result_layouts,
                         outputs->kind == CN_TYPE_TUPLE ? outputs->inputs : results));
  }
  cairn_text target = cn_stablehlo_custom_call_call_target_name(op)->data;
  if (cn_text_is(target, "CreateBuffer")) return check_buffer_target(op, 0, CN_TYPE_MEMREF);
  if (cn_text_is(target, "Pin")) return check_buffer_target(op, 1, CN_TYPE_MEMREF);
  if (cn_text_is(target, "Unpin")) return check_buffer_target(op, 1, CN_TYPE_TENSOR);
  return check_aliases(arena, op, outputs);
}
