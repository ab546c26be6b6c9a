// The table of ops is at the end.
#include "analysis/equivalence.h"
#include "dialect/affine/ops.h"
#include "dialect/arith/ops.h"
#include "dialect/bufferization/ops.h"
#include "dialect/builtin/ops.h"
#include "dialect/cf/ops.h"
#include "dialect/func/ops.h"
#include "dialect/linalg/build.h"
#include "dialect/linalg_ext/ops.h"
#include "dialect/plan/ops.h"
#include "dialect/scf/ops.h"
#include "dialect/tensor/build.h"
#include "dialect/vector/build.h"
#include "transform/bufferize/rewriter.h"

bool cn_is_listed(cairn_text list, cairn_text name) {
  for (size_t start = 0, end = 0; start < list.size; start = ++end) {
    while (end < list.size && list.data[end] != ',') end++;
    if (cn_text_equal((cairn_text){list.data + start, end - start}, name)) return true;
  }
  return false;
}

cn_symbol_table *cn_symbols_around(cn_bufferizer *state, const cn_op *op) {
  cn_op *owner = cn_nearest_symbol_table(cn_op_parent(op));
  cn_symbol_table *table = cn_map_get(&state->tables, owner);
  if (table) return table;
  table = CN_NEW(state->arena, cn_symbol_table, 1);
  *table = cn_symbol_table_make(state->arena, owner);
  cn_map_put(state->arena, &state->tables, owner, table);
  return table;
}

// The result that is the new value of output `position`. Outputs that are memrefs have none.
static cn_values result_of_output(const cn_op *op, size_t position) {
  size_t later = 0;
  for (size_t i = position; i < op->operands.count; i++) later += cn_is_tensor(cn_operand(op, i));
  return cn_values_slice(op->results, op->results.count - later, 1);
}

static cn_tensor_use use_of_ins_and_outs(cn_bufferizer *state, const cn_op *op, size_t position) {
  (void)state;
  if (position < cn_operand_group(op, 0).count) return (cn_tensor_use){CN_READS};
  return (cn_tensor_use){CN_READS | CN_WRITES, result_of_output(op, position)};
}

// Whether the loops reach every element of an output.
static bool covers_output(cn_arena *arena, const cn_op *op, size_t position) {
  cn_structured structured = cn_structured_read(arena, op);
  cn_attrs results = structured.maps[position]->children;
  uint64_t loops = 0;
  for (size_t i = 0; i < results.count; i++) {
    if (results.items[i]->kind != CN_AFFINE_DIMENSION) return false;
    uint64_t loop = 1ULL << results.items[i]->integer;
    int64_t size = cn_operand(op, position)->type->shape.items[i];
    if (loops & loop || (size != CN_DYNAMIC && structured.extents.items[results.items[i]->integer] != size))
      return false;
    loops |= loop;
  }
  return !cn_i64s_contains(structured.extents, 0);
}

static cn_tensor_use use_of_structured(cn_bufferizer *state, const cn_op *op, size_t position) {
  cn_tensor_use use = use_of_ins_and_outs(state, op, position);
  cn_value *argument = op->region_count ? cn_argument(cn_op_body(op, 0), position) : NULL;
  if (argument && cn_is_tensor(argument)) use.inner = argument;
  if (use.inner || (argument && argument->uses)) return use;
  if (!(use.effects & CN_WRITES) || !argument || covers_output(state->arena, op, position))
    use.effects &= ~CN_READS;
  return use;
}

static cn_tensor_use use_of_view(cn_bufferizer *state, const cn_op *op, size_t position) {
  if (position) return (cn_tensor_use){CN_READS};
  unsigned effects = op->id == CN_TENSOR_EXTRACT_SLICE ? CN_PARTLY : 0;
  // A copy is then left to whichever op writes, so that it is made no sooner or more often than needed.
  if (state->options->keeps_single_owners) return (cn_tensor_use){effects | CN_STAYS, op->results};
  // A source whose layout cannot be collapsed is copied.
  return (cn_tensor_use){op->id == CN_TENSOR_COLLAPSE_SHAPE ? CN_READS : effects, op->results};
}

static bool overwrites_whole(cn_arena *arena, const cn_op *insertion) {
  cn_slice slice = cn_slice_of(arena, insertion);
  cn_i64s shape = cn_operand(insertion, CN_INSERTION_DEST)->type->shape;
  return cn_mixed_all_are(slice.offsets, 0) && cn_mixed_all_are(slice.strides, 1) &&
         !cn_i64s_contains(shape, CN_DYNAMIC) &&
         cn_mixed_all_equal(slice.sizes, cn_mixed_join(arena, shape, CN_NO_VALUES));
}

static cn_tensor_use use_of_insertion(cn_bufferizer *state, const cn_op *op, size_t position) {
  bool stays = op->id == CN_BUFFERIZATION_MATERIALIZE_IN_DESTINATION;
  if (position != CN_INSERTION_DEST) return (cn_tensor_use){stays ? CN_READS | CN_STAYS : CN_READS};
  if (stays) return (cn_tensor_use){CN_WRITES | CN_STAYS, op->results};
  bool keeps_some = op->id == CN_TENSOR_INSERT || !overwrites_whole(state->arena, op);
  return (cn_tensor_use){keeps_some ? CN_READS | CN_WRITES : CN_WRITES, op->results};
}

static cn_tensor_use use_of_transfer_write(cn_bufferizer *state, const cn_op *op, size_t position) {
  (void)state, (void)position;
  cn_type dest = cn_result(op, 0)->type;
  bool fills = cn_transfer_is_whole(op) && cn_type_is_static(dest) &&
               cn_element_count(dest) == cn_element_count(cn_operand(op, 0)->type);
  return (cn_tensor_use){fills ? CN_WRITES : CN_READS | CN_WRITES, op->results};
}

static cn_tensor_use use_of_to_buffer(cn_bufferizer *state, const cn_op *op, size_t position) {
  (void)state, (void)position;
  return (cn_tensor_use){cn_bufferization_to_buffer_read_only(op) ? CN_READS : CN_READS | CN_WRITES};
}

static cn_tensor_use use_of_select(cn_bufferizer *state, const cn_op *op, size_t position) {
  (void)state;
  return position ? (cn_tensor_use){CN_SOMETIMES, op->results} : (cn_tensor_use){CN_READS};
}

static bool surely_runs(const cn_op *loop) {
  int64_t lower = 0, upper = 0;
  return loop->id == CN_SCF_FOR && cn_constant_integer(cn_operand(loop, 0), &lower) &&
         cn_constant_integer(cn_operand(loop, 1), &upper) && lower < upper && lower >= 0;
}

// The states are the last operands, and the last arguments of the first region.
static cn_tensor_use use_of_loop(cn_bufferizer *state, const cn_op *op, size_t position) {
  (void)state;
  cn_values arguments = cn_op_body(op, 0)->arguments;
  size_t from_end = op->operands.count - position;
  size_t result = op->id == CN_SCF_WHILE ? position : op->results.count - from_end;
  bool has_result =
      result < op->results.count && cn_result(op, result)->type == cn_operand(op, position)->type;
  return (cn_tensor_use){(surely_runs(op) ? CN_READS_IF_INNER : CN_READS) | CN_WRITES | CN_HANDS_OVER,
                         cn_values_slice(op->results, result, has_result),
                         arguments.items[arguments.count - from_end]};
}

static cn_tensor_use use_of_yield(cn_bufferizer *state, const cn_op *op, size_t position) {
  (void)state;
  const cn_op *parent = cn_op_parent(op);
  cn_tensor_use use = {CN_READS | CN_STAYS | CN_HANDS_OVER};
  if (op->id == CN_SCF_CONDITION) use.inner = cn_argument(cn_op_body(parent, 1), position - 1);
  if (cn_repeats_regions(parent)) return use;
  if (parent->region_count > 1 || parent->regions[0].first->next) use.effects |= CN_SOMETIMES;
  use.aliases = cn_values_slice(parent->results, position, 1);
  return use;
}

static cn_tensor_use use_of_branch(cn_bufferizer *state, const cn_op *op, size_t position) {
  (void)state;
  cn_values arguments = op->successors[0]->arguments;
  if (op->id == CN_CF_COND_BR && --position >= arguments.count) {
    position -= arguments.count;
    arguments = op->successors[1]->arguments;
  }
  return (cn_tensor_use){CN_READS | CN_PARTLY, cn_values_slice(arguments, position, 1)};
}

// It may do anything with the buffer, and give it to its regions and as its results.
static cn_tensor_use use_of_unknown(cn_arena *arena, const cn_op *op) {
  cn_value_list aliases = {0};
  for (size_t i = 0; i <= op->region_count; i++) {
    cn_values values = i == op->region_count ? op->results
                       : cn_op_body(op, i)   ? cn_op_body(op, i)->arguments
                                             : CN_NO_VALUES;
    for (size_t j = 0; j < values.count; j++)
      if (cn_is_tensor(values.items[j])) CN_PUSH(arena, &aliases, values.items[j]);
  }
  return (cn_tensor_use){CN_READS | CN_WRITES | CN_PARTLY | CN_SOMETIMES, CN_SPAN(cn_values, aliases)};
}

static cn_tensor_use use_of_call(cn_bufferizer *state, const cn_op *op, size_t position) {
  if (state->options->keeps_single_owners) return (cn_tensor_use){CN_READS};
  const cn_op *callee = cn_symbol_find(cn_symbols_around(state, op), cn_func_call_callee(op));
  const cn_argument_summary *summary = cn_map_get(&state->summaries, callee);
  if (!summary) return use_of_unknown(state->arena, op);
  cn_value_list aliases = {0};
  for (size_t i = 0; i < summary[position].aliases.count; i++)
    CN_PUSH(state->arena, &aliases, cn_result(op, summary[position].aliases.items[i]));
  return (cn_tensor_use){summary[position].effects, CN_SPAN(cn_values, aliases)};
}

cn_tensor_use cn_use_of(cn_bufferizer *state, const cn_behaviour *behaviour, const cn_op *op,
                        size_t position) {
  if (!behaviour) return use_of_unknown(state->arena, op);
  cn_tensor_use use =
      behaviour->use_of ? behaviour->use_of(state, op, position) : (cn_tensor_use){behaviour->effects};
  if (state->options->keeps_single_owners && use.effects & CN_HANDS_OVER)
    use.effects = (use.effects & ~(CN_STAYS | CN_READS_IF_INNER)) | CN_READS | CN_WRITES;
  return use;
}

static bool is_argument_writable(const cn_bufferize_options *options, const cn_op *function,
                                 size_t position) {
  if (options->is_argument_writable) return options->is_argument_writable(function, position);
  cn_attr attrs = cn_func_func_arg_attrs(function);
  cn_attr writable =
      attrs ? cn_dictionary_get(attrs->children.items[position], "bufferization.writable") : NULL;
  return !writable || writable->kind != CN_ATTR_INTEGER || writable->integer;
}

bool cn_is_writable(const cn_bufferize_options *options, const cn_value *tensor) {
  const cn_op *owner = tensor->op ? tensor->op : tensor->block->region->op;
  if (!cn_behaviour_of(options, owner)) return false;
  if (owner->id == CN_BUFFERIZATION_TO_TENSOR) return cn_bufferization_to_tensor_writable(owner);
  if (owner->id == CN_FUNC_FUNC && !tensor->block->previous)
    return is_argument_writable(options, owner, tensor->index);
  return owner->id != CN_ARITH_CONSTANT;
}

bool cn_has_no_contents(const cn_value *tensor) {
  return cn_defined_by(tensor, CN_TENSOR_EMPTY) || (cn_defined_by(tensor, CN_BUFFERIZATION_ALLOC_TENSOR) &&
                                                    !cn_bufferization_alloc_tensor_copy(tensor->op));
}

bool cn_accesses_elementwise(cn_arena *arena, const cn_op *op, size_t read, size_t written) {
  if (op->id == CN_BUFFERIZATION_MATERIALIZE_IN_DESTINATION) return true;
  if (op->id != CN_LINALG_GENERIC && !cn_is_named(op)) return false;
  cn_structured structured = cn_structured_read(arena, op);
  cn_attr identity = cn_identity_map(cn_op_context(op), structured.extents.count);
  return !structured.sequential && structured.maps[read] == identity && structured.maps[written] == identity;
}

bool cn_repeats_regions(const cn_op *op) {
  return op->id != CN_SCF_IF && op->id != CN_SCF_INDEX_SWITCH && op->id != CN_SCF_EXECUTE_REGION &&
         op->id != CN_SCF_FORALL_IN_PARALLEL && op->id != CN_VECTOR_MASK && !cn_op_has_trait(op, CN_ISOLATED);
}

bool cn_runs_regions_at_once(const cn_op *op) { return op->id == CN_SCF_PARALLEL || op->id == CN_SCF_FORALL; }

bool cn_is_insertion(const cn_op *op) {
  return op->id == CN_TENSOR_INSERT_SLICE || op->id == CN_TENSOR_PARALLEL_INSERT_SLICE ||
         op->id == CN_BUFFERIZATION_MATERIALIZE_IN_DESTINATION ||
         (op->id == CN_LINALG_COPY && op->results.count);
}

// Tiling computes an offset anew for each slice, and no cse need have run since.
static bool are_same_indices(cn_arena *arena, cn_mixed_indices a, cn_mixed_indices b) {
  for (size_t i = 0; i < a.count; i++) {
    if (cn_mixed_equal(a.items[i], b.items[i])) continue;
    const cn_value *left = a.items[i].value, *right = b.items[i].value;
    if (!left || !right || !cn_defined_by(left, CN_AFFINE_APPLY) || !cn_defined_by(right, CN_AFFINE_APPLY) ||
        !cn_ops_equivalent(arena, left->op, right->op))
      return false;
  }
  return true;
}

bool cn_is_inserted_part(cn_arena *arena, const cn_op *insertion, const cn_value *value) {
  const cn_value *dest = cn_operand(insertion, CN_INSERTION_DEST);
  if (insertion->id != CN_TENSOR_INSERT_SLICE && insertion->id != CN_TENSOR_PARALLEL_INSERT_SLICE)
    return value == dest;
  const cn_op *extraction = cn_defined_by(value, CN_TENSOR_EXTRACT_SLICE);
  if (!extraction || cn_operand(extraction, 0) != dest) return false;
  cn_slice taken = cn_slice_of(arena, extraction), put = cn_slice_of(arena, insertion);
  return are_same_indices(arena, taken.offsets, put.offsets) &&
         are_same_indices(arena, taken.sizes, put.sizes) &&
         are_same_indices(arena, taken.strides, put.strides);
}

static const cn_behaviour behaviours[] = {
    {CN_LINALG_GENERIC, 0, use_of_structured, cn_rewrite_structured}, // Also stands for the named ops.
    {CN_TENSOR_EMPTY, 0, NULL, cn_rewrite_allocation},
    {CN_PLAN_DISPATCH, 0, use_of_ins_and_outs, cn_rewrite_dispatch},
    {CN_FUNC_FUNC, 0, NULL, cn_rewrite_function},
    {CN_FUNC_RETURN, CN_READS | CN_HANDS_OVER, NULL, cn_rewrite_return},
    {CN_FUNC_CALL, 0, use_of_call, cn_rewrite_call},
    {CN_LINALG_FILL, 0, use_of_structured, cn_rewrite_structured},
    {CN_LINALG_EXT_SWEEP, 0, use_of_structured, cn_rewrite_structured},
    {CN_LINALG_YIELD, CN_READS | CN_HANDS_OVER, NULL, cn_rewrite_operands},
    {CN_ARITH_CONSTANT, 0, NULL, cn_rewrite_constant},
    {CN_ARITH_SELECT, 0, use_of_select, cn_rewrite_select},
    {CN_TENSOR_EXTRACT, CN_READS, NULL, cn_rewrite_extract},
    {CN_TENSOR_INSERT, 0, use_of_insertion, cn_rewrite_insert},
    {CN_TENSOR_COLLAPSE_SHAPE, 0, use_of_view, cn_rewrite_collapse_shape},
    {CN_TENSOR_EXPAND_SHAPE, 0, use_of_view, cn_rewrite_expand_shape},
    {CN_TENSOR_RESHAPE, 0, use_of_view, cn_rewrite_reshape},
    {CN_TENSOR_CAST, 0, use_of_view, cn_rewrite_cast},
    {CN_TENSOR_BITCAST, 0, use_of_view, cn_rewrite_bitcast},
    {CN_TENSOR_EXTRACT_SLICE, 0, use_of_view, cn_rewrite_extract_slice},
    {CN_TENSOR_INSERT_SLICE, 0, use_of_insertion, cn_rewrite_insert_slice},
    {CN_TENSOR_DIM, 0, NULL, cn_rewrite_size_query},
    {CN_TENSOR_RANK, 0, NULL, cn_rewrite_size_query},
    {CN_TENSOR_FROM_ELEMENTS, 0, NULL, cn_rewrite_from_elements},
    {CN_TENSOR_GENERATE, 0, NULL, cn_rewrite_generate},
    {CN_TENSOR_SPLAT, 0, NULL, cn_rewrite_generate},
    {CN_TENSOR_PAD, CN_READS, NULL, cn_rewrite_generate},
    {CN_TENSOR_CONCAT, CN_READS, NULL, cn_rewrite_concat},
    {CN_BUFFERIZATION_ALLOC_TENSOR, CN_READS, NULL, cn_rewrite_allocation},
    {CN_BUFFERIZATION_DEALLOC_TENSOR, 0, NULL, cn_rewrite_dealloc_tensor},
    {CN_BUFFERIZATION_MATERIALIZE_IN_DESTINATION, 0, use_of_insertion, cn_rewrite_materialize},
    {CN_BUFFERIZATION_TO_TENSOR, 0, NULL, cn_rewrite_to_tensor},
    {CN_BUFFERIZATION_TO_BUFFER, 0, use_of_to_buffer, cn_rewrite_to_buffer},
    {CN_VECTOR_TRANSFER_READ, CN_READS, NULL, cn_rewrite_transfer},
    {CN_VECTOR_TRANSFER_WRITE, 0, use_of_transfer_write, cn_rewrite_transfer},
    {CN_VECTOR_GATHER, CN_READS, NULL, cn_rewrite_transfer},
    {CN_VECTOR_MASK, 0, NULL, cn_rewrite_masked_write},
    {CN_VECTOR_YIELD, 0, use_of_yield, cn_rewrite_operands},
    {CN_SCF_FOR, 0, use_of_loop, cn_rewrite_loop},
    {CN_SCF_WHILE, 0, use_of_loop, cn_rewrite_loop},
    {CN_SCF_FORALL, 0, use_of_loop, cn_rewrite_forall},
    {CN_TENSOR_PARALLEL_INSERT_SLICE, 0, use_of_insertion, cn_rewrite_insert_slice},
    {CN_SCF_IF, 0, NULL, cn_rewrite_branches},
    {CN_SCF_INDEX_SWITCH, 0, NULL, cn_rewrite_branches},
    {CN_SCF_EXECUTE_REGION, 0, NULL, cn_rewrite_branches},
    {CN_SCF_YIELD, 0, use_of_yield, cn_rewrite_operands},
    {CN_SCF_CONDITION, 0, use_of_yield, cn_rewrite_operands},
    {CN_CF_BR, 0, use_of_branch, cn_rewrite_operands},
    {CN_CF_COND_BR, 0, use_of_branch, cn_rewrite_operands},
};

bool cn_is_op_allowed(const cn_bufferize_options *options, const cn_op *op) {
  if (!options->crosses_functions && op->def->dialect == cn_func_func_op_def.dialect) return false;
  return !options->dialects.size ||
         (op->def->dialect && cn_is_listed(options->dialects, cn_text(op->def->dialect->name)));
}

const cn_behaviour *cn_behaviour_of(const cn_bufferize_options *options, const cn_op *op) {
  cn_op_id id = cn_is_named(op) ? CN_LINALG_GENERIC : op->id;
  for (size_t i = 0; i < CN_COUNT(behaviours); i++)
    if (behaviours[i].id == id) return cn_is_op_allowed(options, op) ? &behaviours[i] : NULL;
  return NULL;
}
