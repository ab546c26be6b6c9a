// From a saved executable to a program.
#include "cairn/executable.h"
#include "runtime/file/read.h"
#include "runtime/program.h"
#include "support/file.h"

typedef struct load_job {
  const char *path; // Null for bytes in memory.
  cairn_text bytes;
  cairn_load_options options;
  cairn_program **out_program;
} load_job;

static cairn_status *run_load_job(cn_arena *arena, void *data) {
  const load_job *job = data;
  const char *name = job->path ? cn_text_format(arena, "'%s'", job->path).data : "the file";
  cn_executable executable;
  CN_TRY(cn_read_executable(arena, name, job->bytes, &executable));
  const cn_file_variant *variant;
  CN_TRY(cn_choose_variant(arena, &executable, job->options.target, &variant));
  cn_image image;
  CN_TRY(cn_read_image(arena, &executable, variant, &image));
  if (job->options.weight_check == CAIRN_CHECK_AT_LOAD) CN_TRY(cn_check_weights(executable.weights, NULL));
  CN_TRY(cn_program_load(arena, &image, &job->options.linker, job->out_program));
  if (job->options.weight_check == CAIRN_CHECK_AT_FIRST_CALL)
    (*job->out_program)->weights = executable.weights;
  return NULL;
}

static cairn_status *load(const char *path, cairn_text bytes, const cairn_load_options *options,
                          cairn_program **out_program) {
  load_job job = {path, bytes, options ? *options : (cairn_load_options){0}, out_program};
  cn_arena arena =
      cn_arena_make(job.options.allocator.allocate ? job.options.allocator : cairn_system_allocator());
  cairn_status *status = cn_arena_guard(&arena, run_load_job, &job);
  cn_arena_free(&arena);
  return status;
}

cairn_status *cairn_program_load(const char *path, const cairn_load_options *options,
                                 cairn_program **out_program) {
  *out_program = NULL;
  cairn_text mapping;
  CN_TRY(cn_map_file(path, &mapping));
  cairn_status *status = load(path, mapping, options, out_program);
  if (*out_program)
    (*out_program)->mapping = mapping;
  else
    cn_unmap(mapping);
  return status;
}

cairn_status *cairn_program_load_bytes(cairn_text bytes, const cairn_load_options *options,
                                       cairn_program **out_program) {
  *out_program = NULL;
  if ((uintptr_t)bytes.data % sizeof(uint64_t))
    return cn_error(CAIRN_INVALID_ARGUMENT, "an executable in memory must be aligned to 8 bytes");
  return load(NULL, bytes, options, out_program);
}
