// plan-execute-constant-foldable-subgraphs: constant folding by compiling and running, so that a folded
// result is the one that the program would have computed.
#include "dialect/arith/ops.h"
#include "dialect/builtin/ops.h"
#include "dialect/complex/ops.h"
#include "dialect/func/build.h"
#include "dialect/stablehlo/ops.h"
#include "ir/bytecode/bytecode.h"
#include "ir/module.h"
#include "ir/pass.h"
#include "ir/raw_data.h"
#include "ir/symbol_table.h"
#include "pipeline/compiler.h"

// execute() frees the program and the session, even if the arena runs dry.
typedef struct evaluation {
  const cn_pass_run *run;
  cn_op *module;
  cairn_program *program;
  cairn_session *session;
} evaluation;

static bool is_foldable(const cn_op *op) {
  return op->id == CN_FUNC_FUNC && cn_op_body(op, 0) && cn_op_attr(op, "plan.constant_foldable");
}

// A copy of the module whose entry points are just the foldable functions.
static cairn_text write_entry_points(cn_arena *arena, const cn_op *module) {
  cn_builder detached = {.context = cn_op_context(module)};
  cn_op *copy = cn_clone(&detached, module, &(cn_mapping){arena});
  cn_attr private = cn_string_attr(detached.context, cn_text("private"));
  CN_EACH_OP(op, cn_op_body(copy, 0))
    if (op->id == CN_FUNC_FUNC) cn_func_func_set_sym_visibility(op, is_foldable(op) ? NULL : private);
  cn_buffer bytecode = {.arena = arena};
  cn_write_bytecode(&bytecode, copy);
  cn_op_erase(copy);
  return cn_buffer_text(&bytecode);
}

// The runtime extends narrow signed integers to whole bytes, and attributes hold them without.
static void clear_unused_bits(cn_type element, cairn_tensor tensor) {
  if (element->kind != CN_TYPE_INTEGER || element->width >= 8) return;
  unsigned char *bytes = tensor.data;
  for (size_t i = 0; i < cairn_type_bytes(tensor.type); i++) bytes[i] &= cn_low_bits(element->width);
}

static cn_value *build_constant(cn_builder *builder, cn_type type, cairn_tensor tensor) {
  const char *bytes = tensor.data;
  clear_unused_bits(cn_element_type(type), tensor);
  if (type->kind == CN_TYPE_COMPLEX) {
    cn_attr real = cn_scalar_from_bytes(type->element, bytes);
    cn_attr imaginary = cn_scalar_from_bytes(type->element, bytes + cn_element_bytes(type->element));
    return cn_complex_constant_build(builder, type,
                                     cn_array_attr(builder->context, CN_ATTRS(real, imaginary)));
  }
  if (type->kind != CN_TYPE_TENSOR)
    return cn_arith_constant_build(builder, cn_scalar_from_bytes(type, bytes));
  cn_attr elements = cn_dense_attr(type, (cairn_text){bytes, cairn_type_bytes(tensor.type)});
  return type->element->signedness == CN_SIGNLESS ? cn_arith_constant_build(builder, elements)
                                                  : cn_stablehlo_constant_build(builder, elements);
}

static cairn_status *check_signature(const cn_op *function) {
  if (cn_function_inputs(function).count)
    return cn_op_error(function, "is foldable, so may take no arguments");
  cn_types results = cn_function_results(function);
  for (size_t i = 0; i < results.count; i++) {
    cn_type type = results.items[i];
    bool is_tensor = type->kind == CN_TYPE_TENSOR && cn_type_is_static(type);
    if ((is_tensor ? type->element : type)->kind > CN_TYPE_COMPLEX || type->signedness != CN_SIGNLESS)
      return cn_op_unsupported(function, "cannot return result #%zu as a constant", i);
  }
  return NULL;
}

static cairn_status *fold_function(cn_arena *arena, const evaluation *self, cn_op *function) {
  const cairn_entry *entry;
  CN_TRY(cairn_program_find_entry(self->program, cn_symbol_name(function)->data.data, &entry));
  cairn_signature signature = cairn_entry_signature(entry);
  cairn_tensor *results = CN_NEW(arena, cairn_tensor, signature.result_count);
  for (size_t i = 0; i < signature.result_count; i++)
    results[i] =
        (cairn_tensor){signature.results[i], CN_NEW(arena, char, cairn_type_bytes(signature.results[i]))};
  CN_TRY(cairn_call(self->session, entry,
                    &(cairn_call_frame){.results = results, .result_count = signature.result_count}));

  CN_EACH_BLOCK(block, &function->regions[0]) cn_block_erase(block);
  cn_builder outside = cn_builder_before(function);
  cn_builder body = cn_builder_at_end(&outside, cn_block_create(&function->regions[0], CN_NO_TYPES));
  cn_value_list constants = {0};
  for (size_t i = 0; i < signature.result_count; i++)
    CN_PUSH(arena, &constants, build_constant(&body, cn_function_results(function).items[i], results[i]));
  cn_func_return_build(&body, CN_SPAN(cn_values, constants));
  cn_op_set_attr(function, "plan.constant_foldable", NULL);
  return NULL;
}

static cairn_status *fold_functions(cn_arena *arena, void *data) {
  evaluation *self = data;
  cn_arena *scratch = self->run->scratch;
  cairn_text source = write_entry_points(scratch, self->module);
  // The code runs here, whatever the target is.
  cairn_compiler compiler = {arena->allocator};
  CN_TRY(cn_target_find(NULL, &compiler.target));
  CN_TRY(cairn_compile(&compiler, source, &(cairn_compile_options){.borrows_source = true}, &self->program));
  CN_TRY(cairn_session_create(&(cairn_session_options){.allocator = arena->allocator}, &self->session));
  CN_EACH_OP(op, cn_op_body(self->module, 0))
    if (is_foldable(op)) CN_TRY(fold_function(scratch, self, op));
  return NULL;
}

static cairn_status *execute(const cn_pass_run *run, cn_op *root) {
  if (root->id != CN_BUILTIN_MODULE) return cn_op_error(root, "is not a module");
  bool has_work = false;
  CN_EACH_OP(op, cn_op_body(root, 0)) {
    if (is_foldable(op)) CN_TRY(check_signature(op));
    has_work |= is_foldable(op);
  }
  if (!has_work) return NULL;
  evaluation self = {run, root};
  cairn_status *status = cn_arena_guard(run->context->arena, fold_functions, &self);
  cairn_session_free(self.session);
  cairn_program_free(self.program);
  return status;
}

const cn_pass cn_plan_execute_constant_foldable_subgraphs_pass = {
    .name = "plan-execute-constant-foldable-subgraphs",
    .doc = "Compiles and runs the functions marked plan.constant_foldable, and has them return constants.",
    .run = execute};
