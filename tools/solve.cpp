#include <fmt/format.h>
#include <unistd.h>

#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "tools/arguments.hpp"
#include "tools/terminal.hpp"
#include "tools/timing.hpp"

namespace isobit::tool {
namespace {

std::optional<double> real_number(const Arguments& arguments, const std::string& flag) {
  const std::optional<std::string> text = arguments.text(flag);
  if (!text) return std::nullopt;
  double value = 0;
  const auto [end, failure] = std::from_chars(text->data(), text->data() + text->size(), value);
  if (failure != std::errc() || end != text->data() + text->size() || !std::isfinite(value)) {
    refuse(fmt::format("--{} takes a finite number, such as 1e-6, not '{}'", flag, *text));
  }
  return value;
}

SolveOptions read_options(const Arguments& arguments) {
  const std::optional<double> tolerance = real_number(arguments, "tolerance");
  if (tolerance && *tolerance <= 0) {
    refuse(fmt::format("--tolerance is {}, but must be above 0", *tolerance));
  }
  const auto count = [&](const char* flag, uint32_t most) {
    return static_cast<uint32_t>(arguments.number(flag, 1, most).value_or(0));
  };
  return {
      .method = arguments.text("method"),
      .preconditioner = arguments.text("precondition").value_or("none"),
      .tolerance = tolerance.value_or(0),
      .max_iterations =
          arguments.number("max-iterations", 0, INT64_MAX).value_or(ISOBIT_DEFAULT_MAX_ITERATIONS),
      .restart = count("restart", ISOBIT_MAX_RESTART),
      .shift = real_number(arguments, "shift").value_or(0),
      .threshold = real_number(arguments, "threshold").value_or(0),
      .threads = count("threads", ISOBIT_MAX_THREADS)};
}

// Of an f64 or f32 tensor.
std::vector<double> reals_of(const Tensor& values) {
  if (values.dtype() == ISOBIT_F64) return values.to_vector<double>();
  const std::vector<float> narrow = values.to_vector<float>();
  return {narrow.begin(), narrow.end()};
}

bool is_finite(double value) { return std::isfinite(value); }

std::string place_in_matrix(const Csr& a, int64_t entry) {
  const auto indices = [](const Tensor& tensor) {
    return cast(tensor, ISOBIT_I64).to_vector<int64_t>();
  };
  const std::vector<int64_t> offsets = indices(a.offsets());
  return fmt::format("in row {}, column {}, counted from 0",
                     std::ranges::upper_bound(offsets, entry) - offsets.begin() - 1,
                     indices(a.columns())[entry]);
}

// place(index) says where an element is in the file.
template <class Place>
Tensor real_values(const Tensor& values, const std::string& path, Dtype as, uint32_t threads,
                   Place place) {
  if (is_complex(values.dtype())) refuse(path + " is complex, but the solvers take real systems");
  if (as == ISOBIT_NO_DTYPE || as == values.dtype()) return values;
  Tensor result = cast(values, as, {.threads = threads});
  // No other dtype goes beyond f32's range.
  if (values.dtype() != ISOBIT_F64) return result;
  const std::vector<float> narrow = result.to_vector<float>();
  const int64_t index = std::ranges::find_if_not(narrow, is_finite) - narrow.begin();
  if (index == result.size()) return result;
  // The solver names a value that was never finite.
  const double given = values.to_vector<double>()[index];
  if (!is_finite(given)) return result;
  refuse(fmt::format(
      "the cast to f32 overflows, since {} holds {} {}; scale the system, or use --as f64", path,
      given, place(index)));
}

Tensor times_ones(const Csr& a, uint32_t threads) {
  const Settings ones{.attributes = {{"shape", a.column_count()}, {"value", 1.0}},
                      .out_dtype = a.dtype(),
                      .threads = threads};
  Tensor b = spmv(a, run(a.device(), "full", {}, ones), {.threads = threads});
  const std::vector<double> sums = reals_of(b);
  const auto row = std::ranges::find_if_not(sums, is_finite);
  if (row != sums.end() && std::ranges::all_of(reals_of(a.values()), is_finite)) {
    refuse(fmt::format(
        "A times ones, the default b, overflows {} in row {}, counted from 0; give an RHS file "
        "after the matrix",
        dtype_name(a.dtype()), row - sums.begin()));
  }
  return b;
}

Tensor right_hand_side(const Arguments& arguments, const Csr& a, uint32_t threads) {
  if (arguments.operands().size() == 1) return times_ones(a, threads);
  const std::string& path = arguments.operands()[1];
  const Dtype as = arguments.dtype("as");
  Tensor b = real_values(load(path, a.device(), as), path, as, threads,
                         [](int64_t index) { return fmt::format("at index {}", index); });
  if (b.dtype() != a.dtype()) {
    refuse(fmt::format("the matrix is {} but {} is {}; --as f64 or --as f32 casts both",
                       dtype_name(a.dtype()), path, dtype_name(b.dtype())));
  }
  return b;
}

// One changing line on a terminal. Elsewhere a few lines, unless a program is reading.
class ResidualDisplay {
 public:
  ResidualDisplay(int64_t limit, bool logs) : limit_(limit), logs_(logs) {}

  void show(int64_t iteration, double estimate) {
    const auto now = std::chrono::steady_clock::now();
    if (now >= next_) {
      next_ = now + std::chrono::milliseconds(100);
      progress_.show(iteration - 1, limit_, fmt::format("residual {:.3e}", estimate));
    }
    if (logs_ && iteration % step_ == 0) {
      fmt::print(stderr, "iteration {}: residual {:.3e}\n", iteration, estimate);
      if (iteration == 10 * step_) step_ = iteration;
    }
  }

 private:
  int64_t limit_;
  bool logs_;
  int64_t step_ = 1;
  std::chrono::steady_clock::time_point next_;
  Progress progress_;
};

Solution solve_in_view(const Csr& a, const Tensor& b, SolveOptions options, bool logs) {
  ResidualDisplay display(options.max_iterations.value_or(0), logs);
  options.progress = [&](int64_t iteration, double estimate) {
    display.show(iteration, estimate);
    return true;
  };
  try {
    return solve(a, b, options);
  } catch (const Error& error) {
    if (error.status() != ISOBIT_NUMERICAL) throw;
    refuse(fmt::format(
        "{}\n--shift S adds S to the preconditioner's diagonal, and leaves the system as it is; "
        "{}or choose another --precondition",
        error.what(), options.threshold > 0 ? "or lower --threshold, " : ""));
  }
}

std::string remedy(const Solution& solution) {
  const std::string_view method = solution.method;
  const std::string wider = solution.x.dtype() == ISOBIT_F32 ? "--as f64, " : "";
  const std::string other = method == "gmres" ? "a larger --restart"
                            : method == "cg"  ? "--method bicgstab if the matrix is not symmetric"
                                              : "--method gmres";
  switch (solution.outcome) {
    case ISOBIT_SOLVE_LIMIT:
      if (solution.residual < 1)
        return "more --max-iterations, another --precondition, or " + other;
      // The run has gained nothing on x = 0, so a longer one is unlikely to.
      return method == "cg" ? "--method bicgstab or --method gmres, since cg needs a symmetric "
                              "positive definite matrix"
                            : "another --precondition, or " + other;
    case ISOBIT_SOLVE_STAGNATED:
      return wider + "a larger --tolerance, another --precondition, or " + other;
    case ISOBIT_SOLVE_INDEFINITE: return "--method bicgstab or --method gmres";
    default: return wider + "another --method or --precondition; the matrix may be singular";
  }
}

int solve_system(const Arguments& arguments) {
  const std::vector<std::string>& files = arguments.operands();
  if (files.empty() || files.size() > 2) {
    refuse("solve takes a matrix, and at most one right-hand side; see `isobit solve --help`");
  }
  const SolveOptions options = read_options(arguments);
  const Dtype as = arguments.dtype("as");
  if (as != ISOBIT_NO_DTYPE && as != ISOBIT_F64 && as != ISOBIT_F32) {
    refuse("--as is " + dtype_name(as) + ", but the solvers work in f64 or f32");
  }
  const std::optional<std::string> path = arguments.text("output");
  if (path) check(isobit_check_format(path->c_str(), as == ISOBIT_NO_DTYPE ? ISOBIT_F64 : as));
  const Device device = arguments.device();

  Csr a = load_csr(files[0], device);
  a = a.with_values(real_values(a.values(), files[0], as, options.threads,
                                [&](int64_t entry) { return place_in_matrix(a, entry); }));
  const Tensor b = right_hand_side(arguments, detail::square("solve", a), options.threads);
  // Before the work, so that a path that cannot be written costs none.
  std::optional<PendingFile> file;
  if (path) file.emplace(*path);
  const bool logs = !arguments.has("json") && isatty(STDERR_FILENO) == 0;
  Solution solution{};
  const double seconds = seconds_of([&] { solution = solve_in_view(a, b, options, logs); });

  const std::string digest = digest_text(solution.x.digest());
  if (file) file->write(solution.x);
  if (arguments.has("json")) {
    print_json({{"converged", solution.converged()},
                {"iterations", solution.iterations},
                {"residual", solution.residual},
                {"digest", digest},
                {"outcome", solution.outcome_name},
                {"reason", solution.reason},
                {"method", solution.method},
                {"precondition", options.preconditioner},
                {"dtype", dtype_name(a.dtype())},
                {"seconds", seconds},
                {"device", device.id()}});
  } else {
    print(verdict_text(solution.converged(), solution.converged() ? "converged" : "not converged"));
    print_table({{"method", fmt::format("{}, preconditioner {}, {}", solution.method,
                                        options.preconditioner, dtype_name(a.dtype()))},
                 {"iterations", std::to_string(solution.iterations)},
                 {"residual", fmt::format("{:.3e}", solution.residual)},
                 {"digest", digest},
                 {"time", duration_text(seconds) + " on " + device.id()}});
  }
  finish_output();
  if (file) file->commit();
  if (solution.converged()) return 0;
  fmt::print(stderr, "isobit: {}; try {}\n", solution.reason, remedy(solution));
  return check_failed;
}

}  // namespace

Command solve_command() {
  return {"solve",
          "MATRIX [RHS] ",
          "Solve A x = b for a sparse .mtx matrix; b is A times ones by default.",
          "isobit solve A.mtx b.npy --method cg --precondition ic0 -o x.npy",
          {{"output,o", "FILE", "write x, also if it has not converged"},
           {"method", "M", "cg, bicgstab or gmres; by default cg with ic0, and otherwise bicgstab"},
           {"precondition,preconditioner", "P", "none (the default), jacobi, ic0 or ilu0"},
           {"tolerance", "T", "for |b - A x| / |b|; by default 1e-8 in f64 and 1e-5 in f32"},
           {"max-iterations", "N", "10000 by default"},
           {"restart", "N", "the iterations in a cycle of gmres; 30 by default"},
           {"shift", "S", "add this to the preconditioner's diagonal"},
           {"threshold", "T", "refuse a preconditioner with a pivot that is not above this"},
           device_flag,
           option_flag,
           {"threads", "N", "the CPU's threads; one for each core by default"},
           {"as", "DTYPE", "cast the matrix and b to f32 or f64 first"}},
          solve_system};
}

}  // namespace isobit::tool
