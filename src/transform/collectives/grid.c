// Which devices a collective concerns, and small pieces of StableHLO that depend on the device.
#include "transform/collectives/grid.h"
#include "support/limits.h"

static int64_t count_in(const cn_op *module, const char *name) {
  cn_attr count = cn_op_attr(module, name);
  return count && count->kind == CN_ATTR_INTEGER ? count->integer : 1;
}

cairn_status *cn_grid_of(const cn_op *module, cn_grid *out_grid) {
  *out_grid = (cn_grid){count_in(module, "mhlo.num_replicas"), count_in(module, "mhlo.num_partitions")};
  if (out_grid->replicas < 1 || out_grid->partitions < 1 ||
      out_grid->replicas > CN_MAX_DEVICES / out_grid->partitions)
    return cn_op_unsupported(module, "must have from 1 to %d devices, as replicas times partitions",
                             CN_MAX_DEVICES);
  return NULL;
}

void cn_set_grid(cn_op *module, cn_grid grid) {
  cn_type i32 = cn_op_context(module)->i32;
  cn_op_set_attr(module, "mhlo.num_replicas", cn_integer_attr(i32, grid.replicas));
  cn_op_set_attr(module, "mhlo.num_partitions", cn_integer_attr(i32, grid.partitions));
}

// How an op's ids become devices: id * stride + copy * copy_stride, once for each copy. The copies of a row
// are rows of their own, unless they are joined.
typedef struct numbering {
  const char *name;
  int64_t id_count, stride, copies, copy_stride;
  bool joins_copies;
} numbering;

static numbering numbering_of(cn_grid grid, const cn_op *op) {
  cn_attr channel = cn_op_attr(op, "channel_handle");
  bool has_channel = channel && cn_stablehlo_channel_handle_get_handle(channel) > 0;
  bool spans_both = op->id == CN_STABLEHLO_ALL_GATHER || op->id == CN_STABLEHLO_ALL_REDUCE ||
                    op->id == CN_STABLEHLO_REDUCE_SCATTER;
  if (cn_op_attr(op, "use_global_device_ids")) return (numbering){"device", cn_device_count(grid), 1, 1};
  // A send always has a channel, even between replicas.
  bool is_transfer = op->id == CN_STABLEHLO_SEND || op->id == CN_STABLEHLO_RECV;
  if (has_channel && !spans_both && !(is_transfer && grid.partitions == 1))
    return (numbering){"partition", grid.partitions, 1, grid.replicas, grid.partitions};
  return (numbering){
      "replica", grid.replicas, grid.partitions, grid.partitions, 1, has_channel && spans_both};
}

static cairn_status *read_ids(cn_arena *arena, const cn_op *op, numbering ids, cn_groups *out_ids) {
  cn_attr table = cn_op_attr(op, "replica_groups");
  bool is_pairs = !table;
  if (is_pairs) table = cn_op_attr(op, "source_target_pairs");
  if (!table || table->kind != CN_ATTR_DENSE || table->type->shape.count != 2 ||
      table->type->element != table->context->i64 || (is_pairs && table->type->shape.items[1] != 2))
    return cn_op_unsupported(op, "needs its processes written out as a table");
  int64_t count = cn_element_count(table->type);
  *out_ids = is_pairs ? (cn_groups){.width = 2}
                      : (cn_groups){cn_i64s_sequence(arena, (size_t)ids.id_count), ids.id_count};
  if (!count) return NULL;
  if (count > 2 * ids.id_count * ids.id_count) return cn_op_error(op, "lists more processes than there are");
  int64_t *items = CN_NEW(arena, int64_t, (size_t)count);
  for (int64_t i = 0; i < count; i++) {
    items[i] = cn_dense_integer(table, i);
    if (items[i] < -1 || items[i] >= ids.id_count)
      return cn_op_error(
          op, "names %s %" PRId64 ", but mhlo.num_replicas and mhlo.num_partitions give the module %" PRId64,
          ids.name, items[i], ids.id_count);
  }
  *out_ids = (cn_groups){{items, (size_t)count}, table->type->shape.items[1]};
  return NULL;
}

cairn_status *cn_groups_of(cn_arena *arena, cn_grid grid, const cn_op *op, cn_groups *out_groups) {
  numbering ids = numbering_of(grid, op);
  cn_groups written = {0};
  CN_TRY(read_ids(arena, op, ids, &written));
  CN_LIST(int64_t) devices = {0};
  size_t width = (size_t)written.width, joined_width = width * (size_t)(ids.joins_copies ? ids.copies : 1);
  for (size_t row = 0; row < written.items.count; row += width) {
    for (int64_t copy = 0; copy < ids.copies; copy++) {
      size_t end = (row / width * (size_t)ids.copies + (size_t)copy + 1) * width;
      for (const int64_t *id = written.items.items + row; id < written.items.items + row + width; id++)
        if (*id >= 0) CN_PUSH(arena, &devices, *id * ids.stride + copy * ids.copy_stride);
      while (end % joined_width == 0 && devices.count < end) CN_PUSH(arena, &devices, -1);
    }
  }
  *out_groups = (cn_groups){CN_SPAN(cn_i64s, devices), (int64_t)joined_width};
  return NULL;
}

cn_attr cn_groups_attr(cn_context *context, cn_groups groups) {
  cn_type type =
      cn_tensor_type(CN_I64S((int64_t)groups.items.count / groups.width, groups.width), context->i64);
  return cn_dense_attr(type,
                       (cairn_text){(const char *)groups.items.items, groups.items.count * sizeof(int64_t)});
}

cn_value *cn_build_device_call(cn_builder *builder, cn_grid grid, cn_device_call call) {
  cn_context *context = builder->context;
  cn_op *op = cn_stablehlo_custom_call_build(builder, (cn_types){&call.result, call.result != NULL},
                                             (cn_values){&call.operand, call.operand != NULL},
                                             cn_string_attr(context, cn_text(call.target)));
  cn_stablehlo_custom_call_set_has_side_effect(op, cn_bool_attr(context, true));
  cn_op_set_attr(op, "devices", cn_integer_attr(context->i64, cn_device_count(grid)));
  if (call.groups.width) cn_op_set_attr(op, "groups", cn_groups_attr(context, call.groups));
  if (call.channel) cn_op_set_attr(op, "channel", cn_integer_attr(context->i64, call.channel));
  return call.result ? cn_result(op, 0) : NULL;
}

cn_value *cn_build_device_number(cn_builder *builder, cn_grid grid) {
  cn_type type = cn_tensor_type(CN_NO_I64S, builder->context->i32);
  if (cn_device_count(grid) == 1) return cn_hlo_splat(builder, type, 0);
  return cn_build_device_call(builder, grid, (cn_device_call){"cairn.device_number", .result = type});
}

cn_value *cn_build_shared(cn_builder *builder, cn_arena *arena, cn_grid grid, int64_t owner,
                          cn_value *value) {
  if (cn_is_token(value->type)) return value;
  int64_t count = cn_device_count(grid);
  cn_groups route = {cn_i64s_join(arena, CN_I64S(owner), cn_i64s_sequence(arena, (size_t)count)), count + 1};
  return cn_build_device_call(builder, grid, (cn_device_call){"cairn.permute", value, value->type, route});
}

cn_value *cn_build_lookup(cn_builder *builder, cn_i64s table, cn_value *index) {
  cn_attr constant =
      cn_dense_attr(cn_tensor_type(CN_I64S((int64_t)table.count), builder->context->i64),
                    (cairn_text){(const char *)table.items, table.count * sizeof *table.items});
  cn_value *item = cn_stablehlo_dynamic_slice_build(builder, cn_stablehlo_constant_build(builder, constant),
                                                    CN_VALUES(index), CN_I64S(1));
  return cn_hlo_reshape(builder, item, CN_NO_I64S);
}

cn_value *cn_build_equals(cn_builder *builder, cn_value *integer, int64_t number) {
  return cn_stablehlo_compare_build(builder, integer, cn_hlo_like(builder, integer, (double)number),
                                    CN_STABLEHLO_COMPARISON_DIRECTION_EQ);
}

cn_value *cn_build_blank(cn_builder *builder, cn_type type) {
  return cn_is_token(type) ? cn_stablehlo_create_token_build(builder, type) : cn_hlo_splat(builder, type, 0);
}

cn_value *cn_build_or_zeros(cn_builder *builder, cn_value *condition, cn_value *value) {
  return cn_stablehlo_select_build(builder, condition, value, cn_hlo_like(builder, value, 0));
}

cn_values cn_make_conditional(cn_arena *arena, cn_op *op, cn_value *condition) {
  cn_builder builder = cn_builder_before(op);
  cn_op *choice = cn_stablehlo_if_build(&builder, cn_types_of(arena, op->results), condition);
  cn_builder taken = cn_builder_at_end(&builder, cn_block_create(&choice->regions[0], CN_NO_TYPES));
  cn_builder skipped = cn_builder_at_end(&builder, cn_block_create(&choice->regions[1], CN_NO_TYPES));
  cn_value_list blanks = {0};
  for (size_t i = 0; i < op->results.count; i++) {
    cn_replace_uses(cn_result(op, i), cn_result(choice, i));
    CN_PUSH(arena, &blanks, cn_build_blank(&skipped, cn_result_type(op, i)));
  }
  cn_op_insert(op, taken.block, NULL);
  cn_stablehlo_return_build(&taken, op->results);
  cn_stablehlo_return_build(&skipped, CN_SPAN(cn_values, blanks));
  return choice->results;
}
