// Writes nests back as structured ops on strided views.
#include "analysis/body.h"
#include "dialect/arith/build.h"
#include "dialect/linalg/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/memref/build.h"
#include "dialect/memref/ops.h"
#include "transform/tile/kernel.h"
#include <stdlib.h>

typedef struct view {
  cn_value *memref;
  cn_attr map;
} view;

static cn_mixed_index loop_size(cn_builder *builder, const cn_nest_loop *loop) {
  if (!loop->is_last) return (cn_mixed_index){.constant = loop->extent};
  cn_value *last = cn_build_index(builder, loop->last_extent), *usual = cn_build_index(builder, loop->extent);
  return (cn_mixed_index){.value = cn_arith_select_build(builder, loop->is_last, last, usual)};
}

// The view has one dimension for each of `loops`.
static view build_view(cn_builder *builder, const cn_nest *nest, const cn_nest_operand *operand,
                       uint64_t loops) {
  cn_mixed_index sizes[CN_MAX_LOOPS], offset = {operand->dynamic_offset, operand->offset};
  int64_t strides[CN_MAX_LOOPS], dimensions[CN_MAX_LOOPS];
  size_t rank = 0;
  for (size_t loop = 0; loop < nest->loop_count; loop++) {
    if (!cn_loop_is_in(loops, loop)) continue;
    sizes[rank] = loop_size(builder, &nest->loops[loop]);
    strides[rank] = operand->strides[loop];
    dimensions[rank++] = (int64_t)loop;
  }
  if (offset.value && offset.constant)
    offset.value = cn_arith_addi_build(builder, offset.value, cn_build_index(builder, offset.constant));
  return (view){cn_build_reinterpret_cast(builder, operand->base, offset, sizes, (cn_i64s){strides, rank}),
                cn_projection_map(builder->context, nest->loop_count, (cn_i64s){dimensions, rank})};
}

static view build_operand(cn_builder *builder, const cn_nest *nest, size_t operand) {
  return build_view(builder, nest, &nest->operands[operand],
                    cn_nest_moving_loops(nest, nest->operands[operand].strides));
}

// An input that is never read, for the loops whose size no operand has.
static view build_size_lender(cn_builder *builder, const cn_nest *nest, uint64_t loops) {
  int64_t strides[CN_MAX_LOOPS] = {0};
  cn_type type = cn_memref_type(CN_I64S(1), builder->context->i1);
  cn_nest_operand lender = {.base = cn_memref_alloca_build(builder, type, CN_NO_VALUES, CN_NO_VALUES),
                            .strides = strides};
  return build_view(builder, nest, &lender, loops);
}

static cn_structured_body begin_nest(cn_arena *arena, cn_builder *builder, const cn_nest *nest) {
  cn_value_list operands = {0};
  CN_LIST(cn_attr) maps = {0};
  int64_t extents[CN_MAX_LOOPS];
  uint64_t sequential = 0, unsized = 0;
  for (size_t loop = 0; loop < nest->loop_count; loop++) {
    extents[loop] = nest->loops[loop].is_last ? CN_DYNAMIC : nest->loops[loop].extent;
    if (nest->loops[loop].is_sequential) sequential |= cn_loop_bit(loop);
    unsized |= cn_loop_bit(loop);
  }
  for (size_t i = 0; i < nest->operand_count; i++)
    unsized &= ~cn_nest_moving_loops(nest, nest->operands[i].strides);
  size_t input_count = nest->input_count + (unsized != 0),
         count = input_count + nest->operand_count - nest->input_count;
  for (size_t i = 0; i < count; i++) {
    bool lends = unsized && i == nest->input_count;
    view built = lends ? build_size_lender(builder, nest, unsized)
                       : build_operand(builder, nest, i - (unsized && i > nest->input_count));
    CN_PUSH(arena, &operands, built.memref);
    CN_PUSH(arena, &maps, built.map);
  }
  cn_values all = CN_SPAN(cn_values, operands),
            outputs = cn_values_slice(all, input_count, count - input_count);
  for (size_t i = 0; i < outputs.count; i++) {
    const cn_op *fill = nest->operands[nest->input_count + i].fill;
    if (fill) cn_build_fill(builder, cn_operand(fill, 0), outputs.items[i]);
  }
  cn_structured structured = {.is_sweep = nest->is_sweep,
                              .extents = {extents, nest->loop_count},
                              .sequential = sequential,
                              .inputs = cn_values_slice(all, 0, input_count),
                              .outputs = outputs,
                              .maps = maps.items};
  return cn_structured_build(builder, &structured);
}

static void renumber_indices(const cn_nest *nest, const cn_block *block, cn_value *const *origins) {
  CN_EACH_OP(op, block) {
    for (size_t region = 0; region < op->region_count && !cn_is_structured(op); region++)
      CN_EACH_BLOCK(inner, &op->regions[region]) renumber_indices(nest, inner, origins);
    if (op->id != CN_LINALG_INDEX) continue;
    cn_builder builder = cn_builder_before(op);
    int64_t loop = cn_nest_find_loop(nest, cn_linalg_index_dim(op));
    cn_value *origin = origins[cn_linalg_index_dim(op)],
             *index = loop < 0 ? origin : cn_linalg_index_build(&builder, loop);
    if (loop >= 0 && origin) index = cn_arith_addi_build(&builder, index, origin);
    cn_replace_uses(cn_result(op, 0), index ? index : cn_build_index(&builder, 0));
    cn_op_erase(op);
  }
}

cn_op *cn_build_nest(cn_arena *arena, cn_builder *builder, const cn_nest *nest, cn_value *const *origins) {
  cn_structured_body body = begin_nest(arena, builder, nest);
  for (size_t i = 0; i < nest->operand_count; i++)
    cn_replace_uses(nest->operands[i].argument,
                    i < nest->input_count ? body.inputs.items[i] : body.outputs.items[i - nest->input_count]);
  CN_EACH_OP(op, nest->body) cn_op_insert(op, body.builder.block, NULL);
  renumber_indices(nest, body.builder.block, origins);
  return body.op;
}

void cn_build_nest_fills(cn_arena *arena, cn_builder *builder, const cn_nest *nest) {
  for (size_t output = nest->input_count; output < nest->operand_count; output++) {
    cn_nest_operand filled = nest->operands[output];
    if (!filled.fill) continue;
    cn_value *scalar = cn_operand(filled.fill, 0);
    filled.fill = NULL;
    cn_nest filling = cn_nest_copy(arena, &(cn_nest){.loops = nest->loops,
                                                     .loop_count = nest->loop_count,
                                                     .operands = &filled,
                                                     .operand_count = 1});
    for (size_t loop = filling.loop_count; loop-- > 0;)
      if (!filled.strides[loop]) cn_nest_remove_loop(&filling, loop);
    cn_structured_body body = begin_nest(arena, builder, &filling);
    cn_linalg_yield_build(&body.builder, CN_VALUES(scalar));
  }
}

// The loops keep their order in memory, so that those that could be merged still can.
int64_t cn_lay_out_densely(const cn_nest *nest, const int64_t *old_strides, int64_t vector_loop,
                           int64_t element_bytes, int64_t *strides) {
  int64_t size = 1;
  for (uint64_t left = cn_nest_moving_loops(nest, old_strides); left;) {
    size_t next = (size_t)__builtin_ctzll(left);
    for (size_t loop = next; loop < nest->loop_count; loop++)
      if (cn_loop_is_in(left, loop) && llabs(old_strides[loop]) <= llabs(old_strides[next])) next = loop;
    if (vector_loop >= 0 && cn_loop_is_in(left, (size_t)vector_loop)) next = (size_t)vector_loop;
    strides[next] = size;
    size *= nest->loops[next].extent;
    if ((int64_t)next == vector_loop && size * element_bytes > CN_CACHE_LINE)
      size = cn_round_up(size, CN_CACHE_LINE / element_bytes);
    if (strides[next] == 1 && size * element_bytes % CN_CONFLICTING_BYTES == 0)
      size += CN_CACHE_LINE / element_bytes;
    left &= ~cn_loop_bit(next);
  }
  return size;
}

static cn_value *clone_conversion(cn_builder *builder, cn_value *value, cn_value *element,
                                  cn_mapping *mapping) {
  if (!value->op) return element;
  cn_map_value(mapping, cn_operand(value->op, 0),
               clone_conversion(builder, cn_operand(value->op, 0), element, mapping));
  if (value->op->operands.count > 1) cn_clone(builder, cn_operand(value->op, 1)->op, mapping);
  return cn_result(cn_clone(builder, value->op, mapping), 0);
}

void cn_pack_input(cn_arena *arena, cn_builder *builder, cn_nest *nest, size_t input, int64_t vector_loop) {
  cn_nest_operand *source = &nest->operands[input],
                  packed = {.strides = CN_NEW(arena, int64_t, nest->loop_count)};
  cn_value *converted = cn_converted_input(source->argument);
  int64_t size = cn_lay_out_densely(nest, source->strides, vector_loop, cn_element_bytes(converted->type),
                                    packed.strides);
  packed.base = cn_memref_alloca_build(builder, cn_memref_type(CN_I64S(size), converted->type), CN_NO_VALUES,
                                       CN_NO_VALUES);
  cn_nest copy = cn_nest_copy(arena, &(cn_nest){.loops = nest->loops,
                                                .loop_count = nest->loop_count,
                                                .input_count = 1,
                                                .operands = (cn_nest_operand[]){*source, packed},
                                                .operand_count = 2});
  for (size_t loop = copy.loop_count; loop-- > 0;) {
    copy.loops[loop].is_sequential = false;
    if (!source->strides[loop]) cn_nest_remove_loop(&copy, loop);
  }
  cn_structured_body body = begin_nest(arena, builder, &copy);
  cn_mapping mapping = {.arena = arena};
  cn_linalg_yield_build(
      &body.builder, CN_VALUES(clone_conversion(&body.builder, converted, body.inputs.items[0], &mapping)));
  packed.argument = cn_block_add_argument(nest->body, converted->type);
  cn_replace_uses(converted, packed.argument);
  cn_erase_dead_ops(nest->body);
  *source = packed;
}
