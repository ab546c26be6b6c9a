// Thread counts follow the affinity mask, and quotas in made-up cgroup trees.
#include "runtime/cpu_budget.h"
#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static void put(const char *path, const char *text) {
  for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
    mkdir(folder, 0700);
  }
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  fputs(text, file);
  fclose(file);
}

static int quota_for(const char *membership) {
  put("membership", membership);
  return cn_cgroup_quota("membership", ".");
}

static void takes_the_tightest_v2_quota_on_the_way_up(void **state) {
  (void)state;
  put("jobs/cpu.max", "350000 100000\n");
  put("jobs/a/cpu.max", "max 100000\n");
  put("jobs/b/cpu.max", "50000 100000\n");
  assert_int_equal(quota_for("0::/jobs/a\n"), 3);
  assert_int_equal(quota_for("0::/jobs/b\n"), 1);
  assert_int_equal(quota_for("0::/\n"), INT_MAX);
}

static void reads_v1_under_the_cpu_controller_only(void **state) {
  (void)state;
  put("cpu/web/cpu.cfs_quota_us", "100000\n");
  put("cpu/web/cpu.cfs_period_us", "50000\n");
  put("cpu/cpu.cfs_quota_us", "-1\n");
  put("cpu/cpu.cfs_period_us", "100000\n");
  assert_int_equal(quota_for("3:cpuset:/\n2:cpu,cpuacct:/web\n0::/\n"), 2);
  assert_int_equal(quota_for("3:cpuset:/web\n2:cpuacct,cpu:/\n"), INT_MAX);

  put("cpu/cpu.cfs_quota_us", "600000\n");
  assert_int_equal(quota_for("2:cpu:/docker/not-visible-inside\n"), 6);
  assert_int_equal(cn_cgroup_quota("absent", "."), INT_MAX);
}

static void follows_the_affinity_mask(void **state) {
  (void)state;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
  assert_int_equal(cn_cpu_budget(), 1);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
  (void)facts, (void)kind, (void)walk;
  return remove(path);
}

int main(void) {
  char folder[] = "/tmp/cairn-test-XXXXXX";
  if (!mkdtemp(folder) || chdir(folder)) return 1;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(takes_the_tightest_v2_quota_on_the_way_up),
      cmocka_unit_test(reads_v1_under_the_cpu_controller_only),
      cmocka_unit_test(follows_the_affinity_mask),
  };
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) || failures;
}
