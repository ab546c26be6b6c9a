// The custom calls that stand for ordinary computations.
#include "dialect/func/build.h"
#include "transform/stablehlo/decompose.h"

const cn_op *cn_called_computation(const cn_symbol_table *symbols, const cn_op *call) {
  cn_attr called = cn_stablehlo_custom_call_called_computations(call);
  if (!called || called->children.count != 1 || called->children.items[0]->kind != CN_ATTR_SYMBOL)
    return NULL;
  const cn_op *function = cn_symbol_find(symbols, called->children.items[0]);
  bool is_usable = function && function->id == CN_FUNC_FUNC && cn_op_body(function, 0) &&
                   !cn_op_body(function, 0)->next && !cn_op_ancestor_in(call, cn_op_body(function, 0));
  return is_usable ? function : NULL;
}

// Hints about devices and layouts, which mean nothing on one device with one layout.
static bool is_annotation(cairn_text target) {
  static const char *const targets[] = {"Sharding", "SPMDFullToShardShape", "SPMDShardToFullShape",
                                        "LayoutConstraint", "annotate_device_placement"};
  for (size_t i = 0; i < CN_COUNT(targets); i++)
    if (cn_text_is(target, targets[i])) return true;
  return false;
}

// What follows "mhlo." in a target, or nothing.
static cairn_text mhlo_op_name(cairn_text target) {
  size_t prefix = strlen("mhlo.");
  return strncmp(target.data, "mhlo.", prefix) == 0 ? (cairn_text){target.data + prefix, target.size - prefix}
                                                    : (cairn_text){0};
}

static cn_values unwrap_mhlo(const cn_decomposer *decomposer, const cn_op *op, cairn_text name) {
  cn_attr attributes = cn_op_attr(op, "mhlo.attributes");
  if (attributes && attributes->kind != CN_ATTR_DICTIONARY) return CN_NO_VALUES;
  cn_attr largest = cn_dictionary_get(attributes, "largest");
  if (largest && !largest->integer) return CN_NO_VALUES;
  cairn_text twin = cn_text_is(name, "topk") ? cn_text("chlo.top_k")
                                             : cn_text_format(decomposer->arena, "chlo.%.*s", CN_SHOW(name));
  return cn_unwrap_chlo(decomposer->builder, decomposer->arena, op, twin, attributes);
}

// Whether `result` is some leading part of `whole` along `dimension`.
static bool is_prefix(cn_type result, cn_type whole, int64_t dimension) {
  if (result->element != whole->element || result->shape.count != whole->shape.count) return false;
  for (size_t i = 0; i < whole->shape.count; i++)
    if (result->shape.items[i] > whole->shape.items[i] ||
        ((int64_t)i != dimension && result->shape.items[i] != whole->shape.items[i]))
      return false;
  return true;
}

// The exact answer serves as the approximate one. The operands are inputs, then as many initial values.
static cn_values approximate_top_k(const cn_decomposer *decomposer, const cn_op *op) {
  cn_attr options = cn_op_attr(op, "mhlo.backend_config");
  cn_attr dimension =
      options && options->kind == CN_ATTR_DICTIONARY ? cn_dictionary_get(options, "reduction_dim") : NULL;
  const cn_op *comparator = cn_called_computation(decomposer->symbols, op);
  size_t count = op->results.count;
  if (!dimension || dimension->integer < 0 || !comparator || op->operands.count != 2 * count)
    return CN_NO_VALUES;
  for (size_t i = 0; i < count; i++)
    if (!is_prefix(cn_result_type(op, i), cn_operand_type(op, i), dimension->integer)) return CN_NO_VALUES;

  cn_values inputs = cn_values_slice(op->operands, 0, count);
  cn_op *sort = cn_stablehlo_sort_build(decomposer->builder, cn_types_of(decomposer->arena, inputs), inputs);
  cn_stablehlo_sort_set_dimension(sort, dimension);
  cn_stablehlo_sort_set_is_stable(sort, cn_bool_attr(cn_op_context(op), true));
  cn_hlo_copy_function(decomposer->builder, decomposer->arena, &sort->regions[0], comparator);
  if (!cn_keep_if_valid(decomposer->arena, sort)) return CN_NO_VALUES;
  cn_value **results = CN_NEW(decomposer->arena, cn_value *, count);
  for (size_t i = 0; i < count; i++)
    results[i] = cn_hlo_prefix(decomposer->builder, decomposer->arena, cn_result(sort, i), dimension->integer,
                               cn_result_type(op, i)->shape.items[dimension->integer]);
  return (cn_values){results, count};
}

cn_values cn_decompose_custom_call(const cn_decomposer *decomposer, const cn_op *op) {
  cairn_text target = cn_stablehlo_custom_call_call_target_name(op)->data;
  if (mhlo_op_name(target).size) return unwrap_mhlo(decomposer, op, mhlo_op_name(target));
  if (cn_text_is(target, "ApproxTopK")) return approximate_top_k(decomposer, op);
  if (op->results.count != 1) return CN_NO_VALUES;
  if (cn_text_is(target, "AllocateBuffer"))
    return cn_decomposed(decomposer, CN_VALUES(cn_hlo_splat(decomposer->builder, cn_result_type(op, 0), 0)));
  bool keeps_type = op->operands.count == 1 && cn_operand_type(op, 0) == cn_result_type(op, 0);
  return keeps_type && is_annotation(target) ? op->operands : CN_NO_VALUES;
}

bool cn_keeps_shape(const cn_op *call) {
  cairn_text target = cn_stablehlo_custom_call_call_target_name(call)->data;
  return is_annotation(target) || mhlo_op_name(target).size;
}
