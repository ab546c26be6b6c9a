// The LAPACK routines that JAX calls on its cpu platform.
#include "runtime/element.h"
#include "runtime/lapack/routine.h"

enum { MOST_ARGUMENTS = 18 };

// Fortran takes every argument by address, and then the length of each string. Those are all one letter long,
// and a callee ignores any surplus, so one function type serves all routines.
static void call_fortran(const cn_lapack_problem *problem, const void *const *arguments, size_t count) {
  if (problem->record) {
    problem->record(problem, arguments, count);
    return;
  }
  typedef uintptr_t word;
  word w[MOST_ARGUMENTS];
  for (size_t i = 0; i < MOST_ARGUMENTS; i++) w[i] = i < count ? (word)arguments[i] : 1;
  ((void (*)(word, word, word, word, word, word, word, word, word, word, word, word, word, word, word, word,
             word, word))problem->function)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10],
                                            w[11], w[12], w[13], w[14], w[15], w[16], w[17]);
}

#define CALL(problem, ...)                                                                                   \
  call_fortran(problem, (const void *[]){__VA_ARGS__}, CN_COUNT(((const void *[]){__VA_ARGS__})))
#define DATA(matrix) (matrix).tensor.data
#define MATRIX(matrix) (matrix).tensor.data, &(matrix).leading
#define SIZES(matrix) &(matrix).rows, &(matrix).columns
#define WORK(work) (work).data, &(work).count

// ---- Factorizations and solvers

static void potrf(cn_lapack_problem *p) {
  CALL(p, &p->options[0], &p->out[0].rows, MATRIX(p->out[0]), DATA(p->out[1]));
}

static void getrf(cn_lapack_problem *p) {
  CALL(p, SIZES(p->out[0]), MATRIX(p->out[0]), DATA(p->out[1]), DATA(p->out[2]));
}

static void trsm(cn_lapack_problem *p) {
  if (cn_element_info_of(p->out[0].tensor.type.element)->format == CN_F32)
    p->one.single[0] = 1;
  else
    p->one.wide[0] = 1;
  CALL(p, &p->options[0], &p->options[1], &p->options[2], &p->options[3], SIZES(p->out[0]), &p->one,
       MATRIX(p->in[0]), MATRIX(p->out[0]));
}

static bool trsm_is_consistent(const cn_lapack_problem *p) {
  return p->in[0].rows == (p->options[0] == 'L' ? p->in[1].rows : p->in[1].columns);
}

// The lower diagonal is padded in front.
static void gtsv(cn_lapack_problem *p) {
  char *lower = (char *)DATA(p->out[0]) + cairn_element_bytes(p->out[0].tensor.type.element);
  CALL(p, SIZES(p->out[3]), lower, DATA(p->out[1]), DATA(p->out[2]), MATRIX(p->out[3]), DATA(p->out[4]));
}

// ---- QR

static void geqrf(cn_lapack_problem *p) {
  CALL(p, SIZES(p->out[0]), MATRIX(p->out[0]), DATA(p->out[1]), WORK(p->work), &p->info);
}

static void geqp3(cn_lapack_problem *p) {
  if (p->is_complex)
    CALL(p, SIZES(p->out[0]), MATRIX(p->out[0]), DATA(p->out[1]), DATA(p->out[2]), WORK(p->work),
         p->real_work.data, &p->info);
  else
    CALL(p, SIZES(p->out[0]), MATRIX(p->out[0]), DATA(p->out[1]), DATA(p->out[2]), WORK(p->work), &p->info);
}

static void two_reals_per_column(cn_lapack_problem *p) { p->real_work.count = 2 * p->in[0].columns; }

static void orgqr(cn_lapack_problem *p) {
  CALL(p, SIZES(p->out[0]), &p->in[1].rows, MATRIX(p->out[0]), DATA(p->in[1]), WORK(p->work), &p->info);
}

static bool orgqr_is_consistent(const cn_lapack_problem *p) {
  return p->in[0].rows >= p->in[0].columns && p->in[0].columns >= p->in[1].rows;
}

static void ormqr(cn_lapack_problem *p) {
  p->letters[0] = p->options[0] ? 'L' : 'R';
  p->letters[1] = !p->options[1] ? 'N' : p->is_complex ? 'C' : 'T';
  CALL(p, &p->letters[0], &p->letters[1], SIZES(p->out[0]), &p->in[1].rows, MATRIX(p->in[0]), DATA(p->in[1]),
       MATRIX(p->out[0]), WORK(p->work), &p->info);
}

static bool ormqr_is_consistent(const cn_lapack_problem *p) {
  return p->in[0].rows == (p->options[0] ? p->in[2].rows : p->in[2].columns) &&
         p->in[1].rows <= cn_min(p->in[0].rows, p->in[0].columns);
}

// ---- Eigenproblems

static void syevd(cn_lapack_problem *p) {
  CALL(p, &p->options[1], &p->options[0], &p->out[0].rows, MATRIX(p->out[0]), DATA(p->out[1]), WORK(p->work),
       WORK(p->integer_work), DATA(p->out[2]));
}

static void heevd(cn_lapack_problem *p) {
  CALL(p, &p->options[1], &p->options[0], &p->out[0].rows, MATRIX(p->out[0]), DATA(p->out[1]), WORK(p->work),
       WORK(p->real_work), WORK(p->integer_work), DATA(p->out[2]));
}

// LAPACK stores a conjugate pair of eigenvectors as two real columns, which fill the first half of the
// complex result. Working backwards spreads them out in place.
static void unpack_eigenvectors(cairn_tensor imaginary_parts, cn_lapack_matrix vectors) {
  size_t size = vectors.rows;
  uint64_t sign = 1ULL << (cn_element_info_of(imaginary_parts.type.element)->width - 1);
  for (size_t end = size; end > 0;) {
    bool is_pair = end > 1 && cn_number_value(imaginary_parts, end - 1) != 0;
    size_t first = end - 1 - is_pair;
    // The pair's second column goes first: its place lies past all packed data that is still needed.
    for (size_t row = size; is_pair && row-- > 0;) {
      size_t to = 2 * ((first + 1) * size + row);
      cn_set_number_bits(vectors.tensor, to, cn_number_bits(vectors.tensor, first * size + row));
      cn_set_number_bits(vectors.tensor, to + 1,
                         cn_number_bits(vectors.tensor, (first + 1) * size + row) ^ sign);
    }
    for (size_t row = size; row-- > 0;) {
      size_t to = 2 * (first * size + row), conjugate = to + 2 * size;
      uint64_t real = cn_number_bits(vectors.tensor, is_pair ? conjugate : to / 2);
      cn_set_number_bits(vectors.tensor, to + 1,
                         is_pair ? cn_number_bits(vectors.tensor, conjugate + 1) ^ sign : 0);
      cn_set_number_bits(vectors.tensor, to, real);
    }
    end = first;
  }
}

static void real_geev(cn_lapack_problem *p) {
  CALL(p, &p->options[0], &p->options[1], &p->in[0].rows, MATRIX(p->in[0]), DATA(p->out[0]), DATA(p->out[1]),
       MATRIX(p->out[2]), MATRIX(p->out[3]), WORK(p->work), DATA(p->out[4]));
  for (int side = 0; side < 2 && !p->record; side++)
    if (p->options[side] == 'V') unpack_eigenvectors(p->out[1].tensor, p->out[2 + side]);
}

static void complex_geev(cn_lapack_problem *p) {
  CALL(p, &p->options[0], &p->options[1], &p->in[0].rows, MATRIX(p->in[0]), DATA(p->out[0]),
       MATRIX(p->out[1]), MATRIX(p->out[2]), WORK(p->work), p->real_work.data, DATA(p->out[3]));
}

// The null arguments serve only to sort the eigenvalues.
static void real_gees(cn_lapack_problem *p) {
  CALL(p, &p->options[0], &p->options[1], NULL, &p->out[0].rows, MATRIX(p->out[0]), DATA(p->out[4]),
       DATA(p->out[2]), DATA(p->out[3]), MATRIX(p->out[1]), WORK(p->work), NULL, DATA(p->out[5]));
}

static void complex_gees(cn_lapack_problem *p) {
  CALL(p, &p->options[0], &p->options[1], NULL, &p->out[0].rows, MATRIX(p->out[0]), DATA(p->out[3]),
       DATA(p->out[2]), MATRIX(p->out[1]), WORK(p->work), p->real_work.data, NULL, DATA(p->out[4]));
}

static void gehrd(cn_lapack_problem *p) {
  CALL(p, &p->out[0].rows, &p->options[0], &p->options[1], MATRIX(p->out[0]), DATA(p->out[1]), WORK(p->work),
       DATA(p->out[2]));
}

static bool gehrd_is_consistent(const cn_lapack_problem *p) {
  int low = p->options[0], high = p->options[1], size = p->in[0].rows;
  return low >= 1 && low <= cn_max(1, size) && high >= cn_min(low, size) && high <= size;
}

static void sytrd(cn_lapack_problem *p) {
  CALL(p, &p->options[0], &p->out[0].rows, MATRIX(p->out[0]), DATA(p->out[1]), DATA(p->out[2]),
       DATA(p->out[3]), WORK(p->work), DATA(p->out[4]));
}

// ---- Singular values

#define SVD_TENSORS(p)                                                                                       \
  SIZES((p)->out[0]), MATRIX((p)->out[0]), DATA((p)->out[1]), MATRIX((p)->out[2]), MATRIX((p)->out[3])

static void gesdd(cn_lapack_problem *p) {
  if (p->is_complex)
    CALL(p, &p->options[0], SVD_TENSORS(p), WORK(p->work), p->real_work.data, p->integer_work.data,
         DATA(p->out[4]));
  else
    CALL(p, &p->options[0], SVD_TENSORS(p), WORK(p->work), p->integer_work.data, DATA(p->out[4]));
}

static void gesvd(cn_lapack_problem *p) {
  if (p->is_complex)
    CALL(p, &p->options[0], &p->options[0], SVD_TENSORS(p), WORK(p->work), p->real_work.data,
         DATA(p->out[4]));
  else
    CALL(p, &p->options[0], &p->options[0], SVD_TENSORS(p), WORK(p->work), DATA(p->out[4]));
}

static bool svd_is_consistent(const cn_lapack_problem *p) {
  int left = p->out[2].columns, right = p->out[3].rows, values = p->out[1].rows;
  if (p->options[0] == 'A') return left == p->in[0].rows && right == p->in[0].columns;
  return p->options[0] == 'N' || (left == values && right == values);
}

// What gesdd's manual asks for, which is more than gesvd needs.
static void size_svd_work(cn_lapack_problem *p) {
  int64_t fewer = p->out[1].rows, more = cn_max(p->in[0].rows, p->in[0].columns);
  int64_t reals_per_value = p->options[0] == 'N' ? 7 : cn_max(5 * fewer + 5, 2 * more + 2 * fewer + 1);
  p->integer_work.count = (int)(8 * fewer);
  p->real_work.count = p->is_complex ? (int)(fewer * reals_per_value) : 0;
}

#define UPLO                                                                                                 \
  { "uplo", "LU" }
#define MODE                                                                                                 \
  { "mode", "NV" }
#define EIGENVECTORS                                                                                         \
  {                                                                                                          \
    {"compute_left", "NV"}, { "compute_right", "NV" }                                                        \
  }
#define ITERATIVE .has_query = true, .needs_finite = true

// clang-format off
const cn_lapack_routine cn_lapack_routines[] = {
    {"potrf", "sdcz", "Tnn", "0 I", {UPLO}, potrf},
    {"getrf", "sdcz", "Tmn", "0 Ik I", .solve = getrf},
    {"trsm", "sdcz", "Tss Tmn", "1", {{"side", "LR"}, UPLO, {"trans_x", "NTC"}, {"diag", "NU"}}, trsm, trsm_is_consistent},
    {"gtsv", "sdcz", "Tn Tn Tn Tnr", "0 1 2 3 I", .solve = gtsv},

    {"geqrf", "sdcz", "Tmn", "0 Tk", .solve = geqrf, .has_query = true},
    {"geqp3", "sdcz", "Tmn In", "0 1 Tk", .solve = geqp3, .size_work = two_reals_per_column, .has_query = true},
    {"orgqr", "sd", "Tmn Tt", "0", .solve = orgqr, orgqr_is_consistent, .has_query = true},
    {"ungqr", "cz", "Tmn Tt", "0", .solve = orgqr, orgqr_is_consistent, .has_query = true},
    {"ormqr", "sd", "Tab Tt Tmn", "2", {{"left"}, {"transpose"}}, ormqr, ormqr_is_consistent, .has_query = true},
    {"unmqr", "cz", "Tab Tt Tmn", "2", {{"left"}, {"transpose"}}, ormqr, ormqr_is_consistent, .has_query = true},

    {"syevd", "sd", "Tnn", "0 Rn I", {UPLO, MODE}, syevd, ITERATIVE},
    {"heevd", "cz", "Tnn", "0 Rn I", {UPLO, MODE}, heevd, ITERATIVE},
    {"geev", "sd", "Tnn", "Tn Tn Cnn Cnn I", EIGENVECTORS, real_geev, ITERATIVE, .packs_eigenvectors = true},
    {"geev", "cz", "Tnn", "Tn Tnn Tnn I", EIGENVECTORS, complex_geev, .size_work = two_reals_per_column, ITERATIVE},
    {"gees", "sd", "Tnn", "0 Tnn Tn Tn I I", {MODE, {"sort", "N"}}, real_gees, ITERATIVE},
    {"gees", "cz", "Tnn", "0 Tnn Tn I I", {MODE, {"sort", "N"}}, complex_gees, .size_work = two_reals_per_column, ITERATIVE},
    {"gehrd", "sdcz", "Tnn", "0 Tp I", {{"low"}, {"high"}}, gehrd, gehrd_is_consistent, .has_query = true},
    {"sytrd", "sd", "Tnn", "0 Rn Rp Tp I", {UPLO}, sytrd, .has_query = true},
    {"hetrd", "cz", "Tnn", "0 Rn Rp Tp I", {UPLO}, sytrd, .has_query = true},

    {"gesdd", "sdcz", "Tmn", "0 Rk Tmu Tvn I", {{"mode", "NSA"}}, gesdd, svd_is_consistent, size_svd_work, ITERATIVE},
    {"gesvd", "sdcz", "Tmn", "0 Rk Tmu Tvn I", {{"mode", "NSA"}}, gesvd, svd_is_consistent, size_svd_work, ITERATIVE},
    {0},
};
// clang-format on
