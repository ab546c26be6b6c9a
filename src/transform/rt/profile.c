// rt-profile: puts a stopwatch around each kernel, copy and custom call, for runtime/profile.c to read.
#include "runtime/profile.h"
#include "analysis/access.h"
#include "analysis/body.h"
#include "dialect/func/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/math/ops.h"
#include "dialect/memref/ops.h"
#include "dialect/scf/ops.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"

typedef struct profiler {
  cn_arena *arena;
  cn_symbol_table symbols;
  cn_attr start, stop;
} profiler;

// What one run of an op does.
typedef struct work {
  cairn_text name;
  double flops, bytes;
  bool only_copies;
} work;

static double count_flops(const cn_block *body) {
  double flops = 0;
  CN_EACH_OP(op, body) {
    for (size_t i = 0; i < op->region_count; i++)
      CN_EACH_BLOCK(inner, &op->regions[i]) flops += count_flops(inner);
    bool is_float = op->results.count == 1 && cn_result(op, 0)->type->kind == CN_TYPE_FLOAT;
    if (is_float && cn_op_has_trait(op, CN_ELEMENTWISE) && cn_kind_cost(op->def))
      flops += (double)cn_op_repeats(op) * (op->id == CN_MATH_FMA ? 2 : 1);
  }
  return flops;
}

static bool yields_inputs(const cn_block *body) { return body->first == body->last; }

static void add_structured(cn_arena *arena, const cn_op *op, work *total) {
  if (!cn_is_structured(op)) return;
  cn_i64s extents = cn_structured_read(arena, op).extents;
  double points = 1;
  for (size_t i = 0; i < extents.count; i++) points *= (double)cn_max(extents.items[i], 0);
  total->flops += points * count_flops(cn_op_body(op, 0));
  total->only_copies &= yields_inputs(cn_op_body(op, 0));
}

static work describe_call(profiler *self, const cn_op *call) {
  const cn_op *callee = cn_symbol_find(&self->symbols, cn_func_call_callee(call));
  cn_attr target = cn_op_attr(callee, "rt.custom_call");
  if (target && target->kind == CN_ATTR_STRING) return (work){target->data};
  if (!cn_op_attr(callee, "plan.kernel")) return (work){0};
  cn_op_list ops = {0};
  cn_collect_structured(self->arena, callee, &ops);
  work total = {cn_symbol_name(callee)->data,
                .only_copies = ops.count == 1 && cn_is_structured(ops.items[0])};
  for (size_t i = 0; i < ops.count; i++) add_structured(self->arena, ops.items[i], &total);
  return total;
}

// The name is empty for an op that is not timed.
static work describe(profiler *self, const cn_op *op) {
  work total = {0};
  if (op->id == CN_FUNC_CALL) total = describe_call(self, op);
  if (op->id == CN_MEMREF_COPY || cn_is_structured(op)) {
    total = (work){cn_text(op->def->name), .only_copies = true};
    add_structured(self->arena, op, &total);
  }
  for (size_t i = 0; total.name.size && i < op->operands.count; i++) {
    cn_type type = cn_operand(op, i)->type;
    if (type->kind == CN_TYPE_MEMREF && cn_type_is_static(type)) total.bytes += (double)cn_type_bytes(type);
  }
  return total;
}

static void time_op(const profiler *self, cn_op *op, work done, bool is_in_loop) {
  cn_context *context = cn_op_context(op);
  cn_builder before = cn_builder_before(op), after = cn_builder_after(op);
  cn_op *start = cn_func_call_build(&before, CN_TYPES(context->f64), CN_NO_VALUES, self->start);
  cn_op *stop = cn_func_call_build(&after, CN_NO_TYPES, start->results, self->stop);
  cn_op_set_attr(stop, "name", cn_string_attr(context, done.name));
  cn_op_set_attr(stop, "flops", cn_float_attr(context->f64, done.flops));
  cn_op_set_attr(stop, "bytes", cn_float_attr(context->f64, done.bytes));
  cn_op_set_attr(stop, "copies_in_loop", cn_bool_attr(context, done.only_copies && is_in_loop));
}

static void time_inside(profiler *self, const cn_op *parent, bool is_in_loop) {
  for (size_t i = 0; i < parent->region_count; i++) {
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) {
        work done = describe(self, op);
        if (done.name.size)
          time_op(self, op, done, is_in_loop);
        else if (op->id != CN_SCF_PARALLEL)
          time_inside(self, op, is_in_loop || op->id == CN_SCF_FOR || op->id == CN_SCF_WHILE);
      }
    }
  }
}

static cn_attr declare(profiler *self, cn_op *module, const char *target, cn_types inputs, cn_types results) {
  cn_context *context = cn_op_context(module);
  cn_builder detached = {.context = context, .location = module->location};
  cn_attr name = cn_string_attr(context, cn_text(target));
  cn_op *function = cn_func_func_build(&detached, name, cn_function_type(context, inputs, results));
  cn_func_func_set_sym_visibility(function, cn_string_attr(context, cn_text("private")));
  cn_op_set_attr(function, "rt.custom_call", name);
  return cn_symbol_add(&self->symbols, function);
}

static cairn_status *run_profile(const cn_pass_run *run, cn_op *root) {
  if (!cn_op_has_trait(root, CN_SYMBOL_TABLE))
    return cn_op_error(root, "is not a module, which rt-profile needs");
  profiler self = {run->scratch, cn_symbol_table_make(run->scratch, root)};
  self.start = declare(&self, root, CN_START_TIMING, CN_NO_TYPES, CN_TYPES(run->context->f64));
  self.stop = declare(&self, root, CN_STOP_TIMING, CN_TYPES(run->context->f64), CN_NO_TYPES);
  CN_EACH_OP(function, cn_op_body(root, 0))
    if (function->id == CN_FUNC_FUNC && cn_symbol_is_public(function)) time_inside(&self, function, false);
  return NULL;
}

const cn_pass cn_rt_profile_pass = {
    .name = "rt-profile",
    .doc = "Times each kernel, copy and custom call of the public functions, for a profile.",
    .run = run_profile};
