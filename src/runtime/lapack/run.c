// Runs a bound LAPACK call: each item of the batch is copied to column-major order, solved, and copied back.
#include "runtime/abi.h"
#include "runtime/element.h"
#include "runtime/lapack/routine.h"
#include <float.h>
#include <math.h>
#include <string.h>

// In square tiles, so that both sides stay in the cache.
static inline void transpose_elements(char *to, const char *from, int64_t rows, int64_t columns,
                                      size_t size) {
  enum { TILE = 16 };
  for (int64_t top = 0; top < rows; top += TILE)
    for (int64_t column = 0; column < columns; column++)
      for (int64_t row = top; row < cn_min(top + TILE, rows); row++)
        memcpy(to + (column * rows + row) * size, from + (row * columns + column) * size, size);
}

static void transpose(void *to, const void *from, int64_t rows, int64_t columns, cairn_element element) {
  switch (cairn_element_bytes(element)) { // A constant size makes each copy one move.
  case 4: transpose_elements(to, from, rows, columns, 4); break;
  case 8: transpose_elements(to, from, rows, columns, 8); break;
  default: transpose_elements(to, from, rows, columns, 16); break;
  }
}

static void *item_of(cairn_tensor batch, const cn_lapack_matrix *matrix, int64_t item) {
  return (char *)batch.data + item * cairn_type_bytes(matrix->tensor.type);
}

static bool is_finite_at(const void *numbers, size_t i, bool is_single) {
  return is_single ? isfinite(((const float *)numbers)[i]) : isfinite(((const double *)numbers)[i]);
}

// Of a symmetric matrix, only the triangle that `uplo` names is read.
static bool is_finite(const cn_lapack_site *site, const cn_lapack_matrix *matrix) {
  int uplo = cn_lapack_triangle(site->routine, &site->problem);
  size_t parts = site->problem.is_complex ? 2 : 1, length = parts * matrix->rows;
  bool is_single = cn_element_info_of(matrix->tensor.type.element)->format == CN_F32;
  for (size_t column = 0; column < (size_t)matrix->columns; column++) {
    size_t end = uplo == 'U' ? parts * (column + 1) : length;
    for (size_t i = uplo == 'L' ? parts * column : 0; i < end; i++)
      if (!is_finite_at(matrix->tensor.data, column * length + i, is_single)) return false;
  }
  return true;
}

static void allocate_matrices(cn_arena *arena, const cn_lapack_site *site, cairn_signature types,
                              cn_lapack_problem *problem) {
  for (size_t i = 0; i < types.argument_count; i++)
    problem->in[i].tensor.data =
        cn_arena_allocate_aligned(arena, cairn_type_bytes(problem->in[i].tensor.type));
  for (size_t i = 0; i < types.result_count; i++) {
    size_t size = cairn_type_bytes(problem->out[i].tensor.type);
    problem->out[i].tensor.data = site->overwritten[i] >= 0
                                      ? problem->in[site->overwritten[i]].tensor.data
                                      : memset(cn_arena_allocate_aligned(arena, size), 0, size);
  }
}

// `answer` is the work array's first element after a query. A float may have rounded the count down.
static void allocate_work(cn_arena *arena, cn_lapack_work *work, cairn_element element, void *answer) {
  double count = cn_number_value((cairn_tensor){{element}, answer}, 0) * (1 + FLT_EPSILON);
  work->count = (int)fmin(INT32_MAX, fmax(ceil(count), cn_max(work->count, 1)));
  work->data = cn_arena_allocate_aligned(arena, work->count * cairn_element_bytes(element));
}

static void allocate_workspaces(cn_arena *arena, const cn_lapack_routine *routine,
                                cn_lapack_problem *problem) {
  double answers[3][2] = {{0}};
  problem->work = (cn_lapack_work){answers[0], -1};
  problem->real_work = (cn_lapack_work){answers[1], -1};
  problem->integer_work = (cn_lapack_work){answers[2], -1};
  routine->solve(problem);
  if (routine->size_work) routine->size_work(problem);
  cairn_element element = problem->in[0].tensor.type.element;
  allocate_work(arena, &problem->work, element, answers[0]);
  allocate_work(arena, &problem->real_work, cn_element_info_of(element)->width == 32 ? CAIRN_F32 : CAIRN_F64,
                answers[1]);
  allocate_work(arena, &problem->integer_work, CAIRN_I32, answers[2]);
}

typedef struct batch_job {
  const cn_invocation *invocation;
  int64_t items_per_task;
  atomic_bool lacks_memory;
} batch_job;

typedef struct batch_part {
  const cn_invocation *invocation;
  int64_t begin, end;
} batch_part;

static cairn_status *run_part(cn_arena *arena, void *data) {
  const batch_part *part = data;
  const cn_invocation *invocation = part->invocation;
  const cn_lapack_site *site = invocation->data;
  cairn_signature types = invocation->site->signature.types;
  cn_lapack_problem problem = site->problem;
  allocate_matrices(arena, site, types, &problem);
  if (site->routine->has_query) allocate_workspaces(arena, site->routine, &problem);

  for (int64_t item = part->begin; item < part->end; item++) {
    for (size_t i = 0; i < types.argument_count; i++) {
      const cn_lapack_matrix *in = &problem.in[i];
      transpose(in->tensor.data, item_of(cn_invocation_argument(invocation, i), in, item), in->rows,
                in->columns, in->tensor.type.element);
    }
    if (!site->routine->needs_finite || is_finite(site, &problem.in[0]))
      site->routine->solve(&problem);
    else
      cn_set_number_bits(problem.out[types.result_count - 1].tensor, 0,
                         -4); // As LAPACK blames its fourth argument.
    for (size_t i = 0; i < types.result_count; i++) {
      const cn_lapack_matrix *out = &problem.out[i];
      transpose(item_of(cn_invocation_result(invocation, i), out, item), out->tensor.data, out->columns,
                out->rows, out->tensor.type.element);
    }
  }
  return NULL;
}

static void run_task(cn_execution_context *context, const uint64_t *slots, int64_t task) {
  (void)context;
  batch_job *job = (batch_job *)(uintptr_t)slots[0];
  const cn_lapack_site *site = job->invocation->data;
  int64_t begin = task * job->items_per_task;
  batch_part part = {job->invocation, begin, cn_min(begin + job->items_per_task, site->batch)};
  cn_arena arena = cn_arena_make(job->invocation->allocator);
  cairn_status *status = cn_arena_guard(&arena, run_part, &part);
  cn_arena_free(&arena);
  if (status) job->lacks_memory = true;
  cairn_status_free(status);
}

// Threads share a batch of small matrices. A large one is left to LAPACK's own threads.
static int64_t items_per_task(const cn_lapack_site *site) {
  enum { LARGE_ELEMENTS = 128 * 128, ITEM_OVERHEAD = 1000, TASK_WORK = 100000 };
  const cn_lapack_matrix *matrix = &site->problem.in[0];
  int64_t elements = (int64_t)matrix->rows * matrix->columns;
  if (elements > LARGE_ELEMENTS) return cn_max(site->batch, 1);
  return cn_divide_up(TASK_WORK, elements * cn_min(matrix->rows, matrix->columns) + ITEM_OVERHEAD);
}

cairn_status *cn_run_lapack(const cn_invocation *invocation) {
  const cn_lapack_site *site = invocation->data;
  batch_job job = {invocation, items_per_task(site)};
  invocation->context->imports->parallel(invocation->context, run_task, &(uint64_t){(uintptr_t)&job},
                                         cn_divide_up(site->batch, job.items_per_task));
  return job.lacks_memory ? cn_out_of_memory() : NULL;
}
