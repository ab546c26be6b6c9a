// plan-lower-memory-spaces: does what the spaces of buffers call for, and then forgets them. From here on a
// device's memref is an address that the host only passes along.
#include "dialect/arith/build.h"
#include "dialect/func/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/memref/ops.h"
#include "dialect/plan/placement.h"
#include "dialect/rt/ops.h"
#include "ir/pass.h"
#include "runtime/gpu/services.h"
#include "transform/cluster/cluster.h"
#include "transform/loops/hoist.h"
#include "transform/memory/planner.h"
#include "transform/memory/spaces.h"
#include "transform/placement/lowering.h"
#include "transform/placement/products.h"

typedef struct lowering {
  cn_arena *arena;
  cn_services services;
  cn_map fill_of_type;
} lowering;

static bool is_on_device(const cn_value *memref) {
  return memref->type->kind == CN_TYPE_MEMREF && cn_space_of(memref->type) == CN_DEVICE_SPACE;
}

static bool is_plain(cn_type memref) { return cn_type_is_static(memref) && !memref->layout; }

cairn_status *cn_lower_gpu_copy(cn_services *services, cn_op *copy, const char *target) {
  cn_value *source = cn_operand(copy, 0), *destination = cn_operand(copy, 1);
  if (!is_plain(source->type) || !is_plain(destination->type))
    return cn_op_unsupported(copy, "involves a GPU, so needs static, row-major buffers");
  cn_builder builder = cn_builder_before(copy);
  int64_t bytes = cn_type_bytes(source->type);
  if (bytes && source != destination)
    cn_build_service_call(services, &builder, target,
                          CN_VALUES(destination, source, cn_build_index(&builder, bytes)), CN_NO_TYPES);
  cn_op_erase(copy);
  return NULL;
}

static cairn_status *lower_copy(lowering *self, cn_op *copy) {
  bool reads_device = is_on_device(cn_operand(copy, 0));
  if (is_on_device(cn_operand(copy, 1)))
    return cn_lower_gpu_copy(&self->services, copy, reads_device ? CN_GPU_COPY : CN_GPU_UPLOAD);
  return reads_device ? cn_lower_gpu_copy(&self->services, copy, CN_GPU_DOWNLOAD) : NULL;
}

static void lower_fill(lowering *self, cn_op *fill) {
  cn_type type = cn_operand(fill, 1)->type;
  if (cn_element_count(type)) {
    cn_attr kernel = cn_map_get(&self->fill_of_type, type);
    if (!kernel) {
      cn_op *function = cn_build_moving_kernel(self->arena, fill);
      cn_set_backend(function, CN_KERNEL_BACKEND);
      cn_map_put(self->arena, &self->fill_of_type, type,
                 kernel = cn_symbol_add(&self->services.symbols, function));
    }
    cn_builder builder = cn_builder_before(fill);
    cn_func_call_build(&builder, CN_NO_TYPES, fill->operands, kernel);
  }
  cn_op_erase(fill);
}

// The constant stays in the host's memory, and the runtime keeps a copy of it.
static void lower_constant(lowering *self, cn_op *get_global) {
  cn_value *constant = cn_result(get_global, 0);
  if (!cn_element_count(constant->type)) return;
  cn_builder builder = cn_builder_before(get_global);
  cn_value *on_host =
      cn_memref_get_global_build(&builder, constant->type, cn_memref_get_global_name_attr(get_global));
  cn_value *address =
      cn_ask_service(&self->services, &builder, CN_GPU_CONSTANT,
                     CN_VALUES(on_host, cn_build_index(&builder, cn_type_bytes(constant->type))));
  cn_op_replace(get_global, CN_VALUES(cn_rt_memory_at_build(&builder, constant->type, address)));
}

static cairn_status *lower_call(lowering *self, cn_op *call) {
  const cn_op *callee = cn_symbol_find(&self->services.symbols, cn_func_call_callee(call));
  cn_backend backend = cn_backend_of(callee);
  if (backend <= CN_KERNEL_BACKEND || cn_op_attr(callee, CN_ON_GPU) ||
      cn_lower_product(&self->services, callee, call))
    return NULL;
  return cn_op_unsupported(call, "is meant for a back end that the runtime cannot call");
}

static bool reaches_into_device(const cn_op *op) {
  if (cn_op_has_trait(op, CN_PURE | CN_TERMINATOR) || cn_is_loop(op) || op->id == CN_MEMREF_DEALLOC)
    return false;
  for (size_t i = 0; i < op->operands.count; i++)
    if (is_on_device(cn_operand(op, i))) return true;
  return false;
}

static cairn_status *lower_op(lowering *self, cn_op *op) {
  if (op->id == CN_MEMREF_COPY) return lower_copy(self, op);
  if (op->id == CN_FUNC_CALL) return lower_call(self, op);
  if (op->id == CN_MEMREF_GET_GLOBAL && is_on_device(cn_result(op, 0))) lower_constant(self, op);
  if (op->id == CN_LINALG_FILL && is_on_device(cn_operand(op, 1)) && is_plain(cn_operand(op, 1)->type)) {
    lower_fill(self, op);
    return NULL;
  }
  return reaches_into_device(op) ? cn_op_unsupported(op, "runs on the host, but uses the GPU's memory")
                                 : NULL;
}

static cairn_status *note_sides(cn_arena *arena, cn_op *entry) {
  cn_types sides[] = {cn_function_inputs(entry), cn_function_results(entry)};
  CN_LIST(char) on_gpu = {0};
  for (size_t side = 0; side < CN_COUNT(sides); side++)
    for (size_t i = 0; i < sides[side].count; i++) {
      cn_space space = cn_space_of(sides[side].items[i]);
      if (space == CN_UNIFIED_SPACE)
        return cn_op_unsupported(entry, "asks for unified memory, which the runtime does not have");
      CN_PUSH(arena, &on_gpu, space == CN_DEVICE_SPACE);
    }
  cn_context *context = cn_op_context(entry);
  struct cn_attr_storage array = {
      .kind = CN_ATTR_DENSE_ARRAY, .type = context->i1, .data = {on_gpu.items, on_gpu.count}};
  cn_op_set_attr(entry, "rt.on_gpu", cn_attr_get(context, &array));
  return NULL;
}

static bool allocates_on_device(const cn_op *allocation) { return is_on_device(cn_result(allocation, 0)); }

static cairn_status *lower_function(lowering *self, cn_op *function) {
  if (cn_symbol_is_public(function)) CN_TRY(note_sides(self->arena, function));
  cn_op_list ops = {0};
  cn_collect_ops(self->arena, function, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    if (!cn_symbol_is_public(function) && ops.items[i]->id == CN_MEMREF_ALLOC &&
        allocates_on_device(ops.items[i]))
      return cn_op_unsupported(ops.items[i], "is in no entry point, so has no fixed place on the GPU");
    CN_TRY(lower_op(self, ops.items[i]));
  }
  return cn_plan_memory(&self->services.symbols, function, allocates_on_device, cn_rt_gpu_arena_build,
                        &(int64_t){0});
}

static cairn_status *lower_memory_spaces(const cn_pass_run *run, cn_op *root) {
  lowering self = {run->scratch, {cn_symbol_table_make(run->scratch, root)}};
  CN_EACH_OP(op, cn_op_body(root, 0))
    if (op->id == CN_FUNC_FUNC && cn_op_body(op, 0) && cn_backend_of(op) <= CN_HOST_BACKEND)
      CN_TRY(lower_function(&self, op));
  CN_EACH_OP(op, cn_op_body(root, 0)) {
    // A handler would see the attribute.
    if (cn_backend_of(op) == CN_HOST_BACKEND || cn_op_attr(op, CN_ON_GPU)) cn_set_backend(op, CN_NO_BACKEND);
    if (cn_backend_of(op) == CN_LIBRARY_BACKEND) cn_op_erase(op);
  }
  cn_forget_memory_spaces(run->scratch, root);
  return NULL;
}

const cn_pass cn_plan_lower_memory_spaces_pass = {
    .name = "plan-lower-memory-spaces",
    .doc =
        "Plans the GPU's arena, has the runtime make its transfers, constants and library calls, and drops "
        "the spaces from the types.",
    .needs_module = true,
    .run = lower_memory_spaces};
