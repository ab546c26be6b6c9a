// The plain lowering of structured ops: one scalar loop for each of their loops, in order. It is always
// right, so -O0 uses it for everything and the optimised path for whatever it has not vectorized. On tensors,
// the loops carry the results.
#include "convert/linalg_to_loops.h"
#include "dialect/affine/build.h"
#include "dialect/affine/loops.h"
#include "dialect/arith/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/linalg/structured.h"
#include "dialect/memref/ops.h"
#include "dialect/mixed.h"
#include "dialect/scf/build.h"
#include "dialect/tensor/ops.h"
#include "ir/pass.h"
#include "ir/rewrite.h"
#include "transform/memory/index_sum.h"

typedef enum loop_style {
  PLAIN,
  PARALLEL, // Each run of parallel loops is one scf.parallel.
  AFFINE,
  FOR_BACK_END, // No loops of one turn and no affine ops; subscripts are summed as far out as they can be.
  ON_TENSORS,   // The same for ops on tensors, which the loops carry.
} loop_style;

typedef struct loop_nest {
  loop_style style;
  cn_values counters;
  cn_op *end;        // The body goes ahead of this op.
  cn_values carried; // The tensors that the op writes, as the body sees them.
} loop_nest;

// Makes `tensors` the outcome of the nest's innermost body, which is op's own place if it has no loop.
static void hand_on(cn_op *op, loop_nest nest, cn_values tensors) {
  for (size_t i = 0; i < tensors.count; i++) {
    if (nest.end == op)
      cn_replace_uses(cn_result(op, i), tensors.items[i]);
    else
      cn_op_set_operand(nest.end, i, tensors.items[i]);
  }
}

static cn_value *build_read(cn_builder *builder, loop_style style, cn_value *source, cn_values indices) {
  if (style == AFFINE && source->type->kind == CN_TYPE_MEMREF)
    return cn_affine_load_build(builder, source, indices, cn_identity_map(builder->context, indices.count));
  if (source->type->kind == CN_TYPE_TENSOR) return cn_tensor_extract_build(builder, source, indices);
  return source->type->kind == CN_TYPE_MEMREF ? cn_memref_load_build(builder, source, indices) : source;
}

// Writes one element of each of op's outputs, which are its last operands.
static void build_writes(cn_arena *arena, cn_op *op, loop_nest nest, cn_values elements,
                         const cn_values *indices) {
  cn_builder builder = cn_builder_before(nest.end);
  cn_value_list tensors = {0};
  for (size_t i = 0; i < elements.count; i++) {
    cn_value *output = cn_operand(op, op->operands.count - elements.count + i);
    if (op->results.count)
      CN_PUSH(arena, &tensors,
              cn_tensor_insert_build(&builder, elements.items[i], nest.carried.items[i], indices[i]));
    else if (nest.style == AFFINE)
      cn_affine_store_build(&builder, elements.items[i], output, indices[i],
                            cn_identity_map(builder.context, indices[i].count));
    else
      cn_memref_store_build(&builder, elements.items[i], output, indices[i]);
  }
  hand_on(op, nest, CN_SPAN(cn_values, tensors));
}

// Builds loops from zero to `extents` ahead of `op`.
static loop_nest build_nest(cn_arena *arena, loop_style style, cn_op *op, cn_mixed_indices extents,
                            uint64_t sequential) {
  cn_value **counters = CN_NEW(arena, cn_value *, extents.count);
  size_t first_output = op->operands.count - op->results.count;
  loop_nest nest = {
      style, {counters, extents.count}, op, cn_values_slice(op->operands, first_output, op->results.count)};
  if (!extents.count) return nest;
  cn_builder builder = cn_builder_before(op);
  cn_values bounds = cn_build_mixed_values(&builder, extents);
  cn_value *zero = cn_build_index(&builder, 0), *one = cn_build_index(&builder, 1);
  for (size_t i = 0, run; i < bounds.count; i += run ? run : 1) {
    for (run = 0; style == PARALLEL && i + run < bounds.count && !(sequential >> (i + run) & 1);) run++;
    counters[i] = zero;
    if (run) {
      cn_parallel loop = cn_parallel_begin(
          &builder, cn_build_mixed_values(&builder, cn_mixed_repeat(arena, 0, run)),
          cn_values_slice(bounds, i, run), cn_build_mixed_values(&builder, cn_mixed_repeat(arena, 1, run)));
      memcpy(counters + i, loop.counters.items, run * sizeof(cn_value *));
      nest.end = loop.body.before;
    } else if (style == AFFINE) {
      cn_attr symbol = cn_affine_map(builder.context, 0, 1,
                                     CN_ATTRS(cn_affine_leaf(builder.context, CN_AFFINE_SYMBOL, 0)));
      cn_applied_map upper =
          cn_affine_canonical(arena, (cn_applied_map){symbol, cn_values_slice(bounds, i, 1)});
      const cn_op *loop =
          cn_build_affine_for(&builder, cn_affine_constant_bound(builder.context, 0), upper, 1);
      counters[i] = cn_affine_counter(loop);
      nest.end = cn_op_body(loop, 0)->last;
    } else if (style < FOR_BACK_END || !cn_mixed_is(extents.items[i], 1)) {
      cn_for loop = cn_for_begin(&builder, zero, bounds.items[i], one, nest.carried);
      hand_on(op, nest, loop.op->results);
      counters[i] = loop.counter;
      nest.carried = loop.carried;
      nest.end = cn_scf_yield_build(&loop.body, loop.carried);
    }
    builder = cn_builder_before(nest.end);
  }
  return nest;
}

static loop_nest build_nest_over(cn_arena *arena, loop_style style, cn_op *op, cn_value *memref) {
  cn_builder builder = cn_builder_before(op);
  return build_nest(arena, style, op, cn_build_sizes(&builder, memref), 0);
}

static void convert_fill(cn_arena *arena, loop_style style, cn_op *op) {
  loop_nest nest = build_nest_over(arena, style, op, cn_operand(op, 1));
  build_writes(arena, op, nest, CN_VALUES(cn_operand(op, 0)), &nest.counters);
}

static void convert_copy(cn_arena *arena, cn_op *op) {
  loop_nest nest = build_nest_over(arena, FOR_BACK_END, op, cn_memref_copy_source(op));
  cn_builder builder = cn_builder_before(nest.end);
  cn_value *element = cn_memref_load_build(&builder, cn_memref_copy_source(op), nest.counters);
  cn_memref_store_build(&builder, element, cn_memref_copy_target(op), nest.counters);
}

static cn_value *build_expression(cn_builder *builder, cn_attr expression, cn_values counters) {
  if (expression->kind == CN_AFFINE_DIMENSION) return counters.items[expression->integer];
  if (expression->kind == CN_AFFINE_CONSTANT) return cn_build_index(builder, expression->integer);
  cn_value *left = build_expression(builder, expression->children.items[0], counters);
  cn_value *right = build_expression(builder, expression->children.items[1], counters);
  switch (expression->kind) {
  case CN_AFFINE_ADD: return cn_arith_addi_build(builder, left, right);
  case CN_AFFINE_MULTIPLY: return cn_arith_muli_build(builder, left, right);
  case CN_AFFINE_CEIL_DIVIDE: return cn_arith_ceildivsi_build(builder, left, right);
  case CN_AFFINE_FLOOR_DIVIDE: return cn_arith_floordivsi_build(builder, left, right);
  default: // An affine remainder is never negative.
    return cn_arith_subi_build(
        builder, left, cn_arith_muli_build(builder, cn_arith_floordivsi_build(builder, left, right), right));
  }
}

static cn_values build_indices(cn_arena *arena, loop_nest nest, cn_attr map) {
  cn_value **indices = CN_NEW(arena, cn_value *, map->children.count);
  cn_index_term *terms = CN_NEW(arena, cn_index_term, nest.counters.count);
  cn_builder builder = cn_builder_before(nest.end);
  cn_linear_map linear;
  bool is_linear = cn_linear_map_read(arena, map, &linear);
  for (size_t i = 0; i < map->children.count; i++) {
    if (nest.style < FOR_BACK_END && map->children.items[i]->kind != CN_AFFINE_DIMENSION) {
      cn_applied_map subscript = cn_affine_result((cn_applied_map){map, nest.counters}, i);
      indices[i] = cn_build_applied(&builder, CN_AFFINE_APPLY, cn_affine_canonical(arena, subscript));
      continue;
    }
    if (!is_linear || map->children.items[i]->kind == CN_AFFINE_DIMENSION) {
      indices[i] = build_expression(&builder, map->children.items[i], nest.counters);
      continue;
    }
    const int64_t *row = cn_linear_row(linear, i);
    for (size_t j = 0; j < nest.counters.count; j++)
      terms[j] = (cn_index_term){nest.counters.items[j], row[j]};
    indices[i] = cn_build_index_sum(nest.end, terms, nest.counters.count, row[nest.counters.count]);
  }
  return (cn_values){indices, map->children.count};
}

// Structured ops inside the body are gone by now, so every linalg.index in it is the op's own.
static void replace_loop_indices(cn_arena *arena, const cn_op *op, cn_values counters) {
  cn_op_list ops = {0};
  cn_collect_ops(arena, op, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    if (ops.items[i]->id != CN_LINALG_INDEX) continue;
    cn_replace_uses(cn_result(ops.items[i], 0), counters.items[cn_linalg_index_dim(ops.items[i])]);
    cn_op_erase(ops.items[i]);
  }
}

static void inline_body(cn_arena *arena, cn_op *op, const cn_structured *structured, loop_nest nest) {
  cn_block *body = cn_op_body(op, 0);
  cn_builder builder = cn_builder_before(nest.end);
  builder.location = op->location;
  cn_values *indices = CN_NEW(arena, cn_values, op->operands.count);
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_value *operand = cn_operand(op, i), *element = cn_argument(body, i);
    bool is_output = i >= structured->inputs.count, is_whole = is_output && structured->is_sweep;
    if (is_output && op->results.count) operand = nest.carried.items[i - structured->inputs.count];
    if (!is_whole && (element->uses || is_output))
      indices[i] = build_indices(arena, nest, structured->maps[i]);
    if (element->uses)
      cn_replace_uses(element, is_whole ? operand : build_read(&builder, nest.style, operand, indices[i]));
  }
  replace_loop_indices(arena, op, nest.counters);
  while (body->first != body->last) cn_op_insert(body->first, nest.end->block, nest.end);
  if (structured->is_sweep)
    hand_on(op, nest, body->last->operands);
  else
    build_writes(arena, op, nest, body->last->operands, indices + structured->inputs.count);
}

static void convert_structured(cn_arena *arena, loop_style style, cn_op *op) {
  cn_structured structured = cn_structured_read(arena, op);
  if (style >= FOR_BACK_END && cn_i64s_contains(structured.extents, 0)) return;
  cn_builder builder = cn_builder_before(op);
  inline_body(arena, op, &structured,
              build_nest(arena, style, op, cn_build_extents(&builder, &structured), structured.sequential));
}

static bool is_contiguous(const cn_value *memref) {
  return cn_type_is_static(memref->type) && !memref->type->layout;
}

// Back ends copy contiguous memrefs themselves. Ops on tensors have to be bufferized first.
static bool is_converted(loop_style style, const cn_op *op) {
  if (style == ON_TENSORS) return (op->id == CN_LINALG_FILL || cn_is_structured(op)) && op->results.count;
  if (op->id == CN_MEMREF_COPY)
    return style == FOR_BACK_END && !cn_operand(op, 0)->type->unranked &&
           !cn_operand(op, 1)->type->unranked &&
           !(is_contiguous(cn_operand(op, 0)) && is_contiguous(cn_operand(op, 1)));
  return (op->id == CN_LINALG_FILL || cn_is_structured(op)) &&
         !cn_values_include(op->operands, CN_TYPE_TENSOR);
}

static void convert_op(cn_arena *arena, loop_style style, cn_op *op) {
  if (op->id == CN_LINALG_FILL)
    convert_fill(arena, style, op);
  else if (op->id == CN_MEMREF_COPY)
    convert_copy(arena, op);
  else
    convert_structured(arena, style, op);
  cn_op_erase(op);
}

void cn_convert_op_to_loops(cn_arena *arena, cn_op *op) { convert_op(arena, PLAIN, op); }

void cn_convert_inner_ops_to_loops(cn_arena *arena, const cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(arena, root, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->id == CN_MEMREF_COPY || is_converted(FOR_BACK_END, ops.items[i]))
      convert_op(arena, FOR_BACK_END, ops.items[i]);
}

static cairn_status *convert(const cn_pass_run *run, loop_style style, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (!is_converted(style, op)) continue;
    cn_arena_mark mark = cn_arena_here(run->scratch);
    convert_op(run->scratch, style, op);
    cn_arena_rewind(run->scratch, mark);
  }
  if (style < FOR_BACK_END) cn_rewrite(root, &(cn_rewrite_options){.fold = true});
  return NULL;
}

static cairn_status *convert_to_loops(const cn_pass_run *run, cn_op *root) {
  return convert(run, cn_pass_flag(run, "for-back-end") ? FOR_BACK_END : PLAIN, root);
}

static cairn_status *convert_to_parallel_loops(const cn_pass_run *run, cn_op *root) {
  return convert(run, PARALLEL, root);
}

const cn_pass cn_convert_linalg_to_loops_pass = {.name = "convert-linalg-to-loops",
                                                 .doc =
                                                     "Turns structured ops on memrefs into scalar loops. "
                                                     "for-back-end also takes strided copies, leaves out "
                                                     "loops of one turn, and computes subscripts with arith.",
                                                 .options = "for-back-end",
                                                 .run = convert_to_loops};

const cn_pass cn_convert_linalg_to_parallel_loops_pass = {
    .name = "convert-linalg-to-parallel-loops",
    .doc = "Turns structured ops on memrefs into scf.parallel, with scf.for for their reductions.",
    .run = convert_to_parallel_loops};

static cairn_status *convert_on_tensors(const cn_pass_run *run, cn_op *root) {
  return convert(run, ON_TENSORS, root);
}

const cn_pass cn_convert_to_loops_pass = {
    .name = "convert-to-loops",
    .doc = "Turns structured ops on tensors into scalar loops that carry the results.",
    .run = convert_on_tensors};

static cairn_status *convert_to_affine_loops(const cn_pass_run *run, cn_op *root) {
  return convert(run, AFFINE, root);
}

const cn_pass cn_convert_linalg_to_affine_loops_pass = {
    .name = "convert-linalg-to-affine-loops",
    .doc = "Turns structured ops on memrefs into affine loops, loads and stores.",
    .run = convert_to_affine_loops};
