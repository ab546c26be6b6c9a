// Moves what a script has made into functions of their own, and bufferizes each alone.
#include "analysis/equivalence.h"
#include "dialect/arith/ops.h"
#include "dialect/bufferization/ops.h"
#include "dialect/func/build.h"
#include "dialect/linalg/named.h"
#include "dialect/memref/ops.h"
#include "dialect/scf/ops.h"
#include "dialect/tensor/ops.h"
#include "dialect/vector/ops.h"
#include "ir/rewrite.h"
#include "pipeline/script/schedule.h"
#include "transform/bufferize/behaviour.h"
#include "transform/simplify/cse.h"
#include "transform/structured/buffers.h"
#include "transform/structured/tile.h"

typedef struct outliner {
  cn_arena *arena;
  cn_symbol_table symbols;
  const cn_map *old_ops;
} outliner;

// Consecutive ops of one block, and the values that cross their ends.
typedef struct stretch {
  cn_op *first, *last;
  cn_value_list inputs, outputs;
  cn_op_list remade; // From outside, in order. Copying them is cheaper than passing their results.
  cn_map seen;
} stretch;

// ---- Finding stretches

static bool is_remade(const cn_op *op) {
  if (!op) return false;
  if (op->id == CN_LINALG_FILL)
    return op->results.count && is_remade(cn_operand(op, 1)->op) &&
           (!cn_operand(op, 0)->op || is_remade(cn_operand(op, 0)->op));
  return (cn_op_has_trait(op, CN_CONSTANT) && !cn_is_tensor(cn_result(op, 0))) ||
         (op->id == CN_TENSOR_EMPTY && !op->operands.count);
}

static bool can_be_passed(const cn_value *value) {
  return value->type->kind != CN_TYPE_VECTOR && (!cn_is_tensor(value) || cn_type_is_static(value->type));
}

static bool is_scheduled(const outliner *self, const cn_op *op) {
  return !cn_map_get(self->old_ops, op) &&
         (op->id == CN_SCF_FOR || op->id == CN_SCF_FORALL || op->def->dialect == &cn_vector_dialect);
}

// Whether the default schedule has no interest in the op.
static bool can_join(const outliner *self, const cn_op *op) {
  if (cn_op_has_trait(op, CN_TERMINATOR)) return false;
  return !cn_map_get(self->old_ops, op) || is_remade(op) ||
         (cn_op_has_trait(op, CN_PURE) && !cn_any_tensor(op->results));
}

// A stretch goes on at least until the last use of each value of its own that cannot be passed.
static cn_op *find_end(const outliner *self, cn_op *first, bool *out_is_scheduled) {
  const cn_op *needed = first;
  for (cn_op *op = first;; op = op->next) {
    *out_is_scheduled |= is_scheduled(self, op);
    for (size_t i = 0; i < op->results.count && !is_remade(op); i++) {
      CN_EACH_USE(use, cn_result(op, i)) {
        const cn_op *user = can_be_passed(cn_result(op, i)) ? NULL : cn_op_ancestor_in(use->user, op->block);
        if (user && cn_op_is_before(needed, user)) needed = user;
      }
    }
    if (!op->next || cn_op_has_trait(op->next, CN_TERMINATOR) ||
        (!cn_op_is_before(op, needed) && !can_join(self, op->next)))
      return op;
  }
}

static bool holds(const stretch *part, const cn_op *op) {
  op = op ? cn_op_ancestor_in(op, part->first->block) : NULL;
  return op && !cn_op_is_before(op, part->first) && !cn_op_is_before(part->last, op);
}

static void need(cn_arena *arena, stretch *part, cn_value *value) {
  if (holds(part, value->op) || cn_map_get(&part->seen, value)) return;
  cn_map_put(arena, &part->seen, value, value);
  if (!is_remade(value->op)) {
    CN_PUSH(arena, &part->inputs, value);
    return;
  }
  for (size_t i = 0; i < value->op->operands.count; i++) need(arena, part, cn_operand(value->op, i));
  CN_PUSH(arena, &part->remade, value->op);
}

// False if the stretch has no tensors to be protected, or some value cannot cross.
static bool find_crossings(cn_arena *arena, stretch *part) {
  bool is_passable = true;
  for (cn_op *op = part->first; op != part->last->next; op = op->next) {
    cn_value_list used = {0};
    cn_collect_captures(arena, op, &used);
    for (size_t i = 0; i < op->operands.count; i++) need(arena, part, cn_operand(op, i));
    for (size_t i = 0; i < used.count; i++) need(arena, part, used.items[i]);
    for (size_t i = 0; i < op->results.count && !is_remade(op); i++) {
      bool escapes = false;
      CN_EACH_USE(use, cn_result(op, i)) escapes |= !holds(part, use->user);
      if (escapes) CN_PUSH(arena, &part->outputs, cn_result(op, i));
      is_passable &= !escapes || can_be_passed(cn_result(op, i));
    }
  }
  for (size_t i = 0; i < part->inputs.count; i++) is_passable &= can_be_passed(part->inputs.items[i]);
  return is_passable && (cn_any_tensor(CN_SPAN(cn_values, part->inputs)) ||
                         cn_any_tensor(CN_SPAN(cn_values, part->outputs)));
}

// ---- Building

static cn_value *add_buffer(cn_builder *body, cn_type tensor) {
  return cn_block_add_argument(body->block, cn_memref_type(tensor->shape, tensor->element));
}

static cn_value *build_tensor_of(cn_builder *builder, cn_type type, cn_value *buffer, bool is_writable) {
  cn_value *tensor = cn_bufferization_to_tensor_build(builder, type, buffer);
  cn_op_set_attr(tensor->op, "restrict", cn_unit_attr(builder->context));
  if (is_writable) cn_op_set_attr(tensor->op, "writable", cn_unit_attr(builder->context));
  return tensor;
}

// The operand of which `result` is an update, or null.
static cn_use *destination_of(const cn_value *result) {
  cn_op *op = result->op;
  if (op && op->id == CN_VECTOR_MASK) op = cn_op_body(op, 0)->first;
  if (op && (op->id == CN_TENSOR_INSERT_SLICE || op->id == CN_VECTOR_TRANSFER_WRITE ||
             op->id == CN_BUFFERIZATION_MATERIALIZE_IN_DESTINATION))
    return &op->uses[1];
  if (!op || !(op->id == CN_SCF_FOR || op->id == CN_SCF_FORALL || cn_is_linalg(op))) return NULL;
  return &op->uses[op->operands.count - op->results.count + result->index];
}

// The chain of updates that leads to `result` starts in the caller's buffer, so that nothing is copied at its
// end.
static void compute_in(cn_builder *body, cn_value *result, cn_value *buffer) {
  cn_use *start = NULL;
  cn_value *origin = result;
  for (cn_use *use; (use = destination_of(origin)) && (origin == result || cn_has_one_use(origin));) {
    start = use;
    origin = cn_operand(use->user, cn_use_position(use));
  }
  if (start) {
    cn_builder builder = cn_builder_before(cn_op_ancestor_in(start->user, body->block));
    cn_value *home = build_tensor_of(&builder, result->type, buffer, true);
    if (!cn_has_no_contents(origin))
      home = cn_result(
          cn_bufferization_materialize_in_destination_build(&builder, CN_TYPES(home->type), origin, home), 0);
    cn_op_set_operand(start->user, cn_use_position(start), home);
  }
  cn_op_set_attr(cn_bufferization_materialize_in_destination_build(body, CN_NO_TYPES, result, buffer),
                 "writable", cn_unit_attr(body->context));
}

static cn_op *build_body(const outliner *self, const stretch *part) {
  cn_builder body = {.context = cn_op_context(part->first), .location = part->last->location};
  cn_op *function = cn_build_function(&body, cn_text("scheduled_body"), CN_NO_TYPES, CN_NO_TYPES, false);
  cn_op_set_attr(function, CN_DISTINCT_ARGUMENTS, cn_unit_attr(body.context));
  body.block = cn_op_body(function, 0);
  cn_mapping inside = {.arena = self->arena};
  for (size_t i = 0; i < part->inputs.count; i++) {
    cn_value *input = part->inputs.items[i];
    cn_map_value(&inside, input,
                 cn_is_tensor(input)
                     ? build_tensor_of(&body, input->type, add_buffer(&body, input->type), false)
                     : cn_block_add_argument(body.block, input->type));
  }
  for (size_t i = 0; i < part->remade.count; i++) cn_clone(&body, part->remade.items[i], &inside);
  for (const cn_op *op = part->first; op != part->last->next; op = op->next) cn_clone(&body, op, &inside);
  cn_value_list returned = {0};
  for (size_t i = 0; i < part->outputs.count; i++) {
    cn_value *output = cn_mapped(&inside, part->outputs.items[i]);
    if (cn_is_tensor(output))
      compute_in(&body, output, add_buffer(&body, output->type));
    else
      CN_PUSH(self->arena, &returned, output);
  }
  cn_func_return_build(&body, CN_SPAN(cn_values, returned));
  cn_function_update_type(function, cn_types_of(self->arena, CN_SPAN(cn_values, returned)));
  return function;
}

static void clean_up(cn_arena *arena, cn_op *function) {
  cn_rewrite_options canonical = {.fold = true, .canonicalize = true};
  cn_rewrite(function, &canonical);
  cn_merge_equal_ops(arena, function);
  cn_rewrite(function, &canonical);
}

// As structured ops, strided copies are vectorized.
static void structure_copies(cn_arena *arena, const cn_op *function) {
  cn_op_list ops = {0};
  cn_collect_ops(arena, function, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (op->id != CN_MEMREF_COPY) continue;
    cn_builder builder = cn_builder_before(op);
    cn_build_named(&builder, CN_LINALG_COPY, CN_VALUES(cn_operand(op, 0)), CN_VALUES(cn_operand(op, 1)),
                   NULL);
    cn_op_erase(op);
  }
}

static cairn_status *outline(outliner *self, const stretch *part) {
  cn_op *function = build_body(self, part);
  cn_attr body_name = cn_symbol_add(&self->symbols, function);
  cn_values inputs = CN_SPAN(cn_values, part->inputs), outputs = CN_SPAN(cn_values, part->outputs);
  cn_builder builder = cn_builder_after(part->last),
             detached = {.context = builder.context, .location = builder.location};
  cn_op *declaration = cn_build_function(&detached, cn_text("scheduled"), cn_types_of(self->arena, inputs),
                                         cn_types_of(self->arena, outputs), false);
  cn_block_erase(cn_op_body(declaration, 0));
  cn_op_set_attr(declaration, CN_SCHEDULED_BODY, body_name);
  cn_op *call = cn_func_call_build(&builder, cn_function_results(declaration), inputs,
                                   cn_symbol_add(&self->symbols, declaration));
  for (size_t i = 0; i < outputs.count; i++) cn_replace_uses(outputs.items[i], cn_result(call, i));
  for (cn_op *op = part->last, *stop = part->first->previous, *earlier; op != stop; op = earlier) {
    earlier = op->previous;
    if (!is_remade(op) || cn_op_is_unused(op)) cn_op_erase(op);
  }
  clean_up(self->arena, function);
  CN_TRY(cn_bufferize(self->arena, function,
                      &(cn_bufferize_options){.loops_may_reallocate = true,
                                              .unknown_layout = CN_DYNAMIC_LAYOUT,
                                              .alignment = CN_CACHE_LINE}));
  clean_up(self->arena, function);
  structure_copies(self->arena, function);
  return NULL;
}

static cairn_status *outline_inside(outliner *self, const cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++) {
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      for (cn_op *op = block->first, *next; op; op = next) {
        bool is_wanted = false;
        stretch part = {op, can_join(self, op) ? find_end(self, op, &is_wanted) : op};
        next = part.last->next;
        if (is_wanted && find_crossings(self->arena, &part))
          CN_TRY(outline(self, &part));
        else if (!is_wanted)
          CN_TRY(outline_inside(self, op));
      }
    }
  }
  return NULL;
}

cairn_status *cn_outline_scheduled(const cn_pass_run *run, cn_op *module, const cn_map *old_ops) {
  outliner self = {run->scratch, cn_symbol_table_make(run->scratch, module), old_ops};
  cn_erase_dead_ops_inside(module);
  cn_op *last = cn_op_body(module, 0)->last; // New functions come after it.
  CN_EACH_OP(function, cn_op_body(module, 0)) {
    if (function->id == CN_FUNC_FUNC) CN_TRY(outline_inside(&self, function));
    if (function == last) break;
  }
  cn_erase_dead_ops_inside(module);
  return NULL;
}
