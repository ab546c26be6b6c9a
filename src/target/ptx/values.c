// Values, their registers, and the ops that only name or rearrange lanes.
#include "dialect/arith/ops.h"
#include "dialect/builtin/ops.h"
#include "dialect/vector/ops.h"
#include "target/ptx/writer.h"

enum { MOST_LANES = 256 };

void cn_ptx_refuse(cn_ptx_writer *writer, const cn_op *op, const char *reason) {
  if (writer->refused) return;
  writer->refused = op;
  writer->reason = reason;
}

bool cn_ptx_has_type(cn_type type) {
  if (type->kind == CN_TYPE_TENSOR ||
      (type->kind == CN_TYPE_VECTOR && (type->shape.count > 1 || cn_element_count(type) > MOST_LANES)))
    return false;
  return cn_element_type(type)->width && cn_element_type(type)->width <= 64;
}

const char *cn_ptx_lane(const cn_ptx_writer *writer, const cn_value *value, int64_t lane) {
  return cn_ptx_value_of(writer, value)->lanes[cn_ptx_lane_count(value) > 1 ? lane : 0];
}

cn_ptx_value *cn_ptx_define(cn_ptx_writer *writer, cn_value *value) {
  cn_ptx_value *defined = CN_NEW(writer->arena, cn_ptx_value, 1);
  // A struct is a shuffle's two results.
  size_t count = value->type->kind == CN_TYPE_DIALECT ? 2 : (size_t)cn_ptx_lane_count(value);
  defined->lanes = CN_NEW(writer->arena, const char *, count);
  value->number = (uint32_t)writer->values.count;
  CN_PUSH(writer->arena, &writer->values, defined);
  return defined;
}

cn_ptx_value *cn_ptx_bind(cn_ptx_writer *writer, cn_value *value, const char *operand) {
  cn_ptx_value *defined = cn_ptx_define(writer, value);
  defined->lanes[0] = operand;
  return defined;
}

static uint32_t register_bits(const cn_ptx_writer *writer, const cn_value *value) {
  return value->type->kind == CN_TYPE_MEMREF ? cn_ptx_address_bits(cn_ptx_value_of(writer, value)->space)
                                             : cn_ptx_held(cn_ptx_width(value));
}

void cn_ptx_reserve(cn_ptx_writer *writer, cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    cn_ptx_value *reserved = cn_ptx_define(writer, values.items[i]);
    reserved->space = cn_ptx_space_of(values.items[i]->type, CN_PTX_GENERIC);
    for (int64_t lane = 0; lane < cn_ptx_lane_count(values.items[i]); lane++)
      reserved->lanes[lane] = cn_ptx_register(writer, register_bits(writer, values.items[i]));
  }
}

typedef struct move {
  const char *to, *from;
  uint32_t bits;
} move;

void cn_ptx_assign(cn_ptx_writer *writer, cn_values destinations, cn_values sources) {
  CN_LIST(move) moves = {0};
  cn_map written = {0}; // A register's name is made once, so its address identifies it.
  for (size_t i = 0; i < destinations.count; i++) {
    const cn_value *source = sources.items[i];
    const cn_ptx_value *destination = cn_ptx_value_of(writer, destinations.items[i]);
    for (int64_t lane = 0; lane < cn_ptx_lane_count(source); lane++) {
      move next = {destination->lanes[lane],
                   source->type->kind == CN_TYPE_MEMREF
                       ? cn_ptx_address_in(writer, source, destination->space)
                       : cn_ptx_lane(writer, source, lane),
                   register_bits(writer, destinations.items[i])};
      if (next.to == next.from) continue;
      if (cn_map_get(&written, next.from))
        next.from = CN_PTX_NEW(writer, next.bits, "mov.# =, #", cn_ptx_type('b', next.bits), next.from);
      cn_map_put(writer->arena, &written, next.to, next.to);
      CN_PUSH(writer->arena, &moves, next);
    }
  }
  for (const move *next = moves.items; moves.count--; next++)
    CN_PTX(writer, "mov.# #, #", cn_ptx_type('b', next->bits), next->to, next->from);
}

// Many instructions take no literal that is narrower than 32 bits, so those go to registers.
static const char *constant_operand(cn_ptx_writer *writer, cn_attr number) {
  uint32_t width = number->type->width;
  unsigned long long bits = (uint64_t)number->integer & cn_low_bits(width);
  if (width == 1) return CN_PTX_NEW(writer, 1, "setp.ne.b32 =, #, 0", bits ? "1" : "0");
  if (width <= 16) return CN_PTX_NEW(writer, width, "mov.b16 =, #", cn_ptx_integer(writer, (int64_t)bits));
  if (number->type->kind != CN_TYPE_FLOAT || width < 32) return cn_ptx_integer(writer, number->integer);
  return cn_text_format(writer->arena, width == 32 ? "0f%08llX" : "0d%016llX", bits).data;
}

// The lane that an op with a position reads or writes. Any lane will do for one that is out of range.
static int64_t named_lane(cn_i64s position, const cn_value *vector) {
  return position.count && (uint64_t)position.items[0] < (uint64_t)cn_ptx_lane_count(vector)
             ? position.items[0]
             : 0;
}

// Null if the op is no such op.
static const char *moved_lane(cn_ptx_writer *writer, const cn_op *op, int64_t lane) {
  switch (op->id) {
  case CN_ARITH_CONSTANT:
    return constant_operand(writer,
                            op->attrs[0]->kind == CN_ATTR_INTEGER || op->attrs[0]->kind == CN_ATTR_FLOAT
                                ? op->attrs[0]
                                : cn_dense_element(cn_dense_contents(op->attrs[0]), lane));
  case CN_VECTOR_BROADCAST: return cn_ptx_lane(writer, cn_operand(op, 0), lane);
  case CN_VECTOR_FROM_ELEMENTS: return cn_ptx_operand(writer, op, (size_t)lane);
  case CN_VECTOR_EXTRACT:
    if (op->operands.count > 1) return NULL;
    return cn_ptx_lane(writer, cn_operand(op, 0),
                       lane + named_lane(cn_vector_extract_static_position(op), cn_operand(op, 0)));
  case CN_VECTOR_INSERT: {
    if (op->operands.count > 2) return NULL;
    cn_i64s position = cn_vector_insert_static_position(op);
    bool is_kept = position.count && lane != named_lane(position, cn_operand(op, 1));
    return cn_ptx_lane(writer, cn_operand(op, is_kept), lane);
  }
  case CN_VECTOR_SHUFFLE: {
    int64_t pick = cn_max(cn_vector_shuffle_mask(op).items[lane], 0),
            first = cn_ptx_lane_count(cn_operand(op, 0));
    return cn_ptx_lane(writer, cn_operand(op, pick >= first), pick >= first ? pick - first : pick);
  }
  default: return NULL;
  }
}

// convert-llvm-to-core leaves a cast that takes a shuffle's struct apart.
static bool is_split(const cn_op *op) {
  return op->id == CN_BUILTIN_UNREALIZED_CONVERSION_CAST && op->operands.count == 1 &&
         op->results.count == 2 && cn_operand(op, 0)->type->kind == CN_TYPE_DIALECT;
}

bool cn_ptx_write_movement(cn_ptx_writer *writer, const cn_op *op) {
  if (is_split(op)) {
    for (size_t i = 0; i < op->results.count; i++)
      cn_ptx_bind(writer, cn_result(op, i), cn_ptx_value_of(writer, cn_operand(op, 0))->lanes[i]);
    return true;
  }
  const char *first = op->results.count == 1 ? moved_lane(writer, op, 0) : NULL;
  if (!first) return false;
  const char **lanes = cn_ptx_bind(writer, cn_result(op, 0), first)->lanes;
  for (int64_t lane = 1; lane < cn_ptx_lane_count(cn_result(op, 0)); lane++)
    lanes[lane] = moved_lane(writer, op, lane);
  return true;
}
