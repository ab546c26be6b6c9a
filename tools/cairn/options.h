// The command line.
#ifndef CN_OPTIONS_H
#define CN_OPTIONS_H
#include "support/arena.h"

typedef enum command {
  COMMAND_RUN,
  COMMAND_BENCH,
  COMMAND_CHECK,
  COMMAND_COMPILE,
  COMMAND_INSPECT,
  COMMAND_NONE
} command;

typedef enum emit_form {
  EMIT_EXECUTABLE,
  EMIT_ASSEMBLY,
  EMIT_C,
  EMIT_LLVM,
  EMIT_ONNX,
  EMIT_PTX,
  EMIT_SPIRV
} emit_form;

typedef CN_LIST(const char *) string_list;

typedef struct cli_options {
  command command;
  string_list files, inputs, libraries;
  const char *entry, *output, *expect, *device, *target, *features, *schedule;
  emit_form emit;
  int threads; // Zero leaves the choice to the runtime.
  bool shows_help, shows_version, has_emit, unoptimized, checks_nans, json, dot, timing, perf_map, profile;
  bool avoids_einsum;
  const char *trace;
} cli_options;

void print_help(command chosen);

// A failure means wrong usage.
cairn_status *parse_options(cn_arena *arena, int argc, char **argv, cli_options *out_options);
#endif
