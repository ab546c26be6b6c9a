// Patterns that form vector.contract, and that take it apart.
#include "dialect/arith/build.h"
#include "dialect/transform/pattern_sets.h"
#include "transform/vector/patterns.h"

static cn_contraction read_contract(cn_arena *arena, const cn_op *op) {
  cn_attrs maps = cn_vector_contract_indexing_maps(op)->children,
           iterators = cn_vector_contract_iterator_types(op)->children;
  int64_t *extents = CN_NEW(arena, int64_t, iterators.count);
  cn_contraction read = {.extents = {extents, iterators.count},
                         .kind = cn_vector_contract_kind(op),
                         .input_count = 2,
                         .acc = cn_operand(op, 2)};
  for (size_t i = 0; i < iterators.count; i++) read.reduced |= (uint64_t)iterators.items[i]->integer << i;
  for (size_t i = 0; i < read.input_count; i++) {
    read.inputs[i] = cn_operand(op, i);
    cn_read_projection(arena, maps.items[i], &read.input_loops[i]);
    for (size_t j = 0; j < read.input_loops[i].count; j++)
      extents[read.input_loops[i].items[j]] = read.inputs[i]->type->shape.items[j];
  }
  cn_read_projection(arena, maps.items[2], &read.result_loops);
  return read;
}

cn_contraction cn_contraction_of(cn_arena *arena, const cn_op *op) {
  if (op->id == CN_VECTOR_CONTRACT) return read_contract(arena, op);
  if (op->id == CN_VECTOR_OUTERPRODUCT) {
    cn_i64s shape = cn_result(op, 0)->type->shape, loops = cn_i64s_sequence(arena, shape.count);
    return (cn_contraction){shape,
                            0,
                            cn_vector_outerproduct_kind(op),
                            2,
                            {cn_operand(op, 0), cn_operand(op, 1)},
                            cn_vector_outerproduct_acc(op),
                            {{loops.items, 1}, {loops.items + 1, loops.count - 1}},
                            loops};
  }
  // Both reductions have their kind as their first attribute.
  cn_i64s shape = cn_operand(op, 0)->type->shape;
  cn_contraction read = {shape,
                         0,
                         cn_vector_reduction_kind(op),
                         1,
                         {cn_operand(op, 0)},
                         op->operands.count > 1 ? cn_operand(op, 1) : NULL,
                         {cn_i64s_sequence(arena, shape.count)}};
  CN_LIST(int64_t) kept = {0};
  for (size_t i = 0; i < shape.count; i++) {
    if (op->id == CN_VECTOR_REDUCTION ||
        cn_i64s_contains(cn_vector_multi_reduction_reduction_dims(op), (int64_t)i))
      read.reduced |= 1ULL << i;
    else
      CN_PUSH(arena, &kept, (int64_t)i);
  }
  read.result_loops = CN_SPAN(cn_i64s, kept);
  return read;
}

bool cn_absorb_product(cn_contraction *contraction) {
  const cn_op *product = contraction->inputs[0]->op;
  if (contraction->input_count != 1 || contraction->kind != CN_VECTOR_KIND_ADD || !product ||
      (product->id != CN_ARITH_MULF && product->id != CN_ARITH_MULI))
    return false;
  contraction->input_count = 2;
  contraction->input_loops[1] = contraction->input_loops[0];
  for (size_t i = 0; i < 2; i++) contraction->inputs[i] = cn_operand(product, i);
  return true;
}

cn_value *cn_build_multiply_add(cn_builder *builder, int64_t kind, cn_value *a, cn_value *b, cn_value *acc,
                                cn_op_id fused) {
  if (acc && kind == CN_VECTOR_KIND_ADD && cn_element_type(a->type)->kind == CN_TYPE_FLOAT)
    return cn_build_op(builder, fused, CN_VALUES(a, b, acc));
  cn_value *product = cn_build_combination(builder, CN_VECTOR_KIND_MUL, a, b);
  return acc ? cn_build_combination(builder, kind, product, acc) : product;
}

// ---- Forming

static bool replace_by_contract(cn_rewriter *rewriter, cn_op *op, const cn_contraction *made) {
  cn_replace_op(rewriter, op,
                cn_build_contract(cn_build_before(rewriter, op),
                                  CN_VALUES(made->inputs[0], made->inputs[1], made->acc),
                                  (cn_i64s[]){made->input_loops[0], made->input_loops[1], made->result_loops},
                                  made->extents.count, made->reduced, made->kind));
  return true;
}

// sum(a * b) => contract(a, b)
static bool form_contract(cn_rewriter *rewriter, cn_op *op) {
  cn_contraction sum = cn_contraction_of(cn_scratch(rewriter), op);
  return sum.reduced && cn_absorb_product(&sum) && replace_by_contract(rewriter, op, &sum);
}

static uint64_t as_set(cn_i64s loops) {
  uint64_t set = 0;
  for (size_t i = 0; i < loops.count; i++) set |= 1ULL << loops.items[i];
  return set;
}

// Indexing maps take in a transpose of an input, and a broadcast along loops that the other input still has.
static bool absorb_movement(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_contraction product = cn_contraction_of(arena, op);
  for (size_t i = 0; i < 2; i++) {
    const cn_op *moved = product.inputs[i]->op;
    if (!moved || (moved->id != CN_VECTOR_TRANSPOSE && moved->id != CN_VECTOR_BROADCAST)) continue;
    cn_i64s source = cn_operand(moved, 0)->type->shape, old = product.input_loops[i];
    int64_t *loops = CN_NEW(arena, int64_t, source.count);
    for (size_t j = 0; j < source.count; j++)
      loops[j] = old.items[moved->id == CN_VECTOR_TRANSPOSE
                               ? (size_t)cn_i64s_find(cn_vector_transpose_permutation(moved), (int64_t)j)
                               : old.count - source.count + j];
    cn_i64s moved_loops = {loops, source.count};
    uint64_t own = as_set(moved_loops), other = as_set(product.input_loops[1 - i]);
    if (!cn_i64s_equal(source, cn_i64s_gather(arena, product.extents, moved_loops)) ||
        (own | other) != cn_low_bits((int64_t)product.extents.count) || !(own & other & product.reduced))
      continue;
    product.inputs[i] = cn_operand(moved, 0);
    product.input_loops[i] = moved_loops;
    return replace_by_contract(rewriter, op, &product);
  }
  return false;
}

cn_patterns cn_reduction_to_contract_patterns(const cn_op *options) {
  (void)options;
  static const cn_pattern patterns[] = {{"form-contract", CN_VECTOR_MULTI_REDUCTION, form_contract},
                                        {"absorb-movement", CN_VECTOR_CONTRACT, absorb_movement}};
  return CN_PATTERNS(patterns);
}

// contract(ext(a), ext(b)) => contract(a, b)
static bool absorb_extensions(cn_rewriter *rewriter, cn_op *op) {
  const cn_op *left = cn_operand(op, 0)->op, *right = cn_operand(op, 1)->op;
  if (!left || !right || left->id != right->id || (left->id != CN_ARITH_EXTF && left->id != CN_ARITH_EXTSI) ||
      cn_operand(left, 0)->type->element != cn_operand(right, 0)->type->element)
    return false;
  cn_update_operand(rewriter, op, 0, cn_operand(left, 0));
  cn_update_operand(rewriter, op, 1, cn_operand(right, 0));
  return true;
}

cn_patterns cn_fold_arith_extension_patterns(const cn_op *options) {
  (void)options;
  static const cn_pattern patterns[] = {{"absorb-extensions", CN_VECTOR_CONTRACT, absorb_extensions}};
  return CN_PATTERNS(patterns);
}

// ---- Taking apart

static cn_value *build_row(cn_builder *builder, cn_value *vector, int64_t row) {
  return cn_vector_extract_build(builder, vector, CN_NO_VALUES, CN_I64S(row));
}

// A product of matrices, or of a matrix and a vector, is a sum of outer products.
static bool contract_by_outer_products(cn_rewriter *rewriter, cn_op *op) {
  cn_contraction product = cn_contraction_of(cn_scratch(rewriter), op);
  cn_i64s kept = product.result_loops;
  if (cn_masking_op(op) || !kept.count || kept.count + 1 != product.extents.count ||
      product.acc->type->element != product.inputs[0]->type->element ||
      product.input_loops[0].count + product.input_loops[1].count != kept.count + 2)
    return false;
  size_t first = !cn_i64s_contains(product.input_loops[0], kept.items[0]);
  int64_t reduced = __builtin_ctzll(product.reduced);
  if (product.input_loops[first].count != 2 ||
      !(as_set(product.input_loops[0]) & as_set(product.input_loops[1]) & product.reduced))
    return false;
  cn_builder *builder = cn_build_before(rewriter, op);
  for (size_t i = 0; i < 2; i++)
    if (product.input_loops[i].items[0] != reduced)
      product.inputs[i] = cn_build_transpose(builder, product.inputs[i], CN_I64S(1, 0));
  cn_value *sum = product.acc;
  for (int64_t k = 0; k < product.extents.items[reduced]; k++) {
    cn_value *column = build_row(builder, product.inputs[first], k);
    sum =
        cn_vector_outerproduct_build(builder, column, build_row(builder, product.inputs[1 - first], k), sum);
    cn_vector_outerproduct_set_kind(sum->op,
                                    cn_enum_attr(builder->context, &cn_vector_kind_def, product.kind));
  }
  cn_replace_op(rewriter, op, sum);
  return true;
}

cn_patterns cn_lower_contraction_patterns(const cn_op *options) {
  (void)options;
  static const cn_pattern patterns[] = {
      {"contract-by-outer-products", CN_VECTOR_CONTRACT, contract_by_outer_products}};
  return CN_PATTERNS(patterns);
}

static bool outer_product_by_rows(cn_rewriter *rewriter, cn_op *op) {
  if (cn_masking_op(op)) return false;
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_value *lhs = cn_operand(op, 0), *rhs = cn_operand(op, 1), *acc = cn_vector_outerproduct_acc(op);
  int64_t kind = cn_vector_outerproduct_kind(op);
  if (rhs->type->kind != CN_TYPE_VECTOR) {
    cn_replace_op(rewriter, op,
                  cn_build_multiply_add(builder, kind, lhs,
                                        cn_build_broadcast(builder, rhs, lhs->type->shape), acc,
                                        CN_VECTOR_FMA));
    return true;
  }
  cn_value *result = cn_build_zero(builder, cn_result(op, 0)->type);
  for (int64_t row = 0; row < lhs->type->shape.items[0]; row++) {
    cn_value *factor = cn_build_broadcast(builder, build_row(builder, lhs, row), rhs->type->shape);
    cn_value *sum = cn_build_multiply_add(builder, kind, factor, rhs,
                                          acc ? build_row(builder, acc, row) : NULL, CN_VECTOR_FMA);
    result = cn_vector_insert_build(builder, sum, result, CN_NO_VALUES, CN_I64S(row));
  }
  cn_replace_op(rewriter, op, result);
  return true;
}

cn_patterns cn_lower_outerproduct_patterns(const cn_op *options) {
  (void)options;
  static const cn_pattern patterns[] = {
      {"outer-product-by-rows", CN_VECTOR_OUTERPRODUCT, outer_product_by_rows}};
  return CN_PATTERNS(patterns);
}
