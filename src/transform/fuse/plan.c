// Decides which producers fuse.
//
// Nodes are visited from last to first, so that a node has heard from all its consumers when its turn comes.
// Each asks for the node at some place in some root's loops. The node either grants all the requests, and
// passes requests of its own on to its producers, or stays in memory and becomes a root itself.
#include "transform/fuse/plan.h"
#include "analysis/body.h"
#include "dialect/scf/ops.h"
#include "dialect/tensor/build.h"
#include "dialect/tensor/ops.h"
#include "transform/simplify/effects.h"

// In the units of cn_op_cost.
enum { LOAD_COST = 2, STORE_COST = 3 };
// What a GPU computes in the time of a launch, and the costliest body that is worth repeating to save one.
enum { LAUNCH_COST = 1 << 22, COSTLIEST_REPEATED_BODY = 32 };
// Bounds the size of a fused body, and with it the depth to which building it recurses.
enum { MOST_INSTANCES = 256 };
// A shorter sweep gains less from a stored producer than the extra kernel costs.
enum { SHORTEST_SCALAR_SWEEP = 256, FEWEST_LANES = 3, COSTLIEST_SCALAR_BODY = 16 };
// A transpose in registers takes one copy of the body for each lane. A costlier body would gather instead.
enum { COSTLIEST_TRANSPOSING_BODY = 32, LONGEST_PLAIN_STRIDE = 8 };

typedef struct request {
  cn_fusion_read *read;
  cn_fusion_instance *instance; // Shared by requests for the same place.
} request;

typedef struct cn_fusion_facts {
  size_t order;
  bool is_producer; // Elementwise, so that any one element can be computed alone.
  bool transposes;  // It reads across the rows of a tensor of its own size.
  bool is_stored;   // Something needs its result in memory.
  int64_t weight;   // The cost of one element, with the producers that are likely to fuse into it.
  size_t deadline;  // The order of the first sweep that overwrites something which that reads.
  CN_LIST(request) requests;
  CN_LIST(cn_fusion_instance *) candidates;
} facts;

typedef struct planner {
  cn_arena *arena;
  cn_fusion_nodes nodes;
  cn_map node_of;    // From a node's op, and from each of its extracts.
  cn_map overwriter; // From a tensor to the first sweep that updates it.
  cn_set candidates;
  bool is_for_gpu;
} planner;

static cn_fusion_node *producer_of(const planner *self, cn_value *tensor) {
  const cn_op *op = cn_reshape_source(tensor)->op;
  cn_fusion_node *node = op ? cn_map_get(&self->node_of, op) : NULL;
  return node && node->facts->is_producer ? node : NULL;
}

// Reads inside a body's own loops are left alone: nobody knows how often they run.
static void collect_extracts(planner *self, cn_fusion_node *node, const cn_block *block) {
  CN_EACH_OP(op, block) {
    if (op->id == CN_TENSOR_EXTRACT && !cn_value_is_inside(cn_operand(op, 0), node->linear.op)) {
      CN_PUSH(self->arena, &node->extracts, op);
      cn_map_put(self->arena, &self->node_of, op, node);
    }
    for (size_t region = 0; op->id == CN_SCF_IF && region < op->region_count; region++)
      if (cn_op_body(op, region)) collect_extracts(self, node, cn_op_body(op, region));
  }
}

static bool is_elementwise(const cn_linear_op *linear) {
  const cn_block *body = cn_op_body(linear->op, 0);
  for (size_t i = linear->structured.inputs.count; i < body->arguments.count; i++)
    if (cn_argument(body, i)->uses) return false;
  return !linear->structured.sequential && cn_writes_densely(linear);
}

static void add_node(planner *self, const cn_linear_op *linear) {
  cn_fusion_node *node = CN_NEW(self->arena, cn_fusion_node, 1);
  node->linear = *linear;
  node->facts = CN_NEW(self->arena, facts, 1);
  node->facts->order = self->nodes.count;
  node->facts->is_producer = is_elementwise(linear);
  CN_PUSH(self->arena, &self->nodes, node);
  cn_map_put(self->arena, &self->node_of, linear->op, node);
  if (!linear->structured.is_sweep) {
    collect_extracts(self, node, cn_op_body(linear->op, 0));
    return;
  }
  for (size_t i = 0; i < linear->structured.outputs.count; i++) {
    cn_value *updated = cn_reshape_source(linear->structured.outputs.items[i]);
    if (!cn_map_get(&self->overwriter, updated)) cn_map_put(self->arena, &self->overwriter, updated, node);
  }
}

// Whether every use of `value` will come to its producer as a request.
static bool has_only_readers(const planner *self, const cn_value *value) {
  CN_EACH_USE(use, value) {
    const cn_op *user = use->user;
    const cn_fusion_node *node = cn_map_get(&self->node_of, user);
    if (node ? user == node->linear.op && cn_use_position(use) >= node->linear.structured.inputs.count
             : !cn_is_reshape(user) || !has_only_readers(self, cn_result(user, 0)))
      return false;
  }
  return true;
}

// Moving a read past an update in place would force a copy of all that is updated.
static void inherit_deadline(const planner *self, facts *reader, cn_value *tensor) {
  const cn_fusion_node *sweep = cn_map_get(&self->overwriter, cn_reshape_source(tensor));
  const cn_fusion_node *producer = producer_of(self, tensor);
  size_t deadlines[] = {sweep ? sweep->facts->order : 0, producer ? producer->facts->deadline : 0};
  for (size_t i = 0; i < CN_COUNT(deadlines); i++)
    if (deadlines[i] > reader->order && deadlines[i] < reader->deadline) reader->deadline = deadlines[i];
}

static int64_t input_weight(const planner *self, const cn_fusion_node *node, size_t input) {
  // What is broadcast is small, and stays in cache or in a register.
  if (cn_position_count(node->linear.positions[input]) <= node->linear.points / 4) return 0;
  cn_value *tensor = node->linear.structured.inputs.items[input];
  const cn_fusion_node *producer = producer_of(self, tensor);
  if (!producer) return LOAD_COST;
  bool is_shared = !cn_has_one_use(tensor) || !cn_has_one_use(cn_reshape_source(tensor));
  return is_shared ? cn_min(producer->facts->weight, LOAD_COST) : producer->facts->weight;
}

static bool reads_across(const cn_linear_op *linear, size_t input) {
  cn_position read = linear->positions[input];
  int64_t innermost = cn_i64s_find((cn_i64s){cn_output_position(linear, 0).strides, read.extents.count}, 1);
  return innermost >= 0 && read.strides[innermost] > LONGEST_PLAIN_STRIDE &&
         cn_position_count(read) == linear->points;
}

static void study_producer(const planner *self, const cn_fusion_node *node) {
  facts *known = node->facts;
  const cn_op *op = node->linear.op;
  const cn_block *body = cn_op_body(op, 0);
  known->weight = cn_body_cost(body);
  known->deadline = SIZE_MAX;
  for (size_t input = 0; input < node->linear.structured.inputs.count; input++) {
    if (!cn_argument(body, input)->uses) continue;
    known->weight += input_weight(self, node, input);
    known->transposes |= reads_across(&node->linear, input);
    inherit_deadline(self, known, cn_operand(op, input));
  }
  for (size_t i = 0; i < node->extracts.count; i++)
    inherit_deadline(self, known, cn_operand(node->extracts.items[i], 0));
  for (size_t i = 0; i < op->results.count; i++)
    known->is_stored |= !has_only_readers(self, cn_result(op, i));
}

static bool same_place(const void *item, const void *probe) {
  const cn_fusion_instance *a = item, *b = probe;
  return a->node == b->node && a->frame == b->frame && cn_linear_map_equal(a->map, b->map);
}

static cn_fusion_instance *find_candidate(planner *self, cn_fusion_instance wanted) {
  uint64_t hash = cn_hash_pointer(cn_hash_pointer(0, wanted.node), wanted.frame);
  hash = cn_hash_bytes(hash, wanted.map.rows,
                       (wanted.map.dimension_count + 1) * wanted.map.result_count * sizeof(int64_t));
  cn_fusion_instance *instance = cn_set_find(&self->candidates, hash, same_place, &wanted);
  if (instance) return instance;
  instance = cn_arena_copy(self->arena, &wanted, 1, sizeof wanted);
  cn_set_add(self->arena, &self->candidates, hash, instance);
  CN_PUSH(self->arena, &wanted.node->facts->candidates, instance);
  return instance;
}

static bool may_move_to(const cn_fusion_node *producer, const cn_fusion_node *root) {
  if (producer->facts->transposes &&
      cn_body_cost(cn_op_body(root->linear.op, 0)) > COSTLIEST_TRANSPOSING_BODY)
    return false;
  // Work stays outside the loop or branch that its consumer is in, unless there is next to none.
  bool stays_in_block = producer->linear.op->block == root->linear.op->block;
  return (stays_in_block || producer->facts->weight < LOAD_COST) &&
         root->facts->order < producer->facts->deadline;
}

// `map` leads from the frame's variables to an element of `tensor`.
static void send_request(planner *self, cn_fusion_node *producer, cn_value *tensor, cn_linear_map map,
                         cn_fusion_read *read) {
  cn_arena *arena = self->arena;
  cn_position position =
      cn_position_of(arena, map, cn_row_major_strides(arena, tensor->type->shape), read->frame->extents);
  cn_fusion_instance wanted = {.node = producer, .frame = read->frame};
  read->result = cn_reshape_source(tensor)->index;
  if (may_move_to(producer, read->frame->root) &&
      cn_trace_read(arena, position, cn_output_position(&producer->linear, read->result), &wanted.map))
    CN_PUSH(arena, &producer->facts->requests, (request){read, find_candidate(self, wanted)});
  else
    producer->facts->is_stored = true;
}

static cn_linear_map identity_map(cn_arena *arena, size_t count) {
  cn_linear_map map = cn_linear_map_make(arena, count, count);
  for (size_t i = 0; i < count; i++) cn_linear_row(map, i)[i] = 1;
  return map;
}

static void request_extract(planner *self, const cn_fusion_instance *instance, const cn_op *extract,
                            cn_fusion_read *read) {
  cn_value *tensor = cn_operand(extract, 0);
  cn_fusion_node *producer = producer_of(self, tensor);
  if (!producer) return;
  // A read under a condition, as in a pad or a concatenation, runs only for its share of the points.
  double share = (double)producer->linear.points / (double)instance->node->linear.points;
  bool is_conditional = cn_op_parent(extract) != instance->node->linear.op && share < 1;
  read->frame = CN_NEW(self->arena, cn_fusion_frame, 1);
  *read->frame = (cn_fusion_frame){.root = instance->frame->root,
                                   .extents = tensor->type->shape,
                                   .evaluations = instance->frame->evaluations * (is_conditional ? share : 1),
                                   .is_indexed = true};
  send_request(self, producer, tensor, identity_map(self->arena, tensor->type->shape.count), read);
}

static void accept(planner *self, cn_fusion_instance *instance) {
  const cn_fusion_node *node = instance->node;
  cn_values inputs = node->linear.structured.inputs;
  CN_PUSH(self->arena, &instance->frame->root->instances, instance);
  instance->reads = CN_NEW(self->arena, cn_fusion_read, inputs.count + node->extracts.count);
  for (size_t input = 0; input < inputs.count; input++) {
    cn_fusion_node *producer = producer_of(self, inputs.items[input]);
    if (!producer || !cn_argument(cn_op_body(node->linear.op, 0), input)->uses) continue;
    instance->reads[input].frame = instance->frame;
    send_request(self, producer, inputs.items[input],
                 cn_linear_map_compose(self->arena, node->linear.maps[input], instance->map),
                 &instance->reads[input]);
  }
  for (size_t i = 0; i < node->extracts.count; i++)
    request_extract(self, instance, node->extracts.items[i], &instance->reads[inputs.count + i]);
}

// The fused op has the node's loops, less those of extent one.
static void make_root(planner *self, cn_fusion_node *node) {
  cn_i64s extents = node->linear.structured.extents;
  CN_LIST(int64_t) kept = {0};
  for (size_t loop = 0; loop < extents.count; loop++)
    if (extents.items[loop] > 1) CN_PUSH(self->arena, &kept, (int64_t)loop);
  cn_fusion_frame *frame = CN_NEW(self->arena, cn_fusion_frame, 1);
  *frame = (cn_fusion_frame){.root = node,
                             .extents = cn_i64s_gather(self->arena, extents, CN_SPAN(cn_i64s, kept)),
                             .evaluations = (double)node->linear.points};
  cn_fusion_instance *instance = CN_NEW(self->arena, cn_fusion_instance, 1);
  *instance = (cn_fusion_instance){
      .node = node, .frame = frame, .map = cn_linear_map_make(self->arena, kept.count, extents.count)};
  for (size_t i = 0; i < kept.count; i++) cn_linear_row(instance->map, (size_t)kept.items[i])[i] = 1;
  accept(self, instance);
}

// Such a sweep takes one element at a time, where a stored producer would have vectors and threads.
static bool runs_in_scalars(const planner *self, const cn_fusion_node *root) {
  const cn_structured *structured = &root->linear.structured;
  if (!structured->is_sweep || self->is_for_gpu || root->linear.points < SHORTEST_SCALAR_SWEEP) return false;
  int64_t longest = 1;
  for (size_t loop = 0; loop < structured->extents.count; loop++)
    if (!cn_loop_is_in(structured->sequential, loop))
      longest = cn_max(longest, structured->extents.items[loop]);
  return longest < FEWEST_LANES;
}

static bool has_room(const planner *self, const cn_fusion_node *root, const facts *producer) {
  if (root->instances.count >= MOST_INSTANCES) return false;
  return !runs_in_scalars(self, root) || producer->weight <= LOAD_COST ||
         (int64_t)root->instances.count + producer->weight <= COSTLIEST_SCALAR_BODY;
}

static bool fusing_pays(const planner *self, const cn_fusion_node *node) {
  const facts *known = node->facts;
  double evaluations = 0;
  for (size_t i = 0; i < known->candidates.count; i++) {
    const cn_fusion_frame *frame = known->candidates.items[i]->frame;
    if (!has_room(self, frame->root, known)) return false;
    evaluations += frame->evaluations;
  }
  if (known->weight <= LOAD_COST) return true;
  double stored =
      (double)node->linear.points * (double)(known->weight + STORE_COST) + evaluations * LOAD_COST;
  bool is_compiled_once = known->candidates.count == 1 || node->linear.points == 1;
  if (self->is_for_gpu && is_compiled_once && known->weight <= COSTLIEST_REPEATED_BODY) stored += LAUNCH_COST;
  return !known->is_stored && evaluations * (double)known->weight <= stored;
}

static void decide(planner *self, cn_fusion_node *node) {
  facts *known = node->facts;
  bool fuses = known->is_producer && fusing_pays(self, node);
  if (!fuses || known->is_stored) make_root(self, node);
  if (!fuses) return;
  for (size_t i = 0; i < known->requests.count; i++)
    known->requests.items[i].read->source = known->requests.items[i].instance;
  for (size_t i = 0; i < known->candidates.count; i++) accept(self, known->candidates.items[i]);
}

cn_fusion_nodes cn_plan_fusion(cn_arena *arena, const cn_op *root, bool is_for_gpu) {
  planner self = {.arena = arena, .is_for_gpu = is_for_gpu};
  cn_op_list ops = {0};
  cn_collect_structured(arena, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_linear_op linear;
    // An op with effects must run once, where it stands.
    if (!cn_has_effects(ops.items[i]) && cn_linear_op_read(arena, ops.items[i], &linear))
      add_node(&self, &linear);
  }
  for (size_t i = 0; i < self.nodes.count; i++)
    if (self.nodes.items[i]->facts->is_producer) study_producer(&self, self.nodes.items[i]);
  for (size_t i = self.nodes.count; i-- > 0;) decide(&self, self.nodes.items[i]);
  return self.nodes;
}
