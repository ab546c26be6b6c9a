// What differs for a GPU, where the host must wait for all queued work to read a tensor's element.
//
// The host keeps only what it has or needs anyway: counters, what follows from them alone, and the conditions
// of loops. Any other number stays in a tensor, which kernels read where it lies.
#include "analysis/equivalence.h"
#include "dialect/linalg/ops.h"
#include "dialect/scf/ops.h"
#include "dialect/tensor/build.h"
#include "transform/detensorize/detensorize.h"
#include "transform/storage/exchange.h"

// How many ops deep the making of a counter is followed.
enum { DEEPEST_COUNTER = 32 };

bool cn_is_one_number(cn_type type) { return cn_is_small_tensor(type) && cn_element_count(type) == 1; }

static bool is_from_scalars(cn_value *tensor) {
  return cn_defined_by(cn_reshape_source(tensor), CN_TENSOR_FROM_ELEMENTS);
}

bool cn_is_at_hand(cn_value *tensor) {
  const cn_value *source = cn_reshape_source(tensor);
  return is_from_scalars(tensor) || cn_defined_by(source, CN_TENSOR_EMPTY) || cn_constant_attr(source) ||
         cn_is_uniform_tensor(tensor);
}

static bool has_one_point(cn_arena *arena, const cn_op *op) {
  for (size_t i = 0; i < op->results.count; i++)
    if (!cn_is_one_number(cn_result(op, i)->type)) return false;
  return cn_i64s_product(cn_structured_read(arena, op).extents) == 1;
}

static cn_values values_read_by(cn_arena *arena, const cn_op *op) {
  cn_value_list captures = {0};
  if (op->region_count) cn_collect_captures(arena, op, &captures);
  return cn_values_join(arena, op->operands, CN_SPAN(cn_values, captures));
}

bool cn_belongs_on_host(cn_arena *arena, const cn_op *op, bool is_in_loop) {
  if (!has_one_point(arena, op)) return false;
  const cn_op *parent = cn_op_parent(op);
  bool is_condition = parent->id == CN_SCF_WHILE && op->block == cn_op_body(parent, 0) &&
                      cn_result(op, 0)->type->element->width == 1;
  bool reads_scalar = false;
  cn_values read = values_read_by(arena, op);
  for (size_t i = 0; i < read.count; i++) {
    if (!cn_is_tensor(read.items[i])) continue;
    if (!cn_is_at_hand(read.items[i]) && !(is_condition && cn_is_one_number(read.items[i]->type)))
      return false;
    reads_scalar |= is_from_scalars(read.items[i]);
  }
  return is_in_loop || reads_scalar;
}

typedef struct counter_search {
  cn_arena *arena;
  cn_loop_view loop;
  cn_map counters;
  cn_map followed; // The values that are known to follow from the present counters.
} counter_search;

static bool follows_from_counters(counter_search *self, cn_value *value, int depth) {
  if (cn_map_get(&self->counters, value) || cn_map_get(&self->followed, value)) return true;
  if (cn_is_tensor(value) && !is_from_scalars(value) && cn_is_at_hand(value)) return true;
  if (self->loop.condition && value->block == self->loop.body)
    return follows_from_counters(self, cn_operand(self->loop.condition, 1 + value->index), depth);
  const cn_op *op = value->op;
  if (!op) return !cn_is_tensor(value);
  if (!depth || (cn_is_structured(op) ? !has_one_point(self->arena, op) : !cn_op_has_trait(op, CN_PURE)))
    return false;
  cn_values read = values_read_by(self->arena, op);
  for (size_t i = 0; i < read.count; i++)
    if (!follows_from_counters(self, read.items[i], depth - 1)) return false;
  cn_map_put(self->arena, &self->followed, value, value);
  return true;
}

cn_map cn_find_counters(cn_arena *arena, const cn_op *loop) {
  counter_search self = {arena, cn_view_loop(loop)};
  cn_values arguments = self.loop.arguments;
  for (size_t i = 0; i < arguments.count; i++) {
    cn_type type = arguments.items[i]->type;
    if (cn_is_one_number(type) &&
        (type->element->kind != CN_TYPE_FLOAT || cn_is_at_hand(self.loop.inits.items[i])))
      cn_map_put(arena, &self.counters, arguments.items[i], arguments.items[i]);
  }
  for (bool is_settled = false; !is_settled;) {
    is_settled = true;
    self.followed = (cn_map){0};
    for (size_t i = 0; i < arguments.count; i++) {
      if (!cn_map_get(&self.counters, arguments.items[i]) ||
          follows_from_counters(&self, cn_operand(self.loop.body->last, i), DEEPEST_COUNTER))
        continue;
      cn_map_put(arena, &self.counters, arguments.items[i], NULL);
      is_settled = false;
    }
  }
  return self.counters;
}
