// The options of one-shot-bufferize.
#include "ir/pass.h"
#include "transform/bufferize/bufferize.h"

static cairn_status *bufferize(const cn_pass_run *run, cn_op *root) {
  static const char layouts[] = "infer-layout-map identity-layout-map fully-dynamic-layout-map";
  static const char heuristics[] = "bottom-up top-down bottom-up-from-terminators fuzzer";
  int64_t function_layout = 0, unknown_layout = CN_DYNAMIC_LAYOUT, heuristic = 0, seed = 0, alignment = 64;
  CN_TRY(cn_pass_choice(run, "function-boundary-type-conversion", layouts, &function_layout));
  CN_TRY(cn_pass_choice(run, "unknown-type-conversion", layouts, &unknown_layout));
  CN_TRY(cn_pass_choice(run, "analysis-heuristic", heuristics, &heuristic));
  CN_TRY(cn_pass_integer(run, "analysis-fuzzer-seed", &seed));
  CN_TRY(cn_pass_integer(run, "buffer-alignment", &alignment));
  cairn_text ignored = {0};
  cn_bufferize_options options = {
      .crosses_functions = cn_pass_flag(run, "bufferize-function-boundaries"),
      .loops_may_reallocate = cn_pass_flag(run, "allow-return-allocs-from-loops"),
      .allows_unknown_ops = cn_pass_flag(run, "allow-unknown-ops"),
      .copies_before_writes = cn_pass_flag(run, "copy-before-write"),
      .ignores_parallelism = cn_pass_option(run, "check-parallel-regions", &ignored) &&
                             !cn_pass_flag(run, "check-parallel-regions"),
      .only_annotates = cn_pass_flag(run, "test-analysis-only"),
      .encoding_is_memory_space = cn_pass_flag(run, "use-encoding-for-memory-space"),
      .function_layout = (cn_layout_rule)function_layout,
      .unknown_layout = (cn_layout_rule)unknown_layout,
      .heuristic = (cn_heuristic)heuristic,
      .seed = (uint32_t)seed,
      .alignment = alignment};
  cn_pass_option(run, "dialect-filter", &options.dialects);
  cn_pass_option(run, "no-analysis-func-filter", &options.unanalyzed_functions);
  if (options.unknown_layout == CN_INFERRED_LAYOUT)
    return cn_op_error(root,
                       "cannot be bufferized: 'infer-layout-map' is no value for unknown-type-conversion");
  if (alignment < 0 || alignment & (alignment - 1))
    return cn_op_error(root, "cannot be bufferized: buffer-alignment must be a power of two");
  if (options.copies_before_writes && options.only_annotates)
    return cn_op_error(root, "cannot be bufferized: copy-before-write leaves no analysis to test");
  return cn_bufferize(run->scratch, root, &options);
}

const cn_pass cn_one_shot_bufferize_pass = {
    .name = "one-shot-bufferize",
    .doc = "Turns tensors into memrefs. An op writes in place unless the old elements are needed or not "
           "writable.",
    .options = "allow-return-allocs-from-loops allow-unknown-ops analysis-fuzzer-seed analysis-heuristic "
               "buffer-alignment bufferize-function-boundaries check-parallel-regions copy-before-write "
               "dialect-filter function-boundary-type-conversion no-analysis-func-filter test-analysis-only "
               "unknown-type-conversion use-encoding-for-memory-space",
    .run = bufferize};
