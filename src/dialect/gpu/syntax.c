// The irregular syntax of gpu.
#include "dialect/func/syntax.h"
#include "dialect/gpu/kernels.h"

// ---- Attributes

cn_attr cn_gpu_parse_object(cn_parser *parser, const cn_attr_def *def) {
  (void)def;
  cn_expect(parser, "<");
  cn_attr target = cn_parse_attr(parser), properties = NULL;
  cn_expect(parser, ",");
  if (cn_accept(parser, "properties")) {
    cn_expect(parser, "=");
    properties = cn_parse_dictionary(parser);
    cn_expect(parser, ",");
  }
  int64_t format = CN_GPU_FORMAT_FATBIN;
  if (!cn_next_is(parser, "\"")) {
    format = cn_parse_enum(parser, &cn_gpu_format_def)->integer;
    cn_expect(parser, "=");
  }
  cn_attr code = cn_parse_string(parser);
  cn_expect(parser, ">");
  return cn_gpu_object_attr(target, format, code->data, properties);
}

void cn_gpu_print_object(cn_printer *printer, cn_attr attr) {
  cn_print(printer, "<");
  cn_print_attr(printer, cn_gpu_object_get_target(attr));
  cn_print(printer, ", ");
  if (cn_gpu_object_get_properties(attr)) {
    cn_print(printer, "properties = ");
    cn_print_attr(printer, cn_gpu_object_get_properties(attr));
    cn_print(printer, ", ");
  }
  if (cn_gpu_object_get_format(attr) != CN_GPU_FORMAT_FATBIN) {
    cn_print_enum(printer, &cn_gpu_format_def, cn_gpu_object_get_format(attr));
    cn_print(printer, " = ");
  }
  cn_print_attr(printer, cn_gpu_object_get_object(attr));
  cn_print(printer, ">");
}

cn_attr cn_gpu_parse_select_object(cn_parser *parser, const cn_attr_def *def) {
  cn_attr target = NULL;
  if (cn_accept(parser, "<")) {
    target = cn_parse_attr(parser);
    cn_expect(parser, ">");
  }
  return cn_dialect_attr(cn_parser_context(parser), def, CN_ATTRS(target));
}

void cn_gpu_print_select_object(cn_printer *printer, cn_attr attr) {
  if (!cn_gpu_select_object_get_target(attr)) return;
  cn_print(printer, "<");
  cn_print_attr(printer, cn_gpu_select_object_get_target(attr));
  cn_print(printer, ">");
}

cn_attr cn_gpu_parse_loop_dim_map(cn_parser *parser, const cn_attr_def *def) {
  cn_attr fields[3];
  for (size_t i = 0; i < CN_COUNT(fields); i++) {
    cn_expect(parser, i ? "," : "<");
    cn_expect(parser, def->fields.items[i].name);
    cn_expect(parser, "=");
    fields[i] = i ? cn_parse_bare_affine_map(parser) : cn_parse_enum(parser, &cn_gpu_processor_def);
  }
  cn_expect(parser, ">");
  return cn_dialect_attr(cn_parser_context(parser), def, (cn_attrs){fields, CN_COUNT(fields)});
}

void cn_gpu_print_loop_dim_map(cn_printer *printer, cn_attr attr) {
  cn_print(printer, "<processor = ");
  cn_print_enum(printer, &cn_gpu_processor_def, cn_gpu_loop_dim_map_get_processor(attr));
  cn_print(printer, ", map = ");
  cn_print_bare_affine_map(printer, cn_gpu_loop_dim_map_get_map(attr));
  cn_print(printer, ", bound = ");
  cn_print_bare_affine_map(printer, cn_gpu_loop_dim_map_get_bound(attr));
  cn_print(printer, ">");
}

// ---- `async [%a, %b]`

#define DEPENDENCIES "(` ` `[` $dependencies^ `]`)?"

static void parse_tokens(cn_parser *parser, cn_parsed_op *op) {
  cn_type token = cn_gpu_token_type(cn_parser_context(parser));
  if (cn_accept(parser, "async")) cn_parsed_add_types(op, "token", CN_TYPES(token));
  cn_parse_format(parser, op, DEPENDENCIES);
  for (size_t i = cn_parsed_operands(op, "dependencies").count; i--;)
    cn_parsed_add_types(op, "dependencies", CN_TYPES(token));
}

static void print_tokens(cn_printer *printer, const cn_op *op) {
  if (op->results.count == op->def->results.count) cn_print(printer, " async");
  cn_print_format(printer, op, DEPENDENCIES);
}

void cn_gpu_parse_async(cn_parser *parser, cn_parsed_op *op) {
  parse_tokens(parser, op);
  cn_parse_format(parser, op, cn_parsed_def(op)->format);
}

void cn_gpu_print_async(cn_printer *printer, const cn_op *op) {
  print_tokens(printer, op);
  cn_print_format(printer, op, op->def->format);
}

// ---- `workgroup(%a : T) private(%b : U)`

typedef struct body_arguments {
  cn_value_name_list names;
  cn_parsed_types types;
} body_arguments;

static void add_argument(cn_parser *parser, body_arguments *arguments, cn_value_name name, cn_type type) {
  CN_PUSH(cn_parser_arena(parser), &arguments->names, name);
  CN_PUSH(cn_parser_arena(parser), &arguments->types, type);
}

static int64_t parse_typed_names(cn_parser *parser, const char *keyword, body_arguments *arguments) {
  size_t count = 0;
  if (!cn_accept(parser, keyword)) return 0;
  for (cn_expect(parser, "("); cn_list_continues(parser, count, ")"); count++) {
    cn_parsed_argument argument = cn_parse_argument(parser);
    add_argument(parser, arguments, argument.name, argument.type);
  }
  return (int64_t)count;
}

static void parse_attributions(cn_parser *parser, cn_parsed_op *op, body_arguments *arguments) {
  int64_t count = parse_typed_names(parser, "workgroup", arguments);
  cn_parsed_set_attr(op, "workgroup_attributions", cn_integer_attr(cn_parser_context(parser)->i64, count));
  parse_typed_names(parser, "private", arguments);
}

static void print_typed_values(cn_printer *printer, const char *keyword, cn_values values) {
  if (!values.count) return;
  cn_printf(printer, " %s(", keyword);
  for (size_t i = 0; i < values.count; i++) {
    cn_print_comma(printer, i);
    cn_print_value(printer, values.items[i]);
    cn_print(printer, " : ");
    cn_print_type(printer, values.items[i]->type);
  }
  cn_print(printer, ")");
}

static void print_attributions(cn_printer *printer, const cn_op *op) {
  print_typed_values(printer, "workgroup", cn_gpu_workgroup_memory(op));
  print_typed_values(printer, "private", cn_gpu_private_memory(op));
  cn_print_omit(printer, "workgroup_attributions gpu.kernel");
}

static void parse_body(cn_parser *parser, cn_parsed_op *op, const body_arguments *arguments) {
  cn_parse_region(parser, op, CN_SPAN(cn_value_names, arguments->names), CN_SPAN(cn_types, arguments->types));
}

// ---- gpu.func

void cn_gpu_parse_func(cn_parser *parser, cn_parsed_op *op) {
  cn_value_names names;
  cn_type type = cn_parse_signature(parser, op, &names, NULL);
  if (names.count != type->inputs.count) cn_parse_fail(parser, "gpu.func requires named arguments");
  cn_parsed_set_attr(op, "function_type", cn_type_attr(type));
  body_arguments arguments = {0};
  for (size_t i = 0; i < names.count; i++)
    add_argument(parser, &arguments, names.items[i], type->inputs.items[i]);
  parse_attributions(parser, op, &arguments);
  if (cn_accept(parser, "kernel")) cn_parsed_set_attr(op, "gpu.kernel", cn_unit_attr(type->context));
  cn_parse_format(parser, op, "attr-dict-with-keyword");
  parse_body(parser, op, &arguments);
}

void cn_gpu_print_func(cn_printer *printer, const cn_op *op) {
  cn_print_signature(printer, op, cn_gpu_func_function_type(op), false);
  print_attributions(printer, op);
  if (cn_gpu_is_kernel(op)) cn_print(printer, " kernel");
  cn_print_attr_dict_with_keyword(printer, op);
  cn_print(printer, " ");
  cn_print_region(printer, &op->regions[0], CN_HIDE_ARGUMENTS);
}

// ---- The launches

typedef struct launch_level {
  const char *keyword, *fields[3];
  size_t first_operand, first_id, first_size; // The first counts from the sizes of the grid.
} launch_level;

static const launch_level levels[] = {
    {"clusters", {"cluster_x", "cluster_y", "cluster_z"}, 6, CN_LAUNCH_CLUSTER_IDS, CN_LAUNCH_CLUSTER_SIZES},
    {"blocks", {"grid_x", "grid_y", "grid_z"}, 0, CN_LAUNCH_BLOCK_IDS, CN_LAUNCH_GRID_SIZES},
    {"threads", {"block_x", "block_y", "block_z"}, 3, CN_LAUNCH_THREAD_IDS, CN_LAUNCH_BLOCK_SIZES}};

#define SHARED_BYTES "(`dynamic_shared_memory_size` $shared_bytes^)?"
#define LAUNCH_NAMES SHARED_BYTES " (`module` `(` $module^ `)`)? (`function` `(` $function^ `)`)?"

static cn_values sizes_at(const cn_op *op, const launch_level *level) {
  return cn_values_slice(op->operands, op->group_sizes[0] + level->first_operand, 3);
}

// `(%a, %b, %c)`, or `(%a = %x, %b = %y, %c = %z)` if there is a place for the second three.
static void parse_triple(cn_parser *parser, cn_value_name *out_names, cn_value_name *out_values) {
  for (size_t i = 0; i < 3; i++) {
    cn_expect(parser, i ? "," : "(");
    out_names[i] = cn_parse_value_name(parser);
    if (!out_values) continue;
    cn_expect(parser, "=");
    out_values[i] = cn_parse_value_name(parser);
  }
  cn_expect(parser, ")");
}

void cn_gpu_parse_launch(cn_parser *parser, cn_parsed_op *op) {
  parse_tokens(parser, op);
  bool has_clusters = cn_next_is(parser, "clusters");
  cn_value_name names[CN_LAUNCH_CLUSTER_SIZES + 3], sizes[3];
  for (const launch_level *level = levels + !has_clusters; level < levels + CN_COUNT(levels); level++) {
    cn_expect(parser, level->keyword);
    parse_triple(parser, names + level->first_id, NULL);
    cn_expect(parser, "in");
    parse_triple(parser, names + level->first_size, sizes);
    for (size_t i = 0; i < 3; i++) cn_parsed_add_operand(op, level->fields[i], sizes[i], NULL);
  }
  cn_parse_format(parser, op, LAUNCH_NAMES);
  body_arguments arguments = {0};
  for (size_t i = 0; i < (has_clusters ? CN_COUNT(names) : CN_LAUNCH_CLUSTER_IDS); i++)
    add_argument(parser, &arguments, names[i], cn_parser_context(parser)->index);
  parse_attributions(parser, op, &arguments);
  parse_body(parser, op, &arguments);
  cn_parse_attr_dict(parser, op);
}

void cn_gpu_print_launch(cn_printer *printer, const cn_op *op) {
  print_tokens(printer, op);
  cn_values arguments = cn_op_body(op, 0)->arguments;
  for (const launch_level *level = levels + !cn_gpu_launch_cluster_x(op); level < levels + CN_COUNT(levels);
       level++) {
    cn_printf(printer, " %s(", level->keyword);
    cn_print_values(printer, cn_values_slice(arguments, level->first_id, 3));
    cn_print(printer, ") in ");
    cn_print_assignments(printer, cn_values_slice(arguments, level->first_size, 3), sizes_at(op, level));
  }
  cn_print_format(printer, op, LAUNCH_NAMES);
  print_attributions(printer, op);
  cn_print(printer, " ");
  cn_print_region(printer, &op->regions[0], CN_HIDE_ARGUMENTS);
  cn_print_attr_dict(printer, op);
}

#define LAUNCH_FUNC_HEAD "(` ` `<` $stream^ `:` type($stream) `>`)? $kernel"

void cn_gpu_parse_launch_func(cn_parser *parser, cn_parsed_op *op) {
  parse_tokens(parser, op);
  cn_parse_format(parser, op, LAUNCH_FUNC_HEAD);
  size_t first = !cn_next_is(parser, "clusters");
  cn_value_name sizes[CN_COUNT(levels)][3];
  for (size_t level = first; level < CN_COUNT(levels); level++) {
    cn_expect(parser, levels[level].keyword);
    cn_expect(parser, "in");
    parse_triple(parser, sizes[level], NULL);
  }
  cn_type type = cn_accept(parser, ":") ? cn_parse_type(parser) : cn_parser_context(parser)->index;
  for (size_t level = first; level < CN_COUNT(levels); level++)
    for (size_t i = 0; i < 3; i++) cn_parsed_add_operand(op, levels[level].fields[i], sizes[level][i], type);
  cn_parse_format(parser, op, SHARED_BYTES);
  body_arguments arguments = {0};
  parse_typed_names(parser, "args", &arguments);
  cn_parsed_add_operands(op, "arguments", CN_SPAN(cn_value_names, arguments.names));
  cn_parsed_add_types(op, "arguments", CN_SPAN(cn_types, arguments.types));
  cn_parse_attr_dict(parser, op);
}

void cn_gpu_print_launch_func(cn_printer *printer, const cn_op *op) {
  print_tokens(printer, op);
  cn_print_format(printer, op, LAUNCH_FUNC_HEAD);
  for (const launch_level *level = levels + !cn_gpu_launch_func_cluster_x(op);
       level < levels + CN_COUNT(levels); level++) {
    cn_printf(printer, " %s in (", level->keyword);
    cn_print_values(printer, sizes_at(op, level));
    cn_print(printer, ")");
  }
  if (cn_gpu_launch_func_grid_x(op)->type->kind != CN_TYPE_INDEX)
    cn_print_format(printer, op, "`:` type($grid_x)");
  cn_print_format(printer, op, SHARED_BYTES);
  print_typed_values(printer, "args", cn_gpu_launch_func_arguments(op));
  cn_print_attr_dict(printer, op);
}
