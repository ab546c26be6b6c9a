// Blocks and regions; op.h declares them.
#include "ir/op.h"
#include <assert.h>

static void reserve_arguments(cn_arena *arena, cn_block *block, size_t capacity) {
  cn_value **items = CN_NEW(arena, cn_value *, capacity);
  for (size_t i = 0; i < block->arguments.count; i++) items[i] = cn_argument(block, i);
  block->arguments.items = items;
  block->argument_capacity = (uint32_t)capacity;
}

cn_block *cn_block_create(cn_region *region, cn_types argument_types) {
  cn_arena *arena = cn_op_context(region->op)->arena;
  cn_block *block = CN_NEW(arena, cn_block, 1);
  if (argument_types.count) reserve_arguments(arena, block, argument_types.count);
  for (size_t i = 0; i < argument_types.count; i++) cn_block_add_argument(block, argument_types.items[i]);
  cn_block_insert(block, region, NULL);
  return block;
}

cn_value *cn_block_add_argument(cn_block *block, cn_type type) {
  cn_arena *arena = type->context->arena;
  size_t count = block->arguments.count;
  if (count >= block->argument_capacity) reserve_arguments(arena, block, 2 * count + 4);
  cn_value *argument = CN_NEW(arena, cn_value, 1);
  *argument = (cn_value){.type = type, .block = block, .index = (uint32_t)count};
  ((cn_value **)block->arguments.items)[block->arguments.count++] = argument;
  return argument;
}

void cn_block_erase_argument(cn_block *block, size_t position) {
  cn_value **items = (cn_value **)block->arguments.items;
  assert(!items[position]->uses);
  block->arguments.count--;
  for (size_t i = position; i < block->arguments.count; i++) {
    items[i] = items[i + 1];
    items[i]->index = (uint32_t)i;
  }
}

static void detach_block(cn_block *block) {
  if (!block->region) return;
  *(block->previous ? &block->previous->next : &block->region->first) = block->next;
  *(block->next ? &block->next->previous : &block->region->last) = block->previous;
  block->region = NULL;
}

void cn_block_insert(cn_block *block, cn_region *region, cn_block *before) {
  detach_block(block);
  block->region = region;
  block->next = before;
  block->previous = before ? before->previous : region->last;
  *(block->previous ? &block->previous->next : &region->first) = block;
  *(before ? &before->previous : &region->last) = block;
}

void cn_block_erase(cn_block *block) {
  CN_EACH_OP_REVERSED(op, block) cn_op_erase(op);
  detach_block(block);
}

void cn_region_take(cn_region *destination, cn_region *source) {
  CN_EACH_BLOCK(block, source) cn_block_insert(block, destination, NULL);
}
