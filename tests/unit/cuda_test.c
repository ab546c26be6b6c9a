// The CUDA driver, on the stand-in that LD_LIBRARY_PATH names.
#include "cairn/runtime.h"
#include "runtime/gpu/driver.h"
#include "support/text.h"
#include <stdlib.h>

#include <cmocka.h>

static const cn_gpu_driver *const driver = &cn_cuda_driver;

typedef struct card {
  cn_gpu *gpu;
  cn_gpu_queue *queue;
  uint64_t memory;
} card;

enum { MEMORY_BYTES = 12 << 20 };

static void succeed(cairn_status *status) {
  if (status) fail_msg("%s", cairn_status_message(status));
}

static void expect_error(cairn_status *status, cairn_code code, const char *words) {
  assert_int_equal(cairn_status_code(status), code);
  if (!strstr(cairn_status_message(status), words)) fail_msg("%s", cairn_status_message(status));
  cairn_status_free(status);
}

static int open_card(void **state) {
  card *self = *state = malloc(sizeof(card));
  succeed(driver->open(cairn_system_allocator(), 1, &self->gpu));
  succeed(driver->load_products(self->gpu));
  succeed(driver->create_queue(self->gpu, &self->queue));
  succeed(driver->allocate(self->gpu, MEMORY_BYTES, &self->memory));
  return 0;
}

// The stand-in ends the process if anything is left on the card.
static int close_card(void **state) {
  card *self = *state;
  driver->free_queue(self->queue);
  driver->release(self->gpu, self->memory);
  driver->close(self->gpu);
  free(self);
  return 0;
}

static void names_what_is_missing(void **state) {
  card *self = *state;
  cn_gpu *absent;
  cn_gpu_module *module;
  assert_int_equal(driver->chip(self->gpu), 90);
  expect_error(driver->open(cairn_system_allocator(), 7, &absent), CAIRN_UNSUPPORTED,
               "no CUDA card number 7");
  expect_error(driver->allocate(self->gpu, 1ULL << 40, &(uint64_t){0}), CAIRN_OUT_OF_MEMORY, "out of memory");
  expect_error(driver->load(self->gpu, cn_text(".version 8.0 .target sm_100 .address_size 64"), &module),
               CAIRN_FAILED, "(CUDA_ERROR_INVALID_PTX)\nsm_100 is newer than the card");
}

// The pieces go several times around the staging memory, and the host reuses its own at once.
static void stages_pieces_of_any_size(void **state) {
  card *self = *state;
  uint32_t *piece = malloc(MEMORY_BYTES), done = 0;
  const uint32_t counts[] = {1, 3, 0, 500000, 17, 1300000, 524288, 1, 700001};
  for (size_t i = 0; i < CN_COUNT(counts); done += counts[i++]) {
    for (uint32_t j = 0; j < counts[i]; j++) piece[j] = done + j;
    succeed(
        driver->upload(self->queue, self->memory + done * sizeof *piece, piece, counts[i] * sizeof *piece));
  }
  uint32_t last;
  succeed(driver->download(self->queue, &last, self->memory + (done - 1) * sizeof last, sizeof last));
  assert_int_equal(last, done - 1);
  succeed(driver->download(self->queue, piece, self->memory, done * sizeof *piece));
  uint32_t right = 0;
  while (right < done && piece[right] == right) right++;
  assert_int_equal(right, done);
  free(piece);
}

static void replays_what_it_recorded(void **state) {
  static const char code[] =
      ".version 8.0 .target sm_80 .address_size 64\n"
      ".visible .entry add(.param .u8 step, .param .u64 total) {\n"
      "  .reg .b64 %d<3>; ld.param.u8 %d0, [step]; ld.param.u64 %d1, [total];\n"
      "  ld.global.u64 %d2, [%d1]; add.u64 %d2, %d2, %d0; st.global.u64 [%d1], %d2; ret;\n"
      "} The code ends before this.";
  card *self = *state;
  cn_gpu_module *module;
  cn_gpu_recording *recording;
  uint64_t total = 100, slots[] = {0xFF05, self->memory};
  cn_gpu_launch launch = {NULL, {1, 1, 1}, {1, 1, 1}, slots, CN_COUNT(slots)};
  succeed(driver->load(self->gpu, (cairn_text){code, strchr(code, '}') + 1 - code}, &module));
  expect_error(driver->find_kernel(self->gpu, module, "sub", &launch.kernel), CAIRN_FAILED, "kernel 'sub'");
  succeed(driver->find_kernel(self->gpu, module, "add", &launch.kernel));
  succeed(driver->upload(self->queue, self->memory, &total, sizeof total));
  succeed(driver->launch(self->queue, &launch));
  succeed(driver->begin_recording(self->queue));
  succeed(driver->launch(self->queue, &launch));
  succeed(driver->copy(self->queue, self->memory + 8, self->memory, sizeof total));
  succeed(driver->end_recording(self->queue, &recording));
  slots[0] = 0;
  for (int i = 0; i < 3; i++) succeed(driver->replay(self->queue, recording));
  succeed(driver->download(self->queue, &total, self->memory + 8, sizeof total));
  assert_int_equal(total, 120);
  driver->unload(self->gpu, module);
  driver->free_recording(self->queue, recording);
}

enum { BATCH = 2, BATCH_STRIDE = 32, OPERAND_ELEMENTS = BATCH * BATCH_STRIDE };

static cn_gpu_matrices lay_out(const card *self, size_t position, bool is_row_major, uint64_t rows,
                               uint64_t columns) {
  uint64_t address = self->memory + position * OPERAND_ELEMENTS * sizeof(float);
  return (cn_gpu_matrices){address, BATCH_STRIDE, is_row_major ? columns : 1, is_row_major ? 1 : rows};
}

static size_t place(cn_gpu_matrices matrices, size_t batch, size_t row, size_t column) {
  return batch * matrices.batch_stride + row * matrices.row_stride + column * matrices.column_stride;
}

static void check_product(card *self, uint64_t rows, uint64_t columns, uint64_t depth, int layouts) {
  cn_gpu_product product = {CAIRN_F32,
                            CAIRN_F32,
                            BATCH,
                            rows,
                            columns,
                            depth,
                            lay_out(self, 0, layouts & 1, rows, depth),
                            lay_out(self, 1, layouts & 2, depth, columns),
                            lay_out(self, 2, layouts & 4, rows, columns)};
  float numbers[3][OPERAND_ELEMENTS];
  for (int i = 0; i < 3 * OPERAND_ELEMENTS; i++)
    numbers[i / OPERAND_ELEMENTS][i % OPERAND_ELEMENTS] = (float)(i * i % 23 - 9);
  succeed(driver->upload(self->queue, self->memory, numbers, sizeof numbers));
  succeed(driver->multiply(self->queue, &product));
  succeed(driver->download(self->queue, numbers, self->memory, sizeof numbers));
  for (size_t i = 0; i < BATCH * rows * columns; i++) {
    size_t batch = i / columns / rows, row = i / columns % rows, column = i % columns;
    float sum = 0;
    for (size_t term = 0; term < depth; term++)
      sum += numbers[0][place(product.left, batch, row, term)] *
             numbers[1][place(product.right, batch, term, column)];
    assert_true(sum == numbers[2][place(product.result, batch, row, column)]);
  }
}

static void multiplies_in_every_layout(void **state) {
  const uint64_t shapes[][3] = {{3, 4, 5}, {1, 4, 5}, {3, 1, 5}, {3, 4, 1}, {1, 1, 1}, {3, 4, 0}};
  for (size_t i = 0; i < CN_COUNT(shapes); i++)
    for (int layouts = 0; layouts < 8; layouts++)
      check_product(*state, shapes[i][0], shapes[i][1], shapes[i][2], layouts);
  cn_gpu_matrices gapped = {0, 0, 8, 2};
  cn_gpu_product product = {CAIRN_F32, CAIRN_F32, 1, 4, 4, 4, gapped, gapped, gapped};
  expect_error(driver->multiply(((card *)*state)->queue, &product), CAIRN_UNSUPPORTED, "strides");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(names_what_is_missing), cmocka_unit_test(stages_pieces_of_any_size),
      cmocka_unit_test(replays_what_it_recorded), cmocka_unit_test(multiplies_in_every_layout)};
  return cmocka_run_group_tests(tests, open_card, close_card);
}
