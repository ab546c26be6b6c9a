// Spans of 64-bit integers (shapes, strides, permutations) and the arithmetic that goes with them.
#ifndef CN_INTEGERS_H
#define CN_INTEGERS_H
#include "support/arena.h"

typedef struct cn_i64s {
  const int64_t *items;
  size_t count;
} cn_i64s;

// A span that lives until the end of the enclosing block.
#define CN_I64S(...) ((cn_i64s){(const int64_t[]){__VA_ARGS__}, CN_COUNT(((const int64_t[]){__VA_ARGS__}))})
#define CN_NO_I64S ((cn_i64s){NULL, 0})

bool cn_i64s_equal(cn_i64s a, cn_i64s b);
// The position of the first `value`, or -1.
int64_t cn_i64s_find(cn_i64s span, int64_t value);
static inline bool cn_i64s_contains(cn_i64s span, int64_t value) { return cn_i64s_find(span, value) >= 0; }
// Of non-negative items. Saturates at INT64_MAX.
int64_t cn_i64s_product(cn_i64s span);
bool cn_is_permutation(cn_i64s order);
// False if only dimensions of size one change places, so that the elements keep their order in memory.
bool cn_permutation_moves_data(cn_i64s shape, cn_i64s order);
// Item i of the result is span[positions[i]].
cn_i64s cn_i64s_gather(cn_arena *arena, cn_i64s span, cn_i64s positions);
cn_i64s cn_i64s_join(cn_arena *arena, cn_i64s front, cn_i64s back);
cn_i64s cn_i64s_repeat(cn_arena *arena, int64_t value, size_t count);
// 0, 1, ..., count - 1.
cn_i64s cn_i64s_sequence(cn_arena *arena, size_t count);
bool cn_i64s_is_sequence(cn_i64s span);
// In elements, for a row-major array.
cn_i64s cn_row_major_strides(cn_arena *arena, cn_i64s shape);

static inline int64_t cn_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t cn_max(int64_t a, int64_t b) { return a > b ? a : b; }
// a * b + c modulo 2^64, as index arithmetic is.
static inline int64_t cn_wrapping_multiply_add(int64_t a, int64_t b, int64_t c) {
  return (int64_t)((uint64_t)a * (uint64_t)b + (uint64_t)c);
}
// Adds a * b to the sum, or returns false on overflow.
static inline bool cn_add_product(int64_t *sum, int64_t a, int64_t b) {
  return !__builtin_mul_overflow(a, b, &a) && !__builtin_add_overflow(*sum, a, sum);
}
// Never negative: where the answer would be 2^63, it is 2^62.
int64_t cn_gcd(int64_t a, int64_t b);
// A word whose lowest `count` bits are set.
static inline uint64_t cn_low_bits(int64_t count) { return count < 64 ? (1ULL << count) - 1 : UINT64_MAX; }
// These three take a non-negative value and a positive step.
static inline int64_t cn_divide_up(int64_t value, int64_t step) { return value / step + (value % step != 0); }
static inline int64_t cn_round_up(int64_t value, int64_t step) { return cn_divide_up(value, step) * step; }
static inline int64_t cn_round_down(int64_t value, int64_t step) { return value - value % step; }
#endif
