// limits THREADS: prints this machine's peak rate of f32 multiply-adds, for each vector width that it has,
// and the rate at which it reads memory.
#include "support/clock.h"
#include <immintrin.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TRIALS = 7, ROUNDS = 50000000, CHAINS = 12, STREAMS = 4, MEMORY_FLOATS = 1 << 27 };

// Independent chains, enough of them to hide the latency on every port.
#define FMA(kind, number) "vfmadd231ps %%" kind "14, %%" kind "15, %%" kind #number "\n"
#define FOUR_FMAS(kind, a, b, c, d) FMA(kind, a) FMA(kind, b) FMA(kind, c) FMA(kind, d)
#define ALL_FMAS(kind) FOUR_FMAS(kind, 0, 1, 2, 3) FOUR_FMAS(kind, 4, 5, 6, 7) FOUR_FMAS(kind, 8, 9, 10, 11)

// Not inlined, because the assembly uses the vector registers without telling the compiler.
__attribute__((noinline)) static void multiply_and_add(int lanes) {
  __asm__ volatile("vzeroall");
  if (lanes == 16)
    for (long i = 0; i < ROUNDS; i++) __asm__ volatile(ALL_FMAS("zmm"):::);
  else
    for (long i = 0; i < ROUNDS; i++) __asm__ volatile(ALL_FMAS("ymm"):::);
  __asm__ volatile("vzeroall");
}

static double gigaflops(int threads, int lanes) {
  double best = INFINITY;
  for (int trial = 0; trial < TRIALS; trial++) {
    double start = cn_clock_seconds();
#pragma omp parallel num_threads(threads)
    multiply_and_add(lanes);
    best = fmin(best, cn_clock_seconds() - start);
  }
  return 2.0 * lanes * CHAINS * ROUNDS * threads / best / 1e9;
}

static void read_streams(const float *data, size_t length) {
  for (size_t i = 0; i < length; i += 8) {
    __m256 sum = _mm256_load_ps(data + i) + _mm256_load_ps(data + length + i) +
                 _mm256_load_ps(data + 2 * length + i) + _mm256_load_ps(data + 3 * length + i);
    __asm__ volatile("" ::"x"(sum));
  }
}

static double gigabytes_per_second(int threads, const float *data) {
  size_t length = (size_t)MEMORY_FLOATS / threads / STREAMS / 8 * 8;
  double best = INFINITY;
  for (int trial = 0; trial < TRIALS; trial++) {
    double start = cn_clock_seconds();
#pragma omp parallel for num_threads(threads)
    for (int thread = 0; thread < threads; thread++) read_streams(data + thread * length * STREAMS, length);
    best = fmin(best, cn_clock_seconds() - start);
  }
  return (double)(threads * length * STREAMS * sizeof(float)) / best / 1e9;
}

int main(int argc, char **argv) {
  int threads = argc == 2 ? atoi(argv[1]) : 0;
  if (threads < 1) {
    fputs("usage: limits THREADS\n", stderr);
    return 2;
  }
  printf("AVX2: %.0f GFLOP/s\n", gigaflops(threads, 8));
  if (__builtin_cpu_supports("avx512f")) printf("AVX-512: %.0f GFLOP/s\n", gigaflops(threads, 16));
  float *data = aligned_alloc(64, MEMORY_FLOATS * sizeof(float));
  if (!data) return 1;
  memset(data, 1, MEMORY_FLOATS * sizeof(float));
  printf("memory: %.1f GB/s\n", gigabytes_per_second(threads, data));
  free(data);
}
