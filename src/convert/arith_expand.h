// Rounded quotients in terms of plainer arith ops, for targets that have only truncating division.
#ifndef CN_ARITH_EXPAND_H
#define CN_ARITH_EXPAND_H
#include "convert/driver.h"

// Null unless `op` is an arith.ceildivsi, arith.ceildivui or arith.floordivsi of static shape.
cn_value *cn_build_rounded_quotient(cn_builder *builder, const cn_op *op);
// The same as a pattern.
bool cn_expand_rounded_quotient(cn_converter *converter, cn_op *op, cn_values operands);
#endif
