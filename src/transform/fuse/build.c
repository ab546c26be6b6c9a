// Builds the fused op that the plan describes, contracting products and sums into fused multiply-adds.
#include "dialect/arith/build.h"
#include "dialect/arith/ops.h"
#include "dialect/linalg/ops.h"
#include "dialect/math/build.h"
#include "dialect/tensor/build.h"
#include "dialect/tensor/ops.h"
#include "transform/fuse/plan.h"

typedef struct fuser {
  cn_arena *arena;
  cn_mapping mapping;
  cn_value_list inputs;
  CN_LIST(cn_attr) maps;
  cn_structured_body body;
  // New products whose value has had one use at each step so far, in the program as written.
  cn_map contractible;
} fuser;

// An instance whose body is being copied.
typedef struct copier {
  cn_fusion_instance *instance;
  size_t next_extract;
} copier;

static cn_values build_instance(fuser *self, cn_builder *builder, cn_fusion_instance *instance);

static cn_attr fused_map(const fuser *self, const cn_fusion_instance *instance, size_t operand) {
  const cn_linear_op *linear = &instance->node->linear;
  return cn_linear_map_attr(cn_op_context(linear->op),
                            cn_linear_map_compose(self->arena, linear->maps[operand], instance->map));
}

static size_t find_input(fuser *self, cn_value *tensor, cn_attr map) {
  for (size_t i = 0; i < self->inputs.count; i++)
    if (self->inputs.items[i] == tensor && self->maps.items[i] == map) return i;
  CN_PUSH(self->arena, &self->inputs, tensor);
  CN_PUSH(self->arena, &self->maps, map);
  return self->inputs.count - 1;
}

static void gather_inputs(fuser *self, const cn_fusion_instance *instance) {
  const cn_op *op = instance->node->linear.op;
  for (size_t input = 0; input < instance->node->linear.structured.inputs.count; input++) {
    cn_fusion_read *read = &instance->reads[input];
    if (!read->source && cn_argument(cn_op_body(op, 0), input)->uses)
      read->input = find_input(self, cn_operand(op, input), fused_map(self, instance, input));
  }
}

static cn_value *frame_index(fuser *self, cn_fusion_frame *frame, size_t variable) {
  if (!frame->indices[variable]) {
    cn_builder front = self->body.builder;
    front.before = front.block->first;
    frame->indices[variable] = cn_linalg_index_build(&front, (int64_t)variable);
  }
  return frame->indices[variable];
}

static cn_value *build_row(fuser *self, cn_builder *builder, cn_fusion_frame *frame, const int64_t *row) {
  size_t count = frame->extents.count;
  cn_value *sum = NULL;
  for (size_t variable = 0; variable < count; variable++) {
    if (!row[variable]) continue;
    cn_value *term = frame_index(self, frame, variable);
    if (row[variable] != 1) term = cn_arith_muli_build(builder, term, cn_build_index(builder, row[variable]));
    sum = sum ? cn_arith_addi_build(builder, sum, term) : term;
  }
  if (sum && !row[count]) return sum;
  cn_value *constant = cn_build_index(builder, row[count]);
  return sum ? cn_arith_addi_build(builder, sum, constant) : constant;
}

static void forbid_contraction(fuser *self, const cn_value *value) {
  if (cn_defined_by(value, CN_ARITH_MULF)) cn_map_put(self->arena, &self->contractible, value, NULL);
}

static cn_value *read_source(fuser *self, cn_builder *builder, const cn_fusion_read *read,
                             const cn_value *tensor) {
  cn_value *value = build_instance(self, builder, read->source).items[read->result];
  for (; tensor->op && cn_is_reshape(tensor->op) && cn_has_one_use(tensor);)
    tensor = cn_operand(tensor->op, 0);
  if (!cn_has_one_use(tensor) || read->source->node->instances.count) forbid_contraction(self, value);
  return value;
}

static cn_value *read_input(fuser *self, cn_builder *builder, const cn_fusion_instance *instance,
                            size_t input) {
  const cn_linear_op *linear = &instance->node->linear;
  const cn_fusion_read *read = &instance->reads[input];
  cn_value *tensor = cn_operand(linear->op, input);
  if (read->source) return read_source(self, builder, read, tensor);
  if (!instance->frame->is_indexed) return self->body.inputs.items[read->input];
  cn_linear_map map = cn_linear_map_compose(self->arena, linear->maps[input], instance->map);
  cn_value **indices = CN_NEW(self->arena, cn_value *, map.result_count);
  for (size_t i = 0; i < map.result_count; i++)
    indices[i] = build_row(self, builder, instance->frame, cn_linear_row(map, i));
  return cn_tensor_extract_build(builder, tensor, (cn_values){indices, map.result_count});
}

static cn_value *copy_extract(fuser *self, cn_builder *builder, copier *copy, const cn_op *extract) {
  const cn_fusion_node *node = copy->instance->node;
  if (copy->next_extract == node->extracts.count || node->extracts.items[copy->next_extract] != extract)
    return NULL;
  const cn_fusion_read *read =
      &copy->instance->reads[node->linear.structured.inputs.count + copy->next_extract++];
  if (!read->source) return NULL;
  read->frame->indices =
      (cn_value **)cn_mapped_values(&self->mapping, cn_tensor_extract_indices(extract)).items;
  return read_source(self, builder, read, cn_operand(extract, 0));
}

// a * b + c, a * b - c and c - a * b.
static cn_value *contract(fuser *self, cn_builder *builder, const cn_op *sum) {
  for (size_t side = 2; side-- > 0;) {
    const cn_op *product = cn_map_get(&self->contractible, cn_mapped(&self->mapping, cn_operand(sum, side)));
    if (!product) continue;
    cn_value *other = cn_mapped(&self->mapping, cn_operand(sum, 1 - side));
    return cn_build_contraction(builder, sum, side, product, other);
  }
  return NULL;
}

static void define(fuser *self, const cn_value *old_value, cn_value *new_value) {
  if (!cn_has_one_use(old_value)) forbid_contraction(self, new_value);
  cn_map_value(&self->mapping, old_value, new_value);
}

static void copy_op(fuser *self, cn_builder *builder, copier *copy, const cn_op *op);

static void copy_with_regions(fuser *self, cn_builder *builder, copier *copy, const cn_op *op) {
  cn_op_state state = cn_op_state_of(self->arena, op);
  state.operands = cn_mapped_values(&self->mapping, op->operands);
  cn_op *twin = cn_build(builder, state);
  for (size_t region = 0; region < op->region_count; region++) {
    const cn_block *block = cn_op_body(op, region);
    if (!block) continue;
    cn_builder inner = cn_builder_at_end(
        builder, cn_block_create(&twin->regions[region], cn_types_of(self->arena, block->arguments)));
    cn_map_values(&self->mapping, block->arguments, inner.block->arguments);
    CN_EACH_OP(nested, block) copy_op(self, &inner, copy, nested);
  }
  cn_map_values(&self->mapping, op->results, twin->results);
}

static void copy_op(fuser *self, cn_builder *builder, copier *copy, const cn_op *op) {
  const cn_fusion_instance *instance = copy->instance;
  cn_value *value = NULL;
  builder->location = op->location;
  // The linalg.index ops of an inner structured op count its own loops.
  if (cn_is_structured(op)) {
    cn_clone(builder, op, &self->mapping);
    return;
  }
  if (op->id == CN_LINALG_INDEX)
    value = build_row(self, builder, instance->frame,
                      cn_linear_row(instance->map, (size_t)cn_linalg_index_dim(op)));
  else if (op->id == CN_TENSOR_EXTRACT)
    value = copy_extract(self, builder, copy, op);
  else if (op->id == CN_ARITH_ADDF || op->id == CN_ARITH_SUBF)
    value = contract(self, builder, op);
  if (value) {
    define(self, cn_result(op, 0), value);
    return;
  }
  copy_with_regions(self, builder, copy, op);
  // Narrower floats are computed in f32 and rounded at each step, which contraction would skip.
  if (op->id == CN_ARITH_MULF && cn_result(op, 0)->type->width >= 32 && cn_has_one_use(cn_result(op, 0))) {
    cn_value *product = cn_mapped(&self->mapping, cn_result(op, 0));
    cn_map_put(self->arena, &self->contractible, product, product->op);
  }
}

static cn_values build_instance(fuser *self, cn_builder *builder, cn_fusion_instance *instance) {
  if (instance->results.count) return instance->results;
  const cn_block *body = cn_op_body(instance->node->linear.op, 0);
  for (size_t input = 0; input < instance->node->linear.structured.inputs.count; input++)
    if (cn_argument(body, input)->uses)
      define(self, cn_argument(body, input), read_input(self, builder, instance, input));
  copier copy = {.instance = instance};
  for (const cn_op *op = body->first; op != body->last; op = op->next) copy_op(self, builder, &copy, op);
  return instance->results = cn_mapped_values(&self->mapping, body->last->operands);
}

static cn_structured fused_signature(fuser *self, const cn_fusion_node *node) {
  const cn_fusion_instance *own = node->instances.items[0];
  cn_structured fused = node->linear.structured;
  for (size_t i = 0; i < node->instances.count; i++)
    if (!node->instances.items[i]->frame->is_indexed) gather_inputs(self, node->instances.items[i]);
  for (size_t operand = fused.inputs.count; operand < node->linear.map_count; operand++)
    CN_PUSH(self->arena, &self->maps, fused_map(self, own, operand));
  fused.sequential = 0;
  for (size_t loop = 0; loop < fused.extents.count; loop++) {
    int64_t kept = cn_linear_pure_dimension(own->map, loop);
    if (kept >= 0 && cn_loop_is_in(node->linear.structured.sequential, loop))
      fused.sequential |= cn_loop_bit((size_t)kept);
  }
  fused.extents = own->frame->extents;
  fused.inputs = CN_SPAN(cn_values, self->inputs);
  fused.maps = self->maps.items;
  return fused;
}

void cn_build_fused(cn_arena *arena, cn_fusion_node *node) {
  cn_op *op = node->linear.op;
  cn_fusion_instance *own = node->instances.items[0];
  fuser self = {.arena = arena, .mapping = {.arena = arena}};
  cn_structured fused = fused_signature(&self, node);
  cn_builder builder = cn_builder_before(op);
  self.body = cn_structured_build(&builder, &fused);
  own->frame->indices = CN_NEW(arena, cn_value *, fused.extents.count);
  cn_values arguments = cn_op_body(op, 0)->arguments;
  cn_map_values(&self.mapping,
                cn_values_slice(arguments, node->linear.structured.inputs.count, fused.outputs.count),
                self.body.outputs);
  cn_builder inner = self.body.builder;
  cn_linalg_yield_build(&inner, build_instance(&self, &inner, own));
  cn_erase_dead_ops(inner.block);
  for (size_t i = 0; i < op->results.count; i++)
    cn_replace_uses(cn_result(op, i), cn_result(self.body.op, i));
}
