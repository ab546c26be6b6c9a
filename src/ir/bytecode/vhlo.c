// Upgrades VHLO, StableHLO's versioned twin, while it is read.
//
// `vhlo.x_vN` is `stablehlo.x` with plainer attributes: each is always present, the fields of a structure are
// attributes of their own, arrays are tensors, and symbols are strings. So its attributes follow from the
// StableHLO op's definition, and the tables here say only what each version changed.
#include "ir/bytecode/reader.h"
#include "ir/raw_data.h"
#include <stdlib.h>

// The ops that have a second version, and the attributes that it added. Ops not listed have one version, or
// gained just result_accuracy.
static const struct {
  const char *op, *added;
} second_versions[] = {
    {"all_gather", ""},
    {"all_reduce", ""},
    {"all_to_all", ""},
    {"collective_broadcast", "has_dynamic_root"},
    {"composite", ""},
    {"custom_call", "result_tilings"},
    {"dot_general", "algorithm"},
    {"dynamic_conv", ""}, // It lost `padding`, which an operand gives.
    {"dynamic_gather", "operand_batching_dims start_indices_batching_dims"},
    {"gather", "operand_batching_dims start_indices_batching_dims"},
    {"recv", "source_target_pairs"},
    {"scatter", "input_batching_dims scatter_indices_batching_dims"},
    {"send", "source_target_pairs"},
};

// The attributes of the func dialect's ops that VHLO keeps.
static const char function_attrs[] = "arg_attrs function_type res_attrs sym_name sym_visibility";
static const char call_attrs[] = "callee";

typedef CN_LIST(cn_attr) attr_list;

static bool has_word(const char *words, const char *word) {
  size_t size = strlen(word);
  for (const char *found = words; (found = strstr(found, word)); found += size)
    if ((found == words || found[-1] == ' ') && (!found[size] || found[size] == ' ')) return true;
  return false;
}

// The structure whose fields VHLO spreads out in place of this attribute, or null.
static const cn_attr_def *spread_structure(const cn_context *context, const cn_op_def *def,
                                           const cn_field *field) {
  if (field->constraint != CN_DIALECT_ATTR || strcmp(field->name, "result_accuracy") == 0) return NULL;
  return cn_field_attr_def(context, def->dialect, field);
}

// VHLO's name for a field of the structure that `owner` holds. Only sends and receives keep a channel's type.
static const char *spread_name(const cn_field *owner, const cn_field *field) {
  if (strcmp(owner->name, "channel_handle") != 0) return field->name;
  if (strcmp(field->name, "handle") == 0) return "channel_id";
  return owner->arity == CN_SINGLE ? "channel_type" : NULL;
}

// ---- Names

// What the op's second version added, or null if it has none.
static const char *added_in_second_version(const cn_op_def *def, cairn_text name) {
  for (size_t i = 0; i < CN_COUNT(second_versions); i++)
    if (cn_text_is(name, second_versions[i].op)) return second_versions[i].added;
  if (cn_text_is(name, "exp2") || cn_text_is(name, "log2")) return NULL; // They had it from the start.
  return cn_field_position(def->attrs, cn_text("result_accuracy")) >= 0 ? "result_accuracy" : NULL;
}

static int compare_names(const void *a, const void *b) {
  return strcmp((*(const cn_attr *)a)->data.data, (*(const cn_attr *)b)->data.data);
}

static void push_name(cn_reader *reader, attr_list *names, const char *name, const char *left_out) {
  if (name && !has_word(left_out, name))
    CN_PUSH(reader->scratch, names, cn_string_attr(reader->context, cn_text(name)));
}

// `kept` is null to keep all that `left_out` does not name.
static attr_list property_names(cn_reader *reader, const cn_op_def *def, const char *kept,
                                const char *left_out) {
  attr_list names = {0};
  for (size_t i = 0; i < def->attrs.count; i++) {
    const cn_field *field = &def->attrs.items[i];
    if ((kept && !has_word(kept, field->name)) || has_word(left_out, field->name)) continue;
    const cn_attr_def *structure = spread_structure(reader->context, def, field);
    if (!structure) push_name(reader, &names, field->name, left_out);
    for (size_t j = 0; structure && j < structure->fields.count; j++)
      push_name(reader, &names, spread_name(field, &structure->fields.items[j]), left_out);
  }
  return names;
}

void cn_vhlo_resolve(cn_reader *reader, cn_op_name *name) {
  cairn_text full = name->name, base = {full.data, full.size > 3 ? full.size - 3 : 0};
  cairn_text suffix = {full.data + base.size, full.size - base.size};
  const char *kept = cn_text_is(base, "func") ? function_attrs : cn_text_is(base, "call") ? call_attrs : NULL;
  const cn_op_def *def =
      cn_find_op_def(reader->context,
                     cn_text_format(reader->scratch, "%s.%.*s", kept ? "func" : "stablehlo", CN_SHOW(base)));
  const char *added = def ? added_in_second_version(def, base) : NULL;
  bool is_first = cn_text_is(suffix, "_v1");
  if (!def || !(is_first || (added && cn_text_is(suffix, "_v2"))))
    cn_read_fail(reader, "unknown op 'vhlo.%.*s'; the file was written by %.*s", CN_SHOW(full),
                 CN_SHOW(reader->producer));
  attr_list names = property_names(reader, def, kept, is_first && added ? added : "");
  if (cn_text_is(full, "dynamic_conv_v1")) push_name(reader, &names, "padding", "");
  if (names.count) qsort((void *)names.items, names.count, sizeof(cn_attr), compare_names);
  name->def = def;
  name->vhlo_properties = CN_SPAN(cn_attrs, names);
}

// ---- Values

static cn_attr symbols_for(cn_reader *reader, cn_attr value) {
  if (value->kind == CN_ATTR_STRING) return cn_symbol_attr(value);
  if (value->kind != CN_ATTR_ARRAY) return value;
  attr_list symbols = {0};
  for (size_t i = 0; i < value->children.count; i++)
    CN_PUSH(reader->scratch, &symbols, symbols_for(reader, value->children.items[i]));
  return cn_array_attr(reader->context, CN_SPAN(cn_attrs, symbols));
}

// A value of an unexpected kind is left for the verifier to refuse.
static cn_attr convert(cn_reader *reader, const cn_field *field, cn_attr value) {
  enum { LONGEST_ARRAY = 1 << 16 }; // A splat could ask for any amount of memory.
  cn_context *context = reader->context;
  if (value->kind == CN_ATTR_TYPE && value->type->kind == CN_TYPE_NONE) return NULL;
  switch (field->constraint) {
  case CN_I64_ARRAY:
  case CN_BOOL_ARRAY:
    return value->kind == CN_ATTR_DENSE && cn_element_count(value->type) <= LONGEST_ARRAY
               ? cn_dense_array_from(value)
               : value;
  case CN_UNIT_ATTR: return value == cn_bool_attr(context, false) ? NULL : cn_unit_attr(context);
  case CN_I32_ATTR:
    return value->kind == CN_ATTR_INTEGER ? cn_integer_attr(context->i32, value->integer) : value;
  case CN_SYMBOL_ATTR: return symbols_for(reader, value);
  default: return strcmp(field->name, "called_computations") == 0 ? symbols_for(reader, value) : value;
  }
}

static bool all_equal(cn_attr array, int64_t value) {
  for (int64_t i = 0; i < (int64_t)array->data.size / cn_element_bytes(array->type); i++)
    if (cn_dense_integer(array, i) != value) return false;
  return true;
}

static bool is_default_enum(cn_attr value) {
  return value->kind == CN_ATTR_DIALECT && !value->def->fields.count && !value->integer;
}

// Whether an optional attribute says no more than its absence would.
static bool is_default(const char *name, cn_attr value) {
  switch (value->kind) {
  case CN_ATTR_INTEGER:
    return value->integer == (has_word("dimension", name) ? -1 : has_word("api_version", name));
  case CN_ATTR_STRING: return !value->data.size;
  case CN_ATTR_DICTIONARY: return !value->children.count;
  case CN_ATTR_DENSE:
    return !cn_element_count(value->type) || (has_word("padding", name) && all_equal(value, 0));
  case CN_ATTR_DENSE_ARRAY:
    if (has_word("window_reversal", name)) return all_equal(value, 0);
    return !value->data.size ||
           ((strstr(name, "strides") || strstr(name, "dilation")) && all_equal(value, 1));
  case CN_ATTR_ARRAY:
    for (size_t i = 0; i < value->children.count; i++)
      if (!is_default_enum(value->children.items[i])) return false;
    return true;
  case CN_ATTR_DIALECT:
    for (size_t i = 0; i < value->children.count; i++)
      if (value->children.items[i] && value->children.items[i]->integer) return false;
    return !value->integer;
  default: return false;
  }
}

// Removes the entry of this name and returns its value, or null.
static cn_attr take(attr_list *entries, const char *name) {
  for (size_t i = 0; name && i < entries->count; i += 2) {
    if (!cn_text_is(entries->items[i]->data, name)) continue;
    cn_attr value = entries->items[i + 1];
    entries->count -= 2;
    entries->items[i] = entries->items[entries->count];
    entries->items[i + 1] = entries->items[entries->count + 1];
    return value;
  }
  return NULL;
}

static cn_attr gather_structure(cn_reader *reader, const cn_field *owner, const cn_attr_def *structure,
                                attr_list *entries) {
  cn_attr *fields = CN_NEW(reader->scratch, cn_attr, structure->fields.count);
  bool has_any = false;
  for (size_t i = 0; i < structure->fields.count; i++) {
    const cn_field *field = &structure->fields.items[i];
    const char *name = spread_name(owner, field);
    cn_attr value = take(entries, name);
    if (value) fields[i] = convert(reader, field, value);
    has_any |= fields[i] != NULL;
    if (!name) fields[i] = cn_integer_attr(reader->context->i64, 0);
  }
  return has_any ? cn_read_make(reader, structure, fields) : NULL;
}

cn_attrs cn_vhlo_upgrade(cn_reader *reader, const cn_op_def *def, cn_attrs written) {
  attr_list entries = {
      cn_arena_copy(reader->scratch, (const void *)written.items, written.count, sizeof(cn_attr)),
      written.count, written.count};
  cn_attr *values = CN_NEW(reader->scratch, cn_attr, def->attrs.count);
  bool has_layouts = false; // A custom call has both lists of layouts or neither.
  for (size_t i = 0; i < def->attrs.count; i++) {
    const cn_field *field = &def->attrs.items[i];
    const cn_attr_def *structure = spread_structure(reader->context, def, field);
    cn_attr value =
        structure ? gather_structure(reader, field, structure, &entries) : take(&entries, field->name);
    values[i] = value ? convert(reader, field, value) : NULL;
    has_layouts |= values[i] && values[i]->children.count && strstr(field->name, "_layouts");
  }
  if (strcmp(def->name, "stablehlo.dynamic_conv") == 0) take(&entries, "padding");
  for (size_t i = 0; i < def->attrs.count; i++) {
    const cn_field *field = &def->attrs.items[i];
    bool is_needed = field->arity == CN_SINGLE || (has_layouts && strstr(field->name, "_layouts"));
    if (!values[i] || (!is_needed && is_default(field->name, values[i]))) continue;
    push_name(reader, &entries, field->name, "");
    CN_PUSH(reader->scratch, &entries, values[i]);
  }
  return CN_SPAN(cn_attrs, entries);
}
