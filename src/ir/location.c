#include "ir/location.h"

cn_attr cn_file_location(cn_attr file, uint32_t line, uint32_t column) {
  struct cn_attr_storage location = {.kind = CN_LOCATION_FILE,
                                     .integer = (int64_t)((uint64_t)line << 32 | column),
                                     .children = CN_ATTRS(file)};
  return cn_attr_get(file->context, &location);
}

cn_attr cn_file_range_location(cn_attr file, cn_file_range range) {
  struct cn_attr_storage location = *cn_file_location(file, range.line, range.column);
  int64_t end = (int64_t)((uint64_t)range.last_line << 32 | range.last_column);
  if (end != location.integer) location.data = (cairn_text){(const char *)&end, sizeof end};
  return cn_attr_get(file->context, &location);
}

cn_file_range cn_location_range(cn_attr file_location) {
  uint64_t start = (uint64_t)file_location->integer, end = start;
  memcpy(&end, file_location->data.data, file_location->data.size);
  return (cn_file_range){(uint32_t)(start >> 32), (uint32_t)start, (uint32_t)(end >> 32), (uint32_t)end};
}

cn_attr cn_compound_location(cn_context *context, cn_attr_kind kind, cn_attrs children) {
  return cn_attr_get(context, &(struct cn_attr_storage){.kind = kind, .children = children});
}

cn_attr cn_location_with_origin(cn_attr file_location, cn_attr origin) {
  struct cn_attr_storage location = {.kind = CN_LOCATION_FILE,
                                     .integer = file_location->integer,
                                     .children = CN_ATTRS(file_location->children.items[0], origin)};
  return cn_attr_get(origin->context, &location);
}

cn_attr cn_location_origin(cn_attr location) {
  return location->kind == CN_LOCATION_FILE && location->children.count > 1 ? location->children.items[1]
                                                                            : location;
}

static cn_attr first_file_location(cn_attr location) {
  if (location->kind == CN_LOCATION_FILE) return location;
  size_t first = location->kind == CN_LOCATION_CALL_SITE ? 0 : 1;
  for (size_t i = first; i < location->children.count; i++) {
    cn_attr child = location->children.items[i];
    cn_attr found = child ? first_file_location(child) : NULL;
    if (found) return found;
  }
  return NULL;
}

static bool has_line(cn_attr location) {
  cn_attr file = first_file_location(location);
  return file && cn_location_range(file).line;
}

cn_attr cn_inlined_location(cn_attr location, cn_attr call) {
  cn_attr origin = cn_location_origin(location);
  if (has_line(origin)) return location;
  return has_line(location) ? cn_location_with_origin(location, cn_location_origin(call)) : call;
}

// Counts from zero.
static cairn_text line_of(cn_source *source, size_t line) {
  const char *text = source->text.data, *end = text + source->text.size;
  for (; source->known_line > line; source->known_line--) {
    const char *previous_end = memrchr(text, '\n', source->known_offset - 1);
    source->known_offset = previous_end ? (size_t)(previous_end + 1 - text) : 0;
  }
  for (;; source->known_line++) {
    const char *start = text + source->known_offset, *stop = memchr(start, '\n', (size_t)(end - start));
    if (source->known_line == line) {
      if (!stop) stop = end;
      return (cairn_text){start, (size_t)(stop - start) - (stop > start && stop[-1] == '\r')};
    }
    if (!stop) return (cairn_text){0};
    source->known_offset = (size_t)(stop + 1 - text);
  }
}

cn_source_place cn_location_place(cn_attr location) {
  cn_attr file = first_file_location(location);
  if (!file) return (cn_source_place){0};
  cn_source_place place = {.file = file->children.items[0]->data,
                           .line = (uint32_t)((uint64_t)file->integer >> 32),
                           .column = (uint32_t)file->integer};
  cn_attr origin = file->children.count > 1 ? first_file_location(cn_location_origin(file)) : NULL;
  if (origin) {
    place.origin_file = origin->children.items[0]->data;
    place.origin_line = cn_location_range(origin).line;
    place.origin_column = cn_location_range(origin).column;
  }
  const cn_context *context = location->context;
  for (size_t i = 0; i < context->sources.count && place.line; i++) {
    cn_source *source = &context->sources.items[i];
    if (source->text.size && cn_text_equal(source->name, place.file))
      place.source_line = line_of(source, place.line - 1);
  }
  return place;
}

cairn_status *cn_location_error(cn_attr location, cairn_code code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  cairn_status *status = cn_error_at(code, cn_location_place(location), format, arguments);
  va_end(arguments);
  return status;
}

void cn_report(cn_severity severity, cn_attr location, const char *format, ...) {
  cn_context_observer *observer = location->context->observer;
  if (!observer) return;
  cn_source_place place = cn_location_place(location);
  place.severity = severity;
  va_list arguments;
  va_start(arguments, format);
  cairn_status *remark = cn_error_at(CAIRN_OK, place, format, arguments);
  va_end(arguments);
  observer->remark(observer, remark);
}
