// plan-bufferize: one-shot bufferization for compiled programs, which allocate nothing while they run.
//
// It has each buffer kept by a single owner (bufferize.h), so that a buffer which is handed to a loop,
// yielded or returned is never used again under its old name. That lets a forward walk over the memrefs
// choose the `storage` of each: results are computed in their homes, and no allocation leaves the region that
// it is in.
//
// Loops and branches take storages and give the same ones back, in some order. Where that order depends on
// the run, the memrefs travel as scf values, and the storages are said to be swapped.
//
// A module that has dynamic shapes gets none of that outside its kernels: its buffers are allocated and
// freed.
#ifndef CN_STORAGE_H
#define CN_STORAGE_H
#include "ir/builder.h"
#include "transform/bufferize/behaviour.h"

typedef struct cn_storage {
  cn_value *origin;        // The allocation or argument.
  cn_value *memref;        // Where it is at this point of the walk. Any shape of the right size.
  size_t born, last_touch; // Times on the walk's clock.
  struct cn_storage *merged_into;
  // For whichever scf op is being rewritten.
  bool is_slot, is_chosen;
  struct cn_storage *next_spare;
} cn_storage;
typedef CN_LIST(cn_storage *) cn_storage_list;

typedef struct cn_move {
  cn_storage *storage;
  cn_value *from;
} cn_move;

typedef struct cn_placer {
  cn_arena *arena;
  cn_map were_tensors;    // The memrefs that bufferization has made.
  cn_map storages;        // By each memref that is all or part of one.
  cn_storage_list fresh;  // Allocated in the regions that are open.
  CN_LIST(cn_move) moves; // The swaps made in the regions that are open.
  cn_op_list allocations; // Those that end up unused are erased.
  cn_op *structured;      // The outermost structured op around the walk, or null.
  size_t clock;           // Counts the ops visited.
} cn_placer;

static inline bool cn_is_swapped(const cn_storage *storage) { return storage->memref != storage->origin; }
static inline bool cn_was_tensor(const cn_placer *state, const cn_value *value) {
  return value->type->kind == CN_TYPE_MEMREF && cn_map_get(&state->were_tensors, value);
}

// ---- On tensors

// prepare.c. Checks a function, and arranges its ops so that few need a copy or hold memory for long.
cairn_status *cn_prepare_function(cn_bufferizer *state, cn_op *function);
// delay.c
void cn_delay_updates(cn_bufferizer *state, cn_block *block);
// carried.c. Makes the users of a tensor that `op` carries unchanged use the tensor itself.
void cn_bypass_unchanged_tensors(cn_op *op);
// The argument or result that an operand of a loop or of an scf terminator becomes. Null for other operands.
cn_value *cn_receiver_of(const cn_op *op, size_t position);
// For an operand that has a receiver. What is handed to a place where nothing uses it is not carried at all.
bool cn_is_carried(const cn_op *op, size_t position);

// ---- On memrefs. New ops go before `user`.

// walk.c
cairn_status *cn_place_block(cn_placer *state, cn_block *block);
// Also sees that the terminator's operands at `positions` end up in `homes`.
cairn_status *cn_place_into(cn_placer *state, cn_block *block, cn_i64s positions, cn_storage *const *homes);

// storage.c
cn_storage *cn_storage_make(cn_placer *state, cn_value *memref);
cn_storage *cn_note_allocation(cn_placer *state, cn_value *memref);
cn_storage *cn_allocate(cn_placer *state, cn_op *user, cn_type like);
// Null for a memref that is not writable, or whose place is not known.
cn_storage *cn_storage_of(const cn_placer *state, const cn_value *memref);
void cn_touch(const cn_placer *state, cn_storage *storage);
// `memref`, which is row-major, seen as `type`, which has as many bytes.
cn_value *cn_view_as(cn_placer *state, cn_op *user, cn_value *memref, cn_type type);
// Has the users of `value` use the storage where it is now.
void cn_settle_in(cn_placer *state, cn_op *user, cn_value *value, cn_storage *storage);
void cn_build_copy(cn_placer *state, cn_op *user, cn_value *source, cn_value *target);
// The storage that an operand is all of, or else a new one with a copy of it.
cn_storage *cn_take_operand(cn_placer *state, cn_op *user, size_t position);
// Lets `home` stand in for `storage`, if that was allocated after time `since` and after home's last use.
bool cn_try_merge(cn_placer *state, cn_storage *storage, cn_storage *home, size_t since);
void cn_merge(cn_placer *state, cn_storage *storage, cn_storage *home);

// free_form.c. For a function that is not placed.
cairn_status *cn_free_buffers(cn_placer *state, const cn_symbol_table *symbols, cn_op *function);

// loops.c and branches.c
cairn_status *cn_place_loop(cn_placer *state, cn_op *op);
cairn_status *cn_place_branches(cn_placer *state, cn_op *op);
#endif
