#include "transform/vectorize/register_tile.h"
#include "analysis/body.h"
#include "dialect/memref/ops.h"
#include "dialect/scf/ops.h"
#include <math.h>
#include <stdlib.h>

// Cycles, on a core that starts two vector operations and two loads in each.
static const double OP_CYCLES = 0.5, ACCESS_CYCLES = 0.55, SHARED_ACCESS_CYCLES = 0.05, LATENCY_CYCLES = 4;
static const double GATHERED_LANE_CYCLES = 1.5, SCATTERED_LANE_CYCLES = 3, TRANSPOSE_CYCLES = 5;
static const double LOADED_PIECE_CYCLES = 1.2, STORED_PIECE_CYCLES = 2.5, HORIZONTAL_CYCLES = 6;
// The unrolling budgets, in copies of scalar ops. Compile time grows with them.
enum { TILE_BUDGET = 128, EXPANSION_BUDGET = 48, TRANSPOSED_BUDGET = 512 };
enum { SHORTEST_INTERLEAVED = 22, LONGEST_INTERLEAVED = 320 };
enum { MOST_VECTORS = 8, MOST_ROWS = 8, MOST_ROWS_IF_ALL = 14, MOST_PACKED_INPUTS = 64 };

typedef struct chooser {
  const cn_nest *nest;
  const cn_variance *variance;
  const cn_target *target;
  bool may_pack, reduces, may_reorder;
  uint64_t parallel;
  int64_t body_cost, body_size;
  cn_register_tile tile;
} chooser;

static uint64_t moving_loops(const chooser *self, size_t operand) {
  return cn_nest_moving_loops(self->nest, self->nest->operands[operand].strides);
}

static int64_t widest_bytes(const chooser *self, size_t loop) {
  int64_t bytes = 4;
  for (size_t i = 0; i < self->nest->operand_count; i++)
    if (self->nest->operands[i].strides[loop])
      bytes = cn_max(bytes, cn_element_bytes(self->nest->operands[i].argument->type));
  for (size_t i = 0; i < self->variance->ops.count; i++) {
    const cn_op *op = self->variance->ops.items[i];
    // A uniform operand of a varying op is broadcast.
    cn_values values = op->results.count ? op->results : op->operands;
    bool is_wide = false, varies = false;
    for (size_t j = 0; j < values.count; j++)
      is_wide |= values.items[j]->type->width > 32 && values.items[j]->type->kind != CN_TYPE_INDEX;
    for (size_t j = 0; is_wide && j < op->results.count + op->operands.count; j++) {
      const cn_value *value =
          j < op->results.count ? cn_result(op, j) : cn_operand(op, j - op->results.count);
      varies |= cn_loop_is_in(cn_varies_with(self->variance, value), loop);
    }
    if (varies) return 8;
  }
  return bytes;
}

static int64_t fitted_lanes(const chooser *self, size_t loop, int64_t element_bytes) {
  int64_t lanes = self->target->vector_bytes / element_bytes;
  while (lanes > 2 && lanes / 2 >= self->nest->loops[loop].extent) lanes /= 2;
  return lanes;
}

// A loop among `loops` along which an operand is contiguous for a while, or -1.
static int64_t contiguous_loop(const chooser *self, size_t operand, uint64_t loops) {
  for (size_t loop = 0; loop < self->nest->loop_count; loop++)
    if (cn_loop_is_in(loops, loop) && cn_can_transpose(self->nest->operands[operand].strides[loop]) &&
        self->nest->loops[loop].extent >= 3)
      return (int64_t)loop;
  return -1;
}

// For an access that is not contiguous. A stride of zero stands for an irregular one.
static double spread_cycles(int64_t stride, int64_t lanes, bool is_store) {
  if (stride && llabs(stride) <= cn_longest_shuffled_stride(lanes))
    return (double)llabs(stride) * (is_store ? STORED_PIECE_CYCLES : LOADED_PIECE_CYCLES);
  return (is_store ? SCATTERED_LANE_CYCLES : GATHERED_LANE_CYCLES) * (double)lanes;
}

// For each vector of the nest.
static double strided_input_cycles(const chooser *self, size_t input, cn_register_tile *tile) {
  double gathered = spread_cycles(self->nest->operands[input].strides[tile->vector_loop], tile->lanes, false);
  int64_t across = contiguous_loop(self, input, UINT64_MAX);
  double transposed =
      across < 0 ? gathered
                 : TRANSPOSE_CYCLES * fmax(1, (double)tile->lanes / (double)self->nest->loops[across].extent);
  double reuse = cn_nest_points(self->nest, ~moving_loops(self, input));
  if (self->may_pack && self->reduces && reuse > 1 && input < MOST_PACKED_INPUTS) {
    tile->packed |= cn_loop_bit(input);
    if (self->nest->operands[input].is_prepackable) return SHARED_ACCESS_CYCLES;
    return (fmin(transposed, gathered) + 2 * ACCESS_CYCLES) / reuse + SHARED_ACCESS_CYCLES;
  }
  bool may_transpose = across >= 0 && !self->reduces && tile->woven_loop < 0 &&
                       cn_loop_is_in(self->parallel, (size_t)across) &&
                       (tile->transposed_loop < 0 || tile->transposed_loop == across) &&
                       self->body_size * tile->lanes <= TRANSPOSED_BUDGET;
  if (!may_transpose || gathered <= transposed) return gathered;
  tile->transposed_loop = across;
  return transposed;
}

static double operand_cycles(const chooser *self, size_t operand, cn_register_tile *tile) {
  int64_t stride = tile->vector_loop < 0 ? 1 : self->nest->operands[operand].strides[tile->vector_loop];
  if (operand >= self->nest->input_count) {
    double cycles = stride == 1 ? ACCESS_CYCLES : spread_cycles(stride, tile->lanes, true);
    if (tile->woven_loop >= 0) cycles = LOADED_PIECE_CYCLES * (double)stride;
    if (!stride) cycles = HORIZONTAL_CYCLES * (double)tile->lanes;
    return cycles / cn_nest_points(self->nest, ~self->parallel);
  }
  if (stride != 0 && stride != 1) return strided_input_cycles(self, operand, tile);
  bool is_shared = self->reduces ? (self->parallel & ~moving_loops(self, operand)) != 0 : !stride;
  // Rows that run along the reduction pass through the caches once for each register tile.
  bool is_streamed =
      stride && tile->vector_loop >= 0 && !cn_loop_is_in(self->parallel, (size_t)tile->vector_loop);
  return is_shared ? SHARED_ACCESS_CYCLES * (is_streamed ? 2 : 1) : ACCESS_CYCLES;
}

// Beyond what the cost of the body already counts.
static double body_access_cycles(const cn_body_access *access, const cn_register_tile *tile) {
  if (tile->vector_loop < 0 || access->op->id == CN_MEMREF_PREFETCH) return 0;
  int64_t stride = access->index.strides[tile->vector_loop];
  bool is_store = access->op->id == CN_MEMREF_STORE,
       is_irregular = cn_loop_is_in(access->index.irregular, (size_t)tile->vector_loop);
  if (!is_irregular && (stride == 1 || (!stride && !is_store))) return 0;
  return spread_cycles(is_irregular ? 0 : stride, tile->lanes, is_store) * (double)cn_op_repeats(access->op);
}

static void estimate(const chooser *self, cn_register_tile *tile) {
  double cycles = OP_CYCLES * (double)self->body_cost, vectors = cn_nest_points(self->nest, UINT64_MAX);
  for (size_t operand = 0; operand < self->nest->operand_count; operand++)
    cycles += operand_cycles(self, operand, tile);
  for (size_t i = 0; i < self->variance->accesses.count; i++)
    cycles += body_access_cycles(&self->variance->accesses.items[i], tile);
  if (tile->vector_loop >= 0) {
    int64_t extent = self->nest->loops[tile->vector_loop].extent;
    vectors *= (double)cn_divide_up(extent, tile->lanes) / (double)extent;
  }
  tile->cycles = cycles * vectors;
}

// The loop that fills the gaps which the vector loop leaves in every output, or -1.
static int64_t find_woven_loop(const chooser *self, size_t vector_loop) {
  const cn_nest *nest = self->nest;
  if (nest->is_sweep || nest->operand_count == nest->input_count) return -1;
  int64_t woven = cn_i64s_find((cn_i64s){nest->operands[nest->input_count].strides, nest->loop_count}, 1);
  if (woven < 0 || nest->loops[woven].is_last) return -1;
  int64_t extent = nest->loops[woven].extent;
  for (size_t output = nest->input_count; output < nest->operand_count; output++) {
    const cn_nest_operand *operand = &nest->operands[output];
    if (operand->strides[woven] != 1 || operand->strides[vector_loop] != extent ||
        operand->argument->type->width <= 1)
      return -1;
  }
  bool fits = extent <= CN_MOST_WOVEN && extent * self->body_size <= TRANSPOSED_BUDGET;
  return fits && (!self->reduces || extent * self->body_cost <= TILE_BUDGET) ? woven : -1;
}

static cn_register_tile try_vector_loop(const chooser *self, size_t loop) {
  int64_t bytes = widest_bytes(self, loop);
  cn_register_tile tile = {.vector_loop = (int64_t)loop,
                           .transposed_loop = -1,
                           .woven_loop = find_woven_loop(self, loop),
                           .row_loop = -1};
  tile.has_narrow_indices = bytes == 4 && cn_indices_fit_32_bits(self->variance, loop);
  tile.lanes = fitted_lanes(self, loop, tile.has_narrow_indices ? 4 : 8);
  estimate(self, &tile);
  return tile;
}

static void choose_vector_loop(chooser *self) {
  self->tile = (cn_register_tile){
      .vector_loop = -1, .lanes = 1, .transposed_loop = -1, .woven_loop = -1, .row_loop = -1};
  estimate(self, &self->tile);
  for (size_t loop = self->nest->loop_count; self->target->vector_bytes && loop-- > 0;) {
    if (cn_loop_is_in(self->variance->divergent, loop) ||
        !(cn_loop_is_in(self->parallel, loop) || self->may_reorder))
      continue;
    cn_register_tile tile = try_vector_loop(self, loop);
    if (tile.cycles < self->tile.cycles) self->tile = tile;
  }
}

// The parallel loop, other than `taken`, along which most inputs that vary with `varying` stay the same.
static int64_t find_sharing_loop(const chooser *self, uint64_t taken, uint64_t varying) {
  int64_t best = -1, best_score = 0;
  for (size_t loop = 0; loop < self->nest->loop_count; loop++) {
    if (!cn_loop_is_in(self->parallel & ~taken, loop)) continue;
    int64_t shared = 0;
    for (size_t input = 0; input < self->nest->input_count; input++) {
      uint64_t moving = moving_loops(self, input);
      shared += (moving & varying) == varying && !cn_loop_is_in(moving, loop);
    }
    int64_t score = shared * cn_min(self->nest->loops[loop].extent, MOST_ROWS_IF_ALL);
    if (score && score >= best_score) best = (int64_t)loop, best_score = score;
  }
  return best;
}

// One side of a register tile: a loop, measured in vectors or rows, and the loads that vary with it alone.
typedef struct side {
  int64_t loop, length, most;
  double loads, weight;
} side;

typedef struct blocking {
  side sides[2];
  double joint_loads, ops;
} blocking;

static double step_cycles(const blocking *block, int64_t wide, int64_t tall) {
  if (!wide || !tall) return 0;
  double across = block->sides[0].loads * (double)wide, down = block->sides[1].loads * (double)tall;
  double area = (double)(wide * tall);
  double bound =
      fmax(OP_CYCLES * block->ops * area, ACCESS_CYCLES * (across + down + block->joint_loads * area));
  return fmax(bound, LATENCY_CYCLES) + block->sides[0].weight * across + block->sides[1].weight * down + 0.3;
}

static double blocking_cycles(const blocking *block, int64_t wide, int64_t tall) {
  int64_t columns = block->sides[0].length / wide, last_columns = block->sides[0].length % wide;
  int64_t rows = block->sides[1].length / tall, last_rows = block->sides[1].length % tall;
  double cycles = (double)columns *
                      ((double)rows * step_cycles(block, wide, tall) + step_cycles(block, wide, last_rows)) +
                  (double)rows * step_cycles(block, last_columns, tall) +
                  step_cycles(block, last_columns, last_rows);
  // Code costs compile time, so more of it has to earn its place.
  return cycles * (1 + 0.0006 * block->ops * (double)((wide + last_columns) * (tall + last_rows)));
}

static side describe_side(const chooser *self, int64_t loop, int64_t other) {
  if (loop < 0) return (side){.loop = -1, .length = 1, .most = 1};
  int64_t extent = self->nest->loops[loop].extent;
  bool is_vector = loop == self->tile.vector_loop;
  // Whole vectors tend to come from further away than the scalars that are broadcast against them.
  side result = {.loop = loop,
                 .length = cn_divide_up(extent, is_vector ? self->tile.lanes : 1),
                 .weight = is_vector ? 0.2 : 0.08};
  result.most = cn_min(result.length, is_vector                    ? MOST_VECTORS
                                      : extent <= MOST_ROWS_IF_ALL ? extent
                                                                   : MOST_ROWS);
  for (size_t input = 0; input < self->nest->input_count; input++) {
    const int64_t *strides = self->nest->operands[input].strides;
    result.loads += strides[loop] && (other < 0 || !strides[other]);
  }
  return result;
}

static bool fits_registers(const chooser *self, const blocking *block, int64_t wide, int64_t tall) {
  int64_t outputs = (int64_t)(self->nest->operand_count - self->nest->input_count);
  double held = wide <= tall ? block->sides[0].loads * (double)wide : block->sides[1].loads * (double)tall;
  int64_t temporaries = cn_min(self->body_cost, self->target->vector_registers / 4) + (self->body_cost > 1);
  return (double)(outputs * wide * tall + temporaries) + held <= self->target->vector_registers &&
         self->body_size * wide * tall <= TILE_BUDGET * 2 && self->body_cost * wide * tall <= TILE_BUDGET;
}

static void choose_blocking(chooser *self, int64_t first, int64_t second) {
  blocking block = {{describe_side(self, first, second), describe_side(self, second, first)},
                    .ops = (double)self->body_cost};
  for (size_t input = 0; first >= 0 && second >= 0 && input < self->nest->input_count; input++)
    block.joint_loads +=
        self->nest->operands[input].strides[first] && self->nest->operands[input].strides[second];
  double best = blocking_cycles(&block, 1, 1);
  for (int64_t wide = 1; wide <= block.sides[0].most; wide++) {
    for (int64_t tall = 1; tall <= block.sides[1].most && fits_registers(self, &block, wide, tall); tall++) {
      double cycles = blocking_cycles(&block, wide, tall);
      if (cycles >= best) continue;
      best = cycles;
      if (first >= 0) self->tile.unroll[first] = wide;
      if (second >= 0) self->tile.unroll[second] = tall;
    }
  }
}

static int64_t instance_count(const chooser *self) {
  return cn_i64s_product((cn_i64s){self->tile.unroll, self->nest->loop_count});
}

// Independent partial sums hide the latency of each addition.
static void unroll_reduced_vectors(chooser *self) {
  cn_register_tile *tile = &self->tile;
  int64_t vectors = self->nest->loops[tile->vector_loop].extent / tile->lanes,
          *unroll = &tile->unroll[tile->vector_loop];
  while (instance_count(self) * self->body_cost < 2 * (int64_t)LATENCY_CYCLES && *unroll < 4 &&
         4 * *unroll <= vectors)
    *unroll *= 2;
}

static void unroll_reduction(chooser *self) {
  cn_register_tile *tile = &self->tile;
  uint64_t lanes = tile->vector_loop < 0 ? 0 : cn_loop_bit((size_t)tile->vector_loop);
  tile->row_loop = find_sharing_loop(self, lanes, lanes);
  if (lanes & self->parallel) {
    choose_blocking(self, tile->vector_loop, tile->row_loop);
    return;
  }
  if (tile->row_loop >= 0) {
    uint64_t rows = cn_loop_bit((size_t)tile->row_loop);
    choose_blocking(self, find_sharing_loop(self, rows, rows), tile->row_loop);
  }
  if (lanes) unroll_reduced_vectors(self);
}

static void unroll_elementwise(chooser *self) {
  cn_register_tile *tile = &self->tile;
  if (tile->transposed_loop >= 0) {
    tile->unroll[tile->transposed_loop] = tile->lanes;
  } else if (tile->vector_loop >= 0) {
    int64_t vectors = cn_divide_up(self->nest->loops[tile->vector_loop].extent, tile->lanes);
    if (vectors * (self->body_size + (int64_t)self->nest->operand_count) <= EXPANSION_BUDGET / 2)
      tile->unroll[tile->vector_loop] = vectors;
    else if (tile->is_interleaved && vectors >= 4)
      tile->unroll[tile->vector_loop] = 2;
  }
}

static void expand_short_reductions(chooser *self) {
  int64_t size = instance_count(self) * self->body_size;
  for (size_t loop = self->nest->loop_count; loop-- > 0;) {
    const cn_nest_loop *candidate = &self->nest->loops[loop];
    if (!candidate->is_sequential || candidate->is_last || (int64_t)loop == self->tile.vector_loop) continue;
    if (candidate->extent > 4 || (size *= candidate->extent) > EXPANSION_BUDGET) return;
    self->tile.expanded |= cn_loop_bit(loop);
  }
}

// Whether the vectors that rows share overflow the second cache, unless one strip of them is used at a time.
static bool needs_strips(const chooser *self) {
  const cn_register_tile *tile = &self->tile;
  if (tile->row_loop < 0 || tile->vector_loop < 0) return false;
  double shared_bytes = 0, row_bytes = 0;
  uint64_t inner =
      ~self->parallel | cn_loop_bit((size_t)tile->vector_loop) | cn_loop_bit((size_t)tile->row_loop);
  for (size_t input = 0; input < self->nest->input_count; input++) {
    uint64_t moving = moving_loops(self, input);
    double bytes = cn_nest_points(self->nest, moving & inner) *
                   (double)cn_element_bytes(self->nest->operands[input].argument->type);
    *(cn_loop_is_in(moving, (size_t)tile->row_loop) ? &row_bytes : &shared_bytes) += bytes;
  }
  return shared_bytes > 0.6 * (double)self->target->level2_bytes &&
         row_bytes < 0.5 * (double)self->target->level2_bytes;
}

// Loops with a larger key go further out.
static double order_key(const chooser *self, size_t loop, bool in_strips) {
  const cn_nest *nest = self->nest;
  bool is_parallel = cn_loop_is_in(self->parallel, loop);
  // Lanes that lie far apart each start a cache line, which the later loops then go on to use.
  if (nest->is_sweep && nest->input_count && nest->operands[nest->input_count - 1].strides[loop] > 1)
    return -1;
  if ((int64_t)loop == self->tile.vector_loop)
    return nest->is_sweep || !is_parallel ? -2 : in_strips ? 0.75 : 0.25;
  if (nest->is_sweep || !is_parallel) return -1;
  if ((int64_t)loop == self->tile.row_loop || (int64_t)loop == self->tile.transposed_loop) return 0.5;
  return fabs((double)nest->operands[nest->input_count].strides[loop]) + 1;
}

static void order_loops(chooser *self) {
  size_t *order = self->tile.order;
  bool in_strips = needs_strips(self);
  for (size_t loop = 0; loop < self->nest->loop_count; loop++) {
    size_t place = loop;
    for (; place > 0 && order_key(self, order[place - 1], in_strips) < order_key(self, loop, in_strips);
         place--)
      order[place] = order[place - 1];
    order[place] = loop;
  }
}

// A second copy of a long body costs compile time, so it is made only for work that threads share.
static bool is_worth_interleaving(const chooser *self) {
  const cn_op *parent = cn_op_parent(self->nest->op);
  while (parent && parent->id != CN_SCF_PARALLEL) parent = cn_op_parent(parent);
  return parent && !self->nest->is_sweep && self->body_cost >= SHORTEST_INTERLEAVED &&
         self->body_size <= LONGEST_INTERLEAVED;
}

// In a reduction, the conversion of an input is shared as its load is.
static int64_t conversion_cost(const cn_nest *nest) {
  int64_t cost = 0;
  for (size_t input = 0; input < nest->input_count; input++)
    for (const cn_value *value = cn_converted_input(nest->operands[input].argument); value->op;
         value = cn_operand(value->op, 0))
      cost += cn_op_cost(value->op);
  return cost;
}

// What one turn of a reduction stores, the next may load.
static bool has_stores(const cn_variance *variance) {
  for (size_t i = 0; i < variance->accesses.count; i++)
    if (variance->accesses.items[i].op->id == CN_MEMREF_STORE) return true;
  return false;
}

cn_register_tile cn_choose_register_tile(const cn_variance *variance, const cn_target *target,
                                         bool may_pack) {
  const cn_nest *nest = variance->nest;
  chooser self = {.nest = nest,
                  .variance = variance,
                  .target = target,
                  .may_pack = may_pack,
                  .reduces = cn_nest_has_reduction(nest)};
  self.may_reorder = self.reduces && cn_has_combiners(nest->body) && !has_stores(variance);
  self.body_cost = cn_max(cn_body_cost(nest->body) - (self.reduces ? conversion_cost(nest) : 0), 1);
  for (size_t loop = 0; loop < nest->loop_count; loop++)
    if (!nest->loops[loop].is_sequential) self.parallel |= cn_loop_bit(loop);
  // Linear arithmetic on indices disappears into addresses.
  for (size_t i = 0; i < variance->ops.count; i++) {
    const cn_op *op = variance->ops.items[i];
    self.body_size += !op->results.count || cn_result(op, 0)->type->kind != CN_TYPE_INDEX || cn_op_cost(op);
  }
  choose_vector_loop(&self);
  for (size_t loop = 0; loop < nest->loop_count; loop++) self.tile.unroll[loop] = 1;
  self.tile.is_interleaved = is_worth_interleaving(&self);
  if (self.tile.woven_loop >= 0) {
    self.tile.unroll[self.tile.woven_loop] = nest->loops[self.tile.woven_loop].extent;
    if (self.reduces) expand_short_reductions(&self);
  } else if (self.reduces) {
    unroll_reduction(&self);
    expand_short_reductions(&self);
  } else {
    unroll_elementwise(&self);
  }
  order_loops(&self);
  return self.tile;
}
