// What the harness shares with guest.c, which runs its programs inside an emulator.
#ifndef BACKEND_GUEST_H
#define BACKEND_GUEST_H
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 16, MAX_LIBRARY_FUNCTIONS = 8 };

// The code follows it, or else the arguments' bytes, which the guest sends back after the call.
typedef struct guest_request {
  size_t code_bytes, entry_offset;
  char library[MAX_LIBRARY_FUNCTIONS][16];
  size_t argument_count, argument_bytes[MAX_ARGUMENTS];
} guest_request;

static size_t guarded_bytes(void) { return 2 * MAX_ARGUMENTS * (size_t)getpagesize(); }

// Every other page is inaccessible.
static char *map_guarded_pages(void) {
  char *pages = mmap(NULL, guarded_bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int i = 0; i < MAX_ARGUMENTS; i++)
    if (mprotect(pages + 2 * i * getpagesize(), getpagesize(), PROT_READ | PROT_WRITE)) return NULL;
  return pages;
}

static char *guarded_memory(char *pages, size_t position, size_t bytes) {
  return pages + (2 * position + 1) * getpagesize() - bytes;
}
#endif
