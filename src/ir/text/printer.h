// Writing MLIR's text, and the pieces from which a dialect's print hooks are made.
//
// A print hook writes what follows the op's name, its leading space included. It may assume that the op
// verifies: print IR that might not in the generic form.
#ifndef CN_PRINTER_H
#define CN_PRINTER_H
#include "ir/op.h"

// All zeros prints custom forms in full, without locations.
typedef struct cn_print_options {
  bool generic, locations;
  bool local_scope;     // Spells out what would have an alias.
  bool elide_constants; // Those of more than `constant_limit` elements, splats apart.
  int64_t constant_limit;
} cn_print_options;

// Appends `op`, with a final newline. The printer's tables come from the buffer's arena.
void cn_write_op(cn_buffer *buffer, const cn_op *op, cn_print_options options);
void cn_write_type(cn_buffer *buffer, cn_type type);
void cn_write_attr(cn_buffer *buffer, cn_attr attr);
// For error messages. The text lasts as long as the context.
const char *cn_type_text(cn_type type);
const char *cn_attr_text(cn_attr attr);

// ---- Text

cn_arena *cn_printer_arena(cn_printer *printer);
void cn_print(cn_printer *printer, const char *text);
void cn_printf(cn_printer *printer, const char *format, ...) CN_PRINTF(2, 3);
// Starts a line at the op's own depth.
void cn_print_newline(cn_printer *printer);
// ", " unless `position` is zero.
void cn_print_comma(cn_printer *printer, size_t position);
void cn_print_integer(cn_printer *printer, int64_t integer);
// `[1, 2]`
void cn_print_integer_list(cn_printer *printer, cn_i64s integers);
// As a float literal that reads back exactly.
void cn_print_double(cn_printer *printer, double value);
// `"text"` with escapes, and `@name` for a string attribute.
void cn_print_string(cn_printer *printer, cairn_text text);
void cn_print_symbol_name(cn_printer *printer, cn_attr name);

// ---- Types and attributes

void cn_print_type(cn_printer *printer, cn_type type);
// `T, U`
void cn_print_type_list(cn_printer *printer, cn_types types);
// `T` or `(T, U)` or `()`: what follows an arrow.
void cn_print_result_types(cn_printer *printer, cn_types types);
// `(T, U) -> V`
void cn_print_function_type(cn_printer *printer, cn_types inputs, cn_types results);

void cn_print_attr(cn_printer *printer, cn_attr attr);
void cn_print_attr_without_type(cn_printer *printer, cn_attr attr);
// A map or a set, without `affine_map<...>` around it.
void cn_print_bare_affine_map(cn_printer *printer, cn_attr attr);
// One bare case of an enumeration, or `a,b` for flags.
void cn_print_enum(cn_printer *printer, const cn_attr_def *def, int64_t value);
// What follows the name of a dialect's attribute, usually `<...>`.
void cn_print_attr_body(cn_printer *printer, cn_attr attr);
// `<field = value, ...>`, as for an attribute that has no hook. Absent fields are left out.
void cn_print_attr_fields(cn_printer *printer, cn_attr attr);

// ---- Values and ops

void cn_print_value(cn_printer *printer, const cn_value *value);
// `%a, %b`, and `T, U` for their types.
void cn_print_values(cn_printer *printer, cn_values values);
void cn_print_value_types(cn_printer *printer, cn_values values);
// `%a: T {attrs}`, with a location if those are being printed. `attrs` is a dictionary or null.
void cn_print_argument(cn_printer *printer, const cn_value *argument, cn_attr attrs);
// `(%a = %x, %b = %y)`
void cn_print_assignments(cn_printer *printer, cn_values arguments, cn_values values);
// Gives `arguments` the names of `others`, for regions whose arguments are written once for all of them.
void cn_print_share_names(cn_printer *printer, cn_values arguments, cn_values others);
// `%i * 2 + symbol(%n)`
void cn_print_affine_of_values(cn_printer *printer, cn_attr expression, cn_values dimensions,
                               cn_values symbols);
void cn_print_successor(cn_printer *printer, const cn_block *block);

// Writes one stretch of the op as `format` describes it, with a leading space where a format would have one.
// `format` must be a string literal. Its attr-dict leaves out only the attributes that the stretch names, and
// those that earlier stretches named or that cn_print_omit did.
void cn_print_format(cn_printer *printer, const cn_op *op, const char *format);
// Keeps attributes of the op being printed out of its attr-dict. `names` are separated by spaces.
void cn_print_omit(cn_printer *printer, const char *names);
// ` {name = value, ...}` and ` attributes {...}`, or nothing if no attribute is left to print.
void cn_print_attr_dict(cn_printer *printer, const cn_op *op);
void cn_print_attr_dict_with_keyword(cn_printer *printer, const cn_op *op);

enum {
  CN_HIDE_ARGUMENTS = 1 << 0,        // The hook has printed the entry block's arguments.
  CN_HIDE_EMPTY_TERMINATOR = 1 << 1, // The parser adds a terminator that has no operands.
};
// An op inside the one being printed, without the names of its results.
void cn_print_op_inline(cn_printer *printer, const cn_op *op);
// `{ ... }`, with no leading space.
void cn_print_region(cn_printer *printer, const cn_region *region, unsigned flags);
#endif
