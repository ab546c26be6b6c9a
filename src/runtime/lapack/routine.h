// One LAPACK routine, as JAX's custom call lapack_?NAME_ffi presents it. bind.c checks types, and run.c loops
// over the batch and transposes; a routine only spells out the Fortran call for one column-major problem.
#ifndef CN_LAPACK_ROUTINE_H
#define CN_LAPACK_ROUTINE_H
#include "runtime/custom_call.h"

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
} cn_lapack_routine;

// Ends in a null name.
extern const cn_lapack_routine cn_lapack_routines[];

// A bound call site: the data of cn_run_lapack.
typedef struct cn_lapack_site {
  const cn_lapack_routine *routine;
  cn_lapack_problem problem;               // Without memory.
  int overwritten[CN_LAPACK_MOST_TENSORS]; // For each result, an argument or -1.
  int64_t batch;
} cn_lapack_site;

cairn_status *cn_run_lapack(const cn_invocation *invocation);
#endif
