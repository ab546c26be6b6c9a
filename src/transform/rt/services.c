#include "transform/rt/services.h"
#include "dialect/func/ops.h"

cn_op *cn_build_service_call(cn_services *services, cn_builder *builder, const char *target,
                             cn_values operands, cn_types results) {
  cn_context *context = builder->context;
  cn_arena *arena = services->symbols.arena;
  cn_type type = cn_function_type(context, cn_types_of(arena, operands), results);
  cn_attr name = cn_string_attr(context, cn_text(target)),
          key = cn_array_attr(context, CN_ATTRS(name, cn_type_attr(type)));
  cn_attr callee = cn_map_get(&services->declarations, key);
  if (!callee) {
    cn_op *function =
        cn_func_func_build(&(cn_builder){.context = context, .location = builder->location}, name, type);
    cn_func_func_set_sym_visibility(function, cn_string_attr(context, cn_text("private")));
    cn_op_set_attr(function, "rt.direct_custom_call", name);
    callee = cn_symbol_add(&services->symbols, function);
    cn_map_put(arena, &services->declarations, key, callee);
  }
  return cn_func_call_build(builder, results, operands, callee);
}

cn_value *cn_ask_service(cn_services *services, cn_builder *builder, const char *target, cn_values operands) {
  return cn_result(
      cn_build_service_call(services, builder, target, operands, CN_TYPES(builder->context->index)), 0);
}
