// Gives each operand that is out of place a tensor of its own.
#include "dialect/bufferization/ops.h"
#include "dialect/reify.h"
#include "dialect/tensor/ops.h"
#include "transform/bufferize/graph.h"

static cn_value *build_new_tensor(cn_builder *builder, cn_value *like, const cn_access *access) {
  bool copies = !access->skips_copy;
  cn_values sizes = CN_NO_VALUES;
  if (!copies && !cn_type_is_static(like->type))
    sizes =
        cn_mixed_operands(builder->context->arena, cn_can_reify_shape(like) ? cn_reify_shape(builder, like)
                                                                            : cn_build_sizes(builder, like));
  cn_value *tensor =
      cn_bufferization_alloc_tensor_build(builder, like->type, sizes, copies ? like : NULL, NULL);
  if (!copies) cn_bufferization_alloc_tensor_set_memory_space(tensor->op, access->tensor->memory_space);
  return tensor;
}

// The op's result, if that is a view of this operand alone. A slice is cheaper to copy than its source.
static cn_value *view_made_from(const cn_tensor_graph *graph, const cn_access *access) {
  if (access->use.effects & CN_WRITES || access->use.aliases.count != 1) return NULL;
  cn_value *alias = access->use.aliases.items[0];
  bool is_view = alias->op == access->site->op && cn_tensor_of(graph, alias)->sources.count == 1;
  return is_view && !alias->type->unranked ? alias : NULL;
}

static void copy_view(const cn_access *access, cn_value *view) {
  cn_builder builder = cn_builder_after(view->op);
  cn_value *copy = build_new_tensor(&builder, view, access);
  CN_EACH_USE(use, view) {
    if (use->user != copy->op && use->user->id != CN_TENSOR_DIM)
      cn_op_set_operand(use->user, cn_use_position(use), copy);
  }
}

static cairn_status *copy_operand(const cn_access *access) {
  cn_op *op = access->site->op;
  cn_value *operand = cn_operand(op, access->position);
  if (operand->type->unranked) return cn_op_unsupported(op, "needs a copy of an unranked tensor");
  cn_builder builder = cn_builder_before(op);
  cn_op_set_operand(op, access->position, build_new_tensor(&builder, operand, access));
  return NULL;
}

cairn_status *cn_insert_copies(cn_tensor_graph *graph) {
  for (size_t i = 0; i < graph->sites.count; i++) {
    const cn_site *site = graph->sites.items[i];
    for (size_t j = 0; site->behaviour && j < site->access_count; j++) {
      const cn_access *access = &site->accesses[j];
      // The turns of a parallel loop all insert into its one output.
      if (access->is_in_place || site->op->id == CN_TENSOR_PARALLEL_INSERT_SLICE) continue;
      cn_value *view = view_made_from(graph, access);
      if (view)
        copy_view(access, view);
      else
        CN_TRY(copy_operand(access));
    }
  }
  return NULL;
}

void cn_annotate_decisions(const cn_tensor_graph *graph) {
  for (size_t i = 0; i < graph->sites.count; i++) {
    const cn_site *site = graph->sites.items[i];
    if (!site->access_count) continue;
    cn_context *context = cn_op_context(site->op);
    cn_attr *words = CN_NEW(graph->arena, cn_attr, site->op->operands.count);
    for (size_t j = 0; j < site->op->operands.count; j++) words[j] = cn_string_attr(context, cn_text("none"));
    for (size_t j = 0; j < site->access_count; j++)
      words[site->accesses[j].position] =
          cn_string_attr(context, cn_text(site->accesses[j].is_in_place ? "true" : "false"));
    cn_op_set_attr(site->op, "__inplace_operands_attr__",
                   cn_array_attr(context, (cn_attrs){words, site->op->operands.count}));
  }
}
