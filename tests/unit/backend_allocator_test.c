// Random programs with more live values than registers, under every kind of control flow.
#include "backend/harness.h"

typedef const char *string;
enum { BUFFER_ELEMENTS = 512, INPUT_ELEMENTS = 64, MAX_VALUES = 4096, MAX_CARRIED = 48, MAX_BLOCKS = 6 };

typedef enum element { I1, I8, I32, I64, F32, F64, ELEMENT_COUNT } element;
static const string element_names[] = {"i1", "i8", "i32", "i64", "f32", "f64"};

typedef struct value {
  string name;
  element element;
  bool is_vector;
} value;

typedef struct value_list {
  value items[MAX_CARRIED];
  int count;
} value_list;

typedef struct writer {
  harness *harness;
  int lanes, next_name, statements_left, most_carried;
  value values[MAX_VALUES]; // Those in scope.
  int value_count;
  value favourite;   // Most values have its type, which crowds one bank of registers.
  string index;      // The sum of the counters of the loops around.
  value_list callee; // The arguments of @callee, which returns them in reverse.
} writer;

static int roll(writer *self, int end) { return random_below(self->harness, end); }
static string new_name(writer *self) { return FORMAT(self->harness, "%%v%d", self->next_name++); }
static string type_of(writer *self, value of) {
  return type_name(self->harness, of.is_vector ? self->lanes : 1, element_names[of.element]);
}
static value with_element(value of, element other) { return (value){of.name, other, of.is_vector}; }

static value random_type(writer *self) {
  value type = roll(self, 2) ? self->favourite : (value){NULL, roll(self, ELEMENT_COUNT), roll(self, 2)};
  bool is_too_wide = type.is_vector && self->lanes * 8 > self->harness->target.vector_bytes;
  return is_too_wide && (type.element == I64 || type.element == F64) ? with_element(type, type.element - 1)
                                                                     : type;
}

static value declare(writer *self, value type) {
  type.name = new_name(self);
  assert_true(self->value_count < MAX_VALUES);
  return self->values[self->value_count++] = type;
}

static string write_index(writer *self, string variable, int offset) {
  string constant = new_name(self), sum = new_name(self);
  WRITE(self->harness, "%s = arith.constant %d : index\n%s = arith.addi %s, %s : index\n", constant, offset,
        sum, variable, constant);
  return sum;
}

static string access_text(writer *self, value type, int offset) {
  string element_name = element_names[type.element];
  return FORMAT(self->harness, "%%%s[%s] : memref<%dx%s>%s%s", element_name,
                write_index(self, self->index, offset), BUFFER_ELEMENTS, element_name,
                type.is_vector ? ", " : "", type.is_vector ? type_of(self, type) : "");
}

static value write_load(writer *self, value type) {
  string access = access_text(self, type, roll(self, INPUT_ELEMENTS));
  value loaded = declare(self, type);
  WRITE(self->harness, "%s = %s.load %s\n", loaded.name, type.is_vector ? "vector" : "memref", access);
  return loaded;
}

static void write_store(writer *self, value stored) {
  string access = access_text(self, stored, roll(self, BUFFER_ELEMENTS - 32));
  WRITE(self->harness, "%s.store %s, %s\n", stored.is_vector ? "vector" : "memref", stored.name, access);
}

static value write_constant(writer *self, value type) {
  value constant = declare(self, type);
  string literal = FORMAT(self->harness, type.element >= F32 ? "%d.0" : "%d",
                          roll(self, type.element == I1 ? 2 : 40) * roll(self, 2));
  WRITE(self->harness,
        type.is_vector ? "%s = arith.constant dense<%s> : %s\n" : "%s = arith.constant %s : %s\n",
        constant.name, literal, type_of(self, type));
  return constant;
}

// Recent values are likelier, so that some die young.
static string pick(writer *self, value type) {
  for (int attempt = 0; attempt < 40 && self->value_count; attempt++) {
    value found =
        self->values[self->value_count - 1 -
                     roll(self, attempt % 2 ? self->value_count : (int)cn_min(self->value_count, 4))];
    if (found.element == type.element && found.is_vector == type.is_vector) return found.name;
  }
  return (roll(self, 3) ? write_load(self, type) : write_constant(self, type)).name;
}

static void write_arithmetic(writer *self, value type) {
  static const string integer_ops[] = {"addi", "subi", "muli", "xori", "xori", "ori", "maxsi", "minui"};
  static const string float_ops[] = {"addf", "subf", "mulf", "subf", "addf", "maximumf"};
  string a = pick(self, type), b = pick(self, type), name = type_of(self, type);
  if (type.element >= F32 && !roll(self, 3)) {
    string c = pick(self, type);
    WRITE(self->harness, "%s = math.fma %s, %s, %s : %s\n", declare(self, type).name, a, b, c, name);
    return;
  }
  string op =
      type.element >= F32 ? RANDOM_ITEM(self->harness, float_ops) : RANDOM_ITEM(self->harness, integer_ops);
  WRITE(self->harness, "%s = arith.%s %s, %s : %s\n", declare(self, type).name, op, a, b, name);
}

// These clobber registers: a library call, and a division.
static void write_remainder(writer *self, value type) {
  string a = pick(self, type), b = pick(self, type), name = type_of(self, type);
  if (type.element < F32) {
    string one = new_name(self), odd = new_name(self);
    WRITE(self->harness, "%s = arith.constant %s : %s\n", one, type.is_vector ? "dense<1>" : "1", name);
    WRITE(self->harness, "%s = arith.ori %s, %s : %s\n", odd, b, one, name);
    b = odd;
  }
  WRITE(self->harness, "%s = arith.%s %s, %s : %s\n", declare(self, type).name,
        type.element < F32 ? "remui" : "remf", a, b, name);
}

static string write_comparison(writer *self, value type) {
  string a = pick(self, type), b = pick(self, type), result = declare(self, with_element(type, I1)).name;
  WRITE(self->harness, "%s = arith.%s, %s, %s : %s\n", result, type.element >= F32 ? "cmpf olt" : "cmpi sle",
        a, b, type_of(self, type));
  return result;
}

static string write_condition(writer *self) {
  return roll(self, 2) ? pick(self, (value){NULL, I1})
                       : write_comparison(self, (value){NULL, roll(self, ELEMENT_COUNT)});
}

static void write_selection(writer *self, value type) {
  value mask = {NULL, I1, type.is_vector && roll(self, 4)};
  string condition = pick(self, mask), a = pick(self, type), b = pick(self, type);
  WRITE(self->harness, "%s = arith.select %s, %s, %s : %s, %s\n", declare(self, type).name, condition, a, b,
        type_of(self, mask), type_of(self, type));
}

static void write_conversion(writer *self, value type) {
  value from = random_type(self);
  string op = from.element < type.element ? "arith.extsi" : "arith.trunci";
  if (type.element >= F32) op = "arith.sitofp";
  if (type.is_vector && !from.is_vector) {
    from = with_element(from, type.element);
    op = "vector.broadcast";
  } else if (from.is_vector != type.is_vector || from.element >= F32 || from.element == type.element) {
    return;
  }
  string source = pick(self, from);
  WRITE(self->harness, "%s = %s %s : %s to %s\n", declare(self, type).name, op, source, type_of(self, from),
        type_of(self, type));
}

static value_list random_types(writer *self) {
  value_list list = {.count = 1 + roll(self, roll(self, 2) ? 3 : self->most_carried)};
  for (int i = 0; i < list.count; i++) list.items[i] = random_type(self);
  return list;
}

static value_list pick_all(writer *self, value_list list) {
  for (int i = 0; i < list.count; i++) list.items[i].name = pick(self, list.items[i]);
  return list;
}

static value_list declare_all(writer *self, value_list list) {
  for (int i = 0; i < list.count; i++) list.items[i] = declare(self, list.items[i]);
  return list;
}

typedef enum list_style { NAMES, TYPES, DECLARATIONS } list_style;

static string show(writer *self, const value_list *list, list_style style) {
  cn_buffer text = {.arena = &self->harness->arena};
  for (int i = 0; i < list->count; i++)
    cn_buffer_format(&text, "%s%s%s%s", i ? ", " : "", style == TYPES ? "" : list->items[i].name,
                     style == DECLARATIONS ? ": " : "", style == NAMES ? "" : type_of(self, list->items[i]));
  return cn_buffer_text(&text).data;
}

static void write_statements(writer *self, int depth);

// The body of a region, whose values leave the scope. It yields `extra`, an index if not null, and then
// `types`.
static void write_region(writer *self, int depth, const value_list *types, string extra, int scope) {
  write_statements(self, depth + 1);
  value_list yielded = pick_all(self, *types);
  WRITE(self->harness, "scf.yield %s%s%s : %s%s\n}", extra ? extra : "", extra ? ", " : "",
        show(self, &yielded, NAMES), extra ? "index, " : "", show(self, types, TYPES));
  self->value_count = scope;
}

// Results are named before the op's regions, but come into scope after them.
static value_list name_results(writer *self, value_list types) {
  for (int i = 0; i < types.count; i++) types.items[i].name = new_name(self);
  return types;
}

static void end_op(writer *self, const value_list *results) {
  WRITE(self->harness, "\n");
  for (int i = 0; i < results->count; i++) self->values[self->value_count++] = results->items[i];
}

static string write_small_index(writer *self) {
  string bits = pick(self, (value){NULL, I32}), wide_bits = new_name(self), result = new_name(self);
  WRITE(self->harness, "%s = arith.index_cast %s : i32 to index\n%s = arith.andi %s, %%three : index\n",
        wide_bits, bits, result, wide_bits);
  return result;
}

static string show_assignments(writer *self, const value_list *arguments, const value_list *initial) {
  string text = "";
  for (int i = 0; i < initial->count; i++)
    text = FORMAT(self->harness, "%s%s%s = %s", text, i ? ", " : "", arguments->items[i].name,
                  initial->items[i].name);
  return text;
}

static void write_for(writer *self, int depth) {
  value_list initial = pick_all(self, random_types(self)), results = name_results(self, initial);
  string bound = roll(self, 2) ? "%three" : write_small_index(self), outer_index = self->index,
         counter = new_name(self);
  int scope = self->value_count;
  value_list arguments = declare_all(self, initial);
  WRITE(self->harness, "%s = scf.for %s = %%zero to %s step %%one iter_args(%s) -> (%s) {\n",
        show(self, &results, NAMES), counter, bound, show_assignments(self, &arguments, &initial),
        show(self, &initial, TYPES));
  self->index = new_name(self);
  WRITE(self->harness, "%s = arith.addi %s, %s : index\n", self->index, outer_index, counter);
  write_region(self, depth, &initial, NULL, scope);
  self->index = outer_index;
  end_op(self, &results);
}

static void write_while(writer *self, int depth) {
  value_list initial = pick_all(self, random_types(self)), results = name_results(self, random_types(self));
  string bound = write_small_index(self), counter = new_name(self), goes_on = new_name(self),
         passed_counter = new_name(self);
  int scope = self->value_count;
  value_list arguments = declare_all(self, initial);
  WRITE(self->harness, "%s, %s = scf.while (%s = %%zero, %s) : (index, %s) -> (index, %s) {\n",
        new_name(self), show(self, &results, NAMES), counter, show_assignments(self, &arguments, &initial),
        show(self, &initial, TYPES), show(self, &results, TYPES));
  write_statements(self, depth + 1);
  value_list passed = pick_all(self, results);
  WRITE(self->harness, "%s = arith.cmpi slt, %s, %s : index\n", goes_on, counter, bound);
  WRITE(self->harness, "scf.condition(%s) %s, %s : index, %s\n", goes_on, counter, show(self, &passed, NAMES),
        show(self, &passed, TYPES));
  self->value_count = scope;
  arguments = declare_all(self, passed);
  WRITE(self->harness, "} do {\n^body(%s: index, %s):\n", passed_counter,
        show(self, &arguments, DECLARATIONS));
  write_region(self, depth, &initial, write_index(self, passed_counter, 1), scope);
  end_op(self, &results);
}

static void write_choice(writer *self, int depth) {
  value_list results = name_results(self, random_types(self));
  bool is_switch = !roll(self, 3);
  string selector = is_switch ? write_small_index(self) : write_condition(self);
  WRITE(self->harness, is_switch ? "%s = scf.index_switch %s -> %s\n" : "%s = scf.if %s -> (%s)",
        show(self, &results, NAMES), selector, show(self, &results, TYPES));
  static const string headings[2][3] = {{"", "else"}, {"case 0", "case 2", "default"}};
  for (int i = 0; i < 2 + is_switch; i++) {
    WRITE(self->harness, " %s {\n", headings[is_switch][i]);
    write_region(self, depth, &results, NULL, self->value_count);
  }
  end_op(self, &results);
}

static void write_guarded_stores(writer *self, int depth) {
  string condition = write_condition(self);
  int scope = self->value_count;
  WRITE(self->harness, "scf.if %s {\n", condition);
  write_statements(self, depth + 1);
  write_store(self, self->values[self->value_count - 1]);
  WRITE(self->harness, "}\n");
  self->value_count = scope;
}

static value_list reversed(value_list list) {
  value_list result = list;
  for (int i = 0; i < list.count; i++) result.items[i] = list.items[list.count - 1 - i];
  return result;
}

static void write_call(writer *self) {
  value_list arguments = pick_all(self, self->callee), results = declare_all(self, reversed(arguments));
  WRITE(self->harness, "%s = func.call @callee(%s) : (%s) -> (%s)\n", show(self, &results, NAMES),
        show(self, &arguments, NAMES), show(self, &arguments, TYPES), show(self, &results, TYPES));
}

static void write_statements(writer *self, int depth) {
  for (int count = roll(self, roll(self, 3) ? 12 : 60); count && self->statements_left > 0;
       count--, self->statements_left--) {
    value type = random_type(self);
    switch (roll(self, 40) + (depth > 2 ? 5 : 0)) {
    case 0:
    case 1: write_for(self, depth); break;
    case 2: write_while(self, depth); break;
    case 3: write_choice(self, depth); break;
    case 4: write_guarded_stores(self, depth); break;
    case 5: roll(self, 2) ? write_call(self) : write_remainder(self, type); break;
    case 6:
    case 7: write_load(self, type); break;
    case 8:
    case 9: write_constant(self, type); break;
    case 10:
    case 11: write_comparison(self, type); break;
    case 12:
    case 13: write_selection(self, type); break;
    case 14:
    case 15: write_conversion(self, type); break;
    case 16:
    case 17: write_store(self, (value){pick(self, type), type.element, type.is_vector}); break;
    default: write_arithmetic(self, type);
    }
  }
}

static string show_jump(writer *self, int target, string fuel, const value_list *types) {
  value_list passed = pick_all(self, types[target]);
  return FORMAT(self->harness, "^block%d(%s, %s : index, %s)", target, fuel, show(self, &passed, NAMES),
                show(self, &passed, TYPES));
}

// Each block goes on to the next or, while fuel lasts, jumps anywhere, into the middle of a loop too.
static void write_blocks(writer *self, int count) {
  value_list types[MAX_BLOCKS + 1];
  for (int i = 0; i <= count; i++) types[i] = random_types(self);
  string jump = show_jump(self, 0, write_index(self, "%zero", 12), types);
  WRITE(self->harness, "cf.br %s\n", jump);
  for (int i = 0, furthest_target = 0;; i++) {
    int scope = self->value_count, target = roll(self, count + 1);
    value_list arguments = declare_all(self, types[i]);
    string fuel = new_name(self), has_fuel = new_name(self), jumps = new_name(self);
    WRITE(self->harness, "^block%d(%s: index, %s):\n", i, fuel, show(self, &arguments, DECLARATIONS));
    if (i == count) return;
    write_statements(self, 1);
    string condition = write_condition(self), left = write_index(self, fuel, -1);
    string taken = show_jump(self, target, left, types), next = show_jump(self, i + 1, left, types);
    WRITE(self->harness, "%s = arith.cmpi sgt, %s, %%zero : index\n%s = arith.andi %s, %s : i1\n", has_fuel,
          fuel, jumps, has_fuel, condition);
    WRITE(self->harness, "cf.cond_br %s, %s, %s\n", jumps, taken, next);
    if (furthest_target > i) self->value_count = scope; // It can be skipped, so dominates nothing.
    furthest_target = (int)cn_max(furthest_target, target);
  }
}

static void write_program(writer *self, int block_count) {
  self->callee = name_results(self, random_types(self));
  value_list results = reversed(self->callee);
  WRITE(self->harness, "func.func private @callee(%s) -> (%s) {\nreturn %s : %s\n}\n",
        show(self, &self->callee, DECLARATIONS), show(self, &results, TYPES), show(self, &results, NAMES),
        show(self, &results, TYPES));
  string arguments = "";
  for (int i = 0; i < ELEMENT_COUNT; i++)
    arguments = FORMAT(self->harness, "%s%s%%%s: memref<%dx%s>", arguments, i ? ", " : "", element_names[i],
                       BUFFER_ELEMENTS, element_names[i]);
  begin_main(self->harness, arguments);
  WRITE(self->harness, "%%one = arith.constant 1 : index\n%%three = arith.constant 3 : index\n");
  write_statements(self, 0);
  if (block_count) write_blocks(self, block_count);
  write_statements(self, 0);
  for (int i = 0, share = 1 + roll(self, 4); i < self->value_count; i++)
    if (!roll(self, share)) write_store(self, self->values[i]);
}

static void check_random_programs(harness *self, bool has_blocks) {
  writer *program = malloc(sizeof *program);
  for (int i = 0; i < 250; i++) {
    *program = (writer){self,
                        (int)cn_max(2, self->target.vector_bytes / 4 >> random_below(self, 3)),
                        .statements_left = 200,
                        .most_carried = 1 + random_below(self, MAX_CARRIED),
                        .index = "%zero",
                        .favourite = {NULL, random_below(self, ELEMENT_COUNT), random_below(self, 2)}};
    write_program(program, has_blocks ? 1 + random_below(self, MAX_BLOCKS) : 0);
    check_program(self);
  }
  free(program);
}

static void structured_programs(harness *self) { check_random_programs(self, false); }
static void programs_with_branches(harness *self) { check_random_programs(self, true); }

// Every value is live at once, and their homes fill many pages of the stack. The branches around them are
// long.
static void large_frame(harness *self) {
  enum { COUNT = 5000 };
  begin_main(self, "%buffer: memref<4xi32>");
  WRITE(self, "%%one = arith.constant 1 : index\n%%two = arith.constant 2 : index\n"
              "scf.for %%turn = %%zero to %%two step %%one {\n"
              "%%is_second = arith.cmpi eq, %%turn, %%one : index\nscf.if %%is_second {\n"
              "%%v0 = vector.load %%buffer[%%zero] : memref<4xi32>, vector<4xi32>\n");
  for (int i = 1; i < COUNT; i++) WRITE(self, "%%v%d = arith.addi %%v%d, %%v0 : vector<4xi32>\n", i, i - 1);
  for (int i = COUNT; i < 2 * COUNT; i++)
    WRITE(self, "%%v%d = arith.subi %%v%d, %%v%d : vector<4xi32>\n", i, i - COUNT, i - 1);
  WRITE(self, "vector.store %%v%d, %%buffer[%%zero] : memref<4xi32>, vector<4xi32>\n}\n}\n", 2 * COUNT - 1);
  check_program(self);
}

TEST_ON_EACH_TARGET(structured_programs, 2)
TEST_ON_EACH_TARGET(programs_with_branches, 2)
TEST_ON_EACH_TARGET(large_frame, 1)

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_structured_programs),
      cmocka_unit_test(test_programs_with_branches),
      cmocka_unit_test(test_large_frame),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
