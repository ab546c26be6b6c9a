// cairn_schedule: a script that has been checked, and that each compile reads into its own context.
#include "dialect/all.h"
#include "pipeline/compiler.h"
#include "pipeline/script/schedule.h"

typedef struct load_job {
  cairn_schedule *schedule;
  cn_context context;
} load_job;

static cairn_status *keep_source(cn_arena *arena, void *data) {
  cn_source *source = data;
  *source = (cn_source){cn_text_copy(arena, source->name), cn_text_copy(arena, source->text)};
  return NULL;
}

static cairn_status *check_source(cn_arena *arena, void *data) {
  load_job *job = data;
  cn_context_init(&job->context, arena, cn_all_dialects);
  return cn_load_schedule(&job->context, job->schedule->source);
}

cairn_status *cairn_schedule_create(const cairn_compiler *compiler, cairn_text source, const char *file_name,
                                    cairn_schedule **out_schedule) {
  *out_schedule = NULL;
  load_job job = {compiler->allocator.allocate(compiler->allocator.self, sizeof *job.schedule)};
  if (!job.schedule) return cn_out_of_memory();
  *job.schedule = (cairn_schedule){cn_arena_make(compiler->allocator),
                                   {cn_text(file_name ? file_name : "<schedule>"), source}};
  cairn_status *status = cn_arena_guard(&job.schedule->arena, keep_source, &job.schedule->source);
  cn_arena arena = cn_arena_make(compiler->allocator);
  if (!status) status = cn_arena_guard(&arena, check_source, &job);
  cn_context_free(&job.context);
  cn_arena_free(&arena);
  if (status)
    cairn_schedule_free(job.schedule);
  else
    *out_schedule = job.schedule;
  return status;
}

void cairn_schedule_free(cairn_schedule *schedule) {
  if (!schedule) return;
  cairn_allocator allocator = schedule->arena.allocator;
  cn_arena_free(&schedule->arena);
  allocator.release(allocator.self, schedule, sizeof *schedule);
}
