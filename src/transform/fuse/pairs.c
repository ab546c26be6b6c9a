// linalg-pair-products: halves the operations of a product of narrow integers.
//
// x86 multiplies two pairs of 16-bit integers and adds the products in one instruction. So both operands are
// copied with neighbouring terms side by side in 32 bits, and the reduction runs over those pairs.
#include "analysis/access.h"
#include "dialect/arith/build.h"
#include "dialect/arith/ops.h"
#include "dialect/linalg/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/rt/ops.h"
#include "dialect/tensor/build.h"
#include "ir/pass.h"
#include "transform/simplify/effects.h"

enum { HALF_BITS = 16 };
// An operand that is used less often does not repay its copy.
enum { LEAST_REUSE = 32, LEAST_TERMS = 16 };

typedef struct factor {
  size_t input;
  bool is_signed;
  size_t dimension; // The one that the paired loop runs along.
} factor;

typedef struct product {
  cn_linear_op linear;
  factor factors[2];
  size_t paired_loop;
} product;

// A factor is an input, widened from a type whose values all fit a signed half.
static bool read_factor(const cn_linear_op *linear, const cn_value *value, factor *out_factor) {
  const cn_op *extension = value->op;
  if (!extension || (extension->id != CN_ARITH_EXTSI && extension->id != CN_ARITH_EXTUI)) return false;
  const cn_value *narrow = cn_operand(extension, 0);
  *out_factor = (factor){.input = narrow->index, .is_signed = extension->id == CN_ARITH_EXTSI};
  return !narrow->op && narrow->block == cn_op_body(linear->op, 0) &&
         narrow->index < linear->structured.inputs.count &&
         narrow->type->width + !out_factor->is_signed <= HALF_BITS &&
         linear->points / cn_element_count(cn_operand(linear->op, narrow->index)->type) >= LEAST_REUSE;
}

static bool read_body(product *self) {
  const cn_block *body = cn_op_body(self->linear.op, 0);
  const cn_value *total = cn_argument(body, body->arguments.count - 1);
  const cn_op *sum = cn_defined_by(cn_operand(body->last, 0), CN_ARITH_ADDI);
  if (!sum || (cn_operand(sum, 0) != total && cn_operand(sum, 1) != total)) return false;
  const cn_op *term = cn_defined_by(cn_operand(sum, cn_operand(sum, 0) == total), CN_ARITH_MULI);
  return term && read_factor(&self->linear, cn_operand(term, 0), &self->factors[0]) &&
         read_factor(&self->linear, cn_operand(term, 1), &self->factors[1]);
}

// Finds the dimension that `loop` alone runs along, where it indexes nothing else.
static bool find_dimension(cn_linear_map map, size_t loop, size_t *out_dimension) {
  size_t found = 0;
  for (size_t dimension = 0; dimension < map.result_count; dimension++) {
    if (!cn_linear_row(map, dimension)[loop]) continue;
    if (cn_linear_pure_dimension(map, dimension) != (int64_t)loop) return false;
    *out_dimension = dimension;
    found++;
  }
  return found == 1;
}

static bool can_pair(product *self, size_t loop) {
  const cn_linear_op *linear = &self->linear;
  int64_t extent = linear->structured.extents.items[loop];
  if (!cn_loop_is_in(linear->structured.sequential, loop) || extent < LEAST_TERMS || extent % 2) return false;
  for (factor *each = self->factors; each != self->factors + 2; each++)
    if (!find_dimension(linear->maps[each->input], loop, &each->dimension)) return false;
  return true;
}

static bool match(cn_arena *arena, cn_op *op, product *self) {
  if (op->id != CN_LINALG_GENERIC || op->results.count != 1 ||
      cn_result(op, 0)->type->element != cn_op_context(op)->i32 || cn_has_effects(op) ||
      !cn_linear_op_read(arena, op, &self->linear) || !cn_writes_densely(&self->linear) || !read_body(self))
    return false;
  for (self->paired_loop = 0; self->paired_loop < self->linear.structured.extents.count; self->paired_loop++)
    if (can_pair(self, self->paired_loop)) return true;
  return false;
}

// Reads the even or the odd elements along `dimension`.
static cn_attr alternate_map(cn_arena *arena, cn_context *context, size_t rank, size_t dimension,
                             int64_t parity) {
  cn_linear_map map = cn_linear_map_make(arena, rank, rank);
  for (size_t i = 0; i < rank; i++) cn_linear_row(map, i)[i] = i == dimension ? 2 : 1;
  cn_linear_row(map, dimension)[rank] = parity;
  return cn_linear_map_attr(context, map);
}

static cn_value *widen(cn_builder *builder, cn_value *value, bool is_signed) {
  cn_type word = builder->context->i32;
  return is_signed ? cn_arith_extsi_build(builder, word, value) : cn_arith_extui_build(builder, word, value);
}

static cn_value *build_pairs(cn_arena *arena, cn_builder *builder, const product *self, factor source) {
  cn_context *context = builder->context;
  cn_value *tensor = cn_operand(self->linear.op, source.input);
  size_t rank = tensor->type->shape.count;
  int64_t *sizes = cn_arena_copy(arena, tensor->type->shape.items, rank, sizeof *sizes);
  sizes[source.dimension] /= 2;
  cn_i64s shape = {sizes, rank};
  cn_attr maps[] = {alternate_map(arena, context, rank, source.dimension, 0),
                    alternate_map(arena, context, rank, source.dimension, 1), cn_identity_map(context, rank)};
  cn_value *empty = cn_build_empty(builder, cn_tensor_type(shape, context->i32));
  cn_structured copy = {
      .extents = shape, .inputs = CN_VALUES(tensor, tensor), .outputs = CN_VALUES(empty), .maps = maps};
  cn_structured_body body = cn_structured_build(builder, &copy);
  cn_builder *inside = &body.builder;
  cn_value *low = widen(inside, body.inputs.items[0], source.is_signed);
  cn_value *high = widen(inside, body.inputs.items[1], source.is_signed);
  low = cn_arith_andi_build(inside, low, cn_build_integer(inside, context->i32, UINT16_MAX));
  high = cn_arith_shli_build(inside, high, cn_build_integer(inside, context->i32, HALF_BITS));
  cn_linalg_yield_build(inside, CN_VALUES(cn_arith_ori_build(inside, low, high)));
  return cn_result(body.op, 0);
}

static cn_value *multiply_pairs(cn_arena *arena, const product *self) {
  cn_builder builder = cn_builder_before(self->linear.op);
  cn_structured paired = self->linear.structured;
  int64_t *extents = cn_arena_copy(arena, paired.extents.items, paired.extents.count, sizeof *extents);
  extents[self->paired_loop] /= 2;
  cn_value *inputs[2];
  for (size_t i = 0; i < 2; i++) inputs[i] = build_pairs(arena, &builder, self, self->factors[i]);
  cn_attr maps[] = {paired.maps[self->factors[0].input], paired.maps[self->factors[1].input],
                    paired.maps[paired.inputs.count]};
  paired.extents.items = extents;
  paired.inputs = (cn_values){inputs, 2};
  paired.maps = maps;
  cn_structured_body body = cn_structured_build(&builder, &paired);
  cn_value *term = cn_rt_multiply_pairs_build(&body.builder, body.inputs.items[0], body.inputs.items[1]);
  cn_linalg_yield_build(&body.builder,
                        CN_VALUES(cn_arith_addi_build(&body.builder, body.outputs.items[0], term)));
  return cn_result(body.op, 0);
}

static cairn_status *run_pairing(const cn_pass_run *run, cn_op *root) {
  if (!run->target->vector_bytes || run->target->instruction_set == CN_ARM64_NEON) return NULL;
  cn_op_list ops = {0};
  cn_collect_structured(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    product self;
    if (!match(run->scratch, ops.items[i], &self)) continue;
    cn_replace_uses(cn_result(ops.items[i], 0), multiply_pairs(run->scratch, &self));
    cn_op_erase(ops.items[i]);
  }
  return NULL;
}

const cn_pass cn_linalg_pair_products_pass = {
    .name = "linalg-pair-products",
    .doc = "On x86-64, has large products of 8-bit and 16-bit integers take their terms two at a time.",
    .run = run_pairing};
