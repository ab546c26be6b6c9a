// Turns each affine.for that is proved to carry no dependence into an affine.parallel.
#include "analysis/affine/dependence.h"
#include "ir/pass.h"

// The kind of reduction by which the loop carries value `position`, or -1. Its combiner alone may see the
// value.
static int64_t reduction_kind(const cn_op *loop, size_t position) {
  const cn_block *body = cn_op_body(loop, 0);
  const cn_value *carried = cn_argument(body, position + 1), *next = cn_operand(body->last, position);
  if (!cn_has_one_use(carried) || !cn_has_one_use(next) || carried->uses->user != next->op ||
      next->op->block != body || (next->type->kind != CN_TYPE_FLOAT && next->type->kind != CN_TYPE_INTEGER))
    return -1;
  for (int64_t kind = 0; kind < CN_AFFINE_REDUCTION_COUNT; kind++)
    if (cn_affine_reduction_of(kind) && cn_affine_reduction_of(kind)->id == next->op->id) return kind;
  return -1;
}

static bool can_run_in_parallel(cn_arena *arena, const cn_op *loop, bool allows_reductions) {
  for (size_t i = 0; i < loop->results.count; i++)
    if (!allows_reductions || reduction_kind(loop, i) < 0) return false;
  return cn_loop_carries_dependence(arena, loop) == CN_NO;
}

// The loop yields each turn's term, and the combiner joins their total to the initial value.
static void move_combiner_out(cn_op *loop, cn_op *parallel, size_t position) {
  cn_block *body = cn_op_body(parallel, 0);
  cn_op *combiner = cn_operand(body->last, position)->op;
  cn_op_set_operand(body->last, position,
                    cn_operand(combiner, cn_operand(combiner, 0) == cn_argument(body, 1)));
  cn_op_insert(combiner, loop->block, loop);
  cn_op_set_operands(combiner,
                     CN_VALUES(cn_affine_for_inits(loop).items[position], cn_result(parallel, position)));
  cn_replace_uses(cn_result(loop, position), cn_result(combiner, 0));
  cn_block_erase_argument(body, 1);
}

static cn_attr one_group(cn_attr map) {
  return cn_dense_integers(cn_tensor_type(CN_I64S(1), map->context->i32),
                           CN_I64S((int64_t)map->children.count));
}

static cn_op *make_parallel(cn_arena *arena, cn_op *loop) {
  cn_builder builder = cn_builder_before(loop);
  cn_context *context = builder.context;
  cn_applied_map lower = cn_affine_bounds(loop, false), upper = cn_affine_bounds(loop, true);
  cn_attr *kinds = CN_NEW(arena, cn_attr, loop->results.count);
  for (size_t i = 0; i < loop->results.count; i++)
    kinds[i] = cn_integer_attr(context->i64, reduction_kind(loop, i));
  cn_op *parallel = cn_affine_parallel_build(
      &builder, cn_types_of(arena, loop->results), cn_values_join(arena, lower.operands, upper.operands),
      cn_array_attr(context, (cn_attrs){kinds, loop->results.count}), lower.map, one_group(lower.map),
      upper.map, one_group(upper.map),
      cn_array_attr(context, CN_ATTRS(cn_integer_attr(context->i64, cn_affine_for_step(loop)))));
  cn_region_take(cn_affine_parallel_region(parallel), cn_affine_for_region(loop));
  for (size_t i = 0; i < loop->results.count; i++) move_combiner_out(loop, parallel, i);
  cn_op_erase(loop);
  return parallel;
}

static void parallelize_inside(const cn_pass_run *run, const cn_op *parent, int64_t levels_left) {
  for (size_t i = 0; i < parent->region_count; i++)
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) {
        cn_arena_mark mark = cn_arena_here(run->scratch);
        bool converts = op->id == CN_AFFINE_FOR && levels_left > 0 &&
                        can_run_in_parallel(run->scratch, op, cn_pass_flag(run, "parallel-reductions"));
        const cn_op *result = converts ? make_parallel(run->scratch, op) : op;
        cn_arena_rewind(run->scratch, mark);
        parallelize_inside(run, result, levels_left - (result->id == CN_AFFINE_PARALLEL));
      }
    }
}

static cairn_status *parallelize(const cn_pass_run *run, cn_op *root) {
  int64_t levels = INT64_MAX;
  CN_TRY(cn_pass_integer(run, "max-nested", &levels));
  parallelize_inside(run, root, levels < 0 ? INT64_MAX : levels);
  return NULL;
}

const cn_pass cn_affine_parallelize_pass = {
    .name = "affine-parallelize",
    .doc = "Turns each affine.for that is proved to carry no dependence into an affine.parallel.",
    .options = "max-nested parallel-reductions",
    .run = parallelize};
