// The machine IR: one flat array of instructions over virtual registers, for one function at a time.
//
// It is in SSA form. Labels take parameters and jumps pass arguments, and every label is entered by a jump,
// even from the instruction before it. A definition stands ahead of all its uses, so a loop is the stretch
// from a label to the last jump back to it. Each instruction carries its own constraints, which lets liveness
// and allocation serve any target without knowing its opcodes.
#ifndef CN_MACHINE_CODE_H
#define CN_MACHINE_CODE_H
#include "support/integers.h"

typedef uint32_t cn_virtual; // A virtual register. Zero is none.
enum { CN_STACK_POINTER = 1 };

typedef enum cn_bank { CN_GENERAL_BANK, CN_VECTOR_BANK, CN_MASK_BANK, CN_BANK_COUNT } cn_bank;

// A place holds a value: it is a register, of any bank, or past those a slot of the frame.
typedef uint32_t cn_place;
typedef uint64_t cn_register_set;
enum { CN_REGISTER_COUNT = 64, CN_NO_REGISTER = 0xFF };
#define CN_NO_PLACE UINT32_MAX

static inline cn_register_set cn_register_bit(unsigned number) { return (cn_register_set)1 << number; }
#define CN_REGISTERS(first, count) ((((cn_register_set)1 << (count)) - 1) << (first))
static inline uint8_t cn_first_register(cn_register_set set) { return (uint8_t)__builtin_ctzll(set); }
// Visits the number of each bit that is set, lowest first.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CN_EACH_BIT(number, set)                                                                             \
  for (uint64_t number##_left = (set), number;                                                               \
       number##_left && (number = __builtin_ctzll(number##_left), 1); number##_left &= number##_left - 1)
// NOLINTEND(bugprone-macro-parentheses)

// The start of every frame. The workspace passes arguments and takes vectors apart; slots follow it.
enum {
  CN_FRAME_ARGUMENTS = 0, // The three arguments of a cn_function.
  CN_FRAME_CALLER_STACK = 24,
  CN_FRAME_WORKSPACE = 64,
};

// Only a computed value has a defining instruction. The others are made again wherever a register needs them,
// so they are never spilled.
typedef enum cn_origin {
  CN_COMPUTED,
  CN_LITERAL,          // `contents`, or else `bits` repeated
  CN_FIXED_LOAD,       // the word at `parent` + `bits`, which does not change while the function runs
  CN_FIXED_OFFSET,     // `parent` + `bits`
  CN_FUNCTION_ADDRESS, // of function number `bits`
  CN_DATA_ADDRESS,     // of the `bits` bytes at `contents`
  CN_FRAME_ADDRESS,    // the stack pointer
} cn_origin;

typedef struct cn_virtual_info {
  uint8_t origin, bank, bytes, lane_bytes;
  cn_virtual parent; // A computed address may have one too: it is then `parent` + `bits`.
  int64_t bits;
  const void *contents;

  // What selection knows. Indices are zero where there is nothing to know.
  uint32_t definition; // Where its instruction was put. Hoisting may have moved that since.
  uint32_t comparison; // Among the selector's, counting from one.
  cn_virtual packed;   // For narrow lanes: the same lanes side by side, as memory holds them.
  bool is_shared;      // It has several users, so is better computed once than by each.

  // From liveness. An unused value ends at zero, and one that a loop needs lasts to the loop's end.
  uint32_t start, end, first_write, next_use;
  cn_virtual hint; // The loop parameter that it becomes.
  uint32_t mark;

  // From allocation. A value that has a home is stored there once, where it is defined.
  uint8_t current_register, loop_register;
  bool arrives_at_home; // A parameter that its label gives no register.
  cn_place home;
  uint32_t home_free_from, home_kept_until; // When a loop parameter can lend its home.

  uint32_t literal; // From emission: a literal's offset among the program's, plus one.
} cn_virtual_info;

// Opcodes that every target has. Its own come after them.
enum {
  CN_NOTHING,
  CN_COPY,   // Tied to its operand, so it needs no code. Gives an instruction a register that it may destroy.
  CN_LABEL,  // `link` is the label.
  CN_JUMP,   // `link` is a transfer, as for the next two.
  CN_BRANCH, // Jumps if the target's condition `immediate` holds.
  CN_CALL,   // Calls function number `immediate`, or, if that is negative, its last argument.
  CN_RETURN,
  CN_FIRST_TARGET_OPCODE,
};

typedef enum cn_operand_role {
  CN_INITIAL, // What the result starts as: an addend, or the lanes that a mask leaves alone.
  CN_FIRST,
  CN_SECOND,
  CN_MASK,
  CN_BASE,
  CN_INDEX,
  CN_ROLE_COUNT
} cn_operand_role;

enum {
  CN_HAS_EFFECT = 1,     // Stays even if its result is unused.
  CN_SETS_CONDITION = 2, // Serves only the next instruction. No move changes the condition.
  CN_READS_CONDITION = 4,
  CN_HAS_TRANSFER = 8,
};

typedef struct cn_instruction {
  uint8_t opcode, flags;
  uint8_t size, lane_bytes, variant; // The target's own.
  uint8_t scale;
  // Sets of roles, one bit each.
  uint8_t present;
  uint8_t tied;      // The result takes the register of one of these.
  uint8_t foldable;  // One of these may be read from its home, if that has `memory_bytes`.
  uint8_t in_memory; // The role that is read from its home or, if it has no operand, from the address.
  uint8_t memory_bytes;
  uint8_t move_count; // How many of the function's `moves` go before it.
  uint8_t result_register, registers[CN_ROLE_COUNT];
  cn_virtual result, operands[CN_ROLE_COUNT];
  int32_t displacement;
  int32_t immediate;
  uint32_t link;
} cn_instruction;

typedef struct cn_register_state {
  cn_register_set occupied;
  cn_virtual owners[CN_REGISTER_COUNT];
} cn_register_state;

// Values that move at once: to a label's parameters, or to the fixed registers of a call or an instruction.
typedef struct cn_transfer {
  cn_virtual *arguments;
  uint32_t count;
  uint32_t label;
  const uint8_t *registers; // Null for a jump.
  cn_register_set clobbers; // Includes `registers` and `result_register`.
  uint8_t result_register;

  uint32_t first_move, move_count; // Among the function's `transfer_moves`.
  bool moves_first;                // They harm nothing if the branch is not taken, so may go ahead of it.
  cn_register_state *state;        // At a forward jump, until its label is reached.
  struct cn_transfer *next_waiting;
} cn_transfer;

typedef struct cn_invariant {
  cn_virtual value;
  uint32_t weight; // Its uses, counting more in inner loops.
} cn_invariant;

typedef struct cn_label {
  cn_virtual first_parameter;
  uint32_t parameter_count;
  uint32_t position;

  uint32_t loop_end; // Zero unless the label heads a loop.
  struct cn_label *outer_loop;
  bool has_inner_loop;
  cn_invariant *invariants; // Defined before the loop and used in it.
  uint32_t invariant_count;
  int pressure[CN_BANK_COUNT]; // The most values at once that the loop itself defines.
  cn_register_set clobbers;

  cn_transfer *waiting;
  cn_register_state *state;
  cn_register_set parameter_registers;
  uint32_t offset; // In the code.
} cn_label;

static inline bool cn_is_parameter(const cn_label *label, cn_virtual value) {
  return value - label->first_parameter < label->parameter_count;
}

// At least one end is a register. With no source, `value` is made again.
typedef struct cn_move {
  cn_place to, from;
  cn_virtual value;
  uint32_t bytes;
} cn_move;
typedef CN_LIST(cn_move) cn_move_list;

typedef struct cn_slot {
  uint32_t offset, bytes, busy_until;
} cn_slot;

// Its lists are emptied, not freed, between functions.
typedef struct cn_machine_function {
  cn_arena *arena;
  CN_LIST(cn_instruction) instructions; // The first is CN_NOTHING, so that position zero means none.
  CN_LIST(cn_virtual_info) values;
  CN_LIST(cn_label) labels;
  CN_LIST(cn_transfer) transfers;
  uint32_t frame_bytes, widest_vector;

  CN_LIST(uint32_t) next_uses; // For each use, last first: the position of that value's next one.
  cn_move_list moves, transfer_moves;
  CN_LIST(cn_slot) slots;
  cn_register_set used_registers;
  uint32_t spill_count;
} cn_machine_function;

static inline cn_virtual_info *cn_info(const cn_machine_function *function, cn_virtual value) {
  return &function->values.items[value];
}
static inline cn_slot *cn_slot_at(const cn_machine_function *function, cn_place place) {
  return &function->slots.items[place - CN_REGISTER_COUNT];
}

typedef struct cn_register_file {
  cn_register_set allocatable[CN_BANK_COUNT]; // A target whose masks are vectors has none in the mask bank.
  cn_register_set preserved;                  // By calls.
  uint8_t stack_pointer;
  uint8_t arguments[CN_BANK_COUNT][4], results[CN_BANK_COUNT];
  uint8_t call_target; // A register that no argument uses and no call preserves.
} cn_register_file;

// Removes dead instructions, finds loops, and fills in where values live.
void cn_analyze_liveness(cn_machine_function *function);
// Gives every operand a register or a home, and lists the moves that this takes.
void cn_allocate_registers(cn_machine_function *function, const cn_register_file *file);
#endif
