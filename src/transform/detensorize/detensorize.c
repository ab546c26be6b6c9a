// linalg-detensorize: computes on tiny tensors as scalars, so that counters, indices and small recurrences
// live in registers and no kernel is called for them.
//
// One forward walk does it all. What an unrolled op leaves behind is walked in its turn, and so is folded.
#include "transform/detensorize/detensorize.h"
#include "analysis/access.h"
#include "analysis/equivalence.h"
#include "dialect/arith/build.h"
#include "dialect/linalg/build.h"
#include "dialect/scf/ops.h"
#include "dialect/tensor/ops.h"
#include "ir/pass.h"

// The ops that unrolling may add to one program. It bounds the compile time spent on them to some
// milliseconds.
enum { UNROLLING_BUDGET = 16384 };

typedef struct scalarizer {
  cn_arena *arena;
  int64_t budget;
  cn_set computed; // The scalar ops that the walk has passed.
  bool is_for_gpu;
} scalarizer;

typedef enum place {
  OUTSIDE_LOOPS,
  IN_LOOP,
  IN_BODY, // Of a structured op, whose tensors must stay as they are for a sweep to update them in place.
} place;

static void walk_regions(scalarizer *self, cn_op *op, place where);

// A generic that only yields a captured scalar or a constant is a fill, which its readers can capture in
// turn.
static bool replace_with_fill(scalarizer *self, cn_op *op) {
  if (op->id != CN_LINALG_GENERIC || op->operands.count != 1 || op->results.count != 1) return false;
  cn_value *scalar = cn_operand(cn_op_body(op, 0)->last, 0);
  cn_attr constant = cn_splat_scalar(scalar);
  if (!constant && cn_value_is_inside(scalar, op)) return false;
  cn_linear_op linear;
  if (!cn_op_is_removable(op) || !cn_linear_op_read(self->arena, op, &linear) || !cn_writes_densely(&linear))
    return false;
  cn_builder builder = cn_builder_before(op);
  if (constant) scalar = cn_arith_constant_build(&builder, constant);
  cn_replace_uses(cn_result(op, 0), cn_build_fill(&builder, scalar, cn_operand(op, 0)));
  cn_op_erase(op);
  return true;
}

static bool visit_structured(scalarizer *self, cn_op *op, place where) {
  if (!op->results.count) return false;
  cn_arena_mark mark = cn_arena_here(self->arena);
  bool is_unrolled = (!self->is_for_gpu || cn_belongs_on_host(self->arena, op, where == IN_LOOP)) &&
                     cn_unroll_structured(self->arena, &self->budget, op, where == IN_LOOP);
  if (!is_unrolled) op = cn_capture_scalar_inputs(self->arena, op, self->is_for_gpu);
  cn_arena_rewind(self->arena, mark);
  if (!is_unrolled && !replace_with_fill(self, op)) walk_regions(self, op, IN_BODY);
  return is_unrolled;
}

static cn_op *scalarize_state(const scalarizer *self, cn_op *op, cn_map counters) {
  return cn_scalarize_state(self->arena, op, self->is_for_gpu ? &counters : NULL);
}

static bool visit_loop(scalarizer *self, cn_op *loop) {
  if (loop->id == CN_SCF_FOR && cn_unroll_for(self->arena, &self->budget, loop)) return true;
  if (self->is_for_gpu) loop = scalarize_state(self, loop, cn_find_counters(self->arena, loop));
  walk_regions(self, loop, IN_LOOP);
  cn_erase_dead_ops_inside(loop);
  loop = scalarize_state(self, loop, (cn_map){0});
  cn_erase_dead_ops_inside(loop);
  cn_hoist_invariants(self->arena, loop);
  return false;
}

static bool is_twin(const void *item, const void *probe) {
  const cn_op *known = item;
  const cn_op *op = probe;
  return known->block == op->block && cn_ops_equivalent(&cn_op_context(op)->scratch, known, op);
}

// Copies of a body repeat each other's reads and index arithmetic, as do the slices that share an offset.
static cn_value *merged(scalarizer *self, cn_op *op) {
  uint64_t hash = cn_hash_pointer(cn_op_hash(op), op->block);
  const cn_op *twin = cn_set_find(&self->computed, hash, is_twin, op);
  if (!twin) cn_set_add(self->arena, &self->computed, hash, op);
  return cn_result(twin ? twin : op, 0);
}

static void replace_with(cn_op *op, cn_value *value) {
  if (!value || value == cn_result(op, 0)) return;
  cn_replace_uses(cn_result(op, 0), value);
  cn_op_erase(op);
}

static cn_value *fold(cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  if (op->id == CN_TENSOR_EXTRACT) return cn_fold_extract(&builder, op);
  return op->def->fold ? op->def->fold(&builder, op) : NULL;
}

static bool is_pure_scalar(const cn_op *op) {
  return cn_op_has_trait(op, CN_PURE) && op->results.count == 1 && !cn_type_is_shaped(cn_result(op, 0)->type);
}

static void simplify_scalar(scalarizer *self, cn_op *op) {
  cn_op *previous = op->previous;
  cn_value *folded = fold(op);
  if (!folded) folded = cn_result(op, 0);
  bool is_new = folded->op == op || (op->previous != previous && folded->op == op->previous);
  replace_with(op, is_new ? merged(self, folded->op) : folded);
}

// Returns whether the op has given way to new ops that must be visited.
static bool visit(scalarizer *self, cn_op *op, place where) {
  if (where == IN_BODY) {
    walk_regions(self, op, IN_BODY);
    if (is_pure_scalar(op)) replace_with(op, fold(op));
  } else if (cn_is_structured(op)) {
    return visit_structured(self, op, where);
  } else if (op->id == CN_SCF_FOR || op->id == CN_SCF_WHILE) {
    return visit_loop(self, op);
  } else if (op->id == CN_SCF_IF || op->id == CN_SCF_INDEX_SWITCH) {
    if (op->id == CN_SCF_IF && cn_inline_constant_if(op)) return true;
    walk_regions(self, op, where);
    scalarize_state(self, op, (cn_map){0});
  } else if (op->id == CN_TENSOR_INSERT) {
    cn_fold_insert(self->arena, op);
  } else {
    walk_regions(self, op, where);
    if (is_pure_scalar(op)) simplify_scalar(self, op);
  }
  return false;
}

static void walk_regions(scalarizer *self, cn_op *op, place where) {
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) {
      for (cn_op *inner = block->first; inner;) {
        cn_op *previous = inner->previous;
        cn_op *next = inner->next;
        if (visit(self, inner, where)) next = previous ? previous->next : block->first;
        inner = next;
      }
    }
  }
}

static cairn_status *run_detensorize(const cn_pass_run *run, cn_op *root) {
  scalarizer self = {
      .arena = run->scratch, .budget = UNROLLING_BUDGET, .is_for_gpu = run->target->device != CN_DEVICE_CPU};
  walk_regions(&self, root, OUTSIDE_LOOPS);
  cn_erase_dead_ops_inside(root);
  return NULL;
}

const cn_pass cn_linalg_detensorize_pass = {
    .name = "linalg-detensorize",
    .doc =
        "Turns tiny tensors into scalars, in the state of loops too, and hoists invariant work out of loops.",
    .run = run_detensorize};
