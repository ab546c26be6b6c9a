// Checks shapes, elements and layouts.
#include "ir/type_rules.h"
#include "ir/affine.h"
#include "ir/op_def.h"
#include "ir/text/printer.h"
#include "support/limits.h"

static bool can_hold(cn_type_kind container, cn_type_kind element) {
  if (element == CN_TYPE_INTEGER || element == CN_TYPE_FLOAT) return true;
  if (container == CN_TYPE_COMPLEX) return false;
  if (element == CN_TYPE_INDEX || element == CN_TYPE_DIALECT) return true;
  if (container == CN_TYPE_VECTOR) return false;
  return element == CN_TYPE_COMPLEX || element == CN_TYPE_VECTOR ||
         (element == CN_TYPE_MEMREF && container == CN_TYPE_MEMREF);
}

static const char *settle_memref(cn_context *context, struct cn_type_storage *type) {
  cn_attr layout = type->layout, space = type->memory_space;
  if (space && cn_is_layout(space)) return "a memref's layout comes ahead of its memory space";
  if (space && space->kind == CN_ATTR_INTEGER && !space->integer) type->memory_space = NULL;
  if (!layout) return NULL;
  if (!cn_is_layout(layout)) return "a memref's layout must be strided or an affine map";
  bool is_map = layout->kind == CN_ATTR_AFFINE_MAP;
  size_t rank = is_map ? cn_affine_map_dimension_count(layout) : cn_attr_i64s(layout).count;
  if (type->unranked || rank != type->shape.count) return "a memref's layout must have the memref's rank";
  if (is_map && layout == cn_identity_map(context, rank)) type->layout = NULL;
  return NULL;
}

// Stops counting once the budget is spent.
static bool members_fit(cn_types members, size_t *budget) {
  if (members.count > *budget) return false;
  *budget -= members.count;
  for (size_t i = 0; i < members.count; i++)
    if (members.items[i]->kind == CN_TYPE_TUPLE && !members_fit(members.items[i]->inputs, budget))
      return false;
  return true;
}

const char *cn_settle_type(cn_context *context, struct cn_type_storage *type) {
  size_t budget = CN_MAX_TUPLE_MEMBERS;
  if (type->kind == CN_TYPE_TUPLE && !members_fit(type->inputs, &budget))
    return cn_text_format(context->arena, "a tuple may have at most %d members in all", CN_MAX_TUPLE_MEMBERS)
        .data;
  if (type->element && !can_hold(type->kind, type->element->kind))
    return cn_text_format(context->arena, "%s is not a valid element type here", cn_type_text(type->element))
        .data;
  for (size_t i = 0; i < type->shape.count; i++) {
    int64_t size = type->shape.items[i];
    if (type->kind == CN_TYPE_VECTOR && size <= 0) return "a vector's dimensions must be static and positive";
    if (size < 0 && size != CN_DYNAMIC) return "a dimension cannot be negative";
  }
  if (type->kind == CN_TYPE_MEMREF) return settle_memref(context, type);
  const cn_attr_def *encoding = type->layout ? type->layout->def : NULL;
  return encoding && encoding->check_encoding ? encoding->check_encoding(type->layout, type->shape) : NULL;
}
