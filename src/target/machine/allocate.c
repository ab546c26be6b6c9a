// The allocator's sweep over instructions. When registers run out, the value whose next use is furthest goes.
#include "target/machine/allocator.h"
#include <assert.h>

static cn_virtual_info *info_of(const cn_allocator *allocator, cn_virtual value) {
  return cn_info(allocator->function, value);
}

// The register in which a loop's next turn expects this value.
static uint8_t wanted_register(const cn_allocator *allocator, const cn_virtual_info *info) {
  bool is_invariant = allocator->loop && info->start < allocator->loop->position;
  return is_invariant || !info->hint ? info->loop_register : info_of(allocator, info->hint)->loop_register;
}

uint8_t cn_choose_register(const cn_allocator *allocator, cn_virtual value, cn_register_set free) {
  uint8_t wanted = wanted_register(allocator, info_of(allocator, value));
  if (wanted != CN_NO_REGISTER && free & cn_register_bit(wanted)) return wanted;
  // A parameter's register may be free for now, but its next value will want it.
  if (allocator->loop && free & ~allocator->loop->parameter_registers)
    free &= ~allocator->loop->parameter_registers;
  if (free & ~allocator->file->preserved) free &= ~allocator->file->preserved;
  return cn_first_register(free);
}

// Whether the loop's next turn expects `value` in register `number`.
static bool is_kept_by_loop(const cn_allocator *allocator, unsigned number, cn_virtual value) {
  const cn_label *loop = allocator->loop;
  return loop && loop->state->owners[number] == value && !cn_is_parameter(loop, value);
}

// A value that needs no store counts as twice as far.
static uint64_t distance_to_use(const cn_allocator *allocator, unsigned number) {
  cn_virtual value = allocator->state.owners[number];
  const cn_virtual_info *info = info_of(allocator, value);
  uint64_t next = info->next_use;
  if (is_kept_by_loop(allocator, number, value) && next > allocator->loop->loop_end)
    next = allocator->loop->loop_end;
  return (next - allocator->position) << (info->origin != CN_COMPUTED || info->home != CN_NO_PLACE);
}

// Returns an empty register for `value`, outside `locked`.
static uint8_t take_register(cn_allocator *allocator, cn_virtual value, cn_register_set locked) {
  cn_register_set candidates = allocator->file->allocatable[info_of(allocator, value)->bank] & ~locked;
  if (candidates & ~allocator->state.occupied)
    return cn_choose_register(allocator, value, candidates & ~allocator->state.occupied);
  uint8_t victim = 0;
  uint64_t furthest = 0;
  CN_EACH_BIT(number, candidates) {
    uint64_t distance = distance_to_use(allocator, (unsigned)number);
    if (distance < furthest) continue;
    furthest = distance;
    victim = (uint8_t)number;
  }
  cn_vacate(allocator, victim);
  return victim;
}

static void move_before(cn_allocator *allocator, cn_instruction *instruction, cn_place to, cn_place from,
                        cn_virtual value) {
  CN_PUSH(allocator->function->arena, &allocator->function->moves,
          (cn_move){to, from, value, info_of(allocator, value)->bytes});
  instruction->move_count++;
}

static bool can_fold(const cn_instruction *instruction, unsigned role, const cn_virtual_info *info) {
  unsigned bit = 1U << role;
  bool is_in_memory =
      info->origin == CN_COMPUTED || (info->origin == CN_LITERAL && info->bank == CN_VECTOR_BANK);
  return instruction->foldable & bit && !instruction->in_memory && instruction->tied != bit && is_in_memory &&
         instruction->memory_bytes <= info->bytes;
}

// Reads the operands in `roles` from memory or loads them. Returns the registers that all operands now use.
static cn_register_set fetch_operands(cn_allocator *allocator, cn_instruction *instruction, unsigned roles,
                                      cn_register_set locked) {
  for (unsigned role = CN_ROLE_COUNT; role--;) {
    if (!(roles >> role & 1)) continue;
    cn_virtual value = instruction->operands[role];
    const cn_virtual_info *info = info_of(allocator, value);
    if (info->current_register == CN_NO_REGISTER) {
      cn_place home = cn_ensure_home(allocator, value);
      if (can_fold(instruction, role, info)) {
        instruction->in_memory = (uint8_t)(1U << role);
        instruction->tied &= (uint8_t)~instruction->in_memory;
        continue;
      }
      uint8_t number = take_register(allocator, value, locked);
      move_before(allocator, instruction, number, home, value);
      cn_occupy(allocator, number, value);
      locked |= cn_register_bit(number);
    }
    instruction->registers[role] = info->current_register;
  }
  return locked;
}

static void step_past_use(cn_allocator *allocator, cn_virtual_info *info) {
  info->next_use = allocator->function->next_uses.items[--allocator->function->next_uses.count];
}

// Frees the register of a value that is dead, or that a loop loaded for this turn only.
static void release(cn_allocator *allocator, cn_virtual value) {
  const cn_virtual_info *info = info_of(allocator, value);
  if (info->current_register == CN_NO_REGISTER) return;
  const cn_label *loop = allocator->loop;
  bool is_visitor = loop && info->start < loop->position && info->next_use > loop->loop_end &&
                    value != CN_STACK_POINTER && !is_kept_by_loop(allocator, info->current_register, value);
  if (info->end == allocator->position || is_visitor) cn_vacate(allocator, info->current_register);
}

// The register of a tied operand that is no longer needed, or that was loaded just now and can be again.
// Failing that, a copy.
static uint8_t tie_result(cn_allocator *allocator, cn_instruction *instruction, unsigned fetched,
                          cn_register_set locked) {
  uint8_t wanted = wanted_register(allocator, info_of(allocator, instruction->result)), best = CN_NO_REGISTER;
  CN_EACH_BIT(role, instruction->tied) {
    uint8_t number = instruction->registers[role];
    if (allocator->state.occupied & cn_register_bit(number)) continue;
    if (best == CN_NO_REGISTER || number == wanted) best = number;
  }
  if (best != CN_NO_REGISTER) return best;
  if (instruction->tied & fetched) {
    best = instruction->registers[__builtin_ctz(instruction->tied & fetched)];
    cn_vacate(allocator, best);
    return best;
  }
  int role = __builtin_ctz(instruction->tied);
  best = take_register(allocator, instruction->result, locked);
  move_before(allocator, instruction, best, instruction->registers[role], instruction->operands[role]);
  instruction->registers[role] = best;
  return best;
}

static void define_result(cn_allocator *allocator, cn_instruction *instruction, uint8_t number) {
  instruction->result_register = number;
  cn_occupy(allocator, number, instruction->result);
  if (!info_of(allocator, instruction->result)->end) cn_vacate(allocator, number);
}

static void allocate_instruction(cn_allocator *allocator, cn_instruction *instruction) {
  cn_register_set locked = 0;
  unsigned absent = 0;
  CN_EACH_BIT(role, instruction->present) {
    cn_virtual_info *info = info_of(allocator, instruction->operands[role]);
    step_past_use(allocator, info);
    instruction->registers[role] = info->current_register;
    if (info->current_register == CN_NO_REGISTER)
      absent |= 1U << role;
    else
      locked |= cn_register_bit(info->current_register);
  }
  if (absent) locked = fetch_operands(allocator, instruction, absent, locked);
  CN_EACH_BIT(role, instruction->present) release(allocator, instruction->operands[role]);
  if (!instruction->result) return;
  define_result(allocator, instruction,
                instruction->tied ? tie_result(allocator, instruction, absent, locked)
                                  : take_register(allocator, instruction->result, 0));
}

// Values that outlive the instruction leave the registers that it clobbers, for others if any are free.
static void allocate_fixed(cn_allocator *allocator, cn_instruction *instruction, cn_transfer *transfer) {
  for (uint32_t i = 0; i < transfer->count; i++)
    cn_request_move(allocator, transfer->registers[i], transfer->arguments[i],
                    info_of(allocator, transfer->arguments[i])->bytes);
  CN_EACH_BIT(number, allocator->state.occupied & transfer->clobbers) {
    cn_virtual value = allocator->state.owners[number];
    const cn_virtual_info *info = info_of(allocator, value);
    cn_register_set free =
        allocator->file->allocatable[info->bank] & ~allocator->state.occupied & ~transfer->clobbers;
    bool moves = free && info->origin == CN_COMPUTED && info->end > allocator->position;
    uint8_t refuge = moves ? cn_choose_register(allocator, value, free) : CN_NO_REGISTER;
    if (moves) cn_request_move(allocator, refuge, value, info->bytes);
    cn_vacate(allocator, (unsigned)number);
    if (moves) cn_occupy(allocator, refuge, value);
  }
  cn_register_set kept = allocator->state.occupied;
  for (uint32_t i = 0; i < transfer->count; i++) kept |= cn_register_bit(transfer->registers[i]);
  cn_sequence_moves(allocator, transfer, kept);
  if (instruction->result) define_result(allocator, instruction, transfer->result_register);
}

static void allocate_transfer(cn_allocator *allocator, cn_instruction *instruction) {
  cn_transfer *transfer = &allocator->function->transfers.items[instruction->link];
  if (transfer->registers)
    allocate_fixed(allocator, instruction, transfer);
  else
    cn_allocate_jump(allocator, transfer);
  for (uint32_t i = 0; i < transfer->count; i++) {
    if (!transfer->arguments[i]) continue;
    step_past_use(allocator, info_of(allocator, transfer->arguments[i]));
    release(allocator, transfer->arguments[i]);
  }
}

void cn_allocate_registers(cn_machine_function *function, const cn_register_file *file) {
  cn_allocator allocator = {.function = function, .file = file};
  cn_info(function, CN_STACK_POINTER)->current_register = file->stack_pointer;
  for (allocator.position = 1; allocator.position < function->instructions.count; allocator.position++) {
    cn_instruction *instruction = &function->instructions.items[allocator.position];
    if (instruction->opcode == CN_NOTHING) continue;
    if (instruction->opcode == CN_LABEL)
      cn_allocate_label(&allocator, &function->labels.items[instruction->link]);
    else if (instruction->flags & CN_HAS_TRANSFER)
      allocate_transfer(&allocator, instruction);
    else
      allocate_instruction(&allocator, instruction);
  }
  assert(!function->next_uses.count);
}
