// Turns tosa.pad into tensor.pad.
#include "dialect/arith/build.h"
#include "dialect/tensor/build.h"
#include "dialect/tosa/ops.h"
#include "ir/pass.h"

static cairn_status *convert_pad(cn_arena *arena, cn_op *op) {
  cn_value *input = cn_tosa_pad_input1(op);
  cn_type type = cn_result(op, 0)->type;
  if (input->type->unranked || type->unranked)
    return cn_op_unsupported(op, "is converted only if its rank is known");
  cn_builder builder = cn_builder_before(op);
  cn_value *scalar = cn_folded(&builder, cn_tensor_extract_build(&builder, cn_tosa_pad_pad_const(op),
                                                                 CN_VALUES(cn_build_index(&builder, 0))));
  cn_attr amounts = cn_tosa_const_shape_values(cn_tosa_pad_padding(op)->op);
  cn_mixed_list sides[2] = {{0}};
  for (int64_t i = 0; i < cn_element_count(amounts->type); i++)
    CN_PUSH(arena, &sides[i % 2], (cn_mixed_index){cn_build_index(&builder, cn_dense_integer(amounts, i))});
  cn_op_replace(op, CN_VALUES(cn_build_pad(&builder, type, input, CN_SPAN(cn_mixed_indices, sides[0]),
                                           CN_SPAN(cn_mixed_indices, sides[1]), scalar)));
  return NULL;
}

static cairn_status *convert(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->id == CN_TOSA_PAD) CN_TRY(convert_pad(run->scratch, ops.items[i]));
  return NULL;
}

const cn_pass cn_tosa_to_tensor_pass = {
    .name = "tosa-to-tensor", .doc = "Turns tosa.pad into tensor.pad.", .run = convert};
