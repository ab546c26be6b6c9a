// Arrays in files and literals. Opening a source reads only the arrays' types, so that a wrong one is refused
// at once, and the data then goes straight to where the program will read it.
#ifndef CN_ARRAYS_H
#define CN_ARRAYS_H
#include "runtime/element.h"
#include "support/text.h"
#include <stdio.h>

// Where an array's bytes are: in a member of an archive, in a file, or else in memory.
typedef struct array_bytes {
  struct zip *archive;
  uint64_t member;
  FILE *file;
  const void *memory;
  uint64_t offset;
} array_bytes;

typedef struct stored_array {
  const char *name; // For messages.
  cairn_type type;
  // NumPy saves the types that it lacks as plain bytes. `type` then has just some element of the right size.
  bool is_untyped;
  bool is_big_endian, is_column_major;
  array_bytes bytes;
} stored_array;

// Start with `(array_list){.arena = arena}`.
typedef struct array_list {
  cn_arena *arena;
  stored_array *items;
  size_t count, capacity;
  CN_LIST(FILE *) files;
  CN_LIST(struct zip *) archives;
} array_list;

// Appends the arrays of `source`, a file's path or a literal, in stored order.
cairn_status *open_arrays(array_list *list, const char *source);
void close_arrays(array_list *list);
// The array's type, with `wanted` for its element if it is untyped and may well hold that.
cairn_type array_type(const stored_array *array, cairn_element wanted);
// Writes the elements in row-major order and this machine's byte order.
cairn_status *read_array(cn_arena *arena, const stored_array *array, void *destination);

// ---- The formats

// Reads `size` bytes, from `bytes.offset` on.
cairn_status *read_bytes(const char *name, array_bytes bytes, void *destination, size_t size);
// `available` is the length of the file or member.
cairn_status *open_npy(array_list *list, const char *name, array_bytes bytes, uint64_t available);
cairn_status *open_npz(array_list *list, const char *path, FILE *file);
cairn_status *read_from_archive(const char *name, array_bytes bytes, void *destination, size_t size);
void close_archives(const array_list *list);
cairn_status *open_safetensors(array_list *list, const char *path, FILE *file, uint64_t available);
cairn_status *open_literal(array_list *list, const char *literal);
bool numpy_has(cairn_element element);
// All of a .npy file that comes before the data.
cairn_text npy_header(cn_arena *arena, cairn_type type);

// Saves the tensors as arr_0, arr_1 and so on. The file is replaced atomically.
cairn_status *write_npz(cn_arena *arena, const char *path, const cairn_tensor *tensors, size_t count);
// Prints a line that open_literal reads, unless the tensor is so large that its middle is left out.
void print_literal(cairn_tensor tensor);

#define ARRAY_ERROR(name, format, ...) cn_error(CAIRN_INVALID_ARGUMENT, "%s " format, name, ##__VA_ARGS__)
#endif
