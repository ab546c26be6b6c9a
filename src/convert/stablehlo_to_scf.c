// convert-stablehlo-to-scf: while, if and case become scf's ops, still on tensors.
//
// A while loop that steps a counter toward a fixed bound becomes scf.for. Either kind of loop stops carrying
// the values that it hands on unchanged, so that later passes see them as plain captures.
#include "dialect/arith/build.h"
#include "dialect/scf/build.h"
#include "dialect/stablehlo/ops.h"
#include "dialect/tensor/ops.h"
#include "ir/pass.h"

// Moves all ops but the terminator to the builder's place, and returns the terminator's operands.
static cn_values move_body(cn_builder *builder, cn_block *block) {
  while (block->first != block->last) cn_op_insert(block->first, builder->block, builder->before);
  return block->last->operands;
}

static void replace_values(cn_values old_values, cn_values new_values) {
  for (size_t i = 0; i < old_values.count; i++) cn_replace_uses(old_values.items[i], new_values.items[i]);
}

// `tensor` has rank zero.
static cn_value *scalar_of(cn_builder *builder, cn_value *tensor) {
  cn_attr constant = cn_splat_scalar(tensor);
  return constant ? cn_build_splat(builder, constant->type, constant)
                  : cn_tensor_extract_build(builder, tensor, CN_NO_VALUES);
}

static cn_value *index_of(cn_builder *builder, cn_value *tensor) {
  return cn_folded(builder,
                   cn_arith_index_cast_build(builder, builder->context->index, scalar_of(builder, tensor)));
}

static cn_values build_if(cn_builder *builder, cn_types types, cn_op *op, cn_value *condition) {
  cn_if choice = cn_if_begin(builder, types, condition);
  cn_scf_yield_build(&choice.then_body, move_body(&choice.then_body, cn_op_body(op, 0)));
  cn_scf_yield_build(&choice.else_body, move_body(&choice.else_body, cn_op_body(op, 1)));
  return choice.op->results;
}

// An index out of range takes the last branch.
static cn_values build_case(cn_arena *arena, cn_builder *builder, cn_types types, cn_op *op) {
  size_t last = op->region_count - 1;
  if (last == 0) return move_body(builder, cn_op_body(op, 0));
  if (last == 1) {
    cn_value *index = scalar_of(builder, cn_operand(op, 0));
    cn_value *zero = cn_build_integer(builder, index->type, 0);
    return build_if(builder, types, op,
                    cn_arith_cmpi_build(builder, index, zero, CN_ARITH_CMPI_PREDICATE_EQ));
  }
  cn_op *choice = cn_scf_index_switch_build(builder, types, index_of(builder, cn_operand(op, 0)),
                                            cn_i64s_sequence(arena, last), last);
  for (size_t i = 0; i <= last; i++) {
    cn_builder branch =
        cn_builder_at_end(builder, cn_block_create(&choice->regions[i == last ? 0 : i + 1], CN_NO_TYPES));
    cn_scf_yield_build(&branch, move_body(&branch, cn_op_body(op, i)));
  }
  return choice->results;
}

// A while loop, and which of its values are still to be carried.
typedef struct loop {
  cn_arena *arena;
  cn_op *op;
  cn_block *condition, *body;
  CN_LIST(size_t) carried;
} loop;

static cn_values carried_of(const loop *source, cn_values values) {
  cn_value **chosen = CN_NEW(source->arena, cn_value *, source->carried.count);
  for (size_t i = 0; i < source->carried.count; i++) chosen[i] = values.items[source->carried.items[i]];
  return (cn_values){chosen, source->carried.count};
}

static void capture_invariants(loop *source) {
  for (size_t i = 0; i < source->op->operands.count; i++) {
    if (cn_operand(source->body->last, i) != cn_argument(source->body, i)) {
      CN_PUSH(source->arena, &source->carried, i);
      continue;
    }
    cn_replace_uses(cn_argument(source->condition, i), cn_operand(source->op, i));
    cn_replace_uses(cn_argument(source->body, i), cn_operand(source->op, i));
    cn_replace_uses(cn_result(source->op, i), cn_operand(source->op, i));
  }
}

// A counter that runs from its first value by `step`, while it stays short of `bound` (or equal, if
// inclusive).
typedef struct counting {
  size_t position;
  cn_value *bound;
  int64_t step;
  bool is_inclusive;
} counting;

static bool constant_of(const cn_value *tensor, int64_t *out_integer) {
  cn_attr constant = cn_splat_scalar(tensor);
  if (constant) *out_integer = constant->integer;
  return constant != NULL;
}

// Zero unless the body adds a constant to the value at `position`, or subtracts one.
static int64_t step_of(const loop *source, size_t position) {
  const cn_value *counter = cn_argument(source->body, position);
  const cn_op *update = cn_operand(source->body->last, position)->op;
  if (!update || (update->id != CN_STABLEHLO_ADD && update->id != CN_STABLEHLO_SUBTRACT)) return 0;
  size_t side = update->id == CN_STABLEHLO_ADD && cn_operand(update, 1) == counter;
  int64_t step = 0;
  if (cn_operand(update, side) != counter || !constant_of(cn_operand(update, 1 - side), &step)) return 0;
  if (step < -INT32_MAX || step > INT32_MAX) return 0;
  return update->id == CN_STABLEHLO_ADD ? step : -step;
}

// A counter that wraps around would not stop where scf.for does. A falling one is negated, and must allow
// that.
static bool never_wraps(const loop *source, const counting *count) {
  uint32_t width = count->bound->type->element->width;
  int64_t largest = (int64_t)(UINT64_MAX >> (65 - width));
  int64_t stride = count->step < 0 ? -count->step : count->step;
  int64_t first = 0;
  int64_t bound = 0;
  bool is_known = constant_of(count->bound, &bound);
  if (count->step < 0 && width == 64 &&
      !(is_known && constant_of(cn_operand(source->op, count->position), &first) && first != INT64_MIN &&
        bound != INT64_MIN))
    return false;
  if (stride == 1 && !count->is_inclusive) return true;
  return is_known && (count->step > 0 ? bound <= largest - stride : bound >= stride - largest);
}

static bool is_counter(const loop *source, const cn_value *value) {
  cn_type element = value->type->element;
  return value->block == source->condition && element->kind == CN_TYPE_INTEGER && element->width >= 8 &&
         element->signedness == CN_SIGNLESS;
}

static bool find_counting(const loop *source, counting *out_count) {
  const cn_op *test = cn_defined_by(cn_operand(source->condition->last, 0), CN_STABLEHLO_COMPARE);
  if (!test) return false;
  for (const cn_op *op = source->condition->first; op != source->condition->last; op = op->next)
    if (!cn_op_is_removable(op)) return false;
  size_t side = !is_counter(source, cn_operand(test, 0));
  cn_value *counter = cn_operand(test, side);
  cn_value *bound = cn_operand(test, 1 - side);
  if (!is_counter(source, counter) || (cn_value_is_inside(bound, source->op) && !cn_splat_scalar(bound)))
    return false;
  int64_t direction = cn_stablehlo_compare_comparison_direction(test);
  if (direction == CN_STABLEHLO_COMPARISON_DIRECTION_EQ || direction == CN_STABLEHLO_COMPARISON_DIRECTION_NE)
    return false;
  bool is_less =
      direction == CN_STABLEHLO_COMPARISON_DIRECTION_LT || direction == CN_STABLEHLO_COMPARISON_DIRECTION_LE;
  *out_count = (counting){.position = counter->index,
                          .bound = bound,
                          .step = step_of(source, counter->index),
                          .is_inclusive = direction == CN_STABLEHLO_COMPARISON_DIRECTION_LE ||
                                          direction == CN_STABLEHLO_COMPARISON_DIRECTION_GE};
  bool must_rise = is_less == (side == 0);
  return (must_rise ? out_count->step > 0 : out_count->step < 0) && never_wraps(source, out_count);
}

// scf.for only counts upward, so it counts the negative of a falling counter.
static cn_value *rising(cn_builder *builder, const counting *count, cn_value *index) {
  return count->step > 0
             ? index
             : cn_folded(builder, cn_arith_subi_build(builder, cn_build_index(builder, 0), index));
}

// The body reads the counter from the induction variable. It is carried too only if its last value is wanted.
static cn_values build_for(loop *source, cn_builder *builder, const counting *count) {
  cn_value *first = rising(builder, count, index_of(builder, cn_operand(source->op, count->position)));
  cn_value *end = rising(builder, count, index_of(builder, count->bound));
  if (count->is_inclusive)
    end = cn_folded(builder, cn_arith_addi_build(builder, end, cn_build_index(builder, 1)));
  size_t kept = 0;
  for (size_t i = 0; i < source->carried.count; i++) {
    size_t position = source->carried.items[i];
    if (position != count->position || cn_result(source->op, position)->uses)
      source->carried.items[kept++] = position;
  }
  source->carried.count = kept;

  cn_value *step = cn_build_index(builder, count->step < 0 ? -count->step : count->step);
  cn_for raised = cn_for_begin(builder, first, end, step, carried_of(source, source->op->operands));
  cn_value *counter = cn_argument(source->body, count->position);
  cn_value *scalar = cn_arith_index_cast_build(&raised.body, counter->type->element,
                                               rising(&raised.body, count, raised.counter));
  cn_replace_uses(counter, cn_tensor_from_elements_build(&raised.body, counter->type, CN_VALUES(scalar)));
  replace_values(carried_of(source, source->body->arguments), raised.carried);
  cn_scf_yield_build(&raised.body, carried_of(source, move_body(&raised.body, source->body)));
  return raised.op->results;
}

static cn_values build_while(const loop *source, cn_builder *builder) {
  cn_values inits = carried_of(source, source->op->operands);
  cn_while general = cn_while_begin(builder, cn_types_of(source->arena, inits), inits);
  replace_values(carried_of(source, source->condition->arguments), general.before.block->arguments);
  cn_value *goes_on = scalar_of(&general.before, move_body(&general.before, source->condition).items[0]);
  cn_scf_condition_build(&general.before, goes_on, general.before.block->arguments);
  replace_values(carried_of(source, source->body->arguments), general.after.block->arguments);
  cn_scf_yield_build(&general.after, carried_of(source, move_body(&general.after, source->body)));
  return general.op->results;
}

static void convert_while(cn_arena *arena, cn_builder *builder, cn_op *op) {
  loop source = {.arena = arena, .op = op, .condition = cn_op_body(op, 0), .body = cn_op_body(op, 1)};
  capture_invariants(&source);
  counting count;
  cn_values results =
      find_counting(&source, &count) ? build_for(&source, builder, &count) : build_while(&source, builder);
  replace_values(carried_of(&source, op->results), results);
}

// StableHLO lets a branch or a loop body return a type that is merely compatible with the op's; scf does not.
static cairn_status *check_shapes(const cn_op *op) {
  for (size_t region = 0; region < op->region_count; region++) {
    const cn_block *block = cn_op_body(op, region);
    bool is_loop = op->id == CN_STABLEHLO_WHILE;
    for (size_t i = 0; i < op->results.count; i++) {
      cn_type type = cn_result(op, i)->type;
      bool enters = !is_loop || (cn_operand(op, i)->type == type && cn_argument(block, i)->type == type);
      bool leaves = (is_loop && region == 0) || cn_operand(block->last, i)->type == type;
      if (!enters || !leaves)
        return cn_op_unsupported(op, "is not supported where value #%zu changes its type", i);
    }
  }
  return NULL;
}

static cairn_status *run(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (op->id != CN_STABLEHLO_WHILE && op->id != CN_STABLEHLO_IF && op->id != CN_STABLEHLO_CASE) continue;
    CN_TRY(check_shapes(op));
    cn_builder builder = cn_builder_before(op);
    cn_types types = cn_types_of(run->scratch, op->results);
    if (op->id == CN_STABLEHLO_WHILE)
      convert_while(run->scratch, &builder, op);
    else if (op->id == CN_STABLEHLO_IF)
      replace_values(op->results, build_if(&builder, types, op, scalar_of(&builder, cn_operand(op, 0))));
    else
      replace_values(op->results, build_case(run->scratch, &builder, types, op));
    cn_op_erase(op);
  }
  return NULL;
}

const cn_pass cn_convert_stablehlo_to_scf_pass = {
    .name = "convert-stablehlo-to-scf",
    .doc = "Turns while, if and case into scf ops, and a loop that counts toward a fixed bound into scf.for.",
    .run = run};
