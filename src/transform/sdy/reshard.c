// From one sharding to another: finish a sum, gather what is split wrongly, then cut what is not split
// enough.
#include "ir/fields.h"
#include "transform/sdy/partitioner.h"

// The devices that differ in `along` and in nothing else that `rest` is split by.
static cn_attr groups_along(cn_resharder *self, cn_split along, cn_sharding rest) {
  cn_split fixed = cn_split_join(self->arena, self->manual, cn_sharding_joined(self->arena, rest));
  return cn_groups_attr(self->builder.context, cn_split_groups(self->arena, along, fixed));
}

static cn_value *across_partitions(cn_op *collective) {
  cn_context *context = cn_op_context(collective);
  cn_attr one = cn_integer_attr(context->i64, 1);
  cn_op_set_attr(collective, "channel_handle",
                 cn_dialect_attr(context, &cn_stablehlo_channel_handle_def, CN_ATTRS(one, one)));
  if (collective->id != CN_STABLEHLO_ALL_TO_ALL)
    cn_op_set_attr(collective, "use_global_device_ids", cn_unit_attr(context));
  return cn_result(collective, 0);
}

static cn_value *with_reducer(cn_resharder *self, cn_op *collective, cn_op_id reducer) {
  cn_type scalar = cn_type_with_shape(cn_result_type(collective, 0), CN_NO_I64S);
  cn_builder body =
      cn_builder_at_end(&self->builder, cn_block_create(&collective->regions[0], CN_TYPES(scalar, scalar)));
  cn_op *combined = cn_build(&body, (cn_op_state){.def = cn_op_def_of(body.context, reducer),
                                                  .operands = body.block->arguments,
                                                  .result_types = CN_TYPES(scalar)});
  cn_stablehlo_return_build(&body, combined->results);
  return across_partitions(collective);
}

static cn_type resized(cn_arena *arena, cn_type type, size_t dimension, int64_t numerator,
                       int64_t denominator) {
  int64_t *sizes = cn_arena_copy(arena, type->shape.items, type->shape.count, sizeof *sizes);
  sizes[dimension] = sizes[dimension] * numerator / denominator;
  return cn_type_with_shape(type, (cn_i64s){sizes, type->shape.count});
}

cn_value *cn_build_own_part(cn_resharder *self, cn_split split, int64_t scale) {
  cn_i64s parts = cn_split_parts(split);
  int64_t *table = CN_NEW(self->arena, int64_t, parts.count);
  for (size_t i = 0; i < parts.count; i++) table[i] = parts.items[i] * scale;
  cn_type id = cn_tensor_type(CN_NO_I64S, cn_integer_type(self->builder.context, 32, CN_UNSIGNED));
  return cn_build_lookup(&self->builder, (cn_i64s){table, parts.count},
                         cn_stablehlo_partition_id_build(&self->builder, id));
}

cn_value *cn_reduce_terms(cn_resharder *self, cn_shard shard, cn_op_id reducer) {
  cn_split terms = shard.sharding.terms;
  shard.sharding.terms = NULL;
  cn_op *op =
      cn_stablehlo_all_reduce_build(&self->builder, CN_TYPES(shard.value->type), CN_VALUES(shard.value),
                                    groups_along(self, terms, shard.sharding));
  return with_reducer(self, op, reducer);
}

// If the target is cut by the same split, each device needs only its part of the sum.
static void finish_sum(cn_resharder *self, cn_shard *shard, cn_sharding target) {
  cn_split terms = shard->sharding.terms, *splits = shard->sharding.dimensions;
  size_t i = 0;
  while (i < target.rank &&
         !cn_split_refines(target.dimensions[i], cn_split_join(self->arena, splits[i], terms)))
    i++;
  if (i == target.rank) shard->value = cn_reduce_terms(self, *shard, CN_STABLEHLO_ADD);
  shard->sharding.terms = NULL;
  if (i == target.rank) return;
  cn_type type = resized(self->arena, shard->value->type, i, 1, cn_split_count(terms));
  cn_op *op = cn_stablehlo_reduce_scatter_build(&self->builder, type, shard->value, (int64_t)i,
                                                groups_along(self, terms, shard->sharding));
  shard->value = with_reducer(self, op, CN_STABLEHLO_ADD);
  splits[i] = cn_split_join(self->arena, splits[i], terms);
}

// Moves the split of `dimension` to another that wants just that, if there is one.
static bool try_move_split(cn_resharder *self, cn_shard *shard, size_t dimension, cn_sharding target) {
  cn_split *splits = shard->sharding.dimensions, split = splits[dimension];
  size_t other = 0;
  while (other < target.rank && (splits[other] || target.dimensions[other] != split)) other++;
  if (other == target.rank) return false;
  int64_t count = cn_split_count(split);
  cn_type type =
      resized(self->arena, resized(self->arena, shard->value->type, dimension, count, 1), other, 1, count);
  splits[dimension] = NULL;
  shard->value = across_partitions(
      cn_stablehlo_all_to_all_build(&self->builder, CN_TYPES(type), CN_VALUES(shard->value), (int64_t)other,
                                    (int64_t)dimension, count, groups_along(self, split, shard->sharding)));
  splits[other] = split;
  return true;
}

static void gather(cn_resharder *self, cn_shard *shard, size_t dimension, cn_split target) {
  cn_split *split = &shard->sharding.dimensions[dimension],
           kept = cn_split_refines(*split, target) ? target : NULL;
  cn_split along = cn_split_minor(self->arena, *split, kept);
  cn_type type = resized(self->arena, shard->value->type, dimension, cn_split_count(along), 1);
  *split = kept;
  shard->value = across_partitions(cn_stablehlo_all_gather_build(&self->builder, CN_TYPES(type),
                                                                 CN_VALUES(shard->value), (int64_t)dimension,
                                                                 groups_along(self, along, shard->sharding)));
}

static cn_value *cut(cn_resharder *self, cn_shard shard, cn_sharding target) {
  cn_type type = shard.value->type;
  cn_value **starts = CN_NEW(self->arena, cn_value *, target.rank);
  for (size_t i = 0; i < target.rank; i++) {
    cn_split minor = cn_split_minor(self->arena, target.dimensions[i], shard.sharding.dimensions[i]);
    if (!minor) continue;
    type = resized(self->arena, type, i, 1, cn_split_count(minor));
    starts[i] = cn_build_own_part(self, minor, type->shape.items[i]);
  }
  if (type == shard.value->type) return shard.value;
  for (size_t i = 0; i < target.rank; i++)
    if (!starts[i])
      starts[i] = cn_hlo_splat(&self->builder, cn_tensor_type(CN_NO_I64S, self->builder.context->i64), 0);
  return cn_stablehlo_dynamic_slice_build(&self->builder, shard.value, (cn_values){starts, target.rank},
                                          type->shape);
}

cn_value *cn_reshard(cn_resharder *self, cn_shard shard, cn_sharding target) {
  shard.sharding = cn_sharding_copy(self->arena, shard.sharding);
  if (shard.sharding.terms && shard.sharding.terms != target.terms) finish_sum(self, &shard, target);
  for (size_t i = 0; i < target.rank; i++)
    if (!cn_split_refines(target.dimensions[i], shard.sharding.dimensions[i]) &&
        !try_move_split(self, &shard, i, target))
      gather(self, &shard, i, target.dimensions[i]);
  cn_value *value = cut(self, shard, target);
  if (shard.sharding.terms == target.terms) return value;
  // One term is the tensor, and the others are zero.
  return cn_build_or_zeros(
      &self->builder, cn_build_equals(&self->builder, cn_build_own_part(self, target.terms, 1), 0), value);
}
