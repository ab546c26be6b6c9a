// stablehlo-lower-collectives: each becomes the runtime's plain exchanges of bytes, with ordinary StableHLO
// around them that rearranges and reduces, and that fuses with its neighbours.
#include "ir/pass.h"
#include "ir/symbol_table.h"
#include "transform/collectives/grid.h"

// From this size on, an all_reduce of more than two devices has each reduce one part and then gathers the
// parts, which takes a second exchange but moves each element twice rather than once for each device.
enum { SCATTERED_REDUCTION_BYTES = 1 << 14 };

typedef struct collective {
  cn_arena *arena;
  cn_builder *builder;
  const cn_op *module, *op;
  cn_grid grid;
  cn_groups groups;
} collective;

static cn_i64s with_inserted(cn_arena *arena, cn_i64s items, int64_t position, int64_t item) {
  int64_t *longer = CN_NEW(arena, int64_t, items.count + 1);
  for (int64_t i = 0; i <= (int64_t)items.count; i++)
    longer[i] = i == position ? item : items.items[i - (i > position)];
  return (cn_i64s){longer, items.count + 1};
}

static cn_i64s without_first(cn_i64s items) { return (cn_i64s){items.items + 1, items.count - 1}; }

static bool is_alone(const collective *self) {
  return self->groups.width == 1 && (int64_t)self->groups.items.count == cn_device_count(self->grid);
}

// The tensors of the group, along a new first dimension.
static cn_value *gather(const collective *self, cn_value *value) {
  cn_i64s shape = with_inserted(self->arena, value->type->shape, 0, self->groups.width);
  if (is_alone(self)) return cn_hlo_reshape(self->builder, value, shape);
  return cn_build_device_call(
      self->builder, self->grid,
      (cn_device_call){self->op->region_count ? "cairn.gather_terms" : "cairn.all_gather", value,
                       cn_type_with_shape(value->type, shape), self->groups});
}

// Cuts `value` along `dimension` into a part for each member. Gives what the members sent here, as gather
// does.
static cn_value *scatter(const collective *self, cn_value *value, int64_t dimension) {
  size_t rank = value->type->shape.count;
  int64_t *sizes = cn_arena_copy(self->arena, value->type->shape.items, rank, sizeof *sizes);
  sizes[dimension] /= self->groups.width;
  cn_value *cut =
      cn_hlo_reshape(self->builder, value,
                     with_inserted(self->arena, (cn_i64s){sizes, rank}, dimension, self->groups.width));
  cn_i64s others = cn_other_dimensions(self->arena, rank + 1, CN_I64S(dimension), CN_NO_I64S);
  cn_value *parts =
      cn_stablehlo_transpose_build(self->builder, cut, with_inserted(self->arena, others, 0, dimension));
  if (is_alone(self)) return parts;
  return cn_build_device_call(
      self->builder, self->grid,
      (cn_device_call){self->op->region_count ? "cairn.scatter_terms" : "cairn.all_to_all", parts,
                       parts->type, self->groups});
}

static cn_value *join(const collective *self, cn_value *parts, int64_t dimension, cn_type type) {
  cn_i64s others = without_first(cn_i64s_sequence(self->arena, parts->type->shape.count));
  cn_value *moved =
      cn_stablehlo_transpose_build(self->builder, parts, with_inserted(self->arena, others, dimension, 0));
  return cn_hlo_reshape(self->builder, moved, type->shape);
}

static cn_value *part_at(const collective *self, cn_value *parts, cn_value *position) {
  cn_i64s shape = without_first(parts->type->shape);
  cn_value_list starts = {0};
  CN_PUSH(self->arena, &starts, position);
  for (size_t i = 0; i < shape.count; i++)
    CN_PUSH(self->arena, &starts, cn_hlo_like(self->builder, position, 0));
  cn_value *part = cn_stablehlo_dynamic_slice_build(self->builder, parts, CN_SPAN(cn_values, starts),
                                                    with_inserted(self->arena, shape, 0, 1));
  return cn_hlo_reshape(self->builder, part, shape);
}

static cn_value *part_number(const collective *self, cn_value *parts, int64_t number) {
  cn_i64s shape = without_first(parts->type->shape);
  cn_value *part = cn_stablehlo_slice_build(
      self->builder, parts,
      with_inserted(self->arena, cn_i64s_repeat(self->arena, 0, shape.count), 0, number),
      with_inserted(self->arena, shape, 0, number + 1), cn_i64s_repeat(self->arena, 1, shape.count + 1));
  return cn_hlo_reshape(self->builder, part, shape);
}

// This device's place in its group, or the group's size. Either is -1 for a device in no group.
static cn_value *build_membership(const collective *self, bool wants_size) {
  int64_t count = cn_device_count(self->grid), *table = CN_NEW(self->arena, int64_t, (size_t)count);
  for (int64_t i = 0; i < count; i++) table[i] = -1;
  for (size_t start = 0; start < self->groups.items.count; start += (size_t)self->groups.width) {
    cn_i64s row = {self->groups.items.items + start, (size_t)self->groups.width};
    int64_t size = cn_i64s_contains(row, -1) ? cn_i64s_find(row, -1) : self->groups.width;
    for (int64_t i = 0; i < size; i++) table[row.items[i]] = wants_size ? size : i;
  }
  return cn_build_lookup(self->builder, (cn_i64s){table, (size_t)count},
                         cn_build_device_number(self->builder, self->grid));
}

static cn_value *combine(const collective *self, cn_value *left, cn_value *right) {
  if (!self->op->region_count) return cn_stablehlo_add_build(self->builder, left, right);
  cn_attr dimensions =
      cn_i64_array_attr(self->builder->context, cn_i64s_sequence(self->arena, left->type->shape.count));
  cn_op *map = cn_build(self->builder, (cn_op_state){.def = &cn_stablehlo_map_op_def,
                                                     .operands = CN_VALUES(left, right),
                                                     .attrs = &dimensions,
                                                     .result_types = CN_TYPES(left->type),
                                                     .region_count = 1});
  cn_clone_region(&map->regions[0], &self->op->regions[0], &(cn_mapping){self->arena});
  return cn_result(map, 0);
}

static bool is_ragged(const collective *self) { return cn_i64s_contains(self->groups.items, -1); }

// In the order of the group, so that every member gets the same bits.
static cn_value *reduce(const collective *self, cn_value *parts, cn_type element) {
  parts = cn_hlo_convert(self->builder, parts, element);
  cn_value *size = is_ragged(self) ? build_membership(self, true) : NULL;
  cn_value *total = part_number(self, parts, 0);
  for (int64_t i = 1; i < self->groups.width; i++) {
    cn_value *next = combine(self, total, part_number(self, parts, i));
    if (size) {
      cn_value *is_member =
          cn_stablehlo_compare_build(self->builder, size, cn_hlo_like(self->builder, size, (double)i),
                                     CN_STABLEHLO_COMPARISON_DIRECTION_GT);
      next = cn_stablehlo_select_build(self->builder, is_member, next, total);
    }
    total = next;
  }
  return total;
}

static cn_value *all_reduce(const collective *self, cn_value *value, cn_type type) {
  cn_builder *builder = self->builder;
  if (self->groups.width <= 2 || is_ragged(self) || cn_type_bytes(type) < SCATTERED_REDUCTION_BYTES)
    return reduce(self, gather(self, value), type->element);
  int64_t count = cn_element_count(type), padded = cn_round_up(count, self->groups.width);
  cn_value *flat = cn_hlo_reshape(builder, value, CN_I64S(count));
  if (padded != count)
    flat = cn_stablehlo_pad_build(builder, flat,
                                  cn_hlo_splat(builder, cn_type_with_shape(flat->type, CN_NO_I64S), 0),
                                  CN_I64S(0), CN_I64S(padded - count), CN_I64S(0));
  flat = cn_hlo_reshape(builder, gather(self, reduce(self, scatter(self, flat, 0), type->element)),
                        CN_I64S(padded));
  if (padded != count) flat = cn_hlo_prefix(builder, self->arena, flat, 0, count);
  return cn_hlo_reshape(builder, flat, type->shape);
}

// The place in the group of the root for the operand at `position`.
static cn_value *build_root(const collective *self, size_t position) {
  if (!cn_op_attr(self->op, "has_dynamic_root"))
    return cn_hlo_splat(self->builder, cn_tensor_type(CN_NO_I64S, self->builder->context->i32), 0);
  return part_number(self, cn_operand(self->op, self->op->operands.count - 1), (int64_t)position);
}

static cn_value *permute(const collective *self, cn_value *value, cn_groups routes) {
  if (!routes.items.count) return cn_hlo_like(self->builder, value, 0);
  if (cn_device_count(self->grid) == 1) return value;
  return cn_build_device_call(self->builder, self->grid,
                              (cn_device_call){"cairn.permute", value, value->type, routes});
}

static cn_value *broadcast(const collective *self, cn_value *value, size_t position) {
  if (cn_op_attr(self->op, "has_dynamic_root"))
    return part_at(self, gather(self, value), build_root(self, position));
  CN_LIST(int64_t) routes = {0};
  for (size_t i = 0; i < self->groups.items.count; i++) {
    if (i % (size_t)self->groups.width == 0) CN_PUSH(self->arena, &routes, self->groups.items.items[i]);
    CN_PUSH(self->arena, &routes, self->groups.items.items[i]);
  }
  return permute(self, value, (cn_groups){CN_SPAN(cn_i64s, routes), self->groups.width + 1});
}

static cn_value *reduce_to_root(const collective *self, size_t position, cn_type type) {
  cn_value *total = all_reduce(self, cn_operand(self->op, position), type);
  cn_value *place = cn_hlo_convert(self->builder, build_membership(self, false), self->builder->context->i32);
  cn_value *is_root = cn_stablehlo_compare_build(self->builder, place, build_root(self, position),
                                                 CN_STABLEHLO_COMPARISON_DIRECTION_EQ);
  return cn_build_or_zeros(self->builder, is_root, total);
}

static cn_value *lower_result(const collective *self, size_t position) {
  const cn_op *op = self->op;
  cn_value *value = cn_operand(op, position);
  cn_type type = cn_result_type(op, position);
  switch (op->id) {
  case CN_STABLEHLO_ALL_GATHER:
    return join(self, gather(self, value), cn_stablehlo_all_gather_all_gather_dim(op), type);
  case CN_STABLEHLO_ALL_TO_ALL:
    return join(self, scatter(self, value, cn_stablehlo_all_to_all_split_dimension(op)),
                cn_stablehlo_all_to_all_concat_dimension(op), type);
  case CN_STABLEHLO_REDUCE_SCATTER:
    return reduce(self, scatter(self, value, cn_stablehlo_reduce_scatter_scatter_dimension(op)),
                  type->element);
  case CN_STABLEHLO_COLLECTIVE_PERMUTE: return permute(self, value, self->groups);
  case CN_STABLEHLO_COLLECTIVE_BROADCAST: return broadcast(self, value, position);
  case CN_STABLEHLO_COLLECTIVE_REDUCE: return reduce_to_root(self, position, type);
  default: return all_reduce(self, value, type);
  }
}

// The verifier cannot know how large a group is.
static cairn_status *check_group_size(const collective *self, size_t position) {
  const cn_op *op = self->op;
  int64_t taken = cn_element_count(cn_operand_type(op, position)),
          given = cn_element_count(cn_result_type(op, position));
  int64_t width = self->groups.width;
  bool fits = true;
  if (op->id == CN_STABLEHLO_ALL_GATHER) fits = given % width == 0 && given / width == taken;
  if (op->id == CN_STABLEHLO_REDUCE_SCATTER) fits = taken % width == 0 && taken / width == given;
  if (op->id == CN_STABLEHLO_ALL_TO_ALL) fits = cn_stablehlo_all_to_all_split_count(op) == width;
  if (op->region_count && cn_argument(cn_op_body(op, 0), 0)->type->shape.count)
    return cn_op_unsupported(op,
                             "is not supported with a reducer that computes on more than single elements");
  return fits ? NULL : cn_op_error(op, "has shapes that do not suit groups of %" PRId64 " devices", width);
}

static cairn_status *lower_collective(collective *self) {
  const cn_op *op = self->op;
  CN_TRY(cn_groups_of(self->arena, self->grid, op, &self->groups));
  for (size_t i = 0; i < op->results.count; i++) {
    CN_TRY(check_group_size(self, i));
    cn_type type = cn_result_type(op, i);
    cn_replace_uses(cn_result(op, i),
                    cn_element_count(type) ? lower_result(self, i) : cn_build_blank(self->builder, type));
  }
  return NULL;
}

static cairn_status *lower_process_id(collective *self) {
  cn_builder *builder = self->builder;
  cn_value *device = cn_build_device_number(builder, self->grid);
  cn_value *partitions = cn_hlo_like(builder, device, (double)self->grid.partitions);
  cn_value *id = self->op->id == CN_STABLEHLO_REPLICA_ID
                     ? cn_stablehlo_divide_build(builder, device, partitions)
                     : cn_stablehlo_remainder_build(builder, device, partitions);
  cn_replace_uses(cn_result(self->op, 0), cn_hlo_convert(builder, id, cn_result_type(self->op, 0)->element));
  return NULL;
}

// A custom call that is named after the op, for the host's linker to serve.
static cn_values call_host(const collective *self, cn_values tensors, cn_types types, cn_attr channel) {
  cn_context *context = self->builder->context;
  cn_op *call = cn_stablehlo_custom_call_build(self->builder, types, tensors,
                                               cn_string_attr(context, cn_text(self->op->def->name)));
  cn_stablehlo_custom_call_set_has_side_effect(call, cn_bool_attr(context, true));
  if (channel) {
    cn_attr handle = cn_integer_attr(context->i64, cn_stablehlo_channel_handle_get_handle(channel));
    cn_op_set_attr(call, "mhlo.backend_config", cn_dictionary_with(context, NULL, "channel", handle));
  }
  return call->results;
}

static cn_values use_channel(const collective *self, cn_values tensors, cn_types types, int64_t channel) {
  for (size_t i = 0; i < tensors.count; i++)
    cn_build_device_call(self->builder, self->grid,
                         (cn_device_call){"cairn.send", tensors.items[i], NULL, self->groups, channel});
  cn_value_list received = {0};
  for (size_t i = 0; i < types.count; i++)
    CN_PUSH(
        self->arena, &received,
        cn_build_device_call(self->builder, self->grid,
                             (cn_device_call){"cairn.recv", NULL, types.items[i], self->groups, channel}));
  return CN_SPAN(cn_values, received);
}

// Side effects stay in program order, so the token that comes last in the operands and results is just passed
// on.
static cairn_status *lower_transfer(collective *self) {
  const cn_op *op = self->op;
  cn_values tensors = cn_values_slice(op->operands, 0, op->operands.count - 1);
  cn_types types = cn_types_of(self->arena, cn_values_slice(op->results, 0, op->results.count - 1));
  cn_attr handle = cn_op_attr(op, "channel_handle");
  int64_t channel = op->id == CN_STABLEHLO_INFEED ? CN_INFEED_CHANNEL : CN_OUTFEED_CHANNEL;
  if (handle) {
    int64_t number = cn_stablehlo_channel_handle_get_handle(handle);
    if (number < 0 || number > INT32_MAX)
      return cn_op_unsupported(op, "needs a channel from 0 to %d", INT32_MAX);
    channel = CN_FIRST_NAMED_CHANNEL + number;
  }
  bool concerns_host = !handle || cn_stablehlo_send_is_host_transfer(op);
  if (!concerns_host) CN_TRY(cn_groups_of(self->arena, self->grid, op, &self->groups));
  cn_values received = concerns_host && !cn_op_attr(self->module, CN_HOST_IS_SIMULATED)
                           ? call_host(self, tensors, types, handle)
                           : use_channel(self, tensors, types, channel);
  for (size_t i = 0; i < received.count; i++) cn_replace_uses(cn_result(op, i), received.items[i]);
  cn_replace_uses(cn_result(op, types.count), cn_operand(op, tensors.count));
  return NULL;
}

typedef cairn_status *lowering(collective *self);

static lowering *lowering_of(const cn_op *op) {
  switch (op->id) {
  case CN_STABLEHLO_ALL_GATHER:
  case CN_STABLEHLO_ALL_REDUCE:
  case CN_STABLEHLO_ALL_TO_ALL:
  case CN_STABLEHLO_COLLECTIVE_BROADCAST:
  case CN_STABLEHLO_COLLECTIVE_PERMUTE:
  case CN_STABLEHLO_COLLECTIVE_REDUCE:
  case CN_STABLEHLO_CROSS_REPLICA_SUM:
  case CN_STABLEHLO_REDUCE_SCATTER: return lower_collective;
  case CN_STABLEHLO_PARTITION_ID:
  case CN_STABLEHLO_REPLICA_ID: return lower_process_id;
  case CN_STABLEHLO_INFEED:
  case CN_STABLEHLO_OUTFEED:
  case CN_STABLEHLO_RECV:
  case CN_STABLEHLO_SEND: return lower_transfer;
  default: return NULL;
  }
}

static cairn_status *lower_op(cn_arena *arena, cn_op *op) {
  cn_values values = cn_values_join(arena, op->operands, op->results);
  for (size_t i = 0; i < values.count; i++)
    if (!cn_is_exchangeable(values.items[i]->type))
      return cn_op_unsupported(op, "is supported only on plain tensors of static shape");
  cn_builder builder = cn_builder_before(op);
  collective self = {arena, &builder, cn_nearest_symbol_table(op), op};
  CN_TRY(cn_grid_of(self.module, &self.grid));
  CN_TRY(lowering_of(op)(&self));
  cn_op_erase(op);
  return NULL;
}

static cairn_status *run(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (lowering_of(ops.items[i])) CN_TRY(lower_op(run->scratch, ops.items[i]));
  return NULL;
}

const cn_pass cn_stablehlo_lower_collectives_pass = {
    .name = "stablehlo-lower-collectives",
    .doc =
        "Turns collectives, transfers and process ids into the runtime's exchanges and ordinary StableHLO.",
    .run = run};
