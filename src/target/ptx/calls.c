// Calls of the few functions that CUDA's driver gives every kernel. All others have been inlined.
#include "dialect/func/build.h"
#include "target/ptx/writer.h"

enum { MOST_ARGUMENTS = 5 };

static bool are_words(cn_types types) {
  for (size_t i = 0; i < types.count; i++)
    if (types.items[i]->width != 32 && types.items[i]->width != 64) return false;
  return true;
}

const char *cn_ptx_declare_function(cn_buffer *text, const cn_op *function) {
  static const char *const provided[] = {"vprintf", "__assertfail", "malloc", "free"};
  cn_attr target = cn_op_attr(function, "rt.direct_custom_call");
  cn_types inputs = cn_function_inputs(function), results = cn_function_results(function);
  const char *name = NULL;
  for (size_t i = 0; target && i < CN_COUNT(provided); i++)
    if (cn_text_is(target->data, provided[i])) name = provided[i];
  if (!name || inputs.count > MOST_ARGUMENTS || results.count > 1 || !are_words(inputs) ||
      !are_words(results))
    return NULL;
  cn_buffer_format(text, ".extern .func ");
  if (results.count) cn_buffer_format(text, "(.param .b%u $result) ", results.items[0]->width);
  cn_buffer_format(text, "%s(", name);
  for (size_t i = 0; i < inputs.count; i++)
    cn_buffer_format(text, "%s.param .b%u $argument%zu", i ? ", " : "", inputs.items[i]->width, i);
  cn_buffer_format(text, ");\n");
  return name;
}

static const char *declare_parameter(cn_ptx_writer *writer, const cn_value *value) {
  const char *name = cn_ptx_name(writer, "$passed");
  CN_PTX(writer, ".param .# #", cn_ptx_type('b', value->type->width), name);
  return name;
}

void cn_ptx_write_call(cn_ptx_writer *writer, const cn_op *op) {
  const cn_ptx_value *callee = cn_map_get(writer->globals, cn_symbol_leaf(cn_func_call_callee(op)));
  if (!callee) {
    cn_ptx_refuse(writer, op, "calls from a kernel a function that is recursive or has no body");
    return;
  }
  cn_buffer arguments = {.arena = writer->arena};
  cn_buffer_append(&writer->code, cn_text("  {\n"));
  for (size_t i = 0; i < op->operands.count; i++) {
    uint32_t width = cn_operand(op, i)->type->width;
    const char *name = declare_parameter(writer, cn_operand(op, i));
    CN_PTX(writer, "st.param.# [#], #", cn_ptx_type('b', width), name,
           cn_ptx_in_register(writer, width, cn_ptx_operand(writer, op, i)));
    cn_buffer_format(&arguments, "%s%s", i ? ", " : "", name);
  }
  if (op->results.count) {
    cn_value *result = cn_result(op, 0);
    const char *name = declare_parameter(writer, result);
    CN_PTX(writer, "call (#), #, (#)", name, callee->lanes[0], cn_buffer_text(&arguments).data);
    cn_ptx_bind(writer, result,
                CN_PTX_NEW(writer, result->type->width, "ld.param.# =, [#]",
                           cn_ptx_type('b', result->type->width), name));
  } else {
    CN_PTX(writer, "call #, (#)", callee->lanes[0], cn_buffer_text(&arguments).data);
  }
  cn_buffer_append(&writer->code, cn_text("  }\n"));
}
