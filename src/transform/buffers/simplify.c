// buffer-deallocation-simplification: settles while compiling what a bufferization.dealloc would test as it
// runs.
#include "dialect/arith/build.h"
#include "dialect/bufferization/ops.h"
#include "dialect/memref/build.h"
#include "ir/pass.h"
#include "ir/rewrite.h"
#include "transform/buffers/origins.h"

typedef struct entry {
  cn_value *memref, *flag; // The condition of one that is freed; so far, the result for one that is retained.
  const cn_origins *origins;
  bool is_settled;
} entry;

typedef struct dealloc {
  cn_arena *arena;
  cn_builder builder;
  entry *freed, *retained;
  size_t freed_count, retained_count;
} dealloc;

static entry *read_entries(cn_origin_finder *finder, cn_values memrefs, cn_values flags) {
  entry *entries = CN_NEW(finder->arena, entry, memrefs.count);
  for (size_t i = 0; i < memrefs.count; i++)
    entries[i] = (entry){memrefs.items[i], flags.count ? flags.items[i] : NULL,
                         cn_origins_of(finder, memrefs.items[i])};
  return entries;
}

static cn_aliasing compare(const entry *a, const entry *b) {
  return cn_compare_allocations(a->origins, b->origins);
}

static void add_ownership(dealloc *self, entry *retained, cn_value *flag) {
  retained->flag = retained->flag
                       ? cn_folded(&self->builder, cn_arith_ori_build(&self->builder, retained->flag, flag))
                       : flag;
}

// A buffer that is surely retained is not freed: its condition passes to the memrefs that retain it.
static void settle_if_retained(dealloc *self, entry *freed) {
  for (size_t i = 0; i < self->retained_count; i++) {
    cn_aliasing aliasing = compare(freed, &self->retained[i]);
    freed->is_settled = aliasing != CN_MAYBE_SAME && (freed->is_settled || aliasing == CN_ALWAYS_SAME);
    if (aliasing == CN_MAYBE_SAME) return;
  }
  for (size_t i = 0; freed->is_settled && i < self->retained_count; i++)
    if (compare(freed, &self->retained[i]) == CN_ALWAYS_SAME)
      add_ownership(self, &self->retained[i], freed->flag);
}

static bool may_meet_any(const entry *one, const entry *others, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (&others[i] != one && !others[i].is_settled && compare(one, &others[i]) != CN_NEVER_SAME) return true;
  return false;
}

// Frees those of `freed` that are not settled, and retains only what may be among them.
static void build_dealloc(dealloc *self, entry *freed, size_t count) {
  cn_value_list memrefs = {0}, conditions = {0}, retained = {0};
  CN_LIST(entry *) receivers = {0};
  CN_LIST(cn_type) types = {0};
  for (size_t i = 0; i < self->retained_count; i++) {
    if (!may_meet_any(&self->retained[i], freed, count)) continue;
    CN_PUSH(self->arena, &retained, self->retained[i].memref);
    CN_PUSH(self->arena, &receivers, &self->retained[i]);
    CN_PUSH(self->arena, &types, self->builder.context->i1);
  }
  for (size_t i = 0; i < count; i++) {
    if (freed[i].is_settled) continue;
    CN_PUSH(self->arena, &memrefs, freed[i].memref);
    CN_PUSH(self->arena, &conditions, freed[i].flag);
    freed[i].is_settled = true;
  }
  if (!memrefs.count) return;
  cn_op *op =
      cn_bufferization_dealloc_build(&self->builder, CN_SPAN(cn_types, types), CN_SPAN(cn_values, memrefs),
                                     CN_SPAN(cn_values, conditions), CN_SPAN(cn_values, retained));
  for (size_t i = 0; i < receivers.count; i++) add_ownership(self, receivers.items[i], cn_result(op, i));
}

// If each retained memref is surely one that is owned, they are all owned, whatever else they may be.
static void settle_if_all_owned(dealloc *self) {
  bool *is_owner = CN_NEW(self->arena, bool, self->freed_count);
  for (size_t i = 0; i < self->retained_count; i++) {
    bool is_owned = false;
    for (size_t j = 0; j < self->freed_count; j++)
      if (cn_mixed_is((cn_mixed_index){self->freed[j].flag}, 1) &&
          compare(&self->freed[j], &self->retained[i]) == CN_ALWAYS_SAME)
        is_owned = is_owner[j] = true;
    if (!is_owned) return;
  }
  for (size_t i = 0; i < self->retained_count; i++)
    self->retained[i].flag = cn_build_bool(&self->builder, true);
  for (size_t j = 0; j < self->freed_count; j++) self->freed[j].is_settled |= is_owner[j];
}

static void simplify_dealloc(cn_origin_finder *finder, cn_op *op) {
  cn_values memrefs = cn_bufferization_dealloc_memrefs(op), retained = cn_bufferization_dealloc_retained(op);
  dealloc self = {finder->arena,
                  cn_builder_before(op),
                  read_entries(finder, memrefs, cn_bufferization_dealloc_conditions(op)),
                  read_entries(finder, retained, CN_NO_VALUES),
                  memrefs.count,
                  retained.count};
  for (size_t i = 0; i < memrefs.count; i++) settle_if_retained(&self, &self.freed[i]);
  settle_if_all_owned(&self);
  // A buffer that is none of the others needs no comparison with them.
  for (size_t i = 0; i < memrefs.count; i++)
    if (!may_meet_any(&self.freed[i], self.freed, memrefs.count)) build_dealloc(&self, &self.freed[i], 1);
  build_dealloc(&self, self.freed, memrefs.count);
  cn_value **results = CN_NEW(self.arena, cn_value *, retained.count);
  for (size_t i = 0; i < retained.count; i++)
    results[i] = self.retained[i].flag ? self.retained[i].flag : cn_build_bool(&self.builder, false);
  cn_op_replace(op, (cn_values){results, retained.count});
}

static cairn_status *simplify(const cn_pass_run *run, cn_op *root) {
  static const cn_pattern canonical = {"canonicalize-dealloc", CN_BUFFERIZATION_DEALLOC,
                                       cn_bufferization_canonicalize_dealloc};
  const cn_rewrite_options options = {&canonical, 1, .fold = true};
  cn_rewrite(root, &options);
  cn_origin_finder finder = {.arena = run->scratch};
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->id == CN_BUFFERIZATION_DEALLOC) simplify_dealloc(&finder, ops.items[i]);
  cn_rewrite(root, &options);
  return NULL;
}

const cn_pass cn_buffer_deallocation_simplification_pass = {
    .name = "buffer-deallocation-simplification",
    .doc = "Drops the comparisons of a bufferization.dealloc whose outcomes follow from where the buffers "
           "come from.",
    .run = simplify};
