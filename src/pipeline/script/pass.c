// transform-interpreter: finds the entry point and the payload, links the library, and runs the script.
#include "pipeline/script/library.h"
#include "pipeline/script/schedule.h"
#include "pipeline/script/script.h"

static cairn_text option_or(const cn_pass_run *run, const char *key, const char *otherwise) {
  cairn_text value;
  return cn_pass_option(run, key, &value) ? value : cn_text(otherwise);
}

cn_op *cn_find_entry_sequence(const cn_op *root, cairn_text name) {
  for (int is_deep = 0; root && is_deep < 2; is_deep++) {
    CN_EACH_BLOCK(block, &root->regions[0]) {
      CN_EACH_OP(op, block) {
        if (op->id == CN_TRANSFORM_NAMED_SEQUENCE && cn_text_equal(cn_symbol_name(op)->data, name)) return op;
        cn_op *inner = is_deep && op->region_count ? cn_find_entry_sequence(op, name) : NULL;
        if (inner) return inner;
      }
    }
  }
  return NULL;
}

static cairn_status *find_tagged(const cn_pass_run *run, cn_op *root, cairn_text tag, cn_op **out_payload) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  CN_PUSH(run->scratch, &ops, root);
  *out_payload = NULL;
  for (size_t i = 0; i < ops.count; i++) {
    cn_attr own = cn_op_attr(ops.items[i], "transform.target_tag");
    if (!own || own->kind != CN_ATTR_STRING || !cn_text_equal(own->data, tag)) continue;
    if (*out_payload)
      return cn_op_error(ops.items[i], "is a repeated operation with the target tag '%.*s'", CN_SHOW(tag));
    *out_payload = ops.items[i];
  }
  if (*out_payload) return NULL;
  return cn_op_error(root, "holds no operation with the attribute transform.target_tag = \"%.*s\"",
                     CN_SHOW(tag));
}

static cairn_status *interpret(const cn_pass_run *run, cn_op *root) {
  cn_op *library = run->context->transform_library, *payload = root;
  cairn_text tag = option_or(run, "debug-payload-root-tag", ""),
             name = option_or(run, "entry-point", CN_DEFAULT_ENTRY);
  if (tag.size) CN_TRY(find_tagged(run, root, tag, &payload));
  cn_op *entry = cn_find_entry_sequence(root, name);
  if (entry && library) {
    cn_op *home = cn_op_parent(entry);
    cn_op *copy =
        cn_clone(&(cn_builder){.context = run->context}, library, &(cn_mapping){.arena = run->scratch});
    CN_TRY(cn_link_scripts(run->scratch, home, copy));
    if (!entry->block) entry = cn_find_entry_sequence(home, name); // It was only declared.
  }
  if (!entry) entry = cn_find_entry_sequence(library, name);
  if (!entry)
    return cn_op_error(root, "could not find a nested named sequence with name: %.*s", CN_SHOW(name));
  return cn_run_script(run, entry, payload);
}

const cn_pass cn_transform_interpreter_pass = {
    .name = "transform-interpreter",
    .doc = "Runs the named sequence @__transform_main, of the input or the preloaded library, on the input.",
    .options = "entry-point debug-payload-root-tag disable-expensive-checks",
    .run = interpret};
