// sdy-partition: rewrites a program on whole tensors, in place, as the program of one device.
#include "transform/sdy/partition.h"
#include "dialect/func/build.h"
#include "dialect/sdy/ops.h"
#include "ir/pass.h"
#include "transform/sdy/partitioner.h"

typedef struct rewriter {
  cn_partitioner *partitioner;
  cn_arena *arena;
  cn_split manual;
} rewriter;

// `value` is one device's part from now on.
static void define(const rewriter *self, cn_value *value, cn_sharding sharding) {
  cn_tensor_plan *plan = cn_plan_of(self->partitioner, value);
  value->type = cn_local_type(self->arena, plan->whole, sharding);
  CN_PUSH(self->arena, &plan->shards, (cn_shard){value, sharding});
}

static cn_sharding wanted_by(const rewriter *self, const cn_value *value) {
  return cn_plan_of(self->partitioner, value)->wanted;
}

static cn_sharding replicated(const rewriter *self, const cn_value *value) {
  return cn_replicated(self->arena, cn_plan_of(self->partitioner, value)->whole);
}

// A value that was never defined otherwise is whole.
static cn_tensor_plan *defined_plan(const rewriter *self, cn_value *value) {
  cn_tensor_plan *plan = cn_plan_of(self->partitioner, value);
  if (!plan->shards.count) define(self, value, replicated(self, value));
  return plan;
}

// Copies are made ahead of their first user, and serve the later ones that can see them. A sum is finished
// once.
static void supply(const rewriter *self, cn_op *user, size_t position, cn_sharding sharding) {
  cn_tensor_plan *plan = defined_plan(self, cn_operand(user, position));
  cn_shard source = plan->shards.items[0];
  for (size_t i = 0; i < plan->shards.count; i++) {
    cn_shard shard = plan->shards.items[i];
    if (!cn_op_ancestor_in(user, cn_value_block(shard.value))) continue;
    if (cn_shardings_equal(shard.sharding, sharding)) {
      cn_op_set_operand(user, position, shard.value);
      return;
    }
    if (source.sharding.terms && !sharding.terms) source = shard;
  }
  cn_resharder resharder = {self->arena, cn_builder_before(user), self->manual};
  cn_value *copy = cn_reshard(&resharder, source, sharding);
  CN_PUSH(self->arena, &plan->shards, (cn_shard){copy, sharding});
  cn_op_set_operand(user, position, copy);
}

static void supply_whole(const rewriter *self, cn_op *user) {
  for (size_t i = 0; i < user->operands.count; i++)
    supply(self, user, i, replicated(self, cn_operand(user, i)));
}

static void supply_outlets(const rewriter *self, cn_op *user) {
  const cn_tensor_plan *outlets = cn_map_get(&self->partitioner->outlets, user);
  for (size_t i = 0; i < user->operands.count; i++) supply(self, user, i, outlets[i].wanted);
}

static void supply_like(const rewriter *self, cn_op *user, cn_values models) {
  for (size_t i = 0; i < models.count; i++) supply(self, user, i, wanted_by(self, models.items[i]));
}

static void define_like(const rewriter *self, cn_values values, cn_values models) {
  for (size_t i = 0; i < values.count; i++) define(self, values.items[i], wanted_by(self, models.items[i]));
}

// The split by which all operands of an additive op are unfinished sums, if they can stay so.
static cn_split passed_terms(const rewriter *self, const cn_op *op, const cn_split *splits, size_t count) {
  if (!cn_is_additive(op)) return NULL;
  cn_split terms = defined_plan(self, cn_operand(op, 0))->shards.items[0].sharding.terms;
  for (size_t i = 0; i < op->operands.count; i++) {
    const cn_tensor_plan *plan = defined_plan(self, cn_operand(op, i));
    bool is_cheap = plan->has_one_use && op->id != CN_STABLEHLO_BROADCAST_IN_DIM;
    if (plan->shards.items[0].sharding.terms != terms || !(is_cheap || plan->wanted.terms)) return NULL;
  }
  cn_split taken = cn_sharding_joined(self->arena, (cn_sharding){(cn_split *)splits, count});
  return cn_splits_are_independent(self->arena, taken, terms) ? terms : NULL;
}

// Only a sum can be left unfinished.
static void finish_reduction(const rewriter *self, cn_op *op, cn_op_id reducer) {
  cn_shard *shard = cn_plan_of(self->partitioner, cn_result(op, 0))->shards.items;
  cn_resharder resharder = {self->arena, cn_builder_after(op), self->manual};
  shard->value = cn_reduce_terms(&resharder, *shard, reducer);
  shard->sharding.terms = NULL;
}

static void cut_op(const rewriter *self, cn_op *op, const cn_factors *factors) {
  for (size_t i = 0; i < op->operands.count; i++) defined_plan(self, cn_operand(op, i));
  const cn_split *splits = cn_choose_splits(self->partitioner, op, factors);
  cn_sharding reduced = {(cn_split *)splits + factors->result_rank, factors->count - factors->result_rank};
  cn_split passed = passed_terms(self, op, splits, factors->count);
  cn_sharding result = {(cn_split *)splits, factors->result_rank,
                        passed ? passed : cn_sharding_joined(self->arena, reduced)};
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_sharding sharding = replicated(self, cn_operand(op, i));
    for (size_t j = 0; j < sharding.rank; j++)
      if (factors->of_operands[i][j] != CN_NO_FACTOR)
        sharding.dimensions[j] = splits[factors->of_operands[i][j]];
    if (passed || (i == 0 && factors->adds_to_first_operand)) sharding.terms = result.terms;
    supply(self, op, i, sharding);
  }
  for (size_t i = 0; i < op->results.count; i++) define(self, cn_result(op, i), result);
  cn_fit_attrs_to_types(self->arena, op);
  if (factors->indexed != CN_NO_FACTOR && splits[factors->indexed]) {
    cn_resharder resharder = {self->arena, cn_builder_before(op), self->manual};
    cn_plan_of(self->partitioner, cn_result(op, 0))->shards.items->value =
        cn_localize_lookup(&resharder, op, splits[factors->indexed]);
  }
  if (result.terms && factors->reducer != CN_STABLEHLO_ADD) finish_reduction(self, op, factors->reducer);
}

// An op that must run once, such as a callback, runs on one device, which shares its results.
static cairn_status *run_on_one_device(const rewriter *self, cn_op *op, int64_t device) {
  cn_grid grid = self->partitioner->grid;
  if (device >= grid.partitions) return cn_op_error(op, "is placed on a device that the module lacks");
  for (size_t i = 0; i < op->results.count; i++)
    if (!cn_is_exchangeable(cn_result_type(op, i)))
      return cn_op_unsupported(op, "can share only plain tensors of static shape with other devices");
  cn_builder before = cn_builder_before(op), after = cn_builder_after(op);
  cn_values results = cn_make_conditional(
      self->arena, op, cn_build_equals(&before, cn_build_device_number(&before, grid), device));
  for (size_t i = 0; i < results.count; i++) {
    cn_value *shared = cn_build_shared(&after, self->arena, grid, device, results.items[i]);
    CN_PUSH(self->arena, &cn_plan_of(self->partitioner, results.items[i])->shards,
            (cn_shard){shared, replicated(self, shared)});
  }
  return NULL;
}

static cairn_status *rewrite_op(const rewriter *self, cn_op *op);

// All but the terminator.
static cairn_status *rewrite_body(const rewriter *self, const cn_block *block) {
  CN_EACH_OP(op, block)
    if (!cn_op_has_trait(op, CN_TERMINATOR)) CN_TRY(rewrite_op(self, op));
  return NULL;
}

// A shard of each result is a value that already exists, so the op is no longer needed.
static void forward_results(const rewriter *self, const cn_op *op, cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    cn_tensor_plan *plan = cn_plan_of(self->partitioner, cn_result(op, i));
    CN_PUSH(self->arena, &plan->shards, (cn_shard){values.items[i], plan->wanted});
  }
}

static cairn_status *inline_manual_computation(const rewriter *self, cn_op *op) {
  rewriter inner = {self->partitioner, self->arena, cn_map_get(&self->partitioner->manual, op)};
  cn_block *body = cn_op_body(op, 0);
  supply_outlets(self, op);
  define_like(self, body->arguments, body->arguments);
  CN_TRY(rewrite_body(&inner, body));
  supply_outlets(&inner, body->last);
  for (size_t i = 0; i < op->operands.count; i++) cn_replace_uses(cn_argument(body, i), cn_operand(op, i));
  while (body->first != body->last) cn_op_insert(body->first, op->block, op);
  forward_results(self, op, body->last->operands);
  return NULL;
}

static cairn_status *rewrite_regions(const rewriter *self, cn_op *op) {
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) {
      if (op->id == CN_STABLEHLO_WHILE) define_like(self, block->arguments, op->results);
      CN_TRY(rewrite_body(self, block));
      if (cn_region_gives_results(op, i))
        supply_like(self, block->last, op->results);
      else if (block->last && cn_op_has_trait(block->last, CN_TERMINATOR))
        supply_whole(self, block->last);
    }
  }
  return NULL;
}

static cairn_status *rewrite_op(const rewriter *self, cn_op *op) {
  const cn_factors *factors = cn_map_get(&self->partitioner->factors, op);
  switch (op->id) {
  case CN_SDY_MANUAL_COMPUTATION: return inline_manual_computation(self, op);
  case CN_SDY_SHARDING_GROUP: return NULL;
  case CN_SDY_RESHARD:
  case CN_SDY_SHARDING_CONSTRAINT:
    supply_like(self, op, op->results);
    forward_results(self, op, op->operands);
    return NULL;
  case CN_STABLEHLO_OPTIMIZATION_BARRIER:
  case CN_STABLEHLO_WHILE:
    supply_like(self, op, op->results);
    define_like(self, op->results, op->results);
    break;
  case CN_STABLEHLO_CASE:
  case CN_STABLEHLO_IF:
    supply_whole(self, op);
    define_like(self, op->results, op->results);
    break;
  default:
    if (factors)
      cut_op(self, op, factors);
    else
      supply_whole(self, op);
  }
  CN_TRY(rewrite_regions(self, op));
  int64_t device = factors ? -1 : cn_only_device(&self->partitioner->meshes, op);
  return device < 0 ? NULL : run_on_one_device(self, op, device);
}

static cn_attr describe(const rewriter *self, const cn_tensor_plan *plan) {
  return cn_string_attr(plan->whole->context, cn_sharding_text(self->arena, plan->wanted));
}

static void report_shardings(const rewriter *self, cn_op *function) {
  const cn_block *body = cn_op_body(function, 0);
  const cn_tensor_plan *outlets = cn_map_get(&self->partitioner->outlets, body->last);
  CN_LIST(cn_attr) texts = {0};
  for (size_t i = 0; i < body->arguments.count; i++)
    CN_PUSH(self->arena, &texts, describe(self, cn_plan_of(self->partitioner, cn_argument(body, i))));
  for (size_t i = 0; i < body->last->operands.count; i++)
    CN_PUSH(self->arena, &texts, describe(self, &outlets[i]));
  cn_op_set_attr(function, "rt.shardings", cn_array_attr(cn_op_context(function), CN_SPAN(cn_attrs, texts)));
}

static cairn_status *partition_function(cn_partitioner *partitioner, cn_op *module, cn_op *function) {
  partitioner->relations.count = 0;
  CN_TRY(cn_plan_function(partitioner, function));
  cn_propagate(partitioner);
  rewriter self = {partitioner, partitioner->arena};
  cn_block *body = cn_op_body(function, 0);
  bool takes_shards = cn_op_attr(module, CN_TAKES_SHARDS) && cn_symbol_is_public(function);
  if (takes_shards) define_like(&self, body->arguments, body->arguments);
  CN_TRY(rewrite_body(&self, body));
  (takes_shards ? supply_outlets : supply_whole)(&self, body->last);
  if (takes_shards) report_shardings(&self, function);
  cn_function_update_type(function, cn_types_of(self.arena, body->last->operands));
  return NULL;
}

bool cn_needs_partitioning(const cn_op *module, cn_op_list ops) {
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->id == CN_SDY_MANUAL_COMPUTATION || cn_has_mesh_groups(ops.items[i])) return true;
  return cn_op_attr(module, CN_TAKES_SHARDS) != NULL;
}

static cairn_status *run(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  if (!cn_needs_partitioning(root, ops)) return NULL;
  if (!cn_op_has_trait(root, CN_SYMBOL_TABLE)) return cn_op_error(root, "holds no meshes");
  cn_partitioner partitioner = {run->scratch, cn_symbol_table_make(run->scratch, root)};
  CN_TRY(cn_grid_of(root, &partitioner.grid));
  if (partitioner.grid.replicas > 1 && partitioner.grid.partitions > 1)
    return cn_op_unsupported(root, "cannot be partitioned, as it has several replicas");
  for (size_t i = 0; i < ops.count; i++) {
    cn_annotation_reader reader = {run->scratch, &partitioner.meshes, cn_device_count(partitioner.grid),
                                   ops.items[i]};
    if (cn_has_mesh_groups(ops.items[i])) CN_TRY(cn_tabulate_mesh_groups(reader, ops.items[i]));
  }
  CN_EACH_OP(op, cn_op_body(root, 0))
    if (op->id == CN_FUNC_FUNC && cn_op_body(op, 0)) CN_TRY(partition_function(&partitioner, root, op));
  for (size_t i = ops.count; i--;) {
    cn_op *op = ops.items[i];
    if (op->def->dialect == &cn_sdy_dialect && op->id != CN_SDY_RETURN && cn_nearest_symbol_table(op) == root)
      cn_op_erase(op);
  }
  cn_op_set_attr(root, CN_TAKES_SHARDS, NULL);
  return NULL;
}

const cn_pass cn_sdy_partition_pass = {
    .name = "sdy-partition",
    .doc =
        "Propagates shardings, and rewrites a module that needs its devices as the program of one of them.",
    .run = run};
