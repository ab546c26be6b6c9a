// Each dimension of a slice may follow one counter. Its offsets and sizes are computed for every turn.
#include "transform/structured/coverage.h"
#include "dialect/affine/compose.h"
#include "dialect/scf/build.h"
#include "dialect/scf/forall.h"

// Bounds the work for one dimension.
enum { MOST_STEPS = 1 << 22 };

typedef struct counter {
  const cn_value *value;
  int64_t lower, upper, step;
  bool is_followed;
} counter;
typedef CN_LIST(counter) counters;

typedef struct turn {
  const cn_value *counter;
  int64_t position, steps;
} turn;

static bool evaluate(turn *now, cn_mixed_index index, int64_t *out_value);

static bool evaluate_expression(turn *now, cn_applied_map applied, cn_attr expression, int64_t *out_value) {
  int64_t left, right;
  *out_value = expression->integer;
  if (++now->steps > MOST_STEPS) return false;
  if (expression->kind == CN_AFFINE_CONSTANT) return true;
  if (!expression->children.count)
    return evaluate(now, (cn_mixed_index){cn_applied_operand(applied, expression)}, out_value);
  return evaluate_expression(now, applied, expression->children.items[0], &left) &&
         evaluate_expression(now, applied, expression->children.items[1], &right) &&
         cn_affine_evaluate(expression->kind, left, right, out_value);
}

static bool evaluate(turn *now, cn_mixed_index index, int64_t *out_value) {
  if (cn_mixed_known(index, out_value)) return true;
  *out_value = now->position;
  const cn_op *op = index.value->op;
  if (!op) return index.value == now->counter;
  if (op->id != CN_AFFINE_APPLY && op->id != CN_AFFINE_MIN && op->id != CN_AFFINE_MAX) return false;
  cn_applied_map applied = cn_applied_map_of(op);
  for (size_t i = 0; i < applied.map->children.count; i++) {
    int64_t value;
    if (!evaluate_expression(now, applied, applied.map->children.items[i], &value)) return false;
    *out_value = !i ? value : (op->id == CN_AFFINE_MIN ? cn_min : cn_max)(*out_value, value);
  }
  return true;
}

static cn_coverage cover_dimension(const counter *loop, cn_mixed_index offset, cn_mixed_index size,
                                   int64_t extent) {
  turn now = {loop->value, loop->lower};
  int64_t reached = 0, start, length;
  bool overlaps = false;
  while (now.position < loop->upper) {
    if (++now.steps > MOST_STEPS || !evaluate(&now, offset, &start) || !evaluate(&now, size, &length))
      return CN_COVERS_UNKNOWN;
    if (length > 0 && start > reached) return CN_COVERS_PART;
    overlaps |= length > 0 && start < reached;
    if (length > 0) reached = cn_max(reached, cn_wrapping_multiply_add(start, 1, length));
    if (__builtin_add_overflow(now.position, loop->step, &now.position)) break;
  }
  return reached < extent ? CN_COVERS_PART : overlaps ? CN_COVERS_REPEATEDLY : CN_COVERS_ONCE;
}

static bool add_counter(cn_arena *arena, counters *all, const cn_value *value, const cn_mixed_index *bounds) {
  counter added = {value};
  bool is_known = cn_mixed_known(bounds[0], &added.lower) && cn_mixed_known(bounds[1], &added.upper) &&
                  cn_mixed_known(bounds[2], &added.step);
  CN_PUSH(arena, all, added);
  return is_known && added.lower < added.upper && added.step > 0;
}

// False unless the loop is known to run at least once.
static bool add_counters(cn_arena *arena, counters *all, const cn_op *loop) {
  if (loop->id == CN_SCF_FOR)
    return add_counter(
        arena, all, cn_for_counter(loop),
        (cn_mixed_index[]){{cn_operand(loop, 0)}, {cn_operand(loop, 1)}, {cn_operand(loop, 2)}});
  if (loop->id != CN_SCF_FORALL) return false;
  cn_forall_bounds bounds = cn_forall_bounds_of(arena, loop);
  for (size_t i = 0; i < bounds.steps.count; i++)
    if (!add_counter(
            arena, all, cn_forall_counters(loop).items[i],
            (cn_mixed_index[]){bounds.lowers.items[i], bounds.uppers.items[i], bounds.steps.items[i]}))
      return false;
  return true;
}

cn_coverage cn_coverage_of(cn_arena *arena, const cn_op *outermost, const cn_op *place, cn_slice slice,
                           cn_type whole) {
  counters all = {0};
  while (place != outermost) {
    place = cn_op_parent(place);
    if (!add_counters(arena, &all, place)) return CN_COVERS_UNKNOWN;
  }
  if (!cn_type_is_static(whole) || !cn_mixed_all_are(slice.strides, 1)) return CN_COVERS_UNKNOWN;
  cn_coverage least = CN_COVERS_ONCE;
  for (size_t i = 0; i < whole->shape.count; i++) {
    cn_coverage own = cover_dimension(&(counter){.upper = 1, .step = 1}, slice.offsets.items[i],
                                      slice.sizes.items[i], whole->shape.items[i]);
    for (size_t j = 0; j < all.count && own == CN_COVERS_UNKNOWN; j++) {
      own =
          cover_dimension(&all.items[j], slice.offsets.items[i], slice.sizes.items[i], whole->shape.items[i]);
      // One counter for two dimensions visits only a diagonal.
      if (own != CN_COVERS_UNKNOWN && all.items[j].is_followed) return CN_COVERS_PART;
      all.items[j].is_followed |= own != CN_COVERS_UNKNOWN;
    }
    if (own < least) least = own;
  }
  for (size_t j = 0; j < all.count && least == CN_COVERS_ONCE; j++)
    if (!all.items[j].is_followed && all.items[j].upper - all.items[j].lower > all.items[j].step)
      least = CN_COVERS_REPEATEDLY;
  return least;
}
