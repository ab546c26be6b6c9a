// Index arithmetic, branches and loops for scalar bodies.
#include "convert/stablehlo_to_linalg/emit.h"
#include "dialect/complex/ops.h"

cn_value *cn_emit_number(cn_builder *builder, cn_type type, double number) {
  if (type->kind == CN_TYPE_FLOAT) return cn_build_float(builder, type, number);
  if (type->kind != CN_TYPE_COMPLEX) return cn_build_integer(builder, type, (int64_t)number);
  cn_value *real = cn_build_float(builder, type->element, number);
  return cn_complex_create_build(builder, real, cn_build_float(builder, type->element, 0));
}

cn_value *cn_index_offset(cn_builder *builder, cn_value *index, int64_t offset) {
  int64_t constant = 0;
  if (offset == 0) return index;
  if (cn_constant_integer(index, &constant))
    return cn_build_index(builder, (int64_t)((uint64_t)constant + (uint64_t)offset));
  return cn_arith_addi_build(builder, index, cn_build_index(builder, offset));
}

cn_value *cn_index_sum(cn_builder *builder, cn_value *a, cn_value *b) {
  int64_t constant = 0;
  if (cn_constant_integer(b, &constant)) return cn_index_offset(builder, a, constant);
  if (cn_constant_integer(a, &constant)) return cn_index_offset(builder, b, constant);
  return cn_arith_addi_build(builder, a, b);
}

cn_value *cn_index_scale(cn_builder *builder, cn_value *index, int64_t factor) {
  int64_t constant = 0;
  if (factor == 1) return index;
  if (cn_constant_integer(index, &constant)) return cn_build_index(builder, constant * factor);
  return cn_arith_muli_build(builder, index, cn_build_index(builder, factor));
}

static bool is_power_of_two(int64_t value) { return (value & (value - 1)) == 0; }

cn_value *cn_index_divide(cn_builder *builder, cn_value *index, int64_t divisor) {
  int64_t constant = 0;
  if (divisor == 1) return index;
  if (cn_constant_integer(index, &constant)) return cn_build_index(builder, constant / divisor);
  if (is_power_of_two(divisor))
    return cn_arith_shrsi_build(builder, index, cn_build_index(builder, __builtin_ctzll((uint64_t)divisor)));
  return cn_arith_divsi_build(builder, index, cn_build_index(builder, divisor));
}

cn_value *cn_index_remainder(cn_builder *builder, cn_value *index, int64_t divisor) {
  int64_t constant = 0;
  if (divisor == 1 || cn_constant_integer(index, &constant))
    return cn_build_index(builder, constant % divisor);
  if (is_power_of_two(divisor))
    return cn_arith_andi_build(builder, index, cn_build_index(builder, divisor - 1));
  return cn_arith_remsi_build(builder, index, cn_build_index(builder, divisor));
}

cn_value *cn_index_mirror(cn_builder *builder, cn_value *index, int64_t last) {
  int64_t constant = 0;
  if (cn_constant_integer(index, &constant)) return cn_build_index(builder, last - constant);
  return cn_arith_subi_build(builder, cn_build_index(builder, last), index);
}

cn_value *cn_index_at_most(cn_builder *builder, cn_value *index, int64_t limit) {
  int64_t constant = 0;
  if (cn_constant_integer(index, &constant)) return cn_build_index(builder, cn_min(constant, limit));
  return cn_arith_minsi_build(builder, index, cn_build_index(builder, limit));
}

cn_value *cn_index_linearize(cn_builder *builder, cn_value *const *indices, cn_i64s shape) {
  cn_value *position = cn_build_index(builder, 0);
  for (size_t i = 0; i < shape.count; i++)
    position = cn_index_sum(builder, cn_index_scale(builder, position, shape.items[i]), indices[i]);
  return position;
}

cn_value *cn_emit_test(cn_builder *builder, cn_value *value, int64_t predicate, int64_t constant) {
  return cn_arith_cmpi_build(builder, value, cn_build_integer(builder, value->type, constant), predicate);
}

cn_value *cn_emit_both(cn_builder *builder, cn_value *a, cn_value *b) {
  if (!a || !b) return a ? a : b;
  return cn_arith_andi_build(builder, a, b);
}

cn_value *cn_emit_within(cn_builder *builder, cn_value *index, cn_range known, cn_range wanted) {
  cn_value *above = NULL;
  cn_value *below = NULL;
  if (known.first < wanted.first)
    above = cn_emit_test(builder, index, CN_ARITH_CMPI_PREDICATE_SGE, wanted.first);
  if (known.end > wanted.end) below = cn_emit_test(builder, index, CN_ARITH_CMPI_PREDICATE_SLT, wanted.end);
  return cn_emit_both(builder, above, below);
}

cn_value *cn_emit_choice(cn_builder *builder, cn_value *condition, cn_value *if_true, cn_value *if_false) {
  return condition ? cn_arith_select_build(builder, condition, if_true, if_false) : if_true;
}

cn_if cn_branch_begin(cn_builder *builder, cn_value *condition, cn_types types) {
  return condition ? cn_if_begin(builder, types, condition) : (cn_if){.then_body = *builder};
}

cn_values cn_branch_end(cn_if *branch, cn_values then_values, cn_values else_values) {
  if (!branch->op) return then_values;
  cn_scf_yield_build(&branch->then_body, then_values);
  cn_scf_yield_build(&branch->else_body, else_values);
  return branch->op->results;
}

cn_for cn_loop_begin(cn_builder *builder, cn_value *first, cn_value *end, cn_values state) {
  return cn_for_begin(builder, first, end, cn_build_index(builder, 1), state);
}

cn_for cn_loop_begin_counted(cn_builder *builder, int64_t count, cn_values state) {
  cn_value *first = cn_build_index(builder, 0);
  return cn_loop_begin(builder, first, cn_build_index(builder, count), state);
}

cn_values cn_loop_end(cn_for *loop, cn_values next_state) {
  cn_scf_yield_build(&loop->body, next_state);
  return loop->op->results;
}

cn_values cn_emit_steps(cn_builder *builder, cn_value *first, cn_value *end, cn_values state, cn_step *step,
                        const void *data) {
  cn_range range = {0};
  if (cn_constant_integer(first, &range.first) && cn_constant_integer(end, &range.end) &&
      range.end - range.first <= CN_MAX_UNROLLED_STEPS) {
    for (int64_t i = range.first; i < range.end; i++)
      state = step(builder, cn_build_index(builder, i), state, data);
    return state;
  }
  cn_for loop = cn_loop_begin(builder, first, end, state);
  return cn_loop_end(&loop, step(&loop.body, loop.counter, loop.carried, data));
}
