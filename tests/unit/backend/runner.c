// Calls the entry point of each executable that it is given, with no arguments, and prints those that fail.
// It is built for AArch64, so that qemu can run self-checking programs without the compiler.
#include "cairn/executable.h"
#include <stdio.h>
#include <stdlib.h>

static cairn_status *call(cairn_session *session, const cairn_entry *entry) {
  cairn_signature signature = cairn_entry_signature(entry);
  cairn_tensor *results = calloc(signature.result_count, sizeof *results);
  for (size_t i = 0; i < signature.result_count; i++)
    results[i] = (cairn_tensor){signature.results[i], malloc(cairn_type_bytes(signature.results[i]))};
  cairn_status *status = cairn_call(
      session, entry, &(cairn_call_frame){.results = results, .result_count = signature.result_count});
  for (size_t i = 0; i < signature.result_count; i++) free(results[i].data);
  free(results);
  return status;
}

static cairn_status *run_file(const char *path) {
  cairn_session *session = NULL;
  cairn_program *program = NULL;
  const cairn_entry *entry;
  cairn_status *status = cairn_session_create(&(cairn_session_options){.poison_memory = true}, &session);
  if (!status) status = cairn_program_load(path, NULL, &program);
  if (!status) status = cairn_program_find_entry(program, NULL, &entry);
  if (!status) status = call(session, entry);
  cairn_program_free(program);
  cairn_session_free(session);
  return status;
}

int main(int argc, char **argv) {
  int failed = 0;
  for (int i = 1; i < argc; i++) {
    cairn_status *status = run_file(argv[i]);
    if (status) printf("%s: %s\n", argv[i], cairn_status_message(status));
    failed += status != NULL;
    cairn_status_free(status);
  }
  printf("%d passed, %d failed\n", argc - 1 - failed, failed);
  return failed != 0;
}
