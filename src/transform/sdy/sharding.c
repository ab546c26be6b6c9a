// The algebra of splits.
#include "transform/sdy/sharding.h"

cn_split cn_split_make(cn_arena *arena, cn_context *context, int64_t count, cn_i64s parts) {
  return count == 1 ? NULL : cn_i64_array_attr(context, cn_i64s_join(arena, CN_I64S(count), parts));
}

static int64_t part_of(cn_split split, size_t device) {
  return split ? cn_split_parts(split).items[device] : 0;
}

bool cn_splits_are_independent(cn_arena *arena, cn_split a, cn_split b) {
  if (!a || !b) return true;
  size_t devices = cn_split_parts(a).count, pairs = (size_t)(cn_split_count(a) * cn_split_count(b));
  if (a == b || devices % pairs) return false;
  cn_arena_mark mark = cn_arena_here(arena);
  size_t *holders = CN_NEW(arena, size_t, pairs), device = 0;
  while (device < devices &&
         ++holders[part_of(a, device) * cn_split_count(b) + part_of(b, device)] <= devices / pairs)
    device++;
  cn_arena_rewind(arena, mark);
  return device == devices;
}

cn_split cn_split_join(cn_arena *arena, cn_split major, cn_split minor) {
  if (!major || !minor) return major ? major : minor;
  cn_arena_mark mark = cn_arena_here(arena);
  size_t devices = cn_split_parts(major).count;
  int64_t *parts = CN_NEW(arena, int64_t, devices);
  for (size_t i = 0; i < devices; i++)
    parts[i] = part_of(major, i) * cn_split_count(minor) + part_of(minor, i);
  cn_split joined = cn_split_make(arena, major->context, cn_split_count(major) * cn_split_count(minor),
                                  (cn_i64s){parts, devices});
  cn_arena_rewind(arena, mark);
  return joined;
}

bool cn_split_refines(cn_split split, cn_split major) {
  if (!major || split == major) return true;
  if (cn_split_count(split) % cn_split_count(major)) return false;
  int64_t ratio = cn_split_count(split) / cn_split_count(major);
  for (size_t i = 0; i < cn_split_parts(major).count; i++)
    if (part_of(split, i) / ratio != part_of(major, i)) return false;
  return true;
}

cn_split cn_split_minor(cn_arena *arena, cn_split split, cn_split major) {
  if (!major) return split;
  int64_t ratio = cn_split_count(split) / cn_split_count(major);
  size_t devices = cn_split_parts(major).count;
  int64_t *parts = CN_NEW(arena, int64_t, devices);
  for (size_t i = 0; i < devices; i++) parts[i] = part_of(split, i) % ratio;
  return cn_split_make(arena, major->context, ratio, (cn_i64s){parts, devices});
}

// The n-th device with a given pair of parts joins the n-th group for its part of `fixed`.
cn_groups cn_split_groups(cn_arena *arena, cn_split along, cn_split fixed) {
  size_t devices = cn_split_parts(along).count;
  int64_t width = cn_split_count(along), copies = (int64_t)devices / width / cn_split_count(fixed);
  int64_t *seen = CN_NEW(arena, int64_t, devices), *table = CN_NEW(arena, int64_t, devices);
  for (size_t i = 0; i < devices; i++) {
    int64_t row = part_of(fixed, i) * copies + seen[part_of(fixed, i) * width + part_of(along, i)]++;
    table[row * width + part_of(along, i)] = (int64_t)i;
  }
  return (cn_groups){{table, devices}, width};
}

cn_sharding cn_replicated(cn_arena *arena, cn_type type) {
  return (cn_sharding){CN_NEW(arena, cn_split, type->shape.count), type->shape.count};
}

cn_sharding cn_sharding_copy(cn_arena *arena, cn_sharding sharding) {
  sharding.dimensions = cn_arena_copy(arena, sharding.dimensions, sharding.rank, sizeof(cn_split));
  return sharding;
}

bool cn_shardings_equal(cn_sharding a, cn_sharding b) {
  for (size_t i = 0; i < a.rank; i++)
    if (a.dimensions[i] != b.dimensions[i]) return false;
  return a.terms == b.terms;
}

cn_split cn_sharding_joined(cn_arena *arena, cn_sharding sharding) {
  cn_split joined = sharding.terms;
  for (size_t i = 0; i < sharding.rank; i++) joined = cn_split_join(arena, joined, sharding.dimensions[i]);
  return joined;
}

cn_type cn_local_type(cn_arena *arena, cn_type whole, cn_sharding sharding) {
  if (!sharding.rank) return whole;
  int64_t *sizes = CN_NEW(arena, int64_t, sharding.rank);
  for (size_t i = 0; i < sharding.rank; i++)
    sizes[i] = whole->shape.items[i] / cn_split_count(sharding.dimensions[i]);
  return cn_type_with_shape(whole, (cn_i64s){sizes, sharding.rank});
}

// The grid of devices has a dimension for each of the tensor's, then one for the terms and one for the
// copies.
cairn_text cn_sharding_text(cn_arena *arena, cn_sharding sharding) {
  cn_split tiles = cn_sharding_joined(arena, (cn_sharding){sharding.dimensions, sharding.rank});
  if (!tiles && !sharding.terms) return cn_text("{replicated}");
  cn_groups copies = cn_split_groups(arena, cn_split_join(arena, tiles, sharding.terms), NULL);
  int64_t copy_count = (int64_t)copies.items.count / copies.width;
  if (!tiles && copy_count == 1) return cn_text("{unreduced}");
  cn_buffer text = {.arena = arena};
  cn_buffer_append(&text, cn_text("{devices=["));
  for (size_t i = 0; i < sharding.rank; i++)
    cn_buffer_format(&text, "%" PRId64 ",", cn_split_count(sharding.dimensions[i]));
  if (sharding.terms) cn_buffer_format(&text, "%" PRId64 ",", cn_split_count(sharding.terms));
  if (copy_count > 1) cn_buffer_format(&text, "%" PRId64 ",", copy_count);
  text.size--;
  for (int64_t i = 0; i < (int64_t)copies.items.count; i++)
    cn_buffer_format(&text, "%s%" PRId64, i ? "," : "]",
                     copies.items.items[i % copy_count * copies.width + i / copy_count]);
  if (sharding.terms)
    cn_buffer_format(&text, " last_tile_dims={unreduced%s}", copy_count > 1 ? ", replicated" : "");
  else if (copy_count > 1)
    cn_buffer_append(&text, cn_text(" last_tile_dim_replicate"));
  cn_buffer_append(&text, cn_text("}"));
  return cn_buffer_text(&text);
}
