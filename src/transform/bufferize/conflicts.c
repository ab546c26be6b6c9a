// Whether one write could spoil one read.
#include "dialect/tensor/ops.h"
#include "transform/bufferize/graph.h"

static const cn_block_scope *scope_in_region(const cn_site *site, const cn_region *region) {
  const cn_block_scope *scope = site->scope;
  while (scope && scope->block->region != region) scope = scope->owner->scope;
  return scope;
}

// Whether `a`, if it runs at all, has ended whenever `b` starts, within one turn of the loops around both.
static bool happens_before(const cn_tensor_graph *graph, const cn_site *a, const cn_site *b) {
  for (; !cn_site_contains(a, b); a = a->scope->owner) {
    if (cn_scope_contains(a->scope, b->start)) return a->start < b->start;
    const cn_block *block = a->scope->block;
    const cn_block_scope *other = block->previous || block->next ? scope_in_region(b, block->region) : NULL;
    if (other) return cn_dominates(&graph->dominance, block, other->block);
  }
  return false;
}

static bool are_in_different_branches(const cn_site *a, const cn_site *b) {
  const cn_block_scope *scope = a->scope;
  while (!cn_site_contains(scope->owner, b)) scope = scope->owner->scope;
  return scope->owner != b && !cn_repeats_regions(scope->owner->op) &&
         !scope_in_region(b, scope->block->region);
}

// Whether one turn of a loop may write what the next turn reads.
static bool is_read_again_after(const cn_access *read, const cn_site *write) {
  cn_tensor_list origins = read->tensor->origins;
  for (size_t i = 0; i < origins.count; i++) {
    if (cn_has_no_contents(origins.items[i]->value)) continue;
    uint32_t birth = cn_tensor_birth(origins.items[i]);
    for (const cn_block_scope *scope = read->site->scope; scope && !cn_scope_contains(scope, birth);
         scope = scope->owner->scope)
      if (scope->repeats && cn_site_contains(scope->owner, write)) return true;
  }
  return false;
}

bool cn_keeps_places(const cn_access *source, const cn_tensor *alias) {
  return !(source->use.effects & CN_PARTLY) && alias->site &&
         (source->tensor->value->type == alias->value->type || alias->site->op->id == CN_TENSOR_CAST);
}

// A search back through the operands of which tensors are aliases.
typedef struct search {
  cn_tensor_graph *graph;
  cn_tensor_list pending;
} search;

static void reach(search *self, cn_tensor *tensor) {
  if (tensor->visit == self->graph->visit) return;
  tensor->visit = self->graph->visit;
  CN_PUSH(self->graph->arena, &self->pending, tensor);
}

static search search_from(cn_tensor_graph *graph, cn_tensor *tensor) {
  search self = {graph};
  graph->visit++;
  reach(&self, tensor);
  return self;
}

// Whether `tensor` may be a later version of `ancestor`, element for element.
static bool descends_from(cn_tensor_graph *graph, cn_tensor *tensor, const cn_tensor *ancestor) {
  for (search self = search_from(graph, tensor); self.pending.count;) {
    tensor = self.pending.items[--self.pending.count];
    if (tensor == ancestor) return true;
    if (tensor->value->number < ancestor->value->number) continue;
    for (size_t i = 0; i < tensor->sources.count; i++)
      if (cn_keeps_places(tensor->sources.items[i], tensor)) reach(&self, tensor->sources.items[i]->tensor);
  }
  return false;
}

// Whether `tensor` surely lies within the part that `insertion` overwrites.
static bool lies_in_inserted_part(cn_tensor_graph *graph, cn_tensor *tensor, const cn_op *insertion) {
  uint32_t dest = cn_operand(insertion, CN_INSERTION_DEST)->number;
  if (!cn_is_tensor(cn_operand(insertion, CN_INSERTION_DEST))) return false;
  for (search self = search_from(graph, tensor); self.pending.count;) {
    tensor = self.pending.items[--self.pending.count];
    if (tensor->site && cn_is_inserted_part(graph->arena, insertion, tensor->value)) continue;
    if (!tensor->sources.count || tensor->value->number <= dest) return false;
    for (size_t i = 0; i < tensor->sources.count; i++) reach(&self, tensor->sources.items[i]->tensor);
  }
  return true;
}

// The insertions of one turn of a parallel loop act together, so none needs what another overwrites.
static bool is_overwritten_by(cn_tensor_graph *graph, cn_tensor *tensor, const cn_op *insertion) {
  if (insertion->id != CN_TENSOR_PARALLEL_INSERT_SLICE)
    return lies_in_inserted_part(graph, tensor, insertion);
  CN_EACH_OP(sibling, insertion->block) {
    if (cn_is_insertion(sibling) &&
        cn_operand(sibling, CN_INSERTION_DEST) == cn_operand(insertion, CN_INSERTION_DEST) &&
        lies_in_inserted_part(graph, tensor, sibling))
      return true;
  }
  return false;
}

// A slice that is extracted, updated and inserted again disturbs neither the rest nor itself.
static bool touch_separate_parts(cn_tensor_graph *graph, const cn_access *read, const cn_access *write) {
  const cn_op *reader = read->site->op, *writer = write->site->op;
  if (cn_is_insertion(reader) && read->position == CN_INSERTION_DEST &&
      is_overwritten_by(graph, write->tensor, reader))
    return true;
  return cn_is_insertion(writer) && write->position == CN_INSERTION_DEST &&
         read->tensor->value == cn_operand(writer, CN_INSERTED_SOURCE) &&
         lies_in_inserted_part(graph, read->tensor, writer);
}

static bool get_along_in_one_op(cn_tensor_graph *graph, const cn_access *read, const cn_access *write) {
  // An operand that was left out of place is copied before the op starts.
  if (graph->state->options->keeps_single_owners)
    return read == write || (read->position < write->position && !read->is_in_place);
  return read == write ||
         (cn_accesses_elementwise(graph->arena, read->site->op, read->position, write->position) &&
          (descends_from(graph, read->tensor, write->tensor) ||
           descends_from(graph, write->tensor, read->tensor)));
}

static bool may_follow(const cn_tensor_graph *graph, const cn_access *write, const cn_tensor *origin) {
  const cn_site *writer = write->site;
  if (cn_has_no_contents(origin->value)) return false;
  if (!origin->site) return scope_in_region(writer, origin->scope->block->region) != NULL;
  if (origin->site != writer)
    return !cn_site_contains(origin->site, writer) && !happens_before(graph, writer, origin->site);
  return write->use.aliases.count != 1 || write->use.aliases.items[0] != origin->value;
}

bool cn_accesses_conflict(cn_tensor_graph *graph, const cn_access *read, const cn_access *write) {
  bool may_spoil = false;
  for (size_t i = 0; !may_spoil && i < read->tensor->origins.count; i++)
    may_spoil = may_follow(graph, write, read->tensor->origins.items[i]);
  if (!may_spoil) return false;
  if (!is_read_again_after(read, write->site) &&
      (read->site == write->site ? get_along_in_one_op(graph, read, write)
                                 : happens_before(graph, read->site, write->site) ||
                                       are_in_different_branches(read->site, write->site)))
    return false;
  return !touch_separate_parts(graph, read, write);
}
