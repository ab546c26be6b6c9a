// gpu-kernel-outlining: the body of each gpu.launch becomes a kernel in a gpu.module of its own.
#include "analysis/equivalence.h"
#include "analysis/symbol_uses.h"
#include "dialect/gpu/kernels.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"

typedef struct outliner {
  cn_arena *arena;
  cn_symbol_table symbols;
  bool is_for_compiler;
  cn_op *function, *last; // The host function, and the op after which its next module goes.
} outliner;

// Three constants as an array<i32>, or null.
static cn_attr known_sizes(cn_values sizes) {
  int32_t known[3];
  for (size_t i = 0; i < CN_COUNT(known); i++) {
    int64_t size;
    if (!cn_constant_integer(sizes.items[i], &size) || size < 0 || size > INT32_MAX) return NULL;
    known[i] = (int32_t)size;
  }
  cn_context *context = sizes.items[0]->type->context;
  return cn_attr_get(context, &(struct cn_attr_storage){.kind = CN_ATTR_DENSE_ARRAY,
                                                        .type = context->i32,
                                                        .data = {(const char *)known, sizeof known}});
}

static void replace_ids(const outliner *self, cn_builder *builder, cn_values ids) {
  static cn_value *(*const builds[])(cn_builder *, cn_type, int64_t) = {
      cn_gpu_block_id_build,  cn_gpu_thread_id_build,  cn_gpu_grid_dim_build,
      cn_gpu_block_dim_build, cn_gpu_cluster_id_build, cn_gpu_cluster_dim_build};
  for (size_t i = 0; i < ids.count; i++)
    if (ids.items[i]->uses || !self->is_for_compiler)
      cn_replace_uses(ids.items[i], builds[i / 3](builder, builder->context->index, (int64_t)(i % 3)));
}

static void take_body(const outliner *self, cn_op *kernel, cn_op *launch, const cn_mapping *mapping) {
  cn_op_list ops = {0};
  cn_collect_ops(self->arena, launch, &ops);
  cn_block *entry = cn_op_body(kernel, 0), *old_entry = cn_op_body(launch, 0);
  CN_EACH_OP(op, old_entry) cn_op_insert(op, entry, NULL);
  cn_block_erase(old_entry);
  cn_region_take(&kernel->regions[0], &launch->regions[0]);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    for (size_t j = 0; j < op->operands.count; j++) {
      cn_value *inside = cn_mapped(mapping, cn_operand(op, j));
      if (inside != cn_operand(op, j)) cn_op_set_operand(op, j, inside);
    }
    if (op->id != CN_GPU_TERMINATOR) continue;
    cn_builder builder = cn_builder_before(op);
    cn_gpu_return_build(&builder, CN_NO_VALUES);
    cn_op_erase(op);
  }
}

static cn_op *build_kernel(const outliner *self, cn_builder *builder, cn_op *launch,
                           cn_value_list *arguments) {
  cn_context *context = builder->context;
  cn_op *kernel = cn_gpu_func_build(builder, cn_function_type(context, CN_NO_TYPES, CN_NO_TYPES));
  cn_builder inside = cn_builder_at_end(builder, cn_block_create(&kernel->regions[0], CN_NO_TYPES));
  cn_value_list captures = {0};
  cn_collect_captures(self->arena, launch, &captures);
  cn_mapping mapping = {.arena = self->arena};
  for (size_t i = 0; i < captures.count; i++) {
    cn_value *value = captures.items[i];
    if (self->is_for_compiler && cn_constant_attr(value)) {
      cn_clone(&inside, value->op, &mapping);
      continue;
    }
    CN_PUSH(self->arena, arguments, value);
    cn_map_value(&mapping, value, cn_block_add_argument(inside.block, value->type));
  }
  cn_gpu_func_set_function_type(
      kernel, cn_type_attr(
                  cn_function_type(context, cn_types_of(self->arena, inside.block->arguments), CN_NO_TYPES)));
  cn_values ids = cn_gpu_own_arguments(launch), all = cn_op_body(launch, 0)->arguments;
  for (size_t i = ids.count; i < all.count; i++)
    cn_replace_uses(all.items[i], cn_block_add_argument(inside.block, all.items[i]->type));
  cn_op_set_attr(kernel, "workgroup_attributions",
                 cn_integer_attr(context->i64, (int64_t)cn_gpu_workgroup_memory(launch).count));
  cn_op_set_attr(kernel, "gpu.kernel", cn_unit_attr(context));
  cn_gpu_func_set_known_grid_size(kernel, known_sizes(cn_gpu_launch_sizes(launch)));
  cn_gpu_func_set_known_block_size(kernel, known_sizes(cn_values_slice(cn_gpu_launch_sizes(launch), 3, 3)));
  replace_ids(self, &inside, ids);
  take_body(self, kernel, launch, &mapping);
  return kernel;
}

// The kernel's module gets a copy of each function and global that the kernel names, and of those that they
// name.
static void copy_symbols(const outliner *self, cn_builder *builder, const cn_op *kernel) {
  cn_symbol_search search = {.arena = self->arena};
  cn_search_tree_for_symbols(&search, kernel);
  for (size_t i = 0; i < search.references.count; i++) {
    cn_attr name = search.references.items[i];
    const cn_op *symbol = name->children.count == 1 ? cn_symbol_find(&self->symbols, name) : NULL;
    if (symbol)
      cn_search_tree_for_symbols(&search, cn_clone(builder, symbol, &(cn_mapping){.arena = self->arena}));
  }
}

// The same operands as the launch, and then the arguments.
static void replace_launch(const outliner *self, cn_op *launch, cn_attr kernel, cn_values arguments) {
  uint32_t groups[13] = {[11] = (uint32_t)arguments.count};
  memcpy(groups, launch->group_sizes, launch->def->operands.count * sizeof *groups);
  cn_builder builder = cn_builder_before(launch);
  cn_op_replace(
      launch,
      cn_build(&builder, (cn_op_state){.def = &cn_gpu_launch_func_op_def,
                                       .operands = cn_values_join(self->arena, launch->operands, arguments),
                                       .group_sizes = groups,
                                       .result_types = cn_types_of(self->arena, launch->results),
                                       .attrs = &kernel})
          ->results);
}

static void outline(outliner *self, cn_op *launch) {
  cn_builder builder = cn_builder_before(launch);
  cn_context *context = builder.context;
  cn_attr given_name = cn_gpu_launch_function(launch), given_module = cn_gpu_launch_module(launch);
  cn_attr name = given_name
                     ? cn_symbol_leaf(given_name)
                     : cn_string_attr(context, cn_text_format(self->arena, "%.*s_kernel",
                                                              CN_SHOW(cn_symbol_name(self->function)->data)));
  builder = cn_builder_at_end(&builder, NULL);
  cn_op *module = cn_gpu_module_build(&builder, given_module ? cn_symbol_leaf(given_module) : name);
  cn_symbol_add(&self->symbols, module);
  cn_op_insert(module, self->last->block, self->last->next == module ? NULL : self->last->next);
  self->last = module;
  builder = cn_builder_at_end(&builder, cn_block_create(&module->regions[0], CN_NO_TYPES));
  cn_value_list arguments = {0};
  cn_op *kernel = build_kernel(self, &builder, launch, &arguments);
  if (self->is_for_compiler) name = cn_symbol_name(module);
  cn_op_set_attr(kernel, "sym_name", name);
  if (!self->is_for_compiler) copy_symbols(self, &builder, kernel);
  cn_attr reference =
      cn_attr_get(context, &(struct cn_attr_storage){.kind = CN_ATTR_SYMBOL,
                                                     .children = CN_ATTRS(cn_symbol_name(module), name)});
  replace_launch(self, launch, reference, CN_SPAN(cn_values, arguments));
  cn_op_set_attr(self->symbols.owner, "gpu.container_module", cn_unit_attr(context));
}

static void outline_inside(outliner *self, const cn_op *parent) {
  for (size_t region = 0; region < parent->region_count; region++) {
    CN_EACH_BLOCK(block, &parent->regions[region]) {
      CN_EACH_OP(op, block) {
        if (op->id == CN_GPU_LAUNCH)
          outline(self, op);
        else
          outline_inside(self, op);
      }
    }
  }
}

static cairn_status *run_outlining(const cn_pass_run *run, cn_op *root) {
  if (!cn_op_has_trait(root, CN_SYMBOL_TABLE))
    return cn_op_error(root, "is not a module, which gpu-kernel-outlining needs");
  outliner self = {.arena = run->scratch,
                   .symbols = cn_symbol_table_make(run->scratch, root),
                   .is_for_compiler = cn_pass_flag(run, "for-compiler")};
  CN_EACH_OP(function, cn_op_body(root, 0)) {
    self.function = self.last = function;
    if (cn_op_has_trait(function, CN_SYMBOL) && !cn_op_has_trait(function, CN_SYMBOL_TABLE))
      outline_inside(&self, function);
  }
  return NULL;
}

const cn_pass cn_gpu_kernel_outlining_pass = {
    .name = "gpu-kernel-outlining",
    .doc = "Moves the body of each gpu.launch into a kernel in a gpu.module of its own. for-compiler copies "
           "constants in, leaves out unused ids, and gives each kernel the name of its module.",
    .options = "for-compiler",
    .run = run_outlining};
