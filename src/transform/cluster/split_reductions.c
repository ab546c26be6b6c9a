// linalg-split-reductions: a long reduction with few results gives threads nothing to share, so its outermost
// reduced loop is cut into chunks, and a second op combines the chunks' results in order. The chunks depend
// on shapes and the machine alone, which keeps results the same on any number of threads.
#include "analysis/access.h"
#include "analysis/body.h"
#include "dialect/arith/build.h"
#include "dialect/linalg/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/tensor/build.h"
#include "ir/pass.h"
#include "support/limits.h"
#include "transform/simplify/effects.h"

enum { USUAL_CHUNKS = 16, MOST_CHUNKS = 64, LEAST_CHUNK_LENGTH = 32, LEAST_WORK = 1 << 17 };
// Rows give each thread memory of its own to read, so a few are enough. Columns would only give narrow
// strips.
enum { ENOUGH_ROWS = 8, ENOUGH_COLUMNS = 512 };

enum { MOST_STREAMING_ROWS = 7, LONGEST_STREAMED_BYTES = 32 << 10 };

// A GPU's block takes a tile of a product's results, a few columns, or one row, and it should get at least
// this many terms for each result.
typedef struct block_share {
  int64_t results, terms;
} block_share;
static const block_share product_share = {64 * 64, 128}, column_share = {16, 1024}, row_share = {1, 8192};
// Fewer do not repay the second launch.
enum { FEWEST_GPU_CHUNKS = 3, BLOCKS_PER_PROCESSOR = 2, MOST_UNROLLED_CHUNKS = 8, WIDEST_ACCESS = 4 };

typedef struct split {
  cn_arena *arena;
  cn_linear_op linear;
  size_t loop;
  int64_t chunks, length;
  int64_t first; // The turn of the loop at which the first chunk starts.
  const cn_target *target;
} split;

static bool reduces_columns(const cn_linear_op *linear) {
  for (size_t input = 0; input < linear->structured.inputs.count; input++) {
    cn_position read = linear->positions[input];
    int64_t contiguous = cn_i64s_find((cn_i64s){read.strides, read.extents.count}, 1);
    if (contiguous >= 0 && !cn_loop_is_in(linear->structured.sequential, (size_t)contiguous) &&
        read.strides[__builtin_ctzll(linear->structured.sequential)])
      return true;
  }
  return false;
}

// The divisor of `extent` that is nearest to the usual count, or 1.
static int64_t count_chunks(int64_t extent, int64_t most) {
  for (int64_t chunks = cn_min(USUAL_CHUNKS, most); chunks >= USUAL_CHUNKS / 4; chunks--)
    if (extent % chunks == 0) return chunks;
  for (int64_t chunks = cn_min(MOST_CHUNKS, most); chunks > 1; chunks--)
    if (extent % chunks == 0) return chunks;
  return 1;
}

// A large matrix that few rows multiply is read fastest if each thread has whole rows of it.
static bool streams_rows(const split *self) {
  const cn_linear_op *linear = &self->linear;
  for (size_t input = 0; input < linear->structured.inputs.count; input++) {
    int64_t count = cn_position_count(linear->positions[input]),
            bytes = cn_element_bytes(cn_operand(linear->op, input)->type);
    int64_t row = linear->positions[input].strides[self->loop];
    if (count * bytes >= 2 * self->target->level2_bytes && linear->points / count <= MOST_STREAMING_ROWS &&
        count == row * linear->structured.extents.items[self->loop] && row * bytes <= LONGEST_STREAMED_BYTES)
      return true;
  }
  return false;
}

static bool find_divisor(split *self, int64_t least, int64_t most) {
  const cn_structured *structured = &self->linear.structured;
  for (self->chunks = most; self->chunks >= least; self->chunks--)
    for (self->loop = 0; self->loop < structured->extents.count; self->loop++)
      if (cn_loop_is_in(structured->sequential, self->loop) &&
          structured->extents.items[self->loop] % self->chunks == 0) {
        self->length = structured->extents.items[self->loop] / self->chunks;
        return true;
      }
  return false;
}

// A count that divides some loop is best. Failing that, many chunks repay a third op for the turns that are
// left.
static bool plan_split_for_gpu(split *self, int64_t results) {
  const cn_linear_op *linear = &self->linear;
  block_share share = cn_is_like_product(linear) ? product_share
                      : reduces_columns(linear)  ? column_share
                                                 : row_share;
  int64_t wanted_blocks = (int64_t)BLOCKS_PER_PROCESSOR * self->target->gpu.processors;
  int64_t most =
      cn_min(wanted_blocks / cn_divide_up(results, share.results), linear->points / results / share.terms);
  if (find_divisor(self, cn_max(FEWEST_GPU_CHUNKS, most / 4), most)) return true;
  self->loop = (size_t)__builtin_ctzll(linear->structured.sequential);
  self->chunks = cn_min(most, linear->structured.extents.items[self->loop] / WIDEST_ACCESS);
  if (self->chunks < USUAL_CHUNKS) return find_divisor(self, FEWEST_GPU_CHUNKS, most);
  self->length = cn_round_down(linear->structured.extents.items[self->loop] / self->chunks, WIDEST_ACCESS);
  self->chunks = linear->structured.extents.items[self->loop] / self->length;
  return true;
}

static bool plan_split(split *self, cn_op *op) {
  cn_linear_op *linear = &self->linear;
  if (op->id != CN_LINALG_GENERIC || !cn_has_combiners(cn_op_body(op, 0)) ||
      !cn_linear_op_read(self->arena, op, linear) || !linear->structured.sequential ||
      linear->structured.extents.count == CN_MAX_LOOPS || !cn_writes_densely(linear) || cn_has_effects(op))
    return false;
  int64_t results = cn_element_count(cn_result(op, 0)->type);
  if (self->target->device != CN_DEVICE_CPU) return plan_split_for_gpu(self, results);
  if (linear->points <
      LEAST_WORK / (cn_body_cost(cn_op_body(op, 0)) + (int64_t)linear->structured.inputs.count))
    return false;
  self->loop = (size_t)__builtin_ctzll(linear->structured.sequential);
  int64_t most = linear->points / results / LEAST_CHUNK_LENGTH;
  if (results >= (reduces_columns(linear) ? ENOUGH_COLUMNS : ENOUGH_ROWS)) {
    if (!streams_rows(self)) return false;
    most = cn_min(most, self->target->cores);
  }
  self->chunks = count_chunks(linear->structured.extents.items[self->loop], most);
  self->length = linear->structured.extents.items[self->loop] / self->chunks;
  return self->chunks > 1;
}

static cn_i64s prepend(cn_arena *arena, int64_t first, cn_i64s rest) {
  int64_t *items = CN_NEW(arena, int64_t, rest.count + 1);
  items[0] = first;
  for (size_t i = 0; i < rest.count; i++) items[i + 1] = rest.items[i];
  return (cn_i64s){items, rest.count + 1};
}

// The chunk is a new first loop, and a new first dimension of each output.
static cn_attr chunked_map(const split *self, size_t operand) {
  cn_linear_map old = self->linear.maps[operand];
  size_t added = operand >= self->linear.structured.inputs.count;
  cn_linear_map map = cn_linear_map_make(self->arena, old.dimension_count + 1, old.result_count + added);
  if (added) map.rows[0] = 1;
  for (size_t result = 0; result < old.result_count; result++) {
    int64_t *row = cn_linear_row(map, result + added);
    memcpy(row + 1, cn_linear_row(old, result), (old.dimension_count + 1) * sizeof *row);
    row[0] = row[self->loop + 1] * self->length;
    row[map.dimension_count] += row[self->loop + 1] * self->first;
  }
  return cn_linear_map_attr(cn_op_context(self->linear.op), map);
}

static void shift_indices(const split *self, const cn_block *block) {
  CN_EACH_OP(op, block) {
    for (size_t i = 0; i < op->region_count && !cn_is_structured(op); i++)
      CN_EACH_BLOCK(inner, &op->regions[i]) shift_indices(self, inner);
    if (op->id != CN_LINALG_INDEX) continue;
    cn_builder builder = cn_builder_before(op);
    cn_value *index = cn_linalg_index_build(&builder, cn_linalg_index_dim(op) + 1);
    if (cn_linalg_index_dim(op) == (int64_t)self->loop) {
      cn_value *chunk = cn_linalg_index_build(&builder, 0);
      index = cn_arith_addi_build(
          &builder, cn_arith_muli_build(&builder, chunk, cn_build_index(&builder, self->length)), index);
      if (self->first) index = cn_arith_addi_build(&builder, index, cn_build_index(&builder, self->first));
    }
    cn_replace_uses(cn_result(op, 0), index);
    cn_op_erase(op);
  }
}

static cn_op *build_partial(const split *self, cn_builder *builder, const cn_combiner *combiners) {
  cn_structured partial = self->linear.structured;
  partial.extents = prepend(self->arena, self->chunks, partial.extents);
  ((int64_t *)partial.extents.items)[self->loop + 1] = self->length;
  partial.sequential <<= 1;
  cn_attr *maps = CN_NEW(self->arena, cn_attr, self->linear.map_count);
  for (size_t i = 0; i < self->linear.map_count; i++) maps[i] = chunked_map(self, i);
  partial.maps = maps;
  cn_value **outputs = CN_NEW(self->arena, cn_value *, partial.outputs.count);
  for (size_t i = 0; i < partial.outputs.count; i++)
    outputs[i] = cn_build_filled(builder, cn_arith_constant_build(builder, combiners[i].identity),
                                 prepend(self->arena, self->chunks, partial.outputs.items[i]->type->shape));
  partial.outputs.items = outputs;
  cn_structured_body body = cn_structured_build(builder, &partial);
  cn_mapping mapping = {.arena = self->arena};
  cn_values arguments = cn_values_join(self->arena, body.inputs, body.outputs);
  cn_linalg_yield_build(&body.builder,
                        cn_clone_body(&body.builder, cn_op_body(self->linear.op, 0), arguments, &mapping));
  shift_indices(self, body.builder.block);
  return body.op;
}

static cn_value *build_total(const split *self, cn_builder *builder, cn_value *chunks, cn_value *output,
                             const cn_combiner *combiner) {
  cn_i64s shape = chunks->type->shape, loops = cn_i64s_sequence(self->arena, shape.count);
  cn_attr maps[] = {
      cn_identity_map(builder->context, shape.count),
      cn_projection_map(builder->context, shape.count, (cn_i64s){loops.items + 1, loops.count - 1})};
  cn_structured total = {.extents = shape,
                         .sequential = 1,
                         .inputs = CN_VALUES(chunks),
                         .outputs = CN_VALUES(output),
                         .maps = maps};
  cn_structured_body body = cn_structured_build(builder, &total);
  cn_value *combined =
      cn_build_op(&body.builder, combiner->def->id, CN_VALUES(body.outputs.items[0], body.inputs.items[0]));
  cn_linalg_yield_build(&body.builder, CN_VALUES(combined));
  return cn_result(body.op, 0);
}

// The same as an elementwise op, which on a GPU can share a launch with whatever comes next.
static cn_value *build_unrolled_total(const split *self, cn_builder *builder, cn_value *chunks,
                                      cn_value *start, const cn_combiner *combiner) {
  size_t rank = chunks->type->shape.count - 1, count = (size_t)self->chunks;
  cn_i64s shape = {chunks->type->shape.items + 1, rank};
  cn_value *inputs[MOST_UNROLLED_CHUNKS];
  cn_attr maps[MOST_UNROLLED_CHUNKS + 1];
  cn_linear_map map = cn_linear_map_make(self->arena, rank, rank + 1);
  for (size_t i = 0; i < rank; i++) cn_linear_row(map, i + 1)[i] = 1;
  for (size_t i = 0; i < count; i++) {
    inputs[i] = chunks;
    map.rows[rank] = (int64_t)i;
    maps[i] = cn_linear_map_attr(builder->context, map);
  }
  maps[count] = cn_identity_map(builder->context, rank);
  cn_value *output = cn_build_empty(builder, cn_type_with_shape(chunks->type, shape));
  cn_structured_body body = cn_structured_build(
      builder, &(cn_structured){
                   .extents = shape, .inputs = {inputs, count}, .outputs = CN_VALUES(output), .maps = maps});
  for (size_t i = 0; i < count; i++)
    start = cn_build_op(&body.builder, combiner->def->id, CN_VALUES(start, body.inputs.items[i]));
  cn_linalg_yield_build(&body.builder, CN_VALUES(start));
  return cn_result(body.op, 0);
}

static void apply_split(const split *self) {
  cn_op *op = self->linear.op;
  cn_builder builder = cn_builder_before(op);
  cn_combiner *combiners = CN_NEW(self->arena, cn_combiner, op->results.count);
  for (size_t i = 0; i < op->results.count; i++) cn_find_combiner(cn_op_body(op, 0), i, &combiners[i]);
  const cn_op *partial = build_partial(self, &builder, combiners);
  split rest = *self;
  rest.chunks = 1;
  rest.first = self->chunks * self->length;
  rest.length = self->linear.structured.extents.items[self->loop] - rest.first;
  const cn_op *last = rest.length ? build_partial(&rest, &builder, combiners) : NULL;
  for (size_t i = 0; i < op->results.count; i++) {
    cn_value *chunks = cn_result(partial, i), *total = self->linear.structured.outputs.items[i];
    const cn_op *fill = cn_defined_by(total, CN_LINALG_FILL);
    total = fill && self->target->device != CN_DEVICE_CPU && self->chunks <= MOST_UNROLLED_CHUNKS
                ? build_unrolled_total(self, &builder, chunks, cn_operand(fill, 0), &combiners[i])
                : build_total(self, &builder, chunks, total, &combiners[i]);
    cn_replace_uses(cn_result(op, i),
                    last ? build_total(self, &builder, cn_result(last, i), total, &combiners[i]) : total);
  }
  cn_op_erase(op);
}

static cairn_status *run_split_reductions(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_structured(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    split self = {.arena = run->scratch, .target = run->target};
    if (plan_split(&self, ops.items[i])) apply_split(&self);
  }
  return NULL;
}

const cn_pass cn_linalg_split_reductions_pass = {
    .name = "linalg-split-reductions",
    .doc = "Cuts long reductions with few results into fixed chunks that threads can share.",
    .run = run_split_reductions};
