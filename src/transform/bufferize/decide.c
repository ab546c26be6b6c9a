// Decides which operands are in place. Each alias set is free of conflicts, so joining two needs a look only
// at the reads of each and the writes of the other.
#include "dialect/bufferization/ops.h"
#include "transform/bufferize/graph.h"

cn_tensor *cn_alias_leader(cn_tensor *tensor) {
  while (tensor->alias != tensor) tensor = tensor->alias = tensor->alias->alias;
  return tensor;
}

static bool is_in_several_blocks(const cn_block_scope *scope) {
  return scope->block->previous || scope->block->next;
}

static cn_interval interval_of_read(const cn_access *read) {
  cn_interval interval = {read->site->start, read->site->end};
  cn_tensor_list origins = read->tensor->origins;
  for (size_t i = 0; i < origins.count; i++) {
    uint32_t birth = cn_tensor_birth(origins.items[i]);
    if (birth < interval.low) interval.low = birth;
    for (const cn_block_scope *scope = read->site->scope; scope && !cn_scope_contains(scope, birth);
         scope = scope->owner->scope) {
      if (is_in_several_blocks(scope) && scope->owner->start < interval.low)
        interval.low = scope->owner->start;
      if ((scope->repeats || is_in_several_blocks(scope)) && scope->owner->end > interval.high)
        interval.high = scope->owner->end;
    }
  }
  return interval;
}

static void start_sets(cn_tensor_graph *graph) {
  const cn_bufferize_options *options = graph->state->options;
  for (size_t i = 0; i < graph->tensors.count; i++)
    graph->tensors.items[i]->set.is_read_only = !cn_is_writable(options, graph->tensors.items[i]->value);
  for (size_t i = 0; i < graph->sites.count; i++) {
    for (size_t j = 0; j < graph->sites.items[i]->access_count; j++) {
      cn_access *access = &graph->sites.items[i]->accesses[j];
      access->skips_copy = !access->needs_contents || cn_is_unspecified(access->tensor);
      access->as_write = (cn_interval){access->site->start, access->site->end};
      if (!access->needs_contents && !(options->keeps_single_owners && access->use.effects & CN_WRITES))
        continue;
      access->tensor->set.is_read = true;
      if (cn_is_unspecified(access->tensor)) continue;
      access->as_read = interval_of_read(access);
      cn_intervals_add(&access->tensor->set.reads, &access->as_read);
    }
  }
}

static bool test_pair(void *graph, const cn_interval *read, const cn_interval *write) {
  return cn_accesses_conflict(graph, (const cn_access *)((const char *)read - offsetof(cn_access, as_read)),
                              (const cn_access *)((const char *)write - offsetof(cn_access, as_write)));
}

static bool is_race(const cn_tensor_graph *graph, const cn_access *write) {
  cn_tensor_list origins = write->tensor->origins;
  for (size_t i = 0; !graph->state->options->ignores_parallelism && i < origins.count; i++)
    if (origins.items[i]->scope->parallel_loop != write->site->scope->parallel_loop) return true;
  return false;
}

// What is handed over to a single owner starts afresh.
static cn_values shared_aliases(const cn_tensor_graph *graph, const cn_access *access) {
  bool is_fresh = graph->state->options->keeps_single_owners && access->use.effects & CN_HANDS_OVER;
  return is_fresh ? CN_NO_VALUES : access->use.aliases;
}

// Set 0 is the operand's, and the others are its aliases'.
static cn_alias_set *joined_set(const cn_tensor_graph *graph, const cn_access *access, size_t i) {
  return &cn_alias_leader(i ? cn_tensor_of(graph, access->use.aliases.items[i - 1]) : access->tensor)->set;
}

// Null if the operand can be in place.
static const char *find_obstacle(cn_tensor_graph *graph, cn_access *access) {
  cn_alias_set all = {0};
  if (access->use.effects & CN_WRITES) {
    all.has_race = is_race(graph, access);
    cn_intervals_add(&all.writes, &access->as_write);
  }
  size_t count = 1 + shared_aliases(graph, access).count, write_count = all.writes.count;
  for (size_t i = 0; i < count; i++) {
    const cn_alias_set *set = joined_set(graph, access, i);
    all.is_read |= set->is_read;
    all.is_read_only |= set->is_read_only;
    all.has_race |= set->has_race;
    write_count += set->writes.count;
  }
  if (all.is_read_only && write_count) return "would write to read-only buffer";
  bool has_conflict = all.is_read && all.has_race;
  for (size_t i = 0; i < count && write_count && !has_conflict; i++) {
    const cn_alias_set *set = joined_set(graph, access, i);
    has_conflict = cn_any_overlap(set->reads, all.writes, test_pair, graph);
    for (size_t j = 0; j < count && !has_conflict; j++) {
      const cn_alias_set *other = joined_set(graph, access, j);
      has_conflict = other != set && cn_any_overlap(set->reads, other->writes, test_pair, graph);
    }
  }
  return has_conflict ? "cannot avoid RaW conflict" : NULL;
}

static void join(cn_tensor *leader, cn_tensor *other) {
  if (leader == other) return;
  other->alias = leader;
  cn_tensor *next = leader->next_alias;
  leader->next_alias = other->next_alias;
  other->next_alias = next;
  cn_intervals_take(&leader->set.reads, &other->set.reads);
  cn_intervals_take(&leader->set.writes, &other->set.writes);
  leader->set.is_read |= other->set.is_read;
  leader->set.is_read_only |= other->set.is_read_only;
  leader->set.has_race |= other->set.has_race;
}

static void put_in_place(cn_tensor_graph *graph, cn_access *access) {
  cn_tensor *leader = cn_alias_leader(access->tensor);
  cn_values aliases = shared_aliases(graph, access);
  access->is_in_place = true;
  for (size_t i = 0; i < aliases.count; i++)
    join(leader, cn_alias_leader(cn_tensor_of(graph, aliases.items[i])));
  if (!(access->use.effects & CN_WRITES)) return;
  leader->set.has_race |= is_race(graph, access);
  cn_intervals_add(&leader->set.writes, &access->as_write);
}

static cairn_status *place_those_that_stay(cn_tensor_graph *graph, cn_site *site) {
  const cn_op *op = site->op;
  if (op->id == CN_BUFFERIZATION_TO_TENSOR && site->behaviour && !cn_bufferization_to_tensor_restrict(op) &&
      cn_result(op, 0)->uses)
    return cn_op_error(op, "needs `restrict`, or nothing can be known of its aliases");
  for (size_t i = 0; i < site->access_count; i++) {
    cn_access *access = &site->accesses[i];
    if (!(access->use.effects & CN_STAYS)) continue;
    const char *obstacle = find_obstacle(graph, access);
    if (obstacle) return cn_op_error(op, "not bufferizable under the given constraints: %s", obstacle);
    put_in_place(graph, access);
  }
  return NULL;
}

static void copy_before_writes(const cn_tensor_graph *graph) {
  for (size_t i = 0; i < graph->sites.count; i++) {
    const cn_site *site = graph->sites.items[i];
    for (size_t j = 0; j < site->access_count; j++) {
      unsigned effects = site->accesses[j].use.effects;
      site->accesses[j].skips_copy = !site->accesses[j].needs_contents;
      site->accesses[j].is_in_place =
          !(effects & CN_WRITES) || effects & CN_STAYS || site->op->id == CN_BUFFERIZATION_TO_BUFFER;
    }
  }
}

cairn_status *cn_decide_in_place(cn_tensor_graph *graph, bool copies_before_writes) {
  if (copies_before_writes) {
    copy_before_writes(graph);
    return NULL;
  }
  start_sets(graph);
  for (size_t i = 0; i < graph->sites.count; i++) CN_TRY(place_those_that_stay(graph, graph->sites.items[i]));
  cn_site_list order = cn_decision_order(graph);
  for (size_t i = 0; i < order.count; i++) {
    for (size_t j = 0; j < order.items[i]->access_count; j++) {
      cn_access *access = &order.items[i]->accesses[j];
      if (!access->is_in_place && !find_obstacle(graph, access)) put_in_place(graph, access);
    }
  }
  return NULL;
}
