// A GPU's integer units are 32 bits wide, so a body's 64-bit index arithmetic gets a twin in words. Sums and
// products only need their low bits to be right, since they end in an address inside a buffer; comparisons
// and divisions need operands that are known to be small. What nothing uses afterwards is left to be erased.
#include "analysis/range.h"
#include "convert/linalg_to_gpu/stage.h"
#include "dialect/arith/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/memref/ops.h"

typedef struct narrower {
  cn_gpu_function *function;
  cn_op *root;
  cn_i64s extents;
  cn_map twins;
  cn_value **counters;
} narrower;

static bool is_index(const cn_value *value) { return value->type->kind == CN_TYPE_INDEX; }

static cn_value *twin_of(const narrower *self, cn_builder *builder, cn_value *index) {
  cn_value *twin = cn_map_get(&self->twins, index);
  int64_t constant;
  if (twin) return twin;
  return cn_constant_integer(index, &constant)
             ? cn_build_integer(builder, self->function->word, constant)
             : cn_arith_index_cast_build(builder, self->function->word, index);
}

static bool operands_are_at_least(const narrower *self, const cn_op *op, int64_t least) {
  for (size_t i = 0; i < op->operands.count; i++) {
    int64_t lowest, highest;
    if (!cn_small_range(self->extents, cn_operand(op, i), &lowest, &highest) || lowest < least) return false;
  }
  return true;
}

// The op that does in words what `op` does in indices, if there is one.
static cn_op_id op_in_words(const narrower *self, const cn_op *op) {
  switch (op->id) {
  case CN_ARITH_ADDI:
  case CN_ARITH_SUBI:
  case CN_ARITH_MULI:
  case CN_ARITH_ANDI:
  case CN_ARITH_ORI:
  case CN_ARITH_XORI:
  case CN_ARITH_SELECT: return op->id;
  case CN_ARITH_CMPI:
  case CN_ARITH_MINSI:
  case CN_ARITH_MAXSI:
  case CN_ARITH_MINUI:
  case CN_ARITH_MAXUI: return operands_are_at_least(self, op, INT32_MIN) ? op->id : CN_UNREGISTERED_OP;
  case CN_ARITH_DIVSI:
  case CN_ARITH_DIVUI: return operands_are_at_least(self, op, 0) ? CN_ARITH_DIVUI : CN_UNREGISTERED_OP;
  case CN_ARITH_REMSI:
  case CN_ARITH_REMUI: return operands_are_at_least(self, op, 0) ? CN_ARITH_REMUI : CN_UNREGISTERED_OP;
  default: return CN_UNREGISTERED_OP;
  }
}

static void narrow_arithmetic(narrower *self, cn_builder *builder, cn_op *op) {
  cn_op_id id = op_in_words(self, op);
  if (id == CN_UNREGISTERED_OP) return;
  cn_value *operands[3];
  for (size_t i = 0; i < op->operands.count; i++)
    operands[i] = is_index(cn_operand(op, i)) ? twin_of(self, builder, cn_operand(op, i)) : cn_operand(op, i);
  cn_values words = {operands, op->operands.count};
  if (id == CN_ARITH_CMPI)
    cn_op_set_operands(op, words);
  else
    cn_map_put(self->function->arena, &self->twins, cn_result(op, 0), cn_build_op(builder, id, words));
}

static void narrow_cast(narrower *self, cn_op *op) {
  cn_value *source = cn_operand(op, 0), *result = cn_result(op, 0), *twin = cn_map_get(&self->twins, source);
  if (source->type == self->function->word) cn_map_put(self->function->arena, &self->twins, result, source);
  if (result->type == self->function->word && twin) cn_replace_uses(result, twin);
}

static void flatten_access(const narrower *self, cn_builder *builder, cn_op *op) {
  size_t first = op->id == CN_MEMREF_STORE;
  cn_nest_operand place;
  cn_i64s strides;
  if (!cn_resolve_view(self->function->arena, cn_operand(op, first), &place, &strides)) return;
  cn_type word = self->function->word;
  cn_value *sum =
      place.dynamic_offset ? twin_of(self, builder, place.dynamic_offset) : cn_build_zero(builder, word);
  for (size_t i = 0; i < strides.count; i++) {
    cn_value *index = twin_of(self, builder, cn_operand(op, first + 1 + i));
    sum = cn_arith_addi_build(
        builder, sum, cn_arith_muli_build(builder, index, cn_build_integer(builder, word, strides.items[i])));
  }
  sum = cn_arith_addi_build(builder, sum, cn_build_integer(builder, word, place.offset));
  cn_value *operands[] = {cn_operand(op, 0), cn_flat_view(self->function, place.base),
                          cn_arith_index_cast_build(builder, builder->context->index, sum)};
  cn_op_set_operands(op, (cn_values){operands + 1 - first, 2 + first});
}

static void narrow_op(narrower *self, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  if (op->id == CN_LINALG_INDEX) {
    cn_value **counter = &self->counters[cn_linalg_index_dim(op)];
    if (!*counter) *counter = cn_block_add_argument(cn_op_body(self->root, 0), self->function->word);
    cn_map_put(self->function->arena, &self->twins, cn_result(op, 0), *counter);
  } else if (op->id == CN_MEMREF_LOAD || op->id == CN_MEMREF_STORE) {
    flatten_access(self, &builder, op);
  } else if (op->id == CN_ARITH_INDEX_CAST || op->id == CN_ARITH_INDEX_CASTUI) {
    narrow_cast(self, op);
  } else if (op->def->dialect == &cn_arith_dialect && op->operands.count > 1 && is_index(cn_operand(op, 1))) {
    narrow_arithmetic(self, &builder, op);
  }
}

cn_value **cn_compute_in_words(cn_gpu_function *function, cn_op *op) {
  narrower self = {
      .function = function, .root = op, .extents = cn_structured_read(function->arena, op).extents};
  self.counters = CN_NEW(function->arena, cn_value *, self.extents.count);
  cn_op_list ops = {0};
  cn_collect_ops(function->arena, op, &ops);
  for (size_t i = 0; i < ops.count; i++) narrow_op(&self, ops.items[i]);
  // Only now, since the ranges above start from these.
  for (size_t i = 0; i < ops.count; i++) {
    if (ops.items[i]->id != CN_LINALG_INDEX) continue;
    cn_builder builder = cn_builder_before(ops.items[i]);
    cn_value *counter = self.counters[cn_linalg_index_dim(ops.items[i])];
    cn_op_replace(ops.items[i],
                  CN_VALUES(cn_arith_index_cast_build(&builder, builder.context->index, counter)));
  }
  cn_erase_dead_ops_inside(op);
  return self.counters;
}
