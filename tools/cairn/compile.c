// cairn compile: saves a model as an executable or as C, or lists its machine code. None needs a CPU that
// runs it.
#include "job.h"
#include "pipeline/compiler.h"
#include "runtime/file/format.h"
#include "support/file.h"

// An executable has code by default for all that this machine runs, so that it also runs on lesser ones.
static cairn_status *choose_targets(const cli_job *job, string_list *out_targets) {
  if (job->options.target) {
    char *rest = (char *)cn_text_copy(job->arena, cn_text(job->options.target)).data;
    while (rest) CN_PUSH(job->arena, out_targets, strsep(&rest, ","));
  } else if (job->options.emit == EMIT_EXECUTABLE) {
    for (int set = 0; set < CN_INSTRUCTION_SET_COUNT; set++)
      if (!cn_instruction_set_lack(set)) CN_PUSH(job->arena, out_targets, cn_instruction_set_name(set));
  }
  if (!out_targets->count) CN_PUSH(job->arena, out_targets, NULL);
  if (out_targets->count == 1 || job->options.emit == EMIT_EXECUTABLE) return NULL;
  return cn_error(CAIRN_INVALID_ARGUMENT, "only an executable can have several targets");
}

// The GPU whose code is asked for, or null.
static const char *emitted_gpu(const cli_job *job) {
  return job->options.emit == EMIT_PTX ? "cuda" : job->options.emit == EMIT_SPIRV ? "vulkan" : NULL;
}

static cairn_status *create_compilers(cli_job *job) {
  const char *gpu = emitted_gpu(job), *device = job->options.device;
  if (gpu && device && strcmp(device, gpu) != 0)
    return cn_error(CAIRN_INVALID_ARGUMENT, "that form of --emit is for the device %s, not %s", gpu, device);
  if (gpu) job->options.device = gpu;
  string_list targets = {0};
  CN_TRY(choose_targets(job, &targets));
  for (size_t i = 0; i < targets.count; i++) CN_TRY(add_compiler(job, targets.items[i]));
  return NULL;
}

static void write_listing(void *observer, cairn_text listing) {
  cli_job *job = observer;
  hide_progress(&job->progress);
  if (job->options.output)
    report(job, cn_write_file(job->options.output, listing));
  else
    fwrite(listing.data, 1, listing.size, stdout);
}

static cairn_status *list_code(const cli_job *job, cairn_text source, cairn_compile_options options) {
  options.on_listing = write_listing;
  cn_compiled compiled;
  cairn_status *status = cn_compile_image(job->compilers.items[0], source, source, &options, &compiled);
  cn_arena_free(&compiled.arena);
  return status;
}

cairn_status *compile_model(cli_job *job) {
  const char *path = job->options.files.items[0];
  CN_TRY(create_compilers(job));
  CN_TRY(open_inputs(job));
  cairn_text source;
  CN_TRY(cn_read_file(job->arena, path, &source));
  if (cn_is_executable(source)) return cn_error(CAIRN_INVALID_ARGUMENT, "'%s' is compiled already", path);
  cairn_compile_options options;
  CN_TRY(make_compile_options(job, path, source, &options));
  if (job->options.emit == EMIT_ASSEMBLY) return list_code(job, source, options);

  options.entry = job->options.entry;
  if (emitted_gpu(job)) {
    options.on_listing = write_listing;
    return cn_list_kernels(job->compilers.items[0], source, &options);
  }
  if (job->options.emit == EMIT_ONNX)
    return cairn_compile_to_onnx(job->compilers.items[0], source, &options, !job->options.avoids_einsum,
                                 job->options.output);
  if (job->options.emit == EMIT_LLVM)
    return cairn_compile_to_llvm(job->compilers.items[0], source, &options, job->options.output);
  if (job->options.emit == EMIT_C)
    return cairn_compile_to_c(job->compilers.items[0], source, &options, job->options.output);
  return cairn_compile_to_file((const cairn_compiler *const *)job->compilers.items, job->compilers.count,
                               source, &options, job->options.output);
}
