// What convert-gpu-to-nvvm does first: spells out the ops of the gpu dialect that PTX has no instruction for.
#include "convert/llvm/gpu.h"
#include "convert/scf_to_cf.h"
#include "dialect/arith/build.h"
#include "dialect/gpu/kernels.h"
#include "dialect/memref/ops.h"
#include "dialect/scf/build.h"
#include "dialect/vector/combiners.h"
#include "ir/rewrite.h"
#include "ir/text/printer.h"

// global_id => thread_id + block_id * block_dim
static bool expand_global_id(cn_rewriter *rewriter, cn_op *op) {
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_type index = builder->context->index;
  int64_t axis = cn_gpu_global_id_dimension(op);
  cn_value *block = cn_gpu_block_id_build(builder, index, axis);
  cn_value *first = cn_arith_muli_build(builder, block, cn_gpu_block_dim_build(builder, index, axis));
  cn_replace_op(rewriter, op,
                cn_arith_addi_build(builder, cn_gpu_thread_id_build(builder, index, axis), first));
  return true;
}

static cn_value *as_type(cn_builder *builder, cn_type type, cn_value *value) {
  return value->type == type ? value : cn_arith_bitcast_build(builder, type, value);
}

// A shuffle of 64 bits => one for each half.
static bool split_shuffle(cn_rewriter *rewriter, cn_op *op) {
  cn_type type = cn_result(op, 0)->type;
  if (type->width != 64) return false;
  cn_builder *builder = cn_build_before(rewriter, op);
  const cn_context *context = builder->context;
  cn_value *bits = as_type(builder, context->i64, cn_gpu_shuffle_value(op)),
           *shift = cn_build_integer(builder, context->i64, 32);
  cn_value *halves[2] = {cn_arith_trunci_build(builder, context->i32, bits)};
  halves[1] = cn_arith_trunci_build(builder, context->i32, cn_arith_shrui_build(builder, bits, shift));
  const cn_op *moved[2];
  for (size_t i = 0; i < 2; i++)
    moved[i] =
        cn_gpu_shuffle_build(builder, CN_TYPES(context->i32, context->i1), halves[i],
                             cn_gpu_shuffle_offset(op), cn_gpu_shuffle_width(op), cn_gpu_shuffle_mode(op));
  for (size_t i = 0; i < 2; i++)
    halves[i] = cn_arith_extui_build(builder, context->i64, cn_result(moved[i], 0));
  bits = as_type(builder, type,
                 cn_arith_ori_build(builder, cn_arith_shli_build(builder, halves[1], shift), halves[0]));
  cn_replace_op_with(
      rewriter, op,
      CN_VALUES(bits, cn_arith_andi_build(builder, cn_result(moved[0], 1), cn_result(moved[1], 1))));
  return true;
}

// ---- gpu.all_reduce: a tree in shared memory

enum { LOG2_OF_MOST_THREADS = 10 };

static cn_value *add_shared_memory(cn_builder *builder, cn_symbol_table *symbols, cn_type element) {
  cn_context *context = builder->context;
  cn_type type = cn_gpu_memory_type(1 << LOG2_OF_MOST_THREADS, element, CN_GPU_ADDRESS_SPACE_WORKGROUP);
  // Each reduction ends in a barrier, so all of one type can use the same.
  cn_attr name =
      cn_string_attr(context, cn_text_format(symbols->arena, "__all_reduce_%s", cn_type_text(element)));
  const cn_op *known = cn_symbol_find(symbols, name);
  if (known && known->id == CN_MEMREF_GLOBAL && cn_memref_global_type(known) == type)
    return cn_memref_get_global_build(builder, type, cn_symbol_attr(name));
  cn_op *global = cn_memref_global_build(&(cn_builder){context, .location = builder->location}, name, type);
  cn_memref_global_set_initial_value(global, cn_unit_attr(context));
  cn_memref_global_set_sym_visibility(global, cn_string_attr(context, cn_text("private")));
  return cn_memref_get_global_build(builder, type, cn_symbol_add(symbols, global));
}

static cn_value *combine(cn_arena *arena, cn_builder *builder, const cn_op *op, cn_values pair) {
  if (cn_op_body(op, 0))
    return cn_clone_body(builder, cn_op_body(op, 0), pair, &(cn_mapping){arena}).items[0];
  bool is_float = pair.items[0]->type->kind == CN_TYPE_FLOAT;
  return cn_build_op(builder, cn_vector_combiner(cn_gpu_all_reduce_op(op), is_float), pair);
}

// On turn k, a thread whose number is a multiple of 2^(k + 1) takes in the total of the one 2^k further on.
static void build_tree(cn_arena *arena, cn_builder *builder, const cn_op *op, cn_value *totals,
                       cn_value *thread, cn_value *count) {
  cn_value *zero = cn_build_index(builder, 0), *one = cn_build_index(builder, 1);
  cn_for turns =
      cn_for_begin(builder, zero, cn_build_index(builder, LOG2_OF_MOST_THREADS), one, CN_NO_VALUES);
  cn_builder *turn = &turns.body;
  cn_value *distance = cn_arith_shli_build(turn, one, turns.counter),
           *partner = cn_arith_addi_build(turn, thread, distance);
  cn_value *place = cn_arith_remui_build(turn, thread, cn_arith_addi_build(turn, distance, distance));
  cn_value *leads = cn_arith_cmpi_build(turn, place, zero, CN_ARITH_CMPI_PREDICATE_EQ);
  cn_value *has_partner = cn_arith_cmpi_build(turn, partner, count, CN_ARITH_CMPI_PREDICATE_ULT);
  cn_builder step = cn_when(turn, cn_arith_andi_build(turn, leads, has_partner));
  cn_value *own = cn_memref_load_build(&step, totals, CN_VALUES(thread));
  cn_value *sum =
      combine(arena, &step, op, CN_VALUES(own, cn_memref_load_build(&step, totals, CN_VALUES(partner))));
  cn_memref_store_build(&step, sum, totals, CN_VALUES(thread));
  cn_gpu_barrier_build(turn);
  cn_scf_yield_build(turn, CN_NO_VALUES);
}

static void expand_all_reduce(cn_symbol_table *symbols, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_type index = builder.context->index;
  cn_value *thread = cn_build_index(&builder, 0), *count = cn_build_index(&builder, 1), *first = thread;
  for (int64_t axis = CN_GPU_DIM_X; axis <= CN_GPU_DIM_Z; axis++) {
    thread = cn_arith_addi_build(
        &builder, thread,
        cn_arith_muli_build(&builder, cn_gpu_thread_id_build(&builder, index, axis), count));
    count = cn_arith_muli_build(&builder, count, cn_gpu_block_dim_build(&builder, index, axis));
  }
  cn_value *totals = add_shared_memory(&builder, symbols, cn_result(op, 0)->type);
  cn_memref_store_build(&builder, cn_operand(op, 0), totals, CN_VALUES(thread));
  cn_gpu_barrier_build(&builder);
  build_tree(symbols->arena, &builder, op, totals, thread, count);
  cn_value *total = cn_memref_load_build(&builder, totals, CN_VALUES(first));
  cn_gpu_barrier_build(&builder);
  cn_op_replace(op, CN_VALUES(total));
}

cairn_status *cn_expand_gpu_ops(cn_arena *arena, cn_op *module) {
  static const cn_pattern patterns[] = {{"expand-global-id", CN_GPU_GLOBAL_ID, expand_global_id},
                                        {"split-shuffle", CN_GPU_SHUFFLE, split_shuffle}};
  cn_symbol_table symbols = cn_symbol_table_make(arena, module);
  cn_op_list ops = {0};
  cn_collect_ops(arena, module, &ops);
  bool has_tree = false;
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (op->id != CN_GPU_ALL_REDUCE || op->regions[0].first != op->regions[0].last) continue;
    expand_all_reduce(&symbols, op);
    has_tree = true;
  }
  cn_rewrite(module, &(cn_rewrite_options){patterns, CN_COUNT(patterns), .fold = true});
  return has_tree ? cn_lower_scf_to_cf(arena, module) : NULL;
}
