// From the functions of a gpu.module to llvm and nvvm.
#include "convert/llvm/gpu.h"
#include "dialect/builtin/ops.h"
#include "dialect/cf/ops.h"
#include "dialect/func/build.h"
#include "dialect/gpu/kernels.h"
#include "dialect/nvvm/twins.h"
#include "ir/fields.h"
#include "ir/location.h"
#include "ir/text/printer.h"

#define KNOWN_BLOCK_SIZE "gpu.known_block_size"
#define KNOWN_GRID_SIZE "gpu.known_grid_size"

// ---- Functions

static cn_value *add_workgroup_memory(cn_converter *converter, cn_op *function, cn_type memref,
                                      size_t position) {
  cn_builder *builder = &converter->builder;
  cn_llvm_lowering *lowering = cn_llvm_state(converter);
  cn_type type =
      cn_llvm_array_type(cn_element_count(memref), cn_llvm_convert_type(lowering, memref->element));
  cairn_text name =
      cn_text_format(converter->arena, "__wg_%.*s_%zu", CN_SHOW(cn_symbol_name(function)->data), position);
  cn_op *global = cn_llvm_global_build(&(cn_builder){builder->context, .location = builder->location}, type,
                                       CN_LLVM_LINKAGE_INTERNAL, cn_string_attr(builder->context, name));
  int64_t space = cn_llvm_address_space(lowering, memref);
  cn_llvm_global_set_addr_space(global, cn_integer_attr(builder->context->i32, space));
  cn_llvm_add_symbol(converter, global);
  cn_op_insert(global, function->block, function);
  cn_value *address = cn_llvm_addressof_build(builder, cn_llvm_pointer_type(builder->context, space),
                                              cn_symbol_attr(cn_symbol_name(global)));
  return cn_llvm_build_address(builder, address, type, cn_mixed_repeat(converter->arena, 0, 2));
}

static cn_value *add_private_memory(cn_converter *converter, cn_type memref) {
  cn_builder *builder = &converter->builder;
  cn_llvm_lowering *lowering = cn_llvm_state(converter);
  return cn_llvm_alloca_build(builder, lowering->pointer,
                              cn_llvm_build_integer(builder, builder->context->i64, cn_element_count(memref)),
                              cn_llvm_convert_type(lowering, memref->element));
}

// The memory that the body gets after its arguments becomes globals and allocas.
static cairn_status *replace_attributions(cn_converter *converter, cn_op *function) {
  cn_block *body = cn_op_body(function, 0);
  size_t first = cn_gpu_own_arguments(function).count, shared_count = cn_gpu_workgroup_memory(function).count;
  converter->builder = cn_builder_before(body->first);
  for (size_t i = 0; first < body->arguments.count; i++) {
    cn_value *memory = cn_argument(body, first);
    cn_type type = memory->type;
    if (!cn_type_is_static(type) || type->layout || !cn_llvm_convert_type(converter->state, type))
      return cn_op_unsupported(function, "cannot declare memory of the type %s", cn_type_text(type));
    cn_value *address = i < shared_count ? add_workgroup_memory(converter, function, type, i)
                                         : add_private_memory(converter, type);
    cn_value *descriptor = cn_llvm_describe(converter, type, address, address);
    cn_replace_uses(memory, cn_result(cn_builtin_unrealized_conversion_cast_build(
                                          &converter->builder, CN_TYPES(type), CN_VALUES(descriptor)),
                                      0));
    cn_block_erase_argument(body, first);
  }
  return NULL;
}

static void replace_by_plain_function(cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_op *function = cn_func_func_build(&builder, cn_symbol_name(op), cn_gpu_func_function_type(op));
  function->discardable = cn_dictionary_with(builder.context, op->discardable, "sym_name", NULL);
  cn_op_set_attr(function, "workgroup_attributions", NULL);
  cn_func_func_set_arg_attrs(function, cn_gpu_func_arg_attrs(op));
  cn_op_set_attr(function, KNOWN_BLOCK_SIZE, cn_gpu_func_known_block_size(op));
  cn_op_set_attr(function, KNOWN_GRID_SIZE, cn_gpu_func_known_grid_size(op));
  if (cn_gpu_is_kernel(op)) {
    cn_op_set_attr(function, CN_NVVM_KERNEL, cn_unit_attr(builder.context));
    cn_op_set_attr(function, CN_NVVM_MOST_THREADS, cn_gpu_func_known_block_size(op));
  }
  cn_region_take(&function->regions[0], &op->regions[0]);
  CN_EACH_BLOCK(block, &function->regions[0]) {
    cn_op *end = block->last;
    if (end->id != CN_GPU_RETURN) continue;
    builder = cn_builder_before(end);
    cn_func_return_build(&builder, end->operands);
    cn_op_erase(end);
  }
  cn_op_erase(op);
}

cairn_status *cn_prepare_gpu_functions(cn_arena *arena, cn_llvm_lowering *lowering, cn_op *module) {
  cn_converter converter = {.arena = arena, .state = lowering};
  CN_EACH_OP(op, cn_op_body(module, 0)) {
    if (op->id == CN_FUNC_FUNC)
      cn_op_set_attr(op, CN_LLVM_WANTS_C_INTERFACE, cn_unit_attr(cn_op_context(op)));
    if (op->id != CN_GPU_FUNC) continue;
    CN_TRY(replace_attributions(&converter, op));
    replace_by_plain_function(op);
  }
  return NULL;
}

// ---- Special registers

// How many there are of what `op` numbers or counts, at most. Zero if nothing says.
static int64_t bound_of(const cn_op *op) {
  if (cn_op_attr(op, "upper_bound")) return cn_op_attr(op, "upper_bound")->integer;
  if (!cn_op_attr(op, "dimension")) return CN_WARP_SIZE;
  const cn_op *function = op;
  while (function && function->id != CN_LLVM_FUNC) function = cn_op_parent(function);
  const char *name =
      op->id == CN_GPU_THREAD_ID || op->id == CN_GPU_BLOCK_DIM ? KNOWN_BLOCK_SIZE : KNOWN_GRID_SIZE;
  cn_attr sizes = function ? cn_op_attr(function, name) : NULL;
  bool has_three = sizes && sizes->kind == CN_ATTR_DENSE_ARRAY && sizes->type == sizes->context->i32 &&
                   sizes->data.size == 3 * sizeof(int32_t);
  return has_three ? cn_dense_integer(sizes, cn_op_attr(op, "dimension")->integer) : 0;
}

static bool lower_register(cn_converter *converter, cn_op *op, cn_values operands) {
  (void)operands;
  cn_builder *builder = &converter->builder;
  cn_context *context = builder->context;
  int64_t bound = cn_min(bound_of(op), INT32_MAX - 1);
  int64_t is_count =
      op->id == CN_GPU_BLOCK_DIM || op->id == CN_GPU_GRID_DIM || op->id == CN_GPU_SUBGROUP_SIZE;
  cn_attr range =
      bound <= 0
          ? NULL
          : cn_dialect_attr(context, &cn_llvm_constant_range_def,
                            CN_ATTRS(cn_type_attr(context->i32), cn_integer_attr(context->i64, is_count),
                                     cn_integer_attr(context->i64, bound + is_count)));
  cn_op_state state = {cn_op_def_of(context, cn_nvvm_register_for(op)),
                       .result_types = CN_TYPES(context->i32), .attrs = &range};
  cn_value *word = cn_result(cn_build(builder, state), 0);
  cn_type index = cn_llvm_state(converter)->index;
  if (index->width != 32)
    word = (index->width > 32 ? cn_llvm_sext_build : cn_llvm_trunc_build)(builder, index, word);
  return cn_convert_to_value(converter, op, word);
}

// ---- Between threads

static bool lower_barrier(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_nvvm_barrier0_build(&converter->builder);
  return cn_convert_to(converter, op, operands);
}

static bool lower_shuffle(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_builder *builder = &converter->builder;
  cn_type word = builder->context->i32;
  cn_value *value = operands.items[0], *width = operands.items[2];
  if (value->type->width != 32) return false;
  int64_t kind = cn_nvvm_shuffle_kind_for(op);
  cn_value *one = cn_llvm_build_integer(builder, word, 1), *all = cn_llvm_build_integer(builder, word, -1);
  cn_value *idle = cn_llvm_sub_build(builder, cn_llvm_build_integer(builder, word, CN_WARP_SIZE), width);
  cn_value *members = cn_llvm_lshr_build(builder, all, idle);
  // The clamp is the last lane that may be read, or when reading from below, the first.
  int64_t lanes = 0;
  bool is_whole = cn_constant_integer(width, &lanes) && lanes == CN_WARP_SIZE;
  cn_value *clamp = kind != CN_NVVM_SHFL_KIND_UP ? cn_llvm_sub_build(builder, width, one)
                    : is_whole                   ? idle
                                                 : cn_llvm_build_integer(builder, word, 0);
  cn_value *result = cn_nvvm_shfl_sync_build(builder, members, value, operands.items[1], clamp, kind);
  if (!cn_result(op, 1)->uses) return cn_convert_to(converter, op, CN_VALUES(result, result));
  cn_nvvm_shfl_sync_set_return_value_and_is_valid(result->op, cn_unit_attr(builder->context));
  cn_nvvm_infer_shuffle(converter->arena, result->op, &result->type);
  value = cn_llvm_member(converter, result, 0);
  return cn_convert_to(converter, op, CN_VALUES(value, cn_llvm_member(converter, result, 1)));
}

// ---- Messages, through the calls that CUDA's driver gives every kernel

static cn_value *add_text(cn_converter *converter, const char *stem, cairn_text text) {
  cn_context *context = converter->builder.context;
  cn_attr name = NULL;
  for (int i = 0; !name || cn_llvm_find_symbol(converter, name); i++)
    name = cn_string_attr(context, cn_text_format(converter->arena, "%s_%d", stem, i));
  text = cn_text_copy(converter->arena, text);
  cn_value *address = cn_llvm_add_bytes(converter, name, (cairn_text){text.data, text.size + 1});
  return cn_llvm_build_address(&converter->builder, address,
                               cn_llvm_array_type((int64_t)text.size + 1, context->i8),
                               cn_mixed_repeat(converter->arena, 0, 2));
}

// The arguments lie in a struct, promoted as C promotes them.
static bool lower_printf(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_builder *builder = &converter->builder;
  cn_context *context = builder->context;
  cn_type pointer = cn_llvm_state(converter)->pointer;
  cn_llvm_declare(converter, "vprintf", CN_TYPES(pointer, pointer), CN_TYPES(context->i32));
  cn_value *format = add_text(converter, "printfFormat", cn_gpu_printf_format(op)->data);
  cn_value **values = (cn_value **)operands.items;
  for (size_t i = 0; i < operands.count; i++) {
    cn_type type = values[i]->type;
    if (type->kind == CN_TYPE_FLOAT && type->width < 64)
      values[i] = cn_llvm_fpext_build(builder, context->f64, values[i]);
    if (type->kind == CN_TYPE_INTEGER && type->width < 32)
      values[i] =
          (type->width == 1 ? cn_llvm_zext_build : cn_llvm_sext_build)(builder, context->i32, values[i]);
  }
  cn_type type = cn_llvm_struct_type(context, cn_types_of(converter->arena, operands));
  cn_value *one = cn_llvm_constant_build(builder, context->i64, cn_integer_attr(context->index, 1));
  cn_value *room = cn_llvm_alloca_build(builder, pointer, one, type);
  for (size_t i = 0; i < operands.count; i++) {
    const cn_mixed_index path[] = {{0}, {.constant = (int64_t)i}};
    cn_llvm_store_build(builder, values[i],
                        cn_llvm_build_address(builder, room, type, (cn_mixed_indices){path, 2}));
  }
  cn_llvm_call_c(converter, "vprintf", context->i32, CN_VALUES(format, room));
  return cn_convert_to(converter, op, CN_NO_VALUES);
}

static bool lower_assert(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_builder *builder = &converter->builder;
  cn_block *start = op->block, *rest = cn_convert_split_block(converter, op, CN_NO_TYPES);
  cn_block *failure = cn_convert_add_block(converter, start->region, rest, CN_NO_TYPES);
  *builder = cn_builder_at_end(builder, start);
  cn_llvm_cond_br_build(builder, operands.items[0], CN_NO_VALUES, CN_NO_VALUES, rest, failure);
  builder->block = failure;
  cn_source_place place = cn_location_place(op->location);
  cn_value *arguments[5] = {add_text(converter, "assert_message", cn_cf_assert_msg(op)->data)};
  arguments[1] = add_text(converter, "assert_file", place.file);
  arguments[3] = add_text(converter, "assert_func", cn_text("(unknown)"));
  arguments[2] = cn_llvm_build_integer(builder, builder->context->i32, place.line);
  arguments[4] = cn_llvm_build_integer(builder, builder->context->i64, sizeof(char));
  cn_llvm_call_c(converter, "__assertfail", NULL, (cn_values){arguments, CN_COUNT(arguments)});
  cn_llvm_br_build(builder, CN_NO_VALUES, rest);
  return cn_convert_to(converter, op, CN_NO_VALUES);
}

static const cn_conversion_pattern patterns[] = {
    {CN_GPU_THREAD_ID, lower_register}, {CN_GPU_BLOCK_DIM, lower_register},
    {CN_GPU_BLOCK_ID, lower_register},  {CN_GPU_GRID_DIM, lower_register},
    {CN_GPU_LANE_ID, lower_register},   {CN_GPU_SUBGROUP_SIZE, lower_register},
    {CN_GPU_BARRIER, lower_barrier},    {CN_GPU_SHUFFLE, lower_shuffle},
    {CN_GPU_PRINTF, lower_printf},      {CN_CF_ASSERT, lower_assert, .benefit = 1}};
const cn_conversion_patterns cn_gpu_to_nvvm = {patterns, CN_COUNT(patterns)};
