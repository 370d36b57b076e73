/* Iterative solvers for A x = b, in f64 and f32. Each follows a recipe (docs/solvers.md), so it
 * stops at the same iteration, with the same bits, on every device and thread count. */
#ifndef ISOBIT_SOLVE_H
#define ISOBIT_SOLVE_H

#include <isobit/sparse.h>

#define ISOBIT_MAX_RESTART 10000u
#define ISOBIT_DEFAULT_MAX_ITERATIONS 10000
/* A limit of 0, since max_iterations = 0 is the default. */
#define ISOBIT_NO_ITERATIONS (-1)

/* Called after each iteration, counted from 1, on the solving thread and in the default
 * floating-point environment. `estimate` is the method's own idea of the residual, and may be
 * infinite or NaN. Any answer but 0 stops the run. */
typedef int32_t (*isobit_solve_progress)(void* context, int64_t iteration, double estimate);

/* Zero is every field's default: isobit_solve_options options = {.size = sizeof options}; */
typedef struct isobit_solve_options {
  uint32_t size;
  uint32_t threads;           /* It changes no bit of the result. */
  const char* method;         /* "cg", "bicgstab" or "gmres"; "cg" with "ic0", else "bicgstab". */
  const char* preconditioner; /* "none", the default, "jacobi", "ic0" or "ilu0". */
  double tolerance;           /* For |b - A x| / |b|; 1e-8 in f64 and 1e-5 in f32. */
  int64_t max_iterations;     /* ISOBIT_DEFAULT_MAX_ITERATIONS. */
  uint32_t restart;           /* For "gmres" alone; 30. */
  uint32_t reserved;
  double shift; /* These two are the preconditioner's, as for the op ilu0. A is not shifted. */
  double threshold;
  isobit_solve_progress progress;
  void* context;
} isobit_solve_options;

/* How a run ended. */
#define ISOBIT_SOLVE_CONVERGED 1u
#define ISOBIT_SOLVE_LIMIT 2u      /* It took max_iterations. */
#define ISOBIT_SOLVE_STOPPED 3u    /* By `progress`. */
#define ISOBIT_SOLVE_STAGNATED 4u  /* The residual no longer falls. */
#define ISOBIT_SOLVE_BREAKDOWN 5u  /* The method has no next step. */
#define ISOBIT_SOLVE_INDEFINITE 6u /* "cg" needs a positive definite matrix and preconditioner. */
#define ISOBIT_SOLVE_OVERFLOW 7u   /* x or its residual left the dtype's range. */

/* Set `size` first. The texts live as long as the process. */
typedef struct isobit_solve_result {
  uint32_t size;
  uint32_t outcome;
  int64_t iterations;
  double residual; /* |b - A x| / |b| in the 2-norm, recomputed from x. Finite; 0 if b is. */
  const char* outcome_name; /* Such as "converged" or "limit". */
  const char* reason;       /* The outcome in words. */
  const char* method;       /* The one that ran. */
} isobit_solve_result;

/* The matrix is square, and b is [n] or [n, 1], of its dtype and on its device. Neither may hold a
 * NaN or an infinity. `options` may be NULL. A failed pivot is ISOBIT_NUMERICAL.
 *
 * A run that does not converge is still ISOBIT_OK, and gives a finite x: look at the outcome. x has
 * the shape of b, and the caller owns its buffer. */
ISOBIT_EXPORT isobit_status isobit_solve(const isobit_csr* matrix, const isobit_tensor* b,
                                         const isobit_solve_options* options, isobit_tensor* x,
                                         isobit_solve_result* result);

/* The same in steps, to keep the analysis, the preconditioner and the work vectors for more
 * right-hand sides or new values. A solver serves one call at a time, and refuses a second. */
typedef struct isobit_solver {
  uint64_t handle;
} isobit_solver;

/* Makes the preconditioner. The solver keeps the matrix's buffers alive, and does not copy them.
 * `progress` and `context` must serve for as long as it is used. The caller owns the handle. */
ISOBIT_EXPORT isobit_status isobit_create_solver(const isobit_csr* matrix,
                                                 const isobit_solve_options* options,
                                                 isobit_solver* solver);
/* No run depends on an earlier one. */
ISOBIT_EXPORT isobit_status isobit_run_solver(isobit_solver solver, const isobit_tensor* b,
                                              isobit_tensor* x, isobit_solve_result* result);
/* Takes other values for the same pattern, or the same tensor after it was written to, and makes
 * the preconditioner again. After a failure, the solver refuses to run until an update succeeds. */
ISOBIT_EXPORT isobit_status isobit_update_solver(isobit_solver solver, const isobit_tensor* values);
ISOBIT_EXPORT isobit_status isobit_destroy_solver(isobit_solver solver);

#endif
