// Copies between strided or dynamic memrefs, as loops around copies of static, contiguous runs.
#include "dialect/arith/build.h"
#include "dialect/scf/build.h"
#include "transform/descriptors/descriptors.h"

// A contiguous run whose length is dynamic goes in pieces of these many bytes, and then element by element.
static const int64_t piece_bytes[] = {4096, 128, 1};

static cn_builder begin_loop(cn_builder *builder, cn_mixed_index start, cn_mixed_index end, int64_t step,
                             cn_mixed_index *out_counter) {
  cn_values bounds = cn_build_mixed_values(
      builder, (cn_mixed_indices){(cn_mixed_index[]){start, end, cn_mixed_constant(step)}, 3});
  cn_for loop = cn_for_begin(builder, bounds.items[0], bounds.items[1], bounds.items[2], CN_NO_VALUES);
  *out_counter = (cn_mixed_index){loop.counter};
  return cn_builder_before(cn_scf_yield_build(&loop.body, CN_NO_VALUES));
}

static void copy_run(cn_builder *builder, const cn_layout *sides, cn_mixed_index position, int64_t count) {
  cn_value *views[2];
  for (size_t i = 0; i < 2; i++)
    views[i] = cn_build_dense_view(builder, cn_memref_type(CN_I64S(count), sides[i].base->type->element),
                                   sides[i].base,
                                   cn_build_mixed(builder, cn_add_mixed(builder, position, sides[i].offset)));
  cn_memref_copy_build(builder, views[0], views[1]);
}

static void copy_dynamic_run(cn_builder *builder, const cn_layout *sides, cn_mixed_index length) {
  cn_mixed_index start = cn_mixed_constant(0), position;
  for (size_t i = 0; i < CN_COUNT(piece_bytes); i++) {
    int64_t count = cn_max(piece_bytes[i] / cn_element_bytes(sides[0].base->type), 1);
    cn_mixed_index end = {
        cn_arith_andi_build(builder, cn_build_mixed(builder, length), cn_build_index(builder, -count))};
    cn_builder body = begin_loop(builder, start, end, count, &position);
    copy_run(&body, sides, position, count);
    start = end;
  }
}

void cn_expand_copy(cn_op *copy, cn_layout from, cn_layout to) {
  cn_type source = cn_operand(copy, 0)->type, target = cn_operand(copy, 1)->type;
  if ((cn_is_address(source) && cn_is_address(target)) || !source->element->width) return;
  cn_builder builder = cn_builder_before(copy);
  cn_mixed_index length = cn_mixed_constant(1);
  size_t outer = from.sizes.count;
  for (; outer; outer--) {
    size_t axis = outer - 1;
    bool follows = (!source->layout || cn_mixed_equal(from.strides.items[axis], length)) &&
                   (!target->layout || cn_mixed_equal(to.strides.items[axis], length));
    if (!follows && !cn_mixed_is(from.sizes.items[axis], 1)) break;
    length = cn_multiply_mixed(&builder, length, from.sizes.items[axis]);
  }
  cn_layout sides[] = {from, to};
  for (size_t axis = 0; axis < outer; axis++) {
    cn_mixed_index position;
    builder = begin_loop(&builder, cn_mixed_constant(0), from.sizes.items[axis], 1, &position);
    for (size_t i = 0; i < 2; i++)
      sides[i].offset = cn_add_mixed(
          &builder, cn_multiply_mixed(&builder, position, sides[i].strides.items[axis]), sides[i].offset);
  }
  if (length.value)
    copy_dynamic_run(&builder, sides, length);
  else if (length.constant > 0)
    copy_run(&builder, sides, cn_mixed_constant(0), length.constant);
  cn_op_erase(copy);
}
