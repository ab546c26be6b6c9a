// Locations. An op keeps its place in the text even when `loc(...)` follows it, so that errors can quote it.
#include "ir/location.h"
#include "ir/text/parser_state.h"

static uint32_t parse_coordinate(cn_parser *parser) {
  const char *position = parser->cursor;
  int64_t number = cn_parse_integer(parser);
  if (number < 0 || number > UINT32_MAX)
    cn_parse_fail_at(parser, position, "this is no line or column number");
  return (uint32_t)number;
}

// `line`, `line:column`, `line:column to :column` or `line:column to line:column`
static cn_attr parse_file_position(cn_parser *parser, cn_attr file) {
  uint32_t line = parse_coordinate(parser);
  uint32_t column = cn_accept_character(parser, ':') ? parse_coordinate(parser) : 0;
  if (!cn_accept(parser, "to")) return cn_file_location(file, line, column);
  uint32_t last_line = cn_peek(parser) == ':' ? line : parse_coordinate(parser);
  cn_expect(parser, ":");
  return cn_file_range_location(file, (cn_file_range){line, column, last_line, parse_coordinate(parser)});
}

static cn_attr parse_named(cn_parser *parser) {
  cn_attr name = cn_parse_string(parser), inner = parser->context->unknown_location;
  if (cn_accept_character(parser, ':')) return parse_file_position(parser, name);
  if (cn_accept_character(parser, '(')) {
    inner = cn_parse_location(parser);
    cn_expect(parser, ")");
  }
  return cn_compound_location(parser->context, CN_LOCATION_NAME, CN_ATTRS(name, inner));
}

static cn_attr parse_call_site(cn_parser *parser) {
  cn_expect(parser, "(");
  cn_attr callee = cn_parse_location(parser);
  cn_expect(parser, "at");
  cn_attr caller = cn_parse_location(parser);
  cn_expect(parser, ")");
  return cn_compound_location(parser->context, CN_LOCATION_CALL_SITE, CN_ATTRS(callee, caller));
}

typedef CN_LIST(cn_attr) attr_list;

// Unknown and repeated locations add nothing, and a fusion with the same metadata adds its parts.
static void fuse(cn_arena *arena, attr_list *children, cn_map *seen, cn_attr location) {
  if (location->kind == CN_LOCATION_UNKNOWN || cn_map_get(seen, location)) return;
  cn_map_put(arena, seen, location, location);
  if (location->kind != CN_LOCATION_FUSED || location->children.items[0] != children->items[0])
    CN_PUSH(arena, children, location);
  else
    for (size_t i = 1; i < location->children.count; i++)
      fuse(arena, children, seen, location->children.items[i]);
}

static cn_attr parse_fused(cn_parser *parser) {
  attr_list children = {0};
  cn_map seen = {0};
  cn_attr metadata = NULL;
  if (cn_accept_character(parser, '<')) {
    metadata = cn_parse_attr(parser);
    cn_expect(parser, ">");
  }
  CN_PUSH(parser->scratch, &children, metadata);
  cn_expect(parser, "[");
  for (size_t i = 0; cn_list_continues(parser, i, "]"); i++)
    fuse(parser->scratch, &children, &seen, cn_parse_location(parser));
  if (children.count == 1) CN_PUSH(parser->scratch, &children, parser->context->unknown_location);
  if (!metadata && children.count == 2) return children.items[1];
  return cn_compound_location(parser->context, CN_LOCATION_FUSED, CN_SPAN(cn_attrs, children));
}

static cn_attr checked_location(cn_parser *parser, cn_attr attr, const char *position) {
  if (!cn_is_location(attr)) cn_parse_fail_at(parser, position, "this attribute is not a location");
  return attr;
}

static cn_attr parse_any_location(cn_parser *parser) {
  const char *position = parser->cursor;
  if (cn_peek(parser) == '#') return checked_location(parser, cn_parse_hash_attr(parser), position);
  if (cn_peek(parser) == '"') return parse_named(parser);
  if (cn_accept(parser, "callsite")) return parse_call_site(parser);
  if (cn_accept(parser, "fused")) return parse_fused(parser);
  if (!cn_accept(parser, "unknown")) cn_parse_expected(parser, "a location");
  return parser->context->unknown_location;
}

cn_attr cn_parse_location(cn_parser *parser) {
  cn_parse_enter(parser, 1);
  cn_attr location = parse_any_location(parser);
  cn_parse_leave(parser, 1);
  return location;
}

void cn_parse_trailing_location(cn_parser *parser, cn_attr *location) {
  if (!cn_accept(parser, "loc")) return;
  cn_expect(parser, "(");
  if (cn_peek(parser) == '#') {
    cn_pending_location pending = {location, cn_parse_sigil_name(parser)};
    CN_PUSH(parser->context->arena, &parser->pending_locations, pending);
  } else {
    cn_attr origin = cn_parse_location(parser);
    if (location) *location = cn_location_with_origin(*location, origin);
  }
  cn_expect(parser, ")");
}

void cn_skip_location(cn_parser *parser) { cn_parse_trailing_location(parser, NULL); }

void cn_resolve_locations(cn_parser *parser) {
  for (size_t i = 0; i < parser->pending_locations.count; i++) {
    cn_pending_location pending = parser->pending_locations.items[i];
    cn_attr origin = cn_binding_of(parser, pending.alias, NULL)->attr;
    if (!origin)
      cn_parse_fail_at(parser, pending.alias.data, "the alias '%.*s' is not defined", CN_SHOW(pending.alias));
    checked_location(parser, origin, pending.alias.data);
    if (pending.location) *pending.location = cn_location_with_origin(*pending.location, origin);
  }
}
