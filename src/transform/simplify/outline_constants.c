// plan-outline-constant-foldable-subgraphs: all that a function computes from constants alone, at any depth,
// moves into one function without arguments, which is called on entry.
#include "dialect/func/build.h"
#include "dialect/scf/ops.h"
#include "dialect/stablehlo/ops.h"
#include "dialect/tensor/ops.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"

typedef struct outliner {
  cn_arena *arena;
  cn_map moved;        // The foldable ops, and those inside them.
  cn_op_list foldable; // Definitions first.
} outliner;

// It costs nothing to repeat, so it is copied for the users that move.
static bool is_source(const cn_op *op) {
  return cn_op_has_trait(op, CN_CONSTANT) || op->id == CN_STABLEHLO_IOTA ||
         (op->id == CN_TENSOR_EMPTY && !op->operands.count);
}

static bool can_be_constant(cn_type type) {
  bool is_whole =
      type->kind == CN_TYPE_TENSOR ? cn_type_is_static(type) && !type->layout : !cn_type_is_shaped(type);
  return is_whole && cn_element_type(type)->kind <= CN_TYPE_COMPLEX;
}

// `op` is `candidate` or lies inside it. A while loop stays, as it may never end and never be reached.
static bool needs_only_constants(const outliner *self, const cn_op *candidate, const cn_op *op) {
  if (op->id == CN_STABLEHLO_WHILE || op->id == CN_SCF_WHILE) return false;
  if (!cn_op_has_trait(op, CN_PURE | CN_RECURSIVE_EFFECTS | CN_TERMINATOR)) return false;
  if (!op->operands.count && op->results.count && !is_source(op)) return false;
  for (size_t i = 0; i < op->operands.count; i++) {
    const cn_value *operand = cn_operand(op, i);
    bool is_known = operand->op && (is_source(operand->op) || cn_map_get(&self->moved, operand->op));
    if (!is_known && !cn_value_is_inside(operand, candidate)) return false;
  }
  return true;
}

static bool try_mark(outliner *self, cn_op *op) {
  if (is_source(op) || !op->results.count || !needs_only_constants(self, op, op)) return false;
  for (size_t i = 0; i < op->results.count; i++)
    if (!can_be_constant(cn_result(op, i)->type)) return false;
  cn_op_list inside = {0};
  cn_collect_ops(self->arena, op, &inside);
  for (size_t i = 0; i < inside.count; i++)
    if (!needs_only_constants(self, op, inside.items[i])) return false;
  for (size_t i = 0; i < inside.count; i++) cn_map_put(self->arena, &self->moved, inside.items[i], op);
  cn_map_put(self->arena, &self->moved, op, op);
  CN_PUSH(self->arena, &self->foldable, op);
  return true;
}

static void mark_regions(outliner *self, const cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++) {
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block)
        if (!try_mark(self, op) && !cn_op_has_trait(op, CN_ISOLATED)) mark_regions(self, op);
    }
  }
}

static cn_values values_needed_outside(const outliner *self) {
  cn_value_list needed = {0};
  for (size_t i = 0; i < self->foldable.count; i++) {
    cn_values results = self->foldable.items[i]->results;
    for (size_t j = 0; j < results.count; j++) {
      const cn_use *use = results.items[j]->uses;
      while (use && cn_map_get(&self->moved, use->user)) use = use->next;
      if (use) CN_PUSH(self->arena, &needed, results.items[j]);
    }
  }
  return CN_SPAN(cn_values, needed);
}

static void clone_with_sources(cn_builder *builder, cn_op *op, cn_mapping *mapping) {
  cn_op_list users = {0};
  cn_collect_ops(mapping->arena, op, &users);
  CN_PUSH(mapping->arena, &users, op);
  for (size_t i = 0; i < users.count; i++) {
    for (size_t j = 0; j < users.items[i]->operands.count; j++) {
      cn_value *operand = cn_operand(users.items[i], j);
      if (cn_mapped(mapping, operand) == operand && !cn_value_is_inside(operand, op))
        cn_clone(builder, operand->op, mapping);
    }
  }
  cn_clone(builder, op, mapping);
}

static void outline(cn_symbol_table *symbols, cn_op *function) {
  outliner self = {symbols->arena};
  mark_regions(&self, function);
  cn_values needed = values_needed_outside(&self);
  if (!needed.count) return;
  cn_types types = cn_types_of(self.arena, needed);
  cn_builder detached = {.context = cn_op_context(function), .location = function->location};
  cn_op *subgraph = cn_build_function(&detached, cn_text("constant_subgraph"), CN_NO_TYPES, types, false);
  cn_op_set_attr(subgraph, "plan.constant_foldable", cn_unit_attr(detached.context));
  cn_builder body = cn_builder_at_end(&detached, cn_op_body(subgraph, 0));
  cn_mapping mapping = {self.arena};
  for (size_t i = 0; i < self.foldable.count; i++)
    clone_with_sources(&body, self.foldable.items[i], &mapping);
  cn_func_return_build(&body, cn_mapped_values(&mapping, needed));

  cn_builder entry = cn_builder_before(cn_op_body(function, 0)->first);
  cn_op *call = cn_func_call_build(&entry, types, CN_NO_VALUES, cn_symbol_add(symbols, subgraph));
  for (size_t i = 0; i < needed.count; i++) cn_replace_uses(needed.items[i], cn_result(call, i));
  cn_erase_dead_ops_inside(function);
}

static cairn_status *run(const cn_pass_run *run, cn_op *root) {
  if (!cn_op_body(root, 0)) return NULL;
  cn_symbol_table symbols = cn_symbol_table_make(run->scratch, root);
  CN_EACH_OP(op, cn_op_body(root, 0))
    if (op->id == CN_FUNC_FUNC && !cn_op_attr(op, "plan.constant_foldable")) outline(&symbols, op);
  return NULL;
}

const cn_pass cn_plan_outline_constant_foldable_subgraphs_pass = {
    .name = "plan-outline-constant-foldable-subgraphs",
    .doc = "Moves pure computations on constants into private functions marked plan.constant_foldable.",
    .needs_module = true,
    .run = run};
