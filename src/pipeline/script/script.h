// The interpreter of transform scripts: what its steps are written against. docs/transform.md is the manual.
//
// A handle lists payload ops, payload values or attributes. A step reads the lists of its operands and fills
// those of its results. It fails in one of two ways. A mismatch says that the step does not apply, which an
// enclosing sequence may pass over. Any other error ends the script.
//
// Consuming a handle invalidates every handle to what it listed, or to anything inside that. All other
// handles follow the ops that a step replaces, and lose those that it erases.
#ifndef CN_SCRIPT_H
#define CN_SCRIPT_H
#include "dialect/mixed.h"
#include "dialect/transform/handle.h"
#include "dialect/transform/pattern_sets.h"
#include "ir/pass.h"

typedef union cn_item {
  cn_op *op;
  cn_value *value;
  cn_attr attr;
} cn_item;
typedef CN_LIST(cn_item) cn_items;

typedef struct cn_handle {
  const cn_value *name;
  cn_items items;
  const cn_op *consumer; // The step that invalidated it, or null.
  const cn_op
      *position; // Null for a handle of the innermost block; else the step of its block that is running.
} cn_handle;

typedef struct cn_script {
  cn_op_tracker tracker; // First, so that its address is the script's.
  cn_context *context;
  cn_arena *arena;   // Lasts as long as the payload.
  cn_arena *scratch; // Lasts until the step ends.
  const cn_target *target;
  cn_symbol_table symbols;
  cn_op *root;
  bool checks_invalidation;
  cn_map handles_by_name;
  CN_LIST(cn_handle *) handles; // Those of all open blocks, outermost first.
  size_t first_visible;         // Handles below it belong to the callers of the running sequence.
  size_t depth;
  const cn_op *step;    // The innermost one that is running.
  const cn_op *lost;    // The first op that a live handle could not follow during this step.
  const void *mismatch; // The status that is a mismatch, if there is one.
} cn_script;

// A step has one of the two functions. `each` is called for each op of the first operand, even after a
// mismatch.
typedef struct cn_step {
  cn_op_id id;
  cairn_status *(*run)(cn_script *script, cn_op *step);
  cairn_status *(*each)(cn_script *script, const cn_op *step, cn_op *target);
} cn_step;
// Each ends in a step with id zero.
extern const cn_step cn_sequence_steps[], cn_matching_steps[], cn_handle_steps[], cn_rewriting_steps[],
    cn_call_steps[], cn_structured_steps[], cn_loop_steps[], cn_vector_steps[];

// Runs a named sequence, which takes one handle, on `root`.
cairn_status *cn_run_script(const cn_pass_run *run, cn_op *entry, cn_op *root);
// Runs the steps of `block` on these lists. `out_yielded` gets one list for each yielded handle, even after a
// mismatch, when they are empty.
cairn_status *cn_run_steps(cn_script *script, const cn_block *block, const cn_items *arguments,
                           bool suppresses, cn_items **out_yielded);

cairn_status *cn_mismatch(cn_script *script, const cn_op *step, const char *format, ...) CN_PRINTF(3, 4);
// Makes a mismatch of `status`, which may be null.
cairn_status *cn_as_mismatch(cn_script *script, cairn_status *status);
// If `status` is a mismatch, frees it and returns true.
bool cn_pass_over(cn_script *script, cairn_status *status);

// ---- Handles

// Opens an empty handle, which lasts until its block ends.
cn_handle *cn_open_handle(cn_script *script, const cn_value *name);
// A copy of the list, without what has been erased. Empty for a null handle.
cn_items cn_items_of(cn_script *script, const cn_value *name);
void cn_add_item(cn_script *script, const cn_value *handle, cn_item item);
void cn_add_items(cn_script *script, const cn_value *handle, cn_items items);
// Adds to the step's result number `result`.
static inline void cn_give_op(cn_script *script, const cn_op *step, size_t result, cn_op *op) {
  cn_add_item(script, cn_result(step, result), (cn_item){.op = op});
}
// An error unless the handle lists exactly one op.
cairn_status *cn_only_op(cn_script *script, const cn_op *step, const cn_value *handle, cn_op **out_op);
// A mismatch unless the handle's type admits all that it lists.
cairn_status *cn_check_handle_type(cn_script *script, const cn_op *step, const cn_value *handle);
// Checks that the step's operands are valid, and invalidates what it consumes.
cairn_status *cn_consume_operands(cn_script *script, const cn_op *step);
// The tracker's function.
void cn_follow_replacement(cn_op_tracker *tracker, cn_op *op, cn_values values);

// ---- Sizes

// A list in which CN_DYNAMIC marks the place of a handle, or else one handle, `packed`, that lists all the
// sizes.
typedef struct cn_size_list {
  cn_i64s constants;
  cn_values handles;
  const cn_value *packed;
  size_t target, target_count; // If the count is not zero, each handle lists a size for each target.
} cn_size_list;
cairn_status *cn_read_sizes(cn_script *script, const cn_op *step, cn_size_list list,
                            cn_mixed_indices *out_sizes);
cairn_status *cn_read_constant_sizes(cn_script *script, const cn_op *step, cn_size_list list,
                                     cn_i64s *out_sizes);
// Of an array attribute, which may be null.
cairn_status *cn_read_counts(cn_script *script, const cn_op *step, cn_attr array, cn_i64s *out_integers);

// ---- The payload

// Options that fold, and apply all these patterns.
cn_rewrite_options cn_join_patterns(cn_arena *arena, const cn_patterns *sets, size_t count);
// The ops inside `root`, each after those inside it, and then `root`.
cn_op_list cn_ops_under(cn_script *script, cn_op *root);
// An error if changing `target` would change the running script.
cairn_status *cn_check_outside_script(const cn_op *step, const cn_op *target);
#endif
