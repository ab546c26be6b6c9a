// convert-stablehlo-to-linalg: one walk makes integer types signless, and one replaces each op in turn.
#include "ir/pass.h"
#include "convert/stablehlo_to_linalg/scalar.h"
#include "dialect/builtin/ops.h"
#include "dialect/check/ops.h"
#include "dialect/chlo/ops.h"
#include "dialect/func/ops.h"
#include "dialect/stablehlo/types.h"

// A token only orders side effects, which stay in program order anyway, so it becomes a tensor of nothing.
static cn_type lowered_type(cn_type type) {
  if (cn_is_token(type)) return cn_tensor_type(CN_I64S(0), type->context->i1);
  cn_type element = cn_element_type(type);
  if (element->signedness == CN_SIGNLESS) return type;
  return cn_type_with_element(type, cn_integer_type(type->context, element->width, CN_SIGNLESS));
}

static bool have_final_types(cn_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (lowered_type(values.items[i]->type) != values.items[i]->type) return false;
  return true;
}

static cn_type without_token(cn_type type) { return cn_is_token(type) ? lowered_type(type) : type; }

static void retype_function(cn_arena *arena, cn_op *function) {
  cn_type written = cn_func_func_function_type(function);
  bool meets_runtime = cn_symbol_is_public(function) || cn_op_attr(function, "rt.custom_call") ||
                       cn_op_attr(function, "rt.direct_custom_call");
  if (meets_runtime && !cn_op_attr(function, "rt.signature"))
    cn_op_set_attr(function, "rt.signature",
                   cn_type_attr(cn_changed_signature(arena, written, without_token)));
  cn_func_func_set_function_type(function, cn_type_attr(cn_changed_signature(arena, written, lowered_type)));
}

// Users come before definitions in this walk, so each op is seen with the types that it was written with.
static void retype_regions(cn_lowering *lowering, cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++) {
    for (cn_block *block = parent->regions[i].last; block; block = block->previous) {
      CN_EACH_OP_REVERSED(op, block) {
        if (!have_final_types(op->operands) || !have_final_types(op->results)) {
          cn_type written =
              cn_changed_signature(lowering->arena, cn_written_signature(lowering, op), without_token);
          cn_map_put(lowering->arena, &lowering->signatures, op, written);
          cn_retype_values(op->results, lowered_type);
        }
        retype_regions(lowering, op);
      }
      cn_retype_values(block->arguments, lowered_type);
    }
  }
  if (parent->id == CN_FUNC_FUNC) retype_function(lowering->arena, parent);
}

static cairn_status *check_types(const cn_op *op, cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    cn_type type = values.items[i]->type;
    if (type->kind != CN_TYPE_TENSOR || type->element->kind > CN_TYPE_COMPLEX)
      return cn_op_unsupported(op, "is not supported on values other than tensors of numbers");
    if (!cn_type_is_static(type)) return cn_op_unsupported(op, "is not supported with dynamic shapes");
    if (type->shape.count > CN_MAX_RANK)
      return cn_op_unsupported(op, "is not supported at rank %zu; the limit is %d", type->shape.count,
                               CN_MAX_RANK);
    if (cn_type_bytes(type) > CN_MAX_TENSOR_BYTES)
      return cn_op_unsupported(op, "is not supported on tensors of more than %lld bytes",
                               CN_MAX_TENSOR_BYTES);
  }
  return NULL;
}

static cn_values forward_operands(cn_lowering *lowering, const cn_op *op) {
  (void)lowering;
  return op->operands;
}

static cn_value *lower_dimension_size(cn_lowering *lowering, const cn_op *op) {
  cn_type type = cn_result(op, 0)->type;
  int64_t size = cn_shape(cn_operand(op, 0)).items[cn_stablehlo_get_dimension_size_dimension(op)];
  return cn_arith_constant_build(&lowering->builder,
                                 cn_splat_attr(type, cn_integer_attr(type->element, size)));
}

static cn_value *lower_token(cn_lowering *lowering, const cn_op *op) {
  return cn_empty(lowering, cn_result(op, 0)->type);
}

// How to lower an op: by `one` or by `many`, once `check`, if there is one, has accepted it.
typedef struct rule {
  cn_lower_one *one;
  cn_lower_many *many;
  cairn_status *(*check)(cn_lowering *lowering, const cn_op *op);
  bool has_effects; // So it is needed even if its results are empty.
} rule;

static rule rule_for(const cn_op *op) {
  if (cn_has_scalar_form(op)) return (rule){cn_lower_elementwise};
  if (op->def->dialect == &cn_check_dialect) return (rule){.many = cn_lower_check, .has_effects = true};
  switch (op->id) {
  case CN_CHLO_TOP_K: return (rule){.many = cn_lower_top_k, .check = cn_check_top_k};
  case CN_STABLEHLO_AFTER_ALL:
  case CN_STABLEHLO_CREATE_TOKEN: return (rule){lower_token};
  case CN_STABLEHLO_BITCAST_CONVERT: return (rule){cn_lower_bitcast_convert};
  case CN_STABLEHLO_BROADCAST_IN_DIM: return (rule){cn_lower_broadcast_in_dim};
  case CN_STABLEHLO_CHOLESKY: return (rule){cn_lower_cholesky};
  case CN_STABLEHLO_CONCATENATE: return (rule){cn_lower_concatenate};
  case CN_STABLEHLO_CONSTANT: return (rule){cn_lower_constant};
  case CN_STABLEHLO_CONVOLUTION: return (rule){cn_lower_convolution};
  case CN_STABLEHLO_CUSTOM_CALL: return (rule){.many = cn_lower_custom_call, .has_effects = true};
  case CN_STABLEHLO_DOT:
  case CN_STABLEHLO_DOT_GENERAL: return (rule){cn_lower_dot_general};
  case CN_STABLEHLO_DYNAMIC_SLICE: return (rule){cn_lower_dynamic_slice};
  case CN_STABLEHLO_DYNAMIC_UPDATE_SLICE: return (rule){cn_lower_dynamic_update_slice};
  case CN_STABLEHLO_FFT: return (rule){cn_lower_fft, .check = cn_check_fft};
  case CN_STABLEHLO_GATHER: return (rule){cn_lower_gather};
  case CN_STABLEHLO_GET_DIMENSION_SIZE: return (rule){lower_dimension_size};
  case CN_STABLEHLO_IOTA: return (rule){cn_lower_iota};
  case CN_STABLEHLO_MAP: return (rule){cn_lower_map};
  case CN_STABLEHLO_OPTIMIZATION_BARRIER: return (rule){.many = forward_operands};
  case CN_STABLEHLO_PAD: return (rule){cn_lower_pad};
  case CN_STABLEHLO_REDUCE: return (rule){.many = cn_lower_reduce};
  case CN_STABLEHLO_REDUCE_WINDOW: return (rule){.many = cn_lower_reduce_window};
  case CN_STABLEHLO_RESHAPE: return (rule){cn_lower_reshape};
  case CN_STABLEHLO_REVERSE: return (rule){cn_lower_reverse};
  case CN_STABLEHLO_RNG: return (rule){cn_lower_rng};
  case CN_STABLEHLO_RNG_BIT_GENERATOR:
    return (rule){.many = cn_lower_rng_bit_generator, .check = cn_check_rng_bit_generator};
  case CN_STABLEHLO_SCATTER: return (rule){.many = cn_lower_scatter};
  case CN_STABLEHLO_SELECT_AND_SCATTER: return (rule){cn_lower_select_and_scatter};
  case CN_STABLEHLO_SLICE: return (rule){cn_lower_slice};
  case CN_STABLEHLO_SORT: return (rule){.many = cn_lower_sort};
  case CN_STABLEHLO_TRANSPOSE: return (rule){cn_lower_transpose};
  case CN_STABLEHLO_TRIANGULAR_SOLVE: return (rule){cn_lower_triangular_solve};
  default: return (rule){0};
  }
}

static bool are_empty(cn_values tensors) {
  for (size_t i = 0; i < tensors.count; i++)
    if (!cn_is_empty(tensors.items[i])) return false;
  return true;
}

static cairn_status *lower_op(cn_lowering *lowering, cn_op *op) {
  rule how = rule_for(op);
  if (!how.one && !how.many) return cn_op_unsupported(op, "is not supported");
  CN_TRY(check_types(op, op->operands));
  CN_TRY(check_types(op, op->results));
  if (op->region_count) CN_TRY(cn_check_scalar_regions(lowering, op));
  if (how.check) CN_TRY(how.check(lowering, op));

  lowering->builder = cn_builder_before(op);
  cn_values results;
  if (!how.has_effects && are_empty(op->results))
    results = cn_empties(lowering, cn_types_of(lowering->arena, op->results));
  else
    results = how.one ? cn_keep(lowering, CN_VALUES(how.one(lowering, op))) : how.many(lowering, op);
  if (lowering->is_too_large)
    return cn_op_unsupported(op, "is not supported: it needs a temporary of more than %lld bytes",
                             CN_MAX_TENSOR_BYTES);
  for (size_t i = 0; i < results.count; i++) cn_replace_uses(cn_result(op, i), results.items[i]);
  cn_op_erase(op);
  return NULL;
}

static bool is_source_op(const cn_op *op) {
  const cn_dialect *dialect = op->def->dialect;
  return dialect == &cn_stablehlo_dialect || dialect == &cn_chlo_dialect || dialect == &cn_check_dialect;
}

// A cast between a signless type and its signed or unsigned twin has become one to the same type.
static void drop_if_idle_cast(cn_op *op) {
  if (op->id != CN_BUILTIN_UNREALIZED_CONVERSION_CAST || op->operands.count != 1 || op->results.count != 1)
    return;
  if (cn_operand(op, 0)->type == cn_result(op, 0)->type) cn_replace_uses(cn_result(op, 0), cn_operand(op, 0));
}

static cairn_status *lower_regions(cn_lowering *lowering, cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++) {
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) {
        cn_arena_mark mark = cn_arena_here(lowering->arena);
        drop_if_idle_cast(op);
        CN_TRY(is_source_op(op) ? lower_op(lowering, op) : lower_regions(lowering, op));
        cn_arena_rewind(lowering->arena, mark);
      }
    }
  }
  return NULL;
}

static cairn_status *run(const cn_pass_run *run, cn_op *root) {
  cn_lowering lowering = {
      .context = run->context, .arena = run->scratch, .is_for_gpu = run->target->device != CN_DEVICE_CPU};
  lowering.symbols = cn_symbol_table_make(run->context->arena, cn_nearest_symbol_table(root));
  lowering.is_for_xla = cn_is_for_xla(cn_nearest_symbol_table(root));
  retype_regions(&lowering, root);
  CN_TRY(lower_regions(&lowering, root));
  cn_erase_dead_ops_inside(root);
  return NULL;
}

const cn_pass cn_convert_stablehlo_to_linalg_pass = {
    .name = "convert-stablehlo-to-linalg",
    .doc = "Turns StableHLO's ops, control flow apart, into structured ops on tensors of signless types.",
    .run = run};
