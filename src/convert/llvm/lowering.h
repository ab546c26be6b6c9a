// What the conversions to the llvm dialect share: the types, memref descriptors, and each dialect's patterns.
//
// A ranked memref becomes the struct (allocated, aligned, offset, sizes, strides), and an unranked one its
// rank and the address of such a struct. Functions take the members one by one.
#ifndef CN_LLVM_LOWERING_H
#define CN_LLVM_LOWERING_H
#include "convert/driver.h"
#include "dialect/llvm/build.h"
#include "ir/symbol_table.h"

// The converter's state.
typedef struct cn_llvm_lowering {
  cn_type index, pointer;
  bool passes_bare_pointers; // A function takes and returns a memref of static shape as its address.
  bool is_host;              // Every memref is just its address, and bf16 is only stored.
  bool is_nvvm;              // The gpu dialect's address spaces have NVIDIA's numbers.
  bool kernels_take_bare_pointers;
  cn_map symbol_tables; // By module.
} cn_llvm_lowering;

static inline cn_llvm_lowering *cn_llvm_state(const cn_converter *converter) { return converter->state; }

#define CN_LLVM_WANTS_C_INTERFACE "llvm.emit_c_interface"

typedef struct cn_conversion_patterns {
  const cn_conversion_pattern *items;
  size_t count;
} cn_conversion_patterns;
// The masks of llvm.intr.is.fpclass for math.isnan and math.isfinite.
enum { CN_LLVM_NAN_CLASSES = 0x3, CN_LLVM_FINITE_CLASSES = 0x1F8 };

// The op of arith or math that becomes just this one, or zero.
cn_op_id cn_llvm_twin(cn_op_id id);
extern const cn_conversion_patterns cn_arith_to_llvm, cn_math_to_llvm, cn_index_to_llvm, cn_ub_to_llvm,
    cn_complex_to_llvm, cn_func_to_llvm, cn_cf_to_llvm, cn_memref_to_llvm, cn_vector_to_llvm, cn_host_to_llvm;
// The pattern for memref.load, memref.store and memref.prefetch.
bool cn_llvm_lower_access(cn_converter *converter, cn_op *op, cn_values operands);
// Turns parallel calls into loops, and adds the C interface of each entry point.
cairn_status *cn_prepare_host_for_llvm(cn_arena *arena, cn_llvm_lowering *lowering, cn_op *module);

// The hooks of cn_conversion.
cn_type cn_llvm_convert_type(void *state, cn_type type);
cn_value *cn_llvm_pack(void *state, cn_builder *builder, cn_type type, cn_values parts);
// Negative if LLVM has no number for the memref's memory space.
int64_t cn_llvm_address_space(const cn_llvm_lowering *lowering, cn_type memref);
// The type of the op's first result, converted, or null.
cn_type cn_llvm_result_type(cn_converter *converter, const cn_op *op);

// ---- Descriptors

enum { CN_ALLOCATED, CN_ALIGNED, CN_OFFSET, CN_SIZES, CN_STRIDES };
enum { CN_RANK, CN_RANKED_DESCRIPTOR };

// Where part number `part` lies in the descriptor of a memref of this type. `room` holds two numbers.
cn_i64s cn_llvm_part_position(cn_type memref, size_t part, int64_t *room);
static inline size_t cn_llvm_part_count(cn_type memref) {
  return memref->unranked ? 2 : 3 + 2 * memref->shape.count;
}
// Appends all the parts.
void cn_llvm_unpack(cn_converter *converter, cn_type memref, cn_value *descriptor, cn_value_list *parts);
// Of a static memref at this address.
cn_value *cn_llvm_describe(cn_converter *converter, cn_type memref, cn_value *allocated, cn_value *aligned);
typedef struct cn_llvm_layout {
  cn_value **extents; // The sizes, then the strides.
  cn_value *element_count;
} cn_llvm_layout;
// These two are for a new, row-major buffer.
cn_llvm_layout cn_llvm_lay_out(cn_converter *converter, cn_type memref, cn_values dynamic_sizes);
cn_value *cn_llvm_describe_buffer(cn_converter *converter, cn_type memref, cn_value *allocated,
                                  cn_value *aligned, cn_llvm_layout shape);
// The size of `count` elements of the memref.
cn_value *cn_llvm_bytes_of(cn_converter *converter, cn_type memref, cn_mixed_index count);
cn_value *cn_llvm_in_space(cn_converter *converter, cn_value *address, cn_type pointer);
// The address of one element. `memref` is the original value, and `descriptor` its conversion.
cn_value *cn_llvm_element_address(cn_converter *converter, const cn_value *memref, cn_value *descriptor,
                                  cn_values indices, bool is_in_bounds);

// ---- Shorthand

cn_value *cn_llvm_index(cn_converter *converter, int64_t value);
cn_value *cn_llvm_member(cn_converter *converter, cn_value *aggregate, int64_t position);
// A struct or an array of these members.
cn_value *cn_llvm_aggregate(cn_builder *builder, cn_type type, cn_values members);
// `base` advanced by `count` elements.
cn_value *cn_llvm_advance(cn_converter *converter, cn_value *base, cn_type element, cn_value *count);
// Copies the value to the stack and returns its address.
cn_value *cn_llvm_spill(cn_converter *converter, cn_value *value);
// Puts the detached `symbol` at the start of the module around the builder.
void cn_llvm_add_symbol(cn_converter *converter, cn_op *symbol);
cn_op *cn_llvm_find_symbol(cn_converter *converter, cn_attr name);
// The address of a new constant global that holds these bytes. Its name gets a suffix if it is taken.
cn_value *cn_llvm_add_bytes(cn_converter *converter, cn_attr name, cairn_text bytes);
// Declares a C function if the module lacks it, and returns a reference.
cn_attr cn_llvm_declare(cn_converter *converter, const char *name, cn_types inputs, cn_types results);
// Calls such a function. `result` may be null, and so then is the return value.
cn_value *cn_llvm_call_c(cn_converter *converter, const char *name, cn_type result, cn_values arguments);
// The same, with a new declaration ahead of `next`, or if that is null at the module's end.
cn_value *cn_llvm_call_c_declared_before(cn_converter *converter, cn_op *next, const char *name,
                                         cn_type result, cn_values arguments);
#endif
