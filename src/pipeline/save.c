// Compiles a module once for each target, and saves the images in one file.
#include "pipeline/compiler.h"
#include "runtime/file/format.h"

typedef struct save_job {
  const cairn_compiler *const *compilers;
  size_t count;
  cairn_text source;
  const cairn_compile_options *options;
  const char *path;
  cn_compiled *compiled;
} save_job;

// Better now than where the file is deployed.
static cairn_status *check_entries(const cn_image *image, const char *name) {
  size_t position;
  return name || !image->entry_count ? cn_image_find_entry(image, name, &position) : NULL;
}

static cairn_status *run_save_job(cn_arena *arena, void *data) {
  save_job *job = data;
  cn_targeted_image *images = CN_NEW(arena, cn_targeted_image, job->count);
  job->compiled = CN_NEW(arena, cn_compiled, job->count);
  for (size_t i = 0; i < job->count; i++) {
    const char *target = cn_instruction_set_name(job->compilers[i]->target.instruction_set);
    for (size_t earlier = 0; earlier < i; earlier++)
      if (images[earlier].target == target)
        return cn_error(CAIRN_INVALID_ARGUMENT, "the target %s is named twice", target);
    images[i] = (cn_targeted_image){target, &job->compiled[i].image};
    CN_TRY(cn_compile_image(job->compilers[i], job->source, job->source, job->options, &job->compiled[i]));
  }
  CN_TRY(check_entries(images[0].image, job->options ? job->options->entry : NULL));
  return cn_write_executable(arena, images, job->count, job->path);
}

cairn_status *cairn_compile_to_file(const cairn_compiler *const *compilers, size_t compiler_count,
                                    cairn_text source, const cairn_compile_options *options,
                                    const char *path) {
  if (!compiler_count) return cn_error(CAIRN_INVALID_ARGUMENT, "an executable needs at least one target");
  save_job job = {compilers, compiler_count, source, options, path};
  cn_arena arena = cn_arena_make(compilers[0]->allocator);
  cairn_status *status = cn_arena_guard(&arena, run_save_job, &job);
  for (size_t i = 0; job.compiled && i < compiler_count; i++) cn_arena_free(&job.compiled[i].arena);
  cn_arena_free(&arena);
  return status;
}
