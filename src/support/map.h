// Hash tables in an arena. All zeros is an empty table. Nothing may depend on the order of entries, which
// changes with addresses.
#ifndef CN_MAP_H
#define CN_MAP_H
#include "support/arena.h"

static inline uint64_t cn_hash_mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9E3779B97F4A7C15ULL;
  return hash ^ hash >> 32;
}
static inline uint64_t cn_hash_pointer(uint64_t hash, const void *pointer) {
  return cn_hash_mix(hash, (uintptr_t)pointer);
}
uint64_t cn_hash_bytes(uint64_t hash, const void *bytes, size_t size);

typedef struct cn_table_entry {
  uint64_t key;
  void *value;
} cn_table_entry;
typedef struct cn_table {
  cn_table_entry *entries;
  size_t count, capacity;
} cn_table;

// From non-null pointers to pointers. A missing key reads as null.
typedef struct cn_map {
  cn_table table;
} cn_map;
void *cn_map_get(const cn_map *map, const void *key);
void cn_map_put(cn_arena *arena, cn_map *map, const void *key, const void *value);

// Non-null items, found by content.
typedef struct cn_set {
  cn_table table;
} cn_set;
// Returns an item that was added under `hash` and for which matches(item, probe) holds, or null.
void *cn_set_find(const cn_set *set, uint64_t hash, bool (*matches)(const void *item, const void *probe),
                  const void *probe);
void cn_set_add(cn_arena *arena, cn_set *set, uint64_t hash, const void *item);
#endif
