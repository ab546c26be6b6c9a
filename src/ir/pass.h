// Passes, and running a list of them.
#ifndef CN_PASS_H
#define CN_PASS_H
#include "ir/op.h"
#include "support/target.h"

// What a pass is given.
typedef struct cn_pass_run {
  cn_context *context;
  cn_arena *scratch; // Rewound when the pass ends.
  const cn_target *target;
  cairn_text options; // As on the command line: "key=value flag".
} cn_pass_run;

typedef struct cn_pass {
  const char *name; // The flag of cairn-opt, without dashes.
  const char *doc;
  const char *options; // The keys that it takes, separated by spaces, or null.
  bool needs_module;   // It is refused where a pipeline is nested on an op that holds no symbols.
  // `root` is a module, or whichever op the pipeline is nested on.
  cairn_status *(*run)(const cn_pass_run *run, cn_op *root);
} cn_pass;

typedef struct cn_pass_step {
  const cn_pass *pass;
  const char *options;
} cn_pass_step;

typedef struct cn_pass_manager {
  const cn_target *target;
  bool verify_each;
  // Optional. Called after each pass, with the seconds that it took.
  void (*after_pass)(void *observer, const cn_pass *pass, cn_op *root, double seconds);
  void *observer;
} cn_pass_manager;

cairn_status *cn_run_passes(const cn_pass_manager *manager, const cn_pass_step *steps, size_t count,
                            cn_op *root);

// False if the option was not given. A bare flag has an empty value.
bool cn_pass_option(const cn_pass_run *run, const char *key, cairn_text *out_value);
// Whether the option was given, bare or with a value other than "false" and "0".
bool cn_pass_flag(const cn_pass_run *run, const char *key);
// The words of an option's value, which may stand in double quotes or braces.
cn_names cn_pass_words(const cn_pass_run *run, const char *key);
// These two leave their result as it is if the option was not given.
cairn_status *cn_pass_integer(const cn_pass_run *run, const char *key, int64_t *out_integer);
// `choices` are separated by spaces.
cairn_status *cn_pass_choice(const cn_pass_run *run, const char *key, const char *choices,
                             int64_t *out_position);
#endif
