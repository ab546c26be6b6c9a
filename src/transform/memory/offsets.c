// Assigns offsets by playing the program's allocations and frees through a best-fit allocator. Among equally
// good gaps it takes the one freed last, whose memory is likeliest to be in cache.
#include "transform/memory/planner.h"
#include <stdlib.h>

// How many of the newest gaps one search looks at. The bound keeps the time linear.
enum { GAPS_SEARCHED = 256 };

// A run of bytes that is one buffer's, or a gap.
typedef struct stretch {
  int64_t offset, bytes;
  bool is_gap;
  struct stretch *below, *above; // By address.
  struct stretch *newer, *older; // Among the gaps.
} stretch;

typedef struct heap {
  cn_arena *arena;
  stretch *top, *newest_gap;
} heap;

static void remove_gap(heap *memory, stretch *gap) {
  *(gap->newer ? &gap->newer->older : &memory->newest_gap) = gap->older;
  if (gap->older) gap->older->newer = gap->newer;
  gap->is_gap = false;
}

static void absorb_stretch_above(heap *memory, stretch *lower) {
  stretch *upper = lower->above;
  lower->bytes += upper->bytes;
  lower->above = upper->above;
  *(upper->above ? &upper->above->below : &memory->top) = lower;
}

static void release(heap *memory, stretch *freed) {
  if (freed->above && freed->above->is_gap) {
    remove_gap(memory, freed->above);
    absorb_stretch_above(memory, freed);
  }
  if (freed->below && freed->below->is_gap) {
    freed = freed->below;
    remove_gap(memory, freed);
    absorb_stretch_above(memory, freed);
  }
  freed->is_gap = true;
  freed->newer = NULL;
  freed->older = memory->newest_gap;
  if (freed->older) freed->older->newer = freed;
  memory->newest_gap = freed;
}

static stretch *best_gap(const heap *memory, int64_t bytes) {
  stretch *best = NULL, *gap = memory->newest_gap;
  for (int i = 0; gap && i < GAPS_SEARCHED; i++, gap = gap->older) {
    if (gap->bytes == bytes) return gap;
    if (gap->bytes > bytes && (!best || gap->bytes < best->bytes)) best = gap;
  }
  return best;
}

static stretch *grow(heap *memory, int64_t bytes) {
  stretch *top = memory->top;
  if (top && top->is_gap) {
    remove_gap(memory, top);
    top->bytes = cn_max(top->bytes, bytes);
    return top;
  }
  memory->top = CN_NEW(memory->arena, stretch, 1);
  *memory->top = (stretch){.offset = top ? top->offset + top->bytes : 0, .bytes = bytes, .below = top};
  if (top) top->above = memory->top;
  return memory->top;
}

static stretch *allocate(heap *memory, int64_t bytes) {
  stretch *gap = best_gap(memory, bytes);
  if (!gap) return grow(memory, bytes);
  if (gap->bytes == bytes) {
    remove_gap(memory, gap);
    return gap;
  }
  stretch *taken = CN_NEW(memory->arena, stretch, 1);
  *taken = (stretch){.offset = gap->offset, .bytes = bytes, .below = gap->below, .above = gap};
  if (gap->below) gap->below->above = taken;
  gap->below = taken;
  gap->offset += bytes;
  gap->bytes -= bytes;
  return taken;
}

typedef struct event {
  size_t time; // Twice the op's number, plus one for a free: an op's buffers are all alive at once.
  size_t buffer;
} event;

static int compare_events(const void *left, const void *right) {
  const event *a = left, *b = right;
  if (a->time != b->time) return a->time < b->time ? -1 : 1;
  return (a->buffer > b->buffer) - (a->buffer < b->buffer);
}

int64_t cn_assign_offsets(cn_arena *arena, cn_planned_buffers buffers) {
  event *events = CN_NEW(arena, event, 2 * buffers.count);
  size_t event_count = 0;
  for (size_t i = 0; i < buffers.count; i++) {
    if (!buffers.items[i].bytes) continue;
    events[event_count++] = (event){2 * buffers.items[i].first, i};
    events[event_count++] = (event){2 * buffers.items[i].last + 1, i};
  }
  if (!event_count) return 0;
  qsort(events, event_count, sizeof *events, compare_events);

  heap memory = {.arena = arena};
  stretch **places = CN_NEW(arena, stretch *, buffers.count);
  for (size_t i = 0; i < event_count; i++) {
    size_t buffer = events[i].buffer;
    if (places[buffer]) {
      release(&memory, places[buffer]);
      continue;
    }
    places[buffer] = allocate(&memory, buffers.items[buffer].bytes);
    buffers.items[buffer].offset = places[buffer]->offset;
    if (places[buffer]->offset > INT64_MAX / 2) return INT64_MAX;
  }
  return memory.top->offset + memory.top->bytes;
}
