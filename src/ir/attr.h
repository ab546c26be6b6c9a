// Attributes, locations and affine expressions: all compile-time data. They are immutable and uniqued in a
// context, so equal attributes are equal pointers.
#ifndef CN_ATTR_H
#define CN_ATTR_H
#include "ir/type.h"

// Beside each kind stand the fields that it uses. The others are zero.
typedef enum cn_attr_kind {
  CN_ATTR_UNIT,
  CN_ATTR_INTEGER,     // type; integer, extended as the type says (i1 is 0 or 1); past 64 bits, also data
  CN_ATTR_FLOAT,       // type; integer holds the bits; past 64 bits, data holds a cn_wide_float
  CN_ATTR_STRING,      // data, followed by a zero byte; optionally type
  CN_ATTR_TYPE,        // type
  CN_ATTR_ARRAY,       // children
  CN_ATTR_DICTIONARY,  // children: name, value, name, value, ..., sorted by name
  CN_ATTR_SYMBOL,      // children: the strings of @outer::@inner
  CN_ATTR_DENSE_ARRAY, // array<T: ...>: type is T; data
  CN_ATTR_DENSE,    // type; data, row-major, each element zero-extended; integer is 1 for a splat, of which
                    // data holds one element
  CN_ATTR_RESOURCE, // dense_resource<name>: type; children: name, then a dense value unless it was elided;
                    // integer is the alignment that files give its blob
  CN_ATTR_STRIDED,  // integer is the offset; data holds the 64-bit strides
  CN_ATTR_DIALECT,  // def; an enumeration's value in integer, or one child (null if absent) for each field
  CN_ATTR_OPAQUE,   // of an unregistered dialect: data is its text after the # or !; optionally type

  CN_ATTR_AFFINE_MAP,  // integer is dimension count | symbol count << 32; children: the results
  CN_ATTR_AFFINE_SET,  // as a map; data has a byte for each child: 1 if it is zero, 0 if at least zero
  CN_AFFINE_DIMENSION, // integer
  CN_AFFINE_SYMBOL,    // integer
  CN_AFFINE_CONSTANT,  // integer
  CN_AFFINE_ADD,       // two children, as for the next four
  CN_AFFINE_MULTIPLY,
  CN_AFFINE_MODULO,
  CN_AFFINE_FLOOR_DIVIDE,
  CN_AFFINE_CEIL_DIVIDE,

  CN_LOCATION_UNKNOWN,
  CN_LOCATION_FILE,      // children: the file's name, then any origin; integer is line << 32 | column;
                         // data holds the end of a range in the same way
  CN_LOCATION_NAME,      // children: name, location
  CN_LOCATION_CALL_SITE, // children: callee, caller
  CN_LOCATION_FUSED,     // children: metadata or null, then the locations
} cn_attr_kind;

typedef struct cn_attrs {
  const cn_attr *items;
  size_t count;
} cn_attrs;
#define CN_ATTRS(...) ((cn_attrs){(const cn_attr[]){__VA_ARGS__}, CN_COUNT(((const cn_attr[]){__VA_ARGS__}))})
#define CN_NO_ATTRS ((cn_attrs){NULL, 0})

struct cn_attr_storage {
  cn_context *context;
  cn_attr_kind kind;
  cn_type type;
  const cn_attr_def *def;
  int64_t integer;
  cairn_text data;
  cn_attrs children;
};

// Dense data this long lies in context->constants. Of any data this long, only the two ends are hashed.
enum { CN_LARGE_DATA = 512 };

// The one constructor; the others are shorthand. It copies data and children.
cn_attr cn_attr_get(cn_context *context, const struct cn_attr_storage *prototype);

cn_attr cn_unit_attr(cn_context *context);
// Wraps `value` to the type's width.
cn_attr cn_integer_attr(cn_type type, int64_t value);
cn_attr cn_bool_attr(cn_context *context, bool value);
cn_attr cn_float_attr(cn_type type, double value);
// An integer or a float, whichever `type` is, with these bits.
cn_attr cn_bits_attr(cn_type type, uint64_t bits);
// An f80 or an f128, from the bytes of a cn_wide_float.
cn_attr cn_wide_float_attr(cn_type type, const char *bytes);
double cn_attr_double(cn_attr float_attr);
cn_attr cn_string_attr(cn_context *context, cairn_text text);
cn_attr cn_type_attr(cn_type type);
cn_attr cn_array_attr(cn_context *context, cn_attrs items);
cn_attr cn_symbol_attr(cn_attr name);
// The string that names the symbol itself: the last of a nested reference.
static inline cn_attr cn_symbol_leaf(cn_attr symbol) {
  return symbol->children.items[symbol->children.count - 1];
}
cn_attr cn_i64_array_attr(cn_context *context, cn_i64s items);
// The items of an array<i64: ...>, or a strided layout's strides. Empty for null.
cn_i64s cn_attr_i64s(cn_attr attr);
cn_attr cn_strided_attr(cn_context *context, int64_t offset, cn_i64s strides);
// An integer or a dialect attribute, as the enumeration's style says. Either way `integer` is the value.
cn_attr cn_enum_attr(cn_context *context, const cn_attr_def *def, int64_t value);
cn_attr cn_dialect_attr(cn_context *context, const cn_attr_def *def, cn_attrs fields);
static inline bool cn_is_dialect_type(cn_type type, const cn_attr_def *def) {
  return type->kind == CN_TYPE_DIALECT && type->parameters->def == def;
}

// `entries` alternates names and values, in any order. Null serves as an empty dictionary below.
cn_attr cn_dictionary_attr(cn_context *context, cn_attrs entries);
cn_attr cn_dictionary_get(cn_attr dictionary, const char *name);
// A null value removes the entry. Returns null rather than an empty dictionary.
cn_attr cn_dictionary_with(cn_context *context, cn_attr dictionary, const char *name, cn_attr value);

// `data` holds every element, or one for a splat. Equal elements become a splat.
cn_attr cn_dense_attr(cn_type type, cairn_text data);
// The same without a copy: `data` must last as long as context->constants, and be aligned for its numbers.
cn_attr cn_dense_attr_in_place(cn_type type, cairn_text data);
// Wraps each to the width of the element type.
cn_attr cn_dense_integers(cn_type type, cn_i64s elements);
// The same elements in another shape. The data is shared.
cn_attr cn_dense_with_type(cn_attr dense, cn_type type);
cn_attr cn_splat_attr(cn_type type, cn_attr scalar);
static inline bool cn_attr_is_splat(cn_attr attr) { return attr->kind == CN_ATTR_DENSE && attr->integer; }
// Element `position` of a dense attribute or dense array of integers or floats, up to 64 bits wide.
cn_attr cn_dense_element(cn_attr dense, int64_t position);
int64_t cn_dense_integer(cn_attr dense, int64_t position);
// The data behind a constant: a dense attribute itself, a resource's value, or ones for an elided resource.
cn_attr cn_dense_contents(cn_attr attr);
#endif
