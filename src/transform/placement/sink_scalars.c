// plan-sink-scalars: has each kernel work out for itself the scalars that come from a tensor's elements, such
// as the start of a dynamic slice. To pass them in, the host would have to wait for the GPU and download
// them.
#include "analysis/equivalence.h"
#include "dialect/arith/build.h"
#include "dialect/linalg/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/tensor/build.h"
#include "ir/pass.h"
#include "support/limits.h"

typedef struct sinker {
  cn_arena *arena;
  cn_map depth_of; // For each scalar that comes from the device: how many ops lead to it.
} sinker;

static size_t depth_of(const sinker *self, const cn_value *scalar) {
  const size_t *depth = cn_map_get(&self->depth_of, scalar);
  return depth ? *depth : 0;
}

static size_t deepest_of(const sinker *self, cn_values values) {
  size_t depth = 0;
  for (size_t i = 0; i < values.count; i++)
    if (depth_of(self, values.items[i]) > depth) depth = depth_of(self, values.items[i]);
  return depth;
}

static bool reads_from_device(const cn_op *op) {
  if (op->id != CN_TENSOR_EXTRACT) return false;
  const cn_value *source = cn_reshape_source(cn_operand(op, 0));
  return !cn_constant_attr(source) && !cn_defined_by(source, CN_TENSOR_FROM_ELEMENTS);
}

// A very long chain is left to the host.
static void note_scalar(sinker *self, const cn_op *op) {
  size_t depth = deepest_of(self, op->operands);
  if ((!depth && !reads_from_device(op)) || ++depth > CN_MAX_NESTING) return;
  for (size_t i = 0; i < op->results.count; i++)
    if (!cn_type_is_shaped(cn_result(op, i)->type))
      cn_map_put(self->arena, &self->depth_of, cn_result(op, i),
                 cn_arena_copy(self->arena, &depth, 1, sizeof depth));
}

static cn_value *recompute(const sinker *self, cn_builder *builder, cn_value *scalar, cn_mapping *mapping) {
  if (!depth_of(self, scalar) || cn_mapped(mapping, scalar) != scalar) return cn_mapped(mapping, scalar);
  for (size_t i = 0; i < scalar->op->operands.count; i++)
    recompute(self, builder, cn_operand(scalar->op, i), mapping);
  cn_clone(builder, scalar->op, mapping);
  return cn_mapped(mapping, scalar);
}

static void sink_into(const sinker *self, cn_op *structured) {
  cn_op_list ops = {0};
  cn_collect_ops(self->arena, structured, &ops);
  cn_builder builder = cn_builder_before(cn_op_body(structured, 0)->first);
  cn_mapping mapping = {.arena = self->arena};
  for (size_t i = 0; i < ops.count; i++)
    for (size_t j = 0; j < ops.items[i]->operands.count; j++)
      if (depth_of(self, cn_operand(ops.items[i], j)))
        cn_op_set_operand(ops.items[i], j, recompute(self, &builder, cn_operand(ops.items[i], j), &mapping));
}

// A generic that picks, at each position, that one of the elements.
static cn_op *generalize_elements(cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_type type = cn_result(op, 0)->type;
  cn_structured_body body = cn_elementwise_begin(
      &builder, CN_NO_VALUES,
      CN_VALUES(cn_build_empty(&builder, cn_type_with_shape(type, CN_I64S((int64_t)op->operands.count)))));
  cn_value *position = cn_linalg_index_build(&body.builder, 0), *element = cn_operand(op, 0);
  for (size_t i = 1; i < op->operands.count; i++) {
    cn_value *is_here = cn_arith_cmpi_build(
        &body.builder, position, cn_build_index(&body.builder, (int64_t)i), CN_ARITH_CMPI_PREDICATE_EQ);
    element = cn_build_op(&body.builder, CN_ARITH_SELECT, CN_VALUES(is_here, cn_operand(op, i), element));
  }
  cn_linalg_yield_build(&body.builder, CN_VALUES(element));
  cn_op_replace(op, CN_VALUES(cn_build_reshape(&builder, cn_result(body.op, 0), type->shape)));
  return body.op;
}

static void sink_inside(sinker *self, const cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++)
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) {
        if (op->id == CN_LINALG_FILL && deepest_of(self, op->operands))
          sink_into(self, cn_generalize_fill(op));
        else if (op->id == CN_TENSOR_FROM_ELEMENTS && deepest_of(self, op->operands))
          sink_into(self, generalize_elements(op));
        else if (cn_is_structured(op))
          sink_into(self, op);
        else if (op->region_count)
          sink_inside(self, op);
        else if (cn_op_has_trait(op, CN_PURE))
          note_scalar(self, op);
      }
    }
}

static cairn_status *sink_scalars(const cn_pass_run *run, cn_op *root) {
  sink_inside(&(sinker){run->scratch}, root);
  cn_erase_dead_ops_inside(root);
  return NULL;
}

const cn_pass cn_plan_sink_scalars_pass = {
    .name = "plan-sink-scalars",
    .doc =
        "Moves the reads of tensors' elements, and the arithmetic on them, into the structured ops that use "
        "them.",
    .run = sink_scalars};
