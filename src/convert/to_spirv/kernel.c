// Turns each kernel into an entry point, and hands its ops to the other files.
#include "convert/to_spirv/kernel.h"
#include "convert/to_spirv/convert.h"
#include "dialect/arith/ops.h"
#include "dialect/builtin/ops.h"
#include "dialect/gpu/kernels.h"
#include "dialect/memref/ops.h"
#include "dialect/scf/ops.h"
#include "dialect/ub/ops.h"
#include "dialect/vector/ops.h"
#include "ir/text/printer.h"
#include "transform/types/narrow_floats.h"

cn_type cn_spirv_register_type(cn_type type) {
  cn_context *context = type->context;
  switch (type->kind) {
  case CN_TYPE_INDEX:
  case CN_TYPE_MEMREF: return context->i64;
  case CN_TYPE_FLOAT:
    if (type == context->f32 || type == context->f64) return type;
    return type->width <= 16 ? context->i32 : NULL;
  case CN_TYPE_INTEGER:
    if (type->width == 1) return context->i1;
    return type->width <= 32 ? context->i32 : type->width <= 64 ? context->i64 : NULL;
  case CN_TYPE_VECTOR: {
    int64_t lanes = cn_spirv_part_count(type);
    cn_type element = cn_spirv_register_type(type->element);
    return element && lanes >= 2 && lanes <= 4 ? cn_vector_type(lanes, element) : NULL;
  }
  default: return NULL;
  }
}

static cairn_status *convert_lanes(cn_spirv_converter *self, const cn_op *op) {
  cn_builder *builder = &self->builder;
  cn_type type = cn_spirv_register_type(cn_result(op, 0)->type);
  cn_value *first = cn_spirv_operand(self, op, 0);
  if (op->id == CN_VECTOR_EXTRACT) {
    cn_i64s position = cn_vector_extract_static_position(op);
    if (position.count != 1 || position.items[0] < 0)
      return cn_op_unsupported(op, "needs a constant lane in a Vulkan kernel");
    cn_spirv_define(self, op, cn_spirv_part(builder, first, position.items[0]));
    return NULL;
  }
  cn_value_list lanes = {0};
  for (int64_t i = 0; i < cn_element_count(type); i++)
    CN_PUSH(self->arena, &lanes,
            op->id == CN_VECTOR_BROADCAST ? first : cn_spirv_operand(self, op, (size_t)i));
  cn_spirv_define(self, op,
                  first->type == type
                      ? first
                      : cn_spirv_CompositeConstruct_build(builder, type, CN_SPAN(cn_values, lanes)));
  return NULL;
}

static cairn_status *convert_op(cn_spirv_converter *self, const cn_op *op) {
  self->builder.location = op->location;
  for (size_t i = 0; i < op->results.count; i++)
    if (!cn_spirv_register_type(cn_result(op, i)->type))
      return cn_op_unsupported(op, "gives %s, which a Vulkan kernel cannot hold",
                               cn_type_text(cn_result(op, i)->type));
  switch (op->id) {
  case CN_SCF_FOR:
  case CN_SCF_WHILE:
  case CN_SCF_IF: return cn_spirv_convert_control(self, op);
  case CN_MEMREF_ALLOCA: return cn_spirv_allocate(self, op, cn_result(op, 0));
  case CN_MEMREF_VIEW:
  case CN_MEMREF_CAST:
  case CN_MEMREF_REINTERPRET_CAST:
  case CN_MEMREF_MEMORY_SPACE_CAST:
  case CN_MEMREF_COLLAPSE_SHAPE:
  case CN_MEMREF_EXPAND_SHAPE:
  case CN_BUILTIN_UNREALIZED_CONVERSION_CAST: return cn_spirv_convert_view(self, op);
  case CN_MEMREF_LOAD:
  case CN_MEMREF_STORE:
  case CN_VECTOR_LOAD:
  case CN_VECTOR_STORE: return cn_spirv_convert_access(self, op);
  case CN_VECTOR_EXTRACT:
  case CN_VECTOR_BROADCAST:
  case CN_VECTOR_FROM_ELEMENTS: return convert_lanes(self, op);
  case CN_UB_POISON:
    cn_spirv_define(self, op,
                    cn_spirv_bits(&self->builder, cn_spirv_register_type(cn_result(op, 0)->type), 0));
    return NULL;
  default:
    return op->def->dialect == &cn_gpu_dialect ? cn_spirv_convert_thread_op(self, op)
                                               : cn_spirv_convert_arithmetic(self, op);
  }
}

// A device may round to f16 toward zero, so that is done on the bits.
static bool expand_op(cn_op *op) {
  if (op->id == CN_GPU_SUBGROUP_REDUCE) {
    cn_expand_subgroup_reduce(op);
    return true;
  }
  if (op->id != CN_ARITH_TRUNCF) return cn_expand_for_spirv(op);
  cn_type type = cn_result(op, 0)->type;
  if (!cn_type_is_float(cn_element_type(type), CN_F16) ||
      !cn_type_is_float(cn_element_type(cn_operand(op, 0)->type), CN_F32))
    return false;
  cn_builder builder = cn_builder_before(op);
  cn_op_replace(op, CN_VALUES(cn_round_float_by_bits(&builder, type, cn_operand(op, 0))));
  return true;
}

cairn_status *cn_spirv_convert_block(cn_spirv_converter *self, cn_block *block) {
  for (cn_op *done = NULL, *op; (op = done ? done->next : block->first) != block->last;) {
    if (expand_op(op)) continue;
    CN_TRY(convert_op(self, op));
    done = op;
  }
  return NULL;
}

// ---- The module

static cn_builder detached_builder(const cn_spirv_converter *self) {
  return (cn_builder){self->builder.context, .location = self->builder.location};
}

cn_op *cn_spirv_begin_function(cn_spirv_converter *self, cn_attr name, cn_type type) {
  cn_builder detached = detached_builder(self);
  cn_op *function = cn_spirv_func_build(&detached, name, type, 0);
  cn_symbol_add(&self->symbols, function);
  self->builder = cn_builder_at_end(&detached, cn_block_create(&function->regions[0], type->inputs));
  return function;
}

cn_value *cn_spirv_add_global(cn_spirv_converter *self, const char *name, cn_type pointee,
                              int64_t storage_class, cn_attr built_in) {
  cn_builder builder = detached_builder(self);
  cn_type type = cn_spirv_pointer_type(pointee, storage_class);
  cn_op *variable =
      cn_spirv_GlobalVariable_build(&builder, type, cn_string_attr(builder.context, cn_text(name)));
  cn_spirv_GlobalVariable_set_built_in(variable, built_in);
  cn_attr symbol = cn_symbol_add(&self->symbols, variable);
  cn_op *function = self->entry->region->op;
  cn_op_insert(variable, function->block, function);
  CN_PUSH(self->arena, &self->interface, symbol);
  builder.block = self->entry;
  builder.before = self->entry->first;
  return cn_spirv_addressof_build(&builder, type, symbol);
}

cn_attr cn_spirv_add_flag(cn_spirv_converter *self, const char *name, cn_vulkan_flag number) {
  cn_builder builder = detached_builder(self);
  cn_context *context = builder.context;
  cn_op *flag = cn_spirv_SpecConstant_build(&builder, cn_string_attr(context, cn_text(name)),
                                            cn_bool_attr(context, false));
  cn_op_set_attr(flag, "spec_id", cn_integer_attr(context->i64, number));
  return cn_symbol_add(&self->symbols, flag);
}

static void add_mode(cn_builder *builder, cn_attr function, int64_t mode, cn_i64s numbers) {
  cn_attr values[3];
  for (size_t i = 0; i < numbers.count; i++)
    values[i] = cn_integer_attr(builder->context->i32, numbers.items[i]);
  cn_spirv_ExecutionMode_build(builder, function, mode,
                               cn_array_attr(builder->context, (cn_attrs){values, numbers.count}));
}

static bool computes_with_floats(cn_arena *arena, const cn_op *function) {
  cn_op_list ops = {0};
  cn_collect_ops(arena, function, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->results.count &&
        cn_element_type(cn_result(ops.items[i], 0)->type)->kind == CN_TYPE_FLOAT)
      return true;
  return false;
}

// Some devices can only give all widths the same float controls.
static void export_kernel(cn_spirv_converter *self, const cn_op *function, cn_i64s block_size) {
  static const int64_t float_controls[] = {CN_SPIRV_EXECUTION_MODE_DENORM_PRESERVE,
                                           CN_SPIRV_EXECUTION_MODE_SIGNED_ZERO_INF_NAN_PRESERVE,
                                           CN_SPIRV_EXECUTION_MODE_ROUNDING_MODE_RTE};
  cn_builder builder = cn_builder_at_end(&self->builder, function->block);
  cn_attr symbol = cn_symbol_attr(cn_symbol_name(function));
  cn_spirv_EntryPoint_build(&builder, CN_SPIRV_EXECUTION_MODEL_GLCOMPUTE, symbol,
                            cn_array_attr(builder.context, CN_SPAN(cn_attrs, self->interface)));
  add_mode(&builder, symbol, CN_SPIRV_EXECUTION_MODE_LOCAL_SIZE, block_size);
  if (!computes_with_floats(self->arena, function)) return;
  for (size_t i = 0; i < CN_COUNT(float_controls); i++)
    for (int64_t width = 16; width <= 64; width *= 2)
      add_mode(&builder, symbol, float_controls[i], CN_I64S(width));
}

static cairn_status *allocate_all(cn_spirv_converter *self, cn_values memrefs) {
  for (size_t i = 0; i < memrefs.count; i++) CN_TRY(cn_spirv_allocate(self, self->kernel, memrefs.items[i]));
  return NULL;
}

static cairn_status *convert_kernel(cn_spirv_converter *self, cn_op *kernel) {
  cn_block *body = cn_op_body(kernel, 0);
  if (!body || body->next) return cn_op_unsupported(kernel, "needs a body of one block to become SPIR-V");
  int64_t block_size[3];
  for (int axis = 0; axis < 3; axis++)
    if ((block_size[axis] = cn_gpu_known_block_size(kernel, axis)) <= 0)
      return cn_op_unsupported(kernel, "needs a known_block_size to become SPIR-V");
  cn_op *function = cn_symbol_find(&self->symbols, cn_symbol_name(kernel));
  self->kernel = kernel;
  self->entry = cn_op_body(function, 0);
  self->builder = (cn_builder){self->builder.context, self->entry, .location = kernel->location};
  self->interface.count = 0;
  self->built_ins = (cn_map){0};
  CN_TRY(cn_spirv_load_arguments(self, cn_gpu_own_arguments(kernel)));
  CN_TRY(allocate_all(self, cn_gpu_workgroup_memory(kernel)));
  CN_TRY(allocate_all(self, cn_gpu_private_memory(kernel)));
  CN_TRY(cn_spirv_convert_block(self, body));
  cn_spirv_Return_build(&self->builder);
  export_kernel(self, function, (cn_i64s){block_size, 3});
  return NULL;
}

static bool is_kernel(const cn_op *op) { return op->id == CN_GPU_FUNC && cn_gpu_is_kernel(op); }

cairn_status *cn_convert_to_spirv(cn_arena *arena, cn_op *gpu_module, cn_op **out_module) {
  cn_context *context = cn_op_context(gpu_module);
  cn_spirv_converter self = {arena, .mapping = {arena},
                             .builder = {context, .location = gpu_module->location}};
  cn_op *module = cn_spirv_module_build(&self.builder, CN_SPIRV_ADDRESSING_MODEL_PHYSICAL_STORAGE_BUFFER64,
                                        CN_SPIRV_MEMORY_MODEL_GLSL450);
  cn_block_create(&module->regions[0], CN_NO_TYPES);
  self.symbols = cn_symbol_table_make(arena, module);
  // Kernels take their names first, since other symbols can do with any.
  const cn_block *kernels = cn_op_body(gpu_module, 0);
  CN_EACH_OP(op, kernels)
    if (is_kernel(op))
      cn_spirv_begin_function(&self, cn_symbol_name(op), cn_function_type(context, CN_NO_TYPES, CN_NO_TYPES));
  if (!cn_op_body(module, 0)->first) return cn_op_unsupported(gpu_module, "needs a kernel to become SPIR-V");
  bool has_long_loops = false;
  CN_EACH_OP(op, kernels) {
    if (!is_kernel(op)) continue;
    CN_TRY(convert_kernel(&self, op));
    has_long_loops = has_long_loops || cn_has_long_loops(op);
  }
  if (has_long_loops) cn_spirv_add_flag(&self, "long_loops", CN_FLAG_LONG_LOOPS);
  *out_module = module;
  return NULL;
}
