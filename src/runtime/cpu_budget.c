// Reads the affinity mask and the cgroup files. More threads than the quota allows would get the whole
// process throttled in the middle of a kernel.
#include "runtime/cpu_budget.h"
#include "support/integers.h"
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Reads the first two words of a file as numbers. Anything else, such as "max" or a missing file, gives zero.
static void read_numbers(const char *folder, const char *name, int64_t out_numbers[2]) {
  char path[2 * PATH_MAX], line[64] = "";
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, "re");
  if (file) {
    if (!fgets(line, sizeof line, file)) line[0] = 0;
    fclose(file);
  }
  char *rest;
  out_numbers[0] = strtoll(line, &rest, 10);
  out_numbers[1] = strtoll(rest, NULL, 10);
}

static int64_t quota_of_folder(const char *folder, bool is_v2) {
  int64_t quota[2], period[2];
  read_numbers(folder, is_v2 ? "cpu.max" : "cpu.cfs_quota_us", quota);
  if (!is_v2) read_numbers(folder, "cpu.cfs_period_us", period);
  int64_t microseconds = is_v2 ? quota[1] : period[0];
  return quota[0] > 0 && microseconds > 0 ? cn_max(1, quota[0] / microseconds) : INT_MAX;
}

// A container often sees its own group at the root of the mount, where this walk ends.
static int64_t quota_of_group(const char *mount, char *group, bool is_v2) {
  int64_t least = INT_MAX;
  for (char *end = strchrnul(group, '\n'); end; end = strrchr(group, '/')) {
    *end = 0;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s%s", mount, is_v2 ? "" : "/cpu", group);
    least = cn_min(least, quota_of_folder(folder, is_v2));
  }
  return least;
}

static bool names_cpu_controller(char *controllers) {
  while (controllers)
    if (strcmp(strsep(&controllers, ","), "cpu") == 0) return true;
  return false;
}

int cn_cgroup_quota(const char *membership, const char *mount) {
  FILE *file = fopen(membership, "re");
  if (!file) return INT_MAX;
  int64_t least = INT_MAX;
  char line[PATH_MAX];
  while (fgets(line, sizeof line, file)) { // "hierarchy:controllers:group"; v2 names no controllers.
    char *group = line;
    strsep(&group, ":");
    char *controllers = strsep(&group, ":");
    if (!group) continue;
    bool is_v2 = !*controllers;
    if (is_v2 || names_cpu_controller(controllers))
      least = cn_min(least, quota_of_group(mount, group, is_v2));
  }
  fclose(file);
  return (int)least;
}

int cn_cpu_budget(void) {
  cpu_set_t mask[8]; // Room for the 8,192 CPUs that Linux can have.
  int cpus = sched_getaffinity(0, sizeof mask, mask) == 0 ? CPU_COUNT_S(sizeof mask, mask) : 1;
  return (int)cn_min(cpus, cn_cgroup_quota("/proc/self/cgroup", "/sys/fs/cgroup"));
}
