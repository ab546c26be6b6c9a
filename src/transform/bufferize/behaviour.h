// What each op does with the buffers of its tensors, if it works in place.
#ifndef CN_BEHAVIOUR_H
#define CN_BEHAVIOUR_H
#include "ir/symbol_table.h"
#include "transform/bufferize/bufferize.h"

enum {
  CN_READS = 1 << 0,
  CN_WRITES = 1 << 1,
  CN_STAYS = 1 << 2,      // It must be in place.
  CN_HANDS_OVER = 1 << 3, // To a loop, or to the op around it.
  CN_PARTLY = 1 << 4,     // Its aliases may be other views of the buffer. Otherwise they are the same memref.
  CN_SOMETIMES = 1 << 5,  // Its aliases may come from other operands instead.
  CN_READS_IF_INNER = 1 << 6, // It reads only if `inner` is read.
};

typedef struct cn_tensor_use {
  unsigned effects;
  cn_values aliases; // The values that share the operand's buffer.
  cn_value *inner;   // The block argument that starts as the operand, or null. It is no alias.
} cn_tensor_use;

// What a function does with each of its arguments. The aliases are positions of results.
typedef struct cn_argument_summary {
  unsigned effects;
  CN_LIST(size_t) aliases;
} cn_argument_summary;

typedef struct cn_bufferizer {
  cn_arena *arena;
  const cn_bufferize_options *options;
  cn_map summaries;      // From a function to an array, if it has been analyzed.
  cn_map tables;         // From an op to its cn_symbol_table.
  cn_map globals;        // From a constant's data to the memref.global last made for it.
  cn_map suffixes;       // From a name of such globals to the next suffix to try.
  cn_map layouts;        // From an argument of a loop to a cn_carried_layout.
  cn_op_list borders;    // The bufferization.to_tensor ops that stand for what has been rewritten.
  cn_op_list late_reads; // The bufferization.to_buffer ops of cn_late_buffer_of.
} cn_bufferizer;

typedef cairn_status *cn_buffer_rewrite(cn_bufferizer *state, cn_op *op);
typedef struct cn_behaviour {
  cn_op_id id;
  unsigned effects; // On each operand, unless there is a `use_of`.
  cn_tensor_use (*use_of)(cn_bufferizer *state, const cn_op *op, size_t position);
  cn_buffer_rewrite *rewrite; // Also rewrites what is inside the op.
} cn_behaviour;

// Null for an op that is unknown, or that the options leave out.
const cn_behaviour *cn_behaviour_of(const cn_bufferize_options *options, const cn_op *op);
bool cn_is_op_allowed(const cn_bufferize_options *options, const cn_op *op);
// For an operand that is a tensor. `behaviour` is the op's.
cn_tensor_use cn_use_of(cn_bufferizer *state, const cn_behaviour *behaviour, const cn_op *op,
                        size_t position);
bool cn_is_writable(const cn_bufferize_options *options, const cn_value *tensor);
// tensor.empty and the like.
bool cn_has_no_contents(const cn_value *tensor);
// Whether the op has finished reading each element of one operand when it writes that element of the other.
bool cn_accesses_elementwise(cn_arena *arena, const cn_op *op, size_t read, size_t written);
// Whether its regions may run more than once, and whether at the same time.
bool cn_repeats_regions(const cn_op *op);
bool cn_runs_regions_at_once(const cn_op *op);

// The operands of an op that puts one tensor into another, or into a slice of it.
enum { CN_INSERTED_SOURCE, CN_INSERTION_DEST };
bool cn_is_insertion(const cn_op *op);
// Whether `value` is, or is extracted from, just the part of the destination that `insertion` overwrites.
bool cn_is_inserted_part(cn_arena *arena, const cn_op *insertion, const cn_value *value);

// Of the nearest op around `op` that has one.
cn_symbol_table *cn_symbols_around(cn_bufferizer *state, const cn_op *op);
bool cn_is_listed(cairn_text list, cairn_text name);
static inline bool cn_any_tensor(cn_values values) { return cn_values_include(values, CN_TYPE_TENSOR); }
#endif
