// One LAPACK routine, as JAX's custom call lapack_?NAME_ffi presents it. bind.c checks types, and run.c loops
// over the batch and transposes; a routine only spells out the Fortran call for one column-major problem.
#ifndef CN_LAPACK_ROUTINE_H
#define CN_LAPACK_ROUTINE_H
#include "runtime/custom_call.h"
#include <string.h>

enum { CN_LAPACK_MOST_TENSORS = 6, CN_LAPACK_MOST_OPTIONS = 4 };

typedef struct cn_lapack_matrix {
  cairn_tensor tensor; // One item of the batch. A vector is one column.
  int rows, columns, leading;
} cn_lapack_matrix;

typedef struct cn_lapack_work {
  void *data;
  int count; // -1 while the routine is only asked how much it needs.
} cn_lapack_work;

typedef struct cn_lapack_problem {
  void (*function)(void);
  bool is_complex;
  int options[CN_LAPACK_MOST_OPTIONS]; // The routine's attributes. A letter is in the int's first byte.
  cn_lapack_matrix in[CN_LAPACK_MOST_TENSORS], out[CN_LAPACK_MOST_TENSORS];
  cn_lapack_work work, real_work, integer_work;
  int info; // For the calls that do not return it.
  // Constant arguments are kept here too, so that every argument is an int or a buffer of the problem, or
  // `one`.
  int letters[2];
  union {
    float single[2];
    double wide[2];
  } one;
  // If set, this is told the arguments, and no function is called.
  void (*record)(const struct cn_lapack_problem *problem, const void *const *arguments, size_t count);
} cn_lapack_problem;

typedef struct cn_lapack_option {
  const char *name;
  const char *letters; // Those allowed, or null for a number.
} cn_lapack_option;

typedef struct cn_lapack_routine {
  const char *name;
  const char *prefixes; // Of "sdcz", the types that it exists for.
  // Arguments, then results, past their batch dimensions. A capital gives the element: T the routine's type,
  // R and C the real and complex ones of its precision, I i32. Small letters name sizes, of which k is min(m,
  // n) and p is n - 1. A digit stands for an argument that the result overwrites.
  const char *arguments, *results;
  cn_lapack_option options[CN_LAPACK_MOST_OPTIONS];
  void (*solve)(cn_lapack_problem *problem);
  // Optional. Whether the sizes and options suit each other: LAPACK would stop the process if not.
  bool (*is_consistent)(const cn_lapack_problem *problem);
  // Optional. Sets the counts of real and integer work that a workspace query does not tell.
  void (*size_work)(cn_lapack_problem *problem);
  bool has_query;
  // It may hang or stop the process on an infinity or a NaN. Such an item fails instead, through its last
  // result.
  bool needs_finite;
  // Results 2 and 3 come back as real columns, which the imaginary parts in result 1 pair up.
  bool packs_eigenvectors;
} cn_lapack_routine;

// Ends in a null name.
extern const cn_lapack_routine cn_lapack_routines[];

// The letter of the triangle that is read of a symmetric matrix, or zero.
static inline int cn_lapack_triangle(const cn_lapack_routine *routine, const cn_lapack_problem *problem) {
  return strcmp(routine->options[0].name, "uplo") == 0 ? problem->options[0] : 0;
}

// A bound call site: the data of cn_run_lapack.
typedef struct cn_lapack_site {
  const cn_lapack_routine *routine;
  cn_lapack_problem problem;               // Without memory.
  int overwritten[CN_LAPACK_MOST_TENSORS]; // For each result, an argument or -1.
  int64_t batch;
} cn_lapack_site;

cairn_status *cn_run_lapack(const cn_invocation *invocation);
#endif
