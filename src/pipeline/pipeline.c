// The pipeline, as one list. docs/architecture.md says what each level does.
#include "pipeline/pipeline.h"
#include "pipeline/passes.h"

// A line reads `{ALWAYS, {&cn_x_pass, "options"}}`. -O0 leaves out those marked OPTIMIZING.
typedef enum condition { ALWAYS, OPTIMIZING } condition;

static const struct {
  condition condition;
  cn_pass_step step;
} stages[] = {
    // The graph: StableHLO.

    // To structured ops.

    // Structured ops on tensors.

    // Buffers.

    // Scalar bodies.

    // Tiles and vectors.

    // Loops, and the calling convention.
};

cn_pipeline cn_default_pipeline(cn_arena *arena, bool optimize) {
  CN_LIST(cn_pass_step) steps = {0};
  for (size_t i = 0; i != CN_COUNT(stages); i++)
    if (optimize || stages[i].condition == ALWAYS) CN_PUSH(arena, &steps, stages[i].step);
  return CN_SPAN(cn_pipeline, steps);
}
