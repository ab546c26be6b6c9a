// The memory that the stand-in's cards can reach. Device addresses lie where the host faults on them, and are
// never used twice.
#ifndef STAND_IN_MEMORY_H
#define STAND_IN_MEMORY_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Generic addresses of a block's and a thread's own memory.
#define SHARED_WINDOW (2ULL << 53)
#define LOCAL_WINDOW (3ULL << 53)

// The interpreter's record of who touched an element last, for finding races.
typedef struct touch {
  uint32_t time;
  uint16_t thread;
  bool is_noncoherent;
} touch;
typedef struct history {
  touch read, write;
} history;

typedef struct region {
  uint64_t address;
  size_t size;
  char *bytes;
  struct CUctx_st *context; // Null if it is the host's memory, pinned.
  history *histories[4];    // For elements of 1, 2, 4 and 8 bytes; made on demand.
} region;

// Zero if the card is full. The memory is aligned to 256 bytes and no more, and holds NaNs.
uint64_t memory_allocate(struct CUctx_st *context, size_t size);
bool memory_pin(void *bytes, size_t size);
// False unless a region starts at `address`.
bool memory_forget(uint64_t address);
// Null unless one region holds all these bytes. The answer lasts until regions are added.
region *memory_find(uint64_t address, size_t size);
bool memory_is_device_address(uint64_t address);
size_t memory_count_regions(const struct CUctx_st *context);
void memory_free_histories(region *self);
#endif
