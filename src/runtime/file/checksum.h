// The checksum of saved executables: the 64-bit XXH3 hash, with no seed.
#ifndef CN_CHECKSUM_H
#define CN_CHECKSUM_H
#include "support/status.h"

// Fails in a build without xxHash, where the others must not be called.
cairn_status *cn_need_checksums(void);
uint64_t cn_checksum(cairn_text bytes);
// Sees the pieces as one text, and gives a checksum for each `block_bytes` of it. The last block may be
// short.
void cn_checksum_blocks(const cairn_text *pieces, size_t count, size_t block_bytes, uint64_t *out_checksums);
#endif
