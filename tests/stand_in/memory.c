#include "memory.h"
#include <stdlib.h>
#include <string.h>

// A device address has its region's number above these bits.
enum { OFFSET_BITS = 34, MOST_REGIONS = 1 << 18, MOST_PINNED = 256, ALIGNMENT = 256 };
static const uint64_t device_window = 1ULL << 53, card_bytes = 4ULL << 30;

static region regions[MOST_REGIONS], pinned[MOST_PINNED];
static size_t region_count, bytes_in_use;

bool memory_is_device_address(uint64_t address) { return address >= device_window; }

uint64_t memory_allocate(struct CUctx_st *context, size_t size) {
  char *bytes = size <= card_bytes - bytes_in_use && region_count < MOST_REGIONS ? malloc(size) : NULL;
  if (!bytes) return 0;
  uint64_t address = device_window + (region_count << OFFSET_BITS) + ALIGNMENT;
  regions[region_count++] = (region){address, size, memset(bytes, 0xFF, size), context};
  bytes_in_use += size;
  return address;
}

bool memory_pin(void *bytes, size_t size) {
  if (!size || memory_find((uintptr_t)bytes, 1) || memory_find((uintptr_t)bytes + size - 1, 1)) return false;
  for (size_t i = 0; i < MOST_PINNED; i++)
    if (!pinned[i].bytes) return pinned[i] = (region){(uintptr_t)bytes, size, bytes}, true;
  return false;
}

void memory_free_histories(region *self) {
  for (size_t i = 0; i < sizeof self->histories / sizeof *self->histories; i++) free(self->histories[i]);
}

bool memory_forget(uint64_t address) {
  region *found = memory_find(address, 0);
  if (!found || found->address != address) return false;
  memory_free_histories(found);
  if (found->context) {
    free(found->bytes);
    bytes_in_use -= found->size;
  }
  *found = (region){0};
  return true;
}

static bool holds(const region *self, uint64_t address, size_t size) {
  return address - self->address < self->size && size <= self->size - (address - self->address);
}

region *memory_find(uint64_t address, size_t size) {
  uint64_t number = (address - device_window) >> OFFSET_BITS;
  if (number < region_count) return holds(&regions[number], address, size) ? &regions[number] : NULL;
  for (size_t i = 0; i < MOST_PINNED; i++)
    if (holds(&pinned[i], address, size)) return &pinned[i];
  return NULL;
}

size_t memory_count_regions(const struct CUctx_st *context) {
  size_t count = 0;
  for (size_t i = 0; i < region_count; i++) count += regions[i].context == context;
  return count;
}
