// Ops that compute each element of their result from the operands' elements at the same place.
#include "convert/stablehlo_to_linalg/scalar.h"
#include "dialect/complex/ops.h"

static bool is_splat(const cn_value *tensor) {
  return cn_constant_attr(tensor) && cn_attr_is_splat(cn_constant_attr(tensor));
}

// Starts the generic for `op`, and writes each operand's element. A splat is a scalar constant in the body,
// where the guards of divisions and shifts can see it. Select and clamp may have operands of rank zero.
static cn_structured_body begin_elementwise(cn_lowering *lowering, const cn_op *op, cn_value **out_elements) {
  cn_type type = cn_result(op, 0)->type;
  cn_attr identity = cn_identity_map(lowering->context, type->shape.count);
  cn_value_list inputs = {0};
  CN_LIST(cn_attr) maps = {0};
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_value *operand = cn_operand(op, i);
    if (is_splat(operand)) continue;
    CN_PUSH(lowering->arena, &inputs, operand);
    CN_PUSH(lowering->arena, &maps,
            cn_shape(operand).count ? identity
                                    : cn_projection_map(lowering->context, type->shape.count, CN_NO_I64S));
  }
  cn_structured_body body =
      cn_generic_begin(lowering, type, CN_SPAN(cn_values, inputs), CN_SPAN(cn_attrs, maps));
  size_t next_input = 0;
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_value *operand = cn_operand(op, i);
    out_elements[i] =
        is_splat(operand) ? cn_splat_element(&body.builder, operand) : body.inputs.items[next_input++];
  }
  return body;
}

cn_value *cn_lower_elementwise(cn_lowering *lowering, const cn_op *op) {
  bool is_conversion = op->id == CN_STABLEHLO_CONVERT || op->id == CN_STABLEHLO_BITCAST_CONVERT;
  if (is_conversion && cn_operand(op, 0)->type == cn_result(op, 0)->type) return cn_operand(op, 0);
  cn_value **elements = CN_NEW(lowering->arena, cn_value *, op->operands.count);
  cn_structured_body body = begin_elementwise(lowering, op, elements);
  return cn_generic_end(
      &body, cn_lower_scalar(lowering, &body.builder, op, (cn_values){elements, op->operands.count}));
}

cn_value *cn_lower_map(cn_lowering *lowering, const cn_op *op) {
  cn_value **elements = CN_NEW(lowering->arena, cn_value *, op->operands.count);
  cn_structured_body body = begin_elementwise(lowering, op, elements);
  cn_values mapped = cn_inline_scalar_region(lowering, &body.builder, cn_op_body(op, 0),
                                             (cn_values){elements, op->operands.count});
  return cn_generic_end(&body, mapped.items[0]);
}

cn_value *cn_converted(cn_lowering *lowering, cn_value *tensor, bool is_unsigned, cn_type element) {
  if (tensor->type->element == element) return tensor;
  cn_attr identity = cn_identity_map(lowering->context, cn_shape(tensor).count);
  cn_structured_body body = cn_generic_begin(lowering, cn_type_with_element(tensor->type, element),
                                             CN_VALUES(tensor), CN_ATTRS(identity));
  return cn_generic_end(&body,
                        cn_scalar_convert(&body.builder, body.inputs.items[0], is_unsigned, element, false));
}

// The rest of this file is bitcast_convert between elements of different widths. The narrower elements are
// the pieces of a wider one, lowest first, along a last dimension of their own.

static uint32_t total_width(cn_type type) {
  return cn_part_type(type)->width * (type->kind == CN_TYPE_COMPLEX ? 2 : 1);
}

// Appends the bits of an element, or of both its parts, each in an integer of type `carrier`.
static void append_words(cn_lowering *lowering, cn_builder *builder, cn_value *element, cn_type carrier,
                         cn_value_list *words) {
  if (element->type->kind == CN_TYPE_COMPLEX) {
    append_words(lowering, builder, cn_scalar_real(builder, element), carrier, words);
    append_words(lowering, builder, cn_scalar_imaginary(builder, element), carrier, words);
    return;
  }
  CN_PUSH(lowering->arena, words,
          cn_scalar_convert(builder, cn_scalar_bits(builder, element), true, carrier, true));
}

// A run of bits that is held in words, `width` bits in each.
typedef struct bit_string {
  cn_value_list words;
  int64_t width;
} bit_string;

// The real number or integer whose bits start at `offset`, which is constant if it spans several words.
static cn_value *number_at(cn_builder *builder, const bit_string *string, cn_value *offset, cn_type type) {
  cn_value *const *words = string->words.items;
  cn_type carrier = words[0]->type;
  cn_value *bits = words[0];
  int64_t first = 0;
  if (cn_constant_integer(offset, &first) && type->width >= string->width) {
    bits = words[first / string->width];
    for (int64_t at = string->width; at < type->width; at += string->width) {
      cn_value *piece = words[(first + at) / string->width];
      piece = cn_arith_shli_build(builder, piece, cn_build_integer(builder, carrier, at));
      bits = cn_arith_ori_build(builder, bits, piece);
    }
  } else {
    if (string->words.count == 2)
      bits =
          cn_emit_choice(builder, cn_emit_test(builder, offset, CN_ARITH_CMPI_PREDICATE_SLT, string->width),
                         words[0], words[1]);
    cn_value *amount =
        cn_arith_index_cast_build(builder, carrier, cn_index_remainder(builder, offset, string->width));
    bits = cn_arith_shrui_build(builder, bits, amount);
  }
  cn_type exact = cn_integer_type(builder->context, type->width, CN_SIGNLESS);
  if (exact != carrier) bits = cn_arith_trunci_build(builder, exact, bits);
  return exact == type ? bits : cn_arith_bitcast_build(builder, type, bits);
}

cn_value *cn_lower_bitcast_convert(cn_lowering *lowering, const cn_op *op) {
  cn_value *source = cn_operand(op, 0);
  cn_type type = cn_result(op, 0)->type;
  size_t rank = type->shape.count;
  size_t source_rank = cn_shape(source).count;
  size_t piece_count = source_rank > rank ? (size_t)cn_shape(source).items[rank] : 1;
  cn_value **inputs = CN_NEW(lowering->arena, cn_value *, piece_count);
  cn_attr *maps = CN_NEW(lowering->arena, cn_attr, piece_count);
  for (size_t piece = 0; piece < piece_count; piece++) {
    cn_linear_map map = cn_linear_map_make(lowering->arena, rank, source_rank);
    for (size_t i = 0; i < source_rank; i++) cn_linear_row(map, i)[i] = i < rank ? 1 : (int64_t)piece;
    inputs[piece] = source;
    maps[piece] = cn_linear_map_attr(lowering->context, map);
  }
  cn_structured_body body =
      cn_generic_begin(lowering, type, (cn_values){inputs, piece_count}, (cn_attrs){maps, piece_count});
  cn_builder *builder = &body.builder;

  cn_type part = cn_part_type(type->element);
  bit_string string = {.width = cn_part_type(source->type->element)->width};
  cn_type carrier = cn_max(string.width, part->width) > 32 ? lowering->context->i64 : lowering->context->i32;
  for (size_t i = 0; i < piece_count; i++)
    append_words(lowering, builder, body.inputs.items[i], carrier, &string.words);
  cn_value *piece = source_rank < rank ? cn_loop_indices(lowering, &body, type->shape)[rank - 1]
                                       : cn_build_index(builder, 0);
  cn_value *offset = cn_index_scale(builder, piece, total_width(type->element));
  cn_value *number = number_at(builder, &string, offset, part);
  if (part == type->element) return cn_generic_end(&body, number);
  cn_value *imaginary = number_at(builder, &string, cn_index_offset(builder, offset, part->width), part);
  return cn_generic_end(&body, cn_complex_create_build(builder, number, imaginary));
}
