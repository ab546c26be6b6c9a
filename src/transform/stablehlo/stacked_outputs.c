// A scan stacks its outputs by writing one row of a tensor on each turn, and never reads that tensor. Where
// the turns cover all the rows, what it started from does not matter, so nothing needs to be filled or
// copied.
#include "transform/stablehlo/stacked_outputs.h"
#include "dialect/arith/ops.h"
#include "dialect/scf/build.h"
#include "dialect/stablehlo/ops.h"
#include "dialect/tensor/build.h"
#include "ir/pass.h"

// Frameworks write a reversed scan's row as (n - i) - 1, so a few steps are enough.
enum { DEEPEST_INDEX = 6 };

// slope * counter + offset.
typedef struct line {
  int64_t slope, offset;
} line;

// Follows only arithmetic of 32 bits or more, which is exact wherever the answer is a row's number.
static bool read_line(const cn_value *value, const cn_value *counter, int depth, line *out_line) {
  cn_type element = cn_element_type(value->type);
  cn_attr constant = cn_constant_attr(value);
  *out_line = (line){.slope = value == counter};
  if (value == counter) return true;
  if (!value->op || depth > DEEPEST_INDEX || element->kind == CN_TYPE_FLOAT || element->width < 32)
    return false;
  if (constant && cn_attr_is_splat(constant)) {
    out_line->offset = cn_dense_integer(constant, 0);
    return out_line->offset >= INT32_MIN && out_line->offset <= INT32_MAX;
  }
  cn_op_id id = value->op->id;
  if (id == CN_TENSOR_FROM_ELEMENTS || id == CN_ARITH_INDEX_CAST)
    return read_line(cn_operand(value->op, 0), counter, depth + 1, out_line);
  line left, right;
  if ((id != CN_STABLEHLO_ADD && id != CN_STABLEHLO_SUBTRACT) ||
      !read_line(cn_operand(value->op, 0), counter, depth + 1, &left) ||
      !read_line(cn_operand(value->op, 1), counter, depth + 1, &right))
    return false;
  int64_t sign = id == CN_STABLEHLO_ADD ? 1 : -1;
  *out_line = (line){left.slope + sign * right.slope, left.offset + sign * right.offset};
  return true;
}

// Whether `index` takes every value below `rows` as the loop runs.
static bool visits_every_row(const cn_op *loop, const cn_value *index, int64_t rows, bool *out_is_reversed) {
  int64_t lower, upper, step;
  line row;
  if (!read_line(index, cn_for_counter(loop), 0, &row)) return false;
  *out_is_reversed = row.slope < 0;
  return cn_constant_integer(cn_scf_for_lower_bound(loop), &lower) && lower == 0 &&
         cn_constant_integer(cn_scf_for_upper_bound(loop), &upper) && upper == rows && rows <= INT32_MAX &&
         cn_constant_integer(cn_scf_for_step(loop), &step) && step == 1 &&
         ((row.slope == 1 && row.offset == 0) || (row.slope == -1 && row.offset == rows - 1));
}

bool cn_find_stack(const cn_op *loop, size_t position, cn_stack *out_stack) {
  const cn_value *state = cn_for_carried(loop).items[position];
  const cn_value *next = cn_operand(cn_op_body(loop, 0)->last, position);
  cn_op *update = cn_defined_by(next, CN_STABLEHLO_DYNAMIC_UPDATE_SLICE);
  if (!update || cn_operand(update, 0) != state || !cn_has_one_use(state) || !cn_has_one_use(next) ||
      !cn_type_is_static(state->type))
    return false;
  // A start along an axis that the update spans is clamped to zero.
  cn_i64s shape = state->type->shape, window = cn_operand(update, 1)->type->shape;
  cn_values starts = cn_stablehlo_dynamic_update_slice_start_indices(update);
  size_t stacked_axes = 0;
  for (size_t axis = 0; axis < shape.count; axis++) {
    if (window.items[axis] == shape.items[axis]) continue;
    if (window.items[axis] != 1 ||
        !visits_every_row(loop, starts.items[axis], shape.items[axis], &out_stack->is_reversed))
      return false;
    out_stack->update = update;
    out_stack->dimension = (int64_t)axis;
    stacked_axes++;
  }
  return stacked_axes == 1;
}

static cairn_status *empty_stacked_outputs(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *loop = ops.items[i];
    if (loop->id != CN_SCF_FOR) continue;
    cn_builder builder = cn_builder_before(loop);
    size_t first_init = loop->operands.count - loop->results.count;
    for (size_t j = 0; j < loop->results.count; j++) {
      if (cn_find_stack(loop, j, &(cn_stack){0}))
        cn_op_set_operand(loop, first_init + j, cn_build_empty(&builder, cn_result(loop, j)->type));
    }
  }
  return NULL;
}

const cn_pass cn_stablehlo_empty_stacked_outputs_pass = {
    .name = "stablehlo-empty-stacked-outputs",
    .doc = "Starts from tensor.empty each tensor that a loop overwrites row by row and never reads.",
    .run = empty_stacked_outputs};
