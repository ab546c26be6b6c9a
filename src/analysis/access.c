#include "analysis/access.h"
#include "dialect/arith/ops.h"
#include "dialect/linalg/ops.h"
#include "support/limits.h"

cn_position cn_position_of(cn_arena *arena, cn_linear_map map, cn_i64s array_strides, cn_i64s extents) {
  cn_position position = {.extents = extents, .strides = CN_NEW(arena, int64_t, extents.count)};
  for (size_t result = 0; result < map.result_count; result++) {
    const int64_t *row = cn_linear_row(map, result);
    position.offset += row[extents.count] * array_strides.items[result];
    for (size_t loop = 0; loop < extents.count; loop++)
      if (extents.items[loop] > 1) position.strides[loop] += row[loop] * array_strides.items[result];
  }
  return position;
}

int64_t cn_position_count(cn_position position) {
  int64_t count = 1;
  for (size_t loop = 0; loop < position.extents.count; loop++)
    if (position.strides[loop] && __builtin_mul_overflow(count, position.extents.items[loop], &count))
      return INT64_MAX;
  return count;
}

// Whether distinct points of the loops that it depends on reach each of `size` elements once.
static bool position_is_dense(cn_position position, int64_t size) {
  cn_i64s strides = {position.strides, position.extents.count};
  for (int64_t covered = 1; covered < size;) {
    int64_t loop = cn_i64s_find(strides, covered);
    if (loop < 0) return false;
    covered *= position.extents.items[loop];
  }
  return position.offset == 0 && cn_position_count(position) == size;
}

// The writer's loops are the digits of a mixed-radix number. A read is linear in them if its strides and
// offset, written in those digits, never add up to a carry.
bool cn_trace_read(cn_arena *arena, cn_position read, cn_position written, cn_linear_map *out_map) {
  size_t read_loops = read.extents.count;
  *out_map = cn_linear_map_make(arena, read_loops, written.extents.count);
  for (size_t loop = 0; loop < read_loops; loop++)
    if (read.strides[loop] < 0) return false;
  for (size_t digit = 0; digit < written.extents.count; digit++) {
    int64_t unit = written.strides[digit], radix = written.extents.items[digit];
    if (!unit) continue;
    int64_t *row = cn_linear_row(*out_map, digit);
    int64_t largest = row[read_loops] = read.offset / unit % radix;
    for (size_t loop = 0; loop < read_loops; loop++) {
      if (read.strides[loop] < unit) continue;
      row[loop] = read.strides[loop] / unit % radix;
      largest += row[loop] * (read.extents.items[loop] - 1);
    }
    if (largest >= radix) return false;
  }
  return true;
}

static bool read_operand(cn_arena *arena, cn_linear_op *linear, size_t operand) {
  cn_type type = cn_operand(linear->op, operand)->type;
  if (type->kind != CN_TYPE_TENSOR || !cn_type_is_static(type)) return false;
  if (!cn_linear_map_read(arena, linear->structured.maps[operand], &linear->maps[operand])) return false;
  linear->positions[operand] = cn_position_of(
      arena, linear->maps[operand], cn_row_major_strides(arena, type->shape), linear->structured.extents);
  return true;
}

bool cn_linear_op_read(cn_arena *arena, cn_op *op, cn_linear_op *out_linear) {
  if (!cn_is_structured(op) || !op->results.count) return false;
  cn_structured structured = cn_structured_read(arena, op);
  if (structured.extents.count > CN_MAX_LOOPS) return false;
  for (size_t loop = 0; loop < structured.extents.count; loop++)
    if (structured.extents.items[loop] <= 0) return false;
  size_t count = structured.inputs.count + (structured.is_sweep ? 0 : structured.outputs.count);
  *out_linear = (cn_linear_op){.op = op,
                               .structured = structured,
                               .map_count = count,
                               .maps = CN_NEW(arena, cn_linear_map, count),
                               .positions = CN_NEW(arena, cn_position, count),
                               .points = cn_i64s_product(structured.extents)};
  for (size_t operand = 0; operand < count; operand++)
    if (!read_operand(arena, out_linear, operand)) return false;
  return true;
}

bool cn_writes_densely(const cn_linear_op *linear) {
  const cn_structured *structured = &linear->structured;
  if (structured->is_sweep) return false;
  for (size_t output = 0; output < structured->outputs.count; output++) {
    cn_position position = cn_output_position(linear, output);
    for (size_t loop = 0; loop < structured->extents.count; loop++) {
      bool is_parallel = !cn_loop_is_in(structured->sequential, loop);
      if (structured->extents.items[loop] > 1 && is_parallel != (position.strides[loop] != 0)) return false;
    }
    if (!position_is_dense(position, cn_element_count(structured->outputs.items[output]->type))) return false;
  }
  return true;
}

bool cn_is_like_product(const cn_linear_op *linear) {
  enum { LEAST_REUSE = 8 };
  const cn_structured *structured = &linear->structured;
  const cn_block *body = cn_op_body(linear->op, 0);
  // What is read at computed places may be different at every point.
  CN_EACH_OP(op, body)
    if (op->id == CN_ARITH_INDEX_CAST && cn_result(op, 0)->type->kind == CN_TYPE_INDEX) return false;
  bool reads = false;
  for (size_t input = 0; input < structured->inputs.count; input++) {
    if (!cn_argument(body, input)->uses) continue;
    cn_position read = linear->positions[input];
    if (cn_position_count(read) > linear->points / LEAST_REUSE) return false;
    for (size_t loop = 0; loop < read.extents.count; loop++)
      reads |= read.strides[loop] && cn_loop_is_in(structured->sequential, loop);
  }
  return reads && !structured->is_sweep;
}

void cn_collect_structured(cn_arena *arena, const cn_op *root, cn_op_list *ops) {
  for (size_t region = 0; region < root->region_count; region++) {
    CN_EACH_BLOCK(block, &root->regions[region]) {
      CN_EACH_OP(op, block) {
        if (op->id == CN_LINALG_FILL || cn_is_structured(op))
          CN_PUSH(arena, ops, op);
        else if (op->region_count)
          cn_collect_structured(arena, op, ops);
      }
    }
  }
}
