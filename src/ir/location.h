// Locations, and errors that point at them.
#ifndef CN_LOCATION_H
#define CN_LOCATION_H
#include "ir/attr.h"

// `file` is a string attribute.
cn_attr cn_file_location(cn_attr file, uint32_t line, uint32_t column);
// The first file position inside `location`, with its line of text if the context has that source.
cn_source_place cn_location_place(cn_attr location);
cairn_status *cn_location_error(cn_attr location, cairn_code code, const char *format, ...) CN_PRINTF(3, 4);
#endif
