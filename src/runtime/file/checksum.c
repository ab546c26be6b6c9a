// xxHash is compiled in, so that a deployed program needs no library for it.
#include "runtime/file/checksum.h"

#ifndef CN_WITHOUT_XXHASH
#define XXH_INLINE_ALL
#include <xxhash.h>

cairn_status *cn_need_checksums(void) { return NULL; }

uint64_t cn_checksum(cairn_text bytes) { return XXH3_64bits(bytes.data, bytes.size); }

void cn_checksum_blocks(const cairn_text *pieces, size_t count, size_t block_bytes, uint64_t *out_checksums) {
  XXH3_state_t state;
  size_t filled = 0;
  for (size_t i = 0; i < count; i++) {
    for (size_t done = 0, size; done < pieces[i].size; done += size) {
      if (!filled) XXH3_64bits_reset(&state);
      size = pieces[i].size - done < block_bytes - filled ? pieces[i].size - done : block_bytes - filled;
      XXH3_64bits_update(&state, pieces[i].data + done, size);
      filled = (filled + size) % block_bytes;
      if (!filled) *out_checksums++ = XXH3_64bits_digest(&state);
    }
  }
  if (filled) *out_checksums = XXH3_64bits_digest(&state);
}
#else
#pragma GCC diagnostic ignored "-Wunused-parameter"
cairn_status *cn_need_checksums(void) { return cn_built_without("xxHash"); }
uint64_t cn_checksum(cairn_text bytes) { __builtin_trap(); }
void cn_checksum_blocks(const cairn_text *pieces, size_t count, size_t block_bytes, uint64_t *out_checksums) {
  __builtin_trap();
}
#endif
