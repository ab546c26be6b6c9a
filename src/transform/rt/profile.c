// rt-profile: puts a stopwatch around each kernel, copy and custom call, for runtime/profile.c to read.
#include "runtime/profile.h"
#include "analysis/work.h"
#include "dialect/func/build.h"
#include "dialect/scf/ops.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"

typedef struct profiler {
  cn_symbol_table symbols;
  cn_attr start, stop;
} profiler;

static void time_op(const profiler *self, cn_op *op, cn_work done, bool is_in_loop) {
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
        cn_work done = cn_work_of(&self->symbols, op);
        if (done.name.size)
          time_op(self, op, done, is_in_loop);
        else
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
  profiler self = {cn_symbol_table_make(run->scratch, root)};
  self.start = declare(&self, root, CN_START_TIMING, CN_NO_TYPES, CN_TYPES(run->context->f64));
  self.stop = declare(&self, root, CN_STOP_TIMING, CN_TYPES(run->context->f64), CN_NO_TYPES);
  CN_EACH_OP(function, cn_op_body(root, 0))
    if (function->id == CN_FUNC_FUNC && cn_symbol_is_public(function)) time_inside(&self, function, false);
  return NULL;
}

const cn_pass cn_rt_profile_pass = {
    .name = "rt-profile",
    .doc = "Times each kernel, copy and custom call of the public functions, for a profile.",
    .needs_module = true,
    .run = run_profile};
