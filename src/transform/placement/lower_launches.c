// rt-lower-launches: makes host code of what is left of each GPU kernel's function once that has been
// scheduled and compiled: its temporaries, copies and launches.
//
// Launches run in order, so the temporaries of all kernels share one stretch of the GPU's arena, above the
// entry points' own buffers.
#include "dialect/arith/build.h"
#include "dialect/func/ops.h"
#include "dialect/gpu/kernels.h"
#include "dialect/memref/ops.h"
#include "dialect/plan/placement.h"
#include "dialect/rt/ops.h"
#include "ir/pass.h"
#include "runtime/gpu/services.h"
#include "transform/memory/planner.h"
#include "transform/placement/lowering.h"

typedef struct lowering {
  cn_arena *arena;
  cn_services services;
  cn_map global_of_binary;
} lowering;

static const cn_op *global_for(lowering *self, const cn_op *binary) {
  cn_op *global = cn_map_get(&self->global_of_binary, binary);
  if (global) return global;
  cn_context *context = cn_op_context(binary);
  cairn_text code = cn_gpu_object_get_object(cn_gpu_binary_objects(binary)->children.items[0])->data;
  cn_i64s shape = CN_I64S((int64_t)code.size);
  cn_builder detached = {.context = context, .location = binary->location};
  cairn_text name = cn_text_format(self->arena, "%.*s_code", CN_SHOW(cn_symbol_name(binary)->data));
  global =
      cn_memref_global_build(&detached, cn_string_attr(context, name), cn_memref_type(shape, context->i8));
  cn_memref_global_set_sym_visibility(global, cn_string_attr(context, cn_text("private")));
  cn_memref_global_set_constant(global, cn_unit_attr(context));
  cn_memref_global_set_initial_value(global, cn_dense_attr(cn_tensor_type(shape, context->i8), code));
  cn_symbol_add(&self->services.symbols, global);
  cn_map_put(self->arena, &self->global_of_binary, binary, global);
  return global;
}

static cairn_status *lower_launch(lowering *self, cn_op *launch) {
  cn_attr kernel = cn_gpu_launch_func_kernel(launch);
  const cn_op *binary = cn_symbol_find(&self->services.symbols, kernel->children.items[0]);
  if (binary->id != CN_GPU_BINARY) return cn_op_unsupported(launch, "launches a kernel that is not compiled");
  cn_values sizes = cn_gpu_launch_sizes(launch), arguments = cn_gpu_launch_func_arguments(launch);
  if (launch->results.count || launch->operands.count != sizes.count + arguments.count)
    return cn_op_unsupported(launch, "has tokens, clusters, a stream or dynamic shared memory");
  const cn_op *global = global_for(self, binary);
  cn_type type = cn_memref_global_type(global);
  cn_builder builder = cn_builder_before(launch);
  cn_value *code = cn_memref_get_global_build(&builder, type, cn_symbol_attr(cn_symbol_name(global)));
  cn_values operands = cn_values_join(
      self->arena, CN_VALUES(code, cn_build_index(&builder, cn_type_bytes(type))), launch->operands);
  cn_op *call = cn_build_service_call(&self->services, &builder, CN_GPU_LAUNCH, operands, CN_NO_TYPES);
  cn_op_set_attr(call, "kernel", cn_symbol_leaf(kernel));
  cn_op_erase(launch);
  return NULL;
}

static void lower_arena(lowering *self, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_value *address = cn_ask_service(&self->services, &builder, CN_GPU_ARENA, CN_NO_VALUES);
  cn_op_replace(op, CN_VALUES(cn_rt_memory_at_build(&builder, cn_result(op, 0)->type, address)));
}

static cairn_status *lower_function(lowering *self, cn_op *function) {
  bool is_kernel = cn_backend_of(function) == CN_KERNEL_BACKEND;
  cn_op_list ops = {0};
  cn_collect_ops(self->arena, function, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (op->id == CN_RT_GPU_ARENA)
      lower_arena(self, op);
    else if (op->id == CN_GPU_LAUNCH_FUNC)
      CN_TRY(lower_launch(self, op));
    else if (is_kernel && op->id == CN_MEMREF_COPY)
      CN_TRY(cn_lower_gpu_copy(&self->services, op, CN_GPU_COPY));
    else if (is_kernel && cn_op_touches_memory(op) && !cn_op_has_trait(op, CN_TERMINATOR))
      return cn_op_unsupported(op, "is meant for the GPU, but is in no launch");
  }
  if (!is_kernel) return NULL;
  cn_set_backend(function, CN_NO_BACKEND);
  cn_op_set_attr(function, "plan.kernel", NULL);
  return NULL;
}

static int64_t planned_bytes(const cn_op *function) {
  int64_t bytes = 0;
  CN_EACH_OP(op, cn_op_body(function, 0))
    if (op->id == CN_RT_GPU_ARENA) bytes = cn_max(bytes, cn_type_bytes(cn_result(op, 0)->type));
  return bytes;
}

static bool is_temporary(const cn_op *allocation) { return allocation->id == CN_MEMREF_ALLOC; }

static cairn_status *plan_temporaries(lowering *self, cn_op_list functions) {
  int64_t base = 0;
  for (size_t i = 0; i < functions.count; i++) base = cn_max(base, planned_bytes(functions.items[i]));
  int64_t bytes = base;
  for (size_t i = 0; i < functions.count; i++) {
    int64_t end = base;
    if (cn_backend_of(functions.items[i]) == CN_KERNEL_BACKEND)
      CN_TRY(cn_plan_memory(&self->services.symbols, functions.items[i], is_temporary, cn_rt_gpu_arena_build,
                            &end));
    bytes = cn_max(bytes, end);
  }
  for (size_t i = 0; i < functions.count; i++)
    if (cn_symbol_is_public(functions.items[i]))
      cn_op_set_attr(functions.items[i], "rt.gpu_arena_bytes",
                     cn_integer_attr(cn_op_context(functions.items[i])->i64, bytes));
  return NULL;
}

static cairn_status *lower_launches(const cn_pass_run *run, cn_op *root) {
  lowering self = {run->scratch, {cn_symbol_table_make(run->scratch, root)}};
  cn_op_list functions = {0};
  CN_EACH_OP(op, cn_op_body(root, 0))
    if (op->id == CN_FUNC_FUNC && cn_op_body(op, 0)) CN_PUSH(self.arena, &functions, op);
  CN_TRY(plan_temporaries(&self, functions));
  for (size_t i = 0; i < functions.count; i++) CN_TRY(lower_function(&self, functions.items[i]));
  CN_EACH_OP(op, cn_op_body(root, 0))
    if (op->id == CN_GPU_BINARY) cn_op_erase(op);
  cn_op_set_attr(root, "gpu.container_module", NULL);
  return NULL;
}

const cn_pass cn_rt_lower_launches_pass = {.name = "rt-lower-launches",
                                           .doc = "Has the runtime launch the kernels of each gpu.binary, "
                                                  "and places their temporaries in the GPU's arena.",
                                           .needs_module = true,
                                           .run = lower_launches};
