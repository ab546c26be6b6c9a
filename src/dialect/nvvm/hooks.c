// The irregular syntax and the type rules of the nvvm dialect.
#include "dialect/llvm/types.h"
#include "dialect/nvvm/target.h"
#include "ir/fields.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"

cn_attr cn_nvvm_target_attr(cn_context *context, cn_attr fields[CN_NVVM_TARGET_FIELDS]) {
  const cn_attr defaults[CN_NVVM_TARGET_FIELDS] = {
      [CN_NVVM_O] = cn_integer_attr(context->i32, CN_NVVM_DEFAULT_OPTIMIZATION),
      [CN_NVVM_TRIPLE] = cn_string_attr(context, cn_text("nvptx64-nvidia-cuda")),
      [CN_NVVM_CHIP] = cn_string_attr(context, cn_text(CN_NVVM_DEFAULT_CHIP)),
      [CN_NVVM_FEATURES] = cn_string_attr(context, cn_text(""))};
  for (size_t i = 0; i < CN_NVVM_TARGET_FIELDS; i++)
    if (fields[i] == defaults[i]) fields[i] = NULL;
  return cn_attr_from_fields(context, &cn_nvvm_target_def, fields);
}

cn_attr cn_nvvm_optimization(cn_attr target) {
  cn_attr level = target->children.items[CN_NVVM_O];
  return level ? level : cn_integer_attr(target->context->i32, CN_NVVM_DEFAULT_OPTIMIZATION);
}

// A target that has only defaults has no brackets.
cn_attr cn_nvvm_parse_target(cn_parser *parser, const cn_attr_def *def) {
  cn_attr fields[CN_NVVM_TARGET_FIELDS] = {0};
  const char *position = cn_parser_position(parser);
  if (cn_next_is(parser, "<"))
    memcpy(fields, cn_parse_attr_fields(parser, def)->children.items, sizeof fields);
  if (fields[CN_NVVM_O] && (uint64_t)fields[CN_NVVM_O]->integer > 3)
    cn_parse_fail_at(parser, position, "the optimization level must be from 0 to 3");
  return cn_nvvm_target_attr(cn_parser_context(parser), fields);
}

void cn_nvvm_print_target(cn_printer *printer, cn_attr target) {
  bool has_field = false;
  for (size_t i = 0; i < target->children.count; i++) has_field |= target->children.items[i] != NULL;
  if (has_field) cn_print_attr_fields(printer, target);
}

cairn_status *cn_nvvm_verify_words(cn_arena *arena, const cn_op *op) {
  cn_values values = cn_values_join(arena, op->operands, op->results);
  for (size_t i = 0; i < values.count; i++)
    if (values.items[i]->type->width > 1 && values.items[i]->type->width != 32)
      return cn_op_error(op, "works on numbers of 32 bits, not %s", cn_type_text(values.items[i]->type));
  return NULL;
}

cairn_status *cn_nvvm_infer_shuffle(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  cn_type type = cn_nvvm_shfl_sync_val(op)->type;
  *out_types = cn_nvvm_shfl_sync_return_value_and_is_valid(op)
                   ? cn_llvm_struct_type(type->context, CN_TYPES(type, type->context->i1))
                   : type;
  return NULL;
}

cairn_status *cn_nvvm_infer_vote(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  const cn_context *context = cn_op_context(op);
  *out_types = cn_nvvm_vote_sync_kind(op) == CN_NVVM_VOTE_SYNC_KIND_BALLOT ? context->i32 : context->i1;
  return NULL;
}
