// chlo.top_k: the largest elements of each line under the total order, the earlier of two equal ones first.
//
// For a small k, each line is read once against a sorted list of the best keys so far. Most elements cost one
// comparison with the list's last entry. A large k takes the start of a full sort.
#include "convert/stablehlo_to_linalg/sort.h"

// Ascending input costs k steps for each element, so k must stay small.
enum { MAX_INSERTION_K = 128 };

// The state of a line's loops: the tensors of sorted keys and of their positions, then a scalar.
enum { KEYS, POSITIONS, LIST_COUNT };

typedef struct selection {
  cn_lowering *lowering;
  cn_value *matrix; // [lines, length]
  bool is_unsigned;
  cn_value *line;
} selection;

static cn_value *key_at(const selection *select, cn_builder *builder, cn_value *position) {
  cn_value *element = cn_read(builder, select->matrix, (cn_value *[]){select->line, position});
  return cn_scalar_sort_key(builder, element, select->is_unsigned, false).value;
}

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

// The lists, and the key that an element must exceed to enter them.
static cn_values with_threshold(const selection *select, cn_builder *builder, cn_values lists,
                                cn_value *last_slot) {
  cn_value *threshold = cn_read(builder, lists.items[KEYS], (cn_value *[]){select->line, last_slot});
  return cn_values_join(select->lowering->arena, lists, CN_VALUES(threshold));
}

static cn_value *positions_by_insertion(selection *select, int64_t k) {
  cn_lowering *lowering = select->lowering;
  cn_i64s shape = CN_I64S(cn_shape(select->matrix).items[0], k);
  cn_types types = CN_TYPES(cn_tensor_type(shape, cn_register_integer(select->matrix->type->element)),
                            cn_tensor_type(shape, lowering->context->i32));
  cn_lines lines = cn_lines_begin(lowering, shape, 1, cn_empties(lowering, types));
  select->line = lines.indices[0];
  cn_builder *outer = &lines.body.builder;

  cn_for fill = cn_loop_begin_counted(outer, k, lines.body.outputs);
  cn_value *key = key_at(select, &fill.body, fill.counter);
  cn_values lists =
      cn_loop_end(&fill, insert_sorted(select, &fill.body, fill.carried, fill.counter, key, fill.counter));

  cn_value *last_slot = cn_build_index(outer, k - 1);
  cn_values state = with_threshold(select, outer, lists, last_slot);
  cn_value *first = cn_build_index(outer, k);
  cn_for rest = cn_loop_begin(outer, first, cn_build_index(outer, cn_shape(select->matrix).items[1]), state);
  key = key_at(select, &rest.body, rest.counter);
  cn_value *enters = exceeds(&rest.body, key, rest.carried.items[LIST_COUNT]);
  cn_if branch = cn_branch_begin(&rest.body, enters, cn_types_of(lowering->arena, state));
  lists = insert_sorted(select, &branch.then_body, cn_values_slice(rest.carried, 0, LIST_COUNT), last_slot,
                        key, rest.counter);
  state = cn_branch_end(&branch, with_threshold(select, &branch.then_body, lists, last_slot), rest.carried);
  state = cn_loop_end(&rest, state);
  return cn_structured_end(&lines.body, cn_values_slice(state, 0, LIST_COUNT)).items[POSITIONS];
}

static cn_value *positions_by_sorting(const selection *select, int64_t k) {
  cn_lowering *lowering = select->lowering;
  cn_type type = select->matrix->type;
  cn_attr identity = cn_identity_map(lowering->context, 2);
  cn_structured_body body =
      cn_generic_begin(lowering, cn_type_with_element(type, cn_register_integer(type->element)),
                       CN_VALUES(select->matrix), CN_ATTRS(identity));
  cn_sort_key keys = cn_scalar_sort_key(&body.builder, body.inputs.items[0], select->is_unsigned, true);
  keys.value = cn_generic_end(&body, keys.value);
  return cn_copied(lowering, cn_sorted_positions(lowering, keys, 1), identity,
                   CN_I64S(type->shape.items[0], k));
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
                      .is_unsigned = cn_operand_is_unsigned(lowering, op, 0)};
  cn_value *positions =
      k <= MAX_INSERTION_K ? positions_by_insertion(&select, k) : positions_by_sorting(&select, k);
  cn_value *values = cn_reshaped(lowering, cn_permuted(lowering, select.matrix, positions, 1), shape);
  return cn_keep(lowering, CN_VALUES(values, cn_reshaped(lowering, positions, shape)));
}
