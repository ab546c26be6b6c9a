// The default schedule: tile sizes, tasks and packing, from the register tile of each nest and the caches.
#include "analysis/body.h"
#include "transform/tile/kernel.h"
#include <math.h>

// Waking the other threads and meeting them again costs about a tenth of the least work worth sharing.
static const double LEAST_SHARED_CYCLES = 10000, LEAST_TASK_CYCLES = 5000;
static const double MEMORY_BYTES_PER_CYCLE = 24, PACKED_BYTES_PER_CYCLE = 10;
// A nest with less than this share of the kernel's time has no say in the tile sizes.
static const double NEGLIGIBLE_SHARE = 0.02;
enum {
  TASKS_PER_CORE = 8,
  ROWS_WORTH_PACKING = 18,
  STREAMED_ROWS = 8,
  ROWS_THAT_HIDE_MEMORY = 8,
  ROWS_THAT_HIDE_PACKING = 500,
  LEAST_READ_AHEAD_BYTES = 12 << 10,
  MOST_TRACKED_INPUTS = 64
};

// Threads that write narrower strips of the same rows fight over cache lines.
enum { NARROWEST_STRIP = 32 };

// A member with its loops merged as far as the axes allow.
typedef struct model {
  cn_tile_member *member;
  cn_nest nest;
  cn_register_tile registers;
  uint64_t reduced;
} model;

typedef struct scheduler {
  cn_tile_kernel *kernel;
  const cn_target *target;
  model *models, *anchor; // The anchor takes the most time.
  size_t reduction_count;
  double cycles, temporary_bytes, memory_bytes;
  int64_t grains[CN_MAX_LOOPS]; // Each axis is cut at multiples of its grain.
  int64_t most_tiles[CN_MAX_LOOPS];
  uint64_t settled; // The axes whose size is chosen.
} scheduler;

static int64_t axis_of_loop(const scheduler *self, const model *nest, int64_t loop) {
  if (loop < 0) return -1;
  return cn_i64s_find((cn_i64s){nest->member->axis_dimensions, self->kernel->axes.count},
                      nest->nest.loops[loop].dimension);
}

static uint64_t moving_loops(const model *nest, size_t operand) {
  return cn_nest_moving_loops(&nest->nest, nest->nest.operands[operand].strides);
}

static size_t tracked_inputs(const model *nest) {
  return (size_t)cn_min((int64_t)nest->nest.input_count, MOST_TRACKED_INPUTS);
}

static void study_member(scheduler *self, model *nest) {
  cn_arena *arena = self->kernel->arena;
  cn_variance variance;
  nest->nest = cn_nest_copy(arena, &nest->member->nest);
  cn_nest_simplify(&nest->nest, cn_axis_dimensions(self->kernel, nest->member));
  if (cn_variance_of(arena, &nest->nest, &variance))
    nest->registers = cn_choose_register_tile(&variance, self->target, true);
  else
    nest->registers = (cn_register_tile){.vector_loop = -1,
                                         .row_loop = -1,
                                         .transposed_loop = -1,
                                         .woven_loop = -1,
                                         .cycles = cn_nest_points(&nest->nest, UINT64_MAX) *
                                                   (double)cn_body_cost(nest->nest.body)};
  for (size_t loop = 0; loop < nest->nest.loop_count; loop++)
    if (nest->nest.loops[loop].is_sequential) nest->reduced |= cn_loop_bit(loop);
  double bytes = 0;
  for (size_t i = 0; i < nest->nest.operand_count; i++) {
    const cn_value *base = nest->nest.operands[i].base;
    double reached =
        cn_nest_points(&nest->nest, moving_loops(nest, i)) * (double)cn_element_bytes(base->type);
    if (!cn_is_temporary(base)) bytes += fmin(reached, (double)cn_type_bytes(base->type));
    // A result that a later nest reads should still be in cache by then.
    if (i >= nest->nest.input_count &&
        nest->member != &self->kernel->members.items[self->kernel->members.count - 1])
      self->temporary_bytes += reached;
  }
  nest->registers.cycles = fmax(nest->registers.cycles, bytes / MEMORY_BYTES_PER_CYCLE);
  self->cycles += nest->registers.cycles;
  self->memory_bytes += bytes;
  self->reduction_count += cn_nest_has_reduction(&nest->nest);
  if (!self->anchor || nest->registers.cycles > self->anchor->registers.cycles) self->anchor = nest;
}

static void require_grain(scheduler *self, const model *nest, int64_t loop, int64_t width) {
  int64_t axis = axis_of_loop(self, nest, loop);
  if (axis >= 0) self->grains[axis] = cn_max(self->grains[axis], width);
}

static void find_grains(scheduler *self, const model *nest) {
  const cn_register_tile *registers = &nest->registers;
  if (registers->cycles < NEGLIGIBLE_SHARE * self->cycles) return;
  for (int64_t loop = 0; loop < (int64_t)nest->nest.loop_count; loop++) {
    bool is_blocked =
        nest == self->anchor && (nest->reduced || loop == registers->transposed_loop) && !nest->nest.is_sweep;
    int64_t steps = is_blocked || loop == registers->woven_loop ? cn_max(registers->unroll[loop], 1) : 1;
    require_grain(self, nest, loop, steps * (loop == registers->vector_loop ? registers->lanes : 1));
  }
}

static bool has_parallel_lanes(const model *nest) {
  return cn_nest_has_reduction(&nest->nest) && nest->registers.vector_loop >= 0 &&
         !cn_loop_is_in(nest->reduced, (size_t)nest->registers.vector_loop);
}

// The least distance between the rows that a reduction reads from an input.
static int64_t row_distance(const model *nest, size_t input) {
  int64_t least = INT64_MAX;
  for (size_t loop = 0; loop < nest->nest.loop_count; loop++) {
    int64_t stride = nest->nest.operands[input].strides[loop];
    if (stride && cn_loop_is_in(nest->reduced, loop)) least = cn_min(least, stride < 0 ? -stride : stride);
  }
  return least == INT64_MAX ? 0 : least;
}

static double reuse_of(const model *nest, size_t input) {
  return cn_nest_points(&nest->nest, ~moving_loops(nest, input));
}

static void settle(scheduler *self, int64_t axis, int64_t size) {
  self->kernel->axes.items[axis].size = cn_min(size, self->kernel->axes.items[axis].extent);
  self->settled |= cn_loop_bit((size_t)axis);
}

static void find_shared_inputs(model *nest) {
  const cn_register_tile *registers = &nest->registers;
  cn_tile_member *member = nest->member;
  member->packed = registers->packed;
  member->rows_together = registers->row_loop < 0 ? 1 : registers->unroll[registers->row_loop];
  member->vector_dimension =
      registers->vector_loop < 0 ? -1 : nest->nest.loops[registers->vector_loop].dimension;
  for (size_t input = 0; cn_nest_has_reduction(&nest->nest) && input < tracked_inputs(nest); input++) {
    const cn_nest_operand *operand = &nest->nest.operands[input];
    if (reuse_of(nest, input) < ROWS_WORTH_PACKING || !(moving_loops(nest, input) & nest->reduced)) continue;
    if (cn_converted_input(operand->argument) != operand->argument) member->packed |= cn_loop_bit(input);
    if (registers->vector_loop >= 0 && operand->strides[registers->vector_loop] && registers->row_loop >= 0 &&
        !operand->strides[registers->row_loop])
      member->shared |= cn_loop_bit(input);
  }
}

// Wide shared inputs are taken one panel of columns at a time, which stays in cache while all rows pass.
static void choose_panel(scheduler *self) {
  const model *nest = self->anchor;
  int64_t axis = axis_of_loop(self, nest, nest->registers.vector_loop);
  if (axis < 0 || !nest->member->shared) return;
  double column_bytes = cn_input_bytes(nest->member, &nest->nest, nest->member->shared, nest->reduced);
  double budget = (double)self->target->level2_bytes / 16;
  double whole_bytes = column_bytes * (double)self->kernel->axes.items[axis].extent;
  if (whole_bytes <= (double)self->target->level2_bytes / 8) return;
  // Where most of the traffic is along the rows, it is better done in whole rows.
  if (whole_bytes <= cn_block_limit(self->target) && self->memory_bytes >= 6 * whole_bytes) return;
  settle(self, axis,
         cn_max(self->grains[axis], cn_round_down((int64_t)(budget / column_bytes), self->grains[axis])));
}

// Narrow pieces of rows that lie far apart waste prefetching and crowd into a few cache sets.
static void pack_scattered_rows(const scheduler *self, const model *nest) {
  if (!has_parallel_lanes(nest)) return;
  int64_t axis = axis_of_loop(self, nest, nest->registers.vector_loop);
  int64_t width =
      axis < 0 ? nest->nest.loops[nest->registers.vector_loop].extent : self->kernel->axes.items[axis].size;
  for (size_t input = 0; input < tracked_inputs(nest); input++) {
    double bytes =
        cn_input_bytes(nest->member, &nest->nest, nest->member->shared & cn_loop_bit(input), nest->reduced) *
        (double)width;
    // A temporary shrinks to its tile, which is dense.
    if (axis >= 0 && cn_loop_is_in(self->settled, (size_t)axis) &&
        cn_is_temporary(nest->nest.operands[input].base))
      continue;
    int64_t distance = row_distance(nest, input);
    bool is_crowded =
        distance * cn_element_bytes(nest->nest.operands[input].base->type) % CN_CONFLICTING_BYTES == 0;
    if ((distance >= 2 * width || is_crowded) && bytes > (double)self->target->level1_bytes / 2)
      nest->member->packed |= cn_loop_bit(input);
  }
}

// Packing alone would wait for memory, with nothing to compute meanwhile. With very many rows that wait costs
// less than the prefetches.
static void prefetch_panels(const scheduler *self) {
  const model *nest = self->anchor;
  int64_t axis = axis_of_loop(self, nest, nest->registers.vector_loop);
  if (axis < 0 || (!cn_loop_is_in(self->settled, (size_t)axis) && !nest->member->packs_blocks)) return;
  for (uint64_t inputs = nest->member->shared & nest->member->packed; inputs; inputs &= inputs - 1) {
    const cn_value *base = nest->nest.operands[__builtin_ctzll(inputs)].base;
    if (!cn_is_temporary(base) && cn_type_bytes(base->type) > self->target->level2_bytes / 4 &&
        reuse_of(nest, (size_t)__builtin_ctzll(inputs)) < ROWS_THAT_HIDE_PACKING)
      nest->member->prefetched |= inputs & -inputs;
  }
}

// Makes a task of each position along the other axes that the streamed inputs move with. Returns how many.
static int64_t settle_batches(scheduler *self, const model *nest, int64_t lanes_axis) {
  uint64_t moving = moving_loops(nest, (size_t)__builtin_ctzll(nest->member->prefetched));
  int64_t count = 1;
  for (size_t axis = 0; axis < self->kernel->axes.count; axis++) {
    if ((int64_t)axis == lanes_axis || !cn_loop_is_in(moving, cn_axis_loop(nest->member, &nest->nest, axis)))
      continue;
    settle(self, (int64_t)axis, 1);
    count *= self->kernel->axes.items[axis].extent;
  }
  return count;
}

// A register tile reads several rows side by side, so a prefetch must pass them all to be ahead of it.
static int64_t read_ahead_bytes(const model *nest, const cn_nest_operand *input) {
  int64_t elements = 1;
  for (size_t loop = 0; loop < nest->nest.loop_count; loop++)
    if (!cn_loop_is_in(nest->reduced, loop) && nest->registers.unroll[loop] > 1)
      elements = cn_max(elements, nest->registers.unroll[loop] * input->strides[loop]);
  return cn_round_up(LEAST_READ_AHEAD_BYTES, elements * cn_element_bytes(input->base->type));
}

// Hardware follows the short rows of a product with a transposed matrix too late, unless there is nothing to
// compute.
static void prefetch_long_rows(const scheduler *self, const model *nest) {
  const cn_register_tile *registers = &nest->registers;
  if (registers->vector_loop < 0 || registers->row_loop < 0 || has_parallel_lanes(nest) || !nest->reduced)
    return;
  for (size_t input = 0; input < tracked_inputs(nest); input++) {
    const cn_nest_operand *operand = &nest->nest.operands[input];
    double bytes = cn_input_bytes(nest->member, &nest->nest, cn_loop_bit(input), UINT64_MAX);
    if (operand->strides[registers->vector_loop] == 1 && !cn_is_temporary(operand->base) &&
        reuse_of(nest, input) > 1 && bytes >= 2 * (double)self->target->level2_bytes) {
      nest->member->read_ahead |= cn_loop_bit(input);
      nest->member->read_ahead_bytes = read_ahead_bytes(nest, operand);
    }
  }
}

// With too few rows to repay packing, a large input is read along its rows, a few at a time, and the partial
// results wait in the first cache.
static void choose_streaming(scheduler *self, const model *nest) {
  const cn_register_tile *registers = &nest->registers;
  if (!has_parallel_lanes(nest) || nest->member->shared || __builtin_popcountll(nest->reduced) != 1) return;
  int64_t extent = nest->nest.loops[registers->vector_loop].extent,
          strip = registers->unroll[registers->vector_loop] * registers->lanes;
  if (extent <= strip || cn_nest_points(&nest->nest, nest->reduced) < 4 * STREAMED_ROWS) return;
  double rows = registers->row_loop < 0
                    ? 1
                    : fmin((double)nest->nest.loops[registers->row_loop].extent, ROWS_WORTH_PACKING);
  // More rows have more partial results to load and store for each block.
  bool is_computing = rows >= ROWS_THAT_HIDE_MEMORY;
  for (size_t input = 0; input < tracked_inputs(nest); input++) {
    double bytes = cn_input_bytes(nest->member, &nest->nest, cn_loop_bit(input),
                                  nest->reduced | cn_loop_bit((size_t)registers->vector_loop));
    if (nest->nest.operands[input].strides[registers->vector_loop] == 1 &&
        bytes > (double)self->target->level2_bytes * (is_computing ? 2 : 0.5))
      nest->member->prefetched |= cn_loop_bit(input);
  }
  if (nest->member->prefetched)
    nest->member->streamed_rows = is_computing ? 2 * STREAMED_ROWS : STREAMED_ROWS;
  int64_t axis = axis_of_loop(self, nest, registers->vector_loop);
  if (!nest->member->streamed_rows || axis < 0 || nest != self->anchor) return;
  int64_t strips = (int64_t)ceil(4 * rows * (double)extent / ((double)self->target->level1_bytes / 2));
  int64_t sharers = cn_divide_up(self->target->cores, settle_batches(self, nest, axis));
  settle(self, axis, cn_round_up(cn_divide_up(extent, cn_round_up(strips, sharers)), registers->lanes));
}

// What one tile of the settled axes keeps coming back to.
static double resident_bytes(const scheduler *self, const model *nest) {
  const cn_tile_member *member = nest->member;
  uint64_t inputs = member->shared | nest->registers.packed, loops = UINT64_MAX;
  double share = 1;
  for (size_t axis = 0; axis < self->kernel->axes.count; axis++) {
    const cn_tile_axis *cut = &self->kernel->axes.items[axis];
    size_t loop = cn_axis_loop(member, &nest->nest, axis);
    if ((int64_t)loop == nest->registers.vector_loop)
      share = (double)cut->size / (double)cut->extent;
    else
      loops &= ~cn_loop_bit(loop);
  }
  return cn_input_bytes(member, &nest->nest, inputs, loops) * share;
}

// The anchor may be elementwise, as attention's exponential is for short heads.
static const model *heaviest_sharer(const scheduler *self) {
  const model *best = NULL;
  for (const model *nest = self->models; nest != self->models + self->kernel->members.count; nest++)
    if ((nest->member->shared | nest->registers.packed) &&
        (!best || nest->registers.cycles > best->registers.cycles))
      best = nest;
  return best && best->registers.cycles >= NEGLIGIBLE_SHARE * self->cycles ? best : self->anchor;
}

static uint64_t temporary_inputs(const model *nest) {
  uint64_t inputs = 0;
  for (size_t input = 0; input < tracked_inputs(nest); input++)
    if (cn_is_temporary(nest->nest.operands[input].base)) inputs |= cn_loop_bit(input);
  return inputs;
}

static void find_row_axes(const scheduler *self, const model *nest) {
  uint64_t inputs = nest->member->shared | nest->registers.packed, moving = 0;
  // A temporary is made anew in each step, so only the other inputs can stay packed from one to the next.
  if (inputs & ~temporary_inputs(nest)) inputs &= ~temporary_inputs(nest);
  if (!(inputs & nest->member->packed) && resident_bytes(self, nest) <= (double)self->target->level1_bytes)
    return;
  for (; inputs; inputs &= inputs - 1) moving |= moving_loops(nest, (size_t)__builtin_ctzll(inputs));
  for (size_t axis = 0; axis < self->kernel->axes.count; axis++)
    self->kernel->axes.items[axis].is_row =
        !cn_loop_is_in(moving, cn_axis_loop(nest->member, &nest->nest, axis));
}

// Cutting an axis makes every tile read the inputs that do not move along it.
static double repeated_bytes(const scheduler *self, size_t axis) {
  const model *nest = self->anchor;
  uint64_t inputs = 0;
  for (size_t input = 0; input < tracked_inputs(nest); input++)
    if (!nest->nest.operands[input].strides[cn_axis_loop(nest->member, &nest->nest, axis)])
      inputs |= cn_loop_bit(input);
  double bytes = cn_input_bytes(nest->member, &nest->nest, inputs, UINT64_MAX);
  return bytes > (double)self->target->level2_bytes / 8 ? bytes : 0;
}

// The cheapest to cut, and among equals the outermost in memory, but the lanes last.
static int64_t next_axis(const scheduler *self, bool is_row) {
  const model *nest = self->anchor;
  int64_t best = -1;
  double best_bytes = 0, best_stride = 0;
  for (size_t axis = 0; axis < self->kernel->axes.count; axis++) {
    if (cn_loop_is_in(self->settled, axis) || self->kernel->axes.items[axis].is_row != is_row) continue;
    size_t loop = cn_axis_loop(nest->member, &nest->nest, axis);
    double bytes = repeated_bytes(self, axis), stride = (double)(CN_MAX_LOOPS - loop);
    if (!nest->nest.is_sweep)
      stride = fabs((double)nest->nest.operands[nest->nest.input_count].strides[loop]);
    if ((int64_t)loop == nest->registers.vector_loop) stride = 0;
    if (best >= 0 && (bytes > best_bytes || (bytes == best_bytes && stride <= best_stride))) continue;
    best = (int64_t)axis;
    best_bytes = bytes;
    best_stride = stride;
  }
  return best;
}

// Equal tiles need no code for a shorter last one.
static int64_t tile_size(int64_t extent, int64_t grain, int64_t tiles) {
  int64_t size = cn_round_up(cn_divide_up(extent, tiles), grain);
  for (int64_t smaller = size, tries = 0; tries < 64 && 3 * smaller >= 2 * size; smaller -= grain, tries++)
    if (extent % smaller == 0) return smaller;
  return size;
}

static int64_t count_tiles(const scheduler *self, bool is_row) {
  int64_t count = 1;
  for (size_t axis = 0; axis < self->kernel->axes.count; axis++) {
    const cn_tile_axis *cut = &self->kernel->axes.items[axis];
    if (cut->is_row == is_row) count *= cn_divide_up(cut->extent, cut->size);
  }
  return count;
}

static void cut_axes(scheduler *self, bool is_row, int64_t wanted) {
  for (int64_t axis; (axis = next_axis(self, is_row)) >= 0;) {
    int64_t tiles = cn_divide_up(wanted, count_tiles(self, is_row));
    if (self->most_tiles[axis])
      tiles = cn_min(tiles, cn_divide_up(self->most_tiles[axis], count_tiles(self, is_row)));
    // A few more tiles are not worth cutting another axis for.
    if (3 * count_tiles(self, is_row) >= 2 * wanted) tiles = 1;
    int64_t extent = self->kernel->axes.items[axis].extent;
    settle(self, axis, tiles == 1 ? extent : tile_size(extent, self->grains[axis], tiles));
  }
}

// More tasks even out the threads' shares, but each fetches the shared inputs anew.
static int64_t count_row_tasks(const scheduler *self, int64_t outer_tiles, double resident) {
  int64_t cores = self->target->cores, best = 1;
  double best_cycles = INFINITY;
  for (int64_t tasks = 1; self->cycles >= LEAST_SHARED_CYCLES && tasks <= TASKS_PER_CORE * cores; tasks++) {
    double task_cycles = resident / PACKED_BYTES_PER_CYCLE + self->cycles / (double)(outer_tiles * tasks);
    double cycles = ((double)cn_divide_up(outer_tiles * tasks, cores) + 0.1) * task_cycles;
    if (cycles >= best_cycles) continue;
    best = tasks;
    best_cycles = cycles;
  }
  return best;
}

static void choose_sizes(scheduler *self, double resident) {
  cn_tile_kernel *kernel = self->kernel;
  const cn_tile_member *anchor = self->anchor->member;
  bool has_large_steps = anchor->packs_blocks || anchor->streamed_rows;
  double budget =
      has_large_steps ? (double)self->target->level2_bytes / 4 : (double)self->target->level1_bytes / 2;
  // Converted rows of the other operand take room as well.
  double converted =
      cn_input_bytes(anchor, &self->anchor->nest,
                     anchor->packed & ~anchor->shared & ~self->anchor->registers.packed, UINT64_MAX);
  int64_t steps = (int64_t)ceil(self->temporary_bytes / budget), tasks = 1;
  if (self->cycles >= LEAST_SHARED_CYCLES && !anchor->streamed_rows)
    tasks = (int64_t)fmin(self->cycles / LEAST_TASK_CYCLES, TASKS_PER_CORE * self->target->cores);
  if (tasks > self->target->cores) tasks = cn_round_down(tasks, self->target->cores);
  int64_t lanes = axis_of_loop(self, self->anchor, self->anchor->registers.vector_loop);
  bool has_rows = false;
  for (size_t axis = 0; axis < kernel->axes.count; axis++) has_rows |= kernel->axes.items[axis].is_row;
  if (has_rows && lanes >= 0 && anchor->shared) self->settled |= cn_loop_bit((size_t)lanes);
  int64_t converted_steps = (int64_t)ceil(converted / cn_block_limit(self->target));
  cut_axes(self, false, cn_max(cn_max(steps, tasks), has_rows ? 1 : converted_steps));
  int64_t outer_tiles = count_tiles(self, false);
  kernel->row_tasks = has_rows ? count_row_tasks(self, outer_tiles, resident) : 1;
  int64_t row_steps = cn_max(cn_divide_up(steps, outer_tiles), anchor->packs_blocks ? 1 : converted_steps);
  cut_axes(self, true, cn_round_up(cn_max(row_steps, 1), kernel->row_tasks));
  kernel->row_tasks = cn_min(kernel->row_tasks, count_tiles(self, true));
  kernel->is_parallel = self->cycles >= LEAST_SHARED_CYCLES;
}

void cn_schedule_kernel(cn_tile_kernel *kernel) {
  scheduler self = {.kernel = kernel,
                    .target = kernel->target,
                    .models = CN_NEW(kernel->arena, model, kernel->members.count)};
  for (size_t axis = 0; axis < kernel->axes.count; axis++) self.grains[axis] = 1;
  for (size_t i = 0; i < kernel->members.count; i++) {
    self.models[i].member = &kernel->members.items[i];
    study_member(&self, &self.models[i]);
    find_shared_inputs(&self.models[i]);
  }
  for (size_t i = 0; i < kernel->members.count; i++) find_grains(&self, &self.models[i]);
  const model *anchor = self.anchor;
  int64_t lanes = axis_of_loop(&self, anchor, anchor->registers.vector_loop);
  if (has_parallel_lanes(anchor)) choose_panel(&self);
  // Each strip of an ordered sweep walks all of its ordered loops again.
  if (lanes >= 0 && anchor->nest.is_sweep && anchor->reduced) {
    self.most_tiles[lanes] = kernel->target->cores;
    self.grains[lanes] = cn_max(self.grains[lanes], NARROWEST_STRIP);
  }
  double resident = 0;
  for (size_t i = 0; i < kernel->members.count; i++) {
    pack_scattered_rows(&self, &self.models[i]);
    choose_streaming(&self, &self.models[i]);
    prefetch_long_rows(&self, &self.models[i]);
    resident += resident_bytes(&self, &self.models[i]);
  }
  const model *sharer = heaviest_sharer(&self);
  find_row_axes(&self, sharer);
  anchor->member->packs_blocks = self.reduction_count == 1 && resident > cn_block_limit(kernel->target);
  prefetch_panels(&self);
  int64_t rows = axis_of_loop(&self, sharer, sharer->registers.row_loop);
  // What does not stay in cache from step to step must serve more rows in each.
  if (rows >= 0 && self.reduction_count > 1 && resident > cn_block_limit(kernel->target) / 2)
    self.grains[rows] *= 4;
  choose_sizes(&self, resident);
}
