// A node is an argument, a result, a kernel, a loop or a branch. A reshape is part of the edge through it,
// constants are left out, and all the scalar ops of a block share one node.
#include "analysis/work.h"
#include "dialect/func/ops.h"
#include "dialect/scf/build.h"
#include "dialect/tensor/build.h"
#include "kernels.h"

typedef struct node {
  size_t number;
  cn_map sources; // Those from which an edge leads here.
} node;

typedef struct graph {
  cn_buffer *out;
  cn_buffer edges; // They come last, since an edge would draw both its nodes into the box in which it stands.
  cn_symbol_table symbols;
  cn_map node_of; // By value.
  size_t count;
} graph;

// In a label, Graphviz reads escapes and HTML's entities.
static void write_label(cn_buffer *out, cairn_text text) {
  cn_buffer_append(out, cn_text("label=\""));
  for (size_t i = 0; i < text.size; i++) {
    unsigned char byte = (unsigned char)text.data[i];
    if (byte < ' ' || byte == '&')
      cn_buffer_append(out, cn_text(byte == '&' ? "&amp;" : "\\n"));
    else
      cn_buffer_format(out, byte == '"' || byte == '\\' ? "\\%c" : "%c", byte);
  }
  cn_buffer_append(out, cn_text("\""));
}

static node *add_node(graph *self, const char *shape, cairn_text name, cn_values values) {
  cn_arena *arena = self->out->arena;
  node *added = CN_NEW(arena, node, 1);
  added->number = self->count++;
  cn_buffer_format(self->out, "n%zu [shape=%s, ", added->number, shape);
  write_label(self->out, values.count ? cn_text_format(arena, "%.*s\n%s", CN_SHOW(name),
                                                       describe_types(arena, values).data)
                                      : name);
  cn_buffer_append(self->out, cn_text("];\n"));
  return added;
}

static void define(graph *self, cn_values values, const node *source) {
  for (size_t i = 0; i < values.count; i++)
    cn_map_put(self->out->arena, &self->node_of, values.items[i], source);
}

static void add_edges(graph *self, cn_values values, node *user) {
  for (size_t i = 0; i < values.count; i++) {
    const node *source = cn_map_get(&self->node_of, values.items[i]);
    if (!source || source == user || cn_map_get(&user->sources, source)) continue;
    cn_map_put(self->out->arena, &user->sources, source, source);
    cn_buffer_format(&self->edges, "n%zu -> n%zu;\n", source->number, user->number);
  }
}

static void open_box(graph *self, cairn_text name) {
  cn_buffer_format(self->out, "subgraph cluster%zu {\n", self->count++);
  write_label(self->out, name);
  cn_buffer_append(self->out, cn_text(";\n"));
}

static void add_block(graph *self, const cn_block *block, node *owner);

static node *add_control(graph *self, const cn_op *op) {
  int64_t turns = cn_constant_trip_count(op);
  open_box(self, turns >= 0 ? cn_text_format(self->out->arena, "%lld turns", (long long)turns) : cn_text(""));
  node *control = add_node(self, "hexagon", cn_text(op->def->name), CN_NO_VALUES);
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) {
      define(self, block->arguments, control);
      add_block(self, block, control);
    }
  }
  cn_buffer_append(self->out, cn_text("}\n"));
  return control;
}

static void add_results(graph *self, const cn_op *terminator) {
  for (size_t i = 0; i < terminator->operands.count; i++) {
    cn_values result = cn_values_slice(terminator->operands, i, 1);
    add_edges(self, result,
              add_node(self, "ellipse", cn_text_format(self->out->arena, "result %zu", i), result));
  }
}

// `owner` is the loop or branch that takes what the block yields, or null.
static void add_block(graph *self, const cn_block *block, node *owner) {
  node *scalars = NULL;
  CN_EACH_OP(op, block) {
    cn_work work = cn_work_of(&self->symbols, op);
    if (op->id == CN_FUNC_RETURN) add_results(self, op);
    if (cn_is_reshape(op)) define(self, op->results, cn_map_get(&self->node_of, cn_operand(op, 0)));
    if (op->id == CN_FUNC_RETURN || cn_is_reshape(op) ||
        (!op->operands.count && !op->region_count && !work.name.size))
      continue;
    node *user = scalars;
    if (work.name.size)
      user = add_node(self, "box", work.name, op->results);
    else if (op->region_count)
      user = add_control(self, op);
    else if (owner && op == block->last)
      user = owner;
    else if (!scalars)
      user = scalars = add_node(self, "plain", cn_text("scalar code"), CN_NO_VALUES);
    add_edges(self, op->operands, user);
    define(self, op->results, user);
  }
}

static void add_function(graph *self, const cn_op *function) {
  open_box(self, cn_symbol_name(function)->data);
  cn_values arguments = cn_op_body(function, 0)->arguments;
  for (size_t i = 0; i < arguments.count; i++) {
    cn_values argument = cn_values_slice(arguments, i, 1);
    define(self, argument,
           add_node(self, "ellipse", cn_text_format(self->out->arena, "argument %zu", i), argument));
  }
  CN_EACH_BLOCK(block, &function->regions[0]) add_block(self, block, NULL);
  cn_buffer_append(self->out, cn_text("}\n"));
}

void write_kernel_graph(cn_buffer *out, cn_op *module) {
  graph self = {out, {.arena = out->arena}, cn_symbol_table_make(out->arena, module)};
  cn_buffer_append(out, cn_text("digraph {\n"));
  CN_EACH_OP(op, cn_op_body(module, 0))
    if (op->id == CN_FUNC_FUNC && cn_symbol_is_public(op) && cn_op_body(op, 0)) add_function(&self, op);
  cn_buffer_append(out, cn_buffer_text(&self.edges));
  cn_buffer_append(out, cn_text("}\n"));
}
