// Gives spilled values their slots in the frame, and reuses slots whose values have died.
#include "target/machine/allocator.h"

enum { SLOTS_TO_TRY = 8 };

cn_place cn_add_slot(cn_machine_function *function, uint32_t bytes, uint32_t busy_until) {
  uint32_t offset = (uint32_t)cn_round_up(function->frame_bytes, bytes);
  function->frame_bytes = offset + bytes;
  CN_PUSH(function->arena, &function->slots, (cn_slot){offset, bytes, busy_until});
  return (cn_place)(CN_REGISTER_COUNT + function->slots.count - 1);
}

// Jumps back to a loop write its parameters even after their last use.
static uint32_t last_need(const cn_virtual_info *info) {
  return info->end > info->home_kept_until ? info->end : info->home_kept_until;
}

// The next value of a loop parameter can live in that parameter's home once the old one is dead, which saves
// a copy on every turn.
static bool borrow_home(cn_machine_function *function, cn_virtual_info *info) {
  cn_virtual_info *lender = cn_info(function, info->hint);
  if (lender->home == CN_NO_PLACE || lender->bytes != info->bytes ||
      info->first_write < lender->home_free_from || last_need(info) > lender->home_kept_until)
    return false;
  info->home = lender->home;
  lender->home_free_from = last_need(info);
  info->home_kept_until = 0; // What is borrowed cannot be lent.
  return true;
}

// Slots are tried in turn, a few at a time, so that the search stays short however many there are.
static cn_place find_slot(cn_allocator *allocator, const cn_virtual_info *info) {
  cn_machine_function *function = allocator->function;
  for (size_t i = 0; i < SLOTS_TO_TRY && i < function->slots.count; i++) {
    if (++allocator->next_slot >= function->slots.count) allocator->next_slot = 0;
    cn_slot *slot = &function->slots.items[allocator->next_slot];
    if (slot->bytes != info->bytes || slot->busy_until >= info->first_write) continue;
    slot->busy_until = last_need(info);
    return (cn_place)(CN_REGISTER_COUNT + allocator->next_slot);
  }
  return cn_add_slot(function, info->bytes, last_need(info));
}

cn_place cn_ensure_home(cn_allocator *allocator, cn_virtual value) {
  cn_virtual_info *info = cn_info(allocator->function, value);
  if (info->origin != CN_COMPUTED || info->home != CN_NO_PLACE) return info->home;
  allocator->function->spill_count++;
  if (!borrow_home(allocator->function, info)) info->home = find_slot(allocator, info);
  return info->home;
}
