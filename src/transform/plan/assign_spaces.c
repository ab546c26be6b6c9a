// plan-assign-memory-spaces: gives every tensor a memory space, and a transfer wherever a user needs another.
//
// It makes no choice of its own. A tensor lies where its function, or the nearest op with a back end, keeps
// tensors; plan-optimize-memory-spaces then improves on that.
#include "dialect/bufferization/ops.h"
#include "dialect/func/build.h"
#include "dialect/linalg/structured.h"
#include "dialect/plan/placement.h"
#include "dialect/tensor/ops.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"

typedef struct assigner {
  cn_arena *arena;
  cn_symbol_table symbols;
  cn_map were_encoded; // The tensors that came with a space. Their users are taken to be content with it.
} assigner;

static cn_space space_or(cn_attr attrs, cn_space otherwise) {
  cn_space named = cn_named_space(cn_dictionary_get(attrs, CN_MEMORY_SPACE));
  return named == CN_NO_SPACE ? otherwise : named;
}

static cn_space space_of_op(const cn_op *op, cn_space around) {
  if (op->id == CN_BUFFERIZATION_ALLOC_TENSOR) {
    cn_space named = cn_named_space(cn_bufferization_alloc_tensor_memory_space(op));
    if (named != CN_NO_SPACE) return named;
  }
  if (!op->discardable) return around;
  cn_backend backend = cn_backend_of(op);
  if (backend) around = backend == CN_HOST_BACKEND ? CN_HOST_SPACE : CN_DEVICE_SPACE;
  return space_or(op->discardable, around);
}

static bool needs_space(cn_type type) { return type->kind == CN_TYPE_TENSOR && !type->layout; }

static cn_types assign_types(cn_arena *arena, const cn_op *function, cn_types types, cn_space space,
                             cn_attr (*attrs_at)(const cn_op *function, size_t position)) {
  cn_type *assigned = cn_arena_copy(arena, types.items, types.count, sizeof(cn_type));
  for (size_t i = 0; i < types.count; i++)
    if (needs_space(assigned[i]))
      assigned[i] = cn_type_in_space(assigned[i], space_or(attrs_at(function, i), space));
  return (cn_types){assigned, types.count};
}

static void assign_signature(cn_arena *arena, cn_op *function, cn_space space) {
  cn_function_set_type(function,
                       assign_types(arena, function, cn_function_inputs(function), space, cn_argument_attrs),
                       assign_types(arena, function, cn_function_results(function), space, cn_result_attrs));
}

// The type of the function that the op calls or returns from, or null.
static cn_type signature_for(const assigner *self, const cn_op *op) {
  const cn_op *function = NULL;
  if (op->id == CN_FUNC_RETURN) function = cn_op_parent(op);
  if (op->id == CN_FUNC_CALL) function = cn_symbol_find(&self->symbols, cn_func_call_callee(op));
  if (op->id == CN_PLAN_DISPATCH) function = cn_symbol_find(&self->symbols, cn_plan_dispatch_kernel(op));
  return function && function->id == CN_FUNC_FUNC ? cn_func_func_function_type(function) : NULL;
}

// `fixed` has a type for each value, or none.
static void assign_values(assigner *self, cn_values values, cn_types fixed, cn_space space) {
  for (size_t i = 0; i < values.count; i++) {
    cn_value *value = values.items[i];
    if (needs_space(value->type))
      cn_set_space(value, fixed.count ? cn_space_of(fixed.items[i]) : space);
    else if (value->type->kind == CN_TYPE_TENSOR)
      cn_map_put(self->arena, &self->were_encoded, value, value);
  }
}

static void assign_inside(assigner *self, const cn_op *parent, cn_space space) {
  for (size_t i = 0; i < parent->region_count; i++)
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      bool is_entry = parent->id == CN_FUNC_FUNC && !block->previous;
      assign_values(self, block->arguments, is_entry ? cn_function_inputs(parent) : CN_NO_TYPES, space);
      CN_EACH_OP(op, block) {
        cn_type signature = signature_for(self, op);
        cn_space own = space_of_op(op, space);
        assign_values(self, op->results, signature ? signature->results : CN_NO_TYPES, own);
        if (!cn_op_has_trait(op, CN_SYMBOL_TABLE)) assign_inside(self, op, own);
      }
    }
}

static cn_space wanted_space(const assigner *self, const cn_op *op, size_t position, cn_space own) {
  cn_type signature = signature_for(self, op);
  if (signature)
    return cn_space_of((op->id == CN_FUNC_RETURN ? signature->results : signature->inputs).items[position]);
  if (op->id == CN_TENSOR_RESHAPE && position == 1) return CN_HOST_SPACE;
  if (op->id == CN_TENSOR_CAST) return cn_space_of(cn_result(op, 0)->type);
  if (op->id == CN_PLAN_TRANSFER || op->id == CN_TENSOR_DIM) return CN_NO_SPACE;
  return cn_map_get(&self->were_encoded, cn_operand(op, position)) ? CN_NO_SPACE : own;
}

// Scalar bodies stay free of transfers.
static cn_op *place_of_transfer(cn_op *user, const cn_value *tensor) {
  cn_op *place = user;
  for (cn_op *outer = cn_op_parent(user); !cn_value_is_inside(tensor, outer); outer = cn_op_parent(outer))
    if (cn_is_structured(outer)) place = outer;
  return place;
}

static void transfer_operands(const assigner *self, cn_op *op, cn_space own) {
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_value *tensor = cn_operand(op, i);
    if (tensor->type->kind != CN_TYPE_TENSOR) continue;
    cn_space wanted = wanted_space(self, op, i, own);
    if (wanted == CN_NO_SPACE || wanted == cn_space_of(tensor->type)) continue;
    cn_builder builder = cn_builder_before(place_of_transfer(op, tensor));
    cn_op_set_operand(op, i, cn_build_transfer(&builder, tensor, wanted));
  }
  if (op->id == CN_TENSOR_CAST && cn_operand(op, 0)->type == cn_result(op, 0)->type)
    cn_op_replace(op, op->operands);
}

static void transfer_inside(const assigner *self, const cn_op *parent, cn_space space) {
  for (size_t i = 0; i < parent->region_count; i++)
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) {
        cn_space own = space_of_op(op, space);
        if (!cn_op_has_trait(op, CN_SYMBOL_TABLE)) transfer_inside(self, op, own);
        transfer_operands(self, op, own);
      }
    }
}

static cairn_status *assign_memory_spaces(const cn_pass_run *run, cn_op *root) {
  assigner self = {run->scratch, cn_symbol_table_make(run->scratch, root)};
  cn_space usual = space_or(root->discardable, CN_DEVICE_SPACE);
  CN_EACH_OP(op, cn_op_body(root, 0))
    if (op->id == CN_FUNC_FUNC) assign_signature(self.arena, op, space_of_op(op, usual));
  CN_EACH_OP(op, cn_op_body(root, 0)) {
    if (op->id != CN_FUNC_FUNC) continue;
    assign_inside(&self, op, space_of_op(op, usual));
    transfer_inside(&self, op, space_of_op(op, usual));
  }
  return NULL;
}

const cn_pass cn_plan_assign_memory_spaces_pass = {
    .name = "plan-assign-memory-spaces",
    .doc = "Gives each tensor that has no encoding a memory space, with transfers where calls and returns "
           "need another.",
    .needs_module = true,
    .run = assign_memory_spaces};
