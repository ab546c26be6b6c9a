// Modules are made by name, since the builtin dialect is defined in a later layer.
#include "ir/module.h"
#include "ir/bytecode/bytecode.h"
#include "ir/text/parser.h"

cn_op *cn_module_create(cn_attr location) {
  const cn_op_def *def = cn_find_op_def(location->context, cn_text("builtin.module"));
  cn_op *module = cn_op_create(&(cn_op_state){.def = def, .location = location, .region_count = 1});
  cn_block_create(&module->regions[0], CN_NO_TYPES);
  return module;
}

cn_op *cn_module_unwrap(cn_op *module) {
  cn_op *first = cn_op_body(module, 0)->first;
  if (!first || first->next || first->def != module->def) return module;
  cn_op_detach(first);
  return first;
}

cairn_status *cn_read_module(cn_context *context, cn_source source, cairn_text chunk, cn_op **out_module) {
  if (cn_is_bytecode(chunk)) return cn_read_bytecode(context, (cn_source){source.name, chunk}, out_module);
  return cn_parse_chunk(context, source, chunk, out_module);
}

// A marker is five dashes and no more: a longer rule is a comment.
bool cn_next_chunk(cairn_text *rest, cairn_text *out_chunk) {
  static const char marker[] = "// -----";
  if (!rest->data) return false;
  const char *end = rest->data + rest->size;
  for (const char *cursor = rest->data; cursor < end && !cn_is_bytecode(*rest);) {
    const char *found = memmem(cursor, (size_t)(end - cursor), marker, strlen(marker));
    if (!found) break;
    cursor = found + strlen(marker);
    if (cursor < end && *cursor == '-') continue;
    while (cursor < end && *cursor != '\n' && *cursor != '\r') cursor++;
    *out_chunk = (cairn_text){rest->data, (size_t)(found - rest->data)};
    *rest = (cairn_text){cursor, (size_t)(end - cursor)};
    return true;
  }
  *out_chunk = *rest;
  *rest = (cairn_text){0};
  return true;
}
