// stablehlo-sparse-sums: x + update(zeros, u) => update(x, slice(x) + u), where a loop carries x.
//
// The gradient of a loop that reads rows of a table has this form, and would pass over the whole table on
// each turn. Adding zero changes only -0, and no such sum makes one. So where the state may start with a -0,
// a copy of the loop as it was runs first, until none is left.
#include "dialect/stablehlo/build.h"
#include "ir/pass.h"

enum { LEAST_RATIO = 8, LEAST_ELEMENTS = 4096, DEEPEST_CHAIN = 8 };

static bool is_positive_zero(const cn_value *value) {
  double number;
  return cn_hlo_is_splat(value, &number) && number == 0 && !__builtin_signbit(number);
}

// The op that a scatter's body applies to its two arguments, or its terminator if it keeps the second.
static const cn_op *combiner_of(const cn_op *scatter) {
  const cn_block *body = cn_op_body(scatter, 0);
  const cn_op *first = body->first;
  if (scatter->results.count != 1) return NULL;
  if (first == body->last) return cn_operand(first, 0) == cn_argument(body, 1) ? first : NULL;
  bool adds = first->id == CN_STABLEHLO_ADD && cn_operand(first, 0) == cn_argument(body, 0) &&
              cn_operand(first, 1) == cn_argument(body, 1) &&
              cn_operand(body->last, 0) == cn_result(first, 0);
  return adds ? first : NULL;
}

// Whether `value` is made from `state`, in place, and holds no -0 if that holds none.
static bool stays_clean(const cn_value *value, const cn_value *state, int depth) {
  if (value == state) return true;
  const cn_op *op = value->op;
  if (!op || depth == DEEPEST_CHAIN) return false;
  if (op->id == CN_STABLEHLO_ADD)
    return stays_clean(cn_operand(op, 0), state, depth + 1) ||
           stays_clean(cn_operand(op, 1), state, depth + 1);
  const cn_op *combiner = op->id == CN_STABLEHLO_SCATTER ? combiner_of(op) : NULL;
  bool is_clean = combiner
                      ? combiner->id == CN_STABLEHLO_ADD || is_positive_zero(cn_operand(op, 2))
                      : op->id == CN_STABLEHLO_DYNAMIC_UPDATE_SLICE && is_positive_zero(cn_operand(op, 1));
  return is_clean && stays_clean(cn_operand(op, 0), state, depth + 1);
}

static bool is_sparse(const cn_value *value) {
  const cn_op *op = value->op;
  if (!op || !cn_has_one_use(value)) return false;
  const cn_op *combiner = op->id == CN_STABLEHLO_SCATTER ? combiner_of(op) : NULL;
  if (op->id != CN_STABLEHLO_DYNAMIC_UPDATE_SLICE && !(combiner && combiner->id == CN_STABLEHLO_ADD))
    return false;
  cn_type update = cn_operand(op, combiner ? 2 : 1)->type;
  return is_positive_zero(cn_operand(op, 0)) && cn_type_is_static(update) &&
         cn_operand(op, 0)->type == value->type &&
         cn_element_count(update) <= cn_element_count(value->type) / LEAST_RATIO;
}

// Which operand of `op` is a sparse addend to the state, or -1.
static int sparse_side(const cn_op *op, const cn_value *state) {
  for (int side = 0; op->id == CN_STABLEHLO_ADD && side < 2; side++)
    if (is_sparse(cn_operand(op, side)) && stays_clean(cn_operand(op, !side), state, 0)) return side;
  return -1;
}

static void add_in_place(cn_op *sum, int side) {
  cn_op *update = cn_operand(sum, side)->op;
  cn_value *table = cn_operand(sum, !side);
  cn_op_insert(update, sum->block, sum);
  cn_op_set_operand(update, 0, table);
  if (update->id == CN_STABLEHLO_DYNAMIC_UPDATE_SLICE) {
    cn_builder builder = cn_builder_before(update);
    cn_value *addend = cn_operand(update, 1);
    cn_value *old =
        cn_stablehlo_dynamic_slice_build(&builder, table, cn_operand_group(update, 2), addend->type->shape);
    cn_op_set_operand(update, 1, cn_stablehlo_add_build(&builder, old, addend));
  }
  cn_replace_uses(cn_result(sum, 0), cn_result(update, 0));
  cn_op_erase(sum);
}

typedef struct sparse_sum {
  cn_op *op;
  int side;
} sparse_sum;
typedef CN_LIST(sparse_sum) sparse_sums;

// Walks from the state's next value back to the state. Returns whether it found any.
static bool find_sums(cn_arena *arena, const cn_block *body, size_t position, sparse_sums *sums) {
  const cn_value *state = cn_argument(body, position), *value = cn_operand(body->last, position);
  size_t count = sums->count;
  if (!cn_type_is_static(state->type) || cn_element_count(state->type) < LEAST_ELEMENTS ||
      state->type->element->kind != CN_TYPE_FLOAT || state->type->element->width < 16 ||
      !stays_clean(value, state, 0))
    return false;
  while (value != state && cn_has_one_use(value)) {
    int side = sparse_side(value->op, state);
    if (side >= 0) CN_PUSH(arena, sums, (sparse_sum){value->op, side});
    value = cn_operand(value->op, !stays_clean(cn_operand(value->op, 0), state, 0));
  }
  return sums->count > count;
}

static cn_value *count_negative_zeros(cn_arena *arena, cn_builder *builder, cn_value *tensor) {
  cn_value *inverse = cn_stablehlo_divide_build(builder, cn_hlo_like(builder, tensor, 1), tensor);
  cn_value *zero = cn_hlo_like(builder, tensor, 0);
  cn_value *found = cn_stablehlo_and_build(
      builder, cn_stablehlo_compare_build(builder, tensor, zero, CN_STABLEHLO_COMPARISON_DIRECTION_EQ),
      cn_stablehlo_compare_build(builder, inverse, zero, CN_STABLEHLO_COMPARISON_DIRECTION_LT));
  return cn_hlo_sum(builder, arena, cn_hlo_convert(builder, found, builder->context->f32),
                    cn_i64s_sequence(arena, tensor->type->shape.count));
}

static void run_while_unclean(cn_arena *arena, cn_op *loop, cn_i64s positions) {
  cn_builder builder = cn_builder_before(loop);
  cn_op *first = cn_clone(&builder, loop, &(cn_mapping){.arena = arena});
  for (size_t i = 0; i < loop->operands.count; i++) cn_op_set_operand(loop, i, cn_result(first, i));
  cn_block *condition = cn_op_body(first, 0);
  builder = cn_builder_before(condition->last);
  cn_value *count = NULL;
  for (size_t i = 0; i < positions.count; i++) {
    cn_value *more =
        count_negative_zeros(arena, &builder, cn_argument(condition, (size_t)positions.items[i]));
    count = count ? cn_stablehlo_add_build(&builder, count, more) : more;
  }
  cn_value *is_unclean = cn_stablehlo_compare_build(&builder, count, cn_hlo_like(&builder, count, 0),
                                                    CN_STABLEHLO_COMPARISON_DIRECTION_GT);
  cn_op_set_operand(condition->last, 0,
                    cn_stablehlo_and_build(&builder, cn_operand(condition->last, 0), is_unclean));
}

// The condition of a copied loop runs once more, and its effects would show. Inner loops would double at each
// level.
static bool can_copy(cn_arena *arena, const cn_op *loop) {
  cn_op_list ops = {0};
  cn_collect_ops(arena, loop, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i] != loop &&
        (ops.items[i]->id == CN_STABLEHLO_WHILE || ops.items[i]->id == CN_STABLEHLO_RNG))
      return false;
  CN_EACH_OP(op, cn_op_body(loop, 0))
    if (!cn_op_has_trait(op, CN_PURE | CN_TERMINATOR)) return false;
  return true;
}

static void rewrite_loop(cn_arena *arena, cn_op *loop) {
  sparse_sums sums = {0};
  CN_LIST(int64_t) unclean = {0};
  bool may_copy = can_copy(arena, loop);
  for (size_t i = 0; i < loop->operands.count; i++) {
    bool starts_clean = is_positive_zero(cn_operand(loop, i));
    if ((starts_clean || may_copy) && find_sums(arena, cn_op_body(loop, 1), i, &sums) && !starts_clean)
      CN_PUSH(arena, &unclean, (int64_t)i);
  }
  if (unclean.count) run_while_unclean(arena, loop, CN_SPAN(cn_i64s, unclean));
  for (size_t i = 0; i < sums.count; i++) add_in_place(sums.items[i].op, sums.items[i].side);
}

static cairn_status *run_sparse_sums(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0}, loops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->id == CN_STABLEHLO_WHILE) CN_PUSH(run->scratch, &loops, ops.items[i]);
  for (size_t i = 0; i < loops.count; i++) rewrite_loop(run->scratch, loops.items[i]);
  return NULL;
}

const cn_pass cn_stablehlo_sparse_sums_pass = {
    .name = "stablehlo-sparse-sums",
    .doc = "Adds to a loop's state in place where the addend is zero but for a few rows.",
    .run = run_sparse_sums};
