// Saving executables: a module compiled once for each target, or a program that is already loaded.
#include "pipeline/compiler.h"
#include "runtime/file/checksum.h"
#include "runtime/file/format.h"
#include "runtime/program.h"
#include "support/file.h"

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
  cairn_compile_options options = job->options ? *job->options : (cairn_compile_options){0};
  options.packs_all_weights |=
      job->count == 1; // Several targets share the weights that are left as they are.
  for (size_t i = 0; i < job->count; i++) {
    const char *target = cn_instruction_set_name(job->compilers[i]->target.instruction_set);
    for (size_t earlier = 0; earlier < i; earlier++)
      if (images[earlier].target == target)
        return cn_error(CAIRN_INVALID_ARGUMENT, "the target %s is named twice", target);
    images[i] = (cn_targeted_image){target, &job->compiled[i].image};
    CN_TRY(cn_compile_image(job->compilers[i], job->source, job->source, &options, &job->compiled[i]));
  }
  CN_TRY(check_entries(images[0].image, options.entry));
  CN_TRY(cn_need_checksums());
  size_t piece_count;
  const cairn_text *pieces = cn_lay_out_executable(arena, images, job->count, &piece_count);
  return cn_write_pieces(job->path, pieces, piece_count);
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

typedef struct copy_job {
  cn_targeted_image image;
  cairn_allocator allocator;
  cairn_text *out_bytes;
} copy_job;

static cairn_status *run_copy_job(cn_arena *arena, void *data) {
  copy_job *job = data;
  CN_TRY(cn_need_checksums());
  size_t count, size = 0;
  const cairn_text *pieces = cn_lay_out_executable(arena, &job->image, 1, &count);
  for (size_t i = 0; i < count; i++) size += pieces[i].size;
  char *end = job->allocator.allocate(job->allocator.self, size);
  if (!end) return cn_out_of_memory();
  *job->out_bytes = (cairn_text){end, size};
  for (size_t i = 0; i < count; i++)
    if (pieces[i].size) end = mempcpy(end, pieces[i].data, pieces[i].size);
  return NULL;
}

cairn_status *cairn_program_save_bytes(const cairn_compiler *compiler, const cairn_program *program,
                                       cairn_text *out_bytes) {
  *out_bytes = (cairn_text){0};
  copy_job job = {{cn_instruction_set_name(compiler->target.instruction_set), &program->image},
                  compiler->allocator,
                  out_bytes};
  cn_arena arena = cn_arena_make(compiler->allocator);
  cairn_status *status = cn_arena_guard(&arena, run_copy_job, &job);
  cn_arena_free(&arena);
  return status;
}
