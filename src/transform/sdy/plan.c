// Reading a function: its annotations, the factors of its ops, and the values that control flow passes along.
#include "dialect/func/ops.h"
#include "dialect/sdy/ops.h"
#include "support/limits.h"
#include "transform/sdy/partitioner.h"

static cn_tensor_plan blank_plan(cn_arena *arena, cn_type type) {
  bool can_be_cut = cn_is_exchangeable(type) && type->shape.count <= CN_MAX_RANK;
  return (cn_tensor_plan){type, cn_replicated(arena, type), can_be_cut ? 0 : UINT64_MAX};
}

cn_tensor_plan *cn_plan_of(cn_partitioner *self, const cn_value *value) {
  cn_tensor_plan *plan = cn_map_get(&self->plans, value);
  if (plan) return plan;
  plan = CN_NEW(self->arena, cn_tensor_plan, 1);
  *plan = blank_plan(self->arena, value->type);
  plan->has_one_use = cn_has_one_use(value);
  cn_map_put(self->arena, &self->plans, value, plan);
  return plan;
}

static void relate(cn_partitioner *self, cn_tensor_plan *first, cn_tensor_plan *second) {
  if (first->whole == second->whole)
    CN_PUSH(self->arena, &self->relations, (cn_relation){NULL, first, second});
}

static void relate_all(cn_partitioner *self, cn_values first, cn_values second) {
  for (size_t i = 0; i < first.count; i++)
    relate(self, cn_plan_of(self, first.items[i]), cn_plan_of(self, second.items[i]));
}

// Makes a plan for the place of each of the terminator's operands.
static cn_tensor_plan *plan_outlets(cn_partitioner *self, const cn_op *terminator) {
  cn_tensor_plan *outlets = CN_NEW(self->arena, cn_tensor_plan, terminator->operands.count);
  for (size_t i = 0; i < terminator->operands.count; i++) {
    outlets[i] = blank_plan(self->arena, cn_operand_type(terminator, i));
    relate(self, cn_plan_of(self, cn_operand(terminator, i)), &outlets[i]);
  }
  cn_map_put(self->arena, &self->outlets, terminator, outlets);
  return outlets;
}

static cairn_status *annotate(const cn_annotation_reader *reader, cn_attr attr, bool must_be_exact,
                              cn_tensor_plan *plan) {
  uint64_t closed;
  CN_TRY(cn_read_sharding(reader, attr, plan->whole, must_be_exact, &plan->wanted, &closed));
  plan->closed |= must_be_exact ? UINT64_MAX : closed;
  return NULL;
}

static cairn_status *plan_block(cn_partitioner *self, cn_annotation_reader reader, const cn_block *block);

// The region sees a tensor as already cut along the manual axes, and perhaps still to be cut along others.
static cairn_status *plan_boundary(cn_annotation_reader reader, cn_attr attr, cn_tensor_plan *outer,
                                   cn_tensor_plan *inner, cn_partitioner *self) {
  cn_attrs axes = cn_sdy_manual_axes_get_names(cn_sdy_manual_computation_manual_axes(reader.op))->children;
  cn_split manual;
  CN_TRY(annotate(&reader, attr, true, outer));
  CN_TRY(cn_read_axes(&reader, attr, axes, &manual));
  cn_map_put(self->arena, &self->manual, reader.op, manual);
  reader.left_out = axes;
  CN_TRY(annotate(&reader, attr, true, inner));
  if (cn_local_type(self->arena, outer->whole, outer->wanted) ==
      cn_local_type(self->arena, inner->whole, inner->wanted))
    return NULL;
  return cn_op_error(reader.op, "has a %s in its region, which is not a device's part of a %s",
                     cn_type_text(inner->whole), cn_type_text(outer->whole));
}

// The plans of the operands' places are kept as the op's own outlets.
static cairn_status *plan_manual_computation(cn_partitioner *self, cn_annotation_reader reader,
                                             const cn_op *op) {
  const cn_block *body = cn_op_body(op, 0);
  cn_attrs in = cn_sdy_sharding_per_value_get_shardings(cn_sdy_manual_computation_in_shardings(op))->children;
  cn_attrs out =
      cn_sdy_sharding_per_value_get_shardings(cn_sdy_manual_computation_out_shardings(op))->children;
  cn_map_put(self->arena, &self->manual, op, reader.forbidden);
  cn_tensor_plan *inlets = plan_outlets(self, op), *outlets = plan_outlets(self, body->last);
  for (size_t i = 0; i < in.count; i++)
    CN_TRY(plan_boundary(reader, in.items[i], &inlets[i], cn_plan_of(self, cn_argument(body, i)), self));
  for (size_t i = 0; i < out.count; i++)
    CN_TRY(plan_boundary(reader, out.items[i], cn_plan_of(self, cn_result(op, i)), &outlets[i], self));
  reader.forbidden = cn_map_get(&self->manual, op);
  return plan_block(self, reader, body);
}

static void plan_group(cn_partitioner *self, const cn_op *op) {
  cn_attr id = cn_sdy_sharding_group_group_id_attr(op);
  cn_tensor_plan *first = cn_map_get(&self->groups, id), *member = cn_plan_of(self, cn_operand(op, 0));
  if (first)
    relate(self, first, member);
  else
    cn_map_put(self->arena, &self->groups, id, member);
}

static void plan_work(cn_partitioner *self, const cn_op *op) {
  cn_factors factors = cn_factors_of(self->arena, op);
  if (!factors.sizes) return;
  cn_map_put(self->arena, &self->factors, op, cn_arena_copy(self->arena, &factors, 1, sizeof factors));
  CN_PUSH(self->arena, &self->relations, (cn_relation){op});
}

static cairn_status *plan_op(cn_partitioner *self, cn_annotation_reader reader, const cn_op *op) {
  reader.op = op;
  for (size_t i = 0; i < op->results.count; i++) cn_plan_of(self, cn_result(op, i));
  switch (op->id) {
  case CN_SDY_MANUAL_COMPUTATION: return plan_manual_computation(self, reader, op);
  case CN_SDY_SHARDING_GROUP: plan_group(self, op); return NULL;
  case CN_SDY_RESHARD:
  case CN_SDY_SHARDING_CONSTRAINT:
    if (op->id == CN_SDY_SHARDING_CONSTRAINT) relate_all(self, op->operands, op->results);
    return annotate(&reader, cn_op_attr(op, "sharding"), false, cn_plan_of(self, cn_result(op, 0)));
  case CN_STABLEHLO_OPTIMIZATION_BARRIER: relate_all(self, op->operands, op->results); return NULL;
  case CN_STABLEHLO_WHILE:
    relate_all(self, op->operands, op->results);
    for (size_t i = 0; i < 2; i++) relate_all(self, op->results, cn_op_body(op, i)->arguments);
    break;
  default: plan_work(self, op);
  }
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) CN_TRY(plan_block(self, reader, block));
    if (cn_region_gives_results(op, i)) relate_all(self, cn_returned_values(op, i), op->results);
  }
  return NULL;
}

static cairn_status *plan_block(cn_partitioner *self, cn_annotation_reader reader, const cn_block *block) {
  CN_EACH_OP(op, block) CN_TRY(plan_op(self, reader, op));
  return NULL;
}

static cairn_status *plan_interface(const cn_annotation_reader *reader, cn_attr all_attrs, size_t position,
                                    cn_tensor_plan *plan) {
  cn_attr attrs = all_attrs ? all_attrs->children.items[position] : NULL;
  cn_attr sharding = cn_dictionary_get(attrs, "sdy.sharding"),
          old_form = cn_dictionary_get(attrs, "mhlo.sharding");
  if (!sharding && old_form && old_form->kind == CN_ATTR_STRING && strstr(old_form->data.data, "devices"))
    return cn_op_unsupported(reader->op,
                             "is sharded by mhlo.sharding; Cairn reads only Shardy's annotations");
  return sharding ? annotate(reader, sharding, false, plan) : NULL;
}

cairn_status *cn_plan_function(cn_partitioner *self, const cn_op *function) {
  cn_annotation_reader reader = {self->arena, &self->meshes, self->grid.partitions, function};
  const cn_block *body = cn_op_body(function, 0);
  if (body->next || body->last->id != CN_FUNC_RETURN)
    return cn_op_unsupported(function, "must have one block to be partitioned");
  for (size_t i = 0; i < body->arguments.count; i++) {
    cn_tensor_plan *plan = cn_plan_of(self, cn_argument(body, i));
    CN_TRY(plan_interface(&reader, cn_func_func_arg_attrs(function), i, plan));
    plan->closed = UINT64_MAX;
  }
  CN_TRY(plan_block(self, reader, body));
  cn_tensor_plan *outlets = plan_outlets(self, body->last);
  for (size_t i = 0; i < body->last->operands.count; i++)
    CN_TRY(plan_interface(&reader, cn_func_func_res_attrs(function), i, &outlets[i]));
  return NULL;
}
