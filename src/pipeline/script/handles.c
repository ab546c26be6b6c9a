// The lists behind handles: filling them, invalidating them, and keeping them true as the payload changes.
#include "dialect/arith/ops.h"
#include "dialect/builtin/ops.h"
#include "dialect/memref/ops.h"
#include "dialect/tensor/build.h"
#include "ir/location.h"
#include "ir/text/printer.h"
#include "pipeline/script/script.h"

static cn_handle *handle_of(const cn_script *script, const cn_value *name) {
  return cn_map_get(&script->handles_by_name, name);
}

static cn_handle_kind kind_of(const cn_handle *handle) { return cn_handle_kind_of(handle->name->type); }

// No sequence runs twice at once, so a name can reuse its handle.
cn_handle *cn_open_handle(cn_script *script, const cn_value *name) {
  cn_handle *handle = handle_of(script, name);
  if (!handle) {
    handle = CN_NEW(script->arena, cn_handle, 1);
    cn_map_put(script->arena, &script->handles_by_name, name, handle);
  }
  *handle = (cn_handle){.name = name, .items = {handle->items.items, 0, handle->items.capacity}};
  CN_PUSH(script->arena, &script->handles, handle);
  return handle;
}

// The op that an item stands or falls with.
static cn_op *owner_of(cn_handle_kind kind, cn_item item) {
  if (kind == CN_OP_HANDLE || !item.op) return item.op;
  if (item.value->op) return item.value->op;
  return item.value->block->region ? item.value->block->region->op : NULL;
}

static bool is_erased(const cn_script *script, const cn_op *op) {
  return !op || !(op->block || cn_op_is_within(script->root, op));
}

cn_items cn_items_of(cn_script *script, const cn_value *name) {
  cn_items items = {0};
  const cn_handle *handle = name ? handle_of(script, name) : NULL;
  for (size_t i = 0; handle && i < handle->items.count; i++) {
    cn_item item = handle->items.items[i];
    if (kind_of(handle) == CN_PARAMETER || !is_erased(script, owner_of(kind_of(handle), item)))
      CN_PUSH(script->scratch, &items, item);
  }
  return items;
}

void cn_add_item(cn_script *script, const cn_value *handle, cn_item item) {
  cn_items *items = &handle_of(script, handle)->items;
  CN_PUSH(script->arena, items, item);
}

void cn_add_items(cn_script *script, const cn_value *handle, cn_items items) {
  for (size_t i = 0; i < items.count; i++) cn_add_item(script, handle, items.items[i]);
}

cairn_status *cn_only_op(cn_script *script, const cn_op *step, const cn_value *handle, cn_op **out_op) {
  cn_items items = cn_items_of(script, handle);
  *out_op = items.count ? items.items[0].op : NULL;
  return items.count == 1 ? NULL
                          : cn_op_error(step, "requires exactly one target op, but has %zu", items.count);
}

static bool parameter_fits(cn_attr type, cn_attr parameter) {
  if (type->def == &cn_transform_param_def)
    return parameter->kind == CN_ATTR_INTEGER && parameter->type == cn_transform_param_get_type(type);
  if (type->def == &cn_transform_type_def) return parameter->kind == CN_ATTR_TYPE;
  return type->def != &cn_transform_affine_map_def || parameter->kind == CN_ATTR_AFFINE_MAP;
}

cairn_status *cn_check_handle_type(cn_script *script, const cn_op *step, const cn_value *handle) {
  cn_attr type = handle->type->parameters;
  bool is_parameter = cn_handle_kind_of(handle->type) == CN_PARAMETER;
  if (!is_parameter && type->def != &cn_transform_op_def) return NULL;
  cn_items items = cn_items_of(script, handle);
  for (size_t i = 0; i < items.count; i++) {
    cn_item item = items.items[i];
    if (is_parameter && !parameter_fits(type, item.attr))
      return cn_op_error(step, "cannot hold %s in a %s", cn_attr_text(item.attr), cn_type_text(handle->type));
    if (is_parameter || cn_text_is(cn_transform_op_get_operation_name(type)->data, item.op->def->name))
      continue;
    cairn_status *status =
        cn_op_error(step, "has an incompatible payload operation name: expected %s, but found '%s'",
                    cn_attr_text(cn_transform_op_get_operation_name(type)), item.op->def->name);
    return step->id == CN_TRANSFORM_CAST ? cn_as_mismatch(script, status) : status;
  }
  return NULL;
}

// ---- Invalidation

static bool is_under_any(const cn_map *doomed, const cn_op *op) {
  while (op && !cn_map_get(doomed, op)) op = cn_op_parent(op);
  return op != NULL;
}

// `doomed` holds ops. A consumed value dooms the op that defines it, or else all the ops of its block.
static bool lists_doomed(const cn_handle *handle, const cn_map *doomed) {
  cn_handle_kind kind = kind_of(handle);
  for (size_t i = 0; kind != CN_PARAMETER && i < handle->items.count; i++) {
    cn_item item = handle->items.items[i];
    if (item.op && (cn_map_get(doomed, item.op) || is_under_any(doomed, owner_of(kind, item)))) return true;
  }
  return false;
}

static cairn_status *consume(cn_script *script, const cn_op *step, size_t operand) {
  cn_handle *consumed = handle_of(script, cn_operand(step, operand));
  if (kind_of(consumed) == CN_PARAMETER) return NULL;
  cn_items items = cn_items_of(script, consumed->name);
  cn_map doomed = {0}, seen = {0};
  bool has_repeats = false;
  for (size_t i = 0; i < items.count; i++) {
    cn_item item = items.items[i];
    has_repeats |= cn_map_get(&seen, item.op) != NULL;
    cn_map_put(script->scratch, &seen, item.op, item.op);
    cn_map_put(script->scratch, &doomed, item.op, item.op);
    if (kind_of(consumed) == CN_OP_HANDLE) continue;
    if (item.value->op)
      cn_map_put(script->scratch, &doomed, item.value->op, item.value->op);
    else
      CN_EACH_OP(op, item.value->block) cn_map_put(script->scratch, &doomed, op, op);
  }
  for (size_t i = script->first_visible; i < script->handles.count; i++) {
    cn_handle *handle = script->handles.items[i];
    if (!handle->consumer && (handle == consumed || lists_doomed(handle, &doomed))) handle->consumer = step;
  }
  if (!has_repeats || step->id == CN_TRANSFORM_FOREACH_MATCH) return NULL;
  return cn_mismatch(script, step,
                     "a handle passed as operand #%zu and consumed by this operation points to a "
                     "payload entity more than once",
                     operand);
}

static cairn_status *refuse_invalid_use(const cn_op *step, size_t operand, const cn_op *consumer) {
  cn_source_place place = cn_location_place(consumer->location);
  return cn_op_error(
      step,
      "uses a handle invalidated by a previously executed transform op: operand #%zu lists what "
      "the '%s' at %.*s:%u:%u consumed",
      operand, consumer->def->name, CN_SHOW(place.file), place.line, place.column);
}

cairn_status *cn_consume_operands(cn_script *script, const cn_op *step) {
  if (!script->checks_invalidation) return NULL;
  for (size_t i = 0; i < step->operands.count; i++) {
    const cn_op *consumer = handle_of(script, cn_operand(step, i))->consumer;
    if (consumer) return refuse_invalid_use(step, i, consumer);
  }
  for (size_t i = 0; i < step->operands.count; i++)
    if (cn_step_consumes(&script->symbols, step, i)) CN_TRY(consume(script, step, i));
  return NULL;
}

// ---- Tracking

// Whether an op's first operand is its result under another type.
static bool is_cast(const cn_op *op) {
  switch (op->id) {
  case CN_TENSOR_EXTRACT_SLICE:
  case CN_TENSOR_INSERT_SLICE: return cn_slice_is_whole(&cn_op_context(op)->scratch, op);
  case CN_BUILTIN_UNREALIZED_CONVERSION_CAST:
  case CN_MEMREF_CAST:
  case CN_TENSOR_CAST:
  case CN_TENSOR_RESHAPE:
  case CN_TENSOR_BITCAST:
  case CN_TENSOR_COLLAPSE_SHAPE:
  case CN_TENSOR_EXPAND_SHAPE: return op->operands.count;
  default:
    return op->def->dialect == &cn_arith_dialect && op->operands.count == 1 &&
           !cn_op_has_trait(op, CN_SAME_TYPE);
  }
}

// The op of the same kind, or the constant, that gives all of `values`, perhaps through casts.
static cn_op *find_replacement(const cn_op *op, cn_values values) {
  while (values.count) {
    cn_op *source = values.items[0]->op;
    for (size_t i = 1; i < values.count; i++)
      if (values.items[i]->op != source) return NULL;
    if (!source || source->def == op->def || cn_op_has_trait(source, CN_CONSTANT)) return source;
    if (!is_cast(source)) return NULL;
    values = cn_values_slice(source->operands, 0, 1);
  }
  return NULL;
}

static bool is_used_later(const cn_script *script, const cn_handle *handle) {
  const cn_op *running = handle->position ? handle->position : script->step;
  CN_EACH_USE(use, handle->name) {
    const cn_op *user = cn_op_ancestor_in(use->user, running->block);
    if (user && (user == running ? use->user != running : cn_op_is_before(running, user))) return true;
  }
  return false;
}

void cn_follow_replacement(cn_op_tracker *tracker, cn_op *op, cn_values values) {
  cn_script *script = (cn_script *)tracker;
  for (size_t i = 0; i < script->handles.count; i++) {
    const cn_handle *handle = script->handles.items[i];
    cn_handle_kind kind = kind_of(handle);
    if (handle->consumer || kind == CN_PARAMETER || !is_used_later(script, handle)) continue;
    for (size_t j = 0; j < handle->items.count; j++) {
      cn_item *item = &handle->items.items[j];
      if (kind == CN_VALUE_HANDLE && item->value->op == op) item->value = values.items[item->value->index];
      if (kind != CN_OP_HANDLE || item->op != op) continue;
      item->op = find_replacement(op, values);
      if (!item->op && !script->lost) script->lost = op;
    }
  }
}
