// The symbols and the control flow of the llvm dialect, and the order of the work.
#include "ir/pass.h"
#include "convert/from_llvm/raising.h"
#include "convert/llvm/libdevice.h"
#include "dialect/builtin/ops.h"
#include "dialect/cf/branch.h"
#include "dialect/func/build.h"
#include "dialect/memref/ops.h"
#include "dialect/nvvm/twins.h"
#include "dialect/ub/ops.h"
#include "ir/verify.h"
#include "support/limits.h"

static bool find_leaves(cn_arena *arena, cn_type type, cn_types *out_parts) {
  if (!cn_is_aggregate(type)) return false;
  cn_leaves leaves = cn_leaves_of(arena, type);
  cn_type *types = CN_NEW(arena, cn_type, leaves.count);
  for (size_t i = 0; i < leaves.count; i++) types[i] = leaves.items[i].type;
  *out_parts = (cn_types){types, leaves.count};
  return true;
}

static cn_value *join_leaves(cn_arena *arena, cn_builder *builder, cn_type type, cn_values parts) {
  (void)arena;
  return cn_result(cn_builtin_unrealized_conversion_cast_build(builder, CN_TYPES(type), parts), 0);
}

static cairn_status *retype(cn_arena *arena, const cn_op *op, cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    cn_type type = values.items[i]->type = cn_without_pointers(values.items[i]->type);
    if (cn_is_aggregate(type) && cn_leaves_of(arena, type).count > CN_MOST_LEAVES)
      return cn_op_unsupported(op, "has a value of more than %d parts", CN_MOST_LEAVES);
  }
  return NULL;
}

// What the global holds at first, as bytes. Null if code would have to compute that.
static cn_attr initial_bytes(cn_arena *arena, const cn_op *global, cn_type type) {
  cn_attr value = cn_llvm_global_value(global);
  const cn_block *initializer = cn_op_body(global, 0);
  cn_op_id filler = initializer ? initializer->first->id : CN_LLVM_ZERO;
  if (!value && filler != CN_LLVM_ZERO && filler != CN_LLVM_UNDEF && filler != CN_LLVM_POISON) return NULL;
  if (!value)
    return initializer && initializer->first->next != initializer->last
               ? NULL
               : cn_splat_attr(type, cn_integer_attr(type->element, 0));
  cairn_text pattern = value->data;
  if (value->kind == CN_ATTR_DENSE || value->kind == CN_ATTR_RESOURCE)
    pattern = cn_dense_contents(value)->data;
  if (value->kind == CN_ATTR_INTEGER || value->kind == CN_ATTR_FLOAT)
    pattern = (cairn_text){(const char *)&value->integer,
                           (size_t)cn_min(cn_element_bytes(value->type), sizeof value->integer)};
  size_t size = (size_t)cn_element_count(type);
  if (!pattern.size || size % pattern.size) return size ? NULL : cn_dense_attr(type, pattern);
  char *bytes = cn_arena_allocate_aligned(arena, size);
  for (size_t filled = 0; filled < size; filled += pattern.size)
    memcpy(bytes + filled, pattern.data, pattern.size);
  return cn_dense_attr(type, (cairn_text){bytes, size});
}

static cairn_status *raise_global(cn_raiser *self, cn_op *op) {
  cn_context *context = cn_op_context(op);
  cn_i64s shape = CN_I64S(cn_llvm_bytes(cn_llvm_global_global_type(op)));
  if (shape.items[0] > CN_MAX_TENSOR_BYTES)
    return cn_op_unsupported(op, "has more than %lld bytes", CN_MAX_TENSOR_BYTES);
  cn_attr bytes = initial_bytes(self->arena, op, cn_tensor_type(shape, context->i8));
  if (!bytes) return cn_op_unsupported(op, "needs numbers or a string as its value to be run by Cairn");
  cn_builder builder = cn_builder_before(op);
  cn_op *global = cn_memref_global_build(&builder, cn_symbol_name(op), cn_memref_type(shape, context->i8));
  cn_memref_global_set_initial_value(global, bytes);
  cn_memref_global_set_constant(global, cn_llvm_global_constant_attr(op));
  cn_memref_global_set_sym_visibility(global, cn_string_attr(context, cn_text("private")));
  if (cn_llvm_global_addr_space(op))
    cn_op_set_attr(global, CN_NVVM_ADDRESS_SPACE, cn_llvm_global_addr_space_attr(op));
  cn_map_put(self->arena, &self->globals, op, global);
  cn_op_erase(op);
  return NULL;
}

static void raise_function(cn_arena *arena, cn_op *op) {
  cn_context *context = cn_op_context(op);
  cn_type signature = cn_llvm_signature(cn_llvm_func_function_type(op));
  cn_builder builder = cn_builder_before(op);
  cn_op *function = cn_func_func_build(&builder, cn_symbol_name(op),
                                       cn_changed_signature(arena, signature, cn_without_pointers));
  int64_t linkage = cn_llvm_func_linkage(op);
  if (!cn_symbol_is_public(op) || linkage == CN_LLVM_LINKAGE_PRIVATE || linkage == CN_LLVM_LINKAGE_INTERNAL)
    cn_func_func_set_sym_visibility(function, cn_string_attr(context, cn_text("private")));
  cn_op_set_attr(function, CN_NVVM_KERNEL, cn_op_attr(op, CN_NVVM_KERNEL));
  cn_op_set_attr(function, CN_NVVM_MOST_THREADS, cn_op_attr(op, CN_NVVM_MOST_THREADS));
  cn_region_take(&function->regions[0], &op->regions[0]);
}

// One that is only declared may be variadic, so each call of it is declared anew, by its own types.
static cairn_status *raise_call(cn_raiser *self, cn_builder *builder, const cn_op *op,
                                cn_value **out_result) {
  cn_attr name = cn_llvm_call_callee(op);
  if (!name) return cn_op_unsupported(op, "cannot be run by Cairn unless it names its callee");
  cn_types results = cn_types_of(self->arena, op->results);
  cn_op *callee = cn_symbol_find(&self->services.symbols, name), *call = NULL;
  if (cn_map_get(&self->declared, callee)) {
    *out_result = results.count ? cn_build_libdevice_function(builder, cn_symbol_leaf(name)->data,
                                                              op->operands, results.items[0])
                                : NULL;
    if (*out_result) return NULL;
    cn_values values = cn_values_join(self->arena, op->operands, op->results);
    for (size_t i = 0; i < values.count; i++)
      if (values.items[i]->type->kind > CN_TYPE_FLOAT)
        return cn_op_unsupported(op, "can only exchange numbers and pointers with a C function");
    call = cn_build_service_call(&self->services, builder, cn_symbol_leaf(name)->data.data, op->operands,
                                 results);
    cn_op_set_attr(call, CN_C_FUNCTION, cn_bool_attr(builder->context, true));
  } else {
    call = cn_func_call_build(builder, results, op->operands, name);
  }
  *out_result = results.count ? cn_result(call, 0) : NULL;
  return NULL;
}

static cairn_status *raise_one(cn_raiser *self, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_value *result = NULL, *selector = op->operands.count ? cn_operand(op, 0) : NULL;
  switch (op->id) {
  case CN_LLVM_FUNC:
    if (cn_op_body(op, 0)) raise_function(self->arena, op);
    break;
  case CN_LLVM_RETURN: cn_func_return_build(&builder, op->operands); break;
  case CN_LLVM_UNREACHABLE: cn_ub_unreachable_build(&builder); break;
  case CN_LLVM_BR:
    cn_build_branch_like(&builder, op, &cn_cf_br_op_def, NULL, cn_branch_edges(self->arena, op));
    break;
  case CN_LLVM_COND_BR:
    cn_build_branch_like(&builder, op, &cn_cf_cond_br_op_def, selector, cn_branch_edges(self->arena, op));
    break;
  case CN_LLVM_SWITCH:
    cn_build_branch_like(&builder, op, &cn_cf_switch_op_def, selector, cn_branch_edges(self->arena, op));
    break;
  case CN_LLVM_CALL: CN_TRY(raise_call(self, &builder, op, &result)); break;
  default: CN_TRY(cn_raise_op(self, &builder, op, &result));
  }
  if (result) cn_replace_uses(cn_result(op, 0), result);
  cn_op_erase(op);
  return NULL;
}

static cairn_status *raise_symbols(cn_raiser *self, cn_op *root) {
  CN_EACH_OP(op, cn_op_body(root, 0)) {
    if (op->id == CN_LLVM_GLOBAL) CN_TRY(raise_global(self, op));
    if (op->id == CN_LLVM_FUNC && !cn_op_body(op, 0)) cn_map_put(self->arena, &self->declared, op, op);
  }
  return NULL;
}

static cairn_status *drop_pointers(cn_arena *arena, cn_op_list ops) {
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    CN_TRY(retype(arena, op, op->results));
    for (size_t j = 0; j < op->region_count; j++)
      CN_EACH_BLOCK(block, &op->regions[j]) CN_TRY(retype(arena, op, block->arguments));
    if (op->id == CN_FUNC_FUNC) cn_function_change_types(arena, op, cn_without_pointers);
  }
  return NULL;
}

static cairn_status *resolve_splits(cn_op_list splits) {
  for (size_t i = 0; i < splits.count; i++) {
    cn_op *split = splits.items[i];
    const cn_op *join = cn_defined_by(cn_operand(split, 0), CN_BUILTIN_UNREALIZED_CONVERSION_CAST);
    if (cn_defined_by(cn_operand(split, 0), CN_NVVM_SHFL_SYNC)) continue;
    if (!join)
      return cn_op_unsupported(split, "takes a struct or an array that no op of the llvm dialect gives");
    CN_TRY(cn_check_types(join, "operand", join->operands, "part",
                          cn_types_of(join->location->context->arena, split->results)));
    for (size_t j = 0; j < split->results.count; j++)
      cn_replace_uses(cn_result(split, j), cn_operand(join, j));
    cn_op_erase(split);
  }
  return NULL;
}

static cairn_status *convert_llvm_to_core(const cn_pass_run *run, cn_op *root) {
  cn_raiser self = {
      run->scratch, {cn_symbol_table_make(run->scratch, root)}, {run->scratch, find_leaves, join_leaves}};
  CN_TRY(raise_symbols(&self, root));
  cn_op_list ops = {0};
  cn_collect_ops(self.arena, root, &ops);
  bool has_llvm = false;
  for (size_t i = 0; i < ops.count; i++) has_llvm |= ops.items[i]->def->dialect == &cn_llvm_dialect;
  if (!has_llvm) return NULL;
  CN_TRY(drop_pointers(self.arena, ops));
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->def->dialect == &cn_llvm_dialect) CN_TRY(raise_one(&self, ops.items[i]));
  cn_expand_types(&self.aggregates, root);
  CN_TRY(resolve_splits(self.aggregates.splits));
  cn_erase_dead_ops_inside(root);
  return NULL;
}

const cn_pass cn_convert_llvm_to_core_pass = {
    .name = "convert-llvm-to-core",
    .doc = "Turns the llvm dialect into func, cf, arith, math, memref and vector, with pointers as integers.",
    .needs_module = true,
    .run = convert_llvm_to_core};
