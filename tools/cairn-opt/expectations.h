// --verify-diagnostics: comments such as `// expected-error @+1 {{words}}`, and errors matched to them.
#ifndef CAIRN_OPT_EXPECTATIONS_H
#define CAIRN_OPT_EXPECTATIONS_H
#include "support/text.h"

typedef struct expectation {
  cairn_text kind, words; // `kind` is error, warning, remark or note.
  bool is_pattern;        // The words hold regular expressions between double braces.
  cn_source_place comment;
  int64_t line; // Where the diagnostic should be; zero for anywhere.
  bool is_met;
} expectation;
typedef CN_LIST(expectation) expectations;

// The expectations in `chunk`, whose first line has this number.
expectations expectations_read(cn_arena *arena, cairn_text file, cairn_text chunk, uint32_t first_line);
// Marks the expectation that `error` meets, and returns whether there is one.
bool expectations_meet(cn_arena *arena, expectations *expected, const cairn_status *error);
// An error that points at the comment.
cairn_status *expectation_unmet(const expectation *expected);
#endif
