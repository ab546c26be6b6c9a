// Chooses the ops that one set of loops computes. A producer joins if the members are all that need it, each
// in the same parts; one that costs next to nothing is computed again for whoever asks.
#include "dialect/linalg/ops.h"
#include "dialect/stablehlo/ops.h"
#include "transform/dynamic/dynamic.h"
#include "transform/simplify/effects.h"

typedef struct request {
  cn_member **source;
  size_t result;
  int64_t axis, multiple;
  struct request *next;
} request;

typedef struct grouper {
  cn_chunker *chunker;
  cn_group members;
  cn_map requests;     // From an op that has not been decided to a list.
  cn_map needed_whole; // Ops of which some member needs more than a part of its own.
  cn_map absorbed;     // Ops that the loops will leave unused.
  size_t open_count;
} grouper;

static bool has_dynamic_axis(cn_values values, cn_axis *const *axes, int factor) {
  for (size_t i = 0; i < values.count; i++) {
    int64_t axis = cn_axis_of(values.items[i], axes[i], factor);
    if (axis >= 0 && values.items[i]->type->shape.items[axis] == CN_DYNAMIC) return true;
  }
  return false;
}

// The outermost of the result, so that parts are contiguous. Sums come last, when their results are static.
static int choose_factor(const cn_op *op, const cn_rule *rule) {
  for (size_t i = 0; i < cn_result(op, 0)->type->shape.count; i++) {
    int factor = rule->results[0][i].factor;
    if (factor >= 0 && (has_dynamic_axis(op->results, rule->results, factor) ||
                        has_dynamic_axis(op->operands, rule->operands, factor)))
      return factor;
  }
  for (int factor = 0; factor < rule->factor_count; factor++)
    if (has_dynamic_axis(op->operands, rule->operands, factor))
      return rule->carried_count || !cn_is_dynamic(cn_result(op, 0)->type) ? factor : -1;
  return -1;
}

static cn_member *add_member(grouper *self, cn_op *op, const cn_rule *rule, int factor, int64_t multiple) {
  cn_arena *arena = self->chunker->arena;
  cn_member *member = CN_NEW(arena, cn_member, 1);
  *member = (cn_member){op, *rule, factor, multiple, CN_NEW(arena, cn_member *, op->operands.count)};
  CN_PUSH(arena, &self->members, member);
  for (size_t i = 0; i < op->operands.count; i++) {
    const cn_value *operand = cn_operand(op, i);
    if (!operand->op || operand->op->block != op->block || !cn_is_dynamic(operand->type)) continue;
    int64_t axis = cn_axis_of(operand, rule->operands[i], factor);
    if (axis < 0 || rule->operands[i][axis].halo) {
      cn_map_put(arena, &self->needed_whole, operand->op, op);
      continue;
    }
    request *made = CN_NEW(arena, request, 1);
    *made = (request){&member->sources[i], operand->index, axis, multiple * rule->operands[i][axis].scale,
                      cn_map_get(&self->requests, operand->op)};
    self->open_count += !made->next;
    cn_map_put(arena, &self->requests, operand->op, made);
  }
  return member;
}

static bool is_free(const cn_op *op) {
  switch (op->id) {
  case CN_LINALG_GENERIC:
    return cn_op_body(op, 0)->first == cn_op_body(op, 0)->last &&
           cn_defined_by(cn_operand(op, op->operands.count - 1), CN_TENSOR_EMPTY);
  case CN_LINALG_FILL:
  case CN_STABLEHLO_BROADCAST_IN_DIM:
  case CN_STABLEHLO_IOTA:
  case CN_TENSOR_CAST:
  case CN_TENSOR_EMPTY: return true;
  default: return false;
  }
}

static bool is_only_for_members(const grouper *self, const cn_op *op) {
  for (size_t i = 0; i < op->results.count; i++)
    CN_EACH_USE(use, cn_result(op, i))
      if (!cn_map_get(&self->absorbed, use->user)) return false;
  return !cn_map_get(&self->needed_whole, op);
}

// False if the op cannot compute just that part.
static bool translate(const cn_rule *rule, const request *asked, int *out_factor, int64_t *out_multiple) {
  cn_axis axis = rule->results[asked->result][asked->axis];
  *out_factor = axis.factor;
  *out_multiple = asked->multiple / axis.scale;
  return axis.factor >= 0 && asked->multiple % axis.scale == 0;
}

static void decide(grouper *self, cn_op *op, const request *requests) {
  cn_rule rule;
  if (cn_has_effects(op) || !cn_find_rule(self->chunker, op, &rule)) return;
  int factor, first_factor;
  int64_t multiple, first_multiple;
  bool are_all_served = translate(&rule, requests, &first_factor, &first_multiple), are_alike = true;
  for (const request *asked = requests; asked; asked = asked->next) {
    are_all_served &= translate(&rule, asked, &factor, &multiple);
    are_alike &= factor == first_factor && multiple == first_multiple;
  }
  bool is_absorbed = are_all_served && (are_alike || is_free(op)) && is_only_for_members(self, op);
  if (!is_absorbed && !is_free(op)) return;
  if (is_absorbed) cn_map_put(self->chunker->arena, &self->absorbed, op, op);
  size_t first = self->members.count;
  for (const request *asked = requests; asked; asked = asked->next) {
    if (!translate(&rule, asked, &factor, &multiple)) continue;
    for (size_t i = first; i < self->members.count; i++)
      if (self->members.items[i]->factor == factor && self->members.items[i]->multiple == multiple)
        *asked->source = self->members.items[i];
    if (!*asked->source) *asked->source = add_member(self, op, &rule, factor, multiple);
  }
}

cn_group cn_find_group(cn_chunker *chunker, cn_op *root) {
  grouper self = {chunker};
  cn_rule rule;
  if (root->def->dialect == &cn_tensor_dialect || !cn_touches_dynamic(root) ||
      !cn_find_rule(chunker, root, &rule))
    return self.members;
  int factor = choose_factor(root, &rule);
  if (factor < 0) return self.members;
  add_member(&self, root, &rule, factor, 1);
  cn_map_put(chunker->arena, &self.absorbed, root, root);
  for (cn_op *op = root->previous; self.open_count; op = op->previous) {
    const request *requests = cn_map_get(&self.requests, op);
    if (!requests) continue;
    self.open_count--;
    decide(&self, op, requests);
  }
  return self.members;
}
