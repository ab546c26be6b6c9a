// Chooses between inline code and LAPACK. Small matrices are handled inline and large ones by LAPACK, whether
// the program has StableHLO's cholesky and triangular_solve or the custom calls that JAX writes for them.
#include "convert/stablehlo_to_linalg/factorization.h"
#include "convert/stablehlo_to_linalg/scalar.h"
#include <math.h>

enum { MAX_INLINE_SIDE = 24 };

static bool is_large(const cn_value *matrices) {
  cn_i64s shape = cn_shape(matrices);
  return cn_max(shape.items[shape.count - 2], shape.items[shape.count - 1]) > MAX_INLINE_SIDE;
}

static cn_value *in_working_type(cn_lowering *lowering, cn_value *tensor) {
  return cn_converted(lowering, tensor, false, cn_working_type(tensor->type->element));
}

// Those of LAPACK, for tensors whose batch has rank `batch_rank`: each matrix is column-major.
static cn_attr lapack_layouts(cn_lowering *lowering, cn_types types, size_t batch_rank) {
  cn_attr *layouts = CN_NEW(lowering->arena, cn_attr, types.count);
  for (size_t i = 0; i < types.count; i++) {
    int64_t rank = (int64_t)types.items[i]->shape.count;
    int64_t *minor_to_major = CN_NEW(lowering->arena, int64_t, (size_t)rank);
    for (int64_t j = 0; j < rank; j++)
      minor_to_major[j] = rank - 1 - (rank > (int64_t)batch_rank && j < 2 ? 1 - j : j);
    layouts[i] = cn_dense_attr(cn_tensor_type(CN_I64S(rank), lowering->context->index),
                               (cairn_text){(const char *)minor_to_major, (size_t)rank * sizeof(int64_t)});
  }
  return cn_array_attr(lowering->context, (cn_attrs){layouts, types.count});
}

static cn_op *call_lapack(cn_lowering *lowering, const char *routine, cn_values operands,
                          cn_types result_types) {
  cn_type element = operands.items[0]->type->element;
  const char *letters = element->kind == CN_TYPE_COMPLEX ? "cz" : "sd";
  bool is_double = (element->kind == CN_TYPE_COMPLEX ? element->element : element)->width == 64;
  cairn_text target = cn_text_format(lowering->arena, "lapack_%c%s_ffi", letters[is_double], routine);
  cn_type type = cn_function_type(lowering->context, cn_types_of(lowering->arena, operands), result_types);
  cn_op *call = cn_call_runtime(lowering, target, type, operands, result_types);
  size_t batch_rank = cn_shape(operands.items[0]).count - 2;
  cn_op_set_attr(call, "operand_layouts", lapack_layouts(lowering, type->inputs, batch_rank));
  cn_op_set_attr(call, "result_layouts", lapack_layouts(lowering, result_types, batch_rank));
  return call;
}

static void set_option(cn_op *call, const char *name, int letter) {
  cn_op_set_attr(call, name, cn_integer_attr(cn_op_context(call)->i64, letter));
}

static cn_values factor_cholesky(cn_lowering *lowering, cn_value *matrices, bool is_lower) {
  if (!is_large(matrices)) return cn_factor_cholesky(lowering, matrices, is_lower);
  cn_type info = cn_tensor_type((cn_i64s){cn_shape(matrices).items, cn_shape(matrices).count - 2},
                                lowering->context->i32);
  cn_op *call = call_lapack(lowering, "potrf", CN_VALUES(matrices), CN_TYPES(matrices->type, info));
  set_option(call, "uplo", is_lower ? 'L' : 'U');
  return call->results;
}

static cn_value *solve_triangular(cn_lowering *lowering, cn_value *a, cn_value *b, cn_solve_form form) {
  if (!is_large(a)) return cn_solve_triangular(lowering, a, b, form);
  cn_op *call = call_lapack(lowering, "trsm", CN_VALUES(a, b), CN_TYPES(b->type));
  set_option(call, "side", form.is_left ? 'L' : 'R');
  set_option(call, "uplo", form.is_lower ? 'L' : 'U');
  set_option(call, "diag", form.is_unit ? 'U' : 'N');
  set_option(call, "trans_x", form.is_conjugated ? 'C' : form.is_transposed ? 'T' : 'N');
  return cn_result(call, 0);
}

// The other triangle is zero. A matrix that is not positive definite gives NaN throughout its own.
cn_value *cn_lower_cholesky(cn_lowering *lowering, const cn_op *op) {
  bool is_lower = cn_stablehlo_cholesky_lower(op);
  cn_values factored = factor_cholesky(lowering, in_working_type(lowering, cn_operand(op, 0)), is_lower);
  cn_type type = cn_result(op, 0)->type;
  size_t rank = type->shape.count;
  cn_attr batch = cn_projection_map(lowering->context, rank, cn_i64s_sequence(lowering->arena, rank - 2));
  cn_structured_body body =
      cn_generic_begin(lowering, type, factored, CN_ATTRS(cn_identity_map(lowering->context, rank), batch));
  cn_builder *builder = &body.builder;
  cn_value **indices = cn_loop_indices(lowering, &body, type->shape);
  cn_value *element = cn_scalar_cast(builder, body.inputs.items[0], type->element);
  cn_value *is_definite = cn_emit_test(builder, body.inputs.items[1], CN_ARITH_CMPI_PREDICATE_EQ, 0);
  element = cn_emit_choice(builder, is_definite, element, cn_emit_number(builder, type->element, NAN));
  cn_value *is_kept =
      cn_arith_cmpi_build(builder, indices[rank - 2], indices[rank - 1],
                          is_lower ? CN_ARITH_CMPI_PREDICATE_SGE : CN_ARITH_CMPI_PREDICATE_SLE);
  return cn_generic_end(&body,
                        cn_emit_choice(builder, is_kept, element, cn_emit_number(builder, type->element, 0)));
}

cn_value *cn_lower_triangular_solve(cn_lowering *lowering, const cn_op *op) {
  int64_t transpose = cn_stablehlo_triangular_solve_transpose_a(op);
  cn_solve_form form = {.is_left = cn_stablehlo_triangular_solve_left_side(op),
                        .is_lower = cn_stablehlo_triangular_solve_lower(op),
                        .is_unit = cn_stablehlo_triangular_solve_unit_diagonal(op),
                        .is_transposed = transpose != CN_STABLEHLO_TRANSPOSE_NO_TRANSPOSE,
                        .is_conjugated = transpose == CN_STABLEHLO_TRANSPOSE_ADJOINT};
  cn_value *a = in_working_type(lowering, cn_operand(op, 0));
  cn_value *x = solve_triangular(lowering, a, in_working_type(lowering, cn_operand(op, 1)), form);
  return cn_converted(lowering, x, false, cn_result(op, 0)->type->element);
}

// One of the letters by which a call chooses among LAPACK's variants, or zero.
static int64_t lapack_option(const cn_op *op, const char *name) {
  cn_attr options = cn_op_attr(op, "mhlo.backend_config");
  if (!options) options = cn_op_attr(op, "backend_config");
  cn_attr letter = options && options->kind == CN_ATTR_DICTIONARY ? cn_dictionary_get(options, name) : NULL;
  return letter && letter->kind == CN_ATTR_INTEGER ? letter->integer : 0;
}

// Whether `op` calls lapack_{s,d,c,z}ROUTINE_ffi, with this many operands and results.
static bool calls_routine(const cn_op *op, const char *routine, size_t operand_count, size_t result_count) {
  cairn_text target = cn_stablehlo_custom_call_call_target_name(op)->data;
  size_t prefix = strlen("lapack_s");
  return target.size == prefix + strlen(routine) + strlen("_ffi") &&
         strncmp(target.data, "lapack_", prefix - 1) == 0 &&
         strncmp(target.data + prefix, routine, strlen(routine)) == 0 &&
         strcmp(target.data + prefix + strlen(routine), "_ffi") == 0 && op->operands.count == operand_count &&
         op->results.count == result_count;
}

static bool has_option(const cn_op *op, const char *name, const char *letters) {
  int64_t letter = lapack_option(op, name);
  return letter >= 'A' && letter <= 'Z' && strchr(letters, (int)letter);
}

static bool is_small_matrix(const cn_value *tensor, bool must_be_square) {
  cn_i64s shape = cn_shape(tensor);
  cn_type element = tensor->type->element;
  if (shape.count < 2 || cn_is_empty(tensor) || element->kind < CN_TYPE_FLOAT) return false;
  return !is_large(tensor) &&
         (!must_be_square || shape.items[shape.count - 2] == shape.items[shape.count - 1]);
}

static bool are_solvable(const cn_value *a, const cn_value *b, bool is_left) {
  size_t rank = cn_shape(a).count;
  return is_small_matrix(a, true) && !cn_is_empty(b) && a->type->element == b->type->element &&
         cn_shape(b).count == rank && cn_shape(b).items[rank - 1 - is_left] == cn_shape(a).items[rank - 1] &&
         cn_i64s_equal((cn_i64s){cn_shape(a).items, rank - 2}, (cn_i64s){cn_shape(b).items, rank - 2});
}

static cn_values inline_routine(cn_lowering *lowering, const cn_op *op) {
  if (calls_routine(op, "potrf", 1, 2) && has_option(op, "uplo", "LU") &&
      is_small_matrix(cn_operand(op, 0), true))
    return cn_factor_cholesky(lowering, cn_operand(op, 0), lapack_option(op, "uplo") == 'L');
  if (calls_routine(op, "getrf", 1, 3) && is_small_matrix(cn_operand(op, 0), false))
    return cn_factor_lu(lowering, cn_operand(op, 0));
  cn_solve_form form = {.is_left = lapack_option(op, "side") == 'L',
                        .is_lower = lapack_option(op, "uplo") == 'L',
                        .is_unit = lapack_option(op, "diag") == 'U',
                        .is_transposed = lapack_option(op, "trans_x") != 'N',
                        .is_conjugated = lapack_option(op, "trans_x") == 'C'};
  if (calls_routine(op, "trsm", 2, 1) && has_option(op, "side", "LR") && has_option(op, "uplo", "LU") &&
      has_option(op, "diag", "NU") && has_option(op, "trans_x", "NTC") &&
      are_solvable(cn_operand(op, 0), cn_operand(op, 1), form.is_left))
    return cn_keep(lowering,
                   CN_VALUES(cn_solve_triangular(lowering, cn_operand(op, 0), cn_operand(op, 1), form)));
  return CN_NO_VALUES;
}

// Nothing verifies a custom call's types. One with wrong results or options is left for the runtime to
// refuse.
cn_values cn_lower_small_lapack_call(cn_lowering *lowering, const cn_op *op) {
  cn_values results = inline_routine(lowering, op);
  for (size_t i = 0; i < results.count; i++)
    if (results.items[i]->type != cn_result(op, i)->type) return CN_NO_VALUES;
  return results;
}
