// Converts custom calls. Those that the runtime would serve are written out; for others, the user supplies a
// function. Either way the call gives null or a message.
#include "convert/host_to_emitc/c_text.h"
#include "convert/host_to_emitc/converter.h"
#include "dialect/rt/ops.h"
#include "ir/describe.h"
#include "ir/text/printer.h"
#include "runtime/check.h"
#include "runtime/element.h"
#include "runtime/lapack/routine.h"
#include "runtime/services.h"
#include <float.h>
#include <inttypes.h>
#include <math.h>

static const char *layout_text(cn_c_converter *self, cn_float_format format) {
  const cn_float_layout *layout = cn_float_layout_of(format);
  return CN_C_TEXT(self, "{%d, %#" PRIx64 ", %#" PRIx64 ", %d, %d, %d, %d, %d}", (layout->width + 7) / 8,
                   cn_low_bits(layout->exponent_bits + layout->mantissa_bits), cn_float_largest(format),
                   layout->mantissa_bits, layout->bias, !layout->is_scale,
                   layout->specials == CN_SPECIALS_IEEE, layout->specials != CN_SPECIALS_NAN_NEGATIVE_ZERO);
}

static void write_check(cn_c_converter *self, const char *name, const cn_image_custom_call *site,
                        const cn_check *rule) {
  cairn_type type = site->signature.types.arguments[0];
  const cn_element_info *element = cn_element_info_of(type.element);
  bool has_result = site->signature.types.result_count;
  cn_buffer text = {.arena = self->arena};
  cn_buffer_format(&text, "static const char *%s(const void *actual, const void *expected%s) {\n", name,
                   has_result ? ", u8 *result" : "");
  if (has_result) cn_buffer_append(&text, cn_text("  *result = 1;\n"));
  if (cn_element_is_integer(type.element)) {
    cn_c_form form = {'u', (uint8_t)(8 * cairn_element_bytes(type.element)), 1};
    cn_buffer_format(&text, "  if (%s(actual, expected, %zu, %#" PRIx64 ")) return NULL;\n",
                     cn_c_helper(self, "integers_agree", form), cn_number_count(type),
                     cn_low_bits(element->width));
  } else {
    const char *tolerance = rule->comparison == CN_WITHIN_ULPS ? "NAN"
                            : rule->comparison == CN_EXACTLY
                                ? "-1"
                                : CN_C_TEXT(self, "%.17g", fmin(fmax(rule->tolerance, 0), DBL_MAX));
    cn_buffer_format(
        &text,
        "  static const uint64_t layout[] = %s;\n  if (%s(actual, expected, %zu, layout, %s, %" PRIu64
        "u, %" PRIu64 "u)) return NULL;\n",
        layout_text(self, element->format), cn_c_helper(self, "floats_agree", (cn_c_form){'f', 64, 1}),
        cn_number_count(type), tolerance, rule->min_ulps, rule->max_ulps);
  }
  cairn_text message = cn_text_format(self->arena, "%.*s:%u: %s failed", CN_SHOW(site->place.file),
                                      (unsigned)site->place.line, rule->target);
  cn_buffer_format(&text, "  return %s;\n}", cn_c_string(self->arena, message));
  cn_c_add_to_prelude(self, cn_buffer_text(&text).data);
}

static void write_run_counter(cn_c_converter *self, const char *name) {
  cn_c_add_to_prelude(self,
                      CN_C_TEXT(self,
                                "static const char *%s(u64 *result) {\n  static _Atomic unsigned long runs;\n"
                                "  *result = runs++;\n  return NULL;\n}",
                                name));
}

// Sites with the same target, types and attributes share a function.
static const char *import(cn_c_converter *self, const cn_op *op, const cn_image_custom_call *site) {
  cn_attr attrs =
      op->discardable ? cn_dictionary_with(self->context, op->discardable, "rt.signature", NULL) : NULL;
  cn_buffer parameters = {.arena = self->arena};
  cn_write_c_parameters(&parameters, site->signature, false);
  const char *list = parameters.size ? cn_buffer_text(&parameters).data + 1 : "void";
  const char *comment =
      cn_c_string(self->arena, cn_text_format(self->arena, "%.*s%s%s", CN_SHOW(site->target),
                                              attrs ? " " : "", attrs ? cn_attr_text(attrs) : ""));
  cn_attr key = cn_string_attr(self->context, cn_text_format(self->arena, "%s%s", comment, list));
  const char *name = cn_map_get(&self->renamed, key);
  if (name) return name;
  name = cn_c_new_name(self, CN_C_TEXT(self, "%.*s_custom_", CN_SHOW(self->model)), site->target);
  cn_map_put(self->arena, &self->renamed, key, name);
  cairn_text declaration = cn_text_format(self->arena, "// %s\nconst char *%s(%s);", comment, name, list);
  CN_PUSH(self->arena, &self->imports, cn_string_attr(self->context, declaration));
  if (!self->model.size) cn_c_add_to_prelude(self, declaration.data);
  return name;
}

// Any address will do, since nothing is called.
static void *note_routine(void *out_name, const char *name) {
  *(const char **)out_name = name;
  return out_name;
}

typedef struct callee {
  const char *name;
  bool is_imported, takes_call;
} callee;

static cairn_status *find_callee(cn_c_converter *self, const cn_op *op, const cn_image_custom_call *site,
                                 callee *out_callee) {
  const char *routine = NULL;
  cn_custom_call_handler handler = {0};
  CN_TRY(cn_bind_custom_call(self->arena, &(cairn_linker){.self = &routine, .find_lapack = note_routine},
                             site, &handler));
  if (!handler.run) {
    *out_callee = (callee){import(self, op, site), .is_imported = true};
    return NULL;
  }
  *out_callee = (callee){cn_c_new_name(self, "fn_", site->target),
                         .takes_call = routine || cn_text_is(site->target, CN_CHECK_CALL)};
  cairn_signature types = site->signature.types;
  if (routine)
    cn_c_write_lapack_call(self, out_callee->name, handler.data, routine, types.argument_count,
                           types.result_count);
  else if (cn_check_of(&handler))
    write_check(self, out_callee->name, site, cn_check_of(&handler));
  else if (cn_text_is(site->target, CN_COUNT_RUNS))
    write_run_counter(self, out_callee->name);
  else if (cn_text_is(site->target, CN_CHECK_CALL))
    cn_c_add_to_prelude(self, CN_C_TEXT(self, "static const char *%s(cn_call *call) { return call->error; }",
                                        out_callee->name));
  else if (cn_text_is(site->target, CN_ALLOCATE))
    return cn_op_unsupported(op, "allocates a size that is not known in advance, but emitted C uses no heap");
  else
    return cn_op_unsupported(op, "calls '%.*s', which needs Cairn's runtime", CN_SHOW(site->target));
  return NULL;
}

static cn_value *scalar_memory(cn_c_converter *self, cn_type type) {
  return cn_c_variable(self, cn_emitc_array_type(1, cn_c_type(self, cn_c_stored_form(self, type))));
}

static cn_value *scalar_in(cn_c_converter *self, cn_value *memory) {
  return cn_c_subscript(self, memory, cn_c_index(self, 0), cn_emitc_inner_type(memory->type));
}

// Only an imported function takes scalars by value.
static cn_value *pass_operand(cn_c_converter *self, cn_value *operand, bool is_imported) {
  cn_value *value = cn_c_value(self, operand);
  if (operand->type->kind == CN_TYPE_MEMREF) return cn_c_address(self, value);
  if (is_imported) return value;
  cn_value *memory = scalar_memory(self, operand->type);
  cn_emitc_assign_build(&self->builder, scalar_in(self, memory), cn_c_to_stored(self, value, operand->type));
  return cn_c_address(self, memory);
}

cairn_status *cn_c_convert_custom_call(cn_c_converter *self, cn_op *op) {
  cn_values operands = cn_rt_custom_call_operands(op), results = cn_rt_custom_call_results(op);
  cn_image_custom_call site;
  callee found = {0};
  CN_TRY(cn_describe_custom_call(op, cn_rt_custom_call_callee(op)->data, &site));
  for (size_t i = 0; i < results.count; i++)
    if (cn_type_is_shaped(results.items[i]->type))
      return cn_op_unsupported(op, "is not supported in C unless its results are scalars");
  CN_TRY(find_callee(self, op, &site, &found));

  cn_value_list arguments = {0}, returned = {0};
  if (found.takes_call) CN_PUSH(self->arena, &arguments, self->call);
  cairn_signature types = site.signature.types;
  for (size_t i = 0, next = 0; i < types.argument_count + types.result_count; i++) {
    if (i < types.argument_count || !site.is_scalar_result[i - types.argument_count]) {
      cn_value *operand = pass_operand(self, operands.items[next++], found.is_imported);
      CN_PUSH(self->arena, &arguments, operand);
      continue;
    }
    cn_value *memory = scalar_memory(self, results.items[returned.count]->type);
    CN_PUSH(self->arena, &returned, memory);
    CN_PUSH(self->arena, &arguments, cn_c_address(self, memory));
  }
  cn_type text = cn_emitc_wrap(&cn_emitc_ptr_def, cn_emitc_opaque_type(self->context, "const char"));
  cn_value *error = cn_c_call(self, found.name, text, CN_SPAN(cn_values, arguments));
  cn_value *has_failed =
      cn_c_call(self, "cn_fail", cn_c_converted_type(self, self->context->i1), CN_VALUES(self->call, error));
  cn_c_bind(self, op, 0, cn_c_not(self, has_failed));
  for (size_t i = 0; i < returned.count; i++)
    cn_c_bind(self, op, i + 1,
              cn_c_from_stored(self, cn_emitc_load_build(&self->builder, scalar_in(self, returned.items[i])),
                               results.items[i]->type));
  return NULL;
}
