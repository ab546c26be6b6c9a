// stablehlo-split-scatters: many narrow updates of a small table, as in a histogram or a segment sum, go to
// several copies of the table, which threads fill at once and which are then combined in order.
#include "dialect/stablehlo/build.h"
#include "ir/pass.h"

enum {
  FEWEST_UPDATES = 16384,
  WIDEST_WINDOW = 255, // Threads can share the columns of a wider one, and not fight over cache lines.
  MOST_COPIES = 16,
};

static bool can_combine_copies(const cn_op *scatter) {
  const cn_op *applied = cn_hlo_applied_op(scatter);
  cn_type element = cn_result_type(scatter, 0)->element;
  return applied &&
         (element->kind == CN_TYPE_INTEGER || (element->kind == CN_TYPE_FLOAT && element->width >= 32)) &&
         (applied->id == CN_STABLEHLO_ADD || applied->id == CN_STABLEHLO_MAXIMUM ||
          applied->id == CN_STABLEHLO_MINIMUM);
}

// One if the scatter is best left as it is.
static int64_t count_copies(cn_arena *arena, const cn_op *scatter, int cores) {
  if (!can_combine_copies(scatter)) return 1;
  cn_slice_dimensions slice = cn_slice_dimensions_of(scatter);
  cn_type table = cn_operand_type(scatter, 0), updates = cn_operand_type(scatter, 2);
  if (!cn_type_is_static(table) || !cn_type_is_static(updates) ||
      !cn_type_is_static(cn_operand_type(scatter, 1)) || cn_element_count(updates) < FEWEST_UPDATES ||
      slice.operand_batch.count || !slice.index_vector || cn_i64s_contains(slice.window, 0) ||
      cn_i64s_product(cn_i64s_gather(arena, updates->shape, slice.window)) > WIDEST_WINDOW)
    return 1;
  int64_t best = 1, affordable = 2 * cn_element_count(updates) / cn_max(cn_element_count(table), 1);
  for (int64_t copies = 2; copies <= cn_min(MOST_COPIES, affordable); copies++)
    if (updates->shape.items[0] % copies == 0 &&
        cn_divide_up(copies, cores) * best < cn_divide_up(best, cores) * copies)
      best = copies;
  return best;
}

static cn_i64s shifted(cn_arena *arena, cn_i64s dimensions) {
  int64_t *later = CN_NEW(arena, int64_t, dimensions.count);
  for (size_t i = 0; i < dimensions.count; i++) later[i] = dimensions.items[i] + 1;
  return (cn_i64s){later, dimensions.count};
}

static cn_value *deal_out(cn_arena *arena, cn_builder *builder, cn_value *value, int64_t copies) {
  cn_i64s shape = value->type->shape;
  return cn_hlo_reshape(builder, value,
                        cn_i64s_join(arena, CN_I64S(copies, shape.items[0] / copies),
                                     (cn_i64s){shape.items + 1, shape.count - 1}));
}

static cn_value *take_copy(cn_arena *arena, cn_builder *builder, cn_value *copies, int64_t position,
                           cn_i64s shape) {
  cn_i64s starts = cn_i64s_join(arena, CN_I64S(position), cn_i64s_repeat(arena, 0, shape.count));
  cn_i64s limits = cn_i64s_join(arena, CN_I64S(position + 1), shape);
  return cn_hlo_reshape(
      builder,
      cn_stablehlo_slice_build(builder, copies, starts, limits, cn_i64s_repeat(arena, 1, limits.count)),
      shape);
}

// A sum starts from -0, which changes no float. Taking the table's own elements again changes no extreme.
static void split(cn_arena *arena, cn_op *scatter, int64_t copies) {
  cn_builder builder = cn_builder_before(scatter);
  const cn_op_def *combiner = cn_hlo_applied_op(scatter)->def;
  cn_value *table = cn_operand(scatter, 0);
  cn_i64s shape = table->type->shape, stacked = cn_i64s_join(arena, CN_I64S(copies), shape);
  cn_value *start =
      combiner == &cn_stablehlo_add_op_def
          ? cn_hlo_splat(&builder, cn_type_with_shape(table->type, stacked), -0.0)
          : cn_hlo_broadcast(&builder, table, stacked, shifted(arena, cn_i64s_sequence(arena, shape.count)));
  cn_slice_dimensions old = cn_slice_dimensions_of(scatter);
  cn_slice_dimensions batched = {
      shifted(arena, old.window),    shifted(arena, old.collapsed), CN_I64S(0), CN_I64S(0),
      shifted(arena, old.index_map), old.index_vector + 1};
  cn_value *indices = deal_out(arena, &builder, cn_operand(scatter, 1), copies);
  cn_value *updates = deal_out(arena, &builder, cn_operand(scatter, 2), copies);
  cn_op *filled = cn_stablehlo_scatter_build(
      &builder, CN_TYPES(start->type), CN_VALUES(start), indices, CN_VALUES(updates),
      cn_dialect_attr(builder.context, &cn_stablehlo_scatter_def,
                      cn_gather_dimensions_attr(builder.context, &batched)->children));
  cn_region_take(&filled->regions[0], &scatter->regions[0]);
  for (int64_t i = 0; i < copies; i++) {
    cn_values pair = CN_VALUES(table, take_copy(arena, &builder, cn_result(filled, 0), i, shape));
    table = cn_result(cn_build_inferred(&builder, (cn_op_state){combiner, .operands = pair}), 0);
  }
  cn_op_replace(scatter, CN_VALUES(table));
}

static cairn_status *split_scatters(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    if (ops.items[i]->id != CN_STABLEHLO_SCATTER) continue;
    int64_t copies = count_copies(run->scratch, ops.items[i], run->target->cores);
    if (copies > 1) split(run->scratch, ops.items[i], copies);
  }
  return NULL;
}

const cn_pass cn_stablehlo_split_scatters_pass = {
    .name = "stablehlo-split-scatters",
    .doc = "Spreads a scatter of many narrow updates over copies of its table, which threads fill at once.",
    .run = split_scatters};
