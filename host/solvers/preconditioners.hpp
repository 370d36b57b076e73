// The preconditioners of docs/solvers.md.
#pragma once

#include "host/solvers/vectors.hpp"
#include "host/sparse/csr.hpp"

namespace isobit::host {

struct PivotRule {
  double shift = 0;
  double threshold = 0;
};

class Preconditioner {
 public:
  virtual ~Preconditioner() = default;

  // For finite values in the pattern that it was made for. `largest` is their largest magnitude.
  virtual void factor(const Csr& matrix, double largest) = 0;
  // Returns M⁻¹r: a vector of its own, which the next call overwrites, or else `r` itself.
  [[nodiscard]] virtual const View& apply(const View& r) const = 0;
};

struct PreconditionerKind {
  const char* name;
  // It analyses the pattern, and keeps a reference to `vectors`.
  std::unique_ptr<Preconditioner> (*make)(const Vectors& vectors, const Csr& matrix,
                                          PivotRule rule);
};

std::span<const PreconditionerKind> preconditioner_kinds();

}  // namespace isobit::host
