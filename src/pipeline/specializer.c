// A cache of one module's programs, by the shapes of their arguments.
#include "pipeline/compiler.h"
#include "runtime/element.h"
#include "support/map.h"
#include "support/text.h"
#include <pthread.h>

typedef struct specialization {
  struct specialization *next;
  cairn_tensor *arguments; // With data only where the program was compiled for that value.
  size_t argument_count;
  cairn_program *program;
} specialization;

struct cairn_specializer {
  cairn_compiler compiler;
  cairn_text source;
  cairn_compile_options options;
  pthread_mutex_t lock; // Guards all below.
  cn_arena arena;
  cn_set by_shapes;
  specialization *all;
};

static const char *keep_string(cn_arena *arena, const char *string) {
  return string ? cn_text_copy(arena, cn_text(string)).data : NULL;
}

static cairn_status *keep_inputs(cn_arena *arena, void *data) {
  cairn_specializer *self = data;
  self->options.file_name = keep_string(arena, self->options.file_name);
  self->options.entry = keep_string(arena, self->options.entry);
  if (!self->options.borrows_source && self->source.size)
    self->source.data =
        memcpy(cn_arena_allocate_aligned(arena, self->source.size), self->source.data, self->source.size);
  self->options.borrows_source = true; // So all programs share the weights in bytecode.
  return NULL;
}

cairn_status *cairn_specializer_create(const cairn_compiler *compiler, cairn_text source,
                                       const cairn_compile_options *options,
                                       cairn_specializer **out_specializer) {
  *out_specializer = NULL;
  cairn_specializer *self = compiler->allocator.allocate(compiler->allocator.self, sizeof *self);
  if (!self) return cn_out_of_memory();
  *self = (cairn_specializer){*compiler, source, options ? *options : (cairn_compile_options){0},
                              PTHREAD_MUTEX_INITIALIZER, cn_arena_make(compiler->allocator)};
  cairn_status *status = cn_arena_guard(&self->arena, keep_inputs, self);
  if (status)
    cairn_specializer_free(self);
  else
    *out_specializer = self;
  return status;
}

void cairn_specializer_free(cairn_specializer *specializer) {
  if (!specializer) return;
  for (specialization *item = specializer->all; item; item = item->next) cairn_program_free(item->program);
  cn_arena_free(&specializer->arena);
  pthread_mutex_destroy(&specializer->lock);
  cairn_allocator allocator = specializer->compiler.allocator;
  allocator.release(allocator.self, specializer, sizeof *specializer);
}

typedef struct lookup {
  cairn_specializer *specializer;
  const cairn_tensor *arguments;
  size_t count;
  uint64_t hash;
  const specialization *found;
} lookup;

static bool serves(const void *item, const void *probe) {
  const specialization *candidate = item;
  const lookup *wanted = probe;
  if (candidate->argument_count != wanted->count) return false;
  for (size_t i = 0; i < wanted->count; i++) {
    cairn_tensor known = candidate->arguments[i], given = wanted->arguments[i];
    if (!cn_types_match(known.type, given.type)) return false;
    if (known.data && (!given.data || cn_number_bits(known, 0) != cn_number_bits(given, 0))) return false;
  }
  return true;
}

static bool may_be_size(cairn_tensor argument) {
  return argument.data && cn_is_integer_scalar(argument.type);
}

static bool has_scalars(const lookup *wanted) {
  for (size_t i = 0; i < wanted->count; i++)
    if (may_be_size(wanted->arguments[i])) return true;
  return false;
}

static void keep_scalars(cn_arena *arena, const lookup *wanted, specialization *item) {
  for (size_t i = 0; i < wanted->count; i++) {
    cairn_tensor given = wanted->arguments[i];
    if (may_be_size(given))
      item->arguments[i].data = cn_arena_copy(arena, given.data, 1, cairn_type_bytes(given.type));
  }
}

// Shapes alone are tried first, or a step counter among the arguments would cost a compile for each call.
static cairn_status *compile_specialization(cn_arena *arena, void *data) {
  lookup *wanted = data;
  cairn_specializer *self = wanted->specializer;
  specialization *item = CN_NEW(arena, specialization, 1);
  *item = (specialization){self->all, CN_NEW(arena, cairn_tensor, wanted->count), wanted->count};
  for (size_t i = 0; i < wanted->count; i++) {
    cairn_type type = wanted->arguments[i].type;
    type.shape = cn_arena_copy(arena, type.shape, type.rank, sizeof *type.shape);
    item->arguments[i].type = type;
  }
  cairn_compile_options options = self->options;
  options.needs_static_shapes = true;
  options.arguments = item->arguments;
  options.argument_count = item->argument_count;
  cairn_status *status = cairn_compile(&self->compiler, self->source, &options, &item->program);
  if (status && cairn_status_code(status) != CAIRN_OUT_OF_MEMORY && has_scalars(wanted)) {
    cairn_status_free(status);
    keep_scalars(arena, wanted, item);
    status = cairn_compile(&self->compiler, self->source, &options, &item->program);
  }
  if (status) return status;
  wanted->found = self->all = item;
  cn_set_add(arena, &self->by_shapes, wanted->hash, item);
  return NULL;
}

cairn_status *cairn_specialize(cairn_specializer *specializer, const cairn_tensor *arguments, size_t count,
                               const cairn_entry **out_entry) {
  lookup wanted = {specializer, arguments, count};
  for (size_t i = 0; i < count; i++)
    for (size_t axis = 0; axis < arguments[i].type.rank; axis++)
      wanted.hash = cn_hash_mix(wanted.hash, arguments[i].type.shape[axis]);

  cairn_status *status = NULL;
  pthread_mutex_lock(&specializer->lock);
  wanted.found = cn_set_find(&specializer->by_shapes, wanted.hash, serves, &wanted);
  if (!wanted.found) {
    cn_arena_mark mark = cn_arena_here(&specializer->arena);
    status = cn_arena_guard(&specializer->arena, compile_specialization, &wanted);
    if (!wanted.found) cn_arena_rewind(&specializer->arena, mark);
  }
  pthread_mutex_unlock(&specializer->lock);
  return status ? status
                : cairn_program_find_entry(wanted.found->program, specializer->options.entry, out_entry);
}
