// An interpreter of PTX, after NVIDIA's "Parallel Thread Execution ISA". It shares nothing with Cairn's
// emitter.
//
// It takes the scalar instructions, without calls or atomics. Where the ISA leaves behaviour undefined it
// stops with a fault: stray, misaligned and racing accesses, uses of unwritten registers, and barriers or
// shuffles that some threads miss.
#ifndef STAND_IN_PTX_H
#define STAND_IN_PTX_H
#include "memory.h"
#include "support/map.h"

enum { WARP_SIZE = 32, MOST_OPERANDS = 5, MOST_THREADS = 1024, MOST_STATIC_SHARED_BYTES = 48 << 10 };

// Each list gives both an enumeration and the spellings that the reader knows. Control starts at `bra`.
// clang-format off
#define PTX_OPCODES(X) \
  X(mov) X(selp) X(setp) X(cvt) X(cvta) X(add) X(sub) X(mul) X(mad) X(fma) X(div) X(rem) X(rcp) X(sqrt) \
  X(min) X(max) X(abs) X(neg) X(copysign) X(and) X(or) X(xor) X(not) X(shl) X(shr) X(bfe) X(clz) X(popc) \
  X(ld) X(st) X(shfl) X(vote) X(bra) X(bar) X(trap) X(ret) X(exit)
#define PTX_MODIFIERS(X) \
  X(rn) X(rz) X(rm) X(rp) X(rni) X(rzi) X(rmi) X(rpi) X(NaN) X(lo) X(hi) X(wide) X(eq) X(ne) X(lt) X(le) \
  X(gt) X(ge) X(ls) X(hs) X(equ) X(neu) X(ltu) X(leu) X(gtu) X(geu) X(num) X(nan) X(param) X(global) \
  X(shared) X(local) X(to) X(nc) X(v2) X(v4) X(sync) X(warp) X(up) X(down) X(bfly) X(idx) X(ballot) X(any) \
  X(all) X(uni)
// clang-format on
#define PTX_OPCODE(name) OP_##name,
#define PTX_MODIFIER(name) MODIFIER_##name,
typedef enum ptx_opcode { PTX_OPCODES(PTX_OPCODE) } ptx_opcode;
enum { PTX_MODIFIERS(PTX_MODIFIER) };
#define HAS(instruction, name) ((instruction)->modifiers >> MODIFIER_##name & 1)

// The kind is a type's first letter: b, s, u, f, or p for a predicate. That of bf16 is h.
typedef struct ptx_type {
  char kind;
  uint8_t bits;
} ptx_type;

// Every operand is a row of 32 lanes. The special registers come first; constants have rows too.
enum { ROW_NONE, ROW_TID, ROW_NTID = 4, ROW_CTAID = 7, ROW_NCTAID = 10, ROW_LANEID = 13, SPECIAL_ROWS };

typedef struct ptx_instruction {
  ptx_opcode opcode;
  ptx_type type, source_type;
  uint64_t modifiers;
  // In the order written, with vectors spread out. An access has its address first.
  uint32_t rows[MOST_OPERANDS], row_count;
  uint32_t guard, second_result;
  bool is_guard_negated, has_vector_result;
  int64_t offset; // Of an address. For a branch, the position of its target.
  cairn_text label, text;
} ptx_instruction;

typedef struct ptx_constant {
  uint32_t row;
  uint64_t bits;
} ptx_constant;

typedef struct ptx_parameter {
  size_t offset, size;
} ptx_parameter;

typedef struct CUfunc_st {
  cairn_text name;
  CN_LIST(ptx_parameter) parameters;
  CN_LIST(ptx_instruction) instructions;
  CN_LIST(ptx_constant) constants;
  size_t parameter_bytes, shared_bytes, local_bytes, row_count, most_threads, most_dynamic_bytes;
  bool has_barrier;
  struct CUmod_st *module;
} ptx_kernel;

typedef struct CUmod_st {
  cn_arena arena;
  int chip;
  CN_LIST(ptx_kernel *) kernels;
  CN_LIST(uint64_t) globals; // Their addresses.
  struct CUctx_st *context;
} ptx_module;

// The module's arena holds all that is read.
cairn_status *ptx_read(ptx_module *module, const char *text);

typedef struct ptx_launch {
  const ptx_kernel *kernel;
  unsigned grid[3], block[3], dynamic_bytes;
  char *parameters;
} ptx_launch;
cairn_status *ptx_run(const ptx_launch *launch);

typedef uint64_t ptx_row[WARP_SIZE];
// Runs an instruction that only computes, for the lanes in `mask`. False if it is no such instruction.
bool ptx_compute(const ptx_instruction *instruction, ptx_row *rows, uint32_t mask);

#define EACH_LANE(lane, mask)                                                                                \
  for (uint32_t lanes_left = (mask), lane; lanes_left && ((lane) = __builtin_ctz(lanes_left), true);         \
       lanes_left &= lanes_left - 1)

// A register's bits above its type mean nothing, so each use extends them anew.
static inline uint64_t ptx_extend(uint64_t bits, ptx_type type) {
  int spare = 64 - type.bits;
  return type.kind == 's' ? (uint64_t)((int64_t)(bits << spare) >> spare) : bits << spare >> spare;
}
#endif
