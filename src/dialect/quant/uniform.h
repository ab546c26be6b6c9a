// !quant.uniform, decoded.
#ifndef CN_QUANT_UNIFORM_H
#define CN_QUANT_UNIFORM_H
#include "ir/attr.h"

enum { CN_PER_TENSOR = -1 };

typedef struct cn_quantization {
  cn_type storage; // Signless or unsigned.
  cn_type expressed;
  const double *scales; // One for each zero point.
  cn_i64s zero_points;
  int64_t storage_min, storage_max;
  int64_t dimension; // Or CN_PER_TENSOR.
} cn_quantization;

// These take an element type, or a tensor of it.
bool cn_is_quantized(cn_type type);
bool cn_is_quantized_per_axis(cn_type type);
cn_quantization cn_quantization_of(cn_type type);
// The element that values of `type` stand for, which for most types is their own.
cn_type cn_expressed_element(cn_type type);

#endif
