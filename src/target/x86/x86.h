// The x86-64 target, with AVX2 or AVX-512, under the System V calling convention.
#ifndef CN_X86_H
#define CN_X86_H
#include "support/target.h"
#include "target/machine/selector.h"
#include "target/x86/encode.h"

const cn_machine *cn_x86_machine(cn_instruction_set instruction_set);

// The allocator's numbers for registers.
enum {
  CN_RAX,
  CN_RCX,
  CN_RDX,
  CN_RBX,
  CN_RSP,
  CN_RBP,
  CN_RSI,
  CN_RDI,
  CN_XMM0 = 16,
  CN_K0 = 48,
};

static inline bool cn_has_avx512(const cn_selector *selector) { return cn_has_mask_bank(selector); }
// Whether the machine has the opcode for these lanes.
static inline bool cn_x86_has(const cn_selector *selector, cn_x86_opcode opcode, cn_shape shape) {
  cn_x86_encodings encodings = cn_x86_rows[opcode].encodings;
  return cn_has_avx512(selector) ||
         (encodings != CN_X86_IN_EVEX && (encodings != CN_X86_IN_WIDE_EVEX || shape.bits != 64));
}

// build.c
// An instruction on lanes of `shape`, to be completed and given to cn_x86_append.
cn_instruction cn_x86_make(cn_x86_opcode opcode, cn_shape shape, cn_virtual first, cn_virtual second);
void cn_x86_set_address(cn_instruction *instruction, cn_address address);
// Adds the opcode's constraints, and has it read an operand from memory if a load need not be kept for it.
// A result of no lanes is none.
cn_virtual cn_x86_append(cn_selector *selector, cn_instruction *instruction, cn_shape result);
// Shorthand for those whose result has the operands' shape.
cn_virtual cn_x86_apply(cn_selector *selector, cn_x86_opcode opcode, cn_shape shape, cn_virtual first,
                        cn_virtual second);
cn_virtual cn_x86_apply_with(cn_selector *selector, cn_x86_opcode opcode, cn_shape shape, cn_virtual first,
                             cn_virtual second, int64_t immediate);
// The load of `value`, if the next instruction may do it instead, or null.
const cn_instruction *cn_x86_movable_load(const cn_selector *selector, cn_virtual value);
// The shape of a vector register that is as wide as `shape` and has lanes of the same size.
static inline cn_shape cn_x86_register_shape(cn_shape shape) {
  return cn_integers(8 * cn_lane_bytes(shape), cn_vector_bytes(shape) / cn_lane_bytes(shape));
}

// The hooks of cn_machine, by file.
// integers.c
cn_virtual cn_x86_compute_integers(cn_selector *selector, const cn_operation *operation);
// floats.c
cn_virtual cn_x86_compute(cn_selector *selector, const cn_operation *operation);
// conditions.c
cn_virtual cn_x86_compare(cn_selector *selector, cn_comparison comparison);
// The same with a mask as its result, even for a scalar.
cn_virtual cn_x86_compare_floats(cn_selector *selector, cn_comparison comparison);
cn_virtual cn_x86_select(cn_selector *selector, cn_shape shape, cn_virtual condition, cn_virtual if_true,
                         cn_virtual if_false);
int cn_x86_test(cn_selector *selector, cn_virtual condition, bool expected);
cn_virtual cn_x86_mask_bits(cn_selector *selector, int lanes, cn_virtual mask);
// memory.c
cn_virtual cn_x86_load(cn_selector *selector, cn_shape shape, cn_address address);
void cn_x86_store(cn_selector *selector, cn_shape shape, cn_address address, cn_virtual value);
bool cn_x86_masked_access(cn_selector *selector, const cn_masked_access *access, cn_virtual *out_loaded);
cn_virtual cn_x86_address_of(cn_selector *selector, cn_address address);
void cn_x86_prefetch(cn_selector *selector, cn_address address, int locality);
// Between narrow lanes as registers hold them and as memory does. The first returns zero unless it is known.
cn_virtual cn_x86_known_packed(const cn_selector *selector, cn_shape shape, cn_virtual value);
cn_virtual cn_x86_pack(cn_selector *selector, cn_shape shape, cn_virtual value);
cn_virtual cn_x86_unpack(cn_selector *selector, cn_shape shape, cn_virtual packed);
// shuffle.c
cn_virtual cn_x86_broadcast(cn_selector *selector, cn_shape shape, cn_virtual scalar);
cn_virtual cn_x86_first_lane(cn_selector *selector, cn_shape shape, cn_virtual vector);
cn_virtual cn_x86_shuffle(cn_selector *selector, cn_shape shape, cn_virtual first, cn_virtual second,
                          const int *picks);
// emit.c
extern const cn_encoder cn_x86_encoder;
// disassemble.c
size_t cn_x86_disassemble(cairn_text code, size_t offset, cn_buffer *text);
#endif
