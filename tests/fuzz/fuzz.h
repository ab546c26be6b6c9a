// What the libFuzzer targets share. docs/testing.md tells how to run them.
#ifndef CN_FUZZ_H
#define CN_FUZZ_H
#include "support/arena.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// A few bytes of input can ask for any amount of memory, and refusing that is a right answer.
static inline void *allocate_modestly(void *self, size_t size) {
  return size > 32 << 20 ? NULL : cairn_system_allocator().allocate(self, size);
}

static inline cairn_allocator modest_allocator(void) {
  return (cairn_allocator){.allocate = allocate_modestly, .release = cairn_system_allocator().release};
}

// Any status is a right answer too. `run` is given a cairn_text.
static inline int fuzz_in_arena(cairn_status *(*run)(cn_arena *arena, void *input), const uint8_t *data,
                                size_t size) {
  cn_arena arena = cn_arena_make(modest_allocator());
  cairn_status_free(cn_arena_guard(&arena, run, &(cairn_text){(const char *)data, size}));
  cn_arena_free(&arena);
  return 0;
}
#endif
