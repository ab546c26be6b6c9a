// How a program that was compiled to check for NaNs tells where one came from. Saved executables hold all
// this.
#ifndef CN_NAN_REPORT_H
#define CN_NAN_REPORT_H
#include <stdint.h>

// (tensor<i64>). Fails unless its operand, a stamp, is CN_NO_NAN. Its attribute `sites` lists the ops and
// arguments that a stamp may name, each as a list of the fields below.
#define CN_REPORT_NAN "cairn.report_nan"

typedef enum cn_nan_site_field {
  CN_NAN_CAUSE,
  CN_NAN_FILE,
  CN_NAN_SOURCE_LINE,
  CN_NAN_ORIGIN_FILE,
  CN_NAN_LINE, // This and the rest are integers.
  CN_NAN_COLUMN,
  CN_NAN_ORIGIN_LINE,
  CN_NAN_ORIGIN_COLUMN,
  CN_NAN_FIELD_COUNT
} cn_nan_site_field;

// A stamp says when and where a NaN was made, so that the lesser of two is the earlier. From its highest bits
// down it holds a phase, which rises where an outermost loop begins or ends; that loop's turn, counted from
// one, or zero outside it; and the site. Phases and turns stop rising at their limits.
enum { CN_NAN_SITE_BITS = 22, CN_NAN_TURN_BITS = 30, CN_NAN_PHASE_BITS = 10 };
#define CN_NAN_LAST(bits) ((INT64_C(1) << (bits)) - 1)
#define CN_NO_NAN (INT64_C(1) << (CN_NAN_SITE_BITS + CN_NAN_TURN_BITS + CN_NAN_PHASE_BITS))
#endif
