// Lowers affine to arith, memref, scf and vector.
#include "convert/affine_to_standard.h"
#include "convert/driver.h"
#include "dialect/affine/bounds.h"
#include "dialect/affine/build.h"
#include "dialect/affine/digits.h"
#include "dialect/affine/loops.h"
#include "dialect/arith/build.h"
#include "dialect/memref/ops.h"
#include "dialect/scf/build.h"
#include "dialect/vector/ops.h"
#include "ir/pass.h"

// ---- Expressions

enum { NSW = CN_ARITH_OVERFLOW_NSW, NUW = CN_ARITH_OVERFLOW_NUW };

static cn_value *build_exact(cn_builder *builder, cn_op_id id, cn_value *left, cn_value *right,
                             int64_t flags) {
  cn_value *result = cn_build_op(builder, id, CN_VALUES(left, right));
  result->op->attrs[0] = cn_enum_attr(builder->context, &cn_arith_overflow_def, flags);
  return result;
}

static cn_value *is_negative(cn_builder *builder, cn_value *value) {
  return cn_arith_cmpi_build(builder, value, cn_build_index(builder, 0), CN_ARITH_CMPI_PREDICATE_SLT);
}

static cn_value *build_modulo(cn_builder *builder, cn_value *dividend, cn_value *divisor, int64_t flags) {
  cn_value *remainder = cn_arith_remsi_build(builder, dividend, divisor),
           *needs_more = is_negative(builder, remainder);
  cn_value *raised = flags ? build_exact(builder, CN_ARITH_ADDI, remainder, divisor, flags)
                           : cn_arith_addi_build(builder, remainder, divisor);
  return cn_arith_select_build(builder, needs_more, raised, remainder);
}

// A negative a gives -1 - (-1 - a) / b.
static cn_value *build_floor_quotient(cn_builder *builder, cn_value *dividend, cn_value *divisor) {
  cn_value *minus_one = cn_build_index(builder, -1), *flips = is_negative(builder, dividend);
  cn_value *flipped = cn_arith_subi_build(builder, minus_one, dividend);
  cn_value *quotient =
      cn_arith_divsi_build(builder, cn_arith_select_build(builder, flips, flipped, dividend), divisor);
  return cn_arith_select_build(builder, flips, cn_arith_subi_build(builder, minus_one, quotient), quotient);
}

// A positive a gives (a - 1) / b + 1, and any other -(-a / b).
static cn_value *build_ceiling_quotient(cn_builder *builder, cn_value *dividend, cn_value *divisor) {
  cn_value *zero = cn_build_index(builder, 0), *one = cn_build_index(builder, 1);
  cn_value *flips = cn_arith_cmpi_build(builder, dividend, zero, CN_ARITH_CMPI_PREDICATE_SLE);
  cn_value *flipped = cn_arith_subi_build(builder, zero, dividend),
           *lowered = cn_arith_subi_build(builder, dividend, one);
  cn_value *quotient =
      cn_arith_divsi_build(builder, cn_arith_select_build(builder, flips, flipped, lowered), divisor);
  cn_value *restored = cn_arith_subi_build(builder, zero, quotient);
  return cn_arith_select_build(builder, flips, restored, cn_arith_addi_build(builder, quotient, one));
}

// Null if it divides by a constant that is not positive.
static cn_value *expand(cn_builder *builder, cn_applied_map applied, cn_attr expression) {
  cn_attr_kind kind = expression->kind;
  if (kind == CN_AFFINE_CONSTANT) return cn_build_index(builder, expression->integer);
  if (!expression->children.count) return cn_applied_operand(applied, expression);
  cn_attr second = expression->children.items[1];
  cn_value *left = expand(builder, applied, expression->children.items[0]),
           *right = expand(builder, applied, second);
  if (!left || !right) return NULL;
  if (kind == CN_AFFINE_ADD) return cn_arith_addi_build(builder, left, right);
  if (kind == CN_AFFINE_MULTIPLY) return build_exact(builder, CN_ARITH_MULI, left, right, NSW);
  if (second->kind == CN_AFFINE_CONSTANT && second->integer <= 0) return NULL;
  if (kind == CN_AFFINE_MODULO) return build_modulo(builder, left, right, 0);
  return (kind == CN_AFFINE_FLOOR_DIVIDE ? build_floor_quotient : build_ceiling_quotient)(builder, left,
                                                                                          right);
}

static bool expand_all(cn_arena *arena, cn_builder *builder, cn_applied_map applied, cn_values *out_values) {
  cn_attrs results = applied.map->children;
  cn_value **values = CN_NEW(arena, cn_value *, results.count);
  *out_values = (cn_values){values, results.count};
  for (size_t i = 0; i < results.count; i++) {
    values[i] = expand(builder, applied, results.items[i]);
    if (!values[i]) return false;
  }
  return true;
}

cn_value *cn_expand_affine_extreme(cn_arena *arena, cn_builder *builder, cn_applied_map applied,
                                   bool is_least) {
  cn_values values;
  if (!expand_all(arena, builder, applied, &values)) return NULL;
  cn_value *extreme = values.items[0];
  for (size_t i = 1; i < values.count; i++)
    extreme =
        cn_build_op(builder, is_least ? CN_ARITH_MINSI : CN_ARITH_MAXSI, CN_VALUES(extreme, values.items[i]));
  return extreme;
}

static cn_value *expand_extreme(cn_converter *converter, cn_applied_map applied, bool is_least) {
  return cn_expand_affine_extreme(converter->arena, &converter->builder, applied, is_least);
}

static bool lower_map_op(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_applied_map applied = {op->attrs[0], operands};
  if (op->id != CN_AFFINE_APPLY)
    applied.map = cn_affine_fold_results(converter->arena, cn_applied_map_of(op));
  cn_value *result = expand_extreme(converter, applied, op->id == CN_AFFINE_MIN);
  return result && cn_convert_to_value(converter, op, result);
}

static bool lower_access(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_builder *builder = &converter->builder;
  cn_value *memref = cn_affine_uncast_memref(op);
  cn_values indices;
  if (!expand_all(converter->arena, &converter->builder, cn_affine_subscripts(op), &indices)) return false;
  switch (op->id) {
  case CN_AFFINE_LOAD:
    return cn_convert_to_value(converter, op, cn_memref_load_build(builder, memref, indices));
  case CN_AFFINE_VECTOR_LOAD:
    return cn_convert_to_value(converter, op,
                               cn_vector_load_build(builder, cn_result(op, 0)->type, memref, indices));
  case CN_AFFINE_STORE: cn_memref_store_build(builder, operands.items[0], memref, indices); break;
  case CN_AFFINE_VECTOR_STORE: cn_vector_store_build(builder, operands.items[0], memref, indices); break;
  default:
    cn_memref_prefetch_build(builder, memref, indices, cn_affine_prefetch_is_write(op),
                             cn_affine_prefetch_locality_hint(op), cn_affine_prefetch_is_data_cache(op));
  }
  return cn_convert_to(converter, op, CN_NO_VALUES);
}

// ---- Digits

// The weight of each digit but the last.
static cn_values build_weights(cn_converter *converter, const cn_op *op, int64_t flags) {
  cn_builder *builder = &converter->builder;
  cn_mixed_indices basis = cn_affine_inner_basis(converter->arena, op);
  cn_mixed_fold(converter->arena, &basis, 1);
  cn_value **weights = CN_NEW(converter->arena, cn_value *, basis.count), *product = NULL;
  int64_t factor = 1;
  for (size_t i = basis.count; i--;) {
    cn_value *bound = basis.items[i].value;
    if (bound)
      product = product ? build_exact(builder, CN_ARITH_MULI, product, bound, flags) : bound;
    else
      factor = cn_wrapping_multiply_add(factor, basis.items[i].constant, 0);
    weights[i] = product && factor == 1 ? product : cn_build_index(builder, factor);
    if (product && factor != 1) weights[i] = build_exact(builder, CN_ARITH_MULI, product, weights[i], flags);
  }
  return (cn_values){weights, basis.count};
}

static bool lower_delinearize(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_builder *builder = &converter->builder;
  cn_values weights = build_weights(converter, op, NSW | NUW);
  cn_value *index = operands.items[0], **digits = CN_NEW(converter->arena, cn_value *, op->results.count);
  digits[0] = weights.count ? cn_arith_floordivsi_build(builder, index, weights.items[0]) : index;
  for (size_t i = 1; i <= weights.count; i++) {
    digits[i] = build_modulo(builder, index, weights.items[i - 1], NSW);
    if (i < weights.count) digits[i] = cn_arith_divsi_build(builder, digits[i], weights.items[i]);
  }
  return cn_convert_to(converter, op, (cn_values){digits, op->results.count});
}

static size_t count_invariant_loops(const cn_value *value, const cn_op *user) {
  size_t count = 0;
  for (const cn_op *outer = cn_op_parent(user); outer && !cn_value_is_inside(value, outer);
       outer = cn_op_parent(outer))
    count += outer->id == CN_SCF_FOR || outer->id == CN_SCF_PARALLEL || outer->id == CN_SCF_WHILE;
  return count;
}

// The terms that change least often are added first, so that their sum can leave the inner loops.
static bool lower_linearize(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_builder *builder = &converter->builder;
  cn_values weights = build_weights(converter, op, cn_affine_linearize_index_disjoint(op) ? NSW | NUW : NSW);
  struct term {
    cn_value *value;
    size_t invariance;
  } *terms = CN_NEW(converter->arena, struct term, weights.count + 1);
  for (size_t i = 0; i <= weights.count; i++) {
    struct term term = {operands.items[i], count_invariant_loops(operands.items[i], op)};
    if (i < weights.count)
      term.value = cn_folded(builder, build_exact(builder, CN_ARITH_MULI, term.value, weights.items[i], NSW));
    size_t place = i;
    for (; place && terms[place - 1].invariance < term.invariance; place--) terms[place] = terms[place - 1];
    terms[place] = term;
  }
  cn_value *sum = terms[0].value;
  for (size_t i = 1; i <= weights.count; i++)
    sum = cn_folded(builder, build_exact(builder, CN_ARITH_ADDI, sum, terms[i].value, NSW));
  return cn_convert_to_value(converter, op, sum);
}

// ---- Loops and branches

static bool move_regions(cn_converter *converter, cn_op *op, cn_op *lowered) {
  for (size_t i = 0; i < op->region_count; i++)
    cn_convert_move_blocks(converter, &op->regions[i], &lowered->regions[i], NULL);
  return cn_convert_to(converter, op, lowered->results);
}

static bool lower_for(cn_converter *converter, cn_op *op, cn_values operands) {
  (void)operands;
  cn_builder *builder = &converter->builder;
  cn_value *lower = expand_extreme(converter, cn_affine_simplest_bounds(converter->arena, op, false), false);
  cn_value *upper = expand_extreme(converter, cn_affine_simplest_bounds(converter->arena, op, true), true);
  if (!lower || !upper) return false;
  cn_types types = cn_types_of(converter->arena, op->results);
  cn_value *step = cn_build_index(builder, cn_affine_for_step(op));
  return move_regions(converter, op,
                      cn_scf_for_build(builder, types, lower, upper, step, cn_affine_for_inits(op)));
}

static bool lower_if(cn_converter *converter, cn_op *op, cn_values operands) {
  (void)operands;
  cn_builder *builder = &converter->builder;
  cn_applied_map set = cn_affine_simplest_condition(converter->arena, op);
  cn_value *all = NULL, *zero = cn_build_index(builder, 0);
  for (size_t i = 0; i < set.map->children.count; i++) {
    cn_value *value = expand(builder, set, set.map->children.items[i]);
    if (!value) return false;
    value =
        cn_arith_cmpi_build(builder, value, zero,
                            set.map->data.data[i] ? CN_ARITH_CMPI_PREDICATE_EQ : CN_ARITH_CMPI_PREDICATE_SGE);
    all = all ? cn_arith_andi_build(builder, all, value) : value;
  }
  return move_regions(converter, op,
                      cn_scf_if_build(builder, cn_types_of(converter->arena, op->results), all));
}

static cn_op_id reduction_op(const cn_op *loop, size_t result) {
  return cn_affine_reduction_of(cn_affine_parallel_reductions(loop)->children.items[result]->integer)->id;
}

static void build_reduce(cn_converter *converter, const cn_op *loop) {
  cn_op *yield = cn_op_body(loop, 0)->last;
  cn_builder builder = cn_builder_at_end(&converter->builder, yield->block);
  cn_op *reduce = cn_scf_reduce_build(&builder, yield->operands, yield->operands.count);
  for (size_t i = 0; i < yield->operands.count; i++) {
    cn_type type = cn_operand(yield, i)->type;
    builder.block = cn_block_create(&reduce->regions[i], CN_TYPES(type, type));
    cn_scf_reduce_return_build(&builder,
                               cn_build_op(&builder, reduction_op(loop, i), builder.block->arguments));
  }
  cn_convert_to(converter, yield, CN_NO_VALUES);
}

static bool lower_parallel(cn_converter *converter, cn_op *op, cn_values operands) {
  (void)operands;
  cn_builder *builder = &converter->builder;
  cn_arena *arena = converter->arena;
  cn_applied_map all[] = {cn_affine_simplest_bounds(arena, op, false),
                          cn_affine_simplest_bounds(arena, op, true)};
  cn_value_list bounds[2] = {0}, steps = {0}, inits = {0};
  for (size_t i = 0; i < cn_affine_counter_count(op); i++) {
    for (size_t side = 0; side < 2; side++) {
      CN_PUSH(arena, &bounds[side],
              expand_extreme(converter, cn_affine_bounds_of_counter(op, all[side], i, side), side));
      if (!bounds[side].items[i]) return false;
    }
    CN_PUSH(arena, &steps, cn_build_index(builder, cn_affine_step(op, i)));
  }
  for (size_t i = 0; i < op->results.count; i++)
    CN_PUSH(arena, &inits, cn_build_identity(builder, reduction_op(op, i), cn_result(op, i)->type));
  build_reduce(converter, op);
  return steps.count &&
         move_regions(converter, op,
                      cn_scf_parallel_build(builder, cn_types_of(arena, op->results),
                                            CN_SPAN(cn_values, bounds[0]), CN_SPAN(cn_values, bounds[1]),
                                            CN_SPAN(cn_values, steps), CN_SPAN(cn_values, inits)));
}

static bool lower_yield(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_scf_yield_build(&converter->builder, operands);
  return cn_convert_to(converter, op, CN_NO_VALUES);
}

static cairn_status *lower_affine(const cn_pass_run *run, cn_op *root) {
  static const cn_legality_rule rules[] = {{"affine", CN_ILLEGAL}, {"arith", CN_LEGAL},
                                           {"memref", CN_LEGAL},   {"scf", CN_LEGAL},
                                           {"vector", CN_LEGAL},   {NULL, CN_UNDECIDED}};
  static const cn_conversion_pattern patterns[] = {{CN_AFFINE_APPLY, lower_map_op},
                                                   {CN_AFFINE_MIN, lower_map_op},
                                                   {CN_AFFINE_MAX, lower_map_op},
                                                   {CN_AFFINE_LOAD, lower_access},
                                                   {CN_AFFINE_STORE, lower_access},
                                                   {CN_AFFINE_VECTOR_LOAD, lower_access},
                                                   {CN_AFFINE_VECTOR_STORE, lower_access},
                                                   {CN_AFFINE_PREFETCH, lower_access},
                                                   {CN_AFFINE_DELINEARIZE_INDEX, lower_delinearize},
                                                   {CN_AFFINE_LINEARIZE_INDEX, lower_linearize},
                                                   {CN_AFFINE_FOR, lower_for},
                                                   {CN_AFFINE_IF, lower_if},
                                                   {CN_AFFINE_PARALLEL, lower_parallel},
                                                   {CN_AFFINE_YIELD, lower_yield}};
  return cn_run_conversion(run->scratch, root, &(cn_conversion){rules, patterns, CN_COUNT(patterns)});
}

const cn_pass cn_lower_affine_pass = {.name = "lower-affine",
                                      .doc = "Turns affine ops into arith, memref, scf and vector ops.",
                                      .run = lower_affine};
