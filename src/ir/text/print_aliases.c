// Short names for affine maps, sets and locations, numbered and placed as mlir-opt does: in order of first
// use, but each after the aliases that it is made of. Those that only ops' own locations need go after the
// IR.
#include "ir/location.h"
#include "ir/text/printer_state.h"
#include <stdlib.h>

struct cn_alias {
  cn_attr attr;
  size_t kind, order, number;
  int depth;
  bool is_needed_early;
};

static const char *const prefixes[CN_ALIAS_KIND_COUNT] = {"#loc", "#map", "#set"};

static void print_definition(cn_printer *printer, cn_attr attr) {
  (cn_is_location(attr) ? cn_print_location : cn_print_affine)(printer, attr);
}

static void survey(cn_printer *printer, cn_alias *alias) {
  cn_aliases *aliases = &printer->aliases;
  size_t size = printer->out->size;
  int outer_depth = aliases->depth;
  alias->is_needed_early = !aliases->is_in_op_location;
  aliases->depth = 0;
  if (cn_is_location(alias->attr)) print_definition(printer, alias->attr);
  alias->depth = aliases->depth + 1;
  aliases->depth = outer_depth;
  printer->out->size = size;
}

void cn_print_alias(cn_printer *printer, cn_attr attr) {
  cn_aliases *aliases = &printer->aliases;
  cn_alias *alias = cn_map_get(&aliases->by_attr, attr);
  if (!alias) {
    size_t kind = cn_is_location(attr) ? 0 : attr->kind == CN_ATTR_AFFINE_MAP ? 1 : 2;
    alias = CN_NEW(printer->arena, cn_alias, 1);
    *alias = (cn_alias){attr, kind, aliases->all.count, aliases->counts[kind]++};
    cn_map_put(printer->arena, &aliases->by_attr, attr, alias);
    CN_PUSH(printer->arena, &aliases->all, alias);
    aliases->needs_survey |= !kind;
  }
  if (!alias->depth || (!alias->is_needed_early && !aliases->is_in_op_location && !aliases->is_numbered))
    survey(printer, alias);
  aliases->depth = (int)cn_max(aliases->depth, alias->depth);
  cn_print(printer, prefixes[alias->kind]);
  if (alias->number) cn_print_unsigned(printer, alias->number);
}

static int compare_aliases(const void *a, const void *b) {
  const cn_alias *left = *(cn_alias *const *)a, *right = *(cn_alias *const *)b;
  if (left->depth != right->depth) return left->depth - right->depth;
  if (left->kind != right->kind) return left->kind < right->kind ? -1 : 1;
  return left->order < right->order ? -1 : 1;
}

void cn_number_aliases(cn_printer *printer) {
  cn_aliases *aliases = &printer->aliases;
  size_t counts[CN_ALIAS_KIND_COUNT] = {0};
  if (aliases->all.count)
    qsort((void *)aliases->all.items, aliases->all.count, sizeof(cn_alias *), compare_aliases);
  for (size_t i = 0; i < aliases->all.count; i++)
    aliases->all.items[i]->number = counts[aliases->all.items[i]->kind]++;
  aliases->is_numbered = true;
}

void cn_print_alias_definitions(cn_printer *printer, bool is_early) {
  for (size_t i = 0; i < printer->aliases.all.count; i++) {
    const cn_alias *alias = printer->aliases.all.items[i];
    if (alias->is_needed_early != is_early) continue;
    cn_print_alias(printer, alias->attr);
    cn_print(printer, " = ");
    print_definition(printer, alias->attr);
    cn_print_character(printer, '\n');
  }
}
