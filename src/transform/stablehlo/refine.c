// stablehlo-refine-shapes: makes dynamic shapes static, given what is known about a function's arguments.
//
// One walk in program order refines each op's results from its operands, evaluates the integer computations
// that shapes are made of, and replaces the ops that take shapes. Ops of other dialects keep their operands'
// types through casts. Whatever cannot be settled stays dynamic, and valid.
#include "transform/stablehlo/refine.h"
#include "dialect/cf/ops.h"
#include "dialect/chlo/ops.h"
#include "dialect/func/build.h"
#include "dialect/memref/build.h"
#include "dialect/tensor/ops.h"
#include "ir/location.h"
#include "ir/pass.h"
#include "transform/simplify/cse.h"
#include "transform/stablehlo/decompose.h"
#include <stdlib.h>

enum { MAX_BOUND_ARGUMENTS = 64 }; // The bits of cn_known's sources.

static bool is_hlo(const cn_op *op) {
  return op->def->dialect == &cn_stablehlo_dialect || op->def->dialect == &cn_chlo_dialect;
}

// `other` must be compatible.
static void refine_value(cn_refiner *refiner, cn_value *value, cn_type other) {
  cn_type refined = cn_refined_type(refiner->arena, value->type, other);
  if (refined == value->type) return;
  if (!cn_map_get(&refiner->written_types, value))
    cn_map_put(refiner->arena, &refiner->written_types, value, value->type);
  value->type = refined;
}

// A broadcast or a reshape may have one bounded dimension, whose size follows from the operand.
static cn_i64s carried_shape(cn_arena *arena, const cn_op *op, cn_i64s shape) {
  cn_type operand = cn_operand_type(op, 0);
  int64_t bounded = cn_i64s_find(shape, CN_DYNAMIC);
  if (bounded < 0 || !cn_type_is_static(operand)) return shape;
  int64_t *sizes = cn_arena_copy(arena, shape.items, shape.count, sizeof *sizes);
  if (op->id == CN_STABLEHLO_RESHAPE) {
    sizes[bounded] = 1;
    sizes[bounded] = cn_element_count(operand) / cn_max(1, cn_i64s_product((cn_i64s){sizes, shape.count}));
  } else {
    int64_t source = cn_i64s_find(cn_stablehlo_broadcast_in_dim_broadcast_dimensions(op), bounded);
    if (source >= 0) sizes[bounded] = operand->shape.items[source];
  }
  return (cn_i64s){sizes, shape.count};
}

// The shape of a result that has no `infer` hook, because its elements do not follow from the operands.
static cairn_status *infer_shape(cn_refiner *refiner, const cn_op *op, cn_i64s *shape) {
  cn_type operand = op->operands.count ? cn_operand_type(op, 0) : NULL;
  switch (op->id) {
  case CN_STABLEHLO_DOT:
  case CN_STABLEHLO_DOT_GENERAL: return cn_dot_shape(refiner->arena, op, shape);
  case CN_STABLEHLO_CONVOLUTION: return cn_convolution_shape(refiner->arena, op, shape);
  case CN_STABLEHLO_BROADCAST_IN_DIM:
  case CN_STABLEHLO_RESHAPE: *shape = carried_shape(refiner->arena, op, *shape); return NULL;
  case CN_STABLEHLO_RNG: cn_use_known(refiner, cn_stablehlo_rng_shape(op), shape); return NULL;
  case CN_STABLEHLO_BITCAST_CONVERT:
  case CN_STABLEHLO_CONVERT:
  case CN_STABLEHLO_RNG_BIT_GENERATOR:
  case CN_STABLEHLO_UNIFORM_QUANTIZE: {
    int64_t pieces = cn_element_bits(operand) / cn_element_bits(cn_result_type(op, 0));
    *shape = (cn_i64s){cn_i64s_join(refiner->arena, operand->shape, CN_I64S(pieces)).items, shape->count};
    return NULL;
  }
  case CN_STABLEHLO_CUSTOM_CALL:
    if (op->operands.count == 1 && op->results.count == 1 && !operand->unranked && cn_keeps_shape(op) &&
        cn_hlo_types_compatible(operand, cn_result_type(op, 0)))
      *shape = operand->shape;
    return NULL;
  default: return NULL;
  }
}

static cairn_status *refine_results(cn_refiner *refiner, const cn_op *op) {
  if (op->def->infer) {
    cn_type *types = CN_NEW(refiner->arena, cn_type, op->results.count);
    CN_TRY(op->def->infer(refiner->arena, op, types));
    for (size_t i = 0; i < op->results.count; i++) {
      CN_TRY(cn_check_compatible(op, "result", cn_result_type(op, i), types[i]));
      refine_value(refiner, cn_result(op, i), types[i]);
    }
  } else if (op->results.count && cn_result_type(op, 0)->kind == CN_TYPE_TENSOR &&
             !cn_result_type(op, 0)->unranked) {
    cn_i64s shape = cn_result_type(op, 0)->shape;
    CN_TRY(infer_shape(refiner, op, &shape));
    CN_TRY(cn_check_result_shape(op, shape));
    refine_value(refiner, cn_result(op, 0), cn_tensor_type(shape, cn_result_type(op, 0)->element));
  }
  return op->def->verify ? op->def->verify(refiner->arena, op) : NULL;
}

static void build_assertion(cn_builder *builder, cn_value *predicate, cairn_text message) {
  cn_cf_assert_build(builder, cn_tensor_extract_build(builder, predicate, CN_NO_VALUES),
                     cn_string_attr(builder->context, message));
}

// The message of a shape_assertion, with the value of operand n + 1 for each {n}.
static cairn_text format_message(cn_refiner *refiner, const cn_op *op, cairn_text pattern) {
  cn_buffer message = {.arena = refiner->arena};
  for (const char *next = pattern.data; next < pattern.data + pattern.size; next++) {
    char *end = NULL;
    unsigned long position = *next == '{' ? strtoul(next + 1, &end, 10) : 0;
    const cn_known *known = end && *end == '}' && position < op->operands.count - 1
                                ? cn_map_get(&refiner->known, cn_operand(op, position + 1))
                                : NULL;
    if (known && known->elements.count == 1) {
      cn_buffer_format(&message, "%" PRId64, known->elements.items[0]);
      next = end;
    } else {
      *cn_buffer_extend(&message, 1) = *next;
    }
  }
  return cn_buffer_text(&message);
}

// An assertion that cannot be decided now is left for the call to test.
static cairn_status *resolve_assertion(cn_refiner *refiner, cn_op *op) {
  cn_attr pattern = cn_op_attr(op, "error_message");
  if (!pattern || pattern->kind != CN_ATTR_STRING || op->results.count || !op->operands.count ||
      cn_operand_type(op, 0) != cn_tensor_type(CN_NO_I64S, cn_op_context(op)->i1))
    return cn_op_error(op, "a shape_assertion takes a tensor<i1> and an error_message, and gives nothing");
  cairn_text message = format_message(refiner, op, pattern->data);
  cn_builder builder = cn_builder_before(op);
  cn_i64s holds;
  bool is_decided = cn_use_known(refiner, cn_operand(op, 0), &holds);
  if (!is_decided && refiner->leaves_assertions) return NULL;
  if (!is_decided)
    build_assertion(&builder, cn_operand(op, 0), message);
  else if (!holds.items[0])
    return cn_location_error(op->location, CAIRN_INVALID_ARGUMENT, "%s", message.data);
  cn_op_erase(op);
  return NULL;
}

static cairn_status *refine_block(cn_refiner *refiner, const cn_block *block);

// A loop's state keeps its shapes. A part that the body hands on untouched keeps its value too.
static void enter_loop(cn_refiner *refiner, const cn_op *loop) {
  for (size_t i = 0; i < loop->operands.count; i++) {
    const cn_known *known = cn_map_get(&refiner->known, cn_operand(loop, i));
    bool is_fixed = known && cn_returned_values(loop, 1).items[i] == cn_argument(cn_op_body(loop, 1), i);
    cn_value *copies[] = {cn_argument(cn_op_body(loop, 0), i), cn_argument(cn_op_body(loop, 1), i),
                          cn_result(loop, i)};
    for (size_t j = 0; j < CN_COUNT(copies); j++) {
      if (!cn_hlo_types_compatible(copies[j]->type, cn_operand_type(loop, i))) continue;
      refine_value(refiner, copies[j], cn_operand_type(loop, i));
      if (is_fixed) cn_set_known(refiner, copies[j], *known);
    }
  }
}

static void replace_with_static(cn_refiner *refiner, cn_op *op, const cn_op *fixed) {
  for (size_t i = 0; i < op->results.count; i++) {
    cn_map_put(refiner->arena, &refiner->written_types, cn_result(fixed, i), cn_result_type(op, i));
    cn_replace_uses(cn_result(op, i), cn_result(fixed, i));
  }
  cn_op_erase(op);
}

static cairn_status *refine_hlo_op(cn_refiner *refiner, cn_op *op) {
  if (cn_takes_shapes(op)) {
    if (op->id == CN_STABLEHLO_CUSTOM_CALL &&
        cn_text_is(cn_stablehlo_custom_call_call_target_name(op)->data, "shape_assertion"))
      return resolve_assertion(refiner, op);
    cn_op *fixed = NULL;
    CN_TRY(cn_build_static_form(refiner, op, &fixed));
    if (fixed) {
      CN_TRY(cn_hlo_verify_op(refiner->arena, fixed));
      CN_TRY(cn_check_all_compatible(op, "result", op->results, fixed->results));
      replace_with_static(refiner, op, fixed);
      op = fixed;
    }
  }
  if (op->id == CN_STABLEHLO_WHILE) enter_loop(refiner, op);
  for (size_t i = 0; i < op->region_count; i++) CN_TRY(refine_block(refiner, cn_op_body(op, i)));
  CN_TRY(refine_results(refiner, op));
  cn_evaluate_shape_op(refiner, op);
  return NULL;
}

static void restore_operand_types(cn_refiner *refiner, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_type written = cn_map_get(&refiner->written_types, cn_operand(op, i));
    if (written && written != cn_operand_type(op, i))
      cn_op_set_operand(op, i, cn_tensor_cast_build(&builder, written, cn_operand(op, i)));
  }
}

// An entry point's results may become static, since only the runtime calls it.
static bool ends_entry_point(const cn_op *op) {
  const cn_op *function = cn_op_parent(op);
  return op->id == CN_FUNC_RETURN && cn_symbol_is_public(function) && !cn_op_body(function, 0)->next;
}

static cairn_status *refine_block(cn_refiner *refiner, const cn_block *block) {
  CN_EACH_OP(op, block) {
    if (is_hlo(op) && op->id != CN_STABLEHLO_COMPOSITE) {
      CN_TRY(refine_hlo_op(refiner, op));
    } else if (ends_entry_point(op)) {
      cn_function_update_type(cn_op_parent(op), cn_types_of(refiner->arena, op->operands));
    } else {
      restore_operand_types(refiner, op);
      if (cn_op_has_trait(op, CN_CONSTANT)) cn_evaluate_shape_op(refiner, op);
      for (size_t i = 0; i < op->region_count; i++) {
        CN_EACH_BLOCK(inner, &op->regions[i]) CN_TRY(refine_block(refiner, inner));
      }
    }
  }
  return NULL;
}

// A buffer that does not fit is left for the call to refuse.
static void bind_buffer(cn_refiner *refiner, cn_value *argument, cn_i64s shape) {
  cn_type written = argument->type, known = cn_memref_type(shape, written->element);
  if (known == written || !cn_memref_can_cast(refiner->arena, known, written)) return;
  cn_builder builder = cn_builder_before(argument->block->first);
  cn_value *cast = cn_memref_cast_build(&builder, written, argument);
  cn_replace_uses(argument, cast);
  cn_op_set_operand(cast->op, 0, argument);
  argument->type = known;
}

static cairn_status *bind_argument(cn_refiner *refiner, const cn_op *function, cn_value *argument,
                                   cn_attr fact) {
  cn_type type = argument->type;
  if (type->kind == CN_TYPE_MEMREF && fact->kind == CN_ATTR_DENSE_ARRAY)
    bind_buffer(refiner, argument, cn_attr_i64s(fact));
  if (type->kind != CN_TYPE_TENSOR) return NULL;
  bool is_value = fact->kind == CN_ATTR_INTEGER;
  if (!is_value && (fact->kind != CN_ATTR_DENSE_ARRAY || fact->type != type->context->i64))
    return cn_op_error(function, CN_KNOWN_ARGUMENTS " must list shapes and integers");
  cn_i64s shape = is_value ? CN_NO_I64S : cn_attr_i64s(fact);
  bool fits = cn_extents_compatible(type, cn_tensor_type(shape, type->element));
  for (size_t i = 0; i < shape.count; i++) fits &= shape.items[i] >= 0;
  if (!fits)
    return cn_location_error(function->location, CAIRN_INVALID_ARGUMENT,
                             "argument %u must be a %s, but is given as a %s", argument->index,
                             cn_type_text(type), cn_type_text(cn_tensor_type(shape, type->element)));
  refine_value(refiner, argument, cn_tensor_type(shape, type->element));
  if (is_value && fact->integer >= 0 && type->element->kind == CN_TYPE_INTEGER &&
      argument->index < MAX_BOUND_ARGUMENTS)
    cn_set_known(refiner, argument, (cn_known){{&fact->integer, 1}, UINT64_C(1) << argument->index});
  return NULL;
}

// The function now holds only for the values that its shapes were made from, so it checks that it is given
// them.
static void guard_arguments(cn_refiner *refiner, const cn_block *entry) {
  cn_builder builder = cn_builder_before(entry->first);
  for (size_t i = 0; i < MAX_BOUND_ARGUMENTS; i++) {
    if (!(refiner->sources_used >> i & 1)) continue;
    cn_value *argument = cn_argument(entry, i);
    int64_t value = ((const cn_known *)cn_map_get(&refiner->known, argument))->elements.items[0];
    cn_value *expected = cn_stablehlo_constant_build(
        &builder, cn_splat_attr(argument->type, cn_integer_attr(argument->type->element, value)));
    build_assertion(
        &builder,
        cn_stablehlo_compare_build(&builder, argument, expected, CN_STABLEHLO_COMPARISON_DIRECTION_EQ),
        cn_text_format(refiner->arena, "argument %zu gives a size, and the program was compiled for %" PRId64,
                       i, value));
  }
}

// Whether StableHLO in `block` has anything to refine. Most programs have nothing, and cost only this walk.
static bool has_dynamism(const cn_block *block) {
  CN_EACH_OP(op, block) {
    if (is_hlo(op) && (!cn_have_static_shapes(op->results) || cn_takes_shapes(op))) return true;
    for (size_t i = 0; i < op->region_count; i++)
      if (cn_op_body(op, i) && has_dynamism(cn_op_body(op, i))) return true;
  }
  return false;
}

// The ops that use such an argument would be refused later, with no word of the cause.
static cairn_status *check_arguments_settled(const cn_op *function) {
  cn_values arguments = cn_op_body(function, 0)->arguments;
  for (size_t i = 0; i < arguments.count; i++) {
    cn_type type = arguments.items[i]->type;
    if (!cn_type_is_static(type))
      return cn_location_error(function->location, CAIRN_INVALID_ARGUMENT,
                               "argument %zu has a dynamic shape, %s, so compiling needs an input for it", i,
                               cn_type_text(type));
  }
  return NULL;
}

static cairn_status *refine_function(const cn_symbol_table *symbols, cn_op *function, bool must_settle) {
  cn_attr facts = cn_op_attr(function, CN_KNOWN_ARGUMENTS);
  if (facts) cn_op_set_attr(function, CN_KNOWN_ARGUMENTS, NULL);
  cn_block *entry = cn_op_body(function, 0);
  if (!entry || entry->next) return NULL;
  bool uses_dynamism = has_dynamism(entry);
  if (!uses_dynamism && cn_have_static_shapes(entry->arguments)) return NULL;
  // Exporters compute a slice's start twice, once for itself and once for the limit.
  cn_merge_equal_ops(symbols->arena, function);
  cn_refiner refiner = {.arena = symbols->arena, .symbols = symbols};
  for (size_t i = 0;
       facts && cn_symbol_is_public(function) && i < facts->children.count && i < entry->arguments.count; i++)
    CN_TRY(bind_argument(&refiner, function, cn_argument(entry, i), facts->children.items[i]));
  refiner.leaves_assertions = !cn_have_static_shapes(entry->arguments);
  if (cn_symbol_is_public(function) && must_settle && uses_dynamism)
    CN_TRY(check_arguments_settled(function));
  CN_TRY(refine_block(&refiner, entry));
  guard_arguments(&refiner, entry);
  cn_erase_dead_ops_inside(function);
  return NULL;
}

static cairn_status *run(const cn_pass_run *run, cn_op *root) {
  cn_symbol_table symbols = cn_symbol_table_make(run->scratch, cn_nearest_symbol_table(root));
  bool must_settle = cn_pass_flag(run, "need-arguments");
  if (root->id == CN_FUNC_FUNC) return refine_function(&symbols, root, must_settle);
  CN_EACH_BLOCK(block, &root->regions[0]) {
    CN_EACH_OP(op, block)
      if (op->id == CN_FUNC_FUNC) CN_TRY(refine_function(&symbols, op, must_settle));
  }
  return NULL;
}

const cn_pass cn_stablehlo_refine_shapes_pass = {
    .name = "stablehlo-refine-shapes",
    .doc = "Makes shapes static, from constants and from each function's attribute " CN_KNOWN_ARGUMENTS ".",
    .options = "need-arguments",
    .run = run};
