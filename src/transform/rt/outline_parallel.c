// Turns each scf.parallel that counts tasks (one dimension, from 0, by 1) into an rt.parallel of a new
// function. Any other, and one inside another, becomes plain loops.
#include "analysis/equivalence.h"
#include "dialect/func/build.h"
#include "dialect/memref/ops.h"
#include "dialect/rt/ops.h"
#include "dialect/scf/build.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"

// How long a chain of ops is remade in the body. Only a view of a view of a view needs more than one.
enum { DEEPEST_REMAKE = 16 };

typedef struct outliner {
  cn_arena *arena;
  cn_builder builder;      // In the new function, ahead of the body.
  cn_mapping mapping;      // From outside values to their stand-ins.
  cn_value_list arguments; // The outside values that are passed.
} outliner;

// Views cost nothing, and keep their offsets and strides in sight of the accesses. A vector fits no slot.
static bool is_worth_remaking(const cn_value *value) {
  const cn_op *op = value->op;
  if (!op || !cn_op_has_trait(op, CN_PURE) || op->region_count || op->id == CN_RT_SCRATCH) return false;
  return cn_op_has_trait(op, CN_CONSTANT) || value->type->kind == CN_TYPE_MEMREF ||
         value->type->kind == CN_TYPE_VECTOR;
}

static cairn_status *bring_inside(outliner *state, const cn_op *loop, cn_value *value, size_t depth) {
  if (cn_mapped(&state->mapping, value) != value) return NULL;
  if (depth < DEEPEST_REMAKE && is_worth_remaking(value)) {
    for (size_t i = 0; i < value->op->operands.count; i++)
      CN_TRY(bring_inside(state, loop, cn_operand(value->op, i), depth + 1));
    cn_clone(&state->builder, value->op, &state->mapping);
    return NULL;
  }
  if (value->type->kind == CN_TYPE_VECTOR || value->type->kind == CN_TYPE_TENSOR)
    return cn_op_unsupported(loop,
                             "uses a vector or a tensor from outside, which cannot be passed to a thread");
  CN_PUSH(state->arena, &state->arguments, value);
  cn_map_value(&state->mapping, value, cn_block_add_argument(state->builder.block, value->type));
  return NULL;
}

static void remap_operands(const cn_mapping *mapping, const cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++) {
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) {
        for (size_t j = 0; j < op->operands.count; j++) {
          cn_value *inside = cn_mapped(mapping, cn_operand(op, j));
          if (inside != cn_operand(op, j)) cn_op_set_operand(op, j, inside);
        }
        remap_operands(mapping, op);
      }
    }
  }
}

// Moves the body of `loop`, but for its terminator, to the end of `block`.
static void move_body(const cn_op *loop, cn_block *block) {
  cn_block *body = cn_op_body(loop, 0);
  while (body->first != body->last) cn_op_insert(body->first, block, NULL);
}

static cairn_status *outline(cn_arena *arena, cn_symbol_table *symbols, cn_op *loop, const cn_op *caller) {
  cn_context *context = cn_op_context(loop);
  cn_buffer name = {.arena = arena};
  cn_buffer_append(&name, cn_func_func_sym_name(caller)->data);
  cn_buffer_append(&name, cn_text("_task"));
  cn_builder detached = {.context = context, .location = loop->location};
  cn_op *function =
      cn_build_function(&detached, cn_buffer_text(&name), CN_TYPES(context->index), CN_NO_TYPES, false);
  cn_block *entry = cn_op_body(function, 0);
  outliner state = {
      .arena = arena, .builder = cn_builder_at_end(&detached, entry), .mapping = {.arena = arena}};

  cn_value_list captures = {0};
  cn_collect_captures(arena, loop, &captures);
  for (size_t i = 0; i < captures.count; i++) CN_TRY(bring_inside(&state, loop, captures.items[i], 0));
  cn_replace_uses(cn_argument(cn_op_body(loop, 0), 0), cn_argument(entry, 0));
  remap_operands(&state.mapping, loop);
  move_body(loop, entry);
  cn_func_return_build(&state.builder, CN_NO_VALUES);
  cn_function_update_type(function, CN_NO_TYPES);

  cn_builder builder = cn_builder_before(loop);
  cn_rt_parallel_build(&builder, cn_scf_parallel_upper_bound(loop).items[0],
                       CN_SPAN(cn_values, state.arguments), cn_symbol_add(symbols, function));
  cn_op_erase(loop);
  return NULL;
}

static void serialize(cn_op *loop) {
  cn_builder builder = cn_builder_before(loop);
  cn_block *body = cn_op_body(loop, 0);
  for (size_t i = 0; i < body->arguments.count; i++) {
    cn_for nested = cn_for_begin(&builder, cn_scf_parallel_lower_bound(loop).items[i],
                                 cn_scf_parallel_upper_bound(loop).items[i],
                                 cn_scf_parallel_step(loop).items[i], CN_NO_VALUES);
    cn_replace_uses(cn_argument(body, i), nested.counter);
    if (i + 1 == body->arguments.count) move_body(loop, nested.body.block);
    builder = cn_builder_before(cn_scf_yield_build(&nested.body, CN_NO_VALUES));
  }
  cn_op_erase(loop);
}

static bool counts_tasks(const cn_op *loop) {
  int64_t lower, step;
  return cn_scf_parallel_step(loop).count == 1 &&
         cn_constant_integer(cn_scf_parallel_step(loop).items[0], &step) &&
         cn_constant_integer(cn_scf_parallel_lower_bound(loop).items[0], &lower) && lower == 0 && step == 1;
}

// `caller` is the function around `parent`, or null inside a parallel loop.
static cairn_status *outline_inside(cn_arena *arena, cn_symbol_table *symbols, const cn_op *parent,
                                    const cn_op *caller) {
  for (size_t i = 0; i < parent->region_count; i++) {
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) {
        if (!op->region_count) continue;
        bool is_outlined = caller && op->id == CN_SCF_PARALLEL && counts_tasks(op);
        CN_TRY(outline_inside(arena, symbols, op, is_outlined ? NULL : caller));
        if (op->id != CN_SCF_PARALLEL) continue;
        if (op->results.count) return cn_op_unsupported(op, "reduces values, which is not supported");
        if (is_outlined)
          CN_TRY(outline(arena, symbols, op, caller));
        else
          serialize(op);
      }
    }
  }
  return NULL;
}

static cairn_status *outline_parallel(const cn_pass_run *run, cn_op *root) {
  cn_symbol_table symbols = cn_symbol_table_make(run->scratch, root);
  cn_op *last = cn_op_body(root, 0)->last; // New functions come after it, and need no visit.
  CN_EACH_OP(op, cn_op_body(root, 0)) {
    if (op->id == CN_FUNC_FUNC) CN_TRY(outline_inside(run->scratch, &symbols, op, op));
    if (op == last) break;
  }
  return NULL;
}

const cn_pass cn_rt_outline_parallel_pass = {
    .name = "rt-outline-parallel",
    .doc = "Moves the body of each parallel loop into a function that the thread pool calls.",
    .needs_module = true,
    .run = outline_parallel};
