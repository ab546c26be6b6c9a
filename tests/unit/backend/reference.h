// Runs the back end's input op by op, to say what its machine code must compute.
#ifndef BACKEND_REFERENCE_H
#define BACKEND_REFERENCE_H
#include "dialect/cf/ops.h"
#include "dialect/func/ops.h"
#include "dialect/memref/ops.h"
#include "dialect/scf/ops.h"
#include "dialect/vector/ops.h"
#include "ir/symbol_table.h"
#include "scalars.h"

enum { MAX_LANES = 16 };

typedef struct contents {
  lane lanes[MAX_LANES];
  lane *memory; // A memref's elements.
} contents;

typedef struct reference {
  cn_arena *arena;
  cn_symbol_table symbols;
  cn_map values;
} reference;

static contents *contents_of(reference *self, const cn_value *value) {
  contents *found = cn_map_get(&self->values, value);
  if (!found) cn_map_put(self->arena, &self->values, value, found = CN_NEW(self->arena, contents, 1));
  return found;
}

static lane *lanes_of(reference *self, const cn_op *op, size_t operand) {
  return contents_of(self, cn_operand(op, operand))->lanes;
}

static int64_t integer_of(reference *self, const cn_op *op, size_t operand) {
  return (int64_t)as_signed(cn_operand(op, operand)->type, *lanes_of(self, op, operand));
}

static int64_t lane_count(const cn_value *value) {
  return value->type->kind == CN_TYPE_VECTOR ? value->type->shape.items[0] : 1;
}

static cn_values without_first(cn_values values, size_t count) {
  return cn_values_slice(values, count, values.count - count);
}

static void assign(reference *self, cn_values to, cn_values from) {
  contents *copies = malloc((from.count + 1) * sizeof *copies);
  for (size_t i = 0; i < from.count; i++) copies[i] = *contents_of(self, from.items[i]);
  for (size_t i = 0; i < from.count; i++) *contents_of(self, to.items[i]) = copies[i];
  free(copies);
}

static void run_elementwise(reference *self, const cn_op *op) {
  for (size_t result = 0; result < op->results.count; result++) {
    contents *out = contents_of(self, cn_result(op, result));
    for (int64_t i = 0; i < lane_count(cn_result(op, 0)); i++) {
      lane operands[3] = {{0}};
      for (size_t j = 0; j < op->operands.count; j++)
        operands[j] = lanes_of(self, op, j)[i % lane_count(cn_operand(op, j))];
      out->lanes[i] = compute(op, result, operands);
    }
  }
  if (op->id == CN_ARITH_SELECT)
    contents_of(self, cn_result(op, 0))->memory =
        contents_of(self, cn_operand(op, 2 - lanes_of(self, op, 0)->bits))->memory;
}

static void run_access(reference *self, const cn_op *op) {
  size_t base = cn_operand(op, 0)->type->kind != CN_TYPE_MEMREF, last = op->operands.count - 1;
  bool is_masked = last > 2, has_offsets = last > 3;
  lane *memory = contents_of(self, cn_operand(op, base))->memory + integer_of(self, op, base + 1);
  const cn_value *value = op->results.count ? cn_result(op, 0) : cn_operand(op, is_masked ? last : 0);
  lane *lanes = contents_of(self, value)->lanes;
  for (int64_t i = 0; i < lane_count(value); i++) {
    int64_t offset =
        has_offsets ? (int64_t)as_signed(cn_operand(op, 2)->type->element, lanes_of(self, op, 2)[i]) : i;
    bool is_on = !is_masked || lanes_of(self, op, last - 1)[i].bits;
    if (op->results.count)
      lanes[i] = is_on ? memory[offset] : lanes_of(self, op, last)[i];
    else if (is_on)
      memory[offset] = lanes[i];
  }
}

// Halves are combined, as the back end documents, so that sums of floats round alike.
static lane run_reduction(reference *self, const cn_op *op) {
  static const cn_op_id combiners[] = {CN_ARITH_ADDI,    CN_ARITH_MULI,  CN_ARITH_MINUI, CN_ARITH_MINSI,
                                       CN_ARITH_MINNUMF, CN_ARITH_MAXUI, CN_ARITH_MAXSI, CN_ARITH_MAXNUMF,
                                       CN_ARITH_ANDI,    CN_ARITH_ORI,   CN_ARITH_XORI,  CN_ARITH_MINIMUMF,
                                       CN_ARITH_MAXIMUMF};
  cn_op step = *op;
  step.id = combiners[cn_vector_reduction_kind(op)];
  if (cn_result(op, 0)->type->kind == CN_TYPE_FLOAT && cn_vector_reduction_kind(op) <= CN_VECTOR_KIND_MUL)
    step.id = step.id == CN_ARITH_ADDI ? CN_ARITH_ADDF : CN_ARITH_MULF;
  contents work = *contents_of(self, cn_operand(op, 0));
  for (int64_t half = lane_count(cn_operand(op, 0)) / 2; half; half /= 2)
    for (int64_t i = 0; i < half; i++)
      work.lanes[i] = compute(&step, 0, (lane[3]){work.lanes[i], work.lanes[i + half]});
  return op->operands.count > 1 ? compute(&step, 0, (lane[3]){*lanes_of(self, op, 1), work.lanes[0]})
                                : work.lanes[0];
}

static lane shuffled(reference *self, const cn_op *op, int64_t pick) {
  int64_t first_count = lane_count(cn_operand(op, 0));
  if (pick < 0) return undefined;
  return pick < first_count ? lanes_of(self, op, 0)[pick] : lanes_of(self, op, 1)[pick - first_count];
}

static lane result_lane(reference *self, const cn_op *op, int64_t i) {
  switch (op->id) {
  case CN_ARITH_CONSTANT: {
    cn_attr scalar = op->attrs[0]->kind == CN_ATTR_DENSE ? cn_dense_element(op->attrs[0], i) : op->attrs[0];
    return integer_lane(scalar->type, scalar->integer);
  }
  case CN_VECTOR_BROADCAST: return *lanes_of(self, op, 0);
  case CN_VECTOR_STEP: return (lane){(uint64_t)i};
  case CN_VECTOR_CREATE_MASK: return (lane){i < integer_of(self, op, 0)};
  case CN_VECTOR_CONSTANT_MASK: return (lane){i < cn_attr_i64s(op->attrs[0]).items[0]};
  case CN_VECTOR_SHUFFLE: return shuffled(self, op, cn_vector_shuffle_mask(op).items[i]);
  case CN_VECTOR_EXTRACT:
    return lanes_of(
        self, op, 0)[op->operands.count > 1 ? integer_of(self, op, 1) : cn_attr_i64s(op->attrs[0]).items[0]];
  default: return run_reduction(self, op);
  }
}

static const cn_op *run_block(reference *self, const cn_block *block);

static void run_for(reference *self, const cn_op *op) {
  const cn_block *body = cn_op_body(op, 0);
  cn_values carried = without_first(op->operands, 3);
  for (int64_t i = integer_of(self, op, 0); i < integer_of(self, op, 1); i += integer_of(self, op, 2)) {
    assign(self, without_first(body->arguments, 1), carried);
    *contents_of(self, cn_argument(body, 0))->lanes = integer_lane(cn_argument(body, 0)->type, i);
    carried = run_block(self, body)->operands;
  }
  assign(self, op->results, carried);
}

static void run_while(reference *self, const cn_op *op) {
  for (cn_values carried = op->operands;; carried = run_block(self, cn_op_body(op, 1))->operands) {
    assign(self, cn_op_body(op, 0)->arguments, carried);
    const cn_op *condition = run_block(self, cn_op_body(op, 0));
    bool goes_on = lanes_of(self, condition, 0)->bits;
    assign(self, goes_on ? cn_op_body(op, 1)->arguments : op->results, without_first(condition->operands, 1));
    if (!goes_on) return;
  }
}

static void run_choice(reference *self, const cn_op *op) {
  int64_t region = op->id == CN_SCF_IF
                       ? !lanes_of(self, op, 0)->bits
                       : cn_i64s_find(cn_scf_index_switch_cases(op), integer_of(self, op, 0)) + 1;
  const cn_block *block = cn_op_body(op, (size_t)region);
  if (block) assign(self, op->results, run_block(self, block)->operands);
}

// The arguments must have been assigned. Returns the results.
static cn_values run_function(reference *self, const cn_op *function) {
  const cn_op *last = run_block(self, cn_op_body(function, 0));
  while (last->id != CN_FUNC_RETURN) {
    bool is_false = last->id == CN_CF_COND_BR && !lanes_of(self, last, 0)->bits;
    assign(self, last->successors[is_false]->arguments,
           last->id == CN_CF_BR ? last->operands : cn_operand_group(last, 1 + is_false));
    last = run_block(self, last->successors[is_false]);
  }
  return last->operands;
}

static void run_call(reference *self, const cn_op *op) {
  const cn_op *callee = cn_symbol_find(&self->symbols, cn_func_call_callee_attr(op));
  assign(self, cn_op_body(callee, 0)->arguments, op->operands);
  assign(self, op->results, run_function(self, callee));
}

static void run_op(reference *self, const cn_op *op) {
  switch (op->id) {
  case CN_SCF_FOR: run_for(self, op); break;
  case CN_SCF_WHILE: run_while(self, op); break;
  case CN_SCF_IF:
  case CN_SCF_INDEX_SWITCH: run_choice(self, op); break;
  case CN_FUNC_CALL: run_call(self, op); break;
  default:
    if (cn_op_has_trait(op, CN_ELEMENTWISE))
      run_elementwise(self, op);
    else if (!cn_op_has_trait(op, CN_PURE))
      run_access(self, op);
    else
      for (int64_t i = 0; i < lane_count(cn_result(op, 0)); i++)
        contents_of(self, cn_result(op, 0))->lanes[i] = result_lane(self, op, i);
  }
}

// Returns the terminator.
static const cn_op *run_block(reference *self, const cn_block *block) {
  for (const cn_op *op = block->first; op != block->last; op = op->next) run_op(self, op);
  return block->last;
}
#endif
