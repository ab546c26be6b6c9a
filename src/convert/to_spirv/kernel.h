// What the parts of a kernel's conversion share. It reads a gpu.func once, and builds a spirv.func beside it.
//
// A number narrower than 32 bits lives in an i32 whose upper bits may be anything. A memref in the device's
// memory is its address, an i64; one in a workgroup's or a thread's is a pointer to an array.
#ifndef CN_TO_SPIRV_KERNEL_H
#define CN_TO_SPIRV_KERNEL_H
#include "convert/to_spirv/scalars.h"
#include "ir/symbol_table.h"
#include "runtime/gpu/vulkan/flags.h"

typedef struct cn_spirv_converter {
  cn_arena *arena;
  cn_symbol_table symbols; // Of the spirv.module.
  cn_map helpers;          // The functions for math.fma, by type.
  cn_mapping mapping;
  cn_builder builder;
  // Of the kernel being converted.
  const cn_op *kernel;
  cn_block *entry;
  CN_LIST(cn_attr) interface;
  cn_map built_ins; // From their names to pointers.
} cn_spirv_converter;

// The type of the value that stands for one of `type`, or null.
cn_type cn_spirv_register_type(cn_type type);
static inline cn_value *cn_spirv_operand(const cn_spirv_converter *self, const cn_op *op, size_t position) {
  return cn_mapped(&self->mapping, cn_operand(op, position));
}
static inline void cn_spirv_define(cn_spirv_converter *self, const cn_op *op, cn_value *value) {
  cn_map_value(&self->mapping, cn_result(op, 0), value);
}

// Converts all ops of `block` but its terminator, at the builder's place.
cairn_status *cn_spirv_convert_block(cn_spirv_converter *self, cn_block *block);
// Each takes a few kinds of op: see convert_op.
cairn_status *cn_spirv_convert_arithmetic(cn_spirv_converter *self, const cn_op *op);
cairn_status *cn_spirv_convert_control(cn_spirv_converter *self, const cn_op *op);
cairn_status *cn_spirv_convert_view(cn_spirv_converter *self, const cn_op *op);
cairn_status *cn_spirv_convert_access(cn_spirv_converter *self, const cn_op *op);
cairn_status *cn_spirv_convert_thread_op(cn_spirv_converter *self, const cn_op *op);
// Whether a thread is known to make more turns, over all its loops, than CN_MOST_SOFTWARE_TURNS.
bool cn_has_long_loops(const cn_op *kernel);
// Replaces a gpu.subgroup_reduce by shuffles.
void cn_expand_subgroup_reduce(cn_op *op);

// Appends a spirv.func with an empty block to the module, and moves the builder there.
cn_op *cn_spirv_begin_function(cn_spirv_converter *self, cn_attr name, cn_type type);
// Adds a variable to the module and to the kernel's interface, and returns its pointer.
cn_value *cn_spirv_add_global(cn_spirv_converter *self, const char *name, cn_type pointee,
                              int64_t storage_class, cn_attr built_in);
// Adds a specialization constant that is false by default, and returns a reference.
cn_attr cn_spirv_add_flag(cn_spirv_converter *self, const char *name, cn_vulkan_flag number);
// An i32. `axis` is negative for a built-in that is one number.
cn_value *cn_spirv_built_in(cn_spirv_converter *self, int built_in, int64_t axis);
// Gives the memref an array in the workgroup's memory or in the thread's, as its type says.
cairn_status *cn_spirv_allocate(cn_spirv_converter *self, const cn_op *op, const cn_value *memref);
cairn_status *cn_spirv_load_arguments(cn_spirv_converter *self, cn_values arguments);
// Fills the bits above the lowest `width`.
cn_value *cn_spirv_extend(cn_builder *builder, cn_value *value, uint32_t width, bool is_signed);
#endif
