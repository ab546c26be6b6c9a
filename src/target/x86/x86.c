// Describes the two x86-64 machines.
#include "target/x86/x86.h"

#ifdef __x86_64__
#define DISASSEMBLER cn_x86_disassemble
#else
#define DISASSEMBLER NULL
#endif

// k0 cannot mask an instruction, so it is not used.
#define MACHINE(bytes, vector_count, mask_count)                                                             \
  {                                                                                                          \
    .registers = {.allocatable = {CN_REGISTERS(CN_RAX, 16) & ~CN_REGISTERS(CN_RSP, 1),                       \
                                  CN_REGISTERS(CN_XMM0, vector_count), CN_REGISTERS(CN_K0 + 1, mask_count)}, \
                  .preserved = CN_REGISTERS(CN_RBX, 1) | CN_REGISTERS(CN_RBP, 1) | CN_REGISTERS(12, 4),      \
                  .stack_pointer = CN_RSP,                                                                   \
                  .arguments = {{CN_RDI, CN_RSI, CN_RDX, CN_RCX},                                            \
                                {CN_XMM0, CN_XMM0 + 1, CN_XMM0 + 2, CN_XMM0 + 3}},                           \
                  .results = {CN_RAX, CN_XMM0},                                                              \
                  .call_target = CN_RAX},                                                                    \
    .vector_bytes = (bytes), .compute = cn_x86_compute, .compare = cn_x86_compare, .select = cn_x86_select,  \
    .test = cn_x86_test, .load = cn_x86_load, .store = cn_x86_store, .masked_access = cn_x86_masked_access,  \
    .address_of = cn_x86_address_of, .prefetch = cn_x86_prefetch, .broadcast = cn_x86_broadcast,             \
    .first_lane = cn_x86_first_lane, .shuffle = cn_x86_shuffle, .mask_bits = cn_x86_mask_bits,               \
    .encoder = &cn_x86_encoder, .max_code_bytes = 1 << 30, .disassemble = DISASSEMBLER                       \
  }

const cn_machine *cn_x86_machine(cn_instruction_set instruction_set) {
  static const cn_machine avx2 = MACHINE(32, 16, 0), avx512 = MACHINE(64, 32, 7);
  return instruction_set == CN_X86_AVX512 ? &avx512 : &avx2;
}
