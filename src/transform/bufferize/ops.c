// What each op does with its tensors, and its form on memrefs. The table is at the end.
#include "dialect/func/ops.h"
#include "dialect/arith/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/linalg/structured.h"
#include "dialect/linalg_ext/ops.h"
#include "dialect/memref/ops.h"
#include "dialect/plan/ops.h"
#include "dialect/scf/ops.h"
#include "dialect/tensor/ops.h"
#include "transform/bufferize/bufferizer.h"

// Ops with `ins` and `outs` have these two operand groups.
enum { INPUTS, OUTPUTS };

static cn_tensor_use ignores(const cn_op *op, size_t position) {
  (void)op, (void)position;
  return CN_USE_NONE;
}

static cn_tensor_use aliases(const cn_op *op, size_t position) {
  (void)op, (void)position;
  return CN_USE_ALIAS;
}

static cn_tensor_use takes(const cn_op *op, size_t position) {
  (void)op, (void)position;
  return CN_USE_TAKE;
}

static cn_tensor_use takes_outputs(const cn_op *op, size_t position) {
  if (position >= op->group_sizes[INPUTS]) return CN_USE_TAKE;
  bool only_lends_size = op->region_count && !cn_argument(cn_op_body(op, 0), position)->uses;
  return only_lends_size ? CN_USE_NONE : CN_USE_READ;
}

static cairn_status *retire(cn_bufferizer *state, cn_op *op) {
  CN_PUSH(state->arena, &state->retired, op);
  return NULL;
}

// Gives `result` the storage of `destination`, or a new one, and returns the memref to write.
static cn_value *write_result(cn_bufferizer *state, cn_value *result, cn_value *destination,
                              bool needs_elements) {
  cn_op *op = result->op;
  cn_storage *storage = destination ? cn_take_tensor(state, op, destination, needs_elements)
                                    : cn_allocate(state, op, result->type);
  cn_contents_of(state, result)->storage = storage;
  return cn_touch(state, op, storage, result);
}

static cn_value_list read_operands(cn_bufferizer *state, cn_op *op, size_t count) {
  cn_value_list operands = {0};
  for (size_t i = 0; i < count; i++) {
    cn_value *operand = cn_operand(op, i);
    if (cn_is_tensor(operand) && op->region_count && takes_outputs(op, i) == CN_USE_NONE)
      operand = cn_allocate(state, op, operand->type)->memref;
    else if (cn_is_tensor(operand))
      operand = cn_read_tensor(state, op, operand);
    CN_PUSH(state->arena, &operands, operand);
  }
  return operands;
}

// Whether a generic sets every element of an output without looking at the old ones.
static bool overwrites_output(cn_arena *arena, const cn_op *op, size_t position) {
  if (cn_argument(cn_op_body(op, 0), position)->uses) return false;
  cn_structured structured = cn_structured_read(arena, op);
  cn_attrs results = structured.maps[position]->children;
  uint64_t loops = 0;
  for (size_t i = 0; i < results.count; i++) {
    if (results.items[i]->kind != CN_AFFINE_DIMENSION) return false;
    uint64_t loop = 1ULL << results.items[i]->integer;
    int64_t size = cn_operand(op, position)->type->shape.items[i];
    if (loops & loop || structured.extents.items[results.items[i]->integer] != size) return false;
    loops |= loop;
  }
  return !cn_i64s_contains(structured.extents, 0);
}

static bool needs_old_elements(cn_bufferizer *state, const cn_op *op, size_t position) {
  if (op->id == CN_LINALG_FILL || cn_defined_by(cn_operand(op, position), CN_TENSOR_EMPTY)) return false;
  return op->id != CN_LINALG_GENERIC || !overwrites_output(state->arena, op, position);
}

// The memrefs for the inputs, then for the outputs.
static cn_values convert_ins_and_outs(cn_bufferizer *state, cn_op *op) {
  cn_value_list operands = read_operands(state, op, op->group_sizes[INPUTS]);
  for (size_t i = operands.count, results = 0; i < op->operands.count; i++) {
    cn_value *output = cn_operand(op, i);
    if (cn_is_tensor(output))
      output = write_result(state, cn_result(op, results++), output, needs_old_elements(state, op, i));
    CN_PUSH(state->arena, &operands, output);
  }
  return CN_SPAN(cn_values, operands);
}

static cairn_status *bufferize_sweep_body(cn_bufferizer *state, const cn_op *sweep, cn_block *body) {
  cn_storage **homes = CN_NEW(state->arena, cn_storage *, sweep->results.count);
  for (size_t i = 0; i < sweep->results.count; i++) {
    homes[i] = cn_contents_of(state, cn_result(sweep, i))->storage;
    cn_contents_of(state, cn_argument(body, sweep->group_sizes[INPUTS] + i))->storage = homes[i];
  }
  CN_TRY(cn_bufferize_into(state, body, homes));
  cn_op_set_operands(body->last, CN_NO_VALUES);
  return NULL;
}

static cairn_status *rewrite_structured(cn_bufferizer *state, cn_op *op) {
  bool is_sweep = op->id == CN_LINALG_EXT_SWEEP;
  uint32_t group_sizes[] = {op->group_sizes[INPUTS], is_sweep ? 0 : op->group_sizes[OUTPUTS]};
  cn_op_state form = cn_op_state_of(state->arena, op);
  form.operands =
      cn_values_slice(convert_ins_and_outs(state, op), 0, group_sizes[INPUTS] + group_sizes[OUTPUTS]);
  form.group_sizes = group_sizes;
  form.result_types = CN_NO_TYPES;
  cn_builder builder = cn_builder_before(op);
  cn_op *converted = cn_build(&builder, form);
  retire(state, op);
  if (!op->region_count) return NULL;

  cn_region_take(&converted->regions[0], &op->regions[0]);
  cn_op *outer = state->structured;
  if (!outer) state->structured = converted;
  CN_TRY(is_sweep ? bufferize_sweep_body(state, op, cn_op_body(converted, 0))
                  : cn_bufferize_regions(state, converted));
  state->structured = outer;
  return NULL;
}

static cairn_status *rewrite_dispatch(cn_bufferizer *state, cn_op *op) {
  if (!cn_op_attr(cn_symbol_find(&state->symbols, cn_plan_dispatch_kernel(op)), "plan.kernel"))
    return cn_op_error(op, "runs a function that is not marked plan.kernel");
  cn_values operands = convert_ins_and_outs(state, op);
  cn_builder builder = cn_builder_before(op);
  cn_func_call_build(&builder, CN_NO_TYPES, operands, cn_plan_dispatch_kernel(op));
  return retire(state, op);
}

static cairn_status *rewrite_call(cn_bufferizer *state, cn_op *op) {
  const cn_op *callee = cn_symbol_find(&state->symbols, cn_func_call_callee(op));
  if (cn_symbol_is_public(callee) || cn_op_attr(callee, "plan.kernel"))
    return cn_op_unsupported(op, "passes tensors to an entry point or a kernel; recursion is not supported");
  cn_value_list operands = read_operands(state, op, op->operands.count);
  for (size_t i = 0; i < op->results.count; i++) {
    if (cn_is_tensor(cn_result(op, i)))
      CN_PUSH(state->arena, &operands, write_result(state, cn_result(op, i), NULL, false));
  }
  cn_values scalars = cn_without_tensors(state->arena, op->results, CN_NO_VALUES);
  cn_builder builder = cn_builder_before(op);
  cn_op *call = cn_func_call_build(&builder, cn_types_of(state->arena, scalars), CN_SPAN(cn_values, operands),
                                   cn_func_call_callee(op));
  call->discardable = op->discardable;
  for (size_t i = 0; i < scalars.count; i++) cn_replace_uses(scalars.items[i], cn_result(call, i));
  return retire(state, op);
}

static cairn_status *rewrite_extract(cn_bufferizer *state, cn_op *op) {
  cn_value *memref = cn_read_tensor(state, op, cn_tensor_extract_tensor(op));
  cn_builder builder = cn_builder_before(op);
  cn_replace_uses(cn_result(op, 0), cn_memref_load_build(&builder, memref, cn_tensor_extract_indices(op)));
  return retire(state, op);
}

static cairn_status *rewrite_insert(cn_bufferizer *state, cn_op *op) {
  cn_value *memref = write_result(state, cn_result(op, 0), cn_tensor_insert_dest(op), true);
  cn_builder builder = cn_builder_before(op);
  cn_memref_store_build(&builder, cn_tensor_insert_scalar(op), memref, cn_tensor_insert_indices(op));
  return retire(state, op);
}

static cairn_status *rewrite_from_elements(cn_bufferizer *state, cn_op *op) {
  cn_value *memref = write_result(state, cn_result(op, 0), NULL, false);
  cn_i64s shape = memref->type->shape;
  cn_builder builder = cn_builder_before(op);
  cn_value **indices = CN_NEW(state->arena, cn_value *, shape.count);
  for (size_t i = 0; i < op->operands.count; i++) {
    int64_t rest = (int64_t)i;
    for (size_t axis = shape.count; axis--; rest /= shape.items[axis])
      indices[axis] = cn_build_index(&builder, rest % shape.items[axis]);
    cn_memref_store_build(&builder, cn_operand(op, i), memref, (cn_values){indices, shape.count});
  }
  return retire(state, op);
}

static cairn_status *rewrite_dim(cn_bufferizer *state, cn_op *op) {
  cn_value *memref = cn_allocate(state, op, cn_tensor_dim_source(op)->type)->memref;
  cn_builder builder = cn_builder_before(op);
  cn_replace_uses(cn_result(op, 0), cn_memref_dim_build(&builder, memref, cn_tensor_dim_index(op)));
  return retire(state, op);
}

// An op with no `use_of` reads its tensors. Empty tensors and constants get memory when something uses them.
static const cn_bufferizable behaviours[] = {
    {CN_PLAN_DISPATCH, takes_outputs, rewrite_dispatch},
    {CN_LINALG_GENERIC, takes_outputs, rewrite_structured},
    {CN_LINALG_FILL, takes_outputs, rewrite_structured},
    {CN_LINALG_EXT_SWEEP, takes_outputs, rewrite_structured},
    {CN_TENSOR_EMPTY, NULL, retire},
    {CN_ARITH_CONSTANT, NULL, retire},
    {CN_TENSOR_COLLAPSE_SHAPE, aliases, retire},
    {CN_TENSOR_EXPAND_SHAPE, aliases, retire},
    {CN_TENSOR_CAST, aliases, retire},
    {CN_TENSOR_BITCAST, aliases, retire},
    {CN_TENSOR_EXTRACT, NULL, rewrite_extract},
    {CN_TENSOR_INSERT, takes, rewrite_insert},
    {CN_TENSOR_FROM_ELEMENTS, NULL, rewrite_from_elements},
    {CN_TENSOR_DIM, ignores, rewrite_dim},
    {CN_SCF_FOR, cn_use_of_carried, cn_bufferize_loop},
    {CN_SCF_WHILE, cn_use_of_carried, cn_bufferize_loop},
    {CN_SCF_IF, NULL, cn_bufferize_branches},
    {CN_SCF_INDEX_SWITCH, NULL, cn_bufferize_branches},
    {CN_SCF_YIELD, cn_use_of_carried, NULL},
    {CN_SCF_CONDITION, cn_use_of_carried, NULL},
    {CN_LINALG_YIELD, takes, NULL},
    {CN_FUNC_RETURN, takes, NULL},
    {CN_FUNC_CALL, NULL, rewrite_call},
};

const cn_bufferizable *cn_find_bufferizable(const cn_op *op) {
  for (size_t i = 0; i < CN_COUNT(behaviours); i++) {
    if (behaviours[i].id == op->id) return &behaviours[i];
  }
  return NULL;
}

cn_tensor_use cn_use_of(const cn_op *op, size_t position) {
  const cn_bufferizable *behaviour = cn_find_bufferizable(op);
  return behaviour && behaviour->use_of ? behaviour->use_of(op, position) : CN_USE_READ;
}
