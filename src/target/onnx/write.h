// From a function of tensorrt ops to an ONNX model, with only the operators that TensorRT's importer
// documents.
#ifndef CN_ONNX_WRITE_H
#define CN_ONNX_WRITE_H
#include "target/onnx/graph.h"

// Protocol Buffers cannot read a longer message.
#define CN_ONNX_MAX_BYTES INT32_MAX

// The inputs are named input0, input1 and so on, and the outputs likewise.
cairn_status *cn_onnx_write_graph(cn_arena *arena, const cn_op *function, cn_onnx_graph *out_graph);
// If the model would exceed `most_bytes`, its weights go to a second file, whose name is `path` with ".data"
// added.
cairn_status *cn_onnx_save(cn_arena *arena, const cn_op *function, const char *path, int64_t most_bytes);
#endif
