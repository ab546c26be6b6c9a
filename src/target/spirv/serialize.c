// Writes the module that cn_convert_to_spirv makes, and relies on the forms that it keeps to.
#include "target/spirv/serialize.h"
#include "convert/to_spirv/convert.h"
#include "target/spirv/writer.h"

enum { MAGIC = 0x07230203, VERSION_1_5 = 0x10500, MOST_WORDS = 0xFFFF };

// Four bytes to a word, the first in its low bits, and at least one zero after them.
static void put_string(cn_spirv_writer *self, cn_words *words, cairn_text text) {
  for (size_t i = 0; i <= text.size; i++) {
    if (i % 4 == 0) CN_PUSH(self->arena, words, 0);
    if (i < text.size) words->items[words->count - 1] |= (uint32_t)(uint8_t)text.data[i] << i % 4 * 8;
  }
}

static cairn_status *write_entry_point(cn_spirv_writer *self, const cn_op *op) {
  cn_attr name = cn_symbol_leaf(cn_spirv_EntryPoint_fn(op));
  cn_attrs variables = cn_spirv_EntryPoint_interface(op)->children;
  cn_words words = {
      (uint32_t[]){cn_spirv_number(cn_spirv_EntryPoint_execution_model_attr(op)), cn_spirv_id(self, name)}, 2,
      2};
  put_string(self, &words, name->data);
  for (size_t i = 0; i < variables.count; i++)
    CN_PUSH(self->arena, &words, cn_spirv_id(self, cn_symbol_leaf(variables.items[i])));
  if (words.count >= MOST_WORDS || memchr(name->data.data, 0, name->data.size))
    return cn_op_unsupported(op, "has a name that SPIR-V cannot hold");
  cn_spirv_write(self, CN_SPIRV_ENTRY_POINTS, cn_spirv_opcode(op), words.items, words.count);
  return NULL;
}

static void write_mode(cn_spirv_writer *self, const cn_op *op) {
  cn_attr mode = cn_spirv_ExecutionMode_execution_mode_attr(op);
  cn_attrs values = cn_spirv_ExecutionMode_values(op)->children;
  cn_words words = {
      (uint32_t[]){cn_spirv_id(self, cn_symbol_leaf(cn_spirv_ExecutionMode_fn(op))), cn_spirv_number(mode)},
      2, 2};
  for (size_t i = 0; i < values.count; i++) CN_PUSH(self->arena, &words, (uint32_t)values.items[i]->integer);
  cn_spirv_write(self, CN_SPIRV_MODES, cn_spirv_opcode(op), words.items, words.count);
  if (mode->integer == CN_SPIRV_EXECUTION_MODE_DENORM_PRESERVE)
    cn_spirv_require(self, CN_CAPABILITY_DENORM_PRESERVE);
  if (mode->integer == CN_SPIRV_EXECUTION_MODE_ROUNDING_MODE_RTE)
    cn_spirv_require(self, CN_CAPABILITY_ROUNDING_MODE_RTE);
  if (mode->integer == CN_SPIRV_EXECUTION_MODE_SIGNED_ZERO_INF_NAN_PRESERVE)
    cn_spirv_require(self, CN_CAPABILITY_SIGNED_ZERO_INF_NAN_PRESERVE);
}

static void write_global(cn_spirv_writer *self, const cn_op *op) {
  cn_type type = cn_spirv_GlobalVariable_type(op);
  cn_attr class = type->parameters->children.items[1], name = cn_spirv_GlobalVariable_built_in(op);
  uint32_t id = cn_spirv_id(self, cn_symbol_name(op));
  CN_SPIRV_WRITE(self, CN_SPIRV_DECLARATIONS, cn_spirv_opcode(op), cn_spirv_type_id(self, type), id,
                 cn_spirv_number(class));
  if (!name) return;
  cn_attr built_in = cn_spirv_case_named(type->context, &cn_spirv_built_in_def, name->data);
  CN_SPIRV_WRITE(self, CN_SPIRV_DECORATIONS, CN_OP_DECORATE, id, CN_DECORATION_BUILT_IN,
                 cn_spirv_number(built_in));
  if (built_in->integer >= CN_SPIRV_BUILT_IN_SUBGROUP_SIZE) cn_spirv_require(self, CN_CAPABILITY_SUBGROUPS);
}

static void write_flag(cn_spirv_writer *self, const cn_op *op) {
  cn_attr value = cn_spirv_SpecConstant_default_value(op);
  uint32_t id = cn_spirv_id(self, cn_symbol_name(op));
  CN_SPIRV_WRITE(self, CN_SPIRV_DECLARATIONS,
                 value->integer ? CN_OP_SPECIALIZED_TRUE : CN_OP_SPECIALIZED_FALSE,
                 cn_spirv_type_id(self, value->type), id);
  CN_SPIRV_WRITE(self, CN_SPIRV_DECORATIONS, CN_OP_DECORATE, id, CN_DECORATION_SPEC_ID,
                 (uint32_t)cn_op_attr(op, "spec_id")->integer);
}

static void write_preamble(cn_spirv_writer *self, const cn_op *module) {
  cn_spirv_require(self, CN_CAPABILITY_SHADER);
  cn_spirv_require(self, CN_CAPABILITY_ADDRESSES);
  if (self->glsl) {
    cn_words words = {&self->glsl, 1, 1};
    put_string(self, &words, cn_text("GLSL.std.450"));
    cn_spirv_write(self, CN_SPIRV_PREAMBLE, CN_OP_EXTENDED_IMPORT, words.items, words.count);
  }
  CN_SPIRV_WRITE(self, CN_SPIRV_PREAMBLE, CN_OP_MEMORY_MODEL,
                 cn_spirv_number(cn_spirv_module_addressing_model_attr(module)),
                 cn_spirv_number(cn_spirv_module_memory_model_attr(module)));
}

static cairn_text join_sections(const cn_spirv_writer *self) {
  const uint32_t header[] = {MAGIC, VERSION_1_5, 0, self->next_id, 0};
  cn_buffer binary = {.arena = self->arena};
  cn_buffer_append(&binary, (cairn_text){(const char *)header, sizeof header});
  for (size_t i = 0; i < CN_SPIRV_SECTION_COUNT; i++)
    cn_buffer_append(&binary, (cairn_text){(const char *)self->sections[i].items,
                                           self->sections[i].count * sizeof(uint32_t)});
  return cn_buffer_text(&binary);
}

cairn_status *cn_serialize_spirv(cn_arena *arena, cn_op *gpu_module, cairn_text *out_binary) {
  cn_op *module;
  CN_TRY(cn_convert_to_spirv(arena, gpu_module, &module));
  cn_spirv_writer self = {.arena = arena, .next_id = 1};
  CN_EACH_OP(op, cn_op_body(module, 0)) switch (op->id) {
    case CN_SPIRV_ENTRY_POINT: CN_TRY(write_entry_point(&self, op)); break;
    case CN_SPIRV_EXECUTION_MODE: write_mode(&self, op); break;
    case CN_SPIRV_GLOBAL_VARIABLE: write_global(&self, op); break;
    case CN_SPIRV_SPEC_CONSTANT: write_flag(&self, op); break;
    default: cn_spirv_write_function(&self, op);
    }
  write_preamble(&self, module);
  *out_binary = join_sections(&self);
  return NULL;
}
