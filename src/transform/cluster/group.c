// Grows clusters in one walk: each op joins the latest cluster that it reads from, if enough axes survive.
#include "analysis/body.h"
#include "analysis/equivalence.h"
#include "dialect/linalg/ops.h"
#include "dialect/tensor/build.h"
#include "dialect/tensor/ops.h"
#include "support/limits.h"
#include "transform/cluster/cluster.h"
#include "transform/simplify/effects.h"

// In the units of cn_op_cost. Less work than this would not be shared among threads anyway.
static const double SMALL_WORK = 1e5;
// Short kernels are more often identical, and so compiled once.
enum { MOST_MEMBERS = 24, FEWEST_TILES = 8, ROWS_WORTH_A_COPY = 64, DEEPEST_INDEX = 4 };

// On a GPU, more points than this take longer than a launch.
enum { MOST_STRANGER_POINTS = 1 << 20, COSTLIEST_UPDATE = 64 };

typedef struct grouper {
  cn_arena *arena;
  const cn_target *target;
  cn_map member_of;
  cn_clusters clusters;
  const cn_op *guard; // The latest op with effects in the block that is being walked, or null.
} grouper;

// An op on its way into a cluster.
typedef struct candidate {
  cn_cluster_member *member;
  cn_cluster *cluster;
  cn_value_list captures;
  int64_t loops[CN_MAX_LOOPS]; // For each of the cluster's axes.
  uint64_t axes;               // Those that survive.
} candidate;

static cn_cluster_member *producer_of(const grouper *self, cn_value *value) {
  const cn_op *op = cn_reshape_source(value)->op;
  return op ? cn_map_get(&self->member_of, op) : NULL;
}

static cn_cluster *cluster_of(const grouper *self, cn_value *value) {
  const cn_cluster_member *producer = producer_of(self, value);
  return producer ? producer->cluster : NULL;
}

static cn_cluster *latest_producer(const grouper *self, const cn_linear_op *linear) {
  cn_cluster *latest = NULL;
  for (size_t input = 0; input < linear->structured.inputs.count; input++) {
    cn_cluster *cluster = cluster_of(self, linear->structured.inputs.items[input]);
    if (cluster && cluster->place->block == linear->op->block &&
        (!latest || cn_op_is_before(latest->place, cluster->place)))
      latest = cluster;
  }
  return latest;
}

static bool feeds_other_rows(cn_linear_map map, size_t row, int64_t loop) {
  for (size_t other = 0; other < map.result_count; other++)
    if (other != row && cn_linear_row(map, other)[loop]) return true;
  return false;
}

// Drops the axes along which input `input` is not read where its producer wrote it.
static bool follow_input(const grouper *self, candidate *joining, size_t input) {
  const cn_linear_op *reader = &joining->member->linear;
  cn_value *tensor = reader->structured.inputs.items[input];
  const cn_cluster_member *producer = producer_of(self, tensor);
  if (!producer || producer->cluster != joining->cluster) return true;
  cn_linear_map map;
  if (!cn_writes_densely(&producer->linear) ||
      !cn_trace_read(self->arena, reader->positions[input],
                     cn_output_position(&producer->linear, cn_reshape_source(tensor)->index), &map))
    return false;
  for (size_t axis = 0; axis < joining->cluster->axis_count; axis++) {
    size_t written = (size_t)producer->axis_loops[axis];
    int64_t loop = cn_linear_pure_dimension(map, written);
    bool survives =
        loop >= 0 && !cn_loop_is_in(reader->structured.sequential, (size_t)loop) &&
        !feeds_other_rows(map, written, loop) &&
        reader->structured.extents.items[loop] == producer->linear.structured.extents.items[written] &&
        (joining->loops[axis] < 0 || joining->loops[axis] == loop);
    joining->loops[axis] = loop;
    if (!survives) joining->axes &= ~cn_loop_bit(axis);
  }
  return true;
}

static uint64_t loops_of_axes(const int64_t *axis_loops, uint64_t axes) {
  uint64_t loops = 0;
  for (; axes; axes &= axes - 1) loops |= cn_loop_bit((size_t)axis_loops[__builtin_ctzll(axes)]);
  return loops;
}

static double points_of(cn_i64s extents, uint64_t loops) {
  double points = 1;
  for (size_t loop = 0; loop < extents.count; loop++)
    if (cn_loop_is_in(loops, loop)) points *= (double)extents.items[loop];
  return points;
}

static uint64_t moving_loops(cn_position position) {
  uint64_t loops = 0;
  for (size_t loop = 0; loop < position.extents.count; loop++)
    if (position.strides[loop]) loops |= cn_loop_bit(loop);
  return loops;
}

// The loops that a read by index moves with, as for the weights of a layer under a scan.
static uint64_t indexing_loops(const cn_op *op, int depth) {
  if (op->id == CN_LINALG_INDEX) return cn_loop_bit((size_t)cn_linalg_index_dim(op));
  uint64_t loops = 0;
  for (size_t i = 0; depth && i < op->operands.count; i++) {
    const cn_op *source = cn_operand(op, i)->op;
    if (source && source->block == op->block) loops |= indexing_loops(source, depth - 1);
  }
  return loops;
}

// An operand that tiles share, and that is no longer cut along one of its parallel loops, is read whole by
// every thread, again and again. That is fine for the keys of one attention head, but not for a large weight.
static bool shares_cheaply(const grouper *self, const cn_linear_op *linear, uint64_t moving, cn_type type,
                           uint64_t tiled) {
  cn_i64s extents = linear->structured.extents;
  double rows = points_of(extents, tiled & ~moving), batches = points_of(extents, tiled & moving);
  if (rows == 1 || !(moving & ~tiled & ~linear->structured.sequential)) return true;
  double bytes = points_of(extents, moving & ~tiled) * (double)cn_element_bytes(type);
  if (bytes <= (double)self->target->level1_bytes) return true;
  if (batches >= FEWEST_TILES / 2.0) return bytes <= 4 * (double)self->target->level2_bytes;
  return bytes <= (double)self->target->level2_bytes / 4 && rows >= ROWS_WORTH_A_COPY * self->target->cores;
}

// Whether the op is about as well off with only the loops `tiled` to tile along.
static bool tiles_well(const grouper *self, const cn_cluster_member *member, uint64_t tiled) {
  const cn_linear_op *linear = &member->linear;
  double tiles = points_of(linear->structured.extents, tiled);
  double results = points_of(linear->structured.extents, ~linear->structured.sequential);
  if (tiles == results) return true;
  if (tiles < FEWEST_TILES || results / tiles * 4 > (double)self->target->level2_bytes / 4) return false;
  if (!linear->structured.sequential) return true;
  for (size_t input = 0; input < linear->structured.inputs.count; input++)
    if (!shares_cheaply(self, linear, moving_loops(linear->positions[input]),
                        cn_operand(linear->op, input)->type, tiled))
      return false;
  CN_EACH_OP(op, cn_op_body(linear->op, 0))
    if (op->id == CN_TENSOR_EXTRACT &&
        !shares_cheaply(self, linear, indexing_loops(op, DEEPEST_INDEX), cn_result(op, 0)->type, tiled))
      return false;
  return true;
}

static bool reads_by_index(const candidate *joining) {
  return cn_values_include(CN_SPAN(cn_values, joining->captures), CN_TYPE_TENSOR);
}

// A large op is not cut into columns for the sake of a small producer: its reads by index would each fetch
// the whole rows again.
static bool cuts_across_gathers(const candidate *joining) {
  const cn_structured *structured = &joining->member->linear.structured;
  uint64_t tiled = loops_of_axes(joining->loops, joining->axes);
  return reads_by_index(joining) && joining->member->work >= FEWEST_TILES * joining->cluster->work && tiled &&
         points_of(structured->extents, ~structured->sequential & ((tiled & -tiled) - 1)) >= FEWEST_TILES;
}

// Threads split a large reduction best along its outermost loop, which the sum of its chunks would take away.
static bool sums_chunks(const candidate *joining) {
  const cn_cluster *cluster = joining->cluster;
  const cn_cluster_member *last = cluster->members.items[cluster->members.count - 1];
  return cluster->axis_count && !(joining->axes & 1) && last->linear.structured.sequential &&
         joining->member->linear.structured.sequential &&
         cluster->work >= FEWEST_TILES * joining->member->work;
}

static bool joining_pays(const grouper *self, const candidate *joining) {
  const cn_cluster *cluster = joining->cluster;

  if (cluster->work + joining->member->work <= SMALL_WORK) return true;
  if (cuts_across_gathers(joining) || sums_chunks(joining)) return false;
  for (size_t i = 0; i < cluster->members.count; i++) {
    const cn_cluster_member *member = cluster->members.items[i];
    if (!tiles_well(self, member, loops_of_axes(member->axis_loops, joining->axes))) return false;
  }
  return tiles_well(self, joining->member, loops_of_axes(joining->loops, joining->axes));
}

// Constants, empty tensors and fills are made anew inside the kernel.
static bool is_ready_at(const grouper *self, cn_value *value, const cn_cluster *cluster) {
  const cn_op *op = cn_reshape_source(value)->op;
  const cn_cluster *source = cluster_of(self, value);
  if (!op || source == cluster || op->block != cluster->place->block || op->id == CN_TENSOR_EMPTY)
    return true;
  if (cn_op_has_trait(op, CN_CONSTANT) && !cn_type_is_shaped(value->type)) return true;
  return cn_op_is_before(source ? source->place : op, cluster->place);
}

// An op with effects may be the assertion that keeps an index in range, or a divisor from zero.
static bool would_pass_guard(const grouper *self, const candidate *joining) {
  return self->guard && cn_op_is_before(joining->cluster->place, self->guard) &&
         (reads_by_index(joining) || cn_may_divide_badly(joining->member->linear.op));
}

static bool can_run_early(const grouper *self, const candidate *joining) {
  if (would_pass_guard(self, joining)) return false;
  const cn_structured *structured = &joining->member->linear.structured;
  for (size_t i = 0; i < structured->inputs.count; i++)
    if (!is_ready_at(self, structured->inputs.items[i], joining->cluster)) return false;
  for (size_t i = 0; i < structured->outputs.count; i++) {
    const cn_op *fill = cn_defined_by(structured->outputs.items[i], CN_LINALG_FILL);
    if (fill && !is_ready_at(self, cn_operand(fill, 0), joining->cluster)) return false;
  }
  for (size_t i = 0; i < joining->captures.count; i++)
    if (!is_ready_at(self, joining->captures.items[i], joining->cluster)) return false;
  return true;
}

// Whether the op needs nothing of what its outputs held.
static bool is_self_contained(const cn_linear_op *linear) {
  const cn_block *body = cn_op_body(linear->op, 0);
  bool has_empty_outputs = !linear->structured.is_sweep;
  for (size_t i = 0; i < linear->structured.outputs.count; i++) {
    const cn_value *output = linear->structured.outputs.items[i];
    if (cn_argument(body, linear->structured.inputs.count + i)->uses &&
        !cn_defined_by(output, CN_LINALG_FILL))
      return false;
    has_empty_outputs &= cn_defined_by(output, CN_TENSOR_EMPTY) != NULL;
  }
  return has_empty_outputs || cn_writes_densely(linear);
}

static bool captures_from_cluster(const grouper *self, candidate *joining) {
  cn_collect_captures(self->arena, joining->member->linear.op, &joining->captures);
  for (size_t i = 0; i < joining->captures.count; i++)
    if (cluster_of(self, joining->captures.items[i]) == joining->cluster) return true;
  return false;
}

// Whether everything but `writer` has finished with the tensor before `place`. Readers are then kept there.
static bool is_free_at(const grouper *self, const cn_value *tensor, const cn_op *writer, const cn_op *place) {
  CN_EACH_USE(use, tensor) {
    const cn_op *user = cn_op_ancestor_in(use->user, place->block);
    if (!user || (cn_is_reshape(user) && !is_free_at(self, cn_result(user, 0), writer, place))) return false;
    if (cn_is_reshape(user) ||
        (use->user == writer && cn_use_position(use) >= writer->operands.count - writer->results.count))
      continue;
    cn_cluster_member *reader = cn_map_get(&self->member_of, user);
    if (!cn_op_is_before(reader ? reader->cluster->place : user, place)) return false;
    if (reader) reader->cluster->is_pinned = true;
  }
  return true;
}

// Whether the op can run at `place` in a kernel with others, and still update its outputs without a copy. One
// with long loops stays alone, since it may have to go to the host.
static bool keeps_company(const grouper *self, const cn_linear_op *linear, const cn_op *place) {
  const cn_structured *structured = &linear->structured;
  if (is_self_contained(linear)) return true;
  if (structured->sequential || cn_body_cost(cn_op_body(linear->op, 0)) > COSTLIEST_UPDATE) return false;
  for (size_t i = 0; i < structured->outputs.count; i++) {
    cn_value *old = cn_reshape_source(structured->outputs.items[i]);
    if (cn_defined_by(structured->outputs.items[i], CN_TENSOR_EMPTY)) continue;
    const cn_cluster *source = cluster_of(self, old);
    const cn_op *maker = source ? source->place : old->op;
    if (maker && maker->block == place->block && !cn_op_is_before(maker, place)) return false;
    if (!is_free_at(self, old, linear->op, place)) return false;
  }
  return true;
}

// A large reduction over more than the cluster hands it, such as any product, starts a launch anyway.
// Starting a kernel there too makes the kernels of equal layers equal.
static bool starts_kernel(const grouper *self, const candidate *joining) {
  const cn_linear_op *linear = &joining->member->linear;
  if (!linear->structured.sequential || joining->member->work <= SMALL_WORK) return false;
  for (size_t input = 0; input < linear->structured.inputs.count; input++)
    if (cluster_of(self, linear->structured.inputs.items[input]) == joining->cluster &&
        cn_position_count(linear->positions[input]) == linear->points)
      return false;
  return true;
}

// gpu-schedule cuts a kernel into launches by itself, and needs no axes. A small op may join the latest
// cluster whatever that computes, to share a launch with it.
static bool can_join_on_gpu(const grouper *self, candidate *joining) {
  const cn_linear_op *linear = &joining->member->linear;
  bool is_stranger =
      !joining->cluster || joining->cluster->is_closed || joining->cluster->members.count == MOST_MEMBERS;
  if (is_stranger && self->clusters.count && linear->points <= MOST_STRANGER_POINTS)
    joining->cluster = self->clusters.items[self->clusters.count - 1];
  const cn_cluster *cluster = joining->cluster;
  if (!cluster || cluster->is_closed || cluster->members.count == MOST_MEMBERS ||
      cluster->place->block != linear->op->block || starts_kernel(self, joining) ||
      captures_from_cluster(self, joining))
    return false;
  return (!is_stranger || can_run_early(self, joining)) && keeps_company(self, linear, cluster->place);
}

static bool can_join(const grouper *self, candidate *joining) {
  if (self->target->device != CN_DEVICE_CPU) return can_join_on_gpu(self, joining);
  const cn_cluster *cluster = joining->cluster;
  const cn_linear_op *linear = &joining->member->linear;
  if (!cluster || cluster->members.count == MOST_MEMBERS || !is_self_contained(linear) ||
      !is_self_contained(&cluster->members.items[0]->linear))
    return false;
  if (captures_from_cluster(self, joining)) return false;
  for (size_t axis = 0; axis < cluster->axis_count; axis++) {
    joining->loops[axis] = -1;
    joining->axes |= cn_loop_bit(axis);
  }
  for (size_t input = 0; input < linear->structured.inputs.count; input++)
    if (!follow_input(self, joining, input)) return false;
  // Two axes that come through different inputs may land on one loop.
  uint64_t loops = loops_of_axes(joining->loops, joining->axes);
  return __builtin_popcountll(loops) == __builtin_popcountll(joining->axes) && joining_pays(self, joining);
}

static void add_member(const grouper *self, cn_cluster *cluster, cn_cluster_member *member) {
  member->cluster = cluster;
  cluster->work += member->work;
  CN_PUSH(self->arena, &cluster->members, member);
}

static bool try_to_join(const grouper *self, cn_cluster_member *member) {
  candidate joining = {.member = member, .cluster = latest_producer(self, &member->linear)};
  if (!can_join(self, &joining)) return false;
  cn_cluster *cluster = joining.cluster;
  if (!can_run_early(self, &joining)) {
    if (cluster->is_pinned) return false;
    cluster->place = member->linear.op;
  }
  member->axis_loops = cn_arena_copy(self->arena, joining.loops, cluster->axis_count, sizeof(int64_t));
  add_member(self, cluster, member);
  cluster->axis_count = 0;
  for (uint64_t axes = joining.axes; axes; axes &= axes - 1, cluster->axis_count++)
    for (size_t i = 0; i < cluster->members.count; i++) {
      int64_t *loops = cluster->members.items[i]->axis_loops;
      loops[cluster->axis_count] = loops[__builtin_ctzll(axes)];
    }
  return true;
}

static void start_cluster(grouper *self, cn_cluster_member *member) {
  const cn_structured *structured = &member->linear.structured;
  cn_cluster *cluster = CN_NEW(self->arena, cn_cluster, 1);
  cluster->place = member->linear.op;
  cluster->is_closed =
      self->target->device != CN_DEVICE_CPU && !keeps_company(self, &member->linear, cluster->place);
  member->axis_loops = CN_NEW(self->arena, int64_t, structured->extents.count);
  for (size_t loop = 0; loop < structured->extents.count; loop++)
    if (structured->extents.items[loop] > 1 && !cn_loop_is_in(structured->sequential, loop))
      member->axis_loops[cluster->axis_count++] = (int64_t)loop;
  add_member(self, cluster, member);
  CN_PUSH(self->arena, &self->clusters, cluster);
}

static void pin_sources(const grouper *self, const cn_op *op, const cn_cluster *own) {
  if (cn_is_reshape(op)) return;
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_cluster *source =
        cn_type_is_shaped(cn_operand(op, i)->type) ? cluster_of(self, cn_operand(op, i)) : NULL;
    if (source && source != own) source->is_pinned = true;
  }
  for (size_t region = 0; own && region < op->region_count; region++) {
    CN_EACH_BLOCK(block, &op->regions[region]) {
      CN_EACH_OP(inner, block) pin_sources(self, inner, own);
    }
  }
}

// A reader that moved past an update in place would force a copy of what is updated.
static void pin_readers(const grouper *self, const cn_value *tensor) {
  CN_EACH_USE(use, tensor) {
    const cn_op *user = use->user;
    if (cn_is_reshape(user)) pin_readers(self, cn_result(user, 0));
    for (; user; user = cn_op_parent(user)) {
      cn_cluster_member *reader = cn_map_get(&self->member_of, user);
      if (reader) reader->cluster->is_pinned = true;
    }
  }
}

static void visit_structured(grouper *self, const cn_linear_op *linear) {
  cn_cluster_member *member = CN_NEW(self->arena, cn_cluster_member, 1);
  member->linear = *linear;
  member->work = (double)linear->points * (double)(cn_body_cost(cn_op_body(linear->op, 0)) + 1);
  if (!try_to_join(self, member)) start_cluster(self, member);
  cn_map_put(self->arena, &self->member_of, linear->op, member);
  pin_sources(self, linear->op, member->cluster);
  for (size_t i = 0; linear->structured.is_sweep && i < linear->structured.outputs.count; i++)
    pin_readers(self, cn_reshape_source(linear->structured.outputs.items[i]));
}

static void visit_regions(grouper *self, const cn_op *parent);

// A kernel's call counts as free of effects, so an op that has some stays outside.
static void visit_block(grouper *self, const cn_block *block) {
  const cn_op *guard = NULL;
  CN_EACH_OP(op, block) {
    cn_linear_op linear;
    bool has_effects = cn_has_effects(op);
    self->guard = guard;
    if (has_effects || cn_is_structured(block->region->op) || !cn_linear_op_read(self->arena, op, &linear)) {
      pin_sources(self, op, NULL);
      visit_regions(self, op);
    } else {
      visit_structured(self, &linear);
    }
    if (has_effects) guard = op;
  }
}

static void visit_regions(grouper *self, const cn_op *parent) {
  for (size_t region = 0; region < parent->region_count; region++)
    CN_EACH_BLOCK(block, &parent->regions[region]) visit_block(self, block);
}

cn_clusters cn_find_clusters(cn_arena *arena, const cn_target *target, const cn_op *root) {
  grouper self = {.arena = arena, .target = target};
  visit_regions(&self, root);
  return self.clusters;
}
