// The ops that concern other processes, in a program that runs as the only one.
#include "convert/stablehlo_to_linalg/lowering.h"

// The table of process numbers by which an op says who takes part. Null for replica_id and partition_id.
static cn_attr participants(const cn_op *op) {
  return cn_op_attr(op, op->id == CN_STABLEHLO_COLLECTIVE_PERMUTE ? "source_target_pairs" : "replica_groups");
}

static bool names_other_processes(const cn_op *op) {
  cn_attr table = participants(op);
  if (!table) return false;
  if (table->kind != CN_ATTR_DENSE) return true;
  int64_t count = cn_min(cn_element_count(table->type), cn_attr_is_splat(table) ? 1 : INT64_MAX);
  for (int64_t i = 0; i < count; i++)
    if (cn_dense_integer(table, i) > 0) return true;
  return false;
}

static bool exceeds_one(const cn_op *module, const char *name) {
  cn_attr count = cn_op_attr(module, name);
  return count && count->kind == CN_ATTR_INTEGER && count->integer > 1;
}

cairn_status *cn_check_collective(cn_lowering *lowering, const cn_op *op) {
  const cn_op *module = lowering->symbols.owner;
  bool is_alone = !names_other_processes(op) && !exceeds_one(module, "mhlo.num_replicas") &&
                  !exceeds_one(module, "mhlo.num_partitions");
  for (size_t i = 0; i < op->operands.count && i < op->results.count; i++)
    is_alone &= cn_i64s_equal(cn_shape(cn_operand(op, i)), cn_shape(cn_result(op, i)));
  return is_alone ? NULL : cn_op_unsupported(op, "is not supported across several processes");
}

// The process is number zero, and receives what it sends. One that nobody sends to receives zeros.
cn_values cn_lower_collective(cn_lowering *lowering, const cn_op *op) {
  bool is_directed = op->id == CN_STABLEHLO_COLLECTIVE_PERMUTE || op->id == CN_STABLEHLO_COLLECTIVE_BROADCAST;
  bool receives = participants(op) && (!is_directed || cn_element_count(participants(op)->type) > 0);
  cn_value **results = CN_NEW(lowering->arena, cn_value *, op->results.count);
  for (size_t i = 0; i < op->results.count; i++) {
    cn_type type = cn_result(op, i)->type;
    results[i] = receives ? cn_converted(lowering, cn_operand(op, i), cn_operand_is_unsigned(lowering, op, i),
                                         type->element)
                          : cn_zeros(lowering, type);
  }
  return (cn_values){results, op->results.count};
}
