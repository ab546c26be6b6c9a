// Discrete Fourier transforms short enough to unroll.
#ifndef CN_BUTTERFLY_H
#define CN_BUTTERFLY_H
#include "convert/stablehlo_to_linalg/emit.h"
#include "transform/complex/pair.h"

enum { CN_MAX_RADIX = 13 };

typedef struct cn_phasor {
  double real, imaginary;
} cn_phasor;

// exp(-2 pi i turns / period), exact at each quarter turn.
cn_phasor cn_root_of_unity(int64_t turns, int64_t period);

cn_pair cn_pair_scale(cn_builder *builder, cn_pair a, double factor);

// Replaces `radix` points, at most CN_MAX_RADIX, with their forward transform.
void cn_emit_butterfly(cn_builder *builder, cn_pair *points, int64_t radix);
#endif
