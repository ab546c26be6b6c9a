#include "dialect/gpu/kernels.h"

cn_type cn_gpu_memory_type(int64_t count, cn_type element, int64_t address_space) {
  struct cn_type_storage type = *cn_memref_type(CN_I64S(count), element);
  type.memory_space = cn_enum_attr(element->context, &cn_gpu_address_space_def, address_space);
  return cn_type_get(element->context, &type);
}

int64_t cn_gpu_address_space_of(cn_type memref) {
  cn_attr space = memref->memory_space;
  return space && space->def == &cn_gpu_address_space_def ? space->integer : 0;
}

cn_values cn_gpu_own_arguments(const cn_op *op) {
  size_t count = op->id == CN_GPU_FUNC         ? cn_gpu_func_function_type(op)->inputs.count
                 : cn_gpu_launch_cluster_x(op) ? CN_LAUNCH_CLUSTER_SIZES + 3
                                               : CN_LAUNCH_CLUSTER_IDS;
  return cn_values_slice(cn_op_body(op, 0)->arguments, 0, count);
}

cn_values cn_gpu_workgroup_memory(const cn_op *op) {
  cn_attr count = cn_op_attr(op, "workgroup_attributions");
  return cn_values_slice(cn_op_body(op, 0)->arguments, cn_gpu_own_arguments(op).count,
                         count ? (size_t)count->integer : 0);
}

cn_values cn_gpu_private_memory(const cn_op *op) {
  cn_values all = cn_op_body(op, 0)->arguments;
  size_t first = cn_gpu_own_arguments(op).count + cn_gpu_workgroup_memory(op).count;
  return cn_values_slice(all, first, all.count - first);
}

cn_value *cn_gpu_add_workgroup_memory(cn_op *op, cn_type type) {
  int64_t count = (int64_t)cn_gpu_workgroup_memory(op).count + 1;
  cn_op_set_attr(op, "workgroup_attributions", cn_integer_attr(type->context->i64, count));
  return cn_block_add_argument(cn_op_body(op, 0), type);
}

int64_t cn_gpu_known_block_size(const cn_op *function, int axis) {
  cn_attr sizes = cn_gpu_func_known_block_size(function);
  return sizes ? cn_dense_integer(sizes, axis) : 0;
}

cn_op *cn_build_launch(cn_builder *builder, cn_values sizes) {
  cn_op *launch = cn_build(builder, (cn_op_state){.def = &cn_gpu_launch_op_def,
                                                  .operands = sizes,
                                                  .group_sizes = (const uint32_t[11]){0, 1, 1, 1, 1, 1, 1},
                                                  .region_count = 1});
  cn_op_set_attr(launch, "workgroup_attributions", cn_integer_attr(builder->context->i64, 0));
  cn_block *body = cn_block_create(&launch->regions[0], CN_NO_TYPES);
  for (int i = 0; i < CN_LAUNCH_CLUSTER_IDS; i++) cn_block_add_argument(body, builder->context->index);
  cn_builder inside = cn_builder_at_end(builder, body);
  cn_gpu_terminator_build(&inside);
  return launch;
}

cn_attr cn_gpu_object_attr(cn_attr target, int64_t format, cairn_text code, cn_attr properties) {
  cn_context *context = target->context;
  return cn_dialect_attr(context, &cn_gpu_object_def,
                         CN_ATTRS(target, cn_enum_attr(context, &cn_gpu_format_def, format),
                                  cn_string_attr(context, code), properties));
}

static void add_modules(cn_arena *arena, cn_op *root, cn_op_list *modules) {
  if (root->id == CN_GPU_MODULE) CN_PUSH(arena, modules, root);
  if (root->id == CN_GPU_MODULE || !cn_op_has_trait(root, CN_SYMBOL_TABLE) || !cn_op_body(root, 0)) return;
  CN_EACH_OP(op, cn_op_body(root, 0)) add_modules(arena, op, modules);
}

cn_op_list cn_gpu_modules_in(cn_arena *arena, cn_op *root) {
  cn_op_list modules = {0};
  add_modules(arena, root, &modules);
  return modules;
}
