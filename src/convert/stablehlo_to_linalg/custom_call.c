// Calls into the runtime: custom calls that the compiler does not know, and the check dialect's ops.
//
// Each becomes a call to a declaration marked rt.custom_call. Its rt.signature gives the operands and results
// as the user wrote them. Bufferization later appends a destination for each result.
#include "convert/stablehlo_to_linalg/lowering.h"
#include "dialect/check/ops.h"
#include "dialect/func/ops.h"

// Calls with one target and one signature share a declaration.
static cn_attr declare(cn_lowering *lowering, cn_attr target, cn_type written, cn_type type) {
  cn_context *context = lowering->context;
  cn_attr key = cn_array_attr(context, CN_ATTRS(target, cn_type_attr(written)));
  cn_attr callee = cn_map_get(&lowering->declarations, key);
  if (callee) return callee;
  cn_builder detached = {.context = context, .location = lowering->builder.location};
  cn_op *function = cn_func_func_build(&detached, cn_string_attr(context, cn_text("custom_call")), type);
  cn_func_func_set_sym_visibility(function, cn_string_attr(context, cn_text("private")));
  cn_op_set_attr(function, "rt.custom_call", target);
  cn_op_set_attr(function, "rt.signature", cn_type_attr(written));
  callee = cn_symbol_add(&lowering->symbols, function);
  cn_map_put(context->arena, &lowering->declarations, key, callee);
  return callee;
}

cn_op *cn_call_runtime(cn_lowering *lowering, cairn_text target, cn_type written, cn_values operands,
                       cn_types result_types) {
  cn_type type = cn_function_type(lowering->context, cn_types_of(lowering->arena, operands), result_types);
  return cn_func_call_build(&lowering->builder, result_types, operands,
                            declare(lowering, cn_string_attr(lowering->context, target), written, type));
}

cn_values cn_lower_custom_call(cn_lowering *lowering, const cn_op *op) {
  cn_values inlined = cn_lower_small_lapack_call(lowering, op);
  if (inlined.count) return inlined;
  cn_op *call = cn_call_runtime(lowering, cn_stablehlo_custom_call_call_target_name(op)->data,
                                cn_written_signature(lowering, op), op->operands,
                                cn_types_of(lowering->arena, op->results));
  call->discardable = op->discardable;
  static const char *const kept[] = {"backend_config", "operand_layouts", "result_layouts",
                                     "output_operand_aliases"};
  for (size_t i = 0; i < CN_COUNT(kept); i++) cn_op_set_attr(call, kept[i], cn_op_attr(op, kept[i]));
  // Its default, which tells the runtime that the call's other attributes are not the handler's.
  if (!cn_op_attr(call, "backend_config"))
    cn_op_set_attr(call, "backend_config", cn_string_attr(lowering->context, cn_text("")));
  return call->results;
}

static void set_or_default(cn_op *call, const cn_op *op, const char *name, cn_attr otherwise) {
  cn_op_set_attr(call, name, cn_op_attr(op, name) ? cn_op_attr(op, name) : otherwise);
}

// The ops have other default tolerances than the custom calls of the same names, so those are written out.
cn_values cn_lower_check(cn_lowering *lowering, const cn_op *op) {
  cn_context *context = lowering->context;
  cn_value *actual = cn_operand(op, 0);
  cn_value *expected = op->operands.count > 1 ? cn_operand(op, 1)
                                              : cn_constant(lowering, cn_op_attr(op, "value"), actual->type);
  cn_type type = cn_written_signature(lowering, op)->inputs.items[0];
  cairn_text target = cn_text(op->def->name);
  if (op->operands.count == 1) target.size -= strlen("_const");
  cn_op *call =
      cn_call_runtime(lowering, target, cn_function_type(context, CN_TYPES(type, type), CN_NO_TYPES),
                      CN_VALUES(actual, expected), CN_NO_TYPES);
  if (op->id == CN_CHECK_EXPECT_ALMOST_EQ || op->id == CN_CHECK_EXPECT_ALMOST_EQ_CONST)
    set_or_default(call, op, "tolerance", cn_float_attr(context->f64, 1e-4));
  if (op->id == CN_CHECK_EXPECT_CLOSE) {
    set_or_default(call, op, "min_ulp_difference", cn_integer_attr(context->i64, 0));
    set_or_default(call, op, "max_ulp_difference", cn_integer_attr(context->i64, 1));
  }
  return CN_NO_VALUES;
}
