// Reading and making #nvvm.target, whose fields are absent where they have their defaults.
#ifndef CN_NVVM_TARGET_H
#define CN_NVVM_TARGET_H
#include "dialect/nvvm/ops.h"

enum { CN_NVVM_DEFAULT_OPTIMIZATION = 2 };
#define CN_NVVM_DEFAULT_CHIP "sm_50"
// Among the flags: an array of strings.
#define CN_NVVM_PTXAS_OPTIONS "ptxas-cmd-options"

// In the order of the attribute's fields.
enum {
  CN_NVVM_O,
  CN_NVVM_TRIPLE,
  CN_NVVM_CHIP,
  CN_NVVM_FEATURES,
  CN_NVVM_FLAGS,
  CN_NVVM_LINK,
  CN_NVVM_TARGET_FIELDS = 7
};

// Drops the fields that have their defaults.
cn_attr cn_nvvm_target_attr(cn_context *context, cn_attr fields[CN_NVVM_TARGET_FIELDS]);
// An i32 from 0 to 3.
cn_attr cn_nvvm_optimization(cn_attr target);
#endif
