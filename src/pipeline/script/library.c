#include "pipeline/script/library.h"
#include "dialect/func/ops.h"
#include "dialect/transform/handle.h"
#include "ir/module.h"
#include "ir/pass.h"
#include "ir/text/printer.h"
#include "ir/verify.h"
#include "support/file.h"
#include <dirent.h>

// ---- Renaming

static cn_attr with_renamed(cn_arena *arena, cn_attr attr, const cn_map *new_names) {
  if (!attr) return NULL;
  if (attr->kind == CN_ATTR_SYMBOL) {
    cn_attr renamed = cn_map_get(new_names, attr);
    return renamed ? renamed : attr;
  }
  if (attr->kind != CN_ATTR_ARRAY && attr->kind != CN_ATTR_DICTIONARY) return attr;
  cn_attr *children = CN_NEW(arena, cn_attr, attr->children.count);
  for (size_t i = 0; i < attr->children.count; i++)
    children[i] = with_renamed(arena, attr->children.items[i], new_names);
  struct cn_attr_storage changed = *attr;
  changed.children.items = children;
  return cn_attr_get(attr->context, &changed);
}

// `new_names` maps references to references.
static void rename_uses(const cn_symbol_table *symbols, const cn_map *new_names) {
  if (!new_names->table.count) return;
  cn_op_list ops = {0};
  cn_collect_ops(symbols->arena, symbols->owner, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (cn_nearest_symbol_table(cn_op_parent(op)) != symbols->owner) continue;
    for (size_t j = 0; j < op->def->attrs.count; j++)
      op->attrs[j] = with_renamed(symbols->arena, op->attrs[j], new_names);
    op->discardable = with_renamed(symbols->arena, op->discardable, new_names);
  }
}

static void rename_symbol(cn_symbol_table *home, const cn_symbol_table *away, cn_op *symbol,
                          cn_map *new_names) {
  cn_attr old = cn_symbol_name(symbol), name = old;
  for (size_t suffix = 0; cn_symbol_find(home, name) || cn_symbol_find(away, name); suffix++)
    name = cn_string_attr(old->context, cn_text_format(home->arena, "%s_%zu", old->data.data, suffix));
  cn_op_set_attr(symbol, "sym_name", name);
  cn_map_put(home->arena, &home->symbols, old, NULL);
  cn_map_put(home->arena, &home->symbols, name, symbol);
  cn_map_put(home->arena, new_names, cn_symbol_attr(old), cn_symbol_attr(name));
}

// ---- Merging

static bool is_function(const cn_op *op) {
  return op->id == CN_TRANSFORM_NAMED_SEQUENCE || op->id == CN_FUNC_FUNC;
}

static bool can_merge_into(const cn_op *declaration, const cn_op *kept) {
  return is_function(declaration) && kept->id == declaration->id && !cn_op_body(declaration, 0) &&
         (cn_symbol_is_public(kept) || !cn_op_body(kept, 0));
}

static void mark_argument(cn_arena *arena, cn_op *sequence, size_t position, const char *mark, bool is_on) {
  cn_context *context = cn_op_context(sequence);
  size_t count = cn_transform_named_sequence_function_type(sequence)->inputs.count;
  cn_attr old = cn_transform_named_sequence_arg_attrs(sequence),
          none = cn_dictionary_attr(context, CN_NO_ATTRS);
  cn_attr *all = CN_NEW(arena, cn_attr, count);
  for (size_t i = 0; i < count; i++) all[i] = old ? old->children.items[i] : none;
  cn_attr changed = cn_dictionary_with(context, all[position], mark, is_on ? cn_unit_attr(context) : NULL);
  all[position] = changed ? changed : none;
  cn_transform_named_sequence_set_arg_attrs(sequence, cn_array_attr(context, (cn_attrs){all, count}));
}

static cairn_status *merge_into(cn_arena *arena, cn_op *declaration, cn_op *kept) {
  cn_type type = cn_transform_named_sequence_function_type(kept);
  if (cn_transform_named_sequence_function_type(declaration) != type)
    return cn_op_error(declaration, "has an external definition with a mismatching signature (%s)",
                       cn_type_text(type));
  for (size_t i = 0; kept->id == CN_TRANSFORM_NAMED_SEQUENCE && i < type->inputs.count; i++) {
    bool is_consumed = cn_argument_is_marked(declaration, i, CN_CONSUMED);
    if (cn_argument_is_marked(kept, i, is_consumed ? CN_READONLY : CN_CONSUMED))
      return cn_op_error(
          declaration,
          "has an external definition with mismatching consumption annotations for argument #%zu", i);
    mark_argument(arena, kept, i, is_consumed ? CN_CONSUMED : CN_READONLY, true);
  }
  cn_op_erase(declaration);
  return NULL;
}

static cn_attr name_of(const cn_op *op) { return cn_op_has_trait(op, CN_SYMBOL) ? cn_symbol_name(op) : NULL; }

static cairn_status *rename_collisions(cn_symbol_table *ours, cn_symbol_table *theirs) {
  cn_map our_names = {0}, their_names = {0};
  CN_EACH_OP(op, cn_op_body(ours->owner, 0)) {
    cn_op *rival = name_of(op) ? cn_symbol_find(theirs, name_of(op)) : NULL;
    if (!rival || can_merge_into(op, rival) || can_merge_into(rival, op)) continue;
    if (!cn_symbol_is_public(op))
      rename_symbol(ours, theirs, op, &our_names);
    else if (!cn_symbol_is_public(rival))
      rename_symbol(theirs, ours, rival, &their_names);
    else
      return cn_op_error(op, "is a doubly defined symbol @%s", name_of(op)->data.data);
  }
  rename_uses(ours, &our_names);
  rename_uses(theirs, &their_names);
  return NULL;
}

cairn_status *cn_link_scripts(cn_arena *arena, cn_op *target, cn_op *other) {
  cn_symbol_table ours = cn_symbol_table_make(arena, target), theirs = cn_symbol_table_make(arena, other);
  CN_TRY(rename_collisions(&ours, &theirs));
  CN_EACH_OP(op, cn_op_body(other, 0)) {
    if (!name_of(op)) continue;
    cn_op *rival = cn_symbol_find(&ours, name_of(op));
    cn_op_insert(op, cn_op_body(target, 0), NULL);
    if (rival)
      CN_TRY(can_merge_into(op, rival) ? merge_into(arena, op, rival) : merge_into(arena, rival, op));
  }
  return cn_verify(target);
}

// ---- Loading

// Reads, verifies and links a file's text into the context's library. `source` must outlive the context.
static cairn_status *load_transform_library(cn_context *context, cn_source source) {
  cn_op *module;
  CN_TRY(cn_read_module(context, source, source.text, &module));
  CN_TRY(cn_verify(module));
  if (!context->transform_library) {
    context->transform_library = cn_module_create(module->location);
    cn_op_set_attr(context->transform_library, CN_WITH_NAMED_SEQUENCE, cn_unit_attr(context));
  }
  return cn_link_scripts(&context->scratch, context->transform_library, module);
}

static cairn_status *load_file(cn_context *context, cairn_text path) {
  cn_source source = {path};
  CN_TRY(cn_read_file(context->arena, path.data, &source.text));
  return load_transform_library(context, source);
}

static int names_mlir_file(const struct dirent *entry) {
  const char *extension = strrchr(entry->d_name, '.');
  return entry->d_type != DT_DIR && extension && strcmp(extension, ".mlir") == 0;
}

// A folder's files are linked in the order in which it lists them, as mlir-opt does.
static cairn_status *load_path(cn_context *context, cairn_text path) {
  DIR *folder = opendir(path.data);
  if (!folder) return load_file(context, path);
  CN_LIST(cairn_text) files = {0};
  for (const struct dirent *entry; (entry = readdir(folder));)
    if (names_mlir_file(entry))
      CN_PUSH(context->arena, &files, cn_text_format(context->arena, "%s/%s", path.data, entry->d_name));
  closedir(folder);
  for (size_t i = 0; i < files.count; i++) CN_TRY(load_file(context, files.items[i]));
  return NULL;
}

static cairn_status *preload(const cn_pass_run *run, cn_op *root) {
  (void)root;
  cairn_text paths = {0};
  cn_pass_option(run, "transform-library-paths", &paths);
  if (paths.size >= 2 && strchr("{\"", paths.data[0])) paths = (cairn_text){paths.data + 1, paths.size - 2};
  for (size_t start = 0, end = 0; start < paths.size; start = ++end) {
    while (end < paths.size && paths.data[end] != ',') end++;
    CN_TRY(load_path(run->context,
                     cn_text_copy(run->context->arena, (cairn_text){paths.data + start, end - start})));
  }
  return NULL;
}

const cn_pass cn_transform_preload_library_pass = {
    .name = "transform-preload-library",
    .doc =
        "Links files, and the .mlir files of folders, into the library that transform-interpreter draws on.",
    .options = "transform-library-paths",
    .run = preload};

// ---- Marks

static cairn_status *infer_effects(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  cn_symbol_table symbols = {0};
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *sequence = ops.items[i];
    if (sequence->id != CN_TRANSFORM_NAMED_SEQUENCE || !cn_op_body(sequence, 0)) continue;
    if (symbols.owner != cn_op_parent(sequence))
      symbols = cn_symbol_table_make(run->scratch, cn_op_parent(sequence));
    cn_values arguments = cn_op_body(sequence, 0)->arguments;
    for (size_t j = 0; j < arguments.count; j++) {
      bool is_consumed = cn_count_consumers(&symbols, arguments.items[j]);
      mark_argument(run->scratch, sequence, j, CN_CONSUMED, is_consumed);
      mark_argument(run->scratch, sequence, j, CN_READONLY, !is_consumed);
    }
  }
  return NULL;
}

const cn_pass cn_transform_infer_effects_pass = {
    .name = "transform-infer-effects",
    .doc = "Marks each argument of a named sequence as consumed or read-only, by what its body does.",
    .run = infer_effects};
