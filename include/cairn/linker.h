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
  cairn_attr attrs; // The call's dictionary, which may have operand_layouts, result_layouts and
                    // output_operand_aliases.
  // What the program tells the handler: the dictionary in the backend_config of a stablehlo.custom_call, or
  // an empty one. For a function that is declared with rt.custom_call or rt.direct_custom_call, it is
  // `attrs`.
  cairn_attr config;
} cairn_call_site;

typedef struct cairn_handler {
  void *self;
  // Fills the results. All tensors are row-major, whatever the call's layouts say. It runs on the thread that
  // called the program, so on several at once if they do.
  cairn_status *(*run)(void *self, const cairn_tensor *arguments, const cairn_tensor *results);
  void (*release)(void *self); // Optional. Called when the program is freed.
} cairn_handler;

// A function that serves a target, as a handler does. A table of these ends with a null target.
//
// A direct call (rt.direct_custom_call) keeps what it was bound to when the program was loaded. Any other is
// indirect: it first looks for its target in the `custom_calls` of the cairn_call_frame.
typedef struct cairn_custom_call {
  const char *target;
  // Null, in a linker's table, leaves the target for each frame to serve.
  cairn_status *(*run)(void *self, const cairn_call_site *site, const cairn_tensor *arguments,
                       const cairn_tensor *results);
  void *self;
} cairn_custom_call;

// All zeros serves nothing. It is used only while a program is being loaded.
typedef struct cairn_linker {
  void *self;
  // Asked about each target that Cairn does not serve itself. Leaves `out_handler` alone if it is unknown.
  cairn_status *(*bind)(void *self, const cairn_call_site *site, cairn_handler *out_handler);
  // The address of a LAPACK routine such as "sgetrf", with 32-bit integers. Null leaves it to the system.
  void *(*find_lapack)(void *self, const char *routine);
  const cairn_custom_call *custom_calls; // Searched before `bind` is asked.
} cairn_linker;

CAIRN_END_API
#endif
