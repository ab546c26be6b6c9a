// An op's `format`: MLIR's declarative assembly format, compiled once for each context that uses it.
//
//   `word` `(` `->`           a keyword or punctuation, spaced as MLIR does. ` ` adds a space, `` removes the
//                             next one, and `\n` starts a line.
//   $name                     an operand group, attribute, region or successor
//   operands, regions, successors
//   type(X)                   X is $operand, $result, operands or results
//   functional-type(X, Y)     (X's types) -> Y's types
//   attr-dict, attr-dict-with-keyword
//   qualified($attr)          the attribute in full, with its name and type. Harmless around type(X).
//   (A $x^ B)?                present if $x is; `^` may also follow type(X) or custom<...>(...).
//   (A $x^ B):(C)?            C otherwise. A unit attribute as anchor is set by the group and prints nothing.
//   oilist(`a` A | `b` B)     clauses in any order, each printed if one of its variables is present
//
// An attribute is written as its class suggests: integers and booleans bare; arrays of i64 and booleans as
// `[1, 2]`; sym_name as `@name`; a dialect's attribute without its name; an enumeration as a bare case, or as
// `<case>` if its style is dotted or flags. Optional flags with no bit set are stored as absent.
//
// Built-in irregular syntax:
//   custom<DynamicIndexList>($values, $integers)    [1, %a, 3], where CN_DYNAMIC marks the place of a value
//   custom<SameOperandsAndResultType>(type($a), ..., type($result))
//                                                   one type if all are equal, else a function type
//   custom<TypedOperands>($values)                  %a, %b : T, U, or nothing
//   custom<ResultTypes>(type($results))             T or (T, U), as after an arrow
//   custom<BareEnum>($attr)                         the case without brackets, whatever the style
//   custom<ImplicitYield>($region)                  a region whose DIALECT.yield is left out when it is empty
//
// Types that the text does not give come from, in this order:
//   1. Ties, which print nothing and may stand anywhere. Each gives $to its types from $from, which is an
//      operand, a result or a typed attribute: one for one, or the same for all if $from has just one.
//      The verifier does not check them.
//        same-type($to, $from)
//        element-type($to, $from)   $from's element type
//        bool-type($to, $from)      $from's shape, of i1
//        tensor-type($to, $from)    the tensor with $from's shape and elements
//   2. CN_SAME_TYPE, and CN_CONSTANT, whose result has the type of its attribute.
//   3. A constraint that admits one type: CN_SCALAR with CN_OF_INDEX or with CN_OF_BOOL.
//   4. For operands, the value's own type, if it is defined earlier in the text.
//   5. For results, the `infer` hook.
#ifndef CN_FORMAT_H
#define CN_FORMAT_H
#include "ir/op.h"
#endif
