// Compiling, and what JAX asks about the outcome.
#include "pjrt/executable.h"
#include "pjrt/options.h"
#include "pjrt/profile.h"
#include "support/text.h"
#include <stdlib.h>

static void release(pjrt_executable *executable) {
  if (atomic_fetch_sub(&executable->references, 1) != 1) return;
  cn_save_profile(executable->program, executable->profile_stem);
  free(executable->profile_stem);
  cairn_program_free(executable->program);
  cairn_process_release((void *)executable->source.data, executable->source.size);
  cn_assignment_free(&executable->assignment);
  free(executable->elements);
  free(executable->ranks);
  free(executable->extents);
  free(executable->memory_kinds);
  free(executable->memory_kind_sizes);
  free(executable);
}

static cairn_status *describe_results(pjrt_executable *executable) {
  const cairn_type *types = executable->signature.results;
  size_t count = executable->signature.result_count, extent_count = 0;
  for (size_t i = 0; i < count; i++) extent_count += types[i].rank;
  executable->elements = calloc(count + 1, sizeof(int));
  executable->ranks = calloc(count + 1, sizeof(size_t));
  executable->extents = calloc(extent_count + 1, sizeof(int64_t));
  executable->memory_kinds = calloc(count + 1, sizeof(char *));
  executable->memory_kind_sizes = calloc(count + 1, sizeof(size_t));
  if (!executable->elements || !executable->ranks || !executable->extents || !executable->memory_kinds ||
      !executable->memory_kind_sizes)
    return cn_out_of_memory();

  int64_t *extent = executable->extents;
  for (size_t i = 0; i < count; i++) {
    executable->elements[i] = cn_xla_elements[types[i].element].pjrt;
    if (!executable->elements[i])
      return cn_error(CAIRN_UNSUPPORTED, "PJRT cannot return an array of %s",
                      cairn_element_name(types[i].element));
    executable->ranks[i] = types[i].rank;
    for (size_t axis = 0; axis < types[i].rank; axis++) *extent++ = types[i].shape[axis];
    executable->memory_kinds[i] = CN_PJRT_MEMORY_KIND;
    executable->memory_kind_sizes[i] = strlen(CN_PJRT_MEMORY_KIND);
  }
  return NULL;
}

static cairn_status *build(pjrt_executable *executable, cairn_text source, bool checks_nans) {
  char *copy = cairn_process_allocate(source.size);
  if (!copy) return cn_out_of_memory();
  executable->source = (cairn_text){memcpy(copy, source.data, source.size), source.size};
  CN_TRY(cn_plan_profile(source, &executable->profile_stem));
  cairn_compile_options options = {.profile = executable->profile_stem != NULL,
                                   .checks_nans = checks_nans,
                                   .file_name = "<jax>",
                                   .borrows_source = true,
                                   .entry = "main",
                                   .takes_shards = true,
                                   .needs_static_shapes = true,
                                   .linker = cn_process_jax_linker()};
  CN_TRY(executable->was_saved ? cn_process_load(executable->source, &executable->program)
                               : cn_process_compile(executable->source, &options, &executable->program));
  CN_TRY(cairn_program_find_entry(executable->program, "main", &executable->entry));
  executable->signature = cairn_entry_signature(executable->entry);
  return describe_results(executable);
}

static pjrt_error *create(const pjrt_client *client, cairn_text assignment, cairn_text source, bool was_saved,
                          bool checks_nans, pjrt_executable **out_executable) {
  pjrt_executable *executable = calloc(1, sizeof *executable);
  if (!executable) return cn_pjrt_error(cn_out_of_memory());
  executable->references = 1;
  executable->was_saved = was_saved;
  cairn_status *status = cn_assignment_read(client, assignment, &executable->assignment);
  if (!status) status = build(executable, source, checks_nans);
  if (status)
    release(executable);
  else
    *out_executable = executable;
  return cn_pjrt_error(status);
}

pjrt_error *cn_pjrt_compile(pjrt_compile_args *call) {
  if (!cn_text_is(call->program->format, "mlir"))
    return cn_pjrt_refuse(CAIRN_UNSUPPORTED, "Cairn compiles MLIR, not HLO");
  return create(call->client, cn_assignment_in(call->options),
                (cairn_text){call->program->code, call->program->size}, false,
                cn_asks_to_check_nans(call->options), &call->out_executable);
}

static pjrt_executable *executable_of(const pjrt_query *call) { return call->subject; }

CN_PJRT_ANSWER(replica_count, size, executable_of(call)->assignment.replicas)
CN_PJRT_ANSWER(partition_count, size, executable_of(call)->assignment.partitions)
CN_PJRT_ANSWER(executable_devices, list,
               (pjrt_list){(const void *)executable_of(call)->assignment.local,
                           executable_of(call)->assignment.local_count})

pjrt_error *cn_pjrt_device_assignment(pjrt_query *call) {
  cn_pjrt_lend_bytes(call, executable_of(call)->assignment.message);
  return NULL;
}

static void release_saved(void *owner) {
  cairn_text *bytes = owner;
  cairn_process_release((void *)bytes->data, bytes->size);
  free(bytes);
}

static cairn_status *append_assignment(cairn_text file, cairn_text assignment, struct pjrt_lent *out_saved) {
  size_t size = file.size + assignment.size + sizeof assignment.size;
  cairn_text *owner = malloc(sizeof *owner);
  char *bytes = owner ? cairn_process_allocate(size) : NULL;
  if (!bytes) {
    free(owner);
    return cn_out_of_memory();
  }
  char *end = mempcpy(mempcpy(bytes, file.data, file.size), assignment.data, assignment.size);
  memcpy(end, &assignment.size, sizeof assignment.size);
  *owner = (cairn_text){bytes, size};
  *out_saved = (struct pjrt_lent){*owner, owner, release_saved};
  return NULL;
}

// The saved form is a .cairn file, then the assignment of devices and its size: JAX may not repeat that.
pjrt_error *cn_pjrt_serialize(pjrt_query *call) {
  const pjrt_executable *executable = executable_of(call);
  cairn_text file = executable->source;
  cairn_status *status = executable->was_saved ? NULL : cn_process_save(executable->program, &file);
  if (status) return cn_pjrt_error(status);
  status = append_assignment(file, executable->assignment.message, &call->answer.lent);
  if (!executable->was_saved) cairn_process_release((void *)file.data, file.size);
  return cn_pjrt_error(status);
}

pjrt_error *cn_pjrt_deserialize(pjrt_deserialize_args *call) {
  cairn_text file = call->bytes, assignment = cn_assignment_in(call->options);
  size_t size = SIZE_MAX;
  if (file.size >= sizeof size) memcpy(&size, file.data + (file.size -= sizeof size), sizeof size);
  if (size > file.size)
    return cn_pjrt_refuse(CAIRN_INVALID_ARGUMENT, "this is not a whole executable of Cairn's");
  file.size -= size;
  if (!assignment.size) assignment = (cairn_text){file.data + file.size, size};
  return create(call->client, assignment, file, true, false, &call->out_executable);
}

pjrt_error *cn_pjrt_retain_executable(pjrt_query *call) {
  atomic_fetch_add(&executable_of(call)->references, 1);
  call->answer.object = call->subject;
  return NULL;
}

pjrt_error *cn_pjrt_release_executable(pjrt_query *call) {
  if (call->subject) release(executable_of(call));
  return NULL;
}

pjrt_error *cn_pjrt_delete_executable(pjrt_query *call) {
  executable_of(call)->is_deleted = true;
  return NULL;
}

CN_PJRT_ANSWER(executable_is_deleted, flag, executable_of(call)->is_deleted)

pjrt_error *cn_pjrt_executable_name(pjrt_query *call) {
  call->answer.text = cairn_entry_name(executable_of(call)->entry);
  return NULL;
}

pjrt_error *cn_pjrt_result_count(pjrt_query *call) {
  call->answer.size = executable_of(call)->signature.result_count;
  return NULL;
}

pjrt_error *cn_pjrt_result_elements(pjrt_query *call) {
  call->answer.list = (pjrt_list){executable_of(call)->elements, executable_of(call)->signature.result_count};
  return NULL;
}

static pjrt_error *answer_for_results(pjrt_query *call, const void *items, const size_t *sizes) {
  call->answer.lists.count = executable_of(call)->signature.result_count;
  call->answer.lists.items = items;
  call->answer.lists.sizes = sizes;
  return NULL;
}

pjrt_error *cn_pjrt_result_shapes(pjrt_query *call) {
  return answer_for_results(call, executable_of(call)->extents, executable_of(call)->ranks);
}

pjrt_error *cn_pjrt_result_memory_kinds(pjrt_query *call) {
  return answer_for_results(call, executable_of(call)->memory_kinds, executable_of(call)->memory_kind_sizes);
}

static size_t code_bytes(const cairn_program *program) {
  size_t bytes = 0;
  for (size_t i = 0; i < cairn_program_symbol_count(program); i++)
    bytes += cairn_program_symbol(program, i).size;
  return bytes;
}

pjrt_error *cn_pjrt_code_bytes(pjrt_query *call) {
  call->answer.size = code_bytes(executable_of(call)->program);
  return NULL;
}

pjrt_error *cn_pjrt_memory_use(pjrt_memory_use_args *call) {
  const cairn_entry *entry = call->executable->entry;
  cairn_signature signature = call->executable->signature;
  struct pjrt_memory_use use = {.code = (int64_t)code_bytes(call->executable->program),
                                .temporary = (int64_t)cairn_entry_working_bytes(entry)};
  for (size_t i = 0; i < signature.argument_count; i++)
    use.arguments += (int64_t)cairn_type_bytes(signature.arguments[i]);
  for (size_t i = 0; i < signature.result_count; i++) {
    int64_t bytes = (int64_t)cairn_type_bytes(signature.results[i]);
    use.results += bytes;
    if (cairn_entry_donor(entry, i) >= 0) use.aliased += bytes;
  }
  call->out_device = use;
  call->out_host = (struct pjrt_memory_use){0};
  call->out_peak = use.arguments + use.results - use.aliased + use.temporary;
  return NULL;
}
