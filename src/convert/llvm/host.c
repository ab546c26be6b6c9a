// From the form that the back end accepts to llvm. A memref is an address, all tasks run on the caller's
// thread, and the state of a call lies in thread-local globals.
//
// Entry point NAME becomes `const char *cairn_NAME(void *const *arguments, void *const *results, void
// *workspace)`, which returns its error or null, and the constant `cairn_NAME_workspace_bytes`.
#include "convert/llvm/lowering.h"
#include "dialect/arith/build.h"
#include "dialect/builtin/casts.h"
#include "dialect/func/build.h"
#include "dialect/memref/build.h"
#include "dialect/rt/types.h"
#include "dialect/scf/build.h"
#include "dialect/vector/ops.h"
#include "ir/describe.h"

enum { WORKSPACE_ALIGNMENT = 64 };
// No name in C starts like this.
#define OWN_PREFIX "model."

static cn_attr string_of(cn_converter *converter, const char *text) {
  return cn_string_attr(converter->builder.context, cn_text(text));
}

static cn_op *add_global(cn_converter *converter, const char *name, cn_type type, int64_t linkage,
                         cn_attr value) {
  cn_builder detached = {converter->builder.context, .location = converter->builder.location};
  cn_op *global = cn_llvm_global_build(&detached, type, linkage, string_of(converter, name));
  cn_llvm_global_set_value(global, value);
  cn_op_set_attr(global, value ? "constant" : "thread_local_", cn_unit_attr(type->context));
  cn_llvm_add_symbol(converter, global);
  return global;
}

static cn_value *address_of(cn_converter *converter, const cn_op *global) {
  return cn_llvm_addressof_build(&converter->builder, cn_llvm_state(converter)->pointer,
                                 cn_symbol_attr(cn_symbol_name(global)));
}

// Where this thread keeps one pointer of its call.
static cn_value *slot(cn_converter *converter, const char *name) {
  const cn_op *global = cn_llvm_find_symbol(converter, string_of(converter, name));
  return address_of(converter, global ? global
                                      : add_global(converter, name, cn_llvm_state(converter)->pointer,
                                                   CN_LLVM_LINKAGE_INTERNAL, NULL));
}

static cn_value *load_pointer(cn_converter *converter, cn_value *array, int64_t position) {
  cn_type pointer = cn_llvm_state(converter)->pointer;
  return cn_llvm_load_build(&converter->builder, pointer,
                            cn_llvm_advance(converter, array, pointer, cn_llvm_index(converter, position)));
}

static cn_value *output(cn_converter *converter, int64_t position) {
  return load_pointer(converter, load_pointer(converter, slot(converter, "rt.output"), 0), position);
}

static bool erase(cn_converter *converter, cn_op *op) { return cn_convert_to(converter, op, CN_NO_VALUES); }

// ---- rt

static bool lower_memory(cn_converter *converter, cn_op *op, cn_values operands) {
  (void)operands;
  return cn_convert_to_value(converter, op,
                             op->id == CN_RT_OUTPUT
                                 ? output(converter, cn_rt_output_index(op))
                                 : load_pointer(converter, slot(converter, op->def->name), 0));
}

static void copy(cn_converter *converter, cn_value *destination, cn_value *source, cn_type memref) {
  cn_llvm_call_c(converter, "memmove", destination->type,
                 CN_VALUES(destination, source, cn_llvm_index(converter, cn_type_bytes(memref))));
}

static bool lower_set_output(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_type type = cn_operand(op, 1)->type;
  const cn_op *in_place = cn_defined_by(cn_operand(op, 1), CN_RT_OUTPUT);
  if (in_place && cn_rt_output_index(in_place) == cn_rt_set_output_index(op)) return erase(converter, op);
  if (!cn_type_is_static(type) || type->layout) return false;
  cn_value *destination = output(converter, cn_rt_set_output_index(op));
  if (type->kind == CN_TYPE_MEMREF)
    copy(converter, destination, operands.items[1], type);
  else
    cn_llvm_store_build(&converter->builder, operands.items[1], destination);
  return erase(converter, op);
}

static bool lower_set_error(cn_converter *converter, cn_op *op, cn_values operands) {
  (void)operands;
  cn_builder *builder = &converter->builder;
  cairn_text text = cn_rt_set_error_error(op)->data;
  text.size++;
  cn_value *message =
      address_of(converter, add_global(converter, "message",
                                       cn_llvm_array_type((int64_t)text.size, builder->context->i8),
                                       CN_LLVM_LINKAGE_PRIVATE, cn_string_attr(builder->context, text)));
  cn_value *place = slot(converter, "rt.error"), *earlier = load_pointer(converter, place, 0);
  cn_value *is_first = cn_llvm_icmp_build(builder, earlier, cn_llvm_zero_build(builder, earlier->type),
                                          CN_ARITH_CMPI_PREDICATE_EQ);
  cn_llvm_store_build(builder, cn_llvm_select_build(builder, is_first, message, earlier), place);
  return erase(converter, op);
}

static bool lower_exit(cn_converter *converter, cn_op *op, cn_values operands) {
  (void)operands;
  cn_builder builder = cn_builder_at_end(&converter->builder, op->block);
  cn_convert_split_block(converter, op, CN_NO_TYPES);
  cn_llvm_return_build(&builder, NULL);
  return erase(converter, op);
}

static bool lower_is_cancelled(cn_converter *converter, cn_op *op, cn_values operands) {
  (void)operands;
  return cn_convert_to_value(converter, op,
                             cn_llvm_build_integer(&converter->builder, converter->builder.context->i1, 0));
}

static cn_value *lane_of(cn_converter *converter, cn_value *vector, int64_t lane) {
  return cn_llvm_extractelement_build(&converter->builder, vector, cn_llvm_index(converter, lane));
}

static bool lower_library_call(cn_converter *converter, cn_op *op, cn_values operands) {
  const char *name = cn_rt_library_call_callee(op)->data.data;
  cn_type type = operands.items[0]->type;
  if (!cn_type_is_shaped(type))
    return cn_convert_to_value(converter, op, cn_llvm_call_c(converter, name, type, operands));
  cn_value *result = cn_llvm_poison_build(&converter->builder, type),
           **lanes = CN_NEW(converter->arena, cn_value *, operands.count);
  for (int64_t lane = 0; lane < cn_element_count(type); lane++) {
    for (size_t i = 0; i < operands.count; i++) lanes[i] = lane_of(converter, operands.items[i], lane);
    cn_value *value = cn_llvm_call_c(converter, name, type->element, (cn_values){lanes, operands.count});
    result = cn_llvm_insertelement_build(&converter->builder, result, value, cn_llvm_index(converter, lane));
  }
  return cn_convert_to_value(converter, op, result);
}

// ---- Buffers

static bool lower_global(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_attr value = cn_memref_global_initial_value(op);
  if (!value || value->kind == CN_ATTR_UNIT) return false;
  value = cn_dense_contents(value);
  cn_context *context = value->context;
  int64_t size = cn_type_bytes(value->type);
  cn_buffer bytes = {.arena = converter->arena};
  while (bytes.size < (size_t)size) cn_buffer_append(&bytes, value->data);
  cn_op *global = cn_llvm_global_build(&converter->builder, cn_llvm_array_type(size, context->i8),
                                       CN_LLVM_LINKAGE_PRIVATE, cn_symbol_name(op));
  cn_llvm_global_set_value(global, cn_string_attr(context, cn_buffer_text(&bytes)));
  cn_llvm_global_set_constant(global, cn_memref_global_constant_attr(op));
  cn_llvm_global_set_alignment(global, cn_integer_attr(context->i64, WORKSPACE_ALIGNMENT));
  return cn_convert_to(converter, op, operands);
}

static bool lower_view(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_builder *builder = &converter->builder;
  if (op->id == CN_MEMREF_GET_GLOBAL)
    return cn_convert_to_value(
        converter, op, cn_llvm_addressof_build(builder, cn_llvm_state(converter)->pointer, op->attrs[0]));
  if (op->id == CN_BUILTIN_UNREALIZED_CONVERSION_CAST && !cn_casts_between_memrefs(op)) return false;
  return cn_convert_to_value(
      converter, op,
      op->id == CN_MEMREF_VIEW
          ? cn_llvm_advance(converter, operands.items[0], builder->context->i8, operands.items[1])
          : operands.items[0]);
}

static bool lower_copy(cn_converter *converter, cn_op *op, cn_values operands) {
  if (!cn_type_is_static(cn_operand(op, 0)->type)) return false;
  copy(converter, operands.items[1], operands.items[0], cn_operand(op, 0)->type);
  return erase(converter, op);
}

// ---- Arithmetic that LLVM defines differently, or that its older releases lack

// The idle lanes of a vector may hold a divisor of zero.
static bool lower_division(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_builder *builder = &converter->builder;
  cn_value *divisor = operands.items[1];
  if (!cn_type_is_shaped(divisor->type) || cn_constant_attr(divisor)) return false;
  cn_value *is_zero = cn_llvm_icmp_build(builder, divisor, cn_llvm_zero_build(builder, divisor->type),
                                         CN_ARITH_CMPI_PREDICATE_EQ);
  divisor = cn_llvm_select_build(builder, is_zero, cn_llvm_build_integer(builder, divisor->type, 1), divisor);
  return cn_convert_to_value(
      converter, op,
      cn_build_op(builder, converter->pattern->makes[0], CN_VALUES(operands.items[0], divisor)));
}

// Equal operands may be zeros of both signs, whose bits decide. A sum keeps a NaN.
static cn_value *build_extreme(cn_builder *builder, bool is_greater, cn_value *a, cn_value *b) {
  cn_type bits = cn_type_with_element(
      a->type, cn_integer_type(builder->context, cn_element_type(a->type)->width, CN_SIGNLESS));
  cn_value *a_bits = cn_llvm_bitcast_build(builder, bits, a),
           *b_bits = cn_llvm_bitcast_build(builder, bits, b);
  cn_value *tie = cn_llvm_bitcast_build(
      builder, a->type,
      cn_build_op(builder, is_greater ? CN_LLVM_AND : CN_LLVM_OR, CN_VALUES(a_bits, b_bits)));
  cn_value *result = cn_llvm_select_build(
      builder,
      cn_llvm_fcmp_build(builder, a, b,
                         is_greater ? CN_ARITH_CMPF_PREDICATE_OGT : CN_ARITH_CMPF_PREDICATE_OLT),
      a, b);
  result = cn_llvm_select_build(builder, cn_llvm_fcmp_build(builder, a, b, CN_ARITH_CMPF_PREDICATE_OEQ), tie,
                                result);
  cn_value *sum = cn_llvm_fadd_build(builder, a, b);
  return cn_llvm_select_build(builder, cn_llvm_fcmp_build(builder, a, b, CN_ARITH_CMPF_PREDICATE_UNO), sum,
                              result);
}

static bool lower_extreme(cn_converter *converter, cn_op *op, cn_values operands) {
  return cn_convert_to_value(
      converter, op,
      build_extreme(&converter->builder, op->id == CN_ARITH_MAXIMUMF, operands.items[0], operands.items[1]));
}

static bool lower_extreme_lane(cn_converter *converter, cn_op *op, cn_values operands) {
  int64_t kind = cn_vector_reduction_kind(op);
  if (kind != CN_VECTOR_KIND_MAXIMUMF && kind != CN_VECTOR_KIND_MINIMUMF) return false;
  cn_value *result = operands.count > 1 ? operands.items[1] : NULL;
  for (int64_t i = 0; i < cn_element_count(operands.items[0]->type); i++) {
    cn_value *lane = lane_of(converter, operands.items[0], i);
    result =
        result ? build_extreme(&converter->builder, kind == CN_VECTOR_KIND_MAXIMUMF, result, lane) : lane;
  }
  return cn_convert_to_value(converter, op, result);
}

#define FIRST(...)                                                                                           \
  { __VA_ARGS__, .benefit = 1 }
static const cn_conversion_pattern patterns[] = {{CN_RT_ARENA, lower_memory},
                                                 {CN_RT_SCRATCH, lower_memory},
                                                 {CN_RT_OUTPUT, lower_memory},
                                                 {CN_RT_SET_OUTPUT, lower_set_output},
                                                 {CN_RT_SET_ERROR, lower_set_error},
                                                 {CN_RT_EXIT, lower_exit},
                                                 {CN_RT_IS_CANCELLED, lower_is_cancelled},
                                                 {CN_RT_LIBRARY_CALL, lower_library_call},
                                                 {CN_MEMREF_GLOBAL, lower_global},
                                                 {CN_MEMREF_GET_GLOBAL, lower_view},
                                                 {CN_MEMREF_VIEW, lower_view},
                                                 {CN_MEMREF_CAST, lower_view},
                                                 {CN_MEMREF_REINTERPRET_CAST, lower_view},
                                                 {CN_MEMREF_COLLAPSE_SHAPE, lower_view},
                                                 {CN_MEMREF_EXPAND_SHAPE, lower_view},
                                                 {CN_BUILTIN_UNREALIZED_CONVERSION_CAST, lower_view},
                                                 {CN_MEMREF_COPY, lower_copy},
                                                 {CN_MEMREF_LOAD, cn_llvm_lower_access},
                                                 {CN_MEMREF_STORE, cn_llvm_lower_access},
                                                 {CN_MEMREF_PREFETCH, cn_llvm_lower_access},
                                                 FIRST(CN_ARITH_DIVSI, lower_division, {CN_LLVM_SDIV}),
                                                 FIRST(CN_ARITH_DIVUI, lower_division, {CN_LLVM_UDIV}),
                                                 FIRST(CN_ARITH_REMSI, lower_division, {CN_LLVM_SREM}),
                                                 FIRST(CN_ARITH_REMUI, lower_division, {CN_LLVM_UREM}),
                                                 FIRST(CN_ARITH_MAXIMUMF, lower_extreme),
                                                 FIRST(CN_ARITH_MINIMUMF, lower_extreme),
                                                 FIRST(CN_VECTOR_REDUCTION, lower_extreme_lane)};
const cn_conversion_patterns cn_host_to_llvm = {patterns, CN_COUNT(patterns)};

// ---- Before the conversion

static void run_tasks_in_turn(cn_arena *arena, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_value *zero = cn_build_index(&builder, 0);
  cn_for loop =
      cn_for_begin(&builder, zero, cn_rt_parallel_count(op), cn_build_index(&builder, 1), CN_NO_VALUES);
  cn_func_call_build(&loop.body, CN_NO_TYPES,
                     cn_values_join(arena, CN_VALUES(loop.counter), cn_rt_parallel_arguments(op)),
                     cn_rt_parallel_body(op));
  cn_scf_yield_build(&loop.body, CN_NO_VALUES);
  cn_op_erase(op);
}

static bool is_definition(const cn_op *op) {
  return op->id == CN_MEMREF_GLOBAL || (op->id == CN_FUNC_FUNC && cn_op_body(op, 0));
}

// A function named `memmove` or `exp` would otherwise take the calls that are meant for the C library's, even
// those that LLVM adds later.
static void prefix_own_symbols(cn_arena *arena, cn_op_list ops) {
  cn_map renamed = {0};
  for (size_t i = 0; i < ops.count; i++) {
    if (!is_definition(ops.items[i])) continue;
    cn_attr name = cn_symbol_name(ops.items[i]);
    cn_attr prefixed =
        cn_string_attr(name->context, cn_text_format(arena, OWN_PREFIX "%.*s", CN_SHOW(name->data)));
    cn_op_set_attr(ops.items[i], "sym_name", prefixed);
    cn_map_put(arena, &renamed, cn_symbol_attr(name), cn_symbol_attr(prefixed));
  }
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    for (size_t j = 0; j < op->def->attrs.count; j++)
      if (op->attrs[j] && cn_map_get(&renamed, op->attrs[j]))
        op->attrs[j] = cn_map_get(&renamed, op->attrs[j]);
  }
}

// The code updates a donor in place, so it is handed a copy in the result's memory.
static cairn_status *move_donors(cn_converter *converter, const cn_op *entry, cn_value **arguments) {
  if (!cn_op_attr(entry, "rt.donors")) return NULL;
  cn_image_entry described = {0};
  CN_TRY(cn_describe_entry(entry, &described));
  cn_types inputs = cn_function_inputs(entry);
  if (described.signature.types.argument_count + 1 != inputs.count)
    return cn_op_error(entry, "has arguments that do not fit its 'rt.signature'");
  for (size_t i = 0; i < described.signature.types.result_count; i++) {
    if (described.donors[i] < 0) continue;
    int64_t position = described.donors[i] + 1;
    cn_value *home = output(converter, (int64_t)i);
    copy(converter, home, arguments[position], inputs.items[position]);
    arguments[position] = home;
  }
  return NULL;
}

// The workspace holds the arena and then the scratch memory.
static cairn_status *export_entry(cn_converter *converter, const cn_op *entry, const int64_t *sizes) {
  cn_builder *builder = &converter->builder;
  cn_type pointer = cn_llvm_state(converter)->pointer;
  cn_types inputs = cn_function_inputs(entry);
  const char *name =
      cn_text_format(converter->arena, "cairn_%s", cn_symbol_name(entry)->data.data + strlen(OWN_PREFIX))
          .data;
  cn_op *function = cn_llvm_func_build(
      builder,
      cn_llvm_function_type(builder->context, CN_TYPES(pointer, pointer, pointer), CN_TYPES(pointer), false),
      string_of(converter, name));
  *builder = cn_builder_at_end(
      builder, cn_block_create(cn_llvm_func_body(function), CN_TYPES(pointer, pointer, pointer)));
  add_global(converter, cn_text_format(converter->arena, "%s_workspace_bytes", name).data,
             builder->context->i64, CN_LLVM_LINKAGE_EXTERNAL,
             cn_integer_attr(builder->context->i64, sizes[0] + sizes[1]));
  cn_value *const *given = builder->block->arguments.items, *null = cn_llvm_zero_build(builder, pointer);
  cn_value *state[] = {
      given[1], given[2],
      cn_llvm_advance(converter, given[2], builder->context->i8, cn_llvm_index(converter, sizes[0])), null};
  static const char *const slots[] = {"rt.output", "rt.arena", "rt.scratch", "rt.error"};
  for (size_t i = 0; i < CN_COUNT(slots); i++)
    cn_llvm_store_build(builder, state[i], slot(converter, slots[i]));
  cn_value **arguments = CN_NEW(converter->arena, cn_value *, inputs.count);
  for (size_t i = 0; i < inputs.count; i++) {
    arguments[i] = i ? load_pointer(converter, given[0], (int64_t)i - 1) : null;
    if (i && inputs.items[i]->kind != CN_TYPE_MEMREF)
      arguments[i] =
          cn_llvm_load_build(builder, cn_llvm_convert_type(converter->state, inputs.items[i]), arguments[i]);
  }
  CN_TRY(move_donors(converter, entry, arguments));
  cn_llvm_build_call(builder, cn_symbol_attr(cn_symbol_name(entry)), CN_NO_TYPES,
                     (cn_values){arguments, inputs.count});
  cn_llvm_return_build(builder, load_pointer(converter, slot(converter, "rt.error"), 0));
  return NULL;
}

cairn_status *cn_prepare_host_for_llvm(cn_arena *arena, cn_llvm_lowering *lowering, cn_op *module) {
  cn_op_list ops = {0};
  cn_collect_ops(arena, module, &ops);
  prefix_own_symbols(arena, ops);
  int64_t sizes[2] = {0};
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (op->id == CN_RT_PARALLEL) run_tasks_in_turn(arena, op);
    if (op->id == CN_RT_CUSTOM_CALL)
      return cn_op_unsupported(op, "needs the runtime for '%s', which LLVM IR lacks",
                               cn_rt_custom_call_callee(op)->data.data);
    if (op->id != CN_RT_ARENA && op->id != CN_RT_SCRATCH) continue;
    int64_t *size = &sizes[op->id == CN_RT_SCRATCH];
    *size = cn_max(*size, cn_round_up(cn_type_bytes(cn_result(op, 0)->type), WORKSPACE_ALIGNMENT));
  }
  cn_attr internal = cn_enum_attr(cn_op_context(module), &cn_llvm_linkage_def, CN_LLVM_LINKAGE_INTERNAL);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (op->id != CN_FUNC_FUNC || !cn_op_body(op, 0)) continue;
    cn_op_set_attr(op, "llvm.linkage", internal);
    cn_op_set_attr(op, "llvm.emit_c_interface", NULL);
    cn_types inputs = cn_function_inputs(op);
    if (inputs.count && cn_is_execution_context(inputs.items[0]))
      CN_TRY(export_entry(&(cn_converter){cn_builder_before(op), arena, lowering}, op, sizes));
  }
  return NULL;
}
