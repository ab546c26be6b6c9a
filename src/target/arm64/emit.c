// The bytes of frames, moves, jumps and instructions on AArch64.
#include "target/arm64/arm64.h"

enum {
  STACK_ALIGNMENT = 16,
  LOOP_ALIGNMENT = 16,
  NEAR_BYTES = 1 << 20,
  // More than any instruction, move or value can add to a function's code.
  MOST_BYTES_PER_ITEM = 64,
};

static void put(cn_emitter *self, cn_arm64_fields fields) {
  uint32_t word = cn_arm64_encode(fields);
  memcpy(cn_buffer_extend(self->code, sizeof word), &word, sizeof word);
}
#define PUT(self, opcode, size, ...)                                                                         \
  put(self, (cn_arm64_fields){(uint8_t)(opcode), (uint8_t)(size), __VA_ARGS__})

static uint32_t word_at(const char *code, uint32_t site) {
  uint32_t word;
  memcpy(&word, code + site, sizeof word);
  return word;
}

static void complete(char *code, uint32_t site, cn_arm64_opcode opcode, int size, int64_t value) {
  uint32_t word = cn_arm64_complete(word_at(code, site), opcode, size, (int32_t)value);
  memcpy(code + site, &word, sizeof word);
}

static bool is_at(const char *code, uint32_t site, cn_arm64_opcode opcode) {
  return word_at(code, site) >> 24 == cn_arm64_rows[opcode].bits >> 24;
}

// A site is a jump, a call, or an adrp followed by an addition or a load. Code starts at the start of a page.
static void link_site(char *code, uint32_t site, uint32_t target) {
  if (!is_at(code, site, CN_ARM64_ADRP)) {
    complete(code, site, is_at(code, site, CN_ARM64_B_IF) ? CN_ARM64_B_IF : CN_ARM64_B, 8,
             (int64_t)target - site);
    return;
  }
  uint32_t next = site + CN_ARM64_WORD_BYTES, in_page = target % CN_ARM64_PAGE_BYTES;
  complete(code, site, CN_ARM64_ADRP, 8, target - in_page - cn_round_down(site, CN_ARM64_PAGE_BYTES));
  complete(code, next, is_at(code, next, CN_ARM64_VLDR) ? CN_ARM64_VLDR : CN_ARM64_ADD_IMM, CN_NEON_BYTES,
           in_page);
}

static void patch(cn_emitter *self, uint32_t site, uint32_t target) {
  link_site(self->code->data, site, target);
}

// Starts from all zeros or all ones, and sets the sixteen-bit pieces that differ.
static void load_integer(cn_emitter *self, uint8_t to, int64_t value) {
  int filler = value < 0 ? UINT16_MAX : 0;
  cn_arm64_opcode opcode = filler ? CN_ARM64_MOVN : CN_ARM64_MOVZ;
  for (int shift = 0; shift < 64; shift += 16) {
    int piece = (int)((uint64_t)value >> shift & UINT16_MAX);
    if (piece == filler && (shift || value != -!!filler)) continue;
    PUT(self, opcode, 8, to, .immediates = {opcode == CN_ARM64_MOVN ? piece ^ filler : piece, shift});
    opcode = CN_ARM64_MOVK;
  }
}

static void add_offset(cn_emitter *self, uint8_t to, uint8_t base, int64_t offset) {
  int32_t pages = (int32_t)(offset / CN_ARM64_PAGE_BYTES), rest = (int32_t)(offset % CN_ARM64_PAGE_BYTES);
  if (offset < 0 || !cn_arm64_fits(CN_ARM64_ADD_HIGH, 8, pages)) {
    load_integer(self, CN_ARM64_SCRATCH, offset);
    PUT(self, CN_ARM64_ADD_EXTENDED, 8, to, base, CN_ARM64_SCRATCH);
    return;
  }
  if (pages) PUT(self, CN_ARM64_ADD_HIGH, 8, to, base, .immediates = {pages});
  if (rest || !pages) PUT(self, CN_ARM64_ADD_IMM, 8, to, pages ? to : base, .immediates = {rest});
}

static void emit_access(cn_emitter *self, cn_arm64_opcode opcode, uint8_t number, uint8_t base,
                        int64_t offset, uint32_t bytes) {
  cn_arm64_addressing addressing;
  if (cn_arm64_find_addressing((int)bytes, offset, &addressing)) {
    PUT(self, opcode + addressing, bytes, number, base, .immediates = {(int32_t)offset});
    return;
  }
  add_offset(self, CN_ARM64_SCRATCH, base, offset);
  PUT(self, opcode, bytes, number, CN_ARM64_SCRATCH);
}

static void load(cn_emitter *self, uint8_t to, uint8_t base, int64_t offset, uint32_t bytes) {
  emit_access(self, to < CN_V0 ? CN_ARM64_LDR : CN_ARM64_VLDR, to, base, offset, bytes);
}

static void store(cn_emitter *self, uint8_t from, uint8_t base, int64_t offset, uint32_t bytes) {
  emit_access(self, from < CN_V0 ? CN_ARM64_STR : CN_ARM64_VSTR, from, base, offset, bytes);
}

static void copy(cn_emitter *self, uint8_t to, uint8_t from, uint32_t bytes) {
  if (bytes == CN_NEON_BYTES)
    PUT(self, CN_ARM64_VORR, 8, to, from, from);
  else
    PUT(self, CN_ARM64_MOV, 8, to, .m = from);
}

static void load_page(cn_emitter *self, uint8_t to, uint32_t function, uint32_t offset) {
  cn_refer(self, cn_here(self), function, offset);
  PUT(self, CN_ARM64_ADRP, 8, to);
}

static void load_address(cn_emitter *self, uint8_t to, uint32_t function, uint32_t offset) {
  load_page(self, to, function, offset);
  PUT(self, CN_ARM64_ADD_IMM, 8, to, to);
}

static void load_literal(cn_emitter *self, uint8_t to, cn_virtual_info *literal) {
  if (literal->bank == CN_GENERAL_BANK) {
    load_integer(self, to, literal->bits);
  } else if (!literal->contents && (literal->bits == 0 || literal->bits == -1)) {
    PUT(self, literal->bits ? CN_ARM64_VONES : CN_ARM64_VZEROS, 8, to);
  } else {
    load_page(self, CN_ARM64_SCRATCH, CN_TO_LITERALS, cn_place_literal(self, literal));
    PUT(self, CN_ARM64_VLDR, CN_NEON_BYTES, to, CN_ARM64_SCRATCH);
  }
}

// The three forms differ in which operand they overwrite.
static void arrange_blend(cn_arm64_fields *fields, uint8_t if_false) {
  if (fields->d == if_false) return;
  if (fields->d == fields->n) {
    fields->opcode = CN_ARM64_VBIF;
    fields->n = if_false;
  } else {
    fields->opcode = CN_ARM64_VBSL;
    fields->m = if_false;
  }
}

// The allocator leaves the registers of absent operands at zero.
static void emit_operation(cn_emitter *self, const cn_instruction *instruction) {
  const uint8_t *registers = instruction->registers;
  cn_arm64_fields fields = {instruction->opcode,
                            instruction->size,
                            instruction->result ? instruction->result_register : registers[CN_INITIAL],
                            registers[CN_FIRST] | registers[CN_BASE],
                            registers[CN_SECOND] | registers[CN_INDEX],
                            instruction->result && !instruction->tied ? registers[CN_INITIAL] : 0,
                            {instruction->immediate, instruction->displacement}};
  if (fields.opcode == CN_ARM64_VBIT) arrange_blend(&fields, registers[CN_INITIAL]);
  put(self, fields);
}

static void call_function(cn_emitter *self, uint32_t function) {
  cn_refer(self, cn_here(self), function, 0);
  PUT(self, CN_ARM64_BL, 8, 0);
}

static void call_register(cn_emitter *self, uint8_t number) { PUT(self, CN_ARM64_BLR, 8, .n = number); }

static bool is_near(const cn_emitter *self, uint32_t target) {
  const cn_machine_function *function = self->function;
  if (target) return cn_here(self) - target < NEAR_BYTES;
  size_t items = function->instructions.count + function->moves.count + function->transfer_moves.count +
                 function->values.count;
  return items < NEAR_BYTES / MOST_BYTES_PER_ITEM;
}

// A conditional branch that may not reach its target skips an unconditional one instead.
static uint32_t jump(cn_emitter *self, int condition, uint32_t target) {
  if (condition != CN_ALWAYS && is_near(self, target)) {
    PUT(self, CN_ARM64_B_IF, 8, .immediates = {0, condition});
  } else {
    if (condition != CN_ALWAYS)
      PUT(self, CN_ARM64_B_IF, 8, .immediates = {2 * CN_ARM64_WORD_BYTES, condition ^ 1});
    PUT(self, CN_ARM64_B, 8, 0);
  }
  return cn_here(self) - CN_ARM64_WORD_BYTES;
}

static void align_loop(cn_emitter *self) {
  while (cn_here(self) % LOOP_ALIGNMENT) PUT(self, CN_ARM64_NOP, 8, 0);
}

// The first of each pair of registers that a caller expects to be kept.
static const uint8_t kept_pairs[] = {CN_X19,    CN_X19 + 2, CN_X19 + 4, CN_X19 + 6, CN_X19 + 8,
                                     CN_V0 + 8, CN_V0 + 10, CN_V0 + 12, CN_V0 + 14};

static void save_or_restore(cn_emitter *self, uint8_t first, cn_arm64_opcode general,
                            cn_arm64_opcode vector) {
  if (self->function->used_registers & CN_REGISTERS(first, 2))
    PUT(self, first < CN_V0 ? general : vector, 8, first, .a = (uint8_t)(first + 1));
}

static int64_t frame_bytes(const cn_emitter *self) {
  return cn_round_up(self->function->frame_bytes, STACK_ALIGNMENT);
}

// A large frame is touched page by page, so that it cannot step over the stack's guard.
static void emit_prologue(cn_emitter *self) {
  PUT(self, CN_ARM64_PUSH, 8, CN_ARM64_FRAME_POINTER, .a = CN_ARM64_LINK_REGISTER);
  add_offset(self, CN_ARM64_FRAME_POINTER, CN_ARM64_SP, 0);
  for (size_t i = 0; i < CN_COUNT(kept_pairs); i++)
    save_or_restore(self, kept_pairs[i], CN_ARM64_PUSH, CN_ARM64_FPUSH);
  for (int64_t left = frame_bytes(self), step; left; left -= step) {
    step = cn_min(left, CN_ARM64_PAGE_BYTES - STACK_ALIGNMENT);
    PUT(self, CN_ARM64_SUB_IMM, 8, CN_ARM64_SP, CN_ARM64_SP, .immediates = {(int32_t)step});
    store(self, CN_X0, CN_ARM64_SP, CN_FRAME_ARGUMENTS, 8);
  }
  for (uint8_t i = 1; i < 3; i++) store(self, CN_X0 + i, CN_ARM64_SP, CN_FRAME_ARGUMENTS + 8 * i, 8);
}

static void emit_epilogue(cn_emitter *self) {
  add_offset(self, CN_ARM64_SP, CN_ARM64_SP, frame_bytes(self));
  for (size_t i = CN_COUNT(kept_pairs); i--;)
    save_or_restore(self, kept_pairs[i], CN_ARM64_POP, CN_ARM64_FPOP);
  PUT(self, CN_ARM64_POP, 8, CN_ARM64_FRAME_POINTER, .a = CN_ARM64_LINK_REGISTER);
  PUT(self, CN_ARM64_RET, 8, 0);
}

const cn_encoder cn_arm64_encoder = {.prologue = emit_prologue,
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
