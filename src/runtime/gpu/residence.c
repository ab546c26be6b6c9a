#include "runtime/gpu/residence.h"
#include "support/text.h"

// A module, a kernel of one, or the copy of a constant.
typedef struct resident {
  struct resident *next;
  cairn_text bytes;
  cn_gpu_module *module;
  const char *name;
  cn_gpu_kernel *kernel;
  void *copy;
} resident;

enum { OF_PROGRAM, OF_GPU };

struct cn_residence {
  const cairn_program *program;
  cairn_gpu *gpu;
  size_t size;
  cn_residence *next[2]; // In the lists of its two holders.
  atomic_int holders;
  atomic_bool has_ended;
  pthread_mutex_t lock; // Guards the list and its ending.
  resident *residents;
  _Atomic(const resident *) latest[]; // By site.
};

static void evict(cairn_gpu *gpu, resident *item) {
  if (item->module) {
    gpu->epoch++;
    gpu->driver->unload(gpu->device, item->module);
  }
  cairn_gpu_release(gpu, item->copy, item->bytes.size);
  gpu->allocator.release(gpu->allocator.self, item, sizeof *item);
}

// It outlives one of its holders, and so maybe that one's allocator: its own memory is the system's.
static void let_go(cn_residence *residence) {
  if (atomic_fetch_sub(&residence->holders, 1) != 1) return;
  pthread_mutex_destroy(&residence->lock);
  cairn_system_allocator().release(NULL, residence, residence->size);
}

static void end_all(cn_residence *first, int holder) {
  for (cn_residence *residence = first, *next; residence; residence = next) {
    next = residence->next[holder];
    pthread_mutex_lock(&residence->lock);
    for (resident *item; (item = residence->residents);) {
      residence->residents = item->next;
      evict(residence->gpu, item);
    }
    residence->has_ended = true;
    pthread_mutex_unlock(&residence->lock);
    let_go(residence);
  }
}

void cn_end_residences_of(const cairn_program *program) { end_all(program->residences, OF_PROGRAM); }

void cn_end_residences_on(cairn_gpu *gpu) { end_all(gpu->residences, OF_GPU); }

// Also drops those that have ended, so that neither list grows without bound.
static void hold(cn_residence **link, int holder, cn_residence *added) {
  while (*link) {
    cn_residence *residence = *link;
    if (residence->has_ended) {
      *link = residence->next[holder];
      let_go(residence);
    } else {
      link = &residence->next[holder];
    }
  }
  *link = added;
}

static cn_residence *add_residence(cairn_program *program, cairn_gpu *gpu) {
  size_t size = sizeof(cn_residence) + program->image.custom_call_count * sizeof(resident *);
  cn_residence *residence = cairn_system_allocator().allocate(NULL, size);
  if (!residence) return NULL;
  memset(residence, 0, size);
  *residence = (cn_residence){program, gpu, size, .holders = 2, .lock = PTHREAD_MUTEX_INITIALIZER};
  hold(&program->residences, OF_PROGRAM, residence);
  pthread_mutex_lock(&gpu->lock);
  hold(&gpu->residences, OF_GPU, residence);
  pthread_mutex_unlock(&gpu->lock);
  return residence;
}

cairn_status *cn_find_residence(const cairn_program *program, cairn_gpu *gpu, cn_residence **out_residence) {
  cairn_program *holder = (cairn_program *)program; // The list is all that ever changes in a program.
  pthread_mutex_lock(&holder->residence_lock);
  cn_residence *found = holder->residences;
  while (found && (found->has_ended || found->gpu != gpu)) found = found->next[OF_PROGRAM];
  *out_residence = found ? found : add_residence(holder, gpu);
  pthread_mutex_unlock(&holder->residence_lock);
  return *out_residence ? NULL : cn_out_of_memory();
}

static bool contains(cairn_text whole, cairn_text part) {
  size_t offset = (uintptr_t)part.data - (uintptr_t)whole.data;
  return offset <= whole.size && part.size <= whole.size - offset;
}

static cairn_status *find_constant(const cn_image *image, cairn_text part, cairn_text *out_whole) {
  for (size_t i = 0; i < image->constant_count; i++) {
    *out_whole = image->constants[i];
    if (contains(*out_whole, part)) return NULL;
  }
  return cn_error(CAIRN_INVALID_ARGUMENT, "the GPU is to keep memory that is no constant of the program");
}

static cairn_status *add_resident(cn_residence *residence, cairn_text bytes, resident **out_item) {
  cairn_allocator allocator = residence->gpu->allocator;
  *out_item = allocator.allocate(allocator.self, sizeof **out_item);
  if (!*out_item) return cn_out_of_memory();
  **out_item = (resident){.bytes = bytes};
  return NULL;
}

static cairn_status *keep_unless(cairn_status *status, cn_residence *residence, resident *item) {
  if (status) {
    evict(residence->gpu, item);
    return status;
  }
  item->next = residence->residents;
  residence->residents = item;
  return NULL;
}

// Other streams will read the copy, so it is complete before they can find it.
static cairn_status *upload_constant(cn_stream *stream, resident *item) {
  CN_TRY(cairn_gpu_allocate(stream->gpu, item->bytes.size, &item->copy));
  cn_place copy = {(uintptr_t)item->copy, true}, original = {(uintptr_t)item->bytes.data};
  return cn_stream_finish(stream, cn_stream_transfer(stream, copy, original, item->bytes.size));
}

static cairn_status *find_copy(cn_residence *residence, cairn_text bytes, cn_stream *stream,
                               resident **out_item) {
  for (*out_item = residence->residents; *out_item; *out_item = (*out_item)->next)
    if ((*out_item)->copy && contains((*out_item)->bytes, bytes)) return NULL;
  cairn_text whole;
  CN_TRY(find_constant(&residence->program->image, bytes, &whole));
  CN_TRY(add_resident(residence, whole, out_item));
  return keep_unless(upload_constant(stream, *out_item), residence, *out_item);
}

static cairn_status *find_module(cn_residence *residence, cairn_text code, resident **out_item) {
  for (*out_item = residence->residents; *out_item; *out_item = (*out_item)->next)
    if ((*out_item)->module && (*out_item)->bytes.data == code.data) return NULL;
  cairn_text whole;
  CN_TRY(find_constant(&residence->program->image, code, &whole));
  CN_TRY(add_resident(residence, code, out_item));
  cairn_gpu *gpu = residence->gpu;
  cn_gpu_module *module = NULL;
  cairn_status *status = gpu->driver->load(gpu->device, code, &module);
  if (!status) (*out_item)->module = module;
  return keep_unless(status, residence, *out_item);
}

static cairn_status *find_kernel(cn_residence *residence, cairn_text code, const char *name,
                                 resident **out_item) {
  for (*out_item = residence->residents; *out_item; *out_item = (*out_item)->next)
    if ((*out_item)->kernel && (*out_item)->bytes.data == code.data && strcmp((*out_item)->name, name) == 0)
      return NULL;
  resident *owner;
  CN_TRY(find_module(residence, code, &owner));
  CN_TRY(add_resident(residence, code, out_item));
  (*out_item)->name = name;
  cairn_gpu *gpu = residence->gpu;
  return keep_unless(gpu->driver->find_kernel(gpu->device, owner->module, name, &(*out_item)->kernel),
                     residence, *out_item);
}

// A kernel if there is a name, and else a copy.
static cairn_status *find_resident(cn_residence *residence, size_t site, cairn_text bytes, const char *name,
                                   cn_stream *stream, const resident **out_item) {
  *out_item = atomic_load_explicit(&residence->latest[site], memory_order_acquire);
  if (*out_item && contains((*out_item)->bytes, bytes)) return NULL;
  resident *item;
  pthread_mutex_lock(&residence->lock);
  cairn_status *status =
      name ? find_kernel(residence, bytes, name, &item) : find_copy(residence, bytes, stream, &item);
  pthread_mutex_unlock(&residence->lock);
  if (!status) residence->latest[site] = *out_item = item;
  return status;
}

cairn_status *cn_resident_constant(cn_residence *residence, size_t site, cairn_text bytes, cn_stream *stream,
                                   uint64_t *out_address) {
  const resident *item;
  CN_TRY(find_resident(residence, site, bytes, NULL, stream, &item));
  *out_address = (uintptr_t)item->copy + (size_t)(bytes.data - item->bytes.data);
  return NULL;
}

cairn_status *cn_resident_kernel(cn_residence *residence, size_t site, cairn_text code, const char *name,
                                 cn_gpu_kernel **out_kernel) {
  const resident *item;
  CN_TRY(find_resident(residence, site, code, name, NULL, &item));
  *out_kernel = item->kernel;
  return NULL;
}
