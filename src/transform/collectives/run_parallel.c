// interpreter-expand-run-parallel: the whole module runs on every device of the grid. Each calls its own
// program and then shares the results, so all go on alike.
#include "dialect/func/build.h"
#include "dialect/interpreter/ops.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"
#include "transform/collectives/grid.h"

typedef struct expansion {
  cn_arena *arena;
  const cn_symbol_table *symbols;
  cn_grid grid;
  cn_builder builder;
  cn_value *device;
} expansion;

static cn_values call_on(expansion *self, int64_t device, cn_attr name, cn_values *operands) {
  const cn_op *function = cn_symbol_find(self->symbols, name);
  size_t count = cn_function_inputs(function).count;
  cn_value *is_mine = cn_build_equals(&self->builder, self->device, device);
  cn_op *call = cn_func_call_build(&self->builder, cn_function_results(function),
                                   cn_values_slice(*operands, 0, count), name);
  *operands = cn_values_slice(*operands, count, operands->count - count);
  return cn_make_conditional(self->arena, call, is_mine);
}

static void fill_infeed(expansion *self, cn_attrs names) {
  for (size_t i = 0; i < names.count; i++) {
    cn_value *item = call_on(self, 0, names.items[i], &CN_NO_VALUES).items[0];
    cn_value *is_first = cn_build_equals(&self->builder, self->device, 0);
    cn_build_device_call(&self->builder, self->grid,
                         (cn_device_call){"cairn.send", item, .channel = CN_INFEED_CHANNEL});
    cn_make_conditional(self->arena, self->builder.before->previous, is_first);
  }
}

static void expand(expansion *self, cn_op *op) {
  self->builder = cn_builder_before(op);
  self->device = cn_build_device_number(&self->builder, self->grid);
  cn_attr infeed = cn_interpreter_run_parallel_infeed(op);
  if (infeed) fill_infeed(self, infeed->children);
  cn_attrs rows = cn_interpreter_run_parallel_programs(op)->children;
  int64_t count = cn_device_count(self->grid), columns = self->grid.partitions;
  cn_values operands = op->operands, *results = CN_NEW(self->arena, cn_values, (size_t)count);
  for (int64_t device = 0; device < count; device++)
    results[device] =
        call_on(self, device, rows.items[device / columns]->children.items[device % columns], &operands);
  size_t position = 0;
  for (int64_t device = 0; device < count; device++)
    for (size_t i = 0; i < results[device].count; i++)
      cn_replace_uses(cn_result(op, position++), cn_build_shared(&self->builder, self->arena, self->grid,
                                                                 device, results[device].items[i]));
  cn_op_erase(op);
}

static cairn_status *adopt_grid(cn_op *module, const cn_op *op, cn_grid *out_grid) {
  cn_attrs rows = cn_interpreter_run_parallel_programs(op)->children;
  cn_grid grid = {(int64_t)rows.count, (int64_t)rows.items[0]->children.count};
  if (!cn_op_attr(module, CN_HOST_IS_SIMULATED)) cn_set_grid(module, grid);
  cn_op_set_attr(module, CN_HOST_IS_SIMULATED, cn_unit_attr(cn_op_context(op)));
  CN_TRY(cn_grid_of(module, out_grid));
  if (grid.replicas != out_grid->replicas || grid.partitions != out_grid->partitions)
    return cn_op_unsupported(op, "needs the same grid as the others in its module");
  for (size_t i = 0; i < op->results.count; i++)
    if (!cn_is_exchangeable(cn_result_type(op, i)))
      return cn_op_unsupported(op, "can return only tokens and plain tensors of static shape");
  return NULL;
}

static cairn_status *run(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (op->id != CN_INTERPRETER_RUN_PARALLEL) continue;
    cn_symbol_table symbols = cn_symbol_table_make(run->scratch, cn_nearest_symbol_table(op));
    expansion self = {run->scratch, &symbols};
    CN_TRY(adopt_grid(symbols.owner, op, &self.grid));
    expand(&self, op);
  }
  return NULL;
}

const cn_pass cn_interpreter_expand_run_parallel_pass = {
    .name = "interpreter-expand-run-parallel",
    .doc = "Gives the module the grid of devices that it asks for, each of which calls its own program.",
    .run = run};
