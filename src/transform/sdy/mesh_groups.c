// Replica groups that are written as axes of a mesh become a table, by way of Shardy's form of the same
// things.
#include "dialect/sdy/ops.h"
#include "support/limits.h"
#include "transform/sdy/sharding.h"

bool cn_has_mesh_groups(const cn_op *op) {
  return op->def->verify_symbols == cn_stablehlo_verify_mesh &&
         cn_op_attr(op, "replica_groups")->def == &cn_stablehlo_replica_group_mesh_axes_def;
}

static bool are_all(cn_attrs items, const cn_attr_def *def) {
  for (size_t i = 0; i < items.count; i++)
    if (items.items[i]->def != def) return false;
  return true;
}

// Null if it is no mesh.
static cn_attr as_shardy_mesh(cn_arena *arena, const cn_symbol_table *meshes, cn_attr mesh) {
  const cn_op *named = mesh->kind == CN_ATTR_SYMBOL ? cn_symbol_find(meshes, mesh) : NULL;
  if (named && named->id == CN_SDY_MESH) return cn_sdy_mesh_mesh(named);
  if (mesh->def != &cn_stablehlo_mesh_def) return NULL;
  cn_attrs axes = cn_stablehlo_mesh_get_axes(mesh)->children;
  cn_attr order = cn_stablehlo_mesh_get_device_ids(mesh);
  bool is_order_sound =
      !order || (order->kind == CN_ATTR_DENSE && order->type->element == mesh->context->i64 &&
                 cn_element_count(order->type) <= CN_MAX_DEVICES);
  if (!is_order_sound || !are_all(axes, &cn_stablehlo_mesh_axis_def)) return NULL;
  CN_LIST(cn_attr) names = {0};
  CN_LIST(int64_t) sizes = {0}, ids = {0};
  for (size_t i = 0; i < axes.count; i++) {
    CN_PUSH(arena, &names, cn_stablehlo_mesh_axis_get_name(axes.items[i]));
    CN_PUSH(arena, &sizes, cn_stablehlo_mesh_axis_get_size(axes.items[i]));
  }
  for (int64_t i = 0; order && i < cn_element_count(order->type); i++)
    CN_PUSH(arena, &ids, cn_dense_integer(order, i));
  return cn_dialect_attr(mesh->context, &cn_sdy_mesh_def,
                         CN_ATTRS(cn_array_attr(mesh->context, CN_SPAN(cn_attrs, names)),
                                  cn_i64_array_attr(mesh->context, CN_SPAN(cn_i64s, sizes)),
                                  cn_i64_array_attr(mesh->context, CN_SPAN(cn_i64s, ids))));
}

cairn_status *cn_tabulate_mesh_groups(cn_annotation_reader reader, cn_op *op) {
  cn_context *context = cn_op_context(op);
  cn_attr groups = cn_op_attr(op, "replica_groups");
  cn_attr mesh =
      as_shardy_mesh(reader.arena, reader.meshes, cn_stablehlo_replica_group_mesh_axes_get_mesh(groups));
  cn_attrs axes = cn_stablehlo_replica_group_mesh_axes_get_axes(groups)->children;
  if (!mesh || !are_all(axes, &cn_stablehlo_axis_ref_def))
    return cn_op_error(op, "needs a mesh and some of its axes");
  cn_split along = NULL;
  for (size_t i = 0; i < axes.count; i++) {
    cn_attr part = cn_stablehlo_axis_ref_get_sub_axis_info(axes.items[i]);
    int64_t sizes[2] = {part ? cn_stablehlo_sub_axis_info_get_pre_size(part) : 0,
                        part ? cn_stablehlo_sub_axis_info_get_size(part) : 0};
    CN_TRY(cn_join_axis(&reader, mesh, cn_stablehlo_axis_ref_get_name(axes.items[i]),
                        (cn_i64s){sizes, part ? 2 : 0}, &along));
  }
  cn_groups table = {cn_i64s_sequence(reader.arena, (size_t)reader.device_count), 1};
  cn_i64s ids = cn_sdy_mesh_get_device_ids(mesh).count ? cn_sdy_mesh_get_device_ids(mesh) : table.items;
  if (along) {
    // In the mesh's own order, the n-th devices of all parts agree on the other axes.
    cn_i64s parts = cn_i64s_gather(reader.arena, cn_split_parts(along), ids);
    table = cn_split_groups(reader.arena, cn_split_make(reader.arena, context, cn_split_count(along), parts),
                            NULL);
    table.items = cn_i64s_gather(reader.arena, ids, table.items);
  }
  cn_op_set_attr(op, "replica_groups", cn_groups_attr(context, table));
  return NULL;
}
