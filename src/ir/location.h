// Locations, and errors that point at them.
#ifndef CN_LOCATION_H
#define CN_LOCATION_H
#include "ir/attr.h"

// `file` is a string attribute.
cn_attr cn_file_location(cn_attr file, uint32_t line, uint32_t column);
typedef struct cn_file_range {
  uint32_t line, column, last_line, last_column;
} cn_file_range;
cn_attr cn_file_range_location(cn_attr file, cn_file_range range);
cn_file_range cn_location_range(cn_attr file_location);
// A name, a call site or a fusion.
cn_attr cn_compound_location(cn_context *context, cn_attr_kind kind, cn_attrs children);
static inline bool cn_is_location(cn_attr attr) { return attr->kind >= CN_LOCATION_UNKNOWN; }

// An op whose text ends in `loc(origin)` has two places. Errors quote the text, and files keep the origin.
cn_attr cn_location_with_origin(cn_attr file_location, cn_attr origin);
// Any other location is its own origin.
cn_attr cn_location_origin(cn_attr location);

// For an op that is inlined. Exporters give no line to the ops of their own library, so those take the
// call's.
cn_attr cn_inlined_location(cn_attr location, cn_attr call);

// The first file position inside `location`, with its line of text if the context has that source.
cn_source_place cn_location_place(cn_attr location);
cairn_status *cn_location_error(cn_attr location, cairn_code code, const char *format, ...) CN_PRINTF(3, 4);
// Gives a warning or a remark to the context's observer, if it has one.
void cn_report(cn_severity severity, cn_attr location, const char *format, ...) CN_PRINTF(3, 4);
#endif
