// Describes the AArch64 machine.
#include "target/arm64/arm64.h"

// x16 and x17 are for short sequences, and x18 is the platform's. Calls keep only the low halves of v8 to
// v15, which is of no use to the allocator.
const cn_machine cn_arm64_machine = {
    .registers = {.allocatable = {CN_REGISTERS(CN_X0, 16) | CN_REGISTERS(CN_X19, 10),
                                  CN_REGISTERS(CN_V0, 32)},
                  .preserved = CN_REGISTERS(CN_X19, 10),
                  .stack_pointer = CN_ARM64_SP,
                  .arguments = {{CN_X0, CN_X0 + 1, CN_X0 + 2, CN_X0 + 3},
                                {CN_V0, CN_V0 + 1, CN_V0 + 2, CN_V0 + 3}},
                  .results = {CN_X0, CN_V0},
                  .call_target = CN_X0 + 9},
    .vector_bytes = CN_NEON_BYTES,
    .compute = cn_arm64_compute,
    .compare = cn_arm64_compare,
    .select = cn_arm64_select,
    .test = cn_arm64_test,
    .load = cn_arm64_load,
    .store = cn_arm64_store,
    .masked_access = cn_arm64_masked_access,
    .address_of = cn_arm64_address_of,
    .prefetch = cn_arm64_prefetch,
    .broadcast = cn_arm64_broadcast,
    .first_lane = cn_arm64_first_lane,
    .shuffle = cn_arm64_shuffle,
    .mask_bits = cn_arm64_mask_bits,
    .encoder = &cn_arm64_encoder,
    .max_code_bytes = 1 << 27,
    .disassemble = cn_arm64_disassemble,
};
