// The runtime's half of the API, on a saved executable: loading, custom calls and DLPack.
#include "cairn/compiler.h"
#include "cairn/dlpack.h"
#include "cairn/executable.h"
#include "counted.h"
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static const char source[] =
    "func.func private @scale(f32) -> f32 attributes {rt.custom_call = \"scale\", by = 2 : i32}\n"
    "func.func private @fixed(f32) -> f32 attributes {rt.direct_custom_call = \"scale\", by = 10 : i32}\n"
    "func.func private @extra(f32) -> f32 attributes {rt.custom_call = \"extra\", by = 7 : i32}\n"
    "func.func @calls(%x: f32) -> f32 {\n"
    "  %a = call @scale(%x) {by = 3 : i32} : (f32) -> f32\n"
    "  %b = call @fixed(%a) : (f32) -> f32\n"
    "  return %b : f32\n"
    "}\n"
    "func.func @deferred(%x: f32) -> f32 {\n"
    "  %a = call @extra(%x) : (f32) -> f32\n"
    "  return %a : f32\n"
    "}\n"
    "func.func @prime(%x: f32) -> f32 {\n"
    "  %primes = arith.constant dense<[2.0, 3.0, 5.0, 7.0, 11.0]> : tensor<5xf32>\n"
    "  %n = arith.fptosi %x : f32 to i32\n"
    "  %i = arith.index_cast %n : i32 to index\n"
    "  %y = tensor.extract %primes[%i] : tensor<5xf32>\n"
    "  return %y : f32\n"
    "}\n";

typedef struct fixture {
  char path[32];
  cairn_session *session;
} fixture;

// Multiplies by the call's `by`, and counts its runs in `self`.
static cairn_status *scale(void *self, const cairn_call_site *site, const cairn_tensor *arguments,
                           const cairn_tensor *results) {
  if (self) ++*(int *)self;
  float x = *(const float *)arguments->data;
  if (x < 0) return cairn_status_create(CAIRN_INVALID_ARGUMENT, "it is negative");
  *(float *)results->data = x * (float)cairn_attr_find(&site->config, "by")->integer;
  return NULL;
}

static const cairn_custom_call plain_calls[] = {{"scale", scale}, {"extra"}, {0}};

static cairn_status *call(const fixture *self, const cairn_program *program, const char *name, float *x,
                          const cairn_custom_call *calls) {
  const cairn_entry *entry;
  assert_null(cairn_program_find_entry(program, name, &entry));
  float argument = *x;
  cairn_call_frame frame = {&(cairn_tensor){{CAIRN_F32}, &argument}, 1, &(cairn_tensor){{CAIRN_F32}, x}, 1,
                            .custom_calls = calls};
  return cairn_call(self->session, entry, &frame);
}

static void assert_mentions(cairn_status *status, cairn_code code, const char *words) {
  if (!strstr(cairn_status_message(status), words))
    fail_msg("'%s' lacks '%s'", cairn_status_message(status), words);
  assert_int_equal(cairn_status_code(status), code);
  cairn_status_free(status);
}

static void a_frame_serves_only_indirect_calls(void **state) {
  const fixture *self = *state;
  int linked_runs = 0, frame_runs = 0;
  const cairn_custom_call linked[] = {{"scale", scale, &linked_runs}, {"extra"}, {0}};
  const cairn_custom_call framed[] = {{"scale", scale, &frame_runs}, {"extra", scale}, {0}};
  cairn_program *program;
  assert_null(cairn_program_load(self->path, &(cairn_load_options){.linker.custom_calls = linked}, &program));
  float x = 1;
  assert_null(call(self, program, "calls", &x, NULL));
  assert_true(x == 30 && linked_runs == 2);
  assert_null(call(self, program, "calls", &x, framed));
  assert_true(x == 900 && linked_runs == 3 && frame_runs == 1);
  assert_null(call(self, program, "deferred", &x, framed));
  assert_true(x == 6300);
  assert_mentions(call(self, program, "deferred", &x, NULL), CAIRN_INVALID_ARGUMENT,
                  "<source>:10:8: error: custom call 'extra' failed: the linker left it to the call frame");
  cairn_program_free(program);

  cairn_load_options deferring = {.linker.custom_calls =
                                      (const cairn_custom_call[]){{"scale"}, {"extra"}, {0}}};
  assert_mentions(cairn_program_load(self->path, &deferring, &program), CAIRN_INVALID_ARGUMENT,
                  "'scale' is direct");
  assert_mentions(cairn_program_load(self->path, NULL, &program), CAIRN_UNSUPPORTED,
                  "unknown custom call target");
}

static void nothing_runs_after_a_failed_custom_call(void **state) {
  const fixture *self = *state;
  int runs = 0;
  cairn_load_options options = {.linker.custom_calls =
                                    (const cairn_custom_call[]){{"scale", scale, &runs}, {"extra"}, {0}}};
  cairn_program *program;
  assert_null(cairn_program_load(self->path, &options, &program));
  float x = -1;
  assert_mentions(call(self, program, "calls", &x, NULL), CAIRN_INVALID_ARGUMENT,
                  "custom call 'scale' failed: it is negative");
  assert_int_equal(runs, 1);
  x = 2;
  assert_null(call(self, program, "calls", &x, NULL));
  assert_true(x == 60);
  cairn_program_free(program);
}

static cairn_text read_executable(const fixture *self) {
  static _Alignas(64) char bytes[1 << 14];
  int file = open(self->path, O_RDONLY);
  ssize_t size = read(file, bytes, sizeof bytes);
  close(file);
  assert_in_range(size, 1, sizeof bytes - 1);
  return (cairn_text){bytes, (size_t)size};
}

static void a_change_to_any_byte_is_refused(void **state) {
  cairn_text bytes = read_executable(*state);
  cairn_load_options options = {.weight_check = CAIRN_CHECK_AT_LOAD, .linker.custom_calls = plain_calls};
  cairn_program *program;
  for (char *byte = (char *)bytes.data; byte < bytes.data + bytes.size; byte++) {
    *byte ^= 0x10;
    assert_mentions(cairn_program_load_bytes(bytes, &options, &program), CAIRN_INVALID_ARGUMENT,
                    "error: the file is ");
    *byte ^= 0x10;
  }
  assert_null(cairn_program_load_bytes(bytes, &options, &program));
  cairn_program_free(program);
}

static void weights_are_used_in_place_and_checked_as_asked(void **state) {
  cairn_text bytes = read_executable(*state);
  cairn_load_options options = {.weight_check = CAIRN_CHECK_NEVER, .linker.custom_calls = plain_calls};
  cairn_program *trusting, *checking;
  assert_null(cairn_program_load_bytes(bytes, &options, &trusting));
  options.weight_check = CAIRN_CHECK_AT_FIRST_CALL;
  assert_null(cairn_program_load_bytes(bytes, &options, &checking));
  float *primes = memmem(bytes.data, bytes.size, (const float[]){2, 3, 5, 7, 11}, 5 * sizeof(float));
  assert_int_equal((uintptr_t)primes % 64, 0);
  primes[4] = 12;
  float x = 4;
  for (int attempt = 0; attempt < 2; attempt++)
    assert_mentions(call(*state, checking, "prime", &x, NULL), CAIRN_INVALID_ARGUMENT,
                    "its weights do not match");
  assert_null(call(*state, trusting, "prime", &x, NULL));
  assert_true(x == 12);
  cairn_program_free(trusting);
  cairn_program_free(checking);
}

static bool is_mapped(const char *path) {
  char line[512];
  bool is_found = false;
  FILE *maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps)) is_found |= strstr(line, path) != NULL;
  fclose(maps);
  return is_found;
}

static cairn_status *save(const char *text, cairn_allocator allocator, const char *path) {
  cairn_compiler *compiler;
  cairn_status *status = cairn_compiler_create(&(cairn_compiler_options){.allocator = allocator}, &compiler);
  if (!status)
    status = cairn_compile_to_file((const cairn_compiler *[]){compiler}, 1, (cairn_text){text, strlen(text)},
                                   NULL, path);
  cairn_compiler_free(compiler);
  return status;
}

static void a_loaded_file_may_be_replaced(void **state) {
  const fixture *self = *state;
  cairn_program *program;
  assert_null(
      cairn_program_load(self->path, &(cairn_load_options){.linker.custom_calls = plain_calls}, &program));
  assert_true(is_mapped(self->path));
  assert_null(save("func.func @main() { return }", (cairn_allocator){0}, self->path));
  float x = 4;
  assert_null(call(self, program, "prime", &x, NULL));
  assert_true(x == 11);
  cairn_program_free(program);
  assert_false(is_mapped(self->path));
  assert_null(save(source, (cairn_allocator){0}, self->path));
}

static void survives_the_failure_of_each_allocation(void **state) {
  const fixture *self = *state;
  cairn_code code = CAIRN_OUT_OF_MEMORY;
  for (long allowance = 0; code == CAIRN_OUT_OF_MEMORY; allowance++) {
    counter count = {.allowance = allowance};
    cairn_load_options options = {.linker.custom_calls = plain_calls, .allocator = counted_allocator(&count)};
    cairn_program *program = NULL;
    cairn_status *status = save(source, options.allocator, self->path);
    if (!status) status = cairn_program_load(self->path, &options, &program);
    code = cairn_status_code(status);
    cairn_status_free(status);
    cairn_program_free(program);
    assert_int_equal(count.live_bytes, 0);
    assert_false(is_mapped(self->path));
  }
  assert_int_equal(code, CAIRN_OK);
}

typedef struct learned {
  int64_t size;
  float data[6];
} learned;

static void *learn_result(void *self, size_t position, cairn_type type) {
  learned *result = self;
  assert_int_equal(position, 0);
  result->size = type.shape[0];
  return cairn_type_bytes(type) <= sizeof result->data ? result->data : NULL;
}

static void a_caller_learns_or_gives_dynamic_sizes(void **state) {
  const fixture *self = *state;
  char path[] = "/tmp/cairn-test-XXXXXX";
  close(mkstemp(path));
  assert_null(save("!t = tensor<?xf32>\n"
                   "func.func @main(%x: !t) -> !t {\n"
                   "  %twice = tensor.concat dim(0) %x, %x : (!t, !t) -> !t\n"
                   "  return %twice : !t\n"
                   "}",
                   (cairn_allocator){0}, path));
  cairn_program *program;
  const cairn_entry *entry;
  assert_null(cairn_program_load(path, NULL, &program));
  assert_null(cairn_program_find_entry(program, "main", &entry));
  assert_true(cairn_entry_signature(entry).results[0].shape[0] == CAIRN_DYNAMIC);

  int64_t count = 3;
  learned got = {0};
  cairn_tensor argument = {{CAIRN_F32, 1, &count}, (float[]){1, 2, 3, 4}};
  cairn_tensor result = {cairn_entry_signature(entry).results[0]};
  cairn_call_frame frame = {&argument, 1, &result, 1, .allocate_result = learn_result, .self = &got};
  assert_null(cairn_call(self->session, entry, &frame));
  assert_true(got.size == 6 && got.data[2] == 3 && got.data[3] == 1);
  count = 4;
  assert_mentions(cairn_call(self->session, entry, &frame), CAIRN_OUT_OF_MEMORY, "memory");

  result = (cairn_tensor){{CAIRN_F32, 1, (int64_t[]){4}}, got.data};
  assert_mentions(cairn_call(self->session, entry, &frame), CAIRN_INVALID_ARGUMENT, "must be 8xf32");
  count = 2;
  assert_null(cairn_call(self->session, entry, &frame));
  assert_true(got.data[2] == 1 && got.data[3] == 2);
  cairn_program_free(program);
  unlink(path);
}

static void takes_dlpack_tensors_without_a_copy(void **state) {
  (void)state;
  float data[7];
  int64_t shape[] = {2, 1, 3}, strides[] = {3, 99, 1};
  DLTensor given = {data, {kDLCPU}, 3, {kDLFloat, 32, 1}, shape, strides, sizeof(float)};
  cairn_tensor tensor;
  assert_null(cairn_tensor_from_dlpack(&given, &tensor));
  assert_true(tensor.data == data + 1 && tensor.type.element == CAIRN_F32 && tensor.type.shape == shape);
  given.strides = NULL;
  assert_null(cairn_tensor_from_dlpack(&given, &tensor));

  given.strides = (int64_t[]){1, 1, 2};
  assert_mentions(cairn_tensor_from_dlpack(&given, &tensor), CAIRN_UNSUPPORTED,
                  "dimension 2 has stride 2, not 1");
  given.dtype.lanes = 4;
  assert_mentions(cairn_tensor_from_dlpack(&given, &tensor), CAIRN_UNSUPPORTED, "4 lanes");
  given.device.device_type = kDLCUDA;
  assert_mentions(cairn_tensor_from_dlpack(&given, &tensor), CAIRN_UNSUPPORTED, "not on the CPU");
}

static void gives_dlpack_its_own_codes(void **state) {
  (void)state;
  static const struct {
    cairn_element element;
    int code, bits;
  } types[] = {{CAIRN_I1, 6, 8},        {CAIRN_I16, 0, 16},      {CAIRN_UI64, 1, 64},
               {CAIRN_F16, 2, 16},      {CAIRN_BF16, 4, 16},     {CAIRN_COMPLEX_F64, 5, 128},
               {CAIRN_F8E3M4, 7, 8},    {CAIRN_F8E4M3FN, 10, 8}, {CAIRN_F8E5M2, 12, 8},
               {CAIRN_F8E8M0FNU, 14, 8}};
  char data[96];
  int64_t strides[2];
  DLTensor exported;
  for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
    cairn_tensor tensor = {{types[i].element, 2, (const int64_t[]){2, 3}}, data}, back;
    assert_null(cairn_tensor_to_dlpack(tensor, strides, &exported));
    assert_true(exported.dtype.code == types[i].code && exported.dtype.bits == types[i].bits);
    assert_true(exported.strides[0] == 3 && exported.strides[1] == 1);
    assert_null(cairn_tensor_from_dlpack(&exported, &back));
    assert_true(back.type.element == types[i].element && back.data == data);
  }
  assert_mentions(cairn_tensor_to_dlpack((cairn_tensor){{CAIRN_I4}, data}, strides, &exported),
                  CAIRN_UNSUPPORTED, "packs elements of i4");
}

static void a_session_refuses_a_feature_that_is_lacking(void **state) {
  (void)state;
  cairn_session *session;
  assert_mentions(
      cairn_session_create(&(cairn_session_options){.features = CAIRN_FEATURE_TENSORRT}, &session),
      CAIRN_INVALID_ARGUMENT, "'tensorrt'");
  assert_null(session);
}

static int set_up(void **state) {
  static fixture shared = {"/tmp/cairn-test-XXXXXX"};
  *state = &shared;
  close(mkstemp(shared.path));
  assert_string_equal(cairn_status_message(save(source, (cairn_allocator){0}, shared.path)), "");
  assert_null(cairn_session_create(&(cairn_session_options){.threads = 2, .features = CAIRN_FEATURE_CORE},
                                   &shared.session));
  return 0;
}

static int tear_down(void **state) {
  fixture *self = *state;
  cairn_session_free(self->session);
  return unlink(self->path);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_frame_serves_only_indirect_calls),
      cmocka_unit_test(nothing_runs_after_a_failed_custom_call),
      cmocka_unit_test(a_change_to_any_byte_is_refused),
      cmocka_unit_test(weights_are_used_in_place_and_checked_as_asked),
      cmocka_unit_test(a_loaded_file_may_be_replaced),
      cmocka_unit_test(survives_the_failure_of_each_allocation),
      cmocka_unit_test(a_caller_learns_or_gives_dynamic_sizes),
      cmocka_unit_test(takes_dlpack_tensors_without_a_copy),
      cmocka_unit_test(gives_dlpack_its_own_codes),
      cmocka_unit_test(a_session_refuses_a_feature_that_is_lacking),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
