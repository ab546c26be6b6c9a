// The short transforms of which a pass of an FFT is made.
#include "convert/stablehlo_to_linalg/butterfly.h"
#include <math.h>

cn_phasor cn_root_of_unity(int64_t turns, int64_t period) {
  turns %= period;
  int64_t quarters = 4 * turns / period;
  double angle = M_PI_2 * (double)(4 * turns % period) / (double)period;
  cn_phasor root = {cos(angle), -sin(angle)};
  for (int64_t i = 0; i < quarters; i++) root = (cn_phasor){root.imaginary, -root.real};
  return root;
}

cn_pair cn_pair_scale(cn_builder *builder, cn_pair a, double factor) {
  return factor == 1 ? a : cn_pair_times_real(builder, a, cn_build_float(builder, a.real->type, factor));
}

// a + i b.
static cn_pair add_turned(cn_builder *builder, cn_pair a, cn_pair b) {
  cn_value *real = cn_arith_subf_build(builder, a.real, b.imaginary);
  return (cn_pair){real, cn_arith_addf_build(builder, a.imaginary, b.real)};
}

// a - i b.
static cn_pair subtract_turned(cn_builder *builder, cn_pair a, cn_pair b) {
  cn_value *real = cn_arith_addf_build(builder, a.real, b.imaginary);
  return (cn_pair){real, cn_arith_subf_build(builder, a.imaginary, b.real)};
}

// Joins the transforms of the even points and of the odd points.
static void even_butterfly(cn_builder *builder, cn_pair *points, int64_t radix) {
  int64_t half = radix / 2;
  cn_pair even[CN_MAX_RADIX] = {0};
  cn_pair odd[CN_MAX_RADIX] = {0};
  for (int64_t i = 0; i < half; i++) {
    even[i] = points[2 * i];
    odd[i] = points[2 * i + 1];
  }
  cn_emit_butterfly(builder, even, half);
  cn_emit_butterfly(builder, odd, half);
  for (int64_t k = 0; k < half; k++) {
    if (4 * k == radix) {
      points[k] = subtract_turned(builder, even[k], odd[k]);
      points[k + half] = add_turned(builder, even[k], odd[k]);
      continue;
    }
    if (k > 0) {
      cn_phasor root = cn_root_of_unity(k, radix);
      cn_pair straight = cn_pair_scale(builder, odd[k], root.real);
      odd[k] = add_turned(builder, straight, cn_pair_scale(builder, odd[k], root.imaginary));
    }
    points[k] = cn_pair_add(builder, even[k], odd[k]);
    points[k + half] = cn_pair_subtract(builder, even[k], odd[k]);
  }
}

// Points j and radix - j meet conjugate roots, so their sum takes the cosine and their difference the sine.
static void odd_butterfly(cn_builder *builder, cn_pair *points, int64_t radix) {
  cn_pair first = points[0];
  cn_pair sums[CN_MAX_RADIX] = {0};
  cn_pair differences[CN_MAX_RADIX] = {0};
  for (int64_t j = 1; j <= radix / 2; j++) {
    sums[j] = cn_pair_add(builder, points[j], points[radix - j]);
    differences[j] = cn_pair_subtract(builder, points[j], points[radix - j]);
    points[0] = cn_pair_add(builder, points[0], sums[j]);
  }
  for (int64_t k = 1; k <= radix / 2; k++) {
    cn_pair cosines = first;
    cn_pair sines = {0};
    for (int64_t j = 1; j <= radix / 2; j++) {
      cn_phasor root = cn_root_of_unity(j * k, radix);
      cosines = cn_pair_add(builder, cosines, cn_pair_scale(builder, sums[j], root.real));
      cn_pair term = cn_pair_scale(builder, differences[j], root.imaginary);
      sines = j == 1 ? term : cn_pair_add(builder, sines, term);
    }
    points[k] = add_turned(builder, cosines, sines);
    points[radix - k] = subtract_turned(builder, cosines, sines);
  }
}

void cn_emit_butterfly(cn_builder *builder, cn_pair *points, int64_t radix) {
  if (radix % 2 == 0)
    even_butterfly(builder, points, radix);
  else
    odd_butterfly(builder, points, radix);
}
