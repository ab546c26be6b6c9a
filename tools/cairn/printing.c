// The functions of MLIR's runner libraries that programs call to print and to time themselves, with the same
// output.
#include "libraries.h"
#include "runtime/element.h"
#include "support/clock.h"
#include "support/text.h"
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

typedef struct helper {
  const char *name;
  cairn_status *(*run)(void *self, const cairn_tensor *arguments, const cairn_tensor *results);
  size_t argument_count, result_count;
  const char *text;
  cairn_element element;
} helper;

static const int64_t *address_in(cairn_tensor argument) {
  return (const int64_t *)(uintptr_t)cn_number_bits(argument, 0);
}

static void print_number(cairn_tensor number) {
  const cn_element_info *info = cn_element_info_of(number.type.element);
  if (info->class == CN_CLASS_FLOAT)
    printf("%g", cn_number_value(number, 0));
  else
    printf(info->class == CN_CLASS_UNSIGNED ? "%" PRIu64 : "%" PRId64, cn_number_bits(number, 0));
}

static cairn_status *print_scalar(void *self, const cairn_tensor *arguments, const cairn_tensor *results) {
  (void)results;
  uint64_t bits = cn_number_bits(arguments[0], 0);
  print_number((cairn_tensor){{((const helper *)self)->element}, &bits});
  return NULL;
}

static cairn_status *print_text(void *self, const cairn_tensor *arguments, const cairn_tensor *results) {
  (void)results;
  const helper *known = self;
  fputs(known->text ? known->text : (const char *)address_in(arguments[0]), stdout);
  return NULL;
}

static cairn_status *print_flops(void *self, const cairn_tensor *arguments, const cairn_tensor *results) {
  (void)self, (void)results;
  fprintf(stderr, "%lf GFLOPS\n", cn_number_value(arguments[0], 0) / 1e9);
  return NULL;
}

static cairn_status *read_clock(void *self, const cairn_tensor *arguments, const cairn_tensor *results) {
  (void)self, (void)arguments;
  cn_set_number_bits(results[0], 0, cn_float_encode(CN_F64, cn_clock_seconds()));
  return NULL;
}

typedef struct strided_array {
  cairn_element element;
  char *data; // At its offset.
  size_t rank;
  const int64_t *sizes, *strides;
} strided_array;

static strided_array read_descriptor(const int64_t *words, size_t rank, size_t element_bytes) {
  return (strided_array){.data = (char *)(uintptr_t)words[1] + words[2] * (int64_t)element_bytes,
                         .rank = rank,
                         .sizes = words + 3,
                         .strides = words + 3 + rank};
}

static void print_elements(const strided_array *array, size_t axis, char *data) {
  if (axis == array->rank) {
    if (array->element == CAIRN_I8)
      putchar(*data);
    else
      print_number((cairn_tensor){{array->element}, data});
    return;
  }
  putchar('[');
  for (int64_t i = 0; i < array->sizes[axis]; i++) {
    if (i) printf(", %s%*s", axis + 1 < array->rank ? "\n" : "", (int)axis + 1, "");
    print_elements(array, axis + 1,
                   data + i * array->strides[axis] * (int64_t)cairn_element_bytes(array->element));
  }
  putchar(']');
}

static void print_list(const char *name, const int64_t *items, size_t count) {
  printf(" %s = [", name);
  for (size_t i = 0; i < count; i++) printf("%s%" PRId64, i ? ", " : "", items[i]);
  putchar(']');
}

static void print_unranked(cairn_element element, size_t rank, const int64_t *descriptor) {
  strided_array array = read_descriptor(descriptor, rank, cairn_element_bytes(element));
  array.element = element;
  printf("Unranked Memref base@ = %p rank = %zu offset = %" PRId64, (void *)(uintptr_t)descriptor[1], rank,
         descriptor[2]);
  print_list("sizes", array.sizes, rank);
  print_list("strides", array.strides, rank);
  fputs(rank ? " data = \n" : " data = \n[", stdout);
  print_elements(&array, 0, array.data);
  puts(rank ? "" : "]");
}

static cairn_status *print_memref(void *self, const cairn_tensor *arguments, const cairn_tensor *results) {
  (void)results;
  print_unranked(((const helper *)self)->element, cn_number_bits(arguments[0], 0), address_in(arguments[1]));
  return NULL;
}

static cairn_status *print_memref_at(void *self, const cairn_tensor *arguments, const cairn_tensor *results) {
  (void)results;
  const int64_t *unranked = address_in(arguments[0]);
  print_unranked(((const helper *)self)->element, (size_t)unranked[0],
                 (const int64_t *)(uintptr_t)unranked[1]);
  return NULL;
}

static void copy_elements(strided_array from, strided_array to, size_t axis, int64_t bytes) {
  if (axis == from.rank) memcpy(to.data, from.data, (size_t)bytes);
  for (int64_t i = 0; axis < from.rank && i < from.sizes[axis]; i++) {
    copy_elements(from, to, axis + 1, bytes);
    from.data += from.strides[axis] * bytes;
    to.data += to.strides[axis] * bytes;
  }
}

// What MLIR lowers a strided memref.copy to.
static cairn_status *copy_memref(void *self, const cairn_tensor *arguments, const cairn_tensor *results) {
  (void)self, (void)results;
  size_t bytes = cn_number_bits(arguments[0], 0);
  strided_array sides[2];
  for (size_t i = 0; i < 2; i++) {
    const int64_t *unranked = address_in(arguments[1 + i]);
    sides[i] = read_descriptor((const int64_t *)(uintptr_t)unranked[1], (size_t)unranked[0], bytes);
  }
  copy_elements(sides[0], sides[1], 0, (int64_t)bytes);
  return NULL;
}

#define SCALAR(suffix, type)                                                                                 \
  { "print" suffix, print_scalar, 1, .element = CAIRN_##type }
#define MEMREF(suffix, type)                                                                                 \
  {"printMemref" suffix, print_memref, 2, .element = CAIRN_##type}, {                                        \
    "_mlir_ciface_printMemref" suffix, print_memref_at, 1, .element = CAIRN_##type                           \
  }

static const helper helpers[] = {
    SCALAR("I64", I64),
    SCALAR("U64", UI64),
    SCALAR("F16", F16),
    SCALAR("BF16", BF16),
    SCALAR("F32", F32),
    SCALAR("F64", F64),
    MEMREF("I8", I8),
    MEMREF("I16", I16),
    MEMREF("I32", I32),
    MEMREF("I64", I64),
    MEMREF("Ind", UI64),
    MEMREF("F16", F16),
    MEMREF("BF16", BF16),
    MEMREF("F32", F32),
    MEMREF("F64", F64),
    {"printOpen", print_text, .text = "( "},
    {"printClose", print_text, .text = " )"},
    {"printComma", print_text, .text = ", "},
    {"printNewline", print_text, .text = "\n"},
    {"printString", print_text, 1},
    {"printFlops", print_flops, 1},
    {"rtclock", read_clock, 0, 1},
    {"memrefCopy", copy_memref, 3},
};

void bind_printing(const cairn_call_site *site, cairn_handler *out_handler) {
  for (size_t i = 0; i < CN_COUNT(helpers); i++)
    if (cn_text_is(site->target, helpers[i].name) &&
        site->signature.argument_count == helpers[i].argument_count &&
        site->signature.result_count == helpers[i].result_count)
      *out_handler = (cairn_handler){(void *)&helpers[i], helpers[i].run};
}
