// outline-tensorrt-ops: moves layers into the functions of a tensorrt.module.
//
// Layers have no effects, so they may sink past other ops. A cluster therefore grows until an op that is no
// layer needs one of its values, and is called just there.
#include "analysis/equivalence.h"
#include "dialect/func/build.h"
#include "dialect/tensorrt/layers.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"

typedef struct outliner {
  cn_arena *arena;
  cn_symbol_table symbols, engines; // The latter has no owner until the first cluster.
  cn_attr engines_name;
} outliner;

typedef struct cluster {
  cn_arena *arena;
  cn_op_list layers;
  cn_map members;
  cn_map listed; // The values that are inputs, outputs or constants.
  cn_value_list inputs, outputs, constants;
} cluster;

static cn_values values_used_by(cn_arena *arena, const cn_op *op) {
  if (!op->region_count) return op->operands;
  cn_value_list captures = {0};
  cn_collect_captures(arena, op, &captures);
  return cn_values_join(arena, op->operands, CN_SPAN(cn_values, captures));
}

static bool is_made_by(const cluster *group, const cn_value *value) {
  return value->op && cn_map_get(&group->members, value->op);
}

static void list_once(cluster *group, cn_value_list *list, cn_value *value) {
  if (cn_map_get(&group->listed, value)) return;
  cn_map_put(group->arena, &group->listed, value, value);
  CN_PUSH(group->arena, list, value);
}

// The arguments of the block come first, in their order. Constants are copied, since an engine holds its
// weights.
static void find_inputs(cluster *group, const cn_block *block) {
  cn_value_list found = {0};
  for (size_t i = 0; i < group->layers.count; i++) {
    cn_values used = values_used_by(group->arena, group->layers.items[i]);
    for (size_t j = 0; j < used.count; j++)
      if (!is_made_by(group, used.items[j]))
        list_once(group, cn_defined_by(used.items[j], CN_TENSORRT_CONSTANT) ? &group->constants : &found,
                  used.items[j]);
  }
  for (size_t i = 0; i < block->arguments.count; i++)
    if (cn_map_get(&group->listed, cn_argument(block, i)))
      CN_PUSH(group->arena, &group->inputs, cn_argument(block, i));
  for (size_t i = 0; i < found.count; i++)
    if (found.items[i]->op || found.items[i]->block != block)
      CN_PUSH(group->arena, &group->inputs, found.items[i]);
}

// A constant is not handed on to a later cluster, which takes a copy.
static bool is_needed_outside(const cluster *group, const cn_value *value) {
  CN_EACH_USE(use, value) {
    const cn_op *user = cn_op_ancestor_in(use->user, value->op->block);
    bool is_copied = value->op->id == CN_TENSORRT_CONSTANT && cn_is_tensorrt_layer(use->user);
    if (!cn_map_get(&group->members, user) && !is_copied) return true;
  }
  return false;
}

// What the block returns comes first, in that order, and then the rest in program order.
static void find_outputs(cluster *group, const cn_block *block) {
  for (size_t i = 0; i < block->last->operands.count; i++)
    if (is_made_by(group, cn_operand(block->last, i)))
      list_once(group, &group->outputs, cn_operand(block->last, i));
  for (size_t i = 0; i < group->layers.count; i++) {
    cn_values results = group->layers.items[i]->results;
    for (size_t j = 0; j < results.count; j++)
      if (is_needed_outside(group, results.items[j])) list_once(group, &group->outputs, results.items[j]);
  }
}

static cn_attr add_engine(outliner *state, cn_builder *detached, cn_op *function) {
  if (!state->engines.owner) {
    cn_op *module =
        cn_tensorrt_module_build(detached, cn_string_attr(detached->context, cn_text("trt_engines")));
    cn_block_create(&module->regions[0], CN_NO_TYPES);
    state->engines_name = cn_symbol_leaf(cn_symbol_add(&state->symbols, module));
    state->engines = cn_symbol_table_make(state->arena, module);
  }
  cn_attr name = cn_symbol_leaf(cn_symbol_add(&state->engines, function));
  return cn_attr_get(
      detached->context,
      &(struct cn_attr_storage){.kind = CN_ATTR_SYMBOL, .children = CN_ATTRS(state->engines_name, name)});
}

static cn_attr build_engine(outliner *state, const cluster *group) {
  cn_values inputs = CN_SPAN(cn_values, group->inputs), outputs = CN_SPAN(cn_values, group->outputs);
  cn_builder detached = {.context = cn_op_context(group->layers.items[0]),
                         .location = group->layers.items[0]->location};
  cn_op *function =
      cn_build_function(&detached, cn_text("tensorrt_cluster"), cn_types_of(state->arena, inputs),
                        cn_types_of(state->arena, outputs), true);
  cn_builder body = cn_builder_at_end(&detached, cn_op_body(function, 0));
  cn_mapping mapping = {.arena = state->arena};
  cn_map_values(&mapping, inputs, body.block->arguments);
  for (size_t i = 0; i < group->constants.count; i++)
    cn_clone(&body, group->constants.items[i]->op, &mapping);
  for (size_t i = 0; i < group->layers.count; i++) cn_clone(&body, group->layers.items[i], &mapping);
  cn_func_return_build(&body, cn_mapped_values(&mapping, outputs));
  return add_engine(state, &detached, function);
}

static void outline(outliner *state, cluster *group, cn_op *user) {
  find_inputs(group, user->block);
  find_outputs(group, user->block);
  cn_values outputs = CN_SPAN(cn_values, group->outputs);
  cn_builder builder = cn_builder_before(user);
  cn_op *call = cn_tensorrt_call_alloc_build(&builder, cn_types_of(state->arena, outputs),
                                             CN_SPAN(cn_values, group->inputs), build_engine(state, group));
  for (size_t i = 0; i < outputs.count; i++) cn_replace_uses(outputs.items[i], cn_result(call, i));
  *group = (cluster){state->arena};
}

static bool needs(const cluster *group, const cn_op *op) {
  cn_values used = group->layers.count ? values_used_by(group->arena, op) : CN_NO_VALUES;
  for (size_t i = 0; i < used.count; i++)
    if (is_made_by(group, used.items[i])) return true;
  return false;
}

static void outline_inside(outliner *state, cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++)
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      cluster group = {state->arena};
      CN_EACH_OP(op, block) {
        if (cn_is_tensorrt_layer(op)) {
          CN_PUSH(state->arena, &group.layers, op);
          cn_map_put(state->arena, &group.members, op, op);
          continue;
        }
        if (!cn_op_has_trait(op, CN_SYMBOL_TABLE)) outline_inside(state, op);
        if (needs(&group, op) || (group.layers.count && op == block->last)) outline(state, &group, op);
      }
    }
}

static cairn_status *run(const cn_pass_run *run, cn_op *root) {
  if (!cn_op_has_trait(root, CN_SYMBOL_TABLE)) return cn_op_error(root, "cannot hold a tensorrt.module");
  cn_erase_dead_ops_inside(root);
  outliner state = {run->scratch, cn_symbol_table_make(run->scratch, root)};
  CN_EACH_OP(op, cn_op_body(root, 0))
    if (op->id == CN_FUNC_FUNC) outline_inside(&state, op);
  cn_erase_dead_ops_inside(root);
  return NULL;
}

const cn_pass cn_outline_tensorrt_ops_pass = {
    .name = "outline-tensorrt-ops",
    .doc = "Moves each cluster of tensorrt ops into a function of a tensorrt.module, and calls it.",
    .run = run};
