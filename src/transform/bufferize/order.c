// The orders in which ops can be decided.
#include "transform/bufferize/graph.h"

// MT19937, so that a seed gives the order that it gives in MLIR.
enum { TWISTER_WORDS = 624, TWISTER_REACH = 397 };
typedef struct twister {
  uint32_t words[TWISTER_WORDS];
  size_t next;
} twister;

static uint32_t draw(twister *self) {
  uint32_t *words = self->words;
  size_t i = self->next;
  self->next = (i + 1) % TWISTER_WORDS;
  uint32_t pair = (words[i] & 0x80000000U) | (words[self->next] & 0x7FFFFFFFU);
  uint32_t word = words[i] =
      words[(i + TWISTER_REACH) % TWISTER_WORDS] ^ pair >> 1 ^ (pair & 1 ? 0x9908B0DFU : 0);
  word ^= word >> 11;
  word ^= word << 7 & 0x9D2C5680U;
  word ^= word << 15 & 0xEFC60000U;
  return word ^ word >> 18;
}

static void swap(cn_site_list sites, size_t i, size_t j) {
  cn_site *site = sites.items[i];
  sites.items[i] = sites.items[j];
  sites.items[j] = site;
}

static void shuffle(cn_site_list sites, uint32_t seed) {
  twister random = {{seed}};
  for (uint32_t i = 1; i < TWISTER_WORDS; i++)
    random.words[i] = 1812433253U * (random.words[i - 1] ^ random.words[i - 1] >> 30) + i;
  for (size_t i = 0; i + 1 < sites.count; i++) swap(sites, i, i + draw(&random) % (sites.count - i));
}

// Lists a terminator, then the ops of its region in whose buffers its operands would lie.
static void list_feeders(cn_arena *arena, cn_site *terminator, cn_site_list *order) {
  cn_tensor_list pending = {0};
  CN_PUSH(arena, order, terminator);
  for (size_t i = 0; i < terminator->access_count; i++)
    CN_PUSH(arena, &pending, terminator->accesses[i].tensor);
  while (pending.count) {
    const cn_tensor *tensor = pending.items[--pending.count];
    if (!tensor->site || tensor->site->is_marked) continue;
    tensor->site->is_marked = true;
    CN_PUSH(arena, order, tensor->site);
    if (!cn_site_contains(terminator->scope->owner, tensor->site)) continue;
    for (size_t i = 0; i < tensor->sources.count; i++)
      CN_PUSH(arena, &pending, tensor->sources.items[i]->tensor);
  }
}

// Bottom up, but each op after those inside it. `sites` is the graph's list.
static void list_inside_out(cn_arena *arena, cn_site_list sites, cn_site_list *order) {
  cn_site_list open = {0};
  for (size_t i = sites.count; i--;) {
    while (open.count && !cn_site_contains(open.items[open.count - 1], sites.items[i]))
      CN_PUSH(arena, order, open.items[--open.count]);
    CN_PUSH(arena, &open, sites.items[i]);
  }
  while (open.count) CN_PUSH(arena, order, open.items[--open.count]);
}

cn_site_list cn_decision_order(const cn_tensor_graph *graph) {
  cn_heuristic heuristic = graph->state->options->heuristic;
  cn_site_list order = {0};
  for (size_t i = 0; i < graph->sites.count; i++) {
    cn_site *site = graph->sites.items[i];
    if (!site->has_tensors) continue;
    if (heuristic != CN_FROM_TERMINATORS)
      CN_PUSH(graph->arena, &order, site);
    else if (cn_op_has_trait(site->op, CN_TERMINATOR) && !site->op->successor_count)
      list_feeders(graph->arena, site, &order);
  }
  if (heuristic == CN_FROM_TERMINATORS) list_inside_out(graph->arena, graph->sites, &order);
  if (heuristic == CN_FUZZER) shuffle(order, graph->state->options->seed);
  for (size_t i = 0; heuristic == CN_BOTTOM_UP && i < order.count / 2; i++)
    swap(order, i, order.count - 1 - i);
  return order;
}
