// The values that scf ops carry: small tensors become scalars, and what a loop carries in vain is dropped.
#include "dialect/scf/build.h"
#include "dialect/tensor/build.h"
#include "transform/detensorize/detensorize.h"

// An op's operands from `first` on.
typedef struct source {
  cn_op *op;
  size_t first;
} source;

// One list of values that control flow passes along: from any of the sources to a block's arguments, to the
// op's results, or to both. An scf.while has two such lists, and the other ops one.
typedef struct channel {
  cn_op *op;
  CN_LIST(source) sources;
  cn_block *block;
  size_t first_argument;
  bool has_results;
  bool only_extracted; // Splits just the one-element tensors that the block extracts from.
  const cn_map *counters;
} channel;

typedef enum fate { KEPT, SPLIT, DROPPED } fate;

static size_t channel_width(const channel *way) {
  return way->sources.items[0].op->operands.count - way->sources.items[0].first;
}

static cn_value *sent(source from, size_t position) { return cn_operand(from.op, from.first + position); }

// A value that only travels round: nothing uses it but the terminator that sends it to the same place again.
static bool is_idle(const channel *way, size_t position) {
  if (way->has_results && cn_result(way->op, position)->uses) return false;
  if (!way->block) return true;
  const cn_value *argument = cn_argument(way->block, way->first_argument + position);
  if (!argument->uses) return true;
  return way->op->id == CN_SCF_FOR && cn_has_one_use(argument) && argument->uses->user == way->block->last &&
         cn_use_position(argument->uses) == position;
}

static bool is_extracted(const cn_value *tensor) {
  if (!cn_is_one_number(tensor->type)) return false;
  CN_EACH_USE(use, tensor)
    if (use->user->id == CN_TENSOR_EXTRACT) return true;
  return false;
}

static bool is_known_to_host(const channel *way, size_t position) {
  if (way->block && cn_map_get(way->counters, cn_argument(way->block, way->first_argument + position)))
    return true;
  for (size_t i = 0; i < way->sources.count; i++)
    if (!cn_is_at_hand(sent(way->sources.items[i], position))) return false;
  return true;
}

// A tensor that a kernel computes is best left in memory.
static fate fate_of(const channel *way, size_t position) {
  if (way->only_extracted) return is_extracted(cn_argument(way->block, position)) ? SPLIT : KEPT;
  if (is_idle(way, position)) return DROPPED;
  cn_type type = sent(way->sources.items[0], position)->type;
  if (way->counters) return cn_is_one_number(type) && is_known_to_host(way, position) ? SPLIT : KEPT;
  if (!cn_is_small_tensor(type)) return KEPT;
  if (cn_element_count(type) == 1) return SPLIT;
  for (size_t i = 0; i < way->sources.count; i++) {
    source from = way->sources.items[i];
    if (from.op != way->op && cn_defined_by(cn_reshape_source(sent(from, position)), CN_TENSOR_FROM_ELEMENTS))
      return SPLIT;
  }
  return KEPT;
}

static void resend(cn_arena *arena, source from, const fate *fates) {
  cn_builder builder = cn_builder_before(from.op);
  cn_value_list operands = {0};
  for (size_t i = 0; i < from.op->operands.count; i++) {
    cn_value *value = cn_operand(from.op, i);
    fate what = i < from.first ? KEPT : fates[i - from.first];
    if (what == KEPT) CN_PUSH(arena, &operands, value);
    for (int64_t j = 0; what == SPLIT && j < cn_element_count(value->type); j++)
      CN_PUSH(arena, &operands, cn_element_at(arena, &builder, value, j));
  }
  cn_op_set_operands(from.op, CN_SPAN(cn_values, operands));
}

// Folds the reads of a new from_elements that the walk has already passed.
static void fold_reads(cn_arena *arena, cn_value *tensor) {
  cn_value_list views = {0};
  CN_PUSH(arena, &views, tensor);
  for (size_t i = 0; i < views.count; i++) {
    CN_EACH_USE(use, views.items[i]) {
      if (cn_is_reshape(use->user)) CN_PUSH(arena, &views, cn_result(use->user, 0));
      if (use->user->id != CN_TENSOR_EXTRACT) continue;
      cn_builder builder = cn_builder_before(use->user);
      cn_value *element = cn_fold_extract(&builder, use->user);
      if (element) cn_replace_uses(cn_result(use->user, 0), element);
    }
  }
}

// Redirects the uses of the old arguments or results to the new ones.
static void receive(cn_arena *arena, cn_builder builder, cn_values old, cn_values fresh, const fate *fates) {
  size_t next = 0;
  for (size_t i = 0; i < old.count; i++) {
    if (fates[i] == KEPT) cn_replace_uses(old.items[i], fresh.items[next++]);
    if (fates[i] != SPLIT) continue;
    cn_values elements = cn_values_slice(fresh, next, (size_t)cn_element_count(old.items[i]->type));
    cn_value *tensor = cn_tensor_from_elements_build(&builder, old.items[i]->type, elements);
    cn_replace_uses(old.items[i], tensor);
    if (old.items[i]->block) fold_reads(arena, tensor);
    next += elements.count;
  }
}

// A new block takes the old one's place, since arguments can be neither inserted nor erased in linear time.
static void renew_arguments(cn_arena *arena, const channel *way, cn_types types, const fate *fates) {
  cn_block *old = way->block;
  cn_block *block = cn_block_create(old->region, CN_NO_TYPES);
  for (size_t i = 0; i < way->first_argument; i++)
    cn_replace_uses(cn_argument(old, i), cn_block_add_argument(block, cn_argument(old, i)->type));
  for (size_t i = 0; i < types.count; i++) cn_block_add_argument(block, types.items[i]);
  CN_EACH_OP(op, old) cn_op_insert(op, block, NULL);
  cn_values arguments =
      cn_values_slice(old->arguments, way->first_argument, old->arguments.count - way->first_argument);
  receive(arena, cn_builder_before(block->first), arguments,
          cn_values_slice(block->arguments, way->first_argument, types.count), fates);
  cn_block_erase(old);
}

static cn_op *renew_results(cn_arena *arena, cn_op *old, cn_types types, const fate *fates) {
  cn_op_state state = cn_op_state_of(arena, old);
  state.result_types = types;
  cn_builder builder = cn_builder_before(old);
  cn_op *op = cn_build(&builder, state);
  for (size_t i = 0; i < old->region_count; i++) cn_region_take(&op->regions[i], &old->regions[i]);
  receive(arena, builder, old->results, op->results, fates);
  cn_op_erase(old);
  return op;
}

static cn_op *scalarize_channel(cn_arena *arena, const channel *way) {
  if (!way->sources.count) return way->op;
  fate *fates = CN_NEW(arena, fate, channel_width(way));
  bool is_changed = false;
  for (size_t i = 0; i < channel_width(way); i++) {
    fates[i] = fate_of(way, i);
    is_changed |= fates[i] != KEPT;
  }
  if (!is_changed) return way->op;
  for (size_t i = 0; i < way->sources.count; i++) resend(arena, way->sources.items[i], fates);
  source first = way->sources.items[0];
  cn_types types = cn_types_of(arena, cn_values_slice(first.op->operands, first.first, channel_width(way)));
  if (way->block) renew_arguments(arena, way, types, fates);
  return way->has_results ? renew_results(arena, way->op, types, fates) : way->op;
}

static cn_op *scalarize_while(cn_arena *arena, cn_op *loop, bool only_extracted, const cn_map *counters) {
  channel into_test = {
      .op = loop, .block = cn_op_body(loop, 0), .only_extracted = only_extracted, .counters = counters};
  CN_PUSH(arena, &into_test.sources, (source){loop, 0});
  CN_PUSH(arena, &into_test.sources, (source){cn_op_body(loop, 1)->last, 0});
  scalarize_channel(arena, &into_test);
  channel out_of_test = {.op = loop,
                         .block = cn_op_body(loop, 1),
                         .has_results = true,
                         .only_extracted = only_extracted,
                         .counters = counters};
  CN_PUSH(arena, &out_of_test.sources, (source){cn_op_body(loop, 0)->last, 1});
  return scalarize_channel(arena, &out_of_test);
}

void cn_scalarize_extracted_state(cn_arena *arena, cn_op *loop) { scalarize_while(arena, loop, true, NULL); }

cn_op *cn_scalarize_state(cn_arena *arena, cn_op *op, const cn_map *counters) {
  if (op->id == CN_SCF_WHILE) return scalarize_while(arena, op, false, counters);
  channel way = {.op = op, .has_results = true, .counters = counters};
  if (op->id == CN_SCF_FOR) {
    way.block = cn_op_body(op, 0);
    way.first_argument = 1;
    CN_PUSH(arena, &way.sources, (source){op, op->operands.count - op->results.count});
  }
  for (size_t i = 0; i < op->region_count; i++)
    if (cn_op_body(op, i)) CN_PUSH(arena, &way.sources, (source){cn_op_body(op, i)->last, 0});
  return scalarize_channel(arena, &way);
}
