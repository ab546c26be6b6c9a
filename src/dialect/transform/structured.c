// The syntax and rules of the steps in structured.def.
#include "dialect/checks.h"
#include "dialect/transform/ops.h"
#include "ir/text/parser.h"

#define SIGNATURE " attr-dict `:` functional-type(operands, results)"

// MLIR says of each size whether it scales with the machine's vectors. None does here.
void cn_transform_parse_fixed_sizes(cn_parser *parser, cn_parsed_op *op) {
  const cn_op_def *def = cn_parsed_def(op);
  cn_context *context = cn_parser_context(parser);
  cn_parse_format(parser, op, def->format);
  size_t count = cn_attr_i64s(cn_parsed_attr(op, def->attrs.items[0].name)).count;
  if (!count) return;
  cairn_text flags = {CN_NEW(cn_parser_arena(parser), char, count), count};
  cn_parsed_set_attr(op, "scalable_sizes",
                     cn_attr_get(context, &(struct cn_attr_storage){.kind = CN_ATTR_DENSE_ARRAY,
                                                                    .type = context->i1,
                                                                    .data = flags}));
}

void cn_transform_print_fixed_sizes(cn_printer *printer, const cn_op *op) {
  cn_print_omit(printer, "scalable_sizes");
  cn_print_format(printer, op, op->def->format);
}

#define THREADS "custom<DynamicIndexList>($num_threads, $static_num_threads)"
#define SIZES "custom<DynamicIndexList>($tile_sizes, $static_tile_sizes)"
#define PACKED_THREADS "`*` `` `(` $packed_num_threads `)`"
#define PACKED_SIZES "`*` `` `(` $packed_tile_sizes `)`"
#define FORALL_TAIL "(`(` `mapping` `=` $mapping^ `)`)?" SIGNATURE

void cn_transform_parse_tile_using_forall(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, "$target");
  for (int i = 0; i < 2; i++) {
    if (cn_accept(parser, "num_threads"))
      cn_parse_format(parser, op, cn_next_is(parser, "*") ? PACKED_THREADS : THREADS);
    if (cn_accept(parser, "tile_sizes"))
      cn_parse_format(parser, op, cn_next_is(parser, "*") ? PACKED_SIZES : SIZES);
  }
  cn_parse_format(parser, op, FORALL_TAIL);
}

void cn_transform_print_tile_using_forall(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, "$target");
  if (cn_transform_tile_using_forall_static_num_threads(op).count)
    cn_print_format(printer, op, "`num_threads` " THREADS);
  if (cn_transform_tile_using_forall_packed_num_threads(op))
    cn_print_format(printer, op, "`num_threads` " PACKED_THREADS);
  if (cn_transform_tile_using_forall_static_tile_sizes(op).count)
    cn_print_format(printer, op, "`tile_sizes` " SIZES);
  if (cn_transform_tile_using_forall_packed_tile_sizes(op))
    cn_print_format(printer, op, "`tile_sizes` " PACKED_SIZES);
  cn_print_omit(printer, "static_num_threads static_tile_sizes");
  cn_print_format(printer, op, FORALL_TAIL);
}

#define ORDER "(`interchange` custom<DynamicIndexList>($tile_interchange, $static_tile_interchange)^)? "

void cn_transform_parse_fuse(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, "$target " ORDER "(`tile_sizes` " SIZES "^)? " ORDER SIGNATURE);
}

static cairn_status *check_loop_count(const cn_op *op, cn_i64s sizes, bool uses_forall) {
  size_t loops = 0;
  for (size_t i = 0; i < sizes.count; i++) loops += sizes.items[i] != 0;
  if (uses_forall) loops = 1;
  if (loops == op->results.count - 1) return NULL;
  return cn_op_error(op, "expected number of loops to tile (%zu) to match number of `loops` results (%zu)",
                     loops, op->results.count - 1);
}

cairn_status *cn_transform_verify_tile_using_for(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_attr scalable = cn_transform_tile_using_for_scalable_sizes(op);
  if (scalable && memchr(scalable->data.data, 1, scalable->data.size))
    return cn_op_unsupported(op, "cannot have scalable sizes");
  CN_TRY(cn_check_dynamic(op, "sizes", cn_transform_tile_using_for_static_sizes(op),
                          cn_transform_tile_using_for_sizes(op)));
  return check_loop_count(op, cn_transform_tile_using_for_static_sizes(op), false);
}

cairn_status *cn_transform_verify_tile_using_forall(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_i64s threads = cn_transform_tile_using_forall_static_num_threads(op),
          sizes = cn_transform_tile_using_forall_static_tile_sizes(op);
  CN_TRY(cn_check_dynamic(op, "thread counts", threads, cn_transform_tile_using_forall_num_threads(op)));
  CN_TRY(cn_check_dynamic(op, "sizes", sizes, cn_transform_tile_using_forall_tile_sizes(op)));
  bool has_threads = threads.count || cn_transform_tile_using_forall_packed_num_threads(op);
  bool has_sizes = sizes.count || cn_transform_tile_using_forall_packed_tile_sizes(op);
  return has_threads || has_sizes
             ? NULL
             : cn_op_error(op, "either (packed_)num_threads or (packed_)tile_sizes must be specified");
}

cairn_status *cn_transform_verify_fuse(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_i64s sizes = cn_transform_fuse_static_tile_sizes(op),
          order = cn_transform_fuse_static_tile_interchange(op);
  CN_TRY(cn_check_dynamic(op, "sizes", sizes, cn_transform_fuse_tile_sizes(op)));
  CN_TRY(cn_check_dynamic(op, "positions", order, cn_transform_fuse_tile_interchange(op)));
  for (size_t i = 0; i < order.count; i++)
    if (order.items[i] != CN_DYNAMIC &&
        ((uint64_t)order.items[i] >= sizes.count || cn_i64s_find(order, order.items[i]) < (int64_t)i))
      return cn_op_error(op, "expects interchange values to be distinct, and in range [0, %zu)", sizes.count);
  return check_loop_count(op, sizes, cn_transform_fuse_use_forall(op));
}

cairn_status *cn_transform_verify_interchange(cn_arena *arena, const cn_op *op) {
  (void)arena;
  if (cn_is_permutation(cn_transform_interchange_iterator_interchange(op))) return NULL;
  return cn_op_error(op, "expects iterator_interchange to be a permutation");
}

cairn_status *cn_transform_verify_pad(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_i64s multiples = cn_transform_pad_static_pad_to_multiple_of(op);
  cn_attr loops = cn_transform_pad_padding_dimensions(op);
  if (multiples.count && multiples.count != (loops ? loops->children.count : 0))
    return cn_op_error(op, "expects as many multiples as padding_dimensions");
  return cn_check_dynamic(op, "multiples", multiples, cn_transform_pad_pad_to_multiple_of(op));
}

// Of a step whose first attribute, and second group of operands, are a list of sizes.
cairn_status *cn_transform_verify_sizes(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return cn_check_dynamic(op, "sizes", cn_attr_i64s(op->attrs[0]), cn_operand_group(op, 1));
}
