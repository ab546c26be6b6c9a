// Live ranges of buffers. Memrefs that may be the same memory, through views or scf values, form one group,
// and each buffer of a group lives from its first use until the group's last. A use inside a loop, of a
// memref from outside it, counts for the whole loop.
#include "dialect/func/ops.h"
#include "dialect/linalg/structured.h"
#include "dialect/memref/ops.h"
#include "dialect/plan/placement.h"
#include "dialect/scf/ops.h"
#include "support/limits.h"
#include "transform/memory/planner.h"

typedef struct loop {
  size_t first, last;
} loop;

// A memref, and a node of the union-find forest of groups.
typedef struct node {
  struct node *parent;
  size_t loop_depth;     // At its definition.
  size_t first, last;    // Its uses. Zero if there is none.
  const loop *last_loop; // The latest loop that a use keeps it alive through.
  bool is_accessed;
  bool is_lost; // It goes where the analysis cannot follow, or cannot be placed.
  // Of a group's root: the latest allocation in it, and when that was.
  const cn_op *allocation;
  size_t allocated;
} node;

typedef struct analysis {
  cn_arena *arena;
  const cn_symbol_table *symbols;
  bool (*is_wanted)(const cn_op *allocation);
  cn_map by_value;
  CN_LIST(node *) nodes;
  CN_LIST(loop *) loops; // Those around the walk, outermost first.
  CN_LIST(cn_planned_buffer) buffers;
  size_t clock;
  bool has_branches; // Between blocks. Program order then says nothing about time.
  // When there is no `is_wanted`, nothing fails and nothing is erased. These are noted instead.
  cn_op_list allocations, deallocations;
} analysis;

static node *find_root(node *member) {
  for (; member->parent != member; member = member->parent) member->parent = member->parent->parent;
  return member;
}

// A value's node is made at its definition or, for the results of scf ops, at their terminators.
static node *node_of(analysis *state, const cn_value *value, size_t loop_depth) {
  node *found = cn_map_get(&state->by_value, value);
  if (found) return found;
  found = CN_NEW(state->arena, node, 1);
  *found = (node){.parent = found, .loop_depth = loop_depth};
  cn_map_put(state->arena, &state->by_value, value, found);
  CN_PUSH(state->arena, &state->nodes, found);
  return found;
}

static bool is_memref(const cn_value *value) { return value->type->kind == CN_TYPE_MEMREF; }

static void join(analysis *state, const cn_value *source, const cn_value *target, size_t target_depth) {
  if (!is_memref(source) || !is_memref(target)) return;
  node *a = find_root(node_of(state, source, 0)), *b = find_root(node_of(state, target, target_depth));
  b->parent = a;
  if (b->allocated <= a->allocated) return;
  a->allocated = b->allocated;
  a->allocation = b->allocation;
}

// Joins the last values of the two lists, pair by pair. scf ops put bounds and conditions first.
static void join_tails(analysis *state, cn_values sources, cn_values targets, size_t target_depth) {
  for (size_t i = 1; i <= sources.count && i <= targets.count; i++)
    join(state, sources.items[sources.count - i], targets.items[targets.count - i], target_depth);
}

static bool only_lends_size(const cn_op *op, size_t position) {
  if (op->id == CN_MEMREF_DIM) return true;
  return cn_is_structured(op) && position < cn_operand_group(op, 0).count &&
         !cn_argument(cn_op_body(op, 0), position)->uses;
}

static bool may_access(const analysis *state, const cn_op *op, size_t position) {
  if (op->id != CN_FUNC_CALL) return !only_lends_size(op, position);
  const cn_block *body = cn_op_body(cn_symbol_find(state->symbols, cn_func_call_callee(op)), 0);
  if (!body) return true;
  CN_EACH_USE(use, cn_argument(body, position)) {
    if (!only_lends_size(use->user, cn_use_position(use))) return true;
  }
  return false;
}

static void note_use(analysis *state, const cn_op *op, size_t position) {
  node *used = cn_map_get(&state->by_value, cn_operand(op, position));
  if (!used) return;
  const loop *around = used->loop_depth < state->loops.count ? state->loops.items[used->loop_depth] : NULL;
  if (!used->first) used->first = around ? around->first : state->clock;
  if (around) used->last_loop = around;
  used->last = state->clock;
  bool is_view = cn_op_has_trait(op, CN_PURE) && op->results.count && is_memref(cn_result(op, 0));
  used->is_accessed = used->is_accessed || (!is_view && may_access(state, op, position));
}

static cairn_status *note_allocation(analysis *state, cn_op *op) {
  cn_type type = cn_result(op, 0)->type;
  bool is_irregular =
      !cn_type_is_static(type) || type->layout || (type->memory_space && cn_space_of(type) == CN_NO_SPACE);
  if (is_irregular && state->is_wanted)
    return cn_op_unsupported(op, "needs a static, row-major type to be given a place in planned memory");
  if (state->is_wanted && cn_type_bytes(type) > CN_MAX_TENSOR_BYTES)
    return cn_op_unsupported(op, "needs more than %lld bytes", CN_MAX_TENSOR_BYTES);
  node *made = node_of(state, cn_result(op, 0), state->loops.count);
  made->allocation = op;
  made->allocated = state->clock;
  made->is_lost = is_irregular;
  if (!state->is_wanted) {
    CN_PUSH(state->arena, &state->allocations, op);
    return NULL;
  }
  CN_PUSH(state->arena, &state->buffers,
          ((cn_planned_buffer){.allocation = op,
                               .bytes = cn_round_up(cn_type_bytes(type), CN_BUFFER_ALIGNMENT)}));
  return NULL;
}

// A buffer has one place, so it cannot outlive the turn, or the private function, that allocated it.
static cairn_status *check_no_escape(const analysis *state, const cn_op *terminator, size_t since) {
  for (size_t i = 0; i < terminator->operands.count; i++) {
    node *passed = cn_map_get(&state->by_value, cn_operand(terminator, i));
    if (!passed || find_root(passed)->allocated <= since) continue;
    passed->is_lost = true;
    if (state->is_wanted)
      return cn_op_unsupported(find_root(passed)->allocation,
                               "outlives the loop turn or the call that made it, so it has no fixed place");
  }
  return NULL;
}

static cairn_status *note_terminator(analysis *state, const cn_op *op) {
  const cn_op *parent = cn_op_parent(op);
  size_t depth = state->loops.count;
  if (op->id == CN_FUNC_RETURN) return cn_symbol_is_public(parent) ? NULL : check_no_escape(state, op, 0);
  if (op->id == CN_SCF_CONDITION) {
    join_tails(state, op->operands, cn_op_body(parent, 1)->arguments, depth);
    join_tails(state, op->operands, parent->results, depth - 1);
  } else if (parent->id == CN_SCF_FOR || parent->id == CN_SCF_WHILE) {
    join_tails(state, op->operands, cn_op_body(parent, 0)->arguments, depth);
    if (parent->id == CN_SCF_FOR) join_tails(state, op->operands, parent->results, depth - 1);
    return check_no_escape(state, op, state->loops.items[depth - 1]->first);
  } else if (op->id == CN_SCF_YIELD) {
    join_tails(state, op->operands, parent->results, depth);
  }
  return NULL;
}

static cairn_status *visit_regions(analysis *state, const cn_op *parent);

static cairn_status *visit_nested(analysis *state, const cn_op *op) {
  if (op->id == CN_SCF_IF || op->id == CN_SCF_INDEX_SWITCH) return visit_regions(state, op);
  loop *entered = CN_NEW(state->arena, loop, 1);
  entered->first = state->clock;
  CN_PUSH(state->arena, &state->loops, entered);
  if (op->id == CN_SCF_FOR || op->id == CN_SCF_WHILE)
    join_tails(state, op->operands, cn_op_body(op, 0)->arguments, state->loops.count);
  CN_TRY(visit_regions(state, op));
  entered->last = state->clock;
  state->loops.count--;
  // The body of a structured op runs while its operands are in use.
  for (size_t i = 0; i < op->operands.count; i++) {
    if (is_memref(cn_operand(op, i))) note_use(state, op, i);
  }
  return NULL;
}

static bool loses_track(const cn_op *op) {
  for (size_t i = 0; op->id == CN_FUNC_CALL && i < op->results.count; i++)
    if (is_memref(cn_result(op, i))) return true;
  return op->successor_count || op->id == CN_MEMREF_EXTRACT_ALIGNED_POINTER_AS_INDEX;
}

static cairn_status *visit(analysis *state, cn_op *op) {
  state->clock++;
  if (op->id == CN_MEMREF_ALLOC || op->id == CN_MEMREF_ALLOCA)
    return !state->is_wanted || state->is_wanted(op) ? note_allocation(state, op) : NULL;
  if (op->id == CN_MEMREF_DEALLOC) {
    node *freed = cn_map_get(&state->by_value, cn_operand(op, 0));
    if (!state->is_wanted)
      CN_PUSH(state->arena, &state->deallocations, op);
    else if (freed && find_root(freed)->allocation)
      cn_op_erase(op);
    return NULL;
  }
  state->has_branches |= op->successor_count != 0;
  for (size_t i = 0; i < op->operands.count; i++) {
    if (!is_memref(cn_operand(op, i))) continue;
    note_use(state, op, i);
    if (loses_track(op)) node_of(state, cn_operand(op, i), 0)->is_lost = true;
    for (size_t j = 0; !op->region_count && j < op->results.count; j++)
      join(state, cn_operand(op, i), cn_result(op, j), state->loops.count);
  }
  if (op->region_count) return visit_nested(state, op);
  return cn_op_has_trait(op, CN_TERMINATOR) ? note_terminator(state, op) : NULL;
}

static cairn_status *visit_regions(analysis *state, const cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++) {
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) CN_TRY(visit(state, op));
    }
  }
  return NULL;
}

static void sum_up_groups(const analysis *state) {
  for (size_t i = 0; i < state->nodes.count; i++) {
    node *member = state->nodes.items[i], *root = find_root(member);
    if (member->last > root->last) root->last = member->last;
    if (member->last_loop && member->last_loop->last > root->last) root->last = member->last_loop->last;
    root->is_accessed |= member->is_accessed;
    root->is_lost |= member->is_lost;
  }
}

cairn_status *cn_find_live_ranges(cn_arena *arena, const cn_symbol_table *symbols, cn_op *function,
                                  bool (*is_wanted)(const cn_op *allocation),
                                  cn_planned_buffers *out_buffers) {
  analysis state = {.arena = arena, .symbols = symbols, .is_wanted = is_wanted};
  CN_TRY(visit_regions(&state, function));
  sum_up_groups(&state);
  for (size_t i = 0; i < state.buffers.count; i++) {
    cn_planned_buffer *buffer = &state.buffers.items[i];
    node *own = cn_map_get(&state.by_value, cn_result(buffer->allocation, 0));
    if (state.has_branches) continue;
    buffer->first = own->first;
    buffer->last = find_root(own)->last;
    if (!own->first || !find_root(own)->is_accessed) buffer->bytes = 0;
  }
  *out_buffers = CN_SPAN(cn_planned_buffers, state.buffers);
  return NULL;
}

cn_op_list cn_find_unplanned(cn_arena *arena, const cn_symbol_table *symbols, cn_op *function,
                             bool is_reentered) {
  analysis state = {.arena = arena, .symbols = symbols};
  visit_regions(&state, function);
  sum_up_groups(&state);
  cn_op_list unplanned = {0};
  for (size_t i = 0; i < state.allocations.count; i++) {
    cn_op *op = state.allocations.items[i];
    if (is_reentered || find_root(node_of(&state, cn_result(op, 0), 0))->is_lost)
      CN_PUSH(arena, &unplanned, op);
  }
  for (size_t i = 0; i < state.deallocations.count; i++) {
    cn_op *op = state.deallocations.items[i];
    const node *group = find_root(node_of(&state, cn_operand(op, 0), 0));
    if (is_reentered || group->is_lost || !group->allocation) CN_PUSH(arena, &unplanned, op);
  }
  return unplanned;
}
