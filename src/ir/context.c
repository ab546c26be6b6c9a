#include "ir/context.h"
#include "ir/op_def.h"

static uint64_t hash_name(cairn_text name) { return cn_hash_bytes(0, name.data, name.size); }

static bool has_name(const void *def, const void *name) {
  return cn_text_is(*(const cairn_text *)name, ((const cn_op_def *)def)->name);
}

static void add_op_name(cn_context *context, const cn_op_def *def) {
  cn_set_add(context->arena, &context->op_names, hash_name(cn_text(def->name)), def);
}

void cn_context_init(cn_context *context, cn_arena *arena, const cn_dialect *const *dialects) {
  context->arena = arena;
  context->scratch = cn_arena_make_child(arena);
  context->constants = cn_arena_make_child(arena);
  context->names = cn_arena_make_child(arena);
  context->dialects = dialects;
  for (const cn_dialect *const *dialect = dialects; *dialect; dialect++)
    for (const cn_op_def *const *def = (*dialect)->ops; *def; def++) add_op_name(context, *def);
  context->index = cn_type_get(context, &(struct cn_type_storage){.kind = CN_TYPE_INDEX, .width = 64});
  context->i1 = cn_integer_type(context, 1, CN_SIGNLESS);
  context->i8 = cn_integer_type(context, 8, CN_SIGNLESS);
  context->i16 = cn_integer_type(context, 16, CN_SIGNLESS);
  context->i32 = cn_integer_type(context, 32, CN_SIGNLESS);
  context->i64 = cn_integer_type(context, 64, CN_SIGNLESS);
  context->f32 = cn_float_type(context, CN_F32);
  context->f64 = cn_float_type(context, CN_F64);
  context->unknown_location = cn_attr_get(context, &(struct cn_attr_storage){.kind = CN_LOCATION_UNKNOWN});
}

void cn_context_free(cn_context *context) {
  cn_arena_free(&context->scratch);
  cn_arena_free(&context->constants);
  cn_arena_free(&context->names);
}

void cn_context_add_source(cn_context *context, cairn_text name, cairn_text text) {
  for (size_t i = 0; i < context->sources.count; i++) {
    if (!cn_text_equal(context->sources.items[i].name, name)) continue;
    context->sources.items[i].text = text;
    return;
  }
  CN_PUSH(context->arena, &context->sources, (cn_source){cn_text_copy(context->arena, name), text});
}

const cn_dialect *cn_find_dialect(const cn_context *context, cairn_text name) {
  for (const cn_dialect *const *dialect = context->dialects; *dialect; dialect++)
    if (cn_text_is(name, (*dialect)->name)) return *dialect;
  return NULL;
}

const cn_op_def *cn_find_op_def(const cn_context *context, cairn_text full_name) {
  const cn_op_def *def = cn_set_find(&context->op_names, hash_name(full_name), has_name, &full_name);
  return def && def->id != CN_UNREGISTERED_OP ? def : NULL;
}

const cn_attr_def *cn_find_attr_def(const cn_dialect *dialect, cairn_text name) {
  for (const cn_attr_def *const *def = dialect->attrs; *def; def++)
    if (cn_text_is(name, (*def)->name)) return *def;
  for (const cn_attr_def *const *def = dialect->attrs; *def; def++)
    if ((*def)->spelling && cn_text_is(name, (*def)->spelling)) return *def;
  return NULL;
}

const cn_op_def *cn_unregistered_op_def(cn_context *context, cairn_text full_name) {
  cn_op_def *def = cn_set_find(&context->op_names, hash_name(full_name), has_name, &full_name);
  if (def) return def;
  def = CN_NEW(context->arena, cn_op_def, 1);
  def->name = cn_text_copy(context->arena, full_name).data;
  add_op_name(context, def);
  return def;
}
