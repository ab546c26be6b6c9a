// ownership-based-buffer-deallocation: frees each buffer once, on every path.
//
// Each memref has an i1 beside it, its ownership, which says whether the block must free it. Each block ends
// in a bufferization.dealloc of all that it may own, which spares what is passed on and gives that its new
// ownership. A region never owns what it captures or is given by the op around it. A function does not own
// its arguments, and its caller owns its results.
#include "dialect/arith/build.h"
#include "dialect/bufferization/ops.h"
#include "dialect/cf/branch.h"
#include "dialect/func/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/linalg_ext/ops.h"
#include "dialect/memref/build.h"
#include "dialect/scf/build.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"
#include "transform/buffers/liveness.h"

#define MANUAL "bufferization.manual_deallocation"

typedef struct deallocator {
  cn_arena *arena;
  bool passes_ownership; // Private functions return it with their results.
  cn_symbol_table symbols;
  cn_map ownership; // In the block that defines the memref. Absent where it is not known.
} deallocator;

typedef struct block_state {
  deallocator *pass;
  cn_block *block;
  cn_value_list owned; // What it may have to free.
  cn_value *no;
} block_state;

static bool is_memref(const cn_value *value) { return value->type->kind == CN_TYPE_MEMREF; }

static cn_values memrefs_among(cn_arena *arena, cn_values values) {
  cn_value_list memrefs = {0};
  for (size_t i = 0; i < values.count; i++)
    if (is_memref(values.items[i])) CN_PUSH(arena, &memrefs, values.items[i]);
  return CN_SPAN(cn_values, memrefs);
}

static cn_value *constant_at_start(const block_state *self, bool value) {
  cn_builder builder = cn_builder_before(self->block->first);
  return cn_build_bool(&builder, value);
}

static cn_value *not_owned(block_state *self) {
  return self->no ? self->no : (self->no = constant_at_start(self, false));
}

static cn_value *ownership_of(block_state *self, const cn_value *memref) {
  return cn_value_block(memref)->region == self->block->region ? cn_map_get(&self->pass->ownership, memref)
                                                               : not_owned(self);
}

static void set_ownership(const block_state *self, const cn_value *memref, const cn_value *flag) {
  if (cn_value_block(memref) == self->block)
    cn_map_put(self->pass->arena, &self->pass->ownership, memref, flag);
}

static void take(block_state *self, cn_value *memref, const cn_value *flag) {
  set_ownership(self, memref, flag);
  CN_PUSH(self->pass->arena, &self->owned, memref);
}

static bool returns_ownership(const deallocator *pass, const cn_op *function) {
  return pass->passes_ownership && !cn_symbol_is_public(function) && cn_op_body(function, 0);
}

// Whether the op hands memrefs to its regions, or gets its results from them.
static bool is_control_flow(const cn_op *op) {
  return op->region_count && cn_op_has_trait(op, CN_RECURSIVE_EFFECTS) &&
         op->def->dialect != &cn_linalg_dialect && op->def->dialect != &cn_linalg_ext_dialect;
}

static bool gives_ownership(const deallocator *pass, const cn_op *op) {
  return is_control_flow(op) ||
         (op->id == CN_FUNC_CALL &&
          returns_ownership(pass, cn_symbol_find(&pass->symbols, cn_func_call_callee(op))));
}

static cn_types with_flags(cn_arena *arena, cn_context *context, cn_types types) {
  CN_LIST(cn_type) all = {0};
  for (size_t i = 0; i < types.count; i++) CN_PUSH(arena, &all, types.items[i]);
  for (size_t i = 0; i < types.count; i++)
    if (types.items[i]->kind == CN_TYPE_MEMREF) CN_PUSH(arena, &all, context->i1);
  return CN_SPAN(cn_types, all);
}

static void append_operands(cn_arena *arena, cn_op *op, cn_values extra) {
  if (op->group_sizes) op->group_sizes[op->def->operands.count - 1] += (uint32_t)extra.count;
  cn_op_set_operands(op, cn_values_join(arena, op->operands, extra));
}

// Gives the ops of a region that need them a result for the ownership of each memref that they give.
static void add_flag_results(deallocator *pass, const cn_region *region) {
  CN_EACH_BLOCK(block, region) {
    CN_EACH_OP(op, block) {
      if (!memrefs_among(pass->arena, op->results).count || !gives_ownership(pass, op)) continue;
      cn_op_state form = cn_op_state_of(pass->arena, op);
      form.result_types = with_flags(pass->arena, cn_op_context(op), form.result_types);
      cn_builder builder = cn_builder_before(op);
      cn_op *wider = cn_build(&builder, form);
      for (size_t i = 0; i < op->region_count; i++) cn_region_take(&wider->regions[i], &op->regions[i]);
      cn_op_replace(op, cn_values_slice(wider->results, 0, op->results.count));
    }
  }
}

// A view is owned as its sources are, if they agree.
static cn_value *inherited_ownership(block_state *self, const cn_op *op) {
  if (op->id == CN_ARITH_SELECT) return NULL;
  cn_values sources = memrefs_among(self->pass->arena, op->operands);
  cn_value *common = sources.count ? ownership_of(self, sources.items[0]) : not_owned(self);
  for (size_t i = 1; common && i < sources.count; i++) {
    cn_value *other = ownership_of(self, sources.items[i]);
    if (!other || !cn_mixed_equal((cn_mixed_index){common}, (cn_mixed_index){other})) common = NULL;
  }
  return common;
}

static void follow_op(block_state *self, cn_op *op) {
  cn_arena *arena = self->pass->arena;
  if (is_control_flow(op)) {
    cn_value_list flags = {0};
    for (size_t i = memrefs_among(arena, op->operands).count; i--;) CN_PUSH(arena, &flags, not_owned(self));
    if (flags.count) append_operands(arena, op, CN_SPAN(cn_values, flags));
  }
  cn_values memrefs = memrefs_among(arena, op->results);
  bool allocates = op->id == CN_MEMREF_ALLOC || op->id == CN_BUFFERIZATION_CLONE || op->id == CN_FUNC_CALL;
  for (size_t i = 0; i < memrefs.count; i++) {
    if (gives_ownership(self->pass, op))
      take(self, memrefs.items[i], cn_result(op, op->results.count - memrefs.count + i));
    else if (allocates && !cn_op_attr(op, MANUAL))
      take(self, memrefs.items[i], constant_at_start(self, true));
    else
      set_ownership(self, memrefs.items[i], allocates ? not_owned(self) : inherited_ownership(self, op));
  }
}

static cn_value *build_owned_clone(block_state *self, cn_builder *builder, cn_value *memref) {
  cn_value *clone = cn_bufferization_clone_build(builder, memref->type, memref);
  take(self, clone, cn_build_bool(builder, true));
  return clone;
}

// The memref if it is owned, and otherwise a copy.
static cn_value *build_owned(block_state *self, cn_builder *builder, cn_value *memref) {
  cn_value *flag = ownership_of(self, memref);
  const cn_op *select = cn_defined_by(memref, CN_ARITH_SELECT);
  if (!flag && select && ownership_of(self, cn_operand(select, 1)) &&
      ownership_of(self, cn_operand(select, 2)))
    flag = cn_arith_select_build(builder, cn_operand(select, 0), ownership_of(self, cn_operand(select, 1)),
                                 ownership_of(self, cn_operand(select, 2)));
  if (!flag) return build_owned_clone(self, builder, memref);
  if (cn_mixed_is((cn_mixed_index){flag}, 1)) return memref;
  cn_if choice = cn_if_begin(builder, CN_TYPES(memref->type), flag);
  cn_scf_yield_build(&choice.then_body, CN_VALUES(memref));
  cn_scf_yield_build(&choice.else_body,
                     CN_VALUES(cn_bufferization_clone_build(&choice.else_body, memref->type, memref)));
  take(self, cn_result(choice.op, 0), cn_build_bool(builder, true));
  return cn_result(choice.op, 0);
}

// What must be freed is the whole allocation behind a view.
static cn_value *build_base(cn_builder *builder, cn_value *memref) {
  if (!cn_memref_is_strided(memref->type))
    memref = cn_build_reinterpret_cast(builder, memref, cn_mixed_constant(0), NULL, CN_NO_I64S);
  return cn_result(cn_build_metadata(builder, memref), 0);
}

typedef struct freed {
  cn_value_list bases, flags;
} freed;

static freed list_freed(block_state *self, cn_builder *builder) {
  freed list = {0};
  for (size_t i = 0; i < self->owned.count; i++) {
    if (!ownership_of(self, self->owned.items[i])) continue; // Only in a block that cannot be reached.
    CN_PUSH(self->pass->arena, &list.bases, build_base(builder, self->owned.items[i]));
    CN_PUSH(self->pass->arena, &list.flags, ownership_of(self, self->owned.items[i]));
  }
  return list;
}

// Returns the ownership of each memref that is retained.
static cn_values build_dealloc(block_state *self, cn_builder *builder, freed list, cn_values retained) {
  cn_arena *arena = self->pass->arena;
  cn_type *types = CN_NEW(arena, cn_type, retained.count);
  for (size_t i = 0; i < retained.count; i++) types[i] = builder->context->i1;
  return cn_bufferization_dealloc_build(builder, (cn_types){types, retained.count},
                                        CN_SPAN(cn_values, list.bases), CN_SPAN(cn_values, list.flags),
                                        retained)
      ->results;
}

static void end_region(block_state *self, cn_op *terminator) {
  cn_arena *arena = self->pass->arena;
  cn_builder builder = cn_builder_before(terminator);
  bool gives_flags =
      terminator->id != CN_FUNC_RETURN || returns_ownership(self->pass, cn_op_parent(terminator));
  for (size_t i = 0; !gives_flags && i < terminator->operands.count; i++)
    if (is_memref(cn_operand(terminator, i)))
      cn_op_set_operand(terminator, i, build_owned(self, &builder, cn_operand(terminator, i)));
  cn_values retained = memrefs_among(arena, terminator->operands);
  if (!retained.count && !self->owned.count) return;
  cn_values flags = build_dealloc(self, &builder, list_freed(self, &builder), retained);
  if (gives_flags) append_operands(arena, terminator, flags);
}

// The same, but only if the branch takes this edge.
static freed on_edge(cn_arena *arena, cn_builder *builder, freed list, cn_value *condition,
                     bool is_taken_if) {
  cn_value_list flags = {0};
  for (size_t i = 0; i < list.flags.count; i++) {
    cn_value *taken =
        is_taken_if ? condition : cn_arith_xori_build(builder, cn_build_bool(builder, true), condition);
    CN_PUSH(arena, &flags, cn_arith_andi_build(builder, list.flags.items[i], taken));
  }
  return (freed){list.bases, flags};
}

static void end_with_branch(block_state *self, cn_op *branch, const cn_liveness *liveness) {
  cn_arena *arena = self->pass->arena;
  cn_builder builder = cn_builder_before(branch);
  cn_value *condition = branch->successor_count > 1 ? cn_operand(branch, 0) : NULL;
  cn_edge *edges = cn_branch_edges(arena, branch);
  freed list = list_freed(self, &builder);
  cn_values retained[2] = {{0}};
  cn_map flags[2] = {{{0}}};
  for (size_t i = 0; i < branch->successor_count; i++) {
    cn_values passed = memrefs_among(arena, edges[i].values);
    retained[i] = cn_values_join(arena, passed, cn_live_memrefs(liveness, edges[i].block));
    cn_values results = build_dealloc(
        self, &builder, condition ? on_edge(arena, &builder, list, condition, !i) : list, retained[i]);
    edges[i].values = cn_values_join(arena, edges[i].values, cn_values_slice(results, 0, passed.count));
    for (size_t j = 0; j < results.count; j++) {
      cn_map_put(arena, &flags[i], retained[i].items[j], results.items[j]);
      set_ownership(self, retained[i].items[j], results.items[j]);
    }
  }
  for (size_t i = 0; condition && i < retained[0].count; i++) {
    const cn_value *memref = retained[0].items[i];
    cn_value *otherwise = cn_map_get(&flags[1], memref);
    if (otherwise)
      set_ownership(self, memref,
                    cn_arith_select_build(&builder, condition, cn_map_get(&flags[0], memref), otherwise));
    cn_map_put(arena, &flags[1], memref, NULL);
  }
  cn_build_branch_like(&builder, branch, branch->def, condition, edges);
  cn_op_erase(branch);
}

static void deallocate_region(deallocator *pass, const cn_region *region);

static void deallocate_block(deallocator *pass, cn_block *block, const cn_liveness *liveness) {
  block_state self = {pass, block};
  cn_values live = cn_live_memrefs(liveness, block), arguments = memrefs_among(pass->arena, block->arguments);
  for (size_t i = 0; i < live.count; i++) CN_PUSH(pass->arena, &self.owned, live.items[i]);
  bool is_entry = block->region->op->id == CN_FUNC_FUNC && !block->previous;
  for (size_t i = 0; i < arguments.count; i++)
    take(&self, arguments.items[i],
         is_entry ? not_owned(&self) : cn_block_add_argument(block, arguments.items[i]->type->context->i1));
  CN_EACH_OP(op, block) {
    for (size_t i = 0; i < op->region_count; i++) deallocate_region(pass, &op->regions[i]);
    if (!cn_op_has_trait(op, CN_TERMINATOR))
      follow_op(&self, op);
    else if (op->successor_count > 2 || cn_is_switch(op))
      continue;
    else if (op->successor_count)
      end_with_branch(&self, op, liveness);
    else
      end_region(&self, op);
  }
}

static void deallocate_region(deallocator *pass, const cn_region *region) {
  if (!region->first) return;
  add_flag_results(pass, region);
  cn_liveness liveness = cn_liveness_make(pass->arena, region);
  for (size_t i = 0; i < liveness.order.count; i++)
    if (liveness.order.items[i]->first) deallocate_block(pass, liveness.order.items[i], &liveness);
}

static cairn_status *check_op(cn_arena *arena, const cn_op *op, bool has_memrefs) {
  if (op->id == CN_BUFFERIZATION_DEALLOC || op->id == CN_MEMREF_REALLOC ||
      (op->id == CN_MEMREF_DEALLOC && !cn_op_attr(op, MANUAL)))
    return cn_op_error(op, "frees memory, which no op may do ahead of this pass");
  if (op->id == CN_UNREGISTERED_OP)
    return cn_op_error(op, "has unknown effects on memory, so buffers cannot be freed around it");
  if (op->successor_count && has_memrefs && (!cn_is_branch(op) || cn_is_switch(op)))
    return cn_op_unsupported(op, "has successors among which buffers cannot be freed");
  if (op->region_count && memrefs_among(arena, op->results).count && !is_control_flow(op))
    return cn_op_unsupported(op, "gives memrefs from its regions in a way that is not known");
  for (size_t i = 0; i < op->region_count; i++)
    if (cn_has_cycle(arena, &op->regions[i]))
      return cn_op_unsupported(op, "has a cycle of blocks; only structured loops are supported");
  return NULL;
}

static cairn_status *deallocate_function(deallocator *pass, cn_op *function) {
  cn_op_list ops = {0};
  cn_collect_ops(pass->arena, function, &ops);
  CN_PUSH(pass->arena, &ops, function);
  bool has_memrefs = memrefs_among(pass->arena, cn_op_body(function, 0)->arguments).count;
  for (size_t i = 0; i < ops.count; i++)
    has_memrefs |= memrefs_among(pass->arena, ops.items[i]->results).count;
  for (size_t i = 0; i < ops.count; i++) CN_TRY(check_op(pass->arena, ops.items[i], has_memrefs));
  deallocate_region(pass, &function->regions[0]);
  if (returns_ownership(pass, function))
    cn_function_update_type(function,
                            with_flags(pass->arena, cn_op_context(function), cn_function_results(function)));
  return NULL;
}

static cairn_status *deallocate(const cn_pass_run *run, cn_op *root) {
  deallocator pass = {.arena = run->scratch,
                      .passes_ownership = cn_pass_flag(run, "private-function-dynamic-ownership")};
  cn_op_list ops = {0};
  cn_collect_ops(pass.arena, root, &ops);
  CN_PUSH(pass.arena, &ops, root);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (op->id != CN_FUNC_FUNC || !cn_op_body(op, 0)) continue;
    if (pass.symbols.owner != cn_nearest_symbol_table(op))
      pass.symbols = cn_symbol_table_make(pass.arena, cn_nearest_symbol_table(op));
    CN_TRY(deallocate_function(&pass, op));
  }
  return NULL;
}

const cn_pass cn_ownership_based_buffer_deallocation_pass = {
    .name = "ownership-based-buffer-deallocation",
    .doc = "Ends each block with a bufferization.dealloc of the buffers that it owns.",
    .options = "private-function-dynamic-ownership",
    .run = deallocate};
