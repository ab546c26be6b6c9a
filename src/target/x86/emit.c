// Writes an allocated function as bytes: its frame, the allocator's moves and stores, and its instructions.
#include "target/x86/x86.h"
#include <assert.h>

enum { PAGE_BYTES = 4096, FRAME_ALIGNMENT = 64, LOOP_ALIGNMENT = 32, ALWAYS = -1 };

// A 32-bit distance to a label, which is filled in last.
typedef struct jump_site {
  uint32_t end, label;
} jump_site;

typedef struct emitter {
  cn_program *program;
  cn_machine_function *function;
  cn_buffer *code;
  const cn_move *next_move;
  cn_register_set saved;
  CN_LIST(jump_site) long_jumps;
} emitter;

static uint8_t hardware_number(cn_place number) {
  return (uint8_t)(number < CN_XMM0 ? number : (number - CN_XMM0) % 32);
}
static uint32_t here(const emitter *self) { return (uint32_t)self->code->size; }

static void put(emitter *self, const void *bytes, size_t size) {
  memcpy(cn_buffer_extend(self->code, size), bytes, size);
}
#define PUT(self, ...) put(self, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))
static void put_32_bits(emitter *self, uint32_t value) { put(self, &value, sizeof value); }

// Makes the 32 bits that end at `end` the distance from there to `target`.
static void patch(emitter *self, uint32_t end, uint32_t target) {
  uint32_t distance = target - end;
  memcpy(self->code->data + end - sizeof distance, &distance, sizeof distance);
}

// The last four bytes but `trailing` are to reach `offset` within a function or the literals.
static void refer(emitter *self, uint32_t trailing, uint32_t function, uint32_t offset) {
  patch(self, here(self) - trailing, offset - trailing);
  CN_PUSH(self->program->arena, &self->program->references,
          (cn_reference){here(self) - trailing - 4, function});
}

static void encode(emitter *self, const cn_x86_fields *fields) {
  cn_buffer *code = self->code;
  if (code->capacity - code->size <= CN_X86_MAX_LENGTH) {
    cn_buffer_extend(code, CN_X86_MAX_LENGTH);
    code->size -= CN_X86_MAX_LENGTH;
  }
  code->size += cn_x86_encode(fields, (uint8_t *)code->data + code->size);
}

// A displacement from rip is given as an offset among the literals.
static void encode_with_literals(emitter *self, const cn_x86_fields *fields) {
  encode(self, fields);
  if (fields->is_memory && fields->memory.base == CN_X86_RIP)
    refer(self, (cn_x86_rows[fields->opcode].traits & CN_X86_IMM8) != 0, CN_TO_LITERALS,
          (uint32_t)fields->memory.displacement);
}

static cn_x86_memory at(uint8_t base, int64_t displacement) {
  return (cn_x86_memory){base, CN_NO_REGISTER, 1, (int32_t)displacement};
}

static void on_registers(emitter *self, cn_x86_opcode opcode, uint8_t size, uint8_t reg, uint8_t rm,
                         int32_t immediate) {
  encode(self, &(cn_x86_fields){(uint8_t)opcode, size, size == 8 ? 8 : 4, .reg = reg, .rm = rm,
                                .immediate = immediate});
}

static void on_memory(emitter *self, cn_x86_opcode opcode, uint8_t size, uint8_t reg, cn_x86_memory memory) {
  encode_with_literals(self, &(cn_x86_fields){(uint8_t)opcode, size, size == 8 ? 8 : 4, .reg = reg,
                                              .is_memory = true, .memory = memory});
}

static cn_x86_memory slot_memory(const emitter *self, cn_place slot) {
  return at(CN_RSP, cn_slot_at(self->function, slot)->offset);
}

static cn_x86_memory literal_memory(emitter *self, cn_virtual_info *info) {
  if (!info->literal) {
    int64_t repeated[8];
    for (size_t i = 0; i < CN_COUNT(repeated); i++) repeated[i] = info->bits;
    cairn_text bytes = {info->contents ? info->contents : repeated, info->bytes};
    info->literal = cn_literal_offset(self->program, bytes, info->bytes) + 1;
  }
  return at(CN_X86_RIP, info->literal - 1);
}

static cn_bank bank_of(cn_place number) {
  if (number < CN_XMM0) return CN_GENERAL_BANK;
  return number < CN_K0 ? CN_VECTOR_BANK : CN_MASK_BANK;
}

static void load(emitter *self, cn_place to, uint32_t bytes, cn_x86_memory memory) {
  static const cn_x86_opcode opcodes[] = {CN_X86_MOV, CN_X86_VLOAD, CN_X86_KLOAD};
  on_memory(self, opcodes[bank_of(to)], (uint8_t)bytes, hardware_number(to), memory);
}

static void store(emitter *self, cn_place slot, cn_place from, uint32_t bytes) {
  static const cn_x86_opcode opcodes[] = {CN_X86_STORE, CN_X86_VSTORE, CN_X86_KSTORE};
  on_memory(self, opcodes[bank_of(from)], (uint8_t)bytes, hardware_number(from), slot_memory(self, slot));
}

// Never with xor, since a move must leave the flags alone.
static void load_integer(emitter *self, uint8_t to, int64_t value) {
  if (value == (uint32_t)value || cn_fits_32_bits(value)) {
    on_registers(self, CN_X86_MOV_IMM, value < 0 ? 8 : 4, 0, to, (int32_t)value);
    return;
  }
  PUT(self, 0x48 | to >> 3, 0xB8 | (to & 7));
  put(self, &value, sizeof value);
}

static void load_literal(emitter *self, cn_place to, cn_virtual_info *info) {
  uint8_t number = hardware_number(to);
  if (info->bank == CN_GENERAL_BANK)
    load_integer(self, number, info->bits);
  else if (info->bank == CN_VECTOR_BANK && !info->contents && !info->bits)
    encode(self, &(cn_x86_fields){CN_X86_VXOR, 16, 4, .reg = number, .vvvv = number, .rm = number});
  else
    load(self, to, info->bytes, literal_memory(self, info));
}

// Uses no register but `to`.
static void make_again(emitter *self, uint8_t to, cn_virtual value) {
  cn_virtual_info *info = cn_info(self->function, value);
  switch (info->origin) {
  case CN_LITERAL: load_literal(self, to, info); break;
  case CN_FUNCTION_ADDRESS:
    encode(self,
           &(cn_x86_fields){CN_X86_LEA, 8, 8, .reg = to, .is_memory = true, .memory = at(CN_X86_RIP, 0)});
    refer(self, 0, (uint32_t)info->bits, 0);
    break;
  case CN_DATA_ADDRESS:
    on_memory(self, CN_X86_LEA, 8, to,
              at(CN_X86_RIP,
                 cn_literal_offset(self->program, (cairn_text){info->contents, (size_t)info->bits}, 1)));
    break;
  default:
    assert(info->origin == CN_FIXED_LOAD || info->origin == CN_FIXED_OFFSET);
    if (info->parent != CN_STACK_POINTER) make_again(self, to, info->parent);
    on_memory(self, info->origin == CN_FIXED_LOAD ? CN_X86_MOV : CN_X86_LEA, 8, to,
              at(info->parent == CN_STACK_POINTER ? CN_RSP : to, info->bits));
  }
}

static void emit_move(emitter *self, const cn_move *move) {
  static const cn_x86_opcode copies[] = {CN_X86_MOV, CN_X86_VCOPY, CN_X86_KLOAD};
  if (move->from == CN_NO_PLACE)
    make_again(self, (uint8_t)move->to, move->value);
  else if (move->to >= CN_REGISTER_COUNT)
    store(self, move->to, move->from, move->bytes);
  else if (move->from >= CN_REGISTER_COUNT)
    load(self, move->to, move->bytes, slot_memory(self, move->from));
  else
    on_registers(self, copies[bank_of(move->to)], (uint8_t)move->bytes, hardware_number(move->to),
                 hardware_number(move->from), 0);
}

static void emit_transfer_moves(emitter *self, const cn_transfer *transfer) {
  for (uint32_t i = 0; i < transfer->move_count; i++)
    emit_move(self, &self->function->transfer_moves.items[transfer->first_move + i]);
}

static void store_if_spilled(emitter *self, cn_virtual value, cn_place number) {
  const cn_virtual_info *info = cn_info(self->function, value);
  if (info->home != CN_NO_PLACE) store(self, info->home, number, info->bytes);
}

// Sets the rm field from operand `role`.
static void set_rm(emitter *self, cn_x86_fields *fields, const cn_instruction *instruction, unsigned role) {
  if (instruction->in_memory != 1U << role) {
    fields->rm = hardware_number(instruction->registers[role]);
    return;
  }
  fields->is_memory = true;
  cn_virtual_info *info = cn_info(self->function, instruction->operands[role]);
  if (instruction->operands[role]) {
    fields->memory = info->origin == CN_LITERAL ? literal_memory(self, info) : slot_memory(self, info->home);
    return;
  }
  fields->memory = at(instruction->registers[CN_BASE], instruction->displacement);
  if (!instruction->operands[CN_INDEX]) return;
  fields->memory.index = hardware_number(instruction->registers[CN_INDEX]);
  fields->memory.scale = instruction->scale;
}

static bool becomes_result(const cn_instruction *instruction, unsigned role) {
  return instruction->in_memory != 1U << role && instruction->registers[role] == instruction->result_register;
}

// The three forms differ in which operand they overwrite, and which may be in memory.
static void arrange_multiply_add(emitter *self, cn_x86_fields *fields, const cn_instruction *instruction) {
  unsigned vvvv = CN_INITIAL, rm = becomes_result(instruction, CN_FIRST) ? CN_SECOND : CN_FIRST;
  if (becomes_result(instruction, CN_INITIAL)) {
    rm = instruction->in_memory == 1 << CN_FIRST ? CN_FIRST : CN_SECOND;
    vvvv = rm == CN_FIRST ? CN_SECOND : CN_FIRST;
  } else if (instruction->in_memory == 1 << CN_INITIAL) {
    fields->opcode = CN_X86_VFMA213;
    vvvv = rm;
    rm = CN_INITIAL;
  } else {
    fields->opcode = CN_X86_VFMA132;
  }
  fields->vvvv = hardware_number(instruction->registers[vvvv]);
  set_rm(self, fields, instruction, rm);
}

static void arrange_operands(emitter *self, cn_x86_fields *fields, const cn_instruction *instruction) {
  const cn_x86_row *row = &cn_x86_rows[instruction->opcode];
  uint8_t result = fields->reg, first = hardware_number(instruction->registers[CN_FIRST]);
  unsigned rm = CN_SECOND;
  switch (row->form) {
  case CN_X86_FORM_FMA: arrange_multiply_add(self, fields, instruction); return;
  case CN_X86_FORM_UPDATE: rm = becomes_result(instruction, CN_FIRST) ? CN_SECOND : CN_FIRST; break;
  case CN_X86_FORM_COMPARE:
  case CN_X86_FORM_STORE: fields->reg = first; break;
  case CN_X86_FORM_EXTENDED:
    fields->reg = 0;
    if (row->encodings != CN_X86_IN_LEGACY) fields->vvvv = result;
    break;
  default:
    if (instruction->in_memory == 1 << CN_FIRST) rm = CN_FIRST;
    fields->vvvv = rm == CN_FIRST ? hardware_number(instruction->registers[CN_SECOND]) : first;
  }
  if (instruction->in_memory || instruction->operands[rm])
    set_rm(self, fields, instruction, rm);
  else
    fields->rm = result;
}

static void emit_operation(emitter *self, const cn_instruction *instruction) {
  cn_x86_fields fields = {instruction->opcode,
                          instruction->size,
                          instruction->lane_bytes,
                          instruction->variant,
                          .reg = hardware_number(instruction->result_register),
                          .immediate = instruction->immediate};
  arrange_operands(self, &fields, instruction);
  if (instruction->operands[CN_MASK]) {
    uint8_t mask = hardware_number(instruction->registers[CN_MASK]);
    if (bank_of(instruction->registers[CN_MASK]) == CN_MASK_BANK)
      fields.mask = mask;
    else if (cn_x86_rows[instruction->opcode].traits & CN_X86_MASK_IN_VVVV)
      fields.vvvv = mask;
    else
      fields.immediate = mask << 4;
  }
  encode_with_literals(self, &fields);
  if (instruction->opcode == CN_X86_SETCC) on_registers(self, CN_X86_MOVZX8, 4, fields.rm, fields.rm, 0);
}

// Division takes the upper half of its dividend in rdx.
static void emit_double_width(emitter *self, const cn_instruction *instruction, const cn_transfer *transfer) {
  if (instruction->opcode == CN_X86_DIV) on_registers(self, CN_X86_XOR, 4, CN_RDX, CN_RDX, 0);
  if (instruction->opcode == CN_X86_IDIV) PUT(self, instruction->size == 8 ? 0x48 : 0x40, 0x99); // cqo, cdq
  on_registers(self, instruction->opcode, instruction->size, 0, transfer->registers[1], 0);
}

// C code may use SSE, which is slow while the upper halves of vector registers are in use.
static void clear_upper_halves(emitter *self) {
  if (self->function->widest_vector > 16) PUT(self, 0xC5, 0xF8, 0x77);
}

static void emit_call(emitter *self, const cn_instruction *instruction, const cn_transfer *transfer) {
  if (instruction->immediate >= 0) {
    PUT(self, 0xE8, 0, 0, 0, 0);
    refer(self, 0, (uint32_t)instruction->immediate, 0);
    return;
  }
  clear_upper_halves(self);
  on_registers(self, CN_X86_CALL, 4, 0, transfer->registers[transfer->count - 1], 0);
}

// Returns the end of a jump whose distance is still to be patched.
static uint32_t long_jump(emitter *self, int condition) {
  if (condition == ALWAYS)
    PUT(self, 0xE9);
  else
    PUT(self, 0x0F, (uint8_t)(0x80 | condition));
  put_32_bits(self, 0);
  return here(self);
}

static void jump(emitter *self, int condition, uint32_t label) {
  uint32_t target = self->function->labels.items[label].offset;
  if (target && here(self) + 2 - target <= 128)
    PUT(self, (uint8_t)(condition == ALWAYS ? 0xEB : 0x70 | condition), (uint8_t)(target - here(self) - 2));
  else
    CN_PUSH(self->function->arena, &self->long_jumps, (jump_site){long_jump(self, condition), label});
}

// A branch goes around moves that must not happen unless it is taken.
static void emit_branch(emitter *self, int condition, const cn_transfer *transfer) {
  if (!transfer->move_count || transfer->moves_first) {
    emit_transfer_moves(self, transfer);
    jump(self, condition, transfer->label);
    return;
  }
  uint32_t skip = long_jump(self, condition ^ 1);
  emit_transfer_moves(self, transfer);
  jump(self, ALWAYS, transfer->label);
  patch(self, skip, here(self));
}

static void emit_transfer(emitter *self, const cn_instruction *instruction) {
  const cn_transfer *transfer = &self->function->transfers.items[instruction->link];
  if (instruction->opcode == CN_BRANCH) {
    emit_branch(self, instruction->immediate, transfer);
    return;
  }
  emit_transfer_moves(self, transfer);
  if (instruction->opcode == CN_CALL)
    emit_call(self, instruction, transfer);
  else if (instruction->opcode != CN_JUMP)
    emit_double_width(self, instruction, transfer);
  else if (instruction + 1 !=
           self->function->instructions.items + self->function->labels.items[transfer->label].position)
    jump(self, ALWAYS, transfer->label);
}

// Long no-ops are a short one with operand-size prefixes or an address.
static void align_loop(emitter *self) {
  static const uint8_t no_ops[][8] = {{0x90},
                                      {0x66, 0x90},
                                      {0x0F, 0x1F, 0},
                                      {0x0F, 0x1F, 0x40, 0},
                                      {0x0F, 0x1F, 0x44, 0, 0},
                                      {0x66, 0x0F, 0x1F, 0x44, 0, 0},
                                      {0x0F, 0x1F, 0x80, 0, 0, 0, 0},
                                      {0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0}};
  while (here(self) % LOOP_ALIGNMENT) {
    size_t size = (size_t)cn_min(-here(self) % LOOP_ALIGNMENT, CN_COUNT(no_ops));
    put(self, no_ops[size - 1], size);
  }
  CN_PUSH(self->program->arena, &self->program->inner_loops, here(self));
}

static void emit_label(emitter *self, cn_label *label) {
  if (label->loop_end && !label->has_inner_loop) align_loop(self);
  label->offset = here(self);
  CN_EACH_BIT(number, label->parameter_registers)
    store_if_spilled(self, label->state->owners[number], (cn_place)number);
}

static void push_or_pop(emitter *self, uint8_t opcode, unsigned number) {
  if (number >= 8) PUT(self, 0x41);
  PUT(self, (uint8_t)(opcode | (number & 7)));
}

// A large frame is touched page by page, so that it cannot step over the stack's guard.
static void emit_prologue(emitter *self) {
  const cn_register_file *file = &self->program->machine->registers;
  CN_EACH_BIT(number, self->saved) push_or_pop(self, 0x50, (unsigned)number);
  on_registers(self, CN_X86_MOV, 8, CN_RAX, CN_RSP, 0);
  on_registers(self, CN_X86_AND_IMM, 8, 0, CN_RSP, -FRAME_ALIGNMENT);
  int64_t left = cn_round_up(self->function->frame_bytes, FRAME_ALIGNMENT);
  for (int64_t step; left; left -= step) {
    step = cn_min(left, PAGE_BYTES - FRAME_ALIGNMENT);
    on_registers(self, CN_X86_SUB_IMM, 8, 0, CN_RSP, (int32_t)step);
    on_memory(self, CN_X86_STORE, 8, CN_RAX, at(CN_RSP, CN_FRAME_CALLER_STACK));
  }
  for (int64_t i = 0; i < 3; i++)
    on_memory(self, CN_X86_STORE, 8, file->arguments[CN_GENERAL_BANK][i],
              at(CN_RSP, CN_FRAME_ARGUMENTS + 8 * i));
}

static void emit_return(emitter *self) {
  on_memory(self, CN_X86_MOV, 8, CN_RSP, at(CN_RSP, CN_FRAME_CALLER_STACK));
  for (unsigned number = CN_XMM0; number--;)
    if (self->saved & cn_register_bit(number)) push_or_pop(self, 0x58, number);
  clear_upper_halves(self);
  PUT(self, 0xC3);
}

static void emit_instruction(emitter *self, const cn_instruction *instruction) {
  for (unsigned i = 0; i < instruction->move_count; i++) emit_move(self, self->next_move++);
  if (instruction->flags & CN_HAS_TRANSFER)
    emit_transfer(self, instruction);
  else if (instruction->opcode >= CN_FIRST_TARGET_OPCODE)
    emit_operation(self, instruction);
  else if (instruction->opcode == CN_LABEL)
    emit_label(self, &self->function->labels.items[instruction->link]);
  else if (instruction->opcode == CN_RETURN)
    emit_return(self);
  store_if_spilled(self, instruction->result, instruction->result_register);
}

void cn_x86_emit(cn_program *program, cn_machine_function *function) {
  emitter self = {program, function, &program->code, function->moves.items,
                  function->used_registers & program->machine->registers.preserved};
  emit_prologue(&self);
  for (size_t i = 0; i < function->instructions.count; i++)
    if (function->instructions.items[i].opcode != CN_NOTHING)
      emit_instruction(&self, &function->instructions.items[i]);
  for (size_t i = 0; i < self.long_jumps.count; i++)
    patch(&self, self.long_jumps.items[i].end, function->labels.items[self.long_jumps.items[i].label].offset);
}
