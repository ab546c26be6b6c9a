// Bufferizes loops and branches without copying what they carry.
//
// Such an op has one slot for each storage that enters or leaves it. At the end of a region each slot is
// given a storage: first those that hold the yielded tensors, then the leftovers, so that every storage is in
// exactly one slot. A slot that always keeps its own storage is updated in place and needs no scf value. A
// loop whose next state cannot overwrite the present one thus gains a spare slot, and swaps two memrefs on
// each turn.
#include "analysis/equivalence.h"
#include "dialect/scf/ops.h"
#include "transform/bufferize/bufferizer.h"

// The operands of scf.for before its initial values, and the arguments before the carried ones.
enum { FOR_BOUNDS = 3, FOR_COUNTERS = 1 };

// One loop, whichever of the two ops it is.
typedef struct loop_view {
  cn_block *entry, *body; // The same block for scf.for.
  cn_op *condition;       // Null for scf.for.
  cn_values inits, arguments;
} loop_view;

static loop_view view_loop(const cn_op *op) {
  cn_block *entry = cn_op_body(op, 0);
  if (op->id == CN_SCF_WHILE)
    return (loop_view){entry, cn_op_body(op, 1), entry->last, op->operands, entry->arguments};
  return (loop_view){entry, entry, NULL, cn_scf_for_init_args(op),
                     cn_values_slice(entry->arguments, FOR_COUNTERS, op->results.count)};
}

static void bypass_in_for(cn_op *op) {
  loop_view loop = view_loop(op);
  for (size_t i = 0; i < loop.inits.count; i++) {
    if (!cn_is_tensor(loop.inits.items[i]) || cn_operand(loop.body->last, i) != loop.arguments.items[i])
      continue;
    cn_replace_uses(loop.arguments.items[i], loop.inits.items[i]);
    cn_replace_uses(cn_result(op, i), loop.inits.items[i]);
  }
}

static void bypass_in_while(cn_op *op) {
  loop_view loop = view_loop(op);
  for (size_t i = 0; i < loop.inits.count; i++) {
    cn_value *yielded = cn_operand(loop.body->last, i);
    if (!cn_is_tensor(yielded) || yielded->block != loop.body) continue;
    if (cn_operand(loop.condition, 1 + yielded->index) != loop.arguments.items[i]) continue;
    cn_replace_uses(loop.arguments.items[i], loop.inits.items[i]);
    cn_replace_uses(cn_result(op, yielded->index), loop.inits.items[i]);
    cn_replace_uses(yielded, loop.inits.items[i]);
  }
}

static void bypass_in_branches(cn_op *op) {
  for (size_t i = 0; i < op->results.count; i++) {
    cn_value *yielded = cn_operand(cn_op_body(op, 0)->last, i);
    bool is_same = cn_is_tensor(yielded) && !cn_value_is_inside(yielded, op);
    for (size_t branch = 1; is_same && branch < op->region_count; branch++)
      is_same = cn_operand(cn_op_body(op, branch)->last, i) == yielded;
    if (is_same) cn_replace_uses(cn_result(op, i), yielded);
  }
}

void cn_bypass_unchanged_tensors(cn_op *op) {
  if (op->id == CN_SCF_FOR) bypass_in_for(op);
  if (op->id == CN_SCF_WHILE) bypass_in_while(op);
  if (op->id == CN_SCF_IF || op->id == CN_SCF_INDEX_SWITCH) bypass_in_branches(op);
}

static bool is_state_used(const cn_op *loop, size_t i) {
  if (loop->id == CN_SCF_WHILE) return cn_argument(cn_op_body(loop, 0), i)->uses;
  return cn_argument(cn_op_body(loop, 0), FOR_COUNTERS + i)->uses || cn_result(loop, i)->uses;
}

// A tensor that is handed to a place where nothing uses it is not carried at all.
static bool is_carried(const cn_op *op, size_t position) {
  if (!cn_is_tensor(cn_operand(op, position))) return false;
  if (op->id == CN_SCF_FOR) return is_state_used(op, position - FOR_BOUNDS);
  if (op->id == CN_SCF_WHILE) return is_state_used(op, position);
  const cn_op *parent = cn_op_parent(op);
  if (op->id == CN_SCF_CONDITION)
    return cn_argument(cn_op_body(parent, 1), position - 1)->uses || cn_result(parent, position - 1)->uses;
  if (parent->id == CN_SCF_FOR || parent->id == CN_SCF_WHILE) return is_state_used(parent, position);
  return cn_result(parent, position)->uses;
}

cn_tensor_use cn_use_of_carried(const cn_op *op, size_t position) {
  return is_carried(op, position) ? CN_USE_TAKE : CN_USE_NONE;
}

typedef struct slot {
  cn_storage *storage;
  cn_value *outside; // Its memref ahead of the op.
  size_t position;   // Of a loop: which of its states this is, unless it is a spare.

  cn_value *argument; // Of a loop: its memref at the start of a turn.
} slot;

// What rewriting one scf op needs.
typedef struct exchange {
  cn_bufferizer *state;
  cn_op *op;
  size_t start, fresh_count; // The clock and the count of fresh storages ahead of the op's regions.
  CN_LIST(slot) slots;
} exchange;

// Adds a slot unless `storage` has one. An allocation inside the op moves ahead of it.
static void add_slot(exchange *scope, cn_storage *storage, cn_value *outside) {
  if (storage->is_slot) return;
  storage->is_slot = true;
  if (storage->born > scope->start) {
    cn_op_insert(storage->origin->op, scope->op->block, scope->op);
    outside = storage->origin;
  }
  CN_PUSH(scope->state->arena, &scope->slots, ((slot){.storage = storage, .outside = outside}));
}

// Swapped storages may be at one another's addresses, so either all of them leave the op or none does.
static void add_slots_for_swapped(exchange *scope) {
  cn_storage_list fresh = scope->state->fresh;
  for (size_t i = scope->fresh_count; i < fresh.count; i++) {
    if (cn_is_swapped(fresh.items[i])) add_slot(scope, fresh.items[i], NULL);
  }
}

static cn_attr size_key(const cn_storage *storage) {
  cn_type type = storage->origin->type;
  return cn_integer_attr(type->context->i64, cn_type_bytes(type));
}

// Fills the null entries of `chosen`, one for each slot, with the slots' storages that are not in it.
static void choose_leftovers(const exchange *scope, cn_storage **chosen) {
  const slot *slots = scope->slots.items;
  size_t count = scope->slots.count;
  for (size_t i = 0; i < count; i++) slots[i].storage->is_chosen = false;
  for (size_t i = 0; i < count; i++) {
    if (chosen[i]) chosen[i]->is_chosen = true;
  }
  cn_map spares = {0}; // By size.
  for (size_t i = count; i--;) {
    cn_storage *storage = slots[i].storage;
    if (storage->is_chosen) continue;
    if (!chosen[i]) {
      chosen[i] = storage;
      continue;
    }
    storage->next_spare = cn_map_get(&spares, size_key(storage));
    cn_map_put(scope->state->arena, &spares, size_key(storage), storage);
  }
  for (size_t i = 0; i < count; i++) {
    if (chosen[i]) continue;
    chosen[i] = cn_map_get(&spares, size_key(slots[i].storage));
    cn_map_put(scope->state->arena, &spares, size_key(chosen[i]), chosen[i]->next_spare);
  }
}

static void set_yielded(const exchange *scope, cn_op *terminator, cn_value_list memrefs) {
  cn_op_set_operands(
      terminator, cn_without_tensors(scope->state->arena, terminator->operands, CN_SPAN(cn_values, memrefs)));
}

// Replaces the op by one without tensors, which takes `inits` and gives memrefs like `results` after its own.
static cn_values rebuild(const exchange *scope, cn_value_list inits, cn_value_list results) {
  cn_arena *arena = scope->state->arena;
  cn_op *op = scope->op;
  cn_values kept = cn_without_tensors(arena, op->results, CN_SPAN(cn_values, results));
  cn_op_state form = cn_op_state_of(arena, op);
  form.operands = cn_without_tensors(arena, op->operands, CN_SPAN(cn_values, inits));
  form.result_types = cn_types_of(arena, kept);
  if (!results.count && !inits.count && kept.count == op->results.count &&
      form.operands.count == op->operands.count)
    return CN_NO_VALUES;
  cn_builder builder = cn_builder_before(op);
  cn_op *converted = cn_build(&builder, form);
  for (size_t i = 0; i < op->region_count; i++) cn_region_take(&converted->regions[i], &op->regions[i]);
  size_t scalar_count = kept.count - results.count;
  for (size_t i = 0; i < scalar_count; i++) cn_replace_uses(kept.items[i], cn_result(converted, i));
  CN_PUSH(arena, &scope->state->retired, op);
  return cn_values_slice(converted->results, scalar_count, results.count);
}

// The storages that moved ahead of the op now belong to the region around it.
static void close_exchange(const exchange *scope) {
  cn_bufferizer *state = scope->state;
  state->fresh.count = scope->fresh_count;
  for (size_t i = 0; i < scope->slots.count; i++) {
    cn_storage *storage = scope->slots.items[i].storage;
    storage->is_slot = false;
    storage->last_touch = state->clock;
    if (storage->born <= scope->start) continue;
    storage->born = scope->start;
    CN_PUSH(state->arena, &state->fresh, storage);
  }
}

static cn_storage *resolve(cn_storage *storage) {
  return storage->merged_into ? storage->merged_into : storage;
}

// Gives each state a storage of its own, and a block argument that stands for it until the body is known.
static void enter_loop(exchange *scope, loop_view loop) {
  cn_bufferizer *state = scope->state;
  size_t first = scope->op->operands.count - loop.inits.count;
  for (size_t i = 0; i < loop.inits.count; i++) {
    if (!is_carried(scope->op, first + i)) continue;
    cn_storage *storage = cn_take_tensor(state, scope->op, loop.inits.items[i], true);
    cn_contents_of(state, loop.arguments.items[i])->storage = storage;
    CN_PUSH(state->arena, &scope->slots,
            ((slot){.storage = storage, .outside = storage->memref, .position = i}));
  }
  for (size_t i = 0; i < scope->slots.count; i++) {
    slot *entry = &scope->slots.items[i];
    entry->argument = entry->storage->memref = cn_block_add_argument(loop.entry, entry->outside->type);
  }
  scope->fresh_count = state->fresh.count;
}

// Bufferizes the first region of scf.while. Returns, through `places`, where each storage is at its end.
static cairn_status *bufferize_condition(exchange *scope, loop_view loop, cn_map *places,
                                         cn_storage **results) {
  cn_bufferizer *state = scope->state;
  CN_TRY(cn_bufferize_block(state, loop.entry));
  for (size_t i = 0; i < scope->op->results.count; i++) {
    if (!is_carried(loop.condition, 1 + i)) continue;
    results[i] = cn_take_tensor(state, loop.condition, cn_operand(loop.condition, 1 + i), true);
    cn_contents_of(state, cn_argument(loop.body, i))->storage = results[i];
  }
  for (size_t i = 0; i < scope->slots.count; i++)
    cn_map_put(state->arena, places, scope->slots.items[i].storage, scope->slots.items[i].storage->memref);
  for (size_t i = scope->fresh_count; i < state->fresh.count; i++) {
    cn_storage *storage = state->fresh.items[i];
    if (cn_is_swapped(storage)) cn_map_put(state->arena, places, storage, storage->memref);
  }
  return NULL;
}

// Returns the storage of each slot for the next turn, having added the spare slots that this needs.
static cn_storage **choose_next_turn(exchange *scope, loop_view loop, cn_storage **results) {
  cn_bufferizer *state = scope->state;
  cn_op *yield = loop.body->last;
  size_t state_count = scope->slots.count;
  cn_storage **yielded = CN_NEW(state->arena, cn_storage *, state_count);
  for (size_t i = 0; i < state_count; i++) {
    yielded[i] = cn_take_tensor(state, yield, cn_operand(yield, scope->slots.items[i].position), true);
    scope->slots.items[i].storage->is_slot = true;
  }
  bool has_swapped = false;
  for (size_t i = 0; i < state_count; i++) {
    slot entry = scope->slots.items[i];
    has_swapped |= entry.storage->memref != entry.argument;
    if (cn_try_merge(state, yielded[i], entry.storage, scope->start)) yielded[i] = entry.storage;
    add_slot(scope, yielded[i], NULL);
  }
  for (size_t i = 0; i < scope->op->results.count; i++) {
    if (results[i]) add_slot(scope, results[i] = resolve(results[i]), NULL);
  }
  for (size_t i = state_count; i < scope->slots.count; i++)
    has_swapped |= cn_is_swapped(scope->slots.items[i].storage);
  if (has_swapped) add_slots_for_swapped(scope);
  cn_storage **chosen = CN_NEW(state->arena, cn_storage *, scope->slots.count);
  for (size_t i = 0; i < state_count; i++) chosen[i] = yielded[i];
  choose_leftovers(scope, chosen);
  return chosen;
}

// The spare slots were allocated inside the loop; from now on the body finds them in block arguments.
static void add_spare_arguments(exchange *scope, loop_view loop) {
  for (size_t i = 0; i < scope->slots.count; i++) {
    slot *entry = &scope->slots.items[i];
    if (entry->argument) continue;
    entry->argument = cn_block_add_argument(loop.entry, entry->outside->type);
    cn_replace_uses(entry->outside, entry->argument);
    if (!cn_is_swapped(entry->storage)) entry->storage->memref = entry->argument;
  }
}

// The second region of scf.while was written as if it could see the memrefs of the first.
static void pass_through_condition(const exchange *scope, loop_view loop, cn_value_list memrefs) {
  for (size_t i = 0; i < memrefs.count; i++) {
    cn_value *argument = cn_block_add_argument(loop.body, memrefs.items[i]->type);
    CN_EACH_USE(use, memrefs.items[i]) {
      if (cn_op_ancestor_in(use->user, loop.body))
        cn_op_set_operand(use->user, cn_use_position(use), argument);
    }
  }
  set_yielded(scope, loop.condition, memrefs);
}

static void leave_loop(exchange *scope, loop_view loop, cn_storage **chosen, const cn_map *places) {
  cn_bufferizer *state = scope->state;
  cn_value_list inits = {0}, next = {0}, exits = {0};
  cn_storage_list moving = {0};
  for (size_t i = 0; i < scope->slots.count; i++) {
    slot entry = scope->slots.items[i];
    if (chosen[i]->memref == entry.argument) continue;
    cn_value *place = cn_map_get(places, entry.storage);
    CN_PUSH(state->arena, &moving, entry.storage);
    CN_PUSH(state->arena, &inits, entry.outside);
    CN_PUSH(state->arena, &exits, place ? place : entry.argument);
    CN_PUSH(state->arena, &next, cn_view_as(state, loop.body->last, chosen[i]->memref, entry.argument->type));
  }
  for (size_t i = scope->slots.count; i--;) {
    slot entry = scope->slots.items[i];
    if (chosen[i]->memref != entry.argument) continue;
    cn_replace_uses(entry.argument, entry.outside);
    cn_block_erase_argument(loop.entry, entry.argument->index);
    entry.storage->memref = entry.outside;
  }
  set_yielded(scope, loop.body->last, next);
  if (loop.condition) pass_through_condition(scope, loop, exits);
  cn_values results = rebuild(scope, inits, exits);
  for (size_t i = 0; i < moving.count; i++) moving.items[i]->memref = results.items[i];
}

cairn_status *cn_bufferize_loop(cn_bufferizer *state, cn_op *op) {
  exchange scope = {.state = state, .op = op, .start = state->clock};
  loop_view loop = view_loop(op);
  enter_loop(&scope, loop);
  cn_storage **results = CN_NEW(state->arena, cn_storage *, op->results.count);
  cn_map places = {0};
  if (loop.condition) {
    CN_TRY(bufferize_condition(&scope, loop, &places, results));
  } else {
    for (size_t i = 0; i < scope.slots.count; i++)
      results[scope.slots.items[i].position] = scope.slots.items[i].storage;
  }
  CN_TRY(cn_bufferize_block(state, loop.body));
  cn_storage **chosen = choose_next_turn(&scope, loop, results);
  add_spare_arguments(&scope, loop);
  leave_loop(&scope, loop, chosen, &places);
  for (size_t i = 0; i < op->results.count; i++) {
    if (results[i]) cn_contents_of(state, cn_result(op, i))->storage = results[i];
  }
  close_exchange(&scope);
  return NULL;
}

typedef struct branch {
  cn_storage **results; // Null for those that are not carried.
  cn_map places;        // Where the branch leaves the storages that it swapped.
} branch;

typedef CN_LIST(cn_contents *) contents_list;

// The contents whose last user is `op`. Each branch in turn owns them.
static contents_list contents_ending_in(cn_bufferizer *state, const cn_op *op) {
  cn_value_list captures = {0};
  contents_list ending = {0};
  cn_collect_captures(state->arena, op, &captures);
  for (size_t i = 0; i < captures.count; i++) {
    if (!cn_is_tensor(captures.items[i])) continue;
    cn_contents *contents = cn_contents_of(state, captures.items[i]);
    if (contents->last_user != op || !contents->storage || !contents->storage->is_writable) continue;
    contents->last_user = NULL;
    CN_PUSH(state->arena, &ending, contents);
  }
  return ending;
}

static cairn_status *bufferize_branch(exchange *scope, cn_block *block, contents_list ending,
                                      branch *out_branch) {
  cn_bufferizer *state = scope->state;
  size_t fresh_count = state->fresh.count;
  cn_value **places = CN_NEW(state->arena, cn_value *, ending.count);
  for (size_t i = 0; i < ending.count; i++) {
    ending.items[i]->owner = block;
    places[i] = ending.items[i]->storage->memref;
  }
  CN_TRY(cn_bufferize_block(state, block));
  out_branch->results = CN_NEW(state->arena, cn_storage *, scope->op->results.count);
  for (size_t i = 0; i < scope->op->results.count; i++) {
    if (is_carried(block->last, i))
      out_branch->results[i] = cn_take_tensor(state, block->last, cn_operand(block->last, i), true);
  }
  for (size_t i = fresh_count; i < state->fresh.count; i++) {
    cn_storage *storage = state->fresh.items[i];
    if (cn_is_swapped(storage)) cn_map_put(state->arena, &out_branch->places, storage, storage->memref);
  }
  for (size_t i = 0; i < ending.count; i++) {
    cn_storage *storage = ending.items[i]->storage;
    if (storage->memref != places[i]) cn_map_put(state->arena, &out_branch->places, storage, storage->memref);
    storage->memref = places[i];
  }
  return NULL;
}

// Branches that each allocate for a result share one allocation.
static void share_allocations(const exchange *scope, branch *branches, size_t result) {
  cn_storage *shared = NULL;
  for (size_t i = 0; i < scope->op->region_count; i++) {
    cn_storage *storage = branches[i].results[result];
    if (storage->born <= scope->start || cn_is_swapped(storage)) continue;
    if (shared)
      cn_merge(scope->state, storage, shared);
    else
      shared = storage;
    branches[i].results[result] = shared;
  }
}

static cn_value *place_after(const branch *taken, const cn_storage *storage, const cn_map *outside) {
  cn_value *place = cn_map_get(&taken->places, storage);
  return place ? place : cn_map_get(outside, storage);
}

// The first branch decides which slot each result is in.
static void add_branch_slots(exchange *scope, branch *branches, contents_list ending) {
  cn_op *op = scope->op;
  for (size_t i = 0; i < op->results.count; i++) {
    cn_storage *storage = branches[0].results[i];
    if (!storage) continue;
    share_allocations(scope, branches, i);
    add_slot(scope, storage, storage->memref);
  }
  bool has_swapped = false;
  for (size_t b = 0; b < op->region_count && branches[b].results; b++) {
    for (size_t i = 0; i < op->results.count; i++) {
      cn_storage *storage = branches[b].results[i];
      if (!storage) continue;
      add_slot(scope, storage, storage->memref);
      has_swapped |= cn_map_get(&branches[b].places, storage) != NULL;
    }
    for (size_t i = 0; i < ending.count; i++) {
      cn_storage *storage = ending.items[i]->storage;
      if (!cn_map_get(&branches[b].places, storage)) continue;
      add_slot(scope, storage, storage->memref);
      has_swapped = true;
    }
  }
  if (has_swapped) add_slots_for_swapped(scope);
}

// Returns the memref that each slot holds at the end of a branch.
static cn_value **places_of_slots(const exchange *scope, const branch *taken, const cn_map *outside) {
  cn_storage **chosen = CN_NEW(scope->state->arena, cn_storage *, scope->slots.count);
  for (size_t i = 0, count = 0; i < scope->op->results.count; i++) {
    if (taken->results[i]) chosen[count++] = taken->results[i];
  }
  choose_leftovers(scope, chosen);
  cn_value **places = CN_NEW(scope->state->arena, cn_value *, scope->slots.count);
  for (size_t i = 0; i < scope->slots.count; i++) places[i] = place_after(taken, chosen[i], outside);
  return places;
}

static cn_op *yield_of_branch(cn_op *op, size_t region) {
  if (cn_op_body(op, region)) return cn_op_body(op, region)->last;
  cn_builder outer = cn_builder_before(op);
  cn_builder builder = cn_builder_at_end(&outer, cn_block_create(&op->regions[region], CN_NO_TYPES));
  return cn_scf_yield_build(&builder, CN_NO_VALUES);
}

static void leave_branches(const exchange *scope, const branch *branches) {
  cn_bufferizer *state = scope->state;
  size_t branch_count = scope->op->region_count;
  cn_map outside = {0};
  for (size_t i = 0; i < scope->slots.count; i++)
    cn_map_put(state->arena, &outside, scope->slots.items[i].storage, scope->slots.items[i].outside);
  cn_value ***places = CN_NEW(state->arena, cn_value **, branch_count);
  for (size_t b = 0; b < branch_count; b++) places[b] = places_of_slots(scope, &branches[b], &outside);

  cn_value_list *yielded = CN_NEW(state->arena, cn_value_list, branch_count);
  cn_storage_list moving = {0};
  for (size_t i = 0; i < scope->slots.count; i++) {
    slot entry = scope->slots.items[i];
    bool stays = true;
    for (size_t b = 0; b < branch_count; b++) stays &= places[b][i] == entry.outside;
    if (stays) continue;
    CN_PUSH(state->arena, &moving, entry.storage);
    for (size_t b = 0; b < branch_count; b++)
      CN_PUSH(state->arena, &yielded[b],
              cn_view_as(state, yield_of_branch(scope->op, b), places[b][i], entry.outside->type));
  }
  for (size_t b = 0; b < branch_count; b++) {
    if (cn_op_body(scope->op, b)) set_yielded(scope, cn_op_body(scope->op, b)->last, yielded[b]);
  }
  cn_values results = rebuild(scope, (cn_value_list){0}, yielded[0]);
  for (size_t i = 0; i < moving.count; i++) moving.items[i]->memref = results.items[i];
}

cairn_status *cn_bufferize_branches(cn_bufferizer *state, cn_op *op) {
  exchange scope = {.state = state, .op = op, .start = state->clock, .fresh_count = state->fresh.count};
  contents_list ending = contents_ending_in(state, op);
  branch *branches = CN_NEW(state->arena, branch, op->region_count);
  for (size_t i = 0; i < op->region_count; i++) {
    if (cn_op_body(op, i)) CN_TRY(bufferize_branch(&scope, cn_op_body(op, i), ending, &branches[i]));
  }
  add_branch_slots(&scope, branches, ending);
  leave_branches(&scope, branches);
  for (size_t i = 0; i < op->results.count; i++) {
    if (branches[0].results[i]) cn_contents_of(state, cn_result(op, i))->storage = branches[0].results[i];
  }
  close_exchange(&scope);
  return NULL;
}
