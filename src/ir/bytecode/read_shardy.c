// The binary attributes of Shardy that describe meshes and shardings.
#include "ir/bytecode/reader.h"

enum {
  MANUAL_AXES,
  MESH_AXIS,
  MESH,
  SUB_AXIS,
  AXIS_REF,
  DIMENSION_SHARDING,
  SHARDING,
  SHARDING_PER_VALUE,
  UNREDUCED_SHARDING = 15,
  UNREDUCED_SHARDING_PER_VALUE,
  OTHERWISE_REDUCED_SHARDING,
};

static cn_attr make(cn_stream *stream, const char *name, cn_attrs fields) {
  return cn_dialect_attr(stream->reader->context, cn_read_find_def(stream->reader, "sdy", name), fields);
}

static cn_attr read_list(cn_stream *stream, const char *item_name) {
  const cn_attr_def *def = item_name ? cn_read_find_def(stream->reader, "sdy", item_name) : NULL;
  cn_attr list = cn_decode_builtin_attr(stream, CN_CODE_ARRAY);
  for (size_t i = 0; i < list->children.count; i++) {
    cn_attr item = list->children.items[i];
    if (def ? item->def != def : item->kind != CN_ATTR_STRING)
      cn_read_damaged(stream, "a sharding has a wrong part");
  }
  return list;
}

// An axis is a dictionary with one entry.
static cn_attr read_mesh(cn_stream *stream) {
  cn_context *context = stream->reader->context;
  size_t count = cn_read_count(stream);
  cn_attr *names = CN_NEW(stream->reader->scratch, cn_attr, count);
  int64_t *sizes = CN_NEW(stream->reader->scratch, int64_t, count);
  for (size_t i = 0; i < count; i++) {
    cn_attrs axis = cn_read_attr_of_kind(stream, CN_ATTR_DICTIONARY)->children;
    if (axis.count != 2) cn_read_damaged(stream, "a mesh has a wrong axis");
    names[i] = axis.items[0];
    sizes[i] = axis.items[1]->integer;
  }
  return make(stream, "mesh",
              CN_ATTRS(cn_array_attr(context, (cn_attrs){names, count}),
                       cn_i64_array_attr(context, (cn_i64s){sizes, count}),
                       cn_i64_array_attr(context, cn_read_integers(stream))));
}

static cn_attr read_mesh_axis(cn_stream *stream) {
  cn_context *context = stream->reader->context;
  cn_attr name = cn_decode_builtin_attr(stream, CN_CODE_STRING);
  return cn_dictionary_attr(context, CN_ATTRS(name, cn_integer_attr(context->i64, cn_read_signed(stream))));
}

static cn_attr read_sub_axis(cn_stream *stream) {
  int64_t before = cn_read_signed(stream);
  return cn_i64_array_attr(stream->reader->context, CN_I64S(before, cn_read_signed(stream)));
}

static cn_attr read_axis_ref(cn_stream *stream) {
  cn_attr name = cn_decode_builtin_attr(stream, CN_CODE_STRING), part = cn_read_optional_attr(stream);
  if (part && (part->kind != CN_ATTR_DENSE_ARRAY || part->type != name->context->i64 ||
               cn_attr_i64s(part).count != 2))
    cn_read_damaged(stream, "an axis has a wrong part");
  return make(stream, "axis_ref", CN_ATTRS(name, part));
}

static cn_attr read_dimension_sharding(cn_stream *stream) {
  cn_context *context = stream->reader->context;
  cn_attr axes = read_list(stream, "axis_ref"), is_closed = cn_bool_attr(context, cn_read_byte(stream));
  bool has_priority;
  int64_t priority = (int64_t)cn_read_flagged(stream, &has_priority);
  return make(stream, "dimension_sharding",
              CN_ATTRS(axes, is_closed, has_priority ? cn_integer_attr(context->i64, priority) : NULL));
}

static cn_attr read_sharding(cn_stream *stream, uint64_t code) {
  cn_attr mesh = cn_read_attr(stream);
  bool is_named = mesh->kind == CN_ATTR_SYMBOL && mesh->children.count == 1;
  if (!is_named && mesh->def != cn_read_find_def(stream->reader, "sdy", "mesh"))
    cn_read_damaged(stream, "a sharding has no mesh");
  cn_attr dimensions = read_list(stream, "dimension_sharding"), replicated = read_list(stream, "axis_ref");
  cn_attr unreduced =
      code == SHARDING ? cn_array_attr(mesh->context, CN_NO_ATTRS) : read_list(stream, "axis_ref");
  return make(stream, "sharding", CN_ATTRS(mesh, dimensions, replicated, unreduced));
}

cn_attr cn_decode_shardy_attr(cn_stream *stream) {
  uint64_t code = cn_read_unsigned(stream);
  switch (code) {
  case MANUAL_AXES: return make(stream, "manual_axes", CN_ATTRS(read_list(stream, NULL)));
  case MESH_AXIS: return read_mesh_axis(stream);
  case MESH: return read_mesh(stream);
  case SUB_AXIS: return read_sub_axis(stream);
  case AXIS_REF: return read_axis_ref(stream);
  case DIMENSION_SHARDING: return read_dimension_sharding(stream);
  case SHARDING:
  case UNREDUCED_SHARDING: return read_sharding(stream, code);
  case SHARDING_PER_VALUE:
  case UNREDUCED_SHARDING_PER_VALUE:
    return make(stream, "sharding_per_value", CN_ATTRS(read_list(stream, "sharding")));
  case OTHERWISE_REDUCED_SHARDING:
    cn_read_fail(stream->reader, "an unreduced sharding is supported only for a sum");
  default: return NULL;
  }
}
