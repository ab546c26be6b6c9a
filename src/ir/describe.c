// Copies what the runtime needs out of the IR, which is freed when the compile ends.
#include "ir/describe.h"
#include "ir/location.h"
#include "ir/text/printer.h"
#include "runtime/element.h"

static bool is_element(const cn_element_info *info, cn_type type) {
  switch (type->kind) {
  case CN_TYPE_INDEX:
  case CN_TYPE_INTEGER:
    if (info->class >= CN_CLASS_FLOAT || info->width != (int)type->width) return false;
    return info->class == CN_CLASS_BOOLEAN ||
           (info->class == CN_CLASS_UNSIGNED) == (type->signedness == CN_UNSIGNED);
  case CN_TYPE_FLOAT: return info->class == CN_CLASS_FLOAT && info->format == type->format;
  case CN_TYPE_COMPLEX:
    return info->class == CN_CLASS_COMPLEX && cn_type_is_float(type->element, info->format);
  default: return false;
  }
}

static bool is_token(cn_type type) {
  return type->kind == CN_TYPE_DIALECT && type->parameters->def &&
         strcmp(type->parameters->def->name, "token") == 0;
}

static bool describe_type(cn_type type, cairn_type *out_type) {
  if (is_token(type)) type = cn_tensor_type(CN_I64S(0), type->context->i1);
  if (type->kind == CN_TYPE_VECTOR || type->unranked) return false;
  for (cairn_element element = 0; element < CAIRN_ELEMENT_COUNT; element++) {
    if (!is_element(cn_element_info_of(element), cn_element_type(type))) continue;
    cn_i64s shape = type->shape;
    *out_type =
        (cairn_type){element, shape.count,
                     cn_arena_copy(&type->context->constants, shape.items, shape.count, sizeof(int64_t))};
    return true;
  }
  return false;
}

typedef struct leaves {
  CN_LIST(cairn_type) types;
  CN_LIST(bool) is_scalar;
} leaves;

static cairn_status *add_leaves(const cn_op *op, cn_types types, leaves *list) {
  cn_arena *arena = &cn_op_context(op)->constants;
  for (size_t i = 0; i < types.count; i++) {
    cn_type type = types.items[i];
    if (type->kind == CN_TYPE_TUPLE) {
      CN_TRY(add_leaves(op, type->inputs, list));
      continue;
    }
    cairn_type described;
    // rt-expand-memrefs gives an entry point any sizes, and copies to and from any layout.
    bool is_plain = cn_type_is_static(type) && (type->kind != CN_TYPE_MEMREF || !type->layout);
    if (!describe_type(type, &described) || (!is_plain && !cn_op_has_trait(op, CN_SYMBOL)))
      return cn_op_unsupported(op, "cannot exchange a value of type %s with the runtime", cn_type_text(type));
    CN_PUSH(arena, &list->types, described);
    // A complex number does not fit a slot.
    CN_PUSH(arena, &list->is_scalar,
            !cn_type_is_shaped(type) && !is_token(type) && type->kind != CN_TYPE_COMPLEX);
  }
  return NULL;
}

static cairn_status *describe_signature(const cn_op *op, cn_type function, cn_image_signature *out_signature,
                                        const bool **out_is_scalar_result) {
  leaves arguments = {0}, results = {0};
  CN_TRY(add_leaves(op, function->inputs, &arguments));
  CN_TRY(add_leaves(op, function->results, &results));
  *out_signature = (cn_image_signature){
      {arguments.types.items, arguments.types.count, results.types.items, results.types.count},
      arguments.is_scalar.items};
  if (out_is_scalar_result) *out_is_scalar_result = results.is_scalar.items;
  return NULL;
}

static cn_type written_signature(const cn_op *op) {
  cn_attr signature = cn_op_attr(op, "rt.signature");
  bool is_valid = signature && signature->kind == CN_ATTR_TYPE && signature->type->kind == CN_TYPE_FUNCTION;
  return is_valid ? signature->type : NULL;
}

static cairn_status *describe_donors(const cn_op *function, cn_image_entry *entry) {
  cn_attr attr = cn_op_attr(function, "rt.donors");
  if (!attr) return NULL;
  cairn_signature types = entry->signature.types;
  bool is_sound =
      attr->kind == CN_ATTR_DENSE_ARRAY && attr->data.size == types.result_count * sizeof(int64_t);
  if (is_sound) entry->donors = cn_arena_copy(&attr->context->constants, attr->data.data, attr->data.size, 1);
  if (is_sound && cn_donors_fit(entry)) return NULL;
  return cn_op_error(function, "has an 'rt.donors' that does not fit its 'rt.signature'");
}

static void describe_shardings(const cn_op *function, cn_image_entry *entry) {
  cn_attr list = cn_op_attr(function, "rt.shardings");
  if (!list || list->kind != CN_ATTR_ARRAY) return;
  cn_arena *arena = &list->context->constants;
  cairn_text *shardings = CN_NEW(arena, cairn_text, list->children.count);
  for (size_t i = 0; i < list->children.count; i++)
    shardings[i] = cn_text_copy(arena, list->children.items[i]->data);
  entry->shardings = shardings;
  entry->sharding_count = list->children.count;
}

static cairn_status *describe_gpu_memory(const cn_op *function, cn_image_entry *entry) {
  cn_attr bytes = cn_op_attr(function, "rt.gpu_arena_bytes"), sides = cn_op_attr(function, "rt.on_gpu");
  if (bytes && bytes->kind == CN_ATTR_INTEGER) entry->gpu_arena_bytes = (size_t)bytes->integer;
  if (!sides) return NULL;
  cairn_signature types = entry->signature.types;
  if (sides->kind == CN_ATTR_DENSE_ARRAY && sides->type == sides->context->i1 &&
      sides->data.size == types.argument_count + types.result_count) {
    entry->on_gpu = cn_arena_copy(&sides->context->constants, sides->data.data, sides->data.size, 1);
    if (cn_sides_fit(entry)) return NULL;
  }
  return cn_op_error(function, "has an 'rt.on_gpu' that does not fit its 'rt.signature'");
}

cairn_status *cn_describe_entry(const cn_op *function, cn_image_entry *entry) {
  cn_type signature = written_signature(function);
  if (!signature)
    return cn_op_error(function, "is an entry point, so needs a function type in 'rt.signature'");
  CN_TRY(describe_signature(function, signature, &entry->signature, NULL));
  describe_shardings(function, entry);
  CN_TRY(describe_donors(function, entry));
  return describe_gpu_memory(function, entry);
}

cairn_text cn_describe_constant(cn_attr value) {
  cn_attr dense = cn_dense_contents(value);
  cairn_text data = dense->data;
  bool is_splat = cn_attr_is_splat(dense);
  if (dense->kind == CN_ATTR_DENSE && !is_splat && data.size >= CN_LARGE_DATA) return data;

  size_t size = is_splat ? (size_t)cn_type_bytes(dense->type) : data.size;
  char *copy = cn_arena_allocate_aligned(&value->context->constants, size);
  if (size) memcpy(copy, data.data, data.size);
  for (size_t filled = data.size; filled < size; filled *= 2)
    memcpy(copy + filled, copy, (size_t)cn_min((int64_t)filled, (int64_t)(size - filled)));
  return (cairn_text){copy, size};
}

static cairn_attr describe_attr(cn_attr attr);

static cairn_attr describe_list(cn_attr list) {
  cn_arena *arena = &list->context->constants;
  size_t step = list->kind == CN_ATTR_DICTIONARY ? 2 : 1, count = list->children.count / step;
  cairn_attr *items = CN_NEW(arena, cairn_attr, count);
  for (size_t i = 0; i < count; i++) {
    items[i] = describe_attr(list->children.items[i * step + step - 1]);
    if (step == 2) items[i].name = cn_text_copy(arena, list->children.items[2 * i]->data);
  }
  return (cairn_attr){.kind = CAIRN_ATTR_LIST, .items = items, .count = count};
}

static cairn_attr describe_structure(cn_attr structure) {
  if (!structure->def) return (cairn_attr){.kind = CAIRN_ATTR_OTHER};
  if (!structure->def->fields.count)
    return (cairn_attr){.kind = CAIRN_ATTR_INTEGER, .integer = structure->integer};
  cairn_attr *items = CN_NEW(&structure->context->constants, cairn_attr, structure->children.count);
  size_t count = 0;
  for (size_t i = 0; i < structure->children.count; i++) {
    if (!structure->children.items[i]) continue;
    items[count] = describe_attr(structure->children.items[i]);
    items[count++].name = cn_text(structure->def->fields.items[i].name);
  }
  return (cairn_attr){.kind = CAIRN_ATTR_LIST, .items = items, .count = count};
}

static cairn_attr describe_elements(cn_attr attr) {
  cn_type type = attr->type;
  if (attr->kind == CN_ATTR_DENSE_ARRAY)
    type = cn_tensor_type(CN_I64S((int64_t)attr->data.size / cn_element_bytes(type)), type);
  cairn_attr described = {.kind = CAIRN_ATTR_TENSOR};
  if (!describe_type(type, &described.tensor.type)) return (cairn_attr){.kind = CAIRN_ATTR_OTHER};
  described.tensor.data = (void *)cn_describe_constant(attr).data;
  return described;
}

static cairn_tensor describe_number(cn_attr number) {
  cairn_tensor tensor = {0};
  if (describe_type(number->type, &tensor.type))
    tensor.data = cn_arena_copy(&number->context->constants, &number->integer, 1, sizeof number->integer);
  return tensor;
}

static cairn_attr describe_attr(cn_attr attr) {
  switch (attr->kind) {
  case CN_ATTR_INTEGER:
    return (cairn_attr){
        .kind = CAIRN_ATTR_INTEGER, .integer = attr->integer, .tensor = describe_number(attr)};
  case CN_ATTR_FLOAT:
    return (cairn_attr){
        .kind = CAIRN_ATTR_FLOAT, .real = cn_attr_double(attr), .tensor = describe_number(attr)};
  case CN_ATTR_STRING:
    return (cairn_attr){.kind = CAIRN_ATTR_STRING,
                        .string = cn_text_copy(&attr->context->constants, attr->data)};
  case CN_ATTR_ARRAY:
  case CN_ATTR_DICTIONARY: return describe_list(attr);
  case CN_ATTR_DIALECT: return describe_structure(attr);
  case CN_ATTR_DENSE:
  case CN_ATTR_DENSE_ARRAY:
  case CN_ATTR_RESOURCE: return describe_elements(attr);
  default: return (cairn_attr){.kind = CAIRN_ATTR_OTHER};
  }
}

static cn_source_place describe_place(cn_attr location) {
  enum { KEPT_AFTER_COLUMN = 256 }; // More than a message quotes.
  cn_arena *arena = &location->context->constants;
  cn_source_place place = cn_location_place(location);
  place.source_line.size =
      (size_t)cn_min((int64_t)place.source_line.size, (int64_t)place.column + KEPT_AFTER_COLUMN);
  place.file = cn_text_copy(arena, place.file);
  place.origin_file = cn_text_copy(arena, place.origin_file);
  place.source_line = cn_text_copy(arena, place.source_line);
  return place;
}

// Less the first operand and the first result, which are the context and the status.
static cn_type own_signature(const cn_op *call) {
  cn_context *context = cn_op_context(call);
  cn_values operands = cn_values_slice(call->operands, 1, call->operands.count - 1);
  cn_values results = cn_values_slice(call->results, 1, call->results.count - 1);
  return cn_function_type(context, cn_types_of(context->arena, operands),
                          cn_types_of(context->arena, results));
}

cairn_status *cn_describe_custom_call(const cn_op *call, cairn_text target, cn_image_custom_call *out_call) {
  cn_attr attrs = call->discardable
                      ? cn_dictionary_with(cn_op_context(call), call->discardable, "rt.signature", NULL)
                      : NULL;
  *out_call = (cn_image_custom_call){
      .target = cn_text_copy(&cn_op_context(call)->constants, target),
      .attrs = attrs ? describe_list(attrs) : (cairn_attr){.kind = CAIRN_ATTR_LIST},
      .place = describe_place(call->location),
      .is_direct = cn_op_attr(call, "direct") != NULL,
  };
  cn_type signature = written_signature(call);
  CN_TRY(describe_signature(call, signature ? signature : own_signature(call), &out_call->signature,
                            &out_call->is_scalar_result));
  cairn_signature types = out_call->signature.types;
  if (types.argument_count + types.result_count != call->operands.count + call->results.count - 2)
    return cn_op_error(call, "has operands and results that do not fit its 'rt.signature'");
  return NULL;
}
