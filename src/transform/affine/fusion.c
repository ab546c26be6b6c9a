// Chooses which loop nests of a block to fuse, and how deep. The choices are those of mlir-opt's greedy pass.
#include "transform/affine/fusion.h"
#include "dialect/memref/ops.h"
#include "ir/pass.h"
#include <stdlib.h>

typedef struct touch {
  const cn_value *buffer;
  bool writes;
} touch;

// What one op of the block, with all inside it, does to memory.
typedef struct node {
  cn_op *op;
  size_t number;
  CN_LIST(touch) touches;
  cn_op_list accesses, absorbed; // The second are nests of which it has taken a slice.
  bool is_fusable;               // A nest of affine loads and stores, without branches or results.
} node;

typedef struct fuser {
  cn_arena *arena;
  cn_block *block;
  cn_map nodes, private_buffers;
  size_t node_count;
  double tolerance;
  bool is_maximal;
  cn_attr fast_space;
  int64_t fast_bytes;
} fuser;

// ---- Dependences between the ops of the block

static void add_touches(fuser *self, node *summary, const cn_op *op) {
  if (!cn_op_touches_memory(op) || op->id == CN_MEMREF_ALLOC || op->id == CN_MEMREF_ALLOCA) return;
  for (size_t i = 0; i < op->operands.count; i++)
    if (cn_operand(op, i)->type->kind == CN_TYPE_MEMREF)
      CN_PUSH(self->arena, &summary->touches,
              (touch){cn_viewed_buffer(cn_operand(op, i)), !cn_op_has_trait(op, CN_READS_ONLY)});
}

static void summarize(fuser *self, node *summary) {
  *summary = (node){summary->op, summary->number, .absorbed = summary->absorbed};
  cn_op_list ops = {0};
  cn_collect_ops(self->arena, summary->op, &ops);
  CN_PUSH(self->arena, &ops, summary->op);
  summary->is_fusable = cn_collect_accesses(self->arena, summary->op, &summary->accesses) &&
                        summary->op->id == CN_AFFINE_FOR && !summary->op->results.count;
  for (size_t i = 0; i < ops.count; i++) {
    add_touches(self, summary, ops.items[i]);
    summary->is_fusable &= !ops.items[i]->region_count || ops.items[i]->id == CN_AFFINE_FOR;
  }
}

static node *node_of(fuser *self, cn_op *op) {
  node *summary = cn_map_get(&self->nodes, op);
  if (summary) return summary;
  summary = cn_arena_copy(self->arena, &(node){op, self->node_count}, 1, sizeof(node));
  summarize(self, summary);
  self->node_count += op->id == CN_AFFINE_FOR || !cn_op_is_unused(op) || !(cn_op_has_trait(op, CN_PURE));
  cn_map_put(self->arena, &self->nodes, op, summary);
  return summary;
}

static bool touches(const node *summary, const cn_value *buffer, bool must_write) {
  for (size_t i = 0; i < summary->touches.count; i++)
    if (summary->touches.items[i].buffer == buffer && (summary->touches.items[i].writes || !must_write))
      return true;
  return false;
}

static bool conflict_on(const node *a, const node *b, const cn_value *buffer) {
  return (touches(a, buffer, true) && touches(b, buffer, false)) ||
         (touches(a, buffer, false) && touches(b, buffer, true));
}

static bool depends(fuser *self, cn_op *later, cn_op *earlier) {
  const node *a = node_of(self, earlier), *b = node_of(self, later);
  for (size_t i = 0; i < a->touches.count; i++)
    if (conflict_on(a, b, a->touches.items[i].buffer)) return true;
  for (size_t i = 0; i < earlier->results.count; i++)
    CN_EACH_USE(use, cn_result(earlier, i)) {
      if (cn_op_ancestor_in(use->user, self->block) == later) return true;
    }
  return false;
}

// Those after `op`, but for `skipped`, that must stay after it because of this buffer, or of any if that is
// null.
static size_t count_dependents(fuser *self, cn_op *op, const cn_value *buffer, const cn_op *skipped) {
  size_t count = 0;
  for (cn_op *later = op->next; later; later = later->next)
    count += later != skipped && (buffer ? conflict_on(node_of(self, op), node_of(self, later), buffer)
                                         : depends(self, later, op));
  return count;
}

static bool is_touched_before(fuser *self, const cn_op *op, const cn_value *buffer, bool must_write) {
  for (cn_op *earlier = op->previous; earlier; earlier = earlier->previous)
    if (touches(node_of(self, earlier), buffer, must_write)) return true;
  return false;
}

// The op before which two nests can run as one, or null.
static cn_op *meeting_place(fuser *self, cn_op *first, cn_op *second) {
  cn_op *place = second;
  for (cn_op *op = first->next; op != second; op = op->next) {
    if (place == second && depends(self, op, first)) place = op;
    if (place != second && depends(self, second, op)) return NULL;
  }
  return place;
}

// Whether anything but the block's affine accesses, in one run of it, can see the buffer.
static bool escapes(fuser *self, const cn_op *source, const cn_value *memref) {
  if (!cn_defined_by(memref, CN_MEMREF_ALLOC) && !cn_defined_by(memref, CN_MEMREF_ALLOCA)) return true;
  CN_EACH_USE(use, memref) {
    if (!cn_op_ancestor_in(use->user, self->block) ||
        !(cn_is_affine_load(use->user) || cn_is_affine_store(use->user)))
      return true;
  }
  return memref->op->block != self->block && is_touched_before(self, source, memref, false);
}

// ---- One fusion

static cn_op_list accesses_of(fuser *self, cn_op_list accesses, const cn_value *memref, bool wants_loads,
                              bool wants_stores) {
  cn_op_list found = {0};
  for (size_t i = 0; i < accesses.count; i++)
    if ((!memref || cn_affine_memref(accesses.items[i]) == memref) &&
        (cn_is_affine_load(accesses.items[i]) ? wants_loads : wants_stores))
      CN_PUSH(self->arena, &found, accesses.items[i]);
  return found;
}

// The destination's accesses that meet the linked ones, and the loops around them all.
static cn_op_list find_anchor(fuser *self, const cn_fusion *fusion, cn_op_list *anchored) {
  for (size_t i = 0; i < fusion->destination_accesses.count; i++) {
    cn_op *access = fusion->destination_accesses.items[i];
    bool is_linked = false;
    for (size_t j = 0; j < fusion->linked.count; j++)
      is_linked |= cn_viewed_buffer(cn_affine_memref(access)) ==
                   cn_viewed_buffer(cn_affine_memref(fusion->linked.items[j]));
    if (is_linked) CN_PUSH(self->arena, anchored, access);
  }
  cn_op_list loops = anchored->count ? cn_loops_around(self->arena, anchored->items[0], fusion->destination)
                                     : (cn_op_list){0};
  for (size_t i = 1; i < anchored->count; i++)
    while (!cn_op_ancestor_in(anchored->items[i], cn_op_body(loops.items[loops.count - 1], 0))) loops.count--;
  return loops;
}

// A sibling keeps whole each loop that carries a dependence, and the loops inside it.
static void keep_sequential_loops(cn_fusion *fusion) {
  cn_op_list loops = cn_loops_around(fusion->arena, fusion->linked.items[0], fusion->source);
  size_t kept = 0;
  for (size_t i = 0; i < loops.count && cn_loop_carries_dependence(fusion->arena, loops.items[i]) == CN_NO;
       i++)
    kept += cn_sliced(&fusion->slice, loops.items[i]) != NULL;
  fusion->slice.loops.count = kept;
}

// Takes the deepest legal slice that adds little enough work and shrinks the shared buffer most. With several
// stores to weigh, only the deepest is considered.
static bool choose_slice(fuser *self, cn_fusion *fusion, cn_op_list weighed) {
  if (cn_affine_for_step(fusion->source) != 1) return false;
  cn_op_list anchored = {0}, anchor = find_anchor(self, fusion, &anchored);
  cn_fusion trial = *fusion;
  double best = 0, added;
  for (; anchor.count; anchor.count--) {
    if (!cn_slice_nest(self->arena, fusion->source, fusion->linked, anchor, anchored, &trial.slice))
      return false;
    if (cn_is_affine_load(fusion->linked.items[0])) keep_sequential_loops(&trial);
    bool is_legal = cn_fusion_is_legal(&trial);
    if (!is_legal && self->is_maximal && cn_is_affine_load(fusion->linked.items[0])) return false;
    if (!is_legal) continue;
    bool is_cheap = cn_fusion_added_work(&trial, &added) && (self->is_maximal || added <= self->tolerance);
    if (self->is_maximal || weighed.count > 1) {
      *fusion = trial;
      return is_cheap;
    }
    double shrinkage = is_cheap ? cn_fusion_shrinkage(&trial, weighed.items[0]) : 0;
    if (shrinkage <= best) continue;
    best = shrinkage;
    *fusion = trial;
  }
  return best > 0;
}

static bool can_remove_source(fuser *self, const cn_fusion *fusion) {
  if (fusion->covers_source) return true;
  for (size_t i = 0; i < fusion->linked.count; i++)
    if (escapes(self, fusion->source, cn_affine_memref(fusion->linked.items[i]))) return false;
  return !count_dependents(self, fusion->source, NULL, fusion->destination);
}

static bool can_privatize(fuser *self, const cn_fusion *fusion, const cn_value *memref, bool removes_source) {
  const cn_value *buffer = cn_viewed_buffer(memref);
  bool is_seen = escapes(self, fusion->source, memref);
  if (fusion->crosses_slices || buffer != memref || !cn_element_type(memref->type->element)->width)
    return false;
  if (is_seen && (removes_source || touches(node_of(self, fusion->destination), buffer, true) ||
                  accesses_of(self, fusion->source_accesses, memref, true, false).count))
    return false;
  return !is_touched_before(self, fusion->source, buffer, true) &&
         !count_dependents(self, fusion->destination, buffer, NULL) &&
         !(removes_source && count_dependents(self, fusion->source, buffer, fusion->destination));
}

static void finish(fuser *self, const cn_fusion *fusion, cn_op *place, bool removes_source) {
  node *destination = node_of(self, fusion->destination);
  if (place != fusion->destination) cn_op_insert(fusion->destination, self->block, place);
  if (removes_source) cn_op_erase(fusion->source);
  CN_PUSH(self->arena, &destination->absorbed, fusion->source);
  summarize(self, destination);
}

static cn_fusion begin_fusion(fuser *self, const node *source, const node *destination) {
  return (cn_fusion){self->arena,           source->op,
                     destination->op,       source->accesses,
                     destination->accesses, .private_buffers = &self->private_buffers};
}

static bool fuse_producer(fuser *self, node *source, node *destination, size_t max_consumers) {
  cn_fusion fusion = begin_fusion(self, source, destination);
  fusion.linked = accesses_of(self, source->accesses, NULL, false, true);
  cn_op_list consumed = {0};
  for (size_t i = 0; i < fusion.linked.count; i++) {
    const cn_value *memref = cn_affine_memref(fusion.linked.items[i]);
    if (!accesses_of(self, destination->accesses, memref, true, false).count) continue;
    if (count_dependents(self, source->op, cn_viewed_buffer(memref), NULL) > max_consumers) return false;
    CN_PUSH(self->arena, &consumed, fusion.linked.items[i]);
  }
  cn_op *place = consumed.count ? meeting_place(self, source->op, destination->op) : NULL;
  if (!place || !choose_slice(self, &fusion, consumed)) return false;
  bool removes_source = can_remove_source(self, &fusion);
  if (!removes_source && cn_source_reads_own_writes(&fusion)) return false;
  cn_value_list private_memrefs = {0};
  for (size_t i = 0; i < consumed.count; i++)
    if (can_privatize(self, &fusion, cn_affine_memref(consumed.items[i]), removes_source))
      CN_PUSH(self->arena, &private_memrefs, cn_affine_memref(consumed.items[i]));
  cn_insert_slice(&fusion, false);
  for (size_t i = 0; i < private_memrefs.count; i++) {
    cn_value *buffer =
        cn_privatize_buffer(&fusion, private_memrefs.items[i], self->fast_space, self->fast_bytes);
    if (buffer) cn_map_put(self->arena, &self->private_buffers, buffer, buffer);
  }
  finish(self, &fusion, place, removes_source);
  return true;
}

static bool has_absorbed(const node *summary, const cn_op *nest) {
  for (size_t i = 0; i < summary->absorbed.count; i++)
    if (summary->absorbed.items[i] == nest) return true;
  return false;
}

static void fuse_producers(fuser *self, node *destination, size_t max_consumers) {
  cn_sink_sequential_loops(self->arena, destination->op);
  summarize(self, destination);
  for (cn_op *op = destination->op->previous; op && destination->is_fusable;) {
    node *source = node_of(self, op);
    bool is_fused = source->is_fusable && !has_absorbed(destination, op) &&
                    fuse_producer(self, source, destination, max_consumers);
    op = (is_fused ? destination->op : op)->previous;
  }
}

static bool fuse_sibling(fuser *self, node *sibling, node *destination, const cn_value *memref) {
  cn_fusion fusion = begin_fusion(self, sibling, destination);
  fusion.linked = accesses_of(self, sibling->accesses, memref, true, false);
  cn_op_list stores = accesses_of(self, sibling->accesses, NULL, false, true);
  if (sibling == destination || !sibling->is_fusable || fusion.linked.count != 1) return false;
  if (stores.count) {
    const cn_value *written = cn_affine_memref(stores.items[0]);
    if (accesses_of(self, stores, written, false, true).count != stores.count ||
        (accesses_of(self, sibling->accesses, written, true, false).count &&
         is_touched_before(self, sibling->op, cn_viewed_buffer(written), true)))
      return false;
  }
  bool is_later = cn_op_is_before(destination->op, sibling->op);
  cn_op *first = is_later ? destination->op : sibling->op, *second = is_later ? sibling->op : destination->op;
  cn_op *place = depends(self, second, first) ? NULL : meeting_place(self, first, second);
  if (!place || !choose_slice(self, &fusion, fusion.linked) || !fusion.covers_source) return false;
  cn_insert_slice(&fusion, is_later);
  finish(self, &fusion, place, true);
  return true;
}

static bool fuse_reader(fuser *self, node *destination, const cn_value *memref) {
  if (!accesses_of(self, destination->accesses, memref, true, false).count) return false;
  CN_EACH_USE(use, memref) {
    cn_op *nest = cn_op_ancestor_in(use->user, self->block);
    if (nest && fuse_sibling(self, node_of(self, nest), destination, memref)) return true;
  }
  return false;
}

// Siblings read the same argument of the block, or the same buffer that an earlier op has written.
static bool fuse_any_sibling(fuser *self, node *destination) {
  for (size_t i = 0; i < self->block->arguments.count; i++)
    if (fuse_reader(self, destination, cn_argument(self->block, i))) return true;
  for (size_t i = 0; i < destination->accesses.count; i++) {
    const cn_value *memref = cn_affine_memref(destination->accesses.items[i]);
    if (is_touched_before(self, destination->op, memref, true) && fuse_reader(self, destination, memref))
      return true;
  }
  return false;
}

// ---- The block

// The result can depend on which nest goes first. mlir-opt's order is that of a hash table of their numbers.
static int compare_nodes(const void *a, const void *b) {
  enum { HASH_FACTOR = 37, TABLE_SIZE = 64 };
  size_t left = (*(node *const *)a)->number, right = (*(node *const *)b)->number;
  if (left / TABLE_SIZE != right / TABLE_SIZE) return left < right ? 1 : -1;
  return (int)(right * HASH_FACTOR % TABLE_SIZE) - (int)(left * HASH_FACTOR % TABLE_SIZE);
}

typedef enum fusion_mode { GREEDY, PRODUCER, SIBLING } fusion_mode;

static void fuse_block(fuser self, fusion_mode mode) {
  CN_LIST(node *) nests = {0};
  size_t count = 0;
  CN_EACH_OP(op, self.block) count += op->id == CN_AFFINE_FOR;
  if (count < 2) return;
  cn_op_list allocations = {0};
  CN_EACH_OP(op, self.block) {
    node *summary = node_of(&self, op);
    if (op->id == CN_AFFINE_FOR) CN_PUSH(self.arena, &nests, summary);
    if (op->id == CN_MEMREF_ALLOC && !cn_op_is_unused(op)) CN_PUSH(self.arena, &allocations, op);
  }
  qsort((void *)nests.items, nests.count, sizeof(node *), compare_nodes);
  // The greedy mode first takes the producers that have one consumer, then siblings, and then all other
  // producers.
  for (int round = 0; round < 3; round++) {
    if (mode != GREEDY && round != (mode == SIBLING ? 1 : 2)) continue;
    for (size_t i = 0; i < nests.count; i++) {
      node *nest = nests.items[i];
      if (nest->op->block && round != 1) fuse_producers(&self, nest, round ? SIZE_MAX : 1);
      while (nest->op->block && round == 1 && nest->is_fusable && fuse_any_sibling(&self, nest)) continue;
    }
  }
  for (size_t i = 0; i < allocations.count; i++)
    if (cn_op_is_unused(allocations.items[i])) cn_op_erase(allocations.items[i]);
}

static void fuse_inside(fuser settings, const cn_op *parent, fusion_mode mode) {
  for (size_t i = 0; i < parent->region_count; i++)
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) fuse_inside(settings, op, mode);
      cn_arena_mark mark = cn_arena_here(settings.arena);
      settings.block = block;
      fuse_block(settings, mode);
      cn_arena_rewind(settings.arena, mark);
    }
}

static cairn_status *fuse_loops(const cn_pass_run *run, cn_op *root) {
  fuser settings = {run->scratch, .tolerance = 0.3, .is_maximal = cn_pass_flag(run, "maximal")};
  int64_t mode = GREEDY, space = -1, kibibytes = 0;
  CN_TRY(cn_pass_choice(run, "mode", "greedy producer sibling", &mode));
  CN_TRY(cn_pass_integer(run, "fast-mem-space", &space));
  CN_TRY(cn_pass_integer(run, "local-buf-threshold", &kibibytes));
  settings.fast_space = space < 0 ? NULL : cn_integer_attr(run->context->i64, space);
  settings.fast_bytes = cn_min(cn_max(kibibytes, 0), INT64_MAX / 1024) * 1024;
  cairn_text text;
  if (cn_pass_option(run, "compute-tolerance", &text)) {
    char *end;
    settings.tolerance = strtod(cn_text_copy(run->scratch, text).data, &end);
    if (!text.size || *end)
      return cn_error(CAIRN_INVALID_ARGUMENT, "compute-tolerance takes a number, not '%.*s'", CN_SHOW(text));
  }
  fuse_inside(settings, root, (fusion_mode)mode);
  return NULL;
}

const cn_pass cn_affine_loop_fusion_pass = {
    .name = "affine-loop-fusion",
    .doc = "Moves slices of affine loop nests into their consumers or siblings, and shrinks the buffers "
           "between them.",
    .options = "mode maximal compute-tolerance fast-mem-space local-buf-threshold",
    .run = fuse_loops};
