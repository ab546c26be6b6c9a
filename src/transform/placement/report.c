#include "transform/placement/report.h"
#include "dialect/arith/ops.h"
#include "dialect/func/ops.h"
#include "dialect/linalg/structured.h"
#include "dialect/scf/ops.h"
#include "ir/location.h"
#include "ir/symbol_table.h"
#include "ir/text/printer.h"
#include "transform/loops/hoist.h"
#include "transform/plan/transfers.h"

enum { LONGEST_QUOTE = 100 };

// Findings that would read the same are written once.
typedef struct section {
  cn_buffer text;
  cn_map written;
} section;

typedef struct reporter {
  cn_arena *arena;
  const cn_symbol_table *symbols;
  size_t kernels, library_calls, single_transfers;
  section on_host, in_loops;
} reporter;

static void write_place(cn_buffer *out, cn_source_place place) {
  if (place.origin_line)
    cn_buffer_format(out, "      from %.*s:%u\n", CN_SHOW(place.origin_file), place.origin_line);
  cairn_text quote = place.source_line;
  while (quote.size && *quote.data == ' ') quote = (cairn_text){quote.data + 1, quote.size - 1};
  bool is_long = quote.size > LONGEST_QUOTE;
  if (is_long) quote.size = LONGEST_QUOTE;
  if (quote.size) cn_buffer_format(out, "      %.*s%s\n", CN_SHOW(quote), is_long ? "..." : "");
}

static void add_finding(section *list, const cn_op *op, cairn_text finding) {
  cn_context *context = cn_op_context(op);
  cn_attr key = cn_array_attr(context, CN_ATTRS(op->location, cn_string_attr(context, finding)));
  if (cn_map_get(&list->written, key)) return;
  cn_map_put(list->text.arena, &list->written, key, key);
  cn_source_place place = cn_location_place(op->location);
  cn_buffer_append(&list->text, cn_text("    "));
  if (place.line) cn_buffer_format(&list->text, "%.*s:%u: ", CN_SHOW(place.file), place.line);
  cn_buffer_format(&list->text, "%.*s\n", CN_SHOW(finding));
  write_place(&list->text, place);
}

static void note_transfer(reporter *self, const cn_op *transfer, bool is_in_loop) {
  if (!is_in_loop) {
    self->single_transfers++;
    return;
  }
  cn_type type = cn_result(transfer, 0)->type;
  add_finding(&self->in_loops, transfer,
              cn_text_format(self->arena, "%s %s", cn_type_text(cn_type_in_space(type, CN_NO_SPACE)),
                             cn_space_of(type) == CN_DEVICE_SPACE
                                 ? "goes to the GPU"
                                 : "goes to the host, which waits for the GPU"));
}

static void note_call(reporter *self, const cn_op *call) {
  const cn_op *callee = cn_symbol_find(self->symbols, cn_func_call_callee(call));
  cn_attr target = cn_op_attr(callee, "rt.custom_call");
  if (!target || target->kind != CN_ATTR_STRING) target = cn_symbol_name(callee);
  if (cn_backend_of(callee) > CN_HOST_BACKEND)
    self->library_calls++;
  else
    add_finding(&self->on_host, call,
                cn_text_format(self->arena, "'%.*s' is a function of the host", CN_SHOW(target->data)));
}

static void note_dispatch(reporter *self, const cn_op *dispatch) {
  if (cn_backend_of(cn_symbol_find(self->symbols, cn_plan_dispatch_kernel(dispatch))) == CN_HOST_BACKEND)
    add_finding(&self->on_host, dispatch,
                cn_text("its loop is too long for the few threads that could share it"));
  else
    self->kernels++;
}

// Null for an op that does no work worth a mention.
static const char *reason_for_host(const cn_op *op) {
  if (cn_backend_of(op) == CN_HOST_BACKEND)
    return cn_is_structured(op) ? "no kernel has indexing maps that are not linear" : "this op has no kernel";
  if (cn_is_loop(op)) return "the host runs loops, and launches their kernels on each turn";
  if (op->id == CN_SCF_IF || op->id == CN_SCF_INDEX_SWITCH) return "the host chooses between branches";
  if (op->id == CN_TENSOR_INSERT) return "the host writes single elements";
  bool computes = cn_op_has_trait(op, CN_ELEMENTWISE) && op->id != CN_ARITH_INDEX_CAST;
  return computes ? "arithmetic on scalars, such as counters and conditions" : NULL;
}

static void visit_inside(reporter *self, const cn_op *parent, bool is_in_loop) {
  for (size_t i = 0; i < parent->region_count; i++)
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) {
        const char *reason = reason_for_host(op);
        if (reason) add_finding(&self->on_host, op, cn_text(reason));
        if (op->id == CN_PLAN_TRANSFER) note_transfer(self, op, is_in_loop);
        if (op->id == CN_FUNC_CALL) note_call(self, op);
        if (op->id == CN_PLAN_DISPATCH) note_dispatch(self, op);
        if (!cn_backend_of(op)) visit_inside(self, op, is_in_loop || cn_is_loop(op));
      }
    }
}

static void write_section(cn_buffer *out, const char *title, const section *list) {
  cn_buffer_format(out, "  %s:%s\n", title, list->text.size ? "" : " none");
  if (list->text.size) cn_buffer_append(out, (cairn_text){list->text.data, list->text.size});
}

void cn_write_placement(cn_buffer *out, cn_op *module) {
  cn_symbol_table symbols = cn_symbol_table_make(out->arena, module);
  CN_EACH_OP(function, cn_op_body(module, 0)) {
    if (function->id != CN_FUNC_FUNC || !cn_symbol_is_public(function)) continue;
    section empty = {{.arena = out->arena}};
    reporter self = {out->arena, &symbols, .on_host = empty, .in_loops = empty};
    visit_inside(&self, function, false);
    cn_buffer_format(out,
                     "placement of %.*s\n  kernel calls on the GPU: %zu\n  library calls on the GPU: %zu\n"
                     "  transfers outside loops: %zu\n",
                     CN_SHOW(cn_symbol_name(function)->data), self.kernels, self.library_calls,
                     self.single_transfers);
    write_section(out, "transfers inside loops", &self.in_loops);
    write_section(out, "ops on the host", &self.on_host);
  }
}
