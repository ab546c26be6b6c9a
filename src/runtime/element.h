// What the element types are, and reading, writing and naming values of them outside generated code.
#ifndef CN_ELEMENT_H
#define CN_ELEMENT_H
#include "cairn/runtime.h"
#include "support/float_format.h"
#include "support/limits.h"

typedef enum cn_element_class {
  CN_CLASS_BOOLEAN,
  CN_CLASS_SIGNED,
  CN_CLASS_UNSIGNED,
  CN_CLASS_FLOAT,
  CN_CLASS_COMPLEX,
} cn_element_class;

typedef struct cn_element_info {
  const char *name;
  cn_element_class class;
  int width;              // In bits; of one part, for a complex number.
  cn_float_format format; // Of a float, or of a complex number's parts.
} cn_element_info;

const cn_element_info *cn_element_info_of(cairn_element element);
static inline bool cn_element_is_integer(cairn_element element) {
  return cn_element_info_of(element)->class < CN_CLASS_FLOAT;
}

static inline bool cn_is_integer_scalar(cairn_type type) {
  return !type.rank && cn_element_is_integer(type.element);
}
bool cn_types_match(cairn_type a, cairn_type b);
// Whether it has a dynamic size, and whether `given` is `wanted` with any or none of those filled in.
bool cn_type_is_open(cairn_type type);
bool cn_type_fits(cairn_type given, cairn_type wanted);

// A tensor is seen below as a row of real numbers: one for each element, or two if they are complex.
size_t cn_number_count(cairn_type type);
// A signed integer's bits are sign-extended, and all others zero-extended.
uint64_t cn_number_bits(cairn_tensor tensor, size_t position);
double cn_number_value(cairn_tensor tensor, size_t position);
void cn_set_number_bits(cairn_tensor tensor, size_t position, uint64_t bits);

// Text for a message, returned by value so that it needs no owner.
typedef struct cn_label {
  char text[24 * (CN_MAX_RANK + 1)];
} cn_label;

// Such as "2x3xf32".
cn_label cn_type_label(cairn_type type);
// With the fewest digits that tell the number from its neighbours.
cn_label cn_number_label(cairn_tensor tensor, size_t position);
// The index of the element that holds a number, such as "[1, 2]".
cn_label cn_index_label(cairn_type type, size_t position);
#endif
