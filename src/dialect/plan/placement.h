// The back end that runs a function or an op, and the memory space of a tensor or a memref.
#ifndef CN_PLAN_PLACEMENT_H
#define CN_PLAN_PLACEMENT_H
#include "dialect/plan/ops.h"

#define CN_CLUSTER_KIND "plan.cluster_kind"
#define CN_MEMORY_SPACE "plan.memory_space"

typedef enum cn_backend {
  CN_NO_BACKEND,
  CN_HOST_BACKEND,
  CN_KERNEL_BACKEND,
  CN_LIBRARY_BACKEND,
  CN_TENSORRT_BACKEND
} cn_backend;

// What its attribute plan.cluster_kind says.
cn_backend cn_backend_of(const cn_op *op);
void cn_set_backend(cn_op *op, cn_backend backend);

typedef enum cn_space {
  CN_NO_SPACE = -1,
  CN_HOST_SPACE = CN_PLAN_MEMORY_SPACE_HOST,
  CN_PINNED_SPACE = CN_PLAN_MEMORY_SPACE_HOST_PINNED,
  CN_DEVICE_SPACE = CN_PLAN_MEMORY_SPACE_DEVICE,
  CN_UNIFIED_SPACE = CN_PLAN_MEMORY_SPACE_UNIFIED
} cn_space;
enum { CN_SPACE_COUNT = CN_UNIFIED_SPACE + 1 };

// None unless `attr` is a #plan.memory_space. It may be null.
cn_space cn_named_space(cn_attr attr);
// A tensor's encoding, or a memref's memory space.
cn_space cn_space_of(cn_type type);
// Types that can have no space are returned as they are, and so are tensors with another kind of encoding.
cn_type cn_type_in_space(cn_type type, cn_space space);
// Also keeps a constant's attribute in step.
void cn_set_space(cn_value *value, cn_space space);
// A plan.transfer, or `tensor` itself if it lies there.
cn_value *cn_build_transfer(cn_builder *builder, cn_value *tensor, cn_space space);
#endif
