#include "analysis/affine/dependence.h"
#include "dialect/memref/ops.h"

static cn_linear_form add_variable(cn_iteration_space *space, const cn_value *value, int instance) {
  if (space->set.variable_count < CN_MAX_VARIABLES)
    space->variables[space->set.variable_count] = (struct cn_space_variable){value, instance};
  return cn_polyhedron_variable(&space->set);
}

// A value about which nothing is known.
static cn_linear_form add_unknown(cn_iteration_space *space) {
  space->set.is_loose = true;
  return add_variable(space, NULL, 0);
}

static cn_linear_form expression_form(cn_iteration_space *space, cn_instance instance, cn_applied_map applied,
                                      cn_attr expression) {
  cn_polyhedron *set = &space->set;
  cn_attr_kind kind = expression->kind;
  if (kind == CN_AFFINE_CONSTANT || set->variable_count > CN_MAX_VARIABLES)
    return (cn_linear_form){.constant = expression->integer};
  if (!expression->children.count)
    return cn_value_form(space, instance, cn_applied_operand(applied, expression));
  cn_linear_form left = expression_form(space, instance, applied, expression->children.items[0]);
  cn_linear_form right = expression_form(space, instance, applied, expression->children.items[1]);
  if (kind == CN_AFFINE_ADD) return cn_form_add(set, left, right, 1);
  if (cn_form_variables(right) || (kind != CN_AFFINE_MULTIPLY && right.constant <= 0))
    return add_unknown(space);
  if (kind == CN_AFFINE_MULTIPLY) return cn_form_add(set, (cn_linear_form){0}, left, right.constant);
  cn_linear_form quotient = add_variable(space, NULL, 0),
                 rest = cn_form_add(set, left, quotient, -right.constant);
  cn_linear_form least = {.constant = kind == CN_AFFINE_CEIL_DIVIDE ? 1 - right.constant : 0};
  cn_require_order(set, least, 0, rest);
  cn_require_order(set, rest, 1 - right.constant, least);
  return kind == CN_AFFINE_MODULO ? rest : quotient;
}

cn_linear_form cn_result_form(cn_iteration_space *space, cn_instance instance, cn_applied_map applied,
                              size_t result) {
  return expression_form(space, instance, applied, applied.map->children.items[result]);
}

static void add_bounds(cn_iteration_space *space, cn_instance instance, const cn_op *loop, size_t position,
                       cn_linear_form counter) {
  cn_polyhedron *set = &space->set;
  cn_applied_map lower = cn_affine_counter_bounds(loop, position, false),
                 upper = cn_affine_counter_bounds(loop, position, true);
  cn_linear_form start = {0};
  for (size_t i = 0; i < lower.map->children.count; i++) {
    start = cn_result_form(space, instance, lower, i);
    cn_require_order(set, start, 0, counter);
  }
  for (size_t i = 0; i < upper.map->children.count; i++)
    cn_require_order(set, counter, 1, cn_result_form(space, instance, upper, i));
  int64_t step = cn_affine_step(loop, position);
  if (step != 1 && lower.map->children.count == 1)
    cn_require_equal(set, counter, cn_form_add(set, start, add_variable(space, NULL, 0), step));
  else
    set->is_loose |= step != 1;
}

cn_linear_form cn_value_form(cn_iteration_space *space, cn_instance instance, const cn_value *value) {
  cn_linear_form form = {0};
  if (cn_constant_integer(value, &form.constant)) return form;
  bool varies = cn_value_is_inside(value, instance.root) && !cn_is_affine_symbol(value);
  int owner = varies ? instance.number : 0;
  for (size_t i = 0; i < space->set.variable_count && i < CN_MAX_VARIABLES; i++) {
    if (space->variables[i].value != value || space->variables[i].instance != owner) continue;
    form.weights[i] = 1;
    return form;
  }
  if (cn_defined_by(value, CN_AFFINE_APPLY)) {
    // The variable stands for the result, which also bounds how many such ops are followed.
    form = add_variable(space, value, owner);
    cn_require_equal(&space->set, form, cn_result_form(space, instance, cn_applied_map_of(value->op), 0));
    return form;
  }
  const cn_op *loop = cn_affine_loop_of(value);
  space->set.is_loose |= varies && !loop;
  form = add_variable(space, value, owner);
  if (loop) add_bounds(space, instance, loop, value->index, form);
  return form;
}

static void add_condition(cn_iteration_space *space, cn_instance instance, const cn_op *branch) {
  cn_applied_map set = cn_applied_map_of(branch);
  for (size_t i = 0; i < set.map->children.count; i++) {
    cn_linear_form zero = {0}, value = cn_result_form(space, instance, set, i);
    cn_require_order(&space->set, zero, 0, value);
    if (set.map->data.data[i]) cn_require_order(&space->set, value, 0, zero);
  }
}

void cn_require_execution(cn_iteration_space *space, cn_instance instance, const cn_op *op) {
  if (op == instance.root) return;
  const cn_op *parent = cn_op_parent(op);
  cn_require_execution(space, instance, parent);
  if (parent->id == CN_AFFINE_IF && op->block == cn_op_body(parent, 0))
    add_condition(space, instance, parent);
  else if (parent->id != CN_AFFINE_FOR && parent->id != CN_AFFINE_PARALLEL)
    space->set.is_loose = true;
  else
    for (size_t i = 0; i < cn_affine_counter_count(parent); i++)
      cn_value_form(space, instance, cn_argument(op->block, i));
}

static bool is_scalar_access(const cn_op *op) {
  return op->id == CN_AFFINE_LOAD || op->id == CN_AFFINE_STORE;
}

bool cn_require_overlap(cn_iteration_space *space, cn_instance first, const cn_op *a, cn_instance second,
                        const cn_op *b) {
  if (cn_viewed_buffer(cn_affine_memref(a)) != cn_viewed_buffer(cn_affine_memref(b))) return false;
  cn_require_execution(space, first, a);
  cn_require_execution(space, second, b);
  if (cn_affine_memref(a) != cn_affine_memref(b) || !is_scalar_access(a) || !is_scalar_access(b)) {
    space->set.is_loose = true;
    return true;
  }
  for (size_t i = 0; i < cn_affine_memref(a)->type->shape.count; i++) {
    cn_linear_form place = cn_result_form(space, first, cn_affine_subscripts(a), i);
    cn_require_equal(&space->set, place, cn_result_form(space, second, cn_affine_subscripts(b), i));
  }
  return true;
}

bool cn_may_come_first(cn_iteration_space space, cn_instance first, cn_instance second, cn_op_list loops,
                       size_t count) {
  for (size_t i = 0; i < count; i++) {
    cn_linear_form earlier = cn_value_form(&space, first, cn_affine_counter(loops.items[i]));
    cn_linear_form later = cn_value_form(&space, second, cn_affine_counter(loops.items[i]));
    if (cn_may_be_ordered(space.set, earlier, 1, later)) return true;
    cn_require_equal(&space.set, earlier, later);
  }
  return false;
}

// ---- Loop nests

const cn_value *cn_viewed_buffer(const cn_value *memref) {
  while (memref->op && memref->op->def->dialect == &cn_memref_dialect && memref->op->operands.count &&
         cn_operand(memref->op, 0)->type->kind == CN_TYPE_MEMREF)
    memref = cn_operand(memref->op, 0);
  return memref;
}

bool cn_collect_accesses(cn_arena *arena, const cn_op *root, cn_op_list *accesses) {
  cn_op_list ops = {0};
  cn_collect_ops(arena, root, &ops);
  bool is_affine = true;
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (cn_is_affine_load(op) || cn_is_affine_store(op))
      CN_PUSH(arena, accesses, op);
    else if (op->id != CN_MEMREF_ALLOC && op->id != CN_MEMREF_ALLOCA)
      is_affine &= !cn_op_touches_memory(op);
  }
  return is_affine;
}

cn_op_list cn_loops_around(cn_arena *arena, const cn_op *op, const cn_op *root) {
  if (op == root) return (cn_op_list){0};
  cn_op *parent = cn_op_parent(op);
  cn_op_list loops = cn_loops_around(arena, parent, root);
  if (parent->id == CN_AFFINE_FOR) CN_PUSH(arena, &loops, parent);
  return loops;
}

static cn_answer pair_carries_dependence(cn_arena *arena, const cn_op *loop, const cn_op *a, const cn_op *b) {
  cn_iteration_space space = {.set.arena = arena};
  cn_instance first = {loop, 1}, second = {loop, 2};
  if (!cn_accesses_conflict(a, b) || cn_value_is_inside(cn_viewed_buffer(cn_affine_memref(a)), loop) ||
      !cn_require_overlap(&space, first, a, second, b))
    return CN_NO;
  cn_linear_form earlier = cn_value_form(&space, first, cn_affine_counter(loop));
  cn_require_order(&space.set, earlier, 1, cn_value_form(&space, second, cn_affine_counter(loop)));
  return cn_polyhedron_has_point(space.set);
}

// A memref that the loop neither takes from outside nor allocates may be any buffer.
static bool is_of_known_origin(const cn_op *loop, const cn_op *access) {
  const cn_value *buffer = cn_viewed_buffer(cn_affine_memref(access));
  return !cn_value_is_inside(buffer, loop) || cn_defined_by(buffer, CN_MEMREF_ALLOC) ||
         cn_defined_by(buffer, CN_MEMREF_ALLOCA);
}

cn_answer cn_loop_carries_dependence(cn_arena *arena, const cn_op *loop) {
  cn_op_list accesses = {0};
  cn_answer answer = cn_collect_accesses(arena, loop, &accesses) ? CN_NO : CN_CANNOT_TELL;
  cn_arena_mark mark = cn_arena_here(arena);
  for (size_t i = 0; i < accesses.count; i++) {
    if (!is_of_known_origin(loop, accesses.items[i])) answer = CN_CANNOT_TELL;
    for (size_t j = 0; j < accesses.count; j++) {
      cn_answer pair = pair_carries_dependence(arena, loop, accesses.items[i], accesses.items[j]);
      cn_arena_rewind(arena, mark);
      if (pair == CN_YES) return CN_YES;
      if (pair == CN_CANNOT_TELL) answer = pair;
    }
  }
  return answer;
}
