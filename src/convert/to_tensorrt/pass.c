// convert-stablehlo-to-tensorrt: one sweep in program order. An op that has no form in TensorRT stays as it
// is.
#include "ir/pass.h"
#include "convert/to_tensorrt/rules.h"
#include "dialect/chlo/ops.h"
#include "ir/location.h"

// Ops that stay for one reason. They are of one kind, unless their types are the reason.
typedef struct refusal {
  const cn_op *first;
  const char *reason;
  size_t count;
} refusal;

typedef struct converter {
  cn_arena *arena;
  bool prefers_einsum;
  cn_map reasons; // For each op that stays.
  CN_LIST(refusal) refusals;
} converter;

static cn_trt_rule *rule_of(const cn_op *op) {
  switch (op->id) {
  case CN_STABLEHLO_BROADCAST_IN_DIM:
  case CN_STABLEHLO_CONCATENATE:
  case CN_STABLEHLO_IOTA:
  case CN_STABLEHLO_PAD:
  case CN_STABLEHLO_RESHAPE:
  case CN_STABLEHLO_REVERSE:
  case CN_STABLEHLO_SLICE:
  case CN_STABLEHLO_TRANSPOSE: return cn_trt_convert_movement;
  case CN_STABLEHLO_DYNAMIC_SLICE: return cn_trt_convert_dynamic_slice;
  case CN_STABLEHLO_DYNAMIC_UPDATE_SLICE: return cn_trt_convert_dynamic_update;
  case CN_STABLEHLO_GATHER: return cn_trt_convert_gather;
  case CN_STABLEHLO_SCATTER: return cn_trt_convert_scatter;
  case CN_STABLEHLO_REDUCE: return cn_trt_convert_reduce;
  case CN_STABLEHLO_REDUCE_WINDOW: return cn_trt_convert_reduce_window;
  case CN_CHLO_TOP_K: return cn_trt_convert_top_k;
  case CN_STABLEHLO_DOT:
  case CN_STABLEHLO_DOT_GENERAL: return cn_trt_convert_dot;
  case CN_STABLEHLO_CONVOLUTION: return cn_trt_convert_convolution;
  case CN_STABLEHLO_WHILE: return cn_trt_convert_while;
  case CN_STABLEHLO_CASE:
  case CN_STABLEHLO_IF: return cn_trt_convert_branches;
  default: return cn_trt_convert_elementwise;
  }
}

static bool is_graph_op(const cn_op *op) {
  return op->def->dialect == &cn_stablehlo_dialect || op->def->dialect == &cn_chlo_dialect;
}

static bool is_control(const cn_op *op) {
  return rule_of(op) == cn_trt_convert_while || rule_of(op) == cn_trt_convert_branches;
}

static const char *check_types(cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    const char *reason = cn_tensorrt_lack(values.items[i]->type);
    if (reason) return reason;
  }
  return NULL;
}

// TensorRT takes bytes, such as an image's, only as an input of the network.
static bool converts_bytes(const cn_op *op) {
  const cn_value *x = op->id == CN_STABLEHLO_CONVERT ? cn_operand(op, 0) : NULL;
  return x && !x->op && cn_op_has_trait(x->block->region->op, CN_ISOLATED) && cn_tensorrt_is_bytes(x->type) &&
         cn_holds_floats(cn_result(op, 0));
}

static const char *check_op(const cn_op *op) {
  const char *reason = check_types(op->results);
  if (!reason && !converts_bytes(op)) reason = check_types(op->operands);
  bool takes_any_size = rule_of(op) == cn_trt_convert_dot || rule_of(op) == cn_trt_convert_elementwise ||
                        op->id == CN_STABLEHLO_TRANSPOSE;
  if (!reason && !takes_any_size &&
      !(cn_have_static_shapes(op->operands) && cn_have_static_shapes(op->results)))
    reason = "has dynamic shapes";
  return reason;
}

// Each user gets a constant of its own, so that an op which stays can keep the original.
static void convert_constants(cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  for (size_t i = 0; i < op->operands.count; i++) {
    const cn_op *constant = cn_defined_by(cn_operand(op, i), CN_STABLEHLO_CONSTANT);
    if (constant && constant->attrs[0]->type == cn_result_type(constant, 0) &&
        !check_types(constant->results))
      cn_op_set_operand(op, i, cn_tensorrt_constant_build(&builder, constant->attrs[0]));
  }
}

static const char *convert_op(const converter *state, cn_op *op) {
  const char *reason = check_op(op);
  if (reason) return reason;
  cn_builder builder = cn_builder_before(op);
  cn_values operands = cn_values_join(state->arena, op->operands, CN_NO_VALUES);
  cn_value **results = CN_NEW(state->arena, cn_value *, op->results.count);
  convert_constants(op);
  reason = rule_of(op)(&(cn_network){&builder, state->arena, state->prefers_einsum}, op, results);
  for (size_t i = 0; !reason && i < op->results.count; i++)
    if (results[i]->type != cn_result_type(op, i))
      reason = "has a result whose type is not the one that its operands give";
  if (reason)
    cn_op_set_operands(op, operands);
  else
    cn_op_replace(op, (cn_values){results, op->results.count});
  return reason;
}

static void convert_inside(converter *state, cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++)
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) {
        if (!is_graph_op(op) || is_control(op)) convert_inside(state, op);
        if (cn_op_has_trait(op, CN_TERMINATOR)) convert_constants(op);
        if (!is_graph_op(op) || cn_op_has_trait(op, CN_TERMINATOR | CN_CONSTANT)) continue;
        if (is_control(op)) cn_erase_dead_ops_inside(op);
        cn_arena_mark mark = cn_arena_here(state->arena);
        const char *reason = convert_op(state, op);
        cn_arena_rewind(state->arena, mark);
        if (reason) cn_map_put(state->arena, &state->reasons, op, reason);
      }
    }
}

// ---- The account of what stays

static void note_refusal(converter *state, const cn_op *op, const char *reason) {
  for (size_t i = 0; i < state->refusals.count; i++) {
    refusal *known = &state->refusals.items[i];
    if (known->reason != reason || (known->first->def != op->def && !check_op(op))) continue;
    known->count++;
    return;
  }
  CN_PUSH(state->arena, &state->refusals, (refusal){op, reason, 1});
}

static void collect_refusals(converter *state, const cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++)
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) {
        const char *reason = cn_map_get(&state->reasons, op);
        if (!reason || is_control(op)) collect_refusals(state, op);
        if (reason && reason != cn_trt_holds_others) note_refusal(state, op, reason);
      }
    }
}

static cairn_status *give_account(const converter *state) {
  cn_buffer text = {.arena = state->arena};
  for (size_t i = 0; i < state->refusals.count; i++) {
    refusal item = state->refusals.items[i];
    cairn_text place = cn_place_text(state->arena, cn_location_place(item.first->location));
    cn_buffer_format(&text, "\n  %.*s: %s", CN_SHOW(place), item.first->def->name);
    if (item.first->id == CN_STABLEHLO_CUSTOM_CALL)
      cn_buffer_format(&text, " @%.*s", CN_SHOW(cn_stablehlo_custom_call_call_target_name(item.first)->data));
    cn_buffer_format(&text, " %s", item.reason);
    if (item.count > 1) cn_buffer_format(&text, " (and %zu more)", item.count - 1);
  }
  return cn_error(CAIRN_UNSUPPORTED, "some ops cannot be handed to TensorRT:%s", cn_buffer_text(&text).data);
}

static cairn_status *run(const cn_pass_run *run, cn_op *root) {
  converter state = {run->scratch, cn_pass_flag(run, "prefer-einsum")};
  convert_inside(&state, root);
  cn_erase_dead_ops_inside(root);
  if (cn_pass_flag(run, "require-all")) collect_refusals(&state, root);
  return state.refusals.count ? give_account(&state) : NULL;
}

const cn_pass cn_convert_stablehlo_to_tensorrt_pass = {
    .name = "convert-stablehlo-to-tensorrt",
    .doc = "Turns the StableHLO ops that TensorRT can run into its layers. With require-all, lists any "
           "others and fails.",
    .options = "prefer-einsum require-all",
    .run = run};
