// Finds the points of the vector loop at which a comparison of its index with a constant changes. Between two
// of them the comparison folds, so the interior of a pad, and each piece of a concatenation, runs with no
// test.
#include "analysis/body.h"
#include "dialect/arith/ops.h"
#include "dialect/scf/ops.h"
#include "transform/vectorize/vectorizer.h"

// Each stretch has two copies of the ops that stand outside every branch.
enum { COPIED_OPS_BUDGET = 256 };

typedef struct finder {
  const cn_variance *variance;
  size_t loop;
  cn_borders borders;
} finder;

static bool start_borders(finder *self, cn_value *origin) {
  int64_t lowest = 0, highest = 0;
  if (origin && !cn_index_range(self->variance->nest, origin, &lowest, &highest)) return false;
  self->borders.origin = origin;
  CN_PUSH(self->variance->arena, &self->borders.points, lowest);
  CN_PUSH(self->variance->arena, &self->borders.points,
          highest + self->variance->nest->loops[self->loop].extent);
  return true;
}

static void add_border(finder *self, int64_t border) {
  cn_i64s known = CN_SPAN(cn_i64s, self->borders.points);
  if (border < known.items[0] || border > known.items[known.count - 1] || cn_i64s_contains(known, border))
    return;
  CN_PUSH(self->variance->arena, &self->borders.points, border);
  int64_t *points = self->borders.points.items;
  for (size_t place = known.count; points[place - 1] > border; place--) {
    points[place] = points[place - 1];
    points[place - 1] = border;
  }
}

// Whether the form is the loop's index plus a constant, and plus the origin if there is one.
static bool follows_loop(finder *self, const cn_index_form *form) {
  const cn_nest *nest = self->variance->nest;
  if (form->strides[self->loop] != 1 ||
      cn_nest_moving_loops(nest, form->strides) != cn_loop_bit(self->loop) || form->terms.count > 1)
    return false;
  cn_value *origin = form->terms.count ? form->terms.items[0].value : NULL;
  if (origin && (form->terms.items[0].scale != 1 || cn_value_is_inside(origin, nest->op))) return false;
  return self->borders.points.count ? origin == self->borders.origin : start_borders(self, origin);
}

static void add_borders_of(finder *self, const cn_op *comparison) {
  cn_index_form left = {0};
  int64_t limit, predicate = cn_arith_cmpi_predicate(comparison);
  if (predicate < CN_ARITH_CMPI_PREDICATE_SLT || !cn_constant_integer(cn_operand(comparison, 1), &limit))
    return;
  cn_add_to_index_form(self->variance, &left, cn_operand(comparison, 0), 1);
  if (!follows_loop(self, &left)) return;
  bool includes_limit = predicate == CN_ARITH_CMPI_PREDICATE_SLE ||
                        predicate == CN_ARITH_CMPI_PREDICATE_SGT ||
                        predicate == CN_ARITH_CMPI_PREDICATE_ULE || predicate == CN_ARITH_CMPI_PREDICATE_UGT;
  int64_t zero = cn_wrapping_multiply_add(left.constant, -1, 0);
  add_border(self, cn_wrapping_multiply_add(limit, 1, cn_wrapping_multiply_add(includes_limit, 1, zero)));
  if (predicate >= CN_ARITH_CMPI_PREDICATE_ULT) add_border(self, zero);
}

cn_borders cn_find_borders(const cn_variance *variance, const cn_register_tile *tile) {
  if (tile->woven_loop >= 0) return (cn_borders){0};
  if (tile->vector_loop < 0 || tile->transposed_loop >= 0 ||
      variance->nest->loops[tile->vector_loop].extent <= tile->lanes)
    return (cn_borders){0};
  finder self = {.variance = variance, .loop = (size_t)tile->vector_loop};
  size_t copied_ops = 0;
  for (size_t i = 0; i < variance->ops.count; i++) {
    const cn_op *op = variance->ops.items[i];
    copied_ops += cn_op_parent(op)->id != CN_SCF_IF && cn_op_cost(op);
    if (op->id == CN_ARITH_CMPI && cn_operand(op, 0)->type->kind == CN_TYPE_INDEX) add_borders_of(&self, op);
  }
  size_t count = self.borders.points.count;
  return count > 2 && (count - 1) * copied_ops <= COPIED_OPS_BUDGET ? self.borders : (cn_borders){0};
}
