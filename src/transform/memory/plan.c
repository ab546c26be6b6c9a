// The two passes that replace allocations by views of planned memory, so that running allocates nothing.
#include "dialect/func/ops.h"
#include "dialect/linalg/structured.h"
#include "dialect/memref/build.h"
#include "dialect/rt/ops.h"
#include "dialect/scf/ops.h"
#include "ir/pass.h"
#include "support/limits.h"
#include "transform/memory/planner.h"

cairn_status *cn_plan_memory(const cn_symbol_table *symbols, cn_op *function,
                             bool (*is_wanted)(const cn_op *allocation),
                             cn_value *(*build_memory)(cn_builder *builder, cn_type type), int64_t *end) {
  cn_planned_buffers buffers;
  CN_TRY(cn_find_live_ranges(symbols->arena, symbols, function, is_wanted, &buffers));
  if (!buffers.count) return NULL;
  int64_t base = *end;
  int64_t bytes = cn_assign_offsets(symbols->arena, buffers);
  if (bytes > CN_MAX_TENSOR_BYTES - base)
    return cn_op_unsupported(function, "needs more than %lld bytes of memory", CN_MAX_TENSOR_BYTES);
  *end = base + bytes;
  cn_builder builder = cn_builder_before(cn_op_body(function, 0)->first);
  cn_value *memory = build_memory(&builder, cn_memref_type(CN_I64S(*end), builder.context->i8));
  for (size_t i = 0; i < buffers.count; i++) {
    cn_value *allocated = cn_result(buffers.items[i].allocation, 0);
    builder = cn_builder_before(allocated->op);
    if (allocated->uses)
      cn_replace_uses(allocated,
                      cn_build_view(&builder, allocated->type, memory, base + buffers.items[i].offset));
    cn_op_erase(allocated->op);
  }
  return NULL;
}

static cairn_status *check_is_module(const cn_op *root) {
  return cn_op_has_trait(root, CN_SYMBOL_TABLE) ? NULL
                                                : cn_op_error(root, "is no module, so it cannot be planned");
}

// A body that threads may run at once needs a buffer for each of them, which is scratch.
static bool belongs_in_arena(const cn_op *allocation) {
  for (const cn_op *op = cn_op_parent(allocation); op; op = cn_op_parent(op)) {
    if (op->id == CN_SCF_PARALLEL || cn_is_structured(op)) return false;
  }
  return allocation->id == CN_MEMREF_ALLOC;
}

// What plan-heap has given to globals. Each entry point starts with a view of each.
static int64_t taken_bytes(const cn_op *function) {
  int64_t bytes = 0;
  CN_EACH_OP(op, cn_op_body(function, 0))
    if (op->id == CN_RT_ARENA) bytes = cn_max(bytes, cn_type_bytes(cn_result(op, 0)->type));
  return bytes;
}

static cairn_status *plan_arena(const cn_pass_run *run, cn_op *root) {
  CN_TRY(check_is_module(root));
  cn_symbol_table symbols = cn_symbol_table_make(run->scratch, root);
  CN_EACH_OP(op, cn_op_body(root, 0)) {
    if (op->id != CN_FUNC_FUNC || !cn_symbol_is_public(op)) continue;
    int64_t end = taken_bytes(op);
    CN_TRY(cn_plan_memory(&symbols, op, belongs_in_arena, cn_rt_arena_build, &end));
  }
  return NULL;
}

const cn_pass cn_plan_arena_pass = {
    .name = "plan-arena",
    .doc = "Gives each memref.alloc of an entry point an offset in one arena, by its live range.",
    .run = plan_arena};

// A function's scratch lies above that of everything it calls, so a callee overwrites none of it.
typedef struct frame {
  int64_t end;
  bool is_finished, reaches_recursion;
} frame;

typedef struct scratch_planner {
  cn_arena *arena;
  cn_symbol_table symbols;
  cn_map frames;
  size_t depth;
} scratch_planner;

static bool is_any_allocation(const cn_op *allocation) { return allocation != NULL; }

static cairn_status *plan_frame(scratch_planner *state, cn_op *function);

static cairn_status *plan_callee(scratch_planner *state, const cn_op *call, frame *caller) {
  cn_attr name = call->id == CN_FUNC_CALL ? cn_func_call_callee(call) : cn_rt_parallel_body(call);
  cn_op *callee = cn_symbol_find(&state->symbols, name);
  if (!callee) return cn_op_error(call, "calls a function that does not exist");
  if (++state->depth > CN_MAX_NESTING)
    return cn_op_unsupported(call, "is more than %d calls deep", CN_MAX_NESTING);
  CN_TRY(plan_frame(state, callee));
  state->depth--;
  const frame *called = cn_map_get(&state->frames, callee);
  caller->end = cn_max(caller->end, called->end);
  caller->reaches_recursion |= called->reaches_recursion || !called->is_finished;
  return NULL;
}

static cairn_status *plan_frame(scratch_planner *state, cn_op *function) {
  if (cn_map_get(&state->frames, function)) return NULL;
  frame *own = CN_NEW(state->arena, frame, 1);
  cn_map_put(state->arena, &state->frames, function, own);
  cn_op_list ops = {0};
  cn_collect_ops(state->arena, function, &ops);
  bool allocates = false;
  for (size_t i = 0; i < ops.count; i++) {
    cn_op_id id = ops.items[i]->id;
    if (id == CN_FUNC_CALL || id == CN_RT_PARALLEL) CN_TRY(plan_callee(state, ops.items[i], own));
    allocates |= id == CN_MEMREF_ALLOC || id == CN_MEMREF_ALLOCA;
  }
  own->is_finished = true;
  if (!allocates) return NULL;
  if (own->reaches_recursion)
    return cn_op_unsupported(function, "is recursive, so its memory cannot be planned");
  return cn_plan_memory(&state->symbols, function, is_any_allocation, cn_rt_scratch_build, &own->end);
}

static cairn_status *plan_scratch(const cn_pass_run *run, cn_op *root) {
  CN_TRY(check_is_module(root));
  scratch_planner state = {.arena = run->scratch, .symbols = cn_symbol_table_make(run->scratch, root)};
  CN_EACH_OP(op, cn_op_body(root, 0)) {
    if (op->id == CN_FUNC_FUNC) CN_TRY(plan_frame(&state, op));
  }
  return NULL;
}

const cn_pass cn_plan_scratch_pass = {
    .name = "plan-scratch",
    .doc = "Gives each allocation that is left an offset in its thread's own memory, by its live range.",
    .run = plan_scratch};
