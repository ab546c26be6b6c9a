// Compiles a format's text into a tree of elements, for parse_format.c and print_format.c to interpret.
#include "ir/text/format.h"
#include "ir/text/characters.h"

typedef cn_format_element element;

typedef struct compiler {
  cn_arena *arena;
  const cn_context *context;
  cn_format *format;
  const char *cursor;
  element *group; // The innermost open one, which takes the next anchor.
} compiler;

static const struct directive {
  const char *name;
  cn_format_kind kind;
  int argument_count; // Negative for any number.
} directives[] = {
    {"attr-dict-with-keyword", CN_FORMAT_ATTR_DICT_WITH_KEYWORD, 0},
    {"attr-dict", CN_FORMAT_ATTR_DICT, 0},
    {"operands", CN_FORMAT_OPERAND, 0},
    {"results", CN_FORMAT_RESULT, 0},
    {"regions", CN_FORMAT_REGION, 0},
    {"successors", CN_FORMAT_SUCCESSOR, 0},
    {"type", CN_FORMAT_TYPE, 1},
    {"functional-type", CN_FORMAT_FUNCTIONAL_TYPE, 2},
    {"custom<DynamicIndexList>", CN_FORMAT_INDEX_LIST, 2},
    {"custom<SameOperandsAndResultType>", CN_FORMAT_COMMON_TYPE, -1},
    {"custom<ResultTypes>", CN_FORMAT_RESULT_TYPES, 1},
    {"same-type", CN_FORMAT_SAME_TYPE, 2},
    {"element-type", CN_FORMAT_ELEMENT_TYPE, 2},
};

// Records the first mistake and skips to the end, where every loop stops.
static void reject(compiler *self, const char *reason) {
  if (!self->format->mistake)
    self->format->mistake = cn_text_format(self->arena, "%s at \"%.20s\"", reason, self->cursor).data;
  self->cursor += strlen(self->cursor);
}

static char peek(compiler *self) {
  while (cn_is_space(*self->cursor)) self->cursor++;
  return *self->cursor;
}

static bool accept(compiler *self, const char *token) {
  if (peek(self) != *token || strncmp(self->cursor, token, strlen(token)) != 0) return false;
  self->cursor += strlen(token);
  return true;
}

static void expect(compiler *self, const char *token) {
  if (!accept(self, token)) reject(self, cn_text_format(self->arena, "expected '%s'", token).data);
}

static void compile_literal(compiler *self, element *literal) {
  cairn_text text = {self->cursor, strcspn(self->cursor, "`")};
  self->cursor += text.size;
  expect(self, "`");
  literal->text = cn_text_is(text, "\\n") ? "\n" : cn_text_copy(self->arena, text).data;
  literal->kind = !text.size || cn_is_space(*literal->text) ? CN_FORMAT_SPACING : CN_FORMAT_LITERAL;
}

static void compile_variable(compiler *self, element *variable) {
  const cn_op_def *def = self->format->def;
  cairn_text name = {self->cursor, 0};
  while (cn_continues_word(name.data[name.size])) name.size++;
  const cn_fields fields[] = {def->operands, def->results, def->attrs, def->regions, def->successors};
  const cn_format_kind kinds[] = {CN_FORMAT_OPERAND, CN_FORMAT_RESULT, CN_FORMAT_ATTRIBUTE, CN_FORMAT_REGION,
                                  CN_FORMAT_SUCCESSOR};
  for (size_t i = 0; i < CN_COUNT(fields) && variable->field < 0; i++) {
    variable->field = cn_field_position(fields[i], name);
    variable->kind = kinds[i];
  }
  if (variable->field < 0) {
    reject(self, "no such field");
    return;
  }
  self->cursor += name.size;
  if (variable->kind != CN_FORMAT_ATTRIBUTE) return;
  variable->attr_def = cn_field_attr_def(self->context, def->dialect, &def->attrs.items[variable->field]);
}

static element *compile_element(compiler *self);

static element *compile_sequence(compiler *self) {
  element *first = NULL;
  for (element **link = &first; peek(self) && peek(self) != ')'; link = &(*link)->next)
    *link = compile_element(self);
  return first;
}

static void compile_group(compiler *self, element *group) {
  element *outer = self->group;
  self->group = group;
  group->kind = CN_FORMAT_GROUP;
  group->children = compile_sequence(self);
  expect(self, ")");
  expect(self, "?");
  if (!group->anchor) reject(self, "a group has no anchor");
  self->group = outer;
}

static void compile_arguments(compiler *self, element *directive, int expected_count) {
  expect(self, "(");
  int count = 0;
  element **link = &directive->children;
  do {
    element *argument = compile_element(self);
    *link = argument->kind == CN_FORMAT_TYPE && argument->children ? argument->children : argument;
    link = &(*link)->next;
    count++;
  } while (accept(self, ","));
  if (expected_count >= 0 && count != expected_count) reject(self, "wrong number of arguments");
  expect(self, ")");
}

static void compile_directive(compiler *self, element *result) {
  for (const struct directive *directive = directives; directive < directives + CN_COUNT(directives);
       directive++) {
    if (!accept(self, directive->name)) continue;
    result->kind = directive->kind;
    if (directive->argument_count) compile_arguments(self, result, directive->argument_count);
    return;
  }
  reject(self, "unknown directive");
}

static element *compile_element(compiler *self) {
  element *result = CN_NEW(self->arena, element, 1);
  result->field = CN_ALL_FIELDS;
  if (accept(self, "`")) {
    compile_literal(self, result);
  } else if (accept(self, "$")) {
    compile_variable(self, result);
  } else if (accept(self, "(")) {
    compile_group(self, result);
  } else {
    compile_directive(self, result);
  }
  if (self->group && accept(self, "^")) self->group->anchor = result;
  return result;
}

// The attributes that the elements spell out. A tie only looks at one.
static uint64_t named_attrs(const element *first) {
  uint64_t named = 0;
  for (const element *item = first; item; item = item->next) {
    if (item->kind == CN_FORMAT_ATTRIBUTE) named |= 1ULL << item->field;
    if (item->kind < CN_FORMAT_SAME_TYPE) named |= named_attrs(item->children);
  }
  return named;
}

static bool same_format(const void *item, const void *probe) {
  const cn_format *a = item, *b = probe;
  return a->def == b->def && a->source == b->source;
}

const cn_format *cn_format_get(cn_arena *arena, cn_set *cache, const cn_context *context,
                               const cn_op_def *def, const char *source) {
  cn_format probe = {.def = def, .source = source};
  uint64_t hash = cn_hash_pointer(cn_hash_pointer(0, def), source);
  cn_format *format = cn_set_find(cache, hash, same_format, &probe);
  if (format) return format;
  format = cn_arena_copy(arena, &probe, 1, sizeof probe);
  compiler self = {.arena = arena, .context = context, .format = format, .cursor = source};
  format->elements = compile_sequence(&self);
  if (peek(&self)) reject(&self, "stray bracket");
  format->named_attrs = named_attrs(format->elements);
  cn_set_add(arena, cache, hash, format);
  return format;
}
