// Runs machine code that arrives on standard input. It is built for AArch64, and started under qemu.
#include "guest.h"
#include "runtime/abi.h"
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <stdio.h>

enum { CODE_BYTES = 64 << 20 };

static bool load(const guest_request *request, char *code, void (**library)(void)) {
  for (int i = 0; i < MAX_LIBRARY_FUNCTIONS && request->library[i][0]; i++)
    library[i] = (void (*)(void))dlsym(dlopen(LIBM_SO, RTLD_LAZY), request->library[i]);
  if (mprotect(code, request->code_bytes, PROT_READ | PROT_WRITE) ||
      !fread(code, request->code_bytes, 1, stdin))
    return false;
  __builtin___clear_cache(code, code + request->code_bytes);
  return !mprotect(code, request->code_bytes, PROT_READ | PROT_EXEC);
}

static bool call(const guest_request *request, cn_function *entry, void (**library)(void), char *pages) {
  char *slots[MAX_ARGUMENTS];
  for (size_t i = 0; i < request->argument_count; i++) {
    slots[i] = guarded_memory(pages, i, request->argument_bytes[i]);
    if (!fread(slots[i], request->argument_bytes[i], 1, stdin)) return false;
  }
  entry(&(cn_execution_context){.library = library}, (const uint64_t *)slots, 0);
  for (size_t i = 0; i < request->argument_count; i++)
    fwrite(slots[i], request->argument_bytes[i], 1, stdout);
  return !fflush(stdout);
}

int main(void) {
  char *pages = map_guarded_pages();
  char *code = mmap(NULL, CODE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  void (*library[MAX_LIBRARY_FUNCTIONS])(void);
  cn_function *entry = (cn_function *)code;
  for (guest_request request; fread(&request, sizeof request, 1, stdin);) {
    if (request.code_bytes) entry = (cn_function *)(code + request.entry_offset);
    if (!(request.code_bytes ? load(&request, code, library) : call(&request, entry, library, pages)))
      return 1;
  }
  return 0;
}
