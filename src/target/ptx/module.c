// The head of a PTX module, its variables, and the heads of its kernels.
#include "dialect/func/ops.h"
#include "dialect/gpu/kernels.h"
#include "dialect/memref/ops.h"
#include "dialect/nvvm/twins.h"
#include "ir/text/printer.h"
#include "target/ptx/write.h"
#include "target/ptx/writer.h"

// What every chip allows a kernel to declare.
enum { MOST_PARAMETERS = 4096 / 8, MOST_SHARED_BYTES = 48 << 10, SHARED_ADDRESS_SPACE = 3 };

// The oldest version that knows the chip, so that the oldest drivers take it. A chip that is not listed runs
// the code of the one before it.
static void write_head(cn_buffer *text, int chip) {
  static const struct {
    int chip;
    const char *version;
  } targets[] = {{50, "6.0"}, {70, "6.0"}, {75, "6.3"},  {80, "7.0"}, {86, "7.1"},
                 {89, "7.8"}, {90, "7.8"}, {100, "8.6"}, {120, "8.7"}};
  size_t last = CN_COUNT(targets) - 1;
  while (last && targets[last].chip > chip) last--;
  cn_buffer_format(text, ".version %s\n.target sm_%d\n.address_size 64\n", targets[last].version,
                   targets[last].chip);
}

static void add_symbol(cn_arena *arena, cn_map *globals, const cn_op *op, const char *name,
                       cn_ptx_space space) {
  cn_ptx_value symbol = {cn_arena_copy(arena, &name, 1, sizeof name), space};
  cn_map_put(arena, globals, cn_symbol_name(op), cn_arena_copy(arena, &symbol, 1, sizeof symbol));
}

// Shared memory without a size is what the launch asks for.
static cairn_status *write_global(cn_buffer *text, cn_map *globals, const cn_op *op) {
  cn_attr value = cn_memref_global_initial_value_attr(op), space = cn_op_attr(op, CN_NVVM_ADDRESS_SPACE);
  if (!value || value->kind != CN_ATTR_DENSE)
    return cn_op_unsupported(op, "needs a dense value in a GPU's module");
  bool is_shared = space && space->integer == SHARED_ADDRESS_SPACE;
  long long size = cn_type_bytes(cn_memref_global_type(op));
  const char *name = cn_text_format(text->arena, "$global%zu", globals->table.count).data;
  if (is_shared && !size)
    cn_buffer_format(text, ".extern .shared .align 16 .b8 %s[]", name);
  else
    cn_buffer_format(text, ".%s .align 16 .b8 %s[%lld]", is_shared ? "shared" : "global", name,
                     size ? size : 1);
  if (!is_shared && size && (!cn_attr_is_splat(value) || cn_dense_element(value, 0)->integer)) {
    for (size_t i = 0; i < (size_t)size; i++)
      cn_buffer_format(text, "%s%d", i ? ", " : " = {",
                       (unsigned char)value->data.data[i % value->data.size]);
    cn_buffer_format(text, "}");
  }
  cn_buffer_format(text, ";\n");
  add_symbol(text->arena, globals, op, name, is_shared ? CN_PTX_SHARED : CN_PTX_GLOBAL);
  return NULL;
}

static bool is_identifier(cairn_text name) {
  static const char letters[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  return name.size && strspn(name.data, letters) == name.size && name.data[0] > '9' && !cn_text_is(name, "_");
}

static cairn_status *write_parameters(cn_ptx_writer *writer, cn_buffer *text, const cn_op *kernel) {
  cn_values arguments = cn_op_body(kernel, 0)->arguments;
  size_t count = cn_op_attr(kernel, "function_type")->type->inputs.count;
  if (count > MOST_PARAMETERS)
    return cn_op_unsupported(kernel, "has more than %d arguments", MOST_PARAMETERS);
  for (size_t i = 0; i < arguments.count; i++) {
    cn_type type = arguments.items[i]->type;
    bool is_plain = type->kind <= CN_TYPE_FLOAT ||
                    (type->kind == CN_TYPE_MEMREF && !type->layout && cn_type_is_static(type) &&
                     (i >= count || cn_ptx_space_of(type, CN_PTX_GLOBAL) == CN_PTX_GLOBAL));
    if (!is_plain || !cn_ptx_has_type(type))
      return cn_op_unsupported(kernel,
                               "takes %s; a kernel takes numbers and, until convert-gpu-to-nvvm has run, "
                               "only static row-major memrefs",
                               cn_type_text(type));
    if (i >= count) {
      cn_ptx_allocate(writer, arguments.items[i], cn_type_bytes(type));
      continue;
    }
    const char *name = cn_ptx_name(writer, "$argument");
    cn_buffer_format(text, "%s\n  .param .%s %s", i ? "," : "",
                     cn_ptx_load_parameter(writer, arguments.items[i], name), name);
  }
  return NULL;
}

// With this bound, the assembler knows how many registers a thread can have.
static void write_block_size(cn_buffer *text, const cn_op *kernel) {
  cn_attr sizes = cn_op_attr(kernel, kernel->id == CN_GPU_FUNC ? "known_block_size" : CN_NVVM_MOST_THREADS);
  if (!sizes || sizes->kind != CN_ATTR_DENSE_ARRAY || sizes->type != sizes->context->i32) return;
  for (size_t i = 0; i < sizes->data.size / sizeof(int32_t); i++)
    cn_buffer_format(text, "%s%lld", i ? ", " : "\n.maxntid ",
                     (long long)cn_dense_integer(sizes, (int64_t)i));
}

static cairn_status *write_kernel(cn_ptx_writer *writer, cn_buffer *text, const cn_op *kernel) {
  cairn_text name = cn_symbol_name(kernel)->data;
  if (!is_identifier(name))
    return cn_op_unsupported(kernel, "needs a name of letters, digits and underscores in PTX");
  cn_buffer_format(text, "\n.visible .entry %s(", name.data);
  CN_TRY(write_parameters(writer, text, kernel));
  cn_buffer_format(text, ")");
  write_block_size(text, kernel);
  cn_ptx_write_body(writer, &kernel->regions[0]);
  if (writer->refused) return cn_op_unsupported(writer->refused, "%s", writer->reason);
  if (writer->shared_bytes > MOST_SHARED_BYTES)
    return cn_op_unsupported(kernel, "has more than %d bytes of workgroup memory", MOST_SHARED_BYTES);
  cn_buffer_format(text, "\n{\n");
  cn_ptx_declare_registers(writer, text);
  cn_buffer_append(text, cn_buffer_text(&writer->variables));
  cn_buffer_append(text, cn_buffer_text(&writer->code));
  cn_buffer_format(text, "}\n");
  return NULL;
}

static bool is_kernel(const cn_op *op) {
  return op->id == CN_GPU_FUNC
             ? cn_gpu_is_kernel(op)
             : op->id == CN_FUNC_FUNC && cn_op_attr(op, CN_NVVM_KERNEL) && cn_op_body(op, 0);
}

cairn_status *cn_write_ptx(cn_buffer *text, cn_op *module, int chip) {
  cn_arena *arena = text->arena;
  cn_map globals = {0};
  write_head(text, chip);
  CN_EACH_OP(op, cn_op_body(module, 0)) {
    if (op->id == CN_MEMREF_GLOBAL) CN_TRY(write_global(text, &globals, op));
    const char *function = op->id == CN_FUNC_FUNC ? cn_ptx_declare_function(text, op) : NULL;
    if (function) add_symbol(arena, &globals, op, function, CN_PTX_GENERIC);
  }
  CN_EACH_OP(op, cn_op_body(module, 0)) {
    cn_ptx_writer writer = {arena, chip, &globals, {.arena = arena}, {.arena = arena}};
    if (is_kernel(op)) CN_TRY(write_kernel(&writer, text, op));
  }
  return NULL;
}
