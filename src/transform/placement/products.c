// plan-outline-products: large plain matrix products become calls of declarations for the library's back end.
// It runs ahead of fusion, which would leave few of them plain.
#include "transform/placement/products.h"
#include "analysis/access.h"
#include "cairn/runtime.h"
#include "dialect/arith/build.h"
#include "dialect/func/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/plan/placement.h"
#include "ir/pass.h"
#include "runtime/gpu/services.h"

// On a declaration: the extent of each role, then for each operand its stride along each role.
#define PRODUCT_ATTR "plan.product"

// Below these sizes a generated kernel, into which the product's neighbours fuse, is as good.
enum { FEWEST_POINTS = 1 << 22, SHORTEST_SIDE = 16 };
enum { LEFT, RIGHT, RESULT, OPERAND_COUNT };
enum { BATCH, ROWS, COLUMNS, DEPTH, ROLE_COUNT };

typedef struct product {
  int64_t extents[ROLE_COUNT], strides[OPERAND_COUNT][ROLE_COUNT];
} product;

// The roles along which each operand's rows and columns run.
static const int sides[OPERAND_COUNT][2] = {{ROWS, DEPTH}, {DEPTH, COLUMNS}, {ROWS, COLUMNS}};

// CAIRN_ELEMENT_COUNT if the library has no such type.
static cairn_element element_of(const cn_value *matrices) {
  cn_type type = matrices->type->element;
  if (!type) return CAIRN_ELEMENT_COUNT;
  if (type == type->context->f32) return CAIRN_F32;
  if (type == type->context->f64) return CAIRN_F64;
  if (cn_type_is_float(type, CN_F16)) return CAIRN_F16;
  return cn_type_is_float(type, CN_BF16) ? CAIRN_BF16 : CAIRN_ELEMENT_COUNT;
}

static bool has_library_types(const cn_op *op) {
  cairn_element operand = element_of(cn_operand(op, LEFT)), result = element_of(cn_operand(op, RESULT));
  return operand != CAIRN_ELEMENT_COUNT && operand == element_of(cn_operand(op, RIGHT)) &&
         result == (operand == CAIRN_F64 ? CAIRN_F64 : CAIRN_F32);
}

static const cn_value *before_widening(const cn_value *value) {
  return cn_defined_by(value, CN_ARITH_EXTF) ? cn_operand(value->op, 0) : value;
}

static bool sums_products(const cn_block *body) {
  const cn_op *sum = cn_defined_by(cn_operand(body->last, 0), CN_ARITH_ADDF);
  if (!sum) return false;
  size_t total = cn_operand(sum, 1) == cn_argument(body, RESULT);
  const cn_op *term = cn_defined_by(cn_operand(sum, 1 - total), CN_ARITH_MULF);
  return term && cn_operand(sum, total) == cn_argument(body, RESULT) &&
         before_widening(cn_operand(term, 0)) == cn_argument(body, LEFT) &&
         before_widening(cn_operand(term, 1)) == cn_argument(body, RIGHT);
}

static bool starts_from_zero(const cn_value *output) {
  const cn_op *fill = cn_defined_by(output, CN_LINALG_FILL);
  cn_attr start = fill ? cn_splat_scalar(cn_operand(fill, 0)) : cn_splat_scalar(output);
  return start && !start->integer;
}

// ROLE_COUNT if the loop moves through only one operand.
static int role_of(const cn_linear_op *linear, size_t loop) {
  bool moves[OPERAND_COUNT];
  for (size_t i = 0; i < OPERAND_COUNT; i++) moves[i] = linear->positions[i].strides[loop];
  if (moves[LEFT] && moves[RIGHT]) return moves[RESULT] ? BATCH : DEPTH;
  if (!moves[RESULT] || moves[LEFT] == moves[RIGHT]) return ROLE_COUNT;
  return moves[LEFT] ? ROWS : COLUMNS;
}

// Loops of one role count as one if each operand has them one right inside the other.
static bool add_outer_loop(product *found, const cn_linear_op *linear, size_t loop) {
  int role = role_of(linear, loop);
  if (role == ROLE_COUNT) return false;
  for (size_t i = 0; i < OPERAND_COUNT; i++) {
    int64_t stride = linear->positions[i].strides[loop];
    if (found->extents[role] == 1) found->strides[i][role] = stride;
    if (stride < 0 || stride != found->strides[i][role] * found->extents[role]) return false;
  }
  found->extents[role] *= linear->structured.extents.items[loop];
  return true;
}

static bool is_matrix(const product *found, size_t operand) {
  const int64_t *strides = found->strides[operand];
  int rows = sides[operand][0], columns = sides[operand][1];
  return (strides[columns] == 1 && strides[rows] >= found->extents[columns]) ||
         (strides[rows] == 1 && strides[columns] >= found->extents[rows]);
}

static bool find_product(cn_arena *arena, cn_op *op, product *out_product) {
  cn_linear_op linear;
  if (op->id != CN_LINALG_GENERIC || op->operands.count != OPERAND_COUNT || op->results.count != 1 ||
      !cn_linear_op_read(arena, op, &linear) || linear.points < FEWEST_POINTS ||
      !sums_products(cn_op_body(op, 0)) || !starts_from_zero(cn_operand(op, RESULT)) ||
      !cn_writes_densely(&linear))
    return false;
  *out_product = (product){.extents = {1, 1, 1, 1}};
  for (size_t loop = linear.structured.extents.count; loop--;)
    if (linear.structured.extents.items[loop] > 1 && !add_outer_loop(out_product, &linear, loop))
      return false;
  for (int role = ROWS; role < ROLE_COUNT; role++)
    if (out_product->extents[role] < SHORTEST_SIDE) return false;
  for (size_t i = 0; i < OPERAND_COUNT; i++)
    if (linear.positions[i].offset || !is_matrix(out_product, i)) return false;
  return has_library_types(op);
}

static void outline(cn_symbol_table *symbols, cn_op *op, const product *found) {
  cn_builder builder = cn_builder_before(op), detached = cn_builder_at_end(&builder, NULL);
  cn_context *context = builder.context;
  cn_values inputs = cn_linalg_generic_inputs(op);
  cn_types results = cn_types_of(symbols->arena, op->results);
  cn_op *declaration =
      cn_func_func_build(&detached, cn_string_attr(context, cn_text("product")),
                         cn_function_type(context, cn_types_of(symbols->arena, inputs), results));
  cn_func_func_set_sym_visibility(declaration, cn_string_attr(context, cn_text("private")));
  cn_set_backend(declaration, CN_LIBRARY_BACKEND);
  int64_t numbers[sizeof *found / sizeof(int64_t)];
  memcpy(numbers, found, sizeof numbers);
  cn_op_set_attr(declaration, PRODUCT_ATTR,
                 cn_i64_array_attr(context, (cn_i64s){numbers, CN_COUNT(numbers)}));
  cn_op_replace(op,
                cn_func_call_build(&builder, results, inputs, cn_symbol_add(symbols, declaration))->results);
}

static cairn_status *outline_products(const cn_pass_run *run, cn_op *root) {
  cn_symbol_table symbols = cn_symbol_table_make(run->scratch, root);
  cn_op_list ops = {0};
  cn_collect_structured(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    product found;
    if (find_product(run->scratch, ops.items[i], &found)) outline(&symbols, ops.items[i], &found);
  }
  cn_erase_dead_ops_inside(root);
  return NULL;
}

const cn_pass cn_plan_outline_products_pass = {
    .name = "plan-outline-products",
    .doc = "Leaves large matrix products with nothing fused into them to the GPU's library.",
    .needs_module = true,
    .run = outline_products};

bool cn_lower_product(cn_services *services, const cn_op *declaration, cn_op *call) {
  product described;
  cn_attr numbers = cn_op_attr(declaration, PRODUCT_ATTR);
  if (!numbers || numbers->data.size != sizeof described || call->operands.count != OPERAND_COUNT)
    return false;
  memcpy(&described, numbers->data.data, sizeof described);
  cn_arena *arena = services->symbols.arena;
  cn_builder builder = cn_builder_before(call);
  cn_value_list members = {0};
  CN_PUSH(arena, &members, cn_build_index(&builder, element_of(cn_operand(call, LEFT))));
  CN_PUSH(arena, &members, cn_build_index(&builder, element_of(cn_operand(call, RESULT))));
  for (int role = 0; role < ROLE_COUNT; role++)
    CN_PUSH(arena, &members, cn_build_index(&builder, described.extents[role]));
  for (size_t i = 0; i < OPERAND_COUNT; i++) {
    CN_PUSH(arena, &members, cn_operand(call, i));
    const int roles[] = {BATCH, sides[i][0], sides[i][1]};
    for (size_t j = 0; j < CN_COUNT(roles); j++)
      CN_PUSH(arena, &members, cn_build_index(&builder, described.strides[i][roles[j]]));
  }
  cn_build_service_call(services, &builder, CN_GPU_MULTIPLY, CN_SPAN(cn_values, members), CN_NO_TYPES);
  cn_op_erase(call);
  return true;
}
