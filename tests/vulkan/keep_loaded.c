// Linked into programs that are built with AddressSanitizer. Vulkan's loader unloads the driver and the
// layer, and what their globals hold would then count as leaked, under no name that could be suppressed.
#include <dlfcn.h>

__attribute__((visibility("default"))) int dlclose(void *handle) {
  (void)handle;
  return 0;
}
