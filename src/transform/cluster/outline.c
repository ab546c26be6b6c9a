// plan-cluster: makes each cluster a kernel, and each distinct kernel one function.
#include "analysis/equivalence.h"
#include "dialect/func/build.h"
#include "dialect/linalg/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/plan/ops.h"
#include "dialect/tensor/build.h"
#include "dialect/tensor/ops.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"
#include "transform/cluster/cluster.h"

typedef struct library {
  cn_arena *arena;
  cn_symbol_table symbols;
  cn_set kernels;
} library;

typedef struct outliner {
  cn_arena *arena;
  const cn_cluster *cluster;
  cn_builder outside, inside;
  cn_op *kernel;
  cn_mapping imported; // From outside values to those that stand for them in the kernel.
  cn_value_list inputs, destinations;
  cn_value_list results; // The members' results that leave the kernel.
} outliner;

static bool is_member(const outliner *self, const cn_op *op) {
  for (size_t i = 0; op && i < self->cluster->members.count; i++)
    if (self->cluster->members.items[i]->linear.op == op) return true;
  return false;
}

static bool is_used_outside(const outliner *self, const cn_value *value) {
  CN_EACH_USE(use, value) {
    if (cn_is_reshape(use->user) ? is_used_outside(self, cn_result(use->user, 0))
                                 : !is_member(self, use->user))
      return true;
  }
  return false;
}

static cn_value *import_anew(outliner *self, cn_value *value);

static cn_value *import(outliner *self, cn_value *value) {
  if (is_member(self, value->op)) return value;
  cn_value *known = cn_map_get(&self->imported.map, value);
  if (!known) cn_map_value(&self->imported, value, known = import_anew(self, value));
  return known;
}

static cn_value *import_anew(outliner *self, cn_value *value) {
  cn_value *source = cn_type_is_shaped(value->type) ? cn_reshape_source(value) : value;
  if (source != value) return cn_build_reshape(&self->inside, import(self, source), value->type->shape);
  bool is_scalar_constant = cn_constant_attr(value) && !cn_type_is_shaped(value->type);
  if (is_scalar_constant || (cn_defined_by(value, CN_TENSOR_EMPTY) && !value->op->operands.count))
    return cn_result(cn_clone(&self->inside, value->op, &self->imported), 0);
  CN_PUSH(self->arena, &self->inputs, value);
  return cn_block_add_argument(self->inside.block, value->type);
}

static void import_captures(outliner *self, const cn_op *member, const cn_op *op) {
  for (size_t region = 0; region < op->region_count; region++) {
    CN_EACH_BLOCK(block, &op->regions[region]) {
      CN_EACH_OP(inner, block) {
        for (size_t i = 0; i < inner->operands.count; i++)
          if (!cn_value_is_inside(cn_operand(inner, i), member))
            cn_op_set_operand(inner, i, import(self, cn_operand(inner, i)));
        import_captures(self, member, inner);
      }
    }
  }
}

static const cn_op *fill_of_output(const cn_linear_op *linear, size_t output) {
  return linear->structured.is_sweep
             ? NULL
             : cn_defined_by(linear->structured.outputs.items[output], CN_LINALG_FILL);
}

// All inputs are imported before any destination, since they come first among the kernel's arguments.
static void import_inputs(outliner *self, const cn_linear_op *linear) {
  self->inside.before = linear->op;
  for (size_t i = 0; i < linear->structured.inputs.count; i++)
    cn_op_set_operand(linear->op, i, import(self, cn_operand(linear->op, i)));
  for (size_t i = 0; i < linear->structured.outputs.count; i++)
    if (fill_of_output(linear, i)) import(self, cn_operand(fill_of_output(linear, i), 0));
  import_captures(self, linear->op, linear->op);
}

static void connect_output(outliner *self, const cn_linear_op *linear, size_t output, bool is_needed) {
  size_t position = linear->structured.inputs.count + output;
  cn_value *old = cn_operand(linear->op, position), *fresh;
  const cn_op *fill = fill_of_output(linear, output);
  bool is_dense = cn_writes_densely(linear);
  bool keeps_contents = !is_dense || (!fill && cn_argument(cn_op_body(linear->op, 0), position)->uses);
  self->inside.before = linear->op;
  if (is_needed || keeps_contents) {
    CN_PUSH(self->arena, &self->destinations,
            keeps_contents && !cn_defined_by(old, CN_TENSOR_EMPTY)
                ? old
                : cn_build_empty(&self->outside, old->type));
    CN_PUSH(self->arena, &self->results, cn_result(linear->op, output));
    fresh = cn_block_add_argument(self->inside.block, old->type);
  } else {
    fresh = cn_build_empty(&self->inside, old->type);
  }
  if (fill && is_dense) fresh = cn_build_fill(&self->inside, import(self, cn_operand(fill, 0)), fresh);
  cn_op_set_operand(linear->op, position, fresh);
}

static void fill_kernel(outliner *self) {
  const cn_cluster *cluster = self->cluster;
  CN_LIST(bool) is_needed = {0};
  for (size_t i = 0; i < cluster->members.count; i++) {
    cn_op *op = cluster->members.items[i]->linear.op;
    for (size_t j = 0; j < op->results.count; j++)
      CN_PUSH(self->arena, &is_needed, is_used_outside(self, cn_result(op, j)));
    cn_op_insert(op, self->inside.block, NULL);
    cn_op_set_attr(op, CN_AXES_ATTR,
                   cn_i64_array_attr(self->inside.context,
                                     (cn_i64s){cluster->members.items[i]->axis_loops, cluster->axis_count}));
  }
  for (size_t i = 0; i < cluster->members.count; i++) import_inputs(self, &cluster->members.items[i]->linear);
  for (size_t i = 0, next = 0; i < cluster->members.count; i++) {
    const cn_linear_op *linear = &cluster->members.items[i]->linear;
    for (size_t j = 0; j < linear->op->results.count; j++)
      connect_output(self, linear, j, is_needed.items[next++]);
  }
  self->inside.before = NULL;
  cn_func_return_build(&self->inside, CN_SPAN(cn_values, self->results));
  cn_function_update_type(self->kernel, cn_types_of(self->arena, CN_SPAN(cn_values, self->results)));
}

typedef struct wanted_kernel {
  cn_arena *arena;
  const cn_op *kernel;
} wanted_kernel;

static bool is_same_kernel(const void *item, const void *probe) {
  const wanted_kernel *wanted = probe;
  return cn_ops_equivalent(wanted->arena, item, wanted->kernel);
}

static cn_attr add_kernel(library *kernels, cn_arena *arena, cn_op *kernel) {
  uint64_t hash = cn_op_hash(kernel);
  const cn_op *twin = cn_set_find(&kernels->kernels, hash, is_same_kernel, &(wanted_kernel){arena, kernel});
  if (twin) return cn_symbol_attr(cn_symbol_name(twin));
  cn_set_add(kernels->arena, &kernels->kernels, hash, kernel);
  cn_op_set_attr(kernel, "sym_name",
                 cn_string_attr(cn_op_context(kernel),
                                cn_text_format(arena, "kernel_%zu", kernels->kernels.table.count)));
  return cn_symbol_add(&kernels->symbols, kernel);
}

// A reshape may have stood between the member that it reads and the place of the cluster.
static void move_reshapes_after(const cn_value *value, cn_op *place) {
  CN_EACH_USE(use, value) {
    cn_op *user = use->user;
    if (!cn_is_reshape(user)) continue;
    cn_op_insert(user, place->block, place->next);
    move_reshapes_after(cn_result(user, 0), user);
  }
}

static void redirect_results(const outliner *self, cn_op *dispatch) {
  for (size_t i = 0; i < self->results.count; i++) {
    CN_EACH_USE(use, self->results.items[i]) {
      if (use->user->block != self->inside.block)
        cn_op_set_operand(use->user, cn_use_position(use), cn_result(dispatch, i));
    }
    move_reshapes_after(cn_result(dispatch, i), dispatch);
  }
}

static void outline(library *kernels, cn_arena *arena, const cn_cluster *cluster) {
  outliner self = {.arena = arena,
                   .cluster = cluster,
                   .outside = cn_builder_after(cluster->place),
                   .imported = {.arena = arena}};
  while (is_member(&self, self.outside.before)) self.outside.before = self.outside.before->next;
  self.outside.location = cluster->members.items[0]->linear.op->location;
  cn_builder detached = cn_builder_at_end(&self.outside, NULL);
  self.kernel = cn_build_function(&detached, cn_text("kernel"), CN_NO_TYPES, CN_NO_TYPES, false);
  cn_op_set_attr(self.kernel, "plan.kernel", cn_unit_attr(detached.context));
  self.inside = cn_builder_at_end(&self.outside, cn_op_body(self.kernel, 0));
  fill_kernel(&self);
  cn_values destinations = CN_SPAN(cn_values, self.destinations);
  cn_op *dispatch =
      cn_plan_dispatch_build(&self.outside, cn_types_of(arena, destinations), CN_SPAN(cn_values, self.inputs),
                             destinations, add_kernel(kernels, arena, self.kernel));
  redirect_results(&self, dispatch);
}

static cairn_status *run_cluster(const cn_pass_run *run, cn_op *root) {
  if (!cn_op_has_trait(root, CN_SYMBOL_TABLE))
    return cn_op_error(root, "is not a module, which plan-cluster needs");
  library kernels = {.arena = run->scratch, .symbols = cn_symbol_table_make(run->scratch, root)};
  CN_EACH_OP(function, cn_op_body(root, 0)) {
    if (function->id != CN_FUNC_FUNC || !cn_op_body(function, 0) || cn_op_attr(function, "plan.kernel"))
      continue;
    cn_expose_fills(run->scratch, function);
    cn_update_donors_in_place(run->scratch, function);
    cn_clusters clusters = cn_find_clusters(run->scratch, run->target, function);
    for (size_t i = 0; i < clusters.count; i++) outline(&kernels, run->scratch, clusters.items[i]);
    cn_erase_dead_ops_inside(function);
  }
  return NULL;
}

const cn_pass cn_plan_cluster_pass = {
    .name = "plan-cluster",
    .doc = "Groups structured ops that can share tiles, and outlines each distinct group once as a kernel.",
    .run = run_cluster};
