// Checking and decoding a saved executable, without running or mapping any of it.
#ifndef CN_READ_H
#define CN_READ_H
#include "runtime/file/format.h"
#include "runtime/file/weights.h"

// It points into the file's bytes.
typedef struct cn_executable {
  cn_file_directory directory;
  cn_weights *weights; // Not yet checked.
} cn_executable;

// Errors call the file `name`, which must live as long as the arena.
cairn_status *cn_read_executable(cn_arena *arena, const char *name, cairn_text bytes,
                                 cn_executable *out_executable);
// The variant for `target`, or if that is null, the best that this machine runs.
cairn_status *cn_choose_variant(cn_arena *arena, const cn_executable *executable, const char *target,
                                const cn_file_variant **out_variant);
cairn_status *cn_read_image(cn_arena *arena, const cn_executable *executable, const cn_file_variant *variant,
                            cn_image *out_image);
#endif
