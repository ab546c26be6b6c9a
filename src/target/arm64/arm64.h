// The AArch64 target, with NEON, under Arm's procedure call standard.
//
// An instruction's operands go to its fields in order: CN_FIRST or CN_BASE to n, CN_SECOND or CN_INDEX to m,
// and CN_INITIAL to a unless the result replaces it. `immediate` and `displacement` are its row's two
// immediates.
#ifndef CN_ARM64_H
#define CN_ARM64_H
#include "target/arm64/encode.h"
#include "target/machine/selector.h"

extern const cn_machine cn_arm64_machine;

// The allocator's numbers for registers.
enum {
  CN_X0 = 0,
  CN_ARM64_SCRATCH = 16, // The emitter's, for offsets that fit no instruction.
  CN_X19 = 19,
  CN_ARM64_FRAME_POINTER = 29,
  CN_ARM64_LINK_REGISTER = 30,
  CN_ARM64_SP = 31,
  CN_V0 = 32,
};

enum { CN_NEON_BYTES = 16 };

// build.c
cn_instruction cn_arm64_make(cn_arm64_opcode opcode, int size, cn_virtual first, cn_virtual second);
cn_virtual cn_arm64_append(cn_selector *selector, cn_instruction instruction, cn_shape result);
// Shorthand for those whose size is that of the result's lanes. They return zero if the opcode lacks that
// size.
cn_virtual cn_arm64_apply(cn_selector *selector, cn_arm64_opcode opcode, cn_shape shape, cn_virtual first,
                          cn_virtual second);
cn_virtual cn_arm64_apply_with(cn_selector *selector, cn_arm64_opcode opcode, cn_shape shape,
                               cn_virtual first, cn_virtual second, int64_t immediate);
// An instruction between lanes of `size` bytes and of half that, whose result is a vector.
cn_virtual cn_arm64_resize(cn_selector *selector, cn_arm64_opcode opcode, int size, cn_virtual value);
// The operand of the instruction that made `value`, if that is `opcode` at `size`, or zero.
cn_virtual cn_arm64_operand_of(const cn_selector *selector, cn_virtual value, cn_arm64_opcode opcode,
                               int size);

// An op that is one instruction.
typedef struct cn_arm64_rule {
  cn_op_id id;
  uint8_t scalar, vector; // Opcodes, or zero.
} cn_arm64_rule;
// Returns zero if no rule serves.
cn_virtual cn_arm64_apply_rule(cn_selector *selector, const cn_operation *operation,
                               const cn_arm64_rule *rules, size_t count);

// The hooks of cn_machine, by file.
// integers.c
cn_virtual cn_arm64_compute_integers(cn_selector *selector, const cn_operation *operation);
cn_virtual cn_arm64_address_of(cn_selector *selector, cn_address address);
// floats.c
cn_virtual cn_arm64_compute(cn_selector *selector, const cn_operation *operation);
// conditions.c
cn_virtual cn_arm64_compare(cn_selector *selector, cn_comparison comparison);
cn_virtual cn_arm64_select(cn_selector *selector, cn_shape shape, cn_virtual condition, cn_virtual if_true,
                           cn_virtual if_false);
int cn_arm64_test(cn_selector *selector, cn_virtual condition, bool expected);
cn_virtual cn_arm64_mask_bits(cn_selector *selector, int lanes, cn_virtual mask);
// memory.c
cn_virtual cn_arm64_load(cn_selector *selector, cn_shape shape, cn_address address);
void cn_arm64_store(cn_selector *selector, cn_shape shape, cn_address address, cn_virtual value);
bool cn_arm64_masked_access(cn_selector *selector, const cn_masked_access *access, cn_virtual *out_loaded);
void cn_arm64_prefetch(cn_selector *selector, cn_address address, int locality);
// Whether an access of `size` bytes can hold `offset`, and in which form.
bool cn_arm64_find_addressing(int size, int64_t offset, cn_arm64_addressing *out_addressing);
// shuffle.c
cn_virtual cn_arm64_broadcast(cn_selector *selector, cn_shape shape, cn_virtual scalar);
cn_virtual cn_arm64_first_lane(cn_selector *selector, cn_shape shape, cn_virtual vector);
cn_virtual cn_arm64_shuffle(cn_selector *selector, cn_shape shape, cn_virtual first, cn_virtual second,
                            const int *picks);
cn_virtual cn_arm64_extract(cn_selector *selector, cn_shape shape, cn_virtual vector, int lane);
cn_virtual cn_arm64_insert(cn_selector *selector, cn_shape shape, cn_virtual vector, int lane,
                           cn_virtual scalar);
// emit.c
extern const cn_encoder cn_arm64_encoder;
#endif
