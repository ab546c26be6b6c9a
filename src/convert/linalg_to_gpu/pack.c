// A small launch takes about as long as an empty one, so those that do not wait for each other become one, in
// which each has a range of the blocks.
#include "convert/linalg_to_gpu/stage.h"
#include "dialect/arith/build.h"
#include "dialect/gpu/kernels.h"
#include "dialect/scf/build.h"

// The packed kernel needs as many registers as its greediest part, which large launches would pay for.
enum { MOST_BLOCKS_PER_PROCESSOR = 8 };
// Drivers take more than linear time to compile a kernel, and threads that stand by still take a place.
enum { MOST_OPS = 1500, MOST_GROWTH = 4 };
// Among the sizes of a launch.
enum { GRID_COLUMNS = 0, GRID_ROWS = 1, THREADS = 3 };

typedef struct part {
  cn_op *launch;
  int64_t blocks, threads, shared_bytes, op_count;
  bool is_exact; // It has a barrier, which all threads of a block must reach.
} part;

typedef struct pack {
  CN_LIST(part) parts;
  part whole;
} pack;

static int64_t size_of(const cn_op *launch, size_t position) {
  return cn_constant_attr(cn_gpu_launch_sizes(launch).items[position])->integer;
}

static part part_of(cn_arena *arena, cn_op *launch) {
  part found = {launch, size_of(launch, GRID_COLUMNS) * size_of(launch, GRID_ROWS), size_of(launch, THREADS)};
  cn_values memory = cn_gpu_workgroup_memory(launch);
  for (size_t i = 0; i < memory.count; i++) found.shared_bytes += cn_type_bytes(memory.items[i]->type);
  cn_op_list ops = {0};
  cn_collect_ops(arena, launch, &ops);
  found.op_count = (int64_t)ops.count;
  for (size_t i = 0; i < ops.count; i++) found.is_exact |= ops.items[i]->id == CN_GPU_BARRIER;
  return found;
}

static cn_value *is_below(cn_builder *builder, cn_value *index, int64_t limit) {
  cn_value *narrow = cn_arith_index_cast_build(builder, builder->context->i32, index);
  return cn_arith_cmpi_build(builder, narrow, cn_build_integer(builder, narrow->type, limit),
                             CN_ARITH_CMPI_PREDICATE_ULT);
}

// Threads beyond the part's own stand by, in whole subgroups.
static void move_part(const part *moved, cn_op *packed, int64_t first_block) {
  const cn_block *from = cn_op_body(moved->launch, 0), *to = cn_op_body(packed, 0);
  cn_builder builder = cn_builder_before(to->last);
  cn_value *thread = cn_argument(to, CN_LAUNCH_THREAD_IDS);
  cn_value *block = cn_arith_subi_build(&builder, cn_argument(to, CN_LAUNCH_BLOCK_IDS),
                                        cn_build_index(&builder, first_block));
  builder = cn_when(&builder, is_below(&builder, block, moved->blocks));
  if (moved->threads < size_of(packed, THREADS))
    builder = cn_when(&builder, is_below(&builder, thread, moved->threads));
  cn_replace_uses(cn_argument(from, CN_LAUNCH_BLOCK_IDS), block);
  cn_replace_uses(cn_argument(from, CN_LAUNCH_THREAD_IDS), thread);
  cn_values memory = cn_gpu_workgroup_memory(moved->launch);
  for (size_t i = 0; i < memory.count; i++)
    cn_replace_uses(memory.items[i], cn_gpu_add_workgroup_memory(packed, memory.items[i]->type));
  while (from->first != from->last) cn_op_insert(from->first, builder.block, builder.before);
  cn_op_erase(moved->launch);
}

static void merge(const part *parts, size_t count, const part *whole) {
  cn_builder builder = cn_builder_before(parts[count - 1].launch);
  builder.location = parts[0].launch->location;
  cn_value *blocks = cn_build_index(&builder, whole->blocks),
           *threads = cn_build_index(&builder, whole->threads), *one = cn_build_index(&builder, 1);
  cn_op *packed = cn_build_launch(&builder, CN_VALUES(blocks, one, one, threads, one, one));
  int64_t first_block = 0;
  for (size_t i = 0; i < count; first_block += parts[i++].blocks) move_part(&parts[i], packed, first_block);
}

static bool fits_block(const part *own, int64_t threads) {
  return !own->blocks || threads <= own->threads * (own->is_exact ? 1 : MOST_GROWTH);
}

static bool try_to_add(const cn_gpu_function *function, pack *self, part next) {
  const part *old = &self->whole;
  part whole = {.blocks = old->blocks + next.blocks,
                .threads = cn_max(old->threads, next.threads),
                .shared_bytes = old->shared_bytes + next.shared_bytes,
                .op_count = old->op_count + next.op_count,
                .is_exact = old->is_exact || next.is_exact};
  if (!fits_block(old, whole.threads) || !fits_block(&next, whole.threads) || whole.op_count > MOST_OPS ||
      whole.blocks > function->gpu->max_grid[0] || whole.shared_bytes > function->gpu->shared_bytes)
    return false;
  self->whole = whole;
  CN_PUSH(function->arena, &self->parts, next);
  return true;
}

void cn_pack_launches(const cn_gpu_function *function, cn_op_list launches) {
  CN_LIST(pack) packs = {0};
  for (size_t i = 0; launches.count > 1 && i < launches.count; i++) {
    part next = part_of(function->arena, launches.items[i]);
    if (next.blocks > (int64_t)MOST_BLOCKS_PER_PROCESSOR * function->gpu->processors) continue;
    size_t chosen = 0;
    while (chosen < packs.count && !try_to_add(function, &packs.items[chosen], next)) chosen++;
    if (chosen < packs.count) continue;
    CN_PUSH(function->arena, &packs, (pack){0});
    try_to_add(function, &packs.items[chosen], next);
  }
  for (size_t i = 0; i < packs.count; i++)
    if (packs.items[i].parts.count > 1)
      merge(packs.items[i].parts.items, packs.items[i].parts.count, &packs.items[i].whole);
}
