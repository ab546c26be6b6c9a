// Writing the messages of onnx.proto: nodes, their attributes, tensors and types.
#ifndef CN_ONNX_GRAPH_H
#define CN_ONNX_GRAPH_H
#include "ir/op.h"

// A tensor of the model has a number, counted from one. Zero stands for an input that is left out.
typedef uint32_t cn_onnx_tensor;
typedef CN_LIST(cn_onnx_tensor) cn_onnx_tensors;

typedef struct cn_onnx_weights {
  cn_onnx_tensor tensor;
  cn_type type;
  cairn_text data;
} cn_onnx_weights;

// What the graphs of one model share.
typedef struct cn_onnx_model {
  cn_arena *arena;
  CN_LIST(const char *) tensor_names;
  CN_LIST(cn_onnx_weights) weights; // All belong to the outermost graph.
  cn_map weights_by_attr;
  cn_map layer_names; // From each name that is taken, as a string attribute, to how often it has clashed.
} cn_onnx_model;

typedef struct cn_onnx_graph {
  cn_onnx_model *model;
  cn_buffer message; // A GraphProto.
  const cn_op *op;   // The layer that is being written, which names the nodes.
} cn_onnx_graph;

typedef struct cn_onnx_node {
  cn_onnx_graph *graph;
  cn_buffer message;
} cn_onnx_node;

// `name` may be null.
cn_onnx_tensor cn_onnx_new_tensor(cn_onnx_model *model, const char *name);
// `dense` is stored with all its elements, and only once.
cn_onnx_tensor cn_onnx_constant(cn_onnx_model *model, cn_attr dense);
cn_onnx_tensor cn_onnx_list(cn_onnx_graph *graph, cn_i64s items);
// The number of an element type in TensorProto.DataType.
int64_t cn_onnx_element(cn_type element);

cn_onnx_graph cn_onnx_begin_graph(cn_onnx_model *model, const cn_op *op);
void cn_onnx_add_input(cn_onnx_graph *graph, cn_onnx_tensor tensor, cn_type type);
// Copies the tensor first, since each output must be made by a node of its own graph. `name` may be null.
void cn_onnx_add_output(cn_onnx_graph *graph, cn_onnx_tensor tensor, cn_type type, const char *name);

cn_onnx_node cn_onnx_begin_node(cn_onnx_graph *graph, const char *type, const cn_onnx_tensor *inputs,
                                size_t count);
#define CN_ONNX_NODE(graph, type, ...)                                                                       \
  cn_onnx_begin_node(graph, type, (cn_onnx_tensor[]){__VA_ARGS__},                                           \
                     CN_COUNT(((cn_onnx_tensor[]){__VA_ARGS__})))
void cn_onnx_set_integer(cn_onnx_node *node, const char *name, int64_t value);
void cn_onnx_set_integers(cn_onnx_node *node, const char *name, cn_i64s values);
void cn_onnx_set_text(cn_onnx_node *node, const char *name, cairn_text text);
void cn_onnx_set_graph(cn_onnx_node *node, const char *name, cn_onnx_graph *graph);
// Returns the first of the node's outputs. The others have the next numbers.
cn_onnx_tensor cn_onnx_end_node(cn_onnx_node node, size_t output_count);

// A file's contents, in pieces that point at the weights where they lie.
typedef CN_LIST(cairn_text) cn_onnx_pieces;
// If `data_name` is not null, the large weights go to a file of that name beside the model: `out_data`.
cn_onnx_pieces cn_onnx_finish(cn_onnx_graph *graph, const char *data_name, cn_onnx_pieces *out_data);
#endif
