// stablehlo-simplify: shrinks the graph, so that every later pass has less to do.
//
// One sweep in program order is enough, since a rule looks only at an op's operands, which are by then as
// simple as they get. What a rule builds is simplified at once. Equal constants are merged on the way.
#include "transform/stablehlo/simplify.h"
#include "ir/pass.h"

typedef struct simplifier {
  cn_arena *arena;
  cn_map constants; // From a dense attribute to the value at the top of the current function.
  cn_block *entry;
} simplifier;

static bool is_plain(cn_type type) {
  return type->kind == CN_TYPE_TENSOR && type->element->kind != CN_TYPE_DIALECT && !type->layout &&
         cn_type_is_static(type);
}

static bool can_simplify(const cn_op *op) {
  if (op->def->dialect != &cn_stablehlo_dialect || op->results.count != 1 || !is_plain(cn_result_type(op, 0)))
    return false;
  for (size_t i = 0; i < op->operands.count; i++)
    if (cn_operand_type(op, i) != cn_result_type(op, 0) && !is_plain(cn_operand_type(op, i))) return false;
  return true;
}

static cn_value *merge_constant(simplifier *state, cn_op *op) {
  cn_value *known = cn_map_get(&state->constants, op->attrs[0]);
  if (known || !state->entry) return known;
  cn_map_put(state->arena, &state->constants, op->attrs[0], cn_result(op, 0));
  if (op->block != state->entry) cn_op_insert(op, state->entry, cn_op_ancestor_in(op, state->entry));
  return NULL;
}

static cn_value *simpler_value(simplifier *state, cn_op *op) {
  if (op->id == CN_STABLEHLO_CONSTANT) return merge_constant(state, op);
  cn_builder builder = cn_builder_before(op);
  cn_arena_mark mark = cn_arena_here(state->arena);
  cn_value *value = cn_op_has_trait(op, CN_ELEMENTWISE) ? cn_simplify_arithmetic(&builder, op)
                                                        : cn_simplify_movement(&builder, state->arena, op);
  cn_arena_rewind(state->arena, mark);
  return value;
}

static void simplify_regions(simplifier *state, cn_op *parent);

// Returns the op to visit next.
static cn_op *simplify_op(simplifier *state, cn_op *op) {
  if (op->region_count) simplify_regions(state, op);
  cn_block *block = op->block;
  cn_op *previous = op->previous, *next = op->next;
  if (op->id == CN_STABLEHLO_OPTIMIZATION_BARRIER) {
    for (size_t i = 0; i < op->results.count; i++)
      if (cn_result_type(op, i) == cn_operand_type(op, i))
        cn_replace_uses(cn_result(op, i), cn_operand(op, i));
    return next;
  }
  cn_value *value = can_simplify(op) ? simpler_value(state, op) : NULL;
  if (!value) return next;
  cn_replace_uses(cn_result(op, 0), value);
  cn_op_erase(op);
  return previous ? previous->next : block->first;
}

static void simplify_regions(simplifier *state, cn_op *parent) {
  simplifier inner = {.arena = state->arena};
  bool is_isolated = cn_op_has_trait(parent, CN_ISOLATED) || parent->id == CN_UNREGISTERED_OP;
  for (size_t i = 0; i < parent->region_count; i++) {
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      if (is_isolated) inner = (simplifier){.arena = state->arena, .entry = block};
      for (cn_op *op = block->first; op;) op = simplify_op(is_isolated ? &inner : state, op);
    }
  }
}

static cairn_status *run(const cn_pass_run *run, cn_op *root) {
  simplify_regions(&(simplifier){.arena = run->scratch}, root);
  cn_erase_dead_ops_inside(root);
  return NULL;
}

const cn_pass cn_stablehlo_simplify_pass = {
    .name = "stablehlo-simplify",
    .doc =
        "Removes StableHLO ops that do nothing, merges chains of data movement, and folds splat constants.",
    .run = run};
