#include "transform/structured/buffers.h"
#include "dialect/func/ops.h"
#include "dialect/memref/ops.h"
#include "dialect/rt/ops.h"
#include "dialect/vector/ops.h"
#include "ir/symbol_table.h"
#include "transform/structured/tile.h"

static bool is_memref(const cn_value *value) { return value->type->kind == CN_TYPE_MEMREF; }

static const cn_value *buffer_under(const cn_value *memref) {
  const cn_op *op;
  while ((op = memref->op) && op->def->dialect == &cn_memref_dialect && op->operands.count &&
         is_memref(cn_operand(op, 0)) && cn_op_has_trait(op, CN_PURE))
    memref = cn_operand(op, 0);
  return memref;
}

// A private function may be given one buffer twice, or a global.
static bool has_distinct_arguments(const cn_op *op) {
  return op->id == CN_FUNC_FUNC && (cn_symbol_is_public(op) || cn_op_attr(op, CN_DISTINCT_ARGUMENTS));
}

static bool is_distinct(const cn_value *buffer) {
  if (!buffer->op) return !buffer->block->previous && has_distinct_arguments(buffer->block->region->op);
  cn_op_id id = buffer->op->id;
  return id == CN_MEMREF_ALLOC || id == CN_MEMREF_ALLOCA || id == CN_MEMREF_GET_GLOBAL || id == CN_RT_OUTPUT;
}

bool cn_may_overlap(const cn_value *a, const cn_value *b) {
  if (!is_memref(a) || !is_memref(b)) return false;
  a = buffer_under(a);
  b = buffer_under(b);
  if (a == b || !is_distinct(a) || !is_distinct(b)) return true;
  // These two name their buffer in their first attribute.
  bool is_named = cn_defined_by(a, CN_MEMREF_GET_GLOBAL) || cn_defined_by(a, CN_RT_OUTPUT);
  return is_named && cn_defined_by(b, a->op->id) && a->op->attrs[0] == b->op->attrs[0];
}

static bool may_access(const cn_op *op, const cn_value *memref, bool counts_reads, const cn_op *ignored) {
  if (op == ignored || cn_op_has_trait(op, counts_reads ? CN_PURE : CN_PURE | CN_READS_ONLY)) return false;
  if (op->id == CN_FUNC_CALL || op->id == CN_UNREGISTERED_OP) return true;
  if (op->id == CN_VECTOR_TRANSFER_READ && !counts_reads) return false;
  size_t first = 0;
  if (!counts_reads && cn_is_linalg(op)) first = cn_operand_group(op, 0).count;
  if (!counts_reads && op->id == CN_MEMREF_COPY) first = 1;
  for (size_t i = first; i < op->operands.count; i++)
    if (cn_may_overlap(cn_operand(op, i), memref)) return true;
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) {
      CN_EACH_OP(inner, block)
        if (may_access(inner, memref, counts_reads, ignored)) return true;
    }
  }
  return false;
}

bool cn_may_write(const cn_op *op, const cn_value *memref) { return may_access(op, memref, false, NULL); }

bool cn_may_touch(const cn_op *op, const cn_value *memref, const cn_op *ignored) {
  return may_access(op, memref, true, ignored);
}
