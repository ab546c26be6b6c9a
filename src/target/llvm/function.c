// Instructions. Block arguments become phis, and each edge that passes values gets a block of its own.
#include "dialect/cf/branch.h"
#include "target/llvm/write.h"

typedef struct incoming {
  size_t from; // The number of the edge's block.
  cn_values values;
} incoming;

typedef struct block_info {
  size_t number, first_edge;
  CN_LIST(incoming) edges;
} block_info;

typedef struct body_writer {
  cn_llvm_writer *module;
  cn_map blocks;
  size_t temporary_count;
} body_writer;

#define TEXT(self, ...) cn_text_format((self)->module->arena, __VA_ARGS__).data
#define WRITE(self, ...) cn_buffer_format((self)->module->text, __VA_ARGS__)

static const char *type_of(body_writer *self, const cn_value *value) {
  return cn_llvm_type_name(self->module, value->type);
}

static const char *name_of(body_writer *self, const cn_value *value) {
  const char *constant = cn_llvm_constant_text(self->module, value);
  return constant ? constant : TEXT(self, "%%v%u", value->number);
}

static const char *typed(body_writer *self, const cn_value *value) {
  return TEXT(self, "%s %s", type_of(self, value), name_of(self, value));
}

static const char *typed_list(body_writer *self, cn_values values) {
  cn_buffer text = {.arena = self->module->arena};
  for (size_t i = 0; i < values.count; i++)
    cn_buffer_format(&text, "%s%s", i ? ", " : "", typed(self, values.items[i]));
  return cn_buffer_text(&text).data;
}

static void begin(body_writer *self, const cn_op *op) {
  WRITE(self, "\n  ");
  if (op->results.count) WRITE(self, "%%v%u = ", cn_result(op, 0)->number);
}

// ---- Memory

// The type of `pointer`, or of its lanes, if it pointed to a `pointee`.
static const char *pointer_type(body_writer *self, const cn_value *pointer, cn_type pointee) {
  const char *scalar = TEXT(self, "%s*", cn_llvm_type_name(self->module, pointee));
  return cn_type_is_shaped(pointer->type)
             ? TEXT(self, "<%lld x %s>", (long long)cn_element_count(pointer->type), scalar)
             : scalar;
}

static const char *pointing_to(body_writer *self, const cn_value *pointer, cn_type pointee) {
  const char *type = pointer_type(self, pointer, pointee);
  WRITE(self, "\n  %%t%zu = bitcast %s to %s", ++self->temporary_count, typed(self, pointer), type);
  return TEXT(self, "%s %%t%zu", type, self->temporary_count);
}

// Makes the op's result from the last temporary.
static void finish_pointer(body_writer *self, const cn_op *op, cn_type pointee) {
  begin(self, op);
  WRITE(self, "bitcast %s %%t%zu to %s", pointer_type(self, cn_result(op, 0), pointee), self->temporary_count,
        type_of(self, cn_result(op, 0)));
}

static void write_alignment(body_writer *self, const cn_op *op) {
  cn_attr alignment = cn_op_attr(op, "alignment");
  if (alignment) WRITE(self, ", align %lld", (long long)alignment->integer);
}

static void write_address(body_writer *self, const cn_op *op) {
  cn_type type = cn_llvm_getelementptr_elem_type(op);
  cn_mixed_indices indices = cn_llvm_address_indices(self->module->arena, op);
  const char *base = pointing_to(self, cn_operand(op, 0), type);
  WRITE(self, "\n  %%t%zu = getelementptr %s%s, %s", ++self->temporary_count,
        cn_llvm_getelementptr_no_wrap_flags(op) & 1 ? "inbounds " : "", cn_llvm_type_name(self->module, type),
        base);
  for (size_t i = 0; i < indices.count; i++) {
    cn_mixed_index index = indices.items[i];
    WRITE(self, ", %s",
          index.value ? typed(self, index.value) : TEXT(self, "i32 %lld", (long long)index.constant));
    if (i && type->kind == CN_TYPE_VECTOR)
      type = type->element;
    else if (i)
      type = cn_is_dialect_type(type, &cn_llvm_array_def) ? cn_llvm_array_get_element(type->parameters)
                                                          : cn_llvm_member_type(type, index.constant);
  }
  finish_pointer(self, op, type);
}

static void write_access(body_writer *self, const cn_op *op) {
  bool is_store = op->id == CN_LLVM_STORE;
  const cn_value *value = is_store ? cn_operand(op, 0) : cn_result(op, 0);
  const char *address = pointing_to(self, cn_operand(op, is_store), value->type);
  begin(self, op);
  WRITE(self, "%s %s%s, %s", is_store ? "store" : "load", cn_op_attr(op, "volatile_") ? "volatile " : "",
        is_store ? typed(self, value) : type_of(self, value), address);
  write_alignment(self, op);
}

// ---- Calls

static const char *result_type(body_writer *self, const cn_op *op) {
  return op->results.count ? type_of(self, cn_result(op, 0)) : "void";
}

static void write_call(body_writer *self, const cn_op *op) {
  cn_arena *arena = self->module->arena;
  size_t is_indirect = !cn_llvm_call_callee(op);
  cn_values arguments = cn_values_slice(op->operands, is_indirect, op->operands.count - is_indirect);
  cn_type type = cn_llvm_call_var_callee_type(op);
  if (!type)
    type = cn_llvm_function_type(cn_op_context(op), cn_types_of(arena, arguments),
                                 cn_types_of(arena, op->results), false);
  if (is_indirect) pointing_to(self, cn_operand(op, 0), type);
  begin(self, op);
  WRITE(self, "call %s %s(%s)", cn_llvm_type_name(self->module, type),
        is_indirect ? TEXT(self, "%%t%zu", self->temporary_count)
                    : cn_llvm_symbol_name(self->module, cn_llvm_call_callee(op)),
        typed_list(self, arguments));
}

static const char *suffix_of(body_writer *self, cn_type type) {
  if (type->kind == CN_TYPE_VECTOR)
    return TEXT(self, "v%lld%s", (long long)cn_element_count(type), suffix_of(self, type->element));
  if (type->kind == CN_TYPE_DIALECT) return "p0i8";
  return TEXT(self, "%s%u",
              type->kind != CN_TYPE_FLOAT ? "i"
              : type->format == CN_BF16   ? "bf"
                                          : "f",
              type->width);
}

static void call_intrinsic(body_writer *self, const cn_op *op, const char *suffix, const char *types,
                           const char *arguments) {
  cn_llvm_writer *module = self->module;
  const char *name = TEXT(self, "@llvm.%s%s", op->def->name + strlen("llvm.intr."), suffix);
  cn_attr key = cn_string_attr(cn_op_context(op), cn_text(name));
  if (!cn_map_get(&module->intrinsics, key))
    cn_buffer_format(&module->declarations, "declare %s %s(%s)\n", result_type(self, op), name, types);
  cn_map_put(module->arena, &module->intrinsics, key, key);
  begin(self, op);
  WRITE(self, "call %s %s(%s)", result_type(self, op), name, arguments);
}

static void write_masked_access(body_writer *self, const cn_op *op) {
  bool is_store = !op->results.count;
  const cn_value *data = is_store ? cn_operand(op, 0) : cn_result(op, 0), *pointer = cn_operand(op, is_store),
                 *mask = cn_operand(op, is_store + 1);
  bool has_lanes = cn_type_is_shaped(pointer->type);
  cn_type pointee = has_lanes ? data->type->element : data->type;
  const char *suffix = TEXT(self, ".%s.%sp0%s", suffix_of(self, data->type),
                            has_lanes ? TEXT(self, "v%lld", (long long)cn_element_count(data->type)) : "",
                            suffix_of(self, pointee));
  const char *types = TEXT(self, "%s, i32, %s", pointer_type(self, pointer, pointee), type_of(self, mask));
  const char *arguments = TEXT(self, "%s, i32 %lld, %s", pointing_to(self, pointer, pointee),
                               (long long)op->attrs[0]->integer, typed(self, mask));
  const char *rest = op->operands.count > 2 ? name_of(self, cn_operand(op, is_store ? 0 : 2)) : "poison",
             *type = type_of(self, data);
  if (is_store)
    call_intrinsic(self, op, suffix, TEXT(self, "%s, %s", type, types),
                   TEXT(self, "%s %s, %s", type, rest, arguments));
  else
    call_intrinsic(self, op, suffix, TEXT(self, "%s, %s", types, type),
                   TEXT(self, "%s, %s %s", arguments, type, rest));
}

// Its required attributes follow its operands as arguments. The name ends in the types that may vary: that of
// the last operand, or for two intrinsics those of all.
static void write_intrinsic(body_writer *self, const cn_op *op) {
  cn_buffer suffix = {.arena = self->module->arena}, types = suffix, arguments = suffix;
  bool names_all = op->id == CN_LLVM_INTR_POWI || op->id == CN_LLVM_INTR_MEMCPY;
  for (size_t i = 0; i < op->operands.count; i++) {
    if (names_all || (i + 1 == op->operands.count && op->id != CN_LLVM_INTR_STACKRESTORE))
      cn_buffer_format(&suffix, ".%s", suffix_of(self, cn_operand(op, i)->type));
    cn_buffer_format(&types, "%s%s", i ? ", " : "", type_of(self, cn_operand(op, i)));
  }
  cn_buffer_append(&arguments, cn_text(typed_list(self, op->operands)));
  for (size_t i = 0; i < op->def->attrs.count && op->def->attrs.items[i].arity == CN_SINGLE; i++) {
    cn_buffer_format(&types, ", i%u", op->attrs[i]->type->width);
    cn_buffer_format(&arguments, ", i%u %lld", op->attrs[i]->type->width, (long long)op->attrs[i]->integer);
  }
  call_intrinsic(self, op, cn_buffer_text(&suffix).data, cn_buffer_text(&types).data,
                 cn_buffer_text(&arguments).data);
}

// ---- Control

static block_info *info_of(const body_writer *self, const cn_block *block) {
  return cn_map_get(&self->blocks, block);
}

static void write_branch(body_writer *self, const cn_op *op) {
  const cn_edge *edges = cn_branch_edges(self->module->arena, op);
  size_t first_edge = info_of(self, op->block)->first_edge;
  cn_i64s cases = cn_is_switch(op) ? cn_switch_cases(self->module->arena, op) : CN_NO_I64S;
  WRITE(self, "\n  %s ", cn_is_switch(op) ? "switch" : "br");
  if (op->id != CN_LLVM_BR) WRITE(self, "%s, ", typed(self, cn_operand(op, 0)));
  for (size_t i = 0; i < op->successor_count; i++) {
    if (i && cn_is_switch(op))
      WRITE(self, " %s %lld", type_of(self, cn_operand(op, 0)), (long long)cases.items[i - 1]);
    WRITE(self, "%slabel %%b%zu%s", i ? ", " : "",
          edges[i].values.count ? first_edge + i : info_of(self, edges[i].block)->number,
          !i && cn_is_switch(op) ? " [" : "");
  }
  if (cn_is_switch(op)) WRITE(self, " ]");
  for (size_t i = 0; i < op->successor_count; i++)
    if (edges[i].values.count)
      WRITE(self, "\nb%zu:\n  br label %%b%zu", first_edge + i, info_of(self, edges[i].block)->number);
}

static void write_phis(body_writer *self, const cn_block *block) {
  const block_info *info = info_of(self, block);
  for (size_t i = 0; block->previous && i < block->arguments.count; i++) {
    const cn_value *argument = cn_argument(block, i);
    WRITE(self, info->edges.count ? "\n  %s = phi %s " : "\n  %s = freeze %s undef", name_of(self, argument),
          type_of(self, argument));
    for (size_t j = 0; j < info->edges.count; j++)
      WRITE(self, "%s[%s, %%b%zu]", j ? ", " : "", name_of(self, info->edges.items[j].values.items[i]),
            info->edges.items[j].from);
  }
}

// ---- Instructions that are written much as the dialect writes them

static void write_plain(body_writer *self, const cn_op *op) {
  begin(self, op);
  WRITE(self, "%s ", op->id == CN_LLVM_RETURN ? "ret" : op->def->name + strlen("llvm."));
  bool compares = op->id == CN_LLVM_ICMP || op->id == CN_LLVM_FCMP;
  if (compares) {
    const char *predicate = cn_llvm_predicate_name(op->id, op->attrs[0]->integer);
    WRITE(self, "%s ", predicate + (*predicate == '_'));
  }
  if (compares || (op->operands.count == 2 && cn_op_has_trait(op, CN_SAME_TYPE)))
    WRITE(self, "%s, %s", typed(self, cn_operand(op, 0)), name_of(self, cn_operand(op, 1)));
  else
    WRITE(self, "%s",
          op->id == CN_LLVM_RETURN && !op->operands.count ? "void" : typed_list(self, op->operands));
  if (op->def->verify == cn_llvm_verify_cast) WRITE(self, " to %s", type_of(self, cn_result(op, 0)));
  cn_i64s position = op->id == CN_LLVM_EXTRACTVALUE || op->id == CN_LLVM_INSERTVALUE
                         ? cn_attr_i64s(op->attrs[0])
                         : CN_NO_I64S;
  for (size_t i = 0; i < position.count; i++) WRITE(self, ", %lld", (long long)position.items[i]);
  if (op->id != CN_LLVM_SHUFFLEVECTOR) return;
  int64_t lanes = cn_element_count(cn_result(op, 0)->type);
  WRITE(self, ", <%lld x i32> <", (long long)lanes);
  for (int64_t i = 0; i < lanes; i++) {
    int64_t lane = cn_dense_integer(op->attrs[0], i);
    WRITE(self, "i32 %s%s", lane < 0 ? "poison" : TEXT(self, "%lld", (long long)lane),
          i + 1 < lanes ? ", " : ">");
  }
}

static void write_instruction(body_writer *self, const cn_op *op) {
  switch (op->id) {
  case CN_LLVM_CONSTANT:
  case CN_LLVM_UNDEF:
  case CN_LLVM_POISON:
  case CN_LLVM_ZERO:
  case CN_LLVM_ADDRESSOF: break;
  case CN_LLVM_GETELEMENTPTR: write_address(self, op); break;
  case CN_LLVM_LOAD:
  case CN_LLVM_STORE: write_access(self, op); break;
  case CN_LLVM_CALL: write_call(self, op); break;
  case CN_LLVM_ADDRSPACECAST:
    begin(self, op);
    WRITE(self, "freeze %s", typed(self, cn_operand(op, 0)));
    break;
  case CN_LLVM_ALLOCA:
    WRITE(self, "\n  %%t%zu = alloca %s, %s", ++self->temporary_count,
          cn_llvm_type_name(self->module, cn_llvm_alloca_elem_type(op)), typed(self, cn_operand(op, 0)));
    write_alignment(self, op);
    finish_pointer(self, op, cn_llvm_alloca_elem_type(op));
    break;
  default:
    if (op->successor_count)
      write_branch(self, op);
    else if (strstr(op->def->name, ".intr.masked."))
      write_masked_access(self, op);
    else
      (strstr(op->def->name, ".intr.") ? write_intrinsic : write_plain)(self, op);
  }
}

static void number_all(body_writer *self, const cn_region *body) {
  cn_arena *arena = self->module->arena;
  uint32_t value_count = 0;
  size_t block_count = 0;
  CN_EACH_BLOCK(block, body) {
    cn_map_put(arena, &self->blocks, block,
               cn_arena_copy(arena, &(block_info){block_count, block_count + 1}, 1, sizeof(block_info)));
    block_count += 1 + block->last->successor_count;
    for (size_t i = 0; i < block->arguments.count; i++) cn_argument(block, i)->number = value_count++;
    CN_EACH_OP(op, block) {
      if (op->results.count) cn_result(op, 0)->number = value_count++;
    }
  }
  CN_EACH_BLOCK(block, body) {
    const cn_edge *edges = cn_is_branch(block->last) ? cn_branch_edges(arena, block->last) : NULL;
    for (size_t i = 0; edges && i < block->last->successor_count; i++)
      CN_PUSH(arena, &info_of(self, edges[i].block)->edges,
              (incoming){info_of(self, block)->first_edge + i, edges[i].values});
  }
}

cairn_status *cn_llvm_write_body(cn_llvm_writer *writer, const cn_op *function) {
  body_writer self = {writer};
  const cn_region *body = cn_llvm_func_body(function);
  CN_EACH_BLOCK(block, body) {
    CN_EACH_OP(op, block) {
      if (op->def->dialect != &cn_llvm_dialect) return cn_op_unsupported(op, "is not supported in LLVM IR");
    }
  }
  number_all(&self, body);
  WRITE(&self, " {");
  CN_EACH_BLOCK(block, body) {
    WRITE(&self, "\nb%zu:", info_of(&self, block)->number);
    write_phis(&self, block);
    CN_EACH_OP(op, block) write_instruction(&self, op);
  }
  WRITE(&self, "\n}");
  return NULL;
}
