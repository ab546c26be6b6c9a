// Where the parts of a tensor lie, in terms of devices alone, so that shardings on different meshes compare.
#ifndef CN_SHARDING_H
#define CN_SHARDING_H
#include "ir/symbol_table.h"
#include "transform/collectives/grid.h"

// A way to give each device one of `count` parts, each part to equally many: an axis of a mesh, or several.
// It is an array<i64> of the count and then each device's part, so equal splits are equal pointers. Null is
// the split into one part.
typedef cn_attr cn_split;

// Device d gets part parts[d].
cn_split cn_split_make(cn_arena *arena, cn_context *context, int64_t count, cn_i64s parts);
static inline int64_t cn_split_count(cn_split split) { return split ? cn_attr_i64s(split).items[0] : 1; }
static inline cn_i64s cn_split_parts(cn_split split) {
  return (cn_i64s){cn_attr_i64s(split).items + 1, cn_attr_i64s(split).count - 1};
}
// Whether every pair of their parts is equally common, as for different axes of a mesh.
bool cn_splits_are_independent(cn_arena *arena, cn_split a, cn_split b);
// Cuts each part of `major` by `minor`, which must be independent of it.
cn_split cn_split_join(cn_arena *arena, cn_split major, cn_split minor);
// Whether `split` is the join of `major` and something, and what that is.
bool cn_split_refines(cn_split split, cn_split major);
cn_split cn_split_minor(cn_arena *arena, cn_split split, cn_split major);
// Groups with one device for each part of `along`, in order, whose members agree on their part of `fixed`.
cn_groups cn_split_groups(cn_arena *arena, cn_split along, cn_split fixed);

// All its splits are independent.
typedef struct cn_sharding {
  cn_split *dimensions;
  size_t rank;
  cn_split terms; // The tensor is the sum of what the parts of this split hold.
} cn_sharding;

// Every device has the whole of a value of this type.
cn_sharding cn_replicated(cn_arena *arena, cn_type type);
cn_sharding cn_sharding_copy(cn_arena *arena, cn_sharding sharding);
bool cn_shardings_equal(cn_sharding a, cn_sharding b);
// The join of all its splits.
cn_split cn_sharding_joined(cn_arena *arena, cn_sharding sharding);
cn_type cn_local_type(cn_arena *arena, cn_type whole, cn_sharding sharding);
// As XLA writes one: "{replicated}" or "{devices=[2,1]0,1}".
cairn_text cn_sharding_text(cn_arena *arena, cn_sharding sharding);

// ---- annotation.c

typedef struct cn_annotation_reader {
  cn_arena *arena;
  const cn_symbol_table *meshes;
  int64_t device_count;
  const cn_op *op;    // For errors.
  cn_attrs left_out;  // The names of axes to ignore.
  cn_split forbidden; // The axes of the manual computations around the op.
} cn_annotation_reader;

// Reads a #sdy.sharding for a value of `type`. A split that does not divide its dimension is an error if it
// must be exact, and is otherwise left out. Bit i of `out_closed` says that dimension i is not to change.
cairn_status *cn_read_sharding(const cn_annotation_reader *reader, cn_attr attr, cn_type type,
                               bool must_be_exact, cn_sharding *out_sharding, uint64_t *out_closed);
// The join of the axes of these names, on the mesh of a #sdy.sharding.
cairn_status *cn_read_axes(const cn_annotation_reader *reader, cn_attr attr, cn_attrs names,
                           cn_split *out_split);
// The one device that an op's sdy.sharding puts it on, or -1.
int64_t cn_only_device(const cn_symbol_table *meshes, const cn_op *op);
// Cuts `split` further by an axis of a #sdy.mesh. `part` is empty for the whole axis.
cairn_status *cn_join_axis(const cn_annotation_reader *reader, cn_attr mesh, cn_attr name, cn_i64s part,
                           cn_split *split);

// ---- mesh_groups.c

// Whether `op` is a collective whose replica_groups are axes of a mesh.
bool cn_has_mesh_groups(const cn_op *op);
cairn_status *cn_tabulate_mesh_groups(cn_annotation_reader reader, cn_op *op);
#endif
