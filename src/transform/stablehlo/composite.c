// stablehlo-legalize-composite-to-call. Exporters wrap CHLO ops in composites, and those become the op again,
// which Cairn lowers better than it could the decomposition.
#include "dialect/chlo/ops.h"
#include "dialect/func/ops.h"
#include "ir/pass.h"
#include "transform/stablehlo/decompose.h"

cn_values cn_unwrap_chlo(cn_builder *builder, cn_arena *arena, const cn_op *op, cairn_text name,
                         cn_attr attributes) {
  const cn_op_def *def = cn_find_op_def(builder->context, name);
  if (!def || def->dialect != &cn_chlo_dialect || !(def->traits & CN_ELEMENTWISE || def->id == CN_CHLO_TOP_K))
    return CN_NO_VALUES;
  cn_attr *attrs = CN_NEW(arena, cn_attr, def->attrs.count);
  for (size_t i = 0; i < def->attrs.count; i++)
    attrs[i] = cn_dictionary_get(attributes, def->attrs.items[i].name);
  cn_op *plain = cn_build(builder, (cn_op_state){.def = def,
                                                 .operands = op->operands,
                                                 .attrs = attrs,
                                                 .result_types = cn_types_of(arena, op->results)});
  return cn_keep_if_valid(arena, plain) ? plain->results : CN_NO_VALUES;
}

static void replace_composite(cn_arena *arena, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_values results = cn_unwrap_chlo(&builder, arena, op, cn_stablehlo_composite_name(op)->data,
                                     cn_stablehlo_composite_composite_attributes(op));
  if (!results.count)
    results = cn_func_call_build(&builder, cn_types_of(arena, op->results), op->operands,
                                 cn_stablehlo_composite_decomposition(op))
                  ->results;
  for (size_t i = 0; i < results.count; i++) cn_replace_uses(cn_result(op, i), results.items[i]);
  cn_op_erase(op);
}

static void replace_composites(cn_arena *arena, const cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++) {
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) {
        if (op->id == CN_STABLEHLO_COMPOSITE)
          replace_composite(arena, op);
        else if (op->region_count)
          replace_composites(arena, op);
      }
    }
  }
}

static cairn_status *run(const cn_pass_run *run, cn_op *root) {
  replace_composites(run->scratch, root);
  return NULL;
}

const cn_pass cn_stablehlo_legalize_composite_to_call_pass = {
    .name = "stablehlo-legalize-composite-to-call",
    .doc = "Replaces each composite with a call of its decomposition, or with the CHLO op that it wraps.",
    .run = run};
