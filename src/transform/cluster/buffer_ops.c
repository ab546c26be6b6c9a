// plan-outline-buffer-ops: a large generic that was written on memrefs becomes a kernel, to be tiled and
// shared among threads like one on tensors.
#include "analysis/equivalence.h"
#include "dialect/func/build.h"
#include "dialect/linalg/build.h"
#include "dialect/memref/build.h"
#include "dialect/scf/ops.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"
#include "transform/cluster/cluster.h"

enum { FEWEST_POINTS = 1 << 16 };

// The allocation or the entry point's argument that `memref` is a view of, or its global's name. Null if
// unknown.
static const void *origin_of(const cn_value *memref) {
  while (memref->op && cn_op_has_trait(memref->op, CN_PURE) && memref->op->operands.count &&
         memref->op->def->dialect == &cn_memref_dialect)
    memref = cn_operand(memref->op, 0);
  const cn_op *op = memref->op, *owner = op ? NULL : memref->block->region->op;
  if (!op)
    return owner->id == CN_FUNC_FUNC && cn_symbol_is_public(owner) && !memref->block->previous ? memref
                                                                                               : NULL;
  if (op->id == CN_MEMREF_GET_GLOBAL) return cn_memref_get_global_name_attr(op);
  return op->id == CN_MEMREF_ALLOC || op->id == CN_MEMREF_ALLOCA ? memref : NULL;
}

static bool stands_alone(const cn_op *op) {
  for (op = cn_op_parent(op); op->id != CN_FUNC_FUNC; op = cn_op_parent(op))
    if (op->id == CN_SCF_PARALLEL || cn_is_structured(op) || !cn_op_parent(op)) return false;
  return !cn_op_attr(op, "plan.kernel");
}

// A kernel takes it that its destination overlaps nothing else.
static bool can_be_kernel(cn_arena *arena, const cn_op *op, const cn_structured *structured,
                          cn_values captures) {
  if (structured->outputs.count != 1 || cn_i64s_contains(structured->extents, CN_DYNAMIC) ||
      cn_i64s_product(structured->extents) < FEWEST_POINTS)
    return false;
  const void *destination = origin_of(structured->outputs.items[0]);
  for (size_t i = 0; i < op->operands.count; i++) {
    const cn_value *operand = cn_operand(op, i);
    if (operand->type->kind != CN_TYPE_MEMREF || !cn_memref_is_dense(arena, operand->type) ||
        !origin_of(operand) || (i < structured->inputs.count && origin_of(operand) == destination))
      return false;
  }
  for (size_t i = 0; i < captures.count; i++)
    if (captures.items[i]->type->kind > CN_TYPE_FLOAT) return false;
  CN_EACH_OP(inner, cn_op_body(op, 0))
    if (!cn_op_has_trait(inner, CN_PURE)) return false;
  return true;
}

static cn_attr parallel_axes(cn_arena *arena, const cn_structured *structured) {
  cn_attr map = structured->maps[structured->inputs.count];
  CN_LIST(int64_t) axes = {0};
  for (size_t i = 0; i < map->children.count; i++) {
    int64_t loop = map->children.items[i]->integer;
    if (map->children.items[i]->kind == CN_AFFINE_DIMENSION && !(structured->sequential >> loop & 1) &&
        structured->extents.items[loop] > 1)
      CN_PUSH(arena, &axes, loop);
  }
  return cn_i64_array_attr(map->context, CN_SPAN(cn_i64s, axes));
}

static void outline(cn_arena *arena, cn_symbol_table *symbols, cn_op *op) {
  cn_value_list captures = {0};
  cn_collect_captures(arena, op, &captures);
  cn_structured structured = cn_structured_read(arena, op);
  if (!can_be_kernel(arena, op, &structured, CN_SPAN(cn_values, captures))) return;
  cn_builder builder = cn_builder_before(op),
             detached = {.context = builder.context, .location = op->location};
  for (size_t i = 0; i < op->operands.count; i++)
    cn_op_set_operand(op, i, cn_build_without_layout(&builder, cn_operand(op, i)));
  cn_values arguments = cn_values_join(arena, CN_SPAN(cn_values, captures), op->operands);
  cn_op *kernel =
      cn_build_function(&detached, cn_text("kernel"), cn_types_of(arena, arguments), CN_NO_TYPES, false);
  cn_op_set_attr(kernel, "plan.kernel", cn_unit_attr(builder.context));
  cn_builder inside = cn_builder_at_end(&detached, cn_op_body(kernel, 0));
  cn_mapping mapping = {.arena = arena};
  cn_map_values(&mapping, arguments, inside.block->arguments);
  cn_op_set_attr(cn_clone(&inside, op, &mapping), CN_AXES_ATTR, parallel_axes(arena, &structured));
  cn_func_return_build(&inside, CN_NO_VALUES);
  cn_func_call_build(&builder, CN_NO_TYPES, arguments, cn_symbol_add(symbols, kernel));
  cn_op_erase(op);
}

static cairn_status *outline_buffer_ops(const cn_pass_run *run, cn_op *root) {
  if (!cn_op_has_trait(root, CN_SYMBOL_TABLE))
    return cn_op_error(root, "has no place for outlined functions");
  cn_symbol_table symbols = cn_symbol_table_make(run->scratch, root);
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->id == CN_LINALG_GENERIC && stands_alone(ops.items[i]))
      outline(run->scratch, &symbols, ops.items[i]);
  return NULL;
}

const cn_pass cn_plan_outline_buffer_ops_pass = {
    .name = "plan-outline-buffer-ops",
    .doc = "Turns large generics on dense, static memrefs into kernels.",
    .run = outline_buffer_ops};
