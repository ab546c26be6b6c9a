// The default source of memory.
#include "cairn/base.h"
#include "support/integers.h"
#include "support/target.h"
#include <stdlib.h>
#include <sys/mman.h>

// Touching a fresh small page costs more than most kernels spend on its contents, so large blocks ask for
// huge pages.
enum { HUGE_PAGE = 2 << 20 };

static size_t whole_huge_pages(size_t size) { return (size_t)cn_round_up((int64_t)size, HUGE_PAGE); }

// Only the huge pages that the block fills are asked for: its end would otherwise waste up to one more.
static void *map_huge_pages(size_t size) {
  size_t length = whole_huge_pages(size);
  char *mapping = mmap(NULL, length + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return NULL;
  size_t lead = -(uintptr_t)mapping % HUGE_PAGE;
  if (lead) munmap(mapping, lead);
  munmap(mapping + lead + length, HUGE_PAGE - lead);
  madvise(mapping + lead, size, MADV_HUGEPAGE);
  return mapping + lead;
}

static void *allocate(void *self, size_t size) {
  (void)self;
  if (size > INT64_MAX / 2) return NULL;
  if (size >= HUGE_PAGE) return map_huge_pages(size);
  return aligned_alloc(CN_CACHE_LINE, (size_t)cn_round_up(cn_max((int64_t)size, 1), CN_CACHE_LINE));
}

static void release(void *self, void *memory, size_t size) {
  (void)self;
  if (memory && size >= HUGE_PAGE)
    munmap(memory, whole_huge_pages(size));
  else
    free(memory);
}

cairn_allocator cairn_system_allocator(void) {
  return (cairn_allocator){.allocate = allocate, .release = release};
}
