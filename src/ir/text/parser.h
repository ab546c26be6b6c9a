// Reading MLIR's text, and the pieces from which a dialect's parse hooks are made.
//
// The first error unwinds to the entry point, as exhausting an arena does. So a hook tests nothing, and holds
// nothing that an arena does not own. Functions named `parse` or `expect` fail unless their piece comes next.
// Those named `accept` consume their piece if it comes next, and say whether it did.
//
// Most ops need only a `format` (format.h), and a hook can leave its regular stretches to cn_parse_format.
#ifndef CN_PARSER_H
#define CN_PARSER_H
#include "ir/op.h"

// Reads `chunk`, a stretch of source.text, into a builtin.module, which is made if the text is not just one
// module. Nothing is verified. `source` must outlive the context, whose errors quote it.
cairn_status *cn_parse_chunk(cn_context *context, cn_source source, cairn_text chunk, cn_op **out_module);
// Each reads the whole of `text`.
cairn_status *cn_parse_type_text(cn_context *context, cairn_text text, cn_type *out_type);
cairn_status *cn_parse_attr_text(cn_context *context, cairn_text text, cn_attr *out_attr);

// ---- The parser's state

cn_context *cn_parser_context(const cn_parser *parser);
// For a hook's own lists. The spans that the functions below return also last until the op has been read.
cn_arena *cn_parser_arena(cn_parser *parser);
// Where the next token starts.
const char *cn_parser_position(const cn_parser *parser);
_Noreturn void cn_parse_fail(cn_parser *parser, const char *format, ...) CN_PRINTF(2, 3);
_Noreturn void cn_parse_fail_at(cn_parser *parser, const char *position, const char *format, ...)
    CN_PRINTF(3, 4);

// ---- Tokens

// `token` is punctuation or a whole word: "(", "->", "ins". Also "%", "@", "^", "#" and "\"" for cn_next_is.
bool cn_next_is(const cn_parser *parser, const char *token);
bool cn_accept(cn_parser *parser, const char *token);
void cn_expect(cn_parser *parser, const char *token);
// Drives a comma-separated list whose opening bracket has been read, and consumes `close` at its end:
//   for (size_t i = 0; cn_list_continues(parser, i, ")"); i++) ...
bool cn_list_continues(cn_parser *parser, size_t items_read, const char *close);

bool cn_accept_word(cn_parser *parser, cairn_text *out_word);
cairn_text cn_parse_word(cn_parser *parser);
bool cn_accept_integer(cn_parser *parser, int64_t *out_integer);
int64_t cn_parse_integer(cn_parser *parser);
// An integer or a float literal.
double cn_parse_double(cn_parser *parser);
// `[1, 2]`
cn_i64s cn_parse_integer_list(cn_parser *parser);
// `"text"` and `@name`. Both give a string attribute.
cn_attr cn_parse_string(cn_parser *parser);
cn_attr cn_parse_symbol_name(cn_parser *parser);

// ---- Types and attributes

cn_type cn_parse_type(cn_parser *parser);
// `2x?x`: what stands ahead of a shaped type's element.
cn_i64s cn_parse_dimensions(cn_parser *parser);
// `T, U`: at least one.
cn_types cn_parse_type_list(cn_parser *parser);
// `T` or `(T, U)` or `()`: what follows an arrow.
cn_types cn_parse_result_types(cn_parser *parser);
cn_type cn_parse_function_type(cn_parser *parser);

cn_attr cn_parse_attr(cn_parser *parser);
// A number, `true`, `false` or `dense<...>` that is written without its type.
cn_attr cn_parse_attr_of_type(cn_parser *parser, cn_type type);
// `{name = value, ...}`
cn_attr cn_parse_dictionary(cn_parser *parser);
// `(d0) -> (d0 + 1)`, without `affine_map<...>` around it.
cn_attr cn_parse_bare_affine_map(cn_parser *parser);
// One bare case of an enumeration, or `a, b` for flags. Returns the attribute.
cn_attr cn_parse_enum(cn_parser *parser, const cn_attr_def *def);
// What follows the name of a dialect's attribute, usually `<...>`; or the whole attribute, if `#` comes next.
cn_attr cn_parse_attr_body(cn_parser *parser, const cn_attr_def *def);
// `<field = value, ...>`, as for an attribute that has no hook.
cn_attr cn_parse_attr_fields(cn_parser *parser, const cn_attr_def *def);
// Skips `loc(...)` if it comes next.
void cn_skip_location(cn_parser *parser);

// ---- Values

// `%name` or `%name#number`. It becomes a value only once the whole op has been read and its type is known.
typedef struct cn_value_name {
  cairn_text text; // Points into the source.
  uint32_t number;
  const char *location; // Where the `loc(...)` of an argument stands, or null.
} cn_value_name;
typedef struct cn_value_names {
  const cn_value_name *items;
  size_t count;
} cn_value_names;
typedef CN_LIST(cn_value_name) cn_value_name_list;
typedef CN_LIST(cn_type) cn_parsed_types;

cn_value_name cn_parse_value_name(cn_parser *parser);
// `%a, %b`, or nothing. A comma that no `%` follows is left unread.
cn_value_names cn_parse_value_names(cn_parser *parser);
// `(%a = %x, %b = %y)`: names for a region's arguments, and their first values.
void cn_parse_assignments(cn_parser *parser, cn_value_names *out_arguments, cn_value_names *out_values);

// `%i * 2 + symbol(%n)`. Each value that is not yet listed becomes the next dimension or symbol.
typedef struct cn_affine_names {
  cn_value_name_list dimensions, symbols;
} cn_affine_names;
cn_attr cn_parse_affine_of_values(cn_parser *parser, cn_affine_names *values);

typedef struct cn_parsed_argument {
  cn_value_name name;
  cn_type type;
  cn_attr attrs; // A dictionary, or null.
} cn_parsed_argument;
// `%a: T {attrs} loc(...)`; the last two are optional.
cn_parsed_argument cn_parse_argument(cn_parser *parser);

// ---- The op being read. `field` is a name from its definition.

const cn_op_def *cn_parsed_def(const cn_parsed_op *op);
// Reads one stretch of the op as `format` describes it. `format` must be a string literal.
void cn_parse_format(cn_parser *parser, cn_parsed_op *op, const char *format);

// Both append to the field. Types that are never given are inferred as format.h says.
void cn_parsed_add_operands(cn_parsed_op *op, const char *field, cn_value_names names);
void cn_parsed_add_types(cn_parsed_op *op, const char *field, cn_types types);
// One operand and its type, which may be null.
void cn_parsed_add_operand(cn_parsed_op *op, const char *field, cn_value_name name, cn_type type);
// Shares the types out among all operand fields, whose names must have been read, or all result fields.
void cn_parsed_set_operand_types(cn_parsed_op *op, cn_types types);
void cn_parsed_set_result_types(cn_parsed_op *op, cn_types types);
// What has been read so far. The second takes an operand field or a result field.
cn_value_names cn_parsed_operands(const cn_parsed_op *op, const char *field);
cn_types cn_parsed_field_types(const cn_parsed_op *op, const char *field);

// Inherent or discardable. Null is absent.
void cn_parsed_set_attr(cn_parsed_op *op, const char *name, cn_attr value);
cn_attr cn_parsed_attr(const cn_parsed_op *op, const char *name);
// `{name = value, ...}`, if it comes next.
void cn_parse_attr_dict(cn_parser *parser, cn_parsed_op *op);

// `{ ... }`, as the op's next region. If `names` is empty, the entry block may have a label with arguments.
cn_region *cn_parse_region(cn_parser *parser, cn_parsed_op *op, cn_value_names names, cn_types types);
// The op's next region, with no block: for a body that is absent, or that the hook builds. Regions that the
// definition needs and that nobody added are appended in this way.
cn_region *cn_parsed_add_region(cn_parsed_op *op);
// The op's location, for the ops of a body that the hook builds.
cn_attr cn_parsed_location(const cn_parsed_op *op);
// Ends the region's last block, which is made if need be, with an empty `terminator` unless it has one.
void cn_parsed_ensure_terminator(cn_parsed_op *op, cn_region *region, cn_op_id terminator);
// `^name`, as the op's next successor.
void cn_parse_successor(cn_parser *parser, cn_parsed_op *op);
#endif
