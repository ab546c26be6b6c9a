// Both readers of Protocol Buffers: that of saved executables, and that of XLA's compile options. An
// executable's checksums are made right, so that the input reaches the decoder and the binders.
#include "cairn/executable.h"
#include "fuzz.h"
#include "pjrt/devices.h"
#include "pjrt/options.h"
#include "runtime/file/checksum.h"
#include "runtime/file/format.h"

static cairn_status *never_run(void *self, const cairn_tensor *arguments, const cairn_tensor *results) {
  (void)self, (void)arguments, (void)results;
  __builtin_trap();
}

static cairn_status *bind_anything(void *self, const cairn_call_site *site, cairn_handler *out_handler) {
  (void)self, (void)site;
  out_handler->run = never_run;
  return NULL;
}

static cairn_status *run(cn_arena *arena, void *data) {
  cairn_text input = *(cairn_text *)data;
  if (input.size < sizeof(cn_file_header)) return NULL;
  char *file = cn_arena_copy(arena, input.data, input.size, 1);
  cn_file_header *header = (cn_file_header *)file;
  header->file_bytes = input.size;
  if (header->weights_offset >= sizeof *header && header->weights_offset <= input.size)
    header->directory_checksum =
        cn_checksum((cairn_text){file + sizeof *header, header->weights_offset - sizeof *header});
  header->header_checksum = cn_checksum((cairn_text){file, offsetof(cn_file_header, header_checksum)});

  cairn_program *program;
  cairn_load_options options = {.weight_check = input.size % 2 ? CAIRN_CHECK_AT_LOAD : CAIRN_CHECK_NEVER,
                                .linker.bind = bind_anything,
                                .allocator = modest_allocator()};
  cairn_status *status = cairn_program_load_bytes((cairn_text){file, input.size}, &options, &program);
  cairn_program_free(program);
  return status;
}

static void read_compile_options(cairn_text options) {
  const pjrt_device here = {.is_local = true}, elsewhere = {0};
  const pjrt_device *devices[] = {&here, &here, &elsewhere, &elsewhere};
  pjrt_client client = {.count = CN_COUNT(devices), .devices = devices};
  cn_assignment assignment = {0};
  cairn_status_free(cn_assignment_read(&client, cn_assignment_in(options), &assignment));
  cn_assignment_free(&assignment);
  cn_asks_to_check_nans(options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  read_compile_options((cairn_text){(const char *)data, size});
  return fuzz_in_arena(run, data, size);
}
