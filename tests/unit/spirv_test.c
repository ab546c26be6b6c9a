// Runs on Vulkan the parts of kernel form that schedules seldom or never use there.
#include "dialect/all.h"
#include "ir/module.h"
#include "ir/verify.h"
#include "runtime/gpu/vulkan/vulkan.h"
#include "target/spirv/serialize.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define assert_ok(status) assert_string_equal(cairn_status_message(status), "")

enum { THREADS = 32, MOST_ROWS = 12 };

typedef struct fixture {
  cn_arena arena;
  cn_context context;
  cn_gpu *gpu;
  cn_gpu_queue *queue;
  uint64_t address;
  int32_t rows[MOST_ROWS][THREADS];
} fixture;

// In `body`, %t and %n are the thread's number as an index and an i32. Row i gets its %ri, an i32.
static cairn_text compile(fixture *self, const char *signature, const char *body, int row_count) {
  cn_buffer text = {.arena = &self->arena};
  cn_buffer_format(&text,
                   "gpu.module @m { gpu.func @k(%%out: memref<1536xi8>%s kernel\n"
                   "attributes {known_block_size = array<i32: 32, 1, 1>} {\n"
                   "%%t = gpu.thread_id x\n%%n = arith.index_cast %%t : index to i32\n%s\n",
                   signature, body);
  for (int i = 0; i < row_count; i++)
    cn_buffer_format(&text,
                     "%%at%d = arith.constant %zu : index\n"
                     "%%row%d = memref.view %%out[%%at%d][] : memref<1536xi8> to memref<32xi32>\n"
                     "memref.store %%r%d, %%row%d[%%t] : memref<32xi32>\n",
                     i, (size_t)i * sizeof *self->rows, i, i, i, i);
  cn_buffer_format(&text, "gpu.return\n}}");
  cairn_text source = cn_buffer_text(&text), binary;
  cn_op *module;
  assert_ok(cn_read_module(&self->context, (cn_source){cn_text("test"), source}, source, &module));
  assert_ok(cn_verify(module));
  assert_ok(cn_serialize_spirv(&self->arena, cn_op_body(module, 0)->first, &binary));
  return binary;
}

static void run(fixture *self, cairn_text binary, cn_i64s scalars) {
  cn_i64s slots = cn_i64s_join(&self->arena, CN_I64S((int64_t)self->address), scalars);
  cn_gpu_launch launch = {NULL, {1, 1, 1}, {THREADS, 1, 1}, (const uint64_t *)slots.items, slots.count};
  cn_gpu_module *module;
  assert_ok(cn_vulkan_load(self->gpu, binary, &module));
  assert_ok(cn_vulkan_find_kernel(self->gpu, module, "k", &launch.kernel));
  assert_ok(cn_vulkan_launch(self->queue, &launch));
  assert_ok(cn_vulkan_download(self->queue, self->rows, self->address, sizeof self->rows));
  assert_ok(cn_vulkan_finish(self->queue));
  cn_vulkan_unload(self->gpu, module);
}

static void lanes_exchange_and_combine_their_values(void **state) {
  fixture *self = *state;
  const char *body =
      "%size = gpu.subgroup_size : index\n%r0 = arith.index_cast %size : index to i32\n"
      "%one = arith.constant 1 : i32\n%none = arith.constant -1 : i32\n"
      "%r1, %ok1 = gpu.shuffle xor %n, %one, %r0 : i32\n%r2, %ok2 = gpu.shuffle idx %n, %one, %r0 : i32\n"
      "%up, %ok3 = gpu.shuffle up %n, %one, %r0 : i32\n%r3 = arith.select %ok3, %up, %none : i32\n"
      "%down, %ok4 = gpu.shuffle down %n, %one, %r0 : i32\n%r4 = arith.select %ok4, %down, %none : i32\n"
      "%r5 = gpu.subgroup_reduce add %n : (i32) -> i32\n"
      "%r6 = gpu.subgroup_reduce maxsi %n cluster(size = 2, stride = 2) : (i32) -> i32\n"
      "%x = arith.sitofp %n : i32 to f32\n%ratio = arith.divf %x, %x : f32\n"
      "%most = gpu.subgroup_reduce maximumf %ratio : (f32) -> f32\n"
      "%is_nan = arith.cmpf uno, %most, %most : f32\n%r7 = arith.extui %is_nan : i1 to i32";
  run(self, compile(self, ")", body, 8), CN_NO_I64S);
  for (int size = self->rows[0][0], t = 0; t < THREADS; t++) {
    int lane = t % size, first = t - lane;
    const int32_t expected[] = {size,
                                t ^ 1,
                                first + 1,
                                lane ? t - 1 : -1,
                                lane + 1 < size ? t + 1 : -1,
                                size * first + size * (size - 1) / 2,
                                t | 2,
                                !first};
    for (size_t i = 0; i < CN_COUNT(expected); i++) assert_int_equal(self->rows[i][t], expected[i]);
  }
}

static void scalars_arrive_in_the_low_bytes_of_their_slots(void **state) {
  fixture *self = *state;
  const char *body = "%r0 = arith.extui %flag : i1 to i32\n%r1 = arith.extsi %byte : i8 to i32\n"
                     "%wide = arith.extf %half : f16 to f32\n%r2 = arith.fptosi %wide : f32 to i32\n"
                     "%r3 = arith.fptosi %single : f32 to i32\n%r4 = arith.fptosi %double : f64 to i32";
  run(self, compile(self, ", %flag: i1, %byte: i8, %half: f16, %single: f32, %double: f64)", body, 5),
      CN_I64S(0x7701, 0x77FE, 0x77C200, 0x7740800000, 0x4014000000000000));
  static const int32_t expected[] = {1, -2, -3, 4, 5};
  for (size_t i = 0; i < CN_COUNT(expected); i++) assert_int_equal(self->rows[i][THREADS - 1], expected[i]);
}

#define SHARED "memref<64xi8, #gpu.address_space<workgroup>>"

static void narrow_vectors_pass_through_shared_memory(void **state) {
  fixture *self = *state;
  const char *body = "%minus = arith.constant -1 : i32\n%flipped = arith.xori %n, %minus : i32\n"
                     "%a = arith.trunci %n : i32 to i8\n%b = arith.trunci %flipped : i32 to i8\n"
                     "%pair = vector.from_elements %a, %b : vector<2xi8>\n%own = arith.addi %t, %t : index\n"
                     "vector.store %pair, %shared[%own] : " SHARED ", vector<2xi8>\ngpu.barrier\n"
                     "%last = arith.constant 62 : index\n%other = arith.subi %last, %own : index\n"
                     "%read = vector.load %shared[%other] : " SHARED ", vector<2xi8>\n"
                     "%wide = arith.extsi %read : vector<2xi8> to vector<2xi32>\n"
                     "%r0 = vector.extract %wide[0] : i32 from vector<2xi32>\n%r1 = vector.extract %wide[1] "
                     ": i32 from vector<2xi32>";
  run(self, compile(self, ") workgroup(%shared: " SHARED ")", body, 2), CN_NO_I64S);
  for (int t = 0; t < THREADS; t++) {
    assert_int_equal(self->rows[0][t], THREADS - 1 - t);
    assert_int_equal(self->rows[1][t], t - THREADS);
  }
}

// (1 + e)^2 - (1 + 2e) is 2^-46 or, with two roundings, zero. Row 1 has the device's own instruction.
static void the_probe_decides_which_fma_runs(void **state) {
  fixture *self = *state;
  const char *body =
      "%exact = math.fma %x, %x, %z : f32\n%r0 = arith.bitcast %exact : f32 to i32\n"
      "%own = math.fma %x, %x, %z fastmath<contract> : f32\n%r1 = arith.bitcast %own : f32 to i32";
  cairn_text binary = compile(self, ", %x: f32, %z: f32)", body, 2);
  cn_i64s operands = CN_I64S(0x3F800001, 0xBF800002);
  run(self, binary, operands);
  assert_int_equal(self->rows[0][0], (127 - 46) << 23);
  assert_int_equal(self->gpu->fusing[0], self->rows[1][0] ? CN_FUSES : CN_ROUNDS_TWICE);
  self->gpu->fusing[0] = CN_FUSES;
  run(self, binary, operands);
  assert_int_equal(self->rows[0][0], self->rows[1][0]);
}

static cairn_text compile_loop(fixture *self, int turns) {
  cairn_text body = cn_text_format(
      &self->arena,
      "%%zero = arith.constant 0 : i32\n%%one = arith.constant 1 : i32\n%%end = arith.constant %d : i32\n"
      "%%r0 = scf.for %%i = %%zero to %%end step %%one iter_args(%%most = %%n) -> i32 : i32 {\n"
      "%%next = arith.maxsi %%most, %%i : i32\nscf.yield %%next : i32\n}",
      turns);
  return compile(self, ")", body.data, 1);
}

static void lavapipe_refuses_loops_that_it_would_cut_short(void **state) {
  fixture *self = *state;
  run(self, compile_loop(self, 65535), CN_NO_I64S);
  assert_int_equal(self->rows[0][0], 65534);
  cn_gpu_module *module;
  cairn_status *status = cn_vulkan_load(self->gpu, compile_loop(self, 65536), &module);
  assert_non_null(strstr(cairn_status_message(status), "ends a thread's loops after 65535 turns"));
  cairn_status_free(status);
}

static int set_up(void **state) {
  fixture *self = *state = test_calloc(1, sizeof *self);
  self->arena = cn_arena_make(cairn_system_allocator());
  cn_context_init(&self->context, &self->arena, cn_all_dialects);
  assert_ok(cn_vulkan_driver.open(cairn_system_allocator(), 0, &self->gpu));
  assert_ok(cn_vulkan_create_queue(self->gpu, &self->queue));
  assert_ok(cn_vulkan_allocate(self->gpu, sizeof self->rows, &self->address));
  return 0;
}

static int tear_down(void **state) {
  fixture *self = *state;
  cn_vulkan_release(self->gpu, self->address);
  cn_vulkan_free_queue(self->queue);
  cn_vulkan_driver.close(self->gpu);
  cn_context_free(&self->context);
  cn_arena_free(&self->arena);
  test_free(self);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(lanes_exchange_and_combine_their_values),
      cmocka_unit_test(scalars_arrive_in_the_low_bytes_of_their_slots),
      cmocka_unit_test(narrow_vectors_pass_through_shared_memory),
      cmocka_unit_test(the_probe_decides_which_fma_runs),
      cmocka_unit_test(lavapipe_refuses_loops_that_it_would_cut_short),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
