// What the parts of the register allocator share.
//
// Allocation is one forward sweep that tracks which value each register holds. A value that is needed when it
// has no register gets a home in the frame. It is stored there where it is defined, so eviction itself needs
// no code, the store lies outside any loop that merely uses the value, and a home is valid on every path.
#ifndef CN_ALLOCATOR_H
#define CN_ALLOCATOR_H
#include "target/machine/code.h"

// One of a set of moves that happen at once.
typedef struct cn_pending_move {
  cn_move move;
  bool is_done;
} cn_pending_move;

typedef struct cn_place_use {
  uint32_t readers,
      writer; // Pending moves that read the place, and the one that writes it, counting from one.
} cn_place_use;

typedef struct cn_allocator {
  cn_machine_function *function;
  const cn_register_file *file;
  uint32_t position;
  cn_label *loop; // The innermost around `position`.
  cn_register_state state;
  size_t next_slot;

  CN_LIST(cn_pending_move) pending;
  CN_LIST(uint32_t) ready;
  CN_LIST(cn_place_use) place_uses;
  cn_place cycle_slot, borrow_slot; // Made when first needed.
} cn_allocator;

static inline void cn_occupy(cn_allocator *allocator, unsigned number, cn_virtual value) {
  allocator->state.occupied |= cn_register_bit(number);
  allocator->state.owners[number] = value;
  allocator->function->used_registers |= cn_register_bit(number);
  cn_info(allocator->function, value)->current_register = (uint8_t)number;
}
static inline void cn_vacate(cn_allocator *allocator, unsigned number) {
  allocator->state.occupied &= ~cn_register_bit(number);
  cn_info(allocator->function, allocator->state.owners[number])->current_register = CN_NO_REGISTER;
}
// The best of the registers `free`, of which there must be one, for `value`.
uint8_t cn_choose_register(const cn_allocator *allocator, cn_virtual value, cn_register_set free);

// homes.c
// Returns CN_NO_PLACE for a value that is made again instead.
cn_place cn_ensure_home(cn_allocator *allocator, cn_virtual value);
cn_place cn_add_slot(cn_machine_function *function, uint32_t bytes, uint32_t busy_until);

// moves.c
// Asks for `value`, from wherever it is now, at the place `to`.
void cn_request_move(cn_allocator *allocator, cn_place to, cn_virtual value, uint32_t bytes);
// Orders the requested moves and makes them the transfer's. Registers in `kept` hold what must survive.
void cn_sequence_moves(cn_allocator *allocator, cn_transfer *transfer, cn_register_set kept);

// edges.c
void cn_allocate_jump(cn_allocator *allocator, cn_transfer *transfer);
void cn_allocate_label(cn_allocator *allocator, cn_label *label);
#endif
