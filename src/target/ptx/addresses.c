// The address of an element, as a register and a constant. Neighbouring accesses then share the register.
//
// The assembler cannot move a constant out of an index of 32 bits, since the rest might wrap. Here the index
// is known to be in bounds, so if the memref is short and the constant small, the rest fits 32 bits too.
#include "dialect/arith/ops.h"
#include "target/ptx/writer.h"

enum { LARGEST_CONSTANT = 1 << 24, DEEPEST_SUM = 6 };

typedef struct address_part {
  const char *words[3]; // An instruction and its two operands.
  const cn_op *access;
  const char *result;
} address_part;

static bool is_at_hand(const void *item, const void *probe) {
  const address_part *known = item, *wanted = probe;
  for (size_t i = 0; i < CN_COUNT(known->words); i++)
    if (strcmp(known->words[i], wanted->words[i]) != 0) return false;
  return cn_op_ancestor_in(wanted->access, known->access->block);
}

// Reuses the result of an earlier access that has surely run.
static const char *compute(cn_ptx_writer *writer, uint32_t bits, address_part part) {
  uint64_t hash = 0;
  for (size_t i = 0; i < CN_COUNT(part.words); i++)
    hash = cn_hash_bytes(hash, part.words[i], strlen(part.words[i]));
  const address_part *known = cn_set_find(&writer->address_parts, hash, is_at_hand, &part);
  if (known) return known->result;
  part.result = CN_PTX_NEW(writer, bits, "# =, #, #", part.words[0], part.words[1], part.words[2]);
  cn_set_add(writer->arena, &writer->address_parts, hash,
             cn_arena_copy(writer->arena, &part, 1, sizeof part));
  return part.result;
}

// Modulo the width of an integer, it is `variable + constant`. The variable may be null.
typedef struct index_sum {
  const char *variable;
  int64_t constant;
} index_sum;

static bool is_small(int64_t constant) {
  return constant >= -LARGEST_CONSTANT && constant <= LARGEST_CONSTANT;
}

static index_sum take_apart(cn_ptx_writer *writer, const cn_op *access, const cn_value *integer, int depth) {
  index_sum whole = {cn_ptx_lane(writer, integer, 0)};
  int64_t constant = 0;
  if (cn_constant_integer(integer, &constant))
    return is_small(constant) ? (index_sum){NULL, constant} : whole;
  const cn_op *op = integer->op;
  if (!depth || !op || (op->id != CN_ARITH_ADDI && op->id != CN_ARITH_SUBI && op->id != CN_ARITH_MULI))
    return whole;
  bool is_product = op->id == CN_ARITH_MULI, is_sum = op->id == CN_ARITH_ADDI,
       is_wide = integer->type->width == 64;
  if (is_product && !cn_constant_attr(cn_operand(op, 1))) return whole;
  index_sum left = take_apart(writer, access, cn_operand(op, 0), depth - 1);
  index_sum right = take_apart(writer, access, cn_operand(op, 1), depth - 1);
  constant = is_product ? left.constant * right.constant
                        : left.constant + (is_sum ? right.constant : -right.constant);
  if (!constant || !is_small(constant)) return whole;
  if (is_product ? !left.variable : !right.variable) return (index_sum){left.variable, constant};
  if (is_sum && !left.variable) return (index_sum){right.variable, constant};
  static const char *const names[][2] = {
      {"sub.s32", "sub.s64"}, {"add.s32", "add.s64"}, {"mul.lo.s32", "mul.lo.s64"}};
  address_part rest = {{names[is_product ? 2 : is_sum][is_wide], left.variable ? left.variable : "0",
                        is_product ? cn_ptx_operand(writer, op, 1) : right.variable},
                       access};
  return (index_sum){compute(writer, integer->type->width, rest), constant};
}

cn_ptx_address cn_ptx_find_address(cn_ptx_writer *writer, const cn_op *access, size_t position) {
  cn_type type = cn_operand(access, position)->type;
  const cn_ptx_value *memref = cn_ptx_value_of(writer, cn_operand(access, position));
  if (!type->shape.count) return (cn_ptx_address){memref->lanes[0]};
  const cn_value *index = cn_operand(access, position + 1);
  bool is_short = cn_type_is_static(type) && cn_element_count(type) <= INT32_MAX - LARGEST_CONSTANT;
  bool is_cast = cn_defined_by(index, CN_ARITH_INDEX_CAST) || cn_defined_by(index, CN_ARITH_INDEX_CASTUI);
  if (is_short && is_cast && cn_operand(index->op, 0)->type->width == 32) index = cn_operand(index->op, 0);
  index_sum sum = take_apart(writer, access, index, DEEPEST_SUM);
  int64_t size = cn_element_bytes(type);
  if (!sum.variable) return (cn_ptx_address){memref->lanes[0], sum.constant * size};

  // The assembler makes one instruction of this product and sum, but up to four of a mad.wide.
  uint32_t bits = cn_ptx_address_bits(memref->space), width = index->type->width;
  const char *product = bits == 32 ? "mul.lo.s32" : width == 32 ? "mul.wide.s32" : "mul.lo.s64";
  const char *elements = bits < width ? cn_ptx_resize(writer, sum.variable, width, bits, true) : sum.variable;
  const char *bytes =
      compute(writer, bits, (address_part){{product, elements, cn_ptx_integer(writer, size)}, access});
  address_part base = {{bits == 32 ? "add.s32" : "add.s64", memref->lanes[0], bytes}, access};
  return (cn_ptx_address){compute(writer, bits, base), sum.constant * size};
}
