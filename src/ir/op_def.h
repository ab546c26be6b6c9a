// The records of a dialect's ops.def, from which everything about its ops is derived.
//
//   CN_DIALECT(name, .doc = ...)    once, first
//   CN_ATTR(dialect, name, ...)     an enumeration or a structured attribute: a cn_attr_def
//   CN_TYPE(dialect, name, ...)     a type, whose parameters are described in the same way
//   CN_OP(dialect, name, ...)       a cn_op_def
//
// tools/generate reads the records at build time and writes "dialect/NAME/ops.h". For op `x` of dialect `d`:
//
//   CN_D_X                  its id
//   cn_d_x_FIELD(op)        an operand, result, attribute, region or successor. A variadic group is a
//   cn_values.
//                           Attributes come decoded (see cn_attr_class); absent ones are zero or empty.
//   cn_d_x_FIELD_attr(op)   the attribute undecoded, null if absent; cn_d_x_set_FIELD(op, attr) sets it
//   cn_d_x_build(builder, RESULT TYPES, OPERANDS..., REQUIRED ATTRIBUTES..., SUCCESSORS...)
//                           Result types are left out if the op has one result and CN_SAME_TYPE or `infer`.
//                           Returns the result of an op that always has one and has no region, else the op.
//                           Regions start with no block; a variadic region adds a count at the end.
//   cn_d_x_op_def           its definition
//
// For attribute or type `y`: cn_d_y_def, CN_D_Y_CASE for each case of an enumeration, and
// cn_d_y_get_FIELD(attr) for each field. The header also declares each CN_HOOK(function).
#ifndef CN_OP_DEF_H
#define CN_OP_DEF_H
#include "ir/attr.h"

typedef struct cn_op cn_op;
typedef struct cn_value cn_value;
typedef struct cn_builder cn_builder;
typedef struct cn_rewriter cn_rewriter;
typedef struct cn_symbol_table cn_symbol_table;
typedef struct cn_parser cn_parser;
typedef struct cn_parsed_op cn_parsed_op;
typedef struct cn_printer cn_printer;

// A dialect's number times CN_OPS_PER_DIALECT, plus the op's place in its ops.def. Never stored in files.
typedef uint32_t cn_op_id;
enum { CN_UNREGISTERED_OP = 0, CN_OPS_PER_DIALECT = 256 };

// What an operand or result may be: any of the containers named, of any of the elements named. Naming no
// container allows them all, and likewise for elements.
enum {
  CN_ANY_TYPE = 0,
  CN_SCALAR = 1 << 0, // No container at all.
  CN_VECTOR = 1 << 1,
  CN_RANKED_TENSOR = 1 << 2,
  CN_UNRANKED_TENSOR = 1 << 3,
  CN_MEMREF = 1 << 4, // Ranked.
  CN_UNRANKED_MEMREF = 1 << 5,
  CN_TENSOR = CN_RANKED_TENSOR | CN_UNRANKED_TENSOR,
  CN_CONTAINERS = (1 << 8) - 1,

  CN_OF_BOOL = 1 << 8,     // i1
  CN_OF_SIGNLESS = 1 << 9, // Wider than one bit.
  CN_OF_SIGNED = 1 << 10,
  CN_OF_UNSIGNED = 1 << 11,
  CN_OF_INDEX = 1 << 12,
  CN_OF_FLOAT = 1 << 13,
  CN_OF_COMPLEX = 1 << 14,
  CN_OF_TUPLE = 1 << 15,
  CN_OF_DIALECT_TYPE = 1 << 16,
  CN_OF_INTEGER = CN_OF_SIGNLESS | CN_OF_SIGNED | CN_OF_UNSIGNED,
};

// What an attribute may be, and the C type in which accessors and builders pass it.
typedef enum cn_attr_class {
  CN_ANY_ATTR,    // cn_attr
  CN_UNIT_ATTR,   // bool
  CN_BOOL_ATTR,   // bool
  CN_I32_ATTR,    // int64_t
  CN_I64_ATTR,    // int64_t
  CN_INDEX_ATTR,  // int64_t
  CN_ENUM_ATTR,   // int64_t; the field's `detail` names the enumeration
  CN_I64_ARRAY,   // cn_i64s
  CN_TYPE_ATTR,   // cn_type
  CN_STRING_ATTR, // cn_attr, as are all the rest
  CN_SYMBOL_ATTR,
  CN_BOOL_ARRAY,
  CN_ARRAY_ATTR,
  CN_DICTIONARY_ATTR,
  CN_ELEMENTS_ATTR, // Dense or a resource.
  CN_AFFINE_MAP_ATTR,
  CN_DIALECT_ATTR, // The field's `detail` names the attribute.
} cn_attr_class;

typedef enum cn_arity { CN_SINGLE, CN_OPTIONAL, CN_VARIADIC } cn_arity;

typedef struct cn_field {
  const char *name;    // As in MLIR's generic form.
  uint32_t constraint; // Type bits, or a cn_attr_class.
  cn_arity arity;
  const char *detail;   // The name of a CN_ATTR of the same dialect, or `dialect.name` if it is optional.
  const char *fallback; // The text of what files hold where an optional attribute is absent, or null.
  bool is_native;       // Bytecode holds this unit or i32 as a plain number, after the op's attributes.
} cn_field;

typedef struct cn_fields {
  const cn_field *items;
  size_t count;
} cn_fields;
#define CN_FIELDS(...)                                                                                       \
  { (const cn_field[]){__VA_ARGS__}, CN_COUNT(((const cn_field[]){__VA_ARGS__})) }

typedef struct cn_names {
  const char *const *items;
  size_t count;
} cn_names;
#define CN_NAMES(...)                                                                                        \
  { (const char *const[]){__VA_ARGS__}, CN_COUNT(((const char *const[]){__VA_ARGS__})) }

enum {
  CN_PURE = 1 << 0,              // Touches no memory and cannot trap: may be erased, merged and hoisted.
  CN_READS_ONLY = 1 << 1,        // May be erased when unused, but not merged or hoisted.
  CN_RECURSIVE_EFFECTS = 1 << 2, // Has just the effects of the ops in its regions.
  CN_TERMINATOR = 1 << 3,
  CN_CONSTANT = 1 << 4, // Its first attribute is its value.
  CN_COMMUTATIVE = 1 << 5,
  CN_ELEMENTWISE = 1 << 6,       // Each result element depends on the operands' elements at its place alone.
  CN_SAME_TYPE = 1 << 7,         // Of all operands and results.
  CN_SAME_ELEMENT_TYPE = 1 << 8, // Of all operands and results.
  CN_SAME_SHAPE = 1 << 9,        // Of all operands and results, as far as their shapes are static.
  CN_ISOLATED = 1 << 10,         // Its regions use no value from outside.
  CN_SYMBOL_TABLE = 1 << 11,
  CN_SYMBOL = 1 << 12, // Named by its attribute sym_name.
  CN_NO_TERMINATOR = 1 << 13,
  CN_SINGLE_BLOCK = 1 << 14, // Each region has at most one block.
  CN_EQUAL_GROUPS = 1 << 15, // Its variadic operand groups are equally long, so their sizes are not written.
  CN_IMPLIED_BODY = 1 << 16, // It has a region only in the generic form and in bytecode: see fields.h.
};

// Writes one type for each result, or fails if the operands and attributes make no sense.
typedef cairn_status *cn_infer_hook(cn_arena *arena, const cn_op *op, cn_type *out_types);
// Runs after the constraints and traits have been checked, and after the ops inside have been verified.
typedef cairn_status *cn_verify_hook(cn_arena *arena, const cn_op *op);
// Checks the symbols that the op names. Runs once everything in the nearest table has been verified.
typedef cairn_status *cn_verify_symbols_hook(const cn_symbol_table *symbols, const cn_op *op);
// Returns a value equal to the op's one result, or null. It may build nothing but constants.
typedef cn_value *cn_fold_hook(cn_builder *builder, cn_op *op);
// A pattern, in the sense of rewrite.h.
typedef bool cn_canonicalize_hook(cn_rewriter *rewriter, cn_op *op);
// These two handle what follows the op's name. A parse error unwinds: see text/parser.h.
typedef void cn_parse_hook(cn_parser *parser, cn_parsed_op *op);
typedef void cn_print_hook(cn_printer *printer, const cn_op *op);
// These two handle what follows the attribute's or type's name.
typedef cn_attr cn_parse_attr_hook(cn_parser *parser, const cn_attr_def *def);
typedef void cn_print_attr_hook(cn_printer *printer, cn_attr attr);

// Null if the attribute can be the encoding of a tensor of this shape, else the reason.
typedef const char *cn_encoding_hook(cn_attr attr, cn_i64s shape);

// The generator sees a hook as its name.
#ifdef CN_GENERATOR
#define CN_HOOK_FIELD(type) const char *
#define CN_HOOK(function) #function
#else
#define CN_HOOK_FIELD(type) type * // NOLINT(bugprone-macro-parentheses)
#define CN_HOOK(function) function
#endif

struct cn_op_def {
  const char *name; // With the dialect's prefix.
  cn_op_id id;
  const cn_dialect *dialect;
  const char *spelling; // The name after the prefix, where it is no lower-case C identifier.
  const char *doc, *example;
  cn_fields operands, attrs, results, regions, successors;
  uint32_t traits;
  const char *format;          // See text/format.h. With no format and no hooks, the form is generic.
  const char *default_dialect; // Whose prefix ops in its regions may leave out.
  const char *result_name; // "alloc" prints results as %alloc, %alloc_0, ... Constants are named by value,
                           // unless this is "".
  // One for each operand field. A region's argument is named after the field of the operand in its position.
  cn_names argument_names;
  CN_HOOK_FIELD(cn_infer_hook) infer;
  CN_HOOK_FIELD(cn_verify_hook) verify;
  CN_HOOK_FIELD(cn_verify_symbols_hook) verify_symbols;
  CN_HOOK_FIELD(cn_fold_hook) fold;
  CN_HOOK_FIELD(cn_canonicalize_hook) canonicalize;
  CN_HOOK_FIELD(cn_parse_hook) parse;
  CN_HOOK_FIELD(cn_print_hook) print;
};

typedef enum cn_attr_style {
  CN_STYLE_FIELDS,       // #dialect.name<field = value, ...>, or no brackets if it has no fields
  CN_STYLE_INTEGER_ENUM, // stored as a plain i64
  CN_STYLE_I32_ENUM,     // stored as a plain i32
  CN_STYLE_DOTTED_ENUM,  // #dialect.name<case>
  CN_STYLE_SPACED_ENUM,  // #dialect<name case>
  CN_STYLE_FLAGS,        // #dialect.name<case,case>: case i is bit i, and no bit is `none`
} cn_attr_style;

struct cn_attr_def {
  const char *name; // Without the dialect's prefix.
  const cn_dialect *dialect;
  bool is_type;
  const char *spelling; // The name in text, where that is no C identifier or is taken.
  const char *doc;
  cn_attr_style style;
  cn_names cases;
  cn_fields fields;
  CN_HOOK_FIELD(cn_parse_attr_hook) parse;
  CN_HOOK_FIELD(cn_print_attr_hook) print;
  CN_HOOK_FIELD(cn_encoding_hook) check_encoding;
};

static inline bool cn_enum_is_integer(const cn_attr_def *def) {
  return def->style == CN_STYLE_INTEGER_ENUM || def->style == CN_STYLE_I32_ENUM;
}

struct cn_dialect {
  const char *name, *doc;
  bool has_opaque_attrs;           // It takes those that it does not define as text.
  const cn_op_def *const *ops;     // Ends in null.
  const cn_attr_def *const *attrs; // Attributes and types. Ends in null.
  // For a dialect with its own rules for types. Runs ahead of each op's `verify`, and must apply its `infer`.
  CN_HOOK_FIELD(cn_verify_hook) verify;
};
#endif
