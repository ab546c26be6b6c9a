// The passes that put a user's script in place of the default schedule.
#include "pipeline/script/schedule.h"
#include "analysis/equivalence.h"
#include "dialect/func/ops.h"
#include "dialect/linalg/build.h"
#include "dialect/stablehlo/ops.h"
#include "ir/module.h"
#include "ir/verify.h"
#include "pipeline/script/script.h"

cairn_status *cn_load_schedule(cn_context *context, cn_source source) {
  CN_TRY(cn_read_module(context, source, source.text, &context->transform_library));
  CN_TRY(cn_verify(context->transform_library));
  if (cn_find_entry_sequence(context->transform_library, cn_text(CN_DEFAULT_ENTRY))) return NULL;
  return cn_error(CAIRN_INVALID_ARGUMENT,
                  "the schedule '%.*s' has no transform.named_sequence @" CN_DEFAULT_ENTRY,
                  CN_SHOW(source.name));
}

// ---- Naming products

static bool has_ranks(const cn_op *op, cn_i64s ranks) {
  for (size_t i = 0; i < ranks.count; i++)
    if (!cn_type_is_shaped(cn_operand(op, i)->type) ||
        (int64_t)cn_operand(op, i)->type->shape.count != ranks.items[i] ||
        cn_operand(op, i)->type->element != cn_operand(op, 0)->type->element)
      return false;
  return true;
}

// StableHLO's products become generics, but scripts look for them by name.
static void name_product(cn_arena *arena, cn_op *generic) {
  static const struct {
    cn_op_id id;
    int64_t ranks[3];
  } products[] = {{CN_LINALG_MATMUL, {2, 2, 2}},
                  {CN_LINALG_BATCH_MATMUL, {3, 3, 3}},
                  {CN_LINALG_MATVEC, {2, 1, 1}},
                  {CN_LINALG_VECMAT, {1, 2, 1}},
                  {CN_LINALG_DOT, {1, 1, 0}}};
  if (generic->operands.count != 3 || generic->results.count != 1 ||
      cn_result(generic, 0)->type->element->width < 8)
    return;
  for (size_t i = 0; i < CN_COUNT(products) && generic->block; i++) {
    if (!has_ranks(generic, (cn_i64s){products[i].ranks, 3})) continue;
    cn_builder builder = cn_builder_before(generic);
    cn_op *named = cn_build_named(&builder, products[i].id, cn_linalg_generic_inputs(generic),
                                  cn_linalg_generic_outputs(generic), NULL);
    cairn_status *misfit = cn_verify(named);
    cn_op *meaning = misfit ? NULL : cn_build_generalized(&builder, named);
    bool is_same = meaning && cn_ops_equivalent(arena, generic, meaning);
    cairn_status_free(misfit);
    if (meaning) cn_op_erase(meaning);
    if (is_same)
      cn_op_replace(generic, named->results);
    else
      cn_op_erase(named);
  }
}

// ---- The passes

static cairn_status *apply_schedule(const cn_pass_run *run, cn_op *root) {
  cn_op *entry = cn_find_entry_sequence(run->context->transform_library, cn_text(CN_DEFAULT_ENTRY));
  if (!entry) return NULL;
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  bool was_graph = cn_pass_flag(run, "name-products");
  for (size_t i = 0; i < ops.count; i++) {
    if (!was_graph && ops.items[i]->def->dialect == &cn_stablehlo_dialect) return NULL;
    if (was_graph && ops.items[i]->id == CN_LINALG_GENERIC) name_product(run->scratch, ops.items[i]);
  }
  cn_map old_ops = {0};
  for (size_t i = 0; i < ops.count; i++) cn_map_put(run->scratch, &old_ops, ops.items[i], root);
  run->context->transform_library = cn_module_create(root->location); // So that the script runs once.
  CN_TRY(cn_run_script(run, entry, root));
  CN_TRY(cn_verify(root));
  CN_TRY(cn_outline_scheduled(run, root, &old_ops));
  ops.count = 0;
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count && was_graph; i++)
    if (cn_is_named(ops.items[i])) cn_generalize(ops.items[i]);
  return NULL;
}

const cn_pass cn_plan_schedule_pass = {.name = "plan-schedule",
                                       .doc = "Runs the preloaded script, once no StableHLO is left, and "
                                              "sets the loops that it makes apart from the default schedule.",
                                       .options = "name-products",
                                       .run = apply_schedule};

static cairn_status *link_schedules(const cn_pass_run *run, cn_op *root) {
  cn_symbol_table symbols = cn_symbol_table_make(run->scratch, root);
  CN_EACH_OP(declaration, cn_op_body(root, 0)) {
    cn_attr name = cn_op_attr(declaration, CN_SCHEDULED_BODY);
    cn_op *body = name && name->kind == CN_ATTR_SYMBOL ? cn_symbol_find(&symbols, name) : NULL;
    if (!body) continue;
    cn_op_set_attr(body, "sym_name", cn_symbol_name(declaration));
    cn_op_erase(declaration);
  }
  return NULL;
}

const cn_pass cn_plan_link_schedules_pass = {
    .name = "plan-link-schedules",
    .doc = "After bufferization, gives the functions that plan-schedule declared their bodies.",
    .needs_module = true,
    .run = link_schedules};

static cairn_status *drop_scripts(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = ops.count; i--;) {
    cn_op *op = ops.items[i];
    bool is_script = op->id == CN_TRANSFORM_NAMED_SEQUENCE || op->id == CN_TRANSFORM_SEQUENCE ||
                     cn_op_attr(op, CN_WITH_NAMED_SEQUENCE);
    if (op->block && is_script && cn_op_is_unused(op)) cn_op_erase(op);
  }
  return NULL;
}

const cn_pass cn_transform_drop_scripts_pass = {.name = "transform-drop-scripts",
                                                .doc = "Erases the transform scripts in a program.",
                                                .run = drop_scripts};
