// How loops and branches are bufferized without copying what they carry.
//
// Such an op has one slot for each storage that enters or leaves it. At the end of a region each slot is
// given a storage: first those that hold the yielded tensors, then the leftovers, so that every storage is in
// exactly one slot. A slot that always keeps its own storage is updated in place and needs no scf value. A
// loop whose next state cannot overwrite the present one thus gains a spare slot, and swaps two memrefs on
// each turn.
#ifndef CN_EXCHANGE_H
#define CN_EXCHANGE_H
#include "transform/bufferize/bufferizer.h"

// One loop, whichever of the two ops it is.
typedef struct cn_loop_view {
  cn_block *entry, *body; // The same block for scf.for.
  cn_op *condition;       // Null for scf.for.
  cn_values inits, arguments;
} cn_loop_view;

typedef struct cn_slot {
  cn_storage *storage;
  cn_value *outside;  // Its memref ahead of the op.
  size_t position;    // Of a loop: which of its states this is, unless it is a spare.
  cn_value *argument; // Of a loop: its memref at the start of a turn.
} cn_slot;

// What rewriting one scf op needs.
typedef struct cn_exchange {
  cn_bufferizer *state;
  cn_op *op;
  size_t start, fresh_count; // The clock and the count of fresh storages ahead of the op's regions.
  CN_LIST(cn_slot) slots;
} cn_exchange;

// carried.c
cn_loop_view cn_view_loop(const cn_op *op);
// A tensor that is handed to a place where nothing uses it is not carried at all.
bool cn_is_carried(const cn_op *op, size_t position);

// exchange.c
// Adds a slot unless `storage` has one. An allocation inside the op moves ahead of it.
void cn_give_slot(cn_exchange *scope, cn_storage *storage, cn_value *outside);
// Swapped storages may be at one another's addresses, so either all of them leave the op or none does.
void cn_give_slots_to_swapped(cn_exchange *scope);
// Fills the null entries of `chosen`, one for each slot, with the slots' storages that are not in it.
void cn_choose_leftovers(const cn_exchange *scope, cn_storage **chosen);
void cn_set_yielded(const cn_exchange *scope, cn_op *terminator, cn_value_list memrefs);
// Replaces the op by one without tensors, which takes `inits` and gives memrefs like `results` after its own.
cn_values cn_rebuild_without_tensors(const cn_exchange *scope, cn_value_list inits, cn_value_list results);
// The storages that moved ahead of the op now belong to the region around it.
void cn_close_exchange(const cn_exchange *scope);
#endif
