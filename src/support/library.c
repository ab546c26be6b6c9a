#include "support/library.h"
#include <dlfcn.h>
#include <string.h>

cairn_status *cn_library_load(const cn_library *library, void *table) {
  int mode = RTLD_NOW | (library->is_global ? RTLD_GLOBAL : RTLD_LOCAL);
  const char *file = library->files[0];
  void *handle = dlopen(file, mode);
  if (!handle) {
    cairn_status *absent = cn_error(CAIRN_UNSUPPORTED, "%s: %s", library->need, dlerror());
    file = library->files[1];
    handle = file ? dlopen(file, mode) : NULL;
    if (!handle) return absent;
    cairn_status_free(absent);
  }
  for (size_t i = 0; i < library->symbol_count; i++) {
    cn_library_symbol symbol = library->symbols[i];
    void *address = dlsym(handle, symbol.name);
    if (!address) return cn_error(CAIRN_UNSUPPORTED, "%s: %s lacks %s", library->need, file, symbol.name);
    memcpy((char *)table + symbol.offset, (const void *)&address, sizeof address);
  }
  return NULL;
}
