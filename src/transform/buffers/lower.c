// Lowers bufferization.dealloc, bufferization.clone and memref.realloc.
#include "dialect/arith/build.h"
#include "dialect/bufferization/ops.h"
#include "dialect/func/build.h"
#include "dialect/memref/build.h"
#include "dialect/scf/build.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"
#include "ir/verify.h"

static cn_value *build_address(cn_builder *builder, cn_value *memref) {
  return cn_memref_extract_aligned_pointer_as_index_build(builder, memref);
}

static cn_value *build_differs(cn_builder *builder, cn_value *a, cn_value *b) {
  return cn_arith_cmpi_build(builder, a, b, CN_ARITH_CMPI_PREDICATE_NE);
}

static void build_free_if(cn_builder *builder, cn_value *condition, cn_value *memref) {
  cn_builder guarded = cn_when(builder, condition);
  cn_memref_dealloc_build(&guarded, memref);
}

static cn_values lower_single(cn_arena *arena, cn_builder *builder, const cn_op *op) {
  cn_value *memref = cn_operand(op, 0), *condition = cn_operand(op, 1), *is_free = NULL;
  cn_values retained = cn_bufferization_dealloc_retained(op);
  cn_value *address = retained.count ? build_address(builder, memref) : NULL;
  cn_value **flags = CN_NEW(arena, cn_value *, retained.count);
  for (size_t i = 0; i < retained.count; i++)
    flags[i] = build_differs(builder, address, build_address(builder, retained.items[i]));
  for (size_t i = 0; i < retained.count; i++)
    is_free = i ? cn_arith_andi_build(builder, is_free, flags[i]) : flags[i];
  build_free_if(builder, is_free ? cn_arith_andi_build(builder, is_free, condition) : condition, memref);
  for (size_t i = 0; i < retained.count; i++)
    flags[i] = cn_arith_andi_build(
        builder, cn_arith_xori_build(builder, flags[i], cn_build_bool(builder, true)), condition);
  return (cn_values){flags, retained.count};
}

// With several buffers, a shared function compares their addresses, so that the code stays linear in size. It
// takes these lists, and fills in the last two.
enum { FREED, RETAINED, CONDITIONS, IS_FREED, IS_OWNED, LIST_COUNT };

static cn_type list_type(cn_context *context, size_t list, int64_t length) {
  return cn_memref_type(CN_I64S(length), list <= RETAINED ? context->index : context->i1);
}

static cn_for loop_to(cn_builder *builder, cn_value *end, cn_values state) {
  return cn_for_begin(builder, cn_build_index(builder, 0), end, cn_build_index(builder, 1), state);
}

static cn_value *load(cn_builder *builder, cn_value *list, cn_value *position) {
  return cn_memref_load_build(builder, list, CN_VALUES(position));
}

// Whether `address` is none of the first `count` of a list, and `so_far` holds. If `owned` is a list too,
// this adds `condition` to its entries for those that are the same.
static cn_value *build_is_absent(cn_builder *builder, cn_value *address, cn_value *list, cn_value *count,
                                 cn_value *so_far, cn_value *owned, cn_value *condition) {
  cn_for loop = loop_to(builder, count, CN_VALUES(so_far));
  cn_value *other = load(&loop.body, list, loop.counter);
  if (owned) {
    cn_builder same =
        cn_when(&loop.body, cn_arith_cmpi_build(&loop.body, other, address, CN_ARITH_CMPI_PREDICATE_EQ));
    cn_memref_store_build(&same, cn_arith_ori_build(&same, load(&same, owned, loop.counter), condition),
                          owned, CN_VALUES(loop.counter));
  }
  cn_value *differs = build_differs(&loop.body, other, address);
  cn_scf_yield_build(&loop.body, CN_VALUES(cn_arith_andi_build(&loop.body, loop.carried.items[0], differs)));
  return cn_result(loop.op, 0);
}

static cn_attr add_helper(cn_arena *arena, cn_op *module) {
  cn_context *context = cn_op_context(module);
  cn_type types[LIST_COUNT];
  for (size_t i = 0; i < LIST_COUNT; i++) types[i] = list_type(context, i, CN_DYNAMIC);
  cn_builder detached = {.context = context, .location = module->location};
  cn_op *function = cn_build_function(&detached, cn_text("dealloc_helper"), (cn_types){types, LIST_COUNT},
                                      CN_NO_TYPES, false);
  cn_builder builder = cn_builder_at_end(&detached, cn_op_body(function, 0));
  cn_value *const *lists = builder.block->arguments.items;
  cn_value *freed_count = cn_build_size(&builder, lists[FREED], 0).value,
           *retained_count = cn_build_size(&builder, lists[RETAINED], 0).value;
  cn_for clear = loop_to(&builder, retained_count, CN_NO_VALUES);
  cn_memref_store_build(&clear.body, cn_build_bool(&clear.body, false), lists[IS_OWNED],
                        CN_VALUES(clear.counter));
  cn_scf_yield_build(&clear.body, CN_NO_VALUES);

  cn_for each = loop_to(&builder, freed_count, CN_NO_VALUES);
  cn_value *address = load(&each.body, lists[FREED], each.counter),
           *condition = load(&each.body, lists[CONDITIONS], each.counter);
  cn_value *is_free = build_is_absent(&each.body, address, lists[RETAINED], retained_count,
                                      cn_build_bool(&each.body, true), lists[IS_OWNED], condition);
  is_free = build_is_absent(&each.body, address, lists[FREED], each.counter, is_free, NULL, NULL);
  cn_memref_store_build(&each.body, cn_arith_andi_build(&each.body, is_free, condition), lists[IS_FREED],
                        CN_VALUES(each.counter));
  cn_scf_yield_build(&each.body, CN_NO_VALUES);
  cn_func_return_build(&builder, CN_NO_VALUES);
  cn_symbol_table symbols = cn_symbol_table_make(arena, module);
  return cn_symbol_add(&symbols, function);
}

static void fill_list(cn_builder *builder, cn_value *list, cn_values items) {
  for (size_t i = 0; i < items.count; i++) {
    cn_value *item = items.items[i]->type->kind == CN_TYPE_MEMREF ? build_address(builder, items.items[i])
                                                                  : items.items[i];
    cn_memref_store_build(builder, item, list, CN_VALUES(cn_build_index(builder, (int64_t)i)));
  }
}

// Allocates the lists named, fills those that have items, and sets their views without a length.
static void build_lists(cn_builder *builder, cn_i64s names, const cn_values *items, cn_value **lists,
                        cn_value **views) {
  for (size_t i = 0; i < names.count; i++) {
    size_t name = (size_t)names.items[i];
    lists[name] = cn_memref_alloc_build(
        builder, list_type(builder->context, name, (int64_t)items[name].count), CN_NO_VALUES, CN_NO_VALUES);
  }
  for (size_t i = 0; i < names.count; i++)
    if (names.items[i] < IS_FREED) fill_list(builder, lists[names.items[i]], items[names.items[i]]);
  for (size_t i = 0; i < names.count; i++)
    views[names.items[i]] = cn_memref_cast_build(
        builder, list_type(builder->context, (size_t)names.items[i], CN_DYNAMIC), lists[names.items[i]]);
}

static cn_values lower_several(cn_arena *arena, cn_builder *builder, const cn_op *op, cn_attr helper) {
  cn_values memrefs = cn_bufferization_dealloc_memrefs(op), retained = cn_bufferization_dealloc_retained(op);
  cn_values items[LIST_COUNT] = {memrefs, retained, cn_bufferization_dealloc_conditions(op), memrefs,
                                 retained};
  cn_value *lists[LIST_COUNT], *views[LIST_COUNT];
  build_lists(builder, CN_I64S(FREED, CONDITIONS, RETAINED), items, lists, views);
  build_lists(builder, CN_I64S(IS_FREED, IS_OWNED), items, lists, views);
  cn_func_call_build(builder, CN_NO_TYPES, (cn_values){views, LIST_COUNT}, helper);
  for (size_t i = 0; i < memrefs.count; i++)
    build_free_if(builder, load(builder, lists[IS_FREED], cn_build_index(builder, (int64_t)i)),
                  memrefs.items[i]);
  cn_value **flags = CN_NEW(arena, cn_value *, retained.count);
  for (size_t i = 0; i < retained.count; i++)
    flags[i] = load(builder, lists[IS_OWNED], cn_build_index(builder, (int64_t)i));
  for (size_t i = 0; i < LIST_COUNT; i++) cn_memref_dealloc_build(builder, lists[i]);
  return (cn_values){flags, retained.count};
}

static cairn_status *lower_dealloc(cn_arena *arena, const cn_op *root, cn_op *op, cn_map *helpers) {
  cn_builder builder = cn_builder_before(op);
  size_t count = cn_bufferization_dealloc_memrefs(op).count;
  cn_value_list noes = {0};
  for (size_t i = 0; !count && i < op->results.count; i++)
    CN_PUSH(arena, &noes, cn_build_bool(&builder, false));
  cn_op *module = cn_nearest_symbol_table(op);
  if (count > 1 && !cn_op_has_trait(root, CN_SYMBOL_TABLE))
    return cn_op_error(op, "needs a helper function, so the pass must run on a module");
  if (count > 1 && !cn_map_get(helpers, module))
    cn_map_put(arena, helpers, module, add_helper(arena, module));
  cn_op_replace(op, count > 1 ? lower_several(arena, &builder, op, cn_map_get(helpers, module))
                    : count   ? lower_single(arena, &builder, op)
                              : CN_SPAN(cn_values, noes));
  return NULL;
}

static cairn_status *lower_clone(cn_arena *arena, cn_op *op) {
  cn_type type = cn_result(op, 0)->type, plain = cn_memref_with_layout(type, type->shape, NULL);
  if (type->unranked || !cn_memref_can_cast(arena, plain, type))
    return cn_op_unsupported(op, "needs a type that a new row-major buffer can be cast to");
  cn_builder builder = cn_builder_before(op);
  cn_values sizes = cn_mixed_operands(
      arena, cn_build_sizes(&builder, cn_build_memref_cast(&builder, type, cn_operand(op, 0))));
  cn_value *copy =
      cn_build_memref_cast(&builder, type, cn_memref_alloc_build(&builder, plain, sizes, CN_NO_VALUES));
  cn_memref_copy_build(&builder, cn_operand(op, 0), copy);
  cn_op_replace(op, CN_VALUES(copy));
  return NULL;
}

static cairn_status *lower(const cn_pass_run *run, cn_op *root, bool lowers_clones) {
  cn_op_list ops = {0};
  cn_map helpers = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    if (ops.items[i]->id == CN_BUFFERIZATION_DEALLOC)
      CN_TRY(lower_dealloc(run->scratch, root, ops.items[i], &helpers));
    if (ops.items[i]->id == CN_BUFFERIZATION_CLONE && lowers_clones)
      CN_TRY(lower_clone(run->scratch, ops.items[i]));
  }
  return NULL;
}

static cairn_status *lower_deallocations(const cn_pass_run *run, cn_op *root) {
  return lower(run, root, false);
}
static cairn_status *lower_all(const cn_pass_run *run, cn_op *root) { return lower(run, root, true); }

const cn_pass cn_bufferization_lower_deallocations_pass = {
    .name = "bufferization-lower-deallocations",
    .doc = "Turns bufferization.dealloc into comparisons of addresses and memref.dealloc.",
    .run = lower_deallocations};

const cn_pass cn_convert_bufferization_to_memref_pass = {
    .name = "convert-bufferization-to-memref",
    .doc = "Lowers bufferization.dealloc and bufferization.clone.",
    .run = lower_all};

// A buffer that is long enough already is kept.
static void expand_realloc(cn_op *op, bool frees) {
  cn_builder builder = cn_builder_before(op);
  cn_value *old = cn_operand(op, 0);
  cn_type type = cn_result(op, 0)->type;
  cn_mixed_index old_size = cn_build_size(&builder, old, 0),
                 size = {cn_memref_realloc_dynamic_result_size(op), type->shape.items[0]};
  cn_value *had = cn_build_mixed(&builder, old_size);
  cn_value *grows =
      cn_arith_cmpi_build(&builder, had, cn_build_mixed(&builder, size), CN_ARITH_CMPI_PREDICATE_ULT);
  cn_if choice = cn_if_begin(&builder, CN_TYPES(type), grows);
  cn_value *larger = cn_memref_alloc_build(&choice.then_body, type, cn_operand_group(op, 1), CN_NO_VALUES);
  cn_memref_alloc_set_alignment(larger->op, cn_memref_realloc_alignment_attr(op));
  if (!old_size.value && !size.value) old_size.constant = cn_min(old_size.constant, size.constant);
  cn_arena *arena = builder.context->arena;
  cn_value *start =
      cn_build_subview(&choice.then_body, larger, cn_slice_of_sizes(arena, (cn_mixed_indices){&old_size, 1}));
  if (cn_may_be_equal(old->type->shape.items[0], start->type->shape.items[0]))
    cn_memref_copy_build(&choice.then_body, old, start);
  if (frees) cn_memref_dealloc_build(&choice.then_body, old);
  cn_scf_yield_build(&choice.then_body, CN_VALUES(larger));
  cn_op *same = cn_build_slice_op(&choice.else_body, &cn_memref_reinterpret_cast_op_def, type, CN_VALUES(old),
                                  cn_slice_of_sizes(arena, (cn_mixed_indices){&size, 1}));
  cn_scf_yield_build(&choice.else_body, same->results);
  cn_op_replace(op, choice.op->results);
}

static cairn_status *expand_reallocs(const cn_pass_run *run, cn_op *root) {
  cairn_text given = {0};
  bool frees = !cn_pass_option(run, "emit-deallocs", &given) || cn_pass_flag(run, "emit-deallocs");
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->id == CN_MEMREF_REALLOC) expand_realloc(ops.items[i], frees);
  return NULL;
}

const cn_pass cn_expand_realloc_pass = {.name = "expand-realloc",
                                        .doc = "Turns memref.realloc into a test, an allocation and a copy.",
                                        .options = "emit-deallocs",
                                        .run = expand_reallocs};
