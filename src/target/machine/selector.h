// Instruction selection: the vocabulary in which ops become machine instructions.
//
// Selection is one forward walk. It emits what an op needs at once, and a later op that can do better, say by
// reading memory itself, just ignores the result; liveness drops what ends up unused. The functions here take
// any shape that the back end accepts. They reduce it to the few cases that a cn_machine must handle, and
// make up for what it declines: with other operations if there is a good way, and lane by lane if not.
#ifndef CN_SELECTOR_H
#define CN_SELECTOR_H
#include "dialect/arith/ops.h"
#include "dialect/math/ops.h"
#include "target/machine/emitter.h"

typedef enum cn_lane_kind { CN_INTEGER_LANES, CN_FLOAT_LANES, CN_STORED_FLOAT_LANES } cn_lane_kind;

// The type of a machine value. A scalar has one lane. In registers, a lane narrower than 32 bits is extended
// to 32 with zeros. The bits past a value's end, such as the top half of an i32's register, hold anything.
typedef struct cn_shape {
  uint8_t kind, bits, lanes;
} __attribute__((aligned(4))) cn_shape;
enum { CN_MAX_LANES = 16 };

static inline cn_shape cn_integers(int bits, int lanes) {
  return (cn_shape){CN_INTEGER_LANES, (uint8_t)bits, (uint8_t)lanes};
}
#define CN_WORD cn_integers(64, 1)
static inline cn_shape cn_with_lanes(cn_shape shape, int lanes) {
  return (cn_shape){shape.kind, shape.bits, (uint8_t)lanes};
}
static inline bool cn_is_mask(cn_shape shape) { return shape.bits == 1 && shape.lanes > 1; }
static inline int cn_lane_bytes(cn_shape shape) { return shape.bits == 64 ? 8 : 4; }
static inline int cn_stored_bytes(cn_shape shape) { return (shape.bits + 7) / 8; }
static inline int cn_vector_bytes(cn_shape shape) {
  return (int)cn_max(16, (int64_t)shape.lanes * cn_lane_bytes(shape));
}
// The lanes as registers hold them.
static inline cn_shape cn_held(cn_shape shape) {
  return shape.bits < 32 ? cn_integers(32, shape.lanes) : shape;
}
static inline bool cn_fits_32_bits(int64_t value) { return value == (int32_t)value; }

typedef struct cn_address {
  cn_virtual base, index;
  uint8_t scale;
  int32_t displacement;
} cn_address;

// An op of arith or math, or rt.library_call. The extended multiplications stand for their high halves.
typedef struct cn_operation {
  cn_op_id id;
  cn_shape shape, source; // Of the result and of the operands.
  cn_virtual operands[3];
  cn_virtual function; // The address that a library call calls.
} cn_operation;

typedef struct cn_comparison {
  cn_shape shape;
  int predicate; // Of arith.cmpf for floats, else of arith.cmpi.
  cn_virtual left, right;
} cn_comparison;

// A masked load or store. With `offsets`, a gather or a scatter.
typedef struct cn_masked_access {
  cn_shape shape, offset_shape;
  cn_address address;
  cn_virtual offsets, mask;
  cn_virtual value; // What is stored, or what stands in for lanes that are not loaded.
  bool is_store;
  int first_lanes; // If not zero, the mask is known to hold just so many, from lane 0 on.
} cn_masked_access;

typedef struct cn_selector cn_selector;

// What a target supplies. A hook that may decline does so by returning zero or false.
struct cn_machine {
  cn_register_file registers;
  int vector_bytes;
  // Lanes have 32 or 64 bits, except for a narrow source of extsi, f16 in extf and truncf, and masks in their
  // own bank in andi, ori and xori. Those three also take floats. May decline any vector operation that has a
  // scalar form, and any scalar one that expand.c or division.c covers.
  cn_virtual (*compute)(cn_selector *selector, const cn_operation *operation);
  cn_virtual (*compare)(cn_selector *selector, cn_comparison comparison);
  // The condition has as many lanes as the shape, which is no mask.
  cn_virtual (*select)(cn_selector *selector, cn_shape shape, cn_virtual condition, cn_virtual if_true,
                       cn_virtual if_false);
  // Sets the processor's condition for the next instruction, and returns the code for `condition ==
  // expected`.
  int (*test)(cn_selector *selector, cn_virtual condition, bool expected);
  // None of the rest sees a mask as its shape.
  cn_virtual (*load)(cn_selector *selector, cn_shape shape, cn_address address);
  void (*store)(cn_selector *selector, cn_shape shape, cn_address address, cn_virtual value);
  bool (*masked_access)(cn_selector *selector, const cn_masked_access *access, cn_virtual *out_loaded);
  cn_virtual (*address_of)(cn_selector *selector, cn_address address);
  void (*prefetch)(cn_selector *selector, cn_address address, int locality);
  cn_virtual (*broadcast)(cn_selector *selector, cn_shape shape, cn_virtual scalar);
  cn_virtual (*first_lane)(cn_selector *selector, cn_shape shape, cn_virtual vector);
  // Lane i of the result is lane picks[i] of `first`, or lane picks[i] - CN_MAX_LANES of `second`. -1 is any.
  cn_virtual (*shuffle)(cn_selector *selector, cn_shape shape, cn_virtual first, cn_virtual second,
                        const int *picks);
  // An i32 whose low bits are the mask's lanes.
  cn_virtual (*mask_bits)(cn_selector *selector, int lanes, cn_virtual mask);

  const cn_encoder *encoder;
  size_t max_code_bytes; // As far as a call reaches.
  // Appends the instruction at `offset` as text, and returns its size. Null where this build cannot.
  size_t (*disassemble)(cairn_text code, size_t offset, cn_buffer *text);
};

// A part of an address that several accesses share, and the value that holds it.
typedef struct cn_hoisted_address {
  cn_address address;
  cn_virtual value;
} cn_hoisted_address;

typedef struct cn_loop_scope {
  struct cn_loop_scope *outer;
  cn_virtual first_value;
  size_t first_instruction;
  CN_LIST(cn_hoisted_address) addresses;
  CN_LIST(cn_instruction) hoisted;
} cn_loop_scope;

enum { CN_REMEMBERED_VALUES = 1024, CN_REMEMBERED_SUMS = 32 };

struct cn_selector {
  cn_program *program;
  const cn_machine *machine;
  cn_machine_function *function;
  cn_virtual context, slots;
  int64_t result_offset; // Where a function's results go, among the slots.
  cn_loop_scope *loop;
  size_t barrier; // Loads ahead of this instruction cannot move past it.
  CN_LIST(cn_comparison) comparisons;
  cn_map block_labels;
  // For targets with few addressing modes: the latest addresses that were added up since the last label.
  cn_hoisted_address sums[CN_REMEMBERED_SUMS];
  size_t sum_count;
  // Values without a definition, by hash, so that equal ones usually share a register.
  cn_virtual remembered[CN_REMEMBERED_VALUES];
};

// values.c: values, instructions and labels.
void cn_begin_function(cn_selector *selector);
cn_virtual cn_new_value(cn_selector *selector, cn_shape shape);
// Sets `present` from the operands. Returns the result.
cn_virtual cn_append(cn_selector *selector, const cn_instruction *instruction);
// The instruction that computes `value`, if it is `opcode` and reads no memory, or null.
static inline const cn_instruction *cn_made_by(const cn_selector *selector, cn_virtual value,
                                               unsigned opcode) {
  const cn_instruction *instruction =
      &selector->function->instructions.items[cn_info(selector->function, value)->definition];
  return instruction->opcode == opcode && instruction->result == value && !instruction->in_memory
             ? instruction
             : NULL;
}
cn_virtual cn_copy(cn_selector *selector, cn_shape shape, cn_virtual value);
// Every lane has these bits.
cn_virtual cn_literal(cn_selector *selector, cn_shape shape, uint64_t bits);
cn_virtual cn_literal_lanes(cn_selector *selector, cn_shape shape, const uint64_t *lanes);
// If all lanes are one constant, gives it, sign-extended from the width that registers hold.
bool cn_is_constant(const cn_selector *selector, cn_shape shape, cn_virtual value, int64_t *out_bits);
// The same for the right operand of op `*id`. A product by a power of two is turned into a shift.
bool cn_is_constant_operand(const cn_selector *selector, cn_op_id *id, cn_shape shape, cn_virtual value,
                            int64_t *out_bits);
bool cn_is_zero(const cn_selector *selector, cn_virtual value);
// An address or a word that has no defining instruction.
cn_virtual cn_fixed_value(cn_selector *selector, cn_origin origin, cn_virtual parent, int64_t bits);
cn_virtual cn_add_offset(cn_selector *selector, cn_virtual address, int64_t bytes);
cn_address cn_address_at(const cn_selector *selector, cn_virtual base, int32_t displacement);
// Makes sure that the workspace has `size` bytes at `offset`.
cn_address cn_workspace_at(cn_selector *selector, int64_t offset, int64_t size);
// Whether the innermost loop, if there is one, leaves `value` alone.
bool cn_is_invariant(const cn_selector *selector, cn_virtual value);
// The new label has no parameters until cn_add_parameter gives it some, with no other value made in between.
uint32_t cn_new_label(cn_selector *selector);
cn_virtual cn_add_parameter(cn_selector *selector, uint32_t label, cn_shape shape);
void cn_place_label(cn_selector *selector, uint32_t label);
// Both keep `arguments`, which must be in the function's arena.
void cn_jump(cn_selector *selector, uint32_t label, cn_virtual *arguments);
void cn_branch(cn_selector *selector, cn_virtual condition, bool expected, uint32_t label,
               cn_virtual *arguments);
// Appends an instruction whose operands and result are in fixed registers. Copies the transfer's lists.
cn_virtual cn_append_fixed(cn_selector *selector, cn_instruction instruction, cn_transfer transfer);
// Calls `function` under the C convention. A result of no lanes is none.
cn_virtual cn_call_function(cn_selector *selector, cn_virtual function, cn_shape result,
                            const cn_virtual *arguments, uint32_t count);

// compute.c: arithmetic. Operands that an op does not have are zero.
cn_virtual cn_perform(cn_selector *selector, const cn_operation *operation);
cn_virtual cn_compute(cn_selector *selector, cn_op_id id, cn_shape shape, cn_virtual left, cn_virtual right);
cn_virtual cn_compute_with(cn_selector *selector, cn_op_id id, cn_shape shape, cn_virtual left,
                           uint64_t right);
// arith.extsi and arith.extui go to any width, narrower ones too.
cn_virtual cn_convert(cn_selector *selector, cn_op_id id, cn_shape to, cn_shape from, cn_virtual value);
cn_virtual cn_compare(cn_selector *selector, int predicate, cn_shape shape, cn_virtual left,
                      cn_virtual right);
// The comparison that made `condition`, or null.
const cn_comparison *cn_comparison_of(const cn_selector *selector, cn_virtual condition);
// The comparison of a scalar condition with zero.
cn_comparison cn_nonzero(cn_selector *selector, cn_virtual condition);
// What is cheapest to compare where a scalar condition is needed in the processor's flags.
cn_comparison cn_comparison_to_test(cn_selector *selector, cn_virtual condition);
cn_virtual cn_select(cn_selector *selector, cn_shape shape, cn_virtual condition, cn_virtual if_true,
                     cn_virtual if_false);
// Where masks are vectors, their lanes are as wide as those that they came from. This makes them as wide as
// those of `shape`.
cn_virtual cn_mask_for(cn_selector *selector, cn_shape shape, cn_virtual mask);
static inline bool cn_has_mask_bank(const cn_selector *selector) {
  return selector->machine->registers.allocatable[CN_MASK_BANK];
}

// expand.c and division.c. They return zero for an operation that they do not cover.
cn_virtual cn_expand(cn_selector *selector, const cn_operation *operation);
cn_virtual cn_expand_division(cn_selector *selector, const cn_operation *operation);

// lanes.c: memory, and what moves data between lanes.
cn_virtual cn_load(cn_selector *selector, cn_shape shape, cn_address address);
void cn_store(cn_selector *selector, cn_shape shape, cn_address address, cn_virtual value);
cn_virtual cn_access_masked(cn_selector *selector, cn_masked_access access);
cn_virtual cn_perform_by_lanes(cn_selector *selector, const cn_operation *operation);
cn_virtual cn_broadcast(cn_selector *selector, cn_shape shape, cn_virtual scalar);
// Between a mask and i32 lanes that are 0 or 1. Other shapes pass through.
cn_virtual cn_to_held(cn_selector *selector, cn_shape shape, cn_virtual value);
cn_virtual cn_from_held(cn_selector *selector, cn_shape shape, cn_virtual value);
cn_virtual cn_extract(cn_selector *selector, cn_shape shape, cn_virtual vector, cn_virtual position);
cn_virtual cn_reduce(cn_selector *selector, cn_op_id id, cn_shape shape, cn_virtual vector);
#endif
