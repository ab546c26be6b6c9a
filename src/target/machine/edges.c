// Decides what the registers hold at each label, and makes every jump to it agree.
//
// The last jump before a label sets the tone, since it usually falls through. Earlier ones wait with a copy
// of their registers. A loop's header also fetches what the loop needs, and drops what it has no room for.
#include "target/machine/allocator.h"
#include <stdlib.h>

typedef struct label_plan {
  cn_allocator *allocator;
  cn_label *label;
  const cn_transfer *entry;
  cn_register_state *state;
} label_plan;

static void install(cn_allocator *allocator, const cn_register_state *state) {
  cn_register_set unchanged = 0;
  CN_EACH_BIT(number, allocator->state.occupied & state->occupied)
    unchanged |= (cn_register_set)(allocator->state.owners[number] == state->owners[number]) << number;
  CN_EACH_BIT(number, allocator->state.occupied & ~unchanged) cn_vacate(allocator, (unsigned)number);
  CN_EACH_BIT(number, state->occupied & ~unchanged)
    cn_occupy(allocator, (unsigned)number, state->owners[number]);
}

// Homes are requested last, and so filled first, while registers are still spare.
static void connect(cn_allocator *allocator, cn_transfer *transfer, const cn_label *label) {
  cn_machine_function *function = allocator->function;
  CN_EACH_BIT(number, label->state->occupied) {
    cn_virtual value = label->state->owners[number];
    cn_virtual source =
        cn_is_parameter(label, value) ? transfer->arguments[value - label->first_parameter] : value;
    if (cn_info(function, source)->current_register != number)
      cn_request_move(allocator, (cn_place)number, source, cn_info(function, value)->bytes);
  }
  for (uint32_t i = 0; i < label->parameter_count; i++) {
    cn_virtual value = label->first_parameter + i;
    const cn_virtual_info *parameter = cn_info(function, value);
    if (parameter->arrives_at_home)
      cn_request_move(allocator, parameter->home, transfer->arguments[i], parameter->bytes);
  }
  cn_sequence_moves(allocator, transfer, label->state->occupied);
}

static bool are_harmless(const cn_allocator *allocator, const cn_transfer *transfer) {
  for (uint32_t i = 0; i < transfer->move_count; i++) {
    cn_place to = allocator->function->transfer_moves.items[transfer->first_move + i].to;
    if (to >= CN_REGISTER_COUNT) return false;
    if (allocator->state.occupied & cn_register_bit(to) &&
        cn_info(allocator->function, allocator->state.owners[to])->end > allocator->position)
      return false;
  }
  return true;
}

void cn_allocate_jump(cn_allocator *allocator, cn_transfer *transfer) {
  cn_label *label = &allocator->function->labels.items[transfer->label];
  if (label->state) {
    connect(allocator, transfer, label);
    transfer->moves_first = are_harmless(allocator, transfer);
    return;
  }
  transfer->state = cn_arena_copy(allocator->function->arena, &allocator->state, 1, sizeof allocator->state);
  transfer->next_waiting = label->waiting;
  label->waiting = transfer;
}

static bool is_taken(const label_plan *plan, unsigned number) {
  return plan->state->occupied & cn_register_bit(number);
}

static void place(label_plan *plan, unsigned number, cn_virtual value) {
  plan->state->occupied |= cn_register_bit(number);
  plan->state->owners[number] = value;
  if (plan->label->loop_end) cn_info(plan->allocator->function, value)->loop_register = (uint8_t)number;
  if (cn_is_parameter(plan->label, value)) plan->label->parameter_registers |= cn_register_bit(number);
}

static cn_register_set free_registers(const label_plan *plan, cn_bank bank) {
  return plan->allocator->file->allocatable[bank] & ~plan->state->occupied;
}

static int compare_weights(const void *left, const void *right) {
  const cn_invariant *a = left, *b = right;
  if (a->weight != b->weight) return a->weight > b->weight ? -1 : 1;
  return a->value < b->value ? -1 : 1;
}

// How many values from outside a loop can stay in registers all through it. If some that it uses cannot, it
// needs registers to load them into.
static int room_for_outer_values(const label_plan *plan, cn_bank bank) {
  const cn_label *loop = plan->label;
  cn_register_set all = plan->allocator->file->allocatable[bank];
  int room = __builtin_popcountll(all) - loop->pressure[bank], wanted = 0;
  for (uint32_t i = 0; i < loop->invariant_count; i++)
    wanted += cn_info(plan->allocator->function, loop->invariants[i].value)->bank == bank;
  if (wanted > room) room -= bank == CN_GENERAL_BANK ? 2 : 1;
  return (int)cn_min(room, __builtin_popcountll(all & ~loop->clobbers));
}

// Keeps the loop's most used invariants where they are, then other live values while a register is left over.
// Lists in `absent` the chosen invariants that still need a register, and returns how many.
static int keep_outer_values(label_plan *plan, cn_bank bank, cn_virtual *absent) {
  cn_allocator *allocator = plan->allocator;
  const cn_label *loop = plan->label;
  int room = room_for_outer_values(plan, bank), absent_count = 0;
  for (uint32_t i = 0; i < loop->invariant_count && room > 0; i++) {
    cn_virtual value = loop->invariants[i].value;
    const cn_virtual_info *info = cn_info(allocator->function, value);
    if (info->bank != bank) continue;
    room--;
    if (info->current_register == CN_NO_REGISTER || loop->clobbers & cn_register_bit(info->current_register))
      absent[absent_count++] = value;
    else
      place(plan, info->current_register, value);
  }
  CN_EACH_BIT(number, allocator->state.occupied & free_registers(plan, bank) & ~loop->clobbers) {
    cn_virtual value = allocator->state.owners[number];
    if (cn_info(allocator->function, value)->end > loop->position && room-- > 1)
      place(plan, (unsigned)number, value);
  }
  return absent_count;
}

// A loop with more parameters than registers leaves some registers to compute with.
static int room_for_parameters(const label_plan *plan, cn_bank bank) {
  const cn_label *label = plan->label;
  int free = __builtin_popcountll(free_registers(plan, bank)), wanted = 0;
  if (!label->loop_end) return free;
  for (uint32_t i = 0; i < label->parameter_count; i++) {
    const cn_virtual_info *info = cn_info(plan->allocator->function, label->first_parameter + i);
    wanted += info->bank == bank && info->end;
  }
  if (wanted < free || label->pressure[bank] <= free) return wanted;
  return free - (int)cn_min(cn_max(label->pressure[bank] - wanted, 2), free / 2);
}

// Parameters stay in their arguments' registers if they can. The others are marked as having none.
static int keep_arguments(label_plan *plan, cn_bank bank, int room, cn_register_set reserved) {
  cn_machine_function *function = plan->allocator->function;
  for (uint32_t i = 0; i < plan->label->parameter_count; i++) {
    cn_virtual_info *info = cn_info(function, plan->label->first_parameter + i);
    if (info->bank != bank || !info->end) continue;
    uint8_t number = cn_info(function, plan->entry->arguments[i])->current_register;
    bool stays = room > 0 && number != CN_NO_REGISTER && !is_taken(plan, number) &&
                 !(reserved & cn_register_bit(number));
    info->arrives_at_home = !stays;
    if (!stays) continue;
    place(plan, number, plan->label->first_parameter + i);
    room--;
  }
  return room;
}

static void place_other_parameters(label_plan *plan, cn_bank bank, int room) {
  for (uint32_t i = 0; i < plan->label->parameter_count; i++) {
    cn_virtual value = plan->label->first_parameter + i;
    cn_virtual_info *info = cn_info(plan->allocator->function, value);
    if (info->bank != bank || !info->arrives_at_home) continue;
    if (room-- > 0 && free_registers(plan, bank)) {
      place(plan, cn_choose_register(plan->allocator, value, free_registers(plan, bank)), value);
      info->arrives_at_home = false;
    } else {
      cn_ensure_home(plan->allocator, value);
    }
  }
}

static void plan_bank(label_plan *plan, cn_bank bank) {
  cn_register_set clobbers = plan->label->clobbers, all = plan->allocator->file->allocatable[bank];
  cn_virtual absent[CN_REGISTER_COUNT];
  int absent_count = plan->label->loop_end ? keep_outer_values(plan, bank, absent) : 0;
  // Where the loop clobbers registers, invariants need the others more than parameters do.
  cn_register_set reserved = absent_count && all & clobbers ? ~clobbers : 0;
  int room = keep_arguments(plan, bank, room_for_parameters(plan, bank), reserved);
  for (int i = 0; i < absent_count; i++)
    place(plan, cn_choose_register(plan->allocator, absent[i], free_registers(plan, bank) & ~clobbers),
          absent[i]);
  place_other_parameters(plan, bank, room);
}

static void prepare_loop(cn_allocator *allocator, cn_label *loop) {
  if (loop->invariant_count)
    qsort(loop->invariants, loop->invariant_count, sizeof(cn_invariant), compare_weights);
  for (uint32_t i = 0; i < loop->parameter_count; i++) {
    cn_virtual_info *info = cn_info(allocator->function, loop->first_parameter + i);
    info->home_free_from = info->end;
    info->home_kept_until = loop->loop_end + 1; // Through the jump that leaves a loop tested at its bottom.
  }
}

static void plan_label(cn_allocator *allocator, cn_label *label) {
  cn_machine_function *function = allocator->function;
  label->state = CN_NEW(function->arena, cn_register_state, 1);
  label_plan plan = {allocator, label, label->waiting, label->state};
  if (label->loop_end) {
    prepare_loop(allocator, label);
  } else {
    CN_EACH_BIT(number, allocator->state.occupied)
      if (cn_info(function, allocator->state.owners[number])->end > label->position)
        place(&plan, (unsigned)number, allocator->state.owners[number]);
  }
  if (!label->loop_end && !label->parameter_count) return;
  for (cn_bank bank = 0; bank < CN_BANK_COUNT; bank++)
    if (allocator->file->allocatable[bank]) plan_bank(&plan, bank);
}

void cn_allocate_label(cn_allocator *allocator, cn_label *label) {
  while (allocator->loop && allocator->loop->loop_end < label->position)
    allocator->loop = allocator->loop->outer_loop;
  for (cn_transfer *transfer = label->waiting; transfer; transfer = transfer->next_waiting) {
    install(allocator, transfer->state);
    if (!label->state) plan_label(allocator, label);
    connect(allocator, transfer, label);
  }
  install(allocator, label->state);
  if (label->loop_end) allocator->loop = label;
}
