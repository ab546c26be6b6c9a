// Making errors. Bad input gives a status; assertions are for Cairn's own bugs.
#ifndef CN_STATUS_H
#define CN_STATUS_H
#include "cairn/base.h"
#include <stdarg.h>
#include <stdbool.h>

#define CN_PRINTF(format_position, first_argument)                                                           \
  __attribute__((format(printf, format_position, first_argument)))

// Returns from the calling function if `expression` fails.
#define CN_TRY(expression)                                                                                   \
  do {                                                                                                       \
    cairn_status *cn_try_status = (expression);                                                              \
    if (cn_try_status) return cn_try_status;                                                                 \
  } while (0)

// Only an error stops the work. The others go to an observer.
typedef enum cn_severity { CN_SEVERITY_ERROR, CN_SEVERITY_WARNING, CN_SEVERITY_REMARK } cn_severity;
const char *cn_severity_name(cn_severity severity);

// A place in a user's file. Lines and columns count from one; line zero means unknown.
typedef struct cn_source_place {
  cairn_text file;
  uint32_t line, column;
  cairn_text source_line; // Empty when the file's text is not at hand.
  // Where the exporter says that the op came from, such as a line of Python. Line zero means nowhere.
  cairn_text origin_file;
  uint32_t origin_line, origin_column;
  cn_severity severity; // Of the message about this place.
} cn_source_place;

struct cairn_status {
  cairn_code code;
  uint32_t line, column;
  cn_severity severity;
  const char *cause;   // The bare reason.
  const char *message; // The reason with its place.
  const char *note;    // Points out a second place, at `note_line`; or null. The message has it too.
  uint32_t note_line;
};

// These never return null: when memory is short they return cn_out_of_memory().
cairn_status *cn_error(cairn_code code, const char *format, ...) CN_PRINTF(2, 3);
cairn_status *cn_error_at(cairn_code code, cn_source_place place, const char *format, va_list arguments)
    CN_PRINTF(3, 0);
// Frees `status`, and returns it with a note, which must be a string literal.
cairn_status *cn_with_note(cairn_status *status, cn_source_place place, const char *note);
cairn_status *cn_out_of_memory(void);
// For a build that could not download a library: see cmake/dependencies.cmake.
static inline cairn_status *cn_built_without(const char *library) {
  return cn_error(CAIRN_UNSUPPORTED, "this needs %s, which this Cairn was built without", library);
}
#endif
