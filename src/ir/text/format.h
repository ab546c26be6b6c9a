// An op's `format`: MLIR's declarative assembly format, compiled on first use.
//
//   `word` `(` `->`           a keyword or punctuation, spaced as MLIR does. ` ` adds a space, `` removes the
//                             next one, and `\n` starts a line.
//   $name                     an operand group, attribute, region or successor
//   operands, regions, successors
//   type(X)                   X is $operand, $result, operands or results
//   functional-type(X, Y)     (X's types) -> Y's types
//   attr-dict, attr-dict-with-keyword
//   (A $x^ B)?                present if $x is; `^` may also follow type(X) or custom<...>(...).
//                             A unit attribute as anchor is set by the group and prints nothing.
//
// An attribute is written as its class suggests: integers and booleans bare; arrays of i64 and booleans as
// `[1, 2]`; sym_name as `@name`; a dialect's attribute without its name; an enumeration as a bare case, or as
// `<case>` if its style is dotted or flags. Optional flags with no bit set are stored as absent.
//
// Built-in irregular syntax:
//   custom<DynamicIndexList>($values, $integers)    [1, %a, 3], where CN_DYNAMIC marks the place of a value
//   custom<SameOperandsAndResultType>(type($a), ..., type($result))
//                                                   one type if all are equal, else a function type
//   custom<ResultTypes>(type($results))             T or (T, U), as after an arrow
//
// Types that the text does not give come from, in this order:
//   1. Ties, which print nothing and may stand anywhere. Each gives $to its types from $from, which is an
//      operand, a result or a typed attribute: one for one, or the same for all if $from has just one.
//      The verifier does not check them.
//        same-type($to, $from)
//        element-type($to, $from)   $from's element type, or a complex type's part
//   2. CN_SAME_TYPE, and CN_CONSTANT, whose result has the type of its attribute.
//   3. A constraint that admits one type: CN_SCALAR with CN_OF_INDEX or with CN_OF_BOOL.
//   4. For operands, the value's own type, if it is defined earlier in the text.
//   5. For results, the `infer` hook.
#ifndef CN_FORMAT_H
#define CN_FORMAT_H
#include "ir/fields.h"

// Beside each kind stand the members that it uses.
typedef enum cn_format_kind {
  CN_FORMAT_LITERAL,   // text
  CN_FORMAT_SPACING,   // text: "", " " or "\n"
  CN_FORMAT_OPERAND,   // field
  CN_FORMAT_RESULT,    // field
  CN_FORMAT_ATTRIBUTE, // field, attr_def
  CN_FORMAT_REGION,    // field
  CN_FORMAT_SUCCESSOR, // field
  CN_FORMAT_GROUP,     // children, anchor
  CN_FORMAT_ATTR_DICT,
  CN_FORMAT_ATTR_DICT_WITH_KEYWORD,
  // The rest have their arguments as children. All but the first take a type(X) as plain X.
  CN_FORMAT_TYPE,
  CN_FORMAT_FUNCTIONAL_TYPE,
  CN_FORMAT_INDEX_LIST,
  CN_FORMAT_COMMON_TYPE,
  CN_FORMAT_RESULT_TYPES,
  CN_FORMAT_SAME_TYPE,
  CN_FORMAT_ELEMENT_TYPE,
} cn_format_kind;

// The `field` of `operands`, `results`, `regions` and `successors`.
enum { CN_ALL_FIELDS = -1 };

typedef struct cn_format_element {
  cn_format_kind kind;
  int field;
  const char *text;
  const cn_attr_def *attr_def;
  struct cn_format_element *children, *anchor, *next;
} cn_format_element;

typedef struct cn_format {
  const cn_op_def *def;
  const char *source;
  const char *mistake; // What is wrong with `source`, which is a bug in the dialect; otherwise null.
  const cn_format_element *elements;
  uint64_t named_attrs; // Bit i stands for def->attrs.items[i].
} cn_format;

// Finds the compiled form of `source` in `cache`, or compiles it in `arena`.
const cn_format *cn_format_get(cn_arena *arena, cn_set *cache, const cn_context *context,
                               const cn_op_def *def, const char *source);

static inline bool cn_field_is_symbol_name(const cn_field *field) {
  return strcmp(field->name, "sym_name") == 0;
}
// Fast-math flags are written `fast` when all of them are set.
static inline bool cn_flags_have_fast(const cn_attr_def *def) { return strcmp(def->name, "fastmath") == 0; }
static inline int64_t cn_all_flags(const cn_attr_def *def) { return ((int64_t)1 << def->cases.count) - 1; }
// Whether a case of this enumeration stands between angle brackets when its name is left out.
static inline bool cn_enum_has_brackets(const cn_attr_def *def) {
  return def->style == CN_STYLE_DOTTED_ENUM || def->style == CN_STYLE_FLAGS;
}
#endif
