// The passes that take a module from any level down to what the back end accepts.
#ifndef CN_PIPELINE_H
#define CN_PIPELINE_H
#include "ir/pass.h"

typedef struct cn_pipeline {
  const cn_pass_step *steps;
  size_t count;
} cn_pipeline;

// Leaves out passes that `module` cannot need. It may be null.
cn_pipeline cn_default_pipeline(cn_arena *arena, const cn_op *module, bool optimize, bool profile);
#endif
