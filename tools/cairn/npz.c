// NumPy's .npz format: a zip archive of .npy files.
#include "arrays.h"
#include "support/file.h"
#include "support/integers.h"
#include <unistd.h>

#ifndef CN_WITHOUT_ZIP
#include <zip.h>

// What archivers add of their own: folders, and macOS's attributes.
static bool is_clutter(const char *member) {
  return !*member || member[strlen(member) - 1] == '/' || strncmp(member, "__MACOSX/", 9) == 0;
}

cairn_status *open_npz(array_list *list, const char *path, FILE *file) {
  int code, descriptor = dup(fileno(file));
  if (descriptor < 0) return cn_file_error("read", path);
  zip_t *archive = zip_fdopen(descriptor, 0, &code);
  if (!archive) {
    close(descriptor);
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    cairn_status *status = cn_error(CAIRN_INVALID_ARGUMENT, "'%s' is damaged or cut short: %s", path,
                                    zip_error_strerror(&error));
    zip_error_fini(&error);
    return status;
  }
  CN_PUSH(list->arena, &list->archives, archive);
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); i++) {
    zip_stat_t member;
    if (zip_stat_index(archive, i, 0, &member))
      return cn_error(CAIRN_INVALID_ARGUMENT, "'%s' is damaged: %s", path, zip_strerror(archive));
    if (is_clutter(member.name)) continue;
    const char *name = cn_text_format(list->arena, "'%s' in '%s'", member.name, path).data;
    CN_TRY(open_npy(list, name, (array_bytes){.archive = archive, .member = i}, member.size));
  }
  return NULL;
}

void close_archives(const array_list *list) {
  for (size_t i = 0; i < list->archives.count; i++) zip_discard(list->archives.items[i]);
}

// A null destination skips the bytes, as a compressed member cannot seek.
static bool read_member(zip_file_t *member, char *destination, uint64_t size) {
  char skipped[256];
  while (size) {
    // Small steps let the checksum find its data still in the cache.
    int64_t step = cn_min((int64_t)size, destination ? 256 << 10 : (int64_t)sizeof skipped);
    zip_int64_t count = zip_fread(member, destination ? destination : skipped, step);
    if (count <= 0) return false;
    if (destination) destination += count;
    size -= count;
  }
  return true;
}

cairn_status *read_from_archive(const char *name, array_bytes bytes, void *destination, size_t size) {
  zip_file_t *member = zip_fopen_index(bytes.archive, bytes.member, 0);
  if (!member) return ARRAY_ERROR(name, "cannot be read: %s", zip_strerror(bytes.archive));
  char next; // Reading past the end is what verifies the checksum.
  bool is_read = read_member(member, NULL, bytes.offset) && read_member(member, destination, size) &&
                 zip_fread(member, &next, 1) >= 0;
  bool has_error = zip_error_code_zip(zip_file_get_error(member)) != ZIP_ER_OK;
  cairn_status *status = is_read     ? NULL
                         : has_error ? ARRAY_ERROR(name, "is damaged: %s", zip_file_strerror(member))
                                     : ARRAY_ERROR(name, "is cut short");
  zip_fclose(member);
  return status;
}

static bool add_member(cn_arena *arena, zip_t *archive, size_t position, cairn_tensor tensor) {
  cairn_text header = npy_header(arena, tensor.type);
  zip_buffer_fragment_t parts[] = {{(zip_uint8_t *)header.data, header.size},
                                   {tensor.data, cairn_type_bytes(tensor.type)}};
  zip_source_t *source = zip_source_buffer_fragment(archive, parts, CN_COUNT(parts), false);
  if (!source) return false;
  zip_int64_t member = zip_file_add(archive, cn_text_format(arena, "arr_%zu.npy", position).data, source, 0);
  if (member < 0) zip_source_free(source);
  return member >= 0 && zip_set_file_compression(archive, member, ZIP_CM_STORE, 0) == 0;
}

static bool pack(cn_arena *arena, const cairn_tensor *tensors, size_t count, zip_source_t *memory) {
  zip_t *archive = zip_open_from_source(memory, ZIP_TRUNCATE, NULL);
  if (!archive) return false;
  zip_source_keep(memory);
  bool is_packed = true;
  for (size_t i = 0; i < count && is_packed; i++) is_packed = add_member(arena, archive, i, tensors[i]);
  if (is_packed && zip_close(archive) == 0) return true;
  zip_discard(archive);
  return false;
}

static bool read_back(cn_arena *arena, zip_source_t *memory, cairn_text *out_contents) {
  zip_stat_t facts;
  if (zip_source_stat(memory, &facts) || zip_source_open(memory)) return false;
  char *contents = cn_arena_allocate_aligned(arena, facts.size);
  *out_contents = (cairn_text){contents, facts.size};
  return zip_source_read(memory, contents, facts.size) == (zip_int64_t)facts.size;
}

cairn_status *write_npz(cn_arena *arena, const char *path, const cairn_tensor *tensors, size_t count) {
  static const char empty_archive[22] = "PK\x05\x06"; // libzip would rather write nothing.
  if (!count) return cn_write_file(path, (cairn_text){empty_archive, sizeof empty_archive});
  zip_source_t *memory = zip_source_buffer_create(NULL, 0, false, NULL);
  cairn_text contents;
  bool is_packed = memory && pack(arena, tensors, count, memory) && read_back(arena, memory, &contents);
  zip_source_free(memory);
  return is_packed ? cn_write_file(path, contents) : cn_out_of_memory();
}
#else
#pragma GCC diagnostic ignored "-Wunused-parameter"
cairn_status *open_npz(array_list *list, const char *path, FILE *file) { return cn_built_without("libzip"); }
void close_archives(const array_list *list) {}
cairn_status *read_from_archive(const char *name, array_bytes bytes, void *destination, size_t size) {
  return cn_built_without("libzip");
}
cairn_status *write_npz(cn_arena *arena, const char *path, const cairn_tensor *tensors, size_t count) {
  return cn_built_without("libzip");
}
#endif
