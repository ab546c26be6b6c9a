// Elementwise updates of donated arguments, such as an optimizer's.
//
// A kernel's destination overlaps none of its inputs, so `x = f(x)` would go through a temporary as large as
// x. Reading x as the destination's old contents needs none.
#include "analysis/equivalence.h"
#include "dialect/func/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/tensor/build.h"
#include "dialect/tensor/ops.h"
#include "transform/cluster/cluster.h"

// An op that reads its destination joins no cluster. Below this size that costs more than the copy.
enum { LARGE_BYTES = 32 << 10 };

static bool reads_where_it_writes(const cn_linear_op *linear, size_t input) {
  cn_position read = linear->positions[input], written = cn_output_position(linear, 0);
  return read.offset == written.offset && cn_i64s_equal((cn_i64s){read.strides, read.extents.count},
                                                        (cn_i64s){written.strides, written.extents.count});
}

static bool can_update(cn_arena *arena, const cn_linear_op *linear, const cn_value *donor) {
  const cn_structured *structured = &linear->structured;
  if (structured->is_sweep || structured->sequential || structured->outputs.count != 1 ||
      !cn_defined_by(structured->outputs.items[0], CN_TENSOR_EMPTY) || !cn_writes_densely(linear))
    return false;
  cn_value_list captures = {0};
  cn_collect_captures(arena, linear->op, &captures);
  for (size_t i = 0; i < captures.count; i++)
    if (cn_reshape_source(captures.items[i]) == donor) return false;
  bool reads_donor = false;
  for (size_t i = 0; i < structured->inputs.count; i++) {
    if (cn_reshape_source(structured->inputs.items[i]) != donor) continue;
    if (!reads_where_it_writes(linear, i)) return false;
    reads_donor = true;
  }
  return reads_donor;
}

static void update_in_place(cn_arena *arena, const cn_linear_op *linear, cn_value *donor) {
  cn_structured form = linear->structured;
  cn_values old_inputs = form.inputs;
  cn_value_list inputs = {0};
  CN_LIST(cn_attr) maps = {0};
  for (size_t i = 0; i < old_inputs.count; i++) {
    if (cn_reshape_source(old_inputs.items[i]) == donor) continue;
    CN_PUSH(arena, &inputs, old_inputs.items[i]);
    CN_PUSH(arena, &maps, form.maps[i]);
  }
  CN_PUSH(arena, &maps, form.maps[old_inputs.count]);
  cn_builder builder = cn_builder_before(linear->op);
  cn_value *destination = cn_build_reshape(&builder, donor, form.outputs.items[0]->type->shape);
  form.inputs = CN_SPAN(cn_values, inputs);
  form.outputs = (cn_values){&destination, 1};
  form.maps = maps.items;
  cn_structured_body update = cn_structured_build(&builder, &form);

  cn_value_list elements = {0};
  for (size_t i = 0, kept = 0; i <= old_inputs.count; i++) {
    bool is_kept = i < old_inputs.count && cn_reshape_source(old_inputs.items[i]) != donor;
    CN_PUSH(arena, &elements, is_kept ? update.inputs.items[kept++] : update.outputs.items[0]);
  }
  cn_linalg_yield_build(&update.builder,
                        cn_clone_body(&update.builder, cn_op_body(linear->op, 0),
                                      CN_SPAN(cn_values, elements), &(cn_mapping){.arena = arena}));
  cn_replace_uses(cn_result(linear->op, 0), cn_result(update.op, 0));
  cn_op_erase(linear->op);
}

void cn_update_donors_in_place(cn_arena *arena, const cn_op *function) {
  const cn_block *entry = cn_op_body(function, 0);
  for (size_t i = 0; !entry->next && i < entry->arguments.count; i++) {
    cn_value *donor = cn_argument(entry, i);
    int64_t heir = cn_function_heir(function, i);
    if (heir < 0 || donor->type->kind != CN_TYPE_TENSOR) continue;
    cn_op *writer = cn_reshape_source(cn_operand(entry->last, heir))->op;
    cn_linear_op linear;
    if (writer && cn_linear_op_read(arena, writer, &linear) && cn_type_is_static(donor->type) &&
        cn_type_bytes(donor->type) >= LARGE_BYTES && can_update(arena, &linear, donor))
      update_in_place(arena, &linear, donor);
  }
}
