// Whether the slices that loops visit add up to the whole.
#ifndef CN_STRUCTURED_COVERAGE_H
#define CN_STRUCTURED_COVERAGE_H
#include "dialect/mixed.h"

typedef enum cn_coverage {
  CN_COVERS_PART,
  CN_COVERS_UNKNOWN, // Some size or bound is known only at run time.
  CN_COVERS_REPEATEDLY,
  CN_COVERS_ONCE,
} cn_coverage;

// `slice`, of something of type `whole`, is taken where `place` stands, inside the loops from `outermost` in.
cn_coverage cn_coverage_of(cn_arena *arena, const cn_op *outermost, const cn_op *place, cn_slice slice,
                           cn_type whole);
#endif
