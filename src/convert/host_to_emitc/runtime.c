// Converts the ops that reach the runtime. A cn_call stands in for it, and all tasks run on the caller's
// thread.
#include "convert/host_to_emitc/c_text.h"
#include "convert/host_to_emitc/converter.h"
#include "dialect/func/build.h"
#include "dialect/rt/ops.h"

static cn_value *memory_of(cn_c_converter *self, const char *accessor, cn_values arguments, cn_type pointer) {
  cn_type bytes = cn_emitc_wrap(&cn_emitc_ptr_def, cn_c_type(self, (cn_c_form){'u', 8, 1}));
  return cn_c_cast(self, cn_c_apply(self, accessor, bytes, arguments), pointer);
}

static cairn_status *convert_memory(cn_c_converter *self, const cn_op *op, const char *accessor,
                                    int64_t *largest) {
  cn_type type = cn_result(op, 0)->type;
  CN_TRY(cn_c_check_contiguous(op, type));
  *largest = cn_max(*largest, cn_type_bytes(type));
  cn_c_bind(self, op, 0, memory_of(self, accessor, CN_VALUES(self->call), cn_c_converted_type(self, type)));
  return NULL;
}

static cn_value *output(cn_c_converter *self, int64_t position, cn_type pointer) {
  return memory_of(self, "cn_output", CN_VALUES(self->call, cn_c_index(self, position)), pointer);
}

static cairn_status *convert_set_output(cn_c_converter *self, const cn_op *op) {
  cn_type type = cn_operand(op, 1)->type;
  int64_t position = cn_rt_set_output_index(op);
  const cn_op *in_place = cn_defined_by(cn_operand(op, 1), CN_RT_OUTPUT);
  if (in_place && cn_rt_output_index(in_place) == position) return NULL;
  cn_value *value = cn_c_operand(self, op, 1);
  if (type->kind == CN_TYPE_MEMREF) {
    CN_TRY(cn_c_check_contiguous(op, type));
    cn_value *size = cn_c_index(self, cn_type_bytes(type));
    if (cn_type_bytes(type))
      cn_c_call(self, "cn_set_output", NULL, CN_VALUES(self->call, cn_c_index(self, position), value, size));
    return NULL;
  }
  value = cn_c_to_stored(self, value, type);
  cn_value *address = output(self, position, cn_emitc_wrap(&cn_emitc_ptr_def, value->type));
  cn_emitc_assign_build(&self->builder, cn_c_subscript(self, address, cn_c_index(self, 0), value->type),
                        value);
  return NULL;
}

static void convert_parallel(cn_c_converter *self, const cn_op *op) {
  cn_builder outer;
  cn_value *task = cn_c_enter_count(self, cn_c_operand(self, op, 0), 1, &outer);
  cn_c_call_function(
      self, cn_rt_parallel_body(op),
      cn_values_join(self->arena, CN_VALUES(task), cn_c_values(self, cn_rt_parallel_arguments(op))));
  cn_c_leave(self, outer);
}

// The call has failed, so any result will do.
static void convert_exit(cn_c_converter *self, const cn_op *op) {
  while (op->id != CN_FUNC_FUNC) op = cn_op_parent(op);
  cn_types results = cn_function_results(op);
  cn_c_form form = results.count == 1 ? cn_c_form_of(self, results.items[0]) : (cn_c_form){0};
  if (form.lanes > 1)
    cn_c_statement(self, CN_C_TEXT(self, "return (%s){0};", cn_c_form_name(self, form)));
  else
    cn_c_statement(self, results.count == 1 ? "return 0;" : "return;");
}

cairn_status *cn_c_convert_runtime_op(cn_c_converter *self, cn_op *op) {
  if (!self->call && op->id != CN_RT_PARALLEL)
    return cn_op_unsupported(op, "is not supported in C in a module without entry points");
  switch (op->id) {
  case CN_RT_ARENA: return convert_memory(self, op, "cn_arena", &self->arena_bytes);
  case CN_RT_SCRATCH: return convert_memory(self, op, "cn_scratch", &self->scratch_bytes);
  case CN_RT_SET_OUTPUT: return convert_set_output(self, op);
  case CN_RT_CUSTOM_CALL: return cn_c_convert_custom_call(self, op);
  case CN_RT_OUTPUT:
    cn_c_bind(self, op, 0,
              output(self, cn_rt_output_index(op), cn_c_converted_type(self, cn_result(op, 0)->type)));
    return NULL;
  case CN_RT_PARALLEL: convert_parallel(self, op); return NULL;
  case CN_RT_SET_ERROR:
    cn_c_call(
        self, "cn_fail", NULL,
        CN_VALUES(self->call, cn_c_text(self, cn_c_string(self->arena, cn_rt_set_error_error(op)->data))));
    return NULL;
  case CN_RT_EXIT: convert_exit(self, op); return NULL;
  case CN_RT_CONTEXT: cn_c_bind(self, op, 0, self->call); return NULL;
  case CN_RT_IS_CANCELLED:
    cn_c_bind(self, op, 0, cn_c_constant(self, cn_c_form_of(self, self->context->i1), 0));
    return NULL;
  default: cn_c_bind(self, op, 0, cn_c_operand(self, op, 0)); return NULL;
  }
}
