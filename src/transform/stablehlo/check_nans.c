// stablehlo-check-nans: makes a call fail if a NaN reaches one of its results, and name the op that made it.
//
// Stopping at any NaN would be useless, since libraries compute many that a select then discards. Instead
// each number gets a stamp, which is CN_NO_NAN or says where its NaN was made. An op that moves numbers moves
// their stamps alike. Where any other op gives a NaN, that takes the earliest stamp of what it came from, or
// else the op's own. Integers only hand stamps on, so that a NaN is not lost in an argmax, and Booleans have
// none. A constant has none either: the op that lets its NaN in, such as the select of a failed lookup, is to
// blame.
//
// The stamps of a tensor of static shape are a tensor of that shape. Any other value has one for all its
// numbers. Null stands for stamps that are known to be CN_NO_NAN.
#include "dialect/func/ops.h"
#include "dialect/scf/ops.h"
#include "dialect/stablehlo/build.h"
#include "dialect/tensor/ops.h"
#include "ir/location.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"
#include "runtime/nan_report.h"

typedef struct tracker {
  cn_arena *arena;
  cn_context *context;
  cn_map stamps;   // By value.
  cn_map is_given; // The arguments, and what is only rearranged from them. To return their NaNs is no fault.
  CN_LIST(cn_attr) sites;
  int64_t phase;
  cn_value *turn; // Of the outermost loop, in its place in a stamp. Null outside loops.
} tracker;

static bool can_be_nan(cn_type type) { return cn_element_type(cn_part_type(type))->kind == CN_TYPE_FLOAT; }

static bool is_tracked(cn_type type) {
  cn_type element = type->kind == CN_TYPE_TENSOR ? type->element : type;
  return !type->unranked &&
         (element->kind == CN_TYPE_INTEGER ? element->width > 1
                                           : !cn_type_is_shaped(element) && can_be_nan(element));
}

static cn_type stamps_type(cn_type type) {
  bool has_many = type->kind == CN_TYPE_TENSOR && cn_type_is_static(type);
  return cn_tensor_type(has_many ? type->shape : CN_NO_I64S, type->context->i64);
}

static cn_value *splat(cn_builder *builder, cn_type type, int64_t stamp) {
  return cn_stablehlo_constant_build(builder, cn_splat_attr(type, cn_integer_attr(type->element, stamp)));
}

static cn_value *scalar(cn_builder *builder, int64_t stamp) {
  return splat(builder, stamps_type(builder->context->i64), stamp);
}

static cn_value *differ(cn_builder *builder, cn_value *a, cn_value *b) {
  return cn_stablehlo_compare_build(builder, a, b, CN_STABLEHLO_COMPARISON_DIRECTION_NE);
}

static cn_value *earlier(cn_builder *builder, cn_value *a, cn_value *b) {
  return a && b ? cn_stablehlo_minimum_build(builder, a, b) : a ? a : b;
}

static cn_value *reduce_all(const tracker *self, cn_builder *builder, cn_value *tensor, cn_value *start,
                            cn_hlo_combiner *combine) {
  size_t rank = tensor->type->shape.count;
  return rank ? cn_hlo_reduce(builder, self->arena, tensor, start, cn_i64s_sequence(self->arena, rank),
                              combine)
              : tensor;
}

// Stamps of another shape give way to the earliest of them.
static cn_value *fit(const tracker *self, cn_builder *builder, cn_value *stamps, cn_type type) {
  if (!stamps || stamps->type == type) return stamps;
  cn_value *earliest =
      reduce_all(self, builder, stamps, scalar(builder, CN_NO_NAN), cn_stablehlo_minimum_build);
  return cn_hlo_broadcast(builder, earliest, type->shape, CN_NO_I64S);
}

// Never null.
static cn_value *stamps_of(const tracker *self, cn_builder *builder, const cn_value *value, cn_type type) {
  cn_value *stamps = fit(self, builder, cn_map_get(&self->stamps, value), type);
  return stamps ? stamps : splat(builder, type, CN_NO_NAN);
}

static cn_value *earliest_of(const tracker *self, cn_builder *builder, cn_values values, cn_type type) {
  cn_value *earliest = NULL;
  for (size_t i = 0; i < values.count; i++)
    earliest =
        earlier(builder, earliest, fit(self, builder, cn_map_get(&self->stamps, values.items[i]), type));
  return earliest;
}

static cn_value *find_nans(const tracker *self, cn_builder *builder, cn_value *value) {
  if (value->type->kind != CN_TYPE_TENSOR)
    value = cn_tensor_from_elements_build(builder, cn_tensor_type(CN_NO_I64S, value->type), CN_VALUES(value));
  cn_value *is_nan = differ(builder, value, value);
  if (cn_type_is_static(value->type)) return is_nan;
  cn_value *no = splat(builder, cn_tensor_type(CN_NO_I64S, self->context->i1), false);
  return reduce_all(self, builder, is_nan, no, cn_stablehlo_or_build);
}

// Adds a site at the builder's location, and gives its stamp for the present turn.
static cn_value *new_stamp(tracker *self, cn_builder *builder, cairn_text cause) {
  cn_context *context = self->context;
  cn_source_place place = cn_location_place(builder->location);
  const cn_attr fields[] = {[CN_NAN_CAUSE] = cn_string_attr(context, cause),
                            [CN_NAN_FILE] = cn_string_attr(context, place.file),
                            [CN_NAN_SOURCE_LINE] = cn_string_attr(context, place.source_line),
                            [CN_NAN_ORIGIN_FILE] = cn_string_attr(context, place.origin_file),
                            [CN_NAN_LINE] = cn_integer_attr(context->i64, place.line),
                            [CN_NAN_COLUMN] = cn_integer_attr(context->i64, place.column),
                            [CN_NAN_ORIGIN_LINE] = cn_integer_attr(context->i64, place.origin_line),
                            [CN_NAN_ORIGIN_COLUMN] = cn_integer_attr(context->i64, place.origin_column)};
  int64_t phase = cn_min(self->phase, CN_NAN_LAST(CN_NAN_PHASE_BITS));
  cn_value *stamp =
      scalar(builder, phase << (CN_NAN_TURN_BITS + CN_NAN_SITE_BITS) | (int64_t)self->sites.count);
  CN_PUSH(self->arena, &self->sites, cn_array_attr(context, (cn_attrs){fields, CN_COUNT(fields)}));
  return self->turn ? cn_stablehlo_add_build(builder, stamp, self->turn) : stamp;
}

static cn_value *stamp_nans(tracker *self, cn_builder *builder, cn_value *value, cn_value *inherited,
                            cairn_text cause) {
  cn_type type = stamps_type(value->type);
  cn_value *none = splat(builder, type, CN_NO_NAN),
           *blame = fit(self, builder, new_stamp(self, builder, cause), type);
  if (inherited)
    blame = cn_stablehlo_select_build(builder, differ(builder, inherited, none), inherited, blame);
  return cn_stablehlo_select_build(builder, find_nans(self, builder, value), blame, none);
}

// The operands whose numbers `op` only moves. None if it computes, or if some shape is dynamic.
static cn_values moved_operands(const cn_op *op) {
  if (op->def->dialect != &cn_stablehlo_dialect || !cn_have_static_shapes(op->operands) ||
      !cn_have_static_shapes(op->results))
    return CN_NO_VALUES;
  switch (op->id) {
  case CN_STABLEHLO_BROADCAST_IN_DIM:
  case CN_STABLEHLO_DYNAMIC_SLICE:
  case CN_STABLEHLO_GATHER:
  case CN_STABLEHLO_RESHAPE:
  case CN_STABLEHLO_REVERSE:
  case CN_STABLEHLO_SLICE:
  case CN_STABLEHLO_TRANSPOSE: return cn_values_slice(op->operands, 0, 1);
  case CN_STABLEHLO_DYNAMIC_UPDATE_SLICE:
  case CN_STABLEHLO_PAD: return cn_values_slice(op->operands, 0, 2);
  case CN_STABLEHLO_SELECT: return cn_values_slice(op->operands, 1, 2);
  case CN_STABLEHLO_CONCATENATE: return op->operands;
  default: return CN_NO_VALUES;
  }
}

static cn_value *move_stamps(const tracker *self, cn_builder *builder, const cn_op *op, cn_values moved) {
  bool has_stamps = false;
  for (size_t i = 0; i < moved.count; i++) has_stamps |= cn_map_get(&self->stamps, moved.items[i]) != NULL;
  if (!has_stamps) return NULL;
  cn_value **operands = cn_arena_copy(self->arena, op->operands.items, op->operands.count, sizeof *operands);
  for (size_t i = 0; i < moved.count; i++)
    operands[moved.items - op->operands.items + i] =
        stamps_of(self, builder, moved.items[i], stamps_type(moved.items[i]->type));
  cn_op_state state = cn_op_state_of(self->arena, op);
  state.operands.items = operands;
  state.result_types = CN_TYPES(stamps_type(cn_result_type(op, 0)));
  state.discardable = NULL;
  return cn_result(cn_build(builder, state), 0);
}

static cn_value *inherited_stamps(const tracker *self, cn_builder *builder, const cn_op *op,
                                  const cn_value *result) {
  cn_type type = stamps_type(result->type);
  cn_values moved = moved_operands(op);
  if (moved.count) return move_stamps(self, builder, op, moved);
  if (op->id == CN_STABLEHLO_GET_DIMENSION_SIZE) return NULL;
  if (op->id == CN_STABLEHLO_OPTIMIZATION_BARRIER)
    return earliest_of(self, builder, cn_values_slice(op->operands, result->index, 1), type);
  if (cn_op_has_trait(op, CN_ELEMENTWISE)) return earliest_of(self, builder, op->operands, type);
  return fit(self, builder, earliest_of(self, builder, op->operands, stamps_type(self->context->i64)), type);
}

static bool are_given(const tracker *self, cn_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (cn_map_get(&self->stamps, values.items[i]) && !cn_map_get(&self->is_given, values.items[i]))
      return false;
  return true;
}

static void track_op(tracker *self, cn_op *op) {
  if (cn_op_has_trait(op, CN_CONSTANT) || op->id == CN_TENSOR_EMPTY) return;
  bool may_make_nan = op->id == CN_STABLEHLO_SELECT || !moved_operands(op).count;
  cn_builder builder = cn_builder_after(op);
  for (size_t i = 0; i < op->results.count; i++) {
    cn_value *result = cn_result(op, i);
    if (!is_tracked(result->type)) continue;
    cn_value *stamps = inherited_stamps(self, &builder, op, result);
    if (may_make_nan && can_be_nan(result->type))
      stamps = stamp_nans(self, &builder, result, stamps,
                          cn_text_format(self->arena, "'%s' made a NaN", op->def->name));
    cn_map_put(self->arena, &self->stamps, result, stamps);
    if (!may_make_nan && are_given(self, moved_operands(op)))
      cn_map_put(self->arena, &self->is_given, result, result);
  }
}

// Control flow carries stamps after its own values: those of each tracked one, and then an outermost loop's
// turn.

static bool is_loop(const cn_op *op) {
  return op->id == CN_STABLEHLO_WHILE || op->id == CN_SCF_FOR || op->id == CN_SCF_WHILE;
}

static bool is_branch(const cn_op *op) {
  return op->id == CN_STABLEHLO_IF || op->id == CN_STABLEHLO_CASE || op->id == CN_SCF_IF ||
         op->id == CN_SCF_INDEX_SWITCH;
}

// Those of `values` that flow through `op`, and the types that they must have there.
typedef struct flow {
  cn_values values;
  cn_types types;
} flow;

static flow flow_of(const tracker *self, const cn_op *op, cn_values values) {
  if (op->id == CN_SCF_WHILE) return (flow){values, cn_types_of(self->arena, values)};
  size_t count = op->results.count;
  return (flow){cn_values_slice(values, values.count - count, count), cn_types_of(self->arena, op->results)};
}

static cn_values with_stamps(const tracker *self, cn_builder *builder, const cn_op *op, cn_values values,
                             cn_value *turn) {
  flow sent = flow_of(self, op, values);
  cn_value_list added = {0};
  for (size_t i = 0; i < sent.values.count; i++)
    if (is_tracked(sent.types.items[i]))
      CN_PUSH(self->arena, &added,
              stamps_of(self, builder, sent.values.items[i], stamps_type(sent.types.items[i])));
  if (turn) CN_PUSH(self->arena, &added, turn);
  return cn_values_join(self->arena, values, CN_SPAN(cn_values, added));
}

static void receive_stamps(tracker *self, const cn_op *loop, cn_block *block) {
  flow received = flow_of(self, loop, cn_values_join(self->arena, block->arguments, CN_NO_VALUES));
  for (size_t i = 0; i < received.values.count; i++)
    if (is_tracked(received.types.items[i]))
      cn_map_put(self->arena, &self->stamps, received.values.items[i],
                 cn_block_add_argument(block, stamps_type(received.types.items[i])));
}

static cn_value *next_turn(cn_builder *builder, cn_value *turn) {
  cn_value *next = cn_stablehlo_add_build(builder, turn, scalar(builder, INT64_C(1) << CN_NAN_SITE_BITS));
  return earlier(builder, next, scalar(builder, CN_NAN_LAST(CN_NAN_TURN_BITS) << CN_NAN_SITE_BITS));
}

static void track_ops_from(tracker *self, cn_op *first);

static void track_region(tracker *self, const cn_op *op, size_t region, bool counts_turns) {
  cn_block *block = cn_op_body(op, region);
  if (is_loop(op)) receive_stamps(self, op, block);
  if (counts_turns) self->turn = cn_block_add_argument(block, stamps_type(self->context->i64));
  if (op->id == CN_STABLEHLO_WHILE && region == 0) return; // It gives only a Boolean.
  track_ops_from(self, block->first);
  cn_builder builder = cn_builder_before(block->last);
  cn_value *turn = counts_turns ? self->turn : NULL;
  if (turn && region + 1 == op->region_count) turn = next_turn(&builder, turn);
  cn_op_set_operands(block->last, with_stamps(self, &builder, op, block->last->operands, turn));
}

static void replace_with_wider(tracker *self, cn_op *op, cn_values operands, bool counts_turns) {
  CN_LIST(cn_type) types = {0};
  for (size_t i = 0; i < op->results.count; i++) CN_PUSH(self->arena, &types, cn_result_type(op, i));
  for (size_t i = 0; i < op->results.count; i++)
    if (is_tracked(cn_result_type(op, i))) CN_PUSH(self->arena, &types, stamps_type(cn_result_type(op, i)));
  if (counts_turns) CN_PUSH(self->arena, &types, stamps_type(self->context->i64));
  cn_op_state state = cn_op_state_of(self->arena, op);
  state.operands = operands;
  state.result_types = CN_SPAN(cn_types, types);
  cn_builder builder = cn_builder_before(op);
  cn_op *wider = cn_build(&builder, state);
  for (size_t i = 0; i < op->region_count; i++) cn_region_take(&wider->regions[i], &op->regions[i]);
  for (size_t i = 0, next = op->results.count; i < op->results.count; i++)
    if (is_tracked(cn_result_type(op, i)))
      cn_map_put(self->arena, &self->stamps, cn_result(wider, i), cn_result(wider, next++));
  cn_op_replace(op, cn_values_slice(wider->results, 0, op->results.count));
}

static void track_control(tracker *self, cn_op *op) {
  bool counts_turns = is_loop(op) && !self->turn;
  cn_builder builder = cn_builder_before(op);
  cn_value *first_turn = counts_turns ? next_turn(&builder, scalar(&builder, 0)) : NULL;
  cn_values operands = is_loop(op) ? with_stamps(self, &builder, op, op->operands, first_turn) : op->operands;
  self->phase += counts_turns;
  for (size_t i = 0; i < op->region_count; i++) track_region(self, op, i, counts_turns);
  self->phase += counts_turns;
  if (counts_turns) self->turn = NULL;
  replace_with_wider(self, op, operands, counts_turns);
}

static void track_ops_from(tracker *self, cn_op *first) {
  CN_EACH_LINKED(cn_op, op, first, next) {
    if (!op->results.count) continue;
    if (is_loop(op) || is_branch(op))
      track_control(self, op);
    else
      track_op(self, op);
  }
}

static void stamp_arguments(tracker *self, const cn_op *function) {
  const cn_block *entry = cn_op_body(function, 0);
  cn_builder builder = cn_builder_before(entry->first);
  for (size_t i = 0; i < entry->arguments.count; i++) {
    cn_value *argument = cn_argument(entry, i);
    if (!is_tracked(argument->type) || !can_be_nan(argument->type)) continue;
    builder.location = cn_argument_location(argument);
    cairn_text cause = cn_text_format(self->arena, "a NaN came in with argument %zu of '%.*s'", i,
                                      CN_SHOW(cn_symbol_name(function)->data));
    cn_map_put(self->arena, &self->stamps, argument, stamp_nans(self, &builder, argument, NULL, cause));
    cn_map_put(self->arena, &self->is_given, argument, argument);
  }
}

static void report_before(const tracker *self, cn_op *exit) {
  cn_context *context = self->context;
  cn_builder builder = cn_builder_before(exit);
  cn_value_list computed = {0};
  for (size_t i = 0; i < exit->operands.count; i++)
    if (!cn_map_get(&self->is_given, cn_operand(exit, i)))
      CN_PUSH(self->arena, &computed, cn_operand(exit, i));
  cn_value *earliest = earliest_of(self, &builder, CN_SPAN(cn_values, computed), stamps_type(context->i64));
  if (!earliest) return;
  cn_op *call = cn_stablehlo_custom_call_build(&builder, CN_NO_TYPES, CN_VALUES(earliest),
                                               cn_string_attr(context, cn_text(CN_REPORT_NAN)));
  cn_stablehlo_custom_call_set_has_side_effect(call, cn_bool_attr(context, true));
  cn_op_set_attr(call, "sites", cn_array_attr(context, CN_SPAN(cn_attrs, self->sites)));
}

static cairn_status *check_function(const cn_pass_run *run, cn_op *function) {
  cn_type type = cn_func_func_function_type(function);
  const cn_block *entry = cn_op_body(function, 0);
  if (cn_types_include(type->inputs, CN_TYPE_MEMREF) || cn_types_include(type->results, CN_TYPE_MEMREF) ||
      entry->next)
    return cn_op_unsupported(
        function, "can be checked for NaNs only if it is one block, and takes and gives no memrefs");
  tracker self = {run->scratch, run->context};
  cn_op *first = entry->first;
  stamp_arguments(&self, function);
  track_ops_from(&self, first);
  if (self.sites.count > CN_NAN_LAST(CN_NAN_SITE_BITS))
    return cn_op_unsupported(function, "has too many ops to be checked for NaNs");
  report_before(&self, entry->last);
  return NULL;
}

static cairn_status *check_nans(const cn_pass_run *run, cn_op *root) {
  CN_EACH_OP(op, cn_op_body(root, 0))
    if (op->id == CN_FUNC_FUNC && cn_symbol_is_public(op) && cn_op_body(op, 0))
      CN_TRY(check_function(run, op));
  return NULL;
}

const cn_pass cn_stablehlo_check_nans_pass = {
    .name = "stablehlo-check-nans",
    .doc = "Makes public functions fail if a NaN reaches a result, and name the op that made it.",
    .needs_module = true,
    .run = check_nans};
