#include <isobit/solve.h>

#include <cmath>

#include "host/float_environment.hpp"
#include "host/solvers/iteration.hpp"

namespace isobit::host {
namespace {

struct Wording {
  const char* name;
  const char* reason;
};

// From ISOBIT_SOLVE_CONVERGED on.
constexpr Wording wordings[] = {
    {"converged", "the residual is within the tolerance"},
    {"limit", "the limit of iterations was reached"},
    {"stopped", "the progress callback stopped the run"},
    {"stagnated", "the residual no longer falls, or the dtype cannot show that it does"},
    {"breakdown", "the method broke down, on a coefficient that is zero or not finite"},
    {"indefinite", "the matrix or its preconditioner is not positive definite, as cg needs"},
    {"overflow", "x or its residual overflowed"}};

template <class Kind>
const Kind* find_kind(const char* role, std::span<const Kind> kinds, std::string_view name) {
  std::vector<std::string> names;
  for (const Kind& kind : kinds) {
    if (kind.name == name) return &kind;
    names.emplace_back(kind.name);
  }
  invalid("{}", unknown_name(role, name, names));
}

void check_numbers(const isobit_solve_options& options, Dtype dtype) {
  for (const auto& [name, value] :
       {std::pair{"tolerance", options.tolerance}, {"threshold", options.threshold}}) {
    if (!std::isfinite(value) || value < 0) {
      invalid("{} is {}, but must be finite and not negative", name, value);
    }
  }
  if (!std::isfinite(dtype == ISOBIT_F64 ? options.shift : static_cast<float>(options.shift))) {
    invalid("shift is {}, but must be finite in {}", options.shift, dtype_name(dtype));
  }
  if (options.max_iterations < ISOBIT_NO_ITERATIONS) {
    invalid("max_iterations is {}", options.max_iterations);
  }
  if (options.restart > ISOBIT_MAX_RESTART) {
    invalid("restart is {}, but the limit is {}", options.restart, ISOBIT_MAX_RESTART);
  }
  if (options.threads > ISOBIT_MAX_THREADS) {
    invalid("threads is {}, but the limit is {}", options.threads, ISOBIT_MAX_THREADS);
  }
}

SolverSettings read_settings(const isobit_solve_options* given, Dtype dtype) {
  const isobit_solve_options options =
      given == nullptr ? isobit_solve_options{sizeof options} : read_sized(given);
  if (options.size < ISOBIT_SIZE_THROUGH(isobit_solve_options, context)) {
    invalid("options.size is {}; set it to sizeof(isobit_solve_options)", options.size);
  }
  check_numbers(options, dtype);
  const std::string_view preconditioner =
      options.preconditioner != nullptr ? options.preconditioner : "none";
  const std::string_view method = options.method != nullptr ? options.method
                                  : preconditioner == "ic0" ? "cg"
                                                            : "bicgstab";
  const double tolerance = dtype == ISOBIT_F64 ? 1e-8 : 1e-5;
  const SolverSettings settings{
      .method = find_kind("method", method_kinds(), method),
      .preconditioner = find_kind("preconditioner", preconditioner_kinds(), preconditioner),
      .tolerance = options.tolerance == 0 ? tolerance : options.tolerance,
      .max_iterations = options.max_iterations == 0 ? ISOBIT_DEFAULT_MAX_ITERATIONS
                                                    : std::max<int64_t>(options.max_iterations, 0),
      .restart = options.restart == 0 ? 30 : options.restart,
      .pivots = {options.shift, options.threshold},
      .threads = options.threads,
      .progress = options.progress,
      .context = options.context};
  if (options.restart != 0 && method != "gmres") {
    invalid("restart is for gmres, but the method is {}", method);
  }
  if (preconditioner == "none" && (options.shift != 0 || options.threshold != 0)) {
    invalid("shift and threshold are for a preconditioner, but there is none");
  }
  return settings;
}

Csr read_matrix(const isobit_csr* given) {
  Csr matrix = Csr::of(required(given, "matrix"));
  const Dtype dtype = matrix.values.layout.dtype;
  if (dtype != ISOBIT_F64 && dtype != ISOBIT_F32) {
    fail(ISOBIT_UNSUPPORTED, "the matrix is {}, but must be f64 or f32", dtype_name(dtype));
  }
  const int64_t rows = matrix.offsets.layout.shape[0] - 1;
  if (rows != matrix.column_count) {
    invalid("the matrix is {}x{}, but must be square", rows, matrix.column_count);
  }
  matrix.values = packed(matrix.values);
  // A pattern that the application can write to would be read again at every step.
  for (View* indices : {&matrix.offsets, &matrix.columns}) {
    if (indices->buffer->is_shared()) *indices = copy_of(*indices);
  }
  return matrix;
}

// Checks what the application gives to an Iteration.
class Solver {
 public:
  static constexpr HandleKind handle_kind = HandleKind::solver;

  Solver(const isobit_csr* matrix, const isobit_solve_options* options)
      : Solver(read_matrix(matrix), options) {}

  [[nodiscard]] const Device* handle_owner() const { return device_.get(); }

  void update(const isobit_tensor* given) {
    const Claim claim(busy_);
    ready_ = false;
    const View values = read_operand(given, "values");
    if (values.layout.rank != 1 || values.layout.shape[0] != entries_) {
      invalid("values is {}, but the matrix has {} entries", shape_text(shape_of(values.layout)),
              entries_);
    }
    if (iteration_) iteration_->update(packed(values));
    ready_ = true;
  }

  void run(const isobit_tensor* given, isobit_tensor* x, isobit_solve_result* result) {
    const Claim claim(busy_);
    required(x, "x");
    const uint32_t size = required(result, "result").size;
    if (size < ISOBIT_SIZE_THROUGH(isobit_solve_result, method)) {
      invalid("result.size is {}; set it to sizeof(isobit_solve_result)", size);
    }
    if (!ready_) invalid("the solver's last update failed; update it again");
    View b = read_operand(given, "b");
    const Shape shape(b.layout.shape, b.layout.shape + b.layout.rank);
    if (shape != Shape{rows_} && shape != Shape{rows_, 1}) {
      invalid("b is {}, but the matrix has {} rows; b needs as many, in one column",
              shape_text(shape), rows_);
    }
    b = packed(b);
    b.layout = contiguous_layout(dtype_, Shape{rows_});
    View solution = View::allocate(device_, b.layout);
    const Verdict verdict =
        iteration_ ? iteration_->solve(b, solution) : Verdict{ISOBIT_SOLVE_CONVERGED, 0, 0};
    solution.layout = contiguous_layout(dtype_, shape);
    *x = solution.publish();
    const Wording& wording = wordings[verdict.outcome - ISOBIT_SOLVE_CONVERGED];
    write_sized(result,
                {.outcome = verdict.outcome,
                 .iterations = verdict.iterations,
                 .residual = verdict.residual,
                 .outcome_name = wording.name,
                 .reason = wording.reason,
                 .method = method_},
                "result");
  }

 private:
  // It refuses where a mutex would wait, since the second caller may be the progress callback.
  class Claim {
   public:
    explicit Claim(std::atomic<bool>& busy) : busy_(busy) {
      if (busy.exchange(true)) invalid("the solver is in use; it serves one call at a time");
    }
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() { busy_ = false; }

   private:
    std::atomic<bool>& busy_;
  };

  Solver(const Csr& matrix, const isobit_solve_options* options)
      : device_(matrix.values.buffer->device),
        dtype_(matrix.values.layout.dtype),
        rows_(matrix.column_count),
        entries_(matrix.values.layout.shape[0]) {
    const SolverSettings settings = read_settings(options, dtype_);
    method_ = settings.method->name;
    if (rows_ > 0) iteration_.emplace(matrix, settings).update(matrix.values);
  }

  View read_operand(const isobit_tensor* given, const char* name) const {
    View view = View::of(required(given, name));
    in_context(name, [&] { check_bounds(view, check_layout(view.layout)); });
    if (view.buffer->device != device_) {
      invalid("{} is on another device ({}) than the matrix ({})", name, view.buffer->device->id(),
              device_->id());
    }
    if (view.layout.dtype != dtype_) {
      invalid("the matrix is {} but {} is {}; cast one of them, as nothing is promoted silently",
              dtype_name(dtype_), name, dtype_name(view.layout.dtype));
    }
    return view;
  }

  std::shared_ptr<Device> device_;
  Dtype dtype_;
  int64_t rows_;
  int64_t entries_;
  const char* method_ = nullptr;
  std::optional<Iteration> iteration_;  // None for a matrix without rows.
  bool ready_ = true;
  std::atomic<bool> busy_ = false;
};

template <class Body>
isobit_status solving(Body body) {
  const DefaultFloatEnvironment environment;
  return guarded([&] { in_context("solve", body); });
}

}  // namespace
}  // namespace isobit::host

using namespace isobit::host;

isobit_status isobit_solve(const isobit_csr* matrix, const isobit_tensor* b,
                           const isobit_solve_options* options, isobit_tensor* x,
                           isobit_solve_result* result) {
  return solving([&] { Solver(matrix, options).run(b, x, result); });
}

isobit_status isobit_create_solver(const isobit_csr* matrix, const isobit_solve_options* options,
                                   isobit_solver* solver) {
  return solving([&] {
    isobit_solver& result = required(solver, "solver");
    result = {add_handle(std::make_shared<Solver>(matrix, options))};
  });
}

isobit_status isobit_run_solver(isobit_solver solver, const isobit_tensor* b, isobit_tensor* x,
                                isobit_solve_result* result) {
  return solving([&] { find_handle<Solver>(solver.handle)->run(b, x, result); });
}

isobit_status isobit_update_solver(isobit_solver solver, const isobit_tensor* values) {
  return solving([&] { find_handle<Solver>(solver.handle)->update(values); });
}

isobit_status isobit_destroy_solver(isobit_solver solver) {
  return guarded([&] { remove_handle(HandleKind::solver, solver.handle); });
}
