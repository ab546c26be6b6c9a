// Telling the formats apart, and what reading has in common for all of them.
#include "arrays.h"
#include "support/file.h"
#include "support/integers.h"
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static bool starts_with(const char *bytes, const char *magic) {
  return memcmp(bytes, magic, strlen(magic)) == 0;
}

// The formats need to seek, so what comes through a pipe goes to a temporary file first.
static cairn_status *spool(array_list *list, const char *source, FILE **file) {
  FILE *copy = tmpfile();
  if (!copy) return cn_file_error("make a temporary file for", source);
  CN_PUSH(list->arena, &list->files, copy);
  char bytes[1 << 16];
  for (size_t count; (count = fread(bytes, 1, sizeof bytes, *file)) && fwrite(bytes, count, 1, copy);)
    continue;
  if (ferror(*file)) return cn_file_error("read", source);
  if (ferror(copy) || fflush(copy)) return cn_file_error("make a temporary file for", source);
  rewind(copy);
  *file = copy;
  return NULL;
}

cairn_status *open_arrays(array_list *list, const char *source) {
  bool is_standard_input = strcmp(source, "-") == 0;
  FILE *file = is_standard_input ? fdopen(dup(STDIN_FILENO), "r") : fopen(source, "re");
  if (!file) {
    const char *equals = strchr(source, '=');
    bool is_literal =
        equals && !memchr(source, '/', equals - source) && !memchr(source, '.', equals - source);
    return is_literal ? open_literal(list, source) : cn_file_error("read", source);
  }
  CN_PUSH(list->arena, &list->files, file);

  const char *name = cn_text_format(list->arena, "'%s'", source).data;
  struct stat facts;
  if (fstat(fileno(file), &facts)) return cn_file_error("read", source);
  if (is_standard_input || S_ISFIFO(facts.st_mode)) CN_TRY(spool(list, source, &file));
  if (fstat(fileno(file), &facts)) return cn_file_error("read", source);
  if (!S_ISREG(facts.st_mode)) return ARRAY_ERROR(name, "is not a regular file");
  char start[9] = "";
  if (!fread(start, 1, sizeof start, file))
    return ferror(file) ? cn_file_error("read", source) : ARRAY_ERROR(name, "is empty");
  if (starts_with(start, "\x93NUMPY"))
    return open_npy(list, name, (array_bytes){.file = file}, facts.st_size);
  if (start[8] == '{' && !start[7]) return open_safetensors(list, source, file, facts.st_size);
  if (starts_with(start, "PK")) return open_npz(list, source, file);
  return ARRAY_ERROR(name, "is not a .npy, .npz or .safetensors file");
}

void close_arrays(array_list *list) {
  for (size_t i = 0; i < list->files.count; i++) fclose(list->files.items[i]);
  close_archives(list);
  *list = (array_list){.arena = list->arena};
}

cairn_type array_type(const stored_array *array, cairn_element wanted) {
  cairn_type type = array->type;
  if (array->is_untyped && !numpy_has(wanted) &&
      cairn_element_bytes(wanted) == cairn_element_bytes(type.element))
    type.element = wanted;
  return type;
}

cairn_status *read_bytes(const char *name, array_bytes bytes, void *destination, size_t size) {
  if (!size) return NULL;
  if (bytes.archive) return read_from_archive(name, bytes, destination, size);
  if (!bytes.file) {
    memcpy(destination, bytes.memory, size);
    return NULL;
  }
  if (fseeko(bytes.file, (off_t)bytes.offset, SEEK_SET) == 0 && fread(destination, size, 1, bytes.file))
    return NULL;
  return feof(bytes.file) ? ARRAY_ERROR(name, "is cut short")
                          : ARRAY_ERROR(name, "cannot be read: %s", strerror(errno));
}

static void swap_bytes(cairn_tensor tensor) {
  int spare_bits = 64 - cn_element_info_of(tensor.type.element)->width;
  size_t count = cn_number_count(tensor.type);
  for (size_t i = 0; i < count; i++)
    cn_set_number_bits(tensor, i, __builtin_bswap64(cn_number_bits(tensor, i)) >> spare_bits);
}

// NumPy and PyTorch take any byte but zero for true, and generated code only a one.
static void normalize_booleans(unsigned char *bytes, size_t count) {
  for (size_t i = 0; i < count; i++) bytes[i] = bytes[i] != 0;
}

// Walks the source in its own order, in which the first index runs fastest.
static void copy_to_row_major(cn_arena *arena, cairn_type type, const char *source, char *destination) {
  size_t size = cairn_element_bytes(type.element);
  cn_i64s strides = cn_row_major_strides(arena, (cn_i64s){type.shape, type.rank});
  int64_t index[CN_MAX_RANK] = {0}, position = 0;
  for (const char *end = source + cairn_type_bytes(type); source < end; source += size) {
    memcpy(destination + position * size, source, size);
    for (size_t axis = 0; axis < type.rank; axis++) {
      position += strides.items[axis];
      if (++index[axis] < type.shape[axis]) break;
      position -= index[axis] * strides.items[axis];
      index[axis] = 0;
    }
  }
}

cairn_status *read_array(cn_arena *arena, const stored_array *array, void *destination) {
  size_t size = cairn_type_bytes(array->type);
  if (!size) return NULL;
  cn_arena_mark mark = cn_arena_here(arena);
  void *stored = array->is_column_major ? cn_arena_allocate_aligned(arena, size) : destination;
  CN_TRY(read_bytes(array->name, array->bytes, stored, size));
  if (array->is_column_major) copy_to_row_major(arena, array->type, stored, destination);
  if (array->is_big_endian) swap_bytes((cairn_tensor){array->type, destination});
  if (array->type.element == CAIRN_I1) normalize_booleans(destination, size);
  cn_arena_rewind(arena, mark);
  return NULL;
}
