// One table gives both the flags and their help. As in LLVM's tools, a flag takes one dash or two.
#include "options.h"
#include "pipeline/registry.h"
#include <errno.h>
#include <stdlib.h>

typedef enum flag_kind {
  SWITCH,   // A bool, which `=false` clears.
  TEXT,     // A string; the last one given counts.
  LIST,     // A string, to which each use adds a comma and its value.
  PIPELINE, // These three set no one member.
  ELISION,
  IGNORED,
} flag_kind;

typedef struct flag {
  const char *name, *value_name;
  flag_kind kind;
  size_t offset;
  const char *help;
} flag;

#define AT(member) offsetof(options, member)
static const flag flags[] = {
    {"o", "FILE", TEXT, AT(output), "Writes to FILE, which is left as it was after an error."},
    {"emit-bytecode", NULL, SWITCH, AT(emit_bytecode), "Writes bytecode instead of text."},
    {"pass-pipeline", "TEXT", PIPELINE, 0, "Runs passes nested on ops: builtin.module(func.func(cse))."},
    {"target", "NAME", TEXT, AT(target),
     "x86-64-v3, x86-64-v4, aarch64 or scalar; by default, the best that runs here."},
    {"allow-unregistered-dialect", NULL, SWITCH, AT(allow_unregistered),
     "Accepts ops and types of unknown dialects."},
    {"split-input-file", NULL, SWITCH, AT(split_input),
     "Treats the text between `// -----` lines as separate files."},
    {"verify-diagnostics", NULL, SWITCH, AT(verify_diagnostics),
     "Matches errors, warnings, remarks and notes to `expected-` comments."},
    {"ignore-diagnostic-wording", NULL, SWITCH, AT(ignore_wording),
     "With --verify-diagnostics, asks only that the right chunks are refused."},
    {"verify-each", NULL, SWITCH, AT(verify_each), "Verifies after each pass. On unless set to false."},
    {"disable-tensorrt-extension", NULL, SWITCH, AT(disables_tensorrt), "Leaves out every TensorRT pass."},
    {"mlir-print-op-generic", NULL, SWITCH, AT(print.generic), "Prints every op in the generic form."},
    {"mlir-print-debuginfo", NULL, SWITCH, AT(print.locations), "Prints locations."},
    {"mlir-print-local-scope", NULL, SWITCH, AT(print.local_scope),
     "Prints maps and locations without aliases."},
    {"mlir-elide-elementsattrs-if-larger", "N", ELISION, 0, "Leaves out constants of more than N elements."},
    {"mlir-print-ir-before", "PASSES", LIST, AT(print_before),
     "Prints the IR to standard error before these passes."},
    {"mlir-print-ir-after", "PASSES", LIST, AT(print_after),
     "Prints the IR to standard error after these passes."},
    {"mlir-print-ir-before-all", NULL, SWITCH, AT(print_before_all), "Prints the IR before every pass."},
    {"mlir-print-ir-after-all", NULL, SWITCH, AT(print_after_all), "Prints the IR after every pass."},
    {"mlir-timing", NULL, SWITCH, AT(timing), "Reports the time of each stage on standard error."},
    {"mlir-disable-threading", NULL, IGNORED, 0, "Does nothing: cairn-opt runs on one thread."},
    {"show-dialects", NULL, SWITCH, AT(show_dialects), "Lists the dialects."},
    {"show-ops", NULL, SWITCH, AT(show_ops), "Describes every op, in Markdown."},
    {"version", NULL, SWITCH, AT(show_version), "Prints the version."},
    {"help", NULL, SWITCH, AT(show_help), "Prints this text."},
};

static const flag *find_flag(cairn_text name) {
  if (cn_text_is(name, "h")) name = cn_text("help");
  for (size_t i = 0; i < CN_COUNT(flags); i++)
    if (cn_text_is(name, flags[i].name)) return &flags[i];
  return NULL;
}

static cairn_status *set_switch(const flag *option, const char *value, bool *out_switch) {
  *out_switch = !value || strcmp(value, "true") == 0 || strcmp(value, "1") == 0;
  if (*out_switch || strcmp(value, "false") == 0 || strcmp(value, "0") == 0) return NULL;
  return cn_error(CAIRN_INVALID_ARGUMENT, "--%s takes true or false, not '%s'", option->name, value);
}

static cairn_status *set_elision(const flag *option, const char *value, cn_print_options *print) {
  char *end;
  errno = 0;
  print->elide_constants = true;
  print->constant_limit = strtoll(value, &end, 10);
  if (end != value && !*end && !errno && print->constant_limit >= 0) return NULL;
  return cn_error(CAIRN_INVALID_ARGUMENT, "--%s takes a count, not '%s'", option->name, value);
}

static cairn_status *add_pass_names(cn_arena *arena, const char *names, const char **list) {
  *list = cn_text_format(arena, "%s,%s,", *list, names).data;
  for (cairn_text name; *names; names += name.size + (names[name.size] == ',')) {
    name = (cairn_text){names, strcspn(names, ",")};
    if (!cn_find_pass(name)) return schedule_no_such_pass(name);
  }
  return NULL;
}

static cairn_status *set_flag(cn_arena *arena, const flag *option, const char *value, options *parsed) {
  void *member = (char *)parsed + option->offset;
  if (option->kind == SWITCH) return set_switch(option, value, member);
  if (option->kind == IGNORED) return NULL;
  if (!value) return cn_error(CAIRN_INVALID_ARGUMENT, "--%s needs a value", option->name);
  if (option->kind == PIPELINE) return schedule_parse(arena, &parsed->steps, value);
  if (option->kind == ELISION) return set_elision(option, value, &parsed->print);
  if (option->kind == LIST) return add_pass_names(arena, value, (const char **)member);
  *(const char **)member = value;
  return NULL;
}

static cairn_status *add_pass(cn_arena *arena, cairn_text name, const char *value, options *parsed) {
  if (cn_find_pass(name) || cn_text_is(name, DEFAULT_PIPELINE))
    return schedule_add(arena, &parsed->steps, name, value);
  cn_speller speller = cn_nearest_pass(name);
  cn_offer_name(&speller, cn_text(DEFAULT_PIPELINE));
  for (size_t i = 0; i < CN_COUNT(flags); i++) cn_offer_name(&speller, cn_text(flags[i].name));
  return cn_error(CAIRN_INVALID_ARGUMENT, "there is no pass or option named '%.*s'%s", CN_SHOW(name),
                  cn_suggest(&speller, "--").text);
}

cairn_status *options_parse(cn_arena *arena, char **arguments, options *out_options) {
  *out_options = (options){.output = "-", .print_before = "", .print_after = "", .verify_each = true};
  for (; *arguments; arguments++) {
    const char *word = *arguments;
    if (word[0] != '-' || !word[1]) {
      if (out_options->input)
        return cn_error(CAIRN_INVALID_ARGUMENT, "'%s' is a second input; cairn-opt takes one", word);
      out_options->input = word;
      continue;
    }
    word += word[1] == '-' ? 2 : 1;
    cairn_text name = {word, strcspn(word, "=")};
    const char *value = word[name.size] ? word + name.size + 1 : NULL;
    const flag *option = find_flag(name);
    if (option && option->value_name && !value && arguments[1]) value = *++arguments;
    CN_TRY(option ? set_flag(arena, option, value, out_options)
                  : add_pass(arena, name, value ? value : "", out_options));
  }
  if (!out_options->input) out_options->input = "-";
  if (out_options->emit_bytecode && out_options->split_input)
    return cn_error(CAIRN_INVALID_ARGUMENT,
                    "--emit-bytecode writes one module, so it cannot split its input");
  return NULL;
}

void options_write_help(cn_buffer *text) {
  cn_buffer_format(
      text, "usage: cairn-opt [FILE] [OPTION]... [--PASS[=\"KEY=VALUE ...\"]]...\n\n"
            "Reads MLIR from FILE or standard input, runs the passes in order, and prints the result.\n\n"
            "Examples:\n"
            "  cairn-opt model.mlir --canonicalize --cse\n"
            "  cairn-opt model.mlir --pass-pipeline='builtin.module(func.func(cse))'\n"
            "  cairn-opt model.mlir --cairn-pipeline --mlir-print-ir-after=plan-cluster\n"
            "  cairn-opt model.mlir --emit-bytecode -o model.mlirbc\n\n"
            "Options:\n");
  for (const flag *option = flags; option < flags + CN_COUNT(flags); option++)
    cn_buffer_format(text, "  %s%s%s%s\n      %s\n", option->name[1] ? "--" : "-", option->name,
                     option->value_name ? "=" : "", option->value_name ? option->value_name : "",
                     option->help);
  cn_buffer_format(text, "\nPasses:\n  --" DEFAULT_PIPELINE
                         " (options: O0 gpu tensorrt)\n      Runs every pass that `cairn run` does.\n");
  for (const cn_pass *const *pass = cn_all_passes; *pass; pass++) {
    cn_buffer_format(text, "  --%s", (*pass)->name);
    if ((*pass)->options) cn_buffer_format(text, " (options: %s)", (*pass)->options);
    cn_buffer_format(text, "\n      %s\n", (*pass)->doc);
  }
}
