// The schedule for products and convolutions: a block computes a tile of results, and each thread a small
// tile of those in registers. Slabs of both factors go through shared memory, and the next ones are fetched
// while the present ones are multiplied.
//
// The rows are all the loops along which just one factor moves, the columns those of the other, and the depth
// is the stage's row. A convolution is therefore a product whose loops do not merge. A factor is whatever
// part of the body computes it, so fused producers run once for each slab, and the later steps run on the
// registers.
#include "analysis/equivalence.h"
#include "convert/linalg_to_gpu/launch.h"
#include "dialect/arith/build.h"
#include "dialect/gpu/ops.h"
#include "dialect/math/ops.h"
#include "dialect/scf/build.h"

// A block is a square of threads.
enum { SIDE = 16, THREADS = SIDE * SIDE, LARGEST_SHARE = 8 };
enum { SHALLOWEST_SLAB = 8, DEEPEST_SLAB = 32, MOST_FETCHED = 16 };
// With fewer lines on a side, or less depth, there is too little to reuse.
enum { FEWEST_LINES = 8, LEAST_DEPTH = 8 };
// Beyond this a thread would loop for longer than some drivers let it.
enum { GREATEST_DEPTH = 1 << 15 };
// Keeps the threads that store a slab's column apart in the banks of shared memory.
enum { PADDING = 4 };

typedef struct side {
  cn_stage_step factor;
  uint64_t moving, loops; // Those along which the factor moves, and those of them that are this side's alone.
  int64_t lines, tiles;
  int64_t share, run; // The lines of one thread, and how many of them are neighbours.
  bool fetches_along_depth;
  size_t fetch_loop;
  int64_t fetch_width;
  cn_value *slab, *origin, *rank;
} side;

typedef struct product {
  cn_stage *stage;
  cn_launch launch;
  side sides[2]; // The rows, then the columns, along which the output is densest.
  cn_op *multiplication;
  cn_type element;
  int64_t depth, slab_depth;
  cn_bundle *batch;
} product;

// ---- Recognizing

static cn_op *multiplication_of(const cn_stage *stage) {
  const cn_stage_step *step = stage->steps.items;
  if (!step->combiners || step->results.count != 1) return NULL;
  cn_op *sum = step->results.items[0]->op;
  if (sum->id == CN_MATH_FMA) return sum;
  if (sum->id != CN_ARITH_ADDF && sum->id != CN_ARITH_ADDI) return NULL;
  const cn_value *term =
      cn_operand(sum, cn_operand(sum, 0) == stage->nest.operands[step->first_output].argument);
  cn_op *op = cn_defined_by(term, sum->id == CN_ARITH_ADDF ? CN_ARITH_MULF : CN_ARITH_MULI);
  return op && op->block == sum->block ? op : NULL;
}

// The part of the first step that computes `value`.
static side side_of(const cn_stage *stage, cn_value *value) {
  cn_arena *arena = stage->function->arena;
  const cn_stage_step *step = stage->steps.items;
  cn_map needed = {0};
  cn_map_put(arena, &needed, value, value);
  for (size_t i = step->ops.count; i--;) {
    const cn_op *op = step->ops.items[i];
    bool is_needed = false;
    for (size_t j = 0; j < op->results.count; j++) is_needed |= cn_map_get(&needed, cn_result(op, j)) != NULL;
    if (!is_needed) continue;
    cn_map_put(arena, &needed, op, op);
    cn_value_list captures = {0};
    cn_collect_captures(arena, op, &captures);
    cn_values used = cn_values_join(arena, op->operands, CN_SPAN(cn_values, captures));
    for (size_t j = 0; j < used.count; j++) cn_map_put(arena, &needed, used.items[j], value);
  }
  side found = {.factor.results = cn_values_join(arena, CN_VALUES(value), CN_NO_VALUES)};
  for (size_t i = 0; i < step->ops.count; i++)
    if (cn_map_get(&needed, step->ops.items[i])) CN_PUSH(arena, &found.factor.ops, step->ops.items[i]);
  for (size_t i = 0; i < step->inputs.count; i++) {
    const cn_nest_operand *input = &stage->nest.operands[step->inputs.items[i]];
    if (!cn_map_get(&needed, input->argument)) continue;
    CN_PUSH(arena, &found.factor.inputs, step->inputs.items[i]);
    found.moving |= cn_nest_moving_loops(&stage->nest, input->strides);
  }
  return found;
}

static bool read_product(const cn_stage *stage, product *self) {
  self->multiplication = stage->is_solitary ? NULL : multiplication_of(stage);
  if (!self->multiplication) return false;
  self->element = cn_result(self->multiplication, 0)->type;
  self->depth = cn_stage_points(stage, cn_row_loops(stage));
  for (size_t i = 0; i < 2; i++) self->sides[i] = side_of(stage, cn_operand(self->multiplication, i));
  for (size_t i = 0; i < 2; i++) {
    side *own = &self->sides[i];
    own->loops = own->moving & ~self->sides[!i].moving & cn_parallel_loops(stage);
    own->lines = cn_stage_points(stage, own->loops);
    if (own->lines < FEWEST_LINES) return false;
  }
  return self->depth >= LEAST_DEPTH && self->depth <= GREATEST_DEPTH && self->element->width >= 32 &&
         stage->function->gpu->max_threads >= THREADS;
}

bool cn_is_tiled_product(const cn_stage *stage) { return read_product(stage, &(product){0}); }

// ---- Planning

static int64_t tile_lines(const side *own) { return own->share * SIDE; }
static int64_t slab_pitch(const side *own) { return tile_lines(own) + PADDING; }
static int64_t widest_run(const product *self) { return CN_WIDEST_ACCESS / cn_element_bytes(self->element); }

static uint64_t batch_loops(const product *self) {
  return cn_parallel_loops(self->stage) & ~self->sides[0].loops & ~self->sides[1].loops;
}

// The deepest slab that fits, or zero. Every thread must have something of each factor to fetch.
static int64_t slab_depth_for(const product *self, int64_t rows, int64_t columns) {
  int64_t bytes = ((rows + columns) * SIDE + 2 * (int64_t)PADDING) * cn_element_bytes(self->element);
  int64_t shallowest = cn_max(SHALLOWEST_SLAB, SIDE / cn_min(rows, columns));
  for (int64_t depth = DEEPEST_SLAB; depth >= shallowest; depth /= 2) {
    bool fits = depth * bytes <= self->stage->function->gpu->shared_bytes &&
                (rows + columns) * depth / SIDE <= MOST_FETCHED;
    if (fits && (depth == shallowest || cn_round_up(self->depth, depth) * 8 <= self->depth * 9)) return depth;
  }
  return 0;
}

// Large tiles load less for each multiplication, and small ones leave fewer processors idle.
static void choose_tile(product *self) {
  side *rows = &self->sides[0], *columns = &self->sides[1];
  int64_t largest = LARGEST_SHARE * 4 / cn_element_bytes(self->element),
          batches = cn_stage_points(self->stage, batch_loops(self));
  int64_t least_cost = INT64_MAX;
  for (int64_t down = 1; down <= largest; down *= 2) {
    for (int64_t across = largest; across; across /= 2) {
      int64_t blocks =
          batches * cn_divide_up(rows->lines, down * SIDE) * cn_divide_up(columns->lines, across * SIDE);
      int64_t cost = cn_divide_up(blocks, self->stage->function->gpu->processors) *
                     (2 * down * across + 3 * (down + across) + 4);
      if (cost >= least_cost || !slab_depth_for(self, down, across)) continue;
      least_cost = cost;
      rows->share = down;
      columns->share = across;
    }
  }
  self->slab_depth = slab_depth_for(self, rows->share, columns->share);
}

static void plan_side(const product *self, side *own) {
  const cn_stage *stage = self->stage;
  own->tiles = cn_divide_up(own->lines, tile_lines(own));
  own->run = cn_min(own->share, widest_run(self));
  size_t line_loop = cn_innermost(own->loops), depth_loop = cn_innermost(cn_row_loops(stage));
  own->fetch_loop = line_loop;
  for (size_t i = 0; i < own->factor.inputs.count; i++) {
    const cn_nest_operand *input = &stage->nest.operands[own->factor.inputs.items[i]];
    if (input->strides[line_loop] &&
        cn_densest_loop(input, cn_loop_bit(line_loop) | cn_loop_bit(depth_loop)) == (int64_t)depth_loop)
      own->fetch_loop = depth_loop;
  }
  own->fetches_along_depth = own->fetch_loop == depth_loop;
  own->fetch_width = cn_fitting_width(stage, own->fetch_loop,
                                      cn_min(widest_run(self), tile_lines(own) * self->slab_depth / THREADS));
}

static void make_plan(product *self) {
  cn_stage *stage = self->stage;
  cn_stage_arrange(stage, &stage->nest.operands[stage->steps.items[0].first_output],
                   cn_largest_operand(stage, cn_row_loops(stage)));
  read_product(stage, self);
  if (self->sides[0].loops > self->sides[1].loops) {
    side columns = self->sides[0];
    self->sides[0] = self->sides[1];
    self->sides[1] = columns;
  }
  choose_tile(self);
  for (size_t i = 0; i < 2; i++) plan_side(self, &self->sides[i]);
  self->sides[1].run = cn_fitting_width(stage, cn_innermost(self->sides[1].loops), self->sides[1].run);
}

// ---- Slabs

// Where in a slab one of a thread's bundles starts.
typedef struct slab_place {
  cn_value *line, *level;
  int64_t line_shift, level_shift;
} slab_place;

static int64_t fetch_turns(const product *self, const side *own) {
  return tile_lines(own) * self->slab_depth / THREADS / own->fetch_width;
}

static slab_place place_in_slab(product *self, const side *own, int64_t turn) {
  cn_launch *launch = &self->launch;
  int64_t neighbours = (own->fetches_along_depth ? self->slab_depth : tile_lines(own)) / own->fetch_width;
  cn_value *along =
      cn_scaled(launch, cn_remainder(launch, launch->thread, neighbours), own->fetch_width, NULL);
  cn_value *across = cn_quotient(launch, launch->thread, neighbours);
  int64_t shift = turn * THREADS / neighbours;
  return own->fetches_along_depth ? (slab_place){across, along, shift, 0}
                                  : (slab_place){along, across, 0, shift};
}

static bool overhangs(const side *own) { return own->lines % tile_lines(own) != 0; }

// Past the depth one factor is -0 and the other +0, since adding their product changes no sum.
static void fetch_side(product *self, const side *own, cn_value *start, cn_value_list *fetched) {
  cn_launch *launch = &self->launch;
  cn_builder *builder = &launch->builder;
  cn_value *zero = self->element->kind == CN_TYPE_FLOAT && own == self->sides
                       ? cn_build_float(builder, self->element, -0.0)
                       : cn_build_zero(builder, self->element);
  for (int64_t turn = 0; turn < fetch_turns(self, own); turn++) {
    slab_place place = place_in_slab(self, own, turn);
    cn_bundle *bundle = cn_bundle_make(launch, self->batch, own->fetch_loop, own->fetch_width);
    bundle->outer = NULL;
    cn_bundle_move(bundle, own->loops, cn_scaled(launch, place.line, 1, own->origin), place.line_shift,
                   overhangs(own));
    bundle->is_real = NULL;
    cn_bundle_move(bundle, cn_row_loops(self->stage), cn_scaled(launch, start, 1, place.level),
                   place.level_shift, self->depth % self->slab_depth != 0);
    for (int64_t lane = 0; lane < own->fetch_width; lane++) {
      cn_value *element = cn_bundle_evaluate(bundle, &own->factor, lane, CN_NO_VALUES).items[0];
      CN_PUSH(launch->arena, fetched,
              bundle->is_real ? cn_arith_select_build(builder, bundle->is_real, element, zero) : element);
    }
  }
}

static cn_values fetch(product *self, cn_value *start) {
  cn_value_list fetched = {0};
  for (size_t i = 0; i < 2; i++) fetch_side(self, &self->sides[i], start, &fetched);
  return CN_SPAN(cn_values, fetched);
}

static void store_slabs(product *self, cn_value *const *fetched) {
  cn_launch *launch = &self->launch;
  for (const side *own = self->sides; own != self->sides + 2; own++) {
    int64_t pitch = slab_pitch(own), step = own->fetches_along_depth ? 1 : own->fetch_width;
    for (int64_t turn = 0; turn < fetch_turns(self, own); turn++, fetched += own->fetch_width) {
      slab_place place = place_in_slab(self, own, turn);
      cn_value *start = cn_scaled(launch, place.level, pitch, place.line);
      for (int64_t lane = 0; lane < own->fetch_width; lane += step)
        cn_store_elements(launch, own->slab,
                          cn_shifted(launch, start, (place.level_shift + lane) * pitch + place.line_shift),
                          step, fetched + lane);
    }
  }
}

// ---- Multiplying

// Of a thread's lines, from its first. Its runs lie apart, so that neighbouring threads have neighbouring
// runs.
static int64_t line_shift(const side *own, int64_t line) {
  return line / own->run * own->run * SIDE + line % own->run;
}

static cn_value *multiply_add(product *self, cn_value *a, cn_value *b, cn_value *total) {
  cn_mapping mapping = {.arena = self->launch.arena};
  const cn_stage_step *step = self->stage->steps.items;
  cn_map_value(&mapping, self->sides[0].factor.results.items[0], a);
  cn_map_value(&mapping, self->sides[1].factor.results.items[0], b);
  cn_map_value(&mapping, self->stage->nest.operands[step->first_output].argument, total);
  const cn_op *sum = step->results.items[0]->op;
  if (sum != self->multiplication) cn_clone(&self->launch.builder, self->multiplication, &mapping);
  return cn_result(cn_clone(&self->launch.builder, sum, &mapping), 0);
}

static cn_values multiply_slabs(product *self, cn_values totals) {
  cn_launch *launch = &self->launch;
  cn_value *zero = cn_word(launch, 0), *end = cn_word(launch, self->slab_depth);
  cn_for loop = cn_for_begin(&launch->builder, zero, end, cn_word(launch, 1), totals);
  cn_builder outside = launch->builder;
  launch->builder = loop.body;
  cn_value *elements[2][LARGEST_SHARE], *sums[LARGEST_SHARE * LARGEST_SHARE];
  for (size_t i = 0; i < 2; i++) {
    const side *own = &self->sides[i];
    cn_value *start =
        cn_scaled(launch, loop.counter, slab_pitch(own), cn_scaled(launch, own->rank, own->run, NULL));
    for (int64_t line = 0; line < own->share; line += own->run)
      cn_load_elements(launch, own->slab, cn_shifted(launch, start, line_shift(own, line)), own->run,
                       elements[i] + line);
  }
  size_t across = (size_t)self->sides[1].share;
  for (size_t i = 0; i < totals.count; i++)
    sums[i] = multiply_add(self, elements[0][i / across], elements[1][i % across], loop.carried.items[i]);
  cn_scf_yield_build(&launch->builder, (cn_values){sums, totals.count});
  launch->builder = outside;
  return loop.op->results;
}

// The last turn fetches its own slabs again, which is cheaper than a branch.
static cn_values sum_over_depth(product *self, cn_values totals) {
  cn_launch *launch = &self->launch;
  cn_values state = cn_values_join(launch->arena, totals, fetch(self, NULL));
  cn_value *zero = cn_word(launch, 0), *end = cn_word(launch, self->depth);
  cn_for loop = cn_for_begin(&launch->builder, zero, end, cn_word(launch, self->slab_depth), state);
  cn_builder outside = launch->builder;
  launch->builder = loop.body;
  store_slabs(self, loop.carried.items + totals.count);
  cn_gpu_barrier_build(&launch->builder);
  cn_values next = fetch(self, cn_at_most(launch, cn_shifted(launch, loop.counter, self->slab_depth),
                                          cn_round_down(self->depth - 1, self->slab_depth)));
  totals = multiply_slabs(self, cn_values_slice(loop.carried, 0, totals.count));
  cn_gpu_barrier_build(&launch->builder);
  cn_scf_yield_build(&launch->builder, cn_values_join(launch->arena, totals, next));
  launch->builder = outside;
  return loop.op->results;
}

// ---- The launch

static void place_tile(product *self, int64_t blocks) {
  cn_launch *launch = &self->launch;
  cn_value *number = launch->block;
  for (size_t i = 2; i--;) {
    side *own = &self->sides[i];
    own->slab = cn_shared_memory(launch, self->slab_depth * slab_pitch(own), self->element);
    own->origin = cn_scaled(launch, cn_remainder(launch, number, own->tiles), tile_lines(own), NULL);
    own->rank = i ? cn_remainder(launch, launch->thread, SIDE) : cn_quotient(launch, launch->thread, SIDE);
    number = cn_quotient(launch, number, own->tiles);
  }
  self->batch = cn_bundle_make(launch, NULL, 0, 1);
  cn_bundle_move(self->batch, batch_loops(self), number, 0, launch->blocks > blocks);
}

// The run of the thread's results that starts with the one at `position`.
static cn_bundle *result_bundle(product *self, int64_t position) {
  cn_launch *launch = &self->launch;
  const side *columns = &self->sides[1];
  cn_bundle *bundle = cn_bundle_make(launch, self->batch, cn_innermost(columns->loops), columns->run);
  bundle->outer = NULL;
  for (size_t i = 0; i < 2; i++) {
    const side *own = &self->sides[i];
    cn_bundle_move(bundle, own->loops, cn_scaled(launch, own->rank, own->run, own->origin),
                   line_shift(own, i ? position % columns->share : position / columns->share),
                   overhangs(own));
  }
  return bundle;
}

cn_op *cn_launch_product(cn_stage *stage, cn_op *place) {
  product self = {.stage = stage};
  make_plan(&self);
  int64_t blocks = cn_stage_points(stage, batch_loops(&self)) * self.sides[0].tiles * self.sides[1].tiles;
  self.launch = cn_launch_begin(stage, place, blocks, THREADS);
  place_tile(&self, blocks);
  int64_t count = self.sides[0].share * self.sides[1].share, run = self.sides[1].run;
  size_t output = stage->steps.items[0].first_output;
  cn_value *starts[LARGEST_SHARE * LARGEST_SHARE];
  for (int64_t first = 0; first < count; first += run) {
    cn_bundle *bundle = result_bundle(&self, first);
    for (int64_t lane = 0; lane < run; lane++) starts[first + lane] = cn_bundle_start(bundle, output, lane);
  }
  cn_values totals = sum_over_depth(&self, (cn_values){starts, (size_t)count});
  for (int64_t first = 0; first < count; first += run) {
    cn_bundle *bundle = result_bundle(&self, first);
    for (int64_t lane = 0; lane < run; lane++)
      cn_bundle_write(bundle, output, lane, totals.items[first + lane]);
    for (size_t i = 1; i < stage->steps.count; i++) cn_bundle_run(bundle, &stage->steps.items[i]);
    cn_bundle_save(bundle);
  }
  return self.launch.op;
}
