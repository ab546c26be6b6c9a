// What plan-bufferize does on tensors, ahead of bufferization.
#include "dialect/arith/ops.h"
#include "dialect/func/ops.h"
#include "dialect/linalg/build.h"
#include "dialect/tensor/build.h"
#include "support/limits.h"
#include "transform/storage/storage.h"

// A larger splat is filled in when it is needed, instead of being stored with the program.
enum { LARGEST_STORED_SPLAT_BYTES = 256 };

static cairn_status *check_type(const cn_op *op, cn_type type) {
  if (type->kind != CN_TYPE_TENSOR) return NULL;
  cn_type number = type->element->kind == CN_TYPE_COMPLEX ? type->element->element : type->element;
  if (!number->width || number->width > 64)
    return cn_op_unsupported(op, "has a tensor of other things than numbers of up to 64 bits");
  if (cn_type_is_static(type) && cn_type_bytes(type) > CN_MAX_TENSOR_BYTES)
    return cn_op_unsupported(op, "has a tensor of more than %lld bytes", CN_MAX_TENSOR_BYTES);
  return NULL;
}

static cairn_status *check_values(const cn_op *op, cn_values values) {
  for (size_t i = 0; i < values.count; i++) CN_TRY(check_type(op, values.items[i]->type));
  return NULL;
}

static cairn_status *check_use_of_tensors(cn_bufferizer *state, const cn_op *op) {
  if (!cn_behaviour_of(state->options, op)) return cn_op_unsupported(op, "cannot be bufferized");
  if (op->block->previous || op->block->next)
    return cn_op_unsupported(op,
                             "works on tensors in a region of several blocks, which cannot be bufferized");
  const cn_op *callee =
      op->id == CN_FUNC_CALL ? cn_symbol_find(cn_symbols_around(state, op), cn_func_call_callee(op)) : NULL;
  if (callee && (cn_symbol_is_public(callee) || cn_op_attr(callee, "plan.kernel")))
    return cn_op_unsupported(op, "passes tensors to an entry point or a kernel");
  return check_values(op, op->results);
}

// Checks all that is inside `parent`, and takes what is not changed out of loops and branches.
static cairn_status *check_and_bypass(cn_bufferizer *state, const cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++) {
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_TRY(check_values(parent, block->arguments));
      CN_EACH_OP(op, block) {
        if (cn_any_tensor(op->operands) || cn_any_tensor(op->results))
          CN_TRY(check_use_of_tensors(state, op));
        if (!op->region_count) continue;
        CN_TRY(check_and_bypass(state, op));
        cn_bypass_unchanged_tensors(op);
      }
    }
  }
  return NULL;
}

typedef struct preparer {
  cn_bufferizer *state;
  cn_map placed;        // From a constant to the tensor that its readers use.
  cn_op_list constants; // Those that end up unused are erased.
} preparer;

static cn_attr large_splat_of(const cn_value *tensor) {
  cn_attr constant = cn_defined_by(tensor, CN_ARITH_CONSTANT) ? cn_constant_attr(tensor) : NULL;
  if (!constant || tensor->type->element->kind == CN_TYPE_COMPLEX ||
      cn_type_bytes(tensor->type) <= LARGEST_STORED_SPLAT_BYTES)
    return NULL;
  return cn_attr_is_splat(cn_dense_contents(constant)) ? cn_dense_element(cn_dense_contents(constant), 0)
                                                       : NULL;
}

// Filled with `element`, unless that is null.
static cn_value *build_tensor(cn_op *user, cn_type type, cn_attr element) {
  cn_builder builder = cn_builder_before(user);
  cn_value *empty = cn_build_empty(&builder, type);
  return element ? cn_build_fill(&builder, cn_arith_constant_build(&builder, element), empty) : empty;
}

// As late as possible, but outside any loop that the constant is outside of.
static cn_value *place_constant(preparer *self, cn_op *user, cn_value *constant) {
  cn_value *placed = cn_map_get(&self->placed, constant);
  if (placed) return placed;
  cn_op *anchor = cn_op_ancestor_in(user, constant->op->block);
  cn_attr element = large_splat_of(constant);
  if (!element) cn_op_insert(constant->op, anchor->block, anchor);
  placed = element ? build_tensor(anchor, constant->type, element) : constant;
  cn_map_put(self->state->arena, &self->placed, constant, placed);
  return placed;
}

static unsigned effects_on(preparer *self, const cn_op *op, size_t position) {
  return cn_use_of(self->state, cn_behaviour_of(self->state->options, op), op, position).effects;
}

// Each use of an empty tensor, and each write to a large splat, gets memory of its own just in time.
static cn_value *operand_for(preparer *self, cn_op *op, size_t position) {
  cn_value *tensor = cn_operand(op, position);
  if (cn_defined_by(tensor, CN_TENSOR_EMPTY)) {
    if (tensor->op->block != op->block && !(effects_on(self, op, position) & CN_WRITES)) return tensor;
    if (!cn_has_one_use(tensor)) {
      cn_builder builder = cn_builder_before(op);
      return cn_tensor_empty_build(&builder, tensor->type, tensor->op->operands);
    }
    cn_op_insert(tensor->op, op->block, op);
    return tensor;
  }
  if (!cn_defined_by(tensor, CN_ARITH_CONSTANT)) return tensor;
  cn_attr element = large_splat_of(tensor);
  unsigned effects = element ? effects_on(self, op, position) : 0;
  if (effects & CN_WRITES) return build_tensor(op, tensor->type, effects & CN_READS ? element : NULL);
  return place_constant(self, op, tensor);
}

// A reshape of an empty tensor or of a large splat is one itself.
static bool absorb_reshape(preparer *self, cn_op *op) {
  if (!cn_is_reshape(op) || !cn_is_tensor(cn_operand(op, 0)) || !cn_type_is_static(cn_result(op, 0)->type))
    return false;
  cn_attr element = large_splat_of(cn_operand(op, 0));
  if (!element && !cn_defined_by(cn_operand(op, 0), CN_TENSOR_EMPTY)) return false;
  cn_builder builder = cn_builder_before(op);
  cn_type type = cn_result(op, 0)->type;
  cn_value *same = element ? cn_arith_constant_build(&builder, cn_splat_attr(type, element))
                           : cn_build_empty(&builder, type);
  if (element) CN_PUSH(self->state->arena, &self->constants, same->op);
  cn_replace_uses(cn_result(op, 0), same);
  cn_op_erase(op);
  return true;
}

// Whether only the operand's type matters.
static bool is_ignored(const cn_op *op, size_t position) {
  if (cn_is_structured(op))
    return position < cn_operand_group(op, 0).count && !cn_argument(cn_op_body(op, 0), position)->uses;
  return op->id == CN_TENSOR_DIM || (cn_receiver_of(op, position) && !cn_is_carried(op, position));
}

static void release_ignored_operands(cn_op *op) {
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_value *operand = cn_operand(op, i);
    if (cn_is_tensor(operand) && cn_type_is_static(operand->type) &&
        !cn_defined_by(operand, CN_TENSOR_EMPTY) && is_ignored(op, i))
      cn_op_set_operand(op, i, build_tensor(op, operand->type, NULL));
  }
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) {
      CN_EACH_OP(inner, block) release_ignored_operands(inner);
    }
  }
}

static void arrange_inside(preparer *self, const cn_op *parent) {
  for (size_t region = 0; region < parent->region_count; region++) {
    CN_EACH_BLOCK(block, &parent->regions[region]) {
      cn_delay_updates(self->state, block);
      CN_EACH_OP(op, block) {
        if (absorb_reshape(self, op)) continue;
        if (op->id == CN_ARITH_CONSTANT && cn_is_tensor(cn_result(op, 0)))
          CN_PUSH(self->state->arena, &self->constants, op);
        arrange_inside(self, op);
        for (size_t i = 0; i < op->operands.count; i++)
          if (cn_is_tensor(cn_operand(op, i))) cn_op_set_operand(op, i, operand_for(self, op, i));
      }
    }
  }
}

cairn_status *cn_prepare_function(cn_bufferizer *state, cn_op *function) {
  cn_type type = cn_func_func_function_type(function);
  for (size_t i = 0; i < type->inputs.count; i++) CN_TRY(check_type(function, type->inputs.items[i]));
  for (size_t i = 0; i < type->results.count; i++) CN_TRY(check_type(function, type->results.items[i]));
  CN_TRY(check_and_bypass(state, function));
  release_ignored_operands(function);
  preparer self = {state};
  arrange_inside(&self, function);
  for (size_t i = 0; i < self.constants.count; i++)
    if (cn_op_is_unused(self.constants.items[i])) cn_op_erase(self.constants.items[i]);
  return NULL;
}
