// Reading and building gpu.func, gpu.launch and the memory that they declare.
#ifndef CN_GPU_KERNELS_H
#define CN_GPU_KERNELS_H
#include "dialect/gpu/ops.h"

// Where each triple starts among the arguments of a launch's body. The last two are there only with clusters.
enum {
  CN_LAUNCH_BLOCK_IDS = 0,
  CN_LAUNCH_THREAD_IDS = 3,
  CN_LAUNCH_GRID_SIZES = 6,
  CN_LAUNCH_BLOCK_SIZES = 9,
  CN_LAUNCH_CLUSTER_IDS = 12,
  CN_LAUNCH_CLUSTER_SIZES = 15,
};

static inline cn_type cn_gpu_token_type(cn_context *context) {
  return cn_dialect_type(cn_dialect_attr(context, &cn_gpu_async_token_def, CN_NO_ATTRS));
}
// A memref of one dimension in an address space such as CN_GPU_ADDRESS_SPACE_WORKGROUP.
cn_type cn_gpu_memory_type(int64_t count, cn_type element, int64_t address_space);
// Zero if the memref names none of the gpu dialect's.
int64_t cn_gpu_address_space_of(cn_type memref);

// These three share out the arguments of the body of a gpu.func or a gpu.launch.
cn_values cn_gpu_own_arguments(const cn_op *op);
cn_values cn_gpu_workgroup_memory(const cn_op *op);
cn_values cn_gpu_private_memory(const cn_op *op);
// The op must have no private memory yet.
cn_value *cn_gpu_add_workgroup_memory(cn_op *op, cn_type type);

static inline bool cn_gpu_is_kernel(const cn_op *function) { return cn_op_attr(function, "gpu.kernel"); }
// Along `axis` of a gpu.func, or zero if it does not say.
int64_t cn_gpu_known_block_size(const cn_op *function, int axis);

// `root` itself if it is a gpu.module; else those in it, and in the modules inside it.
cn_op_list cn_gpu_modules_in(cn_arena *arena, cn_op *root);

// Of a gpu.launch or a gpu.launch_func: three sizes of the grid, then three of a block.
static inline cn_values cn_gpu_launch_sizes(const cn_op *launch) {
  return cn_values_slice(launch->operands, launch->group_sizes[0], 6);
}
// A launch with these six sizes, whose body holds just its terminator.
cn_op *cn_build_launch(cn_builder *builder, cn_values sizes);
// `format` is one of CN_GPU_FORMAT_*, and `properties` a dictionary or null.
cn_attr cn_gpu_object_attr(cn_attr target, int64_t format, cairn_text code, cn_attr properties);
#endif
