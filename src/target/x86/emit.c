// The bytes of frames, moves, jumps and instructions on x86-64.
#include "target/x86/x86.h"

enum { PAGE_BYTES = 4096, FRAME_ALIGNMENT = 64, LOOP_ALIGNMENT = 32 };

static uint8_t hardware_number(cn_place number) {
  return (uint8_t)(number < CN_XMM0 ? number : (number - CN_XMM0) % 32);
}

static void put(cn_emitter *self, const void *bytes, size_t size) {
  memcpy(cn_buffer_extend(self->code, size), bytes, size);
}
#define PUT(self, ...) put(self, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))
static void put_32_bits(cn_emitter *self, uint32_t value) { put(self, &value, sizeof value); }

// A site is the end of 32 bits that are to be the distance from there to a target.
static void link_site(char *code, uint32_t site, uint32_t target) {
  uint32_t distance = target - site;
  memcpy(code + site - sizeof distance, &distance, sizeof distance);
}

static void patch(cn_emitter *self, uint32_t site, uint32_t target) {
  link_site(self->code->data, site, target);
}

// The last four bytes but `trailing` are to reach `offset` within a function or the literals.
static void refer(cn_emitter *self, uint32_t trailing, uint32_t function, uint32_t offset) {
  cn_refer(self, cn_here(self) - trailing, function, offset - trailing);
}

static void encode(cn_emitter *self, const cn_x86_fields *fields) {
  cn_buffer *code = self->code;
  if (code->capacity - code->size <= CN_X86_MAX_LENGTH) {
    cn_buffer_extend(code, CN_X86_MAX_LENGTH);
    code->size -= CN_X86_MAX_LENGTH;
  }
  code->size += cn_x86_encode(fields, (uint8_t *)code->data + code->size);
}

// A displacement from rip is given as an offset among the literals.
static void encode_with_literals(cn_emitter *self, const cn_x86_fields *fields) {
  encode(self, fields);
  if (fields->is_memory && fields->memory.base == CN_X86_RIP)
    refer(self, (cn_x86_rows[fields->opcode].traits & CN_X86_IMM8) != 0, CN_TO_LITERALS,
          (uint32_t)fields->memory.displacement);
}

static cn_x86_memory at(uint8_t base, int64_t displacement) {
  return (cn_x86_memory){base, CN_NO_REGISTER, 1, (int32_t)displacement};
}

static void on_registers(cn_emitter *self, cn_x86_opcode opcode, uint8_t size, uint8_t reg, uint8_t rm,
                         int32_t immediate) {
  encode(self, &(cn_x86_fields){(uint8_t)opcode, size, size == 8 ? 8 : 4, .reg = reg, .rm = rm,
                                .immediate = immediate});
}

static void on_memory(cn_emitter *self, cn_x86_opcode opcode, uint8_t size, uint8_t reg,
                      cn_x86_memory memory) {
  encode_with_literals(self, &(cn_x86_fields){(uint8_t)opcode, size, size == 8 ? 8 : 4, .reg = reg,
                                              .is_memory = true, .memory = memory});
}

static cn_x86_memory slot_memory(const cn_emitter *self, cn_place slot) {
  return at(CN_RSP, cn_slot_at(self->function, slot)->offset);
}

static cn_x86_memory literal_memory(cn_emitter *self, cn_virtual_info *info) {
  return at(CN_X86_RIP, cn_place_literal(self, info));
}

static cn_bank bank_of(cn_place number) {
  if (number < CN_XMM0) return CN_GENERAL_BANK;
  return number < CN_K0 ? CN_VECTOR_BANK : CN_MASK_BANK;
}

static void load_from(cn_emitter *self, uint8_t to, uint32_t bytes, cn_x86_memory memory) {
  static const cn_x86_opcode opcodes[] = {CN_X86_MOV, CN_X86_VLOAD, CN_X86_KLOAD};
  on_memory(self, opcodes[bank_of(to)], (uint8_t)bytes, hardware_number(to), memory);
}

static void load(cn_emitter *self, uint8_t to, uint8_t base, int64_t offset, uint32_t bytes) {
  load_from(self, to, bytes, at(base, offset));
}

static void store(cn_emitter *self, uint8_t from, uint8_t base, int64_t offset, uint32_t bytes) {
  static const cn_x86_opcode opcodes[] = {CN_X86_STORE, CN_X86_VSTORE, CN_X86_KSTORE};
  on_memory(self, opcodes[bank_of(from)], (uint8_t)bytes, hardware_number(from), at(base, offset));
}

static void copy(cn_emitter *self, uint8_t to, uint8_t from, uint32_t bytes) {
  static const cn_x86_opcode opcodes[] = {CN_X86_MOV, CN_X86_VCOPY, CN_X86_KLOAD};
  on_registers(self, opcodes[bank_of(to)], (uint8_t)bytes, hardware_number(to), hardware_number(from), 0);
}

static void add_offset(cn_emitter *self, uint8_t to, uint8_t base, int64_t offset) {
  on_memory(self, CN_X86_LEA, 8, to, at(base, offset));
}

// Never with xor, since a move must leave the flags alone.
static void load_integer(cn_emitter *self, uint8_t to, int64_t value) {
  if (value == (uint32_t)value || cn_fits_32_bits(value)) {
    on_registers(self, CN_X86_MOV_IMM, value < 0 ? 8 : 4, 0, to, (int32_t)value);
    return;
  }
  PUT(self, 0x48 | to >> 3, 0xB8 | (to & 7));
  put(self, &value, sizeof value);
}

static void load_literal(cn_emitter *self, uint8_t to, cn_virtual_info *info) {
  uint8_t number = hardware_number(to);
  if (info->bank == CN_GENERAL_BANK)
    load_integer(self, number, info->bits);
  else if (info->bank == CN_VECTOR_BANK && !info->contents && !info->bits)
    encode(self, &(cn_x86_fields){CN_X86_VXOR, 16, 4, .reg = number, .vvvv = number, .rm = number});
  else
    load_from(self, to, info->bytes, literal_memory(self, info));
}

static void load_address(cn_emitter *self, uint8_t to, uint32_t function, uint32_t offset) {
  encode(self, &(cn_x86_fields){CN_X86_LEA, 8, 8, .reg = to, .is_memory = true, .memory = at(CN_X86_RIP, 0)});
  refer(self, 0, function, offset);
}

// Sets the rm field from operand `role`.
static void set_rm(cn_emitter *self, cn_x86_fields *fields, const cn_instruction *instruction,
                   unsigned role) {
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
static void arrange_multiply_add(cn_emitter *self, cn_x86_fields *fields, const cn_instruction *instruction) {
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

static void arrange_operands(cn_emitter *self, cn_x86_fields *fields, const cn_instruction *instruction) {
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

// Division takes the upper half of its dividend in rdx.
static void emit_double_width(cn_emitter *self, const cn_instruction *instruction) {
  const cn_transfer *transfer = &self->function->transfers.items[instruction->link];
  if (instruction->opcode == CN_X86_DIV) on_registers(self, CN_X86_XOR, 4, CN_RDX, CN_RDX, 0);
  if (instruction->opcode == CN_X86_IDIV) PUT(self, instruction->size == 8 ? 0x48 : 0x40, 0x99); // cqo, cdq
  on_registers(self, instruction->opcode, instruction->size, 0, transfer->registers[1], 0);
}

static void emit_operation(cn_emitter *self, const cn_instruction *instruction) {
  if (instruction->flags & CN_HAS_TRANSFER) {
    emit_double_width(self, instruction);
    return;
  }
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

// C code may use SSE, which is slow while the upper halves of vector registers are in use.
static void clear_upper_halves(cn_emitter *self) {
  if (self->function->widest_vector > 16) PUT(self, 0xC5, 0xF8, 0x77);
}

static void call_function(cn_emitter *self, uint32_t function) {
  PUT(self, 0xE8, 0, 0, 0, 0);
  refer(self, 0, function, 0);
}

static void call_register(cn_emitter *self, uint8_t number) {
  clear_upper_halves(self);
  on_registers(self, CN_X86_CALL, 4, 0, number, 0);
}

static uint32_t jump(cn_emitter *self, int condition, uint32_t target) {
  if (target && cn_here(self) + 2 - target <= 128) {
    PUT(self, (uint8_t)(condition == CN_ALWAYS ? 0xEB : 0x70 | condition),
        (uint8_t)(target - cn_here(self) - 2));
    return 0;
  }
  if (condition == CN_ALWAYS)
    PUT(self, 0xE9);
  else
    PUT(self, 0x0F, (uint8_t)(0x80 | condition));
  put_32_bits(self, 0);
  return cn_here(self);
}

// Long no-ops are a short one with operand-size prefixes or an address.
static void align_loop(cn_emitter *self) {
  static const uint8_t no_ops[][8] = {{0x90},
                                      {0x66, 0x90},
                                      {0x0F, 0x1F, 0},
                                      {0x0F, 0x1F, 0x40, 0},
                                      {0x0F, 0x1F, 0x44, 0, 0},
                                      {0x66, 0x0F, 0x1F, 0x44, 0, 0},
                                      {0x0F, 0x1F, 0x80, 0, 0, 0, 0},
                                      {0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0}};
  while (cn_here(self) % LOOP_ALIGNMENT) {
    size_t size = (size_t)cn_min(-cn_here(self) % LOOP_ALIGNMENT, CN_COUNT(no_ops));
    put(self, no_ops[size - 1], size);
  }
}

static cn_register_set saved_registers(const cn_emitter *self) {
  return self->function->used_registers & self->program->machine->registers.preserved;
}

static void push_or_pop(cn_emitter *self, uint8_t opcode, unsigned number) {
  if (number >= 8) PUT(self, 0x41);
  PUT(self, (uint8_t)(opcode | (number & 7)));
}

// A large frame is touched page by page, so that it cannot step over the stack's guard.
static void emit_prologue(cn_emitter *self) {
  const cn_register_file *file = &self->program->machine->registers;
  CN_EACH_BIT(number, saved_registers(self)) push_or_pop(self, 0x50, (unsigned)number);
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

static void emit_epilogue(cn_emitter *self) {
  on_memory(self, CN_X86_MOV, 8, CN_RSP, at(CN_RSP, CN_FRAME_CALLER_STACK));
  for (unsigned number = CN_XMM0; number--;)
    if (saved_registers(self) & cn_register_bit(number)) push_or_pop(self, 0x58, number);
  clear_upper_halves(self);
  PUT(self, 0xC3);
}

const cn_encoder cn_x86_encoder = {.prologue = emit_prologue,
                                   .epilogue = emit_epilogue,
                                   .operation = emit_operation,
                                   .copy = copy,
                                   .load = load,
                                   .store = store,
                                   .add_offset = add_offset,
                                   .load_literal = load_literal,
                                   .load_address = load_address,
                                   .call_function = call_function,
                                   .call_register = call_register,
                                   .jump = jump,
                                   .patch = patch,
                                   .align_loop = align_loop,
                                   .link = link_site};
