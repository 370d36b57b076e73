// The CPU's peers for sparse matrices.
#pragma once

#include <array>

#include "tools/bench/peers/cpu.hpp"

// These loops are scalar, so FMA is all that a newer processor offers them. Clang cannot clone a
// function that it flattens.
#if defined(__x86_64__) && !defined(__clang__)
#define ISOBIT_WITH_FMA [[gnu::flatten, gnu::target_clones("fma", "default")]]
#else
#define ISOBIT_WITH_FMA [[gnu::flatten]]
#endif

namespace isobit::bench {

// A peer's own copy of a workload, and room for its result.
class SparseArrays {
 public:
  explicit SparseArrays(const Workload& work)
      : rows_(static_cast<int32_t>(work.offsets.size()) - 1),
        output_bytes_(work.output_bytes),
        offsets_(copy(std::as_bytes(work.offsets))),
        columns_(copy(std::as_bytes(work.columns))),
        values_(copy(work.a)),
        vector_(copy(work.b)),
        output_(allocate(work.output_bytes, std::array<std::byte, 4096>{})) {}

  [[nodiscard]] int32_t rows() const { return rows_; }
  [[nodiscard]] const int32_t* offsets() const { return as<int32_t>(offsets_); }
  [[nodiscard]] const int32_t* columns() const { return as<int32_t>(columns_); }
  template <class T>
  [[nodiscard]] const T* values() const {
    return as<T>(values_);
  }
  template <class T>
  [[nodiscard]] const T* vector() const {
    return as<T>(vector_);
  }
  template <class T>
  [[nodiscard]] T* output() const {
    return as<T>(output_);
  }

  // `run` takes these arrays.
  template <class Run>
  Contender peer(const char* name, int threads, const Run& run) const {
    Contender made = contender(name, threads, [*this, run] { run(*this); });
    made.result = [*this] {
      return std::vector(output<std::byte>(), output<std::byte>() + output_bytes_);
    };
    return made;
  }

 private:
  static Memory copy(std::span<const std::byte> bytes) { return allocate(bytes.size(), bytes); }
  template <class T>
  static T* as(const Memory& memory) {
    return reinterpret_cast<T*>(memory.get());
  }

  int32_t rows_;
  size_t output_bytes_;
  Memory offsets_;
  Memory columns_;
  Memory values_;
  Memory vector_;
  Memory output_;
};

// For spmv and trsv. Throws if the build had no Eigen.
Contender eigen_peer(const Workload& work);
// For ilu0 and ic0, which Eigen has only with dropping rules and reordering.
Contender factor_peer(const Workload& work);

}  // namespace isobit::bench
