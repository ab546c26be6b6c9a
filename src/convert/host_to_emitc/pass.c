// The pass: hands each op to the part that knows it, and replaces the module's contents.
#include "convert/host_to_emitc/c_text.h"
#include "convert/host_to_emitc/converter.h"
#include "dialect/builtin/casts.h"
#include "dialect/func/build.h"
#include "dialect/memref/ops.h"
#include "dialect/rt/types.h"
#include "dialect/scf/ops.h"
#include "dialect/vector/ops.h"

static const char call_text[] =
    "// The state of one call.\n"
    "typedef struct cn_call {\n"
    "  u8 *arena, *scratch, *temporary;\n"
    "  void *const *outputs;\n"
    "  const char *error;\n"
    "} cn_call;\n"
    "CN_INLINE u8 *cn_arena(const cn_call *call) { return call->arena; }\n"
    "CN_INLINE u8 *cn_scratch(const cn_call *call) { return call->scratch; }\n"
    "CN_INLINE u8 *cn_output(const cn_call *call, size_t position) { return (u8 *)call->outputs[position]; "
    "}\n"
    "CN_INLINE void cn_set_output(const cn_call *call, size_t position, const void *value, size_t size) {\n"
    "  if (call->outputs[position] != value) memmove(call->outputs[position], value, size);\n"
    "}\n"
    "// The first error wins. Null is none.\n"
    "CN_INLINE bool cn_fail(cn_call *call, const char *error) {\n"
    "  if (!call->error) call->error = error;\n"
    "  return error != NULL;\n"
    "}";

cairn_status *cn_c_unsupported(const cn_op *op) { return cn_op_unsupported(op, "is not supported in C"); }

// No suffix is tried twice, so that many equal names take linear time.
const char *cn_c_new_name(cn_c_converter *self, const char *prefix, cairn_text name) {
  if (*prefix || !cn_is_c_identifier(name))
    name = cn_text_format(self->arena, "%s%s", *prefix ? prefix : "symbol_",
                          cn_c_name_from(self->arena, name).data);
  const char *candidate = name.data;
  while (!cn_c_is_new(self, candidate)) candidate = CN_C_TEXT(self, "%s_%zu", name.data, ++self->last_suffix);
  return candidate;
}

static cairn_status *convert_op(cn_c_converter *self, cn_op *op) {
  CN_TRY(cn_c_check_types(self, op, cn_types_of(self->arena, op->results)));
  self->builder.location = op->location;
  switch (op->id) {
  case CN_MEMREF_LOAD:
  case CN_MEMREF_STORE:
  case CN_MEMREF_PREFETCH:
  case CN_VECTOR_LOAD:
  case CN_VECTOR_STORE:
  case CN_VECTOR_MASKEDLOAD:
  case CN_VECTOR_MASKEDSTORE:
  case CN_VECTOR_GATHER:
  case CN_VECTOR_SCATTER: return cn_c_convert_access(self, op);
  case CN_MEMREF_ALLOC:
  case CN_MEMREF_ALLOCA:
  case CN_MEMREF_DEALLOC:
  case CN_MEMREF_COPY:
  case CN_MEMREF_GET_GLOBAL:
  case CN_MEMREF_EXTRACT_ALIGNED_POINTER_AS_INDEX:
  case CN_RT_MEMORY_AT:
  case CN_MEMREF_VIEW:
  case CN_MEMREF_REINTERPRET_CAST:
  case CN_MEMREF_CAST:
  case CN_MEMREF_COLLAPSE_SHAPE:
  case CN_MEMREF_EXPAND_SHAPE: return cn_c_convert_buffer_op(self, op);
  case CN_BUILTIN_UNREALIZED_CONVERSION_CAST:
    return cn_casts_between_memrefs(op) ? cn_c_convert_buffer_op(self, op) : cn_c_unsupported(op);
  case CN_VECTOR_BROADCAST:
  case CN_VECTOR_STEP:
  case CN_VECTOR_EXTRACT:
  case CN_VECTOR_CREATE_MASK:
  case CN_VECTOR_CONSTANT_MASK:
  case CN_VECTOR_SHUFFLE:
  case CN_VECTOR_REDUCTION: return cn_c_convert_vector_op(self, op);
  case CN_SCF_FOR:
  case CN_SCF_WHILE:
  case CN_SCF_IF:
  case CN_SCF_INDEX_SWITCH:
  case CN_FUNC_CALL: return cn_c_convert_control(self, op);
  case CN_RT_CONTEXT:
  case CN_RT_ARENA:
  case CN_RT_SCRATCH:
  case CN_RT_OUTPUT:
  case CN_RT_PARALLEL:
  case CN_RT_IS_CANCELLED:
  case CN_RT_SET_OUTPUT:
  case CN_RT_SET_ERROR:
  case CN_RT_EXIT:
  case CN_RT_CUSTOM_CALL:
  case CN_RT_IS_OK: return cn_c_convert_runtime_op(self, op);
  default: return cn_c_convert_elementwise(self, op);
  }
}

// Nothing can cancel emitted C.
static bool polls_for_cancellation(const cn_op *op) {
  return op->id == CN_SCF_IF && !cn_op_body(op, 1) && cn_defined_by(cn_operand(op, 0), CN_RT_IS_CANCELLED);
}

cairn_status *cn_c_convert_block(cn_c_converter *self, const cn_block *block) {
  for (cn_op *op = block->first; op != block->last; op = op->next)
    if (!polls_for_cancellation(op)) CN_TRY(convert_op(self, op));
  return NULL;
}

static void erase_unused_expressions(const cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++) {
    for (cn_block *block = parent->regions[i].last; block; block = block->previous) {
      CN_EACH_OP_REVERSED(op, block) {
        erase_unused_expressions(op);
        if (cn_emitc_is_expression(op) && cn_op_is_unused(op)) cn_op_erase(op);
      }
    }
  }
}

static bool are_static(cn_types types) {
  for (size_t i = 0; i < types.count; i++)
    if (!cn_type_is_static(types.items[i])) return false;
  return true;
}

static cairn_status *check_shapes(const cn_op *entry) {
  cn_attr signature = cn_op_attr(entry, "rt.signature");
  if (!signature || signature->kind != CN_ATTR_TYPE ||
      (are_static(signature->type->inputs) && are_static(signature->type->results)))
    return NULL;
  return cn_op_unsupported(entry,
                           "has dynamic shapes, which emitted C cannot have; compile it for given inputs");
}

static void keep_description(cn_op *converted, const cn_op *entry) {
  cn_op_set_attr(converted, CN_C_ENTRY, cn_symbol_name(entry));
  cn_op_set_attr(converted, "rt.signature", cn_op_attr(entry, "rt.signature"));
  cn_op_set_attr(converted, "rt.donors", cn_op_attr(entry, "rt.donors"));
}

static cairn_status *convert_symbols(cn_c_converter *self, cn_op_list originals, cn_block *body) {
  for (size_t i = 0; i < originals.count; i++) {
    cn_op *op = originals.items[i], *converted = NULL;
    if (op->id == CN_MEMREF_GLOBAL) continue;
    if (op->id != CN_FUNC_FUNC) return cn_c_unsupported(op);
    CN_TRY(cn_c_convert_function(self, op, &converted));
    erase_unused_expressions(converted);
    if (cn_is_entry_point(op)) keep_description(converted, op);
    cn_op_insert(converted, body, NULL);
  }
  return NULL;
}

static cairn_status *run_pass(const cn_pass_run *run, cn_op *root) {
  if (root->id != CN_BUILTIN_MODULE) return cn_op_error(root, "is no module, so cannot be converted to C");
  cn_context *context = run->context;
  cn_block *body = cn_op_body(root, 0);
  if (!body->first) return NULL;
  cn_c_converter self = {context,
                         run->scratch,
                         run->target,
                         .symbols = cn_symbol_table_make(run->scratch, root),
                         .prelude = cn_builder_before(body->first),
                         .values = {run->scratch}};
  if (cn_pass_option(run, "name", &self.model) && !cn_is_c_identifier(self.model))
    return cn_error(CAIRN_INVALID_ARGUMENT, "the name '%.*s' is no C identifier", CN_SHOW(self.model));
  cn_op_list originals = {0};
  CN_EACH_OP(op, body) {
    CN_PUSH(self.arena, &originals, op);
    self.has_entry_points |= cn_is_entry_point(op);
    if (cn_is_entry_point(op)) CN_TRY(check_shapes(op));
  }
  cn_c_start_prelude(&self);
  if (self.has_entry_points) cn_c_add_to_prelude(&self, call_text);
  CN_TRY(convert_symbols(&self, originals, body));
  for (size_t i = 0; i < originals.count; i++) cn_op_erase(originals.items[i]);
  if (!self.has_entry_points) return NULL;
  cn_op_set_attr(
      root, CN_C_MEMORY,
      cn_i64_array_attr(context, CN_I64S(self.arena_bytes, self.scratch_bytes, self.temporary_bytes)));
  cn_op_set_attr(root, CN_C_IMPORTS, cn_array_attr(context, CN_SPAN(cn_attrs, self.imports)));
  return NULL;
}

const cn_pass cn_convert_host_to_emitc_pass = {.name = "convert-host-to-emitc",
                                               .doc =
                                                   "Turns functions of loops, scalars, vectors and memrefs "
                                                   "into emitc ops. With a name, the code uses no heap.",
                                               .options = "name",
                                               .run = run_pass};
