/* Sums and matrix products across the ranks of an MPI communicator, with the bits that one process
 * gives: for any number of ranks, any split, and any mix of devices. Link libisobit_mpi.
 *
 * Each call is collective, as MPI's own are: all ranks of `comm` make it, in the same order, under
 * MPI's rules for threads. If the ranks disagree about what to compute, or one of them fails, all
 * return the same status and message, and `comm` stays usable. A failure of MPI itself goes to the
 * communicator's error handler first.
 *
 * `device` holds this rank's tensors. `result` is made there, in C order, and is the same on every
 * rank; the caller owns its buffer. Of `call`, the op, the attributes and `out_dtype` must agree.
 * Fast mode runs exact. */
#ifndef ISOBIT_MPI_H
#define ISOBIT_MPI_H

#include <isobit/call.h>
#include <mpi.h>

/* The op "sum" or "mean", with no attributes, of all ranks' contributions. Each rank's lie along
 * the first axis of `x`, which may be empty; the result has the other axes. */
ISOBIT_EXPORT isobit_status isobit_mpi_allreduce(MPI_Comm comm, isobit_device device,
                                                 const isobit_call* call, const isobit_tensor* x,
                                                 isobit_tensor* result);

/* How the matrices are shared out, once any transposes are applied. A share may be empty. */
typedef uint32_t isobit_mpi_split;
/* Each rank has some rows of a, all of b, and the bias of its rows. Rank 0's rows come first. */
#define ISOBIT_MPI_SPLIT_ROWS 1u
/* Each rank has some columns of a, those rows of b, and the whole bias, which counts once. */
#define ISOBIT_MPI_SPLIT_TERMS 2u

/* The op "matmul", of the inputs a, b and an optional bias. a and b have two axes each. */
ISOBIT_EXPORT isobit_status isobit_mpi_matmul(MPI_Comm comm, isobit_device device,
                                              const isobit_call* call, isobit_mpi_split split,
                                              const isobit_tensor* inputs, uint32_t input_count,
                                              isobit_tensor* result);

/* Takes the place of either call on a rank that cannot make it, so that the others fail too and do
 * not wait. `status` is not ISOBIT_OK. */
ISOBIT_EXPORT isobit_status isobit_mpi_fail(MPI_Comm comm, isobit_status status,
                                            const char* message);

/* Why this thread's last call of this header failed, and on which rank. It lasts until the next
 * failure. */
ISOBIT_EXPORT const char* isobit_mpi_last_error(void);

#endif
