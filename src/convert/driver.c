#include "convert/driver.h"
#include "dialect/arith/normalize.h"
#include "dialect/builtin/ops.h"
#include "ir/fields.h"
#include "ir/location.h"
#include <stdlib.h>

// One edit, with what it takes to undo it.
typedef struct edit {
  enum {
    BUILT_OP,
    BUILT_CAST,
    MOVED_OP,
    REPLACED_OP,
    ADDED_BLOCK,
    MOVED_BLOCK,
    RETYPED_BLOCK,
    REPLACED_VALUE
  } kind;
  void *subject;
  void *home, *next; // Where it stood. For a block with new arguments, `home` is a copy of the block.
} edit;

typedef struct ranked_pattern {
  const cn_conversion_pattern *pattern;
  int depth;
  bool is_active;
} ranked_pattern;

typedef struct driver {
  cn_converter converter; // First, so that its address is the driver's.
  cn_listener listener;
  const cn_conversion *conversion;
  ranked_pattern *patterns; // By root, and then in the order in which they are tried.
  CN_LIST(edit) journal;
  cn_map legalities;   // From definitions to rules.
  cn_map replaced_ops; // A set.
  cn_map replacements; // From values to cn_values.
  cn_map casts;        // From the first of some values to the latest cast of them.
  cn_op_list all_casts;
} driver;

static void record(driver *self, edit entry) { CN_PUSH(self->converter.arena, &self->journal, entry); }

static void record_built(cn_listener *listener, cn_op *op) {
  record((driver *)((char *)listener - offsetof(driver, listener)), (edit){BUILT_OP, op});
}

static void undo(driver *self, edit entry) {
  cn_arena *arena = self->converter.arena;
  cn_block *block = entry.subject;
  switch (entry.kind) {
  case BUILT_CAST:
  case BUILT_OP: cn_op_erase(entry.subject); break;
  case MOVED_OP: cn_op_insert(entry.subject, entry.home, entry.next); break;
  case REPLACED_OP: cn_map_put(arena, &self->replaced_ops, entry.subject, NULL); break;
  case ADDED_BLOCK: cn_block_erase(block); break;
  case MOVED_BLOCK: cn_block_insert(block, entry.home, entry.next); break;
  case REPLACED_VALUE: cn_map_put(arena, &self->replacements, entry.subject, NULL); break;
  case RETYPED_BLOCK:
    block->arguments = ((cn_block *)entry.home)->arguments;
    block->argument_capacity = ((cn_block *)entry.home)->argument_capacity;
  }
}

static void roll_back(driver *self, size_t length) {
  while (self->journal.count > length) undo(self, self->journal.items[--self->journal.count]);
}

// ---- Values

cn_type cn_converted_type(cn_converter *converter, cn_type type) {
  const cn_conversion *conversion = ((driver *)converter)->conversion;
  return conversion->convert_type ? conversion->convert_type(conversion->state, type) : type;
}

// `*value` becomes the last single value of its chain of replacements.
static cn_values latest(const driver *self, cn_value **value) {
  const cn_values *next;
  while ((next = cn_map_get(&self->replacements, *value)) && next->count == 1) *value = next->items[0];
  return next ? *next : (cn_values){value, 1};
}

// A cast stands right after its operands are defined, where every user can share it.
static cn_value *cast_to(driver *self, cn_values inputs, cn_type type, const cn_value *original) {
  if (inputs.count == 1 && inputs.items[0]->type == type) return inputs.items[0];
  const cn_value *last = inputs.count ? inputs.items[inputs.count - 1] : original;
  cn_op *cast = cn_map_get(&self->casts, last);
  if (cast && cast->block && cn_result(cast, 0)->type == type) return cn_result(cast, 0);
  cn_builder builder = {type->context, last->block, last->op ? NULL : last->block->first};
  if (last->op)
    builder = cn_builder_after(last->op);
  else
    builder.location = cn_argument_location(last);
  cast = cn_builtin_unrealized_conversion_cast_build(&builder, CN_TYPES(type), inputs);
  cn_map_put(self->converter.arena, &self->casts, last, cast);
  CN_PUSH(self->converter.arena, &self->all_casts, cast);
  record(self, (edit){BUILT_CAST, cast});
  return cn_result(cast, 0);
}

cn_value *cn_converted_value(cn_converter *converter, cn_value *value) {
  driver *self = (driver *)converter;
  cn_type type = cn_converted_type(converter, value->type);
  cn_values values = latest(self, &value);
  return type ? cast_to(self, values, type, value) : NULL;
}

void cn_convert_value(cn_converter *converter, cn_value *old_value, cn_values new_values) {
  driver *self = (driver *)converter;
  new_values = cn_values_join(converter->arena, new_values, CN_NO_VALUES);
  cn_map_put(converter->arena, &self->replacements, old_value,
             cn_arena_copy(converter->arena, &new_values, 1, sizeof new_values));
  record(self, (edit){REPLACED_VALUE, old_value});
}

bool cn_convert_to(cn_converter *converter, cn_op *op, cn_values values) {
  driver *self = (driver *)converter;
  for (size_t i = 0; i < op->results.count; i++)
    cn_convert_value(converter, cn_result(op, i), cn_values_slice(values, i, 1));
  cn_map_put(converter->arena, &self->replaced_ops, op, op);
  record(self, (edit){REPLACED_OP, op});
  return true;
}

bool cn_convert_to_value(cn_converter *converter, cn_op *op, cn_value *value) {
  return cn_convert_to(converter, op, CN_VALUES(value));
}

// ---- Blocks

cn_values cn_convert_arguments(cn_converter *converter, cn_block *block, cn_types types) {
  cn_values old = block->arguments;
  record((driver *)converter,
         (edit){RETYPED_BLOCK, block, cn_arena_copy(converter->arena, block, 1, sizeof *block)});
  block->arguments = CN_NO_VALUES;
  block->argument_capacity = 0;
  for (size_t i = 0; i < types.count; i++) cn_block_add_argument(block, types.items[i]);
  return old;
}

cn_block *cn_convert_add_block(cn_converter *converter, cn_region *region, cn_block *before, cn_types types) {
  cn_block *block = cn_block_create(region, types);
  cn_block_insert(block, region, before);
  record((driver *)converter, (edit){ADDED_BLOCK, block});
  return block;
}

static void move_op(cn_converter *converter, cn_op *op, cn_block *block, cn_op *before) {
  record((driver *)converter, (edit){MOVED_OP, op, op->block, op->next});
  cn_op_insert(op, block, before);
}

cn_block *cn_convert_split_block(cn_converter *converter, cn_op *first, cn_types types) {
  cn_block *tail = cn_convert_add_block(converter, first->block->region, first->block->next, types);
  CN_EACH_LINKED(cn_op, op, first, next) move_op(converter, op, tail, NULL);
  return tail;
}

void cn_convert_move_blocks(cn_converter *converter, cn_region *source, cn_region *destination,
                            cn_block *before) {
  CN_EACH_BLOCK(block, source) {
    record((driver *)converter, (edit){MOVED_BLOCK, block, source, block->next});
    cn_block_insert(block, destination, before);
  }
}

cn_values cn_convert_inline_block(cn_converter *converter, cn_builder *builder, cn_block *block,
                                  cn_values arguments) {
  for (size_t i = 0; i < arguments.count; i++)
    cn_convert_value(converter, cn_argument(block, i), cn_values_slice(arguments, i, 1));
  while (block->first != block->last) move_op(converter, block->first, builder->block, builder->before);
  return block->last->operands;
}

// ---- Choosing patterns

static cn_legality legality_of(driver *self, const cn_op_def *def) {
  const cn_legality_rule *rule = cn_map_get(&self->legalities, def);
  if (rule) return rule->legality;
  cairn_text dialect = {def->name, strcspn(def->name, ".")};
  rule = self->conversion->rules;
  while (rule->name && strcmp(rule->name, def->name) != 0 && !cn_text_is(dialect, rule->name)) rule++;
  cn_map_put(self->converter.arena, &self->legalities, def, rule);
  return rule->legality;
}

static cn_legality judge(driver *self, const cn_op *op) {
  cn_legality legality = legality_of(self, op->def);
  return legality == CN_UNDECIDED && self->conversion->decide ? self->conversion->decide(op) : legality;
}

enum { NO_CHAIN = 1 << 16 };

static int depth_of_op(driver *self, cn_op_id id) {
  if (id == CN_UNREGISTERED_OP ||
      legality_of(self, cn_op_def_of(self->converter.builder.context, id)) == CN_LEGAL)
    return 0;
  int least = NO_CHAIN;
  for (size_t i = 0; i < self->conversion->pattern_count; i++)
    if (self->patterns[i].pattern->root == id && self->patterns[i].depth < least)
      least = self->patterns[i].depth;
  return least;
}

static int compare_patterns(const void *a, const void *b) {
  const ranked_pattern *left = a, *right = b;
  if (left->pattern->root != right->pattern->root) return left->pattern->root < right->pattern->root ? -1 : 1;
  if (left->depth != right->depth) return left->depth - right->depth;
  if (left->pattern->benefit != right->pattern->benefit)
    return right->pattern->benefit - left->pattern->benefit;
  return (left->pattern > right->pattern) - (left->pattern < right->pattern);
}

static void rank_patterns(driver *self) {
  size_t count = self->conversion->pattern_count;
  self->patterns = CN_NEW(self->converter.arena, ranked_pattern, count + 1);
  for (size_t i = 0; i < count; i++)
    self->patterns[i] = (ranked_pattern){&self->conversion->patterns[i], NO_CHAIN};
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (ranked_pattern *item = self->patterns; item < self->patterns + count; item++) {
      int depth = 1 + (int)cn_max(depth_of_op(self, item->pattern->makes[0]),
                                  depth_of_op(self, item->pattern->makes[1]));
      if (depth >= item->depth) continue;
      item->depth = depth;
      has_changed = true;
    }
  }
  qsort(self->patterns, count, sizeof *self->patterns, compare_patterns);
}

static ranked_pattern *first_pattern(const driver *self, cn_op_id root) {
  size_t low = 0, high = self->conversion->pattern_count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (self->patterns[middle].pattern->root < root)
      low = middle + 1;
    else
      high = middle;
  }
  return &self->patterns[low];
}

// ---- Legalizing

static bool is_gone(const driver *self, const cn_op *op) {
  if (!op->block) return true;
  while (op && !cn_map_get(&self->replaced_ops, op)) op = cn_op_parent(op);
  return op != NULL;
}

static bool legalize(driver *self, cn_op *op);

// Keeps the edits since `start` if `op` was replaced and all that they built can be made legal.
static bool settle(driver *self, size_t start, bool is_replaced) {
  for (size_t i = start, end = self->journal.count; is_replaced && i < end; i++)
    if (self->journal.items[i].kind == BUILT_OP) is_replaced = legalize(self, self->journal.items[i].subject);
  if (!is_replaced) roll_back(self, start);
  return is_replaced;
}

static cn_builder *build_before(driver *self, cn_op *op) {
  self->converter.builder = cn_builder_before(op);
  self->converter.builder.listener = &self->listener;
  return &self->converter.builder;
}

static bool try_fold(driver *self, cn_op *op) {
  cn_normalize_in_place(op);
  if (!op->def->fold || op->results.count != 1) return false;
  size_t start = self->journal.count;
  cn_value *value = op->def->fold(build_before(self, op), op);
  return settle(self, start,
                value && value != cn_result(op, 0) && cn_convert_to_value(&self->converter, op, value));
}

static bool apply(driver *self, const cn_conversion_pattern *pattern, cn_op *op) {
  cn_value **operands = CN_NEW(self->converter.arena, cn_value *, op->operands.count);
  for (size_t i = 0; i < op->operands.count; i++) {
    operands[i] = cn_converted_value(&self->converter, cn_operand(op, i));
    if (!operands[i]) return false;
  }
  build_before(self, op);
  self->converter.pattern = pattern;
  return pattern->apply(&self->converter, op, (cn_values){operands, op->operands.count});
}

static bool legalize(driver *self, cn_op *op) {
  if (judge(self, op) == CN_LEGAL || is_gone(self, op) || try_fold(self, op)) return true;
  for (ranked_pattern *item = first_pattern(self, op->id); item->pattern && item->pattern->root == op->id;
       item++) {
    if (item->is_active) continue; // A chain that comes back to a pattern would never end.
    size_t start = self->journal.count;
    item->is_active = true;
    bool is_legal = settle(self, start, apply(self, item->pattern, op));
    item->is_active = false;
    if (is_legal) return true;
  }
  return false;
}

static void collect(driver *self, const cn_op *parent, cn_op_list *ops) {
  bool is_backward = self->conversion->is_backward;
  for (size_t i = 0; i < parent->region_count; i++)
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      for (cn_op *op = is_backward ? block->last : block->first; op;
           op = is_backward ? op->previous : op->next) {
        if (judge(self, op) != CN_LEGAL) CN_PUSH(self->converter.arena, ops, op);
        collect(self, op, ops);
      }
    }
}

// ---- Finishing

// The values from which a chain of casts started, if they have the types that `cast` gives.
static cn_values undone_by(const cn_op *cast) {
  for (const cn_op *link = cast; link->operands.count;) {
    bool is_match = link->operands.count == cast->results.count, is_whole = true;
    const cn_op *producer = cn_defined_by(cn_operand(link, 0), cast->id);
    for (size_t i = 0; i < link->operands.count; i++) {
      is_match = is_match && cn_operand(link, i)->type == cn_result(cast, i)->type;
      is_whole = is_whole && producer && producer->results.count == link->operands.count &&
                 cn_operand(link, i) == cn_result(producer, i);
    }
    if (is_match) return link->operands;
    if (!is_whole || producer == cast) break;
    link = producer;
  }
  return CN_NO_VALUES;
}

void cn_reconcile_casts(cn_arena *arena, cn_op_list casts) {
  cn_map is_listed = {0};
  for (size_t i = 0; i < casts.count; i++) {
    cn_op *cast = casts.items[i];
    cn_map_put(arena, &is_listed, cast, cast);
    cn_values sources = cast->block ? undone_by(cast) : CN_NO_VALUES;
    for (size_t j = 0; j < sources.count; j++) cn_replace_uses(cn_result(cast, j), sources.items[j]);
  }
  while (casts.count) {
    cn_op *cast = casts.items[--casts.count];
    if (!cast->block || !cn_op_is_unused(cast)) continue;
    cn_op_erase(cast);
    for (size_t i = 0; i < cast->operands.count; i++) {
      cn_op *producer = cn_operand(cast, i)->op;
      if (producer && cn_map_get(&is_listed, producer)) CN_PUSH(arena, &casts, producer);
    }
  }
}

static void redirect_uses(driver *self, cn_value *old_value) {
  if (!old_value->uses) return;
  cn_value *value = old_value;
  cn_values values = latest(self, &value);
  if (values.count > 1) value = cn_converted_value(&self->converter, value);
  cn_replace_uses(old_value, cast_to(self, values.count ? CN_VALUES(value) : values, old_value->type, value));
}

static void pack_arguments(driver *self, cn_value *old_value) {
  cn_values parts = *(const cn_values *)cn_map_get(&self->replacements, old_value);
  cn_op *cast = parts.count > 1 ? cn_map_get(&self->casts, parts.items[parts.count - 1]) : NULL;
  if (!cast || !cast->block || !self->conversion->pack) return;
  cn_builder builder = cn_builder_before(cast);
  cn_replace_uses(cn_result(cast, 0),
                  self->conversion->pack(self->conversion->state, &builder, old_value->type, parts));
  cn_op_erase(cast);
}

static void commit(driver *self) {
  size_t count = self->journal.count;
  for (size_t i = 0; i < count; i++)
    if (self->journal.items[i].kind == REPLACED_OP) cn_op_erase(self->journal.items[i].subject);
  for (size_t i = 0; i < count; i++)
    if (self->journal.items[i].kind == REPLACED_VALUE) redirect_uses(self, self->journal.items[i].subject);
  cn_reconcile_casts(self->converter.arena, self->all_casts);
  for (size_t i = 0; i < count; i++)
    if (self->journal.items[i].kind == REPLACED_VALUE) pack_arguments(self, self->journal.items[i].subject);
}

cairn_status *cn_run_conversion(cn_arena *arena, cn_op *root, const cn_conversion *conversion) {
  driver self = {.converter = {{cn_op_context(root)}, arena, conversion->state},
                 .listener = {record_built},
                 .conversion = conversion};
  cn_op_list ops = {0};
  collect(&self, root, &ops);
  rank_patterns(&self);
  for (size_t i = 0; i < ops.count; i++) {
    const cn_op *op = ops.items[i];
    if (legalize(&self, ops.items[i]) || legality_of(&self, op->def) != CN_ILLEGAL) continue;
    roll_back(&self, 0);
    return cn_location_error(op->location, CAIRN_INVALID_ARGUMENT,
                             "failed to legalize operation '%s' that was explicitly marked illegal",
                             op->def->name);
  }
  commit(&self);
  return NULL;
}
