// Factorizations and solves of a batch of matrices, generated inline. Each has the meaning of the LAPACK
// routine that is named beside it.
#ifndef CN_FACTORIZATION_H
#define CN_FACTORIZATION_H
#include "convert/stablehlo_to_linalg/lowering.h"

// potrf. Returns the factors, with the other triangle as it was, and `info`.
cn_values cn_factor_cholesky(cn_lowering *lowering, cn_value *matrices, bool is_lower);
// getrf. Returns the factors, the pivots, and `info`.
cn_values cn_factor_lu(cn_lowering *lowering, cn_value *matrices);

typedef struct cn_solve_form {
  bool is_left, is_lower, is_unit, is_transposed, is_conjugated;
} cn_solve_form;
// trsm.
cn_value *cn_solve_triangular(cn_lowering *lowering, cn_value *a, cn_value *b, cn_solve_form form);
#endif
