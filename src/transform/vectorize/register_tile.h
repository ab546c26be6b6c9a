// The innermost part of a schedule: which loop of a nest becomes the lanes of a vector, which loops are
// unrolled so that their loads are shared, and in what order the loops run. One model of cost serves every
// nest, so a product, a convolution and an all-pairs sum get their register blocking from the same rule.
#ifndef CN_REGISTER_TILE_H
#define CN_REGISTER_TILE_H
#include "analysis/variance.h"
#include "support/limits.h"
#include "support/target.h"

typedef struct cn_register_tile {
  int64_t vector_loop; // -1 for scalar code.
  int64_t lanes;
  bool is_interleaved;     // Unrolled copies of the body take turns, op by op.
  bool has_narrow_indices; // Vectors of indices have 32-bit lanes.
  int64_t transposed_loop; // Inputs that are contiguous along it are loaded that way and transposed. Or -1.
  int64_t
      woven_loop;   // A short loop whose vectors are interleaved and stored whole, as x, y and z are. Or -1.
  int64_t row_loop; // The unrolled loop along which vector loads are shared, or -1.
  int64_t unroll[CN_MAX_LOOPS]; // Of the vector loop, in whole vectors.
  uint64_t expanded;            // Short sequential loops that are written out in full.
  size_t order[CN_MAX_LOOPS];   // Outermost first.
  uint64_t packed;              // The inputs that it expects the caller to make contiguous.
  double cycles;                // An estimate for the whole nest.
} cn_register_tile;

enum { CN_MOST_WOVEN = 7 };

// Up to here, whole vectors and shuffles beat a gather.
static inline int64_t cn_longest_shuffled_stride(int64_t lanes) { return lanes / 2; }

// Whether rows with this stride are loaded to be transposed: they are contiguous, or parts of complex
// numbers.
static inline bool cn_can_transpose(int64_t stride) { return stride == 1 || stride == 2; }

// With `may_pack`, an input that is reused may be copied into a better layout first.
cn_register_tile cn_choose_register_tile(const cn_variance *variance, const cn_target *target, bool may_pack);
#endif
