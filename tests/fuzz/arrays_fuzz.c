// The inputs of the cairn command: .npy, .npz and .safetensors files, and literals.
#include "../../tools/cairn/arrays.h"
#include "fuzz.h"
#include <sys/mman.h>
#include <unistd.h>

typedef struct reading {
  array_list arrays;
  cairn_text input;
  int file;
} reading;

static cairn_status *read_all(cn_arena *arena, void *data) {
  reading *job = data;
  const char *literal = cn_text_copy(arena, job->input).data;
  if (strchr(literal, '=')) cairn_status_free(open_literal(&job->arrays, literal));
  cairn_status_free(open_arrays(&job->arrays, cn_text_format(arena, "/proc/self/fd/%d", job->file).data));
  for (size_t i = 0; i < job->arrays.count; i++) {
    const stored_array *array = &job->arrays.items[i];
    CN_TRY(read_array(arena, array, cn_arena_allocate_aligned(arena, cairn_type_bytes(array->type))));
  }
  return NULL;
}

static cairn_status *run(cn_arena *arena, void *input) {
  reading job = {{.arena = arena}, *(cairn_text *)input, memfd_create("input", MFD_CLOEXEC)};
  if (write(job.file, job.input.data, job.input.size) < 0) __builtin_trap();
  cairn_status *status = cn_arena_guard(arena, read_all, &job);
  close_arrays(&job.arrays);
  close(job.file);
  return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) { return fuzz_in_arena(run, data, size); }
