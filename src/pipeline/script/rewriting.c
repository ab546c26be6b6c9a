// The steps that apply patterns and passes.
#include "dialect/transform/pattern_sets.h"
#include "ir/text/printer.h"
#include "pipeline/registry.h"
#include "pipeline/script/script.h"
#include "transform/simplify/cse.h"

static cn_patterns patterns_of(const cn_op *set) {
#define CN_PATTERN_SET_WITH_FORMAT(name, ...)                                                                \
  if (set->def == &cn_transform_patterns_##name##_op_def) return cn_##name##_patterns(set);
#include "dialect/transform/patterns.def"
#undef CN_PATTERN_SET_WITH_FORMAT
  (void)set;
  return (cn_patterns){0};
}

static cairn_status *apply_patterns(cn_script *script, const cn_op *step, cn_op *target) {
  CN_TRY(cn_check_outside_script(step, target));
  cn_rewrite_options options = {.fold = true};
  CN_LIST(cn_pattern) all = {0};
  CN_EACH_BLOCK(block, cn_transform_apply_patterns_patterns(step)) {
    CN_EACH_OP(set, block) {
      options.canonicalize |= set->id == CN_TRANSFORM_PATTERNS_CANONICALIZATION;
      cn_patterns patterns = patterns_of(set);
      for (size_t i = 0; i < patterns.count; i++) CN_PUSH(script->scratch, &all, patterns.items[i]);
    }
  }
  options.patterns = all.items;
  options.pattern_count = all.count;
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
  if (!pass) return cn_op_error(step, "names an unknown pass or pass pipeline: %s", name.data);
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

const cn_step cn_rewriting_steps[] = {
    {CN_TRANSFORM_APPLY_PATTERNS, .each = apply_patterns},
    {CN_TRANSFORM_APPLY_CSE, .each = apply_cse},
    {CN_TRANSFORM_APPLY_DCE, .each = apply_dce},
    {CN_TRANSFORM_APPLY_REGISTERED_PASS, .each = apply_pass},
    {0},
};
