#include "convert/llvm/lowering.h"
#include "dialect/gpu/kernels.h"
#include "dialect/memref/build.h"

// ---- Types

static cn_type convert_vector(void *state, cn_type vector) {
  cn_type element = cn_llvm_convert_type(state, vector->element);
  if (!element) return NULL;
  size_t rank = vector->shape.count;
  cn_type type = cn_vector_type(rank ? vector->shape.items[rank - 1] : 1, element);
  for (size_t i = rank; i > 1; i--) type = cn_llvm_array_type(vector->shape.items[i - 2], type);
  return type;
}

int64_t cn_llvm_address_space(const cn_llvm_lowering *lowering, cn_type memref) {
  static const int64_t of_nvvm[] = {-1, [CN_GPU_ADDRESS_SPACE_GLOBAL] = 1,
                                    [CN_GPU_ADDRESS_SPACE_WORKGROUP] = 3, [CN_GPU_ADDRESS_SPACE_PRIVATE] = 0};
  cn_attr space = memref->memory_space;
  if (!space || space->kind == CN_ATTR_INTEGER) return space ? space->integer : 0;
  return lowering->is_nvvm ? of_nvvm[cn_gpu_address_space_of(memref)] : -1;
}

static cn_type convert_memref(cn_llvm_lowering *lowering, cn_type memref) {
  cn_context *context = memref->context;
  if (!cn_llvm_convert_type(lowering, memref->element)) return NULL;
  if (memref->unranked) return cn_llvm_struct_type(context, CN_TYPES(lowering->index, lowering->pointer));
  int64_t space = cn_llvm_address_space(lowering, memref);
  if (!cn_memref_is_strided(memref) || space < 0) return NULL;
  cn_type pointer = cn_llvm_pointer_type(context, space);
  cn_type extents = cn_llvm_array_type((int64_t)memref->shape.count, lowering->index);
  cn_type members[] = {pointer, pointer, lowering->index, extents, extents};
  return cn_llvm_struct_type(context,
                             (cn_types){members, memref->shape.count ? CN_COUNT(members) : CN_SIZES});
}

cn_type cn_llvm_convert_type(void *state, cn_type type) {
  cn_llvm_lowering *lowering = state;
  if (lowering->is_host && (type->kind == CN_TYPE_MEMREF || type->kind == CN_TYPE_DIALECT))
    return cn_llvm_has_type(type) ? type : lowering->pointer;
  if (cn_llvm_has_type(type) && !(lowering->is_host && cn_type_is_float(cn_element_type(type), CN_BF16)))
    return type;
  switch (type->kind) {
  case CN_TYPE_INDEX: return lowering->index;
  case CN_TYPE_INTEGER:
  case CN_TYPE_FLOAT: return cn_integer_type(type->context, type->width, CN_SIGNLESS);
  case CN_TYPE_COMPLEX: {
    cn_type part = cn_llvm_convert_type(state, type->element);
    return cn_llvm_struct_type(type->context, CN_TYPES(part, part));
  }
  case CN_TYPE_VECTOR: return convert_vector(state, type);
  case CN_TYPE_MEMREF: return convert_memref(lowering, type);
  case CN_TYPE_FUNCTION: return lowering->pointer;
  case CN_TYPE_DIALECT: return type->parameters->def == &cn_gpu_async_token_def ? lowering->pointer : NULL;
  default: return NULL;
  }
}

cn_type cn_llvm_result_type(cn_converter *converter, const cn_op *op) {
  return cn_converted_type(converter, cn_result(op, 0)->type);
}

// ---- Descriptors

cn_i64s cn_llvm_part_position(cn_type memref, size_t part, int64_t *room) {
  size_t rank = memref->shape.count;
  room[0] = (int64_t)(part < CN_SIZES ? part : CN_SIZES + (part - CN_SIZES) / rank);
  room[1] = (int64_t)(part < CN_SIZES ? 0 : (part - CN_SIZES) % rank);
  return (cn_i64s){room, part < CN_SIZES ? 1 : 2};
}

cn_value *cn_llvm_pack(void *state, cn_builder *builder, cn_type type, cn_values parts) {
  cn_value *descriptor = cn_llvm_poison_build(builder, cn_llvm_convert_type(state, type));
  int64_t room[2];
  for (size_t i = 0; i < parts.count; i++) {
    // Each size goes in together with its stride.
    size_t part = i < CN_SIZES ? i : CN_SIZES + (i - CN_SIZES) / 2 + (i - CN_SIZES) % 2 * type->shape.count;
    descriptor = cn_llvm_insertvalue_build(builder, descriptor, parts.items[part],
                                           cn_llvm_part_position(type, part, room));
  }
  return descriptor;
}

void cn_llvm_unpack(cn_converter *converter, cn_type memref, cn_value *descriptor, cn_value_list *parts) {
  int64_t room[2];
  for (size_t i = 0; i < cn_llvm_part_count(memref); i++)
    CN_PUSH(
        converter->arena, parts,
        cn_llvm_extractvalue_build(&converter->builder, descriptor, cn_llvm_part_position(memref, i, room)));
}

cn_value *cn_llvm_describe(cn_converter *converter, cn_type memref, cn_value *allocated, cn_value *aligned) {
  cn_builder *builder = &converter->builder;
  cn_value *descriptor = cn_llvm_pack(converter->state, builder, memref, CN_VALUES(allocated, aligned));
  descriptor = cn_llvm_insertvalue_build(
      builder, descriptor, cn_llvm_index(converter, cn_memref_offset(memref)), CN_I64S(CN_OFFSET));
  cn_i64s strides = cn_memref_strides(converter->arena, memref);
  for (size_t i = 0; i < strides.count; i++) {
    descriptor = cn_llvm_insertvalue_build(
        builder, descriptor, cn_llvm_index(converter, memref->shape.items[i]), CN_I64S(CN_SIZES, (int64_t)i));
    descriptor = cn_llvm_insertvalue_build(builder, descriptor, cn_llvm_index(converter, strides.items[i]),
                                           CN_I64S(CN_STRIDES, (int64_t)i));
  }
  return descriptor;
}

static cn_value *with_flags(cn_value *value, const char *name, int64_t flags) {
  if (flags) cn_op_set_attr(value->op, name, cn_integer_attr(value->type->context->i32, flags));
  return value;
}

cn_value *cn_llvm_element_address(cn_converter *converter, const cn_value *memref, cn_value *descriptor,
                                  cn_values indices, bool is_in_bounds) {
  cn_builder *builder = &converter->builder;
  cn_type type = memref->type, element = cn_converted_type(converter, type->element);
  if (cn_llvm_state(converter)->is_host)
    return indices.count ? cn_llvm_advance(converter, descriptor, element, indices.items[0]) : descriptor;
  cn_value *base = cn_llvm_member(converter, descriptor, CN_ALIGNED), *sum = NULL;
  int64_t offset = cn_memref_offset(type), never_wraps = is_in_bounds ? 3 : 0;
  if (offset)
    base = cn_llvm_advance(converter, base, element,
                           offset == CN_DYNAMIC ? cn_llvm_member(converter, descriptor, CN_OFFSET)
                                                : cn_llvm_index(converter, offset));
  cn_i64s strides = cn_memref_strides(converter->arena, type);
  for (size_t i = 0; i < indices.count; i++) {
    cn_value *term = indices.items[i];
    if (strides.items[i] != 1) {
      cn_value *stride =
          strides.items[i] == CN_DYNAMIC
              ? cn_llvm_extractvalue_build(builder, descriptor, CN_I64S(CN_STRIDES, (int64_t)i))
              : cn_llvm_index(converter, strides.items[i]);
      term = with_flags(cn_llvm_mul_build(builder, term, stride), "overflowFlags", never_wraps);
    }
    sum = sum ? with_flags(cn_llvm_add_build(builder, sum, term), "overflowFlags", never_wraps) : term;
  }
  if (!sum) return base;
  return with_flags(cn_llvm_advance(converter, base, element, sum), "noWrapFlags",
                    is_in_bounds ? CN_LLVM_INBOUNDS | CN_LLVM_NUW : 0);
}

// ---- Shorthand

cn_value *cn_llvm_index(cn_converter *converter, int64_t value) {
  return cn_llvm_constant_build(&converter->builder, cn_llvm_state(converter)->index,
                                cn_integer_attr(converter->builder.context->index, value));
}

cn_value *cn_llvm_member(cn_converter *converter, cn_value *aggregate, int64_t position) {
  return cn_llvm_extractvalue_build(&converter->builder, aggregate, CN_I64S(position));
}

cn_value *cn_llvm_aggregate(cn_builder *builder, cn_type type, cn_values members) {
  cn_value *aggregate = cn_llvm_poison_build(builder, type);
  for (size_t i = 0; i < members.count; i++)
    aggregate = cn_llvm_insertvalue_build(builder, aggregate, members.items[i], CN_I64S((int64_t)i));
  return aggregate;
}

cn_value *cn_llvm_advance(cn_converter *converter, cn_value *base, cn_type element, cn_value *count) {
  return cn_llvm_build_address(&converter->builder, base, element,
                               (cn_mixed_indices){&(cn_mixed_index){count}, 1});
}

cn_value *cn_llvm_spill(cn_converter *converter, cn_value *value) {
  cn_value *address = cn_llvm_alloca_build(&converter->builder, cn_llvm_state(converter)->pointer,
                                           cn_llvm_index(converter, 1), value->type);
  cn_llvm_store_build(&converter->builder, value, address);
  return address;
}

static cn_symbol_table *symbols_around(cn_converter *converter) {
  cn_op *module = cn_nearest_symbol_table(converter->builder.block->region->op);
  cn_map *tables = &cn_llvm_state(converter)->symbol_tables;
  if (!cn_map_get(tables, module)) {
    cn_symbol_table table = cn_symbol_table_make(converter->arena, module);
    cn_map_put(converter->arena, tables, module, cn_arena_copy(converter->arena, &table, 1, sizeof table));
  }
  return cn_map_get(tables, module);
}

void cn_llvm_add_symbol(cn_converter *converter, cn_op *symbol) {
  cn_symbol_add(symbols_around(converter), symbol);
  if (symbol != symbol->block->first) cn_op_insert(symbol, symbol->block, symbol->block->first);
}

cn_op *cn_llvm_find_symbol(cn_converter *converter, cn_attr name) {
  return cn_symbol_find(symbols_around(converter), name);
}

cn_value *cn_llvm_add_bytes(cn_converter *converter, cn_attr name, cairn_text bytes) {
  cn_builder detached = {converter->builder.context, .location = converter->builder.location};
  cn_context *context = detached.context;
  cn_op *global = cn_llvm_global_build(&detached, cn_llvm_array_type((int64_t)bytes.size, context->i8),
                                       CN_LLVM_LINKAGE_INTERNAL, name);
  cn_llvm_global_set_constant(global, cn_unit_attr(context));
  cn_llvm_global_set_addr_space(global, cn_integer_attr(context->i32, 0));
  cn_llvm_global_set_value(global, cn_string_attr(context, bytes));
  cn_llvm_add_symbol(converter, global);
  return cn_llvm_addressof_build(&converter->builder, cn_llvm_state(converter)->pointer,
                                 cn_symbol_attr(cn_symbol_name(global)));
}

cn_attr cn_llvm_declare(cn_converter *converter, const char *name, cn_types inputs, cn_types results) {
  cn_builder detached = {converter->builder.context, .location = converter->builder.location};
  cn_attr string = cn_string_attr(detached.context, cn_text(name));
  if (!cn_llvm_find_symbol(converter, string))
    cn_llvm_add_symbol(
        converter, cn_llvm_func_build(
                       &detached, cn_llvm_function_type(detached.context, inputs, results, false), string));
  return cn_symbol_attr(string);
}

cn_value *cn_llvm_call_c(cn_converter *converter, const char *name, cn_type result, cn_values arguments) {
  cn_types results = {&result, result != NULL};
  cn_attr callee = cn_llvm_declare(converter, name, cn_types_of(converter->arena, arguments), results);
  const cn_op *call = cn_llvm_build_call(&converter->builder, callee, results, arguments);
  return result ? cn_result(call, 0) : NULL;
}

cn_value *cn_llvm_call_c_declared_before(cn_converter *converter, cn_op *next, const char *name,
                                         cn_type result, cn_values arguments) {
  cn_attr symbol = cn_string_attr(converter->builder.context, cn_text(name));
  bool is_new = !cn_llvm_find_symbol(converter, symbol);
  cn_value *value = cn_llvm_call_c(converter, name, result, arguments);
  cn_op *declaration = cn_llvm_find_symbol(converter, symbol);
  if (is_new) cn_op_insert(declaration, declaration->block, next);
  return value;
}
