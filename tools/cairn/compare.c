// A whole tensor is judged by its norms. An element-wise relative bound would fail wherever a sum cancels.
#include "compare.h"
#include "runtime/element.h"
#include <math.h>

// Zero demands equality.
static const double tolerances[CAIRN_ELEMENT_COUNT] = {
    [CAIRN_F64] = 1e-8,         [CAIRN_COMPLEX_F64] = 1e-8, [CAIRN_F32] = 1e-3,
    [CAIRN_COMPLEX_F32] = 1e-3, [CAIRN_F16] = 1e-2,         [CAIRN_BF16] = 5e-2,
};
// Added to the expected norms, so that a tensor of zeros has some slack.
static const double NORM_FLOOR = 1e-3;
// The worst element may be off by this many tolerances of the largest.
static const double ELEMENT_FACTOR = 10;

static size_t parts_of(cairn_tensor tensor) { return cn_number_count((cairn_type){tensor.type.element}); }

// A long double holds every 64-bit integer exactly, and the square of every double.
static long double number_at(cairn_tensor tensor, size_t position) {
  switch (cn_element_info_of(tensor.type.element)->class) {
  case CN_CLASS_SIGNED: return (long double)(int64_t)cn_number_bits(tensor, position);
  case CN_CLASS_UNSIGNED: return (long double)cn_number_bits(tensor, position);
  default: return cn_number_value(tensor, position);
  }
}

typedef struct value {
  long double real, imaginary;
} value;

static value element_at(cairn_tensor tensor, size_t parts, size_t element) {
  return (value){number_at(tensor, parts * element), parts == 2 ? number_at(tensor, 2 * element + 1) : 0};
}

static bool is_finite(value x) { return isfinite(x.real) && isfinite(x.imaginary); }
static bool is_nan(value x) { return isnan(x.real) || isnan(x.imaginary); }
static bool is_same(value x, value y) {
  return (x.real == y.real && x.imaginary == y.imaginary) || (is_nan(x) && is_nan(y));
}
static long double squared(value x) { return x.real * x.real + x.imaginary * x.imaginary; }

static const char *show_element(cn_arena *arena, cairn_tensor tensor, size_t element) {
  if (parts_of(tensor) == 1) return cn_text_format(arena, "%s", cn_number_label(tensor, element).text).data;
  return cn_text_format(arena, "(%s,%s)", cn_number_label(tensor, 2 * element).text,
                        cn_number_label(tensor, 2 * element + 1).text)
      .data;
}

static const char *show_mismatch(cn_arena *arena, cairn_tensor got, cairn_tensor expected, size_t element) {
  return cn_text_format(arena, "element %s is %s, but %s is expected",
                        cn_index_label(got.type, element * parts_of(got)).text,
                        show_element(arena, got, element), show_element(arena, expected, element))
      .data;
}

const char *find_difference(cn_arena *arena, cairn_tensor got, cairn_tensor expected) {
  if (!cn_types_match(got.type, (cairn_type){got.type.element, expected.type.rank, expected.type.shape}))
    return cn_text_format(arena, "it is %s, but %s is expected", cn_type_label(got.type).text,
                          cn_type_label(expected.type).text)
        .data;

  // All four are squared.
  long double total_error = 0, total_size = 0, worst_error = 0, largest_size = 0;
  size_t got_parts = parts_of(got), expected_parts = parts_of(expected);
  size_t count = cn_number_count(got.type) / got_parts, worst = 0;
  for (size_t i = 0; i < count; i++) {
    value x = element_at(got, got_parts, i), y = element_at(expected, expected_parts, i);
    if (!is_finite(x) || !is_finite(y)) {
      if (is_same(x, y)) continue;
      return show_mismatch(arena, got, expected, i);
    }
    long double error = squared((value){x.real - y.real, x.imaginary - y.imaginary}), size = squared(y);
    total_error += error;
    total_size += size;
    if (size > largest_size) largest_size = size;
    if (error > worst_error) worst_error = error, worst = i;
  }

  double tolerance = tolerances[got.type.element];
  long double relative_error = sqrtl(total_error) / (sqrtl(total_size) + NORM_FLOOR);
  if (relative_error <= tolerance &&
      sqrtl(worst_error) <= ELEMENT_FACTOR * tolerance * (sqrtl(largest_size) + NORM_FLOOR))
    return NULL;
  return cn_text_format(arena, "%s (relative L2 error %.2Lg, tolerance %g)",
                        show_mismatch(arena, got, expected, worst), relative_error, tolerance)
      .data;
}
