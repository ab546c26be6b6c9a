#include "dialect/scf/build.h"

static cn_builder begin_block(const cn_builder *outer, cn_region *region, cn_types argument_types) {
  return cn_builder_at_end(outer, cn_block_create(region, argument_types));
}

cn_for cn_for_begin(cn_builder *builder, cn_value *lower, cn_value *upper, cn_value *step, cn_values inits) {
  cn_type *types = CN_NEW(builder->context->arena, cn_type, inits.count + 1);
  types[0] = lower->type;
  for (size_t i = 0; i < inits.count; i++) types[i + 1] = inits.items[i]->type;
  cn_op *op = cn_scf_for_build(builder, (cn_types){types + 1, inits.count}, lower, upper, step, inits);
  cn_builder body = begin_block(builder, cn_scf_for_region(op), (cn_types){types, inits.count + 1});
  return (cn_for){op, body, cn_for_counter(op), cn_for_carried(op)};
}

cn_if cn_if_begin(cn_builder *builder, cn_types result_types, cn_value *condition) {
  cn_op *op = cn_scf_if_build(builder, result_types, condition);
  return (cn_if){op, begin_block(builder, cn_scf_if_then_region(op), CN_NO_TYPES),
                 begin_block(builder, cn_scf_if_else_region(op), CN_NO_TYPES)};
}

cn_builder cn_when(cn_builder *builder, cn_value *condition) {
  cn_op *op = cn_scf_if_build(builder, CN_NO_TYPES, condition);
  cn_builder body = begin_block(builder, cn_scf_if_then_region(op), CN_NO_TYPES);
  body.before = cn_scf_yield_build(&body, CN_NO_VALUES);
  return body;
}

cn_while cn_while_begin(cn_builder *builder, cn_types result_types, cn_values inits) {
  cn_op *op = cn_scf_while_build(builder, result_types, inits);
  return (cn_while){
      op, begin_block(builder, cn_scf_while_before(op), cn_types_of(builder->context->arena, inits)),
      begin_block(builder, cn_scf_while_after(op), result_types)};
}

cn_parallel cn_parallel_begin(cn_builder *builder, cn_values lowers, cn_values uppers, cn_values steps) {
  cn_op *op = cn_scf_parallel_build(builder, CN_NO_TYPES, lowers, uppers, steps, CN_NO_VALUES);
  cn_builder body =
      begin_block(builder, cn_scf_parallel_region(op), cn_types_of(builder->context->arena, lowers));
  body.before = cn_scf_reduce_build(&body, CN_NO_VALUES, 0);
  return (cn_parallel){op, body, body.block->arguments};
}

int64_t cn_constant_trip_count(const cn_op *loop) {
  int64_t lower, upper, step, distance;
  if (loop->id != CN_SCF_FOR || !cn_constant_integer(cn_scf_for_lower_bound(loop), &lower) ||
      !cn_constant_integer(cn_scf_for_upper_bound(loop), &upper) ||
      !cn_constant_integer(cn_scf_for_step(loop), &step) || step <= 0 ||
      __builtin_sub_overflow(upper, lower, &distance))
    return -1;
  bool depends_on_signs = cn_scf_for_unsigned_cmp(loop) && (lower < 0 || upper < 0);
  return depends_on_signs ? -1 : cn_divide_up(cn_max(distance, 0), step);
}
