// Turns moves that happen at once into a sequence. A move waits until nothing still reads its destination.
// When all that remain are waiting they form cycles, and one value steps aside.
#include "target/machine/allocator.h"

enum { LARGEST_VALUE_BYTES = 64 };

static cn_place_use *use_of(cn_allocator *allocator, cn_place place) {
  while (allocator->place_uses.count <= place)
    CN_PUSH(allocator->function->arena, &allocator->place_uses, (cn_place_use){0});
  return &allocator->place_uses.items[place];
}

void cn_request_move(cn_allocator *allocator, cn_place to, cn_virtual value, uint32_t bytes) {
  uint8_t number = cn_info(allocator->function, value)->current_register;
  cn_place from = number != CN_NO_REGISTER ? number : cn_ensure_home(allocator, value);
  if (from == to) return;
  CN_PUSH(allocator->function->arena, &allocator->pending, (cn_pending_move){{to, from, value, bytes}});
  use_of(allocator, to)->writer = (uint32_t)allocator->pending.count;
  if (from != CN_NO_PLACE) use_of(allocator, from)->readers++;
}

static void append(cn_allocator *allocator, cn_move move) {
  if (move.to < CN_REGISTER_COUNT) allocator->function->used_registers |= cn_register_bit(move.to);
  CN_PUSH(allocator->function->arena, &allocator->function->transfer_moves, move);
}

static cn_place spare_register(cn_allocator *allocator, cn_virtual value, cn_register_set kept) {
  cn_bank bank = cn_info(allocator->function, value)->bank;
  CN_EACH_BIT(number, allocator->file->allocatable[bank] & ~kept)
    if (!use_of(allocator, (cn_place)number)->readers) return (cn_place)number;
  return CN_NO_PLACE;
}

static cn_place spare_slot(cn_allocator *allocator, cn_place *slot) {
  if (!*slot) *slot = cn_add_slot(allocator->function, LARGEST_VALUE_BYTES, UINT32_MAX);
  return *slot;
}

static void move_through(cn_allocator *allocator, cn_move move, cn_place number) {
  append(allocator, (cn_move){number, move.from, move.value, move.bytes});
  append(allocator, (cn_move){move.to, number, move.value, move.bytes});
}

// A move with no register at either end needs one, and borrows it if none is spare.
static void perform(cn_allocator *allocator, cn_move move, cn_register_set kept) {
  if (move.to < CN_REGISTER_COUNT || move.from < CN_REGISTER_COUNT) {
    append(allocator, move);
    return;
  }
  cn_place spare = spare_register(allocator, move.value, kept);
  if (spare != CN_NO_PLACE) {
    move_through(allocator, move, spare);
    return;
  }
  cn_bank bank = cn_info(allocator->function, move.value)->bank;
  cn_place borrowed = cn_first_register(allocator->file->allocatable[bank]);
  cn_place slot = spare_slot(allocator, &allocator->borrow_slot);
  uint32_t bytes = bank == CN_VECTOR_BANK ? allocator->function->widest_vector : move.bytes;
  append(allocator, (cn_move){slot, borrowed, move.value, bytes});
  move_through(allocator, move, borrowed);
  append(allocator, (cn_move){borrowed, slot, move.value, bytes});
}

static void finish_reading(cn_allocator *allocator, cn_place place) {
  if (place == CN_NO_PLACE) return;
  cn_place_use *use = use_of(allocator, place);
  if (!--use->readers && use->writer) CN_PUSH(allocator->function->arena, &allocator->ready, use->writer - 1);
}

static void break_cycle(cn_allocator *allocator, cn_move *move, cn_register_set kept) {
  cn_place from = move->from, aside = spare_register(allocator, move->value, kept);
  if (aside == CN_NO_PLACE) aside = spare_slot(allocator, &allocator->cycle_slot);
  perform(allocator, (cn_move){aside, from, move->value, move->bytes}, kept);
  move->from = aside;
  use_of(allocator, aside)->readers++;
  finish_reading(allocator, from);
}

// Returns `kept` with the registers that were filled.
static cn_register_set perform_ready_moves(cn_allocator *allocator, cn_register_set kept) {
  while (allocator->ready.count) {
    cn_pending_move *pending = &allocator->pending.items[allocator->ready.items[--allocator->ready.count]];
    perform(allocator, pending->move, kept);
    pending->is_done = true;
    use_of(allocator, pending->move.to)->writer = 0;
    if (pending->move.to < CN_REGISTER_COUNT) kept |= cn_register_bit(pending->move.to);
    finish_reading(allocator, pending->move.from);
  }
  return kept;
}

void cn_sequence_moves(cn_allocator *allocator, cn_transfer *transfer, cn_register_set kept) {
  transfer->first_move = (uint32_t)allocator->function->transfer_moves.count;
  for (uint32_t i = 0; i < allocator->pending.count; i++) {
    cn_place to = allocator->pending.items[i].move.to;
    if (to < CN_REGISTER_COUNT) kept &= ~cn_register_bit(to);
    if (!use_of(allocator, to)->readers) CN_PUSH(allocator->function->arena, &allocator->ready, i);
  }
  kept = perform_ready_moves(allocator, kept);
  for (size_t i = 0; i < allocator->pending.count; i++) {
    if (allocator->pending.items[i].is_done) continue;
    break_cycle(allocator, &allocator->pending.items[i].move, kept);
    kept = perform_ready_moves(allocator, kept);
  }
  allocator->pending.count = 0;
  transfer->move_count = (uint32_t)allocator->function->transfer_moves.count - transfer->first_move;
}
