#include "transform/vectorize/scope.h"
#include "analysis/body.h"
#include "dialect/arith/ops.h"
#include "dialect/scf/ops.h"
#include <assert.h>

enum { MOST_ATTRS = 4 };

cn_scopes cn_scopes_make(cn_arena *arena, cn_op *op) {
  cn_scopes scopes = {.arena = arena, .context = cn_op_context(op)};
  CN_PUSH(arena, &scopes.open, (cn_scope){.builder = cn_builder_before(op)});
  return scopes;
}

cn_scope *cn_scope_open(cn_scopes *scopes, cn_block *block, bool is_guard) {
  cn_builder *outer = cn_scope_here(scopes);
  outer->before = block->region->op;
  CN_PUSH(scopes->arena, &scopes->open,
          (cn_scope){.builder = cn_builder_at_end(outer, block), .is_guard = is_guard});
  return &scopes->open.items[scopes->open.count - 1];
}

void cn_scope_close(cn_scopes *scopes) {
  scopes->open.count--;
  cn_builder *outer = cn_scope_here(scopes);
  outer->before = outer->before->next;
}

size_t cn_scope_depth(const cn_scopes *scopes, const cn_value *value) {
  const cn_block *block = cn_value_block(value);
  size_t depth = scopes->open.count - 1;
  while (depth && scopes->open.items[depth].builder.block != block) depth--;
  return depth;
}

static bool waits_for(const cn_op *op, const cn_map *ahead) {
  for (size_t i = 0; i < op->operands.count; i++)
    if (cn_operand(op, i)->op && cn_map_get(ahead, cn_operand(op, i)->op)) return true;
  return false;
}

// A CPU looks only a few dozen ops ahead, so it cannot overlap two long chains that come one after the other.
void cn_scope_interleave(cn_scopes *scopes, cn_op *start, cn_op *first, cn_op *second) {
  if (start == first || first == second) return;
  cn_block *block = first->block;
  cn_op *place = start ? start->next : block->first, *end = second->next;
  cn_map ahead = {0};
  for (cn_op *op = place; op != end; op = op->next)
    if (op->region_count) return;
  for (cn_op *op = place; op != first->next; op = op->next) cn_map_put(scopes->arena, &ahead, op, op);
  for (cn_op *op; (op = first->next) != end;) {
    do {
      if (place == first) return;
      cn_map_put(scopes->arena, &ahead, place, NULL);
      place = place->next;
    } while (waits_for(op, &ahead));
    cn_op_insert(op, block, place);
  }
}

static bool may_leave_guard(const cn_op_state *state) {
  return state->def->traits & CN_PURE && cn_kind_cost(state->def) <= 1;
}

// A cheap op leaves a branch only to leave a loop as well.
static size_t outermost_depth(const cn_scopes *scopes, const cn_op_state *state) {
  size_t depth = 0;
  for (size_t i = 0; i < state->operands.count; i++) {
    size_t operand_depth = cn_scope_depth(scopes, state->operands.items[i]);
    if (operand_depth > depth) depth = operand_depth;
  }
  size_t guard = 0;
  bool leaves_loop = false;
  for (size_t inner = scopes->open.count - 1; inner > depth; inner--) {
    if (!guard && scopes->open.items[inner].is_guard) guard = inner;
    leaves_loop |= scopes->open.items[inner].builder.block->region->op->id != CN_SCF_IF;
  }
  return guard && !(leaves_loop && may_leave_guard(state)) && state->operands.count ? guard : depth;
}

typedef struct wanted_op {
  const cn_op_state *state;
  const cn_block *block;
} wanted_op;

static bool is_wanted(const void *item, const void *probe) {
  const cn_op *op = item;
  const wanted_op *wanted = probe;
  const cn_op_state *state = wanted->state;
  if (op->def != state->def || op->block != wanted->block || op->operands.count != state->operands.count ||
      cn_result(op, 0)->type != state->result_types.items[0])
    return false;
  for (size_t i = 0; i < op->operands.count; i++)
    if (cn_operand(op, i) != state->operands.items[i]) return false;
  for (size_t i = 0; i < op->def->attrs.count; i++)
    if (op->attrs[i] != state->attrs[i]) return false;
  return true;
}

cn_op *cn_scoped_op(cn_scopes *scopes, const cn_op_state *state) {
  cn_builder *builder = &scopes->open.items[outermost_depth(scopes, state)].builder;
  uint64_t hash = cn_hash_mix(state->def->id, state->def->attrs.count ? (uintptr_t)state->attrs[0] : 0);
  for (size_t i = 0; i < state->operands.count; i++) hash = cn_hash_pointer(hash, state->operands.items[i]);
  cn_op *op = cn_set_find(&scopes->built, hash, is_wanted, &(wanted_op){state, builder->block});
  if (op) return op;
  op = cn_build(builder, *state);
  cn_set_add(scopes->arena, &scopes->built, hash, op);
  return op;
}

cn_value *cn_scoped(cn_scopes *scopes, const cn_op_def *def, cn_type type, cn_values operands,
                    cn_attr first_attr) {
  assert(def->attrs.count <= MOST_ATTRS);
  cn_attr attrs[MOST_ATTRS] = {first_attr};
  cn_op_state state = {.def = def, .operands = operands, .result_types = {&type, 1}, .attrs = attrs};
  return cn_result(cn_scoped_op(scopes, &state), 0);
}

cn_value *cn_scoped_binary(cn_scopes *scopes, const cn_op_def *def, cn_value *left, cn_value *right) {
  return cn_scoped(scopes, def, left->type, CN_VALUES(left, right), NULL);
}

cn_value *cn_scoped_constant(cn_scopes *scopes, cn_type type, cn_attr scalar) {
  cn_attr value = type->kind == CN_TYPE_VECTOR ? cn_splat_attr(type, scalar) : scalar;
  return cn_scoped(scopes, &cn_arith_constant_op_def, type, CN_NO_VALUES, value);
}

cn_value *cn_scoped_index(cn_scopes *scopes, int64_t value) {
  return cn_scoped_constant(scopes, scopes->context->index, cn_integer_attr(scopes->context->index, value));
}
