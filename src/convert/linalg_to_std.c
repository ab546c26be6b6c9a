// Replaces structured ops on memrefs with calls to a library, whose functions are named after op and types.
#include "dialect/func/ops.h"
#include "dialect/linalg/build.h"
#include "dialect/memref/build.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"
#include "ir/text/printer.h"
#include <inttypes.h>

// False for a type that has no spelling.
static bool mangle(cn_buffer *name, cn_type type) {
  if (type->kind <= CN_TYPE_FLOAT) cn_write_type(name, type);
  if (type->kind != CN_TYPE_MEMREF && type->kind != CN_TYPE_VECTOR) return type->kind <= CN_TYPE_FLOAT;
  bool is_view = type->kind == CN_TYPE_MEMREF;
  cn_buffer_append(name, cn_text(is_view ? "view" : "vector"));
  for (size_t i = 0; i < type->shape.count; i++) {
    if (type->shape.items[i] == CN_DYNAMIC)
      cn_buffer_append(name, cn_text("s"));
    else
      cn_buffer_format(name, "%" PRId64, type->shape.items[i]);
    if (is_view || i + 1 < type->shape.count) cn_buffer_append(name, cn_text("x"));
  }
  if (!mangle(name, type->element)) return false;
  if (!type->memory_space) return true;
  cn_buffer_format(name, "as%" PRId64, type->memory_space->integer);
  return type->memory_space->kind == CN_ATTR_INTEGER;
}

// Null if the op names no function.
static cn_attr callee_name(cn_arena *arena, const cn_op *op) {
  if (op->id == CN_LINALG_GENERIC) return cn_linalg_generic_library_call(op);
  if (op->id >= CN_LINALG_MAP && op->id <= CN_LINALG_BROADCAST)
    return cn_string_attr(cn_op_context(op), cn_text("op_has_no_registered_library_name"));
  cn_buffer name = {.arena = arena};
  cn_buffer_format(&name, "linalg_%s", op->def->name + strlen("linalg."));
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_buffer_append(&name, cn_text("_"));
    if (!mangle(&name, cn_operand(op, i)->type)) return NULL;
  }
  return cn_string_attr(cn_op_context(op), cn_buffer_text(&name));
}

static cn_value *with_any_layout(cn_arena *arena, cn_builder *builder, cn_value *value) {
  cn_type type = value->type;
  if (type->kind != CN_TYPE_MEMREF) return value;
  cn_attr layout =
      cn_strided_attr(type->context, CN_DYNAMIC, cn_i64s_repeat(arena, CN_DYNAMIC, type->shape.count));
  return cn_memref_cast_build(builder, cn_memref_with_layout(type, type->shape, layout), value);
}

// It goes ahead of the module's last op, which is where MLIR puts it.
static void declare(cn_symbol_table *symbols, cn_attr name, cn_type type, cn_attr location) {
  cn_context *context = name->context;
  cn_op *function = cn_func_func_build(&(cn_builder){.context = context, .location = location}, name, type);
  cn_func_func_set_sym_visibility(function, cn_string_attr(context, cn_text("private")));
  cn_op_set_attr(function, "llvm.emit_c_interface", cn_unit_attr(context));
  cn_symbol_add(symbols, function);
  cn_op_insert(function, function->block, function->previous);
}

static cairn_status *convert(cn_arena *arena, cn_symbol_table *symbols, cn_op *op) {
  cn_attr name = op->results.count ? NULL : callee_name(arena, op);
  if (!name) return cn_op_error(op, "cannot become a call: it needs memrefs, and if generic a library_call");
  cn_builder builder = cn_builder_before(op);
  cn_value_list arguments = {0};
  for (size_t i = 0; i < op->operands.count; i++)
    CN_PUSH(arena, &arguments, with_any_layout(arena, &builder, cn_operand(op, i)));
  cn_type type =
      cn_function_type(name->context, cn_types_of(arena, CN_SPAN(cn_values, arguments)), CN_NO_TYPES);
  if (!cn_symbol_find(symbols, name)) declare(symbols, name, type, op->location);
  cn_func_call_build(&builder, CN_NO_TYPES, CN_SPAN(cn_values, arguments), cn_symbol_attr(name));
  cn_op_erase(op);
  return NULL;
}

static cairn_status *convert_linalg_to_std(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  cn_symbol_table symbols = {0};
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (op->id != CN_LINALG_FILL && op->id != CN_LINALG_GENERIC && !cn_is_named(op)) continue;
    if (symbols.owner != cn_nearest_symbol_table(op))
      symbols = cn_symbol_table_make(run->scratch, cn_nearest_symbol_table(op));
    CN_TRY(convert(run->scratch, &symbols, op));
  }
  return NULL;
}

const cn_pass cn_convert_linalg_to_std_pass = {
    .name = "convert-linalg-to-std",
    .doc = "Turns linalg ops on memrefs into calls of library functions, which it declares.",
    .needs_module = true,
    .run = convert_linalg_to_std};
