// What all function-like ops share. They have the attributes sym_name, arg_attrs and res_attrs, and one
// region.
#ifndef CN_FUNC_SYNTAX_H
#define CN_FUNC_SYNTAX_H
#include "ir/text/parser.h"
#include "ir/text/printer.h"

// `@name(%a: T {attrs}) -> (U {attrs}) attributes {...} { body }`. Returns a builtin function type. The
// arguments may end in `...` unless `out_is_variadic` is null.
cn_type cn_parse_function(cn_parser *parser, cn_parsed_op *op, bool *out_is_variadic);
void cn_print_function(cn_printer *printer, const cn_op *op, cn_type signature, bool is_variadic);
// The part of those that ends with the results.
cn_type cn_parse_signature(cn_parser *parser, cn_parsed_op *op, cn_value_names *out_names,
                           bool *out_is_variadic);
void cn_print_signature(cn_printer *printer, const cn_op *op, cn_type signature, bool is_variadic);
cairn_status *cn_check_signature_attrs(const cn_op *op, cn_type signature);
// Holds the entry block and the attributes of the arguments and results to the signature.
cairn_status *cn_check_function(const cn_op *op, cn_type signature);
#endif
