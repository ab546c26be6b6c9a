// The size of every dynamic dimension as an index, and the checks that sizes agree.
#include "dialect/arith/build.h"
#include "dialect/scf/build.h"
#include "ir/location.h"
#include "runtime/services.h"
#include "transform/dynamic/dynamic.h"

static bool any_dynamic(cn_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (cn_is_dynamic(values.items[i]->type)) return true;
  return false;
}

bool cn_touches_dynamic(const cn_op *op) { return any_dynamic(op->operands) || any_dynamic(op->results); }

void cn_set_sizes(cn_chunker *chunker, const cn_value *tensor, const cn_mixed_index *sizes) {
  cn_i64s shape = tensor->type->shape;
  cn_mixed_index *kept = CN_NEW(chunker->arena, cn_mixed_index, shape.count);
  for (size_t i = 0; i < shape.count; i++)
    kept[i] = shape.items[i] == CN_DYNAMIC ? sizes[i] : cn_mixed_constant(shape.items[i]);
  if (cn_is_dynamic(tensor->type)) cn_map_put(chunker->arena, &chunker->sizes, tensor, kept);
}

cn_mixed_indices cn_sizes_of(cn_chunker *chunker, cn_value *tensor) {
  cn_i64s shape = tensor->type->shape;
  if (!cn_is_dynamic(tensor->type)) return cn_mixed_join(chunker->arena, shape, CN_NO_VALUES);
  if (!cn_map_get(&chunker->sizes, tensor)) {
    cn_builder builder = tensor->op ? cn_builder_after(tensor->op) : cn_builder_before(tensor->block->first);
    cn_set_sizes(chunker, tensor, cn_build_sizes(&builder, tensor).items);
  }
  return (cn_mixed_indices){cn_map_get(&chunker->sizes, tensor), shape.count};
}

static cn_mixed_index representative(const cn_chunker *chunker, cn_mixed_index size) {
  while (size.value && cn_map_get(&chunker->twins, size.value))
    size.value = cn_map_get(&chunker->twins, size.value);
  return size;
}

bool cn_same_size(const cn_chunker *chunker, cn_mixed_index a, cn_mixed_index b) {
  return cn_mixed_equal(representative(chunker, a), representative(chunker, b));
}

cn_mixed_index cn_combine_sizes(cn_builder *builder, cn_op_id id, cn_mixed_index a, cn_mixed_index b) {
  cn_value *left = cn_build_mixed(builder, a);
  return cn_mixed_of(
      cn_folded(builder, cn_build_op(builder, id, CN_VALUES(left, cn_build_mixed(builder, b)))));
}

void cn_fail_unless(cn_chunker *chunker, cn_builder *builder, cn_value *condition, cairn_text message,
                    cn_values values) {
  int64_t holds;
  if (cn_constant_integer(condition, &holds) && holds) return;
  cn_builder failure =
      cn_when(builder, cn_arith_xori_build(builder, condition, cn_build_bool(builder, true)));
  cn_op *call = cn_build_service_call(&chunker->services, &failure, CN_FAIL, values, CN_NO_TYPES);
  cn_op_set_attr(call, "message", cn_string_attr(builder->context, message));
}

void cn_require(cn_chunker *chunker, cn_op *op, cn_mixed_index a, int64_t predicate, cn_mixed_index b) {
  if (cn_same_size(chunker, a, b)) return;
  cn_builder builder = cn_builder_before(op);
  cn_values sides = cn_build_mixed_values(&builder, (cn_mixed_indices){(cn_mixed_index[]){a, b}, 2});
  bool is_equality = predicate == CN_ARITH_CMPI_PREDICATE_EQ;
  cairn_text message =
      cn_text_format(chunker->arena, "the sizes do not suit '%s' on line %u: {0} should be %s{1}",
                     op->def->name, cn_location_place(op->location).line, is_equality ? "" : "at most ");
  cn_fail_unless(
      chunker, &builder,
      cn_folded(&builder, cn_arith_cmpi_build(&builder, sides.items[0], sides.items[1], predicate)), message,
      sides);
  // A check in a loop or a branch says nothing outside it.
  bool always_runs = cn_op_has_trait(cn_op_parent(op), CN_SYMBOL) && !op->block->previous;
  if (is_equality && always_runs && a.value && b.value)
    cn_map_put(chunker->arena, &chunker->twins, representative(chunker, a).value,
               representative(chunker, b).value);
}

static cn_mixed_index product_of(cn_builder *builder, cn_mixed_indices sizes) {
  cn_mixed_index product = cn_mixed_constant(1);
  for (size_t i = 0; i < sizes.count; i++)
    product = cn_combine_sizes(builder, CN_ARITH_MULI, sizes.items[i], product);
  return product;
}

static void require_inside(cn_chunker *chunker, cn_op *op, cn_value *whole) {
  cn_slice slice = cn_slice_of(chunker->arena, op);
  cn_mixed_indices limits = cn_sizes_of(chunker, whole);
  cn_builder builder = cn_builder_before(op);
  for (size_t i = 0; i < limits.count; i++) {
    cn_mixed_index end = slice.sizes.items[i], none = cn_mixed_constant(0);
    if (!cn_mixed_is(slice.strides.items[i], 1)) {
      cn_mixed_index last = cn_combine_sizes(&builder, CN_ARITH_SUBI, end, cn_mixed_constant(1));
      last = cn_combine_sizes(&builder, CN_ARITH_MULI, last, slice.strides.items[i]);
      end = cn_combine_sizes(&builder, CN_ARITH_ADDI, last, cn_mixed_constant(1));
    }
    cn_require(chunker, op, none, CN_ARITH_CMPI_PREDICATE_SLE, slice.sizes.items[i]);
    cn_require(chunker, op, none, CN_ARITH_CMPI_PREDICATE_SLE, slice.offsets.items[i]);
    cn_require(chunker, op, cn_combine_sizes(&builder, CN_ARITH_ADDI, end, slice.offsets.items[i]),
               CN_ARITH_CMPI_PREDICATE_SLE, limits.items[i]);
  }
}

static cn_mixed_indices kept_sizes(cn_arena *arena, const cn_op *op) {
  return cn_mixed_gather(arena, cn_slice_of(arena, op).sizes, cn_slice_kept_dimensions(arena, op));
}

static cn_mixed_indices inserted_sizes(cn_chunker *chunker, cn_op *op) {
  cn_mixed_indices wanted = kept_sizes(chunker->arena, op), given = cn_sizes_of(chunker, cn_operand(op, 0));
  for (size_t i = 0; i < given.count; i++)
    cn_require(chunker, op, given.items[i], CN_ARITH_CMPI_PREDICATE_EQ, wanted.items[i]);
  require_inside(chunker, op, cn_operand(op, 1));
  return cn_sizes_of(chunker, cn_operand(op, 1));
}

static cn_mixed_indices collapsed_sizes(cn_chunker *chunker, cn_builder *builder, const cn_op *op) {
  const cn_mixed_index *next = cn_sizes_of(chunker, cn_operand(op, 0)).items;
  cn_attrs groups = cn_tensor_collapse_shape_reassociation(op)->children;
  cn_mixed_index *sizes = CN_NEW(chunker->arena, cn_mixed_index, groups.count);
  for (size_t i = 0; i < groups.count; next += groups.items[i++]->children.count)
    sizes[i] = product_of(builder, (cn_mixed_indices){next, groups.items[i]->children.count});
  return (cn_mixed_indices){sizes, groups.count};
}

static cn_mixed_indices extended_sizes(cn_chunker *chunker, cn_builder *builder, cn_op *op) {
  cn_mixed_indices first = cn_sizes_of(chunker, cn_operand(op, 0));
  cn_mixed_index *sizes = cn_arena_copy(chunker->arena, first.items, first.count, sizeof *sizes);
  for (size_t i = 1; op->id == CN_TENSOR_CONCAT && i < op->operands.count; i++) {
    int64_t axis = cn_tensor_concat_dim(op);
    sizes[axis] = cn_combine_sizes(builder, CN_ARITH_ADDI, sizes[axis],
                                   cn_sizes_of(chunker, cn_operand(op, i)).items[axis]);
  }
  for (size_t i = 0; op->id == CN_TENSOR_PAD && i < 2 * first.count; i++) {
    cn_mixed_index amount = (i % 2 ? cn_pad_high : cn_pad_low)(chunker->arena, op).items[i / 2];
    cn_require(chunker, op, cn_mixed_constant(0), CN_ARITH_CMPI_PREDICATE_SLE, amount);
    sizes[i / 2] = cn_combine_sizes(builder, CN_ARITH_ADDI, sizes[i / 2], amount);
  }
  for (size_t i = 0; i < first.count; i++)
    if (cn_result(op, 0)->type->shape.items[i] != CN_DYNAMIC)
      cn_require(chunker, op, sizes[i], CN_ARITH_CMPI_PREDICATE_EQ,
                 cn_mixed_constant(cn_result(op, 0)->type->shape.items[i]));
  return (cn_mixed_indices){sizes, first.count};
}

// The sizes of the result of a tensor op that says them itself. Otherwise nothing.
static cn_mixed_indices stated_sizes(cn_chunker *chunker, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  switch (op->id) {
  case CN_TENSOR_EMPTY:
  case CN_TENSOR_GENERATE: return cn_mixed_join(chunker->arena, cn_result(op, 0)->type->shape, op->operands);
  case CN_TENSOR_EXTRACT_SLICE:
    require_inside(chunker, op, cn_operand(op, 0));
    return kept_sizes(chunker->arena, op);
  case CN_TENSOR_INSERT_SLICE: return inserted_sizes(chunker, op);
  case CN_TENSOR_COLLAPSE_SHAPE: return collapsed_sizes(chunker, &builder, op);
  case CN_TENSOR_EXPAND_SHAPE:
    return cn_mixed_join(chunker->arena, cn_tensor_expand_shape_static_output_shape(op),
                         cn_tensor_expand_shape_output_shape(op));
  case CN_TENSOR_RESHAPE: return cn_shape_values(chunker, op, cn_operand(op, 1));
  case CN_TENSOR_CONCAT:
  case CN_TENSOR_PAD: return extended_sizes(chunker, &builder, op);
  default: return (cn_mixed_indices){0};
  }
}

static bool is_exact(cn_axis axis) { return axis.scale == 1 && !axis.halo && !axis.may_be_longer; }

cn_mixed_index cn_factor_extent(cn_chunker *chunker, cn_op *op, const cn_rule *rule, int factor) {
  for (size_t i = 0; i < op->results.count; i++) {
    int64_t axis = cn_axis_of(cn_result(op, i), rule->results[i], factor);
    if (axis < 0) continue;
    int64_t size = cn_result(op, i)->type->shape.items[axis];
    if (size != CN_DYNAMIC) return cn_mixed_constant(size);
    if (cn_map_get(&chunker->sizes, cn_result(op, i)))
      return cn_sizes_of(chunker, cn_result(op, i)).items[axis];
  }
  cn_axis window = {0};
  cn_mixed_index length = {0};
  for (size_t i = 0; i < op->operands.count; i++) {
    int64_t axis = cn_axis_of(cn_operand(op, i), rule->operands[i], factor);
    if (axis < 0) continue;
    window = rule->operands[i][axis];
    length = cn_sizes_of(chunker, cn_operand(op, i)).items[axis];
    if (is_exact(window)) return length;
  }
  cn_builder builder = cn_builder_before(op);
  length = cn_combine_sizes(&builder, CN_ARITH_SUBI, length, cn_mixed_constant(window.halo));
  length = cn_combine_sizes(&builder, CN_ARITH_MAXSI, length, cn_mixed_constant(0));
  return cn_combine_sizes(&builder, CN_ARITH_DIVSI, length, cn_mixed_constant(cn_max(window.scale, 1)));
}

static void check_operand(cn_chunker *chunker, cn_op *op, cn_axis axis, cn_mixed_index size,
                          cn_mixed_index extent) {
  if (is_exact(axis)) {
    cn_require(chunker, op, size, CN_ARITH_CMPI_PREDICATE_EQ, extent);
    return;
  }
  cn_builder builder = cn_builder_before(op);
  cn_mixed_index reach = cn_combine_sizes(&builder, CN_ARITH_MULI, extent, cn_mixed_constant(axis.scale));
  if (axis.halo) {
    cn_mixed_index any = cn_combine_sizes(&builder, CN_ARITH_MINSI, extent, cn_mixed_constant(1));
    reach = cn_combine_sizes(&builder, CN_ARITH_ADDI, reach,
                             cn_combine_sizes(&builder, CN_ARITH_MULI, any, cn_mixed_constant(axis.halo)));
  }
  cn_require(chunker, op, reach, CN_ARITH_CMPI_PREDICATE_SLE, size);
}

static void apply_rule(cn_chunker *chunker, cn_op *op, const cn_rule *rule) {
  cn_mixed_index *extents = CN_NEW(chunker->arena, cn_mixed_index, (size_t)rule->factor_count);
  for (int i = 0; i < rule->factor_count; i++) extents[i] = cn_factor_extent(chunker, op, rule, i);
  for (size_t i = 0; i < op->operands.count; i++)
    for (size_t j = 0; j < cn_operand(op, i)->type->shape.count; j++) {
      cn_axis axis = rule->operands[i][j];
      if (axis.factor >= 0)
        check_operand(chunker, op, axis, cn_sizes_of(chunker, cn_operand(op, i)).items[j],
                      extents[axis.factor]);
    }
  for (size_t i = 0; i < op->results.count; i++) {
    cn_i64s shape = cn_result(op, i)->type->shape;
    cn_mixed_index *sizes = CN_NEW(chunker->arena, cn_mixed_index, shape.count);
    bool is_known = !cn_map_get(&chunker->sizes, cn_result(op, i));
    for (size_t j = 0; j < shape.count; j++) {
      if (rule->results[i][j].factor >= 0)
        sizes[j] = extents[rule->results[i][j].factor];
      else if (rule->carried_count)
        sizes[j] = cn_sizes_of(chunker, cn_operand(op, rule->first_carried + i)).items[j];
      else
        is_known &= shape.items[j] != CN_DYNAMIC;
    }
    if (is_known) cn_set_sizes(chunker, cn_result(op, i), sizes);
  }
}

static void resolve_dim(cn_chunker *chunker, cn_op *op) {
  int64_t axis;
  if (!cn_constant_integer(cn_operand(op, 1), &axis) ||
      (uint64_t)axis >= cn_operand(op, 0)->type->shape.count)
    return;
  cn_builder builder = cn_builder_before(op);
  cn_value *size = cn_build_mixed(&builder, cn_sizes_of(chunker, cn_operand(op, 0)).items[axis]);
  if (size == cn_result(op, 0)) return;
  cn_replace_uses(cn_result(op, 0), size);
  cn_op_erase(op);
}

static bool has_ranks(const cn_op *op) {
  for (size_t i = 0; i < op->operands.count + op->results.count; i++)
    if ((i < op->operands.count ? cn_operand(op, i) : cn_result(op, i - op->operands.count))->type->unranked)
      return false;
  return true;
}

static void study(cn_chunker *chunker, cn_op *op) {
  if (!cn_touches_dynamic(op) || !has_ranks(op)) return;
  if (op->id == CN_TENSOR_DIM) {
    resolve_dim(chunker, op);
    return;
  }
  cn_mixed_indices sizes = stated_sizes(chunker, op);
  if (sizes.count) cn_set_sizes(chunker, cn_result(op, 0), sizes.items);
  cn_builder builder = cn_builder_before(op);
  cn_rule rule;
  if (op->id == CN_TENSOR_RESHAPE || op->id == CN_TENSOR_EXPAND_SHAPE)
    cn_require(chunker, op, product_of(&builder, cn_sizes_of(chunker, cn_result(op, 0))),
               CN_ARITH_CMPI_PREDICATE_EQ, product_of(&builder, cn_sizes_of(chunker, cn_operand(op, 0))));
  else if (!cn_is_any_reshape(op) && cn_find_rule(chunker, op, &rule))
    apply_rule(chunker, op, &rule);
}

cairn_status *cn_find_sizes(cn_chunker *chunker, cn_block *block) {
  CN_EACH_OP(op, block) {
    cn_op *before = op->previous, *after = op->next;
    bool is_replaced;
    CN_TRY(cn_drop_shape_operands(chunker, op, &is_replaced));
    // The ops that stand for it may be several.
    for (cn_op *made = !is_replaced ? op
                       : before     ? before->next
                                    : block->first,
               *next;
         made != after; made = next) {
      next = made->next;
      for (size_t i = 0; i < made->region_count; i++)
        CN_EACH_BLOCK(inner, &made->regions[i]) CN_TRY(cn_find_sizes(chunker, inner));
      study(chunker, made);
    }
  }
  return NULL;
}
