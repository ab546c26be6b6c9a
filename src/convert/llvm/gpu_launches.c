// convert-gpu-launches-to-calls: what MLIR does to gpu.binary and gpu.launch_func when it translates to LLVM.
//
// A function loads the binaries that it launches from when it starts, and unloads them when it returns, so
// the program keeps no state between calls.
#include "convert/llvm/gpu.h"
#include "dialect/func/ops.h"
#include "dialect/gpu/kernels.h"
#include "dialect/nvvm/target.h"
#include "ir/pass.h"

typedef struct launcher {
  cn_converter converter;
  cn_map modules; // Those that the present function has loaded, by gpu.binary.
  cn_value_list loaded;
  cn_builder entry;
} launcher;

// Null if the binary asks for one that it lacks.
static cn_attr selected_object(const cn_op *binary) {
  cn_attrs objects = cn_gpu_binary_objects(binary)->children;
  cn_attr handler = cn_gpu_binary_offloading_handler(binary);
  cn_attr choice =
      handler && handler->def == &cn_gpu_select_object_def ? cn_gpu_select_object_get_target(handler) : NULL;
  for (size_t i = 0; i < objects.count; i++)
    if (!choice || choice == cn_gpu_object_get_target(objects.items[i]) ||
        (choice->kind == CN_ATTR_INTEGER && choice->integer == (int64_t)i))
      return objects.items[i];
  return NULL;
}

// A string attribute is followed by a zero byte, which the global gets too.
static cn_value *add_string(cn_converter *converter, cn_attr owner, const char *suffix, cn_attr string) {
  cairn_text name = cn_text_format(converter->arena, "%.*s_%s", CN_SHOW(owner->data), suffix);
  return cn_llvm_add_bytes(converter, cn_string_attr(owner->context, name),
                           (cairn_text){string->data.data, string->data.size + 1});
}

static cn_value *load_module(cn_converter *converter, const cn_op *binary, cn_attr object) {
  enum { ALIGNMENT_OF_CUBINS = 8 };
  cn_builder *builder = &converter->builder;
  cn_attr code = cn_gpu_object_get_object(object),
          level = cn_dictionary_get(cn_gpu_object_get_properties(object), "O");
  cn_value *bytes = add_string(converter, cn_symbol_name(binary), "binary", code);
  cn_llvm_global_set_alignment(cn_llvm_find_symbol(converter, cn_llvm_addressof_global_name(bytes->op)),
                               cn_integer_attr(builder->context->i64, ALIGNMENT_OF_CUBINS));
  if (cn_gpu_object_get_format(object) != CN_GPU_FORMAT_ASSEMBLY)
    return cn_call_mgpu(
        converter, "mgpuModuleLoad", bytes->type,
        CN_VALUES(bytes, cn_llvm_build_integer(builder, builder->context->i64, (int64_t)code->data.size)));
  int64_t optimization =
      level && level->kind == CN_ATTR_INTEGER ? level->integer : CN_NVVM_DEFAULT_OPTIMIZATION;
  return cn_call_mgpu(converter, "mgpuModuleLoadJIT", bytes->type,
                      CN_VALUES(bytes, cn_llvm_build_integer(builder, builder->context->i32, optimization)));
}

// The array of the arguments' addresses. Its memory is taken at the function's start, and so once in a loop.
static cn_value *store_arguments(launcher *self, cn_values arguments) {
  cn_converter *converter = &self->converter;
  cn_builder *builder = &converter->builder;
  cn_type pointer = cn_llvm_state(converter)->pointer, i64 = builder->context->i64;
  cn_value *one = cn_llvm_build_integer(&self->entry, i64, 1);
  cn_value *addresses = cn_llvm_alloca_build(
      &self->entry, pointer, cn_llvm_build_integer(&self->entry, i64, (int64_t)arguments.count), pointer);
  cn_type all = cn_llvm_struct_type(builder->context, cn_types_of(converter->arena, arguments));
  cn_value *room = cn_llvm_alloca_build(&self->entry, pointer, one, all);
  for (size_t i = 0; i < arguments.count; i++) {
    const cn_mixed_index path[] = {{0}, {.constant = (int64_t)i}};
    cn_value *address = cn_llvm_build_address(builder, room, all, (cn_mixed_indices){path, 2});
    cn_llvm_store_build(builder, arguments.items[i], address);
    cn_llvm_store_build(builder, address,
                        cn_llvm_build_address(builder, addresses, pointer, (cn_mixed_indices){path + 1, 1}));
  }
  return addresses;
}

static void build_launch(launcher *self, const cn_op *op, cn_value *module) {
  cn_converter *converter = &self->converter;
  cn_builder *builder = &converter->builder;
  const cn_context *context = builder->context;
  cn_attr kernel = cn_symbol_leaf(cn_gpu_launch_func_kernel(op));
  cn_value *passed[12] = {cn_call_mgpu(converter, "mgpuModuleGetFunction", module->type,
                                       CN_VALUES(module, add_string(converter, kernel, "name", kernel)))};
  size_t count = 1;
  for (size_t i = 0; i < cn_gpu_launch_sizes(op).count; i++) {
    cn_value *size = cn_gpu_launch_sizes(op).items[i];
    passed[count++] = size->type == context->i64 ? size : cn_llvm_zext_build(builder, context->i64, size);
  }
  cn_value *shared_bytes = cn_gpu_launch_func_shared_bytes(op), *given = cn_gpu_launch_func_stream(op);
  cn_values arguments = cn_gpu_launch_func_arguments(op);
  cn_value *addresses = store_arguments(self, arguments),
           *stream = given ? given : cn_begin_stream(converter);
  passed[count++] = shared_bytes ? shared_bytes : cn_llvm_build_integer(builder, context->i32, 0);
  passed[count++] = stream;
  passed[count++] = addresses;
  passed[count++] = cn_llvm_zero_build(builder, module->type);
  passed[count++] = cn_llvm_build_integer(builder, context->i64, (int64_t)arguments.count);
  cn_call_mgpu(converter, "mgpuLaunchKernel", NULL, (cn_values){passed, count});
  if (!given) cn_end_stream(converter, stream);
}

static cairn_status *refuse_unlowered(const cn_op *op) {
  return cn_op_unsupported(op, "must first go through cairn-opt --gpu-lower-to-nvvm-pipeline");
}

static cairn_status *convert_launch(launcher *self, const cn_op *function, cn_op *op) {
  cn_converter *converter = &self->converter;
  converter->builder = self->entry;
  const cn_op *binary = cn_llvm_find_symbol(converter, cn_gpu_launch_func_kernel(op)->children.items[0]);
  if (!binary || binary->id != CN_GPU_BINARY || function->id != CN_LLVM_FUNC ||
      cn_decide_on_gpu_host(op) != CN_LEGAL)
    return refuse_unlowered(op);
  if (cn_gpu_launch_func_cluster_x(op)) return cn_op_unsupported(op, "cannot launch clusters of blocks");
  if (!selected_object(binary)) return cn_op_error(binary, "lacks the object that it selects");
  if (!cn_map_get(&self->modules, binary)) {
    CN_PUSH(converter->arena, &self->loaded, load_module(converter, binary, selected_object(binary)));
    cn_map_put(converter->arena, &self->modules, binary, self->loaded.items[self->loaded.count - 1]);
  }
  converter->builder = cn_builder_before(op);
  build_launch(self, op, cn_map_get(&self->modules, binary));
  return NULL;
}

static cairn_status *convert_function(cn_converter converter, const cn_op *function) {
  cn_op_list ops = {0};
  cn_collect_ops(converter.arena, function, &ops);
  bool has_launch = false;
  for (size_t i = 0; i < ops.count; i++) {
    if (ops.items[i]->def->dialect != &cn_gpu_dialect) continue;
    if (ops.items[i]->id != CN_GPU_LAUNCH_FUNC) return refuse_unlowered(ops.items[i]);
    has_launch = true;
  }
  if (!has_launch) return NULL;
  // A constant marks the start, so that what goes there stays ahead of a launch that comes first.
  cn_builder start = cn_builder_before(cn_op_body(function, 0)->first);
  cn_op *mark = cn_llvm_build_integer(&start, start.context->i32, 0)->op;
  launcher self = {converter, .entry = cn_builder_before(mark)};
  for (size_t i = 0; i < ops.count; i++) {
    if (ops.items[i]->id != CN_GPU_LAUNCH_FUNC) continue;
    CN_TRY(convert_launch(&self, function, ops.items[i]));
    cn_op_erase(ops.items[i]);
  }
  cn_op_erase(mark);
  CN_EACH_BLOCK(block, &function->regions[0]) {
    self.converter.builder = cn_builder_before(block->last);
    for (size_t i = 0; block->last->id == CN_LLVM_RETURN && i < self.loaded.count; i++)
      cn_call_mgpu(&self.converter, "mgpuModuleUnload", NULL, CN_VALUES(self.loaded.items[i]));
  }
  return NULL;
}

static cairn_status *convert_launches(const cn_pass_run *run, cn_op *root) {
  if (!cn_op_has_trait(root, CN_SYMBOL_TABLE)) return cn_op_error(root, "holds no functions");
  cn_llvm_lowering lowering = {run->context->i64, cn_llvm_pointer_type(run->context, 0)};
  CN_EACH_OP(op, cn_op_body(root, 0))
    if ((op->id == CN_LLVM_FUNC || op->id == CN_FUNC_FUNC) && cn_op_body(op, 0))
      CN_TRY(convert_function((cn_converter){.arena = run->scratch, .state = &lowering}, op));
  CN_EACH_OP(op, cn_op_body(root, 0))
    if (op->id == CN_GPU_BINARY) cn_op_erase(op);
  return NULL;
}

const cn_pass cn_convert_gpu_launches_to_calls_pass = {
    .name = "convert-gpu-launches-to-calls",
    .doc = "Turns each gpu.binary into a global, and its launches into calls of the mgpu functions.",
    .run = convert_launches};
