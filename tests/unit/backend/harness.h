// Writes a program for the back end, runs it as machine code or as emitted C, and by the reference, and
// compares the two.
//
// Every argument of @main is a flat memref that ends against an inaccessible page, so an access past it
// faults.
#ifndef BACKEND_HARNESS_H
#define BACKEND_HARNESS_H
#include "dialect/all.h"
#include "emitted_c.h"
#include "emulator.h"
#include "ir/module.h"
#include "ir/verify.h"
#include "reference.h"
#include "runtime/program.h"
#include "target/generate.h"
#include <stdio.h>

#include <cmocka.h>

typedef struct harness {
  cn_target target;
  uint64_t random;
  cn_arena arena; // Is emptied after each program.
  cn_buffer text;
  int runs; // Each program is run this often, on new inputs.
  char *pages;
  emulator *emulator; // Null if this machine runs the target.
  // While `c_share` is not zero, one program in so many is kept for the C compiler, and none is run.
  int c_share;
  cn_arena kept_arena;
  CN_LIST(const char *) kept;
} harness;

static uint64_t random_bits(harness *self) {
  return self->random = cn_hash_mix(self->random + 1, 0x5DEECE66D);
}
static int random_below(harness *self, int64_t end) {
  return (int)((random_bits(self) >> 8) % (uint64_t)end);
}
#define RANDOM_ITEM(self, array) ((array)[random_below(self, CN_COUNT(array))])

#define WRITE(self, ...) cn_buffer_format(&(self)->text, __VA_ARGS__)
#define FORMAT(self, ...) (cn_text_format(&(self)->arena, __VA_ARGS__).data)

// One lane is a scalar.
static const char *type_name(harness *self, int lanes, const char *element) {
  return lanes == 1 ? element : FORMAT(self, "vector<%dx%s>", lanes, element);
}

static void begin_main(harness *self, const char *arguments) {
  WRITE(self,
        "func.func @main(%%context: !rt.execution_context, %s) attributes {rt.signature = () -> ()} {\n"
        "%%zero = arith.constant 0 : index\n",
        arguments);
}

// Mostly the values at which ops go wrong.
static lane random_lane(harness *self, cn_type type) {
  static const double floats[] = {0,   0,     1,      0.5, 1.5,    2.5,  1e-40,    1e-310, 127,
                                  255, 65504, 0x1p31, 3e9, 0x1p63, 1e19, INFINITY, NAN};
  int kind = random_below(self, 4), sign = random_below(self, 2) ? 1 : -1;
  if (!kind) return integer_lane(type, random_bits(self));
  if (type->kind == CN_TYPE_FLOAT)
    return float_lane(type, sign * (kind == 1 ? RANDOM_ITEM(self, floats) : random_below(self, 4000) / 64.0));
  if (kind == 1)
    return integer_lane(type,
                        sign * ((wide)1 << random_below(self, type->width)) + random_below(self, 3) - 1);
  return integer_lane(type, kind == 2 ? random_below(self, type->width) : random_below(self, 5) - 2);
}

static void check_status(harness *self, cairn_status *status) {
  if (!status) return;
  fprintf(stderr, "%s\n", cn_buffer_text(&self->text).data);
  fail_msg("%s", cairn_status_message(status));
}

static char *argument_memory(const harness *self, size_t position, cn_type type) {
  return guarded_memory(self->pages, position, (size_t)cn_type_bytes(type));
}

static void compare_argument(harness *self, size_t position, cn_type type, const lane *expected) {
  cn_type element = type->element;
  int64_t size = cn_element_bytes(element);
  for (int64_t i = 0; i < cn_element_count(type); i++) {
    lane got = {0};
    memcpy(&got.bits, argument_memory(self, position, type) + i * size, (size_t)size);
    if (expected[i].is_undefined || got.bits == expected[i].bits) continue;
    if (element->kind == CN_TYPE_FLOAT && isnan(as_float(element, got)) &&
        isnan(as_float(element, expected[i])))
      continue;
    check_status(self, cn_error(CAIRN_FAILED,
                                "with %d-byte vectors, element %lld of argument %zu is %#llx, not %#llx",
                                self->target.vector_bytes, (long long)i, position,
                                (unsigned long long)got.bits, (unsigned long long)expected[i].bits));
  }
}

static void run_both_ways(harness *self, reference *oracle, const cn_op *function,
                          const cairn_program *program, void *emitted) {
  cn_values arguments = without_first(cn_op_body(function, 0)->arguments, 1);
  uint64_t slots[MAX_ARGUMENTS] = {0};
  size_t sizes[MAX_ARGUMENTS];
  for (size_t i = 0; i < arguments.count; i++) {
    cn_type type = arguments.items[i]->type;
    int64_t size = cn_element_bytes(type->element);
    lane *elements = contents_of(oracle, arguments.items[i])->memory =
        CN_NEW(oracle->arena, lane, cn_element_count(type));
    char *memory = argument_memory(self, i, type);
    slots[i] = (uintptr_t)memory;
    sizes[i] = (size_t)cn_type_bytes(type);
    for (int64_t j = 0; j < cn_element_count(type); j++) {
      elements[j] = random_lane(self, type->element);
      memcpy(memory + j * size, &elements[j].bits, (size_t)size);
    }
  }
  run_function(oracle, function);
  if (emitted)
    call_emitted(emitted, slots);
  else if (self->emulator)
    check_status(self, emulate(self->emulator, self->pages, sizes, arguments.count));
  else
    program->entries[0].function(&(cn_execution_context){.library = program->library}, slots, 0);
  for (size_t i = 0; i < arguments.count; i++)
    compare_argument(self, i, arguments.items[i]->type, contents_of(oracle, arguments.items[i])->memory);
}

static cn_op *read_program(harness *self, cn_context *context) {
  cn_context_init(context, &self->arena, cn_all_dialects);
  cairn_text text = cn_buffer_text(&self->text);
  cn_op *module;
  check_status(self, cn_read_module(context, (cn_source){cn_text("program"), text}, text, &module));
  check_status(self, cn_verify(module));
  return module;
}

static void forget_program(harness *self) {
  cn_arena_rewind(&self->arena, (cn_arena_mark){0});
  self->text = (cn_buffer){.arena = &self->arena};
}

// Runs machine code, unless it is given the program as a C function.
static void run_program(harness *self, void *emitted) {
  cn_context context = {0};
  cn_op *module = read_program(self, &context);
  cairn_program *program = NULL;
  if (!emitted) {
    cn_image image;
    check_status(self, cn_generate_code(module, &self->target, &image, NULL));
    check_status(self, cn_program_load(&context.constants, &image, &(cairn_linker){0}, &program));
    if (self->emulator) send_image(self->emulator, &program->image);
  }
  reference oracle = {&self->arena, cn_symbol_table_make(&self->arena, module)};
  for (int run = 0; run < self->runs; run++)
    run_both_ways(self, &oracle, cn_op_body(module, 0)->last, program, emitted);
  cairn_program_free(program);
  cn_context_free(&context);
}

// Ends @main, which must be the last function, and checks the program.
static void check_program(harness *self) {
  WRITE(self, "return\n}\n");
  if (!self->c_share)
    run_program(self, NULL);
  else if (!random_below(self, self->c_share))
    CN_PUSH(&self->kept_arena, &self->kept,
            cn_text_copy(&self->kept_arena, cn_buffer_text(&self->text)).data);
  forget_program(self);
}

// A C compiler is slow, so by default it gets a sample. CAIRN_TEST_C_SHARE=1 gives it all.
static void check_as_c(harness *self, void (*test)(harness *self)) {
  const char *share = getenv("CAIRN_TEST_C_SHARE");
  self->c_share = share ? atoi(share) : 40;
  self->kept_arena = cn_arena_make(cairn_system_allocator());
  assert_null(cn_target_find(NULL, &self->target));
  test(self);
  void *library = NULL;
  if (self->kept.count) {
    for (size_t i = 0; i < self->kept.count; i++) append_renamed(&self->text, self->kept.items[i], i);
    cn_context context = {0};
    check_status(self, build_library(read_program(self, &context), &self->target, &library));
    cn_context_free(&context);
  }
  for (size_t i = 0; i < self->kept.count; i++) {
    forget_program(self);
    WRITE(self, "%s", self->kept.items[i]);
    void *function = dlsym(library, FORMAT(self, "test_p%zu_main", i));
    assert_non_null(function);
    run_program(self, function);
  }
  if (library) dlclose(library);
  cn_arena_free(&self->kept_arena);
}

// Runs `test` for each target that this machine executes or emulates, and for C. CAIRN_TEST_SEED gives other
// programs and inputs.
static void on_each_target(void (*test)(harness *self), int runs) {
  const char *seed = getenv("CAIRN_TEST_SEED");
  harness self = {.random = seed ? strtoull(seed, NULL, 10) : 0,
                  .arena = cn_arena_make(cairn_system_allocator()),
                  .runs = runs};
  self.text.arena = &self.arena;
  self.pages = map_guarded_pages();
  assert_non_null(self.pages);
  for (int set = 0; set < CN_INSTRUCTION_SET_COUNT; set++) {
    bool is_emulated = set == CN_ARM64_NEON && cn_instruction_set_lack(set);
    if (!is_emulated && cn_instruction_set_lack(set)) continue;
    assert_null(cn_target_find(cn_instruction_set_name(set), &self.target));
    emulator guest;
    self.emulator = is_emulated ? &guest : NULL;
    if (is_emulated) assert_true(start_emulator(&guest));
    test(&self);
    if (is_emulated) stop_emulator(&guest);
  }
  check_as_c(&self, test);
  munmap(self.pages, guarded_bytes());
  cn_arena_free(&self.arena);
}

#define TEST_ON_EACH_TARGET(name, runs)                                                                      \
  static void test_##name(void **state) { (void)state, on_each_target(name, runs); }
#endif
