#include "pjrt/options.h"
#include "runtime/file/wire.h"
#include <stdlib.h>

// The numbers of the fields of XLA's messages.
enum { BUILD_OPTIONS = 3, OPTION_OVERRIDES = 7 };
enum { DEVICE_ASSIGNMENT = 9 };
enum { OVERRIDE_NAME = 1, OVERRIDE_VALUE };
enum { BOOL_VALUE = 2 };

cairn_text cn_assignment_in(cairn_text options) {
  return cn_wire_find_field(cn_wire_find_field(options, BUILD_OPTIONS).bytes, DEVICE_ASSIGNMENT).bytes;
}

bool cn_asks_to_check_nans(cairn_text options) {
  for (cn_wire_item item; cn_wire_take_field(&options, OPTION_OVERRIDES, &item);)
    if (cn_text_is(cn_wire_find_field(item.bytes, OVERRIDE_NAME).bytes, "cairn_check_nans"))
      return cn_wire_find_field(cn_wire_find_field(item.bytes, OVERRIDE_VALUE).bytes, BOOL_VALUE).bits;
  const char *setting = getenv("CAIRN_CHECK_NANS");
  return setting && *setting && strcmp(setting, "0") != 0;
}
