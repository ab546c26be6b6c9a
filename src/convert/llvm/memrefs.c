// From memref to llvm.
#include "convert/llvm/lowering.h"
#include "dialect/memref/build.h"

static cn_value *get(cn_converter *converter, cn_value *descriptor, int64_t member, size_t dimension) {
  return cn_llvm_extractvalue_build(&converter->builder, descriptor, CN_I64S(member, (int64_t)dimension));
}

static cn_value *put(cn_converter *converter, cn_value *descriptor, cn_value *value, cn_i64s position) {
  return cn_llvm_insertvalue_build(&converter->builder, descriptor, value, position);
}

static cn_value *index_of(cn_converter *converter, cn_mixed_index index) {
  return index.value ? cn_converted_value(converter, index.value) : cn_llvm_index(converter, index.constant);
}

static cn_type pointer_of(cn_converter *converter, cn_type memref) {
  return cn_llvm_member_type(cn_converted_type(converter, memref), CN_ALIGNED);
}

// The address of element number `count` of an array at zero, as a number.
cn_value *cn_llvm_bytes_of(cn_converter *converter, cn_type memref, cn_mixed_index count) {
  cn_builder *builder = &converter->builder;
  cn_value *null = cn_llvm_zero_build(builder, pointer_of(converter, memref));
  cn_value *end = cn_llvm_build_address(builder, null, cn_converted_type(converter, memref->element),
                                        (cn_mixed_indices){&count, 1});
  return cn_llvm_ptrtoint_build(builder, cn_llvm_state(converter)->index, end);
}

// ---- New buffers

cn_llvm_layout cn_llvm_lay_out(cn_converter *converter, cn_type memref, cn_values dynamic_sizes) {
  size_t rank = memref->shape.count;
  cn_value **extents = CN_NEW(converter->arena, cn_value *, 2 * rank);
  for (size_t i = 0, used = 0; i < rank; i++)
    extents[i] = memref->shape.items[i] == CN_DYNAMIC ? dynamic_sizes.items[used++]
                                                      : cn_llvm_index(converter, memref->shape.items[i]);
  cn_value *running = cn_llvm_index(converter, 1);
  int64_t known = 1;
  for (size_t i = rank; i--;) {
    extents[rank + i] = running;
    bool was_one = known == 1;
    known = cn_static_product(known, memref->shape.items[i]);
    running = was_one               ? extents[i]
              : known == CN_DYNAMIC ? cn_llvm_mul_build(&converter->builder, running, extents[i])
                                    : cn_llvm_index(converter, known);
  }
  return (cn_llvm_layout){extents, running};
}

cn_value *cn_llvm_describe_buffer(cn_converter *converter, cn_type memref, cn_value *allocated,
                                  cn_value *aligned, cn_llvm_layout shape) {
  cn_value *descriptor =
      cn_llvm_pack(converter->state, &converter->builder, memref, CN_VALUES(allocated, aligned));
  int64_t room[2];
  for (size_t i = CN_OFFSET; i < cn_llvm_part_count(memref); i++)
    descriptor =
        put(converter, descriptor, i == CN_OFFSET ? cn_llvm_index(converter, 0) : shape.extents[i - CN_SIZES],
            cn_llvm_part_position(memref, i, room));
  return descriptor;
}

static bool replace_by_buffer(cn_converter *converter, cn_op *op, cn_value *allocated, cn_value *aligned,
                              cn_llvm_layout shape) {
  return cn_convert_to_value(
      converter, op, cn_llvm_describe_buffer(converter, cn_result(op, 0)->type, allocated, aligned, shape));
}

static bool is_plain(cn_converter *converter, const cn_op *op) {
  return cn_llvm_result_type(converter, op) && !cn_result(op, 0)->type->layout;
}

cn_value *cn_llvm_in_space(cn_converter *converter, cn_value *address, cn_type pointer) {
  return address->type == pointer ? address
                                  : cn_llvm_addrspacecast_build(&converter->builder, pointer, address);
}

static cn_value *align_up(cn_converter *converter, cn_value *address, cn_value *alignment) {
  cn_builder *builder = &converter->builder;
  cn_value *number = cn_llvm_ptrtoint_build(builder, alignment->type, address);
  number =
      cn_llvm_add_build(builder, number, cn_llvm_sub_build(builder, alignment, cn_llvm_index(converter, 1)));
  return cn_llvm_inttoptr_build(
      builder, address->type,
      cn_llvm_sub_build(builder, number, cn_llvm_urem_build(builder, number, alignment)));
}

static bool lower_alloc(cn_converter *converter, cn_op *op, cn_values operands) {
  if (!is_plain(converter, op)) return false;
  cn_type memref = cn_result(op, 0)->type;
  cn_llvm_layout shape = cn_llvm_lay_out(converter, memref, operands);
  cn_value *size = cn_llvm_bytes_of(converter, memref, (cn_mixed_index){shape.element_count}),
           *alignment = NULL;
  if (cn_memref_alloc_alignment(op))
    alignment = cn_llvm_index(converter, cn_memref_alloc_alignment(op));
  else if (!memref->element->width) // malloc aligns enough for numbers only.
    alignment = cn_llvm_bytes_of(converter, memref, cn_mixed_constant(1));
  if (alignment) size = cn_llvm_add_build(&converter->builder, size, alignment);
  cn_value *allocated = cn_llvm_in_space(
      converter, cn_llvm_call_c(converter, "malloc", cn_llvm_state(converter)->pointer, CN_VALUES(size)),
      pointer_of(converter, memref));
  return replace_by_buffer(converter, op, allocated,
                           alignment ? align_up(converter, allocated, alignment) : allocated, shape);
}

static bool lower_alloca(cn_converter *converter, cn_op *op, cn_values operands) {
  if (!is_plain(converter, op)) return false;
  cn_type memref = cn_result(op, 0)->type;
  cn_llvm_layout shape = cn_llvm_lay_out(converter, memref, operands);
  cn_value *address =
      cn_llvm_alloca_build(&converter->builder, pointer_of(converter, memref), shape.element_count,
                           cn_converted_type(converter, memref->element));
  cn_llvm_alloca_set_alignment(address->op, cn_memref_alloca_alignment_attr(op));
  return replace_by_buffer(converter, op, address, address, shape);
}

// One of the two addresses of a memref of any rank.
static cn_value *address_of(cn_converter *converter, cn_type memref, cn_value *descriptor, int64_t member) {
  if (!memref->unranked) return cn_llvm_member(converter, descriptor, member);
  cn_type pointer = cn_llvm_state(converter)->pointer;
  cn_value *place = cn_llvm_member(converter, descriptor, CN_RANKED_DESCRIPTOR);
  if (member)
    place = cn_llvm_build_address(&converter->builder, place, pointer,
                                  cn_mixed_repeat(converter->arena, member, 1));
  return cn_llvm_load_build(&converter->builder, pointer, place);
}

static bool lower_dealloc(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_value *allocated = address_of(converter, cn_operand(op, 0)->type, operands.items[0], CN_ALLOCATED);
  cn_llvm_call_c(converter, "free", NULL,
                 CN_VALUES(cn_llvm_in_space(converter, allocated, cn_llvm_state(converter)->pointer)));
  return cn_convert_to(converter, op, CN_NO_VALUES);
}

static cn_type storage_type(cn_converter *converter, cn_type memref) {
  cn_type type = cn_converted_type(converter, memref->element);
  for (size_t i = memref->shape.count; i--;) type = cn_llvm_array_type(memref->shape.items[i], type);
  return type;
}

static bool lower_global(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_builder *builder = &converter->builder;
  cn_type memref = cn_memref_global_type(op);
  cn_attr value = cn_memref_global_initial_value(op);
  if (memref->layout || !cn_converted_type(converter, memref)) return false;
  cn_type type = storage_type(converter, memref);
  cn_op *global = cn_llvm_global_build(
      builder, type, cn_symbol_is_public(op) ? CN_LLVM_LINKAGE_EXTERNAL : CN_LLVM_LINKAGE_PRIVATE,
      cn_symbol_name(op));
  cn_llvm_global_set_constant(global, cn_memref_global_constant_attr(op));
  cn_llvm_global_set_alignment(global, cn_memref_global_alignment_attr(op));
  cn_llvm_global_set_addr_space(
      global, cn_integer_attr(builder->context->i32, cn_llvm_address_space(converter->state, memref)));
  if (value && value->kind == CN_ATTR_UNIT) {
    builder->block = cn_block_create(cn_llvm_global_initializer(global), CN_NO_TYPES);
    builder->before = NULL;
    cn_llvm_return_build(builder, cn_llvm_undef_build(builder, type));
  } else if (value) {
    cn_llvm_global_set_value(global, type->width ? cn_dense_element(cn_dense_contents(value), 0) : value);
  }
  return cn_convert_to(converter, op, operands);
}

static bool lower_get_global(cn_converter *converter, cn_op *op, cn_values operands) {
  if (!is_plain(converter, op)) return false;
  cn_builder *builder = &converter->builder;
  cn_type memref = cn_result(op, 0)->type, pointer = pointer_of(converter, memref);
  cn_llvm_layout shape = cn_llvm_lay_out(converter, memref, operands);
  cn_llvm_bytes_of(converter, memref,
                   (cn_mixed_index){shape.element_count}); // Unused, but mlir-opt's output has it.
  cn_value *first = cn_llvm_build_address(
      builder, cn_llvm_addressof_build(builder, pointer, cn_memref_get_global_name(op)),
      storage_type(converter, memref), cn_mixed_repeat(converter->arena, 0, memref->shape.count + 1));
  // Freeing a global is a mistake, which this address makes plain.
  return replace_by_buffer(converter, op,
                           cn_llvm_inttoptr_build(builder, pointer, cn_llvm_index(converter, 0xDEADBEEF)),
                           first, shape);
}

// ---- Accesses

bool cn_llvm_lower_access(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_builder *builder = &converter->builder;
  size_t place = op->id == CN_MEMREF_STORE;
  cn_value *address = cn_llvm_element_address(
      converter, cn_operand(op, place), operands.items[place],
      cn_values_slice(operands, place + 1, operands.count - place - 1), op->id != CN_MEMREF_PREFETCH);
  if (op->id == CN_MEMREF_PREFETCH) {
    cn_llvm_intr_prefetch_build(builder, address, cn_memref_prefetch_is_write(op),
                                cn_memref_prefetch_locality_hint(op), cn_memref_prefetch_is_data_cache(op));
    return cn_convert_to(converter, op, CN_NO_VALUES);
  }
  cn_op *access = place ? cn_llvm_store_build(builder, operands.items[0], address)
                        : cn_llvm_load_build(builder, cn_llvm_result_type(converter, op), address)->op;
  cn_op_set_attr(access, "alignment", cn_op_attr(op, "alignment"));
  if (cn_memref_load_nontemporal(op)) cn_op_set_attr(access, "nontemporal", cn_unit_attr(builder->context));
  return cn_convert_to(converter, op, access->results);
}

static bool is_contiguous(cn_converter *converter, cn_type memref) {
  if (memref->unranked || !memref->layout) return !memref->unranked;
  return cn_type_is_static(memref) && cn_i64s_equal(cn_memref_strides(converter->arena, memref),
                                                    cn_row_major_strides(converter->arena, memref->shape));
}

static void copy_bytes(cn_converter *converter, cn_type memref, cn_values operands) {
  cn_value *size = cn_llvm_index(converter, 1), *starts[2];
  for (size_t i = 0; i < memref->shape.count; i++)
    size = cn_llvm_mul_build(&converter->builder, size, get(converter, operands.items[0], CN_SIZES, i));
  size =
      cn_llvm_mul_build(&converter->builder, size, cn_llvm_bytes_of(converter, memref, cn_mixed_constant(1)));
  for (size_t i = 0; i < 2; i++) {
    cn_value *base = cn_llvm_member(converter, operands.items[i], CN_ALIGNED);
    starts[i] = cn_llvm_advance(converter, base, cn_converted_type(converter, memref->element),
                                cn_llvm_member(converter, operands.items[i], CN_OFFSET));
  }
  cn_llvm_intr_memcpy_build(&converter->builder, starts[1], starts[0], size, false);
}

static cn_value *unranked_from(cn_converter *converter, cn_value *rank, cn_value *address) {
  return cn_llvm_aggregate(&converter->builder,
                           cn_llvm_struct_type(rank->type->context, CN_TYPES(rank->type, address->type)),
                           CN_VALUES(rank, address));
}

// Strided copies are left to memrefCopy, of MLIR's runner library.
static void call_copy(cn_converter *converter, const cn_op *op, cn_values operands) {
  cn_builder *builder = &converter->builder;
  cn_llvm_lowering *lowering = cn_llvm_state(converter);
  cn_value *stack = cn_llvm_intr_stacksave_build(builder, lowering->pointer), *unranked[2], *places[2];
  for (size_t i = 0; i < 2; i++) {
    unranked[i] = operands.items[i];
    if (cn_operand(op, i)->type->unranked) continue;
    cn_value *rank =
        cn_llvm_build_integer(builder, lowering->index, (int64_t)cn_operand(op, i)->type->shape.count);
    unranked[i] = unranked_from(converter, rank, cn_llvm_spill(converter, operands.items[i]));
  }
  cn_value *one = cn_llvm_index(converter, 1);
  for (size_t i = 0; i < 2; i++) {
    places[i] = cn_llvm_alloca_build(builder, lowering->pointer, one, unranked[i]->type);
    cn_llvm_store_build(builder, unranked[i], places[i]);
  }
  cn_value *size = cn_llvm_bytes_of(converter, cn_memref_type(CN_NO_I64S, cn_operand(op, 0)->type->element),
                                    cn_mixed_constant(1));
  cn_llvm_call_c(converter, "memrefCopy", NULL, CN_VALUES(size, places[0], places[1]));
  cn_llvm_intr_stackrestore_build(builder, stack);
}

static bool lower_copy(cn_converter *converter, cn_op *op, cn_values operands) {
  if (is_contiguous(converter, cn_operand(op, 0)->type) && is_contiguous(converter, cn_operand(op, 1)->type))
    copy_bytes(converter, cn_operand(op, 0)->type, operands);
  else
    call_copy(converter, op, operands);
  return cn_convert_to(converter, op, CN_NO_VALUES);
}

// ---- Questions

static cn_value *load_unranked_size(cn_converter *converter, cn_value *descriptor, cn_value *dimension) {
  cn_builder *builder = &converter->builder;
  cn_llvm_lowering *lowering = cn_llvm_state(converter);
  cn_type head =
      cn_llvm_struct_type(builder->context, CN_TYPES(lowering->pointer, lowering->pointer, lowering->index));
  cn_value *offset =
      cn_llvm_build_address(builder, cn_llvm_member(converter, descriptor, CN_RANKED_DESCRIPTOR), head,
                            cn_mixed_join(converter->arena, CN_I64S(0, CN_OFFSET), CN_NO_VALUES));
  cn_value *distance = cn_llvm_add_build(builder, cn_llvm_index(converter, 1), dimension);
  return cn_llvm_load_build(builder, lowering->index,
                            cn_llvm_advance(converter, offset, lowering->index, distance));
}

static cn_value *load_size(cn_converter *converter, cn_value *descriptor, cn_value *dimension) {
  cn_builder *builder = &converter->builder;
  cn_value *one = cn_llvm_index(converter, 1), *sizes = cn_llvm_member(converter, descriptor, CN_SIZES);
  cn_value *room = cn_llvm_alloca_build(builder, cn_llvm_state(converter)->pointer, one, sizes->type);
  cn_llvm_store_build(builder, sizes, room);
  cn_mixed_indices place = cn_mixed_join(converter->arena, CN_I64S(0, CN_DYNAMIC), CN_VALUES(dimension));
  return cn_llvm_load_build(builder, one->type, cn_llvm_build_address(builder, room, sizes->type, place));
}

static bool lower_dim(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_type memref = cn_operand(op, 0)->type;
  cn_value *descriptor = operands.items[0];
  int64_t dimension;
  if (memref->unranked)
    return cn_convert_to_value(converter, op, load_unranked_size(converter, descriptor, operands.items[1]));
  if (!memref->shape.count) return false;
  if (!cn_constant_integer(cn_operand(op, 1), &dimension) || (uint64_t)dimension >= memref->shape.count)
    return cn_convert_to_value(converter, op, load_size(converter, descriptor, operands.items[1]));
  int64_t size = memref->shape.items[dimension];
  return cn_convert_to_value(converter, op,
                             size == CN_DYNAMIC ? get(converter, descriptor, CN_SIZES, (size_t)dimension)
                                                : cn_llvm_index(converter, size));
}

static bool lower_rank(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_type memref = cn_operand(op, 0)->type;
  return cn_convert_to_value(converter, op,
                             memref->unranked ? cn_llvm_member(converter, operands.items[0], CN_RANK)
                                              : cn_llvm_index(converter, (int64_t)memref->shape.count));
}

static bool lower_metadata(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_value *allocated = cn_llvm_member(converter, operands.items[0], CN_ALLOCATED);
  cn_value **results = CN_NEW(converter->arena, cn_value *, op->results.count);
  results[0] = cn_llvm_describe(converter, cn_result(op, 0)->type, allocated,
                                cn_llvm_member(converter, operands.items[0], CN_ALIGNED));
  int64_t room[2];
  for (size_t i = 1; i < op->results.count; i++)
    results[i] = cn_llvm_extractvalue_build(&converter->builder, operands.items[0],
                                            cn_llvm_part_position(cn_operand(op, 0)->type, i + 1, room));
  return cn_convert_to(converter, op, (cn_values){results, op->results.count});
}

static bool lower_address(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_value *aligned = address_of(converter, cn_operand(op, 0)->type, operands.items[0], CN_ALIGNED);
  return cn_convert_to_value(
      converter, op, cn_llvm_ptrtoint_build(&converter->builder, cn_llvm_state(converter)->index, aligned));
}

// ---- Views

static bool lower_cast(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_type from = cn_operand(op, 0)->type, type = cn_llvm_result_type(converter, op);
  cn_value *result = operands.items[0];
  if (!type) return false;
  if (type != result->type && from->unranked) {
    result = cn_llvm_load_build(&converter->builder, type,
                                cn_llvm_member(converter, result, CN_RANKED_DESCRIPTOR));
  } else if (type != result->type) {
    cn_value *address = cn_llvm_spill(converter, result);
    result = unranked_from(converter, cn_llvm_index(converter, (int64_t)from->shape.count), address);
  }
  return cn_convert_to_value(converter, op, result);
}

static bool lower_reinterpret_cast(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_type type = cn_llvm_result_type(converter, op);
  if (!type) return false;
  cn_value *result = cn_llvm_poison_build(&converter->builder, type), *addresses[2];
  for (int64_t i = 0; i < 2; i++)
    addresses[i] = address_of(converter, cn_operand(op, 0)->type, operands.items[0], i);
  for (int64_t i = 0; i < 2; i++) result = put(converter, result, addresses[i], CN_I64S(i));
  cn_slice slice = cn_slice_of(converter->arena, op);
  result = put(converter, result, index_of(converter, slice.offsets.items[0]), CN_I64S(CN_OFFSET));
  for (size_t i = 0; i < slice.sizes.count; i++) {
    result = put(converter, result, index_of(converter, slice.sizes.items[i]), CN_I64S(CN_SIZES, (int64_t)i));
    result =
        put(converter, result, index_of(converter, slice.strides.items[i]), CN_I64S(CN_STRIDES, (int64_t)i));
  }
  return cn_convert_to_value(converter, op, result);
}

static bool lower_view(cn_converter *converter, cn_op *op, cn_values operands) {
  if (!is_plain(converter, op)) return false;
  cn_type memref = cn_result(op, 0)->type;
  cn_value *result = cn_llvm_poison_build(&converter->builder, cn_llvm_result_type(converter, op));
  result = put(converter, result, cn_llvm_member(converter, operands.items[0], CN_ALLOCATED),
               CN_I64S(CN_ALLOCATED));
  cn_value *start = cn_llvm_advance(converter, cn_llvm_member(converter, operands.items[0], CN_ALIGNED),
                                    memref->context->i8, operands.items[1]);
  result = put(converter, result, start, CN_I64S(CN_ALIGNED));
  result = put(converter, result, cn_llvm_index(converter, 0), CN_I64S(CN_OFFSET));
  cn_mixed_indices sizes = cn_mixed_join(converter->arena, memref->shape, cn_memref_view_sizes(op));
  cn_i64s strides = cn_memref_strides(converter->arena, memref);
  cn_value *stride = NULL, *inner_size = NULL;
  for (size_t i = sizes.count; i--;) {
    cn_value *size = index_of(converter, sizes.items[i]);
    result = put(converter, result, size, CN_I64S(CN_SIZES, (int64_t)i));
    stride = stride && strides.items[i] == CN_DYNAMIC
                 ? cn_llvm_mul_build(&converter->builder, stride, inner_size)
                 : cn_llvm_index(converter, strides.items[i]);
    result = put(converter, result, stride, CN_I64S(CN_STRIDES, (int64_t)i));
    inner_size = size;
  }
  return cn_convert_to_value(converter, op, result);
}

static bool lower_transpose(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_value *source = operands.items[0], *result = cn_llvm_poison_build(&converter->builder, source->type);
  for (int64_t i = 0; i < CN_SIZES; i++)
    result = put(converter, result, cn_llvm_member(converter, source, i), CN_I64S(i));
  cn_i64s order = cn_memref_transpose_order(converter->arena, op);
  for (size_t i = 0; i < order.count; i++)
    for (int64_t member = CN_SIZES; member <= CN_STRIDES; member++)
      result = put(converter, result, get(converter, source, member, (size_t)order.items[i]),
                   CN_I64S(member, (int64_t)i));
  return cn_convert_to_value(converter, op, result);
}

static const cn_conversion_pattern patterns[] = {{CN_MEMREF_ALLOC, lower_alloc},
                                                 {CN_MEMREF_ALLOCA, lower_alloca},
                                                 {CN_MEMREF_DEALLOC, lower_dealloc},
                                                 {CN_MEMREF_GLOBAL, lower_global},
                                                 {CN_MEMREF_GET_GLOBAL, lower_get_global},
                                                 {CN_MEMREF_LOAD, cn_llvm_lower_access},
                                                 {CN_MEMREF_STORE, cn_llvm_lower_access},
                                                 {CN_MEMREF_PREFETCH, cn_llvm_lower_access},
                                                 {CN_MEMREF_COPY, lower_copy},
                                                 {CN_MEMREF_DIM, lower_dim},
                                                 {CN_MEMREF_RANK, lower_rank},
                                                 {CN_MEMREF_EXTRACT_STRIDED_METADATA, lower_metadata},
                                                 {CN_MEMREF_EXTRACT_ALIGNED_POINTER_AS_INDEX, lower_address},
                                                 {CN_MEMREF_CAST, lower_cast},
                                                 {CN_MEMREF_REINTERPRET_CAST, lower_reinterpret_cast},
                                                 {CN_MEMREF_VIEW, lower_view},
                                                 {CN_MEMREF_TRANSPOSE, lower_transpose}};
const cn_conversion_patterns cn_memref_to_llvm = {patterns, CN_COUNT(patterns)};
