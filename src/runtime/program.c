// Loading an image, and what a program tells about itself.
#include "runtime/program.h"
#include "cairn/devices.h"
#include "runtime/gpu/residence.h"
#include "support/file.h"
#include "support/text.h"
#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <sys/mman.h>

static cairn_status *find_library_function(const char *name, void (**out_function)(void)) {
  // The runtime links libm itself, so the address outlives this handle.
  void *libm = dlopen(LIBM_SO, RTLD_LAZY);
  *out_function = libm ? (void (*)(void))dlsym(libm, name) : NULL;
  if (libm) dlclose(libm);
  return *out_function ? NULL : cn_error(CAIRN_UNSUPPORTED, "the C math library has no function '%s'", name);
}

static cairn_status *link_program(cn_arena *arena, const cairn_linker *linker, cairn_program *program) {
  const cn_image *image = &program->image;
  program->constants = CN_NEW(arena, const void *, image->constant_count);
  for (size_t i = 0; i < image->constant_count; i++) program->constants[i] = image->constants[i].data;

  program->library = cn_arena_allocate(arena, image->library_count, sizeof *program->library);
  for (size_t i = 0; i < image->library_count; i++)
    CN_TRY(find_library_function(cn_text_copy(arena, image->library[i]).data, &program->library[i]));

  program->handlers = CN_NEW(arena, cn_custom_call_handler, image->custom_call_count);
  for (size_t i = 0; i < image->custom_call_count; i++) {
    CN_TRY(cn_bind_custom_call(arena, linker, &image->custom_calls[i], &program->handlers[i]));
    program->device_count = cn_max(program->device_count, program->handlers[i].device_count);
    program->features |= program->handlers[i].features;
  }
  return NULL;
}

static cairn_status *link_to_host(const cairn_linker *linker, cairn_program *program) {
  for (size_t i = 0; i < program->image.custom_call_count; i++) {
    if (!program->handlers[i].run)
      CN_TRY(cn_bind_host_call(linker, &program->image.custom_calls[i], &program->handlers[i]));
  }
  return NULL;
}

static void release_host_handlers(const cairn_program *program) {
  for (size_t i = 0; i < program->image.custom_call_count; i++) {
    cairn_handler handler = program->handlers[i].host;
    if (handler.release) handler.release(handler.self);
  }
}

// Replaces `code` with an executable copy. The pages are never writable and executable at once.
static cairn_status *map_code(cairn_text *code) {
  if (!code->size) return NULL;
  void *pages =
      mmap(NULL, code->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (pages == MAP_FAILED) return cn_out_of_memory();
  memcpy(pages, code->data, code->size);
  __builtin___clear_cache(pages, (char *)pages + code->size);
  if (mprotect(pages, code->size, PROT_READ | PROT_EXEC)) {
    cairn_status *status =
        cn_error(CAIRN_FAILED, "cannot make generated code executable: %s", strerror(errno));
    munmap(pages, code->size);
    return status;
  }
  code->data = pages;
  return NULL;
}

cairn_status *cn_program_load(cn_arena *arena, const cn_image *image, const cairn_linker *linker,
                              cairn_program **out_program) {
  cairn_program *program = CN_NEW(arena, cairn_program, 1);
  *program = (cairn_program){.image = *image,
                             .features = CAIRN_FEATURE_CORE | image->gpu,
                             .residence_lock = PTHREAD_MUTEX_INITIALIZER};
  program->entries = CN_NEW(arena, cairn_entry, image->entry_count);
  CN_TRY(link_program(arena, linker, program));
  // These come last, as no arena owns the host's handlers or the mapping.
  cairn_status *status = link_to_host(linker, program);
  if (!status) status = map_code(&program->image.code);
  if (status) {
    release_host_handlers(program);
    return status;
  }
  for (size_t i = 0; i < image->entry_count; i++) {
    const cn_image_entry *entry = &image->entries[i];
    program->entries[i] =
        (cairn_entry){program, entry, (cn_function *)(program->image.code.data + entry->offset)};
  }
  program->arena = *arena;
  *arena = cn_arena_make(arena->allocator);
  *out_program = program;
  return NULL;
}

void cairn_program_free(cairn_program *program) {
  if (!program) return;
  cn_end_residences_of(program);
  release_host_handlers(program);
  cn_unmap(program->image.code);
  cn_unmap(program->mapping);
  cn_arena arena = program->arena;
  cn_arena_free(&arena);
}

cairn_status *cairn_program_find_entry(const cairn_program *program, const char *name,
                                       const cairn_entry **out_entry) {
  size_t position = 0;
  CN_TRY(cn_image_find_entry(&program->image, name, &position));
  *out_entry = &program->entries[position];
  return NULL;
}

cairn_features cairn_program_features(const cairn_program *program) { return program->features; }

size_t cairn_program_entry_count(const cairn_program *program) { return program->image.entry_count; }

const cairn_entry *cairn_program_entry(const cairn_program *program, size_t position) {
  return &program->entries[position];
}

cairn_text cairn_entry_name(const cairn_entry *entry) { return entry->image->name; }

cairn_signature cairn_entry_signature(const cairn_entry *entry) { return entry->image->signature.types; }

int64_t cairn_entry_donor(const cairn_entry *entry, size_t result) {
  return entry->image->donors ? entry->image->donors[result] : -1;
}

static cairn_text sharding_at(const cn_image_entry *entry, size_t position) {
  return position < entry->sharding_count ? entry->shardings[position] : cn_text("{replicated}");
}

cairn_text cairn_entry_argument_sharding(const cairn_entry *entry, size_t argument) {
  return sharding_at(entry->image, argument);
}

cairn_text cairn_entry_result_sharding(const cairn_entry *entry, size_t result) {
  return sharding_at(entry->image, entry->image->signature.types.argument_count + result);
}

size_t cairn_entry_working_bytes(const cairn_entry *entry) {
  return entry->image->arena_bytes + entry->image->gpu_arena_bytes;
}

bool cairn_entry_argument_is_on_gpu(const cairn_entry *entry, size_t argument) {
  return entry->image->on_gpu && entry->image->on_gpu[argument];
}

bool cairn_entry_result_is_on_gpu(const cairn_entry *entry, size_t result) {
  return entry->image->on_gpu && entry->image->on_gpu[entry->image->signature.types.argument_count + result];
}

size_t cairn_program_symbol_count(const cairn_program *program) { return program->image.function_count; }

cairn_symbol cairn_program_symbol(const cairn_program *program, size_t position) {
  const cn_image_function *function = &program->image.functions[position];
  return (cairn_symbol){function->name, program->image.code.data + function->offset, function->size};
}
