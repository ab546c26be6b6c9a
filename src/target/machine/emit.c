// Walks an allocated function: its frame, the allocator's moves and stores, its jumps and its instructions.
#include "target/machine/emitter.h"
#include "target/machine/selector.h"
#include <assert.h>

void cn_refer(cn_emitter *self, uint32_t site, uint32_t function, uint32_t offset) {
  CN_PUSH(self->program->arena, &self->program->references, (cn_reference){site, function, offset});
}

uint32_t cn_place_literal(cn_emitter *self, cn_virtual_info *literal) {
  if (!literal->literal) {
    int64_t repeated[8];
    for (size_t i = 0; i < CN_COUNT(repeated); i++) repeated[i] = literal->bits;
    cairn_text bytes = {literal->contents ? literal->contents : repeated, literal->bytes};
    literal->literal = cn_literal_offset(self->program, bytes, literal->bytes) + 1;
  }
  return literal->literal - 1;
}

static uint8_t stack_pointer(const cn_emitter *self) {
  return self->program->machine->registers.stack_pointer;
}

// Uses no register but `to`.
static void make_again(cn_emitter *self, uint8_t to, cn_virtual value) {
  const cn_encoder *encoder = self->encoder;
  cn_virtual_info *info = cn_info(self->function, value);
  if (info->origin == CN_LITERAL) {
    encoder->load_literal(self, to, info);
  } else if (info->origin == CN_FUNCTION_ADDRESS) {
    encoder->load_address(self, to, (uint32_t)info->bits, 0);
  } else if (info->origin == CN_DATA_ADDRESS) {
    cairn_text data = {info->contents, (size_t)info->bits};
    encoder->load_address(self, to, CN_TO_LITERALS, cn_literal_offset(self->program, data, 1));
  } else {
    assert(info->origin == CN_FIXED_LOAD || info->origin == CN_FIXED_OFFSET);
    uint8_t base = info->parent == CN_STACK_POINTER ? stack_pointer(self) : to;
    if (base == to) make_again(self, to, info->parent);
    if (info->origin == CN_FIXED_LOAD)
      encoder->load(self, to, base, info->bits, 8);
    else
      encoder->add_offset(self, to, base, info->bits);
  }
}

static void store(cn_emitter *self, cn_place slot, cn_place from, uint32_t bytes) {
  self->encoder->store(self, (uint8_t)from, stack_pointer(self), cn_slot_at(self->function, slot)->offset,
                       bytes);
}

static void emit_move(cn_emitter *self, const cn_move *move) {
  if (move->from == CN_NO_PLACE)
    make_again(self, (uint8_t)move->to, move->value);
  else if (move->to >= CN_REGISTER_COUNT)
    store(self, move->to, move->from, move->bytes);
  else if (move->from >= CN_REGISTER_COUNT)
    self->encoder->load(self, (uint8_t)move->to, stack_pointer(self),
                        cn_slot_at(self->function, move->from)->offset, move->bytes);
  else
    self->encoder->copy(self, (uint8_t)move->to, (uint8_t)move->from, move->bytes);
}

static void emit_transfer_moves(cn_emitter *self, const cn_transfer *transfer) {
  for (uint32_t i = 0; i < transfer->move_count; i++)
    emit_move(self, &self->function->transfer_moves.items[transfer->first_move + i]);
}

static void store_if_spilled(cn_emitter *self, cn_virtual value, cn_place number) {
  const cn_virtual_info *info = cn_info(self->function, value);
  if (info->home != CN_NO_PLACE) store(self, info->home, number, info->bytes);
}

static void jump(cn_emitter *self, int condition, uint32_t label) {
  uint32_t site = self->encoder->jump(self, condition, self->function->labels.items[label].offset);
  if (site) CN_PUSH(self->function->arena, &self->jumps, (cn_jump_site){site, label});
}

// A branch goes around moves that must not happen unless it is taken.
static void emit_branch(cn_emitter *self, int condition, const cn_transfer *transfer) {
  if (!transfer->move_count || transfer->moves_first) {
    emit_transfer_moves(self, transfer);
    jump(self, condition, transfer->label);
    return;
  }
  uint32_t skip = self->encoder->jump(self, condition ^ 1, 0);
  emit_transfer_moves(self, transfer);
  jump(self, CN_ALWAYS, transfer->label);
  self->encoder->patch(self, skip, cn_here(self));
}

static void emit_transfer(cn_emitter *self, const cn_instruction *instruction) {
  const cn_machine_function *function = self->function;
  const cn_transfer *transfer = &function->transfers.items[instruction->link];
  if (instruction->opcode == CN_BRANCH) {
    emit_branch(self, instruction->immediate, transfer);
    return;
  }
  emit_transfer_moves(self, transfer);
  if (instruction->opcode == CN_CALL && instruction->immediate >= 0)
    self->encoder->call_function(self, (uint32_t)instruction->immediate);
  else if (instruction->opcode == CN_CALL)
    self->encoder->call_register(self, transfer->registers[transfer->count - 1]);
  else if (instruction->opcode != CN_JUMP)
    self->encoder->operation(self, instruction);
  else if (instruction + 1 != function->instructions.items + function->labels.items[transfer->label].position)
    jump(self, CN_ALWAYS, transfer->label);
}

static void emit_label(cn_emitter *self, cn_label *label) {
  if (label->loop_end && !label->has_inner_loop) {
    self->encoder->align_loop(self);
    CN_PUSH(self->program->arena, &self->program->inner_loops, cn_here(self));
  }
  label->offset = cn_here(self);
  CN_EACH_BIT(number, label->parameter_registers)
    store_if_spilled(self, label->state->owners[number], (cn_place)number);
}

static void emit_instruction(cn_emitter *self, const cn_instruction *instruction) {
  for (unsigned i = 0; i < instruction->move_count; i++) emit_move(self, self->next_move++);
  if (instruction->flags & CN_HAS_TRANSFER)
    emit_transfer(self, instruction);
  else if (instruction->opcode >= CN_FIRST_TARGET_OPCODE)
    self->encoder->operation(self, instruction);
  else if (instruction->opcode == CN_LABEL)
    emit_label(self, &self->function->labels.items[instruction->link]);
  else if (instruction->opcode == CN_RETURN)
    self->encoder->epilogue(self);
  store_if_spilled(self, instruction->result, instruction->result_register);
}

void cn_emit_function(cn_program *program, cn_machine_function *function) {
  cn_emitter self = {program, function, program->machine->encoder, &program->code, function->moves.items};
  self.encoder->prologue(&self);
  for (size_t i = 0; i < function->instructions.count; i++)
    if (function->instructions.items[i].opcode != CN_NOTHING)
      emit_instruction(&self, &function->instructions.items[i]);
  for (size_t i = 0; i < self.jumps.count; i++)
    self.encoder->patch(&self, self.jumps.items[i].site,
                        function->labels.items[self.jumps.items[i].label].offset);
}
