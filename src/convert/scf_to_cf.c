// Lowers scf's loops and branches to blocks. Each op splits its block, and its regions go between the halves.
#include "convert/scf_to_cf.h"
#include "convert/driver.h"
#include "convert/rare_ops.h"
#include "dialect/arith/build.h"
#include "dialect/cf/branch.h"
#include "dialect/scf/build.h"
#include "ir/pass.h"
#include "transform/loops/reshape.h"

static cn_builder *at_end(cn_converter *converter, cn_block *block) {
  converter->builder = cn_builder_at_end(&converter->builder, block);
  return &converter->builder;
}

// Moves the region's blocks ahead of `before`, turns each scf.yield into a jump, and returns the entry.
static cn_block *inline_region(cn_converter *converter, cn_region *region, cn_block *before,
                               cn_block *target) {
  cn_block *entry = region->first;
  CN_EACH_BLOCK(block, region) {
    cn_op *yield = block->last;
    if (yield->id != CN_SCF_YIELD) continue;
    cn_cf_br_build(at_end(converter, block), yield->operands, target);
    cn_convert_to(converter, yield, CN_NO_VALUES);
  }
  cn_convert_move_blocks(converter, region, before->region, before);
  return entry;
}

static bool lower_for(cn_converter *converter, cn_op *op, cn_values operands) {
  (void)operands;
  cn_arena *arena = converter->arena;
  cn_block *start = op->block, *test = cn_op_body(op, 0);
  cn_values carried = cn_for_carried(op);
  cn_value *counter = cn_for_counter(op);
  cn_block *end = cn_convert_split_block(converter, op, CN_NO_TYPES);
  cn_block *body = cn_convert_split_block(converter, test->first, CN_NO_TYPES);
  cn_op *yield = body->last;
  cn_convert_move_blocks(converter, cn_scf_for_region(op), end->region, end);

  cn_builder *builder = at_end(converter, body);
  cn_value *next = cn_arith_addi_build(builder, counter, cn_scf_for_step(op));
  cn_cf_br_build(builder, cn_values_join(arena, CN_VALUES(next), yield->operands), test);
  cn_convert_to(converter, yield, CN_NO_VALUES);
  cn_cf_br_build(at_end(converter, start),
                 cn_values_join(arena, CN_VALUES(cn_scf_for_lower_bound(op)), cn_scf_for_init_args(op)),
                 test);
  cn_value *goes_on = cn_arith_cmpi_build(at_end(converter, test), counter, cn_scf_for_upper_bound(op),
                                          cn_scf_for_unsigned_cmp(op) ? CN_ARITH_CMPI_PREDICATE_ULT
                                                                      : CN_ARITH_CMPI_PREDICATE_SLT);
  cn_cf_cond_br_build(builder, goes_on, CN_NO_VALUES, CN_NO_VALUES, body, end);
  return cn_convert_to(converter, op, carried);
}

static bool lower_if(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_block *start = op->block, *join = cn_convert_split_block(converter, op, CN_NO_TYPES);
  if (op->results.count) {
    cn_block *rest = join;
    join = cn_convert_add_block(converter, rest->region, rest, cn_types_of(converter->arena, op->results));
    cn_cf_br_build(at_end(converter, join), CN_NO_VALUES, rest);
  }
  cn_block *taken = inline_region(converter, &op->regions[0], join, join);
  cn_block *otherwise = inline_region(converter, &op->regions[1], join, join);
  cn_cf_cond_br_build(at_end(converter, start), operands.items[0], CN_NO_VALUES, CN_NO_VALUES, taken,
                      otherwise ? otherwise : join);
  return cn_convert_to(converter, op, join->arguments);
}

static bool lower_execute_region(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_block *start = op->block,
           *join = cn_convert_split_block(converter, op, cn_types_of(converter->arena, op->results));
  cn_block *entry = inline_region(converter, &op->regions[0], join, join);
  cn_cf_br_build(at_end(converter, start), operands, entry);
  return cn_convert_to(converter, op, join->arguments);
}

// The state is the type in which the index is compared, unless a case needs more bits.
static bool lower_index_switch(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_context *context = converter->builder.context;
  cn_block *start = op->block,
           *join = cn_convert_split_block(converter, op, cn_types_of(converter->arena, op->results));
  cn_edge *edges = CN_NEW(converter->arena, cn_edge, op->region_count);
  for (size_t i = 1; i <= op->region_count; i++)
    edges[i % op->region_count].block =
        inline_region(converter, &op->regions[i % op->region_count], join, join);
  cn_i64s cases = cn_scf_index_switch_cases(op);
  cn_type type = *(const cn_type *)converter->state;
  for (size_t i = 0; i < cases.count; i++)
    if (cases.items[i] != (int32_t)cases.items[i]) type = context->i64;
  cn_builder *builder = at_end(converter, start);
  cn_build_switch(builder, &cn_cf_switch_op_def, cn_arith_index_cast_build(builder, type, operands.items[0]),
                  cases, edges);
  return cn_convert_to(converter, op, join->arguments);
}

static bool only_forwards(const cn_block *block) {
  if (block->first != block->last || block->last->operands.count != block->arguments.count) return false;
  for (size_t i = 0; i < block->arguments.count; i++)
    if (cn_operand(block->last, i) != cn_argument(block, i)) return false;
  return true;
}

static bool lower_while(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_block *start = op->block, *before = cn_op_body(op, 0), *again = before;
  cn_block *end = cn_convert_split_block(converter, op, CN_NO_TYPES);
  cn_op *condition = before->last;
  cn_convert_move_blocks(converter, cn_scf_while_before(op), end->region, end);
  if (!only_forwards(cn_op_body(op, 1)))
    again = inline_region(converter, cn_scf_while_after(op), end, before);
  cn_cf_br_build(at_end(converter, start), operands, before);
  cn_cf_cond_br_build(at_end(converter, before), cn_scf_condition_condition(condition),
                      cn_scf_condition_args(condition), CN_NO_VALUES, again, end);
  cn_convert_to(converter, condition, CN_NO_VALUES);
  return cn_convert_to(converter, op, cn_scf_condition_args(condition));
}

// Becomes a nest of scf.for, which are lowered in turn.
static bool lower_parallel(cn_converter *converter, cn_op *op, cn_values operands) {
  (void)operands;
  size_t count = cn_scf_parallel_step(op).count;
  cn_for *loops = CN_NEW(converter->arena, cn_for, count);
  cn_value **counters = CN_NEW(converter->arena, cn_value *, count);
  for (size_t i = 0; i < count; i++) {
    cn_builder *outer = i ? &loops[i - 1].body : &converter->builder;
    loops[i] = cn_for_begin(outer, cn_scf_parallel_lower_bound(op).items[i],
                            cn_scf_parallel_upper_bound(op).items[i], cn_scf_parallel_step(op).items[i],
                            i ? loops[i - 1].carried : cn_scf_parallel_init_vals(op));
    counters[i] = loops[i].counter;
    if (i) cn_scf_yield_build(outer, loops[i].op->results);
  }
  cn_for *inner = &loops[count - 1];
  const cn_op *reduce = cn_op_body(op, 0)->last;
  cn_values terms =
      cn_convert_inline_block(converter, &inner->body, cn_op_body(op, 0), (cn_values){counters, count});
  cn_value **next = CN_NEW(converter->arena, cn_value *, terms.count);
  for (size_t i = 0; i < terms.count; i++)
    next[i] = cn_convert_inline_block(converter, &inner->body, cn_op_body(reduce, i),
                                      CN_VALUES(inner->carried.items[i], terms.items[i]))
                  .items[0];
  cn_scf_yield_build(&inner->body, (cn_values){next, terms.count});
  return cn_convert_to(converter, op, loops[0].op->results);
}

static void lower_foralls(cn_arena *arena, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(arena, root, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->id == CN_SCF_FORALL && !ops.items[i]->results.count)
      cn_forall_to_parallel(arena, ops.items[i]);
}

static cairn_status *lower(cn_arena *arena, cn_op *root, cn_type switch_type) {
  lower_foralls(arena, root);
  static const cn_legality_rule rules[] = {{"scf.for", CN_ILLEGAL},
                                           {"scf.if", CN_ILLEGAL},
                                           {"scf.while", CN_ILLEGAL},
                                           {"scf.parallel", CN_ILLEGAL},
                                           {"scf.forall", CN_ILLEGAL},
                                           {"scf.index_switch", CN_ILLEGAL},
                                           {"scf.execute_region", CN_ILLEGAL},
                                           {NULL, CN_LEGAL}};
  static const cn_conversion_pattern patterns[] = {{CN_SCF_FOR, lower_for},
                                                   {CN_SCF_IF, lower_if},
                                                   {CN_SCF_WHILE, lower_while},
                                                   {CN_SCF_INDEX_SWITCH, lower_index_switch},
                                                   {CN_SCF_EXECUTE_REGION, lower_execute_region},
                                                   {CN_SCF_PARALLEL, lower_parallel, {CN_SCF_FOR}}};
  return cn_run_conversion(
      arena, root, &(cn_conversion){rules, patterns, CN_COUNT(patterns), &switch_type, .is_backward = true});
}

cairn_status *cn_lower_scf_to_cf(cn_arena *arena, cn_op *root) {
  return lower(arena, root, cn_op_context(root)->i64);
}

// Back ends have no cf.switch.
static cairn_status *lower_for_back_end(cn_arena *arena, cn_op *function) {
  CN_TRY(cn_lower_scf_to_cf(arena, function));
  cn_op_list ops = {0};
  cn_collect_ops(arena, function, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    if (ops.items[i]->id != CN_CF_SWITCH) continue;
    cn_build_switch_as_branches(arena, cn_builder_before(ops.items[i]), ops.items[i]);
    cn_op_erase(ops.items[i]);
  }
  return NULL;
}

static cairn_status *convert_scf_to_cf(const cn_pass_run *run, cn_op *root) {
  // mlir-opt switches on the low 32 bits of an index, and the plain pass gives what it gives.
  if (!cn_pass_flag(run, "where-needed")) return lower(run->scratch, root, run->context->i32);
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  bool is_needed = false;
  for (size_t i = 0; i < ops.count; i++) {
    is_needed |= ops.items[i]->id == CN_SCF_EXECUTE_REGION;
    if (!is_needed || !cn_op_has_trait(ops.items[i], CN_ISOLATED)) continue;
    CN_TRY(lower_for_back_end(run->scratch, ops.items[i]));
    is_needed = false;
  }
  return NULL;
}

const cn_pass cn_convert_scf_to_cf_pass = {
    .name = "convert-scf-to-cf",
    .doc = "Turns structured loops and branches into blocks and jumps. where-needed takes only the functions "
           "that hold an scf.execute_region.",
    .options = "where-needed",
    .run = convert_scf_to_cf};
