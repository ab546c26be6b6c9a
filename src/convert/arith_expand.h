// Rounded quotients in terms of plainer arith ops, for targets that have only truncating division.
#ifndef CN_ARITH_EXPAND_H
#define CN_ARITH_EXPAND_H
#include "convert/driver.h"

// A pattern for arith.ceildivsi, arith.ceildivui and arith.floordivsi.
bool cn_expand_rounded_quotient(cn_converter *converter, cn_op *op, cn_values operands);
#endif
