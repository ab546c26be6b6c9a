// Every op that the back end accepts, for every type and lane count, computes what C does.
#include "backend/harness.h"

typedef struct element {
  const char *name;
  int bits;
  bool is_float;
} element;

static const element i1 = {"i1", 1}, i32 = {"i32", 32}, i64 = {"i64", 64}, index_type = {"index", 64};
static const element integers[] = {{"i1", 1}, {"i4", 4}, {"i8", 8}, {"i16", 16}, {"i32", 32}, {"i64", 64}};
static const element floats[] = {{"f32", 32, true}, {"f64", 64, true}};
static const element stored[] = {{"i1", 1},          {"i8", 8},         {"i16", 16},
                                 {"i32", 32},        {"index", 64},     {"f8E4M3FN", 8, true},
                                 {"bf16", 16, true}, {"f32", 32, true}, {"f64", 64, true}};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH(type, item, array) for (const type *item = (array); item != (array) + CN_COUNT(array); item++)
// NOLINTEND(bugprone-macro-parentheses)
typedef const char *string;

static int most_lanes(const harness *self, element a, element b) {
  return self->target.vector_bytes / (a.bits == 64 || b.bits == 64 ? 8 : 4);
}

static void write_load(harness *self, string name, string memref, int size, int lanes, element type) {
  if (lanes == 1)
    WRITE(self, "%%%s = memref.load %%%s[%%zero] : memref<%dx%s>\n", name, memref, size, type.name);
  else
    WRITE(self, "%%%s = vector.load %%%s[%%zero] : memref<%dx%s>, %s\n", name, memref, size, type.name,
          type_name(self, lanes, type.name));
}

static void write_store(harness *self, string name, string memref, int lanes, element type) {
  if (lanes == 1)
    WRITE(self, "memref.store %%%s, %%%s[%%zero] : memref<1x%s>\n", name, memref, type.name);
  else
    WRITE(self, "vector.store %%%s, %%%s[%%zero] : memref<%dx%s>, %s\n", name, memref, lanes, type.name,
          type_name(self, lanes, type.name));
}

static string random_literal(harness *self, element type) {
  struct cn_type_storage storage = {.kind = type.is_float ? CN_TYPE_FLOAT : CN_TYPE_INTEGER,
                                    .width = (uint32_t)type.bits,
                                    .format = type.bits == 64 ? CN_F64 : CN_F32};
  if (type.bits < 32) storage.kind = CN_TYPE_INTEGER;
  lane value = random_lane(self, &storage);
  if (type.is_float) return FORMAT(self, "0x%llX", (unsigned long long)value.bits);
  return FORMAT(self, "%lld", (long long)(type.bits == 1 ? value.bits : as_signed(&storage, value)));
}

static void write_constant(harness *self, string name, int lanes, element type, bool is_splat) {
  string literal = random_literal(self, type);
  for (int i = 1; i < lanes && !is_splat; i++)
    literal = FORMAT(self, "%s, %s", literal, random_literal(self, type));
  if (lanes > 1) literal = FORMAT(self, is_splat ? "dense<%s>" : "dense<[%s]>", literal);
  WRITE(self, "%%%s = arith.constant %s : %s\n", name, literal, type_name(self, lanes, type.name));
}

// How an operand is made decides how an instruction reads it.
typedef enum source { LOADED, LOADED_EARLIER, BROADCAST, SPLAT, CONSTANT, SOURCE_COUNT } source;

static void write_operand(harness *self, string name, source from, int lanes, element type) {
  string memref = FORMAT(self, "%s_memory", name);
  if (from == SPLAT || from == CONSTANT) {
    write_constant(self, name, lanes, type, from == SPLAT);
  } else if (from == BROADCAST && lanes > 1) {
    write_load(self, FORMAT(self, "%s_lane", name), memref, lanes, 1, type);
    WRITE(self, "%%%s = vector.broadcast %%%s_lane : %s to %s\n", name, name, type.name,
          type_name(self, lanes, type.name));
  } else {
    write_load(self, name, memref, lanes, lanes, type);
  }
  if (from != LOADED_EARLIER) return;
  write_constant(self, FORMAT(self, "%s_later", name), lanes, type, true);
  write_store(self, FORMAT(self, "%s_later", name), memref, lanes, type);
}

// `code` computes %r from %a, %b and %c. It is tried with each source for each of its first `arity` operands.
static void check_code(harness *self, string code, int arity, int lanes, element in, int out_lanes,
                       element out) {
  static const string names[] = {"a", "b", "c"};
  string memref = FORMAT(self, "memref<%dx%s>", lanes, in.name);
  char arguments[256], copy[1024];
  snprintf(arguments, sizeof arguments,
           "%%a_memory: %s, %%b_memory: %s, %%c_memory: %s, %%out: memref<%dx%s>", memref, memref, memref,
           out_lanes, out.name);
  snprintf(copy, sizeof copy, "%s", code);
  for (int variant = 0; variant < 1 + arity * (SOURCE_COUNT - 1); variant++) {
    begin_main(self, arguments);
    for (int i = 0; i < arity; i++)
      write_operand(self, names[i],
                    variant && (variant - 1) % arity == i ? 1 + (variant - 1) / arity : LOADED, lanes, in);
    WRITE(self, "%s\n", copy);
    write_store(self, "r", "out", out_lanes, out);
    check_program(self);
  }
}

static void check_op(harness *self, string results, string op, int arity, element in, element out) {
  static const string operands[] = {"", "%a", "%a, %b", "%a, %b, %c"};
  for (int lanes = 1; lanes <= most_lanes(self, in, in); lanes *= 2)
    check_code(self,
               FORMAT(self, "%s = %s %s : %s", results, op, operands[arity], type_name(self, lanes, in.name)),
               arity, lanes, in, lanes, out);
}

static void integer_arithmetic(harness *self) {
  static const string binary[] = {"arith.addi",      "arith.subi",      "arith.muli",       "arith.shli",
                                  "arith.shrsi",     "arith.shrui",     "arith.divsi",      "arith.divui",
                                  "arith.ceildivsi", "arith.ceildivui", "arith.floordivsi", "arith.remsi",
                                  "arith.remui",     "arith.andi",      "arith.ori",        "arith.xori",
                                  "arith.maxsi",     "arith.maxui",     "arith.minsi",      "arith.minui"};
  static const string unary[] = {"math.absi", "math.ctlz", "math.ctpop"};
  EACH(element, type, integers) {
    EACH(string, op, binary) check_op(self, "%r", *op, 2, *type, *type);
    EACH(string, op, unary) check_op(self, "%r", *op, 1, *type, *type);
    check_op(self, "%low, %r", "arith.mulsi_extended", 2, *type, *type);
    check_op(self, "%low, %r", "arith.mului_extended", 2, *type, *type);
    for (int lanes = 1; lanes <= most_lanes(self, *type, *type); lanes *= 2)
      check_code(self,
                 FORMAT(self, "%%sum, %%r = arith.addui_extended %%a, %%b : %s, %s",
                        type_name(self, lanes, type->name), type_name(self, lanes, "i1")),
                 2, lanes, *type, lanes, i1);
  }
}

static void division_by_constants(harness *self) {
  static const string ops[] = {"divsi", "divui", "remsi", "remui"};
  for (int i = 0; i < 1000; i++) {
    element type = i % 2 ? i32 : i64;
    int lanes = i % 4 < 2 ? 1 : most_lanes(self, type, type);
    string memref = FORMAT(self, "memref<%dx%s>", lanes, type.name);
    begin_main(self, FORMAT(self, "%%a_memory: %s, %%out: %s", memref, memref));
    write_operand(self, "a", LOADED, lanes, type);
    write_operand(self, "b", SPLAT, lanes, type);
    WRITE(self, "%%r = arith.%s %%a, %%b : %s\n", RANDOM_ITEM(self, ops), type_name(self, lanes, type.name));
    write_store(self, "r", "out", lanes, type);
    check_program(self);
  }
}

static void float_arithmetic(harness *self) {
  static const string binary[] = {"arith.addf",    "arith.subf",     "arith.mulf",     "arith.divf",
                                  "arith.remf",    "arith.maximumf", "arith.minimumf", "arith.maxnumf",
                                  "arith.minnumf", "math.copysign"};
  static const string unary[] = {"arith.negf", "math.absf",  "math.sqrt",     "math.floor",
                                 "math.ceil",  "math.trunc", "math.roundeven"};
  EACH(element, type, floats) {
    EACH(string, op, binary) check_op(self, "%r", *op, 2, *type, *type);
    EACH(string, op, unary) check_op(self, "%r", *op, 1, *type, *type);
    check_op(self, "%r", "math.fma", 3, *type, *type);
  }
}

static void extremes_with_zeros(harness *self) {
  static const string ops[] = {"maximumf", "minimumf"}, zeros[] = {"0.0", "-0.0"};
  EACH(element, type, floats) EACH(string, op, ops) EACH(string, zero, zeros) {
    int lanes = (int)cn_min(4, most_lanes(self, *type, *type));
    string vector = type_name(self, lanes, type->name);
    check_code(self,
               FORMAT(self, "%%z = arith.constant dense<%s> : %s\n%%r = arith.%s %%a, %%z : %s", *zero,
                      vector, *op, vector),
               1, lanes, *type, lanes, *type);
  }
}

// Sequences that become one instruction, and some that only look as if they could.
static void fused_sequences(harness *self) {
  static const element *const types[] = {&i32, &i64};
  for (size_t i = 0; i < CN_COUNT(types); i++)
    for (int lanes = 1; lanes <= most_lanes(self, *types[i], i32); lanes *= 2)
      for (int variant = 0; variant < 8; variant++) {
        element integer = *types[i];
        string type = type_name(self, lanes, integer.name), literal = lanes > 1 ? "dense<%d>" : "%d";
        cn_buffer code = {.arena = &self->arena};
        cn_buffer_format(&code, "%%up = arith.constant %s : %s\n", FORMAT(self, literal, 13), type);
        cn_buffer_format(&code, "%%down = arith.constant %s : %s\n",
                         FORMAT(self, literal, integer.bits - 13 - (variant == 2)), type);
        cn_buffer_format(&code, "%%bits = arith.constant %s : %s\n",
                         FORMAT(self, literal, (1 << (variant + 7)) - 1), type);
        cn_buffer_format(&code, "%%x = arith.shli %%a, %%up : %s\n%%y = arith.shrui %%%s, %%down : %s\n",
                         type, variant == 3 ? "b" : "a", type);
        static const string ends[] = {"ori %x, %y", "ori %y, %x", "ori %x, %y", "ori %x, %y"};
        cn_buffer_format(&code, "%%r = arith.%s : %s", variant < 4 ? ends[variant] : "andi %y, %bits", type);
        check_code(self, cn_buffer_text(&code).data, 2, lanes, integer, lanes, integer);

        type = type_name(self, lanes, floats[i].name);
        check_code(
            self,
            FORMAT(self,
                   "%%na = arith.negf %%a : %s\n%%nb = arith.negf %%b : %s\n%%nc = arith.negf %%c : %s\n"
                   "%%r = math.fma %%%s, %%%s, %%%s : %s",
                   type, type, type, variant & 1 ? "na" : "a", variant & 2 ? "nb" : "b",
                   variant & 4 ? "nc" : "c", type),
            3, lanes, floats[i], lanes, floats[i]);
      }
}

// A comparison is selected anew for each kind of user.
static void check_comparison(harness *self, string op, string predicate, element type) {
  static const string choices[] = {"%a, %b", "%b, %a", "%a, %c"};
  for (int lanes = 1; lanes <= most_lanes(self, type, type); lanes *= 2) {
    check_code(
        self,
        FORMAT(self, "%%r = arith.%s %s, %%a, %%b : %s", op, predicate, type_name(self, lanes, type.name)), 2,
        lanes, type, lanes, i1);
    for (size_t i = 0; i < CN_COUNT(choices) && type.bits >= 32 && lanes <= 2; i++) {
      string name = type_name(self, lanes, type.name);
      check_code(self,
                 FORMAT(self, "%%m = arith.%s %s, %%a, %%b : %s\n%%r = arith.select %%m, %s : %s, %s", op,
                        predicate, name, choices[i], type_name(self, lanes, "i1"), name),
                 i < 2 ? 2 : 3, lanes, type, lanes, type);
    }
  }
}

static void comparisons(harness *self) {
  cn_names cases = cn_arith_cmpi_predicate_def.cases;
  for (size_t i = 0; i < cases.count; i++)
    EACH(element, type, integers) check_comparison(self, "cmpi", cases.items[i], *type);
  cases = cn_arith_cmpf_predicate_def.cases;
  for (size_t i = 0; i < cases.count; i++)
    EACH(element, type, floats) check_comparison(self, "cmpf", cases.items[i], *type);
}

static void check_conversion(harness *self, string op, element from, element to) {
  for (int lanes = 1; lanes <= most_lanes(self, from, to); lanes *= 2)
    check_code(self,
               FORMAT(self, "%%r = arith.%s %%a : %s to %s", op, type_name(self, lanes, from.name),
                      type_name(self, lanes, to.name)),
               1, lanes, from, lanes, to);
}

static void conversions(harness *self) {
  static const element f16 = {"f16", 16, true};
  EACH(element, type, integers) {
    for (const element *narrow = integers; narrow != type; narrow++) {
      check_conversion(self, "extsi", *narrow, *type);
      check_conversion(self, "extui", *narrow, *type);
      check_conversion(self, "trunci", *type, *narrow);
    }
    check_conversion(self, "index_cast", *type, index_type);
    check_conversion(self, "index_castui", *type, index_type);
    check_conversion(self, "index_cast", index_type, *type);
    EACH(element, real, floats) {
      check_conversion(self, "sitofp", *type, *real);
      check_conversion(self, "uitofp", *type, *real);
      check_conversion(self, "fptosi", *real, *type);
      check_conversion(self, "fptoui", *real, *type);
    }
    EACH(element, other, stored) {
      if (!other->is_float || other->bits != type->bits) continue;
      check_conversion(self, "bitcast", *type, *other);
      check_conversion(self, "bitcast", *other, *type);
    }
  }
  check_conversion(self, "extf", floats[0], floats[1]);
  check_conversion(self, "truncf", floats[1], floats[0]);
  check_conversion(self, "extf", f16, floats[0]);
  check_conversion(self, "truncf", floats[0], f16);
}

static void check_shuffle(harness *self, element type, int lanes, int out_lanes) {
  // Picks that repeat a pattern of this many lanes, or move runs of them, have instructions of their own.
  int period = 1 << random_below(self, 4), picks[MAX_LANES];
  bool moves_runs = random_below(self, 2);
  string mask = "";
  for (int i = 0; i < out_lanes; i++) {
    picks[i] = random_below(self, 2) * lanes + random_below(self, cn_min(lanes, moves_runs ? lanes : period));
    if (moves_runs) picks[i] = i % period ? (picks[i - 1] + 1) % (2 * lanes) : picks[i] / period * period;
    if (!moves_runs && i >= period) picks[i] = (picks[i - period] + period) % (2 * lanes);
    mask = FORMAT(self, "%s%s%d", mask, i ? ", " : "", random_below(self, 16) ? picks[i] : -1);
  }
  string memref = FORMAT(self, "memref<%dx%s>", lanes, type.name), vector = type_name(self, lanes, type.name);
  begin_main(self, FORMAT(self, "%%a_memory: %s, %%b_memory: %s, %%out: memref<%dx%s>", memref, memref,
                          out_lanes, type.name));
  write_operand(self, "a", random_below(self, 2), lanes, type);
  write_operand(self, "b", random_below(self, SOURCE_COUNT), lanes, type);
  WRITE(self, "%%r = vector.shuffle %%a, %%%s [%s] : %s, %s\n", random_below(self, 4) ? "b" : "a", mask,
        vector, vector);
  write_store(self, "r", "out", out_lanes, type);
  check_program(self);
}

static void shuffles(harness *self) {
  EACH(element, type, stored)
  for (int lanes = 2; lanes <= most_lanes(self, *type, *type); lanes *= 2)
    for (int out_lanes = 2; out_lanes <= most_lanes(self, *type, *type); out_lanes *= 2)
      for (int i = 0; i < (type->bits >= 32 && lanes == out_lanes ? 150 : 10); i++)
        check_shuffle(self, *type, lanes, out_lanes);
}

static void extractions_and_reductions(harness *self) {
  static const string integer_kinds[] = {"add",   "mul", "minui", "minsi", "maxui",
                                         "maxsi", "and", "or",    "xor"};
  static const string float_kinds[] = {"add", "mul", "minnumf", "maxnumf", "minimumf", "maximumf"};
  EACH(element, type, stored)
  for (int lanes = 2; lanes <= most_lanes(self, *type, *type); lanes *= 2) {
    for (int i = 0; i < lanes; i++)
      check_code(self,
                 FORMAT(self, "%%r = vector.extract %%a[%d] : %s from %s", i, type->name,
                        type_name(self, lanes, type->name)),
                 1, lanes, *type, 1, *type);
    check_code(self,
               FORMAT(self,
                      "%%one = arith.constant 1 : index\n%%i = arith.addi %%zero, %%one : index\n"
                      "%%r = vector.extract %%a[%%i] : %s from %s",
                      type->name, type_name(self, lanes, type->name)),
               1, lanes, *type, 1, *type);
    size_t kinds = type->is_float ? CN_COUNT(float_kinds) * (type->bits >= 32) : CN_COUNT(integer_kinds);
    for (size_t i = 0; i < kinds; i++) {
      string vector = type_name(self, lanes, type->name);
      check_code(
          self,
          FORMAT(self,
                 "%%x = vector.extract %%b[0] : %s from %s\n%%r = vector.reduction <%s>, %%a%s : %s into %s",
                 type->name, vector, (type->is_float ? float_kinds : integer_kinds)[i],
                 random_below(self, 2) ? ", %x" : "", vector, type->name),
          2, lanes, *type, 1, *type);
    }
  }
}

static void masks_from_bounds(harness *self) {
  for (int lanes = 2; lanes <= most_lanes(self, i1, i1); lanes *= 2) {
    check_code(self, FORMAT(self, "%%r = vector.create_mask %%a : vector<%dxi1>", lanes), 1, 1, index_type,
               lanes, i1);
    for (int bound = 0; bound <= lanes; bound++)
      check_code(self, FORMAT(self, "%%r = vector.constant_mask [%d] : vector<%dxi1>", bound, lanes), 0, 1,
                 i1, lanes, i1);
    if (lanes <= most_lanes(self, i64, i64))
      check_code(self, FORMAT(self, "%%r = vector.step : vector<%dxindex>", lanes), 0, 1, i1, lanes,
                 index_type);
  }
}

// The buffer has only `size` elements, and the lanes past them are off. The mask is the negation of another,
// so that the lanes of its register that lie past the vector's are on.
static void check_masked(harness *self, element type, int lanes, int size, const element *offsets,
                         bool is_store) {
  element position = offsets ? *offsets : i32;
  string vector = type_name(self, lanes, type.name), mask = type_name(self, lanes, "i1");
  string positions = type_name(self, lanes, position.name),
         memref = FORMAT(self, "memref<%dx%s>", size, type.name);
  begin_main(self, FORMAT(self, "%%buffer: %s, %%v_memory: memref<%dx%s>, %%m_memory: memref<%dxi1>", memref,
                          lanes, type.name, lanes));
  write_operand(self, "v", random_below(self, SOURCE_COUNT), lanes, type);
  write_operand(self, "m", random_below(self, SOURCE_COUNT), lanes, i1);
  int start = offsets ? random_below(self, size) : 0;
  string list = "";
  for (int i = 0; i < lanes; i++)
    list = FORMAT(self, "%s%s%d", list, i ? ", " : "", (offsets ? (5 * i + 1) % lanes : i) - start);
  WRITE(self, "%%at = arith.constant dense<[%s]> : %s\n%%end = arith.constant dense<%d> : %s\n", list,
        positions, size - start, positions);
  WRITE(self, "%%start = arith.constant %d : index\n%%i = arith.ori %%zero, %%start : index\n", start);
  WRITE(self, "%%outside = arith.cmpi sge, %%at, %%end : %s\n%%off = arith.ori %%outside, %%m : %s\n",
        positions, mask);
  WRITE(self, "%%all = arith.constant dense<true> : %s\n%%on = arith.xori %%off, %%all : %s\n", mask, mask);
  static const string ops[2][2] = {{"%r = vector.maskedload", "%r = vector.gather"},
                                   {"vector.maskedstore", "vector.scatter"}};
  WRITE(self, "%s %%buffer[%%i]%s, %%%s, %%v : %s, %s%s, %s", ops[is_store][offsets != NULL],
        offsets ? " [%at]" : "", size == lanes && random_below(self, 2) ? "all" : "on", memref,
        offsets ? FORMAT(self, "%s, ", positions) : "", mask, vector);
  WRITE(self, is_store ? "\n" : " into %s\n", vector);
  if (!is_store) write_store(self, "r", "v_memory", lanes, type);
  check_program(self);
}

static void masked_accesses(harness *self) {
  static const element *const offset_types[] = {NULL, &integers[2], &i32, &index_type};
  EACH(element, type, stored)
  for (size_t i = 0; i < CN_COUNT(offset_types); i++)
    for (int lanes = 2; lanes <= most_lanes(self, *type, offset_types[i] ? *offset_types[i] : i32);
         lanes *= 2)
      for (int trial = 0; trial < 12; trial++)
        check_masked(self, *type, lanes, trial < 6 ? lanes : 1 + random_below(self, lanes), offset_types[i],
                     trial % 2);
}

// A large constant in an index is cancelled by a computed term, inside a loop that leaves that term alone.
static void far_addresses(harness *self) {
  for (int shift = 20; shift < 44; shift++)
    for (int sign = -1; sign <= 1; sign += 2) {
      begin_main(self, "%in: memref<8xf64>, %out: memref<8xf64>");
      WRITE(self, "%%far = arith.constant %lld : index\n", sign * ((1LL << shift) - 1));
      WRITE(self, "%%one = arith.constant 1 : index\n%%end = arith.constant 8 : index\n"
                  "%%minus = arith.constant -1 : index\n%%back = arith.muli %%far, %%minus : index\n"
                  "scf.for %%i = %%zero to %%end step %%one {\n"
                  "%%a = arith.addi %%i, %%back : index\n%%b = arith.addi %%a, %%far : index\n"
                  "%%c = arith.addi %%i, %%far : index\n%%d = arith.subi %%c, %%far : index\n"
                  "%%x = memref.load %%in[%%b] : memref<8xf64>\n"
                  "memref.store %%x, %%out[%%d] : memref<8xf64>\n}\n");
      check_program(self);
    }
}

TEST_ON_EACH_TARGET(integer_arithmetic, 6)
TEST_ON_EACH_TARGET(division_by_constants, 20)
TEST_ON_EACH_TARGET(float_arithmetic, 20)
TEST_ON_EACH_TARGET(extremes_with_zeros, 100)
TEST_ON_EACH_TARGET(fused_sequences, 6)
TEST_ON_EACH_TARGET(comparisons, 10)
TEST_ON_EACH_TARGET(conversions, 20)
TEST_ON_EACH_TARGET(shuffles, 2)
TEST_ON_EACH_TARGET(extractions_and_reductions, 4)
TEST_ON_EACH_TARGET(masks_from_bounds, 40)
TEST_ON_EACH_TARGET(masked_accesses, 4)
TEST_ON_EACH_TARGET(far_addresses, 1)

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_integer_arithmetic),
      cmocka_unit_test(test_division_by_constants),
      cmocka_unit_test(test_float_arithmetic),
      cmocka_unit_test(test_extremes_with_zeros),
      cmocka_unit_test(test_fused_sequences),
      cmocka_unit_test(test_comparisons),
      cmocka_unit_test(test_conversions),
      cmocka_unit_test(test_shuffles),
      cmocka_unit_test(test_extractions_and_reductions),
      cmocka_unit_test(test_masks_from_bounds),
      cmocka_unit_test(test_masked_accesses),
      cmocka_unit_test(test_far_addresses),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
