// How loops and branches carry buffers without copying or allocating any.
//
// Such an op has one slot for each storage that enters or leaves it. At the end of a region each slot is
// given a storage: first those that hold the yielded tensors, then the leftovers, so that every storage is in
// exactly one slot. A slot that always keeps its own storage is updated in place and needs no scf value. A
// loop whose next state cannot overwrite the present one thus gains a spare slot, and swaps two memrefs on
// each turn.
#ifndef CN_EXCHANGE_H
#define CN_EXCHANGE_H
#include "transform/storage/storage.h"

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
  cn_placer *state;
  cn_op *op;
  size_t start, fresh_count, move_count; // As they are ahead of the op's regions.
  CN_LIST(cn_slot) slots;
} cn_exchange;

// carried.c
cn_loop_view cn_view_loop(const cn_op *op);

// exchange.c
cn_exchange cn_open_exchange(cn_placer *state, cn_op *op);
// Whether an operand of the op or of one of its terminators needs a slot.
bool cn_needs_slot(const cn_placer *state, const cn_op *op, size_t position);
// Adds a slot unless `storage` has one. An allocation inside the op moves ahead of it.
void cn_give_slot(cn_exchange *scope, cn_storage *storage, cn_value *outside);
// Swapped storages may be at one another's addresses, so either all of them leave the op or none does.
void cn_give_slots_to_swapped(cn_exchange *scope);
// Fills the null entries of `chosen`, one for each slot, with the slots' storages that are not in it.
void cn_choose_leftovers(const cn_exchange *scope, cn_storage **chosen);
// The operands that were not tensors, then `memrefs`.
cn_values cn_exchanged_operands(const cn_placer *state, const cn_op *op, cn_value_list memrefs);
// Puts a copy ahead of `op` that takes its regions, and gives the results that were not tensors and then
// memrefs like `extra`, which are returned. `op` is left for the caller to erase. No copy is made if it would
// be the same.
cn_values cn_rebuild_op(cn_placer *state, cn_op *op, cn_values operands, cn_values extra);
// Puts each result in its storage, if it has one, and erases the op. The storages that moved ahead of it now
// belong to the region around it.
void cn_close_exchange(const cn_exchange *scope, cn_storage *const *results);
#endif
