// Writes the kernels of a gpu.module as PTX, and has NVIDIA's tools assemble it.
#ifndef CN_TARGET_PTX_WRITE_H
#define CN_TARGET_PTX_WRITE_H
#include "ir/op.h"

// A kernel is a gpu.func in kernel form, or what convert-llvm-to-core makes of an llvm.func that is marked
// nvvm.kernel. Other functions are left out. `chip` is the 80 of sm_80.
cairn_status *cn_write_ptx(cn_buffer *text, cn_op *module, int chip);

typedef struct cn_ptx_assembly {
  const char *chip;    // "sm_90a"
  const char *toolkit; // The folder whose `bin` has ptxas and fatbinary, or null to search PATH.
  int optimization;
  cn_names options; // More of them, for ptxas.
  bool is_fat;      // Wraps the cubin, together with the PTX, in a fat binary.
} cn_ptx_assembly;
cairn_status *cn_assemble_ptx(cn_arena *arena, cairn_text ptx, const cn_ptx_assembly *how,
                              cairn_text *out_binary);
#endif
