// Assigns offsets by playing the program's allocations and frees through a best-fit allocator. Among equally
// good gaps it takes the one freed last, whose memory is likeliest to be in cache. Where that wastes much,
// placing the largest buffers first is tried as well.
#include "transform/memory/planner.h"
#include <stdlib.h>

// How many of the newest gaps one search looks at. The bound keeps the time linear.
enum { GAPS_SEARCHED = 256 };
// Placing by size takes quadratic time, so it is kept for few buffers and for waste that matters.
enum { MOST_PLACED_BY_SIZE = 1024, TOLERATED_WASTE_BYTES = 1 << 17 };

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

// Also gives the most bytes that are alive at once, which no placement can beat.
static int64_t place_in_time_order(cn_arena *arena, cn_planned_buffers buffers, int64_t *out_least) {
  event *events = CN_NEW(arena, event, 2 * buffers.count);
  size_t event_count = 0;
  for (size_t i = 0; i < buffers.count; i++) {
    if (!buffers.items[i].bytes) continue;
    events[event_count++] = (event){2 * buffers.items[i].first, i};
    events[event_count++] = (event){2 * buffers.items[i].last + 1, i};
  }
  *out_least = 0;
  if (!event_count) return 0;
  qsort(events, event_count, sizeof *events, compare_events);

  heap memory = {.arena = arena};
  stretch **places = CN_NEW(arena, stretch *, buffers.count);
  int64_t alive = 0;
  for (size_t i = 0; i < event_count; i++) {
    cn_planned_buffer *buffer = &buffers.items[events[i].buffer];
    stretch **place = &places[events[i].buffer];
    alive += *place ? -buffer->bytes : buffer->bytes;
    *out_least = cn_max(*out_least, alive);
    if (*place) {
      release(&memory, *place);
      continue;
    }
    *place = allocate(&memory, buffer->bytes);
    buffer->offset = (*place)->offset;
    if (buffer->offset > INT64_MAX / 2) return INT64_MAX;
  }
  return memory.top->offset + memory.top->bytes;
}

static int compare_sizes(const void *left, const void *right) {
  const cn_planned_buffer *a = *(cn_planned_buffer *const *)left, *b = *(cn_planned_buffer *const *)right;
  if (a->bytes != b->bytes) return a->bytes > b->bytes ? -1 : 1;
  return (a > b) - (a < b);
}

// Each buffer takes the lowest offset that is free for its whole life.
static int64_t place_largest_first(cn_arena *arena, cn_planned_buffers buffers) {
  // Those placed so far, by offset, then the others, by size.
  cn_planned_buffer **order = CN_NEW(arena, cn_planned_buffer *, buffers.count);
  for (size_t i = 0; i < buffers.count; i++) order[i] = &buffers.items[i];
  qsort((void *)order, buffers.count, sizeof *order, compare_sizes);
  int64_t total = 0;
  for (size_t placed = 0; placed < buffers.count; placed++) {
    cn_planned_buffer *buffer = order[placed];
    buffer->offset = 0;
    for (size_t i = 0; i < placed && order[i]->offset < buffer->offset + buffer->bytes; i++) {
      if (order[i]->first <= buffer->last && buffer->first <= order[i]->last)
        buffer->offset = cn_max(buffer->offset, order[i]->offset + order[i]->bytes);
    }
    total = cn_max(total, buffer->offset + buffer->bytes);
    size_t position = placed;
    for (; position && order[position - 1]->offset > buffer->offset; position--)
      order[position] = order[position - 1];
    order[position] = buffer;
  }
  return total;
}

int64_t cn_assign_offsets(cn_arena *arena, cn_planned_buffers buffers) {
  int64_t least, bytes = place_in_time_order(arena, buffers, &least);
  if (buffers.count > MOST_PLACED_BY_SIZE || bytes - least <= cn_max(TOLERATED_WASTE_BYTES, least / 32))
    return bytes;
  cn_planned_buffers other = {cn_arena_copy(arena, buffers.items, buffers.count, sizeof *buffers.items),
                              buffers.count};
  int64_t other_bytes = place_largest_first(arena, other);
  if (other_bytes >= bytes) return bytes;
  for (size_t i = 0; i < buffers.count; i++) buffers.items[i].offset = other.items[i].offset;
  return other_bytes;
}
