// The state of bufferization, which rewrites a function in one forward walk.
//
// A tensor and its reshapes are one `contents`. Contents belong to one block: the one that defines them, or a
// branch in which they end. Only there may their last user take their `storage` and overwrite it; everywhere
// else they are merely read. So a storage holds one live contents at a time, and no alias analysis is needed.
//
// Loops and branches take storages and give the same ones back, in some order. Where that order depends on
// the run, the memrefs travel as scf values, and the storages are said to be swapped.
#ifndef CN_BUFFERIZER_H
#define CN_BUFFERIZER_H
#include "ir/builder.h"
#include "ir/symbol_table.h"

typedef struct cn_storage {
  cn_value *origin; // The allocation, argument or global.
  cn_value *memref; // Where it is at this point of the walk. Any shape of the right size.
  bool is_writable;
  size_t born, last_touch; // Times on the bufferizer's clock.
  struct cn_storage *merged_into;
  // For whichever scf op is being rewritten.
  bool is_slot, is_chosen;
  struct cn_storage *next_spare;
} cn_storage;
typedef CN_LIST(cn_storage *) cn_storage_list;

typedef struct cn_contents {
  cn_value *root;
  cn_storage *storage; // Null for tensor.empty, and for a constant until it is read.
  cn_block *owner;
  cn_op *last_user; // In `owner`.
  bool is_pinned;   // The last user also reads them, or has taken them already.
} cn_contents;

typedef struct cn_bufferizer {
  cn_arena *arena;
  cn_symbol_table symbols;
  cn_map globals;        // From a constant's data to the symbol of its memref.global.
  cn_map contents;       // By tensor.
  cn_storage_list fresh; // Allocated in the regions that are open.
  cn_op_list retired;    // Replaced ops, which are erased at the end.
  cn_op *structured;     // The outermost structured op around the walk, or null.
  size_t clock;          // Counts the ops visited.
} cn_bufferizer;

typedef enum cn_tensor_use {
  CN_USE_NONE,  // The elements do not matter.
  CN_USE_ALIAS, // The op's result is the same contents.
  CN_USE_READ,
  CN_USE_TAKE, // The op wants a storage of its own, and has finished with the contents as they were.
} cn_tensor_use;

// How one kind of op is bufferized.
typedef struct cn_bufferizable {
  cn_op_id id;
  cn_tensor_use (*use_of)(const cn_op *op, size_t position); // For operands that are tensors.
  // Null for terminators, which the op around them rewrites.
  cairn_status *(*rewrite)(cn_bufferizer *state, cn_op *op);
} cn_bufferizable;

static inline bool cn_is_tensor(const cn_value *value) { return value->type->kind == CN_TYPE_TENSOR; }
static inline cn_type cn_memref_type_for(cn_type tensor) {
  return cn_memref_type(tensor->shape, tensor->element);
}
static inline bool cn_is_swapped(const cn_storage *storage) { return storage->memref != storage->origin; }

// ops.c
const cn_bufferizable *cn_find_bufferizable(const cn_op *op);
cn_tensor_use cn_use_of(const cn_op *op, size_t position);

// delay.c. Needs each contents' last user, and returns whether that has changed.
bool cn_delay_updates(cn_bufferizer *state, cn_block *block);

// walk.c
cairn_status *cn_bufferize_block(cn_bufferizer *state, cn_block *block);
// For regions that only read the tensors around them.
cairn_status *cn_bufferize_regions(cn_bufferizer *state, const cn_op *op);
cn_contents *cn_contents_of(cn_bufferizer *state, cn_value *tensor);
// The values that are not tensors, then `extra`.
cn_values cn_without_tensors(cn_arena *arena, cn_values values, cn_values extra);

// storage.c. New ops go before `user`.
cn_storage *cn_storage_make(cn_bufferizer *state, cn_value *memref, bool is_writable);
cn_storage *cn_allocate(cn_bufferizer *state, cn_op *user, cn_type tensor);
// `memref` seen as `type`, a row-major memref of as many bytes.
cn_value *cn_view_as(cn_bufferizer *state, cn_op *user, cn_value *memref, cn_type type);
// The storage's memref in the shape of `tensor`.
cn_value *cn_touch(cn_bufferizer *state, cn_op *user, cn_storage *storage, const cn_value *tensor);
cn_value *cn_read_tensor(cn_bufferizer *state, cn_op *user, cn_value *tensor);
// A storage that `user` may overwrite: the tensor's own if that is safe, else a new one.
cn_storage *cn_take_tensor(cn_bufferizer *state, cn_op *user, cn_value *tensor, bool needs_elements);
// Lets `home` stand in for `storage`, if that was allocated after time `since` and after home's last use.
bool cn_try_merge(cn_bufferizer *state, cn_storage *storage, cn_storage *home, size_t since);
void cn_merge(cn_bufferizer *state, cn_storage *storage, cn_storage *home);
// Bufferizes `block`, and sees that its terminator's tensors end in `homes`, one for each, in order.
cairn_status *cn_bufferize_into(cn_bufferizer *state, cn_block *block, cn_storage *const *homes);

// carried.c, loops.c and branches.c
// Makes the users of a tensor that `op` carries unchanged use the tensor itself.
void cn_bypass_unchanged_tensors(cn_op *op);
cn_tensor_use cn_use_of_carried(const cn_op *op, size_t position);
cairn_status *cn_bufferize_loop(cn_bufferizer *state, cn_op *op);
cairn_status *cn_bufferize_branches(cn_bufferizer *state, cn_op *op);
#endif
