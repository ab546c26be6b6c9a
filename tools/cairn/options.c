// Reads the command line with getopt_long, and checks which command takes which option.
#include "options.h"
#include "support/limits.h"
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

const char usage[] =
    "usage: cairn run MODEL [--input X]... [--output FILE.npz] [--expect FILE.npz]\n"
    "       cairn bench MODEL [--input X]... [--json] [--timing]\n"
    "       cairn check FILE...\n"
    "       cairn compile MODEL -o FILE [--emit=exe|c|llvm|asm] [--target T,...] [--input X]...\n"
    "       cairn inspect MODEL [--input X]... [--dot]\n"
    "\n"
    "run compiles MODEL, calls it and prints its results. bench prints compile_ms, run_ms and\n"
    "peak_mb, on random inputs where none are given. check runs StableHLO files that check\n"
    "themselves, split at `// -----`. compile saves an executable, which the other commands and\n"
    "libcairn_runtime can load. inspect shows signatures, memory, kernels and FLOPs without\n"
    "running anything. MODEL is MLIR or an executable; - is standard input.\n"
    "\n"
    "  --input X          a .npy file, an .npz or .safetensors file whose arrays fill the next\n"
    "                     arguments, or a literal such as 2x2xf32=1,2,3,4\n"
    "  --output FILE.npz  save the results\n"
    "  --expect FILE.npz  compare the results with these arrays\n"
    "  --json             print the figures as JSON\n"
    "  --timing           also print the time of each stage of the compiler\n"
    "  --emit FORM        exe (the default), c for a source and its header, llvm, or asm for a listing\n"
    "  -o FILE            where it goes; a listing goes to standard output otherwise\n"
    "  --dot              print the graph of kernels for Graphviz\n"
    "  --entry NAME       the function to call (default: main, or the only public one)\n"
    "  --threads N        (default: CAIRN_NUM_THREADS, or the CPUs that the process may use)\n"
    "  --features A,B     the runtime's modules to load (default: core)\n"
    "  --shared-libs A,B  libraries that hold the C functions which MODEL declares\n"
    "  --target T         x86-64-v3 (AVX2), x86-64-v4 (AVX-512) or aarch64; for C also scalar\n"
    "                     (default: the best available)\n"
    "  --schedule FILE    a transform script, in place of the default schedule for the ops that it matches\n"
    "  -O0                lower every op to plain scalar loops\n"
    "  --profile          print each kernel's time, rates and source line to standard error\n"
    "  --trace FILE.json  save the kernels' runs as a trace for Perfetto\n"
    "  --perf-map         write /tmp/perf-PID.map, so that perf can name generated functions\n"
    "  --help, --version\n";

static const char *const command_names[] = {[COMMAND_RUN] = "run",
                                            [COMMAND_BENCH] = "bench",
                                            [COMMAND_CHECK] = "check",
                                            [COMMAND_COMPILE] = "compile",
                                            [COMMAND_INSPECT] = "inspect"};

typedef enum option_key {
  POSITIONAL = 1,
  HELP = 'h',
  OPTIMIZATION = 'O',
  OUTPUT = 'o',
  INPUT = 256,
  EMIT,
  EXPECT,
  JSON,
  DOT,
  TIMING,
  ENTRY,
  THREADS,
  FEATURES,
  SHARED_LIBS,
  TARGET,
  SCHEDULE,
  PERF_MAP,
  PROFILE,
  TRACE,
  VERSION,
} option_key;

static const struct option long_options[] = {
    {"input", required_argument, NULL, INPUT},
    {"output", required_argument, NULL, OUTPUT},
    {"expect", required_argument, NULL, EXPECT},
    {"json", no_argument, NULL, JSON},
    {"dot", no_argument, NULL, DOT},
    {"timing", no_argument, NULL, TIMING},
    {"entry", required_argument, NULL, ENTRY},
    {"threads", required_argument, NULL, THREADS},
    {"features", required_argument, NULL, FEATURES},
    {"shared-libs", required_argument, NULL, SHARED_LIBS},
    {"target", required_argument, NULL, TARGET},
    {"schedule", required_argument, NULL, SCHEDULE},
    {"perf-map", no_argument, NULL, PERF_MAP},
    {"profile", no_argument, NULL, PROFILE},
    {"trace", required_argument, NULL, TRACE},
    {"help", no_argument, NULL, HELP},
    {"version", no_argument, NULL, VERSION},
    {"emit", required_argument, NULL, EMIT},
    {0},
};

#define USAGE_ERROR(...) cn_error(CAIRN_INVALID_ARGUMENT, __VA_ARGS__)

static cairn_status *parse_threads(const char *text, int *out_threads) {
  char *end;
  long threads = strtol(text, &end, 10);
  if (*end || threads < 1 || threads > CN_MAX_THREADS)
    return USAGE_ERROR("--threads takes a number from 1 to %d, not '%s'", CN_MAX_THREADS, text);
  *out_threads = (int)threads;
  return NULL;
}

static cairn_status *parse_emit(const char *text, emit_form *out_form) {
  static const char *const names[] = {
      [EMIT_EXECUTABLE] = "exe", [EMIT_ASSEMBLY] = "asm", [EMIT_C] = "c", [EMIT_LLVM] = "llvm"};
  for (size_t i = 0; i < CN_COUNT(names); i++) {
    *out_form = (emit_form)i;
    if (strcmp(text, names[i]) == 0) return NULL;
  }
  return USAGE_ERROR("--emit takes exe, c, llvm or asm, not '%s'", text);
}

static cairn_status *take_option(cn_arena *arena, int key, const char *word, cli_options *options) {
  switch (key) {
  case POSITIONAL: CN_PUSH(arena, &options->files, optarg); return NULL;
  case INPUT: CN_PUSH(arena, &options->inputs, optarg); return NULL;
  case OUTPUT: options->output = optarg; return NULL;
  case EMIT: options->has_emit = true; return parse_emit(optarg, &options->emit);
  case EXPECT: options->expect = optarg; return NULL;
  case JSON: options->json = true; return NULL;
  case DOT: options->dot = true; return NULL;
  case TIMING: options->timing = true; return NULL;
  case ENTRY: options->entry = optarg; return NULL;
  case THREADS: return parse_threads(optarg, &options->threads);
  case FEATURES: options->features = optarg; return NULL;
  case SHARED_LIBS: CN_PUSH(arena, &options->libraries, optarg); return NULL;
  case TARGET: options->target = optarg; return NULL;
  case SCHEDULE: options->schedule = optarg; return NULL;
  case PROFILE: options->profile = true; return NULL;
  case TRACE: options->trace = optarg; return NULL;
  case PERF_MAP: options->perf_map = true; return NULL;
  case HELP: options->command = COMMAND_HELP; return NULL;
  case VERSION: options->command = COMMAND_VERSION; return NULL;
  case OPTIMIZATION:
    options->unoptimized = true;
    return strcmp(optarg, "0") ? USAGE_ERROR("the only -O option is -O0; optimization is the default") : NULL;
  case ':': return USAGE_ERROR("%s needs a value", word);
  default: return USAGE_ERROR("unknown option '%s'", word);
  }
}

// The first word that is not an option.
static cairn_status *take_command(cli_options *options) {
  if (!options->files.count) return USAGE_ERROR("a command is needed: run, bench, check, compile or inspect");
  const char *name = *options->files.items++;
  options->files.count--;
  for (size_t i = 0; i < CN_COUNT(command_names); i++) {
    options->command = (command)i;
    if (strcmp(name, command_names[i]) == 0) return NULL;
  }
  return USAGE_ERROR("unknown command '%s'; the commands are run, bench, check, compile and inspect", name);
}

static const char *misplaced_option(const cli_options *options) {
  bool compiles = options->command == COMMAND_COMPILE;
  bool inspects = options->command == COMMAND_INSPECT;
  if ((compiles || inspects) && options->features) return "--features";
  if ((compiles || inspects) && options->libraries.count) return "--shared-libs";
  if (inspects && options->unoptimized) return "-O0";
  if (!inspects && options->dot) return "--dot";
  if (!compiles && options->has_emit) return "--emit";
  if (!compiles && options->command != COMMAND_RUN && options->output) return "--output";
  if (options->command != COMMAND_RUN && options->expect) return "--expect";
  if (options->command != COMMAND_BENCH && options->json) return "--json";
  if (options->command != COMMAND_BENCH && options->timing) return "--timing";
  bool calls_model = options->command == COMMAND_RUN || options->command == COMMAND_BENCH;
  if (!calls_model && options->profile) return "--profile";
  if (!calls_model && options->trace) return "--trace";
  if (options->command == COMMAND_CHECK && options->inputs.count) return "--input";
  return NULL;
}

static size_t count_dashes(string_list names) {
  size_t count = 0;
  for (size_t i = 0; i < names.count; i++) count += strcmp(names.items[i], "-") == 0;
  return count;
}

cairn_status *parse_options(cn_arena *arena, int argc, char **argv, cli_options *out_options) {
  *out_options = (cli_options){0};
  for (int word = optind, key; (key = getopt_long(argc, argv, "-:hO:o:", long_options, NULL)) != -1;
       word = optind)
    CN_TRY(take_option(arena, key, argv[word], out_options));
  for (int word = optind; word < argc; word++) CN_PUSH(arena, &out_options->files, argv[word]);
  if (out_options->command == COMMAND_HELP || out_options->command == COMMAND_VERSION) return NULL;

  CN_TRY(take_command(out_options));
  const char *name = command_names[out_options->command], *misplaced = misplaced_option(out_options);
  if (misplaced) return USAGE_ERROR("'cairn %s' does not take %s", name, misplaced);
  if (out_options->command == COMMAND_COMPILE && out_options->emit != EMIT_ASSEMBLY && !out_options->output)
    return USAGE_ERROR("'cairn compile' needs -o FILE");
  if (!out_options->files.count) return USAGE_ERROR("'cairn %s' needs a file", name);
  if (count_dashes(out_options->files) + count_dashes(out_options->inputs) > 1)
    return USAGE_ERROR("standard input can serve only one file");
  if (out_options->files.count > 1 && out_options->command != COMMAND_CHECK)
    return USAGE_ERROR("'cairn %s' takes one model; if '%s' is an input, put --input before it", name,
                       out_options->files.items[1]);
  return NULL;
}
