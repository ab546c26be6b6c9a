// Selects functions, calls, and the ops that reach the runtime.
//
// Every function is a cn_function. A caller writes the arguments to slots in its workspace, and the callee
// reads them from there when it needs them. Results come back in the slots that follow.
#include "dialect/func/ops.h"
#include "dialect/memref/ops.h"
#include "dialect/rt/ops.h"
#include "ir/describe.h"
#include "runtime/abi.h"
#include "target/machine/select.h"

enum { WORD_BYTES = 8, MAX_INLINE_COPY_VECTORS = 8, MAX_OUTPUTS = 1 << 24 };
static const cn_shape no_result = {0};

static cn_virtual context_field(cn_selector *selector, size_t field) {
  return cn_fixed_value(selector, CN_FIXED_LOAD, selector->context, (int64_t)field);
}

cn_virtual cn_table_entry_at(cn_selector *selector, size_t field, size_t position) {
  return cn_fixed_value(selector, CN_FIXED_LOAD, context_field(selector, field),
                        (int64_t)position * WORD_BYTES);
}

static cn_virtual import_at(cn_selector *selector, size_t field) {
  return cn_table_entry_at(selector, offsetof(cn_execution_context, imports), field / WORD_BYTES);
}

cn_virtual cn_library_function(cn_selector *selector, cairn_text name) {
  return cn_table_entry_at(selector, offsetof(cn_execution_context, library),
                           cn_library_number(selector->program, name));
}

// The context takes no slot, and a vector takes several.
static int64_t slot_bytes(cn_type type) {
  if (type->kind == CN_TYPE_VECTOR) return cn_vector_bytes(cn_shape_of(type));
  return cn_is_execution_context(type) ? 0 : WORD_BYTES;
}

// These two return the offset past the last slot.
static int64_t write_slots(cn_selector *selector, cn_virtual slots, int64_t offset, cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    const cn_value *value = values.items[i];
    int64_t size = slot_bytes(value->type);
    if (size)
      cn_store(selector, cn_shape_of(value->type), cn_address_at(selector, slots, (int32_t)offset),
               value->number);
    offset += size;
  }
  return offset;
}

static int64_t read_slots(cn_selector *selector, cn_virtual slots, int64_t offset, cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    cn_value *value = values.items[i];
    cn_shape shape = cn_shape_of(value->type);
    int64_t size = slot_bytes(value->type);
    if (!size)
      value->number = selector->context;
    else if (slots == selector->slots && shape.kind == CN_INTEGER_LANES && shape.lanes == 1 &&
             shape.bits == 64)
      value->number = cn_fixed_value(selector, CN_FIXED_LOAD, slots, offset);
    else
      cn_bind(selector, value, cn_load(selector, shape, cn_address_at(selector, slots, (int32_t)offset)));
    offset += size;
  }
  return offset;
}

static cn_virtual incoming_argument(cn_selector *selector, int64_t position) {
  return cn_fixed_value(selector, CN_FIXED_LOAD, CN_STACK_POINTER,
                        CN_FRAME_ARGUMENTS + position * WORD_BYTES);
}

cairn_status *cn_select_function(cn_selector *selector, cn_op *function, bool is_task) {
  cn_values arguments = cn_op_body(function, 0)->arguments;
  CN_TRY(cn_check_shapes(selector, function, arguments));
  cn_begin_function(selector);
  selector->context = incoming_argument(selector, 0);
  selector->slots = incoming_argument(selector, 1);
  if (is_task) arguments.items[0]->number = incoming_argument(selector, 2);
  selector->result_offset = read_slots(selector, selector->slots, 0,
                                       cn_values_slice(arguments, is_task, arguments.count - is_task));
  return cn_select_body(selector, &function->regions[0]);
}

void cn_select_return(cn_selector *selector, const cn_op *op) {
  write_slots(selector, selector->slots, selector->result_offset, op->operands);
  cn_append(selector, &(cn_instruction){.opcode = CN_RETURN, .flags = CN_HAS_EFFECT});
}

static cn_virtual outgoing_slots(cn_selector *selector) {
  return cn_add_offset(selector, CN_STACK_POINTER, CN_FRAME_WORKSPACE);
}

// Passes `arguments` in the workspace to a function that takes `words` in registers, and fetches `results`.
static cn_virtual call_with_slots(cn_selector *selector, cn_virtual function, cn_shape returned,
                                  const cn_virtual *words, uint32_t word_count, cn_values arguments,
                                  cn_values results) {
  int64_t end = write_slots(selector, outgoing_slots(selector), 0, arguments);
  cn_virtual value = cn_call_function(selector, function, returned, words, word_count);
  cn_workspace_at(selector, 0, read_slots(selector, outgoing_slots(selector), end, results));
  return value;
}

static cairn_status *find_function(cn_selector *selector, const cn_op *op, cn_attr name,
                                   cn_virtual *out_address) {
  cn_op *function = cn_symbol_find(&selector->program->symbols, name);
  if (!function || function->id != CN_FUNC_FUNC || !cn_op_body(function, 0))
    return cn_op_unsupported(op, "calls '%.*s', which has no body", CN_SHOW(cn_symbol_leaf(name)->data));
  *out_address = cn_fixed_value(selector, CN_FUNCTION_ADDRESS, 0,
                                cn_function_number(selector->program, function, op->id == CN_RT_PARALLEL));
  return NULL;
}

static cairn_status *select_call(cn_selector *selector, cn_op *op) {
  cn_virtual callee = 0;
  CN_TRY(find_function(selector, op, cn_func_call_callee_attr(op), &callee));
  cn_virtual words[] = {selector->context, outgoing_slots(selector)};
  call_with_slots(selector, callee, no_result, words, CN_COUNT(words), op->operands, op->results);
  return NULL;
}

static cairn_status *select_parallel(cn_selector *selector, cn_op *op) {
  cn_virtual body = 0;
  CN_TRY(find_function(selector, op, cn_rt_parallel_body_attr(op), &body));
  cn_virtual words[] = {selector->context, body, outgoing_slots(selector), cn_virtual_operand(op, 0)};
  call_with_slots(selector, import_at(selector, offsetof(cn_imports, parallel)), no_result, words,
                  CN_COUNT(words), cn_rt_parallel_arguments(op), CN_NO_VALUES);
  return NULL;
}

static cairn_status *select_custom_call(cn_selector *selector, cn_op *op) {
  cn_program *program = selector->program;
  cn_values results = cn_rt_custom_call_results(op);
  for (size_t i = 0; i < results.count; i++)
    if (cn_type_is_shaped(results.items[i]->type))
      return cn_op_unsupported(op, "is not supported in machine code unless its results are scalars");
  cn_image_custom_call site;
  CN_TRY(cn_describe_custom_call(op, cn_rt_custom_call_callee_attr(op)->data, &site));
  cn_virtual words[] = {selector->context, cn_literal(selector, CN_WORD, program->custom_calls.count),
                        outgoing_slots(selector)};
  CN_PUSH(program->image_arena, &program->custom_calls, site);
  cn_shape word = cn_integers(32, 1);
  cn_virtual returned =
      call_with_slots(selector, import_at(selector, offsetof(cn_imports, custom_call)), word, words,
                      CN_COUNT(words), cn_rt_custom_call_operands(op), results);
  cn_result(op, 0)->number = cn_convert(selector, CN_ARITH_EXTUI, cn_integers(1, 1), word, returned);
  return NULL;
}

static void select_error(cn_selector *selector, const cn_op *op) {
  cairn_text message = cn_rt_set_error_error_attr(op)->data;
  cn_virtual text = cn_new_value(selector, CN_WORD);
  cn_virtual_info *info = cn_info(selector->function, text);
  info->origin = CN_DATA_ADDRESS;
  info->contents = message.data;
  info->bits = (int64_t)message.size;
  cn_virtual words[] = {selector->context, text, cn_literal(selector, CN_WORD, message.size)};
  cn_call_function(selector, import_at(selector, offsetof(cn_imports, set_error)), no_result, words,
                   CN_COUNT(words));
}

// A short copy is done in place, in the largest pieces that fit.
static void copy_bytes(cn_selector *selector, cn_virtual to, cn_virtual from, int64_t size) {
  int piece = selector->machine->vector_bytes;
  if (size > (int64_t)piece * MAX_INLINE_COPY_VECTORS) {
    cn_virtual words[] = {to, from, cn_literal(selector, CN_WORD, (uint64_t)size)};
    cn_call_function(selector, import_at(selector, offsetof(cn_imports, copy)), no_result, words,
                     CN_COUNT(words));
    return;
  }
  for (int32_t offset = 0; offset < size; offset += piece) {
    while (piece > size - offset) piece /= 2;
    cn_shape shape = piece > WORD_BYTES ? cn_integers(32, piece / 4) : cn_integers(8 * piece, 1);
    cn_virtual value = cn_load(selector, shape, cn_address_at(selector, from, offset));
    cn_store(selector, shape, cn_address_at(selector, to, offset), value);
  }
}

static cairn_status *check_contiguous(const cn_op *op, cn_type type) {
  if (cn_type_is_static(type) && !type->layout) return NULL;
  return cn_op_unsupported(op,
                           "is not supported in machine code unless its memrefs are static and row-major");
}

static cairn_status *select_copy(cn_selector *selector, const cn_op *op) {
  CN_TRY(check_contiguous(op, cn_operand(op, 0)->type));
  CN_TRY(check_contiguous(op, cn_operand(op, 1)->type));
  copy_bytes(selector, cn_virtual_operand(op, 1), cn_virtual_operand(op, 0),
             cn_type_bytes(cn_operand(op, 0)->type));
  return NULL;
}

static cairn_status *find_output(cn_selector *selector, const cn_op *op, int64_t position,
                                 cn_virtual *out_address) {
  if (position < 0 || position >= MAX_OUTPUTS) return cn_op_error(op, "names a result that cannot exist");
  *out_address = cn_table_entry_at(selector, offsetof(cn_execution_context, outputs), (size_t)position);
  return NULL;
}

static cairn_status *select_set_output(cn_selector *selector, const cn_op *op) {
  cn_virtual output = 0, value = cn_virtual_operand(op, 1);
  cn_type type = cn_operand(op, 1)->type;
  CN_TRY(find_output(selector, op, cn_rt_set_output_index(op), &output));
  if (type->kind != CN_TYPE_MEMREF) {
    cn_store(selector, cn_shape_of(type), cn_address_at(selector, output, 0), value);
    return NULL;
  }
  CN_TRY(check_contiguous(op, type));
  if (value == output) return NULL;
  uint32_t done = cn_new_label(selector);
  cn_branch(selector, cn_compare(selector, CN_ARITH_CMPI_PREDICATE_EQ, CN_WORD, value, output), true, done,
            NULL);
  copy_bytes(selector, output, value, cn_type_bytes(type));
  cn_jump(selector, done, NULL);
  cn_place_label(selector, done);
  return NULL;
}

static cairn_status *select_memory(cn_selector *selector, cn_op *op, size_t field, int64_t *largest) {
  CN_TRY(check_contiguous(op, cn_result(op, 0)->type));
  *largest = cn_max(*largest, cn_type_bytes(cn_result(op, 0)->type));
  cn_result(op, 0)->number = context_field(selector, field);
  return NULL;
}

static cn_virtual is_cancelled(cn_selector *selector) {
  cn_shape word = cn_integers(32, 1);
  cn_address flag = {.base = context_field(selector, offsetof(cn_execution_context, cancelled))};
  cn_virtual value = cn_load(selector, word, flag);
  return cn_compare(selector, CN_ARITH_CMPI_PREDICATE_NE, word, value, cn_literal(selector, word, 0));
}

cairn_status *cn_select_runtime_op(cn_selector *selector, cn_op *op) {
  cn_program *program = selector->program;
  switch (op->id) {
  case CN_FUNC_CALL: return select_call(selector, op);
  case CN_MEMREF_COPY: return select_copy(selector, op);
  case CN_RT_ARENA:
    return select_memory(selector, op, offsetof(cn_execution_context, arena), &program->arena_bytes);
  case CN_RT_SCRATCH:
    return select_memory(selector, op, offsetof(cn_execution_context, scratch), &program->scratch_bytes);
  case CN_RT_OUTPUT: return find_output(selector, op, cn_rt_output_index(op), &cn_result(op, 0)->number);
  case CN_RT_PARALLEL: return select_parallel(selector, op);
  case CN_RT_SET_OUTPUT: return select_set_output(selector, op);
  case CN_RT_CUSTOM_CALL: return select_custom_call(selector, op);
  case CN_RT_CONTEXT: cn_result(op, 0)->number = selector->context; return NULL;
  case CN_RT_SET_ERROR: select_error(selector, op); return NULL;
  case CN_RT_EXIT: cn_select_return(selector, op); return NULL;
  case CN_RT_IS_CANCELLED: cn_result(op, 0)->number = is_cancelled(selector); return NULL;
  default: cn_result(op, 0)->number = cn_virtual_operand(op, 0); return NULL;
  }
}
