#include "support/integers.h"

bool cn_i64s_equal(cn_i64s a, cn_i64s b) {
  if (a.count != b.count) return false;
  for (size_t i = 0; i < a.count; i++)
    if (a.items[i] != b.items[i]) return false;
  return true;
}

int64_t cn_i64s_find(cn_i64s span, int64_t value) {
  for (size_t i = 0; i < span.count; i++)
    if (span.items[i] == value) return (int64_t)i;
  return -1;
}

int64_t cn_i64s_product(cn_i64s span) {
  int64_t product = 1;
  for (size_t i = 0; i < span.count; i++)
    if (__builtin_mul_overflow(product, span.items[i], &product)) product = INT64_MAX;
  return product;
}

bool cn_is_permutation(cn_i64s order) {
  for (size_t i = 0; i < order.count; i++)
    if (!cn_i64s_contains(order, (int64_t)i)) return false;
  return true;
}

bool cn_permutation_moves_data(cn_i64s shape, cn_i64s order) {
  int64_t previous = -1;
  for (size_t i = 0; i < order.count; i++) {
    if (shape.items[order.items[i]] == 1) continue;
    if (order.items[i] < previous) return true;
    previous = order.items[i];
  }
  return false;
}

cn_i64s cn_i64s_gather(cn_arena *arena, cn_i64s span, cn_i64s positions) {
  int64_t *items = CN_NEW(arena, int64_t, positions.count);
  for (size_t i = 0; i < positions.count; i++) items[i] = span.items[positions.items[i]];
  return (cn_i64s){items, positions.count};
}

cn_i64s cn_i64s_join(cn_arena *arena, cn_i64s front, cn_i64s back) {
  int64_t *items = CN_NEW(arena, int64_t, front.count + back.count);
  for (size_t i = 0; i < front.count; i++) items[i] = front.items[i];
  for (size_t i = 0; i < back.count; i++) items[front.count + i] = back.items[i];
  return (cn_i64s){items, front.count + back.count};
}

cn_i64s cn_i64s_repeat(cn_arena *arena, int64_t value, size_t count) {
  int64_t *items = CN_NEW(arena, int64_t, count);
  for (size_t i = 0; i < count; i++) items[i] = value;
  return (cn_i64s){items, count};
}

cn_i64s cn_i64s_sequence(cn_arena *arena, size_t count) {
  int64_t *items = CN_NEW(arena, int64_t, count);
  for (size_t i = 0; i < count; i++) items[i] = (int64_t)i;
  return (cn_i64s){items, count};
}

bool cn_i64s_is_sequence(cn_i64s span) {
  for (size_t i = 0; i < span.count; i++)
    if (span.items[i] != (int64_t)i) return false;
  return true;
}

cn_i64s cn_row_major_strides(cn_arena *arena, cn_i64s shape) {
  int64_t *strides = CN_NEW(arena, int64_t, shape.count);
  uint64_t stride = 1; // An empty array's other sizes may overflow, harmlessly.
  for (size_t i = shape.count; i-- > 0;) {
    strides[i] = (int64_t)stride;
    stride *= (uint64_t)shape.items[i];
  }
  return (cn_i64s){strides, shape.count};
}

int64_t cn_gcd(int64_t a, int64_t b) {
  uint64_t larger = a < 0 ? -(uint64_t)a : (uint64_t)a, smaller = b < 0 ? -(uint64_t)b : (uint64_t)b;
  while (smaller) {
    uint64_t remainder = larger % smaller;
    larger = smaller;
    smaller = remainder;
  }
  return (int64_t)(larger > INT64_MAX ? larger / 2 : larger);
}
