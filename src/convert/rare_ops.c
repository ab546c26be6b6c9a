// convert-rare-ops: the ops of index, ub, cf, scf and vector that back ends lack, as ops that they have.
#include "convert/rare_ops.h"
#include "dialect/arith/build.h"
#include "dialect/builtin/ops.h"
#include "dialect/cf/branch.h"
#include "dialect/func/build.h"
#include "dialect/index/twins.h"
#include "dialect/memref/ops.h"
#include "dialect/scf/build.h"
#include "dialect/ub/ops.h"
#include "dialect/vector/ops.h"
#include "ir/pass.h"
#include "transform/memory/spaces.h"
#include "transform/rt/services.h"

enum { MOST_PRINTED_LANES = 1 << 14 };

static void call_c(cn_services *services, cn_builder *builder, const char *name, cn_values operands) {
  cn_op_set_attr(cn_build_service_call(services, builder, name, operands, CN_NO_TYPES), CN_C_FUNCTION,
                 cn_bool_attr(builder->context, true));
}

// As in MLIR, an index and a boolean are unsigned.
static void print_number(cn_services *services, cn_builder *builder, cn_value *number) {
  cn_type type = number->type, i64 = builder->context->i64;
  if (type->kind == CN_TYPE_FLOAT) {
    if (type->width < 32) number = cn_arith_extf_build(builder, builder->context->f32, number);
    call_c(services, builder, type->width == 64 ? "printF64" : "printF32", CN_VALUES(number));
    return;
  }
  bool is_unsigned = type->kind == CN_TYPE_INDEX || type->width == 1 || type->signedness == CN_UNSIGNED;
  if (type->signedness != CN_SIGNLESS)
    number = cn_result(
        cn_builtin_unrealized_conversion_cast_build(
            builder, CN_TYPES(cn_integer_type(type->context, type->width, CN_SIGNLESS)), CN_VALUES(number)),
        0);
  if (type->width < 64)
    number = cn_build_cast(builder, is_unsigned ? CN_ARITH_EXTUI : CN_ARITH_EXTSI, i64, number);
  call_c(services, builder, is_unsigned ? "printU64" : "printI64", CN_VALUES(number));
}

static void print_lanes(cn_services *services, cn_builder *builder, cn_value *value, cn_i64s position) {
  cn_i64s shape = value->type->shape;
  if (value->type->kind != CN_TYPE_VECTOR || position.count == shape.count) {
    print_number(services, builder,
                 value->type->kind == CN_TYPE_VECTOR
                     ? cn_vector_extract_build(builder, value, CN_NO_VALUES, position)
                     : value);
    return;
  }
  call_c(services, builder, "printOpen", CN_NO_VALUES);
  for (int64_t i = 0; i < shape.items[position.count]; i++) {
    if (i) call_c(services, builder, "printComma", CN_NO_VALUES);
    print_lanes(services, builder, value, cn_i64s_join(services->symbols.arena, position, CN_I64S(i)));
  }
  call_c(services, builder, "printClose", CN_NO_VALUES);
}

static void print_string(cn_services *services, cn_builder *builder, cairn_text text) {
  cn_context *context = builder->context;
  cn_i64s shape = CN_I64S((int64_t)text.size + 1);
  cn_type type = cn_memref_type(shape, context->i8);
  cn_op *global = cn_memref_global_build(&(cn_builder){.context = context, .location = builder->location},
                                         cn_string_attr(context, cn_text("printed")), type);
  cn_memref_global_set_initial_value(
      global, cn_dense_attr(cn_tensor_type(shape, context->i8), (cairn_text){text.data, text.size + 1}));
  cn_memref_global_set_constant(global, cn_unit_attr(context));
  cn_value *memory = cn_memref_get_global_build(builder, type, cn_symbol_add(&services->symbols, global));
  call_c(services, builder, "printString",
         CN_VALUES(cn_memref_extract_aligned_pointer_as_index_build(builder, memory)));
}

static cairn_status *convert_print(cn_services *services, cn_builder *builder, const cn_op *op) {
  static const char *const marks[] = {NULL, "printNewline", "printComma", "printOpen", "printClose"};
  cn_value *value = cn_vector_print_source(op);
  if (cn_vector_print_string_literal(op)) {
    print_string(services, builder, cn_vector_print_string_literal(op)->data);
    return NULL;
  }
  if (value &&
      (cn_element_type(value->type)->width - 1 >= 64 || cn_element_count(value->type) > MOST_PRINTED_LANES))
    return cn_op_unsupported(op, "can print up to %d numbers of up to 64 bits", MOST_PRINTED_LANES);
  bool has_no_dimension = value && value->type->kind == CN_TYPE_VECTOR && !value->type->shape.count;
  if (has_no_dimension) call_c(services, builder, "printOpen", CN_NO_VALUES);
  if (value) print_lanes(services, builder, value, CN_NO_I64S);
  if (has_no_dimension) call_c(services, builder, "printClose", CN_NO_VALUES);
  const char *mark = marks[cn_vector_print_punctuation_attr(op) ? cn_vector_print_punctuation(op)
                                                                : CN_VECTOR_PUNCTUATION_NEWLINE];
  if (mark) call_c(services, builder, mark, CN_NO_VALUES);
  return NULL;
}

void cn_build_switch_as_branches(cn_arena *arena, cn_builder builder, const cn_op *op) {
  const cn_edge *edges = cn_branch_edges(arena, op);
  cn_i64s cases = cn_switch_cases(arena, op);
  cn_value *flag = cn_operand(op, 0);
  for (size_t i = 0; i < cases.count; i++) {
    cn_block *next = cn_block_create(op->block->region, CN_NO_TYPES);
    cn_value *matches = cn_arith_cmpi_build(
        &builder, flag, cn_build_integer(&builder, flag->type, cases.items[i]), CN_ARITH_CMPI_PREDICATE_EQ);
    cn_cf_cond_br_build(&builder, matches, edges[i + 1].values, CN_NO_VALUES, edges[i + 1].block, next);
    builder = cn_builder_at_end(&builder, next);
  }
  cn_cf_br_build(&builder, edges[0].values, edges[0].block);
}

// The block still needs a terminator, and a jump to itself has no operands to find.
static void convert_unreachable(cn_builder builder, const cn_op *op) {
  cn_block *end = cn_block_create(op->block->region, CN_NO_TYPES);
  cn_cf_br_build(&builder, CN_NO_VALUES, end);
  builder = cn_builder_at_end(&builder, end);
  cn_cf_assert_build(&builder, cn_build_bool(&builder, false),
                     cn_string_attr(builder.context, cn_text("unreachable code was reached")));
  cn_cf_br_build(&builder, CN_NO_VALUES, end);
}

// An scf.parallel that reduces becomes loops that carry the totals.
static cn_values reduce_in_order(cn_arena *arena, cn_builder *builder, const cn_op *op, cn_values counters,
                                 cn_values totals) {
  const cn_block *body = cn_op_body(op, 0);
  size_t depth = counters.count;
  if (depth < body->arguments.count) {
    cn_for loop = cn_for_begin(builder, cn_scf_parallel_lower_bound(op).items[depth],
                               cn_scf_parallel_upper_bound(op).items[depth],
                               cn_scf_parallel_step(op).items[depth], totals);
    cn_scf_yield_build(&loop.body, reduce_in_order(arena, &loop.body, op,
                                                   cn_values_join(arena, counters, CN_VALUES(loop.counter)),
                                                   loop.carried));
    return loop.op->results;
  }
  cn_mapping mapping = {.arena = arena};
  cn_values terms = cn_clone_body(builder, body, counters, &mapping);
  cn_value **next = CN_NEW(arena, cn_value *, totals.count);
  for (size_t i = 0; i < totals.count; i++)
    next[i] = cn_clone_body(builder, cn_op_body(body->last, i), CN_VALUES(totals.items[i], terms.items[i]),
                            &mapping)
                  .items[0];
  return (cn_values){next, totals.count};
}

// Null if the op stays.
static cn_value *scalar_twin(cn_builder *builder, const cn_op *op) {
  cn_type type = cn_result(op, 0)->type;
  if (op->id >= CN_INDEX_ADD && op->id <= CN_INDEX_CASTU)
    return op->id >= CN_INDEX_CASTS ? cn_build_cast(builder, cn_index_twin(op->id), type, cn_operand(op, 0))
                                    : cn_build_op(builder, cn_index_twin(op->id), op->operands);
  switch (op->id) {
  case CN_INDEX_CMP:
    return cn_arith_cmpi_build(builder, cn_operand(op, 0), cn_operand(op, 1), op->attrs[0]->integer);
  case CN_MEMREF_MEMORY_SPACE_CAST: return cn_operand(op, 0);
  case CN_INDEX_SIZEOF: return cn_build_index(builder, type->width);
  case CN_INDEX_CONSTANT:
  case CN_INDEX_BOOL_CONSTANT: return cn_arith_constant_build(builder, op->attrs[0]);
  case CN_UB_POISON:
    return type->kind != CN_TYPE_MEMREF && cn_type_is_static(type) && cn_element_type(type)->width
               ? cn_build_zero(builder, type)
               : NULL;
  case CN_BUILTIN_UNREALIZED_CONVERSION_CAST: {
    cn_type from = op->operands.count == 1 ? cn_operand(op, 0)->type : type, index = builder->context->index,
            i64 = builder->context->i64;
    return (from == index && type == i64) || (from == i64 && type == index)
               ? cn_arith_index_cast_build(builder, type, cn_operand(op, 0))
               : NULL;
  }
  default: return NULL;
  }
}

static cairn_status *convert(cn_services *services, cn_op *op) {
  cn_arena *arena = services->symbols.arena;
  cn_builder builder = cn_builder_before(op);
  cn_value *twin = op->results.count == 1 ? scalar_twin(&builder, op) : NULL;
  cn_values results = {&twin, twin != NULL};
  if (op->id == CN_VECTOR_PRINT)
    CN_TRY(convert_print(services, &builder, op));
  else if (op->id == CN_CF_SWITCH)
    cn_build_switch_as_branches(arena, builder, op);
  else if (op->id == CN_UB_UNREACHABLE && cn_op_parent(op)->id == CN_FUNC_FUNC)
    convert_unreachable(builder, op);
  else if (op->id == CN_SCF_PARALLEL && op->results.count)
    results = reduce_in_order(arena, &builder, op, CN_NO_VALUES, cn_operand_group(op, 3));
  else if (!twin)
    return NULL;
  for (size_t i = 0; i < results.count; i++) cn_replace_uses(cn_result(op, i), results.items[i]);
  cn_op_erase(op);
  return NULL;
}

static cairn_status *convert_rare_ops(const cn_pass_run *run, cn_op *root) {
  cn_services services = {cn_symbol_table_make(run->scratch, root)};
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  cn_forget_memory_spaces(run->scratch, root); // The host has one kind of memory.
  for (size_t i = 0; i < ops.count; i++) CN_TRY(convert(&services, ops.items[i]));
  return NULL;
}

const cn_pass cn_convert_rare_ops_pass = {.name = "convert-rare-ops",
                                          .doc =
                                              "Turns index, ub, cf.switch, vector.print, parallel reductions "
                                              "and memory spaces into forms that back ends have.",
                                          .needs_module = true,
                                          .run = convert_rare_ops};
