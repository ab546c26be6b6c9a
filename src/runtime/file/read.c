// Each refusal says whether the file is no executable, damaged, too new, or for another CPU.
#include "runtime/file/read.h"
#include "runtime/file/checksum.h"
#include "support/instruction_set.h"

static cairn_status *damaged(const char *name, const char *reason) {
  return cn_error(CAIRN_INVALID_ARGUMENT, "%s is damaged: %s", name, reason);
}

static cairn_status *too_new(const char *name, const char *reason) {
  return cn_error(CAIRN_UNSUPPORTED, "%s needs a newer release of Cairn: %s", name, reason);
}

static cairn_status *read_header(cn_arena *arena, const char *name, cairn_text bytes,
                                 cn_file_header *header) {
  if (!cn_is_executable(bytes))
    return cn_error(CAIRN_INVALID_ARGUMENT, "%s is not a Cairn executable; `cairn compile` makes one", name);
  if (bytes.size < sizeof *header) return damaged(name, "it is cut short inside its header");
  memcpy(header, bytes.data, sizeof *header);
  if (memcmp(header->magic, CN_FILE_MAGIC, sizeof header->magic) != 0)
    return damaged(name, "its line endings were changed, as if it were text");
  bool is_intact = header->header_checksum ==
                   cn_checksum((cairn_text){bytes.data, offsetof(cn_file_header, header_checksum)});
  if (header->version > CN_FILE_VERSION && is_intact)
    return too_new(name,
                   cn_text_format(arena, "it has version %zu of the format, and this release reads up to %d",
                                  (size_t)header->version, CN_FILE_VERSION)
                       .data);
  if (!is_intact) return damaged(name, "its header does not match its checksum");
  if (header->file_bytes != bytes.size)
    return damaged(name, cn_text_format(arena, "it %s %zu bytes, but should have %zu",
                                        bytes.size < header->file_bytes ? "is cut short at" : "has",
                                        bytes.size, (size_t)header->file_bytes)
                             .data);
  bool is_sound = header->version && header->weights_offset >= sizeof *header &&
                  header->weights_offset <= bytes.size && header->weights_offset % CN_WEIGHT_ALIGNMENT == 0 &&
                  header->directory_bytes <= header->weights_offset - sizeof *header;
  return is_sound ? NULL : damaged(name, "its header is malformed");
}

static cairn_status *read_record(cn_arena *arena, const char *name, cairn_text input,
                                 const cn_wire_record *layout, void *out_record) {
  cairn_status *status = cn_wire_read(arena, input, layout, out_record);
  if (!status || status->code == CAIRN_OUT_OF_MEMORY) return status;
  cairn_status *named = (status->code == CAIRN_UNSUPPORTED ? too_new : damaged)(name, status->cause);
  cairn_status_free(status);
  return named;
}

cairn_status *cn_read_executable(cn_arena *arena, const char *name, cairn_text bytes,
                                 cn_executable *out_executable) {
  cn_file_header header = {0};
  CN_TRY(cn_need_checksums());
  CN_TRY(read_header(arena, name, bytes, &header));
  const char *start = bytes.data + sizeof header;
  if (cn_checksum((cairn_text){start, header.weights_offset - sizeof header}) != header.directory_checksum)
    return damaged(name, "its code and signatures do not match their checksum");
  cn_file_directory directory = {0};
  CN_TRY(read_record(arena, name, (cairn_text){start, header.directory_bytes}, &cn_directory_record,
                     &directory));

  cn_weights *weights = CN_NEW(arena, cn_weights, 1);
  *weights = (cn_weights){name,
                          {bytes.data + header.weights_offset, bytes.size - header.weights_offset},
                          directory.block_checksums,
                          directory.block_count};
  if ((int64_t)directory.block_count != cn_divide_up((int64_t)weights->bytes.size, CN_WEIGHT_BLOCK_BYTES))
    return damaged(name, "it does not have one checksum for each block of weights");
  if (!directory.variant_count) return damaged(name, "it holds no code");
  *out_executable = (cn_executable){directory, weights};
  return NULL;
}

static const cn_file_variant *find_variant(const cn_file_directory *directory, cn_instruction_set set) {
  for (size_t i = 0; i < directory->variant_count; i++)
    if (cn_text_is(directory->variants[i].target, cn_instruction_set_name(set)))
      return &directory->variants[i];
  return NULL;
}

static const char *list_targets(cn_arena *arena, const cn_file_directory *directory) {
  cn_buffer list = {.arena = arena};
  for (size_t i = 0; i < directory->variant_count; i++)
    cn_buffer_format(&list, "%s%.*s", i ? ", " : "", CN_SHOW(directory->variants[i].target));
  return cn_buffer_text(&list).data;
}

static cairn_status *choose_named_variant(cn_arena *arena, const cn_executable *executable,
                                          const char *target, const cn_file_variant **out_variant) {
  cn_instruction_set set;
  CN_TRY(cn_instruction_set_find(target, &set));
  *out_variant = find_variant(&executable->directory, set);
  if (*out_variant) return cn_instruction_set_check(set);
  return cn_error(CAIRN_UNSUPPORTED, "%s has no code for %s, only for %s", executable->weights->name, target,
                  list_targets(arena, &executable->directory));
}

cairn_status *cn_choose_variant(cn_arena *arena, const cn_executable *executable, const char *target,
                                const cn_file_variant **out_variant) {
  if (target) return choose_named_variant(arena, executable, target, out_variant);
  const char *lack = NULL;
  for (int set = CN_INSTRUCTION_SET_COUNT - 1; set >= 0; set--) {
    *out_variant = find_variant(&executable->directory, (cn_instruction_set)set);
    if (!*out_variant) continue;
    lack = cn_instruction_set_lack((cn_instruction_set)set);
    if (!lack) return NULL;
  }
  return cn_error(CAIRN_UNSUPPORTED, "%s is for another CPU: it has code for %s%s%s",
                  executable->weights->name, list_targets(arena, &executable->directory),
                  lack ? ", and this CPU lacks " : "", lack ? lack : "");
}

cairn_status *cn_read_image(cn_arena *arena, const cn_executable *executable, const cn_file_variant *variant,
                            cn_image *out_image) {
  const char *name = executable->weights->name;
  if (variant->import_words > sizeof(cn_imports) / sizeof(uint64_t) ||
      variant->context_words > sizeof(cn_execution_context) / sizeof(uint64_t))
    return too_new(name, "its code may call on parts of the runtime that this release lacks");
  *out_image = (cn_image){0};
  CN_TRY(read_record(arena, name, variant->image, &cn_image_record, out_image));

  cairn_text weights = executable->weights->bytes,
             *constants = CN_NEW(arena, cairn_text, variant->constant_count);
  for (size_t i = 0; i < variant->constant_count; i++) {
    cn_file_extent extent = variant->constants[i];
    if (extent.offset % CN_WEIGHT_ALIGNMENT || !cn_is_within(extent.offset, extent.size, weights.size))
      return damaged(name, "a constant lies outside its weights");
    constants[i] = (cairn_text){weights.data + extent.offset, extent.size};
  }
  out_image->constants = constants;
  out_image->constant_count = variant->constant_count;
  return NULL;
}
