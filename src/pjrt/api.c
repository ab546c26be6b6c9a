// The one symbol by which JAX finds the plugin.
#include "pjrt/plugin.h"

static pjrt_error *refuse_missing(void *call) {
  (void)call;
  return cn_pjrt_refuse(CAIRN_UNSUPPORTED, "Cairn does not offer this part of PJRT");
}

typedef __typeof__((char[]){
#define PJRT_FUNCTION(name, args) 0,
#define PJRT_AGAIN(name) 0,
#define PJRT_MISSING(label) 0,
#include "pjrt/functions.def"
}) byte_per_slot;

static const pjrt_api api = {.header = {sizeof(pjrt_api) + sizeof(byte_per_slot) * sizeof(pjrt_function)},
                             .version_header = {PJRT_VERSION_BYTES},
                             .major_version = PJRT_MAJOR_VERSION,
                             .minor_version = PJRT_MINOR_VERSION,
                             .functions = {
#define PJRT_FUNCTION(name, args) (pjrt_function) cn_pjrt_##name,
#define PJRT_AGAIN(name) (pjrt_function) cn_pjrt_##name,
#define PJRT_MISSING(label) (pjrt_function) refuse_missing,
#include "pjrt/functions.def"
                             }};

CAIRN_BEGIN_API
const pjrt_api *GetPjrtApi(void);
CAIRN_END_API

const pjrt_api *GetPjrtApi(void) { return &api; }
