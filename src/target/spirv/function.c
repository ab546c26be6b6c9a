// Writes a function. Selections and loops are laid out in line, and the arguments of blocks become phis.
#include "target/spirv/writer.h"
#include <assert.h>

static void put(cn_spirv_writer *self, uint32_t word) { CN_PUSH(self->arena, &self->words, word); }

static void put_values(cn_spirv_writer *self, cn_values values) {
  for (size_t i = 0; i < values.count; i++) put(self, values.items[i]->number);
}

static void put_result(cn_spirv_writer *self, cn_value *value) {
  put(self, cn_spirv_type_id(self, value->type));
  put(self, value->number = self->next_id++);
}

static void put_constant(cn_spirv_writer *self, cn_attr enumeration) {
  put(self,
      cn_spirv_constant_id(self, cn_integer_attr(enumeration->context->i32, cn_spirv_number(enumeration))));
}

static void finish(cn_spirv_writer *self, uint32_t opcode) {
  cn_spirv_write(self, CN_SPIRV_FUNCTIONS, opcode, self->words.items, self->words.count);
  self->words.count = 0;
}

// What stands ahead of the op's operands.
static void put_leading(cn_spirv_writer *self, const cn_op *op, uint32_t opcode) {
  if (opcode >= CN_SPIRV_GLSL) {
    if (!self->glsl) self->glsl = self->next_id++;
    put(self, self->glsl);
    put(self, opcode - CN_SPIRV_GLSL);
  }
  switch (op->id) {
  case CN_SPIRV_FUNCTION_CALL: put(self, cn_spirv_id(self, cn_symbol_leaf(op->attrs[0]))); break;
  case CN_SPIRV_VARIABLE: put(self, cn_spirv_number(op->attrs[0])); break;
  case CN_SPIRV_CONTROL_BARRIER:
    for (size_t i = 0; i < op->def->attrs.count; i++) put_constant(self, op->attrs[i]);
    break;
  case CN_SPIRV_GROUP_NON_UNIFORM_SHUFFLE:
  case CN_SPIRV_GROUP_NON_UNIFORM_SHUFFLE_XOR:
    cn_spirv_require(self, CN_CAPABILITY_SHUFFLE);
    put_constant(self, op->attrs[0]);
    break;
  case CN_SPIRV_GROUP_NON_UNIFORM_SHUFFLE_UP:
  case CN_SPIRV_GROUP_NON_UNIFORM_SHUFFLE_DOWN:
    cn_spirv_require(self, CN_CAPABILITY_SHUFFLE_RELATIVE);
    put_constant(self, op->attrs[0]);
    break;
  default: break;
  }
}

static void put_trailing(cn_spirv_writer *self, const cn_op *op) {
  if (op->id == CN_SPIRV_COMPOSITE_EXTRACT) {
    cn_attrs indices = cn_spirv_CompositeExtract_indices(op)->children;
    for (size_t i = 0; i < indices.count; i++) put(self, (uint32_t)indices.items[i]->integer);
  }
  if (op->id == CN_SPIRV_LOAD || op->id == CN_SPIRV_STORE)
    for (size_t i = 0; i < op->def->attrs.count && op->attrs[i]; i++)
      put(self, (uint32_t)op->attrs[i]->integer);
}

static void write_instruction(cn_spirv_writer *self, const cn_op *op) {
  uint32_t opcode = cn_spirv_opcode(op);
  if (op->results.count) put_result(self, cn_result(op, 0));
  put_leading(self, op, opcode);
  put_values(self,
             op->successor_count ? cn_values_slice(op->operands, 0, op->successor_count - 1) : op->operands);
  for (size_t i = 0; i < op->successor_count; i++) put(self, cn_spirv_id(self, op->successors[i]));
  put_trailing(self, op);
  finish(self, opcode >= CN_SPIRV_GLSL ? CN_OP_EXTENDED : opcode);
  if (cn_dictionary_get(op->discardable, "no_contraction"))
    CN_SPIRV_WRITE(self, CN_SPIRV_DECORATIONS, CN_OP_DECORATE, cn_result(op, 0)->number,
                   CN_DECORATION_NO_CONTRACTION);
}

// ---- Control

// Just two spirv.Branch ops go to a block that has arguments. The second may come after the block.
enum { EDGES = 2, PHI_WORDS = 3 + 2 * EDGES };

typedef struct join {
  size_t first_phi, edge_count;
  const cn_op *branches[EDGES];
  uint32_t labels[EDGES];
} join;

static void begin_block(cn_spirv_writer *self, const cn_block *block, join *phis) {
  put(self, self->label = cn_spirv_id(self, block));
  finish(self, CN_OP_LABEL);
  phis->first_phi = self->sections[CN_SPIRV_FUNCTIONS].count;
  for (size_t i = 0; i < block->arguments.count; i++) {
    put_result(self, cn_argument(block, i));
    for (int word = 0; word < 2 * EDGES; word++) put(self, 0);
    finish(self, CN_OP_PHI);
  }
}

static void fill_phis(cn_spirv_writer *self, const join *phis) {
  for (size_t edge = 0; edge < phis->edge_count; edge++)
    for (size_t i = 0; i < phis->branches[edge]->operands.count; i++) {
      uint32_t *pair =
          &self->sections[CN_SPIRV_FUNCTIONS].items[phis->first_phi + i * PHI_WORDS + 3 + 2 * edge];
      pair[0] = cn_operand(phis->branches[edge], i)->number;
      pair[1] = phis->labels[edge];
    }
}

static void write_ops(cn_spirv_writer *self, const cn_block *block);

static void write_merge_instruction(cn_spirv_writer *self, const cn_op *construct) {
  const cn_block *merge = construct->regions[0].last;
  put(self, cn_spirv_id(self, merge));
  if (construct->id == CN_SPIRV_LOOP) put(self, cn_spirv_id(self, merge->previous));
  put(self, cn_spirv_number(construct->attrs[0]));
  finish(self, cn_spirv_opcode(construct));
}

// The first block goes on with the one around the construct, and the last starts the next. Only one block has
// arguments: a loop's header, or a selection's merge block.
static void write_construct(cn_spirv_writer *self, const cn_op *construct) {
  const cn_region *body = &construct->regions[0];
  const cn_block *header = construct->id == CN_SPIRV_LOOP ? body->first->next : body->first;
  join phis = {0};
  CN_EACH_BLOCK(block, body) {
    if (block != body->first) begin_block(self, block, block->arguments.count ? &phis : &(join){0});
    if (block == body->last) break;
    write_ops(self, block);
    if (block == header) write_merge_instruction(self, construct);
    write_instruction(self, block->last);
    if (block->last->id != CN_SPIRV_BRANCH || !block->last->operands.count) continue;
    assert(phis.edge_count < EDGES);
    phis.branches[phis.edge_count] = block->last;
    phis.labels[phis.edge_count++] = self->label;
  }
  fill_phis(self, &phis);
  for (size_t i = 0; i < construct->results.count; i++)
    cn_result(construct, i)->number = cn_operand(body->last->last, i)->number;
}

// All but the terminator.
static void write_ops(cn_spirv_writer *self, const cn_block *block) {
  for (const cn_op *op = block->first; op != block->last; op = op->next) switch (op->id) {
    case CN_SPIRV_CONSTANT: cn_result(op, 0)->number = cn_spirv_constant_id(self, op->attrs[0]); break;
    case CN_SPIRV_ADDRESSOF:
    case CN_SPIRV_REFERENCEOF:
      cn_result(op, 0)->number = cn_spirv_id(self, cn_symbol_leaf(op->attrs[0]));
      break;
    case CN_SPIRV_SELECTION:
    case CN_SPIRV_LOOP: write_construct(self, op); break;
    default: write_instruction(self, op);
    }
}

void cn_spirv_write_function(cn_spirv_writer *self, const cn_op *function) {
  cn_type type = cn_spirv_func_function_type(function);
  const cn_block *body = cn_op_body(function, 0);
  put(self, cn_spirv_result_type_id(self, type));
  put(self, cn_spirv_id(self, cn_symbol_name(function)));
  put(self, cn_spirv_number(cn_spirv_func_function_control_attr(function)));
  put(self, cn_spirv_type_id(self, type));
  finish(self, cn_spirv_opcode(function));
  for (size_t i = 0; i < body->arguments.count; i++) {
    put_result(self, cn_argument(body, i));
    finish(self, CN_OP_PARAMETER);
  }
  put(self, self->label = self->next_id++);
  finish(self, CN_OP_LABEL);
  write_ops(self, body);
  write_instruction(self, body->last);
  finish(self, CN_OP_FUNCTION_END);
}
