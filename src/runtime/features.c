// The optional modules of the runtime: their names, what each needs, and which are built in.
#include "runtime/gpu/gpu.h"
#include "runtime/session.h"
#include "support/text.h"
#include <stdio.h>

static const struct {
  cairn_features feature;
  const char *name;
  cairn_features needs;
} modules[] = {
    {CAIRN_FEATURE_CORE, "core"},
    {CAIRN_FEATURE_CUDA, "cuda"},
    {CAIRN_FEATURE_TENSORRT, "tensorrt", CAIRN_FEATURE_CUDA},
    {CAIRN_FEATURE_NCCL, "nccl", CAIRN_FEATURE_CUDA},
    {CAIRN_FEATURE_CUBLAS, "cublas", CAIRN_FEATURE_CUDA},
    {CAIRN_FEATURE_VULKAN, "vulkan"},
};

enum {
  BUILT_IN = CAIRN_FEATURE_CORE | CAIRN_FEATURE_CUDA | CAIRN_FEATURE_CUBLAS | CAIRN_FEATURE_NCCL |
             CAIRN_FEATURE_VULKAN
};

typedef struct name_list {
  char text[128];
} name_list;

static name_list names_of(cairn_features features) {
  name_list list = {""};
  for (size_t i = 0, used = 0; i < CN_COUNT(modules); i++)
    if (features & modules[i].feature)
      used +=
          snprintf(list.text + used, sizeof list.text - used, "%s'%s'", used ? ", " : "", modules[i].name);
  return list;
}

const char *cairn_feature_name(cairn_features feature) {
  for (size_t i = 0; i < CN_COUNT(modules); i++)
    if (modules[i].feature == feature) return modules[i].name;
  return NULL;
}

cairn_status *cairn_features_parse(const char *names, cairn_features *out_features) {
  *out_features = 0;
  for (cairn_text name = {names}; *name.data; name.data += name.size) {
    name.data += strspn(name.data, ", ");
    name.size = strcspn(name.data, ", ");
    size_t i = 0;
    while (i < CN_COUNT(modules) && !cn_text_is(name, modules[i].name)) i++;
    if (i < CN_COUNT(modules))
      *out_features |= modules[i].feature;
    else if (name.size)
      return cn_error(CAIRN_INVALID_ARGUMENT, "unknown feature '%.*s'; the features are %s", CN_SHOW(name),
                      names_of(~0U).text);
  }
  return NULL;
}

cairn_features cairn_features_with_needs(cairn_features features) {
  for (size_t i = CN_COUNT(modules); i--;)
    if (features & modules[i].feature) features |= modules[i].needs;
  return features | CAIRN_FEATURE_CORE;
}

// `kind` if its GPU opens, with those of `libraries` that load. Opening a card takes a good part of a second.
static cairn_features try_loading(cairn_features kind, cairn_features libraries) {
  cairn_gpu *gpu = NULL;
  cairn_status_free(cn_gpu_open(cairn_system_allocator(), kind, 0, 0, &gpu));
  if (!gpu) return 0;
  for (size_t i = 0; i < CN_COUNT(modules); i++) {
    cairn_status *status =
        libraries & modules[i].feature ? cn_gpu_load_library(gpu, modules[i].feature) : NULL;
    if (status) libraries &= ~modules[i].feature;
    cairn_status_free(status);
  }
  cn_gpu_close(gpu);
  return kind | libraries;
}

cairn_features cairn_available_features(void) {
  return CAIRN_FEATURE_CORE | try_loading(CAIRN_FEATURE_CUDA, CAIRN_FEATURE_CUBLAS | CAIRN_FEATURE_NCCL) |
         try_loading(CAIRN_FEATURE_VULKAN, 0);
}

static cairn_status *check_among(const char *holder, cairn_features held, cairn_features features) {
  cairn_features lacking = features & ~held;
  if (!lacking) return NULL;
  name_list names = names_of(lacking);
  if (!*names.text) return cn_error(CAIRN_INVALID_ARGUMENT, "no feature has the flag %#x", lacking);
  return cn_error(CAIRN_INVALID_ARGUMENT, "%s lacks the feature%s %s; it has %s", holder,
                  lacking & (lacking - 1) ? "s" : "", names.text, names_of(held).text);
}

cairn_status *cn_check_features(cairn_features features) {
  return check_among("this runtime", BUILT_IN, features);
}

cairn_status *cn_session_needs(const cairn_session *session, cairn_features features) {
  return check_among("the session", session->options.features, features);
}

cairn_status *cn_name_feature(cairn_features feature, cairn_status *reason) {
  if (!reason || reason->code == CAIRN_OUT_OF_MEMORY) return reason;
  cairn_status *named = cn_error(CAIRN_INVALID_ARGUMENT, "cannot load the feature '%s': %s",
                                 cairn_feature_name(feature), reason->cause);
  cairn_status_free(reason);
  return named;
}
