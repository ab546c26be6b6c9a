// The loops and indexing maps of the named ops.
#include "dialect/linalg/named.h"
#include "dialect/linalg/structured.h"
#include "ir/fields.h"
#include "support/limits.h"
#include <assert.h>
#include <ctype.h>

typedef struct recipe {
  cn_named_body body;
  const char *loops, *subscripts; // As named.def has them. Null if the loops follow from the operands.
} recipe;

#define CN_FIXED(name, body, loops, subscripts) {{CN_BODY_##body}, loops, subscripts},
#define CN_REMAPPABLE CN_FIXED
#define CN_CONVOLUTION CN_FIXED
#define CN_POOLING(name, function, loops, subscripts)                                                        \
  {{CN_BODY_POOLING, CN_LINALG_ELEMENTWISE_KIND_##function}, loops, subscripts},
#define CN_POINTWISE(name, function, text) {{CN_BODY_FUNCTION, CN_LINALG_ELEMENTWISE_KIND_##function}},
// In the order of ops.def.
static const recipe recipes[] = {
    {{CN_BODY_GIVEN}},                     // map
    {{CN_BODY_GIVEN}},                     // reduce
    {{CN_BODY_COPY}},                      // transpose
    {{CN_BODY_COPY}},                      // broadcast
    {{CN_BODY_COPY}},                      // copy
    {{CN_BODY_FUNCTION}},                  // elementwise
    {{CN_BODY_PRODUCT}},                   // contract
    {{CN_BODY_RANDOM}, "ij", ",, -> i j"}, // fill_rng_2d
#include "dialect/linalg/named.def"
};
static_assert(CN_COUNT(recipes) == CN_LINALG_INDEX - CN_LINALG_MAP, "one recipe for each named op");

static const recipe *recipe_of(cn_op_id id) { return &recipes[id - CN_LINALG_MAP]; }

cn_named_body cn_named_body_of(cn_op_id id, cn_attr kind, cn_attr cast) {
  cn_named_body body = recipe_of(id)->body;
  if (id == CN_LINALG_ELEMENTWISE && kind && kind->def == &cn_linalg_elementwise_kind_def)
    body.function = kind->integer;
  body.is_unsigned = body.function == CN_LINALG_ELEMENTWISE_KIND_MAX_UNSIGNED ||
                     body.function == CN_LINALG_ELEMENTWISE_KIND_MIN_UNSIGNED ||
                     (cast && cast->def == &cn_linalg_type_fn_def && cast->integer);
  return body;
}

static cn_attr inherent_attr(const cn_op *op, const char *name) {
  int field = cn_field_position(op->def->attrs, cn_text(name));
  return field < 0 ? NULL : op->attrs[field];
}

static cn_named_body body_of(const cn_op *op) {
  return cn_named_body_of(op->id, inherent_attr(op, "kind"), inherent_attr(op, "cast"));
}

static cn_attr scaled_loop(cn_context *context, const recipe *self, char letter, cn_attr scales,
                           int64_t axis) {
  cn_attr loop = cn_affine_leaf(context, CN_AFFINE_DIMENSION, strchr(self->loops, letter) - self->loops);
  if (!scales) return loop;
  return cn_affine_binary(CN_AFFINE_MULTIPLY, loop,
                          cn_affine_leaf(context, CN_AFFINE_CONSTANT, cn_dense_integer(scales, axis)));
}

static cn_attrs tabled_maps(cn_arena *arena, cn_context *context, const recipe *self, cn_attr strides,
                            cn_attr dilations) {
  CN_LIST(cn_attr) maps = {0};
  cn_attr subscripts[CN_MAX_LOOPS];
  size_t rank = 0, loop_count = strlen(self->loops);
  int64_t axis = 0;
  for (const char *next = self->subscripts;; next++) {
    if (isalpha((unsigned char)*next) && next[1] == '+') {
      subscripts[rank++] = cn_affine_binary(CN_AFFINE_ADD, scaled_loop(context, self, *next, strides, axis),
                                            scaled_loop(context, self, next[2], dilations, axis));
      axis++;
      next += 2;
    } else if (isalpha((unsigned char)*next)) {
      subscripts[rank++] = scaled_loop(context, self, *next, NULL, 0);
    } else if (*next != ' ' && *next != '-') {
      CN_PUSH(arena, &maps, cn_affine_map(context, loop_count, 0, (cn_attrs){subscripts, rank}));
      if (!*next) return CN_SPAN(cn_attrs, maps);
      rank = 0;
      for (int i = 0; i < 2 && *next == '>' && self->body.kind == CN_BODY_QUANTIZED_PRODUCT; i++)
        CN_PUSH(arena, &maps, cn_projection_map(context, loop_count, CN_NO_I64S));
    }
  }
}

cn_attr cn_default_maps(cn_arena *arena, const cn_op_def *def, size_t operand_count, cn_type output) {
  if (def->id == CN_LINALG_CONTRACT || cn_field_position(def->attrs, cn_text("indexing_maps")) < 0)
    return NULL;
  cn_context *context = output->context;
  if (def->id != CN_LINALG_ELEMENTWISE)
    return cn_array_attr(context, tabled_maps(arena, context, recipe_of(def->id), NULL, NULL));
  cn_attr *maps = CN_NEW(arena, cn_attr, operand_count);
  for (size_t i = 0; i < operand_count; i++) maps[i] = cn_identity_map(context, output->shape.count);
  return cn_array_attr(context, (cn_attrs){maps, operand_count});
}

static cn_type last_output(const cn_op *op) { return cn_operand(op, op->operands.count - 1)->type; }

static cn_attr map_without(cn_arena *arena, cn_context *context, size_t loop_count, cn_i64s dropped) {
  CN_LIST(int64_t) kept = {0};
  for (int64_t loop = 0; loop < (int64_t)loop_count; loop++)
    if (!cn_i64s_contains(dropped, loop)) CN_PUSH(arena, &kept, loop);
  return cn_projection_map(context, loop_count, CN_SPAN(cn_i64s, kept));
}

// The map of an operand of an op that has one loop for each dimension of its largest operand.
static cn_attr implied_map(cn_arena *arena, const cn_op *op, size_t position, size_t loop_count) {
  cn_context *context = cn_op_context(op);
  cn_type type = cn_operand(op, position)->type;
  bool is_input = position < cn_operand_group(op, 0).count;
  if (op->id == (is_input ? CN_LINALG_BROADCAST : CN_LINALG_REDUCE))
    return map_without(arena, context, loop_count, cn_attr_i64s(op->attrs[0]));
  if (op->id == CN_LINALG_TRANSPOSE && is_input) {
    int64_t *inverse = CN_NEW(arena, int64_t, loop_count);
    for (size_t i = 0; i < loop_count; i++)
      inverse[cn_linalg_transpose_permutation(op).items[i]] = (int64_t)i;
    return cn_projection_map(context, loop_count, (cn_i64s){inverse, loop_count});
  }
  return cn_structured_element(type) == type ? cn_projection_map(context, loop_count, CN_NO_I64S)
                                             : cn_identity_map(context, loop_count);
}

static uint64_t loops_in(cn_attr map) {
  uint64_t loops = 0;
  for (size_t i = 0; i < map->children.count; i++)
    if (map->children.items[i]->kind == CN_AFFINE_DIMENSION) loops |= 1ULL << map->children.items[i]->integer;
  return loops;
}

static size_t count_loops(const cn_op *op) {
  if (op->id == CN_LINALG_CONTRACT)
    return cn_affine_map_dimension_count(cn_linalg_contract_indexing_maps(op)->children.items[0]);
  if (cn_is_named(op) && recipe_of(op->id)->loops) return strlen(recipe_of(op->id)->loops);
  return (op->id == CN_LINALG_REDUCE ? cn_operand(op, 0)->type : last_output(op))->shape.count;
}

static cn_attrs find_maps(cn_arena *arena, const cn_op *op, size_t loop_count) {
  cn_attr given = inherent_attr(op, "indexing_maps");
  if (given) return given->children;
  if (cn_is_named(op) && recipe_of(op->id)->loops)
    return tabled_maps(arena, cn_op_context(op), recipe_of(op->id), inherent_attr(op, "strides"),
                       inherent_attr(op, "dilations"));
  cn_attr *maps = CN_NEW(arena, cn_attr, op->operands.count);
  for (size_t i = 0; i < op->operands.count; i++) maps[i] = implied_map(arena, op, i, loop_count);
  return (cn_attrs){maps, op->operands.count};
}

cn_loops cn_named_loops(cn_arena *arena, const cn_op *op) {
  size_t count = count_loops(op);
  cn_attrs maps = find_maps(arena, op, count);
  return (cn_loops){count, cn_low_bits((int64_t)count) & ~loops_in(maps.items[maps.count - 1]), maps};
}

static cairn_status *check_window(const cn_op *op, const char *name) {
  cn_attr attr = inherent_attr(op, name);
  if (!attr) return NULL;
  int64_t axes = 0;
  for (const char *next = recipe_of(op->id)->subscripts; *next; next++) axes += *next == '+';
  if (attr->kind == CN_ATTR_DENSE && attr->type->element == attr->context->i64 &&
      cn_i64s_equal(attr->type->shape, CN_I64S(axes)))
    return NULL;
  return cn_op_error(op, "%s must be %d elements of type i64", name, (int)axes);
}

static cairn_status *check_dimensions(const cn_op *op, size_t rank) {
  cn_i64s dimensions = cn_attr_i64s(op->attrs[0]);
  for (size_t i = 0; i < dimensions.count; i++) {
    bool is_repeated = cn_i64s_find(dimensions, dimensions.items[i]) != (int64_t)i;
    if ((uint64_t)dimensions.items[i] >= rank || is_repeated)
      return cn_op_error(op, "must name dimensions below %zu, each at most once", rank);
    if (op->id == CN_LINALG_REDUCE && i && dimensions.items[i] < dimensions.items[i - 1])
      return cn_op_error(op, "must name its dimensions in increasing order");
  }
  if (op->id != CN_LINALG_TRANSPOSE || dimensions.count == rank) return NULL;
  return cn_op_error(op, "needs a permutation of %zu dimensions", rank);
}

static cairn_status *check_given_maps(cn_arena *arena, const cn_op *op, cn_attrs maps) {
  if (maps.count != op->operands.count)
    return cn_op_error(op, "needs %zu indexing maps, but has %zu", op->operands.count, maps.count);
  for (size_t i = 0; i < maps.count; i++) {
    if (maps.items[i]->kind != CN_ATTR_AFFINE_MAP) return cn_op_error(op, "indexing map #%zu is no map", i);
    if (cn_affine_map_dimension_count(maps.items[i]) > CN_MAX_LOOPS)
      return cn_op_unsupported(op, "has more than %d loops", CN_MAX_LOOPS);
  }
  if (op->id == CN_LINALG_ELEMENTWISE) return NULL;
  cn_attr usual = cn_default_maps(arena, op->def, maps.count, last_output(op));
  for (size_t i = 0; i < maps.count; i++) {
    uint64_t loops = loops_in(maps.items[i]);
    if ((size_t)__builtin_popcountll(loops) != maps.items[i]->children.count)
      return cn_op_error(op, "indexing map #%zu must be a list of different loops", i);
    if (usual && loops & ~loops_in(usual->children.items[i]))
      return cn_op_error(op, "indexing map #%zu uses a loop that is not its operand's", i);
  }
  if (loops_in(maps.items[0]) & loops_in(maps.items[1]) & ~loops_in(maps.items[2])) return NULL;
  return cn_op_error(op, "needs a loop that both inputs have and the output lacks");
}

cairn_status *cn_check_named(cn_arena *arena, const cn_op *op) {
  cn_named_body body = body_of(op);
  size_t inputs = cn_operand_group(op, 0).count, outputs = op->operands.count - inputs;
  if (!outputs) return cn_op_error(op, "needs an output");
  if (body.kind != CN_BODY_GIVEN && (inputs != cn_body_input_count(body) || outputs != 1))
    return cn_op_error(op, "needs %zu inputs and one output", cn_body_input_count(body));
  CN_TRY(check_window(op, "strides"));
  CN_TRY(check_window(op, "dilations"));
  cn_attr maps = inherent_attr(op, "indexing_maps");
  if (maps) CN_TRY(check_given_maps(arena, op, maps->children));
  if (count_loops(op) > CN_MAX_LOOPS) return cn_op_unsupported(op, "has more than %d loops", CN_MAX_LOOPS);
  bool has_dimensions = op->id >= CN_LINALG_REDUCE && op->id <= CN_LINALG_BROADCAST;
  return has_dimensions ? check_dimensions(op, count_loops(op)) : NULL;
}

cn_op *cn_build_named(cn_builder *builder, cn_op_id id, cn_values inputs, cn_values outputs, cn_attr attrs) {
  cn_arena *arena = builder->context->arena;
  cn_type output = outputs.items[0]->type;
  cn_op_state state = {.def = cn_op_def_of(builder->context, id), .region_count = 1};
  uint32_t group_sizes[2];
  cn_join_groups(builder, &state, (cn_values[]){inputs, outputs}, group_sizes);
  if (output->kind == CN_TYPE_TENSOR) state.result_types = cn_types_of(arena, outputs);
  cn_op *op = cn_build(builder, state);
  cn_attr maps = cn_default_maps(arena, op->def, op->operands.count, output);
  if (maps) cn_op_set_attr(op, "indexing_maps", maps);
  for (size_t i = 0; attrs && i < attrs->children.count; i += 2)
    cn_op_set_attr(op, attrs->children.items[i]->data.data, attrs->children.items[i + 1]);

  cn_builder body = cn_builder_at_end(builder, cn_block_create(&op->regions[0], CN_NO_TYPES));
  for (size_t i = 0; i < op->operands.count; i++)
    cn_block_add_argument(body.block, cn_structured_element(cn_operand(op, i)->type));
  if (body_of(op).kind != CN_BODY_GIVEN) cn_build_named_body(&body, body_of(op));
  return op;
}
