// Reading and writing whole files. Errors name the file and the system's reason.
#ifndef CN_FILE_H
#define CN_FILE_H
#include "support/arena.h"

// "-" is standard input. The contents are aligned to 64 bytes, and end in a zero byte that `size` does not
// count.
cairn_status *cn_read_file(cn_arena *arena, const char *path, cairn_text *out_contents);
// Maps a regular file for reading, until cn_unmap.
cairn_status *cn_map_file(const char *path, cairn_text *out_contents);
// Empty text is allowed.
void cn_unmap(cairn_text pages);
// A regular file is replaced atomically: after a failure it is as it was, or absent. Devices, pipes,
// /dev/stdout and links that lead nowhere yet are written directly.
cairn_status *cn_write_file(const char *path, cairn_text contents);
// The same, for contents that lie in several places.
cairn_status *cn_write_pieces(const char *path, const cairn_text *pieces, size_t count);
// "cannot VERB 'PATH': " and what errno says.
cairn_status *cn_file_error(const char *verb, const char *path);
#endif
