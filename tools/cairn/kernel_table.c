// How often each kernel runs in one call, and how much it does.
#include "analysis/work.h"
#include "dialect/func/ops.h"
#include "dialect/scf/build.h"
#include "ir/location.h"
#include "ir/text/printer.h"
#include "kernels.h"
#include <stdio.h>
#include <stdlib.h>

typedef struct run_count {
  double runs;
  bool is_estimate; // A loop of unknown length counts as one turn, and every branch as taken.
} run_count;

// The sites that run one kernel make one row, which has the place of the first.
typedef struct row {
  const cn_op *first;
  size_t order;
  cn_work work;
  run_count count;
} row;

typedef struct tally {
  cn_symbol_table symbols;
  cn_set known;
  CN_LIST(row *) rows;
  run_count scalar_flops;
} tally;

cairn_text describe_types(cn_arena *arena, cn_values values) {
  cn_buffer text = {.arena = arena};
  for (size_t i = 0; i < values.count; i++) {
    cn_type type = values.items[i]->type;
    cn_buffer_append(&text, cn_text(i ? ", " : ""));
    for (size_t axis = 0; axis < type->shape.count; axis++)
      cn_buffer_format(&text, type->shape.items[axis] == CN_DYNAMIC ? "?x" : "%lldx",
                       (long long)type->shape.items[axis]);
    cn_write_type(&text, cn_element_type(type));
  }
  return cn_buffer_text(&text);
}

brief_figure in_brief(double figure, const char *unit) {
  brief_figure brief = {""};
  if (figure < 1e5) return brief;
  const char *prefix = "kMGTPE";
  for (figure /= 1000; figure >= 999.5 && prefix[1]; figure /= 1000) prefix++;
  snprintf(brief.text, sizeof brief.text, " (%.3g %c%s)", figure, *prefix, unit);
  return brief;
}

static bool has_work(const void *item, const void *probe) {
  const cn_work *a = &((const row *)item)->work, *b = probe;
  return cn_text_equal(a->name, b->name) && a->flops == b->flops && a->bytes == b->bytes;
}

static void add_runs(tally *self, const cn_op *op, cn_work work, run_count count) {
  cn_arena *arena = self->symbols.arena;
  uint64_t hash = cn_hash_bytes((uint64_t)work.bytes, work.name.data, work.name.size);
  row *sum = cn_set_find(&self->known, hash, has_work, &work);
  if (!sum) {
    sum = CN_NEW(arena, row, 1);
    *sum = (row){op, self->rows.count, work};
    cn_set_add(arena, &self->known, hash, sum);
    CN_PUSH(arena, &self->rows, sum);
  }
  sum->count.runs += count.runs;
  sum->count.is_estimate |= count.is_estimate;
}

static void count_inside(tally *self, const cn_op *parent, run_count count) {
  for (size_t i = 0; i < parent->region_count; i++) {
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) {
        cn_work work = cn_work_of(&self->symbols, op);
        int64_t turns = cn_constant_trip_count(op);
        self->scalar_flops.runs += count.runs * cn_scalar_flops(op);
        self->scalar_flops.is_estimate |= count.is_estimate && cn_scalar_flops(op) > 0;
        if (work.name.size)
          add_runs(self, op, work, count);
        else
          count_inside(self, op,
                       turns < 0 ? (run_count){count.runs, true}
                                 : (run_count){count.runs * (double)turns, count.is_estimate});
      }
    }
  }
}

static double total_flops(const row *sum) { return sum->count.runs * sum->work.flops; }

static int compare_rows(const void *left, const void *right) {
  const row *a = *(row *const *)left, *b = *(row *const *)right;
  if (total_flops(a) != total_flops(b)) return total_flops(a) < total_flops(b) ? 1 : -1;
  return a->order < b->order ? -1 : 1;
}

static void write_table(cn_buffer *out, const cn_op *function, tally *self) {
  count_inside(self, function, (run_count){1});
  if (self->rows.count) qsort(self->rows.items, self->rows.count, sizeof(row *), compare_rows);
  double flops = self->scalar_flops.runs;
  bool is_estimate = self->scalar_flops.is_estimate;
  for (size_t i = 0; i < self->rows.count; i++) {
    flops += total_flops(self->rows.items[i]);
    is_estimate |= self->rows.items[i]->count.is_estimate;
  }
  cn_buffer_format(out, "\nkernels of %.*s: %zu, with %s%.0f FLOPs in a call%s\n",
                   CN_SHOW(cn_symbol_name(function)->data), self->rows.count, is_estimate ? "~" : "", flops,
                   in_brief(flops, "FLOP").text);
  if (self->scalar_flops.runs > 0)
    cn_buffer_format(out, "  scalar code between the kernels does %.0f of them\n", self->scalar_flops.runs);
  if (self->rows.count)
    cn_buffer_format(out, "%8s %14s %12s  %-14s %-24s %s\n", "runs", "FLOPs a run", "bytes a run", "kernel",
                     "results", "source");
  for (size_t i = 0; i < self->rows.count; i++) {
    const row *sum = self->rows.items[i];
    cairn_text runs =
        cn_text_format(out->arena, "%s%.0f", sum->count.is_estimate ? "~" : "", sum->count.runs);
    cn_buffer_format(out, "%8s %14.0f %12.0f  %-14.*s %-24s %s\n", runs.data, sum->work.flops,
                     sum->work.bytes, CN_SHOW(sum->work.name),
                     describe_types(out->arena, sum->first->results).data,
                     cn_place_text(out->arena, cn_location_place(sum->first->location)).data);
  }
}

void write_kernel_tables(cn_buffer *out, cn_op *module) {
  cn_symbol_table symbols = cn_symbol_table_make(out->arena, module);
  CN_EACH_OP(op, cn_op_body(module, 0))
    if (op->id == CN_FUNC_FUNC && cn_symbol_is_public(op)) write_table(out, op, &(tally){symbols});
}
