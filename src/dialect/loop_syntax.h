// The syntax that the loops and branches of scf and affine share. Their results are the field "results".
#ifndef CN_LOOP_SYNTAX_H
#define CN_LOOP_SYNTAX_H
#include "dialect/mixed.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"

// ` -> (T, U)`, or nothing.
cn_types cn_parse_arrow_results(cn_parser *parser, cn_parsed_op *op);
void cn_print_bracketed_results(cn_printer *printer, const cn_op *op);
void cn_check_carried_count(cn_parser *parser, size_t value_count, size_t type_count);
// ` iter_args(%a = %x) -> (T)`, or nothing. The initial values go to `field`.
cn_value_names cn_parse_carried(cn_parser *parser, cn_parsed_op *op, const char *field);
void cn_print_carried(cn_printer *printer, const cn_op *op, cn_values inits);
void cn_parse_loop_body(cn_parser *parser, cn_parsed_op *op, cn_parsed_argument counter,
                        cn_value_names carried, cn_op_id terminator);
void cn_parse_parallel_body(cn_parser *parser, cn_parsed_op *op, cn_value_names counters,
                            cn_op_id terminator);
// ` -> (T) { ... } else { ... } {attrs}`
void cn_parse_branches(cn_parser *parser, cn_parsed_op *op, cn_op_id terminator);
void cn_print_branches(cn_printer *printer, const cn_op *op);

// `(4, %n)`. The values go to `field`, and CN_DYNAMIC marks their places in the array<i64> that is returned.
cn_attr cn_parse_mixed_list(cn_parser *parser, cn_parsed_op *op, const char *field);
void cn_print_mixed_list(cn_printer *printer, cn_mixed_indices list);
#endif
