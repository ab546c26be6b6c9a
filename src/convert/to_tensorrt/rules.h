// The rules of convert-stablehlo-to-tensorrt.
//
// A rule builds what stands for the results of one op, whose types TensorRT has and whose constant operands
// are tensorrt's. If it cannot, it returns the reason, in words that follow the op's name, and what it built
// is dropped.
#ifndef CN_TENSORRT_RULES_H
#define CN_TENSORRT_RULES_H
#include "convert/to_tensorrt/network.h"

typedef const char *cn_trt_rule(const cn_network *network, cn_op *op, cn_value **out_results);

// The first is also the rule for ops that have none.
cn_trt_rule cn_trt_convert_elementwise, cn_trt_convert_movement, cn_trt_convert_dynamic_slice,
    cn_trt_convert_dynamic_update, cn_trt_convert_gather, cn_trt_convert_scatter, cn_trt_convert_reduce,
    cn_trt_convert_top_k, cn_trt_convert_reduce_window, cn_trt_convert_dot, cn_trt_convert_convolution,
    cn_trt_convert_while, cn_trt_convert_branches;

// The reason of a loop or a branch that is not itself at fault.
extern const char cn_trt_holds_others[];

// The reduce_operation that the body of a reduction or a scatter applies, or -1.
int64_t cn_trt_combiner(const cn_op *op);
#endif
