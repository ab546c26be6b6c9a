// A loaded image: its code is mapped, and all that it names outside itself is found.
#ifndef CN_PROGRAM_H
#define CN_PROGRAM_H
#include "runtime/abi.h"
#include "runtime/custom_call.h"
#include <pthread.h>

struct cairn_entry {
  const cairn_program *program;
  const cn_image_entry *image;
  cn_function *function;
};

struct cairn_program {
  cn_arena arena; // Owns this struct too.
  cn_image image; // Its code is the executable mapping.
  cairn_entry *entries;
  const void **constants;
  void (**library)(void);
  cn_custom_call_handler *handlers; // By site number.
  int64_t device_count;             // Zero if it never asks about devices.
  cairn_text mapping;               // Of the file that it was loaded from, if it owns one.
  struct cn_weights *weights;       // Set if a call must check them first.
  cairn_features features;
  pthread_mutex_t residence_lock; // Guards the list.
  struct cn_residence *residences;
};

// `image` lives in `arena`, and this runs under that arena's guard. On success the program has taken over the
// arena's memory, and `arena` is left empty.
cairn_status *cn_program_load(cn_arena *arena, const cn_image *image, const cairn_linker *linker,
                              cairn_program **out_program);
#endif
