// Ops, blocks and regions, the generic form, and the layout of a file.
#include "ir/text/printer_state.h"

enum { INDENT = 2 };

void cn_print_values(cn_printer *printer, cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    cn_print_comma(printer, i);
    cn_print_value(printer, values.items[i]);
  }
}

void cn_print_value_types(cn_printer *printer, cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    cn_print_comma(printer, i);
    cn_print_type(printer, values.items[i]->type);
  }
}

static void print_spaced_dictionary(cn_printer *printer, const char *prefix, cn_attr dictionary) {
  if (!dictionary || !dictionary->children.count) return;
  cn_print(printer, prefix);
  cn_print_attr(printer, dictionary);
}

void cn_print_argument(cn_printer *printer, const cn_value *argument, cn_attr attrs) {
  cn_print_value(printer, argument);
  cn_print(printer, ": ");
  cn_print_type(printer, argument->type);
  print_spaced_dictionary(printer, " ", attrs);
  if (!printer->options.locations) return;
  cn_print_character(printer, ' ');
  cn_print_argument_location(printer, cn_argument_location(argument));
}

void cn_print_assignments(cn_printer *printer, cn_values arguments, cn_values values) {
  cn_print_character(printer, '(');
  for (size_t i = 0; i < values.count; i++) {
    cn_print_comma(printer, i);
    cn_print_value(printer, arguments.items[i]);
    cn_print(printer, " = ");
    cn_print_value(printer, values.items[i]);
  }
  cn_print_character(printer, ')');
}

// ---- Attribute dictionaries

void cn_print_omit(cn_printer *printer, const char *names) {
  cn_printed_op *current = &printer->current;
  while (*names) {
    cairn_text name = {names, strcspn(names, " ")};
    int field = cn_field_position(current->op->def->attrs, name);
    if (field >= 0)
      current->omitted_fields |= 1ULL << field;
    else
      CN_PUSH(printer->arena, &current->omitted_names, name);
    names += name.size + (names[name.size] == ' ');
  }
}

static bool is_omitted(const cn_printed_op *current, cairn_text name) {
  for (size_t i = 0; i < current->omitted_names.count; i++)
    if (cn_text_equal(current->omitted_names.items[i], name)) return true;
  return false;
}

static cn_attr remaining_attrs(cn_printer *printer, const cn_op *op) {
  CN_LIST(cn_attr) entries = {0};
  for (size_t i = 0; i < op->def->attrs.count; i++) {
    if (!op->attrs[i] || printer->current.omitted_fields >> i & 1) continue;
    CN_PUSH(printer->arena, &entries,
            cn_string_attr(cn_op_context(op), cn_text(op->def->attrs.items[i].name)));
    CN_PUSH(printer->arena, &entries, op->attrs[i]);
  }
  cn_attrs others = op->discardable ? op->discardable->children : CN_NO_ATTRS;
  for (size_t i = 0; i < others.count; i += 2) {
    if (is_omitted(&printer->current, others.items[i]->data)) continue;
    CN_PUSH(printer->arena, &entries, others.items[i]);
    CN_PUSH(printer->arena, &entries, others.items[i + 1]);
  }
  return entries.count ? cn_dictionary_attr(cn_op_context(op), CN_SPAN(cn_attrs, entries)) : NULL;
}

void cn_print_attr_dict(cn_printer *printer, const cn_op *op) {
  print_spaced_dictionary(printer, " ", remaining_attrs(printer, op));
}

void cn_print_attr_dict_with_keyword(cn_printer *printer, const cn_op *op) {
  print_spaced_dictionary(printer, " attributes ", remaining_attrs(printer, op));
}

// ---- Blocks and regions

typedef CN_LIST(const cn_block *) block_list;

// From each block to the list of those that branch to it.
static cn_map find_predecessors(cn_arena *arena, const cn_region *region) {
  cn_map predecessors = {0};
  CN_EACH_BLOCK(block, region) {
    for (size_t i = 0; block->last && i < block->last->successor_count; i++) {
      block_list *list = cn_map_get(&predecessors, block->last->successors[i]);
      if (!list) {
        list = CN_NEW(arena, block_list, 1);
        cn_map_put(arena, &predecessors, block->last->successors[i], list);
      }
      CN_PUSH(arena, list, block);
    }
  }
  return predecessors;
}

static void print_predecessors(cn_printer *printer, const block_list *list) {
  if (!list) {
    cn_print(printer, "  // no predecessors");
    return;
  }
  if (list->count == 1)
    cn_print(printer, "  // pred: ");
  else
    cn_printf(printer, "  // %zu preds: ", list->count);
  for (size_t i = 0; i < list->count; i++) {
    cn_print_comma(printer, i);
    cn_print_successor(printer, list->items[i]);
  }
}

static void print_label(cn_printer *printer, const cn_block *block) {
  cn_print_newline(printer);
  cn_print_successor(printer, block);
  for (size_t i = 0; i < block->arguments.count; i++) {
    cn_print(printer, i ? ", " : "(");
    cn_print_argument(printer, cn_argument(block, i), NULL);
  }
  cn_print(printer, block->arguments.count ? "):" : ":");
}

static void print_op(cn_printer *printer, const cn_op *op);

static void print_ops(cn_printer *printer, const cn_block *block, bool hides_empty_terminator) {
  printer->indent += INDENT;
  CN_EACH_OP(op, block) {
    bool is_empty_terminator =
        cn_op_has_trait(op, CN_TERMINATOR) && !op->operands.count && !op->successor_count && !op->discardable;
    if (hides_empty_terminator && is_empty_terminator) continue;
    cn_print_newline(printer);
    print_op(printer, op);
  }
  printer->indent -= INDENT;
}

// Only the generic form tells an empty block from none.
enum { LABEL_EMPTY_BLOCK = 1 << 8 };

void cn_print_region(cn_printer *printer, const cn_region *region, unsigned flags) {
  const char *outer_dialect = printer->default_dialect;
  printer->default_dialect = region->op->def->default_dialect;
  cn_map predecessors = find_predecessors(printer->arena, region);
  cn_print_character(printer, '{');
  CN_EACH_BLOCK(block, region) {
    bool shows_arguments = block->arguments.count && !(flags & CN_HIDE_ARGUMENTS);
    if (block->previous || shows_arguments || (!block->first && flags & LABEL_EMPTY_BLOCK))
      print_label(printer, block);
    if (block->previous) print_predecessors(printer, cn_map_get(&predecessors, block));
    print_ops(printer, block, flags & CN_HIDE_EMPTY_TERMINATOR && region->first == region->last);
  }
  cn_print_newline(printer);
  cn_print_character(printer, '}');
  printer->default_dialect = outer_dialect;
}

// ---- Ops

static void survey_generic_form(cn_printer *printer, const cn_op *op) {
  for (size_t i = 0; i < op->region_count; i++) cn_print_region(printer, &op->regions[i], 0);
  cn_print_value_types(printer, op->operands);
  cn_print_value_types(printer, op->results);
  print_spaced_dictionary(printer, "", cn_op_properties(printer->arena, op));
  print_spaced_dictionary(printer, "", cn_op_discardable_attrs(op));
}

static void print_generic_form(cn_printer *printer, const cn_op *op) {
  cn_print_string(printer, cn_text(op->def->name));
  cn_print_character(printer, '(');
  cn_print_values(printer, op->operands);
  cn_print_character(printer, ')');
  for (size_t i = 0; i < op->successor_count; i++) {
    cn_print(printer, i ? ", " : "[");
    cn_print_successor(printer, op->successors[i]);
  }
  if (op->successor_count) cn_print_character(printer, ']');
  cn_attr properties = cn_op_properties(printer->arena, op);
  if (properties) {
    cn_print(printer, " <");
    cn_print_attr(printer, properties);
    cn_print_character(printer, '>');
  }
  const cn_region *implied = cn_map_get(&printer->implied_bodies, op);
  size_t region_count = implied ? 1 : op->region_count;
  for (size_t i = 0; i < region_count; i++) {
    cn_print(printer, i ? ", " : " (");
    cn_print_region(printer, implied ? implied : &op->regions[i], LABEL_EMPTY_BLOCK);
  }
  if (region_count) cn_print_character(printer, ')');
  print_spaced_dictionary(printer, " ", cn_op_discardable_attrs(op));
  cn_print(printer, " : ");
  cn_print_function_type(printer, cn_types_of(printer->arena, op->operands),
                         cn_types_of(printer->arena, op->results));
  printer->aliases.needs_survey |= printer->aliases.all.count > 1;
}

static void print_custom_form(cn_printer *printer, const cn_op *op) {
  const cn_op_def *def = op->def;
  const char *short_name = def->name + strlen(def->dialect->name) + 1;
  bool is_default = printer->default_dialect && strcmp(printer->default_dialect, def->dialect->name) == 0;
  cn_print(printer, is_default && !strchr(short_name, '.') ? short_name : def->name);
  cn_printed_op outer = printer->current;
  printer->current = (cn_printed_op){.op = op};
  if (def->print)
    def->print(printer, op);
  else
    cn_print_format(printer, op, def->format);
  printer->current = outer;
}

void cn_print_op_inline(cn_printer *printer, const cn_op *op) { print_custom_form(printer, op); }

static void print_op(cn_printer *printer, const cn_op *op) {
  if (op->results.count) {
    cn_print_result_names(printer, op);
    cn_print(printer, " = ");
  }
  bool is_custom = !printer->options.generic && (op->def->print || op->def->format);
  if (printer->aliases.is_surveying) {
    size_t size = printer->out->size;
    if (printer->options.locations) cn_print_op_location(printer, op->location);
    (is_custom ? print_custom_form : survey_generic_form)(printer, op);
    printer->out->size = size;
    return;
  }
  (is_custom ? print_custom_form : print_generic_form)(printer, op);
  if (!printer->options.locations) return;
  cn_print_character(printer, ' ');
  cn_print_op_location(printer, op->location);
}

static void insert_text(cn_buffer *buffer, size_t position, const cn_buffer *text) {
  if (!text->size) return;
  size_t tail = buffer->size - position;
  cn_buffer_extend(buffer, text->size);
  memmove(buffer->data + position + text->size, buffer->data + position, tail);
  memcpy(buffer->data + position, text->data, text->size);
}

// An op inside a function is printed with the names that it has there, and without aliases.
void cn_write_op(cn_buffer *buffer, const cn_op *op, cn_print_options options) {
  const cn_op *scope = op;
  while (!cn_op_has_trait(scope, CN_ISOLATED) && cn_op_parent(scope)) scope = cn_op_parent(scope);
  cn_printer printer = {.out = buffer,
                        .arena = buffer->arena,
                        .options = options,
                        .default_dialect = "builtin",
                        .uses_aliases = !cn_op_parent(op) && !options.local_scope};
  size_t start = buffer->size;
  cn_name_values(&printer, scope);
  bool is_printed = !printer.uses_aliases || !options.locations;
  if (is_printed) print_op(&printer, op);
  if (!is_printed || printer.aliases.needs_survey) {
    printer.aliases = (cn_aliases){.is_surveying = true};
    print_op(&printer, op);
    printer.aliases.is_surveying = false;
    cn_number_aliases(&printer);
    buffer->size = start;
    print_op(&printer, op);
  }
  cn_print_character(&printer, '\n');
  cn_number_aliases(&printer);
  cn_print_alias_definitions(&printer, false);
  cn_buffer early = {.arena = buffer->arena};
  printer.out = &early;
  cn_print_alias_definitions(&printer, true);
  insert_text(buffer, start, &early);
  printer.out = buffer;
  if (!cn_op_parent(op)) cn_print_file_metadata(&printer);
}
