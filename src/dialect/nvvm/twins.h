// What stands in the nvvm dialect for the ops and attributes of the gpu dialect.
#ifndef CN_NVVM_TWINS_H
#define CN_NVVM_TWINS_H
#include "dialect/gpu/ops.h"
#include "dialect/nvvm/ops.h"

enum { CN_WARP_SIZE = 32 };
// Attributes of a function: that the host can launch it, and the most threads that its blocks have.
#define CN_NVVM_KERNEL "nvvm.kernel"
#define CN_NVVM_MOST_THREADS "nvvm.maxntid"
// Keeps the `addr_space` of an llvm.mlir.global on the memref.global that stands for it.
#define CN_NVVM_ADDRESS_SPACE "nvvm.addr_space"

// The op that reads the special register which `op` asks about, or zero.
static inline cn_op_id cn_nvvm_register_for(const cn_op *op) {
  switch (op->id) {
  case CN_GPU_THREAD_ID: return CN_NVVM_TID_X + (cn_op_id)cn_gpu_thread_id_dimension(op);
  case CN_GPU_BLOCK_DIM: return CN_NVVM_NTID_X + (cn_op_id)cn_gpu_block_dim_dimension(op);
  case CN_GPU_BLOCK_ID: return CN_NVVM_CTAID_X + (cn_op_id)cn_gpu_block_id_dimension(op);
  case CN_GPU_GRID_DIM: return CN_NVVM_NCTAID_X + (cn_op_id)cn_gpu_grid_dim_dimension(op);
  case CN_GPU_LANE_ID: return CN_NVVM_LANEID;
  case CN_GPU_SUBGROUP_SIZE: return CN_NVVM_WARPSIZE;
  default: return 0;
  }
}

// The two enumerations have one order.
static inline int64_t cn_nvvm_shuffle_kind_for(const cn_op *shuffle) { return cn_gpu_shuffle_mode(shuffle); }
#endif
