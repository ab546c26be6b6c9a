// Usage: generate FOLDER. Writes FOLDER/NAME/{ops.h,table.c} for each dialect, and FOLDER/all.{h,c}.
#include "generate.h"
#include <stdlib.h>
#include <string.h>

#define DIALECT(name) extern const record name##_records[];
#include "dialect/list.def"
#undef DIALECT

static const record *const dialects[] = {
#define DIALECT(name) name##_records,
#include "dialect/list.def"
    NULL};

typedef struct output {
  FILE *stream;
  char *text;
  size_t size;
} output;

static _Noreturn void fail(const char *subject) {
  perror(subject);
  exit(EXIT_FAILURE);
}

static FILE *begin(output *file) {
  file->stream = open_memstream(&file->text, &file->size);
  if (!file->stream) fail("generate");
  return file->stream;
}

static bool holds(const char *path, const output *file) {
  FILE *stream = fopen(path, "rb");
  if (!stream) return false;
  size_t same = 0;
  while (same < file->size && fgetc(stream) == (unsigned char)file->text[same]) same++;
  bool is_same = same == file->size && fgetc(stream) == EOF;
  fclose(stream);
  return is_same;
}

// An unchanged file keeps its time stamp, so that nothing is rebuilt for it.
static void finish(output *file, const char *folder, const char *subfolder, const char *name) {
  char *path;
  if (fclose(file->stream) || asprintf(&path, "%s/%s/%s", folder, subfolder, name) < 0) fail("generate");
  if (!holds(path, file)) {
    FILE *stream = fopen(path, "wb");
    if (!stream || fwrite(file->text, 1, file->size, stream) != file->size || fclose(stream)) fail(path);
  }
  free(path);
  free(file->text);
}

static void write_list_header(FILE *out) {
  fputs("// Generated.\n#ifndef CN_ALL_DIALECTS_H\n#define CN_ALL_DIALECTS_H\n#include \"ir/op_def.h\"\n\n"
        "// Ends in null.\nextern const cn_dialect *const cn_all_dialects[];\n#endif\n",
        out);
}

static void write_list(FILE *out) {
  fputs("// Generated.\n#include \"dialect/all.h\"\n\n", out);
  for (size_t i = 0; dialects[i]; i++)
    fprintf(out, "extern const cn_dialect cn_%s_dialect;\n", dialects[i]->name);
  fputs("\nconst cn_dialect *const cn_all_dialects[] = {\n", out);
  for (size_t i = 0; dialects[i]; i++) fprintf(out, "    &cn_%s_dialect,\n", dialects[i]->name);
  fputs("    NULL};\n", out);
}

int main(int argument_count, char **arguments) {
  if (argument_count != 2) return 2;
  const char *folder = arguments[1];
  output file;
  for (size_t i = 0; dialects[i]; i++) {
    if (!check_dialect(dialects[i])) return EXIT_FAILURE;
    write_header(begin(&file), dialects[i], i + 1);
    finish(&file, folder, dialects[i]->name, "ops.h");
    write_table(begin(&file), dialects[i]);
    finish(&file, folder, dialects[i]->name, "table.c");
  }
  write_list_header(begin(&file));
  finish(&file, folder, ".", "all.h");
  write_list(begin(&file));
  finish(&file, folder, ".", "all.c");
  return EXIT_SUCCESS;
}
