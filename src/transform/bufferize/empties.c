// eliminate-empty-tensors: what is built in an empty tensor, and then inserted, is built in its destination.
// That is always allowed, since the elements of an empty tensor may be anything.
#include "analysis/equivalence.h"
#include "dialect/bufferization/ops.h"
#include "dialect/linalg/structured.h"
#include "dialect/plan/placement.h"
#include "dialect/scf/ops.h"
#include "dialect/tensor/build.h"
#include "ir/pass.h"
#include "ir/verify.h"
#include "transform/bufferize/graph.h"

static bool is_available(const cn_tensor_graph *graph, const cn_value *value, const cn_op *place) {
  const cn_block *block = cn_value_block(value);
  while (place && place->block && place->block->region != block->region) place = cn_op_parent(place);
  if (!place || !place->block) return false;
  if (place->block != block) return cn_dominates(&graph->dominance, block, place->block);
  return !value->op || (value->op != place && cn_op_is_before(value->op, place));
}

// The first op, of the empty tensor's and those that follow the values needed, before which all are there.
static cn_op *find_place(const cn_tensor_graph *graph, cn_op *empty, const cn_op *user, cn_values needed) {
  for (size_t i = 0; i <= needed.count; i++) {
    const cn_value *last = i ? needed.items[i - 1] : NULL;
    cn_op *place = !last ? empty : last->op ? last->op->next : last->block->first;
    bool fits = !last || is_available(graph, last, user);
    for (size_t j = 0; fits && j < needed.count; j++) fits = is_available(graph, needed.items[j], place);
    if (fits) return place;
  }
  return NULL;
}

// Moves ahead of `user` the ops that compute the values needed, if they have no effects and do not depend on
// it.
static bool hoist_needed(const cn_tensor_graph *graph, cn_values needed, cn_op *user) {
  cn_value_list pending = {0};
  cn_map is_moved = {0};
  size_t count = 0;
  for (size_t i = 0; i < needed.count; i++) CN_PUSH(graph->arena, &pending, needed.items[i]);
  while (pending.count) {
    const cn_value *value = pending.items[--pending.count];
    cn_op *op = value->op;
    if (is_available(graph, value, user) || (op && cn_map_get(&is_moved, op))) continue;
    if (!op || op == user || op->block != user->block || !cn_op_is_removable(op) ||
        cn_op_has_trait(op, CN_READS_ONLY) || (op->region_count && !cn_is_structured(op)))
      return false;
    cn_map_put(graph->arena, &is_moved, op, op);
    count++;
    for (size_t i = 0; i < op->operands.count; i++) CN_PUSH(graph->arena, &pending, cn_operand(op, i));
    size_t first_capture = pending.count;
    cn_collect_captures(graph->arena, op, &pending);
    for (size_t i = first_capture; i < pending.count; i++)
      if (pending.items[i]->type->kind == CN_TYPE_MEMREF) return false;
  }
  CN_EACH_LINKED(cn_op, op, user->next, next) {
    if (!count) break;
    if (!cn_map_get(&is_moved, op)) continue;
    cn_op_insert(op, user->block, user);
    count--;
  }
  return true;
}

// The part of the destination that `insertion` overwrites, or null.
static cn_value *build_part(cn_arena *arena, cn_builder *builder, cn_op *insertion) {
  cn_value *dest = cn_operand(insertion, CN_INSERTION_DEST);
  if (insertion->id == CN_TENSOR_INSERT_SLICE || insertion->id == CN_TENSOR_PARALLEL_INSERT_SLICE)
    return cn_result(cn_build_slice_op(builder, &cn_tensor_extract_slice_op_def,
                                       cn_operand(insertion, CN_INSERTED_SOURCE)->type, CN_VALUES(dest),
                                       cn_slice_of(arena, insertion)),
                     0);
  if (cn_is_tensor(dest)) return dest;
  cn_attr restricted = cn_bufferization_materialize_in_destination_restrict_attr(insertion);
  if (!restricted || dest->type->unranked) return NULL;
  cn_value *tensor =
      cn_bufferization_to_tensor_build(builder, cn_tensor_type(dest->type->shape, dest->type->element), dest);
  cn_bufferization_to_tensor_set_restrict(tensor->op, restricted);
  cn_bufferization_to_tensor_set_writable(tensor->op, restricted);
  cn_bufferization_materialize_in_destination_set_restrict(insertion, NULL);
  return tensor;
}

static void replace_empty(const cn_tensor_graph *graph, cn_op *insertion, const cn_access *use) {
  cn_op *user = use->site->op;
  cn_value *empty = cn_operand(user, use->position);
  cn_type dest = cn_operand(insertion, CN_INSERTION_DEST)->type;
  if (!cn_defined_by(empty, CN_TENSOR_EMPTY) || empty->type->element != dest->element ||
      cn_space_of(empty->type) != cn_space_of(dest))
    return;
  // The destination is tried last.
  cn_values needed =
      cn_values_join(graph->arena, cn_values_slice(insertion->operands, 2, insertion->operands.count - 2),
                     cn_values_slice(insertion->operands, CN_INSERTION_DEST, 1));
  cn_op *place = find_place(graph, empty->op, user, needed);
  if (!place && !hoist_needed(graph, needed, user)) return;
  cn_builder builder = cn_builder_before(place ? place : user);
  cn_value *part = build_part(graph->arena, &builder, insertion);
  if (part && part != empty && cn_shapes_compatible(part->type, empty->type))
    cn_op_set_operand(user, use->position, cn_build_tensor_cast(&builder, empty->type, part));
}

// Goes back from what is inserted, through the operands that are the same memref in the same shape.
static void eliminate_for(cn_tensor_graph *graph, cn_site *insertion) {
  cn_access_list pending = {0};
  CN_PUSH(graph->arena, &pending, &insertion->accesses[CN_INSERTED_SOURCE]);
  while (pending.count) {
    const cn_access *use = pending.items[--pending.count];
    cn_tensor *tensor = use->tensor;
    replace_empty(graph, insertion->op, use);
    if (!tensor->site || tensor->visit == graph->visit) continue;
    tensor->visit = graph->visit;
    for (size_t i = 0; i < tensor->sources.count; i++) {
      cn_access *source = tensor->sources.items[i];
      if (cn_keeps_places(source, tensor) &&
          (!source->use.inner || !source->is_in_place || cn_are_same_memref(source->tensor, tensor)))
        CN_PUSH(graph->arena, &pending, source);
    }
  }
}

static cairn_status *eliminate(const cn_pass_run *run, cn_op *root) {
  cn_bufferize_options options = {.crosses_functions = true, .loops_may_reallocate = true};
  cn_bufferizer state = {run->scratch, &options};
  cn_tensor_graph graph = cn_tensor_graph_build(&state, root);
  CN_TRY(cn_decide_in_place(&graph, false));
  CN_TRY(cn_settle_loops(&graph));
  for (size_t i = 0; i < graph.sites.count; i++) {
    cn_site *site = graph.sites.items[i];
    graph.visit++;
    if (cn_is_insertion(site->op) && cn_is_tensor(cn_operand(site->op, CN_INSERTED_SOURCE)))
      eliminate_for(&graph, site);
  }
  return NULL;
}

const cn_pass cn_eliminate_empty_tensors_pass = {
    .name = "eliminate-empty-tensors",
    .doc =
        "Builds what would be inserted into a tensor in a slice of that tensor, instead of in an empty one.",
    .run = eliminate};
