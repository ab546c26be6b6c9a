// Softmax as a maximum, exponentials, their sum and a division.
#include "convert/normalize/normalize.h"
#include "dialect/math/ops.h"
#include "dialect/memref/build.h"
#include <math.h>

typedef struct softmax {
  cn_builder *builder;
  cn_i64s shape;
  uint64_t reduced;
  cn_attr whole, rows; // The maps of an operand with every dimension, and of one that lacks the reduced one.
  cn_mixed_indices row_sizes;
} softmax;

static cn_value *end(cn_structured_body *body, cn_value *element) {
  cn_linalg_yield_build(&body->builder, CN_VALUES(element));
  return body->op->results.count ? cn_result(body->op, 0)
                                 : cn_operand(body->op, body->op->operands.count - 1);
}

static cn_value *reduce(const softmax *self, cn_value *input, cn_op_id combiner, double first) {
  cn_type element = input->type->element;
  cn_value *rows = (input->type->kind == CN_TYPE_TENSOR ? cn_build_empty_of_sizes : cn_build_alloc)(
      self->builder, self->row_sizes, element);
  rows = cn_build_fill(self->builder, cn_build_float(self->builder, element, first), rows);
  cn_structured_body body =
      cn_structured_build(self->builder, &(cn_structured){.extents = self->shape,
                                                          .sequential = self->reduced,
                                                          .inputs = CN_VALUES(input),
                                                          .outputs = CN_VALUES(rows),
                                                          .maps = (cn_attr[]){self->whole, self->rows}});
  return end(&body,
             cn_build_op(&body.builder, combiner, CN_VALUES(body.outputs.items[0], body.inputs.items[0])));
}

// exp(input - rows) for a subtraction, and input / rows for a division.
static cn_value *combine(const softmax *self, cn_op_id id, cn_value *input, cn_value *rows,
                         cn_value *output) {
  cn_structured_body body = cn_structured_build(
      self->builder, &(cn_structured){.extents = self->shape,
                                      .inputs = CN_VALUES(input, rows),
                                      .outputs = CN_VALUES(output),
                                      .maps = (cn_attr[]){self->whole, self->rows, self->whole}});
  cn_value *element = cn_build_op(&body.builder, id, body.inputs);
  output = end(&body, id == CN_ARITH_SUBF ? cn_math_exp_build(&body.builder, element) : element);
  if (rows->type->kind == CN_TYPE_MEMREF) cn_memref_dealloc_build(self->builder, rows);
  return output;
}

cn_value *cn_decompose_softmax(cn_lowering *lowering, const cn_op *op) {
  cn_value *input = cn_operand(op, 0), *output = cn_operand(op, 1);
  cn_type element = input->type->element;
  size_t rank = cn_shape(input).count;
  if (element->kind != CN_TYPE_FLOAT || element != output->type->element || rank > CN_MAX_RANK) return NULL;
  CN_LIST(int64_t) others = {0};
  for (int64_t i = 0; i < (int64_t)rank; i++)
    if (i != cn_linalg_softmax_dimension(op)) CN_PUSH(lowering->arena, &others, i);
  cn_mixed_indices sizes = cn_build_sizes(&lowering->builder, input);
  softmax self = {&lowering->builder,
                  cn_shape(input),
                  1ULL << cn_linalg_softmax_dimension(op),
                  cn_identity_map(lowering->context, rank),
                  cn_projection_map(lowering->context, rank, CN_SPAN(cn_i64s, others)),
                  cn_mixed_gather(lowering->arena, sizes, CN_SPAN(cn_i64s, others))};
  if (op->results.count) output = cn_build_empty_of_sizes(self.builder, sizes, element);
  cn_value *powers =
      combine(&self, CN_ARITH_SUBF, input, reduce(&self, input, CN_ARITH_MAXIMUMF, -INFINITY), output);
  output = combine(&self, CN_ARITH_DIVF, powers, reduce(&self, powers, CN_ARITH_ADDF, 0), output);
  return op->results.count ? cn_build_tensor_cast(self.builder, cn_result(op, 0)->type, output) : output;
}
