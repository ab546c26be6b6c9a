// Builds the graph, and finds what needs no decision: which tensors are read, and where their elements come
// from.
#include "transform/bufferize/graph.h"
#include "dialect/bufferization/ops.h"
#include "dialect/func/build.h"

// A tensor that is a choice among more than this many counts as its own origin.
enum { MOST_ORIGINS = 64 };

static void add_tensors(cn_tensor_graph *graph, cn_values values, cn_site *site, cn_block_scope *scope) {
  for (size_t i = 0; i < values.count; i++) {
    if (!cn_is_tensor(values.items[i])) continue;
    cn_tensor *tensor = CN_NEW(graph->arena, cn_tensor, 1);
    *tensor = (cn_tensor){.value = values.items[i], .site = site, .scope = scope};
    tensor->alias = tensor->equal = tensor->next_alias = tensor;
    values.items[i]->number = (uint32_t)graph->tensors.count;
    CN_PUSH(graph->arena, &graph->tensors, tensor);
  }
}

static void add_site(cn_tensor_graph *graph, cn_op *op, cn_block_scope *scope, cn_site_list *in_order);

static void add_region(cn_tensor_graph *graph, cn_site *site, const cn_region *region,
                       cn_site_list *in_order) {
  bool has_blocks = region->first != region->last;
  bool has_cycle = has_blocks && cn_has_cycle(graph->arena, region);
  if (has_blocks) cn_dominance_add(&graph->dominance, region);
  const cn_site *parallel_loop = site->scope ? site->scope->parallel_loop : NULL;
  CN_EACH_BLOCK(block, region) {
    cn_block_scope *scope = CN_NEW(graph->arena, cn_block_scope, 1);
    *scope = (cn_block_scope){.block = block,
                              .owner = site,
                              .start = ++graph->clock,
                              .repeats = cn_repeats_regions(site->op) || (has_cycle && block->previous),
                              .parallel_loop = cn_runs_regions_at_once(site->op) ? site : parallel_loop};
    site->has_tensors |= cn_any_tensor(block->arguments);
    add_tensors(graph, block->arguments, NULL, scope);
    CN_EACH_OP(op, block) add_site(graph, op, scope, in_order);
    scope->end = graph->clock;
  }
}

static void add_site(cn_tensor_graph *graph, cn_op *op, cn_block_scope *scope, cn_site_list *in_order) {
  bool has_tensors = scope && (cn_any_tensor(op->operands) || cn_any_tensor(op->results));
  if (!has_tensors && !op->region_count) return;
  cn_site *site = CN_NEW(graph->arena, cn_site, 1);
  *site = (cn_site){.op = op, .scope = scope, .start = ++graph->clock, .has_tensors = has_tensors};
  if (has_tensors) {
    site->behaviour = cn_behaviour_of(graph->state->options, op);
    CN_PUSH(graph->arena, in_order, site);
  }
  for (size_t i = 0; i < op->region_count; i++) add_region(graph, site, &op->regions[i], in_order);
  site->end = graph->clock;
  for (size_t i = 0; op->id == CN_FUNC_FUNC && i < cn_function_results(op).count; i++)
    site->has_tensors |= cn_function_results(op).items[i]->kind == CN_TYPE_TENSOR;
  if (has_tensors) add_tensors(graph, op->results, site, scope);
  CN_PUSH(graph->arena, &graph->sites, site);
}

static void add_accesses(cn_tensor_graph *graph, cn_site *site) {
  const cn_op *op = site->op;
  size_t count = 0;
  for (size_t i = 0; i < op->operands.count; i++) count += cn_is_tensor(cn_operand(op, i));
  site->accesses = CN_NEW(graph->arena, cn_access, count);
  for (size_t i = 0; i < op->operands.count; i++) {
    if (!cn_is_tensor(cn_operand(op, i))) continue;
    cn_access *access = &site->accesses[site->access_count++];
    access->site = site;
    access->tensor = cn_tensor_of(graph, cn_operand(op, i));
    access->position = (uint32_t)i;
    access->use = cn_use_of(graph->state, site->behaviour, op, i);
    if (access->use.inner) cn_tensor_of(graph, access->use.inner)->outer = access->tensor;
    for (size_t j = 0; j < access->use.aliases.count; j++)
      CN_PUSH(graph->arena, &cn_tensor_of(graph, access->use.aliases.items[j])->sources, access);
  }
}

static bool needs_contents(const cn_tensor_graph *graph, const cn_access *access) {
  cn_tensor_use use = access->use;
  if (use.effects & CN_READS_IF_INNER) return cn_tensor_of(graph, use.inner)->is_read;
  if (use.effects & (CN_READS | CN_WRITES)) return use.effects & CN_READS;
  for (size_t i = 0; i < use.aliases.count; i++)
    if (cn_tensor_of(graph, use.aliases.items[i])->is_read) return true;
  // Its readers may stand earlier in the text.
  return use.aliases.count && access->site->op->block->previous;
}

static bool is_written_by_its_op(const cn_tensor *tensor) {
  if (!tensor->site || !tensor->site->behaviour || !tensor->sources.count) return true;
  for (size_t i = 0; i < tensor->sources.count; i++) {
    const cn_access *source = tensor->sources.items[i];
    cn_tensor_list origins = source->tensor->origins;
    if (source->use.effects & CN_WRITES || !origins.count) return true;
    for (size_t j = 0; tensor->site->op->region_count && j < origins.count; j++) {
      uint32_t birth = cn_tensor_birth(origins.items[j]);
      if (birth > tensor->site->start && !cn_has_no_contents(origins.items[j]->value)) return true;
    }
  }
  return false;
}

static bool has_origin(cn_tensor_list origins, const cn_tensor *origin) {
  for (size_t i = 0; i < origins.count; i++)
    if (origins.items[i] == origin) return true;
  return false;
}

static void find_origins(cn_tensor_graph *graph, cn_tensor *tensor) {
  bool is_written = is_written_by_its_op(tensor);
  if (!is_written && tensor->sources.count == 1) {
    tensor->origins = tensor->sources.items[0]->tensor->origins;
    return;
  }
  for (size_t i = 0; !is_written && i < tensor->sources.count; i++) {
    cn_tensor_list origins = tensor->sources.items[i]->tensor->origins;
    for (size_t j = 0; j < origins.count; j++)
      if (!has_origin(tensor->origins, origins.items[j]))
        CN_PUSH(graph->arena, &tensor->origins, origins.items[j]);
  }
  // The operands of the choice are themselves reads, which keep the earlier origins intact until then.
  if (is_written || tensor->origins.count > MOST_ORIGINS)
    tensor->origins = (cn_tensor_list){cn_arena_copy(graph->arena, &tensor, 1, sizeof(cn_tensor *)), 1, 1};
}

static cn_attr find_memory_space(const cn_tensor_graph *graph, const cn_tensor *tensor) {
  const cn_op *op = tensor->value->op;
  if (tensor->outer) return tensor->outer->memory_space;
  if (op && tensor->sources.count) return tensor->sources.items[0]->tensor->memory_space;
  if (op && op->id == CN_BUFFERIZATION_TO_TENSOR) return cn_operand(op, 0)->type->memory_space;
  if (op && op->id == CN_BUFFERIZATION_ALLOC_TENSOR) {
    cn_value *copy = cn_bufferization_alloc_tensor_copy(op);
    if (cn_bufferization_alloc_tensor_memory_space(op)) return cn_bufferization_alloc_tensor_memory_space(op);
    if (copy) return cn_tensor_of(graph, copy)->memory_space;
  }
  return NULL;
}

bool cn_is_unspecified(const cn_tensor *tensor) {
  for (size_t i = 0; i < tensor->origins.count; i++)
    if (!cn_has_no_contents(tensor->origins.items[i]->value)) return false;
  return true;
}

cn_tensor_graph cn_tensor_graph_build(cn_bufferizer *state, cn_op *root) {
  cn_tensor_graph graph = {.state = state, .arena = state->arena, .dominance = {.arena = state->arena}};
  cn_site_list in_order = {0};
  add_site(&graph, root, NULL, &in_order);
  for (size_t i = 0; i < in_order.count; i++) add_accesses(&graph, in_order.items[i]);
  for (size_t i = in_order.count; i--;) {
    for (size_t j = 0; j < in_order.items[i]->access_count; j++) {
      cn_access *access = &in_order.items[i]->accesses[j];
      access->needs_contents = needs_contents(&graph, access);
      access->tensor->is_read |= access->needs_contents;
    }
  }
  for (size_t i = 0; i < graph.tensors.count; i++) {
    find_origins(&graph, graph.tensors.items[i]);
    graph.tensors.items[i]->memory_space = find_memory_space(&graph, graph.tensors.items[i]);
  }
  return graph;
}
