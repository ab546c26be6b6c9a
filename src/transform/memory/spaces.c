#include "transform/memory/spaces.h"
#include "dialect/func/build.h"
#include "dialect/memref/ops.h"

static cn_type in_one_space(cn_type type) {
  if (type->kind != CN_TYPE_MEMREF || !type->memory_space) return type;
  struct cn_type_storage plain = *type;
  plain.memory_space = NULL;
  return cn_type_get(type->context, &plain);
}

static void forget_in_op(cn_arena *arena, cn_op *op) {
  for (size_t i = 0; i < op->results.count; i++)
    cn_result(op, i)->type = in_one_space(cn_result(op, i)->type);
  for (size_t i = 0; i < op->region_count; i++)
    CN_EACH_BLOCK(block, &op->regions[i]) {
      for (size_t j = 0; j < block->arguments.count; j++)
        cn_argument(block, j)->type = in_one_space(cn_argument(block, j)->type);
    }
  if (op->id == CN_MEMREF_GLOBAL)
    cn_memref_global_set_type(op, cn_type_attr(in_one_space(cn_memref_global_type(op))));
  if (op->id == CN_FUNC_FUNC) cn_function_change_types(arena, op, in_one_space);
}

void cn_forget_memory_spaces(cn_arena *arena, const cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(arena, root, &ops);
  for (size_t i = 0; i < ops.count; i++) forget_in_op(arena, ops.items[i]);
}
