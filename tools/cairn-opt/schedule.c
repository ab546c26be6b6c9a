// Reads --pass-pipeline's text, and walks the ops that its nesting names.
#include "schedule.h"
#include "pipeline/pipeline.h"
#include "pipeline/registry.h"
#include "support/limits.h"

static cairn_status *add_default_pipeline(cn_arena *arena, schedule *steps, const char *options) {
  cn_pipeline_options chosen = {.optimize = strcmp(options, "O0") != 0,
                                .has_gpu = strcmp(options, "gpu") == 0};
  bool hands_off = strcmp(options, "tensorrt") == 0;
  if (*options && chosen.optimize && !chosen.has_gpu && !hands_off)
    return cn_error(CAIRN_INVALID_ARGUMENT, "cairn-pipeline has no option '%s'; it takes O0, gpu or tensorrt",
                    options);
  cn_pipeline pipeline =
      hands_off ? cn_tensorrt_pipeline(arena, "prefer-einsum") : cn_default_pipeline(arena, NULL, chosen);
  for (size_t i = 0; i < pipeline.count; i++)
    CN_PUSH(arena, steps, (schedule_step){.pass = pipeline.steps[i]});
  return NULL;
}

cairn_status *schedule_no_such_pass(cairn_text name) {
  cn_speller speller = cn_nearest_pass(name);
  return cn_error(CAIRN_INVALID_ARGUMENT, "there is no pass named '%.*s'%s", CN_SHOW(name),
                  cn_suggest(&speller, "").text);
}

cairn_status *schedule_add(cn_arena *arena, schedule *steps, cairn_text name, const char *options) {
  if (cn_text_is(name, DEFAULT_PIPELINE)) return add_default_pipeline(arena, steps, options);
  const cn_pass *pass = cn_find_pass(name);
  if (!pass) return schedule_no_such_pass(name);
  CN_PUSH(arena, steps, (schedule_step){.pass = {pass, options}});
  return NULL;
}

static bool accept(const char **cursor, char character) {
  *cursor += strspn(*cursor, " \t\n");
  if (**cursor != character) return false;
  *cursor += character != '\0';
  return true;
}

static cairn_status *syntax_error(const char *wanted, const char *cursor) {
  return cn_error(CAIRN_INVALID_ARGUMENT, "in --pass-pipeline, expected %s at \"%.30s\"", wanted, cursor);
}

// What follows a `{`, up to the matching `}`.
static cairn_status *parse_options(cn_arena *arena, const char **cursor, const char **out_options) {
  const char *start = *cursor;
  for (int depth = 1; depth; ++*cursor) {
    if (!**cursor) return syntax_error("'}'", *cursor);
    depth += (**cursor == '{') - (**cursor == '}');
  }
  *out_options = cn_text_copy(arena, (cairn_text){start, (size_t)(*cursor - start - 1)}).data;
  return NULL;
}

static cairn_status *parse_step(cn_arena *arena, schedule *steps, const char **cursor, int depth) {
  *cursor += strspn(*cursor, " \t\n");
  cairn_text name = {*cursor, strcspn(*cursor, "(){}, \t\n")};
  if (!name.size) return syntax_error("the name of a pass or an op", *cursor);
  *cursor += name.size;
  if (!accept(cursor, '(')) {
    const char *options = "";
    if (accept(cursor, '{')) CN_TRY(parse_options(arena, cursor, &options));
    return schedule_add(arena, steps, name, options);
  }
  if (depth == CN_MAX_NESTING) return syntax_error("less nesting", *cursor);
  schedule_step nest = {.anchor = name};
  for (bool is_first = true; !accept(cursor, ')'); is_first = false) {
    if (!is_first && !accept(cursor, ',')) return syntax_error("',' or ')'", *cursor);
    CN_TRY(parse_step(arena, &nest.inner, cursor, depth + 1));
  }
  CN_PUSH(arena, steps, nest);
  return NULL;
}

cairn_status *schedule_parse(cn_arena *arena, schedule *steps, const char *text) {
  schedule outer = {0};
  CN_TRY(parse_step(arena, &outer, &text, 0));
  if (!accept(&text, '\0')) return syntax_error("the end", text);
  const schedule_step *root = outer.items;
  if (!outer.count || !(cn_text_is(root->anchor, "builtin.module") || cn_text_is(root->anchor, "any")))
    return cn_error(CAIRN_INVALID_ARGUMENT, "--pass-pipeline must have the form builtin.module(...)");
  for (size_t i = 0; i < root->inner.count; i++) CN_PUSH(arena, steps, root->inner.items[i]);
  return NULL;
}

static bool is_anchor(const cn_op *op, cairn_text anchor) {
  return cn_text_is(anchor, "any") ? cn_op_has_trait(op, CN_ISOLATED) : cn_text_is(anchor, op->def->name);
}

static cairn_status *run_nested(const schedule_step *nest, const cn_region *region, pass_runner *run_pass,
                                void *self) {
  CN_EACH_BLOCK(block, region) {
    CN_EACH_OP(op, block) {
      if (!is_anchor(op, nest->anchor)) continue;
      if (!cn_op_has_trait(op, CN_ISOLATED))
        return cn_op_error(op, "cannot anchor a pipeline, since it is not isolated from above");
      CN_TRY(schedule_run(&nest->inner, op, run_pass, self));
    }
  }
  return NULL;
}

cairn_status *schedule_run(const schedule *steps, cn_op *root, pass_runner *run_pass, void *self) {
  for (size_t position = 0; position < steps->count; position++) {
    const schedule_step *step = &steps->items[position];
    if (step->pass.pass) {
      CN_TRY(run_pass(self, step->pass, root));
      continue;
    }
    for (size_t i = 0; i < root->region_count; i++)
      CN_TRY(run_nested(step, &root->regions[i], run_pass, self));
  }
  return NULL;
}
