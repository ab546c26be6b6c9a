// Affine maps, integer sets and strided layouts, as releases after MLIR 22 encode them. Earlier ones write
// text.
#include "ir/affine.h"
#include "ir/bytecode/reader.h"
#include "support/limits.h"

typedef struct inputs {
  size_t dimensions, symbols;
} inputs;

static cn_attr read_dimension(cn_stream *stream, inputs counts) {
  size_t position = cn_checked_index(stream, cn_read_unsigned(stream), counts.dimensions);
  return cn_affine_leaf(stream->reader->context, CN_AFFINE_DIMENSION, (int64_t)position);
}

// The codes of the kinds are in the order of cn_attr_kind.
static cn_attr read_expression(cn_stream *stream, inputs counts, int depth) {
  cn_context *context = stream->reader->context;
  if (depth > CN_MAX_NESTING) cn_read_damaged(stream, "an affine expression is nested too deeply");
  cn_attr_kind kind = CN_AFFINE_DIMENSION + cn_checked_index(stream, cn_read_unsigned(stream),
                                                             CN_AFFINE_CEIL_DIVIDE - CN_AFFINE_DIMENSION + 1);
  if (kind == CN_AFFINE_DIMENSION) return read_dimension(stream, counts);
  if (kind == CN_AFFINE_CONSTANT) return cn_affine_leaf(context, kind, cn_read_signed(stream));
  if (kind == CN_AFFINE_SYMBOL)
    return cn_affine_leaf(context, kind,
                          (int64_t)cn_checked_index(stream, cn_read_unsigned(stream), counts.symbols));
  cn_attr left = read_expression(stream, counts, depth + 1);
  return cn_affine_binary(kind, left, read_expression(stream, counts, depth + 1));
}

static size_t read_input_count(cn_stream *stream, uint64_t count) {
  return cn_checked_index(stream, count, 1 << 16);
}

static cn_attr read_general_map(cn_stream *stream, size_t dimensions) {
  inputs counts = {dimensions, read_input_count(stream, cn_read_unsigned(stream))};
  size_t count = cn_read_count(stream);
  cn_attr *results = CN_NEW(stream->reader->scratch, cn_attr, count);
  for (size_t i = 0; i < count; i++) results[i] = read_expression(stream, counts, 0);
  return cn_affine_map(stream->reader->context, dimensions, counts.symbols, (cn_attrs){results, count});
}

cn_attr cn_decode_affine_map(cn_stream *stream) {
  enum { IDENTITY, PERMUTATION, PROJECTION, GENERAL };
  uint64_t header = cn_read_unsigned(stream), form = header & 3;
  size_t dimensions = read_input_count(stream, header >> 2);
  if (form == IDENTITY) return cn_identity_map(stream->reader->context, dimensions);
  if (form == GENERAL) return read_general_map(stream, dimensions);
  size_t count = form == PERMUTATION ? dimensions : cn_read_count(stream);
  cn_attr *results = CN_NEW(stream->reader->scratch, cn_attr, count);
  for (size_t i = 0; i < count; i++) results[i] = read_dimension(stream, (inputs){dimensions});
  return cn_affine_map(stream->reader->context, dimensions, 0, (cn_attrs){results, count});
}

cn_attr cn_decode_integer_set(cn_stream *stream) {
  struct cn_attr_storage set = *read_general_map(stream, read_input_count(stream, cn_read_unsigned(stream)));
  set.kind = CN_ATTR_AFFINE_SET;
  set.data = cn_read_bytes(stream, set.children.count);
  for (size_t i = 0; i < set.data.size; i++) cn_checked_index(stream, (unsigned char)set.data.data[i], 2);
  return cn_attr_get(set.context, &set);
}

cn_attr cn_decode_strided_layout(cn_stream *stream) {
  int64_t offset = cn_read_signed(stream);
  size_t count = cn_read_count(stream);
  int64_t *strides = CN_NEW(stream->reader->scratch, int64_t, count);
  for (size_t i = 0; i < count; i++) strides[i] = cn_read_signed(stream);
  return cn_strided_attr(stream->reader->context, offset, (cn_i64s){strides, count});
}
