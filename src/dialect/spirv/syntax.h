// What the syntax of the dialect's ops and that of its types share.
#ifndef CN_SPIRV_SYNTAX_H
#define CN_SPIRV_SYNTAX_H
#include "ir/text/parser.h"
#include "ir/text/printer.h"

// One bare case of an enumeration, or for a mask `A|B` or `None`.
cn_attr cn_spirv_parse_cases(cn_parser *parser, const cn_attr_def *def);
#endif
