#include "analysis/affine/polyhedron.h"
#include <string.h>

enum { MAX_ROWS = 512, SATURATED = CN_MAX_VARIABLES + 1 };
typedef struct cn_polyhedron_row row;
typedef CN_LIST(cn_linear_form) form_list;

static void saturate(cn_polyhedron *set) {
  set->variable_count = SATURATED;
  set->is_loose = true;
}

cn_linear_form cn_polyhedron_variable(cn_polyhedron *set) {
  cn_linear_form form = {0};
  if (set->variable_count < CN_MAX_VARIABLES)
    form.weights[set->variable_count++] = 1;
  else
    saturate(set);
  return form;
}

static bool accumulate(cn_linear_form *sum, const cn_linear_form *term, int64_t scale) {
  for (size_t i = 0; i < CN_MAX_VARIABLES; i++)
    if (!cn_add_product(&sum->weights[i], term->weights[i], scale) || sum->weights[i] == INT64_MIN)
      return false;
  return cn_add_product(&sum->constant, term->constant, scale);
}

cn_linear_form cn_form_add(cn_polyhedron *set, cn_linear_form a, cn_linear_form b, int64_t scale) {
  if (!accumulate(&a, &b, scale)) saturate(set);
  return a;
}

uint64_t cn_form_variables(cn_linear_form form) {
  uint64_t bits = 0;
  for (size_t i = 0; i < CN_MAX_VARIABLES; i++) bits |= (uint64_t)(form.weights[i] != 0) << i;
  return bits;
}

static void add_row(cn_polyhedron *set, cn_linear_form form) {
  set->rows = cn_arena_copy(set->arena, &(row){form, set->rows}, 1, sizeof(row));
}

void cn_require_order(cn_polyhedron *set, cn_linear_form a, int64_t gap, cn_linear_form b) {
  cn_linear_form slack = cn_form_add(set, cn_form_add(set, b, a, -1), (cn_linear_form){.constant = gap}, -1);
  if (set->variable_count != SATURATED) add_row(set, slack);
}

void cn_require_equal(cn_polyhedron *set, cn_linear_form a, cn_linear_form b) {
  cn_require_order(set, a, 0, b);
  cn_require_order(set, b, 0, a);
}

// ---- Elimination

// Divides by the weights' common factor, which for integers lets the constant round down. Of two parallel
// rows only the tighter stays.
static void keep(cn_arena *arena, form_list *forms, cn_linear_form form) {
  int64_t common = 0;
  for (size_t i = 0; i < CN_MAX_VARIABLES && common != 1; i++) common = cn_gcd(common, form.weights[i]);
  if (!common && form.constant >= 0) return;
  if (common > 1) {
    for (size_t i = 0; i < CN_MAX_VARIABLES; i++) form.weights[i] /= common;
    form.constant = form.constant / common - (form.constant % common < 0);
  }
  for (size_t i = 0; i < forms->count; i++) {
    if (memcmp(forms->items[i].weights, form.weights, sizeof form.weights) != 0) continue;
    forms->items[i].constant = cn_min(forms->items[i].constant, form.constant);
    return;
  }
  CN_PUSH(arena, forms, form);
}

// Prefers a variable whose two shadows agree, and then the one that makes the fewest rows. -1 if none is
// left.
static int choose_variable(const form_list *forms, uint64_t kept) {
  int best = -1;
  int64_t least = INT64_MAX;
  for (int variable = 0; variable < CN_MAX_VARIABLES; variable++) {
    int64_t counts[2] = {0}, is_steep[2] = {0};
    for (size_t i = 0; i < forms->count && !(kept >> variable & 1); i++) {
      int64_t weight = forms->items[i].weights[variable];
      counts[weight < 0] += weight != 0;
      is_steep[weight < 0] |= weight > 1 || weight < -1;
    }
    int64_t cost = counts[0] * counts[1] + ((is_steep[0] & is_steep[1]) << 32);
    if (counts[0] + counts[1] == 0 || cost >= least) continue;
    least = cost;
    best = variable;
  }
  return best;
}

static bool eliminate(cn_arena *arena, form_list *forms, int variable, bool is_dark) {
  form_list rest = {0};
  for (size_t i = 0; i < forms->count; i++) {
    const cn_linear_form *lower = &forms->items[i];
    int64_t a = lower->weights[variable];
    if (!a) keep(arena, &rest, *lower);
    for (const cn_linear_form *upper = forms->items; a > 0 && upper < forms->items + forms->count; upper++) {
      int64_t b = -upper->weights[variable];
      if (b <= 0) continue;
      cn_linear_form sum = {0};
      if (!accumulate(&sum, lower, b) || !accumulate(&sum, upper, a) || rest.count > MAX_ROWS) return false;
      if (is_dark && !cn_add_product(&sum.constant, 1 - a, b - 1)) return false;
      keep(arena, &rest, sum);
    }
  }
  *forms = rest;
  return true;
}

bool cn_polyhedron_project(cn_polyhedron *set, uint64_t kept, bool is_dark) {
  form_list forms = {0};
  for (const row *item = set->rows; item; item = item->next) keep(set->arena, &forms, item->form);
  for (int variable; (variable = choose_variable(&forms, kept)) >= 0;)
    if (!eliminate(set->arena, &forms, variable, is_dark)) return false;
  set->rows = NULL;
  for (size_t i = 0; i < forms.count; i++) add_row(set, forms.items[i]);
  return true;
}

// With no variable left, any row that stays is a contradiction.
static cn_answer shadow_has_point(cn_polyhedron set, bool is_dark) {
  cn_arena_mark mark = cn_arena_here(set.arena);
  cn_answer answer = !cn_polyhedron_project(&set, 0, is_dark) ? CN_CANNOT_TELL : set.rows ? CN_NO : CN_YES;
  cn_arena_rewind(set.arena, mark);
  return answer;
}

cn_answer cn_polyhedron_has_point(cn_polyhedron set) {
  if (shadow_has_point(set, false) == CN_NO) return CN_NO;
  return !set.is_loose && shadow_has_point(set, true) == CN_YES ? CN_YES : CN_CANNOT_TELL;
}

bool cn_may_be_ordered(cn_polyhedron set, cn_linear_form a, int64_t gap, cn_linear_form b) {
  cn_require_order(&set, a, gap, b);
  return shadow_has_point(set, false) != CN_NO;
}

bool cn_find_window(cn_polyhedron set, cn_linear_form value, uint64_t outer, cn_form_window *out_window) {
  size_t variable = set.variable_count;
  cn_require_equal(&set, cn_polyhedron_variable(&set), value);
  if (set.variable_count == SATURATED || !cn_polyhedron_project(&set, outer | 1ULL << variable, false))
    return false;
  *out_window = (cn_form_window){.size = INT64_MAX};
  for (const row *lower = set.rows; lower; lower = lower->next) {
    for (const row *upper = set.rows; upper && lower->form.weights[variable] == 1; upper = upper->next) {
      cn_linear_form span = {.constant = 1}, first = {0};
      if (!accumulate(&span, &lower->form, 1) || !accumulate(&span, &upper->form, 1) ||
          cn_form_variables(span) || !accumulate(&first, &lower->form, -1))
        continue;
      first.weights[variable] = 0;
      bool is_simpler = span.constant == out_window->size && !cn_form_variables(first);
      if (span.constant < out_window->size || is_simpler)
        *out_window = (cn_form_window){first, span.constant};
    }
  }
  return out_window->size > 0 && out_window->size != INT64_MAX;
}
