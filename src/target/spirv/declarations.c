// Capabilities, types and constants, each declared once, when it is first used.
#include "dialect/spirv/types.h"
#include "target/spirv/writer.h"

void cn_spirv_write(cn_spirv_writer *self, cn_spirv_section section, uint32_t opcode, const uint32_t *words,
                    size_t count) {
  CN_PUSH(self->arena, &self->sections[section], (uint32_t)(count + 1) << 16 | opcode);
  for (size_t i = 0; i < count; i++) CN_PUSH(self->arena, &self->sections[section], words[i]);
}

void cn_spirv_require(cn_spirv_writer *self, cn_spirv_capability capability) {
  const cn_words *declared = &self->sections[CN_SPIRV_CAPABILITIES];
  for (size_t i = 1; i < declared->count; i += 2)
    if (declared->items[i] == capability) return;
  CN_SPIRV_WRITE(self, CN_SPIRV_CAPABILITIES, CN_OP_CAPABILITY, capability);
}

uint32_t cn_spirv_id(cn_spirv_writer *self, const void *key) {
  uint32_t *id = cn_map_get(&self->ids, key);
  if (id) return *id;
  cn_map_put(self->arena, &self->ids, key,
             cn_arena_copy(self->arena, &self->next_id, 1, sizeof self->next_id));
  return self->next_id++;
}

// Narrow integers are only ever loaded, stored and converted, so their pointers decide what they need.
static void require_for_pointer(cn_spirv_writer *self, cn_type pointer) {
  cn_type scalar = cn_spirv_pointee(pointer);
  while (cn_spirv_part_count(scalar)) scalar = cn_spirv_part_type(scalar, 0);
  bool is_buffer = cn_spirv_storage_class(pointer) == CN_SPIRV_STORAGE_CLASS_PHYSICAL_STORAGE_BUFFER;
  if (scalar->width == 8)
    cn_spirv_require(self, is_buffer ? CN_CAPABILITY_8_BIT_STORAGE : CN_CAPABILITY_INT8);
  if (scalar->width == 16)
    cn_spirv_require(self, is_buffer ? CN_CAPABILITY_16_BIT_STORAGE : CN_CAPABILITY_INT16);
}

static void declare_with_types(cn_spirv_writer *self, uint32_t opcode, cn_words words, cn_types types) {
  for (size_t i = 0; i < types.count; i++)
    CN_PUSH(self->arena, &words, cn_spirv_type_id(self, types.items[i]));
  cn_spirv_write(self, CN_SPIRV_DECLARATIONS, opcode, words.items, words.count);
}

static void declare_struct(cn_spirv_writer *self, uint32_t id, cn_attr structure) {
  declare_with_types(self, CN_OP_TYPE_STRUCT, (cn_words){&id, 1, 1},
                     cn_spirv_struct_get_members(structure)->inputs);
  cn_i64s offsets = cn_spirv_struct_get_offsets(structure);
  for (uint32_t i = 0; i < offsets.count; i++)
    CN_SPIRV_WRITE(self, CN_SPIRV_DECORATIONS, CN_OP_DECORATE_MEMBER, id, i, CN_DECORATION_OFFSET,
                   (uint32_t)offsets.items[i]);
  if (cn_spirv_struct_get_block(structure))
    CN_SPIRV_WRITE(self, CN_SPIRV_DECORATIONS, CN_OP_DECORATE, id, CN_DECORATION_BLOCK);
}

static void declare_array(cn_spirv_writer *self, uint32_t id, cn_attr array) {
  uint32_t element = cn_spirv_type_id(self, cn_spirv_array_get_element(array));
  uint32_t size =
      cn_spirv_constant_id(self, cn_integer_attr(array->context->i32, cn_spirv_array_get_size(array)));
  uint32_t stride = (uint32_t)cn_spirv_array_get_stride(array);
  CN_SPIRV_WRITE(self, CN_SPIRV_DECLARATIONS, CN_OP_TYPE_ARRAY, id, element, size);
  if (stride)
    CN_SPIRV_WRITE(self, CN_SPIRV_DECORATIONS, CN_OP_DECORATE, id, CN_DECORATION_ARRAY_STRIDE, stride);
}

static void declare_pointer(cn_spirv_writer *self, uint32_t id, cn_type pointer) {
  cn_attr class =
      cn_enum_attr(pointer->context, &cn_spirv_storage_class_def, cn_spirv_storage_class(pointer));
  require_for_pointer(self, pointer);
  CN_SPIRV_WRITE(self, CN_SPIRV_DECLARATIONS, CN_OP_TYPE_POINTER, id, cn_spirv_number(class),
                 cn_spirv_type_id(self, cn_spirv_pointee(pointer)));
}

static void declare_type(cn_spirv_writer *self, uint32_t id, cn_type type) {
  if (type->width == 64)
    cn_spirv_require(self, type->kind == CN_TYPE_FLOAT ? CN_CAPABILITY_FLOAT64 : CN_CAPABILITY_INT64);
  if (type->kind == CN_TYPE_NONE || type->width == 1)
    CN_SPIRV_WRITE(self, CN_SPIRV_DECLARATIONS, type->width ? CN_OP_TYPE_BOOL : CN_OP_TYPE_VOID, id);
  else if (type->kind == CN_TYPE_INTEGER)
    CN_SPIRV_WRITE(self, CN_SPIRV_DECLARATIONS, CN_OP_TYPE_INTEGER, id, type->width, 0);
  else if (type->kind == CN_TYPE_FLOAT)
    CN_SPIRV_WRITE(self, CN_SPIRV_DECLARATIONS, CN_OP_TYPE_FLOAT, id, type->width);
  else if (type->kind == CN_TYPE_VECTOR)
    CN_SPIRV_WRITE(self, CN_SPIRV_DECLARATIONS, CN_OP_TYPE_VECTOR, id, cn_spirv_type_id(self, type->element),
                   (uint32_t)cn_element_count(type));
  else if (type->kind == CN_TYPE_FUNCTION)
    declare_with_types(self, CN_OP_TYPE_FUNCTION,
                       (cn_words){(uint32_t[]){id, cn_spirv_result_type_id(self, type)}, 2, 2}, type->inputs);
  else if (cn_is_dialect_type(type, &cn_spirv_struct_def))
    declare_struct(self, id, type->parameters);
  else if (cn_is_dialect_type(type, &cn_spirv_array_def))
    declare_array(self, id, type->parameters);
  else
    declare_pointer(self, id, type);
}

uint32_t cn_spirv_type_id(cn_spirv_writer *self, cn_type type) {
  uint32_t fresh = self->next_id, id = cn_spirv_id(self, type);
  if (id == fresh) declare_type(self, id, type);
  return id;
}

uint32_t cn_spirv_result_type_id(cn_spirv_writer *self, cn_type function) {
  return cn_spirv_type_id(
      self, function->results.count
                ? function->results.items[0]
                : cn_type_get(function->context, &(struct cn_type_storage){.kind = CN_TYPE_NONE}));
}

uint32_t cn_spirv_constant_id(cn_spirv_writer *self, cn_attr value) {
  uint32_t fresh = self->next_id, id = cn_spirv_id(self, value);
  if (id != fresh) return id;
  cn_words words = {(uint32_t[]){cn_spirv_type_id(self, value->type), id}, 2, 2};
  uint32_t opcode = CN_OP_CONSTANT_NUMBER;
  if (value->kind == CN_ATTR_DENSE) {
    opcode = CN_OP_CONSTANT_COMPOSITE;
    for (int64_t i = 0; i < cn_element_count(value->type); i++)
      CN_PUSH(self->arena, &words, cn_spirv_constant_id(self, cn_dense_element(value, i)));
  } else if (value->type->width == 1) {
    opcode = value->integer ? CN_OP_CONSTANT_TRUE : CN_OP_CONSTANT_FALSE;
  } else {
    for (uint32_t bit = 0; bit < value->type->width; bit += 32)
      CN_PUSH(self->arena, &words, (uint32_t)((uint64_t)value->integer >> bit));
  }
  cn_spirv_write(self, CN_SPIRV_DECLARATIONS, opcode, words.items, words.count);
  return id;
}
