// The rules of spirv.
#include "dialect/arith/ops.h"
#include "dialect/checks.h"
#include "dialect/func/syntax.h"
#include "dialect/spirv/types.h"

static cairn_status *check_pointer(const cn_op *op, cn_type type) {
  if (cn_is_dialect_type(type, &cn_spirv_ptr_def)) return NULL;
  return cn_op_error(op, "needs a !spirv.ptr, not %s", cn_type_text(type));
}

static cairn_status *check_type(const cn_op *op, const char *name, cn_type type, cn_type wanted) {
  if (type == wanted) return NULL;
  return cn_op_error(op, "has %s of type %s, but needs %s", name, cn_type_text(type), cn_type_text(wanted));
}

// ---- Modules and their symbols

cairn_status *cn_spirv_verify_module(cn_arena *arena, const cn_op *op) {
  (void)arena;
  const cn_block *body = cn_op_body(op, 0);
  if (!body || body->arguments.count) return cn_op_error(op, "needs one block, with no arguments");
  CN_EACH_OP(inner, body)
    if (inner->def->dialect != &cn_spirv_dialect)
      return cn_op_error(inner, "may not stand in a spirv.module");
  return NULL;
}

cairn_status *cn_spirv_verify_func(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type type = cn_spirv_func_function_type(op);
  if (type->kind != CN_TYPE_FUNCTION || type->results.count > 1)
    return cn_op_error(op, "'function_type' must be a function type of at most one result");
  return cn_check_function(op, type);
}

static cairn_status *find_symbol(const cn_symbol_table *symbols, const cn_op *op, cn_attr name,
                                 const cn_op_def *def, const cn_op **out_symbol) {
  *out_symbol = name->kind == CN_ATTR_SYMBOL ? cn_symbol_find(symbols, name) : NULL;
  if (*out_symbol && (*out_symbol)->def == def) return NULL;
  *out_symbol = op;
  return cn_op_error(op, "names %s, which is no %s", cn_attr_text(name), def->name);
}

cairn_status *cn_spirv_verify_entry_point(const cn_symbol_table *symbols, const cn_op *op) {
  const cn_op *symbol;
  cn_attrs variables = cn_spirv_EntryPoint_interface(op)->children;
  for (size_t i = 0; i < variables.count; i++)
    CN_TRY(find_symbol(symbols, op, variables.items[i], &cn_spirv_GlobalVariable_op_def, &symbol));
  return find_symbol(symbols, op, cn_spirv_EntryPoint_fn(op), &cn_spirv_func_op_def, &symbol);
}

static cairn_status *check_words(const cn_op *op, cn_attr list) {
  for (size_t i = 0; i < list->children.count; i++) {
    cn_attr item = list->children.items[i];
    if (item->kind != CN_ATTR_INTEGER || item->type != item->context->i32)
      return cn_op_error(op, "needs a list of i32, not %s", cn_attr_text(list));
  }
  return NULL;
}

cairn_status *cn_spirv_verify_execution_mode(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return check_words(op, cn_spirv_ExecutionMode_values(op));
}

cairn_status *cn_spirv_verify_global(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type type = cn_spirv_GlobalVariable_type(op);
  CN_TRY(check_pointer(op, type));
  int64_t class = cn_spirv_storage_class(type);
  if (class == CN_SPIRV_STORAGE_CLASS_FUNCTION || class == CN_SPIRV_STORAGE_CLASS_GENERIC)
    return cn_op_error(op, "storage class cannot be '%s'", cn_spirv_storage_class_def.cases.items[class]);
  return NULL;
}

cairn_status *cn_spirv_verify_initializer(const cn_symbol_table *symbols, const cn_op *op) {
  cn_attr name = cn_spirv_GlobalVariable_initializer(op);
  const cn_op *constant;
  return name ? find_symbol(symbols, op, name, &cn_spirv_SpecConstant_op_def, &constant) : NULL;
}

cairn_status *cn_spirv_verify_addressof(const cn_symbol_table *symbols, const cn_op *op) {
  const cn_op *variable;
  CN_TRY(
      find_symbol(symbols, op, cn_spirv_addressof_variable(op), &cn_spirv_GlobalVariable_op_def, &variable));
  return check_type(op, "a result", cn_result(op, 0)->type, cn_spirv_GlobalVariable_type(variable));
}

static bool is_number(cn_attr attr) { return attr->kind == CN_ATTR_INTEGER || attr->kind == CN_ATTR_FLOAT; }

cairn_status *cn_spirv_verify_spec_constant(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_attr value = cn_spirv_SpecConstant_default_value(op), number = cn_op_attr(op, "spec_id");
  if (number && (number->kind != CN_ATTR_INTEGER || number->integer < 0))
    return cn_op_error(op, "'spec_id' must be an integer that is not negative");
  if (is_number(value) && cn_spirv_has_type(value->type)) return NULL;
  return cn_op_error(op, "needs a boolean, an integer or a float as its default value");
}

cairn_status *cn_spirv_verify_referenceof(const cn_symbol_table *symbols, const cn_op *op) {
  const cn_op *constant;
  CN_TRY(find_symbol(symbols, op, cn_spirv_referenceof_spec_const(op), &cn_spirv_SpecConstant_op_def,
                     &constant));
  return check_type(op, "a result", cn_result(op, 0)->type,
                    cn_spirv_SpecConstant_default_value(constant)->type);
}

// ---- Control

cairn_status *cn_spirv_verify_call(const cn_symbol_table *symbols, const cn_op *op) {
  const cn_op *callee;
  CN_TRY(find_symbol(symbols, op, cn_spirv_FunctionCall_callee(op), &cn_spirv_func_op_def, &callee));
  cn_type type = cn_spirv_func_function_type(callee);
  CN_TRY(cn_check_types(op, "operand", op->operands, "function argument", type->inputs));
  return cn_check_types(op, "result", op->results, "function result", type->results);
}

cairn_status *cn_spirv_verify_return(cn_arena *arena, const cn_op *op) {
  (void)arena;
  const cn_op *function = cn_op_parent(op);
  while (function && !cn_op_has_trait(function, CN_ISOLATED)) function = cn_op_parent(function);
  cn_attr type = function ? cn_op_attr(function, "function_type") : NULL;
  if (!type || type->kind != CN_ATTR_TYPE) return cn_op_error(op, "must stand in a function");
  return cn_check_types(op, "operand", op->operands, "function result", type->type->results);
}

static bool goes_to(const cn_block *block, const cn_block *successor) {
  for (size_t i = 0; i < block->last->successor_count; i++)
    if (block->last->successors[i] == successor) return true;
  return false;
}

static cairn_status *check_loop(const cn_op *op, const cn_region *body) {
  const cn_block *entry = body->first, *header = entry->next, *latch = body->last->previous;
  if (latch == entry || latch == header)
    return cn_op_error(op, "needs an entry, a header, a continue and a merge block");
  if (entry->first->id != CN_SPIRV_BRANCH || !goes_to(entry, header))
    return cn_op_error(op, "entry block must have only a spirv.Branch to the second block");
  for (const cn_block *block = header; block != body->last; block = block->next)
    if (goes_to(block, header) != (block == latch))
      return cn_op_error(op, "the second to last block, and no other, must branch back to the header");
  return NULL;
}

cairn_status *cn_spirv_verify_construct(cn_arena *arena, const cn_op *op) {
  const cn_region *body = &op->regions[0];
  if (!body->first) return NULL;
  const cn_op *merge = body->last->first;
  if (!merge || merge->id != CN_SPIRV_MERGE || body->first == body->last)
    return cn_op_error(op, "must end in a further block that has only a spirv.mlir.merge");
  CN_TRY(cn_check_types(merge, "operand", merge->operands, "result", cn_types_of(arena, op->results)));
  return op->id == CN_SPIRV_LOOP ? check_loop(op, body) : NULL;
}

cairn_status *cn_spirv_verify_merge(cn_arena *arena, const cn_op *op) {
  (void)arena;
  const cn_op *parent = cn_op_parent(op);
  if (parent && (parent->id == CN_SPIRV_SELECTION || parent->id == CN_SPIRV_LOOP) && !op->block->next)
    return NULL;
  return cn_op_error(op, "must end the last block of a spirv.mlir.selection or a spirv.mlir.loop");
}

cairn_status *cn_spirv_verify_branch(cn_arena *arena, const cn_op *op) {
  size_t first_group = op->id == CN_SPIRV_BRANCH_CONDITIONAL;
  for (size_t i = 0; i < op->successor_count; i++)
    CN_TRY(cn_check_types(op, "branch operand", cn_operand_group(op, first_group + i), "block argument",
                          cn_types_of(arena, op->successors[i]->arguments)));
  return NULL;
}

// ---- Values and memory

// A tensor may stand for an array of any depth that has as many scalars.
static bool fills_array(cn_type tensor, cn_type array) {
  int64_t count = 1;
  for (; cn_is_dialect_type(array, &cn_spirv_array_def); array = cn_spirv_part_type(array, 0))
    if (__builtin_mul_overflow(count, cn_spirv_part_count(array), &count)) return false;
  return array == tensor->element && count == cn_element_count(tensor);
}

static bool constant_fits(cn_attr value, cn_type type) {
  bool is_array = cn_is_dialect_type(type, &cn_spirv_array_def);
  if (value->kind == CN_ATTR_DENSE && is_array) return fills_array(value->type, type);
  if (value->kind != CN_ATTR_ARRAY)
    return (is_number(value) || value->kind == CN_ATTR_DENSE) && value->type == type;
  if (!is_array || cn_spirv_part_count(type) != (int64_t)value->children.count) return false;
  for (size_t i = 0; i < value->children.count; i++)
    if (!constant_fits(value->children.items[i], cn_spirv_part_type(type, 0))) return false;
  return true;
}

static cairn_status *check_has_type(const cn_op *op, cn_type type) {
  return cn_spirv_has_type(type) ? NULL
                                 : cn_op_error(op, "uses %s, which SPIR-V does not have", cn_type_text(type));
}

cairn_status *cn_spirv_verify_constant(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type type = cn_result(op, 0)->type;
  CN_TRY(check_has_type(op, type));
  if (constant_fits(cn_spirv_Constant_value(op), type)) return NULL;
  return cn_op_error(op, "result type %s does not match the value's type", cn_type_text(type));
}

// A vector may also be made of shorter vectors.
cairn_status *cn_spirv_verify_construction(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type type = cn_result(op, 0)->type;
  CN_TRY(check_has_type(op, type));
  int64_t count = 0;
  bool fits = true;
  for (size_t i = 0; fits && i < op->operands.count; i++) {
    cn_type part = cn_operand(op, i)->type;
    bool is_piece = type->kind == CN_TYPE_VECTOR && part->kind == CN_TYPE_VECTOR && cn_spirv_has_type(part);
    fits = cn_spirv_part_type(type, count) == (is_piece ? part->element : part);
    count += is_piece ? cn_spirv_part_count(part) : 1;
  }
  if (fits && count && count == cn_spirv_part_count(type)) return NULL;
  return cn_op_error(op, "needs one operand for each part of %s, of that part's type", cn_type_text(type));
}

static cairn_status *step_into(const cn_op *op, cn_type *type, int64_t position) {
  cn_type part = cn_spirv_part_type(*type, position);
  if (!part) return cn_op_error(op, "%s has no part %lld", cn_type_text(*type), (long long)position);
  *type = part;
  return NULL;
}

cairn_status *cn_spirv_infer_part(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  cn_attr indices = cn_spirv_CompositeExtract_indices(op);
  CN_TRY(check_words(op, indices));
  if (!indices->children.count) return cn_op_error(op, "needs at least one index");
  out_types[0] = cn_operand(op, 0)->type;
  for (size_t i = 0; i < indices->children.count; i++)
    CN_TRY(step_into(op, out_types, indices->children.items[i]->integer));
  return NULL;
}

cairn_status *cn_spirv_infer_access_chain(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  cn_type pointer = cn_operand(op, 0)->type;
  CN_TRY(check_pointer(op, pointer));
  cn_type type = cn_spirv_pointee(pointer);
  for (size_t i = 1; i < op->operands.count; i++) {
    int64_t position = 0;
    if (cn_is_dialect_type(type, &cn_spirv_struct_def) && !cn_constant_integer(cn_operand(op, i), &position))
      return cn_op_error(op, "needs a constant index for a member of a struct");
    CN_TRY(step_into(op, &type, position));
  }
  out_types[0] = cn_spirv_pointer_type(type, cn_spirv_storage_class(pointer));
  return NULL;
}

cairn_status *cn_spirv_verify_variable(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type type = cn_result(op, 0)->type;
  CN_TRY(check_pointer(op, type));
  if (cn_spirv_Variable_storage_class(op) != CN_SPIRV_STORAGE_CLASS_FUNCTION ||
      cn_spirv_storage_class(type) != CN_SPIRV_STORAGE_CLASS_FUNCTION)
    return cn_op_error(op, "needs the storage class Function; use spirv.GlobalVariable for the others");
  static const char *const decorations[] = {"descriptor_set", "binding", "built_in"};
  for (size_t i = 0; i < CN_COUNT(decorations); i++)
    if (cn_op_attr(op, decorations[i]))
      return cn_op_error(op, "cannot have '%s', which only spirv.GlobalVariable can", decorations[i]);
  const cn_value *first = cn_spirv_Variable_initializer(op);
  if (!first) return NULL;
  if (!cn_defined_by(first, CN_SPIRV_CONSTANT) && !cn_defined_by(first, CN_SPIRV_REFERENCEOF) &&
      !cn_defined_by(first, CN_SPIRV_ADDRESSOF))
    return cn_op_error(op, "initializer must be a constant or the address of a global variable");
  return check_type(op, "an initializer", first->type, cn_spirv_pointee(type));
}

cairn_status *cn_spirv_verify_access(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type pointer = cn_operand(op, 0)->type;
  CN_TRY(check_pointer(op, pointer));
  cn_attr access = cn_spirv_Load_memory_access(op);
  if (access && access->def != &cn_spirv_memory_access_def)
    return cn_op_error(op, "'memory_access' must be a #spirv.memory_access");
  bool is_aligned = access && access->integer & CN_SPIRV_MEMORY_ACCESS_ALIGNED;
  if (is_aligned != (cn_spirv_Load_alignment_attr(op) != NULL))
    return cn_op_error(op, "needs an alignment if, and only if, its access is Aligned");
  const cn_value *value = op->id == CN_SPIRV_LOAD ? cn_result(op, 0) : cn_operand(op, 1);
  return check_type(op, "a value", value->type, cn_spirv_pointee(pointer));
}

// ---- Arithmetic

cairn_status *cn_spirv_verify_arithmetic(cn_arena *arena, const cn_op *op) {
  (void)arena;
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_type type = cn_operand(op, i)->type;
    if (cn_type_is_float(cn_element_type(type), CN_BF16))
      return cn_op_error(op, "operand #%zu must be a 16/32/64-bit float or a vector of them, not bf16", i);
    CN_TRY(check_has_type(op, type));
  }
  return NULL;
}

cairn_status *cn_spirv_verify_comparison(cn_arena *arena, const cn_op *op) {
  CN_TRY(cn_spirv_verify_arithmetic(arena, op));
  return op->operands.count > 1 ? cn_verify_equal_operands(arena, op) : NULL;
}

cairn_status *cn_spirv_infer_pair(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  CN_TRY(cn_spirv_verify_arithmetic(arena, op));
  cn_type half = cn_operand(op, 0)->type;
  out_types[0] = cn_spirv_struct_type(half->context, CN_TYPES(half, half), CN_NO_I64S, false);
  return NULL;
}

cairn_status *cn_spirv_infer_halves(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  out_types[0] = cn_vector_type(2, cn_op_context(op)->f32);
  return cn_operand(op, 0)->type->width == 32 ? NULL : cn_op_error(op, "needs a 32-bit integer");
}

static cairn_status *check_cast_types(const cn_op *op) {
  CN_TRY(check_has_type(op, cn_operand(op, 0)->type));
  return check_has_type(op, cn_result(op, 0)->type);
}

cairn_status *cn_spirv_verify_conversion(cn_arena *arena, const cn_op *op) {
  (void)arena;
  CN_TRY(check_cast_types(op));
  cn_type from = cn_operand(op, 0)->type, to = cn_result(op, 0)->type;
  if (!cn_i64s_equal(from->shape, to->shape)) return cn_op_error(op, "must keep the number of lanes");
  return from == to ? cn_op_error(op, "must change the width") : NULL;
}

cairn_status *cn_spirv_verify_bitcast(cn_arena *arena, const cn_op *op) {
  (void)arena;
  CN_TRY(check_cast_types(op));
  cn_type from = cn_operand(op, 0)->type, to = cn_result(op, 0)->type;
  if (from != to && cn_type_bytes(from) == cn_type_bytes(to)) return NULL;
  return cn_op_error(op, "needs two different types of one size");
}

cairn_status *cn_spirv_verify_address(cn_arena *arena, const cn_op *op) {
  (void)arena;
  CN_TRY(check_has_type(op, cn_operand(op, 0)->type));
  return check_pointer(op, cn_result(op, 0)->type);
}
