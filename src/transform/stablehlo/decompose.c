// stablehlo-decompose: writes the ops that are only shorthand in terms of the core ones, which are lowered.
#include "transform/stablehlo/decompose.h"
#include "dialect/chlo/broadcast.h"
#include "dialect/chlo/ops.h"
#include "ir/pass.h"

bool cn_keep_if_valid(cn_arena *arena, cn_op *op) {
  cairn_status *mismatch = cn_hlo_verify_op(arena, op);
  if (!mismatch) return true;
  cairn_status_free(mismatch);
  cn_op_erase(op);
  return false;
}

static cn_values broadcast(const cn_decomposer *decomposer, const cn_op *op) {
  cn_i64s shape = cn_result_type(op, 0)->shape;
  cn_i64s leading = cn_i64s_sequence(decomposer->arena, cn_stablehlo_broadcast_broadcast_sizes(op).count);
  cn_i64s trailing = cn_other_dimensions(decomposer->arena, shape.count, leading, CN_NO_I64S);
  return cn_decomposed(decomposer,
                       CN_VALUES(cn_hlo_broadcast(decomposer->builder, cn_operand(op, 0), shape, trailing)));
}

// chlo.broadcast_X applies stablehlo.X, or chlo.X if there is no such op.
static cn_values broadcast_and_apply(const cn_decomposer *decomposer, const cn_op *op) {
  cn_context *context = cn_op_context(op);
  const char *name = op->def->name + strlen("chlo.broadcast_");
  const cn_op_def *def = cn_find_op_def(context, cn_text_format(decomposer->arena, "stablehlo.%s", name));
  if (!def) def = cn_find_op_def(context, cn_text_format(decomposer->arena, "chlo.%s", name));
  cn_type type = cn_result_type(op, 0);
  cn_value **operands = CN_NEW(decomposer->arena, cn_value *, op->operands.count);
  for (size_t i = 0; i < op->operands.count; i++)
    operands[i] = cn_hlo_broadcast(decomposer->builder, cn_operand(op, i), type->shape,
                                   cn_chlo_broadcast_dimensions(decomposer->arena, op, i, type->shape.count));
  cn_op *plain = cn_build(
      decomposer->builder,
      (cn_op_state){.def = def, .operands = {operands, op->operands.count}, .result_types = CN_TYPES(type)});
  if (op->id == CN_CHLO_BROADCAST_COMPARE) {
    cn_stablehlo_compare_set_comparison_direction(
        plain, cn_enum_attr(context, &cn_stablehlo_comparison_direction_def,
                            cn_chlo_broadcast_compare_comparison_direction(op)));
    cn_stablehlo_compare_set_compare_type(plain, cn_enum_attr(context, &cn_stablehlo_comparison_type_def,
                                                              cn_chlo_broadcast_compare_compare_type(op)));
  }
  return cn_keep_if_valid(decomposer->arena, plain) ? plain->results : CN_NO_VALUES;
}

static cn_values constant(const cn_decomposer *decomposer, const cn_op *op) {
  cn_attr value = op->attrs[0];
  if (value->kind == CN_ATTR_INTEGER || value->kind == CN_ATTR_FLOAT)
    value = cn_splat_attr(cn_result_type(op, 0), value);
  if (value->type != cn_result_type(op, 0)) return CN_NO_VALUES;
  return cn_decomposed(decomposer, CN_VALUES(cn_stablehlo_constant_build(decomposer->builder, value)));
}

// A gather of whole slices along `dim`, in which the first `batch_dims` dimensions pair up with the index's.
static cn_values torch_index_select(const cn_decomposer *decomposer, const cn_op *op) {
  cn_arena *arena = decomposer->arena;
  cn_i64s shape = cn_operand_type(op, 0)->shape;
  int64_t rank = (int64_t)shape.count, index_rank = (int64_t)cn_operand_type(op, 1)->shape.count;
  int64_t axis = cn_stablehlo_torch_index_select_dim(op),
          batch = cn_stablehlo_torch_index_select_batch_dims(op);
  if (axis < 0) axis += rank;
  if (batch < 0) batch += index_rank;
  if (batch < 0 || batch > index_rank || batch > axis || axis >= rank) return CN_NO_VALUES;
  int64_t *sizes = CN_NEW(arena, int64_t, shape.count);
  CN_LIST(int64_t) window = {0};
  for (int64_t i = 0; i < rank; i++) {
    sizes[i] = i < batch || i == axis ? cn_min(1, shape.items[i]) : shape.items[i];
    if (i >= batch && i != axis) CN_PUSH(arena, &window, i < axis ? i : i + index_rank - batch - 1);
  }
  cn_i64s paired = cn_i64s_sequence(arena, (size_t)batch);
  cn_slice_dimensions dimensions = {
      CN_SPAN(cn_i64s, window), CN_I64S(axis), paired, paired, CN_I64S(axis), index_rank};
  cn_attr attrs[] = {cn_gather_dimensions_attr(cn_op_context(op), &dimensions),
                     cn_i64_array_attr(cn_op_context(op), (cn_i64s){sizes, shape.count}), NULL};
  cn_op *gather =
      cn_build(decomposer->builder, (cn_op_state){.def = &cn_stablehlo_gather_op_def,
                                                  .operands = op->operands,
                                                  .attrs = attrs,
                                                  .result_types = CN_TYPES(cn_result_type(op, 0))});
  return cn_keep_if_valid(decomposer->arena, gather) ? gather->results : CN_NO_VALUES;
}

static cn_decomposition *decomposition_of(const cn_op *op) {
  switch (op->id) {
  case CN_STABLEHLO_BATCH_NORM_GRAD:
  case CN_STABLEHLO_BATCH_NORM_INFERENCE:
  case CN_STABLEHLO_BATCH_NORM_TRAINING: return cn_decompose_batch_norm;
  case CN_STABLEHLO_BROADCAST: return broadcast;
  case CN_STABLEHLO_CUSTOM_CALL: return cn_decompose_custom_call;
  case CN_STABLEHLO_EINSUM:
  case CN_STABLEHLO_UNARY_EINSUM: return cn_decompose_einsum;
  case CN_STABLEHLO_TORCH_INDEX_SELECT: return torch_index_select;
  case CN_CHLO_CONSTANT:
  case CN_CHLO_CONSTANT_LIKE: return constant;
  case CN_CHLO_RAGGED_DOT: return cn_decompose_ragged_dot;
  case CN_CHLO_SCAN: return cn_decompose_scan;
  default: return op->def->infer == cn_chlo_infer_broadcasting ? broadcast_and_apply : NULL;
  }
}

bool cn_are_plain(cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    cn_type type = values.items[i]->type;
    if (type->kind != CN_TYPE_TENSOR || !cn_type_is_static(type) || cn_is_quantized(type)) return false;
  }
  return true;
}

// There is one stream of work, so an asynchronous op runs where it is awaited.
static void run_when_awaited(cn_arena *arena, cn_op *done) {
  cn_op *start = cn_defined_by(cn_operand(done, 0), CN_STABLEHLO_ASYNC_START);
  if (!start || !cn_has_one_use(cn_operand(done, 0))) return;
  cn_builder builder = cn_builder_before(done);
  cn_values results =
      cn_clone_body(&builder, cn_op_body(start, 0), start->operands, &(cn_mapping){.arena = arena});
  cn_replace_uses(cn_result(done, 0), results.items[0]);
  cn_op_erase(done);
  cn_op_erase(start);
}

static void decompose_op(const cn_symbol_table *symbols, cn_op *op) {
  if (op->id == CN_STABLEHLO_ASYNC_DONE) run_when_awaited(symbols->arena, op);
  cn_decomposition *decompose = decomposition_of(op);
  if (!decompose || !op->results.count || !cn_are_plain(op->operands) || !cn_are_plain(op->results)) return;
  cn_builder builder = cn_builder_before(op);
  cn_values results = decompose(&(cn_decomposer){&builder, symbols->arena, symbols}, op);
  for (size_t i = 0; i < results.count; i++) cn_replace_uses(cn_result(op, i), results.items[i]);
  if (results.count) cn_op_erase(op);
}

static void decompose_regions(const cn_symbol_table *symbols, const cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++) {
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) {
        if (op->region_count) decompose_regions(symbols, op);
        decompose_op(symbols, op);
      }
    }
  }
}

static cairn_status *run(const cn_pass_run *run, cn_op *root) {
  cn_symbol_table symbols = cn_symbol_table_make(run->scratch, cn_nearest_symbol_table(root));
  decompose_regions(&symbols, root);
  return NULL;
}

const cn_pass cn_stablehlo_decompose_pass = {
    .name = "stablehlo-decompose",
    .doc = "Rewrites shorthand ops, broadcasting CHLO ops and well-known custom calls as core StableHLO.",
    .run = run};
