// Estimates the time of a loop as a whole and in parts, and picks the fastest. The unit is the time of one
// cheap op on one element of a tensor, about a thirtieth of a cycle.
#include "dialect/scf/build.h"
#include "dialect/stablehlo/types.h"
#include "transform/batches/batches.h"
#include <math.h>

enum {
  OP_OVERHEAD = 32,
  MEETING = 150000, // Threads start and finish a kernel together.
  COPY = 10,        // For each element that moves into a part or out of it.
  REREAD = 4,       // For each element of an operand that every part reads whole.
  FEWEST_TURNS = 9, // Shorter loops may be unrolled, and fuse with what is around them.
  GUESSED_TURNS = 32,
  MOST_PARTS = 4096,
  TEMPORARIES = 8,            // Of the largest size that a turn computes, guessed to be alive at once.
  MOST_PART_BYTES = 16 << 20, // Of what a thread holds besides the whole tensors.
};

static const double MOST_GROWTH = 1.3, OUT_OF_CACHE = 1.15;

typedef struct op_cost {
  double runs;
  double work, reread; // Of one run on the whole batch.
  int64_t extent;      // Of the batch in its result, or zero if every part repeats the op.
  bool needs_lanes;    // The batch is the only long axis, so vectors run along it.
} op_cost;

typedef struct loop_cost {
  CN_LIST(op_cost) ops;
  double copied, copied_bytes;
  double live_bytes; // Of the largest tensor that a turn computes.
  double products;
} loop_cost;

static double turns_of(const cn_op *op) {
  if (op->id != CN_SCF_FOR && op->id != CN_SCF_WHILE) return 1;
  int64_t turns = cn_constant_trip_count(op);
  return turns < 0 ? GUESSED_TURNS : (double)turns;
}

static double elements_of(const cn_value *value) { return (double)cn_element_count(value->type); }

// The tensor whose size says how long the op takes, or null if it takes no time of its own.
static const cn_value *measure_of(const cn_op *op) {
  if (!op->operands.count || !op->results.count || op->def->dialect == &cn_scf_dialect) return NULL;
  switch (op->id) {
  case CN_STABLEHLO_BROADCAST_IN_DIM:
  case CN_STABLEHLO_RESHAPE: return NULL;
  case CN_STABLEHLO_DYNAMIC_UPDATE_SLICE: return cn_operand(op, 1);
  case CN_STABLEHLO_SCATTER: return cn_operand(op, op->operands.count - 1);
  case CN_STABLEHLO_REDUCE: return cn_operand(op, 0);
  default: return cn_result(op, 0);
  }
}

static bool is_product(const cn_op *op) {
  return op->id == CN_STABLEHLO_DOT_GENERAL || op->id == CN_STABLEHLO_CONVOLUTION;
}

static double work_for_each_element(cn_arena *arena, const cn_op *op) {
  if (op->id == CN_STABLEHLO_DOT_GENERAL)
    return (double)cn_i64s_product(cn_i64s_gather(arena, cn_operand_type(op, 0)->shape,
                                                  cn_dot_dimensions_of(arena, op).lhs_contracting));
  if (op->id == CN_STABLEHLO_CONVOLUTION)
    return elements_of(cn_operand(op, 1)) /
           (double)cn_max(
               cn_operand_type(op, 1)->shape.items[cn_conv_dimensions_of(op).kernel_output_feature], 1);
  switch (op->id) {
  case CN_STABLEHLO_CHOLESKY:
  case CN_STABLEHLO_FFT:
  case CN_STABLEHLO_GATHER:
  case CN_STABLEHLO_SCATTER:
  case CN_STABLEHLO_SORT:
  case CN_STABLEHLO_TRIANGULAR_SOLVE: return 48;
  case CN_STABLEHLO_COSINE:
  case CN_STABLEHLO_DIVIDE:
  case CN_STABLEHLO_EXPONENTIAL:
  case CN_STABLEHLO_EXPONENTIAL_MINUS_ONE:
  case CN_STABLEHLO_LOG:
  case CN_STABLEHLO_LOGISTIC:
  case CN_STABLEHLO_LOG_PLUS_ONE:
  case CN_STABLEHLO_POWER:
  case CN_STABLEHLO_SINE:
  case CN_STABLEHLO_SQRT:
  case CN_STABLEHLO_TANH: return 24;
  default: return cn_op_has_trait(op, CN_ELEMENTWISE) ? 2 : 4;
  }
}

static void add_op(loop_cost *total, const cn_loop_axes *axes, const cn_axis *batch, const cn_op *op,
                   int lanes) {
  const cn_value *measure = measure_of(op);
  if (!measure) return;
  op_cost cost = {1, elements_of(measure) * work_for_each_element(axes->arena, op)};
  for (const cn_op *loop = op; loop != axes->loop;) cost.runs *= turns_of(loop = cn_op_parent(loop));
  int64_t dimension = cn_batch_dimension(axes, batch, measure);
  cn_i64s shape = measure->type->shape;
  if (dimension >= 0) {
    cost.extent = shape.items[dimension];
    cost.needs_lanes =
        !is_product(op) && (dimension == (int64_t)shape.count - 1 || shape.items[shape.count - 1] < lanes);
  }
  if (measure->type->shape.count)
    total->live_bytes = fmax(total->live_bytes, (double)cn_type_bytes(measure->type));
  for (size_t i = 0; dimension >= 0 && is_product(op) && i < op->operands.count; i++)
    if (cn_operand_batch_dimension(axes, batch, op, i) < 0)
      cost.reread += REREAD * elements_of(cn_operand(op, i));
  total->products += is_product(op) ? cost.runs : 0;
  CN_PUSH(axes->arena, &total->ops, cost);
}

static void add_copy(loop_cost *total, const cn_value *value) {
  total->copied += COPY * elements_of(value);
  total->copied_bytes += (double)cn_type_bytes(value->type);
}

static loop_cost cost_of_loop(const cn_loop_axes *axes, const cn_axis *batch, int lanes) {
  loop_cost total = {0};
  cn_map is_copied = {0};
  for (size_t i = 0; i < axes->ops.count; i++) {
    const cn_op *op = axes->ops.items[i];
    add_op(&total, axes, batch, op, lanes);
    for (size_t j = 0; j < op->operands.count; j++) {
      cn_value *value = cn_operand(op, j);
      if (cn_value_is_inside(value, axes->loop) || (value->op && !value->op->operands.count) ||
          cn_map_get(&is_copied, value) || cn_operand_batch_dimension(axes, batch, op, j) < 0)
        continue;
      cn_map_put(axes->arena, &is_copied, value, value);
      add_copy(&total, value);
    }
  }
  for (size_t i = 0; i < axes->loop->results.count; i++)
    if (cn_result(axes->loop, i)->uses) add_copy(&total, cn_result(axes->loop, i));
  return total;
}

// On one thread.
static double time_of_part(const loop_cost *cost, int64_t parts, int lanes) {
  double time = 0;
  for (size_t i = 0; i < cost->ops.count; i++) {
    op_cost op = cost->ops.items[i];
    int64_t extent = op.extent / parts;
    double share =
        op.extent ? (double)(op.needs_lanes ? cn_round_up(extent, lanes) : extent) / (double)op.extent : 1;
    time += op.runs * (OP_OVERHEAD + fmax(op.work * share, op.reread));
  }
  return time;
}

// Most ops fuse, so threads are taken to meet only after each product and once more on each turn.
static double time_of_whole(const loop_cost *cost, double turns, int cores, int lanes) {
  double alone = time_of_part(cost, 1, lanes);
  return fmin(alone, alone / cores + (turns + cost->products) * MEETING);
}

typedef struct candidate {
  cn_division division;
  double time;
} candidate;

// A null batch stands for the turns.
static void consider(candidate *best, const cn_loop_axes *axes, const cn_axis *batch,
                     const cn_target *target) {
  int lanes = (int)cn_max(target->vector_bytes / 4, 1);
  loop_cost cost = cost_of_loop(axes, batch, lanes);
  double alone = time_of_part(&cost, 1, lanes);
  double whole = time_of_whole(&cost, turns_of(axes->loop), target->cores, lanes);
  int64_t divisor = batch ? batch->divisor : cn_constant_trip_count(axes->loop);
  // Parts that may stop early are best small. Others need only stay in the second cache.
  int64_t room =
      cn_test_of_masked_loop(axes->arena, axes->loop) ? target->level1_bytes / 8 : target->level2_bytes / 16;
  if (cost.live_bytes / target->cores > (double)room) whole *= OUT_OF_CACHE;
  for (int64_t parts = 2; parts <= cn_min(divisor, MOST_PARTS); parts++) {
    double live_bytes = cost.live_bytes / (double)(batch ? parts : 1);
    if (divisor % parts || cost.copied_bytes / (double)parts + TEMPORARIES * live_bytes > MOST_PART_BYTES)
      continue;
    double part =
        (batch ? time_of_part(&cost, parts, lanes) : alone / (double)parts) + cost.copied / (double)parts;
    double time = part * (double)cn_divide_up(parts, target->cores) + MEETING;
    // The process may have fewer threads than the machine has cores, so little work is to be added.
    if (time > whole || part * (double)parts > MOST_GROWTH * alone) continue;
    if (live_bytes > (double)room) time *= OUT_OF_CACHE;
    if (time < best->time) *best = (candidate){{batch, parts}, time};
  }
}

static const cn_value *largest_of(cn_values values) {
  const cn_value *largest = values.items[0];
  for (size_t i = 1; i < values.count; i++)
    if (elements_of(values.items[i]) > elements_of(largest)) largest = values.items[i];
  return largest;
}

cn_division cn_choose_division(const cn_loop_axes *axes, bool by_turns, const cn_target *target) {
  candidate best = {.time = INFINITY};
  if (turns_of(axes->loop) < FEWEST_TURNS) return best.division;
  if (by_turns) consider(&best, axes, NULL, target);
  // A batch that is worth cutting runs through the largest result.
  const cn_value *largest = largest_of(axes->loop->results);
  for (size_t i = 0; !by_turns && i < largest->type->shape.count; i++) {
    const cn_axis *batch = cn_axis_root(&cn_axes_of(axes, largest)[i]);
    if (batch->divisor > 1) consider(&best, axes, batch, target);
  }
  return best.division;
}
