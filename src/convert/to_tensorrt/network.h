// Building tensorrt ops. Each function returns its input where there is nothing to do.
//
// Elementwise ops are built beneath the broadcasts and transposes of their operands. Broadcasts then stay
// implicit, and the transposes between one convolution and the next meet and cancel.
#ifndef CN_TENSORRT_NETWORK_H
#define CN_TENSORRT_NETWORK_H
#include "dialect/stablehlo/build.h"
#include "dialect/tensorrt/layers.h"

typedef struct cn_network {
  cn_builder *builder;
  cn_arena *arena;
  bool prefers_einsum;
} cn_network;

#define CN_TRT_UNARY(network, name, x) cn_trt_unary(network, CN_TENSORRT_UNARY_OPERATION_K_##name, x)
#define CN_TRT_BINARY(network, name, x, y)                                                                   \
  cn_trt_binary(network, CN_TENSORRT_ELEMENT_WISE_OPERATION_K_##name, x, y)

static inline cn_i64s cn_shape_of(const cn_value *value) { return value->type->shape; }
static inline bool cn_holds_floats(const cn_value *value) {
  return value->type->element->kind == CN_TYPE_FLOAT;
}
static inline bool cn_holds_flags(const cn_value *value) { return value->type->element->width == 1; }
// The operand of the op that makes `x`, if that has this id. Otherwise `x` itself.
static inline cn_value *cn_beneath(cn_value *x, cn_op_id id) {
  return cn_defined_by(x, id) ? cn_operand(x->op, 0) : x;
}
// A copy of `list` with another item at one place.
cn_i64s cn_trt_with(const cn_network *network, cn_i64s list, int64_t position, int64_t item);
cn_i64s cn_trt_inverse(const cn_network *network, cn_i64s order);

// One number with the rank and element type of `model`.
cn_value *cn_trt_number(const cn_network *network, const cn_value *model, double number);
// 0, 1, ..., count - 1 as i32, along one axis of a tensor whose other sizes are 1.
cn_value *cn_trt_iota(const cn_network *network, size_t rank, int64_t axis, int64_t count);

cn_value *cn_trt_cast(const cn_network *network, cn_value *x, cn_type element);
cn_value *cn_trt_activation(const cn_network *network, int64_t type, cn_value *x);
cn_value *cn_trt_unary(const cn_network *network, int64_t operation, cn_value *x);
// An operand of rank 0 may stand beside one of any rank.
cn_value *cn_trt_binary(const cn_network *network, int64_t operation, cn_value *x, cn_value *y);
cn_value *cn_trt_select(const cn_network *network, cn_value *condition, cn_value *x, cn_value *y);
cn_value *cn_trt_clamp(const cn_network *network, cn_value *x, int64_t least, int64_t greatest);

cn_value *cn_trt_reshape(const cn_network *network, cn_value *x, cn_i64s shape);
cn_value *cn_trt_transpose(const cn_network *network, cn_value *x, cn_i64s order);
// `x` has the rank of `shape`, or rank 0.
cn_value *cn_trt_broadcast(const cn_network *network, cn_value *x, cn_i64s shape);
// Elements along one axis.
cn_value *cn_trt_slice(const cn_network *network, cn_value *x, int64_t axis, int64_t start, int64_t size,
                       int64_t stride);
cn_value *cn_trt_reverse(const cn_network *network, cn_value *x, int64_t axis);
// Whether the lists' items, and the sizes that padding or dilating by them gives, fit in 32 bits.
bool cn_trt_can_pad(cn_i64s shape, cn_i64s low, cn_i64s high, cn_i64s steps);
bool cn_trt_can_slide(cn_i64s shape, const cn_window *window);
// As stablehlo.pad along one axis, which must keep some element. `fill` has rank 0.
cn_value *cn_trt_pad(const cn_network *network, cn_value *x, cn_value *fill, int64_t axis, int64_t low,
                     int64_t high, int64_t interior);
#endif
