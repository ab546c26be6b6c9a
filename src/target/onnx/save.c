// Where models go: to files, or with translate-tensorrt-to-engine into the module.
#include "dialect/func/ops.h"
#include "dialect/tensorrt/ops.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"
#include "support/file.h"
#include "target/onnx/write.h"

static int64_t total_bytes(cn_onnx_pieces pieces) {
  size_t total = 0;
  for (size_t i = 0; i < pieces.count; i++) total += pieces.items[i].size;
  return (int64_t)total;
}

cairn_status *cn_onnx_save(cn_arena *arena, const cn_op *function, const char *path, int64_t most_bytes) {
  cn_onnx_graph graph;
  CN_TRY(cn_onnx_write_graph(arena, function, &graph));
  cn_onnx_pieces data, model = cn_onnx_finish(&graph, NULL, &data);
  if (total_bytes(model) > most_bytes) {
    const char *data_path = cn_text_format(arena, "%s.data", path).data, *slash = strrchr(data_path, '/');
    model = cn_onnx_finish(&graph, slash ? slash + 1 : data_path, &data);
    if (total_bytes(model) > CN_ONNX_MAX_BYTES)
      return cn_op_unsupported(function, "exceeds ONNX's 2 GB even without its weights");
    CN_TRY(cn_write_pieces(data_path, data.items, data.count));
  }
  return cn_write_pieces(path, model.items, model.count);
}

static cairn_status *attach(cn_arena *arena, cn_op *function) {
  cn_onnx_graph graph;
  CN_TRY(cn_onnx_write_graph(arena, function, &graph));
  cn_onnx_pieces data, model = cn_onnx_finish(&graph, NULL, &data);
  if (total_bytes(model) > CN_ONNX_MAX_BYTES)
    return cn_op_unsupported(function, "exceeds ONNX's 2 GB, so it needs the option 'directory'");
  cn_buffer bytes = {arena};
  for (size_t i = 0; i < model.count; i++) cn_buffer_append(&bytes, model.items[i]);
  cn_type type = cn_tensor_type(CN_I64S((int64_t)bytes.size), cn_op_context(function)->i8);
  cn_op_set_attr(function, "tensorrt.onnx", cn_dense_attr(type, cn_buffer_text(&bytes)));
  return NULL;
}

static cairn_status *translate(const cn_pass_run *run, cn_op *function) {
  cairn_text directory, name = cn_symbol_name(function)->data;
  if (!cn_pass_option(run, "directory", &directory)) return attach(run->scratch, function);
  if (!directory.size) return cn_error(CAIRN_INVALID_ARGUMENT, "the option 'directory' needs a value");
  if (strcspn(name.data, "/") != name.size)
    return cn_op_error(function, "has a name that cannot be a file's");
  int64_t most_bytes = CN_ONNX_MAX_BYTES;
  CN_TRY(cn_pass_integer(run, "external-above", &most_bytes));
  const char *path = cn_text_format(run->scratch, "%.*s/%s.onnx", CN_SHOW(directory), name.data).data;
  return cn_onnx_save(run->scratch, function, path, cn_min(most_bytes, CN_ONNX_MAX_BYTES));
}

static cairn_status *translate_inside(const cn_pass_run *run, cn_op *root) {
  if (!cn_op_has_trait(root, CN_SYMBOL_TABLE) || !cn_op_body(root, 0)) return NULL;
  CN_EACH_OP(op, cn_op_body(root, 0)) {
    bool is_engine = root->id == CN_TENSORRT_MODULE && op->id == CN_FUNC_FUNC;
    CN_TRY(is_engine ? translate(run, op) : translate_inside(run, op));
  }
  return NULL;
}

const cn_pass cn_translate_tensorrt_to_engine_pass = {
    .name = "translate-tensorrt-to-engine",
    .doc =
        "Writes each function of a tensorrt.module as the ONNX model from which TensorRT builds its engine.",
    .options = "directory external-above",
    .run = translate_inside};
