// Eigen's sparse product, which uses OpenMP, and its triangular solve, which has one thread.
#include <stdexcept>

#include "tools/bench/peers/sparse.hpp"

#if __has_include(<Eigen/SparseCore>)
#include <Eigen/SparseCore>

namespace isobit::bench {
namespace {

template <class T>
using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;

template <class T>
Eigen::Map<const Eigen::SparseMatrix<T, Eigen::RowMajor, int32_t>> matrix_of(
    const SparseArrays& arrays) {
  const int32_t rows = arrays.rows();
  return {
      rows, rows, arrays.offsets()[rows], arrays.offsets(), arrays.columns(), arrays.values<T>()};
}

template <class T>
ISOBIT_WITH_FMA void multiply(const SparseArrays& arrays) {
  const Eigen::Map<const Vector<T>> x(arrays.vector<T>(), arrays.rows());
  Eigen::Map<Vector<T>> y(arrays.output<T>(), arrays.rows());
  y.noalias() = matrix_of<T>(arrays) * x;
}

ISOBIT_WITH_FMA void solve(const SparseArrays& arrays) {
  Eigen::Map<Vector<double>> x(arrays.output<double>(), arrays.rows());
  x = Eigen::Map<const Vector<double>>(arrays.vector<double>(), arrays.rows());
  matrix_of<double>(arrays).triangularView<Eigen::Lower>().solveInPlace(x);
}

}  // namespace

Contender eigen_peer(const Workload& work) {
  return SparseArrays(work).peer(
      "Eigen", work.threads,
      [solves = work.op == "trsv", in_f64 = work.dtype == ISOBIT_F64](const SparseArrays& arrays) {
        if (solves) return solve(arrays);
        in_f64 ? multiply<double>(arrays) : multiply<float>(arrays);
      });
}

}  // namespace isobit::bench
#else
isobit::bench::Contender isobit::bench::eigen_peer(const Workload&) {
  throw std::runtime_error("built without Eigen; install libeigen3-dev");
}
#endif
