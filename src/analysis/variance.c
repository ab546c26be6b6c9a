#include "analysis/variance.h"
#include "dialect/arith/ops.h"
#include "dialect/linalg/ops.h"
#include "dialect/memref/ops.h"
#include "dialect/scf/build.h"
#include "dialect/scf/ops.h"

// Index expressions are followed as trees, so sharing could otherwise make the walk exponential.
enum { DEEPEST_EXPRESSION = 12 };

// Returns whether that was news.
static bool add_loops(cn_variance *self, const cn_value *value, uint64_t loops) {
  uint64_t known = cn_varies_with(self, value);
  if (!(loops & ~known)) return false;
  cn_map_put(self->arena, &self->loops_of, value,
             (void *)(uintptr_t)(known | loops)); // NOLINT(performance-no-int-to-ptr)
  return true;
}

static uint64_t loops_of_all(const cn_variance *self, cn_values values) {
  uint64_t loops = 0;
  for (size_t i = 0; i < values.count; i++) loops |= cn_varies_with(self, values.items[i]);
  return loops;
}

static bool flow(cn_variance *self, cn_values sources, cn_values destinations, uint64_t control) {
  bool changed = false;
  for (size_t i = 0; i < destinations.count; i++)
    changed |= add_loops(self, destinations.items[i], cn_varies_with(self, sources.items[i]) | control);
  return changed;
}

static void visit_block(cn_variance *self, const cn_block *block);

static void visit_if(cn_variance *self, const cn_op *op) {
  for (size_t region = 0; region < op->region_count; region++) {
    const cn_block *block = cn_op_body(op, region);
    if (!block) continue;
    visit_block(self, block);
    flow(self, block->last->operands, op->results, cn_varies_with(self, cn_operand(op, 0)));
  }
}

static void visit_for(cn_variance *self, const cn_op *op) {
  const cn_block *body = cn_op_body(op, 0);
  uint64_t bounds = loops_of_all(self, cn_values_slice(op->operands, 0, 3));
  self->divergent |= bounds;
  add_loops(self, cn_for_counter(op), bounds);
  flow(self, cn_scf_for_init_args(op), cn_for_carried(op), bounds);
  do visit_block(self, body);
  while (flow(self, body->last->operands, cn_for_carried(op), 0));
  flow(self, cn_for_carried(op), op->results, 0);
}

static void visit_while(cn_variance *self, const cn_op *op) {
  const cn_block *before = cn_op_body(op, 0), *after = cn_op_body(op, 1);
  flow(self, op->operands, before->arguments, 0);
  do {
    visit_block(self, before);
    uint64_t control = cn_varies_with(self, cn_operand(before->last, 0));
    self->divergent |= control;
    flow(self, cn_scf_condition_args(before->last), after->arguments, control);
    visit_block(self, after);
  } while (flow(self, after->last->operands, before->arguments, 0));
  flow(self, after->arguments, op->results, 0);
}

static uint64_t loops_of_results(const cn_variance *self, const cn_op *op) {
  if (op->id != CN_LINALG_INDEX) return loops_of_all(self, op->operands);
  int64_t loop = cn_nest_find_loop(self->nest, cn_linalg_index_dim(op));
  return loop < 0 ? 0 : cn_loop_bit((size_t)loop);
}

static void visit_block(cn_variance *self, const cn_block *block) {
  CN_EACH_OP(op, block) {
    if (op->id == CN_SCF_IF)
      visit_if(self, op);
    else if (op->id == CN_SCF_FOR)
      visit_for(self, op);
    else if (op->id == CN_SCF_WHILE)
      visit_while(self, op);
    else
      for (size_t i = 0; i < op->results.count; i++)
        add_loops(self, cn_result(op, i), loops_of_results(self, op));
  }
}

static void add_term(const cn_variance *self, cn_index_form *form, cn_value *index, int64_t scale,
                     int depth) {
  const cn_op *op = index->op;
  bool is_followed = op && depth < DEEPEST_EXPRESSION && cn_value_is_inside(index, self->nest->op);
  cn_op_id id = is_followed ? op->id : CN_UNREGISTERED_OP;
  int64_t constant;
  if (cn_constant_integer(index, &constant)) {
    form->constant = cn_wrapping_multiply_add(constant, scale, form->constant);
  } else if (id == CN_LINALG_INDEX) {
    int64_t loop = cn_nest_find_loop(self->nest, cn_linalg_index_dim(op));
    if (loop >= 0) form->strides[loop] = cn_wrapping_multiply_add(1, scale, form->strides[loop]);
  } else if (id == CN_ARITH_ADDI || id == CN_ARITH_SUBI) {
    add_term(self, form, cn_operand(op, 0), scale, depth + 1);
    add_term(self, form, cn_operand(op, 1), cn_wrapping_multiply_add(scale, id == CN_ARITH_ADDI ? 1 : -1, 0),
             depth + 1);
  } else if (id == CN_ARITH_MULI && cn_constant_integer(cn_operand(op, 1), &constant)) {
    add_term(self, form, cn_operand(op, 0), cn_wrapping_multiply_add(scale, constant, 0), depth + 1);
  } else {
    CN_PUSH(self->arena, &form->terms, (cn_index_term){index, scale});
    form->irregular |= cn_varies_with(self, index);
  }
}

void cn_add_to_index_form(const cn_variance *variance, cn_index_form *form, cn_value *index, int64_t scale) {
  if (!form->strides) form->strides = CN_NEW(variance->arena, int64_t, variance->nest->loop_count);
  add_term(variance, form, index, scale, 0);
}

static bool add_access(cn_variance *self, cn_op *op) {
  size_t first = op->id == CN_MEMREF_STORE;
  cn_body_access access = {.op = op, .index.strides = CN_NEW(self->arena, int64_t, self->nest->loop_count)};
  cn_i64s strides;
  if (!cn_resolve_view(self->arena, cn_operand(op, first), &access.place, &strides) ||
      cn_value_is_inside(cn_operand(op, first), self->nest->op))
    return false;
  for (size_t i = 0; i < strides.count; i++)
    cn_add_to_index_form(self, &access.index, cn_operand(op, first + 1 + i), strides.items[i]);
  CN_PUSH(self->arena, &self->accesses, access);
  return true;
}

static bool is_scalar_op(const cn_op *op) {
  for (size_t i = 0; i < op->results.count; i++)
    if (!cn_result(op, i)->type->width) return false;
  switch (op->id) {
  case CN_LINALG_INDEX:
  case CN_MEMREF_LOAD:
  case CN_MEMREF_PREFETCH:
  case CN_MEMREF_STORE:
  case CN_SCF_IF:
  case CN_SCF_FOR:
  case CN_SCF_WHILE: return true;
  default: return cn_op_has_trait(op, CN_ELEMENTWISE | CN_CONSTANT | CN_TERMINATOR);
  }
}

bool cn_variance_of(cn_arena *arena, const cn_nest *nest, cn_variance *out_variance) {
  cn_variance *self = out_variance;
  *self = (cn_variance){.arena = arena, .nest = nest};
  cn_collect_ops(arena, nest->op, &self->ops);
  for (size_t i = 0; i < self->ops.count; i++)
    if (!is_scalar_op(self->ops.items[i])) return false;
  for (size_t i = 0; i < nest->operand_count; i++) {
    const cn_nest_operand *operand = &nest->operands[i];
    if (!operand->argument->type->width) return false;
    add_loops(self, operand->argument,
              i < nest->input_count ? cn_nest_moving_loops(nest, operand->strides) : UINT64_MAX);
  }
  visit_block(self, nest->body);
  for (size_t i = 0; i < self->ops.count; i++) {
    cn_op *op = self->ops.items[i];
    if (op->def->dialect == &cn_memref_dialect && !add_access(self, op)) return false;
  }
  return true;
}

bool cn_body_writes(const cn_variance *variance, const cn_value *base) {
  for (size_t i = 0; i < variance->accesses.count; i++) {
    const cn_body_access *access = &variance->accesses.items[i];
    if (access->op->id == CN_MEMREF_STORE && access->place.base == base) return true;
  }
  return false;
}
