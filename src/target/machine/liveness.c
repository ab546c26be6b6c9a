// Liveness, as one interval for each value.
//
// A backward sweep drops dead instructions and records last uses, next uses and the extent of each loop. A
// forward sweep over the loops then finds what each needs from outside, and how many registers for itself.
#include "target/machine/code.h"

enum { INNER_LOOP_WEIGHT = 8, MAX_WEIGHT = 1 << 24 };

typedef CN_LIST(cn_label *) loop_list;

static void note_use(cn_machine_function *function, cn_virtual value, uint32_t position) {
  cn_virtual_info *info = cn_info(function, value);
  CN_PUSH(function->arena, &function->next_uses, info->next_use);
  info->next_use = position;
  if (!info->end) info->end = position;
}

// An argument would like to be computed in the register of the loop parameter that it ends up in.
static void note_jump(cn_machine_function *function, cn_transfer *transfer, uint32_t position) {
  cn_label *label = &function->labels.items[transfer->label];
  bool is_backward = !label->position;
  if (is_backward && !label->loop_end) label->loop_end = position;
  for (uint32_t i = 0; i < transfer->count; i++) {
    cn_virtual_info *parameter = cn_info(function, label->first_parameter + i);
    cn_virtual_info *argument = cn_info(function, transfer->arguments[i]);
    parameter->first_write = position;
    if (is_backward)
      argument->hint = label->first_parameter + i;
    else if (!parameter->end)
      transfer->arguments[i] = 0;
    else if (!argument->end)
      argument->hint = parameter->hint;
  }
}

// `loops` holds the outermost loops found so far, the earliest last. Where jumps make two loops overlap, the
// earlier one grows to hold the other.
static void note_label(cn_machine_function *function, cn_label *label, uint32_t position, loop_list *loops) {
  label->position = position;
  for (uint32_t i = 0; i < label->parameter_count; i++)
    cn_info(function, label->first_parameter + i)->start = position;
  if (!label->loop_end) return;
  while (loops->count && loops->items[loops->count - 1]->position < label->loop_end) {
    cn_label *inner = loops->items[--loops->count];
    inner->outer_loop = label;
    label->has_inner_loop = true;
    if (inner->loop_end > label->loop_end) label->loop_end = inner->loop_end;
  }
  CN_PUSH(function->arena, loops, label);
}

static void note_operands(cn_machine_function *function, const cn_instruction *instruction,
                          uint32_t position) {
  cn_virtual hint = 0;
  if (instruction->result) {
    cn_virtual_info *result = cn_info(function, instruction->result);
    result->start = result->first_write = position;
    hint = result->hint;
  }
  if (hint && instruction->tied) {
    cn_virtual_info *tied = cn_info(function, instruction->operands[__builtin_ctz(instruction->tied)]);
    if (!tied->end) tied->hint = hint;
  }
  for (unsigned roles = instruction->present; roles;) {
    unsigned role = 31 - (unsigned)__builtin_clz(roles);
    note_use(function, instruction->operands[role], position);
    roles ^= 1U << role;
  }
  if (!(instruction->flags & CN_HAS_TRANSFER)) return;
  cn_transfer *transfer = &function->transfers.items[instruction->link];
  if (!transfer->registers) note_jump(function, transfer, position);
  for (uint32_t i = transfer->count; i--;)
    if (transfer->arguments[i]) note_use(function, transfer->arguments[i], position);
}

static void sweep_backward(cn_machine_function *function, loop_list *loops) {
  bool is_condition_read = false;
  for (uint32_t position = (uint32_t)function->instructions.count; --position;) {
    cn_instruction *instruction = &function->instructions.items[position];
    bool is_needed = instruction->flags & CN_HAS_EFFECT || cn_info(function, instruction->result)->end ||
                     (instruction->flags & CN_SETS_CONDITION && is_condition_read);
    is_condition_read = is_needed && instruction->flags & CN_READS_CONDITION;
    if (!is_needed)
      instruction->opcode = CN_NOTHING;
    else if (instruction->opcode == CN_LABEL)
      note_label(function, &function->labels.items[instruction->link], position, loops);
    else
      note_operands(function, instruction, position);
  }
}

typedef struct loop_sweep {
  cn_machine_function *function;
  cn_label *loop;
  int live[CN_BANK_COUNT];
  // Uses of outer values by the open loops, innermost last. While a loop is open, its invariant_count is
  // where its own begin, and its pressure counts all live values.
  CN_LIST(cn_invariant) uses;
  CN_LIST(int) live_at_entry;
} loop_sweep;

static void define(loop_sweep *sweep, cn_virtual value) {
  cn_virtual_info *info = cn_info(sweep->function, value);
  if (!info->end) return;
  info->mark = 0;
  if (++sweep->live[info->bank] > sweep->loop->pressure[info->bank])
    sweep->loop->pressure[info->bank] = sweep->live[info->bank];
}

static void use(loop_sweep *sweep, cn_virtual value, uint32_t position) {
  cn_virtual_info *info = cn_info(sweep->function, value);
  if (info->start < sweep->loop->position) {
    if (value != CN_STACK_POINTER) CN_PUSH(sweep->function->arena, &sweep->uses, (cn_invariant){value, 1});
  } else if (info->end == position && !info->mark) {
    info->mark = 1; // One instruction may use a value twice.
    sweep->live[info->bank]--;
  }
}

static void open_loop(loop_sweep *sweep, cn_label *loop) {
  sweep->loop = loop;
  loop->invariant_count = (uint32_t)sweep->uses.count;
  for (int bank = 0; bank < CN_BANK_COUNT; bank++) {
    loop->pressure[bank] = sweep->live[bank];
    CN_PUSH(sweep->function->arena, &sweep->live_at_entry, sweep->live[bank]);
  }
}

// Merges the loop's uses of each outer value, and takes them off the list.
static void collect_invariants(loop_sweep *sweep, cn_label *loop) {
  size_t use_count = sweep->uses.count - loop->invariant_count;
  cn_invariant *uses = use_count ? sweep->uses.items + loop->invariant_count : NULL;
  uint32_t count = 0;
  for (size_t i = 0; i < use_count; i++) {
    cn_virtual_info *info = cn_info(sweep->function, uses[i].value);
    if (info->mark) {
      uses[info->mark - 1].weight =
          (uint32_t)cn_min(uses[info->mark - 1].weight + uses[i].weight, MAX_WEIGHT);
    } else {
      uses[count++] = uses[i];
      info->mark = count;
    }
  }
  sweep->uses.count -= use_count;
  loop->invariant_count = count;
  loop->invariants = cn_arena_copy(sweep->function->arena, uses, count, sizeof *uses);
}

static void close_loop(loop_sweep *sweep) {
  cn_label *loop = sweep->loop, *outer = loop->outer_loop;
  collect_invariants(sweep, loop);
  for (uint32_t i = 0; i < loop->invariant_count; i++) {
    cn_invariant invariant = loop->invariants[i];
    cn_virtual_info *info = cn_info(sweep->function, invariant.value);
    info->mark = 0;
    if (info->end < loop->loop_end) info->end = loop->loop_end;
    if (!outer) continue;
    invariant.weight = (uint32_t)cn_min((int64_t)invariant.weight * INNER_LOOP_WEIGHT, MAX_WEIGHT);
    if (info->start < outer->position)
      CN_PUSH(sweep->function->arena, &sweep->uses, invariant);
    else if (info->end == loop->loop_end)
      sweep->live[info->bank]--;
  }
  for (int bank = CN_BANK_COUNT; bank--;) {
    if (outer && loop->pressure[bank] > outer->pressure[bank]) outer->pressure[bank] = loop->pressure[bank];
    loop->pressure[bank] -= sweep->live_at_entry.items[--sweep->live_at_entry.count];
  }
  if (outer) outer->clobbers |= loop->clobbers;
  sweep->loop = outer;
}

// Making one of these costs no more than copying it, so a move is no reason to keep it in a register.
static bool is_immediate(const cn_virtual_info *info) {
  return info->origin == CN_LITERAL && (info->bank == CN_GENERAL_BANK || (!info->bits && !info->contents));
}

static void sweep_instruction(loop_sweep *sweep, const cn_instruction *instruction, uint32_t position) {
  if (instruction->opcode == CN_LABEL) {
    cn_label *label = &sweep->function->labels.items[instruction->link];
    if (label->loop_end) open_loop(sweep, label);
    for (uint32_t i = 0; i < label->parameter_count; i++) define(sweep, label->first_parameter + i);
    return;
  }
  CN_EACH_BIT(role, instruction->present) use(sweep, instruction->operands[role], position);
  if (instruction->flags & CN_HAS_TRANSFER) {
    const cn_transfer *transfer = &sweep->function->transfers.items[instruction->link];
    sweep->loop->clobbers |= transfer->clobbers;
    for (uint32_t i = 0; i < transfer->count; i++)
      if (transfer->arguments[i] && !is_immediate(cn_info(sweep->function, transfer->arguments[i])))
        use(sweep, transfer->arguments[i], position);
  }
  if (instruction->result) define(sweep, instruction->result);
}

static void sweep_loop_nest(loop_sweep *sweep, const cn_label *outermost) {
  for (uint32_t position = outermost->position; position <= outermost->loop_end; position++) {
    const cn_instruction *instruction = &sweep->function->instructions.items[position];
    if (instruction->opcode != CN_NOTHING) sweep_instruction(sweep, instruction, position);
    while (sweep->loop && sweep->loop->loop_end == position) close_loop(sweep);
  }
}

void cn_analyze_liveness(cn_machine_function *function) {
  loop_list loops = {0};
  cn_info(function, CN_STACK_POINTER)->end = UINT32_MAX;
  sweep_backward(function, &loops);
  // The latest nest goes first, so that no nest meets the marks that an earlier one left on its own values.
  loop_sweep sweep = {.function = function};
  for (size_t i = 0; i < loops.count; i++) sweep_loop_nest(&sweep, loops.items[i]);
}
