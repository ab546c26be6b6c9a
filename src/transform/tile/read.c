// plan-tile, and reading a kernel into nests with as few loops and as many plain inputs as can be.
#include "analysis/body.h"
#include "dialect/arith/build.h"
#include "dialect/func/ops.h"
#include "dialect/linalg/ops.h"
#include "dialect/memref/ops.h"
#include "ir/pass.h"
#include "transform/cluster/cluster.h"
#include "transform/tile/kernel.h"

// Packing a constant takes as long as about 80 calls save, and the original stays in memory too.
enum { MOST_PACKED_BYTES = 64 << 20 };

bool cn_is_temporary(const cn_value *base) { return cn_defined_by(base, CN_MEMREF_ALLOC) != NULL; }

uint64_t cn_axis_dimensions(const cn_tile_kernel *kernel, const cn_tile_member *member) {
  uint64_t dimensions = 0;
  for (size_t axis = 0; axis < kernel->axes.count; axis++)
    dimensions |= cn_loop_bit((size_t)member->axis_dimensions[axis]);
  return dimensions;
}

double cn_input_bytes(const cn_tile_member *member, const cn_nest *nest, uint64_t inputs, uint64_t loops) {
  double bytes = 0;
  for (; inputs; inputs &= inputs - 1) {
    size_t input = (size_t)__builtin_ctzll(inputs);
    const cn_nest_operand *operand = &nest->operands[input];
    const cn_value *element =
        cn_loop_is_in(member->packed, input) ? cn_converted_input(operand->argument) : operand->argument;
    bytes += cn_nest_points(nest, cn_nest_moving_loops(nest, operand->strides) & loops) *
             (double)cn_element_bytes(element->type);
  }
  return bytes;
}

static bool is_plain_load(const cn_variance *variance, const cn_body_access *access) {
  const cn_nest *nest = variance->nest;
  if (access->op->id != CN_MEMREF_LOAD || access->op->block != nest->body ||
      cn_body_writes(variance, access->place.base))
    return false;
  for (size_t i = 0; i < access->index.terms.count; i++)
    if (cn_value_is_inside(access->index.terms.items[i].value, nest->op)) return false;
  return true;
}

static cn_nest_operand lift_load(const cn_nest *nest, const cn_body_access *access) {
  cn_nest_operand input = access->place;
  cn_builder builder = cn_builder_before(nest->op);
  input.strides = access->index.strides;
  input.offset += access->index.constant;
  for (size_t i = 0; i < access->index.terms.count; i++) {
    cn_index_term term = access->index.terms.items[i];
    cn_value *scaled = cn_arith_muli_build(&builder, term.value, cn_build_index(&builder, term.scale));
    input.dynamic_offset =
        input.dynamic_offset ? cn_arith_addi_build(&builder, input.dynamic_offset, scaled) : scaled;
  }
  input.argument = cn_block_add_argument(nest->body, cn_result(access->op, 0)->type);
  cn_replace_uses(cn_result(access->op, 0), input.argument);
  return input;
}

// A dynamic slice or a reversal is a strided view, and can then be merged, packed and transposed like any.
void cn_lift_plain_loads(cn_arena *arena, cn_nest *nest) {
  bool has_load = false;
  CN_EACH_OP(op, nest->body) has_load |= op->id == CN_MEMREF_LOAD;
  cn_variance variance;
  if (!has_load || !cn_variance_of(arena, nest, &variance)) return;
  CN_LIST(cn_nest_operand) operands = {0};
  for (size_t i = 0; i < variance.accesses.count; i++)
    if (is_plain_load(&variance, &variance.accesses.items[i]))
      CN_PUSH(arena, &operands, lift_load(nest, &variance.accesses.items[i]));
  nest->input_count += operands.count;
  for (size_t i = 0; i < nest->operand_count; i++) CN_PUSH(arena, &operands, nest->operands[i]);
  nest->operands = operands.items;
  nest->operand_count = operands.count;
  cn_erase_dead_ops(nest->body);
  cn_nest_find_indexed_loops(nest);
}

static bool merge_axes(cn_tile_kernel *kernel, size_t outer, size_t inner) {
  for (size_t i = 0; i < kernel->members.count; i++) {
    const cn_tile_member *member = &kernel->members.items[i];
    if (!cn_nest_can_merge(&member->nest, cn_axis_loop(member, &member->nest, outer),
                           cn_axis_loop(member, &member->nest, inner)))
      return false;
  }
  size_t later = --kernel->axes.count - outer;
  for (size_t i = 0; i < kernel->members.count; i++) {
    cn_tile_member *member = &kernel->members.items[i];
    cn_nest_merge(&member->nest, cn_axis_loop(member, &member->nest, outer),
                  cn_axis_loop(member, &member->nest, inner));
    memmove(&member->axis_dimensions[outer], &member->axis_dimensions[outer + 1], later * sizeof(int64_t));
  }
  return true;
}

static bool merge_some_axes(cn_tile_kernel *kernel) {
  for (size_t inner = kernel->axes.count; inner-- > 0;)
    for (size_t outer = 0; outer < kernel->axes.count; outer++)
      if (merge_axes(kernel, outer, inner)) return true;
  return false;
}

static bool has_axes(const cn_tile_kernel *kernel, const cn_nest *nest, cn_i64s axes) {
  if (kernel->members.count && axes.count != kernel->axes.count) return false;
  for (size_t axis = 0; axis < axes.count; axis++) {
    int64_t loop = cn_nest_find_loop(nest, axes.items[axis]);
    if (loop < 0 || nest->loops[loop].is_sequential || cn_i64s_find(axes, axes.items[axis]) != (int64_t)axis)
      return false;
  }
  return true;
}

static bool read_member(cn_tile_kernel *kernel, cn_op *op) {
  cn_tile_member member = {0};
  cn_attr attr = cn_op_attr(op, CN_AXES_ATTR);
  if (!attr || attr->kind != CN_ATTR_DENSE_ARRAY || attr->type != attr->context->i64) return false;
  cn_i64s axes = cn_attr_i64s(attr);
  if (!cn_nest_read(kernel->arena, op, &member.nest) || !cn_nest_is_regular(&member.nest) ||
      !has_axes(kernel, &member.nest, axes))
    return false;
  member.axis_dimensions = cn_arena_copy(kernel->arena, axes.items, axes.count, sizeof(int64_t));
  while (kernel->axes.count < axes.count) CN_PUSH(kernel->arena, &kernel->axes, (cn_tile_axis){0});
  CN_PUSH(kernel->arena, &kernel->members, member);
  return true;
}

bool cn_tile_kernel_read(cn_tile_kernel *kernel) {
  size_t loose_fills = 0;
  CN_EACH_OP(op, cn_op_body(kernel->function, 0)) {
    loose_fills += op->id == CN_LINALG_FILL;
    bool is_passive =
        op->id == CN_LINALG_FILL || cn_op_has_trait(op, CN_PURE | CN_READS_ONLY | CN_TERMINATOR);
    if (!is_passive && !read_member(kernel, op)) return false;
  }
  for (size_t i = 0; i < kernel->members.count; i++) {
    const cn_nest *nest = &kernel->members.items[i].nest;
    for (size_t output = nest->input_count; output < nest->operand_count; output++)
      loose_fills -= nest->operands[output].fill != NULL;
  }
  if (loose_fills || !kernel->members.count) return false;
  for (size_t i = 0; i < kernel->members.count; i++)
    cn_lift_plain_loads(kernel->arena, &kernel->members.items[i].nest);
  while (merge_some_axes(kernel)) continue;
  const cn_tile_member *first = &kernel->members.items[0];
  for (size_t axis = 0; axis < kernel->axes.count; axis++)
    kernel->axes.items[axis].size = kernel->axes.items[axis].extent =
        first->nest.loops[cn_axis_loop(first, &first->nest, axis)].extent;
  return true;
}

// From each function to a cn_op_list.
static cn_map find_calls(cn_arena *arena, const cn_symbol_table *symbols, const cn_op *root) {
  cn_map calls_of = {0};
  cn_op_list ops = {0};
  CN_EACH_OP(function, cn_op_body(root, 0))
    if (function->id == CN_FUNC_FUNC && !cn_op_attr(function, "plan.kernel"))
      cn_collect_ops(arena, function, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    if (ops.items[i]->id != CN_FUNC_CALL) continue;
    const cn_op *callee = cn_symbol_find(symbols, cn_func_call_callee(ops.items[i]));
    cn_op_list *calls = cn_map_get(&calls_of, callee);
    if (!calls) cn_map_put(arena, &calls_of, callee, calls = CN_NEW(arena, cn_op_list, 1));
    CN_PUSH(arena, calls, ops.items[i]);
  }
  return calls_of;
}

static cairn_status *run_tile(const cn_pass_run *run, cn_op *root) {
  if (!cn_op_has_trait(root, CN_SYMBOL_TABLE))
    return cn_op_error(root, "is not a module, which plan-tile needs");
  // The table grows while the scratch arena is rewound.
  cn_symbol_table symbols = cn_symbol_table_make(run->context->arena, root);
  cn_map calls_of = find_calls(run->scratch, &symbols, root);
  int64_t spare_bytes = cn_pass_flag(run, "pack-all-weights") ? INT64_MAX : MOST_PACKED_BYTES;
  CN_EACH_OP(function, cn_op_body(root, 0)) {
    if (function->id != CN_FUNC_FUNC || !cn_op_body(function, 0) || !cn_op_attr(function, "plan.kernel"))
      continue;
    cn_arena_mark mark = cn_arena_here(run->scratch);
    cn_tile_kernel kernel = {.arena = run->scratch,
                             .target = run->target,
                             .function = function,
                             .symbols = &symbols,
                             .spare_bytes = &spare_bytes,
                             .row_tasks = 1};
    const cn_op_list *calls = cn_map_get(&calls_of, function);
    if (calls) kernel.calls = *calls;
    if (cn_tile_kernel_read(&kernel)) {
      cn_find_constants(&kernel);
      cn_schedule_kernel(&kernel);
      cn_pack_constants(&kernel);
      cn_build_tiled_kernel(&kernel);
    }
    cn_arena_rewind(run->scratch, mark);
  }
  return NULL;
}

const cn_pass cn_plan_tile_pass = {
    .name = "plan-tile",
    .doc = "Cuts each kernel into tasks and cache tiles, and packs operands that are reused.",
    .options = "pack-all-weights",
    .run = run_tile};
