// One cycle of each Krylov method of docs/solvers.md: from d = 0, towards A·d = r.
#pragma once

#include "host/solvers/preconditioners.hpp"

namespace isobit::host {

// What a method needs of the run that it is part of.
class Cycle {
 public:
  virtual ~Cycle() = default;

  virtual void multiply(const View& x, const View& output) const = 0;
  [[nodiscard]] virtual const View& precondition(const View& r) const = 0;
  // Whether this norm of r - A·d is small enough.
  [[nodiscard]] virtual bool is_goal(double norm) const = 0;
  // Counts an iteration that left this norm. Returns whether another may follow.
  virtual bool count(double norm) = 0;
};

enum class Ending : uint8_t {
  regular,
  astray,  // The method needs a fresh start, whatever its residual: that may rise before it falls.
  breakdown,
  indefinite
};

class Method {
 public:
  virtual ~Method() = default;

  // Overwrites r, whose 2-norm is `norm`. However it ends, d holds the steps that were taken.
  virtual Ending run(Cycle& cycle, const View& r, double norm, const View& d) = 0;
};

struct MethodKind {
  const char* name;
  // It makes its work vectors, and keeps a reference to `vectors`.
  std::unique_ptr<Method> (*make)(const Vectors& vectors, int64_t restart);
};

std::span<const MethodKind> method_kinds();

}  // namespace isobit::host
