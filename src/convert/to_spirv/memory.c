// A kernel's arguments, its buffers, and its loads and stores.
#include "convert/to_spirv/kernel.h"
#include "dialect/builtin/casts.h"
#include "dialect/gpu/kernels.h"
#include "dialect/memref/ops.h"
#include "dialect/vector/ops.h"
#include "ir/text/printer.h"

enum { SLOT_BYTES = 8 };

static cn_value *word(cn_builder *builder, int64_t value) {
  return cn_spirv_bits(builder, builder->context->i32, (uint64_t)value);
}

// What a number of this type is in memory. A thread's own memory is registers, and has nothing narrow.
static cn_type stored_type(cn_type type, int64_t storage_class) {
  cn_type element = cn_element_type(type);
  int64_t bytes = storage_class == CN_SPIRV_STORAGE_CLASS_FUNCTION ? cn_max(4, cn_element_bytes(element))
                                                                   : cn_element_bytes(element);
  if (element->kind != CN_TYPE_FLOAT || element->width < 32)
    element = cn_integer_type(type->context, (uint32_t)bytes * 8, CN_SIGNLESS);
  return cn_type_with_element(type, element);
}

static cn_value *from_stored(cn_builder *builder, cn_value *stored, cn_type type) {
  type = cn_spirv_register_type(type);
  if (cn_element_type(type)->width == 1)
    stored = cn_spirv_resize(builder, stored, cn_type_with_element(type, builder->context->i32), false);
  return cn_spirv_resize(builder, stored, type, false);
}

static cn_value *to_stored(cn_builder *builder, cn_value *value, cn_type type, cn_type stored) {
  uint32_t width = cn_element_type(type)->width;
  if (width == 1)
    value = cn_spirv_resize(builder, value, cn_type_with_element(type, builder->context->i32), false);
  else if (width < cn_element_type(stored)->width)
    value = cn_spirv_extend(builder, value, width, false);
  return cn_spirv_resize(builder, value, stored, false);
}

static void set_alignment(cn_op *access, int64_t alignment) {
  cn_context *context = cn_op_context(access);
  cn_op_set_attr(access, "memory_access",
                 cn_enum_attr(context, &cn_spirv_memory_access_def, CN_SPIRV_MEMORY_ACCESS_ALIGNED));
  cn_op_set_attr(access, "alignment", cn_integer_attr(context->i32, alignment));
}

static cn_value *pointer_at(cn_builder *builder, cn_type type, cn_value *address, cn_value *offset) {
  return cn_spirv_ConvertUToPtr_build(
      builder, cn_spirv_pointer_type(type, CN_SPIRV_STORAGE_CLASS_PHYSICAL_STORAGE_BUFFER),
      offset ? cn_spirv_IAdd_build(builder, address, offset) : address);
}

static cn_value *load(cn_builder *builder, cn_value *pointer) {
  return cn_spirv_Load_build(builder, cn_spirv_pointee(pointer->type), pointer);
}

// ---- Arguments

static cn_value *pushed_slot(cn_builder *builder, cn_value *constants, size_t position) {
  cn_value *member = word(builder, 0);
  return load(builder, cn_spirv_AccessChain_build(builder, constants,
                                                  CN_VALUES(member, word(builder, (int64_t)position))));
}

static cn_value *staged_slot(cn_builder *builder, cn_value *address, size_t position) {
  cn_type slot = builder->context->i64;
  cn_value *value =
      load(builder, pointer_at(builder, slot, address, cn_spirv_bits(builder, slot, position * SLOT_BYTES)));
  set_alignment(value->op, SLOT_BYTES);
  return value;
}

static cn_value *from_slot(cn_builder *builder, cn_value *slot, cn_type type) {
  if (type->kind != CN_TYPE_FLOAT) return cn_spirv_resize(builder, slot, type, false);
  cn_value *bits =
      cn_spirv_resize(builder, slot, cn_integer_type(type->context, type->width, CN_SIGNLESS), false);
  return cn_spirv_Bitcast_build(builder, type, bits);
}

cairn_status *cn_spirv_load_arguments(cn_spirv_converter *self, cn_values arguments) {
  if (!arguments.count) return NULL;
  cn_builder *builder = &self->builder;
  bool is_pushed = arguments.count <= CN_PUSHED_SLOTS;
  cn_type slots =
      cn_spirv_array_type(is_pushed ? (int64_t)arguments.count : 1, builder->context->i64, SLOT_BYTES);
  cn_value *constants = cn_spirv_add_global(
      self, "slots", cn_spirv_struct_type(builder->context, CN_TYPES(slots), CN_I64S(0), true),
      CN_SPIRV_STORAGE_CLASS_PUSH_CONSTANT, NULL);
  cn_value *staged = is_pushed ? NULL : pushed_slot(builder, constants, 0);
  for (size_t i = 0; i < arguments.count; i++) {
    cn_type type = cn_spirv_register_type(arguments.items[i]->type);
    if (!type || type->kind == CN_TYPE_VECTOR)
      return cn_op_unsupported(self->kernel, "takes %s, but a Vulkan kernel takes only memrefs and scalars",
                               cn_type_text(arguments.items[i]->type));
    cn_value *slot = staged ? staged_slot(builder, staged, i) : pushed_slot(builder, constants, i);
    cn_map_value(&self->mapping, arguments.items[i], from_slot(builder, slot, type));
  }
  return NULL;
}

// ---- Buffers

static bool holds_numbers(cn_type memref) {
  return !cn_type_is_shaped(memref->element) && cn_spirv_register_type(memref->element);
}

cairn_status *cn_spirv_allocate(cn_spirv_converter *self, const cn_op *op, const cn_value *memref) {
  cn_type type = memref->type;
  if (!cn_type_is_static(type) || !holds_numbers(type) || cn_element_count(type) > INT32_MAX)
    return cn_op_unsupported(op, "cannot make a %s in a Vulkan kernel", cn_type_text(type));
  bool is_shared = cn_gpu_address_space_of(type) == CN_GPU_ADDRESS_SPACE_WORKGROUP;
  int64_t class = is_shared ? CN_SPIRV_STORAGE_CLASS_WORKGROUP : CN_SPIRV_STORAGE_CLASS_FUNCTION;
  cn_type array =
      cn_spirv_array_type(cn_max(1, cn_element_count(type)), stored_type(type->element, class), 0);
  // Variables must stand at the start of their function.
  cn_builder at_start = {type->context, self->entry, self->entry->first, op->location};
  cn_map_value(&self->mapping, memref,
               is_shared
                   ? cn_spirv_add_global(self, "shared", array, class, NULL)
                   : cn_spirv_Variable_build(&at_start, cn_spirv_pointer_type(array, class), NULL, class));
  return NULL;
}

cairn_status *cn_spirv_convert_view(cn_spirv_converter *self, const cn_op *op) {
  if (op->id == CN_BUILTIN_UNREALIZED_CONVERSION_CAST && !cn_casts_between_memrefs(op))
    return cn_op_unsupported(op, "is not supported in a Vulkan kernel unless it joins memrefs");
  if (op->id == CN_MEMREF_REINTERPRET_CAST && cn_memref_reinterpret_cast_static_offsets(op).items[0])
    return cn_op_unsupported(op, "is not supported in a Vulkan kernel unless its offset is 0");
  cn_value *source = cn_spirv_operand(self, op, 0);
  bool is_view = op->id == CN_MEMREF_VIEW;
  if (source->type->kind == CN_TYPE_DIALECT &&
      (is_view || cn_operand(op, 0)->type->element != cn_result(op, 0)->type->element))
    return cn_op_unsupported(
        op, "cannot give a workgroup's or a thread's buffer other elements in a Vulkan kernel");
  cn_spirv_define(self, op,
                  is_view ? cn_spirv_IAdd_build(&self->builder, source, cn_spirv_operand(self, op, 1))
                          : source);
  return NULL;
}

// ---- Loads and stores

typedef struct access {
  cn_type type;           // Of what is read or written, before the conversion.
  cn_value *base, *index; // The index is null for a memref of no dimension.
  cn_value *written;      // Null for a load.
} access;

// Returns what was read, or null.
static cn_value *transfer(cn_builder *builder, access what, cn_value *pointer, int64_t alignment) {
  cn_op *op =
      what.written
          ? cn_spirv_Store_build(builder, pointer,
                                 to_stored(builder, what.written, what.type, cn_spirv_pointee(pointer->type)))
          : load(builder, pointer)->op;
  if (alignment) set_alignment(op, alignment);
  return what.written ? NULL : from_stored(builder, cn_result(op, 0), what.type);
}

static cn_value *access_device_memory(cn_builder *builder, access what, cn_attr alignment) {
  int64_t bytes = cn_element_bytes(cn_element_type(what.type));
  cn_value *offset = what.index;
  if (offset && bytes > 1)
    offset = cn_spirv_IMul_build(builder, offset, cn_spirv_bits(builder, offset->type, (uint64_t)bytes));
  cn_type stored = stored_type(what.type, CN_SPIRV_STORAGE_CLASS_PHYSICAL_STORAGE_BUFFER);
  return transfer(builder, what, pointer_at(builder, stored, what.base, offset),
                  cn_max(bytes, alignment ? cn_min(alignment->integer, 256) : 0));
}

// An array of scalars gives up a vector lane by lane.
static cn_value *access_array(cn_builder *builder, access what) {
  cn_value *first =
      what.index ? cn_spirv_resize(builder, what.index, builder->context->i32, false) : word(builder, 0);
  if (what.type->kind != CN_TYPE_VECTOR)
    return transfer(builder, what, cn_spirv_AccessChain_build(builder, what.base, CN_VALUES(first)), 0);
  cn_value *lanes[4];
  int64_t count = cn_element_count(what.type);
  for (int64_t i = 0; i < count; i++) {
    cn_value *index = i ? cn_spirv_IAdd_build(builder, first, word(builder, i)) : first;
    lanes[i] = access_array(builder, (access){what.type->element, what.base, index,
                                              what.written ? cn_spirv_part(builder, what.written, i) : NULL});
  }
  return what.written ? NULL
                      : cn_spirv_CompositeConstruct_build(builder, cn_spirv_register_type(what.type),
                                                          (cn_values){lanes, (size_t)count});
}

cairn_status *cn_spirv_convert_access(cn_spirv_converter *self, const cn_op *op) {
  size_t base = op->results.count ? 0 : 1;
  cn_type memref = cn_operand(op, base)->type;
  if (memref->shape.count > 1 || memref->layout || !holds_numbers(memref))
    return cn_op_unsupported(op,
                             "needs a flat memref of scalars in a Vulkan kernel; run flatten-memrefs first");
  access what = {base ? cn_operand(op, 0)->type : cn_result(op, 0)->type, cn_spirv_operand(self, op, base),
                 memref->shape.count ? cn_spirv_operand(self, op, base + 1) : NULL,
                 base ? cn_spirv_operand(self, op, 0) : NULL};
  cn_value *read = what.base->type->kind == CN_TYPE_DIALECT
                       ? access_array(&self->builder, what)
                       : access_device_memory(&self->builder, what, cn_op_attr(op, "alignment"));
  if (read) cn_spirv_define(self, op, read);
  return NULL;
}
