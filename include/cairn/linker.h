// Custom calls that the host serves. Each call site is bound to a handler once, when its program is loaded.
#ifndef CAIRN_LINKER_H
#define CAIRN_LINKER_H
#include "cairn/runtime.h"

CAIRN_BEGIN_API

typedef enum cairn_attr_kind {
  CAIRN_ATTR_INTEGER, // Booleans and enumerations too.
  CAIRN_ATTR_FLOAT,
  CAIRN_ATTR_STRING,
  CAIRN_ATTR_TENSOR, // Dense arrays too.
  CAIRN_ATTR_LIST,   // An array; or a dictionary or a structure, whose items have names.
  CAIRN_ATTR_OTHER,
} cairn_attr_kind;

typedef struct cairn_attr {
  cairn_text name;
  cairn_attr_kind kind;
  int64_t integer;
  double real;
  cairn_text string;
  cairn_tensor tensor; // A number is here too, with rank 0, if its type is an element type.
  const struct cairn_attr *items;
  size_t count;
} cairn_attr;

// The item of this name, or null. `list` may be null.
const cairn_attr *cairn_attr_find(const cairn_attr *list, const char *name);

// All that it points to lives as long as the program.
typedef struct cairn_call_site {
  cairn_text target;
  cairn_signature signature;
  cairn_attr attrs;  // The call's dictionary, which may have operand_layouts, result_layouts and
                     // output_operand_aliases.
  cairn_attr config; // The dictionary in the call's backend_config, or an empty one.
} cairn_call_site;

typedef struct cairn_handler {
  void *self;
  // Fills the results. All tensors are row-major, whatever the call's layouts say. It runs on the thread that
  // called the program, so on several at once if they do.
  cairn_status *(*run)(void *self, const cairn_tensor *arguments, const cairn_tensor *results);
  void (*release)(void *self); // Optional. Called when the program is freed.
} cairn_handler;

// All zeros serves nothing. The functions are called only while a program is being loaded.
typedef struct cairn_linker {
  void *self;
  // Asked about each target that Cairn does not serve itself. Leaves `out_handler` alone if it is unknown.
  cairn_status *(*bind)(void *self, const cairn_call_site *site, cairn_handler *out_handler);
  // The address of a LAPACK routine such as "sgetrf", with 32-bit integers. Null leaves it to the system.
  void *(*find_lapack)(void *self, const char *routine);
} cairn_linker;

CAIRN_END_API
#endif
