// Whatever verifies is compiled and loaded, or refused. Nothing is run, since a program may loop for ever.
#include "cairn/compiler.h"
#include "fuzz.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

static const char *const numbers[] = {"0", "1", "2", "3", "7", "17", "64", "257", "4099", "2147483648"};
static const char *const elements[] = {"i1",   "i4",  "i8",  "i16", "i32",   "i64",         "f8E5M2",
                                       "bf16", "f16", "f32", "f64", "index", "complex<f32>"};

// The length of the number or element type that starts here, or zero. Shapes put an x ahead of both.
static size_t token_at(const char *text, size_t position, size_t size) {
  char before = position ? text[position - 1] : ' ';
  if ((isalnum(before) && before != 'x') || strchr("%^_.", before)) return 0;
  size_t start = position + (text[position] == 'i' || text[position] == 'f'), end = start;
  while (end < size && isdigit(text[end])) end++;
  return end > start ? end - position : 0;
}

// Random bytes seldom leave a program valid. Another size or element type, put everywhere at once, often
// does.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
  const char *text = (const char *)data;
  size_t chosen = size ? (size_t)rand_r(&seed) % size : 0, length = 0;
  while (chosen < size && !(length = token_at(text, chosen, size))) chosen++;
  if (!length || memchr(data, 0, size) || rand_r(&seed) % 4 == 0)
    return LLVMFuzzerMutate(data, size, capacity);

  const char *other = isdigit(text[chosen]) ? numbers[rand_r(&seed) % CN_COUNT(numbers)]
                                            : elements[rand_r(&seed) % CN_COUNT(elements)];
  bool is_everywhere = rand_r(&seed) % 4;
  char *changed = malloc((size + 1) * strlen("complex<f32>")), *end = changed;
  for (size_t i = 0; i < size;) {
    bool is_same = token_at(text, i, size) == length && memcmp(text + i, text + chosen, length) == 0;
    if (is_same && (is_everywhere || i == chosen)) {
      end = stpcpy(end, other);
      i += length;
    } else {
      *end++ = text[i++];
    }
  }
  if ((size_t)(end - changed) <= capacity) memcpy(data, changed, size = (size_t)(end - changed));
  free(changed);
  return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static cairn_compiler *compiler;
  if (!compiler)
    cairn_status_free(
        cairn_compiler_create(&(cairn_compiler_options){.allocator = modest_allocator()}, &compiler));
  // A module that holds a transform script is its own schedule.
  cairn_text source = {(const char *)data, size};
  cairn_schedule *schedule = NULL;
  if (memmem(data, size, "__transform_main", strlen("__transform_main")))
    cairn_status_free(cairn_schedule_create(compiler, source, NULL, &schedule));
  cairn_program *program;
  cairn_compile_options options = {.unoptimized = size % 4 == 0, .schedule = schedule};
  cairn_status_free(cairn_compile(compiler, source, &options, &program));
  cairn_program_free(program);
  cairn_schedule_free(schedule);
  if (size % 4 == 1)
    cairn_status_free(cairn_compile_to_onnx(compiler, source, NULL, size % 8 == 1, "/dev/null"));
  return 0;
}
