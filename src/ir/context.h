// The owner of a body of IR: its memory, its uniqued types and attributes, and the dialects that it knows.
// A context, and all IR in it, belongs to one thread at a time.
#ifndef CN_CONTEXT_H
#define CN_CONTEXT_H
#include "support/map.h"
#include "support/text.h"

typedef struct cn_dialect cn_dialect;
typedef struct cn_op_def cn_op_def;
typedef struct cn_attr_def cn_attr_def;
typedef const struct cn_type_storage *cn_type;
typedef const struct cn_attr_storage *cn_attr;

typedef struct cn_source {
  cairn_text name, text;
  // The last line that was looked up, counted from zero, and where it starts. The next is usually near it.
  size_t known_line, known_offset;
} cn_source;

// Hears what passes have to say to the user.
typedef struct cn_context_observer {
  void (*remark)(struct cn_context_observer *self, cairn_status *remark); // Or a warning. Frees it.
  void (*print)(struct cn_context_observer *self, cairn_text text);
} cn_context_observer;

typedef struct cn_context {
  cn_arena *arena;    // Owns the IR. All work on a context runs under this arena's guard.
  cn_arena scratch;   // For a pass's own tables. Rewound between passes.
  cn_arena constants; // Holds the data of large constants, so that a compiled program can take it over.
  cn_arena names;     // The parser's bindings, which are freed once a file is read.
  const cn_dialect *const *dialects; // Ends in null.
  bool allow_unregistered;
  bool allow_wide_floats; // f80 and f128, which no back end has.
  bool keeps_sources;     // They last as long as `constants` does, so bytecode's blobs are used in place.
  cn_set types, attrs, op_names;
  CN_LIST(cn_source) sources;
  cn_type index, i1, i8, i16, i32, i64, f32, f64;
  cn_attr unknown_location;
  cn_context_observer *observer;    // May be null.
  struct cn_op_tracker *op_tracker; // Likewise; see op.h.
  struct cn_op *transform_library;  // The module of preloaded transform scripts, or null.
} cn_context;

// `context` must be all zeros beforehand, so that cn_context_free is safe even if this runs out of memory.
void cn_context_init(cn_context *context, cn_arena *arena, const cn_dialect *const *dialects);
// Frees the child arenas. The caller frees `arena`.
void cn_context_free(cn_context *context);

// Lets errors quote lines of `text`, which must outlive the context. It replaces any source of that name.
void cn_context_add_source(cn_context *context, cairn_text name, cairn_text text);

// These return null for an unknown name.
const cn_dialect *cn_find_dialect(const cn_context *context, cairn_text name);
const cn_op_def *cn_find_op_def(const cn_context *context, cairn_text full_name);
const cn_attr_def *cn_find_attr_def(const cn_dialect *dialect, cairn_text name);
// A definition with id CN_UNREGISTERED_OP that says nothing but the name.
const cn_op_def *cn_unregistered_op_def(cn_context *context, cairn_text full_name);
#endif
