// A product or reduction can write its result in any order of dimensions at no cost, so it takes the order
// that its readers want. Frameworks transpose nearly every weight gradient and attention output.
#include "dialect/linalg/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/tensor/build.h"
#include "transform/fuse/plan.h"

// The order in which an elementwise reader's output runs over the dimensions of its input `input`.
static bool wanted_order(cn_arena *arena, const cn_linear_op *reader, size_t input, cn_i64s *out_order) {
  if (reader->structured.sequential || !cn_writes_densely(reader)) return false;
  cn_linear_map map = reader->maps[input];
  int64_t *order = CN_NEW(arena, int64_t, map.result_count),
          *strides = CN_NEW(arena, int64_t, map.result_count);
  for (size_t dimension = 0; dimension < map.result_count; dimension++) {
    int64_t loop = cn_linear_pure_dimension(map, dimension);
    if (loop < 0 && cn_operand(reader->op, input)->type->shape.items[dimension] != 1) return false;
    int64_t stride = loop < 0 ? INT64_MAX : cn_output_position(reader, 0).strides[loop];
    size_t place = dimension;
    for (; place > 0 && strides[place - 1] < stride; place--) {
      order[place] = order[place - 1];
      strides[place] = strides[place - 1];
    }
    order[place] = (int64_t)dimension;
    strides[place] = stride;
  }
  *out_order = (cn_i64s){order, map.result_count};
  return true;
}

// True if all uses are mapped inputs of elementwise ops that agree on an order.
static bool agreed_order(cn_arena *arena, const cn_value *result, cn_i64s *out_order) {
  CN_EACH_USE(use, result) {
    cn_linear_op reader;
    cn_i64s order;
    if (!cn_linear_op_read(arena, use->user, &reader) ||
        cn_use_position(use) >= reader.structured.inputs.count ||
        !wanted_order(arena, &reader, cn_use_position(use), &order) ||
        !cn_permutation_moves_data(result->type->shape, order))
      return false;
    if (use != result->uses && !cn_i64s_equal(order, *out_order)) return false;
    *out_order = order;
  }
  return result->uses != NULL;
}

void cn_permute_map(cn_arena *arena, cn_op *generic, size_t operand, cn_i64s order) {
  cn_context *context = cn_op_context(generic);
  cn_attrs old_maps = cn_linalg_generic_indexing_maps(generic)->children;
  cn_attr *maps = cn_arena_copy(arena, old_maps.items, old_maps.count, sizeof(cn_attr));
  cn_attr *results = CN_NEW(arena, cn_attr, order.count);
  for (size_t i = 0; i < order.count; i++) results[i] = maps[operand]->children.items[order.items[i]];
  maps[operand] = cn_affine_map(context, cn_affine_map_dimension_count(maps[operand]), 0,
                                (cn_attrs){results, order.count});
  cn_linalg_generic_set_indexing_maps(generic, cn_array_attr(context, (cn_attrs){maps, old_maps.count}));
}

void cn_permute_result(cn_arena *arena, cn_value *result, cn_i64s order) {
  cn_op *op = result->op;
  size_t output = op->operands.count - op->results.count + result->index;
  const cn_op *fill = cn_defined_by(cn_operand(op, output), CN_LINALG_FILL);
  cn_builder builder = cn_builder_before(op);
  result->type = cn_type_with_shape(result->type, cn_i64s_gather(arena, result->type->shape, order));
  cn_op_set_operand(op, output,
                    fill ? cn_build_filled(&builder, cn_operand(fill, 0), result->type->shape)
                         : cn_build_empty(&builder, result->type));
  cn_permute_map(arena, op, output, order);
  CN_EACH_USE(use, result) cn_permute_map(arena, use->user, cn_use_position(use), order);
}

static void bypass_if_copy(cn_arena *arena, cn_op *op) {
  cn_linear_op copy;
  const cn_block *body = cn_op_body(op, 0);
  if (op->operands.count != 2 || cn_operand(body->last, 0) != cn_argument(body, 0) ||
      !cn_linear_op_read(arena, op, &copy))
    return;
  cn_position read = copy.positions[0], written = copy.positions[1];
  if (cn_element_count(cn_operand(op, 0)->type) != copy.points || read.offset ||
      !cn_i64s_equal((cn_i64s){read.strides, read.extents.count},
                     (cn_i64s){written.strides, read.extents.count}))
    return;
  cn_builder builder = cn_builder_before(op);
  cn_replace_uses(cn_result(op, 0),
                  cn_build_reshape(&builder, cn_operand(op, 0), cn_result(op, 0)->type->shape));
}

static void fold_result(cn_arena *arena, cn_op *op) {
  size_t output = op->operands.count - 1;
  const cn_op *fill = cn_defined_by(cn_operand(op, output), CN_LINALG_FILL);
  cn_value *result = cn_result(op, 0);
  cn_i64s order = {0};
  if (!fill || result->type->shape.count < 2 || !agreed_order(arena, result, &order)) return;
  cn_permute_result(arena, result, order);
  if (cn_has_one_use(result)) bypass_if_copy(arena, result->uses->user);
}

void cn_fold_transposed_results(cn_arena *arena, const cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_structured(arena, root, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->id == CN_LINALG_GENERIC && ops.items[i]->results.count == 1)
      fold_result(arena, ops.items[i]);
}
