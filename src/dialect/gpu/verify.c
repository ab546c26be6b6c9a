// The rules of gpu.
#include "dialect/checks.h"
#include "dialect/func/syntax.h"
#include "dialect/gpu/kernels.h"

static cairn_status *check_i32(const cn_op *op, const char *name, const cn_value *value) {
  return !value || value->type == cn_op_context(op)->i32 ? NULL : cn_op_error(op, "%s must be an i32", name);
}

// ---- Device code

cairn_status *cn_gpu_verify_module(cn_arena *arena, const cn_op *op) {
  (void)arena;
  const cn_block *body = cn_op_body(op, 0);
  if (!body || body->arguments.count) return cn_op_error(op, "needs one block, without arguments");
  cn_attr targets = cn_gpu_module_targets(op);
  return targets && !targets->children.count ? cn_op_error(op, "'targets' must name at least one") : NULL;
}

cairn_status *cn_gpu_verify_binary(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_attrs objects = cn_gpu_binary_objects(op)->children;
  for (size_t i = 0; i < objects.count; i++)
    if (objects.items[i]->def != &cn_gpu_object_def)
      return cn_op_error(op, "may hold nothing but #gpu.object");
  return objects.count ? NULL : cn_op_error(op, "needs at least one object");
}

static cairn_status *check_memory(const cn_op *op, cn_values memory, int64_t space) {
  for (size_t i = 0; i < memory.count; i++) {
    cn_type type = memory.items[i]->type;
    if (type->kind != CN_TYPE_MEMREF || type->unranked)
      return cn_op_error(op, "expected memref type in attribution");
    if (cn_gpu_address_space_of(type) && cn_gpu_address_space_of(type) != space)
      return cn_op_error(op, "expected memory space %s in attribution",
                         cn_gpu_address_space_def.cases.items[space]);
  }
  return NULL;
}

// The body takes `own`, then the memory that the op declares.
static cairn_status *check_body(const cn_op *op, cn_types own) {
  const cn_block *body = cn_op_body(op, 0);
  if (!body) return cn_op_error(op, "expected body with at least one block");
  cn_attr count = cn_op_attr(op, "workgroup_attributions");
  if (count && (count->kind != CN_ATTR_INTEGER || count->integer < 0))
    return cn_op_error(op, "'workgroup_attributions' must be a count");
  size_t least = own.count + (count ? (size_t)count->integer : 0);
  if (body->arguments.count < least)
    return cn_op_error(op, "expected at least %zu arguments to body region", least);
  CN_TRY(cn_check_types(op, "body argument", cn_gpu_own_arguments(op), "declared argument", own));
  CN_TRY(check_memory(op, cn_gpu_workgroup_memory(op), CN_GPU_ADDRESS_SPACE_WORKGROUP));
  return check_memory(op, cn_gpu_private_memory(op), CN_GPU_ADDRESS_SPACE_PRIVATE);
}

static cairn_status *check_known_sizes(const cn_op *op, const char *name) {
  cn_attr sizes = cn_op_attr(op, name);
  if (!sizes || (sizes->kind == CN_ATTR_DENSE_ARRAY && sizes->type == sizes->context->i32 &&
                 sizes->data.size == 3 * sizeof(int32_t)))
    return NULL;
  return cn_op_error(op, "'%s' must be an array of three i32", name);
}

cairn_status *cn_gpu_verify_func(cn_arena *arena, const cn_op *op) {
  (void)arena;
  CN_TRY(cn_check_parent(op, &cn_gpu_module_op_def));
  if (!cn_symbol_name(op) || cn_symbol_name(op)->kind != CN_ATTR_STRING)
    return cn_op_error(op, "needs a 'sym_name'");
  cn_type type = cn_gpu_func_function_type(op);
  if (type->kind != CN_TYPE_FUNCTION) return cn_op_error(op, "'function_type' must be a function type");
  if (cn_gpu_is_kernel(op) && type->results.count)
    return cn_op_error(op, "expected void return type for kernel function");
  CN_TRY(check_known_sizes(op, "known_block_size"));
  CN_TRY(check_known_sizes(op, "known_grid_size"));
  CN_TRY(cn_check_signature_attrs(op, type));
  return check_body(op, type->inputs);
}

cairn_status *cn_gpu_verify_return(cn_arena *arena, const cn_op *op) {
  (void)arena;
  CN_TRY(cn_check_parent(op, &cn_gpu_func_op_def));
  return cn_check_types(op, "operand", op->operands, "function result",
                        cn_gpu_func_function_type(cn_op_parent(op))->results);
}

cairn_status *cn_gpu_verify_shuffle(cn_arena *arena, const cn_op *op) {
  (void)arena;
  if (cn_result(op, 0)->type != cn_operand(op, 0)->type)
    return cn_op_error(op, "must give the type that it takes");
  CN_TRY(check_i32(op, "the offset", cn_gpu_shuffle_offset(op)));
  return check_i32(op, "the width", cn_gpu_shuffle_width(op));
}

static cairn_status *check_combination(const cn_op *op, int64_t kind) {
  if (kind == CN_GPU_REDUCTION_ADD || kind == CN_GPU_REDUCTION_MUL) return NULL;
  const char *name = cn_gpu_reduction_def.cases.items[kind];
  cn_type type = cn_operand(op, 0)->type;
  if ((name[strlen(name) - 1] == 'f') == (cn_element_type(type)->kind == CN_TYPE_FLOAT)) return NULL;
  return cn_op_error(op, "`%s` reduction operation is not compatible with type %s", name, cn_type_text(type));
}

static bool is_absent_or_power_of_two(cn_attr number) {
  return !number || (number->integer > 0 && !(number->integer & (number->integer - 1)));
}

cairn_status *cn_gpu_verify_subgroup_reduce(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_attr size = cn_gpu_subgroup_reduce_cluster_size_attr(op),
          stride = cn_gpu_subgroup_reduce_cluster_stride_attr(op);
  if (stride && !size)
    return cn_op_error(op, "cluster stride can only be specified if cluster size is specified");
  if (!is_absent_or_power_of_two(size) || !is_absent_or_power_of_two(stride))
    return cn_op_error(op, "the size and the stride of a cluster must be powers of two");
  return check_combination(op, cn_gpu_subgroup_reduce_op(op));
}

cairn_status *cn_gpu_verify_all_reduce(cn_arena *arena, const cn_op *op) {
  (void)arena;
  if (!cn_op_body(op, 0) == !cn_gpu_all_reduce_op_attr(op))
    return cn_op_error(op, "expected either an op attribute or a non-empty body");
  if (!cn_op_body(op, 0)) return check_combination(op, cn_gpu_all_reduce_op(op));
  cn_type type = cn_operand(op, 0)->type;
  CN_TRY(cn_check_body(op, 0, CN_TYPES(type, type), &cn_gpu_yield_op_def));
  return cn_check_types(op, "yielded value", cn_op_body(op, 0)->last->operands, "result", CN_TYPES(type));
}

// ---- Host code

cairn_status *cn_gpu_verify_tokens(cn_arena *arena, const cn_op *op) {
  cn_values tokens =
      cn_values_join(arena, cn_operand_group(op, 0), cn_result_group(op, op->def->results.count - 1));
  for (size_t i = 0; i < tokens.count; i++)
    if (tokens.items[i]->type != cn_gpu_token_type(cn_op_context(op)))
      return cn_op_error(op, "expected !gpu.async.token, not %s", cn_type_text(tokens.items[i]->type));
  return NULL;
}

// What both launches share: their first eleven operand groups.
static cairn_status *check_launch(cn_arena *arena, const cn_op *op) {
  const uint32_t *clusters = op->group_sizes + 7;
  if (clusters[0] != clusters[1] || clusters[0] != clusters[2])
    return cn_op_error(op, "needs all three sizes of a cluster, or none");
  cn_values sizes = cn_values_slice(op->operands, op->group_sizes[0], clusters[0] ? 9 : 6);
  for (size_t i = 1; i < sizes.count; i++)
    if (sizes.items[i]->type != sizes.items[0]->type) return cn_op_error(op, "needs sizes of one type");
  cn_values bytes = cn_operand_group(op, 10);
  CN_TRY(check_i32(op, "the size of shared memory", bytes.count ? bytes.items[0] : NULL));
  return cn_gpu_verify_tokens(arena, op);
}

cairn_status *cn_gpu_verify_launch(cn_arena *arena, const cn_op *op) {
  CN_TRY(check_launch(arena, op));
  cn_type indices[CN_LAUNCH_CLUSTER_SIZES + 3];
  for (size_t i = 0; i < CN_COUNT(indices); i++) indices[i] = cn_op_context(op)->index;
  CN_TRY(check_body(
      op, (cn_types){indices, cn_gpu_launch_cluster_x(op) ? CN_COUNT(indices) : CN_LAUNCH_CLUSTER_IDS}));
  CN_EACH_BLOCK(block, &op->regions[0]) {
    if (!block->last->successor_count && block->last->id != CN_GPU_TERMINATOR)
      return cn_op_error(block->last, "expected 'gpu.terminator' or a terminator with successors");
  }
  return NULL;
}

cairn_status *cn_gpu_verify_terminator(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return cn_check_parent(op, &cn_gpu_launch_op_def);
}

cairn_status *cn_gpu_verify_launch_func(cn_arena *arena, const cn_op *op) {
  cn_attr kernel = cn_gpu_launch_func_kernel(op);
  if (kernel->kind != CN_ATTR_SYMBOL || kernel->children.count != 2)
    return cn_op_error(op, "must name its kernel as @module::@function");
  return check_launch(arena, op);
}

static const cn_op *find_function(const cn_op *module, cn_attr name) {
  CN_EACH_OP(op, cn_op_body(module, 0)) {
    if (cn_symbol_name(op) == name) return op;
  }
  return NULL;
}

cairn_status *cn_gpu_verify_kernel(const cn_symbol_table *symbols, const cn_op *op) {
  if (!cn_op_attr(symbols->owner, "gpu.container_module"))
    return cn_op_error(
        op, "expected the closest surrounding module to have the 'gpu.container_module' attribute");
  cn_attr name = cn_gpu_launch_func_kernel(op);
  const cn_op *module = cn_symbol_find(symbols, name->children.items[0]);
  if (module && module->id == CN_GPU_BINARY) return NULL;
  if (!module || module->id != CN_GPU_MODULE)
    return cn_op_error(op, "kernel container '%.*s' is undefined", CN_SHOW(name->children.items[0]->data));
  const cn_op *kernel = find_function(module, cn_symbol_leaf(name));
  if (!kernel || !cn_op_attr(kernel, "function_type"))
    return cn_op_error(op, "kernel function '%s' is undefined", cn_attr_text(name));
  if (!cn_gpu_is_kernel(kernel))
    return cn_op_error(op, "kernel function is missing the 'gpu.kernel' attribute");
  // A function of another dialect has been lowered, and its arguments with it.
  if (kernel->id != CN_GPU_FUNC) return NULL;
  cn_values arguments = cn_gpu_launch_func_arguments(op);
  cn_types inputs = cn_gpu_func_function_type(kernel)->inputs;
  if (arguments.count != inputs.count)
    return cn_op_error(op, "got %zu kernel operands but expected %zu", arguments.count, inputs.count);
  for (size_t i = 0; i < inputs.count; i++)
    if (arguments.items[i]->type != inputs.items[i])
      return cn_op_error(op, "type of function argument %zu does not match", i);
  return NULL;
}

cairn_status *cn_gpu_verify_alloc(cn_arena *arena, const cn_op *op) {
  CN_TRY(cn_check_dynamic(op, "sizes", cn_gpu_alloc_memref(op)->type->shape, cn_gpu_alloc_dynamic_sizes(op)));
  return cn_gpu_verify_tokens(arena, op);
}

cairn_status *cn_gpu_verify_memcpy(cn_arena *arena, const cn_op *op) {
  cn_type target = cn_gpu_memcpy_target(op)->type, source = cn_gpu_memcpy_source(op)->type;
  if (target->element != source->element) return cn_op_error(op, "arguments have incompatible element type");
  if (!cn_shapes_compatible(target, source)) return cn_op_error(op, "arguments have incompatible shape");
  return cn_gpu_verify_tokens(arena, op);
}

cairn_status *cn_gpu_verify_memset(cn_arena *arena, const cn_op *op) {
  CN_TRY(cn_check_element(op, cn_gpu_memset_target(op)->type, cn_gpu_memset_value(op)->type));
  return cn_gpu_verify_tokens(arena, op);
}
