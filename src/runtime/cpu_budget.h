// How many threads this process can keep busy.
#ifndef CN_CPU_BUDGET_H
#define CN_CPU_BUDGET_H

// The CPUs in the calling thread's affinity mask, or fewer if a cgroup's quota says so.
int cn_cpu_budget(void);

// The tightest quota, in whole CPUs and at least one, on the way from the process's cgroup (v1 or v2) to the
// root. INT_MAX if there is none. `membership` is a file like /proc/self/cgroup, `mount` a folder like
// /sys/fs/cgroup.
int cn_cgroup_quota(const char *membership, const char *mount);
#endif
