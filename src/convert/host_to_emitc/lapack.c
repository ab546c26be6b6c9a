// Writes a LAPACK call as C that does what runtime/lapack/run.c does, in the workspace. The routine's own
// description says what the Fortran function takes: it is run on a problem that only records its arguments.
#include "convert/host_to_emitc/converter.h"
#include "runtime/element.h"
#include "runtime/lapack/routine.h"
#include <inttypes.h>

enum {
  FIRST_RESULT = CN_LAPACK_MOST_TENSORS,
  FIRST_WORK = 2 * CN_LAPACK_MOST_TENSORS,
  BUFFER_COUNT = FIRST_WORK + 3,
};

typedef struct writer {
  cn_lapack_problem problem; // First, so that `record` finds the rest.
  cn_c_converter *converter;
  cn_c_form real;
  // The problem's buffers point into these. An argument may lie one element past a buffer's start.
  char stand_ins[BUFFER_COUNT][32];
  int64_t offsets[BUFFER_COUNT], size;
  cn_buffer arguments;
  size_t argument_count;
} writer;

static void *reserve(writer *self, size_t buffer, int64_t bytes) {
  self->offsets[buffer] = self->size;
  self->size += cn_round_up(bytes, CN_CACHE_LINE);
  return self->stand_ins[buffer];
}

static const char *address_text(const writer *self, const void *address) {
  size_t place = (size_t)((const char *)address - self->stand_ins[0]), row = sizeof self->stand_ins[0];
  return CN_C_TEXT(self->converter, "(void *)(memory + %" PRId64 ")",
                   self->offsets[place / row] + (int64_t)(place % row));
}

static const char *argument_text(const writer *self, const void *argument) {
  if (!argument) return "NULL";
  if (argument == &self->problem.one) return CN_C_TEXT(self->converter, "(f%d[]){1, 0}", self->real.bits);
  if ((uintptr_t)argument - (uintptr_t)self->stand_ins < sizeof self->stand_ins)
    return address_text(self, argument);
  return CN_C_TEXT(self->converter, "&(int){%d}", *(const int *)argument);
}

static void record(const cn_lapack_problem *problem, const void *const *arguments, size_t count) {
  writer *self = (writer *)problem;
  self->argument_count = count;
  for (size_t i = 0; i < count; i++)
    cn_buffer_format(&self->arguments, "%s, ", argument_text(self, arguments[i]));
}

// There is no memory to spare for asking LAPACK, so these are no less than any routine's manual demands, with
// room for blocks of 64 columns.
static void reserve_work(writer *self, const cn_lapack_routine *routine) {
  cn_lapack_problem *problem = &self->problem;
  int64_t longest = 1, shortest = cn_min(problem->in[0].rows, problem->in[0].columns);
  for (size_t i = 0; i < CN_LAPACK_MOST_TENSORS; i++)
    longest = cn_max(longest, cn_max(problem->in[i].rows, problem->in[i].columns));
  int64_t square = routine->needs_finite ? shortest * shortest : 0;
  if (routine->size_work) routine->size_work(problem);
  cn_lapack_work *works[] = {&problem->work, &problem->real_work, &problem->integer_work};
  int64_t counts[] = {4 * square + 128 * (longest + 64),
                      problem->is_complex * (2 * square + 5 * shortest + 1), 5 * shortest + 3};
  int64_t sizes[] = {(int64_t)cairn_element_bytes(problem->in[0].tensor.type.element), self->real.bits / 8,
                     sizeof(int)};
  for (size_t i = 0; i < CN_COUNT(works); i++) {
    works[i]->count = (int)cn_min(cn_max(counts[i], works[i]->count), INT32_MAX);
    works[i]->data = reserve(self, FIRST_WORK + i, works[i]->count * sizes[i]);
  }
}

static void write_transpose(const writer *self, cn_buffer *text, const cn_lapack_matrix *matrix,
                            size_t position, bool is_result) {
  cairn_type type = matrix->tensor.type;
  const char *inside = address_text(self, matrix->tensor.data);
  const char *outside = CN_C_TEXT(self->converter, "(u8 *)%s%zu + item * %zu",
                                  is_result ? "result" : "operand", position, cairn_type_bytes(type));
  cn_buffer_format(text, "    %s(%s, %s, %d, %d, %zu);\n",
                   cn_c_helper(self->converter, "transpose", (cn_c_form){'u', 32, 1}),
                   is_result ? outside : inside, is_result ? inside : outside,
                   is_result ? matrix->columns : matrix->rows, is_result ? matrix->rows : matrix->columns,
                   cairn_element_bytes(type.element) / 4);
}

static void write_solution(writer *self, cn_buffer *text, const cn_lapack_routine *routine,
                           const char *symbol, size_t result_count) {
  cn_lapack_problem *problem = &self->problem;
  routine->solve(problem);
  if (routine->needs_finite)
    cn_buffer_format(text, "    if (!%s(%s, %d, %d, %d, %d))\n      *(i32 *)%s = -4;\n    else\n  ",
                     cn_c_helper(self->converter, "is_finite", self->real),
                     address_text(self, problem->in[0].tensor.data), problem->in[0].rows,
                     problem->in[0].columns, 1 + problem->is_complex, cn_lapack_triangle(routine, problem),
                     address_text(self, problem->out[result_count - 1].tensor.data));
  cn_buffer_format(text, "    %s_(%s1, 1, 1, 1);\n", symbol, cn_buffer_text(&self->arguments).data);
  for (int side = 0; side < 2 && routine->packs_eigenvectors; side++)
    if (problem->options[side] == 'V')
      cn_buffer_format(
          text, "    %s(%s, %s, %s, %d);\n", cn_c_helper(self->converter, "unpack_eigenvectors", self->real),
          address_text(self, problem->out[2 + side].tensor.data), address_text(self, problem->work.data),
          address_text(self, problem->out[1].tensor.data), problem->in[0].rows);
}

// Fortran takes every argument by address, and then the length of each string.
static void declare_routine(const writer *self, const char *symbol) {
  cn_buffer text = {.arena = self->converter->arena};
  cn_buffer_format(&text, "void %s_(", symbol);
  for (size_t i = 0; i < self->argument_count; i++) cn_buffer_append(&text, cn_text("void *, "));
  cn_buffer_append(&text, cn_text("size_t, size_t, size_t, size_t);"));
  if (cn_c_is_new(self->converter, cn_buffer_text(&text).data))
    cn_c_add_to_prelude(self->converter, cn_buffer_text(&text).data);
}

void cn_c_write_lapack_call(cn_c_converter *converter, const char *name, const cn_lapack_site *site,
                            const char *routine, size_t argument_count, size_t result_count) {
  writer self = {site->problem, converter, .arguments = {.arena = converter->arena}};
  cn_lapack_problem *problem = &self.problem;
  self.real = (cn_c_form){'f', (uint8_t)cn_element_info_of(problem->in[0].tensor.type.element)->width, 1};
  problem->record = record;
  cn_buffer text = {.arena = converter->arena};
  cn_buffer_format(&text, "static const char *%s(cn_call *call", name);
  for (size_t i = 0; i < argument_count; i++) {
    cn_buffer_format(&text, ", void *operand%zu", i);
    problem->in[i].tensor.data = reserve(&self, i, (int64_t)cairn_type_bytes(problem->in[i].tensor.type));
  }
  int64_t results_start = self.size;
  for (size_t i = 0; i < result_count; i++) {
    cn_buffer_format(&text, ", void *result%zu", i);
    problem->out[i].tensor.data =
        site->overwritten[i] >= 0
            ? problem->in[site->overwritten[i]].tensor.data
            : reserve(&self, FIRST_RESULT + i, (int64_t)cairn_type_bytes(problem->out[i].tensor.type));
  }
  cn_buffer_format(
      &text, ") {\n  u8 *memory = call->temporary;\n  for (size_t item = 0; item < %" PRId64 "; item++) {\n",
      site->batch);
  if (self.size > results_start)
    cn_buffer_format(&text, "    memset(memory + %" PRId64 ", 0, %" PRId64 ");\n", results_start,
                     self.size - results_start);
  if (site->routine->has_query) reserve_work(&self, site->routine);
  for (size_t i = 0; i < argument_count; i++) write_transpose(&self, &text, &problem->in[i], i, false);
  write_solution(&self, &text, site->routine, routine, result_count);
  for (size_t i = 0; i < result_count; i++) write_transpose(&self, &text, &problem->out[i], i, true);
  cn_buffer_append(&text, cn_text("  }\n  return NULL;\n}"));
  declare_routine(&self, routine);
  cn_c_add_to_prelude(converter, cn_buffer_text(&text).data);
  converter->temporary_bytes = cn_max(converter->temporary_bytes, self.size);
}
