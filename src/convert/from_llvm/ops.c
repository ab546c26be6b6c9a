// The ops of the llvm dialect that compute values or reach memory.
#include "dialect/math/ops.h"
#include "convert/from_llvm/raising.h"
#include "convert/llvm/lowering.h"
#include "dialect/memref/build.h"
#include "dialect/rt/ops.h"
#include "dialect/vector/ops.h"
#include "ir/fields.h"

typedef struct raised_op {
  cn_raiser *raiser;
  cn_arena *arena;
  cn_builder *builder;
  const cn_op *op;
  cn_type type; // Of its result, if it has one.
} raised_op;

static cn_values leaves_in(raised_op *self, size_t operand) {
  return cn_split_value(&self->raiser->aggregates, self->builder, cn_operand(self->op, operand));
}

static cn_value *joined(raised_op *self, cn_value *const *leaves, size_t count) {
  return cn_is_aggregate(self->type) ? self->raiser->aggregates.join(self->arena, self->builder, self->type,
                                                                     (cn_values){leaves, count})
                                     : leaves[0];
}

static cn_value *resized(cn_builder *builder, cn_value *value, cn_type type, cn_op_id widening) {
  uint32_t from = cn_element_type(value->type)->width, to = cn_element_type(type)->width;
  return from == to ? value : cn_build_cast(builder, from < to ? widening : CN_ARITH_TRUNCI, type, value);
}

static cn_value *as_index(cn_builder *builder, cn_value *integer) {
  return cn_arith_index_cast_build(builder, builder->context->index, integer);
}

static cn_value *address_of(cn_builder *builder, cn_value *memref) {
  return cn_arith_index_cast_build(builder, builder->context->i64,
                                   cn_memref_extract_aligned_pointer_as_index_build(builder, memref));
}

static cn_value *memory_at(cn_builder *builder, cn_value *address, int64_t offset, cn_type type) {
  address = cn_folded(
      builder, cn_arith_addi_build(builder, address, cn_build_integer(builder, address->type, offset)));
  return cn_rt_memory_at_build(builder, cn_unbounded_type(cn_element_type(type)), as_index(builder, address));
}

// `value` is null for all zeros. Its elements, if it has several, are those of the leaves in order.
static cn_value *constant(raised_op *self, cn_attr value) {
  cn_leaves leaves = cn_leaves_of(self->arena, self->type);
  cn_value **parts = CN_NEW(self->arena, cn_value *, leaves.count);
  cn_attr dense = value && (value->kind == CN_ATTR_DENSE || value->kind == CN_ATTR_RESOURCE)
                      ? cn_dense_contents(value)
                      : NULL;
  for (size_t i = 0, offset = 0; i < leaves.count; i++) {
    cn_type type = leaves.items[i].type;
    cn_attr scalar =
        value && value->kind == CN_ATTR_ARRAY && i < value->children.count ? value->children.items[i] : value;
    size_t size = (size_t)cn_type_bytes(type);
    if (dense && (cn_element_bytes(dense->type) != cn_element_bytes(type) ||
                  (!cn_attr_is_splat(dense) && offset + size > dense->data.size)))
      return NULL;
    if (dense && type->kind == CN_TYPE_VECTOR && !cn_attr_is_splat(dense))
      parts[i] = cn_arith_constant_build(self->builder,
                                         cn_dense_attr(type, (cairn_text){dense->data.data + offset, size}));
    else if (dense || !scalar || scalar->kind == CN_ATTR_INTEGER || scalar->kind == CN_ATTR_FLOAT)
      parts[i] = cn_build_bits(self->builder, type,
                               dense    ? (uint64_t)cn_dense_element(dense, (int64_t)i)->integer
                               : scalar ? (uint64_t)scalar->integer
                                        : 0);
    else
      return NULL;
    offset += size;
  }
  return joined(self, parts, leaves.count);
}

// How many leaves come before the member at `path`.
static size_t first_leaf(cn_arena *arena, cn_type type, cn_i64s path) {
  size_t first = 0;
  for (size_t i = 0; i < path.count; type = cn_llvm_member_type(type, path.items[i++])) {
    if (cn_is_dialect_type(type, &cn_llvm_array_def))
      first += (size_t)path.items[i] * cn_leaves_of(arena, cn_llvm_member_type(type, 0)).count;
    else
      for (int64_t j = 0; j < path.items[i]; j++)
        first += cn_leaves_of(arena, cn_llvm_member_type(type, j)).count;
  }
  return first;
}

static cn_value *member(raised_op *self) {
  size_t first = first_leaf(self->arena, cn_operand(self->op, 0)->type, cn_attr_i64s(self->op->attrs[0]));
  cn_values whole = leaves_in(self, 0);
  if (self->op->id == CN_LLVM_EXTRACTVALUE)
    return joined(self, whole.items + first, cn_leaves_of(self->arena, self->type).count);
  cn_value **parts = cn_arena_copy(self->arena, whole.items, whole.count, sizeof(cn_value *));
  cn_values inserted = leaves_in(self, 1);
  for (size_t i = 0; i < inserted.count; i++) parts[first + i] = inserted.items[i];
  return joined(self, parts, whole.count);
}

static cn_value *load_or_store(raised_op *self) {
  cn_builder *builder = self->builder;
  bool stores = self->op->id == CN_LLVM_STORE;
  cn_leaves leaves = cn_leaves_of(self->arena, stores ? cn_operand(self->op, 0)->type : self->type);
  cn_values stored = stores ? leaves_in(self, 0) : CN_NO_VALUES,
            origin = CN_VALUES(cn_build_index(builder, 0));
  cn_value **loaded = CN_NEW(self->arena, cn_value *, leaves.count);
  for (size_t i = 0; i < leaves.count; i++) {
    cn_type type = leaves.items[i].type;
    cn_value *memory = memory_at(builder, cn_operand(self->op, stores), leaves.items[i].offset, type);
    if (stores)
      (type->kind == CN_TYPE_VECTOR ? cn_vector_store_build : cn_memref_store_build)(builder, stored.items[i],
                                                                                     memory, origin);
    else
      loaded[i] = type->kind == CN_TYPE_VECTOR ? cn_vector_load_build(builder, type, memory, origin)
                                               : cn_memref_load_build(builder, memory, origin);
  }
  return stores ? NULL : joined(self, loaded, leaves.count);
}

static cn_value *masked_access(raised_op *self) {
  cn_builder *builder = self->builder;
  const cn_op *op = self->op;
  cn_values origin = CN_VALUES(cn_build_index(builder, 0));
  if (op->id == CN_LLVM_INTR_MASKED_STORE) {
    cn_vector_maskedstore_build(builder, memory_at(builder, cn_operand(op, 1), 0, cn_operand(op, 0)->type),
                                origin, cn_operand(op, 2), cn_operand(op, 0));
    return NULL;
  }
  return cn_vector_maskedload_build(
      builder, memory_at(builder, cn_operand(op, 0), 0, self->type), origin, cn_operand(op, 1),
      op->operands.count > 2 ? cn_operand(op, 2) : cn_build_zero(builder, self->type));
}

static cn_value *element_address(raised_op *self) {
  cn_builder *builder = self->builder;
  cn_mixed_indices indices = cn_llvm_address_indices(self->arena, self->op);
  cn_type type = cn_llvm_getelementptr_elem_type(self->op), word = builder->context->i64;
  cn_value *address = cn_operand(self->op, 0);
  if (self->type != word) return NULL;
  for (size_t i = 0; i < indices.count; i++) {
    cn_mixed_index index = indices.items[i];
    cn_value *step = NULL;
    if (i && cn_is_dialect_type(type, &cn_llvm_struct_def)) {
      if (index.value || !cn_llvm_member_type(type, index.constant)) return NULL;
      step = cn_build_integer(builder, word, cn_llvm_member_offset(type, index.constant));
      type = cn_llvm_member_type(type, index.constant);
    } else {
      if (i)
        type = cn_is_dialect_type(type, &cn_llvm_array_def) ? cn_llvm_array_get_element(type->parameters)
                                                            : cn_element_type(type);
      step = index.value ? resized(builder, index.value, word, CN_ARITH_EXTSI)
                         : cn_build_integer(builder, word, index.constant);
      step = cn_folded(
          builder, cn_arith_muli_build(builder, step, cn_build_integer(builder, word, cn_llvm_bytes(type))));
    }
    address = cn_folded(builder, cn_arith_addi_build(builder, address, step));
  }
  return address;
}

static cn_value *allocate(raised_op *self) {
  cn_builder *builder = self->builder;
  cn_value *bytes =
      cn_arith_muli_build(builder, as_index(builder, cn_operand(self->op, 0)),
                          cn_build_index(builder, cn_llvm_bytes(cn_llvm_alloca_elem_type(self->op))));
  return address_of(builder,
                    cn_memref_alloca_build(builder, cn_memref_type(CN_I64S(CN_DYNAMIC), builder->context->i8),
                                           CN_VALUES(bytes), CN_NO_VALUES));
}

static cn_value *global_address(raised_op *self) {
  const cn_op *symbol = cn_symbol_find(&self->raiser->services.symbols, self->op->attrs[0]);
  const cn_op *global = symbol ? cn_map_get(&self->raiser->globals, symbol) : NULL;
  if (!global) return NULL;
  return address_of(self->builder, cn_memref_get_global_build(self->builder, cn_memref_global_type(global),
                                                              cn_symbol_attr(cn_symbol_name(global))));
}

static void copy_bytes(raised_op *self) {
  cn_builder *builder = self->builder;
  cn_mixed_index size = {as_index(builder, cn_operand(self->op, 2))};
  cn_value *sides[2];
  for (size_t i = 0; i < 2; i++)
    sides[i] = cn_build_reinterpret_cast(builder,
                                         memory_at(builder, cn_operand(self->op, i), 0, builder->context->i8),
                                         cn_mixed_constant(0), &size, CN_I64S(1));
  cn_memref_copy_build(builder, sides[1], sides[0]);
}

static cn_value *choose(raised_op *self) {
  cn_values first = leaves_in(self, 1), second = leaves_in(self, 2);
  cn_value **chosen = CN_NEW(self->arena, cn_value *, first.count);
  for (size_t i = 0; i < first.count; i++)
    chosen[i] =
        cn_arith_select_build(self->builder, cn_operand(self->op, 0), first.items[i], second.items[i]);
  return joined(self, chosen, first.count);
}

static cn_value *shuffle(raised_op *self) {
  cn_attr mask = cn_llvm_shufflevector_mask(self->op);
  size_t count = (size_t)self->type->shape.items[0];
  int64_t *lanes = CN_NEW(self->arena, int64_t, count);
  for (size_t i = 0; i < count; i++) lanes[i] = cn_max(cn_dense_integer(mask, (int64_t)i), 0);
  return cn_vector_shuffle_build(self->builder, cn_operand(self->op, 0), cn_operand(self->op, 1),
                                 (cn_i64s){lanes, count});
}

static cn_value *reduce(raised_op *self) {
  static const struct {
    cn_op_id id;
    int64_t kind;
  } kinds[] = {
#define KIND(op, kind) {CN_LLVM_INTR_REDUCE_##op, CN_VECTOR_KIND_##kind}
      KIND(ADD, ADD),           KIND(MUL, MUL),      KIND(AND, AND),      KIND(OR, OR),
      KIND(XOR, XOR),           KIND(SMAX, MAXSI),   KIND(SMIN, MINSI),   KIND(UMAX, MAXUI),
      KIND(UMIN, MINUI),        KIND(FMAX, MAXNUMF), KIND(FMIN, MINNUMF), KIND(FMAXIMUM, MAXIMUMF),
      KIND(FMINIMUM, MINIMUMF), KIND(FADD, ADD),     KIND(FMUL, MUL)};
  cn_values operands = self->op->operands;
  for (size_t i = 0; i < CN_COUNT(kinds); i++)
    if (kinds[i].id == self->op->id)
      return cn_vector_reduction_build(self->builder, operands.items[operands.count - 1],
                                       operands.count > 1 ? operands.items[0] : NULL, kinds[i].kind);
  return NULL;
}

static cn_value *twin(raised_op *self) {
  cn_op_id id = self->op->id == CN_LLVM_INTR_FMULADD ? CN_MATH_FMA : cn_llvm_twin(self->op->id);
  if (!id) return reduce(self);
  cn_op_state state = {.def = cn_op_def_of(self->builder->context, id),
                       .operands = self->op->operands,
                       .result_types = CN_TYPES(self->type)};
  return cn_result(cn_build(self->builder, state), 0);
}

static cn_value *test_class(raised_op *self) {
  int64_t classes = cn_llvm_intr_is_fpclass_bit(self->op);
  if (classes != CN_LLVM_NAN_CLASSES && classes != CN_LLVM_FINITE_CLASSES) return NULL;
  return cn_build_op(self->builder, classes == CN_LLVM_NAN_CLASSES ? CN_MATH_ISNAN : CN_MATH_ISFINITE,
                     self->op->operands);
}

// Null if the op is not supported.
static cn_value *result_of(raised_op *self) {
  const cn_op *op = self->op;
  cn_builder *builder = self->builder;
  cn_value *first = op->operands.count ? cn_operand(op, 0) : NULL,
           *last = first ? cn_operand(op, op->operands.count - 1) : NULL;
  switch (op->id) {
  case CN_LLVM_CONSTANT: return constant(self, op->attrs[0]);
  case CN_LLVM_UNDEF:
  case CN_LLVM_POISON:
  case CN_LLVM_ZERO:
  case CN_LLVM_INTR_STACKSAVE: return constant(self, NULL);
  case CN_LLVM_ADDRESSOF: return global_address(self);
  case CN_LLVM_FREEZE:
  case CN_LLVM_ADDRSPACECAST: return first;
  case CN_LLVM_BITCAST:
    return first->type == self->type ? first
           : cn_i64s_equal(first->type->shape, self->type->shape)
               ? cn_arith_bitcast_build(builder, self->type, first)
               : NULL;
  case CN_LLVM_PTRTOINT:
  case CN_LLVM_INTTOPTR: return resized(builder, first, self->type, CN_ARITH_EXTUI);
  case CN_LLVM_ICMP: return cn_arith_cmpi_build(builder, first, last, cn_llvm_icmp_predicate(op));
  case CN_LLVM_FCMP: return cn_arith_cmpf_build(builder, first, last, cn_llvm_fcmp_predicate(op));
  case CN_LLVM_SELECT: return choose(self);
  case CN_LLVM_EXTRACTVALUE:
  case CN_LLVM_INSERTVALUE: return member(self);
  case CN_LLVM_EXTRACTELEMENT:
    return cn_vector_extract_build(builder, first, CN_VALUES(as_index(builder, last)), CN_I64S(CN_DYNAMIC));
  case CN_LLVM_INSERTELEMENT:
    return cn_vector_insert_build(builder, cn_operand(op, 1), first, CN_VALUES(as_index(builder, last)),
                                  CN_I64S(CN_DYNAMIC));
  case CN_LLVM_SHUFFLEVECTOR: return shuffle(self);
  case CN_LLVM_ALLOCA: return allocate(self);
  case CN_LLVM_GETELEMENTPTR: return element_address(self);
  case CN_LLVM_LOAD: return load_or_store(self);
  case CN_LLVM_INTR_MASKED_LOAD: return masked_access(self);
  case CN_LLVM_INTR_IS_FPCLASS: return test_class(self);
  case CN_LLVM_INTR_UADD_WITH_OVERFLOW: {
    cn_value *sum = cn_arith_addi_build(builder, first, last);
    return joined(
        self, (cn_value *[]){sum, cn_arith_cmpi_build(builder, sum, first, CN_ARITH_CMPI_PREDICATE_ULT)}, 2);
  }
  default: return twin(self);
  }
}

cairn_status *cn_raise_op(cn_raiser *raiser, cn_builder *builder, cn_op *op, cn_value **out_result) {
  raised_op self = {raiser, raiser->arena, builder, op, op->results.count ? cn_result(op, 0)->type : NULL};
  *out_result = self.type ? result_of(&self) : NULL;
  switch (op->id) {
  case CN_LLVM_STORE: load_or_store(&self); return NULL;
  case CN_LLVM_INTR_MASKED_STORE: masked_access(&self); return NULL;
  case CN_LLVM_INTR_MEMCPY: copy_bytes(&self); return NULL;
  case CN_LLVM_INTR_PREFETCH:
  case CN_LLVM_INTR_STACKRESTORE: return NULL;
  default: return *out_result ? NULL : cn_op_unsupported(op, "cannot be run by Cairn in this form");
  }
}
