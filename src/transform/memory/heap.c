// plan-heap: memory for whatever plan-arena and plan-scratch cannot place.
//
// Allocations of dynamic size, in recursive functions, or with lives that cannot be followed, go to the
// runtime's heap. Globals that may be written lie at the start of the arena, and each call starts them
// afresh.
#include "dialect/arith/build.h"
#include "dialect/func/ops.h"
#include "dialect/memref/build.h"
#include "dialect/rt/ops.h"
#include "ir/pass.h"
#include "runtime/services.h"
#include "support/limits.h"
#include "transform/descriptors/descriptors.h"
#include "transform/memory/planner.h"

static void move_to_heap(cn_arena *arena, cn_services *services, cn_op *allocation) {
  cn_type type = cn_result(allocation, 0)->type;
  cn_builder builder = cn_builder_before(allocation);
  cn_values sizes =
      cn_build_mixed_values(&builder, cn_mixed_join(arena, type->shape, cn_operand_group(allocation, 0)));
  cn_value *address = cn_ask_service(
      services, &builder, CN_ALLOCATE,
      cn_values_join(arena, CN_VALUES(cn_build_index(&builder, cn_element_bytes(type))), sizes));
  cn_value *memory =
      cn_rt_memory_at_build(&builder, cn_is_address(type) ? type : cn_unbounded_type(type->element), address);
  cn_replace_uses(cn_result(allocation, 0), memory);
  cn_region *region = allocation->block->region;
  // Any other alloca lasts until the call of the entry point ends, and the runtime frees all that is left.
  if (allocation->id == CN_MEMREF_ALLOCA && region->op->id == CN_FUNC_FUNC &&
      allocation->block == region->first)
    CN_EACH_BLOCK(block, region) {
      builder = cn_builder_before(block->last);
      if (block->last->id == CN_FUNC_RETURN && !cn_symbol_is_public(region->op))
        cn_build_service_call(services, &builder, CN_RELEASE, CN_VALUES(address), CN_NO_TYPES);
    }
  cn_op_erase(allocation);
}

static void release(cn_services *services, cn_op *deallocation) {
  cn_builder builder = cn_builder_before(deallocation);
  cn_value *address = cn_memref_extract_aligned_pointer_as_index_build(&builder, cn_operand(deallocation, 0));
  cn_build_service_call(services, &builder, CN_RELEASE, CN_VALUES(address), CN_NO_TYPES);
  cn_op_erase(deallocation);
}

typedef enum progress { UNSEEN, OPEN, FINITE, RECURSIVE } progress;

// Whether `function` may be running twice on one thread, or calls one that may. Long chains count too.
static bool reaches_recursion(const cn_symbol_table *symbols, cn_map *known, const cn_op *function,
                              size_t depth) {
  progress *state = cn_map_get(known, function);
  if (state) return *state != FINITE;
  if (depth > CN_MAX_NESTING) return true;
  state = CN_NEW(symbols->arena, progress, 1);
  *state = OPEN;
  cn_map_put(symbols->arena, known, function, state);
  cn_op_list ops = {0};
  cn_collect_ops(symbols->arena, function, &ops);
  bool reaches = false;
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->id == CN_FUNC_CALL)
      reaches |= reaches_recursion(symbols, known, cn_symbol_find(symbols, cn_func_call_callee(ops.items[i])),
                                   depth + 1);
  *state = reaches ? RECURSIVE : FINITE;
  return reaches;
}

static bool is_writable_global(const cn_op *op) {
  return op && op->id == CN_MEMREF_GLOBAL && !cn_memref_global_constant(op);
}

static cn_value *build_global_view(cn_builder *builder, cn_type type, int64_t offset) {
  cn_type bytes = cn_memref_type(CN_I64S(offset + cn_round_up(cn_type_bytes(type), CN_BUFFER_ALIGNMENT)),
                                 builder->context->i8);
  return cn_build_view(builder, type, cn_rt_arena_build(builder, bytes), offset);
}

static void initialize_global(cn_op *root, const cn_op *global, int64_t offset) {
  cn_type type = cn_memref_global_type(global);
  cn_attr value = cn_memref_global_initial_value_attr(global);
  CN_EACH_OP(function, cn_op_body(root, 0)) {
    if (function->id != CN_FUNC_FUNC || !cn_symbol_is_public(function)) continue;
    cn_builder builder = cn_builder_before(cn_op_body(function, 0)->first);
    cn_value *memory = build_global_view(&builder, type, offset);
    if (value->kind != CN_ATTR_UNIT)
      cn_memref_copy_build(&builder,
                           cn_memref_get_global_build(&builder, type, cn_symbol_attr(cn_symbol_name(global))),
                           memory);
  }
}

static cairn_status *place_globals(cn_arena *arena, const cn_symbol_table *symbols, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(arena, root, &ops);
  cn_map offsets = {0};
  int64_t end = 0;
  CN_EACH_OP(global, cn_op_body(root, 0)) {
    if (!is_writable_global(global) || !cn_memref_global_initial_value_attr(global) ||
        !cn_is_address(cn_memref_global_type(global)))
      continue;
    if (cn_type_bytes(cn_memref_global_type(global)) > CN_MAX_TENSOR_BYTES - end)
      return cn_op_unsupported(global, "takes the globals past %lld bytes", CN_MAX_TENSOR_BYTES);
    cn_map_put(arena, &offsets, global, cn_arena_copy(arena, &end, 1, sizeof end));
    initialize_global(root, global, end);
    end += cn_round_up(cn_type_bytes(cn_memref_global_type(global)), CN_BUFFER_ALIGNMENT);
    cn_memref_global_set_constant(global, cn_unit_attr(cn_op_context(root)));
  }
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    const int64_t *offset =
        op->id == CN_MEMREF_GET_GLOBAL
            ? cn_map_get(&offsets, cn_symbol_find(symbols, cn_memref_get_global_name_attr(op)))
            : NULL;
    if (!offset) continue;
    cn_builder builder = cn_builder_before(op);
    cn_replace_uses(cn_result(op, 0), build_global_view(&builder, cn_result(op, 0)->type, *offset));
    cn_op_erase(op);
  }
  return NULL;
}

static cairn_status *plan_heap(const cn_pass_run *run, cn_op *root) {
  cn_services services = {cn_symbol_table_make(run->scratch, root)};
  CN_TRY(place_globals(run->scratch, &services.symbols, root));
  cn_map recursion = {0};
  CN_EACH_OP(function, cn_op_body(root, 0)) {
    if (function->id != CN_FUNC_FUNC || !cn_op_body(function, 0)) continue;
    bool is_reentered = reaches_recursion(&services.symbols, &recursion, function, 0);
    cn_op_list ops = cn_find_unplanned(run->scratch, &services.symbols, function, is_reentered);
    for (size_t i = 0; i < ops.count; i++)
      if (ops.items[i]->id != CN_MEMREF_DEALLOC) move_to_heap(run->scratch, &services, ops.items[i]);
    for (size_t i = 0; i < ops.count; i++)
      if (ops.items[i]->id == CN_MEMREF_DEALLOC) release(&services, ops.items[i]);
  }
  return NULL;
}

const cn_pass cn_plan_heap_pass = {.name = "plan-heap",
                                   .doc = "Takes the buffers that cannot have fixed places from the "
                                          "runtime's heap, and places writable globals.",
                                   .needs_module = true,
                                   .run = plan_heap};
