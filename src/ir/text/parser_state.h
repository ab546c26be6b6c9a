// What the parser's files share. There is no token stream: the cursor always rests on the first character
// of the next token, and each rule reads characters as suits it.
#ifndef CN_PARSER_STATE_H
#define CN_PARSER_STATE_H
#include "ir/text/characters.h"
#include "ir/text/format.h"
#include "ir/text/parser.h"

// A use of a value that is not defined yet.
typedef struct cn_forward_use {
  cn_value placeholder;
  cn_value_name name;
  struct cn_forward_use *next;
} cn_forward_use;

// What a name stands for. Its sigil, which `text` includes, says which members apply.
typedef struct cn_binding {
  cairn_text text;
  const void *scope; // The region of a block's name; otherwise null.
  union {
    struct { // %value
      cn_values values;
      cn_forward_use *forward_uses;
    };
    struct { // ^block
      cn_block *block;
      bool is_defined;
    };
    struct { // #alias and !alias
      cn_attr attr;
      cn_type type;
      int depth;
    };
    struct { // A resource, whose name has no sigil.
      cairn_text digits, bytes;
      uint32_t alignment;
    };
  };
} cn_binding;

// `loc(#alias)` ahead of the alias's definition.
typedef struct cn_pending_location {
  cn_attr *location;
  cairn_text alias;
} cn_pending_location;

typedef struct cn_spelled_type {
  cairn_text spelling;
  cn_type type;
} cn_spelled_type;

struct cn_parser {
  const char *cursor, *end;
  cn_context *context;
  cn_arena *scratch; // Rewound after each op. Tables that last longer use the context's other arenas.
  cn_source source;
  jmp_buf failure;
  cairn_status *status;
  int depth, deepest; // Of nesting: now, and since the current alias began.

  cn_attr file;
  const char *counted_to, *line_start; // Lines are counted lazily, as locations need them.
  uint32_t line;

  cn_set bindings, formats;
  CN_LIST(cn_binding *) visible_values; // Innermost region last.
  CN_LIST(cn_binding *) mentioned_blocks;
  CN_LIST(cn_binding *) awaited_values;
  CN_LIST(cn_pending_location) pending_locations;
  bool has_read_resources;
  cn_spelled_type recent_types[256];

  cn_op *holder;     // Lends its context to regions whose op does not exist yet.
  cn_region *region; // The one being read.
  const char *default_dialect;
};

// What has been read for one operand field or result field.
typedef struct cn_parsed_field {
  cn_value_names names;
  cn_types types;
  bool has_types;
} cn_parsed_field;

struct cn_parsed_op {
  cn_parser *parser;
  const cn_op_def *def;
  const char *position;
  cn_attr location;
  cn_fields operand_fields, result_fields;
  cn_parsed_field *operands, *results;
  cn_attr *attrs;
  CN_LIST(cn_attr) discardable; // Names and values, alternating.
  cn_attr group_sizes;          // operandSegmentSizes, as written.
  CN_LIST(cn_region *) regions;
  CN_LIST(cn_block *) successors;
  CN_LIST(const cn_format_element *) ties;
};

// ---- lexer.c

static inline char cn_peek_at(const cn_parser *parser, const char *position) {
  return position < parser->end ? *position : '\0';
}
static inline char cn_peek(const cn_parser *parser) { return cn_peek_at(parser, parser->cursor); }
const char *cn_end_of_line(const cn_parser *parser, const char *position);
void cn_skip_trivia(cn_parser *parser);
// Moves the cursor to the first token at or after `position`.
static inline void cn_advance(cn_parser *parser, const char *position) {
  position += cn_peek_at(parser, position) == ' ';
  parser->cursor = position;
  char next = cn_peek(parser);
  if (next <= ' ' || next == '/') cn_skip_trivia(parser);
}
static inline bool cn_accept_character(cn_parser *parser, char character) {
  if (cn_peek(parser) != character) return false;
  cn_advance(parser, parser->cursor + 1);
  return true;
}
// "expected WHAT, but found ..."
_Noreturn void cn_parse_expected(cn_parser *parser, const char *what);
// Fails at `position`, with a note, which is a string literal, at `earlier`.
_Noreturn void cn_parse_fail_noting(cn_parser *parser, const char *earlier, const char *note,
                                    const char *position, const char *format, ...) CN_PRINTF(5, 6);
_Noreturn void cn_parse_unsupported(cn_parser *parser, const char *position, const char *what);
// Unwinds with `status`, unless it is null.
void cn_parse_check(cn_parser *parser, cairn_status *status);
// Brackets whatever nests, to keep recursion within CN_MAX_NESTING.
void cn_parse_enter(cn_parser *parser, int levels);
static inline void cn_parse_leave(cn_parser *parser, int levels) { parser->depth -= levels; }
// Empty unless a word comes next.
cairn_text cn_peek_word(const cn_parser *parser);
// A name that starts with `%`, `^`, `#` or `!`, which the result includes.
cairn_text cn_parse_sigil_name(cn_parser *parser);
// The text between the quotes, escapes and all.
cairn_text cn_parse_raw_string(cn_parser *parser);
// A word or a string, as names an entry of a dictionary.
cairn_text cn_parse_key(cn_parser *parser);
// Skips `<...>`, whatever is in it, and returns where it ends.
const char *cn_skip_angle_brackets(cn_parser *parser);
cn_attr cn_location_at(cn_parser *parser, const char *position);

// ---- parse_number.c

static inline bool cn_next_is_number(const cn_parser *parser) {
  return cn_is_digit(cn_peek(parser)) || cn_peek(parser) == '-';
}
// Reads a literal of an integer, index or float type into cn_element_bytes(type) bytes.
void cn_parse_scalar(cn_parser *parser, cn_type type, char *out_bytes);
// With a null type, reads `: type` as well if it follows.
cn_attr cn_parse_number_attr(cn_parser *parser, cn_type type);

// ---- parse_type.c, parse_attr.c, parse_dialect.c, parse_dense.c, parse_affine.c, parse_location.c

bool cn_next_is_type(cn_parser *parser);
// An integer or `?`.
int64_t cn_parse_extent(cn_parser *parser);
// `{...}` as alternating names and values, free of duplicates.
cn_attrs cn_parse_entries(cn_parser *parser);
// What starts with `#` or `!`: an alias, or a dialect's attribute or type.
cn_attr cn_parse_hash_attr(cn_parser *parser);
cn_type cn_parse_bang_type(cn_parser *parser);
void cn_parse_alias_definition(cn_parser *parser);
// An attribute in the short form that format.h gives for its class. `def` is the field's cn_field_attr_def.
cn_attr cn_parse_field(cn_parser *parser, const cn_field *field, const cn_attr_def *def);
bool cn_next_is_enum_case(const cn_parser *parser, const cn_attr_def *def);
// These four start after their keyword. The first two read `: type` as well if `type` is null.
cn_attr cn_parse_dense(cn_parser *parser, cn_type type);
cn_attr cn_parse_dense_resource(cn_parser *parser, cn_type type);
cn_attr cn_parse_dense_array(cn_parser *parser);
cn_attr cn_parse_affine(cn_parser *parser, cn_attr_kind kind);
// `{-# ... #-}`
void cn_parse_file_metadata(cn_parser *parser);
// What stands inside `loc(...)`.
cn_attr cn_parse_location(cn_parser *parser);
// If `loc(...)` comes next, adds it to the file position in *location, which must stay in place until
// cn_resolve_locations has run.
void cn_parse_trailing_location(cn_parser *parser, cn_attr *location);
void cn_resolve_locations(cn_parser *parser);

// ---- parse_scope.c

// Finds the binding of a name, or makes an empty one.
cn_binding *cn_binding_of(cn_parser *parser, cairn_text text, const void *scope);
void cn_define_values(cn_parser *parser, cairn_text name, cn_values values);
// With a null type, the value must be defined already.
cn_value *cn_resolve_value(cn_parser *parser, cn_value_name name, cn_type type);
// The binding of the `^name` that comes next. Its block is made at the first mention.
cn_binding *cn_parse_block_name(cn_parser *parser);

// The state around a region. Leaving one forgets its names, and fails if any was used but not defined.
typedef struct cn_scope {
  cn_region *region;
  const char *default_dialect;
  size_t value_count, block_count, awaited_count;
} cn_scope;
cn_scope cn_enter_scope(cn_parser *parser, cn_region *region);
void cn_leave_scope(cn_parser *parser, cn_scope outer, bool is_isolated);

// ---- parsed_op.c

void cn_parsed_op_init(cn_parsed_op *op, cn_parser *parser, const cn_op_def *def, const char *position);
// Shares the names out among all operand fields.
void cn_parsed_set_operands(cn_parsed_op *op, cn_value_names names);
size_t cn_parsed_operand_count(const cn_parsed_op *op);
void cn_parsed_set_attrs(cn_parsed_op *op, cn_attrs entries);
// Infers what the text left out, and makes the op, which is detached.
cn_op *cn_parsed_op_finish(cn_parsed_op *op);
// "'dialect.op' op ..." at the op's name.
_Noreturn void cn_parsed_fail(const cn_parsed_op *op, const char *format, ...) CN_PRINTF(2, 3);
#endif
