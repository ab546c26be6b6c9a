// Questions about an image that need no loading.
#include "runtime/image.h"
#include "runtime/element.h"
#include "support/text.h"
#include <stdio.h>

bool cn_donors_fit(const cn_image_entry *entry) {
  cairn_signature types = entry->signature.types;
  for (size_t i = 0; entry->donors && i < types.result_count; i++) {
    int64_t donor = entry->donors[i];
    if (donor == -1) continue;
    if ((uint64_t)donor >= types.argument_count || entry->signature.is_scalar[donor] ||
        cairn_type_bytes(types.arguments[donor]) != cairn_type_bytes(types.results[i]))
      return false;
  }
  return true;
}

bool cn_sides_fit(const cn_image_entry *entry) {
  if (!entry->on_gpu) return true;
  cairn_signature types = entry->signature.types;
  for (size_t i = 0; i < types.argument_count; i++)
    if (entry->on_gpu[i] && entry->signature.is_scalar[i]) return false;
  for (size_t i = 0; i < types.result_count; i++) {
    bool is_on_gpu = entry->on_gpu[types.argument_count + i];
    if (is_on_gpu && cn_type_is_open(types.results[i])) return false;
    if (entry->donors && entry->donors[i] >= 0 && entry->on_gpu[entry->donors[i]] != is_on_gpu) return false;
  }
  return true;
}

cairn_status *cn_image_find_entry(const cn_image *image, const char *name, size_t *out_position) {
  size_t count = image->entry_count;
  if (!count) return cn_error(CAIRN_INVALID_ARGUMENT, "the program has no public function");
  const char *wanted = name ? name : "main";
  char others[256] = "";
  for (size_t i = 0; i < count; i++) {
    cairn_text candidate = image->entries[i].name;
    if (cn_text_is(candidate, wanted) || (!name && count == 1)) {
      *out_position = i;
      return NULL;
    }
    size_t used = strlen(others);
    snprintf(others + used, sizeof others - used, "%s'%.*s'", i ? ", " : "", CN_SHOW(candidate));
  }
  return cn_error(CAIRN_INVALID_ARGUMENT, "the program has no public function '%s'; it has %s", wanted,
                  others);
}
