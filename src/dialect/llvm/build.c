#include "dialect/llvm/build.h"
#include "dialect/arith/ops.h"
#include "ir/fields.h"

cn_value *cn_llvm_build_integer(cn_builder *builder, cn_type type, int64_t value) {
  cn_attr scalar = cn_integer_attr(cn_element_type(type), value);
  return cn_llvm_constant_build(builder, type,
                                cn_type_is_shaped(type) ? cn_splat_attr(type, scalar) : scalar);
}

cn_value *cn_llvm_build_address(cn_builder *builder, cn_value *base, cn_type element,
                                cn_mixed_indices indices) {
  cn_arena *arena = builder->context->arena;
  uint32_t *raw = CN_NEW(arena, uint32_t, indices.count);
  cn_type type = base->type;
  for (size_t i = 0; i < indices.count; i++) {
    const cn_value *value = indices.items[i].value;
    raw[i] = (uint32_t)(value ? CN_LLVM_DYNAMIC_INDEX : indices.items[i].constant);
    if (value && cn_type_is_shaped(value->type))
      type = cn_type_with_element(value->type, cn_element_type(base->type));
  }
  return cn_llvm_getelementptr_build(builder, type, base, cn_mixed_operands(arena, indices),
                                     cn_group_sizes_attr(builder->context, raw, indices.count), element);
}

cn_mixed_indices cn_llvm_address_indices(cn_arena *arena, const cn_op *op) {
  cn_attr raw = cn_llvm_getelementptr_raw_constant_indices(op);
  size_t count = raw->data.size / sizeof(int32_t);
  cn_mixed_index *indices = CN_NEW(arena, cn_mixed_index, count);
  for (size_t i = 0, used = 1; i < count; i++) {
    indices[i].constant = cn_dense_integer(raw, (int64_t)i);
    if (indices[i].constant == CN_LLVM_DYNAMIC_INDEX) indices[i].value = cn_operand(op, used++);
  }
  return (cn_mixed_indices){indices, count};
}

cn_op *cn_llvm_build_call(cn_builder *builder, cn_attr callee, cn_types results, cn_values operands) {
  cn_op *call = cn_llvm_call_build(builder, results, operands, CN_NO_VALUES,
                                   cn_group_sizes_attr(builder->context, NULL, 0));
  cn_llvm_call_set_callee(call, callee);
  return call;
}

const char *cn_llvm_predicate_name(cn_op_id id, int64_t predicate) {
  cn_names names = (id == CN_LLVM_ICMP ? &cn_arith_cmpi_predicate_def : &cn_arith_cmpf_predicate_def)->cases;
  if (id == CN_LLVM_FCMP && predicate == CN_ARITH_CMPF_PREDICATE_FALSE) return "_false";
  if (id == CN_LLVM_FCMP && predicate == CN_ARITH_CMPF_PREDICATE_TRUE) return "_true";
  return (uint64_t)predicate < names.count ? names.items[predicate] : NULL;
}
