// Converts accesses, views, allocations and constants. A memref is a pointer to its first element.
#include "convert/host_to_emitc/converter.h"
#include "dialect/memref/ops.h"
#include "dialect/rt/ops.h"
#include "dialect/vector/ops.h"
#include "ir/describe.h"
#include <math.h>

cn_value *cn_c_to_stored(cn_c_converter *self, cn_value *value, cn_type type) {
  if (cn_element_type(type)->width == 1)
    value = cn_c_resize(self, value, 1, cn_type_with_element(type, self->context->i32), false);
  return cn_c_convert(self, value, cn_c_stored_form(self, type));
}

// A type of less than a byte has a byte to itself, whose upper bits a caller may have filled with anything.
cn_value *cn_c_from_stored(cn_c_converter *self, cn_value *stored, cn_type type) {
  int width = (int)cn_element_type(type)->width;
  cn_c_form form = cn_c_form_of(self, type);
  if (width >= 8) return cn_c_convert(self, stored, form);
  return cn_c_resize(self, cn_c_convert(self, stored, (cn_c_form){'u', 32, form.lanes}), 32, type, false);
}

cairn_status *cn_c_check_contiguous(const cn_op *op, cn_type type) {
  if (cn_type_is_static(type) && !type->layout) return NULL;
  return cn_op_unsupported(op, "is not supported in C unless its memrefs are static and row-major");
}

// The memref is operand `position`, and its indices follow it. Returns null unless its strides are known.
static cn_value *linear_index(cn_c_converter *self, const cn_op *op, size_t position) {
  cn_type type = cn_operand(op, position)->type;
  if (type->kind != CN_TYPE_MEMREF || type->layout || !type->element->width) return NULL;
  cn_value *index = type->shape.count ? cn_c_operand(self, op, position + 1) : cn_c_index(self, 0);
  for (size_t i = 1; i < type->shape.count; i++) {
    if (type->shape.items[i] == CN_DYNAMIC) return NULL;
    index = cn_c_binary_with(self, &cn_emitc_mul_op_def, index, (uint64_t)type->shape.items[i]);
    index = cn_c_binary(self, &cn_emitc_add_op_def, index, cn_c_operand(self, op, position + 1 + i));
  }
  return index;
}

// The last operands of all four ops are the offsets, if any, the mask and a value.
static cn_value *access_masked(cn_c_converter *self, const cn_op *op, cn_value *base, cn_value *index) {
  size_t last = op->operands.count - 1;
  cn_type type = cn_operand(op, last)->type;
  cn_c_form form = cn_c_stored_form(self, type), offset_form = {0};
  bool is_scattered = op->id == CN_VECTOR_GATHER || op->id == CN_VECTOR_SCATTER;
  cn_value *arguments[5] = {base, index};
  size_t count = 2;
  if (is_scattered) {
    cn_type offsets = cn_operand(op, last - 2)->type, wide = offsets;
    if (offsets->element->width < 32) wide = cn_type_with_element(offsets, self->context->i32);
    offset_form = cn_c_with_kind(cn_c_form_of(self, wide), 'i');
    arguments[count++] = cn_c_reinterpret(
        self, cn_c_resize(self, cn_c_operand(self, op, last - 2), (int)offsets->element->width, wide, true),
        offset_form);
  }
  arguments[count++] = cn_c_convert(self, cn_c_operand(self, op, last - 1), cn_c_mask_of(form));
  arguments[count++] = cn_c_to_stored(self, cn_c_operand(self, op, last), type);
  if (!op->results.count)
    return cn_c_call(self,
                     cn_c_helper_with(self, is_scattered ? "scatter" : "masked_store", form, offset_form),
                     NULL, (cn_values){arguments, count});
  return cn_c_apply(self, cn_c_helper_with(self, is_scattered ? "gather" : "masked_load", form, offset_form),
                    cn_c_type(self, form), (cn_values){arguments, count});
}

static cn_value *access_memory(cn_c_converter *self, const cn_op *op, cn_value *base, cn_value *index) {
  cn_type element = cn_emitc_inner_type(base->type);
  switch (op->id) {
  case CN_MEMREF_LOAD: return cn_emitc_load_build(&self->builder, cn_c_subscript(self, base, index, element));
  case CN_VECTOR_LOAD: {
    cn_c_form form = cn_c_stored_form(self, cn_result(op, 0)->type);
    return cn_c_apply(self, cn_c_helper(self, "load", form), cn_c_type(self, form), CN_VALUES(base, index));
  }
  case CN_MEMREF_STORE:
  case CN_VECTOR_STORE: {
    cn_value *value = cn_c_to_stored(self, cn_c_operand(self, op, 0), cn_operand(op, 0)->type);
    if (op->id == CN_VECTOR_STORE)
      return cn_c_call(self, cn_c_helper(self, "store", cn_c_form_in(self, value)), NULL,
                       CN_VALUES(base, index, value));
    cn_emitc_assign_build(&self->builder, cn_c_subscript(self, base, index, element), value);
    return NULL;
  }
  case CN_MEMREF_PREFETCH: {
    cn_value *hints =
        cn_c_text(self, CN_C_TEXT(self, "0, %d", (int)(cn_memref_prefetch_locality_hint(op) & 3)));
    return cn_c_call(self, "CN_PREFETCH", NULL,
                     CN_VALUES(cn_c_binary(self, &cn_emitc_add_op_def, base, index), hints));
  }
  default: return access_masked(self, op, base, index);
  }
}

cairn_status *cn_c_convert_access(cn_c_converter *self, cn_op *op) {
  size_t position = op->id == CN_MEMREF_STORE || op->id == CN_VECTOR_STORE;
  cn_value *index = linear_index(self, op, position);
  if (!index)
    return cn_op_unsupported(
        op, "is not supported in C unless its memref is row-major, of scalars, and has static strides");
  cn_value *loaded = access_memory(self, op, cn_c_operand(self, op, position), index);
  if (loaded) cn_c_bind(self, op, 0, cn_c_from_stored(self, loaded, cn_result(op, 0)->type));
  return NULL;
}

static bool are_finite(cn_attr dense) {
  for (int64_t i = 0; i < cn_element_count(dense->type); i++)
    if (!isfinite(cn_attr_double(cn_dense_element(dense, i)))) return false;
  return true;
}

// A few elements are spelled as numbers. More are bytes, which a C compiler reads far faster.
static cn_attr array_contents(cn_c_converter *self, cn_attr value) {
  cairn_text data = cn_describe_constant(value);
  cn_c_form form = cn_c_stored_form(self, value->type->element);
  if (!form.kind || form.lanes > 1 || data.size >= CN_LARGE_DATA) form = (cn_c_form){'u', 8, 1};
  if (form.kind == 'z' || (form.kind == 'f' && !are_finite(cn_dense_contents(value)))) form.kind = 'u';
  return cn_dense_attr_in_place(
      cn_tensor_type(CN_I64S((int64_t)data.size * 8 / form.bits), cn_c_type(self, form)), data);
}

static cn_op *add_global(cn_c_converter *self, const cn_op *global, cn_attr value) {
  cn_attr contents =
      value->kind != CN_ATTR_UNIT && cn_type_bytes(value->type) ? array_contents(self, value) : NULL;
  cn_type type = contents ? cn_emitc_array_type(cn_element_count(contents->type), contents->type->element)
                          : cn_emitc_array_type(cn_max(cn_type_bytes(cn_memref_global_type(global)), 1),
                                                cn_c_type(self, (cn_c_form){'u', 8, 1}));
  const char *name = cn_c_new_name(self, self->model.size ? "data_" : "", cn_symbol_name(global)->data);
  cn_op *added = cn_emitc_global_build(&self->prelude, cn_string_attr(self->context, cn_text(name)), type);
  cn_emitc_global_set_initial_value(added, contents);
  cn_emitc_global_set_static_specifier(added, cn_unit_attr(self->context));
  if (contents && cn_memref_global_constant(global))
    cn_emitc_global_set_const_specifier(added, cn_unit_attr(self->context));
  cn_map_put(self->arena, &self->renamed, global, added);
  return added;
}

static cn_type void_pointer(cn_context *context) {
  return cn_emitc_wrap(&cn_emitc_ptr_def, cn_emitc_opaque_type(context, "void"));
}

cn_value *cn_c_address(cn_c_converter *self, cn_value *memory) {
  if (cn_is_dialect_type(memory->type, &cn_emitc_ptr_def))
    return cn_c_cast(self, memory, void_pointer(self->context));
  if (cn_c_is_new(self, "CN_ADDRESS"))
    cn_c_add_to_prelude(self, "#define CN_ADDRESS(array) ((void *)(array))");
  return cn_c_apply(self, "CN_ADDRESS", void_pointer(self->context), CN_VALUES(memory));
}

static cairn_status *convert_global(cn_c_converter *self, const cn_op *op, cn_type pointer) {
  const cn_op *global = cn_symbol_find(&self->symbols, cn_memref_get_global_name(op));
  const cn_op *added = cn_map_get(&self->renamed, global);
  cn_attr value = cn_memref_global_initial_value(global);
  if (!value) return cn_op_unsupported(op, "is not supported in C unless the global is defined here");
  if (!added) added = add_global(self, global, value);
  cn_value *array = cn_emitc_get_global_build(&self->builder, cn_emitc_global_type(added),
                                              cn_symbol_attr(cn_symbol_name(added)));
  cn_c_bind(self, op, 0, cn_c_cast(self, cn_c_address(self, array), pointer));
  return NULL;
}

static cn_value *allocate(cn_c_converter *self, const cn_op *op, cn_type pointer) {
  cn_type type = cn_result(op, 0)->type;
  int64_t bytes = cn_element_bytes(type->element);
  for (size_t i = 0; i < type->shape.count; i++)
    if (type->shape.items[i] != CN_DYNAMIC) bytes = cn_i64s_product(CN_I64S(bytes, type->shape.items[i]));
  cn_value *size = cn_c_index(self, bytes);
  for (size_t i = 0; i < op->operands.count; i++)
    size = cn_c_binary(self, &cn_emitc_mul_op_def, size, cn_c_operand(self, op, i));
  return cn_c_cast(self, cn_c_call(self, "malloc", void_pointer(self->context), CN_VALUES(size)), pointer);
}

static cairn_status *convert_allocation(cn_c_converter *self, const cn_op *op, cn_type pointer) {
  if (op->id == CN_MEMREF_ALLOCA) {
    cn_type type = cn_result(op, 0)->type, element = cn_emitc_inner_type(pointer);
    CN_TRY(cn_c_check_contiguous(op, type));
    int64_t count = cn_type_bytes(type) / cn_element_bytes(cn_part_type(type->element));
    cn_value *array = cn_c_variable(self, cn_emitc_array_type(cn_max(count, 1), element));
    cn_c_bind(self, op, 0, cn_c_cast(self, cn_c_address(self, array), pointer));
    return NULL;
  }
  if (self->model.size) return cn_op_unsupported(op, "needs a heap, which emitted C does not use");
  if (cn_c_is_new(self, "stdlib.h")) cn_c_add_to_prelude(self, "#include <stdlib.h>");
  if (op->id == CN_MEMREF_DEALLOC)
    cn_c_call(self, "free", NULL, CN_VALUES(cn_c_operand(self, op, 0)));
  else
    cn_c_bind(self, op, 0, allocate(self, op, pointer));
  return NULL;
}

static cairn_status *convert_copy(cn_c_converter *self, const cn_op *op) {
  CN_TRY(cn_c_check_contiguous(op, cn_operand(op, 0)->type));
  CN_TRY(cn_c_check_contiguous(op, cn_operand(op, 1)->type));
  int64_t bytes = cn_type_bytes(cn_operand(op, 0)->type);
  if (bytes)
    cn_c_call(self, "memmove", NULL,
              CN_VALUES(cn_c_operand(self, op, 1), cn_c_operand(self, op, 0), cn_c_index(self, bytes)));
  return NULL;
}

cairn_status *cn_c_convert_buffer_op(cn_c_converter *self, cn_op *op) {
  cn_type pointer = op->results.count ? cn_c_converted_type(self, cn_result(op, 0)->type) : NULL;
  switch (op->id) {
  case CN_MEMREF_COPY: return convert_copy(self, op);
  case CN_MEMREF_GET_GLOBAL: return convert_global(self, op, pointer);
  case CN_MEMREF_ALLOC:
  case CN_MEMREF_ALLOCA:
  case CN_MEMREF_DEALLOC: return convert_allocation(self, op, pointer);
  default: break;
  }
  if (op->id == CN_MEMREF_REINTERPRET_CAST && cn_memref_reinterpret_cast_static_offsets(op).items[0])
    return cn_op_unsupported(op, "is not supported in C unless its offset is 0");
  cn_value *address = cn_c_operand(self, op, 0);
  if (op->id == CN_MEMREF_VIEW)
    address = cn_c_binary(self, &cn_emitc_add_op_def, address, cn_c_operand(self, op, 1));
  if (op->id == CN_RT_MEMORY_AT || op->id == CN_MEMREF_EXTRACT_ALIGNED_POINTER_AS_INDEX)
    address = cn_c_cast(self, address, cn_emitc_opaque_type(self->context, "uintptr_t"));
  cn_c_bind(self, op, 0, cn_c_cast(self, address, pointer));
  return NULL;
}
