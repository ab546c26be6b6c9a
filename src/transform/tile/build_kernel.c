// Builds the loops over tasks and steps that a schedule describes, and each nest's tile inside them.
#include "dialect/arith/build.h"
#include "dialect/memref/ops.h"
#include "dialect/scf/build.h"
#include "transform/tile/kernel.h"
#include <math.h>

// Where a tile lies along one loop.
typedef struct cut {
  int64_t size, last_size;
  cn_value *origin, *is_last; // Null if there is one tile; if all are of one size.
} cut;

typedef struct tiler {
  cn_tile_kernel *kernel;
  cn_arena *arena;
  cn_builder task, step; // What does not depend on the row axes goes ahead of the loop over steps.
  cn_value *step_in_task;
  int64_t steps_per_task;
  cut cuts[CN_MAX_LOOPS];
  cn_map writer_of; // From a buffer that the kernel writes to its `written`.
} tiler;

typedef struct written {
  cn_position position; // In the whole buffer.
  cn_value *tile;       // The buffer that stands for it, if it is a temporary.
  int64_t *tile_strides;
} written;

static cn_value *scale(cn_builder *builder, cn_value *value, int64_t factor) {
  return factor == 1 ? value : cn_arith_muli_build(builder, value, cn_build_index(builder, factor));
}

static cut make_cut(cn_builder *builder, int64_t extent, int64_t size, cn_value *origin) {
  cut result = {.size = size, .last_size = (extent - 1) % size + 1, .origin = origin};
  if (result.last_size != size)
    result.is_last = cn_arith_cmpi_build(builder, origin, cn_build_index(builder, extent - result.last_size),
                                         CN_ARITH_CMPI_PREDICATE_EQ);
  return result;
}

static int64_t count_tiles(const cn_tile_kernel *kernel, bool is_row) {
  int64_t count = 1;
  for (size_t axis = 0; axis < kernel->axes.count; axis++)
    if (kernel->axes.items[axis].is_row == is_row)
      count *= cn_divide_up(kernel->axes.items[axis].extent, kernel->axes.items[axis].size);
  return count;
}

// Takes the last digit off `number`. The remainder also tells later passes how large the digit can be.
static cn_value *take_digit(cn_builder *builder, cn_value **number, int64_t radix) {
  cn_value *divisor = cn_build_index(builder, radix),
           *digit = cn_arith_remui_build(builder, *number, divisor);
  *number = cn_arith_divui_build(builder, *number, divisor);
  return digit;
}

static void place_axes(tiler *self, cn_builder *builder, bool is_row, cn_value *number) {
  for (size_t axis = self->kernel->axes.count; axis-- > 0;) {
    const cn_tile_axis *along = &self->kernel->axes.items[axis];
    if (along->is_row != is_row) continue;
    int64_t tiles = cn_divide_up(along->extent, along->size);
    cn_value *origin = tiles > 1 ? scale(builder, take_digit(builder, &number, tiles), along->size) : NULL;
    self->cuts[axis] = make_cut(builder, along->extent, along->size, origin);
  }
}

// Leaves `builder` inside the loop, ahead of its terminator.
static cn_value *enter_loop(cn_builder *builder, cn_value *start, cn_value *end, int64_t step) {
  cn_for loop = cn_for_begin(builder, start, end, cn_build_index(builder, step), CN_NO_VALUES);
  *builder = loop.body;
  builder->before = cn_scf_yield_build(builder, CN_NO_VALUES);
  return loop.counter;
}

static cn_value *enter_tasks(tiler *self, int64_t count) {
  cn_builder *builder = &self->task;
  if (count == 1) return NULL;
  cn_value *zero = cn_build_index(builder, 0), *end = cn_build_index(builder, count);
  if (!self->kernel->is_parallel) return enter_loop(builder, zero, end, 1);
  cn_parallel tasks =
      cn_parallel_begin(builder, CN_VALUES(zero), CN_VALUES(end), CN_VALUES(cn_build_index(builder, 1)));
  *builder = tasks.body;
  return tasks.counters.items[0];
}

static cn_value *share_boundary(cn_builder *builder, cn_value *share, int64_t steps, int64_t shares) {
  return cn_arith_divui_build(builder, scale(builder, share, steps), cn_build_index(builder, shares));
}

static void enter_loops(tiler *self) {
  int64_t shares = self->kernel->row_tasks, steps = count_tiles(self->kernel, true);
  cn_value *task = enter_tasks(self, count_tiles(self->kernel, false) * shares);
  cn_value *share = shares > 1 ? take_digit(&self->task, &task, shares) : cn_build_index(&self->task, 0),
           *step = share;
  place_axes(self, &self->task, false, task);
  // Packing goes ahead of this marker, and so ahead of all that a step does.
  cn_value *marker = cn_build_index(&self->task, 1);
  self->step = self->task;
  self->task.before = marker->op;
  self->step_in_task = cn_build_index(&self->task, 0);
  self->steps_per_task = cn_divide_up(steps, shares);
  if (steps > shares) {
    cn_value *start = share_boundary(&self->step, share, steps, shares);
    cn_value *end =
        share_boundary(&self->step, cn_arith_addi_build(&self->step, share, marker), steps, shares);
    step = enter_loop(&self->step, start, end, 1);
    self->step_in_task = cn_arith_subi_build(&self->step, step, start);
  }
  place_axes(self, &self->step, true, step);
}

static void shift_operand(cn_builder *builder, cn_nest_operand *operand, size_t loop, cn_value *origin) {
  if (!origin || !operand->strides[loop]) return;
  cn_value *shift = scale(builder, origin, operand->strides[loop]);
  operand->dynamic_offset =
      operand->dynamic_offset ? cn_arith_addi_build(builder, operand->dynamic_offset, shift) : shift;
}

static void shorten_loop(cn_nest_loop *loop, const cut *along, cn_value **origins) {
  loop->extent = along->size;
  loop->last_extent = along->last_size;
  loop->is_last = along->is_last;
  origins[loop->dimension] = along->origin;
}

// A temporary's tile keeps the order of its dimensions.
static void shrink_temporary(tiler *self, written *buffer, const cn_nest *tile, cn_type element) {
  cn_position whole = buffer->position;
  int64_t size = 1, loop;
  buffer->tile_strides = CN_NEW(self->arena, int64_t, tile->loop_count);
  for (int64_t stride = 1; (loop = cn_i64s_find((cn_i64s){whole.strides, whole.extents.count}, stride)) >= 0;
       stride *= whole.extents.items[loop]) {
    buffer->tile_strides[loop] = size;
    size *= tile->loops[loop].extent;
  }
  buffer->tile =
      cn_memref_alloca_build(&self->step, cn_memref_type(CN_I64S(size), element), CN_NO_VALUES, CN_NO_VALUES);
}

static void record_outputs(tiler *self, const cn_nest *whole, const cn_nest *tile) {
  for (size_t output = whole->input_count; output < whole->operand_count; output++) {
    const cn_nest_operand *operand = &whole->operands[output];
    written *buffer = CN_NEW(self->arena, written, 1);
    buffer->position = cn_nest_position(self->arena, whole, operand);
    if (cn_is_temporary(operand->base)) shrink_temporary(self, buffer, tile, operand->argument->type);
    cn_map_put(self->arena, &self->writer_of, operand->base, buffer);
  }
}

// Clustering has made sure that the access can be traced, and that it stays within the tile.
static void redirect_to_tile(const tiler *self, const written *buffer, cn_position access,
                             cn_nest_operand *operand) {
  cn_linear_map map;
  cn_trace_read(self->arena, access, buffer->position, &map);
  cn_position moved =
      cn_position_of(self->arena, map, (cn_i64s){buffer->tile_strides, map.result_count}, access.extents);
  operand->base = buffer->tile;
  operand->strides = moved.strides;
  operand->offset = moved.offset;
}

static void place_operand(tiler *self, const cn_tile_member *member, cn_nest *tile, size_t position) {
  cn_nest_operand *operand = &tile->operands[position];
  const written *buffer = cn_map_get(&self->writer_of, operand->base);
  if (buffer && buffer->tile) {
    redirect_to_tile(self, buffer, cn_nest_position(self->arena, &member->nest, operand), operand);
    return;
  }
  int64_t column_size = member->column_sizes[position];
  for (int is_row = 0; is_row < 2; is_row++) {
    cn_builder *builder = is_row ? &self->step : &self->task;
    for (size_t axis = 0; axis < self->kernel->axes.count; axis++) {
      cn_value *origin = self->cuts[axis].origin;
      if (!origin || self->kernel->axes.items[axis].is_row != is_row) continue;
      if (column_size && member->axis_dimensions[axis] == member->vector_dimension)
        origin = scale(builder, origin, column_size);
      shift_operand(builder, operand, cn_axis_loop(member, tile, axis), origin);
    }
  }
}

static bool is_same_for_all_steps(const tiler *self, const cn_tile_member *member, size_t input) {
  const cn_nest_operand *operand = &member->nest.operands[input];
  for (size_t axis = 0; axis < self->kernel->axes.count; axis++)
    if (self->kernel->axes.items[axis].is_row && self->cuts[axis].origin &&
        operand->strides[cn_axis_loop(member, &member->nest, axis)])
      return false;
  return !cn_map_get(&self->writer_of, operand->base);
}

static void drop_unit_loops(cn_nest *nest) {
  for (size_t loop = nest->loop_count; loop-- > 0;)
    if (nest->loops[loop].extent == 1) cn_nest_remove_loop(nest, loop);
}

// Windows overlap, so a packed copy can be far larger than its source. One that would not stay in cache is
// not made.
static void pack_inputs(tiler *self, const cn_tile_member *member, cn_nest *tile, cn_builder *block_builder) {
  for (uint64_t inputs = member->packed; inputs; inputs &= inputs - 1) {
    size_t input = (size_t)__builtin_ctzll(inputs);
    if (cn_input_bytes(member, tile, cn_loop_bit(input), UINT64_MAX) >
        16 * cn_block_limit(self->kernel->target))
      continue;
    cn_builder *builder = block_builder                                ? block_builder
                          : is_same_for_all_steps(self, member, input) ? &self->task
                                                                       : &self->step;
    builder->location = tile->op->location;
    cn_pack_input(self->arena, builder, tile, input, cn_nest_find_loop(tile, member->vector_dimension));
  }
}

// How many turns of the outermost reduced loop make a block.
static int64_t block_size(const tiler *self, const cn_tile_member *member, const cn_nest *tile, size_t loop) {
  int64_t extent = tile->loops[loop].extent;
  if (member->streamed_rows) return cn_min(member->streamed_rows, extent);
  double limit = cn_block_limit(self->kernel->target),
         bytes = cn_input_bytes(member, tile, member->shared | member->packed, UINT64_MAX);
  if (!member->packs_blocks || bytes <= limit) return extent;
  return cn_divide_up(extent, (int64_t)ceil(2 * bytes / limit));
}

// Leaves `builder` inside the loop over blocks. The outputs hold the partial results from one to the next.
static void enter_blocks(const tiler *self, cn_builder *builder, cn_nest *tile, size_t loop, int64_t size,
                         cn_value **origins) {
  int64_t extent = tile->loops[loop].extent;
  cn_build_nest_fills(self->arena, builder, tile);
  cn_value *start = cn_build_index(builder, 0), *end = cn_build_index(builder, extent);
  cn_value *origin = enter_loop(builder, start, end, size);
  cut block = make_cut(builder, extent, size, origin);
  for (size_t i = 0; i < tile->operand_count; i++) {
    tile->operands[i].fill = NULL;
    shift_operand(builder, &tile->operands[i], loop, origin);
  }
  shorten_loop(&tile->loops[loop], &block, origins);
  drop_unit_loops(tile);
}

static cn_nest tile_of(tiler *self, const cn_tile_member *member, cn_value **origins) {
  cn_nest tile = cn_nest_copy(self->arena, &member->nest);
  for (size_t axis = 0; axis < self->kernel->axes.count; axis++)
    shorten_loop(&tile.loops[cn_axis_loop(member, &tile, axis)], &self->cuts[axis], origins);
  record_outputs(self, &member->nest, &tile);
  for (size_t i = 0; i < tile.operand_count; i++) place_operand(self, member, &tile, i);
  drop_unit_loops(&tile);
  cn_nest_simplify(&tile, cn_axis_dimensions(self->kernel, member));
  return tile;
}

// A block of whole rows is fetched from its start to its end, which the hardware then follows too.
static void fetch_in_order(const tiler *self, const cn_nest *tile, size_t lanes, cn_nest_operand *ahead) {
  int64_t rows = cn_i64s_find((cn_i64s){ahead->strides, tile->loop_count}, tile->loops[lanes].extent);
  if (rows < 0 || !tile->loops[rows].is_sequential) return;
  ahead->strides[lanes] = tile->loops[rows].extent;
  ahead->strides[rows] = self->kernel->target->vector_bytes / (int64_t)sizeof(float);
}

// `sources` is the tile before packing. `block_distances` says how far each input moves from one block to the
// next, and is null if there is one block.
static void add_prefetches(tiler *self, const cn_tile_member *member, const cn_nest *sources,
                           const cn_nest *tile, const int64_t *block_distances) {
  int64_t lanes = cn_nest_find_loop(tile, member->vector_dimension);
  for (uint64_t inputs = lanes < 0 ? 0 : member->prefetched; inputs; inputs &= inputs - 1) {
    size_t input = (size_t)__builtin_ctzll(inputs);
    cn_nest_operand ahead = sources->operands[input];
    ahead.strides = CN_NEW(self->arena, int64_t, tile->loop_count);
    for (size_t loop = 0; loop < tile->loop_count; loop++)
      ahead.strides[loop] =
          sources->operands[input].strides[cn_nest_find_loop(sources, tile->loops[loop].dimension)];
    int64_t column = member->column_sizes[input] ? member->column_sizes[input] : ahead.strides[lanes];
    ahead.offset += block_distances ? block_distances[input] : column * tile->loops[lanes].extent;
    cn_panel_pace pace = {(size_t)lanes,
                          block_distances ? cn_build_index(&self->task, 0) : self->step_in_task,
                          block_distances ? 1 : self->steps_per_task, member->rows_together};
    if (member->streamed_rows) fetch_in_order(self, tile, (size_t)lanes, &ahead);
    if (member->streamed_rows)
      cn_prefetch_stream(tile, &ahead, self->kernel->target);
    else
      cn_prefetch_panel(tile, &ahead, pace);
  }
}

static void read_ahead(const tiler *self, const cn_tile_member *member, const cn_nest *tile) {
  for (uint64_t inputs = member->read_ahead & ~member->packed; inputs; inputs &= inputs - 1) {
    cn_nest_operand ahead = tile->operands[__builtin_ctzll(inputs)];
    ahead.offset += member->read_ahead_bytes / cn_element_bytes(ahead.base->type);
    cn_prefetch_stream(tile, &ahead, self->kernel->target);
  }
}

static void build_member(tiler *self, const cn_tile_member *member) {
  cn_value *origins[CN_MAX_LOOPS] = {0};
  self->step.location = member->nest.op->location;
  cn_nest tile = tile_of(self, member, origins);
  size_t loop = 0;
  while (loop < tile.loop_count && !tile.loops[loop].is_sequential) loop++;
  int64_t size = cn_nest_has_reduction(&tile) ? block_size(self, member, &tile, loop) : 0,
          *block_distances = NULL;
  cn_builder builder = self->step;
  if (size && size < tile.loops[loop].extent) {
    if (!member->packs_blocks) pack_inputs(self, member, &tile, NULL);
    block_distances = CN_NEW(self->arena, int64_t, tile.input_count);
    for (size_t i = 0; i < tile.input_count; i++) block_distances[i] = size * tile.operands[i].strides[loop];
    enter_blocks(self, &builder, &tile, loop, size, origins);
  }
  cn_nest sources = cn_nest_copy(self->arena, &tile);
  if (!block_distances || member->packs_blocks)
    pack_inputs(self, member, &tile, block_distances ? &builder : NULL);
  cn_nest_simplify(&tile, 0);
  tile.op = cn_build_nest(self->arena, &builder, &tile, origins);
  add_prefetches(self, member, &sources, &tile, block_distances);
  read_ahead(self, member, &tile);
}

void cn_build_tiled_kernel(cn_tile_kernel *kernel) {
  cn_block *body = cn_op_body(kernel->function, 0);
  tiler self = {.kernel = kernel, .arena = kernel->arena, .task = cn_builder_before(body->last)};
  enter_loops(&self);
  for (size_t i = 0; i < kernel->members.count; i++) build_member(&self, &kernel->members.items[i]);
  for (size_t i = 0; i < kernel->members.count; i++) {
    const cn_nest *nest = &kernel->members.items[i].nest;
    for (size_t output = nest->input_count; output < nest->operand_count; output++)
      if (nest->operands[output].fill) cn_op_erase(nest->operands[output].fill);
    cn_op_erase(nest->op);
  }
  cn_erase_dead_ops(body);
}
