// What the files of the PJRT plugin share. It does all work before it
// returns.
#ifndef CN_PJRT_PLUGIN_H
#define CN_PJRT_PLUGIN_H
#include "cairn/runtime.h"
#include "pjrt/abi.h"
#include "pjrt/process.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define PJRT_FUNCTION(name, args) pjrt_error *cn_pjrt_##name(args *call);
#define PJRT_AGAIN(name)
#define PJRT_MISSING(label)
#include "pjrt/functions.def"

#define CN_PJRT_MEMORY_KIND "device"

// Defines a function that answers the query `call` with one expression.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CN_PJRT_ANSWER(name, field, ...)                                                                     \
  pjrt_error *cn_pjrt_##name(pjrt_query *call) {                                                             \
    call->answer.field = (__VA_ARGS__);                                                                      \
    return NULL;                                                                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

// Answers with bytes that live as long as the subject of the query does.
void cn_pjrt_lend_bytes(pjrt_query *call, cairn_text bytes);

// Takes over `status`. Null gives null.
pjrt_error *cn_pjrt_error(cairn_status *status);
static inline pjrt_error *cn_pjrt_refuse(cairn_code code, const char *cause) {
  return cn_pjrt_error(cairn_status_create(code, cause));
}

// The event of work that is over, because it succeeded or because Ctrl-C ended it.
pjrt_event *cn_pjrt_finished(bool was_interrupted);
pjrt_error *cn_pjrt_interruption(void);

// How PJRT and XLA's foreign function interface number an element type.
typedef struct cn_xla_element {
  int pjrt, ffi; // Zero if they lack it.
} cn_xla_element;
extern const cn_xla_element cn_xla_elements[CAIRN_ELEMENT_COUNT];
#endif
