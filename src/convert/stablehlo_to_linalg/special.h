// The formulas behind cn_lower_special.
#ifndef CN_SPECIAL_H
#define CN_SPECIAL_H
#include "convert/stablehlo_to_linalg/scalar.h"
#include "transform/complex/pair.h"
#include "transform/math/functions.h"

// Takes f32 or f64.
cn_unary_formula cn_erf_inv;
// These take f64. Narrower floats are widened, which costs less than guarding against cancellation would.
cn_unary_formula cn_lgamma, cn_digamma, cn_bessel_i1e;
cn_binary_formula cn_zeta, cn_polygamma;
cn_pair cn_special_complex(const cn_formula *f, cn_op_id id, cn_pair z);
#endif
