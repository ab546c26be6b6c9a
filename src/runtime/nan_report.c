// The handler of cairn.report_nan, which turns a stamp into an error at its place in the user's program.
#include "runtime/nan_report.h"
#include "runtime/custom_call.h"
#include "runtime/element.h"
#include "support/text.h"
#include <inttypes.h>

CN_PRINTF(2, 3) static cairn_status *error_at(const cairn_attr *fields, const char *format, ...) {
  cn_source_place place = {.file = fields[CN_NAN_FILE].string,
                           .line = (uint32_t)fields[CN_NAN_LINE].integer,
                           .column = (uint32_t)fields[CN_NAN_COLUMN].integer,
                           .source_line = fields[CN_NAN_SOURCE_LINE].string,
                           .origin_file = fields[CN_NAN_ORIGIN_FILE].string,
                           .origin_line = (uint32_t)fields[CN_NAN_ORIGIN_LINE].integer,
                           .origin_column = (uint32_t)fields[CN_NAN_ORIGIN_COLUMN].integer};
  va_list arguments;
  va_start(arguments, format);
  cairn_status *status = cn_error_at(CAIRN_FAILED, place, format, arguments);
  va_end(arguments);
  return status;
}

static bool describes_site(const cairn_attr *site) {
  bool is_right = site->kind == CAIRN_ATTR_LIST && site->count == CN_NAN_FIELD_COUNT;
  for (size_t i = 0; is_right && i < site->count; i++)
    is_right = site->items[i].kind == (i < CN_NAN_LINE ? CAIRN_ATTR_STRING : CAIRN_ATTR_INTEGER);
  return is_right;
}

static cairn_status *report_nan(const cn_invocation *invocation) {
  const cairn_attr *sites = invocation->data;
  int64_t stamp = *(const int64_t *)cn_invocation_argument(invocation, 0).data;
  if (stamp == CN_NO_NAN) return NULL;
  size_t site = (size_t)(stamp & CN_NAN_LAST(CN_NAN_SITE_BITS));
  if (site >= sites->count || !describes_site(&sites->items[site]))
    return cn_site_error(invocation->site, CAIRN_INVALID_ARGUMENT, "'" CN_REPORT_NAN "' has no site %zu",
                         site);
  const cairn_attr *fields = sites->items[site].items;
  int64_t turn = stamp >> CN_NAN_SITE_BITS & CN_NAN_LAST(CN_NAN_TURN_BITS);
  if (!turn) return error_at(fields, "%.*s", CN_SHOW(fields[CN_NAN_CAUSE].string));
  return error_at(fields, "%.*s, after %s%" PRId64 " full turn%s of the outermost loop",
                  CN_SHOW(fields[CN_NAN_CAUSE].string),
                  turn == CN_NAN_LAST(CN_NAN_TURN_BITS) ? "at least " : "", turn - 1, turn == 2 ? "" : "s");
}

cairn_status *cn_bind_nan_report(cn_arena *arena, const cairn_linker *linker,
                                 const cn_image_custom_call *site, cn_custom_call_handler *out_handler) {
  (void)arena, (void)linker;
  if (!cn_text_is(site->target, CN_REPORT_NAN)) return NULL;
  cairn_signature types = site->signature.types;
  const cairn_attr *sites = cn_site_attr(site, "sites", CAIRN_ATTR_LIST);
  if (!sites || types.result_count || types.argument_count != 1 ||
      !cn_types_match(types.arguments[0], (cairn_type){CAIRN_I64}))
    return cn_site_error(site, CAIRN_INVALID_ARGUMENT,
                         "'" CN_REPORT_NAN "' takes a tensor<i64> and a list of sites, and returns nothing");
  *out_handler = (cn_custom_call_handler){report_nan, sites};
  return NULL;
}
