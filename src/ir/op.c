#include "ir/op.h"
#include "ir/location.h"
#include <assert.h>

// Ops are numbered this far apart, so that most insertions find a free number between their neighbours.
enum { ORDER_STEP = 256 };

static void link_use(cn_use *use, cn_value *value) {
  if (!value) return;
  use->next = value->uses;
  use->link = &value->uses;
  if (use->next) use->next->link = &use->next;
  value->uses = use;
}

static void unlink_use(cn_use *use) {
  if (!use->link) return;
  *use->link = use->next;
  if (use->next) use->next->link = use->link;
  use->link = NULL;
}

// Cuts an array off the front of a larger allocation.
static void *carve(char **memory, size_t count, size_t item_size) {
  void *items = *memory;
  *memory += count * item_size;
  return items;
}

static void init_operands(cn_op *op, char **memory, cn_values operands) {
  cn_value **items = carve(memory, operands.count, sizeof(cn_value *));
  op->uses = carve(memory, operands.count, sizeof(cn_use));
  op->operands = (cn_values){items, operands.count};
  for (size_t i = 0; i < operands.count; i++) {
    items[i] = operands.items[i];
    op->uses[i].user = op;
    link_use(&op->uses[i], items[i]);
  }
}

static void init_results(cn_op *op, char **memory, cn_types types) {
  cn_value **items = carve(memory, types.count, sizeof(cn_value *));
  cn_value *values = carve(memory, types.count, sizeof(cn_value));
  op->results = (cn_values){items, types.count};
  for (size_t i = 0; i < types.count; i++) {
    values[i] = (cn_value){.type = types.items[i], .op = op, .index = (uint32_t)i};
    items[i] = &values[i];
  }
}

// An op and all its arrays are one allocation.
cn_op *cn_op_create(const cn_op_state *state) {
  const cn_op_def *def = state->def;
  cn_arena *arena = state->location->context->arena;
  size_t size = sizeof(cn_op) + state->operands.count * (sizeof(cn_value *) + sizeof(cn_use)) +
                state->result_types.count * (sizeof(cn_value *) + sizeof(cn_value)) +
                def->attrs.count * sizeof(cn_attr) + state->region_count * sizeof(cn_region) +
                state->successor_count * sizeof(cn_block *);
  char *memory = cn_arena_allocate(arena, size, 1);
  cn_op *op = carve(&memory, 1, sizeof(cn_op));
  op->id = def->id;
  op->def = def;
  op->location = state->location;
  op->discardable = state->discardable;
  init_results(op, &memory, state->result_types);
  init_operands(op, &memory, state->operands);
  op->attrs = carve(&memory, def->attrs.count, sizeof(cn_attr));
  for (size_t i = 0; state->attrs && i < def->attrs.count; i++) op->attrs[i] = state->attrs[i];
  op->region_count = (uint32_t)state->region_count;
  op->regions = carve(&memory, state->region_count, sizeof(cn_region));
  for (size_t i = 0; i < state->region_count; i++) op->regions[i].op = op;
  op->successor_count = (uint32_t)state->successor_count;
  op->successors = carve(&memory, state->successor_count, sizeof(cn_block *));
  for (size_t i = 0; i < state->successor_count; i++) op->successors[i] = state->successors[i];
  if (state->group_sizes)
    op->group_sizes = cn_arena_copy(arena, state->group_sizes, def->operands.count, sizeof(uint32_t));
  return op;
}

cn_op_state cn_op_state_of(cn_arena *arena, const cn_op *op) {
  return (cn_op_state){.def = op->def,
                       .location = op->location,
                       .operands = op->operands,
                       .group_sizes = op->group_sizes,
                       .result_types = cn_types_of(arena, op->results),
                       .attrs = op->attrs,
                       .discardable = op->discardable,
                       .region_count = op->region_count,
                       .successors = op->successors,
                       .successor_count = op->successor_count};
}

static void number_inserted_op(cn_op *op) {
  uint64_t low = op->previous ? op->previous->order : 0;
  uint64_t high = op->next ? op->next->order : low + 2 * (uint64_t)ORDER_STEP;
  if (high - low < 2 || high > UINT32_MAX) op->block->is_ordered = false;
  op->order = (uint32_t)((low + high) / 2);
}

void cn_op_insert(cn_op *op, cn_block *block, cn_op *before) {
  if (op == before) return;
  cn_op_detach(op);
  op->block = block;
  op->next = before;
  op->previous = before ? before->previous : block->last;
  *(op->previous ? &op->previous->next : &block->first) = op;
  *(before ? &before->previous : &block->last) = op;
  if (block->is_ordered) number_inserted_op(op);
}

void cn_op_detach(cn_op *op) {
  if (!op->block) return;
  *(op->previous ? &op->previous->next : &op->block->first) = op->next;
  *(op->next ? &op->next->previous : &op->block->last) = op->previous;
  op->block = NULL;
}

// Ops inside are detached too, so that a null block tells any erased op. Their links stay readable.
static void drop_uses(cn_op *op) {
  for (size_t i = 0; i < op->operands.count; i++) unlink_use(&op->uses[i]);
  for (size_t i = 0; i < op->region_count; i++)
    CN_EACH_BLOCK(block, &op->regions[i]) {
      CN_EACH_OP(inner, block) {
        drop_uses(inner);
        inner->block = NULL;
      }
    }
}

void cn_op_erase(cn_op *op) {
  cn_op_detach(op);
  drop_uses(op);
}

void cn_track_replacement(cn_op *op, cn_values values) {
  cn_op_tracker *tracker = cn_op_context(op)->op_tracker;
  if (tracker) tracker->replaced(tracker, op, values);
}

void cn_op_replace(cn_op *op, cn_values values) {
  cn_track_replacement(op, values);
  for (size_t i = 0; i < op->results.count; i++) cn_replace_uses(cn_result(op, i), values.items[i]);
  cn_op_erase(op);
}

void cn_op_set_operand(cn_op *op, size_t position, cn_value *value) {
  unlink_use(&op->uses[position]);
  ((cn_value **)op->operands.items)[position] = value;
  link_use(&op->uses[position], value);
}

void cn_op_set_operands(cn_op *op, cn_values operands) {
  for (size_t i = 0; i < op->operands.count; i++) unlink_use(&op->uses[i]);
  char *memory =
      cn_arena_allocate(cn_op_context(op)->arena, operands.count, sizeof(cn_value *) + sizeof(cn_use));
  init_operands(op, &memory, operands);
}

void cn_replace_uses(cn_value *old_value, cn_value *new_value) {
  if (old_value == new_value) return;
  CN_EACH_USE(use, old_value) cn_op_set_operand(use->user, cn_use_position(use), new_value);
}

bool cn_constant_integer(const cn_value *value, int64_t *out_integer) {
  cn_attr attr = cn_constant_attr(value);
  if (!attr || attr->kind != CN_ATTR_INTEGER || attr->data.size) return false;
  *out_integer = attr->integer;
  return true;
}

cn_values cn_values_join(cn_arena *arena, cn_values front, cn_values back) {
  cn_value **items = CN_NEW(arena, cn_value *, front.count + back.count);
  for (size_t i = 0; i < front.count; i++) items[i] = front.items[i];
  for (size_t i = 0; i < back.count; i++) items[front.count + i] = back.items[i];
  return (cn_values){items, front.count + back.count};
}

cn_types cn_types_of(cn_arena *arena, cn_values values) {
  cn_type *types = CN_NEW(arena, cn_type, values.count);
  for (size_t i = 0; i < values.count; i++) types[i] = values.items[i]->type;
  return (cn_types){types, values.count};
}

static size_t count_flexible(cn_fields fields, size_t end) {
  size_t count = 0;
  for (size_t i = 0; i < end; i++) count += fields.items[i].arity != CN_SINGLE;
  return count;
}

// The flexible fields share equally whatever the single ones leave.
static cn_values equal_group(cn_fields fields, cn_values values, size_t field) {
  size_t flexible = count_flexible(fields, fields.count), single = fields.count - flexible;
  size_t share = flexible && values.count > single ? (values.count - single) / flexible : 0;
  size_t flexible_before = count_flexible(fields, field);
  size_t first = field - flexible_before + flexible_before * share;
  return cn_values_slice(values, first, fields.items[field].arity == CN_SINGLE ? 1 : share);
}

cn_values cn_operand_group(const cn_op *op, size_t field) {
  if (!op->group_sizes) return equal_group(op->def->operands, op->operands, field);
  size_t first = 0;
  for (size_t i = 0; i < field; i++) first += op->group_sizes[i];
  return cn_values_slice(op->operands, first, op->group_sizes[field]);
}

cn_values cn_result_group(const cn_op *op, size_t field) {
  return equal_group(op->def->results, op->results, field);
}

bool cn_op_def_has_groups(const cn_op_def *def) {
  return !(def->traits & CN_EQUAL_GROUPS) && count_flexible(def->operands, def->operands.count) > 1;
}

static cn_attr *inherent_slot(const cn_op *op, const char *name) {
  for (size_t i = 0; i < op->def->attrs.count; i++)
    if (strcmp(op->def->attrs.items[i].name, name) == 0) return &op->attrs[i];
  return NULL;
}

cn_attr cn_op_attr(const cn_op *op, const char *name) {
  const cn_attr *slot = inherent_slot(op, name);
  return slot ? *slot : cn_dictionary_get(op->discardable, name);
}

void cn_op_set_attr(cn_op *op, const char *name, cn_attr value) {
  cn_attr *slot = inherent_slot(op, name);
  if (slot)
    *slot = value;
  else
    op->discardable = cn_dictionary_with(cn_op_context(op), op->discardable, name, value);
}

bool cn_op_is_before(const cn_op *a, const cn_op *b) {
  assert(a->block && a->block == b->block);
  if (!a->block->is_ordered) {
    uint32_t order = 0;
    CN_EACH_OP(op, a->block) op->order = order += ORDER_STEP;
    a->block->is_ordered = true;
  }
  return a->order < b->order;
}

cn_op *cn_op_ancestor_in(const cn_op *op, const cn_block *block) {
  while (op && op->block != block) op = cn_op_parent(op);
  return (cn_op *)op;
}

bool cn_value_is_inside(const cn_value *value, const cn_op *op) {
  const cn_block *block = cn_value_block(value);
  const cn_op *owner = block && block->region ? block->region->op : NULL;
  while (owner && owner != op) owner = cn_op_parent(owner);
  return owner != NULL;
}

bool cn_op_is_within(const cn_op *op, const cn_op *outer) {
  while (op && op != outer) op = cn_op_parent(op);
  return op != NULL;
}

bool cn_op_is_unused(const cn_op *op) {
  for (size_t i = 0; i < op->results.count; i++)
    if (op->results.items[i]->uses) return false;
  return true;
}

static bool has_memref_operand(const cn_op *op) {
  for (size_t i = 0; i < op->operands.count; i++)
    if (cn_operand(op, i)->type->kind == CN_TYPE_MEMREF) return true;
  return false;
}

bool cn_op_touches_memory(const cn_op *op) {
  if (cn_op_has_trait(op, CN_PURE)) return false;
  return !cn_op_has_trait(op, CN_RECURSIVE_EFFECTS) || has_memref_operand(op);
}

bool cn_op_is_removable(const cn_op *op) {
  if (cn_op_has_trait(op, CN_TERMINATOR)) return false;
  if (cn_op_has_trait(op, CN_PURE | CN_READS_ONLY)) return true;
  // With no result, a structured op exists for what it writes to its memref operands.
  if (!cn_op_has_trait(op, CN_RECURSIVE_EFFECTS) || (!op->results.count && has_memref_operand(op)))
    return false;
  for (size_t i = 0; i < op->region_count; i++)
    CN_EACH_BLOCK(block, &op->regions[i]) {
      CN_EACH_OP(inner, block) {
        if (!cn_op_has_trait(inner, CN_TERMINATOR) && !cn_op_is_removable(inner)) return false;
      }
    }
  return true;
}

// Users go before their definitions, so one walk is enough.
void cn_erase_dead_ops(cn_block *block) {
  CN_EACH_OP_REVERSED(op, block) {
    if (op->results.count && cn_op_is_unused(op) && cn_op_is_removable(op))
      cn_op_erase(op);
    else
      cn_erase_dead_ops_inside(op);
  }
}

void cn_erase_dead_ops_inside(cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++) {
    CN_EACH_BLOCK(block, &parent->regions[i]) cn_erase_dead_ops(block);
  }
}

void cn_collect_ops(cn_arena *arena, const cn_op *root, cn_op_list *ops) {
  for (size_t i = 0; i < root->region_count; i++)
    CN_EACH_BLOCK(block, &root->regions[i]) {
      CN_EACH_OP(op, block) {
        if (op->region_count) cn_collect_ops(arena, op, ops);
        CN_PUSH(arena, ops, op);
      }
    }
}

static cairn_status *op_error(const cn_op *op, cairn_code code, const char *format, va_list arguments)
    CN_PRINTF(3, 0);
static cairn_status *op_error(const cn_op *op, cairn_code code, const char *format, va_list arguments) {
  cn_buffer cause = {.arena = cn_op_context(op)->arena};
  cn_buffer_format_list(&cause, format, arguments);
  return cn_location_error(op->location, code, "'%s' op %s", op->def->name, cn_buffer_text(&cause).data);
}

cairn_status *cn_op_error(const cn_op *op, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  cairn_status *status = op_error(op, CAIRN_INVALID_ARGUMENT, format, arguments);
  va_end(arguments);
  return status;
}

cairn_status *cn_op_unsupported(const cn_op *op, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  cairn_status *status = op_error(op, CAIRN_UNSUPPORTED, format, arguments);
  va_end(arguments);
  return status;
}
