// Sparse matrices and the solvers.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <isobit/cpp/solve.hpp>

#include "host/python/native/bindings.hpp"
#include "host/python/native/bridge.hpp"
#include "host/python/native/host_bytes.hpp"
#include "host/python/native/place.hpp"

namespace isobit::python {
namespace {

Csr matrix_of(const std::vector<View>& parts, int64_t column_count) {
  return {parts.at(0).tensor, parts.at(1).tensor, parts.at(2).tensor, column_count};
}

void check_matrix(const std::vector<View>& parts, int64_t column_count) {
  const WithoutGil released;
  matrix_of(parts, column_count);
}

// The indices are i64.
std::vector<View> from_triplets(Place& place, int64_t row_count, int64_t column_count, Dtype dtype,
                                nb::handle rows, nb::handle columns, nb::handle values) {
  const HostBytes row_data(rows);
  const HostBytes column_data(columns);
  const HostBytes value_data(values);
  const size_t count = row_data.bytes().size() / sizeof(int64_t);
  if (column_data.bytes().size() != row_data.bytes().size() ||
      value_data.bytes().size() != count * element_bytes(dtype)) {
    refuse("the matrix's rows, columns and values differ in length");
  }
  const isobit_csr_source source{.size = sizeof source,
                                 .index_dtype = ISOBIT_I64,
                                 .dtype = dtype,
                                 .row_count = row_count,
                                 .column_count = column_count,
                                 .entry_count = static_cast<int64_t>(count),
                                 .rows = row_data.bytes().data(),
                                 .columns = column_data.bytes().data(),
                                 .values = value_data.bytes().data()};
  const WithoutGil released;
  isobit_csr raw;
  check(isobit_csr_from_triplets(place.device().raw(), &source, &raw));
  const Csr matrix(place.device().handle(), raw);
  return {{&place, matrix.offsets()}, {&place, matrix.columns()}, {&place, matrix.values()}};
}

// Between a run's iterations: calls the user's function, and lets Ctrl-C through.
class Progress {
 public:
  explicit Progress(nb::handle function) : function_(function) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { current = outer_; }

  static bool report(int64_t iteration, double estimate) {
    const auto now = std::chrono::steady_clock::now();
    const nb::handle function = current->function_;
    // Beside a busy thread, the GIL takes milliseconds to get.
    if (function.is_none() && now - current->last_ < std::chrono::milliseconds(100)) return true;
    current->last_ = now;
    const WithGil locked;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (function.is_none()) return true;
    const nb::object answer = call_python(function, nb::int_(iteration), nb::float_(estimate));
    return answer.is_none() || static_cast<bool>(nb::bool_(answer));
  }

 private:
  static inline thread_local Progress* current = nullptr;

  nb::handle function_;
  Progress* outer_ = std::exchange(current, this);
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

Solver make_solver(const std::vector<View>& parts, int64_t column_count,
                   const std::optional<std::string>& method, const std::string& preconditioner,
                   double tolerance, int64_t max_iterations, uint32_t restart, double shift,
                   double threshold, uint32_t threads) {
  const WithoutGil released;
  return Solver(matrix_of(parts, column_count),
                {method, preconditioner, tolerance, max_iterations, restart, shift, threshold,
                 threads, Progress::report});
}

nb::tuple run_solver(Solver& solver, const View& b, nb::handle function) {
  const Solution solution = [&] {
    const Progress progress(function);
    const WithoutGil released;
    return solver.solve(b.tensor);
  }();
  return nb::make_tuple(View{b.place, solution.x}, solution.converged(), solution.iterations,
                        solution.residual, solution.outcome_name, solution.reason, solution.method);
}

void update_solver(Solver& solver, const View& values) {
  const WithoutGil released;
  solver.update(values.tensor);
}

}  // namespace

void bind_sparse(nb::module_& module) {
  module.def("check_matrix", check_matrix);
  module.def("from_triplets", from_triplets);
  module.def("make_solver", make_solver);
  nb::class_<Solver>(module, "Solver")
      .def("solve", run_solver, nb::arg("b"), nb::arg("progress").none())
      .def("update", update_solver);
}

}  // namespace isobit::python
