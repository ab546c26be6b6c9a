// cairn-opt's command line, which follows mlir-opt's.
#ifndef CAIRN_OPT_OPTIONS_H
#define CAIRN_OPT_OPTIONS_H
#include "ir/text/printer.h"
#include "schedule.h"

typedef struct options {
  const char *input, *output, *target;
  schedule steps;
  cn_print_options print;
  const char *print_before, *print_after; // Names of passes, separated by commas.
  bool print_before_all, print_after_all, timing;
  bool split_input, verify_diagnostics, ignore_wording;
  bool allow_unregistered, verify_each, emit_bytecode, disables_tensorrt;
  bool show_help, show_version, show_dialects, show_ops;
} options;

cairn_status *options_parse(cn_arena *arena, char **arguments, options *out_options);
void options_write_help(cn_buffer *text);
#endif
