#include "target/onnx/graph.h"
#include "ir/location.h"
#include "ir/raw_data.h"
#include "runtime/file/wire.h"

// The numbers of the fields in onnx.proto.
enum { MODEL_IR_VERSION = 1, MODEL_PRODUCER = 2, MODEL_GRAPH = 7, MODEL_OPSET = 8, OPSET_VERSION = 2 };
enum { GRAPH_NODE = 1, GRAPH_NAME = 2, GRAPH_INITIALIZER = 5, GRAPH_INPUT = 11, GRAPH_OUTPUT = 12 };
enum { NODE_INPUT = 1, NODE_OUTPUT, NODE_NAME, NODE_TYPE, NODE_ATTRIBUTE };
enum {
  ATTRIBUTE_NAME = 1,
  ATTRIBUTE_INT = 3,
  ATTRIBUTE_STRING = 4,
  ATTRIBUTE_GRAPH = 6,
  ATTRIBUTE_INTS = 8,
  ATTRIBUTE_TYPE = 20
};
enum {
  TENSOR_SIZE = 1,
  TENSOR_ELEMENT = 2,
  TENSOR_NAME = 8,
  TENSOR_DATA = 9,
  TENSOR_EXTERNAL = 13,
  TENSOR_LOCATION = 14
};
enum {
  VALUE_NAME = 1,
  VALUE_TYPE = 2,
  TYPE_TENSOR = 1,
  TYPE_ELEMENT = 1,
  TYPE_SHAPE = 2,
  SHAPE_DIMENSION = 1,
  DIMENSION_SIZE = 1
};
enum { ENTRY_KEY = 1, ENTRY_VALUE };

// Its enumerations.
enum { IS_INT = 2, IS_STRING = 3, IS_GRAPH = 5, IS_INTS = 7 };
enum { FLOAT = 1, UINT8 = 2, INT32 = 6, INT64 = 7, BOOL = 9, FLOAT16 = 10, BFLOAT16 = 16 };
enum { IS_EXTERNAL = 1 };

// The newest operators that TensorRT 10.0 imports, and the version of the format that came with them.
enum { OPSET = 20, IR_VERSION = 9 };
// Smaller tensors stay in the model, since importers read shapes and axes from there. Others start on a page.
enum { LEAST_EXTERNAL_BYTES = 1024, PAGE = 4096 };

static void write_message(cn_buffer *outer, uint64_t field, const cn_buffer *inner) {
  cn_wire_write_bytes(outer, field, (cairn_text){inner->data, inner->size});
}

static cn_buffer wrapped(uint64_t field, const cn_buffer *inner) {
  cn_buffer outer = {.arena = inner->arena};
  write_message(&outer, field, inner);
  return outer;
}

// ---- Tensors

cn_onnx_tensor cn_onnx_new_tensor(cn_onnx_model *model, const char *name) {
  CN_PUSH(model->arena, &model->tensor_names,
          name ? name : cn_text_format(model->arena, "t%zu", model->tensor_names.count).data);
  return (cn_onnx_tensor)model->tensor_names.count;
}

static cairn_text name_of(const cn_onnx_model *model, cn_onnx_tensor tensor) {
  return cn_text(tensor ? model->tensor_names.items[tensor - 1] : "");
}

cn_onnx_tensor cn_onnx_constant(cn_onnx_model *model, cn_attr dense) {
  const cn_onnx_tensor *known = cn_map_get(&model->weights_by_attr, dense);
  if (known) return *known;
  cn_onnx_tensor tensor = cn_onnx_new_tensor(model, NULL);
  cn_map_put(model->arena, &model->weights_by_attr, dense,
             cn_arena_copy(model->arena, &tensor, 1, sizeof tensor));
  CN_PUSH(model->arena, &model->weights,
          (cn_onnx_weights){tensor, dense->type, cn_dense_to_blob(model->arena, dense)});
  return tensor;
}

cn_onnx_tensor cn_onnx_list(cn_onnx_graph *graph, cn_i64s items) {
  cn_type type = cn_tensor_type(CN_I64S((int64_t)items.count), cn_op_context(graph->op)->i64);
  return cn_onnx_constant(graph->model, cn_dense_integers(type, items));
}

int64_t cn_onnx_element(cn_type element) {
  if (element->kind == CN_TYPE_FLOAT)
    return element->width == 32 ? FLOAT : element->format == CN_F16 ? FLOAT16 : BFLOAT16;
  return element->width == 1 ? BOOL : element->width == 8 ? UINT8 : element->width == 32 ? INT32 : INT64;
}

// ---- Names of layers

// Empty if the location says nothing.
static cairn_text describe(cn_arena *arena, cn_attr location) {
  location = cn_location_origin(location);
  if (location->kind == CN_LOCATION_NAME) return location->children.items[0]->data;
  if (location->kind == CN_LOCATION_FILE) {
    const char *path = location->children.items[0]->data.data, *slash = strrchr(path, '/');
    return cn_text_format(arena, "%s:%u", slash ? slash + 1 : path, cn_location_range(location).line);
  }
  size_t first = location->kind == CN_LOCATION_FUSED;
  return first < location->children.count ? describe(arena, location->children.items[first]) : cn_text("");
}

// Each base counts its own clashes, so that the search for a free suffix never starts again.
static cairn_text unique_name(cn_onnx_model *model, const cn_op *op, const char *type) {
  cairn_text place = describe(model->arena, op->location);
  cairn_text base = cn_text_format(model->arena, "%s%s%.*s", type, place.size ? " " : "", CN_SHOW(place));
  cn_attr name = cn_string_attr(cn_op_context(op), base);
  size_t *clashes = cn_map_get(&model->layer_names, name);
  while (cn_map_get(&model->layer_names, name))
    name = cn_string_attr(cn_op_context(op), cn_text_format(model->arena, "%s_%zu", base.data, ++*clashes));
  cn_map_put(model->arena, &model->layer_names, name, CN_NEW(model->arena, size_t, 1));
  return name->data;
}

// ---- Graphs and nodes

cn_onnx_graph cn_onnx_begin_graph(cn_onnx_model *model, const cn_op *op) {
  cn_onnx_graph graph = {model, {.arena = model->arena}, op};
  cn_wire_write_bytes(&graph.message, GRAPH_NAME, unique_name(model, op, "Graph"));
  return graph;
}

static void declare(cn_onnx_graph *graph, uint64_t field, cn_onnx_tensor tensor, cn_type type) {
  cn_arena *arena = graph->model->arena;
  cn_buffer shape = {arena}, tensor_type = {arena}, value = {arena};
  for (size_t i = 0; i < type->shape.count; i++) {
    cn_buffer dimension = {arena};
    if (type->shape.items[i] != CN_DYNAMIC)
      cn_wire_write_integer(&dimension, DIMENSION_SIZE, type->shape.items[i]);
    write_message(&shape, SHAPE_DIMENSION, &dimension);
  }
  cn_wire_write_integer(&tensor_type, TYPE_ELEMENT, cn_onnx_element(type->element));
  write_message(&tensor_type, TYPE_SHAPE, &shape);
  cn_buffer any_type = wrapped(TYPE_TENSOR, &tensor_type);
  cn_wire_write_bytes(&value, VALUE_NAME, name_of(graph->model, tensor));
  write_message(&value, VALUE_TYPE, &any_type);
  write_message(&graph->message, field, &value);
}

void cn_onnx_add_input(cn_onnx_graph *graph, cn_onnx_tensor tensor, cn_type type) {
  declare(graph, GRAPH_INPUT, tensor, type);
}

void cn_onnx_add_output(cn_onnx_graph *graph, cn_onnx_tensor tensor, cn_type type, const char *name) {
  cn_onnx_node copy = CN_ONNX_NODE(graph, "Identity", tensor);
  cn_onnx_tensor output = cn_onnx_new_tensor(graph->model, name);
  cn_wire_write_bytes(&copy.message, NODE_OUTPUT, name_of(graph->model, output));
  cn_onnx_end_node(copy, 0);
  declare(graph, GRAPH_OUTPUT, output, type);
}

cn_onnx_node cn_onnx_begin_node(cn_onnx_graph *graph, const char *type, const cn_onnx_tensor *inputs,
                                size_t count) {
  cn_onnx_node node = {graph, {.arena = graph->model->arena}};
  for (size_t i = 0; i < count; i++)
    cn_wire_write_bytes(&node.message, NODE_INPUT, name_of(graph->model, inputs[i]));
  cn_wire_write_bytes(&node.message, NODE_NAME, unique_name(graph->model, graph->op, type));
  cn_wire_write_bytes(&node.message, NODE_TYPE, cn_text(type));
  return node;
}

static void set_attribute(cn_onnx_node *node, const char *name, int64_t type, cn_buffer *value) {
  cn_wire_write_bytes(value, ATTRIBUTE_NAME, cn_text(name));
  cn_wire_write_integer(value, ATTRIBUTE_TYPE, type);
  write_message(&node->message, NODE_ATTRIBUTE, value);
}

void cn_onnx_set_integer(cn_onnx_node *node, const char *name, int64_t value) {
  cn_buffer attribute = {node->message.arena};
  cn_wire_write_integer(&attribute, ATTRIBUTE_INT, value);
  set_attribute(node, name, IS_INT, &attribute);
}

void cn_onnx_set_integers(cn_onnx_node *node, const char *name, cn_i64s values) {
  cn_buffer attribute = {node->message.arena};
  for (size_t i = 0; i < values.count; i++)
    cn_wire_write_integer(&attribute, ATTRIBUTE_INTS, values.items[i]);
  set_attribute(node, name, IS_INTS, &attribute);
}

void cn_onnx_set_text(cn_onnx_node *node, const char *name, cairn_text text) {
  cn_buffer attribute = {node->message.arena};
  cn_wire_write_bytes(&attribute, ATTRIBUTE_STRING, text);
  set_attribute(node, name, IS_STRING, &attribute);
}

void cn_onnx_set_graph(cn_onnx_node *node, const char *name, cn_onnx_graph *graph) {
  cn_buffer attribute = wrapped(ATTRIBUTE_GRAPH, &graph->message);
  set_attribute(node, name, IS_GRAPH, &attribute);
}

cn_onnx_tensor cn_onnx_end_node(cn_onnx_node node, size_t output_count) {
  cn_onnx_model *model = node.graph->model;
  cn_onnx_tensor first = (cn_onnx_tensor)model->tensor_names.count + 1;
  for (size_t i = 0; i < output_count; i++)
    cn_wire_write_bytes(&node.message, NODE_OUTPUT, name_of(model, cn_onnx_new_tensor(model, NULL)));
  write_message(&node.graph->message, GRAPH_NODE, &node.message);
  return first;
}

// ---- The model

typedef struct file {
  cn_arena *arena;
  cn_onnx_pieces pieces;
  size_t size;
} file;

static void append(file *self, const char *data, size_t size) {
  CN_PUSH(self->arena, &self->pieces, (cairn_text){data, size});
  self->size += size;
}

static void write_entry(cn_buffer *tensor, const char *key, cairn_text value) {
  cn_buffer entry = {tensor->arena};
  cn_wire_write_bytes(&entry, ENTRY_KEY, cn_text(key));
  cn_wire_write_bytes(&entry, ENTRY_VALUE, value);
  write_message(tensor, TENSOR_EXTERNAL, &entry);
}

static void store_outside(cn_buffer *tensor, cairn_text bytes, file *data, const char *data_name) {
  static const char zeros[PAGE];
  append(data, zeros, -data->size % PAGE);
  write_entry(tensor, "location", cn_text(data_name));
  write_entry(tensor, "offset", cn_text_format(data->arena, "%zu", data->size));
  write_entry(tensor, "length", cn_text_format(data->arena, "%zu", bytes.size));
  cn_wire_write_integer(tensor, TENSOR_LOCATION, IS_EXTERNAL);
  append(data, bytes.data, bytes.size);
}

static void append_weights(file *graph, const cn_onnx_model *model, cn_onnx_weights weights, file *data,
                           const char *data_name) {
  cn_buffer tensor = {model->arena}, start = {model->arena};
  for (size_t i = 0; i < weights.type->shape.count; i++)
    cn_wire_write_integer(&tensor, TENSOR_SIZE, weights.type->shape.items[i]);
  cn_wire_write_integer(&tensor, TENSOR_ELEMENT, cn_onnx_element(weights.type->element));
  cn_wire_write_bytes(&tensor, TENSOR_NAME, name_of(model, weights.tensor));
  if (data_name && weights.data.size >= LEAST_EXTERNAL_BYTES) {
    store_outside(&tensor, weights.data, data, data_name);
    weights.data.size = 0;
  } else {
    cn_wire_write_length(&tensor, TENSOR_DATA, weights.data.size);
  }
  cn_wire_write_length(&start, GRAPH_INITIALIZER, tensor.size + weights.data.size);
  append(graph, start.data, start.size);
  append(graph, tensor.data, tensor.size);
  append(graph, weights.data.data, weights.data.size);
}

cn_onnx_pieces cn_onnx_finish(cn_onnx_graph *graph, const char *data_name, cn_onnx_pieces *out_data) {
  const cn_onnx_model *model = graph->model;
  file whole = {model->arena}, data = {model->arena};
  append(&whole, "", 0); // For the model's own fields, which end with the length of the rest.
  append(&whole, graph->message.data, graph->message.size);
  for (size_t i = 0; i < model->weights.count; i++)
    append_weights(&whole, model, model->weights.items[i], &data, data_name);

  cn_buffer start = {model->arena}, opset = {model->arena};
  cn_wire_write_integer(&start, MODEL_IR_VERSION, IR_VERSION);
  cn_wire_write_bytes(&start, MODEL_PRODUCER, cn_text("cairn"));
  cn_wire_write_integer(&opset, OPSET_VERSION, OPSET);
  write_message(&start, MODEL_OPSET, &opset);
  cn_wire_write_length(&start, MODEL_GRAPH, whole.size);
  whole.pieces.items[0] = (cairn_text){start.data, start.size};
  *out_data = data.pieces;
  return whole.pieces;
}
