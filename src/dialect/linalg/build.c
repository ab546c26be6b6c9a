#include "dialect/linalg/build.h"
#include "dialect/tensor/build.h"

cn_value *cn_build_fill(cn_builder *builder, cn_value *scalar, cn_value *destination) {
  bool is_tensor = destination->type->kind == CN_TYPE_TENSOR;
  cn_op *fill = cn_linalg_fill_build(builder, (cn_types){&destination->type, is_tensor}, CN_VALUES(scalar),
                                     CN_VALUES(destination));
  return is_tensor ? cn_result(fill, 0) : destination;
}

cn_value *cn_build_filled(cn_builder *builder, cn_value *scalar, cn_i64s shape) {
  return cn_build_fill(builder, scalar, cn_build_empty(builder, cn_tensor_type(shape, scalar->type)));
}
