/* A CBLAS of 64-bit integers, which aborts on any call that could make a real one's bits vary.
 *
 * THREADED: it has OpenBLAS's, MKL's and OpenMP's thread counts, which must be 1 in a call and as
 * they were at exit. SERIAL: it must have one caller at a time. PARTIAL: it lacks cblas_sgemv. */
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef int64_t Int;

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "mock BLAS: %s\n", what);
  abort();
}

#ifdef THREADED
enum { cores = 8 };
static int process_threads = cores;
static __thread int openmp_threads = cores;
static __thread int mkl_threads = 0;

int openblas_get_num_threads(void) { return process_threads; }
void openblas_set_num_threads(int count) { process_threads = count; }
int omp_get_max_threads(void) { return openmp_threads; }
void omp_set_num_threads(int count) { openmp_threads = count; }
int MKL_Set_Num_Threads_Local(int count) {
  const int before = mkl_threads;
  mkl_threads = count;
  return before;
}

__attribute__((destructor)) static void check_restored(void) {
  require(process_threads == cores && openmp_threads == cores && mkl_threads == 0,
          "a thread count was not put back");
}

static void check_caller(void) {
  require(process_threads == 1 && openmp_threads == 1 && mkl_threads == 1, "called with threads");
}
#elif defined(SERIAL)
int openblas_get_parallel(void) { return 0; }

static void check_caller(void) {
  static int callers = 0;
  require(__atomic_add_fetch(&callers, 1, __ATOMIC_SEQ_CST) == 1, "two callers at once");
  for (int turn = 0; turn < 20; ++turn) sched_yield();
  __atomic_sub_fetch(&callers, 1, __ATOMIC_SEQ_CST);
}
#else
static void check_caller(void) {}
#endif

static void check_operand(const float* data, Int elements) {
  require((uintptr_t)data % 64 == 0, "an operand is not aligned");
  require(elements > 0 && elements <= INT32_MAX, "a size does not suit 32-bit integers");
}

void cblas_saxpy(Int n, float alpha, const float* x, Int x_step, float* y, Int y_step) {
  check_caller();
  check_operand(y, n);
  for (Int at = 0; at < n; ++at) y[at * y_step] += alpha * x[at * x_step];
}

void cblas_stbmv(int order, int triangle, int transpose, int diagonal, Int n, Int bands,
                 const float* a, Int a_step, float* x, Int x_step) {
  require(order == 102 && triangle == 121 && transpose == 112 && diagonal == 131 && bands == 0,
          "only a diagonal is implemented");
  check_caller();
  check_operand(x, n);
  for (Int at = 0; at < n; ++at) x[at * x_step] *= a[at * a_step];
}

void cblas_sgemm(int order, int transpose_a, int transpose_b, Int m, Int n, Int k, float alpha,
                 const float* a, Int a_step, const float* b, Int b_step, float beta, float* c,
                 Int c_step) {
  require(order == 101 && transpose_a == 111 && transpose_b == 111, "only rows are implemented");
  check_caller();
  check_operand(a, m * a_step);
  check_operand(b, k * b_step);
  check_operand(c, m * c_step);
  for (Int row = 0; row < m; ++row) {
    for (Int column = 0; column < n; ++column) {
      float sum = 0;
      for (Int term = 0; term < k; ++term)
        sum += a[row * a_step + term] * b[term * b_step + column];
      c[row * c_step + column] = alpha * sum + beta * c[row * c_step + column];
    }
  }
}

#ifndef PARTIAL
void cblas_sgemv(int order, int transpose, Int m, Int n, float alpha, const float* a, Int a_step,
                 const float* x, Int x_step, float beta, float* y, Int y_step) {
  cblas_sgemm(order, transpose, 111, m, 1, n, alpha, a, a_step, x, x_step, beta, y, y_step);
}
#endif
