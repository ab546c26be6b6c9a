// Saving images. The weights go to the file from where they lie.
#include "runtime/abi.h"
#include "runtime/file/checksum.h"
#include "runtime/file/format.h"
#include "support/map.h"

// The pieces of the file that come before the weights.
enum { HEADER_PIECE, DIRECTORY_PIECE, FIRST_WEIGHT_PIECE };

typedef struct writer {
  cn_arena *arena;
  CN_LIST(cairn_text) pieces;
  size_t weight_bytes;
  cn_set stored;
} writer;

typedef struct stored_constant {
  cairn_text bytes;
  size_t offset;
} stored_constant;

static cairn_text padding_after(size_t size) {
  static const char zeros[CN_WEIGHT_ALIGNMENT];
  return (cairn_text){zeros, -size % CN_WEIGHT_ALIGNMENT};
}

static bool has_bytes(const void *item, const void *bytes) {
  return cn_text_equal(((const stored_constant *)item)->bytes, *(const cairn_text *)bytes);
}

static cn_file_extent store_constant(writer *self, cairn_text bytes) {
  uint64_t hash = cn_checksum(bytes);
  stored_constant *stored = cn_set_find(&self->stored, hash, has_bytes, &bytes);
  if (!stored) {
    stored = CN_NEW(self->arena, stored_constant, 1);
    *stored = (stored_constant){bytes, self->weight_bytes};
    cn_set_add(self->arena, &self->stored, hash, stored);
    CN_PUSH(self->arena, &self->pieces, bytes);
    CN_PUSH(self->arena, &self->pieces, padding_after(bytes.size));
    self->weight_bytes += bytes.size + padding_after(bytes.size).size;
  }
  return (cn_file_extent){stored->offset, bytes.size};
}

static cn_file_variant store_image(writer *self, cn_targeted_image given) {
  const cn_image *image = given.image;
  cn_file_extent *constants = CN_NEW(self->arena, cn_file_extent, image->constant_count);
  for (size_t i = 0; i < image->constant_count; i++) constants[i] = store_constant(self, image->constants[i]);
  cn_buffer encoded = {.arena = self->arena};
  cn_wire_write(&encoded, &cn_image_record, image);
  return (cn_file_variant){.target = cn_text(given.target),
                           .image = cn_buffer_text(&encoded),
                           .constants = constants,
                           .constant_count = image->constant_count,
                           .import_words = sizeof(cn_imports) / sizeof(uint64_t),
                           .context_words = sizeof(cn_execution_context) / sizeof(uint64_t)};
}

static cn_buffer encode_directory(const writer *self, const cn_file_variant *variants, size_t count) {
  size_t block_count = (size_t)cn_divide_up((int64_t)self->weight_bytes, CN_WEIGHT_BLOCK_BYTES);
  uint64_t *checksums = CN_NEW(self->arena, uint64_t, block_count);
  cn_checksum_blocks(self->pieces.items + FIRST_WEIGHT_PIECE, self->pieces.count - FIRST_WEIGHT_PIECE,
                     CN_WEIGHT_BLOCK_BYTES, checksums);
  cn_file_directory directory = {cn_text("Cairn " CAIRN_VERSION), variants, count, checksums, block_count};
  cn_buffer encoded = {.arena = self->arena};
  cn_wire_write(&encoded, &cn_directory_record, &directory);
  return encoded;
}

cairn_text *cn_lay_out_executable(cn_arena *arena, const cn_targeted_image *images, size_t count,
                                  size_t *out_piece_count) {
  writer self = {.arena = arena};
  while (self.pieces.count < FIRST_WEIGHT_PIECE) CN_PUSH(arena, &self.pieces, (cairn_text){0});
  cn_file_variant *variants = CN_NEW(arena, cn_file_variant, count);
  for (size_t i = 0; i < count; i++) variants[i] = store_image(&self, images[i]);

  cn_buffer directory = encode_directory(&self, variants, count);
  cn_file_header header = {CN_FILE_MAGIC, CN_FILE_VERSION, .directory_bytes = directory.size};
  cn_buffer_append(&directory, padding_after(sizeof header + directory.size));
  header.weights_offset = sizeof header + directory.size;
  header.file_bytes = header.weights_offset + self.weight_bytes;
  header.directory_checksum = cn_checksum(cn_buffer_text(&directory));
  header.header_checksum =
      cn_checksum((cairn_text){(char *)&header, offsetof(cn_file_header, header_checksum)});
  self.pieces.items[HEADER_PIECE] =
      (cairn_text){cn_arena_copy(arena, &header, 1, sizeof header), sizeof header};
  self.pieces.items[DIRECTORY_PIECE] = cn_buffer_text(&directory);
  *out_piece_count = self.pieces.count;
  return self.pieces.items;
}
