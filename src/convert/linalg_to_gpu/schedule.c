// gpu-schedule: turns the structured ops of each device kernel into launches, as few as their loops allow.
#include "convert/linalg_to_gpu/stage.h"
#include "dialect/linalg/ops.h"
#include "dialect/memref/ops.h"
#include "dialect/plan/placement.h"
#include "dialect/vector/ops.h"
#include "ir/pass.h"
#include "ir/rewrite.h"
#include "transform/loops/hoist.h"
#include "transform/simplify/cse.h"

// Counters run a little past the last point, and must not wrap there.
enum { MOST_SMALL_POINTS = 1 << 30 };

static bool is_large(cn_arena *arena, const cn_op *op) {
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_type type = cn_operand(op, i)->type;
    if (type->kind == CN_TYPE_MEMREF &&
        (!cn_type_is_static(type) || cn_element_count(type) > MOST_SMALL_POINTS))
      return true;
  }
  if (!cn_is_structured(op)) return false;
  cn_structured structured = cn_structured_read(arena, op);
  double points[2] = {1, 1};
  for (size_t loop = 0; loop < structured.extents.count; loop++)
    points[cn_loop_is_in(structured.sequential, loop)] *= (double)structured.extents.items[loop];
  return points[0] > MOST_SMALL_POINTS || points[1] > MOST_SMALL_POINTS;
}

static cn_type word_for(cn_arena *arena, const cn_op *function) {
  cn_op_list ops = {0};
  cn_collect_ops(arena, function, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (is_large(arena, ops.items[i])) return cn_op_context(function)->i64;
  return cn_op_context(function)->i32;
}

static cn_op *generic_of_fill(cn_op *fill) {
  cn_builder builder = cn_builder_before(fill);
  cn_value *memref = cn_operand(fill, 1);
  cn_attr map = cn_identity_map(builder.context, memref->type->shape.count);
  cn_structured_body body = cn_structured_build(
      &builder, &(cn_structured){.extents = memref->type->shape, .outputs = CN_VALUES(memref), .maps = &map});
  cn_linalg_yield_build(&body.builder, CN_VALUES(cn_operand(fill, 0)));
  cn_op_erase(fill);
  return body.op;
}

// A stage of one step for each op that has points, in order. Reading from the end lets a reduction take over
// its fill before that is met.
static cn_stage *read_stages(cn_gpu_function *function, cn_op_list ops) {
  cn_stage *stages = CN_NEW(function->arena, cn_stage, ops.count);
  for (size_t i = ops.count; i--;) {
    cn_op *op = ops.items[i];
    if (!op->block) continue;
    if (op->id == CN_LINALG_FILL) op = generic_of_fill(op);
    if (!cn_stage_read(function, op, &stages[i])) cn_op_erase(op);
    for (size_t j = 0; j < stages[i].nest.operand_count; j++)
      if (stages[i].nest.operands[j].fill) cn_op_detach(stages[i].nest.operands[j].fill);
  }
  return stages;
}

// Stages that wait for none of each other. A stage belongs to the first wave after all those that it waits
// for.
typedef CN_LIST(cn_stage *) wave;
typedef CN_LIST(wave) waves;

// The newcomer joins the stage that it waits for, if that is just one. Otherwise it shares a wave at best.
static void add_stage(cn_arena *arena, waves *all, cn_stage *next) {
  size_t level = all->count, count = 0;
  cn_stage *awaited = NULL;
  for (; level && !count; level -= !count) {
    const wave *stages = &all->items[level - 1];
    for (size_t i = 0; i < stages->count; i++) {
      if (cn_stages_are_independent(stages->items[i], next)) continue;
      awaited = stages->items[i];
      count++;
    }
  }
  if (count == 1 && cn_stage_join(awaited, next)) return;
  if (level == all->count) CN_PUSH(arena, all, (wave){0});
  wave *own = &all->items[level];
  for (size_t i = 0; i < own->count; i++)
    if (cn_stages_share_reads(own->items[i], next) && cn_stage_join(own->items[i], next)) return;
  CN_PUSH(arena, own, next);
}

static void erase_steps(const cn_stage *stage) {
  for (size_t i = 0; i < stage->steps.count; i++) cn_op_erase(stage->steps.items[i].op);
  for (size_t i = 0; i < stage->nest.operand_count; i++)
    if (stage->nest.operands[i].fill) cn_op_erase(stage->nest.operands[i].fill);
}

static void launch_waves(const cn_gpu_function *function, waves *all, cn_op *place) {
  for (size_t level = 0; level < all->count; level++) {
    cn_op_list launches = {0};
    for (size_t i = 0; i < all->items[level].count; i++) {
      // A schedule rearranges its stage, and may repeat the steps.
      cn_stage *stage = all->items[level].items[i], original = *stage;
      CN_PUSH(function->arena, &launches,
              (stage->is_product ? cn_launch_product : cn_launch_teams)(stage, place));
      erase_steps(&original);
    }
    cn_pack_launches(function, launches);
  }
  all->count = 0;
}

// The first op after `op` that the work of a launch cannot be moved past.
static cn_op *next_obstacle(const cn_op *op) {
  cn_op *next = op->next;
  while (next->next && (next->id == CN_MEMREF_ALLOC || cn_op_has_trait(next, CN_PURE))) next = next->next;
  return next;
}

// Appends the stores into a buffer, and says whether nothing else uses it.
static bool is_only_stored(cn_arena *arena, const cn_value *memref, cn_op_list *stores) {
  CN_EACH_USE(use, memref) {
    cn_op *user = use->user;
    bool is_view = cn_op_has_trait(user, CN_PURE) && user->results.count == 1 &&
                   cn_result(user, 0)->type->kind == CN_TYPE_MEMREF;
    if (user->id == CN_MEMREF_STORE || user->id == CN_VECTOR_STORE)
      CN_PUSH(arena, stores, user);
    else if (!is_view || !is_only_stored(arena, cn_result(user, 0), stores))
      return false;
  }
  return true;
}

// A temporary whose readers all found it in registers needs no memory.
static void clean_up(cn_arena *arena, cn_op *function) {
  CN_EACH_OP(op, cn_op_body(function, 0)) {
    cn_op_list stores = {0};
    if (op->id != CN_MEMREF_ALLOC || !is_only_stored(arena, cn_result(op, 0), &stores)) continue;
    for (size_t i = 0; i < stores.count; i++) cn_op_erase(stores.items[i]);
  }
  cn_rewrite(function, &(cn_rewrite_options){.fold = true});
  cn_op_list ops = {0};
  cn_collect_ops(arena, function, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (cn_is_loop(ops.items[i])) cn_hoist_pure_ops(arena, ops.items[i]);
  cn_merge_equal_ops(arena, function);
}

static void schedule_function(cn_arena *arena, const cn_gpu_facts *gpu, cn_op *op) {
  cn_gpu_function function = {.arena = arena, .gpu = gpu, .word = word_for(arena, op)};
  cn_op_list ops = {0};
  cn_collect_structured(arena, op, &ops);
  cn_stage *stages = read_stages(&function, ops);
  waves pending = {0};
  cn_op *place = NULL;
  for (size_t i = 0; i < ops.count; i++) {
    if (!stages[i].steps.count) continue;
    if (place != stages[i].steps.items[0].op) launch_waves(&function, &pending, place);
    place = next_obstacle(stages[i].steps.items[0].op);
    add_stage(arena, &pending, &stages[i]);
  }
  launch_waves(&function, &pending, place);
  clean_up(arena, op);
}

static cairn_status *run_schedule(const cn_pass_run *run, cn_op *root) {
  if (!cn_op_has_trait(root, CN_SYMBOL_TABLE))
    return cn_op_error(root, "is not a module, which gpu-schedule needs");
  CN_EACH_OP(function, cn_op_body(root, 0)) {
    if (cn_backend_of(function) != CN_KERNEL_BACKEND || !function->region_count || !cn_op_body(function, 0))
      continue;
    if (run->target->device == CN_DEVICE_CPU)
      return cn_op_error(function, "is a device kernel, but the target names no GPU");
    cn_arena_mark mark = cn_arena_here(run->scratch);
    schedule_function(run->scratch, &run->target->gpu, function);
    cn_arena_rewind(run->scratch, mark);
  }
  return NULL;
}

const cn_pass cn_gpu_schedule_pass = {
    .name = "gpu-schedule",
    .doc = "Turns the structured ops of each device kernel into launches for the target's GPU.",
    .run = run_schedule};
