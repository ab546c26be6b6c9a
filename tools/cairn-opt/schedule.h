// What cairn-opt is asked to run: passes, some of them nested on ops of a given name.
#ifndef CAIRN_OPT_SCHEDULE_H
#define CAIRN_OPT_SCHEDULE_H
#include "ir/pass.h"

typedef struct schedule_step schedule_step;
typedef CN_LIST(schedule_step) schedule;

// A pass, or else the steps to run on each op named `anchor` that lies directly inside the current op.
struct schedule_step {
  cn_pass_step pass;
  cairn_text anchor;
  schedule inner;
};

#define DEFAULT_PIPELINE "cairn-pipeline"

cairn_status *schedule_no_such_pass(cairn_text name);
// Appends the pass or pipeline that `name` stands for.
cairn_status *schedule_add(cn_arena *arena, schedule *steps, cairn_text name, const char *options);
// Appends the steps of text such as `builtin.module(inline,func.func(cse,canonicalize{key=value}))`.
cairn_status *schedule_parse(cn_arena *arena, schedule *steps, const char *text);

typedef cairn_status *pass_runner(void *self, cn_pass_step step, cn_op *root);
cairn_status *schedule_run(const schedule *steps, cn_op *root, pass_runner *run_pass, void *self);
#endif
