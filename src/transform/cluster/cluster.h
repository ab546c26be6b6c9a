// Clusters: groups of structured ops that can be computed tile by tile, so that what passes between them
// stays in cache.
//
// The ops of a cluster share its axes. An axis is a parallel loop of each of them, along which each reads
// from the others only what they wrote at the same position. A product and its bias share all of the
// product's parallel loops; the ops of a softmax share its rows; those of attention share its heads and
// queries.
#ifndef CN_CLUSTER_H
#define CN_CLUSTER_H
#include "analysis/access.h"
#include "support/target.h"

// On each op of a kernel: array<i64> of the loop that is each axis.
#define CN_AXES_ATTR "plan.axes"

typedef struct cn_cluster cn_cluster;

typedef struct cn_cluster_member {
  cn_linear_op linear;
  cn_cluster *cluster;
  int64_t *axis_loops;
  double work;
} cn_cluster_member;

struct cn_cluster {
  CN_LIST(cn_cluster_member *) members; // In program order.
  size_t axis_count;
  cn_op *place;   // The member where the whole cluster runs.
  bool is_pinned; // Something after `place` needs the cluster to have run.
  bool is_closed; // On a GPU: its one member must stay alone.
  double work;
};

typedef CN_LIST(cn_cluster *) cn_clusters;

// Makes a structured op of each fill and large splat that is needed in memory, so that it gets a kernel.
void cn_expose_fills(cn_arena *arena, const cn_op *function);
// Makes the large elementwise ops that compute a result from its donor update that in place.
void cn_update_donors_in_place(cn_arena *arena, const cn_op *function);
// A detached kernel that takes the operands of a memref.copy, or of a linalg.fill of a memref, and does as
// it.
cn_op *cn_build_moving_kernel(cn_arena *arena, const cn_op *op);
// Puts every structured op in `root` that has static extents, linear maps and no effects in one cluster.
cn_clusters cn_find_clusters(cn_arena *arena, const cn_target *target, const cn_op *root);
#endif
