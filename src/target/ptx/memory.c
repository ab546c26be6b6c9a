// Parameters, allocations, views and accesses. A memref is an address in a state space that is known while
// compiling, and only where two meet or a pointer is followed does it become generic.
#include "dialect/builtin/ops.h"
#include "dialect/gpu/kernels.h"
#include "dialect/memref/ops.h"
#include "dialect/rt/ops.h"
#include "dialect/vector/ops.h"
#include "target/ptx/writer.h"

enum { WIDEST_ACCESS = 16, MOST_LANES_PER_ACCESS = 4 };

static const char *const space_names[] = {"", ".global", ".shared", ".local"};

cn_ptx_space cn_ptx_space_of(cn_type memref, cn_ptx_space otherwise) {
  return cn_gpu_address_space_of(memref) == CN_GPU_ADDRESS_SPACE_WORKGROUP ? CN_PTX_SHARED : otherwise;
}

const char *cn_ptx_address_in(cn_ptx_writer *writer, const cn_value *memref, cn_ptx_space space) {
  const cn_ptx_value *held = cn_ptx_value_of(writer, memref);
  if (held->space == space) return held->lanes[0];
  const char *wide = cn_ptx_resize(writer, held->lanes[0], cn_ptx_address_bits(held->space), 64, false);
  return CN_PTX_NEW(writer, 64, "cvta#.u64 =, #", space_names[held->space], wide);
}

// ---- Where memrefs come from

static bool is_view(const cn_op *op) {
  switch (op->id) {
  case CN_MEMREF_REINTERPRET_CAST: return !cn_memref_reinterpret_cast_static_offsets(op).items[0];
  case CN_BUILTIN_UNREALIZED_CONVERSION_CAST:
    return op->operands.count == 1 && op->results.count == 1 &&
           cn_operand(op, 0)->type->kind == CN_TYPE_MEMREF && cn_result(op, 0)->type->kind == CN_TYPE_MEMREF;
  case CN_MEMREF_VIEW:
  case CN_MEMREF_CAST:
  case CN_MEMREF_COLLAPSE_SHAPE:
  case CN_MEMREF_EXPAND_SHAPE:
  case CN_MEMREF_ASSUME_ALIGNMENT: return true;
  default: return false;
  }
}

static bool is_only_read(cn_arena *arena, cn_value *memref) {
  cn_value_list views = {0};
  CN_PUSH(arena, &views, memref);
  for (size_t i = 0; i < views.count; i++)
    CN_EACH_USE(use, views.items[i]) {
      if (use->user->id == CN_MEMREF_LOAD || use->user->id == CN_VECTOR_LOAD) continue;
      if (!is_view(use->user)) return false;
      CN_PUSH(arena, &views, cn_result(use->user, 0));
    }
  return true;
}

static uint32_t stored_bits(cn_type type) { return 8 * (uint32_t)cn_element_bytes(type); }

static const char *from_stored(cn_ptx_writer *writer, cn_type type, const char *stored) {
  return cn_element_type(type)->width == 1 ? CN_PTX_NEW(writer, 1, "setp.ne.b16 =, #, 0", stored) : stored;
}

const char *cn_ptx_load_parameter(cn_ptx_writer *writer, cn_value *argument, const char *parameter) {
  bool is_memref = argument->type->kind == CN_TYPE_MEMREF;
  uint32_t bits = is_memref ? 64 : stored_bits(argument->type);
  const char *type = cn_ptx_type('u', bits);
  const char *loaded = CN_PTX_NEW(writer, bits, "ld.param.# =, [#]", type, parameter);
  cn_ptx_value *bound = cn_ptx_bind(writer, argument,
                                    is_memref ? CN_PTX_NEW(writer, 64, "cvta.to.global.u64 =, #", loaded)
                                              : from_stored(writer, argument->type, loaded));
  bound->space = CN_PTX_GLOBAL;
  bound->is_read_only = is_memref && is_only_read(writer->arena, argument);
  return type;
}

static void bind_variable(cn_ptx_writer *writer, cn_value *memref, const char *name, cn_ptx_space space) {
  uint32_t bits = cn_ptx_address_bits(space);
  cn_ptx_bind(writer, memref, CN_PTX_NEW(writer, bits, "mov.# =, #", cn_ptx_type('u', bits), name))->space =
      space;
}

void cn_ptx_allocate(cn_ptx_writer *writer, cn_value *memref, int64_t bytes) {
  cn_ptx_space space = cn_ptx_space_of(memref->type, CN_PTX_LOCAL);
  const char *name = cn_ptx_name(writer, "$memory");
  bytes = cn_round_up(cn_max(cn_min(bytes, INT32_MAX), 1), WIDEST_ACCESS);
  if (space == CN_PTX_SHARED) writer->shared_bytes += bytes;
  cn_buffer_format(&writer->variables, "  %s .align %d .b8 %s[%lld];\n", space_names[space], WIDEST_ACCESS,
                   name, (long long)bytes);
  bind_variable(writer, memref, name, space);
}

static bool write_alloca(cn_ptx_writer *writer, const cn_op *op) {
  cn_type type = cn_result(op, 0)->type;
  int64_t size = 0; // convert-llvm-to-core gives even a constant size as an operand.
  if (type->shape.count == 1 && op->operands.count && cn_constant_integer(cn_operand(op, 0), &size) &&
      size >= 0)
    type = cn_type_with_shape(type, CN_I64S(size));
  if (type->layout || !cn_type_is_static(type)) return false;
  cn_ptx_allocate(writer, cn_result(op, 0), cn_type_bytes(type));
  return true;
}

static void write_view(cn_ptx_writer *writer, const cn_op *op) {
  const cn_ptx_value *source = cn_ptx_value_of(writer, cn_operand(op, 0));
  cn_ptx_alias(cn_result(op, 0), cn_operand(op, 0));
  if (op->id != CN_MEMREF_VIEW) return;
  uint32_t bits = cn_ptx_address_bits(source->space);
  const char *shift = cn_ptx_resize(writer, cn_ptx_operand(writer, op, 1), 64, bits, true);
  cn_ptx_value *view =
      cn_ptx_bind(writer, cn_result(op, 0),
                  CN_PTX_NEW(writer, bits, "add.# =, #, #", cn_ptx_type('s', bits), source->lanes[0], shift));
  view->space = source->space;
  view->is_read_only = source->is_read_only;
}

// ---- Accesses

typedef struct memory_access {
  const cn_ptx_value *memref;
  cn_ptx_address address;
  uint32_t bits; // Of one element in memory.
  int64_t lanes; // That one instruction moves.
} memory_access;

static bool find_access(cn_ptx_writer *writer, const cn_op *op, size_t position, const cn_value *data,
                        memory_access *out_access) {
  cn_type type = cn_operand(op, position)->type;
  if (type->shape.count > 1 || type->layout) return false;
  const cn_ptx_value *memref = cn_ptx_value_of(writer, cn_operand(op, position));
  int64_t size = cn_element_bytes(type), lanes = cn_ptx_lane_count(data);
  cn_ptx_address address = cn_ptx_find_address(writer, op, position);
  // Only kernel form promises that a vector is aligned to its size, and it has no generic addresses.
  bool is_wide = memref->space != CN_PTX_GENERIC && !(lanes & (lanes - 1));
  *out_access =
      (memory_access){memref, address, stored_bits(type),
                      is_wide ? cn_min(cn_min(lanes, MOST_LANES_PER_ACCESS), WIDEST_ACCESS / size) : 1};
  return true;
}

// Moves the lanes from `first` on, as many as fit one instruction.
static void write_access(cn_ptx_writer *writer, const memory_access *access, bool is_store,
                         const char **lanes, int64_t first) {
  const char *data = lanes[first], *width = "";
  if (access->lanes > 1) {
    cn_buffer list = {.arena = writer->arena};
    for (int64_t i = 0; i < access->lanes; i++)
      cn_buffer_format(&list, "%s%s", i ? ", " : "{", lanes[first + i]);
    cn_buffer_append(&list, cn_text("}"));
    data = cn_buffer_text(&list).data;
    width = access->lanes == 2 ? ".v2" : ".v4";
  }
  int64_t offset = access->address.offset + first * (access->bits / 8);
  const char *plus = offset ? "+" : "", *shift = offset ? cn_ptx_integer(writer, offset) : "";
  const char *space = access->memref->is_read_only ? ".global.nc" : space_names[access->memref->space];
  const char *type = cn_ptx_type('b', access->bits);
  if (is_store)
    CN_PTX(writer, "st##.# [###], #", space, width, type, access->address.base, plus, shift, data);
  else
    CN_PTX(writer, "ld##.# #, [###]", space, width, type, data, access->address.base, plus, shift);
}

static bool write_load(cn_ptx_writer *writer, const cn_op *op) {
  cn_value *result = cn_result(op, 0);
  memory_access access;
  if (!find_access(writer, op, 0, result, &access)) return false;
  const char **lanes = cn_ptx_define(writer, result)->lanes;
  int64_t count = cn_ptx_lane_count(result);
  for (int64_t i = 0; i < count; i++) lanes[i] = cn_ptx_register(writer, access.bits);
  for (int64_t i = 0; i < count; i += access.lanes) write_access(writer, &access, false, lanes, i);
  for (int64_t i = 0; i < count; i++) lanes[i] = from_stored(writer, result->type, lanes[i]);
  return true;
}

static bool write_store(cn_ptx_writer *writer, const cn_op *op) {
  const cn_value *value = cn_operand(op, 0);
  memory_access access;
  if (!find_access(writer, op, 1, value, &access)) return false;
  int64_t count = cn_ptx_lane_count(value);
  const char **lanes = CN_NEW(writer->arena, const char *, (size_t)count);
  for (int64_t i = 0; i < count; i++) {
    const char *lane =
        cn_ptx_resize(writer, cn_ptx_lane(writer, value, i), cn_ptx_width(value), access.bits, false);
    lanes[i] = cn_ptx_in_register(writer, access.bits, lane);
  }
  for (int64_t i = 0; i < count; i += access.lanes) write_access(writer, &access, true, lanes, i);
  return true;
}

bool cn_ptx_write_memory(cn_ptx_writer *writer, const cn_op *op) {
  switch (op->id) {
  case CN_MEMREF_LOAD:
  case CN_VECTOR_LOAD: return write_load(writer, op);
  case CN_MEMREF_STORE:
  case CN_VECTOR_STORE: return write_store(writer, op);
  case CN_MEMREF_ALLOCA: return write_alloca(writer, op);
  case CN_MEMREF_GET_GLOBAL: {
    const cn_ptx_value *global =
        cn_map_get(writer->globals, cn_symbol_leaf(cn_memref_get_global_name_attr(op)));
    if (!global) return false;
    bind_variable(writer, cn_result(op, 0), global->lanes[0], global->space);
    return true;
  }
  case CN_MEMREF_EXTRACT_ALIGNED_POINTER_AS_INDEX:
    cn_ptx_bind(writer, cn_result(op, 0), cn_ptx_address_in(writer, cn_operand(op, 0), CN_PTX_GENERIC));
    return true;
  case CN_RT_MEMORY_AT:
    cn_ptx_bind(writer, cn_result(op, 0), cn_ptx_in_register(writer, 64, cn_ptx_operand(writer, op, 0)));
    return true;
  default:
    if (is_view(op)) write_view(writer, op);
    return is_view(op);
  }
}
