// Cholesky and LU factorizations and triangular solves, as sweeps over the batch.
//
// No address depends on the data (rows are exchanged by selects), so matrices of a batch can share vector
// lanes. A matrix small enough for its loops to unroll is held in scalars, and is written once at the end.
#include "convert/stablehlo_to_linalg/factorization.h"
#include "convert/stablehlo_to_linalg/scalar.h"
#include "dialect/complex/ops.h"
#include "dialect/math/ops.h"

// One matrix of a batch, which is updated in place. Its tensor is the first item of each loop's state.
typedef struct matrix {
  cn_lowering *lowering;
  cn_value *source;
  cn_value **indices; // Of the batch, then room for a row and a column.
  bool is_transposed;
  int64_t rows, columns;
  cn_value *
      *cells; // The current elements, row-major, if they are held in scalars. Null ones are still unread.
} matrix;

static cn_value *const *place_of(const matrix *m, cn_value *row, cn_value *column) {
  size_t rank = cn_shape(m->source).count;
  m->indices[rank - 2 + m->is_transposed] = row;
  m->indices[rank - 1 - m->is_transposed] = column;
  return m->indices;
}

static cn_value **cell_of(const matrix *m, const cn_value *row, const cn_value *column) {
  int64_t position[] = {0, 0};
  cn_constant_integer(row, &position[0]);
  if (m->columns > 1) cn_constant_integer(column, &position[1]);
  return &m->cells[position[0] * m->columns + position[1]];
}

static cn_value *get(const matrix *m, cn_builder *builder, cn_values state, cn_value *row, cn_value *column) {
  if (!m->cells) return cn_read(builder, state.items[0], place_of(m, row, column));
  cn_value **cell = cell_of(m, row, column);
  if (!*cell) *cell = cn_read(builder, m->source, place_of(m, row, column));
  return *cell;
}

static cn_values with_item(const matrix *m, cn_values state, size_t position, cn_value *item) {
  cn_value **items = cn_copy_values(m->lowering, state);
  items[position] = item;
  return (cn_values){items, state.count};
}

static cn_values set(const matrix *m, cn_builder *builder, cn_values state, cn_value *row, cn_value *column,
                     cn_value *element) {
  if (!m->cells)
    return with_item(m, state, 0, cn_write(builder, element, state.items[0], place_of(m, row, column)));
  *cell_of(m, row, column) = element;
  return state;
}

// Sets up the view of `rows` by `columns` elements of `source`, and returns the sweep's destination for it.
static cn_value *open_matrix(cn_lowering *lowering, matrix *m, cn_value *source, int64_t rows,
                             int64_t columns) {
  m->lowering = lowering;
  m->source = source;
  m->rows = rows;
  m->columns = columns;
  if (cn_max(rows, columns) > CN_MAX_UNROLLED_STEPS) return source;
  m->cells = CN_NEW(lowering->arena, cn_value *, (size_t)(rows * columns));
  return cn_empty(lowering, source->type);
}

// Returns the updated tensor. A view of one column stands at `first_column`.
static cn_value *close_matrix(const matrix *m, cn_builder *builder, cn_values state, cn_value *first_column) {
  cn_value *tensor = state.items[0];
  for (int64_t i = 0; m->cells && i < m->rows * m->columns; i++) {
    cn_value *row = cn_build_index(builder, i / m->columns);
    cn_value *column = cn_index_offset(builder, first_column, i % m->columns);
    cn_value *element = get(m, builder, state, row, column);
    tensor = cn_write(builder, element, tensor, place_of(m, row, column));
  }
  return tensor;
}

static cn_value *conjugate(cn_builder *builder, cn_value *value) {
  return value->type->kind == CN_TYPE_COMPLEX ? cn_complex_conj_build(builder, value) : value;
}

// total - a * b.
static cn_value *eliminate(cn_builder *builder, cn_value *total, cn_value *a, cn_value *b) {
  return cn_scalar_subtract(builder, total, cn_scalar_multiply(builder, a, b));
}

// Where a factorization stands. Each nested loop works on a copy, in which it has filled in its own part.
typedef struct progress {
  const matrix *m;
  cn_value *stage;    // The column that is being finished.
  cn_value *diagonal; // Its element on the diagonal.
  cn_value *row;
  cn_value *factor;    // Cholesky: nothing. LU: the multiple of the pivot's row to take from `row`.
  cn_value *is_pivot;  // LU: whether `row` is to be exchanged with the stage's.
  cn_value *pivot_row; // LU: as an i32.
} progress;

// The state of a factorization: the matrix, LAPACK's `info`, and for LU the pivots.
enum { TENSOR, FAILED_STAGE, PIVOTS };

static cn_value *counted_from_one(cn_builder *builder, cn_value *index) {
  return cn_folded(
      builder, cn_arith_index_cast_build(builder, builder->context->i32, cn_index_offset(builder, index, 1)));
}

static cn_values note_failure(const progress *at, cn_builder *builder, cn_values state, cn_value *fails) {
  cn_value *earlier = state.items[FAILED_STAGE];
  cn_value *is_first =
      cn_emit_both(builder, fails, cn_emit_test(builder, earlier, CN_ARITH_CMPI_PREDICATE_EQ, 0));
  return with_item(at->m, state, FAILED_STAGE,
                   cn_emit_choice(builder, is_first, counted_from_one(builder, at->stage), earlier));
}

static cn_values for_later(const progress *at, cn_builder *builder, int64_t end, cn_values state,
                           cn_step *step) {
  cn_value *first = cn_index_offset(builder, at->stage, 1);
  return cn_emit_steps(builder, first, cn_build_index(builder, end), state, step, at);
}

// Runs `stage` for each column on the diagonal of each matrix. Returns the factors, `info`, and any pivots.
static cn_values factorize(cn_lowering *lowering, cn_value *source, bool is_transposed, bool has_pivots,
                           cn_step *stage) {
  cn_i64s shape = cn_shape(source);
  cn_i64s batch = {shape.items, shape.count - 2};
  matrix m = {.is_transposed = is_transposed, .indices = CN_NEW(lowering->arena, cn_value *, shape.count)};
  cn_value *outputs[3] = {
      open_matrix(lowering, &m, source, shape.items[batch.count], shape.items[batch.count + 1])};
  outputs[FAILED_STAGE] = cn_empty(lowering, cn_tensor_type(batch, lowering->context->i32));
  int64_t *sizes = cn_copy_i64s(lowering, shape);
  int64_t stage_count = sizes[batch.count] = cn_min(m.rows, m.columns);
  if (has_pivots)
    outputs[PIVOTS] =
        cn_empty(lowering, cn_tensor_type((cn_i64s){sizes, batch.count + 1}, lowering->context->i32));

  cn_structured_body body =
      cn_sweep_begin(lowering, batch, CN_NO_VALUES, CN_NO_ATTRS, (cn_values){outputs, 2 + has_pivots});
  cn_builder *builder = &body.builder;
  cn_value **loops = cn_loop_indices(lowering, &body, batch);
  for (size_t i = 0; i < batch.count; i++) m.indices[i] = loops[i];
  cn_value *zero = cn_build_index(builder, 0);
  cn_values state =
      with_item(&m, body.outputs, FAILED_STAGE, cn_build_integer(builder, lowering->context->i32, 0));
  state = cn_emit_steps(builder, zero, cn_build_index(builder, stage_count), state, stage, &m);
  state = with_item(&m, state, TENSOR, close_matrix(&m, builder, state, zero));
  cn_value *info = cn_write(builder, state.items[FAILED_STAGE], body.outputs.items[FAILED_STAGE], loops);
  return cn_structured_end(&body, with_item(&m, state, FAILED_STAGE, info));
}

typedef struct row_product {
  const progress *at;
  cn_values matrix_state;
} row_product;

static cn_values subtract_row_product(cn_builder *builder, cn_value *column, cn_values total,
                                      const void *data) {
  const row_product *product = data;
  const progress *at = product->at;
  cn_value *own = get(at->m, builder, product->matrix_state, at->row, column);
  cn_value *other = conjugate(builder, get(at->m, builder, product->matrix_state, at->stage, column));
  return with_item(at->m, total, 0, eliminate(builder, total.items[0], own, other));
}

// The element of `row` in the stage's column, less what the earlier columns of the factor account for.
static cn_value *cholesky_residual(progress at, cn_builder *builder, cn_values state, cn_value *row) {
  at.row = row;
  cn_value *element = get(at.m, builder, state, row, at.stage);
  return cn_emit_steps(builder, cn_build_index(builder, 0), at.stage, CN_VALUES(element),
                       subtract_row_product, &(row_product){&at, state})
      .items[0];
}

static cn_values cholesky_row(cn_builder *builder, cn_value *row, cn_values state, const void *data) {
  const progress *at = data;
  cn_value *element = cn_scalar_divide(builder, cholesky_residual(*at, builder, state, row), at->diagonal);
  return set(at->m, builder, state, row, at->stage, element);
}

static cn_values cholesky_stage(cn_builder *builder, cn_value *stage, cn_values state, const void *data) {
  progress at = {.m = data, .stage = stage};
  cn_value *square = cn_scalar_real(builder, cholesky_residual(at, builder, state, stage));
  cn_value *zero = cn_build_float(builder, square->type, 0);
  state = note_failure(&at, builder, state,
                       cn_arith_cmpf_build(builder, square, zero, CN_ARITH_CMPF_PREDICATE_ULE));
  at.diagonal = cn_scalar_cast(builder, cn_math_sqrt_build(builder, square), at.m->source->type->element);
  state = set(at.m, builder, state, stage, stage, at.diagonal);
  return for_later(&at, builder, at.m->rows, state, cholesky_row);
}

cn_values cn_factor_cholesky(cn_lowering *lowering, cn_value *matrices, bool is_lower) {
  return factorize(lowering, matrices, !is_lower, false, cholesky_stage);
}

// The measure by which LAPACK chooses pivots.
static cn_value *pivot_size(cn_builder *builder, cn_value *element) {
  cn_value *size = cn_math_absf_build(builder, cn_scalar_real(builder, element));
  if (element->type->kind != CN_TYPE_COMPLEX) return size;
  return cn_arith_addf_build(builder, size,
                             cn_math_absf_build(builder, cn_scalar_imaginary(builder, element)));
}

// The state is the largest size so far, and its row.
static cn_values consider_pivot(cn_builder *builder, cn_value *row, cn_values best, const void *data) {
  const row_product *search = data;
  const progress *at = search->at;
  cn_value *size = pivot_size(builder, get(at->m, builder, search->matrix_state, row, at->stage));
  cn_value *is_better = cn_arith_cmpf_build(builder, size, best.items[0], CN_ARITH_CMPF_PREDICATE_OGT);
  size = cn_emit_choice(builder, is_better, size, best.items[0]);
  return cn_keep(
      at->m->lowering,
      CN_VALUES(size, cn_emit_choice(builder, is_better, counted_from_one(builder, row), best.items[1])));
}

static cn_values exchange_elements(cn_builder *builder, cn_value *column, cn_values state, const void *data) {
  const progress *at = data;
  cn_value *upper = get(at->m, builder, state, at->stage, column);
  cn_value *lower = get(at->m, builder, state, at->row, column);
  state = set(at->m, builder, state, at->stage, column, cn_emit_choice(builder, at->is_pivot, lower, upper));
  return set(at->m, builder, state, at->row, column, cn_emit_choice(builder, at->is_pivot, upper, lower));
}

static cn_values exchange_if_pivot(cn_builder *builder, cn_value *row, cn_values state, const void *data) {
  progress at = *(const progress *)data;
  at.row = row;
  at.is_pivot =
      cn_arith_cmpi_build(builder, at.pivot_row, counted_from_one(builder, row), CN_ARITH_CMPI_PREDICATE_EQ);
  cn_value *first = cn_build_index(builder, 0);
  return cn_emit_steps(builder, first, cn_build_index(builder, at.m->columns), state, exchange_elements, &at);
}

static cn_values eliminate_element(cn_builder *builder, cn_value *column, cn_values state, const void *data) {
  const progress *at = data;
  cn_value *own = get(at->m, builder, state, at->row, column);
  cn_value *above = get(at->m, builder, state, at->stage, column);
  return set(at->m, builder, state, at->row, column, eliminate(builder, own, at->factor, above));
}

static cn_values eliminate_row(cn_builder *builder, cn_value *row, cn_values state, const void *data) {
  progress at = *(const progress *)data;
  at.row = row;
  at.factor = cn_scalar_divide(builder, get(at.m, builder, state, row, at.stage), at.diagonal);
  state = set(at.m, builder, state, row, at.stage, at.factor);
  return for_later(&at, builder, at.m->columns, state, eliminate_element);
}

static cn_values lu_stage(cn_builder *builder, cn_value *stage, cn_values state, const void *data) {
  progress at = {.m = data, .stage = stage};
  const matrix *m = at.m;
  cn_value *size = pivot_size(builder, get(m, builder, state, stage, stage));
  cn_value *own_row = counted_from_one(builder, stage);
  cn_value *next = cn_index_offset(builder, stage, 1);
  cn_value *first_choice[] = {size, own_row};
  cn_values best = cn_emit_steps(builder, next, cn_build_index(builder, m->rows),
                                 (cn_values){first_choice, 2}, consider_pivot, &(row_product){&at, state});
  at.pivot_row = best.items[1];
  state = with_item(m, state, PIVOTS,
                    cn_write(builder, at.pivot_row, state.items[PIVOTS], place_of(m, stage, stage)));
  state = for_later(&at, builder, m->rows, state, exchange_if_pivot);

  // Under a pivot of zero the whole column is zero, and stays so.
  cn_value *is_singular = cn_arith_cmpf_build(builder, best.items[0], cn_build_float(builder, size->type, 0),
                                              CN_ARITH_CMPF_PREDICATE_OEQ);
  state = note_failure(&at, builder, state, is_singular);
  cn_value *pivot = get(m, builder, state, stage, stage);
  at.diagonal = cn_emit_choice(builder, is_singular, cn_emit_number(builder, pivot->type, 1), pivot);
  return for_later(&at, builder, m->rows, state, eliminate_row);
}

cn_values cn_factor_lu(cn_lowering *lowering, cn_value *matrices) {
  cn_value *const *results = factorize(lowering, matrices, false, true, lu_stage).items;
  return cn_keep(lowering, CN_VALUES(results[TENSOR], results[PIVOTS], results[FAILED_STAGE]));
}

// Substitution for one right-hand side. A solve from the right is one from the left, on transposes.
typedef struct substitution {
  cn_solve_form form;
  matrix coefficients, unknowns;
  bool is_forward;
  cn_value *column; // Of the unknowns.
  cn_value *row;
  cn_values state;
} substitution;

static cn_value *in_solving_order(const substitution *solve, cn_builder *builder, cn_value *step) {
  return solve->is_forward ? step : cn_index_mirror(builder, step, solve->unknowns.rows - 1);
}

static cn_value *coefficient(const substitution *solve, cn_builder *builder, cn_value *column) {
  const matrix *a = &solve->coefficients;
  cn_value *element = cn_read(builder, a->source, place_of(a, solve->row, column));
  return solve->form.is_conjugated ? conjugate(builder, element) : element;
}

static cn_values substitute_known(cn_builder *builder, cn_value *step, cn_values total, const void *data) {
  const substitution *solve = data;
  cn_value *earlier = in_solving_order(solve, builder, step);
  cn_value *known = get(&solve->unknowns, builder, solve->state, earlier, solve->column);
  cn_value *rest = eliminate(builder, total.items[0], coefficient(solve, builder, earlier), known);
  return with_item(&solve->unknowns, total, 0, rest);
}

static cn_values solve_row(cn_builder *builder, cn_value *step, cn_values state, const void *data) {
  substitution solve = *(const substitution *)data;
  solve.row = in_solving_order(&solve, builder, step);
  solve.state = state;
  cn_value *x = get(&solve.unknowns, builder, state, solve.row, solve.column);
  x = cn_emit_steps(builder, cn_build_index(builder, 0), step, CN_VALUES(x), substitute_known, &solve)
          .items[0];
  if (!solve.form.is_unit) x = cn_scalar_divide(builder, x, coefficient(&solve, builder, solve.row));
  return set(&solve.unknowns, builder, state, solve.row, solve.column, x);
}

cn_value *cn_solve_triangular(cn_lowering *lowering, cn_value *a, cn_value *b, cn_solve_form form) {
  cn_i64s shape = cn_shape(b);
  size_t row_dimension = shape.count - 1 - form.is_left;
  bool is_transposed = form.is_transposed == form.is_left;
  substitution solve = {.form = form,
                        .coefficients = {.source = a, .is_transposed = is_transposed},
                        .unknowns = {.is_transposed = !form.is_left},
                        .is_forward = form.is_lower != is_transposed};
  cn_value *destination = open_matrix(lowering, &solve.unknowns, b, shape.items[row_dimension], 1);
  cn_lines lines = cn_lines_begin(lowering, shape, row_dimension, CN_VALUES(destination));
  cn_builder *builder = &lines.body.builder;
  solve.column = lines.indices[shape.count - 2 + form.is_left];
  solve.coefficients.indices = solve.unknowns.indices = lines.indices;
  cn_value *first = cn_build_index(builder, 0);
  cn_values state = cn_emit_steps(builder, first, cn_build_index(builder, solve.unknowns.rows),
                                  lines.body.outputs, solve_row, &solve);
  return cn_generic_end(&lines.body, close_matrix(&solve.unknowns, builder, state, solve.column));
}
