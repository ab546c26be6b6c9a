// The platform's version. JAX's persistent cache keys on it, so it names all that decides the machine code.
#include "pjrt/options.h"
#include "pjrt/plugin.h"
#include "support/instruction_set.h"
#include "support/map.h"
#include "support/text.h"
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>

extern const Elf64_Ehdr __ehdr_start; // The linker's name for this library's own header.

static char version[128];

// Among the notes is the linker's digest of the library.
static uint64_t hash_notes(void) {
  const char *base = (const char *)&__ehdr_start;
  const Elf64_Phdr *segments = (const Elf64_Phdr *)(base + __ehdr_start.e_phoff);
  uint64_t hash = 0;
  for (size_t i = 0; i < __ehdr_start.e_phnum; i++)
    if (segments[i].p_type == PT_NOTE)
      hash = cn_hash_bytes(hash, base + segments[i].p_vaddr, segments[i].p_memsz);
  return hash;
}

static void write_version(void) {
  cn_instruction_set best;
  cairn_status_free(cn_instruction_set_find(NULL, &best));
  cn_jax_device device = cn_process_jax_device();
  bool has_cublas = device.gpu && cairn_session_features(device.session) & CAIRN_FEATURE_CUBLAS;
  const char *profile = getenv("CAIRN_PROFILE");
  snprintf(version, sizeof version, "cairn " CAIRN_VERSION " (build %08x) for %s%s%s%s%s%s",
           (unsigned)hash_notes(), cn_instruction_set_name(best), device.gpu ? " and " : "",
           device.gpu ? cairn_gpu_target(device.gpu) : "", has_cublas ? " with cuBLAS" : "",
           profile && *profile ? ", profiling" : "",
           cn_asks_to_check_nans((cairn_text){0}) ? ", checking NaNs" : "");
}

pjrt_error *cn_pjrt_platform_version(pjrt_query *call) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, write_version);
  call->answer.text = cn_text(version);
  return NULL;
}
