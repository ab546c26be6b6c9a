// Calls of functions that are only declared, by MLIR's conventions for C. Ordinarily a memref is passed word
// by word. With llvm.emit_c_interface, the function is _mlir_ciface_NAME and takes the address of each
// descriptor, after that of one for its result if that is a memref.
#include "dialect/arith/build.h"
#include "dialect/func/build.h"
#include "transform/descriptors/descriptors.h"

typedef struct foreign_call {
  cn_expander *expander;
  cn_builder builder;
  bool by_address;
  cn_value_list operands, descriptors;
} foreign_call;

static void pass_descriptor(foreign_call *self, cn_value *descriptor) {
  CN_PUSH(self->expander->arena, &self->descriptors, descriptor);
  CN_PUSH(self->expander->arena, &self->operands,
          cn_memref_extract_aligned_pointer_as_index_build(&self->builder, descriptor));
}

static cn_values words_of(foreign_call *self, cn_value *memref) {
  cn_arena *arena = self->expander->arena;
  if (!memref->type->unranked)
    return cn_descriptor_words(arena, &self->builder, cn_build_layout_query(arena, &self->builder, memref));
  cn_values parts = cn_split_value(&self->expander->types, &self->builder, memref);
  return cn_values_join(
      arena, CN_VALUES(parts.items[0]),
      CN_VALUES(cn_memref_extract_aligned_pointer_as_index_build(&self->builder, parts.items[1])));
}

static void pass(foreign_call *self, cn_value *value) {
  bool is_memref = value->type->kind == CN_TYPE_MEMREF;
  cn_values words = is_memref ? words_of(self, value) : (cn_values){&value, 1};
  if (is_memref && self->by_address) {
    pass_descriptor(self, cn_store_words(&self->builder, words));
    return;
  }
  for (size_t i = 0; i < words.count; i++) CN_PUSH(self->expander->arena, &self->operands, words.items[i]);
}

static bool is_passable(cn_type type) {
  return type->kind <= CN_TYPE_FLOAT ||
         (type->kind == CN_TYPE_MEMREF && (type->unranked || cn_memref_is_strided(type)));
}

static cairn_status *check_types(const cn_op *call, bool by_address) {
  for (size_t i = 0; i < call->operands.count; i++)
    if (!is_passable(cn_operand(call, i)->type))
      return cn_op_unsupported(call, "can only pass numbers and strided memrefs to a C function");
  cn_type type = call->results.count ? cn_result(call, 0)->type : NULL;
  if (!type || (call->results.count == 1 && is_passable(type) && !type->unranked &&
                (type->kind != CN_TYPE_MEMREF || by_address)))
    return NULL;
  return cn_op_unsupported(
      call, "can only take one number from a C function, or with llvm.emit_c_interface one ranked memref");
}

cairn_status *cn_expand_foreign_call(cn_expander *expander, cn_op *call, const cn_op *callee) {
  cn_arena *arena = expander->arena;
  foreign_call self = {expander, cn_builder_before(call),
                       cn_op_attr(callee, "llvm.emit_c_interface") != NULL};
  cn_builder *builder = &self.builder;
  CN_TRY(check_types(call, self.by_address));
  cn_type type = call->results.count ? cn_result(call, 0)->type : NULL;
  bool gives_memref = type && type->kind == CN_TYPE_MEMREF;
  if (gives_memref)
    pass_descriptor(
        &self, cn_store_words(builder, cn_build_mixed_values(
                                           builder, cn_mixed_repeat(arena, 0, 3 + 2 * type->shape.count))));
  for (size_t i = 0; i < call->operands.count; i++) pass(&self, cn_operand(call, i));

  cairn_text name = cn_text_format(arena, "%s%.*s", self.by_address ? "_mlir_ciface_" : "",
                                   CN_SHOW(cn_symbol_name(callee)->data));
  cn_op *made =
      cn_build_service_call(&expander->services, builder, name.data, CN_SPAN(cn_values, self.operands),
                            (cn_types){&type, type && !gives_memref});
  cn_op_set_attr(made, CN_C_FUNCTION, cn_bool_attr(builder->context, true));
  if (type)
    cn_replace_uses(
        cn_result(call, 0),
        gives_memref ? cn_build_with_layout(arena, builder, type,
                                            cn_load_layout(arena, builder, self.descriptors.items[0], type))
                     : cn_result(made, 0));
  for (size_t i = 0; i < self.descriptors.count; i++)
    cn_memref_dealloc_build(builder, self.descriptors.items[i]);
  cn_op_erase(call);
  return NULL;
}
