// Which tensors are the very same memref, and what follows for the buffers that loops carry.
#include "dialect/bufferization/ops.h"
#include "dialect/func/ops.h"
#include "dialect/scf/ops.h"
#include "dialect/tensor/ops.h"
#include "transform/bufferize/graph.h"

static cn_tensor *equal_leader(cn_tensor *tensor) {
  while (tensor->equal != tensor) tensor = tensor->equal = tensor->equal->equal;
  return tensor;
}

bool cn_are_same_memref(cn_tensor *a, cn_tensor *b) { return equal_leader(a) == equal_leader(b); }

static bool is_loop(const cn_site *site) {
  return site->behaviour && (site->op->id == CN_SCF_FOR || site->op->id == CN_SCF_WHILE);
}

// The argument of a loop's region that has the position of its terminator's operand, or null.
static cn_value *matching_argument(const cn_op *terminator, size_t position) {
  cn_values arguments = terminator->block->arguments;
  size_t index =
      position + (cn_op_parent(terminator)->id == CN_SCF_FOR) - (terminator->id == CN_SCF_CONDITION);
  return index < arguments.count && cn_is_tensor(arguments.items[index]) ? arguments.items[index] : NULL;
}

static bool passes_argument_on(const cn_tensor_graph *graph, const cn_op *terminator, size_t position) {
  cn_value *argument = position < terminator->operands.count ? matching_argument(terminator, position) : NULL;
  return argument && cn_is_tensor(cn_operand(terminator, position)) &&
         cn_are_same_memref(cn_tensor_of(graph, argument),
                            cn_tensor_of(graph, cn_operand(terminator, position)));
}

static bool keeps_memref(const cn_tensor_graph *graph, const cn_op *loop, size_t state) {
  if (loop->id == CN_SCF_FOR) return passes_argument_on(graph, cn_op_body(loop, 0)->last, state);
  return passes_argument_on(graph, cn_op_body(loop, 0)->last, 1 + state) &&
         passes_argument_on(graph, cn_op_body(loop, 1)->last, state);
}

static void find_equal(const cn_tensor_graph *graph, cn_tensor *tensor) {
  if (!tensor->site ||
      (is_loop(tensor->site) && !keeps_memref(graph, tensor->site->op, tensor->value->index)))
    return;
  cn_tensor *common = NULL;
  for (size_t i = 0; i < tensor->sources.count; i++) {
    const cn_access *source = tensor->sources.items[i];
    if (!source->is_in_place || source->use.effects & CN_PARTLY) return;
    if (common && common != equal_leader(source->tensor)) return;
    common = equal_leader(source->tensor);
  }
  if (common) tensor->equal = common;
}

// A guess, which at worst costs a copy or loses some static strides.
static bool may_be_strided(const cn_tensor_graph *graph, const cn_tensor *tensor) {
  const cn_bufferize_options *options = graph->state->options;
  const cn_op *op = tensor->site ? tensor->site->op : tensor->scope->owner->op;
  if (!cn_behaviour_of(options, op)) return options->unknown_layout != CN_IDENTITY_LAYOUT;
  if (op->id == CN_FUNC_FUNC || op->id == CN_FUNC_CALL) return options->function_layout != CN_IDENTITY_LAYOUT;
  if (op->id == CN_BUFFERIZATION_TO_TENSOR) return cn_operand(op, 0)->type->layout != NULL;
  for (size_t i = 0; i < tensor->sources.count; i++) {
    const cn_access *source = tensor->sources.items[i];
    if (source->is_in_place && (op->id == CN_TENSOR_EXTRACT_SLICE || source->tensor->may_be_strided))
      return true;
  }
  return false;
}

// Whether a tensor may share memory with anything but what one turn of the loop has for itself. If it does
// not, this claims its memory, so that no other state gets the same.
static bool is_shared(cn_tensor_graph *graph, const cn_access *yielded) {
  const cn_op *terminator = yielded->site->op;
  cn_tensor *leader = cn_alias_leader(yielded->tensor), *alias = leader;
  if (leader->visit == graph->visit) return true;
  leader->visit = graph->visit;
  do {
    bool is_other_state = alias->value->block == terminator->block &&
                          cn_op_parent(terminator)->id == CN_SCF_FOR &&
                          alias->value != matching_argument(terminator, yielded->position);
    if (is_other_state || !cn_scope_contains(yielded->site->scope, cn_tensor_birth(alias))) return true;
    alias = alias->next_alias;
  } while (alias != leader);
  return leader->set.is_read_only;
}

static void note_layout(cn_tensor_graph *graph, const cn_op *loop, const cn_access *yielded) {
  static const cn_carried_layout layouts[] = {CN_KEEPS_MEMREF, CN_STAYS_ROW_MAJOR, CN_ANY_LAYOUT};
  bool is_strided = yielded->is_in_place && yielded->tensor->may_be_strided;
  size_t layout = yielded->is_in_place && keeps_memref(graph, loop, yielded->position) ? CN_KEEPS_MEMREF
                  : is_strided && !graph->state->options->keeps_single_owners          ? CN_ANY_LAYOUT
                                                                                       : CN_STAYS_ROW_MAJOR;
  cn_value *argument = cn_argument(cn_op_body(loop, 0), yielded->position + (loop->id == CN_SCF_FOR));
  cn_map_put(graph->state->arena, &graph->state->layouts, argument, &layouts[layout]);
}

static cairn_status *settle_terminator(cn_tensor_graph *graph, const cn_site *site) {
  const cn_bufferize_options *options = graph->state->options;
  const cn_op *op = site->op, *loop = site->scope->owner->op;
  bool is_condition = op->id == CN_SCF_CONDITION;
  graph->visit++;
  for (size_t i = 0; i < site->access_count; i++) {
    cn_access *yielded = &site->accesses[i];
    size_t state = yielded->position - is_condition;
    if (!options->loops_may_reallocate && !passes_argument_on(graph, op, yielded->position))
      return cn_op_error(op, "%s #%zu is not equivalent to the corresponding iter bbArg",
                         is_condition ? "Condition arg" : "Yield operand", state);
    if (!options->keeps_single_owners &&
        (is_condition ? !keeps_memref(graph, loop, state) : is_shared(graph, yielded)))
      yielded->is_in_place = false;
    if (!is_condition) note_layout(graph, loop, yielded);
  }
  return NULL;
}

cairn_status *cn_settle_loops(cn_tensor_graph *graph) {
  for (size_t i = 0; i < graph->tensors.count; i++) {
    cn_tensor *tensor = graph->tensors.items[i];
    find_equal(graph, tensor);
    tensor->may_be_strided = may_be_strided(graph, tensor);
  }
  for (size_t i = 0; i < graph->sites.count; i++) {
    const cn_site *site = graph->sites.items[i];
    if (site->access_count && is_loop(site->scope->owner) && cn_op_has_trait(site->op, CN_TERMINATOR))
      CN_TRY(settle_terminator(graph, site));
  }
  return NULL;
}
