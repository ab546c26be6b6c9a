#include "convert/from_llvm/raising.h"

cn_type cn_without_pointers(cn_type type) {
  return cn_is_dialect_type(cn_element_type(type), &cn_llvm_ptr_def)
             ? cn_type_with_element(type, type->context->i64)
             : type;
}

static int64_t alignment_of(cn_type type) {
  if (cn_is_dialect_type(type, &cn_llvm_array_def))
    return alignment_of(cn_llvm_array_get_element(type->parameters));
  if (!cn_is_aggregate(type)) return cn_max(cn_llvm_bytes(type), 1);
  int64_t alignment = 1;
  for (size_t i = 0; i < cn_llvm_members(type).count && !cn_llvm_struct_get_packed(type->parameters); i++)
    alignment = cn_max(alignment, alignment_of(cn_llvm_members(type).items[i]));
  return alignment;
}

// A position past the last member gives the size.
int64_t cn_llvm_member_offset(cn_type structure, int64_t position) {
  cn_types members = cn_llvm_members(structure);
  int64_t offset = 0;
  for (int64_t i = 0;; i++) {
    cn_type next = i < (int64_t)members.count ? members.items[i] : structure;
    if (!cn_llvm_struct_get_packed(structure->parameters)) offset = cn_round_up(offset, alignment_of(next));
    if (i == position) return offset;
    offset += cn_min(cn_llvm_bytes(next), INT64_MAX / 2 - offset);
  }
}

int64_t cn_llvm_bytes(cn_type type) {
  if (cn_is_dialect_type(type, &cn_llvm_struct_def))
    return cn_llvm_member_offset(type, (int64_t)cn_llvm_members(type).count);
  if (cn_is_dialect_type(type, &cn_llvm_array_def))
    return cn_i64s_product(CN_I64S(cn_llvm_array_get_size(type->parameters),
                                   cn_llvm_bytes(cn_llvm_array_get_element(type->parameters))));
  type = cn_without_pointers(type);
  int64_t bytes = cn_element_type(type)->width ? cn_min(cn_type_bytes(type), 1LL << 60) : 0;
  return bytes > 1 ? 2LL << (63 - __builtin_clzll((uint64_t)bytes - 1)) : bytes;
}

static void add_leaves(cn_arena *arena, cn_leaves *leaves, cn_type type, int64_t offset) {
  if (!cn_is_aggregate(type)) {
    CN_PUSH(arena, leaves, (cn_leaf){cn_without_pointers(type), offset});
    return;
  }
  // The limit on leaves would never end a walk through arrays of empty members.
  if (!cn_llvm_bytes(type)) return;
  bool is_array = cn_is_dialect_type(type, &cn_llvm_array_def);
  for (int64_t i = 0; cn_llvm_member_type(type, i) && leaves->count <= CN_MOST_LEAVES; i++) {
    cn_type member = cn_llvm_member_type(type, i);
    int64_t start =
        is_array ? cn_wrapping_multiply_add(i, cn_llvm_bytes(member), 0) : cn_llvm_member_offset(type, i);
    add_leaves(arena, leaves, member, cn_wrapping_multiply_add(1, start, offset));
  }
}

cn_leaves cn_leaves_of(cn_arena *arena, cn_type type) {
  cn_leaves leaves = {0};
  add_leaves(arena, &leaves, type, 0);
  return leaves;
}
