// From Shardy's meshes and named axes to splits.
#include "dialect/sdy/ops.h"
#include "support/limits.h"
#include "transform/sdy/sharding.h"

static cn_attr mesh_of(const cn_symbol_table *meshes, cn_attr sharding) {
  cn_attr mesh = cn_sdy_sharding_get_mesh(sharding);
  if (mesh->kind != CN_ATTR_SYMBOL) return mesh;
  const cn_op *op = cn_symbol_find(meshes, mesh);
  return op && op->id == CN_SDY_MESH ? cn_sdy_mesh_mesh(op) : NULL;
}

static int64_t position_in(cn_attrs names, cn_attr name) {
  for (size_t i = 0; i < names.count; i++)
    if (names.items[i] == name) return (int64_t)i;
  return -1;
}

static cairn_status *check_mesh(const cn_annotation_reader *reader, cn_attr mesh) {
  cn_i64s sizes = cn_sdy_mesh_get_sizes(mesh), ids = cn_sdy_mesh_get_device_ids(mesh);
  for (size_t i = 0; i < sizes.count; i++)
    if (sizes.items[i] < 1) return cn_op_error(reader->op, "uses a mesh with an axis of no devices");
  if (cn_i64s_product(sizes) != reader->device_count)
    return cn_op_error(reader->op, "uses a mesh of %" PRId64 " devices, but the module has %" PRId64,
                       cn_i64s_product(sizes), reader->device_count);
  if (ids.count && ((int64_t)ids.count != reader->device_count || !cn_is_permutation(ids)))
    return cn_op_error(reader->op, "uses a mesh whose device_ids do not name each device once");
  return NULL;
}

cairn_status *cn_join_axis(const cn_annotation_reader *reader, cn_attr mesh, cn_attr name, cn_i64s part,
                           cn_split *split) {
  int64_t axis = position_in(cn_sdy_mesh_get_names(mesh)->children, name);
  if (axis < 0) return cn_op_error(reader->op, "names the axis %s, which its mesh lacks", cn_attr_text(name));
  CN_TRY(check_mesh(reader, mesh));
  cn_i64s sizes = cn_sdy_mesh_get_sizes(mesh), ids = cn_sdy_mesh_get_device_ids(mesh);
  int64_t size = sizes.items[axis], before = part.count ? part.items[0] : 1,
          count = part.count ? part.items[1] : size;
  if (before < 1 || count < 1 || size % before || size / before % count)
    return cn_op_error(reader->op, "names a part that does not divide the axis %s", cn_attr_text(name));
  int64_t stride = cn_row_major_strides(reader->arena, sizes).items[axis] * (size / before / count);
  int64_t *parts = CN_NEW(reader->arena, int64_t, (size_t)reader->device_count);
  for (int64_t i = 0; i < reader->device_count; i++) parts[ids.count ? ids.items[i] : i] = i / stride % count;
  cn_split minor =
      cn_split_make(reader->arena, mesh->context, count, (cn_i64s){parts, (size_t)reader->device_count});
  if (!cn_splits_are_independent(reader->arena, *split, minor))
    return cn_op_error(reader->op, "uses the axis %s twice", cn_attr_text(name));
  *split = cn_split_join(reader->arena, *split, minor);
  return NULL;
}

static cairn_status *read_split(const cn_annotation_reader *reader, cn_attr mesh, cn_attr axes,
                                cn_split *used, cn_split *out_split) {
  *out_split = NULL;
  for (size_t i = 0; i < axes->children.count; i++) {
    cn_attr axis = axes->children.items[i], name = cn_sdy_axis_ref_get_name(axis);
    if (position_in(reader->left_out, name) >= 0) continue;
    CN_TRY(cn_join_axis(reader, mesh, name, cn_sdy_axis_ref_get_part(axis), used));
    CN_TRY(cn_join_axis(reader, mesh, name, cn_sdy_axis_ref_get_part(axis), out_split));
  }
  return NULL;
}

static cairn_status *find_mesh(const cn_annotation_reader *reader, cn_attr attr, cn_attr *out_mesh) {
  *out_mesh = attr->def == &cn_sdy_sharding_def ? mesh_of(reader->meshes, attr) : NULL;
  return *out_mesh
             ? NULL
             : cn_op_error(reader->op, "has %s, which is no sharding on a known mesh", cn_attr_text(attr));
}

cairn_status *cn_read_sharding(const cn_annotation_reader *reader, cn_attr attr, cn_type type,
                               bool must_be_exact, cn_sharding *out_sharding, uint64_t *out_closed) {
  cn_attr mesh;
  CN_TRY(find_mesh(reader, attr, &mesh));
  *out_sharding = cn_replicated(reader->arena, type);
  cn_attrs dimensions = cn_sdy_sharding_get_dimensions(attr)->children;
  *out_closed = dimensions.count ? 0 : UINT64_MAX;
  // A sharding that names one device lists no dimensions.
  if (dimensions.count && (dimensions.count != type->shape.count || dimensions.count > CN_MAX_RANK))
    return cn_op_error(reader->op, "has a sharding of %zu dimensions for a %s", dimensions.count,
                       cn_type_text(type));
  cn_split used = reader->forbidden;
  for (size_t i = 0; i < dimensions.count; i++) {
    cn_split split;
    CN_TRY(read_split(reader, mesh, cn_sdy_dimension_sharding_get_axes(dimensions.items[i]), &used, &split));
    *out_closed |= (uint64_t)cn_sdy_dimension_sharding_get_is_closed(dimensions.items[i]) << i;
    if (type->shape.items[i] != CN_DYNAMIC && type->shape.items[i] % cn_split_count(split) == 0)
      out_sharding->dimensions[i] = split;
    else if (split && must_be_exact)
      return cn_op_error(reader->op, "cannot cut dimension %zu of a %s into %" PRId64 " equal parts", i,
                         cn_type_text(type), cn_split_count(split));
  }
  CN_TRY(read_split(reader, mesh, cn_sdy_sharding_get_unreduced(attr), &used, &out_sharding->terms));
  if (out_sharding->terms && (cn_is_token(type) || !cn_is_exchangeable(type)))
    return cn_op_error(reader->op, "cannot leave a %s unreduced", cn_type_text(type));
  return NULL;
}

cairn_status *cn_read_axes(const cn_annotation_reader *reader, cn_attr attr, cn_attrs names,
                           cn_split *out_split) {
  cn_attr mesh;
  CN_TRY(find_mesh(reader, attr, &mesh));
  *out_split = reader->forbidden;
  for (size_t i = 0; i < names.count; i++)
    CN_TRY(cn_join_axis(reader, mesh, names.items[i], CN_NO_I64S, out_split));
  return NULL;
}

int64_t cn_only_device(const cn_symbol_table *meshes, const cn_op *op) {
  cn_attr attr = cn_dictionary_get(op->discardable, "sdy.sharding");
  if (!attr || attr->def != &cn_sdy_sharding_per_value_def) return -1;
  cn_attrs shardings = cn_sdy_sharding_per_value_get_shardings(attr)->children;
  cn_attr mesh = shardings.count ? mesh_of(meshes, shardings.items[0]) : NULL;
  bool is_one = mesh && !cn_sdy_mesh_get_sizes(mesh).count && cn_sdy_mesh_get_device_ids(mesh).count == 1;
  return is_one ? cn_sdy_mesh_get_device_ids(mesh).items[0] : -1;
}
