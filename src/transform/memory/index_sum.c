// Terms are added from the outermost inward, so an inner loop is left with one addition for each access.
#include "transform/memory/index_sum.h"
#include "dialect/arith/build.h"

typedef struct placement {
  cn_op *before;
  size_t levels; // How many regions lie between it and the user.
} placement;

// The outermost op around `user` that `value` is available to, short of leaving the function.
static placement outermost_place(cn_op *user, const cn_value *value) {
  placement place = {user, 0};
  while (place.before->block != cn_value_block(value) &&
         !cn_op_has_trait(cn_op_parent(place.before), CN_ISOLATED))
    place = (placement){cn_op_parent(place.before), place.levels + 1};
  return place;
}

// Folds constant terms into `constant`, sorts the others from the outside in, and returns their number.
static size_t sort_terms(cn_op *user, cn_index_term *terms, size_t count, uint64_t *constant) {
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    cn_index_term term = terms[i];
    int64_t known = 0;
    if (!term.scale || cn_constant_integer(term.value, &known)) {
      *constant += (uint64_t)known * (uint64_t)term.scale;
      continue;
    }
    size_t levels = outermost_place(user, term.value).levels, position = kept++;
    for (; position && outermost_place(user, terms[position - 1].value).levels < levels; position--)
      terms[position] = terms[position - 1];
    terms[position] = term;
  }
  return kept;
}

cn_value *cn_build_index_sum(cn_op *user, cn_index_term *terms, size_t count, int64_t constant) {
  uint64_t offset = (uint64_t)constant;
  count = sort_terms(user, terms, count, &offset);
  cn_builder builder = cn_builder_before(user);
  cn_value *sum = NULL;
  for (size_t i = 0; i < count; i++) {
    cn_value *term = terms[i].value;
    builder.before = outermost_place(user, term).before;
    builder.block = builder.before->block;
    if (terms[i].scale != 1)
      term = cn_arith_muli_build(&builder, term, cn_build_index(&builder, terms[i].scale));
    sum = sum ? cn_arith_addi_build(&builder, sum, term) : term;
  }
  if (sum && !offset) return sum;
  // The constant comes last, where a back end can make it part of the address.
  cn_value *rest = cn_build_index(&builder, (int64_t)offset);
  return sum ? cn_arith_addi_build(&builder, sum, rest) : rest;
}
