// Zydis decodes every form of every row of the opcode table to the instruction that was meant.
#include "support/map.h"
#include "target/x86/encode.h"
#include <Zydis/Zydis.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static const char *const mnemonics[CN_X86_OPCODE_COUNT][2] = {
#define CN_X86(name, mnemonic, wide_mnemonic, ...) [CN_X86_##name] = {#mnemonic, #wide_mnemonic},
#include "target/x86/opcodes.def"
#undef CN_X86
};

static int random_below(uint64_t *state, int end) {
  *state = cn_hash_mix(*state + 1, 1);
  return (int)((*state >> 8) % (uint64_t)end);
}

static bool has_size(const cn_x86_row *row, int size, int lane_bytes) {
  bool is_general =
      row->encodings == CN_X86_IN_LEGACY || (row->encodings == CN_X86_IN_VEX && row->w == CN_X86_W_LANE);
  if (size < 16) return size == lane_bytes && (is_general || row->traits & CN_X86_SCALAR);
  if (size == 16) return !is_general && !(row->traits & CN_X86_NO_XMM);
  if (is_general || row->traits & CN_X86_XMM_ONLY) return false;
  return size == 32 ? !(row->traits & CN_X86_NO_YMM) : row->encodings != CN_X86_IN_VEX;
}

static cn_x86_memory random_memory(uint64_t *state, bool needs_index) {
  static const int32_t displacements[] = {0,    1,   -1,   4,    64,   127,   128,      -128,
                                          -129, 508, 1024, 8128, 8192, -8192, INT32_MAX};
  cn_x86_memory memory = {(uint8_t)random_below(state, 16), (uint8_t)random_below(state, 16),
                          (uint8_t)(1 << random_below(state, 4)),
                          displacements[random_below(state, CN_COUNT(displacements))]};
  if (needs_index) return memory;
  if (memory.index == 4 || !random_below(state, 3)) memory.index = CN_NO_REGISTER;
  if (memory.index == CN_NO_REGISTER && !random_below(state, 4)) memory.base = CN_X86_RIP;
  return memory;
}

static bool decode(const cn_x86_fields *fields, ZydisDecodedInstruction *instruction,
                   ZydisDecodedOperand *operands) {
  uint8_t bytes[CN_X86_MAX_LENGTH];
  size_t size = cn_x86_encode(fields, bytes);
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, instruction, operands)) &&
         instruction->length == size;
}

// Zydis counts ah to bh among the byte registers, ahead of spl.
static int register_number(ZydisRegister name) {
  int number = (unsigned char)ZydisRegisterGetId(name);
  assert_false(name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH);
  return ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_GPR8 && number >= 8 ? number - 4 : number;
}

static uint8_t *field_of(cn_x86_fields *fields, ZydisOperandEncoding encoding) {
  switch (encoding) {
  case ZYDIS_OPERAND_ENCODING_MODRM_REG: return &fields->reg;
  case ZYDIS_OPERAND_ENCODING_MODRM_RM: return &fields->rm;
  case ZYDIS_OPERAND_ENCODING_NDSNDD: return &fields->vvvv;
  case ZYDIS_OPERAND_ENCODING_MASK: return &fields->mask;
  default: return NULL;
  }
}

static void check_memory(const cn_x86_fields *fields, const ZydisDecodedOperand *operand) {
  cn_x86_memory memory = fields->memory;
  assert_int_equal(operand->mem.base == ZYDIS_REGISTER_RIP ? CN_X86_RIP : register_number(operand->mem.base),
                   memory.base);
  assert_int_equal(operand->mem.index ? register_number(operand->mem.index) : CN_NO_REGISTER, memory.index);
  if (operand->mem.index) assert_int_equal(operand->mem.scale, memory.scale);
  assert_int_equal(operand->mem.disp.value, memory.displacement);
  int bytes = cn_x86_memory_bytes(&cn_x86_rows[fields->opcode], fields->size, fields->lane_bytes);
  if (fields->opcode != CN_X86_LEA)
    assert_int_equal(operand->size / 8, fields->variant ? fields->lane_bytes : bytes);
}

// The table gives the name of the packed form, in VEX. Under EVEX a name may gain a letter for its lanes.
static void check_mnemonic(const cn_x86_fields *fields, const ZydisDecodedInstruction *instruction) {
  static const char *const scalar_moves[] = {"vmovss", "vmovsd"}, *const scalar_conversions[] = {"vcvtss2sd",
                                                                                                 "vcvtsd2ss"};
  static const char *const evex_roundings[] = {"vrndscaleps", "vrndscalepd"};
  bool is_wide = fields->lane_bytes == 8, is_evex = instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
  const char *name = mnemonics[fields->opcode][is_wide], *got = ZydisMnemonicGetString(instruction->mnemonic);
  bool is_scalar = fields->size < 16 && name[0] == 'v';
  if (is_scalar && (fields->opcode == CN_X86_VLOAD || fields->opcode == CN_X86_VSTORE))
    name = scalar_moves[is_wide];
  if (is_scalar && fields->opcode == CN_X86_VCVT_FLOAT) name = scalar_conversions[is_wide];
  if (is_evex && fields->opcode == CN_X86_VROUND) name = evex_roundings[is_wide];
  if (is_evex && fields->opcode == CN_X86_VEXTRACT128) name = "vextractf32x4";
  char wanted[32];
  size_t size = (size_t)snprintf(wanted, sizeof wanted, "%s", name);
  if (is_scalar) wanted[size - 2] = 's';
  if (strncmp(got, wanted, size) != 0 || strlen(got) > size + is_evex) fail_msg("%s is not %s", got, wanted);
}

// Gives each register field a number that its class of register has, and distinct ones, as gathers demand.
static void choose_registers(uint64_t *state, cn_x86_fields *fields) {
  ZydisDecodedInstruction instruction;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
  const cn_x86_row *row = &cn_x86_rows[fields->opcode];
  if (!decode(fields, &instruction, operands))
    fail_msg("%s of %d bytes is invalid", mnemonics[fields->opcode][0], fields->size);
  bool is_evex = instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
  bool may_widen = is_evex || (row->encodings >= CN_X86_IN_BOTH && !(row->traits & CN_X86_VECTOR_INDEX));
  for (int i = 0; i < instruction.operand_count_visible; i++) {
    uint8_t *field =
        operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER ? field_of(fields, operands[i].encoding) : NULL;
    if (!field || field == &fields->mask) continue;
    ZydisRegisterClass bank = ZydisRegisterGetClass(operands[i].reg.value);
    int count = bank >= ZYDIS_REGCLASS_XMM && bank <= ZYDIS_REGCLASS_ZMM && may_widen ? 32 : 16;
    uint8_t number = (uint8_t)random_below(state, bank == ZYDIS_REGCLASS_MASK ? 8 : count);
    if (!(row->traits & CN_X86_VECTOR_INDEX) ||
        (number != fields->memory.index && number != fields->reg && number != fields->vvvv))
      *field = number;
  }
}

static void check_form(uint64_t *state, cn_x86_opcode opcode, int size, int lane_bytes) {
  const cn_x86_row *row = &cn_x86_rows[opcode];
  bool gathers = row->traits & CN_X86_VECTOR_INDEX;
  cn_x86_fields fields = {(uint8_t)opcode, (uint8_t)size, (uint8_t)lane_bytes,
                          .memory = random_memory(state, gathers)};
  fields.is_memory = gathers || row->traits & CN_X86_MEMORY_ONLY ||
                     (!(row->traits & CN_X86_REGISTER_ONLY) && random_below(state, 2));
  if (fields.is_memory && row->traits & CN_X86_SPLATS && size >= 16 && !random_below(state, 3))
    fields.variant = CN_X86_SPLAT_MEMORY;
  if (row->traits & (CN_X86_IMM8 | CN_X86_IMM32))
    fields.immediate = random_below(state, row->traits & CN_X86_IMM8 ? 8 : 256);
  if (gathers) {
    bool is_evex = size == 64 || row->encodings == CN_X86_IN_EVEX || random_below(state, 2);
    fields.memory.index = (uint8_t)(2 + random_below(state, is_evex ? 30 : 14));
    fields.mask = is_evex ? (uint8_t)(1 + random_below(state, 7)) : 0;
    fields.vvvv = !is_evex;
  }
  choose_registers(state, &fields);

  ZydisDecodedInstruction instruction;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
  assert_true(decode(&fields, &instruction, operands));
  check_mnemonic(&fields, &instruction);
  if (size >= 16 && !(row->traits & CN_X86_XMM_ONLY))
    assert_int_equal(instruction.avx.vector_length, 8 * size);
  if (size < 16 && row->w == CN_X86_W_LANE && row->form != CN_X86_FORM_FMA)
    assert_int_equal(instruction.operand_width, 8 * size);
  for (int i = 0; i < instruction.operand_count_visible; i++) {
    const uint8_t *field = field_of(&fields, operands[i].encoding);
    if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY) check_memory(&fields, &operands[i]);
    if (operands[i].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
      assert_int_equal(operands[i].imm.value.s, fields.immediate);
    if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER && field)
      assert_int_equal(register_number(operands[i].reg.value), *field);
  }
}

static void test_every_row(void **unused) {
  (void)unused;
  uint64_t state = 0;
  for (int opcode = CN_FIRST_TARGET_OPCODE; opcode < CN_X86_OPCODE_COUNT; opcode++)
    for (int lane_bytes = 4; lane_bytes <= 8; lane_bytes *= 2)
      for (int size = 4; size <= 64; size *= 2)
        for (int i = 0; i < 200 && has_size(&cn_x86_rows[opcode], size, lane_bytes); i++)
          check_form(&state, (cn_x86_opcode)opcode, size, lane_bytes);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_every_row)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
