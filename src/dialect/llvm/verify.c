// The rules of llvm, and its one fold.
#include "dialect/arith/ops.h"
#include "dialect/checks.h"
#include "dialect/func/syntax.h"
#include "dialect/llvm/build.h"

static bool is_i32_array(cn_attr attr) {
  return attr->kind == CN_ATTR_DENSE_ARRAY && attr->type == attr->context->i32;
}

// How many numbers the type holds, if it is one, or vectors or arrays of them. Otherwise -1.
static int64_t count_numbers(cn_type type, cn_type *out_element) {
  int64_t count = 1;
  for (; cn_is_dialect_type(type, &cn_llvm_array_def); type = cn_llvm_array_get_element(type->parameters))
    count = cn_i64s_product(CN_I64S(count, cn_llvm_array_get_size(type->parameters)));
  *out_element = cn_element_type(type);
  return (*out_element)->width ? cn_i64s_product(CN_I64S(count, cn_element_count(type))) : -1;
}

static bool holds(cn_type type, cn_attr value) {
  cn_type element;
  int64_t count = count_numbers(type, &element);
  switch (value->kind) {
  case CN_ATTR_INTEGER: return type->kind == CN_TYPE_INTEGER;
  case CN_ATTR_FLOAT:
    return type == value->type || (type->kind == CN_TYPE_INTEGER && type->width == value->type->width);
  case CN_ATTR_STRING: return type == cn_llvm_array_type((int64_t)value->data.size, type->context->i8);
  case CN_ATTR_DENSE:
  case CN_ATTR_RESOURCE:
    return count == cn_element_count(value->type) || value->type->element->kind == CN_TYPE_COMPLEX;
  case CN_ATTR_ARRAY:
    for (size_t i = 0; i < value->children.count; i++) {
      cn_type member = cn_llvm_member_type(type, (int64_t)i);
      if (!member || !holds(member, value->children.items[i])) return false;
    }
    return count != 1 && !cn_llvm_member_type(type, (int64_t)value->children.count);
  default: return false;
  }
}

static cairn_status *check_value(const cn_op *op, cn_type type, cn_attr value) {
  if (!cn_llvm_has_type(type))
    return cn_op_error(op, "must have an LLVM dialect-compatible type, not %s", cn_type_text(type));
  return !value || holds(type, value)
             ? NULL
             : cn_op_error(op, "has a value that does not fit %s", cn_type_text(type));
}

cairn_status *cn_llvm_verify_constant(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return check_value(op, cn_result(op, 0)->type, cn_llvm_constant_value(op));
}

cairn_status *cn_llvm_verify_comparison(cn_arena *arena, const cn_op *op) {
  if (!cn_llvm_predicate_name(op->id, op->attrs[0]->integer)) return cn_op_error(op, "has no such predicate");
  return cn_verify_equal_operands(arena, op);
}

cairn_status *cn_llvm_verify_cast(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type from = cn_operand(op, 0)->type, to = cn_result(op, 0)->type;
  int64_t old_width = cn_element_type(from)->width, new_width = cn_element_type(to)->width;
  if (op->id == CN_LLVM_BITCAST)
    return old_width * cn_element_count(from) == new_width * cn_element_count(to)
               ? NULL
               : cn_op_error(op, "must keep the number of bits");
  if (!cn_i64s_equal(from->shape, to->shape))
    return cn_op_error(op, "input and output vectors are of incompatible shape");
  if ((op->id == CN_LLVM_SEXT || op->id == CN_LLVM_ZEXT || op->id == CN_LLVM_FPEXT) && new_width <= old_width)
    return cn_op_error(
        op, "integer width of the output type is smaller or equal to the integer width of the input type");
  if ((op->id == CN_LLVM_TRUNC || op->id == CN_LLVM_FPTRUNC) && new_width >= old_width)
    return cn_op_error(op, "needs an output type that is narrower than the input type");
  return NULL;
}

cairn_status *cn_llvm_infer_carry(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_type sum = cn_operand(op, 0)->type;
  out_types[0] =
      cn_llvm_struct_type(sum->context, CN_TYPES(sum, cn_type_with_element(sum, sum->context->i1)));
  return cn_verify_equal_operands(arena, op);
}

// ---- Aggregates and vectors

cairn_status *cn_llvm_infer_member(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  cn_i64s position = cn_attr_i64s(op->attrs[0]);
  out_types[0] = position.count ? cn_operand(op, 0)->type : NULL;
  for (size_t i = 0; i < position.count && out_types[0]; i++)
    out_types[0] = cn_llvm_member_type(out_types[0], position.items[i]);
  return out_types[0]
             ? NULL
             : cn_op_error(op, "position out of bounds for %s", cn_type_text(cn_operand(op, 0)->type));
}

cairn_status *cn_llvm_verify_insertvalue(cn_arena *arena, const cn_op *op) {
  cn_type member;
  CN_TRY(cn_llvm_infer_member(arena, op, &member));
  return cn_check_types(op, "value", cn_values_slice(op->operands, 1, 1), "member", CN_TYPES(member));
}

// Looks past the insertions of other members for the one that set this.
cn_value *cn_llvm_fold_extractvalue(cn_builder *builder, cn_op *op) {
  (void)builder;
  enum { MAX_STEPS = 256 };
  cn_i64s wanted = cn_llvm_extractvalue_position(op);
  const cn_op *insertion = cn_defined_by(cn_operand(op, 0), CN_LLVM_INSERTVALUE);
  for (int step = 0; insertion && step < MAX_STEPS; step++) {
    cn_i64s position = cn_llvm_insertvalue_position(insertion);
    size_t common = position.count < wanted.count ? position.count : wanted.count;
    if (cn_i64s_equal((cn_i64s){position.items, common}, (cn_i64s){wanted.items, common}))
      return position.count == wanted.count ? cn_llvm_insertvalue_value(insertion) : NULL;
    insertion = cn_defined_by(cn_operand(insertion, 0), CN_LLVM_INSERTVALUE);
  }
  return NULL;
}

cairn_status *cn_llvm_verify_insertelement(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return cn_check_element(op, cn_operand(op, 0)->type, cn_operand(op, 1)->type);
}

cairn_status *cn_llvm_infer_shuffle(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_attr mask = cn_llvm_shufflevector_mask(op);
  cn_type type = cn_operand(op, 0)->type;
  int64_t count = (int64_t)(mask->data.size / sizeof(int32_t));
  if (!is_i32_array(mask) || !count) return cn_op_error(op, "needs an array<i32> of lanes");
  for (int64_t i = 0; i < count; i++)
    if (cn_dense_integer(mask, i) < -1 || cn_dense_integer(mask, i) >= 2 * cn_element_count(type))
      return cn_op_error(op, "picks a lane that neither vector has");
  out_types[0] = cn_vector_type(count, type->element);
  return cn_verify_equal_operands(arena, op);
}

cairn_status *cn_llvm_verify_getelementptr(cn_arena *arena, const cn_op *op) {
  cn_attr raw = cn_llvm_getelementptr_raw_constant_indices(op);
  size_t dynamic_count = 0;
  for (size_t i = 0; is_i32_array(raw) && i < raw->data.size / sizeof(int32_t); i++)
    dynamic_count += cn_dense_integer(raw, (int64_t)i) == CN_LLVM_DYNAMIC_INDEX;
  if (!is_i32_array(raw) || dynamic_count + 1 != op->operands.count)
    return cn_op_error(op, "expected as many dynamic indices as specified in 'rawConstantIndices'");
  cn_mixed_indices indices = cn_llvm_address_indices(arena, op);
  cn_type type = cn_llvm_getelementptr_elem_type(op);
  for (size_t i = 1; i < indices.count; i++) {
    if (cn_is_dialect_type(type, &cn_llvm_array_def))
      type = cn_llvm_array_get_element(type->parameters);
    else
      type =
          type->kind == CN_TYPE_VECTOR ? type->element : cn_llvm_member_type(type, indices.items[i].constant);
    if (!type) return cn_op_error(op, "index %zu must be a constant that names a member", i);
  }
  return NULL;
}

// ---- Symbols

cairn_status *cn_llvm_verify_global(cn_arena *arena, const cn_op *op) {
  (void)arena;
  CN_TRY(check_value(op, cn_llvm_global_global_type(op), cn_llvm_global_value(op)));
  if (!cn_op_body(op, 0)) return NULL;
  if (cn_llvm_global_value(op)) return cn_op_error(op, "cannot have both initializer value and region");
  CN_TRY(cn_check_body(op, 0, CN_NO_TYPES, &cn_llvm_return_op_def));
  return cn_check_types(op, "initializer", cn_op_body(op, 0)->last->operands, "global",
                        CN_TYPES(cn_llvm_global_global_type(op)));
}

cairn_status *cn_llvm_verify_func(cn_arena *arena, const cn_op *op) {
  (void)arena;
  if (!cn_is_dialect_type(cn_llvm_func_function_type(op), &cn_llvm_func_def))
    return cn_op_error(op, "'function_type' must be an !llvm.func");
  cn_type signature = cn_llvm_signature(cn_llvm_func_function_type(op));
  for (size_t i = 0; i < signature->inputs.count; i++)
    CN_TRY(check_value(op, signature->inputs.items[i], NULL));
  if (signature->results.count) CN_TRY(check_value(op, signature->results.items[0], NULL));
  int64_t linkage = cn_llvm_func_linkage(op);
  if (!cn_op_body(op, 0) && linkage != CN_LLVM_LINKAGE_EXTERNAL && linkage != CN_LLVM_LINKAGE_EXTERN_WEAK)
    return cn_op_error(op, "external functions must have 'external' or 'extern_weak' linkage");
  return cn_check_function(op, signature);
}

cairn_status *cn_llvm_verify_return(cn_arena *arena, const cn_op *op) {
  (void)arena;
  const cn_op *parent = cn_op_parent(op);
  if (!parent || parent->id != CN_LLVM_FUNC ||
      !cn_is_dialect_type(cn_llvm_func_function_type(parent), &cn_llvm_func_def))
    return NULL;
  return cn_check_types(op, "operand", op->operands, "function result",
                        cn_llvm_signature(cn_llvm_func_function_type(parent))->results);
}

cairn_status *cn_llvm_verify_addressof(const cn_symbol_table *symbols, const cn_op *op) {
  const cn_op *symbol = cn_symbol_find(symbols, cn_llvm_addressof_global_name(op));
  if (symbol && (symbol->id == CN_LLVM_GLOBAL || symbol->id == CN_LLVM_FUNC)) return NULL;
  return cn_op_error(op, "must reference a global defined by 'llvm.mlir.global' or 'llvm.func'");
}

cairn_status *cn_llvm_verify_call(const cn_symbol_table *symbols, const cn_op *op) {
  cn_attr name = cn_llvm_call_callee(op);
  cn_values operands = op->operands;
  if (cn_llvm_call_op_bundle_operands(op).count) return cn_op_unsupported(op, "cannot have operand bundles");
  if (!name)
    return operands.count && cn_is_dialect_type(operands.items[0]->type, &cn_llvm_ptr_def)
               ? NULL
               : cn_op_error(op, "must have either a `callee` attribute or a pointer as its first operand");
  const cn_op *callee = cn_symbol_find(symbols, name);
  if (!callee || callee->id != CN_LLVM_FUNC)
    return cn_op_error(op, "'%s' does not reference a %s", cn_symbol_leaf(name)->data.data,
                       callee ? "valid LLVM function" : "symbol in the current scope");
  cn_type type = cn_llvm_func_function_type(callee), signature = cn_llvm_signature(type);
  if (cn_llvm_func_get_variadic(type->parameters)) {
    if (cn_llvm_call_var_callee_type(op) != type)
      return cn_op_error(op, "missing var_callee_type attribute for vararg call");
    if (operands.count > signature->inputs.count) operands.count = signature->inputs.count;
  }
  CN_TRY(cn_check_types(op, "operand", operands, "function argument", signature->inputs));
  return cn_check_types(op, "result", op->results, "function result", signature->results);
}
