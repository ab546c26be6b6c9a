// Arenas waste no chunk on a small allocation, and rewinding reuses their memory.
#include "support/arena.h"
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { LARGE = 3 << 20, SMALL = 16 };

static void small_allocations_stay_together_between_large_ones(void **state) {
  (void)state;
  cn_arena arena = cn_arena_make(cairn_system_allocator());
  char *first = CN_NEW(&arena, char, SMALL);
  for (int i = 1; i <= 4; i++) {
    cn_arena_allocate_aligned(&arena, LARGE);
    assert_in_range(CN_NEW(&arena, char, SMALL) - first, i * SMALL, 2 * i * SMALL);
  }
  cn_arena_free(&arena);
}

static void rewinding_keeps_older_memory_and_reuses_newer(void **state) {
  (void)state;
  cn_arena arena = cn_arena_make(cairn_system_allocator());
  char *small = CN_NEW(&arena, char, SMALL), *large = CN_NEW(&arena, char, LARGE);
  cn_arena_mark mark = cn_arena_here(&arena);
  void *firsts[2];
  for (int round = 0; round < 2; round++) {
    firsts[round] = memset(cn_arena_allocate_aligned(&arena, LARGE), 0xFF, LARGE);
    for (int i = 0; i < 100; i++) memset(CN_NEW(&arena, char, 5000), 0xFF, 5000);
    cn_arena_rewind(&arena, mark);
  }
  assert_ptr_equal(firsts[0], firsts[1]);
  assert_null(memchr(small, 0xFF, SMALL));
  assert_null(memchr(large, 0xFF, LARGE));
  cn_arena_free(&arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(small_allocations_stay_together_between_large_ones),
      cmocka_unit_test(rewinding_keeps_older_memory_and_reuses_newer),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
