// Runs a list of passes, and reads their options.
#include "ir/pass.h"
#include "ir/verify.h"
#include "support/clock.h"
#include "support/spelling.h"
#include <errno.h>
#include <stdlib.h>

typedef struct option {
  cairn_text key, value;
} option;

// Takes the next word off `text`. Spaces inside braces or double quotes do not end it.
static cairn_text take_word(cairn_text *text) {
  size_t start = 0;
  while (start < text->size && text->data[start] == ' ') start++;
  size_t end = start;
  bool is_quoted = false;
  for (int depth = 0; end < text->size && (text->data[end] != ' ' || depth > 0 || is_quoted); end++) {
    if (text->data[end] == '"') is_quoted = !is_quoted;
    if (!is_quoted) depth += (text->data[end] == '{') - (text->data[end] == '}');
  }
  if (start == end) return (cairn_text){0};
  cairn_text word = {text->data + start, end - start};
  *text = (cairn_text){text->data + end, text->size - end};
  return word;
}

static bool take_option(cairn_text *text, option *out_option) {
  cairn_text word = take_word(text);
  if (!word.size) return false;
  const char *equals = memchr(word.data, '=', word.size);
  *out_option = (option){.key = word};
  if (equals) {
    out_option->key.size = (size_t)(equals - word.data);
    out_option->value = (cairn_text){equals + 1, word.size - out_option->key.size - 1};
  }
  return true;
}

static bool find_option(cairn_text text, cairn_text key, cairn_text *out_value) {
  for (option next; take_option(&text, &next);) {
    if (cn_text_equal(next.key, key)) {
      *out_value = next.value;
      return true;
    }
  }
  return false;
}

bool cn_pass_option(const cn_pass_run *run, const char *key, cairn_text *out_value) {
  return find_option(run->options, cn_text(key), out_value);
}

bool cn_pass_flag(const cn_pass_run *run, const char *key) {
  cairn_text value;
  return cn_pass_option(run, key, &value) && !find_option(cn_text("false False FALSE 0"), value, &value);
}

cn_names cn_pass_words(const cn_pass_run *run, const char *key) {
  CN_LIST(const char *) words = {0};
  cairn_text value = {0};
  if (cn_pass_option(run, key, &value) && value.size > 1 && (*value.data == '"' || *value.data == '{'))
    value = (cairn_text){value.data + 1, value.size - 2};
  for (cairn_text word; (word = take_word(&value)).size;)
    CN_PUSH(run->scratch, &words, cn_text_copy(run->scratch, word).data);
  return CN_SPAN(cn_names, words);
}

cairn_status *cn_pass_integer(const cn_pass_run *run, const char *key, int64_t *out_integer) {
  cairn_text value;
  if (!cn_pass_option(run, key, &value)) return NULL;
  const char *digits = cn_text_copy(run->scratch, value).data;
  char *end = NULL;
  errno = 0;
  *out_integer = strtoll(digits, &end, 10);
  if (end != digits && !*end && !errno) return NULL;
  return cn_error(CAIRN_INVALID_ARGUMENT, "option '%s' needs an integer, not '%s'", key, digits);
}

cairn_status *cn_pass_choice(const cn_pass_run *run, const char *key, const char *choices,
                             int64_t *out_position) {
  cairn_text value, rest = cn_text(choices);
  if (!cn_pass_option(run, key, &value)) return NULL;
  *out_position = 0;
  for (option next; take_option(&rest, &next); ++*out_position)
    if (cn_text_equal(next.key, value)) return NULL;
  return cn_error(CAIRN_INVALID_ARGUMENT, "option '%s' is '%.*s', but must be one of: %s", key,
                  CN_SHOW(value), choices);
}

static cairn_status *unknown_option(const cn_pass *pass, cairn_text key) {
  if (!pass->options)
    return cn_error(CAIRN_INVALID_ARGUMENT, "pass '%s' has no option '%.*s', nor any other", pass->name,
                    CN_SHOW(key));
  cn_speller speller = {.written = key};
  cairn_text known = cn_text(pass->options);
  for (option next; take_option(&known, &next);) cn_offer_name(&speller, next.key);
  if (speller.nearest.size)
    return cn_error(CAIRN_INVALID_ARGUMENT, "pass '%s' has no option '%.*s'%s", pass->name, CN_SHOW(key),
                    cn_suggest(&speller, "").text);
  return cn_error(CAIRN_INVALID_ARGUMENT, "pass '%s' has no option '%.*s'; it has: %s", pass->name,
                  CN_SHOW(key), pass->options);
}

static cairn_status *check_options(const cn_pass *pass, cairn_text given) {
  cairn_text known = cn_text(pass->options ? pass->options : "");
  for (option next; take_option(&given, &next);) {
    if (!find_option(known, next.key, &next.value)) return unknown_option(pass, next.key);
  }
  return NULL;
}

static cairn_status *run_step(const cn_pass_manager *manager, cn_pass_step step, cn_op *root) {
  cn_context *context = cn_op_context(root);
  cn_pass_run run = {.context = context,
                     .scratch = &context->scratch,
                     .target = manager->target,
                     .options = cn_text(step.options ? step.options : "")};
  CN_TRY(check_options(step.pass, run.options));
  if (step.pass->needs_module && !cn_op_has_trait(root, CN_SYMBOL_TABLE))
    return cn_op_error(root, "is not a module, which %s needs", step.pass->name);
  cn_arena_mark mark = cn_arena_here(run.scratch);
  double start = cn_clock_seconds();
  cairn_status *status = step.pass->run(&run, root);
  cn_arena_rewind(run.scratch, mark);
  CN_TRY(status);
  // Observers come first, so that IR which fails to verify can be printed.
  if (manager->after_pass)
    manager->after_pass(manager->observer, step.pass, root, cn_clock_seconds() - start);
  return manager->verify_each ? cn_verify(root) : NULL;
}

cairn_status *cn_run_passes(const cn_pass_manager *manager, const cn_pass_step *steps, size_t count,
                            cn_op *root) {
  for (size_t i = 0; i < count; i++) CN_TRY(run_step(manager, steps[i], root));
  return NULL;
}
