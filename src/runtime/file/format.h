// The layout of a saved executable: a header, a directory, and the weights. docs/executable-format.md is the
// specification. Users keep these files, so whatever one release writes, all later ones read.
#ifndef CN_FORMAT_H
#define CN_FORMAT_H
#include "runtime/file/wire.h"
#include "runtime/image.h"

// The first byte is no text, and the last two change if line endings are converted.
#define CN_FILE_MAGIC "\211CAIRN\r\n"

enum {
  CN_FILE_VERSION = 1,
  CN_WEIGHT_ALIGNMENT = 64,
  CN_WEIGHT_BLOCK_BYTES = 1 << 20, // Each block has its own checksum, so that threads can share the check.
};

typedef struct cn_file_header {
  char magic[8];
  uint64_t version;
  uint64_t file_bytes;
  uint64_t directory_bytes; // It follows the header.
  uint64_t weights_offset;  // They run to the end of the file.
  uint64_t reserved;
  uint64_t directory_checksum; // Of all that lies between the header and the weights.
  uint64_t header_checksum;    // Of all above.
} cn_file_header;

// A stretch of the weights.
typedef struct cn_file_extent {
  size_t offset, size;
} cn_file_extent;

// An image stays encoded until it is chosen, so one for a target of the future does not spoil the file.
typedef struct cn_file_variant {
  cairn_text target, image;
  const cn_file_extent *constants;
  size_t constant_count;
  size_t import_words,
      context_words; // The sizes that cn_imports and cn_execution_context had for its compiler.
} cn_file_variant;

typedef struct cn_file_directory {
  cairn_text producer;
  const cn_file_variant *variants;
  size_t variant_count;
  const uint64_t *block_checksums;
  size_t block_count;
} cn_file_directory;

// For a cn_file_directory, and for a cn_image less its constants.
extern const cn_wire_record cn_directory_record, cn_image_record;

static inline bool cn_is_executable(cairn_text start) {
  size_t size = strlen("\211CAIRN"); // With damaged line endings it is still no other kind of file.
  return start.size >= size && memcmp(start.data, CN_FILE_MAGIC, size) == 0;
}

static inline bool cn_is_within(size_t offset, size_t size, size_t whole) {
  return offset <= whole && size <= whole - offset;
}

typedef struct cn_targeted_image {
  const char *target;
  const cn_image *image;
} cn_targeted_image;

// The pieces of a file, in order. Equal constants are stored once.
cairn_text *cn_lay_out_executable(cn_arena *arena, const cn_targeted_image *images, size_t count,
                                  size_t *out_piece_count);
#endif
