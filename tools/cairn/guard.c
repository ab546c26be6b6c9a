// A buffer has a guard page on each side, but can touch only one of them: the one before it if
// CAIRN_GUARD_PAGES is "before", and otherwise the one after.
#include "guard.h"
#include "runtime/element.h"
#include "runtime/program.h"
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t whole_pages(size_t size) { return (size_t)cn_round_up((int64_t)size, getpagesize()); }

static size_t lead_of(size_t size) {
  const char *side = getenv("CAIRN_GUARD_PAGES");
  return getpagesize() + (side && strcmp(side, "before") == 0 ? 0 : whole_pages(size) - size);
}

static size_t mapped_bytes(size_t size) { return whole_pages(size) + 2 * (size_t)getpagesize(); }

static void *map_guarded(size_t size) {
  char *pages = mmap(NULL, mapped_bytes(size), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return NULL;
  if (mprotect(pages + getpagesize(), whole_pages(size), PROT_READ | PROT_WRITE) == 0)
    return pages + lead_of(size);
  munmap(pages, mapped_bytes(size));
  return NULL;
}

static void unmap_guarded(void *memory, size_t size) {
  if (memory) munmap((char *)memory - lead_of(size), mapped_bytes(size));
}

static void *allocate(void *self, size_t size) {
  (void)self;
  return size > INT64_MAX / 2 ? NULL : map_guarded((size_t)cn_round_up((int64_t)size, 64));
}

static void release(void *self, void *memory, size_t size) {
  (void)self;
  unmap_guarded(memory, (size_t)cn_round_up((int64_t)size, 64));
}

cairn_allocator guarded_allocator(void) {
  return (cairn_allocator){.allocate = allocate, .release = release};
}

// A pointer that is turned to a guarded copy for the time of the call.
typedef struct diversion {
  void **pointer, *original;
  size_t size;
  bool is_written;
} diversion;
typedef CN_LIST(diversion) diversion_list;

static void list_tensors(cn_arena *arena, const cairn_tensor *tensors, size_t count, diversion_list *list) {
  // A result of dynamic size gets its memory during the call.
  for (size_t i = 0; i < count; i++)
    if (tensors[i].data && !cn_type_is_open(tensors[i].type))
      CN_PUSH(
          arena, list,
          (diversion){(void **)&tensors[i].data, tensors[i].data, cairn_type_bytes(tensors[i].type), true});
}

static bool divert(diversion item) {
  void *copy = map_guarded(item.size);
  if (copy) *item.pointer = memcpy(copy, item.original, item.size);
  return copy;
}

static void restore(diversion item) {
  if (item.is_written) memcpy(item.original, *item.pointer, item.size);
  unmap_guarded(*item.pointer, item.size);
  *item.pointer = item.original;
}

cairn_status *call_between_guards(cn_arena *arena, cairn_session *session, const cairn_entry *entry,
                                  const cairn_call_frame *frame) {
  const cairn_program *program = entry->program;
  diversion_list list = {0};
  list_tensors(arena, frame->arguments, frame->argument_count, &list);
  list_tensors(arena, frame->results, frame->result_count, &list);
  // A GPU knows its copies of the constants by their addresses, so those stay where they are.
  for (size_t i = 0; !program->image.gpu && i < program->image.constant_count; i++)
    CN_PUSH(arena, &list,
            (diversion){(void **)&program->constants[i], (void *)program->constants[i],
                        program->image.constants[i].size});

  size_t count = 0;
  while (count < list.count && divert(list.items[count])) count++;
  cairn_status *status = count == list.count ? cairn_call(session, entry, frame) : cn_out_of_memory();
  while (count) restore(list.items[--count]);
  return status;
}
