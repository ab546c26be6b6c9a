// cairn inspect: tells what a model or an executable holds. It loads no code, so any target and any custom
// call will do.
#include "job.h"
#include "kernels.h"
#include "pipeline/compiler.h"
#include "runtime/file/read.h"
#include "support/file.h"

static void print_types(const char *role, const cairn_type *types, size_t count) {
  for (size_t i = 0; i < count; i++) printf("    %s %zu: %s\n", role, i, cn_type_label(types[i]).text);
}

static void print_bytes(const char *what, size_t bytes) {
  printf("%s: %zu bytes%s\n", what, bytes, in_brief((double)bytes, "B").text);
}

static size_t total_bytes(const cairn_type *types, size_t count) {
  size_t total = 0;
  for (size_t i = 0; i < count; i++) total += cairn_type_bytes(types[i]);
  return total;
}

static void print_entry(const cn_image *image, const cn_image_entry *entry) {
  cairn_signature types = entry->signature.types;
  printf("  entry %.*s\n", CN_SHOW(entry->name));
  print_types("argument", types.arguments, types.argument_count);
  print_types("result", types.results, types.result_count);
  print_bytes("    working memory", entry->arena_bytes);
  if (image->gpu) print_bytes("    working memory on the GPU", entry->gpu_arena_bytes);
  for (size_t i = 0; i < types.argument_count + types.result_count; i++)
    if (cn_type_is_open(i < types.argument_count ? types.arguments[i]
                                                 : types.results[i - types.argument_count]))
      return;
  print_bytes("    all arguments", total_bytes(types.arguments, types.argument_count));
  print_bytes("    all results", total_bytes(types.results, types.result_count));
}

static bool is_same_text(const void *item, const void *probe) {
  return cn_text_equal(*(const cairn_text *)item, *(const cairn_text *)probe);
}

static void print_custom_calls(cn_arena *arena, const cn_image *image) {
  cn_set seen = {0};
  for (size_t i = 0; i < image->custom_call_count; i++) {
    const cairn_text *target = &image->custom_calls[i].target;
    uint64_t hash = cn_hash_bytes(0, target->data, target->size);
    if (cn_set_find(&seen, hash, is_same_text, target)) continue;
    cn_set_add(arena, &seen, hash, target);
    printf("  custom call: %.*s\n", CN_SHOW(*target));
  }
}

static void print_image(cn_arena *arena, cairn_text target, const cn_image *image) {
  size_t weight_bytes = 0;
  for (size_t i = 0; i < image->constant_count; i++) weight_bytes += image->constants[i].size;
  printf("target %.*s\n", CN_SHOW(target));
  print_bytes("  code", image->code.size);
  print_bytes("  weights", weight_bytes);
  print_bytes("  memory for each thread", image->scratch_bytes);
  if (image->gpu) printf("  device: %s\n", cairn_feature_name(image->gpu));
  print_custom_calls(arena, image);
  for (size_t i = 0; i < image->entry_count; i++) print_entry(image, &image->entries[i]);
}

static cairn_status *inspect_executable(const cli_job *job, const char *path, cairn_text bytes) {
  if (job->options.dot)
    return cn_error(CAIRN_INVALID_ARGUMENT, "'%s' is compiled, and only a model's source has its graph",
                    path);
  cn_executable executable;
  CN_TRY(cn_read_executable(job->arena, cn_text_format(job->arena, "'%s'", path).data, bytes, &executable));
  CN_TRY(cn_check_weights(executable.weights, NULL));
  printf("saved by %.*s\n", CN_SHOW(executable.directory.producer));
  for (size_t i = 0; i < executable.directory.variant_count; i++) {
    cn_image image;
    CN_TRY(cn_read_image(job->arena, &executable, &executable.directory.variants[i], &image));
    print_image(job->arena, executable.directory.variants[i].target, &image);
    for (size_t j = image.entry_count; j < image.function_count; j++)
      printf("  code of %.*s: %zu bytes\n", CN_SHOW(image.functions[j].name), image.functions[j].size);
  }
  return NULL;
}

typedef struct inspection {
  const cli_job *job;
  cn_op *module;
  cn_buffer kernels;
  cairn_text placement;
  cairn_status *status;
} inspection;

static cairn_status *write_kernels(cn_arena *arena, void *data) {
  inspection *self = data;
  self->kernels = (cn_buffer){.arena = arena};
  (self->job->options.dot ? write_kernel_graph : write_kernel_tables)(&self->kernels, self->module);
  return NULL;
}

// It has its own guard, since running out of memory must not jump over the compiler's.
static void note_kernels(void *observer, cn_op *module) {
  inspection *self = observer;
  self->module = module;
  self->status = cn_arena_guard(self->job->arena, write_kernels, self);
}

static cairn_status *keep_placement(cn_arena *arena, void *data) {
  inspection *self = data;
  self->placement = cn_text_copy(arena, self->placement);
  return NULL;
}

static void note_placement(void *observer, cairn_text report) {
  inspection *self = observer;
  self->placement = report;
  if (!self->status) self->status = cn_arena_guard(self->job->arena, keep_placement, self);
}

static cairn_status *inspect_source(cli_job *job, const char *path, cairn_text source) {
  CN_TRY(add_compiler(job, job->options.target));
  cairn_compiler compiler = *job->compilers.items[0];
  compiler.on_kernels = note_kernels;
  inspection self = {job};
  cairn_compile_options options;
  CN_TRY(make_compile_options(job, path, source, &options));
  options.entry = job->options.entry;
  options.observer = &self;
  if (!job->options.dot) options.on_placement = note_placement;
  cn_compiled compiled;
  cairn_status *status = cn_compile_image(&compiler, source, source, &options, &compiled);
  job->model_arena = compiled.arena;
  hide_progress(&job->progress);
  report(job, self.status);
  if (status || job->has_failed) return status;
  size_t position;
  if (options.entry) CN_TRY(cn_image_find_entry(&compiled.image, options.entry, &position));
  if (!job->options.dot)
    print_image(job->arena, cn_text(cn_instruction_set_name(compiler.target.instruction_set)),
                &compiled.image);
  fwrite(cn_buffer_text(&self.kernels).data, 1, self.kernels.size, stdout);
  if (self.placement.size) printf("\n%.*s", CN_SHOW(self.placement));
  return NULL;
}

cairn_status *inspect_model(cli_job *job) {
  const char *path = job->options.files.items[0];
  CN_TRY(open_inputs(job));
  cairn_text contents;
  CN_TRY(cn_read_file(job->arena, path, &contents));
  return cn_is_executable(contents) ? inspect_executable(job, path, contents)
                                    : inspect_source(job, path, contents);
}
