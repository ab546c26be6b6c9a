// Sets of integer points that linear inequalities describe, decided by Fourier-Motzkin elimination.
//
// Eliminating a variable gives a shadow. The real shadow holds every point that has a value for the variable,
// and perhaps more; the dark shadow holds only such points, but perhaps not all (Pugh's Omega test).
#ifndef CN_POLYHEDRON_H
#define CN_POLYHEDRON_H
#include "support/integers.h"

enum { CN_MAX_VARIABLES = 47 };

typedef struct cn_linear_form {
  int64_t weights[CN_MAX_VARIABLES], constant;
} cn_linear_form;

// Start with `(cn_polyhedron){.arena = arena}`. A copy may be given more rows without changing the original.
typedef struct cn_polyhedron {
  cn_arena *arena;
  const struct cn_polyhedron_row {
    cn_linear_form form; // Is not negative.
    const struct cn_polyhedron_row *next;
  } * rows;
  size_t variable_count;
  bool is_loose; // Some condition was left out, so it may hold too many points.
} cn_polyhedron;

typedef enum cn_answer { CN_NO, CN_YES, CN_CANNOT_TELL } cn_answer;

// A new variable. Past the limit the set becomes loose, and no later row counts.
cn_linear_form cn_polyhedron_variable(cn_polyhedron *set);
// a + b * scale. On overflow no later row counts either.
cn_linear_form cn_form_add(cn_polyhedron *set, cn_linear_form a, cn_linear_form b, int64_t scale);
// a + gap <= b.
void cn_require_order(cn_polyhedron *set, cn_linear_form a, int64_t gap, cn_linear_form b);
void cn_require_equal(cn_polyhedron *set, cn_linear_form a, cn_linear_form b);

cn_answer cn_polyhedron_has_point(cn_polyhedron set);
// Whether a + gap <= b may hold somewhere in the set.
bool cn_may_be_ordered(cn_polyhedron set, cn_linear_form a, int64_t gap, cn_linear_form b);
// Eliminates all variables but those whose bits are in `kept`. False if the work or the numbers grow too
// large.
bool cn_polyhedron_project(cn_polyhedron *set, uint64_t kept, bool is_dark);
// The bits of the variables that the form uses.
uint64_t cn_form_variables(cn_linear_form form);

// The values from `first` up to but not including first + size.
typedef struct cn_form_window {
  cn_linear_form first;
  int64_t size;
} cn_form_window;
// The smallest window of constant size that holds `value`, and whose start uses only the variables in
// `outer`.
bool cn_find_window(cn_polyhedron set, cn_linear_form value, uint64_t outer, cn_form_window *out_window);
#endif
