// Reads the command line. Two tables give the commands and options, which takes which, and their help.
#include "options.h"
#include "support/limits.h"
#include "support/spelling.h"
#include <fnmatch.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
  const char *name, *operands, *summary, *examples;
} commands[] = {
    [COMMAND_RUN] = {"run", "MODEL",
                     "Compiles MODEL, calls it once, and prints, saves or compares its results.",
                     "  cairn run model.mlir --input 8x64xf32=1 --input 64x10xf32=0.5\n"
                     "  cairn run model.mlir --input inputs.npz --output results.npz\n"
                     "  cairn run model.mlir --input inputs.npz --expect results.npz --check-nans\n"},
    [COMMAND_BENCH] = {"bench", "MODEL",
                       "Times compiling and calling MODEL, on random inputs where none are given.",
                       "  cairn bench model.mlir\n"
                       "  cairn bench model.mlir --input inputs.npz --threads 1 --profile\n"},
    [COMMAND_CHECK] = {"check", "FILE...", "Runs StableHLO files that check themselves, split at `// -----`.",
                       "  cairn check tests/*.mlir\n"},
    [COMMAND_COMPILE] = {"compile", "MODEL -o FILE",
                         "Saves MODEL as an executable, C, LLVM IR or ONNX, or lists its machine code.",
                         "  cairn compile model.mlir -o model.cairn --target x86-64-v3,aarch64\n"
                         "  cairn compile model.mlir -o model.c\n"
                         "  cairn compile model.mlir --emit asm\n"},
    [COMMAND_INSPECT] = {"inspect", "MODEL",
                         "Shows signatures, memory, kernels and FLOPs, without running anything.",
                         "  cairn inspect model.mlir\n"
                         "  cairn inspect model.mlir --dot | dot -Tsvg > model.svg\n"},
};

enum {
  RUN = 1 << COMMAND_RUN,
  BENCH = 1 << COMMAND_BENCH,
  CHECK = 1 << COMMAND_CHECK,
  COMPILE = 1 << COMMAND_COMPILE,
  INSPECT = 1 << COMMAND_INSPECT,
  CALLING = RUN | BENCH | CHECK,
  ALL = CALLING | COMPILE | INSPECT,
};

typedef enum option_kind { SWITCH, TEXT, LIST, THREADS, EMIT, LEVEL, NEGATION } option_kind;

typedef struct option_def {
  const char *name, *value_name; // One without a name is known by its letter alone.
  option_kind kind;
  size_t offset;
  unsigned commands;
  const char *help;
  char letter;
} option_def;

#define AT(member) offsetof(cli_options, member)
static const option_def option_defs[] = {
    {"input", "X", LIST, AT(inputs), ALL & ~CHECK,
     "The next arguments: a .npy, .npz or .safetensors file, or 2x2xf32=1,2,3,4"},
    {"output", "FILE", TEXT, AT(output), RUN | COMPILE,
     "Where the results go, as .npz, or the compiled model", 'o'},
    {"expect", "FILE", TEXT, AT(expect), RUN, "Compares the results with the arrays in FILE"},
    {"json", NULL, SWITCH, AT(json), BENCH, "Prints the figures as JSON"},
    {"timing", NULL, SWITCH, AT(timing), BENCH, "Also prints the time of each stage of the compiler"},
    {"emit", "FORM", EMIT, AT(emit), COMPILE,
     "exe, c, llvm, asm, onnx (TensorRT), or ptx or spirv (kernels); by default as -o is named"},
    {"tensorrt-prefer-einsum", "B", NEGATION, AT(avoids_einsum), COMPILE,
     "If false, plain products become MatMul in ONNX, and not Einsum"},
    {"dot", NULL, SWITCH, AT(dot), INSPECT, "Prints the graph of kernels for Graphviz"},
    {"entry", "NAME", TEXT, AT(entry), ALL, "The function to call; by default main, or the only public one"},
    {"threads", "N", THREADS, AT(threads), ALL,
     "By default CAIRN_NUM_THREADS, or the CPUs that the process may use"},
    {"device", "D", TEXT, AT(device), ALL, "Where tensors are computed: cpu (the default), cuda or vulkan"},
    {"target", "T", TEXT, AT(target), ALL, "x86-64-v3 (AVX2), x86-64-v4 (AVX-512), aarch64, or scalar for C"},
    {"features", "A,B", TEXT, AT(features), ALL,
     "The runtime's modules to use; by default what the device needs"},
    {"shared-libs", "A,B", LIST, AT(libraries), CALLING,
     "Libraries that hold the C functions which the model declares"},
    {"schedule", "FILE", TEXT, AT(schedule), ALL, "A transform script, for the ops that it matches"},
    {NULL, "0", LEVEL, AT(unoptimized), ALL & ~INSPECT, "Lowers every op to plain scalar loops", 'O'},
    {"check-nans", NULL, SWITCH, AT(checks_nans), ALL & ~INSPECT,
     "Fails if a NaN reaches a result, and names the op that made it"},
    {"profile", NULL, SWITCH, AT(profile), RUN | BENCH,
     "Prints each kernel's time, rates and source line to standard error"},
    {"trace", "FILE", TEXT, AT(trace), RUN | BENCH, "Saves the kernels' runs as a JSON trace for Perfetto"},
    {"perf-map", NULL, SWITCH, AT(perf_map), CALLING,
     "Writes /tmp/perf-PID.map, so that perf can name generated functions"},
    {"help", NULL, SWITCH, AT(shows_help), ALL, "Prints this text", 'h'},
    {"version", NULL, SWITCH, AT(shows_version), ALL, "Prints the version"},
};

static void print_overview(void) {
  puts("usage: cairn COMMAND [OPTION]...\n\nCompiles tensor programs to native code, and runs "
       "them.\n\nCommands:");
  for (size_t i = 0; i < CN_COUNT(commands); i++) printf("  %-9s%s\n", commands[i].name, commands[i].summary);
  puts("\nExamples:");
  for (size_t i = 0; i < CN_COUNT(commands); i++)
    printf("%.*s\n", (int)strcspn(commands[i].examples, "\n"), commands[i].examples);
  puts("\n'cairn COMMAND --help' lists a command's options, and 'cairn --version' prints the version.");
}

static void print_option(const option_def *option) {
  int width = option->letter ? printf("  -%c%s", option->letter, option->name ? ", " : option->value_name)
                             : printf("  ");
  if (option->name) width += printf("--%s %s", option->name, option->value_name ? option->value_name : "");
  printf("%*s%s\n", width < 22 ? 22 - width : 2, "", option->help);
}

void print_help(command chosen) {
  if (chosen == COMMAND_NONE) {
    print_overview();
    return;
  }
  printf("usage: cairn %s %s [OPTION]...\n\n%s\n", commands[chosen].name, commands[chosen].operands,
         commands[chosen].summary);
  printf("A model is MLIR, as text or bytecode%s; - is standard input.\n\nOptions:\n",
         chosen == COMMAND_COMPILE ? "" : ", or a saved executable");
  for (size_t i = 0; i < CN_COUNT(option_defs); i++)
    if (option_defs[i].commands & 1 << chosen) print_option(&option_defs[i]);
  printf("\nExamples:\n%s", commands[chosen].examples);
}

#define USAGE_ERROR(...) cn_error(CAIRN_INVALID_ARGUMENT, __VA_ARGS__)

static cairn_status *parse_threads(const char *text, int *out_threads) {
  char *end;
  long threads = strtol(text, &end, 10);
  if (*end || threads < 1 || threads > CN_MAX_THREADS)
    return USAGE_ERROR("--threads takes a number from 1 to %d, not '%s'", CN_MAX_THREADS, text);
  *out_threads = (int)threads;
  return NULL;
}

static const struct {
  const char *name, *files;
} emit_forms[] = {
    [EMIT_EXECUTABLE] = {"exe", "*.cairn"}, [EMIT_ASSEMBLY] = {"asm", "*.s"}, [EMIT_C] = {"c", "*.c"},
    [EMIT_LLVM] = {"llvm", "*.ll"},         [EMIT_ONNX] = {"onnx", "*.onnx"}, [EMIT_PTX] = {"ptx", "*.ptx"},
    [EMIT_SPIRV] = {"spirv", "*.spv"}};

static emit_form form_of_file(const char *path) {
  for (size_t i = 0; path && i < CN_COUNT(emit_forms); i++)
    if (fnmatch(emit_forms[i].files, path, 0) == 0) return (emit_form)i;
  return EMIT_EXECUTABLE;
}

static cairn_status *parse_emit(const char *text, emit_form *out_form) {
  for (size_t i = 0; i < CN_COUNT(emit_forms); i++) {
    *out_form = (emit_form)i;
    if (strcmp(text, emit_forms[i].name) == 0) return NULL;
  }
  return USAGE_ERROR("--emit takes exe, c, llvm, onnx, ptx, spirv or asm, not '%s'", text);
}

static cairn_status *set_option(cn_arena *arena, const option_def *option, const char *value,
                                cli_options *options) {
  void *member = (char *)options + option->offset;
  switch (option->kind) {
  case SWITCH: *(bool *)member = true; break;
  case TEXT: *(const char **)member = value; break;
  case LIST: CN_PUSH(arena, (string_list *)member, value); break;
  case THREADS: return parse_threads(value, member);
  case EMIT: options->has_emit = true; return parse_emit(value, member);
  case NEGATION:
    *(bool *)member = strcmp(value, "false") == 0;
    if (*(bool *)member || strcmp(value, "true") == 0) break;
    return USAGE_ERROR("--%s takes true or false, not '%s'", option->name, value);
  case LEVEL:
    *(bool *)member = true;
    return strcmp(value, "0") ? USAGE_ERROR("the only -O option is -O0; optimization is the default") : NULL;
  }
  return NULL;
}

static cairn_status *unknown_option(const char *word) {
  const char *name = word + strspn(word, "-");
  cn_speller speller = {.written = {name, strcspn(name, "=")}};
  for (size_t i = 0; i < CN_COUNT(option_defs); i++)
    if (option_defs[i].name) cn_offer_name(&speller, cn_text(option_defs[i].name));
  if (speller.nearest.size && cn_text_equal(speller.nearest, speller.written) && name == word + 2)
    return USAGE_ERROR("--%.*s takes no value", CN_SHOW(speller.written));
  return USAGE_ERROR("unknown option '%s'%s", word, cn_suggest(&speller, "--").text);
}

// getopt_long's key for an option.
static int key_of(size_t position) {
  return option_defs[position].letter ? option_defs[position].letter : UINT8_MAX + 1 + (int)position;
}

// Marks the options that were given, and puts the other words among the files.
static cairn_status *read_words(cn_arena *arena, int argc, char **argv, cli_options *options,
                                bool *is_given) {
  enum { POSITIONAL = 1 };
  struct option named[CN_COUNT(option_defs) + 1] = {0};
  for (size_t i = 0, count = 0; i < CN_COUNT(option_defs); i++)
    if (option_defs[i].name)
      named[count++] =
          (struct option){option_defs[i].name, option_defs[i].value_name != NULL, NULL, key_of(i)};
  for (int word = optind, key; (key = getopt_long(argc, argv, "-:hO:o:", named, NULL)) != -1; word = optind) {
    if (key == ':') return USAGE_ERROR("%s needs a value", argv[word]);
    if (key == '?') return unknown_option(argv[word]);
    if (key == POSITIONAL) CN_PUSH(arena, &options->files, optarg);
    for (size_t i = 0; i < CN_COUNT(option_defs); i++) {
      if (key != key_of(i)) continue;
      is_given[i] = true;
      CN_TRY(set_option(arena, &option_defs[i], optarg, options));
    }
  }
  for (int word = optind; word < argc; word++) CN_PUSH(arena, &options->files, argv[word]);
  return NULL;
}

// The first word that is not an option. `help` may stand before it.
static cairn_status *take_command(cli_options *options) {
  if (!options->files.count) return NULL;
  const char *name = *options->files.items++;
  options->files.count--;
  if (!options->shows_help && strcmp(name, "help") == 0) {
    options->shows_help = true;
    return take_command(options);
  }
  cn_speller speller = {.written = cn_text(name)};
  for (size_t i = 0; i < CN_COUNT(commands); i++) {
    cn_offer_name(&speller, cn_text(commands[i].name));
    if (strcmp(name, commands[i].name) != 0) continue;
    options->command = (command)i;
    return NULL;
  }
  return USAGE_ERROR("unknown command '%s'%s", name,
                     speller.nearest.size ? cn_suggest(&speller, "").text
                                          : "; the commands are run, bench, check, compile and inspect");
}

static bool is_dash(const char *name) { return name && strcmp(name, "-") == 0; }

static size_t count_dashes(string_list names) {
  size_t count = 0;
  for (size_t i = 0; i < names.count; i++) count += is_dash(names.items[i]);
  return count;
}

static cairn_status *check_standard_streams(const cli_options *options) {
  size_t readers = count_dashes(options->files) + count_dashes(options->inputs) + is_dash(options->expect) +
                   is_dash(options->schedule);
  if (readers > 1) return USAGE_ERROR("standard input can serve only one file");
  if (is_dash(options->output) || is_dash(options->trace))
    return USAGE_ERROR("'-' is standard input; to write to standard output, name /dev/stdout");
  return NULL;
}

static cairn_status *check_usage(const cli_options *options, const bool *is_given) {
  if (options->command == COMMAND_NONE)
    return USAGE_ERROR("a command is needed: run, bench, check, compile or inspect");
  const char *name = commands[options->command].name;
  for (size_t i = 0; i < CN_COUNT(option_defs); i++)
    if (is_given[i] && !(option_defs[i].commands & 1 << options->command))
      return option_defs[i].name ? USAGE_ERROR("'cairn %s' does not take --%s", name, option_defs[i].name)
                                 : USAGE_ERROR("'cairn %s' does not take -O0", name);
  bool is_listing = options->emit == EMIT_ASSEMBLY || options->emit == EMIT_PTX;
  if (options->command == COMMAND_COMPILE && !is_listing && !options->output)
    return USAGE_ERROR("'cairn compile' needs -o FILE");
  if (!options->files.count) return USAGE_ERROR("'cairn %s' needs a file", name);
  CN_TRY(check_standard_streams(options));
  if (options->files.count > 1 && options->command != COMMAND_CHECK)
    return USAGE_ERROR("'cairn %s' takes one model; if '%s' is an input, put --input before it", name,
                       options->files.items[1]);
  return NULL;
}

cairn_status *parse_options(cn_arena *arena, int argc, char **argv, cli_options *out_options) {
  *out_options = (cli_options){.command = COMMAND_NONE};
  bool is_given[CN_COUNT(option_defs)] = {0};
  CN_TRY(read_words(arena, argc, argv, out_options, is_given));
  CN_TRY(take_command(out_options));
  if (!out_options->has_emit) out_options->emit = form_of_file(out_options->output);
  return out_options->shows_help || out_options->shows_version ? NULL : check_usage(out_options, is_given);
}
