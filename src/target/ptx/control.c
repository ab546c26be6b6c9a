// Blocks, loops and branches, and the walk over a kernel's ops.
#include "dialect/cf/branch.h"
#include "dialect/func/ops.h"
#include "dialect/gpu/ops.h"
#include "dialect/nvvm/ops.h"
#include "dialect/scf/ops.h"
#include "ir/dominance.h"
#include "target/ptx/writer.h"

static void write_block(cn_ptx_writer *writer, const cn_block *block);

static const char *new_label(cn_ptx_writer *writer) { return cn_ptx_name(writer, "$L"); }

static void alias_all(cn_values values, cn_values same) {
  for (size_t i = 0; i < values.count; i++) cn_ptx_alias(values.items[i], same.items[i]);
}

// Writes a block of scf, and puts what it yields in `destinations`.
static void write_yielding(cn_ptx_writer *writer, const cn_block *block, cn_values destinations) {
  write_block(writer, block);
  if (!writer->refused) cn_ptx_assign(writer, destinations, block->last->operands);
}

static bool has_first_turn(const cn_op *loop) {
  int64_t lower, upper;
  return cn_constant_integer(cn_operand(loop, 0), &lower) &&
         cn_constant_integer(cn_operand(loop, 1), &upper) && lower >= 0 && lower < upper;
}

// The test stands at the bottom, where the assembler looks for it when it unrolls.
static void write_for(cn_ptx_writer *writer, const cn_op *op) {
  const cn_block *body = cn_op_body(op, 0);
  cn_value *counter = cn_argument(body, 0);
  uint32_t width = cn_ptx_width(counter);
  if (width != 32 && width != 64) {
    cn_ptx_refuse(writer, op, "must count in 32 or 64 bits in a GPU's kernel");
    return;
  }
  cn_values carried = cn_values_slice(body->arguments, 1, op->results.count);
  cn_ptx_reserve(writer, body->arguments);
  cn_ptx_assign(writer, CN_VALUES(counter), CN_VALUES(cn_operand(op, 0)));
  cn_ptx_assign(writer, carried, cn_values_slice(op->operands, 3, carried.count));
  const char *type = cn_ptx_type(cn_scf_for_unsigned_cmp(op) ? 'u' : 's', width);
  const char *count = cn_ptx_lane(writer, counter, 0), *upper = cn_ptx_operand(writer, op, 1);
  const char *top = new_label(writer), *end = has_first_turn(op) ? NULL : new_label(writer);
  if (end) CN_PTX(writer, "@# bra #", CN_PTX_NEW(writer, 1, "setp.ge.# =, #, #", type, count, upper), end);
  cn_ptx_place_label(writer, top);
  write_yielding(writer, body, carried);
  CN_PTX(writer, "add.# #, #, #", type, count, count, cn_ptx_operand(writer, op, 2));
  CN_PTX(writer, "@# bra #", CN_PTX_NEW(writer, 1, "setp.lt.# =, #, #", type, count, upper), top);
  if (end) cn_ptx_place_label(writer, end);
  alias_all(op->results, carried);
}

static void write_while(cn_ptx_writer *writer, const cn_op *op) {
  const cn_block *before = cn_op_body(op, 0), *after = cn_op_body(op, 1);
  const char *top = new_label(writer), *end = new_label(writer);
  cn_ptx_reserve(writer, before->arguments);
  cn_ptx_assign(writer, before->arguments, op->operands);
  cn_ptx_place_label(writer, top);
  write_block(writer, before);
  if (writer->refused) return;
  CN_PTX(writer, "@!# bra #", cn_ptx_operand(writer, before->last, 0), end);
  cn_values passed = cn_values_slice(before->last->operands, 1, op->results.count);
  alias_all(after->arguments, passed);
  alias_all(op->results, passed);
  write_yielding(writer, after, before->arguments);
  CN_PTX(writer, "bra #", top);
  cn_ptx_place_label(writer, end);
}

static void write_if(cn_ptx_writer *writer, const cn_op *op) {
  const char *next = new_label(writer);
  cn_ptx_reserve(writer, op->results);
  CN_PTX(writer, "@!# bra #", cn_ptx_operand(writer, op, 0), next);
  write_yielding(writer, cn_op_body(op, 0), op->results);
  if (cn_op_body(op, 1)) {
    const char *otherwise = next;
    next = new_label(writer);
    CN_PTX(writer, "bra #", next);
    cn_ptx_place_label(writer, otherwise);
    write_yielding(writer, cn_op_body(op, 1), op->results);
  }
  cn_ptx_place_label(writer, next);
}

static void write_jump(cn_ptx_writer *writer, cn_edge edge) {
  cn_ptx_assign(writer, edge.block->arguments, edge.values);
  CN_PTX(writer, "bra #", cn_map_get(&writer->labels, edge.block));
}

static void write_branch(cn_ptx_writer *writer, const cn_op *op) {
  const cn_edge *edges = cn_branch_edges(writer->arena, op);
  const char *otherwise =
      edges[1].values.count ? new_label(writer) : cn_map_get(&writer->labels, edges[1].block);
  CN_PTX(writer, "@!# bra #", cn_ptx_operand(writer, op, 0), otherwise);
  write_jump(writer, edges[0]);
  if (!edges[1].values.count) return;
  cn_ptx_place_label(writer, otherwise);
  write_jump(writer, edges[1]);
}

static bool write_control(cn_ptx_writer *writer, const cn_op *op) {
  switch (op->id) {
  case CN_SCF_FOR: write_for(writer, op); return true;
  case CN_SCF_WHILE: write_while(writer, op); return true;
  case CN_SCF_IF: write_if(writer, op); return true;
  case CN_SCF_YIELD:
  case CN_SCF_CONDITION: return true;
  case CN_CF_BR: write_jump(writer, *cn_branch_edges(writer->arena, op)); return true;
  case CN_CF_COND_BR: write_branch(writer, op); return true;
  case CN_CF_ASSERT: CN_PTX(writer, "@!# trap", cn_ptx_operand(writer, op, 0)); return true;
  case CN_FUNC_CALL: cn_ptx_write_call(writer, op); return true;
  case CN_FUNC_RETURN:
  case CN_GPU_RETURN: CN_PTX(writer, "ret"); return true;
  default: return false;
  }
}

static void check_types(cn_ptx_writer *writer, const cn_op *op, cn_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (!cn_ptx_has_type(values.items[i]->type) && op->id != CN_NVVM_SHFL_SYNC)
      cn_ptx_refuse(writer, op, "has a type that PTX lacks");
}

static void write_block(cn_ptx_writer *writer, const cn_block *block) {
  CN_EACH_OP(op, block) {
    check_types(writer, op, op->results);
    if (op->id == CN_SCF_WHILE) check_types(writer, op, op->operands);
    if (writer->refused) return;
    if (!cn_ptx_write_movement(writer, op) && !cn_ptx_write_memory(writer, op) &&
        !cn_ptx_write_arithmetic(writer, op) && !cn_ptx_write_cooperation(writer, op) &&
        !write_control(writer, op))
      cn_ptx_refuse(writer, op, "is not supported in PTX in this form");
  }
}

void cn_ptx_write_body(cn_ptx_writer *writer, const cn_region *body) {
  cn_block_list blocks = cn_reverse_postorder(writer->arena, body);
  for (size_t i = 1; i < blocks.count; i++) {
    check_types(writer, body->op, blocks.items[i]->arguments);
    if (writer->refused) return;
    cn_ptx_reserve(writer, blocks.items[i]->arguments);
    cn_map_put(writer->arena, &writer->labels, blocks.items[i], new_label(writer));
  }
  for (size_t i = 0; i < blocks.count; i++) {
    if (i) cn_ptx_place_label(writer, cn_map_get(&writer->labels, blocks.items[i]));
    write_block(writer, blocks.items[i]);
  }
}
