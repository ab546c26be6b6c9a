#include "libraries.h"
#include "runtime/element.h"
#include "support/text.h"
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <stdio.h>
#include <stdlib.h>

cairn_status *open_libraries(library_list *libraries, string_list paths) {
  for (size_t i = 0; i < paths.count; i++)
    for (char *rest = (char *)cn_text_copy(libraries->arena, cn_text(paths.items[i])).data; rest;) {
      const char *path = strsep(&rest, ",");
      void *handle = *path ? dlopen(path, RTLD_NOW | RTLD_GLOBAL) : NULL;
      if (*path && !handle)
        return cn_error(CAIRN_INVALID_ARGUMENT, "cannot load a shared library: %s", dlerror());
      if (handle) CN_PUSH(libraries->arena, &libraries->handles, handle);
    }
  return NULL;
}

// On x86-64 and AArch64, floats and other words each fill their own registers in order, and what is left of
// both goes on the stack in order. So one prototype that fills every register can call any function of
// scalars.
#ifdef __aarch64__
enum { WORD_REGISTERS = 8 };
#else
enum { WORD_REGISTERS = 6 };
#endif
enum { FLOAT_REGISTERS = 8, WORDS = 64 };

typedef struct foreign_function {
  void *address;
  cairn_signature types;
} foreign_function;

#define EIGHT(array, first)                                                                                  \
  (array)[first], (array)[(first) + 1], (array)[(first) + 2], (array)[(first) + 3], (array)[(first) + 4],    \
      (array)[(first) + 5], (array)[(first) + 6], (array)[(first) + 7]
#define ARGUMENTS(words, floats)                                                                             \
  EIGHT(words, 0), EIGHT(floats, 0), EIGHT(words, 8), EIGHT(words, 16), EIGHT(words, 24), EIGHT(words, 32),  \
      EIGHT(words, 40), EIGHT(words, 48), EIGHT(words, 56)

static bool is_float(cairn_type type) { return cn_element_info_of(type.element)->class == CN_CLASS_FLOAT; }

static cairn_status *call_function(void *self, const cairn_tensor *arguments, const cairn_tensor *results) {
  const foreign_function *function = self;
  uint64_t words[WORDS] = {0};
  double floats[FLOAT_REGISTERS] = {0};
  size_t word_count = 0, float_count = 0, stack_end = WORD_REGISTERS;
  for (size_t i = 0; i < function->types.argument_count; i++) {
    uint64_t bits = cn_number_bits(arguments[i], 0);
    if (is_float(arguments[i].type) && float_count < FLOAT_REGISTERS)
      memcpy(&floats[float_count++], &bits, sizeof bits);
    else
      words[!is_float(arguments[i].type) && word_count < WORD_REGISTERS ? word_count++ : stack_end++] = bits;
  }
  uint64_t bits = 0;
  if (function->types.result_count && is_float(results[0].type)) {
    double number = ((double (*)(uint64_t, ...))function->address)(ARGUMENTS(words, floats));
    memcpy(&bits, &number, sizeof bits);
  } else {
    bits = ((uint64_t(*)(uint64_t, ...))function->address)(ARGUMENTS(words, floats));
  }
  if (function->types.result_count) cn_set_number_bits(results[0], 0, bits);
  return NULL;
}

static void *find_standard_function(const char *name) {
  static const char *const allowed[] = {"malloc",  "calloc", "aligned_alloc", "realloc", "free", "memcpy",
                                        "memmove", "memset", "putchar",       "puts",    "abort"};
  for (size_t i = 0; i < CN_COUNT(allowed); i++)
    if (strcmp(name, allowed[i]) == 0) return dlsym(RTLD_DEFAULT, name);
  if (strncmp(name, "mgpu", strlen("mgpu")) == 0) return dlsym(RTLD_DEFAULT, name); // See tools/mgpu.
  // A search of the math library goes on into the standard one.
  void *libm = dlopen(LIBM_SO, RTLD_LAZY), *address = libm ? dlsym(libm, name) : NULL;
  Dl_info place;
  return address && dladdr(address, &place) && strstr(place.dli_fname, LIBM_SO) ? address : NULL;
}

static cairn_status *bind_function(void *self, const cairn_call_site *site, cairn_handler *out_handler) {
  library_list *libraries = self;
  if (!cairn_attr_find(&site->attrs, "c_function")) return NULL;
  char name[512];
  snprintf(name, sizeof name, "%.*s", CN_SHOW(site->target));
  void *address = NULL;
  for (size_t i = 0; i < libraries->handles.count && !address; i++)
    address = dlsym(libraries->handles.items[i], name);
  if (!address) bind_printing(site, out_handler);
  if (out_handler->run) return NULL;
  if (!address) address = find_standard_function(name);
  if (!address)
    return cn_error(CAIRN_UNSUPPORTED, "no library has this function; name one with --shared-libs");
  if (site->signature.argument_count > WORDS - WORD_REGISTERS || site->signature.result_count > 1)
    return cn_error(CAIRN_UNSUPPORTED, "a C function may take %d words and give one", WORDS - WORD_REGISTERS);
  foreign_function *function = malloc(sizeof *function);
  if (!function) return cn_out_of_memory();
  *function = (foreign_function){address, site->signature};
  *out_handler = (cairn_handler){function, call_function, free};
  return NULL;
}

cairn_linker library_linker(library_list *libraries) {
  return (cairn_linker){.self = libraries, .bind = bind_function};
}
