// Staging a tile's operands in local buffers.
#include "dialect/arith/build.h"
#include "dialect/linalg/build.h"
#include "dialect/memref/build.h"
#include "transform/structured/operands.h"
#include "transform/structured/tile.h"

typedef struct stage {
  cn_value *original, *bytes, *whole, *used;
} stage;

static cn_value *build_product(cn_builder *builder, cn_value *a, cn_value *b) {
  if (cn_constant_attr(a)) return cn_folded(builder, cn_arith_muli_build(builder, b, a));
  return cn_folded(builder, cn_arith_muli_build(builder, a, b));
}

static cn_type in_space(cn_type memref, cn_attr space) {
  struct cn_type_storage changed = *memref;
  changed.memory_space = space && (space->kind != CN_ATTR_INTEGER || space->integer) ? space : NULL;
  return cn_type_get(memref->context, &changed);
}

static cn_value *build_bytes(cn_builder *builder, const cn_promotion *promotion, cn_values sizes,
                             cn_type element) {
  cn_value *count = cn_build_index(builder, 1);
  for (size_t i = 0; i < sizes.count; i++) count = build_product(builder, count, sizes.items[i]);
  count = build_product(builder, count, cn_build_index(builder, cn_element_bytes(element)));
  int64_t size = CN_DYNAMIC;
  bool is_dynamic = !cn_constant_integer(count, &size);
  cn_value *bytes = (promotion->uses_alloca ? cn_memref_alloca_build : cn_memref_alloc_build)(
      builder, in_space(cn_memref_type(CN_I64S(size), builder->context->i8), promotion->memory_space),
      (cn_values){&count, is_dynamic}, CN_NO_VALUES);
  cn_op_set_attr(bytes->op, "alignment", promotion->alignment);
  return bytes;
}

static stage build_stage(cn_arena *arena, cn_builder *builder, const cn_promotion *promotion, cn_op *view) {
  stage made = {.original = cn_result(view, 0)};
  cn_mixed_indices sizes =
      cn_mixed_gather(arena, cn_slice_of(arena, view).sizes, cn_slice_kept_dimensions(arena, view));
  cn_value_list largest = {0};
  cn_mixed_list actual = {0};
  for (size_t i = 0; i < sizes.count; i++) {
    int64_t bound = promotion->keeps_sizes ? CN_DYNAMIC : cn_size_bound(arena, sizes.items[i]);
    CN_PUSH(arena, &actual, (cn_mixed_index){cn_build_mixed(builder, sizes.items[i])});
    CN_PUSH(arena, &largest, bound == CN_DYNAMIC ? actual.items[i].value : cn_build_index(builder, bound));
  }
  cn_type element = made.original->type->element;
  made.bytes = build_bytes(builder, promotion, CN_SPAN(cn_values, largest), element);
  cn_type type = in_space(cn_memref_type(cn_i64s_repeat(arena, CN_DYNAMIC, sizes.count), element),
                          promotion->memory_space);
  made.whole = cn_memref_view_build(builder, type, made.bytes, cn_build_index(builder, 0),
                                    CN_SPAN(cn_values, largest));
  made.used =
      cn_build_subview(builder, made.whole, cn_slice_of_sizes(arena, CN_SPAN(cn_mixed_indices, actual)));
  return made;
}

static bool has_bit(uint64_t bits, size_t position) { return bits >> cn_min((int64_t)position, 63) & 1; }

bool cn_promote(cn_arena *arena, cn_op *op, const cn_promotion *promotion) {
  if (!cn_is_linalg(op) || op->results.count) return false;
  cn_builder before = cn_builder_before(op), after = cn_builder_after(op);
  size_t count = op->operands.count;
  stage *stages = CN_NEW(arena, stage, count);
  bool is_any = false;
  for (size_t i = 0; i < count; i++) {
    cn_op *view = cn_defined_by(cn_operand(op, i), CN_MEMREF_SUBVIEW);
    if (!view || !has_bit(promotion->operands, i)) continue;
    is_any = true;
    stages[i] = build_stage(arena, &before, promotion, view);
    bool is_full = has_bit(promotion->full_tiles, i);
    if (is_full)
      cn_build_fill(&before, cn_build_zero(&before, stages[i].whole->type->element), stages[i].whole);
    cn_op_set_operand(op, i, is_full ? stages[i].whole : stages[i].used);
  }
  for (size_t i = 0; i < count; i++) {
    if (!stages[i].bytes) continue;
    cn_build_named(&before, CN_LINALG_COPY, CN_VALUES(stages[i].original), CN_VALUES(stages[i].used), NULL);
    if (i >= cn_operand_group(op, 0).count)
      cn_build_named(&after, CN_LINALG_COPY, CN_VALUES(stages[i].used), CN_VALUES(stages[i].original), NULL);
  }
  for (size_t i = 0; i < count && !promotion->uses_alloca; i++)
    if (stages[i].bytes) cn_memref_dealloc_build(&after, stages[i].bytes);
  return is_any;
}
