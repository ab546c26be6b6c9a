// Open addressing with linear probing. A key of zero marks a free entry.
#include "support/map.h"
#include <string.h>

uint64_t cn_hash_bytes(uint64_t hash, const void *bytes, size_t size) {
  const unsigned char *next = bytes;
  hash = cn_hash_mix(hash, size);
  for (; size >= 8; size -= 8, next += 8) {
    uint64_t word;
    memcpy(&word, next, 8);
    hash = cn_hash_mix(hash, word);
  }
  uint64_t rest = 0;
  for (size_t i = 0; i < size; i++) rest = rest << 8 | next[i];
  return cn_hash_mix(hash, rest);
}

static inline size_t first_slot(const cn_table *table, uint64_t key) {
  return (key * 0x9E3779B97F4A7C15ULL) >> (__builtin_clzll(table->capacity) + 1);
}

static inline size_t next_slot(const cn_table *table, size_t slot) {
  return (slot + 1) & (table->capacity - 1);
}

static void place(cn_table *table, cn_table_entry entry) {
  size_t slot = first_slot(table, entry.key);
  while (table->entries[slot].key) slot = next_slot(table, slot);
  table->entries[slot] = entry;
}

static void add(cn_arena *arena, cn_table *table, uint64_t key, const void *value) {
  if (2 * table->count >= table->capacity) {
    cn_table old = *table;
    size_t capacity = old.capacity ? (old.capacity < 4096 ? 4 : 2) * old.capacity : 16;
    table->entries = CN_NEW(arena, cn_table_entry, capacity);
    table->capacity = capacity;
    for (size_t i = 0; i < old.capacity; i++)
      if (old.entries[i].key) place(table, old.entries[i]);
  }
  place(table, (cn_table_entry){key, (void *)value});
  table->count++;
}

static inline cn_table_entry *find_entry(const cn_table *table, uint64_t key) {
  if (!table->count) return NULL;
  for (size_t slot = first_slot(table, key); table->entries[slot].key; slot = next_slot(table, slot))
    if (table->entries[slot].key == key) return &table->entries[slot];
  return NULL;
}

void *cn_map_get(const cn_map *map, const void *key) {
  const cn_table_entry *entry = find_entry(&map->table, (uintptr_t)key);
  return entry ? entry->value : NULL;
}

void cn_map_put(cn_arena *arena, cn_map *map, const void *key, const void *value) {
  cn_table_entry *entry = find_entry(&map->table, (uintptr_t)key);
  if (entry)
    entry->value = (void *)value;
  else
    add(arena, &map->table, (uintptr_t)key, value);
}

static uint64_t key_of_hash(uint64_t hash) { return hash ? hash : 1; }

void *cn_set_find(const cn_set *set, uint64_t hash, bool (*matches)(const void *item, const void *probe),
                  const void *probe) {
  const cn_table *table = &set->table;
  if (!table->count) return NULL;
  uint64_t key = key_of_hash(hash);
  for (size_t slot = first_slot(table, key); table->entries[slot].key; slot = next_slot(table, slot)) {
    const cn_table_entry *entry = &table->entries[slot];
    if (entry->key == key && matches(entry->value, probe)) return entry->value;
  }
  return NULL;
}

void cn_set_add(cn_arena *arena, cn_set *set, uint64_t hash, const void *item) {
  add(arena, &set->table, key_of_hash(hash), item);
}
