// Sparse matrices, and the ops on them.
#pragma once

#include <isobit/sparse.h>

#include <concepts>
#include <isobit/cpp/call.hpp>

namespace isobit {

template <class T>
concept Index = std::same_as<T, int32_t> || std::same_as<T, int64_t>;

// As isobit_csr. Copies share their tensors.
class Csr {
 public:
  // Checks them.
  Csr(Tensor offsets, Tensor columns, Tensor values, int64_t column_count)
      : offsets_(std::move(offsets)),
        columns_(std::move(columns)),
        values_(std::move(values)),
        column_count_(column_count) {
    const isobit_csr matrix = raw();
    check(isobit_check_csr(&matrix));
  }

  // Takes ownership of the buffers, which are on `device`.
  Csr(const DeviceHandle& device, const isobit_csr& raw)
      : offsets_(device, raw.offsets),
        columns_(device, raw.columns),
        values_(device, raw.values),
        column_count_(raw.column_count) {}

  template <Index I, Element T>
  static Csr upload(const Device& device, int64_t column_count, std::span<const I> offsets,
                    std::span<const I> columns, std::span<const T> values) {
    if (offsets.empty()) {
      throw Error(ISOBIT_INVALID_ARGUMENT, "offsets is empty, but needs one more than the rows");
    }
    return create(isobit_create_csr, device, std::ssize(offsets) - 1, column_count, offsets,
                  columns, values);
  }

  template <Index I, Element T>
  static Csr from_triplets(const Device& device, int64_t row_count, int64_t column_count,
                           std::span<const I> rows, std::span<const I> columns,
                           std::span<const T> values) {
    require_one_each("rows", rows.size(), values.size());
    return create(isobit_csr_from_triplets, device, row_count, column_count, rows, columns, values);
  }

  [[nodiscard]] isobit_csr raw() const {
    return {offsets_.raw(), columns_.raw(), values_.raw(), column_count_};
  }
  [[nodiscard]] const Tensor& offsets() const { return offsets_; }
  [[nodiscard]] const Tensor& columns() const { return columns_; }
  [[nodiscard]] const Tensor& values() const { return values_; }
  // An op's first inputs.
  [[nodiscard]] std::vector<Tensor> tensors() const { return {offsets_, columns_, values_}; }
  [[nodiscard]] Device device() const { return Device(values_.device_handle()); }
  [[nodiscard]] Dtype dtype() const { return values_.dtype(); }
  [[nodiscard]] int64_t row_count() const { return offsets_.size() - 1; }
  [[nodiscard]] int64_t column_count() const { return column_count_; }
  [[nodiscard]] int64_t entry_count() const { return values_.size(); }

  // The same pattern, which is not checked or analysed again.
  [[nodiscard]] Csr with_values(Tensor values) const {
    return {offsets_, columns_, std::move(values), column_count_};
  }

 private:
  static void require_one_each(const std::string& name, size_t count, size_t values) {
    if (count == values) return;
    throw Error(ISOBIT_INVALID_ARGUMENT, "there are " + std::to_string(values) + " values but " +
                                             std::to_string(count) + " " + name);
  }

  template <Index I, Element T>
  static Csr create(decltype(isobit_create_csr) make, const Device& device, int64_t row_count,
                    int64_t column_count, std::span<const I> rows, std::span<const I> columns,
                    std::span<const T> values) {
    require_one_each("columns", columns.size(), values.size());
    const isobit_csr_source source{.size = sizeof source,
                                   .index_dtype = dtype_of<I>,
                                   .dtype = dtype_of<T>,
                                   .reserved = 0,
                                   .row_count = row_count,
                                   .column_count = column_count,
                                   .entry_count = std::ssize(values),
                                   .rows = rows.data(),
                                   .columns = columns.data(),
                                   .values = values.data()};
    isobit_csr matrix;
    check(make(device.raw(), &source, &matrix));
    return {device.handle(), matrix};
  }

  Tensor offsets_;
  Tensor columns_;
  Tensor values_;
  int64_t column_count_;
};

inline Csr load_csr(const std::string& path, const Device& device,
                    Dtype index_dtype = ISOBIT_NO_DTYPE) {
  isobit_csr matrix;
  check(isobit_load_csr(device.raw(), path.c_str(), index_dtype, &matrix));
  return {device.handle(), matrix};
}

inline bool holds_csr(const std::string& path) {
  uint32_t holds = 0;
  check(isobit_holds_csr(path.c_str(), &holds));
  return holds != 0;
}

inline void save(const std::string& path, const Csr& matrix) {
  const isobit_csr raw = matrix.raw();
  check(isobit_save_csr(path.c_str(), &raw, nullptr, 1));
}

namespace detail {

// An op's tensors do not say how many columns a matrix has.
inline const Csr& square(const std::string& op, const Csr& a) {
  if (a.row_count() == a.column_count()) return a;
  throw Error(ISOBIT_INVALID_ARGUMENT, op + ": the matrix is " +
                                           shape_text(Shape{a.row_count(), a.column_count()}) +
                                           ", but must be square");
}

inline std::vector<Csr> run_to_matrices(const std::string& op, const Csr& a,
                                        const Settings& settings) {
  const std::vector<Tensor> outputs = run_all(a.device(), op, a.tensors(), settings);
  std::vector<Csr> matrices;
  for (size_t at = 0; at < outputs.size(); at += 3) {
    matrices.emplace_back(outputs[at], outputs[at + 1], outputs[at + 2], a.column_count());
  }
  return matrices;
}

}  // namespace detail

inline Tensor spmv(const Csr& a, const Tensor& x, const Settings& settings = {}) {
  if (x.layout().rank == 1 && x.size() != a.column_count()) {
    throw Error(ISOBIT_INVALID_ARGUMENT,
                "spmv: the matrix has " + std::to_string(a.column_count()) +
                    " columns, but x has " + std::to_string(x.size()) + " elements");
  }
  return run("spmv", {a.offsets(), a.columns(), a.values(), x}, settings);
}

inline Tensor trsv(const Csr& a, const Tensor& b, const Settings& settings = {}) {
  return run("trsv", {detail::square("trsv", a).offsets(), a.columns(), a.values(), b}, settings);
}

// L and U as one matrix, without L's unit diagonal.
inline Csr ilu0(const Csr& a, const Settings& settings = {}) {
  return detail::run_to_matrices("ilu0", detail::square("ilu0", a), settings).front();
}

inline Csr ic0(const Csr& a, const Settings& settings = {}) {
  return detail::run_to_matrices("ic0", detail::square("ic0", a), settings).front();
}

inline Csr extract_lower(const Csr& a, const Settings& settings = {}) {
  return detail::run_to_matrices("extract_lower", a, settings).front();
}

struct Triangles {
  Csr lower;  // Without the diagonal.
  Csr upper;
};

inline Triangles split_lu(const Csr& a, const Settings& settings = {}) {
  const std::vector<Csr> parts = detail::run_to_matrices("split_lu", a, settings);
  return {parts[0], parts[1]};
}

}  // namespace isobit
