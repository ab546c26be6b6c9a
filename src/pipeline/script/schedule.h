// A user's script in place of the default schedule.
#ifndef CN_SCRIPT_SCHEDULE_H
#define CN_SCRIPT_SCHEDULE_H
#include "ir/pass.h"

#define CN_DEFAULT_ENTRY "__transform_main"

struct cairn_schedule {
  cn_arena arena;
  cn_source source;
};

// The root's own sequences come before those of the modules inside it. `root` may be null.
cn_op *cn_find_entry_sequence(const cn_op *root, cairn_text name);
// Reads and verifies a script, which must have an entry point, as the context's library.
cairn_status *cn_load_schedule(cn_context *context, cn_source source);

// Each stretch of ops with loops or vectors that are not among `old_ops` moves to a function on memrefs, out
// of the way of the default schedule. A call to a declaration on tensors stands for it until
// plan-link-schedules.
cairn_status *cn_outline_scheduled(const cn_pass_run *run, cn_op *module, const cn_map *old_ops);
#define CN_SCHEDULED_BODY "plan.scheduled_body"
#endif
