// convert-stablehlo-to-arith: constants alone. arith has no signed or unsigned integers, so a cast gives the
// users the type that they had.
#include "dialect/arith/ops.h"
#include "dialect/builtin/ops.h"
#include "dialect/stablehlo/ops.h"
#include "ir/pass.h"
#include "ir/raw_data.h"

static cn_attr without_sign(cn_attr elements) {
  cn_type element = elements->type->element;
  if (element->signedness == CN_SIGNLESS) return elements;
  cn_type type =
      cn_type_with_element(elements->type, cn_integer_type(element->context, element->width, CN_SIGNLESS));
  if (elements->kind == CN_ATTR_DENSE) return cn_dense_with_type(elements, type);
  cn_attr contents = cn_resource_contents(elements);
  return cn_resource_attr(type, elements->children.items[0]->data, contents ? without_sign(contents) : NULL,
                          (uint64_t)elements->integer);
}

static void convert_constant(cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_type written = cn_result(op, 0)->type;
  cn_value *value = cn_arith_constant_build(&builder, without_sign(cn_stablehlo_constant_value(op)));
  if (value->type != written)
    value = cn_result(
        cn_builtin_unrealized_conversion_cast_build(&builder, CN_TYPES(written), CN_VALUES(value)), 0);
  cn_replace_uses(cn_result(op, 0), value);
  cn_op_erase(op);
}

static cairn_status *run(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->id == CN_STABLEHLO_CONSTANT) convert_constant(ops.items[i]);
  return NULL;
}

const cn_pass cn_convert_stablehlo_to_arith_pass = {
    .name = "convert-stablehlo-to-arith",
    .doc = "Turns StableHLO's constants into arith's, with a cast where integers are signed or unsigned.",
    .run = run};
