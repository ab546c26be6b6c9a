// From func and cf to llvm. Several results become one struct.
#include "convert/llvm/lowering.h"
#include "dialect/cf/branch.h"
#include "dialect/func/build.h"
#include "dialect/memref/build.h"
#include "ir/fields.h"

typedef CN_LIST(cn_type) type_list;

static bool has_descriptor(const cn_converter *converter, cn_type type) {
  return type->kind == CN_TYPE_MEMREF && !cn_llvm_state(converter)->is_host;
}

// The type in which a function takes or returns one value whole. Null if there is none.
static cn_type passed_type(cn_converter *converter, cn_type type) {
  cn_type converted = cn_converted_type(converter, type);
  if (!converted || !has_descriptor(converter, type) || !cn_llvm_state(converter)->passes_bare_pointers)
    return converted;
  bool is_static = !type->unranked && cn_type_is_static(type) && cn_memref_offset(type) != CN_DYNAMIC &&
                   !cn_i64s_contains(cn_memref_strides(converter->arena, type), CN_DYNAMIC);
  return is_static ? cn_llvm_member_type(converted, CN_ALIGNED) : NULL;
}

static size_t argument_count(cn_converter *converter, cn_type type) {
  return has_descriptor(converter, type) && !cn_llvm_state(converter)->passes_bare_pointers
             ? cn_llvm_part_count(type)
             : 1;
}

static bool convert_inputs(cn_converter *converter, cn_types inputs, type_list *out_types) {
  for (size_t i = 0; i < inputs.count; i++) {
    cn_type whole = passed_type(converter, inputs.items[i]);
    if (!whole) return false;
    size_t count = argument_count(converter, inputs.items[i]);
    for (size_t part = 0; part < count; part++)
      CN_PUSH(converter->arena, out_types,
              count == 1        ? whole
              : part < CN_SIZES ? cn_llvm_member_type(whole, (int64_t)part)
                                : cn_llvm_state(converter)->index);
  }
  return true;
}

static bool convert_results(cn_converter *converter, cn_types results, cn_types *out_types) {
  cn_type *types = CN_NEW(converter->arena, cn_type, results.count);
  for (size_t i = 0; i < results.count; i++) {
    types[i] = passed_type(converter, results.items[i]);
    if (!types[i]) return false;
  }
  if (results.count > 1)
    types[0] = cn_llvm_struct_type(converter->builder.context, (cn_types){types, results.count});
  *out_types = (cn_types){types, results.count != 0};
  return true;
}

// ---- Functions

// Those of a memref that is split are dropped. `skipped` empty ones come first.
static cn_attr spread_attrs(cn_converter *converter, const cn_op *function, size_t skipped, bool splits) {
  cn_attr old = cn_func_func_arg_attrs(function);
  if (!old) return NULL;
  cn_attr none = cn_dictionary_attr(old->context, CN_NO_ATTRS);
  CN_LIST(cn_attr) attrs = {0};
  while (attrs.count < skipped) CN_PUSH(converter->arena, &attrs, none);
  for (size_t i = 0; i < old->children.count; i++) {
    size_t count = splits ? argument_count(converter, cn_function_inputs(function).items[i]) : 1;
    for (size_t part = 0; part < count; part++)
      CN_PUSH(converter->arena, &attrs, count == 1 ? old->children.items[i] : none);
  }
  return cn_array_attr(old->context, CN_SPAN(cn_attrs, attrs));
}

static cn_op *build_function_like(cn_converter *converter, const cn_op *op, cn_attr name, cn_types inputs,
                                  cn_types results) {
  cn_context *context = converter->builder.context;
  cn_attr variadic = cn_op_attr(op, "func.varargs"), linkage = cn_op_attr(op, "llvm.linkage");
  cn_op *function = cn_llvm_func_build(
      &converter->builder, cn_llvm_function_type(context, inputs, results, variadic && variadic->integer),
      name);
  function->discardable = cn_dictionary_with(
      context, cn_dictionary_with(context, op->discardable, "func.varargs", NULL), "llvm.linkage", NULL);
  if (linkage && linkage->def == &cn_llvm_linkage_def && linkage->integer)
    cn_llvm_func_set_linkage(function, linkage);
  cn_llvm_func_set_sym_visibility(function, cn_func_func_sym_visibility(op));
  cn_llvm_func_set_no_inline(function, cn_func_func_no_inline_attr(op));
  if (results.count && cn_function_results(op).count == 1)
    cn_llvm_func_set_res_attrs(function, cn_func_func_res_attrs(op));
  return function;
}

static cn_values begin_body(cn_converter *converter, cn_op *function) {
  cn_types inputs = cn_llvm_signature(cn_llvm_func_function_type(function))->inputs;
  converter->builder =
      cn_builder_at_end(&converter->builder, cn_block_create(cn_llvm_func_body(function), inputs));
  return converter->builder.block->arguments;
}

static void build_return(cn_converter *converter, cn_values results) {
  cn_llvm_return_build(&converter->builder, results.count ? results.items[0] : NULL);
}

// The C interface takes each memref as the address of its descriptor, and returns a struct through a pointer,
// which comes first.
typedef struct c_interface {
  cn_op *function;
  cn_type returned_struct;
} c_interface;

static c_interface declare_c_interface(cn_converter *converter, const cn_op *op, cn_types results) {
  cn_type pointer = cn_llvm_state(converter)->pointer;
  c_interface interface = {.returned_struct =
                               results.count && cn_is_dialect_type(results.items[0], &cn_llvm_struct_def)
                                   ? results.items[0]
                                   : NULL};
  type_list inputs = {0};
  if (interface.returned_struct) CN_PUSH(converter->arena, &inputs, pointer);
  for (size_t i = 0; i < cn_function_inputs(op).count; i++) {
    cn_type type = cn_function_inputs(op).items[i];
    CN_PUSH(converter->arena, &inputs,
            has_descriptor(converter, type) ? pointer : cn_converted_type(converter, type));
  }
  cn_attr name = cn_string_attr(pointer->context, cn_text_format(converter->arena, "_mlir_ciface_%.*s",
                                                                 CN_SHOW(cn_symbol_name(op)->data)));
  interface.function = build_function_like(converter, op, name, CN_SPAN(cn_types, inputs),
                                           interface.returned_struct ? CN_NO_TYPES : results);
  cn_llvm_func_set_linkage(interface.function, NULL);
  cn_llvm_func_set_arg_attrs(interface.function,
                             spread_attrs(converter, op, interface.returned_struct != NULL, false));
  return interface;
}

static cn_op *call_function(cn_converter *converter, const cn_op *function, cn_value_list arguments) {
  return cn_llvm_build_call(&converter->builder, cn_symbol_attr(cn_symbol_name(function)),
                            cn_llvm_signature(cn_llvm_func_function_type(function))->results,
                            CN_SPAN(cn_values, arguments));
}

static void let_c_call(cn_converter *converter, cn_types inputs, cn_op *function, c_interface interface) {
  cn_builder *builder = &converter->builder;
  cn_values given = begin_body(converter, interface.function);
  cn_value_list arguments = {0};
  for (size_t i = 0; i < inputs.count; i++) {
    cn_value *value = given.items[i + (interface.returned_struct != NULL)];
    if (has_descriptor(converter, inputs.items[i]))
      cn_llvm_unpack(converter, inputs.items[i],
                     cn_llvm_load_build(builder, cn_converted_type(converter, inputs.items[i]), value),
                     &arguments);
    else
      CN_PUSH(converter->arena, &arguments, value);
  }
  cn_values results = call_function(converter, function, arguments)->results;
  if (interface.returned_struct) cn_llvm_store_build(builder, results.items[0], given.items[0]);
  build_return(converter, interface.returned_struct ? CN_NO_VALUES : results);
}

static void call_into_c(cn_converter *converter, cn_types inputs, cn_op *function, c_interface interface) {
  cn_builder *builder = &converter->builder;
  cn_llvm_func_set_linkage(function,
                           cn_enum_attr(builder->context, &cn_llvm_linkage_def, CN_LLVM_LINKAGE_PRIVATE));
  cn_values given = begin_body(converter, function);
  cn_value_list arguments = {0};
  cn_value *room = NULL;
  if (interface.returned_struct) {
    room = cn_llvm_alloca_build(builder, cn_llvm_state(converter)->pointer, cn_llvm_index(converter, 1),
                                interface.returned_struct);
    CN_PUSH(converter->arena, &arguments, room);
  }
  for (size_t i = 0, first = 0; i < inputs.count; first += argument_count(converter, inputs.items[i++])) {
    cn_values parts = cn_values_slice(given, first, argument_count(converter, inputs.items[i]));
    CN_PUSH(converter->arena, &arguments,
            parts.count == 1
                ? given.items[first]
                : cn_llvm_spill(converter, cn_llvm_pack(converter->state, builder, inputs.items[i], parts)));
  }
  cn_values results = call_function(converter, interface.function, arguments)->results;
  build_return(converter,
               room ? CN_VALUES(cn_llvm_load_build(builder, interface.returned_struct, room)) : results);
}

static void convert_entry(cn_converter *converter, cn_block *entry, cn_types types) {
  cn_values old = cn_convert_arguments(converter, entry, types);
  cn_builder outside = converter->builder;
  converter->builder.block = entry;
  for (size_t i = 0, first = 0; i < old.count; i++) {
    cn_values parts = cn_values_slice(entry->arguments, first, argument_count(converter, old.items[i]->type));
    for (size_t part = 0; part < parts.count; part++)
      entry->arguments.items[first++]->location = old.items[i]->location;
    cn_value *described = NULL;
    converter->builder.before = entry->first;
    if (has_descriptor(converter, old.items[i]->type) && parts.count == 1 && old.items[i]->uses)
      described = cn_llvm_describe(converter, old.items[i]->type, parts.items[0], parts.items[0]);
    cn_convert_value(converter, old.items[i], described ? CN_VALUES(described) : parts);
  }
  converter->builder = outside;
}

static bool lower_function(cn_converter *converter, cn_op *op, cn_values operands) {
  type_list inputs = {0};
  cn_types results;
  if (!convert_inputs(converter, cn_function_inputs(op), &inputs) ||
      !convert_results(converter, cn_function_results(op), &results))
    return false;
  cn_op *function =
      build_function_like(converter, op, cn_symbol_name(op), CN_SPAN(cn_types, inputs), results);
  cn_llvm_func_set_arg_attrs(function, spread_attrs(converter, op, 0, true));
  cn_convert_move_blocks(converter, cn_func_func_body(op), cn_llvm_func_body(function), NULL);
  if (cn_op_body(function, 0)) convert_entry(converter, cn_op_body(function, 0), CN_SPAN(cn_types, inputs));
  if (cn_op_attr(op, CN_LLVM_WANTS_C_INTERFACE) && !cn_llvm_state(converter)->passes_bare_pointers) {
    if (cn_llvm_func_get_variadic(cn_llvm_func_function_type(function)->parameters)) return false;
    (cn_op_body(function, 0) ? let_c_call : call_into_c)(converter, cn_function_inputs(op), function,
                                                         declare_c_interface(converter, op, results));
  }
  return cn_convert_to(converter, op, operands);
}

// ---- Calls and returns

// An unranked memref points to a descriptor on its maker's stack. A return moves that to the heap, and the
// caller moves it back to its own stack.
static cn_value *move_descriptor(cn_converter *converter, cn_value *unranked, bool is_to_heap) {
  cn_builder *builder = &converter->builder;
  cn_llvm_lowering *lowering = cn_llvm_state(converter);
  cn_value *one = cn_llvm_index(converter, 1), *two = cn_llvm_index(converter, 2);
  cn_value *index_size = cn_llvm_index(converter, lowering->index->width / 8);
  cn_value *pointers = cn_llvm_mul_build(builder, two, cn_llvm_index(converter, sizeof(uint64_t)));
  cn_value *indices = cn_llvm_add_build(
      builder, cn_llvm_mul_build(builder, two, cn_llvm_member(converter, unranked, CN_RANK)), one);
  cn_value *size = cn_llvm_add_build(builder, pointers, cn_llvm_mul_build(builder, indices, index_size));
  cn_value *room = is_to_heap ? cn_llvm_call_c(converter, "malloc", lowering->pointer, CN_VALUES(size))
                              : cn_llvm_alloca_build(builder, lowering->pointer, size, builder->context->i8);
  cn_value *source = cn_llvm_member(converter, unranked, CN_RANKED_DESCRIPTOR);
  cn_llvm_intr_memcpy_build(builder, room, source, size, false);
  if (!is_to_heap) cn_llvm_call_c(converter, "free", NULL, CN_VALUES(source));
  cn_value *moved = cn_llvm_poison_build(builder, unranked->type);
  moved = cn_llvm_insertvalue_build(builder, moved, cn_llvm_member(converter, unranked, CN_RANK),
                                    CN_I64S(CN_RANK));
  return cn_llvm_insertvalue_build(builder, moved, room, CN_I64S(CN_RANKED_DESCRIPTOR));
}

static bool lower_return(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_types types;
  if (cn_op_parent(op)->id != CN_LLVM_FUNC ||
      !convert_results(converter, cn_types_of(converter->arena, op->operands), &types))
    return false;
  cn_value **values = (cn_value **)operands.items;
  for (size_t i = 0; i < operands.count; i++) {
    cn_type type = cn_operand(op, i)->type;
    if (type->unranked)
      values[i] = move_descriptor(converter, values[i], true);
    else if (has_descriptor(converter, type) && cn_llvm_state(converter)->passes_bare_pointers)
      values[i] = cn_llvm_member(converter, values[i], CN_ALLOCATED);
  }
  build_return(converter, operands.count > 1
                              ? CN_VALUES(cn_llvm_aggregate(&converter->builder, types.items[0], operands))
                              : operands);
  return cn_convert_to(converter, op, CN_NO_VALUES);
}

static cn_values receive_results(cn_converter *converter, const cn_op *op, const cn_op *call) {
  size_t count = op->results.count;
  cn_value **values = CN_NEW(converter->arena, cn_value *, count);
  for (size_t i = 0; i < count; i++)
    values[i] = count == 1 ? cn_result(call, 0) : cn_llvm_member(converter, cn_result(call, 0), (int64_t)i);
  for (size_t i = 0; i < count; i++) {
    cn_type type = cn_result(op, i)->type;
    if (type->unranked)
      values[i] = move_descriptor(converter, values[i], false);
    else if (has_descriptor(converter, type) && cn_llvm_state(converter)->passes_bare_pointers)
      values[i] = cn_llvm_describe(converter, type, values[i], values[i]);
  }
  return (cn_values){values, count};
}

static bool lower_call(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_types results;
  if (!convert_results(converter, cn_types_of(converter->arena, op->results), &results)) return false;
  cn_value_list arguments = {0};
  for (size_t i = 0; i < operands.count; i++) {
    cn_type type = cn_operand(op, i)->type;
    if (!passed_type(converter, type)) return false;
    if (argument_count(converter, type) > 1)
      cn_llvm_unpack(converter, type, operands.items[i], &arguments);
    else
      CN_PUSH(converter->arena, &arguments,
              has_descriptor(converter, type) ? cn_llvm_member(converter, operands.items[i], CN_ALIGNED)
                                              : operands.items[i]);
  }
  cn_op *call =
      cn_llvm_build_call(&converter->builder, op->id == CN_FUNC_CALL ? cn_func_call_callee(op) : NULL,
                         results, CN_SPAN(cn_values, arguments));
  call->discardable = op->discardable;
  return cn_convert_to(converter, op, receive_results(converter, op, call));
}

static bool lower_function_value(cn_converter *converter, cn_op *op, cn_values operands) {
  (void)operands;
  return cn_convert_to_value(converter, op,
                             cn_llvm_addressof_build(&converter->builder, cn_llvm_state(converter)->pointer,
                                                     cn_func_constant_value(op)));
}

static const cn_conversion_pattern func_patterns[] = {{CN_FUNC_FUNC, lower_function},
                                                      {CN_FUNC_RETURN, lower_return},
                                                      {CN_FUNC_CALL, lower_call},
                                                      {CN_FUNC_CALL_INDIRECT, lower_call},
                                                      {CN_FUNC_CONSTANT, lower_function_value}};
const cn_conversion_patterns cn_func_to_llvm = {func_patterns, CN_COUNT(func_patterns)};

// ---- cf

static void retype_block(cn_converter *converter, cn_edge edge) {
  bool is_same = true;
  for (size_t i = 0; i < edge.values.count; i++)
    is_same &= edge.values.items[i]->type == cn_argument(edge.block, i)->type;
  if (is_same) return;
  cn_values old = cn_convert_arguments(converter, edge.block, cn_types_of(converter->arena, edge.values));
  for (size_t i = 0; i < old.count; i++)
    cn_convert_value(converter, old.items[i], cn_values_slice(edge.block->arguments, i, 1));
}

static bool lower_branch(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_op converted = *op;
  converted.operands = operands;
  const cn_edge *edges = cn_branch_edges(converter->arena, &converted);
  for (size_t i = 0; i < op->successor_count; i++) retype_block(converter, edges[i]);
  cn_build_branch_like(&converter->builder, op,
                       cn_op_def_of(converter->builder.context, converter->pattern->makes[0]),
                       op->id == CN_CF_BR ? NULL : operands.items[0], edges);
  return cn_convert_to(converter, op, CN_NO_VALUES);
}

static cn_op *add_message(cn_converter *converter, cairn_text text) {
  cn_builder detached = {converter->builder.context, .location = converter->builder.location};
  cn_context *context = detached.context;
  int64_t size = (int64_t)text.size + 1;
  cn_op *global =
      cn_llvm_global_build(&detached, cn_llvm_array_type(size, context->i8), CN_LLVM_LINKAGE_PRIVATE,
                           cn_string_attr(context, cn_text("assert_msg")));
  cn_llvm_global_set_constant(global, cn_unit_attr(context));
  cn_llvm_global_set_addr_space(global, cn_integer_attr(context->i32, 0));
  cn_llvm_global_set_value(global, cn_dense_attr(cn_tensor_type(CN_I64S(size), context->i8),
                                                 (cairn_text){text.data, text.size + 1}));
  cn_llvm_add_symbol(converter, global);
  return global;
}

static bool lower_assert(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_builder *builder = &converter->builder;
  cn_block *start = op->block, *rest = cn_convert_split_block(converter, op, CN_NO_TYPES);
  cn_block *failure = cn_convert_add_block(converter, start->region, NULL, CN_NO_TYPES);
  *builder = cn_builder_at_end(builder, failure);
  const cn_op *message = add_message(converter, cn_cf_assert_msg(op)->data);
  cn_value *text = cn_llvm_addressof_build(builder, cn_llvm_state(converter)->pointer,
                                           cn_symbol_attr(cn_symbol_name(message)));
  text = cn_llvm_build_address(builder, text, cn_llvm_global_global_type(message),
                               cn_mixed_repeat(converter->arena, 0, 1));
  cn_llvm_call_c(converter, "puts", NULL, CN_VALUES(text));
  cn_llvm_call_c(converter, "abort", NULL, CN_NO_VALUES);
  cn_llvm_unreachable_build(builder);
  builder->block = start;
  cn_llvm_cond_br_build(builder, operands.items[0], CN_NO_VALUES, CN_NO_VALUES, rest, failure);
  return cn_convert_to(converter, op, CN_NO_VALUES);
}

static const cn_conversion_pattern cf_patterns[] = {{CN_CF_BR, lower_branch, {CN_LLVM_BR}},
                                                    {CN_CF_COND_BR, lower_branch, {CN_LLVM_COND_BR}},
                                                    {CN_CF_SWITCH, lower_branch, {CN_LLVM_SWITCH}},
                                                    {CN_CF_ASSERT, lower_assert}};
const cn_conversion_patterns cn_cf_to_llvm = {cf_patterns, CN_COUNT(cf_patterns)};
