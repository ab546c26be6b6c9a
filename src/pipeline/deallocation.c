// The passes that free buffers, as one.
#include "pipeline/passes.h"

static cairn_status *deallocate(const cn_pass_run *run, cn_op *root) {
  const cn_pass_step steps[] = {
      {&cn_expand_realloc_pass, "emit-deallocs=false"},
      {&cn_canonicalize_pass},
      {&cn_ownership_based_buffer_deallocation_pass, cn_text_copy(run->scratch, run->options).data},
      {&cn_canonicalize_pass},
      {&cn_buffer_deallocation_simplification_pass},
      {&cn_bufferization_lower_deallocations_pass},
      {&cn_cse_pass},
      {&cn_canonicalize_pass}};
  return cn_run_passes(&(cn_pass_manager){.target = run->target}, steps, CN_COUNT(steps), root);
}

const cn_pass cn_buffer_deallocation_pipeline_pass = {
    .name = "buffer-deallocation-pipeline",
    .doc = "Frees each buffer once on every path, with memref.dealloc and as few tests as it can.",
    .options = "private-function-dynamic-ownership",
    .run = deallocate};
