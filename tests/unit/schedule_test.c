// A script that is built through the API, and loaded once, serves many programs on many threads.
#include "cairn/compiler.h"
#include "dialect/all.h"
#include "dialect/transform/handle.h"
#include "ir/bytecode/bytecode.h"
#include "ir/module.h"
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

enum { JOB_COUNT = 6 };

typedef struct job {
  const cairn_compiler *compiler;
  const cairn_schedule *schedule;
  int rows;
  uint64_t code; // A hash of the listing; zero if the compile failed.
  bool is_scheduled;
} job;

// Tiles each linalg.matmul by two rows, and vectorizes the tile.
static cn_op *build_script(cn_context *context) {
  cn_type handle = cn_dialect_type(cn_dialect_attr(context, &cn_transform_any_op_def, CN_NO_ATTRS));
  cn_op *module = cn_module_create(context->unknown_location);
  cn_op_set_attr(module, CN_WITH_NAMED_SEQUENCE, cn_unit_attr(context));
  cn_builder builder = {.context = context, .block = cn_op_body(module, 0)};
  cn_op *entry =
      cn_transform_named_sequence_build(&builder, cn_string_attr(context, cn_text("__transform_main")),
                                        cn_function_type(context, CN_TYPES(handle), CN_NO_TYPES));
  builder.block = cn_block_create(&entry->regions[0], CN_TYPES(handle));
  cn_value *products = cn_transform_structured_match_build(&builder, handle, cn_argument(builder.block, 0));
  cn_transform_structured_match_set_ops(
      products->op, cn_array_attr(context, CN_ATTRS(cn_string_attr(context, cn_text("linalg.matmul")))));
  cn_op *tiling =
      cn_transform_tile_using_for_build(&builder, CN_TYPES(handle, handle), products, CN_NO_VALUES);
  cn_transform_tile_using_for_set_static_sizes(tiling, cn_i64_array_attr(context, CN_I64S(2)));
  cn_transform_vectorize_build(&builder, cn_result(tiling, 0), CN_NO_VALUES);
  cn_transform_yield_build(&builder, CN_NO_VALUES);
  return module;
}

typedef struct loader {
  cairn_compiler *compiler;
  cairn_schedule *schedule;
  cn_context context;
} loader;

static cairn_status *load_script(cn_arena *arena, void *data) {
  loader *self = data;
  cn_context_init(&self->context, arena, cn_all_dialects);
  cn_buffer bytes = {.arena = arena};
  cn_write_bytecode(&bytes, build_script(&self->context));
  return cairn_schedule_create(self->compiler, cn_buffer_text(&bytes), NULL, &self->schedule);
}

static void note_listing(void *observer, cairn_text listing) {
  job *self = observer;
  self->code = cn_hash_bytes(0, listing.data, listing.size);
  self->is_scheduled = memmem(listing.data, listing.size, "scheduled:", strlen("scheduled:")) != NULL;
}

static void *compile(void *data) {
  job *self = data;
  char source[512];
  (void)snprintf(source, sizeof source,
                 "!t = tensor<%dx8xf32>\n"
                 "func.func @main(%%a: !t, %%b: tensor<8x8xf32>) -> !t {\n"
                 "  %%r = linalg.matmul ins(%%a, %%b : !t, tensor<8x8xf32>) outs(%%a : !t) -> !t\n"
                 "  return %%r : !t\n}",
                 self->rows);
  cairn_compile_options options = {.schedule = self->schedule, .on_listing = note_listing, .observer = self};
  cairn_program *program;
  cairn_status_free(cairn_compile(self->compiler, cn_text(source), &options, &program));
  cairn_program_free(program);
  return NULL;
}

static void serves_threads_as_in_sequence(void **state) {
  (void)state;
  loader shared = {0};
  assert_null(cairn_compiler_create(NULL, &shared.compiler));
  cn_arena arena = cn_arena_make(cairn_system_allocator());
  assert_null(cn_arena_guard(&arena, load_script, &shared));
  cn_context_free(&shared.context);
  cn_arena_free(&arena);

  job in_turn[JOB_COUNT], at_once[JOB_COUNT];
  pthread_t threads[JOB_COUNT];
  for (int i = 0; i < JOB_COUNT; i++) {
    in_turn[i] = at_once[i] = (job){shared.compiler, shared.schedule, .rows = 4 + 2 * i};
    compile(&in_turn[i]);
  }
  for (int i = 0; i < JOB_COUNT; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, compile, &at_once[i]), 0);
  for (int i = 0; i < JOB_COUNT; i++) {
    assert_int_equal(pthread_join(threads[i], NULL), 0);
    assert_true(at_once[i].is_scheduled);
    assert_int_equal(at_once[i].code, in_turn[i].code);
  }
  assert_int_not_equal(in_turn[0].code, in_turn[1].code);
  cairn_schedule_free(shared.schedule);
  cairn_compiler_free(shared.compiler);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(serves_threads_as_in_sequence)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
