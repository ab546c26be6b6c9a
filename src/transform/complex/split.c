// split-complex: turns each complex value into two real ones, so that no later pass sees a complex type, and
// vectors never mix the parts.
//
// During the one forward walk, a value that has been split is an unrealized_conversion_cast of its parts. Its
// users take the parts from there, which leaves every cast unused at the end.
#include "dialect/arith/ops.h"
#include "dialect/builtin/ops.h"
#include "dialect/complex/ops.h"
#include "dialect/func/ops.h"
#include "dialect/linalg/build.h"
#include "dialect/linalg_ext/ops.h"
#include "dialect/scf/ops.h"
#include "dialect/tensor/ops.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"
#include "transform/complex/interleave.h"

typedef struct splitter {
  cn_arena *arena;
  cn_map interleaved; // From a split value to the tensor that it was read from, if there is one.
  bool has_split;
} splitter;

static bool any_is_complex(cn_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (cn_holds_complex(values.items[i]->type)) return true;
  return false;
}

// A real value is its own first part.
static cn_pair parts_of(cn_value *value) {
  if (!cn_holds_complex(value->type)) return (cn_pair){value};
  return (cn_pair){cn_operand(value->op, 0), cn_operand(value->op, 1)};
}

static cn_value *joined(cn_builder *builder, cn_type type, cn_pair parts) {
  if (!parts.imaginary) return parts.real;
  cn_values inputs = CN_VALUES(parts.real, parts.imaginary);
  return cn_result(cn_builtin_unrealized_conversion_cast_build(builder, CN_TYPES(type), inputs), 0);
}

static void replace_with_parts(cn_builder *builder, cn_op *op, cn_pair parts) {
  cn_replace_uses(cn_result(op, 0), joined(builder, cn_result(op, 0)->type, parts));
  cn_op_erase(op);
}

static cn_values all_parts(cn_arena *arena, cn_values values) {
  cn_value_list list = {0};
  for (size_t i = 0; i < values.count; i++) {
    cn_pair parts = parts_of(values.items[i]);
    CN_PUSH(arena, &list, parts.real);
    if (parts.imaginary) CN_PUSH(arena, &list, parts.imaginary);
  }
  return CN_SPAN(cn_values, list);
}

static cn_types all_part_types(cn_arena *arena, cn_values values) {
  CN_LIST(cn_type) list = {0};
  for (size_t i = 0; i < values.count; i++) {
    cn_type type = values.items[i]->type;
    if (cn_holds_complex(type)) CN_PUSH(arena, &list, cn_part_type(type));
    CN_PUSH(arena, &list, cn_holds_complex(type) ? cn_part_type(type) : type);
  }
  return CN_SPAN(cn_types, list);
}

static void replace_with_all_parts(cn_builder *builder, cn_values old, cn_values parts) {
  for (size_t i = 0, next = 0; i < old.count; i++) {
    cn_pair pair = {parts.items[next++]};
    if (cn_holds_complex(old.items[i]->type)) pair.imaginary = parts.items[next++];
    cn_replace_uses(old.items[i], joined(builder, old.items[i]->type, pair));
  }
}

static cn_attr doubled_maps(cn_arena *arena, const cn_op *op) {
  cn_attrs maps = cn_linalg_generic_indexing_maps(op)->children;
  CN_LIST(cn_attr) list = {0};
  for (size_t i = 0; i < maps.count; i++) {
    CN_PUSH(arena, &list, maps.items[i]);
    if (cn_holds_complex(cn_operand(op, i)->type)) CN_PUSH(arena, &list, maps.items[i]);
  }
  return cn_array_attr(cn_op_context(op), CN_SPAN(cn_attrs, list));
}

static cairn_status *split_ops_from(splitter *self, cn_op *first);

// The casts are made ahead of the moved ops, so that the walk does not meet them.
static cairn_status *move_split_block(splitter *self, const cn_builder *outer, cn_block *old,
                                      cn_region *region) {
  cn_block *block = cn_block_create(region, all_part_types(self->arena, old->arguments));
  cn_builder builder = cn_builder_at_end(outer, block);
  replace_with_all_parts(&builder, old->arguments, block->arguments);
  cn_op *first = old->first;
  CN_EACH_OP(op, old) cn_op_insert(op, block, NULL);
  return split_ops_from(self, first);
}

// For ops that take any number of values: each complex one becomes two, in place.
static cairn_status *split_in_place(splitter *self, cn_builder *builder, cn_op *op) {
  cn_op_state state = cn_op_state_of(self->arena, op);
  state.operands = all_parts(self->arena, op->operands);
  state.result_types = all_part_types(self->arena, op->results);
  if (op->group_sizes) {
    uint32_t *sizes = CN_NEW(self->arena, uint32_t, op->def->operands.count);
    for (size_t i = 0; i < op->def->operands.count; i++)
      sizes[i] = (uint32_t)all_parts(self->arena, cn_operand_group(op, i)).count;
    state.group_sizes = sizes;
  }
  cn_op *split = cn_build(builder, state);
  if (cn_is_structured(op)) cn_linalg_generic_set_indexing_maps(split, doubled_maps(self->arena, op));
  for (size_t i = 0; i < op->region_count; i++)
    if (cn_op_body(op, i)) CN_TRY(move_split_block(self, builder, cn_op_body(op, i), &split->regions[i]));
  replace_with_all_parts(builder, op->results, split->results);
  cn_op_erase(op);
  return NULL;
}

// For ops that only move elements: the same op on one part.
static cn_op *build_on_part(cn_arena *arena, cn_builder *builder, const cn_op *op, bool is_imaginary) {
  cn_value **operands = CN_NEW(arena, cn_value *, op->operands.count);
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_pair parts = parts_of(cn_operand(op, i));
    operands[i] = is_imaginary && parts.imaginary ? parts.imaginary : parts.real;
  }
  cn_op_state state = cn_op_state_of(arena, op);
  state.operands.items = operands;
  state.result_types = all_part_types(arena, op->results);
  state.result_types.count = op->results.count;
  return cn_build(builder, state);
}

static cn_pair build_on_parts(cn_arena *arena, cn_builder *builder, const cn_op *op) {
  cn_value *real = cn_result(build_on_part(arena, builder, op, false), 0);
  return (cn_pair){real, any_is_complex(op->results) ? cn_result(build_on_part(arena, builder, op, true), 0)
                                                     : NULL};
}

static cn_pair expand_arithmetic(cn_builder *builder, const cn_op *op) {
  cn_pair operands[2] = {0};
  for (size_t i = 0; i < op->operands.count; i++) operands[i] = parts_of(cn_operand(op, i));
  return cn_expand_complex_op(builder, op, operands);
}

static cairn_status *check_passable(const cn_op *op, cn_type type) {
  bool is_passable =
      type->kind == CN_TYPE_COMPLEX || (type->kind == CN_TYPE_TENSOR && cn_type_is_static(type));
  return is_passable ? NULL
                     : cn_op_unsupported(op, "can pass complex numbers only as scalars or static tensors");
}

// Gives a function's argument or a call's result the interleaved type, and splits it for its users.
static cairn_status *receive_interleaved(splitter *self, cn_builder *builder, const cn_op *op,
                                         cn_value *value) {
  cn_type type = value->type;
  if (!cn_holds_complex(type)) return NULL;
  CN_TRY(check_passable(op, type));
  cn_value *split = joined(builder, type, (cn_pair){value, value});
  cn_replace_uses(value, split);
  value->type = cn_interleaved_type(self->arena, type);
  cn_builder earlier = cn_builder_before(split->op);
  cn_pair parts = cn_deinterleave(self->arena, &earlier, type, value);
  cn_op_set_operands(split->op, CN_VALUES(parts.real, parts.imaginary));
  cn_map_put(self->arena, &self->interleaved, split, value);
  return NULL;
}

static cairn_status *pass_interleaved(splitter *self, cn_builder *builder, cn_op *op) {
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_value *value = cn_operand(op, i);
    if (!cn_holds_complex(value->type)) continue;
    CN_TRY(check_passable(op, value->type));
    cn_value *source = cn_map_get(&self->interleaved, value);
    cn_op_set_operand(op, i,
                      source ? source : cn_interleave(self->arena, builder, value->type, parts_of(value)));
  }
  cn_builder after = cn_builder_after(op);
  for (size_t i = 0; i < op->results.count; i++)
    CN_TRY(receive_interleaved(self, &after, op, cn_result(op, i)));
  return NULL;
}

static cairn_status *interleave_types(splitter *self, const cn_op *function, cn_types *types) {
  cn_type *items = cn_arena_copy(self->arena, types->items, types->count, sizeof(cn_type));
  for (size_t i = 0; i < types->count; i++) {
    if (!cn_holds_complex(items[i])) continue;
    CN_TRY(check_passable(function, items[i]));
    items[i] = cn_interleaved_type(self->arena, items[i]);
  }
  types->items = items;
  return NULL;
}

static cairn_status *split_signature(splitter *self, cn_op *function) {
  cn_type written = cn_func_func_function_type(function);
  cn_types inputs = written->inputs;
  cn_types results = written->results;
  CN_TRY(interleave_types(self, function, &inputs));
  CN_TRY(interleave_types(self, function, &results));
  cn_type type = cn_function_type(written->context, inputs, results);
  if (type == written) return NULL;
  self->has_split = true;
  cn_func_func_set_function_type(function, cn_type_attr(type));
  cn_block *body = cn_op_body(function, 0);
  if ((!body || cn_symbol_is_public(function)) && !cn_op_attr(function, "rt.signature"))
    cn_op_set_attr(function, "rt.signature", cn_type_attr(written));
  if (!body) return NULL;
  cn_builder builder = cn_builder_before(body->first);
  for (size_t i = 0; i < inputs.count; i++)
    CN_TRY(receive_interleaved(self, &builder, function, cn_argument(body, i)));
  return NULL;
}

static cairn_status *split_op(splitter *self, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  switch (op->id) {
  case CN_FUNC_CALL:
  case CN_FUNC_RETURN: return pass_interleaved(self, &builder, op);
  case CN_LINALG_GENERIC:
  case CN_LINALG_EXT_SWEEP:
  case CN_LINALG_YIELD:
  case CN_SCF_CONDITION:
  case CN_SCF_FOR:
  case CN_SCF_FORALL:
  case CN_SCF_IF:
  case CN_SCF_INDEX_SWITCH:
  case CN_SCF_WHILE:
  case CN_SCF_YIELD: return split_in_place(self, &builder, op);
  case CN_TENSOR_PARALLEL_INSERT_SLICE:
    for (int part = 0; part < 2; part++) build_on_part(self->arena, &builder, op, part);
    cn_op_erase(op);
    return NULL;
  case CN_ARITH_CONSTANT:
    replace_with_parts(&builder, op, cn_split_constant(self->arena, &builder, cn_arith_constant_value(op)));
    return NULL;
  case CN_ARITH_SELECT:
  case CN_LINALG_FILL:
  case CN_TENSOR_CAST:
  case CN_TENSOR_COLLAPSE_SHAPE:
  case CN_TENSOR_DIM:
  case CN_TENSOR_EMPTY:
  case CN_TENSOR_EXPAND_SHAPE:
  case CN_TENSOR_EXTRACT:
  case CN_TENSOR_FROM_ELEMENTS:
  case CN_TENSOR_INSERT:
    replace_with_parts(&builder, op, build_on_parts(self->arena, &builder, op));
    return NULL;
  default: break;
  }
  if (op->def->dialect != &cn_complex_dialect)
    return cn_op_unsupported(op, "is not supported on complex numbers");
  replace_with_parts(&builder, op, expand_arithmetic(&builder, op));
  return NULL;
}

static cairn_status *split_regions(splitter *self, cn_op *op) {
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) {
      cn_op *first = block->first;
      if (op->id == CN_FUNC_FUNC && !block->previous) CN_TRY(split_signature(self, op));
      if (any_is_complex(block->arguments))
        return cn_op_unsupported(op, "is not supported on complex numbers");
      CN_TRY(split_ops_from(self, first));
    }
  }
  return op->id == CN_FUNC_FUNC && !cn_op_body(op, 0) ? split_signature(self, op) : NULL;
}

static bool has_unsplit_operand(const cn_op *op) {
  for (size_t i = 0; i < op->operands.count; i++) {
    const cn_value *value = cn_operand(op, i);
    if (cn_holds_complex(value->type) && !cn_defined_by(value, CN_BUILTIN_UNREALIZED_CONVERSION_CAST))
      return true;
  }
  return false;
}

static cairn_status *split_ops_from(splitter *self, cn_op *first) {
  CN_EACH_LINKED(cn_op, op, first, next) {
    if (!any_is_complex(op->operands) && !any_is_complex(op->results)) {
      CN_TRY(split_regions(self, op));
      continue;
    }
    if (has_unsplit_operand(op))
      return cn_op_unsupported(op, "uses a complex value that a later block defines");
    self->has_split = true;
    CN_TRY(split_op(self, op));
  }
  return NULL;
}

static cairn_status *run_split_complex(const cn_pass_run *run, cn_op *root) {
  splitter self = {.arena = run->scratch};
  CN_TRY(split_regions(&self, root));
  if (self.has_split) cn_erase_dead_ops_inside(root);
  return NULL;
}

const cn_pass cn_split_complex_pass = {
    .name = "split-complex",
    .doc = "Turns each complex tensor or scalar into two real ones, and complex ops into real arithmetic.",
    .run = run_split_complex};
