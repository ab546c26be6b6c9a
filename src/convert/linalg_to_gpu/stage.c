// Growing a stage step by step, and arranging its loops.
#include "convert/linalg_to_gpu/stage.h"
#include "support/limits.h"
#include <stdlib.h>

// A thread that has no more elements than this takes about as long as another launch would.
enum { FEW_ELEMENTS = 64 };
// Each of a product's threads repeats the steps that follow it for up to 64 results.
enum { LONGEST_EPILOGUE = 160 };

uint64_t cn_row_loops(const cn_stage *stage) {
  uint64_t loops = 0;
  for (size_t loop = 0; loop < stage->nest.loop_count; loop++)
    if (stage->nest.loops[loop].is_sequential) loops |= cn_loop_bit(loop);
  return loops;
}

int64_t cn_stage_op_count(const cn_stage *stage, bool only_inner) {
  int64_t count = 0;
  for (size_t i = 0; i < stage->steps.count; i++)
    if (stage->steps.items[i].is_inner || !only_inner) count += stage->steps.items[i].op_count;
  return count;
}

bool cn_row_is_divisible(const cn_stage *stage) {
  for (size_t i = 0; i < stage->steps.count; i++)
    if (stage->steps.items[i].reduces && !stage->steps.items[i].combiners) return false;
  return !stage->is_solitary;
}

bool cn_same_place(const cn_stage *stage, const cn_nest_operand *a, const cn_nest_operand *b) {
  return a->base == b->base && a->dynamic_offset == b->dynamic_offset && a->offset == b->offset &&
         !memcmp(a->strides, b->strides, stage->nest.loop_count * sizeof *a->strides);
}

const cn_nest_operand *cn_largest_operand(const cn_stage *stage, uint64_t loops) {
  const cn_nest_operand *largest = NULL;
  double most_bytes = 0;
  for (size_t i = 0; i < stage->nest.operand_count; i++) {
    const cn_nest_operand *operand = &stage->nest.operands[i];
    uint64_t moving = cn_nest_moving_loops(&stage->nest, operand->strides);
    if (!operand->base || !(moving & loops)) continue;
    double bytes = cn_nest_points(&stage->nest, moving) * (double)cn_element_bytes(operand->base->type);
    if (bytes <= most_bytes) continue;
    most_bytes = bytes;
    largest = operand;
  }
  return largest;
}

int64_t cn_densest_loop(const cn_nest_operand *operand, uint64_t loops) {
  int64_t densest = -1;
  for (; operand && loops; loops &= loops - 1) {
    int64_t loop = __builtin_ctzll(loops), stride = llabs(operand->strides[loop]);
    if (stride && (densest < 0 || stride < llabs(operand->strides[densest]))) densest = loop;
  }
  return densest;
}

static bool touches_any(const cn_stage *stage, cn_value_list buffers) {
  for (size_t i = 0; i < buffers.count; i++) {
    for (size_t j = 0; j < stage->gathered.count; j++)
      if (stage->gathered.items[j] == buffers.items[i]) return true;
    for (size_t j = 0; j < stage->nest.operand_count; j++)
      if (stage->nest.operands[j].base &&
          cn_underlying_buffer(stage->nest.operands[j].base) == buffers.items[i])
        return true;
  }
  return false;
}

bool cn_stages_are_independent(const cn_stage *a, const cn_stage *b) {
  return !touches_any(a, b->written) && !touches_any(b, a->written);
}

bool cn_stages_share_reads(const cn_stage *a, const cn_stage *b) {
  const cn_nest_operand *largest = cn_largest_operand(b, UINT64_MAX);
  for (size_t i = 0; largest && i < a->nest.operand_count; i++)
    if (a->nest.operands[i].base == largest->base) return true;
  return false;
}

// ---- Joining

// Which of the stage's loops each of the newcomer's is. Any guess will do, since is_safe checks the outcome.
typedef struct matching {
  const cn_stage *stage, *next;
  size_t places[CN_MAX_LOOPS];
  uint64_t matched, taken; // Of the newcomer's loops, and of the stage's.
} matching;

// Pairs loops of equal extents, and of equal strides if there are operands.
static void match_loops(matching *self, const cn_nest_operand *old, const cn_nest_operand *added,
                        uint64_t allowed) {
  const cn_nest *nest = &self->stage->nest, *next = &self->next->nest;
  for (size_t loop = 0; loop < next->loop_count; loop++) {
    for (size_t place = 0; place < nest->loop_count && !cn_loop_is_in(self->matched, loop); place++) {
      if (!cn_loop_is_in(allowed & ~self->taken, place) ||
          nest->loops[place].extent != next->loops[loop].extent ||
          (old && (!old->strides[place] || old->strides[place] != added->strides[loop])))
        continue;
      self->places[loop] = place;
      self->matched |= cn_loop_bit(loop);
      self->taken |= cn_loop_bit(place);
    }
  }
}

static void match_all(matching *self) {
  const cn_nest *nest = &self->stage->nest, *next = &self->next->nest;
  for (size_t i = nest->operand_count; i--;)
    for (size_t j = 0; j < next->operand_count; j++)
      if (nest->operands[i].base && nest->operands[i].base == next->operands[j].base)
        match_loops(self, &nest->operands[i], &next->operands[j], UINT64_MAX);
  match_loops(self, NULL, NULL, cn_parallel_loops(self->stage));
  match_loops(self, NULL, NULL, UINT64_MAX);
}

// Gives `joined` the newcomer's loops. A stage without a row gets one from a reduction: either some of its
// own loops, or new ones.
static bool adopt_loops(matching *self, cn_stage *joined, cn_stage_step *step) {
  const cn_nest *next = &self->next->nest;
  cn_nest *nest = &joined->nest;
  uint64_t all = cn_low_bits((int64_t)nest->loop_count), old_row = cn_row_loops(joined), row = 0;
  uint64_t unmatched = cn_low_bits((int64_t)next->loop_count) & ~self->matched;
  if (unmatched && (old_row || unmatched != cn_row_loops(self->next) || self->taken != all)) return false;
  for (size_t loop = 0; loop < next->loop_count; loop++) {
    if (cn_loop_is_in(unmatched, loop)) self->places[loop] = nest->loop_count++;
    if (!next->loops[loop].is_sequential) continue;
    if (row >> self->places[loop] && !step->combiners) return false;
    row |= cn_loop_bit(self->places[loop]);
    nest->loops[self->places[loop]] = next->loops[loop];
  }
  step->is_inner = (row || old_row) && self->taken == all;
  if (!row) return self->taken == all || self->taken == (all & ~old_row);
  for (size_t i = 0; !old_row && !unmatched && i < joined->steps.count; i++)
    joined->steps.items[i].is_inner = true;
  return self->taken == all && (!old_row || row == old_row);
}

static cn_stage_step with_later_operands(cn_arena *arena, cn_stage_step step, size_t distance) {
  step.inputs.items = cn_arena_copy(arena, step.inputs.items, step.inputs.count, sizeof(size_t));
  for (size_t i = 0; i < step.inputs.count; i++) step.inputs.items[i] += distance;
  step.first_output += distance;
  return step;
}

static void adopt_step(const matching *self, cn_stage *joined, cn_stage_step step) {
  cn_arena *arena = joined->function->arena;
  const cn_nest *next = &self->next->nest;
  size_t first = joined->nest.operand_count;
  cn_nest_operand *operands = CN_NEW(arena, cn_nest_operand, first + next->operand_count);
  memcpy(operands, joined->nest.operands, first * sizeof *operands);
  for (size_t i = 0; i < next->operand_count; i++) {
    cn_nest_operand *operand = &operands[first + i];
    *operand = next->operands[i];
    operand->strides = CN_NEW(arena, int64_t, CN_MAX_LOOPS);
    for (size_t loop = 0; loop < next->loop_count; loop++)
      operand->strides[self->places[loop]] = next->operands[i].strides[loop];
  }
  joined->nest.operands = operands;
  joined->nest.operand_count += next->operand_count;
  CN_PUSH(arena, &joined->steps, with_later_operands(arena, step, first));
  for (size_t i = 0; i < self->next->gathered.count; i++)
    CN_PUSH(arena, &joined->gathered, self->next->gathered.items[i]);
  for (size_t i = 0; i < self->next->written.count; i++)
    CN_PUSH(arena, &joined->written, self->next->written.items[i]);
}

static bool is_only_place(const cn_stage *stage, const cn_nest_operand *output) {
  const cn_value *buffer = cn_underlying_buffer(output->base);
  for (size_t i = 0; i < stage->gathered.count; i++)
    if (stage->gathered.items[i] == buffer) return false;
  for (size_t i = 0; i < stage->nest.operand_count; i++) {
    const cn_nest_operand *other = &stage->nest.operands[i];
    if (other->base && cn_underlying_buffer(other->base) == buffer && !cn_same_place(stage, output, other))
      return false;
  }
  return true;
}

// No point may touch what another one writes.
static bool is_safe(const cn_stage *stage) {
  for (size_t i = 0; i < stage->steps.count; i++) {
    const cn_stage_step *step = &stage->steps.items[i];
    for (size_t j = 0; j < step->results.count; j++)
      if (!is_only_place(stage, &stage->nest.operands[step->first_output + j])) return false;
  }
  return true;
}

// A row belongs to one block at most, which may leave too few threads for work that could have had more.
static bool keeps_gpu_busy(const cn_stage *stage) {
  const cn_gpu_facts *gpu = stage->function->gpu;
  int64_t team = cn_row_is_divisible(stage) ? CN_USUAL_BLOCK : 1;
  return cn_stage_points(stage, cn_row_loops(stage)) <= team * FEW_ELEMENTS ||
         cn_stage_points(stage, cn_parallel_loops(stage)) >= cn_busy_threads(gpu) / team / 4;
}

bool cn_stage_join(cn_stage *stage, const cn_stage *next) {
  if (stage->is_solitary || next->is_solitary || next->is_product ||
      stage->nest.loop_count + next->nest.loop_count > CN_MAX_LOOPS)
    return false;
  cn_arena *arena = stage->function->arena;
  cn_stage joined = *stage;
  joined.nest.loops = cn_arena_copy(arena, stage->nest.loops, CN_MAX_LOOPS, sizeof(cn_nest_loop));
  joined.steps.items = cn_arena_copy(arena, stage->steps.items, stage->steps.count, sizeof(cn_stage_step));
  joined.steps.capacity = joined.steps.count;
  matching match = {.stage = stage, .next = next};
  match_all(&match);
  cn_stage_step step = next->steps.items[0];
  if (!adopt_loops(&match, &joined, &step)) return false;
  adopt_step(&match, &joined, step);
  bool pays = stage->is_product ? !step.is_inner && cn_stage_op_count(&joined, false) <= LONGEST_EPILOGUE
                                : !step.is_inner || keeps_gpu_busy(&joined);
  if (!pays || !is_safe(&joined)) return false;
  *stage = joined;
  return true;
}

// ---- Arranging

static void swap_with_previous(cn_nest *nest, size_t loop) {
  cn_nest_loop moved = nest->loops[loop];
  nest->loops[loop] = nest->loops[loop - 1];
  nest->loops[loop - 1] = moved;
  for (size_t i = 0; i < nest->operand_count; i++) {
    int64_t *strides = nest->operands[i].strides, stride = strides[loop];
    strides[loop] = strides[loop - 1];
    strides[loop - 1] = stride;
  }
}

static int64_t distance_along(const cn_nest_operand *guide, size_t loop) {
  return guide && guide->strides[loop] ? llabs(guide->strides[loop]) : INT64_MAX;
}

static bool belongs_before_previous(const cn_nest *nest, size_t loop, const cn_nest_operand *const *guides) {
  bool is_row = nest->loops[loop].is_sequential;
  if (is_row != nest->loops[loop - 1].is_sequential) return !is_row;
  return distance_along(guides[is_row], loop) > distance_along(guides[is_row], loop - 1);
}

void cn_stage_arrange(cn_stage *stage, const cn_nest_operand *parallel_guide,
                      const cn_nest_operand *row_guide) {
  const cn_nest_operand *guides[] = {parallel_guide, row_guide};
  for (size_t next = 1; next < stage->nest.loop_count; next++)
    for (size_t loop = next; loop && belongs_before_previous(&stage->nest, loop, guides); loop--)
      swap_with_previous(&stage->nest, loop);
  cn_nest_simplify(&stage->nest, 0);
}

void cn_stage_split(cn_stage *stage, size_t loop, int64_t extent) {
  cn_nest *nest = &stage->nest;
  size_t added = nest->loop_count++;
  nest->loops[added] = (cn_nest_loop){.extent = extent};
  nest->loops[loop].extent /= extent;
  for (size_t i = 0; i < nest->operand_count; i++) {
    nest->operands[i].strides[added] = nest->operands[i].strides[loop];
    nest->operands[i].strides[loop] *= extent;
  }
  for (; added && nest->loops[added - 1].is_sequential; added--) swap_with_previous(nest, added);
}

void cn_stage_unroll(cn_stage *stage, size_t loop, int64_t count) {
  cn_arena *arena = stage->function->arena;
  cn_stage old = *stage;
  cn_nest *nest = &stage->nest;
  nest->operand_count *= (size_t)count;
  nest->operands = CN_NEW(arena, cn_nest_operand, nest->operand_count);
  for (size_t i = 0; i < nest->operand_count; i++) {
    cn_nest_operand *operand = &nest->operands[i];
    *operand = old.nest.operands[i % old.nest.operand_count];
    operand->strides = cn_arena_copy(arena, operand->strides, CN_MAX_LOOPS, sizeof(int64_t));
    operand->offset += (int64_t)(i / old.nest.operand_count) * operand->strides[loop];
    operand->strides[loop] *= count;
  }
  stage->steps.count = stage->steps.capacity = 0;
  for (size_t i = 0; i < old.steps.count; i++)
    for (size_t turn = 0; turn < (size_t)count; turn++)
      CN_PUSH(arena, &stage->steps,
              with_later_operands(arena, old.steps.items[i], turn * old.nest.operand_count));

  nest->loops[loop].extent /= count;
  if (nest->loops[loop].extent == 1) cn_nest_remove_loop(nest, loop);
}
