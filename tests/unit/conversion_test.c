// The conversion driver's choices and its rollback, and the analyses that no pass shows in full.
#include "analysis/affine/slice.h"
#include "convert/driver.h"
#include "dialect/all.h"
#include "dialect/arith/build.h"
#include "dialect/cf/ops.h"
#include "dialect/func/build.h"
#include "ir/module.h"
#include "ir/text/printer.h"
#include "ir/verify.h"
#include <stdint.h>

#include <cmocka.h>

typedef struct fixture {
  cn_arena arena;
  cn_context context;
} fixture;

static int set_up(void **state) {
  fixture *self = test_calloc(1, sizeof *self);
  self->arena = cn_arena_make(cairn_system_allocator());
  cn_context_init(&self->context, &self->arena, cn_all_dialects);
  self->context.allow_unregistered = true;
  *state = self;
  return 0;
}

static int tear_down(void **state) {
  fixture *self = *state;
  cn_context_free(&self->context);
  cn_arena_free(&self->arena);
  test_free(self);
  return 0;
}

static cn_op *parse(fixture *self, const char *text) {
  cn_op *module;
  assert_null(
      cn_read_module(&self->context, (cn_source){cn_text("test"), cn_text(text)}, cn_text(text), &module));
  assert_null(cn_verify(module));
  return module;
}

static const char *text_of(fixture *self, cn_op *module) {
  assert_null(cn_verify(module));
  cn_buffer text = {.arena = &self->arena};
  cn_write_op(&text, module, (cn_print_options){.local_scope = true});
  return cn_buffer_text(&text).data;
}

static const char program[] =
    "func.func @f(%x: i32, %y: i32, %p: i1) -> i32 {\n"
    "  %r = scf.if %p -> i32 {\n    %s = arith.addi %x, %y : i32\n    scf.yield %s : i32\n"
    "  } else {\n    scf.yield %x : i32\n  }\n  \"app.use\"(%r) : (i32) -> ()\n  return %r : i32\n}";
static const cn_legality_rule rules[] = {
    {"arith.addi", CN_ILLEGAL}, {"arith.subi", CN_ILLEGAL}, {"arith.muli", CN_ILLEGAL}, {NULL, CN_LEGAL}};

static bool rename_op(cn_converter *converter, cn_op *op, cn_values operands) {
  return cn_convert_to_value(converter, op,
                             cn_build_op(&converter->builder, converter->pattern->makes[0], operands));
}

static bool decline(cn_converter *converter, cn_op *op, cn_values operands) {
  return !rename_op(converter, op, operands);
}

static const char *converted(fixture *self, const cn_conversion_pattern *patterns, size_t count) {
  cn_op *module = parse(self, program);
  assert_null(cn_run_conversion(&self->arena, module, &(cn_conversion){rules, patterns, count}));
  return text_of(self, module);
}

static void shortest_chain_comes_first_and_then_benefit(void **state) {
  const cn_conversion_pattern patterns[] = {{CN_ARITH_ADDI, rename_op, {CN_ARITH_SUBI}, 9},
                                            {CN_ARITH_SUBI, rename_op, {CN_ARITH_XORI}},
                                            {CN_ARITH_ADDI, rename_op, {CN_ARITH_ORI}, 1},
                                            {CN_ARITH_ADDI, rename_op, {CN_ARITH_ANDI}, 2},
                                            {CN_ARITH_ADDI, decline, {CN_ARITH_MAXSI}, 3}};
  assert_non_null(strstr(converted(*state, patterns, 2), "arith.xori"));
  assert_non_null(strstr(converted(*state, patterns, 3), "arith.ori"));
  assert_non_null(strstr(converted(*state, patterns, 4), "arith.andi"));
  assert_string_equal(converted(*state, patterns, 5), converted(*state, patterns, 4));
}

// Makes every kind of edit, and ends with an op that nothing can make legal.
static bool wreck(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_block *start = op->block,
           *rest = cn_convert_split_block(converter, op, CN_TYPES(operands.items[0]->type));
  cn_region *outer = cn_op_parent(op)->block->region;
  cn_convert_add_block(converter, start->region, rest, CN_NO_TYPES);
  cn_convert_arguments(converter, outer->first, CN_NO_TYPES);
  cn_convert_move_blocks(converter, start->region, outer, NULL);
  converter->builder = cn_builder_at_end(&converter->builder, start);
  return cn_convert_to_value(converter, op, cn_build_op(&converter->builder, CN_ARITH_MULI, operands));
}

static void failed_attempt_is_undone(void **state) {
  fixture *self = *state;
  const cn_conversion_pattern patterns[] = {{CN_ARITH_ADDI, wreck, .benefit = 1},
                                            {CN_ARITH_ADDI, rename_op, {CN_ARITH_ORI}}};
  assert_string_equal(converted(self, patterns, 2), converted(self, patterns + 1, 1));
  cn_op *module = parse(self, program);
  cairn_status *status = cn_run_conversion(&self->arena, module, &(cn_conversion){rules, patterns, 1});
  assert_non_null(
      strstr(cairn_status_message(status), "test:3:10: error: failed to legalize operation 'arith.addi'"));
  cairn_status_free(status);
  assert_string_equal(text_of(self, module), text_of(self, parse(self, program)));
}

static void unregistered_dialect_can_be_illegal(void **state) {
  fixture *self = *state;
  const cn_legality_rule no_app[] = {{"app", CN_ILLEGAL}, {NULL, CN_LEGAL}};
  cairn_status *status = cn_run_conversion(&self->arena, parse(self, program), &(cn_conversion){no_app});
  assert_non_null(strstr(cairn_status_message(status), "'app.use'"));
  cairn_status_free(status);
}

// (a, b, c) becomes (c, a).
static bool rearrange(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_builder *builder = &converter->builder;
  if (op->id == CN_FUNC_CALL)
    return cn_convert_to(converter, op,
                         cn_func_call_build(builder, cn_types_of(converter->arena, op->results),
                                            CN_VALUES(operands.items[2], operands.items[0]),
                                            cn_func_call_callee(op))
                             ->results);
  cn_types old_types = cn_function_inputs(op);
  cn_types types = CN_TYPES(old_types.items[2], old_types.items[0]);
  cn_op *function = cn_func_func_build(builder, cn_func_func_sym_name(op),
                                       cn_function_type(builder->context, types, cn_function_results(op)));
  cn_convert_move_blocks(converter, cn_func_func_body(op), cn_func_func_body(function), NULL);
  cn_block *entry = cn_op_body(function, 0);
  cn_values old = cn_convert_arguments(converter, entry, types);
  cn_convert_value(converter, old.items[2], CN_VALUES(cn_argument(entry, 0)));
  cn_convert_value(converter, old.items[0], CN_VALUES(cn_argument(entry, 1)));
  return cn_convert_to(converter, op, CN_NO_VALUES);
}

static cn_legality by_argument_count(const cn_op *op) {
  if (op->id != CN_FUNC_FUNC && op->id != CN_FUNC_CALL) return CN_LEGAL;
  return (op->id == CN_FUNC_CALL ? op->operands.count : cn_function_inputs(op).count) == 2 ? CN_LEGAL
                                                                                           : CN_ILLEGAL;
}

static void arguments_are_dropped_and_reordered(void **state) {
  fixture *self = *state;
  cn_op *module = parse(self, "func.func @f(%a: i8, %b: i16, %c: f32) -> i8 {\n"
                              "  %unused = arith.constant 0 : i16\n"
                              "  %r = call @f(%a, %unused, %c) : (i8, i16, f32) -> i8\n  return %r : i8\n}");
  const cn_conversion_pattern patterns[] = {{CN_FUNC_FUNC, rearrange}, {CN_FUNC_CALL, rearrange}};
  const cn_legality_rule none[] = {{NULL, CN_UNDECIDED}};
  assert_null(cn_run_conversion(&self->arena, module,
                                &(cn_conversion){none, patterns, 2, .decide = by_argument_count}));
  assert_non_null(strstr(text_of(self, module), "@f(%arg0: f32, %arg1: i8) -> i8"));
  assert_non_null(strstr(text_of(self, module), "call @f(%arg0, %arg1) : (f32, i8) -> i8"));
}

static const char nests[] =
    "func.func @f(%t: memref<16xf32>, %x: f32, %n: index) {\n"
    "  affine.for %i = 2 to 14 { affine.store %x, %t[%i] : memref<16xf32> }\n"
    "  affine.for %j = 0 to 14 { affine.for %k = 0 to 3 {\n"
    "    %y = affine.load %t[%j + %k] : memref<16xf32> } }\n"
    "  affine.for %i = 0 to 8 { affine.store %x, %t[%i floordiv 2] : memref<16xf32> }\n"
    "  affine.for %i = 0 to 8 { affine.store %x, %t[%i * symbol(%n)] : memref<16xf32> }\n"
    "  return\n}";

static cn_op *first_nest(fixture *self) {
  return cn_op_body(cn_op_body(parse(self, nests), 0)->first, 0)->first;
}

static void consumer_is_sliced_forward(void **state) {
  fixture *self = *state;
  cn_op *producer = first_nest(self), *consumer = producer->next;
  cn_op_list stores = {0}, loads = {0};
  cn_collect_accesses(&self->arena, producer, &stores);
  cn_collect_accesses(&self->arena, consumer, &loads);
  cn_nest_slice slice;
  assert_true(cn_slice_nest(&self->arena, consumer, loads, (cn_op_list){&producer, 1}, stores, &slice));
  assert_int_equal(slice.loops.count, 1);
  assert_ptr_equal(slice.loops.items[0].first.operands.items[0], cn_affine_counter(producer));
  assert_string_equal(cn_attr_text(slice.loops.items[0].first.map), "affine_map<(d0) -> (d0 - 2)>");
  assert_int_equal(slice.loops.items[0].size, 3);
}

static void dependence_has_three_answers(void **state) {
  fixture *self = *state;
  const cn_op *independent = first_nest(self), *dependent = independent->next->next;
  assert_int_equal(cn_loop_carries_dependence(&self->arena, independent), CN_NO);
  assert_int_equal(cn_loop_carries_dependence(&self->arena, dependent), CN_YES);
  assert_int_equal(cn_loop_carries_dependence(&self->arena, dependent->next), CN_CANNOT_TELL);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
  const struct CMUnitTest tests[] = {TEST(shortest_chain_comes_first_and_then_benefit),
                                     TEST(failed_attempt_is_undone),
                                     TEST(unregistered_dialect_can_be_illegal),
                                     TEST(arguments_are_dropped_and_reordered),
                                     TEST(consumer_is_sliced_forward),
                                     TEST(dependence_has_three_answers)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
