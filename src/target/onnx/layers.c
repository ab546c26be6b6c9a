// The nodes of each layer. While a value is in scope, its `number` is its tensor.
#include "dialect/tensorrt/layers.h"
#include "dialect/func/ops.h"
#include "target/onnx/write.h"

// These follow the dialect's enumerations.
static const char *const activations[] = {"Relu", "Sigmoid", "Tanh"};
static const char *const unaries[] = {
    "Exp",  "Log",  "Sqrt",  "Reciprocal", "Abs",   "Neg",  "Sin",   "Cos", "Tan", "Sinh", "Cosh", "Asin",
    "Acos", "Atan", "Asinh", "Acosh",      "Atanh", "Ceil", "Floor", "Erf", "Not", "Sign", "Round"};
static const char *const binaries[] = {"Add", "Mul", "Max", "Min",   "Sub",     "Div", "Pow",
                                       "And", "Or",  "Xor", "Equal", "Greater", "Less"};
static const char *const reductions[] = {"ReduceSum", "ReduceProd", "ReduceMax", "ReduceMin"};
static const char *const scatter_reductions[] = {"add", "mul", "max", "min"};
static const char *const poolings[] = {"MaxPool", "AveragePool"};

// The operator set defines these for f32 but not for bf16.
static const char *const without_bf16[] = {
    "Sin",   "Cos",   "Tan",   "Sinh",   "Cosh", "Asin",          "Acos",    "Atan",        "Asinh",
    "Acosh", "Atanh", "Round", "Einsum", "Conv", "ConvTranspose", "MaxPool", "AveragePool", "TopK"};

static const char *operator_of(const cn_op *op) {
  switch (op->id) {
  case CN_TENSORRT_ACTIVATION: return activations[cn_tensorrt_activation_activation_type(op)];
  case CN_TENSORRT_UNARY: return unaries[cn_tensorrt_unary_unary_operation(op)];
  case CN_TENSORRT_ELEMENT_WISE: return binaries[cn_tensorrt_element_wise_elementwise_operation(op)];
  case CN_TENSORRT_REDUCE: return reductions[cn_tensorrt_reduce_reduce_operation(op)];
  case CN_TENSORRT_POOLING: return poolings[cn_tensorrt_pooling_pooling_type(op)];
  case CN_TENSORRT_LINSPACE: return "Range";
  case CN_TENSORRT_CAST: return "Cast";
  case CN_TENSORRT_SELECT: return "Where";
  case CN_TENSORRT_RESHAPE: return "Reshape";
  case CN_TENSORRT_BROADCAST: return "Expand";
  case CN_TENSORRT_TRANSPOSE: return "Transpose";
  case CN_TENSORRT_SLICE: return "Slice";
  case CN_TENSORRT_CONCATENATION: return "Concat";
  case CN_TENSORRT_GATHER: return "Gather";
  case CN_TENSORRT_SCATTER_ELEMENTS: return "ScatterElements";
  case CN_TENSORRT_ARGMAX: return "ArgMax";
  case CN_TENSORRT_ARGMIN: return "ArgMin";
  case CN_TENSORRT_TOP_K: return "TopK";
  case CN_TENSORRT_CUMULATIVE_SUM: return "CumSum";
  case CN_TENSORRT_EINSUM: return "Einsum";
  case CN_TENSORRT_CONVOLUTION: return "Conv";
  default: return "ConvTranspose";
  }
}

static cn_onnx_tensors tensors_of(cn_arena *arena, cn_values values) {
  cn_onnx_tensors tensors = {0};
  for (size_t i = 0; i < values.count; i++) CN_PUSH(arena, &tensors, values.items[i]->number);
  return tensors;
}

static void number_from(cn_values values, cn_onnx_tensor first) {
  for (size_t i = 0; i < values.count; i++) values.items[i]->number = first + (cn_onnx_tensor)i;
}

static cn_onnx_tensor cast(cn_onnx_graph *graph, cn_onnx_tensor tensor, cn_type element) {
  cn_onnx_node node = CN_ONNX_NODE(graph, "Cast", tensor);
  cn_onnx_set_integer(&node, "to", cn_onnx_element(element));
  return cn_onnx_end_node(node, 1);
}

// ---- Layers that are one node

static void add_slice_lists(cn_onnx_graph *graph, const cn_op *op, cn_onnx_tensors *inputs) {
  cn_arena *arena = graph->model->arena;
  cn_i64s starts = cn_tensorrt_slice_start(op), strides = cn_tensorrt_slice_stride(op);
  int64_t *ends = CN_NEW(arena, int64_t, starts.count);
  for (size_t i = 0; i < starts.count; i++) {
    ends[i] = starts.items[i] + (cn_tensorrt_slice_size(op).items[i] - 1) * strides.items[i] +
              (strides.items[i] < 0 ? -1 : 1);
    if (ends[i] < 0)
      ends[i] = ~cn_operand(op, 0)->type->shape.items[i]; // A negative end counts from the back.
  }
  const cn_i64s lists[] = {starts, {ends, starts.count}, cn_i64s_sequence(arena, starts.count), strides};
  for (size_t i = 0; i < CN_COUNT(lists); i++) CN_PUSH(arena, inputs, cn_onnx_list(graph, lists[i]));
}

static cn_onnx_tensor scalar(cn_onnx_graph *graph, cn_type element, int64_t value) {
  return cn_onnx_constant(graph->model,
                          cn_dense_integers(cn_tensor_type(CN_NO_I64S, element), CN_I64S(value)));
}

// What ONNX takes as inputs, and TensorRT only as constant ones.
static void add_constant_inputs(cn_onnx_graph *graph, const cn_op *op, cn_onnx_tensors *inputs) {
  cn_arena *arena = graph->model->arena;
  cn_type type = cn_result(op, 0)->type;
  switch (op->id) {
  case CN_TENSORRT_RESHAPE:
  case CN_TENSORRT_BROADCAST: CN_PUSH(arena, inputs, cn_onnx_list(graph, type->shape)); break;
  case CN_TENSORRT_REDUCE:
    CN_PUSH(arena, inputs, cn_onnx_list(graph, cn_tensorrt_reduce_reduce_axes(op)));
    break;
  case CN_TENSORRT_TOP_K:
    CN_PUSH(arena, inputs, cn_onnx_list(graph, CN_I64S(cn_tensorrt_top_k_k(op))));
    break;
  case CN_TENSORRT_SLICE: add_slice_lists(graph, op, inputs); break;
  case CN_TENSORRT_CUMULATIVE_SUM:
    CN_PUSH(arena, inputs, scalar(graph, cn_op_context(op)->i64, cn_tensorrt_cumulative_sum_axis(op)));
    break;
  case CN_TENSORRT_LINSPACE:
    for (size_t i = 0; i < 3; i++) // The start, the limit and the step.
      CN_PUSH(arena, inputs, scalar(graph, type->element, CN_I64S(0, type->shape.items[0], 1).items[i]));
    break;
  default: break;
  }
}

static cn_i64s list_named(const cn_op *op, const char *name) { return cn_attr_i64s(cn_op_attr(op, name)); }

static void set_window(cn_onnx_node *node, const cn_op *op) {
  cn_onnx_set_integers(node, "strides", list_named(op, "stride"));
  cn_onnx_set_integers(
      node, "pads",
      cn_i64s_join(node->message.arena, list_named(op, "pre_padding"), list_named(op, "post_padding")));
  if (op->id == CN_TENSORRT_POOLING) {
    cn_onnx_set_integers(node, "kernel_shape", cn_tensorrt_pooling_window_size(op));
    if (cn_tensorrt_pooling_pooling_type(op) == CN_TENSORRT_POOLING_TYPE_K_AVERAGE)
      cn_onnx_set_integer(node, "count_include_pad", 1);
    return;
  }
  cn_i64s kernel = cn_operand(op, 1)->type->shape;
  cn_onnx_set_integers(node, "kernel_shape", (cn_i64s){kernel.items + 2, kernel.count - 2});
  cn_onnx_set_integers(node, "dilations", list_named(op, "dilation"));
  cn_onnx_set_integer(node, "group", cn_op_attr(op, "num_groups")->integer);
}

static void set_attributes(cn_onnx_node *node, const cn_op *op) {
  switch (op->id) {
  case CN_TENSORRT_CAST:
    cn_onnx_set_integer(node, "to", cn_onnx_element(cn_result(op, 0)->type->element));
    break;
  case CN_TENSORRT_TRANSPOSE:
    cn_onnx_set_integers(node, "perm", cn_tensorrt_order(node->message.arena, op));
    break;
  case CN_TENSORRT_EINSUM: cn_onnx_set_text(node, "equation", cn_tensorrt_einsum_equation(op)->data); break;
  case CN_TENSORRT_CUMULATIVE_SUM:
    cn_onnx_set_integer(node, "reverse", cn_tensorrt_cumulative_sum_reverse(op));
    break;
  case CN_TENSORRT_REDUCE: cn_onnx_set_integer(node, "keepdims", 0); break;
  case CN_TENSORRT_ARGMAX:
  case CN_TENSORRT_ARGMIN: cn_onnx_set_integer(node, "keepdims", 0); __attribute__((fallthrough));
  case CN_TENSORRT_CONCATENATION:
  case CN_TENSORRT_GATHER: cn_onnx_set_integer(node, "axis", cn_op_attr(op, "axis")->integer); break;
  case CN_TENSORRT_CONVOLUTION:
  case CN_TENSORRT_DECONVOLUTION:
  case CN_TENSORRT_POOLING: set_window(node, op); break;
  case CN_TENSORRT_SCATTER_ELEMENTS:
    if (cn_tensorrt_scatter_elements_reduction_attr(op))
      cn_onnx_set_text(node, "reduction",
                       cn_text(scatter_reductions[cn_tensorrt_scatter_elements_reduction(op)]));
    break;
  default: break;
  }
}

static bool needs_f32(const char *type, cn_type element) {
  for (size_t i = 0; cn_type_is_float(element, CN_BF16) && i < CN_COUNT(without_bf16); i++)
    if (strcmp(type, without_bf16[i]) == 0) return true;
  return false;
}

static void write_simple(cn_onnx_graph *graph, const cn_op *op) {
  const char *type = operator_of(op);
  cn_type element = cn_result(op, 0)->type->element;
  bool widens = needs_f32(type, element);
  cn_onnx_tensors inputs = tensors_of(graph->model->arena, op->operands);
  for (size_t i = 0; widens && i < inputs.count; i++)
    inputs.items[i] = cast(graph, inputs.items[i], element->context->f32);
  add_constant_inputs(graph, op, &inputs);
  cn_onnx_node node = cn_onnx_begin_node(graph, type, inputs.items, inputs.count);
  set_attributes(&node, op);
  number_from(op->results, cn_onnx_end_node(node, op->results.count));
  if (widens) cn_result(op, 0)->number = cast(graph, cn_result(op, 0)->number, element);
}

// ---- Layers that take several

static cn_onnx_tensor write_constant(cn_onnx_graph *graph, cn_attr dense) {
  if (!cn_attr_is_splat(dense) || cn_element_count(dense->type) == 1)
    return cn_onnx_constant(graph->model, dense);
  cn_i64s shape = dense->type->shape, ones = cn_i64s_repeat(graph->model->arena, 1, shape.count);
  cn_onnx_tensor one =
      cn_onnx_constant(graph->model, cn_dense_attr(cn_type_with_shape(dense->type, ones), dense->data));
  cn_onnx_tensor sizes = cn_onnx_list(graph, shape);
  return cn_onnx_end_node(CN_ONNX_NODE(graph, "Expand", one, sizes), 1);
}

// A vector becomes a matrix of one row on the left and of one column on the right. That axis joins `units`.
static cn_onnx_tensor as_matrices(cn_onnx_graph *graph, const cn_op *op, size_t side, cn_i64s *units) {
  cn_arena *arena = graph->model->arena;
  const cn_value *operand = cn_operand(op, side);
  int64_t operation = op->attrs[side]->integer, rank = (int64_t)operand->type->shape.count;
  if (operation == CN_TENSORRT_MATRIX_OPERATION_K_NONE) return operand->number;
  if (operation == CN_TENSORRT_MATRIX_OPERATION_K_VECTOR) {
    cn_i64s unit = CN_I64S(rank - 1 + (int64_t)side);
    cn_onnx_tensor axes = cn_onnx_list(graph, unit);
    *units = cn_i64s_join(arena, *units, unit);
    return cn_onnx_end_node(CN_ONNX_NODE(graph, "Unsqueeze", operand->number, axes), 1);
  }
  cn_onnx_node node = CN_ONNX_NODE(graph, "Transpose", operand->number);
  cn_onnx_set_integers(
      &node, "perm",
      cn_i64s_join(arena, cn_i64s_sequence(arena, (size_t)rank - 2), CN_I64S(rank - 1, rank - 2)));
  return cn_onnx_end_node(node, 1);
}

static cn_onnx_tensor write_product(cn_onnx_graph *graph, const cn_op *op) {
  cn_i64s units = CN_NO_I64S;
  cn_onnx_tensor left = as_matrices(graph, op, 0, &units), right = as_matrices(graph, op, 1, &units);
  cn_onnx_tensor product = cn_onnx_end_node(CN_ONNX_NODE(graph, "MatMul", left, right), 1);
  if (!units.count) return product;
  cn_onnx_tensor axes = cn_onnx_list(graph, units);
  return cn_onnx_end_node(CN_ONNX_NODE(graph, "Squeeze", product, axes), 1);
}

// ---- Control

static void write_layer(cn_onnx_graph *graph, const cn_op *op);

// Returns the operands of the terminator.
static cn_values write_block(cn_onnx_graph *graph, const cn_block *block, cn_values arguments) {
  for (size_t i = 0; i < arguments.count; i++) cn_argument(block, i)->number = arguments.items[i]->number;
  for (const cn_op *op = block->first; op != block->last; op = op->next) write_layer(graph, op);
  graph->op = block->region->op;
  return block->last->operands;
}

static void add_outputs(cn_onnx_graph *graph, cn_values values) {
  for (size_t i = 0; i < values.count; i++)
    cn_onnx_add_output(graph, values.items[i]->number, values.items[i]->type, NULL);
}

static void write_if(cn_onnx_graph *graph, const cn_op *op) {
  cn_onnx_node node = CN_ONNX_NODE(graph, "If", cn_operand(op, 0)->number);
  for (size_t i = 0; i < 2; i++) {
    cn_onnx_graph branch = cn_onnx_begin_graph(graph->model, op);
    add_outputs(&branch, write_block(&branch, cn_op_body(op, i), CN_NO_VALUES));
    cn_onnx_set_graph(&node, i ? "else_branch" : "then_branch", &branch);
  }
  number_from(op->results, cn_onnx_end_node(node, op->results.count));
}

static cn_onnx_tensor new_input(cn_onnx_graph *graph, cn_type type, const char *name) {
  cn_onnx_tensor tensor = cn_onnx_new_tensor(graph->model, name);
  cn_onnx_add_input(graph, tensor, type);
  return tensor;
}

// ONNX tests at the end of a turn, so the condition is written twice: there, and ahead of the loop.
static void write_while(cn_onnx_graph *graph, const cn_op *op) {
  const cn_block *test = cn_op_body(op, 0), *body = cn_op_body(op, 1);
  cn_onnx_tensors inputs = {0};
  CN_PUSH(graph->model->arena, &inputs, 0); // There is no limit on the turns.
  cn_values first = write_block(graph, test, op->operands);
  for (size_t i = 0; i < first.count; i++) CN_PUSH(graph->model->arena, &inputs, first.items[i]->number);
  cn_onnx_node node = cn_onnx_begin_node(graph, "Loop", inputs.items, inputs.count);

  cn_onnx_graph turn = cn_onnx_begin_graph(graph->model, op);
  new_input(&turn, cn_tensor_type(CN_NO_I64S, cn_op_context(op)->i64), NULL);
  new_input(&turn, first.items[0]->type, NULL);
  for (size_t i = 0; i < body->arguments.count; i++)
    cn_argument(body, i)->number = new_input(&turn, cn_argument(body, i)->type, NULL);
  add_outputs(&turn, write_block(&turn, test, write_block(&turn, body, CN_NO_VALUES)));
  cn_onnx_set_graph(&node, "body", &turn);
  number_from(op->results, cn_onnx_end_node(node, op->results.count));
}

static void write_layer(cn_onnx_graph *graph, const cn_op *op) {
  graph->op = op;
  switch (op->id) {
  case CN_TENSORRT_CONSTANT:
    cn_result(op, 0)->number = write_constant(graph, cn_dense_contents(op->attrs[0]));
    break;
  case CN_TENSORRT_MATRIX_MULTIPLY: cn_result(op, 0)->number = write_product(graph, op); break;
  case CN_TENSORRT_IF: write_if(graph, op); break;
  case CN_TENSORRT_WHILE: write_while(graph, op); break;
  default: write_simple(graph, op);
  }
}

// ---- The function

static cairn_status *check_types(const cn_op *op, cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    cn_type type = values.items[i]->type;
    const char *reason = op->id == CN_FUNC_FUNC && cn_tensorrt_is_bytes(type) ? NULL : cn_tensorrt_lack(type);
    if (reason) return cn_op_unsupported(op, "cannot be handed to TensorRT: it %s", reason);
  }
  return NULL;
}

// Each loop inside a condition doubles the nodes of those inside it.
static cairn_status *check_block(const cn_block *block, int conditions) {
  enum { MOST_CONDITIONS = 4 };
  if (conditions > MOST_CONDITIONS)
    return cn_op_unsupported(block->region->op, "lies in the conditions of too many loops");
  for (const cn_op *op = block->first; op != block->last; op = op->next) {
    if (!cn_is_tensorrt_layer(op)) return cn_op_unsupported(op, "is not a layer of TensorRT");
    CN_TRY(check_types(op, op->results));
    for (size_t i = 0; i < op->region_count; i++)
      CN_TRY(check_block(cn_op_body(op, i), conditions + (op->id == CN_TENSORRT_WHILE && i == 0)));
  }
  return NULL;
}

cairn_status *cn_onnx_write_graph(cn_arena *arena, const cn_op *function, cn_onnx_graph *out_graph) {
  const cn_block *body = cn_op_body(function, 0);
  if (!body || body->next || body->last->id != CN_FUNC_RETURN || !body->last->operands.count)
    return cn_op_unsupported(function, "needs one block that returns a result, to become an ONNX model");
  CN_TRY(check_types(function, body->arguments));
  CN_TRY(check_types(function, body->last->operands));
  CN_TRY(check_block(body, 0));

  cn_onnx_model *model = CN_NEW(arena, cn_onnx_model, 1);
  model->arena = arena;
  *out_graph = cn_onnx_begin_graph(model, function);
  for (size_t i = 0; i < body->arguments.count; i++)
    cn_argument(body, i)->number =
        new_input(out_graph, cn_argument(body, i)->type, cn_text_format(arena, "input%zu", i).data);
  cn_values results = write_block(out_graph, body, CN_NO_VALUES);
  for (size_t i = 0; i < results.count; i++)
    cn_onnx_add_output(out_graph, results.items[i]->number, results.items[i]->type,
                       cn_text_format(arena, "output%zu", i).data);
  return NULL;
}
