// Spreading shardings forward and backward. A dimension is given a split once and keeps it, so this settles.
#include "transform/sdy/partitioner.h"

// Real programs settle in three or four. Stopping early costs only communication.
enum { MOST_SWEEPS = 12 };

typedef struct choice {
  cn_partitioner *partitioner;
  const cn_op *op;
  const cn_factors *factors;
  cn_split *splits;
  cn_split taken; // Their join.
} choice;

static cn_sharding sharding_of(const choice *self, size_t operand) {
  const cn_tensor_plan *plan = cn_plan_of(self->partitioner, cn_operand(self->op, operand));
  return plan->shards.count ? plan->shards.items[0].sharding : plan->wanted;
}

static void offer(choice *self, int64_t factor, cn_split split) {
  cn_arena *arena = self->partitioner->arena;
  if (!split || factor == CN_NO_FACTOR || self->splits[factor] ||
      self->factors->sizes[factor] % cn_split_count(split) ||
      !cn_splits_are_independent(arena, self->taken, split))
    return;
  self->splits[factor] = split;
  self->taken = cn_split_join(arena, self->taken, split);
}

// The split that all operands with this factor have for it, or null.
static cn_split agreed_split(const choice *self, int64_t factor) {
  cn_split agreed = NULL;
  for (size_t i = 0; i < self->op->operands.count; i++) {
    cn_sharding sharding = sharding_of(self, i);
    int64_t dimension = cn_i64s_find((cn_i64s){self->factors->of_operands[i], sharding.rank}, factor);
    if (dimension < 0) continue;
    if (!sharding.dimensions[dimension] || (agreed && agreed != sharding.dimensions[dimension])) return NULL;
    agreed = sharding.dimensions[dimension];
  }
  return agreed;
}

static void offer_operand(choice *self, size_t operand, int64_t factor_limit) {
  cn_sharding sharding = sharding_of(self, operand);
  const int64_t *factors = self->factors->of_operands[operand];
  for (size_t i = 0; i < sharding.rank; i++)
    if (factors[i] < factor_limit) offer(self, factors[i], sharding.dimensions[i]);
}

static int64_t bytes_of(const choice *self, size_t operand) {
  return cn_type_bytes(cn_plan_of(self->partitioner, cn_operand(self->op, operand))->whole);
}

// The largest operand goes first, so that where they clash it is a smaller one that moves.
static void offer_operands(choice *self, int64_t factor_limit) {
  size_t count = self->op->operands.count, largest = 0;
  for (size_t i = 1; i < count; i++)
    if (bytes_of(self, i) > bytes_of(self, largest)) largest = i;
  for (size_t i = 0; i < count; i++) offer_operand(self, (largest + i) % count, factor_limit);
}

// In order of preference: a reduction whose operands are all in place, what the results want, what the
// operands have along the results' dimensions, and a reduction for which some operand is in place.
const cn_split *cn_choose_splits(cn_partitioner *partitioner, const cn_op *op, const cn_factors *factors) {
  choice self = {partitioner, op, factors, CN_NEW(partitioner->arena, cn_split, factors->count)};
  for (size_t i = factors->result_rank; i < factors->count; i++)
    if ((int64_t)i != factors->indexed) offer(&self, (int64_t)i, agreed_split(&self, (int64_t)i));
  for (size_t i = 0; i < op->results.count; i++)
    for (size_t j = 0; j < factors->result_rank; j++)
      offer(&self, (int64_t)j, cn_plan_of(partitioner, cn_result(op, i))->wanted.dimensions[j]);
  offer_operands(&self, (int64_t)factors->result_rank);
  offer_operands(&self, (int64_t)factors->count);
  return self.splits;
}

// Returns whether the plan took the split.
static bool advise(cn_arena *arena, cn_tensor_plan *plan, size_t dimension, cn_split split) {
  if (!split || plan->wanted.dimensions[dimension] || plan->closed >> dimension & 1 ||
      !cn_splits_are_independent(arena, cn_sharding_joined(arena, plan->wanted), split))
    return false;
  plan->wanted.dimensions[dimension] = split;
  return true;
}

static bool propagate_through(cn_partitioner *self, const cn_op *op) {
  const cn_factors *factors = cn_map_get(&self->factors, op);
  const cn_split *splits = cn_choose_splits(self, op, factors);
  bool has_changed = false;
  for (size_t i = 0; i < op->results.count; i++)
    for (size_t j = 0; j < factors->result_rank; j++)
      has_changed |= advise(self->arena, cn_plan_of(self, cn_result(op, i)), j, splits[j]);
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_tensor_plan *plan = cn_plan_of(self, cn_operand(op, i));
    for (size_t j = 0; j < plan->wanted.rank; j++)
      if (factors->of_operands[i][j] != CN_NO_FACTOR)
        has_changed |= advise(self->arena, plan, j, splits[factors->of_operands[i][j]]);
  }
  return has_changed;
}

static bool propagate_along(cn_partitioner *self, cn_relation relation) {
  if (relation.op) return propagate_through(self, relation.op);
  bool has_changed = false;
  for (size_t i = 0; i < relation.first->wanted.rank; i++) {
    has_changed |= advise(self->arena, relation.second, i, relation.first->wanted.dimensions[i]);
    has_changed |= advise(self->arena, relation.first, i, relation.second->wanted.dimensions[i]);
  }
  return has_changed;
}

void cn_propagate(cn_partitioner *self) {
  size_t count = self->relations.count;
  bool has_changed = true;
  for (int sweep = 0; has_changed && sweep < MOST_SWEEPS; sweep++) {
    has_changed = false;
    for (size_t i = 0; i < count; i++)
      has_changed |= propagate_along(self, self->relations.items[sweep % 2 ? count - 1 - i : i]);
  }
}
