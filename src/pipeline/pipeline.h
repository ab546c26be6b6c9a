// The passes that take a module from any level down to what the back end accepts.
#ifndef CN_PIPELINE_H
#define CN_PIPELINE_H
#include "ir/pass.h"

typedef struct cn_pipeline {
  const cn_pass_step *steps;
  size_t count;
  size_t front_count; // These settle shapes, after which the module may need fewer of the rest.
} cn_pipeline;

typedef struct cn_pipeline_options {
  bool optimize, profile, needs_static_shapes, packs_all_weights, checks_nans, has_gpu, has_cublas;
  bool is_translated; // The result becomes C or LLVM IR, rather than machine code.
} cn_pipeline_options;

// Leaves out passes that `module` cannot need. It may be null.
cn_pipeline cn_default_pipeline(cn_arena *arena, const cn_op *module, cn_pipeline_options options);
// Hands what it can to TensorRT. `options` are those of convert-stablehlo-to-tensorrt. The steps up to
// `front_count` leave the layers where they are, and the rest make engines of them.
cn_pipeline cn_tensorrt_pipeline(cn_arena *arena, const char *options);
#endif
