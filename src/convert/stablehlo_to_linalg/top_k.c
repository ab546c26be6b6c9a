// chlo.top_k: the largest elements of each line under the total order, the earlier of two equal ones first.
//
// For a small k, elements are inserted into a sorted list of the best keys so far. A long line is cut into
// blocks. The k-th largest of their maxima is a floor for the answer, so only about k blocks are looked into.
// A large k takes the start of a full sort.
#include "convert/stablehlo_to_linalg/sort.h"

// Ascending input costs k steps for each element, so k must stay small.
enum { MAX_INSERTION_K = 128, BLOCK_LENGTH = 64 };

// The state of a line's loops: the tensors of sorted keys and of their positions, how many entries they have,
// and the least key that could still be among the largest.
enum { KEYS, POSITIONS, LIST_COUNT, FILLED = LIST_COUNT, FLOOR };

typedef struct selection {
  cn_lowering *lowering;
  cn_value *matrix; // [lines, length]
  bool is_unsigned;
  int64_t k;
  cn_value *line;
} selection;

static cn_value *exceeds(cn_builder *builder, cn_value *key, cn_value *other) {
  return cn_arith_cmpi_build(builder, key, other, CN_ARITH_CMPI_PREDICATE_UGT);
}

// Puts `key` into the lists. It starts at `slot`, whose old entry is dropped, and moves up past every smaller
// key.
static cn_values insert_sorted(const selection *select, cn_builder *outer, cn_values lists, cn_value *slot,
                               cn_value *key, cn_value *position) {
  cn_lowering *lowering = select->lowering;
  cn_values state = cn_values_join(lowering->arena, lists, CN_VALUES(slot));
  cn_while loop = cn_while_begin(outer, cn_types_of(lowering->arena, state), state);

  cn_builder *test = &loop.before;
  slot = cn_argument(test->block, LIST_COUNT);
  cn_value *previous = cn_index_offset(test, slot, -1);
  cn_value *above[] = {select->line, cn_arith_maxsi_build(test, previous, cn_build_index(test, 0))};
  cn_value *passes = exceeds(test, key, cn_read(test, cn_argument(test->block, KEYS), above));
  cn_value *has_room = cn_emit_test(test, slot, CN_ARITH_CMPI_PREDICATE_SGT, 0);
  cn_scf_condition_build(test, cn_emit_both(test, has_room, passes), test->block->arguments);

  cn_builder *step = &loop.after;
  cn_value **next = cn_copy_values(lowering, step->block->arguments);
  cn_value *to[] = {select->line, next[LIST_COUNT]};
  next[LIST_COUNT] = cn_index_offset(step, next[LIST_COUNT], -1);
  cn_value *from[] = {select->line, next[LIST_COUNT]};
  for (size_t i = 0; i < LIST_COUNT; i++) next[i] = cn_write(step, cn_read(step, next[i], from), next[i], to);
  cn_scf_yield_build(step, (cn_values){next, state.count});

  cn_value *place[] = {select->line, cn_result(loop.op, LIST_COUNT)};
  cn_value *keys = cn_write(outer, key, cn_result(loop.op, KEYS), place);
  cn_value *number = cn_arith_index_cast_build(outer, lowering->context->i32, position);
  return cn_keep(lowering, CN_VALUES(keys, cn_write(outer, number, cn_result(loop.op, POSITIONS), place)));
}

static cn_value *last_key(const selection *select, cn_builder *builder, cn_values lists) {
  return cn_read(builder, lists.items[KEYS],
                 (cn_value *[]){select->line, cn_build_index(builder, select->k - 1)});
}

static cn_if if_above_floor(const selection *select, cn_builder *builder, cn_values state, cn_value *key) {
  cn_value *reaches = cn_arith_cmpi_build(builder, key, state.items[FLOOR], CN_ARITH_CMPI_PREDICATE_UGE);
  return cn_branch_begin(builder, reaches, cn_types_of(select->lowering->arena, state));
}

static cn_values consider(const selection *select, cn_builder *outer, cn_values state, cn_value *key,
                          cn_value *position) {
  cn_arena *arena = select->lowering->arena;
  cn_if candidate = if_above_floor(select, outer, state, key);
  cn_value *has_room =
      cn_emit_test(&candidate.then_body, state.items[FILLED], CN_ARITH_CMPI_PREDICATE_SLT, select->k);
  cn_value *enters = cn_arith_ori_build(&candidate.then_body, has_room,
                                        exceeds(&candidate.then_body, key, state.items[FLOOR]));
  cn_if entry = cn_branch_begin(&candidate.then_body, enters, cn_types_of(arena, state));
  cn_builder *builder = &entry.then_body;
  cn_value *slot = cn_index_at_most(builder, state.items[FILLED], select->k - 1);
  cn_values lists =
      insert_sorted(select, builder, cn_values_slice(state, 0, LIST_COUNT), slot, key, position);
  cn_value *filled = cn_index_offset(builder, slot, 1);
  cn_value *is_full = cn_emit_test(builder, filled, CN_ARITH_CMPI_PREDICATE_EQ, select->k);
  cn_value *floor = cn_emit_choice(builder, is_full, last_key(select, builder, lists), state.items[FLOOR]);
  cn_values next = cn_branch_end(&entry, cn_values_join(arena, lists, CN_VALUES(filled, floor)), state);
  return cn_branch_end(&candidate, next, state);
}

// Considers the line's elements of `matrix` from `first` up to `end`.
static cn_values consider_range(const selection *select, cn_builder *outer, cn_values state, cn_value *matrix,
                                cn_value *first, cn_value *end) {
  cn_for loop = cn_loop_begin(outer, first, end, state);
  cn_value *key = cn_read(&loop.body, matrix, (cn_value *[]){select->line, loop.counter});
  if (matrix == select->matrix) key = cn_scalar_sort_key(&loop.body, key, select->is_unsigned, false).value;
  return cn_loop_end(&loop, consider(select, &loop.body, loop.carried, key, loop.counter));
}

static cn_values consider_line(const selection *select, cn_builder *builder, cn_values state,
                               cn_value *matrix) {
  cn_value *first = cn_build_index(builder, 0);
  return consider_range(select, builder, state, matrix, first,
                        cn_build_index(builder, cn_shape(matrix).items[1]));
}

// Finds the floor among `maxima`, empties the lists, and looks into the blocks that reach it.
static cn_values consider_blocks(const selection *select, cn_builder *outer, cn_values state,
                                 cn_value *maxima) {
  cn_value **restart = cn_copy_values(select->lowering, consider_line(select, outer, state, maxima));
  restart[FILLED] = state.items[FILLED];
  cn_for loop = cn_loop_begin_counted(outer, cn_shape(maxima).items[1], (cn_values){restart, state.count});
  cn_value *largest = cn_read(&loop.body, maxima, (cn_value *[]){select->line, loop.counter});
  cn_if branch = if_above_floor(select, &loop.body, loop.carried, largest);
  cn_builder *builder = &branch.then_body;
  cn_value *first = cn_index_scale(builder, loop.counter, BLOCK_LENGTH);
  cn_value *end = cn_index_at_most(builder, cn_index_offset(builder, first, BLOCK_LENGTH),
                                   cn_shape(select->matrix).items[1]);
  state = consider_range(select, builder, loop.carried, select->matrix, first, end);
  return cn_loop_end(&loop, cn_branch_end(&branch, state, loop.carried));
}

static cn_sort_key all_keys(const selection *select, bool is_descending) {
  cn_lowering *lowering = select->lowering;
  cn_type type = select->matrix->type;
  cn_structured_body body =
      cn_generic_begin(lowering, cn_type_with_element(type, cn_register_integer(type->element)),
                       CN_VALUES(select->matrix), CN_ATTRS(cn_identity_map(lowering->context, 2)));
  cn_sort_key key =
      cn_scalar_sort_key(&body.builder, body.inputs.items[0], select->is_unsigned, is_descending);
  return (cn_sort_key){cn_generic_end(&body, key.value), key.bits};
}

// The largest key of each block, as [lines, blocks].
static cn_value *block_maxima(const selection *select, cn_value *least) {
  cn_lowering *lowering = select->lowering;
  cn_i64s shape = cn_shape(select->matrix);
  cn_i64s extents = CN_I64S(shape.items[0], cn_divide_up(shape.items[1], BLOCK_LENGTH), BLOCK_LENGTH);
  cn_padding paddings[] = {{0}, {.high = cn_round_up(shape.items[1], BLOCK_LENGTH) - shape.items[1]}};
  cn_value *keys =
      cn_reshaped(lowering, cn_padded(lowering, all_keys(select, false).value, least, paddings), extents);
  cn_value *maxima = cn_filled(lowering, (cn_i64s){extents.items, 2}, least);
  cn_structured_body body = cn_reduction_begin(
      lowering, extents, CN_VALUES(keys), CN_ATTRS(cn_identity_map(lowering->context, 3)), CN_VALUES(maxima));
  return cn_generic_end(&body,
                        cn_arith_maxui_build(&body.builder, body.outputs.items[0], body.inputs.items[0]));
}

static cn_value *positions_by_insertion(selection *select) {
  cn_lowering *lowering = select->lowering;
  cn_value *least =
      cn_build_integer(&lowering->builder, cn_register_integer(select->matrix->type->element), 0);
  bool has_many_blocks = cn_shape(select->matrix).items[1] >= 2 * select->k * BLOCK_LENGTH;
  cn_value *maxima = has_many_blocks ? block_maxima(select, least) : NULL;
  cn_i64s shape = CN_I64S(cn_shape(select->matrix).items[0], select->k);
  cn_types types =
      CN_TYPES(cn_tensor_type(shape, least->type), cn_tensor_type(shape, lowering->context->i32));
  cn_lines lines = cn_lines_begin(lowering, shape, 1, cn_empties(lowering, types));
  select->line = lines.indices[0];
  cn_builder *builder = &lines.body.builder;
  cn_values state =
      cn_values_join(lowering->arena, lines.body.outputs, CN_VALUES(cn_build_index(builder, 0), least));
  state = maxima ? consider_blocks(select, builder, state, maxima)
                 : consider_line(select, builder, state, select->matrix);
  return cn_structured_end(&lines.body, cn_values_slice(state, 0, LIST_COUNT)).items[POSITIONS];
}

static cn_value *positions_by_sorting(const selection *select) {
  cn_lowering *lowering = select->lowering;
  cn_sort_key keys = all_keys(select, true);
  cn_value *positions = cn_sorts_in_parallel(lowering, cn_shape(keys.value).items[1])
                            ? cn_parallel_sort_keys(lowering, keys.value, 1, select->k).items[1]
                            : cn_sorted_positions(lowering, keys, 1);
  return cn_copied(lowering, positions, cn_identity_map(lowering->context, 2),
                   CN_I64S(cn_shape(positions).items[0], select->k));
}

cairn_status *cn_check_top_k(cn_lowering *lowering, const cn_op *op) {
  (void)lowering;
  cn_type type = cn_operand(op, 0)->type;
  if (type->element->kind == CN_TYPE_COMPLEX)
    return cn_op_unsupported(op, "is not supported on complex numbers");
  if (type->shape.items[type->shape.count - 1] > INT32_MAX)
    return cn_op_unsupported(op, "is not supported on lines whose positions do not fit in i32");
  return NULL;
}

cn_values cn_lower_top_k(cn_lowering *lowering, const cn_op *op) {
  cn_i64s shape = cn_shape(cn_result(op, 0));
  int64_t k = shape.items[shape.count - 1];
  cn_i64s lines = CN_I64S(cn_i64s_product(shape) / k, cn_shape(cn_operand(op, 0)).items[shape.count - 1]);
  selection select = {.lowering = lowering,
                      .matrix = cn_reshaped(lowering, cn_operand(op, 0), lines),
                      .is_unsigned = cn_operand_is_unsigned(lowering, op, 0),
                      .k = k};
  bool inserts = k <= MAX_INSERTION_K && !cn_sorts_in_parallel(lowering, lines.items[1]);
  cn_value *positions = inserts ? positions_by_insertion(&select) : positions_by_sorting(&select);
  cn_value *values = cn_reshaped(lowering, cn_permuted(lowering, select.matrix, positions, 1), shape);
  return cn_keep(lowering, CN_VALUES(values, cn_reshaped(lowering, positions, shape)));
}
