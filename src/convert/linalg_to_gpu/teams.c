// The schedule for every stage but a tiled product: each row goes to a team of threads within one block.
// A stage without a row is elementwise, and its teams are single threads.
//
// Neighbouring threads take neighbouring elements of the largest operand. If those lie along the row, a
// team's threads are neighbours; if they lie across it, neighbours belong to different teams. The team passes
// over the row once for each reduction that waits for another. A short row stays in registers from pass to
// pass.
#include "convert/linalg_to_gpu/launch.h"
#include "dialect/arith/build.h"
#include "dialect/gpu/ops.h"
#include "dialect/scf/build.h"
#include "support/limits.h"

// Bounds on what is written out for one thread.
enum { MOST_HELD_ELEMENTS = 32, MOST_UNROLLED_OPS = 1200 };
// A thread with fewer bundles of a row spends its time on the team's sum.
enum { USUAL_TURNS = 4 };
// One thread adds up a row this short, such as a pooling window, in the order that the program gives.
enum { LONGEST_LONE_ROW = 16 };
// Memory moves in sectors, which this many neighbours fill with 32-bit elements.
enum { SECTOR_BYTES = 32, SECTOR_THREADS = 8 };
// Threads whose values are combined in one round through shared memory.
enum { FAN_IN = 8, SMALLEST_BLOCK = 64 };
// Each type that is exchanged has an area of shared memory, and there are fewer types than this.
enum { AREAS = 8 };
// Results that one thread computes side by side, because they share what they read.
enum { MOST_SHARING_RESULTS = 8, USUAL_SHARING_RESULTS = 4 };

typedef struct team_plan {
  size_t loop;       // Along which bundles lie,
  int64_t width;     // and their width.
  bool is_along_row; // Whether that loop is the row's.
  int64_t teams, size, threads;
  int64_t row_bundles;
} team_plan;

typedef struct team {
  cn_launch launch;
  team_plan plan;
  cn_value *rank;        // The thread's place in its team.
  int64_t spacing;       // Between the team's threads in the block.
  cn_bundle *outer;      // The team's rows.
  cn_bundle **held_row;  // The thread's part of the row, if the passes are unrolled.
  cn_map exchange_areas; // Shared memory, by element type.
} team;

// ---- Planning

// Where one operand is the transpose of another, a subgroup takes a patch in which both have whole sectors.
static void take_patches(cn_stage *stage) {
  uint64_t all = cn_parallel_loops(stage);
  size_t inner = cn_innermost(all);
  int64_t width = cn_gcd(stage->nest.loops[inner].extent, 2 * (int64_t)SECTOR_THREADS);
  for (size_t i = 0; i < stage->nest.operand_count && stage->nest.loop_count + 2 <= CN_MAX_LOOPS; i++) {
    const cn_nest_operand *operand = &stage->nest.operands[i];
    int64_t across = cn_densest_loop(operand, all);
    if (!operand->base || !operand->strides[inner] || across == (int64_t)inner || width < CN_WIDEST_BUNDLE)
      continue;
    int64_t extent = stage->nest.loops[across].extent;
    cn_stage_split(stage, (size_t)across,
                   extent < 2 * (int64_t)SECTOR_THREADS ? extent : cn_gcd(extent, SECTOR_THREADS));
    cn_stage_split(stage, inner, width);
    return;
  }
}

// What follows a row's passes runs just once, so more of it is worth compiling.
static bool may_copy_steps(const cn_stage *stage, int64_t copies) {
  int64_t all = copies * cn_stage_op_count(stage, false);
  if (!cn_row_loops(stage)) return all <= MOST_UNROLLED_OPS / 2;
  return copies * cn_stage_op_count(stage, true) <= MOST_UNROLLED_OPS / 2 &&
         all <= 2 * (int64_t)MOST_UNROLLED_OPS;
}

// The few rows of a product, or a few of many points that each meet all others, then read the guide just
// once.
static void share_reads(cn_stage *stage, const cn_nest_operand *guide) {
  uint64_t parallel = cn_parallel_loops(stage),
           sharing = parallel & ~cn_nest_moving_loops(&stage->nest, guide->strides);
  int64_t busy = cn_busy_threads(stage->function->gpu);
  if (!sharing || !cn_row_is_divisible(stage) || stage->nest.loop_count == CN_MAX_LOOPS ||
      cn_stage_points(stage, cn_row_loops(stage)) <= LONGEST_LONE_ROW)
    return;
  int64_t extent = stage->nest.loops[cn_innermost(sharing)].extent;
  int64_t count = extent <= MOST_SHARING_RESULTS ? extent : cn_gcd(extent, USUAL_SHARING_RESULTS);
  if (count == 1 || !may_copy_steps(stage, count) ||
      cn_nest_points(&stage->nest, UINT64_MAX) < (double)(count * busy * USUAL_TURNS))
    return;
  cn_stage_unroll(stage, cn_innermost(sharing), count);
}

static int64_t choose_width(const cn_stage *stage, size_t loop) {
  if (stage->is_solitary || !stage->nest.loop_count) return 1;
  // Little work is done soonest by many threads.
  double points = cn_nest_points(&stage->nest, UINT64_MAX);
  int64_t width = points < (double)cn_busy_threads(stage->function->gpu)
                      ? 1
                      : cn_fitting_width(stage, loop, CN_WIDEST_BUNDLE);
  for (; width > 1; width /= 2) {
    for (size_t i = 0; i < stage->nest.operand_count && may_copy_steps(stage, width); i++)
      if (cn_is_wide(stage, &stage->nest.operands[i], loop, width)) return width;
  }
  return 1;
}

static int64_t choose_size(const cn_stage *stage, const team_plan *plan) {
  const cn_gpu_facts *gpu = stage->function->gpu;
  if (!cn_row_is_divisible(stage) || cn_stage_points(stage, cn_row_loops(stage)) <= LONGEST_LONE_ROW)
    return 1;
  int64_t usual = cn_min(CN_USUAL_BLOCK, gpu->max_threads), size = 1;
  while (plan->is_along_row && size < usual && size * USUAL_TURNS < plan->row_bundles) size *= 2;
  int64_t most = gpu->max_threads / (plan->is_along_row ? 1 : cn_min(SECTOR_THREADS, plan->teams));
  int64_t least_turns = plan->is_along_row ? 1 : USUAL_TURNS;
  while (2 * size <= most && plan->teams * size < cn_busy_threads(gpu) &&
         plan->row_bundles > size * (size < usual ? least_turns : USUAL_TURNS))
    size *= 2;
  return size;
}

// Small blocks spread few threads over more processors.
static int64_t choose_threads(const cn_gpu_facts *gpu, const team_plan *plan) {
  int64_t threads = cn_min(CN_USUAL_BLOCK, gpu->max_threads);
  while (threads > SMALLEST_BLOCK && plan->teams * plan->size < threads * gpu->processors) threads /= 2;
  int64_t neighbours = plan->is_along_row ? 1 : cn_min(SECTOR_THREADS, plan->teams);
  while (threads < plan->size * neighbours) threads *= 2;
  return threads;
}

// Returns the operand whose memory the threads follow, or null.
static const cn_nest_operand *arrange(cn_stage *stage) {
  const cn_stage_step *first = &stage->steps.items[0];
  const cn_nest_operand *guide = cn_largest_operand(stage, cn_row_loops(stage));
  if (!guide && first->results.count) guide = &stage->nest.operands[first->first_output];
  cn_stage_arrange(stage, stage->is_solitary ? NULL : guide, cn_row_is_divisible(stage) ? guide : NULL);
  if (!cn_row_loops(stage) && stage->nest.loop_count && !stage->is_solitary) take_patches(stage);
  if (cn_row_loops(stage) && guide) share_reads(stage, guide);
  return cn_row_loops(stage) ? cn_largest_operand(stage, cn_row_loops(stage)) : guide;
}

static team_plan make_plan(cn_stage *stage) {
  const cn_nest_operand *guide = arrange(stage);
  uint64_t row = cn_row_loops(stage), parallel = cn_parallel_loops(stage);
  int64_t densest = cn_densest_loop(guide, row | parallel);
  team_plan plan = {.is_along_row =
                        row && (!parallel || (densest >= 0 && cn_loop_is_in(row, (size_t)densest)))};
  if (row | parallel) plan.loop = cn_innermost(plan.is_along_row ? row : parallel);
  plan.width = choose_width(stage, plan.loop);
  // Narrower bundles make more blocks, and will do as long as neighbours fill a sector.
  while (!plan.is_along_row && guide && plan.width > 1 &&
         plan.width * cn_element_bytes(guide->base->type) * SECTOR_THREADS > SECTOR_BYTES &&
         cn_stage_points(stage, parallel) / plan.width <
             (int64_t)SECTOR_THREADS * stage->function->gpu->processors)
    plan.width /= 2;
  plan.teams = cn_stage_points(stage, parallel) / (plan.is_along_row ? 1 : plan.width);
  plan.row_bundles = cn_stage_points(stage, row) / (plan.is_along_row ? plan.width : 1);
  plan.size = choose_size(stage, &plan);
  plan.threads = choose_threads(stage->function->gpu, &plan);
  return plan;
}

// ---- Combining the values of a team. Each thread gets the same total, in an order that the plan fixes.

static cn_value *combine(team *self, const cn_combiner *combiner, cn_value *a, cn_value *b) {
  return cn_build_op(&self->launch.builder, combiner->def->id, CN_VALUES(a, b));
}

static cn_value *shuffled(team *self, cn_value *value, int64_t distance) {
  cn_builder *builder = &self->launch.builder;
  cn_value *offset = cn_build_integer(builder, builder->context->i32, distance);
  cn_value *width =
      cn_build_integer(builder, builder->context->i32, self->launch.stage->function->gpu->subgroup_size);
  return cn_result(cn_gpu_shuffle_build(builder, CN_TYPES(value->type, builder->context->i1), value, offset,
                                        width, CN_GPU_SHUFFLE_MODE_XOR),
                   0);
}

typedef struct partial {
  const cn_combiner *combiner;
  cn_value *value;
} partial;

// Shared memory with a place for each thread, for as many of `wanted` values as a small part of it holds.
static cn_value *exchange_area(team *self, cn_type type, int64_t wanted) {
  cn_launch *launch = &self->launch;
  cn_value *area = cn_map_get(&self->exchange_areas, type);
  if (area) {
    cn_gpu_barrier_build(&launch->builder);
    return area;
  }
  int64_t room =
      launch->stage->function->gpu->shared_bytes / AREAS / self->plan.threads / cn_element_bytes(type);
  area = cn_shared_memory(launch, self->plan.threads * cn_max(1, cn_min(wanted, room)), type);
  cn_map_put(launch->arena, &self->exchange_areas, type, area);
  return area;
}

// Combines the first few of `partials` over `fan_in` threads that lie `spacing` apart, and returns how many.
static int64_t exchange(team *self, partial *partials, int64_t count, int64_t spacing, int64_t fan_in) {
  cn_launch *launch = &self->launch;
  int64_t threads = self->plan.threads, alike = 1;
  while (alike < count && partials[alike].value->type == partials[0].value->type) alike++;
  cn_value *area = exchange_area(self, partials[0].value->type, alike);
  count = cn_min(alike, cn_element_count(area->type) / threads);
  for (int64_t i = 0; i < count; i++)
    cn_store_elements(launch, area, cn_shifted(launch, launch->thread, i * threads), 1, &partials[i].value);
  cn_gpu_barrier_build(&launch->builder);
  cn_value *first =
      cn_arith_andi_build(&launch->builder, launch->thread, cn_word(launch, ~((fan_in - 1) * spacing)));
  for (int64_t i = 0; i < count; i++) {
    for (int64_t j = 0; j < fan_in; j++) {
      cn_value *part;
      cn_load_elements(launch, area, cn_shifted(launch, first, i * threads + j * spacing), 1, &part);
      partials[i].value = j ? combine(self, partials[i].combiner, partials[i].value, part) : part;
    }
  }
  return count;
}

static void combine_team(team *self, partial *partials, int64_t count) {
  int64_t spacing = self->spacing, end = spacing * self->plan.size;
  for (; spacing < cn_min(end, self->launch.stage->function->gpu->subgroup_size); spacing *= 2)
    for (partial *own = partials; own != partials + count; own++)
      own->value = combine(self, own->combiner, own->value, shuffled(self, own->value, spacing));
  for (; spacing < end; spacing *= FAN_IN)
    for (int64_t done = 0; done < count;)
      done += exchange(self, partials + done, count - done, spacing, cn_min(FAN_IN, end / spacing));
}

// ---- Passes over the row

typedef struct total_place {
  size_t output;
  int64_t lane;
  const cn_combiner *combiner; // Null if the step has none.
} total_place;

typedef struct pass {
  const cn_stage_step *first, *end;
  cn_value_list totals; // For each step that accumulates, each lane of the outer bundle, and each output.
  CN_LIST(total_place) places;
} pass;

// A solitary step's outputs may move along the row, so they go through memory on each turn.
static bool accumulates(const team *self, const cn_stage_step *step) {
  const cn_stage *stage = self->launch.stage;
  for (size_t i = 0; i < step->results.count; i++)
    if (cn_nest_moving_loops(&stage->nest, stage->nest.operands[step->first_output + i].strides) &
        cn_row_loops(stage))
      return false;
  return step->is_inner;
}

static bool touches(const team *self, const cn_stage_step *step, size_t operand) {
  const size_t *slots = self->launch.slots;
  for (size_t i = 0; i < step->inputs.count + step->results.count; i++)
    if (slots[i < step->inputs.count ? step->inputs.items[i] : step->first_output + i - step->inputs.count] ==
        slots[operand])
      return true;
  return false;
}

static bool waits_for(const team *self, const cn_stage_step *step, const pass *current) {
  for (const cn_stage_step *earlier = current->first; earlier != current->end; earlier++)
    for (size_t i = 0; accumulates(self, earlier) && i < earlier->results.count; i++)
      if (touches(self, step, earlier->first_output + i)) return true;
  return false;
}

static void add_total(team *self, pass *current, total_place place) {
  cn_launch *launch = &self->launch;
  CN_PUSH(launch->arena, &current->places, place);
  CN_PUSH(launch->arena, &current->totals,
          self->plan.size > 1 && place.combiner
              ? cn_arith_constant_build(&launch->builder, place.combiner->identity)
              : cn_bundle_start(self->outer, place.output, place.lane));
}

static void begin_pass(team *self, pass *current) {
  cn_launch *launch = &self->launch;
  const cn_nest *nest = &launch->stage->nest;
  for (const cn_stage_step *step = current->first; step != current->end; step++) {
    for (size_t i = 0; i < step->inputs.count; i++)
      if (!(cn_nest_moving_loops(nest, nest->operands[step->inputs.items[i]].strides) &
            cn_row_loops(launch->stage)))
        cn_bundle_read(self->outer, step->inputs.items[i], 0);
    for (int64_t lane = 0; accumulates(self, step) && lane < self->outer->width; lane++)
      for (size_t i = 0; i < step->results.count; i++)
        add_total(self, current,
                  (total_place){step->first_output + i, lane, step->combiners ? &step->combiners[i] : NULL});
  }
}

static void accumulate(team *self, cn_bundle *bundle, const cn_stage_step *step, cn_value **totals) {
  size_t count = step->results.count;
  for (int64_t lane = 0; lane < bundle->width; lane++) {
    cn_value **own = totals + (size_t)(lane % self->outer->width) * count;
    cn_values results = cn_bundle_evaluate(bundle, step, lane, (cn_values){own, count});
    for (size_t i = 0; i < count; i++)
      own[i] = bundle->is_real == self->outer->is_real
                   ? results.items[i]
                   : cn_arith_select_build(&self->launch.builder, bundle->is_real, results.items[i], own[i]);
  }
}

static void visit(team *self, const pass *current, cn_bundle *bundle) {
  cn_value **totals = current->totals.items;
  for (const cn_stage_step *step = current->first; step != current->end; step++) {
    if (!accumulates(self, step)) {
      cn_bundle_run(bundle, step);
      continue;
    }
    accumulate(self, bundle, step, totals);
    if (step->results.count) totals += (size_t)self->outer->width * step->results.count;
  }
  cn_bundle_save(bundle);
}

static cn_bundle *row_bundle(team *self, cn_value *position, int64_t shift, bool may_overhang) {
  int64_t scale = self->plan.is_along_row ? self->plan.width : 1;
  // A solitary step reads anew on each turn what it may have written.
  cn_bundle *bundle = cn_bundle_make(&self->launch, self->outer, self->plan.loop, self->plan.width);
  if (self->launch.stage->is_solitary && !accumulates(self, self->launch.stage->steps.items))
    bundle->outer = NULL;
  cn_bundle_move(bundle, cn_row_loops(self->launch.stage), cn_scaled(&self->launch, position, scale, NULL),
                 shift * scale, may_overhang);
  return bundle;
}

// Several turns in one round have their loads in flight together. What is left over then follows the loop.
static void loop_over_row(team *self, pass *current) {
  cn_launch *launch = &self->launch;
  const team_plan *plan = &self->plan;
  int64_t turns = launch->stage->is_solitary ? 1 : USUAL_TURNS;
  while (turns > 1 &&
         (2 * turns * plan->width * cn_stage_op_count(launch->stage, true) > MOST_UNROLLED_OPS / 2 ||
          2 * turns * plan->size > plan->row_bundles))
    turns /= 2;
  int64_t looped = turns == 1 ? plan->row_bundles : cn_round_down(plan->row_bundles, turns * plan->size);
  cn_value *first = cn_shifted(launch, self->rank, 0), *end = cn_word(launch, looped);
  cn_for loop = cn_for_begin(&launch->builder, first, end, cn_word(launch, turns * plan->size),
                             CN_SPAN(cn_values, current->totals));
  cn_builder outside = launch->builder;
  launch->builder = loop.body;
  for (size_t i = 0; i < loop.carried.count; i++) current->totals.items[i] = loop.carried.items[i];
  for (int64_t turn = 0; turn < turns; turn++)
    visit(self, current, row_bundle(self, loop.counter, turn * plan->size, false));
  cn_scf_yield_build(&launch->builder, CN_SPAN(cn_values, current->totals));
  launch->builder = outside;
  for (size_t i = 0; i < loop.carried.count; i++) current->totals.items[i] = cn_result(loop.op, i);
  for (; looped < plan->row_bundles; looped += plan->size)
    visit(self, current, row_bundle(self, self->rank, looped, looped + plan->size > plan->row_bundles));
}

static void end_pass(team *self, const pass *current) {
  partial *partials = CN_NEW(self->launch.arena, partial, current->totals.count);
  for (size_t i = 0; i < current->totals.count; i++)
    partials[i] = (partial){current->places.items[i].combiner, current->totals.items[i]};
  combine_team(self, partials, (int64_t)current->totals.count);
  for (size_t i = 0; i < current->totals.count; i++) {
    total_place place = current->places.items[i];
    cn_value *total = partials[i].value;
    if (self->plan.size > 1)
      total = combine(self, place.combiner, cn_bundle_start(self->outer, place.output, place.lane), total);
    cn_bundle_write(self->outer, place.output, place.lane, total);
  }
}

// Returns the step after the pass.
static const cn_stage_step *run_pass(team *self, const cn_stage_step *first, const cn_stage_step *end) {
  pass current = {first, first};
  while (current.end != end && current.end->is_inner && !waits_for(self, current.end, &current))
    current.end++;
  begin_pass(self, &current);
  if (!self->held_row) loop_over_row(self, &current);
  for (cn_bundle **bundle = self->held_row; bundle && *bundle; bundle++) visit(self, &current, *bundle);
  end_pass(self, &current);
  return current.end;
}

// ---- The launch

static void place_team(team *self) {
  cn_launch *launch = &self->launch;
  const team_plan *plan = &self->plan;
  int64_t per_block = plan->threads / plan->size, width = plan->is_along_row ? 1 : plan->width;
  cn_value *member = launch->thread;
  self->spacing = plan->is_along_row ? 1 : per_block;
  if (plan->size > 1) {
    self->rank = plan->is_along_row ? cn_remainder(launch, member, plan->size)
                                    : cn_quotient(launch, member, per_block);
    member = plan->is_along_row ? cn_quotient(launch, member, plan->size)
                                : cn_remainder(launch, member, per_block);
  }
  cn_value *number = cn_scaled(launch, launch->block, per_block, member);
  bool may_overhang = launch->blocks * per_block > plan->teams;
  // A thread that meets no other can simply leave.
  if (may_overhang && plan->size == 1)
    launch->builder = cn_when(&launch->builder, cn_is_below(launch, number, plan->teams));
  self->outer = cn_bundle_make(launch, NULL, plan->loop, width);
  cn_bundle_move(self->outer, cn_parallel_loops(launch->stage), cn_scaled(launch, number, width, NULL), 0,
                 may_overhang && plan->size > 1);
}

static void hold_row(team *self) {
  const team_plan *plan = &self->plan;
  const cn_stage *stage = self->launch.stage;
  int64_t turns = cn_divide_up(plan->row_bundles, plan->size), elements = turns * plan->width;
  int64_t most = plan->is_along_row ? MOST_HELD_ELEMENTS : 2 * MOST_HELD_ELEMENTS;
  if (!cn_row_loops(stage) || stage->is_solitary || elements > most ||
      elements * cn_stage_op_count(stage, true) > MOST_UNROLLED_OPS)
    return;
  self->held_row = CN_NEW(self->launch.arena, cn_bundle *, (size_t)turns + 1);
  for (int64_t turn = 0; turn < turns; turn++)
    self->held_row[turn] =
        row_bundle(self, self->rank, turn * plan->size, (turn + 1) * plan->size > plan->row_bundles);
}

// What comes after the last pass is for one thread, once the others have read whatever that will replace.
static void leave_one_thread(team *self) {
  cn_launch *launch = &self->launch;
  const cn_stage *stage = launch->stage;
  bool replaces = false;
  for (size_t slot = 0; slot < stage->nest.operand_count; slot++)
    for (size_t i = 0;
         self->outer->held[slot].was_loaded && stage->nest.operands[slot].base && i < stage->written.count;
         i++)
      replaces |= stage->written.items[i] == cn_underlying_buffer(stage->nest.operands[slot].base);
  if (replaces) cn_gpu_barrier_build(&launch->builder);
  launch->builder =
      cn_when(&launch->builder, cn_both(launch, self->outer->is_real, cn_is_below(launch, self->rank, 1)));
  self->outer->is_real = NULL;
}

cn_op *cn_launch_teams(cn_stage *stage, cn_op *place) {
  team self = {.plan = make_plan(stage)};
  self.launch = cn_launch_begin(
      stage, place, cn_divide_up(self.plan.teams, self.plan.threads / self.plan.size), self.plan.threads);
  place_team(&self);
  hold_row(&self);
  const cn_stage_step *step = stage->steps.items, *end = step + stage->steps.count, *tail = end;
  while (tail != step && !tail[-1].is_inner) tail--;
  while (step != tail) {
    if (step->is_inner)
      step = run_pass(&self, step, tail);
    else
      cn_bundle_run(self.outer, step++);
  }
  if (self.rank) leave_one_thread(&self);
  while (step != end) cn_bundle_run(self.outer, step++);
  cn_bundle_save(self.outer);
  return self.launch.op;
}
