// The steps that apply patterns and passes.
#include "dialect/transform/pattern_sets.h"
#include "ir/text/printer.h"
#include "pipeline/passes.h"
#include "pipeline/registry.h"
#include "pipeline/script/script.h"
#include "transform/bufferize/bufferize.h"
#include "transform/simplify/cse.h"

static cn_patterns patterns_of(const cn_op *set) {
#define CN_PATTERN_SET_WITH_FORMAT(name, ...)                                                                \
  if (set->def == &cn_transform_patterns_##name##_op_def) return cn_##name##_patterns(set);
#include "dialect/transform/patterns.def"
#undef CN_PATTERN_SET_WITH_FORMAT
  return (cn_patterns){0};
}

cn_rewrite_options cn_join_patterns(cn_arena *arena, const cn_patterns *sets, size_t count) {
  CN_LIST(cn_pattern) all = {0};
  for (size_t set = 0; set < count; set++)
    for (size_t i = 0; i < sets[set].count; i++) CN_PUSH(arena, &all, sets[set].items[i]);
  return (cn_rewrite_options){all.items, all.count, .fold = true};
}

static cairn_status *apply_patterns(cn_script *script, const cn_op *step, cn_op *target) {
  CN_TRY(cn_check_outside_script(step, target));
  CN_LIST(cn_patterns) sets = {0};
  bool canonicalizes = false;
  CN_EACH_BLOCK(block, cn_transform_apply_patterns_patterns(step)) {
    CN_EACH_OP(set, block) {
      canonicalizes |= set->id == CN_TRANSFORM_PATTERNS_CANONICALIZATION ||
                       set->id == CN_TRANSFORM_PATTERNS_TILING_CANONICALIZATION;
      CN_PUSH(script->scratch, &sets, patterns_of(set));
    }
  }
  cn_rewrite_options options = cn_join_patterns(script->scratch, sets.items, sets.count);
  options.canonicalize = canonicalizes;
  cn_rewrite(target, &options);
  if (!cn_transform_apply_patterns_apply_cse(step)) return NULL;
  do cn_merge_equal_ops(script->scratch, target);
  while (cn_rewrite(target, &options));
  return NULL;
}

static cairn_status *apply_cse(cn_script *script, const cn_op *step, cn_op *target) {
  CN_TRY(cn_check_outside_script(step, target));
  cn_merge_equal_ops(script->scratch, target);
  return NULL;
}

static cairn_status *apply_dce(cn_script *script, const cn_op *step, cn_op *target) {
  (void)script;
  CN_TRY(cn_check_outside_script(step, target));
  cn_erase_dead_ops_inside(target);
  return NULL;
}

static void write_option_value(cn_buffer *text, cn_attr value) {
  if (value->kind == CN_ATTR_ARRAY) {
    for (size_t i = 0; i < value->children.count; i++) {
      cn_buffer_format(text, "%s", i ? "," : "");
      write_option_value(text, value->children.items[i]);
    }
  } else if (value->kind == CN_ATTR_INTEGER) {
    cn_buffer_format(text, "%lld", (long long)value->integer);
  } else {
    cn_buffer_format(text, "%s", value->kind == CN_ATTR_STRING ? value->data.data : cn_attr_text(value));
  }
}

static cairn_status *apply_pass(cn_script *script, const cn_op *step, cn_op *target) {
  CN_TRY(cn_check_outside_script(step, target));
  cairn_text name = cn_transform_apply_registered_pass_pass_name(step)->data;
  const cn_pass *pass = cn_find_pass(name);
  if (!pass) {
    cn_speller speller = cn_nearest_pass(name);
    return cn_op_error(step, "names an unknown pass or pass pipeline: %s%s", name.data,
                       cn_suggest(&speller, "").text);
  }
  if (step->operands.count > 1) return cn_op_unsupported(step, "takes its options only as constants");
  if (!cn_op_has_trait(target, CN_ISOLATED))
    return cn_mismatch(script, step, "a pass cannot run on '%s', which is not isolated from above",
                       target->def->name);
  cn_attr options = cn_transform_apply_registered_pass_options(step);
  cn_buffer text = {.arena = script->scratch};
  for (size_t i = 0; options && i < options->children.count; i += 2) {
    cn_buffer_format(&text, " %s=", options->children.items[i]->data.data);
    write_option_value(&text, options->children.items[i + 1]);
  }
  CN_TRY(cn_run_passes(&(cn_pass_manager){.target = script->target, .verify_each = true},
                       &(cn_pass_step){pass, cn_buffer_text(&text).data}, 1, target));
  cn_give_op(script, step, 0, target);
  return NULL;
}

static cairn_status *bufferize(cn_script *script, const cn_op *step, cn_op *target) {
  cn_attr checks = cn_transform_one_shot_bufferize_check_parallel_regions_attr(step);
  cn_bufferize_options options = {
      .crosses_functions = cn_transform_one_shot_bufferize_bufferize_function_boundaries(step),
      .loops_may_reallocate = cn_transform_one_shot_bufferize_allow_return_allocs_from_loops(step),
      .allows_unknown_ops = cn_transform_one_shot_bufferize_allow_unknown_ops(step),
      .only_annotates = cn_transform_one_shot_bufferize_test_analysis_only(step),
      .ignores_parallelism = checks && !checks->integer,
      .function_layout =
          (cn_layout_rule)cn_transform_one_shot_bufferize_function_boundary_type_conversion(step),
      .unknown_layout = CN_DYNAMIC_LAYOUT,
      .alignment = CN_CACHE_LINE};
  if (!cn_op_has_trait(target, options.crosses_functions ? CN_SYMBOL_TABLE : CN_ISOLATED))
    return cn_mismatch(script, step, "expected a module%s as the target",
                       options.crosses_functions ? "" : " or a function");
  CN_TRY(cn_bufferize(script->scratch, target, &options));
  cn_give_op(script, step, 0, target);
  return NULL;
}

static cairn_status *eliminate_empties(cn_script *script, const cn_op *step, cn_op *target) {
  if (!cn_op_has_trait(target, CN_ISOLATED))
    return cn_mismatch(script, step, "expected a module or a function as the target");
  return cn_run_passes(&(cn_pass_manager){.target = script->target},
                       &(cn_pass_step){&cn_eliminate_empty_tensors_pass}, 1, target);
}

const cn_step cn_rewriting_steps[] = {
    {CN_TRANSFORM_APPLY_PATTERNS, .each = apply_patterns},
    {CN_TRANSFORM_APPLY_CSE, .each = apply_cse},
    {CN_TRANSFORM_APPLY_DCE, .each = apply_dce},
    {CN_TRANSFORM_APPLY_REGISTERED_PASS, .each = apply_pass},
    {CN_TRANSFORM_ONE_SHOT_BUFFERIZE, .each = bufferize},
    {CN_TRANSFORM_ELIMINATE_EMPTY_TENSORS, .each = eliminate_empties},
    {0},
};
