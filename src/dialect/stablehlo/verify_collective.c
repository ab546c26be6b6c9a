// Types of the StableHLO ops that talk to the host or to other processes.
#include "dialect/stablehlo/types.h"
#include "ir/symbol_table.h"

enum { DEVICE_TO_DEVICE = 1, DEVICE_TO_HOST = 2, HOST_TO_DEVICE = 3 };
enum { NO_PROCESS = -1 }; // Fills the short rows of a table of groups.

static cairn_status *check_received(const cn_op *op) {
  for (size_t i = 0; i < op->results.count; i++)
    if (cn_is_token(cn_result_type(op, i)))
      return i + 1 == op->results.count ? NULL : cn_op_error(op, "only the last result may be a token");
  return cn_op_error(op, "the last result must be a token");
}

cairn_status *cn_stablehlo_verify_infeed(cn_arena *arena, const cn_op *op) {
  (void)arena;
  CN_TRY(check_received(op));
  cn_attr layouts = cn_stablehlo_infeed_layout(op);
  if (!layouts) return NULL;
  CN_TRY(cn_check_count(op, "layouts", layouts->children.count, op->results.count - 1));
  for (size_t i = 0; i < layouts->children.count; i++) {
    cn_attr layout = layouts->children.items[i];
    bool is_list = layout->kind == CN_ATTR_ARRAY;
    for (size_t j = 0; is_list && j < layout->children.count; j++)
      is_list = layout->children.items[j]->kind == CN_ATTR_INTEGER;
    if (!is_list) return cn_op_error(op, "each layout must be a list of integers");
  }
  return NULL;
}

cairn_status *cn_stablehlo_verify_transfer(cn_arena *arena, const cn_op *op) {
  (void)arena;
  bool receives = op->id == CN_STABLEHLO_RECV;
  int host_kind = receives ? HOST_TO_DEVICE : DEVICE_TO_HOST;
  int kind = cn_stablehlo_send_is_host_transfer(op) ? host_kind : DEVICE_TO_DEVICE;
  if (cn_stablehlo_channel_handle_get_type(cn_stablehlo_send_channel_handle(op)) != kind)
    return cn_op_error(op, "this transfer needs a channel of type %d", kind);
  return receives ? check_received(op) : NULL;
}

cairn_status *cn_stablehlo_verify_process_id(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type id = cn_integer_type(cn_op_context(op), 32, CN_UNSIGNED);
  return cn_check_compatible(op, "result", cn_result_type(op, 0), cn_tensor_type(CN_NO_I64S, id));
}

static bool is_table(cn_attr attr) {
  return attr->kind == CN_ATTR_DENSE && attr->type->shape.count == 2 &&
         attr->type->element == attr->context->i64;
}

// True the first time that `seen` meets this id.
static bool is_new(cn_arena *arena, cn_map *seen, cn_attr id) {
  if (cn_map_get(seen, id)) return false;
  cn_map_put(arena, seen, id, id);
  return true;
}

// The groups must share out the ids from zero up. Ragged groups may differ in size.
static cairn_status *check_group_table(cn_arena *arena, const cn_op *op, cn_attr table, bool is_ragged) {
  int64_t count =
      cn_attr_is_splat(table) ? cn_min(cn_element_count(table->type), 2) : cn_element_count(table->type);
  int64_t used = 0, greatest = NO_PROCESS;
  cn_map seen = {0};
  for (int64_t i = 0; i < count; i++) {
    cn_attr id = cn_dense_element(table, i);
    if (id->integer == NO_PROCESS && is_ragged) continue;
    if (id->integer < 0 || !is_new(arena, &seen, id))
      return cn_op_error(op, "replica id %" PRId64 " is negative or repeated", id->integer);
    greatest = cn_max(greatest, id->integer);
    used++;
  }
  return greatest < used ? NULL : cn_op_error(op, "the replica groups skip an id below %" PRId64, greatest);
}

static cairn_status *check_groups(cn_arena *arena, const cn_op *op, bool is_ragged) {
  cn_attr groups = cn_op_attr(op, "replica_groups"), channel = cn_op_attr(op, "channel_handle");
  bool has_global_ids = cn_op_attr(op, "use_global_device_ids");
  // An all_gather alone may use channel zero.
  int64_t least_channel = op->id == CN_STABLEHLO_ALL_GATHER ? 0 : 1;
  if (has_global_ids && (channel ? cn_stablehlo_channel_handle_get_handle(channel) : 0) < least_channel)
    return cn_op_error(op, "use_global_device_ids needs a channel");
  if (groups->def == &cn_stablehlo_replica_group_mesh_axes_def) return NULL;
  if (!is_table(groups)) return cn_op_error(op, "replica_groups must be a table of i64, or axes of a mesh");
  if (has_global_ids && !cn_element_count(groups->type))
    return cn_op_error(op, "use_global_device_ids needs replica groups");
  return check_group_table(arena, op, groups, is_ragged);
}

cairn_status *cn_stablehlo_verify_mesh(const cn_symbol_table *symbols, const cn_op *op) {
  cn_attr groups = cn_op_attr(op, "replica_groups");
  if (groups->def != &cn_stablehlo_replica_group_mesh_axes_def) return NULL;
  cn_attr mesh = cn_stablehlo_replica_group_mesh_axes_get_mesh(groups);
  if (mesh->kind != CN_ATTR_SYMBOL || cn_symbol_find(symbols, mesh)) return NULL;
  return cn_op_error(op, "there is no mesh %s", cn_attr_text(mesh));
}

// `whole` is `part` joined to others like it along `dimension`.
static cairn_status *check_part(cn_arena *arena, const cn_op *op, cn_type part, cn_type whole,
                                int64_t dimension) {
  CN_TRY(cn_check_dimension(op, "the op", dimension, part->shape.count));
  int64_t *sizes = cn_arena_copy(arena, part->shape.items, part->shape.count, sizeof *sizes);
  int64_t size = sizes[dimension];
  sizes[dimension] = CN_DYNAMIC;
  if (cn_may_all_be_equal((cn_i64s){sizes, part->shape.count}, whole->shape)) {
    int64_t total = whole->shape.items[dimension];
    if (size && total && (size == CN_DYNAMIC || total == CN_DYNAMIC || total % size == 0)) return NULL;
  }
  return cn_op_error(op, "%s is not made of several %s along dimension %" PRId64, cn_type_text(whole),
                     cn_type_text(part), dimension);
}

cairn_status *cn_stablehlo_verify_all_gather(cn_arena *arena, const cn_op *op) {
  CN_TRY(cn_check_count(op, "results", op->results.count, op->operands.count));
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_type operand = cn_operand_type(op, i), result = cn_result_type(op, i);
    if (operand->element != result->element)
      return cn_op_error(op, "each result must have its operand's elements");
    CN_TRY(check_part(arena, op, operand, result, cn_stablehlo_all_gather_all_gather_dim(op)));
  }
  return check_groups(arena, op, false);
}

// With has_dynamic_root, the last operand names a root process for each of the others.
static cairn_status *data_operands(const cn_op *op, cn_values *out_data) {
  size_t roots = cn_op_attr(op, "has_dynamic_root") ? 1 : 0;
  if (op->operands.count <= roots) return cn_op_error(op, "has no data operand");
  *out_data = cn_values_slice(op->operands, 0, op->operands.count - roots);
  CN_TRY(cn_check_count(op, "results", op->results.count, out_data->count));
  if (!roots) return NULL;
  return cn_check_compatible(op, "roots", cn_operand_type(op, out_data->count),
                             cn_tensor_type(CN_I64S((int64_t)out_data->count), cn_op_context(op)->i32));
}

cairn_status *cn_stablehlo_infer_collective_broadcast(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_values data = CN_NO_VALUES;
  CN_TRY(data_operands(op, &data));
  for (size_t i = 0; i < data.count; i++) out_types[i] = data.items[i]->type;
  cn_attr groups = cn_stablehlo_collective_broadcast_replica_groups(op);
  if (!is_table(groups)) return check_groups(arena, op, false);
  cn_map seen = {0};
  for (int64_t i = 0; i < cn_element_count(groups->type); i++)
    if (cn_dense_integer(groups, i) < 0 || !is_new(arena, &seen, cn_dense_element(groups, i)))
      return cn_op_error(op, "a replica id is negative or repeated");
  return NULL;
}

static cairn_status *check_combined(cn_arena *arena, const cn_op *op, cn_value *operand) {
  return cn_check_reducer(op, 0, CN_VALUES(operand), cn_scalar_types_of(arena, CN_VALUES(operand)),
                          CN_NO_I64S);
}

cairn_status *cn_stablehlo_infer_all_reduce(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_values data = CN_NO_VALUES;
  CN_TRY(data_operands(op, &data));
  for (size_t i = 0; i < data.count; i++) {
    CN_TRY(check_combined(arena, op, data.items[i]));
    cn_reduced_types(op, 0, data.items[i]->type->shape, &out_types[i]);
  }
  return check_groups(arena, op, true);
}

cairn_status *cn_stablehlo_verify_reduce_scatter(cn_arena *arena, const cn_op *op) {
  cn_type result = cn_result_type(op, 0), combined = NULL;
  CN_TRY(check_combined(arena, op, cn_operand(op, 0)));
  CN_TRY(check_part(arena, op, result, cn_operand_type(op, 0),
                    cn_stablehlo_reduce_scatter_scatter_dimension(op)));
  cn_reduced_types(op, 0, result->shape, &combined);
  CN_TRY(cn_check_compatible(op, "result", result, combined));
  return check_groups(arena, op, false);
}

cairn_status *cn_stablehlo_infer_all_to_all(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  int64_t split = cn_stablehlo_all_to_all_split_dimension(op),
          joined = cn_stablehlo_all_to_all_concat_dimension(op);
  int64_t parts = cn_stablehlo_all_to_all_split_count(op);
  cn_attr groups = cn_stablehlo_all_to_all_replica_groups(op);
  CN_TRY(cn_check_count(op, "results", op->results.count, op->operands.count));
  CN_TRY(check_groups(arena, op, false));
  if (parts < 1 || (is_table(groups) && groups->type->shape.items[1] != parts))
    return cn_op_error(op, "split_count must be the size of each replica group");
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_type operand = cn_operand_type(op, i);
    CN_TRY(cn_check_dimension(op, "split_dimension", split, operand->shape.count));
    CN_TRY(cn_check_dimension(op, "concat_dimension", joined, operand->shape.count));
    int64_t *sizes = cn_arena_copy(arena, operand->shape.items, operand->shape.count, sizeof *sizes);
    if (sizes[split] != CN_DYNAMIC && sizes[split] % parts)
      return cn_op_error(op, "cannot split size %" PRId64 " into %" PRId64 " parts", sizes[split], parts);
    if (sizes[split] != CN_DYNAMIC) sizes[split] /= parts;
    if (sizes[joined] != CN_DYNAMIC && __builtin_mul_overflow(sizes[joined], parts, &sizes[joined]))
      return cn_op_error(op, "the result's size overflows");
    out_types[i] = cn_tensor_type((cn_i64s){sizes, operand->shape.count}, operand->element);
  }
  return NULL;
}

cairn_status *cn_stablehlo_verify_collective_permute(cn_arena *arena, const cn_op *op) {
  cn_attr pairs = cn_stablehlo_collective_permute_source_target_pairs(op);
  if (!is_table(pairs) || pairs->type->shape.items[1] != 2)
    return cn_op_error(op, "source_target_pairs must be a table of i64 with two columns");
  cn_map seen[2] = {0};
  for (int64_t i = 0; i < cn_element_count(pairs->type); i++)
    if (cn_dense_integer(pairs, i) < 0 || !is_new(arena, &seen[i % 2], cn_dense_element(pairs, i)))
      return cn_op_error(op, "a %s is negative or repeated", i % 2 ? "target" : "source");
  return NULL;
}

static bool can_be_asynchronous(const cn_op *op) {
  switch (op->id) {
  case CN_STABLEHLO_ALL_GATHER:
  case CN_STABLEHLO_ALL_REDUCE:
  case CN_STABLEHLO_ALL_TO_ALL:
  case CN_STABLEHLO_COLLECTIVE_BROADCAST:
  case CN_STABLEHLO_COLLECTIVE_PERMUTE:
  case CN_STABLEHLO_COLLECTIVE_REDUCE:
  case CN_STABLEHLO_REDUCE_SCATTER:
  case CN_STABLEHLO_SLICE:
  case CN_STABLEHLO_DYNAMIC_SLICE:
  case CN_STABLEHLO_DYNAMIC_UPDATE_SLICE: return true;
  default: return false;
  }
}

static cn_type delivered_by(cn_type future) { return cn_stablehlo_future_get_types(future->parameters); }

cairn_status *cn_stablehlo_verify_async_start(cn_arena *arena, const cn_op *op) {
  const cn_block *body = cn_op_body(op, 0);
  if (body->first->next != body->last || !can_be_asynchronous(body->first))
    return cn_op_error(op, "the region must hold one collective or slicing op, and a return");
  CN_TRY(cn_check_all_compatible(op, "the region's arguments", body->arguments, op->operands));
  return cn_check_compatible(op, "the future's tensors", delivered_by(cn_result_type(op, 0)),
                             cn_tuple_type(cn_op_context(op), cn_types_of(arena, cn_returned_values(op, 0))));
}

cairn_status *cn_stablehlo_infer_async_done(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  cn_types delivered = delivered_by(cn_operand_type(op, 0))->inputs;
  CN_TRY(cn_check_count(op, "the future's tensors", delivered.count, 1));
  *out_types = delivered.items[0];
  return NULL;
}
