// What the parts of the PTX writer share.
//
// PTX has as many registers as it likes, and NVIDIA's assembler schedules, unrolls and allocates. So each op
// becomes an instruction or a few, in order. A value is the text of an operand for each of its lanes: a
// register or a literal. Registers have only a size, and the bits above a narrow type's width mean nothing.
// A register is written once, unless it stands for a block's argument or a region's result.
#ifndef CN_PTX_WRITER_H
#define CN_PTX_WRITER_H
#include "ir/symbol_table.h"

// Addresses in the last two have 32 bits.
typedef enum cn_ptx_space { CN_PTX_GENERIC, CN_PTX_GLOBAL, CN_PTX_SHARED, CN_PTX_LOCAL } cn_ptx_space;

typedef struct cn_ptx_value {
  const char **lanes;
  cn_ptx_space space; // Of a memref, whose one lane is its address.
  bool is_read_only;  // Of a memref: nothing in the kernel writes to its buffer.
} cn_ptx_value;

enum { CN_PTX_REGISTER_SIZES = 4 };

typedef struct cn_ptx_writer {
  cn_arena *arena;
  int chip;
  const cn_map *globals; // From the name of a global or a function to a cn_ptx_value with its name in PTX.
  cn_buffer variables, code;
  CN_LIST(cn_ptx_value *) values; // By number.
  int64_t register_counts[CN_PTX_REGISTER_SIZES], name_count, shared_bytes;
  cn_map labels; // By block.
  cn_set address_parts;
  // The first op that cannot be written, and why.
  const cn_op *refused;
  const char *reason;
} cn_ptx_writer;

// ---- text.c

// Appends one instruction, with the strings in place of the `#`s.
#define CN_PTX(writer, ...) cn_ptx_instruction(writer, NULL, (const char *const[]){__VA_ARGS__, NULL})
// The same, with a new register for `bits` bits in place of the `=`. Returns that register.
#define CN_PTX_NEW(writer, bits, ...)                                                                        \
  cn_ptx_instruction(writer, cn_ptx_register(writer, bits), (const char *const[]){__VA_ARGS__, NULL})
const char *cn_ptx_instruction(cn_ptx_writer *writer, const char *result, const char *const *parts);
const char *cn_ptx_integer(cn_ptx_writer *writer, int64_t integer);
// `stem` and a number that no other name in the kernel has.
const char *cn_ptx_name(cn_ptx_writer *writer, const char *stem);
void cn_ptx_place_label(cn_ptx_writer *writer, const char *label);

// The size of the registers that hold this many bits: 1, 16, 32 or 64.
static inline uint32_t cn_ptx_held(uint32_t bits) {
  return bits == 1 ? 1 : bits <= 16 ? 16 : bits <= 32 ? 32 : 64;
}
const char *cn_ptx_register(cn_ptx_writer *writer, uint32_t bits);
// A literal's spelling tells its type, so only a register can stand for bits of any type.
const char *cn_ptx_in_register(cn_ptx_writer *writer, uint32_t bits, const char *operand);
void cn_ptx_declare_registers(const cn_ptx_writer *writer, cn_buffer *text);
// `kind` is b, s, u or f, and `bits` 8, 16, 32 or 64. One bit is "pred".
const char *cn_ptx_type(char kind, uint32_t bits);

// ---- values.c

// `reason` follows the op's name.
void cn_ptx_refuse(cn_ptx_writer *writer, const cn_op *op, const char *reason);
bool cn_ptx_has_type(cn_type type);
static inline uint32_t cn_ptx_width(const cn_value *value) { return cn_element_type(value->type)->width; }
static inline int64_t cn_ptx_lane_count(const cn_value *value) {
  return value->type->kind == CN_TYPE_VECTOR ? cn_element_count(value->type) : 1;
}
static inline cn_ptx_value *cn_ptx_value_of(const cn_ptx_writer *writer, const cn_value *value) {
  return writer->values.items[value->number];
}
// A scalar is the same in every lane.
const char *cn_ptx_lane(const cn_ptx_writer *writer, const cn_value *value, int64_t lane);
static inline const char *cn_ptx_operand(const cn_ptx_writer *writer, const cn_op *op, size_t position) {
  return cn_ptx_lane(writer, cn_operand(op, position), 0);
}
// The caller fills in the lanes.
cn_ptx_value *cn_ptx_define(cn_ptx_writer *writer, cn_value *value);
cn_ptx_value *cn_ptx_bind(cn_ptx_writer *writer, cn_value *value, const char *operand);
static inline void cn_ptx_alias(cn_value *value, const cn_value *same) { value->number = same->number; }
// Gives each value registers that cn_ptx_assign can fill.
void cn_ptx_reserve(cn_ptx_writer *writer, cn_values values);
// All sources are read before any destination is written.
void cn_ptx_assign(cn_ptx_writer *writer, cn_values destinations, cn_values sources);

// These functions return false if the op is not theirs.
bool cn_ptx_write_movement(cn_ptx_writer *writer, const cn_op *op);

// ---- arithmetic.c

// An integer of `from` bits as one of `to` bits.
const char *cn_ptx_resize(cn_ptx_writer *writer, const char *integer, uint32_t from, uint32_t to,
                          bool is_signed);
// One lane of an op of arith or math whose operands and result have this type. Null if PTX lacks it.
const char *cn_ptx_compute(cn_ptx_writer *writer, cn_op_id id, cn_type type, const char *const operands[3]);
bool cn_ptx_write_arithmetic(cn_ptx_writer *writer, const cn_op *op);

// ---- addresses.c and memory.c

typedef struct cn_ptx_address {
  const char *base;
  int64_t offset;
} cn_ptx_address;
// The memref is operand `position` of the access, and its index, if it has one, follows it.
cn_ptx_address cn_ptx_find_address(cn_ptx_writer *writer, const cn_op *access, size_t position);

static inline uint32_t cn_ptx_address_bits(cn_ptx_space space) { return space >= CN_PTX_SHARED ? 32 : 64; }
// Shared if the type says so, else `otherwise`.
cn_ptx_space cn_ptx_space_of(cn_type memref, cn_ptx_space otherwise);
// A memref's address in `space`, which is its own or the generic one.
const char *cn_ptx_address_in(cn_ptx_writer *writer, const cn_value *memref, cn_ptx_space space);
// Binds an argument of the kernel to its parameter, and returns the parameter's type.
const char *cn_ptx_load_parameter(cn_ptx_writer *writer, cn_value *argument, const char *parameter);
// Gives the memref this many bytes of shared or local memory.
void cn_ptx_allocate(cn_ptx_writer *writer, cn_value *memref, int64_t bytes);
bool cn_ptx_write_memory(cn_ptx_writer *writer, const cn_op *op);

// ---- calls.c, threads.c and control.c

// Returns the name of a func.func in PTX, or null if it is not one that the driver provides.
const char *cn_ptx_declare_function(cn_buffer *text, const cn_op *function);
void cn_ptx_write_call(cn_ptx_writer *writer, const cn_op *op);
bool cn_ptx_write_cooperation(cn_ptx_writer *writer, const cn_op *op);
// The arguments of its first block have been bound.
void cn_ptx_write_body(cn_ptx_writer *writer, const cn_region *body);
#endif
