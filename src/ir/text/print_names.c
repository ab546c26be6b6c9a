// Names values and blocks as mlir-opt does. A region is named before the regions inside it, which each carry
// on from its counters, so names never clash with visible ones and restart in each function.
#include "ir/text/printer_state.h"

// `%` or `^`, then `text` if there is one, then `number` unless it is negative.
typedef struct name {
  const char *text;
  int64_t number;
} name;

typedef struct counters {
  int64_t values, arguments, clashes;
} counters;

typedef struct hint {
  cairn_text text;
  bool is_taken;
} hint;

typedef struct namer {
  cn_printer *printer;
  counters next;
  cn_set hints;
  CN_LIST(hint *) taken;
} namer;

static void set_name(cn_printer *printer, const void *key, const char *text, int64_t number) {
  name *entry = CN_NEW(printer->arena, name, 1);
  *entry = (name){text, number};
  cn_map_put(printer->arena, &printer->names, key, entry);
}

static bool has_text(const void *item, const void *text) {
  return cn_text_equal(((const hint *)item)->text, *(const cairn_text *)text);
}

static bool take(namer *self, cairn_text text) {
  cn_arena *arena = self->printer->arena;
  uint64_t hash = cn_hash_bytes(0, text.data, text.size);
  hint *entry = cn_set_find(&self->hints, hash, has_text, &text);
  if (!entry) {
    entry = cn_arena_copy(arena, &(hint){text}, 1, sizeof(hint));
    cn_set_add(arena, &self->hints, hash, entry);
  }
  if (entry->is_taken) return false;
  entry->is_taken = true;
  CN_PUSH(arena, &self->taken, entry);
  return true;
}

static void set_hinted_name(namer *self, const void *key, const char *wanted) {
  cairn_text text = cn_text(wanted);
  while (!take(self, text))
    text = cn_text_format(self->printer->arena, "%s_%lld", wanted, (long long)self->next.clashes++);
  set_name(self->printer, key, text.data, -1);
}

// %c4, %c4_i32, %true or %cst. The definition's own name is for tensors of integers.
static const char *constant_hint(cn_arena *arena, const cn_op *op) {
  cn_attr value = op->attrs[0];
  cn_type type = cn_result(op, 0)->type;
  if (!value || (op->def->result_name && !*op->def->result_name)) return NULL;
  if (value->kind == CN_ATTR_SYMBOL) return "f";
  if (value->kind != CN_ATTR_INTEGER)
    return op->def->result_name && cn_element_type(type)->kind == CN_TYPE_INTEGER ? op->def->result_name
                                                                                  : "cst";
  if (type->width == 1) return value->integer ? "true" : "false";
  cn_buffer text = {.arena = arena};
  cn_printer printer = {.out = &text, .arena = arena};
  cn_print(&printer, op->def->result_name && type->kind == CN_TYPE_INDEX ? op->def->result_name : "c");
  cn_print_attr_without_type(&printer, value);
  if (type->kind == CN_TYPE_INTEGER) {
    cn_print_character(&printer, '_');
    cn_print_type(&printer, type);
  }
  return cn_buffer_text(&text).data;
}

static void name_results(namer *self, const cn_op *op) {
  if (!op->results.count) return;
  const char *wanted = NULL;
  if (!self->printer->options.generic)
    wanted =
        cn_op_has_trait(op, CN_CONSTANT) ? constant_hint(self->printer->arena, op) : op->def->result_name;
  if (wanted)
    set_hinted_name(self, op, wanted);
  else
    set_name(self->printer, op, NULL, self->next.values++);
}

static size_t name_hinted_arguments(namer *self, const cn_block *entry) {
  const cn_op *op = entry->region->op;
  size_t named = 0;
  for (size_t field = 0; field < op->def->argument_names.count; field++)
    for (size_t i = cn_operand_group(op, field).count; i && named < entry->arguments.count; i--)
      set_hinted_name(self, cn_argument(entry, named++), op->def->argument_names.items[field]);
  return named;
}

static void name_block(namer *self, const cn_block *block, int64_t number) {
  set_name(self->printer, block, "bb", number);
  size_t named = number || self->printer->options.generic ? 0 : name_hinted_arguments(self, block);
  for (size_t i = named; i < block->arguments.count; i++)
    set_name(self->printer, cn_argument(block, i), number ? NULL : "arg",
             number ? self->next.values++ : self->next.arguments++);
  CN_EACH_OP(op, block) name_results(self, op);
}

static void name_regions(namer *self, const cn_op *op);

// The generic form never reuses a name, and goes through inner regions from last to first.
static void name_region(namer *self, const cn_region *region) {
  counters outer = self->next;
  size_t outer_taken = self->taken.count;
  int64_t block_count = 0;
  CN_EACH_BLOCK(block, region) name_block(self, block, block_count++);
  for (const cn_block *block = region->last; block; block = block->previous)
    CN_EACH_OP_REVERSED(op, block) name_regions(self, op);
  while (self->taken.count > outer_taken) self->taken.items[--self->taken.count]->is_taken = false;
  if (!self->printer->options.generic) self->next = outer;
}

static void name_regions(namer *self, const cn_op *op) {
  for (size_t i = op->region_count; i--;) name_region(self, &op->regions[i]);
  cn_printer *printer = self->printer;
  if (!printer->options.generic || !cn_op_has_trait(op, CN_IMPLIED_BODY) || op->region_count) return;
  const cn_region *body = cn_make_implied_body(printer->arena, op);
  cn_map_put(printer->arena, &printer->implied_bodies, op, body);
  name_region(self, body);
}

void cn_name_values(cn_printer *printer, const cn_op *root) {
  namer self = {.printer = printer};
  name_results(&self, root);
  name_regions(&self, root);
}

static void print_name(cn_printer *printer, char sigil, const void *key) {
  const name *entry = cn_map_get(&printer->names, key);
  cn_print_character(printer, sigil);
  if (!entry) {
    cn_print(printer, "<<unknown>>");
    return;
  }
  if (entry->text) cn_print(printer, entry->text);
  if (entry->number >= 0) cn_print_integer(printer, entry->number);
}

void cn_print_result_names(cn_printer *printer, const cn_op *op) {
  print_name(printer, '%', op);
  if (op->results.count > 1) cn_printf(printer, ":%zu", op->results.count);
}

void cn_print_value(cn_printer *printer, const cn_value *value) {
  print_name(printer, '%', value->op ? (const void *)value->op : value);
  if (!value->op || value->op->results.count == 1) return;
  cn_print_character(printer, '#');
  cn_print_unsigned(printer, value->index);
}

void cn_print_successor(cn_printer *printer, const cn_block *block) { print_name(printer, '^', block); }

void cn_print_share_names(cn_printer *printer, cn_values arguments, cn_values others) {
  for (size_t i = 0; i < arguments.count && i < others.count; i++)
    cn_map_put(printer->arena, &printer->names, arguments.items[i],
               cn_map_get(&printer->names, others.items[i]));
}
