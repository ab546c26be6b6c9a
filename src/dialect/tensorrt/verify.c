// The rules of tensorrt.
#include "dialect/checks.h"
#include "dialect/stablehlo/types.h"
#include "dialect/tensorrt/layers.h"
#include "ir/affine.h"

static cn_i64s shape_of(const cn_op *op, size_t operand) { return cn_operand_type(op, operand)->shape; }

static cairn_status *shaped_as(const cn_op *op, cn_i64s shape, cn_type *out_type) {
  *out_type = cn_tensor_type(shape, cn_operand_type(op, 0)->element);
  return NULL;
}

static cairn_status *check_static(const cn_op *op) {
  bool is_static = cn_have_static_shapes(op->operands) && cn_have_static_shapes(op->results);
  return is_static ? NULL : cn_op_error(op, "needs static shapes");
}

cairn_status *cn_tensorrt_verify_call(const cn_symbol_table *symbols, const cn_op *op) {
  cn_attr callee = cn_tensorrt_call_alloc_callee(op);
  bool is_nested = callee->kind == CN_ATTR_SYMBOL && callee->children.count == 2;
  cn_op *module = is_nested ? cn_symbol_find(symbols, callee) : NULL;
  if (!module || module->id != CN_TENSORRT_MODULE)
    return cn_op_error(op, "must name a function of a tensorrt.module");
  cn_symbol_table engines = cn_symbol_table_make(symbols->arena, module);
  return cn_check_call(&engines, op, cn_symbol_attr(cn_symbol_leaf(callee)));
}

cairn_status *cn_tensorrt_infer_constant(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  *out_types = op->attrs[0]->type;
  return NULL;
}

cairn_status *cn_tensorrt_verify_linspace(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return cn_result_type(op, 0)->shape.count == 1 ? check_static(op) : cn_op_error(op, "needs one dimension");
}

cairn_status *cn_tensorrt_infer_broadcasting(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  size_t count = op->operands.count, rank = shape_of(op, 0).count;
  cn_type element = cn_operand_type(op, count - 1)->element;
  if (cn_operand_type(op, count - 2)->element != element) return cn_op_error(op, "needs one element type");
  int64_t *shape = cn_arena_copy(arena, shape_of(op, 0).items, rank, sizeof *shape);
  for (size_t i = 1; i < count; i++) {
    if (shape_of(op, i).count != rank) return cn_op_error(op, "needs operands of one rank");
    for (size_t axis = 0; axis < rank; axis++) {
      int64_t size = shape_of(op, i).items[axis];
      if (size == 1) continue;
      if (shape[axis] == 1 || shape[axis] == CN_DYNAMIC) shape[axis] = size;
      if (!cn_may_be_equal(shape[axis], size)) return cn_op_error(op, "cannot broadcast dimension %zu", axis);
    }
  }
  bool compares = op->id == CN_TENSORRT_ELEMENT_WISE && cn_tensorrt_element_wise_elementwise_operation(op) >=
                                                            CN_TENSORRT_ELEMENT_WISE_OPERATION_K_EQUAL;
  *out_types = cn_tensor_type((cn_i64s){shape, rank}, compares ? cn_op_context(op)->i1 : element);
  return NULL;
}

// ---- Movement

cairn_status *cn_tensorrt_verify_reshape(cn_arena *arena, const cn_op *op) {
  (void)arena;
  CN_TRY(check_static(op));
  if (cn_element_count(cn_operand_type(op, 0)) == cn_element_count(cn_result_type(op, 0))) return NULL;
  return cn_op_error(op, "must keep the number of elements");
}

cairn_status *cn_tensorrt_verify_broadcast(cn_arena *arena, const cn_op *op) {
  (void)arena;
  CN_TRY(check_static(op));
  cn_i64s from = shape_of(op, 0), to = cn_result_type(op, 0)->shape;
  if (from.count != to.count) return cn_op_error(op, "must keep the rank");
  for (size_t i = 0; i < to.count; i++)
    if (from.items[i] != 1 && from.items[i] != to.items[i])
      return cn_op_error(op, "cannot broadcast dimension %zu", i);
  return NULL;
}

cn_i64s cn_tensorrt_order(cn_arena *arena, const cn_op *transpose) {
  return cn_result_dimensions(arena, cn_tensorrt_transpose_permutation(transpose));
}

cairn_status *cn_tensorrt_infer_transpose(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_i64s order = cn_tensorrt_order(arena, op), shape = shape_of(op, 0);
  CN_TRY(cn_check_count(op, "permutation", order.count, shape.count));
  CN_TRY(cn_check_dimensions(op, "permutation", order, shape.count));
  return shaped_as(op, cn_i64s_gather(arena, shape, order), out_types);
}

cairn_status *cn_tensorrt_infer_slice(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  cn_i64s shape = shape_of(op, 0), starts = cn_tensorrt_slice_start(op), sizes = cn_tensorrt_slice_size(op),
          strides = cn_tensorrt_slice_stride(op);
  if (starts.count != shape.count || sizes.count != shape.count || strides.count != shape.count)
    return cn_op_error(op, "needs a start, a size and a stride for each dimension");
  for (size_t i = 0; i < shape.count; i++) {
    int64_t first = starts.items[i], last = first;
    if (sizes.items[i] < 1 || !strides.items[i] ||
        !cn_add_product(&last, sizes.items[i] - 1, strides.items[i]) || cn_min(first, last) < 0 ||
        cn_max(first, last) >= shape.items[i])
      return cn_op_error(op, "must take distinct elements from inside the static dimension %zu", i);
  }
  return shaped_as(op, sizes, out_types);
}

// The first attribute of each op that has an axis.
static int64_t axis_of(const cn_op *op) { return op->attrs[0]->integer; }

cairn_status *cn_tensorrt_verify_axis(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return cn_check_dimension(op, "axis", axis_of(op), shape_of(op, 0).count);
}

// `shape` with `sizes` in place of one axis.
static cn_i64s replace_axis(cn_arena *arena, cn_i64s shape, int64_t axis, cn_i64s sizes) {
  cn_i64s front = {shape.items, (size_t)axis}, back = {shape.items + axis + 1, shape.count - front.count - 1};
  return cn_i64s_join(arena, cn_i64s_join(arena, front, sizes), back);
}

cairn_status *cn_tensorrt_infer_concatenation(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  if (!op->operands.count || !cn_have_static_shapes(op->operands))
    return cn_op_error(op, "needs operands of static shapes");
  CN_TRY(cn_tensorrt_verify_axis(arena, op));
  int64_t axis = axis_of(op), total = 0;
  cn_i64s others = replace_axis(arena, shape_of(op, 0), axis, CN_NO_I64S);
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_i64s shape = shape_of(op, i);
    if (shape.count != others.count + 1 ||
        !cn_i64s_equal(replace_axis(arena, shape, axis, CN_NO_I64S), others) ||
        !cn_add_product(&total, shape.items[axis], 1))
      return cn_op_error(op, "operand #%zu does not fit the others", i);
  }
  return shaped_as(op, replace_axis(arena, shape_of(op, 0), axis, CN_I64S(total)), out_types);
}

cairn_status *cn_tensorrt_infer_gather(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  CN_TRY(cn_tensorrt_verify_axis(arena, op));
  return shaped_as(op, replace_axis(arena, shape_of(op, 0), axis_of(op), shape_of(op, 1)), out_types);
}

cairn_status *cn_tensorrt_infer_scatter(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_i64s data = shape_of(op, 0), indices = shape_of(op, 1);
  if (!data.count || !indices.count) return cn_op_error(op, "needs an axis");
  cn_i64s rows = replace_axis(arena, data, 0, CN_I64S(indices.items[0]));
  if (!cn_i64s_equal(indices, rows) ||
      cn_operand_type(op, 2) != cn_type_with_shape(cn_operand_type(op, 0), rows))
    return cn_op_error(op, "needs whole rows of updates like the data's, and an index for each element");
  return shaped_as(op, data, out_types);
}

// ---- Reductions

cairn_status *cn_tensorrt_infer_reduce(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_i64s shape = shape_of(op, 0), axes = cn_tensorrt_reduce_reduce_axes(op);
  if (!axes.count) return cn_op_error(op, "needs an axis");
  CN_TRY(cn_check_dimensions(op, "reduceAxes", axes, shape.count));
  cn_i64s kept = cn_other_dimensions(arena, shape.count, axes, CN_NO_I64S);
  return shaped_as(op, cn_i64s_gather(arena, shape, kept), out_types);
}

cairn_status *cn_tensorrt_infer_search(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  CN_TRY(cn_tensorrt_verify_axis(arena, op));
  *out_types =
      cn_tensor_type(replace_axis(arena, shape_of(op, 0), axis_of(op), CN_NO_I64S), cn_op_context(op)->i64);
  return NULL;
}

cairn_status *cn_tensorrt_infer_top_k(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_i64s shape = shape_of(op, 0);
  int64_t k = cn_tensorrt_top_k_k(op), last = (int64_t)shape.count - 1;
  if (last < 0 || k < 1 || k > cn_min(shape.items[last], CN_TENSORRT_MAX_TOP))
    return cn_op_error(op, "k must lie between 1 and the static last size, and not exceed %d",
                       CN_TENSORRT_MAX_TOP);
  shape = replace_axis(arena, shape, last, CN_I64S(k));
  out_types[1] = cn_tensor_type(shape, cn_op_context(op)->i64);
  return shaped_as(op, shape, out_types);
}

// ---- Products and windows

typedef struct matrices {
  cn_i64s batch, free;
  int64_t depth;
} matrices;

static bool read_matrices(const cn_op *op, size_t operand, matrices *out_matrices) {
  cn_i64s shape = shape_of(op, operand);
  int64_t operation = op->attrs[operand]->integer;
  size_t rank = operation == CN_TENSORRT_MATRIX_OPERATION_K_VECTOR ? 1 : 2;
  if (shape.count < rank) return false;
  const int64_t *sizes = shape.items + shape.count - rank;
  bool is_depth_last = rank == 2 && (operation == CN_TENSORRT_MATRIX_OPERATION_K_NONE) == (operand == 0);
  *out_matrices =
      (matrices){{shape.items, shape.count - rank}, {sizes + !is_depth_last, rank - 1}, sizes[is_depth_last]};
  return true;
}

cairn_status *cn_tensorrt_infer_matrix_multiply(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  matrices left, right;
  if (!read_matrices(op, 0, &left) || !read_matrices(op, 1, &right) ||
      !cn_may_be_equal(left.depth, right.depth) || !cn_may_all_be_equal(left.batch, right.batch))
    return cn_op_error(op, "needs operands with equal batches and an equal contracted size");
  return shaped_as(op, cn_i64s_join(arena, left.batch, cn_i64s_join(arena, left.free, right.free)),
                   out_types);
}

cairn_status *cn_tensorrt_infer_einsum(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cairn_text equation = cn_tensorrt_einsum_equation(op)->data;
  const char *next = equation.data;
  const int64_t *sizes['z' - 'a' + 1] = {0};
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_i64s shape = shape_of(op, i);
    for (size_t axis = 0; axis < shape.count; axis++, next++) {
      if (*next < 'a' || *next > 'z')
        return cn_op_error(op, "needs a letter for each dimension of operand #%zu", i);
      const int64_t **size = &sizes[*next - 'a'];
      if (*size && !cn_may_be_equal(**size, shape.items[axis]))
        return cn_op_error(op, "gives '%c' two sizes", *next);
      *size = &shape.items[axis];
    }
    if (i + 1 < op->operands.count && *next++ != ',')
      return cn_op_error(op, "needs a ',' after operand #%zu", i);
  }
  if (!op->operands.count || strncmp(next, "->", 2) != 0)
    return cn_op_error(op, "needs operands, and then '->'");
  CN_LIST(int64_t) shape = {0};
  for (next += 2; next < equation.data + equation.size; next++) {
    if (*next < 'a' || *next > 'z' || !sizes[*next - 'a'])
      return cn_op_error(op, "may name only the operands' letters after '->', each once");
    CN_PUSH(arena, &shape, *sizes[*next - 'a']);
    sizes[*next - 'a'] = NULL;
  }
  return shaped_as(op, CN_SPAN(cn_i64s, shape), out_types);
}

// The strides and the two paddings are the op's first attributes.
static cairn_status *slide(cn_arena *arena, const cn_op *op, int64_t features, cn_i64s sizes,
                           cn_i64s dilations, cn_type *out_type) {
  cn_i64s shape = shape_of(op, 0), strides = cn_attr_i64s(op->attrs[0]), low = cn_attr_i64s(op->attrs[1]),
          high = cn_attr_i64s(op->attrs[2]);
  const cn_i64s lists[] = {low, high, sizes, strides, dilations};
  for (size_t i = 0; i < CN_COUNT(lists); i++) {
    if (lists[i].count + 2 != shape.count)
      return cn_op_error(op, "needs one item in each list for each place");
    for (size_t axis = 0; axis < lists[i].count; axis++)
      if (lists[i].items[axis] < (i >= 2) || lists[i].items[axis] > INT32_MAX)
        return cn_op_error(op, "has a padding, size, stride or dilation out of range");
  }
  int64_t *result = cn_arena_copy(arena, shape.items, shape.count, sizeof *result);
  result[1] = features;
  for (size_t i = 0; i < sizes.count; i++) {
    int64_t span = (sizes.items[i] - 1) * dilations.items[i] + 1, padding = low.items[i] + high.items[i];
    int64_t *size = &result[i + 2];
    if (*size < 1 || *size > INT32_MAX) return cn_op_error(op, "needs static places, fewer than 2^31");
    if (op->id == CN_TENSORRT_DECONVOLUTION)
      *size = (*size - 1) * strides.items[i] + span - padding;
    else
      *size = *size + padding < span ? 0 : (*size + padding - span) / strides.items[i] + 1;
    if (*size < 1) return cn_op_error(op, "would have no elements");
  }
  return shaped_as(op, (cn_i64s){result, shape.count}, out_type);
}

cairn_status *cn_tensorrt_infer_convolution(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_i64s input = shape_of(op, 0), kernel = shape_of(op, 1);
  if (input.count < 3 || input.count > 5 || kernel.count != input.count ||
      !cn_type_is_static(cn_operand_type(op, 1)))
    return cn_op_error(op, "needs an input and a static kernel with one to three dimensions of places");
  int64_t groups = cn_op_attr(op, "num_groups")->integer, grouped = 0;
  bool is_transposed = op->id == CN_TENSORRT_DECONVOLUTION;
  if (groups < 1 || kernel.items[0] % groups || !cn_add_product(&grouped, groups, kernel.items[1]) ||
      input.items[1] != (is_transposed ? kernel.items[0] : grouped))
    return cn_op_error(op, "has features that do not fit its kernel and groups");
  return slide(arena, op, is_transposed ? grouped : kernel.items[0],
               (cn_i64s){kernel.items + 2, kernel.count - 2}, cn_attr_i64s(cn_op_attr(op, "dilation")),
               out_types);
}

cairn_status *cn_tensorrt_infer_pooling(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_i64s input = shape_of(op, 0), sizes = cn_tensorrt_pooling_window_size(op);
  if (input.count != 4 && input.count != 5) return cn_op_error(op, "needs two or three dimensions of places");
  return slide(arena, op, input.items[1], sizes, cn_i64s_repeat(arena, 1, sizes.count), out_types);
}

// ---- Control

static cairn_status *check_flag(const cn_op *op) {
  return shape_of(op, 0).count ? cn_op_error(op, "needs a condition of rank 0") : NULL;
}

static cairn_status *check_yield(cn_arena *arena, const cn_op *op, size_t region, cn_types arguments) {
  CN_TRY(cn_check_body(op, region, arguments, &cn_tensorrt_yield_op_def));
  return cn_check_types(op, "yielded value", cn_returned_values(op, region), "result",
                        cn_types_of(arena, op->results));
}

cairn_status *cn_tensorrt_verify_if(cn_arena *arena, const cn_op *op) {
  CN_TRY(check_flag(op));
  CN_TRY(check_yield(arena, op, 0, CN_NO_TYPES));
  return check_yield(arena, op, 1, CN_NO_TYPES);
}

cairn_status *cn_tensorrt_verify_while(cn_arena *arena, const cn_op *op) {
  cn_types state = cn_types_of(arena, op->results);
  CN_TRY(cn_check_types(op, "operand", op->operands, "result", state));
  CN_TRY(cn_check_body(op, 0, state, &cn_tensorrt_condition_op_def));
  const cn_op *condition = cn_op_body(op, 0)->last;
  CN_TRY(check_flag(condition));
  CN_TRY(cn_check_types(op, "passed value", cn_tensorrt_condition_args(condition), "result", state));
  return check_yield(arena, op, 1, state);
}
